#include "models/job/undisturbed.hpp"

#include <algorithm>

#include "models/job/world.hpp"

namespace spotsim::job {

constexpr int kPilotTasks = 500'000;
// The seed is fixed because the answer belongs to the scenario.
constexpr std::uint64_t kPilotSeed = 0;

Model undisturbed(const Model& model, int job) {
  Model calm{{model.cloud.offers, model.cloud.quota_vcpus}, {model.jobs[job]}, model.time_of_day};
  calm.runs_with_the_same_work = model.runs_with_the_same_work;
  for (market::OfferSpec& offer : calm.cloud.offers) offer.hazard_per_hour = 0;
  for (int& quota : calm.cloud.quota_vcpus) quota = fleet::kUnlimited;

  JobSpec& spec = calm.jobs.front();
  spec.script.clear();
  spec.timeout = kNever;
  spec.failures_per_hour = 0;
  spec.deadline_policy = DeadlinePolicy::kNone;
  for (PhaseSpec& phase : spec.phases) phase.retry.timeout = kNever;
  for (SparkClusterSpec& cluster : spec.clusters) {
    cluster.shared = -1;
    cluster.tenancy.reset();
    for (fleet::GroupSpec& group : cluster.nodes.groups) {
      group.order.spot = false;
      group.pool = -1;
    }
  }
  return calm;
}

Model without_reclaims(Model model) {
  for (market::OfferSpec& offer : model.cloud.offers) {
    market::RegionSpec region = *offer.region;
    region.max_lifetime = kNever;
    region.droughts.clear();
    region.price_sigma = 0;
    offer.region = std::make_shared<market::RegionSpec>(std::move(region));
    offer.hazard_per_hour = 0;
    offer.traces.clear();
  }
  for (JobSpec& job : model.jobs)
    std::erase_if(job.script,
                  [](const ScriptStep& step) { return step.kind == ScriptStep::kReclaim; });
  return model;
}

Millis undisturbed_duration(const Model& model, std::size_t kind, int most_runs) {
  Model calm = undisturbed(model);
  JobSpec& job = calm.jobs.front() = calm.jobs.front().with_only(kind);
  job.varies_by_run = false;
  calm.runs_with_the_same_work = 1;
  const int runs = std::clamp(kPilotTasks / std::max(job.workload->tasks(), 1), 1, most_runs);
  World world(calm);
  Millis total = 0;
  for (int run = 0; run < runs; ++run) total += world.simulate(kPilotSeed, run).duration;
  return total / runs;
}

Spread undisturbed_spread(const Model& model) {
  constexpr int kRuns = 12;
  const Model sized = undisturbed(model);
  Model usual = sized;
  usual.jobs.front().varies_by_run = false;
  World with_sizes(sized);
  World without_sizes(usual);
  double sum = 0;
  Spread spread;
  for (int run = 0; run < kRuns; ++run) {
    const auto time = static_cast<double>(without_sizes.simulate(kPilotSeed, run).duration);
    const double shift = static_cast<double>(with_sizes.simulate(kPilotSeed, run).duration) - time;
    spread.from_size += shift * shift / kRuns;
    // This is Welford's update.
    const double gap = run == 0 ? 0 : time - sum / run;
    spread.from_tasks += gap * gap * run / (run + 1) / (kRuns - 1);
    sum += time;
  }
  return spread;
}

std::vector<Millis> undisturbed_durations(const Model& model, int most_runs) {
  std::vector<Millis> durations(model.jobs.front().kinds());
  for (std::size_t kind = 0; kind < durations.size(); ++kind)
    durations[kind] = undisturbed_duration(model, kind, most_runs);
  return durations;
}

}  // namespace spotsim::job
