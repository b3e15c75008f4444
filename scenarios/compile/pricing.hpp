#pragma once

#include <fmt/format.h>

#include <string>

#include "models/billing/bill.hpp"
#include "models/estate/estate_spec.hpp"
#include "scenarios/clouds/catalog.hpp"
#include "scenarios/clouds/clouds.hpp"
#include "scenarios/description/job.hpp"

namespace spotsim::scenario {

// This class prices one job's instance types and charges. Each price that is used is listed with
// its source.
class Pricing {
  using Price = description::Price;

 public:
  explicit Pricing(const description::Job& job) : job_(job), prices_(job.prices) {}

  // `named_by` is blamed if the type is unknown. Serverless nodes have no prices.
  description::NodeType node_type(const std::string& name, const Place& named_by,
                                  const description::Cluster& cluster, bool on_spot) {
    const CatalogEntry* const listed = find_in_catalog(name);
    auto stated = job_.node_types.find(name);
    if (stated == job_.node_types.end() && listed != nullptr)
      stated = job_.node_types.find(listed->name);
    if (stated == job_.node_types.end() && listed == nullptr) refuse_type(name, named_by, job_);
    if (listed != nullptr && listed->cloud != job_.market.cloud) {
      named_by.fail("{} is a node type on {}, but the scenario's cloud is {}", name, listed->cloud,
                    job_.market.cloud);
    }
    const description::NodeTypeOverrides own =
        stated != job_.node_types.end() ? stated->second : description::NodeTypeOverrides();
    const CatalogEntry entry = listed != nullptr ? *listed : CatalogEntry{.name = name};

    description::NodeType type{
        .name = entry.name,
        .family = own.family.value_or(family_of(entry.name)),
        .cores = listed != nullptr ? own.cores.value_or(entry.cores) : *own.cores,
        .fee_units_per_hour = own.fee_units_per_hour,
        .advisor_band = entry.advisor_band};
    if (listed != nullptr) type.gpus = listed->gpus;
    if (listed != nullptr || own.memory) type.memory = own.memory.value_or(entry.memory);
    if (!own.fee_units_per_hour)
      type.fee_units_per_hour = {job_.node_types_place.below(type.name + ".dbu_per_hour"),
                                 entry.dbu_per_hour};
    type.network_per_second = own.network_per_second.value_or(kNetworkPerCore * type.cores);
    type.disk_per_second = own.disk_per_second.value_or(entry.local_disk ? type.network_per_second
                                                                         : kBlockStorageBandwidth);
    if (cluster.compute == description::Compute::kServerless) return type;

    type.on_demand = instance_price(own.on_demand, type.name, listed, /*on_spot=*/false);
    type.spot =
        on_spot ? instance_price(own.spot, type.name, listed, /*on_spot=*/true) : type.on_demand;
    return type;
  }

  // A node that stands in for a log's host has the memory that its executors hold, and pays for it.
  void fit_to_executors(description::NodeType& type, const description::Cluster& cluster) {
    // With 8 GiB for a core in place of 4, an r5 costs 31% more than an m5.
    constexpr double kUsualGibPerCore = 4;
    constexpr double kPriceOfAGib = 0.078;
    const auto stated = job_.node_types.find(type.name);
    const auto& phases = job_.workload.phases;
    const description::LoggedMemory* const logged = phases.empty() ? nullptr : phases[0].memory;
    if (stated == job_.node_types.end() || !stated->second.on_demand.origin().is_estimate ||
        logged == nullptr || !logged->states_heap || cluster.pods)
      return;
    const description::MemorySettings& memory = cluster.memory;
    const double per_core =
        (memory.heap.value_or(logged->heap) + memory.overhead.value_or(logged->allowance())) /
        logged->cores / kGiB;
    const double factor = 1 + kPriceOfAGib * (per_core - kUsualGibPerCore);
    type.on_demand *= factor;
    prices_.add({type.name + " on-demand", type.on_demand, "hour",
                 fmt::format("estimate, by its cores and {:.3g} GiB", per_core * type.cores),
                 Price::kEstimated});
    type.spot *= factor;
    type.memory.reset();
  }

  billing::Tariff tariff(const description::NodeType& type, const description::Cluster& cluster,
                         description::Disks disks) {
    billing::Tariff tariff{.fee_while_starting = cluster.fee_while_starting,
                           .free_first_hour = find_cloud(cluster.cloud)->free_first_hour &&
                                              !cluster.ends_warned_nodes};
    if (cluster.compute == description::Compute::kServerless) return tariff;
    if (cluster.fee) tariff.fee = cluster.fee(type, prices_) * (1 - *job_.prices.platform_discount);
    disks[description::kOtherDisk] += cluster.disks;
    for (const auto& [kind, size] : disks) {
      if (size > 0) tariff.disks += price_of_disks(kind, size);
    }
    const double assumed =
        cluster.disks_are_assumed ? price_of_disks(description::kOtherDisk, cluster.disks) : 0;
    if (assumed > 0) {
      prices_.add({fmt::format("the {:g} GiB of built-in disks on each node", cluster.disks / kGiB),
                   assumed, "hour", "assumed; see platform.disk_per_node", Price::kEstimated});
    }
    return tariff;
  }

  // Returns a price whose default is in the field table.
  double price(const Value<double>& value, const std::string& what, const std::string& per) {
    const bool borrowed = job_.market.cloud != default_cloud().name;
    return prices_.price(
        value,
        {what, *value, per, borrowed ? "assumed from AWS's list price, 2026" : "list price, 2026",
         borrowed ? Price::kEstimated : Price::kListed});
  }

  description::PriceList& list() { return prices_; }

 private:
  // Returns their price for an hour. A stated price holds for all types.
  double price_of_disks(const std::string& kind, Bytes size) {
    const Value<double>& stated = job_.prices.disk_per_gib_month;
    const std::optional<double> listed = stated ? std::nullopt : list_price_of_disk(kind);
    return size / kGiB / estate::kHoursPerMonth *
           (listed
                ? prices_.price(stated, {kind + " disks", *listed, "GiB-month", "list price, 2026"})
                : price(stated, "Block storage", "GiB-month"));
  }

  static constexpr Bytes kNetworkPerCore = 312e6 / 8;
  static constexpr Bytes kBlockStorageBandwidth = 125 * kMiB;

  // The price is as stated, or else from the user's list, or else from the catalog.
  double instance_price(const Value<double>& stated, const std::string& type,
                        const CatalogEntry* listed, bool on_spot) {
    Price price{fmt::format("{} {}", type, on_spot ? "spot" : "on-demand"), 0, "hour"};
    if (on_spot) price.spot_type = type;
    // A log that names no node type gets one whose prices are scaled from the catalog's, in USD.
    if (stated.origin().is_estimate)
      return prices_.price(
          {}, {price.what, *stated, "hour", "estimate, by its cores", Price::kEstimated});
    if (stated) return prices_.price(stated, price);
    if (const std::optional<double> own = own_price(price, type, on_spot)) return *own;
    if (listed == nullptr) stated.fail_as_missing();

    const std::string& region = *job_.market.region;
    const Words& regions = regions_of(listed->cloud);
    const std::optional<ListPrices> there = listed->prices_in(region);
    const ListPrices used = there.value_or(*listed);
    price.amount = on_spot ? used.spot : used.on_demand;
    if (!there || !(on_spot ? used.lists_spot : used.lists_on_demand))
      price.basis = Price::kEstimated;
    price.source =
        fmt::format("list price, {}, {}", there ? region : regions.front(), listed->priced_on);
    if (!there) {
      price.source += fmt::format(" (none known for {})", region);
      job_.market.region.warn(
          "the price catalog has no region {}, so spotsim uses the prices of {}{}",
          in_quotes(region), regions.front(),
          nearest(region, regions).empty() ? "" : suggestion(region, regions));
    } else if (price.is_estimated()) {
      price.source =
          fmt::format("estimate, scaled by what is usual in {}, {}", region, listed->priced_on);
      job_.market.region.warn(
          "{} lists no price for {}, and may not sell it; the price is an estimate", region,
          price.what);
    }
    return prices_.price({}, price);
  }

  std::optional<double> own_price(Price price, const std::string& type, bool on_spot) {
    const description::Prices& prices = job_.prices;
    if (prices.own == nullptr) return std::nullopt;
    const std::string& region = *job_.market.region;
    const std::optional<double> amount = prices.own->find(region, type, on_spot);
    if (!amount) {
      if (on_spot || prices.own->has_on_demand)
        prices.file.warn("has no price for {} in {}, so spotsim uses the built-in price",
                         price.what, region);
      return std::nullopt;
    }
    price.amount = *amount;
    price.source = prices.own->source;
    price.basis = Price::kStated;
    const std::string& currency = prices.own->currency;
    if (currency == "USD") return prices_.price({}, price);
    if (!currency.empty() && lower_case(currency) != lower_case(prices.currency))
      prices.file.fail("is in {}, but prices.currency is {}", printable(currency),
                       printable(prices.currency));
    return prices_.add(price);
  }

  [[noreturn]] static void refuse_type(const std::string& name, const Place& named_by,
                                       const description::Job& job) {
    Words known = mapped(job.node_types, [](const auto& stated) { return stated.first; });
    for (const CatalogEntry& entry : catalog()) known.push_back(entry.name);
    named_by.fail(
        "{} is not in the catalog{} To describe it, add:\n  node_types:\n    {}: {{cores: N, "
        "on_demand: PRICE, spot: PRICE, dbu_per_hour: N}}",
        in_quotes(name), nearest(name, known).empty() ? "." : suggestion(name, known),
        printable(name));
  }

  const description::Job& job_;
  description::PriceList prices_;
};

}  // namespace spotsim::scenario
