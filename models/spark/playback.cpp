#include "models/spark/playback.hpp"

#include <algorithm>
#include <ranges>

namespace spotsim::spark {

constexpr int kNoStep = Recordings::kNoStep;
constexpr int kMostStepsPerApplication = 1 << 13;  // A stream must leave room for other jobs.
// A snapshot must spare more simulation than it costs. These say roughly what it does cost.
constexpr int kTasksToCopyADriver = 300;
constexpr int kTasksCopiedInOne = 16;

void Playback::start(Millis now, sim::Key random_key, Committed& committed, Trace* trace,
                     Recordings* recordings) {
  random_key_ = random_key;
  committed_ = &committed;
  time_ = now;
  advanced_to_ = -1;
  steps_recorded_ = 0;
  step_ = recordings != nullptr && trace == nullptr
              ? recordings->start_of(workload_, config_, now, random_key, committed)
              : kNoStep;
  is_replaying_ = step_ != kNoStep;
  recordings_ = is_replaying_ ? recordings : nullptr;
  is_replaying_ ? events().clear() : live_.start(now, random_key, committed, trace);
}

void Playback::stop() {
  const double commit = dispatch({Call::kStop});
  if (!is_replaying_) return;
  *committed_ = recordings_->commits[static_cast<std::size_t>(commit)];
  events().clear();
}

const Counters& Playback::counters() {
  const double place = recordings_ != nullptr ? replay_or_record({Call::kCounters}) : 0;
  return is_replaying_ ? recordings_->counters[static_cast<std::size_t>(place)] : live_.counters();
}

Millis Playback::next_work() const {
  if (!is_replaying_) return live_.next_time();
  const Step& step = recordings_->steps[step_];
  return step.next_without_call != kNoStep ? recordings_->steps[step.next_without_call].time
                                           : step.quiet_until;
}

Application& Playback::live() {
  if (is_replaying_) catch_up();
  recordings_ = nullptr;
  return live_;
}

double Playback::perform(const Call& call) {
  const auto subject = static_cast<int>(call.subject);
  switch (call.kind) {
    case Call::kStop:
      live_.stop();
      break;
    case Call::kStartPhase:
      live_.start_phase(subject, call.launch);
      break;
    case Call::kStopPhase:
      live_.stop_phase(subject);
      break;
    case Call::kCheckpointAfter:
      live_.checkpoint_after(call.subject);
      break;
    case Call::kStartExecutor:
      live_.start_executor_on(subject);
      break;
    case Call::kWarnHost:
      live_.warn_host(subject);
      break;
    case Call::kLoseHost:
      live_.lose_host(subject, call.loss);
      break;
    case Call::kReleaseHost:
      live_.release_host(subject);
      break;
    case Call::kRestartExecutor:
      live_.restart_executor(subject);
      break;
    case Call::kExpectSlots:
      live_.expect_slots(subject);
      break;
    case Call::kBeginCheckpoint:
      return live_.begin_checkpoint();
    case Call::kEndCheckpoint:
      return live_.end_checkpoint() ? 1 : 0;
    case Call::kAddHost:
      return live_.add_host(call.host);
    case Call::kKillExecutor:
      return live_.kill_executor_on(subject);
    case Call::kExecutors:
      return live_.executors();
    case Call::kExecutorsOn:
      return live_.executors_on(subject);
    case Call::kHosts:
      return live_.hosts();
    case Call::kCounters:
    case Call::kNone:
      break;
  }
  return 0;
}

double Playback::replay_or_record(const Call& call) {
  // Its timers of this instant may have fired, which no step says.
  if (advanced_to_ > time_) {
    live();
    return perform(call);
  }
  const bool had_advanced = advanced_to_ == time_;
  std::vector<Step>& steps = recordings_->steps;
  for (int next = is_replaying_ ? steps[step_].first_next_call : kNoStep; next != kNoStep;
       next = steps[next].sibling_call) {
    if (steps[next].time != time_ || steps[next].had_advanced != had_advanced ||
        steps[next].call != call)
      continue;
    replay(next);
    return steps[next].return_value;
  }
  if (is_replaying_) catch_up();
  // Policies part ways where nodes go.
  if (call.kind == Call::kWarnHost || call.kind == Call::kLoseHost) take_snapshot();

  const std::size_t events_before = call.kind == Call::kStop ? 0 : events().size();
  double return_value = perform(call);
  if (call.kind == Call::kCounters) {
    return_value = static_cast<double>(recordings_->counters.size());
    recordings_->counters.push_back(live_.counters());
  } else if (call.kind == Call::kStop) {
    return_value = static_cast<double>(recordings_->commits.size());
    recordings_->commits.push_back(*committed_);
  }
  record({call, time_, had_advanced, return_value}, events_before);
  return return_value;
}

void Playback::advance_recorded(Millis until) {
  if (!events().empty()) return;
  if (is_replaying_) {
    const Step& step = recordings_->steps[step_];
    const bool has_next = step.next_without_call != kNoStep;
    if (has_next && recordings_->steps[step.next_without_call].time < until)
      return replay(step.next_without_call);
    if (until <= step.quiet_until) {
      advanced_to_ = std::max(advanced_to_, until);
      return;
    }
    catch_up();
  }
  live_.advance(until);
  Millis& quiet_until = recordings_->steps[step_].quiet_until;
  quiet_until = std::max(quiet_until, events().empty() ? until : live_.now() - 1);
  advanced_to_ = std::max(advanced_to_, until);
  if (!events().empty()) record({.time = live_.now()}, 0);
}

void Playback::replay(int step) {
  const Step& next = recordings_->steps[step];
  for (int event = next.first_event; event < next.end_event; ++event)
    events().push_back(recordings_->events[event]);
  step_ = step;
  time_ = next.time;
  advanced_to_ = -1;
}

void Playback::record(Step step, std::size_t events_before) {
  if (recordings_->is_full() || ++steps_recorded_ > kMostStepsPerApplication) {
    recordings_ = nullptr;
    return;
  }
  std::vector<Step>& steps = recordings_->steps;
  const int added = static_cast<int>(steps.size());
  step.first_event = static_cast<int>(recordings_->events.size());
  recordings_->events.insert(recordings_->events.end(),
                             events().begin() + static_cast<std::ptrdiff_t>(events_before),
                             events().end());
  step.end_event = static_cast<int>(recordings_->events.size());
  step.previous = std::exchange(step_, added);
  if (step.call.kind == Call::kNone) {
    steps[step.previous].next_without_call = added;
  } else {
    step.sibling_call = std::exchange(steps[step.previous].first_next_call, added);
  }
  steps.push_back(step);
  advanced_to_ = -1;
}

const Snapshot* Playback::latest_snapshot(int step, Millis until) const {
  const Snapshot* latest = nullptr;
  for (const Snapshot* each = recordings_->steps[step].snapshot; each != nullptr;
       each = each->next) {
    if (each->time <= until && (latest == nullptr || each->time > latest->time)) latest = each;
  }
  return latest;
}

void Playback::take_snapshot() {
  const std::int64_t tasks = live_.counters().task_attempts;
  const bool is_worth_it =
      tasks - tasks_at_snapshot_ > kTasksToCopyADriver + workload_.tasks() / kTasksCopiedInOne;
  if (!is_worth_it || advanced_to_ != time_ || !events().empty()) return;
  Snapshot* const snapshot = recordings_->snapshots.add(workload_, config_);
  if (snapshot == nullptr) return;
  tasks_at_snapshot_ = tasks;
  snapshot->application.continue_from(live_, snapshot->committed);
  snapshot->time = time_;
  snapshot->next = std::exchange(recordings_->steps[step_].snapshot, snapshot);
}

void Playback::catch_up() {
  const std::vector<Step>& steps = recordings_->steps;
  path_.clear();
  int first = step_;
  const Snapshot* snapshot = latest_snapshot(first, advanced_to_);
  while (snapshot == nullptr && steps[first].previous != kNoStep) {
    const Step& step = steps[path_.emplace_back(first)];
    first = step.previous;
    if (step.call.kind == Call::kNone || step.had_advanced)
      snapshot = latest_snapshot(first, step.time);
  }
  undelivered_ = events();
  snapshot != nullptr ? live_.continue_from(snapshot->application, *committed_)
                      : live_.start(steps[first].time, random_key_, *committed_, nullptr);
  tasks_at_snapshot_ = live_.counters().task_attempts;
  for (const int index : std::views::reverse(path_)) {
    const Step& step = steps[index];
    if (step.call.kind == Call::kNone || step.had_advanced)
      live_.advance(step.call.kind == Call::kNone ? step.time + 1 : step.time);
    live_.at(step.time);
    perform(step.call);
    events().clear();
  }
  if (advanced_to_ >= 0) live_.advance(advanced_to_);
  live_.at(time_);
  events() = undelivered_;
  is_replaying_ = false;
  take_snapshot();
}

}  // namespace spotsim::spark
