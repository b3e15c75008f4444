// What follows the first screen of `optimize`. Together they read as a pull request's description.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/optimize/report.hpp"
#include "tools/reports/plan/report.hpp"

namespace spotsim::tools {
namespace {

Table settings_table(const std::vector<scenario::ChangedSetting>& settings) {
  Table table{{"Setting", "Now", "New"}, {}, 3};
  for (const scenario::ChangedSetting& each : settings)
    table.rows.push_back({each.name, each.before.value_or(kNotSet), each.after.value_or(kNotSet)});
  return table;
}

void add_how_to_apply(Page& page, const Optimum& optimum) {
  if (const auto& patch = optimum.patch) {
    if (!patch->refusal.empty() || patch->files.empty()) return;
    page.emplace_back(Heading{"How to apply it, and how to go back"});
    page.emplace_back(Bullets{
        {fmt::format("--out FILE.patch writes a patch to {}. Run git apply on it{}.",
                     listed(patch->files), patch->folder.empty() ? "" : " in " + patch->folder),
         "spotsim has read the patched files again, and they match what it simulated.",
         "To go back, revert the commit and deploy again. Only settings change, so no data or code "
         "needs restoring."}});
    page.emplace_back(Verbatim{patch->diff});
  } else if (optimum.confirmed.has_calendar()) {
    add_paragraph(page,
                  "With --format json, best.patch has each job's keys. Paste it into the portfolio "
                  "as a policy.");
  } else {
    page.emplace_back(Heading{"The new spec"});
    add_paragraph(page,
                  "No patch can be written: {}. Merge this into your spec, and keep your other "
                  "settings. Put your own value wherever it says VALUE_LEFT_OUT.",
                  optimum.why_no_patch);
    page.emplace_back(Verbatim{as_json(*optimum.spec)});
  }
}

void add_parts(Page& page, const Optimum& optimum) {
  if (optimum.parts.size() < 2) return;
  Table parts{{"Part", "Cash it saves a year", "Late or failed without it"}};
  for (const auto& [label, worth] : optimum.parts) {
    parts.rows.push_back({label,
                          worth ? rough_money(kMonthsPerYear * worth->monthly_savings.cash,
                                              optimum.result(0).facts.currency)
                                : "the others need it",
                          worth ? percent(worth->miss_rate_without) : "-"});
  }
  page.insert(page.end(), {Heading{"What each part of the change is worth"}, std::move(parts),
                           Note{"Each part was left out in turn, so they need not add up. A part "
                                "that saves nothing protects the SLA if reclaims rise."}});
}

std::string checkpoints_text(const Optimum& optimum) {
  const PolicyResult& with = optimum.with_checkpoints->with.result;
  const PolicyResult& without = optimum.with_checkpoints->without;
  const double more = cost_of_a_run(with) - cost_of_a_run(without);
  if (with.mean(kSuccessRate) == 0 ||
      (more >= 0 && with.mean(kSlaMissRate) >= without.mean(kSlaMissRate)))
    return "Checkpoints in the job's code would gain nothing.";
  return fmt::format(
      "With checkpoints in the job's code, \"{}\" would cost {} {} a run. {} of its runs would be "
      "late or fail, instead of {}.",
      without.name, money(std::abs(more), with.facts.currency), more >= 0 ? "more" : "less",
      percent(with.mean(kSlaMissRate)), percent(without.mean(kSlaMissRate)));
}

double slowest(const PolicyResult& result) {
  return result[kDuration] ? result[kDuration]->quantiles->p95 : HUGE_VAL;
}

void add_options(Page& page, const char* title, const std::vector<PolicyResult>& options) {
  Table table{{"Option", "Cost a run", "Slowest 5%", "Late or failed"}};
  for (const PolicyResult& each : options) {
    table.rows.push_back({each.name, money(bill_of_a_run(each), each.facts.currency),
                          each[kDuration] ? duration_text(slowest(each)) : "", misses_of(each)});
  }
  if (!options.empty()) page.insert(page.end(), {Heading{title}, std::move(table)});
}

std::vector<PolicyResult> safer_or_quicker(const Optimum& optimum) {
  constexpr double kClearlyQuicker = 0.9;
  const PolicyResult& advised = optimum.advice->policy();
  std::vector<PolicyResult> options = optimum.frontier;
  std::erase_if(options, [&](const PolicyResult& each) {
    const bool is_safer = each[kSlaMissRate]->high < advised.mean(kSlaMissRate);
    const bool is_quicker = slowest(each) < kClearlyQuicker * slowest(advised) &&
                            each.mean(kSlaMissRate) <= advised.mean(kSlaMissRate);
    return !is_safer && !is_quicker;
  });
  return options;
}

void add_search(Page& page, const Optimum& optimum) {
  constexpr std::size_t kMostPassedOver = 6;
  const StudyResult& result = optimum.confirmed;
  Words notes = {
      result.has_calendar()
          ? fmt::format(
                "A setup was chosen for each job. All jobs were then simulated together, {}.",
                counted(result.runs(), "more time"))
          : fmt::format("The search tried {}. {} then got {} each.",
                        counted(optimum.candidates, "setup"),
                        optimum.outrun.empty() ? "Its finalists" : "The winner and today's setup",
                        counted(result.runs(), "fresh run"))};
  if (optimum.confidence)
    notes.push_back(
        fmt::format("The SLA was judged in a market that is rougher than {:g}% of the possible "
                    "ones. The figures hold at the assumed reclaim rate.",
                    100 * *optimum.confidence));
  if (optimum.with_checkpoints) notes.push_back(checkpoints_text(optimum));
  std::copy_n(optimum.passed_over.begin(), std::min(optimum.passed_over.size(), kMostPassedOver),
              std::back_inserter(notes));
  if (optimum.passed_over.size() > kMostPassedOver)
    notes.push_back(fmt::format("--format json lists {} more that were passed over.",
                                optimum.passed_over.size() - kMostPassedOver));
  page.insert(page.end(), {Heading{"The search"}, Bullets{std::move(notes)}});
}

}  // namespace

Page optimize_details(const Optimum& optimum) {
  Page page;
  if (optimum.best && optimum.advice->changes()) {
    if (!optimum.confirmed.has_calendar() && !optimum.patch)
      page.insert(page.end(), {Heading{"Every setting that changes"},
                               settings_table(optimum.changed_settings)});
    if (!optimum.edits_to_make.empty())
      page.insert(page.end(),
                  {Heading{"The change in Terraform"},
                   Verbatim{fmt::format("{}", fmt::join(optimum.edits_to_make, "\n"))}});
    add_how_to_apply(page, optimum);
    add_parts(page, optimum);
  }
  add_search(page, optimum);
  add_options(page, "The other finalists, on fewer runs", mapped(optimum.outrun, &Aside::result));
  add_options(page, "Safer or quicker options, on fewer runs", safer_or_quicker(optimum));
  append(page, yearly_details(optimum.confirmed, *optimum.advice));
  return page;
}

}  // namespace spotsim::tools
