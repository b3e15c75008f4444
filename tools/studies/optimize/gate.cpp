#include "tools/studies/optimize/gate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "models/job/undisturbed.hpp"
#include "scenarios/compile/cluster.hpp"
#include "scenarios/formats/figures.hpp"
#include "tools/studies/advice/rule.hpp"
#include "tools/studies/optimize/cautions.hpp"

namespace spotsim::tools {
namespace {

int slots_of(const scenario::Case& compiled) {
  return scenario::most_slots(compiled.model.jobs.front().clusters.front());
}

bool exceeds(Millis time, Millis today, double slowdown) {
  return static_cast<double>(time) > (1 + slowdown) * static_cast<double>(today);
}

}  // namespace

std::vector<Millis> run_times_of(const scenario::Case& compiled, double slower) {
  constexpr int kRuns = 3;
  if (compiled.facts.is_stream) return {};
  job::Model model = compiled.model;
  for (job::SparkClusterSpec& cluster : model.jobs.front().clusters) cluster.slow_down(slower);
  std::vector<Millis> times = job::undisturbed_durations(model, kRuns);
  for (Millis& time : times) time -= model.jobs.front().clusters.front().nodes.cold_start;
  return times;
}

double tie_breaking_factor(const scenario::Facts& facts, std::int64_t parts) {
  return 1 + kWorthOfAPart * static_cast<double>(parts) +
         (facts.setup.lacks_fallback ? kNearTie : 0);
}

bool may_have_a_spot_driver(const description::Job& job) {
  return job.allows_spot_driver() ||
         (!job.search.varies_purchase() && job.common_cluster.driver_on_demand() == false);
}

std::optional<std::string> hazard_in(const scenario::Facts& after, const scenario::Facts& today,
                                     const description::Job& job) {
  if (after.spot_driver && !may_have_a_spot_driver(job))
    return "the driver could land on a spot worker; optimize.spot_driver allows that";
  for (const auto& [rule, message] : after.setup.errors) {
    if (!today.setup.errors.contains(rule)) return message;
  }
  return lack_of_memory(after.memory, today.memory, job.search);
}

Gate::Gate(const Subject& subject, const scenario::Case& as_given)
    : subject_(subject),
      job_(subject.described),
      today_(as_given.facts),
      slots_today_(slots_of(as_given)),
      times_today_(run_times_of(as_given)),
      allows_spot_driver_(may_have_a_spot_driver(job_)),
      // The jobs of a portfolio are patched together, once each has been searched.
      edits_files_(!subject.study.has_calendar() && !obstacle_to_a_patch(subject.study)) {
  const auto plain = patch_for(scenario::policy_of("", job_, {.workers = job_.workers() + 1}));
  can_avoid_secrets_ = plain && !plain->diff.empty();
}

double Gate::doubt_about(const scenario::Case& candidate) const {
  constexpr double kLossOfADoubling = 0.15;
  const double growth = std::max(1.0, 1.0 * slots_of(candidate) / slots_today_);
  return (1 + kLossOfADoubling * std::log2(growth)) * std::sqrt(guessed_gain_of(candidate));
}

double Gate::guessed_gain_of(const scenario::Case& candidate) const {
  const scenario::Speed& speed = candidate.facts.setup.speed;
  if (speed.basis != scenario::Speed::kBenchmark || today_.is_stream) return 1;
  return std::max(1.0, speed.factor / today_.setup.speed.factor);
}

std::optional<int> Gate::least_workers() const {
  const auto is_too_slow = [this](int workers) {
    description::Change change{.workers = workers};
    if (subject_.complete) subject_.complete(change);
    try {
      return !std::ranges::equal(
          run_times_of(subject_.compile(scenario::policy_of("", job_, change))), times_today_,
          [this](Millis time, Millis today) {
            return !exceeds(time, today, *job_.search.slowdown);
          });
    } catch (const InputError&) {
      return true;  // A barrier stage needs more.
    }
  };
  if (times_today_.empty() || job_.workers() < 2 || !job_.search.varies("workers"))
    return std::nullopt;
  const auto sizes = std::views::iota(1, job_.workers());
  return 1 + static_cast<int>(std::ranges::partition_point(sizes, is_too_slow) - sizes.begin());
}

// A miss rate cannot protect a kind of run that is rarer than the misses that the SLA allows.
std::optional<std::string> Gate::lack_of_pace(const scenario::Case& found) {
  constexpr double kSameWithin = 0.01;
  constexpr double kRoomForAGuess = 0.25;
  const job::JobSpec& spec = found.model.jobs.front();
  const bool limits_slowdown = spec.deadline == kNever || job_.search.slowdown;
  const scenario::Setup::Size size = found.facts.setup.size();
  const bool is_a_guess = today_.setup.has_assumed_stages;
  if (size == today_.setup.size() || (!limits_slowdown && !is_a_guess && spec.kinds() == 1))
    return std::nullopt;
  std::vector<Millis>& times = times_by_size_[size];
  if (times.empty()) times = run_times_of(found, guessed_gain_of(found));
  for (std::size_t kind = 0; kind < std::min(times.size(), times_today_.size()); ++kind) {
    if (limits_slowdown && exceeds(times[kind], times_today_[kind], *job_.search.slowdown))
      return fmt::format("a run would take over {} longer; optimize.slowdown allows more",
                         percent(*job_.search.slowdown));
    if (!exceeds(times[kind], times_today_[kind], kSameWithin)) continue;
    const Millis took = times[kind] + spec.clusters.front().nodes.cold_start;
    if (kind > 0 && took > spec.other_runs[kind - 1].deadline)
      return "the job's large runs would be late";
    if (kind == 0 && is_a_guess && !job_.search.slowdown && exceeds(spec.deadline, took, 0) &&
        !exceeds(spec.deadline, took, kRoomForAGuess))
      return "with no event log, a run would end too near its deadline; optimize.slowdown allows "
             "that";
  }
  return std::nullopt;
}

std::optional<std::string> Gate::objection_to(const description::Job& job,
                                              const scenario::Case& found) {
  if (auto hazard = hazard_in(found.facts, today_, job_)) return hazard;
  const scenario::MemoryVerdict& today = today_.memory;
  const bool is_short = !today.failure.empty() || today.spilled > 0 || today.cache_missed > 0 ||
                        sum_over(today.spilled_by_others, std::identity()) > 0;
  if (!is_short && job_.common_cluster.pods && today.has_less_heap_than(found.facts.memory))
    return "nothing shows that the job needs more memory";
  if (auto lack = lack_of_disk(job, job_, found.model.jobs.front())) return lack;
  return lack_of_pace(found);
}

std::optional<scenario::Case> Gate::candidate(const scenario::Policy& policy, Refusal refusal) {
  try {
    const description::Job job = subject_.study.describe(subject_.entry, policy);
    scenario::Case found = subject_.compile(job);
    found.policy = policy.name;
    const std::optional<std::string> objection = objection_to(job, found);
    if (!objection) return found;
    const bool is_obvious =
        found.facts.spot_driver && !allows_spot_driver_ && job.common_cluster.driver_cores == 0;
    if (refusal == Refusal::kTold && !is_obvious)
      example_by_objection_.emplace(*objection, policy.name);
  } catch (const InputError&) {
    return std::nullopt;  // It may have too few workers for a barrier stage.
  }
  return std::nullopt;
}

bool Gate::admits(const scenario::Policy& policy) {
  if (!edits_files_) return true;
  const auto [known, is_new] = admitted_by_identity_.emplace(policy.identity(), true);
  if (!is_new) return known->second;
  const Patch patch = *patch_for(policy);
  std::string objection = can_avoid_secrets_ ? patch.refusal : "";
  if (!patch.objections.empty()) objection = patch.objections.begin()->second;
  if (!objection.empty()) example_by_objection_.emplace(objection, policy.name);
  return known->second = objection.empty() && (patch.passes_check || !requires_a_pass_);
}

void Gate::require_a_pass_if_any_of(const std::vector<scenario::Policy>& policies) {
  requires_a_pass_ =
      edits_files_ && std::ranges::any_of(policies, [this](const scenario::Policy& policy) {
        const Patch patch = *patch_for(policy);
        return patch.objections.empty() && patch.passes_check && !patch.files.empty();
      });
  admitted_by_identity_.clear();
}

std::optional<Patch> Gate::patch_for(const scenario::Policy& policy) const {
  if (!edits_files_) return std::nullopt;
  return tools::patch_for(subject_.study, policy);
}

Words Gate::passed_over() const {
  return mapped(example_by_objection_, [](const auto& each) {
    return fmt::format("Passed over \"{}\": {}.", each.second, each.first);
  });
}

}  // namespace spotsim::tools
