#pragma once

#include <array>
#include <map>
#include <string>

#include "scenarios/compile/processors.hpp"
#include "scenarios/description/job.hpp"

namespace spotsim::scenario {

// How a job is set up, in a phrase for each aspect. A change is told by the phrases that differ.
struct Setup {
  enum Aspect {
    kWorkerMix,
    kNodeTypes,
    kExecutors,
    kDriver,
    kComputeKind,
    kEngine,
    kPool,
    kFallbackWait,
    kZones,
    kRetries,
    kDecommissioning,
    kVolumes,
    kCheckpoints,
    kAspects
  };

  bool differs(const Setup& other, Aspect aspect) const {
    return phrases[aspect] != other.phrases[aspect];
  }

  // Setups of one size take as long as each other, if nothing is reclaimed.
  std::string size() const;

  std::array<std::string, kAspects> phrases;
  std::array<bool, kAspects> lacks{};  // It has none of that, as with "no retries".
  int least_workers = 0;
  int initial_workers = 0;
  int most_workers = 0;
  bool lacks_fallback = false;
  bool has_hdfs_on_spot = false;
  bool has_untimed_engine = false;  // It runs on Photon, and nobody has said how much quicker.
  bool has_assumed_stages = false;
  bool has_unpriced_traffic = false;  // It shuffles between zones, and nobody knows how much.
  Speed speed;                        // This is of its workers' first type.
  std::map<std::string, std::string> errors;  // `check` would give these messages, by rule.
};

Setup setup_of(const description::Job& job);

}  // namespace spotsim::scenario
