#include "scenarios/compile/room.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "scenarios/compile/cluster.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"

namespace spotsim::scenario {
namespace {

using description::LoggedMemory;
using description::MemorySettings;

constexpr int kUsualYarnCores = 4;
constexpr double kSameWithin = 0.99;

struct Executor {
  int cores = 1;
  Bytes heap = HUGE_VAL;
  double off_heap_growth = 1;  // A platform that sizes the heap sizes the rest alike.
};

// An executor whose memory is not stated is as in the log, as far as its node allows. Where the
// platform gives it the whole node, it grows and shrinks with that.
Executor executor_on(const fleet::Hardware& node, const job::SparkClusterSpec& spec,
                     const MemorySettings& settings, const LoggedMemory* logged) {
  const int own = node.slots_per_executor(spec.cores_per_task) * spec.cores_per_task;
  const Bytes all = node.memory > 0 && settings.heap_on ? settings.heap_on(node.memory) : HUGE_VAL;
  if (settings.heap) {
    const Bytes most =
        std::max(all, logged != nullptr && logged->heap < node.memory ? logged->heap : 0);
    if (*settings.heap > most && !settings.states_cores)
      settings.heap_key.warn("is more than a worker can give an executor, so spotsim simulates {}",
                             size_text(most));
    const bool is_one_on_a_node = settings.states_cores || spec.spark.standalone;
    return {
        is_one_on_a_node ? own : std::min(own, logged != nullptr ? logged->cores : kUsualYarnCores),
        std::min(*settings.heap, most)};
  }
  const int in_use = own * node.packing.executors;
  if (logged == nullptr) return {own, all / node.packing.executors};

  const bool follows_node = logged->node_cores > 0 && !std::isinf(all);
  const int cores = settings.states_cores || follows_node ? own : logged->cores;
  // Spark's setting is for an executor, however many cores that gets.
  Bytes per_core = logged->heap / (logged->states_heap && !follows_node ? cores : logged->cores);
  if (follows_node) {
    per_core *= all / node.cores / (settings.heap_on(logged->node_memory) / logged->node_cores);
  } else if (!std::isinf(all) && per_core * in_use > node.memory) {
    per_core = all / in_use;
  }
  return {cores, per_core * cores, per_core * cores / logged->heap};
}

Room room_on(const fleet::Hardware& node, const MemorySettings& settings,
             const job::SparkClusterSpec& spec, const LoggedMemory* logged) {
  const spark::ScalingRules& scaling = spec.spark.scaling;
  const int slots = scaling.enabled ? scaling.most * scaling.slots_per_executor : most_slots(spec);
  const Executor executor = executor_on(node, spec, settings, logged);
  const LoggedMemory before = logged != nullptr ? *logged : LoggedMemory();

  Room room{.cores = slots * spec.cores_per_task,
            .heap = executor.heap,
            .heap_per_core = executor.heap / executor.cores};
  if (settings.heap && settings.heap_on && node.memory > 0)
    room.heap_over_limit = *settings.heap / settings.heap_on(node.memory);
  spark::ExecutorMemory& memory = room.memory;
  memory.slots = std::max(1, executor.cores / spec.cores_per_task);
  memory.executors = std::max(1, (slots + memory.slots - 1) / memory.slots);
  memory.pool = spark::pool_of_heap(executor.heap, settings.fraction.value_or(before.fraction));
  if (settings.uses_off_heap.value_or(before.executors.off_heap > 0))
    memory.off_heap =
        settings.off_heap.value_or(before.executors.off_heap * executor.off_heap_growth);
  memory.storage_fraction = settings.storage_fraction.value_or(before.executors.storage_fraction);

  const int on_node = slots_on(node, spec.cores_per_task);
  const Bytes heaps = executor.heap * on_node / memory.slots;
  room.disk = {.size = node.disk > 0 ? node.disk : HUGE_VAL,
               .per_second = node.disk_per_second > 0 ? node.disk_per_second : HUGE_VAL,
               .page_cache = node.memory > 0 ? std::max(0.0, node.memory - heaps) : heaps,
               .slots = on_node};
  if (logged == nullptr) return room;

  // A JVM keeps some of its heap from Spark, by its collector.
  memory.pool *= logged->executors.pool / spark::pool_of_heap(logged->heap, logged->fraction);
  const description::Partitioning& old = logged->partitioning;
  const description::Partitioning wanted{
      std::min(settings.shuffle_partitions.value_or(old.partitions), 1'000'000),
      settings.coalesces.value_or(old.coalesces),
      settings.advisory_size.value_or(old.advisory_size)};
  if (wanted != old && old.partitions > 0) room.partitioning = wanted;
  room.has_other_pools = std::abs(memory.pool / logged->executors.pool - 1) > 1 - kSameWithin ||
                         memory.off_heap != logged->executors.off_heap;
  const double as_large = kSameWithin * executor.cores / logged->cores;
  const double outside_the_pool = 1 - settings.fraction.value_or(logged->fraction);
  room.has_less_than_logged =
      executor.heap < as_large * logged->heap ||
      executor.heap * outside_the_pool < as_large * logged->heap * (1 - logged->fraction) ||
      memory.off_heap < as_large * logged->executors.off_heap ||
      settings.overhead.value_or(HUGE_VAL) < as_large * logged->overhead;
  return room;
}

std::string doubt_about(const LoggedMemory& logged, bool has_less) {
  Words unseen = logged.unseen;
  unseen.insert(unseen.begin(), "objects outside Spark's pool");
  return fmt::format(
      "Each task has {} than in the log, so the memory figures are unsure. The log does not show "
      "{}.",
      has_less ? "less memory" : "more data", listed(unseen, "or"));
}

// Few types have less local disk than this for a core.
std::string doubt_about_disks(const spark::PlannedStage& stage, const Room& room) {
  constexpr Bytes kLeastDiskPerSlot = 25 * kGiB;
  const double slots = 1.0 * room.memory.slots * room.memory.executors;
  const Bytes cached_in_memory =
      stage.cache_level == spark::CacheLevel::kDiskOnly ? 0
      : stage.cache_level == spark::CacheLevel::kMemoryOnly
          ? stage.cache
          : std::min(stage.cache, room.memory.pool * room.memory.executors);
  const Bytes spill = stage.pressure.spill_per_task * std::min<double>(slots, stage.tasks);
  const Bytes shuffle = stage.shuffle_write + stage.read_per_task * stage.tasks;
  const Bytes per_slot = (shuffle + spill + stage.cache - cached_in_memory) / slots;
  if (!std::isinf(room.disk.size) || per_slot < kLeastDiskPerSlot) return "";
  return fmt::format(
      "Each node must hold {} of shuffle files, spill and cache. Its disks' size is not known, so "
      "that was not checked.",
      size_text(per_slot * room.disk.slots));
}

// The simulation frees a shuffle once no stage needs it. Spark does so only at the driver's next
// garbage collection.
std::string doubt_about_cleaning(const spark::Workload& workload, std::size_t phase,
                                 const Room& room) {
  const spark::PlannedPhase& stages = workload.phases()[phase];
  Bytes written = 0;
  for (int index = stages.first_stage; index < stages.end_stage; ++index)
    written += workload.stage(index).shuffle_write;
  written /= std::max(1.0, 1.0 * room.memory.slots * room.memory.executors / room.disk.slots);
  if (written <= room.disk.size) return "";
  return fmt::format(
      "Each node writes {} of shuffle files, and has room for {}. Its disk fills unless Spark "
      "deletes the old ones in time, which can take 30 minutes.",
      size_text(written), size_text(room.disk.size));
}

// Nothing shows where a join builds its table, nor when.
std::string doubt_about_joins(const spark::StageGraph& graph, const Room& room, bool may_shrink) {
  const std::vector<spark::MemoryShare> shares = spark::shares_in(graph, room.memory);
  for (std::size_t i = 0; i < shares.size(); ++i) {
    for (const spark::TaskMemory& task : graph.stages[i].memory) {
      if (room.has_other_pools &&
          (task.unspillable > shares[i].per_task) != (task.unspillable > shares[i].on_heap)) {
        return fmt::format(
            "The hash join in the stage {} does not fit {} the heap, so the job may run out of "
            "memory. A join on one integer key is built on the heap, and any other off it.",
            in_quotes(graph.stages[i].name), task.unspillable > shares[i].on_heap ? "on" : "off");
      }
      const double most = std::floor(shares[i].for_tasks / std::max(1.0F, task.unspillable));
      if (!may_shrink || task.unspillable > shares[i].per_task ||
          most >= std::min(room.memory.slots, graph.stages[i].tasks))
        continue;
      return fmt::format(
          "An executor has memory for only {} of the hash join in the stage {}. With fewer "
          "executors, as after a reclaim, the job may run out of memory. That is not simulated.",
          counted(most, "task"), in_quotes(graph.stages[i].name));
    }
  }
  return "";
}

std::string failure_in(const spark::PlannedStage& stage) {
  return fmt::format(
      "Every run fails, because a hash join in the stage {} needs {} in one task and cannot spill.",
      in_quotes(stage.name), size_text(stage.memory[stage.pressure.first_unfit].unspillable));
}

void note_that_it_ran_out(const LoggedMemory& logged, const Room& room, MemoryVerdict& verdict) {
  const std::string fact =
      fmt::format("The logged run ran out of memory with a heap of {}", size_text(logged.heap));
  verdict.doubt = fact + ", so its log holds only a part of the job's work.";
  if (kSameWithin * room.heap_per_core <= logged.heap / logged.cores && verdict.failure.empty())
    verdict.failure =
        fact + ", so the job would fail again. The figures cover only its first part.";
}

void compare_with_its_log(const description::Work& work, const Room& room, bool has_grown,
                          MemoryVerdict& verdict) {
  const description::Partitioning& logged = work.memory->partitioning;
  const bool has_larger_tasks =
      room.partitioning && (room.partitioning->partitions < logged.partitions ||
                            room.partitioning->advisory_size > logged.advisory_size);
  if (room.has_less_than_logged || has_grown || has_larger_tasks)
    verdict.doubt = doubt_about(*work.memory, room.has_less_than_logged);
  const bool packs_tighter = room.memory.executors < work.memory->executors.executors;
  if (verdict.doubt.empty() && packs_tighter &&
      work.memory->sufficient_heap > 1.1 * work.memory->heap)
    verdict.doubt =
        "The logged executors were never full. With more tasks in each, the heap may run out.";
  if (work.memory->ran_out) note_that_it_ran_out(*work.memory, room, verdict);
  verdict.logged_spill = verdict.logged_spill.value_or(0) +
                         sum_over(work.graph->stages, [](const spark::Stage& stage) {
                           return sum_over(stage.memory, [](const spark::TaskMemory& task) {
                             return 1.0 * task.spilled;
                           });
                         });
}

// Work that is given by its duration has just enough memory, so less of that shows as spill. It
// does not show if tasks work off the heap.
double headroom_of(const description::Work& work, const Room& room) {
  if (room.memory.off_heap > 0 && !work.is_logged) return 0;
  if (work.graph == nullptr || work.graph->stages.empty()) return HUGE_VAL;
  const std::vector<spark::Stage>& stages = work.graph->stages;
  double headroom = HUGE_VAL;
  if (work.memory != nullptr && work.memory->sufficient_heap > 0) {
    headroom = room.heap_per_core * work.memory->cores / work.memory->sufficient_heap;
  } else if (work.is_logged ||
             std::ranges::all_of(stages, [](auto& each) { return each.memory.empty(); })) {
    return 0;
  }
  const std::vector<spark::MemoryShare> shares = spark::shares_in(*work.graph, room.memory);
  for (std::size_t i = 0; i < stages.size(); ++i) {
    for (const spark::TaskMemory& task : stages[i].memory) {
      if (task.unspillable > 0)
        headroom =
            std::min(headroom, std::min(shares[i].per_task, shares[i].on_heap) / task.unspillable);
    }
  }
  return headroom;
}

}  // namespace

void MemoryVerdict::add(const MemoryVerdict& other) {
  spilled_by_others.push_back(other.spilled);
  cache_missed = std::max(cache_missed, other.cache_missed);
  cache_missed_when_small = std::max(cache_missed_when_small, other.cache_missed_when_small);
  headroom = std::min(headroom, other.headroom);
  if (failure.empty() && !other.failure.empty()) failure = "Some runs are larger. " + other.failure;
  if (doubt.empty()) std::tie(doubt, doubts_disks) = std::tie(other.doubt, other.doubts_disks);
}

std::string Room::identity() const {
  return fmt::format("\n{} {} {} {} {} {} {} {} {}", memory.pool, memory.off_heap,
                     memory.storage_fraction, memory.slots, memory.executors, disk.size,
                     disk.per_second, disk.page_cache, disk.slots);
}

// A task may run on any group, so the one with the least memory for a slot counts.
Room room_of(const description::Cluster& cluster, const job::SparkClusterSpec& spec,
             const LoggedMemory* logged) {
  std::vector<Room> rooms;
  for (const fleet::GroupSpec& group : spec.nodes.groups) {
    if (group.runs_tasks && !group.hosts_driver)
      rooms.push_back(room_on(group.order.choices.front().hardware, cluster.memory, spec, logged));
  }
  if (rooms.empty())
    return room_on(main_group(spec).order.choices.front().hardware, cluster.memory, spec, logged);
  return std::ranges::min(rooms, {}, [](const Room& room) {
    return std::pair(room.memory.pool / room.memory.slots, room.disk.size / room.disk.slots);
  });
}

MemoryVerdict memory_verdict(const description::Job& job, const job::JobSpec& spec) {
  MemoryVerdict verdict;
  std::string about_disks;
  const bool has_grown = job.workload.scale && job.workload.scale->data > 1;
  for (std::size_t phase = 0; phase < spec.phases.size(); ++phase) {
    const description::Work& work = job.workload.phases[phase];
    const int cluster = spec.phases[phase].cluster;
    const Room room = room_of(job.clusters[cluster], spec.clusters[cluster], work.memory);
    if (work.memory != nullptr) compare_with_its_log(work, room, has_grown, verdict);
    if (job.clusters[cluster].memory.heap && room.heap < 1.5 * spark::kReservedHeap)
      verdict.failure = "Spark does not start with a heap below 450 MiB.";
    verdict.heap_over_limit = std::max(verdict.heap_over_limit, room.heap_over_limit);
    if (const MemorySettings& settings = job.clusters[cluster].memory; settings.heap) {
      verdict.states_heap = true;
      verdict.overhead_per_core = settings.allowance * room.heap_per_core / room.heap;
    }
    verdict.heap_per_core = std::min(verdict.heap_per_core, room.heap_per_core);
    verdict.headroom = std::min(verdict.headroom, headroom_of(work, room));
    const spark::ScalingRules& scaling = spec.clusters[cluster].spark.scaling;
    const int slots = room.memory.slots * room.memory.executors;
    const int least_slots =
        scaling.enabled ? std::max(1, scaling.least) * scaling.slots_per_executor : slots;
    const description::Cluster& described = job.clusters[cluster];
    const auto uses_spot = [](const fleet::GroupSpec& group) { return group.order.spot; };
    const bool may_shrink =
        scaling.enabled || std::ranges::any_of(spec.clusters[cluster].nodes.groups, uses_spot);
    if (work.graph != nullptr && (work.memory == nullptr || !work.memory->ran_out)) {
      if (std::string doubt = doubt_about_joins(*work.graph, room, may_shrink); !doubt.empty())
        verdict.doubt = std::move(doubt);
    }
    const bool may_fill_disks =
        work.graph != nullptr && !described.disks_grow && !described.spark.remote_shuffle;
    if (may_fill_disks && about_disks.empty())
      about_disks = doubt_about_cleaning(*spec.workload, phase, room);
    const spark::PlannedPhase& stages = spec.workload->phases()[phase];
    for (int index = stages.first_stage; index < stages.end_stage; ++index) {
      const spark::PlannedStage& stage = spec.workload->stage(index);
      const spark::Pressure& pressure = stage.pressure;
      verdict.spilled += pressure.spill_per_task * stage.tasks;
      if (const double needed = pressure.slots_to_cache; needed > 0) {
        verdict.cache_missed = std::max(verdict.cache_missed, 1 - slots / needed);
        verdict.cache_missed_when_small =
            std::max(verdict.cache_missed_when_small, 1 - least_slots / needed);
      }
      if (pressure.first_unfit >= 0 && verdict.failure.empty()) verdict.failure = failure_in(stage);
      if (may_fill_disks && about_disks.empty()) about_disks = doubt_about_disks(stage, room);
      if (work.graph == nullptr && pressure.spill_per_task > 0)
        verdict.doubt =
            "Today's memory is assumed to be just enough, so tasks spill with less memory or more "
            "data.";
    }
  }
  verdict.doubts_disks = verdict.doubt.empty() && !about_disks.empty();
  if (verdict.doubts_disks) verdict.doubt = about_disks;
  if (verdict.doubt.empty() && verdict.spilled < verdict.logged_spill.value_or(0) / 2)
    verdict.doubt = "The logged run spilled, so what more memory gains is unsure.";
  return verdict;
}

}  // namespace spotsim::scenario
