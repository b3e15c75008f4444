#include "scenarios/study/stated_market.hpp"

#include <nlohmann/json.hpp>

#include "scenarios/keys/setting.hpp"
#include "scenarios/study/library.hpp"

namespace spotsim::scenario {

StatedMarket read_market(const std::string& preset_or_file, Warnings& warnings) {
  Library library(warnings);
  const bool is_preset = among({"calm", "typical", "volatile"}, preset_or_file);
  Json keys = library.preset(is_preset ? preset_or_file : "typical");
  if (!is_preset) keys.merge_patch(*library.layer_file(preset_or_file).keys);
  const Setting market = Setting(keys, {preset_or_file})["market"];
  return {market["reclaim_rate"].number(), market["uncertainty"].number(),
          market["crunch"]["share"].number(), market["crunch"]["takes"].number()};
}

}  // namespace spotsim::scenario
