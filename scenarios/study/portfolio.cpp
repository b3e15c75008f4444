// Reads a study of jobs on a calendar.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "scenarios/compile/job.hpp"
#include "scenarios/formats/document.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/text_style.hpp"
#include "scenarios/keys/layer.hpp"
#include "scenarios/study/calendar.hpp"
#include "scenarios/study/study.hpp"

namespace spotsim::scenario {
namespace {

constexpr std::size_t kMostJobs = 5000;

const Words kOfTheWhole = {"jobs",   "policies",    "sweep",  "horizon",
                           "growth", "commitments", "during", "finance"};

bool is_of_the_whole(const std::string& path) {
  const std::string key(trimmed(path.substr(0, path.find_first_of(".="))));
  return among(kOfTheWhole, key);
}

// A null restores a default. In a job it does so over the other keys, so there it must stay.
void drop_nulls(Json& mapping) {
  for (auto member = mapping.begin(); member != mapping.end();) {
    const bool is_of_a_job =
        member.key().starts_with("jobs.") || (member.key() == "jobs" && member->is_object());
    if (member->is_object() && !is_of_a_job) drop_nulls(*member);
    member = member->is_null() && !is_of_a_job ? mapping.erase(member) : std::next(member);
  }
}

bool gives_work(const Json& keys) {
  const Json workload = keys.value("workload", Json());
  return keys.contains("scenario") ||
         std::ranges::any_of(std::array{"phases", "event_log", "file", "takes", "stream"},
                             [&](const char* key) { return workload.contains(key); });
}

bool starts(const Json& job) {
  return job.contains("after") || job.contains("continuous") ||
         job.contains("/schedule/quartz_cron_expression"_json_pointer) ||
         job.contains("/schedule/every"_json_pointer);
}

std::string portfolio_source(const Inputs& inputs) {
  if (inputs.text) return "portfolio";
  return inputs.file.value_or(
      inputs.jobs.value_or(inputs.bills.empty() ? "the built-in estate" : description::kTheBill));
}

Layer stacked(const Layer& lower, const Layer& upper, const std::string& source) {
  auto keys = std::make_shared<Json>(*lower.keys);
  apply_layer(*keys, *upper.keys, source);
  auto origins = std::make_shared<Origins>(*upper.origins);
  origins->insert(lower.origins->begin(), lower.origins->end());
  return {keys, origins};
}

// A job may be left out if it cannot be imported, or cannot take the keys that are meant for every
// job. A slip in its SLA, or in what the user says of it alone, must not drop it.
bool is_a_slip(const InputError& error, const Setting& job, const Inputs& inputs) {
  const auto* const of_a_key = dynamic_cast<const KeyError*>(&error);
  if (of_a_key == nullptr) return false;
  const auto is_the_users = [&](const Origin& origin) {
    return origin.is_in("--set") || (inputs.file && origin.is_in(*inputs.file));
  };
  return is_the_users(of_a_key->origin) &&
         (of_a_key->path.starts_with("sla.") ||
          is_the_users(job.below(of_a_key->path, /*stated=*/true).origin()));
}

}  // namespace

Layer for_every_job(const Layer& layer) {
  Json rest = Json::object();
  for (const auto& [key, value] : layer.keys->items()) {
    if (!is_of_the_whole(key)) rest[key] = value;
  }
  return {std::make_shared<Json>(std::move(rest)), layer.origins};
}

Layer for_one_job(const Layer& layer, const std::string& name) {
  Json own = Json::object();
  if (const auto jobs = layer.keys->find("jobs");
      jobs != layer.keys->end() && jobs->contains(name)) {
    if ((*jobs)[name].is_object()) own = (*jobs)[name];
  }
  const std::string prefix = "jobs." + name + ".";
  for (const auto& [key, value] : layer.keys->items()) {
    if (key.starts_with(prefix)) own[key.substr(prefix.size())] = value;
  }
  return {std::make_shared<Json>(std::move(own)),
          layer.origins ? origins_under(*layer.origins, prefix) : nullptr};
}

void Study::read_portfolio(const Inputs& inputs, const std::optional<Json>& given) {
  Warnings& warnings = library_->warnings;
  source_ = portfolio_source(inputs);
  const bool is_example = !given && !inputs.jobs && inputs.bills.empty();
  const Json written =
      is_example ? parse_document(example_text("estate"), source_) : given.value_or(Json::object());
  if (written.is_object() &&
      (written.contains("bundle") || written.value("jobs", Json()).is_array())) {
    throw InputError(source_, "is a bundle or a list of jobs; pass it with --jobs");
  }
  const std::filesystem::path file = inputs.file.value_or("");
  Layer layer = checked_layer(written, source_, warnings, file.parent_path());
  const std::optional<bills::Bill> bill = read_bill(inputs, layer);
  const bool is_imported =
      inputs.jobs || (bill && layer.keys->value("jobs", Json::object()).empty());
  if (!is_imported && (inputs.history || !inputs.overrides.event_logs.empty())) {
    throw InputError(
        "--history and --event-log only say how long jobs take; also pass the jobs with --jobs or "
        "--bill");
  }
  const spec::Dags dags(inputs.dags, warnings);
  std::ranges::copy(inputs.dags, std::back_inserter(library_->layer_paths));
  layer = imported(inputs, layer, bill ? &*bill : nullptr, dags);
  document_ = std::make_shared<Json>(*layer.keys);
  order_by(dags);
  Origins origins = *layer.origins;

  for_every_job_ = for_every_job(layer);
  overrides_ = {.cluster = inputs.overrides.cluster};
  if (!inputs.jobs) overrides_.spec_choice = inputs.overrides.spec_choice;
  for (const std::string& set : inputs.overrides.sets) {
    const Layer patch = layers_of_sets({set}, warnings).front();
    require_known_jobs(*patch.keys, "--set");
    apply_layer(*document_, *patch.keys, "--set");
    for (const auto& [path, origin] : *patch.origins) origins[path] = origin;
    if (!is_of_the_whole(set)) overrides_.sets.push_back(set);
  }
  origins_ = std::make_shared<Origins>(std::move(origins));

  drop_nulls(*document_);
  name_ = document_->value("name", is_imported && !inputs.jobs && inputs.file
                                       ? "your bill"
                                       : std::filesystem::path(file_name(source_)).stem().string());
  describe_as(is_imported && !inputs.jobs
                  ? "The jobs, their schedules and their prices are from the bill."
                  : subject_of_portfolio(inputs),
              inputs, *document_);
  if (!keys()["horizon"]["start"] && is_tighter_in_summer(*document_))
    (*document_)["horizon"]["start"] = kMidsummer;
  epoch_ = instant_of(keys()["horizon"]["start"]);
  options_ = {keys()["growth"], keys()["finance"]["actual_bill"],
              keys()["finance"]["commitment_discount"], keys()["optimize"]["per"]};
  add_jobs(is_imported, inputs);
  if (bill) reconcile(*bill, is_imported && !inputs.jobs);

  if (!keys()["horizon"]["length"]) lengthen_horizon();
  read_policies(*document_);
  read_grid(*document_);
  for (const Policy& policy : policies_) {
    require_known_jobs(*policy.patch,
                       fmt::format("{}: policy {}", source_, in_quotes(policy.name)));
  }
  require_known_jobs(*point(0), source_ + ": sweep");
}

void Study::add_jobs(bool may_leave_out, const Inputs& inputs) {
  const std::vector<Setting> listed = keys()["jobs"].items();
  if (listed.size() > kMostJobs)
    keys()["jobs"].fail("has more than the limit of {} jobs", kMostJobs);
  merged_text_ = document_->dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  for (const Setting& job : listed) {
    try {
      Job added = job_named(job.key());
      compile_case(describe(added), library_->compiled);
      if (overrides_.cluster) merged_text_ += added.layers.merged()["cluster"].dump();
      jobs_.push_back(std::move(added));
    } catch (const InputError& error) {
      if (!may_leave_out || is_a_slip(error, job, inputs)) throw;
      left_out_.push_back({job.key(), error.what()});
    }
  }
  // The portfolio's own file may say all that is needed of a job that --jobs could not give.
  std::erase_if(left_out_, [this](const LeftOut& each) {
    if (find_by(jobs_, each.job, &Job::name) == nullptr) return false;
    library_->warnings.add("{} is taken from the portfolio alone, and not from --jobs: {}",
                           in_quotes(each.job), each.reason);
    return true;
  });
  for (const LeftOut& each : left_out_) {
    (*document_)["jobs"].erase(each.job);
    library_->warnings.add("{} is left out: {}", in_quotes(each.job), each.reason);
  }
  if (jobs_.empty() && !left_out_.empty()) {
    throw InputError(source_, "none of its jobs can be simulated; for {}, {}",
                     in_quotes(left_out_[0].job), left_out_[0].reason);
  }
  if (jobs_.empty()) throw InputError(source_, "has no `jobs`; for one job, use `spotsim sweep`");
}

std::string Study::subject_of_portfolio(const Inputs& inputs) const {
  if (!inputs.jobs)
    return fmt::format("The jobs are from {}.", inputs.file   ? file_name(source_)
                                                : inputs.text ? "the portfolio"
                                                              : source_);
  Words times;
  if (!inputs.overrides.event_logs.empty()) times.emplace_back("event logs");
  if (inputs.history) times.push_back(file_name(*inputs.history));
  if (!inputs.bills.empty()) times.emplace_back(description::kTheBill);
  const std::string target =
      library_->sources.empty() ? "" : library_->sources.begin()->second.spec->target;
  return fmt::format("The jobs are from {}{}. Their durations are from {}.",
                     file_name(inputs.jobs_as_given.empty() ? *inputs.jobs : inputs.jobs_as_given),
                     target.empty() ? "" : ", target " + target,
                     times.empty() ? "the portfolio" : listed(times));
}

// The file's own keys lie on top of what the spec says, and that on top of the bill.
Layer Study::imported(const Inputs& inputs, const Layer& file, const bills::Bill* bill,
                      const spec::Dags& dags) {
  Layer layer = file;
  if (inputs.jobs) {
    const auto started_among = [&](Words jobs) {
      const std::map<std::string, Words> parents = dags.parents_among(jobs);
      std::erase_if(jobs, [&](const std::string& job) {
        return !parents.contains(job) && !starts(*for_one_job(file, job).keys) &&
               !starts(*file.keys);
      });
      return jobs;
    };
    const auto is_timed = [&](const std::string& job) {
      return gives_work(*for_one_job(file, job).keys) || gives_work(*file.keys);
    };
    layer = stacked(checked_layer(imported_portfolio(inputs, bill, *library_, started_among,
                                                     is_timed, left_out_),
                                  *inputs.jobs, library_->warnings),
                    file, source_);
  }
  if (bill == nullptr) return layer;
  if (!inputs.jobs && layer.keys->value("jobs", Json::object()).empty()) {
    if (bill->jobs.empty())
      throw InputError("--bill", "shows no job. One charge that matches no job is {}: {}",
                       bill->unmatched.front().what, bill->unmatched.front().reason);
    return stacked(keys_from(with_recorded_work(*bill, inputs, *library_), *layer.keys, {},
                             library_->warnings),
                   layer, source_);
  }
  return stacked(keys_from(*bill, *layer.keys, job_ids(), library_->warnings), layer, source_);
}

// A job's own `after` is kept beside the DAGs'.
void Study::order_by(const spec::Dags& dags) {
  Words names = mapped(keys()["jobs"].items(), &Setting::key);
  std::erase_if(names, [this](const std::string& name) {
    return find_by(left_out_, name, &LeftOut::job) != nullptr;
  });
  if (names.empty()) return;
  dags.review_matches(names, library_->warnings);
  for (auto [name, parents] : dags.parents_among(names)) {
    Json& job = (*document_)["jobs"][name];
    for (const std::string& parent : keys()["jobs"][name]["after"].texts())
      add_once(parents, parent);
    job["after"] = parents;
    job.erase("schedule");
  }
}

void Study::lengthen_horizon() {
  const auto schedules = mapped(
      jobs_, [this](const Job& job) { return keys().aside(job.layers.merged())["schedule"]; });
  const auto length = length_for_all(schedules, epoch_, keys()["horizon"]["length"].duration());
  if (length) (*document_)["horizon"]["length"] = fmt::format("{}d", *length / kDay);
}

Setting Study::keys_of(const Json& document) const {
  return {document, {source_, "", &library_->warnings, &library_->used, {origins_}}};
}

Study::Job Study::job_named(const std::string& name) const {
  const Reading reading{source_, ": jobs." + printable(name)};
  const Layer own = for_one_job({document_, origins_}, name);
  for (const auto& [key, value] : own.keys->items()) {
    if (is_of_the_whole(key))
      throw InputError(reading.where(),
                       key + " belongs to the portfolio, not to a job; move it to the top level");
  }
  std::vector<Layer> layers = {for_every_job_, own};
  if (const Json file = own.keys->value("scenario", Json()); file.is_string()) {
    library_->used.insert("scenario");
    layers.insert(layers.begin() + 1, for_every_job(library_->layer_file(file.get<std::string>())));
  }
  return {name, Layers(layers, overrides_, reading, *library_)};
}

Millis Study::recorded_duration(int job) const {
  const std::string& name = jobs_[job].name;
  const auto recorded = library_->recorded_durations.find(name);
  if (recorded == library_->recorded_durations.end()) return 0;
  const Json& workload = document_->at("jobs").at(name).at("workload");
  return workload.value("takes", Json()) == recorded->second.takes ? recorded->second.mean : 0;
}

// A start adds to the time of a run and evictions multiply it, so the step lies between the two.
void Study::refit_takes(int job, double simulated, double share_of_the_way) {
  const std::string name = jobs_[job].name;
  Json& takes = (*document_)["jobs"][name]["workload"]["takes"];
  const auto now = static_cast<double>(parse_duration(plain_text(takes)));
  const double gap = static_cast<double>(library_->recorded_durations.at(name).mean) - simulated;
  const double next =
      std::clamp(now + share_of_the_way * gap * std::sqrt(now / simulated), now / 2, 2 * now);
  takes = fmt::format("{:.0f}s", std::max(1.0, next / kSecond));
  jobs_[job] = job_named(name);
}

void Study::require_known_jobs(const Json& patch, const std::string& where) const {
  Words names = mapped(keys()["jobs"].items(), &Setting::key);
  for (const LeftOut& each : left_out_) names.push_back(each.job);
  const auto require = [&](const std::string& name) {
    if (among(names, name)) return;
    throw InputError(where, "there is no job " + in_quotes(name) + suggestion(name, names));
  };
  for (const auto& [key, value] : patch.items()) {
    if (key.starts_with("jobs.")) require(route_of(key, where).keys[1]);
    if (key != "jobs" || !value.is_object()) continue;
    for (const auto& job : value.items()) require(job.key());
  }
}

std::string Study::text_to_save_as(const std::filesystem::path& file) const {
  Json document = *document_;
  const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();

  const auto rebase = [&](auto& self, Json& value) -> void {
    if (value.is_structured()) {
      for (Json& member : value) self(self, member);
    } else if (value.is_string() && among(library_->paths(), value.get<std::string>())) {
      value = std::filesystem::proximate(value.get<std::string>(), folder).string();
    }
  };
  rebase(rebase, document);
  return as_yaml(document);
}

}  // namespace spotsim::scenario
