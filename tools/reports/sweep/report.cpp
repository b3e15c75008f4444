#include "tools/reports/sweep/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostRows = 500;
constexpr std::size_t kMostCharted = 20;

// Gives all in the scenario's order, or else so many of the best.
Policies best_of(const StudyResult& result, std::size_t most) {
  Policies shown = policies_of(result);
  if (shown.size() <= most) return shown;
  std::ranges::stable_sort(shown, {}, [](const PolicyResult* policy) {
    return std::pair(policy->verdict(), cost_of_a_run(*policy));
  });
  shown.resize(most);
  return shown;
}

// The table has a column for the total and for each of the parts that follow it among the metrics.
void add_time_table(Page& page, const std::string& title, const Policies& policies, Metric total,
                    const Words& parts) {
  Table table{{"Policy", "Reclaims", "In all"}};
  table.header.insert(table.header.end(), parts.begin(), parts.end());
  for (const PolicyResult* const policy : policies) {
    if (policy->mean(total) == 0) continue;
    Words& row =
        table.rows.emplace_back(Words{label_of(*policy), grouped(policy->mean(kReclaims), 1)});
    for (std::size_t part = 0; part <= parts.size(); ++part) {
      const double seconds = policy->mean(static_cast<Metric>(total + part));
      row.push_back(seconds > 0 ? duration_text(seconds) : "");
    }
  }
  if (table.rows.empty()) return;
  table.drop_empty_columns();
  page.insert(page.end(), {Heading{title}, std::move(table)});
}

Words failure_notes(const Policies& policies) {
  Words notes;
  for (const PolicyResult* const policy : policies) {
    const auto& endings = policy->tallies.endings;
    const auto commonest = std::max_element(endings.begin() + 1, endings.end());
    const std::int64_t failures = policy->tallies.runs() - endings.front();
    if (failures == 0) continue;
    notes.push_back(
        fmt::format("{} failed in {}{} because {}.", label_of(*policy), counted(failures, "run"),
                    *commonest < failures ? ", most often" : "",
                    reason_for(static_cast<job::Failure>(commonest - endings.begin()))));
  }
  return notes;
}

std::string conclusion_of(const Advised& sweep) {
  return sweep.advice ? lead_of(*sweep.advice, {}).in_one_paragraph() : kInterruptedAtOnce;
}

Page first_screen(const Advised& sweep) {
  if (sweep.result.policies.empty()) return {Paragraph{kInterruptedAtOnce}};
  if (!sweep.advice)
    return {Heading{sweep.result.name}, comparison_table(best_of(sweep.result, kMostCharted))};
  const Advice& advice = *sweep.advice;
  Overview overview = overview_of(sweep.result, advice);
  Page page = title_of(sweep.result, advice);
  page.insert(
      page.end(),
      {lead_of(advice, {}), std::move(overview.table),
       Note{fmt::format("{}", fmt::join(main_assumptions(advice, overview.shown), " "))},
       NextSteps{{"`spotsim roi` for a year's saving and its risk",
                  "`spotsim optimize` to search sizes and types",
                  overview.rest.empty() ? "--details for intervals and prices"
                                        : "--details for intervals and " + overview.rest}}});
  return page;
}

Page details_of(const Advised& sweep) {
  if (!sweep.advice) return {};
  const auto& [result, advice] = sweep;
  const Policies listed = best_of(result, kMostRows);
  const Policies charted = best_of(result, kMostCharted);
  Page page = {grid_chart(result, *advice), frontier_chart(charted, &advice->policy()),
               durations_chart(charted)};
  if (advice->changes())
    page.emplace_back(saving_chart(advice->policy(), advice->today(), Per::kRun, "for one run"));
  if (advice->by_condition.size() > 1 && !overview_of(result, *advice).rest.empty())
    page.insert(page.begin(), {Heading{"The best choice in each condition"},
                               overview_of(result, *advice, kMostRows).table});
  Words notes = {kAboutIntervals,
                 "\"At most\" bounds the true share of late or failed runs, with 95% confidence."};
  if (listed.size() < result.policies.size())
    notes.push_back(fmt::format("These are the best {} of {}. CSV and JSON have all.",
                                listed.size(), grouped(result.policies.size())));
  if (charted.size() == result.policies.size())
    std::ranges::move(failure_notes(charted), std::back_inserter(notes));
  page.insert(page.end(),
              {Heading{fmt::format("Each policy, over {}", counted(result.runs(), "run"))},
               comparison_table(listed), Bullets{std::move(notes)}});
  add_time_table(page, "How much later a successful run ends because of reclaims, on average",
                 charted, kDelay,
                 {"Redoing work", "Waiting for nodes", "Restarting", "Waiting for redone tasks"});
  add_time_table(page, "Capacity that a successful run loses, as time on the whole cluster",
                 charted, kLost,
                 {"Killed tasks", "Recomputing", "Node waits", "Restarts", "Checkpoints"});
  Sheet assumptions;
  add_assumptions(assumptions, result);
  append(page, as_page(assumptions, advice->today().facts.currency));
  return page;
}

}  // namespace

Report sweep_report(const Advised& sweep) {
  return {
      .page = [&] { return first_screen(sweep); },
      .details = [&] { return details_of(sweep); },
      .json = [&] { return as_json(sweep_json(sweep.result, sweep.advice, conclusion_of(sweep))); },
      .records = [&] { return sweep_records(sweep.result, sweep.advice); },
      .workbook = [&] { return sweep_workbook(sweep.result, conclusion_of(sweep)); },
      .is_empty = sweep.result.policies.empty()};
}

}  // namespace spotsim::tools
