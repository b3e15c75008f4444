#include "tools/reports/calibrate/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/formats/text.hpp"
#include "scenarios/formats/units.hpp"

namespace spotsim::tools {
namespace {

constexpr std::size_t kMostRows = 30;

std::string hourly_chance(double hazard) {
  const double chance = -std::expm1(-hazard);
  return chance > 0.9995 ? "100%" : percent(chance);
}
std::string hours_text(double hours) { return grouped(hours, hours < 100 ? 1 : 0); }

// Shows the first kMostRows rows. JSON has them all.
void add_table(Page& page, const std::string& title, Table table) {
  const std::size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, kMostRows));
  page.insert(page.end(), {Heading{title}, std::move(table)});
  if (rows > kMostRows) {
    add_paragraph(page, "{} more rows are in --format json.", grouped(rows - kMostRows));
  }
}

void add_paragraph_on_age(Page& page, const Calibration& result) {
  if (result.by_age.empty() || !result.by_age.front().factor) return;
  const auto& youngest = result.by_age.front();
  add_paragraph(
      page,
      "That is for nodes of all ages. In a node's first {}, expect {}. Simulations allow for that.",
      duration_text(in_seconds(youngest.until)),
      hazard_text(result.belief->median * *youngest.factor));
}

void add_verdict(Page& page, const Calibration& result) {
  const ReclaimRate& rate = *result.overall;
  const std::string expected =
      fmt::format("{} of spot nodes", hourly_chance(result.belief->median));
  const std::string range = fmt::format("The likely range is {}.", likely_rates(*result.belief));
  if (rate.enough) {
    page.emplace_back(
        Lead{.text = fmt::format("Plan for {} to be reclaimed each hour. {}", expected, range),
             .more = {fmt::format("Your history alone gives {} an hour, from {}.",
                                  hourly_chance(rate.hazard.value), evidence_of(result)),
                      fmt::format("spotsim combined that with {}, its starting guess for an "
                                  "average node type (--prior).",
                                  hourly_chance(result.prior_hazard))}});
  } else {
    page.emplace_back(
        Lead{.text = fmt::format("There is too little history to measure your reclaim rate: {}.",
                                 evidence_of(result)),
             .is_bad_news = true,
             .more = {"Collect more, until it has reclaims on at least five separate occasions.",
                      fmt::format("For now, the best guess is that {} are reclaimed each hour. {}",
                                  expected, range),
                      fmt::format("spotsim combined your history with {}, its starting guess for "
                                  "an average node type (--prior).",
                                  hourly_chance(result.prior_hazard))}});
  }
  if (const double lower = std::min(rate.hazard.value, result.prior_hazard);
      rate.enough && result.belief->median < lower &&
      hourly_chance(result.belief->median) != hourly_chance(lower))
    add_paragraph(page,
                  "The result is a little below both, because it is a median and not a mean.");
  add_paragraph_on_age(page, result);
  Bullets offenders;
  for (const GroupRate& group : result.groups) {
    if (!group.chronic || offenders.items.size() == kMostRows) continue;
    offenders.items.push_back(fmt::format(
        "{} ({}): {}, against {} for the rest{}", group.name, grouping_name(group.grouping),
        hazard_text(group.rate.hazard.value), hazard_text(group.others_hazard),
        group.grouping == Grouping::kType ? " of its family" : ""));
  }
  if (!offenders.items.empty()) {
    page.insert(page.end(), {Heading{"Reclaimed much more often than the rest"}, offenders});
  } else if (rate.enough && !result.groups.empty()) {
    add_paragraph(page, "No family, zone or type is clearly worse than the rest.");
  }
}

// This is note_on for a reader. CSV keeps the shorter words, which scripts match.
std::string remark_on(const GroupRate& group) {
  return group.chronic ? "much higher" : group.rate.enough ? "" : "too little data";
}

void add_groups(Page& page, const Calibration& result) {
  if (result.groups.empty()) return;
  Table table{
      {"By", "Name", "Reclaims", "Node-hours", "Chance an hour", "95% interval", "Note"}, {}, 2};
  for (const GroupRate& group : result.groups) {
    const auto& [reclaims, node_hours, hazard, enough] = group.rate;
    table.rows.push_back({grouping_name(group.grouping), group.name, grouped(reclaims),
                          hours_text(node_hours), hourly_chance(hazard.value), hazard_range(hazard),
                          remark_on(group)});
  }
  const bool adjusted = !result.by_age.empty() && result.by_age.front().factor;
  add_table(page, adjusted ? "Reclaim rates, adjusted for the age of the nodes" : "Reclaim rates",
            table);
}

void add_ages(Page& page, const Calibration& result) {
  if (result.by_age.size() < 2 || result.overall->reclaims == 0) return;
  Table table{{"Age", "Reclaims", "Node-hours", "Reclaims a node-hour", "95% interval",
               "Times the average"}};
  for (const auto& [from, until, rate, at_cap, factor] : result.by_age) {
    table.rows.push_back(
        {duration_text(in_seconds(from)) +
             (until == kNever ? " and more" : " to " + duration_text(in_seconds(until))),
         grouped(rate.reclaims), hours_text(rate.node_hours), grouped(rate.hazard.value, 3),
         fmt::format("{:.3f} to {:.3f}", rate.hazard.low, rate.hazard.high),
         at_cap   ? "24h cap"
         : factor ? grouped(*factor, 2)
                  : ""});
  }
  page.insert(page.end(), {Heading{"Reclaims by a node's age"}, table});
  if (!result.by_age.front().factor) {
    add_paragraph(
        page,
        "For nodes of the same type and zone, age makes no clear difference to the reclaim rate.");
  }
  if (result.max_lifetime > 0) {
    add_paragraph(page,
                  "The cloud ends these nodes at 24 hours, so the other figures count only each "
                  "node's first 23 hours.");
  }
}

void add_crunches(Page& page, const CrunchFit& fit) {
  Table table{{"Figure", "Estimate", "95% interval"}};
  const auto add_share = [&](const char* label, const std::optional<Fitted>& share) {
    if (share) table.rows.push_back({label, percent(share->value), share_range(*share)});
  };
  add_share("Share of all reclaims", fit.share);
  add_share("Chance that a shortage takes a given node", fit.takes);
  if (fit.lasts_s) {
    table.rows.push_back(
        {"Mean length", duration_text(fit.lasts_s->value), duration_range(*fit.lasts_s)});
  }
  add_share("Also hit the same family in another zone", fit.across_zones);
  add_share("Also hit another family in the same zone", fit.across_families);
  add_share("Also hit another family in another zone", fit.across_region);

  page.emplace_back(Heading{"Spot shortages (market.crunch)"});
  if (!table.rows.empty()) page.emplace_back(std::move(table));
  if (fit.is_size_assumed()) {
    add_paragraph(page,
                  "A trace of one instance cannot show how many nodes a shortage takes, so spotsim "
                  "assumes that each loss is a shortage that takes every node.");
  } else if (fit.share && !fit.takes) {
    add_paragraph(page,
                  "There is no sign of shortages: nodes are reclaimed together no more often than "
                  "by chance.");
  }
  if (!fit.too_thin.empty()) {
    add_paragraph(page, "There is too little history to estimate {}: {}.",
                  fit.share ? "how long shortages last" : "shortages", fit.too_thin);
  }
}

void add_latencies(Page& page, const Calibration& result) {
  if (result.latencies.empty()) return;
  Table table{{"Wait", "Samples", "Median", "95% interval"}};
  for (const auto& [key, samples, median_s, enough] : result.latencies) {
    table.rows.push_back({key, grouped(samples), duration_text(median_s.value),
                          enough ? duration_range(median_s) : "too few samples"});
  }
  page.insert(page.end(), {Heading{"Launch times"}, table});
}

void add_sessions(Page& page, std::vector<ClusterSession> sessions) {
  if (sessions.empty()) return;
  std::ranges::stable_sort(sessions, std::greater(), &ClusterSession::spot_workers_lost);
  Table table{{"Cluster", "Type", "Ran", "Worker-hours", "Reclaimed", "Other losses",
               "Slowest replacement"},
              {},
              2};
  for (const ClusterSession& session : sessions) {
    const auto worst = std::ranges::max_element(session.recoveries);
    table.rows.push_back({session.place.cluster, session.place.type,
                          duration_text(in_seconds(session.running)),
                          hours_text(session.worker_hours), grouped(session.spot_workers_lost),
                          grouped(session.other_workers_lost),
                          session.recoveries.empty() ? "" : duration_text(in_seconds(*worst))});
  }
  add_table(page, "Clusters", table);
}

void add_prices(Page& page, const PriceFit& fit) {
  Table table{{"Type", "Mean", "Lowest", "Highest", "Saving on the list price"}};
  for (const auto& [type, mean, least, most, on_demand] : fit.types) {
    table.rows.push_back({type, grouped(mean, 4), grouped(least, 4), grouped(most, 4),
                          on_demand ? percent(1 - mean / *on_demand) : "not in the catalog"});
  }
  add_table(page, "Spot prices in USD an hour, " + fit.period.dates(), table);
  const auto zones = mapped(
      fit.by_zone, [](auto& zone) { return fmt::format("{} {:.3f}", zone.first, zone.second); });
  std::string text =
      zones.size() > 1 ? fmt::format("Price factors by zone: {}. ", listed(zones)) : "";
  text += fit.volatility ? fmt::format("Spot prices typically vary by {} around their mean",
                                       percent(*fit.volatility))
                         : "spotsim needs three days of prices to estimate how much they vary";
  if (fit.drift)
    text += ", and a rise or fall lasts about " + duration_text(in_seconds(*fit.drift));
  page.emplace_back(Paragraph{text + "."});
}

void add_advisor(Page& page, const Calibration& result) {
  constexpr std::array kLabels = {"under 5%", "5% to 10%", "10% to 15%", "15% to 20%", "over 20%"};
  Table table{{"Band", "Interruptions", "Types"}, {}, 2};
  for (int band = 0; band < static_cast<int>(kLabels.size()); ++band) {
    const auto types =
        std::ranges::count(result.advisor_bands, band, [](auto& e) { return e.second; });
    table.rows.push_back({std::to_string(band), kLabels[band], grouped(types)});
  }
  page.insert(
      page.end(),
      {Heading{"The Spot Advisor's bands in " + result.region}, table,
       Paragraph{"The bands are not reclaim rates. spotsim uses them only to adjust a preset's "
                 "rate for each instance type, and a rate from your own history replaces them."}});
}

void add_eviction_bands(Page& page, const Calibration& result) {
  std::map<double, std::pair<Belief, int>> by_rate;
  for (const auto& [type, rate] : result.banded_rates)
    ++by_rate.try_emplace(rate.median, rate, 0).first->second.second;
  Table table{{"Assumed rate", "Likely range an hour", "Types"}, {}, 2};
  for (const auto& [median, band] : by_rate)
    table.rows.push_back({hazard_text(median), likely_rates(band.first), grouped(band.second)});
  page.insert(page.end(), {Heading{"Eviction bands in " + result.region}, table,
                           Paragraph{"A band gives only a range, so spotsim assumes the likeliest "
                                     "rate in that range for each instance type."}});
}

void add_all_but_reclaims(Page& page, const Calibration& result) {
  add_latencies(page, result);
  add_sessions(page, result.sessions);
  if (result.prices) add_prices(page, *result.prices);
  if (!result.advisor_bands.empty()) add_advisor(page, result);
  if (!result.banded_rates.empty()) add_eviction_bands(page, result);
}

// Shortages bear on deadlines more than the rate does.
std::string shortages_text(const CrunchFit& fit) {
  if (!fit.share)
    return "There is too little history to measure spot shortages, so the built-in figures stay.";
  if (fit.is_size_assumed()) return "";
  const std::string share = grouped(100 * fit.share_to_plan_for()) + "%";
  return fit.takes
             ? fmt::format(
                   "About {} of the reclaims came in shortages, which take many nodes at once.",
                   share)
             : fmt::format(
                   "No shortage took many of your nodes at once. One could still come, so the "
                   "estimates assume that {} of reclaims come that way.",
                   share);
}

Page first_screen(const Calibration& result) {
  Page page = {Heading{"Calibration from " + (result.sources.size() == 1
                                                  ? result.sources.front().file
                                                  : counted(result.sources.size(), "file"))}};
  NextSteps next{{"--write-market market.yaml to save these estimates",
                  "`spotsim roi --set market.file=market.yaml` to use them"}};
  if (!result.market_file.empty())
    next.commands = {fmt::format("`spotsim roi --set market.file={}` to use the saved estimates",
                                 result.market_file)};
  if (result.overall) {
    add_verdict(page, result);
    page.emplace_back(Paragraph{shortages_text(result.crunch)});
    next.commands.emplace_back("--details for the rates by type, zone and age");
  } else {
    add_all_but_reclaims(page, result);
  }
  page.emplace_back(std::move(next));
  return page;
}

Page details_of(const Calibration& result) {
  Page page;
  if (!result.overall) return page;
  add_paragraph(page, "For the history alone, the 95% interval is {} an hour.",
                hazard_range(result.overall->hazard));
  add_groups(page, result);
  add_ages(page, result);
  add_crunches(page, result.crunch);
  add_all_but_reclaims(page, result);
  return page;
}

}  // namespace

std::string evidence_of(const Calibration& calibration) {
  std::string text =
      fmt::format("{} in {} node-hours", counted(calibration.overall->reclaims, "reclaim"),
                  hours_text(calibration.overall->node_hours));
  if (!calibration.period.is_known()) return text;
  const std::string first = date_text(calibration.period.from);
  const std::string last = date_text(calibration.period.until);
  return text + (first == last ? " on " + first : fmt::format(" between {} and {}", first, last));
}

std::string note_on(const GroupRate& group) {
  return group.chronic ? "chronic" : group.rate.enough ? "" : "too thin";
}

std::string grouping_name(Grouping grouping) {
  constexpr std::array kNames = {"family", "zone", "family/zone", "type"};
  return kNames[static_cast<std::size_t>(grouping)];
}

std::string hazard_range(const Fitted& hazard) {
  return hourly_chance(hazard.low) + " to " + hourly_chance(hazard.high);
}

std::string likely_rates(const Belief& belief) {
  const double factor = std::exp(1.2816 * belief.uncertainty);
  return hazard_range({belief.median, belief.median / factor, belief.median * factor});
}

std::string share_range(const Fitted& share) {
  if (share.is_assumed) return "assumed";
  return fmt::format("{:.0f}% to {:.0f}%", std::floor(100 * share.low),
                     std::ceil(100 * share.high));
}

std::string duration_range(const Fitted& seconds) {
  return duration_text(seconds.low) + " to " + duration_text(seconds.high);
}

Report calibration_report(const Calibration& calibration) {
  return {.page = [&] { return first_screen(calibration); },
          .details = [&] { return details_of(calibration); },
          .json = [&] { return calibration_json(calibration); },
          .records = [&] { return calibration_records(calibration); }};
}

}  // namespace spotsim::tools
