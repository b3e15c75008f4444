#pragma once

#include <optional>
#include <string>
#include <tuple>

#include "models/job/job_spec.hpp"
#include "models/spark/memory.hpp"
#include "scenarios/description/job.hpp"

namespace spotsim::scenario {

// Room is what a phase's tasks have of its cluster, at its largest.
struct Room {
  int cores = 1;
  spark::ExecutorMemory memory;
  spark::LocalDisk disk;
  std::optional<description::Partitioning> partitioning;  // It is set if it differs from the log's.
  bool has_less_than_logged = false;
  bool has_other_pools = true;  // No log shows that the job runs with these.
  Bytes heap = HUGE_VAL;
  double heap_over_limit = 0;  // A stated heap is so many times what a node can give.
  Bytes heap_per_core = HUGE_VAL;

  std::string identity() const;  // Leaves out the cores and the partitions.
};

// `logged` may be null.
Room room_of(const description::Cluster& cluster, const job::SparkClusterSpec& spec,
             const description::LoggedMemory* logged);

// What memory does to a job, when nothing is reclaimed.
struct MemoryVerdict {
  static auto fields(auto& m) {
    return std::tie(m.spilled, m.cache_missed, m.failure, m.logged_spill, m.doubt, m.doubts_disks,
                    m.spilled_by_others, m.cache_missed_when_small, m.heap_per_core, m.headroom,
                    m.heap_over_limit, m.states_heap, m.overhead_per_core);
  }

  // Takes in the verdict on another kind of the job's runs. The bytes of spill stay the usual
  // run's.
  void add(const MemoryVerdict& other);
  bool has_less_heap_than(const MemoryVerdict& today) const {
    return heap_per_core < 0.98 * today.heap_per_core;
  }
  // It fails where today's does not, or has less than anything gives a ground for.
  bool is_riskier_than(const MemoryVerdict& today) const {
    const bool lacks_ground = headroom < 1 && (headroom > 0 || states_heap);
    const bool cuts_the_heap = has_less_heap_than(today) && (lacks_ground || !failure.empty());
    const bool cuts_the_overhead =
        overhead_per_core < 0.98 * today.overhead_per_core &&
        overhead_per_core / heap_per_core < 0.98 * today.overhead_per_core / today.heap_per_core;
    return (!failure.empty() && today.failure.empty()) || cuts_the_heap || cuts_the_overhead;
  }

  Bytes spilled = 0;
  double cache_missed = 0;            // At most this share of the cached data does not fit.
  std::string failure;                // This says why every run fails, if it does.
  std::optional<Bytes> logged_spill;  // It is set if the work is from a log.
  std::string doubt;                  // This says why its figures are unsure, if they are.
  bool doubts_disks = false;          // That doubt is whether the disks are large enough.

  // Advice holds these against today's.
  std::vector<Bytes> spilled_by_others;  // Each other kind of run has an entry.
  double cache_missed_when_small = 0;    // This is at the least size that it scales down to.
  Bytes heap_per_core = HUGE_VAL;
  // It has so many times the memory below which it may fail. It is 0 if that is not known.
  double headroom = HUGE_VAL;
  double heap_over_limit = 0;
  bool states_heap = false;     // If not, the heap follows the node type.
  Bytes overhead_per_core = 0;  // Python and the JVM's own memory live there.
};

MemoryVerdict memory_verdict(const description::Job& job, const job::JobSpec& spec);

}  // namespace spotsim::scenario
