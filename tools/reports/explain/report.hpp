#pragma once

#include <string>
#include <vector>

#include "tools/reports/render/page.hpp"
#include "tools/studies/explain/night.hpp"

namespace spotsim::tools {

struct Moment {
  Millis time = 0;
  std::string kind;  // JSON and CSV show it: "reclaim", "stage" and so on.
  std::string text;
  bool routine = false;  // It would have happened in an undisturbed run too.
};

// What happened, in sentences and in order.
std::vector<Moment> story_of(const Explanation& explanation);
std::vector<Moment> story_of(const Night& night);

// The explanation must outlive the report.
Report explain_report(const Explanation& explanation);
Report explain_report(const Night& night);

// Both draw the stages. Below them, the first has one lane for all reclaims.
Chart stages_chart(const Explanation& explanation);
Chart nodes_chart(const Explanation& explanation);

}  // namespace spotsim::tools
