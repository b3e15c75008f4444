#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "models/fleet/pool.hpp"
#include "models/job/job_spec.hpp"
#include "models/job/outcome.hpp"
#include "models/job/roster.hpp"
#include "models/job/sharing/shared_nodes.hpp"

namespace spotsim::job {

class Auditor;
class JobRun;
class SparkCluster;

// World is one simulation: a cloud, its pools, and the runs of jobs that share them. A thread keeps
// one for a model and uses it again and again; what happens depends only on what begin() is given.
class World {
 public:
  using Listener = std::function<void(int job, std::uint64_t occurrence, const Outcome&)>;

  explicit World(const Model& model);
  World(const World&) = delete;
  ~World();

  // Simulates the model's first job, alone and submitted at time 0. The bill includes the pools
  // meanwhile.
  Outcome simulate(std::uint64_t seed, std::uint64_t run, Recorders recorders = {});

  // For several jobs, call begin(), then submit() now or from calls put on the agenda, and then
  // run(). No job may outlast the horizon. The listener gets each outcome, and may submit or
  // stop().
  void begin(std::uint64_t seed, std::uint64_t run, Millis horizon, Listener listener,
             Recorders recorders = {});
  void submit(int job, std::uint64_t occurrence, Timing timing);
  void run();
  void stop() { stopped_ = true; }  // Call this only once every submitted run has ended.

  sim::Agenda& agenda() { return agenda_; }
  Millis now() const { return agenda_.now(); }
  std::deque<fleet::Pool>& pools() { return pools_; }
  const std::vector<std::unique_ptr<SharedNodes>>& shared_clusters() const { return shared_; }
  // Its spec says which kind it is.
  template <class Kind>
  Kind& shared(int index) {
    return static_cast<Kind&>(*shared_[index]);
  }

  const std::vector<std::unique_ptr<JobRun>>& runs() const { return runs_; }

  // Runs and their clusters call these.
  fleet::Cloud& cloud() { return cloud_; }
  sim::Key random_key() const { return random_key_; }
  // This keys what happens within Spark, where random_key() keys what happens to it.
  sim::Key work_key() const { return sim::Key(seed_) / work_; }
  double size_score(sim::Name job, std::uint64_t occurrence) const;  // It is standard normal.
  const Recorders& recorders() const { return recorders_; }
  Roster& roster() { return roster_; }
  void on_finished(JobRun& run) { finished_.push_back(&run); }

 private:
  void advance_clusters();
  void advance_in_step();
  void pause() {}
  void report_finished();

  const Model& model_;
  sim::Agenda agenda_;
  fleet::Cloud cloud_;
  std::deque<fleet::Pool> pools_;
  std::vector<std::unique_ptr<SharedNodes>> shared_;
  std::vector<std::vector<JobSpec>> other_kinds_;  // The index is the job.
  std::vector<std::unique_ptr<JobRun>> runs_;
  std::vector<std::vector<JobRun*>> spare_runs_;  // The index is the job.
  std::vector<JobRun*> finished_;
  Roster roster_;
  std::vector<SparkCluster*> in_step_;
  std::uint64_t seed_ = 0;
  std::uint64_t run_ = 0;
  std::uint64_t work_ = 0;  // Runs that do the same work have the same number here.
  sim::Key random_key_;
  Listener listener_;
  Recorders recorders_;
  std::unique_ptr<Auditor> auditor_;
  sim::Ticket pause_;
  bool stopped_ = false;
};

}  // namespace spotsim::job
