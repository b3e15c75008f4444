// The parts of a plan that tell how to enlarge jobs which are late today, or after growth.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/plan/report.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr std::string_view kOtherCures =
    ": start earlier, or move the deadline. `spotsim explain` shows where a night's time goes.";

Words jobs_over_their_slas(const PolicyResult& policy) {
  Words names;
  for (const JobResult& job : policy.jobs) {
    if (is_over_its_sla(job)) names.push_back(job.name);
  }
  return names;
}

int workers_of(const JobResult& job) { return job.facts.setup.most_workers; }

// Jobs that go from the same size to the same size are told together.
Words remedies(const PolicyResult& before, const PolicyResult& after) {
  Words steps;
  for (std::size_t i = 0; i < after.node_pools.size(); ++i) {
    const NodePoolResult& pool = after.node_pools[i];
    if (limit_text(pool) != limit_text(before.node_pools.at(i)))
      steps.push_back(
          fmt::format("raise the limit of {} to {}", pool_name(pool), limit_text(pool)));
  }
  Words sizes;
  for (std::size_t i = 0; i < after.jobs.size(); ++i) {
    const JobResult& job = after.jobs[i];
    if (workers_of(job) == workers_of(before.jobs[i])) continue;
    const std::string unit = job.facts.has_pods ? " executors" : " workers";
    sizes.push_back(fmt::format("{} from {} to {}{}", job.name, workers_of(before.jobs[i]),
                                workers_of(job), sizes.empty() ? unit : ""));
  }
  if (sizes.size() > 3) sizes = {fmt::format("{} jobs (--details lists them)", sizes.size())};
  if (!sizes.empty()) steps.push_back("enlarge " + listed(sizes));
  return steps;
}

std::string lateness_of(const PolicyResult& policy, const Words& late) {
  const JobResult& first = *find_by(policy.jobs, late.front(), &JobResult::name);
  const std::optional<Millis> lands = first.landings.quantile(0.5);
  if (late.size() > 1) return "the SLA is missed by " + some_of(late) + ".";
  return fmt::format(
      "{} of the runs of {} are late or fail{}.", percent(first.runs.mean(kSlaMissRate)),
      first.name,
      first.facts.due_by && lands ? ", and it usually lands at " + time_of_day_text(*lands) : "");
}

}  // namespace

std::string data_of(const StudyResult& result) {
  return result.growth != 0 ? fmt::format("{:g}% more data", 100 * result.growth) : "today's data";
}

Words growth_sentences(const StudyResult& result, std::size_t place) {
  const PolicyResult& grown = result.grown[place];
  const Outfit resized = outfit_after_resizing(result, place);
  const Words late = jobs_over_their_slas(grown);
  const Words steps = remedies(grown, resized.policy);
  if (result.growth == 0 && late.empty()) return {};
  const std::string opening = "With " + data_of(result) + ", ";
  std::string text = !late.empty() ? opening + lateness_of(grown, late)
                     : has_deadlines(grown)
                         ? opening + "each job still meets its SLA."
                         : opening + "no job can be late, since none has a deadline.";
  if (!steps.empty())
    text += fmt::format(" To {}, {}.",
                        late.empty()                                   ? "keep a margin"
                        : jobs_over_their_slas(resized.policy).empty() ? "cure that"
                                                                       : "lessen that",
                        fmt::join(steps, steps.size() > 2 ? "; " : ", and "));
  if (const Words still = jobs_over_their_slas(resized.policy); !still.empty())
    text += steps.empty()
                ? fmt::format(" More workers do not cure that{}", kOtherCures)
                : fmt::format(" That is still not enough for {}{}", some_of(still), kOtherCures);
  text += fmt::format(" The jobs then cost {} {}, or {} a year, and need quotas of {}.",
                      money(bill_of_a_run(resized.policy), grown.facts.currency, 0),
                      period_of(grown.facts).name,
                      money(kMonthsPerYear * monthly_bill(resized.policy), grown.facts.currency, 0),
                      needs_text(resized));
  const auto best = best_commitment(resized.policy, result.commitment_discount);
  if (best && best->yearly_saving > 0)
    text += fmt::format(" The best commitment is then {} an hour.",
                        money(best->per_hour, grown.facts.currency));
  Words spilling;
  for (std::size_t i = 0; i < grown.jobs.size(); ++i) {
    if (resized.policy.jobs[i].runs.mean(kSpilled) >
        1.1 * (1 + result.growth) * result.policies[place].jobs[i].runs.mean(kSpilled))
      spilling.push_back(grown.jobs[i].name);
  }
  if (spilling.empty()) return {text};
  return {text, fmt::format("That includes more spill to disk in {}. More partitions may cost "
                            "less: try workload.scale.tasks.",
                            some_of(spilling))};
}

Table resizing_table(const StudyResult& result, std::size_t place) {
  const PolicyResult& grown = result.grown[place];
  const PolicyResult& resized = result.after_resizing()[place];
  Table table{{"Job", "Size today", "Late if it stays", "New size", "Late once resized",
               "Cost " + period_of(grown.facts).name}};
  for (std::size_t i = 0; i < grown.jobs.size(); ++i) {
    const JobResult& before = grown.jobs[i];
    const JobResult& after = resized.jobs[i];
    if (workers_of(after) == workers_of(before) && !is_over_its_sla(before)) continue;
    table.rows.push_back({before.name, grouped(workers_of(before)),
                          percent(before.runs.mean(kSlaMissRate)), grouped(workers_of(after)),
                          percent(after.runs.mean(kSlaMissRate)),
                          money(bill_before_commitments(after), after.facts.currency, 0)});
  }
  return table;
}

std::optional<std::size_t> best_cure(const StudyResult& result) {
  if (result.growth != 0 || result.resized.empty() ||
      result.pairing.group != std::ssize(result.policies))
    return std::nullopt;
  const auto is_on_time = [](const PolicyResult& each) {
    return jobs_over_their_slas(each).empty();
  };
  if (std::ranges::any_of(result.policies, is_on_time)) return std::nullopt;
  Choices choices = {{{&result.resized[result.pairing.baseline]}}};
  for (const PolicyResult& each : result.resized) {
    if (&each != &choices.front().usual() && is_on_time(each)) choices.push_back({{&each}});
  }
  const PolicyResult& best = recommend(choices, Proof::kWaived).value().policy();
  const std::size_t place = &best - result.resized.data();
  return is_on_time(best) && !remedies(result.grown[place], best).empty() ? std::optional(place)
                                                                          : std::nullopt;
}

Lead cure_lead(const StudyResult& result, std::size_t place) {
  const PolicyResult& today = result.policies[result.pairing.baseline];
  const PolicyResult& cured = result.resized[place];
  const auto cost = [&](const PolicyResult& each) {
    return money(bill_of_a_run(each), each.facts.currency, 0);
  };
  return {
      .text = fmt::format("To meet the SLA, {}. {}", listed(remedies(result.grown[place], cured)),
                          cured.is_baseline ? "Keep buying nodes as you do."
                                            : "Also use the policy " + cured.name + "."),
      .more = {"Today, " + lateness_of(today, jobs_over_their_slas(today)),
               fmt::format("After the change, the jobs cost {} {}, against {} today.", cost(cured),
                           period_of(today.facts).name, cost(today))}};
}

Table cure_table(const StudyResult& result, std::size_t place) {
  const PolicyResult& today = result.policies[result.pairing.baseline];
  Table table{{"Policy", "Cost " + period_of(today.facts).name, "Late or failed, all jobs",
               "Jobs over SLA"}};
  const auto add = [&](const std::string& name, const PolicyResult& each) {
    table.rows.push_back({name, money(bill_of_a_run(each), each.facts.currency, 0), misses_of(each),
                          grouped(jobs_over_their_slas(each).size())});
  };
  add(today.name + " (today)", today);
  for (const PolicyResult& each : result.resized) add(each.name + ", enlarged", each);
  table.advised_row = place + 1;
  return table;
}

std::string warning_of_growth(const StudyResult& result, std::size_t place) {
  if (result.growth == 0 || result.grown.empty()) return "";
  const Words late = jobs_over_their_slas(result.grown[place]);
  return late.empty()
             ? ""
             : fmt::format(
                   "This advice is for today's data. With {}, {} will miss the SLA unless you "
                   "resize: see below.",
                   data_of(result), some_of(late));
}

}  // namespace spotsim::tools
