// The lines of a lead that say how likely the SLA is to hold.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"

namespace spotsim::tools {
namespace {

std::string misses_text(const PolicyResult& policy, const PolicyResult& today) {
  const std::int64_t misses = policy.tallies.misses();
  const char* const missed = policy.facts.is_stream            ? "lagged more than the SLA allows"
                             : policy.facts.deadline == kNever ? "failed"
                             : misses > 1                      ? "were late or failed"
                                                               : "was late or failed";
  std::string text =
      fmt::format("{} of {} {}", misses == 0 ? "None" : grouped(misses),
                  counted(policy.tallies.runs(), "simulated " + run_word(policy.facts)), missed);
  if (const std::int64_t before = today.tallies.misses(); before != misses)
    text += fmt::format(", against {} today", before == 0 ? "none" : grouped(before));
  if (misses == 0 && breaches_of(today, Proof::kWaived) == 0) return text + ".";
  const double allowed = (1 - policy.facts.target) * static_cast<double>(policy.tallies.runs());
  return fmt::format("{}. The SLA of {:g}% allows {}.", text, 100 * policy.facts.target,
                     grouped(std::floor(allowed + 1e-6)));
}

// A job with no deadline misses its SLA only by failing, which a reader would not guess.
std::string cause_of_failures(const JobResult& job, std::size_t jobs) {
  const auto& endings = job.runs.endings;
  const auto* const commonest = std::max_element(endings.begin() + 1, endings.end());
  if (jobs > 1 || 2 * *commonest < job.runs.misses()) return "";
  return fmt::format(", whose runs fail because {}",
                     reason_for(static_cast<job::Failure>(commonest - endings.begin())));
}

// Counts show how little a few simulated misses prove, which a rate would hide.
std::string misses_of_all_jobs(const PolicyResult& policy, const PolicyResult& today) {
  const auto count = [](const PolicyResult& each, Metric metric) {
    return std::round(each.mean(metric) * static_cast<double>(each.tallies.runs()));
  };
  const double misses = count(policy, kMisses);
  const double before = count(today, kMisses);
  const char* const missed = !has_deadlines(policy) ? "failed"
                             : misses > 1           ? "were late or failed"
                                                    : "was late or failed";
  return fmt::format(
      "{} of {} {}{}.", misses == 0 ? "None" : grouped(misses),
      counted(count(policy, kRuns), "simulated run"), missed,
      before == misses ? "" : ", against " + (before == 0 ? "none" : grouped(before)) + " today");
}

Words jobs_over_their_slas(const PolicyResult& policy, const PolicyResult& today) {
  Words over;
  Words as_today;
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    if (!is_over_its_sla(policy.jobs[i])) continue;
    (is_over_its_sla(today.jobs[i]) && &policy != &today ? as_today : over)
        .push_back(policy.jobs[i].name);
  }
  Words lines;
  if (!over.empty())
    lines.push_back(fmt::format(
        "The SLA is missed by {}{}.", some_of(over),
        cause_of_failures(*find_by(policy.jobs, over.front(), &JobResult::name), over.size())));
  if (!as_today.empty())
    lines.push_back(fmt::format("As today, the SLA is missed by {}.", some_of(as_today)));
  return lines;
}

std::string thin_margin_text(const PolicyResult& policy) {
  constexpr double kWorthTelling = 0.2;
  const auto share_used = [](const JobResult& job) {
    return is_over_its_sla(job)
               ? 0
               : job.runs.mean(kSlaMissRate) / std::max(1e-9, 1 - job.facts.target);
  };
  const JobResult& job = *std::ranges::max_element(policy.jobs, {}, share_used);
  if (share_used(job) < kWorthTelling) return "";
  return fmt::format(
      "{} is the closest to its limit: {} of its runs miss, and its SLA allows {:g}%.",
      in_quotes(job.name), whole_percent(job.runs.mean(kSlaMissRate)),
      100 * (1 - job.facts.target));
}

std::string verdict_text(const Advice& advice) {
  const PolicyResult& policy = advice.policy();
  if (policy.verdict() == Verdict::kMisses)
    return advice.changes() ? "This change is not enough to meet the SLA." : "";
  return policy.verdict() == Verdict::kUndecided
             ? fmt::format(
                   "These runs are too few to prove that {:g}% {}: {}.", 100 * policy.facts.target,
                   policy.facts.can_be_late() ? "are on time" : "succeed", more_runs_for(policy))
             : "";
}

std::string conditions_text(const Advice& advice) {
  const auto count = [&](auto holds) { return grouped(sum_over(advice.by_condition, holds)); };
  const std::string all = grouped(advice.by_condition.size());
  const auto share_of = [&](const std::string& some) {
    return some == all ? (all == "2" ? "both" : "all " + all)
                       : fmt::format("{} of the {}", some == "0" ? "none" : some, all);
  };
  const auto has_verdict = [](Verdict verdict) {
    return
        [verdict](const Advice::InCondition& each) { return each.advised->verdict() == verdict; };
  };
  const std::string undecided = count(has_verdict(Verdict::kUndecided));
  const std::string met = share_of(count(has_verdict(Verdict::kMeets)));
  const std::string proof =
      undecided == all ? "These runs are too few to say whether it meets the SLA: try more --runs."
      : undecided == "0"
          ? fmt::format("It meets the SLA in {}.", met)
          : fmt::format("It meets the SLA in {}, and for {} these runs are too few to tell.", met,
                        undecided);
  return fmt::format("{} is the best choice in {} conditions. {}",
                     advice.changes() ? "That setup" : "Today's setup",
                     share_of(count([](const auto& each) { return each.best == each.advised; })),
                     proof);
}

void add_the_simulated_runs(const Advice& advice, Lead& lead) {
  const PolicyResult& policy = advice.policy();
  const PolicyResult& today = advice.today();
  if (advice.by_condition.size() > 1) return lead.add(Topic::kRisk, conditions_text(advice));
  // A run that stops where its log did proves nothing.
  if (policy.jobs.empty() && !policy.facts.memory.failure.empty() && policy.tallies.misses() == 0)
    return;
  std::string misses =
      policy.jobs.empty() ? misses_text(policy, today) : misses_of_all_jobs(policy, today);
  const bool rests_on_a_rate = policy.facts.uses_spot && policy.facts.uncertainty > 0;
  const std::string opening = !advice.changes()     ? "With today's setup, "
                              : rests_on_a_rate     ? "At the assumed reclaim rate, "
                              : policy.jobs.empty() ? ""
                                                    : "After the change, ";
  if (!opening.empty()) misses = opening + lower_case(misses.substr(0, 1)) + misses.substr(1);
  lead.add(Topic::kRisk, std::move(misses));
  if (policy.jobs.empty()) return lead.add(Topic::kRisk, verdict_text(advice));
  lead.add_all(Topic::kRisk, jobs_over_their_slas(policy, today));
  if (policy.jobs.size() > 1) lead.add(Topic::kRisk, thin_margin_text(policy));
  if (!has_deadlines(policy))
    lead.add(Topic::kCaution, "No job has a deadline, so lateness was not tested.");
}

bool has_little_margin(const PolicyResult& policy, const PolicyResult& today) {
  const auto is_risky = [](const Tallies& after, const Tallies& before,
                           const scenario::Facts& facts) {
    return rough_risk(after.mean(kSlaMissRate), before.mean(kSlaMissRate), facts) >
           2 * kMostRiskToAnSla;
  };
  if (policy.jobs.empty()) return is_risky(policy.tallies, today.tallies, policy.facts);
  return std::ranges::any_of(policy.jobs, [&](const JobResult& job) {
    return is_risky(job.runs, today.jobs[&job - policy.jobs.data()].runs, job.facts);
  });
}

struct JobAtRisk {
  std::string name;  // A lone job has none.
  const scenario::Facts* facts = nullptr;
  double chance = 0;
  double chance_today = 0;
};

// The job whose risk rises most comes first. Those that miss at the assumed rate are told apart.
std::vector<JobAtRisk> jobs_at_risk(const Advice& advice, const Outlook& outlook) {
  const PolicyResult& policy = advice.policy();
  std::vector<JobAtRisk> jobs;
  for (std::size_t i = 0; i < advice.course.risk_by_job.size(); ++i) {
    const bool is_lone = policy.jobs.empty();
    if (is_slight(advice.course.risk_by_job[i]) || (!is_lone && is_over_its_sla(policy.jobs[i])))
      continue;
    jobs.push_back({policy.jobs.size() > 1 ? in_quotes(policy.jobs[i].name) : "",
                    is_lone ? &policy.facts : &policy.jobs[i].facts, advice.course.risk_by_job[i],
                    outlook.risk_by_job_today[i]});
  }
  std::ranges::stable_sort(jobs, std::greater(), [](const JobAtRisk& job) {
    return std::pair(job.chance - job.chance_today, job.chance);
  });
  return jobs;
}

// Reclaims warn sooner than late runs do, if there are enough of them to count.
std::string when_to_revert(const PolicyResult& policy, const Outlook& outlook) {
  constexpr double kFewestToCount = 10;
  constexpr double kLeastFactor = 2;
  const double usual = policy.mean(kReclaims) * policy.facts.runs_per_month;
  const double factor = outlook.sla_turns_at.value_or(0) / outlook.facts.hazard_per_hour;
  if (usual < kFewestToCount || factor < kLeastFactor)
    return "Watch for late or failed runs, and revert a job that starts to have them.";
  const auto rough = [](double count) {
    return grouped(rounded_to(count, decimals_for(count, 2)));
  };
  return fmt::format(
      "Expect about {} reclaims a month. An SLA would break at {}, so revert before that.",
      rough(usual), rough(factor * usual));
}

void add_the_other_markets(const Advice& advice, const Outlook& outlook, Lead& lead) {
  std::vector<JobAtRisk> jobs = jobs_at_risk(advice, outlook);
  const PolicyResult& policy = advice.policy();
  if (jobs.empty()) {
    const bool any_misses = std::ranges::any_of(policy.jobs, is_over_its_sla);
    return lead.add(
        Topic::kRisk,
        fmt::format("Your reclaim rate may be higher, but the chance of {} is under 5%.",
                    !has_deadlines(policy)   ? "frequent failures"
                    : any_misses             ? "missing another SLA"
                    : policy.jobs.size() > 1 ? "missing a job's SLA"
                                             : "missing the SLA"));
  }
  const JobAtRisk& first = jobs.front();
  const std::string job = first.name.empty() ? "the job" : first.name;
  std::string risk = fmt::format(
      "Your reclaim rate may be higher, so there is {} chance that {} {}.",
      chance_with_its_article(first.chance), job,
      first.facts->can_be_late()
          ? "misses its SLA"
          : fmt::format("fails in over {:g}% of its runs", 100 * (1 - first.facts->target)));
  if (advice.changes() && !is_slight(first.chance_today))
    risk += chance_text(first.chance_today) == chance_text(first.chance)
                ? " That chance is the same today."
                : " Today that chance is " + chance_text(first.chance_today) + ".";
  lead.add(Topic::kRisk, std::move(risk));
  // A job that the change makes safer is no reason against it.
  jobs.erase(std::remove_if(jobs.begin() + 1, jobs.end(),
                            [](const JobAtRisk& each) { return each.chance < each.chance_today; }),
             jobs.end());
  const Words others = mapped(std::span(jobs).subspan(1), [](const JobAtRisk& each) {
    return fmt::format("{} ({})", each.name, chance_text(each.chance));
  });
  if (!others.empty()) lead.add(Topic::kRisk, fmt::format("Also at risk: {}.", some_of(others)));
  if (advice.action == Action::kChange && !is_slight(first.chance - first.chance_today))
    lead.add(Topic::kRisk, when_to_revert(policy, outlook));
  if (constexpr double kWorthPricing = 0.15; first.chance > kWorthPricing)
    lead.add(Topic::kOptions,
             "To price a safer setup, run `spotsim optimize --set optimize.confidence=95%`.");
}

}  // namespace

void add_risks(const Advice& advice, Lead& lead) {
  add_the_simulated_runs(advice, lead);
  const PolicyResult& policy = advice.policy();
  if (!policy.facts.uses_spot) return;
  if (const Outlook* const outlook = advice.own_outlook()) {
    if (policy.verdict() != Verdict::kMisses) add_the_other_markets(advice, *outlook, lead);
    return;
  }
  if (!advice.changes() || advice.outlook || policy.facts.uncertainty == 0 ||
      advice.by_condition.size() > 1)
    return;
  if (has_little_margin(policy, advice.today())) {
    lead.text += " But first run `spotsim roi`: a higher reclaim rate could break the SLA.";
  } else {
    lead.add(
        Topic::kRisk,
        "Your reclaim rate may be higher. Before you change, run `spotsim roi` to see that risk.");
  }
}

}  // namespace spotsim::tools
