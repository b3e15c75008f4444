#include "tools/studies/profile/replay.hpp"

#include <algorithm>
#include <tuple>

#include "models/job/stream.hpp"
#include "models/spark/application.hpp"
#include "scenarios/platforms/logged_setup.hpp"

namespace spotsim::tools::profile {
namespace {

using scenario::LoggedExecutor;
using scenario::LoggedJob;

// An executor that left of its own accord takes no more tasks, but keeps what it holds.
spark::Config config_of(const LoggedJob& logged) {
  spark::Config config = scenario::logged::spark_config_of(logged);
  config.decommissions = true;
  config.exits_when_drained = config.migrates_shuffle = config.migrates_cache = false;
  return config;
}

class Replayer {
 public:
  struct Options {
    bool as_stream = false;       // The work's usual batch runs again and again.
    bool replays_losses = false;  // Without this, a lost executor leaves as if of its own accord.
  };

  Replayer(const LoggedJob& work, const LoggedJob& cluster, Options options)
      : cluster_(cluster),
        replays_losses_(options.replays_losses),
        config_(config_of(cluster)),
        workload_({{"", options.as_stream ? work.stream->batch : work.graph}}, {}),
        application_(workload_, config_) {
    if (options.as_stream) (rules_ = work.stream_rules())->length = cluster.wall;
    Millis last_removal = 0;
    for (const LoggedExecutor& each : cluster.executors)
      last_removal = std::max(last_removal, each.removed);
    for (int i = 0; i < std::ssize(cluster.executors); ++i) {
      const LoggedExecutor& executor = cluster.executors[i];
      changes_.emplace_back(std::max<Millis>(0, executor.added), Move::kJoins, i);
      // The last to go stays, for a replay that runs a little late. The log has a loss when the
      // driver saw it.
      const Millis gone = executor.removed - (is_lost(executor) ? config_.loss_notice : 0);
      if (executor.removed < last_removal)
        changes_.emplace_back(std::max({Millis{0}, executor.added, gone}), Move::kLeaves, i);
    }
    std::ranges::sort(changes_);
  }

  // Spark's choice of executors is random.
  Replay mean_of(int runs) {
    Replay mean;
    BatchTimes batches;
    int failures = 0;
    for (int run = 0; run < runs; ++run) {
      failures += succeeds(sim::Key(run)) ? 0 : 1;
      mean.wall += application_.now();
      batches.median += times_of(batches_).median;
      batches.longest_lag += times_of(batches_).longest_lag;
    }
    mean.wall /= runs;
    mean.fails = 2 * failures > runs;
    if (rules_) mean.batches = {batches.median / runs, batches.longest_lag / runs};
    return mean;
  }

 private:
  enum class Move { kJoins, kLeaves };
  // A change holds its time, the move and the executor's index, and sorts in that order.
  using Change = std::tuple<Millis, Move, int>;

  bool is_lost(const LoggedExecutor& executor) const {
    return replays_losses_ && executor.loss != LoggedExecutor::kNone;
  }

  bool succeeds(sim::Key random_key) {
    spark::Committed committed(workload_.stages().size());
    application_.start(0, random_key, committed, nullptr);
    hosts_.resize(cluster_.executors.size());
    batches_.clear();
    if (rules_) stream_.emplace(*rules_, 0);
    batch_start_ = state_wait_ = 0;
    start_phase();
    for (auto change = changes_.begin();;) {
      application_.advance(change != changes_.end() ? std::get<0>(*change) : kNever);
      if (application_.events().empty() && change == changes_.end()) return false;
      if (application_.events().empty()) apply(*change++);
      for (const spark::DriverEvent& event : std::exchange(application_.events(), {})) {
        if (event.kind == spark::DriverEvent::kPhaseAborted) return false;
        if (event.kind == spark::DriverEvent::kPhaseFinished && !start_next_batch()) return true;
      }
    }
  }

  void apply(const Change& change) {
    const auto& [time, move, index] = change;
    const LoggedExecutor& executor = cluster_.executors[index];
    application_.at(time);
    if (move == Move::kJoins) {
      hosts_[index] = application_.add_host(
          {.slots_per_executor = std::max(1, executor.cores / cluster_.task_cpus)});
    } else if (!is_lost(executor)) {
      application_.warn_host(hosts_[index]);
    } else {
      if (executor.loss == LoggedExecutor::kHost) application_.lose_host(hosts_[index]);
      if (executor.loss == LoggedExecutor::kProcess) application_.kill_executor_on(hosts_[index]);
      if (rules_ && rules_->state > 0)
        state_wait_ = config_.process_locality_wait + config_.node_locality_wait;
    }
  }

  void start_phase() {
    spark::PhaseLaunch launch;
    if (stream_) {
      const job::Stream::Batch batch = stream_->next_batch(application_.now());
      since_last_ = batch.start - std::exchange(batch_start_, batch.start);
      launch.scale = batch.size;
      launch.delay = batch.start - application_.now() + std::exchange(state_wait_, 0);
    }
    application_.start_phase(0, launch);
  }

  bool start_next_batch() {
    if (!stream_) return false;
    const Millis duration = application_.now() - batch_start_;
    batches_.push_back({duration, since_last_ + duration});
    stream_->commit(application_.now());
    if (application_.now() >= stream_->end()) return false;
    start_phase();
    return true;
  }

  const LoggedJob& cluster_;
  bool replays_losses_;
  spark::Config config_;
  spark::Workload workload_;
  spark::Application application_;
  std::vector<Change> changes_;
  std::vector<spark::HostId> hosts_;

  std::optional<job::StreamSpec> rules_;
  std::optional<job::Stream> stream_;
  std::vector<scenario::LoggedStream::Recorded> batches_;
  Millis batch_start_ = 0;
  Millis since_last_ = 0;
  Millis state_wait_ = 0;
};

}  // namespace

BatchTimes times_of(std::vector<scenario::LoggedStream::Recorded> batches) {
  using Recorded = scenario::LoggedStream::Recorded;
  if (batches.empty()) return {};
  std::ranges::sort(batches, {}, &Recorded::duration);
  return {batches[(batches.size() - 1) / 2].duration,
          std::ranges::max(batches, {}, &Recorded::lag).lag};
}

Replay replay(const LoggedJob& logged) {
  Replay result = Replayer(logged, logged, {}).mean_of(5);
  if (logged.stream)
    result.batches = Replayer(logged, logged, {.as_stream = true}).mean_of(1).batches;
  return result;
}

bool has_losses(const LoggedJob& logged) {
  return std::ranges::any_of(logged.executors, [](const LoggedExecutor& each) {
    return each.loss != LoggedExecutor::kNone;
  });
}

Replay replay_losses(const LoggedJob& clean, const LoggedJob& disturbed) {
  const Replayer::Options options{.as_stream = clean.stream && disturbed.stream,
                                  .replays_losses = true};
  return Replayer(clean, disturbed, options).mean_of(20);
}

}  // namespace spotsim::tools::profile
