#include "tools/studies/optimize/effort.hpp"

#include <algorithm>
#include <cmath>

namespace spotsim::tools {
namespace {

constexpr int kMostLooks = 4;  // Each look at the finalists has three times the runs.
constexpr std::int64_t kMostConfirmingRuns = 100'000;
constexpr std::int64_t kRunsToCost = 648;

std::int64_t runs_for(double allowed_misses, double target, double least, double most) {
  return std::llround(std::clamp(allowed_misses / (1 - target), least, most));
}

// Gives the highest miss rate that so many runs could show to be within the target.
double passable_rate(std::int64_t runs, double target, double risk) {
  std::int64_t passes = 0;
  for (std::int64_t fails = runs; fails - passes > 1;) {
    const std::int64_t middle = (passes + fails) / 2;
    (verdict_of(middle, runs, target, risk) == Verdict::kMeets ? passes : fails) = middle;
  }
  return static_cast<double>(passes) / static_cast<double>(runs);
}

}  // namespace

Confirmation confirmation_for(std::int64_t runs, double target) {
  if (runs > 0) return {runs, runs, 0.05 / kMostFinalists};
  runs = runs_for(8, target, 1000, 30'000);
  return {runs, std::min(27 * runs, kMostConfirmingRuns), 0.05 / kMostFinalists / kMostLooks};
}

std::optional<Confirmation> glance_before(const Confirmation& confirmation) {
  constexpr std::int64_t kRuns = 300;
  if (confirmation.first == confirmation.most) return std::nullopt;
  return Confirmation{kRuns, kRuns, confirmation.risk, confirmation.score, /*presumes=*/true};
}

Effort effort_for(const Confirmation& confirmation, const scenario::Facts& facts) {
  const bool keeps_a_margin = confirmation.score == 0 && facts.uncertainty > 0;
  const double safe = (keeps_a_margin ? 0.6 : 0.9) *
                      passable_rate(confirmation.most, facts.target, confirmation.risk);
  const std::int64_t full = std::min(confirmation.first, kRunsToCost);
  const std::int64_t to_judge = keeps_a_margin ? runs_for(6, facts.target, 1, 30'000)
                                               : runs_for(12, facts.target, 6000, 30'000);
  const std::int64_t most = safe > 0 ? std::clamp(to_judge, full, confirmation.most) : full;
  return {{.full = full, .most = most, .in_all = 60 * full + 5 * most},
          safe,
          confirmation.score,
          keeps_a_margin,
          /*is_thorough=*/true};
}

Race::Budget budget_for_a_rough_market(const Effort& effort, double target) {
  const std::int64_t runs = std::min(effort.runs.most, runs_for(4, target, 200, 2000));
  return {.first = 24, .full = runs, .most = runs, .in_all = 12 * runs, .slack_at_first = 0};
}

}  // namespace spotsim::tools
