#include "tools/reports/check/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::tools {
namespace {

using namespace spec;
using Meaning = description::Cluster;
using Clusters = std::vector<const CheckedCluster*>;

std::string range_text(int least, int most) {
  return least == most ? std::to_string(most) : fmt::format("{} to {}", least, most);
}

std::string market_text(std::optional<Capacity> availability) {
  if (!availability) return "not known to be spot or on-demand";
  if (availability == Capacity::kOnDemand) return "on-demand";
  return availability == Capacity::kSpot ? "on spot" : "on spot with fallback to on-demand";
}

std::string or_unknown(const std::string& type) { return type.empty() ? "unknown type" : type; }

std::string from_pool(const description::NodeGroup& group) {
  return group.pool_name().empty() ? "" : " from the pool " + in_quotes(group.pool_name());
}

std::string driver_text(const Meaning& meaning) {
  std::string market = market_text(std::nullopt);
  // Where the driver may run on a worker, this still tells of the master alone.
  if (const auto capacity = meaning.driver().capacity)
    market = capacity == Capacity::kOnDemand                           ? "on-demand"
             : capacity == Capacity::kSpotWithFallback && meaning.pods ? "on spot or on-demand"
                                                                       : "on spot";
  return fmt::format("{}: {}{}, {}.", meaning.has_fleets ? "Master" : "Driver",
                     or_unknown(meaning.driver_type()), from_pool(meaning.driver()), market);
}

std::string executors_text(const Meaning& meaning) {
  const std::optional<int> most = meaning.workers(Meaning::kLargest);
  const description::NodeGroup& nodes = meaning.groups.back();
  const std::string where =
      fmt::format("{}, {}.",
                  meaning.worker_types().empty() ? "nodes of unknown type"
                                                 : listed(meaning.worker_types(), "or"),
                  market_text(nodes.capacity));
  if (!meaning.least_units) return "Nodes: " + where;
  const int least = *meaning.workers(Meaning::kSmallest);
  // A weight of 1 also stands for a type that is unknown, or too small.
  const bool holds_several = !meaning.worker_types().empty() && nodes.choices.front().weight > 1;
  return fmt::format("Executors: {}, each with {} and {}, on {}{}",
                     most ? range_text(least, *most) : fmt::format("{} or more", least),
                     counted(meaning.pods->cores, "core"), size_text(meaning.pods->memory), where,
                     !holds_several
                         ? ""
                         : fmt::format(" One {} holds {}.", meaning.worker_types().front(),
                                       nodes.choices.front().weight));
}

std::string workers_text(const Meaning& meaning) {
  if (meaning.pods) return executors_text(meaning);
  const std::optional<int> most = meaning.workers(Meaning::kLargest);
  if (most == 0) return "Workers: none.";
  std::string market = market_text(meaning.capacity());
  if (meaning.on_demand_nodes(Meaning::kLargest) && meaning.capacity() != Capacity::kOnDemand) {
    const int base = *meaning.on_demand_workers(Meaning::kLargest);
    if (base == most) {
      market = "on-demand";
    } else if (base > 0) {
      const bool varies = meaning.on_demand_workers(Meaning::kSmallest) != base;
      market = fmt::format("{}{} on-demand and the rest {}",
                           !meaning.has_fleets ? "the first "
                           : varies            ? "up to "
                                               : "",
                           base, market);
    }
  }
  return fmt::format(
      "Workers: {} of {}{}, {}.{}",
      most ? range_text(*meaning.workers(Meaning::kSmallest), *most) : "an unknown number",
      or_unknown(listed(meaning.worker_types(), "or")), from_pool(meaning.groups.back()), market,
      meaning.has_fleets && !meaning.autoscales && most != meaning.workers(Meaning::kSmallest)
          ? " Their number depends on the types that are bought."
          : "");
}

std::string setting_text(const CheckedCluster& cluster) {
  const Meaning& meaning = cluster.meaning;
  constexpr std::array kComputes = {"Job compute", "All-purpose compute", "Pipeline compute",
                                    "Compute"};
  const scenario::Cloud* const cloud = scenario::find_cloud(meaning.cloud);
  const scenario::Platform::Traits& traits = cluster.platform->traits();
  std::string text = fmt::format("{} on {}",
                                 traits.has_kinds_of_compute
                                     ? kComputes.at(static_cast<std::size_t>(meaning.compute))
                                     : traits.product,
                                 cloud != nullptr ? cloud->label : "an unknown cloud");
  if (meaning.zone.is_known()) {
    text += *meaning.zone == "multi"  ? ", in several zones"
            : *meaning.zone == "auto" ? ", in one zone"
                                      : ", zone " + *meaning.zone;
  }
  if (const auto release = scenario::release_of(meaning); release.is_known())
    text += ", Spark " + release.text();
  if (meaning.accelerated) text += ", with Photon";
  if (cluster.autotermination_minutes > 0)
    text += fmt::format("; terminates after {} idle minutes", *cluster.autotermination_minutes);
  return text + ".";
}

void add_cluster(const CheckedCluster& cluster, Page& page) {
  page.emplace_back(
      Heading{cluster.name.empty() ? "Cluster" : "Cluster " + in_quotes(cluster.name)});
  page.emplace_back(Bullets{
      {setting_text(cluster), driver_text(cluster.meaning), workers_text(cluster.meaning)}});
}

std::string runs_text(const JobOutline& job) {
  const Trigger& trigger = job.trigger;
  std::string text = trigger.problem.empty() ? "It has no schedule" : "Its schedule cannot be read";
  if (trigger.on_event) text = "It runs when an event triggers it";
  if (trigger.continuous) text = "It runs continuously";
  if (trigger.schedule) {
    text = fmt::format("It runs {} times a month", grouped(trigger.schedule->runs_per_month(), 1));
  }
  if (trigger.paused) text += ", but is paused";
  text += job.serverless_pipeline ? ". It is serverless." : ".";
  if (job.timeout_seconds > 0)
    text += " A run times out after " + duration_text(job.timeout_seconds) + ".";
  if (job.tasks.size() > 1) text += " A retry resumes at the task that failed.";
  return text;
}

// A scenario's policy is one of several, and gets a few lines.
void add_policy(const std::string& name, const Clusters& clusters, Page& page) {
  page.emplace_back(Heading{name.empty() ? "The scenario's cluster" : "Policy " + in_quotes(name)});
  const Words lines = mapped(clusters, [&](const CheckedCluster* cluster) {
    return fmt::format("{}{} {}", clusters.size() > 1 ? in_quotes(cluster->name) + ". " : "",
                       driver_text(cluster->meaning), workers_text(cluster->meaning));
  });
  page.emplace_back(Bullets{lines.empty() ? Words{"The job is serverless."} : lines});
}

void add_job(const JobOutline& job, Page& page) {
  constexpr std::array kComputes = {"", "existing cluster ", "pipeline ", "serverless",
                                    "no cluster"};
  const std::string kind = job.pipeline ? "Pipeline" : "Job";
  page.emplace_back(Heading{job.label().empty() ? kind : kind + " " + in_quotes(job.label())});
  page.emplace_back(Paragraph{
      job.problem.empty() ? runs_text(job)
                          : "spotsim cannot read this definition; see the findings below."});
  Table tasks{{"Task", "Runs on", "After", "Retries", "Task time-out"}, {}, 3};
  for (const Task& task : job.tasks) {
    tasks.rows.push_back({task.key,
                          kComputes.at(static_cast<std::size_t>(task.runs_on)) + task.compute,
                          listed(task.depends_on),
                          task.max_retries < 0 ? "unlimited" : std::to_string(task.max_retries),
                          task.timeout_seconds > 0 ? duration_text(task.timeout_seconds) : "none"});
  }
  if (!tasks.rows.empty()) page.emplace_back(std::move(tasks));
}

void add_pool(const description::Pool& pool, Page& page) {
  page.emplace_back(Heading{"Pool " + in_quotes(pool.name)});
  add_paragraph(page, "The pool keeps {} of {} idle and ready, {}.",
                counted(*pool.min_idle, "node"), or_unknown(pool.node_type.value_or("")),
                market_text(pool.capacity));
}

std::string level_of(const Finding& finding) {
  if (finding.error) return "error";
  return finding.unknown ? "unknown" : "warning";
}

void add_findings(const CheckResult& result, Page& page) {
  const bool several = result.jobs_are_policies ? result.clusters.size() > result.jobs.size()
                                                : result.clusters.size() + result.pools.size() > 1;
  std::map<std::string, int> counts;
  Bullets lines;
  for (const Finding& finding : result.findings) {
    ++counts[level_of(finding)];
    std::string subject;
    if (result.jobs.size() > 1 && !finding.job.empty())
      subject += (result.jobs_are_policies ? ", policy " : ", job ") + in_quotes(finding.job);
    if (several && !finding.cluster.empty()) subject += ", " + in_quotes(finding.cluster);
    lines.items.push_back(
        fmt::format("{} ({}{}): {}.", level_of(finding), finding.rule, subject, finding.message));
    if (finding.message.ends_with('?')) lines.items.back().pop_back();
  }
  if (!lines.items.empty()) page.insert(page.end(), {Heading{"Findings"}, std::move(lines)});
  const std::string lane =
      result.lane == Lane::kNone ? "" : " the " + name_of(result.lane) + " lane";
  std::string verdict = (result.passes() ? "Passes" : "Fails") + lane;
  if (result.passes() && counts["unknown"] > 0)
    verdict = "Nothing fails" + lane + ", but some rules could not be checked";
  add_paragraph(page, "{}: {}, {}{}.", verdict, counted(counts["error"], "error"),
                counted(counts["warning"], "warning"),
                counts["unknown"] > 0 ? ", " + counted(counts["unknown"], "unknown") : "");
}

Page descriptions_of(const CheckResult& result) {
  Page page;
  std::map<std::optional<std::size_t>, Clusters> clusters_by_job;
  for (const CheckedCluster& each : result.clusters) clusters_by_job[each.job].push_back(&each);
  for (std::size_t job = 0; job < result.jobs.size(); ++job) {
    if (result.jobs_are_policies) {
      add_policy(result.jobs[job].name, clusters_by_job[job], page);
    } else {
      add_job(result.jobs[job], page);
      for (const CheckedCluster* const cluster : clusters_by_job[job]) add_cluster(*cluster, page);
    }
  }
  for (const CheckedCluster* const loose : clusters_by_job[std::nullopt]) add_cluster(*loose, page);
  for (const CheckedPool& pool : result.pools) add_pool(pool.meaning, page);
  return page;
}

// A screen has room to describe only a few.
bool needs_a_table(const CheckResult& result) {
  constexpr std::size_t kMostDescribed = 2;
  return !result.jobs_are_policies && result.clusters.size() > kMostDescribed;
}

Table cluster_table(const CheckResult& result) {
  constexpr std::size_t kMostRows = 12;
  const auto without_its_label = [](const std::string& sentence) {
    const std::size_t start = sentence.find(": ") + 2;
    return sentence.substr(start, std::min(sentence.find(". "), sentence.size() - 1) - start);
  };
  Table table{{"Job or cluster", "Driver", "Workers"}, {}, 3};
  for (const CheckedCluster& each : result.clusters | std::views::take(kMostRows)) {
    std::string name = each.job ? result.jobs[*each.job].label() : each.name;
    if (each.job && std::ranges::count(result.clusters, each.job, &CheckedCluster::job) > 1)
      name += ", " + each.name;
    table.rows.push_back({name, without_its_label(driver_text(each.meaning)),
                          without_its_label(workers_text(each.meaning))});
  }
  if (result.clusters.size() > kMostRows)
    table.rows.push_back({grouped(result.clusters.size() - kMostRows) + " more"});
  return table;
}

// A tag does not set the lane, since whoever edits a job could then loosen its check.
std::string about_tagged_lanes(const CheckResult& result) {
  if (result.lane != Lane::kNone || result.tagged_lanes.empty()) return "";
  const auto& [job, lane] = result.tagged_lanes.front();
  return fmt::format(
      "This ignores the jobs' own lanes. For the rules of one job's lane, add --lane {}{}.",
      name_of(lane), result.jobs.size() > 1 ? " --job " + in_quotes(job) : "");
}

Page check_page(const CheckResult& result) {
  Page page;
  add_paragraph(page, "{}: {}{}.", result.source, result.format,
                result.target.empty() ? "" : ", target " + in_quotes(result.target));
  append(page, needs_a_table(result) ? Page{cluster_table(result)} : descriptions_of(result));
  page.emplace_back(Note{about_tagged_lanes(result)});
  add_findings(result, page);
  if (needs_a_table(result))
    page.emplace_back(NextSteps{{"--details for each job's schedule, tasks and clusters"}});
  return page;
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json or_null(std::optional<Capacity> availability) {
  constexpr std::array kWords = {"on_demand", "spot", "spot_with_fallback"};
  return availability ? Json(kWords.at(static_cast<std::size_t>(*availability))) : Json();
}

Json cluster_json(const CheckedCluster& cluster, const CheckResult& result) {
  constexpr std::array kSkus = {"jobs", "all_purpose", "pipeline", ""};
  using enum description::Cluster::Extent;
  const Meaning& meaning = cluster.meaning;
  const auto pools = cluster.pools_of_pods();
  const Words types = meaning.worker_types();
  Json retries;
  for (const Task& task : cluster.tasks) retries[task.key] = task.max_retries;

  return {
      {"name", or_null(cluster.name)},
      {"job", or_null(cluster.job ? result.jobs[*cluster.job].label() : "")},
      {"target", or_null(result.target)},
      {"cloud", or_null(meaning.cloud)},
      {"worker_type", types.size() > 1 ? Json(types) : or_null(types.empty() ? "" : types[0])},
      {"driver_type", or_null(meaning.driver_type())},
      {"min_workers", meaning.workers(kSmallest)},
      {"max_workers", meaning.workers(kLargest)},
      {"on_demand_nodes", meaning.pods ? std::nullopt : meaning.on_demand_nodes(kSmallest)},
      {"on_demand_nodes_at_max", meaning.pods ? std::nullopt : meaning.on_demand_nodes(kLargest)},
      {"availability", or_null(meaning.capacity())},
      {"availability_as_written", or_null(meaning.availability.stated_or(""))},
      {"driver_on_demand", meaning.driver_on_demand()},
      {"retries", retries},
      {"photon", meaning.accelerated},
      {"sku", or_null(meaning.has_fleets || meaning.pods
                          ? ""
                          : kSkus.at(static_cast<std::size_t>(meaning.compute)))},
      {"zone", or_null(meaning.zone.value_or(""))},
      {"driver_pools", pools ? Json(pools->first) : Json()},
      {"executor_pools", pools ? Json(pools->second) : Json()},
      {"spark_release", or_null(scenario::release_of(meaning).text())},
      {"single_node", cluster.single_node},
      {"instance_pool_id", or_null(meaning.groups.back().pool_name())}};
}

Json job_json(const JobOutline& job) {
  constexpr std::array kComputes = {"job_cluster", "existing_cluster", "pipeline", "serverless",
                                    "none"};
  Json tasks = Json::object();
  for (const Task& task : job.tasks) {
    tasks[task.key] = {{"compute", kComputes.at(static_cast<std::size_t>(task.runs_on))},
                       {"on", or_null(task.compute)},
                       {"depends_on", task.depends_on},
                       {"retries", task.max_retries},
                       {"timeout_seconds", task.timeout_seconds}};
  }
  const auto& schedule = job.trigger.schedule;
  return {{"name", or_null(job.name)},
          {"id", or_null(job.id)},
          {"runs_per_month", schedule ? Json(schedule->runs_per_month()) : Json()},
          {"continuous", job.trigger.continuous},
          {"paused", job.trigger.paused},
          {"timeout_seconds", job.timeout_seconds},
          {"tasks", tasks}};
}

Json pool_json(const CheckedPool& pool) {
  const description::Pool& meaning = pool.meaning;
  return {{"name", or_null(pool.name)},
          {"id", or_null(pool.id)},
          {"cloud", or_null(pool.cloud)},
          {"node_type", or_null(meaning.node_type.value_or(""))},
          {"availability", or_null(meaning.capacity)},
          {"min_idle_instances", *meaning.min_idle},
          {"max_capacity", meaning.max_capacity ? Json(*meaning.max_capacity) : Json()}};
}

Json finding_json(const Finding& finding) {
  return {{"level", finding.error ? "error" : "warning"},
          {"unknown", finding.unknown},
          {"rule", finding.rule},
          {"job", or_null(finding.job)},
          {"cluster", or_null(finding.cluster)},
          {"message", finding.message}};
}

std::string check_json(const CheckResult& result) {
  Json jobs = Json::array();
  for (const JobOutline& job : result.jobs) {
    if (job.problem.empty()) jobs.push_back(job_json(job));
  }
  const auto in_result = [&](const CheckedCluster& each) { return cluster_json(each, result); };
  return as_json({{"version", 1},
                  {"lane", or_null(name_of(result.lane))},
                  {"clusters", mapped(result.clusters, in_result)},
                  {"jobs", jobs},
                  {"pools", mapped(result.pools, pool_json)},
                  {"findings", mapped(result.findings, finding_json)}});
}

Table findings_table(const CheckResult& result) {
  Table table{{"level", "unknown", "rule", "job", "cluster", "message"}};
  for (const Finding& finding : result.findings) {
    table.rows.push_back({finding.error ? "error" : "warning", finding.unknown ? "true" : "false",
                          finding.rule, finding.job, finding.cluster, finding.message});
  }
  return table;
}

}  // namespace

Report check_report(const CheckResult& result) {
  return {.page = [&] { return check_page(result); },
          .details = [&] { return needs_a_table(result) ? descriptions_of(result) : Page(); },
          .json = [&] { return check_json(result); },
          .records = [&] { return findings_table(result); }};
}

}  // namespace spotsim::tools
