#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/bills/costs.hpp"
#include "scenarios/formats/diagnostics.hpp"
#include "scenarios/formats/json_fwd.hpp"
#include "scenarios/histories/run_history.hpp"

namespace spotsim::bills {

// RecentPart is the part of a job's bill from which it is projected.
struct RecentPart {
  double cost = 0;
  double share_of_period = 1;
  double runs = 0;  // It is 0 for a job that never stops.
};

// BilledJob is a job, or an all-purpose cluster, as a bill shows it.
struct BilledJob {
  std::string name;
  std::string shares_the_name;  // An earlier job has this name, so its own has its id added.
  std::string id;
  std::string region;
  bool is_all_purpose = false;
  bool is_continuous = false;
  double cost = 0;
  bool has_instances = false;  // Its cost includes them.
  bool has_fee = false;
  double spared = 0;   // The commitment spared it this much.
  double covered = 0;  // Commitments covered so much of it, at on-demand prices.
  BilledDays days;
  std::vector<Period> runs;

  // It has the rest only if nothing stands in the way of simulating it.
  std::string obstacle;
  RecentPart recent;
  JobHistory history;
  // Both hold a portfolio's keys for one job.
  std::shared_ptr<const Json> keys;
  std::shared_ptr<const Json> prices;
};

struct Group {
  std::string name;
  double cost = 0;
};

struct Unmatched {
  std::string what;
  double cost = 0;
  std::string reason;
};

// What commitments have for Spark in some hours of the day, at their own prices.
struct CommittedHours {
  std::vector<int> hours;
  double used = 0;             // This is the mean of an hour.
  std::optional<double> room;  // Daily rows do not show it.
};

// Bill is Spark's compute over a bill's own period, at its effective cost.
struct Bill {
  Millis from = 0;
  Millis length = 0;
  std::string currency;
  double total = 0;
  std::vector<BilledJob> jobs;
  std::vector<Unmatched> unmatched;
  std::vector<Group> left_out;  // With the total, these add up to all rows of all files.
  bool has_times = true;        // Its rows are short enough to show when jobs run.
  std::shared_ptr<const Json> pools;
  std::map<std::string, std::shared_ptr<const Json>> node_types;  // The key is the region.
  Words without_spot_price;  // These types have their on-demand price for it.
  std::map<Millis, OnDemandRow>
      on_demand_by_row;  // It has the rows in which a commitment covered any.
  Millis row_length = kHour;
  // A day has one if a row shows a commitment in force. It is 0 if the row does not show its fee.
  std::map<Millis, double> commitment_fees_by_day;

  // Commitments pay this for these jobs in nearly every hour, and could spend it on nothing else.
  double committed_per_hour = 0;
  std::vector<CommittedHours> committed_beyond_that;
  double commitment_discount = 0;
};

// WantedCurrency is the currency to give a bill in. If it is empty, the bill keeps its own.
struct WantedCurrency {
  std::string currency;
  std::optional<double> per_usd;
};

// Returns the workload of a job that never stops, and of which no more is known: it keeps 40% of so
// many cores busy.
Json assumed_stream(int cores);

// Reads files or folders of any kind that docs/bills.md lists. Throws InputError.
Bill read_bill(const Words& paths, WantedCurrency wanted, Warnings& warnings);

}  // namespace spotsim::bills
