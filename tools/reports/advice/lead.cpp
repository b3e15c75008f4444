#include "tools/reports/advice/lead.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/advice/yearly_bill.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

// Names what the change takes away, if it takes away one thing.
std::optional<std::string> removed_by(const Advice& advice) {
  using scenario::Setup;
  const Setup& setup = advice.policy().facts.setup;
  for (const auto& [aspect, name] : {std::pair(Setup::kEngine, "Photon"),
                                     {Setup::kPool, "the pool"},
                                     {Setup::kRetries, "retries"},
                                     {Setup::kDecommissioning, "decommissioning"},
                                     {Setup::kVolumes, "volume reuse"},
                                     {Setup::kCheckpoints, "checkpoints"}}) {
    if (setup.lacks[aspect] && setup.differs(advice.today().facts.setup, aspect)) return name;
  }
  return std::nullopt;
}

std::string order_text(const Advice& advice, LeadStyle style) {
  const PolicyResult& policy = advice.policy();
  const bool is_tried = advice.action == Action::kTry;
  const char* const verb = is_tried ? "Try" : "Use";
  if (policy.jobs.empty()) {
    const Words phrases = changed_phrases(policy.facts, advice.today().facts);
    if (phrases.empty()) return fmt::format("{} the policy {}.", verb, name_of(policy));
    const std::string name = style.names_the_policy ? " (policy " + name_of(policy) + ")" : "";
    if (const auto removed = removed_by(advice); removed && phrases.size() == 1)
      return fmt::format("{} without {}{}.", is_tried ? "Try it" : "Run", *removed, name);
    if (phrases.size() < 3) return fmt::format("{} {}{}.", verb, change_text(phrases), name);
    return fmt::format("{} {}{}. Also use {}.", verb, phrases.front(), name,
                       change_text({phrases.begin() + 1, phrases.end()}));
  }
  const std::size_t changed = changes_in(advice).size();
  const std::string jobs =
      changed == 1 && policy.jobs.size() > 1
          ? "the job " + in_quotes(changes_in(advice).front().job)
      : changed < policy.jobs.size()
          ? fmt::format("{} of the {} jobs", grouped(changed), grouped(policy.jobs.size()))
      : changed == 1 ? "the job"
      : changed == 2 ? "both jobs"
                     : fmt::format("all {} jobs", grouped(changed));
  if (!style.names_the_policy)
    return fmt::format("{} {} as shown below.", is_tried ? "Try changing" : "Change", jobs);
  const double on_spot = spot_share(policy.tallies);
  const std::string effect =
      on_spot > spot_share(advice.today().tallies) + 0.01
          ? fmt::format(", and puts {} of all worker hours on spot", whole_percent(on_spot))
          : "";
  return fmt::format("{} the policy {}.{}", verb, name_of(policy),
                     changed > 0 ? fmt::format(" It changes {}{}.", jobs, effect) : "");
}

std::string effect_on_the_bill(double saving, double bill, const std::string& amount) {
  if (saving == 0) return "That leaves the bill as it is.";
  return fmt::format("That {} the bill by {}{}.", saving > 0 ? "cuts" : "raises",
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
  lead.more.push_back(
      effect_on_the_bill(saving == 0 ? 0 : today - after, today, text(saving) + scope));
  const double avoided =
      mean(&Advice::InCondition::today, penalties) - mean(&Advice::InCondition::advised, penalties);
  if (std::abs(avoided) > kLeastShareWorthTelling * today)
    (avoided > 0 ? lead.more : lead.risks).push_back(effect_on_penalties(avoided, text(avoided)));
}

// Names the assumptions that the range allows to be wrong, unless they hardly matter.
std::string doubts_in_the_range(const Advice& advice) {
  constexpr double kLeastShareOfTheRange = 0.05;
  constexpr std::array kTopics = {"prices", "speed", "shortages"};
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
    return low < saving && text(low) != text(saving)
               ? fmt::format("With this setup, the rise could reach {} a year.", text(low))
               : "";
  const std::string range =
      low < 0 ? fmt::format("between a loss of {} and a saving of {}", text(low), text(high))
              : fmt::format("{} to {}", text(low), text(high));
  const std::string doubts = doubts_in_the_range(advice);
  return fmt::format("A year's {} is 80% likely to be {}{}.", low < 0 ? "result" : "saving", range,
                     doubts.empty() ? "" : ", depending on " + doubts);
}

// Reverting can avoid much of what a table shows at the assumed rate, so both figures are then
// told.
std::string added_penalties_text(const Advice& advice, const YearlyBill& bill, double added) {
  constexpr double kClearlyMore = 1.15;
  const double if_kept = kMonthsPerYear * (monthly(advice.policy(), kPenaltyCost) -
                                           monthly(advice.today(), kPenaltyCost));
  const bool reverting_helps = advice.action == Action::kTry && if_kept > kClearlyMore * added;
  const double left = bill.expected_saving() - added;
  return fmt::format(
      "Expect about {} a year more in SLA penalties{}.{}{}", bill.text(added),
      2 * if_kept < added ? ", mostly if reclaims are high" : "",
      left > 0 ? fmt::format(" That leaves a saving of {}.", bill.text(left))
               : " They are not on the bill.",
      reverting_helps
          ? fmt::format(" If you never revert, the penalties are {} at the assumed rate.",
                        bill.text(if_kept))
          : "");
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
  lead.more.push_back(effect_on_the_bill(saving, bill.today, amount) +
                      (advice.today().jobs.empty()
                           ? ""
                           : " Today's bill is " + bill.text(bill.today) + " a year."));
  lead.risks.push_back(range_text(advice, saving));
  Words sentences;
  const double avoided = bill.avoided_penalties();
  const bool nets_out = avoided < 0 && saving + avoided > 0;
  if (avoided > 0)
    sentences.push_back(effect_on_penalties(avoided, bill.text(avoided) + " a year"));
  if (avoided < 0 && bill.penalties_matter())
    lead.risks.push_back(added_penalties_text(advice, bill, -avoided));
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
    sentences.push_back(fmt::format("The one-off cost of {} should be repaid in {}{}.",
                                    money(once, bill.currency, 0), time,
                                    net == time ? "" : " (" + net + " if penalties count)"));
    lead.figures.push_back({"Payback", time, "of " + money(once, bill.currency, 0)});
  } else if (once > 0) {
    sentences.push_back(fmt::format("It also costs {} once.", money(once, bill.currency, 0)));
  }
  if (once > 0 && saving > 0) lead.risks.push_back(risk_to_the_one_off_cost(advice, bill));
  if (!sentences.empty()) lead.more.push_back(fmt::format("{}", fmt::join(sentences, " ")));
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

// Spot must not get the credit for a saving that can be had without its risk.
std::string saving_without_spot_text(const Advice& advice) {
  constexpr double kLeastShareWorthTelling = 0.2;
  const auto& plain = advice.without_spot;
  const auto is_due_to_size = [](const SavingByCause& each) {
    return each.cause == scenario::Cause::kSize || each.cause == scenario::Cause::kCompute
               ? each.monthly.cash
               : 0;
  };
  const double saving =
      plain ? plain->yearly_cash_saving : kMonthsPerYear * sum_over(advice.causes, is_due_to_size);
  const bool adds_spot = spot_share(advice.policy().tallies) >
                         spot_share(advice.today().tallies) + kLeastShareWorthTelling;
  if (!adds_spot || saving < kLeastShareWorthTelling * advice.expected_cash_saving()) return "";
  const std::string amount = rough_money(saving, advice.today().facts.currency);
  if (!plain) return fmt::format("Without spot, the other changes would save {} a year.", amount);
  constexpr double kClearlySlower = 0.05;
  return fmt::format(
      "Without spot, you could save {} a year with {}.{}", amount,
      change_text(changed_phrases(plain->facts, advice.today().facts)),
      plain->added_seconds > kClearlySlower * advice.today().mean(kDuration)
          ? " Runs would then take " + rough_duration(plain->added_seconds) + " longer."
          : "");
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

Lead lead_of(const Advice& advice, LeadStyle style) {
  Lead lead = advice.changes() ? Lead{order_text(advice, style)} : reason_to_keep(advice, style);
  if (advice.changes()) {
    const bool has_a_year = style.is_yearly && advice.policy().facts.runs_per_month > 0;
    has_a_year ? add_money_of_a_year(advice, lead) : add_money_of_a_period(advice, lead);
  }
  // A report of a year has a row for each job.
  if (const auto changes = changes_in(advice);
      !style.is_yearly && advice.policy().facts.jobs > 0 && !changes.empty()) {
    const JobChange& largest = *std::ranges::max_element(changes, {}, &JobChange::cash_saving);
    lead.more.push_back(fmt::format("{} {} gets {}.",
                                    changes.size() > 1 ? "For example," : "The job",
                                    in_quotes(largest.job), change_text(largest.phrases)));
  }
  lead.risks.push_back(losing_jobs_text(advice, style));
  std::ranges::move(trial_sentences(advice), std::back_inserter(lead.more));
  const Words of_the_market = market_sentences(advice);
  lead.risks.insert(lead.risks.begin() + (lead.risks.empty() ? 0 : 1), of_the_market.begin(),
                    of_the_market.end());
  std::ranges::move(risk_sentences(advice, style),
                    std::back_inserter(advice.changes() ? lead.risks : lead.more));
  if (std::string reason = reason_to_change(advice); !reason.empty())
    lead.more.push_back(style.names_the_policy && breaches_of(advice.today(), advice.proof) > 0
                            ? reason + " `spotsim optimize` may find a better fix."
                            : reason);
  lead.risks.push_back(about_the_runner_up(advice, style));
  if (advice.changes() && style.is_yearly) lead.risks.push_back(saving_without_spot_text(advice));
  std::erase(lead.risks, "");
  lead.is_bad_news = advice.policy().verdict() == Verdict::kMisses;
  return lead;
}

Page title_of(const StudyResult& result, const Advice& advice) {
  const scenario::Facts& facts = advice.today().facts;
  std::string title = fmt::format("{}: {}", result.name,
                                  facts.jobs > 0 ? counted(facts.jobs, "job") : facts.cluster);
  if (facts.jobs == 0 && facts.deadline < kNever)
    title += fmt::format(" (SLA: {:g}% of runs within {})", 100 * facts.target,
                         rough_duration(in_seconds(facts.deadline)));
  if (result.runs() < result.runs_wanted)
    title += fmt::format(", interrupted after {}", counted(result.runs(), "run"));
  return {Heading{title}, Note{result.description}};
}

}  // namespace spotsim::tools
