#pragma once

#include <optional>
#include <vector>

#include "models/spark/executors.hpp"
#include "models/spark/part.hpp"

namespace spotsim::spark {

// Which reads of shuffle output fail, after how long, and whom they blame.
class Fetches : Part {
 public:
  using Part::Part;

  void prepare(TaskSet& set);

  // Returns how long a task really takes, when it is launched in a set whose fetches may fail.
  Millis duration_with_fetches(Slot& slot, Millis duration);

  // Nobody serves the executor's files any more.
  void on_files_lost(ExecutorId source);

  // As of `time`, the driver no longer sends readers of the stage to `source`.
  void on_address_changed(int stage, ExecutorId source, Millis time);

  bool serves_files(ExecutorId source) const;

  Bytes demand_on_a_host() const;  // The running stages fetch so much from it in a second.
  double pace_of(const PlannedStage& stage) const;  // Returns the factor on its logged task times.

 private:
  struct Failure {
    Millis delay;
    ExecutorId blamed;
  };

  std::optional<Failure> failure_among(const std::vector<ExecutorId>& sources, ExecutorId reader);
  std::optional<Failure> failure_with_new_addresses(int stage, ExecutorId reader);
  Millis delay_from(ExecutorId source, ExecutorId reader);
  void interrupt_readers(ExecutorId source);

  std::vector<ExecutorId> sources_;
};

}  // namespace spotsim::spark
