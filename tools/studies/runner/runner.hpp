#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/parallel.hpp"
#include "tools/studies/runner/result.hpp"

// Every command gets its runs here. Neither the threads nor the order of the work change a result.
namespace spotsim::tools {

struct Stopped {};

struct Runs {
  std::int64_t end() const { return first + count; }

  std::uint64_t seed = 1;
  std::int64_t first = 0;
  std::int64_t count = 0;
  bool may_share_work = false;  // The user has asked for an answer, and not for certain runs.
};

// Cases that meet the same random numbers, and share the work of Spark that they have in common.
struct CaseGroup {
  struct Member {
    const scenario::Case* compiled = nullptr;
    Runs runs;
  };
  std::vector<Member> members;
  // Each member is paired with this one, run by run, so they must all have the same runs.
  std::optional<std::size_t> baseline;
};

std::vector<CaseGroup> groups_of(std::span<const scenario::Case> cases, Pairing pairing, Runs runs);

// Gets each job's sum over one horizon of one member, whose index counts through all groups. Calls
// come in any order, but never on two threads at once.
using RunListener =
    std::function<void(std::size_t index, std::int64_t run, std::span<const Sample>)>;

// Returns a result for each member. If the execution is stopped, the members of a group still have
// had the same runs, but groups may differ.
std::vector<PolicyResult> simulate(std::span<const CaseGroup> groups,
                                   const sim::Execution& execution,
                                   const RunListener& listener = nullptr);

// Sets any cases against the first. Gives none if the execution was stopped before a run had ended.
std::vector<PolicyResult> compare(std::span<const scenario::Case> cases, Runs runs,
                                  const sim::Execution& execution);

// This suits a study that is of no use unless it ends. It throws Stopped if the execution is.
std::vector<PolicyResult> compare_in_full(std::span<const scenario::Case> cases, Runs runs,
                                          const sim::Execution& execution);

}  // namespace spotsim::tools
