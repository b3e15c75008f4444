#include "tools/reports/advice/approval.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>
#include <span>

#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/advice/yearly_bill.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostJobsOnAPage = 12;
constexpr std::size_t kMostJobsOnAScreen = 7;
constexpr const char* kSlaRisk = "Chance of missing its SLA";
constexpr const char* kRollOut = "Roll-out order, with each job's change in a year";

enum Column { kLabel, kChange, kToday, kAfter, kSaving };

Format format_for(const YearlyBill& bill) {
  return bill.decimals > 0 ? Format::kMoney : Format::kWholeMoney;
}

// Writes the bill as formulas of a sheet of inputs, which holds the simulated figures.
class BillWriter {
 public:
  BillWriter(const Advice& advice, Sheet& sheet, Sheet& inputs)
      : advice_(advice), bill_(advice), sheet_(sheet), inputs_(inputs) {
    const scenario::Facts& facts = advice.today().facts;
    run_ = facts.jobs > 0 || facts.is_stream ? "a period" : "a run";
    inputs.add({{"Inputs", Look::kTitle}});
    inputs.add_notes(
        {"Change a yellow cell, and the tables of the approval follow. Its sentences do not."});
    inputs.add_header({"Setting", "Value"});
    runs_ = inputs.add(
        {facts.jobs > 0 || facts.is_stream ? "Simulated periods a month" : "Runs a month",
         {facts.runs_per_month, Format::kGeneral, facts.jobs > 0 ? Look::kPlain : Look::kInput}});
    one_off_ = inputs.add(
        {"One-off cost", {advice.policy().facts.one_off_cost, Format::kWholeMoney, Look::kInput}});
    inputs.add();
    inputs.add_header({"Simulated cost", "Today", "After", "Counts for"});
  }

  void write() {
    const bool has_an_allowance = bill_.round(bill_.allowance) != 0;
    const int header = sheet_.add_header({"A year", "", "Today", advice_.changes() ? "After" : "",
                                          advice_.changes() ? "Saving" : ""},
                                         2);
    for (const YearlyBill::Line& line : bill_.lines) add_line(line);
    const int last = header + static_cast<int>(bill_.lines.size());
    int total = add_row(!has_an_allowance                 ? "The bill"
                        : advice_.by_condition.size() > 1 ? "The bill, in the first condition"
                                                          : "The bill, at the assumed reclaim rate",
                        sheet_.sum(header + 1, last, kToday),
                        advice_.changes() ? sheet_.sum(header + 1, last, kAfter) : 0, Look::kTotal);
    usual_saving_ = total;
    if (has_an_allowance) {
      const int input = add_input({allowance_label(advice_), 0, bill_.allowance});
      add_saving(allowance_label(advice_), rounded_to(yearly(input, 2), bill_.decimals),
                 Look::kPlain);
      total = add_saving("Expected saving", sheet_.sum(total, total + 1, kSaving), Look::kTotal);
    }
    if (bill_.round(bill_.penalties.today) != 0 || bill_.round(bill_.penalties.after) != 0) {
      const int penalties = add_line(bill_.penalties);
      if (advice_.changes())
        add_saving("Saving after penalties",
                   sheet_.at(total, kSaving) + sheet_.at(penalties, kSaving), Look::kPlain);
    }
    if (!advice_.changes() || inputs_.at(one_off_, 1).value == 0 || bill_.expected_saving() <= 0)
      return;
    const Term once = inputs_.pinned(one_off_, 1);
    const Term saving = sheet_.at(total, kSaving);
    const Term months(kMonthsPerYear * once.value / saving.value,
                      fmt::format(R"(IF({1}>0,12*{0}/{1},"never"))", once.formula, saving.formula));
    sheet_.add({"Months to repay the one-off cost", {}, {}, {}, {months, Format::kDecimal}});
  }

  Term usual_saving() const { return sheet_.at(usual_saving_, kSaving); }

 private:
  int add_input(const YearlyBill::Line& line) {
    const double times = kMonthsPerYear * (line.grows_with_runs ? inputs_.at(runs_, 1).value : 1);
    const auto cell = [times](double year) {
      return Cell(times > 0 ? year / times : 0, Format::kPrice);
    };
    return inputs_.add({line.label, cell(line.today), cell(line.after),
                        among_figures(line.grows_with_runs ? run_ : "a month")});
  }

  Term yearly(int row, int column, bool grows_with_runs = true) const {
    const Term amount = inputs_.at(row, column);
    return (grows_with_runs ? amount * inputs_.pinned(runs_, 1) : amount) * kMonthsPerYear;
  }

  int add_line(const YearlyBill::Line& line) {
    const int input = add_input(line);
    return add_row(line.label, rounded_to(yearly(input, 1, line.grows_with_runs), bill_.decimals),
                   rounded_to(yearly(input, 2, line.grows_with_runs), bill_.decimals),
                   Look::kPlain);
  }

  int add_row(const std::string& label, const Term& today, const Term& after, Look look) {
    const int row = sheet_.add({{label, look}, {"", look}, {today, format_for(bill_), look}});
    if (!advice_.changes()) return row;
    sheet_.rows[row].emplace_back(after, format_for(bill_), look);
    sheet_.rows[row].emplace_back(sheet_.at(row, kToday) - sheet_.at(row, kAfter),
                                  format_for(bill_), look);
    return row;
  }

  int add_saving(const std::string& label, const Term& saving, Look look) {
    return sheet_.add(
        {{label, look}, {"", look}, {"", look}, {"", look}, {saving, format_for(bill_), look}});
  }

  const Advice& advice_;
  YearlyBill bill_;
  Sheet& sheet_;
  Sheet& inputs_;
  std::string run_;
  // These are rows.
  int runs_ = 0;
  int one_off_ = 0;
  int usual_saving_ = 0;
};

const char* title_of_misses(const Advice& advice) {
  return has_deadlines(advice.policy()) ? "Extra late runs a year" : "Extra failures a year";
}

std::string slowest_runs_text(double added_seconds) {
  if (std::abs(added_seconds) < 30) return "as today";
  return fmt::format("{} {}", rough_duration(std::abs(added_seconds)),
                     added_seconds > 0 ? "later" : "sooner");
}

// Gives each job's saving, and then that of the rest. The largest takes up the error of rounding.
std::vector<double> rounded_savings(const YearlyBill& bill, std::span<const JobChange> changes,
                                    std::size_t shown, double in_all) {
  auto savings = mapped(changes.first(shown),
                        [&](const JobChange& each) { return bill.round(each.cash_saving); });
  if (shown < changes.size())
    savings.push_back(bill.round(sum_over(changes.subspan(shown), &JobChange::cash_saving)));
  const double remainder = in_all - sum_over(savings, std::identity());
  const double most_error =
      std::pow(10, -bill.decimals) *
      (static_cast<double>(bill.lines.size() + 1) + 0.5 * static_cast<double>(shown));
  if (!savings.empty() && std::abs(remainder) <= most_error)
    *std::ranges::max_element(savings, {}, [](double each) { return std::abs(each); }) += remainder;
  return savings;
}

// The column adds up to the saving, so what the jobs' rows leave over has a row of its own.
void add_jobs(Sheet& sheet, const Advice& advice, const std::vector<JobChange>& changes,
              std::size_t most, const Term& saving) {
  const YearlyBill bill(advice);
  Words titles = {"Job", "Change", title_of_misses(advice), "Slow runs finish", "Saving a year"};
  if (!advice.course.risk_by_job.empty()) titles.emplace_back(kSlaRisk);
  const int header = sheet.add_header(titles, 2);
  const std::size_t shown = changes.size() > most + 1 ? most : changes.size();
  const std::vector<double> savings = rounded_savings(bill, changes, shown, saving.value);
  int last = header;
  for (const JobChange& change : std::span(changes).first(shown)) {
    last = sheet.add({change.job,
                      change_text(change.phrases),
                      {change.added_misses, Format::kDecimal},
                      among_figures(slowest_runs_text(change.added_p95_seconds)),
                      {savings[last - header], format_for(bill)}});
    if (const auto risk = change.chance_it_misses_its_sla)
      sheet.rows[last].push_back(among_figures(chance_text(*risk)));
  }
  if (const auto rest = std::span(changes).subspan(shown); !rest.empty()) {
    last = sheet.add({fmt::format("{} more jobs", grouped(rest.size())),
                      {},
                      {sum_over(rest, &JobChange::added_misses), Format::kDecimal},
                      {},
                      {savings.back(), format_for(bill)}});
  }
  const Term remainder = last > header ? saving - sheet.sum(header + 1, last, kSaving) : saving;
  if (bill.round(remainder.value) != 0)
    last = sheet.add({"Other jobs",
                      "Their share of commitments and pools",
                      {},
                      {},
                      {remainder, format_for(bill)}});
  if (last == header) return;
  sheet.add({{bill.round(bill.allowance) != 0 ? "Subtotal" : "In all", Look::kTotal},
             {bill.round(bill.allowance) != 0 ? "At the assumed reclaim rate" : "", Look::kTotal},
             {sum_over(changes, &JobChange::added_misses), Format::kDecimal, Look::kTotal},
             {"", Look::kTotal},
             {sheet.sum(header + 1, last, kSaving), format_for(bill), Look::kTotal}});
}

// A line of a terminal has room for a job's whole change only in these words.
std::string in_short(const std::string& phrase) {
  static const std::array<std::pair<std::regex, const char*>, 4> kShorter = {
      {{std::regex(" that falls? back to on-demand"), " with fallback"},
       {std::regex(R"(^\d+ (\w+): (\d+) on-demand and (\d+) spot with fallback)"),
        "$2 on-demand and $3 spot $1 with fallback"},
       {std::regex(R"(a mix of (\S+) and \d+ other node types)"), "$1 and similar types"},
       {std::regex(" nodes$"), ""}}};
  std::string text = phrase;
  for (const auto& [words, shorter] : kShorter) text = std::regex_replace(text, words, shorter);
  return text;
}

// Takes out what all the changes have in common, if each then has something left.
Words take_common_phrases(std::vector<JobChange>& changes) {
  Words common;
  if (changes.size() < 2) return common;
  for (const std::string& phrase : Words(changes.front().phrases)) {
    const auto has_it_and_more = [&](const JobChange& each) {
      return among(each.phrases, phrase) && each.phrases.front() != phrase;
    };
    if (!std::ranges::all_of(changes, has_it_and_more)) continue;
    for (JobChange& each : changes) std::erase(each.phrases, phrase);
    common.push_back(phrase);
  }
  return common;
}

}  // namespace

Approval::Approval(const StudyResult& result, const Advice& advice, Lead lead,
                   const Words& assumptions)
    : advice_(advice),
      title_(std::get<Heading>(title_of(result, advice).front())),
      lead_(std::move(lead)),
      sheet_{.name = "Approval",
             .widths = result.has_calendar() ? std::vector{30.0, 36.0, 12.0}
                                             : std::vector{44.0, 2.0, 14.0},
             .fits_one_page = true},
      inputs_{"Inputs", {48, 16}} {
  sheet_.add({{title_.text, Look::kTitle}});
  sheet_.add({{lead_.text, Look::kLead}});
  sheet_.add_notes(lead_.more);
  for (const auto& [topic, lines] : lead_.topics)
    sheet_.add_notes({fmt::format("{}: {}", label_of(topic), fmt::join(lines, " "))});
  first_table_row_ = sheet_.add();
  BillWriter bill(advice, sheet_, inputs_);
  bill.write();
  const scenario::Facts& facts = advice.policy().facts;
  if (advice.changes() && facts.jobs > 0) {
    sheet_.add_section(kRollOut);
    add_jobs(sheet_, advice, changes_in(advice), kMostJobsOnAPage, bill.usual_saving());
  }
  sheet_.add_section("Assumptions");
  sheet_.add_notes(
      {fmt::format("Amounts are in {}, before tax and credits. Totals add up the rounded lines. {}",
                   facts.currency, basis_of_a_year(advice))});
  sheet_.add_notes(main_assumptions(advice));
  sheet_.add_notes(assumptions);
  sheet_.add_notes({result.description});
  if (!advice.changes()) return;
  sheet_.add_section("Approval");
  sheet_.add_notes(
      {"Engineering: ______________________   Finance: ______________________   Date: "
       "____________"});
}

Page Approval::page() const {
  Page page = {title_, lead_};
  append(page, as_page(sheet_, advice_.today().facts.currency, first_table_row_));
  page.emplace_back(Heading{"Appendix", /*starts_a_page=*/true});
  return page;
}

Table Approval::bill_table() const {
  Table table =
      std::get<Table>(as_page(sheet_, advice_.today().facts.currency, first_table_row_).front());
  table.wraps = false;
  return table;
}

Page Approval::job_table() const {
  std::vector<JobChange> changes = changes_in(advice_);
  const Words common = take_common_phrases(changes);
  for (JobChange& change : changes)
    change.phrases = {fmt::format("{}", fmt::join(mapped(change.phrases, in_short), "; "))};
  const YearlyBill bill(advice_);
  Sheet sheet;
  add_jobs(sheet, advice_, changes, kMostJobsOnAScreen, bill.today - bill.after);
  Table table = std::get<Table>(as_page(sheet, bill.currency).front());
  // The lead names the jobs that are at risk.
  if (table.header.back() == kSlaRisk) table.drop_column(table.header.size() - 1);
  const auto add = [&](Words row, double amount) {
    row.resize(table.header.size());
    row.back() = bill.text(amount);
    table.rows.push_back(std::move(row));
  };
  if (bill.round(bill.allowance) != 0) {
    add({"", allowance_label(advice_)}, bill.allowance);
    table.strong_rows = {table.rows.size()};
    add({"Expected saving", ""}, bill.expected_saving());
  }
  if (bill.penalties_matter())
    add({"", "Saving after SLA penalties"}, bill.expected_saving() + bill.avoided_penalties());
  // Its cells wrap, since a change that is cut short cannot be made.
  table.spare_columns = {"Slow runs finish", title_of_misses(advice_)};
  const auto adds_misses = [](const JobChange& each) {
    return rounded_to(each.added_misses, 1) != 0;
  };
  if (const auto column = std::ranges::find(table.header, title_of_misses(advice_));
      column != table.header.end() && std::ranges::none_of(changes, adds_misses))
    table.drop_column(column - table.header.begin());
  Page page = {std::move(table)};
  if (!common.empty())
    page.emplace_back(Note{fmt::format("Each of these jobs also gets {}.", listed(common))});
  return page;
}

std::vector<Sheet> Approval::sheets() const {
  std::vector<Sheet> sheets = {sheet_, inputs_};
  if (changes_in(advice_).size() > kMostJobsOnAPage + 1) sheets.push_back(roll_out_sheet(advice_));
  return sheets;
}

Sheet roll_out_sheet(const Advice& advice) {
  Sheet sheet{"Rollout", {30, 56, 14}};
  const std::vector<JobChange> changes = changes_in(advice);
  if (advice.policy().jobs.empty() || changes.empty()) return sheet;
  sheet.add({{kRollOut, Look::kTitle}});
  const YearlyBill bill(advice);
  add_jobs(sheet, advice, changes, changes.size(), bill.today - bill.after);
  return sheet;
}

}  // namespace spotsim::tools
