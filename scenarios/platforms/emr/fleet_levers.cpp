#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/platforms/emr/fleets.hpp"

namespace spotsim::scenario::fleets {
namespace {

using description::Capacity;
using description::NodeGroup;

Json& fleet_in(Json& fleets, const std::string& role) {
  return role.starts_with(kFurther) ? fleets["task_groups"][role.substr(kFurther.size())]
                                    : fleets[role];
}

// Instance groups cannot be mixed, and core nodes hold HDFS. So there the spot units become task
// nodes.
void set_targets(const description::Cluster& cluster, const description::Change& change,
                 const std::string& role, std::pair<int, int> units, Json& fleets) {
  const auto [on_demand, spot] = units;
  const bool can_add_a_task_fleet =
      role == "core" && !cluster.keys->at("instance_fleets").contains("task");
  const bool splits =
      (cluster.has_uniform_groups || can_add_a_task_fleet) && on_demand > 0 && spot > 0;
  Json& fleet = fleet_in(fleets, role) = {{"TargetOnDemandCapacity", on_demand},
                                          {"TargetSpotCapacity", splits ? 0 : spot}};
  const auto add_fallback = [&change](Json& on_spot) {
    if (!change.fallback_minutes) return;
    on_spot["LaunchSpecifications"]["SpotSpecification"] = {
        {"TimeoutDurationMinutes", *change.fallback_minutes},
        {"TimeoutAction", "SWITCH_TO_ON_DEMAND"}};
  };
  if (!splits) return spot > 0 ? add_fallback(fleet) : void();
  Json written = cluster.keys->at("instance_fleets");
  const std::string further =
      fmt::format("{}{}", kFurther, written.value("task_groups", Json::object()).size() + 2);
  const std::string added = written.contains("task") ? further : "task";
  fleet_in(fleets, added) = {
      {"TargetOnDemandCapacity", 0},
      {"TargetSpotCapacity", spot},
      {"InstanceTypeConfigs", fleet_in(written, role)["InstanceTypeConfigs"]}};
  add_fallback(fleet_in(fleets, added));
}

int units_of_a_core_node(const description::Cluster& cluster) {
  const NodeGroup* const core = find_by(cluster.groups, "core", &NodeGroup::role);
  return std::ranges::max(core->choices, {}, &description::NodeChoice::weight).weight;
}

// EMR launches whole nodes, so a target between two counts would only mislead.
int in_whole_nodes(const description::Cluster& cluster, const std::string& role, int units) {
  const auto [light, heavy] =
      std::ranges::minmax(find_by(cluster.groups, role, &NodeGroup::role)->choices, {},
                          &description::NodeChoice::weight);
  const int weight = light.weight == heavy.weight ? light.weight : 1;
  return (units + weight - 1) / weight * weight;
}

Json scaling_limits(const description::Job& job, const description::Change& change,
                    const Json& fleets) {
  const description::Cluster& cluster = job.common_cluster;
  const Json& written = cluster.keys->at("managed_scaling");
  const double old_most = written.value("MaximumCapacityUnits", 1);
  const int most = static_cast<int>(
      std::ceil(old_most * change.workers.value_or(job.workers()) / job.workers() - 1e-9));
  Json limits = Json::object();
  for (const auto& [key, limit] : written.items()) {
    if (limit.is_number() && limit > most) limits[key] = most;
  }
  limits["MaximumCapacityUnits"] = most;
  if (change.least_share) limits["MinimumCapacityUnits"] = change.least_of(most);
  if (!change.buys()) return limits;

  int on_demand = 0;
  for (const auto& [role, fleet] : fleets.items())
    on_demand += role == "master" ? 0 : fleet.value("TargetOnDemandCapacity", 0);
  const int at_the_start =
      static_cast<int>(std::ceil(on_demand * old_most / cluster.most_units() - 1e-9));
  limits["MaximumOnDemandCapacityUnits"] =
      std::min(most, std::max(at_the_start, change.base_of(most)));
  return limits;
}

}  // namespace

std::pair<int, int> units_of(const description::Cluster& cluster, const std::string& role,
                             double size) {
  std::pair<int, int> units;
  for (const NodeGroup& group : cluster.groups) {
    if (group.role != role || group.is_growth) continue;
    const int scaled = static_cast<int>(std::ceil(group.units * size - 1e-9));
    (group.capacity == Capacity::kOnDemand ? units.first : units.second) =
        size == 1 ? scaled : in_whole_nodes(cluster, role, scaled);
  }
  return units;
}

// On-demand units go to the core fleet first. If the base stays as it is, spot takes the task
// nodes, or else the core. One core node stays on-demand, since EMR ends a cluster that loses all.
// A core fleet that has no spot today gets none: Spark keeps its own jars in HDFS, and the model
// does not count their loss. Whoever has task nodes has sized the core for HDFS, so it keeps its
// share.
Json purchase_keys(const description::Job& job, const description::Change& change) {
  const description::Cluster& cluster = job.common_cluster;

  const double size = job.workers() > 0 && !cluster.autoscales
                          ? 1.0 * change.workers.value_or(job.workers()) / job.workers()
                          : 1;
  const auto total = [&](const std::string& role) {
    return units_of(cluster, role, size).first + units_of(cluster, role, size).second;
  };
  const bool buys = change.sets_base() || change.capacity == Capacity::kOnDemand;
  Words roles;
  for (const NodeGroup& group : cluster.groups) {
    if (!group.hosts_driver && !group.is_growth) add_once(roles, group.role);
  }
  int left = 0;
  for (const std::string& role : roles) left += total(role);
  left = change.base_of(left);
  Json fleets = Json::object();
  const auto set = [&](const std::string& role, int on_demand, int units) {
    if (units > 0) set_targets(cluster, change, role, {on_demand, units - on_demand}, fleets);
  };
  const bool protects_hdfs = change.buys() && units_of(cluster, "core").second == 0;
  for (const std::string& role : roles) {
    const bool is_after_base = role != "core" || roles.size() == 1;
    int on_demand = change.capacity && is_after_base ? 0 : units_of(cluster, role, size).first;
    if (buys) on_demand = std::min(in_whole_nodes(cluster, role, left), total(role));
    if (role == "core" && change.buys() && !change.spot_driver)
      on_demand = std::max(on_demand, std::min(total(role), units_of_a_core_node(cluster)));
    if (role == "core" && on_demand > 0 && among(roles, "task") &&
        (cluster.has_uniform_groups || protects_hdfs))
      on_demand = total(role);
    left = std::max(0, left - on_demand);
    set(role, on_demand, total(role));
  }
  const int masters = std::max(1, cluster.driver().units);
  if (buys) set("master", change.spot_driver ? 0 : masters, masters);
  Json keys = {{"instance_fleets", fleets}};
  if (cluster.autoscales) keys["managed_scaling"] = scaling_limits(job, change, fleets);
  return {{"cluster", keys}};
}

}  // namespace spotsim::scenario::fleets
