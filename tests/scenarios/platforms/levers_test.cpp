#include "scenarios/platforms/levers.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "scenarios/keys/fields.hpp"
#include "scenarios/study/study.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using scenario::Lever;
using scenario::levers;

const Words& choices_of_vary() {
  return scenario::root_field().member("optimize")->member("vary")->members.front().words;
}

TEST(Levers, AreInTheOrderOfTheirRowsAndHaveTheNamesOfOptimizeVary) {
  std::set<std::string> names;
  for (const Lever& lever : levers()) {
    EXPECT_EQ(lever.row, &lever - levers().data());
    names.insert(lever.names.begin(), lever.names.end());
  }
  EXPECT_THAT(names, testing::UnorderedElementsAreArray(choices_of_vary()));
}

// Gives the rows for which some setting changes what a report says of the job.
std::set<int> rows_that_show_in(const std::string& scenario_text) {
  Warnings warnings;
  const scenario::Study study({.text = scenario_text}, warnings);
  const description::Job job = study.describe(study.jobs().front());
  const auto phrases_under = [&](const description::Change& change) {
    return study.compile(scenario::policy_of("", job, change)).facts.setup.phrases;
  };
  const scenario::JobAsGiven given{job, job.common_cluster.task_types().front()};
  std::set<int> rows;
  for (const Lever& lever : levers()) {
    if (lever.settings == nullptr) continue;
    for (const description::Change& change : lever.settings(given)) {
      if (phrases_under(change) != phrases_under({})) rows.insert(lever.row);
    }
  }
  return rows;
}

TEST(Levers, EachHasAPhraseInTheSetup) {
  // Some levers move only if they are named.
  const std::string common =
      fmt::format("workload: {{takes: 1h}}\noptimize: {{vary: [{}], spill: true}}\n",
                  fmt::join(choices_of_vary(), ", "));
  std::set<int> rows;
  for (const char* const job :
       {"cluster: {node_type_id: r5d.2xlarge, num_workers: 8}\nplatform: {compute: all_purpose}",
        "cluster: {node_type_id: m5d.2xlarge, num_workers: 8}\npool: {min_idle_instances: 1}",
        "platform: {name: dataproc}\ncluster: {node_type_id: n2-standard-8, num_workers: 4}",
        R"(platform: {name: kubernetes}
cluster: {node_type_id: m5d.4xlarge, aws_attributes: {zone_id: multi},
          spark_conf: {spark.executor.instances: 8, spark.executor.cores: 4}})",
        R"(cluster:
  spark_conf: {spark.submit.deployMode: cluster}
  instance_fleets:
    master: {TargetOnDemandCapacity: 1, InstanceTypeConfigs: [{InstanceType: m5.xlarge}]}
    core: {TargetOnDemandCapacity: 4, InstanceTypeConfigs: [{InstanceType: m5.xlarge}]})"})
    rows.merge(rows_that_show_in(common + job));
  for (const Lever& lever : levers())
    EXPECT_EQ(rows.contains(lever.row), lever.settings != nullptr) << lever.row;
}

TEST(Levers, KeepInstanceGroupsUniformAlsoInAPortfolio) {
  const Scratch scratch;
  const auto spec =
      scratch.write("emr.json", R"({"ReleaseLabel": "emr-7.1.0", "Instances": {"InstanceGroups": [
      {"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
      {"InstanceRole": "CORE", "InstanceType": "m5.xlarge", "InstanceCount": 4}]}})");
  for (const char* const text :
       {"workload: {takes: 1h}", "jobs: {a: {schedule: {every: 1d}, workload: {takes: 1h}}}"}) {
    Warnings warnings;
    const scenario::Study study({.text = text, .overrides = {.cluster = spec.string()}}, warnings);
    EXPECT_TRUE(study.describe(study.jobs().front()).common_cluster.has_uniform_groups) << text;
  }
}

}  // namespace
}  // namespace spotsim::test
