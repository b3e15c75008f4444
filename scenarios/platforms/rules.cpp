#include "scenarios/platforms/rules.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/formats/diagnostics.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::spec {
namespace {

using Meaning = description::Cluster;

constexpr int kLeastIdleMinutes = 10;
constexpr int kWorkersPerOnDemand = 6;

// Each rule is an error, a warning or silent: first with no lane, then in dev, etl and sla. Other
// rules always warn.
const std::map<std::string, std::string_view> kLevels = {{"invalid", "EEEE"},
                                                         {"cluster-policy", "EEEE"},
                                                         {"real-time-mode", "EEEE"},
                                                         {"spot-driver", "EWEE"},
                                                         {"policy-allows-spot-driver", "W-EE"},
                                                         {"no-fallback", "WWEE"},
                                                         {"fallback-at-launch-only", "W-WW"},
                                                         {"no-retries", "W-EE"},
                                                         {"stream-checkpoint", "EWEE"},
                                                         {"batch-checkpoint", "--WW"},
                                                         {"all-purpose", "W-EE"},
                                                         {"on-demand-base", "---E"},
                                                         {"no-auto-termination", "WEEE"},
                                                         {"price-ceiling", "W-WW"},
                                                         {"grace-period", "W-WW"},
                                                         {"one-instance-type", "W-WW"},
                                                         {"executors-across-zones", "W-WW"},
                                                         {"consolidation", "W-WW"},
                                                         {"spot-saves-nothing", "WWW-"}};

void check_base(const Meaning& meaning, Findings& findings) {
  const std::optional<int> workers = meaning.workers(Meaning::kLargest);
  if (meaning.has_spot() != true || !meaning.on_demand_nodes(Meaning::kLargest) || !workers) return;
  const int have = *meaning.on_demand_workers(Meaning::kLargest);
  const int need = (*workers + kWorkersPerOnDemand - 1) / kWorkersPerOnDemand;
  if (have >= need) return;
  findings.broken(
      "on-demand-base",
      "{} of {} workers are on-demand; the sla lane requires {} (one in {}) to keep "
      "the job running through a spot shortage{}",
      have, *workers, need, kWorkersPerOnDemand,
      meaning.on_demand_base && !meaning.has_fleets && !meaning.pods
          ? fmt::format("; set first_on_demand to {}, which counts the driver", need + 1)
          : "");
}

std::string missing_pool(const std::string& id) {
  return fmt::format(
      "the pool {} is in none of the files; also pass the output of `databricks instance-pools "
      "get`",
      in_quotes(id));
}

void check_driver(const CheckedCluster& checked, Findings& findings) {
  const Meaning& cluster = checked.meaning;
  const std::string pool = cluster.driver().pool_name();
  if (!cluster.driver_on_demand()) {
    return findings.unshown(
        "spot-driver", "spotsim cannot tell whether the driver is on spot: {}",
        (pool.empty() || cluster.driver().pool
             ? "the files do not name the cloud, and on AWS the driver is on spot by default"
             : missing_pool(pool)));
  }
  if (*cluster.driver_on_demand()) return;
  if (!pool.empty()) {
    return findings.spot_driver(fmt::format(
        "the driver comes from the spot pool {}; set driver_instance_pool_id to an on-demand pool",
        in_quotes(pool)));
  }
  const std::string cause =
      fmt::format("first_on_demand is 0{}; set {}_attributes.first_on_demand to 1 or more",
                  cluster.on_demand_base ? "" : " by default", cluster.cloud);
  if (cluster.on_demand_base || !checked.policy_unseen) return findings.spot_driver(cause);
  findings.unshown("spot-driver",
                   "the driver is on spot unless the cluster policy says otherwise: {}", cause);
}

void check_fallback(const Meaning& cluster, Findings& findings) {
  const description::NodeGroup& workers = cluster.groups.back();
  if (workers.pool_id && !workers.pool) {
    if (workers.units == 0) return;
    return findings.unshown("no-fallback",
                            "spotsim cannot tell whether the workers are on spot: {}",
                            missing_pool(*workers.pool_id));
  }
  if (cluster.has_spot() == false && cluster.capacity() != Capacity::kOnDemand) {
    return findings.broken("spot-saves-nothing",
                           "first_on_demand covers every node, so no node is on spot and spot "
                           "saves nothing; lower first_on_demand");
  }
  if (cluster.capacity() == Capacity::kSpot) {
    findings.broken("no-fallback",
                    "there is no fallback to on-demand, so reclaimed nodes are not replaced while "
                    "spot is sold out; {} {}",
                    workers.pool && cluster.cloud != "gcp"
                        ? "a pool cannot fall back, so remove the pool and use"
                        : "use",
                    scenario::find_cloud(cluster.cloud)->word_for(Capacity::kSpotWithFallback));
  }
  const description::NodeChoice& choice = workers.choices.front();
  if (cluster.has_spot() != true || !scenario::fleet_members(choice.type.value_or("")).empty())
    return;
  if (choice.ceiling.percent_of_on_demand.value_or(100) < 100 ||
      choice.ceiling.per_hour.value_or(-1) > 0) {
    findings.broken("price-ceiling",
                    "{} does not lower the price you pay, and you lose the nodes when the spot "
                    "price rises above it; remove this price ceiling",
                    scenario::find_cloud(cluster.cloud)->ceiling_key);
  }
}

// An only worker must hold the driver and an executor.
void check_room_beside_the_driver(const CheckedCluster& checked, const scenario::SparkConf& conf,
                                  Findings& findings) {
  const Meaning& cluster = checked.meaning;
  if (cluster.driver_cores == 0 || cluster.workers(Meaning::kLargest) != 1) return;
  const scenario::CatalogEntry* const type =
      scenario::find_in_catalog(cluster.worker_types().front());
  if (type == nullptr) return;
  const scenario::ContainerRules& rules = checked.platform->traits().containers;
  const auto request = [&](const char* role) {
    return scenario::container_memory(conf, role, rules.overhead, /*is_python=*/true);
  };
  if (cluster.driver_cores >= type->cores ||
      request("driver") + request("executor") > rules.usable_memory({.memory = type->memory}))
    findings.broken("invalid", "the driver leaves no room for an executor on the only worker");
}

void check_executor_size(const CheckedCluster& checked, Findings& findings) {
  const Json document = {{"cluster", *checked.meaning.keys}};
  const scenario::Setting root(document, {});
  try {
    check_room_beside_the_driver(checked, scenario::SparkConf(root["cluster"]), findings);
    const description::Packer pack = scenario::packer_of(scenario::SparkConf(root["cluster"]),
                                                         checked.platform->traits().containers, 0);
    for (const std::string& name : pack ? checked.meaning.worker_types() : Words()) {
      const scenario::CatalogEntry* const type = scenario::find_in_catalog(name);
      if (type != nullptr &&
          pack({.name = name, .cores = type->cores, .memory = type->memory}).is_forced)
        findings.broken("executor-size",
                        "an executor needs more cores or memory than {} has, so none starts there",
                        name);
    }
  } catch (const InputError&) {
    return;  // A size may be a placeholder.
  }
}

}  // namespace

Lane lane_named(std::string_view name) {
  const Lane lane = description::lane_called(name);
  if (lane == Lane::kNone) throw InputError("--lane", in_quotes(name) + " is not dev, etl or sla");
  return lane;
}

void Findings::add(const std::string& rule, const std::string& message, Evidence evidence) {
  const std::string_view levels = kLevels.contains(rule) ? kLevels.at(rule) : "WWWW";
  const char level = levels[static_cast<std::size_t>(lane)];
  if (level == '-') return;
  const bool unknown = evidence != Evidence::kShown;
  const bool needs_a_lane = unknown || (compares && levels != "EEEE");
  const bool may_fail = evidence != Evidence::kUnknowable && (lane != Lane::kNone || !needs_a_lane);
  insert({level == 'E' && may_fail, unknown, rule, job, cluster, message});
}

void Findings::insert(Finding finding) {
  const auto rank = [](const Finding& each) { return std::pair(!each.error, each.unknown); };
  const auto place = std::ranges::upper_bound(all, rank(finding), {}, rank);
  all.insert(place, std::move(finding));
}

void check_nodes(const CheckedCluster& checked, Findings& findings) {
  checked.platform->check_purchase(checked, findings);
  if (!checked.meaning.pods) check_base(checked.meaning, findings);
  if (!checked.meaning.pods) check_executor_size(checked, findings);
  checked.platform->check_lifecycle(checked, findings);
}

}  // namespace spotsim::spec

// These are the rules for a cluster that is written in the keys which all platforms share.
namespace spotsim::scenario {

void Platform::check_purchase(const spec::CheckedCluster& checked, spec::Findings& findings) const {
  spec::check_driver(checked, findings);
  spec::check_fallback(checked.meaning, findings);
}

void Platform::check_lifecycle(const spec::CheckedCluster& checked,
                               spec::Findings& findings) const {
  if (checked.meaning.compute == description::Compute::kAllPurpose) {
    const int minutes = checked.autotermination_minutes.value_or(0);
    if (!checked.autotermination_minutes && checked.policy_unseen) {
      findings.unshown(
          "no-auto-termination",
          "the cluster never terminates unless its cluster policy sets autotermination_minutes");
    } else if (minutes == 0) {
      findings.broken(
          "no-auto-termination",
          "the cluster never terminates, so it is billed while idle; set autotermination_minutes");
    } else if (minutes < spec::kLeastIdleMinutes) {
      findings.broken("invalid", "autotermination_minutes must be 0, or from 10 to 10000");
    }
  }
  if (checked.meaning.workers(description::Cluster::kLargest) == 0 && !checked.single_node) {
    findings.broken("no-workers",
                    "the cluster has no workers and is not a single-node cluster, so Databricks "
                    "cannot run Spark tasks on it; set num_workers or is_single_node");
  }
}

}  // namespace spotsim::scenario
