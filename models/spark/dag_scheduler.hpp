#pragma once

#include <cstdint>
#include <vector>

#include "models/spark/part.hpp"
#include "models/spark/reports.hpp"
#include "models/spark/task_set.hpp"
#include "sim/agenda.hpp"

namespace spotsim::spark {

// For each stage, whether a new driver can skip it.
using Committed = std::vector<std::uint8_t>;

struct PhaseLaunch {
  sim::Key work;   // This is the same in every attempt.
  sim::Key noise;  // This differs in each attempt.
  double scale = 1;
  Millis delay = 0;

  bool operator==(const PhaseLaunch&) const = default;
};

// Decides which stages run: in order at first, and again when their output turns out to be lost.
class DagScheduler : Part {
 public:
  DagScheduler(Driver& driver, const Workload& workload)
      : Part(driver),
        workload_(&workload),
        stages_(workload.stages().size()),
        phases_(workload.phases().size()) {}

  void reset() {
    running_phases_.clear();
    waiting_stages_.clear();
  }
  void start_phase(int phase, const PhaseLaunch& launch);
  void stop_phase(int phase);
  void abort_phase(int phase, Abort reason);

  void on_all_tasks_done(int stage);
  void on_fetch_failure(TaskSet& set, ExecutorId blamed);
  void on_barrier_failure(TaskSet& set);

  // Submits the stage after the delay and the driver's own work, unless a checkpoint holds it back.
  void schedule(int stage, Millis delay);

  const std::vector<int>& running_phases() const { return running_phases_; }
  bool has_finished_once(int stage) const { return stages_[stage].finished_once; }
  bool is_idle(int stage) const { return stages_[stage].status == Status::kIdle; }
  TaskSet* live_set(int stage) const { return stages_[stage].set; }
  // Calls visit(set) with a reference to each pointer that it keeps to a task set.
  void for_each_set(auto visit) {
    for (StageState& stage : stages_) visit(stage.set);
  }
  TaskTimes times_for(int stage, int attempt) const;

  // Calls visit(stage) for each stage that has begun, and whose results may yet be needed.
  template <class Visit>
  void for_each_needed(Visit visit) const {
    for (const int phase : running_phases_) {
      for (int stage = phases_[phase].first_needed; stage < phases_[phase].end_begun; ++stage) {
        const bool is_needed =
            workload_->stage(stage).last_descendant >= phases_[phase].first_unfinished;
        if (is_needed) visit(stage);
      }
    }
  }

 private:
  enum class Status : std::uint8_t { kIdle, kScheduled, kWaiting, kRunning };

  struct StageState {
    Status status = Status::kIdle;
    bool finished_once = false;
    int unmet_dependencies = 0;
    int attempts = 0;
    int failures_in_a_row = 0;
    TaskSet* set = nullptr;
    sim::Ticket timer;
  };
  struct PhaseState {
    PhaseLaunch launch;
    int unfinished = 0;
    int first_unfinished = 0;
    int first_needed = 0;
    int end_begun = 0;
    sim::Ticket timer;
  };

  void restore(int stage);
  void on_timer(int stage);
  void submit(int stage);
  bool submit_missing_inputs(int stage);
  void discard_output(int stage);
  bool cannot_roll_back(int stage) const;
  void start_attempt(int stage);
  void run_out_of_memory(int stage);
  void on_first_finish(int stage);
  void count_finished(int stage);
  void finish_phase(int phase);
  void fail_attempt(TaskSet& set, CountsAsFailure counts);

  const Workload* workload_;
  std::vector<StageState> stages_;
  std::vector<PhaseState> phases_;
  std::vector<int> running_phases_;
  std::vector<int> waiting_stages_;  // These wait for their inputs.
};

}  // namespace spotsim::spark
