#include "tools/studies/plan/capacity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spotsim::tools {
namespace {

const PolicyResult* drought_at(const StudyResult& result, std::size_t index) {
  const bool is_simulated =
      index < result.droughts.size() && result.droughts[index].tallies.runs() > 0;
  return is_simulated ? &result.droughts[index] : nullptr;
}

// Reclaims make runs overlap that do not in a drought from the start. If spot runs out just then,
// all of its peak falls back, so the drought's peaks are scaled up to that.
double with_a_late_drought(const sim::Tally& peak, const PolicyResult& drought,
                           const PolicyResult& policy) {
  const auto lacks_fallback = [](const JobResult& job) { return job.facts.setup.lacks_fallback; };
  const auto most = static_cast<double>(drought.peak.on_demand.most);
  const double needed =
      std::ranges::any_of(policy.jobs, lacks_fallback) ? 0 : quota_to_ask_for(policy.peak.spot);
  return most > 0 && needed > most ? std::ceil(static_cast<double>(peak.most) * needed / most)
                                   : static_cast<double>(peak.most);
}

}  // namespace

double quota_to_ask_for(const sim::Tally& peak) {
  return std::min(std::ceil(peak.quantile(0.95)), static_cast<double>(peak.most));
}

double Outfit::spot_vcpus() const {
  return std::max(quota_to_ask_for(policy.peak.spot), earlier ? earlier->spot_vcpus() : 0);
}
double Outfit::on_demand_vcpus() const { return quota_to_ask_for(policy.peak.on_demand); }

double Outfit::on_demand_vcpus_in_a_drought() const {
  const double drought = in_a_drought != nullptr ? with_a_late_drought(in_a_drought->peak.on_demand,
                                                                       *in_a_drought, policy)
                                                 : 0;
  return std::max(
      {on_demand_vcpus(), drought, earlier ? earlier->on_demand_vcpus_in_a_drought() : 0});
}

double Outfit::quota(std::size_t index) const {
  const double drought =
      in_a_drought != nullptr
          ? with_a_late_drought(in_a_drought->peak_by_quota[index], *in_a_drought, policy)
          : 0;
  return std::max({quota_to_ask_for(policy.peak_by_quota[index]), drought,
                   earlier ? earlier->quota(index) : 0});
}

Outfit outfit_today(const StudyResult& result, std::size_t place) {
  return {(result.without_quotas.empty() ? result.policies : result.without_quotas)[place],
          drought_at(result, place)};
}

Outfit outfit_after_resizing(const StudyResult& result, std::size_t place) {
  return {result.after_resizing()[place], drought_at(result, result.policies.size() + place),
          std::make_shared<Outfit>(outfit_today(result, place))};
}

Words critical_path_of(const PolicyResult& policy, std::size_t job) {
  Words path = {policy.jobs[job].name};
  while (const std::optional<int> parent = policy.jobs[job].landings.usual_last_parent()) {
    job = *parent;
    path.push_back(policy.jobs[job].name);
  }
  std::ranges::reverse(path);
  return path;
}

std::vector<std::size_t> jobs_due_by_the_clock(const PolicyResult& policy) {
  std::vector<std::size_t> due;
  for (std::size_t job = 0; job < policy.jobs.size(); ++job) {
    if (policy.jobs[job].facts.due_by) due.push_back(job);
  }
  std::ranges::stable_sort(due, {}, [&](std::size_t index) {
    const JobResult& job = policy.jobs[index];
    const Millis lands = job.landings.quantile(0.95).value_or(0) % kDay;
    return std::pair(-job.runs.mean(kSlaMissRate), (*job.facts.due_by - lands + kDay) % kDay);
  });
  return due;
}

}  // namespace spotsim::tools
