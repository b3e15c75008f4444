#pragma once

#include <fmt/format.h>

#include <array>
#include <map>
#include <memory>
#include <regex>
#include <string>
#include <vector>

#include "scenarios/clouds/clouds.hpp"
#include "scenarios/compile/case.hpp"
#include "scenarios/description/job.hpp"
#include "scenarios/formats/units.hpp"

namespace spotsim::scenario {

// Adds what one job buys to the shared cloud, as offers and quotas, and gives their indices.
class Offers {
 public:
  Offers(const description::Job& job, SharedCloud& cloud)
      : market_(job.market), prices_(job.prices), cloud_(cloud) {}

  Words zones_of(const description::Cluster& cluster) const {
    if (cluster.names_zone) return {known_zone(cluster.zone)};
    const bool is_pooled = cluster.driver().pool.has_value();
    return is_pooled || !find_cloud(market_.cloud)->zone_separator ? Words{market_.zones.front()}
                                                                   : market_.zones;
  }

  int offer(const description::NodeType& type, const std::string& zone, bool preemptible) {
    const auto* const factor = first_of(market_.price_by_zone, {zone});
    market::OfferSpec offer{
        .type = type.name,
        .family = type.family,
        .zone = zone,
        .cloud = market_.cloud,
        .spot_price = type.spot * (1 - *prices_.spot_discount) * (factor != nullptr ? **factor : 1),
        .on_demand_price = type.on_demand * (1 - *prices_.on_demand_discount)};
    const auto [known, is_new] = cloud_.offers.try_emplace(
        fmt::format("{} {} {} {} {} {}", market_.identity, type.name, zone, preemptible,
                    offer.spot_price, offer.on_demand_price),
        static_cast<int>(cloud_.spec.offers.size()));
    if (!is_new) return known->second;

    std::shared_ptr<const market::RegionSpec>& region = regions_[preemptible ? 1 : 0];
    if (!region) {
      market::RegionSpec rules = market_.rules;
      const Millis lifetime = market_.max_lifetime.value_or(preemptible ? kDay : 0);
      if (lifetime > 0 && lifetime < kMinute) market_.max_lifetime.fail("must be at least 1min");
      if (lifetime > 0) rules.max_lifetime = lifetime;
      region = std::make_shared<market::RegionSpec>(std::move(rules));
    }
    offer.region = region;
    for (const bool spot : {false, true})
      offer.quotas[spot ? 1 : 0] =
          find_cloud(market_.cloud)->quota_of(type.family, *market_.region, spot);
    if (const auto* const traces = first_of(market_.traces, {zone, ""})) {
      offer.traces = *traces;
    } else {
      read_hazard(type, offer);
    }

    const market::CrunchRules& crunch = region->crunch;
    if (offer.hazard_per_hour > kHighestHazard)
      market_.place.fail("the reclaim rate is above the limit of 63%/min");
    if (offer.hazard_per_hour * crunch.share / crunch.takes * in_hours(crunch.lasts) >
        kMostCrunchesUnderWay) {
      market_.place.below("crunch").fail(
          "spot shortages come so often and last so long that spot is never available; lower "
          "crunch.share or crunch.lasts");
    }
    if (const auto* const row =
            first_of(market_.loadings, {type.family + "/" + zone, type.family, zone})) {
      offer.loadings = *row;
    } else if (!market_.loadings.empty()) {
      market_.place.below("crunch.correlation.names")
          .warn("has no row for {}/{}, so spotsim uses the default correlations there", type.family,
                zone);
    }
    cloud_.spec.offers.push_back(std::move(offer));
    return known->second;
  }

  std::vector<int> quotas(const description::NodeType& type, bool spot) {
    std::vector<int> indices;
    for (const description::Quota& quota : market_.quotas) {
      const Value<int>& vcpus = spot ? quota.spot_vcpus : quota.on_demand_vcpus;
      if (!vcpus || (!quota.family.empty() && quota.family != type.family)) continue;
      const auto [known, is_new] = cloud_.quotas.try_emplace(
          fmt::format("{} {} {}", market_.cloud, *market_.region, vcpus.path()),
          static_cast<int>(cloud_.spec.quota_vcpus.size()));
      if (is_new) cloud_.spec.quota_vcpus.push_back(*vcpus);
      indices.push_back(known->second);
    }
    return indices;
  }

  // Describes the market in `facts`, with the mean rate of these offers of one type. A cluster is
  // as likely to run in any of their zones.
  void describe(const std::vector<int>& offers, Facts& facts) const {
    const market::OfferSpec& spec = cloud_.spec.offers[offers.front()];
    const auto excess = [&](int offer) {
      return cloud_.spec.offers[offer].hazard_per_hour - spec.hazard_per_hour;
    };
    const market::CrunchRules& crunch = market_.rules.crunch;
    const bool calibrated = market_.is_calibrated;
    facts.hazard_per_hour =
        spec.hazard_per_hour + sum_over(offers, excess) / static_cast<double>(offers.size());
    facts.rate_depends_on_age = !spec.region->by_age.empty();
    facts.uncertainty = facts.hazard_per_hour > 0 ? spec.uncertainty : 0;
    facts.observed = market_.observed;
    facts.market_is_measured = calibrated || !spec.traces.empty();

    std::string reclaims = "recorded availability, replayed";
    if (spec.traces.empty()) {
      const std::string basis = calibrated ? "calibrated"
                                : market_.rate || !market_.rates.empty()
                                    ? "as stated"
                                    : market_.preset + " preset";
      reclaims = fmt::format("{}, {} reclaimed at {}", basis, spec.type,
                             hazard_text(facts.hazard_per_hour));
    }
    if (crunch.share > 0 && facts.hazard_per_hour > 0) {
      facts.crunch_lasts = crunch.lasts;
      reclaims += fmt::format(
          ", with {:.0f}% of reclaims in shortages that take {:.0f}% of nodes and last {}",
          100 * crunch.share, 100 * crunch.takes, duration_text(in_seconds(crunch.lasts)));
    }
    facts.market = fmt::format(
        "{}; {} of warning; {} {}{}", reclaims, duration_text(in_seconds(market_.rules.warning)),
        market_.cloud, *market_.region, market_.is_scripted ? "; with scripted events" : "");
  }

 private:
  // The Spot Advisor's bands rank types, but are no rates. The worst is taken to lose twice as many
  // nodes as the best, and the middle one has the preset's rate; see docs/model-market.md.
  static constexpr std::array kBandFactors = {0.7, 0.85, 1.0, 1.2, 1.4};
  static constexpr int kMiddleBand = 2;
  static constexpr double kHighestHazard = 60;  // The hazard is per hour.
  // This limits the mean number of crunches under way at once in one market.
  static constexpr double kMostCrunchesUnderWay = 50;
  static constexpr std::size_t kLongestZone = 60;

  // Returns what the first of these keys that is there holds, or null.
  template <class T>
  static const T* first_of(const std::map<std::string, T>& map, const Words& keys) {
    for (const std::string& key : keys) {
      if (const auto found = map.find(key); found != map.end()) return &found->second;
    }
    return nullptr;
  }

  // A zone need not be listed, since clusters from specs name theirs and the default list is short.
  std::string known_zone(const Value<std::string>& zone) const {
    std::string name = lower_case(*zone);
    for (const std::string& listed : market_.zones) {
      if (lower_case(listed) == name) return listed;
    }
    static const std::regex zone_name("[a-z]+(-[a-z0-9]+)*-[a-z]*[0-9]+-?[a-z]");
    const bool in_region = name.starts_with(*market_.region);
    if (name.size() > kLongestZone || !std::regex_match(name, zone_name) ||
        (!in_region && market_.region)) {
      zone.fail("{} is not a zone of {}, nor in market.zones{}", in_quotes(name), *market_.region,
                suggestion(name, market_.zones));
    }
    if (!in_region) {
      zone.warn(
          "is outside {}, the region whose prices spotsim uses; set market.region to this zone's "
          "region",
          *market_.region);
    } else if (market_.states_zones) {
      zone.warn("is not in market.zones");
    }
    return name;
  }

  void read_hazard(const description::NodeType& type, market::OfferSpec& offer) const {
    const std::string& zone = offer.zone;
    const auto* const rate =
        first_of(market_.rates,
                 {type.name + "/" + zone, type.family + "/" + zone, type.name, type.family, zone});
    if (rate != nullptr || market_.rate) {
      offer.hazard_per_hour = *(rate != nullptr ? *rate : market_.rate);
      offer.uncertainty = market_.uncertainty.value_or(0);
      return;
    }
    const auto* const band = first_of(market_.advisor_bands, {type.name});
    offer.hazard_per_hour =
        market_.preset_rate *
        kBandFactors.at(band != nullptr ? **band : type.advisor_band.value_or(kMiddleBand));
    offer.uncertainty = market_.uncertainty.value_or(market_.preset_uncertainty);
  }

  const description::Market& market_;
  const description::Prices& prices_;
  SharedCloud& cloud_;
  std::array<std::shared_ptr<const market::RegionSpec>, 2> regions_;  // The index is `preemptible`.
};

}  // namespace spotsim::scenario
