#include "tools/studies/runner/shared_work.hpp"

#include <gtest/gtest.h>

#include "tests/support/lab.hpp"
#include "tests/support/program.hpp"
#include "tools/studies/sweep/sweep.hpp"

namespace spotsim::test {
namespace {

using namespace tools;

// One worker does ten tasks of six minutes, and a run fails if its spot driver is reclaimed.
Lab an_hour(const std::string& rate) {
  return Lab("[{tasks: 10, task_time: 6min}]")
      .with(
          "{workload: {variation: {task: 2%, run: 5%}}, cluster: {aws_attributes: "
          "{first_on_demand: 0}}, market: {reclaim_rate: " +
          rate + "/hour}}");
}

class Sharing {
 public:
  explicit Sharing(const Lab& lab) : study_({.text = lab.text()}, warnings_), sweep_(study_) {
    sweep_.share_work({});
  }

  int alike() const { return sweep_.cases().front().facts.runs_with_the_same_work; }
  PolicyResult result(std::uint64_t seed, std::int64_t runs) const {
    return sweep_({.seed = seed, .count = runs}, {}).policies.front();
  }

 private:
  Warnings warnings_;
  scenario::Study study_;
  Sweep sweep_;
};

TEST(SharedWork, StopsWhereItWouldWeakenAnIntervalOrAVerdict) {
  const Lab calm = an_hour("1%");
  EXPECT_EQ(Sharing(calm).alike(), 8);
  for (const char* const patch :
       {"{sla: {deadline: 9h}}", "{job: {timeout_seconds: 4200}}",
        "{workload: {variation: {run: 0}}}", "{market: {max_lifetime: 70min}}",
        "{market: {by_age: [{from: 0s, factor: 1}, {from: 66min, factor: 1000}]}}",
        "{market: {reclaim_rate: 50%/hour}}",
        "{policies: [{name: one}, {name: two, cluster: {num_workers: 2}}]}"})
    EXPECT_EQ(Sharing(calm.with(patch)).alike(), 1) << patch;
}

// The skewed task outlasts the others in one run of a hundred, which a pilot would not see.
TEST(SharedWork, StopsForATaskThatOnlyRarelyStraggles) {
  const Lab hidden =
      Lab("[{tasks: 1, task_time: {median: 60s, p95: 250s}}, {tasks: 1280, task_time: 20s}]", 8, 8)
          .with("{workload: {variation: {run: 5%, task: 10%}}}");
  EXPECT_EQ(Sharing(hidden).alike(), 1);
}

TEST(SharedWork, StopsForAPauseThatIsOnlyRarelyLong) {
  // The stage's name keys the pilot's draws.
  for (const std::string name : {"a", "b", "c", "d", "e", "f"}) {
    const Lab pausing =
        Lab("[{name: " + name +
                ", tasks: 256, task_time: 10s, think_time: {median: 1s, p95: 40s}}]",
            2, 8)
            .with("{workload: {variation: {run: 15%, task: 10%}}}");
    EXPECT_EQ(Sharing(pausing).alike(), 1) << name;
  }
}

TEST(SharedWork, IntervalsCoverTheClosedForms) {
  constexpr int kSeeds = 100;
  for (const double chance : {0.03, 0.002, 1e-5}) {
    const Sharing sharing(an_hour(std::to_string(100 * chance) + "%"));
    ASSERT_GT(sharing.alike(), 1);
    // Redone work exposes the driver a little longer, by far less than the intervals' width.
    int misses_covered = 0;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      const Estimate rate = *sharing.result(seed, 500)[kSlaMissRate];
      misses_covered += rate.low <= chance && chance <= rate.high ? 1 : 0;
    }
    EXPECT_GE(misses_covered, 90) << chance;
  }
  const Sharing sharing(an_hour("0%"));
  int times_covered = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Estimate time = *sharing.result(seed, 2000)[kBusyCore];
    times_covered += time.low <= 3600 && 3600 <= time.high ? 1 : 0;
  }
  EXPECT_GE(times_covered, 90);
}

TEST(SharedWork, ThreadsAndShardsChangeNoByte) {
  const Scratch scratch;
  scratch.write("job.json", an_hour("1%").text());
  const std::string whole = scratch.shell("spotsim sweep job.json --threads 1 --format json").out;
  EXPECT_NE(whole.find("\"runs_with_the_same_work\": 8"), std::string::npos);
  EXPECT_EQ(scratch.shell("spotsim sweep job.json --threads 3 --format json").out, whole);
  scratch.shell("for i in 0 1 2; do spotsim sweep job.json --shard $i/3 --out $i.shard; done");
  EXPECT_EQ(scratch.shell("spotsim merge 0.shard 1.shard 2.shard --format json").out, whole);
  scratch.shell("spotsim sweep job.json --runs 2000 --shard 2/3 --out plain.shard");
  EXPECT_EQ(scratch.shell("spotsim merge 0.shard 1.shard plain.shard").status, 2);
}

}  // namespace
}  // namespace spotsim::test
