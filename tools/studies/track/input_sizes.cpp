// Reads what a bill does not say: how much data each run read.

#include "scenarios/platforms/logged_cluster.hpp"
#include "scenarios/workloads/event_log/reader.hpp"
#include "tools/studies/track/track.hpp"

namespace spotsim::tools::track {

std::vector<InputSize> read_input_sizes(const Words& event_logs,
                                        const std::optional<std::string>& history,
                                        Warnings& warnings) {
  std::vector<InputSize> sizes;
  for (const std::string& path : event_logs) {
    for (const std::filesystem::path& log : event_log::find_logs(path)) {
      try {
        Warnings of_no_use_here;
        const event_log::Application run = scenario::logged::read_log(log, of_no_use_here);
        // A stage that runs again after a loss reads its input again.
        const double size = sum_over(run.attempts, [](const event_log::StageAttempt& attempt) {
          return attempt.number == 0 ? attempt.usage.input : 0;
        });
        sizes.push_back({{scenario::logged::job_name(run), scenario::logged::job_title(run)},
                         run.started.value_or(run.end()),
                         size});
      } catch (const InputError& error) {
        warnings.add("skipped {}", error.what());
      }
    }
  }
  for (const RunInput& run : history ? read_run_inputs(*history) : std::vector<RunInput>())
    sizes.push_back({{run.job_id, run.job_name}, run.start, run.size});
  return sizes;
}

}  // namespace spotsim::tools::track
