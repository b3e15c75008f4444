#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "models/spark/application.hpp"

namespace spotsim::spark {

// An application as it stood at some time after a recorded step, before anything else happened.
struct Snapshot {
  Snapshot(const Workload& its_workload, const Config& its_config)
      : workload(&its_workload), config(its_config), application(its_workload, config) {}

  const Workload* workload;
  Config config;
  Application application;
  Committed committed;
  Millis time = 0;
  const Snapshot* next = nullptr;  // This is another after the same step.
};

// The snapshots of one run. Their memory serves the next run too.
class Snapshots {
 public:
  void clear() { used_ = tasks_ = 0; }

  // Gives one to be filled in, or null if there is no room.
  Snapshot* add(const Workload& workload, const Config& config) {
    if (used_ == kMost || tasks_ + workload.tasks() > kMostTasks) return nullptr;
    tasks_ += workload.tasks();
    auto spare =
        std::ranges::find(all_.begin() + used_, all_.end(), &workload, &Snapshot::workload);
    if (spare == all_.end()) {
      for (tasks_held_ += workload.tasks(); tasks_held_ > kMostTasks; all_.pop_back())
        tasks_held_ -= all_.back()->workload->tasks();
      spare = all_.insert(all_.end(), std::make_unique<Snapshot>(workload, config));
    }
    std::iter_swap(spare, all_.begin() + used_);
    all_[used_]->config = config;
    return all_[used_++].get();
  }

 private:
  static constexpr int kMost = 64;
  static constexpr int kMostTasks = 8'000'000;  // A task takes 4 to 12 bytes.

  std::vector<std::unique_ptr<Snapshot>> all_;
  int used_ = 0;
  int tasks_ = 0;       // Those that are used have so many.
  int tasks_held_ = 0;  // This counts the spare ones too.
};

}  // namespace spotsim::spark
