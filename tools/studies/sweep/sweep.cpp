#include "tools/studies/sweep/sweep.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "tools/studies/runner/shared_work.hpp"
#include "tools/studies/sweep/growth.hpp"

namespace spotsim::tools {
namespace {

// Each pool is tried empty, with parts of its largest cluster, with all that start at once, and as
// it is today.
std::map<int, std::vector<int>> pool_sizes(const scenario::Case& estate) {
  const PolicyResult result = PolicyResult::before_any_run(estate);
  std::map<int, int> largest_cluster;
  for (const JobResult& job : result.jobs) {
    if (job.worker_pool < 0) continue;
    largest_cluster[job.worker_pool] =
        std::max({largest_cluster[job.worker_pool], job.facts.workers, 1});
  }
  std::map<std::pair<int, Millis>, int> starting;
  std::map<int, int> at_once;
  for (const estate::Firing& firing : estate.firings) {
    const JobResult& job = result.jobs[firing.job];
    int& nodes = starting[{job.worker_pool, firing.time}];
    nodes += job.facts.workers;
    at_once[job.worker_pool] = std::max(at_once[job.worker_pool], nodes);
  }
  std::map<int, std::vector<int>> sizes;
  for (const auto& [index, nodes] : largest_cluster) {
    const fleet::PoolSpec& pool = estate.model.cloud.pools[index];
    std::set<int> distinct;
    for (const int size :
         {0, (nodes + 5) / 6, (nodes + 1) / 2, nodes, at_once[index], pool.min_idle}) {
      distinct.insert(std::min(size, pool.max_capacity));
    }
    sizes[index].assign(distinct.begin(), distinct.end());
  }
  return sizes;
}

// Jobs on different pools hardly affect each other, so all pools of the first policy that has any
// are tried at once.
std::vector<scenario::Case> pool_trials_of(const std::vector<scenario::Case>& policies) {
  std::vector<scenario::Case> trials;
  for (std::size_t i = 0; i < policies.size() && trials.empty(); ++i) {
    const std::map<int, std::vector<int>> sizes = pool_sizes(policies[i]);
    for (const auto& [pool, each] : sizes)
      trials.resize(std::max(trials.size(), each.size()), policies[i]);
    for (std::size_t step = 0; step < trials.size(); ++step) {
      for (const auto& [pool, each] : sizes)
        trials[step].model.cloud.pools[pool].min_idle = each[std::min(step, each.size() - 1)];
    }
  }
  return trials;
}

// The peak of a drought hardly depends on chance, so only the first few runs simulate one.
constexpr std::int64_t kRunsOfADrought = 5;
// Pool sizes differ mostly in their idle hours, which vary little from one horizon to the next.
constexpr std::int64_t kRunsOfAPoolTrial = 12;

// The account's quotas are lifted, since the question is how large they must be.
scenario::Case in_a_drought(scenario::Case estate) {
  for (market::OfferSpec& offer : estate.model.cloud.offers) {
    market::RegionSpec region = *offer.region;
    region.droughts = {{0, kNever}};
    offer.region = std::make_shared<market::RegionSpec>(std::move(region));
  }
  return without_quotas(std::move(estate));
}

bool has_quotas(const scenario::Case& estate) {
  return std::ranges::any_of(estate.model.cloud.quota_vcpus,
                             [](int vcpus) { return vcpus < fleet::kUnlimited; });
}

// A grid's choices need not include the job's own, against which advice is measured.
std::vector<scenario::Case> without_the_grids_choices(const scenario::Study& study) {
  std::vector<scenario::Case> cases;
  if (!scenario::has_choices(study.point(0))) return cases;
  const Warnings of_the_study = study.library().warnings;
  std::set<scenario::TextsByPath> seen;
  for (int index = 0; index < study.points(); ++index) {
    const scenario::Keys conditions = scenario::conditions_at(study.point(index));
    if (!seen.insert(scenario::texts_at(conditions)).second) continue;
    const scenario::Policy& baseline = study.policies()[study.baseline()];
    try {
      cases.push_back(study.compile(baseline, conditions));
    } catch (const InputError&) {
      // The job is incomplete without the grid's keys, so their first values stand for today's.
      cases.push_back(study.compile(baseline, study.point(index)));
    }
  }
  study.library().warnings = of_the_study;
  return cases;
}

}  // namespace

Sweep::Sweep(const scenario::Study& study, Scope scope, const sim::Execution& execution)
    : policies_(study.compile_all()), today_(without_the_grids_choices(study)) {
  const std::vector<scenario::Policy>& policies = study.policies();
  const description::PortfolioOptions& options = study.options();
  const double growth = options.growth.value_or(0);
  before_any_run_ = {.name = study.name(),
                     .description = study.description(),
                     .pairing = {static_cast<int>(policies.size()), study.baseline()},
                     .start = policies_.front().start,
                     .length = policies_.front().length,
                     .growth = scope == Scope::kPlan ? growth : 0,
                     .actual_bill = options.actual_bill.value_or(0),
                     .left_out = study.left_out(),
                     .bill = study.reconciliation()};
  if (options.commitment_discount)
    before_any_run_.commitment_discount = *options.commitment_discount;
  if (scope == Scope::kPlan) droughts_ = mapped(policies_, in_a_drought);
  if (scope == Scope::kPlan && std::ranges::any_of(policies_, has_quotas))
    without_quotas_ = mapped(policies_, without_quotas);
  if (scope == Scope::kPlan &&
      (growth != 0 || has_a_late_job(policies_[study.baseline()], execution)))
    plan_for_growth(study, execution);
  for (scenario::Case& each : today_) each.facts.month.is_rough = scope == Scope::kRuns;
  for (scenario::Case& each : policies_) {
    each.measures_delay = true;
    each.facts.month.is_rough = scope == Scope::kRuns;
    if (!each.facts.month.misses_drift) continue;
    study.library().warnings.add(
        "only the first {:.0f} hours of a month are simulated, so too few nodes have fallen back "
        "to on-demand and the saving is too high; `plan` simulates the whole month",
        each.facts.month.hours);
  }
  if (scope == Scope::kPlan) pool_trials_ = pool_trials_of(policies_);
  if (before_any_run_.bill) as_billed_.push_back(study.compile_as_billed());

  Warnings& warnings = study.library().warnings;
  if (scope != Scope::kPlan && growth > 0)
    warnings.add(
        "growth: only `plan` uses it. To simulate more data here, set workload.scale.data");
  if (study.has_calendar() &&
      std::ranges::none_of(policies_.front().jobs, &scenario::Facts::can_be_late,
                           &scenario::JobFacts::facts))
    warnings.add(
        "no job has a deadline, so no run counts as late; set sla.deadline or sla.max_delay");
  before_any_run_.warnings = warnings.all();
}

void Sweep::share_work(const sim::Execution& execution) {
  int alike = runs_that_may_share_work(policies_, before_any_run_.pairing, execution);
  if (alike > 1) alike = std::min(alike, runs_that_may_share_work(today_, {}, execution));
  for (auto* const cases : {&policies_, &today_}) {
    for (scenario::Case& each : *cases)
      each.model.runs_with_the_same_work = each.facts.runs_with_the_same_work = alike;
  }
}

void Sweep::plan_for_growth(const scenario::Study& study, const sim::Execution& execution) {
  const double growth = before_any_run_.growth;
  bool resizes_any = false;
  for (std::size_t i = 0; i < policies_.size(); ++i) {
    const scenario::Policy& policy = study.policies()[i % study.policies().size()];
    const scenario::Keys& point = policies_[i].point;
    grown_.push_back(study.compile(policy, point, growth));
    const auto resized = resized_for_growth(study, policy, point, growth, execution);
    resizes_any = resizes_any || resized || has_quotas(grown_.back());
    resized_.push_back(resized.value_or(without_quotas(grown_.back())));
    droughts_.push_back(in_a_drought(resized_.back()));
  }
  if (!resizes_any) resized_.clear();
}

StudyResult Sweep::operator()(Runs runs, const sim::Execution& execution,
                              const RunListener& listener) const {
  StudyResult result = before_any_run_;
  result.seed = runs.seed;
  result.runs_wanted = runs.count;
  const std::array parts = {std::tuple(&policies_, &result.policies, result.pairing),
                            std::tuple(&today_, &result.today, Pairing()),
                            std::tuple(&grown_, &result.grown, result.pairing),
                            std::tuple(&resized_, &result.resized, result.pairing),
                            std::tuple(&pool_trials_, &result.pool_trials,
                                       Pairing{static_cast<int>(pool_trials_.size())}),
                            std::tuple(&as_billed_, &result.as_billed, Pairing()),
                            std::tuple(&without_quotas_, &result.without_quotas, Pairing()),
                            std::tuple(&droughts_, &result.droughts, Pairing())};
  std::vector<CaseGroup> groups;
  for (const auto& [cases, results, pairing] : parts) {
    const std::int64_t end = cases == &droughts_      ? kRunsOfADrought
                             : cases == &pool_trials_ ? kRunsOfAPoolTrial
                                                      : runs.end();
    std::ranges::move(
        groups_of(*cases, pairing, {runs.seed, runs.first, std::min(runs.count, end - runs.first)}),
        std::back_inserter(groups));
  }
  for (CaseGroup& drought : std::span(groups).last(droughts_.size())) {
    if (auto& [estate, own] = drought.members.front(); !estate->facts.uses_spot) own.count = 0;
  }
  result.policies = simulate(groups, execution, listener);
  for (const auto& [cases, results, pairing] : parts | std::views::drop(1) | std::views::reverse) {
    results->assign(result.policies.end() - std::ssize(*cases), result.policies.end());
    result.policies.resize(result.policies.size() - cases->size());
  }
  // A stop may leave some points of a large grid without a run.
  if (!result.has_calendar())
    std::erase_if(result.policies,
                  [](const PolicyResult& each) { return each.tallies.runs() == 0; });
  if (result.policies.empty()) result.policies.shrink_to_fit();
  result.conclude();
  return result;
}

StudyResult Sweep::to_precision(double precision, Runs runs,
                                const sim::Execution& execution) const {
  constexpr std::int64_t kFirstRuns = 500;
  const auto is_precise = [precision](const PolicyResult& policy) {
    const Estimate cost = *policy[kRiskAdjustedCost];
    return std::max(cost.high - cost.mean, cost.mean - cost.low) <= precision * cost.mean;
  };
  auto result = (*this)({runs.seed, 0, std::min(kFirstRuns, runs.count)}, execution);
  while (!execution.stopped() && !std::ranges::all_of(result.policies, is_precise)) {
    const std::int64_t done = result.runs_wanted;
    if (done == runs.count) {
      result.warnings.push_back(fmt::format("--precision was not reached within {} runs", done));
      break;
    }
    result.runs_wanted = std::min(2 * done, runs.count);
    result.merge((*this)({runs.seed, done, result.runs_wanted - done}, execution));
  }
  return result;
}

}  // namespace spotsim::tools
