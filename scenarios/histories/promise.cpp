#include "scenarios/histories/promise.hpp"

#include <nlohmann/json.hpp>

#include "scenarios/formats/document.hpp"

namespace spotsim {

// The jobs' figures are those of the usual market. They are scaled to the headline, which is lower
// where it allows for other markets and for unused commitments.
Promise read_promise(const std::string& file) try {
  const Json document = read_document(file);
  const Json& advice = document.at("recommendation");
  Promise promise{advice.at("currency")};
  double sum = 0;
  for (const Json& change : advice.at("changes")) {
    Promise::Job& job = promise.jobs[change.at("job")];
    job.yearly_saving = change.at("yearly_cash_saving");
    job.change = change.value("what", "");
    if (change.contains("spot_share")) job.spot_share = change["spot_share"].get<double>();
    sum += change.at("yearly_cash_saving").get<double>();
  }
  const double headline = advice.at("yearly_cash_saving").at("mean");
  if (headline < sum && sum > 0) promise.share = headline / sum;
  for (auto& [name, job] : promise.jobs) job.yearly_saving *= promise.share;
  if (const auto limit = "/outlook/trial/stop_at_reclaims"_json_pointer;
      advice.value("action", "") == "try" && document.contains(limit))
    promise.most_reclaims = document.at(limit).get<std::int64_t>() - 1;
  return promise;
} catch (const Json::exception&) {
  throw InputError(file,
                   "has no saving for each job; pass what `spotsim roi --out roi.json` writes, "
                   "from release 1.2 on");
}

}  // namespace spotsim
