#pragma once

#include <optional>

#include "tools/studies/optimize/subject.hpp"
#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools {

// A choice that is yet to be confirmed may use this share of the misses that are allowed.
constexpr double kShareOfAllowedMisses = 0.7;

// A change that changes nothing has no name.
struct Candidate {
  scenario::Policy policy;
  description::NamedChange change;
  description::NamedChange resizing;  // This is the part of the change that sizes the cluster.
  Words edges;                        // These say where the size is at the end of its range.
  Words idle_levers;
};

// Searches as `optimize` does for one job, but with only so many runs, since its caller confirms
// the winner. Gives nothing if no candidate misses rarely enough, or the execution is stopped.
std::optional<Candidate> quick_search(const Subject& subject, Runs runs,
                                      const sim::Execution& execution);

}  // namespace spotsim::tools
