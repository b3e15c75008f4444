#include "scenarios/study/quoted_settings.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"

namespace spotsim::scenario {
namespace {

Json keys_to_quote(const Study& study, const Settings& settings) {
  return spec::with_whole_numbers(study.jobs().front().layers.without_logged(*settings.merged));
}

std::map<std::string, std::string> texts_by_path(const Json& settings) {
  std::map<std::string, std::string> texts;
  const auto add = [&](auto& self, const Json& value, const std::string& path) -> void {
    if (!value.is_object() && !(value.is_array() && path == "workload.phases")) {
      texts[path] = value.is_array()
                        ? fmt::format("[{}]", fmt::join(mapped(value, plain_text), ", "))
                        : plain_text(value);
      return;
    }
    for (const auto& [key, member] : value.items()) {
      self(self, member,
           fmt::format("{}{}{}", path, path.empty() ? "" : ".",
                       value.is_array() ? member.value("name", key) : key));
    }
  };
  add(add, settings, "");
  return texts;
}

std::map<std::string, std::string> texts_for_the_user(const Study& study,
                                                      const Settings& settings) {
  Json keys = keys_to_quote(study, settings);
  const description::Job job = describe(settings, study.library());
  platform_named(job.platform).rename_for_the_user(job.common_cluster, keys["cluster"]);
  return texts_by_path(keys);
}

}  // namespace

std::vector<ChangedSetting> settings_changed(const Study& study, const Policy* before,
                                             const Policy& after) {
  const Study::Job& job = study.jobs().front();
  // A standard policy spells out settings that the user never wrote, and may yet have to.
  const Settings old = before == nullptr          ? study.settings(job).as_in_the_files()
                       : study.has_own_policies() ? study.settings(job, *before)
                                                  : study.settings(job);
  std::map<std::string, ChangedSetting> by_path;
  for (const auto& [path, text] : texts_for_the_user(study, old)) by_path[path].before = text;
  for (const auto& [path, text] : texts_for_the_user(study, study.settings(job, after)))
    by_path[path].after = text;

  const Value<int> base = study.describe(job, after).common_cluster.on_demand_base;
  constexpr std::string_view kOfTheCluster = "cluster.";
  std::vector<ChangedSetting> changed;
  for (auto& [path, setting] : by_path) {
    if (setting.before == setting.after) continue;
    setting.name = path.substr(path.starts_with(kOfTheCluster) ? kOfTheCluster.size() : 0);
    setting.counts_the_driver = base.value_or(0) > 0 && path == base.path();
    changed.push_back(std::move(setting));
  }
  return changed;
}

Keys spec_under(const Study& study, const Policy& policy) {
  const Study::Job& job = study.jobs().front();
  Json settings = keys_to_quote(study, study.settings(job, policy));
  if (settings["cluster"].contains("spark_conf")) {  // The platforms take only text there.
    for (Json& value : settings["cluster"]["spark_conf"]) value = plain_text(value);
  }
  return std::make_shared<Json>(
      platform_named(study.describe(job, policy).platform).spec_of(settings));
}

}  // namespace spotsim::scenario
