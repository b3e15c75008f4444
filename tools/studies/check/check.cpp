#include "tools/studies/check/check.hpp"

#include <algorithm>
#include <set>

#include "scenarios/platforms/platform.hpp"

namespace spotsim::tools {
namespace {

using namespace spec;

void check_types(const description::Cluster& meaning, Findings& findings) {
  if (meaning.driver_type().empty() && meaning.groups.back().pool_name().empty() && !meaning.pods) {
    findings.unknowable("node-type",
                        "the cluster has no node_type_id, so its node type is unknown");
  }
  const Words workers = meaning.worker_types();
  std::set<std::string> types(workers.begin(), workers.end());
  types.insert(meaning.driver_type());
  for (const std::string& type : types) {
    if (type.empty() || scenario::find_in_catalog(type) || !scenario::fleet_members(type).empty())
      continue;
    const Words known = mapped(scenario::catalog(), &scenario::CatalogEntry::name);
    findings.broken(
        "node-type",
        "{} is not in the price catalog, so to simulate it, add it to node_types in a scenario{}",
        in_quotes(type), suggestion(type, known));
  }
}

bool tagged_as_production(const Cluster& cluster) {
  return std::ranges::any_of(cluster.tags, [](const auto& tag) {
    const std::string value = lower_case(tag.second);
    return value == "prod" || value == "production";
  });
}

void check_pool(const description::Pool& pool, Findings& findings) {
  if (pool.capacity == Capacity::kOnDemand) return;
  findings.unknowable("spot-driver",
                      "the files do not show which clusters use this pool, and any that has no "
                      "driver_instance_pool_id gets a spot driver");
  if (pool.capacity == Capacity::kSpot)
    findings.broken(
        "no-fallback",
        "the pool has no fallback to on-demand, so it cannot add nodes while spot is sold out");
}

class SpecChecker {
 public:
  SpecChecker(const Spec& spec, const CheckOptions& options)
      : result{spec.source, spec.format, spec.target + spec.environment, options.lane},
        spec_(spec),
        options_(options) {}

  void add(const Job& job) {
    result.jobs.push_back(job);
    if (job.tagged_lane() != Lane::kNone)
      result.tagged_lanes.emplace_back(job.label(), job.tagged_lane());
    Findings findings = about(&job, "");
    if (!job.problem.empty()) return findings.broken("invalid", "{}", job.problem);
    for (const Cluster& cluster : job.clusters) add(cluster, &job);
    check_job(job, spec_, findings);
  }

  // `job` is the one that defines it, if any.
  void add(const Cluster& cluster, const Job* job) {
    Findings findings = about(job, cluster.name);
    const Policy* const policy =
        options_.policy ? &*options_.policy : spec_.policy(cluster.policy_id);
    const std::optional<Cluster> started =
        policy != nullptr ? apply_policy(*policy, cluster, spec_, findings) : std::nullopt;
    CheckedCluster& checked = enter(started.value_or(cluster));
    checked.policy_unseen = !started && !cluster.policy_id.empty();
    if (job != nullptr) checked.job = result.jobs.size() - 1;
    for (const Job& user : spec_.jobs) {
      if (job != nullptr && &user != job) continue;
      for (const Task& task : user.tasks) {
        if (cluster_of(task, user, spec_) == &cluster) checked.tasks.push_back(task);
      }
    }
    check_cluster(checked, findings);
  }

  void add(const Policy& policy) {
    Findings findings = about(nullptr, policy.name);
    const CheckedCluster& checked = enter(default_cluster(policy));
    check_cluster(checked, findings);
    check_policy(policy, checked.meaning, findings);
    if (options_.policy) check_compliance(*checked.in_spec, *options_.policy, spec_, findings);
  }

  // A pool that clusters use is judged through them.
  void add(const Pool& pool) {
    description::Pool meaning = meaning_of(pool, spec_);
    meaning.name = pool.label();
    result.pools.push_back({pool.id, pool.name, cloud_of_pool(pool, spec_), meaning});
    const auto uses_it = [&](const CheckedCluster& checked) {
      return std::ranges::any_of(checked.meaning.groups, [&](const description::NodeGroup& group) {
        return spec_.pool(group.pool_name()) == &pool;
      });
    };
    if (options_.job && std::ranges::none_of(result.clusters, uses_it)) return;
    Findings findings = about(nullptr, pool.label());
    findings.note(pool.notes);
    if (result.clusters.empty()) check_pool(meaning, findings);
  }

  // Also adds the clusters and pipelines, defined beside it, that its tasks run on.
  void add_only(const Job& job) {
    if (!job.problem.empty()) throw InputError(spec_.source, job.problem);
    add(job);
    std::set<std::string> seen;
    for (const Task& task : job.tasks) {
      if (task.runs_on == RunsOn::kExistingCluster && spec_.cluster(task.compute)) {
        if (seen.insert(task.compute).second) add(*spec_.cluster(task.compute), nullptr);
      } else if (task.runs_on == RunsOn::kPipeline && spec_.pipeline(task.compute)) {
        if (seen.insert(task.compute).second) add(*spec_.pipeline(task.compute));
      }
    }
  }

  Findings about(const Job* job, const std::string& cluster) {
    return {.all = result.findings,
            .lane = options_.lane,
            .job = job != nullptr ? job->label() : "",
            .cluster = cluster};
  }

  CheckResult result;

 private:
  CheckedCluster& enter(const Cluster& cluster) {
    return result.clusters.emplace_back(CheckedCluster{
        cluster.platform, cluster.name, meaning_of(cluster, spec_), cluster.spark_conf,
        cluster.single_node, cluster.autotermination_minutes, cluster});
  }

  void check_cluster(const CheckedCluster& checked, Findings& findings) const {
    const Cluster& cluster = *checked.in_spec;
    if (cluster.has_only_settings) {
      return findings.unshown("spot-driver",
                              "the file has only Spark settings, which do not show whether the "
                              "driver is on spot; also pass the cluster's file");
    }
    check_nodes(checked, findings);
    check_types(checked.meaning, findings);
    findings.note(cluster.platform->keys_of(cluster, spec_).notes);
    if (checked.policy_unseen) {
      findings.unknowable("cluster-policy",
                          "spotsim has not checked the rules of the cluster policy {}; pass that "
                          "policy with --cluster-policy",
                          in_quotes(cluster.policy_id));
    }

    if (!checked.tasks.empty() || cluster.compute == Compute::kPipeline) return;
    if (checked.job) return findings.broken("unused-cluster", "no task runs on this cluster");
    if (cluster.compute == Compute::kAllPurpose &&
        (findings.lane != Lane::kNone || tagged_as_production(cluster))) {
      findings.broken(
          "all-purpose",
          "this is an all-purpose cluster; run jobs on a job cluster, whose DBUs cost less");
    }
    if (checked.meaning.has_spot() != false) {
      findings.unknowable(
          "no-retries",
          "the files do not show whether a run that fails on this cluster is retried");
    }
  }

  const Spec& spec_;
  const CheckOptions& options_;
};

}  // namespace

CheckResult check(const Spec& spec, const CheckOptions& options) {
  SpecChecker checker(spec, options);
  if (!options.job) {
    if (!spec.jobs.empty() && !find_by(spec.jobs, "", &Job::problem))
      throw InputError(spec.source, spec.jobs.front().problem);
    for (const Job& job : spec.jobs) checker.add(job);
    for (const Cluster& cluster : spec.clusters) checker.add(cluster, nullptr);
    if (spec.jobs.empty() && spec.clusters.empty()) {
      for (const Policy& policy : spec.policies) blaming(spec.source, [&] { checker.add(policy); });
    }
  } else if (const Job* const job = job_named(spec, *options.job)) {
    checker.add_only(*job);
  } else {
    checker.add(*spec.cluster(*options.job), nullptr);
  }
  for (const Pool& pool : spec.pools) checker.add(pool);
  checker.about(nullptr, "").note(spec.notes);
  return std::move(checker.result);
}

}  // namespace spotsim::tools
