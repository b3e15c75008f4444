#pragma once

#include <utility>
#include <vector>

#include "tools/studies/optimize/effort.hpp"
#include "tools/studies/optimize/optimize.hpp"

namespace spotsim::tools {

using Confirmed = std::pair<std::vector<Finalist>, std::vector<PolicyResult>>;

// Judges policies on runs that the search never saw. Only the first `candidates` can win. The runs
// of an earlier look at the same policies count too.
Confirmed confirmed(const scenario::Study& scenario, const std::vector<scenario::Policy>& policies,
                    std::size_t candidates, std::uint64_t seed, Confirmation confirmation,
                    const sim::Execution& execution, const Confirmed& earlier = {});

}  // namespace spotsim::tools
