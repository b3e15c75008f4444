#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/description/change.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/formats/drafts.hpp"
#include "scenarios/keys/setting.hpp"
#include "scenarios/platforms/cluster_keys.hpp"
#include "scenarios/platforms/revision.hpp"
#include "scenarios/platforms/rules.hpp"
#include "scenarios/platforms/spark_conf.hpp"
#include "scenarios/workloads/event_log/application.hpp"

namespace spotsim::scenario {

// Platform holds what only one platform knows. The defaults here serve a cluster that is written in
// the keys which all platforms share, and that has no fee.
class Platform {
 public:
  struct Traits {
    std::string name;                     // This is the value of platform.name.
    std::string product;                  // Reports call it so.
    std::string only_cloud;               // It is set if the platform runs on no other cloud.
    std::optional<std::string> fee_unit;  // It is set if the fee is not counted in money.
    bool is_managed = true;
    bool has_kinds_of_compute = false;
    bool has_autoscaler = false;  // Its own autoscaler replaces Spark's dynamic allocation.
    bool has_pods = false;        // If so, a log's hosts are executors, not nodes.
    ContainerRules containers;
  };
  // Levers says which of the optional levers a cluster has.
  struct Levers {
    bool fallback = true;
    bool pools = false;
    bool node_types = true;
    bool fallback_delay = true;  // The delay before falling back can be set.
    bool spot_driver = true;
    bool base = true;  // A base of on-demand workers can be set.
    bool node_labels = false;
    bool enhanced_flexibility = false;
  };

  explicit Platform(Traits traits) : traits_(std::move(traits)) {}
  Platform(const Platform&) = delete;
  virtual ~Platform() = default;
  const Traits& traits() const { return traits_; }
  const std::string& name() const { return traits_.name; }

  // These handle its own files. `add_spec` returns false for what is not its own.
  virtual bool add_spec(const spec::Node& /*node*/, spec::Spec& /*spec*/) const { return false; }
  // Makes jobs and clusters of the spec's parts, once all files are read.
  virtual void assemble(spec::Spec& /*spec*/) const {}
  virtual spec::ScenarioKeys keys_of(const spec::Cluster& cluster, const spec::Spec& spec) const;
  // Edits them. Throws InputError if they cannot say it. `notes` gets what their owner must know.
  virtual void write(const spec::Revision& revision, Drafts& drafts, Words& notes) const;
  virtual bool wrote(const event_log::Application& /*log*/) const { return false; }
  virtual std::string job_name(const event_log::Application& log) const;
  // Where that name is made of an id, this returns the one that the job's owner gave it.
  virtual std::string job_title(const event_log::Application& /*log*/) const { return ""; }
  virtual bool logs_its_end() const { return true; }
  // Returns the name of its serverless product, if that wrote the log.
  virtual std::string serverless_product(const event_log::Application& /*log*/) const { return ""; }
  // Returns scenario keys for what the log says of its nodes, which it ran on so many hosts.
  virtual Json logged_keys(const event_log::Application& log, int hosts) const;

  // These turn a scenario's keys into a description.
  virtual bool is_implied_by(const Setting& /*cluster*/) const { return false; }
  virtual description::Cluster nodes(const ClusterKeys& keys) const { return keys.read(); }
  virtual spark::Config spark_config(const Setting& cluster) const = 0;
  virtual double speedup(const Setting& /*root*/, const Setting& /*cluster*/) const { return 1; }
  virtual void add_usage_fee(const ClusterKeys& /*keys*/, description::Job& /*job*/) const {}
  // Describes its nodes and everything else.
  description::Cluster describe(const ClusterKeys& keys) const;

  // These are its rules for `check`.
  virtual void check_purchase(const spec::CheckedCluster& checked, spec::Findings& findings) const;
  virtual void check_lifecycle(const spec::CheckedCluster& checked, spec::Findings& findings) const;

  // These are its levers.
  virtual Levers levers(const description::Cluster& /*cluster*/) const { return {}; }
  virtual std::vector<description::StandardChange> standard_changes(
      const description::Job& job) const;
  // Returns the fee to rank a type by, or nothing if the type cannot be used.
  virtual std::optional<double> usual_fee(const CatalogEntry& /*type*/) const { return 0; }
  // These write the parts of a change whose keys differ among platforms. The second gives a
  // cluster's keys.
  Json purchases(const description::Job& job, const description::Change& change) const;
  virtual Json safeguard_keys(const description::Job& job, const description::Change& change) const;
  // Returns merged settings in its own terms, to be pasted there.
  virtual Json spec_of(const Json& settings) const;
  // Renames those of the cluster's keys that the user's file spells in another way.
  virtual void rename_for_the_user(const description::Cluster& /*cluster*/, Json& /*keys*/) const {}

 protected:
  using Purpose = description::StandardChange::Purpose;

  // Sets its fee, disks and start-up times, which a scenario may then override.
  virtual void add_defaults(const ClusterKeys& /*keys*/, description::Cluster& /*cluster*/) const {}
  virtual double usual_gpus_per_task(const Setting& /*cluster*/) const { return 0; }
  // Adds what bears on Spark but is none of its settings.
  virtual void add_spark_facts(const ClusterKeys& /*keys*/,
                               description::Cluster& /*cluster*/) const {}
  // Adds the disks that a node has besides those of its choice. With `by_default`, those include
  // what the platform attaches unasked.
  virtual void complete_disks(const ClusterKeys& keys, const description::NodeGroup& group,
                              bool by_default, description::NodeChoice& choice) const;
  virtual void read_scaling(const ClusterKeys& keys, const SparkConf& conf,
                            description::Cluster& cluster) const;
  // This is asked of a cluster that has an id. It gives nothing if no resource manager divides it.
  virtual std::optional<description::Sharing> sharing(const ClusterKeys& keys,
                                                      const description::Cluster& cluster) const;
  // Returns the part of a change that buys nodes and sizes the cluster.
  virtual Json purchase_keys(const description::Job& job, const description::Change& change) const;

 private:
  void add_scaling(const ClusterKeys& keys, const SparkConf& conf,
                   description::Cluster& cluster) const;

  Traits traits_;
};

// Each is defined in the folder of its name, and listed in platforms().
const Platform& databricks();
const Platform& dataproc();
const Platform& emr();
const Platform& kubernetes();
const Platform& standalone();

const std::vector<const Platform*>& platforms();
const Platform& platform_named(const std::string& name);
const Platform& platform_of(const Setting& root);
const Platform& platform_of(const event_log::Application& log);
const Cloud& cloud_of(const Setting& root, const Platform& platform);

}  // namespace spotsim::scenario
