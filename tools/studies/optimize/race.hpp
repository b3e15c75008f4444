#pragma once

#include <cmath>
#include <deque>
#include <functional>
#include <numeric>

#include "models/job/undisturbed.hpp"
#include "tools/studies/advice/rule.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/runner.hpp"
#include "tools/studies/runner/shared_work.hpp"

namespace spotsim::tools {

struct Entrant {
  scenario::Policy policy;
  scenario::Case compiled;
  std::vector<int> point;  // It is empty unless the entrant is from a space.
  double cost_factor = 1;  // This makes each part of a change earn its place.

  PolicyResult result = PolicyResult::before_any_run(compiled);
  std::vector<double> costs;  // Each run has one, with penalties and reruns.
  double score = 0;           // This is a run's cost with the hours between runs, times the factor.
  std::int64_t runs() const { return std::ssize(costs); }
  double misses() const { return static_cast<double>(result.tallies.misses()); }
  double miss_rate() const { return result.mean(kSlaMissRate); }
};

// Finds the cheapest entrant that seldom misses, with as few runs as it can. All run on the same
// random numbers, and only those that could still win get more.
class Race {
 public:
  // It may be slow, so it is asked only about entrants that are worth more runs.
  using Admits = std::function<bool(const scenario::Policy&)>;

  // Each entrant gets the first runs. Costs are judged on the full runs, and a miss rate near the
  // limit on up to the most.
  struct Budget {
    std::int64_t first = 8;
    std::int64_t full = 0;
    std::int64_t most = 0;
    std::int64_t in_all = 80 * full;  // After these, no leader is challenged.
    // The first runs may all be calm, so they rule out only what costs this share more.
    double slack_at_first = 0.04;
  };

  // The job as given runs undisturbed, to tell how large each run is.
  Race(Admits admits, const scenario::Case& as_given, std::uint64_t seed, Budget runs,
       sim::Execution execution)
      : admits_(std::move(admits)),
        undisturbed_{.compiled = as_given},
        seed_(seed),
        runs_(runs),
        execution_(std::move(execution)) {
    undisturbed_.compiled.model = job::undisturbed(with_shared_work(as_given, runs.full).model);
    undisturbed_.compiled.facts.month = {};
    advance({{&undisturbed_, runs.full}});
  }

  void enter(Entrant entrant) {
    entrant.compiled = with_shared_work(std::move(entrant.compiled), runs_.full);
    entrants_.push_back(std::move(entrant));
  }

  // Proof takes the most runs, and is wasted on a leader that the next entrants will beat.
  enum class Safety { kLikely, kShown };

  // Gives the cheapest that misses at most so often, or null.
  const Entrant* run(double miss_rate, Safety safety = Safety::kShown) {
    most_ = safety == Safety::kShown ? runs_.most : runs_.full;
    std::vector<std::pair<Entrant*, std::int64_t>> targets;
    for (Entrant& entrant : entrants_) {
      if (entrant.runs() == 0) targets.emplace_back(&entrant, std::min(runs_.first, runs_.full));
    }
    for (;;) {
      advance(targets);
      if (execution_.stopped()) return nullptr;
      const std::vector<const Entrant*> best = leaders(miss_rate, 1);
      const Entrant* const leader = best.empty() ? nullptr : best.front();
      targets.clear();
      for (Entrant& entrant : entrants_) {
        if (!could_win(entrant, leader, miss_rate)) continue;
        const std::int64_t most = entrant.runs() < runs_.full ? runs_.full : most_;
        targets.emplace_back(&entrant, std::min(most, kGrowth * entrant.runs()));
      }
      const bool is_spent = leader != nullptr && spent_ > runs_.in_all;
      if (targets.empty() || is_spent) return leader;
      // A leader comes soonest from those that have missed least, and then rules out all dearer
      // ones.
      std::ranges::stable_sort(targets, {}, [leader](const auto& target) {
        return std::pair(leader == nullptr ? target.first->miss_rate() : 0, target.first->score);
      });
      keep_admitted(targets, kAtOnce, [](const auto& target) { return target.first; });
      // Once costs are known, only the cheapest needs to be shown safe.
      const auto is_costed = [this](const auto& target) { return target.second > runs_.full; };
      if (!std::ranges::all_of(targets, is_costed)) std::erase_if(targets, is_costed);
      if (!targets.empty() && is_costed(targets.front())) targets.resize(1);
      if (targets.empty()) return leader;
    }
  }

  // Gives the cheapest few of those, as far as is known.
  std::vector<const Entrant*> leaders(double miss_rate, std::size_t most) const {
    return cheapest(most, [&](const Entrant& each) { return is_shown_safe(each, miss_rate); });
  }
  // Gives the cheapest few points of the space that seem to be so, with no proof.
  std::vector<const Entrant*> likely_leaders(double miss_rate, std::size_t most) const {
    return cheapest(most, [&](const Entrant& each) {
      return !each.point.empty() && each.runs() >= runs_.full && each.miss_rate() <= miss_rate;
    });
  }

  void top_up(const std::vector<const Entrant*>& entrants, std::int64_t runs) {
    std::vector<std::pair<Entrant*, std::int64_t>> targets;
    for (Entrant& entrant : entrants_) {
      if (std::ranges::find(entrants, &entrant) == entrants.end()) continue;
      targets.emplace_back(&entrant, std::min(runs, runs_.full));
    }
    advance(targets);
  }

  const std::deque<Entrant>& entrants() const { return entrants_; }
  std::int64_t runs_in_all() const { return spent_; }

 private:
  static constexpr std::int64_t kGrowth = 3;
  static constexpr std::size_t kAtOnce = 6;
  static constexpr double kStandardErrors = 2;    // A challenger gets this much doubt.
  static constexpr double kWorthFinding = 0.002;  // This is a share of the leader's cost.
  static constexpr double kRiskOfDropping = 0.05;
  // Whatever is in doubt after the full runs is near the limit, and would be slow to confirm.
  static constexpr double kRiskOfDroppingLate = 0.3;
  static constexpr double kRiskOfTrusting = 0.2;

  std::vector<const Entrant*> cheapest(std::size_t most, auto qualifies) const {
    std::vector<const Entrant*> found;
    for (const Entrant& entrant : entrants_) {
      if (qualifies(entrant)) found.push_back(&entrant);
    }
    std::ranges::stable_sort(found, [](auto* a, auto* b) { return a->score < b->score; });
    keep_admitted(found, most, std::identity());
    return found;
  }

  // Keeps the first few that are admitted.
  void keep_admitted(auto& items, std::size_t most, auto entrant_of) const {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < items.size() && kept < most; ++i) {
      if (admits_(entrant_of(items[i])->policy)) items[kept++] = items[i];
    }
    items.resize(kept);
  }

  static double sum_of_first(const std::vector<double>& values, std::int64_t count) {
    return std::accumulate(values.begin(), values.begin() + count, 0.0);
  }

  static double idle_cost_per_run(const PolicyResult& result) {
    return cost_of_a_run(result) - result.mean(kRiskAdjustedCost);
  }

  bool is_shown_safe(const Entrant& entrant, double miss_rate) const {
    if (entrant.runs() < runs_.full || entrant.miss_rate() > miss_rate) return false;
    return entrant.runs() >= most_ ||
           sim::proportion_at_most(entrant.misses(), entrant.runs(), kRiskOfTrusting) <= miss_rate;
  }

  bool could_win(const Entrant& entrant, const Entrant* leader, double miss_rate) const {
    std::int64_t runs = entrant.runs();
    const double risk = runs > runs_.full ? kRiskOfDroppingLate : kRiskOfDropping;
    if (runs >= most_ || is_shown_safe(entrant, miss_rate) ||
        sim::proportion_at_least(entrant.misses(), runs, risk) > miss_rate)
      return false;
    if (leader == nullptr) return true;
    runs = std::min(runs, leader->runs());
    const auto count = static_cast<double>(runs);
    double sum = 0;
    double squares = 0;
    for (std::int64_t run = 0; run < runs; ++run) {
      const double excess =
          entrant.costs[run] * entrant.cost_factor - leader->costs[run] * leader->cost_factor;
      sum += excess;
      squares += excess * excess;
    }
    const double error = std::sqrt(std::max(0.0, squares - sum * sum / count)) / count;
    const double idle =
        idle_cost_per_run(entrant.result) - idle_cost_per_run(leader->result) -
        margin_of_months(entrant.result) / std::max(1.0, entrant.result.facts.runs_per_month);
    // Of two that cost nearly the same the safer wins, so the other is not worth a proof.
    const bool is_less_safe =
        entrant.runs() > runs_.full && entrant.miss_rate() > leader->miss_rate();
    const double slack = runs <= runs_.first ? runs_.slack_at_first : is_less_safe ? -kNearTie : 0;
    return sum / count + idle - kStandardErrors * error < (slack - kWorthFinding) * leader->score;
  }

  void simulate(const std::vector<std::pair<Entrant*, std::int64_t>>& targets) {
    CaseGroup group;
    std::vector<Entrant*> owners;
    for (const auto& [entrant, end] : targets) {
      const Runs runs{seed_, entrant->runs(), end - entrant->runs()};
      if (runs.count <= 0) continue;
      spent_ += runs.count;
      entrant->costs.resize(end);
      group.members.push_back({&entrant->compiled, runs});
      owners.push_back(entrant);
    }
    // Once it is stopped, entrants have gaps in their runs, and the race is of no more use.
    const std::vector<PolicyResult> results =
        tools::simulate({&group, 1}, {execution_.threads, execution_.stop},
                        [&](std::size_t i, std::int64_t run, auto totals) {
                          owners[i]->costs[run] = totals.front()[kRiskAdjustedCost];
                        });
    for (std::size_t i = 0; i < results.size(); ++i) owners[i]->result.merge(results[i]);
  }

  void advance(const std::vector<std::pair<Entrant*, std::int64_t>>& targets) {
    simulate(targets);

    for (const auto& [entrant, runs] : targets) {
      const PolicyResult& result = entrant->result;
      const std::int64_t known = std::min(entrant->runs(), undisturbed_.runs());
      const double own_size = sum_of_first(undisturbed_.costs, known) / static_cast<double>(known);
      const double correction =
          own_size > 0 ? undisturbed_.result.mean(kRiskAdjustedCost) / own_size : 1;
      entrant->score = (result.mean(kRiskAdjustedCost) * correction + idle_cost_per_run(result)) *
                       entrant->cost_factor;
    }
    if (execution_.progress) {
      execution_.progress(
          std::min(1.0, static_cast<double>(spent_) / static_cast<double>(runs_.in_all)));
    }
  }

  Admits admits_;
  std::deque<Entrant> entrants_;
  Entrant undisturbed_;
  std::uint64_t seed_;
  Budget runs_;
  std::int64_t most_ = runs_.most;  // The latest race gave no entrant more.
  sim::Execution execution_;
  std::int64_t spent_ = 0;
};

}  // namespace spotsim::tools
