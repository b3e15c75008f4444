#include "tools/studies/advice/advice.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::test {
namespace {

using namespace tools;
using testing::HasSubstr;
using testing::Not;

// Four workers run for two hours. A node costs $1 an hour, or $0.30 on spot.
Lab on_demand() {
  return Lab("[{tasks: 4, task_time: 2h}]", 4)
      .with(
          "{cluster: {aws_attributes: {availability: ON_DEMAND}}, sla: {deadline: 3h, target: "
          "80%}}");
}

Lab against(const std::string& policy) {
  return on_demand().with("{policies: [{name: today}, {name: other, " + policy + "}]}");
}

std::string advised(const Lab& lab) { return recommend(lab.sweep(100)).value().policy().name; }

constexpr const char* kSpot = "cluster: {aws_attributes: {availability: SPOT}}";

TEST(Advice, NothingCompetesThatCheckWouldFailInTheLane) {
  const Lab spot_driver =
      against("cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}");
  EXPECT_EQ(advised(spot_driver), "today");
  EXPECT_EQ(advised(spot_driver.with("{lane: dev}")), "other");
  EXPECT_EQ(advised(against(kSpot)), "other");
  EXPECT_EQ(advised(against(kSpot).with("{lane: etl}")), "today");
}

class Screen : public testing::Test {
 protected:
  std::string out(const std::string& line) const {
    const Finished finished = scratch.shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.err;
    return finished.out;
  }
  std::string in_one_line(const std::string& command) const {
    return out("spotsim " + command + " | tr -s '\\n ' ' '");
  }

  Scratch scratch;
};

TEST_F(Screen, WarnsOfHdfsOnSpotAlsoFromAShard) {
  scratch.write("job.yaml", R"(
workload: {takes: 1h}
market: {reclaim_rate: 0%/hour}
sla: {target: 50%}
cluster:
  instance_fleets:
    master: {TargetOnDemandCapacity: 1, InstanceTypeConfigs: [{InstanceType: m5.xlarge}]}
    core: {TargetOnDemandCapacity: 8, InstanceTypeConfigs: [{InstanceType: m5.xlarge}]}
policies:
  - {name: today}
  - {name: spot, cluster: {instance_fleets: {core: {TargetOnDemandCapacity: 1, TargetSpotCapacity: 7}}}}
)");
  out("spotsim sweep job.yaml --runs 20 --shard 0/1 --out job.shard");
  for (const char* const command : {"sweep job.yaml --runs 20", "merge job.shard"})
    EXPECT_THAT(in_one_line(command), HasSubstr("This puts core nodes on spot")) << command;
}

TEST_F(Screen, SaysWhatTheRangeAllowsForAndWhatATrialShouldSee) {
  EXPECT_THAT(in_one_line("roi --runs 400"),
              testing::AllOf(HasSubstr("doubt about the reclaim rate and spot prices"),
                             testing::ContainsRegex("reclaims. Expect about [0-9]+. Revert if"),
                             HasSubstr("Saving after penalties")));
}

TEST_F(Screen, NamesTheCheaperPolicyThatOnlyLacksProof) {
  // 3% of the runs miss where 5% may, which 200 runs cannot show. The other policy is mostly late.
  scratch.write("job.json", on_demand()
                                .with(R"(
market: {reclaim_rate: 1.5%/hour}
sla: {deadline: 2h 1min, target: 95%}
policies:
  - {name: today}
  - {name: careful, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 4}}}
  - {name: bold, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 1}}}
)")
                                .text());
  EXPECT_THAT(in_one_line("sweep job.json --runs 200"),
              testing::AllOf(HasSubstr("More runs may show"), HasSubstr("policy careful"),
                             HasSubstr("try --runs")));
}

TEST_F(Screen, StatesTheRateThatYoungNodesMeet) {
  scratch.write("job.json", against(kSpot)
                                .with("{market: {reclaim_rate: 2%/hour, by_age: [{from: 0s, "
                                      "factor: 5}, {from: 24h, factor: 1}]}}")
                                .text());
  EXPECT_THAT(in_one_line("sweep job.json --runs 4000"),
              testing::ContainsRegex("depends on a node's age, so (9\\.[0-9]|10)% an hour"));
}

TEST_F(Screen, APortfolioAlsoTriesSpotOutsideThePools) {
  scratch.write("jobs.json",
                on_demand()
                    .with("{policies: null, pool: {aws_attributes: {availability: ON_DEMAND}}, "
                          "horizon: {length: 2d}, jobs: {a: {schedule: {every: 1d}}}}")
                    .text());
  EXPECT_THAT(in_one_line("plan jobs.json --runs 20"),
              HasSubstr("Use the policy spot-fallback-no-pool"));
}

TEST_F(Screen, TheYearOfADatedPolicyHasItsOtherDatesToo) {
  scratch.write("jobs.json", on_demand()
                                 .with(R"(
horizon: {start: 2026-03-01, length: 10d}
jobs: {a: {schedule: {every: 1d}}}
policies:
  - {name: today}
  - name: dated
    during: [{from: 2026-03-01, until: 2026-03-11}]
    cluster: {aws_attributes: {availability: SPOT}}
)")
                                 .text());
  // Five nodes cost $10 a day. On ten days, four of them save $0.70 an hour each.
  EXPECT_THAT(in_one_line("plan jobs.json --runs 20 --details"), HasSubstr("a year $3,650 $3,594"));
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

TEST_F(Screen, APortfolioMovesOnlyTheLeversThatItMay) {
  const Lab jobs = on_demand().with(
      "{policies: null, horizon: {length: 2d}, jobs: {a: {schedule: {every: 1d}}}}");
  scratch.write("base.json", jobs.with("{optimize: {vary: [base]}}").text());
  EXPECT_THAT(in_one_line("optimize base.json --runs 20"), HasSubstr("Keep what you have"));
  scratch.write(
      "way.json",
      jobs.with(
              "{optimize: {vary: [availability]}, cluster: {aws_attributes: {first_on_demand: 3}}}")
          .text());
  EXPECT_THAT(in_one_line("optimize way.json --runs 20"), HasSubstr("2 on-demand and 2 spot"));
}

TEST_F(Screen, ASlipInWhatThePortfolioSaysOfAJobDoesNotDropIt) {
  scratch.write("jobs.json",
                R"({"jobs": [{"job_id": 1, "settings": {"name": "a", "tasks": [{"task_key": "t",
      "new_cluster": {"node_type_id": "m5d.large", "num_workers": 2}}]}}, {"job_id": 2, "settings": {"name": "b",
      "tasks": [{"task_key": "t", "new_cluster": {"node_type_id": "m5d.large", "num_workers": 2}}]}}]})");
  scratch.write("runs.csv",
                "job_name,start_time,end_time\na,2026-02-02 02:00,2026-02-02 02:30\na,2026-02-03 "
                "02:00,2026-02-03 02:30\n"
                "b,2026-02-02 02:00,2026-02-02 02:30\nb,2026-02-03 02:00,2026-02-03 02:30\n");
  scratch.write("p.yaml", "jobs: {a: {cluster: {node_type_id: m5d.larg}}}");
  const std::string plan = "spotsim plan --jobs jobs.json --history runs.csv --runs 1 ";
  for (const char* const slip : {"p.yaml", "--set jobs.a.cluster.node_type_id=m5d.larg"}) {
    const Finished finished = scratch.shell(plan + slip);
    EXPECT_EQ(finished.status, 2) << slip;
    EXPECT_THAT(finished.err, HasSubstr("m5d.larg"));
  }
  EXPECT_EQ(scratch.shell(plan).status, 0);
}

TEST_F(Screen, NoJobMovesToSpotAtALoss) {
  const Json advice =
      Json::parse(out("spotsim roi --runs 10 --format json --bill " +
                      (source_dir() / "docs/examples/bill").string()))["recommendation"];
  ASSERT_EQ(advice["changes"].size(), 1);
  EXPECT_GT(advice["changes"][0]["yearly_cash_saving"], 0);
}

TEST_F(Screen, ExplainsARunOnOneScreen) {
  EXPECT_LE(std::ranges::count(out("spotsim explain --runs 100"), '\n'), 32);
  EXPECT_THAT(out("spotsim explain --runs 100 --details"), HasSubstr("The cloud reclaims"));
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

TEST_F(Screen, LanesAndTeamsAreTheSameInAnyLetterCase) {
  scratch.write("jobs.json", on_demand()
                                 .with("{schedule: {every: 1d}, horizon: {length: 2d}, jobs: {a: "
                                       "{lane: SLA, team: Data}, b: {lane: sla, team: data}}}")
                                 .text());
  const Json today =
      Json::parse(out("spotsim plan jobs.json --runs 1 --format json"))["policies"][0];
  EXPECT_EQ(today["lanes"].size(), 1);
  EXPECT_EQ(today["teams"].size(), 1);
  EXPECT_EQ(today["jobs"]["b"]["lane"], "SLA");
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

TEST(FirstScreen, FitsAndLeavesTheRestToDetails) {
  const Scratch scratch;
  scratch.write("job.yaml", on_demand().with("{policies: null}").text());
  for (const std::string& command :
       {std::string("sweep --runs 300"), std::string("roi --runs 100"),
        std::string("plan --runs 2"), std::string("optimize job.yaml --runs 100"),
        "profile " + (data_dir() / "event-logs").string()}) {
    const std::string screen = scratch.shell("spotsim " + command).out;
    EXPECT_LE(std::ranges::count(screen, '\n'), 32) << screen;
    EXPECT_THAT(screen, testing::AllOf(HasSubstr("\nNext: "), Not(HasSubstr("\x1b"))));
    EXPECT_GT(scratch.shell("spotsim " + command + " --details").out.size(), 2 * screen.size());
  }
}

TEST(FirstScreen, HasColourOnATerminalUnlessItIsTurnedOff) {
  const Scratch scratch;
  scratch.write("terminal.py", "import pty\npty.spawn(['spotsim', 'sweep', '--runs', '5'])\n");
  EXPECT_THAT(scratch.shell("TERM=xterm NO_COLOR= python3 terminal.py </dev/null").out,
              HasSubstr("\x1b[1m"));
  EXPECT_THAT(scratch.shell("TERM=xterm NO_COLOR=1 python3 terminal.py </dev/null").out,
              testing::AllOf(HasSubstr("Next: "), Not(HasSubstr("\x1b[1m"))));
}

TEST(FirstScreen, KeepsCashAndPenaltiesApart) {
  const Scratch scratch;
  scratch.write("job.yaml",
                against("cluster: {aws_attributes: {availability: ON_DEMAND}}")
                    .with("{cluster: {aws_attributes: {availability: SPOT}}, sla: {penalty: 100}, "
                          "market: {script: [{at: 110min, reclaim: [0]}]}}")
                    .text());
  const Json answer =
      Json::parse(scratch.shell("spotsim roi job.yaml --runs 50 --format json").out);
  EXPECT_THAT(answer["conclusion"].get<std::string>(),
              testing::AllOf(HasSubstr("Use 4 on-demand workers"), HasSubstr("raises the bill"),
                             HasSubstr("avoids about $36,000 a year in SLA penalties")));
  EXPECT_LT(answer["recommendation"]["yearly_cash_saving"]["mean"], 0);
}

}  // namespace
}  // namespace spotsim::test
