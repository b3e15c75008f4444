#include "scenarios/platforms/revision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/platforms/identity.hpp"
#include "scenarios/platforms/kubernetes/deployment.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::spec {
namespace {

std::map<std::string, int> sizes_of(const description::Pool& pool) {
  return {{"min_idle_instances", *pool.min_idle},
          {"max_capacity", pool.max_capacity.value_or(0)},
          {"idle_instance_autotermination_minutes", *pool.idle_minutes}};
}

const Cluster* written_as(const description::Cluster& described, const Source& source) {
  if (described.is_common()) return source.cluster;
  const Task* const task =
      source.job != nullptr ? find_by(source.job->tasks, described.key, &Task::compute) : nullptr;
  return task != nullptr ? cluster_of(*task, *source.job, *source.spec) : nullptr;
}

// Returns the cluster that now does the work of `cluster`.
const Cluster* successor_of(const Cluster& cluster, const Source& source, const Spec& revised) {
  if (source.job == nullptr) return &revised.clusters.at(&cluster - source.spec->clusters.data());
  const Job& job = revised.jobs.at(source.job - source.spec->jobs.data());
  if (job.pipeline) return update_cluster(job);
  for (const Task& task : source.job->tasks) {
    const Task* const same = find_by(job.tasks, task.key, &Task::key);
    if (same != nullptr && cluster_of(task, *source.job, *source.spec) == &cluster)
      return cluster_of(*same, job, revised);
  }
  return nullptr;
}

void add_pools_of(const description::Cluster& after, const description::Cluster& before,
                  Revision& revision) {
  for (const description::NodeGroup& group : after.groups) {
    if (!group.pool) continue;
    const description::NodeGroup* const old =
        find_by(before.groups, group.pool_name(), &description::NodeGroup::pool_name);
    if (old != nullptr && sizes_of(*old->pool) == sizes_of(*group.pool)) continue;
    const Pool* const pool = revision.source.spec->pool(group.pool_name());
    if (pool == nullptr) throw InputError("the change needs a pool that is in none of the files");
    const auto written = sizes_of(meaning_of(*pool, *revision.source.spec));
    for (const auto& [key, size] : sizes_of(*group.pool)) {
      if (size != written.at(key)) revision.pools[pool][key] = size;
    }
  }
}

// A phase that is named after no task stands for all tasks, and has the retries of the weakest.
std::map<std::string, int> changed_retries(const Source& source, const description::Job& before,
                                           const description::Job& after) {
  std::map<std::string, int> retries;
  for (std::size_t i = 0; i < after.rules.phases.size(); ++i) {
    const job::PhaseSpec& phase = after.rules.phases[i];
    const int old = before.rules.phases.at(i).retry.max_retries;
    const int wanted = phase.retry.max_retries;
    if (wanted == old) continue;
    if (source.job == nullptr || source.job->pipeline || source.job->trigger.continuous)
      throw InputError("this kind of file has no setting for retries");
    const bool is_a_task = find_by(source.job->tasks, phase.name, &Task::key) != nullptr;
    for (const Task& task : source.job->tasks) {
      const bool has_fewer =
          task.max_retries == old || (task.max_retries >= 0 && task.max_retries < wanted);
      const bool is_a_phase =
          find_by(after.rules.phases, task.key, &job::PhaseSpec::name) != nullptr;
      if (is_a_task ? task.key == phase.name
                    : has_fewer && !is_a_phase && task.runs_on != RunsOn::kNothing)
        retries[task.key] = wanted;
    }
  }
  return retries;
}

void require_a_start(const ClusterRevision& change) {
  if (change.cluster->runs_spark_submit &&
      (change.keys->contains("spark_conf") || change.after.autoscales))
    throw InputError("a spark_submit_task allows neither spark_conf nor autoscaling");
  const auto options = change.cluster->spark_conf.find("spark.executor.extraJavaOptions");
  if (options == change.cluster->spark_conf.end() ||
      change.after.memory.heap >= change.before.memory.heap)
    return;
  for (const std::string& option : split(options->second, ' ')) {
    if (option.starts_with("-Xms") &&
        scenario::parse_spark_size(option.substr(4), 1) > change.after.memory.heap)
      throw InputError("the executors' -Xms would be above their heap, so they would not start");
  }
}

void verify_cluster(const ClusterRevision& change, const Source& source, const Spec& revised) {
  const Cluster* const cluster = successor_of(*change.cluster, source, revised);
  if (cluster == nullptr) throw InputError("the patched file would not match what was simulated");
  require_a_start(change);
  if (cluster->deployment) kube::require_nodes(*change.cluster->deployment, *cluster->deployment);
  const description::Cluster meaning = meaning_of(*cluster, revised);
  for (const auto& [path, value] : settings_in(*change.keys)) {
    Json found = *meaning.keys;
    for (const std::string& key : path)
      found = found.is_object() ? found.value(key, Json()) : Json();
    if (found == value || plain_text(found) == plain_text(value)) continue;
    throw InputError(fmt::format("this kind of file has no setting for {}", fmt::join(path, ".")));
  }
  // A spec may leave its size or its types to the scenario.
  const bool is_whole = identity_of_purchase(meaning_of(*change.cluster, *source.spec)) ==
                        identity_of_purchase(change.before);
  if (is_whole && identity_of_purchase(meaning) != identity_of_purchase(change.after)) {
    throw InputError("the patched file would not match what was simulated");
  }
}

// Where the files name a release, no setting that it lacks is written.
std::optional<std::string> release_needed(const Cluster& before, const Cluster& after) {
  using scenario::SparkRelease;
  if (after.keys->contains("spark_version")) return std::nullopt;
  const auto newest_in = [](const Texts& conf) {
    SparkRelease newest("");
    for (const auto& [setting, value] : conf)
      newest = std::max(newest, SparkRelease::first_with(setting));
    return newest;
  };
  const SparkRelease needed = newest_in(after.spark_conf);
  if (needed <= newest_in(before.spark_conf)) return std::nullopt;
  return fmt::format("First check that the job runs on Spark {} or later, as the patch needs.",
                     needed.text());
}

Json compute_of(const Job& job, const Spec& spec) {
  Json all = Json::array({job.problem});
  const auto add = [&](const Cluster* cluster) {
    if (cluster == nullptr) return;
    all.push_back(
        Json::array({without_origins(cluster->written ? *cluster->written : *cluster->keys),
                     without_origins(*cluster->platform->keys_of(*cluster, spec).pools)}));
  };
  for (const Cluster& cluster : job.clusters) add(&cluster);
  for (const Task& task : job.tasks) {
    all.push_back(task.max_retries);
    if (task.runs_on != RunsOn::kJobCluster) add(cluster_of(task, job, spec));
  }
  return all;
}

}  // namespace

Revision::Revision(const Source& from, const description::Job& before,
                   const description::Job& after)
    : source(from), retries(changed_retries(from, before, after)) {
  for (std::size_t i = 0; i < after.clusters.size(); ++i) {
    ClusterRevision change{written_as(after.clusters[i], source), before.clusters.at(i),
                           after.clusters[i]};
    change.keys = std::make_shared<Json>(
        with_whole_numbers(patch_between(*change.before.keys, *change.after.keys)));
    add_pools_of(change.after, change.before, *this);
    if (change.keys->empty() && !change.changes_compute()) continue;
    if (change.cluster == nullptr)
      throw InputError("the change affects a cluster that is in none of the files");
    if (!find_by(clusters, change.cluster, &ClusterRevision::cluster))
      clusters.push_back(std::move(change));
  }
}

void Revision::empty_pools_but(const Words& still_used) {
  for (const ClusterRevision& change : clusters) {
    for (const description::NodeGroup& group : change.before.groups) {
      const Pool* const pool = source.spec->pool(group.pool_name());
      if (pool != nullptr && *group.pool->min_idle > 0 && !among(still_used, group.pool_name()))
        pools[pool]["min_idle_instances"] = 0;
    }
  }
}

void Revision::verify(const Spec& revised) const {
  for (const ClusterRevision& change : clusters) verify_cluster(change, source, revised);
  bool is_same = true;
  for (const auto& [pool, sizes] : pools) {
    const auto found =
        sizes_of(meaning_of(revised.pools.at(pool - source.spec->pools.data()), revised));
    is_same = is_same && std::ranges::includes(found, sizes);
  }
  for (const auto& [key, count] : retries) {
    const Task* const task =
        find_by(revised.jobs.at(source.job - source.spec->jobs.data()).tasks, key, &Task::key);
    is_same = is_same && task != nullptr && task->max_retries == count;
  }
  if (!is_same) throw InputError("the patched file would not match what was simulated");
}

Words Revision::conditions(const Spec& revised) const {
  Words all;
  for (const ClusterRevision& change : clusters) {
    const Cluster& after = *successor_of(*change.cluster, source, revised);
    if (const auto needed = release_needed(*change.cluster, after)) all.push_back(*needed);
    if (!change.cluster->deployment) continue;
    std::ranges::move(kube::conditions_of(*change.cluster->deployment, *after.deployment),
                      std::back_inserter(all));
  }
  return all;
}

void keep_purchases(const std::vector<const Revision*>& revisions, const Spec& revised,
                    Drafts& drafts, Words& notes) {
  const Spec& spec = *revisions.front()->source.spec;
  std::map<std::size_t, const description::Cluster*> simulated;
  for (const Revision* const revision : revisions) {
    const Source& source = revision->source;
    if (source.job != nullptr && !revision->clusters.empty())
      simulated[source.job - source.spec->jobs.data()] = &revision->clusters.front().after;
  }
  for (std::size_t job = 0; job < spec.jobs.size(); ++job) {
    const std::vector<Cluster>& clusters = revised.jobs.at(job).clusters;
    if (clusters.empty() || !clusters.front().deployment) continue;
    const kube::Deployment& before = *spec.jobs[job].clusters.front().deployment;
    const description::Cluster* const after = simulated[job];
    const auto stays = [](std::optional<Capacity> today, std::optional<Capacity> meant) {
      return today == Capacity::kOnDemand && meant.value_or(*today) == Capacity::kOnDemand;
    };
    kube::keep_on_demand(
        *clusters.front().deployment,
        stays(before.driver.capacity, after != nullptr ? after->driver().capacity : std::nullopt),
        stays(before.executor.capacity,
              after != nullptr ? after->groups.back().capacity : std::nullopt),
        drafts, notes);
  }
}

bool is_unchanged(std::size_t job, const Spec& spec, const Spec& revised) {
  // The comparison ignores the order of their keys.
  return compute_of(spec.jobs[job], spec).flatten().get<std::map<std::string, Json>>() ==
         compute_of(revised.jobs.at(job), revised).flatten().get<std::map<std::string, Json>>();
}

std::vector<std::pair<Words, Json>> settings_in(const Json& patch) {
  if (!patch.is_object()) return {{Words(), patch}};
  std::vector<std::pair<Words, Json>> settings;
  for (const auto& [key, member] : patch.items()) {
    for (auto& setting : settings_in(member)) {
      setting.first.insert(setting.first.begin(), key);
      settings.push_back(std::move(setting));
    }
  }
  return settings;
}

Json with_whole_numbers(Json value) {
  if (value.is_structured()) {
    for (Json& member : value) member = with_whole_numbers(std::move(member));
  } else if (value.is_number_float() && std::abs(value.get<double>()) < 1e15 &&
             value == std::floor(value.get<double>())) {
    return value.get<std::int64_t>();
  }
  return value;
}

}  // namespace spotsim::spec
