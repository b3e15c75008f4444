#include "tools/studies/plan/plan.hpp"

#include <algorithm>

#include "models/estate/estate_spec.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools {
namespace {

constexpr Runs kPilotRuns = {0, 0, 4};

double p95_duration(const JobResult& job) {
  const std::optional<Estimate> duration = estimate_of(job.runs.metrics[kDuration], Unit::kSeconds);
  return duration ? duration->quantiles->p95 : 0;
}

// Gives what commitments cost a job, less what they paid for it.
double commitment_charge(const JobResult& job) {
  return job.totals.mean(kCommitmentCost) - job.totals.mean(kCommitmentCover);
}

// A history shows runs that succeeded, so failures on on-demand nodes are the model's own claim.
void warn_of_failures(const PolicyResult& today, Warnings& warnings) {
  constexpr double kFewestSuccesses = 0.97;
  for (const JobResult& job : today.jobs) {
    if (!job.facts.is_a_tenant || job.facts.uses_spot || job.runs.runs() == 0 ||
        job.runs.mean(kSuccessRate) >= kFewestSuccesses)
      continue;
    warnings.add(
        "about {:.0f}% of the simulated runs of {} fail today, with no reclaim. If consolidation "
        "evicts its executors, annotate them with karpenter.sh/do-not-disrupt. If its real runs do "
        "not fail, pass an event log, since its stages are a guess",
        100 * (1 - job.runs.mean(kSuccessRate)), in_quotes(job.name));
  }
}

}  // namespace

void fit_to_recorded_durations(scenario::Study& study, const sim::Execution& execution) {
  constexpr int kMostRounds = 10;
  constexpr double kWorthAWarning = 0.1;
  constexpr double kCloseEnough = 0.01;
  if (study.library().recorded_durations.empty()) return;
  std::vector<Millis> recorded;
  recorded.reserve(study.jobs().size());
  for (int job = 0; job < std::ssize(study.jobs()); ++job)
    recorded.push_back(study.recorded_duration(job));
  for (int round = 0;; ++round) {
    const scenario::Case today = study.compile_as_recorded();
    if (std::ranges::none_of(today.jobs, [](const auto& job) { return job.facts.is_a_tenant; }))
      return;
    const PolicyResult pilot = simulate(groups_of({&today, 1}, {}, kPilotRuns), execution).front();
    double worst = 0;
    Words far_off;
    std::vector<std::pair<int, double>> simulated;
    for (int job = 0; job < std::ssize(recorded); ++job) {
      const Tallies& runs = pilot.jobs[job].runs;
      if (recorded[job] == 0 || !today.jobs[job].facts.is_a_tenant ||
          runs.metrics[kDuration].count == 0)
        continue;
      simulated.emplace_back(job, std::max(1.0, kSecond * runs.mean(kDuration)));
      const double error = simulated.back().second / static_cast<double>(recorded[job]) - 1;
      worst = std::max(worst, std::abs(error));
      if (std::abs(error) > kWorthAWarning)
        far_off.push_back(
            fmt::format("{} ({:+.0f}%)", in_quotes(today.jobs[job].name), 100 * error));
    }
    if (worst < kCloseEnough || round == kMostRounds)
      warn_of_failures(pilot, study.library().warnings);
    if (worst < kCloseEnough || execution.stopped()) return;
    if (round == kMostRounds) {
      if (!far_off.empty())
        study.library().warnings.add(
            "simulated runs differ in length from the history for {}, by waits or evictions on the "
            "shared cluster; check the pools' limits and their consolidation",
            listed(far_off));
      return;
    }
    // Each job's length bears on the others', so later steps are smaller, lest they swing.
    for (const auto& [job, duration] : simulated)
      study.refit_takes(job, duration, std::min(1.0, 3.0 / (round + 2)));
  }
}

double simulated_as_billed(const scenario::Match& match, const scenario::Reconciliation& bill,
                           const PolicyResult& then) {
  // The cloud has its own order in which a commitment covers jobs, so the bill's shares are used.
  const double spared = sum_over(bill.matches, &scenario::Match::spared);
  // The bill charges no job for what a commitment leaves unused.
  const double charge = then.tallies.mean(kCommitmentCost) - then.tallies.mean(kCommitmentUnused) -
                        then.tallies.mean(kCommitmentCover);
  double cost = spared > 0 ? charge * match.spared / spared : 0;
  double runs = 0;
  for (const int index : match.jobs) {
    const JobResult& job = then.jobs.at(index);
    const double fee = job.totals.mean(kPlatformCost);
    const double nodes = job.totals.mean(kCost) - fee - (spared > 0 ? commitment_charge(job) : 0);
    cost += (match.has_fee ? fee : 0) + (match.has_instances ? nodes : 0);
    runs += job.totals.mean(kRuns);
  }
  if (!match.recent) return cost;
  // Only the recent runs are simulated. The earlier ones count as they were billed.
  const bills::RecentPart& recent = *match.recent;
  return match.billed - recent.cost +
         cost * (recent.runs > 0 && runs > 0 ? recent.runs / runs : recent.share_of_period);
}

std::vector<BilledAndSimulated> bill_by_job(const StudyResult& result, std::size_t place) {
  if (!result.bill || result.as_billed.empty()) return {};
  const PolicyResult& policy = result.policies[place];
  const PolicyResult& baseline = result.policies[result.pairing.baseline_of(place)];
  std::vector<BilledAndSimulated> rows;
  for (const scenario::Match& match : result.bill->matches) {
    BilledAndSimulated& row = rows.emplace_back(BilledAndSimulated{
        &match, simulated_as_billed(match, *result.bill, result.as_billed.front())});
    for (const int index : match.jobs) {
      const auto cost = [index](const PolicyResult& each) {
        return bill_beyond_commitments(each.jobs[index]);
      };
      row.yearly_gain += times_a_year(policy.facts) * (cost(baseline) - cost(policy));
    }
  }
  std::ranges::stable_sort(rows, std::greater(), [](const BilledAndSimulated& row) {
    return std::abs(row.simulated - row.match->billed);
  });
  return rows;
}

void keep_far_off_jobs_as_they_are(scenario::Study& study, const sim::Execution& execution) {
  if (!study.reconciliation()) return;
  const scenario::Case as_billed = study.compile_as_billed();
  const PolicyResult then = simulate(groups_of({&as_billed, 1}, {}, kPilotRuns), execution).front();
  const scenario::Reconciliation& bill = *study.reconciliation();
  for (std::size_t i = 0; i < bill.matches.size() && !execution.stopped(); ++i) {
    const scenario::Match& match = bill.matches[i];
    const double compared = match.recent ? match.recent->cost : match.billed;
    if (std::abs(simulated_as_billed(match, bill, then) - match.billed) > kFarOff * compared)
      study.keep_as_it_is(i);
  }
}

void spare_jobs_that_commitments_cover(scenario::Study& study, const sim::Execution& execution) {
  if (!study.has_calendar() || study.has_own_policies() || study.points() > 1) return;
  const scenario::Case today = study.compile(study.policies()[study.baseline()]);
  if (today.commitments.empty()) return;
  for (std::size_t place = 0; place < study.policies().size(); ++place) {
    const scenario::Policy& whole = study.policies()[place];
    const std::vector cases = {today, study.compile(whole)};
    if (static_cast<int>(place) == study.baseline() || !cases[1].facts.uses_spot) continue;
    const std::vector<PolicyResult> pair = compare(cases, kPilotRuns, execution);
    if (execution.stopped()) return;
    Words dearer;
    bool saves_on_any = false;
    for (std::size_t job = 0; job < pair[0].jobs.size(); ++job) {
      const auto& [before, after] = std::tie(pair[0].jobs[job], pair[1].jobs[job]);
      if (before.facts.uses_spot || !after.facts.uses_spot) continue;
      const bool saves = bill_beyond_commitments(after) < bill_beyond_commitments(before);
      saves_on_any = saves_on_any || saves;
      if (!saves) dearer.push_back(after.name);
    }
    if (dearer.empty() || !saves_on_any) continue;
    // The hours that such a job frees may cover another, so the whole bill decides.
    scenario::Policy sparing = whole.sparing(dearer);
    const auto rest = compare(std::vector{study.compile(sparing)}, kPilotRuns, execution);
    if (!execution.stopped() && bill_of_a_run(rest[0]) < bill_of_a_run(pair[1]))
      study.replace_policy(place, std::move(sparing));
  }
}

void offer_to_mend_spot_drivers(scenario::Study& study) {
  if (!study.has_calendar() || study.has_own_policies() || study.points() > 1) return;
  const scenario::Policy* const standard =
      find_by(study.policies(), "spot-fallback", &scenario::Policy::name);
  if (standard == nullptr) return;
  const scenario::Case today = study.compile(study.policies()[study.baseline()]);
  Words sound;
  for (const scenario::JobFacts& job : today.jobs) {
    if (!job.facts.setup.errors.contains("spot-driver")) sound.push_back(job.name);
  }
  if (sound.empty() || sound.size() == today.jobs.size()) return;
  scenario::Policy mending = standard->sparing(sound);
  mending.name = "safe-drivers";
  study.add_policy(std::move(mending));
}

// One more unit of cover costs 1 - discount in every hour, and saves 1 in each hour that uses it.
std::optional<BestCommitment> best_commitment(const PolicyResult& policy,
                                              std::optional<double> share_off) {
  const sim::Tally& spend = policy.hourly_on_demand_spend;
  if (!share_off || spend.count == 0) return std::nullopt;
  const double discount = *share_off;
  const double level = discount > 0 ? spend.quantile(discount) : 0;
  double covered = 0;
  for (const auto& [bucket, hours] : spend.buckets) {
    covered += std::min(level, std::clamp<double>(sim::middle_of_bucket(bucket), spend.least,
                                                  spend.most)) *
               static_cast<double>(hours) / static_cast<double>(spend.count);
  }
  const double paid = level * (1 - discount);
  return BestCommitment{from_fixed(paid, Unit::kMoney),
                        from_fixed(std::max(0.0, covered - paid), Unit::kMoney) *
                            estate::kHoursPerMonth * kMonthsPerYear};
}

std::vector<PoolAdvice> pool_advice(const StudyResult& result) {
  std::vector<PoolAdvice> advice;
  // Only the first runs try the pools, so a later shard has none.
  if (std::ranges::any_of(result.pool_trials,
                          [](const PolicyResult& each) { return each.tallies.runs() == 0; }))
    return advice;
  for (int pool = 0; !result.pool_trials.empty() && pool < std::ssize(result.pool_trials[0].pools);
       ++pool) {
    PoolAdvice sized{result.pool_trials[0].pools[pool].name};
    for (const PolicyResult& tried : result.pool_trials) {
      PoolTrial trial{tried.pools[pool].min_idle};
      for (const JobResult& job : tried.jobs) {
        if (job.worker_pool != pool) continue;
        trial.idle_cost += job.totals.mean(kPoolCost);
        trial.risk_adjusted_cost += job.totals.mean(kRiskAdjustedCost);
        trial.misses += job.totals.mean(kMisses);
      }
      if (!sized.trials.empty() && sized.trials.back().min_idle == trial.min_idle) continue;
      sized.trials.push_back(trial);
      if (trial.risk_adjusted_cost < sized.trials[sized.best].risk_adjusted_cost) {
        sized.best = sized.trials.size() - 1;
      }
    }
    if (sized.trials.size() > 1) advice.push_back(std::move(sized));
  }
  return advice;
}

double bill_before_commitments(const JobResult& job) {
  return job.totals.mean(kCost) + job.totals.mean(kRerunCost) - commitment_charge(job);
}

double bill_beyond_commitments(const JobResult& job) {
  return bill_before_commitments(job) - job.totals.mean(kCommitmentCover);
}

std::vector<Move> moves_of(const PolicyResult& policy, const PolicyResult& baseline) {
  constexpr double kLeastShareSaved = 0.005;
  constexpr double kMissesOfAnyChange = 0.1;
  std::vector<Move> moves;
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    const JobResult& before = baseline.jobs[i];
    const JobResult& after = policy.jobs[i];
    const auto cost = [](const JobResult& job) {
      return bill_beyond_commitments(job) + job.totals.mean(kPenaltyCost);
    };
    const double saving = cost(before) - cost(after);
    moves.push_back({&after, saving, after.totals.mean(kMisses) - before.totals.mean(kMisses),
                     p95_duration(after) - p95_duration(before),
                     saving > kLeastShareSaved * cost(before)});
  }
  std::ranges::stable_sort(moves, {}, [](const Move& move) {
    return std::pair(move.job->verdict() == Verdict::kMisses,
                     -move.saving / (kMissesOfAnyChange + std::max(0.0, move.added_misses)));
  });
  return moves;
}

std::vector<Move> roll_out(const PolicyResult& policy, const PolicyResult& baseline) {
  std::vector<Move> moves = moves_of(policy, baseline);
  std::erase_if(moves, [](const Move& move) { return !move.is_worth_making; });
  return moves;
}

}  // namespace spotsim::tools
