// The program as a user runs it.
#include "tests/support/program.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "scenarios/formats/text.hpp"
#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tools/commands/command.hpp"
#include "tools/reports/render/page.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;

class Program : public testing::Test {
 protected:
  Program() {
    const Lab job =
        Lab("[{tasks: 60, task_time: {median: 5min, p95: 9min}}]", 4)
            .with(
                "{market: {reclaim_rate: 20%/hour}, sla: {deadline: 2h, target: 50%}, policies: "
                "[{name: '=1+41'}, {name: 야간, cluster: {num_workers: 5}}]}");
    scratch.write("job.json", job.text());
    scratch.write("jobs.json", job.with("{schedule: {every: 12h}, horizon: {length: 3d}, growth: "
                                        "10%, sla: {deadline: 9h}, jobs: {a: {}, b: {after: a}}}")
                                   .text());
  }

  std::string out(const std::string& line) const {
    const Finished finished = scratch.shell(line);
    EXPECT_EQ(finished.status, 0) << line << "\n" << finished.err;
    return finished.out;
  }
  std::string complaint(const std::string& line) const {
    const Finished finished = scratch.shell(line);
    EXPECT_EQ(finished.status, 2) << line;
    return finished.err;
  }

  Scratch scratch;
};

TEST_F(Program, TablesFitAHundredColumns) {
  for (const char* const command :
       {"sweep --runs 30", "roi --runs 30", "explain --runs 30", "plan --runs 1",
        "optimize job.json --runs 100", "optimize jobs.json", "roi jobs.json", "sweep --help"}) {
    for (const std::string& line : split(out(std::string("spotsim ") + command), '\n')) {
      EXPECT_LE(tools::width_of(line), 100) << command << ": " << line;
    }
  }
}

TEST_F(Program, ASweepLeadsWithItsAdvice) {
  EXPECT_THAT(out("spotsim sweep job.json"),
              HasSubstr("(policy 야간).\nMoney    This cuts the bill"));
  EXPECT_THAT(out("spotsim sweep job.json --set sla.deadline=1s"), HasSubstr("It misses the SLA"));
  EXPECT_THAT(out("spotsim sweep job.json --runs 2"), HasSubstr("too few to prove"));
}

TEST_F(Program, EveryCommandHasHelpWithAnExample) {
  for (const tools::Command& command : tools::commands()) {
    EXPECT_THAT(out("spotsim " + command.name + " --help"), HasSubstr("  spotsim " + command.name));
  }
  EXPECT_THAT(complaint("spotsim swep"), HasSubstr("did you mean 'sweep'"));
  EXPECT_THAT(complaint("spotsim sweep --run 5"), HasSubstr("did you mean '--runs'"));
}

TEST_F(Program, ThreadsAndShardsChangeNoByte) {
  for (const std::string study : {"sweep job.json --runs 101", "plan jobs.json --runs 2"}) {
    const std::string whole = out("spotsim " + study + " --threads 1 --format json");
    EXPECT_EQ(out("spotsim " + study + " --threads 5 --format json"), whole);
    out("for i in 0 1 2; do spotsim " + study + " --shard $i/3 --out $i.shard; done");
    EXPECT_EQ(out("spotsim merge 2.shard 0.shard 1.shard --format json"), whole);
  }
}

TEST_F(Program, AWrongShardIsRefusedByName) {
  out("for i in 0 1; do spotsim sweep job.json --shard $i/2 --out $i.shard; done; head -c 200 "
      "1.shard > cut.shard;"
      "spotsim sweep job.json --set sla.penalty=1 --shard 1/2 --out other.shard; spotsim sweep "
      "job.json --seed 2 --shard 1/2 --out seed.shard");
  EXPECT_THAT(complaint("spotsim merge 0.shard"), HasSubstr("shard 1/2 is missing"));
  EXPECT_THAT(complaint("spotsim merge 0.shard 1.shard 0.shard"),
              HasSubstr("0.shard: is shard 0/2 again"));
  EXPECT_THAT(complaint("spotsim merge 0.shard cut.shard"), HasSubstr("cut.shard: is damaged"));
  EXPECT_THAT(complaint("spotsim merge 0.shard other.shard"),
              HasSubstr("other.shard: does not belong with 0.shard: its inputs differ"));
  EXPECT_THAT(complaint("spotsim merge 0.shard seed.shard"), HasSubstr("its seed is 2"));
  EXPECT_THAT(complaint("spotsim merge job.json"), HasSubstr("job.json: is no shard"));
}

TEST_F(Program, AKilledSweepResumes) {
  const std::string sweep = "spotsim sweep job.json --runs 100000 --format json";
  out(sweep +
      " --resume kept >/dev/null & until [ -e kept ]; do sleep 0.005; done; kill -9 $!; wait");
  const Finished resumed = scratch.shell(sweep + " --resume kept");
  EXPECT_THAT(resumed.err, HasSubstr("Resuming after"));
  EXPECT_EQ(resumed.out, out(sweep));
  EXPECT_THAT(complaint(sweep + " --seed 2 --resume kept"), HasSubstr("kept: is of other work"));
}

TEST_F(Program, AScenarioMayComeThroughAPipe) {
  out("mkfifo pipe");
  for (const char* const command : {"sweep", "explain", "roi", "optimize"}) {
    EXPECT_THAT(out(std::string("spotsim init quick > pipe & spotsim ") + command +
                    " pipe --runs 50 --set sla.target=50%"),
                HasSubstr("quick"))
        << command;
  }
}

TEST_F(Program, ALogInPlaceOfAScenarioNamesItsFlag) {
  scratch.write("app-17", "{\"Event\": \"a\"}\n{\"Event\": \"b\"}\n");
  EXPECT_THAT(complaint("spotsim sweep app-17"), HasSubstr("--event-log"));
}

TEST_F(Program, RunsUntilAPrecisionIsReached) {
  const auto result =
      nlohmann::json::parse(out("spotsim sweep job.json --precision 0.2% --format json"));
  const auto& cost = result["policies"][0]["risk_adjusted_cost"];
  EXPECT_LE(cost["ci95"][1], 1.002 * cost["mean"].get<double>());
  EXPECT_EQ(nlohmann::json::parse(
                out("spotsim sweep job.json --format json --runs " + result["runs"].dump())),
            result);
}

TEST_F(Program, CtrlCPrintsWhatIsKnown) {
  // The file of --resume tells when the work has begun.
  const Finished stopped = scratch.shell(
      "set -m; spotsim sweep job.json --runs 100000000 --resume kept --out r.csv & "
      "until [ -e kept ]; do sleep 0.005; done; kill -INT $!; wait $!");
  EXPECT_EQ(stopped.status, 130);
  EXPECT_THAT(stopped.out, HasSubstr(", interrupted after"));
  EXPECT_THAT(scratch.read("r.csv"), testing::EndsWith(",false\n"));
}

TEST_F(Program, FilesAreWrittenWholeOrNotAtAll) {
  scratch.write("r.html", "before");
  EXPECT_THAT(complaint("(ulimit -f 4; spotsim roi job.json --runs 9 --out r.html >/dev/null)"),
              HasSubstr("r.html: cannot be written"));
  EXPECT_EQ(out("cat r.html; ls -A | wc -l"), "before3\n");
  EXPECT_THAT(complaint("spotsim sweep --runs 100000000 --out nowhere/r.csv"),
              HasSubstr("nowhere/r.csv"));
  EXPECT_THAT(complaint("spotsim sweep job.json --out job.json"), HasSubstr("is an input too"));
  EXPECT_THAT(complaint("spotsim sweep job.json >/dev/full"), HasSubstr("No space left"));
  out("spotsim sweep job.json --out r.json | true");
  EXPECT_TRUE(nlohmann::json::accept(scratch.read("r.json")));
}

TEST_F(Program, NamesStayTextInSpreadsheets) {
  for (const std::string command : {"sweep job.json", "roi job.json", "plan jobs.json"}) {
    EXPECT_THAT(out("spotsim " + command + " --runs 3 --format csv"), HasSubstr("\n'=1+41,"))
        << command;
  }
}

// Each part is measured on its own, and rounded to a millisecond.
TEST_F(Program, ExplainsPartsAddUpToTheWhole) {
  const auto knock_on_of = [&](const std::string& arguments) {
    const auto run = nlohmann::json::parse(out("spotsim explain --format json " + arguments));
    double sum = run["undisturbed_s"].get<double>() + run["knock_on_s"].get<double>();
    for (const auto& [key, seconds] : run.items())
      sum += key.starts_with("lost_to_") ? seconds.get<double>() : 0;
    EXPECT_GT(run["reclaims"], 0) << arguments;
    EXPECT_NEAR(sum, run["duration_s"], 0.005) << arguments;
    return run["knock_on_s"].get<double>();
  };
  knock_on_of("job.json --run worst");

  // Four workers of one core. A loss is noticed, and the worker replaced, at once.
  const auto on_paper = [&](const std::string& stages, const std::string& patch) {
    scratch.write("paper.json",
                  Lab(stages, 4).with("{platform: {loss_notice: 0ms}}").with(patch).text());
    return knock_on_of("paper.json --run 0");
  };
  const std::string wave = "[{tasks: 4, task_time: 100s}]";
  const std::string one_lost = "{market: {script: [{at: 60s, reclaim: [0]}]}}";
  // The task starts again at 60 s, and the other three cores idle from 100 s to 160 s.
  EXPECT_EQ(on_paper(wave, one_lost), 3 * 60 / 4.0);
  // Nine tasks take 300 s, with or without the 60 s that are killed, which would have been idle.
  EXPECT_EQ(on_paper("[{tasks: 9, task_time: 100s}]", one_lost), -60 / 4.0);
  // All that a lost driver costs is under restarts.
  EXPECT_EQ(
      on_paper(wave,
               "{cluster: {aws_attributes: {first_on_demand: 0}}, job: {max_retries: 1}, platform: "
               "{cluster_start: 30s}, market: {script: [{at: 60s, reclaim: driver}]}}"),
      0);
}

TEST_F(Program, FilesOfVersionOneStillOpen) {
  std::filesystem::copy(data_dir() / "version-1", scratch.path());
  const auto cost_of = [&](const std::string& command) {
    return nlohmann::json::parse(
               out("spotsim " + command + " --format json"))["policies"][1]["cost"]["mean"]
        .get<double>();
  };
  // The scenario reads the workload and the market, and the portfolio reads the scenario.
  const auto stored = nlohmann::json::parse(scratch.read("result.json"));
  EXPECT_EQ(cost_of("merge sweep.shard"), stored["policies"][1]["cost"]["mean"]);
  // At the spot price of that release's catalog.
  const std::string price = " --set node_types.m5d.large.spot=0.0463";
  EXPECT_NEAR(cost_of("sweep scenario.yaml --runs 20" + price) / cost_of("merge sweep.shard"), 1,
              0.1);
  EXPECT_NEAR(cost_of("plan portfolio.yaml --runs 2" + price) / cost_of("merge plan.shard"), 1,
              0.1);

  const auto keys =
      nlohmann::json::parse(out("spotsim sweep scenario.yaml --runs 20 --format json")).flatten();
  const auto stored_keys = stored.flatten();
  for (const auto& each : stored_keys.items()) EXPECT_TRUE(keys.contains(each.key())) << each.key();
}

TEST_F(Program, RunsOutHasTheRowsOfWhichTheSweepIsTheMean) {
  const auto policies = nlohmann::json::parse(
      out("spotsim sweep --runs 40 --runs-out runs.csv --format json"))["policies"];
  EXPECT_EQ(out("tail -n +2 runs.csv | wc -l"), std::to_string(40 * policies.size()) + "\n");
  const std::string mean =
      out("awk -F, 'NR == 1 {for (i = 1; i <= NF; ++i) if ($i == \"cost\") c = i} "
          "/^all-spot,/ {sum += $c} END {printf \"%.6f\", sum / 40}' runs.csv");
  EXPECT_NEAR(std::stod(mean), policies[1]["cost"]["mean"], 1e-3);
}

TEST_F(Program, RunsOutOfAGridHasOnlyItsPoints) {
  out("spotsim sweep --runs 5 --policy all-spot --set 'sweep={cluster.num_workers: [8, 9]}' "
      "--runs-out runs.csv");
  EXPECT_EQ(out("tail -n +2 runs.csv | cut -d, -f1,2 | sort | uniq -c | awk '{print $1}' | xargs"),
            "5 5 5 5\n");
}

TEST_F(Program, AGridClaimsNoSlaThatItsRunsCannotProve) {
  EXPECT_THAT(out("spotsim sweep --runs 5 --set 'sweep={market.preset: [calm, volatile]}' | tr -s "
                  "'\\n ' ' '"),
              HasSubstr("too few to say whether it meets the SLA"));
}

TEST_F(Program, ADashStandsForAScenarioInThePipe) {
  EXPECT_EQ(out("spotsim init | spotsim sweep - --runs 5 --format csv"),
            out("spotsim sweep --runs 5 --format csv"));
}

class StoredFiles : public Program, public testing::WithParamInterface<const char*> {};

TEST_P(StoredFiles, StillOpen) {
  std::filesystem::copy(data_dir() / GetParam(), scratch.path());
  const auto result_of = [&](const std::string& command) {
    return nlohmann::json::parse(out("spotsim " + command + " --format json"));
  };
  const auto cost_of = [&](const std::string& command) {
    return result_of(command)["policies"][1]["cost"]["mean"].get<double>();
  };
  const auto stored = nlohmann::json::parse(scratch.read("result.json"));
  EXPECT_EQ(cost_of("merge sweep.shard"), stored["policies"][1]["cost"]["mean"]);
  EXPECT_NEAR(cost_of("sweep scenario.yaml --runs 20") / cost_of("merge sweep.shard"), 1, 0.1);
  EXPECT_NEAR(
      cost_of("plan portfolio.yaml --policy on-demand --runs 2") / cost_of("merge plan.shard"), 1,
      0.1);
  EXPECT_EQ(result_of("merge plan.shard")["budget"][0]["month"], "2026-07");

  const auto keys = result_of("sweep scenario.yaml --runs 20").flatten();
  const auto stored_keys = stored.flatten();
  for (const auto& each : stored_keys.items()) EXPECT_TRUE(keys.contains(each.key())) << each.key();
}

INSTANTIATE_TEST_SUITE_P(Releases, StoredFiles, testing::Values("release-1.1", "release-1.2"));

}  // namespace
}  // namespace spotsim::test
