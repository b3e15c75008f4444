#include "tools/studies/profile/run.hpp"

#include <algorithm>
#include <tuple>

#include "scenarios/formats/text.hpp"
#include "scenarios/platforms/logged_cluster.hpp"

namespace spotsim::tools::profile {
namespace {

using event_log::Application;
using event_log::Outcome;

Millis start_of(const Application& application, const logged::Slots& slots) {
  Millis start = std::min(application.started.value_or(application.last_event),
                          application.first_submission().value_or(application.last_event));
  for (const auto& span : slots.executors) {
    if (span.slots > 0) start = std::min(start, span.from);
  }
  return start;
}

void count(const event_log::Task& task, TaskCounts& counts) {
  ++(task.outcome == Outcome::kSucceeded ? counts.succeeded
     : task.outcome == Outcome::kKilled  ? counts.killed
                                         : counts.failed);
  counts.total_ms += task.duration();
  counts.longest_ms = std::max(counts.longest_ms, task.duration());
}

}  // namespace

Run run_of(const Application& application, Warnings warnings) {
  const logged::Slots slots = logged::slots_of(application, warnings);
  Run run{.log = application.source,
          .id = application.id,
          .name = application.name,
          .job = logged::job_name(application),
          .job_title = logged::job_title(application),
          .spark_version = application.spark_version,
          .started = start_of(application, slots),
          .finished = application.finished,
          .last_job_failed = !application.jobs.empty() && application.jobs.rbegin()->second.failed,
          .footprint = footprint_of(application, slots)};
  run.setup = logged::setup_of(application, slots, run.started);
  run.lasted = std::max<Millis>(application.end() - run.started, 0);
  for (const auto& [id, job] : application.jobs) run.jobs += job.submitted ? 1 : 0;
  for (const auto& executor : application.executors) run.executors += executor.added ? 1 : 0;
  for (const auto& task : application.tasks) {
    if (task.outcome != event_log::Outcome::kSucceeded) continue;
    ++run.successful_tasks;
    run.successful_task_ms += task.duration();
    run.shuffle_write += task.shuffle_write;
  }
  const auto first = application.first_submission();
  const auto last = application.last_completion();
  run.first_job = first.value_or(0);
  if (first && last >= first) run.wall = *last - *first;
  if (run.successful_tasks > 0) run.work = logged::job_of(application, slots, warnings);

  run.warnings = std::move(warnings);
  return run;
}

Details details_of(const event_log::Application& application) {
  Details details{.jobs = application.jobs};
  std::map<int, std::optional<int>> job_of_stage;
  for (const auto& [id, job] : application.jobs) {
    for (const int stage : job.stages) job_of_stage.try_emplace(stage, id);
  }
  for (const auto& attempt : application.attempts) {
    details.attempts.push_back(
        {attempt, application.stages.at(attempt.stage).name, job_of_stage[attempt.stage]});
  }
  const Losses losses = losses_of(application);
  for (std::size_t i = 0; i < losses.size(); ++i) {
    details.executors.push_back({application.executors[i], losses[i]});
  }
  for (const auto& task : application.tasks) {
    if (task.outcome == Outcome::kResubmitted) continue;
    count(task, details.attempts[task.attempt].tasks);
    count(task, details.executors[task.executor].tasks);
  }
  return details;
}

}  // namespace spotsim::tools::profile
