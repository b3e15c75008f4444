#include "tools/studies/advice/advice.hpp"

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/tools/studies/advice/labs.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::test {
namespace {

using namespace tools;

std::string advised(const Lab& lab) { return recommend(lab.sweep(100)).value().policy().name; }

TEST(Advice, NothingCompetesThatCheckWouldFailInTheLane) {
  const Lab spot_driver =
      against("cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}");
  EXPECT_EQ(advised(spot_driver), "today");
  EXPECT_EQ(advised(spot_driver.with("{lane: dev}")), "other");
  EXPECT_EQ(advised(against(kSpot)), "other");
  EXPECT_EQ(advised(against(kSpot).with("{lane: etl}")), "today");
}

TEST(Advice, OnlyTheLaneAndTheFlagAllowASpotDriver) {
  const auto allows = [](const std::string& patch) {
    Warnings warnings;
    const scenario::Study study({.text = on_demand().with(patch).text()}, warnings);
    return study.describe(study.jobs().front()).allows_spot_driver();
  };
  EXPECT_TRUE(allows("{lane: DEV}"));
  EXPECT_TRUE(allows("{lane: nightly, optimize: {spot_driver: true}}"));
  EXPECT_FALSE(allows("{lane: etl, optimize: {spot_driver: true}}"));
}

TEST(Advice, APhaseFollowsHowAPolicyBuysSecondaryWorkers) {
  const Lab lab = Lab().with(R"(
workload:
  phases:
    - takes: 1h
      follows_policies: true
      cluster: {secondary_worker_config: {num_instances: 6, preemptibility: NON_PREEMPTIBLE}}
platform: {name: dataproc}
market: {cloud: gcp}
cluster:
  aws_attributes: null
  num_workers: 2
  secondary_worker_config: {num_instances: 8, preemptibility: NON_PREEMPTIBLE}
policies: [{name: today}, {name: spot, cluster: {secondary_worker_config: {preemptibility: SPOT}}}]
)");
  const PolicyResult spot = lab.sweep(5).policies.at(1);
  EXPECT_NEAR(spot.mean(kSpotWorkerHours) / spot.mean(kOnDemandWorkerHours), 6.0 / 2, 0.01);
}

TEST(Advice, ALargeRunIsNotLateByItsSizeAlone) {
  const Lab varying = on_demand().with(
      "{workload: {variation: {run: 50%}}, sla: {deadline: null, max_delay: 1min}}");
  EXPECT_EQ(varying.sweep(200).policies.front().tallies.misses(), 0);
}

TEST(Advice, OtherPricesMarketsAndWorkAreNoChoice) {
  for (const char* const assumption :
       {"prices: {on_demand_discount: 50%}", "workload: {scale: {data: 0.1}}"})
    EXPECT_EQ(advised(against(assumption)), "today") << assumption;
}

TEST(Advice, AGridHasABestChoiceForEachConditionAndOneForAll) {
  const StudyResult result =
      against(kSpot)
          .with("{sweep: {market.reclaim_rate: [0%/hour, 60%/hour], cluster.num_workers: [8, 4]}}")
          .sweep(100);
  const Advice advice = recommend(result).value();
  ASSERT_EQ(advice.by_condition.size(), 2);
  EXPECT_EQ(label_of(*advice.by_condition[0].best), "other, reclaim_rate=0%/hour, num_workers=4");
  EXPECT_EQ(advice.by_condition[1].best, advice.by_condition[1].today);
  EXPECT_EQ(advice.action, Action::kKeep);
}

TEST(Advice, AGridsChoicesAreMeasuredAgainstTheFileAsItIs) {
  const StudyResult result =
      against(kSpot).with("{sweep: {cluster.num_workers: [8, 16]}}").sweep(100);
  EXPECT_NEAR(recommend(result).value().course.mean().cash, 360 * 2 * (5 - 1 - 8 * 0.3), 1e-6);
}

TEST(Advice, TheRangeCoversSpotPricesAndTheSpeedOfAResizedCluster) {
  const auto width = [](const Lab& lab) {
    const StudyResult result = lab.sweep(100);
    const Advice advice = recommend(result).value();
    return advice.high_cash_saving - advice.low_cash_saving;
  };
  // The middle eight tenths of an even spread are 0.8 of its width.
  EXPECT_NEAR(width(against(kSpot)), 0.8 * 0.4 * 360 * 8 * 0.3, 15);
  EXPECT_NEAR(width(against("cluster: {num_workers: 4}").with("{cluster: {num_workers: 8}}")),
              0.8 * 0.3 * 360 * 10, 45);
}

TEST(Advice, ASweepCountsThePoolBetweenRuns) {
  const StudyResult result =
      against(std::string(kSpot) + ", pool: {min_idle_instances: 4}").with("{lane: dev}").sweep(5);
  EXPECT_GT(bill_of_a_run(result.policies[1]), 20);
  EXPECT_EQ(recommend(result).value().action, Action::kKeep);
}

// The lost half hour of one of four tasks is an eighth of an hour of the cluster, but all wait.
TEST(Delay, IsWhatTheUserWaitsAndItsCausesAddUp) {
  const PolicyResult result = Lab("[{tasks: 4, task_time: 1h}]", 4)
                                  .with(
                                      "{platform: {node_launch: 10min}, market: {script: [{at: "
                                      "30min, reclaim: [0], warning: 0s}]}}")
                                  .result();
  EXPECT_NEAR(result.mean(kDelay), 40 * 60, 1);
  EXPECT_NEAR(result.mean(kDelayFromRework), 30 * 60 / 4.0, 1);
  EXPECT_NEAR(result.mean(kDelayFromWaiting), 10 * 60 / 4.0, 1);
  EXPECT_NEAR(result.mean(kDelayFromIdling), 30 * 60, 1);
  EXPECT_EQ(Lab("[{tasks: 4, task_time: 1h}]", 4).result()[kDelay].value().mean, 0);
}

}  // namespace
}  // namespace spotsim::test
