// The parts of a plan that tell of deadlines by the clock, quotas and node pools.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/plan/report.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

constexpr double kTellingSeconds = 60;

std::string after_what(const StudyResult& result) {
  return result.growth != 0 ? "after growth" : "after resizing";
}

std::string quota_sentence(const StudyResult& result, std::size_t place) {
  const PolicyResult& policy = result.policies[place];
  const Outfit outfit = outfit_today(result, place);
  std::string text = fmt::format(
      "{}, the jobs need quotas of {}.",
      policy.is_baseline ? "Today" : "With the policy " + label_of(policy), needs_text(outfit));
  const Outfit held{policy};
  constexpr double kNearlyAll = 0.9;
  if (held.spot_vcpus() < kNearlyAll * outfit.spot_vcpus() ||
      held.on_demand_vcpus() < kNearlyAll * outfit.on_demand_vcpus())
    return text +
           fmt::format(
               " Your present quotas hold them back. With enough quota, they would cost {} {}.",
               money(bill_of_a_run(outfit.policy), policy.facts.currency, 0),
               period_of(policy.facts).name);
  if (outfit.on_demand_vcpus_in_a_drought() > outfit.on_demand_vcpus())
    text +=
        fmt::format(" On-demand use usually peaks at {}, but reaches {} if no spot is available.",
                    grouped(outfit.policy.peak.on_demand.quantile(0.5)),
                    grouped(outfit.on_demand_vcpus_in_a_drought()));
  return text;
}

double long_wait_of(const JobResult& job) {
  const sim::Tally& waits = job.landings.waits_for_room;
  return waits.count > 0 ? waits.quantile(0.95) / kSecond : 0;
}

Words sharing_sentences(const PolicyResult& policy) {
  Words lines;
  double bill = 0;
  double idle = 0;
  for (const JobResult& job : policy.jobs) {
    if (!job.facts.is_a_tenant) continue;
    bill += job.totals.mean(kVmCost) + job.totals.mean(kDiskCost) + job.totals.mean(kPoolCost);
    idle += job.totals.mean(kPoolCost);
  }
  if (bill == 0) return lines;
  lines.push_back(
      fmt::format("Of the shared nodes' bill, {} pays for capacity that no job requests.",
                  whole_percent(idle / bill)));
  if (constexpr double kMuch = 0.3;
      idle / bill > kMuch && !policy.node_pools.empty() && !policy.node_pools.front().name.empty())
    lines.back() += " `spotsim optimize` tries pods that leave less room on their nodes.";
  Words full;
  for (const NodePoolResult& pool : policy.node_pools) {
    if (pool.was_full.most > 0)
      full.push_back(fmt::format("{} reaches its limit of {}", pool_name(pool), limit_text(pool)));
  }
  const JobResult& worst = *std::ranges::max_element(policy.jobs, {}, long_wait_of);
  if (full.empty() && long_wait_of(worst) < kTellingSeconds) return lines;
  std::string text = full.empty() ? "the shared cluster fills up." : some_of(full, 2) + ".";
  text.front() = 'T';
  if (long_wait_of(worst) >= kTellingSeconds) {
    const double waiting =
        sum_over(policy.jobs, [](const auto& job) { return long_wait_of(job) >= kTellingSeconds; });
    text +=
        fmt::format(" On a busy day, {} for some executors: {} for {}{}.",
                    waiting == 1 ? "one job waits" : grouped(waiting) + " jobs wait", worst.name,
                    rough_duration(long_wait_of(worst)), waiting == 1 ? "" : ", the others less");
  }
  lines.back() += " " + text;
  return lines;
}

std::string crunch_sentence(const PolicyResult& policy) {
  const auto mean = [](const sim::Tally& tally) {
    return estimate_of(tally, Unit::kCount).value_or(Estimate()).mean;
  };
  const ExposureTally& loss = policy.exposure;
  if (mean(loss.as_it_is) < 1) return "";
  return fmt::format(
      "In a spot shortage at the busiest time, the jobs would lose about {} of their {} spot "
      "vCPUs. With one more instance family they would lose {}, and with one more zone {}.",
      grouped(mean(loss.as_it_is)), grouped(quota_to_ask_for(policy.peak.spot)),
      grouped(mean(loss.with_another_family)), grouped(mean(loss.with_another_zone)));
}

Table quota_table(const StudyResult& result, std::size_t place) {
  const Outfit today = outfit_today(result, place);
  Table table{{"Quota", "Usual peak", "Ask for"}};
  if (!result.grown.empty()) table.header.emplace_back("Ask for, " + after_what(result));
  for (std::size_t i = 0; i < today.policy.quotas.size(); ++i) {
    if (today.quota(i) == 0) continue;
    table.rows.push_back({today.policy.quotas[i],
                          grouped(today.policy.peak_by_quota[i].quantile(0.5)),
                          grouped(today.quota(i))});
    if (!result.grown.empty())
      table.rows.back().push_back(grouped(outfit_after_resizing(result, place).quota(i)));
  }
  if (today.policy.quotas.empty()) {
    table.header.resize(3);
    table.rows = {
        {"All spot", grouped(today.policy.peak.spot.quantile(0.5)), grouped(today.spot_vcpus())},
        {"All on-demand", grouped(today.policy.peak.on_demand.quantile(0.5)),
         grouped(today.on_demand_vcpus())}};
  }
  return table;
}

Table node_pool_table(const StudyResult& result, std::size_t place) {
  const PolicyResult& policy = result.policies[place];
  Table table{{"Node pool", "Limit", "Peak vCPUs", "Pods wait at it", "Limit " + after_what(result),
               "Peak " + after_what(result)},
              {},
              2};
  for (std::size_t i = 0; i < policy.node_pools.size(); ++i) {
    const NodePoolResult& pool = policy.node_pools[i];
    if (pool.peak_cores.most == 0) continue;
    table.rows.push_back({pool.name.empty() ? "shared" : pool.name, limit_text(pool),
                          grouped(quota_to_ask_for(pool.peak_cores)),
                          pool.was_full.most > 0 ? "yes" : "no", "", ""});
    if (result.grown.empty()) continue;
    const NodePoolResult& grown = result.after_resizing()[place].node_pools.at(i);
    table.rows.back()[4] = limit_text(grown);
    table.rows.back()[5] = grouped(quota_to_ask_for(grown.peak_cores));
  }
  table.drop_empty_columns();
  return table;
}

Table waiting_table(const StudyResult& result, std::size_t place) {
  Table table{{"Job", "Wait on a busy day", "Wait " + after_what(result)}};
  const std::vector<JobResult>& jobs = result.policies[place].jobs;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const double today = long_wait_of(jobs[i]);
    const double later =
        result.grown.empty() ? 0 : long_wait_of(result.after_resizing()[place].jobs[i]);
    if (std::max(today, later) >= kTellingSeconds)
      table.rows.push_back(
          {jobs[i].name, rough_duration(today), result.grown.empty() ? "" : rough_duration(later)});
  }
  table.drop_empty_columns();
  return table;
}

void add_section(Page& page, const std::string& heading, Table table) {
  if (!table.rows.empty()) page.insert(page.end(), {Heading{heading}, std::move(table)});
}

}  // namespace

std::string pool_name(const NodePoolResult& pool) {
  return pool.name.empty() ? "the shared cluster" : "the node pool " + pool.name;
}

std::string limit_text(const NodePoolResult& pool) {
  Words limits;
  if (pool.most_cores < HUGE_VAL) limits.push_back(grouped(pool.most_cores) + " vCPUs");
  if (pool.most_memory < HUGE_VAL) limits.push_back(grouped(pool.most_memory / kGiB) + " GiB");
  if (pool.most_nodes < HUGE_VAL) limits.push_back(counted(pool.most_nodes, "node"));
  return limits.empty() ? "none" : listed(limits);
}

std::string needs_text(const Outfit& outfit) {
  const double drought = outfit.on_demand_vcpus_in_a_drought();
  if (outfit.spot_vcpus() == 0) return grouped(drought) + " on-demand vCPUs";
  return fmt::format("{} spot and {} on-demand vCPUs", grouped(outfit.spot_vcpus()),
                     grouped(drought));
}

Table landing_table(const PolicyResult& policy, std::size_t most) {
  constexpr std::size_t kWidestPath = 44;
  std::vector<std::size_t> due = jobs_due_by_the_clock(policy);
  const std::size_t all = due.size();
  due.resize(std::min(all, most));
  Words zones;
  for (const std::size_t job : due) add_once(zones, policy.jobs[job].facts.time_zone);
  Table table{{"Deadline", zones.size() == 1 ? "Due, " + zones.front() : "Due", "Usually",
               "Slowest 5%", "Missed", "Critical path"}};
  table.has_remarks = true;
  for (const std::size_t index : due) {
    const JobResult& job = policy.jobs[index];
    const auto lands = [&](double share) {
      const std::optional<Millis> time = job.landings.quantile(share);
      return time ? time_of_day_text(*time) : "never";
    };
    Words path = critical_path_of(policy, index);
    // On the first screen, the path leaves out its middle rather than its end.
    while (path.size() > 3 && most < policy.jobs.size() &&
           fmt::formatted_size("{}", fmt::join(path, " > ")) > kWidestPath) {
      path.erase(path.begin() + 1);
      path[1] = "...";
    }
    table.rows.push_back({zones.size() == 1 ? job.name : job.name + ", " + job.facts.time_zone,
                          time_of_day_text(*job.facts.due_by) +
                              (job.facts.deadline < kNever
                                   ? ", and in " + rough_duration(in_seconds(job.facts.deadline))
                                   : ""),
                          lands(0.5), lands(0.95), percent(job.runs.mean(kSlaMissRate)),
                          path.size() > 1 ? fmt::format("{}", fmt::join(path, " > ")) : ""});
  }
  if (all > most) table.rows.push_back({fmt::format("{} more", all - most), "", "", "", "", ""});
  table.drop_empty_columns();
  return table;
}

Words capacity_sentences(const StudyResult& result, std::size_t place) {
  const PolicyResult& policy = result.policies[place];
  const bool is_cured = best_cure(result) == place;
  Words lines = {is_cured ? "After enlarging, the jobs need quotas of " +
                                needs_text(outfit_after_resizing(result, place)) + "."
                          : quota_sentence(result, place)};
  std::ranges::move(sharing_sentences(policy), std::back_inserter(lines));
  lines.push_back(crunch_sentence(
      (is_cured ? outfit_after_resizing(result, place) : outfit_today(result, place)).policy));
  if (!result.grown.empty() && !is_cured)
    std::ranges::move(growth_sentences(result, place), std::inserter(lines, lines.begin() + 1));
  if (!policy.pools.empty() && !result.pool_trials.empty() &&
      result.pool_trials[0].name == policy.name) {
    const Words sizes = mapped(pool_advice(result), [](const PoolAdvice& pool) {
      return fmt::format("{} in {}", pool.trials[pool.best].min_idle, pool.name);
    });
    if (!sizes.empty())
      lines.push_back(
          fmt::format("The number of idle nodes that pays best is {}.", some_of(sizes)));
  }
  std::erase(lines, "");
  return lines;
}

void add_quotas(Page& page, const StudyResult& result, std::size_t place) {
  const PolicyResult& policy = result.policies[place];
  add_section(page, "Quotas under " + policy.name + ", in vCPUs", quota_table(result, place));
  Words notes = {fmt::format(
      "\"Ask for\" covers the peak in 95% of the simulated periods{}. Add what else runs "
      "in the account.",
      policy.facts.uses_spot ? ", and a day on which no spot is on sale" : "")};
  if (const double most = policy.largest_loss.quantile(0.95); most > 0)
    notes.push_back(fmt::format("In a bad month, the jobs lose up to {} within ten minutes.",
                                counted(most, "node")));
  page.emplace_back(Bullets{std::move(notes)});
  add_section(page, "Node pools under " + policy.name, node_pool_table(result, place));
  add_section(page, "Jobs that wait for some of their executors under " + policy.name,
              waiting_table(result, place));
  if (result.grown.empty()) return;
  const std::string more = "with " + data_of(result);
  if (result.growth != 0)
    add_section(page, "Deadlines " + more + ", at today's sizes",
                landing_table(result.grown[place], policy.jobs.size()));
  add_section(page, "Workers or executors " + more, resizing_table(result, place));
  add_section(page, "Deadlines " + more + ", after resizing",
              landing_table(result.after_resizing()[place], policy.jobs.size()));
}

}  // namespace spotsim::tools
