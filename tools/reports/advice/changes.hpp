#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/studies/advice/advice.hpp"

// What the advice changes, job by job.
namespace spotsim::tools {

// Gives the phrases of a job's setup that differ from before.
Words changed_phrases(const scenario::Facts& after, const scenario::Facts& before);
// Joins them, as in "8 spot workers with no fallback, m5.xlarge nodes, and 2 retries".
std::string change_text(Words phrases);

// Names the drivers that are on spot in the one and not in the other, as in "driver of 'a'". Gives
// nothing if there are none.
std::string drivers_on_spot_only_in(const PolicyResult& one, const PolicyResult& other);

struct JobChange {
  std::string job;
  Words phrases;
  double spot_share = 0;
  // The rest are figures of a year, and only jobs on a calendar have them.
  double cash_saving = 0;
  double added_misses = 0;
  double added_p95_seconds = 0;
  bool adds_spot = false;
  std::optional<double> chance_it_misses_its_sla;  // It is known if other markets were simulated.
};

// They come in the order in which to roll them out: the most saving for the least risk first.
std::vector<JobChange> changes_in(const Advice& advice);

}  // namespace spotsim::tools
