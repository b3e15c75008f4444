#pragma once

#include <string>
#include <vector>

#include "scenarios/description/change.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/platforms/platform.hpp"

namespace spotsim::scenario {

// JobAsGiven is a job as it is before any lever has moved.
struct JobAsGiven {
  bool varies(const std::string& name) const { return job.search.varies(name); }

  const description::Job& job;
  // Its workers are of this type, unless they fall to one of their alternates.
  std::string node_type;
  bool has_alternates = false;
  // It pays only for the executors that it holds, so Spark's own scaling saves money.
  bool shares_its_hosts = false;
  std::optional<int> least_workers;  // With fewer, a run is clearly slower than today.

  const description::Cluster& cluster = job.common_cluster;
  const Platform& platform = platform_named(job.platform);
  Platform::Levers offered = platform.levers(cluster);
};

// Each of these is the place of a row in levers().
enum LeverRow {
  kPurchase,
  kWorkers,
  kScaling,
  kTypes,
  kCompute,
  kPoolSize,
  kPoolTimeout,
  kFallbackDelay,
  kDriverLabel,
  kRetryLimit,
  kDecommissioning,
  kExecutorSize,
  kMemorySize,
  kVolumeReuse,
  kZone,
  kShuffleMode,
  kExecutorCounts,
  kCheckpoints
};

// Lever is one way in which a job's cluster can change.
struct Lever {
  LeverRow row;
  // Each of these lets it move, in optimize.vary.
  Words names;
  // A portfolio keeps what sizes a job while it tries other ways to buy the nodes.
  enum Kind { kSizes, kOther } kind;
  // Lists the settings to try, besides the job's own.
  std::vector<description::Change> (*settings)(const JobAsGiven&);
  // Copies its own members of a change.
  void (*copy)(const description::Change& from, description::Change& to);
  // Writes its part of a change into the keys that the job is then described from. If this is null,
  // its platform writes it together with an earlier row's.
  void (*write)(const description::Change&, const description::Job&, Json& keys);
  // Tells its part of a whole change, or gives nothing if that has no effect.
  std::string (*label)(const description::Change&, const JobAsGiven&);
  // A search begins with it at its last setting, since that costs next to nothing.
  bool is_on_at_the_start = false;
  // Says whether the job should get it, at its last setting, wherever it moves to spot unsearched.
  bool (*guards_spot)(const JobAsGiven&) = nullptr;
};

const std::vector<Lever>& levers();
Json keys_for(const description::Job& job, const description::Change& change);

}  // namespace spotsim::scenario
