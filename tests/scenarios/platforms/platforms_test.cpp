#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using namespace tools;
using testing::HasSubstr;

// A driver and a worker for an hour, at a DBU an hour each.
Lab databricks() {
  return Lab("[{tasks: 60, task_time: 60s}]")
      .with("{platform: {name: databricks}, node_types: {lab: {dbu_per_hour: 1}}}");
}
double fee(const Lab& lab) { return lab.result().mean(kPlatformCost); }
constexpr const char* kAzure =
    "{cluster: {aws_attributes: null, azure_attributes: {availability: SPOT_AZURE}}, market: "
    "{cloud: azure}}";

TEST(Bills, DbusGoByCloudTierComputeAndPhoton) {
  EXPECT_NEAR(fee(databricks()), 2 * 0.15, 1e-6);
  EXPECT_NEAR(fee(databricks().with(kAzure)), 2 * 0.30, 1e-6);
  EXPECT_NEAR(fee(databricks().with("{platform: {tier: enterprise}}")), 2 * 0.20, 1e-6);
  EXPECT_NEAR(fee(databricks().with(
                  "{platform: {compute: all_purpose}, cluster: {autotermination_minutes: 30}}")),
              2 * 0.55 * 1.5, 1e-6);
  EXPECT_NEAR(
      fee(databricks().with("{cluster: {runtime_engine: PHOTON}, platform: {photon_speedup: 2}}")),
      2 * 0.15 * 2.9 / 2, 1e-6);
}

TEST(Bills, ServerlessMetersBusyCoresAlone) {
  const PolicyResult result =
      databricks()
          .with("{platform: {compute: serverless, serverless_dbu_per_core_hour: 2}}")
          .result();
  EXPECT_NEAR(result.mean(kCost), 2 * 0.35, 1e-6);
}

TEST(Bills, TheLinesAddUpAfterDiscounts) {
  const PolicyResult result =
      databricks()
          .with("{prices: {on_demand_discount: 10%, spot_discount: 50%, platform_discount: 20%}}")
          .result();
  EXPECT_NEAR(result.mean(kVmCost), 0.9 + 0.15, 1e-6);
  EXPECT_NEAR(result.mean(kPlatformCost), 0.24, 1e-6);
  EXPECT_NEAR(result.mean(kDiskCost), 2 * 180 * 0.08 / 730, 1e-6);
  EXPECT_NEAR(result.mean(kCost), 0.9 + 0.15 + 0.24 + 2 * 180 * 0.08 / 730, 3e-6);
}

TEST(Bills, AnInstanceCostsAMinuteAtLeast) {
  EXPECT_NEAR(Lab("[{tasks: 1, task_time: 10s}]").result().mean(kVmCost), 1.3 / 60, 1e-6);
}

TEST(Bills, OnlyAwsGivesAReclaimedFirstHourAway) {
  const Lab lab =
      Lab("[{tasks: 720, task_time: 10s}]").with("{market: {script: [{at: 1800s, reclaim: [0]}]}}");
  EXPECT_NEAR(lab.result().mean(kVmCost), 2 + 0.3 * 1.5, 0.01);
  EXPECT_NEAR(lab.with(kAzure).result().mean(kVmCost), 2 + 0.3 * 2, 0.01);
}

TEST(Bills, NoPriceIsInvented) {
  EXPECT_THAT(refusal([] { databricks().with("{cluster: {node_type_id: q9.huge}}").compiled(); }),
              HasSubstr("node_types:\n    q9.huge: {cores"));
  EXPECT_THAT(
      refusal([] { databricks().with("{node_types: {lab: {dbu_per_hour: null}}}").compiled(); }),
      HasSubstr("no DBU rate"));
  const auto prices =
      databricks()
          .with("{cluster: {node_type_id: m5d.xlarge}, market: {region: cn-north-1}}")
          .compiled()
          .facts.prices;
  EXPECT_TRUE(prices[0].is_estimated());
  EXPECT_THAT(prices[0].source, HasSubstr("none known for cn-north-1"));
}

TEST(Autoscaling, OptimizedIsQuickerBothWaysThanStandard) {
  const Lab lab = Lab("[{name: wide, tasks: 1600, task_time: 60s}, {name: one, after: [wide], "
                      "tasks: 1, task_time: 1h}]")
                      .with(
                          "{platform: {name: databricks}, cluster: {num_workers: null, autoscale: "
                          "{min_workers: 1, max_workers: 80}}}");
  const PolicyResult optimized = lab.result();
  const PolicyResult standard = lab.with("{platform: {autoscaling: standard}}").result();
  EXPECT_NEAR(optimized.mean(kDuration), 1200 + 45 + 3600, 60);
  EXPECT_NEAR(optimized.mean(kSpotNodeHours), 1600 / 60.0 + 1, 2.5);
  EXPECT_GT(standard.mean(kDuration), optimized.mean(kDuration));
  EXPECT_GT(standard.mean(kSpotNodeHours), optimized.mean(kSpotNodeHours) + 79 * 9 / 60.0);
}

Lab emr(const std::string& action) {
  return Lab("[{tasks: 240, task_time: 60s}]")
      .with(R"({platform: {name: emr}, node_types: {big: {cores: 2, on_demand: 2, spot: 0.6}},
    cluster: {node_type_id: null, num_workers: null, aws_attributes: null, instance_fleets: {
      master: {TargetOnDemandCapacity: 1, InstanceTypeConfigs: [{InstanceType: lab}]},
      core: {TargetSpotCapacity: 3, InstanceTypeConfigs: [{InstanceType: big, WeightedCapacity: 2}],
             LaunchSpecifications: {SpotSpecification: {TimeoutDurationMinutes: 10, TimeoutAction: )" +
            action + "}}}}}}");
}

TEST(Emr, WeightedCapacityOvershootsAndTheFeeIsCapped) {
  const PolicyResult result = emr("TERMINATE_CLUSTER").result();
  EXPECT_EQ(result.mean(kSpotNodeHours), 2);
  EXPECT_NEAR(result.mean(kPlatformCost), 0.25 + 2 * 0.27, 1e-6);
}

TEST(Emr, FallsBackAtLaunchOnly) {
  const std::string at_launch = "{market: {script: [{at: 0s, drought: 5h}]}}";
  EXPECT_EQ(emr("SWITCH_TO_ON_DEMAND").with(at_launch).result().mean(kDuration), 600 + 3600);
  EXPECT_EQ(emr("TERMINATE_CLUSTER").with(at_launch).explain().outcome.failure,
            job::Failure::kLaunchTimeout);
  EXPECT_GT(emr("SWITCH_TO_ON_DEMAND")
                .with("{market: {script: [{at: 10min, drought: 5h}, {at: 11min, reclaim: 100%}]}}")
                .result()
                .mean(kDuration),
            5 * 3600);
}

TEST(Dataproc, SecondariesMixAndPreemptibleOnesLastADay) {
  const auto lab = [](const std::string& kind) {
    return Lab("[{tasks: 10800, task_time: 60s}]", 2)
        .with(R"({platform: {name: dataproc}, market: {cloud: gcp},
      cluster: {aws_attributes: null, secondary_worker_config: {num_instances: 4, standard_capacity_base: 1, preemptibility: )" +
              kind + "}}}");
  };
  const PolicyResult spot = lab("SPOT").result();
  EXPECT_EQ(spot.mean(kSpotWorkerHours), 3 * 30);
  EXPECT_NEAR(spot.mean(kPlatformCost), 7 * 30 * 0.01, 1e-6);
  EXPECT_EQ(spot.mean(kReclaims), 0);
  EXPECT_EQ(lab("PREEMPTIBLE").result().mean(kReclaims), 3);
}

TEST(Takes, HoldsOnWhateverClusterItWasTimedOn) {
  const Lab lab = Lab("[]", 16, 4)
                      .with(
                          "{workload: {phases: null, takes: 30min, variation: {run: 0}}, platform: "
                          "{node_launch: 9min}}");
  const char* const autoscaling =
      "{platform: {name: databricks}, cluster: {num_workers: null, autoscale: {min_workers: 2, "
      "max_workers: 16}}}";
  for (const char* const cluster :
       {"{}", autoscaling, "{cluster: {spark_conf: {spark.dynamicAllocation.enabled: true}}}",
        "{platform: {remote_shuffle: {enabled: true, slowdown: 1.5, cost_per_hour: 0}}}"}) {
    EXPECT_NEAR(lab.with(cluster).result(50).mean(kDuration) / 60, 30, 0.6) << cluster;
  }
  const Lab two = lab.with(autoscaling)
                      .with(
                          "{workload: {takes: null, phases: [{name: a, takes: 30min}, {name: b, "
                          "takes: 20min}]}}");
  EXPECT_NEAR(two.result(50).mean(kDuration) / 60, 50, 1.5);
}

TEST(Bills, TheNodesThatALogLeavesUnnamedArePricedAsEstimatesInDollars) {
  const Lab lab = Lab().with(Json{
      {"workload",
       {{"phases", nullptr}, {"event_log", data_dir() / "event-logs/cached_clean_4.zstd"}}},
      {"cluster", nullptr},
      {"node_types", nullptr}}.dump());
  const PolicyResult dollars = lab.result();
  EXPECT_TRUE(dollars.facts.prices.front().is_estimated());
  EXPECT_NEAR(lab.with("{prices: {currency: KRW, per_usd: 1400}}").result().mean(kCost) /
                  dollars.mean(kCost),
              1400, 1);
  EXPECT_THAT(refusal([&] { lab.with("{prices: {currency: KRW}}").compiled(); }),
              HasSubstr("per_usd: must be set"));
}

TEST(Dataproc, WaitsForItsPrimariesHoweverTheyAreBought) {
  const Lab lab = Lab("[{tasks: 2, task_time: 1h}]", 2)
                      .with(
                          "{platform: {name: dataproc}, market: {cloud: gcp, script: [{at: 0s, "
                          "drought: 2h}], quotas: {spot_vcpus: 1}},"
                          "cluster: {aws_attributes: null, gcp_attributes: {availability: "
                          "PREEMPTIBLE_GCP}}, job: {give_up_after: 10h}}");
  EXPECT_EQ(lab.result().mean(kTaskAttempts), 0);
  EXPECT_NEAR(lab.with("{market: {quotas: null}}").result().mean(kDuration), 3 * 3600, 1);
}

}  // namespace
}  // namespace spotsim::test
