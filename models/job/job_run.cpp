#include "models/job/job_run.hpp"

#include <algorithm>

#include "models/job/world.hpp"

namespace spotsim::job {

using namespace sim::literals;

JobRun::JobRun(const JobSpec& spec, int job, World& world)
    : spec_(spec),
      job_(job),
      name_(spec.name),
      world_(world),
      agenda_(world.agenda()),
      retries_(spec, agenda_, *this),
      checkpoints_(spec, agenda_, *this),
      script_(spec, agenda_, clusters_),
      guard_(spec, agenda_, *this) {
  for (int cluster = 0; cluster < std::ssize(spec.clusters); ++cluster) {
    clusters_.emplace_back(spec, cluster, world, *this);
  }
}

void JobRun::submit(std::uint64_t occurrence, Timing timing) {
  const Millis now = agenda_.now();
  occurrence_ = occurrence;
  random_key_ = world_.random_key() / name_ / occurrence;
  work_key_ = world_.work_key() / name_ / occurrence;
  scale_ =
      spec_.varies_by_run ? spec_.workload->run_factor(world_.size_score(name_, occurrence)) : 1;
  const Millis growing = spec_.deadline - spec_.fixed_part_of_the_deadline.value_or(spec_.deadline);
  deadline_ = std::min(
      timing.due_from + spec_.deadline + rounded((scale_ - 1) * static_cast<double>(growing)),
      timing.due_by);
  until_ = timing.until;
  end_ = until_ < kNever ? agenda_.last_at<&JobRun::succeed>(until_, this) : sim::Ticket();
  outcome_ = {.submitted = now};
  time_account_ = {};
  committed_.assign(spec_.workload->stages().size(), 0);
  phases_.assign(spec_.phases.size(), {});
  cluster_starts_.assign(clusters_.size(), 0);
  stream_.reset();
  state_is_cold_ = false;

  checkpoints_.start();
  retries_.start(spec_.stream && until_ < kNever ? kNever : now + spec_.give_up_after);
  guard_.start(deadline_);
  proceed();
  script_.start(random_key_ / "script"_name);
}

void JobRun::note(Note::Kind kind, int subject, Failure failure, Bytes bytes) {
  if (std::vector<Note>* const notes = world_.recorders().job) {
    notes->push_back({agenda_.now(), kind, subject, failure, bytes});
  }
}

double JobRun::progress() {
  double work = 0;
  for (const spark::PlannedStage& stage : spec_.workload->stages()) {
    work +=
        stage.mean_work_ms * scale_ / spec_.clusters[spec_.phases[stage.phase].cluster].spark.speed;
  }
  return std::min(1.0, time_account_.useful(counters()) / work);
}

spark::Counters JobRun::counters() {
  spark::Counters sum = outcome_.spark;
  for (SparkCluster& cluster : clusters_) {
    if (cluster.is_running()) sum += cluster.spark().counters();
  }
  return sum;
}

// Starts the phases whose turn it is, and ends the clusters that no phase needs any more.
void JobRun::proceed() {
  const auto is_done = [this](int phase) { return phases_[phase].is_done(); };
  for (SparkCluster& cluster : clusters_) {
    bool needed = false;
    for (int phase = 0; phase < std::ssize(phases_) && !needed; ++phase) {
      needed = spec_.phases[phase].runs_on(cluster.index()) && !is_done(phase);
    }
    if (!needed) cluster.terminate();
  }

  Millis next = kNever;
  for (int phase = 0; phase < std::ssize(phases_); ++phase) {
    if (phases_[phase].status != PhaseRun::kPending ||
        !std::ranges::all_of(spec_.phases[phase].depends_on, is_done)) {
      continue;
    }
    if (phases_[phase].not_before <= agenda_.now()) {
      queue(phase);
    } else {
      next = std::min(next, phases_[phase].not_before);
    }
  }
  proceed_at(next);
}

void JobRun::queue(int phase) {
  const PhaseSpec& spec = spec_.phases[phase];
  PhaseRun& state = phases_[phase];
  state.status = PhaseRun::kQueued;
  state.attempt_start = agenda_.now();
  retries_.on_phase_queued(phase);

  SparkCluster& cluster = clusters_[spec.cluster];
  if (spec.elsewhere) {
    wait_elsewhere(phase);
  } else if (cluster.is_running()) {
    launch(phase);
  } else if (!cluster.is_requested()) {
    note(Note::kClusterRequested, spec.cluster);
    const std::uint64_t start = cluster_starts_[spec.cluster]++;
    cluster.request(random_key_ / "cluster"_name / start, work_key_ / "cluster"_name / start,
                    {.on_demand_only = spec_.retries_on_demand && outcome_.retries > 0,
                     .is_restart = start > 0});
  }
}

void JobRun::on_cluster_started(int cluster) {
  note(Note::kClusterStarted, cluster);
  checkpoints_.on_cluster_started(cluster);
  for (int phase = 0; phase < std::ssize(phases_); ++phase) {
    if (spec_.phases[phase].runs_on(cluster) && phases_[phase].status == PhaseRun::kQueued)
      launch(phase);
  }
}

void JobRun::launch(int phase) {
  const Millis now = agenda_.now();
  const int cluster = spec_.phases[phase].cluster;
  PhaseRun& state = phases_[phase];
  if (state.status != PhaseRun::kRunning) note(Note::kPhaseStarted, phase);
  state.status = PhaseRun::kRunning;
  const spark::Counters so_far = counters();
  time_account_.resume(now, so_far);
  state.resume_point = time_account_.mark(now, so_far);

  spark::PhaseLaunch launch{work_key_ / "work"_name, work_key_ / "noise"_name / state.launches++,
                            scale_};
  if (std::exchange(state.resumes, false)) {
    launch.delay = checkpoints_.transfer_time(checkpoints_.bytes_to_resume(phase), cluster);
    time_account_.add_transfer(now, launch.delay);
  }
  if (spec_.stream) launch_batch(launch);
  clusters_[cluster].spark().start_phase(phase, launch);
  retries_.on_phase_launched();
}

// In the account of time it counts as one more cluster, which idles.
void JobRun::wait_elsewhere(int phase) {
  const Millis now = agenda_.now();
  PhaseRun& state = phases_[phase];
  note(Note::kPhaseStarted, phase);
  state.status = PhaseRun::kRunning;
  time_account_.resume(now, counters());
  state.resume_point = time_account_.mark(now, counters());
  time_account_.add_clusters(now, 1);
  const Millis length = rounded(static_cast<double>(*spec_.phases[phase].elsewhere) * scale_);
  state.completion = agenda_.at<&JobRun::on_phase_finished>(now + length, this, phase);
}

void JobRun::end_wait(int phase) {
  if (!spec_.phases[phase].elsewhere || phases_[phase].status != PhaseRun::kRunning) return;
  time_account_.add_clusters(agenda_.now(), -1);
  time_account_.add(TimeAccount::kSupplied, agenda_.now() - phases_[phase].attempt_start);
}

void JobRun::launch_batch(spark::PhaseLaunch& launch) {
  if (!stream_) {
    stream_.emplace(*spec_.stream, agenda_.now(), until_);
    agenda_.cancel(end_);
    end_ = agenda_.at<&JobRun::succeed>(stream_->end(), this);
  }
  const Stream::Batch batch = stream_->next_batch(agenda_.now());
  launch.work = launch.work / stream_->batches();
  if (const std::uint64_t stretch = stream_->stretches_over(); stretch > 0 && spec_.varies_by_run)
    launch.scale = spec_.workload->run_factor((work_key_ / "size"_name / stretch).normal());
  launch.scale *= batch.size;
  launch.delay += batch.start - agenda_.now();
  // Each executor that takes over state reads its own share, all at the same time.
  if (!std::exchange(state_is_cold_, false) || spec_.stream->state == 0) return;
  launch.delay += checkpoints_.transfer_time(spec_.stream->state, 0);
  // Before that, their tasks wait in vain for the executor that had it, if the driver is the same.
  const spark::Config& config = spec_.clusters.front().spark;
  if (stream_->follows_a_commit())
    launch.delay += config.process_locality_wait + config.node_locality_wait;
}

void JobRun::on_phase_finished(int phase) {
  PhaseRun& state = phases_[phase];
  if (state.status != PhaseRun::kRunning) return;  // It was withdrawn in the same instant.
  end_wait(phase);
  if (stream_) {
    stream_->commit(agenda_.now());
    launch(phase);
  } else if (!checkpoints_.write_phase(phase)) {
    // With nothing after it, a phase's result is its own checkpoint.
    state.status = spec_.checkpoint.after_phases ? PhaseRun::kCommitted : PhaseRun::kDone;
    complete(phase);
  }
}

void JobRun::complete(int phase) {
  agenda_.cancel(phases_[phase].timeout);
  note(Note::kPhaseFinished, phase);
  std::ranges::all_of(phases_, &PhaseRun::is_done) ? finish(Failure::kNone) : proceed();
}

void JobRun::finish(Failure failure) {
  const Millis now = agenda_.now();
  for (int phase = 0; phase < std::ssize(phases_); ++phase) end_wait(phase);
  time_account_.close(now, counters(), outcome_);
  for (SparkCluster& cluster : clusters_) {
    checkpoints_.on_cluster_stopped(cluster.index());
    cluster.terminate(SparkCluster::Shutdown::kAfterIdleTimeout);
  }

  script_.stop();
  guard_.stop();
  retries_.stop();
  agenda_.cancel(next_phase_);
  agenda_.cancel(end_);
  for (const PhaseRun& phase : phases_) {
    agenda_.cancel(phase.timeout);
    agenda_.cancel(phase.completion);
  }

  outcome_.failure = failure;
  outcome_.duration = now - outcome_.submitted;
  outcome_.missed = failure != Failure::kNone || now > deadline_;
  outcome_.nodes.bill.platform += spec_.fee_per_busy_core_hour * in_hours(outcome_.busy_cores);
  if (stream_) {
    outcome_.earlier_stretches = stream_->close(now);
    const Stretch last = outcome_.earlier_stretches.back();
    outcome_.earlier_stretches.pop_back();
    outcome_.availability = last.availability;
    outcome_.max_lag = last.max_lag;
    outcome_.missed = outcome_.missed || last.missed;
  } else if (spec_.stream && failure == Failure::kNone) {
    outcome_.availability = 1;  // The horizon ended before the stream began.
  }
  world_.on_finished(*this);
}

}  // namespace spotsim::job
