#include "models/spark/decommissioner.hpp"

#include <algorithm>
#include <bit>

#include "models/spark/driver.hpp"
#include "sim/vectorised.hpp"

namespace spotsim::spark {
namespace {

constexpr Millis kScanInterval = 30 * kSecond;
constexpr Millis kExitPoll = kSecond;

// Returns the bytes that one executor moves in a second. The host's executors share alike.
Bytes bandwidth_of(const Host& host) {
  return std::min(host.spec.network_per_second, host.spec.disk_per_second) / host.spec.executors;
}

constexpr std::size_t kStretch = 64;

// Gives a bit for each of the first kStretch owners that is the executor.
SPOTSIM_VECTORISED
std::uint64_t places_of(ExecutorId executor, std::span<const ExecutorId> owners) {
  std::uint64_t places = 0;
  for (std::size_t i = 0; i < std::min(kStretch, owners.size()); ++i)
    places |= std::uint64_t{owners[i] == executor} << i;
  return places;
}

}  // namespace

bool Decommissioner::migrates() const {
  return driver_.config.migrates_shuffle || driver_.config.migrates_cache;
}

void Decommissioner::on_warning(HostId host) {
  if (!driver_.config.decommissions) return;
  driver_.executors.host(host).decommissioning = true;
  driver_.executors.for_each_on(host, [this](ExecutorId executor) { begin(executor); });
  driver_.speculator.on_warning();
}

void Decommissioner::begin(ExecutorId executor) {
  Executor& warned = driver_.executors[executor];
  if (!warned.alive || warned.decommissioning) return;
  // Migrations share bandwidth, so those under way are settled at the old rate first.
  for (Migration& migration : migrations_) catch_up(migration);
  driver_.executors.decommission(executor);
  warned.warned = driver_.now();
  driver_.executors.close(executor);
  driver_.executors.for_each_task(executor, [](int, Slot& slot) { slot.ordinary = false; });

  migrations_.push_back({.executor = executor, .since = driver_.now()});
  if (migrates()) {
    scan(executor);
  } else if (warned.is_idle()) {
    on_idle(executor);
  }
}

void Decommissioner::on_idle(ExecutorId executor) {
  const auto migration = migration_of(executor);
  if (migration == migrations_.end() || migrates() || !driver_.config.exits_when_drained) return;
  migration->timer =
      driver_.timers.at<&Losses::dismiss>(driver_.now() + kExitPoll, &driver_.losses, executor);
}

// New blocks are noticed only by a scan, and the executor leaves only after one that found none.
void Decommissioner::scan(ExecutorId executor) {
  Migration& migration = *migration_of(executor);
  catch_up(migration);
  list_blocks(migration);
  share_network(migration);
  const bool done = migration.queue.empty() && driver_.executors[executor].is_idle();
  sim::Agenda& timers = driver_.timers;
  if (!done) {
    migration.timer =
        timers.at<&Decommissioner::scan>(driver_.now() + kScanInterval, this, executor);
  } else if (driver_.config.exits_when_drained) {
    migration.timer =
        timers.at<&Losses::dismiss>(driver_.now() + kExitPoll, &driver_.losses, executor);
  }
}

void Decommissioner::list_blocks(Migration& migration) {
  const Config& config = driver_.config;
  migration.queue.clear();
  const auto list = [&](Block block, std::span<ExecutorId> owners) {
    for (std::size_t from = 0; from < owners.size(); from += kStretch) {
      for (std::uint64_t own = places_of(migration.executor, owners.subspan(from)); own != 0;
           own &= own - 1) {
        block.partition = static_cast<int>(from) + std::countr_zero(own);
        migration.queue.push_back(block);
      }
    }
  };
  driver_.dag.for_each_needed([&](int stage) {
    if (config.migrates_shuffle && driver_.has_shuffle_files(stage))
      list({.stage = stage, .cached = false}, driver_.outputs.owners(stage));
    if (config.migrates_cache && driver_.outputs[stage].cached)
      list({.stage = stage, .cached = true}, driver_.outputs.cache_owners(stage));
  });
  std::ranges::reverse(migration.queue);
}

// The warned host's link also serves its part of every running fetch. Migration has what is left.
void Decommissioner::share_network(Migration& migration) const {
  if (migration.queue.empty()) return;
  const HostSpec& host = driver_.executors.host_of(migration.executor).spec;
  const Bytes own = std::min(host.network_per_second, host.disk_per_second);
  const Bytes left = host.network_per_second - driver_.fetches.demand_on_a_host();
  migration.share = own > 0 ? std::clamp(left / own, 0.0, 1.0) : 1;
}

void Decommissioner::on_readers_changed() {
  for (Migration& migration : migrations_) {
    catch_up(migration);
    share_network(migration);
  }
}

// Moves the blocks that have been sent since the last call.
void Decommissioner::catch_up(Migration& migration) {
  const Millis now = driver_.now();
  const Millis since = std::exchange(migration.since, now);
  if (migration.queue.empty() || since == now || migration.share == 0) return;

  Executors& executors = driver_.executors;
  peers_.clear();
  Bytes intake_per_second = 0;
  for (const ExecutorId id : executors.registered()) {
    if (!executors[id].alive || executors[id].decommissioning) continue;
    peers_.push_back(id);
    intake_per_second += bandwidth_of(executors.host_of(id));
  }
  Bytes per_second = migration.share * bandwidth_of(executors.host_of(migration.executor));
  if (!peers_.empty()) {
    per_second = std::min(per_second, intake_per_second / static_cast<double>(migrations_.size()));
  } else if (driver_.config.has_fallback_storage) {
    peers_.push_back(kStorage);
    std::erase_if(migration.queue, [](const Block& block) { return block.cached; });
  } else {
    return;
  }

  migration.sent += per_second * in_seconds(now - since);
  for (; !migration.queue.empty(); migration.queue.pop_back()) {
    const auto [stage, partition, cached] = migration.queue.back();
    const PlannedStage& planned = driver_.workload.stage(stage);
    const Bytes size = (cached ? planned.cache : planned.shuffle_write) / planned.tasks;
    if (size > migration.sent) return;
    migration.sent -= size;
    Outputs& outputs = driver_.outputs;
    ExecutorId& owner = (cached ? outputs.cache_owners(stage) : outputs.owners(stage))[partition];
    if (owner != migration.executor) continue;
    owner = peers_[(migration.executor + migration.moved++) % peers_.size()];
    const Millis arrived = now - rounded(migration.sent / per_second * kSecond);
    if (!cached) driver_.fetches.on_address_changed(stage, migration.executor, arrived);
  }
  migration.sent = 0;
}

void Decommissioner::on_death(ExecutorId executor) {
  const auto migration = migration_of(executor);
  if (migration == migrations_.end()) return;
  for (Migration& each : migrations_) catch_up(each);
  driver_.timers.cancel(migration->timer);
  if (migrates()) driver_.note(Note::kOutputsMigrated, -1, executor, migration->moved);
  migrations_.erase(migration);
}

}  // namespace spotsim::spark
