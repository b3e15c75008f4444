// This file sorts manifests by their kind, and joins applications with the sources of their nodes.
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/platforms/kubernetes/deployment.hpp"
#include "scenarios/platforms/spark_submit.hpp"

namespace spotsim::spec::kube {
namespace {

Job job_of(const Part& part, const std::vector<Part>& parts, const Texts& defaults,
           const std::vector<NodeSource>& sources) {
  try {
    const Application application = read_application(part, parts, defaults);
    Job job = application.job;
    job.tasks.front().compute = job.clusters.emplace_back(cluster_of(application, sources)).name;
    return job;
  } catch (const InputError& error) {
    const Node metadata = Node(*part.document)["metadata"];
    return {{.name = metadata.has("name") ? plain_text(metadata["name"].json()) : "",
             .problem = error.what()}};
  }
}

}  // namespace

bool add_part(const Node& node, Spec& spec) {
  if (node.has("jobRun") || node.has("jobTemplateData"))
    return add_part(node.either("jobRun", "jobTemplateData"), spec);
  if (node.has("jobDriver") &&
      node["jobDriver"].has_any({"sparkSubmitJobDriver", "sparkSqlJobDriver"})) {
    spec.add_part(kJobRun, node);
    return true;
  }
  if (!node.has("kind") || !node["kind"].json().is_string() ||
      !node.has_any({"apiVersion", "spec"}))
    return false;
  const std::string kind = node["kind"].text();
  const std::string group = node["apiVersion"].text();
  if (kind.ends_with("List")) return false;
  if (kind == "SparkApplication" || kind == "ScheduledSparkApplication") {
    if (!group.empty() && !group.starts_with("spark.apache.org") &&
        !group.starts_with("sparkoperator.k8s.io") && !has_placeholder(group)) {
      node["apiVersion"].refuse(
          "spotsim reads the SparkApplications of sparkoperator.k8s.io and spark.apache.org, but "
          "not of {}; give an event log of the job instead",
          in_quotes(group));
    }
    spec.add_part(group.starts_with("spark.apache.org") ? kApache : kKubeflow, node);
  } else if ((kind == "NodePool" || kind == "Provisioner") && group.starts_with("karpenter")) {
    spec.add_part(kNodePool, node);
  } else if (kind == "ClusterConfig" && node.has_any({"managedNodeGroups", "nodeGroups"})) {
    spec.add_part(kNodeGroups, node);
  } else if (kind.ends_with("NodeClass") || kind == "AWSNodeTemplate") {
    spec.add_part(kNodeClass, node);
  } else if (kind == "Pod") {
    spec.add_part(kPodTemplate, node);
  } else if (const std::string meant =
                 nearest(kind, {"SparkApplication", "ScheduledSparkApplication", "NodePool"});
             !meant.empty()) {
    spec.notes.push_back(
        {"unknown-field", fmt::format("spotsim does not read the kind {} of the API group {}; did "
                                      "you mean a {} of Spark or Karpenter?",
                                      in_quotes(kind), in_quotes(group), meant)});
  }
  return true;
}

void assemble(Spec& spec) {
  std::vector<NodeSource> sources;
  Texts defaults;
  for (const Part& part : spec.parts) {
    if (part.kind == kSparkDefaults) defaults.merge(Node(*part.document).texts());
    if (part.kind != kNodePool && part.kind != kNodeGroups) continue;
    for (NodeSource& source :
         blaming(part.location.file, [&] { return read_node_sources(part, spec.parts); })) {
      // Placements tell sources apart by name.
      if (find_by(sources, source.name, &NodeSource::name) != nullptr)
        source.name += fmt::format(" #{}", sources.size() + 1);
      sources.push_back(std::move(source));
    }
  }
  const std::size_t earlier = spec.jobs.size();
  for (const char* const kind :
       {kKubeflow, kApache, kJobRun, kJobRunScript, kSubmitLine, kSparkDefaults}) {
    for (const Part& part : spec.parts) {
      if (part.kind != kind || (part.kind == kSparkDefaults && spec.jobs.size() > earlier))
        continue;
      if (part.kind == kSubmitLine || part.kind == kSparkDefaults) {
        Texts conf = Node(*part.document).texts();
        conf.insert(defaults.begin(), defaults.end());
        if (!is_on_kubernetes(conf) && (sources.empty() || conf.contains("spark.master"))) continue;
      }
      Job job = job_of(part, spec.parts, defaults, sources);
      if (find_by(spec.jobs, job.name, &Job::name) != nullptr)
        job.name += fmt::format("{}#{}", job.name.empty() ? "" : " ", spec.jobs.size() + 1);
      spec.jobs.push_back(std::move(job));
    }
  }
  const bool has_jobs = spec.jobs.size() > earlier;
  if (has_jobs && among({kNodeClass, kNodePool, kNodeGroups, kPodTemplate}, spec.format))
    spec.format = "Kubernetes manifests";
  for (const NodeSource& source : has_jobs ? std::vector<NodeSource>() : sources) {
    Application any{.kind = kNodePool};
    any.job.name = source.name;
    any.job.location = source.location;
    any.driver.tolerations = any.executor.tolerations = {{{}, /*takes_any_value=*/true}};
    spec.clusters.push_back(cluster_of(any, {source}));
    spec.why_not_editable = "has no Spark application for a patch to change";
  }
  std::erase_if(spec.parts, [&](const Part& part) {
    return among({kKubeflow, kApache, kJobRun, kJobRunScript, kNodePool, kNodeGroups}, part.kind) ||
           (part.kind == kNodeClass && (has_jobs || !sources.empty())) ||
           (has_jobs && among({kSubmitLine, kSparkDefaults, kPodTemplate}, part.kind));
  });
}

}  // namespace spotsim::spec::kube
