#pragma once

#include <cstdint>
#include <vector>

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// Asks for more executors while tasks wait, and releases hosts whose executors are idle.
class Allocator : Part {
 public:
  using Part::Part;

  void reset();
  void on_backlog();
  void on_idle(ExecutorId executor);
  void on_stage_finished();
  void on_output_unneeded() {
    launches_known_ = -1;
    reviewed_ = 0;
  }

 private:
  struct Idle {
    Millis due;
    ExecutorId executor;
  };

  int needed() const;
  void set_target(int target);
  void grow();
  void shrink();
  int limit_by_cooldown(int surplus, int live);
  int release(ExecutorId id, int surplus);
  void shrink_at(Millis time);
  void find_idle();
  void review_idle_timeouts();
  Millis release_time_of(ExecutorId executor);
  Millis release_time(HostId host);

  int target_ = 0;
  int step_ = 1;
  int shrink_step_ = 1;
  sim::Ticket growth_;
  sim::Ticket shrinking_;
  Millis shrink_time_ = 0;
  Millis last_release_ = 0;
  // What is known of idle executors. It holds until a task is launched or output is given up.
  std::int64_t launches_known_ = -1;
  int deaths_known_ = 0;
  std::vector<Idle> idle_;              // The first that is due comes first.
  int due_count_ = 0;                   // So many of `idle_` are due.
  std::vector<ExecutorId> candidates_;  // These are due, and not known to hold anything.
  Millis held_until_ = kNever;          // The first of those that hold something may go then.

  std::vector<Millis> idle_timeouts_;  // Each executor that was idle before `reviewed_` has one.
  Millis reviewed_ = 0;
};

}  // namespace spotsim::spark
