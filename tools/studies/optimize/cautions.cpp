#include "tools/studies/optimize/cautions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/compile/setup.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"

namespace spotsim::tools {
namespace {

constexpr double kShuffleShareOfDisk = 0.8;

// These apply where neither the catalog nor the cluster says, and err on the small side.
constexpr Bytes kMemoryPerCore = 4 * kGiB;
constexpr Bytes kLocalDiskPerCore = 25 * kGiB;
constexpr Bytes kDefaultDiskPerCore = 16 * kGiB;

constexpr double kFarInSize = 1.5;

struct Room {
  double cores = 0;
  Bytes memory = 0;
  Bytes disk = 0;
};

Room room_on(const description::NodeChoice& choice, const description::Cluster& cluster,
             const description::Job& job) {
  const scenario::CatalogEntry* const listed = scenario::find_like(*choice.type);
  const scenario::CatalogEntry entry = listed != nullptr ? *listed : scenario::CatalogEntry();
  const auto own = job.node_types.find(*choice.type);
  const description::NodeTypeOverrides stated =
      own != job.node_types.end() ? own->second : description::NodeTypeOverrides();
  const double cores = stated.cores.value_or(entry.cores);
  const Bytes own_disks = description::size_of(choice.disks);
  const Bytes attached = own_disks > 0 ? own_disks : cluster.disks;
  return {cores, stated.memory.value_or(listed != nullptr ? entry.memory : cores * kMemoryPerCore),
          entry.local_disk ? cores * kLocalDiskPerCore + own_disks
          : attached > 0   ? attached
                           : cores * kDefaultDiskPerCore};
}

// Counts the nodes that run tasks, at their most, and on the smallest of their types.
Room room_in(const description::Cluster& cluster, const description::Job& job) {
  Room room;
  if (cluster.pods) {
    const double executors = *cluster.executors->most;
    const description::NodeChoice& first = cluster.groups.back().choices.front();
    return {executors * cluster.pods->cores, executors * cluster.pods->memory,
            executors *
                std::min(cluster.pods->scratch, room_on(first, cluster, job).disk / first.weight)};
  }
  for (const description::NodeGroup& group : cluster.groups) {
    if (group.hosts_driver && cluster.workers(description::Cluster::kLargest) > 0) continue;
    const std::vector<Room> rooms =
        mapped(group.choices, [&](const description::NodeChoice& choice) {
          const Room node = room_on(choice, cluster, job);
          const double nodes = std::ceil(1.0 * group.units / choice.weight);
          return Room{nodes * node.cores, nodes * node.memory, nodes * node.disk};
        });
    for (double Room::*const kind : {&Room::cores, &Room::memory, &Room::disk})
      room.*kind += std::ranges::min(rooms, {}, kind).*kind;
  }
  return room;
}

// Nothing adds nodes for the sake of their disks, so a cluster that scales may stay at its floor.
Bytes disk_in(const description::Cluster& cluster, const description::Job& job,
              description::Cluster::Extent extent) {
  const double most = std::max(1, *cluster.workers(description::Cluster::kLargest));
  const double workers = cluster.autoscales ? std::max(1, *cluster.workers(extent)) : most;
  return room_in(cluster, job).disk * workers / most;
}

// Gives the most that one stage of each phase reads and writes, in any kind of run.
std::vector<Bytes> shuffle_needs(const job::JobSpec& job) {
  std::vector<Bytes> needs(job.phases.size());
  const auto add = [&](const spark::Workload& workload) {
    for (const spark::PlannedStage& stage : workload.stages()) {
      needs[stage.phase] =
          std::max(needs[stage.phase], stage.shuffle_write + stage.read_per_task * stage.tasks);
    }
  };
  add(*job.workload);
  for (const job::OtherRuns& runs : job.other_runs) add(*runs.workload);
  return needs;
}

bool has_on_demand_workers(const description::Job& job) {
  return job.common_cluster.on_demand_workers(description::Cluster::kLargest) != 0;
}

}  // namespace

std::optional<std::string> lack_of_memory(const scenario::MemoryVerdict& candidate,
                                          const scenario::MemoryVerdict& now,
                                          const description::SearchSpace& search) {
  constexpr double kSameWithin = 0.02;
  if (!candidate.failure.empty() && now.failure.empty()) return "a task would run out of memory";
  if (candidate.heap_over_limit > std::max(1.0, now.heap_over_limit) + 1e-9)
    return "its heap is more than a worker can give";
  if (candidate.has_less_heap_than(now)) {
    // Whoever names the types has judged what nothing else can.
    if (candidate.headroom == 0 && !search.node_types)
      return "nothing shows that the job can do with less memory";
    if (candidate.headroom > 0 && candidate.headroom < 1 + search.memory_margin - 1e-9)
      return fmt::format(
          "it leaves less than {} of memory to spare; optimize.memory_margin sets that",
          percent(search.memory_margin));
  }
  if (search.spill) return std::nullopt;
  if (candidate.cache_missed > now.cache_missed + kSameWithin ||
      candidate.cache_missed_when_small > now.cache_missed_when_small + kSameWithin)
    return "its memory is too small for the job's cache; optimize.spill allows that";
  const auto is_no_more = [](Bytes spill, Bytes today) {
    return spill <= (1 + kSameWithin) * today;
  };
  if (!is_no_more(candidate.spilled, now.spilled) ||
      !std::ranges::equal(candidate.spilled_by_others, now.spilled_by_others, is_no_more))
    return "its tasks would spill more than today; optimize.spill allows that";
  return std::nullopt;
}

std::optional<std::string> lack_of_disk(const description::Job& candidate,
                                        const description::Job& now, const job::JobSpec& compiled) {
  const std::vector<Bytes> needs = shuffle_needs(compiled);
  for (std::size_t phase = 0; phase < needs.size(); ++phase) {
    const description::Cluster& cluster = candidate.clusters[candidate.rules.phases[phase].cluster];
    const description::Cluster& today = now.clusters[now.rules.phases[phase].cluster];
    for (const auto extent : {description::Cluster::kSmallest, description::Cluster::kLargest}) {
      const Bytes enough =
          std::min(disk_in(today, now, extent), needs[phase] / kShuffleShareOfDisk);
      if (!cluster.spark.remote_shuffle && disk_in(cluster, candidate, extent) < 0.999 * enough)
        return fmt::format("its disks are too small for the job's shuffle of {}",
                           size_text(needs[phase]));
    }
  }
  return std::nullopt;
}

Words cautions_about(const description::Job& candidate, const description::Job& now,
                     std::optional<int> logged_cores) {
  Words notes;
  const Room room = room_in(candidate.clusters.front(), candidate);
  const Room today = room_in(now.clusters.front(), now);
  const double seen = logged_cores ? *logged_cores : today.cores;
  if (std::max(room.cores / seen, seen / room.cores) >= kFarInSize) {
    notes.push_back(
        logged_cores
            ? fmt::format(
                  "The log is from a much {} cluster than the new one, so time one real run.",
                  room.cores > seen ? "smaller" : "larger")
            : fmt::format("The new cluster is much {} than today's, so time one real run.",
                          room.cores > seen ? "larger" : "smaller"));
  }
  if (const description::Cluster& cluster = candidate.common_cluster;
      cluster.autoscales && !now.common_cluster.autoscales &&
      2 * cluster.workers(description::Cluster::kSmallest).value_or(0) <= now.workers())
    notes.emplace_back(
        "The saving needs the cluster to shrink whenever the job has little to do. Watch one real "
        "run, to see that it does.");
  if (candidate.common_cluster.shuffles_to_workers && !now.common_cluster.shuffles_to_workers)
    notes.emplace_back(
        "All shuffle output now goes to the primary workers. Time one real run, to see that their "
        "disks keep up.");
  const scenario::Setup setup = scenario::setup_of(candidate);
  const auto has_its_own_price = [&](const std::string& type) {
    return now.node_types.contains(type) && scenario::find_in_catalog(type) != nullptr;
  };
  if (now.search.varies("node_types") && !now.search.node_types &&
      std::ranges::any_of(now.clusters.front().task_types(), has_its_own_price))
    notes.emplace_back(
        "No other node type was tried, because spotsim knows your price only for today's. To try "
        "some at list prices, name them in optimize.node_types.");
  if (candidate.lane == description::Lane::kNone && (candidate.deadline || candidate.due_by) &&
      has_on_demand_workers(now) && !has_on_demand_workers(candidate))
    notes.emplace_back(
        "Every worker moves to spot, despite the deadline. --set lane=sla keeps some on-demand.");
  if (setup.lacks_fallback)
    notes.emplace_back(
        "There is no fallback: while spot is sold out, the cluster stays short of nodes.");
  if (std::ranges::any_of(candidate.common_cluster.groups,
                          &description::NodeGroup::on_demand_after_timeout))
    notes.emplace_back(
        "The fallback to on-demand works only at launch. A node that is reclaimed later is "
        "replaced only when spot is available again.");
  if (const auto& pods = candidate.common_cluster.pods;
      pods && pods->cores != now.common_cluster.pods->cores) {
    notes.emplace_back(
        "Each of the new executors holds its own copy of broadcast data. Check that it has the "
        "memory.");
  }
  if (const auto& pods = candidate.common_cluster.pods;
      pods && pods->requested_cores / pods->cores <
                  now.common_cluster.pods->requested_cores / now.common_cluster.pods->cores) {
    notes.emplace_back(
        "An executor now requests fewer CPUs than it has cores, so its tasks may compete with the "
        "node's daemons.");
  }
  if (room.memory / room.cores < 0.9 * today.memory / today.cores) {
    notes.emplace_back(
        "Each core has less memory than today. Only Spark's own pool is simulated, so watch one "
        "real run for failed tasks.");
  }
  return notes;
}

Words cautions_for_each_job(const scenario::Study& study, const scenario::Policy& policy,
                            const std::vector<Words>& more_by_job) {
  constexpr std::size_t kMostCautions = 6;
  constexpr std::size_t kMostJobsNamed = 4;
  std::map<std::string, Words> jobs_by_caution;
  for (const scenario::Study::Job& job : study.jobs()) {
    const description::Job now = study.describe(job, study.policies()[study.baseline()]);
    const description::Job after = study.describe(job, policy);
    if (now.is_serverless() || scenario::setup_of(after).phrases == scenario::setup_of(now).phrases)
      continue;
    for (const Words& some : {cautions_about(after, now, job.layers.logged_cores()),
                              more_by_job[&job - study.jobs().data()]}) {
      for (const std::string& caution : some) jobs_by_caution[caution].push_back(job.name);
    }
  }
  Words cautions;
  for (auto& [caution, jobs] : jobs_by_caution) {
    if (const std::size_t all = jobs.size(); all > kMostJobsNamed) {
      jobs.resize(kMostJobsNamed);
      jobs.back() = fmt::format("{} more jobs", all - kMostJobsNamed + 1);
    }
    cautions.push_back(fmt::format("For {}, {}{}", listed(jobs), lower_case(caution.substr(0, 1)),
                                   caution.substr(1)));
  }
  if (const std::size_t all = cautions.size(); all > kMostCautions) {
    cautions.resize(kMostCautions - 1);
    cautions.push_back(
        fmt::format("There are {} more such cautions, so time one real run of each changed job.",
                    all - cautions.size()));
  }
  return cautions;
}

}  // namespace spotsim::tools
