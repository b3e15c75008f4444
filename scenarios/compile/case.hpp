#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "models/estate/month.hpp"
#include "scenarios/compile/room.hpp"
#include "scenarios/compile/setup.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/description/prices.hpp"

namespace spotsim::scenario {

using description::Price;

// Facts holds what a report says of a job besides its results.
struct Facts {
  // A shard stores these, so that merged shards advise as one run does.
  static auto fields(auto& f) {
    return std::tie(f.platform, f.cloud, f.cluster, f.workers, f.uses_spot, f.spot_driver,
                    f.changes_code, f.is_stream, f.has_pods, f.is_a_tenant, f.fails_by_itself,
                    f.indeterminate_stage, f.jobs, f.market, f.market_is_measured,
                    f.hazard_per_hour, f.uncertainty, f.crunch_lasts, f.currency, f.prices, f.terms,
                    f.deadline, f.due_by, f.time_zone, f.target, f.penalty, f.runs_per_month,
                    f.one_off_cost, f.min_saving, f.setup, f.memory, f.is_a_what_if, f.is_dated,
                    f.month.lines, f.runs_with_the_same_work, f.rate_depends_on_age);
  }

  // Counts the ways in which spot can do more harm than a delay.
  int hazards() const {
    return (spot_driver ? 1 : 0) + (setup.lacks_fallback ? 1 : 0) +
           (setup.has_hdfs_on_spot ? 1 : 0);
  }
  bool can_be_late() const { return deadline < kNever || due_by || is_stream; }

  std::string platform;
  std::string cloud;
  std::string cluster;  // It reads like "24 x m5d.2xlarge".
  int workers = 0;      // Its first cluster has at most this many.
  bool uses_spot = false;
  bool spot_driver = false;
  bool changes_code = false;  // It has checkpoints that the job as written lacks.
  bool is_stream = false;
  bool has_pods = false;
  bool is_a_tenant = false;  // A resource manager grants its containers on a shared cluster.
  bool fails_by_itself = false;
  std::string indeterminate_stage;  // This names the first such stage, if there is one.
  int jobs = 0;                     // It is above 0 if these are the facts of a whole portfolio.

  std::string market;               // This describes the market in a sentence.
  bool market_is_measured = false;  // It is calibrated or traced, rather than assumed.
  double hazard_per_hour = 0;       // This is that of the workers' first type, over their zones.
  bool rate_depends_on_age = false;
  double uncertainty = 0;  // This is the standard deviation of that hazard's logarithm.
  std::vector<description::ObservedRun> observed;  // No shard keeps these.
  Millis crunch_lasts = 0;  // This is the mean, or 0 if there are no crunches.

  std::string currency;
  std::vector<Price> prices;
  Words terms;  // These state any exchange rate and negotiated discounts.

  Millis deadline = kNever;
  std::optional<Millis> due_by;  // This is a time of day.
  std::string time_zone;         // Only a job on a calendar has one.
  double target = 0;
  double penalty = 0;
  double runs_per_month = 0;
  double one_off_cost = 0;
  double min_saving = 0;  // A change must save this share to be worth making.

  Setup setup;
  MemoryVerdict memory;
  bool is_a_what_if = false;  // Its policy assumes another market, other prices or other work.
  bool is_dated = false;      // Its policy holds on certain dates, which do not recur.

  // If anything stands between runs, a month of it is simulated beside them.
  estate::MonthPlan month;
  int runs_with_the_same_work = 1;  // A sweep sets this where the user names no number of runs.
};

// SharedCloud is the cloud that a model's jobs share, with each part's index by what tells it from
// the others.
struct SharedCloud {
  fleet::CloudSpec spec;
  std::map<std::string, int> offers, quotas, pools;
  // The jobs as they are outside a policy's dates may size or price the same pool or cluster
  // differently.
  bool adds_usual_jobs = false;
};

struct JobFacts {
  std::string name;
  std::string team;
  std::string lane;
  Facts facts;
};

// Case is one policy at one point of the grid, ready to simulate. Its horizon is a calendar or,
// with a length of 0, one run of the model's only job.
struct Case : estate::EstateSpec {
  bool has_calendar() const { return length > 0; }

  std::string policy;
  std::shared_ptr<const Json> point;  // The grid's values go by their paths.
  Facts facts;                        // On a calendar, these take a whole horizon as one run.
  // A run that meets a reclaim is then simulated once more, without any.
  bool measures_delay = false;
  std::vector<JobFacts> jobs;  // Only a calendar has them, in the order of its schedules.
};

}  // namespace spotsim::scenario
