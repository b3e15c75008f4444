#include "tools/studies/runner/shared_work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/job/undisturbed.hpp"

namespace spotsim::tools {
namespace {

constexpr int kMostAlike = 8;
constexpr int kPilotRuns = 96;

// No run may last longer without being late, or cut short.
Millis time_limit_of(const job::JobSpec& job) {
  Millis limit = std::min({job.deadline, job.timeout, job.give_up_after});
  for (const job::PhaseSpec& phase : job.phases) limit = std::min(limit, phase.retry.timeout);
  return limit;
}

// Policies of one size are moved alike by the luck of their tasks, so it cancels from their saving.
bool is_plain_beside(const scenario::Case& compiled, const scenario::Case& baseline) {
  const job::JobSpec& job = compiled.model.jobs.front();
  return !compiled.has_calendar() && !job.stream && job.kinds() == 1 && job.script.empty() &&
         job.deadline_policy == job::DeadlinePolicy::kNone && !compiled.facts.is_a_what_if &&
         compiled.facts.setup.size() == baseline.facts.setup.size();
}

// Sharing multiplies the variance that the tasks cause. The even steps through the sizes remove
// over half of the variance that those cause, which must make up for it.
double most_for_the_means(const job::Spread& spread) {
  return spread.from_tasks > 0 ? 1 + 0.5 * spread.from_size / spread.from_tasks : kMostAlike;
}

// Pilot holds what a few runs of the usual size show of one case.
struct Pilot {
  int disturbed = 0;
  Millis longest_calm_run = 0;
};

std::vector<Pilot> pilots_of(std::span<const scenario::Case> cases,
                             const sim::Execution& execution) {
  std::vector<scenario::Case> usual(cases.begin(), cases.end());
  for (scenario::Case& each : usual) {
    each.model.runs_with_the_same_work = kPilotRuns;
    each.model.jobs.front().varies_by_run = each.measures_delay = false;
    each.facts.month = {};
  }
  std::vector<Pilot> pilots(cases.size());
  // The seed is fixed because the answer belongs to the scenario.
  simulate(groups_of(usual, {static_cast<int>(usual.size())}, {.seed = 0, .count = kPilotRuns}),
           {execution.threads, execution.stop},
           [&](std::size_t index, std::int64_t /*run*/, std::span<const Sample> samples) {
             const auto& values = samples.front().values;
             Pilot& pilot = pilots[index];
             if (values[kReclaims] + values[kRetries] + values[kMisses] > 0) {
               ++pilot.disturbed;
             } else {
               pilot.longest_calm_run = std::max(pilot.longest_calm_run, values[kDuration]);
             }
           });
  return pilots;
}

// A miss must come from a reclaim and not from the work alone, and few runs with the same work may
// meet one. Misses are then as good as independent.
double most_for_the_misses(const job::JobSpec& job, const Pilot& pilot, const job::Spread& spread) {
  constexpr double kUnluckiestTasks = 8;  // These two are in standard deviations.
  constexpr double kLargestSize = 5;
  const double longest = (static_cast<double>(pilot.longest_calm_run) +
                          kUnluckiestTasks * std::sqrt(spread.from_tasks)) *
                         job.workload->run_factor(kLargestSize);
  if (longest >= static_cast<double>(time_limit_of(job))) return 1;
  return 1.0 * kPilotRuns / std::max(1, pilot.disturbed);
}

}  // namespace

scenario::Case with_shared_work(scenario::Case compiled, std::int64_t runs) {
  constexpr std::int64_t kFewestWorks = 50;
  // Each job of a calendar draws its work anew for each of its runs.
  const std::int64_t most = compiled.has_calendar() ? runs / 2 : runs / kFewestWorks;
  compiled.model.runs_with_the_same_work = static_cast<int>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(most, 1, kMostAlike)));
  return compiled;
}

int runs_that_may_share_work(std::span<const scenario::Case> cases, Pairing pairing,
                             const sim::Execution& execution) {
  for (int i = 0; i < std::ssize(cases); ++i) {
    if (!is_plain_beside(cases[i], cases[pairing.baseline_of(i)])) return 1;
  }
  double most = kMostAlike;
  for (std::size_t first = 0; first < cases.size(); first += pairing.group) {
    const std::span group = cases.subspan(first, pairing.group);
    const job::Spread spread = job::undisturbed_spread(group[pairing.baseline].model);
    most = std::min(most, most_for_the_means(spread));
    if (most < 2) return 1;
    const std::vector<Pilot> pilots = pilots_of(group, execution);
    for (std::size_t i = 0; i < group.size(); ++i)
      most = std::min(most, most_for_the_misses(group[i].model.jobs.front(), pilots[i], spread));
    if (most < 2 || execution.stopped()) return 1;
  }
  return static_cast<int>(most);
}

}  // namespace spotsim::tools
