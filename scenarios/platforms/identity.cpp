#include "scenarios/platforms/identity.hpp"

#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/platforms/described_rules.hpp"

namespace spotsim::spec {
namespace {

Json sizes_in(const description::Pool& pool) {
  return {*pool.min_idle, pool.max_capacity.value_or(0), *pool.idle_minutes};
}

Json nodes_bought_by(const description::Cluster& cluster) {
  if (cluster.pods) {
    return Json::array({cluster.worker_types(), cluster.driver_type(), cluster.driver_on_demand(),
                        cluster.groups.back().capacity.value_or(Capacity::kOnDemand),
                        cluster.executors->most});
  }
  Json groups =
      Json::array({cluster.least_units.value_or(-1), cluster.compute == Compute::kAllPurpose});
  for (const description::NodeGroup& group : cluster.groups) {
    const Json choices = mapped(group.choices, [](const description::NodeChoice& choice) {
      return Json::array({choice.type.value_or(""), choice.weight,
                          choice.ceiling.per_hour.value_or(-1),
                          choice.ceiling.percent_of_on_demand.value_or(-1)});
    });
    groups.push_back(Json::array({group.role, group.units,
                                  group.capacity ? static_cast<int>(*group.capacity) : -1, choices,
                                  group.on_demand_after_timeout, group.pool_name(),
                                  group.pool ? sizes_in(*group.pool) : Json()}));
  }
  return groups;
}

}  // namespace

std::string identity_of_purchase(const description::Cluster& cluster) {
  return nodes_bought_by(cluster).dump();
}

std::string identity_of_nodes(const description::Cluster& cluster) {
  Json disks = Json::array({cluster.disks});
  for (const description::NodeGroup& group : cluster.groups) {
    for (const description::NodeChoice& choice : group.choices) disks.push_back(choice.disks);
  }
  return Json::array({nodes_bought_by(cluster), disks, cluster.excluded_families,
                      cluster.zone.value_or(""), cluster.idle_minutes.value_or(0),
                      cluster.accelerated})
      .dump();
}

std::string identity_of(const description::Pool& pool) {
  return Json::array({pool.node_type.value_or(""), pool.capacity, sizes_in(pool)}).dump();
}

std::string identity_for_check(const description::Job& job) {
  const JobOutline outline = outline_of(job, "");
  Json facts = {job.platform, outline.trigger.continuous, outline.timeout_seconds,
                has_checkpoints(job.rules)};
  for (const Task& task : outline.tasks)
    facts += {task.key, task.depends_on, task.compute, task.max_retries, task.timeout_seconds};
  const description::NodeType unit{.cores = 1, .on_demand = 1, .fee_units_per_hour = {{}, 1}};
  description::PriceList prices(job.prices);
  for (const description::Cluster& cluster : job.clusters) {
    facts += {cluster.compute, cluster.cloud, *cluster.keys,
              cluster.fee ? cluster.fee(unit, prices) : 0};
    for (const description::NodeGroup& group : cluster.groups)
      facts += {group.units, group.capacity, group.pool ? identity_of(*group.pool) : ""};
  }
  return plain_text(facts);
}

}  // namespace spotsim::spec
