#include "tools/reports/advice/yearly_bill.hpp"

#include <algorithm>
#include <cmath>

#include "scenarios/formats/figures.hpp"
#include "scenarios/platforms/platform.hpp"
#include "tools/studies/runner/budget.hpp"

namespace spotsim::tools {

YearlyBill::YearlyBill(const Advice& advice) : currency(advice.today().facts.currency) {
  const PolicyResult& now = advice.today();
  const PolicyResult& then = advice.policy();
  const double bill = kMonthsPerYear * monthly_bill(now);
  const double saving = bill - kMonthsPerYear * monthly_bill(then);
  // The bill has four digits, or three if that leaves as many of the saving.
  // The savings of single jobs are smaller still.
  const int needed =
      saving == 0 || !now.jobs.empty() ? decimals_for(bill, 4) : decimals_for(std::abs(saving), 3);
  decimals = std::min(has_cents(currency) ? 2 : 0,
                      std::clamp(needed, decimals_for(bill, 3), decimals_for(bill, 4)));
  if (decimals == 1) decimals = 0;
  allowance = std::min(0.0, advice.course.mean().cash - saving);

  const bool stands = is_all_on_a_calendar(now) || is_all_on_a_calendar(then);
  const auto line = [&](std::string label, Metric metric, bool grows_with_runs) {
    return Line{std::move(label), kMonthsPerYear * monthly(now, metric),
                kMonthsPerYear * monthly(then, metric), grows_with_runs};
  };
  const auto joined = [](Line first, const Line& second, double sign) {
    first.today += sign * second.today;
    first.after += sign * second.after;
    return first;
  };
  const auto& fee_unit = scenario::platform_named(then.facts.platform).traits().fee_unit;
  lines = {
      line("Instances", kVmCost, !stands),
      line(fee_unit.value_or("Platform fees"), kPlatformCost, !stands),
      joined(line("Disks and traffic", kDiskCost, !stands), line("", kShuffleCost, !stands), 1),
      line(std::ranges::any_of(now.jobs, &scenario::Facts::is_a_tenant, &JobResult::facts)
               ? "Idle capacity"
               : "Idle nodes",
           kPoolCost, /*grows_with_runs=*/false),
      line("Checkpoint storage", kCheckpointCost, !stands),
      joined(line("Net effect of commitments", kCommitmentCost, !stands),
             line("", kCommitmentCover, !stands), -1),
      line("Reruns of failed runs", kRerunCost, /*grows_with_runs=*/true)};
  lines.erase(std::remove_if(lines.begin() + 1, lines.end(),
                             [this](const Line& each) {
                               return round(each.today) == 0 && round(each.after) == 0;
                             }),
              lines.end());
  for (const Line& each : lines) {
    today += round(each.today);
    after += round(each.after);
  }
  penalties = line("SLA penalties, not on the bill", kPenaltyCost, /*grows_with_runs=*/true);
  // They must have the basis of the saving, or the two could not be added.
  if (round(allowance) == 0) return;
  penalties.after = std::max(0.0, penalties.today - advice.course.mean().penalties);
}

std::string allowance_label(const Advice& advice) {
  return advice.by_condition.size() > 1  ? "Deduction for the other conditions"
         : advice.action == Action::kTry ? "Deduction in case you have to revert"
                                         : "Deduction in case the rate is higher";
}

double YearlyBill::round(double amount) const { return rounded_to(amount, decimals); }

bool YearlyBill::penalties_matter() const {
  constexpr double kLeastShareOfTheSaving = 0.05;
  return std::abs(avoided_penalties()) > kLeastShareOfTheSaving * std::abs(expected_saving());
}

std::string YearlyBill::text(double amount) const {
  return money(round(amount), currency, std::max(0, decimals));
}

}  // namespace spotsim::tools
