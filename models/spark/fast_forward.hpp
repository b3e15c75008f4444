#pragma once

#include <optional>

#include "models/spark/part.hpp"
#include "models/spark/task_set.hpp"
#include "sim/calendar_queue.hpp"
#include "sim/sorted_queue.hpp"

namespace spotsim::spark {

// Shortcuts through stretches in which tasks only end and begin. They leave exactly the state that
// TaskScheduler would, and nearly all of a simulation's time is spent in them.
class FastForward : Part {
 public:
  using Part::Part;

  // Refills slots up to a task that it leaves to TaskScheduler. The tree of ends is then in order.
  void run_until(Millis until);

 private:
  struct Sums {
    Millis starts = 0;
    Millis ends = 0;
  };
  TaskSet* set_to_refill_from() const;
  template <int Depth>
  void refill(TaskSet& set, Millis until);
  template <int Depth>
  void refill_cached(TaskSet& set, Millis until);
  template <int Depth, class Queue>
  void refill_from(Queue& queue, TaskSet& set, Millis until);
  std::optional<Sums> sums_if_uniform(const TaskSet& set, Millis until) const;
  void refill_unchecked(TaskSet& set, Millis until, Sums before);
  template <class Queue>
  int refill_by(Queue& queue, TaskSet& set, Millis until, Millis& started);
  void count_refills(TaskSet& set, int tasks, Millis now, Millis busy);

  sim::CalendarQueue calendar_;
  sim::SortedQueue sorted_;
};

}  // namespace spotsim::spark
