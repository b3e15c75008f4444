#include "tools/reports/track/sheets.hpp"

#include "tools/reports/track/report.hpp"

namespace spotsim::tools {
namespace {

using track::Saving;
using track::TrackedJob;

class SheetWriter {
 public:
  explicit SheetWriter(const track::Tracking& tracking) : tracking_(tracking) {}

  void add_jobs(Sheet& sheet) const {
    const int header = sheet.add_header(with_figures({"Job", "What changed", "Verdict"}), 3);
    for (const TrackedJob& job : tracking_.jobs) {
      if (is_shown(job))
        add_row(sheet, {job.name, change_in(job), word_for(job.verdict)}, job.saving);
    }
    add_total(sheet, header, 3);
  }

  Sheet month_sheet() const {
    Sheet sheet{"Months", {14, 16}};
    sheet.add({{"Each month", Look::kTitle}});
    const int header = sheet.add_header(with_figures({"Month"}));
    for (const auto& [month, saving] : tracking_.by_month) add_row(sheet, {month}, saving);
    const int last = static_cast<int>(sheet.rows[header].size()) - 1;
    if (const int months = static_cast<int>(tracking_.by_month.size()); months > 0)
      sheet.charts.push_back(
          {"Saving by month", header, months,
           tracking_.saving.promised ? std::vector{last - 1, last} : std::vector{last}});
    add_total(sheet, header, 1);
    sheet.add_notes({kOnlyChangedJobs});
    return sheet;
  }

  Sheet job_month_sheet() const {
    Sheet sheet{"Jobs", {28, 12, 16}};
    sheet.add({{"Each job and month", Look::kTitle}});
    const int header = sheet.add_header(with_figures({"Job", "Month"}), 2);
    for (const TrackedJob& job : tracking_.jobs) {
      for (const auto& [month, saving] : job.by_month) add_row(sheet, {job.name, month}, saving);
    }
    add_total(sheet, header, 2);
    sheet.add_notes({kOnlyChangedJobs});
    return sheet;
  }

  Sheet run_sheet() const {
    Sheet sheet{"Runs", {28, 12}};
    sheet.add({{"A run before and after", Look::kTitle}});
    sheet.add_header(
        {"Job", "Verdict", "Runs before", "After", "Time before", "After", "Cost before", "After"},
        2);
    for (const TrackedJob& job : tracking_.jobs) {
      std::vector<Cell> cells = {job.name, word_for(job.verdict)};
      for (const auto& [figure, factor, in] :
           {std::tuple(&track::Setup::runs, 1, Format::kCount),
            {&track::Setup::hours_per_run, 3600, Format::kDuration},
            {&track::Setup::cost_per_run, 1, Format::kMoney}}) {
        for (const track::Setup* const side : {&job.before, &job.after})
          cells.push_back(side->runs > 0 ? Cell(factor * side->*figure, in) : among_figures("-"));
      }
      sheet.add(std::move(cells));
    }
    sheet.add_notes(
        {"These costs are at the prices of their time. For a stream or an all-purpose cluster, a "
         "day counts as a run.",
         "Hours that a commitment covered count at on-demand prices, here and in the other "
         "tables."});
    return sheet;
  }

 private:
  Format format() const {
    return decimals_in(tracking_) > 0 ? Format::kMoney : Format::kWholeMoney;
  }

  Words with_figures(Words header) const {
    header.insert(header.end(), {"Without change", "With it"});
    if (tracking_.saving.stranded != 0) header.emplace_back("Already paid by commitments");
    header.emplace_back("Saved");
    if (tracking_.saving.promised) header.emplace_back("Promised");
    return header;
  }

  void add_row(Sheet& sheet, std::vector<Cell> cells, const Saving& saving) const {
    const int first = static_cast<int>(cells.size());
    cells.insert(cells.end(), {{saving.without_change, format()}, {saving.cost, format()}});
    if (tracking_.saving.stranded != 0) cells.emplace_back(saving.stranded, format());
    const int row = sheet.add(std::move(cells));
    const Term gross = sheet.at(row, first) - sheet.at(row, first + 1);
    sheet.rows[row].emplace_back(
        tracking_.saving.stranded != 0 ? gross - sheet.at(row, first + 2) : gross, format());
    if (tracking_.saving.promised)
      sheet.rows[row].emplace_back(saving.promised.value_or(0), format());
  }

  void add_total(Sheet& sheet, int header, int text_columns) const {
    const int last = static_cast<int>(sheet.rows.size()) - 1;
    if (last < header + 2) return;
    std::vector<Cell> cells(text_columns, {"", Look::kTotal});
    cells.front().content = "In all";
    for (int column = text_columns; column < std::ssize(sheet.rows[header]); ++column)
      cells.emplace_back(sheet.sum(header + 1, last, column), format(), Look::kTotal);
    sheet.add(std::move(cells));
  }

  const track::Tracking& tracking_;
};

}  // namespace

int decimals_in(const track::Tracking& tracking) {
  return tracking.saving.without_change < 1000 && has_cents(tracking.currency) ? 2 : 0;
}

void add_savings_by_job(Sheet& sheet, const track::Tracking& tracking) {
  SheetWriter(tracking).add_jobs(sheet);
}

std::vector<Sheet> detailed_sheets(const track::Tracking& tracking) {
  const SheetWriter writer(tracking);
  return {writer.month_sheet(), writer.job_month_sheet(), writer.run_sheet()};
}

}  // namespace spotsim::tools
