#include "tools/reports/track/report.hpp"

#include "tools/reports/advice/words.hpp"
#include "tools/reports/track/sheets.hpp"

namespace spotsim::tools {
namespace {

using track::Saving;
using track::TrackedJob;

std::string days_text(spotsim::Period period) {
  return spotsim::Period{period.from, period.until - 1}.dates();
}

// An approval counts workers, and a bill cannot tell them from the driver, which is seldom spot.
double spot_share_of_workers(const TrackedJob& job) {
  const double nodes = job.latest.nodes;
  return nodes > 1 ? std::min(1.0, job.latest.spot_share * nodes / (nodes - 1))
                   : job.latest.spot_share;
}

bool uses_more_spot_than_approved(const TrackedJob& job) {
  constexpr double kLeeway = 0.07;  // Less fallback than was expected adds about this much at most.
  return job.approved_spot_share && job.changes.any() &&
         spot_share_of_workers(job) > *job.approved_spot_share + kLeeway;
}

bool departs_from_its_approval(const TrackedJob& job) {
  if (job.approved_change.empty() || !job.changes.any()) return false;
  const double most_saved = job.saving.mean() + job.saving.margin.value_or(HUGE_VAL);
  return most_saved < 0.75 * job.saving.promised.value_or(0) || uses_more_spot_than_approved(job) ||
         (job.approved_spot_share > 0.0 && job.after.spot_share == 0);
}

class Writer {
 public:
  explicit Writer(const track::Tracking& tracking)
      : tracking_(tracking), decimals_(decimals_in(tracking)) {}

  Page page() const {
    Page page = {Heading{title()}, Note{subject()}, lead()};
    if (Table table = job_table(); !table.rows.empty()) page.emplace_back(std::move(table));
    if (Words lines = remarks(); !lines.empty()) page.emplace_back(Bullets{std::move(lines)});
    page.emplace_back(Note{method()});
    page.emplace_back(
        NextSteps{{"--details for each job and month", "--out proof.xlsx for finance"}});
    return page;
  }

  Page details() const {
    Page page = {month_chart()};
    for (const Sheet& sheet : detailed_sheets(tracking_))
      append(page, as_page(sheet, tracking_.currency));
    return page;
  }

  Workbook workbook() const {
    Sheet proof{"Proof", {28, 34, 12, 14}};
    proof.fits_one_page = true;
    proof.add({{title(), Look::kTitle}});
    proof.add({{lead().in_one_paragraph(), Look::kLead}});
    add_savings_by_job(proof, tracking_);
    proof.add_notes(remarks());
    proof.add_notes(tracking_.warnings);
    proof.add_notes({subject(), kOnlyChangedJobs, method()});
    std::vector<Sheet> sheets = detailed_sheets(tracking_);
    sheets.insert(sheets.begin(), std::move(proof));
    return {std::move(sheets), tracking_.currency};
  }

  Lead lead() const {
    const Saving& saving = tracking_.saving;
    Lead lead{.text = advice(), .is_bad_news = !named(track::Verdict::kRevert).empty()};
    if (saving.without_change <= 0 && !saving.promised) return lead;
    lead.add(Topic::kMoney,
             fmt::format("In {}, the changes {} {}{}.",
                         counted(std::round(tracking_.after.hours() / 24), "day"),
                         saving.mean() < 0 ? "cost" : "saved", amount(std::abs(saving.mean())),
                         saving.promised ? fmt::format(", against a promised saving of {}",
                                                       amount(*saving.promised))
                                         : ""));
    if (!saving.margin) {
      lead.add(Topic::kMoney, "Some jobs have run on too few days to say how sure that is.");
    } else if (amount(*saving.margin) != amount(0)) {
      lead.add(Topic::kMoney,
               fmt::format("With 95% confidence, the real saving is between {} and {}.",
                           amount(saving.mean() - *saving.margin),
                           amount(saving.mean() + *saving.margin)));
    }
    if (const double more = sum_over(tracking_.jobs, &TrackedJob::if_data_grew); more > 0)
      lead.add(
          Topic::kCaution,
          fmt::format(
              "Some runs take longer now. If that is because their data grew, the changes {} {} "
              "instead. Add --history or --event-log to settle it.",
              saving.mean() + more < 0 ? "cost" : "saved", amount(std::abs(saving.mean() + more))));
    Words bolder;
    for (const TrackedJob& job : tracking_.jobs) {
      if (uses_more_spot_than_approved(job)) bolder.push_back(job.name);
    }
    if (!bolder.empty())
      lead.add(Topic::kRisk, fmt::format("You approved more on-demand workers than the bill shows "
                                         "for {}. Add them, or the SLA is at risk.",
                                         some_of(bolder)));
    if (const auto& most = tracking_.most_reclaims)
      lead.add_all(Topic::kTrial,
                   {fmt::format("The approval says to revert if the trial had more than {}.",
                                counted(*most, "reclaim")),
                    "A bill does not show reclaims, so count them with `spotsim calibrate`."});
    lead.figures.push_back({"Saved", amount(saving.mean()), days_text(tracking_.after)});
    if (saving.promised)
      lead.figures.push_back({"Promised", amount(*saving.promised), "For the same days"});
    return lead;
  }

 private:
  std::string amount(double figure) const { return money(figure, tracking_.currency, decimals_); }
  std::string title() const { return "What changed from " + date_text(tracking_.after.from); }
  std::string subject() const {
    return fmt::format("Before ({}), the jobs were billed {}. After ({}), they were billed {}.",
                       days_text(tracking_.before), amount(tracking_.billed_before),
                       days_text(tracking_.after), amount(tracking_.billed_after));
  }

  Words named(track::Verdict verdict) const {
    Words names;
    for (const TrackedJob& job : tracking_.jobs) {
      if (job.verdict == verdict) names.push_back(job.name);
    }
    return names;
  }

  std::string advice() const {
    constexpr std::size_t kMostNamed = 8;
    using enum track::Verdict;
    Words sentences;
    for (const auto& [verdict, words] :
         {std::pair(kRevert, "Revert the change to"),
          {kKeep, "Keep the change to"},
          {kTooEarly, "The bill shows no clear difference yet for"}}) {
      Words jobs;
      Words doubtful;
      for (const TrackedJob& job : tracking_.jobs) {
        if (job.verdict == verdict)
          (verdict == kRevert && job.saving.mean() + job.if_data_grew > 0 ? doubtful : jobs)
              .push_back(job.name);
      }
      if (!jobs.empty())
        sentences.push_back(fmt::format("{} {}.", words, some_of(jobs, kMostNamed)));
      if (!doubtful.empty())
        sentences.push_back(
            fmt::format("{} {}, unless the data has grown.", words, some_of(doubtful)));
    }
    return sentences.empty() ? "No job's cluster has changed since the split."
                             : fmt::format("{}", fmt::join(sentences, " "));
  }

  Table job_table() const {
    constexpr std::size_t kMostRows = 12;
    Table table{{"Job", "What changed", "Verdict", "Promised", "Saved", "Give or take"}};
    table.text_columns = 3;
    const auto add = [&](Words row, const Saving& saving) {
      row.insert(
          row.end(),
          {saving.promised ? amount(*saving.promised) : "", amount(saving.mean()),
           saving.margin && amount(*saving.margin) != amount(0) ? amount(*saving.margin) : ""});
      table.rows.push_back(std::move(row));
    };
    Saving rest;
    int others = 0;
    for (const TrackedJob& job : tracking_.jobs) {
      if (!is_shown(job)) continue;
      if (table.rows.size() < kMostRows) {
        add({job.name, change_in(job), word_for(job.verdict)}, job.saving);
      } else {
        rest.add(job.saving);
        ++others;
      }
    }
    if (others > 0) add({counted(others, "more job"), "", ""}, rest);
    if (table.rows.size() > 1) {
      table.strong_rows.push_back(table.rows.size());
      add({"In all", "", ""}, tracking_.saving);
    }
    table.drop_empty_columns();
    return table;
  }

  Words remarks_on_the_promise() const {
    constexpr std::size_t kMostQuoted = 3;
    Words lines;
    Words unquoted;
    for (const TrackedJob& job : tracking_.jobs) {
      if (!departs_from_its_approval(job)) continue;
      if (lines.size() < kMostQuoted) {
        lines.push_back(
            fmt::format("For {}, the approved change was: {}.", job.name, job.approved_change));
      } else {
        unquoted.push_back(job.name);
      }
    }
    if (!unquoted.empty())
      lines.push_back(
          fmt::format("The bill also differs from the approval for {}.", some_of(unquoted)));
    if (tracking_.saving.promised && tracking_.is_promise_scaled)
      lines.emplace_back("\"Promised\" is the approval's expected saving for the same days.");
    return lines;
  }

  Words remarks_on_the_verdicts() const {
    Words alone;
    Words early;
    Words repriced;
    for (const TrackedJob& job : tracking_.jobs) {
      if (std::abs(job.assumed_price_change - 1) >= 0.005)
        repriced.push_back(
            fmt::format("{} ({:+.0f}%)", job.name, 100 * (job.assumed_price_change - 1)));
      if (job.changed_before_the_split)
        early.push_back(
            fmt::format("{} on {}", job.name, date_text(*job.changed_before_the_split)));
      if (std::abs(job.stranded_beyond_its_share) > 0.25 * std::abs(job.saving.mean()) &&
          amount(std::abs(job.stranded_beyond_its_share)) != amount(0))
        alone.push_back(fmt::format("{} {}", job.name,
                                    amount(job.saving.mean() - job.stranded_beyond_its_share)));
    }
    Words lines;
    if (!alone.empty())
      lines.push_back(fmt::format(
          "Some jobs share a commitment, so their rows are shares of a joint saving. The verdicts "
          "go by what each change saves on top of the others: {}. Revert one job at a time.",
          listed(alone)));
    if (!early.empty())
      lines.push_back(fmt::format(
          "Some jobs changed before the split: {}. To count that, give an earlier --split.",
          some_of(early)));
    if (!repriced.empty())
      lines.push_back(
          fmt::format("The later bill has no on-demand price for some earlier node types. Their "
                      "prices are assumed to have moved like those of the other types, for {}.",
                      some_of(repriced)));
    return lines;
  }

  Words remarks() const {
    using enum track::Verdict;
    Words lines = remarks_on_the_promise();
    std::ranges::move(remarks_on_the_verdicts(), std::back_inserter(lines));
    Words slower;
    Words grown;
    Words dearer;
    Words oftener;
    for (const TrackedJob& job : tracking_.jobs) {
      const auto rise = [&](double before, double after) {
        return fmt::format("{} ({:+.0f}%)", job.name, 100 * (after / before - 1));
      };
      const bool is_judged = job.saving.without_change > 0;
      if (is_judged && job.data_growth && !job.runs_by_the_day &&
          std::abs(*job.data_growth - 1) >= 0.005)
        grown.push_back(rise(1, *job.data_growth));
      if (is_judged && !job.data_growth &&
          job.after.hours_per_run > 1.05 * job.before.hours_per_run)
        slower.push_back(rise(job.before.hours_per_run, job.after.hours_per_run));
      const double runs_before = job.before.runs / std::max(1, job.before.days);
      const double runs_after = job.after.runs / std::max(1, job.after.days);
      if (is_judged && !job.runs_by_the_day && runs_after > 1.2 * runs_before)
        oftener.push_back(rise(runs_before, runs_after));
      if (job.verdict == kUnchanged && !job.undone_on &&
          job.after.cost_per_run > 1.2 * job.before.cost_per_run)
        dearer.push_back(rise(job.before.cost_per_run, job.after.cost_per_run));
    }
    const auto add = [&](const Words& names, fmt::format_string<std::string> text) {
      if (!names.empty()) lines.push_back(fmt::format(text, some_of(names)));
    };
    add(oftener, "There are more runs a day of {}, and each counts towards the saving.");
    add(grown, "The saving allows for the change in data of {}.");
    add(slower,
        "Runs take longer for {}, and their extra cost is taken off the saving. If the data grew, "
        "add "
        "--event-log or --history.");
    if (const double stranded = tracking_.saving.stranded; amount(std::abs(stranded)) != amount(0))
      lines.push_back(
          stranded > 0
              ? fmt::format("Your commitments had already paid for hours that the changes gave up. "
                            "At on-demand prices, those come to {}, which does not count as saved.",
                            amount(stranded))
              : fmt::format("Your commitments paid for hours that the changes added. At on-demand "
                            "prices, those come to {}, which does not count as a cost.",
                            amount(-stranded)));
    add(named(kUnchanged), "These jobs kept their clusters: {}.");
    add(dearer, "These jobs kept their clusters, but their runs cost more: {}.");
    if (!named(kNew).empty() && !named(kEnded).empty())
      lines.emplace_back(
          "A job that was renamed and got a new id shows as one new and one ended job.");
    add(named(kNew), "No saving counts for what is new: {}.");
    add(named(kEnded), "No saving counts for what has ended: {}.");
    if (tracking_.lacks_instances)
      lines.emplace_back(
          "For some jobs the bill has no instances, so only their DBUs count. Add the cloud's "
          "bill.");
    if (tracking_.lacks_fees)
      lines.emplace_back(
          "For some jobs the bill has no DBUs or platform fee, so the cost of a longer run is "
          "understated. Add the platform's usage.");
    if (amount(tracking_.unmatched) != amount(0))
      lines.push_back(
          fmt::format("Another {} of Spark's compute belongs to no job, and is left out.",
                      amount(tracking_.unmatched)));
    return lines;
  }

  static std::string method() {
    return "The saving is what the later runs would have cost on the old cluster, less what you "
           "paid. "
           "A bill does not show late or failed runs, so check those before you keep a change.";
  }

  Chart month_chart() const {
    Columns columns{"", {"Saved", Axis::kMoney, tracking_.currency}};
    columns.legend = {{Tone::kGood, "saved"}};
    if (std::ranges::any_of(tracking_.by_month,
                            [](const auto& month) { return month.second.mean() < 0; }))
      columns.legend.push_back({Tone::kBad, "lost"});
    if (tracking_.saving.promised) columns.legend.push_back({Tone::kPlain, "promised"});
    for (const auto& [month, saving] : tracking_.by_month) {
      if (saving.promised)
        columns.columns.push_back({month + " promised", std::max(0.0, *saving.promised),
                                   Tone::kPlain, amount(*saving.promised)});
      columns.columns.push_back({month, std::abs(saving.mean()),
                                 saving.mean() < 0 ? Tone::kBad : Tone::kGood,
                                 amount(saving.mean())});
    }
    return chart("Saving by month", "A month counts only its days from the split on.", columns);
  }

  const track::Tracking& tracking_;
  int decimals_;
};

}  // namespace

std::string word_for(track::Verdict verdict) {
  return std::array{"revert", "keep", "too early", "unchanged", "new", "ended"}.at(
      static_cast<std::size_t>(verdict));
}

std::string change_in(const TrackedJob& job) {
  const auto& [before, after] = std::tie(job.before, job.latest);
  const int decimals = std::abs(after.nodes - before.nodes) < 1 ? 1 : 0;
  Words parts;
  if (job.changes.spot)
    parts.push_back(fmt::format("spot from {:.0f}% to {:.0f}%", 100 * before.spot_share,
                                100 * after.spot_share));
  if (job.changes.size)
    parts.push_back(after.nodes > 0
                        ? fmt::format("from {:g} to {:g} nodes", rounded_to(before.nodes, decimals),
                                      rounded_to(after.nodes, decimals))
                        : "its size");
  if (job.changes.node_type) parts.push_back(before.node_type + " to " + after.node_type);
  if (job.changes.engine)
    parts.emplace_back(after.dbus_per_hour > before.dbus_per_hour ? "more DBUs a node"
                                                                  : "fewer DBUs a node");
  if (job.changes.pool) parts.emplace_back(after.is_pooled ? "into a pool" : "out of its pool");
  if (job.changed_on && !parts.empty()) parts.push_back("since " + date_text(*job.changed_on));
  if (job.undone_on) parts.push_back("undone on " + date_text(*job.undone_on));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Report tracking_report(const track::Tracking& tracking) {
  const Writer writer(tracking);
  return {.page = [writer] { return writer.page(); },
          .details = [writer] { return writer.details(); },
          .json = [&tracking,
                   writer] { return tracking_json(tracking, writer.lead().in_one_paragraph()); },
          .records = [&tracking] { return tracking_records(tracking); },
          .workbook = [writer] { return writer.workbook(); }};
}

}  // namespace spotsim::tools
