#pragma once

#include <vector>

#include "scenarios/study/study.hpp"
#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools {

// A study, compiled: every policy at every point.
class Sweep {
 public:
  // A budget looks more closely at what stands between lone runs. A plan asks what growth would do,
  // and how large the pools should be.
  enum class Scope { kRuns, kBudget, kPlan };

  // Only a plan with growth simulates anything here.
  explicit Sweep(const scenario::Study& study, Scope scope = Scope::kRuns,
                 const sim::Execution& execution = {});

  // Lets runs share their work, as far as that leaves every interval and verdict sound.
  void share_work(const sim::Execution& execution);

  const std::vector<scenario::Case>& cases() const { return policies_; }
  StudyResult operator()(Runs runs, const sim::Execution& execution,
                         const RunListener& listener = nullptr) const;

  // Doubles the runs until each policy's risk-adjusted cost is known within that share, or they are
  // `runs.count`. The result is that of a plain sweep with as many.
  StudyResult to_precision(double precision, Runs runs, const sim::Execution& execution) const;

 private:
  void plan_for_growth(const scenario::Study& study, const sim::Execution& execution);

  std::vector<scenario::Case> policies_;
  std::vector<scenario::Case> today_;
  std::vector<scenario::Case> grown_;
  std::vector<scenario::Case> resized_;
  std::vector<scenario::Case> without_quotas_;
  std::vector<scenario::Case> droughts_;
  std::vector<scenario::Case> pool_trials_;
  std::vector<scenario::Case> as_billed_;
  StudyResult before_any_run_;
};

}  // namespace spotsim::tools
