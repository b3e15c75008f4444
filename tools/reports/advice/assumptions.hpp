#pragma once

#include <vector>

#include "tools/reports/render/workbook.hpp"
#include "tools/studies/advice/advice.hpp"

namespace spotsim::tools {

// Gives a sentence for each assumption that bears on the advice. `shown` are any other policies
// whose figures the reader sees.
Words main_assumptions(const Advice& advice,
                       const std::vector<const PolicyResult*>& in_the_table = {});

// Says how many runs make a year.
std::string basis_of_a_year(const Advice& advice);

// Gives the markets, SLAs and estimated prices of these policies in full, each once.
Words assumptions_of(const std::vector<const scenario::Facts*>& facts);

// Adds the markets, the SLAs, the prices, and what reproduces the result.
void add_assumptions(Sheet& sheet, const StudyResult& result);

}  // namespace spotsim::tools
