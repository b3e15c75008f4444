#include "tools/studies/profile/logged_study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scenarios/compile/cluster.hpp"
#include "scenarios/platforms/logged_setup.hpp"

namespace spotsim::tools::profile {
namespace {

scenario::Inputs inputs_for(scenario::LoggedJob work, scenario::Overrides overrides) {
  Words& sets = overrides.sets;
  overrides.event_logs = {work.name};
  // The logged duration holds only on as many cores as the log had.
  if (const auto workers = scenario::logged::workers_under(sets, work);
      workers && !overrides.cluster)
    sets.push_back(fmt::format("cluster.num_workers={}", *workers));
  return {.text = "policies: [{name: as logged}]",
          .overrides = std::move(overrides),
          .logged = std::make_shared<scenario::LoggedJob>(std::move(work))};
}

// Prices do not depend on the work, and a run may have none.
scenario::LoggedJob cluster_alone(const Run& run) {
  return {.name = run.job,
          .graph = {.stages = {{.name = "none", .tasks = 1}}},
          .layer = run.setup.layer,
          .says_how_bought = run.setup.says_how_bought(),
          .memory = run.work ? run.work->memory : std::nullopt};
}

double hourly_price(const fleet::Order& order, const fleet::CloudSpec& cloud) {
  const fleet::Choice& choice = order.choices.front();
  const market::OfferSpec& offer = cloud.offers[choice.offers.front()];
  const billing::BillingPeriod hour{.until = kHour,
                                    .spot = order.spot,
                                    .spot_price = offer.spot_price,
                                    .on_demand_price = offer.on_demand_price};
  return billing::bill_for(hour, choice.tariff).total();
}

// Throws InputError if the fault lies with --set, and not with the log.
std::optional<Rates> rates_of(const Run& run, const Words& sets, Warnings& warnings) {
  Warnings of_this_cluster;
  try {
    const LoggedStudy logged(cluster_alone(run), {.sets = sets},
                             sets.empty() ? of_this_cluster : warnings);
    if (!sets.empty()) logged.study().compile_all();  // It warns of settings that have no effect.
    if (sets.empty() && !run.setup.names_nodes)
      warnings.add(
          "where a log names no node type, its cost is estimated from cores and memory; --set "
          "cluster.node_type_id=TYPE gives real prices");
    return logged.rates(run.setup);
  } catch (const InputError& error) {
    try {
      LoggedStudy(cluster_alone(run), {}, of_this_cluster).compile();
    } catch (const InputError&) {
      warnings.add("{} has no cost: {}", in_quotes(run.job), error.what());
      return std::nullopt;
    }
    throw;
  }
}

}  // namespace

LoggedStudy::LoggedStudy(scenario::LoggedJob work, const scenario::Overrides& overrides,
                         Warnings& warnings)
    : study_(inputs_for(std::move(work), overrides), warnings),
      job_(study_.describe(study_.jobs().front())) {}

void LoggedStudy::buy_as_logged(description::Change& change) const {
  if (!study_.jobs().front().layers.says_how_bought() && !job_.common_cluster.availability)
    change.capacity = description::Capacity::kOnDemand;
}

scenario::Case LoggedStudy::compile() const {
  description::Change change;
  buy_as_logged(change);
  return study_.compile(scenario::policy_of("", job_, change));
}

// The workers are paid for whole, however many of their cores the executors were given.
Rates LoggedStudy::rates(const Setup& setup) const {
  const job::Model model = compile().model;
  const job::SparkClusterSpec& cluster = model.jobs.front().clusters.front();
  double price = 0;
  int units = 0;
  for (const fleet::GroupSpec& group : cluster.nodes.groups) {
    if (group.hosts_driver && cluster.nodes.groups.size() > 1) continue;
    price +=
        group.units * hourly_price(group.order, model.cloud) / group.order.choices.front().weight;
    units += group.units;
  }
  const double driver = hourly_price(cluster.nodes.groups.front().order, model.cloud);
  if (!cluster.pods) {
    const int cores = setup.peak.cores_per_host * (setup.names_nodes ? units : setup.peak.hosts);
    return {job_.prices.currency, setup.in_one_process ? 0 : driver, price / cores,
            model.jobs.front().fee_per_busy_core_hour};
  }
  const double executor = price / units;
  return {job_.prices.currency,
          std::max(0.0, driver - executor * cluster.pods->beside_driver) +
              cluster.pods->fee_per_cluster_hour,
          (executor + cluster.pods->fee_per_executor_hour) / setup.peak.cores_per_executor};
}

std::string price_runs(std::vector<Run>& runs, const Words& sets, Warnings& warnings) {
  std::string currency = "USD";
  // Thousands of runs share a few clusters.
  std::map<std::string, std::optional<Rates>> known;
  for (Run& run : runs) {
    const auto [rates, is_new] =
        known.try_emplace(fmt::format("{} {}", run.setup.identity(), run.memory_per_core()));
    if (is_new) rates->second = rates_of(run, sets, warnings);
    if (!rates->second) continue;
    currency = rates->second->currency;
    const Footprint& used = run.footprint;
    const double per_core_s = rates->second->core / in_seconds(kHour);
    const double per_busy_core_s = rates->second->busy_core / in_seconds(kHour);
    run.cost = rates->second->driver * in_hours(run.lasted) + per_core_s * used.held_core_s +
               per_busy_core_s * used.busy_core_s;
    run.wasted_cost = per_core_s * (used.idle_core_s() + used.failed_core_s());
  }
  return currency;
}

}  // namespace spotsim::tools::profile
