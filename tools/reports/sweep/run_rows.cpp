#include "tools/reports/sweep/run_rows.hpp"

#include "scenarios/formats/figures.hpp"
#include "tools/reports/advice/words.hpp"
#include "tools/reports/render/page.hpp"

namespace spotsim::tools {

std::string RunRows::as_csv(const scenario::Study& scenario, bool is_complete) const {
  constexpr std::size_t kRowsAtOnce = 1000;  // as a table they take five times the room
  std::string text;
  Table table;
  const auto flush = [&] {
    const std::string part = tools::as_csv(table);
    text.append(part, text.empty() ? 0 : tools::as_csv({table.header}).size());
    table = {};
  };
  const std::size_t policies = scenario.policies().size();
  for (const auto& [place, sample] : samples_) {
    if (table.rows.size() == kRowsAtOnce) flush();
    Record record(table);
    record.add("policy", scenario.policies()[place.first % policies].name);
    const scenario::Keys point = scenario.point(static_cast<int>(place.first / policies));
    for (const auto& [path, value] : scenario::texts_at(point)) record.add(path, value);
    record.add("run", std::to_string(place.second));
    if (!is_complete) record.add("complete", "false");
    record.add("failure",
               sample.failure == job::Failure::kNone ? "" : std::string(key_of(sample.failure)));
    for (int index = 0; index < kMetrics; ++index) {
      const auto metric = static_cast<Metric>(index);
      if (info_of(metric).scope != MetricInfo::kHorizons)
        record.add(std::string(info_of(metric).name),
                   sample.has(metric) ? exact(sample[metric]) : "");
    }
  }
  flush();
  return text;
}

}  // namespace spotsim::tools
