#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/keys/role.hpp"
#include "scenarios/platforms/levers.hpp"

// A user's policy is keys that merge into a study's. Typed changes become keys here too, so that
// both are described alike, and so that no study has to look into keys.
namespace spotsim::scenario {

using Keys = std::shared_ptr<const Json>;

Keys no_keys();

struct Policy {
  // Policies with the same identity have the same effect.
  std::string identity() const;
  // It changes clusters, pools or retries, and neither code nor assumptions.
  bool is_configuration() const;
  // Gives its keys of the market, the prices, the work and the SLA, which nobody can choose.
  std::string assumptions() const;
  // Throws InputError if it changes a setting that no spec has.
  void require_a_place_in_specs() const;
  // Gives it with the other's keys on top, under the other's name.
  Policy beneath(const Policy& other) const;
  // Gives it without the keys that it has for these jobs of a portfolio.
  Policy sparing(const Words& jobs) const;

  std::string name;
  Keys patch = no_keys();
  std::shared_ptr<const Origins> origins;  // This is null if the policy was generated.
};

Policy policy_of(std::string name, const description::Job& job, const description::Change& change);
// Gives each named job of a portfolio its own policy.
Policy policy_by_job(std::string name, const std::vector<std::pair<std::string, Policy>>& jobs);

// Leads from a baseline to a policy by one cause at a time. `leaving` takes jobs off their pools.
// `resized` gives a step as many workers as the policy has.
struct Step {
  Cause cause;
  Policy policy;
};
std::vector<Step> steps_between(const Policy& baseline, const Policy& policy, const Policy& leaving,
                                const std::function<Policy(const Policy&)>& resized);

// A point of a grid has keys that a user can choose, and conditions that a user has to live with.
bool has_choices(const Keys& point);
Keys choices_at(const Keys& point);
Keys conditions_at(const Keys& point);

// Gives the point of a grid in a preset market, without the figures that the study states.
Keys in_preset_market(const Keys& point, const std::string& preset);
std::string value_text(const Json& value);
// Gives each key of a point with its value, in the grid's order. Equal points have equal texts.
using TextsByPath = std::vector<std::pair<std::string, std::string>>;
TextsByPath texts_at(const Keys& point);
// Gives each of its settings of a cluster or of Spark as KEY=VALUE.
Words settings_of(const Policy& policy);
// Gives a short name for each key, such as num_workers.
Words names_at(const Keys& point);
// These give "spot, 8" and "num_workers=8".
std::string values_at(const Keys& point);
std::string settings_at(const Keys& point);

}  // namespace spotsim::scenario
