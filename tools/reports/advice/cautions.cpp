// The lines of a lead that say what to check or to mend before relying on the advice.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/lead.hpp"
#include "tools/reports/advice/words.hpp"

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

std::string speed_text(const Advice& advice) {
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
  if (gains.empty()) return "";
  const double most = std::ranges::max(gains);
  const bool is_one = types.size() == 1;
  return fmt::format(
             "A public benchmark says that tasks take {}{} {} time on {}. The figures rely on "
             "that, so time one real run.",
             most > std::ranges::min(gains) && most > 1 ? "up to " : "",
             percent(std::abs(1 - 1 / most)), most > 1 ? "less" : "more",
             is_one ? types.front() : "the new node types") +
         fmt::format(" Check that your platform offers {}.", is_one ? "that type" : "those types");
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

std::string errors_text(const Advice& advice) {
  Words sentences;
  const auto add = [&](const std::string& job, const scenario::Facts& after,
                       const scenario::Facts& before) {
    for (const auto& [rule, message] : before.setup.errors) {
      const std::string which = job.empty() ? "" : " in " + in_quotes(job);
      const std::string name = job.empty() ? "the job" : in_quotes(job);
      if (rule == "no-retries") {
        sentences.push_back(
            after.setup.errors.contains(rule)
                ? fmt::format(
                      "Add retries to {}. It has none, so one failed attempt fails its run.", name)
                : fmt::format("The change adds retries to {}, which has none today.", name));
      } else if (after.setup.errors.contains(rule)) {
        sentences.push_back(fmt::format("An error remains{}: {}.", which, message));
      } else if (rule == "spot-driver") {
        sentences.push_back(
            fmt::format("The change moves the driver{} off spot, because losing it fails the run.",
                        job.empty() ? "" : " of " + job));
      } else {
        sentences.push_back(fmt::format("The change fixes an error{}: {}.", which, message));
      }
    }
  };
  for_each_job(advice.policy(), advice.today(), add);
  return sentences.empty() ? "" : sentences.front();
}

std::string spot_driver_text(const Advice& advice) {
  Words jobs;
  for_each_job(
      advice.policy(), advice.today(),
      [&](const std::string& job, const scenario::Facts& after, const scenario::Facts& before) {
        if (after.spot_driver && !before.spot_driver) jobs.push_back(job);
      });
  if (jobs.empty()) return "";
  return fmt::format("The driver{} goes on spot. `spotsim check` allows that only with --lane dev.",
                     jobs.front().empty() ? "" : " of " + some_of(mapped(jobs, in_quotes)));
}

}  // namespace

void add_cautions(const Advice& advice, Lead& lead) {
  if (advice.changes() && advice.by_condition.size() == 1)
    lead.add(Topic::kCaution, headroom_text(advice.policy(), advice.today()));
  lead.add_all(Topic::kCaution, {speed_text(advice), memory_text(advice), hdfs_text(advice),
                                 spot_driver_text(advice), errors_text(advice)});
}

}  // namespace spotsim::tools
