#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/bill_writer.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Track : public testing::Test {
 protected:
  Finished run(const std::string& flags) const {
    scratch.write("cur.csv", bill.text());
    return scratch.shell("spotsim track --bill cur.csv --split 2026-06-01 " + flags);
  }
  json tracked(const std::string& flags = "") const {
    const Finished finished = run("--format json " + flags);
    EXPECT_EQ(finished.status, 0) << finished.err;
    return json::parse(finished.out);
  }

  Scratch scratch;
  BillWriter bill = BillWriter().add_runs({"etl", "2026-05-02"});
};

double saving_of(const json& part) { return part["saving"]["mean"]; }

TEST_F(Track, EachMonthHasItsOwnPricesAndItsPartOfThePromise) {
  bill.add_runs({"etl", "2026-06-01", 30, 1, 4})
      .add_runs({.job = "etl",
                 .first_day = "2026-07-01",
                 .days = 31,
                 .on_demand = 1,
                 .spot = 4,
                 .price = 0.4});
  scratch.write("roi.json",
                R"({"recommendation": {"currency": "USD", "yearly_cash_saving": {"mean": 730},
      "changes": [{"job": "etl", "yearly_cash_saving": 1000}]}})");
  const json job = tracked("--promised roi.json")["jobs"]["etl"];
  EXPECT_EQ(job["verdict"], "keep");
  EXPECT_NEAR(saving_of(job["months"]["2026-06"]), 30 * 8 * 0.3, 1e-6);
  EXPECT_NEAR(saving_of(job["months"]["2026-07"]), 31 * 8 * 0.2, 1e-6);
  EXPECT_NEAR(job["months"]["2026-07"]["promised"], 31 * 2, 1e-6);
  EXPECT_EQ(run("--promised roi.json --out a.xlsx --out a.html --out a.md --out a.csv").status, 0);
}

TEST_F(Track, AJobWithMoreSpotThanWasApprovedIsNamed) {
  bill.add_runs({"etl", "2026-06-01", 30, 1, 4});
  const auto report_if_approved = [&](double spot_share) {
    const json change = {{"job", "etl"},
                         {"what", "some spot"},
                         {"spot_share", spot_share},
                         {"yearly_cash_saving", 100}};
    const json advice = {{"currency", "USD"},
                         {"yearly_cash_saving", {{"mean", 100}}},
                         {"changes", json::array({change})}};
    scratch.write("roi.json", json{{"recommendation", advice}}.dump());
    return run("--promised roi.json").out;
  };
  EXPECT_THAT(report_if_approved(0.5), HasSubstr("workers than the bill shows for etl"));
  // Four of the bill's five nodes are spot, and the fifth is the driver.
  EXPECT_THAT(report_if_approved(0.83), HasSubstr("workers than the bill shows for etl"));
  EXPECT_THAT(report_if_approved(1), testing::Not(HasSubstr("approved")));
}

TEST_F(Track, ResizingCountsAndSoDoesTheGrowthThatAHistoryShows) {
  bill.add_runs({"etl", "2026-06-01", 30, 3, 0, 4 * kHour});
  EXPECT_EQ(tracked()["jobs"]["etl"]["verdict"], "revert");
  EXPECT_THAT(run("").out, HasSubstr("Runs take longer for etl (+100%)"));
  scratch.write("runs.csv",
                "job_name,start_time,input_bytes\netl,2026-05-09,100\netl,2026-06-09,150\n");
  const json job = tracked("--history runs.csv")["jobs"]["etl"];
  EXPECT_EQ(job["verdict"], "keep");
  EXPECT_NEAR(saving_of(job), 30 * (2.5 * (4 + 116 * 1.5) / 60 - 6), 1e-6);
}

TEST_F(Track, AJobOnTheSameClusterSavesNothingHoweverItsRunsChange) {
  bill.add_runs({"etl", "2026-06-01", 30, 5, 0, kHour}).add_runs({"fresh", "2026-06-05", 20});
  bill.add_runs({"gone", "2026-05-02"});
  const json answer = tracked();
  EXPECT_EQ(saving_of(answer), 0);
  EXPECT_EQ(answer["jobs"]["etl"]["verdict"], "unchanged");
  EXPECT_EQ(answer["jobs"]["fresh"]["verdict"], "new");
  EXPECT_EQ(answer["jobs"]["gone"]["verdict"], "ended");
}

TEST_F(Track, TwoRunsAreTooFewToJudge) {
  bill.add_runs({"etl", "2026-06-01", 2, 1, 4});
  const json job = tracked()["jobs"]["etl"];
  EXPECT_EQ(job["verdict"], "too early");
  EXPECT_TRUE(job["saving"]["ci95"].is_null());
}

TEST_F(Track, HoursThatACommitmentStillPaysForAreNoSaving) {
  bill = BillWriter()
             .add_runs({.job = "etl", .first_day = "2026-05-02", .under_a_plan = 0.35})
             .add_runs({.job = "etl",
                        .first_day = "2026-06-01",
                        .on_demand = 1,
                        .spot = 4,
                        .under_a_plan = 0.35});
  EXPECT_NEAR(saving_of(tracked()), -30 * 8 * 0.2, 1e-6);
  bill.add_runs({.first_day = "2026-06-01", .on_demand = 4, .under_a_plan = 0.35});
  EXPECT_NEAR(saving_of(tracked()), 30 * 8 * 0.3, 1e-6);
}

TEST_F(Track, HoursThatFitIntoACommitmentCostNothing) {
  const auto after_growing = [&](double under_a_plan) {
    bill =
        BillWriter()
            .add_runs({.first_day = "2026-05-02", .days = 1, .on_demand = 5, .under_a_plan = 0.35})
            .add_runs({.job = "etl", .first_day = "2026-05-03", .days = 29, .under_a_plan = 0.35})
            .add_runs({.job = "etl", .first_day = "2026-06-01", .under_a_plan = 0.35});
    for (int day = 0; day < 30; ++day) {
      const Millis start = parse_timestamp("2026-06-01T02:00") + day * kDay;
      for (int node = 0; node < 3; ++node)
        bill.add({"etl",
                  "etl" + date_text(start),
                  {start, start + 2 * kHour},
                  0.5,
                  /*spot=*/false,
                  under_a_plan});
    }
    return saving_of(tracked());
  };
  EXPECT_NEAR(after_growing(0.35), 0, 1e-6);
  EXPECT_NEAR(after_growing(0), -30 * 6 * 0.5, 1e-6);
}

TEST_F(Track, NoCommitmentCoversAPlatformsFee) {
  bill =
      BillWriter()
          .add_runs({.first_day = "2026-05-02", .days = 1, .on_demand = 50, .under_a_plan = 0.35})
          .add_runs({.job = "etl", .first_day = "2026-05-02", .under_a_plan = 0.35})
          .add_runs({.job = "etl",
                     .first_day = "2026-06-01",
                     .on_demand = 1,
                     .spot = 4,
                     .under_a_plan = 0.35});
  for (int day = 0; day < 60; ++day) {
    const std::string date = date_text(parse_timestamp("2026-05-02T02:00") + day * kDay);
    bill.add_row(fmt::format("{0}T02:00:00Z,{0}T03:00:00Z,Usage,BoxUsage:m5d.2xlarge,,10,1,,"
                             "Databricks,etl{0},etl,etl",
                             date),
                 "ElasticMapReduce");
  }
  EXPECT_NEAR(tracked()["stranded_commitments"], 30 * 8 * 0.5, 1e-6);
}

TEST_F(Track, ASmallJobCannotLendItsHoursOfACommitmentToALargeOne) {
  bill = BillWriter();
  for (int day = 0; day < 14; ++day) {
    const Millis night = parse_timestamp("2026-05-02T02:00") + day * kDay;
    const Millis noon = night + 10 * kHour;
    for (int node = 0; node < 20; ++node)
      bill.add({"large",
                fmt::format("l{}", day),
                {night, night + 2 * kHour},
                0.5,
                /*spot=*/false,
                node < 5 ? 0.35 : 0});
    for (int node = 0; node < 5; ++node)
      bill.add(
          {"small", fmt::format("s{}", day), {noon, noon + 2 * kHour}, 0.5, /*spot=*/false, 0.35});
  }
  scratch.write("may.csv", bill.text());
  scratch.write("one.yaml",
                "policies: [{name: today}, {name: moved, jobs: {small: {cluster: {aws_attributes: "
                "{availability: SPOT_WITH_FALLBACK, first_on_demand: 1}}}}}]");
  const json policies = json::parse(
      scratch.shell("spotsim plan one.yaml --bill may.csv --runs 4 --format json").out)["policies"];
  EXPECT_GT(policies[1]["cost"]["mean"], policies[0]["cost"]["mean"]);
  const json changes =
      json::parse(scratch.shell("spotsim roi --bill may.csv --optimize --runs 4 --format json")
                      .out)["recommendation"]["changes"];
  ASSERT_FALSE(changes.empty());
  for (const json& change : changes) EXPECT_GT(change["yearly_cash_saving"], 0) << change;
}

TEST_F(Track, ALongerRunOnAsManyNodesMayBeMoreData) {
  bill.add_runs({"etl", "2026-06-01", 30, 1, 4, 4 * kHour});
  const std::string out = run("| tr '\\n' ' '").out;
  EXPECT_THAT(out, HasSubstr("Revert the change to etl, unless the data has grown."));
  EXPECT_THAT(out, HasSubstr("the changes saved $144"));
}

TEST_F(Track, AJobIsJudgedByWhatRevertingItAloneWouldDo) {
  bill = BillWriter();
  for (const std::string job : {"etl", "other"}) {
    bill.add_runs({.job = job,
                   .first_day = "2026-05-02",
                   .on_demand = 5,
                   .under_a_plan = job == "etl" ? 0.35 : 0});
    bill.add_runs({.job = job, .first_day = "2026-06-01", .on_demand = 0, .spot = 5});
  }
  bill.add_row("2026-05-01T00:00:00Z,2026-07-01T00:00:00Z,SavingsPlanRecurringFee,,,1,2562,,,,,");
  const json result = tracked();
  EXPECT_NEAR(saving_of(result), 30 * 10 * (0.5 - 2 * 0.2), 1e-6);
  EXPECT_EQ(result["jobs"]["etl"]["verdict"], "revert");
}

TEST_F(Track, DailyRowsOfAnotherCloudLeaveHourlyOnesAlone) {
  bill.add_runs({"etl", "2026-06-01", 30, 1, 4, 23 * kHour});
  const double alone = saving_of(tracked()["jobs"]["etl"]);
  scratch.write(
      "azure.csv",
      "Date,MeterCategory,MeterName,Quantity,Cost,ResourceLocation,ResourceId,AdditionalInfo,Tags,"
      "PricingModel\n"
      R"(05/20/2026,Virtual Machines,D8ds v5,1,0.45,EastUS,a,"{""ServiceType"":""Standard_D8ds_v5""}","""Vendor"": ""Databricks"",""ClusterId"": ""z"",""JobId"": ""9""",OnDemand)");
  EXPECT_NEAR(saving_of(tracked("--bill azure.csv")["jobs"]["etl"]), alone, 1e-6);
}

TEST_F(Track, AJobKeepsItsSavingUnderANewId) {
  bill.add_runs({"etl", "2026-06-01", 30, 1, 4});
  const double saving = saving_of(tracked());
  scratch.write("cur.csv", bill.text());
  const Finished finished = scratch.shell(
      "sed -i '/^2026-06/s/,etl,etl,/,77,etl,/' cur.csv; spotsim track --bill cur.csv --split "
      "2026-06-01 --format json");
  EXPECT_NEAR(saving_of(json::parse(finished.out)["jobs"]["etl"]), saving, 1e-6);
}

TEST_F(Track, MoreRunsWouldHaveBeenCoveredToo) {
  bill = BillWriter().add_runs({.job = "etl", .first_day = "2026-05-02", .under_a_plan = 0.35});
  for (Millis start = parse_timestamp("2026-06-01T02:00"), run = 0; run < 20;
       ++run, start += 12 * kHour) {
    for (int node = 0; node < 5; ++node)
      bill.add({"etl", std::to_string(run), {start, start + 2 * kHour}, 0.2, /*spot=*/true});
  }
  EXPECT_NEAR(saving_of(tracked()), -20 * 10 * 0.2, 1e-6);
}

TEST_F(Track, EachJobHasItsOwnDayOfChange) {
  bill.add_runs({"etl", "2026-06-01", 10}).add_runs({"etl", "2026-06-11", 20, 1, 4});
  bill.add_runs({"early", "2026-05-02", 20, 9}).add_runs({"early", "2026-05-22", 40});
  bill.add_runs({"back", "2026-05-02"})
      .add_runs({"back", "2026-06-01", 10, 1, 4})
      .add_runs({"back", "2026-06-11", 20});
  const json jobs = tracked()["jobs"];
  EXPECT_EQ(jobs["etl"]["change"], "spot from 0% to 80%, since 2026-06-11");
  EXPECT_NEAR(saving_of(jobs["etl"]), 20 * 2.4, 1e-6);
  EXPECT_EQ(saving_of(jobs["early"]), 0);
  EXPECT_EQ(jobs["back"]["verdict"], "unchanged");
  EXPECT_NEAR(saving_of(jobs["back"]), 10 * 2.4, 1e-6);
}

TEST_F(Track, AnExpiredCommitmentIsNotPaidAndDiscountRowsComeOffTheUsage) {
  bill = BillWriter()
             .add_runs({.job = "etl", .first_day = "2026-05-02", .under_a_plan = 0.35})
             .add_runs({"etl", "2026-06-01", 30, 1, 4});
  bill.add_row("2026-05-01T00:00:00Z,2026-06-01T00:00:00Z,SavingsPlanRecurringFee,,,1,1302,,,,,");
  EXPECT_NEAR(saving_of(tracked()), 30 * 8 * 0.3, 1e-6);
  bill.add_row("2026-06-01T00:00:00Z,2026-07-01T00:00:00Z,EdpDiscount,,,0,-3,,,,,");
  EXPECT_NEAR(saving_of(tracked()), 30 * 8 * 0.25, 1e-6);
}

TEST_F(Track, ANewDiscountWouldHaveHeldForTheOldTypeTooAndADriftIsNoChange) {
  const Millis split = parse_timestamp("2026-06-01T02:00");
  for (int day = -30; day < 30; ++day) {
    const Period life{split + day * kDay, split + day * kDay + 2 * kHour};
    for (int node = 0; node < 5 && day >= 0; ++node)
      bill.add({.job = "etl",
                .cluster = std::to_string(day),
                .life = life,
                .price = 0.4,
                .type = "m6gd.2xlarge"});
    for (int node = 0; node < 50 + day / 3; ++node)
      bill.add({"grows", fmt::format("g{}", day), life, 0.2, /*spot=*/true});
  }
  bill.add_row("2026-06-01T00:00:00Z,2026-07-01T00:00:00Z,EdpDiscount,,,0,-12,,,,,");
  const json jobs = tracked()["jobs"];
  EXPECT_NEAR(saving_of(jobs["etl"]), 0.9 * 30 * 10 * 0.1, 1e-6);
  EXPECT_EQ(jobs["grows"]["verdict"], "unchanged");
}

TEST_F(Track, ATypeThatNobodyBuysAnyMoreMovesInPriceLikeTheOthers) {
  const Millis split = parse_timestamp("2026-06-01T02:00");
  for (int day = -30; day < 30; ++day) {
    const Period life{split + day * kDay, split + day * kDay + 2 * kHour};
    for (int node = 0; node < 5 && day >= 0; ++node)
      bill.add({"etl", std::to_string(day), life, 0.2, /*spot=*/true});
    bill.add({.job = "other",
              .cluster = fmt::format("o{}", day),
              .life = life,
              .price = day < 0 ? 1 : 0.9,
              .type = "r5.4xlarge"});
  }
  EXPECT_NEAR(saving_of(tracked()["jobs"]["etl"]), 30 * 10 * (0.9 * 0.5 - 0.2), 1e-6);
  EXPECT_THAT(run("").out, HasSubstr("(-10%)"));
}

TEST_F(Track, AStreamIsComparedByTheDay) {
  const Millis split = parse_timestamp("2026-06-01");
  bill = {};
  for (int node = 0; node < 4; ++node) {
    bill.add({"feed", "old", {split - 10 * kDay, split}, 0.5});
    bill.add({"feed", "new", {split, split + 5 * kDay}, node > 0 ? 0.2 : 0.5, node > 0});
  }
  EXPECT_NEAR(saving_of(tracked()), 5 * 24 * 3 * 0.3, 1e-6);
}

TEST_F(Track, ASplitOutsideTheBillOrAPromiseOfNothingIsRefused) {
  EXPECT_THAT(run("").err, HasSubstr("has no whole day from 2026-06-01"));
  bill.add_runs({"etl", "2026-07-01"});
  EXPECT_THAT(run("").err, HasSubstr("shows no job in 2026-06"));
  scratch.write("roi.json", "{}");
  EXPECT_THAT(run("--promised roi.json").err, HasSubstr("has no saving for each job"));
}

}  // namespace
}  // namespace spotsim::test
