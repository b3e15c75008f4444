#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/studies/optimize/patch.hpp"
#include "tools/studies/optimize/subject.hpp"

namespace spotsim::tools {

// Gives a factor on a candidate's cost, so that the race ranks near ties as the rule does.
double tie_breaking_factor(const scenario::Facts& facts, std::int64_t parts);

// Gives how long each kind of run takes with no reclaims, once its cluster is up, if its tasks are
// so many times slower. A stream has no such time.
std::vector<Millis> run_times_of(const scenario::Case& compiled, double slower = 1);

// A driver that is on spot may also stay there if no lever can move it.
bool may_have_a_spot_driver(const description::Job& job);

// Says why no search may lead the job to such a setup, whatever it saves.
std::optional<std::string> hazard_in(const scenario::Facts& after, const scenario::Facts& today,
                                     const description::Job& job);

// Decides which policies the search may recommend, and remembers why not.
class Gate {
 public:
  // `as_given` has no policy.
  Gate(const Subject& subject, const scenario::Case& as_given);

  // Finds the fewest workers on which no run is clearly slower than today.
  std::optional<int> least_workers() const;

  // Gives a factor on a candidate's cost. Real jobs gain less from more cores than simulated ones,
  // and a processor is credited with only half of what a benchmark promises.
  double doubt_about(const scenario::Case& candidate) const;

  enum class Refusal { kSilent, kTold };
  // Gives nothing if it cannot run, puts the driver on spot, would newly fail `check`, has too
  // little room for the job's data, or is too slow for its size.
  std::optional<scenario::Case> candidate(const scenario::Policy& policy,
                                          Refusal refusal = Refusal::kSilent);

  // Says whether the user's files, if there are any, can be made to say it and then pass `check`.
  bool admits(const scenario::Policy& policy);

  // From now on, admits nothing that `check` fails, if one of these shows that it can be passed.
  void require_a_pass_if_any_of(const std::vector<scenario::Policy>& policies);

  bool allows_spot_driver() const { return allows_spot_driver_; }
  // Gives nothing if there are no files.
  std::optional<Patch> patch_for(const scenario::Policy& policy) const;
  Words passed_over() const;

 private:
  std::optional<std::string> objection_to(const description::Job& job, const scenario::Case& found);
  double guessed_gain_of(const scenario::Case& candidate) const;
  std::optional<std::string> lack_of_pace(const scenario::Case& found);

  const Subject& subject_;
  const description::Job& job_;
  scenario::Facts today_;
  int slots_today_;
  std::vector<Millis> times_today_;  // Each kind of run has one. A stream has none.
  std::map<scenario::Setup::Size, std::vector<Millis>> times_by_size_;
  bool allows_spot_driver_;
  bool edits_files_;
  bool requires_a_pass_ = false;
  bool can_avoid_secrets_ = false;  // If every patch would quote one, the advice ignores that.
  std::map<std::string, bool> admitted_by_identity_;
  std::map<std::string, std::string> example_by_objection_;
};

}  // namespace spotsim::tools
