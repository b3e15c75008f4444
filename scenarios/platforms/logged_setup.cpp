#include "scenarios/platforms/logged_setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/keys/layer.hpp"
#include "scenarios/platforms/platform.hpp"

namespace spotsim::scenario::logged {
namespace {

using event_log::Application;

Bytes executor_memory_of(const Application& application) {
  const bool is_local = application.property("spark.master").starts_with("local");
  const bool is_default = application.property("spark.executor.memory").empty() && !is_local;
  return application.memory_property("spark.executor.memory").value_or(is_default ? kGiB : 0);
}

std::optional<int> count_in(const Application& application, std::string_view key) {
  const std::optional<double> count = application.number_property(key);
  return count >= 0 && count <= 1e6 ? std::optional<int>(*count) : std::nullopt;
}

// A maximum that was never reached, often a default in the thousands, is taken as the peak.
void note_sizing(const Application& application, Setup& setup) {
  const int peak = std::max(setup.peak_executors, 1);
  setup.sizing = {peak, peak};
  if (const Json& cluster = setup.layer->at("cluster"); cluster.contains("autoscale")) {
    setup.least_executors = cluster["autoscale"]["min_workers"];
    setup.sizing = {*setup.least_executors, cluster["autoscale"]["max_workers"]};
  } else if (!setup.has_autoscaler &&
             lower_case(application.property("spark.dynamicAllocation.enabled")) == "true") {
    const int least = count_in(application, "spark.dynamicAllocation.minExecutors").value_or(0);
    const int initial = std::max(
        {least, count_in(application, "spark.dynamicAllocation.initialExecutors").value_or(0),
         count_in(application, "spark.executor.instances").value_or(0)});
    const int most = count_in(application, "spark.dynamicAllocation.maxExecutors").value_or(peak);
    setup.sizing.most = std::clamp(most, 1, peak);
    setup.sizing.initial = std::min(initial, setup.sizing.most);
    setup.least_executors = std::min(least, setup.sizing.initial);
  }
}

}  // namespace

Setup setup_of(const Application& application, const Slots& slots, Millis started) {
  Setup setup{.layer = std::make_shared<const Json>(layer_of(application, slots)),
              .peak = peak_of(application, slots),
              .has_autoscaler = platform_of(application).traits().has_autoscaler,
              .in_one_process = application.property("spark.master").starts_with("local"),
              .executor_memory = executor_memory_of(application)};
  setup.names_nodes =
      setup.layer->at("cluster").contains("node_type_id") && !setup.layer->contains("node_types");
  StepFunction present;

  std::optional<Millis> first;
  for (const auto& span : slots.executors) {
    if (span.slots == 0) continue;
    present.add(span.from, span.to, 1);
    first = std::min(span.from, first.value_or(span.from));
  }
  setup.peak_executors = static_cast<int>(present.peak());
  note_sizing(application, setup);
  // With none asked for at the start, the first job asks for the first executor.
  const Millis asked =
      setup.sizing.initial > 0 ? started : application.first_submission().value_or(started);
  setup.executor_start = std::max<Millis>(first.value_or(asked) - asked, 0);
  return setup;
}

std::string Setup::identity() const {
  return fmt::format("{} {} {}", layer->dump(), peak.cores_per_host, in_one_process);
}

bool Setup::says_how_bought() const { return logged::says_how_bought(*layer); }

spark::Config spark_config_of(const LoggedJob& job) {
  Warnings ignored;
  const Layer layer = checked_layer(*job.layer, job.name, ignored);
  const Setting root(*layer.keys, {job.name});
  return platform_of(root).spark_config(root["cluster"]);
}

std::optional<int> workers_under(const Words& sets, const LoggedJob& job) {
  Warnings said_by_the_study;
  Json given = Json::object();
  for (const std::string& set : sets)
    apply_layer(given, *layer_of_set(set, said_by_the_study).keys, "--set");
  return workers_with_its_cores(*job.layer, given);
}

}  // namespace spotsim::scenario::logged
