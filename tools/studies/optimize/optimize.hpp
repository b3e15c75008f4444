#pragma once

#include "scenarios/study/quoted_settings.hpp"
#include "tools/studies/advice/advice.hpp"
#include "tools/studies/optimize/patch.hpp"
#include "tools/studies/runner/result.hpp"

namespace spotsim::tools {

struct Finalist {
  scenario::Policy policy;
  PolicyResult judged;  // This is from the market in which it must meet the SLA.
};

// A setup that is reported beside the finalists. It may have had fewer runs.
struct Aside {
  scenario::Policy policy;
  PolicyResult result;
};

// One lever of the winner.
struct Part {
  struct Worth {
    Savings monthly_savings;
    double miss_rate_without = 0;
  };

  std::string label;
  std::optional<Worth> worth;  // There is none if the other parts cannot do without it.
};

struct Optimum {
  const PolicyResult& result(std::size_t finalist) const { return confirmed.policies[finalist]; }
  bool any_passes() const;  // Some finalist is shown to meet the SLA.

  // The baseline comes first, and then the cheapest. There are none if the search was
  // stopped.
  std::vector<Finalist> finalists;
  // Their results, in that order, from runs that the search never saw.
  StudyResult confirmed;
  Runs confirming_runs;
  Runs advising_runs;  // These look at other markets and assumptions.
  std::optional<std::size_t> best;
  std::optional<Patch> patch;
  Words passed_over;
  std::optional<Advice> advice;  // It is there whenever there are finalists.

  // On a calendar, this names each job's choice.
  Words choices;

  // The rest is from the search of one job.
  std::int64_t candidates = 0;
  std::int64_t search_runs = 0;
  double risk_of_a_wrong_verdict = 0;
  std::vector<Aside> outrun;  // These finalists lost before anything was proved.
  struct WithCheckpoints {
    Aside with;
    PolicyResult without;
  };
  std::optional<WithCheckpoints> with_checkpoints;
  std::vector<Part> parts;
  Words cautions;
  std::vector<scenario::ChangedSetting> changed_settings;
  scenario::Keys spec;  // This is the winner, in its platform's own terms.
  std::string why_no_patch;
  Words edits_to_make;  // These stand for a patch to files that cannot have one.
  bool driver_runs_on_a_worker = false;
  std::vector<PolicyResult> frontier;  // None is both dearer and worse than another.
  std::optional<double> confidence;
};

// `runs.count` confirm each finalist. With 0, one job gets as many as its SLA's target calls for.
Optimum optimize(const scenario::Study& study, Runs runs, const sim::Execution& execution);

// Advises on the confirmed finalists.
Adviser adviser_for(const scenario::Study& study, const Optimum& optimum);

// Does the part of optimize() that differs for a calendar.
void choose_for_each_job(const scenario::Study& study, Runs runs, const sim::Execution& execution,
                         Optimum& optimum);

// Gives the score of the market in which the winner must meet the SLA. 0 is the scenario's own.
double judging_score(const description::SearchSpace& search, const scenario::Facts& facts);

// The runs that confirm begin here, beyond any that a search or a sweep has used.
constexpr std::int64_t kFreshRuns = sim::kMostObservations;

}  // namespace spotsim::tools
