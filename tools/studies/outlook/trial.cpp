// Plays a trial in each possible market, with runs drawn from the simulated ones, and tries every
// plan on those.

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "scenarios/formats/figures.hpp"
#include "tools/studies/outlook/outlook.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr std::array kTrialMonths = {0.25, 0.5, 1.0, 2.0, 3.0};
constexpr double kMostTrialRuns = 500;
// The shortest trial is taken that gains this share of what the best one gains.
constexpr double kShareOfTheBestGain = 0.8;

struct Played {
  // Gives the runs after which so many nodes are lost, or nothing if the trial ends first.
  std::optional<double> stop(int runs, double limit) const {
    const auto first = std::lower_bound(reclaims.begin(), reclaims.begin() + runs + 1, limit);
    const auto made = static_cast<int>(first - reclaims.begin());
    if (made > runs) return std::nullopt;
    return length == RunLength::kShort ? made : made - (*first - limit) / (*first - *(first - 1));
  }

  Savings saved_after(double runs) const {
    const auto begun = static_cast<std::size_t>(std::ceil(runs));
    return savings[begun] - (savings[begun] - savings[begun - 1]) * (std::ceil(runs) - runs);
  }

  const Market* market = nullptr;
  RunLength length = RunLength::kShort;
  // These are sums over so many runs, from none on.
  std::vector<double> reclaims = {0};
  std::vector<Savings> savings = {{}};
};

Trial plan_for(const std::vector<Played>& trials, int runs, double limit, double runs_a_year) {
  Trial plan{{}, runs, limit};
  const double chance = 1 / static_cast<double>(trials.size());
  for (const Played& each : trials) {
    const std::optional<double> stop = each.stop(runs, limit);
    plan.worth += chance * (stop ? *stop / runs_a_year : 1) * each.market->worth;
    plan.risk += !stop && each.market->breaks_an_sla ? chance : 0;
  }
  return plan;
}

// Of the plans that are safe enough, the one that is worth most is the best.
auto rank_of(const Trial& plan) {
  return std::pair(-std::max(plan.risk, kMostRiskToAnSla), plan.worth);
}

void play_the_years(const std::vector<Played>& trials, double runs_a_year, Trial& plan) {
  std::vector<double> losses;
  for (const Played& each : trials) {
    const std::optional<double> stop = each.stop(plan.runs, plan.stop_at_reclaims);
    const Savings in_the_trial = each.saved_after(stop.value_or(plan.runs));
    losses.push_back(-in_the_trial.total());
    plan.chance_of_going_back += stop ? 1 / static_cast<double>(trials.size()) : 0;
    plan.years.push_back(
        stop ? Year{in_the_trial, *stop / runs_a_year, each.market->baseline_holds_sla}
             : Year{in_the_trial + each.market->savings * (runs_a_year - plan.runs), 1,
                    each.market->holds_sla});
  }
  plan.at_risk = std::max(0.0, quantile_among(std::move(losses), 0.95));
}

// Gives round numbers across what the trials lose, the highest first. Nobody starts a trial that
// is more likely to fail than to pass, so the lowest is above the median. Nor does anyone wait for
// more reclaims than the report calls probable.
std::set<double, std::greater<>> limits_for(const std::vector<Played>& trials, int runs) {
  auto counts = mapped(trials, [runs](const Played& each) { return each.reclaims[runs]; });
  std::ranges::sort(counts);
  std::set<double, std::greater<>> limits;
  constexpr std::size_t kSteps = 50;
  constexpr std::size_t kFirstStep = 28;
  constexpr std::size_t kLastStep = 46;
  for (std::size_t step = kFirstStep; step <= kLastStep; ++step) {
    const double count = counts[(counts.size() - 1) * step / kSteps];
    limits.insert(std::round(rounded_to(count, decimals_for(count, 2))) + 1);
  }
  return limits;
}

std::vector<Played> played_in(const std::vector<Market>& markets, int runs, RunLength length,
                              std::uint64_t seed) {
  std::vector<Played> trials;
  for (const Market& market : markets) {
    const sim::Key random_key = sim::Key(seed) / sim::Name("trial") / trials.size();
    Played& trial = trials.emplace_back(Played{&market, length});
    double reclaims = 0;
    Savings savings;
    for (int i = 0; i < runs; ++i) {
      const PairedRun& run = market.draw(random_key / i);
      trial.reclaims.push_back(reclaims += run.reclaims);
      trial.savings.push_back(savings = savings + run.savings);
    }
  }
  return trials;
}

}  // namespace

std::optional<Trial> best_trial(const std::vector<Market>& markets, double runs_a_year,
                                RunLength length, std::uint64_t seed) {
  if (runs_a_year < 2) return std::nullopt;
  std::set<int> lengths;
  for (const double months : kTrialMonths) {
    const double runs = std::round(months * runs_a_year / kMonthsPerYear - 0.01);
    lengths.insert(static_cast<int>(std::clamp(runs, 1.0, kMostTrialRuns)));
  }
  const std::vector<Played> trials = played_in(markets, *lengths.rbegin(), length, seed);

  std::vector<Trial> plans;
  for (const int runs : lengths) {
    const auto each = mapped(limits_for(trials, runs), [&](double limit) {
      return plan_for(trials, runs, limit, runs_a_year);
    });
    plans.push_back(*std::ranges::max_element(each, {}, rank_of));
  }
  const auto [safety, best] = std::ranges::max(mapped(plans, rank_of));
  const double without = std::max(0.0, plan_for(trials, 1, HUGE_VAL, runs_a_year).worth);
  const std::pair enough(
      safety, best - (1 - kShareOfTheBestGain) * std::abs(best - without) - 0.01 * std::abs(best));
  Trial plan =
      *std::ranges::find_if(plans, [&](const Trial& each) { return rank_of(each) >= enough; });
  play_the_years(trials, runs_a_year, plan);
  return plan;
}

}  // namespace spotsim::tools
