#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/lab.hpp"
#include "tests/support/locations.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Lab priced(const std::string& type, const std::string& market, const std::string& prices = "{}") {
  return Lab("[{tasks: 1, task_time: 1h}]")
      .with("{node_types: null, cluster: {node_type_id: " + type + "}, market: " + market +
            ", prices: " + prices + "}");
}

std::pair<double, double> prices_of(const Lab& lab) {
  const market::OfferSpec offer = lab.compiled().model.cloud.offers.back();
  return {offer.on_demand_price, offer.spot_price};
}

std::string list_in(const std::string& name, const std::string& more = "") {
  return "{file: " + (source_dir() / "tests/data/prices" / name).string() + more + "}";
}

TEST(OwnPrices, ComeBetweenStatedOnesAndTheCatalog) {
  const Lab seoul = priced("m5d.2xlarge", "{region: ap-northeast-2}", list_in("own.csv"));
  EXPECT_EQ(prices_of(seoul), std::pair(0.52, 0.23));
  EXPECT_EQ(prices_of(seoul.with("{node_types: {m5d.2xlarge: {spot: 0.1}}}")),
            std::pair(0.52, 0.1));
  const Lab partly = seoul.with("{cluster: {node_type_id: r5d.2xlarge}}");
  EXPECT_EQ(prices_of(partly).first, 0.55);
  EXPECT_THAT(partly.warnings(),
              Contains(HasSubstr("no price for r5d.2xlarge spot in ap-northeast-2")));
}

TEST(OwnPrices, OfAzureAreThoseOfLinuxThatAreInForceAndAreConverted) {
  const Lab lab = priced("Standard_E8ds_v5", "{cloud: azure, region: Korea Central}",
                         list_in("azure-retail.json", ", currency: KRW, per_usd: 1000"))
                      .with(
                          "{cluster: {aws_attributes: null, azure_attributes: {availability: "
                          "SPOT_AZURE, first_on_demand: 1}}}");
  EXPECT_THAT(prices_of(lab), testing::Pair(testing::DoubleEq(700), testing::DoubleEq(150)));
}

TEST(OwnPrices, OfAzureThatStartInAFarYearAreNotInForce) {
  const Scratch scratch;
  const auto item = [](double price, int year) {
    return fmt::format(
        R"({{"currencyCode": "USD", "retailPrice": {}, "armRegionName": "eastus", "effectiveStartDate": "{}-01-01T00:00:00Z", "productName": "Virtual Machines Edsv5 Series", "skuName": "E8ds v5", "type": "Consumption", "armSkuName": "Standard_E8ds_v5"}})",
        price, year);
  };
  const std::string file = scratch.write(
      "retail.json", fmt::format(R"({{"Items": [{}, {}]}})", item(0.7, 2020), item(9, 2400)));
  const Lab lab =
      priced("Standard_E8ds_v5", "{cloud: azure, region: eastus}", "{file: " + file + "}")
          .with(
              "{cluster: {aws_attributes: null, azure_attributes: {availability: "
              "SPOT_AZURE, first_on_demand: 1}}}");
  EXPECT_DOUBLE_EQ(prices_of(lab).first, 0.7);
}

TEST(OwnPrices, OfAwsAreWeightedByTime) {
  const Scratch scratch;
  std::string text = R"({"SpotPriceHistory": [)";
  for (const auto& [day, price] :
       {std::pair("01", "0.1"), std::pair("04", "0.3"), std::pair("05", "9")}) {
    text += fmt::format(
        R"({}{{"InstanceType": "m5d.2xlarge", "AvailabilityZone": "us-east-1b", "SpotPrice": "{}", "Timestamp": "2026-06-{}T00:00:00Z"}})",
        text.ends_with('[') ? "" : ",", price, day);
  }
  const std::string file = scratch.write("history.json", text + "]}");
  EXPECT_NEAR(prices_of(priced("m5d.2xlarge", "{}", "{file: " + file + "}")).second, 0.15, 1e-6);
}

TEST(OwnPrices, ThatContradictThemselvesAreRefused) {
  const Scratch scratch;
  const auto reading = [&](const std::string& text) {
    const std::string file = scratch.write("list.csv", text);
    return refusal([&] { priced("m5d.2xlarge", "{}", "{file: " + file + "}").compiled(); });
  };
  EXPECT_THAT(reading("node_type,spot\nm5d.2xlarge,0.2\nM5D.2xlarge,0.3\n"),
              HasSubstr("differs from an earlier"));
  EXPECT_THAT(reading("node_type,spot,currency\nm5d.2xlarge,0.2,EUR\n"), HasSubstr("is in EUR"));
  EXPECT_THAT(reading("node_type,spot\nm5d.2xlarge,0\n"), HasSubstr("not a price per hour"));
}

TEST(Regions, FollowFromAZoneAndNameTheirOwn) {
  const Lab seoul =
      priced("m5d.2xlarge", "{}").with("{cluster: {aws_attributes: {zone_id: ap-northeast-2d}}}");
  EXPECT_EQ(prices_of(seoul), prices_of(priced("m5d.2xlarge", "{region: ap-northeast-2}")));
  EXPECT_THAT(
      mapped(priced("m5d.2xlarge", "{region: ap-northeast-1}")
                 .with("{cluster: {aws_attributes: {zone_id: auto}}}")
                 .compiled()
                 .model.cloud.offers,
             &market::OfferSpec::zone),
      testing::AllOf(Contains("ap-northeast-1d"), testing::Not(Contains("ap-northeast-1b"))));
}

TEST(Regions, APriceThatIsScaledOrBorrowedSaysSo) {
  EXPECT_THAT(priced("m5d.2xlarge", "{region: ap-east-2}").warnings(),
              Contains(HasSubstr("may not sell it")));
  EXPECT_THAT(priced("m5d.2xlarge", "{region: ap-northest-2}").warnings(),
              Contains(HasSubstr("did you mean 'ap-northeast-2'")));
}

}  // namespace
}  // namespace spotsim::test
