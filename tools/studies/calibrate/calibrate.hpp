#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/histories/history.hpp"

// This file declares the market that a history implies; docs/calibrate.md has the method.
namespace spotsim::tools {

// An estimate comes with its 95% interval.
struct Fitted {
  double value = 0, low = 0, high = 0;
  bool is_assumed = false;
};

struct ReclaimRate {
  double reclaims = 0;
  double node_hours = 0;
  Fitted hazard;        // It is per hour.
  bool enough = false;  // The evidence is enough to put it in a market.
};

enum class Grouping { kFamily, kZone, kFamilyAndZone, kType };

// GroupRate holds the reclaim rate of one group. If age matters, the hazard is that at an age
// factor of 1.
struct GroupRate {
  Grouping grouping = Grouping::kFamily;
  std::string name;  // It is a key of market.rates.
  ReclaimRate rate;
  double others_hazard = 0;  // For a type, the others are the rest of its family.
  bool chronic = false;
  std::optional<double> for_market;
};

struct AgeRate {
  Millis from = 0;
  Millis until = kNever;
  ReclaimRate rate;
  bool at_cap = false;           // It holds the nodes that reached their greatest lifetime.
  std::optional<double> factor;  // There is one only if age matters.
};

struct CrunchFit {
  int bursts = 0;  // Only those count that are too large to be chance.
  std::optional<Fitted> share;
  std::optional<Fitted> takes;
  std::optional<Fitted> lasts_s;
  std::optional<Fitted> across_zones;
  std::optional<Fitted> across_families;
  std::optional<Fitted> across_region;
  std::string too_thin;  // This says why share or lasts is missing.

  // Traces of single instances leave share and takes to be assumed.
  // A history without crunches does not show that none will come. After no event, the mean that
  // can be expected is a third of the 95% bound.
  double share_to_plan_for() const { return takes ? share->value : share->high / 3; }
  bool is_size_assumed() const { return takes && takes->is_assumed; }
};

// With too few samples, the interval is their range.
struct Latency {
  std::string key;  // It is a key under `platform`.
  std::size_t samples = 0;
  Fitted median_s;
  bool enough = false;
};

struct TypePrice {
  std::string type;
  double mean = 0;
  double least = 0;
  double most = 0;
  std::optional<double> on_demand;  // This is the catalog's price.
};

struct PriceFit {
  std::vector<TypePrice> types;
  std::map<std::string, double> by_zone;
  std::optional<double> volatility;
  std::optional<Millis> drift;
  Period period;
};

// Belief holds what is believed of a hazard: its logarithm is normal.
struct Belief {
  double median = 0;  // It is per hour.
  double uncertainty = 0;
};

// Prior holds what was believed before the history.
struct Prior {
  Belief rate;
  // This is the chance that a given other node of the market goes with a reclaimed one.
  double together = 0;
};
Prior prior_from(const std::string& preset_or_file, Warnings& warnings);

struct Calibration {
  std::vector<Source> sources;
  std::string cloud;  // The cloud and the region are empty unless the data shows exactly one.
  std::string region;
  Words zones;

  Period period;  // The dated spot nodes ran within it.
  std::optional<ReclaimRate> overall;
  std::optional<Belief> belief;  // It follows the history, with room for drift.
  double prior_hazard = 0;       // The belief began here.
  std::vector<GroupRate> groups;
  std::vector<AgeRate> by_age;
  std::optional<Millis> max_lifetime;  // It is 0 if nodes outlived GCP's cap.
  CrunchFit crunch;
  std::vector<Latency> latencies;
  std::vector<ClusterSession> sessions;

  std::optional<PriceFit> prices;
  std::map<std::string, int> advisor_bands;
  std::map<std::string, Belief> banded_rates;  // Eviction bands give these, by type.
  std::string market_file;        // The estimates were written to it, if it is not empty.
  std::vector<PastRun> observed;  // It is empty unless the history is of one job.
};

// A `region` that is not empty leaves out what lies in others.
Calibration calibrate(History history, const std::string& region, const Prior& prior,
                      Warnings& warnings);

}  // namespace spotsim::tools
