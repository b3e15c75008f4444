#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/compile/case.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/platforms/airflow.hpp"
#include "scenarios/study/billed.hpp"
#include "scenarios/study/layers.hpp"
#include "scenarios/study/policy.hpp"

namespace spotsim::scenario {

struct Inputs {
  std::optional<std::string> file;  // With no file and no log, an example is studied.
  std::optional<std::string> text;  // It stands for a file in the working directory.
  Overrides overrides;
  Words policies;  // If any are named, only they and the baseline are compared.
  // These make a portfolio: a bundle or a list of jobs, a table of their runs, and bills.
  std::optional<std::string> jobs;
  std::optional<std::string> history;
  Words bills;
  Words dags;                 // These give the order of its jobs.
  std::string jobs_as_given;  // `jobs` may be the first file of this folder.
  // If set, this is what the event logs hold, and they are not read again.
  std::shared_ptr<const LoggedJob> logged;
};

struct Axis {
  std::string path;
  std::shared_ptr<const Json> values;
};

// LeftOut is a job of a spec that is not in the portfolio.
struct LeftOut {
  std::string job;
  std::string reason;
};

// Study is one or more jobs as the user gave them, with policies that are crossed with a grid. A
// scenario is a study of one run of one job, which has no name. A portfolio puts named jobs on a
// calendar.
class Study {
 public:
  enum class Kind { kEither, kScenario, kPortfolio };
  struct Job {
    std::string name;
    Layers layers;
    bool is_kept_as_it_is = false;
  };

  // Throws InputError, also if the inputs are not of that kind. The warnings must outlive it.
  Study(const Inputs& inputs, Warnings& warnings, Kind kind = Kind::kEither);

  const std::string& source() const { return source_; }
  const std::string& name() const { return name_; }
  // Says where the jobs and their clusters are from, and then what the user says of them.
  const std::string& description() const { return description_; }
  const std::vector<Job>& jobs() const { return jobs_; }
  Library& library() const { return *library_; }

  const std::vector<Policy>& policies() const { return policies_; }
  int baseline() const { return baseline_; }
  bool has_own_policies() const { return has_own_policies_; }
  void add_policy(Policy policy);
  void replace_policy(std::size_t place, Policy policy) { policies_.at(place) = std::move(policy); }
  // These are the policies that it would have if it named none.
  std::vector<Policy> standard() const;
  // Leads from the baseline to the policy, by one cause at a time.
  std::vector<Step> steps_to(const Policy& policy, const Keys& point) const;

  // Each axis of the grid has a policy for each of its values.
  std::vector<std::vector<Policy>> axes() const;
  int points() const { return points_; }
  // The grid's values there are a layer, which is empty if there is no grid.
  Keys point(int index) const;

  // These take any policy and any point, and not only its own.
  Settings settings(const Job& job, const Policy& policy = {}, const Keys& point = no_keys()) const;
  description::Job describe(const Job& job, const Policy& policy = {},
                            const Keys& point = no_keys()) const;
  Case compile(const Policy& policy, const Keys& point = no_keys(), double growth = 0) const;
  // Compiles every policy, a point at a time, and warns of settings that none of them used.
  std::vector<Case> compile_all() const;

  // These two know only the files that have been read, so compile first.
  Words input_files() const;
  // Returns a hash of all that decides a result, but not of where the files are.
  std::uint64_t fingerprint() const;

  // The rest concerns a portfolio.
  bool has_calendar() const { return document_ != nullptr; }
  const std::vector<LeftOut>& left_out() const { return left_out_; }
  const description::PortfolioOptions& options() const { return options_; }
  const std::optional<Reconciliation>& reconciliation() const { return reconciliation_; }
  // These compile the jobs as their files have them, without --set: over the horizon, and over the
  // bill's period.
  Case compile_as_recorded() const;
  Case compile_as_billed() const;
  // Gives the mean of the past runs from which the job's `takes` comes, or else 0.
  Millis recorded_duration(int job) const;
  // Moves its `takes` towards that, given how long a run is simulated to take now.
  void refit_takes(int job, double simulated, double share_of_the_way);
  // From then on, the jobs of that match have the baseline's settings under every policy.
  void keep_as_it_is(std::size_t match);
  // Gives the document as YAML, with its paths relative to that file.
  std::string text_to_save_as(const std::filesystem::path& file) const;

 private:
  // `given` is the user's document, if there is one.
  void read_scenario(const Inputs& inputs, const std::optional<Json>& given);
  void read_portfolio(const Inputs& inputs, const std::optional<Json>& given);
  void read_policies(const Json& merged);
  void keep_selected_policies();
  void read_grid(const Json& merged);
  void describe_as(const std::string& subject, const Inputs& inputs, const Json& merged);
  std::string subject_of_scenario(const Inputs& inputs, const std::optional<Json>& given) const;
  std::string subject_of_portfolio(const Inputs& inputs) const;

  Setting keys_of(const Json& document) const;
  Setting keys() const { return keys_of(*document_); }
  Layer imported(const Inputs& inputs, const Layer& file, const bills::Bill* bill,
                 const spec::Dags& dags);
  void order_by(const spec::Dags& dags);
  std::optional<bills::Bill> read_bill(const Inputs& inputs, const Layer& file);
  std::map<std::string, std::string> job_ids() const;
  void reconcile(const bills::Bill& bill, bool has_its_jobs);
  void add_jobs(bool may_leave_out, const Inputs& inputs);
  Job job_named(const std::string& name) const;
  Case compile_as_in_the_files(const Json& horizon) const;
  void lengthen_horizon();
  void require_known_jobs(const Json& patch, const std::string& where) const;
  Case compile_calendar(const Json& horizon, const Policy& policy, const Keys& point, double growth,
                        bool heeds_sets = true) const;

  std::string source_;
  std::shared_ptr<const Origins> origins_;
  std::unique_ptr<Library> library_;
  std::string name_;
  std::string description_;
  std::string merged_text_;
  std::vector<Job> jobs_;

  std::vector<Policy> policies_;
  Words selected_policies_;
  int baseline_ = 0;
  bool has_own_policies_ = false;
  std::vector<Axis> axes_;
  int points_ = 1;

  std::shared_ptr<Json> document_;  // A portfolio's holds --set and the imported jobs too.
  Layer for_every_job_;
  Overrides overrides_;
  description::PortfolioOptions options_;
  Millis epoch_ = 0;
  std::vector<LeftOut> left_out_;
  std::optional<Reconciliation> reconciliation_;
};

// Returns the last part of a path, which is the same on every machine.
std::string file_name(const std::string& path);

// These return the parts of a portfolio's layer that concern all its jobs, and one of them.
Layer for_every_job(const Layer& layer);
Layer for_one_job(const Layer& layer, const std::string& name);

// Adds checkpoints that suit the job, and retries if it has none. Gives nothing if the job has
// checkpoints already, or is a stream.
std::optional<Policy> with_checkpoints(const Policy& policy, const description::Job& job,
                                       const Case& compiled);

// Returns the jobs of `inputs.jobs` as a portfolio's keys, with workloads from the event logs or
// else from the run history or the bill. A job that has none, or no schedule, is added to
// `left_out`. `started_among` picks the jobs that a DAG or the portfolio's own file starts, and
// `is_timed` says whether that file gives a job's work.
using StartedJobs = std::function<Words(const Words&)>;
using TimedJobs = std::function<bool(const std::string&)>;
Json imported_portfolio(const Inputs& inputs, const bills::Bill* bill, Library& library,
                        const StartedJobs& started_among, const TimedJobs& is_timed,
                        std::vector<LeftOut>& left_out);

// Says whether the logs with that job name and title are of the spec's job.
bool is_logged_as(const spec::Job& job, const std::string& name, const std::string& title);

// Returns the bill, with the workloads of those of its jobs that have event logs or a history.
bills::Bill with_recorded_work(bills::Bill bill, const Inputs& inputs, Library& library);

// These return the name of each example under scenarios/examples, and the text of one.
Words example_names();
std::string_view example_text(const std::string& name);
constexpr std::string_view kDefaultExample = "nightly";

}  // namespace spotsim::scenario
