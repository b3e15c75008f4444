#include "models/spark/task_sets.hpp"

#include <algorithm>
#include <numeric>

#include "models/spark/driver.hpp"

namespace spotsim::spark {

// A set is not recycled as its last task ends, since callers up the stack may still look at it.
void TaskSets::recycle() {
  std::erase_if(active_, [this](TaskSet* set) {
    if (!set->zombie || set->running > 0) return false;
    spare_.push_back(set);
    return true;
  });
}

TaskSet& TaskSets::activate_a_spare() {
  if (spare_.empty()) spare_.push_back(storage_.emplace_back(std::make_unique<TaskSet>()).get());
  active_.push_back(spare_.back());
  spare_.pop_back();
  return *active_.back();
}

// Points the set at this driver's records of its stage and its pool.
void TaskSets::attach(TaskSet& set) {
  const PlannedStage& planned = driver_.workload.stage(set.stage);
  set.owners = driver_.outputs.owners(set.stage).data();
  set.running_in_pool = driver_.config.fair ? &running_in_pools_[{planned.phase, planned.pool}]
                                            : &running_under_fifo_;
}

void TaskSets::continue_from(const TaskSets& other) {
  reset();
  running_in_pools_ = other.running_in_pools_;
  running_under_fifo_ = other.running_under_fifo_;
  for (const TaskSet* const set : other.active_) attach(activate_a_spare() = *set);
  for (const TaskSet* const set : other.queue_) queue_.push_back(copy_of(set, other));
}

TaskSet& TaskSets::submit(int stage, int attempt, const TaskTimes& times) {
  recycle();
  driver_.waves.on_submit();
  TaskSet& set = activate_a_spare();
  const PlannedStage& planned = driver_.workload.stage(stage);
  set.stage = stage;
  set.attempt = attempt;
  attach(set);
  set.zombie = set.queued = set.speculating = false;
  set.running = 0;
  set.failures.clear();
  set.partitions.clear();
  set.overhead = driver_.workload.phases()[planned.phase].task_overhead;

  StageOutputs& outputs = driver_.outputs[stage];
  set.consecutive = outputs.begun ? 0 : planned.tasks;
  if (!outputs.begun) {
    driver_.outputs.begin(stage);
    set.pending.resize(planned.tasks);
    std::iota(set.pending.rbegin(), set.pending.rend(), 0);
  } else {
    ExecutorId* const owners = set.owners;
    // The loop has no branch, since missing partitions lie at random.
    set.partitions.resize(planned.tasks);
    int missing = 0;
    for (int partition = planned.tasks - 1; partition >= 0; --partition) {
      set.partitions[missing] = partition;
      missing += owners[partition] < 0 ? 1 : 0;
    }
    set.partitions.resize(missing);
    for (const int partition : set.partitions) {
      if (owners[partition] == kLost) owners[partition] = kResubmitted;
    }
    set.pending = set.partitions;
    // Partitions that no attempt has reached are still consecutive.
    while (set.consecutive < missing && owners[planned.tasks - 1 - set.consecutive] == kUncomputed)
      ++set.consecutive;
    outputs.unfinished += std::exchange(outputs.lost, 0);
  }

  ++driver_.counters.stage_attempts;
  driver_.counters.shuffle_read += planned.read_per_task * outputs.unfinished;
  driver_.counters.spilled += planned.pressure.spill_per_task * outputs.unfinished;
  driver_.note(Note::kStageStarted, stage, kStorage, outputs.unfinished, attempt);
  set.times.reset(times);
  driver_.fetches.prepare(set);
  driver_.locality.prepare(set);
  enqueue(set);
  if (driver_.config.decommissions) driver_.decommissioner.on_readers_changed();
  return set;
}

void TaskSets::retire(TaskSet& set) {
  const PlannedStage& planned = driver_.workload.stage(set.stage);
  driver_.counters.shuffle_read -= planned.read_per_task * set.backlog();
  driver_.counters.spilled -= planned.pressure.spill_per_task * set.backlog();
  set.zombie = true;
  if (set.queued) prune_queue();
}

void TaskSets::requeue(TaskSet& set, int partition) {
  if (set.backlog() == 0) set.preferences.level = Level::kAny;  // It had nothing to wait for.
  set.consecutive = std::min(set.consecutive, static_cast<int>(set.pending.size()));
  if (!driver_.locality.requeue(set, partition)) set.pending.push_back(partition);
  enqueue(set);
}

void TaskSets::enqueue(TaskSet& set) {
  if (set.queued) return;
  driver_.slot_meter.before_queue_changes();
  set.queued = true;
  const auto rank = [this](const TaskSet* each) {
    const PlannedStage& stage = driver_.workload.stage(each->stage);
    return std::tuple(stage.phase, driver_.config.fair ? stage.pool : 0, stage.job, each->stage);
  };
  queue_.insert(
      queue_.empty() ? queue_.end() : std::ranges::upper_bound(queue_, rank(&set), {}, rank), &set);
  if (queue_.size() == 1) driver_.allocator.on_backlog();
}

void TaskSets::prune_queue() {
  driver_.slot_meter.before_queue_changes();
  std::erase_if(queue_, [](TaskSet* set) { return !(set->queued = set->backlog() > 0); });
}

// The pool that had the fewest running tasks when the round began goes first, and of equals the
// first in the queue. Each phase has pools of its own.
std::span<TaskSet* const> TaskSets::next_pool() {
  while (!unvisited_.empty()) {
    const int* const running = unvisited_.front()->running_in_pool;
    const auto is_of_pool = [running](const TaskSet* set) {
      return set->running_in_pool == running;
    };
    const bool is_alone = unvisited_.size() == 1 || !is_of_pool(unvisited_[1]);
    const std::span<TaskSet* const> sets = unvisited_.first(
        is_alone ? 1 : std::ranges::partition_point(unvisited_, is_of_pool) - unvisited_.begin());
    unvisited_ = unvisited_.subspan(sets.size());
    if (*running == 0) return sets;
    busy_pools_.push_back({*running, sets});
  }
  if (busy_pools_.empty()) return {};
  const auto first = std::ranges::min_element(busy_pools_, {}, &BusyPool::running);
  const std::span<TaskSet* const> sets = first->sets;
  busy_pools_.erase(first);
  return sets;
}

}  // namespace spotsim::spark
