#include "tools/studies/optimize/quick_search.hpp"

#include "tools/studies/optimize/search.hpp"

namespace spotsim::tools {

std::optional<Candidate> quick_search(const Subject& subject, Runs runs,
                                      const sim::Execution& execution) {
  constexpr std::int64_t kFirstRuns = 4;
  description::Change nothing;
  if (subject.complete) subject.complete(nothing);
  const scenario::Case as_given =
      subject.compile(scenario::policy_of("", subject.described, nothing));
  Gate gate(subject, as_given);
  Space space(subject, as_given, gate.least_workers());
  space.keep([&](const auto& policy) { return !execution.stopped() && gate.admits(policy); });
  const Effort effort{
      {.first = kFirstRuns, .full = runs.count, .most = runs.count, .slack_at_first = 0},
      kShareOfAllowedMisses * (1 - as_given.facts.target)};
  const Search search(space, gate, as_given, {}, runs.seed, effort, execution);
  const Entrant* const leader = execution.stopped() ? nullptr : search.leader();
  if (leader == nullptr) return std::nullopt;
  const auto named = [&](const Space::Point& point) {
    const bool changes = std::ranges::any_of(point, [](int setting) { return setting > 0; });
    return description::NamedChange{changes ? space.policy_at(point).name : "",
                                    space.change_at(point)};
  };
  return Candidate{leader->policy, named(leader->point), named(Space::sizes_of(leader->point)),
                   space.edges_at(leader->point), space.idle_levers()};
}

}  // namespace spotsim::tools
