#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/study/study.hpp"

// The settings of a study of one job, for a report to quote. What only its log says is left out.
namespace spotsim::scenario {

struct ChangedSetting {
  std::string name;
  std::optional<std::string> before, after;  // Each is empty if it is not set.
  bool counts_the_driver = false;            // It is a number of nodes, and the driver is one.
};

// If `before` is null, the policy is compared with the user's files.
std::vector<ChangedSetting> settings_changed(const Study& study, const Policy* before,
                                             const Policy& after);

// Gives the cluster, its pools and the retries in their platform's own terms, to be pasted there.
Keys spec_under(const Study& study, const Policy& policy);

}  // namespace spotsim::scenario
