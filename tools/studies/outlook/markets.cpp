#include "tools/studies/outlook/markets.hpp"

#include <algorithm>
#include <array>
#include <boost/math/distributions/normal.hpp>
#include <cmath>
#include <span>

#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/shared_work.hpp"

namespace spotsim::tools {
namespace {

// Savings and misses follow the hazard nearly in proportion, so few calm markets are needed.
constexpr std::array kScores = {-2.5, -1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0};
// At first a market gets one in so many of the runs. The far ones are unlikely, and slow to
// simulate.
constexpr std::array kOneRunIn = {16, 8, 4, 4, 4, 8, 16, 64, 128};
constexpr std::size_t kOwnMarket = 2;
constexpr std::int64_t kMostRunsInAMarket = 40'000;
// Spot is useless well before these, and runs become slow to simulate.
constexpr double kRoughestHazardPerHour = 3;
constexpr double kMostCrunchesAtOnce = 8;

struct JobSums {
  double miss_rate() const { return runs > 0 ? misses / runs : 0; }

  double misses = 0;
  double runs = 0;
  sim::Wide cost = 0;
};

bool buys_spot(const scenario::Case& compiled) {
  return compiled.facts.uses_spot || std::ranges::any_of(compiled.jobs, &scenario::Facts::uses_spot,
                                                         &scenario::JobFacts::facts);
}

Savings mean_of_first(const std::vector<PairedRun>& runs, std::size_t count) {
  Savings sum;
  for (std::size_t run = 0; run < count; ++run) sum = sum + runs[run].savings;
  return sum * (1 / static_cast<double>(count));
}

bool is_broken(const JobInMarket& job, const MarketSurvey::Terms& terms) {
  const double excused = job.baseline_miss_rate > terms.allowed_misses ? job.baseline_miss_rate : 0;
  return job.miss_rate > excused + terms.allowed_misses;
}

double worth_of(const JobInMarket& job, const MarketSurvey::Terms& terms) {
  if (is_broken(job, terms)) return std::min(job.saving, 0.0) - terms.value_of_the_sla;
  const bool is_mended =
      job.baseline_miss_rate > terms.allowed_misses && job.miss_rate <= terms.allowed_misses;
  return job.saving + (is_mended ? terms.value_of_the_sla : 0);
}

// Simulates all markets on the same random numbers.
class Surveyor {
 public:
  Surveyor(const std::vector<scenario::Case>& pair, Savings usual, Runs runs)
      : runs_(runs),
        usual_(usual),
        survey_{std::max(pair[0].facts.uncertainty, pair[1].facts.uncertainty)} {
    runs_.count = std::min(runs.count, kMostRunsInAMarket);
    for (const double score : kScores)
      survey_.simulated.push_back({score, std::exp(survey_.uncertainty * score)});
    for (std::size_t side = 0; side < 2; ++side) {
      const bool varies = buys_spot(pair[side]);
      for (std::size_t market = 0; market < kScores.size(); ++market) {
        if (varies || market == 0)
          compiled_.push_back(
              with_shared_work(in_market(pair[side], kScores[market]), runs_.count));
        places_[market][side] = compiled_.size() - 1;
      }
    }
  }

  std::optional<MarketSurvey> operator()(const sim::Execution& execution) {
    // A handful of runs would say nothing of a market, but few markets are like the farthest.
    constexpr int kFarthest = 64;
    Counts wanted = {};
    std::ranges::transform(kOneRunIn, wanted.begin(), [&](int one_in) {
      const std::int64_t fewest = compiled_.back().has_calendar() ? 2 : one_in < kFarthest ? 24 : 8;
      return std::max(std::min(fewest, runs_.count), runs_.count / one_in);
    });
    // Misses are rare, so it takes more runs to tell where the SLA stops holding.
    for (double done = 0; wanted != done_; done = (1 + done) / 2) {
      if (!simulate(wanted, execution.part(done, (1 + done) / 2))) return std::nullopt;
      const auto* const broken = std::ranges::find_if(
          kScores, [this](double score) { return !survey_.at(score).holds_sla; });
      if (broken == kScores.begin() || broken == kScores.end()) break;
      const std::size_t first_broken = broken - kScores.begin();
      for (const std::size_t market : {first_broken - 1, first_broken}) {
        const std::int64_t most = std::min(runs_.count, 4 * runs_.count / kOneRunIn[market]);
        wanted[market] = std::max(wanted[market], std::min(2 * wanted[market], most));
        wanted[kOwnMarket] = std::max(wanted[kOwnMarket], wanted[market]);
      }
    }
    return std::move(survey_);
  }

 private:
  enum Side { kBaseline, kPolicy };
  using Counts = std::array<std::int64_t, kScores.size()>;

  // Has the runs that each market still lacks.
  CaseGroup group_for(const Counts& wanted) const {
    CaseGroup group;
    for (const scenario::Case& each : compiled_)
      group.members.push_back({&each, {runs_.seed, runs_.end()}});
    for (std::size_t market = 0; market < kScores.size(); ++market) {
      if (wanted[market] == done_[market]) continue;
      for (const std::size_t place : places_[market]) {
        Runs& runs = group.members[place].runs;
        const std::int64_t end =
            std::max(runs.count > 0 ? runs.end() : 0, runs_.first + wanted[market]);
        runs.first = std::min(runs.first, runs_.first + done_[market]);
        runs.count = end - runs.first;
      }
    }
    return group;
  }

  bool simulate(const Counts& wanted, const sim::Execution& execution) {
    for (std::size_t market = 0; market < kScores.size(); ++market)
      survey_.simulated[market].runs.resize(wanted[market]);
    const auto on_run = [&](std::size_t place, std::int64_t run, auto totals) {
      run -= runs_.first;
      for (std::size_t market = 0; market < kScores.size(); ++market) {
        for (const Side side : {kBaseline, kPolicy}) {
          if (places_[market][side] == place && done_[market] <= run && run < wanted[market])
            enter(totals, side, survey_.simulated[market].runs[run], sums_[market][side]);
        }
      }
    };
    const CaseGroup group = group_for(wanted);
    const std::vector<PolicyResult> more = tools::simulate({&group, 1}, execution, on_run);
    if (execution.stopped()) return false;
    // The first runs settle what stands between runs, so that later ones are comparable.
    if (standing_costs_.empty()) {
      standing_costs_ = mapped(more, [](const PolicyResult& each) {
        return cost_of_a_run(each) - each.mean(kRiskAdjustedCost);
      });
    }
    for (std::size_t market = 0; market < kScores.size(); ++market) {
      const auto [baseline, policy] = places_[market];
      for (PairedRun& run : std::span(survey_.simulated[market].runs).subspan(done_[market])) {
        run.savings = run.savings * from_fixed(1, Unit::kMoney);
        run.savings.cash += standing_costs_[baseline] - standing_costs_[policy];
      }
    }
    done_ = wanted;
    set_terms();
    for (std::size_t market = 0; market < kScores.size(); ++market) summarise(market);
    return true;
  }

  // Both sides add to a run's savings in whole millionths, so their order changes nothing.
  void enter(std::span<const Sample> totals, Side side, PairedRun& run,
             std::vector<JobSums>& sums) const {
    Sample all;
    sums.resize(totals.size());
    for (std::size_t job = 0; job < totals.size(); ++job) {
      all += totals[job];
      sums[job].misses += totals[job][kMisses];
      sums[job].runs += totals[job][kRuns];
      sums[job].cost += totals[job].values[kRiskAdjustedCost];
    }
    const Savings spent{static_cast<double>(all.values[kCost] + all.values[kRerunCost]),
                        static_cast<double>(all.values[kPenaltyCost])};
    run.savings = side == kBaseline ? run.savings + spent : run.savings - spent;
    if (side == kBaseline) return;
    run.reclaims = all[kReclaims];
    const Millis start = compiled_.back().model.jobs.front().clusters.front().nodes.cold_start;
    if (totals.front().has(kDuration)) run.seconds = totals.front()[kDuration] - in_seconds(start);
  }

  double mean_cost(std::size_t market, Side side, std::size_t job) const {
    return from_fixed(static_cast<double>(sums_[market][side][job].cost), Unit::kMoney) /
           static_cast<double>(done_[market]);
  }

  void set_terms() {
    constexpr double kRoundingError = 1e-12;
    const scenario::Case& policy = compiled_.back();
    const std::vector<JobSums>& today = sums_[kOwnMarket][kBaseline];
    survey_.jobs.clear();
    for (std::size_t job = 0; job < today.size(); ++job) {
      const double sla = (policy.has_calendar() ? policy.jobs[job].facts : policy.facts).target;
      const double target =
          policy.has_calendar() ? target_beside(sla, today[job].miss_rate()) : sla;
      const double cost =
          mean_cost(kOwnMarket, kBaseline, job) + standing_costs_[places_[kOwnMarket][kBaseline]];
      survey_.jobs.push_back(
          {1 - sla + kRoundingError, 1 - target + kRoundingError, kValueOfAnSla * cost});
    }
  }

  void summarise(std::size_t index) {
    SimulatedMarket& market = survey_.simulated[index];
    // The same runs in the scenario's own market show how typical their cash is. Penalties are too
    // rare for that.
    const std::vector<PairedRun>& own = survey_.simulated[kOwnMarket].runs;
    market.savings = mean_of_first(market.runs, market.runs.size());
    market.savings.cash += usual_.cash - mean_of_first(own, market.runs.size()).cash;
    if (index == kOwnMarket) market.savings = usual_;
    const auto& [before, after] = sums_[index];
    market.miss_rate =
        JobSums{sum_over(after, &JobSums::misses), sum_over(after, &JobSums::runs)}.miss_rate();
    market.jobs.clear();
    for (std::size_t job = 0; job < after.size(); ++job) {
      market.jobs.push_back({mean_cost(index, kBaseline, job) - mean_cost(index, kPolicy, job),
                             after[job].miss_rate(), before[job].miss_rate()});
    }
    const double unexplained = market.savings.total() - sum_over(market.jobs, &JobInMarket::saving);
    for (JobInMarket& job : market.jobs)
      job.saving += unexplained / static_cast<double>(after.size());
  }

  Runs runs_;
  Savings usual_;
  MarketSurvey survey_;
  std::vector<scenario::Case> compiled_;
  std::vector<double> standing_costs_;  // Each is a run's share, for one of the compiled cases.
  // These go by the market, and then by the side.
  std::array<std::array<std::size_t, 2>, kScores.size()> places_{};
  std::array<std::array<std::vector<JobSums>, 2>, kScores.size()> sums_;
  Counts done_{};
};

}  // namespace

double score_at(double share_of_calmer_markets) {
  return quantile(boost::math::normal(), share_of_calmer_markets);
}

double rough_risk(double miss_rate, double without_reclaims, const scenario::Facts& job) {
  const double added = miss_rate - without_reclaims;
  const double room = 1 - job.target - without_reclaims;
  if (!job.uses_spot || job.uncertainty == 0 || added <= 0 || room <= 0) return 0;
  return cdf(boost::math::normal(), std::log(added / room) / job.uncertainty);
}

scenario::Case in_market(scenario::Case compiled, double score) {
  for (market::OfferSpec& offer : compiled.model.cloud.offers) {
    const market::CrunchRules& crunch = offer.region->crunch;
    const double at_once =
        crunch.share / crunch.takes * in_hours(crunch.lasts);  // per unit of hazard
    const double most = at_once > 0
                            ? std::min(kRoughestHazardPerHour, kMostCrunchesAtOnce / at_once)
                            : kRoughestHazardPerHour;
    offer.hazard_per_hour = std::min(offer.hazard_per_hour * std::exp(offer.uncertainty * score),
                                     std::max(offer.hazard_per_hour, most));
  }
  return compiled;
}

const PairedRun& Market::draw(sim::Key random_key) const {
  const std::vector<PairedRun>& runs = (random_key.uniform() < weight ? rougher : calmer)->runs;
  return runs[(random_key / 1).below(runs.size())];
}

JobInMarket Market::job(std::size_t index) const {
  const auto blend = [&](double JobInMarket::*figure) {
    return std::lerp(calmer->jobs[index].*figure, rougher->jobs[index].*figure, weight);
  };
  return {blend(&JobInMarket::saving), blend(&JobInMarket::miss_rate),
          blend(&JobInMarket::baseline_miss_rate)};
}

Market MarketSurvey::at(double score) const {
  const auto rougher = std::ranges::lower_bound(simulated.begin() + 1, simulated.end() - 1, score,
                                                {}, &SimulatedMarket::score);
  const auto calmer = rougher - 1;
  const double factor = std::exp(uncertainty * score);
  const double span = rougher->factor - calmer->factor;
  const double weight = span > 0 ? std::clamp((factor - calmer->factor) / span, 0.0, 1.0) : 0;
  Market market{&*calmer,
                &*rougher,
                weight,
                factor,
                calmer->savings + (rougher->savings - calmer->savings) * weight,
                std::lerp(calmer->miss_rate, rougher->miss_rate, weight)};
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const JobInMarket job = market.job(i);
    market.holds_sla = market.holds_sla && job.miss_rate <= jobs[i].allowed_misses;
    market.baseline_holds_sla =
        market.baseline_holds_sla && job.baseline_miss_rate <= jobs[i].allowed_misses;
    market.breaks_an_sla = market.breaks_an_sla || is_broken(job, jobs[i]);
    market.worth += worth_of(job, jobs[i]);
  }
  return market;
}

std::vector<Market> MarketSurvey::markets(int count) const {
  std::vector<Market> all;
  all.reserve(count);
  for (int i = 0; i < count; ++i) all.push_back(at(score_at((i + 0.5) / count)));
  return all;
}

std::optional<MarketSurvey> survey_markets(const std::vector<scenario::Case>& pair, Savings usual,
                                           Runs runs, const sim::Execution& execution) {
  return Surveyor(pair, usual, runs)(execution);
}

}  // namespace spotsim::tools
