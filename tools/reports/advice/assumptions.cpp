#include "tools/reports/advice/assumptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/clouds/clouds.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/platform.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

using scenario::Facts;
using scenario::Price;
using scenario::Setup;

constexpr const char* kListPrices = "list prices";

std::string prices_text(const PolicyResult& policy) {
  Words kinds;
  for (const Price& price : policy.facts.prices) {
    if (price.basis == Price::kListed) add_once(kinds, std::string(kListPrices));
    if (price.basis == Price::kBilled) add_once(kinds, std::string("the prices of your bill"));
    if (price.basis == Price::kStated) add_once(kinds, std::string("your own prices"));
  }
  // The list gives only what nothing else does.
  std::ranges::stable_partition(kinds, [](const std::string& each) { return each != kListPrices; });
  std::string text = kinds.empty() ? "estimated prices" : listed(kinds);
  if (kinds.size() > 1 && kinds.back() == kListPrices) text += " for the rest";
  if (const scenario::Cloud* const cloud = scenario::find_cloud(policy.facts.cloud);
      cloud != nullptr && policy.facts.jobs == 0 && kinds.size() == 1)
    text +=
        fmt::format(" for {} on {}",
                    scenario::platform_named(policy.facts.platform).traits().product, cloud->label);
  if (!policy.facts.terms.empty())
    text += fmt::format(" ({})", fmt::join(policy.facts.terms, "; "));
  return text;
}

Words spot_types_beyond_the_bill(const PolicyResult& policy) {
  Words types;
  if (find_by(policy.facts.prices, Price::kBilled, &Price::basis) == nullptr) return types;
  for (const Price& price : policy.facts.prices) {
    if (price.basis == Price::kListed && !price.spot_type.empty()) add_once(types, price.spot_type);
  }
  return types;
}

std::string rate_for_its_age(const PolicyResult& policy) {
  const double hours = policy.mean(kSpotNodeHours);
  if (!policy.facts.rate_depends_on_age || hours == 0) return "";
  const std::string rate = rough_rate(policy.mean(kReclaims) / hours);
  if (rate == rough_rate(policy.facts.hazard_per_hour)) return "";
  return fmt::format(
      " The rate depends on a node's age, so {} an hour were reclaimed in these runs.", rate);
}

// Gives the lowest and the highest among the jobs that are on spot.
std::pair<double, double> hazards_in(const PolicyResult& policy) {
  std::vector<double> hazards;
  for (const JobResult& job : policy.jobs) {
    if (job.facts.uses_spot) hazards.push_back(job.facts.hazard_per_hour);
  }
  if (hazards.empty()) hazards = {policy.facts.hazard_per_hour};
  const auto [least, most] = std::ranges::minmax(hazards);
  return {least, most};
}

std::string prices_and_market(const Advice& advice, const std::vector<const PolicyResult*>& shown) {
  const std::string prices = "This assumes " + prices_text(advice.policy());
  const auto exposed =
      std::ranges::find_if(shown, [](const PolicyResult* each) { return each->facts.uses_spot; });
  if (exposed == shown.end()) return prices + ".";
  const Facts& facts = (*exposed)->facts;
  const auto [least, most] = hazards_in(**exposed);
  const Words& types = facts.setup.hardware.types;
  const bool is_new = types != advice.today().facts.setup.hardware.types && !types.empty();
  bool any_is_new = false;
  for_each_job(**exposed, advice.today(),
               [&](const auto& /*job*/, const Facts& after, const Facts& before) {
                 any_is_new |= after.setup.differs(before.setup, Setup::kNodeTypes);
               });
  const bool differs = rough_rate(least) != rough_rate(most);
  const std::string rate = fmt::format(
      "{}{} of {}spot {}nodes are reclaimed each hour{}", differs ? rough_rate(least) + " to " : "",
      rough_rate(most), any_is_new && !is_new ? "the new " : "", is_new ? types.front() + " " : "",
      differs ? ", depending on their type" : "");
  const auto has_that_market = [&](const Advice::InCondition& each) {
    return each.today->facts.market == advice.today().facts.market;
  };
  if (!std::ranges::all_of(advice.by_condition, has_that_market)) return prices + ".";
  if (const Outlook* const outlook = advice.own_outlook()) {
    const double per_hazard = 1 / std::max(1e-12, outlook->facts.hazard_per_hour);
    return fmt::format(
        "{}, and that {}. {} between {} and {}.{}", prices, rate,
        !facts.market_is_measured ? "Your real rate is unknown, but probably"
        : is_new
            ? "That rate comes from your history, which may not cover this type. It is probably"
            : "That is what your history gives for the node types and zones in use. It can drift",
        rough_rate(outlook->landmarks[0].hazard_per_hour * least * per_hazard),
        rough_rate(outlook->landmarks[3].hazard_per_hour * most * per_hazard),
        rate_for_its_age(**exposed));
  }
  if (facts.hazard_per_hour == 0)
    return prices + (facts.market_is_measured ? ", and the recorded supply of spot nodes."
                                              : ", and no reclaims at random.");
  return fmt::format(
      "{}, and that {}{}.{}", prices, rate,
      facts.market_is_measured ? ", going by your history, which may differ by zone" : "",
      rate_for_its_age(**exposed));
}

void add_what_changes_assume(const Facts& after, const Facts& before, Words& lines) {
  const Setup& setup = after.setup;
  if (setup.differs(before.setup, Setup::kEngine) &&
      (setup.has_untimed_engine || before.setup.has_untimed_engine)) {
    add_once(lines, std::string("Tasks are assumed to be as fast without Photon as with it. Time a "
                                "run, and set platform.photon_speedup."));
  }
  if (setup.differs(before.setup, Setup::kPool) && setup.lacks[Setup::kPool])
    add_once(lines, std::string("Leaving a pool saves its idle nodes only if no other job needs "
                                "it, and you empty it."));
  if (after.uses_spot && setup.assumes_client_mode)
    add_once(
        lines,
        std::string("The driver is assumed to run on the master. If your job runs in cluster mode, "
                    "add spark.submit.deployMode: cluster to your file, and run this again."));
  if (!after.memory.doubt.empty()) add_once(lines, after.memory.doubt);
  if (!setup.differs(before.setup, Setup::kNodeTypes)) return;
  add_once(lines, std::string("Check that your platform offers the new node types."));
  if (setup.speed.basis == scenario::Speed::kUnknown)
    add_once(lines, std::string("The new node types are assumed to be as fast as today's."));
}

void add_what_jobs_assume(const Advice& advice, Words& lines) {
  constexpr double kTellingShare = 0.1;
  double assumed = 0;
  double never_late = 0;
  Words indeterminate;
  bool adds_retries = false;
  bool has_unpriced_traffic = false;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const std::string& job, const Facts& after, const Facts& before) {
        assumed += after.setup.has_assumed_stages ? 1 : 0;
        has_unpriced_traffic |=
            before.setup.has_unpriced_traffic || after.setup.has_unpriced_traffic;
        never_late += after.can_be_late() ? 0 : 1;
        adds_retries = adds_retries || after.setup.differs(before.setup, Setup::kRetries);
        if (!after.indeterminate_stage.empty() && indeterminate.empty())
          indeterminate.push_back(fmt::format("In {}, {}.", job.empty() ? "this job" : job,
                                              about_indeterminate(after.indeterminate_stage)));
      });
  const Facts& facts = advice.policy().facts;
  if (assumed > 0) {
    lines.push_back(facts.jobs == 0 ? "With no event log, the stages are assumed."
                    : assumed == 1  ? "One job has no event log, so its stages are assumed."
                                    : grouped(assumed) +
                                         " jobs have no event log, so their stages are assumed.");
  }
  if (has_unpriced_traffic)
    lines.emplace_back("Shuffle traffic between zones is left out: only a log shows its size.");
  const PolicyResult& today = advice.today();
  if (const double share = today.mean(kShuffleCost) / today.mean(kCost); share >= kTellingShare)
    lines.push_back(
        fmt::format("Moving shuffle data makes up {} of today's bill.", whole_percent(share)));
  if (facts.jobs == 0 && !facts.can_be_late())
    lines.emplace_back("There is no deadline, so no run counts as late.");
  // If none has a deadline, the lead says so.
  if (never_late > 0 && never_late < facts.jobs)
    lines.push_back(never_late == 1
                        ? "One job has no deadline, so it is never late."
                        : grouped(never_late) + " jobs have no deadline, so they are never late.");
  if (adds_retries) lines.emplace_back("A job that is retried must be safe to run twice.");
  lines.insert(lines.end(), indeterminate.begin(), indeterminate.end());
  if (is_all_on_a_calendar(advice.policy()) && facts.uses_spot)
    lines.emplace_back(
        "The cluster is assumed to restart monthly. Until then, a node that falls back stays "
        "on-demand.");
  if (facts.is_dated) lines.emplace_back("The policy's dates count once in a year.");
}

std::string sla_text(const Facts& facts) {
  std::string text = fmt::format("{:g}% of runs must {}", 100 * facts.target,
                                 facts.is_stream ? "keep up" : "succeed");
  if (facts.deadline < kNever) text += " within " + duration_text(in_seconds(facts.deadline));
  if (facts.penalty > 0) text += ", and each miss costs " + money(facts.penalty, facts.currency);
  return text;
}

void add_few(Words& lines, const Words& more, std::string_view kind) {
  constexpr std::size_t kMostOfAKind = 3;
  for (std::size_t i = 0; i < std::min(more.size(), kMostOfAKind); ++i)
    lines.push_back(fmt::format("{}: {}.", kind, more[i]));
  if (more.size() > kMostOfAKind)
    lines.push_back(
        fmt::format("{}: --format json lists {} more.", kind, more.size() - kMostOfAKind));
}

Words markets_and_slas(const std::vector<const Facts*>& facts) {
  Words markets;
  Words slas;
  Words risks;
  Words memory;
  for (const Facts* const each : facts) {
    if (!each->indeterminate_stage.empty())
      add_once(risks, about_indeterminate(each->indeterminate_stage));
    const scenario::MemoryVerdict& own = each->memory;
    for (std::string sentence : {own.failure, memory_shortfall(own, own)}) {
      if (sentence.empty()) continue;
      sentence.pop_back();
      add_once(memory, sentence);
    }
    add_once(markets, each->market);
    if (each->jobs == 0) add_once(slas, sla_text(*each));
  }
  Words lines;
  add_few(lines, risks, "Risk");
  add_few(lines, memory, "Memory");
  add_few(lines, slas, "SLA");
  add_few(lines, markets, "Market");
  return lines;
}

}  // namespace

Words main_assumptions(const Advice& advice, const std::vector<const PolicyResult*>& in_the_table) {
  std::vector shown = {&advice.policy(), &advice.today()};
  shown.insert(shown.end(), in_the_table.begin(), in_the_table.end());
  if (advice.runner_up != nullptr) shown.push_back(advice.runner_up);
  Words lines = {prices_and_market(advice, shown)};
  Words estimates;
  for (const PolicyResult* const policy : {&advice.policy(), &advice.today()}) {
    for (const Price& price : policy->facts.prices) {
      if (price.is_estimated()) add_once(estimates, price.what);
    }
  }
  if (const Words types = spot_types_beyond_the_bill(
          advice.changes() || advice.runner_up == nullptr ? advice.policy() : *advice.runner_up);
      !types.empty())
    lines.push_back(fmt::format("Your bill has no spot price for {}, so the built-in one is used.",
                                some_of(types)));
  if (!estimates.empty())
    lines.push_back(estimates.size() == 1
                        ? fmt::format("The price of {} is an estimate.", estimates.front())
                        : fmt::format("These prices are estimates: {}.", some_of(estimates, 2)));
  for (const PolicyResult* const policy : shown) {
    for_each_job(*policy, advice.today(),
                 [&](const auto& /*job*/, const Facts& after, const Facts& before) {
                   add_what_changes_assume(after, before, lines);
                 });
  }
  const auto has_a_guessed_speed = [&](const PolicyResult* each) {
    return each != &advice.policy() && each->facts.setup.speed.basis == scenario::Speed::kBenchmark;
  };
  if (std::ranges::any_of(in_the_table, has_a_guessed_speed))
    lines.emplace_back("The speed of other processors is estimated from a public benchmark.");
  add_what_jobs_assume(advice, lines);
  const auto often_fails = [](const PolicyResult* each) {
    constexpr double kNearlyAlways = 0.998;
    return each->jobs.empty() && each->mean(kSuccessRate) < kNearlyAlways;
  };
  if (std::ranges::any_of(in_the_table, often_fails))
    lines.emplace_back("The times leave out failed runs.");
  return lines;
}

std::string basis_of_a_year(const Advice& advice) {
  const Facts& facts = advice.today().facts;
  if (facts.jobs > 0)
    return fmt::format("A year is scaled up from {} of simulation.", length_of_a_horizon(facts));
  if (facts.is_stream && is_all_on_a_calendar(advice.today()))
    return "The stream runs all the time.";
  const double runs = facts.runs_per_month;
  if (facts.is_stream)
    return fmt::format(
        "The stream starts on a new cluster {} times a month (finance.runs_per_month).",
        grouped(runs));
  if (constexpr double kByDefault = 30; runs == kByDefault)
    return "The job is assumed to run 30 times a month (finance.runs_per_month).";
  return fmt::format("The job runs {} times a month.",
                     grouped(runs, runs < 100 && runs != std::round(runs) ? 1 : 0));
}

Words assumptions_of(const std::vector<const Facts*>& facts) {
  Words estimates;
  for (const Facts* const each : facts) {
    for (const Price& price : each->prices) {
      if (!price.is_estimated()) continue;
      add_once(estimates, fmt::format("{} at {:.4g} {} per {} ({})", price.what, price.amount,
                                      each->currency, price.per, price.source));
    }
  }
  Words lines = markets_and_slas(facts);
  add_few(lines, estimates, "Estimated price");
  return lines;
}

void add_assumptions(Sheet& sheet, const StudyResult& result) {
  sheet.add_section("Prices and assumptions");
  std::vector<Price> prices;
  for (const PolicyResult& policy : result.policies) {
    for (const Price& price : policy.facts.prices) add_once(prices, price);
  }
  sheet.add_header({"Price of", "Source", "Amount", "Per"}, 2);
  for (const Price& price : prices) {
    sheet.add({price.what, price.source, {price.amount, Format::kPrice}, among_figures(price.per)});
  }
  sheet.add();
  sheet.add_notes(
      markets_and_slas(mapped(result.policies, [](const auto& policy) { return &policy.facts; })));
  sheet.add_notes({fmt::format(
      "To reproduce this, give spotsim {} the same inputs and options. The seed is {}.", release(),
      result.seed)});
}

}  // namespace spotsim::tools
