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

// Each of these adds the lines of its own topic.
void add_money(const Advice& advice, LeadStyle style, Lead& lead);
void add_trial(const Advice& advice, Lead& lead);
void add_risks(const Advice& advice, Lead& lead);
void add_run_time(const Advice& advice, LeadStyle style, Lead& lead);
void add_cautions(const Advice& advice, LeadStyle style, Lead& lead);
// Begins the lead of advice that changes nothing.
Lead reason_to_keep(const Advice& advice, LeadStyle style);
// Adds nothing unless the advice is a change, and a reader would ask about a cheaper one.
void add_the_runner_up(const Advice& advice, LeadStyle style, Lead& lead);

// It reads like "nightly: 24 x m5d.2xlarge (SLA: 99% of runs within 9h)".
Page title_of(const StudyResult& result, const Advice& advice);

}  // namespace spotsim::tools
