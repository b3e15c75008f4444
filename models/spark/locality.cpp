#include "models/spark/locality.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "models/spark/driver.hpp"

namespace spotsim::spark {
namespace {

// These constants are Spark's own.
constexpr int kMostTasksForReducerLocality = 1000;
constexpr double kPreferredShare = 0.2;
constexpr Millis kReviveInterval = kSecond;

Millis wait_at(Level level, const Config& config) {
  return level == Level::kProcess ? config.process_locality_wait : config.node_locality_wait;
}

// Whether any pending task could gain by waiting at the set's present level.
bool waits_for_locality(const TaskSet& set) {
  const Preferences& preferences = set.preferences;
  if (preferences.level == Level::kAny) return false;
  return preferences.cached > 0 ||
         (preferences.level == Level::kNode && !preferences.hosts.empty() && !set.pending.empty());
}

}  // namespace

int Locality::partition_read(int stage, int partition) const {
  const PlannedStage& reader = driver_.workload.stage(stage);
  const int cached = driver_.workload.stage(reader.cached_from).tasks;
  if (cached == reader.tasks) return partition;
  return static_cast<int>(std::int64_t{partition} * cached / reader.tasks);
}

bool Locality::is_fully_cached(int stage) {
  const std::span<ExecutorId> holders = driver_.outputs.cache_owners(stage);
  if (driver_.outputs[stage].deaths_known == driver_.executors.deaths())
    return std::accumulate(holders.begin(), holders.end(), 0, std::bit_or()) >= 0;
  return std::ranges::all_of(holders, [this](ExecutorId owner) {
    return owner >= 0 && driver_.executors[owner].registered;
  });
}

void Locality::on_rebuilt(const Slot& slot, bool first_success) {
  const int stage = slot.set->stage;
  const int source = driver_.workload.stage(stage).cached_from;
  driver_.outputs.cache_owners(source)[partition_read(stage, slot.partition)] = slot.executor;
  if (first_success) driver_.counters.recomputed += slot.rebuilding;
}

[[gnu::flatten]] void Locality::prepare(TaskSet& set) {
  Preferences& preferences = set.preferences;
  if (preferences.cached > 0) {
    for (std::vector<int>& partitions : preferences.by_executor) partitions.clear();
  }
  preferences.hosts.clear();
  preferences.cached = 0;
  preferences.may_refuse_slots = preferences.refused = false;
  preferences.since = driver_.now();
  const PlannedStage& stage = driver_.workload.stage(set.stage);
  if (stage.cached_from < 0) {
    preferences.level = Level::kNode;
    return find_preferred_hosts(set, stage);
  }
  const Executors& executors = driver_.executors;
  const std::span<ExecutorId> holders = driver_.outputs.cache_owners(stage.cached_from);
  preferences.deaths = executors.deaths();
  if (std::exchange(driver_.outputs[stage.cached_from].deaths_known, executors.deaths()) !=
      executors.deaths()) {
    for (ExecutorId& holder : holders) {
      if (holder >= 0 && !executors[holder].registered) holder = kNoExecutor;
    }
  }
  if (std::ssize(preferences.by_executor) < executors.size())
    preferences.by_executor.resize(executors.size());
  std::vector<int>* const queues = preferences.by_executor.data();
  const bool is_aligned = std::ssize(holders) == stage.tasks;
  preferences.cached = static_cast<int>(std::erase_if(set.pending, [&](int partition) {
    const ExecutorId holder =
        holders[is_aligned ? partition : partition_read(set.stage, partition)];
    if (holder >= 0) queues[holder].push_back(partition);
    return holder >= 0;
  }));
  preferences.may_refuse_slots = preferences.cached > 0;
  preferences.level = Level::kProcess;
  if (set.partitions.empty()) set.times.draw(0, stage.tasks);
  // A task that rebuilds its partition has the preferences of the task that first built it.
  if (!set.pending.empty() && !stage.cache_is_checkpointed) {
    find_preferred_hosts(set, driver_.workload.stage(stage.cached_from));
  }
}

// A task's preference is fixed when its set is submitted, so it waits even for a lost executor.
bool Locality::requeue(TaskSet& set, int partition) {
  const int source = driver_.workload.stage(set.stage).cached_from;
  if (source < 0) return false;
  const ExecutorId holder =
      driver_.outputs.cache_owners(source)[partition_read(set.stage, partition)];
  if (holder < 0) return false;
  Preferences& preferences = set.preferences;
  if (holder >= std::ssize(preferences.by_executor)) preferences.by_executor.resize(holder + 1);
  preferences.by_executor[holder].push_back(partition);
  ++preferences.cached;
  preferences.may_refuse_slots = true;
  return true;
}

// Spark weighs bytes; with outputs of one size, that is their number.
void Locality::find_preferred_hosts(TaskSet& set, const PlannedStage& stage) {
  const Config& config = driver_.config;
  if (!config.reducer_locality || config.node_locality_wait == 0 || config.remote_shuffle ||
      stage.tasks >= kMostTasksForReducerLocality) {
    return;
  }
  const Executors& executors = driver_.executors;
  if (stage.preferred_hosts > 0 && stage.logged_hosts == executors.registered_hosts() &&
      std::ssize(executors.registered()) + 1 == executors.size()) {
    return prefer_as_logged(set, stage);
  }
  if (stage.parents.size() != 1 && !stage.is_sql_reducer) return;
  // A join prefers the hosts that all its sides do, or else those that any does.
  std::vector<HostId>& hosts = set.preferences.hosts;
  for (const int parent : stage.parents) add_hosts_with_much_of(parent, hosts);
  if (stage.parents.size() > 1) {
    const std::vector<HostId> any = hosts;
    const auto lacks_a_side = [&](HostId host) {
      return std::ranges::count(any, host) < std::ssize(stage.parents);
    };
    if (!std::ranges::all_of(any, lacks_a_side)) std::erase_if(hosts, lacks_a_side);
    std::ranges::sort(hosts);
    hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  }
  review_hosts(set);
}

void Locality::add_hosts_with_much_of(int parent, std::vector<HostId>& hosts) {
  const std::span<ExecutorId> owners = driver_.outputs.owners(parent);
  const StageOutputs& outputs = driver_.outputs[parent];
  if (owners.size() >= kMostTasksForReducerLocality || outputs.durable || !outputs.begun) return;

  outputs_by_executor_.resize(driver_.executors.size());
  const double enough = kPreferredShare * static_cast<double>(owners.size());
  const std::size_t earlier = hosts.size();
  for (const ExecutorId owner : owners) ++outputs_by_executor_[std::max(owner, kStorage)];
  auto left = std::ssize(owners) - std::exchange(outputs_by_executor_[kStorage], 0);
  for (const ExecutorId owner : owners) {
    if (left == 0) break;
    const int owned = std::exchange(outputs_by_executor_[std::max(owner, kStorage)], 0);
    left -= owned;
    if (owned < enough) continue;
    const HostId host = driver_.executors[owner].host;
    if (!contains(std::span(hosts).subspan(earlier), host)) hosts.push_back(host);
  }
}

// One output more or less can put a host past Spark's threshold. So on the logged cluster, until
// it loses an executor, as many hosts are preferred as the log shows: those with the most outputs.
void Locality::prefer_as_logged(TaskSet& set, const PlannedStage& stage) {
  const Executors& executors = driver_.executors;
  std::vector<HostId>& hosts = set.preferences.hosts;
  for (const ExecutorId id : executors.registered()) {
    if (!contains(hosts, executors[id].host)) hosts.push_back(executors[id].host);
    if (std::ssize(hosts) == executors.registered_hosts()) break;
  }
  if (stage.preferred_hosts < std::ssize(hosts)) {
    std::vector<int> outputs(std::ranges::max(hosts) + 1);
    for (const int parent : stage.parents) {
      for (const ExecutorId owner : driver_.outputs.owners(parent)) {
        if (owner > kStorage) ++outputs[executors[owner].host];
      }
    }
    std::ranges::sort(hosts, {}, [&](HostId host) { return std::pair(-outputs[host], host); });
    hosts.resize(stage.preferred_hosts);
  }
  review_hosts(set);
}

// There is nothing to wait for if every host is preferred, or none that is still there.
void Locality::review_hosts(TaskSet& set) {
  Preferences& preferences = set.preferences;
  if (preferences.hosts.empty()) return;
  const Executors& executors = driver_.executors;
  int preferred = 0;
  for (const HostId host : preferences.hosts) preferred += executors.registered_on(host);
  if (preferred == 0) preferences.hosts.clear();
  preferences.may_refuse_slots =
      preferences.cached > 0 || (preferred > 0 && preferred < std::ssize(executors.registered()));
}

void Locality::on_executors_changed() {
  for (TaskSet* const set : driver_.sets.active()) review_hosts(*set);
}

Level Locality::allowed_level(TaskSet& set) {
  Preferences& preferences = set.preferences;
  while (preferences.level != Level::kAny) {
    const Millis end = preferences.since + wait_at(preferences.level, driver_.config);
    if (waits_for_locality(set) && driver_.now() < end) break;
    preferences.since = waits_for_locality(set) ? end : driver_.now();
    preferences.level = preferences.level == Level::kProcess ? Level::kNode : Level::kAny;
  }
  return preferences.level;
}

// Launches one task that runs at exactly that level on the executor, if there is one.
bool Locality::launch_at(TaskSet& set, ExecutorId executor, Level level) {
  Preferences& preferences = set.preferences;
  std::vector<std::vector<int>>& queues = preferences.by_executor;
  std::vector<int>* source = nullptr;
  if (level == Level::kProcess) {
    if (preferences.cached > 0 && executor < std::ssize(queues)) source = &queues[executor];
  } else if (level == Level::kNode) {
    const HostId host = driver_.executors[executor].host;
    if (preferences.hosts.empty() || contains(preferences.hosts, host)) source = &set.pending;
  } else if (preferences.cached == 0) {
    source = &set.pending;
  } else {
    for (std::vector<int>& queue : queues) {
      if (!queue.empty() && (source == nullptr || queue.back() < source->back())) source = &queue;
    }
  }
  if (source == nullptr || source->empty()) return false;
  preferences.cached -= source == &set.pending ? 0 : 1;
  const int partition = source->back();
  source->pop_back();
  driver_.tasks.launch(set, partition, executor, set.times(partition));
  return true;
}

void Locality::offer_all(TaskSet& set, bool without_waiting) {
  Executors& executors = driver_.executors;
  const bool anywhere = without_waiting || allowed_level(set) == Level::kAny;
  if (!anywhere && set.pending.empty() && set.preferences.cached > 0)
    return offer_to(set, executors.accepting(), Offer::kAllFreeSlots);
  offered_.clear();
  const auto include = [&](ExecutorId id) {
    if (executors[id].has_free_slot()) offered_.push_back(id);
  };
  if (!anywhere && set.preferences.cached == 0) {
    for (const HostId host : set.preferences.hosts) executors.for_each_on(host, include);
  } else {
    std::ranges::for_each(executors.accepting(), include);
  }
  // The order cannot matter while each task has only one place to go.
  for (std::size_t i = 1; i < offered_.size() && (anywhere || !set.pending.empty()); ++i) {
    std::swap(offered_[i], offered_[driver_.draw().below(i + 1)]);
  }
  offer_to(set, offered_, without_waiting ? Offer::kAllWithoutWaiting : Offer::kAllFreeSlots);
}

[[gnu::flatten]] void Locality::offer_to(TaskSet& set, std::span<const ExecutorId> offered,
                                         Offer offer) {
  const bool all_free = offer != Offer::kOneExecutor;
  Preferences& preferences = set.preferences;
  const Executors& executors = driver_.executors;
  const Level allowed = offer == Offer::kAllWithoutWaiting ? Level::kAny : allowed_level(set);
  // A task that prefers no place never waits.
  const Level furthest = preferences.hosts.empty() ? std::max(allowed, Level::kNode) : allowed;
  std::optional<Level> best;
  for (const Level level : {Level::kProcess, Level::kNode, Level::kAny}) {
    if (level > furthest || set.backlog() == 0) break;
    if (level == Level::kProcess && preferences.cached == 0) continue;
    if (level == Level::kProcess && all_free && driver_.waves.can_launch_cached(set)) {
      if (driver_.waves.launch_cached(set, offered)) best = level;
      continue;
    }
    for (bool launched = true; launched && set.backlog() > 0;) {
      launched = false;
      for (const ExecutorId id : offered) {
        if (executors[id].free_slots > 0 && launch_at(set, id, level)) launched = true;
      }
      if (launched && !best) best = level;
    }
  }

  // The wait starts again at a launch, unless a slot has been refused since it last did.
  const bool leaves_idle = set.backlog() > 0 && executors.free_slots() > 0;
  if (leaves_idle && (all_free || executors[offered.front()].free_slots > 0)) {
    preferences.refused = true;
  } else if (best && (all_free || !preferences.refused)) {
    preferences.level = *best;
    preferences.since = driver_.now();
    preferences.refused = false;
  }
  if (leaves_idle) wake_when_wait_ends(set);
}

// Idle slots are offered again only on the driver's one-second tick.
void Locality::wake_when_wait_ends(const TaskSet& set) {
  const Preferences& preferences = set.preferences;
  const Millis end = waits_for_locality(set)
                         ? preferences.since + wait_at(preferences.level, driver_.config)
                         : driver_.now();
  if (driver_.timers.is_pending(revival_) && revival_time_ <= end) return;
  const Millis phase = driver_.random_key.below(kReviveInterval);
  const Millis tick = end + (kReviveInterval - (end + phase) % kReviveInterval) % kReviveInterval;
  if (driver_.timers.is_pending(revival_) && revival_time_ <= tick) return;
  driver_.timers.cancel(revival_);
  revival_time_ = tick;
  revival_ = driver_.timers.at<&TaskScheduler::offer_all>(tick, &driver_.tasks);
}

}  // namespace spotsim::spark
