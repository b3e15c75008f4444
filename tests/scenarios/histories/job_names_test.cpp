#include "scenarios/histories/job_names.hpp"

#include <gtest/gtest.h>

namespace spotsim::test {
namespace {

TEST(JobNames, MatchInAnySpellingButNotByTheirDigitsAlone) {
  const JobNames orders{"17", "Daily Orders"};
  EXPECT_TRUE(orders.has("daily_orders"));
  EXPECT_TRUE(orders.owns_cluster("job-17-run-3"));
  EXPECT_FALSE(orders.owns_cluster("job-170-run-3"));
  const JobNames sales{"18", "매출 1"};
  EXPECT_TRUE(sales.has("매출 1"));
  EXPECT_FALSE(sales.has("주문 1"));
}

}  // namespace
}  // namespace spotsim::test
