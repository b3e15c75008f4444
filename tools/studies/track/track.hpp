#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/bills/bill.hpp"
#include "scenarios/histories/promise.hpp"

// What a change really saved, by the bills from before and after it.
namespace spotsim::tools::track {

// Saving is what the later runs would have cost on the earlier cluster, at the later prices, less
// what they did cost.
struct Saving {
  double mean() const { return without_change - cost - stranded; }
  void add(const Saving& other);

  double without_change = 0;
  double cost = 0;  // Hours that a commitment covered count at on-demand prices, as above.
  // Commitments no longer cover so much, and are paid all the same. If they cover more, it is
  // negative.
  double stranded = 0;
  // This is half the width of its 95% interval. There is none if too few days have runs.
  std::optional<double> margin = 0;
  std::optional<double> promised;
  // A job's month buys so much that a commitment could cover, at on-demand prices.
  double coverable = 0;
  double coverable_without_change = 0;
};

// Setup is how a job ran on one side of the split.
struct Setup {
  int days = 0;  // So many had a run.
  double runs = 0;
  double cost_per_run = 0;
  double hours_per_run = 0;
  double nodes = 0;  // It is 0 if the bill has no instances.
  double spot_share = 0;
  double dbus_per_hour = 0;
  bool is_pooled = false;
  std::string node_type;  // This one has the most hours.
};

enum class Verdict { kRevert, kKeep, kTooEarly, kUnchanged, kNew, kEnded };

struct TrackedJob {
  // These say which parts of its setup differ.
  struct Changes {
    bool any() const { return spot || size || node_type || engine || pool; }
    bool spot = false, size = false, node_type = false, engine = false, pool = false;
  };

  std::string name;
  bool runs_by_the_day = false;  // It has no runs of its own, so a day counts as one.
  Setup before;
  Setup after;
  Setup latest;  // It differs from `after` if the job was changed more than once.
  Changes changes;
  // The job has the first if it changed later than the split, and the second if it went back.
  std::optional<Millis> changed_on;
  std::optional<Millis> undone_on;
  std::optional<double> data_growth;  // A run reads so many times as much as before.
  // It would have saved so much more, if longer runs come from more data.
  double if_data_grew = 0;
  // If nobody buys its earlier type on demand any more, that price is multiplied by this.
  double assumed_price_change = 1;
  // Jobs that share a commitment share what is stranded. Reverting this one alone would free so
  // much more of it than its share.
  double stranded_beyond_its_share = 0;
  std::optional<Millis> changed_before_the_split;
  std::string approved_change;
  std::optional<double> approved_spot_share;
  Verdict verdict = Verdict::kUnchanged;
  Saving saving;
  std::map<std::string, Saving> by_month;
};

struct Tracking {
  std::string currency;
  Period before;
  Period after;
  std::vector<TrackedJob> jobs;  // They are in the order of the verdicts, the largest first.
  Saving saving;
  std::map<std::string, Saving> by_month;
  // Spark's compute was billed so much before and after, as far as it belongs to jobs.
  double billed_before = 0;
  double billed_after = 0;
  double unmatched = 0;  // This belongs to none.
  bool is_promise_scaled = false;
  std::optional<std::int64_t> most_reclaims;  // The approval says to revert beyond these.
  bool lacks_instances = false;
  bool lacks_fees = false;
  Words warnings;
};

// InputSize is how much one run read.
struct InputSize {
  Words names;  // Its job goes by any of these.
  Millis start = 0;
  double size = 0;
};
std::vector<InputSize> read_input_sizes(const Words& event_logs,
                                        const std::optional<std::string>& history,
                                        Warnings& warnings);

// Throws InputError unless the bill has a whole day on each side of the split.
Tracking track(bills::Bill bill, Millis split, const std::optional<Promise>& promise,
               const std::vector<InputSize>& inputs, Warnings& warnings);

}  // namespace spotsim::tools::track
