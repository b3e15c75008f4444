#include "tools/studies/roi/roi.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/runner/runner.hpp"
#include "tools/studies/sweep/sweep.hpp"

namespace spotsim::tools {
namespace {

constexpr std::int64_t kMostPolicyRows = 2000;  // Each is a row of the workbook.

constexpr const char* kOptimized = "optimized";
constexpr const char* kNoWinner =
    "the search found no policy that meets the SLA, so --optimize adds none";

void require_few(const scenario::Study& study) {
  if (study.points() * std::ssize(study.policies()) <= kMostPolicyRows) return;
  throw InputError(
      fmt::format("roi compares at most {} combinations of a policy and a grid point. Narrow the "
                  "grid down with `spotsim sweep` first",
                  kMostPolicyRows));
}

RoiResult without_advice(const scenario::Study& study, Runs runs, const sim::Execution& execution) {
  require_few(study);
  Sweep sweep(study, Sweep::Scope::kBudget);
  if (runs.may_share_work) sweep.share_work(execution);
  const std::vector<scenario::Case>& cases = sweep.cases();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].facts.runs_per_month !=
        cases[i - i % study.policies().size()].facts.runs_per_month)
      throw InputError("finance.runs_per_month", "must be the same for all policies");
  }
  RoiResult result{sweep(runs, execution)};
  if (result.sweep.runs() == 0) return result;
  result.ledgers = mapped(result.sweep.policies, [&](const PolicyResult& policy) {
    return ledger_of(policy, result.sweep.baseline_of(policy));
  });
  return result;
}

Adviser adviser_for(const scenario::Study& study, Runs runs) {
  const auto policy_of = [&study](const PolicyResult& result) {
    return *find_by(study.policies(), result.name, &scenario::Policy::name);
  };
  return {study, policy_of, runs};
}

}  // namespace

RoiResult roi(const scenario::Study& study, Runs runs, const sim::Execution& execution) {
  RoiResult result = without_advice(study, runs, execution.part(0, 0.4));
  const Choices choices = choices_in(result.sweep);
  if (choices.empty()) return result;
  result.advice = adviser_for(study, runs)
                      .advise(choices, proof_for(choices.front().usual()), execution.part(0.4, 1));
  return result;
}

// All policies get the runs that confirmed the winner, so that both reports give the same figures.
RoiResult roi_of_the_optimum(scenario::Study& study, Runs runs, std::int64_t confirming_runs,
                             const sim::Execution& execution) {
  require_few(study);
  const Optimum optimum = optimize(study, {runs.seed, 0, confirming_runs}, execution.part(0, 0.5));
  if (!optimum.best || !optimum.advice) {
    if (!execution.stopped()) study.library().warnings.add(kNoWinner);
    return roi(study, runs, execution.part(0.5, 1));
  }
  scenario::Policy winner = optimum.finalists[*optimum.best].policy;
  winner.name = kOptimized;
  study.add_policy(std::move(winner));
  RoiResult result = without_advice(study, optimum.confirming_runs, execution.part(0.5, 0.8));
  result.was_searched = true;
  result.cautions = optimum.cautions;
  // The search allowed for having picked its winner among several, so its verdict stands.
  for (PolicyResult& policy : result.sweep.policies) {
    if (policy.name == kOptimized && study.points() == 1 && !execution.stopped())
      policy.judged_as = optimum.result(*optimum.best).judged_as;
  }
  Choices choices = choices_in(result.sweep);
  if (choices.empty()) return result;
  choices.erase(std::remove_if(choices.begin() + 1, choices.end(),
                               [](const Choice& each) { return each.usual().name != kOptimized; }),
                choices.end());
  const Proof proof = optimum.advice->proof;
  if (optimum.best == 0) choices.resize(1);
  result.advice =
      adviser_for(study, optimum.advising_runs).advise(choices, proof, execution.part(0.8, 1));
  if (result.advice) result.advice->without_spot = optimum.advice->without_spot;
  return result;
}

}  // namespace spotsim::tools
