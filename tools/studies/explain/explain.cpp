#include "tools/studies/explain/explain.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "models/job/undisturbed.hpp"
#include "tools/studies/runner/sampler.hpp"

namespace spotsim::tools {
namespace {

double drawbacks_of(const scenario::Case& compiled) {
  const auto count = [](const scenario::Facts& facts) {
    return facts.hazards() + std::ssize(facts.setup.errors);
  };
  return compiled.has_calendar()
             ? sum_over(compiled.jobs,
                        [&](const scenario::JobFacts& job) { return count(job.facts); })
             : static_cast<double>(count(compiled.facts));
}

}  // namespace

std::int64_t run_at_rank(const scenario::Case& explained, double rank, Runs runs,
                         const sim::Execution& execution) {
  std::vector<std::tuple<sim::Fixed, sim::Fixed, std::int64_t>> badness;
  simulate(groups_of({&explained, 1}, {}, runs), execution,
           [&](std::size_t /*only*/, std::int64_t run, std::span<const Sample> totals) {
             const Sample& sample = totals.front();
             Sample all;
             for (const Sample& job : totals) all += job;
             explained.has_calendar()
                 ? badness.emplace_back(all.values[kMisses], all.values[kReclaims], run)
                 : badness.emplace_back(sample.failure != job::Failure::kNone,
                                        sample.values[sample.is_stream ? kMaxLag : kDuration], run);
           });
  if (badness.empty()) return 0;
  const auto place =
      static_cast<std::ptrdiff_t>(std::ceil(rank * static_cast<double>(badness.size()) - 1e-9)) - 1;
  std::nth_element(badness.begin(), badness.begin() + place, badness.end());
  return std::get<2>(badness[place]);
}

scenario::Case case_to_explain(const scenario::Study& study,
                               const std::optional<std::string>& name) {
  const auto compiled = [&](const scenario::Policy& policy) {
    return study.compile(policy, study.point(0),
                         study.has_calendar() ? *study.options().growth : 0);
  };
  if (const auto* const named =
          find_by(study.policies(), name.value_or(""), &scenario::Policy::name))
    return compiled(*named);
  scenario::Case today = compiled(study.policies()[study.baseline()]);
  if (today.facts.uses_spot) return today;
  // Whoever thinks of moving to spot is shown a policy that could be advised.
  std::optional<scenario::Case> safest;
  for (const scenario::Policy& policy : study.policies()) {
    scenario::Case each = compiled(policy);
    if (each.facts.uses_spot && (!safest || drawbacks_of(each) < drawbacks_of(*safest)))
      safest = std::move(each);
    if (safest && drawbacks_of(*safest) == 0) break;
  }
  return std::move(safest).value_or(std::move(today));
}

Explanation explain(const scenario::Study& study, const std::optional<std::string>& policy,
                    WhichRun which, Runs runs, const sim::Execution& execution) {
  if (study.points() > 1) {
    study.library().warnings.add(
        "this run uses the first values in `sweep`: " + scenario::settings_at(study.point(0)) +
        "; to explain other values, pass --set sweep=null and give each value with --set");
  }
  const std::uint64_t seed = runs.seed;
  Explanation explanation{study.name(), study.description(), case_to_explain(study, policy), seed};
  const std::int64_t run = explanation.run =
      which.number ? *which.number
                   : run_at_rank(explanation.explained, which.rank, runs, execution);
  if (!which.number) explanation.rank = which.rank;
  explanation.spark.slots = true;
  job::Model& model = explanation.explained.model;
  job::JobSpec& job = model.jobs.front();
  job = job.with_only(job.kind_of(seed, run, 0));
  explanation.outcome = job::World(model).simulate(
      seed, run, {&explanation.nodes, &explanation.job_notes, &explanation.spark});
  explanation.explained.measures_delay = true;
  PolicyResult unused;
  explanation.sample = Sampler(explanation.explained)(seed, run, nullptr, unused).front();

  job::Model calm = job::undisturbed(model);
  calm.jobs.front().checkpoint = {};
  spark::Trace calm_trace{.slots = true};
  explanation.undisturbed = job::World(calm).simulate(seed, run, {.spark = &calm_trace});
  return explanation;
}

}  // namespace spotsim::tools
