#include "models/spark/application.hpp"

#include <tuple>

namespace spotsim::spark {

void Application::start(Millis now, sim::Key random_key, Committed& committed, Trace* trace) {
  driver_.random_key = random_key;
  driver_.draws = 0;
  driver_.started = now;
  driver_.has_excluded_a_host = false;
  driver_.committed = &committed;
  driver_.counters = {};
  driver_.trace = trace;
  driver_.task_by_task = trace != nullptr && (trace->tasks || trace->slots);
  driver_.events.clear();
  driver_.timers.reset(now);
  driver_.executors.reset();
  driver_.dag.reset();
  driver_.checkpointer.reset();
  driver_.sets.reset();
  driver_.slot_meter.reset();
  driver_.decommissioner.reset();
  driver_.allocator.reset();
  driver_.volumes.reset();
}

// The parts that are left out keep nothing from one call to the next.
void Application::continue_from(const Application& other, Committed& committed) {
  const auto state_of = [](auto& driver) {
    return std::tie(driver.random_key, driver.draws, driver.started, driver.counters, driver.trace,
                    driver.task_by_task, driver.has_excluded_a_host, driver.events, driver.timers,
                    driver.executors, driver.outputs, driver.dag, driver.checkpointer, driver.waves,
                    driver.locality, driver.decommissioner, driver.speculator, driver.allocator,
                    driver.volumes);
  };
  const Driver& source = other.driver_;
  state_of(driver_) = state_of(source);
  driver_.committed = &(committed = *source.committed);
  driver_.timers.redirect(source, driver_);
  driver_.slot_meter.continue_from(source.slot_meter);
  driver_.sets.continue_from(source.sets);
  const auto redirect = [&](TaskSet*& set) {
    if (set != nullptr) set = driver_.sets.copy_of(set, source.sets);
  };
  driver_.dag.for_each_set(redirect);
  for (Slot& slot : driver_.executors.slots) redirect(slot.set);
}

void Application::stop() {
  driver_.slot_meter.update();
  for (const TaskSet* const set : driver_.sets.active()) driver_.tasks.kill_tasks_of(*set);
  driver_.events.clear();
}

Millis Application::next_time() const {
  return std::min(driver_.timers.next_time(),
                  sim::WinnerTree::time_of(driver_.executors.ends.top()));
}

void Application::advance(Millis until) {
  driver_.waves.set_undisturbed_until(until);
  while (driver_.events.empty()) {
    const Millis timer = driver_.timers.next_time();
    const Millis task = sim::WinnerTree::time_of(driver_.executors.ends.top());
    Millis limit = std::min(timer, until);
    if (task > limit && timer >= until) return;
    if (driver_.task_by_task) [[unlikely]] {
      limit = std::min(task, timer);
      driver_.slot_meter.sample(limit);
    }
    task <= limit ? driver_.tasks.run_until(limit) : driver_.timers.run_next();
  }
}

void Application::advance_through(Millis until) {
  for (advance(until); driver_.events.empty() && driver_.timers.next_time() <= until;
       advance(until)) {
    if (driver_.task_by_task) driver_.slot_meter.sample(until);
    driver_.timers.run_next();
  }
}

Application::Load Application::load() {
  Load now{.slots = driver_.slot_meter.registered()};
  for (const TaskSet* const set : driver_.sets.active())
    now.tasks += set->zombie ? set->running : driver_.outputs[set->stage].unfinished;
  return now;
}

HostId Application::add_host(const HostSpec& spec) {
  const HostId host = driver_.executors.add_host(spec);
  for (int i = 0; i < spec.executors; ++i) add_executor(host);
  return host;
}

void Application::start_executor_on(HostId host) {
  Host& node = driver_.executors.host(host);
  node.spec.executors = executors_on(host) + 1;
  // Nothing serves the files of a pod that has ended, and a node may see very many of them.
  if (!driver_.config.shuffle_service)
    std::erase_if(node.executors,
                  [this](ExecutorId id) { return !driver_.executors[id].registered; });
  add_executor(host);
}

ExecutorId Application::kill_executor_on(HostId host) {
  for (const ExecutorId id : driver_.executors.host(host).executors) {
    if (!driver_.executors[id].alive) continue;
    driver_.losses.kill_executor(id);
    return id;
  }
  return kNoExecutor;
}

void Application::restart_executor(ExecutorId dead) {
  const Host& host = driver_.executors.host_of(dead);
  if (!host.alive || host.decommissioning) return;
  driver_.executors.replace(dead);
  add_executor(driver_.executors[dead].host);
}

void Application::add_executor(HostId host) {
  const ExecutorId id = driver_.executors.add(host, driver_.config.speed, now());
  driver_.slot_meter.add(driver_.executors[id].slots);
  driver_.volumes.on_executor_added(id);
  if (driver_.executors.host(host).excluded_until > now()) driver_.executors.close(id);
  driver_.allocator.on_idle(id);
  driver_.locality.on_executors_changed();
  driver_.tasks.offer_all();
}

}  // namespace spotsim::spark
