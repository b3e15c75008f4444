#include "models/spark/checkpointer.hpp"

#include <algorithm>

#include "models/spark/driver.hpp"

namespace spotsim::spark {

Bytes Checkpointer::begin() {
  being_written_.clear();
  Bytes bytes = 0;
  for (const int phase : driver_.dag.running_phases()) {
    const PlannedPhase& planned = driver_.workload.phases()[phase];
    Bytes state = 0;  // A later stage's state supersedes an earlier one's.
    for (int stage = planned.first_stage; stage < planned.end_stage; ++stage) {
      if (!driver_.dag.has_finished_once(stage) || (*driver_.committed)[stage] != 0) continue;
      being_written_.push_back(stage);
      if (driver_.workload.stage(stage).state > 0) state = driver_.workload.stage(stage).state;
      if (is_read_later(stage)) bytes += driver_.workload.stage(stage).shuffle_write;
    }
    bytes += state;
  }
  return bytes;
}

bool Checkpointer::end() {
  const bool intact = std::ranges::none_of(being_written_, [this](int stage) {
    const StageOutputs& outputs = driver_.outputs[stage];
    return is_read_later(stage) && (outputs.missing() > 0 || !outputs.unreachable.empty());
  });
  for (const int stage : being_written_) {
    if (!intact) break;
    (*driver_.committed)[stage] = 1;
    StageOutputs& outputs = driver_.outputs[stage];
    outputs.durable = true;
    outputs.unreachable.clear();
    if (!driver_.dag.is_idle(stage)) continue;  // It is being rerun, and that may go on.
    outputs.lost = outputs.unfinished = 0;
    std::ranges::fill(driver_.outputs.owners(stage), kStorage);
  }
  under_way_ = false;
  for (const int stage : held_) driver_.dag.schedule(stage, 0);
  held_.clear();
  return intact;
}

void Checkpointer::on_phase_stopped(int phase) {
  for (auto* const stages : {&held_, &being_written_}) {
    std::erase_if(*stages, [&](int stage) { return driver_.workload.stage(stage).phase == phase; });
  }
}

bool Checkpointer::is_read_later(int stage) const {
  return std::ranges::any_of(driver_.workload.stage(stage).readers,
                             [this](int reader) { return !driver_.dag.has_finished_once(reader); });
}

}  // namespace spotsim::spark
