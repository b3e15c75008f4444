#pragma once

#include "scenarios/platforms/rules.hpp"

namespace spotsim::scenario {
class Study;
}

namespace spotsim::tools {

using spec::CheckedCluster;
using spec::Finding;
using spec::Lane;

struct CheckOptions {
  Lane lane = Lane::kNone;
  std::optional<std::string> job;
  std::optional<spec::Policy> policy;
};

struct CheckedPool {
  std::string id, name, cloud;
  description::Pool meaning;
};

struct CheckResult {
  std::string source, format, target;
  Lane lane = Lane::kNone;
  bool jobs_are_policies = false;  // They are so in a scenario.
  std::vector<spec::JobOutline> jobs;
  std::vector<CheckedCluster> clusters;
  std::vector<CheckedPool> pools;
  std::vector<std::pair<std::string, Lane>> tagged_lanes;  // Each is a job and its tag.
  std::vector<Finding> findings;                           // Errors come first.

  bool passes() const { return findings.empty() || !findings.front().error; }
};

// Throws InputError if nothing in the spec can be read.
CheckResult check(const spec::Spec& spec, const CheckOptions& options);

// Checks each of a scenario's own policies, at each point of its grid that makes a difference.
CheckResult check(const scenario::Study& study, const CheckOptions& options);

}  // namespace spotsim::tools
