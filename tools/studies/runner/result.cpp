#include "tools/studies/runner/result.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"

namespace spotsim::tools {
namespace {

int place_in(std::vector<GroupResult>& groups, const std::string& name) {
  const auto found = std::ranges::find(groups, name, &GroupResult::name);
  const auto place = static_cast<int>(found - groups.begin());
  if (found == groups.end()) groups.push_back({name});
  return place;
}

std::vector<BudgetMonth> months_of(const scenario::Case& estate, std::size_t teams) {
  using namespace std::chrono;
  const year_month_day first(sys_days(days(estate.start / kDay)));
  const auto since_the_start = [&](year_month month) {
    return sys_days(month / 1).time_since_epoch().count() * kDay - estate.start;
  };
  std::vector<BudgetMonth> all;
  for (year_month month = first.year() / first.month(); since_the_start(month) < estate.length;
       month += months(1)) {
    const Millis from = since_the_start(month);
    const Millis until = since_the_start(month + months(1));
    all.push_back({date_text(from + estate.start).substr(0, 7),
                   {std::max<Millis>(0, from), std::min(until, estate.length)},
                   from >= 0 && until <= estate.length,
                   {},
                   std::vector<sim::Tally>(teams)});
  }
  return all;
}

// Adds up the tallies, wherever they are among the fields. All else is the same in both.
template <class Value>
void add_tallies(Value& sum, const auto& more) {
  if constexpr (requires { sum.merge(more); }) {
    sum.merge(more);
  } else if constexpr (requires { Value::fields(sum); }) {
    auto fields = Value::fields(sum);
    add_tallies(fields, Value::fields(more));
  } else if constexpr (requires { sum.emplace_back(); }) {
    for (std::size_t i = 0; i < std::min(sum.size(), more.size()); ++i)
      add_tallies(sum[i], more[i]);
  } else if constexpr (requires { std::tuple_size<Value>::value; }) {
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      (add_tallies(std::get<kIndex>(sum), std::get<kIndex>(more)), ...);
    }(std::make_index_sequence<std::tuple_size_v<Value>>());
  }
}

// A job that misses its SLA under every policy must not veto them all.
void relax_targets_that_none_meets(std::span<PolicyResult> policies, int baseline) {
  for (std::size_t job = 0; job < policies.front().jobs.size(); ++job) {
    for (PolicyResult& policy : policies) policy.jobs[job].miss_rate_today.reset();
    const auto misses = [job](const PolicyResult& policy) {
      return policy.jobs[job].verdict() == Verdict::kMisses;
    };
    if (policies.size() < 2 || !std::ranges::all_of(policies, misses)) continue;
    for (PolicyResult& policy : policies)
      policy.jobs[job].miss_rate_today = policies[baseline].jobs[job].runs.mean(kSlaMissRate);
  }
}

}  // namespace

Verdict verdict_of(double misses, double runs, double target, double risk) {
  if (sim::proportion_at_most(misses, runs, risk) <= 1 - target) return Verdict::kMeets;
  return sim::proportion_at_least(misses, runs, risk) > 1 - target ? Verdict::kMisses
                                                                   : Verdict::kUndecided;
}

double JobResult::effective_runs(Metric rate) const {
  if (by_horizon.runs.count != totals.runs()) return static_cast<double>(runs.runs());
  return by_horizon.effective_runs(rate, runs_in_a_crunch());
}

Verdict JobResult::verdict() const {
  if (runs.runs() == 0) return Verdict::kMeets;
  const double trials = effective_runs(kSlaMissRate);
  if (miss_rate_today && runs.mean(kSlaMissRate) <= allowed_misses()) return Verdict::kMeets;
  return verdict_of(runs.mean(kSlaMissRate) * trials, trials, 1 - allowed_misses());
}

UnseenEffects JobResult::unseen_effects() const {
  UnseenEffects added = unseen_effects_of(runs, facts);
  for (double& each : added) each *= runs_in_a_crunch();
  return added;
}

std::optional<Estimate> JobResult::operator[](Metric metric) const {
  const Unit unit = info_of(metric).unit;
  std::optional<Estimate> estimate =
      estimate_of(runs.metrics[metric], unit, unseen_effects()[metric]);
  if (!estimate || by_horizon.runs.count != totals.runs()) return estimate;
  const double trials = unit == Unit::kRate ? effective_runs(metric) : 0;
  const sim::Interval bounds = unit == Unit::kRate
                                   ? sim::proportion_of(estimate->mean * trials, trials)
                                   : by_horizon.mean_of(metric, unseen_effects()[metric]);
  estimate->low = std::clamp(from_fixed(bounds.low, unit), 0.0, estimate->mean);
  estimate->high = std::max(from_fixed(bounds.high, unit), estimate->mean);
  if (unit == Unit::kShare) estimate->high = std::min(estimate->high, 1.0);
  return estimate;
}

UnseenEffects PolicyResult::unseen_effects(
    const std::function<bool(const JobResult&)>& belongs) const {
  if (jobs.empty()) return unseen_effects_of(tallies, facts);
  UnseenEffects largest{};
  for (const JobResult& job : jobs) {
    if (belongs && !belongs(job)) continue;
    std::ranges::transform(largest, job.unseen_effects(), largest.begin(), std::ranges::max);
  }
  return largest;
}

PolicyResult PolicyResult::before_any_run(const scenario::Case& estate) {
  PolicyResult result{estate.policy, estate.point ? estate.point : scenario::no_keys(),
                      estate.facts};
  if (!estate.has_calendar()) return result;
  const fleet::CloudSpec& cloud = estate.model.cloud;
  for (const scenario::JobFacts& job : estate.jobs) {
    const int spec = estate.schedules[result.jobs.size()].spec;
    const int pool = estate.model.jobs[spec].clusters.front().nodes.groups.back().pool;
    result.jobs.push_back({job.name, place_in(result.teams, job.team),
                           place_in(result.lanes, job.lane), pool, job.facts});
    result.jobs.back().share_in_a_crunch = std::min(
        1.0, static_cast<double>(job.facts.crunch_lasts) / static_cast<double>(estate.length));
  }
  for (const fleet::PoolSpec& pool : cloud.pools) {
    const std::string& type = cloud.offers[pool.order.choices.front().offers.front()].type;
    result.pools.push_back({pool.name + " (" + type + ")", pool.min_idle});
  }
  for (const job::SharedClusterSpec& shared : estate.model.shared_clusters) {
    if (!shared.manager) continue;
    for (const job::NodePoolSpec& pool : shared.manager->pools)
      result.node_pools.push_back({pool.name, pool.most_cores, pool.most_memory, pool.most_nodes});
  }
  result.families = estate::Families(cloud).all;
  result.peak_by_family.resize(result.families.size());
  result.peak_by_hour.resize(kHoursOfADay);
  result.quotas = estate::Quotas(cloud).names;
  result.peak_by_quota.resize(result.quotas.size());
  result.budget = months_of(estate, result.teams.size());
  return result;
}

void PolicyResult::merge(const PolicyResult& other) {
  auto own = std::tuple_cat(fields(*this), calendar_fields(*this));
  add_tallies(own, std::tuple_cat(fields(other), calendar_fields(other)));
}

std::optional<Estimate> PolicyResult::operator[](Metric metric) const {
  return estimate_of(tallies.metrics[metric], info_of(metric).unit, unseen_effects()[metric]);
}

std::string label_of(const PolicyResult& policy) {
  const std::string settings = scenario::settings_at(policy.point);
  return settings.empty() ? policy.name : policy.name + ", " + settings;
}

void conclude(std::span<PolicyResult> policies, Pairing pairing) {
  for (std::size_t first = 0; first < policies.size(); first += pairing.group) {
    const std::span group = policies.subspan(first, pairing.group);
    relax_targets_that_none_meets(group, pairing.baseline);
    const PolicyResult& baseline = group[pairing.baseline];
    for (PolicyResult& policy : group) {
      policy.is_baseline = &policy == &baseline;
      policy.saving = saving_of(policy.tallies, policy.unseen_effects(), baseline.tallies,
                                baseline.unseen_effects());
      policy.means_on_other_dates.clear();
      for (int metric = 0; metric < kMetrics && policy.facts.is_dated; ++metric)
        policy.means_on_other_dates.push_back(baseline.mean(static_cast<Metric>(metric)));
      if (!policy.jobs.empty())
        policy.judged_as = std::ranges::max(mapped(policy.jobs, &JobResult::verdict));
    }
  }
}

void StudyResult::merge(StudyResult other) {
  if (policies.empty()) policies = std::exchange(other.policies, {});
  auto own = calendar_fields(*this);
  add_tallies(own, calendar_fields(other));
  add_tallies(today, other.today);
  conclude();
}

void StudyResult::conclude() {
  tools::conclude(policies, pairing);
  tools::conclude(grown, pairing);
  tools::conclude(resized, pairing);
  tools::conclude(today, {});
}

std::int64_t StudyResult::runs() const {
  std::int64_t least = policies.empty() ? 0 : runs_wanted;
  for (const auto* const list : {&policies, &grown, &resized, &as_billed}) {
    for (const PolicyResult& each : *list) least = std::min(least, each.tallies.runs());
  }
  return least;
}

}  // namespace spotsim::tools
