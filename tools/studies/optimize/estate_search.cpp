// Chooses an option for each job or lane of a portfolio, and confirms the choices together.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "scenarios/formats/text.hpp"
#include "tools/studies/advice/rule.hpp"
#include "tools/studies/optimize/cautions.hpp"
#include "tools/studies/optimize/gate.hpp"
#include "tools/studies/optimize/menu.hpp"
#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/plan/plan.hpp"
#include "tools/studies/runner/runner.hpp"
#include "tools/studies/runner/shared_work.hpp"

namespace spotsim::tools {
namespace {

using scenario::Policy;

constexpr int kMostConfirmations = 4;
constexpr std::int64_t kRunsToSizeAJob = 60;
constexpr std::int64_t kFewestTrials = 32;
// A job is blamed if it is on the critical path of one late run in so many.
constexpr std::int64_t kLeastBlameIn = 5;
constexpr int kMostWeighedSingly = 12;
constexpr int kSafest = Menu::kOptions - 1;
constexpr double kForbidden = std::numeric_limits<double>::infinity();

using Picks = std::vector<int>;  // Each job has one, from the menu.

class EstateSearch {
 public:
  EstateSearch(const scenario::Study& portfolio, Runs runs, const sim::Execution& execution)
      : portfolio_(portfolio),
        runs_(runs),
        execution_(execution),
        as_given_(portfolio.compile({"optimized"})) {
    for (const auto& job : portfolio.jobs()) menus_.emplace_back(portfolio, job);
    edits_files_ = !obstacle_to_a_patch(portfolio);
    // The jobs share one market, so the strictest of them says in which they are judged.
    for (const Menu& menu : menus_)
      score_ = std::max(score_, judging_score(menu.job().search, as_given_.facts));
    by_lane_ = *portfolio.options().optimize_per == "lane";
    for (const scenario::JobFacts& job : as_given_.jobs)
      units_.push_back(by_lane_ ? job.lane : job.name);
    // Jobs on one cluster cannot buy it in different ways. Pods each select their own nodes, but
    // the types are those of the pool.
    for (const job::SharedClusterSpec& shared : as_given_.model.shared_clusters) {
      for (const int spec : shared.jobs) {
        if (shared.cluster.pods) {
          if (shared.jobs.size() > 1 && spec < std::ssize(menus_)) menus_[spec].keep_node_types();
          continue;
        }
        if (spec < std::ssize(units_))
          std::ranges::replace(units_, std::string(units_[spec]),
                               std::string(units_[shared.jobs.front()]));
        if (shared.jobs.size() > 1) guests_.insert(spec);
      }
    }
    search_each_job();
  }

  // Each option is tried on all jobs at once. Gives none if the execution was stopped.
  Picks choose() {
    std::vector<Picks> uniform;
    uniform.reserve(Menu::kOptions);
    for (int option = 0; option <= kSafest; ++option) uniform.emplace_back(units_.size(), option);
    const std::vector<PolicyResult> tried = simulate(uniform, execution_.part(0.3, 0.45));
    const std::vector<PolicyResult> judged =
        score_ == 0 ? tried : simulate(uniform, execution_.part(0.45, 0.45), score_);
    if (tried.empty() || judged.empty()) return {};
    Picks choices;
    do {
      choices =
          mapped(units_, [&](const std::string& unit) { return best_for(unit, tried, judged); });
    } while (rules_out_any(choices) && !execution_.stopped());
    if (execution_.stopped()) return {};
    return as_given_.commitments.empty() ? choices : within_commitments(choices, tried, judged);
  }

  // Gives nothing unless the jobs were read from files.
  std::optional<Patch> file_patch(const Picks& choices) const {
    if (!edits_files_) return std::nullopt;
    return patch_for(portfolio_, policy_for(choices));
  }

  std::string label_of(const Picks& choices, std::size_t job) const {
    return menus_[job].label_of(static_cast<Menu::Option>(choices[job]));
  }

  std::vector<Words> edges_at(const Picks& choices) const {
    return mapped(menus_, [&](const Menu& menu) {
      return menu.edges_at(static_cast<Menu::Option>(choices[&menu - menus_.data()]));
    });
  }

  // Gives the levers that the user named, and that no job can move.
  Words idle_levers() const {
    Words idle;
    for (const Menu& menu : menus_) {
      for (const std::string& lever : menu.idle_levers()) {
        const auto moves = [&](const Menu& each) {
          return among(each.job().search.levers.value_or(Words()), lever) &&
                 !among(each.idle_levers(), lever);
        };
        if (std::ranges::none_of(menus_, moves)) add_once(idle, lever);
      }
    }
    return idle;
  }

  const Words& passed_over() const { return passed_over_; }
  double score() const { return score_; }
  // Returns false if the SLAs are judged in so rough a market already.
  bool judge_in(double score) { return std::exchange(score_, std::max(score_, score)) < score; }

  // Jobs that miss, and those on the critical paths of their late runs, get the next safer option.
  // If this is their last chance, they get the safest.
  bool make_safer(Picks& choices, const PolicyResult& result, bool is_last_chance) {
    std::vector<int> blamed;
    for (int job = 0; job < std::ssize(choices); ++job) {
      const JobResult& own = result.jobs[job];
      if (own.runs.mean(kSlaMissRate) <= own.allowed_misses()) continue;
      add_once(blamed, job);
      for (const auto& [ancestor, count] : own.landings.on_late_paths) {
        if (is_last_chance || kLeastBlameIn * count >= own.runs.misses())
          add_once(blamed, ancestor);
      }
    }
    const Picks before = choices;
    for (const int job : blamed) {
      for (std::size_t other = 0; other < choices.size(); ++other) {
        if (units_[other] == units_[job])
          choices[other] = before[job] == 0 || is_last_chance
                               ? kSafest
                               : std::clamp<int>(before[job] + 1, Menu::kSpotWorkers, kSafest);
      }
    }
    while (rules_out_any(choices)) {
      for (std::size_t job = 0; job < choices.size(); ++job) {
        if (ruled_out_.contains({job, choices[job]}))
          choices[job] = choices[job] == kSafest ? 0 : choices[job] + 1;
      }
    }
    return choices != before;
  }

  Policy policy_for(const Picks& choices) const {
    std::vector<std::pair<std::string, Policy>> jobs;
    for (std::size_t job = 0; job < choices.size(); ++job) {
      if (const auto policy = menus_[job].policy_for(static_cast<Menu::Option>(choices[job])))
        jobs.emplace_back(as_given_.jobs[job].name, *policy);
    }
    const Policy policy = scenario::policy_by_job("optimized", jobs);
    const auto may_buy = [](const Menu& menu) { return menu.job().search.varies_purchase(); };
    return std::ranges::any_of(menus_, may_buy)
               ? policy
               : portfolio_.policies()[portfolio_.baseline()].beneath(policy);
  }

 private:
  // No job can size a cluster that it shares. What the files cannot say is then taken back.
  void search_each_job() {
    for (std::size_t job = 0; job < menus_.size() && !execution_.stopped(); ++job) {
      if (execution_.progress)
        execution_.progress(0.3 * static_cast<double>(job) / static_cast<double>(menus_.size()));
      if (!guests_.contains(job))
        menus_[job].search({runs_.seed, 0, kRunsToSizeAJob}, {execution_.threads, execution_.stop});
      if (by_lane_) menus_[job].withdraw(Menu::kItsOwn);
    }
    for (const Menu::Option option : {Menu::kItsOwn, Menu::kOnDemand}) {
      while (!execution_.stopped() && withdraws_any(option)) continue;
    }
  }

  bool withdraws_any(Menu::Option option) {
    const Picks all(menus_.size(), option);
    const Patch patch = file_patch(all).value_or(Patch());
    bool any = false;
    for (std::size_t job = 0; job < menus_.size(); ++job) {
      const auto objection = patch.objections.find(as_given_.jobs[job].name);
      if (objection == patch.objections.end()) continue;
      const std::string label = label_of(all, job);
      if (!menus_[job].withdraw(option)) continue;
      if (option != Menu::kItsOwn) pass_over(label, *objection);
      any = true;
    }
    return any;
  }

  void pass_over(const std::string& label, const auto& objection) {
    passed_over_.push_back(
        fmt::format("Passed over \"{}\" for {}: {}.", label, objection.first, objection.second));
  }

  // Ranks by excess misses, and then by cost unless the preferred option is as safe as any.
  int best_for(const std::string& unit, const std::vector<PolicyResult>& tried,
               const std::vector<PolicyResult>& judged, std::optional<int> preferred = {}) const {
    std::vector<std::pair<double, double>> ranks(Menu::kOptions);
    for (std::size_t job = 0; job < units_.size(); ++job) {
      if (units_[job] != unit) continue;
      for (int option = 0; option <= kSafest; ++option) {
        const JobResult& result = tried[option].jobs[job];
        ranks[option].first +=
            std::max(0.0, judged[option].jobs[job].runs.mean(kSlaMissRate) -
                              judged[option].jobs[job].miss_rate_today.value_or(0) -
                              kShareOfAllowedMisses * (1 - result.facts.target));
        // A hazard of today's setup only makes it lose a tie.
        if (hazard_in(result.facts, tried[0].jobs[job].facts, menus_[job].job()))
          ranks[option].first += option == Menu::kAsItIs ? 1e-9 : kForbidden;
        if (ruled_out_.contains({job, option}) ||
            !menus_[job].offers(static_cast<Menu::Option>(option)))
          ranks[option].first = kForbidden;
        ranks[option].second += (cost_of(result) + cost_of_the_risk(job, option, tried)) *
                                factor_for(option, menus_[job].job());
      }
    }
    const auto best = std::ranges::min_element(ranks);
    return preferred && ranks[*preferred].first == best->first
               ? *preferred
               : static_cast<int>(best - ranks.begin());
  }

  static double cost_of(const JobResult& job) {
    const double of_a_run = job.runs.mean(kRiskAdjustedCost) - job.runs.mean(kPoolCost);
    return of_a_run * job.totals.mean(kRuns) + job.totals.mean(kPoolCost);
  }

  // As in the rule, a market that breaks the SLA takes the saving, and the value of the SLA too.
  static double cost_of_the_risk(std::size_t job, int option,
                                 const std::vector<PolicyResult>& tried) {
    const JobResult& own = tried[option].jobs[job];
    const double today = cost_of(tried[Menu::kAsItIs].jobs[job]);
    const double risk =
        rough_risk(own.runs.mean(kSlaMissRate),
                   tried[Menu::kOnDemand].jobs[job].runs.mean(kSlaMissRate), own.facts);
    return risk * (std::max(0.0, today - cost_of(own)) + kValueOfAnSla * today);
  }

  // A change must save enough, and one of the job's own must beat the plain ones.
  static double factor_for(int option, const description::Job& job) {
    if (option == Menu::kAsItIs) return 1 - job.search.min_saving;
    return option == Menu::kItsOwn ? 1 + kNearTie : 1;
  }

  // Notes each choice that its job's files cannot say, or that would fail `check`.
  bool rules_out_any(const Picks& choices) {
    const Patch patch = file_patch(choices).value_or(Patch());
    bool any = false;
    for (std::size_t job = 0; job < choices.size(); ++job) {
      const auto objection = patch.objections.find(as_given_.jobs[job].name);
      if (objection == patch.objections.end() || choices[job] == 0) continue;
      if (ruled_out_.emplace(job, choices[job]).second)
        pass_over(label_of(choices, job), *objection);
      any = true;
    }
    return any;
  }

  std::vector<PolicyResult> simulate(const std::vector<Picks>& each,
                                     const sim::Execution& execution, double score = 0) const {
    // Fresh runs confirm the choice, and make it safer if these were too few.
    const Runs runs{runs_.seed, runs_.first,
                    std::min(runs_.count, std::max(kFewestTrials, runs_.count / 2))};
    const auto estates = mapped(each, [&](const Picks& one) {
      return with_shared_work(in_market(portfolio_.compile(policy_for(one)), score), runs.count);
    });
    return compare(estates, runs, execution);
  }

  // Spot saves nothing on hours that are paid for, so it may be best to move only the first few
  // jobs, or only a part of each.
  Picks within_commitments(const Picks& all, const std::vector<PolicyResult>& tried,
                           const std::vector<PolicyResult>& judged) {
    PolicyResult mixed = tried[0];
    for (std::size_t job = 0; job < all.size(); ++job) mixed.jobs[job] = tried[all[job]].jobs[job];
    std::vector<Move> moves = moves_of(mixed, tried[0]);
    std::vector<Picks> steps;
    for (std::size_t quarters = 0; quarters <= 4; ++quarters) {
      Picks& step = steps.emplace_back(all);
      for (std::size_t i = (moves.size() * quarters + 3) / 4; i < moves.size(); ++i) {
        const std::size_t job = moves[i].job - mixed.jobs.data();
        for (std::size_t other = 0; other < all.size(); ++other) {
          if (units_[other] == units_[job] && tried[0].jobs[job].verdict() != Verdict::kMisses)
            step[other] = 0;
        }
      }
    }
    for (const int partly : {Menu::kAQuarterOnDemand, Menu::kHalfOnDemand}) {
      Picks step = mapped(
          units_, [&](const std::string& unit) { return best_for(unit, tried, judged, partly); });
      if (!rules_out_any(step)) steps.push_back(std::move(step));
    }
    const std::vector<PolicyResult> results = simulate(steps, execution_.part(0.45, 0.5));
    if (results.empty()) return {};
    const auto cost = [](const PolicyResult& each) { return each.tallies.mean(kRiskAdjustedCost); };
    Picks best = steps[std::ranges::min_element(results, {}, cost) - results.begin()];
    // A job's hours may be covered where another's are not, so the largest are looked at singly.
    std::ranges::stable_sort(moves, std::greater(),
                             [](const Move& move) { return bill_before_commitments(*move.job); });
    for (const Move& move : moves | std::views::take(kMostWeighedSingly))
      reconsider(move.job - mixed.jobs.data(), best, tried, judged);
    return execution_.stopped() ? Picks() : best;
  }

  // Gives the job whichever safe option costs the whole estate least. Commitments hardly vary, so a
  // few horizons show the cash. Penalties and reruns are rare, and come from the trials.
  void reconsider(std::size_t job, Picks& choices, const std::vector<PolicyResult>& tried,
                  const std::vector<PolicyResult>& judged) {
    constexpr std::int64_t kHorizons = 3;
    std::vector<Picks> rivals = {choices};
    for (const int option : {int{Menu::kAsItIs}, int{Menu::kOnDemand}, int{Menu::kHalfOnDemand},
                             int{Menu::kAQuarterOnDemand}, best_for(units_[job], tried, judged)}) {
      Picks rival = choices;
      for (std::size_t other = 0; other < rival.size(); ++other) {
        if (units_[other] == units_[job]) rival[other] = option;
      }
      if (best_for(units_[job], tried, judged, option) == option && !rules_out_any(rival))
        add_once(rivals, rival);
    }
    const auto estates =
        mapped(rivals, [&](const Picks& each) { return portfolio_.compile(policy_for(each)); });
    const std::vector<PolicyResult> results =
        compare(estates, {runs_.seed, runs_.first, std::min(runs_.count, kHorizons)},
                {execution_.threads, execution_.stop});
    if (results.empty()) return;
    std::vector<double> costs;
    for (std::size_t i = 0; i < rivals.size(); ++i) {
      double& cost = costs.emplace_back(results[i].tallies.mean(kCost));
      for (std::size_t each = 0; each < choices.size(); ++each) {
        const Tallies& own = tried[rivals[i][each]].jobs[each].totals;
        cost += own.mean(kRiskAdjustedCost) * factor_for(rivals[i][each], menus_[each].job()) -
                own.mean(kCost);
      }
    }
    choices = rivals[std::ranges::min_element(costs) - costs.begin()];
  }

  const scenario::Study& portfolio_;
  Runs runs_;
  const sim::Execution& execution_;
  scenario::Case as_given_;
  std::vector<Menu> menus_;
  std::set<std::size_t> guests_;  // These jobs share a cluster with another.
  bool by_lane_ = false;
  Words units_;  // Jobs with the same one get the same option.
  bool edits_files_ = false;
  double score_ = 0;
  std::set<std::pair<std::size_t, int>> ruled_out_;  // Each is a job and an option.
  Words passed_over_;
};

// Gives the choices that it has confirmed and advised on.
Picks choose_and_advise(const scenario::Study& study, EstateSearch& search, Runs runs,
                        const sim::Execution& execution, Optimum& optimum) {
  std::vector<scenario::Case> estates;
  Picks choices = search.choose();
  const Policy& baseline = study.policies()[study.baseline()];
  StudyResult& confirmed = optimum.confirmed;
  for (int look = 1; !choices.empty(); ++look) {
    const Policy policy = search.policy_for(choices);
    runs.first = look * kFreshRuns;
    estates = {study.compile(baseline), study.compile(policy)};
    const sim::Execution part = execution.part(0.4 + 0.1 * look, 0.5 + 0.1 * look);
    std::vector<PolicyResult> pair = compare(estates, runs, part);
    const std::vector<PolicyResult> judged =
        search.score() == 0
            ? pair
            : compare(std::vector{estates[0], in_market(estates[1], search.score())}, runs, part);
    if (pair.empty() || judged.empty()) break;
    optimum.best = judged[1].verdict() == Verdict::kMisses ? std::nullopt : std::optional(1);
    optimum.finalists = {{baseline}, {policy}};
    confirmed.policies = std::move(pair);
    confirmed.pairing = {2, 0};
    confirmed.runs_wanted = runs.count;
    optimum.confirming_runs = optimum.advising_runs = runs;
    optimum.choices.clear();
    for (std::size_t job = 0; job < choices.size(); ++job)
      optimum.choices.push_back(search.label_of(choices, job));
    optimum.patch = search.file_patch(choices);
    if (look == kMostConfirmations ||
        !search.make_safer(choices, judged[1], look + 1 == kMostConfirmations))
      break;
  }
  if (optimum.finalists.empty()) return choices;
  const Choice today{{&optimum.result(0)}};
  const bool changes =
      optimum.best && std::ranges::any_of(choices, [](int option) { return option > 0; });
  optimum.advice = adviser_for(study, optimum)
                       .examine(today, changes ? Choice{{&optimum.result(1)}} : today,
                                Proof::kWaived, execution.part(0.9, 1));
  return choices;
}

// A job that becomes safer does not make up for another that is put at risk.
bool leaves_an_sla_at_risk(const Advice& advice) {
  if (!advice.outlook) return false;
  const Outlook& outlook = *advice.outlook;
  const Course& course = advice.action == Action::kTry ? *outlook.trial : outlook.outright;
  for (std::size_t job = 0; job < course.risk_by_job.size(); ++job) {
    if (course.risk_by_job[job] > outlook.risk_by_job_today[job] + kMostRiskToAnSla) return true;
  }
  return outlook.chance_sla_holds < outlook.chance_sla_holds_today &&
         course.risk > kMostRiskToAnSla;
}

}  // namespace

void choose_for_each_job(const scenario::Study& study, Runs runs, const sim::Execution& execution,
                         Optimum& optimum) {
  EstateSearch search(study, runs, execution);
  Picks choices = choose_and_advise(study, search, runs, execution, optimum);
  if (optimum.advice && !execution.stopped() && leaves_an_sla_at_risk(*optimum.advice) &&
      search.judge_in(score_at(1 - kMostRiskToAnSla)))
    choices = choose_and_advise(study, search, runs, {execution.threads, execution.stop}, optimum);
  optimum.passed_over = search.passed_over();
  StudyResult& confirmed = optimum.confirmed;
  for (const std::string& lever : search.idle_levers())
    confirmed.warnings.push_back("optimize.vary: no job has another setting to try for " + lever);
  if (!optimum.advice) return;
  if (confirmed.bill)
    confirmed.as_billed = compare(std::vector{study.compile_as_billed()}, optimum.confirming_runs,
                                  {execution.threads, execution.stop});
  if (optimum.advice->changes()) {
    if (!choices.empty())
      optimum.cautions =
          cautions_for_each_job(study, search.policy_for(choices), search.edges_at(choices));
    return;
  }
  if (!optimum.best || std::ranges::all_of(choices, [](int option) { return option == 0; })) return;
  optimum.best = 0;
  std::ranges::fill(optimum.choices, search.label_of(Picks(1), 0));
  optimum.patch = search.file_patch(Picks(choices.size()));
}

}  // namespace spotsim::tools
