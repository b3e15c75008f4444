#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "scenarios/study/study.hpp"
#include "tools/studies/runner/horizon_sums.hpp"
#include "tools/studies/runner/landings.hpp"
#include "tools/studies/runner/metrics.hpp"
#include "tools/studies/runner/unseen_events.hpp"

// What the runs of a study come to. Each struct lists its members once, in `fields`: results are
// merged by that list, and a shard stores them in its order.
namespace spotsim::tools {

using estate::kHoursOfADay;

enum class Verdict { kMeets, kUndecided, kMisses };

// Decides by one-sided Clopper-Pearson bounds. `target` is the share of runs that must not miss.
Verdict verdict_of(double misses, double runs, double target, double risk = 0.05);

// A job that misses its SLA today is held to being no worse, within what its SLA allows.
inline double target_beside(double target, double misses_today) {
  return misses_today > 1 - target ? std::max(0.0, target - misses_today) : target;
}

struct PeakTally {
  static auto fields(auto& peak) { return std::tie(peak.spot, peak.on_demand); }
  sim::Tally spot, on_demand;
};
struct PeakOfAnHour : PeakTally {};

// A team or a lane. Its samples are sums over a horizon.
struct GroupResult {
  static auto fields(auto& group) { return std::tie(group.name, group.totals); }
  std::string name;
  Tallies totals;
};

// One job on a calendar.
struct JobResult {
  static auto fields(auto& job) {
    return std::tie(job.name, job.team, job.lane, job.worker_pool, job.facts, job.runs, job.totals,
                    job.by_horizon, job.share_in_a_crunch, job.landings);
  }

  Verdict verdict() const;  // A job that never runs meets its SLA.
  double allowed_misses() const {
    return 1 - (miss_rate_today ? target_beside(facts.target, *miss_rate_today) : facts.target);
  }
  // Estimates the mean run.
  std::optional<Estimate> operator[](Metric metric) const;
  UnseenEffects unseen_effects() const;  // They are those on a whole horizon.

  std::string name;
  int team = 0;
  int lane = 0;
  int worker_pool = -1;
  scenario::Facts facts;
  Tallies runs;    // Each run that was due is a sample.
  Tallies totals;  // Each horizon is a sample, with the job's share of idle nodes and commitments.
  HorizonSums by_horizon;
  double share_in_a_crunch = 0;
  Landings landings;
  // This is set if the job misses its SLA under every policy. It must then only be no worse.
  std::optional<double> miss_rate_today;

 private:
  double runs_in_a_crunch() const { return std::max(1.0, share_in_a_crunch * totals.mean(kRuns)); }
  double effective_runs(Metric rate) const;
};

struct PoolSize {
  static auto fields(auto& pool) { return std::tie(pool.name, pool.min_idle); }
  std::string name;
  int min_idle = 0;
};

struct NodePoolResult {
  static auto fields(auto& p) {
    return std::tie(p.name, p.most_cores, p.most_memory, p.most_nodes, p.peak_cores, p.was_full);
  }
  std::string name;
  double most_cores = 0;
  Bytes most_memory = 0;
  double most_nodes = 0;
  sim::Tally peak_cores;
  sim::Tally was_full;  // A horizon counts as 1 if the pool's limit kept a pod waiting.
};

// These are the members of estate::Exposure, in whole vCPUs.
struct ExposureTally {
  static auto fields(auto& e) {
    return std::tie(e.as_it_is, e.with_another_family, e.with_another_zone);
  }
  sim::Tally as_it_is, with_another_family, with_another_zone;
};

// The cash of one calendar month, or of the days of it that lie in the horizon.
struct BudgetMonth {
  static auto fields(auto& month) {
    return std::tie(month.month, month.period.start, month.period.end, month.is_whole, month.cost,
                    month.by_team);
  }
  std::string month;  // It reads like 2027-01.
  market::Period period;
  bool is_whole = false;
  sim::Tally cost;
  std::vector<sim::Tally> by_team;
};

// One policy at one point of the grid. A sample is a whole horizon: one run, or a calendar.
struct PolicyResult {
  static auto fields(auto& p) { return std::tie(p.point, p.name, p.facts, p.tallies, p.months); }
  static auto calendar_fields(auto& p) {
    return std::tie(p.jobs, p.teams, p.lanes, p.pools, p.peak, p.families, p.peak_by_family,
                    p.peak_by_hour, p.largest_loss, p.quotas, p.peak_by_quota, p.budget,
                    p.hourly_on_demand_spend, p.node_pools, p.exposure);
  }

  static PolicyResult before_any_run(const scenario::Case& estate);
  // Adds further runs of the same case.
  void merge(const PolicyResult& other);

  // Gives nothing where no run has that metric, such as the duration when none succeeded.
  std::optional<Estimate> operator[](Metric metric) const;
  double mean(Metric metric) const { return tallies.mean(metric); }
  Verdict verdict() const {
    return judged_as ? *judged_as : verdict_of(tallies.misses(), tallies.runs(), facts.target);
  }
  // On a calendar, these are the largest among the jobs that belong, or among all.
  UnseenEffects unseen_effects(
      const std::function<bool(const JobResult&)>& belongs = nullptr) const;

  std::string name;
  scenario::Keys point;
  scenario::Facts facts;
  Tallies tallies;
  // Each sample is the cash of a month on a calendar, as facts.month plans it.
  Tallies months;
  // conclude() sets these.
  bool is_baseline = false;
  std::optional<sim::Interval> saving;  // There is none if the baseline costs nothing.
  // This overrides what its own misses show. On a calendar, it is the worst job's verdict.
  std::optional<Verdict> judged_as;
  // If its policy is dated, these are the means of the baseline, which holds for the rest of a
  // year.
  std::vector<double> means_on_other_dates;

  // Only a calendar has the rest.
  std::vector<JobResult> jobs;
  std::vector<GroupResult> teams;
  std::vector<GroupResult> lanes;
  std::vector<PoolSize> pools;
  PeakTally peak;
  std::vector<estate::Family> families;
  std::vector<PeakTally> peak_by_family;
  std::vector<PeakOfAnHour> peak_by_hour;
  sim::Tally largest_loss;
  Words quotas;
  std::vector<sim::Tally> peak_by_quota;
  std::vector<BudgetMonth> budget;
  sim::Tally hourly_on_demand_spend;
  std::vector<NodePoolResult> node_pools;
  ExposureTally exposure;
};

// Gives "spot", or "spot, num_workers=8" at a point of a grid.
std::string label_of(const PolicyResult& policy);

// Policies come in groups of `group`, within which each is paired with the one at `baseline`.
struct Pairing {
  int baseline_of(int index) const { return index - index % group + baseline; }

  int group = 1;
  int baseline = 0;
};

// Sets each policy against its baseline.
void conclude(std::span<PolicyResult> policies, Pairing pairing);

struct StudyResult {
  static auto fields(auto& r) {
    return std::tie(r.name, r.description, r.seed, r.policies, r.warnings, r.pairing.group,
                    r.pairing.baseline);
  }
  static auto calendar_fields(auto& r) {
    return std::tie(r.name, r.description, r.seed, r.start, r.length, r.growth, r.actual_bill,
                    r.left_out, r.warnings, r.pairing.group, r.pairing.baseline, r.policies,
                    r.grown, r.pool_trials, r.as_billed, r.bill, r.commitment_discount, r.resized,
                    r.droughts, r.without_quotas);
  }

  bool has_calendar() const { return length > 0; }
  // Adds further runs of the same study.
  void merge(StudyResult other);
  void conclude();
  // Counts the runs that every policy had.
  std::int64_t runs() const;
  const std::vector<PolicyResult>& after_resizing() const {
    return resized.empty() ? grown : resized;
  }
  // `policy` must be one of its own.
  const PolicyResult& baseline_of(const PolicyResult& policy) const {
    return policies[pairing.baseline_of(&policy - policies.data())];
  }
  std::string name;
  std::string description;
  std::uint64_t seed = 1;
  std::int64_t runs_wanted = 0;
  std::vector<PolicyResult> policies;  // They go a point at a time.
  Words warnings;
  Pairing pairing;
  // If the grid varies choices, this is the baseline without them, in each of the grid's
  // conditions.
  std::vector<PolicyResult> today;

  // Only a calendar has the rest.
  Millis start = 0;
  Millis length = 0;
  double growth = 0;
  double actual_bill = 0;
  std::vector<scenario::LeftOut> left_out;
  std::vector<PolicyResult> grown;        // These are the same policies after growth.
  std::vector<PolicyResult> pool_trials;  // The first policy with pools gets ever larger ones.
  std::vector<PolicyResult> as_billed;    // This is the baseline over the bill's period.
  std::optional<scenario::Reconciliation> bill;
  std::optional<double> commitment_discount;
  // These are the grown ones at the sizes that keep the SLAs. There are none if no size changes.
  std::vector<PolicyResult> resized;
  // These have a few runs with no spot on sale: of the policies, and then of them after resizing.
  std::vector<PolicyResult> droughts;
  // If the account has quotas, these are the policies without them.
  std::vector<PolicyResult> without_quotas;
};

}  // namespace spotsim::tools
