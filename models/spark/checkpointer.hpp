#pragma once

#include <utility>
#include <vector>

#include "models/spark/part.hpp"
#include "sim/units.hpp"

namespace spotsim::spark {

// Checkpoints at stage boundaries, which cut the lineage of all that has finished.
class Checkpointer : Part {
 public:
  using Part::Part;

  void reset() {
    held_.clear();
    being_written_.clear();
    due_ = kNever;
    under_way_ = false;
  }

  // The first stage boundary after `time` raises kCheckpointDue, and no stage starts until end().
  void set_due(Millis time) { due_ = time; }

  Bytes begin();
  // Returns false if some of what was to be written was lost meanwhile.
  bool end();

  // This is called at each stage boundary, and returns whether a checkpoint is to begin.
  bool falls_due(Millis now) { return now >= due_ && !std::exchange(under_way_, true); }

  void on_phase_stopped(int phase);

  bool holds_back(int stage) {
    if (under_way_) held_.push_back(stage);
    return under_way_;
  }

 private:
  bool is_read_later(int stage) const;

  Millis due_ = kNever;
  bool under_way_ = false;
  std::vector<int> held_;
  std::vector<int> being_written_;
};

}  // namespace spotsim::spark
