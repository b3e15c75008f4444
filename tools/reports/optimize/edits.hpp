#pragma once

#include <string>

#include "scenarios/formats/text.hpp"

namespace spotsim::tools {

constexpr std::size_t kMostEditsOnAScreen = 12;

// Gives what a unified diff removes and adds, in lines that fit a terminal. Gives none if they
// would be too long or unclear.
Words edits_in(const std::string& diff);

// Gives each property, such as yarn.node-labels.enabled, that a diff adds to a file of JSON.
Words properties_added_by(const std::string& diff);

}  // namespace spotsim::tools
