#include "tools/studies/profile/sizing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "models/job/undisturbed.hpp"
#include "models/job/world.hpp"
#include "scenarios/platforms/sizes.hpp"
#include "tools/studies/advice/rule.hpp"
#include "tools/studies/optimize/gate.hpp"
#include "tools/studies/optimize/optimize.hpp"
#include "tools/studies/optimize/quick_search.hpp"
#include "tools/studies/outlook/sensitivity.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools::profile {
namespace {

using description::Change;

// A job with several kinds of run is confirmed on so many times the runs, to meet its rare ones.
constexpr std::int64_t kMoreForKinds = 5;

// The work begins at its first executor's arrival, since executors that wait for it cost money too.
scenario::LoggedJob from_the_first_executor(scenario::LoggedJob job) {
  Millis lead = 0;
  for (const scenario::LoggedExecutor& executor : job.executors)
    lead = std::max(lead, -executor.added);
  const auto delay = [lead](spark::StageGraph& graph) {
    for (spark::Stage& stage : graph.stages) {
      if (stage.parents.empty() && stage.after.empty() && stage.cached_from < 0)
        stage.driver_time.median += lead;
    }
  };
  delay(job.graph);
  for (scenario::LoggedRuns& runs : job.other_runs) delay(runs.graph);
  return job;
}

scenario::Overrides with_options(scenario::Overrides overrides, const SizingOptions& options) {
  overrides.sets = {
      fmt::format("optimize.slowdown={:.4f}%",
                  100 * std::clamp((1 + options.slowdown) / options.time_used - 1, 0.0, 100.0))};
  overrides.sets.insert(overrides.sets.end(), options.settings.begin(), options.settings.end());
  return overrides;
}

// It includes the run's share of the nodes that stand between runs.
double cash_of_a_run(const PolicyResult& result) {
  return bill_of_a_run(result) - result.mean(kRerunCost);
}

sim::Interval share_saved(const PolicyResult& after, const PolicyResult& before) {
  if (after.months.runs() + before.months.runs() == 0) return *after.saving;
  const auto [mean, low, high] = ledger_of(after, before).saving;
  const double today = monthly_cost(before);
  return {mean / today, low / today, high / today};
}

std::pair<double, double> likely_saving_of(const PolicyResult& after, const PolicyResult& before) {
  const std::vector<Swing> swings = swings_of_the_bill(after, before);
  const auto reach = [&](double sign) {
    return std::sqrt(sum_over(swings, [sign](const Swing& each) {
      return std::pow(std::max({0.0, sign * each.if_lower.cash, sign * each.if_higher.cash}), 2);
    }));
  };
  const double saving = cash_of_a_run(before) - cash_of_a_run(after);
  const double per_run = cash_of_a_run(after) / std::max(1e-12, monthly_bill(after));
  return {saving - per_run * reach(-1), saving + per_run * reach(1)};
}

}  // namespace

Sizer::Sizer(const scenario::LoggedJob& job, const Setup& setup, const SizingOptions& options,
             const scenario::Overrides& spec)
    : setup_(setup),
      options_(options),
      has_spec_(spec.cluster.has_value()),
      logged_(from_the_first_executor(job), with_options(spec, options), warnings_),
      subject_(study(), study().jobs().front()) {
  description::SearchSpace& search = subject_.described.search;
  was_asked_for_memory_ = among(search.levers.value_or(Words()), "memory");
  if (!search.levers) search.levers = Words{"workers", "autoscale", "node_types", "memory"};
  search.ruled_out.insert(search.ruled_out.end(),
                          {"availability", "base", "pool", "pool_idle", "compute"});
  subject_.shares_its_hosts =
      !has_spec_ && !setup.has_autoscaler && !this->job().common_cluster.pods;
  subject_.complete = [this](Change& change) { complete(change); };
  subject_.adapt = [this](scenario::Case& compiled) { calm(compiled); };
  if (!subject_.shares_its_hosts) return;
  executors_per_worker_ = 1.0 * setup.sizing.most / this->job().workers();
  modelled_per_worker_ =
      logged_.compile().model.jobs[0].clusters[0].spark.scaling.executors_per_host;
}

scenario::Case Sizer::case_for(Change change) const {
  complete(change);
  return subject_.compile(scenario::policy_of("", job(), change));
}

std::vector<Millis> Sizer::run_times() const { return run_times_of(case_for({})); }

Proposal Sizer::propose(const sim::Execution& execution) {
  const std::optional<Candidate> best =
      quick_search(subject_, {options_.seed, 0, options_.runs}, execution);
  std::vector cases = {case_for({})};
  if (best && !best->change.name.empty()) cases.push_back(case_for(best->change.change));
  const bool has_kinds = cases[0].model.jobs[0].kinds() > 1;
  const std::vector<PolicyResult> results = compare_in_full(
      cases, {options_.seed, kFreshRuns, options_.runs * (has_kinds ? kMoreForKinds : 1)},
      execution);
  stands_between_runs_ = results[0].months.runs() > 0;
  Proposal proposal{figures_of({}, cases[0], results[0])};
  if (cases.size() == 1 || !results[0][kDuration] || !results[1].saving) return proposal;

  // It is credited only with the saving that is certain.
  const sim::Interval saving = share_saved(results[1], results[0]);
  const std::array<Contender, 2> pair = {{{.cost = 1}, {.cost = 1 - saving.low, .parts = 1}}};
  if (decide(pair, cases[0].facts.min_saving).action == Action::kKeep) return proposal;
  const Change& change = best->change.change;
  const std::pair<double, double> likely = likely_saving_of(results[1], results[0]);
  // A new processor or a smaller heap is a risk, and not worth it if it may well cost more.
  const bool cuts_the_heap = cases[1].facts.memory.has_less_heap_than(cases[0].facts.memory);
  Words& ruled_out = subject_.described.search.ruled_out;
  for (const auto& [lever, is_a_risk] :
       {std::pair("node_types", !change.node_type.empty()),
        std::pair("memory", cuts_the_heap && !was_asked_for_memory_)}) {
    if (likely.first > 0 || !is_a_risk || among(ruled_out, lever)) continue;
    ruled_out.emplace_back(lever);
    return propose(execution);
  }
  if (!was_asked_for_memory_ &&
      -likely.first > cash_of_a_run(results[0]) - cash_of_a_run(results[1]))
    return proposal;
  proposed_ = best->policy;
  const scenario::Facts& after = cases[1].facts;
  return {
      .current = proposal.current,
      .better = figures_of(change, cases[1], results[1]),
      .saving = saving,
      .likely_saving = likely,
      .settings = settings_for(change),
      .has_less_memory = cuts_the_heap || (after.memory.headroom > 0 && after.memory.headroom < 1 &&
                                           !after.memory.doubt.empty()),
      .moves_to_a_type = !change.node_type.empty(),
      .counts_workers = !subject_.shares_its_hosts && !job().common_cluster.pods,
      .speed = change.node_type.empty() ? scenario::Speed() : after.setup.speed};
}

int Sizer::workers_for(int executors) const {
  return static_cast<int>(std::ceil(executors / executors_per_worker_ - 1e-9));
}

// The search counts the log's hosts, where the job's owner counts executors.
Sizing Sizer::executors_under(const Change& change) const {
  const auto on = [this](int workers) {
    return static_cast<int>(std::ceil(workers * executors_per_worker_ - 1e-9));
  };
  const int most = change.workers.value_or(job().workers());
  const bool is_fixed = setup_.sizing.initial == setup_.sizing.most;
  const int initial = change.least_share ? change.least_of(most)
                      : is_fixed         ? most
                                         : std::min(most, workers_for(setup_.sizing.initial));
  return {on(initial), on(most)};
}

description::ExecutorCounts Sizer::counts_for(Sizing sizing) const {
  description::ExecutorCounts counts{.most = sizing.most, .initial = sizing.initial};
  if (sizing.initial < sizing.most || setup_.least_executors)
    counts.least = std::min(setup_.least_executors.value_or(1), sizing.initial);
  return counts;
}

void Sizer::complete(Change& change) const {
  logged_.buy_as_logged(change);
  if (!subject_.shares_its_hosts) return;
  const description::ExecutorCounts counts = counts_for(executors_under(change));
  const int most = workers_for(*counts.most);
  const int least = workers_for(counts.least.value_or(*counts.most));
  change.workers = most;
  change.least_share = (least + 0.5) / most;
  change.executors = {.most = most * modelled_per_worker_,
                      .initial = workers_for(counts.initial) * modelled_per_worker_};
  if (counts.least) change.executors->least = least * modelled_per_worker_;
}

// No node is reclaimed. A log alone shows nothing of the cluster's start, so that costs nothing.
void Sizer::calm(scenario::Case& compiled) const {
  compiled.model = job::without_reclaims(std::move(compiled.model));
  compiled.facts.uses_spot = false;
  // A log that shows no eviction is no ground to simulate any.
  if (auto& pods = compiled.model.jobs[0].clusters[0].pods) pods->consolidate_after = kNever;
  if (options_.runs_a_year && !job().states_frequency)
    compiled.facts.runs_per_month = *options_.runs_a_year / kMonthsPerYear;
  compiled.facts.month = has_spec_
                             ? estate::plan_a_month(compiled.model, compiled.facts.runs_per_month)
                             : estate::MonthPlan();
  if (has_spec_) return;
  fleet::ClusterSpec& nodes = compiled.model.jobs[0].clusters[0].nodes;
  nodes.cold_start = nodes.idle_after_run = 0;
  // Spark's own executors come and go on hosts that stay up.
  if (!setup_.has_autoscaler && !nodes.growth) nodes.growth = setup_.executor_start;
}

Words Sizer::settings_for(Change change) const {
  if (job().common_cluster.pods) logged_.buy_as_logged(change);
  if (subject_.shares_its_hosts) {
    if (change.workers || change.least_share)
      change.executors = counts_for(executors_under(change));
    change.workers.reset();
    change.least_share.reset();
  }
  Words settings = settings_of(scenario::policy_of("", job(), change));
  // How the nodes are bought is only an assumption.
  Change purchase;
  logged_.buy_as_logged(purchase);
  const Words assumed = settings_of(scenario::policy_of("", job(), purchase));
  std::erase_if(settings, [&](const std::string& each) { return among(assumed, each); });
  return settings;
}

SimulatedSizing Sizer::figures_of(const Change& change, const scenario::Case& compiled,
                                  const PolicyResult& result) const {
  const description::Job changed =
      study().describe(study().jobs().front(), scenario::policy_of("", job(), change));
  const description::Cluster& cluster = changed.common_cluster;
  const scenario::Setup& setup = compiled.facts.setup;
  const Sizing sizing = subject_.shares_its_hosts ? executors_under(change)
                        : cluster.pods ? Sizing{setup.initial_workers, setup.most_workers}
                                       : Sizing{setup.least_workers, setup.most_workers};
  const Words types = cluster.task_types();
  const bool is_assumed = types.empty() || scenario::find_like(types.front()) == nullptr ||
                          (cluster.pods && cluster.pods->has_assumed_type);

  std::vector<fleet::Usage> nodes;
  job::World(compiled.model).simulate(options_.seed, 0, {.nodes = &nodes});
  const fleet::GroupSpec& last = compiled.model.jobs[0].clusters[0].nodes.groups.back();
  const double workers = (std::ssize(nodes) - 1.0) * last.order.choices.front().weight;
  const std::optional<Estimate> time = result[kDuration];
  return {sizing,
          is_assumed ? "" : types.front(),
          scenario::executor_size_of(changed).value_or(scenario::ExecutorSize()).heap,
          cash_of_a_run(result),
          time ? time->quantiles->p95 : 0,
          in_seconds(std::ranges::max(job::undisturbed_durations(compiled.model))),
          std::max<double>(sizing.initial, workers * executors_per_worker_)};
}

}  // namespace spotsim::tools::profile
