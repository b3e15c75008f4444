// The lines of a lead that say when to revert.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"

namespace spotsim::tools {
namespace {

std::string length_text(const scenario::Facts& facts, int runs) {
  if (facts.jobs == 0 && !facts.is_stream) return runs == 1 ? "run" : counted(runs, "run");
  const double hours = runs * estate::kHoursPerMonth / facts.runs_per_month;
  return hours >= 48 ? counted(std::round(hours / 24), "day") : duration_text(3600 * hours);
}

std::string fixes_to_keep(const Advice& advice) {
  const std::string drivers = drivers_on_spot_only_in(advice.today(), advice.policy());
  return drivers.empty() ? "" : "The one exception: keep the " + drivers + " off spot.";
}

}  // namespace

void add_trial(const Advice& advice, Lead& lead) {
  const Outlook* const outlook = advice.own_outlook();
  if (outlook == nullptr) return;
  const scenario::Facts& facts = outlook->facts;
  if (!facts.observed.empty() && advice.changes() && facts.uses_spot)
    lead.add(Topic::kTrial,
             fmt::format("After {}, go on.", counted(facts.observed.size(), "observed run")));
  if (outlook->observed && !outlook->observed->fit)
    lead.add(
        Topic::kTrial,
        "The observed runs differ from the prediction. Check that the scenario describes them.");
  if (advice.action != Action::kTry) return;
  const Trial& trial = *outlook->trial;
  const double most = trial.stop_at_reclaims - 1;
  const double expected = std::round(trial.runs * advice.policy().mean(kReclaims));
  lead.add(Topic::kTrial,
           fmt::format("Count the nodes that are reclaimed in the first {}.{}",
                       length_text(facts, trial.runs),
                       expected >= 1 && expected <= most
                           ? fmt::format(" The assumed rate gives about {}.",
                                         grouped(rounded_to(expected, decimals_for(expected, 2))))
                           : ""));
  lead.add(Topic::kTrial,
           fmt::format(
               "{} means your rate is too high: revert the whole change. The chance of that is {}.",
               most == 0 ? "Even one" : "Over " + grouped(most),
               chance_text(trial.chance_of_going_back)));
  lead.add(Topic::kTrial, fixes_to_keep(advice));
  constexpr double kLeastShareOfTheSaving = 0.02;
  if (trial.at_risk >= std::max(1.0, kLeastShareOfTheSaving * advice.expected_cash_saving()))
    lead.add(Topic::kTrial, fmt::format("One such trial in 20 loses more than {}{}.",
                                        rough_money(trial.at_risk, facts.currency),
                                        facts.penalty > 0 ? ", counting SLA penalties" : ""));
}

}  // namespace spotsim::tools
