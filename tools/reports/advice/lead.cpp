#include "tools/reports/advice/lead.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <regex>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/words.hpp"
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
    Words phrases = changed_phrases(policy.facts, advice.today().facts);
    if (phrases.empty()) return fmt::format("{} the policy {}.", verb, name_of(policy));
    if (std::regex_search(phrases.front(), std::regex(R"(^\d+ to \d)")))
      phrases.front().insert(0, "autoscaling, with ");
    const std::string name = style.names_the_policy ? " (policy " + name_of(policy) + ")" : "";
    if (const auto removed = removed_by(advice); removed && phrases.size() == 1)
      return fmt::format("{} without {}{}.", is_tried ? "Try it" : "Run", *removed, name);
    if (phrases.size() == 1) return fmt::format("{} {}{}.", verb, phrases.front(), name);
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

// Spot must not get the credit for a saving that can be had without its risk.
std::string saving_without_spot_text(const Advice& advice) {
  constexpr double kLeastShareWorthTelling = 0.2;
  const auto& plain = advice.without_spot;
  const auto is_due_to_size = [](const SavingByCause& each) {
    return each.cause == scenario::Cause::kSize || each.cause == scenario::Cause::kCompute
               ? each.monthly.cash
               : 0;
  };
  const double of_the_rest = kMonthsPerYear * sum_over(advice.causes, is_due_to_size);
  const bool needs_another_setup =
      plain && plain->yearly_cash_saving > (1 + kNearTie) * of_the_rest;
  const double saving = needs_another_setup ? plain->yearly_cash_saving : of_the_rest;
  const bool adds_spot = spot_share(advice.policy().tallies) >
                         spot_share(advice.today().tallies) + kLeastShareWorthTelling;
  if (!adds_spot || saving < kLeastShareWorthTelling * advice.expected_cash_saving()) return "";
  const std::string amount = rough_money(saving, advice.today().facts.currency);
  if (!needs_another_setup)
    return fmt::format("Without spot, the other changes would save {} a year.", amount);
  constexpr double kClearlySlower = 0.05;
  return fmt::format(
      "Without spot, you could save {} a year with {}.{}", amount,
      change_text(changed_phrases(plain->facts, advice.today().facts)),
      plain->added_seconds > kClearlySlower * advice.today().mean(kDuration)
          ? " Runs would then take " + rough_duration(plain->added_seconds) + " longer."
          : "");
}

// Gives nothing if the saving is reason enough.
std::string reason_to_change(const Advice& advice) {
  const PolicyResult& today = advice.today();
  if (advice.changes() && advice.outlook && today.facts.uses_spot &&
      today.facts.setup.errors.empty() && breaches_of(today, advice.proof) == 0 &&
      cost_of_a_run(advice.policy()) > (1 - today.facts.min_saving) * cost_of_a_run(today))
    return "This protects you in case reclaims are more frequent than assumed.";
  if (advice.by_condition.size() > 1 || cost_of_a_run(advice.policy()) <= cost_of_a_run(today) ||
      breaches_of(today, advice.proof) == 0)
    return "";
  if (const PolicyResult& policy = advice.policy();
      policy.jobs.empty() && policy.mean(kSlaMissRate) > 1 - policy.facts.target)
    return "Neither this setup nor today's is shown to meet the SLA. This one comes closer.";
  if (advice.runner_up_wins_in_the_usual_market && today.verdict() == Verdict::kMisses)
    return "Today's setup misses the SLA. The cheaper policies could miss it too, so it is worth "
           "paying more.";
  if (const JobResult* const job = furthest_over_its_sla(today))
    return fmt::format(
        "The reason to pay more is that {} misses {} of its runs today. Its SLA allows {:g}%.",
        in_quotes(job->name), whole_percent(job->runs.mean(kSlaMissRate)),
        100 * (1 - job->facts.target));
  return today.verdict() == Verdict::kMisses
             ? "The reason to pay more is that today's setup misses the SLA."
             : "The reason to pay more is that today's setup may well miss the SLA.";
}

}  // namespace

Lead lead_of(const Advice& advice, LeadStyle style) {
  Lead lead = advice.changes() ? Lead{order_text(advice, style)} : reason_to_keep(advice, style);
  // A report of a year has a row for each job.
  if (const auto changes = changes_in(advice);
      !style.is_yearly && advice.policy().facts.jobs > 0 && !changes.empty()) {
    const JobChange& largest = *std::ranges::max_element(changes, {}, &JobChange::cash_saving);
    lead.more.push_back(fmt::format("{} {} gets {}.",
                                    changes.size() > 1 ? "For example," : "The job",
                                    in_quotes(largest.job), change_text(largest.phrases)));
  }
  const std::string reason = reason_to_change(advice);
  if (!reason.empty()) lead.more.push_back(reason);
  add_money(advice, style, lead);
  add_trial(advice, lead);
  add_risks(advice, lead);
  add_run_time(advice, style, lead);
  add_cautions(advice, style, lead);
  add_the_runner_up(advice, style, lead);
  if (advice.changes() && style.is_yearly)
    lead.add(Topic::kOptions, saving_without_spot_text(advice));
  if (!reason.empty() && style.names_the_policy && breaches_of(advice.today(), advice.proof) > 0 &&
      !lead.topics.contains(Topic::kOptions))
    lead.add(Topic::kOptions, "`spotsim optimize` may find a cheaper fix.");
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
