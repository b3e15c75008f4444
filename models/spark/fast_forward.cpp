#include "models/spark/fast_forward.hpp"

#include <algorithm>
#include <array>

#include "models/spark/driver.hpp"

namespace spotsim::spark {
namespace {

using sim::WinnerTree;

constexpr int kDeepestUnrolled = 14;

// Neither queue gives up its last task, since that changes the order of the sets.
class PendingQueue {
 public:
  // It leaves `kept` tasks, or one.
  PendingQueue(const std::vector<int>& pending, int kept)
      : front_(&pending[std::max(0, kept - 1)]), back_(&pending.back()), next_(back_) {}

  bool has_next_for(const Slot& /*slot*/) const { return next_ > front_; }
  int next() const { return *next_; }
  void pop() { --next_; }
  int taken() const { return static_cast<int>(back_ - next_); }

 private:
  const int* front_;
  const int* back_;
  const int* next_;
};

// The partitions that a slot's own executor caches.
class CachedQueue {
 public:
  CachedQueue(Preferences& preferences, std::span<ExecutorId> holders)
      : queues_(preferences.by_executor), holders_(holders), most_(preferences.cached - 1) {}

  bool has_next_for(const Slot& slot) {
    if (taken_ == most_ || slot.executor >= std::ssize(queues_)) return false;
    own_ = &queues_[slot.executor];
    return !own_->empty() && holders_[next()] == slot.executor;
  }
  int next() const { return own_->back(); }
  void pop() {
    own_->pop_back();
    ++taken_;
  }
  int taken() const { return taken_; }

 private:
  std::span<std::vector<int>> queues_;
  std::span<ExecutorId> holders_;
  std::vector<int>* own_ = nullptr;
  int most_;
  int taken_ = 0;
};

}  // namespace

void FastForward::run_until(Millis until) {
  WinnerTree& ends = driver_.executors.ends;
  ends.order();
  if (TaskSet* const set = set_to_refill_from()) {
    static constexpr auto kRefills = []<int... Depths>(std::integer_sequence<int, Depths...>) {
      return std::array{&FastForward::refill<Depths>...};
    }(std::make_integer_sequence<int, kDeepestUnrolled + 1>());
    (this->*kRefills[ends.depth() <= kDeepestUnrolled ? ends.depth() : 0])(*set, until);
  }
}

// The set that every freed slot goes to, unless locality, fairness or a fetch may interfere.
TaskSet* FastForward::set_to_refill_from() const {
  if (driver_.sets.queue().empty() || driver_.sets.pools_compete() || driver_.task_by_task ||
      driver_.has_excluded_a_host)
    return nullptr;
  // Each task's end brings a review of the other sets' stragglers.
  if (driver_.config.speculation.enabled && driver_.sets.active().size() > 1) return nullptr;
  TaskSet* const set = driver_.sets.queue().front();
  if (driver_.workload.stage(set->stage).barrier) return nullptr;
  const Preferences& preferences = set->preferences;
  if (preferences.cached == 0)
    return set->fetch_may_fail || preferences.may_refuse_slots ? nullptr : set;
  const bool nothing_idles = !preferences.refused && driver_.executors.free_slots() == 0;
  return nothing_idles && set->old_sources.empty() ? set : nullptr;
}

// Gives each slot that comes free the next task in `queue`. Stops at a task that is of another set
// or not ordinary, or when `queue` has none for the slot.
template <int Depth, class Queue>
void FastForward::refill_from(Queue& queue, TaskSet& set, Millis until) {
  Executors& executors = driver_.executors;
  const WinnerTree::View<Depth> ends = executors.ends.view<Depth>();
  const WinnerTree::Entry last = WinnerTree::last_entry_at(until);
  Slot* const slots = executors.slots.data();
  ExecutorId* const owners = set.owners;
  const Millis overhead = set.overhead;

  Millis now = 0;
  Millis busy = 0;
  for (WinnerTree::Entry top = executors.ends.top(); top <= last; queue.pop()) {
    const int index = WinnerTree::slot_of(top);
    Slot& slot = slots[index];
    if (!queue.has_next_for(slot) || slot.set != &set || !slot.ordinary) break;
    const int next = queue.next();
    ExecutorId& owner = owners[slot.partition];
    // A zombie's output that was lost again can leave a running partition pending too.
    if (owners[next] >= 0 || next == slot.partition) break;
    if (owner != kUncomputed) [[unlikely]] {
      if (owner != kResubmitted) break;
      driver_.counters.recomputed += WinnerTree::time_of(top) - slot.started;
    }
    owner = slot.executor;
    slot.partition = next;
    now = WinnerTree::time_of(top);
    busy += now - slot.started;
    slot.started = now + overhead;

    double time = set.times(next);
    if (slot.has_own_pace) [[unlikely]] {
      time *= executors[slot.executor].pace;
    }
    top = ends.put(index, WinnerTree::postponed(top, overhead + rounded(time)));
  }

  if (queue.taken() > 0) count_refills(set, queue.taken(), now, busy);
}

void FastForward::count_refills(TaskSet& set, int tasks, Millis now, Millis busy) {
  set.preferences.since = now;
  driver_.timers.advance_to(now);
  driver_.outputs[set.stage].unfinished -= tasks;
  driver_.counters.task_attempts += tasks;
  driver_.counters.busy += busy;
}

// Adds up the starts and ends of the running tasks, if many consecutive partitions are pending and
// all running tasks are ordinary ones of this set. Refills then need no checks.
std::optional<FastForward::Sums> FastForward::sums_if_uniform(const TaskSet& set,
                                                              Millis until) const {
  Executors& executors = driver_.executors;
  const int pending = static_cast<int>(set.pending.size());
  if (set.running == 0 || pending > set.consecutive ||
      pending < set.running / 2 + PrefetchedTimes::kBatch ||
      pending + set.running != driver_.outputs[set.stage].unfinished) {
    return std::nullopt;
  }
  const ExecutorId* const owners = set.owners;
  const WinnerTree::Entry* end = executors.ends.leaf_entries();
  Sums sums;
  for (const Slot& slot : executors.slots) {
    const Millis time = WinnerTree::time_of(*end++);
    if (slot.set == nullptr) continue;
    if (slot.set != &set || !slot.ordinary || slot.has_own_pace || time >= kNever)
      return std::nullopt;
    const ExecutorId owner = owners[slot.partition];
    if (owner != kUncomputed && owner != kResubmitted) return std::nullopt;
    sums.starts += slot.started;
    sums.ends += time;
  }
  // It is not worth the trouble for less than a wave.
  return sums.ends / set.running <= until ? std::optional(sums) : std::nullopt;
}

// Launches pending partitions, and returns the next. It may stop at any.
template <class Queue>
int FastForward::refill_by(Queue& queue, TaskSet& set, Millis until, Millis& started) {
  Executors& executors = driver_.executors;
  const std::span<Slot> slots = executors.slots;
  WinnerTree::Entry* const leaves = executors.ends.leaf_entries();
  ExecutorId* const owners = set.owners;
  const Millis overhead = set.overhead;
  const int first = set.pending.back();
  const int end = set.pending.front();
  for (int index = 0; index < std::ssize(slots); ++index) {
    if (slots[index].set != nullptr &&
        !queue.add(index, slots[index].executor, WinnerTree::time_of(leaves[index])))
      return first;
  }

  // Each task is entered as finished when it starts. Those that still run are corrected below.
  int next = first;
  for (bool goes_on = true; goes_on && next < end;) {
    const std::span<const double> times = set.times.from(next, end, Queue::kMostAtOnce);
    const int launched = queue.refill(times, overhead, until, next, owners);
    next += launched;
    goes_on = launched == std::ssize(times);
  }
  Millis latest = started;
  for (int index = 0; index < std::ssize(slots); ++index) {
    Slot& slot = slots[index];
    const sim::CalendarQueue::Task task = queue.latest_on(index);
    if (slot.set == nullptr || task.number < 0) continue;
    ExecutorId& owner = owners[std::exchange(slot.partition, task.number)];
    if (owner == kResubmitted) [[unlikely]] {
      driver_.counters.recomputed += WinnerTree::time_of(leaves[index]) - slot.started;
    }
    owner = slot.executor;
    owners[task.number] = kUncomputed;
    slot.started = task.start + overhead;
    latest = std::max(latest, slot.started);
    leaves[index] = WinnerTree::entry(task.end, index);
  }
  started = latest;
  executors.ends.leave_unordered(0);
  executors.ends.order();
  return next;
}

// Refills slots with no check but the time, and draws task times in batches.
void FastForward::refill_unchecked(TaskSet& set, Millis until, Sums before) {
  const Millis overhead = set.overhead;
  const Millis first_end = WinnerTree::time_of(driver_.executors.ends.top());
  const std::size_t slots = driver_.executors.slots.size();
  const Millis mean_length = (before.ends - before.starts) / set.running;
  Millis started = 0;
  int next = set.pending.back();
  if (set.running <= sim::SortedQueue::kMostSlots) {
    sorted_.reset(first_end, slots);
    next = refill_by(sorted_, set, until, started);
  } else if (calendar_.reset(first_end, static_cast<double>(mean_length + overhead) / set.running,
                             slots)) {
    next = refill_by(calendar_, set, until, started);
  }
  const int tasks = next - set.pending.back();
  if (tasks == 0) return;
  set.pending.resize(set.pending.size() - tasks);
  // Each task ends where the next on its slot begins, so their times add up to the shift in these.
  Millis starts = 0;
  for (const Slot& slot : driver_.executors.slots) starts += slot.set != nullptr ? slot.started : 0;
  count_refills(set, tasks, started - overhead, starts - before.starts - tasks * overhead);
}

template <int Depth>
void FastForward::refill(TaskSet& set, Millis until) {
  if (set.preferences.cached > 0) return refill_cached<Depth>(set, until);
  const auto refill_checked = [&](int kept) {
    PendingQueue queue(set.pending, kept);
    refill_from<Depth>(queue, set, until);
    set.pending.resize(set.pending.size() - queue.taken());
  };
  // Tasks that were put back come first.
  if (std::ssize(set.pending) > set.consecutive) refill_checked(set.consecutive);
  if (const auto sums = sums_if_uniform(set, until)) refill_unchecked(set, until, *sums);
  refill_checked(0);
}

template <int Depth>
void FastForward::refill_cached(TaskSet& set, Millis until) {
  const PlannedStage& stage = driver_.workload.stage(set.stage);
  const std::span<ExecutorId> holders = driver_.outputs.cache_owners(stage.cached_from);
  if (std::ssize(holders) != stage.tasks) return;
  CachedQueue queue(set.preferences, holders);
  refill_from<Depth>(queue, set, until);
  if (queue.taken() == 0) return;
  set.preferences.cached -= queue.taken();
  set.preferences.level = Level::kProcess;
}

}  // namespace spotsim::spark
