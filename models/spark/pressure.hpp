#pragma once

#include "models/spark/part.hpp"
#include "models/spark/task_set.hpp"

// What is left of memory and disks once a cluster has lost hosts. memory.hpp has the rest.
namespace spotsim::spark {

// Returns the factor on a stage's task times that is due to cached data for which there is no room.
double cache_slowdown(const Driver& driver, const PlannedStage& stage);

// Returns how long a stage runs until its first unfit task has used up its attempts.
Millis time_to_run_out(const Driver& driver, const PlannedStage& stage, double scale);

// Says whether any host has more shuffle files than room for them, now that the stage has run.
bool fills_a_disk(Driver& driver, const PlannedStage& stage);

}  // namespace spotsim::spark
