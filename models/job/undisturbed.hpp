#pragma once

#include "models/job/job_spec.hpp"

namespace spotsim::job {

constexpr int kMostPilotRuns = 32;

// Returns one job of the model with nothing to disturb it: on-demand nodes that are always to be
// had, and no pool, script, time-out or fault of its own. It prices a failed run's rerun.
Model undisturbed(const Model& model, int job = 0);

// Gives the model in a market that takes no node back, and always has spot to sell.
Model without_reclaims(Model model);

// Returns the mean duration of that, from submission, for a run of average size.
Millis undisturbed_duration(const Model& model, std::size_t kind = 0,
                            int most_runs = kMostPilotRuns);
// Gives that for each kind of the job's runs.
std::vector<Millis> undisturbed_durations(const Model& model, int most_runs = kMostPilotRuns);

// Spread holds two variances of the duration of an undisturbed run, in squared milliseconds.
struct Spread {
  double from_tasks = 0;  // Each task's time is drawn by itself.
  double from_size = 0;   // One factor scales all tasks of a run.
};
Spread undisturbed_spread(const Model& model);

}  // namespace spotsim::job
