// This file compiles a study under one policy into one model.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "scenarios/compile/job.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/keys/layer.hpp"
#include "scenarios/study/calendar.hpp"
#include "scenarios/study/study.hpp"

namespace spotsim::scenario {
namespace {

std::string scope_of(const Policy& policy, const Keys& point) {
  std::string label = policy.patch->empty() ? "" : "policy " + in_quotes(policy.name);
  if (!point->empty()) label += (label.empty() ? "at " : " at ") + point->dump();
  return label;
}

Settings grown(Settings settings, double growth) {
  if (growth == 0) return settings;
  Json merged = *settings.merged;
  Json& workload = merged["workload"];
  // Of a job that has only a duration, nothing says that more data would make its tasks spill.
  const auto is_timed = [](const Json& part) {
    return part.contains("takes") || part.contains("elsewhere");
  };
  const bool is_assumed = workload.contains("phases")
                              ? std::ranges::all_of(workload["phases"], is_timed)
                              : is_timed(workload);
  for (const std::string& key : is_assumed ? Words{"data", "tasks"} : Words{"data"}) {
    Json& factor = workload["scale"][key];
    factor = (factor.is_null() ? 1 : factor.get<double>()) * (1 + growth);
  }
  settings.merged = std::make_shared<Json>(std::move(merged));
  return settings;
}

// --set asks what would be. Only its prices and its market say how things were.
Settings as_it_ran(Settings settings) {
  Json merged = *settings.merged;
  for (const char* const key : {"cluster", "workload"}) {
    if (settings.written->contains(key)) merged[key] = settings.written->at(key);
  }
  settings.merged = std::make_shared<Json>(std::move(merged));
  return settings;
}

Facts facts_of_the_whole(const Case& estate, const Setting& root) {
  // The market is quoted from the largest job that is exposed to it.
  const auto exposure = [](const JobFacts& job) {
    return std::pair(job.facts.uses_spot, job.facts.workers);
  };
  const Facts& largest = std::ranges::max_element(estate.jobs, {}, exposure)->facts;
  Facts facts{.platform = largest.platform,
              .cloud = largest.cloud,
              .cluster = fmt::format("{} jobs", estate.jobs.size()),
              .uses_spot = largest.uses_spot,
              .jobs = static_cast<int>(estate.jobs.size()),
              .market = largest.market,
              .market_is_measured = largest.market_is_measured,
              .hazard_per_hour = largest.hazard_per_hour,
              .rate_depends_on_age = largest.rate_depends_on_age,
              .uncertainty = largest.uncertainty,
              .observed = largest.observed,
              .currency = largest.currency,
              .runs_per_month = estate::kHoursPerMonth / in_hours(estate.length),
              .one_off_cost = root["finance"]["one_off_cost"].number(),
              .min_saving = largest.min_saving,
              .is_dated = !estate.during.periods.empty()};
  for (const JobFacts& job : estate.jobs) {
    if (job.facts.currency != facts.currency) {
      root["prices"]["currency"].fail("must be the same for all jobs, but is not for " + job.name);
    }
    facts.min_saving = std::min(facts.min_saving, job.facts.min_saving);
    facts.changes_code = facts.changes_code || job.facts.changes_code;
    for (const Price& price : job.facts.prices) add_once(facts.prices, price);
    for (const std::string& term : job.facts.terms) add_once(facts.terms, term);
  }
  return facts;
}

void require_known_families(const Case& estate, const Setting& root) {
  std::set<std::string> known;
  for (const market::OfferSpec& offer : estate.model.cloud.offers)
    known.insert({offer.family, offer.cloud});
  for (const Setting& item : root["commitments"].items()) {
    const std::string family = item["family"].text_or("");
    if (family.empty() || known.contains(family)) continue;
    item["family"].warn("no job runs on {}, so all of it goes unused{}", in_quotes(family),
                        suggestion(family, {known.begin(), known.end()}));
  }
}

// Tags that differ only in letter case name the same team or lane.
using Spellings = std::map<std::string, std::string>;
std::string as_first_spelled(const std::string& name, Spellings& seen) {
  return seen.try_emplace(lower_case(name), name).first->second;
}

}  // namespace

Settings Study::settings(const Job& job, const Policy& policy, const Keys& point) const {
  const Policy& applied = job.is_kept_as_it_is ? policies_[baseline_] : policy;
  const Layer own{applied.patch, applied.origins};
  const Layer grid{point, origins_under(*origins_, "sweep.")};
  if (!has_calendar()) return job.layers.with({own, grid}, scope_of(policy, point));
  Settings settings = job.layers.with({for_every_job(own), for_one_job(own, job.name),
                                       for_every_job(grid), for_one_job(grid, job.name)},
                                      scope_of(policy, point));
  settings.job = job.name;
  settings.epoch = epoch_;
  return settings;
}

description::Job Study::describe(const Job& job, const Policy& policy, const Keys& point) const {
  return scenario::describe(settings(job, policy, point), *library_);
}

Case Study::compile(const Policy& policy, const Keys& point, double growth) const {
  Case compiled =
      has_calendar()
          ? compile_calendar(document_->value("horizon", Json::object()), policy, point, growth)
          : compile_case(scenario::describe(grown(settings(jobs_.front(), policy, point), growth),
                                            *library_),
                         library_->compiled);
  compiled.policy = policy.name;
  compiled.point = point;
  compiled.facts.is_a_what_if = policy.assumptions() != policies_[baseline_].assumptions();
  return compiled;
}

Case Study::compile_as_in_the_files(const Json& horizon) const {
  const Warnings of_the_study = library_->warnings;
  Case estate = compile_calendar(horizon, policies_[baseline_], point(0), 0, /*heeds_sets=*/false);
  library_->warnings = of_the_study;
  estate.policy = policies_[baseline_].name;
  return estate;
}

Case Study::compile_as_recorded() const {
  return compile_as_in_the_files(document_->value("horizon", Json::object()));
}

Case Study::compile_as_billed() const {
  const Reconciliation& bill = reconciliation_.value();
  return compile_as_in_the_files(
      {{"start", std::to_string(bill.from)}, {"length", fmt::format("{}ms", bill.length)}});
}

Case Study::compile_calendar(const Json& horizon, const Policy& policy, const Keys& point,
                             double growth, bool heeds_sets) const {
  Json whole = *document_;
  whole["horizon"] = horizon;
  for (const char* const key : {"jobs", "policies"}) whole.erase(key);
  for (const Json* const patch : {policy.patch.get(), point.get()}) {
    for (const auto& [key, value] : patch->items()) {
      if (key.starts_with("horizon") || key == "growth") {
        throw InputError(source_, key + ": must be the same for all policies");
      }
      if (key.starts_with("commitments") && policy.patch->contains("during") &&
          patch != point.get())
        throw InputError(source_,
                         "commitments: a policy with `during` cannot change them, since they hold "
                         "for the whole horizon");
      if (!key.starts_with("jobs")) apply_layer(whole, {{key, value}}, source_);
    }
  }
  const Setting root = keys_of(whole);
  Case estate;
  read_horizon(root, estate);

  const Words names = mapped(jobs_, &Job::name);
  ModelBuilder builder(library_->compiled, ModelBuilder::Horizon::kCalendar);
  Spellings teams;
  Spellings lanes;
  for (const Job& job : jobs_) {
    const Settings own = heeds_sets ? grown(settings(job, policy, point), growth)
                                    : as_it_ran(settings(job, policy, point));
    const Setting written(job.layers.merged(), own.reading);
    const int spec = static_cast<int>(estate.jobs.size());
    estate.jobs.push_back({job.name, as_first_spelled(written["team"].text(), teams),
                           as_first_spelled(written["lane"].text(), lanes),
                           builder.add_job(scenario::describe(own, *library_))});
    estate.schedules.push_back({spec, spec});
    read_trigger(Setting(*own.merged, own.reading), names, estate);
  }
  builder.begin_usual_jobs();
  int specs = static_cast<int>(jobs_.size());
  for (std::size_t job = 0; job < jobs_.size() && !estate.during.periods.empty(); ++job) {
    const Settings usual = settings(jobs_[job], {}, point);
    if (*usual.merged == *settings(jobs_[job], policy, point).merged) continue;
    builder.add_job(scenario::describe(grown(usual, growth), *library_));
    estate.schedules[job].usual_spec = specs++;
  }
  estate.model = std::move(builder).finish();
  finish_calendar(source_, estate);
  estate.facts = facts_of_the_whole(estate, root);
  require_known_families(estate, root);
  return estate;
}

std::vector<Case> Study::compile_all() const {
  std::vector<Case> cases;
  for (int index = 0; index < points_; ++index) {
    const Keys values = point(index);
    for (const Policy& policy : policies_) {
      cases.push_back(compile(policy, values));
      if (cases.back().facts.currency == cases.front().facts.currency) continue;
      throw InputError(fmt::format("{} ({})", source_, scope_of(policy, values)),
                       "prices.currency: must be the same for all policies");
    }
  }
  Words unused;
  for (const Policy& policy : policies_) {
    for (const Job& job : jobs_) job.layers.find_unused(settings(job, policy, point(0)), unused);
  }
  // A key may be meant for a policy that was not selected.
  if (!unused.empty() && selected_policies_.empty())
    library_->warnings.add("{}: no effect in this scenario, or not modelled: {}", source_,
                           listed(unused));
  return cases;
}

}  // namespace spotsim::scenario
