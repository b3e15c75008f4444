#pragma once

#include <string>
#include <vector>

#include "tools/reports/render/page.hpp"
#include "tools/studies/advice/advice.hpp"

// Phrases that several reports share.
namespace spotsim::tools {

constexpr const char* kInterruptedAtOnce = "It was interrupted before it had anything to show.";
constexpr const char* kAboutIntervals =
    "A ± gives a 95% interval. It covers the luck of the simulated runs, and not the assumptions.";
constexpr const char* kAboutTheBill =
    "Costs are cash. They include a rerun on on-demand nodes after each failure, and no penalties.";

std::string_view key_of(job::Failure failure);      // It reads like "driver_lost".
std::string_view reason_for(job::Failure failure);  // It reads like "the driver was lost".
// Tells of spill and of a cache that does not fit, if there is any to speak of.
std::string memory_shortfall(const scenario::MemoryVerdict& memory,
                             const scenario::MemoryVerdict& today);
bool fills_disks(const PolicyResult& policy);  // That causes most of its misses.

std::string word_for(Verdict verdict);
// Advises a number of runs that would decide the verdict, if misses go on at the same rate.
std::string more_runs_for(const PolicyResult& undecided);

// These are remarks on a policy whose runs leave its SLA undecided.
constexpr const char* kMayBreak = "may break the SLA";
constexpr const char* kLikelyBreaks = "likely breaks the SLA";
constexpr const char* kFailsCheck = "fails `spotsim check`";
constexpr const char* kLacksABase = "lane needs more on-demand";

// Gives a policy's name with its choices from a grid, and without the grid's conditions.
std::string name_of(const PolicyResult& policy);
// Finds today's setup in the same condition as the policy.
const PolicyResult& today_beside(const PolicyResult& policy, const Advice& advice);
// Says in a few words what speaks against a policy, if anything does.
std::string remark_on(const PolicyResult& policy, const PolicyResult& today, const Advice& advice);

// Says whether any of its runs can be late.
bool has_deadlines(const PolicyResult& policy);

// Says so even of a job that misses its SLA under every policy.
bool is_over_its_sla(const JobResult& job);
// Finds the job that misses most for what its SLA allows, if any is over it. If today's setup is
// given, jobs that are over it then are passed over.
const JobResult* furthest_over_its_sla(const PolicyResult& policy,
                                       const PolicyResult* today = nullptr);

// The stretch for which a first screen quotes costs.
struct Period {
  std::string name;  // It reads like "a run" or "in 30 days".
  double runs = 1;
};
Period period_of(const scenario::Facts& facts);
// A stream has no runs that its owner knows of, so it gets "day" or "period".
std::string run_word(const scenario::Facts& facts);
std::string length_of_a_horizon(const scenario::Facts& portfolio);  // It reads like "30 days".

// Costs that are compared with this one are printed with so many decimals.
int decimals_for_costs(double cost, std::string_view currency);
std::string money_with_margin(const sim::Interval& amount, std::string_view currency);
std::string percent_with_margin(const sim::Interval& share);
std::string whole_percent(double share);             // It has a decimal only below 10%.
std::string rough_duration(double seconds);          // It reads like "40s", "20min" or "1h 05min".
std::string rough_rate(double hazard);               // This is the chance of a reclaim in an hour.
bool is_slight(double chance);                       // It is told only as "under 5%".
std::string chance_text(double chance);              // It goes in steps of 5%.
std::string chance_with_its_article(double chance);  // It reads like "an 80%".
std::string misses_of(const PolicyResult& policy);   // It reads like "3 of 2,000".
std::string some_of(Words names, std::size_t most = 3);  // It reads like "a, b, c and 4 more".

double spot_share(const Tallies& totals);  // This is a share of the workers' hours.

}  // namespace spotsim::tools
