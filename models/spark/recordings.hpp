#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>
#include <vector>

#include "models/spark/config.hpp"
#include "models/spark/dag_scheduler.hpp"
#include "models/spark/host.hpp"
#include "models/spark/reports.hpp"
#include "models/spark/snapshots.hpp"

namespace spotsim::spark {

// One thing that is done to an application, or asked of it.
struct Call {
  enum Kind : std::uint8_t {
    kNone,  // No call was made: the application ran until it raised an event.
    kStop,
    kStartPhase,
    kStopPhase,
    kCheckpointAfter,
    kBeginCheckpoint,
    kEndCheckpoint,
    kAddHost,
    kStartExecutor,
    kWarnHost,
    kLoseHost,
    kReleaseHost,
    kKillExecutor,
    kRestartExecutor,
    kExpectSlots,
    kCounters,
    kExecutors,
    kExecutorsOn,
    kHosts,
  };

  Kind kind = kNone;
  HostLoss loss;
  Millis subject = 0;
  HostSpec host;
  PhaseLaunch launch;

  bool operator==(const Call&) const = default;
};

// What the applications of one run went through, under the policies that have had their turn. It is
// a tree, which branches where two policies first treated an application differently. For one
// thread, and not to outlive the workloads.
class Recordings {
 public:
  static constexpr int kNoStep = -1;

  struct Step {
    Call call;
    Millis time = 0;
    bool had_advanced = false;  // It was advanced to `time` since the previous step.
    double return_value = 0;    // For kCounters and kStop, this indexes `counters` or `commits`.
    int first_event = 0;        // The step raised this range of `events`.
    int end_event = 0;

    int previous = kNoStep;
    int first_next_call = kNoStep;    // This heads the list of calls that have followed this step.
    int sibling_call = kNoStep;       // This is the next in the previous step's list.
    int next_without_call = kNoStep;  // This step follows if Spark raises an event before any call.
    Millis quiet_until = -1;          // Without a call, no event comes before this time.
    const Snapshot* snapshot = nullptr;  // This heads the list of those that follow the step.
  };

  // The recordings of any other run are dropped.
  void begin_run(std::uint64_t seed, std::uint64_t run) {
    if (std::exchange(run_, {seed, run}) == std::pair(seed, run)) return;
    steps.clear();
    events.clear();
    counters.clear();
    commits.clear();
    snapshots.clear();
    starts_.clear();
  }

  bool is_full() const { return steps.size() >= kMostSteps; }

  // Returns the first step of an application that starts so, or kNoStep if there is no room.
  int start_of(const Workload& workload, const Config& config, Millis time, sim::Key random_key,
               const Committed& committed) {
    for (auto [each, end] = starts_.equal_range(random_key.bits()); each != end; ++each) {
      const Start& start = each->second;
      if (start.workload == &workload && steps[start.step].time == time && start.config == config &&
          start.committed == committed)
        return start.step;
    }
    if (is_full()) return kNoStep;
    steps.push_back({.time = time});
    return starts_
        .emplace(random_key.bits(),
                 Start{&workload, config, committed, static_cast<int>(steps.size()) - 1})
        ->second.step;
  }

  std::vector<Step> steps;
  std::vector<DriverEvent> events;
  std::vector<Counters> counters;
  std::vector<Committed> commits;  // Each is what an application had committed when it stopped.
  Snapshots snapshots;

 private:
  static constexpr std::size_t kMostSteps = 1 << 17;

  struct Start {
    const Workload* workload;
    Config config;
    Committed committed;
    int step;
  };

  std::pair<std::uint64_t, std::uint64_t> run_;
  std::unordered_multimap<std::uint64_t, Start> starts_;
};

}  // namespace spotsim::spark
