#pragma once

#include <functional>
#include <string>

#include "scenarios/formats/json_fwd.hpp"

namespace spotsim::scenario {

// Cause says what a saving is credited to. The causes take effect in this order. Pools are left
// before the way of buying changes, and joined after it, or a pool would be credited with what spot
// saves.
enum class Cause { kCompute, kLeavingPools, kSize, kSpot, kPools, kZones, kOther };

// Role says what it means if a policy or a grid sets a key. fields.txt defines the words.
struct Role {
  enum Kind { kChoice, kCondition, kAssumption };

  static Role named(const std::string& words);

  Kind kind = kChoice;
  Cause cause = Cause::kOther;
  bool is_followed = false;  // A phase with a cluster of its own may take it from a policy.
};

// Gives the role of the key at that dotted path of a scenario.
Role role_of(const std::string& path);

// Gives the keys of a layer whose roles pass the test.
Json keys_by_role(const Json& layer, const std::function<bool(Role)>& passes);

}  // namespace spotsim::scenario
