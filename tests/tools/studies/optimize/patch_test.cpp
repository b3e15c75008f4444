#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/formats/files.hpp"
#include "scenarios/formats/json_fwd.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Nothing is reclaimed, so spot always wins and few runs are needed.
class Patches : public testing::Test {
 protected:
  Patches() {
    scratch_.write("study.yaml",
                   "{workload: {phases: [{name: load, stages: [{tasks: 256, task_time: 10min}]}]},"
                   " market: {reclaim_rate: 0%/hour}, sla: {target: 50%}}");
  }

  // Searches, applies the patch, and requires the files then to cost what the winner did.
  void merge(const std::string& flags, const std::string& levers = "availability") {
    const std::string study = "study.yaml --runs 20 --format json " + flags;
    const Finished done = scratch_.shell(fmt::format(
        "spotsim optimize {} --set 'optimize.vary=[{}]' --out change.patch --out change.md", study,
        levers));
    ASSERT_EQ(done.status, 0) << done.err;
    answer_ = Json::parse(done.out);
    if (answer_["best"]["baseline"] == true) return;
    ASSERT_EQ(scratch_.shell("git apply change.patch").err, "");
    const Json after = Json::parse(scratch_.shell("spotsim sweep --policy current " + study).out);
    EXPECT_NEAR(after["policies"][0]["cost"]["mean"].get<double>() /
                    answer_["best"]["cost"]["mean"].get<double>(),
                1, 1e-3);
  }

  void write_bundle(const std::string& rest) {
    scratch_.write("databricks.yml", "bundle: {name: b}\n" + rest);
  }

  static std::string job(const std::string& name, const std::string& cluster) {
    return fmt::format(
        "    {}:\n      tasks:\n        - task_key: load\n          notebook_task: "
        "{{notebook_path: a}}\n          {}\n",
        name, cluster);
  }

  Json cluster_of(const std::string& flags) const {
    return Json::parse(scratch_.shell("spotsim check --format json " + flags).out)["clusters"][0];
  }

  Scratch scratch_;
  Json answer_;
};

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
              testing::ContainsRegex("job 'orders' in job.json.*That cuts the bill.*What changes "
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

TEST_F(Patches, GiveEmrsFleetAFallbackAndItsGroupsATaskGroup) {
  scratch_.write(
      "fleets.json",
      R"([{"InstanceFleetType": "MASTER", "TargetOnDemandCapacity": 1, "InstanceTypeConfigs": [{"InstanceType": "m5.xlarge"}]},
      {"InstanceFleetType": "CORE", "TargetOnDemandCapacity": 8, "InstanceTypeConfigs": [{"InstanceType": "m5.2xlarge"}]}])");
  merge("--cluster fleets.json", "availability, fallback_delay");
  EXPECT_THAT(scratch_.read("fleets.json"), HasSubstr("SWITCH_TO_ON_DEMAND"));

  scratch_.write(
      "groups.json",
      R"({"Instances": {"InstanceGroups": [{"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
      {"InstanceRole": "CORE", "InstanceType": "m5.2xlarge", "InstanceCount": 8}]}})");
  merge("--cluster groups.json --set 'optimize.on_demand_shares=[25%]'", "base");
  const Json groups = Json::parse(scratch_.read("groups.json"))["Instances"]["InstanceGroups"];
  EXPECT_EQ(groups[1]["InstanceCount"], 2);
  EXPECT_EQ(
      groups[2],
      Json::parse(
          R"({"InstanceRole": "TASK", "InstanceType": "m5.2xlarge", "Market": "SPOT", "InstanceCount": 6})"));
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

TEST_F(Patches, ASparkApplicationGoesToSpotWithItsDriverPinned) {
  scratch_.write("app.yaml", read_text(source_dir() / "docs/examples/kubernetes/sessions.yaml"));
  merge("--cluster app.yaml", "availability,node_types,executor_size");
  const Json cluster = cluster_of("app.yaml");
  EXPECT_NE(cluster["availability"], "on_demand");
  EXPECT_EQ(cluster["driver_on_demand"], true);
  EXPECT_THAT(scratch_.shell("cat app.yaml").out, HasSubstr("coreRequest"));
}

TEST_F(Patches, WhatTheCommandLineSetsGoesWhereEachFileSaysIt) {
  const std::string selector = "spark.kubernetes.node.selector.karpenter.sh/capacity-type";
  const std::map<std::string, std::string> files = {
      {"submit.sh", "spark-submit --master k8s://a \\\n  --executor-cores 4 \\\n  --conf " +
                        selector + "=on-demand \\\n  a.jar\n"},
      {"spark-defaults.conf",
       "spark.master k8s://a\n# spark.executor.instances 1\nspark.executor.cores 4\n" + selector +
           " on-demand"},
      {"run.json",
       R"({"jobDriver": {"sparkSubmitJobDriver": {"sparkSubmitParameters": "--executor-cores 4 --conf )" +
           selector + "=on-demand\"}}}"},
      {"run.sh", read_text(data_dir() / "specs/start-job-run.sh")},
      {"apache.yaml",
       "apiVersion: spark.apache.org/v1\nkind: SparkApplication\nspec:\n  sparkConf:\n    " +
           selector + ": on-demand\n"}};
  for (const auto& [name, text] : files) {
    scratch_.write(name, text);
    merge("--set cluster.spark_conf.spark.executor.instances=16 --cluster " + name);
    const Json cluster = cluster_of(name);
    EXPECT_EQ(cluster["max_workers"], 16) << name;
    EXPECT_NE(cluster["availability"], "on_demand") << name;
    EXPECT_EQ(cluster["driver_on_demand"], true) << name;
  }
}

TEST_F(Patches, AScalingPolicyGetsItsLimits) {
  scratch_.write("dataproc.yaml", read_text(data_dir() / "specs/dataproc.yaml"));
  scratch_.write(
      "emr.yaml",
      "InstanceGroups:\n- {InstanceRole: MASTER, InstanceType: m5.xlarge, InstanceCount: 1}\n"
      "- {InstanceRole: CORE, InstanceType: m5.2xlarge, InstanceCount: 2}\nManagedScalingPolicy:\n"
      "  ComputeLimits: {UnitType: Instances, MinimumCapacityUnits: 2, MaximumCapacityUnits: "
      "10}\n");
  for (const std::string name : {"dataproc.yaml", "emr.yaml"}) {
    merge("--cluster " + name, "availability,base");
    EXPECT_EQ(cluster_of(name)["availability"], "spot") << name;
    EXPECT_EQ(cluster_of(name)["max_workers"], 10) << name;
  }
}

TEST_F(Patches, PodsGetTheirZoneTheirGracePeriodAndAValidSize) {
  std::string text = read_text(source_dir() / "docs/examples/kubernetes/sessions.yaml");
  text.replace(text.find("[us-east-1a]"), 12, "[us-east-1a, us-east-1b]");
  scratch_.write("app.yaml", text + "      coreLimit: \"4\"\n");
  const std::string conf = " --set cluster.spark_conf.spark.";
  merge(
      "--cluster app.yaml --set cluster.aws_attributes.zone_id=auto --set "
      "cluster.kubernetes.grace_seconds=99" +
          conf + "kubernetes.driver.reusePersistentVolumeClaim=true",
      "availability,executor_size");
  EXPECT_THAT(
      scratch_.shell("cat app.yaml").out,
      testing::AllOf(HasSubstr("matchLabelKeys"), HasSubstr("terminationGracePeriodSeconds: 99"),
                     HasSubstr("reusePersistentVolumeClaim")));
  EXPECT_EQ(scratch_.shell("spotsim check app.yaml").status, 0);
}

TEST_F(Patches, LabelEmrsDriverSoThatTheWorkersCanGoToSpot) {
  const auto fleet = [](const char* role, int units) {
    return fmt::format(
        R"({{"InstanceFleetType": "{}", "TargetOnDemandCapacity": {}, "InstanceTypeConfigs": [{{"InstanceType": "m5.2xlarge"}}]}})",
        role, units);
  };
  scratch_.write(
      "emr.json",
      Json::parse(
          fmt::format(
              R"({{"ReleaseLabel": "emr-6.15.0", "Instances": {{"InstanceFleets": [{}, {}, {}]}}, "Steps": [{{"Args": ["spark-submit", "--deploy-mode", "cluster", "a.py"]}}]}})",
              fleet("MASTER", 1), fleet("CORE", 1), fleet("TASK", 8)))
          .dump(2));
  merge("--cluster emr.json", "availability, node_labels");
  EXPECT_THAT(scratch_.read("emr.json"), HasSubstr(R"(node-label-expression": "CORE")"));
  EXPECT_EQ(cluster_of("emr.json")["availability"], "spot");
  EXPECT_EQ(cluster_of("emr.json")["driver_on_demand"], true);
}

TEST_F(Patches, LeadWithALabelThatNoFileShows) {
  scratch_.write("app.yaml",
                 "apiVersion: sparkoperator.k8s.io/v1beta2\nkind: SparkApplication\nspec:\n  "
                 "driver: {cores: 1}\n  executor: {instances: 8, cores: 4}\n");
  merge("--cluster app.yaml");
  EXPECT_THAT(answer_["conclusion"].get<std::string>(),
              HasSubstr("First check that your nodes have the label karpenter.sh/capacity-type"));
}

TEST_F(Patches, LeadWithTheReleaseThatTheyNeedAndPlaceNoClientsDriver) {
  const std::string line = "spark-submit --master k8s://a --conf spark.executor.instances=8 ";
  scratch_.write("cluster.sh", line + "--deploy-mode cluster a.jar\n");
  merge("--cluster cluster.sh");
  EXPECT_THAT(answer_["conclusion"].get<std::string>(), HasSubstr("runs on Spark 3.3 or later"));
  scratch_.write("client.sh", line + "a.jar\n");
  merge("--cluster client.sh");
  EXPECT_THAT(scratch_.read("client.sh"),
              testing::AllOf(HasSubstr("executor.node.selector"), Not(HasSubstr("driver"))));
}

TEST_F(Patches, KeepWhatDataprocsWorkersDependOn) {
  const auto write = [&](const std::string& more) {
    scratch_.write("d.yaml",
                   "config:\n  masterConfig: {machineTypeUri: n2-standard-4}\n  workerConfig: "
                   "{numInstances: 8, machineTypeUri: n2-standard-8, " +
                       more + "}\n");
  };
  for (const char* const field :
       {"minCpuPlatform: Intel Ice Lake", "diskConfig: {numLocalSsds: 1}"}) {
    write(field);
    EXPECT_THAT(scratch_
                    .shell("spotsim optimize study.yaml --cluster d.yaml --node-type "
                           "n2d-standard-32 --out a.patch")
                    .err,
                HasSubstr("may not accept"));
  }
  write("minNumInstances: 6");
  merge("--cluster d.yaml --workers 4", "retries");
  scratch_.shell("git apply change.patch");
  EXPECT_THAT(scratch_.read("d.yaml"), HasSubstr("minNumInstances: 4"));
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

TEST_F(Patches, RespectWhatPinsAndLimitsThePods) {
  const auto write = [&](const std::string& executor) {
    scratch_.write("app.yaml",
                   "apiVersion: sparkoperator.k8s.io/v1beta2\nkind: SparkApplication\nspec:\n  "
                   "driver:\n    cores: 1\n"
                   "  executor:\n    instances: 8\n    cores: 4\n    " +
                       executor + "\n");
  };
  write("nodeSelector: {eks.amazonaws.com/nodegroup: own}");
  merge("--cluster app.yaml");
  EXPECT_THAT(scratch_.read("app.yaml"), Not(HasSubstr("SPOT")));
  write("memoryLimit: 2g");
  EXPECT_THAT(scratch_
                  .shell("spotsim optimize study.yaml --cluster app.yaml --set "
                         "cluster.spark_conf.spark.executor.memory=4g --out a.patch")
                  .err,
              HasSubstr("memoryLimit"));
  write(
      "template:\n      spec:\n        affinity:\n          nodeAffinity:\n            "
      "requiredDuringSchedulingIgnoredDuringExecution:\n"
      "              nodeSelectorTerms:\n                - matchExpressions:\n                    "
      "- key: kubernetes.io/arch\n"
      "                      operator: In\n                      values: [amd64]");
  merge("--cluster app.yaml");
  const std::string patched = scratch_.read("app.yaml");
  EXPECT_THAT(patched, HasSubstr("spot"));
  EXPECT_EQ(patched.find("nodeAffinity"), patched.rfind("nodeAffinity"));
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

TEST_F(Patches, KeepTheCoreNodesOfAClusterThatHasTaskNodes) {
  scratch_.write("emr.json", R"({"Name": "a", "Instances": {"InstanceGroups": [
{"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
{"InstanceRole": "CORE", "InstanceType": "r5.2xlarge", "InstanceCount": 4},
{"InstanceRole": "TASK", "InstanceType": "r5.2xlarge", "InstanceCount": 4}]}}
)");
  merge("--cluster emr.json", "availability,base");
  const Json groups = Json::parse(scratch_.read("emr.json"))["Instances"]["InstanceGroups"];
  ASSERT_EQ(groups.size(), 3);
  EXPECT_EQ(groups[1]["InstanceCount"], 4);
  EXPECT_NE(groups[1].value("Market", ""), "SPOT");
  EXPECT_EQ(groups[2]["Market"], "SPOT");
}

TEST_F(Patches, SayWhenTheyTurnCoreNodesIntoTaskNodes) {
  scratch_.write("emr.json", R"({"Name": "a", "Instances": {"InstanceGroups": [
{"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
{"InstanceRole": "CORE", "InstanceType": "r5.2xlarge", "InstanceCount": 8}]}}
)");
  merge("--cluster emr.json", "availability,base");
  EXPECT_THAT(scratch_.read("change.md"), HasSubstr("This cuts the core nodes from 8 to 1"));
}

TEST_F(Patches, AreShownInTheWordsOfAFileThatIsOneLine) {
  scratch_.write("emr.json",
                 R"({"Name":"a","Instances":{"InstanceGroups":[)"
                 R"({"InstanceRole":"MASTER","InstanceType":"m5.xlarge","InstanceCount":1},)"
                 R"({"InstanceRole":"CORE","InstanceType":"r5.2xlarge","InstanceCount":4},)"
                 R"({"InstanceRole":"TASK","InstanceType":"r5.2xlarge","InstanceCount":4}]}})");
  merge("--cluster emr.json", "availability,base");
  EXPECT_THAT(scratch_.read("change.md"),
              testing::AllOf(HasSubstr("\n+  {\"InstanceRole\":\"TASK\""),
                             Not(HasSubstr("instance_fleets"))));
}

TEST_F(Patches, ThatAreRefusedLeaveSettingsInTheWordsOfInstanceGroups) {
  scratch_.write(
      "emr.json",
      R"({"Name":"a","Steps":[{"Name":"s","HadoopJarStep":{"Jar":"a.jar","Args":["x"]}}],"Instances":{"InstanceGroups":[)"
      R"({"InstanceRole":"MASTER","InstanceType":"m5.xlarge","InstanceCount":1},)"
      R"({"InstanceRole":"CORE","InstanceType":"r5.2xlarge","InstanceCount":2},)"
      R"({"InstanceRole":"TASK","InstanceType":"r5.2xlarge","InstanceCount":8}]}})");
  EXPECT_THAT(scratch_
                  .shell("spotsim optimize --cluster emr.json --takes 20min --runs 300 --set "
                         "optimize.vary=[availability]")
                  .out,
              testing::AllOf(HasSubstr("InstanceGroups.TASK.Market: SPOT (today ON_DEMAND)"),
                             HasSubstr("No patch"), Not(HasSubstr("--out"))));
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

TEST_F(Patches, LeaveRoomForAnExecutorBesideTheDriver) {
  const auto errors = [this](const std::string& more, const std::string& flags) {
    scratch_.write("emr.json", fmt::format(R"({{"Name": "a", {} "Instances": {{"InstanceGroups": [
{{"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1}},
{{"InstanceRole": "CORE", "InstanceType": "m5.2xlarge", "InstanceCount": 1}}]}},
"Steps": [{{"Type": "Spark", "Args": ["--deploy-mode", "cluster", {} "a.py"]}}]}})",
                                           more, flags));
    return scratch_.shell("spotsim check emr.json").out;
  };
  const auto lacks_room = HasSubstr("no room for an executor");
  EXPECT_THAT(errors("", ""), Not(lacks_room));
  EXPECT_THAT(errors("", R"("--driver-memory", "10g", "--executor-memory", "18g",)"), lacks_room);
  EXPECT_THAT(errors(R"("Configurations": [{"Classification": "spark", "Properties":
{"maximizeResourceAllocation": "true"}}],)",
                     ""),
              lacks_room);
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

TEST_F(Patches, KnowOfTheDriversTimeOut) {
  scratch_.write("app.yaml", R"(apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: a}
spec:
  runtimeVersions: {sparkVersion: 4.0.0}
  sparkConf:
    spark.executor.instances: "2"
    spark.driver.timeout: 10min
    spark.plugins: org.apache.spark.deploy.DriverTimeoutPlugin
)");
  EXPECT_THAT(scratch_.shell("spotsim sweep --cluster app.yaml --takes 1h --runs 2").out,
              HasSubstr("2 of 2 simulated runs failed"));
}

}  // namespace
}  // namespace spotsim::test
