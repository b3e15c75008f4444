#pragma once

#include <vector>

#include "models/spark/host.hpp"
#include "models/spark/part.hpp"

namespace spotsim::spark {

// Volumes that outlive their executors. A new executor takes one over, and later serves its files.
class Volumes : Part {
 public:
  using Part::Part;

  void reset() { volumes_.clear(); }
  // This is called before the driver forgets the executor's outputs of the stage.
  void keep(int stage, ExecutorId executor);
  void on_executor_added(ExecutorId executor);
  void on_phase_stopped(int phase);

 private:
  struct File {
    int stage;
    int partition;
  };

  struct Volume {
    ExecutorId executor;  // This executor has the volume, or had it last.
    std::vector<File> files;
  };

  void recover(ExecutorId executor);

  std::vector<Volume> volumes_;  // These have files that the driver has forgotten.
};

}  // namespace spotsim::spark
