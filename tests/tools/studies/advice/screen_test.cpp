// Tests what the commands print by default.
#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"
#include "tests/tools/studies/advice/labs.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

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
              testing::AllOf(HasSubstr("depending on reclaims and prices"),
                             testing::ContainsRegex("runs. The assumed rate gives about [0-9]+"),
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

TEST_F(Screen, APortfolioMayGiveTheDurationsOfAWorkspacesJobs) {
  scratch.write(
      "jobs.json",
      R"({"name": "a", "schedule": {"quartz_cron_expression": "0 0 2 * * ?", "timezone_id": "UTC"},
      "tasks": [{"task_key": "t", "notebook_task": {}, "new_cluster": {"node_type_id": "m5d.large", "num_workers": 2, "aws_attributes": {"availability": "ON_DEMAND"}}}]})");
  for (const char* const file : {"jobs: {a: {workload: {takes: 1h}}}", "workload: {takes: 1h}"}) {
    scratch.write("p.yaml", file);
    EXPECT_THAT(out("spotsim optimize p.yaml --jobs jobs.json --runs 4 --out a.patch 2>&1"),
                Not(HasSubstr("left out")));
    EXPECT_THAT(scratch.read("a.patch"), HasSubstr("SPOT_WITH_FALLBACK"));
  }
}

TEST_F(Screen, CheckHasATableForManyClustersAndTellsOfLaneTags) {
  std::string bundle = "bundle: {name: b}\nresources:\n  jobs:\n";
  for (const std::string name : {"a", "b", "c", "d", "e"})
    bundle += "    " + name +
              ": {tags: {lane: sla}, tasks: [{task_key: t, notebook_task: {}, new_cluster: "
              "{spark_version: 15.4.x-scala2.12, node_type_id: m5d.large, num_workers: 2, "
              "aws_attributes: {availability: ON_DEMAND}}}]}\n";
  scratch.write("databricks.yml", bundle);
  const std::string screen = out("spotsim check databricks.yml");
  EXPECT_LE(std::ranges::count(screen, '\n'), 20) << screen;
  EXPECT_THAT(screen, testing::AllOf(HasSubstr("2 of m5d.large, on-demand"),
                                     HasSubstr("add --lane sla --job 'a'"), HasSubstr("Passes")));
  EXPECT_THAT(out("spotsim check databricks.yml --details"), HasSubstr("Task time-out"));
}

TEST_F(Screen, CheckJudgesEachJobOfAPortfolio) {
  scratch.write("estate.yaml", R"(
cluster: {node_type_id: m5d.xlarge, num_workers: 4, aws_attributes: {availability: ON_DEMAND}}
job: {max_retries: 1}
jobs:
  a: {schedule: {every: 1d}, workload: {takes: 1h}}
  b: {after: a, workload: {takes: 1h}, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}}
)");
  const Finished all = scratch.shell("spotsim check estate.yaml --lane etl");
  EXPECT_EQ(all.status, 1) << all.err;
  EXPECT_THAT(all.out, testing::AllOf(HasSubstr("portfolio"), HasSubstr("spot-driver, job 'b'")));
  EXPECT_THAT(out("spotsim check estate.yaml --lane etl --job a"), HasSubstr("Passes"));
}

TEST_F(Screen, CalibrateStillPlansForAShortageAfterAHistoryWithNone) {
  // Of ten nodes, one is reclaimed every three hours.
  std::string nodes = "launched_at,lifetime_h,reclaimed,node_type,zone\n";
  for (int node = 0; node < 200; ++node)
    nodes += std::to_string(1'780'000'000 + node * 3 * 3600) + ",30,true,m5.xlarge,us-east-1a\n";
  scratch.write("nodes.csv", nodes);
  EXPECT_THAT(in_one_line("calibrate nodes.csv --write-market market.yaml"),
              testing::AllOf(HasSubstr("Plan for 3."), HasSubstr("One could still come")));
  EXPECT_THAT(scratch.read("market.yaml"), testing::ContainsRegex("share: [1-9].*none was seen"));
}

TEST_F(Screen, NoJobMovesToSpotAtALoss) {
  const Json advice =
      Json::parse(out("spotsim roi --runs 10 --format json --bill " +
                      (source_dir() / "docs/examples/bill").string()))["recommendation"];
  ASSERT_EQ(advice["changes"].size(), 1);
  EXPECT_GT(advice["changes"][0]["yearly_cash_saving"], 0);
}

TEST_F(Screen, APortfolioHasTheCautionsOfItsJobs) {
  scratch.write("jobs.json", Lab("[{tasks: 16, task_time: 30min}]", 4)
                                 .with("{policies: null, horizon: {length: 2d}, jobs: {a: "
                                       "{schedule: {every: 1d}}}, sla: {deadline: 1h, "
                                       "target: 50%}, optimize: {vary: [workers], workers: [16]}}")
                                 .text());
  EXPECT_THAT(in_one_line("optimize jobs.json --runs 20"),
              testing::AllOf(HasSubstr("For a, the new cluster is much larger"),
                             HasSubstr("For a, the search tried no more workers than 16")));
  EXPECT_THAT(
      scratch.shell("spotsim optimize jobs.json --runs 20 --set optimize.vary=[workers,pool]").err,
      HasSubstr("no job has another setting to try for pool"));
}

TEST_F(Screen, AJobThatMayRunInAnyZoneIsToldTheirMeanRate) {
  scratch.write(
      "zones.yaml",
      "version: 1\nworkload: {takes: 10min}\ncluster: {node_type_id: m5.xlarge, num_workers: 2}\n"
      "market: {zones: [us-east-1a, us-east-1b], rates: {us-east-1a: 2%/hour, "
      "us-east-1b: 4%/hour}}\n");
  EXPECT_THAT(in_one_line("sweep zones.yaml --runs 20"), HasSubstr("3.0% of spot nodes"));
}

TEST_F(Screen, APortfolioIsToldTheRatesOfAllItsTypes) {
  scratch.write(
      "jobs.yaml",
      "version: 1\nworkload: {takes: 10min}\nhorizon: {length: 2d}\nschedule: {every: 1d}\n"
      "market: {rates: {m5: 2%/hour, r5: 4%/hour}}\n"
      "jobs: {a: {cluster: {node_type_id: m5.xlarge, num_workers: 2}}, b: {cluster: {node_type_id: "
      "r5.xlarge, num_workers: 8}}}\n");
  EXPECT_THAT(in_one_line("plan jobs.yaml --runs 4"), HasSubstr("2.0% to 4.0% of spot nodes"));
}

TEST_F(Screen, TheSettingsToChangeKeepTheDriverOnDemand) {
  scratch.write("job.yaml",
                "version: 1\nworkload: {takes: 20min}\noptimize: {vary: [availability]}\n"
                "cluster: {node_type_id: m5d.xlarge, num_workers: 8, aws_attributes: "
                "{availability: ON_DEMAND}}\n");
  EXPECT_THAT(in_one_line("optimize job.yaml --deadline 3h"),
              testing::AllOf(HasSubstr("aws_attributes.first_on_demand: 1"),
                             HasSubstr("Every worker moves to spot")));
}

TEST_F(Screen, SaysWhereItAssumesThatEmrRunsTheDriver) {
  const std::string sweep =
      "sweep --runs 20 " + (source_dir() / "scenarios/examples/emr.yaml").string();
  EXPECT_THAT(in_one_line(sweep), HasSubstr("assumed to run on the master"));
  EXPECT_THAT(in_one_line(sweep + " --set 'cluster.spark_conf={spark.submit.deployMode: client}'"),
              testing::AllOf(HasSubstr("This assumes"), Not(HasSubstr("on the master"))));
}

TEST_F(Screen, SaysWhenASmallerClusterLeavesLittleRoom) {
  scratch.write("job.json", Lab("[{tasks: 1, task_time: 1h}]", 4)
                                .with("{sla: {deadline: 63min, target: 50%}, policies: [{name: "
                                      "today}, {name: small, cluster: {num_workers: 1}}]}")
                                .text());
  EXPECT_THAT(in_one_line("sweep job.json --runs 20"), HasSubstr("beat the deadline by only 3min"));
}

TEST_F(Screen, NoTrialIsMoreLikelyToFailThanToPass) {
  const std::string screen = in_one_line(
      "roi --takes 3h --deadline 5h --node-type i3.2xlarge --workers 12 --runs 8000 "
      "--policy mixed-base --set job.max_retries=1");
  EXPECT_THAT(screen,
              testing::AllOf(HasSubstr("revert the whole change"),
                             Not(testing::ContainsRegex("The chance of that is [5-9][05]%"))));
}

TEST_F(Screen, APortfolioNamesTheJobsThatGetSlower) {
  scratch.write("jobs.json",
                Lab("[{tasks: 4, task_time: 30min}]", 4)
                    .with("{horizon: {length: 2d}, jobs: {a: {schedule: {every: 1d}}}, cluster: "
                          "{aws_attributes: {availability: ON_DEMAND}}, "
                          "policies: [{name: today}, {name: small, cluster: {num_workers: 2, "
                          "aws_attributes: {availability: SPOT}}}]}")
                    .text());
  EXPECT_THAT(in_one_line("plan jobs.json --runs 20"),
              HasSubstr("longer than today for a (+30min)"));
}

TEST_F(Screen, PenaltiesHaveTheBasisOfTheSaving) {
  const Json advice = Json::parse(out("spotsim roi --runs 400 --format json"))["recommendation"];
  const std::string screen = in_one_line("roi --runs 400");
  const std::string row = "not on the bill $0 $";
  ASSERT_THAT(screen, HasSubstr(row));
  EXPECT_NEAR(std::stod(screen.substr(screen.find(row) + row.size())),
              -advice["yearly_penalties_avoided"]["mean"].get<double>(), 5);
}

TEST_F(Screen, ExplainsARunOnOneScreen) {
  EXPECT_LE(std::ranges::count(out("spotsim explain --runs 100"), '\n'), 32);
  EXPECT_THAT(out("spotsim explain --runs 100 --details"), HasSubstr("The cloud reclaims"));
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
                             HasSubstr("SLA penalties fall by about $36,000 a year")));
  EXPECT_LT(answer["recommendation"]["yearly_cash_saving"]["mean"], 0);
}

}  // namespace
}  // namespace spotsim::test
