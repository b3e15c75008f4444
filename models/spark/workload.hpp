#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/spark/stage_graph.hpp"
#include "sim/lognormal_table.hpp"

namespace spotsim::spark {

// Each is a standard deviation divided by the mean.
struct Variation {
  double task = 0;
  double run = 0;
};

// A stage with what follows from its place in the graph. Its indices count through all phases.
struct PlannedStage : Stage {
  sim::Name key;
  int phase = 0;
  int first_task = 0;
  int dependencies = 0;         // So many stages must have finished before it can run.
  std::vector<int> dependents;  // These stages wait for it.
  std::vector<int> readers;     // These stages read its shuffle output.
  int last_descendant = 0;      // No later stage has a lineage that leads back to it.
  Bytes read_per_task = 0;
  double mean_work_ms = 0;                     // All its tasks together take so long.
  const sim::LognormalTable* shape = nullptr;  // This is null if its task time is not drawn.
};

struct PlannedPhase {
  int first_stage = 0;
  int end_stage = 0;
  Millis task_overhead = 0;
  Millis resubmit_overhead = 0;
  Millis tail = 0;
  WarmUp warm_up;
};

struct NamedGraph {
  std::string name;
  StageGraph graph;
};

// All of a job's work, flat and immutable, to be shared by every thread.
class Workload {
 public:
  Workload(std::vector<NamedGraph> graphs, Variation variation);
  Workload(const Workload&) = delete;

  const PlannedStage& stage(int index) const { return stages_[index]; }
  const std::vector<PlannedStage>& stages() const { return stages_; }
  const std::vector<PlannedPhase>& phases() const { return phases_; }
  int tasks() const { return tasks_; }

  // This is null without task variation. Its factors have a mean of 1 after task_noise_scale().
  const sim::LognormalTable* task_noise() const { return task_noise_; }
  double task_noise_scale() const { return task_noise_scale_; }

  // Returns a factor of mean 1 on every task of one run, for a standard normal score.
  double run_factor(double score) const;

 private:
  void add_stage(Stage described, const std::string& phase_name);
  const sim::LognormalTable* table_for(double sigma) {
    return sigma > 0 ? &tables_.try_emplace(sigma, sigma).first->second : nullptr;
  }

  std::vector<PlannedStage> stages_;
  std::vector<PlannedPhase> phases_;
  std::map<double, sim::LognormalTable> tables_;
  int tasks_ = 0;
  const sim::LognormalTable* task_noise_ = nullptr;
  double task_noise_scale_ = 1;
  double run_sigma_;
};

}  // namespace spotsim::spark
