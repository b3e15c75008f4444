#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"
#include "tools/studies/plan/capacity.hpp"

namespace spotsim::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using tools::PolicyResult;

constexpr double kHourInSeconds = 3600;

// Each job starts at 2:00 on one day.
Lab daily(const Lab& lab, const std::string& jobs) {
  return lab.with("{horizon: {start: 2026-03-02, length: 1d}, jobs: " + jobs +
                  ", schedule: {quartz_cron_expression: '0 0 2 * * ?'}}");
}

// A node costs $1 an hour and holds three executors. Each executor has an hour of work.
Lab pods(int executors, const std::string& jobs) {
  return daily(Lab(fmt::format("[{{tasks: {}, task_time: 1h}}]", 4 * executors)), jobs)
      .with(fmt::format(R"({{platform: {{name: kubernetes, executor_launch: 0s}},
          node_types: {{m5.4xlarge: {{on_demand: 1, spot: 0.3}}}},
          cluster: {{cluster_id: shared, node_type_id: m5.4xlarge, num_workers: null,
            aws_attributes: {{availability: ON_DEMAND}},
            spark_conf: {{spark.executor.instances: {}, spark.executor.cores: 4,
                          spark.executor.memory: 8g}}}}}})",
                        executors));
}

// In a large estate, clusters rest between their events.
TEST(PrivateClusters, RunAlikeHoweverManyOthersRun) {
  const auto first_job_among = [](int jobs) {
    std::string names = "{j0: {}";
    for (int job = 1; job < jobs; ++job) names += fmt::format(", j{}: {{}}", job);
    return daily(Lab("[{tasks: 60, task_time: {median: 5min, p95: 9min}, shuffle_write: 1GiB}, "
                     "{tasks: 9, task_time: 9min}]",
                     4, 2),
                 names + "}")
        .with(
            "{market: {reclaim_rate: 30%/hour}, policies: [{name: spot, cluster: {aws_attributes: "
            "{availability: SPOT, first_on_demand: 1}}}, "
            "{name: mixed, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 3}}}]}")
        .sweep(12)
        .policies.back()
        .jobs.front()
        .runs;
  };
  const tools::Tallies few = first_job_among(2);
  const tools::Tallies many = first_job_among(40);
  EXPECT_GT(few.mean(tools::kReclaims), 0);
  for (const tools::Metric metric : {tools::kDuration, tools::kCost, tools::kReclaims})
    EXPECT_EQ(few.mean(metric), many.mean(metric));
}

// Two workers of eight cores are up all day. Each job has an hour of work for both.
Lab yarn(const std::string& platform, const std::string& jobs) {
  return daily(Lab("[{tasks: 16, task_time: 1h}]", 2, 8), jobs)
      .with(
          "{cluster: {cluster_id: shared, aws_attributes: null}, market: {cloud: null}, platform: "
          "{name: " +
          platform + "}}")
      .with(platform == "dataproc" ? "{cluster: {gcp_attributes: {availability: ON_DEMAND_GCP}}}"
                                   : "{cluster: {aws_attributes: {availability: ON_DEMAND}}}");
}

tools::StudyResult plan_of(const Lab& lab) {
  Warnings warnings;
  return tools::Sweep(scenario::Study({.text = lab.text()}, warnings), tools::Sweep::Scope::kPlan)(
      {.count = 2}, {2});
}
PolicyResult policy_in(const Lab& lab) { return plan_of(lab).policies.front(); }

double hours_of(const PolicyResult& policy, int job) {
  return policy.jobs[job].runs.mean(tools::kDuration) / kHourInSeconds;
}

TEST(SharedPods, ApplicationsSplitANodesBillByTheirRequestsWithIdleApart) {
  const PolicyResult policy = policy_in(pods(1, "{a: {}, b: {}}"));
  EXPECT_NEAR(policy.mean(tools::kCost), 1, 0.01);
  const double requested = 5 * 0.031611 + (8 * 1.1 + 1.375) * 0.004237;
  const double whole = 16 * 0.031611 + 64 * 0.004237;
  for (const tools::JobResult& job : policy.jobs) {
    EXPECT_NEAR(job.runs.mean(tools::kVmCost), requested / whole, 0.001);
    EXPECT_NEAR(job.runs.mean(tools::kCost), policy.mean(tools::kCost) / 2, 1e-5);
  }
}

TEST(SharedPods, AnApplicationStartsAtOnceOnAWarmNode) {
  const Lab lab = pods(1, "{a: {}, b: {schedule: {quartz_cron_expression: '0 30 2 * * ?'}}}");
  const PolicyResult policy = policy_in(lab.with("{platform: {node_launch: 6min}}"));
  EXPECT_NEAR(hours_of(policy, 0), 1.1, 0.001);
  EXPECT_NEAR(hours_of(policy, 1), 1, 0.001);
}

TEST(SharedPods, APoolsLimitHoldsForAllAndMakesThemWait) {
  const PolicyResult policy =
      policy_in(pods(6, "{a: {}, b: {schedule: {quartz_cron_expression: '0 30 2 * * ?'}}}")
                    .with("{cluster: {kubernetes: {node_pools: [{name: spark, max_vcpus: 32}]}}}"));
  EXPECT_EQ(policy.node_pools[0].peak_cores.most, 32);
  EXPECT_EQ(policy.node_pools[0].was_full.least, 1);
  EXPECT_NEAR(hours_of(policy, 1), 1.5, 0.01);
  EXPECT_NEAR(policy.jobs[1].landings.waits_for_room.most, 30 * kMinute, 20 * kSecond);
}

TEST(SharedPods, AFullSpotPoolOverflowsToTheOnDemandOne) {
  const PolicyResult policy = policy_in(pods(6, "{a: {}}").with(R"({cluster: {
      aws_attributes: {availability: SPOT_WITH_FALLBACK}, kubernetes: {driver_node_pools: [{name: drivers}],
      node_pools: [{name: spot, capacity: spot, max_nodes: 1}, {name: rest, capacity: on_demand}]}}})"));
  EXPECT_NEAR(policy.mean(tools::kSpotWorkerHours), 1, 0.01);
  EXPECT_NEAR(policy.mean(tools::kOnDemandWorkerHours), 1, 0.01);
}

TEST(SharedPods, OneReclaimHitsEveryApplicationOnTheNodeAndCountsOnce) {
  const PolicyResult policy = policy_in(pods(1, "{a: {}, b: {}}").with(R"({
      cluster: {aws_attributes: {availability: SPOT}, kubernetes: {shares_driver_node: false}},
      market: {script: [{on: '2026-03-02 02:30', reclaim: 100%}]}})"));
  EXPECT_EQ(policy.mean(tools::kReclaims), 1);
  for (const int job : {0, 1}) EXPECT_NEAR(hours_of(policy, job), 1.5, 0.04);
}

TEST(SharedPods, HalfEmptyNodesAreConsolidatedUnlessThePoolForbidsIt) {
  const Lab lab =
      pods(3, R"({brief: {workload: {phases: [{stages: [{tasks: 12, task_time: 1min}]}]}},
                              long: {workload: {phases: [{stages: [{tasks: 720, task_time: 1min}]}]}}})")
          .with("{cluster: {kubernetes: {shares_driver_node: false}}}");
  EXPECT_NEAR(policy_in(lab).mean(tools::kOnDemandWorkerHours), 1.05, 0.05);
  EXPECT_NEAR(policy_in(lab.with("{cluster: {kubernetes: {consolidation: WhenEmpty}}}"))
                  .mean(tools::kOnDemandWorkerHours),
              2, 0.02);
}

TEST(SharedPods, ADrainedNodeCountsAsLostAndItsIdlePartAsSpot) {
  const PolicyResult policy = policy_in(pods(1, "{a: {}}").with(R"({
      cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0},
                kubernetes: {driver_availability: SPOT, driver_do_not_disrupt: false}},
      market: {script: [{on: '2026-03-02 02:30', reclaim: 100%}]}})"));
  EXPECT_EQ(policy.mean(tools::kReclaims), 1);
  EXPECT_NEAR(policy.mean(tools::kSpotCost),
              policy.mean(tools::kVmCost) + policy.mean(tools::kPoolCost), 1e-4);
}

TEST(SharedPods, TheRoomUnderALimitIsThatOfTheTypeThatHoldsMost) {
  const PolicyResult policy = policy_in(pods(6, "{a: {}}").with(R"({cluster: {
      spark_conf: {spark.executor.memory: 30g},
      worker_node_type_flexibility: {alternate_node_type_ids: [r5.4xlarge]},
      kubernetes: {max_vcpus: 64, node_pools: [{name: spark, max_vcpus: 64}]}}})"));
  EXPECT_EQ(policy.jobs[0].facts.setup.most_workers, 6);
}

TEST(SharedPods, APodThatNoPoolCanHoldIsNamed) {
  const Lab lab = pods(1, "{report: {}}")
                      .with("{cluster: {kubernetes: {node_pools: [{name: tiny, max_vcpus: 8}]}}}");
  EXPECT_THAT(refusal([&] { plan_of(lab); }),
              testing::AllOf(HasSubstr("report"), HasSubstr("no node pool can ever hold"),
                             HasSubstr("tiny")));
}

TEST(SharedYarn, EmrServesTheOldestFirstAndDataprocTheOneThatHoldsLeast) {
  const std::string jobs = "{a: {}, b: {}}";
  const std::string all_at_once =
      "{cluster: {spark_conf: {spark.dynamicAllocation.enabled: false}}}";
  const PolicyResult in_order = policy_in(yarn("emr", jobs).with(all_at_once));
  EXPECT_NEAR(hours_of(in_order, 0), 1, 0.01);
  EXPECT_NEAR(hours_of(in_order, 1), 2, 0.01);
  EXPECT_NEAR(in_order.mean(tools::kOnDemandNodeHours), 3 * 24, 0.01);
  const PolicyResult fair = policy_in(yarn("dataproc", jobs).with(all_at_once));
  for (const int job : {0, 1}) EXPECT_NEAR(hours_of(fair, job), 2, 0.02);
}

TEST(SharedYarn, TheScalingPolicyFollowsAllApplications) {
  const PolicyResult policy = policy_in(
      yarn("emr", "{a: {}, b: {}}")
          .with(
              "{cluster: {num_workers: null, autoscale: {min_workers: 1, max_workers: 8},"
              " spark_conf: {spark.executor.cores: 8, spark.dynamicAllocation.maxExecutors: 2}}}"));
  EXPECT_EQ(policy.peak.on_demand.most, 5 * 8);
  for (const int job : {0, 1}) EXPECT_NEAR(hours_of(policy, job), 1, 0.02);
  EXPECT_NEAR(policy.mean(tools::kOnDemandNodeHours), 2 * 24 + 3, 0.7);
}

Lab pipeline(const std::string& by) {
  return Lab("[{tasks: 1, task_time: 1h}]")
      .with(R"({horizon: {start: 2026-03-27, length: 4d}, jobs: {
      ingest: {schedule: {quartz_cron_expression: '0 0 23 * * ?', timezone_id: Europe/Berlin}},
      slow: {after: [ingest], workload: {phases: [{stages: [{tasks: 1, task_time: 4h}]}]}},
      quick: {after: [ingest]}, report: {after: [quick, slow], sla: {by: ')" +
            by + "'}}}}");
}

// The clocks go forward in the night to 29 March.
TEST(Deadlines, TheClockIsThatOfTheFirstAncestorWithItsDaylightSaving) {
  const PolicyResult policy = policy_in(pipeline("5:30am"));
  const tools::JobResult& report = policy.jobs[3];
  EXPECT_EQ(report.totals.mean(tools::kMisses), 1);
  EXPECT_NEAR(*report.landings.quantile(0.5), 29 * kHour, kMinute);
  EXPECT_NEAR(*report.landings.quantile(0.95), 30 * kHour, kMinute);
  EXPECT_THAT(tools::critical_path_of(policy, 3), ElementsAre("ingest", "slow", "report"));
  EXPECT_THAT(refusal([] { plan_of(pipeline("6")); }), HasSubstr("is not a time of day"));
}

TEST(Deadlines, OneInAnotherZoneIsTestedInItsTighterSeason) {
  const auto misses = [](const std::string& by, const std::string& start) {
    return policy_in(
               daily(Lab("[{tasks: 1, task_time: 1h}]"), "{report: {sla: {by: '" + by + "'}}}")
                   .with("{horizon: {start: " + start +
                         "}, jobs: {report: {schedule: {timezone_id: UTC}}}}"))
        .jobs[0]
        .totals.mean(tools::kMisses);
  };
  EXPECT_EQ(misses("04:30 Europe/Berlin", "2026-01-05"), 0);
  EXPECT_EQ(misses("04:30 Europe/Berlin", "null"), 1);
  EXPECT_EQ(misses("05:30 Europe/Berlin", "null"), 0);
}

TEST(Growth, AJobThatIsLateTodayIsEnlargedWithoutIt) {
  const tools::StudyResult result =
      plan_of(daily(Lab("[{tasks: 80, task_time: 12min}]", 8), "{report: {sla: {by: '03:45'}}}"));
  EXPECT_EQ(result.policies[0].jobs[0].runs.mean(tools::kSlaMissRate), 1);
  EXPECT_EQ(result.after_resizing().at(0).jobs[0].facts.workers, 10);
}

TEST(Growth, ALimitRisesWithTheSizeThatItHolds) {
  const tools::StudyResult result =
      plan_of(pods(6, "{report: {sla: {by: '03:45'}}}")
                  .with("{growth: 100%, workload: {phases: [{stages: [{tasks: 240, task_time: "
                        "6min}]}]}, cluster: {kubernetes: {max_vcpus: 48}}}"));
  const PolicyResult& resized = result.after_resizing().at(0);
  EXPECT_EQ(resized.jobs[0].runs.mean(tools::kSlaMissRate), 0);
  EXPECT_LT(resized.jobs[0].landings.waits_for_room.most, kMinute);
}

TEST(SharedPods, AGuessedShuffleHasNoTrafficUnlessItsPriceIsStated) {
  const Lab spread =
      pods(6, "{etl: {}}")
          .with(
              "{workload: {phases: null, takes: 1h}, cluster: {aws_attributes: {zone_id: multi}}}");
  EXPECT_EQ(policy_in(spread).mean(tools::kShuffleCost), 0);
  EXPECT_GT(
      policy_in(spread.with("{prices: {cross_zone_per_gib: 0.02}}")).mean(tools::kShuffleCost), 0);
}

TEST(Quotas, WhatToAskForIsNotHeldDownByTodays) {
  const Lab lab =
      daily(Lab("[{tasks: 80, task_time: 12min}]", 8), "{etl: {}}")
          .with("{growth: 50%, cluster: {aws_attributes: {availability: SPOT_WITH_FALLBACK}}}");
  const tools::StudyResult held = plan_of(lab.with("{market: {quotas: {spot_vcpus: 2}}}"));
  EXPECT_EQ(tools::Outfit{held.policies[0]}.spot_vcpus(), 2);
  EXPECT_EQ(tools::outfit_today(held, 0).spot_vcpus(), 8);
  EXPECT_EQ(tools::outfit_after_resizing(held, 0).spot_vcpus(), 8);
}

TEST(Growth, OnlyTheCriticalPathIsResizedAndTheQuotaCoversADrought) {
  const tools::StudyResult result = plan_of(
      daily(Lab("[{tasks: 80, task_time: 12min}]", 8), R"({
      ingest: {}, aside: {},
      report: {after: [ingest], sla: {by: '04:30'}, workload: {phases: [{stages: [{tasks: 1, task_time: 1min}]}]}}})")
          .with("{growth: 100%, cluster: {aws_attributes: {availability: SPOT_WITH_FALLBACK}}}"));
  EXPECT_EQ(result.grown[0].jobs[2].runs.mean(tools::kSlaMissRate), 1);
  const tools::Outfit resized = tools::outfit_after_resizing(result, 0);
  EXPECT_EQ(resized.policy.jobs[2].runs.mean(tools::kSlaMissRate), 0);
  EXPECT_EQ(resized.policy.jobs[0].facts.workers, 14);
  EXPECT_EQ(resized.policy.jobs[1].facts.workers, 8);
  EXPECT_EQ(tools::outfit_today(result, 0).on_demand_vcpus_in_a_drought(), 2 * 9);
}

class SharedExample : public testing::Test {
 protected:
  SharedExample() {
    std::filesystem::copy(source_dir() / "docs/examples/shared-cluster", scratch.path(),
                          std::filesystem::copy_options::recursive);
  }
  Finished run(const std::string& command, const std::string& more) const {
    return scratch.shell("spotsim " + command +
                         " --jobs manifests --history runs.csv --runs 2 "
                         "--set horizon.length=3d " +
                         more);
  }

  Scratch scratch;
};

TEST_F(SharedExample, ALateReportIsCuredWithTheCheapestPolicy) {
  scratch.write("estate.yaml", "jobs: {sales-report: {sla: {by: '03:30', target: 50%}}}");
  const std::string out = run("plan estate.yaml", "--dag nightly-dag.json | tr '\\n' ' '").out;
  EXPECT_THAT(out, testing::ContainsRegex(
                       "To meet the SLA, .*enlarge .*Also use the policy spot-fallback"));
}

TEST_F(SharedExample, ASlipInADeadlineDropsNoJob) {
  scratch.write("estate.yaml", "jobs: {sales-report: {sla: {by: '05:00 Europe/Berln'}}}");
  const Finished finished = run("plan estate.yaml", "");
  EXPECT_EQ(finished.status, 2);
  EXPECT_THAT(finished.err, HasSubstr("did you mean 'Europe/Berlin'"));
}

TEST_F(SharedExample, ADagOrdersJobsThatKeepTheHoursOfTheirHistory) {
  const Finished night = run("explain",
                             "--dag nightly-dag.json --policy current --format json "
                             "--set jobs.sales-report.sla.by=05:00");
  const Json told = Json::parse(night.out);
  EXPECT_EQ(told["critical_path"], Json({"ingest-orders", "build-features", "sales-report"}));
  const Json& jobs = told["jobs"];
  EXPECT_EQ(find_by(jobs, "archive", [](const Json& job) { return job["job"]; })->at("started_s"),
            3600);
}

TEST_F(SharedExample, AChainTakesAsLongAsItsHistorySays) {
  std::string history = "job_name,start_time,duration_seconds\n";
  for (const char* const job :
       {"ingest-orders", "ingest-clicks", "build-features", "sales-report", "archive"})
    history += fmt::format("{0},2026-03-01 01:00,900\n{0},2026-03-02 01:00,900\n", job);
  scratch.write("runs.csv", history);
  const Json plan = Json::parse(
      run("plan", "--dag nightly-dag.json --policy current --format json --set horizon.length=30d")
          .out);
  for (const Json& job : plan["policies"][0]["jobs"])
    EXPECT_NEAR(job["duration_s"]["mean"], 900, 20);
}

TEST_F(SharedExample, ACircleInADagIsNamed) {
  scratch.write("circle.json",
                R"({"tasks": [{"task_id": "archive", "downstream_task_ids": ["wait"]},
                                             {"task_id": "wait", "downstream_task_ids": ["archive"]}]})");
  EXPECT_THAT(run("plan", "--dag circle.json").err, HasSubstr("archive -> wait -> archive"));
}

TEST_F(SharedExample, OnePatchMovesSomeJobsToSpotAndKeepsTheOthersInPlace) {
  const Finished finished = run(
      "optimize",
      "--set 'optimize.vary=[availability]' "
      "--set jobs.archive.optimize.min_saving=99% --out change.patch && git apply change.patch");
  ASSERT_EQ(finished.status, 0) << finished.err;
  const Json plan = Json::parse(run("plan", "--policy current --format json").out);
  const Json& jobs = plan["policies"][0]["jobs"];
  EXPECT_EQ(jobs["archive"]["horizon"]["spot_share"], 0);
  EXPECT_GT(jobs["build-features"]["horizon"]["spot_share"], 0.3);
}

}  // namespace
}  // namespace spotsim::test
