// Chooses among the finalists of one job's search, and trims the winner. A portfolio's search is in
// estate_search.cpp.
#include "tools/studies/optimize/optimize.hpp"

#include <algorithm>
#include <span>

#include "tools/studies/optimize/cautions.hpp"
#include "tools/studies/optimize/confirm.hpp"
#include "tools/studies/optimize/search.hpp"
#include "tools/studies/outlook/markets.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/shared_work.hpp"
#include "tools/studies/sweep/sweep.hpp"

namespace spotsim::tools {
namespace {

using scenario::Policy;

constexpr double kRoughMarket = 0.9;  // It is rougher than this share of markets.

class OneJob {
 public:
  OneJob(const scenario::Study& scenario, Runs runs, Optimum& optimum)
      : scenario_(scenario),
        subject_(scenario, scenario.jobs().front()),
        as_given_(subject_.compile(job_)),
        gate_(subject_, as_given_),
        space_(subject_, as_given_, gate_.least_workers()),
        seed_(runs.seed),
        confirmation_(confirmation_for(runs.count, as_given_.facts.target)),
        optimum_(optimum) {
    confirmation_.score = judging_score(job_.search, as_given_.facts);
    if (confirmation_.score != 0) optimum.confidence = *job_.search.confidence;
    optimum.risk_of_a_wrong_verdict = confirmation_.risk;
    const description::Cluster& cluster = job_.common_cluster;
    optimum.driver_runs_on_a_worker =
        cluster.driver_cores > 0 && !gate_.allows_spot_driver() && job_.search.varies_purchase();
  }

  void optimize(const sim::Execution& execution) {
    narrow(execution);
    std::vector<Policy> rivals = scenario_.policies();
    std::erase_if(rivals, [this](const Policy& policy) {
      return !scenario_.has_own_policies() || !policy.is_configuration();
    });
    Search& search =
        search_.emplace(space_, gate_, as_given_, rivals, seed_,
                        effort_for(confirmation_, as_given_.facts), execution.part(0, 0.55));
    const Search::Entrants finalists = search.finalists();
    if (!execution.stopped()) search.report(optimum_);
    if (execution.stopped()) return;
    if (const auto glance = glance_before(confirmation_);
        !glance || !choose(finalists, *glance, execution.part(0.55, 0.7)) ||
        !prove_the_winner(execution.part(0.7, 0.8))) {
      if (execution.stopped()) return forget_the_finalists();
      if (!choose(finalists, confirmation_, execution.part(glance ? 0.8 : 0.55, 0.85))) return;
    }
    optimum_.passed_over = gate_.passed_over();
    Advice& advice = optimum_.advice.emplace(adviser_for(scenario_, optimum_)
                                                 .examine({{&optimum_.result(0)}},
                                                          {{&optimum_.result(*optimum_.best)}},
                                                          proof_, execution.part(0.85, 1)));
    optimum_.best = place_of(advice.policy());
    if (!advice.changes()) {
      optimum_.parts.clear();
      const Advice at_first_sight = *recommend(choices(), proof_);
      advice.runner_up =
          at_first_sight.changes() ? &at_first_sight.policy() : at_first_sight.runner_up;
    }
    advice.without_spot = without_spot_;
    const bool may_stand =
        advice.changes() || (optimum_.any_passes() && breaches_of(advice.policy(), proof_) == 0 &&
                             optimum_.finalists[0].policy.is_configuration());
    if (!may_stand) return optimum_.best.reset();
    describe_winner();
  }

 private:
  // Narrows the space to what the user's files can say.
  void narrow(const sim::Execution& execution) {
    space_.keep([&](const Policy& policy) { return !execution.stopped() && gate_.admits(policy); });
    if (execution.stopped()) return;
    for (const std::string& lever : space_.idle_levers())
      optimum_.confirmed.warnings.push_back(
          "optimize.vary: this job has no other setting to try for " + lever);
    std::vector<Space::Point> starts = space_.starts();
    std::erase_if(starts, [](const Space::Point& point) { return point[scenario::kWorkers] > 0; });
    gate_.require_a_pass_if_any_of(
        mapped(starts, [this](const Space::Point& point) { return space_.policy_at(point); }));
  }

  // Returns false if it was stopped before the finalists had any runs.
  bool choose(const Search::Entrants& finalists, const Confirmation& look,
              const sim::Execution& execution) {
    look_ = look;
    confirm(finalists, execution.part(0, 0.5));
    if (optimum_.finalists.empty()) return false;
    if (!optimum_.confidence) proof_ = proof_for(optimum_.result(0));
    optimum_.best = place_of(adviser_for(scenario_, optimum_)
                                 .screen(choices(), proof_, execution.part(0.5, 0.8))
                                 .usual());
    while (optimum_.best > 0 && !points_[*optimum_.best].empty() && trim(execution.part(0.8, 1)))
      continue;
    drop_the_winners_twin();
    find_the_best_without_spot();
    return true;
  }

  void find_the_best_without_spot() {
    Choices plain = choices();
    const auto is_exposed = [](const Choice& each) {
      return each.usual().facts.uses_spot ||
             each.usual().mean(kSlaMissRate) > (1 - each.usual().facts.target) / 2;
    };
    plain.erase(std::remove_if(plain.begin() + 1, plain.end(), is_exposed), plain.end());
    const Advice advice = *recommend(plain, proof_);
    without_spot_.reset();
    if (advice.changes())
      without_spot_ = {advice.policy().facts, advice.expected_cash_saving(),
                       advice.policy().mean(kDuration) - advice.today().mean(kDuration)};
  }

  // Returns true if the full runs bear out what the glance presumed. The other finalists then keep
  // the runs that they have.
  bool prove_the_winner(const sim::Execution& execution) {
    const std::size_t best = *optimum_.best;
    if (best == 0 || execution.stopped()) return false;
    auto [pair, results] =
        confirmed(scenario_, {optimum_.finalists[0].policy, optimum_.finalists[best].policy}, 2,
                  seed_, confirmation_, execution,
                  {{optimum_.finalists[0], optimum_.finalists[best]},
                   {optimum_.result(0), optimum_.result(best)}});
    if (execution.stopped() || results[1].verdict() != Verdict::kMeets ||
        results[0].verdict() != optimum_.result(0).verdict())
      return false;
    for (std::size_t i = 1; i < optimum_.finalists.size(); ++i) {
      if (i != best) optimum_.outrun.push_back(aside(i));
    }
    optimum_.finalists = std::move(pair);
    take(std::move(results));
    points_ = {{}, points_[best]};
    optimum_.best = 1;
    return true;
  }

  // What a glance has presumed must not be reported.
  void forget_the_finalists() {
    optimum_.finalists.clear();
    optimum_.confirmed.policies.clear();
    optimum_.with_checkpoints.reset();
    optimum_.best.reset();
  }

  Aside aside(std::size_t finalist) const {
    Aside taken{optimum_.finalists[finalist].policy, optimum_.result(finalist)};
    taken.result.judged_as = optimum_.finalists[finalist].judged.judged_as;
    return taken;
  }

  void take(std::vector<PolicyResult> results) {
    StudyResult& study = optimum_.confirmed;
    study.policies = std::move(results);
    study.pairing = {static_cast<int>(study.policies.size()), 0};
    study.runs_wanted = study.policies.front().tallies.runs();
    optimum_.confirming_runs = {seed_, kFreshRuns, study.runs_wanted};
    optimum_.advising_runs = {seed_, kFreshRuns,
                              std::min(2 * confirmation_.first, confirmation_.most)};
  }

  void confirm(const Search::Entrants& entrants, const sim::Execution& execution) {
    forget_the_finalists();
    std::vector<Policy> policies = {scenario_.policies()[scenario_.baseline()]};
    points_ = {{}};
    for (const Entrant* const each : entrants) {
      if (each->policy.identity() == policies.front().identity()) continue;
      policies.push_back(each->policy);
      points_.push_back(each->point);
    }
    Policy cheapest = policies[std::min<std::size_t>(1, policies.size() - 1)];
    cheapest.name += ", checkpoints";
    const std::optional<Policy> checkpoints = scenario::with_checkpoints(cheapest, job_, as_given_);
    if (checkpoints) policies.push_back(*checkpoints);
    auto [finalists, results] =
        confirmed(scenario_, policies, points_.size(), seed_, look_, execution);
    if (finalists.empty()) return;
    optimum_.finalists = std::move(finalists);
    take(std::move(results));
    if (!checkpoints) return;
    optimum_.with_checkpoints = {aside(points_.size()),
                                 optimum_.result(std::min<std::size_t>(1, points_.size() - 1))};
    optimum_.finalists.pop_back();
    optimum_.confirmed.policies.pop_back();
    --optimum_.confirmed.pairing.group;
  }

  std::size_t place_of(const PolicyResult& result) const { return &result - &optimum_.result(0); }

  // A finalist needs no better proof than the baseline has, but must not be shown to miss.
  Choices choices() const {
    Choices all;
    for (std::size_t i = 0; i < optimum_.finalists.size(); ++i) {
      const Verdict verdict = optimum_.result(i).verdict();
      if (i == 0 || verdict == Verdict::kMeets ||
          (proof_ == Proof::kWaived && verdict != Verdict::kMisses))
        all.push_back({{&optimum_.result(i)}});
    }
    return all;
  }

  // Without a way to buy of its own, it buys as the baseline does.
  Policy policy_without(const Space::Point& point, std::size_t lever) const {
    Space::Point rest = point;
    rest[lever] = 0;
    const Policy policy = space_.policy_at(rest);
    return lever == scenario::kPurchase ? optimum_.finalists[0].policy.beneath(policy) : policy;
  }

  // Finds what each part of the winner is worth. Returns true if it dropped one.
  bool trim(const sim::Execution& execution) {
    const Space::Point point = points_[*optimum_.best];
    // Paired runs weigh a part well with far fewer runs than it takes to prove an SLA.
    constexpr std::int64_t kRunsToWeigh = 640;
    const Runs runs{seed_, kFreshRuns, std::min(confirmation_.first, kRunsToWeigh)};
    const scenario::Case whole =
        with_shared_work(*gate_.candidate(optimum_.finalists[*optimum_.best].policy), runs.count);
    const std::vector<PolicyResult> of_the_whole = compare({&whole, 1}, runs, execution);
    optimum_.parts.clear();
    for (std::size_t lever = 0; lever < point.size(); ++lever) {
      if (point[lever] == 0) continue;
      Part& part = optimum_.parts.emplace_back(Part{space_.label_of(point, lever)});
      const Policy rest = policy_without(point, lever);
      std::optional<scenario::Case> without = gate_.candidate(rest);
      if (!without || !gate_.admits(rest)) continue;
      without = with_shared_work(std::move(*without), runs.count);
      const std::vector<PolicyResult> of_the_rest = compare({&*without, 1}, runs, execution);
      if (execution.stopped()) return false;
      const std::array pair = {of_the_whole.front(), of_the_rest.front()};
      part.worth = {{monthly_bill(pair[1]) - monthly_bill(pair[0]),
                     monthly(pair[1], kPenaltyCost) - monthly(pair[0], kPenaltyCost)},
                    pair[1].mean(kSlaMissRate)};
      const bool is_negligible = cost_of_a_run(pair[1]) * tie_breaking_factor(without->facts, 0) <
                                 cost_of_a_run(pair[0]) * tie_breaking_factor(whole.facts, 1);
      if (is_negligible && pair[1].verdict() != Verdict::kMisses &&
          !(look_.presumes && search_->is_hard_to_prove(rest)) &&
          !protects_in_rough_markets(whole, *without, runs, execution) &&
          replace_winner(rest, execution)) {
        points_[*optimum_.best][lever] = 0;
        return true;
      }
    }
    return false;
  }

  static bool protects_in_rough_markets(const scenario::Case& whole, const scenario::Case& without,
                                        Runs runs, const sim::Execution& execution) {
    if (whole.facts.uncertainty == 0 || !without.facts.uses_spot) return false;
    const double score = score_at(kRoughMarket);
    const auto pair =
        compare(std::vector{in_market(whole, score), in_market(without, score)}, runs, execution);
    return pair.empty() || pair[1].mean(kSlaMissRate) >
                               1.2 * pair[0].mean(kSlaMissRate) + (1 - whole.facts.target) / 4;
  }

  // Does so only if the policy does as well by the SLA, on the winner's own runs.
  bool replace_winner(const Policy& policy, const sim::Execution& execution) {
    const std::int64_t runs = optimum_.confirming_runs.count;
    auto [pair, results] =
        confirmed(scenario_, {optimum_.finalists[0].policy, policy}, 0, seed_,
                  {runs, runs, look_.risk, look_.score, look_.presumes}, execution);
    if (execution.stopped() || results[1].verdict() == Verdict::kMisses ||
        breaches_of(results[1], proof_) > breaches_of(optimum_.result(*optimum_.best), proof_))
      return false;
    optimum_.finalists[*optimum_.best] = std::move(pair[1]);
    optimum_.confirmed.policies[*optimum_.best] = std::move(results[1]);
    return true;
  }

  // Trimming may have made the winner the same as another finalist.
  void drop_the_winners_twin() {
    std::size_t& best = *optimum_.best;
    for (std::size_t i = 1; i < optimum_.finalists.size(); ++i) {
      if (i == best ||
          optimum_.finalists[i].policy.identity() != optimum_.finalists[best].policy.identity())
        continue;
      const auto erase_from = [i](auto& list) { list.erase(list.begin() + i); };
      erase_from(optimum_.finalists);
      erase_from(optimum_.confirmed.policies);
      erase_from(points_);
      --optimum_.confirmed.pairing.group;
      best -= i < best ? 1 : 0;
      return;
    }
  }

  void describe_winner() {
    const Finalist& best = optimum_.finalists[*optimum_.best];
    optimum_.spec = spec_under(scenario_, best.policy);
    optimum_.patch = gate_.patch_for(best.policy);
    if (!optimum_.patch) optimum_.why_no_patch = obstacle_to_a_patch(scenario_).value_or("");
    if (*optimum_.best > 0) {
      if (!optimum_.patch) optimum_.edits_to_make = edits_to_make(scenario_, best.policy);
      optimum_.changed_settings = settings_changed(
          scenario_, optimum_.patch ? nullptr : &optimum_.finalists[0].policy, best.policy);
      optimum_.cautions = cautions_about(scenario_.describe(scenario_.jobs().front(), best.policy),
                                         job_, scenario_.jobs().front().layers.logged_cores());
      if (const Space::Point& point = points_[*optimum_.best]; !point.empty()) {
        for (std::string& edge : space_.edges_at(point))
          optimum_.cautions.push_back(std::move(edge));
      }
    }
  }

  const scenario::Study& scenario_;
  Subject subject_;
  const description::Job& job_ = subject_.described;
  scenario::Case as_given_;
  Gate gate_;
  Space space_;
  std::uint64_t seed_;
  Confirmation confirmation_;
  Optimum& optimum_;

  std::optional<Search> search_;
  Confirmation look_;  // The finalists' results are from this.
  Proof proof_ = Proof::kRequired;
  std::optional<Advice::WithoutSpot> without_spot_;
  std::vector<Space::Point> points_;  // Each finalist has one.
};

}  // namespace

bool Optimum::any_passes() const {
  if (confirmed.has_calendar()) return best.has_value();
  return std::ranges::any_of(
      std::span(confirmed.policies).first(finalists.size()),
      [](const PolicyResult& each) { return each.verdict() == Verdict::kMeets; });
}

Adviser adviser_for(const scenario::Study& study, const Optimum& optimum) {
  const auto policy_of = [&optimum](const PolicyResult& result) {
    return optimum.finalists[&result - &optimum.result(0)].policy;
  };
  return {study, policy_of, optimum.advising_runs};
}

double judging_score(const description::SearchSpace& search, const scenario::Facts& facts) {
  if (!search.confidence) return 0;
  if (*search.confidence < 0.5) search.confidence.fail("must be at least 50%");
  if (facts.uncertainty > 0) return score_at(*search.confidence);
  search.confidence.warn(
      "has no effect, since the reclaim rate is taken as known; set market.uncertainty");
  return 0;
}

Optimum optimize(const scenario::Study& study, Runs runs, const sim::Execution& execution) {
  Warnings& warnings = study.library().warnings;
  if (study.has_calendar() && study.points() > 1)
    warnings.add("for a portfolio, the search ignores `sweep`");
  const Sweep as_given(study);
  const description::Job first = study.describe(study.jobs().front());
  judging_score(first.search, as_given.cases().front().facts);  // It may warn.
  const Warnings of_the_study = warnings;
  Optimum optimum{.confirmed = as_given({runs.seed}, execution)};
  optimum.confirmed.today.clear();
  optimum.confirmed.warnings = of_the_study.all();
  if (study.has_calendar()) {
    choose_for_each_job(study, runs, execution, optimum);
  } else if (first.is_serverless()) {
    throw InputError("platform.compute", "is serverless, which has no cluster to optimize");
  } else {
    OneJob(study, runs, optimum).optimize(execution);
  }
  warnings = of_the_study;  // Those of candidates concern nobody.
  return optimum;
}

}  // namespace spotsim::tools
