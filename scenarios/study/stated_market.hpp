#pragma once

#include <string>

#include "scenarios/formats/diagnostics.hpp"

namespace spotsim::scenario {

// StatedMarket holds the figures of a market by itself, without any job.
struct StatedMarket {
  double reclaim_rate = 0;
  double uncertainty = 0;
  double crunch_share = 0;
  double crunch_takes = 0;
};

// What a file leaves out is as in the typical market.
StatedMarket read_market(const std::string& preset_or_file, Warnings& warnings);

}  // namespace spotsim::scenario
