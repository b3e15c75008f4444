#include "tools/studies/runner/sampler.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/job/undisturbed.hpp"

namespace spotsim::tools {
namespace {

// The cash of one horizon, by month and team.
class MonthlyCash {
 public:
  explicit MonthlyCash(PolicyResult& result)
      : months_(result.budget),
        cash_(months_.size(), std::vector<sim::Fixed>(result.teams.size())) {}

  // Spreads the amount evenly over its period. What lies beyond the horizon goes to the last month.
  void add(sim::Fixed amount, market::Period period, int team) {
    sim::Fixed given = 0;
    for (std::size_t month = 0; month < cash_.size() && given != amount; ++month) {
      const Millis end = months_[month].period.end;
      if (end <= period.start && month + 1 < cash_.size()) continue;
      const bool is_last = end >= period.end || month + 1 == cash_.size();
      const sim::Fixed so_far =
          is_last ? amount
                  : static_cast<sim::Fixed>(sim::Wide{amount} * (end - period.start) /
                                            (period.end - period.start));
      cash_[month][team] += so_far - std::exchange(given, so_far);
    }
  }

  void close() {
    for (std::size_t month = 0; month < cash_.size(); ++month) {
      sim::Fixed all = 0;
      for (std::size_t team = 0; team < cash_[month].size(); ++team) {
        all += cash_[month][team];
        months_[month].by_team[team].add_with_quantiles(
            std::max<sim::Fixed>(0, cash_[month][team]));
      }
      months_[month].cost.add_with_quantiles(std::max<sim::Fixed>(0, all));
    }
  }

 private:
  std::vector<BudgetMonth>& months_;
  std::vector<std::vector<sim::Fixed>> cash_;
};

void charge(Sample& total, const estate::Overheads& overheads) {
  auto& values = total.values;
  const sim::Fixed idle = to_fixed(overheads.idle, Unit::kMoney);
  const sim::Fixed fee = to_fixed(overheads.idle_fee, Unit::kMoney);
  values[kPoolCost] += idle;
  values[kSpotDiscount] += to_fixed(overheads.spot_discount, Unit::kMoney);
  values[kSpotCost] += to_fixed(overheads.idle_spot, Unit::kMoney);
  values[kPlatformCost] += fee;
  values[kSpotNodeHours] += overheads.spot_time;
  values[kOnDemandNodeHours] += overheads.on_demand_time;
  values[kCommitmentCost] = to_fixed(overheads.commitments.cost, Unit::kMoney);
  values[kCommitmentCover] = to_fixed(overheads.commitments.cover, Unit::kMoney);
  values[kCommitmentUnused] = to_fixed(overheads.commitments.unused, Unit::kMoney);
  for (const Metric cost : {kCost, kRiskAdjustedCost})
    values[cost] += idle + fee + values[kCommitmentCost] - values[kCommitmentCover];
}

// DueRun is a run's sample, and when it began.
struct DueRun {
  Sample sample;
  Millis start = 0;
};

// A tenant's runs carry its share of the idle nodes, in proportion to their cost, as in OpenCost.
void share_among(std::vector<DueRun>& runs, estate::Overheads& overheads) {
  sim::Wide left = 0;
  for (const DueRun& run : runs) left += run.sample.values[kCost];
  if (left == 0) return;
  std::array amounts = {
      std::pair(kPoolCost, to_fixed(std::exchange(overheads.idle, 0), Unit::kMoney)),
      std::pair(kPlatformCost, to_fixed(std::exchange(overheads.idle_fee, 0), Unit::kMoney))};
  for (DueRun& run : runs) {
    auto& values = run.sample.values;
    const sim::Fixed own = values[kCost];
    if (own == 0) continue;
    for (auto& [line, amount] : amounts) {
      const auto part = static_cast<sim::Fixed>(sim::Wide{amount} * own / left);
      for (const Metric metric : {line, kCost, kRiskAdjustedCost}) values[metric] += part;
      amount -= part;
    }
    left -= own;
  }
}

// A delay takes a second simulation, and its mean needs far fewer runs than the proof of an SLA.
// With checkpoints, that simulation has nothing in common with any other policy's.
bool gets_a_delay(std::uint64_t run, const scenario::Facts& facts) {
  const std::uint64_t runs_that_all_get_one = facts.changes_code ? 256 : 2048;
  constexpr std::uint64_t kStride = 8;
  const std::uint64_t place = run % sim::kMostObservations;
  return place < runs_that_all_get_one || place % kStride == 0;
}

void add_peak(PeakTally& tally, const estate::Vcpus& peak) {
  tally.spot.add_with_quantiles(peak.spot);
  tally.on_demand.add_with_quantiles(peak.on_demand);
}

void add_capacity(const estate::Horizon& horizon, PolicyResult& result) {
  const estate::Peaks& peaks = horizon.peaks;
  add_peak(result.peak, peaks.all);
  for (std::size_t i = 0; i < peaks.by_family.size(); ++i)
    add_peak(result.peak_by_family[i], peaks.by_family[i]);
  for (int hour = 0; hour < kHoursOfADay; ++hour)
    add_peak(result.peak_by_hour[hour], peaks.by_hour[hour]);
  result.largest_loss.add_with_quantiles(peaks.largest_loss);
  for (std::size_t i = 0; i < peaks.by_quota.size(); ++i)
    result.peak_by_quota[i].add_with_quantiles(peaks.by_quota[i]);
  for (std::size_t i = 0; i < horizon.node_pools.size(); ++i) {
    result.node_pools[i].peak_cores.add_with_quantiles(horizon.node_pools[i].peak_cores);
    result.node_pools[i].was_full.add(horizon.node_pools[i].was_full ? 1 : 0);
  }
  result.exposure.as_it_is.add(rounded(peaks.exposure.as_it_is));
  result.exposure.with_another_family.add(rounded(peaks.exposure.with_another_family));
  result.exposure.with_another_zone.add(rounded(peaks.exposure.with_another_zone));
  for (const double spend : horizon.hourly_on_demand_spend)
    result.hourly_on_demand_spend.add_with_quantiles(to_fixed(spend, Unit::kMoney));
}

}  // namespace

Sampler::Sampler(const scenario::Case& sampled)
    : case_(sampled), reruns_(std::max<std::size_t>(1, sampled.jobs.size())) {
  if (sampled.has_calendar()) {
    calendar_.emplace(sampled);
  } else {
    one_run_.emplace(sampled.model);
  }
  if (sampled.facts.month.lines != estate::CalendarLines::kNone)
    month_.reset(new Month{calendar_for(sampled.model, sampled.facts.month)});
}

// Months vary little, so only some runs get one beside them. The run's number alone decides which.
void Sampler::sample_a_month(std::uint64_t seed, std::uint64_t run, PolicyResult& result,
                             const sim::Execution& execution) {
  constexpr std::uint64_t kRunsThatGetMonths = 2048;
  constexpr std::uint64_t kFewestMonths = 3;
  const estate::MonthPlan& plan = case_.facts.month;
  const std::uint64_t stride = plan.is_rough    ? 512
                               : plan.runs == 0 ? 4
                                                : std::clamp(plan.runs, 32, 128);
  const std::uint64_t place = run % sim::kMostObservations;
  if (place >= kRunsThatGetMonths || (place >= kFewestMonths && place % stride != 0)) return;
  const estate::Horizon horizon = month_->simulator.simulate(seed, run, nullptr, [&](auto&&...) {
    if (execution.stopped()) throw Stopped();
  });
  // A cluster that cannot keep up with its runs stays busy beyond the calendar's end.
  const double hours =
      month_->calendar.model.shared_clusters.empty() ? plan.hours : in_hours(horizon.end);
  const Sample month = sample_of(horizon.bill, estate::kHoursPerMonth / hours);
  result.months.add(month, month);
}

double Sampler::rerun_cost(int job, std::uint64_t seed, std::uint64_t run,
                           spark::Recordings* recordings) {
  if (!reruns_[job])
    reruns_[job].reset(
        new Twin{job::undisturbed(case_.model, calendar_ ? case_.schedules[job].spec : 0)});
  return reruns_[job]->world.simulate(seed, run, {.recordings = recordings}).nodes.bill.total();
}

Sample Sampler::lone_run(std::uint64_t seed, std::uint64_t run, spark::Recordings* recordings) {
  const job::Outcome outcome = one_run_->simulate(seed, run, {.recordings = recordings});
  if (!outcome.succeeded())
    return sample_of(outcome, case_.facts, rerun_cost(0, seed, run, recordings));
  Sample sample = sample_of(outcome, case_.facts, 0);
  if (!case_.measures_delay || case_.facts.is_stream || !gets_a_delay(run, case_.facts))
    return sample;
  if (outcome.nodes.reclaims == 0 && !outcome.met_a_shortage) {
    sample.has_delay = true;
    return sample;
  }
  if (!without_reclaims_) without_reclaims_.reset(new Twin{job::without_reclaims(case_.model)});
  const job::Outcome twin =
      without_reclaims_->world.simulate(seed, run, {.recordings = recordings});
  if (twin.succeeded()) set_delay(sample, outcome, twin);
  return sample;
}

const std::vector<Sample>& Sampler::operator()(std::uint64_t seed, std::uint64_t run,
                                               spark::Recordings* recordings, PolicyResult& result,
                                               const sim::Execution& execution) {
  if (one_run_) {
    if (month_) sample_a_month(seed, run, result, execution);
    return totals_ = {lone_run(seed, run, recordings)};
  }
  totals_.assign(reruns_.size(), {.is_horizon = true});
  MonthlyCash cash(result);
  // One rerun of each job stands for all of the horizon's.
  std::vector<std::optional<double>> reruns(reruns_.size());
  std::vector<std::vector<DueRun>> of_tenants(reruns_.size());
  const auto enter = [&](std::size_t job, const DueRun& due) {
    const Sample& sample = due.sample;
    result.jobs[job].runs.add(sample, sample);
    totals_[job] += sample;
    cash.add(sample.values[kCost], {due.start, due.start + sample.values[kDuration]},
             result.jobs[job].team);
  };
  const auto on_run_end = [&](int job, const job::Outcome& outcome,
                              const estate::Lineage& lineage) {
    if (execution.stopped()) throw Stopped();
    if (!outcome.succeeded() && !reruns[job]) reruns[job] = rerun_cost(job, seed, run, nullptr);
    result.jobs[job].landings.add(outcome, lineage, case_.schedules[job].clock);
    const scenario::Facts& facts = case_.jobs[job].facts;
    Sample rest = sample_of(outcome, facts, outcome.succeeded() ? 0 : *reruns[job]);
    Millis start = outcome.submitted;
    const auto take = [&](const Sample& sample) {
      facts.is_a_tenant ? of_tenants[job].push_back({sample, start}) : enter(job, {sample, start});
      start += sample.values[kDuration];
    };
    for (const job::Stretch& stretch : outcome.earlier_stretches)
      take(split_off(rest, stretch, facts));
    take(rest);
  };
  estate::Horizon horizon = calendar_->simulate(seed, run, recordings, on_run_end);
  for (std::size_t job = 0; job < totals_.size(); ++job) {
    share_among(of_tenants[job], horizon.overheads[job]);
    for (const DueRun& due : of_tenants[job]) enter(job, due);
    const sim::Fixed of_runs = totals_[job].values[kCost];
    charge(totals_[job], horizon.overheads[job]);
    cash.add(totals_[job].values[kCost] - of_runs, {0, case_.length}, result.jobs[job].team);
    result.jobs[job].by_horizon.add(result.jobs[job].runs);
  }
  add_capacity(horizon, result);
  cash.close();
  return totals_;
}

}  // namespace spotsim::tools
