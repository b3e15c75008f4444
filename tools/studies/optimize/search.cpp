#include "tools/studies/optimize/search.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "tools/studies/outlook/markets.hpp"

namespace spotsim::tools {
namespace {

constexpr int kMostRounds = 6;
constexpr std::size_t kMostOnFrontier = 6;
constexpr std::int64_t kFrontierRuns = 216;

bool is_as_written(const Entrant* entrant) {
  return !entrant->point.empty() &&
         std::ranges::count(entrant->point, 0) == std::ssize(entrant->point);
}

}  // namespace

Search::Search(const Space& space, Gate& gate, const scenario::Case& as_given,
               const std::vector<scenario::Policy>& rivals, std::uint64_t seed, Effort effort,
               const sim::Execution& execution)
    : space_(space),
      gate_(gate),
      as_given_(as_given),
      seed_(seed),
      effort_(effort),
      execution_(execution),
      race_(race_for(effort.runs, execution)) {
  for (const scenario::Policy& rival : rivals) enter(rival, {});
  enter(space_.starts());
  const auto climbs = [this](Race::Safety safety) {
    race_.run(effort_.safe_miss_rate, safety);
    if (execution_.stopped()) return false;
    bool grew = false;
    for (const Entrant* const each : promising())
      grew = enter(space_.neighbours(each->point)) || grew;
    // On quicker nodes, more workers may make all spot safe, and neither step pays alone.
    const Entrant* const best = leader();
    if (!grew && effort_.is_thorough && best != nullptr && !best->point.empty() &&
        best->point[scenario::kTypes] > 0)
      grew = enter(space_.purchases_and_sizes(best->point));
    return grew;
  };
  for (int round = 0;
       round < kMostRounds && (climbs(Race::Safety::kLikely) || climbs(Race::Safety::kShown));
       ++round)
    continue;
  race_.run(effort.safe_miss_rate);
}

Race Search::race_for(Race::Budget runs, const sim::Execution& execution) const {
  return {[&gate = gate_](const scenario::Policy& policy) { return gate.admits(policy); },
          as_given_, seed_, runs, execution};
}

const Entrant* Search::leader() const {
  const Entrants leaders = race_.leaders(effort_.safe_miss_rate, 1);
  return leaders.empty() ? nullptr : leaders.front();
}

Search::Entrants Search::finalists() {
  const double safe = effort_.safe_miss_rate;
  if (!effort_.tries_rough_markets) race_.run(safe / 2);
  // If no spot is safe with a margin, one at the limit is the only way to a large saving.
  if (const Entrant* const best = leader(); best == nullptr || !best->compiled.facts.uses_spot)
    race_.run(1 - as_given_.facts.target);
  if (execution_.stopped()) return {};
  Entrants found;
  for (const Entrants& more :
       {race_.leaders(safe, 1), robust_ones(), race_.leaders(safe / 2, 1),
        race_.leaders(1 - as_given_.facts.target, 1), race_.likely_leaders(safe, 2)}) {
    for (const Entrant* const each : more) {
      if (found.size() < kMostFinalists && !find_by(found, each->costs, &Entrant::costs))
        found.push_back(each);
    }
  }
  // It would take many more runs to prove, and then lose a near tie.
  std::erase_if(found, [safe, all = found](const Entrant* each) {
    return each->miss_rate() > safe / 2 && std::ranges::any_of(all, [&](const Entrant* other) {
             return other->miss_rate() < each->miss_rate() / 2 &&
                    other->score / other->cost_factor <=
                        (1 + kNearTie) * each->score / each->cost_factor &&
                    other->compiled.facts.hazards() <= each->compiled.facts.hazards();
           });
  });
  if (found.empty() && safest(/*in_space=*/false) != nullptr)
    found.push_back(safest(/*in_space=*/false));
  std::ranges::stable_sort(found, {}, &Entrant::score);
  return found;
}

// The leader may only just meet the SLA, where a little more money would meet it in most markets.
// So those that keep much of its saving race again, in rough markets.
Search::Entrants Search::robust_ones() const {
  constexpr std::size_t kMostEntrants = 64;
  const Entrant* const best = leader();
  if (!effort_.tries_rough_markets || best == nullptr || !best->compiled.facts.uses_spot) return {};
  const double allowed = 1 - as_given_.facts.target;
  const auto lacks_fallback = [](auto* each) { return each->compiled.facts.setup.lacks_fallback; };
  Entrants near = mapped(race_.entrants(), [](const Entrant& each) { return &each; });
  std::erase_if(near, [&](const Entrant* each) {
    return each->miss_rate() > allowed || (lacks_fallback(each) && !lacks_fallback(best));
  });
  std::ranges::stable_sort(near, {}, &Entrant::score);
  const auto on_demand = std::ranges::find_if(near, [this](const Entrant* each) {
    return !each->compiled.facts.uses_spot && gate_.admits(each->policy);
  });
  Entrants without_spot;
  if (on_demand != near.end() && !is_as_written(*on_demand)) without_spot.push_back(*on_demand);
  near.resize(std::min<std::size_t>(on_demand - near.begin(), kMostEntrants));

  Entrants found;
  for (const double share_of_markets : {0.8, 0.93}) {
    Race rough = race_for(budget_for_a_rough_market(effort_, as_given_.facts.target),
                          {execution_.threads, execution_.stop});
    for (const Entrant* const each : near) {
      rough.enter({each->policy, in_market(each->compiled, score_at(share_of_markets)), each->point,
                   each->cost_factor});
    }
    const Entrant* const winner = rough.run(allowed);
    if (winner == nullptr) break;
    // What misses too often in this market would do so in a rougher one too.
    Entrants left;
    for (std::size_t i = 0; i < near.size(); ++i) {
      if (&rough.entrants()[i] == winner) found.push_back(near[i]);
      if (rough.entrants()[i].miss_rate() <= allowed) left.push_back(near[i]);
    }
    near = std::move(left);
  }
  found.insert(found.end(), without_spot.begin(), without_spot.end());
  return found;
}

bool Search::is_hard_to_prove(const scenario::Policy& policy) const {
  return std::ranges::any_of(
      race_.entrants(), [&, identity = policy.identity()](const Entrant& each) {
        return each.runs() >= effort_.runs.full && each.miss_rate() > effort_.safe_miss_rate &&
               each.policy.identity() == identity;
      });
}

void Search::report(Optimum& optimum) {
  // Few runs flatter some, so those on the frontier get more until it holds still.
  for (int pass = 0; pass < 3 && !execution_.stopped(); ++pass)
    race_.top_up(unbeaten(0), kFrontierRuns);
  if (execution_.stopped()) return;
  const std::int64_t runs = std::min(kFrontierRuns, effort_.runs.full);
  // The report gives them in the scenario's own market, on independent runs.
  constexpr std::int64_t kRunsToReport = 100;
  const auto cases = mapped(unbeaten(runs),
                            [this](const Entrant* each) { return *gate_.candidate(each->policy); });
  optimum.frontier = simulate(
      groups_of(cases, {std::max<int>(1, cases.size())}, {seed_, 0, std::min(runs, kRunsToReport)}),
      {execution_.threads, execution_.stop});
  optimum.candidates = std::ssize(race_.entrants());
  optimum.search_runs = race_.runs_in_all();
}

void Search::enter(const scenario::Policy& policy, const Space::Point& point) {
  const auto parts =
      point.empty() ? 1 : std::ranges::count_if(point, [](int setting) { return setting > 0; });
  if (std::optional<scenario::Case> candidate =
          gate_.candidate(policy, point.empty() ? Gate::Refusal::kSilent : Gate::Refusal::kTold)) {
    const double cost_factor =
        tie_breaking_factor(candidate->facts, parts) * gate_.doubt_about(*candidate);
    race_.enter({policy, in_market(std::move(*candidate), effort_.score), point, cost_factor});
  }
}

bool Search::enter(const std::vector<Space::Point>& points) {
  const std::size_t before = race_.entrants().size();
  for (const Space::Point& point : points) {
    if (execution_.stopped()) break;
    const scenario::Policy policy = space_.policy_at(point);
    if (entered_.insert(policy.identity()).second) enter(policy, point);
  }
  return race_.entrants().size() > before;
}

const Entrant* Search::safest(bool in_space) const {
  const auto rank = [in_space](const Entrant& each) {
    const double time = each.result.mean(kDuration);
    return std::tuple(in_space && each.point.empty(), each.miss_rate(), time == 0, time);
  };
  auto all = mapped(race_.entrants(), [](const Entrant& each) { return &each; });
  std::ranges::stable_sort(all, {}, [&](const Entrant* each) { return rank(*each); });
  const auto first =
      std::ranges::find_if(all, [this](const Entrant* each) { return gate_.admits(each->policy); });
  return first != all.end() ? *first : nullptr;
}

// Gives those whose neighbours are worth a look.
Search::Entrants Search::promising() const {
  Entrants found = race_.likely_leaders(effort_.safe_miss_rate, 3);
  const Entrant* const otherwise = found.empty() ? safest(/*in_space=*/true) : nullptr;
  if (otherwise != nullptr && !otherwise->point.empty()) found.push_back(otherwise);
  // One more change may make a much cheaper setup safe.
  constexpr double kMuchCheaper = 0.85;
  constexpr double kCurableMissRate = 0.1;
  const Entrant* bargain = nullptr;
  for (const Entrant& each : race_.entrants()) {
    if (!found.empty() && !each.point.empty() && each.miss_rate() <= kCurableMissRate &&
        each.score < (bargain != nullptr ? bargain->score : kMuchCheaper * found.front()->score) &&
        gate_.admits(each.policy))
      bargain = &each;
  }
  if (bargain != nullptr) found.push_back(bargain);
  // In rough markets the best setup without spot may win, and it may well have other nodes.
  const Entrant* plain = nullptr;
  for (const Entrant& each : race_.entrants()) {
    if (effort_.tries_rough_markets && !each.point.empty() && !each.compiled.facts.uses_spot &&
        each.misses() == 0 && (plain == nullptr || each.score < plain->score) &&
        gate_.admits(each.policy))
      plain = &each;
  }
  if (plain != nullptr) found.push_back(plain);
  return found;
}

// Each is dearer in cash than the one before, but misses less, or else is clearly quicker.
Search::Entrants Search::unbeaten(std::int64_t least_runs) const {
  std::vector<std::pair<double, const Entrant*>> by_cash;
  for (const Entrant& each : race_.entrants()) {
    const double risk_adjusted = each.result.mean(kRiskAdjustedCost);
    if (each.runs() < least_runs || each.miss_rate() > 0.5 || risk_adjusted == 0) continue;
    by_cash.emplace_back(
        each.score * (each.result.mean(kCost) + each.result.mean(kRerunCost)) / risk_adjusted,
        &each);
  }
  std::ranges::stable_sort(by_cash, [](auto& a, auto& b) { return a.first < b.first; });
  const auto p95 = [](const Entrant* each) { return each->result[kDuration]->quantiles->p95; };
  Entrants found;
  for (const auto& [cash, each] : by_cash) {
    const Entrant* const last = found.empty() ? nullptr : found.back();
    const bool is_better = last == nullptr || each->miss_rate() < last->miss_rate() / 2 ||
                           (each->miss_rate() <= last->miss_rate() && p95(each) < 0.85 * p95(last));
    if (is_better && gate_.admits(each->policy)) found.push_back(each);
  }
  found.resize(std::min(found.size(), kMostOnFrontier));
  return found;
}

}  // namespace spotsim::tools
