#include "tools/studies/roi/roi.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/lab.hpp"

namespace spotsim::test {
namespace {

using namespace tools;

constexpr const char* kAgainstOnDemand =
    "{policies: [{name: on-demand, cluster: {aws_attributes: {availability: ON_DEMAND}}}, {name: "
    "spot}]}";

RoiResult roi_of(const Lab& lab, std::int64_t runs) {
  Warnings warnings;
  return roi(scenario::Study({.text = lab.text()}, warnings), {.count = runs}, {2});
}

TEST(Roi, AQuietMarketGivesTheListDiscount) {
  const RoiResult result = roi_of(Lab("[{tasks: 8, task_time: 4h}]", 8)
                                      .with(kAgainstOnDemand)
                                      .with("{finance: {runs_per_month: 20, one_off_cost: 896}}"),
                                  5);
  const Ledger& ledger = result.ledgers[1];
  EXPECT_NEAR(ledger.saving.mean, 20 * 32 * 0.7, 1e-6);
  EXPECT_NEAR(ledger.lines[Line::kDiscount].saving, 20 * 32 * 0.7, 1e-6);
  EXPECT_NEAR(ledger.bad_saving, ledger.saving.mean, 1e-6);
  EXPECT_NEAR(*ledger.payback_months, 2, 1e-6);
}

TEST(Roi, TheLinesAddUpForEveryStandardPolicy) {
  const RoiResult result = roi_of(stormy().with("{policies: null}"), 200);
  ASSERT_EQ(result.ledgers.size(), 8);
  EXPECT_EQ(result.advice->today().name, "current");  // The scenario asks for spot.
  for (const Ledger& ledger : result.ledgers) {
    EXPECT_NEAR(ledger.cash_saving + ledger.penalty_saving, ledger.saving.mean, 1e-6);
    EXPECT_NEAR(ledger.cost.mean + ledger.saving.mean, result.ledgers[0].cost.mean, 1e-6);
  }
}

// A pool with a minimum has refilled during the run, and gives its oldest nodes up at once.
TEST(Roi, APoolCostsMoneyBetweenRuns) {
  const RoiResult result = roi_of(Lab("[{tasks: 1, task_time: 1h}]").with(R"({
      finance: {runs_per_month: 10}, platform: {pool_claim: 0s}, policies: [{name: cold},
      {name: warm, pool: {min_idle_instances: 2, idle_instance_autotermination_minutes: 30}},
      {name: lingering, pool: {idle_instance_autotermination_minutes: 30}}]})"),
                                  2);
  EXPECT_NEAR(result.ledgers[1].lines[Line::kBetweenRuns].saving, -720 * 2 * 0.3, 1e-6);
  EXPECT_NEAR(result.ledgers[2].lines[Line::kBetweenRuns].saving, -10 * 0.5 * 2 * 0.3, 1e-6);
}

TEST(Roi, AStreamsMonthHasAllItsHoursAndOneStart) {
  for (const std::string length : {"10min", "6h", "24h"}) {
    for (const std::string size :
         {"num_workers: 4", "autoscale: {min_workers: 3, max_workers: 4}"}) {
      const Lab lab =
          Lab()
              .with(
                  "{workload: {phases: null, stream: {arrival_rate: 100/s, core_rate: 500/s, "
                  "length: " +
                  length + "}}, platform: {cluster_start: 4min}, cluster: {num_workers: null}}")
              .with("{cluster: {" + size + "}}");
      EXPECT_NEAR(roi_of(lab, 2).ledgers[0].cost.mean, 730 * 2.2, 12) << length << ", " << size;
    }
  }
}

// Nodes that fall back stay on-demand, so the month costs more than its first hour would say.
TEST(Roi, AnAlwaysOnClusterCostsWhatAPlanOfItDoes) {
  const Lab lab = Lab("[{tasks: 8, task_time: 30min}]", 8).with(R"({
      platform: {name: databricks, compute: all_purpose, disk_per_node: 0GiB},
      cluster: {autotermination_minutes: 0, aws_attributes: {availability: SPOT_WITH_FALLBACK}},
      market: {reclaim_rate: 2%/hour, crunch: {share: 50%}}})");
  Warnings warnings;
  const Lab portfolio = lab.with("{horizon: {length: 730h}, jobs: {a: {schedule: {every: 1d}}}}");
  const Estimate planned =
      *Sweep(scenario::Study({.text = portfolio.text()}, warnings))({.count = 300}, {2})
           .policies[0][kCost];
  const sim::Interval month = roi_of(lab, 1200).ledgers[0].cost;
  EXPECT_GT(month.low, 1.5 * 730 * 3.4);
  EXPECT_NEAR(month.mean, planned.mean, month.high - month.low + planned.high - planned.low);
}

TEST(Roi, RunsThatFindTheClusterUpPayForNoHourTwice) {
  const Lab lab = Lab("[{tasks: 1, task_time: 10min}]").with(R"({finance: {runs_per_month: 730},
      platform: {name: databricks, compute: all_purpose, disk_per_node: 0GiB}, cluster: {autotermination_minutes: 120}})");
  EXPECT_NEAR(roi_of(lab, 2).ledgers[0].cost.mean, 730 * 1.3, 1e-3);
}

// A cold run and the time-out outlast the gap between runs, but a warm run and the time-out do not.
TEST(Roi, AClusterThatStopsAfterEachWarmRunIsNotBilledForTheWholeMonth) {
  const Lab lab = Lab("[{tasks: 1, task_time: 2min}]").with(R"({finance: {runs_per_month: 2920},
      platform: {name: databricks, compute: all_purpose, disk_per_node: 0GiB, cluster_start: 4min},
      cluster: {autotermination_minutes: 10}})");
  // Of each half hour, it is up until 2 + 10 minutes after the second run is submitted.
  EXPECT_NEAR(roi_of(lab, 2).ledgers[0].cost.mean, 730 * 1.3 * 27 / 30, 1);
}

TEST(Roi, AMonthIsThatOfAPlanWhereverRunsMeet) {
  const std::string all_purpose = "platform: {name: databricks, compute: all_purpose}, ";
  const std::string scales = "num_workers: null, autoscale: {min_workers: 1, max_workers: 4}";
  const std::vector<std::string> patches = {
      "platform: {cluster_start: 4min}, pool: {idle_instance_autotermination_minutes: 60}",
      all_purpose + "cluster: {autotermination_minutes: 120}",
      all_purpose + "cluster: {autotermination_minutes: 10, " + scales + "}",
      all_purpose + "cluster: {autotermination_minutes: 120, " + scales + "}"};
  for (const std::string& patch : patches) {
    const Lab lab = Lab("[{tasks: 4, task_time: 10min}]", 4).with("{" + patch + "}");
    Warnings warnings;
    const Lab portfolio = lab.with("{horizon: {length: 730h}, jobs: {a: {schedule: {every: 1h}}}}");
    const double planned =
        Sweep(scenario::Study({.text = portfolio.text()}, warnings))({.count = 1}, {})
            .policies[0]
            .mean(kCost);
    EXPECT_NEAR(roi_of(lab.with("{finance: {runs_per_month: 730}}"), 4).ledgers[0].cost.mean,
                planned, 0.01 * planned)
        << patch;
  }
}

TEST(Roi, ABadMonthIsWhatOneInTwentyExceeds) {
  // Of 20 runs that each miss one time in five, more than 7 miss in 3.2% of months, and more than 6
  // in 8.7%.
  const RoiResult result = roi_of(Lab("[{tasks: 1, task_time: 1s}]")
                                      .with("{job: {failure_rate: 20%/run}, sla: {penalty: 1000}, "
                                            "finance: {runs_per_month: 20}}"),
                                  20'000);
  EXPECT_NEAR(result.ledgers[0].bad_cost, 7000, 40);
}

TEST(Sensitivity, SpotStopsPayingWhereItSays) {
  const Lab lab = stormy().with(kAgainstOnDemand).with("{sla: {target: 50%}}");
  const Sensitivity sure = *roi_of(lab, 4000).advice->sensitivity;
  EXPECT_GT(sure.markets[0].savings.total(), sure.markets[1].savings.total());
  EXPECT_GT(sure.markets[1].savings.total(), sure.markets[2].savings.total());
  const auto saving_at = [&](double factor) {
    const double rate = -std::expm1(-factor * sure.break_even->hazard_per_hour);
    return lab.with("{market: {reclaim_rate: " + std::to_string(100 * rate) + "%/hour}}")
        .sweep(1500)
        .policies[1]
        .saving->mean;
  };
  EXPECT_GT(saving_at(0.7), 0);
  EXPECT_LT(saving_at(1.4), 0);
  EXPECT_THAT(roi_of(lab.with("{market: {calibrated: March}}"), 100).advice->sensitivity->markets,
              testing::IsEmpty());
}

TEST(Roi, ADatedPolicySavesOnceInAYear) {
  const Lab lab = Lab("[{tasks: 1, task_time: 1h}]").with(R"({
      cluster: {aws_attributes: {availability: ON_DEMAND}}, sla: {target: 50%}, optimize: {min_saving: 0%},
      jobs: {a: {schedule: {every: 1d}}}, policies: [{name: today}, {name: dated,
      during: [{from: 2026-01-03, until: 2026-01-08}], cluster: {aws_attributes: {availability: SPOT}}}]})");
  for (const std::string length : {"10d", "90d"}) {
    const RoiResult result = roi_of(lab.with("{horizon: {length: " + length + "}}"), 2);
    EXPECT_NEAR(12 * result.ledgers[1].saving.mean, 5 * 0.7, 1e-6) << length;
    EXPECT_NEAR(result.advice.value().course.mean().cash, 5 * 0.7, 1e-6) << length;
  }
}

TEST(Roi, CausesAddUpAndEachGetsItsOwnSaving) {
  const RoiResult result =
      roi_of(Lab("[{tasks: 4, task_time: 1h}]", 8)
                 .with("{finance: {runs_per_month: 10}, sla: {target: 10%}, policies: [{name: "
                       "today, cluster: {aws_attributes: "
                       "{availability: ON_DEMAND}}}, {name: both, cluster: {num_workers: 4}}]}"),
             5);
  ASSERT_EQ(result.advice->causes.size(), 2);
  EXPECT_EQ(result.advice->causes[0].cause, scenario::Cause::kSize);
  EXPECT_NEAR(result.advice->causes[0].monthly.cash, 10 * 4, 1e-6);
  EXPECT_NEAR(result.advice->causes[1].monthly.cash, 10 * 4 * 0.7, 1e-6);
}

TEST(Roi, NoCauseAvoidsMorePenaltiesThanArePaid) {
  const Lab lab =
      Lab("[{tasks: 8, task_time: 1h}]", 4)
          .with(
              "{market: {reclaim_rate: 0.3%/hour}, sla: {deadline: 130min, target: 90%, penalty: "
              "1000}, "
              "policies: [{name: today}, {name: safe, cluster: {num_workers: 8, aws_attributes: "
              "{availability: ON_DEMAND}}}]}");
  const RoiResult result = roi_of(lab, 400);
  ASSERT_TRUE(result.advice->changes());
  for (const SavingByCause& each : result.advice->causes)
    EXPECT_LE(each.monthly.penalties, result.ledgers[1].penalty_saving + 1e-6);
}

TEST(Roi, SpotGetsNoCreditForFewerSpotNodes) {
  const std::string job =
      "workload: {phases: [{name: a, stages: [{name: s, tasks: 16, task_time: 30min}]}]}\n"
      "sla: {target: 10%}\nmarket: {reclaim_rate: 0%/hour}\n";
  for (const char* const fleet : {
           R"(platform: {name: emr}
cluster: {instance_fleets: {
  master: {TargetOnDemandCapacity: 1, InstanceTypeConfigs: [{InstanceType: m5.xlarge}]},
  core: {TargetOnDemandCapacity: 2, InstanceTypeConfigs: [{InstanceType: m5.2xlarge}]},
  task: {TargetSpotCapacity: 40, InstanceTypeConfigs: [{InstanceType: m5.2xlarge}]}}}
policies: [{name: today}, {name: new, cluster.instance_fleets.task.TargetSpotCapacity: 4}])",
           R"(platform: {name: dataproc}
cluster: {node_type_id: n2-standard-8, num_workers: 2,
          secondary_worker_config: {num_instances: 40, preemptibility: SPOT}}
policies: [{name: today}, {name: new, cluster.secondary_worker_config.num_instances: 4}])"}) {
    Warnings warnings;
    const RoiResult result =
        roi(scenario::Study({.text = job + fleet}, warnings), {.count = 20}, {2});
    const SavingByCause& first = result.advice->causes.at(0);
    EXPECT_EQ(first.cause, scenario::Cause::kSize) << fleet;
    EXPECT_NEAR(first.monthly.cash / result.ledgers[1].cash_saving, 1, 0.05) << fleet;
  }
}

TEST(Roi, SpotGetsNoCreditForSmallerDisks) {
  const RoiResult result = roi_of(
      Lab("[{tasks: 4, task_time: 1h}]", 8)
          .with("{sla: {target: 10%}, cluster: {aws_attributes: {availability: ON_DEMAND, "
                "ebs_volume_count: 2, ebs_volume_size: 2000}}, policies: [{name: today}, {name: "
                "lean, cluster: {num_workers: 4, aws_attributes: {ebs_volume_size: 100}}}]}"),
      5);
  ASSERT_EQ(result.advice->causes.size(), 1);
  EXPECT_EQ(result.advice->causes[0].cause, scenario::Cause::kSize);
}

}  // namespace
}  // namespace spotsim::test
