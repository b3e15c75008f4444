#include "tools/studies/optimize/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "scenarios/compile/cluster.hpp"

namespace spotsim::tools {
namespace {

using description::Change;
using enum scenario::LeverRow;
using scenario::Lever;
using scenario::levers;

scenario::JobAsGiven given_of(const Subject& subject, const job::Model& model,
                              std::optional<int> least_workers) {
  const fleet::Order& order = scenario::main_group(model.jobs.front().clusters.front()).order;
  return {subject.described, model.cloud.offers[order.choices.front().offers.front()].type,
          order.choices.size() > 1, subject.shares_its_hosts, least_workers};
}

}  // namespace

Space::Space(const Subject& subject, const scenario::Case& as_given,
             std::optional<int> least_workers)
    : subject_(subject), given_(given_of(subject, as_given.model, least_workers)) {
  const scenario::Study& study = subject.study;
  const description::Job& job = subject.described;
  if (!job.search.varies_purchase()) today_ = study.policies()[study.baseline()];
  for (const Lever& lever : levers()) {
    std::vector<Setting>& settings = settings_.emplace_back(1);
    if (std::ranges::none_of(lever.names, [this](auto& name) { return given_.varies(name); }))
      continue;
    for (const Change& change : lever.settings(given_)) {
      // A type that the user asked for is refused if it cannot be used, not passed over.
      if (job.search.node_types && !change.node_type.empty() && change.alternate_types.empty())
        subject.compile(scenario::policy_of(change.node_type, job, change));
      settings.push_back({change});
    }
  }
  if (study.has_calendar()) return;
  for (const std::vector<scenario::Policy>& axis : study.axes()) {
    settings_.emplace_back(1);
    for (const scenario::Policy& value : axis) settings_.back().push_back({{}, value});
  }
}

void Space::keep(const std::function<bool(const scenario::Policy&)>& admits) {
  const auto prune = [&](std::size_t dimension, Point point) {
    for (int& setting = point[dimension] = last_of(dimension); setting > 0; --setting) {
      if (!admits(policy_at(point)))
        settings_[dimension].erase(settings_[dimension].begin() + setting);
    }
  };
  Point base(settings_.size());
  // Other levers may need these two.
  for (const std::size_t first : {kCompute, kDriverLabel}) {
    prune(first, base);
    base[first] = last_of(first);
  }
  for (std::size_t dimension = 0; dimension < settings_.size(); ++dimension) {
    Point own = base;
    if (dimension == kTypes && given_.cluster.groups.back().pool && last_of(kPurchase) > 0)
      own[kPurchase] = 1;
    if (dimension != kCompute && dimension != kDriverLabel) prune(dimension, own);
  }
}

Words Space::idle_levers() const {
  const Words named = given_.job.search.levers.value_or(Words());
  std::set<std::string> idle(named.begin(), named.end());
  for (std::size_t row = 0; row < levers().size(); ++row) {
    if (last_of(row) > 0) idle.erase(levers()[row].names.front());
  }
  for (const char* const always_moves : {"availability", "base"}) idle.erase(always_moves);
  if (settings_[kPurchase].back().change.new_pool) idle.erase("pool");
  return {idle.begin(), idle.end()};
}

std::vector<Space::Point> Space::starts() const {
  Point start(settings_.size());
  std::vector<Point> points = {start};
  for (std::size_t row = 0; row < levers().size(); ++row) {
    if (levers()[row].is_on_at_the_start) start[row] = last_of(row);
  }
  if (!given_.offered.fallback && last_of(kFallbackDelay) > 0) start[kFallbackDelay] = 1;
  std::ranges::move(purchases_and_sizes(start), std::back_inserter(points));
  return points;
}

std::vector<Space::Point> Space::purchases_and_sizes(Point point) const {
  std::vector<Point> points;
  for (point[kPurchase] = 0; point[kPurchase] <= last_of(kPurchase); ++point[kPurchase]) {
    for (point[kWorkers] = 0; point[kWorkers] <= last_of(kWorkers); ++point[kWorkers])
      points.push_back(point);
  }
  return points;
}

std::vector<Space::Point> Space::neighbours(const Point& point) const {
  std::vector<Point> points;
  for (std::size_t dimension = 0; dimension < settings_.size(); ++dimension) {
    for (int setting = 0; setting <= last_of(dimension); ++setting) {
      if (setting != point[dimension]) points.emplace_back(point)[dimension] = setting;
    }
  }
  return points;
}

Change Space::change_at(const Point& point) const {
  Change change;
  for (std::size_t row = 0; row < levers().size(); ++row) {
    const bool pool_dictates_it =
        row == kTypes && !change.buys() && given_.cluster.groups.back().pool;
    if (!pool_dictates_it) levers()[row].copy(settings_[row][point[row]].change, change);
  }
  return change;
}

Space::Point Space::sizes_of(Point point) {
  for (std::size_t row = 0; row < point.size(); ++row) {
    if (row >= levers().size() || levers()[row].kind != Lever::kSizes) point[row] = 0;
  }
  return point;
}

std::string Space::label_of(const Point& point, std::size_t dimension) const {
  return dimension < levers().size() ? levers()[dimension].label(change_at(point), given_)
                                     : settings_[dimension][point[dimension]].of_the_grid.name;
}

scenario::Policy Space::policy_at(const Point& point) const {
  Change change = change_at(point);
  if (subject_.complete) subject_.complete(change);
  scenario::Policy policy = today_.beneath(scenario::policy_of("", given_.job, change));
  Words labels;
  for (std::size_t dimension = 0; dimension < settings_.size(); ++dimension) {
    if (point[dimension] == 0) continue;
    if (dimension >= levers().size())
      policy = policy.beneath(settings_[dimension][point[dimension]].of_the_grid);
    add_once(labels, label_of(point, dimension));
  }
  std::erase(labels, "");
  policy.name = labels.empty() ? "as written" : fmt::format("{}", fmt::join(labels, ", "));
  return policy;
}

Words Space::edges_at(const Point& point) const {
  Words edges;
  const auto add = [&](std::size_t row, std::optional<int> Change::*value, int present, int floor,
                       const std::string& what, const char* key) {
    const std::optional<int> own = change_at(point).*value;
    const auto [least, most] = std::ranges::minmax(mapped(settings_[row], [&](const Setting& each) {
      return (each.change.*value).value_or(present);
    }));
    if (!own || (own != most && (own != least || least <= floor))) return;
    edges.push_back(fmt::format("The search tried no {} {}s than {}. To look further, widen {}.",
                                own == most ? "more" : "fewer", what, *own, key));
  };
  add(kWorkers, &Change::workers, given_.job.workers(), 1, given_.cluster.worker_word(),
      "optimize.workers");
  if (const auto& pool = given_.cluster.groups.back().pool)
    add(kPoolSize, &Change::pool_idle, *pool->min_idle, 0, "idle node", "optimize.pool_sizes");
  return edges;
}

}  // namespace spotsim::tools
