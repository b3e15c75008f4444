#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tools/reports/optimize/report.hpp"
#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/optimize/space.hpp"

namespace spotsim::test {
namespace {

using namespace tools;
using testing::HasSubstr;

Optimum optimum_of(const Lab& lab, std::int64_t runs = 0) {
  Warnings warnings;
  return optimize(scenario::Study({.text = lab.text()}, warnings), {.count = runs}, {2});
}

TEST(Optimize, EachLeverIsAtThePlaceOfItsRow) {
  for (const scenario::Lever& lever : scenario::levers())
    EXPECT_EQ(&lever, &scenario::levers().at(lever.row));
}

TEST(Optimize, APortfolioKeepsToTheSharesAndRetriesThatItLists) {
  Warnings warnings;
  const scenario::Study study({.text = R"(horizon: {start: 2026-03-01, length: 30d}
optimize: {on_demand_shares: [75%], max_retries: [5], vary: [availability, base, retries]}
jobs:
  daily.etl:
    schedule: {every: 24h}
    workload: {takes: 1h}
    job: {max_retries: 0}
    cluster: {node_type_id: m5.xlarge, num_workers: 4, aws_attributes: {availability: ON_DEMAND}}
)"},
                              warnings);
  const Optimum optimum = optimize(study, {.count = 10}, {2});
  const Json& keys = optimum.finalists.at(1).policy.patch->at("jobs").at("daily.etl");
  EXPECT_EQ(keys["cluster"]["aws_attributes"]["first_on_demand"], 4);
  EXPECT_EQ(keys.value("/job/max_retries"_json_pointer, 5), 5);
}

TEST(Optimize, ItsAnswerBeatsAGridAndHoldsOnANewSeed) {
  const Optimum optimum = optimum_of(stormy());
  ASSERT_TRUE(optimum.best);
  Json patch = *optimum.finalists[*optimum.best].policy.patch;
  patch["name"] = "best";
  const PolicyResult again =
      stormy().with(Json{{"policies", {patch}}}.dump()).sweep(3000, 99).policies[0];
  EXPECT_NE(again.verdict(), Verdict::kMisses);
  const StudyResult grid =
      stormy()
          .with(R"({sweep: {cluster.aws_attributes.first_on_demand: [1, 3, 5, 9],
      cluster.aws_attributes.availability: [SPOT, SPOT_WITH_FALLBACK]}})")
          .sweep(1000);
  EXPECT_LT(again.mean(kRiskAdjustedCost),
            1.02 * recommend(grid).value().policy().mean(kRiskAdjustedCost));
  EXPECT_FALSE(optimum.result(*optimum.best).facts.changes_code);
  EXPECT_TRUE(optimum.with_checkpoints.value().with.result.facts.changes_code);
}

TEST(Optimize, ProvesOnlyTheWinnerAndClaimsNothingOfTheOthers) {
  const Lab lab = stormy().with("{market: {uncertainty: 1}, sla: {target: 99%}}");
  const Optimum optimum = optimum_of(lab);
  ASSERT_EQ(optimum.finalists.size(), 2);
  EXPECT_GE(optimum.confirmed.runs(), 1000);
  EXPECT_EQ(optimum.result(1).verdict(), Verdict::kMeets);
  EXPECT_LT(optimum.result(1)[kSlaMissRate]->high, 0.01);
  for (const Aside& each : optimum.outrun) EXPECT_NE(each.result.verdict(), Verdict::kMeets);
  const Optimum asked = optimum_of(lab, 1000);
  EXPECT_TRUE(asked.outrun.empty());
  EXPECT_EQ(asked.confirmed.runs(), 1000);
}

TEST(Optimize, TellsUndecidedFromImpossible) {
  const auto verdict = [](const Optimum& optimum) {
    return tools::as_text(tools::optimize_report(optimum).page());
  };
  EXPECT_THAT(verdict(optimum_of(stormy().with("{sla: {deadline: 1min}}"))),
              HasSubstr("Loosen the SLA"));
  EXPECT_THAT(verdict(optimum_of(stormy().with("{sla: {target: 99.9%}}"), 200)),
              HasSubstr("--runs 5000"));
}

TEST(Optimize, MovesOnlyTheLeversThatItMay) {
  const Optimum optimum = optimum_of(
      stormy().with(
          "{optimize: {vary: [workers], workers: [20]}, sla: {deadline: 35min, target: 50%}}"),
      300);
  EXPECT_EQ(optimum.finalists.at(optimum.best.value()).policy.patch->dump(),
            R"({"cluster":{"num_workers":20}})");
}

TEST(Optimize, GivesEmrItsOwnFleets) {
  const Lab emr =
      Lab()
          .with(std::string(scenario::example_text("emr")))
          .with(
              "{workload: {phases: null}, policies: null, platform: null, cluster: {node_type_id: "
              "null, num_workers: null, aws_attributes: null}, optimize: {vary: [base]}}");
  const Optimum optimum = optimum_of(emr, 200);
  const Json fleets = optimum.spec->at("InstanceFleets");
  EXPECT_EQ(fleets[2]["InstanceFleetType"], "TASK");
  // Nothing is reclaimed here, so only the nodes that hold HDFS stay on-demand.
  EXPECT_EQ(fleets[1]["TargetOnDemandCapacity"], 16);
  EXPECT_EQ(fleets[2].value("TargetOnDemandCapacity", 0), 0);
  EXPECT_FALSE(optimum.advice->policy().facts.setup.has_hdfs_on_spot);
}

// Spot is 70% cheaper and never reclaimed, and there is no fee.
TEST(Optimize, AvailabilityAloneFindsSpotOnEveryPlatform) {
  const Lab lab = Lab("[{tasks: 8, task_time: 1h}]", 8)
                      .with(
                          "{cluster: {aws_attributes: null}, sla: {target: 50%}, optimize: {vary: "
                          "[availability]}}");
  const auto saving = [&](const std::string& patch) {
    const Optimum optimum = optimum_of(lab.with(patch), 30);
    return optimum.result(optimum.best.value()).saving->mean;
  };
  const auto emr = [](const std::string& fleets) {
    return "{platform: {name: emr, emr_fee: 0%}, cluster: {node_type_id: null, num_workers: null, "
           "instance_fleets: {"
           "master: &one {TargetOnDemandCapacity: 1, InstanceTypeConfigs: [{InstanceType: "
           "lab}]}, " +
           fleets + "}}}";
  };
  EXPECT_NEAR(saving(emr("core: {<<: *one, TargetOnDemandCapacity: 2}, task: {<<: *one, "
                         "TargetOnDemandCapacity: 6}")),
              0.7 * 6 / 9, 1e-3);
  EXPECT_NEAR(saving(emr("core: {<<: *one, TargetOnDemandCapacity: 8}")), 0.7 * 7 / 9, 1e-3);
  const std::string dataproc = "{platform: {name: dataproc, dataproc_fee: 0}, market: {cloud: gcp}";
  EXPECT_NEAR(saving(dataproc + "}"), 0.7 * 6 / 9, 1e-3);
  EXPECT_NEAR(saving(dataproc + ", cluster: {num_workers: 3, secondary_worker_config: "
                                "{num_instances: 5, preemptibility: NON_PREEMPTIBLE}}}"),
              0.7 * 5 / 9, 1e-3);
}

TEST(Optimize, SaysWhichNamedLeverItCannotMove) {
  EXPECT_THAT(
      optimum_of(Lab("[{tasks: 1, task_time: 1s}]").with("{optimize: {vary: [pool, workers]}}"), 10)
          .confirmed.warnings,
      testing::ElementsAre(testing::EndsWith("no other setting to try for pool")));
}

TEST(Optimize, WritesASpecOfTheSamePlatformComputeAndPool) {
  const auto spec_for = [](const std::string& patch) {
    const Lab lab = Lab("[{tasks: 1, task_time: 1s}]", 3)
                        .with("{sla: {target: 10%}, optimize: {vary: [retries], max_retries: []}}")
                        .with(patch);
    return *optimum_of(lab, 10).spec;
  };
  EXPECT_EQ(spec_for("{platform: {name: emr}}")["InstanceFleets"][1]["TargetSpotCapacity"], 3);
  EXPECT_EQ(
      spec_for(
          "{platform: {name: databricks, compute: all_purpose}}")["clusters"][0]["num_workers"],
      3);
  const Json pooled = spec_for(
      "{platform: {name: databricks}, pool: {min_idle_instances: 2}, job: {max_retries: 1, "
      "timeout_seconds: 90}}");
  EXPECT_EQ(pooled["new_cluster"]["instance_pool_id"],
            pooled["instance_pools"][0]["instance_pool_name"]);
  EXPECT_EQ(pooled["instance_pools"][0]["min_idle_instances"], 2);
  EXPECT_EQ(pooled["timeout_seconds"], 90);
}

// Spot misses 0.6% of the time, which the first 3,000 fresh runs seldom show to be within 1%.
TEST(Optimize, GivesACheaperRivalTheRunsThatItNeeds) {
  const Lab lab =
      Lab("[{tasks: 1, task_time: 1h}]")
          .with(
              "{market: {reclaim_rate: 0.6%/hour}, sla: {deadline: 3601s}, optimize: {vary: "
              "[availability]}, cluster: {aws_attributes: {availability: ON_DEMAND}}}");
  Warnings warnings;
  const scenario::Study study({.text = lab.text()}, warnings);
  int on_spot = 0;
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const tools::Optimum optimum = tools::optimize(study, {seed}, {});
    on_spot += optimum.result(optimum.best.value()).facts.uses_spot ? 1 : 0;
  }
  EXPECT_GE(on_spot, 19);
}

PolicyResult best_of(const Optimum& optimum) { return optimum.result(optimum.best.value()); }

Lab on_demand(const std::string& stages, int workers) {
  return Lab(stages, workers, 8)
      .with(
          "{cluster: {aws_attributes: {availability: ON_DEMAND, first_on_demand: 0}}, sla: "
          "{target: 50%}}");
}

// Eight workers only just meet the deadline, and twelve cost the same.
TEST(Optimize, ALittleMoneyBuysAnSlaThatHoldsInRoughMarkets) {
  const Lab lab = Lab("[{tasks: 480, task_time: 2min}]", 8)
                      .with(
                          "{cluster: {aws_attributes: {availability: ON_DEMAND}}, platform: "
                          "{cluster_start: 1min, node_launch: 15min}, "
                          "market: {reclaim_rate: 1%/hour, uncertainty: 1.5}, sla: {deadline: "
                          "130min, target: 95%}, "
                          "optimize: {vary: [availability, workers], workers: [12]}}");
  const Optimum optimum = optimum_of(lab, 1000);
  EXPECT_EQ(best_of(optimum).facts.workers, 12);
  EXPECT_GT(optimum.advice.value().outlook.value().chance_sla_holds, 0.95);
}

TEST(Optimize, PutsTheDriverOnSpotOnlyIfAsked) {
  const Lab lab = on_demand("[{tasks: 8, task_time: 1h}]", 1);
  for (const char* const levers : {"[availability]", "[availability, base]"}) {
    const Lab own = lab.with(std::string("{optimize: {vary: ") + levers + "}}");
    EXPECT_NEAR(best_of(optimum_of(own, 20)).saving->mean, 0.35, 1e-3);
    EXPECT_NEAR(best_of(optimum_of(own.with("{optimize: {spot_driver: true}}"), 20)).saving->mean,
                0.7, 1e-3);
  }
}

// A node has 64 GiB, of which Spark can cache in 45%; and 100 GiB of disk, to be 80% full.
TEST(Optimize, LeavesRoomForTheCacheAndTheShuffle) {
  const auto workers_for = [](const std::string& data) {
    const std::string need = data.starts_with("cache") ? "reads_cache: a" : "after: [a]";
    const Lab lab = on_demand("[{name: a, tasks: 8, task_time: 1s, " + data +
                                  "}, {tasks: 1, task_time: 3h, " + need + "}]",
                              16)
                        .with(
                            "{node_types: {lab: {memory: 64GiB}}, platform: {disk_per_node: "
                            "100GiB}, optimize: {vary: [workers], workers: [1, 3, 4, 9, 12]}}");
    return best_of(optimum_of(lab, 20)).facts.workers;
  };
  EXPECT_EQ(workers_for("cache: 120GiB"), 4);
  EXPECT_EQ(workers_for("shuffle_write: 700GiB"), 9);
  EXPECT_EQ(workers_for("cache: 1TiB"), 16);
}

TEST(Optimize, SaysWhenTheWinnerIsAtAnEdgeAndFarFromToday) {
  const Optimum optimum = optimum_of(on_demand("[{tasks: 1, task_time: 1h}]", 16)
                                         .with("{optimize: {vary: [workers], workers: [8, 12]}}"),
                                     20);
  EXPECT_THAT(optimum.cautions, testing::ElementsAre(HasSubstr("much smaller than today's"),
                                                     HasSubstr("no fewer workers than 8")));
}

TEST(Optimize, KeepsWhatYouHaveUnlessAChangeSavesEnough) {
  const Lab lab = on_demand("[{tasks: 8, task_time: 1h}]", 1)
                      .with("{node_types: {lab: {spot: 0.97}}, optimize: {vary: [availability]}}");
  EXPECT_EQ(optimum_of(lab, 20).best, 0);
  EXPECT_GT(optimum_of(lab.with("{optimize: {min_saving: 1%}}"), 20).best, 0);
}

// Each part is worth $0.70 or $1 for each of 30 hours a month, on the workers that the other
// leaves.
TEST(Optimize, DropsIdlePartsAndPricesTheRest) {
  const Optimum optimum =
      optimum_of(on_demand("[{tasks: 8, task_time: 1h}]", 2)
                     .with("{optimize: {vary: [availability, workers, retries, decommissioning]}}"),
                 20);
  ASSERT_THAT(mapped(optimum.parts, &Part::label),
              testing::ElementsAre("spot with fallback", "1 worker"));
  EXPECT_NEAR(optimum.parts[0].worth->monthly_savings.cash, 30 * 0.7, 0.01);
  EXPECT_NEAR(optimum.parts[1].worth->monthly_savings.cash, 30 * 0.3, 0.01);
}

TEST(Optimize, ASpecSaysNothingThatOnlyTheLogKnew) {
  Warnings warnings;
  const scenario::Study study(
      {.overrides = {.event_logs = {data_dir() / "event-logs/join_clean_4.zstd"},
                     .sets = {"platform.name=dataproc", "optimize.vary=[retries]",
                              "sla.target=50%"}}},
      warnings);
  const Optimum optimum = optimize(study, {.count = 20}, {2});
  const Json spec = *optimum.spec;
  EXPECT_EQ(spec["config"]["workerConfig"]["machineTypeUri"], "<your type with 2 cores>");
  EXPECT_FALSE(spec["config"].contains("softwareConfig"));
}

}  // namespace
}  // namespace spotsim::test
