// The lines of a lead that say what to check or to mend before relying on the advice.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/changes.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

// A smaller cluster may meet its deadline only if the job is exactly as quick as assumed.
std::string headroom_text(const PolicyResult& policy, const PolicyResult& today) {
  constexpr double kLittle = 0.1;
  if (!policy.jobs.empty() || policy.facts.deadline == kNever || !policy[kDuration] ||
      policy.facts.workers >= today.facts.workers)
    return "";
  const double slow = policy[kDuration]->quantiles->p95;
  const double room = in_seconds(policy.facts.deadline) - slow;
  if (room <= 0 || room > kLittle * slow) return "";
  return fmt::format(
      "The smaller cluster leaves little room: slow runs beat the deadline by only {}. Time one "
      "real run before you rely on it.",
      rough_duration(room));
}

std::string saving_without_the_gain(const Advice& advice) {
  const Swing* const swing = find_by(advice.swings, Swing::kProcessors, &Swing::topic);
  if (swing == nullptr) return "";
  const std::vector<Year>& years = advice.course.years;
  const double in_force = sum_over(years, &Year::share_changed) / static_cast<double>(years.size());
  const double saving =
      advice.expected_cash_saving() + in_force * kMonthsPerYear * swing->if_lower.cash;
  return fmt::format("With no such gain, you would {} about {} a year. ",
                     saving > 0 ? "save" : "lose",
                     rough_money(std::abs(saving), advice.today().facts.currency));
}

Words speed_text(const Advice& advice, LeadStyle style) {
  std::vector<double> gains;
  Words types;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const auto& /*job*/, const scenario::Facts& after, const scenario::Facts& before) {
        const double gain = after.setup.speed.factor / before.setup.speed.factor;
        if (after.setup.speed.basis != scenario::Speed::kBenchmark || gain == 1) return;
        gains.push_back(gain);
        if (!after.setup.hardware.types.empty())
          add_once(types, after.setup.hardware.types.front());
      });
  if (gains.empty()) return {};
  const PolicyResult& policy = advice.policy();
  const auto [least, most] = std::ranges::minmax(gains);
  const bool has_a_time = policy.jobs.empty() && !policy.facts.is_stream && policy[kDuration];
  return {fmt::format("This assumes {}{} {} tasks on {}, as in a public benchmark.",
                      most > least && most > 1 ? "up to " : "", percent(std::abs(1 - 1 / most)),
                      most > 1 ? "shorter" : "longer",
                      types.size() == 1 ? types.front() : "the new node types"),
          (style.is_yearly && least > 1 ? saving_without_the_gain(advice) : "") +
              (has_a_time ? "Time one real run: expect " +
                                rough_duration(policy[kDuration]->quantiles->p50) + "."
                          : "Time one real run of each job.")};
}

std::string hdfs_text(const Advice& advice) {
  bool exposes = false;
  std::string cut;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const std::string& job, const scenario::Facts& after, const scenario::Facts& before) {
        const int now = before.setup.hdfs_nodes;
        exposes |= after.setup.has_hdfs_on_spot && !before.setup.has_hdfs_on_spot;
        if (now > 0 && 2 * after.setup.hdfs_nodes <= now)
          cut = fmt::format(
              "The nodes that hold HDFS go from {} to {}{}. If the job stores data there, check "
              "that it fits.",
              now, after.setup.hdfs_nodes, job.empty() ? "" : " in " + in_quotes(job));
      });
  if (exposes)
    return "This puts core nodes on spot, so a reclaim can lose data in HDFS. These figures do not "
           "count that. If a job uses HDFS, put only its task nodes on spot.";
  return cut;
}

std::string memory_text(const Advice& advice) {
  const PolicyResult& policy = advice.policy();
  std::string failure;
  for_each_job(policy, advice.today(),
               [&](const std::string& job, const scenario::Facts& after, const auto& /*before*/) {
                 if (failure.empty() && !after.memory.failure.empty())
                   failure = (job.empty() ? "" : job + ": ") + after.memory.failure;
               });
  if (!failure.empty()) return failure + " Give the executors more memory.";
  if (fills_disks(policy))
    return "Runs fail because shuffle files and spill fill a node's disks. Add nodes, or raise the "
           "size or the sizeLimit of their volumes.";
  return memory_shortfall(policy.facts.memory, advice.today().facts.memory);
}

// One error of each kind is told. One that the change mends lowers a risk, and needs no caution.
void add_errors(const Advice& advice, Lead& lead) {
  std::string remaining;
  std::string mended;
  const auto add = [&](const std::string& job, const scenario::Facts& after,
                       const scenario::Facts& before) {
    const std::string name = job.empty() ? "the job" : in_quotes(job);
    for (const auto& [rule, message] : before.setup.errors) {
      const bool remains = after.setup.errors.contains(rule);
      std::string& sentence = remains ? remaining : mended;
      if (!sentence.empty()) continue;
      if (rule == "no-retries") {
        sentence =
            remains
                ? fmt::format(
                      "Add retries to {}. It has none, so one failed attempt fails its run.", name)
                : fmt::format("The change adds retries to {}, which has none today.", name);
      } else if (rule == "spot-driver" && !remains) {
        sentence = fmt::format(
            "The driver of {} moves off spot, so one reclaim can no longer end its run.", name);
      } else {
        sentence =
            fmt::format("{} in {}: {}.", remains ? "An error remains" : "The change fixes an error",
                        name, message);
      }
    }
  };
  for_each_job(advice.policy(), advice.today(), add);
  lead.add(Topic::kRisk, mended);
  lead.add(Topic::kCaution, remaining);
}

std::string spot_driver_text(const Advice& advice) {
  const std::string drivers = drivers_on_spot_only_in(advice.policy(), advice.today());
  if (drivers.empty()) return "";
  return "The " + drivers + " goes on spot. `spotsim check` allows that only with --lane dev.";
}

}  // namespace

void add_cautions(const Advice& advice, LeadStyle style, Lead& lead) {
  if (advice.changes() && advice.by_condition.size() == 1)
    lead.add(Topic::kCaution, headroom_text(advice.policy(), advice.today()));
  lead.add_all(Topic::kCaution, speed_text(advice, style));
  lead.add_all(Topic::kCaution, {memory_text(advice), hdfs_text(advice), spot_driver_text(advice)});
  add_errors(advice, lead);
}

}  // namespace spotsim::tools
