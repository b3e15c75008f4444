#pragma once

#include <fmt/core.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/description/lane.hpp"
#include "scenarios/platforms/spec.hpp"

namespace spotsim::spec {

using description::Lane;

Lane lane_named(std::string_view name);  // Throws InputError.

struct Finding {
  bool error = false;
  bool unknown = false;  // The spec cannot show whether the rule holds.
  std::string rule;
  std::string job, cluster;  // It is about these, and either may be empty.
  std::string message;
};

// Collects findings about one job or cluster, at the level that the lane gives each rule. Errors
// stay before warnings, and what is known before what is not.
struct Findings {
  std::vector<Finding>& all;
  Lane lane = Lane::kNone;
  bool compares = false;  // The clusters are candidates, so a risky one is no error.
  std::string job, cluster;

  template <class... Values>
  using Format = fmt::format_string<const Values&...>;

  template <class... Values>
  void broken(const char* rule, Format<Values...> message, const Values&... values) {
    add(rule, fmt::format(message, values...), Evidence::kShown);
  }
  // No file could show it, so it never fails a gate.
  template <class... Values>
  void unknowable(const char* rule, Format<Values...> message, const Values&... values) {
    add(rule, fmt::format(message, values...), Evidence::kUnknowable);
  }
  // Another file would show it, so a lane that demands the rule demands that file.
  template <class... Values>
  void unshown(const char* rule, Format<Values...> message, const Values&... values) {
    add(rule, fmt::format(message, values...), Evidence::kUnshown);
  }
  void spot_driver(const std::string& cause) {
    broken("spot-driver", "the driver is on spot, so one reclaim ends the whole run: {}", cause);
  }
  void note(const Notes& notes) {
    for (const Note& note : notes)
      insert({note.rejected, /*unknown=*/false, note.rule, job, cluster, note.message});
  }

 private:
  enum class Evidence { kShown, kUnshown, kUnknowable };
  void add(const std::string& rule, const std::string& message, Evidence evidence);
  void insert(Finding finding);
};

// CheckedCluster holds what the rules read of a cluster, be it a spec's or a scenario's.
struct CheckedCluster {
  const scenario::Platform* platform = nullptr;
  std::string name;
  description::Cluster meaning;
  Texts spark_conf;
  bool single_node = false;
  std::optional<int> autotermination_minutes;
  std::optional<Cluster> in_spec;  // Only a spec has this, with what no description holds.
  bool policy_unseen = false;      // A policy that was not given may fill in what it omits.
  std::optional<std::size_t> job;  // This is the place of the job that defines it.
  std::vector<Task> tasks;

  const kube::Deployment* deployment() const {
    return in_spec ? in_spec->deployment.get() : nullptr;
  }
  // Gives the pools whose nodes admit the driver, and the executors. Only manifests have them.
  std::optional<std::pair<Words, Words>> pools_of_pods() const;
};

// The rules for how its nodes are bought, and for when it ends.
void check_nodes(const CheckedCluster& checked, Findings& findings);
// Outside a lane, a task whose cluster has no spot node needs no retries.
void check_retries(const JobOutline& job, const std::function<bool(const Task&)>& has_no_spot,
                   Findings& findings);
void check_job(const Job& job, const Spec& spec, Findings& findings);

// Returns the cluster as the policy completes it, if the cluster names that policy.
std::optional<Cluster> apply_policy(const Policy& policy, const Cluster& cluster, const Spec& spec,
                                    Findings& findings);
// A scenario's cluster names no policy, but is held to this one all the same.
void apply_policy(const Policy& policy, const description::Cluster& cluster, Findings& findings);
// Checks whether the platform would start the cluster under the policy. Returns what it would
// start.
std::optional<Cluster> check_compliance(const Cluster& cluster, const Policy& policy,
                                        const Spec& spec, Findings& findings);
// Checks what a policy lets through. `meaning` is that of its default cluster.
void check_policy(const Policy& policy, const description::Cluster& meaning, Findings& findings);

// Returns the definition of a cluster policy that holds clusters to the lane.
Json lane_policy(Lane lane, const std::string& cloud);

}  // namespace spotsim::spec
