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
  if (job.rules.phases.front().retry.max_retries == 0) change.retries = kRetries;
  return policy.beneath(policy_of(policy.name, job, change));
}

std::vector<Policy> Study::standard_for(const Job& job) const {
  const description::Job described = describe(job);
  const Case compiled = compile_case(described, library_->compiled);
  if (described.is_serverless()) return {{"serverless"}};
  std::vector<Policy> policies;
  for (const auto& [name, change, adds_checkpoints] :
       platform_named(described.platform).standard_changes(described)) {
    const Policy policy = policy_of(name, described, change);
    if (const auto whole =
            adds_checkpoints ? with_checkpoints(policy, described, compiled) : policy)
      policies.push_back(*whole);
  }
  return policies;
}

std::vector<Policy> Study::standard() const {
  if (!has_calendar()) {
    std::vector<Policy> policies = standard_for(jobs_.front());
    const Layers& layers = jobs_.front().layers;
    const description::Job job = describe(jobs_.front());
    const bool states_spot =
        job.common_cluster.has_spot() == true && overrides_any(policies.front(), layers.merged());
    if ((layers.says_how_bought() || states_spot) && !job.is_serverless())
      policies.insert(policies.begin(), {"current"});
    return policies;
  }
  // A portfolio's policies join those of its jobs by their names.
  const auto of_jobs = mapped(jobs_, [this](const Job& job) { return standard_for(job); });
  std::vector<Policy> policies = {{"current"}};
  for (const std::string name :
       {"on-demand", "spot-fallback", "mixed-base", "spot-pool", "no-pool"}) {
    const auto offers_it = [&](const auto& own) {
      return find_by(own, name, &Policy::name) != nullptr;
    };
    if (name == "spot-pool" && std::ranges::none_of(of_jobs, offers_it) &&
        !among(selected_policies_, name))
      continue;
    if (name == "mixed-base" && std::ranges::none_of(of_jobs, offers_it)) continue;
    // Some platforms have other names for spot workers with a safe driver.
    const Words names = name == "no-pool"
                            ? Words{name}
                            : Words{name, "spot-secondaries", "spot-fallback", "on-demand-driver"};
    std::vector<std::pair<std::string, Policy>> parts;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      const auto has = [&](const std::string& each) {
        return find_by(of_jobs[job], each, &Policy::name);
      };
      if (const auto first = std::ranges::find_if(names, has); first != names.end())
        parts.emplace_back(jobs_[job].name, *has(*first));
    }
    // What changes no job is kept only where it is asked for.
    if (!parts.empty() || among(selected_policies_, name))
      policies.push_back(policy_by_job(name, parts));
  }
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
    for (const Policy& each : standard_for(job)) {
      if (each.name == "no-pool") leaving.emplace_back(job.name, each);
    }
  }
  const auto joined = [this](const std::vector<std::pair<std::string, Policy>>& parts) {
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
    return sizes.empty() ? step : step.beneath({step.name, joined(sizes).patch});
  };
  return steps_between(baseline, policy, joined(leaving), resized);
}

}  // namespace spotsim::scenario
