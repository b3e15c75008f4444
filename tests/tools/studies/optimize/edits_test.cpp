// Tests how the first screen shows a patch.
#include "tools/reports/optimize/edits.hpp"

#include <gmock/gmock.h>

namespace spotsim::test {
namespace {

using testing::ElementsAre;
using tools::edits_in;

TEST(Edits, OfYamlStandUnderTheirParents) {
  EXPECT_THAT(edits_in(R"(@@ -1,4 +1,4 @@
 driver:
-  cores: 1
+  cores: 2
 executor:
-  instances: 24
+  instances: 48
)"),
              ElementsAre("   driver:", "-    cores: 1", "+    cores: 2",
                          "   executor:", "-    instances: 24", "+    instances: 48"));
}

TEST(Edits, OfJsonKeepTheirBrackets) {
  EXPECT_THAT(
      edits_in(R"(@@ -1,1 +1,6 @@
+"Configurations": [
+  {
+    "Classification": "yarn-site"
+  }
+],
 "Name": "etl"
)"),
      ElementsAre(R"(+  "Configurations": [{)", R"(+      "Classification": "yarn-site"}],)"));
}

TEST(Edits, OfJsonNeverJoinTwoObjects) {
  EXPECT_THAT(
      edits_in("@@ -1,0 +1,4 @@\n+  \"InstanceCount\": 2\n+},\n+{\n+  \"Market\": \"SPOT\"\n"),
      ElementsAre(R"(+  "InstanceCount": 2},)", R"(+  "Market": "SPOT")"));
}

TEST(Edits, AreNotShownIfTheyCannotBeToldApart) {
  EXPECT_THAT(edits_in(R"(@@ -1,3 +1,3 @@
-  "InstanceCount": 3,
+  "InstanceCount": 4,
   "InstanceRole": "TASK",
-  "InstanceCount": 10,
+  "InstanceCount": 13,
)"),
              testing::IsEmpty());
}

}  // namespace
}  // namespace spotsim::test
