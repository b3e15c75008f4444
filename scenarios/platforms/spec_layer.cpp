#include "scenarios/platforms/spec_layer.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/platforms/databricks/readers.hpp"
#include "scenarios/platforms/kubernetes/deployment.hpp"
#include "scenarios/platforms/platform.hpp"

namespace spotsim::scenario {
namespace {

using namespace spec;

double cores_at_most(const Cluster& cluster, const Spec& spec) {
  constexpr int kUsualCores = 4;
  const description::Cluster meaning = meaning_of(cluster, spec);
  if (meaning.pods)
    return meaning.executors->most.value_or(meaning.executors->initial) * meaning.pods->cores;
  const auto cores = [](const std::string& type) {
    const CatalogEntry* const entry = find_like(type);
    return entry ? entry->cores : kUsualCores;
  };
  return cores(meaning.driver_type()) +
         meaning.workers(description::Cluster::kLargest).value_or(1) *
             cores(meaning.groups.back().choices.front().type.value_or(""));
}

bool is_serverless(const Task& task, const Spec& spec) {
  const Job* const pipeline =
      task.runs_on == RunsOn::kPipeline ? spec.pipeline(task.compute) : nullptr;
  return task.runs_on == RunsOn::kServerless || (pipeline && pipeline->serverless_pipeline);
}

// A scenario gives the stages of each task, which need a cluster to run on. A portfolio has only
// the time that each task took.
enum class ReadFor { kScenario, kPortfolio };

// Builds one layer; what it throws does not yet name the file.
class LayerBuilder {
 public:
  LayerBuilder(const Source& source, Warnings& warnings, ReadFor purpose,
               std::string logged_as = "")
      : source_(source),
        spec_(*source.spec),
        warnings_(warnings),
        logged_as_(std::move(logged_as)),
        has_own_work_(purpose == ReadFor::kScenario) {}

  SpecLayer of(const Job& job) {
    if (!job.problem.empty()) throw InputError(job.problem);
    source_.job = &job;
    warn_of(job.notes);
    const Task* const logged =
        job.clusters.size() > 1 ? first_task_logged_as(job, logged_as_) : nullptr;
    const Cluster* const main = logged ? cluster_of(*logged, job, spec_) : largest_of(job);
    if (logged)
      warn("the job has {} clusters, and these figures cover only the logged one, {}",
           job.clusters.size(), in_quotes(main->name));
    if (main) {
      set_cluster(*main);
    } else {
      layer_["platform"] = {{"name", "databricks"}, {"compute", "serverless"}};
      warn("the job is serverless, so spotsim takes the cluster from the scenario");
    }
    set_retries(job);
    set_tasks(job, main);
    set_runs(job.trigger);
    if (job.max_concurrent_runs == 0 && has_own_work_)
      warn("max_concurrent_runs is 0, so Databricks never runs this job");
    return done();
  }

  SpecLayer of(const Cluster& cluster) {
    if (cluster.has_only_settings) {
      layer_["cluster"] = *cluster.keys;
    } else {
      set_cluster(cluster);
    }
    return done();
  }

  SpecLayer of(const Pool& pool) {
    const std::string cloud = cloud_of_pool(pool, spec_);
    warn_of(pool.notes);
    warn("this file is a pool, so spotsim runs the scenario's cluster on that pool");
    layer_["pool"] = replacing(on_one_cloud(*pool.keys, cloud), field_at("pool"));
    layer_["cluster"] = {{"instance_pool_id", nullptr}, {"driver_instance_pool_id", nullptr}};
    if (const std::string type = pool.keys->value("node_type_id", ""); !type.empty()) {
      layer_["cluster"].update({{"node_type_id", type}, {"driver_node_type_id", nullptr}});
    }
    if (!cloud.empty()) layer_["market"]["cloud"] = cloud;
    return done();
  }

 private:
  template <class... Values>
  void warn(fmt::format_string<const Values&...> message, const Values&... values) {
    warnings_.add("{}: {}", spec_.source, fmt::format(message, values...));
  }
  void warn_of(const Notes& notes) {
    for (const Note& note : notes) warn("{}", note.message);
  }
  SpecLayer done() {
    return {std::make_shared<Json>(layer_), std::make_shared<Json>(tasks_), clusters_, source_};
  }

  Json keys_of(const Cluster& cluster) {
    ScenarioKeys keys = cluster.platform->keys_of(cluster, spec_);
    // The plan of a shared cluster says itself who waits at a limit.
    if (!has_own_work_)
      std::erase_if(keys.notes, [](const Note& note) { return note.rule == "pool-limit"; });
    warn_of(keys.notes);
    for (const auto& [id, pool] : keys.pools->items()) {
      warn_of(spec_.pool(id)->notes);
      layer_["pools"][id] = replacing(pool, field_at("pool"));
    }
    Json own = *keys.cluster;
    if (!has_own_work_ && cluster.compute == Compute::kAllPurpose)
      own["cluster_id"] = cluster.id.empty() ? cluster.name : cluster.id;
    if (!has_own_work_ && cluster.deployment) {
      own.merge_patch(kube::sharing_keys(*cluster.deployment));
      if (spec_.jobs.size() > 1) kube::review_sharing(own, warnings_);
    }
    return own;
  }

  void set_cluster(const Cluster& cluster) {
    source_.cluster = &cluster;
    const description::Cluster meaning = meaning_of(cluster, spec_);
    Json keys = replacing(keys_of(cluster), field_at("cluster"));
    // A portfolio may put its jobs on the cluster, which then stays up for as long as its spec
    // says.
    if (cluster.platform != &databricks()) {
      if (keys["cluster_id"].is_null()) keys.erase("cluster_id");
      keys.erase("autotermination_minutes");
      if (cluster.autotermination_minutes)
        keys["autotermination_minutes"] = std::min(10'000, *cluster.autotermination_minutes);
    }
    if (!meaning.has_fleets && keys["node_type_id"].is_null() &&
        keys["instance_pool_id"].is_null()) {
      if (!meaning.pods)
        warn("the cluster names no node type, so spotsim takes the type from the scenario");
      keys.erase("node_type_id");
    }
    if (meaning.pods && meaning.has_spot() != false && meaning.groups.back().capacity &&
        !meaning.driver_on_demand()) {
      warn("the files do not show whether the driver runs on spot, so spotsim assumes on-demand");
    }
    if (meaning.pods && !meaning.capacity()) {
      for (const Cloud& cloud : clouds()) {
        if (keys[cloud.attributes()].is_null()) keys.erase(cloud.attributes());
      }
    }
    if (!meaning.least_units) {
      warn("the cluster gives no number of {}s, so spotsim takes the number from the scenario",
           meaning.worker_word());
      keys.erase("num_workers");
      keys.erase("autoscale");
    } else if (meaning.workers(description::Cluster::kLargest) == 0 && !cluster.single_node) {
      warn("the cluster has no workers, so spotsim runs the tasks on the driver");
    }
    layer_["cluster"] = std::move(keys);
    layer_["pool"] = nullptr;
    if (!meaning.cloud.empty()) layer_["market"]["cloud"] = meaning.cloud;
    if (!cluster.region.empty()) layer_["market"]["region"] = cluster.region;
    layer_["platform"]["name"] = cluster.platform->name();
    if (cluster.platform != &databricks()) {
      layer_["platform"]["compute"] = nullptr;
    } else if (cluster.compute == Compute::kAllPurpose) {
      layer_["platform"]["compute"] = "all_purpose";
      warn(
          "the cluster is priced as an all-purpose cluster; for a job cluster, add --set "
          "platform.compute=jobs");
    } else if (cluster.compute != Compute::kUnstated) {
      layer_["platform"]["compute"] = "jobs";
    }
    if (cluster.compute == Compute::kPipeline) {
      warn(
          "spotsim prices the pipeline's DBUs at the jobs rate; set platform.dbu_price to the rate "
          "of the pipeline's edition");
    }
    if (cluster.applications > 1 && !logged_as_.empty()) {
      warn(
          "the cluster runs {} applications, and these figures cover only the logged one; give "
          "each as a phase before you resize the cluster",
          cluster.applications);
    }
    warn_of_loose_ends(cluster);
  }

  void warn_of_loose_ends(const Cluster& cluster) {
    const bool stands_for_policy = spec_.jobs.empty() && spec_.clusters.empty();
    if (const std::string& id = cluster.policy_id; !id.empty() && spec_.policy(id) == nullptr) {
      warn(
          "the cluster policy {} is in none of the files, so its fixed and default values are not "
          "applied; add the output of `databricks cluster-policies get` as a further file",
          in_quotes(id));
    } else if (id.empty() && spec_.policies.size() == 1 && spec_.target.empty() &&
               !stands_for_policy) {
      warn("the cluster has no policy_id, so the cluster policy is not applied");
    }
    const bool pooled = cluster.keys->contains("instance_pool_id") ||
                        cluster.keys->contains("driver_instance_pool_id");
    if (!pooled && spec_.pools.size() == 1 && spec_.target.empty()) {
      warn("the cluster has no instance_pool_id, so the pool is not used");
    }
  }

  // Returns null if all of it is serverless.
  const Cluster* largest_of(const Job& job) {
    if (job.serverless_pipeline) return nullptr;
    std::vector<const Cluster*> used;
    if (const Cluster* const own = job.pipeline ? update_cluster(job) : nullptr)
      used.push_back(own);
    Words elsewhere;
    std::string missing = job.pipeline ? "the pipeline defines no cluster"
                                       : "the job has no task that runs on a cluster";
    bool serverless = !job.pipeline;
    for (const Task& task : job.tasks) {
      if (const Cluster* const cluster = cluster_of(task, job, spec_)) {
        add_once(used, cluster);
      } else if (task.runs_on != RunsOn::kNothing) {
        elsewhere.push_back(in_quotes(task.key));
        if (is_serverless(task, spec_)) continue;
        serverless = false;
        const char* const kind = task.runs_on == RunsOn::kPipeline ? "pipeline" : "cluster";
        missing = fmt::format(
            "the job runs on the {0} {1}, which is in none of the files; export it with "
            "`databricks {0}s get` and pass that file too",
            kind, in_quotes(task.compute));
      }
    }
    if (used.empty()) {
      if (serverless && !elsewhere.empty()) return nullptr;
      throw InputError(missing);
    }
    const Cluster* const largest =
        std::ranges::max(used, {}, [&](auto* each) { return cores_at_most(*each, spec_); });
    if (used.size() > 1) {
      warn(
          "the job has {} clusters; spotsim runs each phase on the largest, {}, unless the phase "
          "is named after a task on another cluster",
          used.size(), in_quotes(largest->name));
    }
    if (!elsewhere.empty()) {
      warn("the files describe no cluster for {}, so {}", listed(elsewhere),
           has_own_work_ ? in_quotes(largest->name) + " is used instead"
                         : "spotsim counts the time of that work but not its cost");
    }
    if (std::ranges::any_of(used, [&](auto* each) { return each->compute != largest->compute; })) {
      warn(
          "the job uses several kinds of compute, but spotsim prices all DBUs at the rate of the "
          "cluster {}",
          in_quotes(largest->name));
    }
    return largest;
  }

  // The job's own keys hold for phases that match no task, and follow the task with fewest retries.
  void set_retries(const Job& job) {
    std::vector<const Task*> working;
    for (const Task& task : job.tasks) {
      if (task.runs_on != RunsOn::kNothing) working.push_back(&task);
    }
    if (working.empty()) return;
    // The counts are compared as unsigned, so that -1 is the most.
    const auto [weakest, strongest] = std::ranges::minmax(
        working, {}, [](auto* each) { return static_cast<unsigned>(each->max_retries); });
    const Task& task = *weakest;
    const bool own_limit = working.size() == 1 && task.timeout_seconds > 0 &&
                           (job.timeout_seconds == 0 || task.timeout_seconds < job.timeout_seconds);
    layer_["job"] = {{"max_retries", job.trigger.continuous ? -1 : task.max_retries},
                     {"min_retry_interval_millis", task.min_retry_interval_millis},
                     {"timeout_seconds", own_limit ? task.timeout_seconds : job.timeout_seconds},
                     {"retry_on_timeout", own_limit && task.retry_on_timeout}};
    if (task.max_retries != strongest->max_retries && !job.trigger.continuous) {
      warn(
          "the job's tasks differ in max_retries; spotsim uses the lowest, {}, for any phase that "
          "is not named after a task",
          task.max_retries);
    }
    if (working.size() > 1) layer_["workload"]["checkpoint"] = "phases";
  }

  void set_tasks(const Job& job, const Cluster* main) {
    for (const Task& task : job.tasks) {
      Json& keys =
          tasks_[task.key] = {{"depends_on", task.depends_on},
                              {"max_retries", job.trigger.continuous ? -1 : task.max_retries},
                              {"min_retry_interval_millis", task.min_retry_interval_millis},
                              {"retry_on_timeout", task.retry_on_timeout},
                              {"timeout_seconds", task.timeout_seconds}};
      const Cluster* const own = cluster_of(task, job, spec_);
      if (own != nullptr) {
        const bool is_always_on =
            own->compute == Compute::kAllPurpose && own->autotermination_minutes.value_or(0) == 0;
        clusters_[task.key] = {task.compute,
                               is_always_on      ? 0
                               : own->deployment ? kStartOfPods
                                                 : kUsualStart,
                               static_cast<int>(cores_at_most(*own, spec_))};
      } else if (main == nullptr && is_serverless(task, spec_)) {
        clusters_[task.key] = {.start = 0};
      }
      if (own == nullptr || own == main) continue;
      keys["cluster"] =
          patch_between(without_origins(keys_of(*main)), without_origins(keys_of(*own)));
      keys["cluster_key"] = task.compute;
      keys["follows_policies"] = true;
    }
  }

  void set_runs(const Trigger& trigger) {
    if (!trigger.problem.empty())
      warn("{}; set finance.runs_per_month to say how often the job runs", trigger.problem);
    if (!trigger.schedule || trigger.schedule->year_it_ended()) return;
    layer_["finance"]["runs_per_month"] =
        std::round(trigger.schedule->runs_per_month() * 1e4) / 1e4;
    if (trigger.paused)
      warn(
          "the job's schedule is paused, but spotsim still takes finance.runs_per_month from that "
          "schedule");
  }

  Source source_;
  const Spec& spec_;
  Warnings& warnings_;
  std::string logged_as_;
  bool has_own_work_;
  std::map<std::string, TaskCluster> clusters_;
  Json layer_ = Json::object();
  Json tasks_ = Json::object();
};

// A pipeline that a job runs is part of that job.
std::vector<const Job*> independent_jobs(const Spec& spec) {
  std::vector<const Job*> jobs = mapped(spec.jobs, [](const Job& job) { return &job; });
  for (const Job& job : spec.jobs) {
    for (const Task& task : job.tasks) {
      if (task.runs_on == RunsOn::kPipeline) std::erase(jobs, spec.pipeline(task.compute));
    }
  }
  return jobs;
}

SpecLayer layer_of_the_only(const Spec& spec, LayerBuilder& builder) {
  constexpr std::size_t kMostListed = 8;
  const std::vector<const Job*> jobs = independent_jobs(spec);
  if (jobs.size() == 1) return builder.of(*jobs.front());
  if (jobs.empty() && spec.clusters.size() == 1) return builder.of(spec.clusters.front());
  Words names = mapped(jobs, [&](const Job* job) {
    return in_quotes(spec.target.empty() ? job->label() : job->id);
  });
  for (const Cluster& cluster : spec.clusters) names.push_back(in_quotes(cluster.name));
  if (const std::size_t count = names.size(); count > 0) {
    names.resize(std::min(count, kMostListed));
    throw InputError(fmt::format("holds {} jobs or clusters; choose one with --job, such as {}",
                                 count, listed(names, "or")));
  }
  if (spec.policies.size() + spec.pools.size() > 1) {
    throw InputError(
        "holds several pools or policies, and no cluster; pass a file with only one pool or "
        "policy");
  }
  if (!spec.pools.empty()) return builder.of(spec.pools.front());
  SpecLayer layer = builder.of(default_cluster(spec.policies.front()));
  layer.source.cluster = nullptr;  // It is written nowhere.
  return layer;
}

}  // namespace

SpecLayer read_spec_layer(const std::filesystem::path& path, const Choice& choice,
                          Warnings& warnings, const std::string& logged_as) {
  const Source source{path, choice, std::make_shared<Spec>(read_completed(path, choice, warnings))};
  const Spec& spec = *source.spec;
  const Job* const job = choice.job ? job_named(spec, *choice.job) : nullptr;
  LayerBuilder builder(source, warnings, ReadFor::kScenario, logged_as);
  return blaming(spec.source, [&] {
    if (!choice.job) return layer_of_the_only(spec, builder);
    return job ? builder.of(*job) : builder.of(*spec.cluster(*choice.job));
  });
}

std::vector<SpecJob> read_spec_jobs(const std::filesystem::path& path, const Choice& choice,
                                    Warnings& warnings) {
  const Source source{path, choice, std::make_shared<Spec>(read_completed(path, choice, warnings))};
  const Spec& spec = *source.spec;
  std::vector<const Job*> chosen = independent_jobs(spec);
  if (choice.job) chosen = {job_named(spec, *choice.job)};
  if (chosen.empty() || chosen.front() == nullptr) throw InputError(spec.source, "holds no job");
  std::vector<SpecJob> jobs;
  for (const Job* const job : chosen) {
    SpecJob& entry = jobs.emplace_back(SpecJob{*job});
    try {
      if (!job->trigger.problem.empty()) throw InputError(job->trigger.problem);
      entry.layer = LayerBuilder(source, entry.warnings, ReadFor::kPortfolio).of(*job);
    } catch (const InputError& error) {
      entry.job.problem = error.what();
    }
  }
  return jobs;
}

}  // namespace spotsim::scenario
