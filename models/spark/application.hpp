#pragma once

#include <vector>

#include "models/spark/driver.hpp"

namespace spotsim::spark {

// One Spark application, from its driver's start to its end. It has a clock of its own: call
// advance() to run it, and at() before acting on it from outside.
class Application {
 public:
  Application(const Workload& workload, const Config& config) : driver_(workload, config) {}

  void start(Millis now, sim::Key random_key, Committed& committed, Trace* trace);
  // Goes on from where the other stands, which has the same workload and is not traced.
  // `committed` becomes a copy of the other's.
  void continue_from(const Application& other, Committed& committed);
  void stop();

  // Ends the tasks that are due by `until`, and fires the timers that are due before it. Stops
  // early, when there is a DriverEvent to act on.
  void advance(Millis until);
  void advance_through(Millis until);  // This fires the timers of `until` too.
  Millis next_time() const;
  Millis now() const { return driver_.now(); }
  std::vector<DriverEvent>& events() { return driver_.events; }

  Application& at(Millis time) {
    if (driver_.task_by_task) driver_.slot_meter.sample(time);
    driver_.timers.advance_to(std::max(time, now()));
    return *this;
  }

  void start_phase(int phase, const PhaseLaunch& launch) { driver_.dag.start_phase(phase, launch); }
  void stop_phase(int phase) { driver_.dag.stop_phase(phase); }

  void checkpoint_after(Millis time) { driver_.checkpointer.set_due(time); }
  Bytes begin_checkpoint() { return driver_.checkpointer.begin(); }
  bool end_checkpoint() { return driver_.checkpointer.end(); }

  HostId add_host(const HostSpec& spec);
  void start_executor_on(HostId host);
  void warn_host(HostId host) { driver_.decommissioner.on_warning(host); }
  void lose_host(HostId host, HostLoss loss = {}) { driver_.losses.lose_host(host, loss); }
  void release_host(HostId host) { driver_.losses.release_host(host); }
  // Kills the host's oldest live executor and returns it, or else returns kNoExecutor.
  ExecutorId kill_executor_on(HostId host);
  void restart_executor(ExecutorId dead);

  // Time with fewer slots than these, while tasks wait, counts as waiting for nodes.
  void expect_slots(int slots) { driver_.slot_meter.expect(slots); }

  // Counts the slots, tasks and outputs afresh, and asserts the laws that they obey.
  void audit();

  struct Load {
    int tasks = 0;  // So many run or wait.
    int slots = 0;
  };
  Load load();

  const Counters& counters() const { return driver_.counters; }
  int executors() const { return static_cast<int>(driver_.executors.registered().size()); }
  int executors_on(HostId host) const { return driver_.executors.registered_on(host); }
  int hosts() const { return driver_.executors.registered_hosts(); }

 private:
  void add_executor(HostId host);

  Driver driver_;
};

}  // namespace spotsim::spark
