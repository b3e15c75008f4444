#include "tools/studies/optimize/menu.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spotsim::tools {
namespace {

using description::Capacity;

// If the user lists the shares on-demand, it takes the least of those that is as safe as the
// option.
description::NamedChange purchase_for(Menu::Option option, const description::SearchSpace& search) {
  if (option == Menu::kAllSpot)
    return {"all spot", {.capacity = Capacity::kSpotWithFallback, .spot_driver = true}};
  const double least = option == Menu::kSpotWorkers        ? 0
                       : option == Menu::kAQuarterOnDemand ? 0.25
                       : option == Menu::kHalfOnDemand     ? 0.5
                                                           : 1;
  double share = search.on_demand_shares ? 1 : least;
  for (const double allowed : search.on_demand_shares.value_or(std::vector<double>()))
    share = allowed >= least ? std::min(share, allowed) : share;
  if (share == 1) return {"on-demand", {Capacity::kOnDemand}};
  return {share == 0 ? "spot workers" : fmt::format("{:g}% on-demand", 100 * share),
          {Capacity::kSpotWithFallback, share}};
}

// Moves the lever to where a job's own search begins, if the user lets it move.
void turn_on(scenario::LeverRow row, const scenario::JobAsGiven& given,
             description::Change& change) {
  const scenario::Lever& lever = scenario::levers()[row];
  if (!given.varies(lever.names.front())) return;
  if (const auto settings = lever.settings(given); !settings.empty())
    lever.copy(settings.back(), change);
}

}  // namespace

Menu::Menu(const scenario::Study& portfolio, const scenario::Study::Job& job)
    : subject_(portfolio, job) {
  // Pools serve several jobs, so no job's own search can size them.
  subject_.described.search.ruled_out = {"pool", "pool_idle"};
  // A job alone does not show who waits for it when spot sells out.
  subject_.described.search.needs_fallback = true;
  // The calendar accounts for the hours between runs.
  subject_.adapt = [](scenario::Case& compiled) { compiled.facts.month = {}; };
}

void Menu::search(Runs runs, const sim::Execution& execution) {
  if (job().is_serverless()) return;
  const std::optional<Candidate> found = quick_search(subject_, runs, execution);
  if (!found || found->change.name.empty()) return;
  own_ = found->change;
  resizing_ = found->resizing;
}

bool Menu::withdraw(Option option) {
  if (option == kItsOwn) return std::exchange(own_, std::nullopt).has_value();
  return !std::exchange(resizing_, {}).name.empty();
}

description::NamedChange Menu::change_for(Option option) const {
  if (option == kAsItIs || job().is_serverless()) return {};
  if (option == kItsOwn) return own_.value_or(description::NamedChange());
  const description::SearchSpace& search = job().search;
  auto [size, change] = option == kOnDemandAsLargeAsToday ? description::NamedChange() : resizing_;
  Words parts = {"", size};
  if (search.varies_purchase()) {
    const auto [name, purchase] = purchase_for(option, search);
    parts.front() = name;
    scenario::levers()[scenario::kPurchase].copy(purchase, change);
  }
  const scenario::JobAsGiven given{job()};
  turn_on(scenario::kCompute, given, change);
  if (change.jobs_compute) parts.emplace_back("jobs compute");
  for (const scenario::Lever& lever : scenario::levers()) {
    if (change.capacity == Capacity::kSpotWithFallback && lever.guards_spot != nullptr &&
        lever.guards_spot(given))
      turn_on(lever.row, given, change);
  }
  std::erase(parts, "");
  return {fmt::format("{}", fmt::join(parts, ", ")), change};
}

std::string Menu::label_of(Option option) const {
  const std::string name = change_for(option).name;
  return name.empty() ? "as it is" : name;
}

std::optional<scenario::Policy> Menu::policy_for(Option option) const {
  const auto [name, change] = change_for(option);
  return name.empty() ? std::nullopt : std::optional(scenario::policy_of(name, job(), change));
}

}  // namespace spotsim::tools
