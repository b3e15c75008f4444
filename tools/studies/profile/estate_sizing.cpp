// Sizes the most wasteful jobs of a profile, and writes their changes as one patch.
#include <algorithm>
#include <memory>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/workloads/all_runs.hpp"
#include "tools/studies/profile/profile.hpp"
#include "tools/studies/runner/budget.hpp"
#include "tools/studies/runner/runner.hpp"

namespace spotsim::tools::profile {
namespace {

// If a proposal leaves this share of the cores idle, the user may prefer a slower one.
constexpr double kWasteWorthTime = 0.3;

// A run that failed or whose log is cut holds only a part of the job's work. It counts if that part
// is larger than any whole run, by its work or its heap.
RunList whole_runs(const Profile& profile, const JobProfile& job) {
  const auto is_whole = [](const Run* run) { return run->finished && !run->last_job_failed; };
  RunList runs = mapped(job.runs, [&](std::size_t index) { return &profile.runs[index]; });
  std::erase_if(runs, [](const Run* run) { return !run->work; });
  if (std::ranges::none_of(runs, is_whole)) return runs;
  Millis most_work = 0;
  Bytes most_heap = 0;
  for (const Run* const run : runs) {
    if (!is_whole(run)) continue;
    most_work = std::max(most_work, run->successful_task_ms);
    most_heap = std::max(most_heap, run->footprint.peak_heap);
  }
  std::erase_if(runs, [&](const Run* run) {
    const bool ran_out = run->work->memory && run->work->memory->ran_out;
    return !is_whole(run) && (ran_out || (run->successful_task_ms <= most_work &&
                                          run->footprint.peak_heap <= most_heap));
  });
  return runs;
}

std::vector<scenario::LoggedJob> work_in(const RunList& runs) {
  return mapped(runs, [](const Run* run) { return *run->work; });
}

class EstateSizer {
 public:
  EstateSizer(Profile& profile, const std::vector<spec::Job>& specs, Warnings& warnings)
      : profile_(profile), specs_(specs), warnings_(warnings) {}

  // Throws Stopped if the execution is.
  void size(JobProfile& job, const sim::Execution& execution) {
    // The largest run may have come before the split.
    const RunList runs = whole_runs(profile_, job);
    job.why_not_sized = obstacle_in(runs);
    if (!job.why_not_sized.empty()) return;
    const spec::Job* const own = spec_for(job);
    if (own == nullptr && !specs_.empty()) leave_out(job.name, "no job in --jobs has that name");
    if (const std::string doubt = own ? doubt_about_the_cluster(job, *own) : ""; !doubt.empty()) {
      job.why_not_sized = "see the warning";
      return warnings_.add("no proposal for {}: {}", in_quotes(job.name), doubt);
    }
    std::vector<scenario::LoggedJob> work = work_in(runs);
    // A run that failed for lack of memory is not among those.
    if (const Failures& failures = job.total.footprint.failures[kMemory];
        failures.task_attempts + failures.executors > 0) {
      for (scenario::LoggedJob& each : work) {
        if (each.memory) each.memory->sufficient_heap = 0;
      }
    }
    const Setup& setup = runs[scenario::present_among(work)]->setup;
    try {
      const scenario::Overrides own_files = files_of(own);
      const scenario::LoggedJob all = scenario::job_of_all(std::move(work), warnings_);
      SizingOptions options = profile_.request.sizing;
      options.runs_a_year = job.runs_a_year;
      if (own_files.cluster) options.time_used = time_used_by(own_files, all, setup, job.name);
      auto sizer = std::make_unique<Sizer>(all, setup, options, own_files);
      if (own != nullptr) {
        for (const std::string& warning : sizer->warnings().all()) warnings_.add(warning);
      }
      job.proposal = sizer->propose(execution);
      if (is_negligible(job)) job.proposal = Proposal{job.proposal->current};
      if (all.memory) bound_the_heap(job, *all.memory, sizer->job().search.memory_margin);
      set_frequency(job, *sizer);
      job.is_simulated_too_slow = is_too_slow(job.proposal->current, runs);
      if (job.is_replayed_poorly()) return;
      if (job.total.footprint.idle_share() > kWasteWorthTime + job.proposal->saving.mean) {
        options.slowdown = more_time_than(options.slowdown);
        Proposal slower = Sizer(all, setup, options, own_files).propose(execution);
        if (slower.saving.mean > kWasteWorthTime / 2 + job.proposal->saving.mean)
          job.with_more_time = std::move(slower);
      }
      if (!job.is_resized()) return;
      note_new_heap(job);
      if (own_files.cluster) add_to_patch(job, std::move(sizer));
    } catch (const InputError& error) {
      job.why_not_sized = "see the warning";
      warnings_.add("no proposal for {}", error.what());
    }
  }

  // A job's change may undo another's, as in a node pool that they share.
  Patch patch() {
    for (;;) {
      Patch patch = patch_for(amendments_);
      if (patch.objections.empty()) return patch;
      const auto& [job, objection] = *patch.objections.rbegin();
      leave_out(job, objection);
      std::erase_if(amendments_, [&job = job](const Amendment& each) { return each.name == job; });
    }
  }

 private:
  static std::string obstacle_in(const RunList& runs) {
    if (runs.empty()) return "no task succeeded";
    if (runs.back()->work->stream) return "a stream";
    if (runs.back()->setup.in_one_process) return "local mode";
    return runs.back()->cost ? "" : "no price";
  }

  // However large a share of a tiny job it is, such a saving is not worth anybody's review.
  bool is_negligible(const JobProfile& job) const {
    constexpr double kLeastShareOfAllJobs = 0.0005;
    const double all = sum_over(profile_.runs, [](const Run& run) { return run.cost.value_or(0); });
    return job.is_resized() &&
           job.saving_a_run() * static_cast<double>(job.total.runs) < kLeastShareOfAllJobs * all;
  }

  // Nodes that stand between runs cost money by the month, however seldom the job runs.
  void set_frequency(JobProfile& job, const Sizer& sizer) {
    const bool is_assumed =
        !sizer.job().states_frequency && !job.runs_a_year && sizer.stands_between_runs();
    if (sizer.job().states_frequency || is_assumed)
      job.runs_a_year = kMonthsPerYear * sizer.job().runs_per_month;
    if (!is_assumed) return;
    warnings_.add(
        "{} pays for nodes between runs, and is taken to run {:g} times a month; --set "
        "finance.runs_per_month=N changes that",
        in_quotes(job.name), sizer.job().runs_per_month);
  }

  // A simulated run also starts its cluster, and its tasks vary anew.
  static bool is_too_slow(const SimulatedSizing& today, const RunList& runs) {
    constexpr double kMostVariation = 1.3;
    constexpr Millis kLongestStart = 10 * kMinute;
    const Millis longest = std::ranges::max(runs, {}, &Run::lasted)->lasted;
    return today.longest_s > kMostVariation * in_seconds(longest) + in_seconds(kLongestStart);
  }

  // The limit on time counts from the logs, or each new patch would add as much again.
  double time_used_by(const scenario::Overrides& own_files, const scenario::LoggedJob& all,
                      const Setup& setup, const std::string& job) {
    constexpr double kNoticeable = 1.03;
    const SizingOptions& options = profile_.request.sizing;
    const std::vector<Millis> logged = Sizer(all, setup, options, {}).run_times();
    const std::vector<Millis> written = Sizer(all, setup, options, own_files).run_times();
    double factor = 1;
    for (std::size_t kind = 0; kind < std::min(logged.size(), written.size()); ++kind)
      factor = std::max(factor, static_cast<double>(written[kind]) /
                                    static_cast<double>(std::max<Millis>(1, logged[kind])));
    if (factor < kNoticeable) return 1;
    warnings_.add(
        "as its file describes it, {} takes {} longer than in its logs. That counts towards "
        "--slowdown",
        in_quotes(job), percent(factor - 1));
    return factor;
  }

  // A log's peak alone knows nothing of the job's files, or of how full its executors were.
  static void bound_the_heap(JobProfile& job, const description::LoggedMemory& logged,
                             double margin) {
    if (job.memory.verdict != MemoryVerdict::kShrink) return;
    const Bytes heap = job.proposal->current.heap > 0 ? job.proposal->current.heap : logged.heap;
    const Bytes needed = std::ceil((1 + margin) * logged.sufficient_heap / kGiB) * kGiB;
    if (needed > *job.memory.proposed + kGiB) job.memory.proposed = needed;
    if (*job.memory.proposed < heap) return;
    job.memory.verdict = MemoryVerdict::kKeep;
    job.memory.proposed.reset();
  }

  static void note_new_heap(JobProfile& job) {
    const Bytes heap = job.proposal->better->heap;
    if (heap == job.proposal->current.heap) return;
    job.memory.proposed = heap;
    job.memory.verdict =
        heap < job.proposal->current.heap ? MemoryVerdict::kShrink : MemoryVerdict::kGrow;
  }

  const spec::Job* spec_for(const JobProfile& job) const {
    const auto own = std::ranges::find_if(specs_, [&](const spec::Job& each) {
      return scenario::is_logged_as(each, job.name, profile_.runs[job.runs.back()].job_title) ||
             (specs_.size() == 1 && profile_.jobs.size() == 1);
    });
    return own == specs_.end() ? nullptr : &*own;
  }

  // A cluster is resized only from the logs of all that runs on it, and of nothing else.
  std::string doubt_about_the_cluster(const JobProfile& job, const spec::Job& own) const {
    const spec::Task* const task = spec::first_task_logged_as(own, job.name);
    if (own.clusters.size() > 1 && task == nullptr)
      return fmt::format("its logs do not show which of the job's {} clusters they are from",
                         own.clusters.size());
    if (own.clusters.size() == 1 && own.clusters.front().applications > 1)
      return fmt::format(
          "its cluster runs {} applications. To size it for all, give `optimize` a phase for each",
          own.clusters.front().applications);
    for (const JobProfile& other : profile_.jobs) {
      if (&other != &job && spec_for(other) == &own &&
          spec::first_task_logged_as(own, other.name) == task)
        return fmt::format("the logs of {} match the same cluster", in_quotes(other.name));
    }
    return "";
  }

  scenario::Overrides files_of(const spec::Job* own) const {
    if (own == nullptr) return {};
    scenario::Overrides files = profile_.request.specs;
    if (specs_.size() > 1) files.spec_choice.job = own->id.empty() ? own->name : own->id;
    return files;
  }

  void add_to_patch(const JobProfile& job, std::unique_ptr<Sizer> sizer) {
    if (const auto obstacle = obstacle_to_a_patch(sizer->study()))
      return leave_out(job.name, *obstacle);
    amendments_.push_back(sizers_.emplace_back(std::move(sizer))->amendment(job.name));
  }

  void leave_out(const std::string& job, const std::string& reason) {
    profile_.left_out_of_the_patch[job] = reason;
    warnings_.add("the patch leaves out {}: {}", in_quotes(job), reason);
  }

  Profile& profile_;
  const std::vector<spec::Job>& specs_;
  Warnings& warnings_;
  std::vector<std::unique_ptr<Sizer>> sizers_;
  std::vector<Amendment> amendments_;
};

}  // namespace

void size_jobs(Profile& profile, const std::vector<spec::Job>& specs,
               const sim::Execution& execution, Warnings& warnings) {
  EstateSizer sizer(profile, specs, warnings);
  const std::size_t top = std::min(profile.request.top, profile.jobs.size());
  try {
    for (std::size_t rank = 0; rank < top && !execution.stopped(); ++rank) {
      if (execution.progress)
        execution.progress(static_cast<double>(rank) / static_cast<double>(top));
      sizer.size(profile.jobs[rank], {execution.threads, execution.stop});
    }
  } catch (const Stopped&) {
    return;
  }
  if (!specs.empty() && !execution.stopped()) profile.patch = sizer.patch();
}

scenario::LoggedJob workload_of(const Profile& profile, const JobProfile& job, Warnings& warnings) {
  const RunList runs = current_among(whole_runs(profile, job), profile.request.split);
  if (runs.empty())
    throw InputError(job.name, "has no task that succeeded, so no workload to write");
  return scenario::job_of_all(work_in(runs), warnings);
}

}  // namespace spotsim::tools::profile
