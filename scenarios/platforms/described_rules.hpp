#pragma once

#include <string>

#include "scenarios/description/job.hpp"
#include "scenarios/platforms/rules.hpp"

// The rules of `check`, for a job that is described and has no spec.
namespace spotsim::spec {

bool has_checkpoints(const job::JobSpec& rules);
JobOutline outline_of(const description::Job& job, const std::string& name);
CheckedCluster checked_cluster(const description::Cluster& cluster,
                               const scenario::Platform& platform, const JobOutline& outline);

// Tells of each setting that its pool or another setting leaves without effect.
void note_overridden_keys(const description::Cluster& cluster, Findings& findings);

// Applies the rules that concern the job as a whole.
void check_described(const description::Job& job, const JobOutline& outline, Findings& findings);

// Lists all that `check` would call an error in the job's lane.
std::vector<Finding> errors_in(const description::Job& job);

}  // namespace spotsim::spec
