#include "scenarios/bills/bill.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <numeric>
#include <ranges>
#include <set>
#include <span>

#include "scenarios/bills/cloud_format.hpp"
#include "scenarios/bills/runs.hpp"
#include "scenarios/clouds/catalog.hpp"
#include "scenarios/formats/figures.hpp"
#include "scenarios/workloads/event_log/application.hpp"

namespace spotsim::bills {
namespace {

Charges charges_in(const Words& paths) {
  std::vector<BillFile> cloud;
  std::vector<BillFile> usage;
  std::vector<BillFile> prices;
  for (BillFile& file : bill_files_at(paths))
    (file.kind == BillKind::kUsage    ? usage
     : file.kind == BillKind::kPrices ? prices
                                      : cloud)
        .push_back(std::move(file));
  if (usage.empty() && !prices.empty())
    throw InputError(prices.front().name,
                     "holds only prices; add system.billing.usage with another --bill");
  Charges charges;
  read_usage(usage, prices, charges);
  read_cloud_bills(cloud, charges);
  apply_discounts(charges);
  return charges;
}

double rate_from(const std::string& stated, const WantedCurrency& wanted) {
  const std::string own = stated.empty() ? "USD" : stated;
  if (lower_case(own) == lower_case(wanted.currency)) return 1;
  if (own == "USD" && wanted.per_usd) return *wanted.per_usd;
  throw InputError("--bill", "part of the bill is in {}, but the scenario is in {}; {}",
                   printable(own), printable(wanted.currency),
                   own == "USD" ? "set prices.per_usd to the exchange rate"
                                : "set prices.currency to the bill's currency");
}

void convert(Costs& costs, double rate) {
  costs.disks *= rate;
  costs.fee *= rate;
  for (auto& [type, ways] : costs.by_type) {
    for (Bought* const way : {&ways.on_demand, &ways.spot})
      *way = {way->hours, way->effective_cost * rate, way->spared_by_commitments * rate,
              way->covered_by_commitments * rate, way->before_discounts * rate};
  }
}

void convert(Charges& charges, double rate) {
  for (auto* const holders : {&charges.clusters, &charges.pools}) {
    for (auto& [id, holder] : *holders) {
      for (auto& [day, costs] : holder.by_day) convert(costs, rate);
    }
  }
  for (auto& [hour, costs] : charges.committed_by_hour)
    costs = {costs.covered_for_spark * rate, costs.could_cover_instead * rate};
  for (auto* const groups : {&charges.left_out, &charges.fees_without_nodes}) {
    for (auto& [name, cost] : *groups) cost *= rate;
  }
  for (auto& [time, row] : charges.on_demand_by_row)
    row = {row.covered * rate, row.uncovered * rate};
  charges.replaced_dbus *= rate;
  for (double& cost : charges.not_usage) cost *= rate;
}

void add_dbus(Charges& charges, Period period, double rate) {
  for (DbuRow& row : charges.dbu_rows) {
    if (row.cluster != nullptr && row.cluster->has_invoiced_dbus) row.cost = 0;
    if (!period.holds(row.time)) {
      charges.left_out[kOnOtherDays] += rate * row.cost;
    } else if (row.cluster == nullptr) {
      charges.fees_without_nodes[kServerlessJobs] += rate * row.cost;
    } else {
      row.cluster->by_day[day_of(row.time)].add({.fee = rate * row.cost, .dbus = row.dbus});
      row.cluster->dbus_by_row[row.time / kHour * kHour] += row.dbus;
    }
  }
  for (const auto& [product, cost] : charges.other_products)
    charges.left_out["Databricks " + product] += rate * cost;
  if (charges.replaced_dbus == 0) return;
  charges.left_out["DBUs as the cloud invoiced them, less the same at list price"] =
      charges.replaced_dbus -
      rate * (sum_over(charges.dbu_rows, &DbuRow::cost) +
              sum_over(charges.other_products, [](const auto& each) { return each.second; }));
}

// The largest groups come first, and the smallest are joined.
std::vector<Group> left_out_of(const Charges& charges) {
  constexpr std::size_t kMostGroups = 8;
  constexpr double kNothing = 0.005;
  std::vector<Group> groups = mapped(charges.left_out, [](const auto& each) {
    return Group{each.first, each.second};
  });
  std::ranges::stable_sort(groups, std::greater(), &Group::cost);
  if (groups.size() > kMostGroups + 1) {
    const std::span rest(groups.begin() + kMostGroups, groups.end());
    const Group joined{fmt::format("{} smaller groups", rest.size()), sum_over(rest, &Group::cost)};
    groups.resize(kMostGroups);
    groups.push_back(joined);
  }
  groups.insert(groups.end(), {{"Unused commitments, and discounts on the whole bill",
                                charges.not_usage[Money::kCommitmentOrDiscount]},
                               {"Credits and refunds", charges.not_usage[Money::kCredit]},
                               {"Tax", charges.not_usage[Money::kTax]}});
  std::erase_if(groups, [](const Group& group) { return std::abs(group.cost) < kNothing; });
  return groups;
}

// A bill that has a row in only some hours may have begun and ended with idle ones.
Period period_of(const Charges& charges, Warnings& warnings) {
  const Period whole = charges.whole_cloud_period;
  const Period usage = charges.usage_period;
  if (!whole.is_known()) return usage;
  if (!charges.cloud_period.is_known())
    throw InputError("--bill", "the cloud's bill and Databricks' usage have no day in common");
  const Period days = in_whole_days(charges.cloud_period);
  const auto text = [](Period period) { return Period{period.from, period.until - 1}.dates(); };
  if (usage.is_known() &&
      std::abs(usage.from - whole.from) + std::abs(usage.until - whole.until) > 2 * kDay) {
    warnings.add(
        "--bill: the cloud's bill covers {} but Databricks' usage covers {}, so spotsim uses only "
        "{}; check whether one export is cut short",
        text(whole), text(usage), text(days));
  }
  const double nearly_all_hours = std::max(12.0, 0.97 * charges.cloud_period.hours());
  for (const auto& [id, cluster] : charges.clusters) {
    for (const auto& [key, instance] : cluster.instances) {
      if (instance.hours > nearly_all_hours) return charges.cloud_period;
    }
  }
  return days;
}

// Tools such as Airflow make a new job for each run, which only its name ties to the others.
std::vector<Job> jobs_in(const Charges& charges) {
  std::map<std::string, std::set<std::string>> runs_by_id;
  for (const auto& [id, cluster] : charges.clusters)
    runs_by_id[cluster.job_id].insert(cluster.run.empty() ? id : cluster.run);
  std::map<std::string, Job> jobs;
  for (const auto& [id, cluster] : charges.clusters) {
    if (cluster.by_day.empty()) continue;
    const std::string name =
        event_log::without_run_ids(cluster.job_name.empty() ? cluster.name : cluster.job_name);
    const bool is_known_by_id = !cluster.job_id.empty() &&
                                (runs_by_id[cluster.job_id].size() > 1 || cluster.job_name.empty());
    Job& job = jobs[cluster.is_all_purpose ? "cluster " + id
                    : is_known_by_id       ? "job " + cluster.job_id
                    : name.empty()         ? "cluster " + id
                                           : "named " + name];
    job.clusters.push_back(&cluster);
  }
  for (auto& [key, job] : jobs) {
    // The latest cluster shows how the job is now.
    std::ranges::stable_sort(job.clusters, {}, [](const ClusterOrPool* cluster) {
      return std::pair(!cluster->is_whole_job, cluster->by_day.begin()->first);
    });
    static_cast<ClusterFacts&>(job) = *job.clusters.back();
    for (const ClusterOrPool* const cluster : job.clusters | std::views::reverse) {
      if (job.job_name.empty()) job.job_name = cluster->job_name;
      if (key.starts_with("named ") && cluster->job_name != job.job_name)
        job.job_name = event_log::without_run_ids(job.job_name);
    }
  }
  return mapped(jobs, [](auto& each) { return each.second; });
}

// A commitment's size is the most that it ever covered in an hour. What other instances would not
// take of that is room for Spark. Hours of the day with about the same room go together.
std::vector<CommittedHours> committed_hours(Charges& charges, Millis first,
                                            const std::vector<double>& at_stake, const Bill& bill) {
  constexpr int kHours = 24;
  constexpr double kStepsOfRoom = 50;
  double size = 0;
  for (const auto& [time, row] : charges.on_demand_by_row) size = std::max(size, row.covered);
  std::array<double, kHours> used{};
  std::array<double, kHours> room{};
  std::array<double, kHours> days{};
  for (Millis hour = first; hour < first + std::ssize(at_stake); ++hour) {
    const auto [for_spark, elsewhere] = charges.committed_by_hour[hour];
    const OnDemandRow all = charges.on_demand_by_row[hour * kHour];
    // While Spark pays on-demand prices, the commitment is full, or is for other types.
    const double spare = all.uncovered - elsewhere > 1e-6 ? 0 : size - all.covered;
    used[hour % kHours] += at_stake[hour - first] - bill.committed_per_hour;
    room[hour % kHours] +=
        std::max(0.0, for_spark + spare - elsewhere) * (1 - bill.commitment_discount) -
        bill.committed_per_hour;
    ++days[hour % kHours];
  }
  const bool is_hourly = charges.longest_covered_row <= kHour;
  const double step =
      std::max(1e-9, std::ranges::max(room) / std::ranges::max(days) / kStepsOfRoom);
  std::map<long, CommittedHours> groups;
  for (int hour = 0; hour < kHours; ++hour) {
    if (days[hour] == 0) continue;
    const double own = is_hourly ? std::max(0.0, room[hour] / days[hour]) : 0;
    CommittedHours& group = groups[std::lround(own / step)];
    group.hours.push_back(hour);
    const auto count = static_cast<double>(group.hours.size());
    group.used += (std::max(0.0, used[hour] / days[hour]) - group.used) / count;
    if (is_hourly) group.room = group.room.value_or(0) + (own - group.room.value_or(0)) / count;
  }
  return mapped(groups, [](const auto& each) { return each.second; });
}

// Returns the share of the covered usage that no other instances could take up.
double find_commitment(Charges& charges, const std::vector<Job>& jobs, Bill& bill) {
  const auto of_all = [&](double Bought::*figure) {
    return sum_over(jobs, [&](const Job& job) { return job.costs.sum_of(figure); });
  };
  if (of_all(&Bought::covered_by_commitments) <= 0) return 0;
  bill.commitment_discount =
      of_all(&Bought::spared_by_commitments) / of_all(&Bought::covered_by_commitments);
  const Millis end = (bill.from + bill.length) / kHour;
  const Millis first = bill.length > 35 * kDay ? end - 28 * 24 : bill.from / kHour;
  double covered = 0;
  std::vector<double> at_stake;
  for (Millis hour = first; hour < end; ++hour) {
    const auto [for_spark, elsewhere] = charges.committed_by_hour[hour];
    covered += for_spark;
    at_stake.push_back(std::max(0.0, for_spark - elsewhere) * (1 - bill.commitment_discount));
  }
  if (covered <= 0) return 0;
  std::vector<double> sorted = at_stake;
  std::ranges::sort(sorted);
  // Daily rows do not show in which hours it is used.
  bill.committed_per_hour = charges.longest_covered_row > kHour ? 0 : sorted[sorted.size() / 20];
  bill.committed_beyond_that = committed_hours(charges, first, at_stake, bill);
  return std::min(1.0,
                  sum_over(at_stake, std::identity()) / (covered * (1 - bill.commitment_discount)));
}

std::string name_of(const Job& job) {
  if (!job.job_name.empty()) return job.job_name;
  if (!job.job_id.empty()) return "job " + job.job_id;
  return job.name.empty() ? job.cluster : job.name;
}

// Gives the reason why the job cannot be simulated, if there is one.
std::string obstacle_to(const Job& job, Period period) {
  if (job.job_id.empty() && job.cluster.empty())
    return "no tag names their cluster; activate ClusterId for cost allocation";
  if (job.runs.empty() || (job.costs.sum_of(&Bought::hours) <= 0 && job.busy_hours() <= 0))
    return "the bill does not show this job's nodes";
  if (has_ended(job.runs, period))
    return fmt::format("it last ran on {}, so it is taken to have ended",
                       date_text(job.runs.back().until - 1));
  for (const auto& [type, ways] : job.costs.by_type) {
    if (scenario::find_like(type) == nullptr && ways.on_demand.hours <= 0)
      return fmt::format("neither the bill nor the catalog has an on-demand price for {}", type);
  }
  return "";
}

// `job` is its recent part, unless there is an obstacle.
void add_job(const Job& whole, const Job& job, const Terms& terms, Bill& bill) {
  std::string name = name_of(job);
  const std::string& id = job.job_id.empty() ? job.cluster : job.job_id;
  if (name.empty()) name = "untagged instances";
  const bool is_taken = find_by(bill.jobs, name, &BilledJob::name) != nullptr;
  BilledJob& billed = bill.jobs.emplace_back(
      BilledJob{.name = is_taken ? name + " " + id : name,
                .shares_the_name = is_taken ? name : "",
                .id = id,
                .region = job.region,
                .is_all_purpose = job.is_all_purpose,
                .is_continuous =
                    !whole.runs.empty() &&
                    is_continuous(whole.runs, {whole.runs.front().from, whole.runs.back().until}) &&
                    hours_of(whole.runs) > 48,
                .cost = whole.costs.total(),
                .has_instances = whole.costs.sum_of(&Bought::hours) > 0,
                .has_fee = whole.costs.fee > 0,
                .spared = terms.firm_share * job.costs.sum_of(&Bought::spared_by_commitments),
                .covered = job.costs.sum_of(&Bought::covered_by_commitments),
                .days = whole.days,
                .runs = {whole.runs.begin(), whole.runs.end()},
                .obstacle = obstacle_to(whole, terms.period)});
  if (!billed.obstacle.empty()) return;
  billed.recent = {job.costs.total(), job.period.hours() / terms.period.hours(),
                   is_continuous(job.runs, job.period) ? 0 : job.run_count()};
  billed.history = {id, name, mapped(job.runs, &Run::length)};
  billed.history.starts = mapped(job.runs, &Run::from);
  billed.history.record = job.period;
  billed.history.spread = 0.05;
  billed.keys = std::make_shared<Json>(job_keys(job, terms));
  billed.prices = std::make_shared<Json>(price_keys(job, terms));
}

// Returns how many idle nodes each pool keeps.
std::map<std::string, int> share_pools(Charges& charges, Period period, Bill& bill) {
  std::map<std::string, std::vector<ClusterOrPool*>> users;
  for (auto& [id, cluster] : charges.clusters) {
    if (!cluster.costs().by_type.empty() || cluster.dbus_by_row.empty()) cluster.pool.clear();
    if (!cluster.pool.empty()) users[cluster.pool].push_back(&cluster);
  }
  std::map<std::string, int> standing;
  for (const auto& [id, pool] : charges.pools) {
    if (users.contains(id)) {
      for (ClusterOrPool* const user : users[id]) user->longest_cloud_row = pool.longest_cloud_row;
      standing[id] = share_pool(pool, users[id], period,
                                std::max(pool.longest_cloud_row, charges.longest_usage_row));
    } else {
      bill.unmatched.push_back({"the pool " + id, pool.costs().total(),
                                charges.usage_period.is_known()
                                    ? "no job in Databricks' usage names this pool"
                                    : "add Databricks' usage to show which jobs use this pool"});
    }
  }
  return standing;
}

void add_jobs(Charges& charges, Period period, Bill& bill) {
  std::map<std::string, int> standing = share_pools(charges, period, bill);
  std::vector<Job> wholes = jobs_in(charges);
  for (Job& job : wholes) {
    job.standing_in_pool = standing[job.pool];
    find_runs(job, charges, period);
  }
  const double listed = charges.on_demand_at_list_prices;
  const double discount =
      listed > 0 ? rounded_to(1 - charges.on_demand_after_discounts / listed, 3) : 0;
  const Terms terms{period, discount > 0 && discount < 0.9 ? discount : 0,
                    find_commitment(charges, wholes, bill)};
  const std::vector<Job> jobs = mapped(wholes, [&](const Job& job) {
    return obstacle_to(job, period).empty() ? part_of(job, recent_part_of(period, job.runs)) : job;
  });
  std::map<std::string, std::vector<const Job*>> jobs_by_pool;
  std::map<std::string, Costs> by_region;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    add_job(wholes[i], jobs[i], terms, bill);
    by_region[jobs[i].region].add(jobs[i].costs);
    if (bill.jobs.back().keys && !jobs[i].pool.empty())
      jobs_by_pool[jobs[i].pool].push_back(&jobs[i]);
    bill.has_times = bill.has_times && jobs[i].has_times;
  }
  Json pools = Json::object();
  for (const auto& [id, users] : jobs_by_pool) {
    Period busy;
    for (const Job* const user : users) busy.include(user->period);
    pools[id] = pool_keys(users, busy);
  }
  bill.pools = std::make_shared<Json>(std::move(pools));
  for (const auto& [region, costs] : by_region) {
    Json types = node_types_in(costs, terms);
    for (const auto& [name, type] : types.items()) {
      if (!type.contains("cores") || type.contains("spot")) continue;
      type["spot"] = type["on_demand"];
      add_once(bill.without_spot_price, name);
    }
    bill.node_types[region] = std::make_shared<Json>(std::move(types));
  }
}

}  // namespace

Bill read_bill(const Words& paths, WantedCurrency wanted, Warnings& warnings) {
  Charges charges = charges_in(paths);
  const Period period = period_of(charges, warnings);
  if (period.length() > kLongestBill)
    throw InputError("--bill", "is longer than the limit of 400 days");

  const bool has_cloud = charges.cloud_period.is_known();
  const std::string& own = has_cloud ? charges.cloud_currency : charges.usage_currency;
  if (wanted.currency.empty()) wanted.currency = own.empty() ? "USD" : own;
  if (has_cloud) convert(charges, rate_from(charges.cloud_currency, wanted));
  add_dbus(charges, period,
           charges.usage_period.is_known() ? rate_from(charges.usage_currency, wanted) : 1);

  Bill bill{period.from, period.length(), wanted.currency};
  for (const auto& [name, cost] : charges.fees_without_nodes) {
    bill.total += cost;
    bill.unmatched.push_back({name, cost,
                              mentions(lower_case(name), "serverless")
                                  ? "spot does not apply to serverless"
                                  : "the bill does not tie this fee to any node"});
  }
  for (const auto* const holders : {&charges.clusters, &charges.pools}) {
    for (const auto& [id, holder] : *holders) bill.total += holder.costs().total();
  }
  bill.left_out = left_out_of(charges);
  if (bill.total <= 0)
    throw InputError("--bill",
                     "comes to {}, but none of that has the tags of a Spark cluster. Export it "
                     "with its tags. On AWS, "
                     "first activate those of your platform for cost allocation: see docs/bills.md",
                     money(sum_over(bill.left_out, &Group::cost), bill.currency));
  bill.row_length = std::min(charges.longest_covered_row, kDay);
  for (const auto& [time, row] : charges.on_demand_by_row) {
    OnDemandRow& sum = bill.on_demand_by_row[time / bill.row_length * bill.row_length];
    sum = {sum.covered + row.covered, sum.uncovered + row.uncovered};
  }
  std::erase_if(bill.on_demand_by_row, [](const auto& each) { return each.second.covered <= 0; });
  bill.commitment_fees_by_day = charges.commitment_fees_by_day;
  add_jobs(charges, period, bill);
  return bill;
}

}  // namespace spotsim::bills
