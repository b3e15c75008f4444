#include "tools/studies/advice/rule.hpp"

#include <gmock/gmock.h>

#include <utility>
#include <vector>

namespace spotsim::test {
namespace {

using namespace tools;
using enum Action;

std::pair<int, Action> decision(const std::vector<Contender>& all) {
  const Decision made = decide(all, 0.02);
  return {static_cast<int>(made.winner), made.action};
}

constexpr std::pair kKeepsToday(0, kKeep);

TEST(Rule, AChangeMustSaveEnough) {
  EXPECT_EQ(decision({{.cost = 100}, {.cost = 98.5}}), kKeepsToday);
  EXPECT_EQ(decision({{.cost = 100}, {.cost = 97.5}}), std::pair(1, kChange));
  EXPECT_EQ(decision({{.cost = 100}, {.cost = 90, .one_off_cost = 9}}), kKeepsToday);
}

TEST(Rule, TheSlaComesBeforeChecksAndChecksBeforeMoney) {
  EXPECT_EQ(decision({{.cost = 100}, {.cost = 10, .breaches = 1}}), kKeepsToday);
  EXPECT_EQ(decision({{.cost = 100, .breaches = 1}, {.cost = 200}}), std::pair(1, kChange));
  EXPECT_EQ(decision({{.cost = 100, .errors = 1}, {.cost = 200}}), std::pair(1, kChange));
  EXPECT_EQ(decision({{.cost = 100, .errors = 1}, {.cost = 200, .breaches = 1}}), kKeepsToday);
}

TEST(Rule, IfNoneMeetsTheSlaAChangeMayNotMissClearlyMore) {
  const auto missing = [](double cost, double misses) {
    return Contender{
        .cost = cost, .breaches = 1, .misses = misses, .runs = 100, .allowed_miss_rate = 0.05};
  };
  EXPECT_EQ(decision({missing(100, 50), missing(60, 70), missing(80, 53)}), std::pair(2, kChange));
}

TEST(Rule, AJobThatIsLateAnywayIsNotMadeLater) {
  const auto late = [](double cost, double misses) {
    return Contender{
        .cost = cost, .breaches = 1, .is_shown_to_miss = true, .misses = misses, .runs = 100};
  };
  EXPECT_EQ(decision({late(100, 100), late(60, 100)}), kKeepsToday);
  EXPECT_EQ(decision({late(100, 100), late(120, 30)}), std::pair(1, kChange));
}

TEST(Rule, AmongNearTiesTheSaferWinsAndThenTheSmallerChange) {
  const Contender today{.cost = 100};
  EXPECT_EQ(decision({today, {.cost = 80, .hazards = 1}, {.cost = 81}}).first, 2);
  EXPECT_EQ(decision({today, {.cost = 80, .hazards = 1}, {.cost = 82}}).first, 1);
  EXPECT_EQ(
      decision({today, {.cost = 80, .misses = 40, .runs = 5000}, {.cost = 81, .runs = 5000}}).first,
      2);
  EXPECT_EQ(decision({today, {.cost = 80, .parts = 3}, {.cost = 80.5, .parts = 1}}).first, 2);
  EXPECT_EQ(decision({{.cost = 100, .hazards = 1}, {.cost = 101}}), std::pair(1, kChange));
}

TEST(Rule, AChangeThatIsNoSaferMustPayInTheUsualMarket) {
  const Contender today{.cost = 100, .prospect = {{0, {}, 0.75}}};
  EXPECT_EQ(decision({today, {.cost = 98.5, .prospect = {{3, {}, 0.75}}}}), kKeepsToday);
  EXPECT_EQ(decision({today, {.cost = 98.5, .prospect = {{1, 1.4, 0.75}}}}), kKeepsToday);
  EXPECT_EQ(decision({today, {.cost = 98.5, .prospect = {{3, {}, 0.95}}}}), std::pair(1, kChange));
}

TEST(Rule, NoSavingBuysALargeRiskToAnSla) {
  const Contender today{.cost = 100};
  const Contender risky{.cost = 70, .prospect = {{28, 20, 0.5, /*is_too_risky=*/true}}};
  const Contender safe{.cost = 85, .prospect = {{15, 15, 0.95}}};
  EXPECT_EQ(decision({today, risky}), std::pair(1, kTry));
  EXPECT_EQ(decision({today, {.cost = 70, .prospect = {{28, {}, 0.5, /*is_too_risky=*/true}}}}),
            kKeepsToday);
  EXPECT_EQ(decision({{.cost = 100, .breaches = 1}, risky, safe}), std::pair(2, kChange));
}

TEST(Rule, MendingAnErrorBuysNoLargeRiskEither) {
  const Contender spot_driver{.cost = 100, .errors = 1, .hazards = 1};
  Contender risky{.cost = 70, .prospect = {{28, 20, 0.5, /*is_too_risky=*/true}}};
  EXPECT_EQ(decision({spot_driver, risky}), std::pair(1, kTry));
  EXPECT_EQ(decision({spot_driver, {.cost = 70, .prospect = {{10, 20}}}}), std::pair(1, kChange));
  risky.prospect.value().is_too_risky_with_a_trial = true;
  EXPECT_EQ(decision({spot_driver, risky}), kKeepsToday);
  EXPECT_EQ(decision({spot_driver, risky, {.cost = 102}}), std::pair(2, kChange));
}

TEST(Rule, AnUnknownMarketCountsByWhatFollowingTheAdviceEarns) {
  const Contender today{.cost = 100};
  const auto worth = [](double cost, double outright, double tried) {
    return Contender{.cost = cost, .prospect = {{outright, tried}}};
  };
  EXPECT_EQ(decision({today, worth(70, -40, 15), worth(72, 20, 26)}), std::pair(2, kTry));
  EXPECT_EQ(decision({today, worth(70, 28, 28.1)}), std::pair(1, kChange));
  EXPECT_EQ(decision({today, worth(70, -40, 1)}), kKeepsToday);
  EXPECT_EQ(decision({{.cost = 100, .errors = 1}, worth(70, 10, 20)}), std::pair(1, kTry));
  // There is no going back to a setup that breaks its SLA.
  EXPECT_EQ(decision({{.cost = 100, .breaches = 1}, worth(70, 10, 20)}), std::pair(1, kChange));
}

}  // namespace
}  // namespace spotsim::test
