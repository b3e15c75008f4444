// Tests patches to Databricks' jobs, bundles and pools.
#include "tests/tools/studies/optimize/patches.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kOnDemand =
    R"("spark_version": "15.4.x-scala2.12", "node_type_id": "m5d.2xlarge", "num_workers": 8, "aws_attributes": {"availability": "ON_DEMAND"})";

std::string api_job(const std::string& compute) {
  return R"({"name": "orders", "tasks": [{"task_key": "load", "notebook_task": {"notebook_path": "/a"}, )" +
         compute + "}]}\n";
}

TEST_F(Patches, KeepTheRestOfAJobAndItsDriverOnDemand) {
  scratch_.write("job.json", api_job(R"("new_cluster": {)" + kOnDemand + R"(, "x": 1.50})"));
  merge("--cluster ./job.json");
  EXPECT_THAT(
      scratch_.read("job.json"),
      HasSubstr(
          R"("num_workers": 8, "aws_attributes": {"availability": "SPOT_WITH_FALLBACK", "first_on_demand": 1}, "x": 1.50})"));
  EXPECT_THAT(scratch_.read("change.md"),
              testing::ContainsRegex("job 'orders' in job.json.*This cuts the bill.*What changes "
                                     "in.*first_on_demand.: 1.*how to go back"));
  merge("--cluster job.json");
  EXPECT_EQ(scratch_.read("change.patch"), "");
  EXPECT_THAT(answer_["conclusion"].get<std::string>(), testing::StartsWith("Keep what you have."));
}

TEST_F(Patches, OverrideASharedAnchorForOneJobAlone) {
  for (const char* const name : {"owner", "user"}) {
    write_bundle("targets: {prod: {}}\nresources:\n  jobs:\n" +
                 job("owner", "new_cluster: &c {" + kOnDemand + "}  # why") +
                 job("user", "new_cluster: *c"));
    merge(fmt::format("--cluster . --job {}", name));
    EXPECT_EQ(cluster_of(fmt::format(
                  ". --job {}", name == std::string("user") ? "owner" : "user"))["on_demand_nodes"],
              9);
    EXPECT_THAT(scratch_.read("databricks.yml"), HasSubstr("&c {" + kOnDemand + "}  # why"));
  }
}

TEST_F(Patches, ChangeAVariableOnlyWhereNoOtherJobUsesIt) {
  const std::string start =
      "variables:\n  buy: {default: SPOT}\ntargets:\n  dev: {}\n  prod:\n    variables:\n      "
      "buy: ON_DEMAND\nresources:\n  jobs:\n";
  const std::string cluster =
      R"(new_cluster: {spark_version: x, node_type_id: m5d.2xlarge, num_workers: 8, aws_attributes: {availability: "${var.buy}", first_on_demand: 1}})";
  write_bundle(start + job("a", cluster));
  merge("--cluster . --target prod");
  EXPECT_THAT(scratch_.read("databricks.yml"), HasSubstr("      buy: SPOT_WITH_FALLBACK\n"));

  write_bundle(start + job("a", cluster) + job("b", cluster));
  merge("--cluster . --target prod --job a");
  EXPECT_EQ(cluster_of(". --target prod --job b")["on_demand_nodes"], 9);
  EXPECT_EQ(cluster_of(". --target dev --job a")["availability"], "spot");
}

TEST_F(Patches, CopyAClusterThatJobsShareAsAVariable) {
  write_bundle("variables:\n  c: {type: complex, default: {" + kOnDemand +
               "}}\nresources:\n  jobs:\n" + job("a", "new_cluster: ${var.c}") +
               job("b", "new_cluster: ${var.c}"));
  merge("--cluster . --job a");
  EXPECT_EQ(cluster_of(". --job a")["on_demand_nodes"], 1);
  EXPECT_EQ(cluster_of(". --job b")["on_demand_nodes"], 9);
}

TEST_F(Patches, LeaveTargetsWithClustersOfTheirOwnAsTheyWere) {
  const std::string small =
      R"({spark_version: x, node_type_id: m5d.xlarge, autoscale: {min_workers: 1, max_workers: 2}, aws_attributes: {availability: ON_DEMAND}})";
  const std::string shared = job("a", "new_cluster: ${var.c}") + job("b", "new_cluster: ${var.c}");
  const std::vector<std::string> bundles = {
      "variables:\n  c: {type: complex, default: " + small +
          "}\ntargets:\n  dev: {}\n  prod:\n    variables:\n      c: {" + kOnDemand +
          "}\nresources:\n  jobs:\n" + shared,
      "targets:\n  dev: {}\n  prod:\n    resources:\n      jobs:\n        a:\n          tasks:\n "
      "           - task_key: load\n              new_cluster: {autoscale: {max_workers: 9}}\n"
      "resources:\n  jobs:\n" +
          job("a", "new_cluster: " + small) + job("b", "new_cluster: " + small)};
  for (const std::string& bundle : bundles) {
    write_bundle(bundle);
    const auto others = [this] {
      return Json{cluster_of(". --target dev --job a"), cluster_of(". --target prod --job b")};
    };
    const Json before = others();
    const Json least = cluster_of(". --target prod --job a")["min_workers"];
    merge("--cluster . --target prod --job a", "availability, autoscale");
    EXPECT_TRUE(bundle == bundles.front() ||
                cluster_of(". --target prod --job a")["min_workers"] > least);
    EXPECT_EQ(cluster_of(". --target prod --job a")["on_demand_nodes"], 1);
    EXPECT_EQ(others(), before);
  }
}

TEST_F(Patches, TakeTheDriverOffSpotEvenAtACost) {
  scratch_.write(
      "job.json",
      api_job(
          R"("new_cluster": {"spark_version": "x", "node_type_id": "m5d.2xlarge", "num_workers": 8})"));
  merge("--cluster job.json");
  EXPECT_EQ(scratch_.shell("spotsim check job.json").status, 0);
}

TEST_F(Patches, PassTheLaneThatTheJobIsTaggedWith) {
  write_bundle("resources:\n  jobs:\n" + job("a", "new_cluster: {" + kOnDemand + "}") +
               "      tags: {lane: sla}\n");
  merge("--cluster .", "availability, base, retries");
  EXPECT_EQ(cluster_of(".")["on_demand_nodes"], 3);
  EXPECT_EQ(scratch_.shell("spotsim check . --lane sla").status, 0);
}

TEST_F(Patches, MoveAJobOffASharedAllPurposeCluster) {
  const std::string shared = "existing_cluster_id: ${resources.clusters.team.id}";
  write_bundle("resources:\n  clusters:\n    team: {cluster_name: team, " + kOnDemand +
               "}\n  jobs:\n" + job("a", shared) + job("b", shared));
  merge("--cluster . --job a");
  EXPECT_THAT(answer_["passed_over"].dump(), HasSubstr("would change the job 'b' too"));
  merge("--cluster . --job a", "availability, compute");
  EXPECT_EQ(answer_["best"]["parts"].size(), 2);
  EXPECT_EQ(cluster_of(". --job a")["on_demand_nodes"], 1);
  EXPECT_EQ(cluster_of(". --job b")["on_demand_nodes"], 9);
}

TEST_F(Patches, KeepToTheClusterPolicy) {
  scratch_.write("job.json", api_job(R"("new_cluster": {"policy_id": "p", )" + kOnDemand + "}"));
  scratch_.write(
      "policy.json",
      R"({"policy_id": "p", "definition": {"aws_attributes.first_on_demand": {"type": "range", "minValue": 4, "isOptional": true}}})");
  merge("--cluster job.json --cluster policy.json", "availability, base");
  EXPECT_EQ(cluster_of("job.json")["on_demand_nodes"], 5);
}

TEST_F(Patches, ShrinkAPoolInItsOwnFile) {
  scratch_.write(
      "job.json",
      api_job(
          R"("new_cluster": {"spark_version": "x", "num_workers": 8, "instance_pool_id": "p"})"));
  scratch_.write(
      "pool.json",
      R"({"instance_pool_id": "p", "node_type_id": "m5d.2xlarge", "min_idle_instances": 9, "aws_attributes": {"availability": "ON_DEMAND"}})");
  merge("--cluster job.json --cluster pool.json", "pool_idle");
  EXPECT_THAT(scratch_.read("pool.json"), HasSubstr(R"("min_idle_instances": 0,)"));
  ASSERT_EQ(scratch_.shell("git apply -R change.patch").status, 0);
  merge("--cluster job.json --cluster pool.json");
  EXPECT_THAT(scratch_.read("job.json"), Not(HasSubstr("instance_pool_id")));
  EXPECT_THAT(scratch_.read("pool.json"), HasSubstr(R"("min_idle_instances": 0,)"));
}

TEST_F(Patches, WriteAutoscalingInPlaceOfASize) {
  scratch_.write("study.yaml",
                 "{workload: {phases: [{stages: [{name: a, tasks: 256, task_time: 10min}, {tasks: "
                 "1, task_time: 3h, after: [a]}]}]}, sla: {target: 50%}}");
  scratch_.write("job.json", api_job(R"("new_cluster": {)" + kOnDemand + "}"));
  merge("--cluster job.json", "autoscale");
  EXPECT_THAT(scratch_.read("job.json"),
              testing::AllOf(Not(HasSubstr("num_workers")),
                             HasSubstr(R"("autoscale": {"min_workers": 1, "max_workers": 8})")));
}

TEST_F(Patches, GiveAFailingTaskRetriesAndKeepTheWorkersOptions) {
  scratch_.write("job.json",
                 api_job(R"("new_cluster": {"spark_env_vars": {"SPARK_WORKER_OPTS": "-Da=1"}, )" +
                         kOnDemand + "}"));
  const Finished done = scratch_.shell(
      "spotsim optimize study.yaml --cluster job.json --runs 100 --set job.failure_rate=70%/run "
      "--set 'optimize.vary=[retries]' "
      "--set cluster.spark_env_vars.SPARK_WORKER_OPTS=-Dspark.decommission.enabled=true --out "
      "c.patch && git apply c.patch");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_THAT(scratch_.read("job.json"),
              testing::AllOf(HasSubstr(R"("max_retries": 3)"),
                             HasSubstr("-Da=1 -Dspark.decommission.enabled=true")));
}

TEST_F(Patches, CoverAllJobsOfAPortfolio) {
  const std::string schedule =
      "      schedule: {quartz_cron_expression: '0 0 2 * * ?', timezone_id: UTC}\n";
  write_bundle("resources:\n  jobs:\n" + job("a", "new_cluster: &c {" + kOnDemand + "}") +
               schedule + job("b", "new_cluster: *c") + schedule +
               job("unknown", "new_cluster: *c"));
  scratch_.write("runs.csv", "job_name,duration_seconds\na,3600\nb,7200\n");
  const Finished done = scratch_.shell(
      "spotsim optimize --jobs . --history runs.csv --runs 5 --set market.reclaim_rate=0%/hour "
      "--out c.patch && git apply c.patch");
  ASSERT_EQ(done.status, 0) << done.err;
  EXPECT_EQ(cluster_of(". --job a")["on_demand_nodes"], 1);
  EXPECT_EQ(cluster_of(". --job b")["on_demand_nodes"], 1);
  EXPECT_EQ(cluster_of(". --job unknown")["on_demand_nodes"], 9);
}

TEST_F(Patches, AreRefusedAtOnceWithNoFileToEdit) {
  scratch_.write("job.json", api_job(R"("new_cluster": {)" + kOnDemand + "}"));
  EXPECT_THAT(scratch_.shell("spotsim optimize --out c.patch").err,
              HasSubstr("name it with --cluster"));
  EXPECT_THAT(
      scratch_.shell("spotsim optimize study.yaml --cluster <(cat job.json) --out c.patch").err,
      HasSubstr("not a regular file"));
}

TEST_F(Patches, RoiRecommendsTheSameWinnerAtTheSameCost) {
  const std::string study =
      " --takes 1h --node-type m5d.2xlarge --workers 4 --set sla.target=80% --runs 100 --format "
      "json";
  const Json best = Json::parse(scratch_.shell("spotsim optimize" + study).out)["best"];
  const Json priced =
      Json::parse(scratch_.shell("spotsim roi --optimize" + study).out)["policies"].back();
  EXPECT_EQ(priced["name"], "optimized");
  EXPECT_EQ(priced["recommended"], true);
  EXPECT_EQ(priced["cost"]["mean"], best["cost"]["mean"]);
}

TEST_F(Patches, AWhatIfTakesNothingFromTheBuiltInExample) {
  scratch_.write("same.yaml",
                 "{workload: {takes: 3h}, cluster: {node_type_id: r5d.2xlarge, num_workers: 10}, "
                 "sla: {deadline: 5h}}");
  const auto policies = [&](const std::string& flags) {
    return Json::parse(
        scratch_.shell("spotsim sweep --runs 20 --format json " + flags).out)["policies"];
  };
  EXPECT_EQ(policies("--takes 3h --node-type r5d.2xlarge --workers 10 --deadline 5h"),
            policies("same.yaml"));
  EXPECT_THAT(scratch_.shell("spotsim sweep --takes 3h").err, HasSubstr("--node-type"));
  EXPECT_THAT(scratch_.shell("spotsim sweep --node-type m5.xlarge").err, HasSubstr("--takes"));
  EXPECT_THAT(scratch_.shell("spotsim sweep --takes soon").err, HasSubstr("--takes: "));
  EXPECT_THAT(scratch_.shell("spotsim sweep --workers 8 --runs 5").out,
              HasSubstr("are from the built-in example"));
}

TEST_F(Patches, MakeAGroupOfTheAwsCliSpotByItsBid) {
  const auto group = [](const char* type, int count) {
    return Json{
        {"InstanceGroupType", type}, {"InstanceType", "m5.2xlarge"}, {"InstanceCount", count}};
  };
  scratch_.write("groups.json", Json{group("MASTER", 1), group("CORE", 8)}.dump(2));
  merge("--cluster groups.json");
  EXPECT_THAT(scratch_.read("groups.json"),
              testing::AllOf(HasSubstr("OnDemandPrice"), Not(HasSubstr("Market"))));
}

TEST_F(Patches, GiveWayToAttributesForTerraform) {
  scratch_.write(
      "plan.json",
      R"({"terraform_version": "1.9.0", "values": {"root_module": {"resources": [{"type": "databricks_cluster", "name": "a", "values": {)" +
          kOnDemand + "}}]}}}");
  EXPECT_THAT(scratch_
                  .shell("spotsim optimize study.yaml --cluster plan.json --runs 20 --set "
                         "'optimize.vary=[availability]'")
                  .out,
              testing::ContainsRegex(
                  "databricks_cluster:\n +aws_attributes.availability = \"SPOT_WITH_FALLBACK\""));
}

TEST_F(Patches, CureALateJobThatNoRunsProveCured) {
  const Finished done = scratch_.shell(
      "spotsim optimize study.yaml --node-type m5d.2xlarge --workers 8 --deadline 40min --runs 20 "
      "--set sla.target=99% --set 'optimize.vary=[workers]'");
  EXPECT_EQ(done.status, 1);
  EXPECT_THAT(done.out, testing::ContainsRegex("Use 16 .*too.few.to.prove"));
}

TEST_F(Patches, GiveASparkSubmitTaskNeitherSettingsNorAutoscaling) {
  scratch_.write("job.json",
                 R"({"name": "orders", "tasks": [{"task_key": "load", "spark_submit_task":
{"parameters": ["--executor-memory", "400g", "a.jar"]},
"new_cluster": {)" + kOnDemand +
                     "}}]}\n");
  EXPECT_THAT(scratch_.shell("spotsim sweep study.yaml --cluster job.json --runs 2").err,
              HasSubstr("more than a worker can give"));
  ASSERT_EQ(scratch_
                .shell("spotsim optimize study.yaml --cluster job.json --runs 20 --set "
                       "market.reclaim_rate=5%/hour --out x.patch && git apply x.patch")
                .status,
            0);
  EXPECT_THAT(scratch_.read("job.json"),
              testing::AllOf(Not(HasSubstr("spark_conf")), Not(HasSubstr("autoscale"))));
}

TEST_F(Patches, AreNotWrittenForLocalMode) {
  scratch_.write("job.json", api_job(R"("new_cluster": {)" + kOnDemand + "}"));
  scratch_.write("run.sh", "#!/bin/sh\nspark-submit --master 'local[*]' a.py\n");
  EXPECT_THAT(scratch_.shell("spotsim optimize study.yaml --cluster job.json --cluster run.sh").err,
              HasSubstr("--master local"));
}

TEST_F(Patches, KeepRealTimeModeOffSpot) {
  scratch_.write(
      "job.json",
      api_job(
          R"("new_cluster": {"spark_conf": {"spark.databricks.streaming.realTimeMode.enabled": "true"}, )" +
          kOnDemand + "}"));
  merge("--cluster job.json");
  EXPECT_EQ(answer_["best"]["baseline"], true);
}

TEST_F(Patches, PriceAContinuousJobForTheWholeMonth) {
  scratch_.write("job.json",
                 R"({"name": "a", "continuous": {}, "new_cluster": {)" + kOnDemand + "}}");
  EXPECT_THAT(scratch_
                  .shell("spotsim roi --cluster job.json --takes 56min --runs 10 --set "
                         "platform.cluster_start=4min")
                  .out,
              HasSubstr("730 times a month"));
  ASSERT_EQ(scratch_
                .shell("spotsim optimize --cluster job.json --takes 1h --deadline 9h --runs 20 "
                       "--set sla.target=50% --out x.patch && git apply x.patch")
                .status,
            0);
  EXPECT_EQ(cluster_of("job.json")["max_workers"], 8);
}

}  // namespace
}  // namespace spotsim::test
