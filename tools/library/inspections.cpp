// The functions of the library that look into logs, specs, histories and bills.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "scenarios/clouds/clouds.hpp"
#include "scenarios/formats/document.hpp"
#include "scenarios/formats/file_watch.hpp"
#include "scenarios/formats/files.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/rules.hpp"
#include "scenarios/study/study.hpp"
#include "tools/library/call.hpp"
#include "tools/reports/calibrate/report.hpp"
#include "tools/reports/check/report.hpp"
#include "tools/reports/profile/report.hpp"
#include "tools/reports/track/report.hpp"

namespace spotsim {
namespace {

namespace fs = std::filesystem;

tools::profile::Request study_of(const ProfileRequest& request) {
  if (request.event_logs.empty())
    throw InputError("profile needs an event log, or a folder of them; see `spotsim help profile`");
  tools::profile::Request study{.paths = {request.event_logs.begin(), request.event_logs.end()},
                                .only_job = request.job,
                                .keep_details = request.tables.has_value()};
  study.top = std::max<std::int64_t>(0, request.top.value_or(study.top));
  if (const auto& date = request.split)
    study.split = blaming("--split", [&] { return parse_timestamp(*date, day_order_of(*date)); });
  study.sizing = {request.sets, request.slowdown.value_or(study.sizing.slowdown),
                  library::checked_runs(request.runs.value_or(study.sizing.runs), 2), request.seed};
  if (const Words files = spec::files_in(request.jobs); !files.empty()) {
    study.specs = {
        .cluster = files.front(),
        .spec_choice = {request.target, {}, request.variables, {files.begin() + 1, files.end()}}};
  }
  if (study.sizing.slowdown < 0) throw InputError("--slowdown", "cannot be negative");
  return study;
}

void prepare_files(const ProfileRequest& request) {
  if (const auto folder = request.tables) {
    std::error_code error;
    fs::create_directories(*folder, error);
    if (error) throw InputError(*folder, "cannot be made a folder: " + error.message());
    require_writable(fs::path(*folder) / "applications.csv");
  }
  if (const auto file = request.workload) {
    require_writable(*file);
    // Only a workload file is overwritten, so that a mistyped name cannot destroy a log.
    if (is_file(*file) && !fs::is_empty(*file) && !scenario::is_workload_file(*file)) {
      throw InputError(*file, "exists and is no workload file; give --workload another name");
    }
  }
}

void write_files(const ProfileRequest& request, const tools::profile::Profile& profile,
                 library::Call& call) {
  if (const auto folder = request.tables) {
    for (const auto& [name, table] : profile_tables(profile)) {
      write_whole(fs::path(*folder) / name, as_csv(table));
    }
  }
  if (const auto file = request.workload) {
    if (profile.jobs.size() > 1) {
      throw InputError("--workload", "the logs are of {} jobs; choose one, as with --job {}",
                       profile.jobs.size(), in_quotes(profile.jobs[0].name));
    }
    Warnings warnings;
    const auto workload = workload_of(profile, profile.jobs.front(), warnings);
    call.warn(warnings.all());
    write_whole(*file, scenario::workload_file_text(workload));
  }
}

// Further files describe the pools, clusters and pipelines that the first refers to.
tools::CheckResult check_files(const CheckRequest& request, const tools::CheckOptions& options,
                               library::Call& call) {
  const Words files = spec::files_in(request.files);
  if (files.empty()) throw InputError("check needs a spec or a scenario; see `spotsim help check`");
  if (!spec::is_scenario(files.front())) {
    const spec::Spec spec = spec::read_spec(
        files.front(), {request.target, {}, request.variables, {files.begin() + 1, files.end()}},
        call.warnings);
    call.warn(call.warnings.all());
    return tools::check(spec, options);
  }
  if (files.size() > 1 || request.target || !request.variables.empty())
    throw InputError(
        files.front(),
        "is spotsim's own file and no spec, so it takes no further file, --target or --var");
  const scenario::Study study({.file = files.front()}, call.warnings);
  study.compile_all();  // This refuses whatever `sweep` would.
  call.warn(call.warnings.all());
  return tools::check(study, options);
}

spec::Policy read_one_policy(const std::string& file, Warnings& warnings) {
  const spec::Spec spec = spec::read_spec(file, {}, warnings);
  if (spec.policies.size() == 1) return spec.policies.front();
  throw InputError(file, "holds {} cluster policies; --cluster-policy takes one",
                   spec.policies.size());
}

// These studies simulate nothing. Reading is nearly all of their work, so a stop ends that.
template <class Work>
auto unless_stopped(const Execution& execution, Work work) {
  stop_reading_at(execution.stop);
  const std::shared_ptr<void> at_the_end(nullptr, [](void*) { stop_reading_at(nullptr); });
  try {
    auto result = library::guarded(work);
    if (execution.progress) execution.progress(1);
    return result;
  } catch (const ReadingStopped&) {
    const auto say_why = [](Form form, Style) -> std::string {
      return form == Form::kJson ? "{\"complete\": false}\n" : "Stopped while reading.\n";
    };
    return std::invoke_result_t<Work>{
        {.is_complete = false, .is_empty = true, .renderer = say_why}};
  }
}

}  // namespace

Usage profile(const ProfileRequest& request, const Execution& execution) {
  return library::guarded([&] {
    library::Call call(execution);
    const tools::profile::Request study = study_of(request);
    prepare_files(request);
    const auto found =
        std::make_shared<tools::profile::Profile>(profile_logs(study, call.start(), call.warnings));
    Usage usage{call.finish(found, profile_report(*found), call.warnings.all()), found->currency};
    // Their formats have no place to say that they are partial.
    if (usage.is_complete) write_files(request, *found, call);
    for (const tools::profile::JobProfile& job : found->jobs) {
      usage.jobs.push_back({job.name, job.total.runs, job.total.cost, job.total.wasted_cost,
                            job.proposal ? job.proposal->settings : Words(), job.yearly_saving()});
    }
    return usage;
  });
}

Review check(const CheckRequest& request, const Execution& execution) {
  return unless_stopped(execution, [&] {
    library::Call call(execution);
    tools::CheckOptions options{.job = request.job};
    if (request.lane) options.lane = spec::lane_named(*request.lane);
    if (request.cluster_policy)
      options.policy = read_one_policy(*request.cluster_policy, call.warnings);
    const auto checked = std::make_shared<tools::CheckResult>(check_files(request, options, call));
    const tools::CheckResult& result = *checked;
    Review review{call.finish(checked, check_report(result), call.warnings.all()), result.passes()};
    for (const spec::Finding& each : result.findings)
      review.findings.push_back({each.error, each.rule, each.job, each.cluster, each.message});
    for (const spec::CheckedCluster& cluster : result.clusters) {
      if (!cluster.meaning.cloud.empty()) add_once(review.clouds, cluster.meaning.cloud);
    }
    return review;
  });
}

std::string lane_policy(const std::string& lane, const std::string& cloud) {
  return library::guarded([&] {
    if (scenario::find_cloud(lower_case(cloud)) == nullptr)
      throw InputError("--cloud", in_quotes(cloud) + " is not aws, azure or gcp");
    return as_json(spec::lane_policy(spec::lane_named(lane), lower_case(cloud)));
  });
}

MarketFit calibrate(const CalibrateRequest& request, const Execution& execution) {
  return unless_stopped(execution, [&] {
    if (request.files.empty())
      throw InputError(
          "calibrate needs a file: event logs, node lifetimes, cluster events, traces or prices");
    library::Call call(execution);
    History history = read_history(request.files, call.warnings);
    const std::optional<std::string>& market = request.write_market;
    if (market && is_among_files(*market, mapped(history.sources, &Source::file)))
      throw InputError(*market, "is named twice; give --write-market a file of its own");
    if (market) require_writable(*market);
    const tools::Prior prior = tools::prior_from(request.prior.value_or("typical"), call.warnings);
    const auto fitted = std::make_shared<tools::Calibration>(
        tools::calibrate(std::move(history), request.region.value_or(""), prior, call.warnings));
    if (market) write_whole(*market, calibrated_market(*fitted));
    fitted->market_file = market.value_or("");
    MarketFit fit{call.finish(fitted, calibration_report(*fitted), call.warnings.all())};
    if (const auto& rate = fitted->overall)
      fit.hazard_per_hour = Figure{rate->hazard.value, rate->hazard.low, rate->hazard.high};
    return fit;
  });
}

RealisedSaving track(const TrackRequest& request, const Execution& execution) {
  return unless_stopped(execution, [&] {
    if (request.bills.empty() || request.split.empty())
      throw InputError(
          "track needs --bill, and the date of the change as --split; see `spotsim help track`");
    library::Call call(execution);
    for (const std::string& set : request.sets) {
      if (!set.starts_with("prices.currency") && !set.starts_with("prices.per_usd"))
        throw InputError("--set", "track takes only prices.currency and prices.per_usd");
    }
    const Millis split = blaming(
        "--split", [&] { return parse_timestamp(request.split, day_order_of(request.split)); });
    const auto promise =
        request.promised ? std::optional(read_promise(*request.promised)) : std::nullopt;
    const auto inputs =
        tools::track::read_input_sizes(request.event_logs, request.history, call.warnings);
    bills::Bill bill = bills::read_bill(
        request.bills, scenario::currency_in(Json::object(), request.sets, call.warnings),
        call.warnings);
    const auto tracking = std::make_shared<tools::track::Tracking>(
        tools::track::track(std::move(bill), split, promise, inputs, call.warnings));
    const auto figure_of = [](const tools::track::Saving& saving) {
      const double margin = saving.margin.value_or(HUGE_VAL);
      return Figure{saving.mean(), saving.mean() - margin, saving.mean() + margin};
    };
    RealisedSaving realised{
        call.finish(tracking, tools::tracking_report(*tracking), call.warnings.all()),
        tracking->currency, figure_of(tracking->saving), tracking->saving.promised};
    for (const tools::track::TrackedJob& job : tracking->jobs)
      realised.jobs.push_back(
          {job.name, tools::word_for(job.verdict), figure_of(job.saving), job.saving.promised});
    return realised;
  });
}

}  // namespace spotsim
