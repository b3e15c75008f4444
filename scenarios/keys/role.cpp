#include "scenarios/keys/role.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/keys/layer.hpp"

namespace spotsim::scenario {
namespace {

std::map<std::string, Role> roles_of_spark_settings() {
  std::map<std::string, Role> roles;
  for (const auto& [indent, cells] : built_in_table("keys/allowed.txt")) {
    if (cells.size() < 3) continue;
    for (const std::string& name : split(cells[1], ' '))
      roles[cells[0] + name] = Role::named(cells[2]);
  }
  return roles;
}

// Spark's settings are all one field, so they go by their own names.
Role role_at(const Field& field, const std::string& key) {
  static const std::map<std::string, Role> kOfSettings = roles_of_spark_settings();
  const auto setting = kOfSettings.find(key);
  Role role = field.role;
  if (setting != kOfSettings.end()) role.cause = setting->second.cause;
  return role;
}

Json keys_under(const Field& parent, const Json& keys, const std::function<bool(Role)>& passes) {
  Json kept = Json::object();
  for (const auto& [key, value] : keys.items()) {
    const Field* const member = parent.member(key);
    const Route route = member != nullptr ? Route{{key}, member} : route_of(key, "");
    if (!value.is_object() || route.field->member_names().empty()) {
      if (passes(role_at(*route.field, route.keys.back()))) kept[key] = value;
    } else if (Json rest = keys_under(*route.field, value, passes); !rest.empty()) {
      kept[key] = std::move(rest);
    }
  }
  return kept;
}

}  // namespace

Role Role::named(const std::string& words) {
  static const std::map<std::string, Role> kRoles = {
      {"assumption", {kAssumption}},           {"condition", {kCondition}},
      {"compute", {kChoice, Cause::kCompute}}, {"size", {kChoice, Cause::kSize}},
      {"spot", {kChoice, Cause::kSpot}},       {"pools", {kChoice, Cause::kPools}},
      {"zones", {kChoice, Cause::kZones}},     {"other", {}}};
  const Words parts = split(words, ' ');
  Role role = kRoles.at(parts.front());
  role.is_followed = parts.back() == "followed";
  return role;
}

Role role_of(const std::string& path) {
  const Route route = route_of(path, "");
  return role_at(*route.field, route.keys.back());
}

Json keys_by_role(const Json& layer, const std::function<bool(Role)>& passes) {
  return keys_under(root_field(), layer, passes);
}

}  // namespace spotsim::scenario
