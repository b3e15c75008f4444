#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "scenarios/description/cluster.hpp"
#include "scenarios/description/lane.hpp"
#include "scenarios/formats/diagnostics.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/keys/fields.hpp"
#include "scenarios/platforms/databricks/policy.hpp"
#include "scenarios/platforms/node.hpp"

namespace spotsim::scenario {
class Platform;
}

// These types hold what the files of a platform define: jobs, clusters, pools and cluster policies.
namespace spotsim::spec {

using description::Capacity;
using description::Compute;

// Location says where a job, a cluster or a pool is written.
struct Location {
  std::string file;
  std::string path;  // Node gives this. A bundle's resource goes by its id instead.
  bool is_in_bundle = false;
};

// Part is a document that makes a cluster only together with others, such as a NodePool.
struct Part {
  std::string kind;
  std::shared_ptr<const Json> document;
  Location location;
};

namespace kube {
struct Deployment;
}

struct Pool {
  std::string id;  // In a bundle, this is its key.
  std::string name;
  std::shared_ptr<const Json> keys;  // They are as a scenario has them, but for every cloud.
  Notes notes;
  Location location;

  const std::string& label() const { return name.empty() ? id : name; }
};

struct Cluster {
  const scenario::Platform* platform = nullptr;
  std::string id;    // In a bundle, this is its key.
  std::string name;  // In a job, this is its job_cluster_key or its task's key.
  Compute compute = Compute::kUnstated;
  std::shared_ptr<const Json> keys;     // They are a scenario's, but for every cloud.
  std::shared_ptr<const Json> written;  // Cluster policies read this; null where none applies.
  bool single_node = false;
  bool photon = false;
  std::optional<int> autotermination_minutes;
  std::optional<bool> outlives_steps;
  int applications = 1;  // A run submits so many, each with an event log of its own.
  // A task's parameters hold its Spark settings, and the platform ignores the cluster's.
  bool runs_spark_submit = false;
  std::string policy_id;
  bool apply_policy_default_values = false;
  Texts spark_conf, tags;
  Notes notes;
  bool has_uniform_groups = false;  // Each group of its nodes is all spot or all on-demand.
  Location location;
  // This names a scaling policy that is written apart.
  std::string scaling_policy;
  Location scaling_location;

  std::string cloud, region;  // These are set where its keys do not show them.
  // This merge patch takes out the keys which no file gives.
  std::shared_ptr<const Json> unassumed;

  bool has_only_settings = false;  // It has Spark's settings, and no nodes.
  std::shared_ptr<const kube::Deployment> deployment;
};

// ScenarioKeys is a cluster with what the rest of its spec settles: its cloud, its pools and their
// types.
struct ScenarioKeys {
  std::shared_ptr<const Json> cluster, pools;
  std::string cloud;  // It is empty if nothing shows it.
  Notes notes;        // These are the cluster's own, and those on overridden settings.
};

// kNothing is a condition, a SQL warehouse's query or another job.
enum class RunsOn { kJobCluster, kExistingCluster, kPipeline, kServerless, kNothing };

struct Task {
  std::string key;
  Words depends_on;
  RunsOn runs_on = RunsOn::kNothing;
  bool only_on_failure = false;  // It runs only if a task before it fails.
  std::string compute;  // This names the job cluster, the existing cluster or the pipeline.
  int max_retries = 0;
  std::int64_t min_retry_interval_millis = 0;
  bool retry_on_timeout = false;
  int timeout_seconds = 0;
  Words checkpoints;  // These parameters look like a stream's checkpoint location.
};

// A task that waited for one that is dropped then waits for what that one waited for.
void drop_tasks_if(std::vector<Task>& tasks, const std::function<bool(const Task&)>& is_dropped);

struct Trigger {
  std::string quartz_cron_expression, timezone_id;  // They are empty if it is periodic.
  std::optional<Schedule> schedule;
  std::string problem;  // This says why a written schedule could not be read.
  bool continuous = false;
  bool on_event = false;  // A file's arrival or a table's update starts it.
  bool paused = false;

  bool automatic() const { return schedule || !problem.empty() || continuous || on_event; }
};

// JobOutline says when a job runs, and its tasks with their retries. A scenario says as much of its
// job.
struct JobOutline {
  std::string id;  // In a bundle, this is its key.
  std::string name;
  std::string problem;  // This says why it could not be read. Its settings are then empty.
  bool pipeline = false;
  bool serverless_pipeline = false;
  Trigger trigger;
  int timeout_seconds = 0;
  std::string retries_key = "max_retries";  // Its file sets retries under this name.
  std::vector<Task> tasks;

  const std::string& label() const { return name.empty() ? id : name; }
};

// Job is a job, a one-time run, or a pipeline, which has clusters but no tasks.
struct Job : JobOutline {
  description::Lane tagged_lane() const {
    for (const auto& [tag, value] : tags) {
      if (lower_case(tag) == "lane") return description::lane_called(value);
    }
    return description::Lane::kNone;
  }

  std::string deployed_name;  // A bundle may add to the name, and ${placeholders} too.
  Texts tags;
  bool queue = false;
  int max_concurrent_runs = 1;
  std::vector<Cluster> clusters;
  Notes notes;
  Location location;
};

constexpr const char* kTerraform = "Terraform state or plan";  // This is a format.

// Spec holds all that one file defines.
struct Spec {
  std::string source;
  std::string format;
  std::string target, mode;      // A bundle has these. The mode may be development or production.
  std::string cloud;             // A bundle's workspace may show it.
  std::string environment;       // --target chooses this in a file that is no bundle.
  std::string why_not_editable;  // It is empty if a patch can be written.
  bool takes_variables = false;
  std::vector<std::filesystem::path> bundle_files;  // Later ones override earlier ones.
  Words external_variables;  // A bundle gets their values from outside its files.
  std::vector<Job> jobs;
  std::vector<Cluster> clusters;  // These are outside any job.
  std::vector<Pool> pools;
  std::vector<Policy> policies;
  std::vector<Part> parts;
  Notes notes;  // These concern none of those alone.

  // The first kind of thing that is found names the format.
  Spec& found(const char* kind) {
    if (format.empty()) format = kind;
    return *this;
  }

  void add_part(const char* kind, const Node& node);

  // Finds a pool by id or by name, since that is what a bundle looks up, or returns null.
  const Pool* pool(const std::string& id) const;
  const Cluster* cluster(const std::string& id) const;

  const Job* pipeline(const std::string& id) const {
    for (const Job& job : jobs) {
      if (job.pipeline && (job.id == id || job.name == id)) return &job;
    }
    return nullptr;
  }

  const Policy* policy(const std::string& id) const;  // A lone bare definition stands for any.
};

struct Choice {
  std::optional<std::string> target, job;
  Words variables;      // Each is NAME=VALUE.
  Words further_files;  // They hold the pools, policies and clusters that it refers to.

  Texts values() const;  // Gives each variable's value by its name.
};

// Source is the part of a spec that a study simulates.
struct Source {
  std::filesystem::path path;
  Choice choice;
  std::shared_ptr<const Spec> spec;  // Each cluster is as its policy completes it.
  const Job* job = nullptr;          // It is null for a cluster alone.
  const Cluster* cluster = nullptr;  // This is the job's largest, if it has any.
};

// Adds whichever platform's jobs and clusters are here.
void add_specs(const Node& node, Spec& spec);

// Reads a file, or a bundle's folder, and throws InputError if it is no spec. A job that cannot be
// read is kept, with its problem. `choice.job` is left to the functions below.
Spec read_spec(const std::filesystem::path& path, const Choice& choice, Warnings& warnings);

// Returns the same, with each cluster as its policy completes it.
Spec read_completed(const std::filesystem::path& path, const Choice& choice, Warnings& warnings);

// Replaces each folder that is no bundle by the YAML and JSON files in it.
Words files_in(const Words& paths);

// Returns the job or pipeline with that key, id or name, or null if a cluster has it; else it
// throws InputError.
const Job* job_named(const Spec& spec, const std::string& name);

// Returns what its platform makes of it, by the same code that reads a scenario's.
description::Cluster meaning_of(const Cluster& cluster, const Spec& spec);

description::Pool meaning_of(const Pool& pool, const Spec& spec);
std::string cloud_of_pool(const Pool& pool, const Spec& spec);  // It is empty if nothing shows it.

// Returns the cluster that a task runs on, if the spec holds it.
const Cluster* cluster_of(const Task& task, const Job& job, const Spec& spec);
// Returns the first task on the cluster whose logs have that job name, if they show which it is.
const Task* first_task_logged_as(const Job& job, const std::string& name);
// Returns the cluster that runs a pipeline's updates, if it states one.
const Cluster* update_cluster(const Job& pipeline);

enum class Syntax { kWellFormed, kMalformed };
// Throws InputError if the text is in a format that is known but not read.
void refuse_foreign_format(const std::filesystem::path& path, std::string_view text, Syntax syntax);

// Returns what reading this file or folder as a spec would open; of a bundle, not its notebooks or
// code.
std::vector<std::filesystem::path> files_of_spec(const std::filesystem::path& path);

// Returns whether the file has a scenario's keys rather than a spec's.
bool is_scenario(const std::filesystem::path& path);

// A spec's settings become a scenario's keys by being copied, each with its origin. The field table
// gives their types and ranges.

const scenario::Field& field_at(const std::string& path);
Words keys_with_effect(const scenario::Field& section);

// Copies those of `names` that the node has, whole. Throws InputError with a wrong value's path.
void copy_keys(const Node& node, const scenario::Field& section, const Words& names, Json& keys);

// Adds so many GiB of a type to a section such as worker_disks, and notes a type with no price.
void add_disk(const std::string& type, double size, Json& sizes, Notes& notes);

// Returns a cluster's keys with only its Spark settings, and a gap for each value that may be a
// secret.
Json conf_keys(const Texts& conf);

// Notes the keys of a cluster that its cloud, its workers' pool (if any) or its type overrides.
Notes overridden_keys(const Json& keys, const std::string& own_cloud, const std::string& pool);

// Adds null for each key of the section that is not set, so that a merge replaces what was there.
// Spark's settings are left to merge.
Json replacing(Json keys, const scenario::Field& section);

// Returns the merge patch that turns `from` into `to`.
Json patch_between(const Json& from, const Json& to);

}  // namespace spotsim::spec
