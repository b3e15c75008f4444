#include "tools/reports/explain/report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "scenarios/formats/document.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/platforms/platform.hpp"
#include "tools/reports/advice/assumptions.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/sweep/report.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostRoutine = 30;
constexpr std::size_t kMostMoments = 150;

std::string clock_text(Millis time) {
  const Millis seconds = time / kSecond;
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string summary_of(const Explanation& explanation) {
  const job::Outcome& outcome = explanation.outcome;
  const scenario::Facts& facts = explanation.explained.facts;
  const std::string took = duration_text(in_seconds(outcome.duration));
  std::string text =
      fmt::format("This run failed after {}: {}.", took, reason_for(outcome.failure));
  if (outcome.succeeded() && facts.is_stream) {
    text = fmt::format("The stream was available for {} of the time, and lagged by {} at worst.",
                       percent(outcome.availability), duration_text(in_seconds(outcome.max_lag)));
  } else if (outcome.succeeded()) {
    const double margin = in_seconds(std::abs(facts.deadline - outcome.duration));
    text = facts.deadline == kNever
               ? fmt::format("This run succeeded in {}.", took)
               : fmt::format("This run took {}, and {} its deadline by {}.", took,
                             outcome.missed ? "missed" : "beat", rough_duration(margin));
  }
  return text;
}

std::string cost_of(const Explanation& explanation) {
  const std::string& currency = explanation.explained.facts.currency;
  return fmt::format(
      "It lost {} and cost {}. With on-demand nodes and no reclaims, the same run costs {}.",
      counted(explanation.outcome.nodes.reclaims, "node"),
      money(explanation.sample[kCost], currency),
      money(explanation.undisturbed.nodes.bill.total(), currency));
}

Table story_table(const Explanation& explanation) {
  std::vector<Moment> story = story_of(explanation);
  if (std::ranges::count_if(story, &Moment::routine) > std::ptrdiff_t{kMostRoutine}) {
    std::erase_if(story, std::mem_fn(&Moment::routine));
  }
  if (story.size() > kMostMoments) {
    story[kMostMoments - 2].text =
        fmt::format("({} more events; --format csv or --format json lists them all.)",
                    story.size() - kMostMoments + 1);
    story.erase(story.begin() + kMostMoments - 1, story.end() - 1);
  }
  Table table{{"Time", "What happened"}, {}, 2};
  for (const Moment& moment : story) table.rows.push_back({clock_text(moment.time), moment.text});
  return table;
}

// Lost slot time need not move the end by just as much: slack absorbs some, and a stage that
// waits for a few reruns adds more. This is measured as the change in idle, starting and working
// time, less what the undisturbed run loses too.
double knock_on_seconds(const Explanation& explanation) {
  const job::Outcome& calm = explanation.undisturbed;
  return in_seconds(std::llround(explanation.outcome.used.total_ms() - calm.used.total_ms() -
                                 calm.lost.total_ms()));
}

Table time_table(const Explanation& explanation) {
  Table table{{"Where the time went", ""}};
  const auto add = [&](const char* label, double seconds) {
    if (std::abs(seconds) >= 0.001) table.rows.push_back({label, duration_text(seconds)});
  };
  add("Run time with no reclaims", in_seconds(explanation.undisturbed.duration));
  add("Redoing killed tasks", explanation.sample[kLostToKilledTasks]);
  add("Redoing lost shuffle and cache", explanation.sample[kLostToRecomputing]);
  add("Waiting for nodes", explanation.sample[kLostToWaiting]);
  add("Failed attempts and restarts", explanation.sample[kLostToRestarts]);
  add("Checkpoints", explanation.sample[kLostToCheckpoints]);
  const double knock_on = knock_on_seconds(explanation);
  add(knock_on > 0 ? "Other cores idle until the rework ended" : "Delay absorbed by spare cores",
      knock_on);
  // A retry or a checkpoint of one phase can cut across another that runs beside it.
  const double gap = in_seconds(explanation.outcome.duration - explanation.undisturbed.duration) -
                     explanation.sample[kLost] - knock_on;
  if (std::abs(gap) >= 1) add("Other causes", gap);
  add("Total", in_seconds(explanation.outcome.duration));
  return table;
}

Table bill_table(const Explanation& explanation) {
  const billing::Bill& bill = explanation.outcome.nodes.bill;
  const scenario::Facts& facts = explanation.explained.facts;
  Table table{{"Bill", ""}};
  const auto add = [&](const std::string& label, double amount) {
    if (amount > 0) table.rows.push_back({label, money(amount, facts.currency)});
  };
  add("Spot instances", bill.spot_instances);
  add("On-demand instances", bill.on_demand_instances);
  add(scenario::platform_named(facts.platform).traits().fee_unit.value_or("Platform fee"),
      bill.platform);
  add("Disks", bill.disks);
  add("Idle pool nodes", bill.pool);
  add("Checkpoint storage", bill.checkpoints);
  add("Shuffle traffic and service", bill.shuffle);
  add("Total bill", explanation.sample[kCost]);
  add("A rerun on on-demand nodes", explanation.sample[kRerunCost]);
  add("Penalty", explanation.sample[kPenaltyCost]);
  return table;
}

Json explain_json(const Explanation& explanation) {
  Json json = {{"version", 1},
               {"release", release()},
               {"name", explanation.scenario},
               {"policy", explanation.explained.policy},
               {"seed", explanation.seed},
               {"run", explanation.run},
               {"outcome", key_of(explanation.outcome.failure)},
               {"missed", explanation.outcome.missed}};
  for (int index = kDuration; index < kMetrics; ++index) {
    const auto metric = static_cast<Metric>(index);
    if (explanation.sample.has(metric) || info_of(metric).scope == MetricInfo::kSuccesses)
      json[std::string(info_of(metric).name)] = explanation.sample[metric];
  }
  json["undisturbed_s"] = in_seconds(explanation.undisturbed.duration);
  json["knock_on_s"] =
      explanation.outcome.succeeded() ? Json(knock_on_seconds(explanation)) : Json();
  for (const Moment& moment : story_of(explanation)) {
    json["events"].push_back(
        {{"at_s", in_seconds(moment.time)}, {"kind", moment.kind}, {"text", moment.text}});
  }
  json["assumed"] = facts_json(explanation.explained.facts);
  return json;
}

Table explain_records(const Explanation& explanation) {
  Table table{{"at_s", "kind", "text"}};
  for (const Moment& moment : story_of(explanation)) {
    table.rows.push_back({exact(in_seconds(moment.time)), moment.kind, moment.text});
  }
  return table;
}

// Gives the time in which no stage runs, between the first stage and the last.
Millis time_between_stages(const Explanation& explanation) {
  std::set<int> running;
  std::optional<Millis> idle_since;
  Millis total = 0;
  for (const spark::Note& note : explanation.spark.notes) {
    if (note.kind == spark::Note::kStageStarted) {
      total += note.time - std::exchange(idle_since, std::nullopt).value_or(note.time);
      running.insert(note.stage);
    } else if (note.kind == spark::Note::kStageFinished && running.erase(note.stage) > 0 &&
               running.empty()) {
      idle_since = note.time;
    }
  }
  return total;
}

// Tells what the run lost and cost, and of the failures that it was retried after.
Words setbacks_in(const Explanation& explanation) {
  constexpr std::size_t kMostTold = 2;
  Words lines = {cost_of(explanation)};
  std::size_t failures = 0;
  for (const job::Note& note : explanation.job_notes) {
    if (note.kind != job::Note::kPhaseFailed || note.time >= explanation.outcome.duration) continue;
    if (++failures > kMostTold) continue;
    lines.push_back(fmt::format("An attempt failed after {}, because {}.",
                                rough_duration(in_seconds(note.time)), reason_for(note.failure)));
  }
  if (failures > kMostTold)
    lines.push_back(fmt::format("{} failed later.", counted(failures - kMostTold, "more attempt")));
  constexpr Millis kOnePartIn = 5;
  if (const Millis idle = time_between_stages(explanation);
      failures == 0 && !explanation.sample.is_stream &&
      kOnePartIn * idle > explanation.outcome.duration)
    lines.push_back(fmt::format("For {} of the run, no stage is running, so the workers are idle.",
                                rough_duration(in_seconds(idle))));
  return lines;
}

std::string rank_text(std::optional<double> rank) {
  if (!rank) return "";
  if (*rank == 1) return " No simulated run went worse.";
  return fmt::format(" {:g}% of runs go better.", 100 * *rank);
}

Page first_screen(const Explanation& explanation) {
  const scenario::Facts& facts = explanation.explained.facts;
  const bool has_a_time = explanation.outcome.succeeded() && !facts.is_stream;
  return {
      Heading{fmt::format("{} on {}: one run with the policy {} (run {}, seed {})",
                          explanation.scenario, facts.cluster, explanation.explained.policy,
                          explanation.run, explanation.seed)},
      Note{explanation.description},
      Lead{.text = summary_of(explanation) + rank_text(explanation.rank),
           .is_bad_news = explanation.outcome.missed,
           .more = setbacks_in(explanation)},
      stages_chart(explanation),
      has_a_time ? time_table(explanation) : bill_table(explanation),
      NextSteps{{"--details for each node, each event and the bill",
                 "--policy NAME for another policy", "`spotsim sweep` for which policy to use"}}};
}

Page details_of(const Explanation& explanation) {
  const scenario::Facts& facts = explanation.explained.facts;
  Page page = {nodes_chart(explanation), story_table(explanation)};
  if (explanation.outcome.succeeded() && !facts.is_stream)
    page.emplace_back(bill_table(explanation));
  page.emplace_back(Bullets{assumptions_of({&facts})});
  return page;
}

}  // namespace

Report explain_report(const Explanation& explanation) {
  return {.page = [&] { return first_screen(explanation); },
          .details = [&] { return details_of(explanation); },
          .json = [&] { return as_json(explain_json(explanation)); },
          .records = [&] { return explain_records(explanation); }};
}

}  // namespace spotsim::tools
