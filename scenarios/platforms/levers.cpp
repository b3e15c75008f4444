#include "scenarios/platforms/levers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/formats/figures.hpp"
#include "scenarios/platforms/lever_keys.hpp"
#include "scenarios/platforms/sizes.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

using description::Capacity;
using description::Change;
using Changes = std::vector<Change>;

template <auto... kMembers>
void copy([[maybe_unused]] const Change& from, [[maybe_unused]] Change& to) {
  ((to.*kMembers = from.*kMembers), ...);
}

// Gives a change for each distinct value but the present one.
template <class Value>
Changes changes_to(std::optional<Value> Change::*member, const std::vector<Value>& values,
                   std::optional<Value> present = std::nullopt) {
  Changes changes;
  for (const Value& value : values) {
    if (value != present && !find_by(changes, value, member))
      changes.emplace_back().*member = value;
  }
  return changes;
}

Changes only_if(bool condition, Changes changes) {
  return condition ? std::move(changes) : Changes();
}

// Without a base, spot takes whichever nodes the cluster's own base leaves.
Changes bases(const JobAsGiven& given) {
  const bool keeps_driver =
      given.cluster.has_fleets || given.cluster.on_demand_base.value_or(0) > 0;
  Changes bases;
  if (!given.varies("base") || given.cluster.has_fleets)
    bases.push_back(keeps_driver ? Change() : Change{.on_demand_share = 0});
  if (given.job.allows_spot_driver() && given.offered.spot_driver &&
      (given.varies("base") || !keeps_driver))
    bases.push_back({.spot_driver = true});
  if (!given.varies("base")) return bases;
  auto shares = given.job.search.on_demand_shares.value_or(std::vector{0.0, 0.1, 0.25, 0.5, 0.75});
  if (given.job.workers() == 0 || !given.offered.base) std::ranges::fill(shares, 0);
  std::ranges::copy(changes_to(&Change::on_demand_share, shares), std::back_inserter(bases));
  return bases;
}

Changes purchases(const JobAsGiven& given) {
  Changes changes;
  std::vector<std::optional<Capacity>> capacities(given.varies("base") ? 1 : 0);
  if (given.varies("availability")) {
    changes.push_back({Capacity::kOnDemand});
    capacities = {Capacity::kSpot};
    if (given.offered.fallback && given.job.search.needs_fallback) capacities.clear();
    if (given.offered.fallback) capacities.emplace_back(Capacity::kSpotWithFallback);
  }
  for (const std::optional<Capacity>& capacity : capacities) {
    for (Change change : bases(given)) {
      change.capacity = capacity;
      if (change.buys()) changes.push_back(change);
    }
  }
  if (!given.varies("pool") || !given.offered.pools || given.job.workers() == 0) return changes;
  const auto sizes =
      given.job.search.pool_sizes.value_or(std::vector{2, (given.job.workers() + 5) / 6});
  std::ranges::copy(changes_to(&Change::new_pool, sizes), std::back_inserter(changes));
  return changes;
}

std::string purchase_label(const Change& change, const JobAsGiven& given) {
  if (change.new_pool) return fmt::format("a spot pool with {} idle", *change.new_pool);
  constexpr std::array kCapacities = {"on-demand", "spot", "spot with fallback"};
  Words words;
  if (change.capacity)
    words.emplace_back(kCapacities.at(static_cast<std::size_t>(*change.capacity)));
  if (change.spot_driver) words.emplace_back("spot driver");
  if (change.on_demand_share > 0)
    words.push_back(
        counted(change.base_of(change.workers.value_or(given.job.workers())), "on-demand worker"));
  if (change.on_demand_share == 0 && !change.capacity)
    words.emplace_back("only the driver on-demand");
  if (given.cluster.groups.back().pool) words.emplace_back("no pool");
  return fmt::format("{}", fmt::join(words, ", "));
}

std::string size_label(const Change& change, const JobAsGiven& given) {
  if (change.executor_scale)
    return counted(std::ceil(*change.workers / *change.executor_scale), "executor");
  // Each of several fleets is rounded up to whole nodes.
  const bool is_rough =
      given.cluster.has_fleets &&
      (given.cluster.groups.size() > 2 || given.cluster.least_units != given.job.workers());
  return (is_rough ? "about " : "") + counted(*change.workers, given.cluster.worker_word());
}

Changes scalings(const JobAsGiven& given) {
  std::vector shares = {0.0, 0.25, 0.5};
  if (given.cluster.autoscales) shares.push_back(1);
  const bool has_dynamic_allocation =
      given.cluster.pods && !given.cluster.keys->contains("num_workers") &&
      given.cluster.gpus_per_task.value_or(0) == 0 &&
      release_of(given.cluster).has("spark.dynamicAllocation.shuffleTracking.enabled");
  const bool can_scale =
      given.cluster.autoscales ||
      (!given.job.workload.stream && (given.platform.traits().has_autoscaler ||
                                      has_dynamic_allocation || given.shares_its_hosts));
  return only_if(can_scale && given.job.workers() > 1, changes_to(&Change::least_share, shares));
}

std::string scaling_label(const Change& change, const JobAsGiven& given) {
  const int most = change.workers.value_or(given.job.workers());
  return change.least_of(most) < most ? fmt::format("autoscaling from {}", change.least_of(most))
                                      : "fixed size";
}

std::string node_type_label(const Change& change, const JobAsGiven& /*given*/) {
  if (change.alternate_types.empty()) return change.node_type;
  return change.node_type + (change.node_type.empty() ? "" : " or ") + "alternate types";
}

Changes computes(const JobAsGiven& given) {
  return only_if(given.job.could_use_jobs_compute(), {{.jobs_compute = true}});
}

Changes pool_sizes(const JobAsGiven& given) {
  const std::optional<description::Pool>& pool = given.cluster.groups.back().pool;
  if (!pool) return {};
  return changes_to(&Change::pool_idle,
                    given.job.search.pool_sizes.value_or(std::vector{0, 2, given.job.workers()}),
                    {*pool->min_idle});
}

Changes pool_timeouts(const JobAsGiven& given) {
  const std::optional<description::Pool>& pool = given.cluster.groups.back().pool;
  return pool ? changes_to(&Change::pool_idle_minutes, {5, 15, 60}, {*pool->idle_minutes})
              : Changes();
}

Changes fallback_delays(const JobAsGiven& given) {
  const bool can_be_set =
      given.offered.fallback_delay || (given.job.search.levers && given.offered.fallback);
  return only_if(can_be_set && !given.cluster.has_uniform_groups,
                 changes_to(&Change::fallback_minutes, {5, 15, 30}));
}

std::string fallback_label(const Change& change, const JobAsGiven& /*given*/) {
  if (change.capacity == Capacity::kOnDemand) return "";
  return fmt::format("fallback after {}min", *change.fallback_minutes);
}

Changes retries(const JobAsGiven& given) {
  const int own = given.job.rules.phases.front().retry.max_retries;
  std::vector usual = {1, 3};
  std::erase_if(usual, [own](int more) { return own < 0 || more <= own; });
  return only_if(given.job.idempotent,
                 changes_to(&Change::retries, given.job.search.retries.value_or(usual)));
}

Changes decommissionings(const JobAsGiven& given) {
  const spark::Config& spark = given.job.clusters.front().spark;
  if (!release_of(given.cluster).has("spark.decommission.enabled")) return {};
  const bool heeds_notice = spark.standalone || !spark.shuffle_service;
  Changes changes = only_if(heeds_notice && !spark.migrates_shuffle && given.job.workers() > 0,
                            {{.decommissions = true}});
  // The grace ends a little before the notice does, since that reaches the node late.
  const int grace = static_cast<int>(given.job.market.rules.warning / kSecond) - 5;
  if (given.cluster.pods && grace * kSecond > given.cluster.pods->rules.grace)
    changes.push_back(
        {.decommissions = !given.cluster.spark.migrates_shuffle, .grace_seconds = grace});
  return changes;
}

std::string decommissioning_label(const Change& change, const JobAsGiven& /*given*/) {
  if (!change.grace_seconds) return "decommissioning";
  return fmt::format("{}{}s of grace", change.decommissions ? "decommissioning with " : "",
                     *change.grace_seconds);
}

Changes executor_sizes(const JobAsGiven& given) {
  constexpr int kMostCores = 8;
  // Their size matters only through how they pack, which needs the real nodes.
  if (!given.cluster.pods || given.cluster.pods->has_assumed_type) return {};
  const int cores = given.cluster.pods->cores;
  Changes changes = {{.trims_request = true}};
  for (const int other : {cores / 2, cores * 2}) {
    if (other < 2 || other > kMostCores || (other < cores && cores % 2 != 0) ||
        given.cluster.pods->volume > 0)
      continue;
    changes.push_back({.executor_scale = 1.0 * other / cores});
    changes.push_back({.executor_scale = 1.0 * other / cores, .trims_request = true});
  }
  return changes;
}

void copy_memory(const Change& from, Change& to) {
  copy<&Change::heap, &Change::keeps_driver_type>(from, to);
  if (!from.node_type.empty()) copy<&Change::node_type, &Change::alternate_types>(from, to);
}

std::string memory_label(const Change& change, const JobAsGiven& /*given*/) {
  if (!change.heap) return change.node_type;
  return fmt::format("{}a heap of {}", change.node_type.empty() ? "" : change.node_type + " with ",
                     spark_size_text(*change.heap * change.executor_scale.value_or(1)));
}

std::string executor_size_label(const Change& change, const JobAsGiven& given) {
  if (!change.executor_scale) return "a smaller CPU request";
  return fmt::format("{:g}-core executors{}", *change.executor_scale * given.cluster.pods->cores,
                     change.trims_request ? " with a smaller CPU request" : "");
}

// New volumes need a storage class that only the user knows, so they must be asked for.
Changes volumes(const JobAsGiven& given) {
  const std::optional<description::Pods>& pods = given.cluster.pods;
  return only_if(
      pods && !pods->reuses_volumes &&
          release_of(given.cluster).has("spark.kubernetes.driver.reusePersistentVolumeClaim") &&
          (pods->volume > 0 || (given.job.search.levers && pods->scratch_volumes == 0)),
      {{.reuses_volumes = true}});
}

Changes zones(const JobAsGiven& given) {
  return only_if(given.cluster.pods && given.cluster.spreads_over_zones,
                 {{.keeps_to_one_zone = true}});
}

Changes driver_labels(const JobAsGiven& given) {
  return only_if(given.offered.node_labels, {{.labels_the_driver = true}});
}

// The primaries may not keep up, and the model cannot tell, so this must be asked for.
Changes shuffle_modes(const JobAsGiven& given) {
  return only_if(given.offered.enhanced_flexibility && given.job.search.levers,
                 {{.shuffles_to_primaries = true}});
}

bool always(const JobAsGiven& /*given*/) { return true; }

bool has_few_retries(const JobAsGiven& given) {
  return given.job.rules.phases.front().retry.max_retries < 2;
}

// clang-format off
const std::vector<Lever> kLevers = {
    {kPurchase, {"availability", "base", "pool"}, Lever::kOther, purchases,
     copy<&Change::capacity, &Change::on_demand_share, &Change::spot_driver, &Change::new_pool>,
     lever_keys::purchase, purchase_label},
    {kWorkers, {"workers", "autoscale"}, Lever::kSizes, worker_counts, copy<&Change::workers>,
     nullptr, size_label},
    {kScaling, {"autoscale"}, Lever::kSizes, scalings, copy<&Change::least_share>, nullptr,
     scaling_label},
    {kTypes, {"node_types"}, Lever::kSizes,
     other_types, copy<&Change::node_type, &Change::alternate_types>, lever_keys::node_types,
     node_type_label},
    {kCompute, {"compute"}, Lever::kOther, computes,
     copy<&Change::jobs_compute>, lever_keys::compute,
     [](auto&, auto&) { return std::string("jobs compute"); }, /*is_on_at_the_start=*/true},
    {kPoolSize, {"pool_idle"}, Lever::kOther,
     pool_sizes, copy<&Change::pool_idle>, lever_keys::pool,
     [](auto& change, auto&) { return counted(*change.pool_idle, "idle node"); }},
    {kPoolTimeout, {"pool_idle"}, Lever::kOther, pool_timeouts, copy<&Change::pool_idle_minutes>, nullptr,
     [](auto& change, auto&) {
       return fmt::format("idle nodes kept {}min", *change.pool_idle_minutes);
     }},
    {kFallbackDelay, {"fallback_delay"}, Lever::kOther, fallback_delays,
     copy<&Change::fallback_minutes>, nullptr, fallback_label},
    {kDriverLabel, {"node_labels"}, Lever::kOther, driver_labels, copy<&Change::labels_the_driver>, nullptr,
     [](auto&, auto&) { return std::string("a node label for the driver"); },
     /*is_on_at_the_start=*/true, always},
    {kRetryLimit, {"retries"}, Lever::kOther, retries, copy<&Change::retries>,
     lever_keys::retries,
     [](auto& change, auto&) {
       return fmt::format("{} retr{}", *change.retries, change.retries == 1 ? "y" : "ies");
     },
     /*is_on_at_the_start=*/true, has_few_retries},
    {kDecommissioning, {"decommissioning"}, Lever::kOther, decommissionings,
     copy<&Change::decommissions, &Change::grace_seconds>, lever_keys::safeguards,
     decommissioning_label, /*is_on_at_the_start=*/true, always},
    {kExecutorSize, {"executor_size"}, Lever::kSizes, executor_sizes,
     copy<&Change::executor_scale, &Change::trims_request>, nullptr, executor_size_label},
    {kMemorySize, {"memory"}, Lever::kSizes, memory_sizes, copy_memory, lever_keys::memory, memory_label},
    {kVolumeReuse, {"volume_reuse"}, Lever::kOther, volumes, copy<&Change::reuses_volumes>, nullptr,
     [](auto&, auto&) { return std::string("volume reuse"); }},
    {kZone, {"zone"}, Lever::kOther, zones, copy<&Change::keeps_to_one_zone>, nullptr,
     [](auto&, auto&) { return std::string("one zone"); }, /*is_on_at_the_start=*/true},
    {kShuffleMode, {"enhanced_flexibility"}, Lever::kOther, shuffle_modes,
     copy<&Change::shuffles_to_primaries>, nullptr,
     [](auto&, auto&) { return std::string("Enhanced Flexibility Mode"); }},
    // The search leaves these alone. `profile` sets the first, and the second changes the code.
    {.row = kExecutorCounts, .kind = Lever::kSizes, .copy = copy<>, .write = lever_keys::executors},
    {.row = kCheckpoints, .kind = Lever::kOther, .copy = copy<>, .write = lever_keys::checkpoints}};
// clang-format on

}  // namespace

const std::vector<Lever>& levers() { return kLevers; }

Json keys_for(const description::Job& job, const Change& change) {
  Json keys = Json::object();
  for (const Lever& lever : kLevers) {
    if (lever.write != nullptr) lever.write(change, job, keys);
  }
  return keys;
}

}  // namespace spotsim::scenario
