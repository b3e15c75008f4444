#include "tools/studies/advice/rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scenarios/formats/text.hpp"
#include "sim/intervals.hpp"

namespace spotsim::tools {
namespace {

using Field = std::vector<std::size_t>;

// Smaller differences in the chance that the SLA holds are within the error of sampling.
constexpr double kClearlySafer = 0.05;
// A trial is a chore, so it must add this share to the worth of a change.
constexpr double kLeastGainOfATrial = 0.01;

double least_in(const Field& field, auto figure) { return std::ranges::min(mapped(field, figure)); }

void keep_least(Field& field, auto figure, double margin = 0) {
  const double least = least_in(field, figure);
  std::erase_if(field, [&](std::size_t i) { return figure(i) > least + margin; });
}

void keep_the_safest(Field& field, std::span<const Contender> all, auto is_tried) {
  keep_least(field, [&](std::size_t i) { return all[i].hazards; });
  const auto outright = [&](std::size_t i) {
    return all[i].prospect ? 1 - all[i].prospect->chance_sla_holds : 0;
  };
  // A trial leads back to today's setup from the markets that break the SLA.
  const auto risk = [&](std::size_t i) {
    return is_tried(i) ? std::min(outright(i), outright(0)) : outright(i);
  };
  keep_least(field, risk, kClearlySafer);
  const double fewest_misses = least_in(field, [&](std::size_t i) {
    return sim::proportion_at_most(all[i].misses, all[i].runs, 0.05);
  });
  std::erase_if(field, [&](std::size_t i) {
    return sim::proportion_at_least(all[i].misses, all[i].runs, 0.05) > fewest_misses;
  });
}

bool is_safer(const Contender& change, const Contender& today) {
  return change.prospect && today.prospect &&
         change.prospect->chance_sla_holds > today.prospect->chance_sla_holds + kClearlySafer;
}

bool needs_a_trial(const Contender& contender) {
  const auto& prospect = contender.prospect;
  return prospect && prospect->worth_with_a_trial &&
         (prospect->is_too_risky ||
          *prospect->worth_with_a_trial >
              prospect->worth + kLeastGainOfATrial * std::abs(prospect->worth));
}

}  // namespace

Field eligible(std::span<const Contender> all) {
  Field field(all.size());
  std::iota(field.begin(), field.end(), 0);
  keep_least(field, [&](std::size_t i) { return all[i].breaches; });
  // If none meets the SLA, a choice may miss as much more than the best as the SLA allows.
  if (all[field.front()].breaches > 0) {
    keep_least(
        field, [&](std::size_t i) { return all[i].misses / all[i].runs; },
        all.front().allowed_miss_rate);
    // A job that is late anyway needs a cure, and a saving would only make it later.
    if (field.front() == 0 && all[0].is_shown_to_miss) return {0};
  }
  // A cure that is proven goes before one that is only likely.
  if (all[0].is_shown_to_miss)
    keep_least(field, [&](std::size_t i) { return all[i].is_shown_to_meet ? 0 : 1; });
  keep_least(field, [&](std::size_t i) { return all[i].errors; });
  // Whoever runs on spot today can still move once the market has turned out rough.
  if (field.front() == 0)
    std::erase_if(field, [&](std::size_t i) { return all[i].cost > (1 + kNearTie) * all[0].cost; });
  return field;
}

Decision decide(std::span<const Contender> all, double min_saving) {
  Field field = eligible(all);
  const bool can_stay = field.front() == 0;
  const auto is_tried = [&](std::size_t i) {
    if (!needs_a_trial(all[i])) return false;
    // Nobody goes back to a hazard such as a spot driver, unless the change does greater harm.
    return can_stay ||
           (all[0].breaches == 0 && (all[0].hazards == 0 || all[i].prospect->is_too_risky));
  };
  const auto is_too_risky = [&](std::size_t i) {
    const auto& prospect = all[i].prospect;
    return prospect && (is_tried(i) ? prospect->is_too_risky_with_a_trial : prospect->is_too_risky);
  };
  // Mending an error is not worth an SLA that holds today.
  if (all[0].breaches == 0 && std::ranges::all_of(field, is_too_risky)) return {};
  keep_least(field, [&](std::size_t i) { return is_too_risky(i) ? 1 : 0; });
  const auto loss = [&](std::size_t i) {
    if (i == 0) return 0.0;
    const auto& prospect = all[i].prospect;
    return all[i].one_off_cost - (!prospect     ? all[0].cost - all[i].cost
                                  : is_tried(i) ? *prospect->worth_with_a_trial
                                                : prospect->worth);
  };
  const double cheapest = least_in(field, [&](std::size_t i) { return all[i].cost; });
  const auto saves_little = [&](std::size_t i) {
    return can_stay &&
           std::min(-loss(i), is_safer(all[i], all[0]) ? HUGE_VAL : all[0].cost - all[i].cost) <=
               min_saving * all[0].cost;
  };
  if (std::ranges::all_of(field, saves_little)) {
    std::erase_if(field, [&](std::size_t i) { return loss(i) > kNearTie * cheapest; });
  } else {
    std::erase_if(field, saves_little);
    keep_least(field, loss, kNearTie * cheapest);
  }
  keep_the_safest(field, all, is_tried);
  if (field.front() == 0) return {};
  keep_least(field,
             [&](std::size_t i) { return loss(i) + kWorthOfAPart * cheapest * all[i].parts; });
  return {field.front(), is_tried(field.front()) ? Action::kTry : Action::kChange};
}

}  // namespace spotsim::tools
