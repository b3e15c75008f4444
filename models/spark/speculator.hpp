#pragma once

#include <vector>

#include "models/spark/part.hpp"
#include "models/spark/task_set.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// Gives slow tasks one copy each on another host, once most of their stage is done.
class Speculator : Part {
 public:
  using Part::Part;

  // Launches the copies that are due, and sets a timer for the next.
  void review();
  void on_warning();

 private:
  // The tasks that have succeeded, on the executors that hold their results.
  struct Finished {
    Millis median_duration;
    double mean_speed;  // The usual executor's speed is 1.
  };

  void find_stragglers(TaskSet& set);
  Finished finished_in(const TaskSet& set);
  bool copy(TaskSet& set, const Straggler& straggler);

  std::vector<double> durations_;
  sim::Ticket timer_;
};

}  // namespace spotsim::spark
