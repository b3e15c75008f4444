
#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/render/workbook.hpp"
#include "tools/reports/sweep/report.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

// Calls visit(name, estimate, has_quantiles) for each metric that the policy reports.
void for_each_metric(const auto& policy, const std::optional<sim::Interval>& saving,
                     bool with_streams, auto visit) {
  for (int index = 0; index < kMetrics; ++index) {
    const auto metric = static_cast<Metric>(index);
    const MetricInfo& info = info_of(metric);
    const bool of_a_run = info.unit == Unit::kRate || info.scope == MetricInfo::kSuccesses ||
                          info.scope == MetricInfo::kDelays;
    if ((info.scope == MetricInfo::kStreams && !with_streams) ||
        (policy.facts.jobs > 0 ? of_a_run : info.scope == MetricInfo::kHorizons))
      continue;
    visit(std::string(info.name), policy[metric], info.has_quantiles);
    if (metric != kRiskAdjustedCost) continue;
    visit("saving", saving ? std::optional(Estimate{*saving}) : std::nullopt, false);
  }
}

Json figures_json(const auto& policy, const Tallies& tallies,
                  const std::optional<sim::Interval>& saving) {
  Json json = {{"sla", word_for(policy.verdict())},
               {"changes_code", policy.facts.changes_code},
               {"runs", tallies.runs()}};
  for_each_metric(policy, saving, policy.facts.is_stream,
                  [&](const std::string& name, const auto& estimate, bool) {
                    json[name] = estimate_json(estimate);
                  });
  Json& failures = json["failures"] = Json::object();
  for (int kind = 1; kind < job::kFailureKinds; ++kind) {
    const std::int64_t count = tallies.endings[kind];
    if (count > 0) failures[std::string(key_of(static_cast<job::Failure>(kind)))] = count;
  }
  json["assumed"] = facts_json(policy.facts);
  return json;
}

}  // namespace

Json estimate_json(const std::optional<Estimate>& estimate) {
  if (!estimate) return nullptr;
  Json json = {{"mean", estimate->mean}, {"ci95", {estimate->low, estimate->high}}};
  if (const auto& quantiles = estimate->quantiles) {
    json.update({{"p50", quantiles->p50}, {"p95", quantiles->p95}, {"p99", quantiles->p99}});
  }
  return json;
}

Json facts_json(const scenario::Facts& facts) {
  const auto json_of = [](const scenario::Price& price) -> Json {
    return {{"what", price.what},
            {"amount", price.amount},
            {"per", price.per},
            {"source", price.source},
            {"estimated", price.is_estimated()}};
  };
  return {{"platform", facts.platform},
          {"cluster", facts.cluster},
          {"market", facts.market},
          {"deadline_s", facts.deadline < kNever ? Json(in_seconds(facts.deadline)) : Json()},
          {"target", facts.target},
          {"penalty", facts.penalty},
          {"currency", facts.currency},
          {"prices", mapped(facts.prices, json_of)},
          {"runs_with_the_same_work", facts.runs_with_the_same_work},
          {"cache_missed", facts.memory.cache_missed},
          {"memory_unsure", facts.memory.doubt.empty() ? Json() : Json(facts.memory.doubt)}};
}

Json policy_json(const PolicyResult& policy) {
  Json json = {{"name", policy.name}, {"point", *policy.point}, {"baseline", policy.is_baseline}};
  json.update(figures_json(policy, policy.tallies, policy.saving));
  return json;
}

Json runs_json(const JobResult& job, const std::optional<sim::Interval>& saving) {
  Json json = figures_json(job, job.runs, saving);
  // Only lone runs are simulated a second time.
  for (int metric = kDelay; metric <= kDelayFromIdling; ++metric)
    json.erase(std::string(info_of(static_cast<Metric>(metric)).name));
  return json;
}

Json heading_json(const std::string& name, std::uint64_t seed) {
  return {{"version", 1}, {"release", release()}, {"name", name}, {"seed", seed}};
}

namespace {

// These are the figures of the first screen, which count reruns and what stands between runs.
std::array<std::pair<const char*, double>, 2> cash_of(const PolicyResult& policy,
                                                      const StudyResult& result,
                                                      const std::optional<Advice>& advice) {
  const double today =
      bill_of_a_run(advice ? today_beside(policy, *advice) : result.baseline_of(policy));
  return {{{"cash_per_run", bill_of_a_run(policy)},
           {"cash_saving", today > 0 ? 1 - bill_of_a_run(policy) / today : 0}}};
}

}  // namespace

Json sweep_json(const StudyResult& result, const std::optional<Advice>& advice,
                const std::string& conclusion) {
  Json json = heading_json(result.name, result.seed);
  json.update({{"runs", result.runs()},
               {"complete", result.runs() == result.runs_wanted},
               {"description", result.description},
               {"conclusion", conclusion},
               {"recommendation", recommendation_json(advice, result.name)},
               {"warnings", result.warnings},
               {"policies", mapped(result.policies, policy_json)}});
  for (std::size_t i = 0; i < result.policies.size(); ++i) {
    for (const auto& [name, value] : cash_of(result.policies[i], result, advice))
      json["policies"][i][name] = value;
  }
  return json;
}

Table sweep_records(const StudyResult& result, const std::optional<Advice>& advice) {
  const bool streams =
      std::ranges::any_of(result.policies, &scenario::Facts::is_stream, &PolicyResult::facts);
  Table table;
  for (const PolicyResult& policy : result.policies) {
    Record record(table);
    record.add("policy", policy.name);
    for (const auto& [path, text] : scenario::texts_at(policy.point)) record.add(path, text);
    record.add("sla", word_for(policy.verdict()));
    record.add("runs", std::to_string(policy.tallies.runs()));
    for_each_metric(policy, policy.saving, streams,
                    [&](const std::string& name, const auto& estimate, bool has_quantiles) {
                      record.add(name, estimate ? exact(estimate->mean) : "");
                      record.add(name + "_low", estimate ? exact(estimate->low) : "");
                      record.add(name + "_high", estimate ? exact(estimate->high) : "");
                      if (!has_quantiles) return;
                      record.add(name + "_p50", estimate ? exact(estimate->quantiles->p50) : "");
                      record.add(name + "_p95", estimate ? exact(estimate->quantiles->p95) : "");
                      record.add(name + "_p99", estimate ? exact(estimate->quantiles->p99) : "");
                    });
    record.add("changes_code", policy.facts.changes_code ? "true" : "false");
    record.add("currency", policy.facts.currency);
    record.add("market", policy.facts.market);
    record.add("seed", std::to_string(result.seed));
    for (const auto& [name, value] : cash_of(policy, result, advice)) record.add(name, value);
  }
  return table;
}

Workbook sweep_workbook(const StudyResult& result, const std::string& conclusion) {
  constexpr int kMostBars = 24;
  Sheet summary{"Summary", {34, 11, 15}};
  summary.add({{result.name, Look::kTitle}});
  if (result.policies.empty()) return {{summary}, "USD"};
  summary.add_notes({result.description, conclusion, kAboutTheBill});
  summary.add();
  const Cell runs_a_month(result.policies[0].facts.runs_per_month, Format::kDecimal, Look::kInput);
  const Term runs = summary.pinned(summary.add({"Runs a month", runs_a_month}), 1);
  summary.add();
  const int header =
      summary.add_header({"Policy", "SLA", "Cost a run", "Idle time a month", "Cost a month",
                          "Saving", "Penalties a run", "Slowest 5%", "Late or failed"},
                         2);
  for (const PolicyResult& policy : result.policies) {
    const std::optional<Estimate> time = policy[kDuration];
    const int row = summary.add({label_of(policy),
                                 word_for(policy.verdict()),
                                 {policy.mean(kCost) + policy.mean(kRerunCost), Format::kMoney},
                                 {between_runs(policy), Format::kWholeMoney},
                                 {},
                                 {},
                                 {policy.mean(kPenaltyCost), Format::kMoney},
                                 time ? Cell(time->quantiles->p95, Format::kDuration) : Cell(),
                                 {policy.mean(kSlaMissRate), Format::kPercent}});
    summary.rows[row][4] = {summary.at(row, 2) * runs + summary.at(row, 3), Format::kWholeMoney};
  }
  for (int i = 0; i < std::ssize(result.policies); ++i) {
    const Term baseline = summary.pinned(header + 1 + result.pairing.baseline_of(i), 4);
    summary.rows[header + 1 + i][5] = {(baseline - summary.at(header + 1 + i, 4)) / baseline,
                                       Format::kPercent};
  }
  if (result.policies.size() <= kMostBars)
    summary.charts.push_back(
        {"Cost a month", header, static_cast<int>(result.policies.size()), {4}});
  Sheet metrics{"Metrics", {24, 16}};
  metrics.add_records(sweep_records(result));
  Sheet assumptions{"Assumptions", {34, 52, 14}};
  add_assumptions(assumptions, result);
  assumptions.add_notes(
      mapped(result.warnings, [](const std::string& each) { return "Warning: " + each; }));
  return {{summary, metrics, assumptions}, result.policies[0].facts.currency};
}

}  // namespace spotsim::tools
