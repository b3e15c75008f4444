#include "tools/studies/advice/choices.hpp"

#include <algorithm>
#include <map>

#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

bool meets(Verdict verdict, double miss_rate, double allowed, Proof proof) {
  return verdict == Verdict::kMeets ||
         (proof == Proof::kWaived && verdict == Verdict::kUndecided && miss_rate <= allowed);
}

Contender contender_of(const Choice& choice, const Choice& today, Proof proof) {
  const scenario::Facts& facts = choice.usual().facts;
  Contender contender{.runs = 0, .allowed_miss_rate = 1};
  for (const PolicyResult* const result : choice.by_condition) {
    contender.cost += cost_of_a_run(*result) / static_cast<double>(choice.by_condition.size());
    contender.breaches += breaches_of(*result, proof);
    const bool is_lone = result->jobs.empty();
    contender.misses +=
        static_cast<double>(result->tallies.metrics[is_lone ? kSlaMissRate : kMisses].sum);
    contender.runs +=
        static_cast<double>(result->tallies.runs()) * (is_lone ? 1 : result->mean(kRuns));
  }
  contender.runs = std::max(1.0, contender.runs);
  contender.is_shown_to_miss =
      choice.by_condition.size() == 1 && choice.usual().verdict() == Verdict::kMisses;
  // The jobs of a portfolio run too seldom for proof, so none is asked of them.
  contender.is_shown_to_meet = choice.by_condition.size() == 1 &&
                               (choice.usual().verdict() == Verdict::kMeets || facts.jobs > 0);
  contender.hazards = facts.changes_code ? 1 : 0;
  if (times_a_year(facts) > 0)
    contender.one_off_cost =
        facts.one_off_cost / (times_a_year(facts) * (facts.is_dated ? 1 : kYearsToPayBack));
  for_each_job(
      choice.usual(), today.usual(),
      [&](const auto& /*name*/, const scenario::Facts& after, const scenario::Facts& before) {
        contender.allowed_miss_rate = std::min(contender.allowed_miss_rate, 1 - after.target);
        contender.errors += static_cast<int>(after.setup.errors.size());
        contender.hazards += after.hazards();
        for (int aspect = 0; aspect < scenario::Setup::kAspects; ++aspect)
          contender.parts += after.setup.phrases[aspect] != before.setup.phrases[aspect] ? 1 : 0;
      });
  contender.parts /= std::max(1, facts.jobs);
  if (const auto& outlook = choice.outlook) {
    contender.prospect = {outlook->outright.worth,
                          {},
                          outlook->chance_sla_holds,
                          outlook->outright.risk > kMostRiskToAnSla};
    if (const auto& trial = outlook->trial) {
      // A trial is planned to come just under the limit, so only a clear excess counts.
      constexpr double kLeeway = 1.25;
      contender.prospect->worth_with_a_trial = trial->worth;
      contender.prospect->is_too_risky_with_a_trial = trial->risk > kLeeway * kMostRiskToAnSla;
    }
  }
  return contender;
}

}  // namespace

Choices choices_in(const StudyResult& result) {
  const auto has_run = [](const PolicyResult& each) { return each.tallies.runs() > 0; };
  if (result.runs() == 0 || !std::ranges::all_of(result.today, has_run)) return {};
  Choices choices(1);
  for (const PolicyResult& each : result.today) choices[0].by_condition.push_back(&each);
  const auto chosen_in = [](const PolicyResult& policy) {
    return scenario::texts_at(scenario::choices_at(policy.point));
  };
  std::map<std::pair<std::string, scenario::TextsByPath>, std::size_t> places;
  for (const PolicyResult& policy : result.policies) {
    const scenario::TextsByPath chosen = chosen_in(policy);
    // Shards of earlier releases lack `today`, so the baseline at the first point stands for it.
    const bool is_today =
        result.today.empty() && policy.is_baseline && chosen == chosen_in(result.policies.front());
    const std::size_t place =
        is_today ? 0 : places.emplace(std::pair(policy.name, chosen), choices.size()).first->second;
    choices.resize(std::max(choices.size(), place + 1));
    // A grid may list a value twice.
    const auto is_the_same = [&](const PolicyResult* other) {
      return scenario::texts_at(other->point) == scenario::texts_at(policy.point);
    };
    if (std::ranges::none_of(choices[place].by_condition, is_the_same))
      choices[place].by_condition.push_back(&policy);
  }
  const auto is_whole = [&](const Choice& each) {
    return each.by_condition.size() == choices[0].by_condition.size();
  };
  return std::ranges::all_of(choices, is_whole) ? choices : Choices();
}

std::optional<NewError> new_error(const PolicyResult& policy, const PolicyResult& today) {
  std::optional<NewError> first;
  for_each_job(
      policy, today,
      [&](const std::string& job, const scenario::Facts& after, const scenario::Facts& before) {
        for (const auto& [rule, message] : after.setup.errors) {
          if (!first && !before.setup.errors.contains(rule)) first = {job, rule, message};
        }
      });
  return first;
}

bool risks_memory(const PolicyResult& policy, const PolicyResult& today) {
  bool any = false;
  for_each_job(policy, today, [&](const auto& /*job*/, const auto& after, const auto& before) {
    any = any || after.memory.is_riskier_than(before.memory);
  });
  return any;
}

bool competes(const PolicyResult& policy, const PolicyResult& today) {
  return !policy.facts.is_a_what_if && !new_error(policy, today) && !risks_memory(policy, today);
}

Proof proof_for(const PolicyResult& today) {
  return today.jobs.empty() && today.verdict() == Verdict::kMeets ? Proof::kRequired
                                                                  : Proof::kWaived;
}

int breaches_of(const PolicyResult& policy, Proof proof) {
  if (policy.jobs.empty())
    return meets(policy.verdict(), policy.mean(kSlaMissRate), 1 - policy.facts.target, proof) ? 0
                                                                                              : 1;
  return static_cast<int>(std::ranges::count_if(policy.jobs, [&](const JobResult& job) {
    return !meets(job.verdict(), job.runs.mean(kSlaMissRate), job.allowed_misses(), proof);
  }));
}

std::vector<Contender> contenders_of(const Choices& choices, Proof proof) {
  return mapped(choices,
                [&](const Choice& each) { return contender_of(each, choices.front(), proof); });
}

}  // namespace spotsim::tools
