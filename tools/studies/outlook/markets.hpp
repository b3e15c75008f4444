#pragma once

#include <optional>
#include <vector>

#include "scenarios/compile/case.hpp"
#include "sim/parallel.hpp"
#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools {

// The markets that a scenario allows are told apart by a score: the standard deviations by which
// the logarithm of every hazard lies above the scenario's own.
double score_at(double share_of_calmer_markets);
scenario::Case in_market(scenario::Case compiled, double score);

// An SLA is taken to be worth this share of what its job costs today.
constexpr double kValueOfAnSla = 0.25;

// Estimates the share of markets in which a job misses its SLA, without simulating them. The misses
// that reclaims add in the scenario's own market are taken to grow as the hazard does.
double rough_risk(double miss_rate, double without_reclaims, const scenario::Facts& job);

// What a policy saves on its baseline.
struct Savings {
  double total() const { return cash + penalties; }
  Savings operator+(const Savings& other) const {
    return {cash + other.cash, penalties + other.penalties};
  }
  Savings operator-(const Savings& other) const { return *this + other * -1; }
  Savings operator*(double factor) const { return {cash * factor, penalties * factor}; }

  double cash = 0;
  double penalties = 0;
};

// One run of a policy. On a calendar, it is a horizon.
struct PairedRun {
  Savings savings;
  double reclaims = 0;
  std::optional<double> seconds;  // These count from the cluster's start, if the run succeeded.
};

struct JobInMarket {
  double saving = 0;  // This is the mean of a run, with penalties.
  double miss_rate = 0;
  double baseline_miss_rate = 0;
};

struct SimulatedMarket {
  double score = 0;
  double factor = 1;  // It multiplies the hazard.
  std::vector<PairedRun> runs;
  Savings savings;
  double miss_rate = 0;
  std::vector<JobInMarket> jobs;
};

// Any market, blended from the two simulated ones around it. Its figures are those of a mean run.
struct Market {
  const PairedRun& draw(sim::Key random_key) const;
  JobInMarket job(std::size_t index) const;

  const SimulatedMarket* calmer = nullptr;
  const SimulatedMarket* rougher = nullptr;
  double weight = 0;  // This is the rougher one's share.
  double factor = 1;
  Savings savings;
  double miss_rate = 0;
  bool holds_sla = true;
  bool baseline_holds_sla = true;
  bool breaks_an_sla = false;  // A job misses its SLA, and clearly more often than it does today.
  // This is the saving, except that a job whose SLA the policy breaks counts as a loss.
  double worth = 0;
};

// A policy against its baseline, in markets from calm to rough.
struct MarketSurvey {
  struct Terms {
    double allowed_by_the_sla = 0;
    double allowed_misses = 0;    // This is more for a job that misses its SLA today.
    double value_of_the_sla = 0;  // A run loses so much where the SLA is broken.
  };

  // Gives equally likely markets, the calmest first. They refer to this survey.
  std::vector<Market> markets(int count) const;
  Market at(double score) const;

  double uncertainty = 0;
  std::vector<SimulatedMarket> simulated;
  std::vector<Terms> jobs;
};

// The pair is the baseline and the policy, which saves so much a run in the scenario's own market.
// Gives nothing if the execution is stopped.
std::optional<MarketSurvey> survey_markets(const std::vector<scenario::Case>& pair, Savings usual,
                                           Runs runs, const sim::Execution& execution);

}  // namespace spotsim::tools
