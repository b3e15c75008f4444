#include "scenarios/compile/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "models/job/undisturbed.hpp"
#include "scenarios/compile/cluster.hpp"
#include "scenarios/compile/tenants.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/identity.hpp"
#include "scenarios/platforms/revision.hpp"

namespace spotsim::scenario {
namespace {

// A run is given up after this many times its undisturbed duration.
constexpr double kPatience = 50;
constexpr Millis kLeastPatience = 30 * kDay;
constexpr Millis kMostPatience = 3660 * kDay;

Millis patience_for(const job::JobSpec& spec, const Place& cluster_keys) {
  double rough_ms = spec.stream ? static_cast<double>(spec.stream->length) : 0;
  for (const spark::PlannedStage& stage : spec.workload->stages()) {
    const job::SparkClusterSpec& cluster = spec.clusters[spec.phases[stage.phase].cluster];
    const int slots = most_slots(cluster);
    if (stage.barrier && stage.tasks > slots) {
      cluster_keys.fail("has {} slots, but the barrier stage {} needs {} at once", slots,
                        in_quotes(stage.name), stage.tasks);
    }
    rough_ms += stage.mean_work_ms / std::clamp(stage.tasks, 1, slots) / cluster.spark.speed +
                static_cast<double>(stage.driver_time.median);
  }
  return std::clamp(rounded(kPatience * rough_ms), kLeastPatience, kMostPatience);
}

std::shared_ptr<const spark::Workload> workload_on(const job::JobSpec& spec,
                                                   const description::Job& job,
                                                   CompileCache& cache) {
  std::vector<Room> rooms;
  rooms.reserve(spec.phases.size());
  for (const job::PhaseSpec& phase : spec.phases) {
    rooms.push_back(room_of(job.clusters[phase.cluster], spec.clusters[phase.cluster],
                            job.workload.phases[rooms.size()].memory));
  }
  return compile_workload(job, rooms, cache);
}

// Kinds are numbered as in a JobSpec.
description::Job with_only(description::Job job, std::size_t kind) {
  description::Workload& workload = job.workload;
  workload.phases = {workload.other_runs.at(kind - 1).work};
  workload.identity += fmt::format("\nkind {}", kind);
  return job;
}

// Compiles everything that needs no pilot run.
job::JobSpec compile_job(const description::Job& job, ClusterCompiler& clusters,
                         CompileCache& cache) {
  job::JobSpec spec = job.rules;
  for (const description::Cluster& cluster : job.clusters) {
    spec.clusters.emplace_back(clusters(cluster)).slow_down(job.workload.logged_speedup);
  }
  spec.workload = workload_on(spec, job, cache);
  for (const description::OtherWork& other : job.workload.other_runs)
    spec.other_runs.push_back(
        {other.share, workload_on(spec, with_only(job, spec.kinds()), cache)});
  Pricing& pricing = clusters.pricing();
  if (spec.checkpoint.any()) {
    spec.checkpoint.price_per_byte =
        pricing.price(job.prices.storage_per_gib_month, "Object storage", "GiB-month") / kGiB *
        in_hours(*job.prices.checkpoint_retention) / estate::kHoursPerMonth;
  }
  if (job.fee_per_busy_core_hour) {
    spec.fee_per_busy_core_hour =
        job.fee_per_busy_core_hour(pricing.list()) * (1 - *job.prices.platform_discount);
  }
  spec.give_up_after = job.give_up_after.value_or(patience_for(spec, job.common_cluster.place));
  return spec;
}

// Gives one for each kind of run.
std::vector<Millis> undisturbed_durations_of(const description::Job& job, CompileCache& cache) {
  SharedCloud cloud;
  ClusterCompiler clusters(job, cloud);
  job::JobSpec spec = compile_job(job, clusters, cache);
  return job::undisturbed_durations({std::move(cloud.spec), {std::move(spec)}});
}

void set_deadlines(const description::Job& job, CompileCache& cache, job::JobSpec& spec) {
  std::vector<Millis> deadlines(spec.kinds(), job.deadline.value_or(kNever));
  if (job.without_policy) {
    std::vector<Millis>& undisturbed = cache.undisturbed_durations[job.without_policy];
    if (undisturbed.empty()) undisturbed = undisturbed_durations_of(*job.without_policy, cache);
    for (std::size_t kind = 0; kind < deadlines.size(); ++kind)
      deadlines[kind] = undisturbed[kind < undisturbed.size() ? kind : 0] + *job.max_delay;
    spec.fixed_part_of_the_deadline =
        *job.max_delay +
        std::min(spec.clusters.front().nodes.cold_start, std::ranges::min(undisturbed));
  }
  spec.deadline = deadlines.front();
  for (std::size_t kind = 1; kind < deadlines.size(); ++kind)
    spec.other_runs[kind - 1].deadline = deadlines[kind];
}

std::string cluster_text(const job::SparkClusterSpec& cluster, const fleet::CloudSpec& cloud) {
  const fleet::Order& order = main_group(cluster).order;
  const spark::ScalingRules& scaling = cluster.spark.scaling;
  const auto nodes_for = [&](int executors) {
    return (cluster.units_for(executors) + order.choices.front().weight - 1) /
           order.choices.front().weight;
  };
  const std::string type = cloud.offers[order.choices.front().offers.front()].type +
                           (order.choices.size() > 1 ? " or the like" : "");
  if (cluster.pods) {
    return fmt::format("{}{} executor{} on {}",
                       scaling.enabled ? fmt::format("{} to ", scaling.least) : "", scaling.most,
                       scaling.most == 1 ? "" : "s", type);
  }
  if (most_workers(cluster) == 0) return "a single " + type;
  if (scaling.enabled)
    return fmt::format("{} to {} x {}", nodes_for(scaling.least), nodes_for(scaling.most), type);
  return fmt::format("{} x {}", most_workers(cluster), type);
}

void add_facts_of(const job::JobSpec& spec, const fleet::CloudSpec& cloud, Facts& facts) {
  const job::SparkClusterSpec& first = spec.clusters.front();
  facts.workers = most_workers(first);
  facts.cluster = cluster_text(first, cloud);
  if (spec.clusters.size() > 1)
    facts.cluster += fmt::format(", the first of {} clusters", spec.clusters.size());
  if (const auto& pods = first.spark.pods) {
    facts.market += fmt::format(
        "; a lost machine's Node is deleted {}, and a drained node {}",
        pods->node_removal > 0 ? "after " + duration_text(in_seconds(pods->node_removal))
                               : "at once",
        pods->drained_address_drops ? "drops packets" : "refuses connections");
  }
  facts.is_a_tenant = first.tenancy.has_value();
  facts.has_pods = first.pods.has_value();
  facts.is_stream = spec.stream.has_value();
  facts.deadline = spec.deadline;
  facts.fails_by_itself = spec.failures_per_hour > 0;
  for (const spark::PlannedStage& stage : spec.workload->stages() | std::views::reverse) {
    if (stage.indeterminate && !stage.readers.empty()) facts.indeterminate_stage = stage.name;
  }

  for (const job::SparkClusterSpec& spark_cluster : spec.clusters) {
    for (const fleet::GroupSpec& group : spark_cluster.nodes.groups) {
      facts.uses_spot = facts.uses_spot || group.order.spot;
      facts.spot_driver =
          facts.spot_driver || (group.order.spot && (group.hosts_driver || group.may_host_driver));
    }
  }
}

auto prices_of(const job::SparkClusterSpec& cluster) {
  return mapped(cluster.nodes.groups, [](const fleet::GroupSpec& group) {
    const fleet::Choice& choice = group.order.choices.front();
    return std::tuple(choice.offers.front(), choice.tariff.fee, choice.tariff.disks);
  });
}

Words terms_of(const description::Prices& prices) {
  Words terms;
  if (prices.currency != "USD" && prices.per_usd)
    terms.push_back(fmt::format("1 USD is {:.6g} {}", *prices.per_usd, prices.currency));
  for (const auto& [discount, what] :
       {std::pair(&prices.on_demand_discount, "on-demand instances"),
        std::pair(&prices.spot_discount, "spot instances"),
        std::pair(&prices.platform_discount, "the platform's fee")}) {
    if (*discount && **discount > 0)
      terms.push_back(fmt::format("{:.3g}% off {}", 100 * **discount, what));
  }
  return terms;
}

// Says what a job does to its nodes that others on them would have to follow, if anything.
std::string why_it_cannot_share(const job::JobSpec& rules, const description::Cluster& cluster) {
  if (rules.retries_on_demand || rules.deadline_policy != job::DeadlinePolicy::kNone)
    return "moves itself to on-demand nodes";
  const auto picks_its_nodes = [](const job::ScriptStep& step) {
    return step.kind != job::ScriptStep::kReclaim || step.targets.driver ||
           !step.targets.workers.empty();
  };
  return cluster.sharing && std::ranges::any_of(rules.script, picks_its_nodes)
             ? "has a script for single nodes"
             : "";
}

}  // namespace

// Clusters with the same id and the same nodes are one. Any other belongs to its job alone. Pods
// each bring their own nodes, so for them the id is enough.
void ModelBuilder::host_lasting_clusters(const description::Job& job, ClusterCompiler& compiler) {
  const int spec = static_cast<int>(model_.jobs.size()) - 1;
  for (int index = 0; index < std::ssize(job.clusters); ++index) {
    const description::Cluster& cluster = job.clusters[index];
    if (!cluster.sharing && !model_.jobs[spec].clusters[index].nodes.outlasts_runs()) continue;
    const std::string obstacle = why_it_cannot_share(job.rules, cluster);
    if (cluster.shared_as && !obstacle.empty())
      cluster.shared_as.warn("a job that {} gets a cluster of its own", obstacle);
    if (cluster.sharing && !obstacle.empty()) continue;
    const std::string name = cluster.shared_as && obstacle.empty()
                                 ? *cluster.shared_as
                                 : fmt::format("{} of {}", cluster.key, job.rules.name);
    std::map<std::string, int>& versions = hosts_[name];
    std::string version =
        job.platform + (cluster.pods ? job.market.cloud + *job.market.region
                                     : job.market.identity + spec::identity_of_nodes(cluster));
    if (cloud_.adds_usual_jobs && !cluster.pods && versions.contains(version) &&
        prices_of(model_.shared_clusters[versions[version]].cluster) !=
            prices_of(model_.jobs[spec].clusters[index]))
      version += " as usual";
    const auto [host, is_new] =
        versions.try_emplace(version, static_cast<int>(model_.shared_clusters.size()));
    if (is_new && versions.size() > 1 && !cloud_.adds_usual_jobs)
      cluster.shared_as.warn("jobs describe the cluster {} differently, so it counts as two",
                             in_quotes(name));
    model_.make_guest(spec, index, host->second);
    model_.shared_clusters[host->second].cluster.nodes.name = name;
    if (!cluster.sharing) continue;
    if (is_new) tenants_[host->second] = std::make_shared<Tenants>();
    tenants_[host->second]->add(job, index, compiler, model_);
  }
}

job::Model ModelBuilder::finish() && {
  model_.cloud = std::move(cloud_.spec);
  for (const auto& [host, tenants] : tenants_) tenants->finish(model_, host);
  return std::move(model_);
}

Facts ModelBuilder::add_job(const description::Job& job) {
  ClusterCompiler clusters(job, cloud_);
  job::JobSpec& spec = model_.jobs.emplace_back(compile_job(job, clusters, cache_));
  if (!spec.stream) set_deadlines(job, cache_, spec);
  if (spec.deadline_policy != job::DeadlinePolicy::kNone || job.failure_chance > 0) {
    spec.undisturbed_work = std::max<Millis>(
        1, undisturbed_durations_of(job, cache_).front() - spec.clusters.front().nodes.cold_start);
  }
  if (job.failure_chance > 0)
    spec.failures_per_hour = -std::log1p(-job.failure_chance) / in_hours(spec.undisturbed_work);
  if (job.time_of_day) model_.time_of_day = job.time_of_day;
  if (horizon_ == Horizon::kCalendar) host_lasting_clusters(job, clusters);

  Facts facts{.platform = job.platform,
              .cloud = job.market.cloud,
              .changes_code = job.changes_code,
              .currency = job.prices.currency,
              .prices = clusters.pricing().list().all(),
              .terms = terms_of(job.prices),
              .due_by = job.due_by,
              .time_zone = job.time_zone,
              .target = job.sla_target,
              .penalty = job.penalty,
              .runs_per_month = job.runs_per_month,
              .one_off_cost = job.one_off_cost,
              .min_saving = job.search.min_saving,
              .setup = setup_of(job)};
  clusters.offers().describe(main_group(spec.clusters.front()).order.choices.front().offers, facts);
  add_facts_of(spec, cloud_.spec, facts);
  facts.memory = memory_verdict(job, spec);
  for (std::size_t kind = 1; kind < spec.kinds(); ++kind)
    facts.memory.add(memory_verdict(with_only(job, kind), spec.with_only(kind)));
  return facts;
}

Case compile_case(const description::Job& job, CompileCache& cache) {
  ModelBuilder builder(cache, ModelBuilder::Horizon::kOneRun);
  Case compiled;
  compiled.facts = builder.add_job(job);
  compiled.model = std::move(builder).finish();
  compiled.facts.month = estate::plan_a_month(compiled.model, job.runs_per_month);
  return compiled;
}

}  // namespace spotsim::scenario
