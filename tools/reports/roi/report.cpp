#include "tools/reports/roi/report.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/plan/report.hpp"

namespace spotsim::tools {
namespace {

sim::Interval yearly(const sim::Interval& month) {
  return {kMonthsPerYear * month.mean, kMonthsPerYear * month.low, kMonthsPerYear * month.high};
}

Lead lead_for(const RoiResult& result) {
  return lead_of(*result.advice, {.is_yearly = true, .names_the_policy = !result.was_searched});
}

Approval approval_for(const RoiResult& result) {
  return approval_of(result.sweep, *result.advice, lead_for(result), result.cautions);
}

Page first_screen(const RoiResult& result) {
  const Advice& advice = *result.advice;
  const Approval approval = approval_for(result);
  Page page = title_of(result.sweep, advice);
  Lead lead = lead_for(result);
  lead.add_all(Topic::kCaution, result.cautions);
  page.emplace_back(std::move(lead));
  if (advice.by_condition.size() > 1) page.emplace_back(overview_of(result.sweep, advice).table);
  append(page, advice.changes() && result.sweep.has_calendar() ? approval.job_table()
                                                               : Page{approval.bill_table()});
  Words notes = {basis_of_a_year(advice)};
  for (const Words& more :
       {main_assumptions(advice),
        result.sweep.has_calendar() ? coverage_sentences(result.sweep) : Words()})
    notes.insert(notes.end(), more.begin(), more.end());
  NextSteps next{{"--out roi.html or roi.xlsx to sign", "--details for the rest"}};
  if (!result.was_searched)
    next.commands.insert(next.commands.begin() + 1, result.sweep.has_calendar()
                                                        ? "--optimize to choose by job"
                                                        : "--optimize for other sizes");
  page.insert(page.end(), {Note{fmt::format("{}", fmt::join(notes, " "))}, std::move(next)});
  return page;
}

Json estimate_of(const sim::Interval& amount) { return estimate_json(Estimate{amount}); }

// Gives the monthly amounts, in the order in which they add up.
std::vector<std::pair<std::string, double>> monthly_lines(const Ledger& ledger) {
  auto lines = mapped(ledger.lines, [&](const Line& line) {
    return std::pair<std::string, double>(line.key, line.saving);
  });
  lines.insert(lines.end(),
               {{"net_cash", ledger.cash_saving}, {"penalties", ledger.penalty_saving}});
  return lines;
}

// A bad month has a high cost or a low saving.
struct Total {
  std::string name;
  sim::Interval monthly;
  const char* bad_quantile;
  double bad_month;
};
std::array<Total, 2> totals_of(const Ledger& ledger) {
  return {{{"cost", ledger.cost, "p95", ledger.bad_cost},
           {"saving", ledger.saving, "p5", ledger.bad_saving}}};
}

Json roi_json(const RoiResult& result) {
  const auto& advice = result.advice;
  Json json = sweep_json(result.sweep, advice,
                         advice ? lead_for(result).in_one_paragraph() : kInterruptedAtOnce);
  if (!advice) return json;
  const std::size_t chosen = place_of(*advice, result.sweep);
  for (std::size_t i = 0; i < result.ledgers.size(); ++i) {
    const Ledger& ledger = result.ledgers[i];
    Json& policy = json["policies"][i];
    policy.update({{"recommended", i == chosen}, {"runs_per_month", ledger.runs}});
    for (const auto& [name, monthly, bad_quantile, bad_month] : totals_of(ledger)) {
      (policy["monthly_" + name] = estimate_of(monthly))[bad_quantile] = bad_month;
      policy["yearly_" + name] = estimate_of(yearly(monthly));
    }
    policy["payback_months"] = ledger.payback_months;
    for (const auto& [key, amount] : monthly_lines(ledger))
      policy["monthly_saving_lines"][key] = amount;
  }
  json["outlook"] = outlook_json(advice);
  json["monthly_saving_by_cause"] = json["monthly_cash_saving_by_cause"] = Json::object();
  for (const auto& [cause, monthly] : advice->causes) {
    json["monthly_saving_by_cause"][names_of(cause).key] = monthly.total();
    json["monthly_cash_saving_by_cause"][names_of(cause).key] = monthly.cash;
  }
  json["sensitivity"] = sensitivity_json(advice);
  if (result.sweep.has_calendar()) {
    json.update(finance_json(result.sweep, *advice));
    json["roll_out"] = roll_out_json(advice->policy(), advice->today());
  }
  return json;
}

Table roi_records(const RoiResult& result) {
  Table table;
  if (!result.advice) return table;
  const std::size_t chosen = place_of(*result.advice, result.sweep);
  for (std::size_t i = 0; i < result.ledgers.size(); ++i) {
    const PolicyResult& policy = result.sweep.policies[i];
    const Ledger& ledger = result.ledgers[i];
    Record record(table);
    record.add("policy", label_of(policy));
    record.add("sla", word_for(policy.verdict()));
    record.add("recommended", i == chosen ? "true" : "false");
    record.add("runs_per_month", ledger.runs);
    for (const auto& [name, amount, bad_quantile, bad] : totals_of(ledger)) {
      const std::string monthly = "monthly_" + name;
      record.add(monthly, amount.mean);
      record.add(monthly + "_low", amount.low);
      record.add(monthly + "_high", amount.high);
      record.add(monthly + "_bad", bad);
      record.add("yearly_" + name, kMonthsPerYear * amount.mean);
    }
    for (const auto& [key, amount] : monthly_lines(ledger))
      record.add("monthly_saving_" + key, amount);
    record.add("payback_months", ledger.payback_months ? exact(*ledger.payback_months) : "");
    record.add("currency", policy.facts.currency);
    record.add("market", policy.facts.market);
    record.add("seed", std::to_string(result.sweep.seed));
  }
  return table;
}

}  // namespace

Report roi_report(const RoiResult& result) {
  Report report{.page = [] { return Page{Paragraph{kInterruptedAtOnce}}; },
                .json = [&] { return as_json(roi_json(result)); },
                .records = [&] { return roi_records(result); },
                .is_empty = !result.advice};
  if (!result.advice) return report;
  report.page = [&] { return first_screen(result); };
  report.details = [&] { return yearly_details(result.sweep, *result.advice); };
  report.cover = [&] { return approval_for(result).page(); };
  report.workbook = [&] {
    return yearly_workbook(result.sweep, *result.advice, approval_for(result));
  };
  return report;
}

}  // namespace spotsim::tools
