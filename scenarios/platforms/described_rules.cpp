#include "scenarios/platforms/described_rules.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "scenarios/platforms/platform.hpp"

namespace spotsim::spec {
namespace {

std::string cluster_name(const description::Cluster& cluster) {
  return cluster.key.empty() ? "cluster" : cluster.key;
}

}  // namespace

bool has_checkpoints(const job::JobSpec& rules) {
  return rules.stream ? rules.stream->durable : rules.checkpoint.any();
}

JobOutline outline_of(const description::Job& job, const std::string& name) {
  const job::JobSpec& rules = job.rules;
  const auto seconds = [](Millis timeout) {
    return timeout == kNever ? 0 : static_cast<int>(timeout / kSecond);
  };
  JobOutline outline{.name = name,
                     .trigger = {.continuous = rules.stream.has_value()},
                     .timeout_seconds = seconds(rules.timeout)};
  for (const job::PhaseSpec& phase : rules.phases) {
    Task& task = outline.tasks.emplace_back(Task{
        .key = phase.name,
        .depends_on = mapped(phase.depends_on, [&](int other) { return rules.phases[other].name; }),
        .max_retries = phase.retry.max_retries,
        .timeout_seconds = seconds(phase.retry.timeout)});
    if (phase.elsewhere) continue;
    task.runs_on = job.is_serverless() ? RunsOn::kServerless : RunsOn::kJobCluster;
    if (!job.is_serverless()) task.compute = cluster_name(job.clusters[phase.cluster]);
  }
  return outline;
}

CheckedCluster checked_cluster(const description::Cluster& cluster,
                               const scenario::Platform& platform, const JobOutline& outline) {
  CheckedCluster checked{
      .platform = &platform,
      .name = cluster_name(cluster),
      .meaning = cluster,
      .spark_conf = Node(*cluster.keys)["spark_conf"].texts(),
      .single_node = !cluster.has_fleets && cluster.workers(description::Cluster::kLargest) == 0,
      .tasks = outline.tasks};
  if (cluster.idle_minutes) checked.autotermination_minutes = *cluster.idle_minutes;
  std::erase_if(checked.tasks, [&](const Task& task) { return task.compute != checked.name; });
  return checked;
}

void note_overridden_keys(const description::Cluster& cluster, Findings& findings) {
  findings.note(overridden_keys(*cluster.keys, cluster.cloud, cluster.groups.back().pool_name()));
}

void check_described(const description::Job& job, const JobOutline& outline, Findings& findings) {
  const auto has_no_spot = [&](const Task& task) {
    return find_by(job.clusters, task.compute, cluster_name)->has_spot() == false;
  };
  check_retries(outline, has_no_spot, findings);
  if (!has_checkpoints(job.rules) && job.rules.stream) {
    findings.broken("stream-checkpoint",
                    "the stream has no durable checkpoint, so a restart replays it from the start");
  } else if (!has_checkpoints(job.rules)) {
    findings.broken("batch-checkpoint", "a retry starts from zero; set workload.checkpoint");
  }
  if (findings.lane != Lane::kNone &&
      find_by(job.clusters, description::Compute::kAllPurpose, &description::Cluster::compute)) {
    findings.broken(
        "all-purpose",
        "the job runs on all-purpose compute; move it to a job cluster, whose DBUs cost less");
  }
}

std::vector<Finding> errors_in(const description::Job& job) {
  if (job.is_serverless()) return {};
  std::vector<Finding> all;
  Findings findings{all, job.lane};
  const JobOutline outline = outline_of(job, "");
  for (const description::Cluster& cluster : job.clusters)
    check_nodes(checked_cluster(cluster, scenario::platform_named(job.platform), outline),
                findings);
  check_described(job, outline, findings);
  std::erase_if(all, [&](const Finding& each) {
    const bool is_allowed = each.rule == "spot-driver" && job.allows_spot_driver();
    return !each.error || is_allowed;
  });
  // `check` knows a job's lane only from that flag.
  const std::string flag =
      findings.lane == Lane::kNone ? "" : fmt::format(" --lane {}", name_of(findings.lane));
  for (Finding& each : all) each.message.insert(0, "`spotsim check" + flag + "` finds that ");
  return all;
}

}  // namespace spotsim::spec
