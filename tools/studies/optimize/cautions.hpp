#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/compile/room.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/study/study.hpp"

// What a careful engineer would ask of a candidate, besides its cost and its misses.
namespace spotsim::tools {

// These say why the job would fit the candidate worse than it fits now.
std::optional<std::string> lack_of_memory(const scenario::MemoryVerdict& candidate,
                                          const scenario::MemoryVerdict& now,
                                          const description::SearchSpace& search);
// Where the size of a node's disks is not known, it errs on the small side.
std::optional<std::string> lack_of_disk(const description::Job& candidate,
                                        const description::Job& now, const job::JobSpec& compiled);

// Says what its figures do not show, such as a size far from the one that was seen.
Words cautions_about(const description::Job& candidate, const description::Job& now,
                     std::optional<int> logged_cores);
// Jobs that have the same caution share a sentence.
Words cautions_for_each_job(const scenario::Study& study, const scenario::Policy& policy,
                            const std::vector<Words>& more_by_job);

}  // namespace spotsim::tools
