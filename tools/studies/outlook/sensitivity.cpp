#include "tools/studies/outlook/sensitivity.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "scenarios/formats/text.hpp"
#include "tools/studies/outlook/outlook.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/runner.hpp"
#include "tools/studies/runner/shared_work.hpp"

namespace spotsim::tools {
namespace {

using scenario::Policy;

constexpr double kHighestHazard = 3;  // This takes 95% of the nodes in an hour.
constexpr double kLowestHazard = 1e-4;
constexpr int kBisections = 3;
constexpr int kComparisons = 12;  // This rough count moves the progress bar.

using Change = void (*)(job::Model&, double factor);

void scale(Millis& time, double factor) { time = rounded(static_cast<double>(time) * factor); }

void scale_rates(job::Model& model, double factor) {
  for (market::OfferSpec& offer : model.cloud.offers) offer.hazard_per_hour *= factor;
}

void scale_crunch_length(job::Model& model, double factor) {
  for (market::OfferSpec& offer : model.cloud.offers) {
    market::RegionSpec region = *offer.region;
    scale(region.crunch.lasts, factor);
    offer.region = std::make_shared<market::RegionSpec>(std::move(region));
  }
}

void scale_launch_time(job::Model& model, double factor) {
  for (job::JobSpec& job : model.jobs) {
    for (job::SparkClusterSpec& cluster : job.clusters) scale(cluster.nodes.node_launch, factor);
  }
  for (job::SharedClusterSpec& shared : model.shared_clusters) {
    scale(shared.cluster.nodes.node_launch, factor);
    if (!shared.manager) continue;
    for (job::NodePoolSpec& pool : shared.manager->pools) scale(pool.node_launch, factor);
  }
  for (fleet::PoolSpec& pool : model.cloud.pools) scale(pool.refill, factor);
}

// At 0 a crunch keeps to its zone and its family, and at 1 it hits them all.
void set_reach_of_crunches(job::Model& model, double reach) {
  for (market::OfferSpec& offer : model.cloud.offers) {
    market::RegionSpec region = *offer.region;
    region.crunch.across_zones = region.crunch.across_families = region.crunch.across_region =
        reach;
    offer.region = std::make_shared<market::RegionSpec>(std::move(region));
  }
}

bool spreads_its_nodes(const scenario::Case& compiled) {
  return std::ranges::any_of(compiled.model.jobs, [](const job::JobSpec& job) {
    const fleet::Order& order = job.clusters.front().nodes.groups.back().order;
    return order.spot &&
           (order.choices.size() > 1 || job.clusters.front().nodes.spreads_over_zones);
  });
}

Savings monthly_savings(const PolicyResult& policy, const PolicyResult& baseline) {
  const double runs = times_a_year(policy.facts) / kMonthsPerYear;
  return Savings{bill_of_a_run(baseline) - bill_of_a_run(policy),
                 baseline.mean(kPenaltyCost) - policy.mean(kPenaltyCost)} *
         runs;
}

struct Assumption {
  const char* name;
  const char* range;
  Change change;
  double lower;
  double higher;
};
constexpr std::array<Assumption, 4> kAssumptions = {{
    {"Reclaim rate", "half to double", scale_rates, 0.5, 2},
    {"Length of a spot shortage", "half to double", scale_crunch_length, 0.5, 2},
    {"Time to replace a node", "half to double", scale_launch_time, 0.5, 2},
    {"Zones and types that a shortage hits", "one to all", set_reach_of_crunches, 0, 1},
}};

// Compares the policy with the baseline under a series of changed assumptions.
class SensitivityStudy {
 public:
  SensitivityStudy(const scenario::Study& study, const Policy& policy, const PolicyResult& chosen,
                   const PolicyResult& today, Runs runs, const sim::Execution& execution)
      : study_(study),
        policy_(policy),
        chosen_(chosen),
        today_(today),
        runs_(runs),
        execution_(execution) {}

  std::optional<Sensitivity> sensitivity(const Outlook* outlook) {
    const auto usual = compiled(baseline());
    if (!usual[0].facts.uses_spot && !usual[1].facts.uses_spot) return std::nullopt;
    try {
      Sensitivity result{.swings = swings(usual)};
      if (!chosen_.facts.market_is_measured) result.markets = markets(outlook != nullptr ? 6 : 4);
      if (!chosen_.facts.uses_spot || chosen_.facts.hazard_per_hour == 0) return result;
      const bool is_known =
          outlook != nullptr && outlook->saving_turns_at && !today_.facts.uses_spot;
      result.break_even =
          is_known ? BreakEven{BreakEven::kAt, *outlook->saving_turns_at} : break_even();
      return result;
    } catch (const Stopped&) {
      return std::nullopt;
    }
  }

 private:
  const Policy& baseline() const { return study_.policies()[study_.baseline()]; }

  std::vector<scenario::Case> compiled(const Policy& against, const char* preset = nullptr) const {
    const auto at = [preset](const scenario::Keys& point) {
      return preset != nullptr ? scenario::in_preset_market(point, preset) : point;
    };
    return {study_.compile(against, at(today_.point)), study_.compile(policy_, at(chosen_.point))};
  }

  // Only a saving is wanted of these, so their runs can share work.
  std::vector<PolicyResult> simulate_roughly(const std::vector<scenario::Case>& cases,
                                             std::int64_t divisor) {
    return simulate(
        mapped(cases, [&](const auto& each) { return with_shared_work(each, runs_.count); }),
        divisor);
  }

  std::vector<PolicyResult> simulate(const std::vector<scenario::Case>& pair,
                                     std::int64_t divisor) {
    const Runs runs{runs_.seed, runs_.first,
                    std::clamp<std::int64_t>(runs_.count / divisor, 1, 20'000)};
    const double from = std::min(1.0, 1.0 * simulated_++ / kComparisons);
    return compare_in_full(pair, runs,
                           execution_.part(from, std::min(1.0, from + 1.0 / kComparisons)));
  }

  double saving(std::vector<scenario::Case> pair, Change change, double factor) {
    for (auto& each : pair) change(each.model, factor);
    const std::vector<PolicyResult> results = simulate_roughly(pair, 16);
    return cost_of_a_run(results[0]) - cost_of_a_run(results[1]);
  }

  std::vector<InMarket> markets(std::int64_t divisor) {
    constexpr std::array kPresets = {"calm", "typical", "volatile"};
    std::vector<scenario::Case> cases;
    for (const char* const preset : kPresets)
      std::ranges::move(compiled(baseline(), preset), std::back_inserter(cases));
    const std::vector<PolicyResult> results = simulate(cases, divisor);
    std::vector<InMarket> markets;
    for (const char* const preset : kPresets) {
      const PolicyResult& today = results[2 * markets.size()];
      const PolicyResult& policy = results[2 * markets.size() + 1];
      const double before = monthly_cost(today);
      const Savings savings = monthly_savings(policy, today);
      markets.push_back({preset, savings, before > 0 ? savings.total() / before : 0,
                         policy.facts.jobs > 0
                             ? policy.mean(kMisses) / std::max(1.0, policy.mean(kRuns))
                             : policy.mean(kSlaMissRate),
                         policy.verdict()});
    }
    return markets;
  }

  std::vector<Swing> swings(const std::vector<scenario::Case>& usual) {
    const auto assumptions =
        std::span(kAssumptions)
            .first(kAssumptions.size() - (std::ranges::any_of(usual, spreads_its_nodes) ? 0 : 1));
    // Several are simulated at once, since they have much in common, unless they would fill the
    // memory.
    constexpr std::size_t kMostJobsAtOnce = 2000;
    std::vector<Savings> savings;
    std::vector<scenario::Case> waiting = usual;
    const auto simulate_waiting = [&] {
      const std::vector<PolicyResult> results = simulate_roughly(std::exchange(waiting, {}), 8);
      for (std::size_t i = 0; i < results.size(); i += 2)
        savings.push_back(monthly_savings(results[i + 1], results[i]));
    };
    for (const Assumption& each : assumptions) {
      for (const double factor : {each.lower, each.higher}) {
        if (waiting.size() * usual.front().jobs.size() > kMostJobsAtOnce) simulate_waiting();
        for (const auto& side : usual) each.change(waiting.emplace_back(side).model, factor);
      }
    }
    simulate_waiting();
    return mapped(assumptions, [&](const Assumption& each) {
      const std::size_t lower = 1 + 2 * (&each - kAssumptions.data());
      return Swing{each.name, each.range, savings[lower] - savings[0],
                   savings[lower + 1] - savings[0], each.change != scale_rates};
    });
  }

  // Scales the rate up or down until the saving changes sign, and then bisects.
  std::optional<BreakEven> break_even() {
    const std::vector<Policy> standard = study_.standard();
    const Policy* const on_demand = find_by(standard, "on-demand", &Policy::name);
    if (on_demand == nullptr) return std::nullopt;
    auto pair = compiled(baseline());
    if (pair[0].facts.uses_spot) pair = compiled(*on_demand);

    const double usual = chosen_.facts.hazard_per_hour;
    const auto pays_at = [&](double hazard) {
      return saving(pair, scale_rates, hazard / usual) > 0;
    };
    const bool pays = pays_at(usual);
    const double step = pays ? 2.5 : 1 / 2.5;
    double near = usual;
    for (;; near *= step) {
      if (pays ? near * step > kHighestHazard : near * step < kLowestHazard) {
        return BreakEven{pays ? BreakEven::kAbove : BreakEven::kBelow, near};
      }
      if (pays_at(near * step) != pays) break;
    }
    double far = near * step;
    for (int i = 0; i < kBisections; ++i) {
      const double middle = std::sqrt(near * far);
      (pays_at(middle) == pays ? near : far) = middle;
    }
    return BreakEven{BreakEven::kAt, std::sqrt(near * far)};
  }

  const scenario::Study& study_;
  const Policy& policy_;
  const PolicyResult& chosen_;
  const PolicyResult& today_;
  Runs runs_;
  const sim::Execution& execution_;
  int simulated_ = 0;
};

}  // namespace

std::vector<Swing> swings_of_the_bill(const PolicyResult& policy, const PolicyResult& today) {
  using scenario::Setup;
  constexpr double kDriftOfSpotPrices = 0.2;
  constexpr double kErrorInSpeed = 0.15;
  constexpr double kMostThatPhotonGains = 2;
  constexpr double kMostOfABenchmarksGain = 1.5;
  double resized = 0;
  Swing processors{"The new processors' speed",
                   "today's, to half again the benchmark's difference"};
  double without_photon = 0;
  double with_photon = 0;
  const auto add = [&](const scenario::Facts& after, const scenario::Facts& before, double bill) {
    const Setup& setup = after.setup;
    if (after.is_stream) return;  // It runs for as long at any speed.
    if (setup.size() != before.setup.size()) resized += bill;
    if (setup.speed.basis == scenario::Speed::kBenchmark) {
      const double gain = setup.speed.factor / before.setup.speed.factor;
      const auto [least, most] =
          std::minmax({1 - gain, 1 - std::pow(gain, 1 - kMostOfABenchmarksGain)});
      processors.if_lower.cash += bill * least;
      processors.if_higher.cash += bill * most;
    }
    if (!setup.differs(before.setup, Setup::kEngine)) return;
    if (before.setup.has_untimed_engine) without_photon += bill;
    if (setup.has_untimed_engine) with_photon += bill;
  };
  if (policy.jobs.empty() && !is_all_on_a_calendar(policy))
    add(policy.facts, today.facts, monthly_bill(policy));
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    add(policy.jobs[i].facts, today.jobs[i].facts,
        policy.jobs[i].totals.mean(kCost) * times_a_year(policy.facts) / kMonthsPerYear);
  }
  const double spot = monthly(policy, kSpotCost) - monthly(today, kSpotCost);
  std::vector<Swing> swings = {
      {"Spot prices", "-20% to +20%", {kDriftOfSpotPrices * spot}, {-kDriftOfSpotPrices * spot}},
      {"Task times on the changed cluster",
       "-15% to +15%",
       {kErrorInSpeed * resized},
       {-kErrorInSpeed * resized}},
      processors,
      {"Photon's gain in speed",
       "none to double",
       {},
       {with_photon * (1 - 1 / kMostThatPhotonGains) -
        without_photon * (kMostThatPhotonGains - 1)}}};
  constexpr std::array kTopics = {Swing::kSpotPrices, Swing::kTaskSpeed, Swing::kProcessors,
                                  Swing::kTaskSpeed};
  for (std::size_t i = 0; i < swings.size(); ++i) swings[i].topic = kTopics.at(i);
  swings.erase(std::remove_if(swings.begin() + 1, swings.end(),
                              [](const Swing& each) {
                                return each.if_lower.cash == 0 && each.if_higher.cash == 0;
                              }),
               swings.end());
  return swings;
}

std::optional<Sensitivity> sensitivity_of(const scenario::Study& study, const Policy& policy,
                                          const PolicyResult& chosen, const PolicyResult& today,
                                          const Outlook* outlook, Runs runs,
                                          const sim::Execution& execution) {
  return SensitivityStudy(study, policy, chosen, today, runs, execution).sensitivity(outlook);
}

}  // namespace spotsim::tools
