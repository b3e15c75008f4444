#pragma once

#include <vector>

#include "tools/reports/render/workbook.hpp"
#include "tools/studies/track/track.hpp"

// The tables of a proof, with the formulas that add them up.
namespace spotsim::tools {

constexpr const char* kOnlyChangedJobs =
    "These tables count the costs of changed jobs only, so they do not add up to the whole bill.";

// A job that has changed has a saving to show.
inline bool is_shown(const track::TrackedJob& job) { return !job.by_month.empty(); }
int decimals_in(const track::Tracking& tracking);  // Every amount is shown with so many.

void add_savings_by_job(Sheet& sheet, const track::Tracking& tracking);
// These go by month, by job and month, and by run.
std::vector<Sheet> detailed_sheets(const track::Tracking& tracking);

}  // namespace spotsim::tools
