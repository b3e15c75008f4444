#include "models/estate/month.hpp"

#include <algorithm>
#include <cmath>

#include "models/job/undisturbed.hpp"

namespace spotsim::estate {
namespace {

// Few runs take so many times as long as an undisturbed one.
constexpr double kLongRun = 2;
// The calendar is so many times as long as one run's traces last, so that its ends hardly count.
constexpr double kTurns = 16;
constexpr double kFewestRuns = 8;
// A calendar takes up to about a tenth of a second.
constexpr double kMostTasks = 5e6;
constexpr double kTasksToStartARun = 500;
// Runs that share a cluster advance in step, which is far slower.
constexpr double kMostCrowdedRuns = 48;

bool never_stops(const job::JobSpec& job, double runs_per_month) {
  return job.stream &&
         std::abs(runs_per_month * in_hours(job.stream->length) / kHoursPerMonth - 1) < 1e-3;
}

// Such a cluster's bill is the same whether or not anything runs on it.
bool has_one_cluster_of_fixed_size(const job::JobSpec& job) {
  const job::SparkClusterSpec& cluster = job.clusters.front();
  return job.clusters.size() == 1 && !cluster.spark.scaling.enabled && !cluster.pods &&
         job.fee_per_busy_core_hour == 0 && !job.retries_on_demand &&
         job.deadline_policy == job::DeadlinePolicy::kNone;
}

bool can_fall_back(const job::SparkClusterSpec& cluster) {
  return std::ranges::any_of(cluster.nodes.groups, [](const fleet::GroupSpec& group) {
    return group.order.spot && group.order.fallback_after < kNever;
  });
}

double affordable_runs(const job::JobSpec& job) {
  const Millis batches =
      job.stream ? job.stream->length / std::max(job.stream->trigger, kSecond) + 1 : 1;
  const double tasks = kTasksToStartARun + static_cast<double>(job.workload->tasks() * batches);
  return std::max(kFewestRuns, kMostTasks / tasks);
}

}  // namespace

MonthPlan plan_a_month(const job::Model& model, double runs_per_month) {
  const job::JobSpec& job = model.jobs.front();
  bool stays_up = never_stops(job, runs_per_month);
  Millis cluster_lingers = 0;
  Millis pool_lingers = 0;
  for (const job::SparkClusterSpec& cluster : job.clusters) {
    stays_up = stays_up || cluster.nodes.never_terminates;
    cluster_lingers = std::max(cluster_lingers, cluster.nodes.idle_after_run);
  }
  for (const fleet::PoolSpec& pool : model.cloud.pools)
    pool_lingers = std::max(pool_lingers, pool.idle_timeout);
  if (!stays_up && cluster_lingers == 0 && model.cloud.pools.empty()) return {};

  // Runs vary, and are shorter on a cluster that is up. So only the time-out can show for certain
  // that the cluster never stops.
  const double period = kHoursPerMonth / runs_per_month;
  stays_up = stays_up || in_hours(cluster_lingers) >= period;
  if (stays_up && has_one_cluster_of_fixed_size(job)) return {CalendarLines::kAll};

  const double takes = job.stream && stays_up ? 0 : in_hours(job::undisturbed_duration(model));
  const bool may_stay_up =
      stays_up || (cluster_lingers > 0 && takes + in_hours(cluster_lingers) >= period);
  const double traces_last = kLongRun * takes + in_hours(cluster_lingers + pool_lingers);
  const bool runs_meet = may_stay_up || traces_last > period;
  if (!runs_meet && model.cloud.pools.empty()) return {};

  MonthPlan plan{runs_meet ? CalendarLines::kAll : CalendarLines::kPools};
  if (runs_per_month == 0) return plan;
  const bool drifts = may_stay_up && std::ranges::any_of(job.clusters, can_fall_back);
  const double wanted =
      drifts ? runs_per_month : std::max(kFewestRuns, kTurns * traces_last / period);
  const double affordable =
      cluster_lingers > 0 && takes > period ? kMostCrowdedRuns : affordable_runs(job);
  plan.runs = static_cast<int>(std::ceil(std::min({wanted, runs_per_month, affordable})));
  plan.hours = plan.runs * period;
  plan.most_at_once =
      1 + static_cast<int>(std::min<double>(plan.runs, std::ceil(kLongRun * takes / period)));
  plan.misses_drift = drifts && plan.runs < runs_per_month;
  return plan;
}

EstateSpec calendar_for(job::Model model, const MonthPlan& plan) {
  job::JobSpec& job = model.jobs.front();
  const bool is_continuous =
      plan.runs > 0 && never_stops(job, plan.runs * kHoursPerMonth / plan.hours);
  if (plan.runs == 0 && plan.lines == CalendarLines::kAll && has_one_cluster_of_fixed_size(job))
    job.clusters.front().nodes.never_terminates = true;
  for (int cluster = 0; cluster < std::ssize(job.clusters); ++cluster) {
    if (plan.lines == CalendarLines::kAll && job.clusters[cluster].nodes.outlasts_runs())
      model.make_guest(0, cluster, static_cast<int>(model.shared_clusters.size()));
  }
  // A script tells of one run, at times that count from its start.
  job.script.clear();
  model.runs_with_the_same_work = 1;  // Few months are simulated, and each must count in full.

  EstateSpec calendar{
      .model = std::move(model),
      .schedules = {{.continuous = is_continuous, .most_at_once = plan.most_at_once}},
      .length = std::max(kMinute, rounded(plan.hours * kHour))};
  const int firings = is_continuous ? 1 : plan.runs;
  for (int run = 0; run < firings; ++run)
    calendar.firings.push_back({calendar.length * run / firings});
  return calendar;
}

}  // namespace spotsim::estate
