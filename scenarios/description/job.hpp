#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/market/market_spec.hpp"
#include "scenarios/description/cluster.hpp"
#include "scenarios/description/lane.hpp"
#include "scenarios/description/workload.hpp"
#include "scenarios/formats/place.hpp"
#include "scenarios/formats/text.hpp"

namespace spotsim::description {

struct Quota {
  std::string family;  // It is empty if the quota covers all families.
  Value<int> spot_vcpus, on_demand_vcpus;
};

// ObservedRun is a real run on spot.
struct ObservedRun {
  Millis took = 0;  // This runs from its first Spark job to its last.
  int reclaims = 0;
};

// Market says when spot nodes go, and whether they can be had.
struct Market {
  Place place;
  std::string identity;  // Jobs that share the market have the same identity.
  std::string cloud;
  Value<std::string> region;
  Words zones;
  bool states_zones = false;
  market::RegionSpec rules;
  Value<Millis> max_lifetime;

  // Hazards per hour. The most specific of `rates` wins, then `rate`, and then the preset's.
  std::map<std::string, Value<double>> rates;
  Value<double> rate;
  Value<double> uncertainty;
  std::string preset;
  double preset_rate = 0;
  double preset_uncertainty = 0;
  std::map<std::string, Value<int>> advisor_bands;
  bool is_calibrated = false;
  bool is_scripted = false;

  // Loadings are keyed by the names of a correlation matrix's rows.
  std::map<std::string, std::vector<double>> loadings;
  // Traces are keyed by zone.
  std::map<std::string, std::vector<std::shared_ptr<const market::Trace>>> traces;
  std::map<std::string, Value<double>> price_by_zone;
  std::vector<Quota> quotas;
  std::vector<ObservedRun> observed;
};

// SearchSpace holds what `optimize` may try. What is not given has the usual values.
struct SearchSpace {
  bool varies(const std::string& lever) const {
    return (!levers || among(*levers, lever)) && !among(ruled_out, lever);
  }
  bool varies_purchase() const { return varies("availability") || varies("base"); }

  std::optional<Words> levers, node_types;
  std::optional<std::vector<int>> workers, pool_sizes, retries;
  std::optional<std::vector<double>> on_demand_shares;
  bool spot_driver = false;
  bool spill = false;
  double min_saving = 0;
  Value<double> confidence;
  Value<double> slowdown;
  double memory_margin = 0;
  bool arm = false;
  Words ruled_out;              // A command cannot use these levers.
  bool needs_fallback = false;  // Spot without it is tried only where the platform has none.
};

// PortfolioOptions holds what a portfolio says of its studies, apart from its jobs and its
// calendar.
struct PortfolioOptions {
  Value<double> growth, actual_bill, commitment_discount;
  Value<std::string> optimize_per;
};

// Job is one job under one policy, with its layers merged. Every command reads this, and none the
// keys.
struct Job {
  std::string platform;
  Prices prices;
  Place node_types_place;
  std::map<std::string, NodeTypeOverrides> node_types;
  Market market;
  std::optional<Millis> time_of_day;  // Time 0 is at this time in UTC. If unset, each run draws it.
  std::vector<Cluster> clusters;
  // Levers change this cluster, and phases with clusters of their own start from it.
  Cluster common_cluster;
  Workload workload;

  // These are its name, phases, retries, checkpoints and script, which need no prices and no pilot
  // run.
  job::JobSpec rules;

  bool changes_code = false;  // It has checkpoints that the job as written lacks.
  bool idempotent = true;
  std::vector<Value<int>> retries_of_phases;  // Only phases that state their own have an entry.
  Value<Millis> give_up_after;
  double failure_chance = 0;  // A run is this likely to fail by a fault of its own.
  std::function<double(PriceList&)> fee_per_busy_core_hour;  // Serverless compute charges this fee.

  Value<Millis> deadline, max_delay;
  std::optional<Millis> due_by;  // This is a time of day.
  std::string time_zone;         // It is empty unless the deadline names one.
  double sla_target = 0;
  double penalty = 0;
  double runs_per_month = 0;
  bool states_frequency = false;
  double one_off_cost = 0;
  SearchSpace search;
  Lane lane = Lane::kNone;

  // Each phase whose work is stated relative to a cluster has a job here that has only that
  // cluster, as it was written before --set and policies.
  std::map<int, std::shared_ptr<const Job>> references;
  std::shared_ptr<const Job> without_policy;  // max_delay counts from this job's duration.

  bool is_interactive() const {
    return std::ranges::any_of(workload.phases, [](const Work& work) {
      return work.graph != nullptr &&
             std::ranges::any_of(work.graph->stages, &spark::Stage::interactive);
    });
  }

  // In the other lanes, `check` forbids it even where it is asked for.
  bool allows_spot_driver() const {
    return lane == Lane::kDev || (lane == Lane::kNone && search.spot_driver);
  }
  bool could_use_jobs_compute() const {
    return common_cluster.compute == Compute::kAllPurpose && !is_interactive();
  }
  bool has_assumed_stages() const {
    return !workload.phases.empty() && workload.phases.front().takes.is_known();
  }
  // An assumed shuffle is a guess, so its traffic is billed only for one who states the price.
  bool has_priced_traffic() const { return !has_assumed_stages() || prices.cross_zone_per_gib; }
  bool is_serverless() const { return clusters.front().compute == Compute::kServerless; }
  // Counts the workers of the common cluster, if any phase runs on it.
  int workers() const {
    const auto common = std::ranges::find_if(clusters, &Cluster::is_common);
    return *(common != clusters.end() ? *common : clusters.front()).workers(Cluster::kUsual);
  }
};

}  // namespace spotsim::description
