#pragma once

#include <algorithm>
#include <string>

#include "scenarios/formats/csv_reader.hpp"

namespace spotsim {

// JobNames tells whether a name from another file, such as a log, means one job.
struct JobNames {
  bool has_exactly(const std::string& given) const {
    return !given.empty() && (given == id || given == name);
  }

  // Folding drops all letters but ASCII's, so it would make other names alike.
  bool has(const std::string& given) const {
    const bool is_ascii = std::ranges::all_of(given, [](unsigned char c) { return c < 128; });
    return has_exactly(given) || (is_ascii && !folded(given).empty() &&
                                  (folded(given) == folded(name) || folded(given) == folded(id)));
  }

  // A cluster that is made for one of its runs has the job's id in its name.
  bool owns_cluster(const std::string& cluster) const {
    return (cluster + "-").starts_with("job-" + id + "-");
  }

  std::string id;
  std::string name;
};

}  // namespace spotsim
