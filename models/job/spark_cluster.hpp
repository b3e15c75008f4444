#pragma once

#include <optional>
#include <vector>

#include "models/fleet/cluster.hpp"
#include "models/job/containers.hpp"
#include "models/job/job_spec.hpp"
#include "models/job/outcome.hpp"
#include "models/job/paced_clock.hpp"
#include "models/job/pods.hpp"
#include "models/job/roster.hpp"
#include "models/job/sharing/tenant.hpp"
#include "models/spark/playback.hpp"

namespace spotsim::job {

class JobRun;
class AllPurposeCluster;
class World;

// SparkCluster is a cluster with Spark on it: nodes become hosts with executors, and Spark's demand
// becomes nodes.
class SparkCluster final : public fleet::ClusterListener {
 public:
  enum class Shutdown : bool { kAtOnce, kAfterIdleTimeout };

  SparkCluster(const JobSpec& job, int index, World& world, JobRun& run);

  void request(sim::Key random_key, sim::Key work_key, fleet::StartOptions options);
  void terminate(Shutdown shutdown = Shutdown::kAtOnce);

  bool is_requested() const { return state_ != State::kOff; }
  bool is_running() const { return state_ == State::kRunning; }
  bool is_on_demand() const { return on_demand_; }

  // Runs Spark. The driver's events are put on the world's agenda.
  void advance(Millis until, bool includes_last_timers = false);
  Millis next_time();
  // Unless it is called upon, advancing it to any earlier time does nothing.
  Millis next_work();
  // Nothing can reach Spark before this time any more.
  Millis advanced_to() const { return advanced_to_; }
  bool is_a_tenant() const { return tenant_.has_value(); }
  // Returns whether another cluster's tasks can bring about an event for this one.
  bool depends_on_others() const;

  spark::Playback& spark();
  fleet::Cluster& nodes() { return nodes_; }
  int hosts() { return is_running() ? spark().hosts() : 0; }
  int index() const { return index_; }

  // A shared cluster calls these on its guests.
  JobRun& run() { return run_; }
  fleet::Account& account();
  void set_pace(PacedClock::Pace pace);
  int wanted_units() const { return wanted_units_; }
  bool uses(int member) const {
    return is_running() && member < std::ssize(host_by_member_) &&
           host_by_member_[member] != spark::kNoHost;
  }

  void reclaim(const ScriptStep& step, sim::Key random_key);
  void add_ready_worker();
  void release_worker(int member);
  void note_consolidation(int member);
  void kill_executors(const Targets& targets, Millis restart_after, sim::Key random_key);
  void release_fallback_workers();

  // Asserts its laws, and adds its nodes to `held`.
  void audit(std::vector<fleet::NodeId>& held) {
    if (is_requested() && spec_.shared < 0) nodes_.audit(held);
    if (is_running()) application_.audit();
  }

  void on_started() override;
  void on_ready(int member, const fleet::Node& node) override;
  void on_warning(int member, const fleet::Node& node) override;
  void on_lost(int member, const fleet::Node& node) override;
  void on_driver_lost() override;
  void on_launch_timeout() override;
  void on_launch_refused() override;
  void on_shortage() override;

 private:
  enum class State { kOff, kStarting, kRunning };

  void deliver_events();
  void act_on(const spark::DriverEvent& event);
  void expect_units(int units);
  void start_on_whole_nodes();
  void take_up_ready_nodes();
  void place_driver();
  void move_executors_of(int member);
  void restart_executor(spark::ExecutorId dead) {
    pods_ ? pods_->hold_back(-1) : spark().restart_executor(dead);
  }
  bool survives_failure_of(int executors);
  void charge_for_spark();
  const std::vector<int>& members_of(const Targets& targets, Millis reclaim_time,
                                     sim::Key random_key);
  double share_across_zones() const;

  const SparkClusterSpec& spec_;
  int index_;
  bool has_siblings_;
  World& world_;
  JobRun& run_;
  AllPurposeCluster* shared_;                // This is null unless it is a guest on such a cluster.
  std::optional<fleet::Cluster> own_nodes_;  // A tenant never starts these.
  fleet::Cluster& nodes_;
  PacedClock clock_;
  spark::Playback application_;
  std::optional<Pods> pods_;  // It has these only on nodes of its own.
  std::optional<Tenant> tenant_;
  Containers containers_;

  Roster::Place place_{this};
  State state_ = State::kOff;
  bool on_demand_ = false;
  sim::Key random_key_;
  sim::Key work_key_;
  int wanted_units_ = 0;
  Millis requested_ = 0;
  Millis started_ = 0;
  Millis advanced_to_ = 0;
  int driver_member_ = -1;  // The driver runs on this worker, unless it has a node of its own.
  std::vector<spark::HostId> host_by_member_;
  std::vector<int> chosen_members_;
  sim::Ticket delivery_;
  std::vector<sim::Ticket> restarts_;
  std::vector<Millis> executor_failures_;
};

}  // namespace spotsim::job
