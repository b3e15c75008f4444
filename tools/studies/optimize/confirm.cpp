#include "tools/studies/optimize/confirm.hpp"

#include <algorithm>
#include <limits>
#include <span>

#include "tools/studies/outlook/markets.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

using scenario::Policy;

// Says whether more runs may well confirm one that is cheaper than all that are confirmed.
bool has_likely_rival(std::span<const PolicyResult> results, const StudyResult& judged) {
  constexpr double kProvableShare = 0.85;  // The most runs can prove this share of allowed misses.
  double best = std::numeric_limits<double>::infinity();
  for (const PolicyResult& result : results) {
    if (result.verdict() == Verdict::kMeets) best = std::min(best, cost_of_a_run(result));
  }
  return std::ranges::any_of(results, [&](const PolicyResult& result) {
    const Tallies& runs = judged.policies[&result - results.data()].tallies;
    return result.verdict() == Verdict::kUndecided &&
           sim::proportion_at_least(runs.misses(), runs.runs(), 0.1) <
               kProvableShare * (1 - result.facts.target) &&
           cost_of_a_run(result) < (1 - kWorthOfAPart) * best;
  });
}

}  // namespace

Confirmed confirmed(const scenario::Study& scenario, const std::vector<Policy>& policies,
                    std::size_t candidates, std::uint64_t seed, Confirmation confirmation,
                    const sim::Execution& execution, const Confirmed& earlier) {
  auto cases = mapped(policies, [&](const Policy& each) { return scenario.compile(each); });
  const auto rougher =
      mapped(cases, [&](const auto& each) { return in_market(each, confirmation.score); });
  for (scenario::Case& each : cases) each.measures_delay = true;
  StudyResult all{.policies = earlier.second, .pairing = {static_cast<int>(cases.size()), 0}};
  StudyResult judged{.policies = mapped(earlier.first, &Finalist::judged), .pairing = all.pairing};
  std::int64_t done = all.policies.empty() ? 0 : all.policies.front().tallies.runs();
  for (std::int64_t wanted = confirmation.first; done < wanted && !execution.stopped();) {
    const Runs runs{seed, kFreshRuns + done, wanted - done};
    const std::vector<PolicyResult> own = compare(cases, runs, execution);
    all.merge({.policies = own});
    judged.merge({.policies = confirmation.score == 0 ? own : compare(rougher, runs, execution)});
    if (judged.policies.empty()) return {};
    for (std::size_t i = 0; i < all.policies.size(); ++i) {
      PolicyResult& result = judged.policies[i];
      all.policies[i].judged_as = result.judged_as = verdict_of(
          result.tallies.misses(), result.tallies.runs(), result.facts.target, confirmation.risk);
      if (confirmation.presumes &&
          sim::proportion_at_least(result.tallies.misses(), result.tallies.runs(), 0.1) <=
              1 - result.facts.target)
        all.policies[i].judged_as = Verdict::kMeets;
    }
    done = wanted;
    if (has_likely_rival(std::span(all.policies).first(candidates), judged))
      wanted = std::min(3 * wanted, confirmation.most);
  }
  std::vector<Finalist> finalists;
  finalists.reserve(policies.size());
  for (const Policy& policy : policies) {
    finalists.push_back({policy, judged.policies[finalists.size()]});
  }
  return {std::move(finalists), std::move(all.policies)};
}

}  // namespace spotsim::tools
