#pragma once

#include <array>
#include <compare>
#include <map>
#include <string>
#include <tuple>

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
    kDriverPlace,
    kShufflePlace,
    kAspects
  };

  bool differs(const Setup& other, Aspect aspect) const {
    return phrases[aspect] != other.phrases[aspect];
  }

  // Hardware is what its tasks run on, apart from the number of workers.
  struct Hardware {
    static auto fields(auto& h) {
      return std::tie(h.types, h.cores, h.requested_cores, h.memory, h.speedup);
    }
    auto operator<=>(const Hardware&) const = default;

    Words types;
    // These three are an executor's, and are 0 if they follow from the type.
    int cores = 0;
    double requested_cores = 0;
    Bytes memory = 0;
    double speedup = 1;
  };

  static auto fields(auto& s) {
    return std::tie(s.phrases, s.lacks, s.hardware, s.least_workers, s.initial_workers,
                    s.most_workers, s.hdfs_nodes, s.lacks_fallback, s.has_hdfs_on_spot,
                    s.has_untimed_engine, s.has_assumed_stages, s.has_unpriced_traffic,
                    s.assumes_client_mode, s.speed.factor, s.speed.basis, s.errors);
  }

  // Setups of one size take as long as each other, if nothing is reclaimed.
  using Size = std::tuple<int, int, int, Hardware>;
  Size size() const { return {least_workers, initial_workers, most_workers, hardware}; }

  std::array<std::string, kAspects> phrases;
  std::array<bool, kAspects> lacks{};  // It has none of that, as with "no retries".
  Hardware hardware;
  int least_workers = 0;
  int initial_workers = 0;
  int most_workers = 0;
  int hdfs_nodes = 0;
  bool lacks_fallback = false;
  bool has_hdfs_on_spot = false;
  bool has_untimed_engine = false;  // It runs on Photon, and nobody has said how much quicker.
  bool has_assumed_stages = false;
  bool assumes_client_mode = false;
  bool has_unpriced_traffic = false;  // It shuffles between zones, and nobody knows how much.
  Speed speed;                        // This is of its workers' first type.
  std::map<std::string, std::string> errors;  // `check` would give these messages, by rule.
};

Setup setup_of(const description::Job& job);

}  // namespace spotsim::scenario
