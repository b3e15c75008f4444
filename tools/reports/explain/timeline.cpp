// One run as lanes: its stages, and what each node did.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scenarios/formats/figures.hpp"
#include "tools/reports/explain/report.hpp"

namespace spotsim::tools {
namespace {

enum Kind { kStarting, kOnDemand, kSpot, kStage, kRework, kWarned, kCheckpoint, kLoss };
constexpr std::size_t kMostStagesOnAScreen = 8;
constexpr std::size_t kMostStageLanes = 12;
constexpr std::size_t kMostNodeLanes = 40;

void add_stages(const Explanation& explanation, std::size_t most_lanes, Timeline& timeline) {
  const spark::Workload& workload = *explanation.explained.model.jobs.front().workload;
  const bool one_lane = workload.stages().size() > most_lanes;
  for (const spark::PlannedStage& stage : workload.stages()) timeline.lanes.push_back({stage.name});
  if (one_lane) timeline.lanes = {{"stages"}};
  std::vector<Millis> failures;
  Timeline::Lane checkpoints{"checkpoints"};
  for (const job::Note& note : explanation.job_notes) {
    if (note.kind == job::Note::kPhaseFailed) failures.push_back(note.time);
    if (note.kind == job::Note::kCheckpointWritten)
      checkpoints.spans.push_back({kCheckpoint, in_seconds(note.time), in_seconds(note.time)});
  }
  failures.push_back(explanation.outcome.duration);

  std::map<int, std::size_t> open_spans;  // Each stage that is running has its place in its lane.
  std::vector<bool> has_run(workload.stages().size());
  using enum spark::Note::Kind;
  for (const spark::Note& note : explanation.spark.notes) {
    if (note.stage < 0) continue;
    std::vector<Timeline::Span>& spans = timeline.lanes[one_lane ? 0 : note.stage].spans;
    if (note.kind == kStageStarted) {
      const bool again = note.attempt > 0 || (has_run[note.stage] && !explanation.sample.is_stream);
      has_run[note.stage] = true;
      // Unless it ends sooner, it ends with the attempt that it is part of.
      const Millis until = *std::upper_bound(failures.begin(), failures.end() - 1, note.time);
      open_spans[note.stage] = spans.size();
      spans.push_back({again ? kRework : kStage, in_seconds(note.time), in_seconds(until),
                       workload.stage(note.stage).name + ", " + counted(note.count, "task")});
    } else if (note.kind == kStageFinished || note.kind == kStageFailed) {
      if (auto open = open_spans.extract(note.stage))
        spans[open.mapped()].until = in_seconds(note.time);
    }
  }
  if (!checkpoints.spans.empty()) timeline.lanes.push_back(std::move(checkpoints));
}

// A replacement goes in the first lane that is free. Returns how many lanes are not shown.
std::size_t add_nodes(const Explanation& explanation, Timeline& timeline) {
  std::vector<fleet::Usage> nodes = explanation.nodes;
  std::erase_if(nodes, [](const fleet::Usage& node) { return node.period.idle; });
  std::ranges::sort(nodes, {}, [](const fleet::Usage& node) {
    return std::tuple(node.worker >= 0, node.period.from, node.worker);
  });
  std::vector<Timeline::Lane> lanes;
  std::vector<std::pair<bool, Millis>> taken;  // Each says whether by a worker, and until when.
  for (const fleet::Usage& node : nodes) {
    const billing::BillingPeriod& period = node.period;
    const bool is_worker = node.worker >= 0;
    const auto is_free = [&](const auto& each) {
      return each.first == is_worker && each.second <= period.from;
    };
    const std::size_t lane = std::ranges::find_if(taken, is_free) - taken.begin();
    const std::string name = is_worker ? fmt::format("worker {}", node.worker) : "driver";
    if (lane == lanes.size()) lanes.push_back({name, {}, lanes.empty()});
    taken.resize(lanes.size());
    taken[lane] = {is_worker, period.until};
    const auto add = [&](Kind kind, Millis from, Millis until) {
      if (from < until || kind == kLoss)
        lanes[lane].spans.push_back({kind, in_seconds(from), in_seconds(until), name});
    };
    add(kStarting, period.from, std::min(period.ready, period.until));
    add(period.spot ? kSpot : kOnDemand, period.ready, period.until);
    add(kWarned, node.warned, period.until);
    if (period.reclaimed) add(kLoss, period.until, period.until);
  }
  const std::size_t shown = std::min(lanes.size(), kMostNodeLanes);
  timeline.lanes.insert(timeline.lanes.end(), lanes.begin(), lanes.begin() + shown);
  return lanes.size() - shown;
}

Timeline stages_of(const Explanation& explanation, std::size_t most_lanes) {
  // These are in the order of Kind.
  Timeline timeline{.kinds = {{Tone::kPlain, "starting", '.'},
                              {Tone::kOnDemand, "on-demand", '='},
                              {Tone::kSpot, "spot", '-'},
                              {Tone::kGood, "first run", '#'},
                              {Tone::kBad, "rework", 'R'},
                              {Tone::kCaution, "warned", '!'},
                              {Tone::kOnDemand, "checkpoint", 'C'},
                              {Tone::kBad, "reclaimed", 'X'}}};
  if (const Millis deadline = explanation.explained.facts.deadline; deadline < kNever) {
    timeline.x.limit = {in_seconds(deadline), "deadline"};
  }
  add_stages(explanation, most_lanes, timeline);
  return timeline;
}

// A later kind is drawn over an earlier one.
Timeline in_layers(Timeline timeline) {
  for (Timeline::Lane& lane : timeline.lanes)
    std::ranges::stable_sort(lane.spans, {}, &Timeline::Span::kind);
  return timeline;
}

}  // namespace

Chart stages_chart(const Explanation& explanation) {
  Timeline timeline = stages_of(explanation, kMostStagesOnAScreen);
  Timeline::Lane losses{"lost nodes"};
  for (const fleet::Usage& node : explanation.nodes) {
    const double until = in_seconds(node.period.until);
    if (node.period.reclaimed && !node.period.idle) losses.spans.push_back({kLoss, until, until});
  }
  if (!losses.spans.empty()) timeline.lanes.push_back(std::move(losses));
  return chart("Timeline", "Each stage is drawn while it runs.", in_layers(std::move(timeline)));
}

Chart nodes_chart(const Explanation& explanation) {
  Timeline timeline = stages_of(explanation, kMostStageLanes);
  const std::size_t hidden = add_nodes(explanation, timeline);
  return chart(
      hidden > 0 ? fmt::format("Each node ({} more workers not shown)", hidden) : "Each node",
      "Stages are above and nodes below. A replacement node continues the row of the node that was "
      "lost.",
      in_layers(std::move(timeline)));
}

}  // namespace spotsim::tools
