#include "scenarios/study/policy.hpp"

#include <fmt/format.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/keys/layer.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

bool is_a_condition(const std::string& path) { return role_of(path).kind != Role::kChoice; }

Keys keys_where(const Keys& point, auto belongs) {
  Json kept = Json::object();
  for (const auto& [path, value] : point->items()) {
    if (belongs(path)) kept[path] = value;
  }
  return std::make_shared<Json>(std::move(kept));
}

// Keeps the keys whose causes are from `first` to `last`, and the policy's dates.
Json keys_between(Cause first, Cause last, const Json& patch) {
  Json kept =
      keys_by_role(patch, [=](Role role) { return first <= role.cause && role.cause <= last; });
  if (patch.contains("during")) kept["during"] = patch["during"];
  return kept;
}

}  // namespace

Keys no_keys() { return std::make_shared<Json>(Json::object()); }

std::string Policy::identity() const { return patch->dump(); }

bool Policy::is_configuration() const {
  return keys_by_role(*patch, [](Role role) { return role.cause == Cause::kOther; }).empty();
}

std::string Policy::assumptions() const {
  std::string text;
  const Json keys = keys_by_role(*patch, [](Role role) { return role.kind == Role::kAssumption; });
  for (const auto& [path, value] : leaves_of(keys)) text += path + value->dump();
  return text;
}

void Policy::require_a_place_in_specs() const {
  for (const auto& [path, value] : leaves_of(*patch)) {
    const bool is_a_setting = path.starts_with("job.") || path == "platform.fallback_delay";
    if (is_a_setting && path != "job.max_retries")
      throw InputError("the file has no place for " + path);
  }
}

Policy Policy::beneath(const Policy& other) const {
  Json keys = *patch;
  join_layers(keys, *other.patch);
  return {other.name, std::make_shared<Json>(std::move(keys))};
}

Policy Policy::sparing(const Words& jobs) const {
  Json keys = *patch;
  for (const std::string& job : jobs) keys.at("jobs").erase(job);
  return {name, std::make_shared<Json>(std::move(keys)), origins};
}

Policy policy_of(std::string name, const description::Job& job, const description::Change& change) {
  return {std::move(name), std::make_shared<Json>(keys_for(job, change))};
}

Policy policy_by_job(std::string name, const std::vector<std::pair<std::string, Policy>>& jobs) {
  Json keys = {{"jobs", Json::object()}};
  for (const auto& [job, policy] : jobs) keys["jobs"][job] = *policy.patch;
  return {std::move(name), std::make_shared<Json>(std::move(keys))};
}

std::vector<Step> steps_between(const Policy& baseline, const Policy& policy, const Policy& leaving,
                                const std::function<Policy(const Policy&)>& resized) {
  using enum Cause;
  const auto in_any_order = [](const Json& keys) { return nlohmann::json::parse(keys.dump()); };
  nlohmann::json previous = in_any_order(keys_between(kCompute, kOther, *baseline.patch));
  std::vector<Step> steps;
  for (const Cause cause : {kCompute, kLeavingPools, kSize, kSpot, kPools, kZones, kOther}) {
    const auto next = static_cast<Cause>(static_cast<int>(cause) + 1);
    Json keys = cause == kOther ? Json::object() : keys_between(next, kOther, *baseline.patch);
    if (cause >= kLeavingPools) join_layers(keys, keys_between(kCompute, kOther, *leaving.patch));
    join_layers(keys, keys_between(kCompute, cause, *policy.patch));
    Policy step{policy.name, std::make_shared<Json>(std::move(keys))};
    if (cause == kSize) step = resized(step);
    if (std::exchange(previous, in_any_order(*step.patch)) != in_any_order(*step.patch))
      steps.push_back({cause, std::move(step)});
  }
  if (steps.empty()) steps.push_back({kSpot, policy});
  return steps;
}

bool has_choices(const Keys& point) { return !choices_at(point)->empty(); }
Keys choices_at(const Keys& point) { return keys_where(point, std::not_fn(is_a_condition)); }
Keys conditions_at(const Keys& point) { return keys_where(point, is_a_condition); }

Keys in_preset_market(const Keys& point, const std::string& preset) {
  Json keys = *point;
  keys["market.preset"] = preset;
  for (const std::string stated : {"reclaim_rate", "rates", "crunch.share", "crunch.takes",
                                   "crunch.lasts", "crunch.spread", "crunch.grants"})
    keys["market." + stated] = nullptr;
  return std::make_shared<Json>(std::move(keys));
}

std::string value_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  return value.is_number() ? exact(value.get<double>()) : value.dump();
}

TextsByPath texts_at(const Keys& point) {
  TextsByPath texts;
  for (const auto& [path, value] : point->items()) texts.emplace_back(path, plain_text(value));
  return texts;
}

Words settings_of(const Policy& policy) {
  Words settings;
  if (!policy.patch->contains("cluster")) return settings;
  for (const auto& [path, value] : leaves_of(policy.patch->at("cluster"))) {
    settings.push_back(setting_for(path) + "=" + value_text(*value));
  }
  return settings;
}

std::string values_at(const Keys& point) {
  return fmt::format("{}", fmt::join(mapped(*point, value_text), ", "));
}

Words names_at(const Keys& point) {
  const auto last_word = [](const std::string& path) { return path.substr(path.rfind('.') + 1); };
  std::map<std::string, int> uses;
  for (const auto& [path, value] : point->items()) ++uses[last_word(path)];
  Words names;
  for (const auto& [path, value] : point->items()) {
    const bool is_clear = uses[last_word(path)] == 1 && last_word(path) != "enabled";
    names.push_back(is_clear ? last_word(path) : path);
  }
  return names;
}

std::string settings_at(const Keys& point) {
  Words parts = names_at(point);
  std::size_t part = 0;
  for (const Json& value : *point) parts[part++] += "=" + value_text(value);
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace spotsim::scenario
