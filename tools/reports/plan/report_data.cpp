#include <nlohmann/json.hpp>
#include <tuple>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/plan/report.hpp"
#include "tools/reports/sweep/report.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {
namespace {

Json count_json(const sim::Tally& tally) { return estimate_json(estimate_of(tally, Unit::kCount)); }

Json peak_json(const PeakTally& peak) {
  return {{"peak_spot_vcpus", count_json(peak.spot)},
          {"peak_on_demand_vcpus", count_json(peak.on_demand)}};
}

Json totals_json(const Tallies& totals, const UnseenEffects& unseen_effects) {
  Json json;
  for (const Metric metric : {kCost, kRiskAdjustedCost, kPoolCost, kRuns, kMisses, kReclaims}) {
    json[std::string(info_of(metric).name)] = estimate_json(
        estimate_of(totals.metrics[metric], info_of(metric).unit, unseen_effects[metric]));
  }
  json["spot_share"] = spot_share(totals);
  return json;
}

Json landings_json(const PolicyResult& policy, std::size_t index) {
  const JobResult& job = policy.jobs[index];
  const auto lands = [&](double share) { return time_of_day_text(*job.landings.quantile(share)); };
  return {
      {"workers", job.facts.setup.most_workers},
      {"time_zone", job.facts.time_zone},
      {"due_by", job.facts.due_by ? Json(time_of_day_text(*job.facts.due_by)) : Json()},
      {"lands_at",
       job.landings.by_minute.empty() ? Json() : Json{{"p50", lands(0.5)}, {"p95", lands(0.95)}}},
      {"critical_path", critical_path_of(policy, index)},
      {"waited_for_room_s",
       estimate_json(estimate_of(job.landings.waits_for_room, Unit::kSeconds))}};
}

Json needs_json(const Outfit& outfit) {
  Json json = {{"on_demand_vcpus_in_a_drought", outfit.on_demand_vcpus_in_a_drought()},
               {"quotas_to_ask_for", Json::object()}};
  for (std::size_t i = 0; i < outfit.policy.quotas.size(); ++i) {
    if (outfit.quota(i) > 0) json["quotas_to_ask_for"][outfit.policy.quotas[i]] = outfit.quota(i);
  }
  return json;
}

Json node_pool_json(const NodePoolResult& pool) {
  const auto limit = [](double most) { return most < HUGE_VAL ? Json(most) : Json(); };
  return {{"name", pool.name},
          {"max_vcpus", limit(pool.most_cores)},
          {"max_memory_bytes", limit(pool.most_memory)},
          {"max_nodes", limit(pool.most_nodes)},
          {"peak_vcpus", count_json(pool.peak_cores)},
          {"reaches_its_limit", pool.was_full.most > 0}};
}

Json job_json(const JobResult& job, const JobResult& baseline, const PolicyResult& policy) {
  Json json = runs_json(
      job, saving_of(job.totals, job.unseen_effects(), baseline.totals, baseline.unseen_effects()));
  json["assumed"].erase("prices");
  json.update({{"team", policy.teams[job.team].name},
               {"lane", policy.lanes[job.lane].name},
               {"misses_under_every_policy", job.miss_rate_today.has_value()},
               {"runs", count_json(job.totals.metrics[kRuns])},
               {"horizon", totals_json(job.totals, job.unseen_effects())}});
  return json;
}

Json estate_json(const std::vector<PolicyResult>& all, std::size_t place, Pairing pairing) {
  const PolicyResult& policy = all[place];
  const PolicyResult& baseline = all[pairing.baseline_of(place)];
  Json json = policy_json(policy);
  json.update(peak_json(policy.peak));
  json["largest_loss"] = count_json(policy.largest_loss);
  json["spot_vcpus_lost_in_a_crunch"] = {
      {"as_it_is", count_json(policy.exposure.as_it_is)},
      {"with_another_family", count_json(policy.exposure.with_another_family)},
      {"with_another_zone", count_json(policy.exposure.with_another_zone)}};
  json["node_pools"] = mapped(policy.node_pools, node_pool_json);
  for (std::size_t i = 0; i < policy.families.size(); ++i) {
    json["families"][policy.families[i].cloud][policy.families[i].name] =
        peak_json(policy.peak_by_family[i]);
  }
  json["quotas"] = Json::object();
  for (std::size_t i = 0; i < policy.quotas.size(); ++i) {
    if (policy.peak_by_quota[i].most > 0)
      json["quotas"][policy.quotas[i]] = count_json(policy.peak_by_quota[i]);
  }
  for (const PeakTally& hour : policy.peak_by_hour) json["by_hour_utc"].push_back(peak_json(hour));
  for (const auto& [key, groups, field] : {std::tuple("teams", &policy.teams, &JobResult::team),
                                           std::tuple("lanes", &policy.lanes, &JobResult::lane)}) {
    for (int i = 0; i < std::ssize(*groups); ++i) {
      const auto belongs = [i, member = field](const JobResult& job) { return job.*member == i; };
      json[key][(*groups)[i].name] =
          totals_json((*groups)[i].totals, policy.unseen_effects(belongs));
    }
  }
  for (std::size_t i = 0; i < policy.jobs.size(); ++i) {
    Json job = job_json(policy.jobs[i], baseline.jobs[i], policy);
    job.update(landings_json(policy, i));
    json["jobs"][policy.jobs[i].name] = std::move(job);
  }
  return json;
}

}  // namespace

Json plan_json(const StudyResult& result, const std::optional<Advice>& advice, const Lead& lead) {
  Json json = heading_json(result.name, result.seed);
  json.update(
      {{"runs", result.runs()},
       {"complete", result.runs() == result.runs_wanted},
       {"horizon", {{"start", date_text(result.start)}, {"length_s", in_seconds(result.length)}}},
       {"growth", result.growth},
       {"actual_bill", result.actual_bill > 0 ? Json(result.actual_bill) : Json()},
       {"warnings", result.warnings},
       {"left_out", Json::array()},
       {"pools", Json::array()},
       {"policies", Json::array()}});
  for (const scenario::LeftOut& each : result.left_out)
    json["left_out"].push_back({{"job", each.job}, {"reason", each.reason}});
  if (!advice) return json;
  json["conclusion"] = lead.in_one_paragraph();
  json["recommendation"] = recommendation_json(advice, result.name);
  json.update(finance_json(result, *advice));
  for (const PoolAdvice& pool : pool_advice(result)) {
    Json trials = Json::array();
    for (const PoolTrial& trial : pool.trials) {
      trials.push_back({{"min_idle_instances", trial.min_idle},
                        {"pool_cost", trial.idle_cost},
                        {"risk_adjusted_cost", trial.risk_adjusted_cost},
                        {"misses", trial.misses}});
    }
    json["pools"].push_back({{"name", pool.name},
                             {"policy", result.pool_trials[0].name},
                             {"best_min_idle_instances", pool.trials[pool.best].min_idle},
                             {"trials", trials}});
  }
  for (std::size_t i = 0; i < result.policies.size(); ++i) {
    Json& policy = json["policies"].emplace_back(estate_json(result.policies, i, result.pairing));
    if (!result.droughts.empty()) policy.update(needs_json(outfit_today(result, i)));
    if (result.grown.empty()) continue;
    Json resized = estate_json(result.after_resizing(), i, result.pairing);
    resized.update(needs_json(outfit_after_resizing(result, i)));
    if (const auto best = best_commitment(result.after_resizing()[i], result.commitment_discount))
      resized["commitment_per_hour"] = best->per_hour;
    policy["after_growth"] = estate_json(result.grown, i, result.pairing);
    policy["after_growth"]["resized"] = std::move(resized);
  }
  return json;
}

Json roll_out_json(const PolicyResult& policy, const PolicyResult& baseline) {
  Json moves = Json::array();
  const double horizons = times_a_year(policy.facts) / kMonthsPerYear;
  for (const Move& move : roll_out(policy, baseline)) {
    moves.push_back({{"job", move.job->name},
                     {"sla", word_for(move.job->verdict())},
                     {"monthly_saving", horizons * move.saving},
                     {"added_monthly_misses", horizons * move.added_misses},
                     {"added_p95_s", move.added_p95_seconds}});
  }
  return moves;
}

// Gives a row for each job under each policy, with sums over the horizon.
Table plan_records(const StudyResult& result) {
  Table table;
  for (const PolicyResult& policy : result.policies) {
    if (result.runs() == 0) break;
    for (const JobResult& job : policy.jobs) {
      Record record(table);
      record.add("policy", label_of(policy));
      record.add("job", job.name);
      record.add("team", policy.teams[job.team].name);
      record.add("lane", policy.lanes[job.lane].name);
      record.add("sla", std::string(word_for(job.verdict())));
      for (const Metric metric : {kRuns, kMisses, kCost, kRiskAdjustedCost, kVmCost, kPlatformCost,
                                  kPoolCost, kReclaims, kSpotWorkerHours, kOnDemandWorkerHours}) {
        record.add(std::string(info_of(metric).name), job.totals.mean(metric));
      }
      const std::optional<Estimate> time = job[kDuration];
      record.add("duration_s_p95", time ? exact(time->quantiles->p95) : "");
      record.add("currency", policy.facts.currency);
    }
  }
  return table;
}

}  // namespace spotsim::tools
