#pragma once

#include <cstdint>
#include <span>

#include "tools/studies/runner/runner.hpp"

// Several runs in a row may do the same work, each with reclaims of its own. Spark is then
// simulated once for them all, and again only from each run's first reclaim on.
namespace spotsim::tools {

// Shares as much as leaves enough kinds of work in so many runs. That suits a ranking or a mean,
// but not an interval or a verdict.
scenario::Case with_shared_work(scenario::Case compiled, std::int64_t runs);

// Finds how many runs can share their work while every interval and verdict keeps its confidence.
// docs/results.md gives the conditions. The answer is 1 if the execution is stopped.
int runs_that_may_share_work(std::span<const scenario::Case> cases, Pairing pairing,
                             const sim::Execution& execution);

}  // namespace spotsim::tools
