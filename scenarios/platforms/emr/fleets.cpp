#include "scenarios/platforms/emr/fleets.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario::fleets {
namespace {

using description::Capacity;
using description::NodeGroup;

constexpr int kNodesPerGroup = 1 << 20;
constexpr std::size_t kMostTaskGroups = 48;
constexpr int kFirstGrownNode = 128 * kNodesPerGroup;
constexpr std::pair<Capacity, const char*> kTargets[] = {
    {Capacity::kOnDemand, "TargetOnDemandCapacity"}, {Capacity::kSpot, "TargetSpotCapacity"}};

NodeGroup group_of_fleet(const Setting& fleet, const std::string& role, Capacity capacity) {
  const Setting launch = fleet["LaunchSpecifications"];
  NodeGroup group{.role = role,
                  .hosts_driver = role == "master",
                  .awaited = !role.starts_with("task"),
                  .capacity = capacity,
                  .spot_allocation = launch["SpotSpecification"]["AllocationStrategy"],
                  .on_demand_allocation = launch["OnDemandSpecification"]["AllocationStrategy"]};
  group.spot_allocation.mark_used();
  group.on_demand_allocation.mark_used();
  const std::vector<Setting> configs = fleet["InstanceTypeConfigs"].items();
  for (const Setting& config : configs) {
    description::NodeChoice& choice = group.choices.emplace_back(description::NodeChoice{
        .type = config["InstanceType"],
        .ceiling = {config["BidPrice"], config["BidPriceAsPercentageOfOnDemandPrice"]},
        .weight = config["WeightedCapacity"].integer(),
        .priority = configs.size() > 1 ? config["Priority"].number_or(1e9) : 0});
    if (group.hosts_driver) choice.weight = 1;  // Masters are counted in instances.
    choice.ceiling.per_hour.mark_used();
    choice.ceiling.percent_of_on_demand.mark_used();
    for (const Setting& device : config["EbsConfiguration"]["EbsBlockDeviceConfigs"].items()) {
      choice.disks[device["VolumeSpecification"]["VolumeType"].text()] +=
          device["VolumesPerInstance"].number() *
          device["VolumeSpecification"]["SizeInGB"].number() * kGiB;
    }
  }
  if (group.choices.empty())
    fleet["InstanceTypeConfigs"].fail("must list at least one instance type");
  if (capacity == Capacity::kOnDemand) return group;
  const auto timeout = [](const Setting& rules) {
    const Setting minutes = rules["TimeoutDurationMinutes"];
    return minutes ? minutes.integer() * kMinute : kNever;
  };
  group.launch_timeout = timeout(launch["SpotSpecification"]);
  group.on_demand_after_timeout =
      launch["SpotSpecification"]["TimeoutAction"].text() == "SWITCH_TO_ON_DEMAND";
  group.resize_timeout = timeout(fleet["ResizeSpecifications"]["SpotResizeSpecification"]);
  return group;
}

// Returns what one unit of the fleet counts for in the limits of managed scaling.
double limit_per_unit(const ClusterKeys& keys, const NodeGroup& core) {
  if (keys.cluster["managed_scaling"]["UnitType"].text() != "VCPU") return 1;
  const description::NodeChoice& first = core.choices.front();
  const std::optional<NodeSize> size = keys.size_of(*first.type);
  return size ? 1.0 * size->cores / first.weight : 1;
}

// In cluster mode the driver runs in YARN's application master, on a worker.
void read_deploy_mode(const SparkConf& conf, description::Cluster& cluster) {
  const std::string mode = lower_case(conf["submit.deployMode"].text_or(""));
  cluster.assumes_client_mode = mode.empty();
  if (mode != "cluster") return;
  const std::string label = lower_case(conf["yarn.am.nodeLabelExpression"].text_or(""));
  cluster.labels_the_driver = !label.empty();
  for (NodeGroup& group : cluster.groups) {
    const bool fits = label == "core"
                          ? group.role == "core"
                          : label != "on_demand" || group.capacity == Capacity::kOnDemand;
    group.may_host_driver = fits && !group.hosts_driver;
    if (group.may_host_driver) cluster.driver_cores = 1;
  }
  if (cluster.driver_cores == 0)
    return conf["submit.deployMode"].warn(
        "no worker matches spark.yarn.am.nodeLabelExpression, or there are no workers, so spotsim "
        "runs the driver on the master");
  conf.read("driver.cores", cluster.driver_cores, 1);
  cluster.attempts = 2;
  conf.read("yarn.maxAppAttempts", cluster.attempts, 1);
}

// Adds the groups that managed scaling may grow, and bounds the cluster.
// EMR grows core nodes before task nodes, and on-demand before spot, each up to its limit.
void add_managed_scaling(const ClusterKeys& keys, description::Cluster& cluster) {
  const Setting limits = keys.cluster["managed_scaling"];
  const Setting written = keys.cluster["instance_fleets"];
  const bool has_core = !written["core"]["InstanceTypeConfigs"].items().empty();
  if (!has_core && keys.may_be_open) return;
  if (!has_core) limits.fail("needs a core fleet, which gives the instance types to add");
  const double per_unit =
      limit_per_unit(keys, group_of_fleet(written["core"], "core", Capacity::kOnDemand));
  const auto units = [&](int limit) { return static_cast<int>(limit / per_unit); };
  const int minimum = limits["MinimumCapacityUnits"].integer();
  const int maximum = limits["MaximumCapacityUnits"].integer();
  if (minimum > maximum && !keys.may_be_open)
    limits["MinimumCapacityUnits"].fail("is above MaximumCapacityUnits");
  const int most = std::max(1, units(maximum));
  const int least = static_cast<int>(std::ceil(minimum / per_unit));
  const auto limit = [&](const char* key) {
    return limits[key] ? units(limits[key].integer()) : most;
  };
  int left = most;
  int on_demand_left = limit("MaximumOnDemandCapacityUnits");
  int core_left = limit("MaximumCoreCapacityUnits");
  const auto take = [&](NodeGroup& group) {
    group.units = std::min(group.units, left);
    left -= group.units;
    on_demand_left -= group.capacity == Capacity::kOnDemand ? group.units : 0;
    core_left -= group.role == "core" ? group.units : 0;
    group.permanent = group.role == "core" && most - left <= least;
  };
  for (NodeGroup& group : cluster.groups) {
    if (!group.hosts_driver) take(group);
  }
  cluster.autoscales = true;
  cluster.least_units = std::min(least, most);
  cluster.initial_units = std::max(most - left, *cluster.least_units);

  int first_node = kFirstGrownNode;
  for (const Capacity capacity : {Capacity::kOnDemand, Capacity::kSpot}) {
    for (const std::string role : {"core", "task"}) {
      const bool has_own = !written[role]["InstanceTypeConfigs"].items().empty();
      NodeGroup group = group_of_fleet(written[has_own ? role : "core"], role, capacity);
      group.units = std::min({left, role == "core" ? core_left : left,
                              capacity == Capacity::kOnDemand ? on_demand_left : left});
      group.first_node = first_node += kNodesPerGroup;
      if (group.units <= 0) continue;
      take(group);
      group.is_growth = true;
      // The rules for a launch do not hold for a resize.
      group.awaited = group.on_demand_after_timeout = false;
      group.launch_timeout = group.resize_timeout = kNever;
      cluster.groups.push_back(std::move(group));
    }
  }
}

}  // namespace

// Each fleet is an on-demand group and a spot group.
description::Cluster cluster_of(const ClusterKeys& keys) {
  description::Cluster cluster = keys.without_groups(keys.cluster);
  if (!cluster.zone) cluster.zone = {};
  cluster.has_fleets = true;
  const Setting written = keys.cluster["instance_fleets"];
  std::map<std::string, Setting> further;
  for (const Setting& fleet : written["task_groups"].items())
    further.emplace(std::string(kFurther) + fleet.key(), fleet);
  if (further.size() > kMostTaskGroups)
    written["task_groups"].fail("has more than EMR's limit of {} groups", kMostTaskGroups);
  int first_node = 0;
  const auto add_fleet = [&](const std::string& role, const Setting& fleet) {
    for (const auto& [capacity, key] : kTargets) {
      first_node += kNodesPerGroup;
      if (fleet[key].integer() == 0) continue;
      NodeGroup& group = cluster.groups.emplace_back(group_of_fleet(fleet, role, capacity));
      group.units = fleet[key].integer();
      group.first_node = first_node;
    }
  };
  const Setting master = written["master"];
  add_fleet("master", master);
  const int masters = cluster.groups.size() == 1 ? cluster.driver().units : 0;
  if (masters != 1 && masters != 3 && !keys.may_be_open)
    master.fail("must have a target capacity of 1 or 3, either on-demand or on spot");
  if (cluster.groups.empty())
    cluster.groups = {group_of_fleet(master, "master", Capacity::kOnDemand)};
  for (const char* const role : {"core", "task"}) add_fleet(role, written[role]);
  for (const auto& [role, fleet] : further) add_fleet(role, fleet);
  cluster.least_units = cluster.most_units();
  if (keys.cluster["managed_scaling"]) add_managed_scaling(keys, cluster);
  read_deploy_mode(SparkConf(keys.cluster), cluster);
  return cluster;
}

}  // namespace spotsim::scenario::fleets
