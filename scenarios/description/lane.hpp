#pragma once

#include <array>
#include <string>
#include <string_view>

#include "scenarios/formats/text.hpp"

namespace spotsim::description {

// Lane says how much is at stake, which decides what `check` calls an error.
enum class Lane { kNone, kDev, kEtl, kSla };

inline std::string name_of(Lane lane) {
  constexpr std::array kNames = {"", "dev", "etl", "sla"};
  return kNames.at(static_cast<std::size_t>(lane));
}

// Users may have lanes of their own, which have no rules.
inline Lane lane_called(std::string_view name) {
  for (const Lane lane : {Lane::kDev, Lane::kEtl, Lane::kSla}) {
    if (name_of(lane) == lower_case(name)) return lane;
  }
  return Lane::kNone;
}

}  // namespace spotsim::description
