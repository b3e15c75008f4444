// The lines of a lead that say how much longer or shorter runs become.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/plan/capacity.hpp"

namespace spotsim::tools {
namespace {

// The parts are rounded so that they add up to the delay as it is printed.
std::string causes_of_the_delay(const PolicyResult& policy) {
  const double step = policy.mean(kDelay) >= 90 ? 60 : 1;
  Words parts;
  std::string only;
  double so_far = 0;
  for (const auto& [metric, cause] : {std::pair(kDelayFromRestarts, "restarting"),
                                      std::pair(kDelayFromRework, "redoing lost work"),
                                      std::pair(kDelayFromIdling, "while later stages wait"),
                                      std::pair(kDelayFromWaiting, "waiting for nodes")}) {
    const double before = std::round(so_far / step);
    so_far += policy.mean(metric);
    if (const double steps = std::round(so_far / step) - before; steps > 0) {
      parts.push_back(fmt::format("{} {}", duration_text(step * steps), cause));
      only = cause;
    }
  }
  return parts.size() == 1 ? ", all of it spent " + only : ": " + listed(parts);
}

std::string time_text(const PolicyResult& policy, const PolicyResult& today) {
  constexpr double kLeastShareWorthTelling = 0.005;
  if (policy.facts.is_stream) {
    const auto lag = [](const PolicyResult& each) {
      return rough_duration(each[kMaxLag]->quantiles->p95);
    };
    return lag(policy) == lag(today)
               ? ""
               : fmt::format("At its worst, the stream lags by about {}, against {} today.",
                             lag(policy), lag(today));
  }
  if (!policy[kDuration] || !today[kDuration]) return "";
  const double least = std::max(1.0, kLeastShareWorthTelling * today.mean(kDuration));
  const double longer = policy.mean(kDuration) - today.mean(kDuration);
  const double delay = policy.mean(kDelay);
  const std::string change =
      std::abs(longer) < least
          ? "A run takes as long as today"
          : fmt::format("A run takes {} {} on average", rough_duration(std::abs(longer)),
                        longer > 0 ? "longer" : "less");
  constexpr double kLeastDelayWorthSplitting = 60;
  if (delay < std::max(least, kLeastDelayWorthSplitting) || std::abs(longer) < least)
    return change + ".";
  if (std::abs(longer - delay) < least)
    return fmt::format("A run takes {} longer on average{}.", rough_duration(delay),
                       causes_of_the_delay(policy));
  if (longer <= delay) return change + ".";
  return fmt::format("{}. Reclaims cause {} of that.", change, rough_duration(delay));
}

// A job that has a deadline goes before one that has none.
std::string slowdown_text(const Advice& advice) {
  constexpr double kLeastSecondsWorthTelling = 90;
  std::vector<JobChange> slower = changes_in(advice);
  std::erase_if(slower, [](const JobChange& each) {
    return each.added_p95_seconds < kLeastSecondsWorthTelling;
  });
  if (slower.empty()) return "";
  std::ranges::stable_sort(slower, std::greater(), [&](const JobChange& each) {
    return std::pair(find_by(advice.policy().jobs, each.job, &JobResult::name)->facts.can_be_late(),
                     each.added_p95_seconds);
  });
  const Words jobs = mapped(slower, [](const JobChange& each) {
    return fmt::format("{} (+{})", each.job, rough_duration(each.added_p95_seconds));
  });
  return fmt::format("The slowest 5% of runs take longer than today for {}.", some_of(jobs));
}

// Tells of the job that comes closest to its time of day.
std::string landing_text(const Advice& advice) {
  const std::vector<std::size_t> due = jobs_due_by_the_clock(advice.policy());
  if (due.empty()) return "";
  const JobResult& job = advice.policy().jobs[due.front()];
  const std::optional<Millis> after = job.landings.quantile(0.95);
  const std::optional<Millis> today = advice.today().jobs[due.front()].landings.quantile(0.95);
  if (!after || !today) return "";
  return fmt::format("{} is due at {}, and 95% of its runs finish by {} ({}).", in_quotes(job.name),
                     time_of_day_text(*job.facts.due_by), time_of_day_text(*after),
                     after == today ? "as today" : "today " + time_of_day_text(*today));
}

}  // namespace

void add_run_time(const Advice& advice, LeadStyle style, Lead& lead) {
  if (!advice.changes() || advice.by_condition.size() > 1) return;
  const PolicyResult& policy = advice.policy();
  // A plan has a table of deadlines.
  if (!policy.jobs.empty())
    return lead.add_all(Topic::kTime,
                        {slowdown_text(advice), style.is_yearly ? landing_text(advice) : ""});
  // A search shows its run times in a table, and quicker runs are no risk.
  if (style.names_the_policy || policy.facts.is_stream ||
      policy.mean(kDuration) >= advice.today().mean(kDuration))
    lead.add(Topic::kTime, time_text(policy, advice.today()));
}

}  // namespace spotsim::tools
