#include "scenarios/histories/price_list.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <nlohmann/json.hpp>

#include "scenarios/clouds/clouds.hpp"
#include "scenarios/formats/csv_table.hpp"
#include "scenarios/formats/document.hpp"
#include "scenarios/formats/files.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/histories/readers.hpp"

namespace spotsim {
namespace {

constexpr double kHighestPrice = 1e8;

class PriceListReader {
 public:
  explicit PriceListReader(Warnings& warnings) : warnings_(warnings) {}

  void read(const std::string& file) {
    const std::string text = read_text(file);
    if (trimmed(text).empty()) throw InputError(file, "is empty");
    if (trimmed(text).find_first_of("{[") != 0) return read_table(text, file);
    const Json document = parse_document(text, file);
    if (const Json& changes = member(document, "SpotPriceHistory"); changes.is_array()) {
      blaming(file, [&] {
        for (const Json& item : changes) add_price_change(item, changes_, warnings_);
      });
      set_currency("USD", file);
    } else if (const Json& items = document.is_array() ? document : member(document, "Items");
               items.is_array()) {
      blaming(file, [&] {
        for (const Json& item : items) add_retail_price(item);
      });
      has_last_page_ = has_last_page_ || text_at(document, "NextPageLink").empty();
    } else {
      throw InputError(file, "is neither AWS's spot price history nor Azure's retail prices");
    }
  }

  description::OwnPrices finish(const std::filesystem::path& path) {
    list_.source = path.filename().string();
    if (!changes_.empty()) add_mean_prices();
    if (list_.rows.empty())
      throw InputError(path.string(), "holds no hourly price of a Linux instance");
    if (!end_and_start_by_price_.empty() && !has_last_page_)
      warnings_.add(
          "{}: the price list has more pages; save each NextPageLink to one folder, and pass that "
          "folder",
          path.string());
    list_.has_on_demand = std::ranges::any_of(
        list_.rows, [](const auto& row) { return row.second.on_demand.has_value(); });
    return std::move(list_);
  }

 private:
  using Key = std::pair<std::string, std::string>;

  static Key key_of(const std::string& region, const std::string& type) {
    return {scenario::region_named(region), lower_case(type)};
  }

  void set_currency(std::string currency, const std::string& where) {
    if (currency.empty()) return;
    if (lower_case(currency) == "usd") currency = "USD";
    if (!list_.currency.empty() && lower_case(list_.currency) != lower_case(currency))
      throw InputError(where, "mixes {} and {}", in_quotes(list_.currency), in_quotes(currency));
    list_.currency = currency;
  }

  void read_table(const std::string& text, const std::string& file) {
    const Words regions = {"region", "location", "region_code"};
    const Words on_demand = {"on_demand", "on_demand_price"};
    const Words spot = {"spot", "spot_price"};
    const std::vector<Words> known = {kTypeColumns, regions, on_demand, spot, {"currency"}};
    const CsvTable table(text, file, known);
    const auto type = table.column(kTypeColumns);
    if (!type || !(table.column(on_demand) || table.column(spot)))
      throw InputError(file,
                       "needs the columns node_type, and on_demand or spot; region is optional");
    for (const std::string& name : table.header()) {
      const auto has_it = [&](const Words& names) {
        return find_by(names, folded(name), folded) != nullptr;
      };
      if (!name.empty() && std::ranges::none_of(known, has_it))
        warnings_.add("{}: the column {} is not used", file, in_quotes(name));
    }
    const auto region = table.column(regions);
    const auto currency = table.column({"currency"});
    for (const bool on_spot : {false, true}) {
      const auto column = table.column(on_spot ? spot : on_demand);
      const std::vector<std::optional<double>> amounts = table.numbers(column);
      for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::optional<double> amount = amounts[row];
        if (!amount) continue;
        if (table.cell(row, type).empty()) table.refuse(row, type, "is empty");
        if (*amount <= 0 || *amount > kHighestPrice)
          table.refuse(row, column,
                       "is not a price per hour; leave the cell empty if there is none");
        set_currency(table.cell(row, currency), file);
        auto& own = list_.rows[key_of(table.cell(row, region), table.cell(row, type))];
        std::optional<double>& price = on_spot ? own.spot : own.on_demand;
        if (price && price != amount)
          table.refuse(row, column, "differs from an earlier price of that type and region");
        price = amount;
      }
    }
  }

  // Of several rows for a type, the one that came into force last counts.
  void add_retail_price(const Json& item) {
    const auto field = [&](std::string_view key) { return text_at(item, key); };
    const std::string product = folded(field("productName"));
    const std::string sku = lower_case(field("skuName"));
    const std::string end = field("effectiveEndDate");
    const std::string start = field("effectiveStartDate");
    if (lower_case(field("type")) != "consumption" || sku.ends_with(" low priority") ||
        mentions_any(product, {"windows", "cloudservices"}) || field("armSkuName").empty() ||
        !among({"", "virtualmachines"}, folded(field("serviceName"))))
      return;
    const double amount = blaming("the retailPrice of " + printable(field("armSkuName")),
                                  [&] { return parse_number(field("retailPrice")); });
    if (amount <= 0 || amount > kHighestPrice) return;
    set_currency(field("currencyCode").empty() ? "USD" : field("currencyCode"), "currencyCode");

    const Key key = key_of(field("armRegionName"), field("armSkuName"));
    const bool on_spot = sku.ends_with(" spot");
    const std::pair period(end.empty() ? kNever : parse_timestamp(end),
                           start.empty() ? 0 : parse_timestamp(start));
    // In the clock's own nanoseconds, a date some centuries away would overflow.
    const auto now = std::chrono::floor<std::chrono::milliseconds>(
        std::chrono::system_clock::now().time_since_epoch());
    if (std::chrono::milliseconds(period.second) > now) return;
    auto& latest = end_and_start_by_price_[{key, on_spot}];
    if (period < latest) return;
    latest = period;
    (on_spot ? list_.rows[key].spot : list_.rows[key].on_demand) = amount;
  }

  // Each zone's price is weighted by time, and the zones of a region count alike.
  void add_mean_prices() {
    const Period period = period_of(changes_);
    std::map<Key, std::vector<double>> by_zone;
    for (const auto& [place, series] : changes_) {
      double sum = 0;
      for (auto change = series.begin(); change != series.end(); ++change) {
        const Millis until =
            std::next(change) != series.end() ? std::next(change)->first : period.until + 1;
        sum += change->second * static_cast<double>(until - change->first);
      }
      by_zone[key_of(scenario::region_of(place.second), place.first)].push_back(
          sum / static_cast<double>(period.until + 1 - series.begin()->first));
    }
    for (const auto& [key, means] : by_zone)
      list_.rows[key].spot = sum_over(means, std::identity()) / static_cast<double>(means.size());
    list_.source += ", " + period.dates();
  }

  Warnings& warnings_;
  description::OwnPrices list_;
  SpotPrices changes_;
  std::map<std::pair<Key, bool>, std::pair<Millis, Millis>> end_and_start_by_price_;
  bool has_last_page_ = false;
};

}  // namespace

description::OwnPrices read_price_list(const std::filesystem::path& path, Warnings& warnings) {
  PriceListReader reader(warnings);
  for (const std::filesystem::path& file : files_at(path, {".json", ".csv", ".tsv"}))
    reader.read(file.string());
  return reader.finish(path);
}

}  // namespace spotsim
