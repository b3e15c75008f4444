#pragma once

#include <optional>
#include <string>

#include "tools/studies/optimize/quick_search.hpp"

namespace spotsim::tools {

// Menu holds the options of one job of a portfolio. Its own search sizes it, and the other ways to
// buy that size are there for what only the calendar shows: shared pools, commitments and waits.
class Menu {
 public:
  // After the first, they go from the boldest to the safest.
  enum Option {
    kAsItIs,
    kAllSpot,
    kItsOwn,
    kSpotWorkers,
    kAQuarterOnDemand,
    kHalfOnDemand,
    kOnDemand,
    kOnDemandAsLargeAsToday,
    kOptions
  };

  Menu(const scenario::Study& portfolio, const scenario::Study::Job& job);

  const description::Job& job() const { return subject_.described; }
  void keep_node_types() { subject_.described.search.ruled_out.emplace_back("node_types"); }
  void search(Runs runs, const sim::Execution& execution);
  // Takes back the part of the search's result that the option rests on. Returns whether it had
  // any.
  bool withdraw(Option option);

  bool offers(Option option) const { return option != kItsOwn || own_; }
  const Words& idle_levers() const { return idle_levers_; }
  Words edges_at(Option option) const;
  std::string label_of(Option option) const;
  // Gives nothing if the job stays as it is.
  std::optional<scenario::Policy> policy_for(Option option) const;

 private:
  description::NamedChange change_for(Option option) const;

  Subject subject_;
  std::optional<description::NamedChange> own_;
  description::NamedChange resizing_;
  Words edges_;
  Words idle_levers_;
};

}  // namespace spotsim::tools
