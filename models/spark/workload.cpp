#include "models/spark/workload.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spotsim::spark {
namespace {

Millis median_launch_delay(const StageGraph& graph) {
  std::vector<Millis> delays;
  delays.reserve(graph.stages.size());
  for (const Stage& stage : graph.stages) delays.push_back(stage.launch_delay);
  if (delays.empty()) return 0;
  const auto middle = delays.begin() + (delays.size() - 1) / 2;
  std::nth_element(delays.begin(), middle, delays.end());
  return *middle;
}

}  // namespace

double mean_work_of(const Stage& stage) {
  if (!stage.recorded_ms.empty()) {
    return std::accumulate(stage.recorded_ms.begin(), stage.recorded_ms.end(), 0.0);
  }
  const auto [median, sigma] = stage.task_time;
  return stage.tasks * static_cast<double>(median) * std::exp(sigma * sigma / 2);
}

Workload::Workload(std::vector<NamedGraph> graphs, Variation variation)
    : run_sigma_(sim::sigma_of_spread(variation.run)) {
  const double task_sigma = sim::sigma_of_spread(variation.task);
  task_noise_ = table_for(task_sigma);
  task_noise_scale_ = std::exp(-task_sigma * task_sigma / 2);

  for (NamedGraph& named : graphs) {
    StageGraph& graph = named.graph;
    const auto first = static_cast<int>(stages_.size());
    phases_.push_back({first, first + static_cast<int>(graph.stages.size()), graph.task_overhead,
                       median_launch_delay(graph), graph.tail, graph.warm_up});
    for (Stage& described : graph.stages) add_stage(std::move(described), named.name);
  }
  for (auto later = stages_.rbegin(); later != stages_.rend(); ++later) {
    const auto extend_lineage = [&](int source) {
      int& last = stages_[source].last_descendant;
      last = std::max(last, later->last_descendant);
    };
    std::ranges::for_each(later->parents, extend_lineage);
    if (later->cached_from >= 0) extend_lineage(later->cached_from);
  }
}

void Workload::add_stage(Stage described, const std::string& phase_name) {
  const auto index = static_cast<int>(stages_.size());
  const int offset = phases_.back().first_stage;
  PlannedStage added{std::move(described)};
  added.key = sim::Name(phase_name + '\n' + added.name);
  added.phase = static_cast<int>(phases_.size()) - 1;
  added.first_task = tasks_;
  added.last_descendant = index;
  added.mean_work_ms = mean_work_of(added);
  added.shape = added.recorded_ms.empty() ? table_for(added.task_time.sigma) : nullptr;

  const auto wait_for = [&](int& other) {
    other += offset;
    stages_[other].dependents.push_back(index);
    ++added.dependencies;
  };
  for (int& parent : added.parents) {
    wait_for(parent);
    stages_[parent].readers.push_back(index);
    added.indeterminate = added.indeterminate || stages_[parent].indeterminate;
    added.read_per_task += stages_[parent].shuffle_write / std::max(1, added.tasks);
  }
  std::ranges::for_each(added.after, wait_for);
  if (added.cached_from >= 0) {
    wait_for(added.cached_from);
    if (stages_[added.cached_from].tasks == 0) added.cached_from = -1;
  }

  tasks_ += added.tasks;
  stages_.push_back(std::move(added));
}

double Workload::run_factor(double score) const {
  return run_sigma_ > 0 ? std::exp(run_sigma_ * (score - run_sigma_ / 2)) : 1;
}

}  // namespace spotsim::spark
