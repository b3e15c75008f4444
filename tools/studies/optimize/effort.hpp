#pragma once

#include <cstdint>
#include <optional>

#include "tools/studies/optimize/race.hpp"

// How many runs a search and its confirmation take.
namespace spotsim::tools {

constexpr int kMostFinalists = 4;

// How many fresh runs confirm the finalists.
struct Confirmation {
  std::int64_t first = 0;
  std::int64_t most = 0;
  double risk = 0;        // Each verdict has this risk, so that the winner's is 5%.
  double score = 0;       // The SLA is judged in the market of this score.
  bool presumes = false;  // Whatever the runs do not speak against is taken to meet the SLA.
};

// If `runs` is above 0, there is one look, at just so many.
Confirmation confirmation_for(std::int64_t runs, double target);

// Gives a look that is enough to choose among the finalists, so that only the winner needs proof.
// There is none if the user has asked for so many runs of each.
std::optional<Confirmation> glance_before(const Confirmation& confirmation);

// How hard a search looks.
struct Effort {
  Race::Budget runs;
  double safe_miss_rate = 0;  // A leader misses no more often.
  double score = 0;           // The search runs in the market of this score.
  bool tries_rough_markets = false;
  bool is_thorough = false;  // It tries every way to buy at every size again, around its leader.
};

// Looks for the cheapest setup that would be confirmed. If the market is not known, one at the
// SLA's limit seldom wins, and it takes the most runs to find. So the search then keeps a margin.
Effort effort_for(const Confirmation& confirmation, const scenario::Facts& facts);

// Finds out roughly which setups meet the SLA in a rough market, where misses are common.
Race::Budget budget_for_a_rough_market(const Effort& effort, double target);

}  // namespace spotsim::tools
