#pragma once

#include <vector>

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"

namespace spotsim::spark {

// Puts tasks on slots and takes their results, one at a time.
class TaskScheduler : Part {
 public:
  using Part::Part;

  void offer_all();
  // `time` is the usual executor's. Returns the slot, or -1 if the partition is done already.
  int launch(TaskSet& set, int partition, ExecutorId executor, double time);

  // Ends tasks, in order, up to and including `until`. Returns early after anything that could
  // have set a timer or raised a DriverEvent.
  void run_until(Millis until);
  // Ends the slot's task. Returns false if that may have set a timer or raised a DriverEvent.
  bool finish(int slot);

  // Frees the slot, and counts its time as wasted.
  void kill(int slot);
  void kill_tasks_of(const TaskSet& set);
  void kill_phase(int phase);

  // How much longer a task takes for starting there now.
  Millis time_to_warm_up(Executor& executor, const TaskSet& set) const;

 private:
  void offer(ExecutorId executor);
  void offer_all_to(TaskSet& set);
  void launch_next(TaskSet& set, ExecutorId executor);
  void fail_fetch(int slot);
  Millis vacate(int slot);

  std::vector<ExecutorId> with_free_slots_;
};

}  // namespace spotsim::spark
