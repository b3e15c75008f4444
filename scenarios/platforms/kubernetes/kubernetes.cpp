#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/keys/layer.hpp"
#include "scenarios/platforms/kubernetes/deployment.hpp"
#include "scenarios/platforms/kubernetes/pod_sizes.hpp"
#include "scenarios/platforms/kubernetes/pods.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/revision.hpp"
#include "scenarios/platforms/spark_conf.hpp"
#include "scenarios/workloads/event_log/application.hpp"

namespace spotsim::scenario {
namespace {

// This platform is open-source Spark, or EMR's, with Karpenter or with node groups.
class Kubernetes final : public Platform {
 public:
  Kubernetes()
      : Platform({.name = "kubernetes",
                  .product = "Kubernetes",
                  .is_managed = false,
                  .has_pods = true}) {}

  bool add_spec(const spec::Node& node, spec::Spec& spec) const override {
    return spec::kube::add_part(node, spec);
  }
  void assemble(spec::Spec& spec) const override { spec::kube::assemble(spec); }

  spec::ScenarioKeys keys_of(const spec::Cluster& cluster, const spec::Spec& spec) const override {
    spec::ScenarioKeys keys = Platform::keys_of(cluster, spec);
    keys.cloud = cluster.cloud;
    return keys;
  }

  void write(const spec::Revision& revision, Drafts& drafts, Words& notes) const override {
    spec::kube::write(revision, drafts, notes);
  }

  Json spec_of(const Json& settings) const override {
    const Setting root(settings, {});
    return spec::kube::as_spark_application(settings, nodes({.root = root,
                                                             .cluster = root["cluster"],
                                                             .cloud = &cloud_of(root, *this),
                                                             .may_be_open = true,
                                                             .is_managed = false}));
  }

  bool wrote(const event_log::Application& log) const override {
    return log.property("spark.master").starts_with("k8s:");
  }

  // Its hosts are pods, so the nodes follow from the pods' requests and selectors.
  Json logged_keys(const event_log::Application& log, int hosts) const override {
    spec::Texts conf;
    for (const auto& [key, value] : log.properties) {
      const bool is_a_size =
          key.find("emory") != std::string::npos &&
          (key.starts_with("spark.executor.") || key.starts_with("spark.driver.") ||
           key.starts_with("spark.memory.offHeap."));
      if (is_a_size || key.starts_with("spark.kubernetes.") || key.ends_with(".cores") ||
          key.ends_with("resource.gpu.amount") || key.ends_with("plugin.class"))
        conf[key] = value;
    }
    const bool scales = lower_case(log.property("spark.dynamicAllocation.enabled")) == "true";
    const bool has_limit =
        log.number_property("spark.dynamicAllocation.maxExecutors").value_or(1e9) < 1e5;
    if (!scales || !has_limit)
      conf[scales ? "spark.dynamicAllocation.maxExecutors" : "spark.executor.instances"] =
          std::to_string(hosts);
    if (scales) conf["spark.dynamicAllocation.enabled"] = "true";
    spec::kube::Application application = spec::kube::application_of(conf);
    application.pays_emr = log.spark_version.find("amzn") != std::string::npos;
    const spec::Cluster cluster = spec::kube::cluster_of(application, {});
    Json keys = {{"cluster", *cluster.keys}};
    if (!cluster.cloud.empty()) keys["market"]["cloud"] = cluster.cloud;
    return keys;
  }

  bool is_implied_by(const Setting& cluster) const override {
    return static_cast<bool>(cluster["kubernetes"]);
  }

  description::Cluster nodes(const ClusterKeys& keys) const override {
    return pods::cluster_of(keys);
  }

  spark::Config spark_config(const Setting& cluster) const override {
    spark::Config config =
        SparkConf(cluster).over({.standalone = false, .pods = spark::PodFacts()});
    if (config.shuffle_service)
      cluster["spark_conf"]["spark.shuffle.service.enabled"].fail(
          "Kubernetes has no shuffle service; see platform.remote_shuffle");
    return config;
  }

  void check_purchase(const spec::CheckedCluster& checked,
                      spec::Findings& findings) const override {
    pods::check(checked, findings);
  }
  void check_lifecycle(const spec::CheckedCluster& /*checked*/,
                       spec::Findings& /*findings*/) const override {}

  Levers levers(const description::Cluster& cluster) const override {
    return {.fallback = cluster.pods->can_fall_back,
            .node_types = !cluster.pods->has_assumed_type,
            .fallback_delay = false,
            .base = false};
  }

 private:
  void add_defaults(const ClusterKeys& keys, description::Cluster& cluster) const override {
    pods::add_behaviour(keys, cluster);
  }

  void add_spark_facts(const ClusterKeys& keys, description::Cluster& cluster) const override {
    const Setting site = keys.root["platform"]["kubernetes"];
    cluster.spark.pods = {
        .node_removal = site["node_removal"].duration(),
        // Before, the driver sees such a pod as failed only if it looks in the right millisecond.
        .vanished_pods_fail = release_of(cluster) >= SparkRelease("4.1"),
        .drained_address_drops = site["dead_address"].text() == "drops"};
    cluster.memory.overhead = cluster.pods->memory - *cluster.memory.heap;
    cluster.memory.allowance = pods::executor_overhead(keys.cluster, *cluster.memory.heap);
  }

  void read_scaling(const ClusterKeys& keys, const SparkConf& conf,
                    description::Cluster& cluster) const override {
    if (cluster.autoscales) conf.read_dynamic_allocation(cluster);
    cluster.spark.scaling.releases_singly = true;
    if (cluster.pods->reuses_volumes)
      cluster.spark.volume_recovery =
          keys.root["platform"]["kubernetes"]["volume_recovery"].duration();
  }

  std::optional<description::Sharing> sharing(const ClusterKeys& keys,
                                              const description::Cluster& cluster) const override {
    return pods::sharing_of(keys, cluster);
  }

  Json purchase_keys(const description::Job& job,
                     const description::Change& change) const override {
    description::Change purchase = change;
    purchase.workers.reset();
    purchase.least_share.reset();
    Json patch = Platform::purchase_keys(job, purchase);
    if (const Json sizes = pods::size_keys(job, change); !sizes.empty())
      join_layers(patch["cluster"], sizes);
    if (change.pool_limits && job.common_cluster.sharing)
      join_layers(patch["cluster"]["kubernetes"],
                  pods::limit_keys(job.common_cluster, *change.pool_limits));
    return patch;
  }

  Json safeguard_keys(const description::Job& job,
                      const description::Change& change) const override {
    Json keys = Platform::safeguard_keys(job, change);
    if (change.keeps_to_one_zone)
      keys[find_cloud(job.market.cloud)->attributes()]["zone_id"] = "auto";
    if (change.grace_seconds) keys["kubernetes"]["grace_seconds"] = *change.grace_seconds;
    if (change.reuses_volumes) join_layers(keys, pods::volume_keys(job));
    return keys;
  }
};

}  // namespace

const Platform& kubernetes() {
  static const Kubernetes platform;
  return platform;
}

}  // namespace spotsim::scenario
