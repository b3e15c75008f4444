// This file holds the policies to compare where a study names none.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/job/undisturbed.hpp"
#include "scenarios/compile/job.hpp"
#include "scenarios/keys/layer.hpp"
#include "scenarios/study/study.hpp"

namespace spotsim::scenario {
namespace {

std::optional<description::Change> resizing_between(const description::Job& from,
                                                    const description::Job& to) {
  const auto least_in = [](const description::Job& job) {
    return job.common_cluster.workers(description::Cluster::kSmallest).value_or(0);
  };
  description::Change change{.workers = to.workers()};
  if (to.common_cluster.autoscales && to.workers() > 0 && least_in(to) != least_in(from))
    change.least_share = (least_in(to) + 0.5) / to.workers();
  return change.least_share || to.workers() != from.workers() ? std::optional(change)
                                                              : std::nullopt;
}

bool overrides_any(const Policy& policy, const Json& stated) {
  const auto own = leaves_of(*policy.patch);
  return std::ranges::any_of(leaves_of(stated), [&](const auto& leaf) {
    return own.contains(leaf.first) && role_of(leaf.first).cause != Cause::kSize;
  });
}

using Purpose = description::StandardChange::Purpose;

struct Standard {
  Purpose purpose;
  bool leaves_a_pool;
  Policy policy;
};
using Standards = std::vector<Standard>;

Standards standard_for(const Study& study, const Study::Job& job) {
  const description::Job described = study.describe(job);
  const Case compiled = compile_case(described, study.library().compiled);
  if (described.is_serverless()) return {};
  Standards all;
  for (const auto& [purpose, name, change, leaves_a_pool] :
       platform_named(described.platform).standard_changes(described)) {
    const Policy policy = policy_of(name, described, change);
    if (const auto whole = purpose == Purpose::kCheckpoints
                               ? with_checkpoints(policy, described, compiled)
                               : policy)
      all.push_back({purpose, leaves_a_pool, *whole});
  }
  return all;
}

// A job that has no policy for the purpose gets spot workers, unless it is only to leave its pool.
const Standard* nearest_to(Purpose purpose, bool may_leave_a_pool, const Standards& own) {
  for (const Purpose each : {purpose, Purpose::kSpotWorkers, Purpose::kNoFallback}) {
    const Standard* const found = find_by(own, each, &Standard::purpose);
    if (found != nullptr && (may_leave_a_pool || !found->leaves_a_pool)) return found;
    if (purpose == Purpose::kNoPool) break;
  }
  return nullptr;
}

std::vector<Policy> joined(const std::vector<Study::Job>& jobs,
                           const std::vector<Standards>& of_jobs, const Words& selected) {
  std::vector<Policy> policies = {{"current"}};
  const auto add = [&](Purpose purpose, const std::string& name, bool leaves_pools) {
    std::vector<std::pair<std::string, Policy>> parts;
    bool is_offered = purpose == Purpose::kSpotWorkers && !leaves_pools;
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      const Standard* const own = nearest_to(purpose, leaves_pools, of_jobs[job]);
      if (own != nullptr) parts.emplace_back(jobs[job].name, own->policy);
      const Standard* const exact = find_by(of_jobs[job], purpose, &Standard::purpose);
      is_offered = is_offered || (exact != nullptr && exact->leaves_a_pool == leaves_pools);
    }
    // What changes no job is kept only where it is asked for. A base must be one in some job.
    const bool is_asked_for =
        among(selected, name) && purpose != Purpose::kMixedBase && !leaves_pools;
    if ((is_offered && !parts.empty()) || is_asked_for)
      policies.push_back(policy_by_job(name, parts));
  };
  add(Purpose::kOnDemand, "on-demand", /*leaves_pools=*/false);
  for (const auto& [purpose, name] :
       {std::pair(Purpose::kSpotWorkers, std::string("spot-fallback")),
        std::pair(Purpose::kMixedBase, std::string("mixed-base"))}) {
    add(purpose, name, /*leaves_pools=*/false);
    add(purpose, name + description::kLeavesAPool, /*leaves_pools=*/true);
  }
  add(Purpose::kSpotPool, "spot-pool", /*leaves_pools=*/false);
  add(Purpose::kNoPool, "no-pool", /*leaves_pools=*/false);
  return policies;
}

}  // namespace

std::optional<Policy> with_checkpoints(const Policy& policy, const description::Job& job,
                                       const Case& compiled) {
  constexpr int kRetries = 2;
  if (job.rules.stream || job.rules.checkpoint.any()) return std::nullopt;
  description::Change change{.checkpoints_phases = job.rules.phases.size() > 1};
  if (!change.checkpoints_phases) {
    change.checkpoint_minutes =
        std::clamp<Millis>(job::undisturbed_duration(compiled.model) / 4 / kMinute, 1, 30);
  }
  if (job.idempotent && job.rules.phases.front().retry.max_retries == 0) change.retries = kRetries;
  return policy.beneath(policy_of(policy.name, job, change));
}

std::vector<Policy> Study::standard() const {
  const auto of_jobs = mapped(jobs_, [this](const Job& job) { return standard_for(*this, job); });
  if (has_calendar()) return joined(jobs_, of_jobs, selected_policies_);
  std::vector<Policy> policies = mapped(of_jobs.front(), &Standard::policy);
  const Layers& layers = jobs_.front().layers;
  const description::Job job = describe(jobs_.front());
  if (job.is_serverless()) return {{"serverless"}};
  const bool states_spot =
      job.common_cluster.has_spot() == true && overrides_any(policies.front(), layers.merged());
  if (layers.says_how_bought() || states_spot) policies.insert(policies.begin(), {"current"});
  return policies;
}

std::vector<Step> Study::steps_to(const Policy& policy, const Keys& point) const {
  const Policy& baseline = policies_[baseline_];
  std::vector<std::pair<std::string, Policy>> leaving;
  for (const Job& job : jobs_) {
    const auto is_pooled = [&](const Policy& under) {
      return describe(job, under, point).clusters.front().groups.back().pool.has_value();
    };
    if (!is_pooled(baseline) || is_pooled(policy)) continue;
    const Standards own = standard_for(*this, job);
    if (const Standard* const no_pool = find_by(own, Purpose::kNoPool, &Standard::purpose))
      leaving.emplace_back(job.name, no_pool->policy);
  }
  const auto as_one = [this](const std::vector<std::pair<std::string, Policy>>& parts) {
    return has_calendar() ? policy_by_job("", parts) : parts.empty() ? Policy() : parts[0].second;
  };
  // The keys of fleets and of secondary workers set both the size and the share of spot.
  const auto resized = [&](const Policy& step) {
    std::vector<std::pair<std::string, Policy>> sizes;
    try {
      for (const Job& job : jobs_) {
        const description::Job so_far = describe(job, step, point);
        if (const auto change = resizing_between(so_far, describe(job, policy, point)))
          sizes.emplace_back(job.name, policy_of("", so_far, *change));
      }
    } catch (const InputError&) {
      return step;  // It cannot be made without the next.
    }
    return sizes.empty() ? step : step.beneath({step.name, as_one(sizes).patch});
  };
  return steps_between(baseline, policy, as_one(leaving), resized);
}

}  // namespace spotsim::scenario
