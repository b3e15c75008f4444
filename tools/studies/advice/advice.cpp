#include "tools/studies/advice/advice.hpp"

#include <algorithm>
#include <cmath>
#include <span>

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

// Says how much a choice that lost needs explaining. The least comes first, and some need none.
std::optional<std::pair<int, double>> rank_as_runner_up(const Choice& choice, const Choice& winner,
                                                        const Choice& today) {
  enum Kind { kSeemsFit, kOnTime, kOnTimeButBarred, kLate, kLateAndBarred, kCheaper, kLowerBill };
  const auto total = [](const Choice& each, double (*amount)(const PolicyResult&)) {
    return sum_over(each.by_condition, [amount](const PolicyResult* one) { return amount(*one); });
  };
  const PolicyResult& own = choice.usual();
  const PolicyResult& now = today.usual();
  if (own.facts.is_a_what_if) return std::nullopt;
  const bool keeps = &winner.usual() == &now;
  const bool is_barred = !competes(own, now);
  const double cost = total(choice, cost_of_a_run);
  if (cost >= total(winner, cost_of_a_run)) {
    const double bill = total(choice, bill_of_a_run);
    if (!keeps || is_barred || bill >= total(winner, bill_of_a_run)) return std::nullopt;
    return {{kLowerBill, bill}};
  }
  const bool saves_enough = cost_of_a_run(own) < (1 - now.facts.min_saving) * cost_of_a_run(now);
  if (own.verdict() != Verdict::kMisses && !(is_barred && own.facts.changes_code)) {
    const bool seems_fit = own.mean(kSlaMissRate) <= 1 - own.facts.target &&
                           (saves_enough || now.verdict() == Verdict::kMisses);
    return {{is_barred ? kOnTimeButBarred : seems_fit ? kSeemsFit : kOnTime, cost}};
  }
  if (!keeps || !saves_enough || own.facts.changes_code) return {{kCheaper, cost}};
  return {
      {is_barred ? kLateAndBarred : kLate, own.mean(own.jobs.empty() ? kSlaMissRate : kMisses)}};
}

const PolicyResult* runner_up_among(const Choices& choices, const Choice& winner) {
  const Choice& today = choices.front();
  if (choices.size() == 2 && &winner.usual() == &today.usual()) return &choices[1].usual();
  const PolicyResult* runner_up = nullptr;
  std::optional<std::pair<int, double>> least;
  for (const Choice& choice : std::span(choices).subspan(1)) {
    const auto rank = rank_as_runner_up(choice, winner, today);
    if (!rank || (least && *rank >= *least)) continue;
    least = rank;
    runner_up = &choice.usual();
  }
  return runner_up;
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
  Advice advice{.action = decision.action,
                .proof = proof,
                .runner_up = runner_up_among(choices, winner),
                .outlook = winner.outlook};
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
