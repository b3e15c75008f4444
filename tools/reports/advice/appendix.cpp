#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/approval.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/advice/yearly_bill.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr std::array kMarketNames = {"Calm", "Usual", "Rough", "Very rough", "Extreme"};
static_assert(kMarketNames.size() == kLandmarks.size());

Cell yearly(double monthly_amount, const Advice& advice, Look look = Look::kPlain) {
  const bool is_small = kMonthsPerYear * monthly_bill(advice.today()) < 1000;
  return {kMonthsPerYear * monthly_amount, is_small ? Format::kMoney : Format::kWholeMoney, look};
}

void add_policies(Sheet& sheet, const StudyResult& result, const Advice& advice) {
  sheet.add_section(advice.own_outlook() != nullptr
                        ? "A year of each policy, at the assumed reclaim rate"
                        : "A year of each policy");
  sheet.add_header({"Policy", "Remark", "Bill", "Cash saving", "Penalties", "Late or failed"}, 2);
  // Two of these bills are on the first page too, where they are sums of rounded lines.
  const YearlyBill first_page(advice);
  const auto bill_of = [&](const PolicyResult& policy) {
    const double month = monthly_bill(policy);
    return (month == monthly_bill(advice.today())    ? first_page.today
            : month == monthly_bill(advice.policy()) ? first_page.after
                                                     : first_page.round(kMonthsPerYear * month)) /
           kMonthsPerYear;
  };
  for (const PolicyResult& policy : result.policies) {
    const PolicyResult& today = today_beside(policy, advice);
    const Look look = &policy == &advice.policy() ? Look::kTotal : Look::kPlain;
    const std::string remark = &policy == &today      ? "today"
                               : look == Look::kTotal ? "advised"
                                                      : remark_on(policy, today, advice);
    sheet.add({{label_of(policy), look},
               {remark, look},
               yearly(bill_of(policy), advice, look),
               yearly(bill_of(today) - bill_of(policy), advice, look),
               yearly(monthly(policy, kPenaltyCost), advice, look),
               among_figures(misses_of(policy), look)});
  }
}

// The largest part takes up the error of rounding, so that the column adds up to the first page's.
void add_parts(Sheet& sheet, const Advice& advice, const std::string& title,
               const std::vector<Line>& parts) {
  const int header = sheet.add_header({title, "", "Cash saving a year"}, 2);
  const Format format = yearly(0, advice).format;
  const YearlyBill bill(advice);
  std::vector<double> amounts =
      mapped(parts, [&](const Line& part) { return bill.round(kMonthsPerYear * part.saving); });
  if (!amounts.empty()) {
    *std::ranges::max_element(amounts, {}, [](double each) { return std::abs(each); }) +=
        bill.today - bill.after - sum_over(amounts, std::identity());
  }
  int last = header;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (bill.round(amounts[i]) != 0 || last == header)
      last = sheet.add({parts[i].label, {}, {bill.round(amounts[i]), format}});
  }
  sheet.add({{"In all", Look::kTotal},
             {"", Look::kTotal},
             {sheet.sum(header + 1, last, 2), format, Look::kTotal}});
}

void add_sources(Sheet& sheet, const Advice& advice) {
  sheet.add_section(advice.own_outlook() != nullptr
                        ? "Where the saving comes from, at the assumed reclaim rate"
                        : "Where the saving comes from");
  if (advice.causes.size() > 1) {
    add_parts(sheet, advice, "By change, each on top of those above",
              mapped(advice.causes, [](const SavingByCause& each) {
                return Line{"", names_of(each.cause).label, each.monthly.cash};
              }));
    sheet.add();
  }
  add_parts(sheet, advice, "By effect", lines_of(advice.policy(), advice.today(), Per::kMonth));
}

std::string turning_text(const char* answer, const std::optional<double>& hazard,
                         bool holds_when_calm) {
  if (!hazard)
    return fmt::format("{} in {} likely market.", answer, holds_when_calm ? "every" : "no");
  return fmt::format("{} while {} than about {} of spot nodes are reclaimed an hour.", answer,
                     holds_when_calm ? "fewer" : "more", rough_rate(*hazard));
}

std::string observed_text(const Observations& observed) {
  std::string text =
      fmt::format("Of {}, {} lost as many nodes as predicted ({} to {})",
                  counted(observed.runs, "observed run"), observed.reclaims.runs_inside,
                  grouped(observed.reclaims.least), grouped(observed.reclaims.most));
  if (const auto& seconds = observed.seconds)
    text += fmt::format(", and {} took as long as predicted ({} to {})", seconds->runs_inside,
                        duration_text(seconds->least), duration_text(seconds->most));
  return text + (observed.fit ? ". That fits the model." : ". That does not fit the model.");
}

void add_outlook(Sheet& sheet, const Outlook& outlook) {
  sheet.add_section("Other reclaim rates, if you never revert");
  sheet.add_notes({fmt::format("These figures are for {}.", outlook.policy)});
  sheet.add_header({"Market", "SLA", "Chance of a rougher one", "Reclaims an hour",
                    "Late or failed", "Cash saving a year", "Penalties avoided"},
                   2);
  for (std::size_t i = 0; i < outlook.landmarks.size(); ++i) {
    const PossibleMarket& market = outlook.landmarks[i];
    const auto amount = [&](double value) {
      return outlook.changes
                 ? Cell(rounded_to(value, std::min(0, decimals_for(value, 2))), Format::kWholeMoney)
                 : Cell();
    };
    sheet.add({kMarketNames[i],
               market.holds_sla ? "holds" : "breaks",
               among_figures(grouped(100 * (1 - market.share_calmer)) + "%"),
               {-std::expm1(-market.hazard_per_hour), Format::kPercent},
               {market.miss_rate, Format::kPercent},
               amount(market.yearly_savings.cash),
               outlook.outright.mean().penalties != 0 ? amount(market.yearly_savings.penalties)
                                                      : Cell()});
  }
  const Year& calmest = outlook.outright.years.front();
  sheet.add_notes({turning_text("The SLA holds", outlook.sla_turns_at, calmest.ends_within_sla)});
  if (outlook.changes)
    sheet.add_notes({turning_text("With penalties counted, the change pays",
                                  outlook.saving_turns_at, calmest.savings.total() > 0)});
  if (outlook.observed) sheet.add_notes({observed_text(*outlook.observed)});
}

void add_presets(Sheet& sheet, const Sensitivity& sensitivity, const Advice& advice) {
  if (!sensitivity.markets.empty()) {
    sheet.add_section("If the market is not as stated");
    sheet.add_header({"Market", "SLA", "Late or failed", "Cash saving a year", "Penalties avoided"},
                     2);
  }
  for (const InMarket& market : sensitivity.markets) {
    sheet.add({market.preset,
               word_for(market.verdict),
               {market.miss_rate, Format::kPercent},
               yearly(market.savings.cash, advice),
               yearly(market.savings.penalties, advice)});
  }
  if (const auto& even = sensitivity.break_even) {
    // These are in the order of BreakEven::Kind.
    constexpr std::array kOpenings = {"Spot stops paying when about", "Spot still pays when",
                                      "Spot costs more than on-demand even when only"};
    sheet.add_notes({fmt::format("{} {} of its nodes are reclaimed an hour.",
                                 kOpenings.at(even->kind), rough_rate(even->hazard_per_hour))});
  }
}

void add_swings(Sheet& sheet, const Advice& advice) {
  const double least = monthly_bill(advice.today()) / 1000;
  std::vector<Swing> swings = advice.swings;
  std::erase_if(swings, [least](const Swing& each) {
    return std::max(std::abs(each.if_lower.cash), std::abs(each.if_higher.cash)) <= least;
  });
  if (swings.empty()) return;
  sheet.add_section("How much a wrong assumption moves the yearly saving");
  sheet.add_header({"Assumption", "Varied from", "If lower", "If higher"}, 2);
  const auto rough = [&](double month) {
    const double year = kMonthsPerYear * month;
    return yearly(rounded_to(year, decimals_for(year, 2)) / kMonthsPerYear, advice);
  };
  for (const Swing& swing : swings)
    sheet.add(
        {swing.assumption, swing.range, rough(swing.if_lower.cash), rough(swing.if_higher.cash)});
}

Chart markets_chart(const Outlook& outlook) {
  const std::string& currency = outlook.facts.currency;
  Columns columns{"Spot nodes reclaimed an hour", {"Cash saving a year", Axis::kMoney, currency}};
  for (const PossibleMarket& market : outlook.twentieths) {
    const double saving = market.yearly_savings.cash;
    columns.columns.push_back(
        {rough_rate(market.hazard_per_hour), saving,
         saving <= 0        ? Tone::kBad
         : market.holds_sla ? Tone::kGood
                            : Tone::kCaution,
         fmt::format("{} a year; {} of runs are late or fail", rough_money(saving, currency),
                     percent(market.miss_rate))});
  }
  columns.legend = {{Tone::kGood, "Saves cash, and meets the SLA"},
                    {Tone::kCaution, "Saves cash, but breaks the SLA"},
                    {Tone::kBad, "Saves no cash"}};
  return chart("The saving in twenty equally likely markets, if you never revert",
               "Yours is like one of these. Real runs on spot show which.", columns);
}

bool has_markets(const Advice& advice) {
  return advice.outlook && advice.outlook->depends_on_the_market;
}

}  // namespace

Sheet appendix_of(const StudyResult& result, const Advice& advice) {
  Sheet sheet{"Appendix", {40, 30, 14}};
  add_policies(sheet, result, advice);
  sheet.rows.erase(sheet.rows.begin());
  if (advice.changes()) add_sources(sheet, advice);
  if (has_markets(advice)) {
    add_outlook(sheet, *advice.outlook);
  } else if (advice.sensitivity) {
    add_presets(sheet, *advice.sensitivity, advice);
  }
  add_swings(sheet, advice);
  add_assumptions(sheet, result);
  return sheet;
}

Page appendix_page(const StudyResult& result, const Advice& advice) {
  Page page;
  if (has_markets(advice) && advice.outlook->changes)
    page.emplace_back(markets_chart(*advice.outlook));
  append(page, as_page(appendix_of(result, advice), advice.today().facts.currency));
  return page;
}

}  // namespace spotsim::tools
