#pragma once

#include "tools/reports/render/page.hpp"
#include "tools/studies/advice/advice.hpp"

namespace spotsim::tools {

struct LeadStyle {
  bool is_yearly = false;  // If not, money is that of a run or a horizon.
  bool names_the_policy = true;
};

// Says what to do, what that saves, and what it risks.
Lead lead_of(const Advice& advice, LeadStyle style);

// Says how the advice bears on the time of a run and on the SLA.
Words risk_sentences(const Advice& advice, LeadStyle style);
// Says when to go back.
Words trial_sentences(const Advice& advice);
// Says how likely the advice is to work out, given that the reclaim rate is not known.
Words market_sentences(const Advice& advice);
// Begins the lead of advice that changes nothing.
Lead reason_to_keep(const Advice& advice, LeadStyle style);
// Gives nothing unless the advice is a change, and a reader would ask about a cheaper one.
std::string about_the_runner_up(const Advice& advice, LeadStyle style);
// Gives nothing if the saving is reason enough.
std::string reason_to_change(const Advice& advice);

// It reads like "nightly: 24 x m5d.2xlarge (SLA: 99% of runs within 9h)".
Page title_of(const StudyResult& result, const Advice& advice);

}  // namespace spotsim::tools
