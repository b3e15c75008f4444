#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/spark/config.hpp"
#include "scenarios/platforms/logged_cluster.hpp"

// What a log says of its cluster, as types for the studies.
namespace spotsim::scenario::logged {

// Sizing holds a job's limits on its executors. They are equal for a fixed size.
struct Sizing {
  int initial = 0;
  int most = 0;

  bool operator==(const Sizing&) const = default;
};

// Setup says what the executors ran on, and how they were asked for.
struct Setup {
  // Setups with the same identity have the same prices.
  std::string identity() const;
  bool says_how_bought() const;

  std::shared_ptr<const Json> layer;  // This is as in a LoggedJob.
  Peak peak;
  bool names_nodes = false;
  bool has_autoscaler = false;  // Its platform scales it, and Spark does not.
  bool in_one_process = false;  // The driver runs the tasks.
  int peak_executors = 0;
  Sizing sizing;
  std::optional<int> least_executors;  // It is empty if the size is fixed.
  Millis executor_start = 0;  // The first executor came this long after the application's start.
  Bytes executor_memory = 0;  // Each executor was given this much heap. It is 0 if unknown.
};

Setup setup_of(const event_log::Application& application, const Slots& slots, Millis started);

spark::Config spark_config_of(const LoggedJob& job);

// If --set replaces an assumed node type but not the count, so many nodes have the log's cores.
std::optional<int> workers_under(const Words& sets, const LoggedJob& job);

}  // namespace spotsim::scenario::logged
