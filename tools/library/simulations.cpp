// The functions of the library that simulate a scenario or a portfolio.
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/files.hpp"
#include "tools/library/call.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/explain/report.hpp"
#include "tools/reports/optimize/report.hpp"
#include "tools/reports/plan/report.hpp"
#include "tools/reports/roi/report.hpp"
#include "tools/reports/sweep/report.hpp"
#include "tools/reports/sweep/run_rows.hpp"
#include "tools/studies/optimize/gate.hpp"
#include "tools/studies/plan/plan.hpp"
#include "tools/studies/runner/shard.hpp"
#include "tools/studies/sweep/sweep.hpp"

namespace spotsim {
namespace {

using library::Call;
using library::guarded;
using scenario::Study;
using tools::PolicyResult;
using tools::StudyResult;

constexpr std::int64_t kUsualRuns = 2000;
constexpr std::int64_t kUsualHorizons = 100;
constexpr std::int64_t kMostRunsForPrecision = 1'000'000;

// Each of these members is short for a --set of its key, and comes before the user's own.
Words sets_of(const Request& request) {
  Words sets;
  for (const auto& [value, flag, key] :
       {std::tuple(request.takes, "--takes", "workload.takes"),
        std::tuple(request.node_type, "--node-type", "cluster.node_type_id"),
        std::tuple(request.workers, "--workers", "cluster.num_workers"),
        std::tuple(request.deadline, "--deadline", "sla.deadline"),
        std::tuple(request.region, "--region", "market.region")}) {
    if (!value) continue;
    Warnings said_when_it_is_set;
    scenario::checked_layer({{key, *value}}, flag, said_when_it_is_set);
    sets.push_back(fmt::format("{}={}", key, *value));
  }
  sets.insert(sets.end(), request.sets.begin(), request.sets.end());
  return sets;
}

Study study_of(const Request& request, Call& call, Study::Kind kind = Study::Kind::kEither) {
  if (request.file && request.text) throw InputError("a request has a file or a text, not both");
  // The answer would be about a built-in example, and look like the user's own.
  const bool has_only_a_cluster = !request.clusters.empty() && !request.file && !request.text &&
                                  request.jobs.empty() && request.bills.empty();
  if (has_only_a_cluster && kind == Study::Kind::kPortfolio)
    throw InputError("--cluster",
                     "names no jobs to plan; pass your bundle or your jobs with --jobs");
  if (has_only_a_cluster && request.history)
    throw InputError("--history",
                     "is for the jobs of --jobs; with --cluster, use --takes or --event-log");
  const auto path = [](const std::optional<std::string>& given) {
    return given ? std::optional(under_root(*given)) : std::nullopt;
  };
  const auto first = [&](const Words& given) {
    return given.empty() ? std::nullopt : path(given.front());
  };
  const Words jobs = spec::files_in(mapped(request.jobs, under_root));
  Words further_specs = jobs.empty() ? mapped(request.clusters, under_root) : jobs;
  if (!further_specs.empty()) further_specs.erase(further_specs.begin());
  Study study(
      {.file = path(request.file),
       .text = request.text,
       .overrides = {.event_logs = mapped(request.event_logs, under_root),
                     .cluster = first(request.clusters),
                     .spec_choice = {request.target, request.job, request.variables, further_specs},
                     .sets = sets_of(request)},
       .policies = request.policies,
       .jobs = jobs.empty() ? std::nullopt : std::optional(jobs.front()),
       .history = path(request.history),
       .bills = mapped(request.bills, under_root),
       .dags = mapped(request.dags, under_root),
       .jobs_as_given = first(request.jobs).value_or("")},
      call.warnings, kind);
  tools::fit_to_recorded_durations(study, call.unwatched());
  tools::keep_far_off_jobs_as_they_are(study, call.unwatched());
  if (request.policies.empty()) tools::offer_to_mend_spot_drivers(study);
  tools::spare_jobs_that_commitments_cover(study, call.unwatched());
  return study;
}

tools::Runs runs_of(const Request& request, const Study& study, std::int64_t usual = kUsualRuns) {
  if (request.runs) return {request.seed, 0, library::checked_runs(*request.runs)};
  return {request.seed, 0, study.has_calendar() ? kUsualHorizons : usual, /*may_share_work=*/true};
}

Figure figure_of(const tools::Estimate& estimate, double factor = 1) {
  Figure figure{factor * estimate.mean, factor * estimate.low, factor * estimate.high};
  if (const auto& at = estimate.quantiles)
    std::tie(figure.p50, figure.p95, figure.p99) = std::tie(at->p50, at->p95, at->p99);
  return figure;
}

// Takes a policy's result or a job's.
Figures figures_of(const auto& result) {
  Figures figures{result.name, static_cast<Sla>(result.verdict())};
  for (int index = 0; index < tools::kMetrics; ++index) {
    const auto metric = static_cast<tools::Metric>(index);
    if (const auto estimate = result[metric]) {
      const Figure figure = figures.metrics[std::string(info_of(metric).name)] =
          figure_of(*estimate);
      if (metric == tools::kCost) figures.cost = figure;
      if (metric == tools::kRiskAdjustedCost) figures.full_cost = figure;
    }
  }
  return figures;
}

Recommendation recommendation_of(const tools::Advice& advice, const StudyResult& result) {
  const auto change_of = [&](const tools::JobChange& change) {
    return Recommendation::Change{change.job.empty() ? result.name : change.job,
                                  tools::change_text(change.phrases)};
  };
  return {static_cast<Recommendation::Action>(advice.action),
          place_of(advice, result),
          mapped(changes_in(advice), change_of),
          advice.expected_cash_saving(),
          advice.low_cash_saving,
          advice.high_cash_saving,
          advice.course.mean().penalties};
}

Comparison comparison_of(Result report, const StudyResult& result,
                         const std::optional<tools::Advice>& advice) {
  Comparison comparison{std::move(report)};
  if (result.runs() == 0) return comparison;
  if (advice) comparison.recommendation = recommendation_of(*advice, result);
  comparison.currency = result.policies.front().facts.currency;
  for (const PolicyResult& policy : result.policies) {
    PolicyFigures& added =
        comparison.policies.emplace_back(PolicyFigures{figures_of(policy), {}, policy.is_baseline});
    for (const auto& [path, text] : scenario::texts_at(policy.point)) added.point[path] = text;
    if (policy.saving) added.saving = figure_of({*policy.saving});
    for (const tools::JobResult& job : policy.jobs) added.jobs.push_back(figures_of(job));
  }
  return comparison;
}

void add_years(const StudyResult& result, Comparison& comparison) {
  for (std::size_t i = 0; i < comparison.policies.size(); ++i) {
    const tools::Ledger ledger =
        ledger_of(result.policies[i], result.baseline_of(result.policies[i]));
    comparison.policies[i].yearly_cost = figure_of({ledger.cost}, tools::kMonthsPerYear);
    comparison.policies[i].yearly_saving = figure_of({ledger.saving}, tools::kMonthsPerYear);
  }
}

Comparison finish_sweep(Call& call, StudyResult finished) {
  const auto advised = std::make_shared<tools::Advised>(std::move(finished));
  const StudyResult& result = advised->result;
  return comparison_of(
      call.finish(advised, result.has_calendar() ? plan_report(*advised) : sweep_report(*advised),
                  result.warnings),
      result, advised->advice);
}

Comparison divided(const DividedRequest& request, const Study& study, const tools::Sweep& sweep,
                   Call& call, const tools::RunListener& listener = nullptr) {
  const auto simulation = [&](tools::Runs some, const sim::Execution& watched) {
    return sweep(some, watched, listener);
  };
  call.warn(call.warnings.all());
  const auto [index, count] = request.shard.value_or(DividedRequest::Part());
  if (index < 0 || index >= count)
    throw InputError("--shard", "must be like 0/4, with I from 0 to N - 1");
  // Shards that share their work differently do not belong together.
  const int alike = sweep.cases().front().facts.runs_with_the_same_work;
  tools::Shard shard{std::string(tools::release()),
                     request.resume || request.shard ? study.fingerprint() + (alike - 1) : 0,
                     request.seed,
                     runs_of(request, study).count,
                     index,
                     count,
                     0,
                     simulation({request.seed}, {})};
  // A shard's bytes must not depend on where it ran.
  for (std::string& warning : shard.result.warnings) warning = without_root(warning);
  for (scenario::LeftOut& each : shard.result.left_out) each.reason = without_root(each.reason);
  if (request.resume && resume(shard, *request.resume))
    call.log(fmt::format("Resuming after {} of {} runs", shard.done, shard.size()));
  shard.result = complete(shard, simulation, request.resume, call.start());
  if (!request.shard) return finish_sweep(call, std::move(shard.result));
  const std::string bytes = shard.done == shard.size() ? shard_bytes(shard) : "";
  shard.result.runs_wanted = shard.size();
  Comparison comparison = finish_sweep(call, std::move(shard.result));
  comparison.shard = bytes;
  return comparison;
}

void require_compatible(const SweepRequest& request) {
  const char* const other = request.shard ? "--shard" : request.resume ? "--resume" : nullptr;
  if (const double share = request.precision.value_or(0.5);
      std::isnan(share) || share <= 0 || share >= 1)
    throw InputError("--precision", "is a share such as 0.5%");
  if (request.precision && other != nullptr)
    throw InputError("--precision", "cannot be used with {}", other);
  if (request.runs_out && (other != nullptr || request.precision))
    throw InputError("--runs-out", "cannot be used with {}",
                     other != nullptr ? other : "--precision");
}

}  // namespace

Comparison sweep(const SweepRequest& request, const Execution& execution) {
  return guarded([&] {
    require_compatible(request);
    Call call(execution);
    const Study study = study_of(request, call, Study::Kind::kScenario);
    tools::Sweep sweep(study);
    const tools::Runs runs =
        runs_of(request, study, request.precision ? kMostRunsForPrecision : kUsualRuns);
    if (request.precision) {
      call.warn(call.warnings.all());
      return finish_sweep(call, sweep.to_precision(*request.precision, runs, call.start()));
    }
    if (request.runs_out && runs.count * std::ssize(sweep.cases()) > tools::RunRows::kMost)
      throw InputError("--runs-out",
                       "takes at most a million rows; lower --runs, or choose a --policy");
    if (runs.may_share_work && !request.runs_out) sweep.share_work(call.unwatched());
    tools::RunRows rows;
    Comparison comparison =
        divided(request, study, sweep, call,
                request.runs_out ? rows.listener(sweep.cases().size()) : nullptr);
    if (request.runs_out && !comparison.is_empty)
      write_whole(*request.runs_out, rows.as_csv(study, comparison.is_complete));
    return comparison;
  });
}

std::string sweep(std::string_view scenario, std::int64_t runs, std::uint64_t seed, int threads) {
  SweepRequest request;
  request.text = scenario;
  request.runs = runs;
  request.seed = seed;
  return sweep(request, {std::max(0, threads)}).render(Form::kJson);
}

Comparison plan(const PlanRequest& request, const Execution& execution) {
  return guarded([&] {
    if (std::error_code ignored; request.save && std::filesystem::exists(*request.save, ignored))
      throw InputError(*request.save, "exists already; --save replaces nothing");
    if (request.save) require_writable(*request.save);
    Call call(execution);
    const Study study = study_of(request, call, Study::Kind::kPortfolio);
    const tools::Sweep sweep(study, tools::Sweep::Scope::kPlan, call.unwatched());
    if (request.save) write_whole(*request.save, study.text_to_save_as(*request.save));
    return divided(request, study, sweep, call);
  });
}

Comparison merge(const std::vector<std::string>& shard_files) {
  return guarded([&] {
    if (shard_files.empty()) throw InputError("merge needs the shards that `--shard I/N` wrote");
    const Execution unwatched;
    Call call(unwatched);
    return finish_sweep(call, tools::merge_shards(shard_files));
  });
}

Comparison optimize(const OptimizeRequest& request, const Execution& execution) {
  return guarded([&] {
    Call call(execution);
    const Study study = study_of(request, call);
    const auto refuse = [](const std::string& why) {
      throw InputError("--out", "no patch can be written: " + why);
    };
    if (const auto why = request.needs_patch ? tools::obstacle_to_a_patch(study) : std::nullopt)
      refuse(*why);
    const auto optimum = std::make_shared<tools::Optimum>(
        tools::optimize(study, runs_of(request, study, 0), call.start()));
    const StudyResult& result = optimum->confirmed;
    Comparison comparison = comparison_of(
        call.finish(optimum, optimize_report(*optimum), result.warnings), result, optimum->advice);
    if (request.needs_patch && optimum->patch && !optimum->patch->objections.empty())
      refuse(optimum->patch->objections.begin()->second);
    add_years(result, comparison);
    if (!optimum->best || !optimum->any_passes()) comparison.recommendation.reset();
    return comparison;
  });
}

Comparison roi(const RoiRequest& request, const Execution& execution) {
  return guarded([&] {
    Call call(execution);
    Study study = study_of(request, call);
    const tools::Runs runs = runs_of(request, study);
    const auto result = std::make_shared<tools::RoiResult>(
        request.optimize
            ? roi_of_the_optimum(study, runs, runs_of(request, study, 0).count, call.start())
            : tools::roi(study, runs, call.start()));
    Comparison comparison =
        comparison_of(call.finish(result, roi_report(*result), result->sweep.warnings),
                      result->sweep, result->advice);
    add_years(result->sweep, comparison);
    return comparison;
  });
}

Story explain(const ExplainRequest& request, const Execution& execution) {
  return guarded([&] {
    if (request.policies.size() > 1)
      throw InputError("--policy", "explain tells of one policy at a time");
    if (request.run.value_or(0) < 0 || std::isnan(request.rank) || request.rank <= 0 ||
        request.rank > 1)
      throw InputError("--run", "is a number from 0, or a rank above 0 and up to 1");
    Call call(execution);
    const Study study = study_of(request, call);
    const auto policy =
        request.policies.empty() ? std::nullopt : std::optional(request.policies.front());
    const auto story_by = [&](auto explain_one) {
      const auto told = std::make_shared<decltype(explain_one(study, {}, {}, {}, {}))>(explain_one(
          study, policy, {request.run, request.rank}, runs_of(request, study), call.start()));
      return Story{call.finish(told, explain_report(*told), call.warnings.all()),
                   told->explained.policy, told->run,
                   mapped(story_of(*told), [](const tools::Moment& moment) {
                     return Story::Moment{in_seconds(moment.time), moment.text};
                   })};
    };
    return study.has_calendar() ? story_by(tools::explain_a_night) : story_by(tools::explain);
  });
}

std::vector<std::string> input_files(const Request& request) {
  return guarded([&] {
    const Execution unwatched;
    Call call(unwatched);
    const Study study = study_of(request, call);
    study.compile_all();
    return study.input_files();
  });
}

}  // namespace spotsim
