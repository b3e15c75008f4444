#include <gmock/gmock.h>

#include <future>
#include <nlohmann/json.hpp>

#include "tests/support/locations.hpp"
#include "tools/library/spotsim.hpp"

namespace spotsim::test {
namespace {

using testing::HasSubstr;

template <class Kind>
Kind on_a_real_log(std::int64_t runs) {
  Kind request;
  request.event_logs = {data_dir() / "event-logs/chain_clean_4.zstd"};
  request.sets = {"sla.target=70%", "optimize.vary=[availability]"};
  request.runs = runs;
  return request;
}

PlanRequest two_days(std::int64_t runs) {
  PlanRequest request;
  request.text =
      "{cluster: {node_type_id: m5.xlarge, num_workers: 2}, workload: {takes: 10min}, "
      "horizon: {length: 2d}, jobs: {a: {schedule: {every: 1d}}, b: {after: a}}}";
  request.runs = runs;
  return request;
}

TEST(Library, TheTypedFiguresAreThoseOfTheReport) {
  const Comparison result = roi(on_a_real_log<RoiRequest>(20));
  const nlohmann::json report = nlohmann::json::parse(result.render(Form::kJson))["policies"];
  ASSERT_EQ(result.policies.size(), report.size());
  for (std::size_t i = 0; i < report.size(); ++i) {
    const PolicyFigures& policy = result.policies[i];
    EXPECT_EQ(report[i]["name"], policy.name);
    EXPECT_EQ(report[i]["cost"]["mean"], policy.cost.mean);
    EXPECT_EQ(report[i]["duration_s"]["p95"], policy.metrics.at("duration_s").p95.value());
    EXPECT_EQ(report[i]["yearly_saving"]["ci95"][0], policy.yearly_saving.value().low);
    EXPECT_EQ(report[i]["recommended"], result.recommendation.value().policy == i);
  }
}

TEST(Library, AResultOutlivesItsRequestAndItsExecution) {
  const Comparison result = [] { return plan(two_days(2), {.threads = 1}); }();
  EXPECT_EQ(result.policies.at(0).jobs.at(1).name, "b");
  EXPECT_THAT(result.render(Form::kHtml), HasSubstr("<svg"));
  EXPECT_THROW(result.render(Form::kPatch), BadInput);
}

TEST(Library, BadInputNamesItsCause) {
  SweepRequest request;
  request.text = "workloda: 1";
  EXPECT_THAT([&] { sweep(request); },
              testing::ThrowsMessage<BadInput>(HasSubstr("did you mean 'workload'")));
  request.text.reset();
  request.runs = 0;
  EXPECT_THAT([&] { sweep(request); }, testing::ThrowsMessage<BadInput>(HasSubstr("--runs")));
}

TEST(Library, ProgressRisesAndAStopGivesWhatIsKnown) {
  std::atomic<bool> stop = false;
  std::vector<double> shares;
  const auto watch = [&](double share) {
    shares.push_back(share);
    if (share > 0) stop = true;
  };
  const Comparison result = sweep(on_a_real_log<SweepRequest>(10'000'000), {2, &stop, watch});
  EXPECT_FALSE(result.is_complete);
  EXPECT_GT(result.policies.at(0).cost.mean, 0);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_THAT(result.render(Form::kText), HasSubstr("Partial results"));
}

TEST(Library, EveryStudyCanBeStoppedBeforeItBegins) {
  const std::atomic<bool> stop = true;
  const Execution stopped{.stop = &stop};
  for (const Result& result : std::initializer_list<Result>{
           sweep(on_a_real_log<SweepRequest>(20), stopped),
           roi(on_a_real_log<RoiRequest>(20), stopped),
           optimize(on_a_real_log<OptimizeRequest>(20), stopped), plan(two_days(2), stopped),
           explain(on_a_real_log<ExplainRequest>(20), stopped),
           profile({.event_logs = {data_dir() / "event-logs"}}, stopped),
           calibrate({.files = {data_dir() / "event-logs"}}, stopped)}) {
    EXPECT_FALSE(result.is_complete);
    EXPECT_NE(result.render(Form::kText), "");
    EXPECT_EQ(nlohmann::json::parse(result.render(Form::kJson)).value("complete", false), false);
  }
}

TEST(Library, StudiesOnSeveralThreadsGiveWhatEachDoesAlone) {
  const auto all_reports = [] {
    OptimizeRequest patched;
    patched.clusters = {source_dir() / "docs/examples/bundle"};
    patched.job = "clicks";
    patched.takes = "10min";
    patched.sets = {"sla.target=70%", "optimize.vary=[availability]"};
    patched.runs = 20;
    return std::vector{
        sweep(on_a_real_log<SweepRequest>(20), {2}).render(Form::kJson),
        optimize(patched, {2}).render(Form::kPatch), plan(two_days(2), {2}).render(Form::kHtml),
        profile({.event_logs = {data_dir() / "event-logs/join_clean_4.zstd"}, .runs = 2})
            .render(Form::kCsv),
        check({.files = {data_dir() / "specs/job-aws.json"}}).render(Form::kText)};
  };
  std::array others = {std::async(std::launch::async, all_reports),
                       std::async(std::launch::async, all_reports)};
  const std::vector<std::string> own = all_reports();
  EXPECT_THAT(own[1], HasSubstr("SPOT"));
  for (auto& other : others) EXPECT_EQ(other.get(), own);
}

TEST(Library, AnInterruptedRoiDoesNotTurnItsAdviceRound) {
  std::atomic<bool> stop = false;
  RoiRequest request;
  request.runs = 400;
  const Comparison result =
      roi(request,
          {.threads = 1, .stop = &stop, .progress = [&](double share) { stop = share > 0.41; }});
  EXPECT_FALSE(result.is_complete);
  EXPECT_NE(result.recommendation.value().action, Recommendation::Action::kKeep);
}

}  // namespace
}  // namespace spotsim::test
