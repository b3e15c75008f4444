#include "tools/studies/track/track.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "scenarios/bills/charges.hpp"
#include "scenarios/formats/csv_reader.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/histories/job_names.hpp"
#include "sim/intervals.hpp"
#include "tools/studies/track/commitments.hpp"
#include "tools/studies/track/sides.hpp"

namespace spotsim::tools::track {
namespace {

using bills::BilledDay;
using bills::BilledJob;
using bills::month_of;

constexpr int kLeastDays = 3;
constexpr double kClearlyLonger = 1.1;
constexpr double kDaysPerYear = 365;

// Line is an amount of one thing that has a price, and what was paid for it.
struct Line {
  double amount = 0;
  double cost = 0;
};

struct Item {
  enum Kind { kOnDemand, kSpot, kDisks, kDbus, kFee };

  auto operator<=>(const Item&) const = default;

  Kind kind;
  std::string node_type;
};
using Lines = std::map<Item, Line>;

// An hour that a commitment covered counts at its on-demand price, since leaving it frees the
// commitment for another.
void add_lines(const bills::Costs& costs, Lines& lines) {
  const auto add = [&](const Item& item, double amount, double cost) {
    if (amount == 0 && cost == 0) return;
    lines[item].amount += amount;
    lines[item].cost += cost;
  };
  for (const auto& [type, ways] : costs.by_type) {
    add({Item::kOnDemand, type}, ways.on_demand.hours,
        ways.on_demand.effective_cost + ways.on_demand.spared_by_commitments);
    add({Item::kSpot, type}, ways.spot.hours, ways.spot.effective_cost);
  }
  if (costs.fee == 0 && costs.disks == 0 && costs.dbus == 0) return;
  add({Item::kDisks}, costs.disk_gib_months, costs.disks);
  if (costs.dbus != 0 || costs.by_type.empty()) return add({Item::kDbus}, costs.dbus, costs.fee);
  // Any other fee goes by the core, at a price that may depend on the type.
  const auto hours_of = [](const auto& type) { return type.second.hours(); };
  add({Item::kFee, std::ranges::max_element(costs.by_type, {}, hours_of)->first},
      sum_over(costs.by_type,
               [&](const auto& type) { return hours_of(type) * bills::cores_of(type.first); }),
      costs.fee);
}

class Tracker {
 public:
  Tracker(const bills::Bill& bill, const Tracking& periods, const std::vector<InputSize>& inputs)
      : before_(periods.before), after_(periods.after), inputs_(inputs) {
    for (const BilledJob& job : bill.jobs) {
      for (const auto& [time, day] : job.days) {
        for (const auto& [type, ways] : day.costs.by_type) {
          if (ways.on_demand.covered_by_commitments > 0) covered_types_.insert(type);
          Line& paid = paid_of_list_[time < after_.from ? "" : month_of(time)];
          paid.amount += ways.on_demand.before_discounts;
          paid.cost += ways.on_demand.effective_cost + ways.on_demand.spared_by_commitments;
        }
        if (time < after_.from) add_lines(day.costs, earlier_prices_[job.region]);
        if (!after_.holds(time)) continue;
        for (const std::string& month : {month_of(time), std::string()})
          add_lines(day.costs, prices_[{job.region, month}]);
      }
    }
  }

  TrackedJob track(const BilledJob& billed) const {
    // A job may have changed before the split, or some days after it, or have been changed back.
    const Side before(billed, stretches_of(billed, before_).back());
    std::vector<Period> later = stretches_of(billed, after_);
    const auto is_as_before = [&](Period stretch) {
      return !changes_between(before, Side(billed, stretch)).any();
    };
    while (later.size() > 1 && is_as_before(later.front())) later.erase(later.begin());
    while (later.size() > 1 && is_as_before(later.back())) later.pop_back();
    const Side after(billed, {later.front().from, later.back().until});
    const Side latest(billed, later.back());
    TrackedJob job{billed.name, billed.is_continuous || billed.is_all_purpose, before.setup(),
                   after.setup()};
    if (job.before.runs <= 0 || job.after.runs <= 0) {
      job.verdict = job.after.runs > 0   ? Verdict::kNew
                    : is_overdue(before) ? Verdict::kEnded
                                         : Verdict::kTooEarly;
      return job;
    }
    job.changes = changes_between(before, latest);
    job.changes.size = job.changes.size && is_a_step_in_size(before, latest);
    job.latest = latest.setup();
    if (later.front().from > after_.from) job.changed_on = later.front().from;
    if (later.back().until < after_.until) job.undone_on = later.back().until;
    job.data_growth = growth_of(billed);
    if (!job.changes.any()) {
      constexpr Millis kShortlyBefore = 14 * kDay;
      const std::vector<Period> earlier = stretches_of(billed, before_);
      if (earlier.size() > 1 && earlier.back().length() <= kShortlyBefore)
        job.changed_before_the_split = earlier.back().from;
      return job;
    }
    add_saving(before, after, job);
    const auto has_no_later_price = [&](const auto& type) {
      return type.second.on_demand.hours > 0 &&
             !prices_.at({billed.region, ""}).contains({Item::kOnDemand, type.first});
    };
    if (std::ranges::any_of(before.costs.by_type, has_no_later_price))
      job.assumed_price_change = change_in_on_demand_prices(billed.region, "").value_or(1);
    const double longer = job.after.hours_per_run / std::max(1e-9, job.before.hours_per_run);
    if (!job.data_growth && !job.runs_by_the_day && !job.changes.size && longer > kClearlyLonger)
      job.if_data_grew = (longer - 1) * job.saving.without_change;
    return job;
  }

 private:
  // A commitment may be for one family, so only the types that it has covered count.
  bills::Costs coverable_part_of(const bills::Costs& costs) const {
    bills::Costs part;
    for (const auto& [type, ways] : costs.by_type) {
      if (covered_types_.contains(type)) part.by_type[type].on_demand = ways.on_demand;
    }
    return part;
  }

  bool is_overdue(const Side& before) const {
    const double days_between_runs = before_.hours() / 24 / std::max(1, before.setup().days);
    return after_.hours() / 24 > 2 * days_between_runs;
  }

  std::optional<double> growth_of(const BilledJob& job) const {
    std::vector<Point> before;
    std::vector<Point> after;
    const JobNames names{job.id, job.name};
    for (const InputSize& run : inputs_) {
      const bool is_its_own = std::ranges::any_of(run.names, [&](const std::string& name) {
        return names.has(name) || names.owns_cluster(name);
      });
      if (is_its_own && before_.holds(run.start)) before.push_back({run.size, 1});
      if (is_its_own && after_.holds(run.start)) after.push_back({run.size, 1});
    }
    const double was = Ratio(before).value;
    const double is = Ratio(after).value;
    return was > 0 && is > 0 ? std::optional(is / was) : std::nullopt;
  }

  // What is no longer bought would have had the discount that other instances have in that month.
  double change_in_discount(const std::string& month) const {
    const auto share_paid = [this](const std::string& key) {
      const auto known = paid_of_list_.find(key);
      return known != paid_of_list_.end() && known->second.amount > 0
                 ? known->second.cost / known->second.amount
                 : 0;
    };
    return share_paid(month) > 0 && share_paid("") > 0 ? share_paid(month) / share_paid("") : 1;
  }

  // It goes by the types that were bought on demand both before the split and in that month.
  std::optional<double> change_in_on_demand_prices(const std::string& region,
                                                   const std::string& month) const {
    double paid = 0;
    double at_earlier_prices = 0;
    const Lines& later = prices_.at({region, month});
    for (const auto& [item, earlier] : earlier_prices_.at(region)) {
      const auto known = later.find(item);
      if (item.kind != Item::kOnDemand || known == later.end() || earlier.amount <= 0) continue;
      paid += known->second.cost;
      at_earlier_prices += known->second.amount * earlier.cost / earlier.amount;
    }
    return at_earlier_prices > 0 ? std::optional(paid / at_earlier_prices) : std::nullopt;
  }

  // The job's own price comes first, then that of any job in that month, and then in any later one.
  // A DBU's price depends on the job's kind of compute, so only its own counts.
  double repriced(const bills::Costs& costs, const Lines& own, const std::string& region,
                  const std::string& month) const {
    Lines lines;
    add_lines(costs, lines);
    return sum_over(lines, [&](const auto& each) {
      const auto& [item, line] = each;
      for (const Lines* const later :
           {&own, &prices_.at({region, month}), &prices_.at({region, ""})}) {
        const auto known = later->find(item);
        if (line.amount != 0 && known != later->end() && known->second.amount > 0 &&
            (later == &own || item.kind != Item::kDbus))
          return line.amount * known->second.cost / known->second.amount;
      }
      if (item.kind == Item::kSpot || item.kind == Item::kDbus) return line.cost;
      const auto change =
          item.kind == Item::kOnDemand ? change_in_on_demand_prices(region, month) : std::nullopt;
      return line.cost * change.value_or(change_in_discount(month));
    });
  }

  void add_saving(const Side& before, const Side& after, TrackedJob& job) const {
    // A cluster's start does not grow with its data.
    const double start =
        std::min(1.0, in_hours(4 * kMinute) / std::max(1e-9, job.before.hours_per_run));
    const double growth =
        job.runs_by_the_day ? 1 : start + (1 - start) * job.data_growth.value_or(1);
    std::map<std::string, Lines> lines_by_month;
    std::map<std::string, double> runs_by_month;
    for (const auto& [time, day] : after.days) {
      add_lines(day->costs, lines_by_month[month_of(time)]);
      runs_by_month[month_of(time)] += after.runs_on(*day);
      job.by_month[month_of(time)].cost += cost_of(day->costs);
      job.by_month[month_of(time)].coverable += cost_of(coverable_part_of(day->costs));
    }
    const Ratio is = after.per_run(cost_of_day);
    const int days = std::min(job.before.days, job.after.days);
    const auto margin_for = [&](double variance_before, double runs) -> std::optional<double> {
      if (days < kLeastDays) return std::nullopt;
      // The later runs would have varied on the earlier cluster too.
      const double variance_after =
          std::max(is.variance, variance_before * job.before.days / job.after.days) * is.base /
          std::max(runs, 1e-9);
      return critical_value(days) * runs * std::sqrt(variance_before + variance_after);
    };
    double variance = 0;
    for (auto& [month, saving] : job.by_month) {
      const Ratio was = before.per_run([&, &name = month](const BilledDay& day) {
        return growth * repriced(day.costs, lines_by_month[name], before.job.region, name);
      });
      saving.coverable_without_change += growth * runs_by_month[month] / job.before.runs *
                                         repriced(coverable_part_of(before.costs),
                                                  lines_by_month[month], before.job.region, month);
      saving.without_change = was.value * runs_by_month[month];
      saving.margin = margin_for(was.variance, runs_by_month[month]);
      job.saving.add(saving);
      variance += was.variance * runs_by_month[month] / is.base;
    }
    job.saving.margin = margin_for(variance, is.base);
  }

  Period before_;
  Period after_;
  const std::vector<InputSize>& inputs_;
  std::set<std::string> covered_types_;
  std::map<std::string, Lines> earlier_prices_;  // The key is a region.
  // The key is a month. With none, it is the time before the split.
  std::map<std::string, Line> paid_of_list_;
  // The key is a region and a month. With no month, it is all the time after the split.
  std::map<std::pair<std::string, std::string>, Lines> prices_;
};

// It goes by what reverting this job alone would do.
Verdict verdict_on(const TrackedJob& job) {
  Saving saving = job.saving;
  saving.stranded += job.stranded_beyond_its_share;
  constexpr double kRounding = 1e-6;
  if (!saving.margin || std::abs(saving.mean()) <= *saving.margin + kRounding * saving.cost)
    return Verdict::kTooEarly;
  return saving.mean() > 0 ? Verdict::kKeep : Verdict::kRevert;
}

void add_promise(double yearly, Period after, TrackedJob& job) {
  for (Millis day = after.from; day < after.until; day += kDay) {
    const double part = yearly / kDaysPerYear * in_hours(std::min(kDay, after.until - day)) / 24;
    for (Saving* const saving : {&job.saving, &job.by_month[month_of(day)]})
      saving->promised = saving->promised.value_or(0) + part;
  }
}

std::optional<Promise::Job> promised_for(const BilledJob& job,
                                         const std::optional<Promise>& promise, Words& matched) {
  if (!promise) return std::nullopt;
  const JobNames names{job.id, job.name};
  for (const bool is_exact : {true, false}) {
    for (const auto& [name, promised] : promise->jobs) {
      const bool matches = is_exact ? names.has_exactly(name) : names.has(name);
      if (!matches || among(matched, name)) continue;
      matched.push_back(name);
      return promised;
    }
  }
  return std::nullopt;
}

// A job that is deployed again keeps its name and gets a new id.
void join_redeployed_jobs(std::vector<BilledJob>& jobs) {
  for (BilledJob& other : jobs) {
    if (other.days.empty() || other.shares_the_name.empty()) continue;
    const auto first = std::ranges::find(jobs, other.shares_the_name, &BilledJob::name);
    if (first == jobs.end() || first->days.empty() || first->region != other.region) continue;
    const auto ends_before = [](const BilledJob& one, const BilledJob& next) {
      return one.days.rbegin()->first < next.days.begin()->first;
    };
    if (!ends_before(*first, other) && !ends_before(other, *first)) continue;
    first->days.merge(other.days);
    first->runs.insert(first->runs.end(), other.runs.begin(), other.runs.end());
    std::ranges::sort(first->runs, {}, &Period::from);
    other.name.clear();
  }
  std::erase_if(jobs, [](const BilledJob& job) { return job.name.empty(); });
}

// A resized job's run is longer or shorter anyway, so only the other jobs can hint at its growth.
void allow_for_growth_of_resized_jobs(std::vector<TrackedJob>& jobs) {
  std::vector<double> growths;
  for (const TrackedJob& job : jobs) {
    if (!job.changes.size && !job.runs_by_the_day && job.before.hours_per_run > 0 &&
        job.after.runs > 0)
      growths.push_back(job.after.hours_per_run / job.before.hours_per_run);
  }
  if (growths.empty()) return;
  std::ranges::sort(growths);
  const double usual = growths[(growths.size() - 1) / 2];
  for (TrackedJob& job : jobs) {
    if (job.changes.size && !job.data_growth && !job.runs_by_the_day && usual > kClearlyLonger)
      job.if_data_grew = (usual - 1) * job.saving.without_change;
  }
}

// A split within a day leaves that day out, since it holds runs of both kinds.
Tracking periods_of(const bills::Bill& bill, Millis split) {
  Tracking tracking{bill.currency,
                    {bills::day_of(bill.from), bills::day_of(split)},
                    {bills::day_of(split + kDay - 1), bill.from + bill.length}};
  if (tracking.before.length() < kDay || tracking.after.length() <= 0)
    throw InputError("--split",
                     "the bill covers {}, so it has no whole day {} {}; add that bill, and "
                     "Databricks' usage if you pass any",
                     Period{bill.from, bill.from + bill.length - 1}.dates(),
                     tracking.after.length() > 0 ? "before" : "from", date_text(split));
  std::set<std::string> months;
  for (const BilledJob& job : bill.jobs) {
    for (const auto& [time, day] : job.days) months.insert(month_of(time));
  }
  for (Millis day = tracking.after.from; day + 28 * kDay <= tracking.after.until; day += kDay) {
    if (!months.contains(month_of(day)))
      throw InputError("--bill",
                       "shows no job in {}; add that month's bill, or move --split to after it",
                       month_of(day));
  }
  return tracking;
}

}  // namespace

// Jobs vary independently of each other, so their margins add up in squares.
void Saving::add(const Saving& other) {
  without_change += other.without_change;
  cost += other.cost;
  stranded += other.stranded;
  margin = margin && other.margin ? std::optional(sim::in_quadrature(*margin, *other.margin))
                                  : std::nullopt;
  if (other.promised) promised = promised.value_or(0) + *other.promised;
}

Tracking track(bills::Bill bill, Millis split, const std::optional<Promise>& promise,
               const std::vector<InputSize>& inputs, Warnings& warnings) {
  if (promise && promise->currency != bill.currency)
    throw InputError("--promised",
                     "is in {}, but the bill is in {}; set prices.currency and prices.per_usd",
                     printable(promise->currency), printable(bill.currency));
  join_redeployed_jobs(bill.jobs);
  Tracking tracking = periods_of(bill, split);
  const Tracker tracker(bill, tracking, inputs);
  Words matched;
  std::vector<std::optional<Promise::Job>> promises;
  for (const BilledJob& job : bill.jobs) {
    promises.push_back(promised_for(job, promise, matched));
    tracking.jobs.push_back(tracker.track(job));
    for (const auto& [time, day] : job.days) {
      if (tracking.before.holds(time)) tracking.billed_before += day.costs.total();
      if (tracking.after.holds(time)) tracking.billed_after += day.costs.total();
    }
    tracking.lacks_fees = tracking.lacks_fees || !job.has_fee;
    tracking.lacks_instances = tracking.lacks_instances || !job.has_instances;
  }
  allow_for_growth_of_resized_jobs(tracking.jobs);
  settle_commitments(bill, tracking.after, tracking.jobs);
  if (promise) tracking.most_reclaims = promise->most_reclaims;
  tracking.is_promise_scaled = promise && promise->share < 0.98;
  tracking.unmatched = sum_over(bill.unmatched, &bills::Unmatched::cost);
  for (std::size_t i = 0; i < promises.size(); ++i) {
    TrackedJob& job = tracking.jobs[i];
    if (!job.by_month.empty()) job.verdict = verdict_on(job);
    if (job.undone_on) job.verdict = Verdict::kUnchanged;
    if (promises[i]) {
      add_promise(promises[i]->yearly_saving, tracking.after, job);
      job.approved_change = promises[i]->change;
      job.approved_spot_share = promises[i]->spot_share;
    }
    tracking.saving.add(job.saving);
    for (const auto& [month, saving] : job.by_month) tracking.by_month[month].add(saving);
  }
  for (const auto& [name, promised] :
       promise ? promise->jobs : std::map<std::string, Promise::Job>()) {
    if (!among(matched, name))
      warnings.add("--promised: the bill has no job named {}, so its promise is left out",
                   in_quotes(name));
  }
  if (!inputs.empty() && std::ranges::none_of(tracking.jobs, [](const auto& job) {
        return job.data_growth.has_value();
      }))
    warnings.add(
        "no job has logs or past runs from both sides of the split, so the growth of its data is "
        "not known");
  std::ranges::stable_sort(tracking.jobs, {}, [](const TrackedJob& job) {
    return std::pair(job.verdict, -std::abs(job.saving.mean()));
  });
  tracking.warnings = warnings.all();
  return tracking;
}

}  // namespace spotsim::tools::track
