#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/render/charts.hpp"

namespace spotsim::tools {

// A limit further off than this many times the data would squeeze the data into a corner.
constexpr double kFarthestLimit = 3;

// Gives 1, 2 or 5 times a power of ten.
inline double round_step(double at_least) {
  const double power = std::pow(10, std::floor(std::log10(at_least)));
  for (const double factor : {1, 2, 5})
    if (factor * power >= at_least) return factor * power;
  return 10 * power;
}

inline double step_for(Axis::Unit unit, double at_least) {
  if (unit == Axis::kHourOfDay) return 3;
  if (unit != Axis::kSeconds || at_least <= 10) return round_step(at_least);
  for (const double minutes : {0.25, 0.5, 1., 2., 5., 10., 15., 30., 60., 120., 180., 360., 720.}) {
    if (60 * minutes >= at_least) return 60 * minutes;
  }
  return 86'400 * round_step(std::max(1.0, at_least / 86'400));
}

inline std::string label_for(const Axis& axis, double value, double step) {
  if (axis.label) return axis.label(value);
  const auto decimals = [](double size) {
    return static_cast<int>(std::max(0.0, std::ceil(-std::log10(size) - 1e-9)));
  };
  switch (axis.unit) {
    case Axis::kMoney:
      return money(value, axis.currency, step < 1 ? std::max(2, decimals(step)) : 0);
    case Axis::kSeconds:
      return duration_text(value);
    case Axis::kHourOfDay:
      return fmt::format("{:02.0f}:00", value);
    case Axis::kCount:
      return grouped(value, decimals(step));
    default:
      return grouped(100 * value, decimals(100 * step)) + "%";
  }
}

struct Tick {
  double value = 0;
  std::string label;
};

// Maps an axis's values to coordinates. It covers the given values, and the limit unless that is
// far off; its axis then has none.
class Scale {
 public:
  Scale(Axis wanted, double lowest, double highest, double from, double to, int most_ticks = 8)
      : axis(std::move(wanted)), least(lowest), most(highest), from_(from), to_(to) {
    if (axis.limit && (axis.unit == Axis::kRisk || axis.limit->at <= kFarthestLimit * most)) {
      least = std::min(least, axis.limit->at);
      most = std::max(most, axis.limit->at);
    }
    if (axis.unit == Axis::kRisk) {
      tick_risks();
    } else {
      tick_evenly(most_ticks);
    }
    if (axis.limit && axis.limit->at > most * (1 + 1e-9)) axis.limit.reset();
  }

  double operator()(double value) const {
    const double share = std::clamp((value - least) / (most - least), 0.0, 1.0);
    return from_ + (to_ - from_) * (axis.unit == Axis::kRisk ? std::sqrt(share) : share);
  }

  Axis axis;
  double least, most;
  std::vector<Tick> ticks;

 private:
  void tick_evenly(int most_ticks) {
    if (most - least <= 0.02 * std::abs(most)) {
      const double padding = most == 0 ? 1 : 0.05 * std::abs(most);
      most += padding;
      least -= least == 0 ? 0 : padding;
    }
    const double step = step_for(axis.unit, (most - least) / most_ticks);
    const double first = std::floor(least / step + 1e-9);
    const double last = std::ceil(most / step - 1e-9);
    least = first * step;
    most = last * step;
    for (int i = 0; first + i <= last; ++i) {
      const double value = (first + i) * step;
      ticks.push_back({value, label_for(axis, value, step)});
    }
  }

  void tick_risks() {
    constexpr std::array kRisks = {1., .5, .25, .1, .05, .02, .01, .005, .002, .001, 5e-4, 1e-4};
    constexpr double kLeastApart = 24;
    const double highest = most;
    least = 0;
    most = 1;
    for (const double risk : kRisks) most = risk > highest ? risk : most;
    const auto apart = [&](double a, double b) {
      return std::abs((*this)(a) - (*this)(b)) >= kLeastApart;
    };
    for (const double risk : kRisks) {
      if (risk <= most && apart(risk, 0) && (ticks.empty() || apart(risk, ticks.back().value))) {
        ticks.push_back({risk, label_for(axis, risk, risk)});
      }
    }
    ticks.push_back({0, "0%"});
  }

  double from_, to_;
};

}  // namespace spotsim::tools
