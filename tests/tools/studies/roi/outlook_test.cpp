#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

#include "models/job/world.hpp"
#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/calibrate/report.hpp"
#include "tools/studies/calibrate/calibrate.hpp"
#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/roi/roi.hpp"

namespace spotsim::test {
namespace {

using namespace tools;
using testing::HasSubstr;

constexpr const char* kTwoPolicies =
    "{policies: [{name: on-demand, cluster: {aws_attributes: {availability: ON_DEMAND}}}, {name: "
    "spot, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}}]}";

RoiResult roi_in(const std::string& text, std::int64_t runs, int threads = 2) {
  Warnings warnings;
  return roi(scenario::Study({.text = text}, warnings), {.count = runs}, {threads});
}

// One hour on one node. A reclaim costs a rerun and the penalty.
Lab gamble() {
  return Lab("[{tasks: 1, task_time: 1h}]", 0)
      .with(kTwoPolicies)
      .with(
          "{market: {reclaim_rate: 2%/hour, uncertainty: 1}, lane: dev, sla: {target: 95%, "
          "penalty: 10}}");
}

double share_below(double score) { return std::erfc(-score / std::sqrt(2)) / 2; }

TEST(Outlook, AgreesWithTheClosedForm) {
  const double median = -std::log(0.98);
  const auto saving_at = [&](double score) {
    return 360 * (10.7 * std::exp(-median * std::exp(score)) - 10);
  };
  const Outlook outlook = roi_in(gamble().text(), 30'000).advice->outlook.value();
  EXPECT_NEAR(outlook.saving_turns_at.value(), std::log(1.07), 0.005);
  EXPECT_NEAR(outlook.chance_it_pays, share_below(std::log(std::log(1.07) / median)), 0.02);
  EXPECT_NEAR(outlook.chance_sla_holds, share_below(std::log(-std::log(0.95) / median)), 0.03);
  EXPECT_NEAR(outlook.landmarks[3].yearly_savings.total(), saving_at(1.2816), 20);
  EXPECT_NEAR(outlook.landmarks[0].yearly_savings.total(), saving_at(-1.2816), 12);
  EXPECT_GT(outlook.trial.value().mean().total(), outlook.outright.mean().total());
}

TEST(Outlook, IsTheSameOnAnyThreadsAndOnlyForAnUncertainRate) {
  EXPECT_EQ(outlook_json(roi_in(gamble().text(), 500, 1).advice),
            outlook_json(roi_in(gamble().text(), 500, 3).advice));
  const Lab stated = gamble().with("{market: {uncertainty: null}}");
  EXPECT_FALSE(roi_in(stated.text(), 50).advice->outlook);
  EXPECT_EQ(roi_in(stated.with("{market: {reclaim_rate: null}}").text(), 50)
                .advice->outlook.value()
                .facts.uncertainty,
            1.5);
}

TEST(Outlook, OfAPortfolioOfOneJobIsNearThatJobs) {
  Warnings warnings;
  const scenario::Study portfolio(
      {.text = gamble().with("{jobs: {only: {schedule: {every: 1d}}}}").text()}, warnings);
  const RoiResult result = roi(portfolio, {.count = 400}, {2});
  const Outlook& whole = result.advice->outlook.value();
  EXPECT_NEAR(whole.chance_it_pays,
              roi_in(gamble().text(), 12'000).advice->outlook.value().chance_it_pays, 0.04);
  EXPECT_THAT(lead_of(*result.advice, {}).topics.at(Topic::kTrial),
              testing::Contains(HasSubstr(" days")));
}

TEST(Outlook, ConfidenceRulesOutWhatFailsInARoughMarket) {
  const Lab lab = gamble().with(
      "{policies: null, cluster: {aws_attributes: {availability: ON_DEMAND}}, sla: {penalty: 0}, "
      "optimize: {vary: [availability, base], spot_driver: true}}");
  const auto takes_spot = [](const Lab& each) {
    Warnings warnings;
    const Optimum optimum = optimize(scenario::Study({.text = each.text()}, warnings), {}, {2});
    return optimum.result(optimum.best.value()).facts.uses_spot;
  };
  EXPECT_TRUE(takes_spot(lab));
  EXPECT_TRUE(takes_spot(lab.with("{optimize: {confidence: 60%}}")));
  EXPECT_FALSE(takes_spot(lab.with("{optimize: {confidence: 95%}}")));
}

Outlook outlook_alone(const Lab& lab, std::int64_t runs) {
  Warnings warnings;
  const auto pair = scenario::Study({.text = lab.text()}, warnings).compile_all();
  const std::vector<PolicyResult> results = compare(pair, {.count = 1}, {});
  return outlook_of(pair, results[0], results[1], {.count = runs}, {2}).value();
}

// The nodes of so many daily runs, as `calibrate` would read them.
History trial_of(scenario::Case job, double score, int runs, std::uint64_t seed) {
  job = in_market(job, score);
  job::World world(job.model);
  History history;
  for (int run = 0; run < runs; ++run) {
    std::vector<fleet::Usage> nodes;
    world.simulate(seed, run, {.nodes = &nodes});
    const Millis day = (20'000 + run) * kDay;
    for (const fleet::Usage& node : nodes) {
      history.nodes.push_back({{"", "", std::to_string(run)},
                               Evidence::kEventLog,
                               day + node.period.from,
                               day + node.period.until,
                               node.period.spot,
                               node.period.reclaimed});
    }
  }
  return history;
}

// Draw a market, make a trial in it, calibrate, ask for the outlook, and let the market drift.
TEST(Coverage, TheChancesThatFollowATrialComeTrueAsOftenAsStated) {
  constexpr int kMarkets = 200;
  const Lab lab =
      Lab("[{tasks: 16, task_time: 1h}]", 8)
          .with(
              "{market: null, cluster: {aws_attributes: {availability: SPOT_WITH_FALLBACK}}, sla: "
              "{deadline: 150min, target: 80%, penalty: 60}}");
  const Lab both = lab.with(
      "{policies: [{name: on-demand, cluster: {aws_attributes: {availability: ON_DEMAND}}}, {name: "
      "spot}]}");
  const Outlook before = outlook_alone(both, 8000);
  const Scratch scratch;
  Warnings warnings;
  const Prior prior = prior_from("typical", warnings);

  // Stated chances and outcomes, where the chance is low, middling and high.
  std::array<std::array<double, 3>, 3> bins{};
  double error = 0;
  int in_range = 0;
  for (int i = 0; i < kMarkets; ++i) {
    const double score = score_at((i + 0.5) / kMarkets);
    const Calibration fitted =
        calibrate(trial_of(lab.compiled(), score, 15, i), "", prior, warnings);
    const std::string file = scratch.write("market.yaml", calibrated_market(fitted));
    const Outlook after = outlook_alone(both.with("{market: {file: " + file + "}}"), 400);
    const double truth = prior.rate.median * std::exp(1.5 * score + 0.5 * sim::Key(i).normal());
    in_range +=
        after.landmarks[0].hazard_per_hour < truth && truth < after.landmarks[3].hazard_per_hour
            ? 1
            : 0;
    for (const auto& [chance, turns_at] :
         {std::pair(after.chance_it_pays, before.saving_turns_at),
          std::pair(after.chance_sla_holds, before.sla_turns_at)}) {
      const double outcome = truth < turns_at.value() ? 1 : 0;
      auto& bin = bins.at(chance < 0.3 ? 0 : chance < 0.8 ? 1 : 2);
      bin = {bin[0] + chance, bin[1] + outcome, bin[2] + 1};
      error += (chance - outcome) * (chance - outcome) / (2 * kMarkets);
    }
  }
  EXPECT_NEAR(in_range, 0.8 * kMarkets, 0.07 * kMarkets);
  for (const auto& [stated, true_ones, count] : bins) {
    std::cout << fmt::format("{} chances: {:.3f} stated, {:.3f} true\n", count, stated / count,
                             true_ones / count);
    EXPECT_NEAR(stated / count, true_ones / count, 0.02 + 0.9 / std::sqrt(count));
  }
  EXPECT_LT(error, 0.6 * before.chance_it_pays *
                       (1 - before.chance_it_pays));  // so the trial told something
}

TEST(Outlook, TheLogsOfATrialLeadToGoingOnOrBack) {
  const Scratch scratch;
  const std::string logs = source_dir() / "tests/data/user-runs";
  ASSERT_EQ(scratch
                .spotsim({"calibrate", logs + "/star4_clean.zstd", logs + "/star4_lose1_join.zstd",
                          "--write-market", "market.yaml"})
                .status,
            0);
  EXPECT_THAT(scratch.read("market.yaml"),
              testing::AllOf(HasSubstr("uncertainty:"), HasSubstr("reclaims: 0}"),
                             HasSubstr("reclaims: 1}")));

  const auto lead_after = [](const std::string& rate, const std::string& took) {
    const Lab lab =
        gamble().with(fmt::format("{{market: {{reclaim_rate: {0}, uncertainty: 0.5, observed: "
                                  "[{{took: {1}, reclaims: 0}}, {{took: {1}, reclaims: 0}}]}}}}",
                                  rate, took));
    const RoiResult result = roi_in(lab.text(), 2000);
    return lead_of(result.advice.value(), {.is_yearly = true}).in_one_paragraph();
  };
  EXPECT_THAT(lead_after("1%/hour", "1h"), testing::AllOf(HasSubstr("After 2 observed runs, go on"),
                                                          testing::Not(HasSubstr("differ"))));
  EXPECT_THAT(lead_after("1%/hour", "2h"), HasSubstr("differ from the prediction"));
  EXPECT_THAT(lead_after("12%/hour", "1h"), HasSubstr("go back to on-demand"));
}

TEST(Outlook, AnEvictionBandBoundsItsTypesRate) {
  Warnings warnings;
  const Calibration fitted =
      calibrate(read_history({source_dir() / "tests/data/calibrate/eviction-bands.json"}, warnings),
                "", prior_from("typical", warnings), warnings);
  EXPECT_EQ(fitted.cloud + " " + fitted.region, "azure koreacentral");
  const auto chance = [&](const char* type) {
    return -std::expm1(-fitted.banded_rates.at(type).median);
  };
  EXPECT_LT(chance("Standard_E8ds_v5"), 0.02);
  EXPECT_NEAR(chance("Standard_D8ds_v5"), 0.12, 0.01);
  EXPECT_GT(chance("Standard_L8s_v3"), 0.2);
}

}  // namespace
}  // namespace spotsim::test
