#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/spark_conf.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/profile/report.hpp"

namespace spotsim::tools::profile {
namespace {

using scenario::spark_size_text;

constexpr std::size_t kMostJobs = 10;
constexpr std::size_t kMostOrders = 3;
constexpr std::size_t kMostRemarks = 2;
constexpr std::int64_t kFewRuns = 3;

enum Risk { kFewLogs, kLessMemory, kNewProcessor };
// Each has its name in the table, and a sentence about the jobs that run it.
constexpr std::array<std::pair<const char*, const char*>, 3> kRisks = {
    {{"few logs", "There are few logs of {}. A run with more data may need a larger size."},
     {"tight memory",
      "Watch the first runs of {}: a log does not show all the memory that is needed."},
     {"new CPU", "Time one real run of {}: the speed of the new CPU is an estimate."}}};

std::string sizing_text(const Sizing& sizing) {
  return sizing.initial < sizing.most ? fmt::format("{}-{}", sizing.initial, sizing.most)
                                      : grouped(sizing.most);
}

std::string change_of(const JobProfile& job) {
  if (!job.proposal)
    return job.why_not_sized.empty() ? "not sized" : "not sized: " + job.why_not_sized;
  if (job.is_replayed_poorly()) return "cannot tell";
  if (!job.is_resized()) return "keep";
  const SimulatedSizing& now = job.proposal->current;
  const SimulatedSizing& then = *job.proposal->better;
  Words parts;
  if (then.sizing != now.sizing)
    parts.push_back(fmt::format("{} {} → {}",
                                job.proposal->counts_workers ? "workers" : "executors",
                                sizing_text(now.sizing), sizing_text(then.sizing)));
  if (then.sizing.initial < then.sizing.most && now.sizing.initial == now.sizing.most)
    parts.emplace_back("autoscaling");
  if (then.heap != now.heap)
    parts.push_back(
        fmt::format("heap {} → {}", spark_size_text(now.heap), spark_size_text(then.heap)));
  if (job.proposal->moves_to_a_type) parts.push_back(then.node_type);
  return parts.empty() ? "see --details" : fmt::format("{}", fmt::join(parts, ", "));
}

class Screen {
 public:
  explicit Screen(const Profile& profile)
      : profile_(profile),
        shown_(std::span(profile.jobs).first(std::min(profile.jobs.size(), kMostJobs))),
        cost_(sum_over(profile.runs, [](const Run& run) { return run.cost.value_or(0); })),
        resized_(sum_over(profile.jobs, &JobProfile::is_resized)),
        is_yearly_(sum_over(profile.jobs, [](const JobProfile& job) {
                     return (job.runs_a_year ? 1 : -1) * job.saving_a_run() * job.total.runs;
                   }) > 0) {}

  Page page() const {
    const auto& paths = profile_.request.paths;
    NextSteps next{{profile_.patch ? "--out resize.patch for the patch"
                                   : "--jobs FILES for real prices and a patch",
                    "--details for every job's settings and waste",
                    "`spotsim optimize` to search spot too"}};
    if (resized_ == 0) next.commands.erase(next.commands.begin());
    if (profile_.jobs.size() > profile_.request.top)
      next.commands.emplace_back("--top N to size more jobs");
    return {Heading{fmt::format(
                "{}: {} of {}",
                paths.size() == 1 ? paths.front().string()
                                  : fmt::format("{} logs and folders", paths.size()),
                counted(profile_.runs.size(), "run"), counted(profile_.jobs.size(), "job"))},
            lead(),
            table(),
            Bullets{orders()},
            Note{notes()},
            std::move(next)};
  }

 private:
  std::string cash(double amount) const {
    const int decimals = decimals_for_costs(cost_, profile_.currency);
    return money(amount, profile_.currency,
                 rounded_to(amount, decimals) == 0 && amount > 0 ? decimals + 2 : decimals);
  }

  std::string amount(double value) const {
    return is_yearly_ && std::abs(value) >= 10 ? rough_money(value, profile_.currency)
                                               : cash(value);
  }

  // Adds up a figure of a run over the resized jobs.
  double total(auto per_run) const {
    return sum_over(profile_.jobs, [&](const JobProfile& job) {
      if (!job.is_resized()) return 0.0;
      return per_run(*job.proposal) * (is_yearly_ ? job.runs_a_year.value_or(0) : 1);
    });
  }

  // Whoever gives a date asks first what changed on it.
  Words verdict_on_the_split() const {
    const std::string date = date_text(*profile_.request.split);
    if (!profile_.since_the_split)
      return {fmt::format("No job has priced runs that succeeded both before and after {}.", date)};
    const EstateSaving& saving = *profile_.since_the_split;
    const double size = std::abs(saving.amount);
    Words sentences = {fmt::format(
        "Since {}, the runs of {} cost {} {} than before. That has {} {} so far{}.", date,
        counted(saving.jobs, "job"), whole_percent(share_of(size, saving.cost_without_the_change)),
        saving.amount >= 0 ? "less" : "more", saving.amount >= 0 ? "saved" : "added", cash(size),
        saving.yearly
            ? ", or about " + rough_money(std::abs(*saving.yearly), profile_.currency) + " a year"
            : "")};
    if (!saving.margin) {
      sentences.emplace_back("A job has only one run on a side, so this may be chance.");
    } else if (*saving.margin >= size) {
      sentences.emplace_back("Runs vary so much that this may be chance.");
    } else if (cash(size - *saving.margin) != cash(size + *saving.margin)) {
      sentences.push_back(
          fmt::format("With 95% confidence, the amount so far is between {} and {}.",
                      cash(size - *saving.margin), cash(size + *saving.margin)));
    }
    for (const JobProfile& job : profile_.jobs) {
      const auto failures = [](const Period& each) {
        return each.per_run(static_cast<double>(each.failed_runs));
      };
      if (job.comparison && failures(job.comparison->after) > failures(job.comparison->before))
        sentences.push_back(
            fmt::format("{} now fails more often, which that leaves out.", job.name));
    }
    return sentences;
  }

  bool has_sized_any() const {
    return std::ranges::any_of(profile_.jobs,
                               [](const JobProfile& job) { return job.proposal.has_value(); });
  }

  std::string order() const {
    if (!has_sized_any()) return "No job could be sized, so there is no advice.";
    if (resized_ == 0)
      return "Keep the sizes as they are. No cheaper size that was tried is both safe and quick "
             "enough.";
    if (profile_.jobs.size() == 1) return "Resize the job.";
    if (resized_ == std::ssize(profile_.jobs))
      return resized_ == 2 ? "Resize both jobs." : "Resize all " + counted(resized_, "job") + ".";
    return fmt::format("Resize {} of the {} jobs.", grouped(resized_),
                       grouped(profile_.jobs.size()));
  }

  Words savings() const {
    if (resized_ == 0) return {};
    const double saving = total([](const Proposal& each) { return each.saving_a_run(); });
    const double today = total([](const Proposal& each) { return each.current.cost; });
    const bool is_one = resized_ == 1;
    Words sentences = {fmt::format("This cuts {} cost by {}, or about {} {}.",
                                   is_one ? "its" : "their", whole_percent(share_of(saving, today)),
                                   amount(saving),
                                   is_yearly_ ? "a year"
                                   : is_one   ? "a run"
                                              : "for one run of each")};
    const std::string low = amount(total([](auto& each) { return each.likely_saving.first; }));
    const std::string high = amount(total([](auto& each) { return each.likely_saving.second; }));
    sentences.push_back(fmt::format(
        "Today that cost is about {}.{}", amount(today),
        low != high ? fmt::format(" The saving is likely to be between {} and {}.", low, high)
                    : ""));
    const double unknown =
        sum_over(profile_.jobs, [](auto& job) { return job.is_resized() && !job.runs_a_year; });
    if (is_yearly_ && unknown > 0)
      sentences.push_back(fmt::format("That leaves out {} with too few logs to show a schedule.",
                                      counted(unknown, "job")));
    add_what_the_patch_lacks(sentences);
    return sentences;
  }

  bool is_left_out(const JobProfile& job) const {
    return job.is_resized() && profile_.left_out_of_the_patch.contains(job.name);
  }

  void add_what_the_patch_lacks(Words& sentences) const {
    Words names;
    double saving = 0;
    for (const JobProfile& job : profile_.jobs) {
      if (is_left_out(job)) {
        names.push_back(job.name);
      } else {
        saving += is_yearly_ ? job.yearly_saving().value_or(0) : job.saving_a_run();
      }
    }
    if (names.empty()) return;
    sentences.push_back(std::ssize(names) == std::llround(resized_)
                            ? "The patch is empty, so make the changes below by hand."
                            : fmt::format("The patch gives {} of that. Change {} by hand.",
                                          amount(saving), some_of(names)));
  }

  Lead lead() const {
    Words sentences = profile_.request.split ? verdict_on_the_split() : Words();
    sentences.push_back(order());
    if (profile_.patch)
      std::ranges::copy(profile_.patch->conditions, std::back_inserter(sentences));
    Lead lead{.text = sentences.front(),
              .is_bad_news = profile_.request.split ? !profile_.since_the_split : !has_sized_any(),
              .more = {sentences.begin() + 1, sentences.end()}};
    lead.add_all(Topic::kMoney, savings());
    for (const auto& [risk, sentence] : kRisks) {
      Words jobs;
      for (const JobProfile& job : shown_) {
        if (among(risks_of(job), std::string(risk))) jobs.push_back(job.name);
      }
      if (!jobs.empty())
        lead.add(Topic::kRisk, fmt::format(fmt::runtime(sentence), some_of(jobs, 2)));
    }
    return lead;
  }

  std::string saving_of(const JobProfile& job) const {
    if (!job.is_resized()) return "";
    if (is_yearly_ && job.runs_a_year) return amount(*job.yearly_saving());
    return cash(job.saving_a_run()) + (is_yearly_ ? " a run" : "");
  }

  Table table() const {
    Table table{.text_columns = 3, .wraps = false, .spare_columns = {"Runs", "Wasted", "Run time"}};
    for (const JobProfile& job : shown_) {
      Record row(table);
      const Words risks = risks_of(job);
      row.add("Job", job.name);
      row.add("Change", change_of(job));
      row.add("Risk", !job.is_resized() ? ""
                      : risks.empty()   ? "low"
                                        : fmt::format("{}", fmt::join(risks, ", ")));
      row.add("Runs", grouped(job.total.runs));
      const Period& now = job.comparison ? job.comparison->after : job.total;
      row.add("Wasted", now.cost > 0 ? whole_percent(*now.wasted_cost / *now.cost) : "unknown");
      row.add(
          "Run time",
          job.is_resized()
              ? signed_share(job.proposal->better->longest_s / job.proposal->current.longest_s - 1)
              : "");
      row.add(is_yearly_ ? "Saves a year" : "Saves a run", saving_of(job));
      const auto change = job.comparison ? job.comparison->cost_change : std::nullopt;
      row.add("Cost since " + date_text(profile_.request.split.value_or(0)),
              change ? signed_share(*change) : "");
    }
    table.drop_empty_columns();
    return table;
  }

  static std::string signed_share(double share) {
    const std::int64_t points = std::llround(100 * share);
    return points == 0 ? "same" : fmt::format("{:+}%", points);
  }

  // Says why a job that wastes much is left as it is, or saves little.
  std::optional<std::string> remark_on(const JobProfile& job) const {
    if (const auto& slower = job.with_more_time) {
      return fmt::format(
          "If you let {} take {} instead of today's {}, it could cost {} less: try --slowdown {}.",
          job.name, rough_duration(slower->better->longest_s),
          rough_duration(slower->current.longest_s), whole_percent(slower->saving.mean),
          whole_percent(more_time_than(profile_.request.sizing.slowdown)));
    }
    if (job.is_resized()) return std::nullopt;
    if (job.proposal && job.memory.verdict == MemoryVerdict::kShrink) {
      return fmt::format(
          "{} needs only {} of its {} heap, but smaller nodes would save too little.", job.name,
          size_text(*job.memory.proposed),
          size_text(profile_.runs[job.runs.back()].setup.executor_memory));
    }
    if (job.findings.empty() || &job != shown_.data()) return std::nullopt;
    return fmt::format("In {}, {}", job.name, job.findings[0].advice);
  }

  Words orders() const {
    Words lines;
    for (const JobProfile& job : shown_) {
      if ((profile_.patch ? !is_left_out(job) : !job.is_resized()) || lines.size() == kMostOrders)
        continue;
      lines.push_back(fmt::format("For {}, set {}.", job.name, listed(job.proposal->settings)));
      if (const auto& [now, then] = std::tie(job.proposal->current, *job.proposal->better);
          then.node_type.empty() && then.heap < now.heap)
        lines.back() += fmt::format(
            " Then use nodes with {} less memory for each executor, which is what saves money.",
            size_text(now.heap - then.heap));
      if (profile_.patch)
        lines.back() += fmt::format(" It is not in the patch: {}.",
                                    profile_.left_out_of_the_patch.at(job.name));
    }
    if (profile_.patch) std::ranges::copy(profile_.patch->notes, std::back_inserter(lines));
    const std::size_t most = lines.size() + kMostRemarks;
    for (const JobProfile& job : shown_) {
      if (auto remark = remark_on(job); remark && lines.size() < most)
        lines.push_back(std::move(*remark));
    }
    return lines;
  }

  std::string about_waste() const {
    return cost_ == 0 ? "" : " \"Wasted\" is the cost of idle cores and failed work.";
  }

  std::string notes() const {
    std::string text =
        fmt::format("This assumes no reclaims. No change slows a run by more than {} (--slowdown).",
                    whole_percent(profile_.request.sizing.slowdown)) +
        about_waste();
    if (std::ranges::any_of(
            shown_, [](const JobProfile& job) { return job.proposal && job.is_replayed_poorly(); }))
      text += " \"Cannot tell\": the model does not match the job's logs.";
    if (const double unpriced = sum_over(profile_.runs, [](const Run& run) { return !run.cost; });
        unpriced > 0)
      text += fmt::format(" No price is known for {}.", counted(unpriced, "run"));
    if (!profile_.skipped.empty())
      text += fmt::format(" spotsim skipped {}.", counted(profile_.skipped.size(), "file"));
    if (shown_.size() < profile_.jobs.size())
      text += fmt::format(" The table has the {} most wasteful jobs.", shown_.size());
    const auto risky = std::ranges::find_if(
        shown_, [](const JobProfile& job) { return !job.indeterminate_stage.empty(); });
    if (risky != shown_.end())
      text +=
          fmt::format(" In {}, {}.", risky->name, about_indeterminate(risky->indeterminate_stage));
    return text;
  }

  const Profile& profile_;
  std::span<const JobProfile> shown_;
  double cost_;
  double resized_;
  bool is_yearly_;  // Otherwise savings are those of one run of each job.
};

}  // namespace

Words risks_of(const JobProfile& job) {
  Words risks;
  if (!job.is_resized()) return risks;
  const scenario::Speed::Basis basis = job.proposal->speed.basis;
  if (job.total.runs <= kFewRuns) risks.emplace_back(kRisks[kFewLogs].first);
  if (job.proposal->has_less_memory) risks.emplace_back(kRisks[kLessMemory].first);
  if (basis == scenario::Speed::kBenchmark || basis == scenario::Speed::kUnknown)
    risks.emplace_back(kRisks[kNewProcessor].first);
  return risks;
}

Page profile_screen(const Profile& profile) {
  return profile.jobs.empty() ? Page{Paragraph{kInterruptedAtOnce}} : Screen(profile).page();
}

}  // namespace spotsim::tools::profile
