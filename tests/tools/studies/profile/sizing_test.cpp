#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "scenarios/formats/json_fwd.hpp"
#include "scenarios/workloads/event_log/application.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/log_writer.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// A run of one stage on executors of four cores, whose heap peaks at 2 GB.
struct DailyRun {
  std::string name = "etl";
  std::string properties = R"("spark.master":"yarn")";
  int executors = 8;
  int tasks = 8;
  Millis task_time = 30 * kMinute;

  std::string on(int day) const {
    LogWriter log(name, properties, LogWriter::kMarch2026 + day * kDay);
    for (int id = 0; id < executors; ++id) log.executor(id, 4);
    std::vector<LogWriter::Task> all;
    for (int index = 0; index < tasks; ++index) {
      const Millis from = index / (4 * executors) * task_time;
      all.push_back({.index = index,
                     .from = from,
                     .to = from + task_time,
                     .executor = index / 4 % executors,
                     .heap = 2e9});
    }
    return log.job(0, 0, all).ended(all.back().to);
  }
};

std::string pods_with(const std::string& more) {
  return R"("spark.master":"k8s://cluster","spark.executor.cores":"4",)" + more;
}

class Sizing : public testing::Test {
 protected:
  void add(const DailyRun& run, int first_day, int days) {
    for (int day = first_day; day < first_day + days; ++day)
      scratch.write(fmt::format("logs/{}-{}", run.name, day), run.on(day));
  }

  Json ask(const std::string& line) const {
    const Finished finished = scratch.shell("spotsim " + line + " --format json");
    EXPECT_EQ(finished.status, 0) << finished.err;
    return Json::parse(finished.out);
  }
  Json first_job(const std::string& flags = "") const {
    return ask("profile logs " + flags)["ranking"][0];
  }

  Scratch scratch;
};

TEST_F(Sizing, AClusterThatStaysUpSavesAllYear) {
  add({}, 0, 1);
  const auto yearly_saving = [&](int idle_minutes) {
    scratch.write("cluster.json", fmt::format(R"({{"cluster_name": "etl", "cluster_id": "c1",
"spark_version": "14.3.x-scala2.12", "node_type_id": "m5.xlarge", "num_workers": 8,
"autotermination_minutes": {}, "aws_attributes": {{"availability": "ON_DEMAND"}}}})",
                                              idle_minutes));
    return first_job(
               "--jobs cluster.json --set 'optimize.vary=[workers]' --set "
               "finance.runs_per_month=30")["yearly_saving"]
        .get<double>();
  };
  // Six workers go. With ten idle minutes, each is paid for about 45 minutes a day.
  EXPECT_NEAR(yearly_saving(0) / yearly_saving(10), 24 / 0.75, 3);
}

TEST_F(Sizing, AdviceHoldsOnTheLastDayOfTheMonth) {
  const std::string fixed = "--set 'optimize.vary=[workers]'";
  add({}, 0, 29);
  EXPECT_EQ(first_job(fixed)["sizing"]["proposed"]["max_executors"], 2);
  add({.tasks = 24}, 29, 1);
  const Json sizing = first_job(fixed)["sizing"];
  EXPECT_EQ(sizing["proposed"]["max_executors"], 6);
  EXPECT_LE(sizing["proposed"]["longest_run_seconds"].get<double>(),
            1.1 * sizing["current"]["longest_run_seconds"].get<double>());
}

TEST_F(Sizing, ASplitDoesNotForgetTheLargeRunBeforeIt) {
  add({.tasks = 24}, 0, 1);
  add({}, 1, 6);
  EXPECT_EQ(first_job("--split 2026-03-04 --set 'optimize.vary=[workers]'")["sizing"]["proposed"]
                                                                           ["max_executors"],
            6);
}

TEST_F(Sizing, AFileNamedEventlogHidesNoOtherLog) {
  add({}, 0, 2);
  scratch.write("logs/eventlog", DailyRun().on(2));
  EXPECT_EQ(first_job()["runs"], 3);
}

TEST_F(Sizing, AHeapFitsItsNewNodeAndASecondPatchAddsNoMoreTime) {
  add({.name = "job-7",
       .properties = R"("spark.executor.memory":"20g")",
       .executors = 12,
       .tasks = 480,
       .task_time = kMinute},
      0, 1);
  scratch.write("job.json",
                R"({"name": "job-7", "new_cluster": {"spark_version": "15.4.x-scala2.12",
"node_type_id": "r5d.xlarge", "num_workers": 12, "spark_conf": {"spark.executor.memory": "20g"},
"aws_attributes": {"availability": "ON_DEMAND"}}})");
  const auto after_a_patch = [this] {
    return scratch.shell(
        "spotsim profile logs --jobs job.json --slowdown 30% --out x.patch >/dev/null 2>&1; "
        "git apply x.patch; spotsim sweep --cluster job.json --event-log logs --runs 2");
  };
  EXPECT_THAT(after_a_patch().err, Not(HasSubstr("more than a worker can give")));
  EXPECT_THAT(scratch.read("job.json"), HasSubstr(R"("node_type_id": "m5d.xlarge")"));
  after_a_patch();
  after_a_patch();
  const Json cluster = Json::parse(scratch.read("job.json"))["new_cluster"];
  EXPECT_GE(cluster.value("/autoscale/max_workers"_json_pointer, cluster.value("num_workers", 0)),
            9);
}

TEST_F(Sizing, EveryCommandDrawsTheLargeRunsAsOftenAsTheyCame) {
  add({}, 0, 8);
  add({.tasks = 96}, 8, 2);
  ASSERT_EQ(scratch.shell("spotsim profile logs --workload all.json").status, 0);
  const std::string study =
      "--set workload.file=all.json --set workload.variation.task=0% --policy on-demand ";
  EXPECT_NEAR(
      ask("sweep " + study + "--deadline 1h --runs 200")["policies"][0]["sla_miss_rate"]["mean"],
      0.2, 0.01);
  EXPECT_EQ(ask("sweep " + study +
                "--set sla.max_delay=5min --runs 200")["policies"][0]["sla_miss_rate"]["mean"],
            0);
  EXPECT_THAT(scratch.shell("spotsim explain " + study + "--runs 100").out, HasSubstr("1h 3"));
}

TEST_F(Sizing, AYearIsAsFrequentAsTheLogsAndIsNotGuessedFromTwo) {
  add({}, 0, 2);
  EXPECT_TRUE(first_job()["yearly_saving"].is_null());
  EXPECT_EQ(first_job("--set finance.runs_per_month=10")["runs_a_year"], 120);
  add({}, 2, 3);
  const Json job = first_job();
  const auto cost = [&](const char* which) { return job["sizing"][which]["cost"].get<double>(); };
  EXPECT_NEAR(job["yearly_saving"], 365.25 * (cost("current") - cost("proposed")), 1e-6);
}

TEST_F(Sizing, ASmallerHeapKeepsTheMarginAndPythonsOverhead) {
  add({.properties =
           pods_with(R"("spark.executor.memory":"40g","spark.kubernetes.resource.type":"python")"),
       .executors = 12,
       .tasks = 48},
      0, 1);
  const Json proposed = first_job()["sizing"]["proposed"];
  EXPECT_GE(proposed["heap_bytes"].get<double>(), 1.25 * 2e9);
  EXPECT_LT(proposed["heap_bytes"].get<double>(), 40 * kGiB);
  EXPECT_THAT(proposed["settings"], Contains("spark.executor.memoryOverhead=16g"));
  const Json wary = first_job("--set optimize.memory_margin=1000%")["sizing"]["proposed"];
  EXPECT_TRUE(wary.is_null() || wary["heap_bytes"].get<double>() >= 11 * 2e9);
}

TEST_F(Sizing, TheSplitGivesTheEstatesSavingWithItsMemory) {
  const auto with_heap = [](const char* heap) {
    return DailyRun{.name = "wide",
                    .properties = fmt::format(R"("spark.executor.memory":"{}")", heap)};
  };
  add(with_heap("32g"), 0, 3);
  add(with_heap("8g"), 3, 3);
  add({}, 0, 3);
  add({.executors = 2}, 3, 3);
  const Json profile = ask("profile logs --split 2026-03-04");
  double saved = 0;
  for (const Json& job : profile["ranking"]) {
    const Json& periods = job["comparison"];
    EXPECT_LT(periods["cost_change"]["mean"], -0.25);
    saved += periods["before"]["cost"].get<double>() - periods["after"]["cost"].get<double>();
  }
  EXPECT_NEAR(profile["saving_since_the_split"]["mean"], saved, 1e-9);
  EXPECT_NEAR(profile["saving_since_the_split"]["yearly"], saved / 3 * 365.25, 1e-6);
}

TEST_F(Sizing, OnePatchResizesEveryJobOfAFolder) {
  for (const std::string name : {"clicks", "orders"}) {
    add({.name = name, .properties = pods_with(R"("spark.executor.memory":"3g")")}, 0, 1);
    scratch.write("specs/" + name + ".yaml", fmt::format(R"(apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata:
  name: {}
spec:
  sparkVersion: 3.5.1
  driver: {{cores: 1, memory: 2g}}
  executor:
    instances: 8
    cores: 4
    memory: 3g
)",
                                                         name));
  }
  const Finished patched = scratch.shell(
      "spotsim profile logs --jobs specs --out resize.patch && git apply -p1 resize.patch && cat "
      "specs/*");
  ASSERT_EQ(patched.status, 0) << patched.err;
  EXPECT_THAT(patched.out, Not(HasSubstr("instances: 8")));
  EXPECT_EQ(ask("profile logs --jobs specs")["ranking"][1]["sizing"]["proposed"], Json());
  EXPECT_THAT(scratch.shell("spotsim profile logs --out resize.patch").err, HasSubstr("--jobs"));
}

TEST_F(Sizing, LogsOfTwoTypesReplaceTheBenchmark) {
  const auto on = [](const char* type) { return databricks_tags({{"clusterNodeType", type}}); };
  add({.properties = on("m6i.xlarge"), .task_time = 15 * kMinute}, 0, 3);
  add({.properties = on("m5.xlarge")}, 3, 3);
  ASSERT_EQ(scratch.shell("spotsim profile logs --workload all.json").status, 0);
  EXPECT_EQ(Json::parse(scratch.read("all.json"))["speeds"], Json::parse(R"({"m6i.xlarge":2.0})"));
  const auto minutes = [&](const std::string& type) {
    return ask("sweep --set workload.file=all.json --set workload.variation=0 --set "
               "platform.cluster_start=0s "
               "--runs 2 --policy on-demand --node-type " +
               type)["policies"][0]["duration_s"]["mean"]
               .get<double>() /
           60;
  };
  EXPECT_NEAR(minutes("m5.xlarge"), 30, 0.1);
  EXPECT_NEAR(minutes("m6i.2xlarge"), 15, 0.1);
}

TEST_F(Sizing, WhatIsAdvisedFromOneLogRanInThePromisedTime) {
  const Finished validated = scratch.shell(
      fmt::format("python3 -B {} --program {}",
                  (source_dir() / "bench/validate_sizing.py").string(), program_path().string()));
  EXPECT_EQ(validated.status, 0) << validated.out << validated.err;
  EXPECT_THAT(validated.out, HasSubstr("| collect_4g | keep |"));
  EXPECT_THAT(validated.out, HasSubstr("| sort_4g | 2048 MiB |"));
}

TEST(JobNames, LoseOnlySuffixesThatASchedulerDrew) {
  const auto grouped = [](std::vector<std::string> names) {
    event_log::remove_random_suffixes(names);
    return names;
  };
  EXPECT_THAT(grouped({"etl-sj3k735u", "etl-0xya2clm", "etl-qwmznbvk"}), Each("etl"));
  EXPECT_THAT(grouped({"etl-x7k2p", "etl-9bq4z"}), Each("etl"));
  EXPECT_THAT(grouped({"etl-invoices", "etl-payments", "etl-hive2csv", "etl-load2ods"}),
              Each(Not("etl")));
  EXPECT_THAT(grouped({"etl-s3k735ua", "etl-s3k735ua"}),
              ElementsAre("etl-s3k735ua", "etl-s3k735ua"));
}

std::string on_job_cluster(const std::string& name) {
  return fmt::format(
      R"("{0}clusterId":"c","{0}clusterName":"{1}","{0}clusterNodeType":"m5d.xlarge",)"
      R"("{0}clusterAllTags":"[{{\"key\":\"RunName\",\"value\":\"nightly\"}}]")",
      "spark.databricks.clusterUsageTags.", name);
}

TEST_F(Sizing, EachClusterOfAJobIsSizedByItsOwnLogs) {
  const auto cluster = [](const char* key, int workers) {
    return fmt::format(
        "        - job_cluster_key: {}\n          new_cluster:\n"
        "            spark_version: 15.4.x-scala2.12\n            node_type_id: m5d.xlarge\n"
        "            num_workers: {}\n            aws_attributes: {{availability: ON_DEMAND}}\n",
        key, workers);
  };
  scratch.write("databricks.yml",
                "bundle: {name: b}\nresources:\n  jobs:\n    main:\n      name: nightly\n"
                "      schedule: {quartz_cron_expression: '0 0 2 * * ?'}\n      job_clusters:\n" +
                    cluster("ingest", 8) + cluster("model", 20) +
                    "      tasks:\n"
                    "        - {task_key: a, job_cluster_key: ingest, notebook_task: {}}\n"
                    "        - {task_key: b, job_cluster_key: model, notebook_task: {}}\n");
  const std::string profile =
      "spotsim profile logs --jobs databricks.yml --set 'optimize.vary=[workers]' ";
  add({.name = "one", .properties = on_job_cluster("job-7-run-1-ingest")}, 0, 1);
  add({.name = "two",
       .properties = on_job_cluster("job-7-run-1-model"),
       .executors = 20,
       .tasks = 80},
      1, 1);
  EXPECT_THAT(
      ask("plan --jobs databricks.yml --event-log logs --runs 2")["policies"][0]
                                                                 ["peak_on_demand_vcpus"]["mean"]
                                                                     .get<double>(),
      testing::AllOf(testing::Ge(4 * 21), testing::Le(4 * 30)));
  ASSERT_EQ(scratch.shell(profile + "--out x.patch && git apply x.patch").status, 0);
  EXPECT_THAT(scratch.read("databricks.yml"),
              testing::AllOf(HasSubstr("num_workers: 2\n"), HasSubstr("num_workers: 20\n")));
  add({.name = "three", .properties = on_job_cluster("job-7-run-1")}, 2, 1);
  EXPECT_THAT(scratch.shell(profile).err, HasSubstr("which of the job's 2 clusters"));
}

TEST_F(Sizing, AClusterOfSeveralStepsIsNotSizedByOne) {
  add({}, 0, 1);
  const std::string step = R"({"HadoopJarStep": {"Args": ["spark-submit", "a.py"]}})";
  scratch.write("emr.json", fmt::format(R"({{"Name": "etl", "Steps": [{0}, {0}], "Instances":
{{"MasterInstanceType": "m5.xlarge", "SlaveInstanceType": "m5.xlarge", "InstanceCount": 9}}}})",
                                        step));
  EXPECT_THAT(scratch.shell("spotsim profile logs --jobs emr.json --out x.patch").err,
              HasSubstr("runs 2 applications"));
  EXPECT_EQ(scratch.read("x.patch"), "");
}

TEST_F(Sizing, ASmallerHeapKeepsYarnsOverheadAndStaysAboveItsInitialSize) {
  const auto advice = [this](const std::string& more) {
    add({.properties = R"("spark.master":"yarn","spark.executor.memory":"24g",)" + more}, 0, 1);
    return scratch.shell("spotsim profile logs").out;
  };
  EXPECT_THAT(advice(R"("spark.yarn.executor.memoryOverheadFactor":"0.1875")"),
              HasSubstr("memoryOverhead=4608m"));
  EXPECT_THAT(advice(R"("spark.executor.extraJavaOptions":"-Xms24g")"),
              Not(HasSubstr("spark.executor.memory=")));
}

TEST_F(Sizing, AClusterIsMatchedBesideJobsAndTheScreenSaysWhatThePatchLacks) {
  add({}, 0, 1);
  add({.name = "other"}, 1, 1);
  scratch.write("specs/emr.json", R"({"Name": "etl", "Instances": {"InstanceGroups": [
{"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
{"InstanceRole": "CORE", "InstanceType": "m5.xlarge", "InstanceCount": 8}]}})");
  scratch.write("specs/job.json", R"({"name": "unlogged", "new_cluster":
{"spark_version": "15.4.x-scala2.12", "node_type_id": "m5d.xlarge", "num_workers": 2}})");
  EXPECT_THAT(scratch.shell("spotsim profile logs --jobs specs --out x.patch").out,
              testing::AllOf(HasSubstr("workers 8 → 2"), HasSubstr("Change other by hand")));
  EXPECT_THAT(scratch.read("x.patch"), HasSubstr("emr.json"));
}

TEST_F(Sizing, AFolderStandsForTheRunsOfOneJob) {
  add({}, 0, 2);
  EXPECT_EQ(scratch.shell("spotsim sweep --event-log logs --runs 2").status, 0);
  add({.name = "other"}, 2, 1);
  EXPECT_THAT(scratch.shell("spotsim sweep --event-log logs").err, HasSubstr("several jobs"));
}

TEST_F(Sizing, ALargeRunCountsThoughItsLogIsCut) {
  add({}, 0, 5);
  std::string log = DailyRun{.tasks = 24}.on(5);
  log.erase(log.rfind('\n', log.rfind("SparkListenerApplicationEnd")) + 1);
  scratch.write("logs/cut", log);
  EXPECT_EQ(first_job("--set 'optimize.vary=[workers]'")["sizing"]["proposed"]["max_executors"], 6);
}

TEST_F(Sizing, AManifestsLimitOfStorageAndItsInitialHeapHold) {
  const std::string application = R"(apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl}
spec:
  sparkVersion: 3.5.5
  executor:
    instances: 8
    cores: 4
    memory: 24g
    javaOptions: -Xms24g
    template: {spec: {containers: [{name: a, resources: {limits: {ephemeral-storage: 10Gi}}}]}}
)";
  scratch.write("etl.yaml", application);
  const auto successes = [this](const std::string& shuffle) {
    scratch.write("work.yaml",
                  "{workload: {phases: [{stages: [{name: a, tasks: 32, task_time: 1min, "
                  "shuffle_write: " +
                      shuffle + "}, {parents: [a], tasks: 32, task_time: 1min}]}]}}");
    return ask(
        "sweep work.yaml --cluster etl.yaml --policy on-demand --runs 2")["policies"][0]
                                                                         ["success_rate"]["mean"];
  };
  EXPECT_EQ(successes("60GiB"), 1);
  EXPECT_EQ(successes("100GiB"), 0);
  add({.properties = pods_with(R"("spark.executor.memory":"24g")")}, 0, 1);
  scratch.shell("spotsim profile logs --jobs etl.yaml --out x.patch; git apply x.patch");
  EXPECT_THAT(scratch.read("etl.yaml"), HasSubstr("memory: 24g"));
}

TEST_F(Sizing, AHeapsPeakCountsForTheTasksThatSharedIt) {
  const auto advice = [this](const std::string& heap) {
    add({.properties = R"("spark.master":"yarn","spark.executor.memory":")" + heap + "\"",
         .tasks = 1},
        0, 4);
    return scratch.shell("spotsim profile logs --set 'optimize.vary=[workers, memory]'").out;
  };
  EXPECT_THAT(advice("24g"), testing::ContainsRegex("24g → (9|10|12)g"));
  EXPECT_THAT(advice("4g"), testing::ContainsRegex("executors 8 → 1 +tight memory"));
}

TEST_F(Sizing, AMonthsEndOnOneSideOfTheSplitIsNoSaving) {
  add({.tasks = 96}, 0, 1);
  add({}, 1, 6);
  EXPECT_THAT(scratch.shell("spotsim profile logs --split 2026-03-05").out,
              testing::ContainsRegex("cost 0(\\.0)?% "));
}

}  // namespace
}  // namespace spotsim::test
