#include "tools/studies/optimize/patch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/formats/drafts.hpp"
#include "scenarios/keys/secrets.hpp"
#include "scenarios/platforms/diff.hpp"
#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/revision.hpp"
#include "tools/studies/check/check.hpp"

namespace spotsim::tools {
namespace {

constexpr const char* kAboutGaps =
    "The patch copies no value that may be a secret. Before you deploy, replace each "
    "VALUE_LEFT_OUT with your own value, or with a reference such as {{secrets/SCOPE/KEY}}.";

struct RevisedJob {
  std::string name;
  spec::Revision revision;
  std::string platform;
  bool allows_spot_driver = false;
};

// In the lane that the job is tagged with, and under a cluster policy that was given beside it.
CheckOptions options_for(const spec::Source& source) {
  CheckOptions options;
  const spec::Spec& spec = *source.spec;
  if (spec.policies.size() == 1 && !source.choice.further_files.empty())
    options.policy = spec.policies.front();
  if (source.job == nullptr) {
    options.job = source.choice.job;
    return options;
  }
  options.job = source.job->id.empty() ? source.job->name : source.job->id;
  options.lane = source.job->tagged_lane();
  return options;
}

void check_again(const RevisedJob& job, const spec::Spec& before, const spec::Spec& after,
                 Patch& patch) {
  const CheckOptions options = options_for(job.revision.source);
  const std::vector<Finding> earlier = check(before, options).findings;
  for (const Finding& finding : check(after, options).findings) {
    if (!finding.error || (finding.rule == "spot-driver" && job.allows_spot_driver)) continue;
    // These two rules have many causes each.
    const bool goes_by_message = finding.rule == "invalid" || finding.rule == "cluster-policy";
    const auto is_the_same = [&](const Finding& old) {
      return old.error && old.rule == finding.rule &&
             (!goes_by_message || old.message == finding.message);
    };
    if (std::ranges::none_of(earlier, is_the_same))
      throw InputError("spotsim check would fail: " + finding.message);
    patch.passes_check = false;
    add_once(patch.notes, fmt::format("spotsim check fails{}, as it did before: {}.",
                                      job.name.empty() ? "" : " for " + job.name, finding.message));
  }
}

// The first job that is not meant to change, but does.
const spec::Job* bystander_among(const std::vector<RevisedJob>& jobs, const spec::Spec& revised) {
  const spec::Spec& spec = *jobs.front().revision.source.spec;
  for (std::size_t i = 0; i < spec.jobs.size(); ++i) {
    const auto is_its = [&](const RevisedJob& each) {
      const spec::Job* const job = each.revision.source.job;
      const spec::Spec& own = *each.revision.source.spec;
      const auto runs_it = [&](const spec::Task& task) {
        return own.pipeline(task.compute) == &own.jobs[i];
      };
      return job == nullptr || job == &own.jobs[i] || std::ranges::any_of(job->tasks, runs_it);
    };
    if (std::ranges::none_of(jobs, is_its) && !is_unchanged(i, spec, revised)) return &spec.jobs[i];
  }
  return nullptr;
}

// Pods of other jobs may use the same NodePool, and are not to follow it to spot.
void keep_other_pods_in_place(const std::vector<RevisedJob>& jobs, Drafts& drafts, Patch& patch) {
  const spec::Source& source = jobs.front().revision.source;
  if (source.spec->jobs.size() < 2 || source.cluster == nullptr || !source.cluster->deployment)
    return;
  const spec::Spec revised = [&] {
    Warnings said_already;
    const Overlay overlay(drafts.changed());
    return read_completed(source.path, source.choice, said_already);
  }();
  keep_purchases(mapped(jobs, [](const RevisedJob& job) { return &job.revision; }), revised, drafts,
                 patch.notes);
}

void read_back(const std::vector<RevisedJob>& jobs, const Drafts& drafts, Patch& patch) {
  const spec::Source& source = jobs.front().revision.source;
  Warnings said_already;
  const spec::Spec before = read_spec(source.path, source.choice, said_already);
  const Overlay overlay(drafts.changed());
  const spec::Spec after = read_spec(source.path, source.choice, said_already);
  const spec::Spec completed = read_completed(source.path, source.choice, said_already);
  for (const RevisedJob& job : jobs) {
    try {
      job.revision.verify(completed);
      for (const std::string& each : job.revision.conditions(completed))
        add_once(patch.conditions, each);
      check_again(job, before, after, patch);
    } catch (const InputError& error) {
      patch.objections[job.name] = error.what();
    }
  }
  const spec::Job* const other =
      patch.objections.empty() ? bystander_among(jobs, completed) : nullptr;
  if (other == nullptr) return;
  const auto edits_a_pool = [](const RevisedJob& job) { return !job.revision.pools.empty(); };
  const bool is_through_a_pool = std::ranges::any_of(jobs, edits_a_pool);
  for (const RevisedJob& job : jobs) {
    if (edits_a_pool(job) == is_through_a_pool)
      patch.objections[job.name] =
          fmt::format("it would change the job {} too", in_quotes(other->label()));
  }
}

}  // namespace

std::optional<std::string> obstacle_to_a_patch(const scenario::Study& study) {
  const auto& sources = study.library().sources;
  const auto first =
      std::ranges::find_if(study.jobs(), [&](auto& job) { return sources.contains(job.name); });
  if (first == study.jobs().end()) {
    return study.has_calendar() ? "there are no files to change; name them with --jobs"
                                : "there is no file to change; name it with --cluster";
  }
  const spec::Source& source = sources.at(first->name);
  const spec::Spec& spec = *source.spec;
  if (source.job == nullptr && source.cluster == nullptr)
    return spec.source + " holds no job and no cluster";
  if (!spec.why_not_editable.empty()) return spec.source + " " + spec.why_not_editable;
  try {
    Drafts drafts;
    const Editor& editor = drafts[spec.source];
    if (!spec.target.empty() && editor.outline().is_json())
      return spec.source +
             " is the output of `databricks bundle`; give the bundle's folder instead";
  } catch (const InputError& error) {
    return error.what();
  }
  const Patch patch = patch_for(study, {});
  if (patch.objections.empty()) return std::nullopt;
  return "what the command line changes cannot be written: " + patch.objections.begin()->second;
}

Words edits_to_make(const scenario::Study& study, const scenario::Policy& policy) {
  scenario::Library& library = study.library();
  const scenario::Settings settings = study.settings(study.jobs().front(), policy);
  const auto source = library.sources.find(settings.job);
  if (source == library.sources.end() || source->second.spec->format != spec::kTerraform) return {};
  try {
    return spec::as_terraform({source->second, describe(settings.as_in_the_files(), library),
                               describe(settings, library)});
  } catch (const InputError&) {
    return {};  // The report then tells it in a scenario's keys.
  }
}

Patch patch_for(const scenario::Study& study, const scenario::Policy& policy) {
  return patch_for(mapped(study.jobs(), [&](const scenario::Study::Job& job) {
    return Amendment{job.name, &study, &job, &policy};
  }));
}

Patch patch_for(const std::vector<Amendment>& amendments) {
  Patch patch;
  Drafts drafts;
  std::vector<RevisedJob> jobs;
  Words used_pools;
  const auto attempt = [&](const std::string& job, const auto& step) {
    try {
      step();
    } catch (const InputError& error) {
      patch.objections[job] = error.what();
    }
  };
  for (const Amendment& each : amendments) {
    scenario::Library& library = each.study->library();
    if (!library.sources.contains(each.job->name)) continue;
    const scenario::Settings settings = each.study->settings(*each.job, *each.policy);
    attempt(each.name, [&] {
      each.policy->require_a_place_in_specs();
      const description::Job after = describe(settings, library);
      for (const description::Cluster& cluster : after.clusters) {
        for (const description::NodeGroup& group : cluster.groups)
          add_once(used_pools, group.pool_name());
      }
      const spec::Revision revision(library.sources.at(settings.job),
                                    describe(settings.as_in_the_files(), library), after);
      if (!revision.is_empty())
        jobs.push_back({each.name, revision, after.platform, after.allows_spot_driver()});
    });
  }
  for (RevisedJob& job : jobs) {
    job.revision.empty_pools_but(used_pools);
    attempt(job.name, [&] {
      scenario::platform_named(job.platform).write(job.revision, drafts, patch.notes);
    });
  }
  if (jobs.empty() || !patch.objections.empty()) return patch;
  try {
    keep_other_pods_in_place(jobs, drafts, patch);
    read_back(jobs, drafts, patch);
  } catch (const InputError& error) {
    for (const RevisedJob& job : jobs) patch.objections[job.name] = error.what();
  }
  try {
    patch.diff =
        spec::diff_without_secrets(drafts, *jobs.front().revision.source.spec, patch.notes);
  } catch (const InputError& error) {
    patch.refusal = error.what();
  }
  if (patch.diff.find(scenario::kLeftOut) != std::string::npos) patch.notes.push_back(kAboutGaps);
  const std::filesystem::path folder = drafts.folder();
  if (folder != std::filesystem::current_path()) patch.folder = folder.string();
  for (const auto& [file, text] : drafts.changed())
    patch.files.push_back(file.lexically_relative(folder).string());
  return patch;
}

}  // namespace spotsim::tools
