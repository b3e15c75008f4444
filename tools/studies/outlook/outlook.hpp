#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tools/studies/outlook/markets.hpp"

namespace spotsim::tools {

// One of the ways in which a year may go.
struct Year {
  Savings savings;
  double share_changed = 1;  // The change is in force for this share of the year.
  bool ends_within_sla = true;
};

// However small a job is, no saving on the others is worth a greater risk to its SLA.
constexpr double kMostRiskToAnSla = 0.12;

// What follows from one course of action, in equally likely markets.
struct Course {
  Savings mean() const;

  double worth = 0;  // This is the mean of Market::worth, over a year's runs.
  double risk = 0;   // The year ends with this chance in a market where the change breaks an SLA.
  std::vector<Year> years;
  std::vector<double> risk_by_job;  // The year ends with this chance outside that job's SLA.
};

// Run the policy so often, and go back as soon as it has lost so many nodes in all.
struct Trial : Course {
  int runs = 0;
  double stop_at_reclaims = 0;
  double at_risk = 0;  // One trial in twenty loses more.
  double chance_of_going_back = 0;
};

// Real runs against the range that holds 95% of the simulated ones.
struct Observations {
  struct Range {
    double least = 0;
    double most = 0;
    int runs_inside = 0;
  };

  int runs = 0;
  Range reclaims;
  std::optional<Range> seconds;
  bool fit = false;  // No more of them lie outside than chance explains.
};

struct PossibleMarket {
  double share_calmer = 0;
  double hazard_per_hour = 0;
  Savings yearly_savings;
  double miss_rate = 0;
  bool holds_sla = false;
};

// What a policy comes to over all the markets that may be the real one.
struct Outlook {
  std::string policy;
  scenario::Facts facts;  // These are the policy's.
  bool depends_on_the_market = false;
  bool changes = false;

  // These hold if the policy is kept whatever happens.
  Course outright;
  double chance_it_pays = 0;
  double chance_sla_holds = 0;
  double chance_sla_holds_today = 0;
  std::vector<double> risk_by_job_today;
  // Either answer changes at this hazard, if it does.
  std::optional<double> saving_turns_at;
  std::optional<double> sla_turns_at;
  std::vector<PossibleMarket> twentieths;  // Each is the middle of its twentieth.
  std::vector<PossibleMarket> landmarks;

  std::optional<Trial> trial;
  std::optional<Observations> observed;
};

// The landmarks are rougher than these shares of all markets.
inline constexpr std::array kLandmarks = {0.1, 0.5, 0.75, 0.9, 0.98};

// `pair` is what gave the two results. Gives nothing if the market is taken as known, or the
// execution is stopped.
std::optional<Outlook> outlook_of(const std::vector<scenario::Case>& pair,
                                  const PolicyResult& baseline, const PolicyResult& policy,
                                  Runs runs, const sim::Execution& execution);

// A long run is a horizon or a stretch of a stream, in the middle of which a trial can be stopped.
enum class RunLength { kShort, kLong };

// Gives nothing for a job that runs less than twice a year.
std::optional<Trial> best_trial(const std::vector<Market>& markets, double runs_a_year,
                                RunLength length, std::uint64_t seed);

double quantile_among(std::vector<double> values, double share);

}  // namespace spotsim::tools
