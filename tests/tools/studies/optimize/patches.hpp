#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "scenarios/formats/files.hpp"
#include "scenarios/formats/json_fwd.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {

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

}  // namespace spotsim::test
