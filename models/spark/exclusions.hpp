#pragma once

#include "models/spark/host.hpp"
#include "models/spark/part.hpp"

namespace spotsim::spark {

// Keeps tasks off a host on which several executors have failed them.
class Exclusions : Part {
 public:
  using Part::Part;

  // So many of its tasks count as failed with it.
  void on_failure(ExecutorId executor, int tasks);

 private:
  void readmit(HostId host);
  void abort_if_unschedulable();
};

}  // namespace spotsim::spark
