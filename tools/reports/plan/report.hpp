#pragma once

#include "tools/reports/advice/approval.hpp"
#include "tools/reports/render/page.hpp"
#include "tools/reports/render/workbook.hpp"
#include "tools/reports/sweep/report.hpp"
#include "tools/studies/plan/capacity.hpp"
#include "tools/studies/plan/plan.hpp"

// A `place` is that of the policy whose budget and capacity are shown.
namespace spotsim::tools {

// The argument must outlive the report.
Report plan_report(const Advised& plan);

Json plan_json(const StudyResult& result, const std::optional<Advice>& advice, const Lead& lead);
Table plan_records(const StudyResult& result);

// Gives the place of the only policy beside the baseline, or else that of the advised one.
std::size_t place_to_show(const StudyResult& result, const Advice& advice);

// These say how well the study covers the user's bill and jobs, and what commitments do.
Words coverage_sentences(const StudyResult& result);
Words commitment_sentences(const StudyResult& result, std::size_t place);

// Each of these is for a lone job or a calendar. `assumptions` are those beyond the usual ones.
Approval approval_of(const StudyResult& result, const Advice& advice, Lead lead,
                     Words assumptions = {});
Page yearly_details(const StudyResult& result, const Advice& advice);
Workbook yearly_workbook(const StudyResult& result, const Advice& advice, const Approval& approval,
                         const std::vector<Sheet>& more = {});

void add_jobs(Page& page, const PolicyResult& policy, const PolicyResult& baseline);
void add_capacity(Page& page, const StudyResult& result, std::size_t place);
void add_quotas(Page& page, const StudyResult& result, std::size_t place);
Words capacity_sentences(const StudyResult& result, std::size_t place);
// Has a row for each of the first so many jobs that are due by the clock.
Table landing_table(const PolicyResult& policy, std::size_t most);
Sheet capacity_sheet(const StudyResult& result, std::size_t place);
// These have the budget by month and team, and the bill beside the simulation if there is one.
std::vector<Sheet> finance_sheets(const StudyResult& result, std::size_t place);
Chart budget_chart(const PolicyResult& policy);

Json finance_json(const StudyResult& result, const Advice& advice);
Json roll_out_json(const PolicyResult& policy, const PolicyResult& baseline);

std::string pool_name(const NodePoolResult& pool);
std::string limit_text(const NodePoolResult& pool);
std::string needs_text(const Outfit& outfit);  // It reads like "96 spot and 120 on-demand vCPUs".
Words growth_sentences(const StudyResult& result, std::size_t place);
Table resizing_table(const StudyResult& result, std::size_t place);
// Names the data for which the jobs are resized, such as "30% more data".
std::string data_of(const StudyResult& result);

// If a job is late today under every policy, this finds the best policy that enlarging cures.
std::optional<std::size_t> best_cure(const StudyResult& result);
Lead cure_lead(const StudyResult& result, std::size_t place);
Table cure_table(const StudyResult& result, std::size_t place);

// It is empty unless a job misses its SLA after growth.
std::string warning_of_growth(const StudyResult& result, std::size_t place);

}  // namespace spotsim::tools
