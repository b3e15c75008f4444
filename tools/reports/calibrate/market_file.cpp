#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/calibrate/report.hpp"

namespace spotsim::tools {
namespace {

// The text is quoted, so that a name from a user's file cannot be read as YAML syntax.
std::string yaml_text(std::string_view text) {
  return "'" + boost::replace_all_copy(printable(text), "'", "''") + "'";
}

std::string share_text(double share) { return fmt::format("{:.3g}%", 100 * share); }

// Lines of YAML. A section appears only once something is put in it, since an empty one would
// be null, which resets what other layers say.
class Layer {
 public:
  void put(const Words& sections, std::string_view line, std::string_view comment = "") {
    auto [next, kept] = std::ranges::mismatch(sections, open_);
    for (; next != sections.end(); ++next) {
      body += fmt::format("{:{}}{}:\n", "", 2 * (next - sections.begin()), *next);
    }
    open_ = sections;
    body += fmt::format("{:{}}{}{}{}\n", "", 2 * sections.size(), line,
                        comment.empty() ? "" : "  # ", comment);
  }

  void leave_out(std::string_view what) { omissions += fmt::format("#   {}\n", printable(what)); }

  std::string body;
  std::string omissions;

 private:
  Words open_;
};

void put_place(Layer& layer, const Calibration& result) {
  if (!result.cloud.empty()) layer.put({"market"}, "cloud: " + result.cloud);
  if (!result.region.empty()) layer.put({"market"}, "region: " + yaml_text(result.region));
  if (result.zones.size() < 2) return;
  for (const std::string& zone : result.zones)
    layer.put({"market", "zones"}, "- " + yaml_text(zone));
}

void put_rates(Layer& layer, const Calibration& result) {
  layer.put({"market"}, "calibrated: " + yaml_text(evidence_of(result)));
  layer.put({"market"}, "reclaim_rate: " + hazard_text(result.belief->median),
            "the history alone gives " + hazard_range(result.overall->hazard));
  for (const GroupRate& group : result.groups) {
    if (group.for_market) {
      layer.put({"market", "rates"}, yaml_text(group.name) + ": " + hazard_text(*group.for_market),
                hazard_range(group.rate.hazard) +
                    (group.chronic ? "; reclaimed much more often than the rest" : ""));
    } else if (!group.rate.enough && group.grouping != Grouping::kType) {
      layer.leave_out(fmt::format("the rate of {}: anything from {} an hour", group.name,
                                  hazard_range(group.rate.hazard)));
    }
  }
}

// One figure must do for all rates, so it is the largest.
void put_uncertainty(Layer& layer, const Calibration& result) {
  double most = result.belief ? result.belief->uncertainty : 0;
  for (const auto& [type, rate] : result.banded_rates) most = std::max(most, rate.uncertainty);
  if (most > 0)
    layer.put({"market"}, fmt::format("uncertainty: {:.2f}", most),
              "allows for the market to change");
}

void put_observed(Layer& layer, const Calibration& result) {
  for (const PastRun& run : result.observed) {
    layer.put({"market", "observed"},
              fmt::format("- {{took: {:.0f}s, reclaims: {}}}", in_seconds(run.took), run.reclaims),
              &run == result.observed.data()
                  ? "delete these runs if you use this file for another job"
                  : "");
  }
}

// Returns the smallest factor.
double put_ages(Layer& layer, const Calibration& result) {
  std::optional<double> previous;
  double smallest = 1;
  for (const AgeRate& age : result.by_age) {
    if (!age.factor || age.factor == previous) continue;
    layer.put({"market", "by_age"}, fmt::format("- {{from: {}, factor: {:.3g}}}",
                                                duration_text(in_seconds(age.from)), *age.factor));
    smallest = std::min(smallest, *age.factor);
    previous = age.factor;
  }
  if (result.max_lifetime) {
    layer.put({"market"}, "max_lifetime: " + duration_text(in_seconds(*result.max_lifetime)),
              *result.max_lifetime == 0 ? "nodes outlived 24 hours" : "");
  }
  return smallest;
}

void put_crunches(Layer& layer, const CrunchFit& fit, double smallest_age_factor) {
  const Words crunch = {"market", "crunch"};
  // Crunches take nodes of every age alike, so a larger share would raise the safest age's rate.
  constexpr double kLargestPresetShare = 0.5;
  if ((fit.share ? fit.share->value : kLargestPresetShare) > smallest_age_factor) {
    layer.put(
        crunch, "share: " + share_text(smallest_age_factor),
        "the most that by_age allows" + (fit.share ? "; fitted " + share_range(*fit.share) : ""));
  } else if (fit.share && !fit.takes) {
    layer.put(crunch, "share: " + share_text(fit.share_to_plan_for()),
              "none was seen, but the history allows " + share_range(*fit.share));
  } else if (fit.share) {
    layer.put(crunch, "share: " + share_text(fit.share->value), share_range(*fit.share));
  }
  if (fit.takes)
    layer.put(crunch, "takes: " + share_text(fit.takes->value), share_range(*fit.takes));
  if (fit.lasts_s)
    layer.put(crunch, "lasts: " + duration_text(fit.lasts_s->value), duration_range(*fit.lasts_s));
  if (!fit.too_thin.empty())
    layer.leave_out((fit.share ? "crunch.lasts: " : "crunch: ") + fit.too_thin);
  if (!fit.takes) return;

  // Percentages are whole, so that rounding cannot push region past its bounds.
  const auto whole = [](const Fitted& share) {
    return static_cast<int>(std::lround(100 * share.value));
  };
  const auto put_correlation = [&](std::string_view key, int percentage, const Fitted& share) {
    layer.put({"market", "crunch", "correlation"}, fmt::format("{}: {}%", key, percentage),
              share_range(share));
  };
  for (const auto& [key, share] :
       {std::pair("zones", fit.across_zones), std::pair("families", fit.across_families)}) {
    if (share) {
      put_correlation(key, whole(*share), *share);
    } else {
      layer.leave_out(fmt::format(
          "crunch.correlation.{}: too few shortages while nodes ran in other {}", key, key));
    }
  }
  if (fit.across_zones && fit.across_families && fit.across_region) {
    const int zones = whole(*fit.across_zones);
    const int families = whole(*fit.across_families);
    put_correlation(
        "region",
        std::clamp(whole(*fit.across_region), zones + families - 100, std::min(zones, families)),
        *fit.across_region);
  }
}

void put_price_movements(Layer& layer, const PriceFit& fit) {
  for (const auto& [zone, factor] : fit.by_zone) {
    if (fit.by_zone.size() > 1)
      layer.put({"market", "price_by_zone"}, fmt::format("{}: {:.4g}", yaml_text(zone), factor));
  }
  if (fit.volatility) {
    layer.put({"market"},
              fmt::format("price_volatility: {:.1f}%", 100 * std::min(1.0, *fit.volatility)));
  } else {
    layer.leave_out("price_volatility: needs three days of prices");
  }
  if (fit.drift) layer.put({"market"}, "price_drift: " + duration_text(in_seconds(*fit.drift)));
}

void put_prices(Layer& layer, const PriceFit& fit) {
  for (const TypePrice& price : fit.types) {
    layer.put({"node_types"},
              fmt::format("{}: {{spot: {:.4g}}}", yaml_text(price.type), price.mean),
              fmt::format("{:.4g} to {:.4g} USD, until {}", price.least, price.most,
                          date_text(fit.period.until)));
  }
}

}  // namespace

std::string calibrated_market(const Calibration& calibration) {
  Layer layer;
  layer.put({}, "version: 1");
  put_place(layer, calibration);
  put_uncertainty(layer, calibration);
  if (calibration.overall) put_rates(layer, calibration);
  for (const auto& [type, rate] : calibration.banded_rates)
    layer.put({"market", "rates"}, yaml_text(type) + ": " + hazard_text(rate.median),
              "from its eviction band");
  if (calibration.overall) put_crunches(layer, calibration.crunch, put_ages(layer, calibration));
  put_observed(layer, calibration);
  if (calibration.prices) put_price_movements(layer, *calibration.prices);
  for (const auto& [type, band] : calibration.advisor_bands) {
    layer.put({"market", "advisor_bands"}, fmt::format("{}: {}", yaml_text(type), band));
  }
  for (const auto& [key, samples, median_s, enough] : calibration.latencies) {
    const std::string line = key + ": " + duration_text(median_s.value);
    if (enough) {
      layer.put({"platform"}, line, duration_range(median_s));
    } else {
      layer.leave_out(fmt::format("{}, from {}", line, counted(samples, "sample")));
    }
  }
  if (calibration.prices) put_prices(layer, *calibration.prices);

  return "# Written by `spotsim calibrate`. A scenario uses it with `market: {file: THIS_FILE}`.\n"
         "# Comments give 95% intervals.\n" +
         std::string(layer.omissions.empty() ? ""
                                             : "# There is too little history to estimate these, "
                                               "so the scenario or its preset sets them:\n") +
         layer.omissions + layer.body;
}

}  // namespace spotsim::tools
