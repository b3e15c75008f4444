#include <nlohmann/json.hpp>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/plan/report.hpp"
#include "tools/reports/render/charts.hpp"
#include "tools/reports/sweep/report.hpp"
#include "tools/studies/plan/plan.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

Estimate cash_in(const sim::Tally& tally) {
  return estimate_of(tally, Unit::kMoney).value_or(Estimate{{}, Quantiles()});
}
double p95_in(const sim::Tally& tally) {
  return cash_in(tally).quantiles.value_or(Quantiles()).p95;
}

std::string month_label(const BudgetMonth& month) {
  return month.is_whole
             ? month.month
             : fmt::format("{} ({})", month.month,
                           counted(std::round(in_hours(month.period.end - month.period.start) / 24),
                                   "day"));
}

std::string difference_text(double simulated, double billed) {
  return billed > 0 ? fmt::format("{:+.1f}%", rounded_to(100 * (simulated / billed - 1), 1) + 0.0)
                    : "-";
}

// Names the few that make most of the gain.
Words logs_worth_fetching(std::vector<BilledAndSimulated> rows) {
  constexpr std::size_t kMostLogs = 5;
  std::ranges::stable_sort(rows, std::greater(), &BilledAndSimulated::yearly_gain);
  double left = 0;
  for (const BilledAndSimulated& row : rows) left += 0.8 * std::max(0.0, row.yearly_gain);
  Words names;
  for (const BilledAndSimulated& row : rows) {
    if (left <= 0 || names.size() == kMostLogs) break;
    if (!row.match->has_log) names.push_back(row.match->name);
    left -= row.yearly_gain;
  }
  return names;
}

double whole_of(const scenario::Reconciliation& bill) {
  return bill.total + sum_over(bill.left_out, &bills::Group::cost);
}

Words bill_sentences(const StudyResult& result, const scenario::Reconciliation& bill) {
  constexpr double kGapWorthNaming = 0.02;
  const std::vector<BilledAndSimulated> rows = bill_by_job(result, 0);
  const double billed =
      sum_over(rows, [](const BilledAndSimulated& row) { return row.match->billed; });
  const double simulated = sum_over(rows, &BilledAndSimulated::simulated);
  const auto amount = [&](double value) {
    return money(value, result.policies[0].facts.currency, 0);
  };
  const std::string opening =
      fmt::format("Your bill from {} to {} has {} of Spark compute{}.", date_text(bill.from),
                  date_text(bill.from + bill.length - 1), amount(bill.total),
                  whole_of(bill) > bill.total + 0.5
                      ? ", and " + amount(whole_of(bill) - bill.total) + " of other costs"
                      : "");
  if (billed <= 0) return {opening + " None of it belongs to these jobs."};
  Words lines = {fmt::format(
      "{}{} Simulating the same days gives {} ({}).", opening,
      amount(billed) == amount(bill.total) ? "" : " These jobs account for " + amount(billed) + ".",
      amount(simulated), difference_text(simulated, billed))};
  const BilledAndSimulated& worst = rows.front();
  if (std::abs(worst.simulated - worst.match->billed) > kGapWorthNaming * billed) {
    lines.push_back(
        fmt::format("The job that is furthest from the bill is {}: billed {}, and simulated at {}.",
                    worst.match->name, amount(worst.match->billed), amount(worst.simulated)));
  }
  Words far_off;
  for (const BilledAndSimulated& row : rows) {
    if (row.match->is_far_off) far_off.push_back(row.match->name);
  }
  if (!far_off.empty()) {
    lines.push_back(
        fmt::format("The saving leaves out {}, simulated over {:.0f}% off the bill. Correct the "
                    "schedule or the "
                    "size, or add the event logs.",
                    some_of(far_off), 100 * kFarOff));
  }
  return lines;
}

Sheet bill_sheet(const StudyResult& result, const scenario::Reconciliation& bill,
                 std::size_t place) {
  Sheet sheet{"Bill", {30, 36, 14}};
  sheet.add({{"The bill beside the simulation", Look::kTitle}});
  const std::vector<BilledAndSimulated> rows = bill_by_job(result, place);
  const int header = sheet.add_header(
      {"Job", "Why it is left out", "Billed", "Simulated", "Difference", "Saving a year"}, 2);
  int last = header;
  for (const BilledAndSimulated& job : rows) {
    last = sheet.add({job.match->name,
                      job.match->is_far_off ? "it is too far from its bill" : "",
                      {job.match->billed, Format::kMoney},
                      {job.simulated, Format::kMoney}});
    sheet.rows[last].emplace_back((sheet.at(last, 3) - sheet.at(last, 2)) / sheet.at(last, 2),
                                  Format::kPercent);
    sheet.rows[last].emplace_back(job.yearly_gain, Format::kWholeMoney);
  }
  std::vector<bills::Unmatched> unmatched = bill.unmatched;
  std::ranges::stable_sort(unmatched, std::greater(), &bills::Unmatched::cost);
  for (const bills::Unmatched& each : unmatched)
    last = sheet.add({each.what, each.reason, {each.cost, Format::kMoney}});
  const auto add_total = [&](const char* label, int first) {
    return last = sheet.add({{label, Look::kTotal},
                             {"", Look::kTotal},
                             {sheet.sum(first, last, 2), Format::kMoney, Look::kTotal}});
  };
  const int of_spark = add_total("All of Spark's compute", header + 1);
  for (const bills::Group& group : bill.left_out)
    last = sheet.add({group.name, "it is not Spark's compute", {group.cost, Format::kMoney}});
  if (last > of_spark) add_total("The whole bill", of_spark);
  if (const Words logs = logs_worth_fetching(rows); !logs.empty())
    sheet.add_notes({fmt::format(
        "Fetch the event logs of {}. Most of the gain is there, and their stages are assumed.",
        listed(logs))});
  if (!bill.unbilled.empty())
    sheet.add_notes({fmt::format("The bill does not show {}.", some_of(bill.unbilled))});
  return sheet;
}

void add_showback(Sheet& sheet, const std::string& kind, const std::vector<GroupResult>& groups) {
  if (groups.size() < 2) return;
  sheet.add();
  sheet.add_header({kind, "Cost", "Bad month", "Workers on spot", "Reclaims", "Late or failed"});
  for (const GroupResult& group : groups) {
    const Tallies& totals = group.totals;
    sheet.add({group.name,
               {totals.mean(kCost), Format::kWholeMoney},
               {p95_in(totals.metrics[kCost]), Format::kWholeMoney},
               {spot_share(totals), Format::kPercent},
               {totals.mean(kReclaims), Format::kDecimal},
               {totals.mean(kMisses), Format::kDecimal}});
  }
}

Sheet budget_sheet(const char* name, const std::string& title, const PolicyResult& policy,
                   const PolicyResult& baseline) {
  Sheet sheet{name, {26, 16}};
  sheet.add({{"Budget under " + policy.name + title, Look::kTitle}});
  const int header = sheet.add_header({"Month", "Today", "Usual month", "Bad month"});
  for (std::size_t i = 0; i < policy.budget.size(); ++i) {
    const BudgetMonth& month = policy.budget[i];
    sheet.add({month_label(month),
               {cash_in(baseline.budget.at(i).cost).mean, Format::kWholeMoney},
               {cash_in(month.cost).mean, Format::kWholeMoney},
               {p95_in(month.cost), Format::kWholeMoney}});
  }
  if (const int last = header + static_cast<int>(policy.budget.size()); last > header + 1) {
    sheet.add({{"In all", Look::kTotal},
               {sheet.sum(header + 1, last, 1), Format::kWholeMoney, Look::kTotal},
               {sheet.sum(header + 1, last, 2), Format::kWholeMoney, Look::kTotal},
               {p95_in(policy.tallies.metrics[kCost]), Format::kWholeMoney, Look::kTotal}});
  }
  sheet.add({"At that rate, a year",
             {kMonthsPerYear * monthly(baseline, kCost), Format::kWholeMoney},
             {kMonthsPerYear * monthly(policy, kCost), Format::kWholeMoney}});
  add_showback(sheet, "Team", policy.teams);
  add_showback(sheet, "Lane", policy.lanes);
  if (policy.budget.size() > 1 && policy.teams.size() > 1) {
    sheet.add();
    sheet.add_header({"Team", "Month", "Usual month", "Bad month"}, 2);
    for (std::size_t team = 0; team < policy.teams.size(); ++team) {
      for (const BudgetMonth& month : policy.budget)
        sheet.add({policy.teams[team].name,
                   month_label(month),
                   {cash_in(month.by_team[team]).mean, Format::kWholeMoney},
                   {p95_in(month.by_team[team]), Format::kWholeMoney}});
    }
  }
  sheet.add_notes({"At the assumed reclaim rate, 19 months in 20 cost less than the bad month.",
                   "Your rate may be higher. The expected saving of `spotsim roi` allows for that.",
                   "A team's cost includes its share of idle pools and commitments."});
  return sheet;
}

Json bill_json(const StudyResult& result, const scenario::Reconciliation& bill, std::size_t place) {
  Json json = {{"from", date_text(bill.from)},  {"length_s", in_seconds(bill.length)},
               {"total", bill.total},           {"matched", 0.0},
               {"jobs", Json::object()},        {"unmatched", Json::array()},
               {"unbilled_jobs", bill.unbilled}};
  const std::vector<BilledAndSimulated> rows = bill_by_job(result, place);
  for (const BilledAndSimulated& row : rows) {
    json["matched"] = json["matched"].get<double>() + row.match->billed;
    json["jobs"][row.match->name] = {{"billed", row.match->billed},
                                     {"simulated", row.simulated},
                                     {"yearly_gain", row.yearly_gain},
                                     {"far_off", row.match->is_far_off}};
  }
  for (const bills::Unmatched& each : bill.unmatched)
    json["unmatched"].push_back(
        {{"name", each.what}, {"billed", each.cost}, {"reason", each.reason}});
  json["whole"] = whole_of(bill);
  json["left_out"] = Json::array();
  for (const bills::Group& group : bill.left_out)
    json["left_out"].push_back({{"name", group.name}, {"billed", group.cost}});
  json["logs_worth_fetching"] = logs_worth_fetching(rows);
  return json;
}

}  // namespace

Words coverage_sentences(const StudyResult& result) {
  Words lines = result.bill ? bill_sentences(result, *result.bill) : Words();
  if (const double real = result.actual_bill; real > 0) {
    const PolicyResult& baseline = result.policies[result.pairing.baseline];
    lines.push_back(fmt::format("The real bill was {}, and {} is simulated at {} ({}).",
                                money(real, baseline.facts.currency), baseline.name,
                                money(baseline.mean(kCost), baseline.facts.currency),
                                difference_text(baseline.mean(kCost), real)));
  }
  if (result.left_out.empty()) return lines;
  const std::size_t covered = result.policies.front().jobs.size();
  lines.push_back(fmt::format("This covers {} of {} jobs, and leaves out {}.", covered,
                              covered + result.left_out.size(),
                              some_of(mapped(result.left_out, &scenario::LeftOut::job))));
  return lines;
}

Chart budget_chart(const PolicyResult& policy) {
  Columns columns{"", {"Cash", Axis::kMoney, policy.facts.currency}};
  for (const BudgetMonth& month : policy.budget) {
    const double mean = cash_in(month.cost).mean;
    columns.columns.push_back({month.month, mean, Tone::kSpot,
                               money(mean, policy.facts.currency, 0), p95_in(month.cost)});
  }
  if (columns.columns.size() < 3) columns.columns.clear();
  return chart("Cash by month", "One month in twenty exceeds its mark.", columns);
}

Words commitment_sentences(const StudyResult& result, std::size_t place) {
  const PolicyResult& policy = result.policies[place];
  const PolicyResult& baseline = result.policies[result.pairing.baseline_of(place)];
  const std::string& currency = policy.facts.currency;
  const auto yearly = [&](const PolicyResult& each, Metric metric) {
    return money(kMonthsPerYear * monthly(each, metric), currency, 0);
  };
  Words lines;
  if (policy.tallies.mean(kCommitmentCost) > 0 && result.bill) {
    lines.push_back(fmt::format(
        "The costs include {} a year for commitments. You pay that even if the jobs move to spot.",
        yearly(policy, kCommitmentCost)));
  } else if (policy.tallies.mean(kCommitmentCost) > 0) {
    lines.push_back(fmt::format(
        "Your commitments cost {} a year, which the costs include. Today {} of that goes unused{}.",
        yearly(policy, kCommitmentCost), yearly(baseline, kCommitmentUnused),
        &policy == &baseline ? ""
                             : fmt::format(", and under the policy {} it is {}", policy.name,
                                           yearly(policy, kCommitmentUnused))));
  }
  if (const auto best = best_commitment(policy, result.commitment_discount)) {
    const std::string plan =
        fmt::format("Savings Plan at {:.3g}% off", 100 * result.commitment_discount.value_or(0));
    const bool has_one = policy.tallies.mean(kCommitmentCost) > 0;
    lines.push_back(
        best->yearly_saving > 0
            ? fmt::format("With the policy {}, the best {} commits {} an hour{}. That is {} a year "
                          "cheaper than having none.",
                          policy.name, plan, money(best->per_hour, currency),
                          has_one ? " in all" : "", money(best->yearly_saving, currency, 0))
            : fmt::format("With the policy {}, buy no {}commitment. Even a {} would go unused too "
                          "often to pay.",
                          policy.name, has_one ? "further " : "", plan));
  }
  return lines;
}

std::vector<Sheet> finance_sheets(const StudyResult& result, std::size_t place) {
  std::vector<Sheet> sheets;
  const PolicyResult& policy = result.policies[place];
  const PolicyResult& today = result.policies[result.pairing.baseline_of(place)];
  const bool grows = !result.grown.empty();
  if (!policy.budget.empty())
    sheets.push_back(budget_sheet("Budget", grows ? ", with today's data" : "", policy, today));
  if (!policy.budget.empty() && grows)
    sheets.push_back(budget_sheet("Growth", ", with " + data_of(result) + " and after resizing",
                                  result.after_resizing()[place], today));
  if (result.bill) sheets.push_back(bill_sheet(result, *result.bill, place));
  return sheets;
}

Json finance_json(const StudyResult& result, const Advice& advice) {
  const std::size_t place = place_to_show(result, advice);
  const PolicyResult& policy = result.policies[place];
  Json json = {{"recommended", advice.policy().name},
               {"budgeted", policy.name},
               {"bill", result.bill ? bill_json(result, *result.bill, place) : Json()},
               {"budget", Json::array()},
               {"commitment", nullptr}};
  for (const BudgetMonth& month : policy.budget) {
    Json& row = json["budget"].emplace_back(
        Json{{"month", month.month},
             {"days", in_hours(month.period.end - month.period.start) / 24},
             {"cost", estimate_json(cash_in(month.cost))}});
    for (std::size_t team = 0; team < policy.teams.size(); ++team)
      row["teams"][policy.teams[team].name] = estimate_json(cash_in(month.by_team[team]));
  }
  if (const auto best = best_commitment(policy, result.commitment_discount)) {
    const double unused =
        policy.tallies.mean(kCommitmentUnused) -
        result.policies[result.pairing.baseline_of(place)].tallies.mean(kCommitmentUnused);
    json["commitment"] = {{"per_hour", best->per_hour},
                          {"yearly_saving", best->yearly_saving},
                          {"discount", result.commitment_discount},
                          {"yearly_stranded", times_a_year(policy.facts) * unused}};
  }
  return json;
}

}  // namespace spotsim::tools
