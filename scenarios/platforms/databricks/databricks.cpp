#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "scenarios/keys/secrets.hpp"
#include "scenarios/platforms/databricks/cluster_tags.hpp"
#include "scenarios/platforms/databricks/readers.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/rules.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

using description::Compute;
using description::PriceList;

constexpr Bytes kRootAndContainerDisks = (30 + 150) * kGiB;
constexpr double kPremiumJobsDbuPrice = 0.15;

// After its own services and the JVM have had theirs.
Bytes executor_memory(const description::NodeType& type) {
  return 0.8 * (0.97 * *type.memory - 4800 * kMiB);
}

bool uses_photon(const Setting& cluster) {
  const std::string engine = cluster["runtime_engine"].text_or("NULL");
  if (engine != "NULL") return engine == "PHOTON";
  return cluster["spark_version"].text_or("").find("-photon-") != std::string::npos;
}

// These are list prices in USD, as of April 2026.
double list_dbu_price(const std::string& cloud, const std::string& compute, bool enterprise) {
  if (compute == "all_purpose") return enterprise ? 0.65 : 0.55;
  return cloud == "azure" ? 0.30 : enterprise ? 0.20 : kPremiumJobsDbuPrice;
}

// Serverless jobs, by region: premium and enterprise.
description::Price serverless_price(const ClusterKeys& keys, const std::string& tier) {
  static const std::map<std::string, std::array<double, 2>> kOnAws = {
      {"us-east-1", {0.35, 0.45}},
      {"ap-northeast-1", {0.39, 0.50}},
      {"ap-northeast-2", {0.39, 0.50}},
      {"ap-south-1", {0.37, 0.47}},
      {"sa-east-1", {0.46, 0.59}}};
  const std::string region =
      lower_case(keys.root["market"]["region"].text_or(keys.cloud->default_region));
  const bool is_known = kOnAws.contains(region);
  const double amount = keys.cloud->name == "azure"
                            ? 0.45
                            : kOnAws.at(is_known ? region : "us-east-1")[tier == "premium" ? 0 : 1];
  return {"DBU", amount, "DBU",
          fmt::format("{}, {} serverless{}, 2026-04", is_known ? "list price" : "estimate", tier,
                      is_known ? " in " + region : ""),
          is_known ? description::Price::kListed : description::Price::kEstimated};
}

bool has_worker_option(const Json& cluster) {
  return cluster.value("/spark_env_vars/SPARK_WORKER_OPTS"_json_pointer, "").find(kWorkerOption) !=
         std::string::npos;
}

std::string about_worker_option() {
  return fmt::format("has no effect on Databricks unless spark_env_vars.SPARK_WORKER_OPTS has {}",
                     kWorkerOption);
}

std::function<double(PriceList&)> dbu_price(const ClusterKeys& keys) {
  const Setting platform = keys.root["platform"];
  const Value<double> stated = platform["dbu_price"];
  const std::string compute = platform["compute"].text();
  const bool has_tiers = !stated && keys.cloud->name != "azure";
  const std::string tier = has_tiers ? platform["tier"].text() : "premium";
  const description::Price listed =
      compute == "serverless"
          ? serverless_price(keys, tier)
          : description::Price{"DBU",
                               list_dbu_price(keys.cloud->name, compute, tier == "enterprise"),
                               "DBU", fmt::format("list price, {} {}, 2026-04", tier, compute)};
  return [stated, listed](PriceList& prices) { return prices.price(stated, listed); };
}

void check_decommissioning(spec::Texts conf, const Json& keys, spec::Findings& findings) {
  const bool heeds_notice = lower_case(conf["spark.decommission.enabled"]) == "true";
  const bool migrates = lower_case(conf["spark.storage.decommission.enabled"]) == "true";
  if (heeds_notice && !has_worker_option(keys)) {
    findings.broken("decommissioning", "spark.decommission.enabled {}", about_worker_option());
  }
  if (migrates && !heeds_notice) {
    findings.broken(
        "decommissioning",
        "spark.storage.decommission.enabled has no effect without spark.decommission.enabled");
  }
}

void check_pool_sizes(const description::Cluster& cluster, spec::Findings& findings) {
  std::map<std::string, int> taken;
  for (const description::NodeGroup& group : cluster.groups) {
    if (!group.pool || !group.pool->max_capacity) continue;
    const int nodes = taken[group.pool->name] +=
        group.hosts_driver ? 1 : cluster.least_units.value_or(0);
    if (nodes <= *group.pool->max_capacity) continue;
    findings.broken("invalid",
                    "the cluster cannot start: it needs {} nodes from the pool {}, whose "
                    "max_capacity is {}; raise max_capacity or use fewer workers",
                    nodes, in_quotes(group.pool->name), *group.pool->max_capacity);
  }
}

class Databricks final : public Platform {
 public:
  Databricks()
      : Platform({.name = "databricks",
                  .product = "Databricks",
                  .fee_unit = "DBUs",
                  .has_kinds_of_compute = true,
                  .has_autoscaler = true,
                  .containers = {executor_memory}}) {}

  bool add_spec(const spec::Node& node, spec::Spec& spec) const override {
    return spec::read_resource(node, spec);
  }

  spec::ScenarioKeys keys_of(const spec::Cluster& cluster, const spec::Spec& spec) const override {
    return spec::scenario_keys(cluster, spec);
  }

  void write(const spec::Revision& revision, Drafts& drafts, Words& notes) const override {
    spec::write_to_databricks_files(revision, drafts, notes);
  }

  Json spec_of(const Json& settings) const override { return spec::as_jobs_api(settings); }

  bool wrote(const event_log::Application& log) const override {
    return log.listener_event.starts_with("DBC") || !ClusterTags(log)["clusterId"].empty();
  }

  std::string job_name(const event_log::Application& log) const override {
    return ClusterTags(log).job_name().value_or(Platform::job_name(log));
  }

  std::string job_title(const event_log::Application& log) const override {
    return ClusterTags(log).job_title();
  }

  bool logs_its_end() const override { return false; }

  Json logged_keys(const event_log::Application& log, int hosts) const override {
    return ClusterTags(log).keys(hosts);
  }

  description::Cluster nodes(const ClusterKeys& keys) const override {
    const std::string compute = keys.root["platform"]["compute"].text();
    description::Cluster cluster = keys.read(compute == "serverless");
    if (compute != "jobs")
      cluster.compute = compute == "serverless" ? Compute::kServerless : Compute::kAllPurpose;
    cluster.accelerated = uses_photon(keys.cluster);
    return cluster;
  }

  // The jobs on an all-purpose cluster are all in one Spark application.
  std::optional<description::Sharing> sharing(
      const ClusterKeys& /*keys*/, const description::Cluster& /*cluster*/) const override {
    return std::nullopt;
  }

  spark::Config spark_config(const Setting& cluster) const override {
    const SparkConf conf(cluster);
    spark::Config config = conf.over(
        {.shuffle_service = true, .unregisters_host_on_fetch_failure = true, .fair = true});
    if (!config.decommissions) return config;
    cluster["spark_env_vars"]["SPARK_WORKER_OPTS"].mark_used();
    if (has_worker_option(cluster.json())) return config;
    conf["decommission.enabled"].warn(about_worker_option());
    config.decommissions = config.migrates_shuffle = config.migrates_cache =
        config.has_fallback_storage = false;
    return config;
  }

  void check_purchase(const spec::CheckedCluster& checked,
                      spec::Findings& findings) const override {
    if (!spec::is_enabled(checked.spark_conf, "spark.databricks.streaming.realTimeMode.enabled")) {
      Platform::check_purchase(checked, findings);
    } else if (checked.meaning.has_spot() == true || checked.meaning.autoscales) {
      findings.broken("real-time-mode",
                      "Databricks' real-time mode needs on-demand nodes and a fixed size");
    }
  }

  void check_lifecycle(const spec::CheckedCluster& checked,
                       spec::Findings& findings) const override {
    Platform::check_lifecycle(checked, findings);
    const description::Cluster& cluster = checked.meaning;
    check_decommissioning(checked.spark_conf, *cluster.keys, findings);
    check_pool_sizes(cluster, findings);
    if (cluster.cloud == "azure" && cluster.on_demand_base.stated_or(1) == 0) {
      findings.broken("azure-driver", "Databricks on Azure needs a first_on_demand of at least 1");
    }
  }

  double speedup(const Setting& root, const Setting& cluster) const override {
    return uses_photon(cluster) ? root["platform"]["photon_speedup"].number() : 1;
  }

  void add_usage_fee(const ClusterKeys& keys, description::Job& job) const override {
    if (!job.is_serverless()) return;
    job.fee_per_busy_core_hour =
        [dbus = keys.root["platform"]["serverless_dbu_per_core_hour"].number(),
         price = dbu_price(keys)](PriceList& prices) { return dbus * price(prices); };
  }

  Levers levers(const description::Cluster& cluster) const override {
    return {.pools = true, .fallback_delay = false, .spot_driver = cluster.cloud != "azure"};
  }

  std::optional<double> usual_fee(const CatalogEntry& type) const override {
    if (!type.dbu_per_hour) return std::nullopt;
    return kPremiumJobsDbuPrice * *type.dbu_per_hour;
  }

 private:
  double usual_gpus_per_task(const Setting& cluster) const override {
    return mentions(cluster["spark_version"].text_or(""), "-gpu-") ? 1 : 0;
  }

  void add_defaults(const ClusterKeys& keys, description::Cluster& cluster) const override {
    if (cluster.compute == Compute::kServerless) {
      cluster.cold_start = cluster.restart = cluster.node_launch = 10 * kSecond;
      return;
    }
    for (const char* const key : {"worker_disks", "driver_disks"}) {
      if (keys.cluster[key])
        keys.cluster[key].fail("is not a key of Databricks; set platform.disk_per_node");
    }
    const bool is_all_purpose = cluster.compute == Compute::kAllPurpose;
    if (is_all_purpose) cluster.idle_minutes = keys.cluster["autotermination_minutes"];
    if (is_all_purpose && *cluster.idle_minutes == 0) cluster.cold_start = 0;
    cluster.least_at_launch = 0.85;
    cluster.disks = kRootAndContainerDisks;
    cluster.disks_grow = true;
    cluster.fee_while_starting = false;
    const double usual_factor = is_all_purpose ? 2 : keys.cloud->name == "aws" ? 2.9 : 2.5;
    const double factor = cluster.accelerated
                              ? keys.root["platform"]["photon_dbu_factor"].number_or(usual_factor)
                              : 1;
    cluster.fee = [factor, price = dbu_price(keys)](const description::NodeType& type,
                                                    PriceList& prices) {
      if (!type.fee_units_per_hour.is_known()) {
        type.fee_units_per_hour.fail(
            "no DBU rate is known for this node type. Look up the rate in Databricks' price list, "
            "and add:\n  node_types:\n    {}: {{dbu_per_hour: N}}",
            printable(type.name));
      }
      const double dbus = *type.fee_units_per_hour * factor;
      return prices.add({type.name + " DBUs", dbus * price(prices), "hour",
                         fmt::format("{:.4g} DBUs an hour", dbus), description::Price::kDerived});
    };
  }

  Json safeguard_keys(const description::Job& job,
                      const description::Change& change) const override {
    Json keys = Platform::safeguard_keys(job, change);
    if (change.decommissions) keys["spark_env_vars"]["SPARK_WORKER_OPTS"] = kWorkerOption;
    return keys;
  }

  void read_scaling(const ClusterKeys& keys, const SparkConf& conf,
                    description::Cluster& cluster) const override {
    if (!cluster.autoscales) return;
    spark::ScalingRules& rules = cluster.spark.scaling;
    rules.backlog_timeout = keys.root["platform"]["autoscaling_interval"].duration();
    rules.sustained_backlog_timeout = rules.backlog_timeout;
    if (keys.root["platform"]["autoscaling"].text() == "standard") {
      rules.first_step = 8;
      rules.idle_timeout = 10 * kMinute;
      rules.idle_share_to_shrink = 0.9;
      rules.shrinks_in_steps = true;
      return;
    }
    rules.first_step = std::max(1, (rules.most - rules.least + 1) / 2);
    rules.step_growth = 1;
    rules.idle_timeout = (cluster.compute == Compute::kAllPurpose ? 150 : 40) * kSecond;
    conf.read_time("databricks.aggressiveWindowDownS", rules.idle_timeout);
    rules.idle_timeout = std::min(rules.idle_timeout, 600 * kSecond);
  }
};

}  // namespace

const Platform& databricks() {
  static const Databricks platform;
  return platform;
}

}  // namespace spotsim::scenario
