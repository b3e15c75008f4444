#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "scenarios/description/cluster.hpp"

namespace spotsim::description {

// Change holds a setting for each lever that moves. What is not set stays as the user wrote it.
// Standard policies, the search and `profile` all propose these, and each platform writes them in
// its keys.
struct Change {
  // The nodes after the on-demand base are bought so.
  std::optional<Capacity> capacity;
  // The base is the driver and this share of the workers. With a spot driver, there is none.
  std::optional<double> on_demand_share;
  bool spot_driver = false;
  // Workers come from a new spot pool, with so many idle.
  std::optional<int> new_pool;
  // Spot is tried for so long.
  std::optional<int> fallback_minutes;
  // Spot nodes form a group of their own. If this is not set, the platform decides.
  std::optional<bool> has_secondaries;
  // A cluster on pools stays on them, and the pools buy its way.
  bool keeps_pools = false;

  // These two change the pool that the workers come from now.
  std::optional<int> pool_idle, pool_idle_minutes;
  bool jobs_compute = false;

  // It has at most so many workers, and autoscales from this share of them. 1 is a fixed size.
  std::optional<int> workers;
  std::optional<double> least_share;
  // Spark itself asks for so many executors on those workers.
  std::optional<ExecutorCounts> executors;
  // On a shared cluster, the limits of these node pools are so many times as high.
  std::optional<std::map<std::string, double>> pool_limits;
  std::string node_type;
  Words alternate_types;
  bool keeps_to_one_zone = false;
  // An executor has so many times the cores and memory, and the cluster as many cores in all.
  std::optional<double> executor_scale;
  // An executor with today's cores has this heap. It keeps the memory that it has beside the heap.
  std::optional<Bytes> heap;
  // The workers' new type has other memory, which the driver is not to follow.
  bool keeps_driver_type = false;
  // An executor asks for a little less than its cores.
  bool trims_request = false;

  bool checkpoints_phases = false;
  std::optional<int> checkpoint_minutes;
  std::optional<int> retries;
  bool decommissions = false;
  std::optional<int> grace_seconds;
  bool reuses_volumes = false;
  // YARN's node labels keep the driver on on-demand nodes.
  bool labels_the_driver = false;
  bool shuffles_to_primaries = false;

  bool sets_base() const { return on_demand_share || spot_driver; }
  bool buys() const { return capacity || sets_base() || new_pool; }
  int least_of(int most) const { return std::max(1, static_cast<int>(*least_share * most)); }

  // So many of these workers are on-demand.
  int base_of(int units) const {
    if (capacity == Capacity::kOnDemand) return units;
    return static_cast<int>(std::ceil(on_demand_share.value_or(0) * units - 1e-9));
  }
};

constexpr const char* kLeavesAPool = "-no-pool";  // A policy's name ends so if it has to.

struct NamedChange {
  std::string name;
  Change change;
};

// StandardChange is one of the policies that a study compares unless it names its own.
struct StandardChange {
  // A portfolio joins its jobs' policies by this, since platforms name them differently.
  enum Purpose {
    kOnDemand,
    kDriverAtRisk,
    kNoFallback,
    kSpotWorkers,
    kMixedBase,
    kSpotPool,
    kNoPool,
    kCheckpoints
  };

  Purpose purpose = kOnDemand;
  std::string name;
  Change change;
  bool leaves_a_pool = false;  // It must, in order to buy its way. Its name says so.
};

}  // namespace spotsim::description
