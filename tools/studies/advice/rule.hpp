#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// The one rule by which every command recommends. docs/advice.md states it for users.
namespace spotsim::tools {

// Two choices are nearly tied if they differ by less than this share of the cost.
constexpr double kNearTie = 0.015;
// Each part of a change must save this share of the cost to be worth making.
constexpr double kWorthOfAPart = 0.005;

// What the rule knows of one choice. Amounts are those of a run, with penalties.
struct Contender {
  // Its figures over all possible markets, against today.
  struct Prospect {
    double worth = 0;
    std::optional<double> worth_with_a_trial;
    double chance_sla_holds = 1;
    bool is_too_risky = false;  // Without a trial, it is too likely to break an SLA.
    bool is_too_risky_with_a_trial = false;
  };

  double cost = 0;
  double one_off_cost = 0;  // This is a run's share of it.
  int breaches = 0;         // So many jobs do not meet their SLA, summed over a grid's conditions.
  bool is_shown_to_miss = false;
  bool is_shown_to_meet = false;
  double misses = 0;
  double runs = 1;
  double allowed_miss_rate = 0;
  int errors = 0;   // `check` finds so many.
  int hazards = 0;  // These are spot drivers, spot without fallback, and new code.
  int parts = 0;    // It differs from today in so many ways.
  std::optional<Prospect> prospect;
};

enum class Action { kKeep, kChange, kTry };

struct Decision {
  std::size_t winner = 0;
  Action action = Action::kKeep;
};

// Today's setup comes first. These give the contenders that can win, whatever the market holds.
std::vector<std::size_t> eligible(std::span<const Contender> all);
Decision decide(std::span<const Contender> all, double min_saving);

}  // namespace spotsim::tools
