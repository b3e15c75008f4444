#include "tools/reports/advice/changes.hpp"

#include <fmt/format.h>

#include "tools/reports/advice/words.hpp"
#include "tools/studies/plan/plan.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {

Words changed_phrases(const scenario::Facts& after, const scenario::Facts& before) {
  Words phrases;
  for (std::size_t aspect = 0; aspect < after.setup.phrases.size(); ++aspect) {
    const std::string& phrase = after.setup.phrases[aspect];
    if (!phrase.empty() && phrase != before.setup.phrases[aspect]) phrases.push_back(phrase);
  }
  return phrases;
}

std::string change_text(Words phrases) {
  if (phrases.size() < 2) return listed(phrases);
  const std::string last = phrases.back();
  phrases.pop_back();
  return fmt::format("{}, and {}", fmt::join(phrases, ", "), last);
}

std::string drivers_on_spot_only_in(const PolicyResult& one, const PolicyResult& other) {
  Words jobs;
  for_each_job(one, other, [&](const std::string& job, const auto& own, const auto& others) {
    if (own.spot_driver && !others.spot_driver) jobs.push_back(job);
  });
  if (jobs.empty()) return "";
  return jobs.front().empty() ? "driver" : "driver of " + some_of(mapped(jobs, in_quotes));
}

std::vector<JobChange> changes_in(const Advice& advice) {
  if (!advice.changes()) return {};
  const PolicyResult& policy = advice.policy();
  const PolicyResult& today = advice.today();
  // A policy may change a setting that no phrase tells of.
  const Words by_its_name = {"the policy " + name_of(policy)};
  if (policy.jobs.empty()) {
    const Words phrases = changed_phrases(policy.facts, today.facts);
    return {{"", phrases.empty() ? by_its_name : phrases, spot_share(policy.tallies)}};
  }
  std::vector<JobChange> changes;
  std::vector<JobChange> unexplained;
  for (const Move& move : moves_of(policy, today)) {
    const std::size_t job = move.job - policy.jobs.data();
    const JobResult& before = today.jobs[job];
    const double times = times_a_year(policy.facts);
    JobChange change{move.job->name,
                     changed_phrases(move.job->facts, before.facts),
                     spot_share(move.job->runs),
                     times * (bill_beyond_commitments(before) - bill_beyond_commitments(*move.job)),
                     times * move.added_misses,
                     move.added_p95_seconds};
    change.adds_spot = change.spot_share > spot_share(before.runs);
    if (const auto& risks = advice.course.risk_by_job; !risks.empty())
      change.chance_it_misses_its_sla = risks[job];
    if (!change.phrases.empty()) {
      const scenario::Setup& setup = move.job->facts.setup;
      if (const int now = before.facts.setup.most_workers;
          now != setup.most_workers &&
          setup.differs(before.facts.setup, scenario::Setup::kWorkerMix))
        change.phrases.front() += fmt::format(" (in place of {})", now);
      changes.push_back(std::move(change));
    } else if (move.is_worth_making) {
      change.phrases = by_its_name;
      unexplained.push_back(std::move(change));
    }
  }
  return changes.empty() ? unexplained : changes;
}

}  // namespace spotsim::tools
