#include "scenarios/platforms/kubernetes/pods.hpp"

#include <algorithm>
#include <set>

#include "scenarios/platforms/kubernetes/pod_sizes.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario::pods {
namespace {

using description::Capacity;
using description::NodeGroup;

constexpr int kUsualExecutors = 2;
constexpr int kAssumedMostExecutors = 100;
constexpr int kMostExecutors = 100'000;
// An assumed node has at most this many cores, if an executor fits on one.
constexpr int kLargestAssumedNode = 16;

class ClusterReader {
 public:
  explicit ClusterReader(const ClusterKeys& keys)
      : keys_(keys),
        conf_(keys.cluster),
        own_(keys.cluster["kubernetes"]),
        sizes_(keys.cluster, keys.root["platform"]["kubernetes"]),
        cluster_(keys.without_groups(keys.cluster)) {}

  description::Cluster read() {
    pods_.can_fall_back = own_["provisioner"].text() == "karpenter";
    pods_.cores = sizes_.executor_cores;
    pods_.requested_cores = sizes_.executor.cores;
    pods_.memory = sizes_.executor.memory;
    count_executors();
    read_markets();
    NodeGroup workers = executor_nodes();
    const int each = workers.choices.front().weight;
    NodeGroup driver = driver_node(workers);
    driver.units = 1;
    driver.hosts_driver = driver.awaited = true;
    cluster_.groups.push_back(driver);

    const int places = count_places(workers);
    const int base = workers.capacity == Capacity::kOnDemand
                         ? 0
                         : std::min<std::int64_t>(places, each * base_nodes_);
    if (base > 0) {
      add_group(cluster_, workers, base);
      cluster_.groups.back().capacity = Capacity::kOnDemand;
    }
    add_group(cluster_, workers, places - base);
    const int most = std::max(1, places + pods_.rules.beside_driver);
    cluster_.packer = [sizes = sizes_, most](const description::NodeType& type) {
      return fleet::Packing{
          std::clamp(sizes.executors_on({type.cores, type.memory, type.gpus}), 1, most),
          sizes.executor_cores};
    };
    read_volumes();
    read_scratch();
    return std::move(cluster_);
  }

 private:
  bool states_nodes() const { return keys_.cluster["num_workers"] || keys_.cluster["autoscale"]; }

  void count_executors() {
    cluster_.autoscales = static_cast<bool>(keys_.cluster["autoscale"]);
    conf_.read("dynamicAllocation.enabled", cluster_.autoscales);
    if (cluster_.autoscales) {
      counts_ = conf_.dynamic_counts();
      if (counts_.least > counts_.most && counts_.most && !keys_.may_be_open)
        conf_["dynamicAllocation.minExecutors"].fail("is above maxExecutors");
      // That is as good as Spark's own default, which is no limit.
      if (counts_.most > kMostExecutors) counts_.most.reset();
    } else if (conf_["executor.instances"] || !states_nodes()) {
      counts_.initial = kUsualExecutors;
      conf_.read("executor.instances", counts_.initial, keys_.may_be_open ? 0 : 1);
      counts_.least = counts_.most = counts_.initial;
    }
    if (std::max(counts_.initial, counts_.least.value_or(0)) > kMostExecutors) {
      cluster_.place.fail("is above the limit of {} executors", kMostExecutors);
    }
  }

  // A spec that shows no market leaves it open. A scenario's is then on-demand.
  void read_markets() {
    if (!keys_.may_be_open) capacity_ = driver_capacity_ = Capacity::kOnDemand;
    if (keys_.cloud == nullptr) return;
    const Setting attributes = keys_.cluster[keys_.cloud->attributes()];
    if (attributes["availability"]) {
      cluster_.availability = attributes["availability"];
      capacity_ = keys_.cloud->capacity_named(*cluster_.availability);
    }
    if (keys_.may_be_open && !attributes["first_on_demand"]) return;
    cluster_.on_demand_base = attributes["first_on_demand"];
    base_nodes_ = std::max(0, *cluster_.on_demand_base - 1);
    driver_capacity_ = *cluster_.on_demand_base > 0 ? Capacity::kOnDemand : capacity_;
    if (const Setting own = own_["driver_availability"]; own && *cluster_.on_demand_base == 0) {
      driver_capacity_ = own.text() == "spot" ? Capacity::kSpot : Capacity::kSpotWithFallback;
    }
  }

  NodeGroup group(const Setting& type, const std::string& role,
                  std::optional<Capacity> capacity) const {
    NodeGroup nodes = keys_.group(type, role, capacity);
    nodes.preemptible = false;
    nodes.fits_to_need = pods_.can_fall_back;
    if (!nodes.spot_allocation)
      nodes.spot_allocation = {nodes.spot_allocation, "price-capacity-optimized"};
    nodes.on_demand_allocation = {{}, "lowest-price"};
    return nodes;
  }

  // A type that a log of another platform made up says nothing of the nodes here.
  static bool names_a_type(const Setting& type) {
    return type && !type.text().empty() &&
           (!type.origin().is_estimate || find_in_catalog(type.text()) != nullptr);
  }

  void assume(NodeGroup& nodes, const Words& types, const Resources& request) const {
    if (types.empty())
      nodes.choices.front().type.fail(
          "must be set, because none of the default instance types has room for a pod of {}{}",
          request_text(request), sizes_.executor_gpus > 0 ? ", with a GPU" : "");
    nodes.choices.front().type = {nodes.choices.front().type, types.front()};
  }

  NodeGroup executor_nodes() {
    const Setting type = keys_.cluster["node_type_id"];
    NodeGroup nodes = group(type, "worker", capacity_);
    if (!names_a_type(type)) {
      pods_.has_assumed_type = true;
      if (keys_.may_be_open) return nodes;
      Words types = sizes_.cheapest_for(counts_.most.value_or(kAssumedMostExecutors),
                                        usual_types(*keys_.cloud));
      std::ranges::stable_partition(types, [](const std::string& each) {
        return find_in_catalog(each)->cores <= kLargestAssumedNode;
      });
      assume(nodes, types, sizes_.executor);
      type.warn(
          "no instance type is given, so spotsim assumes {}. Name one with --node-type, or pass "
          "the NodePool with --cluster",
          types.front());
    }
    std::vector<description::NodeChoice> fitting;
    for (description::NodeChoice choice : nodes.choices) {
      const std::optional<NodeSize> size = keys_.size_of(*choice.type);
      choice.weight = size ? sizes_.executors_on(*size) : 1;
      if (choice.weight > 0) fitting.push_back(choice);
    }
    if (!fitting.empty()) {
      nodes.choices = fitting;
    } else if (!keys_.may_be_open) {
      type.fail(
          "{} has no room for an executor of {} after the CPU and memory that Kubernetes reserves; "
          "use a larger instance type",
          type.text(), request_text(sizes_.executor));
    }
    return nodes;
  }

  // The driver's pod comes first and alone, so it gets the cheapest node that holds it.
  NodeGroup driver_node(const NodeGroup& workers) {
    const Setting own = keys_.cluster["driver_node_type_id"];
    NodeGroup node = group(own, "driver", driver_capacity_);
    if (!names_a_type(own) && keys_.may_be_open && (own || pods_.has_assumed_type)) return node;
    const auto types_of = [](const NodeGroup& each) {
      return mapped(each.choices, [](const auto& choice) { return *choice.type; });
    };
    if (!names_a_type(own) && pods_.has_assumed_type) {
      assume(node, sizes_.cheapest_for_driver(usual_types(*keys_.cloud)), sizes_.driver);
    } else if (!names_a_type(own)) {
      const Words all = types_of(group(keys_.cluster["node_type_id"], "worker", capacity_));
      Words types = sizes_.cheapest_for_driver(all);
      if (types.empty()) types = all;
      node.choices.resize(std::min<std::size_t>(types.size(), 3), node.choices.front());
      for (std::size_t i = 0; i < node.choices.size(); ++i)
        node.choices[i].type = {workers.choices.front().type, types[i]};
    }
    const std::string type = *node.choices.front().type;
    const std::optional<NodeSize> size = keys_.size_of(type);
    if (keys_.may_be_open || !size) return node;
    if (!sizes_.holds_driver(*size)) {
      node.choices.front().type.fail(
          "{} has no room for a driver of {} after the CPU and memory that Kubernetes reserves; "
          "use a larger instance type",
          type, request_text(sizes_.driver));
    }
    const bool suits =
        (capacity_ == Capacity::kSpotWithFallback || capacity_ == driver_capacity_) &&
        (pods_.has_assumed_type || among(types_of(workers), type));
    if (own_["shares_driver_node"].boolean() && suits && !states_nodes()) {
      pods_.rules.beside_driver = sizes_.executors_on(*size, sizes_.driver);
      if (pods_.rules.beside_driver > 0) node.choices.resize(1);
    }
    return node;
  }

  // Settles the counts of executors, and returns the most places that workers have for them.
  int count_places(const NodeGroup& workers) {
    job::PodRules& rules = pods_.rules;
    const int each = workers.choices.front().weight;
    if (const Setting range = keys_.cluster["autoscale"]; states_nodes()) {
      const Setting most = range ? range["max_workers"] : keys_.cluster["num_workers"];
      rules.least_units = each * (range ? range["min_workers"] : most).integer();
      const int limit = each * most.integer();
      if (limit < std::max(1, rules.least_units))
        most.fail(range ? "is below min_workers" : "leaves no node for an executor");
      if (!counts_.most && !cluster_.autoscales) counts_ = {limit, limit, limit};
      limit_to(limit, most);
    }
    const std::optional<NodeSize> size = keys_.size_of(workers.choices.front().type.value_or(""));
    if (const Setting vcpus = own_["max_vcpus"]; vcpus && size && !keys_.may_be_open) {
      int room = std::max(1, vcpus.integer() / size->cores) * each;
      // A shared cluster holds to the limit by itself, with whichever types it buys.
      for (const auto& choice : workers.choices) {
        const std::optional<NodeSize> other = keys_.size_of(choice.type.value_or(""));
        if (other && own_["node_pools"])
          room = std::max(room, vcpus.integer() / other->cores * choice.weight);
      }
      limit_to(room + rules.beside_driver, vcpus);
    }
    if (!counts_.most && !keys_.may_be_open) {
      counts_.most = std::max({kAssumedMostExecutors, counts_.initial, counts_.least.value_or(0)});
      conf_["dynamicAllocation.maxExecutors"].warn(
          "is not set, so Spark has no limit; spotsim assumes at most {} executors", *counts_.most);
    }
    const int most = counts_.most.value_or(kMostExecutors);
    counts_.least = std::min(counts_.least.value_or(0), most);
    counts_.initial = std::clamp(counts_.initial, *counts_.least, most);
    rules.beside_driver = std::min(rules.beside_driver, most);
    // A NodePool alone says nothing of the executors.
    if (!keys_.may_be_open || keys_.cluster["spark_conf"])
      cluster_.least_units = std::max(rules.least_units, *counts_.least - rules.beside_driver);
    return std::max(rules.least_units, most - rules.beside_driver);
  }

  void limit_to(int executors, const Setting& cause) {
    std::optional<int>& most = counts_.most;
    if (most > executors)
      cause.warn("leaves room for {} executors, so the other {} never start", executors,
                 *most - executors);
    most = std::min({most.value_or(executors), executors, kMostExecutors});
  }

  // Spark writes only to the volumes that are named as its local directories, and evenly to each.
  // Without any, it writes to the node's disk, or to the pod's memory if it is told to.
  void read_scratch() {
    // The heap takes its pages sooner or later, which leaves the rest of the pod for such files.
    Bytes heap = kGiB;
    conf_.read_size("executor.memory", heap);
    const Bytes in_memory = std::max(kMiB, pods_.memory - heap);
    std::set<std::string> volumes;
    Bytes least = HUGE_VAL;
    for (const Setting& setting : keys_.cluster["spark_conf"].items()) {
      const std::string& key = setting.key();
      const std::size_t name = key.find(kLocalDirectory);
      if (!key.starts_with(kVolumes) || name == std::string::npos) continue;
      volumes.insert(key.substr(0, key.find('.', name)));
      setting.mark_used();
      Bytes size = HUGE_VAL;
      if (key.ends_with(".sizeLimit"))
        conf_.read_size(key.substr(std::string_view("spark.").size()), size, 1);
      if (key.ends_with(".medium") && setting.text() == "Memory") size = in_memory;
      if (size > 0) least = std::min(least, size);
    }
    bool is_in_memory = false;
    if (volumes.empty()) conf_.read("kubernetes.local.dirs.tmpfs", is_in_memory);
    pods_.scratch_volumes = static_cast<int>(volumes.size());
    pods_.scratch = is_in_memory ? in_memory : least * std::max(1, pods_.scratch_volumes);
  }

  void read_volumes() {
    for (const Setting& setting : keys_.cluster["spark_conf"].items()) {
      const std::string& key = setting.key();
      if (!key.starts_with(kClaims) || !key.substr(kClaims.size()).starts_with(kLocalDirectory))
        continue;
      setting.mark_used();
      const std::string stem = key.substr(0, key.rfind('.'));
      if (!key.ends_with(".claimName") || setting.text() != "OnDemand") continue;
      Bytes size = 0;
      const std::string size_key = stem.substr(std::string_view("spark.").size()) + ".sizeLimit";
      if (!conf_[size_key] && !keys_.may_be_open)
        setting.fail("needs a sizeLimit for the same volume");
      conf_.read_size(size_key, size, 1);
      pods_.volume += size;
    }
    if (pods_.volume == 0) return;
    bool owns = true;
    bool reuses = true;
    conf_.read("kubernetes.driver.ownPersistentVolumeClaim", owns);
    conf_.read("kubernetes.driver.reusePersistentVolumeClaim", reuses);
    pods_.reuses_volumes =
        conf_["shuffle.sort.io.plugin.class"].text_or("") == kRecoveringPlugin && owns && reuses;
    for (NodeGroup& nodes : cluster_.groups) {
      for (description::NodeChoice& choice : nodes.choices) {
        choice.disks[description::kOtherDisk] +=
            pods_.volume *
            (nodes.hosts_driver ? pods_.rules.beside_driver : std::min(choice.weight, nodes.units));
      }
    }
  }

  const ClusterKeys& keys_;
  SparkConf conf_;
  Setting own_;
  PodSizes sizes_;
  description::Cluster cluster_;
  description::Pods& pods_ = cluster_.pods.emplace();
  description::ExecutorCounts& counts_ = cluster_.executors.emplace();
  std::optional<Capacity> capacity_, driver_capacity_;
  std::int64_t base_nodes_ = 0;
};

void add_fees(const ClusterKeys& keys, description::Pods& pods) {
  const Setting site = keys.root["platform"]["kubernetes"];
  const Setting has_fee = keys.cluster["kubernetes"]["emr_on_eks"];
  if (has_fee.boolean() && keys.cloud->name != "aws") has_fee.fail("is available only on AWS");
  pods.add_fees = [sizes = PodSizes(keys.cluster, site), pays = has_fee.boolean(),
                   share = site["control_plane_share"].number(),
                   plane = site["control_plane_fee"].value<double>(),
                   core = site["pod_fee_per_vcpu_hour"].value<double>(),
                   memory = site["pod_fee_per_gib_hour"].value<double>()](
                      description::PriceList& prices, job::PodRules& rules) {
    const auto price = [&](const Value<double>& rate, const char* what, const char* per) {
      return prices.price(rate, {what, *rate, per, "list price, 2026"});
    };
    if (share > 0) rules.fee_per_cluster_hour = share * price(plane, "Control plane", "hour");
    if (!pays) return;
    const auto fee = [&](const Resources& pod) {
      return pod.cores * price(core, "EMR on EKS", "vCPU-hour") +
             pod.memory / kGiB * price(memory, "EMR on EKS", "GiB-hour");
    };
    rules.fee_per_executor_hour = fee(sizes.executor);
    rules.fee_per_cluster_hour += fee(sizes.driver);
  };
}

}  // namespace

description::Cluster cluster_of(const ClusterKeys& keys) { return ClusterReader(keys).read(); }

void add_behaviour(const ClusterKeys& keys, description::Cluster& cluster) {
  const Setting platform = keys.root["platform"];
  const Setting own = keys.cluster["kubernetes"];
  const SparkConf conf(keys.cluster);
  const bool is_karpenter = own["provisioner"].text() == "karpenter";
  const bool drains = platform["kubernetes"]["drains"].boolean();
  const bool is_protected = is_karpenter && own["executor_do_not_disrupt"].boolean();
  cluster.node_launch = platform["node_launch"].duration_or((is_karpenter ? 90 : 210) * kSecond);
  cluster.cold_start = cluster.restart = 2 * cluster.node_launch;
  cluster.shuns_for = is_karpenter ? 3 * kMinute : 0;
  cluster.ends_warned_nodes = is_karpenter && drains && !is_protected;

  job::PodRules& rules = cluster.pods->rules;
  rules.start = platform["executor_launch"].duration_or(10 * kSecond);
  rules.drains = drains;
  rules.evicts_executors = drains && !is_protected;
  rules.evicts_driver = drains && !(is_karpenter && own["driver_do_not_disrupt"].boolean());
  // Karpenter buys ahead only for pods that stay active, which evicted ones do not.
  rules.replaces_at_notice = drains && is_protected;
  rules.grace = own["grace_seconds"].integer() * kSecond;
  if (!own["grace_seconds"])
    conf.read_wait("kubernetes.executor.terminationGracePeriodSeconds", rules.grace);
  rules.killed_pods_fail = platform["kubernetes"]["killed_pods_fail"].boolean();
  const job::NodePoolSpec pool = usual_pool_of(own);
  rules.release_empty_after = pool.release_empty_after;
  if (!is_protected) rules.consolidate_after = pool.consolidate_after;

  // Spark stops once the failures are more than its limit.
  const bool is_unbounded = cluster.autoscales && !conf["dynamicAllocation.maxExecutors"];
  cluster.failure_limit = conf.failure_limit(
      is_unbounded ? fleet::kUnlimited : std::max(3, 2 * *cluster.executors->most));
  if (cluster.failure_limit.executors < fleet::kUnlimited) ++cluster.failure_limit.executors;
  add_fees(keys, *cluster.pods);
  if (!own["auto_mode"].boolean()) return;
  cluster.fee = [share = platform["kubernetes"]["auto_mode_fee"].value<double>()](
                    const description::NodeType& type, description::PriceList& prices) {
    const description::Price fee{type.name + " Auto Mode fee", *share * type.on_demand, "hour",
                                 "estimate, a share of on-demand", description::Price::kEstimated};
    return prices.add(share ? as_given_by(share, fee) : fee);
  };
}

}  // namespace spotsim::scenario::pods
