#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "scenarios/description/job.hpp"
#include "scenarios/formats/drafts.hpp"
#include "scenarios/platforms/spec.hpp"

namespace spotsim::spec {

struct ClusterRevision {
  const Cluster* cluster = nullptr;
  description::Cluster before, after;
  std::shared_ptr<const Json> keys;  // This is a merge patch, in a scenario's keys.

  bool changes_compute() const { return before.compute != after.compute; }
};

// Revision holds what must change in a spec for it to describe another version of its job.
struct Revision {
  // Throws InputError if the spec has no place for a part of the change.
  Revision(const Source& from, const description::Job& before, const description::Job& after);

  // Throws InputError unless `revised`, which is the spec read anew, says what `after` does.
  void verify(const Spec& revised) const;

  // Says what must be true of the user's nodes, and is not shown in the files, for `revised` to
  // run.
  Words conditions(const Spec& revised) const;

  // The saving of leaving a pool counts on its idle nodes going too.
  void empty_pools_but(const Words& still_used);

  bool is_empty() const { return clusters.empty() && pools.empty() && retries.empty(); }

  Source source;
  std::vector<ClusterRevision> clusters;
  std::map<const Pool*, std::map<std::string, int>> pools;
  std::map<std::string, int> retries;  // They are keyed by task.
};

// Tells the change as attributes under their resources, or gives nothing if a part has none.
Words as_terraform(const Revision& revision);

// Pins the pods of any job that the edits so far, which `revised` shows, would take off on-demand
// nodes unasked.
void keep_purchases(const std::vector<const Revision*>& revisions, const Spec& revised,
                    Drafts& drafts, Words& notes);

// Returns whether the job at that position has the same clusters, pools and retries in both.
bool is_unchanged(std::size_t job, const Spec& spec, const Spec& revised);

// Returns each value of a merge patch that is no mapping, with the keys that lead to it.
std::vector<std::pair<Words, Json>> settings_in(const Json& patch);

Json with_whole_numbers(Json value);  // Writes 8 in place of 8.0.

}  // namespace spotsim::spec
