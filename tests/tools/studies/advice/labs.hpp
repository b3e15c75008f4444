#pragma once

#include <string>

#include "tests/support/lab.hpp"

namespace spotsim::test {

// Four workers run for two hours. A node costs $1 an hour, or $0.30 on spot.
inline Lab on_demand() {
  return Lab("[{tasks: 4, task_time: 2h}]", 4)
      .with(
          "{cluster: {aws_attributes: {availability: ON_DEMAND}}, sla: {deadline: 3h, target: "
          "80%}}");
}

inline Lab against(const std::string& policy) {
  return on_demand().with("{policies: [{name: today}, {name: other, " + policy + "}]}");
}

constexpr const char* kSpot = "cluster: {aws_attributes: {availability: SPOT}}";

}  // namespace spotsim::test
