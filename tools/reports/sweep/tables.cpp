#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/sweep/report.hpp"

namespace spotsim::tools {
namespace {

// Gives each of a grid's keys a column. A policy that lacks one has the value of the user's file.
void add_keys(Record& row, const scenario::Keys& keys, const PolicyResult& policy) {
  const Words names = scenario::names_at(keys);
  std::size_t column = 0;
  for (const auto& key : keys->items())
    row.add(names[column++], policy.point->contains(key.key())
                                 ? scenario::value_text(policy.point->at(key.key()))
                                 : "as today");
}

void add_figures(Record& row, const PolicyResult& policy, const PolicyResult& today) {
  const Period period = period_of(today.facts);
  const std::string& currency = today.facts.currency;
  const double bill = bill_of_a_run(today);
  const double cost = bill_of_a_run(policy);
  row.add("Cost " + period.name,
          money(period.runs * cost, currency, decimals_for_costs(period.runs * bill, currency)));
  row.add("Saving", &policy == &today || bill == 0 ? "" : whole_percent(1 - cost / bill));
  if (!policy.jobs.empty()) {
    row.add("Late or failed, all jobs", misses_of(policy));
    return row.add("Jobs over SLA", grouped(sum_over(policy.jobs, is_over_its_sla)));
  }
  const bool is_stream = today.facts.is_stream;
  const std::optional<Estimate> time = policy[is_stream ? kMaxLag : kDuration];
  row.add(is_stream ? "Usual lag" : "Usual time", time ? duration_text(time->quantiles->p50) : "-");
  row.add(is_stream ? "Worst 5%" : "Slowest 5%", time ? duration_text(time->quantiles->p95) : "-");
  row.add(is_stream ? "Lagged too much" : "Late or failed", misses_of(policy));
}

bool have_the_same_figures(const PolicyResult& one, const PolicyResult& other) {
  return cost_of_a_run(one) == cost_of_a_run(other) &&
         one.mean(kDuration) == other.mean(kDuration) &&
         one.tallies.misses() == other.tallies.misses();
}

// Today's setup and the advice come first, and then the best of the others.
Policies best_policies(const StudyResult& result, const Advice& advice, std::size_t most_rows,
                       std::size_t& left_out) {
  Policies others = policies_of(result);
  std::ranges::stable_sort(others, {}, [&](const PolicyResult* each) {
    // A policy that is mostly late is no near miss, however cheap it is.
    constexpr double kFarOff = 0.2;
    return std::tuple(breaches_of(*each, advice.proof), each->mean(kSlaMissRate) > kFarOff,
                      bill_of_a_run(*each));
  });
  Policies shown = {&advice.today()};
  if (advice.changes()) shown.push_back(&advice.policy());
  // A sentence may name the runner-up, so it must not fall off the table.
  if (const auto named = std::ranges::find(others, advice.runner_up);
      named != others.end() && named - others.begin() + shown.size() >= most_rows)
    std::rotate(others.begin(), named, named + 1);
  for (const PolicyResult* const policy : others) {
    const auto is_the_same = [&](const PolicyResult* each) {
      // Whoever lists values in a grid wants to see each of them.
      return have_the_same_figures(*each, *policy) &&
             (*each->point == *policy->point ||
              (each == &advice.today() && each->name == policy->name));
    };
    if (std::ranges::any_of(shown, is_the_same)) continue;
    shown.size() < most_rows ? shown.push_back(policy) : void(++left_out);
  }
  return shown;
}

}  // namespace

Overview overview_of(const StudyResult& result, const Advice& advice, std::size_t most_rows) {
  const scenario::Keys conditions = scenario::conditions_at(result.policies.front().point);
  const scenario::Keys choices = scenario::choices_at(result.policies.front().point);
  const bool is_by_condition = advice.by_condition.size() > 1;
  Overview overview;
  std::size_t left_out = 0;
  if (is_by_condition) {
    overview.shown = mapped(advice.by_condition, &Advice::InCondition::best);
    left_out = overview.shown.size() - std::min(overview.shown.size(), most_rows);
    overview.shown.resize(overview.shown.size() - left_out);
  } else {
    overview.shown = best_policies(result, advice, most_rows, left_out);
    overview.table.advised_row = advice.changes() ? 1 : 0;
  }
  if (left_out > 0)
    overview.rest =
        fmt::format("{} more {}", grouped(left_out), is_by_condition ? "conditions" : "rows");
  Table& table = overview.table;
  for (const PolicyResult* const policy : overview.shown) {
    const PolicyResult& today = today_beside(*policy, advice);
    Record row(table);
    if (is_by_condition) add_keys(row, conditions, *policy);
    row.add(is_by_condition ? "Best policy" : "Policy",
            policy->name + (policy == &today && policy->name != "today" ? " (today)" : ""));
    const auto is_today_in_the_grid = [&](const PolicyResult& each) {
      return policy == &today && !is_by_condition && each.name == today.name &&
             have_the_same_figures(each, today);
    };
    const auto same = std::ranges::find_if(result.policies, is_today_in_the_grid);
    add_keys(row, choices, same != result.policies.end() ? *same : *policy);
    add_figures(row, *policy, today);
    row.add("Drawback", remark_on(*policy, today, advice));
  }
  table.text_columns = 1 + choices->size() + (is_by_condition ? conditions->size() : 0);
  table.has_remarks = true;
  table.wraps = false;
  table.spare_columns = {"Jobs over SLA", "Usual time", "Usual lag", "Slowest 5%", "Worst 5%"};
  table.drop_empty_columns();
  return overview;
}

Table comparison_table(const Policies& policies) {
  Table table;
  for (const PolicyResult* const each : policies) {
    const PolicyResult& policy = *each;
    const std::string& currency = policy.facts.currency;
    const auto if_any = [&](double amount) {
      return std::abs(amount) >= 0.005 ? money(amount, currency) : "";
    };
    Record row(table);
    row.add("Policy", policy.name);
    add_keys(row, policies.front()->point, policy);
    row.add("SLA", word_for(policy.verdict()));
    row.add(policy.jobs.empty() ? "A run's own cost" : "Cost",
            money_with_margin(*policy[kCost], currency));
    row.add("Idle time",
            if_any(bill_of_a_run(policy) - policy.mean(kCost) - policy.mean(kRerunCost)));
    row.add("Reruns", if_any(policy.mean(kRerunCost)));
    row.add("Penalties", if_any(policy.mean(kPenaltyCost)));
    row.add("Spill", policy.mean(kSpilled) >= kMiB ? size_text(policy.mean(kSpilled)) : "");
    row.add("Late or failed", misses_of(policy));
    row.add("At most", policy.jobs.empty() ? percent(policy[kSlaMissRate]->high) : "");
  }
  table.text_columns = 2 + policies.front()->point->size();
  table.drop_empty_columns();
  return table;
}

}  // namespace spotsim::tools
