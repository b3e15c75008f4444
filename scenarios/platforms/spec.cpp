#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/files.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/platforms/databricks/readers.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_release.hpp"
#include "scenarios/platforms/spark_submit.hpp"
#include "scenarios/platforms/wrappers/wrappers.hpp"

namespace spotsim::spec {
namespace {

namespace fs = std::filesystem;

bool has_scenario_keys(const Node& node) {
  if (node.has_any({"bundle", "placement", "apiVersion"})) return false;
  if (node.has_any({"workload", "market", "sla", "platform", "horizon", "sweep", "finance"})) {
    return true;
  }
  // The platforms' own lists of jobs are never a mapping.
  if (node.has("jobs") && node["jobs"].is_mapping()) return true;
  if (node.has("cluster") && node.has_any({"policies", "prices", "optimize", "lane"})) return true;
  return node.has("version") && node.has_any({"cluster", "policies", "jobs"});
}

template <class Item>
const Item* named(const std::vector<Item>& items, const std::string& id) {
  if (id.empty()) return nullptr;
  const Item* const found = find_by(items, id, &Item::id);
  return found != nullptr ? found : find_by(items, id, &Item::name);
}

fs::path file_meant(const fs::path& path) {
  if (!is_folder(path)) return path;
  if (const auto root = bundle_root_in(path)) return *root;
  throw InputError(path.string(),
                   "is a folder with no databricks.yml; name the files in it instead");
}

// Airflow and dbx fill in Jinja before they read a file as YAML.
std::string with_plain_placeholders(std::string text) {
  for (std::size_t open = 0; (open = text.find("{{", open)) != std::string::npos; ++open) {
    const std::size_t close = text.find("}}", open);
    if (close == std::string::npos) break;
    std::fill(text.begin() + open, text.begin() + close + 2, '.');
    text.replace(open, 2, "${")[close + 1] = '}';
  }
  return text;
}

// Returns null for a script or a file of settings.
Json parse_spec(const fs::path& path, const std::string& text, Warnings& warnings) {
  if (is_script(path, text)) return nullptr;
  try {
    Json document = parse_manifest(text, path.string(), warnings);
    const Json& first = document.is_array() && !document.empty() ? document.front() : document;
    const bool has_fields =
        first.is_object() && !first.empty() && !first.begin().key().starts_with("spark");
    return has_fields || !holds_spark_settings(path, text) ? document : Json();
  } catch (const InputError&) {
    if (holds_spark_settings(path, text)) return nullptr;
    refuse_foreign_format(path, text, Syntax::kMalformed);
    if (text.find("SparkApplication") == std::string::npos &&
        text.find("workflows") == std::string::npos)
      throw;
    return parse_manifest(with_plain_placeholders(text), path.string(), warnings);
  }
}

// Fills in ${NAME}, as envsubst or Terraform's templatefile would. Returns whether it found any.
bool fill_in(Json& value, const Texts& variables) {
  bool found = false;
  if (value.is_structured()) {
    for (Json& member : value) found = fill_in(member, variables) || found;
  }
  for (const auto& [name, text] : value.is_string() ? variables : Texts()) {
    auto& written = value.get_ref<std::string&>();
    found = found || written.find("${" + name + "}") != std::string::npos;
    boost::algorithm::replace_all(written, "${" + name + "}", text);
  }
  return found;
}

// Reads the file, and leaves its parts as they are.
Spec read_file(const fs::path& path, const Choice& choice, Warnings& warnings) {
  const fs::path file = file_meant(path);
  std::string text = read_text(file);
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  Json document = parse_spec(file, text, warnings);
  const Node root(document);
  Spec spec;
  if (!choice.variables.empty() && !is_bundle(root))
    spec.takes_variables = fill_in(document, choice.values());
  if (has_scenario_keys(root))
    throw InputError(file.string(), "is a scenario, not a cluster or job spec");
  blaming(file.string(), [&] {
    if (!root) {
      add_script(text, choice, spec);
    } else if (add_terraform(root, spec) || add_cloudformation(root, choice, spec) ||
               add_state_machine(root, spec)) {
      return;
    } else if (is_bundle(root)) {
      spec = read_bundle(file, document, choice, warnings);
      spec.bundle_files = is_validated(root) ? std::vector{file} : bundle_files(file);
    } else if (!add_dbx(root, choice, spec)) {
      add_specs(root, spec);
    }
  });
  spec.source = file.string();
  const auto locate = [&](auto& items) {
    for (auto& item : items)
      item.location = {spec.source, item.location.path, !spec.target.empty()};
  };
  locate(spec.jobs);
  locate(spec.clusters);
  locate(spec.pools);
  locate(spec.parts);
  if (spec.jobs.empty() && spec.clusters.empty() && spec.pools.empty() && spec.policies.empty() &&
      spec.parts.empty()) {
    if (spec.format.empty()) refuse_foreign_format(file, text, Syntax::kWellFormed);
    throw InputError(spec.source,
                     "{}holds no cluster, job, pool or policy for Databricks, EMR, Dataproc or "
                     "Spark on Kubernetes",
                     spec.format.empty() ? "" : "this " + spec.format + " ");
  }
  if (root.has("jobs") && root.has("next_page_token") && !root["next_page_token"].text().empty()) {
    warnings.add(spec.source + " is one page of a longer list; the other jobs are missing");
  }
  return spec;
}

void review_settings(Cluster& cluster) {
  const scenario::SparkRelease release(cluster.keys->value("spark_version", ""));
  const Texts written = cluster.spark_conf;
  release.keep_what_counts(cluster.spark_conf, cluster.notes);
  if (written.size() == cluster.spark_conf.size() || !cluster.keys->contains("spark_conf")) return;
  Json keys = *cluster.keys;
  for (const auto& [key, value] : written) {
    if (!cluster.spark_conf.contains(key)) keys["spark_conf"].erase(key);
  }
  cluster.keys = std::make_shared<Json>(std::move(keys));
}

void add_file(const std::string& file, const Choice& choice, Spec& spec, Warnings& warnings) {
  const Spec more = read_file(file, {.variables = choice.variables}, warnings);
  if (!more.target.empty()) throw InputError(file, "is a bundle, so it must be the first file");
  const auto append = [](auto& items, const auto& others) {
    items.insert(items.end(), others.begin(), others.end());
  };
  append(spec.jobs, more.jobs);
  append(spec.clusters, more.clusters);
  append(spec.pools, more.pools);
  append(spec.policies, more.policies);
  append(spec.parts, more.parts);
  append(spec.notes, more.notes);
  spec.takes_variables = spec.takes_variables || more.takes_variables;
}

}  // namespace

// Also adds the specs in the lists that the `list` commands print.
void add_specs(const Node& node, Spec& spec) {
  for (const scenario::Platform* const platform : scenario::platforms()) {
    if (!platform->add_spec(node, spec)) continue;
    // `optimize` writes a job's cluster and pools beside it.
    if (node.has("existing_cluster_id")) add_specs(node["clusters"], spec);
    if (node.has("instance_pools")) add_specs(node["instance_pools"], spec);
    return;
  }
  if (node.is_list()) {
    for (const Node& item : node.items()) add_specs(item, spec);
  } else if (node.is_mapping()) {
    for (const char* const key : {"jobs", "job", "runs", "clusters", "cluster", "instance_pools",
                                  "instance_pool", "policies", "items"}) {
      add_specs(node[key], spec);
    }
  }
}

void drop_tasks_if(std::vector<Task>& tasks, const std::function<bool(const Task&)>& is_dropped) {
  for (const Task& dropped : tasks) {
    if (!is_dropped(dropped)) continue;
    for (Task& task : tasks) {
      if (std::erase(task.depends_on, dropped.key) == 0) continue;
      for (const std::string& parent : dropped.depends_on) add_once(task.depends_on, parent);
    }
  }
  std::erase_if(tasks, is_dropped);
}

const Pool* Spec::pool(const std::string& id) const { return named(pools, id); }
const Cluster* Spec::cluster(const std::string& id) const { return named(clusters, id); }

const Policy* Spec::policy(const std::string& id) const {
  const bool bare =
      policies.size() == 1 && policies.front().id.empty() && policies.front().name.empty();
  return bare && !id.empty() ? &policies.front() : named(policies, id);
}

void Spec::add_part(const char* kind, const Node& node) {
  found(kind).parts.push_back({kind, std::make_shared<Json>(node.json()), {.path = node.path()}});
}

// One flag may hold several, as in a=1,b=2.
Texts Choice::values() const {
  Texts values;
  for (const std::string& flag : variables) {
    std::string name;
    for (const std::string& part : split(flag, ',')) {
      if (const std::size_t equals = part.find('='); equals != std::string::npos) {
        name = trimmed(part.substr(0, equals));
        values[name] = part.substr(equals + 1);
      } else if (name.empty()) {
        throw InputError("--var", in_quotes(flag) + " is not like NAME=VALUE");
      } else {
        values[name] += "," + part;
      }
    }
  }
  return values;
}

// The name is job-ID-KEY.
const Task* first_task_logged_as(const Job& job, const std::string& name) {
  const std::size_t dash = name.starts_with("job-") ? name.find('-', 4) : std::string::npos;
  const auto task = std::ranges::find_if(job.tasks, [&](const Task& each) {
    return each.runs_on == RunsOn::kJobCluster &&
           (job.clusters.size() == 1 ||
            (dash != std::string::npos && each.compute == name.substr(dash + 1)));
  });
  return task == job.tasks.end() ? nullptr : &*task;
}

Words files_in(const Words& paths) {
  Words files;
  for (const std::string& path : paths) {
    std::set<std::string> inside;
    if (is_folder(path) && !bundle_root_in(path)) {
      for (const fs::path& file : fs::recursive_directory_iterator(path)) {
        if (is_file(file) && among({".yaml", ".yml", ".json"}, file.extension().string()))
          inside.insert(file);
      }
    }
    if (inside.empty()) files.push_back(path);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  return files;
}

Spec read_spec(const fs::path& path, const Choice& choice, Warnings& warnings) {
  Spec spec = read_file(path, choice, warnings);
  for (const std::string& further : choice.further_files) add_file(further, choice, spec, warnings);
  if (spec.target.empty() && ((choice.target && spec.environment.empty()) ||
                              (!choice.variables.empty() && !spec.takes_variables))) {
    warnings.add(spec.source + " is not a bundle, so --target and --var have no effect");
  }
  for (const scenario::Platform* const platform : scenario::platforms()) platform->assemble(spec);
  add_loose_settings(spec);
  std::ranges::for_each(spec.clusters, review_settings);
  for (Job& job : spec.jobs) std::ranges::for_each(job.clusters, review_settings);
  if (spec.parts.empty()) return spec;

  const Part& left = spec.parts.front();
  if (spec.jobs.empty() && spec.clusters.empty()) {
    throw InputError(left.location.file,
                     "is only a part of a cluster ({}); also pass the cluster's own file",
                     left.kind);
  }
  warnings.add("{}: no cluster in the files uses this {}", left.location.file, left.kind);
  return spec;
}

Spec read_completed(const std::filesystem::path& path, const Choice& choice, Warnings& warnings) {
  Spec spec = read_spec(path, choice, warnings);
  const auto complete = [&](std::vector<Cluster>& clusters) {
    for (Cluster& cluster : clusters) {
      const Policy* const policy = spec.policy(cluster.policy_id);
      if (policy == nullptr) continue;
      cluster =
          blaming(fmt::format("{}, under the policy {}", spec.source, in_quotes(cluster.policy_id)),
                  [&] { return completed(cluster, *policy); });
    }
  };
  for (const Note& note : spec.notes) warnings.add("{}: {}", spec.source, note.message);
  complete(spec.clusters);
  for (Job& job : spec.jobs) complete(job.clusters);
  return spec;
}

const Job* job_named(const Spec& spec, const std::string& name) {
  Words names;
  std::vector<const Job*> found;
  for (const Job& job : spec.jobs) {
    if (job.id == name) return &job;
    if (job.name == name) found.push_back(&job);
    names.push_back(spec.target.empty() ? job.label() : job.id);
  }
  if (found.size() > 1) {
    throw InputError(spec.source, "{} jobs are named {}; choose one by its id with --job",
                     found.size(), in_quotes(name));
  }
  if (!found.empty()) return found.front();
  if (spec.cluster(name) != nullptr) return nullptr;
  for (const Cluster& cluster : spec.clusters) names.push_back(cluster.name);
  throw InputError(spec.source,
                   "has no job " + in_quotes(name) + printable(suggestion(name, names)));
}

description::Cluster meaning_of(const Cluster& cluster, const Spec& spec) {
  const ScenarioKeys keys = cluster.platform->keys_of(cluster, spec);
  Json document = without_origins({{"cluster", *keys.cluster}, {"pools", *keys.pools}});
  if (cluster.unassumed) document["cluster"].merge_patch(*cluster.unassumed);
  const scenario::Setting root(document, {spec.source});
  description::Cluster meaning = cluster.platform->nodes({.root = root,
                                                          .cluster = root["cluster"],
                                                          .cloud = scenario::find_cloud(keys.cloud),
                                                          .may_be_open = true});
  meaning.compute = cluster.compute;
  return meaning;
}

const Cluster* cluster_of(const Task& task, const Job& job, const Spec& spec) {
  if (task.runs_on == RunsOn::kExistingCluster) return spec.cluster(task.compute);
  if (task.runs_on == RunsOn::kPipeline) {
    const Job* const pipeline = spec.pipeline(task.compute);
    return pipeline ? update_cluster(*pipeline) : nullptr;
  }
  if (task.runs_on != RunsOn::kJobCluster) return nullptr;
  return find_by(job.clusters, task.compute, &Cluster::name);
}

const Cluster* update_cluster(const Job& pipeline) {
  const Cluster* const own = find_by(pipeline.clusters, "updates", &Cluster::name);
  return own != nullptr ? own : find_by(pipeline.clusters, "default", &Cluster::name);
}

bool is_scenario(const fs::path& path) {
  Warnings said_when_it_is_read;
  return is_file(path) &&
         has_scenario_keys(Node(parse_spec(path, read_text(path), said_when_it_is_read)));
}

}  // namespace spotsim::spec
