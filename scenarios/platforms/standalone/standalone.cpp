#include "scenarios/platforms/platform.hpp"
#include "scenarios/platforms/spark_conf.hpp"

namespace spotsim::scenario {
namespace {

Bytes all_but_a_gibibyte(const description::NodeType& type) { return *type.memory - kGiB; }

// This platform is open-source Spark with its own master. It has no fee and no files of its own.
class Standalone final : public Platform {
 public:
  Standalone()
      : Platform({.name = "spark",
                  .product = "Spark",
                  .is_managed = false,
                  .containers = {all_but_a_gibibyte}}) {}

  spark::Config spark_config(const Setting& cluster) const override {
    return SparkConf(cluster).over({});
  }
};

}  // namespace

const Platform& standalone() {
  static const Standalone platform;
  return platform;
}

}  // namespace spotsim::scenario
