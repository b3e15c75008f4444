#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "tools/reports/advice/data.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/optimize/report.hpp"
#include "tools/reports/plan/report.hpp"

namespace spotsim::tools {
namespace {

Json finalist_json(const scenario::Policy& policy, const PolicyResult& result) {
  Json json = policy_json(result);
  json["patch"] = *policy.patch;
  return json;
}

Json one_job_json(const Optimum& optimum) {
  Json json = heading_json(optimum.confirmed.name, optimum.confirmed.seed);
  json.update(
      {{"runs", optimum.confirmed.runs()},
       {"candidates", optimum.candidates},
       {"search_runs", optimum.search_runs},
       {"conclusion", optimum.advice ? lead_of(optimum).in_one_paragraph() : kInterruptedAtOnce},
       {"recommendation", recommendation_json(optimum.advice, optimum.confirmed.name)},
       {"description", optimum.confirmed.description},
       {"warnings", optimum.confirmed.warnings},
       {"passed_over", optimum.passed_over},
       {"best", nullptr},
       {"finalists", Json::array()},
       {"frontier", Json::array()},
       {"with_checkpoints", optimum.with_checkpoints
                                ? finalist_json(optimum.with_checkpoints->with.policy,
                                                optimum.with_checkpoints->with.result)
                                : Json()},
       {"outlook", outlook_json(optimum.advice)},
       {"sensitivity", sensitivity_json(optimum.advice)}});
  if (optimum.best) {
    json["best"] =
        finalist_json(optimum.finalists[*optimum.best].policy, optimum.result(*optimum.best));
    json["best"]["spec"] = *optimum.spec;
    json["best"]["cautions"] = optimum.cautions;
    json["best"]["parts"] = mapped(optimum.parts, [](const Part& part) {
      return Json{
          {"name", part.label},
          {"monthly_saving", part.worth ? Json(part.worth->monthly_savings.total()) : Json()}};
    });
  }
  for (std::size_t i = 0; i < optimum.finalists.size(); ++i)
    json["finalists"].push_back(finalist_json(optimum.finalists[i].policy, optimum.result(i)));
  for (const auto& [policy, result] : optimum.outrun)
    json["finalists"].push_back(finalist_json(policy, result));
  for (const PolicyResult& each : optimum.frontier) json["frontier"].push_back(policy_json(each));
  return json;
}

Json calendar_json(const Optimum& optimum) {
  Json json =
      plan_json(optimum.confirmed, optimum.advice, optimum.advice ? lead_of(optimum) : Lead());
  json.update({{"best", nullptr},
               {"passed_over", optimum.passed_over},
               {"outlook", outlook_json(optimum.advice)},
               {"sensitivity", sensitivity_json(optimum.advice)}});
  if (!optimum.best || !optimum.advice) return json;
  const PolicyResult& policy = optimum.result(*optimum.best);
  Json best = json["policies"][*optimum.best];
  best["patch"] = *optimum.finalists[*optimum.best].policy.patch;
  for (std::size_t job = 0; job < optimum.choices.size(); ++job)
    best["jobs"][policy.jobs[job].name]["choice"] = optimum.choices[job];
  json["best"] = std::move(best);
  json["roll_out"] = roll_out_json(policy, optimum.result(0));
  return json;
}

}  // namespace

Json optimize_json(const Optimum& optimum) {
  return optimum.confirmed.has_calendar() ? calendar_json(optimum) : one_job_json(optimum);
}

}  // namespace spotsim::tools
