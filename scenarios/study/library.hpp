#pragma once

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <unordered_set>
#include <vector>

#include "models/market/market_spec.hpp"
#include "scenarios/compile/job.hpp"
#include "scenarios/formats/built_in.hpp"
#include "scenarios/formats/document.hpp"
#include "scenarios/histories/availability_trace.hpp"
#include "scenarios/histories/price_list.hpp"
#include "scenarios/keys/layer.hpp"
#include "scenarios/platforms/logged_cluster.hpp"
#include "scenarios/platforms/spec.hpp"
#include "scenarios/workloads/logged_job.hpp"

namespace spotsim::scenario {

// Library holds what the policies of a study share, so that each file is read and each workload
// built once. Two threads must not use it.
class Library {
 public:
  explicit Library(Warnings& sink) : warnings(sink) {}

  const LoggedJob& logged_job(const Words& logs) {
    return once(logged_, logs, [&] {
      return logged::read_job({logs.begin(), logs.end()}, warnings);
    });
  }

  void adopt(const Words& logs, const LoggedJob& job) { logged_[logs] = job; }

  const LoggedJob& workload_file(const std::string& path) {
    return once(workloads_, {path}, [&] { return workload_in(read_document(path), path); });
  }

  const Layer& layer_file(const std::string& path) {
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    return once(layers_, {path},
                [&] { return checked_layer(read_with_origins(path), path, warnings, folder); });
  }

  const description::OwnPrices& price_list(const std::string& path) {
    return once(prices_, {path}, [&] { return read_price_list(path, warnings); });
  }

  const Json& preset(const std::string& name) {
    Layer& layer = presets_[name];
    if (!layer.keys)
      layer = checked_layer(parse_document(built_in_text("clouds/markets/" + name + ".yaml"), name),
                            name, warnings);
    return *layer.keys;
  }

  const std::vector<std::shared_ptr<const market::Trace>>& traces(const std::string& path) {
    const auto as_trace = [](const AvailabilityTrace& read) {
      return std::make_shared<const market::Trace>(
          market::Trace{read.tick, read.available, std::ranges::max(read.available)});
    };
    return once(traces_, {path}, [&] { return mapped(read_availability_traces(path), as_trace); });
  }

  void add_spec_paths(const std::string& first, const spec::Choice& choice) {
    spec_paths.push_back(first);
    spec_paths.insert(spec_paths.end(), choice.further_files.begin(), choice.further_files.end());
  }

  // Returns every file or folder of data that was read, in order.
  const Words& paths() const { return paths_; }
  // These are the remaining paths, whose whole effect is in the merged layers: specs, and other
  // files.
  Words spec_paths;
  Words layer_paths;

  // This says what each job of a portfolio was read from, by its name. A scenario's one job has
  // none.
  std::map<std::string, spec::Source> sources;
  // A job has one if its `takes` comes from its past runs.
  struct RecordedDuration {
    Millis mean = 0;
    std::string takes;
  };
  std::map<std::string, RecordedDuration> recorded_durations;

  // Gives the spec of a job, or else the one that --cluster gives to every job, or null.
  const spec::Source* source_of(const std::string& job) const {
    const auto found = sources.find(sources.contains(job) ? job : "");
    return found != sources.end() ? &found->second : nullptr;
  }

  Warnings& warnings;
  std::unordered_set<std::string> used;  // Reading::used collects paths here.
  CompileCache compiled;
  // Graphs are cached under the text of their keys.
  std::map<std::string, spark::StageGraph> graphs;
  std::map<std::string, std::shared_ptr<const description::Job>> without_policy;
  std::map<std::string, std::map<std::string, Words>> timed_on;  // It goes by job and cluster.

 private:
  // Returns what `read` makes of those files, from the first time that they were asked for.
  template <class Item>
  const Item& once(std::map<Words, Item>& known, const Words& files, auto read) {
    if (known.contains(files)) return known.at(files);
    paths_.insert(paths_.end(), files.begin(), files.end());
    return known[files] = read();
  }

  std::map<Words, LoggedJob> logged_, workloads_;
  std::map<Words, Layer> layers_;
  std::map<Words, description::OwnPrices> prices_;
  std::map<Words, std::vector<std::shared_ptr<const market::Trace>>> traces_;
  std::map<std::string, Layer> presets_;
  Words paths_;
};

}  // namespace spotsim::scenario
