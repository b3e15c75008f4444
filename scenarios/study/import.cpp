#include <fmt/format.h>
#include <fnmatch.h>

#include <nlohmann/json.hpp>
#include <regex>

#include "scenarios/formats/csv_reader.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/histories/job_names.hpp"
#include "scenarios/histories/run_history.hpp"
#include "scenarios/platforms/logged_cluster.hpp"
#include "scenarios/study/past_starts.hpp"
#include "scenarios/study/recorded_workload.hpp"
#include "scenarios/study/study.hpp"
#include "scenarios/workloads/event_log/reader.hpp"

namespace spotsim::scenario {
namespace {

constexpr std::size_t kMostLogsOfAJob = 62;  // A daily job then has two month ends.
// A continuous job whose median run is longer is not a batch job.
constexpr Millis kLongestBatchRun = 12 * kHour;

constexpr double kMillisPerMonth = 730.5 * kHour;

Millis mean_of(const std::vector<Millis>& durations) {
  return rounded(sum_over(durations, std::identity()) / static_cast<double>(durations.size()));
}

struct LogsOfAJob {
  std::string title;
  Words paths;
  std::vector<Millis> starts;
  Period record;  // The logs of all jobs cover this period.
};
using LogsByName = std::map<std::string, LogsOfAJob>;

LogsByName logs_by_name(const Words& paths, Library& library) {
  Words names;
  Words titles;
  Words files;
  std::vector<Millis> starts;
  Period record;
  for (const std::string& path : paths) {
    library.layer_paths.push_back(path);
    for (const std::filesystem::path& log : event_log::find_logs(path)) {
      try {
        Warnings said_when_it_is_used;
        const event_log::Application application = logged::read_log(log, said_when_it_is_used);
        names.push_back(logged::job_name(application));
        titles.push_back(logged::job_title(application));
        files.push_back(log);
        starts.push_back(application.started.value_or(application.end()));
        record.include({starts.back(), application.end()});
      } catch (const InputError& error) {
        library.warnings.add("skipped {}", error.what());
      }
    }
  }
  event_log::remove_random_suffixes(names);
  LogsByName logs;
  for (std::size_t i = 0; i < files.size(); ++i) {
    logs[names[i]].title = titles[i];
    logs[names[i]].paths.push_back(files[i]);
    logs[names[i]].starts.push_back(starts[i]);
    logs[names[i]].record = record;
  }
  return logs;
}

// A placeholder that only a workspace could fill in stands for any text.
bool is_deployed_as(const spec::Job& job, const std::string& name) {
  if (job.deployed_name.find("${") == std::string::npos)
    return !name.empty() && name == job.deployed_name;
  static const std::regex special(R"([*?[\\])");
  static const std::regex placeholder(R"(\$\{[^}]*\})");
  if (job.deployed_name.size() > 1000) return false;
  const std::string pattern =
      std::regex_replace(std::regex_replace(job.deployed_name, special, "\\$&"), placeholder, "*");
  return pattern.find_first_not_of('*') != std::string::npos &&
         fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool is_named(const spec::Job& job, const std::string& name) {
  return JobNames{job.id, job.name}.has(name) || (!name.empty() && is_deployed_as(job, name));
}

// A job with several clusters has a log for each, and so a phase for each, named after the
// cluster's first task.
Json logged_workload(const SpecJob& entry, const LogsByName& logs, Warnings& warnings) {
  const std::vector<spec::Task>& tasks = entry.job.tasks;
  std::map<std::size_t, Json> by_task;
  std::size_t next = tasks.size();
  for (const auto& [name, of_job] : logs) {
    if (!is_logged_as(entry.job, name, of_job.title)) continue;
    const Words& paths = of_job.paths;
    const Words latest(paths.end() - std::min(paths.size(), kMostLogsOfAJob), paths.end());
    Json phase = {{"name", name}, {"event_log", latest}};
    const spec::Task* const task = spec::first_task_logged_as(entry.job, name);
    if (task != nullptr && entry.job.clusters.size() > 1) {
      phase.update(entry.layer.tasks->at(task->key));
      phase.erase("depends_on");
      phase["name"] = task->key;
    }
    if (!by_task.emplace(task != nullptr ? task - tasks.data() : next++, phase).second)
      warnings.add("the logs of {} are left out, since another job's match too", in_quotes(name));
  }
  Json phases = Json::array();
  for (const auto& [task, phase] : by_task) phases.push_back(phase);
  if (phases.size() == 1 && !phases[0].contains("cluster"))
    return {{"event_log", phases[0]["event_log"]}};
  return phases.empty() ? Json() : Json{{"phases", phases}, {"checkpoint", "phases"}};
}

// Finds a job's history by its id, or else by the name that its target gives it, or else by its
// own. Of several, such as those of a job that was deployed anew, it takes the latest.
const JobHistory* history_of(const spec::Job& job, const std::vector<JobHistory>& histories,
                             const std::vector<SpecJob>& specs) {
  const JobHistory* best = nullptr;
  std::pair<int, Millis> best_rank;
  for (const JobHistory& history : histories) {
    if (!job.id.empty() && history.id == job.id) return &history;
    if (!is_named(job, history.name)) continue;
    const bool is_anothers = std::ranges::any_of(specs, [&](const SpecJob& other) {
      return !history.id.empty() && other.job.id == history.id;
    });
    const std::pair rank(is_deployed_as(job, history.name) ? 3
                         : history.name == job.name        ? 2
                                                           : 1,
                         history.last_start);
    if (is_anothers || rank <= best_rank) continue;
    best = &history;
    best_rank = rank;
  }
  return best;
}

// A job that events, people or another scheduler start is taken to run when it did.
Json past_schedule(const spec::Job& job, const JobHistory* history, const LogsByName& logs,
                   Warnings& warnings) {
  Json schedule = history != nullptr ? schedule_like(history->starts, history->record) : Json();
  for (const auto& [name, of_job] : logs) {
    if (schedule.is_null() && is_logged_as(job, name, of_job.title))
      schedule = schedule_like(of_job.starts, of_job.record);
  }
  if (schedule.is_null())
    throw InputError(
        "the job has no schedule, and too little history to tell when it runs; pass the runs of "
        "several days, or give it a `schedule` in a portfolio file");
  warnings.add("the job has no schedule, so spotsim starts it at the hours of its past runs");
  return schedule;
}

// Gives no keys if the job has no trigger of its own.
Json trigger_of(const spec::Job& job) {
  const spec::Trigger& trigger = job.trigger;
  if (job.max_concurrent_runs == 0)
    throw InputError("max_concurrent_runs is 0, so the job never runs");
  if (const auto year = trigger.schedule ? trigger.schedule->year_it_ended() : std::nullopt)
    throw InputError(fmt::format("the job's schedule ended in {}", *year));
  if (trigger.paused) throw InputError("the job is paused");
  if (trigger.continuous) return {{"continuous", true}};
  if (!trigger.quartz_cron_expression.empty()) {
    return {{"schedule",
             {{"quartz_cron_expression", trigger.quartz_cron_expression},
              {"timezone_id", trigger.timezone_id.empty() ? "UTC" : trigger.timezone_id}}}};
  }
  if (!trigger.schedule) return Json::object();
  const double period = kMillisPerMonth / trigger.schedule->runs_per_month();
  return {{"schedule", {{"every", fmt::format("{:.0f}min", std::max(1.0, period / kMinute))}}}};
}

// Lists keep theirs: a phase's cluster is a patch on the job's.
Json without_nulls(const Json& value) {
  if (!value.is_object()) return value;
  Json kept = Json::object();
  for (const auto& [key, member] : value.items()) {
    Json rest = without_nulls(member);
    if (!rest.is_null() && !(rest.is_object() && rest.empty())) kept[key] = std::move(rest);
  }
  return kept;
}

Json job_keys(const SpecJob& entry, const LogsByName& logs, const JobHistory* history,
              bool is_started_by_others, bool has_a_stated_duration, Warnings& warnings) {
  const spec::Job& job = entry.job;
  if (!job.problem.empty()) throw InputError(job.problem);

  Json keys = Json::object();
  for (const auto& [tag, value] : job.tags) {
    if (folded(tag) == "team" || folded(tag) == "lane") keys[folded(tag)] = value;
  }
  const Json trigger = trigger_of(job);
  keys.update(trigger);
  if (trigger.empty() && !is_started_by_others)
    keys["schedule"] = past_schedule(job, history, logs, warnings);
  if (job.queue) keys["queue"] = true;
  if (job.max_concurrent_runs > 1) keys["max_concurrent_runs"] = job.max_concurrent_runs;
  keys.update(without_nulls(*entry.layer.layer));
  keys.erase("finance");
  keys["workload"] = logged_workload(entry, logs, warnings);
  if (!keys["workload"].is_null()) return keys;
  const bool has_runs = history != nullptr && !history->durations.empty();
  if (job.trigger.continuous && (!has_runs || median_of(history->durations) > kLongestBatchRun)) {
    warnings.add(
        "the job runs continuously, so spotsim assumes a stream that keeps 40% of its cores busy; "
        "pass --event-log to use the real load");
    int cores = 1;
    for (const auto& [task, cluster] : entry.layer.clusters) cores = std::max(cores, cluster.cores);
    keys["workload"] = bills::assumed_stream(cores);
    return keys;
  }
  if (!has_runs && has_a_stated_duration) {
    keys.erase("workload");
    return keys;
  }
  if (!has_runs)
    throw InputError(
        "no event log or successful run shows how long the job takes; pass one with --event-log, "
        "--history or --bill");
  keys["workload"] = recorded_workload(entry, *history, warnings);
  return keys;
}

std::vector<JobHistory> histories_of(const Inputs& inputs, Library& library) {
  if (!inputs.history) return {};
  library.layer_paths.push_back(*inputs.history);
  return read_run_history(*inputs.history);
}

void warn_of_unmatched_histories(const std::vector<JobHistory>& histories,
                                 const std::vector<SpecJob>& specs, Warnings& warnings) {
  Words unmatched;
  for (const JobHistory& history : histories) {
    const auto matches_history = [&](const SpecJob& entry) {
      return history.id == entry.job.id || is_named(entry.job, history.name);
    };
    if (std::ranges::none_of(specs, matches_history))
      unmatched.push_back(history.name.empty() ? history.id : history.name);
  }
  if (unmatched.empty()) return;
  warnings.add("{} of the {} jobs in --history match no job in --jobs and are ignored, such as {}",
               unmatched.size(), histories.size(), in_quotes(unmatched.front()));
}

}  // namespace

bool is_logged_as(const spec::Job& job, const std::string& name, const std::string& title) {
  return is_named(job, name) || is_named(job, title) ||
         JobNames{job.id, job.name}.owns_cluster(name);
}

bills::Bill with_recorded_work(bills::Bill bill, const Inputs& inputs, Library& library) {
  const LogsByName logs = logs_by_name(inputs.overrides.event_logs, library);
  const std::vector<JobHistory> histories = histories_of(inputs, library);
  int joined = 0;
  for (bills::BilledJob& billed : bill.jobs) {
    SpecJob entry;
    entry.job.id = billed.id;
    entry.job.name = billed.name;
    Json workload = logged_workload(entry, logs, library.warnings);
    const JobHistory* const history = history_of(entry.job, histories, {});
    if (workload.is_null() && history != nullptr && !history->durations.empty() &&
        !billed.keys->contains("continuous"))
      workload = recorded_workload(entry, *history, library.warnings);
    if (workload.is_null()) continue;
    auto keys = std::make_shared<Json>(*billed.keys);
    (*keys)["workload"] = workload;
    billed.keys = keys;
    ++joined;
  }
  if (joined == 0 && (!logs.empty() || !histories.empty()))
    library.warnings.add(
        "no event log or past run matches a job in the bill by name or id, so spotsim uses only "
        "the bill");
  return bill;
}

Json imported_portfolio(const Inputs& inputs, const bills::Bill* bill, Library& library,
                        const StartedJobs& started_among, const TimedJobs& is_timed,
                        std::vector<LeftOut>& left_out) {
  library.add_spec_paths(*inputs.jobs, inputs.overrides.spec_choice);
  const std::vector<SpecJob> specs =
      read_spec_jobs(*inputs.jobs, inputs.overrides.spec_choice, library.warnings);
  const LogsByName logs = logs_by_name(inputs.overrides.event_logs, library);
  const std::vector<JobHistory> histories = histories_of(inputs, library);
  std::vector<JobHistory> billed;
  if (bill != nullptr) billed = mapped(bill->jobs, &bills::BilledJob::history);

  if (!inputs.overrides.spec_choice.job)
    warn_of_unmatched_histories(histories, specs, library.warnings);

  Json document = {{"version", 1}, {"jobs", Json::object()}};
  std::map<std::string, Words> jobs_by_warning;
  const Words started =
      started_among(mapped(specs, [](const SpecJob& entry) { return entry.job.label(); }));
  const bool states_a_duration = std::ranges::any_of(
      inputs.overrides.sets,
      [](const std::string& set) { return set.starts_with("workload.takes="); });
  for (const SpecJob& entry : specs) {
    std::string name = entry.job.label();
    if (document["jobs"].contains(name)) name += " " + entry.job.id;
    try {
      Warnings warnings = entry.warnings;
      const JobHistory* const history = history_of(entry.job, histories, specs);
      Json keys =
          job_keys(entry, logs, history != nullptr ? history : history_of(entry.job, billed, specs),
                   among(started, name), states_a_duration || is_timed(name), warnings);
      if (history != nullptr && !history->durations.empty() && keys["workload"].contains("takes"))
        library.recorded_durations[name] = {mean_of(history->durations), keys["workload"]["takes"]};
      if (keys.contains("pools")) document["pools"].update(keys["pools"]);
      keys.erase("pools");
      document["jobs"][name] = std::move(keys);
      library.sources[name] = entry.layer.source;
      for (const std::string& warning : warnings.all()) jobs_by_warning[warning].push_back(name);
    } catch (const InputError& error) {
      left_out.push_back({name, error.what()});
    }
  }
  for (const auto& [warning, jobs] : jobs_by_warning) {
    library.warnings.add("job {}{}: {}", in_quotes(jobs.front()),
                         jobs.size() > 1 ? fmt::format(" and {} more", jobs.size() - 1) : "",
                         warning);
  }
  return document;
}

}  // namespace spotsim::scenario
