#include "tools/studies/runner/runner.hpp"

#include <algorithm>
#include <limits>
#include <mutex>
#include <numeric>
#include <utility>

#include "models/spark/recordings.hpp"
#include "tools/studies/runner/sampler.hpp"

namespace spotsim::tools {
namespace {

// A thread takes about this much work at a time: little enough that threads finish together and
// respond to a stop, and enough that merging is negligible.
constexpr double kTasksPerItem = 1e6;
constexpr double kTasksPerRunOverhead = 500;
constexpr int kItemsPerThread = 8;
// A larger group holds one sampler at a time, which does this many runs before it gives way.
constexpr std::size_t kMostSamplersKept = 24;
// So does one with more jobs than this in all its members.
constexpr std::size_t kMostJobsKept = 2000;

int runs_with_the_same_work(const CaseGroup& group) {
  return group.members.front().compiled->model.runs_with_the_same_work;
}

std::int64_t runs_per_item(const CaseGroup& group, std::int64_t fair_share) {
  double tasks = 0;
  for (const CaseGroup::Member& member : group.members) {
    if (member.compiled->has_calendar()) return runs_with_the_same_work(group);
    const job::JobSpec& job = member.compiled->model.jobs.front();
    const Millis batches = job.stream ? job.stream->length / job.stream->trigger + 1 : 1;
    tasks += kTasksPerRunOverhead + static_cast<double>(job.workload->tasks() * batches);
  }
  const auto members = static_cast<double>(group.members.size());
  const double runs = members <= kMostSamplersKept
                          ? kTasksPerItem / tasks
                          : std::min<double>(kMostSamplersKept, kTasksPerItem * members / tasks);
  const std::int64_t alike = runs_with_the_same_work(group);
  return std::max(alike, std::min(static_cast<std::int64_t>(runs), fair_share) / alike * alike);
}

void add_totals(const std::vector<Sample>& totals, const std::vector<Sample>& baseline,
                PolicyResult& result) {
  if (result.jobs.empty()) return result.tallies.add(totals.front(), baseline.front());
  const auto add_where = [&](Tallies& tallies, auto belongs) {
    Sample own;
    Sample other;
    for (std::size_t job = 0; job < totals.size(); ++job) {
      if (!belongs(result.jobs[job])) continue;
      own += totals[job];
      other += baseline[job];
    }
    tallies.add(own, other);
  };
  add_where(result.tallies, [](const JobResult& /*any*/) { return true; });
  for (int i = 0; i < std::ssize(result.teams); ++i) {
    add_where(result.teams[i].totals, [i](const JobResult& job) { return job.team == i; });
  }
  for (int i = 0; i < std::ssize(result.lanes); ++i) {
    add_where(result.lanes[i].totals, [i](const JobResult& job) { return job.lane == i; });
  }
  for (std::size_t job = 0; job < totals.size(); ++job)
    result.jobs[job].totals.add(totals[job], baseline[job]);
}

// A policy that buys spot goes first. It saves Spark's state at its first reclaim, and the calm
// ones go on from there, so the time before that is simulated only once.
std::vector<std::size_t> order_of(const CaseGroup& group) {
  std::vector<std::size_t> order(group.members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::rotate(order,
                      order.begin() + static_cast<std::ptrdiff_t>(group.baseline.value_or(0)));
  const auto first = std::ranges::find_if(
      order, [&](std::size_t i) { return group.members[i].compiled->facts.uses_spot; });
  if (first != order.end()) std::rotate(order.begin(), first, first + 1);
  return order;
}

// What one thread keeps for the group that it worked on last.
class Worker {
 public:
  using Listener =
      std::function<void(std::size_t member, std::int64_t run, std::span<const Sample>)>;

  std::vector<PolicyResult> simulate(const CaseGroup& group, std::int64_t first, std::int64_t end,
                                     const sim::Execution& execution, const Listener& listener) {
    const std::size_t members = group.members.size();
    if (std::exchange(group_, &group) != &group) {
      samplers_ = decltype(samplers_)(members);
      order_ = order_of(group);
    }
    const std::int64_t turn = members <= kMostSamplersKept ? 1 : end - first;
    if (std::ssize(recordings_) < turn) recordings_ = decltype(recordings_)(kMostSamplersKept);
    baselines_.resize(turn);
    const int alike = runs_with_the_same_work(group);
    std::vector<PolicyResult> results = mapped(group.members, [](const CaseGroup::Member& member) {
      return PolicyResult::before_any_run(*member.compiled);
    });
    for (std::int64_t from = first; from < end; from += turn) {
      bool awaits_the_baseline = group.baseline.has_value();
      for (const std::size_t i : order_) {
        const auto& [compiled, runs] = group.members[i];
        for (auto run = std::max(from, runs.first); run < std::min(from + turn, runs.end());
             ++run) {
          if (!samplers_[i]) samplers_[i] = std::make_unique<Sampler>(*compiled);
          spark::Recordings* const recordings =
              members > 1 || alike > 1 ? &recordings_[run / alike - from / alike] : nullptr;
          const std::vector<Sample>& totals =
              (*samplers_[i])(runs.seed, run, recordings, results[i], execution);
          if (i == group.baseline) baselines_[run - from] = totals;
          if (awaits_the_baseline && i != group.baseline) {
            waiting_.push_back({i, run - from, totals});
          } else {
            add_totals(totals, group.baseline ? baselines_[run - from] : totals, results[i]);
          }
          if (listener) listener(i, run, totals);
        }
        if (members > kMostSamplersKept || members * compiled->jobs.size() > kMostJobsKept)
          samplers_[i].reset();
        awaits_the_baseline = awaits_the_baseline && i != group.baseline;
      }
      for (const auto& [member, place, totals] : waiting_)
        add_totals(totals, baselines_[place], results[member]);
      waiting_.clear();
    }
    return results;
  }

 private:
  struct Waiting {
    std::size_t member;
    std::int64_t place_in_the_turn;
    std::vector<Sample> totals;
  };

  const CaseGroup* group_ = nullptr;
  std::vector<std::size_t> order_;
  std::vector<Waiting> waiting_;  // These were simulated before their baseline.
  std::vector<std::unique_ptr<Sampler>> samplers_;
  // These hold one for each run of a turn.
  std::vector<spark::Recordings> recordings_;
  std::vector<std::vector<Sample>> baselines_;
};

}  // namespace

std::vector<CaseGroup> groups_of(std::span<const scenario::Case> cases, Pairing pairing,
                                 Runs runs) {
  std::vector<CaseGroup> groups;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (i % pairing.group == 0) groups.push_back({.baseline = pairing.baseline});
    groups.back().members.push_back({&cases[i], runs});
  }
  return groups;
}

std::vector<PolicyResult> simulate(std::span<const CaseGroup> groups,
                                   const sim::Execution& execution, const RunListener& listener) {
  std::vector<PolicyResult> results;
  results.reserve(static_cast<std::size_t>(
      sum_over(groups, [](const CaseGroup& each) { return each.members.size(); })));
  std::vector<std::size_t> starts;
  std::int64_t first = std::numeric_limits<std::int64_t>::max();
  std::int64_t end = 0;
  for (const CaseGroup& group : groups) {
    starts.push_back(results.size());
    for (const auto& [compiled, runs] : group.members) {
      results.push_back(PolicyResult::before_any_run(*compiled));
      if (runs.count <= 0) continue;
      first = std::min(first, runs.first);
      end = std::max(end, runs.end());
    }
  }
  if (end <= first) return results;
  const std::int64_t count = std::ssize(groups);
  const std::int64_t stride =
      runs_per_item(groups.front(), (end - first) * count / (execution.threads * kItemsPerThread));
  std::vector<Worker> workers(execution.threads);
  std::mutex mutex;
  // Runs go before groups, so that a study that is stopped early has some runs of every group.
  const auto simulate_item = [&](int thread, std::int64_t item) {
    const std::size_t start = starts[item % count];
    const std::int64_t from = first + item / count * stride;
    // A group that has had its runs must not cost the worker the samplers of another.
    if (std::ranges::all_of(groups[item % count].members, [from](const CaseGroup::Member& member) {
          return member.runs.count <= 0 || member.runs.end() <= from;
        }))
      return;
    const Worker::Listener tell = [&](std::size_t member, std::int64_t run, auto totals) {
      const std::lock_guard lock(mutex);
      listener(start + member, run, totals);
    };
    try {
      const std::vector<PolicyResult> more =
          workers[thread].simulate(groups[item % count], from, std::min(from + stride, end),
                                   execution, listener ? tell : nullptr);
      const std::lock_guard lock(mutex);
      for (std::size_t i = 0; i < more.size(); ++i) results[start + i].merge(more[i]);
    } catch (const Stopped&) {
      return;  // The execution is stopped, so this worker gets no further item.
    }
  };
  sim::for_each_item((end - first + stride - 1) / stride * count, execution, simulate_item);
  return results;
}

std::vector<PolicyResult> compare(std::span<const scenario::Case> cases, Runs runs,
                                  const sim::Execution& execution) {
  const Pairing pairing{static_cast<int>(cases.size()), 0};
  std::vector<PolicyResult> results = simulate(groups_of(cases, pairing, runs), execution);
  if (results.front().tallies.runs() == 0) return {};
  conclude(results, pairing);
  return results;
}

std::vector<PolicyResult> compare_in_full(std::span<const scenario::Case> cases, Runs runs,
                                          const sim::Execution& execution) {
  std::vector<PolicyResult> results = compare(cases, runs, execution);
  if (execution.stopped()) throw Stopped();
  return results;
}

}  // namespace spotsim::tools
