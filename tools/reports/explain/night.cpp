// Tells of a bad night of a whole estate.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/schedule.hpp"
#include "scenarios/formats/units.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/explain/report.hpp"
#include "tools/reports/sweep/report.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostJobsShown = 25;

class NightWriter {
 public:
  explicit NightWriter(const Night& night)
      : night_(night),
        estate_(night.explained),
        worst_(night.runs[night.worst]),
        clock_(estate_.schedules[worst_.job].clock) {}

  Page page() const {
    const std::vector<const Night::Run*> shown = runs_to_show();
    Table table{{"Job", "Started", "Ended", "Took", "Usually", "Nodes lost", ""}};
    table.has_remarks = true;
    for (const Night::Run* const run : shown) {
      if (run == &worst_) table.strong_rows.push_back(table.rows.size());
      const job::Outcome& outcome = run->outcome;
      table.rows.push_back({name_of(*run), time_text(outcome.submitted), time_text(run->end()),
                            rough_duration(in_seconds(outcome.duration)),
                            rough_duration(in_seconds(run->usual_duration)),
                            outcome.nodes.reclaims > 0 ? grouped(outcome.nodes.reclaims) : "",
                            remark_on(*run)});
    }
    table.drop_empty_columns();
    Page page = {Heading{fmt::format("{}: a bad night with the policy {} (run {}, seed {})",
                                     night_.portfolio, estate_.policy, night_.run, night_.seed)},
                 Note{night_.description}, lead(), timeline(shown), std::move(table)};
    page.emplace_back(Note{fmt::format(
        "Times are in {}. --policy NAME shows another policy, and `spotsim plan` says which to "
        "use.{}",
        estate_.jobs[worst_.job].facts.time_zone,
        shown.size() < night_.runs.size()
            ? fmt::format(" --format csv lists all {} runs.", grouped(night_.runs.size()))
            : "")});
    return page;
  }

  Table records() const {
    Table table;
    for (const Night::Run& run : night_.runs) {
      Record record(table);
      for (const Json keys = json_of(run); const auto& [key, value] : keys.items())
        record.add(key, value.is_null() ? "" : plain_text(value));
    }
    return table;
  }

  Json json() const {
    Json json = heading_json(night_.portfolio, night_.seed);
    json.update(
        {{"policy", estate_.policy},
         {"run", night_.run},
         {"conclusion", lead().in_one_paragraph()},
         {"date", date_text(clock_.at(night_.from))},
         {"time_zone", estate_.jobs[worst_.job].facts.time_zone},
         {"critical_path", critical_path()},
         {"reclaims_at_s", mapped(night_.reclaims, [this](Millis at) { return since(at); })},
         {"jobs", mapped(night_.runs, [this](const auto& run) { return json_of(run); })}});
    return json;
  }

  std::vector<Moment> story() const {
    return mapped(night_.runs, [this](const Night::Run& run) {
      const std::string remark = remark_on(run);
      return Moment{run.outcome.submitted - night_.from, "run",
                    fmt::format("{} starts, and takes {}{}{}.", name_of(run),
                                rough_duration(in_seconds(run.outcome.duration)),
                                remark.empty() ? "" : ": ", remark)};
    });
  }

 private:
  const std::string& name_of(const Night::Run& run) const { return estate_.jobs[run.job].name; }
  std::string time_text(Millis time) const {
    return time_of_day_text(clock_.at(time + kMinute / 2));
  }
  double since(Millis time) const { return in_seconds(time - night_.from); }

  bool is_on_the_path(const Night::Run& run) const {
    return &run == &worst_ || (std::ranges::count(worst_.lineage.path, run.job) > 0 &&
                               run.end() <= worst_.outcome.submitted);
  }

  Words critical_path() const {
    Words names = mapped(worst_.lineage.path, [this](int job) { return estate_.jobs[job].name; });
    names.push_back(name_of(worst_));
    return names;
  }

  // The critical path comes first, then the misses, and then the longest delays.
  std::vector<const Night::Run*> runs_to_show() const {
    auto shown = mapped(night_.runs, [](const Night::Run& run) { return &run; });
    std::ranges::stable_sort(shown, std::greater(), [this](const Night::Run* run) {
      return std::tuple(is_on_the_path(*run), run->outcome.missed,
                        run->outcome.duration - run->usual_duration);
    });
    shown.resize(std::min(shown.size(), kMostJobsShown));
    std::ranges::sort(shown);
    return shown;
  }

  static std::string remark_on(const Night::Run& run) {
    const job::Outcome& outcome = run.outcome;
    if (outcome.failure == job::Failure::kParentFailed) return "never started";
    if (!outcome.succeeded()) return std::string(reason_for(outcome.failure));
    Words remarks;
    if (run.end() > run.deadline)
      remarks.push_back(rough_duration(in_seconds(run.end() - run.deadline)) + " late");
    if (outcome.retries > 0) remarks.emplace_back("retried");
    if (outcome.waited_for_room >= kMinute)
      remarks.push_back(
          fmt::format("waited {} for room", rough_duration(in_seconds(outcome.waited_for_room))));
    if (outcome.met_a_shortage) remarks.emplace_back("nodes were sold out");
    return fmt::format("{}", fmt::join(remarks, ", "));
  }

  std::string ending_text() const {
    if (!worst_.outcome.succeeded())
      return fmt::format("failed at {}, because {}", time_text(worst_.end()),
                         reason_for(worst_.outcome.failure));
    std::string landed = "landed at " + time_text(worst_.end());
    if (worst_.deadline == kNever) return landed;
    return fmt::format("{}, {} {} its deadline of {}", landed,
                       rough_duration(in_seconds(std::abs(worst_.end() - worst_.deadline))),
                       worst_.end() > worst_.deadline ? "after" : "before",
                       time_text(worst_.deadline));
  }

  Lead lead() const {
    Lead lead{fmt::format("On {}, {} {}.", date_text(clock_.at(worst_.end())), name_of(worst_),
                          ending_text()),
              {},
              worst_.outcome.missed};
    if (!worst_.lineage.path.empty())
      lead.more.push_back(
          fmt::format("Its critical path was {}.", fmt::join(critical_path(), " > ")));
    const Night::Run* slowest = nullptr;
    const auto delay = [](const Night::Run* run) {
      return run == nullptr ? kMinute : run->outcome.duration - run->usual_duration;
    };
    for (const Night::Run& run : night_.runs) {
      if (is_on_the_path(run) && run.outcome.succeeded() && delay(&run) > delay(slowest))
        slowest = &run;
    }
    if (slowest != nullptr)
      lead.more.push_back(
          fmt::format("The most time was lost in {}, which took {} longer than usual.",
                      name_of(*slowest), rough_duration(in_seconds(delay(slowest)))));
    const double missed = sum_over(night_.runs, [](const auto& run) { return run.outcome.missed; });
    lead.more.push_back(fmt::format(
        "From {} to {}, the jobs lost {}, and {} {} late or failed.", time_text(night_.from),
        time_text(night_.until), counted(night_.reclaims.size(), "node"),
        missed == 0 ? "no run" : counted(missed, "run"), missed > 1 ? "were" : "was"));
    return lead;
  }

  Chart timeline(const std::vector<const Night::Run*>& shown) const {
    enum Kind { kOther, kCritical, kLate, kFailed, kReclaim };
    Timeline timeline{.kinds = {{Tone::kPlain, "other jobs", '-'},
                                {Tone::kSpot, "critical path", '#'},
                                {Tone::kCaution, "past its deadline", '!'},
                                {Tone::kBad, "failed", 'F'},
                                {Tone::kBad, "node reclaimed", 'X'}}};
    if (worst_.deadline <= night_.until)
      timeline.x.limit = {since(worst_.deadline), "deadline of " + name_of(worst_)};
    timeline.x.label = [writer = *this](double seconds) {
      return writer.time_text(writer.night_.from + std::llround(seconds * kSecond));
    };
    const auto within = [this](Millis time) {
      return since(std::clamp(time, night_.from, night_.until));
    };
    std::map<int, std::size_t> lanes;
    for (const Night::Run* const run : shown) {
      const auto [lane, is_new] = lanes.try_emplace(run->job, lanes.size());
      if (is_new) timeline.lanes.push_back({name_of(*run)});
      std::vector<Timeline::Span>& spans = timeline.lanes[lane->second].spans;
      const Millis start = run->outcome.submitted;
      spans.push_back({is_on_the_path(*run) ? kCritical : kOther, within(start), within(run->end()),
                       remark_on(*run)});
      if (run->deadline < std::min(run->end(), night_.until))
        spans.push_back({kLate, within(std::max(start, run->deadline)), within(run->end())});
      if (!run->outcome.succeeded() && run->end() <= night_.until)
        spans.push_back({kFailed, within(run->end()), within(run->end()), remark_on(*run)});
    }
    if (!night_.reclaims.empty()) timeline.lanes.push_back({"reclaims", {}, /*starts_group=*/true});
    for (const Millis time : night_.reclaims)
      timeline.lanes.back().spans.push_back({kReclaim, since(time), since(time), time_text(time)});
    return chart("Timeline", "Each row is a job.", std::move(timeline));
  }

  Json json_of(const Night::Run& run) const {
    return {{"job", name_of(run)},
            {"started_s", since(run.outcome.submitted)},
            {"duration_s", in_seconds(run.outcome.duration)},
            {"usual_duration_s", in_seconds(run.usual_duration)},
            {"deadline_s", run.deadline < kNever ? Json(since(run.deadline)) : Json()},
            {"outcome", key_of(run.outcome.failure)},
            {"missed", run.outcome.missed},
            {"reclaims", run.outcome.nodes.reclaims},
            {"retries", run.outcome.retries},
            {"waited_for_room_s", in_seconds(run.outcome.waited_for_room)}};
  }

  const Night& night_;
  const scenario::Case& estate_;
  const Night::Run& worst_;
  const estate::LocalClock& clock_;
};

}  // namespace

std::vector<Moment> story_of(const Night& night) { return NightWriter(night).story(); }

Report explain_report(const Night& night) {
  return {.page = [&] { return NightWriter(night).page(); },
          .json = [&] { return as_json(NightWriter(night).json()); },
          .records = [&] { return NightWriter(night).records(); }};
}

}  // namespace spotsim::tools
