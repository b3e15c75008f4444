// Checks a scenario, from the description of each of its policies.
#include <fmt/format.h>

#include <map>
#include <set>

#include "scenarios/platforms/described_rules.hpp"
#include "scenarios/platforms/identity.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/study/study.hpp"
#include "tools/studies/check/check.hpp"

namespace spotsim::tools {
namespace {

// Variant is one job under one policy, at one point of the grid.
struct Variant {
  scenario::Policy policy;
  scenario::Keys point;
  std::string facts;  // Variants with equal facts get the same verdict.
  std::string name;
  std::size_t job = 0;
};

description::Job description_of(const Variant& variant, const scenario::Study& study) {
  scenario::Settings settings =
      study.settings(study.jobs()[variant.job], variant.policy, variant.point);
  settings.reading.warnings = nullptr;  // The description outlives the study.
  settings.reading.used = nullptr;
  return scenario::describe(settings, study.library());
}

// Returns whether two variants that differ only along that axis have different facts.
bool makes_a_difference(const std::string& axis, const std::vector<Variant>& variants) {
  std::map<std::pair<std::string, scenario::TextsByPath>, std::string_view> facts_by_the_rest;
  return std::ranges::any_of(variants, [&](const Variant& variant) {
    scenario::TextsByPath rest = scenario::texts_at(variant.point);
    std::erase_if(rest, [&](const auto& each) { return each.first == axis; });
    const auto first =
        facts_by_the_rest.emplace(std::pair(variant.policy.name, rest), variant.facts).first;
    return first->second != variant.facts;
  });
}

// Each is named by its policy and by the axes that make a difference, and each name comes once.
std::vector<Variant> distinct_variants(const scenario::Study& study) {
  // The standard policies are not the user's to answer for.
  const std::vector<scenario::Policy> policies =
      study.has_own_policies() ? study.policies() : std::vector<scenario::Policy>(1);
  std::vector<Variant> all;
  for (int index = 0; index < study.points(); ++index) {
    for (const scenario::Policy& policy : policies) {
      Variant& variant = all.emplace_back(Variant{policy, study.point(index)});
      variant.facts = spec::identity_for_check(description_of(variant, study));
    }
  }
  Words axes;
  for (const auto& [axis, text] : scenario::texts_at(all.front().point)) {
    if (makes_a_difference(axis, all)) axes.push_back(axis);
  }

  std::set<std::string> names;
  std::vector<Variant> distinct;
  for (Variant& variant : all) {
    std::string& name = variant.name = variant.policy.name;
    for (const auto& [axis, text] : scenario::texts_at(variant.point)) {
      if (among(axes, axis)) name += fmt::format("{}{}={}", name.empty() ? "" : ", ", axis, text);
    }
    if (names.insert(name).second) distinct.push_back(std::move(variant));
  }
  return distinct;
}

// A portfolio is checked as it runs today.
std::vector<Variant> each_job(const scenario::Study& study) {
  const scenario::Policy today =
      study.has_own_policies() ? study.policies()[study.baseline()] : scenario::Policy();
  std::vector<Variant> all;
  all.reserve(study.jobs().size());
  for (const scenario::Study::Job& job : study.jobs())
    all.push_back({.policy = today, .point = study.point(0), .name = job.name, .job = all.size()});
  return all;
}

// Policies may give one name to different pools, and each needs a name of its own in the result.
void list_pools(description::Cluster& cluster, std::vector<CheckedPool>& pools) {
  for (description::NodeGroup& group : cluster.groups) {
    if (!group.pool) continue;
    description::Pool& pool = *group.pool;
    pool.node_type = group.choices.front().type;
    const std::string name = pool.name;
    const CheckedPool* namesake = find_by(pools, name, &CheckedPool::id);
    for (int copy = 2; namesake && spec::identity_of(namesake->meaning) != spec::identity_of(pool);
         ++copy) {
      pool.name = fmt::format("{} #{}", name, copy);
      namesake = find_by(pools, pool.name, &CheckedPool::id);
    }
    if (!namesake) pools.push_back({.id = pool.name, .cloud = cluster.cloud, .meaning = pool});
  }
}

// The cluster is one of the result's last job.
void add_cluster(const description::Cluster& cluster, const scenario::Platform& platform,
                 const CheckOptions& options, spec::Findings findings, CheckResult& result) {
  CheckedCluster& checked =
      result.clusters.emplace_back(spec::checked_cluster(cluster, platform, result.jobs.back()));
  checked.job = result.jobs.size() - 1;
  findings.cluster = checked.name;
  if (options.policy) spec::apply_policy(*options.policy, cluster, findings);
  spec::check_nodes(checked, findings);
  spec::note_overridden_keys(cluster, findings);
}

}  // namespace

CheckResult check(const scenario::Study& study, const CheckOptions& options) {
  CheckResult result{.source = study.source(),
                     .format = study.has_calendar() ? "portfolio" : "scenario",
                     .lane = options.lane,
                     .jobs_are_policies = !study.has_calendar()};
  const std::vector<Variant> variants =
      study.has_calendar() ? each_job(study) : distinct_variants(study);
  const Words names = mapped(variants, &Variant::name);
  if (options.job && !among(names, *options.job)) {
    throw InputError(result.source, "has no job {}{}", in_quotes(*options.job),
                     printable(suggestion(*options.job, names)));
  }
  for (const Variant& variant : variants) {
    description::Job job = description_of(variant, study);
    for (description::Cluster& cluster : job.clusters) list_pools(cluster, result.pools);
    if (options.job && variant.name != *options.job) continue;
    result.jobs.push_back(spec::outline_of(job, variant.name));
    if (study.has_calendar() && job.lane != Lane::kNone)
      result.tagged_lanes.emplace_back(variant.name, job.lane);
    spec::Findings findings{.all = result.findings,
                            .lane = options.lane,
                            .compares = result.jobs_are_policies && variants.size() > 1,
                            .job = variant.name};
    for (const description::Cluster& cluster : job.clusters) {
      if (!job.is_serverless())
        add_cluster(cluster, scenario::platform_named(job.platform), options, findings, result);
    }
    spec::check_described(job, result.jobs.back(), findings);
  }
  return result;
}

}  // namespace spotsim::tools
