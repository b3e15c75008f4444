// What the platforms do to a run, by their own documents.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "scenarios/platforms/databricks/readers.hpp"
#include "scenarios/study/study.hpp"
#include "tests/support/lab.hpp"
#include "tests/support/log_writer.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using namespace tools;
using testing::Contains;
using testing::HasSubstr;

// An hour's work for 20 on-demand workers.
Lab on_databricks() {
  return Lab("[{tasks: 1200, task_time: 60s}]", 20)
      .with(
          "{platform: {name: databricks, disk_per_node: 0GiB}, cluster: {aws_attributes: "
          "{availability: ON_DEMAND}}}");
}

std::int64_t refusals(const Lab& lab) {
  return lab.result().tallies.endings[static_cast<int>(job::Failure::kLaunchRefused)];
}

TEST(Databricks, IgnoresJustTheseFields) {
  const auto ignored = [](const char* object) {
    return fmt::format("{}", fmt::join(spec::ignored_fields(object), " "));
  };
  const std::string of_a_bundle = "permissions lifecycle id url modified_status";
  EXPECT_EQ(ignored("job"),
            "description email_notifications webhook_notifications notification_settings "
            "format git_source run_as edit_mode deployment access_control_list permissions "
            "budget_policy_id usage_policy_id environments idempotency_token parent_path lifecycle "
            "id url modified_status");
  EXPECT_EQ(ignored("task"),
            "description email_notifications webhook_notifications notification_settings");
  EXPECT_EQ(ignored("cluster"),
            "cluster_log_conf ssh_public_keys data_security_mode single_user_name "
            "enable_local_disk_encryption workload_type kind use_ml_runtime clone_from " +
                of_a_bundle);
  EXPECT_EQ(ignored("attributes"),
            "instance_profile_arn log_analytics_info google_service_account");
  EXPECT_EQ(ignored("autoscale"), "target_workers");
  EXPECT_EQ(ignored("pool"), "custom_tags preloaded_docker_images " + of_a_bundle);
  EXPECT_EQ(
      ignored("pipeline"),
      "catalog schema target storage root_path libraries configuration channel environment "
      "event_log filters notifications run_as deployment permissions budget_policy_id "
      "usage_policy_id allow_duplicate_names dry_run pipeline_type lifecycle url modified_status");
  EXPECT_EQ(ignored("policy"),
            "description policy_family_version is_default creator_user_name created_at_timestamp " +
                of_a_bundle);
}

TEST(Databricks, ALaunchNeeds85PercentOfItsNodes) {
  const Lab lab = on_databricks().with("{platform: {cluster_start: 4min}}");
  EXPECT_EQ(refusals(lab.with("{market: {quotas: {on_demand_vcpus: 18}}}")), 0);
  const Lab refused = lab.with("{market: {quotas: {on_demand_vcpus: 17}}}");
  EXPECT_EQ(refusals(refused), 1);
  EXPECT_NEAR(refused.result().mean(kCost), 17 * 4 / 60.0, 1e-5);
  const Lab spot = lab.with("{cluster: {aws_attributes: {availability: SPOT}}}");
  EXPECT_EQ(refusals(spot.with("{market: {quotas: {spot_vcpus: 10}}}")), 1);
  EXPECT_EQ(refusals(spot.with("{market: {script: [{at: 0s, drought: 1h}]}}")), 0);
}

TEST(Databricks, AFullPoolFailsALaunchButNotGrowth) {
  const Lab lab =
      on_databricks().with("{pool: {max_capacity: 20, aws_attributes: {availability: ON_DEMAND}}}");
  EXPECT_EQ(refusals(lab), 1);
  EXPECT_EQ(
      lab.with("{cluster: {num_workers: null, autoscale: {min_workers: 19, max_workers: 30}}}")
          .result()
          .mean(kSuccessRate),
      1);
}

TEST(Databricks, AnAllPurposeClusterIdlesOnAPoolToo) {
  const Lab lab = on_databricks().with(
      "{platform: {compute: all_purpose}, cluster: {autotermination_minutes: 120}}");
  EXPECT_NEAR(lab.result().mean(kCost), 63, 1e-5);
  EXPECT_NEAR(lab.with("{pool: {aws_attributes: {availability: ON_DEMAND}}}").result().mean(kCost),
              63, 1e-5);
}

TEST(Databricks, AnAlwaysOnClusterTakesTimeToRestart) {
  const Lab lab = on_databricks().with(
      "{platform: {compute: all_purpose, cluster_start: null}, job: {max_retries: 1}, cluster: "
      "{aws_attributes: {availability: SPOT, first_on_demand: 0}}}");
  EXPECT_EQ(lab.result().mean(kDuration), 3600);
  EXPECT_EQ(lab.with("{market: {script: [{at: 30min, reclaim: driver}]}}").result().mean(kDuration),
            1800 + 240 + 3600);
}

TEST(Databricks, DecommissionsOnlyWithTheWorkersOption) {
  const auto decommissions = [](const Lab& lab) {
    return lab.compiled().model.jobs[0].clusters[0].spark.decommissions;
  };
  const Lab lab =
      on_databricks().with("{cluster: {spark_conf: {spark.decommission.enabled: true}}}");
  EXPECT_FALSE(decommissions(lab));
  EXPECT_THAT(lab.warnings(), Contains(HasSubstr("SPARK_WORKER_OPTS")));
  EXPECT_TRUE(decommissions(lab.with(
      "{cluster: {spark_env_vars: {SPARK_WORKER_OPTS: -Dspark.decommission.enabled=true}}}")));
}

TEST(Databricks, AssumedDisksAndServerlessPricesSayWhatTheyAre) {
  const auto price = [](const Lab& lab, const std::string& what) {
    const std::vector<scenario::Price> prices = lab.compiled().facts.prices;
    const scenario::Price* const found = find_by(prices, what, &scenario::Price::what);
    return found != nullptr ? *found : scenario::Price();
  };
  EXPECT_TRUE(price(on_databricks().with("{platform: {disk_per_node: null}}"),
                    "the 180 GiB of built-in disks on each node")
                  .is_estimated());
  const Lab lab =
      on_databricks().with("{platform: {compute: serverless, serverless_dbu_per_core_hour: 1}}");
  EXPECT_EQ(price(lab, "DBU").amount, 0.35);
  EXPECT_EQ(
      price(lab.with("{platform: {tier: enterprise}, market: {region: sa-east-1}}"), "DBU").amount,
      0.59);
  EXPECT_TRUE(price(lab.with("{market: {region: eu-west-3}}"), "DBU").is_estimated());
}

PolicyResult swept(const Lab& lab, const scenario::Overrides& overrides, Warnings& warnings) {
  const scenario::Study study({.text = lab.with("{cluster: null}").text(), .overrides = overrides},
                              warnings);
  return tools::Sweep(study)({.count = 1}, {}).policies.front();
}

// 100 core-hours on nodes of four cores at $1, or of sixteen at $4.
PolicyResult on_emr(const std::string& groups, const std::string& more = "",
                    const std::string& patch = "{}") {
  const Scratch scratch;
  Warnings warnings;
  const Lab lab =
      Lab("[{tasks: 10000, task_time: 36s}]", 1, 4)
          .with(
              "{platform: {emr_fee: 0}, node_types: {large: {cores: 16, on_demand: 4, spot: 2}}}");
  return swept(
      lab.with(patch),
      {.cluster = scratch.write("emr.yml", "{" + more + "InstanceGroups: [" + groups + "]}")},
      warnings);
}

std::string group(const char* role, int count, const char* type = "lab",
                  const char* market = "ON_DEMAND") {
  return fmt::format("{{InstanceRole: {}, InstanceCount: {}, InstanceType: {}, Market: {}}}, ",
                     role, count, type, market);
}

TEST(Emr, EachTaskGroupKeepsItsTypeAndCountAndThreeMastersAreBilled) {
  const PolicyResult result =
      on_emr(group("MASTER", 3) + group("CORE", 1) + group("TASK", 20, "lab", "SPOT") +
             group("TASK", 1, "large", "SPOT"));
  EXPECT_EQ(result.mean(kDuration), 3600);
  EXPECT_NEAR(result.mean(kCost), 4 + 20 * 0.3 + 2, 1e-5);
}

TEST(Emr, InClusterModeTheDriverTakesCoresAndGoesWithItsWorker) {
  const std::string groups = group("MASTER", 1) + group("CORE", 3, "lab", "SPOT");
  const std::string step =
      "Steps: [{Type: Spark, Args: [--deploy-mode, cluster, --driver-cores, 2, a.py]}], ";
  EXPECT_EQ(on_emr(groups, step).mean(kDuration), 36'000);
  const std::string storm =
      "{job: {max_retries: null}, market: {script: [{at: 1h, reclaim: 100%}]}}";
  EXPECT_EQ(on_emr(groups, "", storm).mean(kRetries), 0);
  EXPECT_EQ(on_emr(groups, step, storm).mean(kDuration), 3600 + 36'000);
}

// Each executor, of that many cores, runs one task of a minute in each of its `slots`.
std::string steady_log(const std::string& properties, int executors, int cores, int slots,
                       const std::string& host = "") {
  LogWriter log("etl", properties);
  std::vector<LogWriter::Task> tasks;
  for (int id = 0; id < executors; ++id) log.executor(id, cores, 3 * kSecond, host);
  tasks.reserve(executors * slots * 5);
  for (int index = 0; index < executors * slots * 5; ++index) {
    const Millis from = 3 * kSecond + index / (executors * slots) * kMinute;
    tasks.push_back({index, from, from + kMinute, index % executors});
  }
  return log.job(0, 0, tasks).ended(303 * kSecond);
}

PolicyResult replayed(const std::string& log, Warnings& warnings, const Words& sets = {}) {
  const Scratch scratch;
  const Lab lab = Lab().with(
      "{workload: {phases: null, variation: 0}, platform: {node_launch: null}, node_types: null}");
  return swept(lab, {.event_logs = {scratch.write("log", log)}, .sets = sets}, warnings);
}

TEST(LoggedCluster, AnExecutorOnARunningHostWaitsOnlyAsLongAsTheLogShows) {
  Warnings warnings;
  EXPECT_LT(replayed(steady_log(R"("spark.dynamicAllocation.enabled":"true")", 2, 2, 2), warnings)
                .mean(kDuration),
            320);
}

TEST(LoggedCluster, GpusLimitTheSlotsOfANamedType) {
  Warnings warnings;
  const std::string log = steady_log(
      R"("spark.executor.resource.gpu.amount":"1","spark.task.resource.gpu.amount":"0.25")", 2, 16,
      4);
  EXPECT_NEAR(replayed(log, warnings, {"cluster.node_type_id=g4dn.4xlarge"}).mean(kDuration), 300,
              1);
  EXPECT_NEAR(replayed(log, warnings, {"cluster.node_type_id=g4dn.12xlarge"}).mean(kDuration), 120,
              1);
}

TEST(LoggedCluster, TheDriverHasItsOwnSize) {
  Warnings warnings;
  const auto cost = [&](const std::string& properties) {
    return replayed(steady_log(properties, 8, 4, 4, "host"), warnings,
                    {"cluster.aws_attributes.availability=ON_DEMAND"})
        .mean(kVmCost);
  };
  EXPECT_NEAR(cost(R"("spark.driver.cores":"2")") / cost(""), 34.0 / 36, 1e-4);
  EXPECT_NEAR(cost(R"("spark.driver.cores":"1","spark.driver.memory":"32g")") / cost(""), 40.0 / 36,
              1e-4);
}

TEST(LoggedCluster, AServerlessProductIsNamed) {
  for (const auto& [master, product] :
       {std::pair("custom:emr-serverless", "EMR Serverless"), std::pair("jes", "AWS Glue")}) {
    Warnings warnings;
    replayed(steady_log(fmt::format(R"("spark.master":"{}")", master), 1, 1, 1), warnings);
    EXPECT_THAT(warnings.all(),
                Contains(HasSubstr(std::string(product) + ", where spot does not apply")));
  }
}

TEST(HostsThatStay, KeepServingTheShuffleOfReleasedExecutors) {
  const Lab lab = Lab("[{name: a, tasks: 8, task_time: 10min, shuffle_write: 1GiB}, {tasks: 1, "
                      "task_time: 1h, parents: [a]}]",
                      8)
                      .with(
                          "{cluster: {spark_conf: {spark.dynamicAllocation.enabled: true, "
                          "spark.dynamicAllocation.initialExecutors: 8, "
                          "spark.shuffle.service.enabled: true}}}");
  EXPECT_NEAR(lab.result().mean(kSpotNodeHours), 8 * 70 / 60.0, 0.01);
  const PolicyResult released = lab.with("{platform: {executor_launch: 3s}}").result();
  EXPECT_NEAR(released.mean(kSpotNodeHours), (70 + 7 * 11) / 60.0, 0.01);
  EXPECT_EQ(released.mean(kTaskAttempts), 9);
}

TEST(Yarn, GrantsNoMoreExecutorsThanSparkAsksFor) {
  const auto lab = [](const std::string& conf) {
    return Lab("[{tasks: 8, task_time: 1h}]", 4, 2)
        .with(
            "{platform: {name: emr, replace_workers: false}, cluster: {spark_conf: "
            "{spark.executor.cores: 2, " +
            conf + "}}}");
  };
  const auto hours = [](const Lab& each) { return each.result().mean(kDuration) / 3600; };
  const Lab fixed = lab("spark.dynamicAllocation.enabled: false, spark.executor.instances: 2");
  EXPECT_NEAR(hours(fixed), 2, 0.01);
  EXPECT_NEAR(hours(lab("spark.dynamicAllocation.maxExecutors: 1")), 4, 0.01);
  EXPECT_NEAR(hours(lab("spark.executor.instances: 2")), 1, 0.01);
  // The lost executor starts again on an idle worker.
  EXPECT_NEAR(hours(fixed.with("{market: {script: [{at: 1min, reclaim: [0]}]}}")), 2.02, 0.02);
}

}  // namespace
}  // namespace spotsim::test
