#include "scenarios/compile/setup.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/described_rules.hpp"

namespace spotsim::scenario {
namespace {

using description::Capacity;
using description::Cluster;
using description::NodeGroup;

bool lacks_fallback(const Cluster& cluster) {
  return std::ranges::any_of(cluster.groups, [](const NodeGroup& group) {
    return group.units > 0 && group.capacity == Capacity::kSpot && !group.on_demand_after_timeout;
  });
}

std::string workers_phrase(const description::Job& job, const Setup& setup) {
  const Cluster& first = job.clusters.front();
  const int most = setup.most_workers;
  const char* const fallback = setup.lacks_fallback ? "with no fallback" : "with fallback";
  if (most == 0)
    return first.has_spot() == true ? fmt::format("one spot node {}", fallback)
                                    : "one on-demand node";
  int on_demand = 0;
  for (const Cluster& cluster : job.clusters) {
    on_demand += cluster.capacity() == Capacity::kOnDemand
                     ? cluster.workers(Cluster::kUsual).value_or(0)
                     : cluster.on_demand_workers(Cluster::kUsual).value_or(0);
  }
  const bool scales = setup.least_workers < most;
  const std::string size =
      scales ? fmt::format("{} to {}", setup.least_workers, most) : grouped(most);
  const bool starts_larger = scales && first.pods && setup.initial_workers > setup.least_workers;
  const std::string noun = fmt::format(
      "{}{}{}{}", first.worker_word(), most == 1 ? "" : "s",
      starts_larger ? fmt::format(" ({} at the start)", setup.initial_workers) : "",
      job.clusters.size() > 1 ? fmt::format(" in {} clusters", job.clusters.size()) : "");
  if (on_demand >= most) return fmt::format("{} on-demand {}", size, noun);
  if (on_demand > 0) {
    return fmt::format("{} {}: {} on-demand and {} spot {}", size, noun, on_demand,
                       scales ? "the rest" : grouped(most - on_demand), fallback);
  }
  return fmt::format("{} spot {} {}", size, noun,
                     setup.lacks_fallback ? fallback
                     : most == 1          ? "that falls back to on-demand"
                                          : "that fall back to on-demand");
}

Words types_of(const description::Job& job) {
  Words types;
  for (const Cluster& cluster : job.clusters) {
    for (const NodeGroup& group : cluster.groups) {
      if (group.hosts_driver && cluster.workers(Cluster::kLargest) > 0) continue;
      if (group.units == 0 && !cluster.pods) continue;
      for (const description::NodeChoice& choice : group.choices)
        add_once(types, choice.type.value_or(""));
    }
  }
  return types;
}

Setup::Hardware hardware_of(const description::Job& job) {
  const Cluster& cluster = job.clusters.front();
  const auto& pods = cluster.pods;
  if (!pods)
    return {.types = types_of(job),
            .memory = cluster.memory.heap.value_or(0),
            .speedup = cluster.speedup};
  return {pods->has_assumed_type ? Words() : types_of(job), pods->cores, pods->requested_cores,
          pods->memory, cluster.speedup};
}

// HDFS lives on the workers that a cluster cannot start without: core nodes, or primary workers.
void add_hdfs(const Cluster& cluster, Setup& setup) {
  for (const NodeGroup& group : cluster.groups) {
    if (!group.awaited || group.hosts_driver) continue;
    const int weight = group.choices.front().weight;
    setup.hdfs_nodes += (group.units + weight - 1) / weight;
    setup.has_hdfs_on_spot |= cluster.has_fleets && group.capacity == Capacity::kSpot;
  }
}

std::string types_phrase(const Words& types) {
  constexpr std::size_t kMostNamed = 2;
  if (types.size() <= kMostNamed)
    return (types.size() > 1 ? "a mix of " : "") + listed(types) + " nodes";
  return fmt::format("a mix of {} and {} other node types", types.front(), types.size() - 1);
}

std::string pool_phrase(const Cluster& cluster) {
  const std::optional<description::Pool>& pool = cluster.groups.back().pool;
  if (!pool) return "no pool";
  return fmt::format("a pool that keeps {} warm and others for {}min",
                     counted(*pool->min_idle, "node"), *pool->idle_minutes);
}

std::string compute_phrase(const description::Job& job) {
  const Cluster& cluster = job.clusters.front();
  if (job.is_serverless()) return "serverless compute";
  if (cluster.compute != description::Compute::kAllPurpose) return "a cluster for each run";
  if (cluster.idle_minutes.value_or(0) == 0) return "an all-purpose cluster that stays up";
  return fmt::format("an all-purpose cluster that stops after {} idle minutes",
                     *cluster.idle_minutes);
}

std::string fallback_delay_phrase(const Cluster& cluster) {
  const NodeGroup& group = cluster.groups.back();
  const Millis wait = group.on_demand_after_timeout ? group.launch_timeout : group.fallback_after;
  if (wait == 0 || wait == kNever || group.capacity == Capacity::kOnDemand) return "";
  return fmt::format("a wait of {} {}", duration_text(in_seconds(wait)),
                     group.on_demand_after_timeout ? "for spot at launch" : "before fallback");
}

std::string retries_phrase(const description::Job& job) {
  const int retries = job.rules.phases.front().retry.max_retries;
  if (retries <= 0) return retries < 0 ? "unlimited retries" : "no retries";
  return fmt::format("{} retr{}", retries, retries == 1 ? "y" : "ies");
}

std::string decommissioning_phrase(const Cluster& cluster) {
  if (!cluster.spark.migrates_shuffle) return "no decommissioning";
  if (!cluster.pods) return "graceful decommissioning";
  return fmt::format("decommissioning with {} of grace",
                     duration_text(in_seconds(cluster.pods->rules.grace)));
}

std::array<bool, Setup::kAspects> lacks_of(const description::Job& job) {
  const Cluster& cluster = job.clusters.front();
  std::array<bool, Setup::kAspects> lacks{};
  lacks[Setup::kEngine] = !cluster.accelerated;
  lacks[Setup::kPool] = !cluster.groups.back().pool;
  lacks[Setup::kRetries] = job.rules.phases.front().retry.max_retries == 0;
  lacks[Setup::kDecommissioning] = !cluster.spark.migrates_shuffle;
  lacks[Setup::kVolumes] = cluster.pods && !cluster.pods->reuses_volumes;
  lacks[Setup::kCheckpoints] = !job.rules.checkpoint.any();
  return lacks;
}

}  // namespace

Setup setup_of(const description::Job& job) {
  Setup setup;
  auto& phrases = setup.phrases;
  phrases[Setup::kComputeKind] = compute_phrase(job);
  if (job.is_serverless()) return setup;
  for (const Cluster& cluster : job.clusters) {
    setup.least_workers +=
        cluster.workers(cluster.autoscales ? Cluster::kSmallest : Cluster::kUsual).value_or(0);
    if (cluster.executors) setup.initial_workers += cluster.executors->initial;
    setup.most_workers += cluster.workers(Cluster::kUsual).value_or(0);
    setup.lacks_fallback = setup.lacks_fallback || lacks_fallback(cluster);
  }
  add_hdfs(job.common_cluster, setup);
  setup.hardware = hardware_of(job);
  const Cluster& cluster = job.clusters.front();
  phrases[Setup::kWorkerMix] = workers_phrase(job, setup);
  if (!cluster.pods || !cluster.pods->has_assumed_type)
    phrases[Setup::kNodeTypes] = types_phrase(setup.hardware.types);
  if (setup.most_workers > 0)
    phrases[Setup::kDriver] =
        cluster.driver_on_demand() == false ? "a spot driver" : "an on-demand driver";
  phrases[Setup::kEngine] = cluster.accelerated ? "Photon" : "no Photon";
  phrases[Setup::kPool] = pool_phrase(cluster);
  phrases[Setup::kFallbackWait] = fallback_delay_phrase(cluster);
  phrases[Setup::kZones] = cluster.spreads_over_zones ? "several zones" : "a single zone";
  phrases[Setup::kRetries] = retries_phrase(job);
  phrases[Setup::kDecommissioning] = decommissioning_phrase(cluster);
  phrases[Setup::kCheckpoints] =
      job.rules.checkpoint.any() ? "checkpoints in the job's code" : "no checkpoints";
  if (cluster.labels_the_driver)
    phrases[Setup::kDriverPlace] = "a node label that keeps the driver off spot";
  if (cluster.shuffles_to_workers) phrases[Setup::kShufflePlace] = "Enhanced Flexibility Mode";
  setup.lacks = lacks_of(job);
  if (const auto& pods = cluster.pods) {
    phrases[Setup::kExecutors] =
        fmt::format("pods of {}{} and {}", counted(pods->cores, "core"),
                    pods->requested_cores == pods->cores
                        ? ""
                        : fmt::format(" ({:.3g} requested)", pods->requested_cores),
                    size_text(pods->memory));
    phrases[Setup::kVolumes] = pods->reuses_volumes ? "volume reuse" : "no volume reuse";
  } else if (cluster.memory.heap) {
    phrases[Setup::kExecutors] = "executors with a heap of " + size_text(*cluster.memory.heap);
  }
  if (const Words types = cluster.task_types(); !types.empty() && fleet_members(types[0]).empty())
    setup.speed = speed_on(types.front(), cluster, job);
  setup.has_untimed_engine = cluster.accelerated && cluster.speedup == 1;
  setup.has_assumed_stages = job.has_assumed_stages();
  setup.assumes_client_mode = cluster.assumes_client_mode;
  setup.has_unpriced_traffic = cluster.spreads_over_zones && !job.has_priced_traffic();
  for (const spec::Finding& error : spec::errors_in(job))
    setup.errors.emplace(error.rule, error.message);
  return setup;
}

}  // namespace spotsim::scenario
