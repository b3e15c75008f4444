#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "scenarios/formats/json_fwd.hpp"
#include "scenarios/formats/text.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/log_writer.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using Tasks = std::vector<LogWriter::Task>;

// Any node costs 1 an hour, and nothing else costs anything.
const std::vector<std::string> kRoundPrices{"--set", "node_types.m5.xlarge.on_demand=1",
                                            "--set", "platform.dbu_price=0",
                                            "--set", "platform.disk_per_node=0GiB"};

// Eight tasks of ten minutes, three times over, on `executors` of four cores.
std::string oversized(int executors, Millis epoch = LogWriter::kMarch2026, Millis linger = 0) {
  LogWriter log("Databricks Shell", databricks_tags() + R"(,"spark.executor.memory":"8g")", epoch);
  for (int id = 0; id < executors; ++id) log.executor(id, 4);
  for (int job = 0; job < 3; ++job) {
    Tasks tasks;
    for (int index = 0; index < 8; ++index) {
      tasks.push_back({.index = index,
                       .from = job * 10 * kMinute,
                       .to = (job + 1) * 10 * kMinute,
                       .executor = index / 4,
                       .metrics = R"("Executor CPU Time":450000000000)",
                       .heap = 2e9});
    }
    log.job(job, job * 10 * kMinute, tasks);
  }
  return log.ended(30 * kMinute + linger);
}

class Profile : public testing::Test {
 protected:
  Json ask(std::vector<std::string> words) {
    words.insert(words.begin(), {"profile", "--format", "json"});
    words.insert(words.end(), kRoundPrices.begin(), kRoundPrices.end());
    last = scratch.spotsim(words);
    EXPECT_EQ(last.status, 0) << last.err;
    return Json::parse(last.out);
  }

  Json job_in(const std::string& log) {
    scratch.write("log", log);
    return ask({"log"})["ranking"][0];
  }

  Scratch scratch;
  Finished last;
};

TEST_F(Profile, HeldIsSetAgainstUsed) {
  const Json job = job_in(oversized(8, LogWriter::kMarch2026, 30 * kMinute));
  EXPECT_EQ(job["held_core_seconds"], 32 * 3600);
  EXPECT_EQ(job["busy_core_seconds"], 8 * 1800);
  EXPECT_EQ(job["no_task_core_seconds"], 8 * 1800);
  EXPECT_EQ(job["unused_executors"], 6);
  EXPECT_DOUBLE_EQ(job["cpu_idle_share"], 0.25);
  EXPECT_NEAR(job["cost"], 9, 1e-9);
  EXPECT_NEAR(job["wasted_cost"], 7, 1e-9);
  EXPECT_NEAR(job["replay_error"], 0, 1e-4);
  EXPECT_EQ(job["findings"][0],
            Json::parse(R"({"kind":"waste","symptom":"unused_executors","figure":0.75})"));
  EXPECT_EQ(job["memory"]["proposed_bytes"], 2560.0 * 1024 * 1024);
}

TEST_F(Profile, TheProposalIsTheSmallestClusterThatKeepsTheDuration) {
  const Json sizing = job_in(oversized(8))["sizing"];
  EXPECT_EQ(sizing["current"]["max_executors"], 8);
  EXPECT_EQ(sizing["proposed"]["max_executors"], 2);
  EXPECT_EQ(sizing["proposed"]["launches"], 2);
  EXPECT_NEAR(sizing["proposed"]["saving"]["mean"], 1 - 3.0 / 9, 1e-3);
  EXPECT_TRUE(job_in(oversized(2)).at("sizing").at("proposed").is_null());
}

TEST_F(Profile, SpillIsABottleneckAndIsCountedOnce) {
  const std::string metrics =
      R"("Memory Bytes Spilled":900,"Disk Bytes Spilled":300,"Input Metrics":{"Bytes Read":1000})";
  const Json job = job_in(LogWriter()
                              .executor(0, 1)
                              .job(0, 0, {{.to = 1000, .metrics = metrics, .heap = 1e8}})
                              .ended(1000));
  EXPECT_EQ(job["findings"],
            Json::parse(R"([{"kind":"bottleneck","symptom":"spill","figure":0.3}])"));
  EXPECT_EQ(job["memory"], Json::parse(R"({"verdict":"grow","proposed_bytes":null})"));
}

TEST_F(Profile, SpotIsBlamedOnlyForLostMachines) {
  LogWriter log;
  for (int id = 0; id < 5; ++id) log.executor(id, 4);
  log.removal(1, 100, "spot instance preemption").removal(2, 100, "Command exited with code 52");
  log.removal(3, 100, "Executor killed by driver.").removal(4, 2000, "worker lost");
  log.job(
      0, 0,
      {{0, 0, 100, 1, R"("Reason":"ExecutorLostFailure")"},
       {0, 100, 200, 0, R"("Reason":"FetchFailed","Block Manager Address":{"Executor ID":"2"})"},
       {0, 200, 300, 0, R"("Reason":"ExceptionFailure","Class Name":"java.lang.OutOfMemoryError")"},
       {0, 300, 400, 0, R"("Reason":"ExceptionFailure","Class Name":"java.io.IOException")"},
       {0, 400, 500, 0, R"("Reason":"TaskKilled")"},
       {0, 400, 1000}});
  const Json job = job_in(log.ended(2000));
  EXPECT_EQ(job["lost_machine_failed_attempts"], 1);
  EXPECT_EQ(job["lost_machine_lost_executors"], 1);
  EXPECT_EQ(job["reclaimed_executors"], 1);
  EXPECT_EQ(job["memory_failed_attempts"], 2);
  EXPECT_EQ(job["own_code_failed_attempts"], 1);
  EXPECT_EQ(job["unknown_failed_attempts"], 0);
}

TEST_F(Profile, AFolderIsGroupedAndRankedAndItsBadLogsAreSkipped) {
  scratch.shell("mkdir -p logs/march");
  scratch.write("logs/a", LogWriter("busy").executor(0, 1).job(0, 0, {{0, 0, kHour}}).ended(kHour));
  scratch.write("logs/b", "not a log\n");
  scratch.write("logs/idle", LogWriter("idle").executor(0, 1).ended(kMinute));
  scratch.write("logs/march/1", oversized(8));
  scratch.write("logs/march/1 copy", oversized(8));
  scratch.write("logs/march/2", oversized(8, LogWriter::kMarch2026 + kDay));
  const Json result = ask({"logs", "--threads", "2"});
  EXPECT_THAT(last.err, HasSubstr("skipped logs/b: is not a Spark event log"));
  EXPECT_EQ(result["skipped"].size(), 2);
  EXPECT_EQ(result["ranking"][0]["job"], "job-7");
  EXPECT_EQ(result["ranking"][0]["runs"], 2);
  EXPECT_EQ(result["ranking"][1]["job"], "idle");
  EXPECT_EQ(result, ask({"logs", "--threads", "1"}));
  EXPECT_THAT(scratch.spotsim({"profile", "logs", "--job", "job7"}).err,
              HasSubstr("did you mean 'job-7'"));
  EXPECT_EQ(scratch.spotsim({"profile", "logs/b"}).status, 2);
}

TEST_F(Profile, TwoPeriodsShowWhetherAChangeWorked) {
  for (int day = 0; day < 6; ++day) {
    scratch.write(
        std::to_string(day),
        oversized(day < 3 ? 8 : 2, LogWriter::kMarch2026 + day * kDay, day % 3 * kMinute));
  }
  const Json job = ask({".", "--split", "2026-03-04"})["ranking"][0];
  const Json change = job["comparison"]["cost_change"];
  EXPECT_NEAR(change["mean"], 3.0 / 9 - 1, 1e-9);
  // Each side varies by 1 in 31, over three runs; Student's quantile for 4 degrees is 2.776.
  EXPECT_NEAR(change["ci95"][1].get<double>() + 2.0 / 3, 2.776 * std::sqrt(2.0 / 3) / 31 / 3, 1e-4);
  EXPECT_EQ(job["sizing"]["current"]["max_executors"], 2);
  const std::string page =
      scratch.spotsim({"profile", ".", "--split", "2026-03-04", "--details"}).out;
  EXPECT_THAT(page,
              testing::AllOf(HasSubstr("1 job cost 67% less"), HasSubstr("Before 2026-03-04")));
  for (const std::string& line : split(page, '\n')) EXPECT_LE(line.size(), 100);
}

TEST_F(Profile, TablesHaveARowForEachThing) {
  scratch.write("log", oversized(8));
  ask({"log", "--tables", "out"});
  for (const auto& [name, rows] :
       {std::pair("applications", 1), {"jobs", 3}, {"stage_attempts", 3}, {"executors", 8}}) {
    const std::string table = scratch.read("out/" + std::string(name) + ".csv");
    EXPECT_EQ(std::count(table.begin(), table.end(), '\n'), rows + 1) << name;
  }
  EXPECT_THAT(scratch.read("out/jobs.csv"),
              HasSubstr(",1,2026-03-01T00:10:00.000Z,2026-03-01T00:20:00.000Z,succeeded,"));
}

TEST_F(Profile, AWorkloadFileSweepsAsItsLogDoesAndNeverReplacesOne) {
  scratch.write("log", oversized(2));
  ask({"log", "--workload", "work.json"});
  const auto swept = [&](const std::string& workload) {
    scratch.write("s.yaml", "name: s\nworkload: {" + workload + "}");
    return Json::parse(
        scratch.spotsim({"sweep", "s.yaml", "--runs", "20", "--format", "json"}).out)["policies"];
  };
  EXPECT_EQ(swept("file: work.json"), swept("event_log: log"));
  EXPECT_EQ(scratch.spotsim({"profile", "log", "--workload", "work.json"}).status, 0);
  EXPECT_EQ(scratch.spotsim({"profile", "log", "--workload", "log"}).status, 2);
  EXPECT_EQ(scratch.read("log"), oversized(2));
}

TEST_F(Profile, AnUnknownNodeTypeLeavesTheCostUnknown) {
  scratch.write("log", LogWriter("x", databricks_tags({{"clusterNodeType", "z9.huge"}}))
                           .executor(0, 4)
                           .job(0, 0, {{0, 0, 9}})
                           .ended(9));
  EXPECT_TRUE(ask({"log"}).at("applications").at(0).at("cost").is_null());
  EXPECT_THAT(last.err, HasSubstr("z9.huge"));
  EXPECT_THAT(scratch.spotsim({"profile", "log", "--details"}).out,
              AllOf(HasSubstr("Held"), Not(HasSubstr("$"))));
  EXPECT_EQ(scratch.spotsim({"profile", "log", "--set", "platform.dbu_prize=1"}).status, 2);
}

TEST_F(Profile, RecordedRunsReplayWithinThreePercent) {
  for (const char* name :
       {"cached_clean_4.zstd", "checkpointed_clean_4.zstd", "join_clean_4.zstd"}) {
    EXPECT_NEAR(
        ask({data_dir() / "event-logs" / name, "--top", "0"})["applications"][0]["replay_error"], 0,
        0.03)
        << name;
  }
}

TEST(ProfileOfServerless, ARunCostsItsBusyCores) {
  const Scratch scratch;
  scratch.write("app", oversized(4));
  const Finished finished = scratch.shell(
      "spotsim profile app --format json --set platform.compute=serverless --set "
      "platform.dbu_price=1 --set platform.serverless_dbu_per_core_hour=3");
  ASSERT_EQ(finished.status, 0) << finished.err;
  // Its tasks take four core-hours in all.
  EXPECT_NEAR(Json::parse(finished.out)["applications"][0]["cost"].get<double>(), 12, 0.01);
}

}  // namespace
}  // namespace spotsim::test
