#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "models/job/checkpoints.hpp"
#include "models/job/deadline_guard.hpp"
#include "models/job/retries.hpp"
#include "models/job/script.hpp"
#include "models/job/spark_cluster.hpp"
#include "models/job/stream.hpp"
#include "models/job/time_account.hpp"

namespace spotsim::job {

// PhaseRun says where one phase of a run stands.
struct PhaseRun {
  enum Status { kPending, kQueued, kRunning, kWriting, kDone, kCommitted };

  Status status = kPending;
  int launches = 0;
  int retries = 0;
  bool resumes = false;  // Its inputs must be read back.
  Millis not_before = 0;
  Millis attempt_start = 0;
  Bytes checkpointed = 0;  // Its latest checkpoint between stages wrote so much.
  TimeAccount::Mark resume_point;
  sim::Ticket timeout;
  sim::Ticket completion;

  bool is_under_way() const { return status > kPending && status < kDone; }
  bool is_done() const { return status >= kDone; }
};

// JobRun is one run of one job, and starts its phases in order, each on its cluster. The object is
// reused for run after run.
class JobRun {
 public:
  JobRun(const JobSpec& spec, int job, World& world);
  JobRun(const JobRun&) = delete;

  void submit(std::uint64_t occurrence, Timing timing);

  // Its clusters call these.
  void on_cluster_started(int cluster);
  void on_shortage(int cluster) {
    note(Note::kShortage, cluster);
    outcome_.met_a_shortage = true;
    guard_.review_soon();
  }
  void on_executor_lost() { state_is_cold_ = true; }
  void on_phase_finished(int phase);

  // Its retries and checkpoints call these.
  void proceed_at(Millis time) {
    agenda_.cancel(next_phase_);
    next_phase_ = agenda_.at<&JobRun::proceed>(time, this);
  }
  void end_wait(int phase);
  void complete(int phase);
  void finish(Failure failure);

  int job() const { return job_; }
  const JobSpec* spec() const { return &spec_; }
  std::uint64_t occurrence() const { return occurrence_; }
  sim::Key random_key() const { return random_key_; }
  Outcome& outcome() { return outcome_; }
  TimeAccount& time_account() { return time_account_; }
  spark::Committed& committed() { return committed_; }
  std::vector<PhaseRun>& phases() { return phases_; }
  std::deque<SparkCluster>& clusters() { return clusters_; }
  std::optional<Stream>& stream() { return stream_; }
  Retries& retries() { return retries_; }
  Checkpoints& checkpoints() { return checkpoints_; }

  spark::Counters counters();  // Returns the sum over all its clusters so far.
  double progress();           // Returns the share of the work that is done.
  void note(Note::Kind kind, int subject = 0, Failure failure = Failure::kNone, Bytes bytes = 0);

 private:
  void proceed();
  void queue(int phase);
  void launch(int phase);
  void wait_elsewhere(int phase);
  void launch_batch(spark::PhaseLaunch& launch);
  void succeed() { finish(Failure::kNone); }

  const JobSpec& spec_;
  int job_;
  sim::Name name_;
  World& world_;
  sim::Agenda& agenda_;
  std::deque<SparkCluster> clusters_;
  Retries retries_;
  Checkpoints checkpoints_;
  Script script_;
  DeadlineGuard guard_;

  std::uint64_t occurrence_ = 0;
  sim::Key random_key_;
  sim::Key work_key_;
  double scale_ = 1;
  Millis deadline_ = kNever;
  Millis until_ = kNever;
  Outcome outcome_;
  TimeAccount time_account_;
  spark::Committed committed_;
  std::vector<PhaseRun> phases_;
  std::vector<std::uint64_t> cluster_starts_;
  std::optional<Stream> stream_;
  bool state_is_cold_ = false;  // A stream's state must be read from storage.
  sim::Ticket next_phase_;
  sim::Ticket end_;
};

}  // namespace spotsim::job
