#pragma once

#include <span>
#include <vector>

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// Delay scheduling: tasks wait for a while for the executor that caches their input, or for
// a host that has much of it.
class Locality : Part {
 public:
  using Part::Part;

  void prepare(TaskSet& set);
  // Returns false if the partition prefers no executor, and so belongs in the set's ordinary queue.
  bool requeue(TaskSet& set, int partition);
  void on_executors_changed();

  // These make offers to a set that may refuse slots.
  void offer(TaskSet& set, ExecutorId executor) {
    offer_to(set, {&executor, 1}, Offer::kOneExecutor);
  }
  void offer_all(TaskSet& set, bool without_waiting);

  bool is_fully_cached(int stage);
  // The partition of stage's cached_from that this one of `stage` reads.
  int partition_read(int stage, int partition) const;
  void on_rebuilt(const Slot& slot, bool first_success);

 private:
  enum class Offer { kOneExecutor, kAllFreeSlots, kAllWithoutWaiting };

  void find_preferred_hosts(TaskSet& set, const PlannedStage& stage);
  void add_hosts_with_much_of(int parent, std::vector<HostId>& hosts);
  void prefer_as_logged(TaskSet& set, const PlannedStage& stage);
  void review_hosts(TaskSet& set);
  Level allowed_level(TaskSet& set);
  bool launch_at(TaskSet& set, ExecutorId executor, Level level);
  void offer_to(TaskSet& set, std::span<const ExecutorId> offered, Offer offer);
  void wake_when_wait_ends(const TaskSet& set);

  std::vector<int> outputs_by_executor_;
  std::vector<ExecutorId> offered_;
  sim::Ticket revival_;
  Millis revival_time_ = 0;
};

}  // namespace spotsim::spark
