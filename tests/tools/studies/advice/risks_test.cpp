// Tests that the advice keeps its risks small, and names them.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// The job `marts` costs little, and has an hour and a half to spare.
constexpr const char* kEstate = R"(
horizon: {start: 2026-03-01, length: 30d}
cluster: {node_type_id: r5d.2xlarge, num_workers: 8, aws_attributes: {availability: ON_DEMAND}}
job: {max_retries: 1}
jobs:
  ingest: {schedule: {quartz_cron_expression: "0 0 1 * * ?"}, workload: {takes: 90min}}
  marts: {after: [ingest], workload: {takes: 2h}, sla: {by: "06:00"}}
  clicks: {schedule: {every: 6h}, workload: {takes: 40min}, cluster: {num_workers: 30}}
)";

class Risks : public testing::Test {
 protected:
  std::string screen(const std::string& command) const {
    return scratch.shell("spotsim " + command + " | tr -s '\\n ' ' '").out;
  }
  nlohmann::json answer(const std::string& command) const {
    return nlohmann::json::parse(scratch.shell("spotsim " + command + " --format json").out);
  }

  Scratch scratch;
};

TEST_F(Risks, ASmallJobsSlaIsNotSoldForTheSavingsOfOthers) {
  scratch.write("estate.yaml", kEstate);
  const nlohmann::json roi = answer("roi estate.yaml --policy spot-fallback --runs 40");
  EXPECT_LT(roi["outlook"]["chance_sla_holds"], 0.7);
  EXPECT_EQ(roi["recommendation"]["action"], "try");
  EXPECT_GT(roi["recommendation"]["chance_sla_holds"], 0.85);
  EXPECT_THAT(roi["conclusion"].get<std::string>(),
              AllOf(HasSubstr("chance that 'marts' misses its SLA"), HasSubstr("Today's bill is")));
}

TEST_F(Risks, AJobThatIsAtRiskTodayHidesNoOthers) {
  scratch.write("estate.yaml", kEstate);
  const nlohmann::json roi = answer(
      "roi estate.yaml --policy spot-fallback --runs 40 --set 'jobs.clicks={lane: dev, job: "
      "{max_retries: 0}, cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}}'");
  EXPECT_THAT(roi["conclusion"].get<std::string>(),
              HasSubstr("chance that 'marts' misses its SLA"));
  for (const nlohmann::json& change : roi["recommendation"]["changes"])
    EXPECT_EQ(change["chance_sla_holds"] > 0.99, change["job"] == "ingest") << change;
}

TEST_F(Risks, OneSpotDriverDoesNotCostTheOtherJobsTheirTrial) {
  scratch.write("estate.yaml", kEstate);
  const std::string rest =
      " estate.yaml --policy spot-fallback --runs 40 --set 'jobs.clicks={job: {max_retries: 3}, "
      "cluster: {aws_attributes: {availability: SPOT, first_on_demand: 0}}}'";
  EXPECT_THAT(screen("roi" + rest), AllOf(HasSubstr("Try the policy"),
                                          HasSubstr("keep the driver of 'clicks' off spot")));
  EXPECT_THAT(screen("plan" + rest), HasSubstr("But first run `spotsim roi`"));
}

TEST_F(Risks, OneSpotDriverIsMendedWithoutMovingItsWorkersOrOtherJobs) {
  scratch.write("estate.yaml", kEstate);
  const nlohmann::json advice = answer(
      "plan estate.yaml --runs 20 --set jobs.marts.sla.by=05:10 --set 'jobs.clicks={cluster: "
      "{aws_attributes: {availability: SPOT, first_on_demand: 0}}}'")["recommendation"];
  EXPECT_EQ(advice["policy"], "safe-drivers");
  ASSERT_EQ(advice["changes"].size(), 1);
  EXPECT_GT(advice["changes"][0]["spot_share"], 0.9);
}

TEST_F(Risks, APolicyIsRejectedForTheJobThatItHarmsMost) {
  scratch.write("estate.yaml", kEstate);
  // `ingest` comes first, and is only just over its SLA.
  EXPECT_THAT(screen("plan estate.yaml --policy spot-fallback --runs 40 --set "
                     "jobs.marts.sla.by=05:00 --set jobs.ingest.sla.by=02:55"),
              AllOf(HasSubstr("the job 'marts' is then late"), HasSubstr("marts misses its SLA")));
}

TEST_F(Risks, AYearsAdviceSaysWhenTheTightestJobLands) {
  scratch.write("estate.yaml", kEstate);
  EXPECT_THAT(screen("roi estate.yaml --policy spot-fallback --runs 40"),
              testing::ContainsRegex(
                  "'marts' is due at 06:00, and 95% of its runs finish by 05:.. .today 04:5"));
}

TEST_F(Risks, OneTightJobDoesNotHideWhatTheOthersCouldSave) {
  scratch.write("estate.yaml", kEstate);
  // `ingest` holds up `marts`, so it is not safe either.
  EXPECT_THAT(
      screen("plan estate.yaml --policy spot-fallback --runs 40 --set jobs.marts.sla.by=05:10"),
      AllOf(HasSubstr("Keep what you have"), HasSubstr("Using spot for only 'clicks' could save")));
}

TEST_F(Risks, ASpotDriverComesWithTheLaneThatAllowsIt) {
  EXPECT_THAT(screen("sweep --runs 20 --policy all-spot --set lane=dev --set "
                     "market.reclaim_rate=0%/hour --set sla.target=50%"),
              HasSubstr("allows that only with --lane dev"));
}

TEST_F(Risks, APortfolioThatFailsCheckIsKeptSafeToo) {
  // With no retries, today's setup fails `check` in its lane.
  scratch.write("estate.yaml", kEstate);
  const nlohmann::json advice = answer(
      "optimize estate.yaml --runs 40 --set lane=etl --set job.max_retries=0 "
      "--set 'optimize.vary=[availability, base, retries]'")["recommendation"];
  EXPECT_NE(advice["action"], "keep");
  EXPECT_GT(advice["chance_sla_holds"], 0.8);
}

TEST_F(Risks, ASearchSaysWhatIsSavedWithoutSpot) {
  const std::string job = "optimize --takes 2h --deadline 3h --node-type m5d.2xlarge --workers 8 ";
  EXPECT_THAT(screen(job), testing::ContainsRegex("Without spot, .* save .[1-9].* a year"));
  EXPECT_THAT(screen(job + "--set 'optimize.vary=[availability]'"), Not(HasSubstr("Without spot")));
}

TEST_F(Risks, ANewProcessorComesWithAPassMarkAndWhatIsLeftWithoutItsGain) {
  const std::string job =
      "optimize --takes 2h --node-type m5d.2xlarge --workers 8 --runs 100 --set "
      "'optimize.vary=[node_types]' --set 'optimize.node_types=[m6id.2xlarge]' --set "
      "sla.target=90%";
  // The new type costs more an hour, so all of the saving is due to its speed.
  EXPECT_THAT(screen(job), AllOf(HasSubstr("With no such gain, you would lose about"),
                                 HasSubstr("Time one real run: expect 1h 4"),
                                 HasSubstr("Check that your platform offers")));
}

TEST_F(Risks, AGuessedRunTimeKeepsAMarginToItsDeadline) {
  const auto mean_minutes = [this](const std::string& more) {
    return answer(
               "optimize --takes 15min --deadline 32min --node-type m5d.2xlarge --workers 40 "
               "--set market.uncertainty=0 --set 'optimize.vary=[workers]' --set sla.target=90% " +
               more)["best"]["duration_s"]["mean"]
               .get<double>() /
           60;
  };
  EXPECT_LT(mean_minutes(""), 32 / 1.24);
  EXPECT_GT(mean_minutes("--set optimize.slowdown=100%"), 32 / 1.24);
}

TEST_F(Risks, ASearchFindsWhatTakesNewNodesMoreOfThemAndAllSpot) {
  scratch.write("job.yaml",
                "{cluster: {node_type_id: m5d.xlarge, num_workers: 4}, workload: {takes: 40min}, "
                "sla: {deadline: 56min}, market: {uncertainty: 0, preset: volatile}}");
  for (const char* const seed : {"1", "2"})
    EXPECT_LT(answer(std::string("optimize job.yaml --seed ") + seed)["best"]["cost"]["mean"],
              0.85);
}

TEST_F(Risks, APortfolioDoesNotPayMuchMoreForLackOfProof) {
  scratch.write("estate.yaml", R"(
cluster: {node_type_id: m5d.2xlarge, num_workers: 6}
sla: {deadline: 3h}
jobs:
  ingest: {schedule: {quartz_cron_expression: "0 0 2 * * ?"}, workload: {takes: 1h}}
  ml: {schedule: {quartz_cron_expression: "0 0 5 * * ?"}, workload: {takes: 2h}}
)");
  EXPECT_THAT(answer("plan estate.yaml")["recommendation"]["policy"].get<std::string>(),
              testing::AnyOf("mixed-base", "spot-fallback"));
}

TEST_F(Risks, NoAnswerIsAboutAnExampleInPlaceOfTheUsersJob) {
  scratch.write("job.json", R"({"node_type_id": "m5d.xlarge", "num_workers": 2})");
  scratch.write("runs.csv", "job_name,start_time,end_time\n");
  EXPECT_THAT(scratch.shell("spotsim plan --cluster job.json").err, HasSubstr("no jobs to plan"));
  EXPECT_THAT(scratch.shell("spotsim roi --cluster job.json --history runs.csv").err,
              HasSubstr("use --takes or --event-log"));
}

TEST_F(Risks, AOneOffCostMayNeverBeRecovered) {
  EXPECT_THAT(screen("roi --runs 400 --set finance.one_off_cost=4000"),
              AllOf(HasSubstr("never recover the one-off cost"), HasSubstr("in the first year")));
}

TEST_F(Risks, TheReasonToKeepIsThePolicyThatComesNearest) {
  EXPECT_THAT(screen("sweep --runs 400 --policy all-spot --policy spot-fallback --set "
                     "sla.deadline=7h --set sla.penalty=0 --set job.max_retries=0"),
              AllOf(HasSubstr("Keep what you have"), HasSubstr("(policy spot-fallback)"),
                    HasSubstr("The times leave out failed runs")));
}

TEST_F(Risks, ExplainShowsAPolicyThatCouldBeAdvised) {
  EXPECT_EQ(answer("explain --runs 20")["policy"], "spot-fallback");
  scratch.write("estate.yaml", kEstate);
  EXPECT_EQ(answer("explain estate.yaml --runs 2 --set lane=sla")["policy"], "mixed-base");
}

}  // namespace
}  // namespace spotsim::test
