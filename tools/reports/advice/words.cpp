#include "tools/reports/advice/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

// In the order of job::Failure.
constexpr std::array<std::pair<std::string_view, std::string_view>, job::kFailureKinds> kFailures =
    {{
        {"succeeded", "it succeeded"},
        {"driver_lost", "the driver was lost"},
        {"task_failures", "a task reached spark.task.maxFailures"},
        {"stage_attempts", "a stage ran out of attempts"},
        {"barrier_result", "a barrier result stage lost a task"},
        {"own_fault", "the job failed by itself"},
        {"timeout", "it timed out"},
        {"launch_timeout", "spot capacity did not come in time"},
        {"gave_up", "it could not finish within job.give_up_after, or 10,000 retries"},
        {"skipped", "an earlier run was still going"},
        {"parent_failed", "a job that it depends on had failed"},
        {"launch_refused", "a full pool, a quota or a shortage kept its cluster from starting"},
        {"executor_failures", "its executors reached spark.executor.maxNumFailures"},
        {"indeterminate", "an indeterminate stage lost output after results were written from it"},
        {"out_of_memory", "a task ran out of memory"},
        {"disk_full", "a node's disk filled up"},
    }};

constexpr double kCommonMisses = 0.1;  // A higher rate is told as a percentage.

double miss_rate_of_all_jobs(const PolicyResult& policy) {
  return policy.mean(kMisses) / std::max(1e-9, policy.mean(kRuns));
}

// The evidence on markets allows nothing finer than these.
bool is_extreme(double chance) { return is_slight(chance) || is_slight(1 - chance); }
std::int64_t in_steps_of_five(double chance) { return 5 * std::llround(20 * chance); }

}  // namespace

std::string_view key_of(job::Failure failure) { return kFailures[static_cast<int>(failure)].first; }
std::string_view reason_for(job::Failure failure) {
  return kFailures[static_cast<int>(failure)].second;
}

std::string memory_shortfall(const scenario::MemoryVerdict& memory,
                             const scenario::MemoryVerdict& today) {
  Words sentences;
  const auto size = [](Bytes bytes) { return bytes > 0 ? size_text(bytes) : "nothing"; };
  const Bytes logged = memory.logged_spill.value_or(memory.spilled);
  if (std::max({memory.spilled, today.spilled, logged}) >= 100 * kMiB) {
    const std::string own = size(memory.spilled);
    const std::string other = own != size(today.spilled) ? size(today.spilled) + " today"
                              : own != size(logged)      ? size(logged) + " in the log"
                                                         : "";
    sentences.push_back(
        fmt::format("A run spills {} to disk{}{}.", own, other.empty() ? "" : ", against ", other));
  }
  if (memory.cache_missed >= 0.01)
    sentences.push_back(fmt::format("Memory has no room for {} of the cached data.",
                                    whole_percent(memory.cache_missed)));
  return fmt::format("{}", fmt::join(sentences, " "));
}

bool fills_disks(const PolicyResult& policy) {
  const std::int64_t full = policy.tallies.endings[static_cast<int>(job::Failure::kDiskFull)];
  return full > 0 && 2 * full >= policy.tallies.misses();
}

std::string word_for(Verdict verdict) {
  if (verdict == Verdict::kUndecided) return "undecided";
  return verdict == Verdict::kMeets ? "meets" : "misses";
}

std::string more_runs_for(const PolicyResult& undecided) {
  constexpr double kRisk = 0.01;  // No command asks for stronger proof.
  const std::int64_t runs = undecided.tallies.runs();
  const double rate = static_cast<double>(undecided.tallies.misses()) / static_cast<double>(runs);
  for (std::int64_t power = 10; power < sim::kMostObservations; power *= 10) {
    for (const std::int64_t more : {power, 2 * power, 3 * power, 5 * power}) {
      const std::int64_t expected = std::llround(rate * static_cast<double>(more));
      const Verdict verdict = verdict_of(expected, more, undecided.facts.target, kRisk);
      if (more > runs && verdict != Verdict::kUndecided) return fmt::format("try --runs {}", more);
    }
  }
  return "try many more --runs";
}

std::string name_of(const PolicyResult& policy) {
  const std::string settings = scenario::settings_at(scenario::choices_at(policy.point));
  return settings.empty() ? policy.name : policy.name + ", " + settings;
}

const PolicyResult& today_beside(const PolicyResult& policy, const Advice& advice) {
  if (advice.by_condition.size() == 1) return advice.today();
  const scenario::TextsByPath conditions =
      scenario::texts_at(scenario::conditions_at(policy.point));
  return *std::ranges::find_if(advice.by_condition, [&](const Advice::InCondition& each) {
            return scenario::texts_at(scenario::conditions_at(each.today->point)) == conditions;
          })->today;
}

namespace {

std::string memory_remark(const scenario::MemoryVerdict& memory,
                          const scenario::MemoryVerdict& today) {
  if (memory.cache_missed >= today.cache_missed + 0.01) return "cache overflows";
  if (memory.spilled > 1.02 * today.spilled) return "spills " + size_text(memory.spilled);
  return memory.doubt.empty() ? "" : memory.doubts_disks ? "disks unsure" : "memory unsure";
}

}  // namespace

std::string remark_on(const PolicyResult& policy, const PolicyResult& today, const Advice& advice) {
  if (!policy.facts.memory.failure.empty()) return "out of memory";
  const JobResult* const over = furthest_over_its_sla(policy);
  if (policy.verdict() == Verdict::kMisses || over != nullptr) {
    if (fills_disks(policy)) return "disks fill up";
    return over == nullptr
               ? "breaks the SLA"
               : over->name +
                     (over->verdict() == Verdict::kUndecided ? " is at risk" : " misses its SLA");
  }
  if (policy.facts.is_a_what_if) return "a what-if";
  if (policy.mean(kSlaMissRate) > 1 - policy.facts.target + 1e-12) return kLikelyBreaks;
  if (risks_memory(policy, today)) return "memory may run out";
  if (const auto error = new_error(policy, today)) {
    if (error->rule == "spot-driver") return "risks a spot driver";
    if (error->rule == "on-demand-base") return kLacksABase;
    return error->rule == "no-fallback" ? "has no fallback" : kFailsCheck;
  }
  if (advice.by_condition.size() == 1 && cost_of_a_run(policy) >= cost_of_a_run(advice.policy()) &&
      bill_of_a_run(policy) < (1 - kNearTie) * bill_of_a_run(advice.policy()))
    return "adds SLA penalties";
  if (&policy == &today || advice.by_condition.size() > 1 ||
      cost_of_a_run(policy) >= cost_of_a_run(advice.policy()))
    return policy.facts.changes_code ? "needs new code"
                                     : memory_remark(policy.facts.memory, today.facts.memory);
  // More runs would not help a policy that loses a near tie for lack of a fallback.
  if (policy.facts.setup.lacks_fallback && !advice.policy().facts.setup.lacks_fallback &&
      cost_of_a_run(policy) > (1 - kNearTie) * cost_of_a_run(advice.policy()))
    return "has no fallback";
  if (breaches_of(policy, advice.proof) > breaches_of(advice.policy(), advice.proof))
    return kMayBreak;
  if (policy.verdict() == Verdict::kUndecided && today.verdict() == Verdict::kMisses &&
      advice.policy().verdict() == Verdict::kMeets)
    return kMayBreak;
  if (policy.facts.setup.lacks_fallback) return "has no fallback";
  if (policy.facts.changes_code) return "needs new code";
  const double margin = advice.changes() ? kNearTie : policy.facts.min_saving;
  if (cost_of_a_run(policy) <= (1 - margin) * cost_of_a_run(advice.policy()))
    return "risky if reclaims rise";
  return advice.changes() ? "barely cheaper" : "saves too little";
}

double spot_share(const Tallies& totals) {
  const double hours = totals.mean(kSpotWorkerHours) + totals.mean(kOnDemandWorkerHours);
  return hours > 0 ? totals.mean(kSpotWorkerHours) / hours : 0;
}

bool has_deadlines(const PolicyResult& policy) {
  if (policy.jobs.empty()) return policy.facts.can_be_late();
  return std::ranges::any_of(policy.jobs, &scenario::Facts::can_be_late, &JobResult::facts);
}

bool is_over_its_sla(const JobResult& job) {
  return job.runs.mean(kSlaMissRate) > 1 - job.facts.target + 1e-12;
}

const JobResult* furthest_over_its_sla(const PolicyResult& policy, const PolicyResult* today) {
  const JobResult* furthest = nullptr;
  double most = 0;
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    const JobResult& job = policy.jobs[i];
    if (!is_over_its_sla(job) || (today != nullptr && is_over_its_sla(today->jobs[i]))) continue;
    const double times = job.runs.mean(kSlaMissRate) / std::max(1e-9, 1 - job.facts.target);
    if (times > std::exchange(most, std::max(most, times))) furthest = &job;
  }
  return furthest;
}

Period period_of(const scenario::Facts& facts) {
  if (facts.jobs == 0)
    return facts.is_stream && facts.runs_per_month > 0 ? Period{"a month", facts.runs_per_month}
                                                       : Period{"a run"};
  return {"in " + length_of_a_horizon(facts)};
}

std::string run_word(const scenario::Facts& facts) {
  if (!facts.is_stream) return "run";
  if (facts.runs_per_month == 0) return "period";
  const std::string length = length_of_a_horizon(facts);
  return length == "1 day" ? "day" : "period";
}

std::string length_of_a_horizon(const scenario::Facts& facts) {
  const double days = estate::kHoursPerMonth / facts.runs_per_month / 24;
  const bool is_whole = std::abs(days - std::round(days)) < 1e-6;
  return is_whole ? counted(std::round(days), "day") : duration_text(days * in_seconds(kDay));
}

int decimals_for_costs(double cost, std::string_view currency) {
  if (cost >= (has_cents(currency) ? 1000 : 10)) return 0;
  return cost > 0 && cost < 0.1 ? 4 : 2;
}

std::string whole_percent(double share) {
  const bool needs_decimals = std::abs(share) < 0.0995 || std::abs(1 - share) < 0.005;
  return needs_decimals ? percent(rounded_to(share, 3)) : grouped(100 * share) + "%";
}

std::string rough_duration(double seconds) {
  const double step = seconds >= 90 ? 60 : seconds >= 1 ? 1 : 0.001;
  return duration_text(step * std::round(seconds / step));
}

std::string rough_rate(double hazard) {
  const double chance = -100 * std::expm1(-hazard);
  if (chance > 99) return "over 99%";
  return grouped(chance, std::max(0, decimals_for(chance, chance < 1 ? 1 : 2))) + "%";
}

bool is_slight(double chance) { return chance < 0.04; }

std::string chance_text(double chance) {
  if (is_extreme(chance)) return chance > 0.5 ? "over 95%" : "under 5%";
  return fmt::format("{}%", in_steps_of_five(chance));
}

std::string chance_with_its_article(double chance) {
  if (is_extreme(chance)) return chance > 0.5 ? "more than a 95%" : "less than a 5%";
  return fmt::format("{} {}", in_steps_of_five(chance) / 10 == 8 ? "an" : "a", chance_text(chance));
}

std::string misses_of(const PolicyResult& policy) {
  if (policy.jobs.empty())
    return fmt::format("{} of {}", grouped(policy.tallies.misses()),
                       grouped(policy.tallies.runs()));
  const double rate = miss_rate_of_all_jobs(policy);
  if (rate == 0 || rate > kCommonMisses) return rate == 0 ? "none" : whole_percent(rate);
  return "1 in " + grouped(rounded_to(1 / rate, decimals_for(1 / rate, 2)));
}

std::string some_of(Words names, std::size_t most) {
  if (const std::size_t all = names.size(); all > most + 1) {
    names.resize(most);
    names.push_back(grouped(all - most) + " more");
  }
  return listed(names);
}

std::string money_with_margin(const sim::Interval& amount, std::string_view currency) {
  const double margin = std::max(amount.high - amount.mean, amount.mean - amount.low);
  const bool has_cents = margin < 9.5 && std::abs(amount.mean) < 999.995;
  const int known = has_cents ? 2 : std::min(0, decimals_for(margin, 2));
  return fmt::format("{} ±{}", money(rounded_to(amount.mean, known), currency, std::max(0, known)),
                     grouped(rounded_to(margin, known), std::max(0, known)));
}

std::string percent_with_margin(const sim::Interval& share) {
  const double margin = 100 * std::max(share.high - share.mean, share.mean - share.low);
  const int decimals = std::abs(share.mean) < 0.9995 && margin < 9.95 ? 1 : 0;
  return fmt::format("{}% ±{}", grouped(100 * share.mean, decimals), grouped(margin, decimals));
}

}  // namespace spotsim::tools
