#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "scenarios/platforms/dataproc/files.hpp"
#include "scenarios/platforms/dataproc/workers.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

// Primary workers are the cluster's `num_workers`; secondary workers come on top.
class Dataproc final : public Platform {
 public:
  Dataproc()
      : Platform({.name = "dataproc",
                  .product = "Dataproc",
                  .only_cloud = "gcp",
                  .containers = {.usable_memory = yarn_memory, .overhead = 0.1, .is_fair = true}}) {
  }

  bool add_spec(const spec::Node& node, spec::Spec& spec) const override {
    return spec::add_dataproc_part(node, spec);
  }
  void assemble(spec::Spec& spec) const override { spec::assemble_dataproc(spec); }
  void write(const spec::Revision& revision, Drafts& drafts, Words& notes) const override {
    spec::write_to_dataproc_files(revision, drafts, notes);
  }

  void check_purchase(const spec::CheckedCluster& checked,
                      spec::Findings& findings) const override {
    if (!checked.in_spec) return Platform::check_purchase(checked, findings);
    if (checked.meaning.has_spot() != true) return;
    findings.broken("no-fallback",
                    "Dataproc cannot replace reclaimed secondary workers while spot is sold out; "
                    "keep enough primary workers to finish the job");
  }

  void check_lifecycle(const spec::CheckedCluster& checked,
                       spec::Findings& findings) const override {
    if (!checked.in_spec || checked.in_spec->outlives_steps != true ||
        checked.autotermination_minutes > 0)
      return;
    findings.broken(
        "no-auto-termination",
        "the cluster is billed until someone deletes it; set lifecycleConfig.idleDeleteTtl");
  }

  bool wrote(const event_log::Application& log) const override {
    return log.has_properties_under("spark.dataproc.");
  }
  std::string serverless_product(const event_log::Application& log) const override {
    return log.property("spark.master") == "dataproc" ? "Dataproc Serverless" : "";
  }

  bool is_implied_by(const Setting& cluster) const override {
    return cluster["secondary_worker_config"] || cluster["autoscaling_policy"] ||
           cluster["enhanced_flexibility"];
  }

  description::Cluster nodes(const ClusterKeys& keys) const override {
    return secondaries::cluster_of(keys);
  }

  spark::Config spark_config(const Setting& cluster) const override {
    return SparkConf(cluster).over({.standalone = false, .shuffle_service = true, .fair = true});
  }

  // The later series take other boot disks than a cluster has by default.
  std::optional<double> usual_fee(const CatalogEntry& type) const override {
    return among({"n1", "n2", "n2d", "e2", "c2", "c2d"}, family_of(type.name)) ? std::optional(0.0)
                                                                               : std::nullopt;
  }

  Levers levers(const description::Cluster& cluster) const override {
    return {.fallback = false,
            .node_types = !has_own_types(cluster),
            .fallback_delay = false,
            .enhanced_flexibility = !cluster.shuffles_to_workers && !cluster.autoscales};
  }

  Json safeguard_keys(const description::Job& job,
                      const description::Change& change) const override {
    Json keys = Platform::safeguard_keys(job, change);
    if (change.shuffles_to_primaries) keys["enhanced_flexibility"] = true;
    return keys;
  }

  std::vector<description::StandardChange> standard_changes(
      const description::Job& job) const override {
    const int workers = job.workers();
    // Only secondaries can be spot. A scenario may still say otherwise of a small cluster.
    const bool is_on_demand = job.common_cluster.has_spot() == false;
    if (is_on_demand && workers <= kLeastPrimaries && !job.common_cluster.initial_units)
      return {{Purpose::kOnDemand, "on-demand", {Capacity::kOnDemand}}};
    const bool has_secondaries = is_on_demand || workers > kLeastPrimaries + 1 ||
                                 job.common_cluster.initial_units ||
                                 job.common_cluster.groups.back().role == kSecondary;
    std::vector<description::StandardChange> changes = Platform::standard_changes(job);
    if (has_secondaries) {
      const int half = (workers + kLeastPrimaries) / 2;
      changes = {{Purpose::kOnDemand, "on-demand", {Capacity::kOnDemand}},
                 {Purpose::kSpotWorkers, "spot-secondaries", {Capacity::kSpot, 0}},
                 {Purpose::kMixedBase, "mixed-base", {Capacity::kSpot, 1.0 * half / workers}},
                 {}};
    }
    changes.back() = {Purpose::kCheckpoints, "checkpoints", changes[1].change};
    for (description::StandardChange& each : changes) each.change.has_secondaries = has_secondaries;
    return changes;
  }

  // The spec is in the form that `gcloud dataproc clusters import` takes.
  Json spec_of(const Json& settings) const override {
    const Setting root(settings, {});
    const description::Cluster cluster =
        nodes({root, root["cluster"], find_cloud(traits().only_cloud)});
    Json config;
    for (const description::NodeGroup& group : cluster.groups) {
      if (group.units == 0) continue;
      const bool is_secondary = !group.hosts_driver &&
                                (group.role == kSecondary || group.capacity != Capacity::kOnDemand);
      Json& keys = config[group.hosts_driver ? "masterConfig"
                          : is_secondary     ? "secondaryWorkerConfig"
                                             : "workerConfig"];
      const int earlier = keys.is_null() ? 0 : keys.value("numInstances", 0);
      keys.update({{"numInstances", earlier + group.units},
                   {"machineTypeUri", *group.choices.front().type}});
      if (!is_secondary) continue;
      keys["preemptibility"] = group.capacity == Capacity::kOnDemand ? "NON_PREEMPTIBLE"
                               : group.preemptible                   ? "PREEMPTIBLE"
                                                                     : "SPOT";
      for (std::size_t rank = 0; has_own_types(cluster) && rank < group.choices.size(); ++rank)
        keys["instanceFlexibilityPolicy"]["instanceSelectionList"][rank] = {
            {"machineTypes", Words{*group.choices[rank].type}}, {"rank", rank}};
      if (earlier > 0)
        keys["instanceFlexibilityPolicy"]["provisioningModelMix"]["standardCapacityBase"] = earlier;
    }
    const Json conf = settings["cluster"].value("spark_conf", Json::object());
    for (const auto& [name, value] : conf.items())
      config["softwareConfig"]["properties"]["spark:" + name] = value;
    if (cluster.shuffles_to_workers)
      config["softwareConfig"]["properties"][spec::kFlexibilityProperty] = "primary-worker";
    if (!cluster.initial_units) return {{"config", config}};
    const Json& keys = settings["cluster"];
    config["workerConfig"]["numInstances"] = keys.value("num_workers", 0);
    config["secondaryWorkerConfig"]["numInstances"] =
        keys.value("/secondary_worker_config/num_instances"_json_pointer, 0);
    return {{"config", config},
            {"autoscalingPolicy", spec::as_dataproc_policy(keys["autoscaling_policy"])}};
  }

 private:
  using Capacity = description::Capacity;
  static constexpr int kLeastPrimaries = secondaries::kLeastPrimaries;
  static constexpr const char* kSecondary = secondaries::kRole;

  static Bytes yarn_memory(const description::NodeType& type) {
    return *type.memory - std::min(13 * kGiB, *type.memory / 5);
  }

  static bool has_own_types(const description::Cluster& cluster) {
    return cluster.keys->contains("/secondary_worker_config/machine_types"_json_pointer);
  }

  void complete_disks(const ClusterKeys& keys, const description::NodeGroup& group, bool by_default,
                      description::NodeChoice& choice) const override {
    const Setting own = keys.cluster["secondary_worker_config"]["disks"];
    if (group.role == kSecondary && own) return add_disks(own, choice.disks);
    Platform::complete_disks(keys, group, by_default, choice);
    if (group.role == kSecondary) choice.disks.erase("local-ssd");
    if (by_default && choice.disks.empty() && find_in_catalog(*choice.type) != nullptr)
      choice.disks[secondaries::kBootDiskType] = secondaries::kBootDisk;
  }

  void read_scaling(const ClusterKeys& keys, const SparkConf& conf,
                    description::Cluster& cluster) const override {
    Platform::read_scaling(keys, conf, cluster);
    if (!cluster.initial_units) return;
    if (cluster.spark.scaling.enabled) return secondaries::read_policy_timing(keys, cluster);
    conf["dynamicAllocation.enabled"].warn(
        "is off, so the autoscaling policy never resizes the cluster");
  }

  void add_defaults(const ClusterKeys& keys, description::Cluster& cluster) const override {
    cluster.fee = [rate = keys.root["platform"]["dataproc_fee"].value<double>()](
                      const description::NodeType& type, description::PriceList& prices) {
      return type.cores *
             prices.price(rate, {"Dataproc fee", *rate, "vCPU-hour", "list price, 2026"});
    };
  }

  Json purchase_keys(const description::Job& job,
                     const description::Change& change) const override {
    const bool usually = !job.common_cluster.autoscales || job.common_cluster.initial_units;
    return change.has_secondaries.value_or(usually) ? with_secondaries(job, change)
                                                    : Platform::purchase_keys(job, change);
  }

  // Secondaries of other types than the primaries cannot trade places with them.
  static Json with_the_same_primaries(const description::Change& change, int count, int primaries) {
    Json config = {{"num_instances", count}};
    const int base = change.base_of(count + primaries) - primaries;
    if (change.buys()) config["preemptibility"] = base < count ? "SPOT" : "NON_PREEMPTIBLE";
    if (change.sets_base() || change.capacity == Capacity::kOnDemand) {
      config.update({{"standard_capacity_base", base > 0 && base < count ? Json(base) : Json()},
                     {"standard_capacity_percent_above_base", nullptr}});
    }
    return {{"cluster", {{"secondary_worker_config", config}}}};
  }

  // The on-demand base are the primaries, and all other workers are secondaries on spot.
  Json with_secondaries(const description::Job& job, const description::Change& change) const {
    if (job.common_cluster.initial_units)
      return {{"cluster", secondaries::policy_keys(job, change)}};
    const int workers = change.workers.value_or(job.workers());
    const bool buys = change.sets_base() || change.capacity == Capacity::kOnDemand;
    int primaries = 0;
    for (const description::NodeGroup& group : job.common_cluster.groups) {
      if (!group.hosts_driver && group.role != kSecondary) primaries += group.units;
    }
    if (has_own_types(job.common_cluster))
      return with_the_same_primaries(change, std::max(0, workers - primaries), primaries);
    const int least = job.common_cluster.shuffles_to_workers ? primaries : kLeastPrimaries;
    // Only secondaries can be on spot, so a cluster that has none has no base to keep.
    if (buys || (change.capacity && primaries == job.workers()))
      primaries = change.base_of(workers);
    else if (primaries == job.workers())
      primaries = workers;
    primaries = std::min(workers, std::max({kLeastPrimaries, least, primaries}));
    const bool states_market = job.common_cluster.availability ||
                               job.common_cluster.on_demand_base || job.common_cluster.autoscales ||
                               job.common_cluster.driver().pool ||
                               job.common_cluster.groups.back().pool;
    Json patch = buys && states_market ? Platform::purchase_keys(job, {Capacity::kOnDemand, 0})
                                       : Json::object();
    patch["cluster"]["num_workers"] = primaries;
    Json& config = patch["cluster"]["secondary_worker_config"];
    config["num_instances"] = workers - primaries;
    if (change.buys()) config["preemptibility"] = "SPOT";
    if (buys) {
      config.update(
          {{"standard_capacity_base", nullptr}, {"standard_capacity_percent_above_base", nullptr}});
    }
    return patch;
  }
};

}  // namespace

const Platform& dataproc() {
  static const Dataproc platform;
  return platform;
}

}  // namespace spotsim::scenario
