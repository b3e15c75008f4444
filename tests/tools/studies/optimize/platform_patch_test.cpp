// Tests patches to the files of EMR, Dataproc and Kubernetes.
#include <map>

#include "tests/tools/studies/optimize/patches.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;
using testing::Not;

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
  EXPECT_THAT(scratch_.read("change.md"), HasSubstr("The nodes that hold HDFS go from 8 to 1"));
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

TEST_F(Patches, ShowAnAddedGroupWholeAndItsLabelAsTheFileHasIt) {
  scratch_.write("emr.json", R"({"Name": "a", "Instances": {"InstanceGroups": [
  {"Name": "master", "InstanceRole": "MASTER", "Market": "ON_DEMAND", "InstanceType": "m5.xlarge", "InstanceCount": 1},
  {"Name": "core", "InstanceRole": "CORE", "Market": "ON_DEMAND", "InstanceType": "r5.2xlarge", "InstanceCount": 8}
  ]},
  "Steps": [{"Name": "a", "HadoopJarStep": {"Jar": "command-runner.jar",
    "Args": ["spark-submit", "--deploy-mode", "cluster", "a.py"]}}],
  "ReleaseLabel": "emr-7.1.0", "JobFlowRole": "EMR_EC2_DefaultRole"
}
)");
  EXPECT_THAT(scratch_
                  .shell("spotsim optimize study.yaml --runs 20 --cluster emr.json --set "
                         "'optimize.vary=[availability, base, node_labels]'")
                  .out,
              testing::AllOf(HasSubstr("CORE.InstanceCount: 1 (today 8)"),
                             HasSubstr("TASK.InstanceCount: 7"),
                             HasSubstr("yarn.node-labels.enabled: true"),
                             Not(HasSubstr("nodeLabelExpression"))));
}

TEST_F(Patches, SayWhenTheyLeaveDataprocFewNodesForHdfs) {
  scratch_.write("cluster.yaml", R"(clusterName: a
config:
  masterConfig: {numInstances: 1, machineTypeUri: n2-standard-4}
  workerConfig: {numInstances: 12, machineTypeUri: n2-standard-8}
)");
  merge("--cluster cluster.yaml", "availability,base");
  EXPECT_THAT(scratch_.read("change.md"), HasSubstr("The nodes that hold HDFS go from 12 to 2"));
}

}  // namespace
}  // namespace spotsim::test
