// The sentences of a lead that say why a cheaper choice was not advised.
#include <fmt/format.h>

#include <cmath>
#include <set>

#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/plan/plan.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

std::string error_text(const NewError& error) {
  const std::string job = error.job.empty() ? "" : " of " + error.job;
  if (error.rule == "spot-driver")
    return fmt::format("it lets the driver{} run on spot, where one reclaim ends the run", job);
  const std::string subject = error.job.empty() ? "the job" : "the job " + in_quotes(error.job);
  if (error.rule == "on-demand-base")
    return fmt::format("{} is in the sla lane, which needs one worker in six on-demand", subject);
  return fmt::format("it adds an error to {}: {}", subject, error.message);
}

bool is_in_doubt(const PolicyResult& policy, const Advice& advice) {
  return among({kMayBreak, kLikelyBreaks}, remark_on(policy, advice.today(), advice));
}

std::string doubt_about(const PolicyResult& policy) {
  if (!policy.jobs.empty()) return "it may miss the SLA. To be sure, try more --runs";
  constexpr double kLeavesNoMargin = 0.9;
  const double allowed = (1 - policy.facts.target) * static_cast<double>(policy.tallies.runs());
  if (static_cast<double>(policy.tallies.misses()) > allowed + 1e-6)
    return fmt::format("then {} runs are late or fail. The SLA allows only {}", misses_of(policy),
                       grouped(std::floor(allowed + 1e-6)));
  return fmt::format("then {} runs are late or fail. The SLA allows {}, {}", misses_of(policy),
                     grouped(std::floor(allowed + 1e-6)),
                     static_cast<double>(policy.tallies.misses()) > kLeavesNoMargin * allowed
                         ? "so there is no margin"
                         : "so it is too close to call: " + more_runs_for(policy));
}

// Completes the opening, which says how much cheaper the other policy is.
std::string drawback_of(const PolicyResult& other, const Advice& advice, const std::string& name,
                        const std::string& opening) {
  const PolicyResult& today = advice.today();
  if (const JobResult* const worst = furthest_over_its_sla(other, &today)) {
    const JobResult& job = *worst;
    const double allowed = (1 - job.facts.target) * static_cast<double>(job.runs.runs());
    return fmt::format(
        "{}, but the job {} is then late or fails in {} of {} simulated runs. Its SLA allows {}.",
        opening, in_quotes(job.name), grouped(job.runs.misses()), grouped(job.runs.runs()),
        grouped(std::floor(allowed + 1e-6)));
  }
  if (other.verdict() == Verdict::kMisses)
    return fmt::format("{}, but then {} {} {}.", opening, misses_of(other),
                       run_word(other.facts) + "s",
                       other.facts.is_stream ? "lag too much" : "are late or fail");
  if (risks_memory(other, today)) return opening + ", but the job may then run out of memory.";
  if (const auto error = new_error(other, today))
    return fmt::format("{}, but {}.", opening, error_text(*error));
  if (is_in_doubt(other, advice) ||
      breaches_of(other, advice.proof) > breaches_of(advice.policy(), advice.proof))
    return fmt::format("{}, but {}.", opening, doubt_about(other));
  const std::string& currency = today.facts.currency;
  const double yearly = kMonthsPerYear * (monthly_bill(today) - monthly_bill(other));
  return fmt::format(
      "{}. That is too little to cover {}the risk of a higher rate.",
      yearly > 0 ? fmt::format("{} would save about {} a year at the assumed reclaim rate", name,
                               rough_money(yearly, currency))
                 : opening,
      other.facts.one_off_cost > 0
          ? fmt::format("its one-off cost of {} and ", money(other.facts.one_off_cost, currency, 0))
          : "");
}

std::string why_it_lost(const PolicyResult& other, const Advice& advice, LeadStyle style) {
  const PolicyResult& today = advice.today();
  const bool brings_spot = !advice.changes() && other.facts.uses_spot && !today.facts.uses_spot;
  constexpr double kNearlyAll = 0.9;
  const double on_spot = spot_share(other.tallies);
  const std::string mix = advice.changes() && on_spot > 0 && on_spot < kNearlyAll
                              ? fmt::format(", with {} of workers on spot,", whole_percent(on_spot))
                              : "";
  const std::string name = !style.names_the_policy ? "The best change that was found"
                           : brings_spot ? "Moving to spot (policy " + name_of(other) + ")"
                                         : "The policy " + name_of(other) + mix;
  const double share =
      cost_of_a_run(today) > 0 ? 1 - cost_of_a_run(other) / cost_of_a_run(today) : 0;
  const char* const counting =
      other.mean(kPenaltyCost) + today.mean(kPenaltyCost) > 0 ? ", with penalties counted" : "";
  if (other.facts.is_a_what_if)
    return name + " assumes another market, price or workload, so it is no choice.";
  if (advice.changes() && share <= 0 && is_in_doubt(other, advice))
    return fmt::format("{} costs only {} more than today, but {}.", name, whole_percent(-share),
                       doubt_about(other));
  if (const auto risk = advice.chance_runner_up_breaks_sla; risk && advice.changes()) {
    constexpr double kWorthTelling = 0.04;
    return *risk < kWorthTelling
               ? name + " is cheaper, but it saves less if your reclaim rate is high."
               : fmt::format("{} is cheaper, but has {} chance of missing the SLA.", name,
                             chance_with_its_article(*risk));
  }
  const double cash_share = 1 - bill_of_a_run(other) / std::max(1e-12, bill_of_a_run(today));
  if (share <= today.facts.min_saving && cash_share > today.facts.min_saving) {
    const Period period = period_of(today.facts);
    const auto text = [&](double amount) {
      return rough_money(period.runs * amount, today.facts.currency);
    };
    return fmt::format("{} would save about {} {}, but its late runs would add {} in penalties.",
                       name, text(bill_of_a_run(today) - bill_of_a_run(other)), period.name,
                       text(other.mean(kPenaltyCost) - today.mean(kPenaltyCost)));
  }
  if (share < -kWorthOfAPart && !style.names_the_policy)
    return "No change that the search tried is both cheaper and safe.";
  if (share < -kWorthOfAPart)
    return fmt::format("{} costs {} more{}.", name, whole_percent(-share), counting);
  if (share <= today.facts.min_saving)
    return fmt::format("No safe change saves {:g}% or more{}, so none is worth making.",
                       100 * today.facts.min_saving, counting);
  // The advice's own saving may allow for other markets, so the two shares would not compare.
  const std::string opening =
      advice.changes() && cost_of_a_run(other) < cost_of_a_run(advice.policy())
          ? name + " is cheaper"
      : cash_share > 0 ? fmt::format("{} could save {}", name, whole_percent(cash_share))
                       : fmt::format("{} costs {} less{}", name, whole_percent(share), counting);
  return drawback_of(other, advice, name, opening);
}

const char* search_command(LeadStyle style) {
  return style.is_yearly ? "`spotsim roi --optimize`" : "`spotsim optimize`";
}

// A policy for all jobs can fail for the sake of one. A job that holds up a late one is not safe.
std::string saving_of_the_safe_jobs(const Advice& advice, LeadStyle style) {
  const PolicyResult& other = *advice.runner_up;
  const PolicyResult& today = advice.today();
  std::set<std::size_t> unsafe;
  for (std::size_t i = 0; i < other.jobs.size(); ++i) {
    const JobResult& job = other.jobs[i];
    if (job.facts.setup.errors.size() > today.jobs[i].facts.setup.errors.size()) unsafe.insert(i);
    if (!is_over_its_sla(job)) continue;
    unsafe.insert(i);
    for (const auto& [ancestor, count] : job.landings.on_late_paths) unsafe.insert(ancestor);
  }
  Words safe;
  double saving = 0;
  for (const Move& move : roll_out(other, today)) {
    const std::size_t i = move.job - other.jobs.data();
    if (unsafe.contains(i)) continue;
    safe.push_back(in_quotes(move.job->name));
    saving += bill_beyond_commitments(today.jobs[i]) - bill_beyond_commitments(*move.job);
  }
  const double to_beat = (1 + kNearTie) * bill_of_a_run(today) - bill_of_a_run(advice.policy());
  if (unsafe.empty() || saving <= to_beat) return "";
  return fmt::format("{} only {} could save up to {} a year. Run {} to choose for each job.",
                     other.facts.uses_spot ? "Using spot for" : "Changing", some_of(safe),
                     rough_money(times_a_year(today.facts) * saving, today.facts.currency),
                     search_command(style));
}

std::string what_a_search_adds(const Advice& advice, LeadStyle style) {
  if (std::string safe = saving_of_the_safe_jobs(advice, style); !safe.empty()) return safe;
  const PolicyResult& other = *advice.runner_up;
  const PolicyResult& today = advice.today();
  if (other.facts.spot_driver && !competes(other, today))
    return fmt::format("{} looks for a way to use spot workers without risking the driver.",
                       search_command(style));
  return fmt::format("{} {}.", search_command(style),
                     today.jobs.size() > 1 ? "chooses for each job, and may still move some"
                                           : "may still find a saving with other sizes or types");
}

}  // namespace

Lead reason_to_keep(const Advice& advice, LeadStyle style) {
  const auto& outlook = advice.outlook;
  const bool was_tried =
      outlook && outlook->changes && outlook->facts.uses_spot && !outlook->facts.observed.empty();
  Lead lead{was_tried ? fmt::format("After {}, go back to {}.",
                                    counted(outlook->facts.observed.size(), "observed run"),
                                    name_of(advice.today()))
                      : "Keep what you have."};
  if (advice.by_condition.size() == 1 && advice.today().jobs.empty() &&
      advice.today().verdict() == Verdict::kMisses) {
    lead.text =
        "Keep what you have for now. It misses the SLA, and nothing that was compared cures that.";
    if (style.names_the_policy) lead.more = {"`spotsim optimize` also tries larger clusters."};
  } else if (advice.by_condition.size() > 1) {
    lead.more = {"No one change is both safe and cheaper across all the conditions below."};
  } else if (advice.runner_up != nullptr) {
    lead.more = {why_it_lost(*advice.runner_up, advice, style)};
    if (!was_tried && remark_on(*advice.runner_up, advice.today(), advice) == kMayBreak) {
      lead.text = "Keep what you have for now. More runs may show that a cheaper setup is safe.";
    } else if (style.names_the_policy) {
      if (!was_tried) lead.text = "Keep what you have for now.";
      lead.add(Topic::kOptions, what_a_search_adds(advice, style));
    }
  } else if (!style.names_the_policy) {
    lead.more = {"No change that the search tried saves enough to be worthwhile."};
  } else {
    lead.more = {"No cheaper policy was among those compared."};
  }
  return lead;
}

void add_the_runner_up(const Advice& advice, LeadStyle style, Lead& lead) {
  const PolicyResult* const other = advice.runner_up;
  if (!advice.changes() || other == nullptr || advice.by_condition.size() > 1) return;
  // A policy that costs just what today's setup does is that setup by another name.
  if (cost_of_a_run(*other) == cost_of_a_run(advice.today())) return;
  const bool needs_explaining =
      among({kFailsCheck, kLacksABase}, remark_on(*other, advice.today(), advice)) ||
      is_in_doubt(*other, advice) ||
      (advice.runner_up_wins_in_the_usual_market &&
       cost_of_a_run(*other) < cost_of_a_run(advice.policy()));
  const std::string safe = style.names_the_policy ? saving_of_the_safe_jobs(advice, style) : "";
  if (needs_explaining || !safe.empty())
    lead.add(Topic::kOptions, why_it_lost(*other, advice, style));
  lead.add(Topic::kOptions, safe);
}

}  // namespace spotsim::tools
