#include "models/spark/waves.hpp"

#include <algorithm>

#include "models/spark/driver.hpp"

namespace spotsim::spark {
namespace {

using sim::WinnerTree;

// Ordering the tree again costs as much as this many leaves for each task that is spared it.
constexpr std::size_t kLeavesPerTask = 8;

}  // namespace

bool Waves::can_launch(const TaskSet& set) const {
  const int pending = static_cast<int>(set.pending.size());
  return pending > 0 && pending <= set.consecutive && !set.fetch_may_fail &&
         pending + set.running == driver_.outputs[set.stage].unfinished && !driver_.task_by_task;
}

// Executors come in random order, and each gets one task in every pass.
void Waves::place(TaskSet& set) {
  Executors& executors = driver_.executors;
  const Millis now = driver_.now();
  const int count = count_ = std::min(static_cast<int>(set.pending.size()), executors.free_slots());
  first_partition_ = set.pending.back();
  if (std::ssize(runners_) < count) {
    runners_.resize(count);
    durations_.resize(count);
    openings_.resize(count);
  }
  ExecutorId* const runners = runners_.data();
  Opening* const openings = openings_.data();

  const std::span<ExecutorId> order = executors.to_be_offered();
  int placed = 0;
  int open = 0;
  bool is_healthy = true;
  bool runs_at_usual_pace = true;
  bool have_equal_room = true;
  std::size_t drawn = 0;
  for (; drawn < order.size() && placed < std::ssize(set.pending); ++drawn) {
    const sim::Key key = driver_.random_key / (driver_.draws + drawn);
    std::swap(order[drawn], order[drawn + key.below(order.size() - drawn)]);
    Executor& executor = executors[order[drawn]];
    if (executor.free_slots == 0) continue;
    runners[placed++] = order[drawn];
    openings[open] = {order[drawn], executor.free_slots - 1};
    open += executor.free_slots > 1 ? 1 : 0;
    have_equal_room &= executor.free_slots == executors[runners[0]].free_slots;
    if (executor.warm_at == kNever && executor.alive) driver_.tasks.time_to_warm_up(executor, set);
    is_healthy &= executor.is_healthy();
    runs_at_usual_pace &= executor.pace == 1 && executor.warm_at <= now;
  }
  driver_.draws += drawn;
  runners_are_healthy_ = is_healthy;
  // All passes are then alike.
  for (const int pass = placed; have_equal_room && placed < count; ++placed)
    runners[placed] = runners[placed - pass];
  while (placed < count) {
    const int offered = std::min(std::exchange(open, 0), count - placed);
    for (int i = 0; i < offered; ++i) {
      const auto [executor, slots] = openings[i];
      runners[placed++] = executor;
      openings[open] = {executor, slots - 1};
      open += slots > 1 ? 1 : 0;
    }
  }

  const double* const times = set.times.all_from(first_partition_, count);
  Millis* const durations = durations_.data();
  for (int i = 0; runs_at_usual_pace && i < count; ++i) durations[i] = rounded(times[i]);
  for (int i = 0; !runs_at_usual_pace && i < count; ++i) {
    const Executor& runner = executors[runners[i]];
    durations[i] = rounded(times[i] * runner.pace) + std::max<Millis>(0, runner.warm_at - now);
  }
  set.pending.resize(set.pending.size() - count);
  set.preferences.since = now;
}

void Waves::occupy_slots(TaskSet& set) {
  if (!runners_are_healthy_) [[unlikely]] {
    for (int i = 0; i < count_; ++i)
      driver_.tasks.launch(set, first_partition_ + i, runners_[i], set.times(first_partition_ + i));
    return;
  }
  Executors& executors = driver_.executors;
  WinnerTree& ends = executors.ends;
  const Millis started = driver_.now() + set.overhead;
  const bool is_unordered = ends.is_unordered() || count_ * kLeavesPerTask >= ends.leaves();
  WinnerTree::Entry* const leaves = ends.leaf_entries();
  WinnerTree::Entry earliest = ends.top();
  Slot* const slots = executors.slots.data();
  const ExecutorId* const runners = runners_.data();
  const Millis* const durations = durations_.data();
  for (int i = 0, count = count_, first = first_partition_; i < count; ++i) {
    Executor& runner = executors[runners[i]];
    const int index = executors.take_slot(runner);
    slots[index] = {.started = started,
                    .set = &set,
                    .partition = first + i,
                    .executor = runners[i],
                    .has_own_pace = runner.pace != 1,
                    .ordinary = true};
    const WinnerTree::Entry end = leaves[index] = WinnerTree::entry(started + durations[i], index);
    earliest = std::min(earliest, end);
    if (!is_unordered) ends.view().put(index, end);
  }
  if (is_unordered) ends.leave_unordered(earliest);
  count_launches(set, count_);
}

void Waves::launch(TaskSet& set) {
  place(set);
  occupy_slots(set);
}

bool Waves::can_launch_cached(const TaskSet& set) const {
  const Executors& executors = driver_.executors;
  return set.partitions.empty() && set.old_sources.empty() && !driver_.task_by_task &&
         set.preferences.deaths == executors.deaths() && executors.are_all_healthy();
}

bool Waves::launch_cached(TaskSet& set, std::span<const ExecutorId> offered) {
  Executors& executors = driver_.executors;
  const Millis started = driver_.now() + set.overhead;
  const std::span<std::vector<int>> queues = set.preferences.by_executor;
  int launched = 0;
  for (const ExecutorId id : offered) {
    if (static_cast<std::size_t>(id) >= queues.size() || queues[id].empty()) continue;
    Executor& runner = executors[id];
    std::vector<int>& queue = queues[id];
    const bool warms_up = runner.warm_at > driver_.now() && runner.free_slots > 0;
    const Millis warm = started + (warms_up ? driver_.tasks.time_to_warm_up(runner, set) : 0);
    for (; runner.free_slots > 0 && !queue.empty(); queue.pop_back()) {
      ++launched;
      const int index = executors.take_slot(runner);
      executors.slots[index] = {.started = started,
                                .set = &set,
                                .partition = queue.back(),
                                .executor = id,
                                .has_own_pace = runner.pace != 1,
                                .ordinary = true};
      executors.ends.set(index, warm + rounded(set.times(queue.back()) * runner.pace));
    }
    if (launched == set.preferences.cached) break;
  }
  set.preferences.cached -= launched;
  if (launched > 0) count_launches(set, launched);
  return launched > 0;
}

void Waves::count_launches(TaskSet& set, int tasks) {
  set.count_running(tasks);
  set.first_launch = std::min(set.first_launch, driver_.now());
  driver_.counters.task_attempts += tasks;
}

bool Waves::run_stage() {
  const std::vector<TaskSet*>& queue = driver_.sets.queue();
  if (queue.size() != 1 || driver_.config.speculation.enabled || driver_.config.scaling.enabled)
    return false;
  TaskSet& set = *queue.front();
  if (set.running > 0 || set.preferences.may_refuse_slots || !can_launch(set) ||
      set.backlog() > driver_.executors.free_slots())
    return false;

  place(set);
  Millis longest = 0;
  Millis busy = 0;
  for (const Millis duration : std::span(durations_).first(count_)) {
    longest = std::max(longest, duration);
    busy += duration;
  }
  const Millis end = driver_.now() + set.overhead + longest;
  const bool is_undisturbed = runners_are_healthy_ && driver_.events.empty() &&
                              end <= std::min(undisturbed_until_, driver_.timers.next_time()) &&
                              end < WinnerTree::time_of(driver_.executors.ends.top()) &&
                              count_ == driver_.outputs[set.stage].unfinished;
  if (!is_undisturbed) occupy_slots(set);
  driver_.sets.prune_queue();
  if (!is_undisturbed) return true;

  std::copy_n(runners_.begin(), count_, set.owners + first_partition_);
  driver_.outputs[set.stage].unfinished = 0;
  driver_.counters.task_attempts += count_;
  driver_.counters.busy += busy;
  driver_.timers.advance_to(end);
  driver_.dag.on_all_tasks_done(set.stage);
  driver_.tasks.offer_all();
  return true;
}

// No task waits, no rule reacts to idle executors, and each running task is needed.
bool Waves::may_finish() const {
  const Config& config = driver_.config;
  if (!driver_.sets.queue().empty() || met_unusual_task_ || driver_.task_by_task ||
      config.speculation.enabled || config.scaling.enabled) {
    return false;
  }
  std::size_t running = 0;
  for (const TaskSet* const set : driver_.sets.active()) {
    if (set->running == 0) continue;
    if (set->zombie || set->running != driver_.outputs[set->stage].unfinished) return false;
    running += set->running;
  }
  const WinnerTree& ends = driver_.executors.ends;
  return ends.is_unordered() || running * kLeavesPerTask >= ends.leaves();
}

bool Waves::finish(Millis until) {
  if (!may_finish()) return false;
  Executors& executors = driver_.executors;
  const WinnerTree::Entry* const ends = executors.ends.leaf_entries();
  for (TaskSet* const set : driver_.sets.active())
    set->last_end = set->running > 0 ? 0 : WinnerTree::kIdle;
  bool ordinary = true;
  executors.for_each_task([&](int index, const Slot& slot) {
    ordinary &= slot.ordinary;
    if (ends[index] > slot.set->last_end) [[unlikely]] {
      slot.set->last_end = ends[index];
    }
  });
  met_unusual_task_ = !ordinary;
  if (met_unusual_task_) return false;

  WinnerTree::Entry stage_end = WinnerTree::kIdle;
  for (const TaskSet* const set : driver_.sets.active())
    stage_end = std::min(stage_end, set->last_end);
  const bool ends_stage = WinnerTree::time_of(stage_end) <= until;
  finish_until(std::min(stage_end - 1, WinnerTree::last_entry_at(until)),
               ends_stage ? stage_end : 0);
  if (ends_stage) {
    driver_.timers.advance_to(WinnerTree::time_of(stage_end));
    driver_.tasks.finish(WinnerTree::slot_of(stage_end));
  }
  return true;
}

// Ends tasks in the order of their slots. The caller is about to end the task of `kept`.
void Waves::finish_until(WinnerTree::Entry last, WinnerTree::Entry kept) {
  Executors& executors = driver_.executors;
  const WinnerTree::Entry* const ends = executors.ends.leaf_entries();
  WinnerTree::Entry earliest_left = WinnerTree::kIdle;
  Millis busy = 0;
  // Neighbouring slots mostly have the same set, so its counts are kept here meanwhile.
  TaskSet* set = nullptr;
  int finished = 0;
  const auto count_finished = [&] {
    if (set == nullptr) return;
    set->count_running(-finished);
    driver_.outputs[set->stage].unfinished -= std::exchange(finished, 0);
  };
  executors.free_slots_if([&](int index, const Slot& slot) {
    const WinnerTree::Entry end = ends[index];
    if (end > last) {
      if (end != kept) earliest_left = std::min(earliest_left, end);
      return false;
    }
    if (slot.set != set) [[unlikely]] {
      count_finished();
      set = slot.set;
    }
    const Millis duration = WinnerTree::time_of(end) - slot.started;
    busy += duration;
    ++finished;
    if (set->owners[slot.partition] == kUncomputed) [[likely]] {
      set->owners[slot.partition] = slot.executor;
    } else {
      ++driver_.outputs[set->stage].unfinished;  // record() counts it too.
      driver_.outputs.record(*set, slot.partition, slot.executor);
      driver_.counters.recomputed += duration;
    }
    return true;
  });
  count_finished();
  executors.ends.leave_unordered(earliest_left);
  driver_.counters.busy += busy;
}

}  // namespace spotsim::spark
