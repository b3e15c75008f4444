#pragma once

#include <string>

#include "scenarios/formats/text.hpp"

namespace spotsim::tools {

constexpr std::size_t kMostEditsOnAScreen = 12;

// Gives what a unified diff removes and adds, in lines that fit a terminal. Gives none if a part of
// it is too long for that.
Words edits_in(const std::string& diff);

}  // namespace spotsim::tools
