#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/job/job_spec.hpp"
#include "models/spark/config.hpp"
#include "scenarios/description/disks.hpp"
#include "scenarios/description/memory.hpp"
#include "scenarios/description/prices.hpp"
#include "scenarios/description/sharing.hpp"
#include "scenarios/formats/json_fwd.hpp"
#include "scenarios/formats/text.hpp"

namespace spotsim::description {

enum class Capacity { kOnDemand, kSpot, kSpotWithFallback };

// kUnstated is a spec that shows neither a job around its cluster nor a life of the cluster's own.
enum class Compute { kJobs, kAllPurpose, kPipeline, kUnstated, kServerless };

// PriceCeiling is the most that is paid for a spot node; neither is known if there is no limit.
struct PriceCeiling {
  Value<double> per_hour;
  Value<double> percent_of_on_demand;
};

// NodeChoice is an instance type that a group may use.
struct NodeChoice {
  Value<std::string> type;
  PriceCeiling ceiling;
  Disks disks;
  int weight = 1;       // One node counts for this many units of capacity.
  double priority = 0;  // A lower number goes first.
};

struct Pool {
  std::string name;
  Value<std::string> node_type;
  std::optional<Capacity> capacity;
  Value<int> min_idle, max_capacity, idle_minutes;
  Millis claim = 0;  // A warm node takes this long to be ready for its cluster.
};

// Nodes that are bought and replaced alike.
struct NodeGroup {
  std::string role;  // This is the platform's own word for it.
  bool hosts_driver = false;
  bool may_host_driver = false;  // This applies where the driver runs beside an executor.
  bool awaited = false;          // Nothing runs until the group is whole.
  bool permanent = false;        // Scaling down spares it.
  bool is_growth = false;        // Only a scaling policy asks for it.
  bool fits_to_need = false;     // Each node is sized for the pods that wait.
  int units = 0;                 // The group has at most this many.
  int first_node = 0;  // Its nodes are numbered from here, and the numbers key their reclaims.
  std::optional<Capacity> capacity;
  std::vector<NodeChoice> choices;
  Value<std::string> spot_allocation, on_demand_allocation;
  bool preemptible = false;  // Its spot nodes last a day at most.
  Value<std::string> pool_id;
  std::optional<Pool> pool;
  Millis fallback_after = kNever;
  Millis launch_timeout = kNever;
  bool on_demand_after_timeout = false;
  Millis resize_timeout = kNever;

  std::string pool_name() const { return pool ? pool->name : pool_id.value_or(""); }
};

// ExecutorCounts holds what Spark's own settings say of the number of executors.
struct ExecutorCounts {
  std::optional<int> least, most;
  int initial = 0;
};

// A Packer gives the executors that a node of the type holds.
using Packer = std::function<fleet::Packing(const NodeType&)>;

// Executors that are pods. The cluster's units are then places for them.
struct Pods {
  job::PodRules rules;
  // These describe each executor.
  int cores = 1;
  double requested_cores = 1;
  Bytes memory = 0;
  Bytes volume = 0;  // A pod claims a volume of this size.
  // Spark's local directories hold so much, if they have a limit of their own.
  Bytes scratch = HUGE_VAL;
  int scratch_volumes = 0;

  bool reuses_volumes = false;
  bool has_assumed_type = false;
  bool can_fall_back = true;
  std::function<void(PriceList&, job::PodRules&)> add_fees;
};

// Every command sees a cluster in this form. A spec alone may leave its cloud, size, types or pools
// open; what follows from those is then empty. In a scenario they are all known.
struct Cluster {
  // kUsual is the largest size, on the preferred types.
  enum Extent { kSmallest, kUsual, kLargest };

  // These members describe its nodes.
  std::string key;  // Phases with the same key share the cluster.
  Place place;
  std::string cloud;
  Compute compute = Compute::kJobs;
  // The driver's group comes first, and workers fill the others in order.
  std::vector<NodeGroup> groups;
  std::optional<int> least_units;  // It counts workers, and is empty if the size is open.
  // A scaling policy starts with this many, and keeps `least_units`.
  std::optional<int> initial_units;
  std::optional<ExecutorCounts> executors;
  std::optional<Pods> pods;
  bool autoscales = false;
  bool has_fleets = false;          // Each group has a size of its own, in units.
  bool has_uniform_groups = false;  // Its file can make a group only all spot or all on-demand.
  bool labels_the_driver = false;   // A node label keeps the driver to some of the workers.
  // The availability is as written, and applies to the nodes after the on-demand base.
  Value<std::string> availability;
  Value<int> on_demand_base;  // The driver counts towards it.
  Value<std::string> zone;
  bool names_zone = false;  // If not, a zone is chosen at each start.
  bool spreads_over_zones = false;
  bool has_default_pool = false;  // The default pool serves groups that name none.
  Words excluded_families;
  bool accelerated = false;          // It uses the platform's native engine.
  bool assumes_client_mode = false;  // Nothing says whether the driver runs on a worker.
  int driver_cores = 0;  // The driver takes this many from a worker, or 0 on a node of its own.
  int attempts = 1;      // The cluster manager tries an application this many times.
  std::shared_ptr<const Json> keys;  // Only the platforms look into these, to write a change.

  // These say how it runs and is billed, and are filled in only for a scenario.
  spark::Config spark;
  Packer packer;                      // If it is empty, each node has one executor.
  std::optional<int> most_executors;  // Spark asks a cluster of fixed size for no more.
  job::FailureLimit failure_limit;
  Value<int> cores_per_task;
  Value<double> gpus_per_task;
  double speedup = 1;
  Words timed_on;  // Its task times hold on these types, if any is known.
  Millis cold_start = 0;
  Millis restart = 0;
  Millis node_launch = 0;
  std::optional<Millis> executor_launch;
  double least_at_launch = 0;  // A start fails if it gets a smaller share of its nodes.
  bool replaces_workers = true;
  Millis shuns_for = 0;  // After a reclaim, it avoids that type in that zone for this long.
  bool ends_warned_nodes = false;  // It ends them itself, so the cloud refunds nothing.
  // A cluster that outlasts runs terminates after this many idle minutes, or never if it is 0.
  Value<int> idle_minutes;
  Value<std::string> shared_as;    // Other jobs run on it too under this id.
  std::optional<Sharing> sharing;  // It has this if a resource manager divides it among them.
  Fee fee;
  bool fee_while_starting = true;
  Bytes disks = 0;  // Each node has these besides the disks of its type.
  bool disks_are_assumed = false;
  bool disks_grow = false;  // The platform adds disks to a node that runs short.
  MemorySettings memory;
  Value<double> shuffle_service_per_hour;
  bool shuffles_to_workers = false;  // Its remote shuffle is on workers that it pays for anyway.

  // A phase has not patched it.
  bool is_common() const { return place.path() == "cluster"; }

  const NodeGroup& driver() const { return groups.front(); }
  std::optional<bool> driver_on_demand() const {
    if (!driver().capacity) return std::nullopt;
    return std::ranges::all_of(groups, [this](const NodeGroup& group) {
      return is_on_demand(group) ||
             !(driver_cores > 0 ? group.may_host_driver : group.hosts_driver);
    });
  }
  std::string driver_type() const { return driver().choices.front().type.value_or(""); }

  Words worker_types() const {
    Words types;
    for (const NodeGroup& group : groups) {
      for (const NodeChoice& choice : group.choices) {
        const std::string type = choice.type.value_or("");
        if (!group.hosts_driver && (group.units > 0 || pods) && !type.empty() &&
            !among(types, type))
          types.push_back(type);
        if (!has_fleets && !pods) break;  // The remaining types are alternates.
      }
    }
    return types;
  }

  // Lists every type that may run tasks, alternates too.
  Words task_types() const {
    Words types;
    for (const NodeGroup& group : groups) {
      if (group.hosts_driver == (most_units() > 0 || pods)) continue;
      for (const NodeChoice& choice : group.choices) add_once(types, choice.type.value_or(""));
    }
    return types;
  }

  // Returns how the nodes after the on-demand base are bought.
  std::optional<Capacity> capacity() const {
    const auto beyond_base = std::ranges::find_if(groups, [this](const NodeGroup& group) {
      return (has_fleets || !group.hosts_driver) && !is_on_demand(group);
    });
    return beyond_base == groups.end() ? Capacity::kOnDemand : beyond_base->capacity;
  }

  // Counts nodes, or executors if the cluster has pods.
  std::optional<int> workers(Extent extent) const {
    if (!least_units) return std::nullopt;
    if (pods) return extent == kSmallest ? executors->least : executors->most;
    return nodes_in(extent, [](const NodeGroup& /*any*/) { return true; });
  }
  const char* worker_word() const { return pods ? "executor" : "worker"; }

  int most_units() const {
    int units = 0;
    for (const NodeGroup& group : groups) units += group.hosts_driver ? 0 : group.units;
    return units;
  }

  std::optional<int> on_demand_workers(Extent extent) const {
    if (!capacity() || (!least_units && nodes_in(kLargest, is_on_demand) > 0)) return std::nullopt;
    return nodes_in(extent, is_on_demand);
  }
  // The count includes the driver.
  std::optional<int> on_demand_nodes(Extent extent) const {
    if (!driver_on_demand() || !on_demand_workers(extent)) return std::nullopt;
    return *on_demand_workers(extent) + (is_on_demand(driver()) ? std::max(1, driver().units) : 0);
  }
  // Returns whether it has spot nodes at its largest.
  std::optional<bool> has_spot() const {
    if (driver().capacity && !is_on_demand(driver())) return true;
    if (!driver_on_demand() || !capacity()) return std::nullopt;
    return nodes_in(kLargest, std::not_fn(is_on_demand)) > 0;
  }

 private:
  // Returns the workers of the groups that count. Heavy types make fewest nodes, and light ones
  // most.
  int nodes_in(Extent extent, auto counts) const {
    int left = least_units.value_or(0);
    int nodes = 0;
    for (const NodeGroup& group : groups) {
      if (group.hosts_driver) continue;
      const auto [light, heavy] = std::ranges::minmax(group.choices, {}, &NodeChoice::weight);
      const NodeChoice preferred = std::ranges::min(group.choices, {}, &NodeChoice::priority);
      const int units = extent == kSmallest ? std::min(left, group.units) : group.units;
      const int weight = std::array{heavy.weight, preferred.weight, light.weight}[extent];
      left -= units;
      nodes += counts(group) ? (units + weight - 1) / weight : 0;
    }
    return nodes;
  }

  static bool is_on_demand(const NodeGroup& group) { return group.capacity == Capacity::kOnDemand; }
};

}  // namespace spotsim::description
