#pragma once

#include <vector>

#include "models/spark/allocator.hpp"
#include "models/spark/checkpointer.hpp"
#include "models/spark/config.hpp"
#include "models/spark/dag_scheduler.hpp"
#include "models/spark/decommissioner.hpp"
#include "models/spark/exclusions.hpp"
#include "models/spark/executors.hpp"
#include "models/spark/fast_forward.hpp"
#include "models/spark/fetches.hpp"
#include "models/spark/locality.hpp"
#include "models/spark/losses.hpp"
#include "models/spark/outputs.hpp"
#include "models/spark/reports.hpp"
#include "models/spark/slot_meter.hpp"
#include "models/spark/speculator.hpp"
#include "models/spark/task_scheduler.hpp"
#include "models/spark/task_sets.hpp"
#include "models/spark/volumes.hpp"
#include "models/spark/waves.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// The parts of a Spark driver, which call each other as Spark's own do. Only Application is for
// use from outside this folder. A new member that has state belongs in Application::continue_from.
struct Driver {
  Driver(const Workload& work, const Config& settings)
      : workload(work), config(settings), outputs(work), dag(*this, work) {}
  Driver(const Driver&) = delete;

  Millis now() const { return timers.now(); }

  // A fresh key, for the choices that Spark makes at random.
  sim::Key draw() { return random_key / draws++; }

  // Whether hosts keep shuffle output of the stage, which they may lose.
  bool has_shuffle_files(int stage) {
    return !config.remote_shuffle && outputs[stage].begun && !outputs[stage].durable &&
           !workload.stage(stage).readers.empty();
  }

  void note(Note::Kind kind, int stage, ExecutorId executor = kStorage, int count = 0,
            int attempt = 0) const {
    if (trace == nullptr || (kind >= Note::kTaskLaunched && !trace->tasks)) return;
    trace->notes.push_back(
        {now(), kind, stage, executors.host_of(executor).spec.worker, count, attempt});
  }

  const Workload& workload;
  const Config& config;
  sim::Key random_key;
  std::uint64_t draws = 0;
  Millis started = 0;
  Committed* committed = nullptr;
  Counters counters;
  Trace* trace = nullptr;
  bool task_by_task = false;
  bool has_excluded_a_host = false;  // FastForward must not refill such a host's slots.
  std::vector<DriverEvent> events;

  sim::Agenda timers;
  Executors executors;
  Outputs outputs;
  DagScheduler dag;
  Checkpointer checkpointer{*this};
  TaskSets sets{*this};
  TaskScheduler tasks{*this};
  FastForward fast_forward{*this};
  Waves waves{*this};
  SlotMeter slot_meter{timers, sets, counters};
  Locality locality{*this};
  Fetches fetches{*this};
  Losses losses{*this};
  Decommissioner decommissioner{*this};
  Speculator speculator{*this};
  Allocator allocator{*this};
  Volumes volumes{*this};
  Exclusions exclusions{*this};
};

}  // namespace spotsim::spark
