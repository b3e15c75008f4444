#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "models/spark/part.hpp"
#include "models/spark/task_set.hpp"

namespace spotsim::spark {

// The attempts at stages, and the order in which they are offered slots.
class TaskSets : Part {
 public:
  using Part::Part;

  void reset() {
    spare_.insert(spare_.end(), active_.begin(), active_.end());
    active_.clear();
    queue_.clear();
    running_in_pools_.clear();
    running_under_fifo_ = 0;
  }

  // Takes over the other's active sets. Its driver's outputs must be the other's already.
  void continue_from(const TaskSets& other);
  // After that, this gives its own copy of one of the other's sets, or null if that is not active.
  TaskSet* copy_of(const TaskSet* set, const TaskSets& other) const {
    const auto found = std::ranges::find(other.active_, set);
    return found == other.active_.end() ? nullptr : active_[found - other.active_.begin()];
  }

  // Starts an attempt at the stage's missing partitions. They launch at the next offer.
  TaskSet& submit(int stage, int attempt, const TaskTimes& times);
  // It launches nothing more, and may be reused once its tasks have ended.
  void retire(TaskSet& set);
  void requeue(TaskSet& set, int partition);

  // Returns the sets that are live, or have tasks still running.
  const std::vector<TaskSet*>& active() const { return active_; }
  int pending_and_running() const {
    int tasks = 0;
    for (const TaskSet* set : active_) tasks += set->backlog() + set->running;
    return tasks;
  }

  // Returns the sets with a backlog, pool by pool, and within a pool in the order of service.
  const std::vector<TaskSet*>& queue() const { return queue_; }
  void prune_queue();
  // While pools compete, the order changes with every task.
  bool pools_compete() const {
    return !queue_.empty() && queue_.front()->running_in_pool != queue_.back()->running_in_pool;
  }
  // Calls visit(set) for each in the queue, in the order of service, until that returns false.
  template <class Visit>
  void serve(Visit visit) {
    if (!pools_compete()) {
      std::ranges::find_if_not(queue_, visit);
      return;
    }
    begin_fair_round();
    for (auto sets = next_pool(); !sets.empty() && std::ranges::all_of(sets, visit);)
      sets = next_pool();
  }

 private:
  struct BusyPool {
    int running;
    std::span<TaskSet* const> sets;
  };

  void begin_fair_round() {
    unvisited_ = queue_;
    busy_pools_.clear();
  }
  std::span<TaskSet* const> next_pool();
  TaskSet& activate_a_spare();
  void attach(TaskSet& set);
  void enqueue(TaskSet& set);
  void recycle();

  std::vector<std::unique_ptr<TaskSet>> storage_;
  std::vector<TaskSet*> spare_;
  std::vector<TaskSet*> active_;
  std::vector<TaskSet*> queue_;
  std::map<std::pair<int, int>, int> running_in_pools_;  // Under FAIR, the key is phase and pool.
  int running_under_fifo_ = 0;
  std::span<TaskSet* const> unvisited_;
  std::vector<BusyPool> busy_pools_;
};

}  // namespace spotsim::spark
