#pragma once

#include <span>
#include <vector>

#include "models/spark/part.hpp"
#include "models/spark/task_set.hpp"

namespace spotsim::spark {

// Shortcuts for tasks that start together, or that end with none to follow them. They leave exactly
// the state that TaskScheduler would.
class Waves : Part {
 public:
  using Part::Part;

  // Nothing from outside happens before this time.
  void set_undisturbed_until(Millis time) { undisturbed_until_ = time; }
  void on_submit() { met_unusual_task_ = false; }

  // Whether its pending tasks are consecutive, and may run anywhere.
  bool can_launch(const TaskSet& set) const;
  // Offers it every free slot.
  void launch(TaskSet& set);
  // Whether each of its cached partitions can be read on the executor that it waits for.
  bool can_launch_cached(const TaskSet& set) const;
  // Gives each executor the tasks whose partitions it caches. Returns whether there were any.
  bool launch_cached(TaskSet& set, std::span<const ExecutorId> offered);
  // Launches the only waiting set, if one wave does, and goes straight to the end of its stage if
  // nothing happens meanwhile. Returns false if it has done nothing.
  bool run_stage();
  // Ends tasks up to the first that is the last of its stage. Returns false if it has done nothing.
  bool finish(Millis until);

 private:
  struct Opening {
    ExecutorId executor;
    int slots;
  };

  void place(TaskSet& set);
  void occupy_slots(TaskSet& set);
  void count_launches(TaskSet& set, int tasks);
  bool may_finish() const;
  void finish_until(sim::WinnerTree::Entry last, sim::WinnerTree::Entry kept);

  Millis undisturbed_until_ = -1;
  bool met_unusual_task_ = false;  // Each submission clears this.

  // These describe the wave that was placed last.
  int first_partition_ = 0;
  int count_ = 0;
  std::vector<ExecutorId> runners_;
  std::vector<Millis> durations_;
  bool runners_are_healthy_ = false;
  std::vector<Opening> openings_;
};

}  // namespace spotsim::spark
