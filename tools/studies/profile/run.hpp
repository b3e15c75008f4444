#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/formats/diagnostics.hpp"
#include "scenarios/platforms/logged_setup.hpp"
#include "scenarios/workloads/event_log/application.hpp"
#include "scenarios/workloads/logged_job.hpp"
#include "tools/studies/profile/footprint.hpp"
#include "tools/studies/profile/replay.hpp"

namespace spotsim::tools::profile {

struct TaskCounts {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t killed = 0;
  Millis total_ms = 0;
  Millis longest_ms = 0;
};

struct AttemptDetail {
  event_log::StageAttempt attempt;
  std::string name;
  std::optional<int> job;  // This is the first job that lists its stage.
  TaskCounts tasks;
};

struct ExecutorDetail {
  event_log::Executor executor;
  std::optional<Cause> loss;
  TaskCounts tasks;
};

// Details holds an application's jobs, stage attempts and executors, for --tables. Tasks are only
// counted.
struct Details {
  std::map<int, event_log::Job> jobs;
  std::vector<AttemptDetail> attempts;
  std::vector<ExecutorDetail> executors;
};

Details details_of(const event_log::Application& application);

using scenario::logged::Setup;
using scenario::logged::Sizing;

// Rates are for an hour, and include the platform's fee and disks.
struct Rates {
  std::string currency;
  double driver = 0;
  double core = 0;
  double busy_core = 0;  // Serverless compute charges for a core only while it runs a task.
};

// Run is one application, as its log shows it.
struct Run {
  std::string log;
  std::string id;
  std::string name;
  std::string job;        // All runs of its job share this name.
  std::string job_title;  // The job's own files may call it so.
  std::string spark_version;
  Millis started = 0;  // It counts from 1970.
  Millis lasted = 0;   // This runs from the application's start to its end.
  bool finished = false;
  bool last_job_failed = false;

  std::int64_t jobs = 0;
  std::int64_t successful_tasks = 0;  // This includes reruns and speculative copies.
  Millis successful_task_ms = 0;
  Bytes shuffle_write = 0;
  std::int64_t executors = 0;    // Only those whose arrival was logged count.
  Millis first_job = 0;          // The first job was submitted at this time, counted from 1970.
  std::optional<Millis> wall;    // This runs from the first job's submission to the last one's end.
  std::optional<Millis> replay;  // This is the simulator's figure for `wall`.
  std::optional<BatchTimes> replayed_batches;  // Only a stream has these.

  Footprint footprint;
  Setup setup;

  // The cost is empty if a price is unknown.
  std::optional<double> cost;
  std::optional<double> wasted_cost;  // Idle cores and failed work cost this much.

  std::optional<scenario::LoggedJob> work;  // It is empty if no task succeeded.
  Details details;
  Warnings warnings;

  // An executor held so much memory for each of its cores, if the log says.
  Bytes memory_per_core() const {
    if (!work || !work->memory || !work->memory->states_heap) return 0;
    return (work->memory->heap + work->memory->allowance()) / work->memory->cores;
  }

  std::optional<double> replay_error() const {
    if (!replay || !work || work->wall == 0) return std::nullopt;
    return static_cast<double>(*replay) / static_cast<double>(work->wall) - 1;
  }
};

// Returns everything that needs neither prices nor a simulation.
Run run_of(const event_log::Application& application, Warnings warnings);

}  // namespace spotsim::tools::profile
