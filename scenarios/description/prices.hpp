#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "scenarios/formats/place.hpp"
#include "scenarios/formats/text.hpp"
#include "sim/units.hpp"

namespace spotsim::description {

// The origin of what was read from a bill.
constexpr const char* kTheBill = "the bill";

// Price is one price that a result rests on.
struct Price {
  // A derived price follows from others of the list.
  enum Basis { kListed, kEstimated, kStated, kBilled, kDerived };

  static auto fields(auto& p) {
    return std::tie(p.what, p.amount, p.per, p.source, p.basis, p.spot_type);
  }
  bool is_estimated() const { return basis == kEstimated; }
  bool operator==(const Price&) const = default;

  std::string what;  // It reads like "m5d.2xlarge on-demand".
  double amount = 0;
  std::string per;     // This is the unit, such as "hour".
  std::string source;  // It is "stated", or says where the price is from and its date.
  Basis basis = kListed;
  std::string spot_type;  // It is set if this is the spot price of that type.
};

// Gives the price with the source of a value that the user stated, or that a bill shows.
inline Price as_given_by(const Value<double>& stated, Price price) {
  const bool is_billed = stated.origin().source == kTheBill;
  price.source = is_billed ? "from the bill" : "stated";
  price.basis = is_billed ? Price::kBilled : Price::kStated;
  return price;
}

// OwnPrices holds a user's own list of instance prices, per hour.
struct OwnPrices {
  struct Row {
    std::optional<double> on_demand, spot;
  };

  std::string source;    // This names the file and the dates that it covers.
  std::string currency;  // It is empty if the file names none.
  bool has_on_demand = false;
  // Rows are keyed by region and type, in lower case. An empty region stands for all.
  std::map<std::pair<std::string, std::string>, Row> rows;

  std::optional<double> find(const std::string& region, const std::string& type,
                             bool on_spot) const {
    for (const std::string& where : {region, std::string()}) {
      const auto row = rows.find({where, lower_case(type)});
      if (row == rows.end()) continue;
      if (const auto price = on_spot ? row->second.spot : row->second.on_demand) return price;
    }
    return std::nullopt;
  }
};

// Prices besides those of instances and the platform. Their defaults are in USD.
struct Prices {
  std::string currency;
  Value<double> per_usd;
  Value<double> disk_per_gib_month, storage_per_gib_month, cross_zone_per_gib;
  Value<Millis> checkpoint_retention;
  Value<double> on_demand_discount, spot_discount, platform_discount;
  Place file;
  const OwnPrices* own = nullptr;  // These prices come from that file.
};

// NodeTypeOverrides holds what a scenario adds to the catalog's entry for a type, or overrides in
// it.
struct NodeTypeOverrides {
  Value<int> cores;
  Value<double> on_demand, spot, fee_units_per_hour;
  Value<double> speed, network_per_second, disk_per_second;
  Value<std::string> family;
  Value<double> memory, local_disk;
};

// Gives prices in the scenario's currency, and lists each with its source.
class PriceList {
 public:
  explicit PriceList(const Prices& prices) : prices_(prices) {}

  // Returns the stated value; or else `fallback`, whose amount is in USD.
  double price(const Value<double>& stated, Price fallback) {
    if (stated) {
      fallback.amount = *stated;
      return add(as_given_by(stated, fallback));
    }
    if (prices_.currency != "USD") {
      if (!prices_.per_usd) {
        prices_.per_usd.fail(
            "must be set to the exchange rate, because the built-in price of {} is in USD",
            fallback.what);
      }
      fallback.amount *= *prices_.per_usd;
    }
    return add(fallback);
  }

  // Returns its amount.
  double add(const Price& price) {
    add_once(all_, price);
    return price.amount;
  }

  const std::vector<Price>& all() const { return all_; }

 private:
  const Prices& prices_;
  std::vector<Price> all_;
};

// NodeType is an instance type, with its prices per hour before any negotiated discount.
struct NodeType {
  std::string name;
  std::string family;
  int cores = 0;
  std::optional<Bytes> memory;
  std::optional<int> gpus;  // It is set if the catalog has the type.
  Bytes network_per_second = 0;
  Bytes disk_per_second = 0;
  double on_demand = 0;
  double spot = 0;
  Value<double> fee_units_per_hour;
  std::optional<int> advisor_band;
};

// Fee is what a platform charges for an hour of a node.
using Fee = std::function<double(const NodeType&, PriceList&)>;

}  // namespace spotsim::description
