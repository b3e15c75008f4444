#include "tools/reports/optimize/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/advice/yearly_bill.hpp"
#include "tools/reports/optimize/edits.hpp"
#include "tools/reports/plan/report.hpp"

namespace spotsim::tools {
namespace {

// Finds the cheapest finalist that is neither confirmed nor ruled out, if it would beat the advice.
std::optional<std::size_t> undecided_rival(const Optimum& optimum) {
  std::optional<std::size_t> cheapest;
  double cost = optimum.best ? (1 - kNearTie) * cost_of_a_run(optimum.advice->policy()) : HUGE_VAL;
  for (std::size_t i = 0; i < optimum.finalists.size(); ++i) {
    if (optimum.result(i).verdict() != Verdict::kUndecided ||
        optimum.finalists[i].judged.mean(kSlaMissRate) > 1 - optimum.result(i).facts.target ||
        cost_of_a_run(optimum.result(i)) >= cost)
      continue;
    cheapest = i;
    cost = cost_of_a_run(optimum.result(i));
  }
  return cheapest;
}

void add_what_the_search_left_open(const Optimum& optimum, Lead& lead) {
  if (const auto rival = undecided_rival(optimum)) {
    lead.add(Topic::kOptions,
             fmt::format(
                 "{} may meet the SLA{}, but it needs more runs to prove that: {}.",
                 optimum.best
                     ? fmt::format("Another setup costs {} less than this one. It",
                                   whole_percent(1 - cost_of_a_run(optimum.result(*rival)) /
                                                         cost_of_a_run(optimum.advice->policy())))
                     : "One setup",
                 optimum.best ? " too" : "", more_runs_for(optimum.finalists[*rival].judged)));
  } else if (const std::string& failure = optimum.result(0).facts.memory.failure;
             !optimum.best && !failure.empty()) {
    lead.more.push_back(
        failure +
        " Give the executors more memory, or name types with more in optimize.node_types.");
  } else if (!optimum.best) {
    lead.more.emplace_back("Loosen the SLA, or widen the search with the keys under `optimize`.");
  }
  if (optimum.driver_runs_on_a_worker && !optimum.advice->policy().facts.uses_spot) {
    lead.add_all(
        Topic::kOptions,
        {"Spot is not advised: the driver could land on a spot worker, where one reclaim ends the "
         "run.",
         optimum.passed_over.empty()
             ? "To allow spot, use client mode or a node label for the driver, and search again."
             : optimum.passed_over.front()});
  }
}

bool is_in_the_diff(const scenario::ChangedSetting& setting, const Patch& patch) {
  return mentions(patch.diff, setting.name.substr(setting.name.rfind('.') + 1));
}

// A patch may reach a setting's effect through other properties, which are then shown in its place.
Words settings_in(const Optimum& optimum) {
  std::vector<scenario::ChangedSetting> settings = optimum.changed_settings;
  Words properties = optimum.patch ? properties_added_by(optimum.patch->diff) : Words();
  if (!properties.empty())
    std::erase_if(settings,
                  [&](const auto& each) { return !is_in_the_diff(each, *optimum.patch); });
  Words lines;
  for (const scenario::ChangedSetting& each : settings) {
    const std::string line = fmt::format("{}: {}{}{}", each.name, each.after.value_or(kNotSet),
                                         each.before ? " (today " + *each.before + ")" : "",
                                         each.counts_the_driver ? ", counting the driver" : "");
    std::ranges::move(wrapped(line, kTerminalColumns - 2), std::back_inserter(lines));
    std::erase_if(properties, [&](const std::string& property) {
      return each.name.ends_with(property.substr(0, property.find(':')));
    });
  }
  std::ranges::move(properties, std::back_inserter(lines));
  return lines;
}

void add_edits(Page& page, const Optimum& optimum) {
  Words edits = optimum.patch ? edits_in(optimum.patch->diff) : Words();
  // The settings are shorter than a long diff, and as good if they are in the file's own words.
  if (edits.size() > kMostEditsOnAScreen &&
      std::ranges::all_of(optimum.changed_settings,
                          [&](const auto& each) { return is_in_the_diff(each, *optimum.patch); }))
    edits.clear();
  Words lines = edits.empty() ? optimum.edits_to_make : edits;
  const char* const other_terms = lines.empty() ? "Settings to change" : "What changes";
  if (lines.empty()) lines = settings_in(optimum);
  if (const std::size_t count = lines.size(); count > kMostEditsOnAScreen) {
    lines.resize(kMostEditsOnAScreen);
    lines.back() =
        fmt::format("and {} more lines, which --details has", count - kMostEditsOnAScreen + 1);
  }
  page.insert(
      page.end(),
      {Heading{edits.empty() ? other_terms : "What changes in " + some_of(optimum.patch->files)},
       Verbatim{fmt::format("{}", fmt::join(lines, "\n"))}});
}

Table before_and_after(const Optimum& optimum) {
  const Advice& advice = *optimum.advice;
  const YearlyBill bill(advice);
  Table table = overview_of({.policies = {advice.policy()}}, advice).table;
  table.header[0].clear();
  table.header[1] = "Bill a year";
  table.rows[0][0] = "Today";
  table.rows[0][1] = bill.text(bill.today);
  if (!advice.changes() || bill.today == 0) return table;
  const Words after = {"After", bill.text(bill.after), bill.text(bill.today - bill.after)};
  std::ranges::copy(after, table.rows[1].begin());
  if (bill.round(bill.allowance) == 0) return table;
  table.rows[1][0] = "After, at the assumed reclaim rate";
  table.rows.push_back({allowance_label(advice), "", bill.text(bill.allowance)});
  table.rows.push_back({"Expected saving", "", bill.text(bill.expected_saving())});
  table.advised_row = table.rows.size() - 1;  // The headline quotes it.
  return table;
}

Words cautions_of(const Optimum& optimum) {
  Words cautions = optimum.advice->changes() ? optimum.cautions : Words();
  if (const auto& patch = optimum.patch) {
    cautions.insert(cautions.end(), patch->notes.begin(), patch->notes.end());
    if (!patch->refusal.empty())
      cautions.push_back(fmt::format("No patch can be written: {}.", patch->refusal));
    if (!optimum.advice->changes() && !patch->files.empty())
      cautions.emplace_back(
          "Your files differ from what was simulated as today's setup. --out FILE.patch writes the "
          "difference.");
  }
  return cautions;
}

StudyResult with_those_aside(const Optimum& optimum) {
  StudyResult all = optimum.confirmed;
  for (const Aside& each : optimum.outrun) all.policies.push_back(each.result);
  if (optimum.with_checkpoints) all.policies.push_back(optimum.with_checkpoints->with.result);
  all.pairing.group = std::max(1, static_cast<int>(all.policies.size()));
  return all;
}

Page first_screen(const Optimum& optimum) {
  const Advice& advice = *optimum.advice;
  const StudyResult& result = optimum.confirmed;
  const Lead lead = lead_of(optimum);
  Lead with_cautions = lead;
  with_cautions.add_all(Topic::kCaution, cautions_of(optimum));
  Page page = title_of(result, advice);
  page.emplace_back(std::move(with_cautions));
  Words notes = {basis_of_a_year(advice)};
  std::ranges::move(main_assumptions(advice), std::back_inserter(notes));
  if (result.has_calendar()) {
    const Approval approval = approval_of(result, advice, lead);
    append(page, advice.changes() ? approval.job_table() : Page{approval.bill_table()});
    std::ranges::move(coverage_sentences(result), std::back_inserter(notes));
  } else {
    if (advice.changes() && optimum.best) add_edits(page, optimum);
    page.emplace_back(before_and_after(optimum));
  }
  NextSteps next{{"--details for the search and the markets"}};
  if (advice.changes() && optimum.best && (!optimum.patch || optimum.patch->refusal.empty())) {
    next.commands.insert(
        next.commands.begin(),
        optimum.patch ? "--out change.patch for the patch, and --out change.md to describe it"
        : result.has_calendar() ? "--jobs FILES for a patch to your own files"
                                : "--cluster FILE for a patch to your own file");
  }
  page.insert(page.end(), {Note{fmt::format("{}", fmt::join(notes, " "))}, std::move(next)});
  return page;
}

}  // namespace

Lead lead_of(const Optimum& optimum) {
  Lead lead = lead_of(*optimum.advice, {.is_yearly = true, .names_the_policy = false});
  if (!optimum.best) {
    lead.text = fmt::format("No setup that was tried is shown to meet {} SLA{}.",
                            optimum.confirmed.has_calendar() ? "every" : "the",
                            optimum.confidence ? " in as many markets as you ask for" : "");
    lead.is_bad_news = true;
    lead.figures.clear();
    lead.more.clear();
    lead.topics.clear();
  }
  if (optimum.patch && optimum.best)
    lead.more.insert(lead.more.begin(), optimum.patch->conditions.begin(),
                     optimum.patch->conditions.end());
  if (!optimum.confirmed.has_calendar()) add_what_the_search_left_open(optimum, lead);
  const bool needs_a_reason =
      optimum.confirmed.has_calendar() || !optimum.advice->today().facts.setup.errors.empty();
  if (needs_a_reason && !optimum.passed_over.empty() && !optimum.advice->changes())
    lead.more.push_back(optimum.passed_over.front());
  return lead;
}

Report optimize_report(const Optimum& optimum) {
  const StudyResult& result = optimum.confirmed;
  Report report{
      .page = [] { return Page{Paragraph{kInterruptedAtOnce}}; },
      .json = [&] { return as_json(optimize_json(optimum)); },
      .records =
          [&] {
            return result.has_calendar() ? plan_records(result)
                                         : sweep_records(with_those_aside(optimum));
          },
      .is_empty = !optimum.advice,
      .patch =
          [&] {
            if (!optimum.best) return std::string();
            if (!optimum.patch)
              throw InputError(
                  "no patch can be written: name the job's own file with --cluster or --jobs");
            if (const auto& objections = optimum.patch->objections; !objections.empty())
              throw InputError("no patch can be written: " + objections.begin()->second);
            return optimum.patch->text();
          }};
  if (!optimum.advice) return report;
  report.page = [&] { return first_screen(optimum); };
  report.details = [&] { return optimize_details(optimum); };
  report.workbook = [&] {
    return yearly_workbook(
        result, *optimum.advice,
        approval_of(result, *optimum.advice, lead_of(optimum), cautions_of(optimum)));
  };
  return report;
}

}  // namespace spotsim::tools
