#include "tools/studies/runner/shared_work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "models/job/undisturbed.hpp"
#include "sim/lognormal_table.hpp"

namespace spotsim::tools {
namespace {

constexpr int kMostAlike = 8;
constexpr int kPilotRuns = 96;
constexpr double kLargestSize = 5;  // This is in standard deviations.

// No run may last longer without being cut short, or sure to lose its nodes.
Millis time_limit_of(const job::Model& model) {
  const job::JobSpec& job = model.jobs.front();
  Millis limit = std::min(job.timeout, job.give_up_after);
  for (const market::OfferSpec& offer : model.cloud.offers) {
    limit = std::min(limit, offer.region->max_lifetime);
    for (const market::Period& drought : offer.region->droughts)
      limit = std::min(limit, drought.start);
  }
  for (const job::PhaseSpec& phase : job.phases) limit = std::min(limit, phase.retry.timeout);
  return limit;
}

// Policies of one size are moved alike by the luck of their tasks, so it cancels from their saving.
// Lateness depends on the work more than anything else does, so a deadline is judged on plain runs.
bool is_plain_beside(const scenario::Case& compiled, const scenario::Case& baseline) {
  const job::JobSpec& job = compiled.model.jobs.front();
  return !compiled.has_calendar() && !job.stream && job.deadline == kNever && job.kinds() == 1 &&
         job.clusters.size() == 1 && job.script.empty() &&
         job.deadline_policy == job::DeadlinePolicy::kNone && !compiled.facts.is_a_what_if &&
         compiled.facts.setup.size() == baseline.facts.setup.size();
}

// Gives how much longer the longest of so many lognormal times is once in 100,000 runs than once
// in ten.
double rare_excess_of(spark::Spread time, int draws) {
  const auto once_in = [&](double runs) {
    const double score = -sim::normal_quantile(1 / runs / std::max(1, draws));
    return static_cast<double>(time.median) * std::exp(time.sigma * score);
  };
  return once_in(1e5) - once_in(10);
}

// A few runs cannot show a task or a pause that is only rarely long. Those are all the times that
// runs with the same work have in common, besides their size.
double rare_straggle_of(const spark::Workload& workload) {
  const double noise = std::sqrt(-2 * std::log(workload.task_noise_scale()));
  double most = 0;
  for (const spark::PlannedStage& stage : workload.stages()) {
    spark::Spread task = stage.recorded_ms.empty()
                             ? stage.task_time
                             : spark::Spread{std::ranges::max(stage.recorded_ms)};
    task.sigma = sim::in_quadrature(task.sigma, noise);
    most =
        std::max({most, rare_excess_of(task, stage.tasks), rare_excess_of(stage.driver_time, 1)});
  }
  return most;
}

// Sharing multiplies the variance that the tasks cause. The even steps through the sizes remove
// over half of the variance that those cause, which must make up for it.
double most_for_the_means(const job::Spread& spread, double straggle) {
  constexpr double kLongestStraggle = 3;  // This is in standard deviations of the sizes.
  if (straggle > kLongestStraggle * std::sqrt(spread.from_size)) return 1;
  return spread.from_tasks > 0 ? 1 + 0.5 * spread.from_size / spread.from_tasks : kMostAlike;
}

// Pilot holds what a few of the largest runs show of one case. They meet the most, also where the
// hazard rises with a node's age.
struct Pilot {
  int disturbed = 0;
  Millis longest_calm_run = 0;
};

std::vector<Pilot> pilots_of(std::span<const scenario::Case> cases,
                             const sim::Execution& execution) {
  std::vector<scenario::Case> largest(cases.begin(), cases.end());
  for (scenario::Case& each : largest) {
    each.model.runs_with_the_same_work = kPilotRuns;
    job::JobSpec& job = each.model.jobs.front();
    job.varies_by_run = each.measures_delay = false;
    job.clusters.front().slow_down(job.workload->run_factor(kLargestSize));
    each.facts.month = {};
  }
  std::vector<Pilot> pilots(cases.size());
  // The seed is fixed because the answer belongs to the scenario.
  simulate(groups_of(largest, {static_cast<int>(largest.size())}, {.seed = 0, .count = kPilotRuns}),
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
double most_for_the_misses(const job::Model& model, const Pilot& pilot, const job::Spread& spread,
                           double straggle) {
  constexpr double kUnluckiestTasks = 8;  // This is in standard deviations.
  // The pilot slows only the tasks, so the whole time is scaled once more.
  const double longest = (static_cast<double>(pilot.longest_calm_run) + straggle +
                          kUnluckiestTasks * std::sqrt(spread.from_tasks)) *
                         model.jobs.front().workload->run_factor(kLargestSize);
  if (longest >= static_cast<double>(time_limit_of(model))) return 1;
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
    const double straggle = rare_straggle_of(*group[pairing.baseline].model.jobs.front().workload);
    most = std::min(most, most_for_the_means(spread, straggle));
    if (most < 2) return 1;
    const std::vector<Pilot> pilots = pilots_of(group, execution);
    for (std::size_t i = 0; i < group.size(); ++i)
      most = std::min(most, most_for_the_misses(group[i].model, pilots[i], spread, straggle));
    if (most < 2 || execution.stopped()) return 1;
  }
  return static_cast<int>(most);
}

}  // namespace spotsim::tools
