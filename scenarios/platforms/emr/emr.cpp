
#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/formats/document.hpp"
#include "scenarios/platforms/emr/fleets.hpp"
#include "scenarios/platforms/emr/reader.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

using description::Capacity;
using description::NodeGroup;

// Returns a cluster in the shared keys, at its largest, as a master and a core fleet.
Json fleets_of(const description::Cluster& cluster) {
  Json fleets;
  for (const NodeGroup& group : cluster.groups) {
    if (group.units == 0) continue;
    Json& fleet = fleets[group.hosts_driver ? "master" : "core"];
    fleet[group.capacity == Capacity::kOnDemand ? "TargetOnDemandCapacity" : "TargetSpotCapacity"] =
        group.units;
    fleet["InstanceTypeConfigs"] = mapped(group.choices, [](const description::NodeChoice& choice) {
      return Json{{"InstanceType", *choice.type},
                  {"BidPriceAsPercentageOfOnDemandPrice", *choice.ceiling.percent_of_on_demand}};
    });
    if (!group.on_demand_after_timeout) continue;
    fleet["LaunchSpecifications"]["SpotSpecification"] = {
        {"TimeoutDurationMinutes", std::clamp<Millis>(group.launch_timeout / kMinute, 5, 1440)},
        {"TimeoutAction", "SWITCH_TO_ON_DEMAND"}};
  }
  return fleets;
}

// EMR has one task fleet at most, so several can only be groups, each of one type.
Json as_instance_groups(const description::Cluster& cluster) {
  std::vector<NodeGroup> groups = cluster.groups;
  std::erase_if(groups, [](const NodeGroup& group) { return group.is_growth; });
  return mapped(groups, [](const NodeGroup& group) {
    const description::NodeChoice choice =
        std::ranges::min(group.choices, {}, &description::NodeChoice::priority);
    return Json{{"InstanceRole", boost::algorithm::to_upper_copy(split(group.role, ' ').front())},
                {"InstanceType", *choice.type},
                {"InstanceCount", (group.units + choice.weight - 1) / choice.weight},
                {"Market", group.capacity == Capacity::kSpot ? "SPOT" : "ON_DEMAND"}};
  });
}

constexpr double kOverhead = 0.1875;

Bytes yarn_memory(const description::NodeType& type) {
  const CatalogEntry* const listed = find_in_catalog(type.name);
  // EMR counts 61 GiB in each 64 of a Graviton node.
  const Bytes whole = *type.memory * (listed != nullptr && is_arm(*listed) ? 61.0 / 64 : 1);
  return whole - std::min(8 * kGiB, whole / 4);
}

// A cluster has instance fleets, or else the shared keys, which a log gives.
class Emr final : public Platform {
 public:
  Emr()
      : Platform(
            {.name = "emr",
             .product = "EMR",
             .only_cloud = "aws",
             .containers = {
                 .usable_memory = yarn_memory, .overhead = kOverhead, .counts_cores = false}}) {}

  bool add_spec(const spec::Node& node, spec::Spec& spec) const override {
    return spec::add_emr_cluster(node, spec);
  }
  void assemble(spec::Spec& spec) const override { spec::assemble_emr(spec); }

  void write(const spec::Revision& revision, Drafts& drafts, Words& /*notes*/) const override {
    spec::write_to_emr_files(revision, drafts);
  }

  bool wrote(const event_log::Application& log) const override {
    return log.spark_version.find("amzn") != std::string::npos ||
           log.has_properties_under("spark.emr.") || !serverless_product(log).empty();
  }

  // Glue runs EMR's build of Spark.
  std::string serverless_product(const event_log::Application& log) const override {
    const std::string_view master = log.property("spark.master");
    if (master == "custom:emr-serverless" || log.has_properties_under("spark.emr-serverless."))
      return "EMR Serverless";
    return master == "jes" || log.has_properties_under("spark.glue.GLUE_") ||
                   log.has_properties_under("spark.glue.JOB_")
               ? "AWS Glue"
               : "";
  }
  bool is_implied_by(const Setting& cluster) const override {
    return static_cast<bool>(cluster["instance_fleets"]);
  }

  description::Cluster nodes(const ClusterKeys& keys) const override {
    if (is_implied_by(keys.cluster)) return fleets::cluster_of(keys);
    description::Cluster cluster = keys.read();
    for (NodeGroup& group : cluster.groups) {  // EMR falls back at launch only.
      if (group.fallback_after == kNever || group.pool) continue;
      group.launch_timeout = std::exchange(group.fallback_after, kNever);
      group.on_demand_after_timeout = true;
    }
    return cluster;
  }

  spark::Config spark_config(const Setting& cluster) const override {
    spark::Config config = SparkConf(cluster).over({.ignores_decommission_fetch_failure = true,
                                                    .remembers_decommissioned = true,
                                                    .standalone = false,
                                                    .shuffle_service = true,
                                                    .unregisters_host_on_fetch_failure = true});
    // EMR itself keeps new tasks off a node that was warned.
    if (!std::exchange(config.decommissions, true)) config.exits_when_drained = false;
    return config;
  }

  void check_purchase(const spec::CheckedCluster& checked,
                      spec::Findings& findings) const override {
    const description::Cluster& cluster = checked.meaning;
    if (!cluster.has_fleets) return Platform::check_purchase(checked, findings);
    if (cluster.driver().capacity == Capacity::kSpot) {
      findings.spot_driver("the MASTER is bought on spot; buy it on-demand");
    } else if (cluster.driver_on_demand() == false) {
      findings.spot_driver(
          "in cluster deploy mode the driver runs on a worker; use client mode, or pin the driver "
          "to on-demand nodes with YARN node labels");
    }
    std::map<std::string, bool> falls_back;  // Each role that has spot nodes has an entry.
    for (const description::NodeGroup& group : cluster.groups) {
      if (group.capacity == description::Capacity::kSpot)
        falls_back.emplace(group.role, group.on_demand_after_timeout);
    }
    falls_back.erase("master");
    for (const auto& [role, at_launch] : falls_back) {
      if (at_launch) {
        findings.broken("fallback-at-launch-only",
                        "the {} fleet falls back to on-demand at launch only; nodes that are "
                        "reclaimed later are not replaced until spot is available",
                        role);
      } else {
        findings.broken("no-fallback",
                        "the {} nodes have no fallback when spot runs out; use a fleet with "
                        "TimeoutAction SWITCH_TO_ON_DEMAND",
                        role);
      }
    }
    const spec::Texts& conf = checked.spark_conf;
    if (!falls_back.empty() && !conf.contains("spark.submit.deployMode")) {
      findings.unknowable("spot-driver",
                          "set spark.submit.deployMode, since the files do not show the deploy "
                          "mode. In cluster mode, the driver could land on a spot worker");
    }
  }

  void check_lifecycle(const spec::CheckedCluster& checked,
                       spec::Findings& findings) const override {
    if (!checked.meaning.has_fleets) return Platform::check_lifecycle(checked, findings);
    if (!checked.in_spec) return;  // A scenario's cluster ends with its run.
    const spec::Cluster& cluster = *checked.in_spec;
    if (cluster.autotermination_minutes > 0 || cluster.outlives_steps == false) return;
    // A description, which has an id, leaves out the AutoTerminationPolicy.
    if (cluster.outlives_steps && cluster.id.empty()) {
      return findings.broken("no-auto-termination",
                             "the cluster keeps running after its last step, and is billed until "
                             "someone stops it; add an AutoTerminationPolicy");
    }
    findings.unknowable("no-auto-termination",
                        "the file does not show whether the cluster terminates when idle; check "
                        "its AutoTerminationPolicy");
  }

  Levers levers(const description::Cluster& cluster) const override {
    const bool has_groups =
        cluster.has_fleets && cluster.keys->contains("/instance_fleets/task_groups"_json_pointer);
    return {.fallback = !cluster.has_fleets,
            .node_types = !cluster.has_fleets,
            .fallback_delay = !has_groups,
            // Managed scaling heeds node labels only in the latest releases.
            .node_labels =
                cluster.driver_cores > 0 && !cluster.autoscales &&
                !cluster.keys->contains(Json::json_pointer("/spark_conf") / spec::kDriverLabel)};
  }

  // EMR labels its nodes by their market from release 7, which has Spark 3.5.
  Json safeguard_keys(const description::Job& job,
                      const description::Change& change) const override {
    Json keys = Platform::safeguard_keys(job, change);
    if (change.labels_the_driver)
      keys["spark_conf"][spec::kDriverLabel] =
          release_of(job.common_cluster) >= SparkRelease("3.5") ? "ON_DEMAND" : "CORE";
    return keys;
  }

  std::vector<description::StandardChange> standard_changes(
      const description::Job& job) const override {
    const description::Cluster& cluster = job.common_cluster;
    if (!cluster.has_fleets) return Platform::standard_changes(job);
    const description::Change all_spot{.capacity = Capacity::kSpot, .spot_driver = true};
    std::vector<description::StandardChange> changes = {
        {Purpose::kOnDemand, "on-demand", {Capacity::kOnDemand}},
        {Purpose::kDriverAtRisk, "all-spot", all_spot}};
    // In cluster mode the driver runs on a worker, which an on-demand master does not protect.
    const bool driver_roams =
        std::ranges::any_of(cluster.groups, &description::NodeGroup::may_host_driver);
    changes.push_back({driver_roams ? Purpose::kDriverAtRisk : Purpose::kNoFallback,
                       driver_roams ? "on-demand-master" : "on-demand-driver",
                       {Capacity::kSpot, 0}});
    const auto [on_demand, spot] = fleets::units_of(cluster, "core");
    if (on_demand + spot < cluster.most_units()) {
      changes.push_back({Purpose::kMixedBase, "mixed-base", {Capacity::kSpot}});
      if (!cluster.autoscales)
        changes.back().change.on_demand_share = 1.0 * (on_demand + spot) / cluster.most_units();
    }
    changes.push_back({Purpose::kCheckpoints, "checkpoints", all_spot});
    return changes;
  }

  Json spec_of(const Json& settings) const override {
    const Json& cluster = settings["cluster"];
    const Setting root(settings, {});
    const description::Cluster described =
        nodes({root, root["cluster"], find_cloud(traits().only_cloud)});
    Json fleets = described.has_fleets ? cluster["instance_fleets"] : fleets_of(described);
    Json spec;
    if (fleets.contains("task_groups")) {
      spec["InstanceGroups"] = as_instance_groups(described);
      fleets.clear();
    }
    for (const auto& [role, keys] : fleets.items()) {
      spec["InstanceFleets"]
          .emplace_back(Json{{"InstanceFleetType", boost::algorithm::to_upper_copy(role)}})
          .update(keys);
    }
    if (described.has_fleets && cluster.contains("managed_scaling")) {
      Json& limits = spec["ManagedScalingPolicy"]["ComputeLimits"] = cluster["managed_scaling"];
      if (limits.value("UnitType", "") != "VCPU")
        limits["UnitType"] = spec.contains("InstanceGroups") ? "Instances" : "InstanceFleetUnits";
    }
    if (described.names_zone) spec["Placement"]["AvailabilityZone"] = *described.zone;
    Json conf = cluster.value("spark_conf", Json::object());
    if (conf.contains(spec::kDriverLabel)) {
      spec["Configurations"].push_back(
          {{"Classification", "yarn-site"},
           {"Properties", spec::yarn_settings_for(plain_text(conf[spec::kDriverLabel]))}});
      conf.erase(spec::kDriverLabel);
    }
    if (!conf.empty())
      spec["Configurations"].push_back(
          {{"Classification", "spark-defaults"}, {"Properties", conf}});
    return spec;
  }

  void rename_for_the_user(const description::Cluster& cluster, Json& keys) const override {
    if (!cluster.has_uniform_groups) return;
    keys.erase("instance_fleets");
    for (Json group : as_instance_groups(cluster)) {
      Json& groups = keys["InstanceGroups"];
      const std::string role = group["InstanceRole"];
      group.erase("InstanceRole");
      std::string name = role;
      for (int nth = 2; groups.contains(name); ++nth) name = fmt::format("{} {}", role, nth);
      groups[name] = std::move(group);
    }
  }

 private:
  void add_defaults(const ClusterKeys& keys, description::Cluster& cluster) const override {
    const Setting platform = keys.root["platform"];
    cluster.fee = [share = platform["emr_fee"].value<double>(),
                   cap = platform["emr_fee_cap"].value<double>()](const description::NodeType& type,
                                                                  description::PriceList& prices) {
      double amount = *share * type.on_demand;
      if (!cap || *cap < amount)  // A stated limit that does not bind is no price to list.
        amount = std::min(
            amount, prices.price(cap, {"EMR fee, at most", *cap, "hour", "list price, 2026"}));
      const description::Price fee{type.name + " EMR fee", amount, "hour",
                                   "estimate, a quarter of on-demand",
                                   description::Price::kEstimated};
      return prices.add(share ? as_given_by(share, fee) : fee);
    };
  }

  void complete_disks(const ClusterKeys& keys, const NodeGroup& group, bool by_default,
                      description::NodeChoice& choice) const override {
    constexpr Bytes kVolumesPerCore = 16 * kGiB;
    const CatalogEntry* const type = by_default ? find_in_catalog(*choice.type) : nullptr;
    if (type != nullptr && !type->local_disk && choice.disks.empty())
      choice.disks["gp2"] = type->cores * kVolumesPerCore;
    if (type != nullptr && !keys.cluster[group.hosts_driver ? "driver_disks" : "worker_disks"])
      choice.disks["gp2"] += 10 * kGiB;  // This is the root volume.
    Platform::complete_disks(keys, group, by_default, choice);
  }

  Json purchase_keys(const description::Job& job,
                     const description::Change& change) const override {
    return job.common_cluster.has_fleets ? fleets::purchase_keys(job, change)
                                         : Platform::purchase_keys(job, change);
  }

  void read_scaling(const ClusterKeys& keys, const SparkConf& conf,
                    description::Cluster& cluster) const override {
    Platform::read_scaling(keys, conf, cluster);
    if (!cluster.has_fleets) return;
    spark::ScalingRules& rules = cluster.spark.scaling;
    if (!rules.enabled)
      return conf["dynamicAllocation.enabled"].warn(
          "is off, so managed scaling never resizes the cluster");
    rules.idle_timeout =
        std::min(kNever, rules.idle_timeout + keys.root["platform"]["scale_down_delay"].duration());
  }
};

}  // namespace

const Platform& emr() {
  static const Emr platform;
  return platform;
}

}  // namespace spotsim::scenario
