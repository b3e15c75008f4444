#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/fleet/fleet_spec.hpp"
#include "models/job/sharing/tenancy.hpp"
#include "models/spark/config.hpp"
#include "models/spark/workload.hpp"

namespace spotsim::job {

// Executors that are pods. The cluster's units are then places for them.
struct PodRules {
  int executors = 0;      // The application starts with so many.
  int beside_driver = 0;  // The driver's node has so many places for executors.
  int least_units = 0;    // So many are kept even with no pod on them.
  Millis start = 0;       // A pod takes so long to start on a node that is up.

  // These say what happens when a node gets its notice.
  bool drains = true;
  bool evicts_executors = true;
  bool evicts_driver = true;
  bool replaces_at_notice = false;  // Without this, a node is replaced once its pods have ended.
  Millis grace = 0;                 // An executor has so long to decommission.
  bool killed_pods_fail = false;    // A pod that outlasts the grace period counts as failed.

  // These count from the last change to a node's pods.
  Millis release_empty_after = 0;
  Millis consolidate_after = kNever;

  double fee_per_executor_hour = 0;
  double fee_per_cluster_hour = 0;
};

// So many failed executors within the window end the application.
struct FailureLimit {
  int executors = fleet::kUnlimited;
  Millis window = kNever;
};

// SparkClusterSpec is a cluster, and the Spark that runs on it.
struct SparkClusterSpec {
  fleet::ClusterSpec nodes;
  spark::Config spark;
  int cores_per_task = 1;
  double slots_per_unit = 1;  // One unit of the cluster's capacity has so many.
  double price_per_byte_across_zones = 0;
  double shuffle_service_per_hour = 0;
  int driver_cores = 0;  // The driver takes so many from a worker, or 0 on a node of its own.
  int displaced_executors = 0;             // The driver displaces so many on that worker.
  int most_executors = fleet::kUnlimited;  // Spark asks for no more, whatever its nodes hold.
  std::optional<PodRules> pods;
  FailureLimit failure_limit;
  int shared = -1;  // If not negative, it runs on the nodes of this one of Model::shared_clusters.
  std::optional<Tenancy> tenancy;  // It has this if a resource manager grants its containers there.

  // These assume that the groups fill in order, each with its first type.
  int executors_in(int units) const;
  int units_for(int executors) const;
  void slow_down(double factor);
};

struct RetryRules {
  int max_retries = 0;      // A negative number means no limit.
  Millis min_interval = 0;  // Attempts start at least so far apart.
  Millis timeout = kNever;
  bool retries_timeout = false;
};

// Phases are in the order of the workload's, and dependencies point backwards.
struct PhaseSpec {
  std::string name;
  std::vector<int> depends_on;
  int cluster = 0;
  Bytes output = 0;
  RetryRules retry;
  std::optional<Millis> elsewhere;  // If set, it takes so long on compute that is not simulated.

  bool runs_on(int index) const { return !elsewhere && cluster == index; }
};

struct CheckpointRules {
  bool after_phases = false;
  Millis every = kNever;
  Millis overhead = 0;
  double price_per_byte = 0;

  bool any() const { return after_phases || every < kNever; }
};

// The workload's one phase is a micro-batch.
struct StreamSpec {
  Millis trigger = kMinute;
  Millis covers = kMinute;        // The workload holds the records that arrive in this time.
  double fixed_share = 0;         // This share of task time does not grow with a batch.
  Millis longest_batch = kNever;  // One batch covers the arrivals of at most this time.
  Millis length = kDay;
  Bytes state = 0;
  bool durable = true;
  Millis backoff = 0;
  Millis longest_backoff = 0;
  Millis max_lag = kNever;
  double least_availability = 0;
};

struct Targets {
  bool driver = false;
  std::vector<int> workers;  // Workers are numbered in order of launch.
  double share = 0;          // This share of the spot workers is hit.
};

struct ScriptStep {
  enum Kind { kReclaim, kKillExecutor, kJoin };

  Millis at = 0;  // This counts from the start of the simulation, and not of a run.
  Kind kind = kReclaim;
  Targets targets;
  Millis warning = 0;
  bool silent = false;
  Millis restart_after = 0;
  int joining = 0;
};

enum class DeadlinePolicy { kNone, kGreedy, kUniformProgress };

// Some of a job's runs do other work than the usual one, as at the end of a month.
struct OtherRuns {
  double share = 0;
  std::shared_ptr<const spark::Workload> workload;
  Millis deadline = kNever;
};

struct JobSpec {
  // Returns the job as it would be if all its runs were of one kind. 0 is the usual one.
  JobSpec with_only(std::size_t kind) const;
  std::size_t kinds() const { return 1 + other_runs.size(); }
  std::size_t kind_of(std::uint64_t seed, std::uint64_t run, std::uint64_t occurrence) const;

  std::string name;  // The name keys its random numbers.
  std::shared_ptr<const spark::Workload> workload;
  std::vector<OtherRuns> other_runs;
  bool varies_by_run = true;
  std::vector<PhaseSpec> phases;
  std::vector<SparkClusterSpec> clusters;
  std::optional<StreamSpec> stream;
  std::vector<ScriptStep> script;

  CheckpointRules checkpoint;
  Bytes storage_per_second = 0;  // One node reads or writes object storage at this rate.
  Millis timeout = kNever;
  bool retries_timeout = false;  // If so, the time-out starts again with each retry.
  bool retries_on_demand = false;
  double failures_per_hour = 0;  // The job fails so often by faults of its own.
  Millis give_up_after = 30 * kDay;

  Millis deadline = kNever;
  // If this is set, only so much of the deadline is fixed, and the rest grows with the run's work.
  std::optional<Millis> fixed_part_of_the_deadline;
  DeadlinePolicy deadline_policy = DeadlinePolicy::kNone;
  Millis undisturbed_work = 0;  // Deadline policies expect so much work after the cluster's start.

  double fee_per_busy_core_hour = 0;  // Serverless platforms charge this.
};

// SharedClusterSpec is a cluster that outlasts runs, and that the runs of one or more jobs are
// guests on.
struct SharedClusterSpec {
  SparkClusterSpec cluster;
  std::vector<int> jobs;
  fleet::Tenure tenure;                // At other times it terminates as soon as it has no guest.
  std::optional<ManagerSpec> manager;  // An all-purpose cluster has none.
};

// Model holds everything in one simulation.
struct Model {
  // Makes a job's cluster a guest on shared_clusters[host]. That is added if it is the next.
  void make_guest(int job, int cluster, int host);

  fleet::CloudSpec cloud;
  std::vector<JobSpec> jobs;
  std::optional<Millis> time_of_day;  // Time 0 is at this time in UTC. If unset, each run draws it.
  std::vector<SharedClusterSpec> shared_clusters;
  // So many consecutive runs do the same work, each with reclaims of its own. Every run is still a
  // fair draw, and one that meets no reclaim only replays the first. But they are not independent.
  int runs_with_the_same_work = 1;
};

}  // namespace spotsim::job
