#pragma once

#include "scenarios/study/study.hpp"
#include "tools/studies/outlook/markets.hpp"
#include "tools/studies/runner/runner.hpp"

// How much a recommendation depends on uncertain inputs. Savings are monthly.
namespace spotsim::tools {

struct InMarket {
  std::string preset;
  Savings savings;
  double share = 0;  // The savings are this share of the baseline's cost.
  double miss_rate = 0;
  Verdict verdict = Verdict::kUndecided;
};

// The change in the savings, if one assumption is lower or higher.
struct Swing {
  enum Topic { kSpotPrices, kTaskSpeed, kProcessors, kShortages };

  std::string assumption;
  std::string range;  // It reads like "half to double".
  Savings if_lower;
  Savings if_higher;
  // The reclaim rate is either stated as known, or has an outlook of its own.
  bool widens_the_range = true;
  Topic topic = kShortages;
};

// Gives the swings that follow from the two bills alone: spot prices, and the speed of tasks on a
// cluster that has changed.
std::vector<Swing> swings_of_the_bill(const PolicyResult& policy, const PolicyResult& today);

struct BreakEven {
  enum Kind { kAt, kAbove, kBelow };  // The last two lie outside the range that was searched.
  Kind kind = kAt;
  double hazard_per_hour = 0;
};

struct Sensitivity {
  std::vector<InMarket> markets;        // There are none if the market was measured.
  std::optional<BreakEven> break_even;  // It is against on-demand nodes.
  std::vector<Swing> swings;
};

struct Outlook;

// `chosen` is the policy's result from `runs`. Its outlook, if there is one, spares many of them.
// Gives nothing if no spot nodes are used, or the execution is stopped.
std::optional<Sensitivity> sensitivity_of(const scenario::Study& study,
                                          const scenario::Policy& policy,
                                          const PolicyResult& chosen, const PolicyResult& today,
                                          const Outlook* outlook, Runs runs,
                                          const sim::Execution& execution);

}  // namespace spotsim::tools
