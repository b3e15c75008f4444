#include "tools/studies/advice/advice.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/intervals.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kYearsDrawn = 2000;

// The choices must all compete.
Decision decision_among(const Choices& choices, Proof proof) {
  return decide(contenders_of(choices, proof), choices.front().usual().facts.min_saving);
}

const PolicyResult* best_in(std::size_t condition, const Choices& choices, Proof proof) {
  const Choices there =
      mapped(choices, [&](const Choice& each) { return Choice{{each.by_condition[condition]}}; });
  return &there[decision_among(there, proof).winner].usual();
}

const PolicyResult* cheapest_below(const Choice& winner, const Choices& choices,
                                   double (*cost_of)(const PolicyResult&)) {
  const auto cost = [cost_of](const Choice& each) {
    return each.usual().facts.is_a_what_if
               ? HUGE_VAL
               : sum_over(each.by_condition,
                          [cost_of](const PolicyResult* one) { return cost_of(*one); });
  };
  // Today's setup comes first, and is no runner-up.
  const auto cheapest = std::ranges::min_element(choices.begin() + 1, choices.end(), {}, cost);
  return cheapest != choices.end() && cost(*cheapest) < cost(winner) ? &cheapest->usual() : nullptr;
}

// Among those that would save enough, it is the one that misses least.
const PolicyResult* nearest_miss(const Choices& choices) {
  const PolicyResult& today = choices.front().usual();
  const PolicyResult* nearest = nullptr;
  for (const Choice& choice : choices) {
    const PolicyResult& each = choice.usual();
    const Metric misses = each.jobs.empty() ? kSlaMissRate : kMisses;
    if (!each.facts.is_a_what_if && !each.facts.changes_code &&
        cost_of_a_run(each) < (1 - today.facts.min_saving) * cost_of_a_run(today) &&
        (nearest == nullptr || each.mean(misses) < nearest->mean(misses)))
      nearest = &each;
  }
  return nearest;
}

Year year_in(const Advice::InCondition& condition, Proof proof) {
  const auto [today, advised, best] = condition;
  const Savings monthly_savings{monthly_bill(*today) - monthly_bill(*advised),
                                monthly(*today, kPenaltyCost) - monthly(*advised, kPenaltyCost)};
  return {monthly_savings * kMonthsPerYear, 1, breaches_of(*advised, proof) == 0};
}

// Gives the standard error of the yearly cash saving that is due to the number of runs.
double error_of_sampling(const PolicyResult& policy, const PolicyResult& today) {
  constexpr double kErrorsInAMargin = 1.96;
  const Tallies& own = policy.tallies;
  if (&policy == &today || own.runs() < 2) return 0;
  // Only policies at the same point of a grid were paired.
  const bool is_paired = scenario::settings_at(policy.point) == scenario::settings_at(today.point);
  const sim::Interval runs = is_paired ? sim::paired_difference(today.tallies.metrics[kCost],
                                                                own.metrics[kCost], own.paired_cost)
                                       : sim::mean_of(own.metrics[kCost], 0);
  return sim::in_quadrature(
             times_a_year(policy.facts) * from_fixed(runs.high - runs.mean, Unit::kMoney),
             kMonthsPerYear *
                 sim::in_quadrature(margin_of_months(policy), margin_of_months(today))) /
         kErrorsInAMargin;
}

}  // namespace

const Outlook* Advice::own_outlook() const {
  const bool is_its_own = outlook && outlook->depends_on_the_market &&
                          outlook->changes == changes() && by_condition.size() == 1;
  return is_its_own ? &*outlook : nullptr;
}

double Advice::expected_cash_saving() const {
  const double mean = course.mean().cash;
  return by_condition.size() > 1
             ? mean
             : std::min(mean, year_in(by_condition.front(), proof).savings.cash);
}

// Each assumption is drawn evenly from its range, and bears on the part of a year that is changed.
void set_range(Advice& advice, const std::vector<Swing>& swings) {
  advice.swings.insert(advice.swings.end(), swings.begin(), swings.end());
  std::ranges::stable_sort(advice.swings, {}, [](const Swing& each) {
    return -std::abs(each.if_higher.cash - each.if_lower.cash);
  });
  const double error = error_of_sampling(advice.policy(), advice.today());
  const std::vector<Year>& years = advice.course.years;
  std::vector<double> savings;
  for (std::size_t draw = 0; draw < kYearsDrawn; ++draw) {
    const sim::Key random_key = sim::Key(draw) / sim::Name("assumptions");
    double shift = error * random_key.normal();
    for (const Swing& swing : advice.swings) {
      const double place = 2 * (random_key / sim::Name(swing.assumption)).uniform() - 1;
      if (swing.widens_the_range)
        shift +=
            kMonthsPerYear * std::abs(place) * (place < 0 ? swing.if_lower : swing.if_higher).cash;
    }
    const Year& year = years[draw * years.size() / kYearsDrawn];
    savings.push_back(year.savings.cash + year.share_changed * shift);
  }
  advice.chance_it_pays = sum_over(savings, [](double each) { return each > 0; }) / kYearsDrawn;
  advice.chance_sla_holds =
      sum_over(years, &Year::ends_within_sla) / static_cast<double>(years.size());
  advice.low_cash_saving = quantile_among(savings, 0.1);
  advice.high_cash_saving = quantile_among(savings, 0.9);
}

std::optional<Advice> recommend(const Choices& choices, Proof proof) {
  if (choices.empty()) return std::nullopt;
  const Choice& today = choices.front();
  Choices field = choices;
  std::erase_if(field, [&](const Choice& each) { return !competes(each.usual(), today.usual()); });
  const Decision decision = decision_among(field, proof);
  const Choice& winner = field[decision.winner];
  Advice advice{.action = decision.action, .proof = proof, .outlook = winner.outlook};
  // A cheaper choice that meets the SLA needs explaining more than one that misses it.
  Choices on_time = choices;
  std::erase_if(on_time, [&](const Choice& each) {
    return &each.usual() != &today.usual() &&
           (each.usual().verdict() == Verdict::kMisses ||
            (each.usual().facts.changes_code && !competes(each.usual(), today.usual())));
  });
  Choices fit = on_time;
  std::erase_if(fit, [&](const Choice& each) {
    const PolicyResult& own = each.usual();
    return &own != &today.usual() &&
           (!competes(own, today.usual()) || own.mean(kSlaMissRate) > 1 - own.facts.target);
  });
  // Whoever has to pay more, or saves nothing, wants to know what is wrong with those that might
  // do.
  if (today.usual().verdict() == Verdict::kMisses || !advice.changes())
    advice.runner_up = cheapest_below(winner, fit, cost_of_a_run);
  if (advice.runner_up != nullptr && today.usual().verdict() != Verdict::kMisses &&
      cost_of_a_run(*advice.runner_up) >
          (1 - today.usual().facts.min_saving) * cost_of_a_run(today.usual()))
    advice.runner_up = nullptr;
  if (advice.runner_up == nullptr && !advice.changes() &&
      cheapest_below(winner, on_time, cost_of_a_run) == nullptr)
    advice.runner_up = nearest_miss(nearest_miss(field) != nullptr ? field : choices);
  for (const Choices* const among : std::array<const Choices*, 3>{&field, &on_time, &choices}) {
    if (advice.runner_up == nullptr)
      advice.runner_up = cheapest_below(winner, *among, cost_of_a_run);
  }
  if (advice.runner_up == nullptr && !advice.changes())
    advice.runner_up = cheapest_below(winner, field, bill_of_a_run);
  if (!advice.changes() && choices.size() == 2) advice.runner_up = &choices[1].usual();
  const std::size_t conditions = today.by_condition.size();
  for (std::size_t i = 0; i < conditions; ++i) {
    advice.by_condition.push_back({today.by_condition[i], winner.by_condition[i],
                                   conditions > 1 ? best_in(i, field, proof) : &winner.usual()});
    advice.course.years.push_back(year_in(advice.by_condition.back(), proof));
  }
  if (const Outlook* const outlook = advice.own_outlook())
    advice.course = advice.action == Action::kTry ? static_cast<const Course&>(*outlook->trial)
                                                  : outlook->outright;
  set_range(advice, advice.changes() ? swings_of_the_bill(advice.policy(), advice.today())
                                     : std::vector<Swing>());
  return advice;
}

std::optional<Advice> recommend(const StudyResult& result) {
  const Choices choices = choices_in(result);
  return choices.empty() ? std::nullopt : recommend(choices, proof_for(choices.front().usual()));
}

}  // namespace spotsim::tools
