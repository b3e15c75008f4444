#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sim/intervals.hpp"
#include "sim/parallel.hpp"
#include "tools/studies/optimize/patch.hpp"
#include "tools/studies/optimize/subject.hpp"
#include "tools/studies/profile/logged_study.hpp"
#include "tools/studies/runner/result.hpp"

namespace spotsim::tools::profile {

struct SizingOptions {
  Words settings;         // Each is PATH=VALUE, as --set takes it.
  double slowdown = 0.1;  // No kind of run may grow longer by more than this share.
  std::int64_t runs = 40;
  std::uint64_t seed = 1;
  double time_used = 1;  // The job's files already make a run so many times as long as its logs.
  std::optional<double> runs_a_year;  // The logs show this. A schedule in the files goes before it.
};

struct SimulatedSizing {
  Sizing sizing;
  std::string node_type;  // It is empty if the nodes are assumed.
  Bytes heap = 0;         // It is 0 if the platform sizes it.
  double cost = 0;
  double p95_duration_s = 0;
  double longest_s = 0;  // The largest kind of run takes so long.
  double launches = 0;   // A run starts this many executors, which measures churn.
};

struct Proposal {
  double saving_a_run() const { return better ? current.cost - better->cost : 0; }

  SimulatedSizing current;
  // It is set only if a sizing is clearly cheaper and fast enough.
  std::optional<SimulatedSizing> better;
  sim::Interval saving;  // `better` saves this share.
  // A run's saving is likely in this range, given the doubt about task times and processors.
  std::pair<double, double> likely_saving;
  Words settings;  // These settings ask the platform for `better`.
  bool has_less_memory = false;
  bool moves_to_a_type = false;  // Otherwise an autoscaler may still pick another.
  bool counts_workers = false;   // Its sizes count nodes, as the job's files do.
  scenario::Speed speed;
};

// Sizer searches one job's workers, types and memory as `optimize` does, with no reclaims.
class Sizer {
 public:
  // `setup` is today's, and `spec` names the job in its own files, if any. Throws InputError.
  Sizer(const scenario::LoggedJob& job, const Setup& setup, const SizingOptions& options,
        const scenario::Overrides& spec);
  Sizer(const Sizer&) = delete;

  // Throws Stopped if the execution is.
  Proposal propose(const sim::Execution& execution);

  std::vector<Millis> run_times() const;  // Each kind of run has one, as it is today.

  // Says whether propose() found nodes that are paid for between runs.
  bool stands_between_runs() const { return stands_between_runs_; }

  const scenario::Study& study() const { return logged_.study(); }
  const description::Job& job() const { return logged_.job(); }
  const Warnings& warnings() const { return warnings_; }
  // This stands for the proposal in the job's own files.
  Amendment amendment(const std::string& name) const {
    return {name, &study(), &study().jobs().front(), &proposed_};
  }

 private:
  int workers_for(int executors) const;
  Sizing executors_under(const description::Change& change) const;
  description::ExecutorCounts counts_for(Sizing sizing) const;
  void complete(description::Change& change) const;
  scenario::Case case_for(description::Change change) const;
  void calm(scenario::Case& compiled) const;
  Words settings_for(description::Change change) const;
  SimulatedSizing figures_of(const description::Change& change, const scenario::Case& compiled,
                             const PolicyResult& result) const;

  Setup setup_;
  SizingOptions options_;
  bool has_spec_;
  Warnings warnings_;
  LoggedStudy logged_;
  Subject subject_;
  double executors_per_worker_ = 1;
  // The model may have one large executor where the log has several.
  int modelled_per_worker_ = 1;
  scenario::Policy proposed_;
  bool stands_between_runs_ = false;
  bool was_asked_for_memory_ = false;
};

}  // namespace spotsim::tools::profile
