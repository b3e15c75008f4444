#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace spotsim {

// Promise is what `roi` or `optimize` said each changed job would save in a year.
struct Promise {
  struct Job {
    double yearly_saving = 0;
    std::string change;
    std::optional<double> spot_share;
  };
  std::string currency;
  std::map<std::string, Job> jobs;
  std::optional<std::int64_t> most_reclaims;  // It has these if it advises a trial.
  double share = 1;  // Each job's saving is scaled by this, so that all add up to the headline.
};

// Reads the JSON that they wrote. Throws InputError.
Promise read_promise(const std::string& file);

}  // namespace spotsim
