#pragma once

#include <string>
#include <vector>

#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools {

// Explanation holds everything that happened in one run.
struct Explanation {
  std::string scenario;
  std::string description;
  scenario::Case explained;
  std::uint64_t seed = 1;
  std::int64_t run = 0;
  std::optional<double> rank;  // It has this unless it was chosen by its number.

  job::Outcome outcome;
  job::Outcome undisturbed;  // This is the same run on on-demand nodes, without checkpoints.
  Sample sample;
  std::vector<fleet::Usage> nodes;
  std::vector<job::Note> job_notes;
  spark::Trace spark;
};

// Names a run by its number, or else by its rank in duration, where 1 is the worst and a failure is
// worse than any delay.
struct WhichRun {
  std::optional<std::int64_t> number;
  double rank = 0.95;
};

// Compiles the policy of that name, or else today's if it buys spot, or the safest that does.
scenario::Case case_to_explain(const scenario::Study& study,
                               const std::optional<std::string>& name);
std::int64_t run_at_rank(const scenario::Case& explained, double rank, Runs runs,
                         const sim::Execution& execution);

Explanation explain(const scenario::Study& study, const std::optional<std::string>& policy,
                    WhichRun which, Runs runs, const sim::Execution& execution);

}  // namespace spotsim::tools
