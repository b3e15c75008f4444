#pragma once

#include <algorithm>
#include <vector>

#include "models/spark/host.hpp"
#include "models/spark/task_times.hpp"
#include "sim/winner_tree.hpp"

namespace spotsim::spark {

template <class Values, class Value>
bool contains(const Values& values, Value value) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

enum class CountsAsFailure : bool { kNo, kYes };
enum class Level { kProcess, kNode, kAny };

// A task set's locality preferences, and the state of its locality wait.
struct Preferences {
  std::vector<std::vector<int>> by_executor;  // Each has the pending partitions that it caches.
  int cached = 0;                             // So many partitions are in `by_executor`.
  std::vector<HostId> hosts;                  // These hold much of a reducer's input.
  bool may_refuse_slots = false;
  Level level = Level::kAny;
  Millis since = 0;
  bool refused = false;  // It has refused a slot since then.
  int deaths = 0;        // Executors::deaths() was this when the set was submitted.
};

struct Straggler {
  Millis due;
  int slot;
  int partition;
};

// One attempt at a stage.
struct TaskSet {
  int stage = 0;
  int attempt = 0;
  ExecutorId* owners = nullptr;  // This is Outputs::owners(stage), which every task needs.
  bool zombie = false;           // It launches nothing more, though its running tasks go on.
  bool queued = false;           // It is in TaskSets::queue().
  int running = 0;
  int* running_in_pool = nullptr;  // The address also tells one pool from another.
  std::vector<int> pending;        // The next is at the back.
  int consecutive = 0;  // So many at the front of `pending` count down, and were never computed.
  std::vector<int> partitions;  // This is empty if the attempt began with every partition.
  std::vector<int> failures;    // A partition is listed for each of its failures that counts.
  PrefetchedTimes times;
  Millis overhead = 0;
  Preferences preferences;
  // The last of its running tasks ends then. This is valid only in Waves::finish.
  sim::WinnerTree::Entry last_end = 0;

  // An executor that has fetched for this set keeps the addresses that it was given then.
  Millis first_launch = kNever;
  Millis outdated_at = kNever;          // The driver's addresses first changed then.
  std::vector<ExecutorId> old_sources;  // The old addresses name these, which are gone or going.
  bool fetch_may_fail = false;

  bool speculating = false;
  std::vector<Straggler> stragglers;  // The next that is due is at the back.

  void count_running(int more) {
    running += more;
    *running_in_pool += more;
  }
  int backlog() const { return zombie ? 0 : static_cast<int>(pending.size()) + preferences.cached; }
};

}  // namespace spotsim::spark
