#include "tools/studies/optimize/menu.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spotsim::tools {
namespace {

using description::Capacity;
using description::Change;

// Picks among the ways to buy that the job's own search may try. It takes the least share
// on-demand that is as safe as the option, or else the safest way.
std::optional<Change> purchase_for(Menu::Option option, const scenario::JobAsGiven& given) {
  std::vector<Change> ways = scenario::levers()[scenario::kPurchase].settings(given);
  const auto share_of = [](const Change& way) {
    return way.capacity == Capacity::kOnDemand ? 1
           : way.spot_driver                   ? -1
                                               : way.on_demand_share.value_or(0);
  };
  std::erase_if(ways, [&](const Change& way) {
    return given.varies("base") && !way.sets_base() && share_of(way) < 1;
  });
  std::ranges::stable_sort(ways, {}, share_of);
  const double least = option == Menu::kAllSpot            ? -1
                       : option == Menu::kSpotWorkers      ? 0
                       : option == Menu::kAQuarterOnDemand ? 0.25
                       : option == Menu::kHalfOnDemand     ? 0.5
                                                           : 1;
  if (ways.empty()) return std::nullopt;
  return *std::min(std::ranges::lower_bound(ways, least, {}, share_of), ways.end() - 1);
}

std::string name_of(const Change& purchase) {
  if (purchase.capacity == Capacity::kOnDemand) return "on-demand";
  if (purchase.spot_driver) return "all spot";
  return purchase.on_demand_share > 0
             ? fmt::format("{:g}% on-demand", 100 * *purchase.on_demand_share)
             : "spot workers";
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
  if (!found) return;
  idle_levers_ = found->idle_levers;
  if (found->change.name.empty()) return;
  edges_ = found->edges;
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
  auto [size, change] = option == kOnDemandAsLargeAsToday ? description::NamedChange() : resizing_;
  Words parts = {"", size};
  const scenario::JobAsGiven given{job()};
  const std::optional<Change> purchase = purchase_for(option, given);
  if (purchase) {
    parts.front() = name_of(*purchase);
    scenario::levers()[scenario::kPurchase].copy(*purchase, change);
  }
  const bool brings_spot = change.capacity.value_or(Capacity::kOnDemand) != Capacity::kOnDemand;
  turn_on(scenario::kCompute, given, change);
  if (change.jobs_compute) parts.emplace_back("jobs compute");
  for (const scenario::Lever& lever : scenario::levers()) {
    if (brings_spot && lever.guards_spot != nullptr && lever.guards_spot(given))
      turn_on(lever.row, given, change);
  }
  std::erase(parts, "");
  return {fmt::format("{}", fmt::join(parts, ", ")), change};
}

Words Menu::edges_at(Option option) const {
  const bool is_resized =
      option == kItsOwn
          ? own_.has_value()
          : option != kAsItIs && option != kOnDemandAsLargeAsToday && !resizing_.name.empty();
  return is_resized ? edges_ : Words();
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
