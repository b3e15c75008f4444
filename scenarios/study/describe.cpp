#include "scenarios/study/describe.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/estate/estate_spec.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/keys/role.hpp"
#include "scenarios/platforms/levers.hpp"

namespace spotsim::scenario {
namespace {

using description::Job;

job::RetryRules retry_rules(const Setting& job, const PhaseKeys& phase, int usual_retries) {
  const auto own_or_jobs = [&](const char* key) {
    return phase.is_listed && phase.keys[key] ? phase.keys[key] : job[key];
  };
  job::RetryRules rules;
  if (job["idempotent"].boolean()) {
    rules.max_retries = own_or_jobs("max_retries").value<int>().value_or(usual_retries);
  }
  rules.min_interval = rounded(own_or_jobs("min_retry_interval_millis").number());
  rules.retries_timeout = own_or_jobs("retry_on_timeout").boolean();
  const Millis seconds = phase.is_listed ? phase.keys["timeout_seconds"].integer() : 0;
  if (seconds > 0) rules.timeout = seconds * kSecond;
  return rules;
}

job::CheckpointRules checkpoint_rules(const Setting& workload, std::size_t phases) {
  job::CheckpointRules rules;
  const Setting checkpoint = workload["checkpoint"];
  if (checkpoint.has_keys()) {
    rules.every = checkpoint["every"].positive_duration();
  } else if (checkpoint.text() == "phases") {
    rules.after_phases = phases > 1;
    if (phases == 1)
      checkpoint.warn(
          "the job has only one phase, so `phases` saves no progress and a retry starts from zero; "
          "split the work into a phase for each task, or try {every: 30min}");
  }
  if (rules.any()) rules.overhead = workload["checkpoint_overhead"].duration();
  return rules;
}

template <class T>
std::optional<std::vector<T>> list_of(const Setting& list) {
  if (!list) return std::nullopt;
  return mapped(list.items(), [](const Setting& item) { return *item.value<T>(); });
}

class JobReader {
 public:
  // Only the job itself warns, not the other versions of it that it refers to.
  JobReader(const Settings& settings, const Json& document, Library& library, bool warns)
      : settings_(settings),
        library_(library),
        root_(document, with_warnings(settings.reading, warns)),
        platform_(platform_of(root_)),
        cloud_(cloud_of(root_, platform_)) {
    job_.platform = platform_.name();
    const Setting prices = root_["prices"];
    const std::string currency = prices["currency"].text();
    job_.prices = {lower_case(currency) == "usd" ? "USD" : currency,
                   prices["per_usd"],
                   prices["disk_per_gib_month"],
                   prices["storage_per_gib_month"],
                   prices["cross_zone_per_gib"],
                   prices["checkpoint_retention"],
                   prices["on_demand_discount"],
                   prices["spot_discount"],
                   prices["platform_discount"],
                   prices["file"]};
    if (prices["file"]) job_.prices.own = &library.price_list(prices["file"].text());
    job_.node_types_place = root_["node_types"];
    for (const Setting& type : root_["node_types"].items()) {
      job_.node_types[type.key()] = {
          type["cores"],  type["on_demand"],         type["spot"],           type["dbu_per_hour"],
          type["speed"],  type["network_bandwidth"], type["disk_bandwidth"], type["family"],
          type["memory"], type["local_disk"]};
    }
    job_.market = describe_market(root_, cloud_, settings.epoch, library);
  }

  // Reads all that an undisturbed run depends on.
  JobReader& read_work() {
    const Setting workload = root_["workload"];
    const std::vector<PhaseKeys> phases = phases_of(workload);
    job_.rules.name = settings_.job;
    for (const PhaseKeys& phase : phases) add_phase(phase);
    if (job_.clusters.empty()) workload["phases"].fail("none of the phases runs on a cluster");
    job_.common_cluster = job_.clusters.front();
    if (!job_.common_cluster.is_common()) {
      const Setting unmarked = root_.aside(root_.json());
      job_.common_cluster = platform_.nodes({.root = unmarked,
                                             .cluster = unmarked["cluster"],
                                             .cloud = &cloud_,
                                             .may_be_open = true});
    }
    job_.workload = describe_workload(root_, phases, library_);
    if (const LoggedJob* const logged = logged_job_in(phases.front().keys, library_)) {
      job_.workload.logged_speedup =
          platform_.speedup(root_, root_.aside(*logged->layer)["cluster"]);
    }
    const bool restarts_for_ever = job_.workload.stream || job_.is_interactive();
    for (int i = 0; i < std::ssize(phases); ++i) {
      job_.rules.phases[i].retry = retry_rules(
          root_["job"], phases[i], restarts_for_ever ? -1 : job_.clusters.front().attempts - 1);
      if (phases[i].is_listed && phases[i].keys["max_retries"])
        job_.retries_of_phases.push_back(phases[i].keys["max_retries"]);
      if (job_.workload.phases[i].has_slow_attempts &&
          !job_.clusters[job_.rules.phases[i].cluster].spark.speculation.enabled) {
        root_["workload"].warn(
            "speculation killed some slow tasks in the log, but is off in this simulation. spotsim "
            "assumes that each of those tasks needs twice as long as it had run");
      }
      if (job_.workload.phases[i].graph == nullptr) job_.references[i] = reference_for(phases[i]);
    }
    read_rules();
    return *this;
  }

  // Task times hold on the type that their log names, or else on the cluster as it was written.
  // Listed stages outlast any change to a spec, so a spec says nothing of where they were timed.
  JobReader& read_processors() {
    const Setting stated = root_["workload"]["timed_on"];
    if (stated && !job_.references.empty())
      stated.fail(
          "does not apply to `takes` or a stream, which hold on the cluster as it is written");
    if (stated && find_like(stated.text()) == nullptr)
      stated.fail("{} is not in the catalog, so its speed is not known", in_quotes(stated.text()));
    const auto [known, is_new] = library_.timed_on.try_emplace(settings_.job);
    if (is_new) {
      for (const auto& document : {settings_.unpatched, settings_.written})
        note_types_in(*document, known->second);
    }
    for (description::Cluster& cluster : job_.clusters)
      cluster.timed_on = stated ? Words{stated.text()} : known->second[cluster.key];
    return *this;
  }

  // Another size would change the number of runs and not their cost, so the search keeps the size.
  void run_back_to_back_if_continuous() {
    const auto source = library_.sources.find("");
    if (source == library_.sources.end() || source->second.job == nullptr ||
        !source->second.job->trigger.continuous)
      return;
    const Setting work = root_["workload"];
    const LoggedJob* const logged = logged_job_in(work, library_);
    const Millis length = logged != nullptr ? logged->wall : work["takes"].duration_or(0);
    if (length == 0) {
      return library_.warnings.add(
          "the job runs continuously; set finance.runs_per_month to say how many runs that makes");
    }
    job_.runs_per_month =
        std::floor(estate::kHoursPerMonth / in_hours(length + job_.common_cluster.restart));
    job_.runs_per_month = std::max(1.0, job_.runs_per_month);
    job_.search.ruled_out = {"workers", "autoscale", "node_types", "executor_size", "memory"};
    library_.warnings.add(
        "the job runs continuously, so spotsim counts today's number of runs for every policy, "
        "and keeps the job's size; to resize it, set finance.runs_per_month to the runs that you "
        "need");
  }

  JobReader& read_goals() {
    const Setting sla = root_["sla"];
    job_.deadline = sla["deadline"];
    job_.max_delay = sla["max_delay"];
    if (sla["by"] && !settings_.epoch)
      sla["by"].fail("needs a portfolio, whose jobs have schedules; for one job, set sla.deadline");
    if (sla["by"] && !job_.workload.stream)
      std::tie(job_.due_by, job_.time_zone) = sla["by"].parsed(parse_time_in_a_zone);
    job_.sla_target = sla["target"].number();
    job_.penalty = sla["penalty"].number();
    job_.runs_per_month = root_["finance"]["runs_per_month"].number();
    job_.states_frequency = static_cast<bool>(root_["finance"]["runs_per_month"]);
    if (const auto& stream = job_.workload.stream; stream && !job_.states_frequency) {
      job_.runs_per_month = estate::kHoursPerMonth / in_hours(stream->rules.length);
    }
    job_.one_off_cost = root_["finance"]["one_off_cost"].number();
    if (!job_.workload.stream && job_.max_delay && !job_.deadline) {
      std::shared_ptr<const Job>& known =
          library_.without_policy[settings_.job + settings_.unpatched->dump()];
      Settings unpatched = settings_;
      unpatched.own_patches.resize(settings_.sets);
      if (!known)
        known = std::make_shared<Job>(
            JobReader(unpatched, *settings_.unpatched, library_, /*warns=*/false)
                .read_work()
                .read_processors()
                .take());
      job_.without_policy = known;
    }
    if (const Setting policy = root_["job"]["deadline_policy"]; policy.text() != "none") {
      if (job_.workload.stream || !(job_.deadline || job_.max_delay))
        policy.fail("needs sla.deadline or sla.max_delay");
      job_.rules.deadline_policy = policy.text() == "greedy"
                                       ? job::DeadlinePolicy::kGreedy
                                       : job::DeadlinePolicy::kUniformProgress;
    }
    if (const std::string rate = root_["job"]["failure_rate"].text(); rate.ends_with("/run")) {
      job_.failure_chance = parse_share(rate.substr(0, rate.size() - 4));
    } else {
      job_.rules.failures_per_hour = parse_hazard(rate);
    }
    const auto checkpoint = [](const Json& keys) {
      return keys.value("/workload/checkpoint"_json_pointer, Json());
    };
    job_.changes_code = job_.rules.checkpoint.any() &&
                        checkpoint(*settings_.merged) != checkpoint(*settings_.written);
    job_.lane = description::lane_called(root_["lane"].text());
    if (const spec::Source* const source = library_.source_of(settings_.job)) {
      if (!root_["lane"] && source->job != nullptr) job_.lane = source->job->tagged_lane();
      job_.common_cluster.has_uniform_groups =
          source->cluster != nullptr && source->cluster->has_uniform_groups;
    }
    const Setting search = root_["optimize"];
    job_.search = {list_of<std::string>(search["vary"]),
                   list_of<std::string>(search["node_types"]),
                   list_of<int>(search["workers"]),
                   list_of<int>(search["pool_sizes"]),
                   list_of<int>(search["max_retries"]),
                   list_of<double>(search["on_demand_shares"]),
                   search["spot_driver"].boolean(),
                   search["spill"].boolean(),
                   search["min_saving"].number(),
                   search["confidence"],
                   search["slowdown"],
                   search["memory_margin"].number(),
                   search["arm"].boolean()};
    if (!job_.workload.stream && !job_.states_frequency) run_back_to_back_if_continuous();
    return *this;
  }

  Job take() { return std::move(job_); }

 private:
  static Reading with_warnings(Reading reading, bool warns) {
    if (!warns) reading.warnings = nullptr;
    return reading;
  }

  // It leaves what is known of a cluster if the document names no real type for it.
  void note_types_in(const Json& document, std::map<std::string, Words>& by_cluster) const {
    Settings as_given = settings_;
    as_given.own_patches.clear();
    try {
      JobReader reader(as_given, document, library_, /*warns=*/false);
      for (const PhaseKeys& phase : phases_of(reader.root_["workload"])) {
        reader.add_phase(phase);
        if (reader.job_.rules.phases.back().elsewhere ||
            (phase.is_listed && phase.keys["stages"] && library_.sources.contains(settings_.job)))
          continue;
        const description::Cluster& cluster =
            reader.job_.clusters[reader.job_.rules.phases.back().cluster];
        const LoggedJob* const logged = logged_job_in(phase.keys, library_);
        const std::string named = logged != nullptr ? logged->node_type() : "";
        const Words types = named.empty() ? cluster.task_types() : Words{named};
        const bool is_assumed = cluster.pods && cluster.pods->has_assumed_type;
        if (!is_assumed && !types.empty() && find_like(types.front()) != nullptr)
          by_cluster[cluster.key] = types;
      }
    } catch (const InputError&) {
      return;  // Only its policies make it whole.
    }
  }

  static bool has_own_cluster(const PhaseKeys& phase) {
    return phase.is_listed && phase.keys["cluster"];
  }

  ClusterKeys keys_of(const Setting& cluster) const {
    return {.root = root_,
            .cluster = cluster,
            .cloud = &cloud_,
            .is_managed = platform_.traits().is_managed,
            .platform = platform_.name()};
  }

  description::Cluster cluster_of(const PhaseKeys& phase) const {
    const Setting common = root_["cluster"];
    if (!has_own_cluster(phase)) return platform_.describe(keys_of(common));
    Json merged = {{"cluster", common ? common.json() : Json::object()}};
    apply_layer(merged, {{"cluster", phase.keys["cluster"].json()}}, settings_.reading.where());
    if (phase.keys["follows_policies"].boolean()) follow_patches(phase, merged);
    for (const auto& [path, leaf] : leaves_of(merged)) library_.used.insert(path);
    return platform_.describe(keys_of(phase.keys["cluster"].holding(merged["cluster"])));
  }

  // Gives a phase's own cluster what the user's patches say of buying and of Spark, unless they
  // name that cluster themselves. Its size and its types stay.
  void follow_patches(const PhaseKeys& phase, Json& merged) const {
    const std::string own = phase.keys["cluster"].path();
    for (const auto& patch : settings_.own_patches) {
      const auto leaves = leaves_of(*patch);
      if (std::ranges::any_of(leaves,
                              [&](const auto& leaf) { return leaf.first.starts_with(own); }))
        continue;
      for (const auto& [path, value] : leaves) {
        if (role_of(path).is_followed)
          apply_layer(merged, {{path, *value}}, settings_.reading.where());
      }
    }
  }

  void add_phase(const PhaseKeys& phase) {
    if (phase.is_listed && phase.keys["elsewhere"]) {
      job_.rules.phases.push_back({.name = phase.name,
                                   .depends_on = phase.depends_on,
                                   .elsewhere = phase.keys["elsewhere"].duration()});
      return;
    }
    const std::string key =
        !phase.is_listed
            ? ""
            : phase.keys["cluster_key"].text_or(has_own_cluster(phase) ? phase.name : "");
    const auto place =
        std::ranges::find(job_.clusters, key, &description::Cluster::key) - job_.clusters.begin();
    if (place == std::ssize(job_.clusters)) {
      job_.clusters.emplace_back(cluster_of(phase)).key = key;
    } else if (has_own_cluster(phase) && phase.keys["follows_policies"].boolean()) {
      // A spec repeats a shared cluster for each of its tasks.
      for (const auto& [path, leaf] :
           leaves_of(phase.keys["cluster"].json(), phase.keys["cluster"].path() + "."))
        library_.used.insert(path);
    }
    const Bytes output = phase.is_listed ? phase.keys["output"].number() : 0;
    job_.rules.phases.push_back({phase.name, phase.depends_on, static_cast<int>(place),
                                 output * root_["workload"]["scale"]["data"].number()});
  }

  std::shared_ptr<const Job> reference_for(const PhaseKeys& phase) const {
    Settings as_given = settings_;
    as_given.own_patches.clear();
    JobReader written(as_given, *settings_.written, library_, /*warns=*/false);
    PhaseKeys as_written{phase.name, written.root_["workload"]};
    for (const Setting& keys : as_written.keys["phases"].items()) {
      if (keys.key() == phase.keys.key())
        as_written = {.name = phase.name, .keys = keys, .is_listed = true};
    }
    written.job_.clusters.push_back(written.cluster_of(as_written));
    return std::make_shared<Job>(written.take());
  }

  void read_rules() {
    const Setting keys = root_["job"];
    job::JobSpec& rules = job_.rules;
    rules.script =
        describe_script(root_["market"]["script"], settings_.epoch, job_.market.rules.warning);
    if (job_.workload.stream) {
      rules.stream = job_.workload.stream->rules;
    } else {
      rules.checkpoint = checkpoint_rules(root_["workload"], rules.phases.size());
    }
    rules.storage_per_second = root_["platform"]["storage_bandwidth"].number();
    if (const Millis seconds = keys["timeout_seconds"].integer(); seconds > 0)
      rules.timeout = seconds * kSecond;
    rules.retries_timeout = keys["retry_on_timeout"].boolean();
    rules.retries_on_demand = keys["retry_on_demand"].boolean();
    job_.idempotent = keys["idempotent"].boolean();
    if (settings_.epoch) {
      job_.time_of_day = *settings_.epoch % kDay;
    } else if (const Setting hour = root_["market"]["start_hour"];
               hour && root_["market"]["by_hour"]) {
      job_.time_of_day = rounded(hour.number() * kHour);
    }
    job_.give_up_after = keys["give_up_after"];
    platform_.add_usage_fee(keys_of(root_["cluster"]), job_);
  }

  const Settings& settings_;
  Library& library_;
  Setting root_;
  const Platform& platform_;
  const Cloud& cloud_;
  Job job_;
};

}  // namespace

Settings Settings::as_in_the_files() const {
  Settings settings = *this;
  Json keys = *unpatched;
  Json restored = {
      {"platform", {{"compute", written->value("/platform/compute"_json_pointer, Json())}}}};
  for (const char* const key : {"cluster", "pool", "pools", "job"}) {
    keys.erase(key);
    restored[key] = written->value(key, Json());
  }
  keys.merge_patch(restored);
  const Json::json_pointer phases("/workload/phases");
  if (keys.contains(phases) && written->contains(phases)) keys[phases] = written->at(phases);
  settings.merged = std::make_shared<Json>(std::move(keys));
  settings.own_patches.clear();
  return settings;
}

Job describe(const Settings& settings, Library& library) {
  return JobReader(settings, *settings.merged, library, /*warns=*/true)
      .read_work()
      .read_processors()
      .read_goals()
      .take();
}

}  // namespace spotsim::scenario
