#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "models/spark/task_set.hpp"

namespace spotsim::spark {

// These stand in place of an owner.
constexpr ExecutorId kUncomputed = -1;   // It has never been computed.
constexpr ExecutorId kResubmitted = -2;  // It was lost, and is part of an attempt at its stage.
constexpr ExecutorId kLost = -3;         // It was lost, and is not yet part of any attempt.

// The driver's record of one stage's results.
struct StageOutputs {
  int unfinished = 0;  // So many partitions are uncomputed or resubmitted.
  int lost = 0;
  bool begun = false;    // Its owners are meaningless until it has begun.
  bool durable = false;  // It is checkpointed, or a remote shuffle service holds it.
  bool cached = false;
  int deaths_known = -1;  // Its cache was last purged when Executors::deaths() was this.
  std::vector<ExecutorId> unreachable;  // These owners are gone, and the driver does not know.

  int missing() const { return unfinished + lost; }
};

// Who holds each partition's result and cached block: two numbers a task, and nothing per block.
class Outputs {
 public:
  explicit Outputs(const Workload& workload)
      : workload_(&workload), stages_(workload.stages().size()), owners_(workload.tasks()) {}

  StageOutputs& operator[](int stage) { return stages_[stage]; }

  std::span<ExecutorId> owners(int stage) { return of_stage(owners_, stage); }
  // These are meaningful only if the stage is `cached`. A block is lost when its executor is.
  std::span<ExecutorId> cache_owners(int stage) { return of_stage(cache_owners_, stage); }

  void reset(int stage) {
    StageOutputs& outputs = stages_[stage];
    outputs.unfinished = workload_->stage(stage).tasks;
    outputs.lost = 0;
    outputs.begun = outputs.durable = outputs.cached = false;
    outputs.unreachable.clear();
  }

  void begin(int stage) {
    stages_[stage].begun = true;
    std::ranges::fill(owners(stage), kUncomputed);
  }

  void cache_where_computed(int stage) { std::ranges::copy(owners(stage), cache(stage).begin()); }
  void cache_nowhere(int stage) { std::ranges::fill(cache(stage), kNoExecutor); }

  // Returns what was there before.
  ExecutorId record(const TaskSet& set, int partition, ExecutorId owner) {
    const ExecutorId before = std::exchange(set.owners[partition], owner);
    if (before == kLost) {
      --stages_[set.stage].lost;
    } else if (before < 0) {
      --stages_[set.stage].unfinished;
    }
    return before;
  }

  int count_owned(int stage, ExecutorId owner) {
    int owned = 0;
    for (const ExecutorId each : owners(stage)) owned += each == owner ? 1 : 0;
    return owned;
  }

  // Marks its outputs as lost, and returns how many.
  int forget(int stage, ExecutorId owner) {
    int forgotten = 0;
    for (ExecutorId& each : owners(stage)) {
      forgotten += each == owner ? 1 : 0;
      each = each == owner ? kLost : each;
    }
    stages_[stage].lost += forgotten;
    std::erase(stages_[stage].unreachable, owner);
    return forgotten;
  }

  void forget_all(int stage) {
    for (ExecutorId& each : owners(stage)) {
      if (each < 0) continue;
      each = kLost;
      ++stages_[stage].lost;
    }
    stages_[stage].unreachable.clear();
  }

 private:
  std::span<ExecutorId> cache(int stage) {
    cache_owners_.resize(owners_.size());
    stages_[stage].cached = true;
    stages_[stage].deaths_known = -1;
    return cache_owners(stage);
  }
  std::span<ExecutorId> of_stage(std::vector<ExecutorId>& all, int stage) const {
    const PlannedStage& planned = workload_->stage(stage);
    return {all.data() + planned.first_task, static_cast<std::size_t>(planned.tasks)};
  }

  const Workload* workload_;
  std::vector<StageOutputs> stages_;
  std::vector<ExecutorId> owners_;
  std::vector<ExecutorId> cache_owners_;  // This is empty until something is cached.
};

}  // namespace spotsim::spark
