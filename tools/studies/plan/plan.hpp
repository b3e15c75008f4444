#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/study/study.hpp"
#include "sim/parallel.hpp"
#include "tools/studies/runner/result.hpp"

// What follows from the result of a calendar. A `place` is that of one of its policies.
namespace spotsim::tools {

// What one size of a pool leads to, for the jobs that use it, over a horizon.
struct PoolTrial {
  int min_idle = 0;
  double idle_cost = 0;
  double risk_adjusted_cost = 0;  // This includes the idle cost.
  double misses = 0;
};
struct PoolAdvice {
  std::string name;
  std::vector<PoolTrial> trials;  // The smallest comes first.
  std::size_t best = 0;
};
std::vector<PoolAdvice> pool_advice(const StudyResult& result);

// A job's move from the baseline to another policy, over a horizon.
struct Move {
  const JobResult* job = nullptr;
  double saving = 0;  // This counts penalties and reruns.
  double added_misses = 0;
  double added_p95_seconds = 0;
  bool is_worth_making = false;
};
// Each job has one. The most saving for the least risk comes first.
std::vector<Move> moves_of(const PolicyResult& policy, const PolicyResult& baseline);
// Gives only those that are worth making.
std::vector<Move> roll_out(const PolicyResult& policy, const PolicyResult& baseline);

// Gives a horizon's cash without the job's share of the commitments, which only moves between jobs.
double bill_before_commitments(const JobResult& job);
// Leaves out what commitments cover, since they are paid whatever the job does.
double bill_beyond_commitments(const JobResult& job);

// One of the bill's jobs, over the bill's period.
struct BilledAndSimulated {
  const scenario::Match* match = nullptr;
  double simulated = 0;  // This covers the parts that the bill has.
  double yearly_gain = 0;
};
// The job that is furthest from its bill comes first.
std::vector<BilledAndSimulated> bill_by_job(const StudyResult& result, std::size_t place);

// A past run on a shared cluster holds its warm start, its waits and its evictions already. This
// sets each such job's own work so that, with those simulated, it takes as long as it did.
void fit_to_recorded_durations(scenario::Study& study, const sim::Execution& execution);

// `then` is the baseline over the bill's period.
double simulated_as_billed(const scenario::Match& match, const scenario::Reconciliation& bill,
                           const PolicyResult& then);
// No saving is promised for a job that is simulated further from its bill than this share.
constexpr double kFarOff = 0.3;
void keep_far_off_jobs_as_they_are(scenario::Study& study, const sim::Execution& execution);

// Spot saves nothing on hours that a commitment pays for. So each standard policy spares the jobs
// that it would make dearer, if it still has others to move.
void spare_jobs_that_commitments_cover(scenario::Study& study, const sim::Execution& execution);

// Every standard policy changes all jobs. If only some have a spot driver, this adds one that
// changes only those.
void offer_to_mend_spot_drivers(scenario::Study& study);

struct BestCommitment {
  double per_hour = 0;
  double yearly_saving = 0;  // This is against having no commitment.
};
std::optional<BestCommitment> best_commitment(const PolicyResult& policy,
                                              std::optional<double> share_off);

}  // namespace spotsim::tools
