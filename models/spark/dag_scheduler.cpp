#include "models/spark/dag_scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "models/spark/driver.hpp"
#include "models/spark/pressure.hpp"

namespace spotsim::spark {

constexpr Millis kResubmitDelay = 200;  // Spark waits so long, to handle failures together.

void DagScheduler::start_phase(int phase, const PhaseLaunch& launch) {
  const PlannedPhase& planned = workload_->phases()[phase];
  phases_[phase] = {launch, planned.end_stage - planned.first_stage, planned.first_stage,
                    planned.first_stage};
  running_phases_.push_back(phase);
  for (int stage = planned.first_stage; stage < planned.end_stage; ++stage) {
    stages_[stage] = {.unmet_dependencies = workload_->stage(stage).dependencies};
    driver_.outputs.reset(stage);
  }
  for (int stage = planned.first_stage; stage < planned.end_stage; ++stage) {
    if ((*driver_.committed)[stage] != 0) {
      restore(stage);
    } else if (stages_[stage].unmet_dependencies == 0) {
      schedule(stage, launch.delay);
    }
  }
  if (phases_[phase].unfinished == 0) {
    phases_[phase].timer = driver_.timers.at<&DagScheduler::finish_phase>(
        driver_.now() + launch.delay + planned.tail, this, phase);
  }
}

// Skips a stage that an earlier driver committed. Its cached blocks are gone.
void DagScheduler::restore(int stage) {
  const PlannedStage& planned = workload_->stage(stage);
  driver_.outputs[stage].durable = true;
  driver_.outputs[stage].unfinished = 0;
  if (planned.cache > 0) driver_.outputs.cache_nowhere(stage);
  for (const int dependent : planned.dependents) --stages_[dependent].unmet_dependencies;
  count_finished(stage);
}

void DagScheduler::stop_phase(int phase) {
  if (std::erase(running_phases_, phase) == 0) return;
  const PlannedPhase& planned = workload_->phases()[phase];
  driver_.timers.cancel(phases_[phase].timer);
  for (int stage = phases_[phase].unfinished > 0 ? planned.first_stage : planned.end_stage;
       stage < planned.end_stage; ++stage) {
    driver_.timers.cancel(stages_[stage].timer);
    stages_[stage].status = Status::kIdle;
    stages_[stage].set = nullptr;
  }
  std::erase_if(waiting_stages_, [&](int stage) { return workload_->stage(stage).phase == phase; });
  driver_.checkpointer.on_phase_stopped(phase);
  driver_.volumes.on_phase_stopped(phase);
  driver_.allocator.on_output_unneeded();
  driver_.tasks.kill_phase(phase);
}

void DagScheduler::abort_phase(int phase, Abort reason) {
  stop_phase(phase);
  driver_.events.push_back({DriverEvent::kPhaseAborted, phase, reason});
}

void DagScheduler::finish_phase(int phase) {
  stop_phase(phase);
  driver_.events.push_back({DriverEvent::kPhaseFinished, phase});
}

void DagScheduler::schedule(int stage, Millis delay) {
  if (driver_.checkpointer.holds_back(stage)) return;
  const PlannedStage& planned = workload_->stage(stage);
  const auto [median, sigma] = planned.driver_time;
  if (sigma > 0) {
    const double score = (phases_[planned.phase].launch.work / planned.key).normal();
    delay += rounded(static_cast<double>(median) * std::exp(sigma * score));
  } else {
    delay += median;
  }
  stages_[stage].status = Status::kScheduled;
  stages_[stage].timer = driver_.timers.at<&DagScheduler::on_timer>(
      driver_.now() + delay + planned.launch_delay, this, stage);
}

void DagScheduler::on_timer(int stage) {
  stages_[stage].status = Status::kIdle;
  submit(stage);
  if (!driver_.waves.run_stage()) driver_.tasks.offer_all();
}

void DagScheduler::submit(int stage) {
  StageState& state = stages_[stage];
  const int phase = workload_->stage(stage).phase;
  if (state.status != Status::kIdle || !contains(running_phases_, phase)) return;
  if (driver_.outputs[stage].missing() == 0) {
    on_all_tasks_done(stage);
  } else if (!submit_missing_inputs(stage)) {
    start_attempt(stage);
  } else if (contains(running_phases_, phase)) {
    state.status = Status::kWaiting;
    waiting_stages_.push_back(stage);
  }
}

// The walk stops at complete shuffles and at data that is fully cached.
bool DagScheduler::submit_missing_inputs(int stage) {
  bool any = false;
  for (int reader = stage; reader >= 0;) {
    const PlannedStage& planned = workload_->stage(reader);
    for (const int parent : planned.parents) {
      if (driver_.outputs[parent].missing() == 0) continue;
      any = true;
      submit(parent);
    }
    const int source = planned.cached_from;
    const bool rebuilds = source >= 0 && !planned.cache_is_checkpointed &&
                          !driver_.outputs[source].durable &&
                          !driver_.locality.is_fully_cached(source);
    reader = rebuilds ? source : -1;
  }
  return any;
}

TaskTimes DagScheduler::times_for(int stage, int attempt) const {
  const PlannedStage& planned = workload_->stage(stage);
  const PhaseLaunch& launch = phases_[planned.phase].launch;
  const Config& config = driver_.config;
  const bool shuffles = !planned.readers.empty() || !planned.parents.empty();
  double slowdown = config.remote_shuffle && shuffles ? config.remote_shuffle_slowdown : 1;
  if (planned.pressure.slots_to_cache > 0) slowdown *= cache_slowdown(driver_, planned);
  return {*workload_, planned, launch.work, launch.noise / attempt,
          launch.scale * slowdown * driver_.fetches.pace_of(planned) / config.speed};
}

void DagScheduler::discard_output(int stage) {
  for (const TaskSet* const set : driver_.sets.active()) {
    if (set->stage == stage) driver_.tasks.kill_tasks_of(*set);
  }
  driver_.outputs.forget_all(stage);
}

// Results that are already written were made from output that a rerun would not repeat.
bool DagScheduler::cannot_roll_back(int stage) const {
  const PlannedStage& planned = workload_->stage(stage);
  if (!planned.readers.empty() || driver_.outputs[stage].missing() == planned.tasks) return false;
  return std::ranges::any_of(planned.parents, [this](int parent) {
    const StageOutputs& outputs = driver_.outputs[parent];
    return workload_->stage(parent).indeterminate &&
           (outputs.missing() > 0 || !outputs.unreachable.empty());
  });
}

void DagScheduler::start_attempt(int stage) {
  StageState& state = stages_[stage];
  const Config& config = driver_.config;
  const PlannedStage& planned = workload_->stage(stage);
  if (state.attempts >= std::max(config.stage_max_attempts, config.stage_max_consecutive_attempts))
    return abort_phase(planned.phase, Abort::kStageAttempts);
  if (planned.indeterminate && !planned.readers.empty() && driver_.outputs[stage].begun)
    discard_output(stage);
  state.status = Status::kRunning;
  phases_[planned.phase].end_begun = std::max(phases_[planned.phase].end_begun, stage + 1);
  const int attempt = state.attempts++;
  state.set = &driver_.sets.submit(stage, attempt, times_for(stage, attempt));
  if (planned.pressure.first_unfit < 0) return;
  const double scale = phases_[planned.phase].launch.scale / config.speed;
  state.timer = driver_.timers.at<&DagScheduler::run_out_of_memory>(
      driver_.now() + time_to_run_out(driver_, planned, scale), this, stage);
}

void DagScheduler::run_out_of_memory(int stage) {
  abort_phase(workload_->stage(stage).phase, Abort::kOutOfMemory);
}

void DagScheduler::on_all_tasks_done(int stage) {
  StageState& state = stages_[stage];
  if (state.set != nullptr) {
    const PlannedStage& planned = workload_->stage(stage);
    if (planned.pressure.first_unfit >= 0) return run_out_of_memory(stage);
    if (!std::isinf(planned.pressure.disk_left) && fills_a_disk(driver_, planned))
      return abort_phase(planned.phase, Abort::kDiskFull);
    driver_.note(Note::kStageFinished, stage, kStorage, 0, state.set->attempt);
    driver_.sets.retire(*std::exchange(state.set, nullptr));
  }
  state.status = Status::kIdle;
  state.failures_in_a_row = 0;
  if (driver_.outputs[stage].lost > 0) return submit(stage);
  if (!state.finished_once) on_first_finish(stage);

  // A submission may add to the list, or finish a stage and so come back here.
  for (std::size_t left = waiting_stages_.size(); left > 0 && !waiting_stages_.empty(); --left) {
    const int next = waiting_stages_.front();
    waiting_stages_.erase(waiting_stages_.begin());
    stages_[next].status = Status::kIdle;
    submit(next);
  }
}

void DagScheduler::on_first_finish(int stage) {
  const PlannedStage& planned = workload_->stage(stage);
  if (planned.cache > 0) driver_.outputs.cache_where_computed(stage);
  if (planned.interactive) (*driver_.committed)[stage] = 1;
  count_finished(stage);
  driver_.allocator.on_stage_finished();

  PhaseState& phase = phases_[planned.phase];
  if (phase.unfinished == 0) {
    phase.timer = driver_.timers.at<&DagScheduler::finish_phase>(
        driver_.now() + workload_->phases()[planned.phase].tail, this, planned.phase);
  } else if (driver_.checkpointer.falls_due(driver_.now())) {
    driver_.events.push_back({DriverEvent::kCheckpointDue});
  }
  for (const int dependent : planned.dependents) {
    if (--stages_[dependent].unmet_dependencies == 0 && !stages_[dependent].finished_once)
      schedule(dependent, 0);
  }
}

void DagScheduler::count_finished(int stage) {
  const int index = workload_->stage(stage).phase;
  PhaseState& phase = phases_[index];
  stages_[stage].finished_once = true;
  --phase.unfinished;
  while (phase.first_unfinished < workload_->phases()[index].end_stage &&
         stages_[phase.first_unfinished].finished_once) {
    ++phase.first_unfinished;
  }
  phase.end_begun = std::max(phase.end_begun, stage + 1);
  while (phase.first_needed < phase.first_unfinished &&
         workload_->stage(phase.first_needed).last_descendant < phase.first_unfinished) {
    ++phase.first_needed;
  }
}

void DagScheduler::on_fetch_failure(TaskSet& set, ExecutorId blamed) {
  const StageState& state = stages_[set.stage];
  if (set.attempt != state.attempts - 1) return;

  const Config& config = driver_.config;
  if (!set.zombie) {
    const Executor& source = driver_.executors[std::max(blamed, kStorage)];
    const bool excused = config.ignores_decommission_fetch_failure && source.decommissioning &&
                         (source.registered || config.remembers_decommissioned);
    driver_.note(Note::kStageFailed, set.stage, std::max(blamed, kStorage), 0, set.attempt);
    if (cannot_roll_back(set.stage))
      return abort_phase(workload_->stage(set.stage).phase, Abort::kIndeterminate);
    fail_attempt(set, excused ? CountsAsFailure::kNo : CountsAsFailure::kYes);
  }
  if (blamed != kNoExecutor) {
    const bool whole_host = config.unregisters_host_on_fetch_failure &&
                            (config.shuffle_service ||
                             (config.standalone && driver_.executors[blamed].decommissioning));
    driver_.losses.forget_outputs(blamed, whole_host ? LossScope::kHost : LossScope::kExecutor);
  }
}

void DagScheduler::on_barrier_failure(TaskSet& set) {
  const int stage = set.stage;
  const PlannedStage& planned = workload_->stage(stage);
  driver_.note(Note::kStageFailed, stage, kStorage, 0, set.attempt);
  if (planned.readers.empty()) return abort_phase(planned.phase, Abort::kBarrierResult);
  driver_.tasks.kill_tasks_of(set);
  driver_.outputs.forget_all(stage);
  fail_attempt(set, CountsAsFailure::kYes);
}

void DagScheduler::fail_attempt(TaskSet& set, CountsAsFailure counts) {
  const int stage = set.stage;
  const int phase = workload_->stage(stage).phase;
  StageState& state = stages_[stage];
  state.set = nullptr;
  driver_.timers.cancel(state.timer);
  driver_.sets.retire(set);
  if (counts == CountsAsFailure::kYes &&
      ++state.failures_in_a_row >= driver_.config.stage_max_consecutive_attempts)
    return abort_phase(phase, Abort::kStageAttempts);
  state.status = Status::kScheduled;
  state.timer = driver_.timers.at<&DagScheduler::on_timer>(
      driver_.now() + kResubmitDelay + workload_->phases()[phase].resubmit_overhead, this, stage);
}

}  // namespace spotsim::spark
