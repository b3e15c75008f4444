// The lines of a lead that say what the advice saves.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/advice/yearly_bill.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr double kClearlyMore = 1.15;

std::string effect_on_the_bill(double saving, double bill, const std::string& amount) {
  if (saving == 0) return "The bill stays as it is.";
  return fmt::format("This {} the bill by {}{}.", saving > 0 ? "cuts" : "raises",
                     bill > 0 ? whole_percent(std::abs(saving) / bill) + ", or " : "", amount);
}

std::string effect_on_penalties(double avoided, const std::string& amount) {
  return fmt::format("SLA penalties {} by about {}. They are not on the bill.",
                     avoided > 0 ? "fall" : "rise", amount);
}

void add_money_of_a_period(const Advice& advice, Lead& lead) {
  constexpr double kLeastShareWorthTelling = 0.005;
  const Period period = period_of(advice.today().facts);
  const std::string& currency = advice.today().facts.currency;
  const auto mean = [&](const PolicyResult* Advice::InCondition::*side, auto amount) {
    return period.runs *
           sum_over(advice.by_condition, [&](const auto& each) { return amount(*(each.*side)); }) /
           static_cast<double>(advice.by_condition.size());
  };
  const auto penalties = [](const PolicyResult& each) { return each.mean(kPenaltyCost); };
  const double today = mean(&Advice::InCondition::today, bill_of_a_run);
  const double after = mean(&Advice::InCondition::advised, bill_of_a_run);
  const int decimals = decimals_for_costs(today, currency);
  const double saving = rounded_to(today, decimals) - rounded_to(after, decimals);
  const auto text = [&](double amount) {
    return money(std::abs(amount), currency, decimals) + " " + period.name;
  };
  const char* const scope =
      advice.by_condition.size() > 1 ? ", on average over the conditions" : "";
  lead.add(Topic::kMoney,
           effect_on_the_bill(saving == 0 ? 0 : today - after, today, text(saving) + scope));
  const double avoided =
      mean(&Advice::InCondition::today, penalties) - mean(&Advice::InCondition::advised, penalties);
  if (std::abs(avoided) > kLeastShareWorthTelling * today)
    lead.add(Topic::kMoney, effect_on_penalties(avoided, text(avoided)));
}

// Names the assumptions that the range allows to be wrong, unless they hardly matter.
std::string doubts_in_the_range(const Advice& advice) {
  constexpr double kLeastShareOfTheRange = 0.05;
  constexpr std::array kTopics = {"prices", "speed", "speed", "shortages"};
  const double least = kLeastShareOfTheRange * (advice.high_cash_saving - advice.low_cash_saving);
  Words doubts;
  if (advice.own_outlook() != nullptr) doubts.emplace_back("reclaims");
  for (const Swing& swing : advice.swings) {
    const double width = kMonthsPerYear * std::abs(swing.if_higher.cash - swing.if_lower.cash);
    if (swing.widens_the_range && width > least)
      add_once(doubts, std::string(kTopics.at(swing.topic)));
  }
  return listed(doubts);
}

std::string range_text(const Advice& advice, double saving) {
  const auto text = [&](double amount) {
    const std::string& currency = advice.today().facts.currency;
    return amount == 0 ? money(0, currency, 0) : rough_money(std::abs(amount), currency);
  };
  const double high = advice.high_cash_saving;
  // An end that is near zero has no more digits than the other.
  const double low =
      rounded_to(advice.low_cash_saving,
                 decimals_for(std::max(std::abs(high), std::abs(advice.low_cash_saving)), 2));
  if (text(low) == text(high)) return "";
  if (saving < 0)
    return low < kClearlyMore * saving ? fmt::format("The rise could reach {} a year.", text(low))
                                       : "";
  const std::string range =
      low < 0 ? fmt::format("between a loss of {} and a saving of {}", text(low), text(high))
              : fmt::format("{} to {}", text(low), text(high));
  const std::string doubts = doubts_in_the_range(advice);
  return fmt::format("The {} is 80% likely to be {}{}.", low < 0 ? "result" : "saving", range,
                     doubts.empty() ? "" : ", depending on " + doubts);
}

// Reverting can avoid much of what a table shows at the assumed rate, so both figures are then
// told.
Words added_penalties_text(const Advice& advice, const YearlyBill& bill, double added) {
  const double if_kept = kMonthsPerYear * (monthly(advice.policy(), kPenaltyCost) -
                                           monthly(advice.today(), kPenaltyCost));
  const double left = bill.expected_saving() - added;
  Words lines = {fmt::format(
      "SLA penalties rise by about {} a year on average. {}", bill.text(added),
      left > 0 ? "That leaves a saving of " + bill.text(left) + "." : "They are not on the bill.")};
  if (advice.action == Action::kTry && if_kept > kClearlyMore * added)
    lines.push_back(fmt::format("If you never revert, they rise by {}.", bill.text(if_kept)));
  return lines;
}

std::string risk_to_the_one_off_cost(const Advice& advice, const YearlyBill& bill) {
  const double once = advice.policy().facts.one_off_cost;
  Words sentences;
  if (advice.action == Action::kTry)
    sentences.push_back(
        fmt::format("There is {} chance that you revert, and never recover the one-off cost.",
                    chance_with_its_article(advice.outlook->trial->chance_of_going_back)));
  if (const double loss = bill.round(once - bill.expected_saving() - bill.avoided_penalties());
      loss > 0)
    sentences.push_back(
        fmt::format("With the one-off cost{}, expect to lose about {} in the first year.",
                    bill.avoided_penalties() != 0 ? " and penalties" : "", bill.text(loss)));
  return fmt::format("{}", fmt::join(sentences, " "));
}

void add_money_of_a_year(const Advice& advice, Lead& lead) {
  const YearlyBill bill(advice);
  const double saving = bill.round(bill.expected_saving());
  const std::string amount = fmt::format("about {} a year", bill.text(std::abs(saving)));
  // A portfolio's table has no room for the bill itself.
  lead.add(Topic::kMoney, effect_on_the_bill(saving, bill.today, amount) +
                              (advice.today().jobs.empty()
                                   ? ""
                                   : " Today's bill is " + bill.text(bill.today) + " a year."));
  lead.add(Topic::kMoney, range_text(advice, saving));
  const double avoided = bill.avoided_penalties();
  const bool nets_out = avoided < 0 && saving + avoided > 0;
  if (avoided > 0)
    lead.add(Topic::kMoney, effect_on_penalties(avoided, bill.text(avoided) + " a year"));
  if (avoided < 0 && bill.penalties_matter())
    lead.add_all(Topic::kMoney, added_penalties_text(advice, bill, -avoided));
  lead.figures = {{saving >= 0 ? "Cash saved a year" : "Added cash a year",
                   bill.text(std::abs(saving)), "of " + bill.text(bill.today) + " today"}};
  const double once = advice.policy().facts.one_off_cost;
  if (once > 0 && saving > 0) {
    const auto time_for = [once](double yearly) {
      const double months = kMonthsPerYear * once / yearly;
      return months < 1      ? "under a month"
             : months < 1.05 ? "a month"
                             : grouped(months, months < 10 ? 1 : 0) + " months";
    };
    const std::string time = time_for(saving);
    const std::string net = nets_out ? time_for(saving + avoided) : time;
    lead.add(Topic::kMoney, fmt::format("The one-off cost of {} should be repaid in {}{}.",
                                        money(once, bill.currency, 0), time,
                                        net == time ? "" : " (" + net + " if penalties count)"));
    lead.figures.push_back({"Payback", time, "of " + money(once, bill.currency, 0)});
  } else if (once > 0) {
    lead.add(Topic::kMoney, fmt::format("It also costs {} once.", money(once, bill.currency, 0)));
  }
  if (once > 0 && saving > 0) lead.add(Topic::kMoney, risk_to_the_one_off_cost(advice, bill));
  if (advice.own_outlook() == nullptr) return;
  if (has_deadlines(advice.policy()))
    lead.figures.push_back({"Chance that the SLA holds", chance_text(advice.chance_sla_holds),
                            advice.action == Action::kTry
                                ? fmt::format("if you revert as advised, else {}",
                                              chance_text(advice.outlook->chance_sla_holds))
                                : "in your real market"});
  if (advice.action == Action::kTry)
    lead.figures.push_back({"Cost of a bad trial",
                            rough_money(advice.outlook->trial->at_risk + once, bill.currency),
                            once > 0 ? "with the one-off cost" : "1 trial in 20 costs more"});
}

// One policy for all jobs may be wrong for some.
std::string losing_jobs_text(const Advice& advice, LeadStyle style) {
  if (!style.names_the_policy || advice.today().jobs.size() < 2) return "";
  const YearlyBill bill(advice);
  Words jobs;
  double loss = 0;
  for (const JobChange& change : changes_in(advice)) {
    if (bill.round(change.cash_saving) >= 0 || !change.adds_spot) continue;
    jobs.push_back(in_quotes(change.job));
    loss -= change.cash_saving;
  }
  if (jobs.empty()) return "";
  return fmt::format(
      "The policy also moves {} to spot, which loses about {} a year. `spotsim optimize` chooses "
      "for each job.",
      some_of(jobs), bill.text(loss));
}

}  // namespace

void add_money(const Advice& advice, LeadStyle style, Lead& lead) {
  if (!advice.changes()) return;
  const bool has_a_year = style.is_yearly && advice.policy().facts.runs_per_month > 0;
  has_a_year ? add_money_of_a_year(advice, lead) : add_money_of_a_period(advice, lead);
  lead.add(Topic::kMoney, losing_jobs_text(advice, style));
}

}  // namespace spotsim::tools
