#include "tools/reports/advice/data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

Json range_json(const Observations::Range& range) {
  return {{"predicted", {range.least, range.most}}, {"runs_inside", range.runs_inside}};
}

}  // namespace

CauseNames names_of(scenario::Cause cause) {
  using enum scenario::Cause;
  if (cause == kCompute) return {"compute", "The kind of compute"};
  if (cause == kSize) return {"size", "Size and node types"};
  if (cause == kZones) return {"zones", "The choice of zones"};
  if (cause == kOther) return {"other", "Other changes"};
  return cause == kSpot ? CauseNames{"spot", "Spot"} : CauseNames{"pools", "Pools"};
}

std::size_t place_of(const Advice& advice, const StudyResult& result) {
  const PolicyResult& advised = advice.policy();
  const auto found = std::ranges::find_if(result.policies, [&](const PolicyResult& each) {
    return &each == &advised ||
           (!advice.changes() && each.is_baseline && cost_of_a_run(each) == cost_of_a_run(advised));
  });
  return found != result.policies.end() ? found - result.policies.begin() : result.pairing.baseline;
}

Json recommendation_json(const std::optional<Advice>& advice, const std::string& name) {
  if (!advice) return nullptr;
  const Savings mean = advice->course.mean();
  Json json = {
      {"action", std::array{"keep", "change", "try"}.at(static_cast<std::size_t>(advice->action))},
      {"policy", advice->policy().name},
      {"choices", *scenario::choices_at(advice->policy().point)},
      {"changes", Json::array()},
      {"yearly_cash_saving",
       {{"mean", advice->expected_cash_saving()},
        {"p10", advice->low_cash_saving},
        {"p90", advice->high_cash_saving}}},
      {"yearly_penalties_avoided", {{"mean", mean.penalties}}}};
  json["currency"] = advice->today().facts.currency;
  for (const JobChange& change : changes_in(*advice)) {
    json["changes"].push_back(
        {{"job", change.job.empty() ? name : change.job},
         {"what", change_text(change.phrases)},
         {"spot_share", change.spot_share},
         {"yearly_cash_saving", change.job.empty() ? mean.cash : change.cash_saving}});
    if (const auto risk = change.chance_it_misses_its_sla)
      json["changes"].back()["chance_sla_holds"] = 1 - *risk;
  }
  if (advice->own_outlook() != nullptr)
    json.update({{"chance_it_saves_cash", advice->chance_it_pays},
                 {"chance_sla_holds", advice->chance_sla_holds}});
  for (const Advice::InCondition& each : advice->by_condition) {
    const scenario::Keys conditions = scenario::conditions_at(each.today->point);
    if (conditions->empty()) break;
    json["by_condition"].push_back({{"point", *conditions},
                                    {"policy", each.best->name},
                                    {"choices", *scenario::choices_at(each.best->point)}});
  }
  return json;
}

Json outlook_json(const std::optional<Advice>& advice) {
  if (!advice || !advice->outlook) return nullptr;
  const Outlook& outlook = *advice->outlook;
  const auto savings =
      mapped(outlook.outright.years, [](const Year& year) { return year.savings.total(); });
  Json json = {
      {"policy", outlook.policy},
      {"chance_it_pays", outlook.chance_it_pays},
      {"chance_sla_holds", outlook.chance_sla_holds},
      {"yearly_saving",
       {{"mean", outlook.outright.mean().total()},
        {"p10", quantile_among(savings, 0.1)},
        {"p50", quantile_among(savings, 0.5)},
        {"p90", quantile_among(savings, 0.9)}}},
      {"turns_at_hazard", {{"saving", outlook.saving_turns_at}, {"sla", outlook.sla_turns_at}}},
      {"trial", nullptr},
      {"observed", nullptr}};
  if (const auto& trial = outlook.trial) {
    json["trial"] = {{"runs", trial->runs},
                     {"stop_at_reclaims", std::llround(trial->stop_at_reclaims)},
                     {"at_risk", trial->at_risk},
                     {"yearly_saving", {{"mean", trial->mean().total()}}},
                     {"is_worth_making", advice->action == Action::kTry}};
  }
  if (!outlook.facts.observed.empty() && outlook.facts.uses_spot)
    json["observed"] = {
        {"runs", outlook.facts.observed.size()},
        {"go_on", outlook.changes ? advice->changes() : outlook.chance_sla_holds >= 0.5}};
  if (const auto& observed = outlook.observed) {
    json["observed"].update(
        {{"fit", observed->fit},
         {"reclaims", range_json(observed->reclaims)},
         {"took_s", observed->seconds ? range_json(*observed->seconds) : Json()}});
  }
  return json;
}

Json sensitivity_json(const std::optional<Advice>& advice) {
  if (!advice || !advice->sensitivity) return nullptr;
  const Sensitivity& sensitivity = *advice->sensitivity;
  Json json = {{"markets", Json::array()}, {"break_even", nullptr}, {"assumptions", Json::array()}};
  for (const InMarket& market : sensitivity.markets) {
    json["markets"].push_back({{"preset", market.preset},
                               {"sla", word_for(market.verdict)},
                               {"sla_miss_rate", market.miss_rate},
                               {"saving", market.share},
                               {"monthly_saving", market.savings.total()}});
  }
  if (const auto& even = sensitivity.break_even) {
    json["break_even"] = {{"is", std::array{"at", "above", "below"}[even->kind]},
                          {"hazard_per_hour", even->hazard_per_hour}};
  }
  for (const Swing& swing : advice->changes() ? advice->swings : sensitivity.swings) {
    json["assumptions"].push_back(
        {{"name", swing.assumption},
         {"range", swing.range},
         {"monthly_saving_change", {swing.if_lower.total(), swing.if_higher.total()}}});
  }
  return json;
}

}  // namespace spotsim::tools
