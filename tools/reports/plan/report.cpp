#include "tools/reports/plan/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostDeadlinesOnAScreen = 4;

Lead lead_of_a_plan(const Advised& plan, LeadStyle style = {}) {
  if (const auto cure = best_cure(plan.result)) return cure_lead(plan.result, *cure);
  Lead lead = lead_of(*plan.advice, style);
  const std::string growth = warning_of_growth(plan.result, place_of(*plan.advice, plan.result));
  if (!style.is_yearly) lead.add(Topic::kCaution, growth);
  return lead;
}

Page first_screen(const Advised& plan) {
  if (!plan.advice) return {Paragraph{kInterruptedAtOnce}};
  const auto& [result, advice] = plan;
  Overview overview = overview_of(result, *advice);
  const std::size_t place = place_to_show(result, *advice);
  Words facts = capacity_sentences(result, place);
  for (const Words& more : {coverage_sentences(result), commitment_sentences(result, place)})
    facts.insert(facts.end(), more.begin(), more.end());
  Page page = title_of(result, *advice);
  const std::optional<std::size_t> cure = best_cure(result);
  page.emplace_back(lead_of_a_plan(plan));
  if (cure) overview.table = cure_table(result, *cure);
  const PolicyResult& shown = cure ? result.resized[*cure] : advice->policy();
  if (Table due = landing_table(shown, kMostDeadlinesOnAScreen); !due.rows.empty()) {
    due.wraps = false;
    due.header.front() = cure || advice->changes() ? "After the change" : "Deadlines today";
    page.emplace_back(std::move(due));
  }
  page.insert(page.end(),
              {std::move(overview.table), Bullets{std::move(facts)},
               Note{fmt::format("{}", fmt::join(main_assumptions(*advice, overview.shown), " "))},
               NextSteps{{"`spotsim optimize` to choose for each job",
                          "`spotsim roi` for a year's saving and its risk",
                          "--details for each job, the quotas, the pools and the budget"}}});
  return page;
}

Page details_of(const Advised& plan) {
  if (!plan.advice) return {};
  const std::size_t place = place_to_show(plan.result, *plan.advice);
  const PolicyResult& policy = plan.result.policies[place];
  Page page;
  if (Table due = landing_table(policy, policy.jobs.size()); !due.rows.empty())
    page = {Heading{"Deadlines under " + policy.name + ", at today's sizes"}, std::move(due)};
  add_capacity(page, plan.result, place);
  add_jobs(page, policy, today_beside(policy, *plan.advice));
  append(page, yearly_details(plan.result, *plan.advice));
  return page;
}

Workbook workbook_of(const Advised& plan) {
  if (!plan.advice) return {{Sheet{"Approval"}}, "USD"};
  const auto& [result, advice] = plan;
  return yearly_workbook(result, *advice,
                         approval_of(result, *advice, lead_of_a_plan(plan, {.is_yearly = true})),
                         {capacity_sheet(result, place_to_show(result, *advice))});
}

}  // namespace

std::size_t place_to_show(const StudyResult& result, const Advice& advice) {
  if (const auto cure = best_cure(result)) return *cure;
  const bool has_one_rival = result.policies.size() == 2 && result.pairing.group == 2;
  return has_one_rival ? 1 - result.pairing.baseline : place_of(advice, result);
}

Approval approval_of(const StudyResult& result, const Advice& advice, Lead lead,
                     Words assumptions) {
  if (result.has_calendar()) {
    for (const Words& more :
         {coverage_sentences(result), commitment_sentences(result, place_of(advice, result))})
      assumptions.insert(assumptions.end(), more.begin(), more.end());
  }
  return {result, advice, std::move(lead), assumptions};
}

Page yearly_details(const StudyResult& result, const Advice& advice) {
  constexpr std::size_t kMostCharted = 40;
  const std::string& currency = advice.today().facts.currency;
  Page page = as_page(roll_out_sheet(advice), currency);
  page.emplace_back(grid_chart(result, advice));
  if (advice.changes())
    page.emplace_back(saving_chart(advice.policy(), advice.today(), Per::kMonth, "over a year"));
  if (result.has_calendar()) {
    const std::size_t place = place_to_show(result, advice);
    page.emplace_back(budget_chart(result.policies[place]));
    for (const Sheet& sheet : finance_sheets(result, place)) append(page, as_page(sheet, currency));
  } else if (result.policies.size() <= kMostCharted) {
    const Policies all = policies_of(result);
    page.insert(page.end(), {frontier_chart(all, &advice.policy()), durations_chart(all)});
  }
  append(page, appendix_page(result, advice));
  return page;
}

Workbook yearly_workbook(const StudyResult& result, const Advice& advice, const Approval& approval,
                         const std::vector<Sheet>& more) {
  std::vector<Sheet> sheets = approval.sheets();
  if (result.has_calendar())
    std::ranges::move(finance_sheets(result, place_to_show(result, advice)),
                      std::back_inserter(sheets));
  sheets.insert(sheets.end(), more.begin(), more.end());
  sheets.push_back(appendix_of(result, advice));
  sheets.back().add_notes(
      mapped(result.warnings, [](const std::string& each) { return "Warning: " + each; }));
  return {sheets, advice.today().facts.currency};
}

Report plan_report(const Advised& plan) {
  return {.page = [&] { return first_screen(plan); },
          .details = [&] { return details_of(plan); },
          .json =
              [&] {
                return as_json(plan_json(plan.result, plan.advice,
                                         plan.advice ? lead_of_a_plan(plan) : Lead()));
              },
          .records = [&] { return plan_records(plan.result); },
          .workbook = [&] { return workbook_of(plan); },
          .is_empty = !plan.advice};
}

}  // namespace spotsim::tools
