#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "tools/studies/optimize/effort.hpp"
#include "tools/studies/optimize/gate.hpp"
#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/optimize/space.hpp"

namespace spotsim::tools {

// Races the starts of a space, and then the neighbours of those that lead.
class Search {
 public:
  using Entrants = std::vector<const Entrant*>;

  // The rivals are policies from outside the space.
  Search(const Space& space, Gate& gate, const scenario::Case& as_given,
         const std::vector<scenario::Policy>& rivals, std::uint64_t seed, Effort effort,
         const sim::Execution& execution);

  // Gives the cheapest that is safe, or null.
  const Entrant* leader() const;

  // Gives the likeliest winner, some that are safer, and one that is cheaper but may not pass.
  Entrants finalists();

  // Says whether the race has found it to miss so often that a proof would take very many runs.
  bool is_hard_to_prove(const scenario::Policy& policy) const;

  void report(Optimum& optimum);

 private:
  Race race_for(Race::Budget runs, const sim::Execution& execution) const;
  void enter(const scenario::Policy& policy, const Space::Point& point);
  bool enter(const std::vector<Space::Point>& points);
  Entrants robust_ones() const;
  const Entrant* safest(bool in_space) const;
  Entrants promising() const;
  Entrants unbeaten(std::int64_t least_runs) const;

  const Space& space_;
  Gate& gate_;
  const scenario::Case& as_given_;
  std::uint64_t seed_;
  Effort effort_;
  sim::Execution execution_;
  Race race_;
  std::set<std::string> entered_;
};

}  // namespace spotsim::tools
