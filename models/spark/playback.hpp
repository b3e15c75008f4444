#pragma once

#include <vector>

#include "models/spark/application.hpp"
#include "models/spark/recordings.hpp"

namespace spotsim::spark {

// An Application that is simulated only where no recording has it already. While it is treated as
// a recorded one was, it gives that one's answers. At the first difference it catches up from the
// latest snapshot, and records a new branch. Either way, all that it tells is the same.
class Playback {
 public:
  Playback(const Workload& workload, const Config& config)
      : workload_(workload), config_(config), live_(workload, config) {}

  // Nothing else may change `committed` until it stops. `recordings` may be null.
  void start(Millis now, sim::Key random_key, Committed& committed, Trace* trace,
             Recordings* recordings);
  void stop();

  void advance(Millis until) {
    recordings_ == nullptr ? live_.advance(until) : advance_recorded(until);
  }
  // Advancing it to any earlier time does nothing.
  Millis next_work() const;
  // Gives access to what no recording holds. From then on, the application is simulated in full.
  Application& live();

  Millis now() const { return is_replaying_ ? time_ : live_.now(); }
  std::vector<DriverEvent>& events() { return live_.events(); }
  Playback& at(Millis time) {
    time_ = std::max(time, now());
    if (!is_replaying_) live_.at(time);
    return *this;
  }

  void start_phase(int phase, const PhaseLaunch& launch) {
    dispatch({.kind = Call::kStartPhase, .subject = phase, .launch = launch});
  }
  void stop_phase(int phase) { dispatch(Call::kStopPhase, phase); }
  void checkpoint_after(Millis time) { dispatch(Call::kCheckpointAfter, time); }
  Bytes begin_checkpoint() { return dispatch({Call::kBeginCheckpoint}); }
  bool end_checkpoint() { return dispatch(Call::kEndCheckpoint, 0) != 0; }
  HostId add_host(const HostSpec& spec) {
    return static_cast<HostId>(dispatch({.kind = Call::kAddHost, .host = spec}));
  }
  void start_executor_on(HostId host) { dispatch(Call::kStartExecutor, host); }
  void warn_host(HostId host) { dispatch(Call::kWarnHost, host); }
  void lose_host(HostId host, HostLoss loss) { dispatch({Call::kLoseHost, loss, host}); }
  void release_host(HostId host) { dispatch(Call::kReleaseHost, host); }
  ExecutorId kill_executor_on(HostId host) { return dispatch(Call::kKillExecutor, host); }
  void restart_executor(ExecutorId dead) { dispatch(Call::kRestartExecutor, dead); }
  void expect_slots(int slots) { dispatch(Call::kExpectSlots, slots); }
  int executors() { return dispatch(Call::kExecutors, 0); }
  int executors_on(HostId host) { return dispatch(Call::kExecutorsOn, host); }
  int hosts() { return dispatch(Call::kHosts, 0); }
  const Counters& counters();  // The result is valid until the next call.

  void audit() {
    if (!is_replaying_) live_.audit();
  }

 private:
  using Step = Recordings::Step;

  int dispatch(Call::Kind kind, Millis subject) {
    return static_cast<int>(dispatch({.kind = kind, .subject = subject}));
  }
  double dispatch(const Call& call) {
    return recordings_ == nullptr ? perform(call) : replay_or_record(call);
  }
  double perform(const Call& call);
  double replay_or_record(const Call& call);
  void advance_recorded(Millis until);
  void replay(int step);
  void record(Step step, std::size_t events_before);
  void catch_up();
  const Snapshot* latest_snapshot(int step, Millis until) const;
  void take_snapshot();

  const Workload& workload_;
  const Config& config_;
  Application live_;
  sim::Key random_key_;
  Committed* committed_ = nullptr;

  Recordings* recordings_ = nullptr;
  bool is_replaying_ = false;
  int step_ = 0;  // This step was the last to be replayed or recorded.
  int steps_recorded_ = 0;
  Millis time_ = 0;
  Millis advanced_to_ = -1;  // It has been advanced so far since that step, or not at all.
  std::int64_t tasks_at_snapshot_ = 0;  // It had launched so many at its latest snapshot.
  std::vector<int> path_;
  std::vector<DriverEvent> undelivered_;
};

}  // namespace spotsim::spark
