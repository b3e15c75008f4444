#pragma once

#include "tools/reports/render/page.hpp"
#include "tools/studies/optimize/optimize.hpp"

namespace spotsim::tools {

constexpr const char* kNotSet = "not set";

// The optimum must outlive the report.
Report optimize_report(const Optimum& optimum);

// These need finalists.
Lead lead_of(const Optimum& optimum);
Page optimize_details(const Optimum& optimum);

Json optimize_json(const Optimum& optimum);

}  // namespace spotsim::tools
