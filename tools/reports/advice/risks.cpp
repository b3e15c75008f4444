// The sentences of a lead that tell of time, the SLA and the trial.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/runner/budget.hpp"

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

// A smaller cluster may meet its deadline only if the job is exactly as quick as assumed.
std::string headroom_text(const PolicyResult& policy, const PolicyResult& today) {
  constexpr double kLittle = 0.1;
  if (!policy.jobs.empty() || policy.facts.deadline == kNever || !policy[kDuration] ||
      policy.facts.workers >= today.facts.workers)
    return "";
  const double slow = policy[kDuration]->quantiles->p95;
  const double room = in_seconds(policy.facts.deadline) - slow;
  if (room <= 0 || room > kLittle * slow) return "";
  return fmt::format(
      "The smaller cluster leaves little room: slow runs beat the deadline by only {}. Time one "
      "real run before you rely on it.",
      rough_duration(room));
}

std::string speed_text(const Advice& advice) {
  std::vector<double> gains;
  Words types;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const auto& /*job*/, const scenario::Facts& after, const scenario::Facts& before) {
        const double gain = after.setup.speed.factor / before.setup.speed.factor;
        if (after.setup.speed.basis != scenario::Speed::kBenchmark || gain == 1) return;
        gains.push_back(gain);
        if (!after.setup.hardware.types.empty())
          add_once(types, after.setup.hardware.types.front());
      });
  if (gains.empty()) return "";
  const double most = std::ranges::max(gains);
  return fmt::format(
      "These figures assume that tasks take {}{} {} time on {}, as in a public benchmark. Time one "
      "real run, and check that your platform offers {}.",
      most > std::ranges::min(gains) && most > 1 ? "up to " : "", percent(std::abs(1 - 1 / most)),
      most > 1 ? "less" : "more", types.size() == 1 ? types.front() : "the new node types",
      types.size() == 1 ? "that type" : "them");
}

std::string hdfs_text(const Advice& advice) {
  bool exposes = false;
  std::string cut;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const std::string& job, const scenario::Facts& after, const scenario::Facts& before) {
        const int now = before.setup.hdfs_nodes;
        exposes |= after.setup.has_hdfs_on_spot && !before.setup.has_hdfs_on_spot;
        if (now > 0 && 2 * after.setup.hdfs_nodes <= now)
          cut = fmt::format(
              "This cuts the core nodes{0} from {1} to {2}, which shrinks HDFS. If the job uses "
              "HDFS, keep all {1}, at a higher cost.",
              job.empty() ? "" : " of " + job, now, after.setup.hdfs_nodes);
      });
  if (exposes)
    return "This puts core nodes on spot, so a reclaim can lose data in HDFS. These figures do not "
           "count that. If a job uses HDFS, put only its task nodes on spot.";
  return cut;
}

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

std::string jobs_text(const PolicyResult& policy, const PolicyResult& today) {
  Words over;
  Words as_today;
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    if (!is_over_its_sla(policy.jobs[i])) continue;
    (is_over_its_sla(today.jobs[i]) && &policy != &today ? as_today : over)
        .push_back(policy.jobs[i].name);
  }
  std::string text =
      policy.mean(kMisses) + today.mean(kMisses) == 0
          ? (has_deadlines(policy)
                 ? "No simulated run was late or failed."
                 : "No simulated run failed. No job has a deadline, so lateness was not tested.")
          : fmt::format(
                "{} {} to {}{}.", policy.jobs.size() > 1 ? "Over all jobs, expect" : "Expect",
                share_of_runs_missed(policy), has_deadlines(policy) ? "be late or fail" : "fail",
                &policy == &today ? "" : ", against " + misses_of(today) + " today");
  if (!over.empty())
    text += fmt::format(
        " The SLA is missed by {}{}.", some_of(over),
        cause_of_failures(*find_by(policy.jobs, over.front(), &JobResult::name), over.size()));
  if (!as_today.empty())
    text += fmt::format(" As today, the SLA is missed by {}.", some_of(as_today));
  return text;
}

std::string thin_margin_text(const PolicyResult& policy) {
  constexpr double kNearTheLimit = 0.6;
  const auto share_used = [](const JobResult& job) {
    return is_over_its_sla(job)
               ? 0
               : job.runs.mean(kSlaMissRate) / std::max(1e-9, 1 - job.facts.target);
  };
  const JobResult& job = *std::ranges::max_element(policy.jobs, {}, share_used);
  if (share_used(job) < kNearTheLimit) return "";
  return fmt::format(
      " The job {} has little margin: {} of its runs miss, and its SLA allows {:g}%.{}",
      in_quotes(job.name), whole_percent(job.runs.mean(kSlaMissRate)), 100 * (1 - job.facts.target),
      policy.facts.uses_spot ? " A few more reclaims may break it." : "");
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

std::string verdict_text(const Advice& advice) {
  const PolicyResult& policy = advice.policy();
  if (policy.verdict() == Verdict::kMisses)
    return advice.changes() ? " This change is not enough to meet the SLA." : "";
  return policy.verdict() == Verdict::kUndecided
             ? fmt::format(
                   " These runs are too few to prove that {:g}% {}: {}.", 100 * policy.facts.target,
                   policy.facts.can_be_late() ? "are on time" : "succeed", more_runs_for(policy))
             : "";
}

std::string memory_text(const Advice& advice) {
  const PolicyResult& policy = advice.policy();
  std::string failure;
  for_each_job(policy, advice.today(),
               [&](const std::string& job, const scenario::Facts& after, const auto& /*before*/) {
                 if (failure.empty() && !after.memory.failure.empty())
                   failure = (job.empty() ? "" : job + ": ") + after.memory.failure;
               });
  if (!failure.empty()) return failure + " Give the executors more memory.";
  if (fills_disks(policy))
    return "Runs fail because shuffle files and spill fill a node's disks. Add nodes, or raise the "
           "size or the sizeLimit of their volumes.";
  return memory_shortfall(policy.facts.memory, advice.today().facts.memory);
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

std::string errors_text(const Advice& advice) {
  Words sentences;
  const auto add = [&](const std::string& job, const scenario::Facts& after,
                       const scenario::Facts& before) {
    for (const auto& [rule, message] : before.setup.errors) {
      const std::string which = job.empty() ? "" : " in " + in_quotes(job);
      const std::string name = job.empty() ? "the job" : in_quotes(job);
      if (rule == "no-retries") {
        sentences.push_back(
            after.setup.errors.contains(rule)
                ? fmt::format(
                      "Add retries to {}. It has none, so one failed attempt fails its run.", name)
                : fmt::format("The change adds retries to {}, which has none today.", name));
      } else if (after.setup.errors.contains(rule)) {
        sentences.push_back(fmt::format("An error remains{}: {}.", which, message));
      } else if (rule == "spot-driver") {
        sentences.push_back(
            fmt::format("The change moves the driver{} off spot, because losing it fails the run.",
                        job.empty() ? "" : " of " + job));
      } else {
        sentences.push_back(fmt::format("The change fixes an error{}: {}.", which, message));
      }
    }
  };
  for_each_job(advice.policy(), advice.today(), add);
  return sentences.empty() ? "" : sentences.front();
}

std::string length_text(const scenario::Facts& facts, int runs) {
  if (facts.jobs == 0 && !facts.is_stream) return runs == 1 ? "run" : counted(runs, "run");
  const double hours = runs * estate::kHoursPerMonth / facts.runs_per_month;
  return hours >= 48 ? counted(std::round(hours / 24), "day") : duration_text(3600 * hours);
}

// Names the job that is most at risk, if it is asked to and there are several.
std::string harm_of_reclaims(const PolicyResult& policy, const Outlook& outlook,
                             bool names_the_job) {
  const JobResult* const job = policy.jobs.empty() ? nullptr : &policy.jobs[outlook.job_at_risk];
  const scenario::Facts& facts = job != nullptr ? job->facts : policy.facts;
  const std::string which = policy.jobs.size() < 2 ? ""
                            : names_the_job        ? in_quotes(job->name)
                                                   : "a job";
  if (names_the_job ? facts.can_be_late() : has_deadlines(policy))
    return "break the SLA" + (which.empty() ? "" : " of " + which);
  return fmt::format("make {} fail in more than {:g}% of its runs",
                     which.empty() ? "the job" : which, 100 * (1 - facts.target));
}

// Today's setup may be on spot too. Reverting is then no cure, and the risk may be another job's.
std::string risk_to_the_sla(const Advice& advice, const Outlook& outlook) {
  constexpr double kGoesWithoutSaying = 0.96;
  const bool is_slight = advice.chance_sla_holds > kGoesWithoutSaying;
  if (is_slight && !has_deadlines(advice.policy()))
    return "Reclaims are very unlikely to make runs fail regularly.";
  const bool is_at_risk_today =
      advice.changes() && outlook.chance_sla_holds_today <= kGoesWithoutSaying;
  const std::string chance =
      fmt::format("{} chance that {} {}", chance_with_its_article(1 - advice.chance_sla_holds),
                  is_slight ? "reclaims" : "your reclaim rate is high enough to",
                  harm_of_reclaims(advice.policy(), outlook, !is_slight && !is_at_risk_today));
  const std::string today = chance_text(1 - outlook.chance_sla_holds_today);
  if (is_at_risk_today && today == chance_text(1 - advice.chance_sla_holds))
    return fmt::format(
        "The change adds no risk. Today's spot nodes already bring {} chance of missing an SLA.",
        chance_with_its_article(1 - advice.chance_sla_holds));
  std::string risk =
      fmt::format("{} is {}.",
                  advice.action == Action::kTry
                      ? (is_slight ? "After the trial, there" : "Even if the trial passes, there")
                      : "There",
                  chance);
  if (is_at_risk_today) risk += " With today's setup, that chance is " + today + ".";
  if (advice.changes() && !is_at_risk_today && !is_slight) {
    const PolicyResult& policy = advice.policy();
    const double target =
        policy.jobs.empty() ? policy.facts.target : policy.jobs[outlook.job_at_risk].facts.target;
    risk += fmt::format(" Revert if more than 1 run in {} is late or fails.",
                        grouped(1 / std::max(1e-9, 1 - target)));
  }
  constexpr double kWorthPricing = 0.85;
  if (advice.chance_sla_holds < kWorthPricing)
    risk += " To price a safer setup, run `spotsim optimize --set optimize.confidence=95%`.";
  return risk;
}

}  // namespace

std::string reason_to_change(const Advice& advice) {
  const PolicyResult& today = advice.today();
  if (advice.changes() && advice.outlook && today.facts.uses_spot &&
      today.facts.setup.errors.empty() && breaches_of(today, advice.proof) == 0 &&
      cost_of_a_run(advice.policy()) > (1 - today.facts.min_saving) * cost_of_a_run(today))
    return "The reason to change is that it does better than today's setup if reclaims rise.";
  if (advice.by_condition.size() > 1 || cost_of_a_run(advice.policy()) <= cost_of_a_run(today) ||
      breaches_of(today, advice.proof) == 0)
    return "";
  if (const PolicyResult& policy = advice.policy();
      policy.jobs.empty() && policy.mean(kSlaMissRate) > 1 - policy.facts.target)
    return "Neither this setup nor today's is shown to meet the SLA. This one comes closer.";
  if (advice.runner_up_wins_in_the_usual_market && today.verdict() == Verdict::kMisses)
    return "Today's setup misses the SLA. The cheaper policies could miss it too, so it is worth "
           "paying more.";
  return today.verdict() == Verdict::kMisses || std::ranges::any_of(today.jobs, is_over_its_sla)
             ? "The reason to pay more is that today's setup misses the SLA."
             : "The reason to pay more is that today's setup may well miss the SLA.";
}

Words risk_sentences(const Advice& advice, LeadStyle style) {
  const PolicyResult& policy = advice.policy();
  const PolicyResult& today = advice.today();
  Words lines;
  if (advice.by_condition.size() > 1) {
    lines = {conditions_text(advice)};
  } else if (!policy.jobs.empty()) {
    lines = {slowdown_text(advice), jobs_text(policy, today) + thin_margin_text(policy)};
  } else {
    // A search shows its run times in a table, and quicker runs are no risk.
    const bool goes_without_saying = !style.names_the_policy && !policy.facts.is_stream &&
                                     policy.mean(kDuration) < today.mean(kDuration);
    lines = {advice.changes() && !goes_without_saying ? time_text(policy, today) : "",
             misses_text(policy, today) + verdict_text(advice)};
  }
  const bool is_of_today = !advice.changes() && advice.by_condition.size() == 1;
  if (is_of_today || (advice.own_outlook() != nullptr && policy.facts.uses_spot)) {
    lines.back().front() = lower_case(lines.back().substr(0, 1)).front();
    lines.back().insert(0, is_of_today ? "With today's setup, " : "At the assumed reclaim rate, ");
  }
  // A run that stops where its log did proves nothing.
  if (policy.jobs.empty() && !policy.facts.memory.failure.empty() && policy.tallies.misses() == 0)
    lines.pop_back();
  if (advice.changes() && advice.by_condition.size() == 1)
    lines.push_back(headroom_text(policy, today));
  lines.push_back(speed_text(advice));
  lines.push_back(memory_text(advice));
  lines.push_back(hdfs_text(advice));
  if (advice.changes() && !advice.outlook && policy.facts.uses_spot &&
      policy.facts.uncertainty > 0 && advice.by_condition.size() == 1)
    lines.emplace_back(
        "This holds only at the assumed reclaim rate. Run `spotsim roi` first: it may advise a "
        "trial.");
  lines.push_back(errors_text(advice));
  std::erase(lines, "");
  return lines;
}

Words trial_sentences(const Advice& advice) {
  const Outlook* const outlook = advice.own_outlook();
  if (outlook == nullptr) return {};
  Words lines;
  if (const std::size_t seen = outlook->facts.observed.size();
      seen > 0 && advice.changes() && outlook->facts.uses_spot)
    lines.push_back(fmt::format("After {}, go on.", counted(seen, "observed run")));
  if (outlook->observed && !outlook->observed->fit)
    lines.emplace_back(
        "The observed runs differ from the prediction. Check that the scenario describes them.");
  if (advice.action != Action::kTry) return lines;
  const double most = outlook->trial->stop_at_reclaims - 1;
  const Trial& trial = *outlook->trial;
  const double expected = std::round(trial.runs * advice.policy().mean(kReclaims));
  lines.push_back(fmt::format(
      "Treat the first {} as a trial. Revert if {} reclaimed during it.",
      length_text(outlook->facts, trial.runs),
      most == 0 ? "any node is"
                : fmt::format("more than {} {}", counted(most, "node"), most == 1 ? "is" : "are")));
  const std::string usual =
      expected >= 1 && expected <= most
          ? fmt::format("Expect about {}. ",
                        counted(rounded_to(expected, decimals_for(expected, 2)), "reclaim"))
          : "";
  lines.push_back(fmt::format("{}There is {} chance that you revert.", usual,
                              chance_with_its_article(trial.chance_of_going_back)));
  return lines;
}

Words market_sentences(const Advice& advice) {
  const Outlook* const outlook = advice.own_outlook();
  if (outlook == nullptr) return {};
  constexpr double kLeastShareOfTheSaving = 0.02;
  Words lines;
  if (advice.action == Action::kTry &&
      outlook->trial->at_risk >=
          std::max(1.0, kLeastShareOfTheSaving * advice.expected_cash_saving()))
    lines.push_back(fmt::format("There is a 5% chance that the trial itself loses over {}{}.",
                                rough_money(outlook->trial->at_risk, outlook->facts.currency),
                                outlook->facts.penalty > 0 ? ", counting SLA penalties" : ""));
  if (advice.policy().facts.uses_spot && advice.policy().verdict() != Verdict::kMisses)
    lines.push_back(risk_to_the_sla(advice, *outlook));
  std::erase(lines, "");
  return lines;
}

}  // namespace spotsim::tools
