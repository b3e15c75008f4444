#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tools/studies/advice/choices.hpp"
#include "tools/studies/outlook/sensitivity.hpp"

namespace spotsim::tools {

struct SavingByCause {
  scenario::Cause cause = scenario::Cause::kOther;
  Savings monthly;
};

// Whatever has this member can be moved, but not copied.
struct MoveOnly {
  MoveOnly() = default;
  MoveOnly(MoveOnly&&) = default;
  MoveOnly& operator=(MoveOnly&&) = default;
};

// What to do, and what comes of doing it. It refers to the results that its owner holds.
struct Advice {
  struct InCondition {
    const PolicyResult* today = nullptr;
    const PolicyResult* advised = nullptr;
    const PolicyResult* best = nullptr;  // This would be advised if the condition were certain.
  };

  struct WithoutSpot {
    scenario::Facts facts;
    double yearly_cash_saving = 0;
    double added_seconds = 0;
  };

  // These two are in the first of a grid's conditions. If nothing changes, they are the same.
  const PolicyResult& today() const { return *by_condition.front().today; }
  const PolicyResult& policy() const { return *by_condition.front().advised; }
  bool changes() const { return action != Action::kKeep; }
  // Gives the mean of a year. If the market is the only doubt, it is no more than at the assumed
  // rate.
  double expected_cash_saving() const;
  // Gives the outlook of the advised policy, if the market bears on it.
  const Outlook* own_outlook() const;

  Action action = Action::kKeep;
  Proof proof = Proof::kRequired;
  std::vector<InCondition> by_condition;  // There is one if no grid varies conditions.
  // Of the choices that lost, a reader is most likely to ask about this one.
  const PolicyResult* runner_up = nullptr;
  bool runner_up_wins_in_the_usual_market = false;    // So `sweep` or `plan` would advise it.
  std::optional<double> chance_runner_up_breaks_sla;  // Only such a runner-up has this.

  std::optional<WithoutSpot> without_spot;  // Only a search finds the best such setup.

  // These are the figures of a year in which the advice is followed.
  Course course;
  double low_cash_saving = 0;   // One year in ten saves less.
  double high_cash_saving = 0;  // One year in ten saves more.
  double chance_it_pays = 0;
  double chance_sla_holds = 0;
  std::vector<Swing> swings;  // The widest comes first.

  // Only `roi` and `optimize` simulate enough for the rest.
  std::optional<Outlook> outlook;  // If nothing changes, it may be that of the only other choice.
  std::optional<Sensitivity> sensitivity;
  std::vector<SavingByCause> causes;  // They add up to the saving in the first condition.

  MoveOnly move_only;  // A copy of its owner would refer to the original's results.
};

// Goes by what has been simulated. Gives nothing if there are no choices.
std::optional<Advice> recommend(const Choices& choices, Proof proof);
std::optional<Advice> recommend(const StudyResult& result);

// Simulates choices in other markets and under other assumptions, before and after it recommends.
class Adviser {
 public:
  using PolicyOf = std::function<scenario::Policy(const PolicyResult&)>;

  // `policy_of` tells which policy a result is of. No other market gets more than these runs.
  Adviser(const scenario::Study& study, PolicyOf policy_of, Runs runs);

  // Takes a quick look at the likeliest winners in all possible markets, and gives the best.
  Choice screen(Choices choices, Proof proof, const sim::Execution& execution) const;
  // Decides between today's setup and that choice, after a close look.
  Advice examine(Choice today, Choice choice, Proof proof, const sim::Execution& execution) const;
  // Does both.
  std::optional<Advice> advise(const Choices& choices, Proof proof,
                               const sim::Execution& execution) const;

 private:
  std::optional<Outlook> outlook(const Choice& choice, const Choice& today, std::int64_t runs,
                                 const sim::Execution& execution) const;
  std::vector<SavingByCause> causes(const Advice& advice, const sim::Execution& execution) const;

  const scenario::Study& study_;
  PolicyOf policy_of_;
  Runs runs_;
};

// Adds these swings to the advice's own, and sets its range and its chances.
void set_range(Advice& advice, const std::vector<Swing>& swings);

}  // namespace spotsim::tools
