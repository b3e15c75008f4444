// This file decides how nodes are bought and counted, in the keys that all platforms share.

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

using description::Capacity;
using description::Change;
using description::NodeGroup;

constexpr int kWorkersPerBaseNode = 6;

// The pools' types are kept, since they were the cluster's.
void leave_pools(const description::Cluster& cluster, Json& patch) {
  const NodeGroup& workers = cluster.groups.back();
  const NodeGroup& driver = cluster.driver();
  const bool has_own_pool = driver.pool_id && driver.pool_id.path() != workers.pool_id.path();
  Json& keys = patch["cluster"];
  if (workers.pool && workers.pool->node_type) keys["node_type_id"] = *workers.pool->node_type;
  if (workers.pool_id) keys["instance_pool_id"] = nullptr;
  if (driver.pool && driver.pool->node_type && (has_own_pool || !driver.pool_id))
    keys["driver_node_type_id"] = *driver.pool->node_type;
  if (has_own_pool) keys["driver_instance_pool_id"] = nullptr;
  if (cluster.has_default_pool) patch["pool"] = nullptr;
}

void add_pools(const Cloud& cloud, int idle, Json& patch) {
  const auto add = [&](const std::string& name, const char* use, Capacity capacity, int nodes) {
    patch["pools"][name] = {
        {"min_idle_instances", nodes},
        {cloud.attributes(), {{cloud.pool_availability_key, cloud.word_for(capacity)}}}};
    patch["cluster"][use] = name;
  };
  add("spot-workers", "instance_pool_id", Capacity::kSpot, idle);
  add("on-demand-driver", "driver_instance_pool_id", Capacity::kOnDemand, 0);
}

bool is_pooled(const description::Cluster& cluster) {
  return std::ranges::any_of(cluster.groups,
                             [](const NodeGroup& group) { return group.pool.has_value(); });
}

// A pool buys all its nodes alike, and has no fallback. So of the ways to buy it can do only two.
bool suits_a_pool(const Change& change) {
  return change.capacity == Capacity::kOnDemand ||
         (change.capacity == Capacity::kSpot && change.spot_driver);
}

void buy_through_pools(const description::Job& job, Capacity capacity, Json& patch) {
  const Cloud& cloud = *find_cloud(job.market.cloud);
  for (const description::Cluster& cluster : job.clusters) {
    for (const NodeGroup& group : cluster.groups) {
      if (!group.pool) continue;
      Json& pool = group.pool_id ? patch["pools"][group.pool->name] : patch["pool"];
      pool[cloud.attributes()][cloud.pool_availability_key] = cloud.word_for(capacity);
    }
  }
}

Change buying_as_its_pools(const description::Cluster& cluster) {
  const Capacity workers = cluster.groups.back().capacity.value_or(Capacity::kOnDemand);
  if (workers != Capacity::kOnDemand && cluster.driver_on_demand() == false)
    return {.capacity = workers, .spot_driver = true};
  return {workers, 0};
}

}  // namespace

Json Platform::purchase_keys(const description::Job& job, const Change& change) const {
  const description::Cluster& cluster = job.common_cluster;
  const Cloud& cloud = *find_cloud(job.market.cloud);
  const int workers = change.workers.value_or(job.workers());
  Json patch = Json::object();
  if (change.buys()) {
    const Change bought = change.new_pool ? Change{Capacity::kSpot, 0} : change;
    Json& attributes = patch["cluster"][cloud.attributes()];
    if (bought.capacity) attributes["availability"] = cloud.word_for(*bought.capacity);
    if (bought.sets_base()) {
      attributes["first_on_demand"] =
          bought.spot_driver ? 0 : 1 + Change{{}, bought.on_demand_share}.base_of(workers);
    }
    leave_pools(cluster, patch);
  }
  if (change.new_pool) add_pools(cloud, *change.new_pool, patch);
  if (change.fallback_minutes)
    patch["platform"]["fallback_delay"] = fmt::format("{}min", *change.fallback_minutes);
  if (workers == job.workers() && !change.least_share) return patch;
  const int least = change.least_share   ? change.least_of(workers)
                    : cluster.autoscales ? *cluster.least_units
                                         : workers;
  if (least < workers) {
    patch["cluster"]["autoscale"] = {{"min_workers", least}, {"max_workers", workers}};
  } else {
    patch["cluster"]["num_workers"] = workers;
  }
  return patch;
}

// The common cluster gets the whole change. Those that phases have of their own keep their sizes.
Json Platform::purchases(const description::Job& job, const Change& change) const {
  const bool resizes = (change.workers && change.workers != job.workers()) || change.least_share ||
                       change.executor_scale || change.trims_request || change.pool_limits;
  if (!change.buys() && !resizes && !change.fallback_minutes) return Json::object();
  const auto keys_of_one = [&](const description::Job& own, const Change& each) {
    return change.keeps_pools && is_pooled(own.common_cluster) ? Json{{"cluster", Json::object()}}
                                                               : purchase_keys(own, each);
  };
  Json patch = keys_of_one(job, change);
  Change same_size = change;
  same_size.workers.reset();
  same_size.least_share.reset();
  same_size.executor_scale.reset();
  same_size.trims_request = false;
  for (const description::Cluster& cluster : job.clusters) {
    if (cluster.is_common() || !change.buys()) continue;
    description::Job own{.clusters = {cluster}, .common_cluster = cluster};
    own.market.cloud = job.market.cloud;
    patch[cluster.place.path()] = keys_of_one(own, same_size)["cluster"];
  }
  if (change.keeps_pools && suits_a_pool(change)) buy_through_pools(job, *change.capacity, patch);
  return patch;
}

Json Platform::safeguard_keys(const description::Job& job, const Change& change) const {
  if (!change.decommissions) return Json::object();
  Json conf = {{"spark.decommission.enabled", "true"},
               {"spark.storage.decommission.enabled", "true"}};
  for (const char* const blocks : {"shuffleBlocks", "rddBlocks"}) {
    const std::string setting = fmt::format("spark.storage.decommission.{}.enabled", blocks);
    if (release_of(job.common_cluster).own_default(setting)) conf[setting] = "true";
  }
  return {{"spark_conf", conf}};
}

std::vector<description::StandardChange> Platform::standard_changes(
    const description::Job& job) const {
  const description::Cluster& cluster = job.common_cluster;
  const Levers offered = levers(cluster);
  const bool falls_back = !cluster.pods || cluster.pods->can_fall_back;
  const int workers = job.workers();
  const int base = (workers + kWorkersPerBaseNode - 1) / kWorkersPerBaseNode;
  std::vector<description::StandardChange> changes;
  // Each changes only what its name says.
  const auto add = [&](Purpose purpose, const std::string& name, Change change) {
    change.keeps_pools = !is_pooled(cluster) || suits_a_pool(change);
    changes.push_back({purpose, change.keeps_pools ? name : name + description::kLeavesAPool,
                       change, !change.keeps_pools});
  };
  const Change all_spot{.capacity = Capacity::kSpot, .spot_driver = true};
  const Change fallback_for_all{.capacity = Capacity::kSpotWithFallback, .spot_driver = true};
  add(Purpose::kOnDemand, "on-demand", {Capacity::kOnDemand, 0});
  if (offered.spot_driver) add(Purpose::kDriverAtRisk, "all-spot", all_spot);
  if (workers > 0) add(Purpose::kNoFallback, "on-demand-driver", {Capacity::kSpot, 0});
  if (falls_back && (workers > 0 || offered.spot_driver))
    add(Purpose::kSpotWorkers, "spot-fallback",
        workers > 0 ? Change{Capacity::kSpotWithFallback, 0} : fallback_for_all);
  if (workers > 1 && offered.base)
    add(Purpose::kMixedBase, "mixed-base", {Capacity::kSpotWithFallback, 1.0 * base / workers});
  if (workers > 0 && offered.pools)
    changes.push_back({Purpose::kSpotPool, "spot-pool", {.new_pool = base}});
  if (is_pooled(cluster))
    changes.push_back({Purpose::kNoPool, "no-pool", buying_as_its_pools(cluster)});
  // They matter most where the driver can be lost.
  add(Purpose::kCheckpoints, "checkpoints",
      !offered.spot_driver ? Change{Capacity::kSpotWithFallback, 0}
      : falls_back         ? fallback_for_all
                           : all_spot);
  return changes;
}

Json Platform::spec_of(const Json& settings) const { return {{"cluster", settings["cluster"]}}; }

}  // namespace spotsim::scenario
