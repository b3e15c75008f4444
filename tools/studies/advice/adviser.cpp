#include <algorithm>
#include <cmath>

#include "tools/studies/advice/advice.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/shared_work.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostScreened = 4;
constexpr std::int64_t kMostRunsForSensitivity = 2000;
constexpr std::int64_t kMostRunsForCauses = 1000;
// No choice is worth more over all markets than so many times its saving in the usual one.
constexpr double kMostThatCalmAdds = 1.25;

// A grid's conditions take the place of the possible markets.
bool depends_on_the_market(const Choice& choice, const Choice& today) {
  const auto is_exposed = [](const Choice& each) {
    return each.usual().facts.uses_spot && each.usual().facts.uncertainty > 0;
  };
  return today.by_condition.size() == 1 && (is_exposed(choice) || is_exposed(today));
}

std::int64_t runs_for_a_quick_look(std::int64_t runs, const scenario::Facts& facts) {
  constexpr double kAllowedMissesNeeded = 4;
  const std::int64_t least =
      facts.jobs > 0 ? 4 : std::llround(kAllowedMissesNeeded / std::max(1e-4, 1 - facts.target));
  return std::max(runs / 8,
                  std::min(runs, std::max<std::int64_t>(least, facts.jobs > 0 ? 0 : 200)));
}

}  // namespace

// A horizon holds many runs of each job, so half of them show enough.
Adviser::Adviser(const scenario::Study& study, PolicyOf policy_of, Runs runs)
    : study_(study), policy_of_(std::move(policy_of)), runs_(runs) {
  constexpr std::int64_t kFewestHorizons = 32;
  if (study.has_calendar())
    runs_.count = std::min(runs.count, std::max(kFewestHorizons, runs.count / 2));
}

std::optional<Outlook> Adviser::outlook(const Choice& choice, const Choice& today,
                                        std::int64_t runs, const sim::Execution& execution) const {
  const auto pair = mapped(
      std::array{&today.usual(), &choice.usual()},
      [this](const PolicyResult* each) { return study_.compile(policy_of_(*each), each->point); });
  return outlook_of(pair, today.usual(), choice.usual(), {runs_.seed, runs_.first, runs},
                    execution);
}

Choice Adviser::screen(Choices choices, Proof proof, const sim::Execution& execution) const {
  const Choice today = choices.front();
  std::erase_if(choices,
                [&](const Choice& each) { return !competes(each.usual(), today.usual()); });
  const std::vector<Contender> all = contenders_of(choices, proof);
  std::vector<std::size_t> rivals = eligible(all);
  const bool can_stay = std::erase(rivals, 0) > 0;
  // A choice that costs just what today's setup does is that setup by another name.
  std::erase_if(rivals, [&](std::size_t i) {
    return can_stay && all[i].cost == all[0].cost && all[i].parts == 0;
  });
  // Hazards only grow in rough markets, so a choice needs a clear lead in the usual one to have
  // more.
  std::erase_if(rivals, [&, others = rivals](std::size_t i) {
    return std::ranges::any_of(others, [&](std::size_t other) {
      return all[other].hazards < all[i].hazards && all[other].cost <= (1 + kNearTie) * all[i].cost;
    });
  });
  if (rivals.size() < 2) return choices[rivals.empty() ? 0 : rivals.front()];
  std::ranges::stable_sort(rivals, {}, [&](std::size_t i) { return all[i].cost; });

  const std::int64_t runs = runs_for_a_quick_look(runs_.count, today.usual().facts);
  Choices field = {today};
  if (depends_on_the_market(today, today))
    field[0].outlook = outlook(today, today, runs, execution.part(0, 0.2));
  double best = 0;
  std::size_t screened = 0;
  for (const std::size_t i : rivals) {
    Choice& choice = choices[i];
    if (depends_on_the_market(choice, today)) {
      const double at_most =
          kMostThatCalmAdds * (all[0].cost - all[i].cost) + kNearTie * all[i].cost;
      if (screened == kMostScreened || (can_stay && at_most < best)) continue;
      const double done = 0.2 * static_cast<double>(++screened);
      choice.outlook = outlook(choice, today, runs, execution.part(done, done + 0.2));
      if (!choice.outlook) continue;
      best = std::max(
          {best, choice.outlook->outright.worth, choice.outlook->trial.value_or(Trial()).worth});
    }
    field.push_back(std::move(choice));
  }
  // Without their outlooks, the choices count as they do in the usual market.
  if (execution.stopped())
    return {choices[decide(all, today.usual().facts.min_saving).winner].by_condition};
  const Decision decision = decide(contenders_of(field, proof), today.usual().facts.min_saving);
  return {field[decision.winner].by_condition};
}

Advice Adviser::examine(Choice today, Choice choice, Proof proof,
                        const sim::Execution& execution) const {
  const bool is_today = &choice.usual() == &today.usual();
  if (is_today || depends_on_the_market(today, today)) {
    const std::int64_t runs =
        is_today ? runs_.count : runs_for_a_quick_look(runs_.count, today.usual().facts);
    today.outlook = outlook(today, today, runs, execution.part(0, 0.1));
  }
  if (!is_today) choice.outlook = outlook(choice, today, runs_.count, execution.part(0.1, 0.6));
  // Two chances compare only if they come from the same runs.
  if (today.outlook && choice.outlook)
    today.outlook->chance_sla_holds = choice.outlook->chance_sla_holds_today;
  const std::optional<Outlook> in_the_first_condition = is_today ? today.outlook : choice.outlook;
  if (today.by_condition.size() > 1) today.outlook = choice.outlook = std::nullopt;
  Advice advice = *recommend(is_today ? Choices{today} : Choices{today, choice}, proof);
  advice.outlook = in_the_first_condition;
  const Runs fewer{runs_.seed, runs_.first, std::min(runs_.count, kMostRunsForSensitivity)};
  advice.sensitivity =
      sensitivity_of(study_, policy_of_(advice.policy()), advice.policy(), advice.today(),
                     advice.own_outlook(), fewer, execution.part(0.6, 0.9));
  if (!advice.changes()) return advice;
  if (advice.sensitivity) set_range(advice, advice.sensitivity->swings);
  advice.causes = causes(advice, execution.part(0.9, 1));
  return advice;
}

std::optional<Advice> Adviser::advise(const Choices& choices, Proof proof,
                                      const sim::Execution& execution) const {
  const std::optional<Advice> at_first_sight = recommend(choices, proof);
  if (!at_first_sight) return std::nullopt;
  // Whoever names one policy wants to hear of it, even if it cannot win.
  const Choice best =
      choices.size() == 2 ? choices[1] : screen(choices, proof, execution.part(0, 0.3));
  Advice advice = examine(choices.front(), best, proof, execution.part(0.3, 1));
  for (std::size_t i = 0; i < advice.by_condition.size() && advice.by_condition.size() > 1; ++i)
    advice.by_condition[i].best = at_first_sight->by_condition[i].best;
  advice.runner_up_wins_in_the_usual_market =
      at_first_sight->changes() && &at_first_sight->policy() != &advice.policy();
  if (advice.runner_up_wins_in_the_usual_market) {
    advice.runner_up = &at_first_sight->policy();
    const Choice& today = choices.front();
    const std::int64_t runs = runs_for_a_quick_look(runs_.count, today.usual().facts);
    if (const Choice passed_over{{advice.runner_up}};
        advice.changes() && depends_on_the_market(passed_over, today)) {
      if (const auto its = outlook(passed_over, today, runs, {execution.threads, execution.stop}))
        advice.chance_runner_up_breaks_sla = 1 - its->chance_sla_holds;
    }
  } else if (!advice.changes() || at_first_sight->changes()) {
    advice.runner_up = at_first_sight->runner_up;
  }
  return advice;
}

// The policy's changes are made one cause after another, so that their savings add up.
std::vector<SavingByCause> Adviser::causes(const Advice& advice,
                                           const sim::Execution& execution) const {
  using scenario::Cause;
  const PolicyResult& today = advice.today();
  if (scenario::has_choices(today.point)) return {};
  const scenario::Policy whole =
      policy_of_(advice.policy()).beneath({"", scenario::choices_at(advice.policy().point)});
  std::vector<scenario::Step> steps = study_.steps_to(whole, today.point);
  const auto saved_by = [&](const PolicyResult& each, const PolicyResult& against) {
    return Savings{bill_of_a_run(against) - bill_of_a_run(each),
                   against.mean(kPenaltyCost) - each.mean(kPenaltyCost)} *
           (times_a_year(advice.policy().facts) / kMonthsPerYear);
  };
  // Penalties are rare, so only the very runs of the advice can say which cause they are due to.
  const bool has_penalties = today.mean(kPenaltyCost) + advice.policy().mean(kPenaltyCost) > 0;
  const Runs runs{runs_.seed, runs_.first,
                  has_penalties ? today.tallies.runs()
                                : std::clamp<std::int64_t>(runs_.count / 2, 1, kMostRunsForCauses)};
  std::vector<scenario::Case> cases = {study_.compile(policy_of_(today), today.point)};
  std::erase_if(steps, [&](const scenario::Step& step) {
    try {
      cases.push_back(study_.compile(step.policy, today.point));
    } catch (const InputError&) {
      return true;  // It cannot be made without the next.
    }
    return false;
  });
  for (scenario::Case& each : cases) {
    each.model.runs_with_the_same_work = today.facts.runs_with_the_same_work;
    if (!has_penalties) each = with_shared_work(std::move(each), runs.count);
  }
  std::vector<PolicyResult> results = {today, advice.policy()};
  if (steps.size() > 1 && has_penalties) {
    const auto between = compare(std::span(cases).subspan(1, steps.size() - 1), runs, execution);
    results.insert(results.begin() + 1, between.begin(), between.end());
  } else if (steps.size() > 1) {
    results = compare(cases, runs, execution);
  }
  if (execution.stopped()) return {};
  std::vector<SavingByCause> causes;
  Savings so_far;
  for (const scenario::Step& step : steps) {
    Savings next = saved_by(results[1 + (&step - steps.data())], results.front());
    if (!has_penalties) next.penalties = 0;
    if (next.total() == so_far.total()) continue;
    Cause cause = step.cause == Cause::kLeavingPools ? Cause::kPools : step.cause;
    if (cause == Cause::kSpot &&
        advice.policy().mean(kSpotNodeHours) + today.mean(kSpotNodeHours) == 0)
      cause = Cause::kOther;
    auto known = std::ranges::find(causes, cause, &SavingByCause::cause);
    if (known == causes.end()) known = causes.insert(known, {cause});
    known->monthly = known->monthly + next - so_far;
    so_far = next;
  }
  // If these were other runs than the advice had, the largest cause takes up the difference.
  const auto largest = std::ranges::max_element(
      causes, {}, [](const SavingByCause& each) { return std::abs(each.monthly.cash); });
  if (largest != causes.end())
    largest->monthly = largest->monthly + saved_by(advice.policy(), today) - so_far;
  return causes;
}

}  // namespace spotsim::tools
