#include "tools/studies/outlook/outlook.hpp"

#include <algorithm>

#include "sim/intervals.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr int kPossibleMarkets = 2000;

Observations::Range range_of(const std::vector<double>& simulated,
                             const std::vector<double>& real) {
  Observations::Range range{quantile_among(simulated, 0.025), quantile_among(simulated, 0.975)};
  range.runs_inside = static_cast<int>(std::ranges::count_if(
      real, [&](double each) { return range.least <= each && each <= range.most; }));
  return range;
}

Observations compared_with_prediction(const scenario::Facts& facts,
                                      const std::vector<Market>& markets, std::uint64_t seed) {
  constexpr int kRunsOfAMarket = 5;
  // The model's usual error, so that a job whose simulated runs all take as long can fit at all.
  constexpr double kSlack = 0.03;
  std::vector<double> reclaims;
  std::vector<double> seconds;
  for (const Market& market : markets) {
    for (int i = 0; i < kRunsOfAMarket; ++i) {
      const sim::Key random_key = sim::Key(seed) / reclaims.size();
      const PairedRun& run = market.draw(random_key);
      reclaims.push_back(run.reclaims);
      if (run.seconds) seconds.push_back(*run.seconds * (1 + kSlack * (random_key / 2).normal()));
    }
  }
  const auto& real = facts.observed;
  Observations result{
      static_cast<int>(real.size()),
      range_of(reclaims, mapped(real, [](const auto& run) { return 1.0 * run.reclaims; }))};
  if (!seconds.empty() && !facts.is_stream)
    result.seconds =
        range_of(seconds, mapped(real, [](const auto& run) { return in_seconds(run.took); }));
  const int inside =
      std::min(result.reclaims.runs_inside, result.seconds.value_or(result.reclaims).runs_inside);
  result.fit = sim::proportion_at_least(result.runs - inside, result.runs, 0.01) <= 0.05;
  return result;
}

// Each market has one of the years. A year in which the change is reverted ends as today's would.
std::vector<double> risks_by_job(const MarketSurvey& survey, const std::vector<Market>& markets,
                                 const std::vector<Year>& years) {
  std::vector<double> risks(survey.jobs.size());
  for (std::size_t i = 0; i < markets.size(); ++i) {
    for (std::size_t job = 0; job < risks.size(); ++job) {
      const JobInMarket own = markets[i].job(job);
      const double misses = years[i].share_changed < 1 ? own.baseline_miss_rate : own.miss_rate;
      risks[job] += misses > survey.jobs[job].allowed_by_the_sla ? 1 : 0;
    }
  }
  return mapped(risks, [&](double count) { return count / static_cast<double>(markets.size()); });
}

void summarise(const MarketSurvey& survey, std::uint64_t seed, Outlook& outlook) {
  const scenario::Facts& facts = outlook.facts;
  const double runs_a_year = times_a_year(facts);
  const std::vector<Market> markets = survey.markets(kPossibleMarkets);
  const auto pays = [](const Market& market) { return market.savings.total() > 0; };
  const auto holds = [](const Market& market) { return market.holds_sla; };
  const auto turning_point = [&](auto answer) -> std::optional<double> {
    const auto turned = std::ranges::find(markets, !answer(markets.front()), answer);
    if (turned == markets.end()) return std::nullopt;
    return facts.hazard_per_hour * turned->factor;
  };
  outlook.chance_it_pays = sum_over(markets, pays) / kPossibleMarkets;
  outlook.chance_sla_holds = sum_over(markets, holds) / kPossibleMarkets;
  outlook.chance_sla_holds_today =
      sum_over(markets, &Market::baseline_holds_sla) / kPossibleMarkets;
  outlook.saving_turns_at = turning_point(pays);
  outlook.sla_turns_at = turning_point(holds);
  outlook.outright = {sum_over(markets, &Market::worth) / kPossibleMarkets,
                      sum_over(markets, &Market::breaks_an_sla) / kPossibleMarkets,
                      mapped(markets, [&](const Market& market) {
                        return Year{market.savings * runs_a_year, 1, market.holds_sla};
                      })};

  outlook.outright.risk_by_job = risks_by_job(survey, markets, outlook.outright.years);
  outlook.risk_by_job_today =
      risks_by_job(survey, markets, std::vector(markets.size(), Year{.share_changed = 0}));

  const auto market_at = [&](double share_calmer) {
    const Market market = survey.at(score_at(share_calmer));
    return PossibleMarket{share_calmer, facts.hazard_per_hour * market.factor,
                          market.savings * runs_a_year, market.miss_rate, market.holds_sla};
  };
  for (int i = 0; i < 20; ++i) outlook.twentieths.push_back(market_at((i + 0.5) / 20));
  outlook.landmarks = mapped(kLandmarks, market_at);

  if (!facts.uses_spot) return;
  const RunLength length = facts.jobs > 0 || facts.is_stream ? RunLength::kLong : RunLength::kShort;
  if (outlook.changes) outlook.trial = best_trial(markets, runs_a_year, length, seed);
  if (auto& trial = outlook.trial) trial->risk_by_job = risks_by_job(survey, markets, trial->years);
  if (!facts.observed.empty() && facts.jobs == 0)
    outlook.observed = compared_with_prediction(facts, markets, seed);
}

}  // namespace

double quantile_among(std::vector<double> values, double share) {
  const auto nth =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, nth);
  return *nth;
}

Savings Course::mean() const {
  Savings sum;
  for (const Year& year : years) sum = sum + year.savings;
  return sum * (1 / static_cast<double>(years.size()));
}

std::optional<Outlook> outlook_of(const std::vector<scenario::Case>& pair,
                                  const PolicyResult& baseline, const PolicyResult& policy,
                                  Runs runs, const sim::Execution& execution) {
  if (policy.facts.uncertainty == 0 && baseline.facts.uncertainty == 0) return std::nullopt;
  const std::optional<MarketSurvey> survey =
      survey_markets(pair,
                     {bill_of_a_run(baseline) - bill_of_a_run(policy),
                      baseline.mean(kPenaltyCost) - policy.mean(kPenaltyCost)},
                     runs, execution);
  if (!survey) return std::nullopt;
  Outlook outlook{label_of(policy), policy.facts,
                  policy.facts.uses_spot || baseline.facts.uses_spot,
                  cost_of_a_run(policy) != cost_of_a_run(baseline)};
  summarise(*survey, runs.seed, outlook);
  return outlook;
}

}  // namespace spotsim::tools
