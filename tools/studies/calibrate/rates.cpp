#include <Eigen/Core>
#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <map>

#include "scenarios/clouds/catalog.hpp"
#include "scenarios/clouds/clouds.hpp"
#include "tools/studies/calibrate/fits.hpp"

namespace spotsim::tools::calibration {
namespace {

constexpr Millis kCap = 24 * kHour;
constexpr Eigen::Index kBands = kAgeBands.size();
// A hazard whose upper bound is below this is written even with few reclaims.
constexpr double kCertainlyCalm = 0.005;
constexpr double kChronicRatio = 1.5;

ReclaimRate rate_from(const Counts& counts, double burst) {
  ReclaimRate rate{counts.events.sum(), counts.hours.sum(), counts.rate(burst)};
  rate.enough =
      rate.reclaims >= kFewestEvents * counts.dispersion() || rate.hazard.high < kCertainlyCalm;
  return rate;
}

// Detects a 24-hour cap: most nodes that come within minutes of that age end in the next hour.
std::optional<Millis> lifetime_cap(const Exposure& exposure, const std::string& cloud) {
  double taken = 0;
  double outlived = 0;
  for (const Lifetime& life : exposure.lifetimes()) {
    const Millis age = life.end - life.start;
    if (life.evidence != Evidence::kLifetimes || age < kCap - 10 * kMinute) continue;
    if (age > kAgeBands[kCapBand + 1]) {
      ++outlived;
    } else if (life.reclaimed) {
      ++taken;
    }
  }
  const scenario::Cloud* const known = scenario::find_cloud(cloud);
  if (known != nullptr && !known->has_preemptible) return std::nullopt;
  if (taken >= kFewestEvents && taken > outlived) return kCap;
  return known != nullptr && outlived >= kFewestEvents ? std::optional<Millis>(0) : std::nullopt;
}

void censor_at(Millis age, Exposure& exposure) {
  for (Market& market : exposure.markets) {
    for (Lifetime& life : market.lifetimes) {
      if (life.evidence != Evidence::kLifetimes || life.end - life.start <= age) continue;
      life.end = life.start + age;
      life.reclaimed = false;
    }
  }
}

// AgeTable has a row for each cell and a column for each band of age.
struct AgeTable {
  explicit AgeTable(const Exposure& exposure)
      : reclaims(Eigen::MatrixXd::Zero(static_cast<Eigen::Index>(exposure.cells.size()), kBands)),
        hours(reclaims),
        by_band(kBands, Counts(exposure.blocks())) {
    for (const Lifetime& life : exposure.lifetimes()) {
      Exposure::each_band(life, [&](std::size_t band, Millis from, Millis until, bool taken) {
        if (band == kUnknownAge) return;
        hours(life.cell, band) += in_hours(until - from);
        reclaims(life.cell, band) += taken ? 1 : 0;
        by_band[band].events[exposure.block_at(until)] += taken ? 1 : 0;
        exposure.add_hours(from, until, 1, by_band[band].hours);
      });
    }
  }

  Eigen::MatrixXd reclaims;
  Eigen::MatrixXd hours;
  std::vector<Counts> by_band;
};

Eigen::VectorXd ratio(const Eigen::VectorXd& top, const Eigen::VectorXd& bottom) {
  return (bottom.array() > 0).select(top.array() / bottom.array(), 0);
}

// Pools neighbouring bands until each pool expects `enough` reclaims. Has a column for each pool.
Eigen::MatrixXd pools_of(const Eigen::VectorXd& expected, double enough) {
  Eigen::MatrixXd pools = Eigen::MatrixXd::Zero(kBands, kBands);
  Eigen::Index pool = 0;
  for (Eigen::Index band = 0; band < kBands; ++band) {
    if (pools.col(pool).dot(expected) >= enough && expected.tail(kBands - band).sum() >= enough)
      ++pool;
    pools(band, pool) = 1;
  }
  return pools.leftCols(pool + 1);
}

// Fits hazard = cell's rate * age's factor. A cell with a high rate has mostly young nodes, so a
// fit by age alone would be confounded. Gives nothing unless age is statistically significant.
std::optional<Eigen::VectorXd> age_factors(const AgeTable& table) {
  const Eigen::VectorXd by_cell = table.reclaims.rowwise().sum();
  const Eigen::VectorXd observed = table.reclaims.colwise().sum();
  const Eigen::VectorXd expected =
      table.hours.transpose() * ratio(by_cell, table.hours.rowwise().sum());
  double dispersion = 0;
  for (const Counts& band : table.by_band) dispersion += band.dispersion() * band.events.sum();
  dispersion = std::max(1.0, dispersion / std::max(1.0, observed.sum()));

  const Eigen::MatrixXd pools = pools_of(observed.cwiseMax(expected), kFewestEvents * dispersion);
  const Eigen::VectorXd surplus = pools.transpose() * (observed - expected);
  const double chi_squared = ratio(surplus.cwiseAbs2(), pools.transpose() * expected).sum();
  const auto freedom = static_cast<double>(pools.cols() - 1);
  constexpr double kSignificance = 0.01;
  if (freedom < 1 ||
      boost::math::gamma_q(freedom / 2, chi_squared / dispersion / 2) >= kSignificance)
    return {};

  constexpr int kRounds = 200;
  const Eigen::MatrixXd hours = table.hours * pools;
  const Eigen::VectorXd by_pool = (pools.transpose() * observed).cwiseMax(0.5);
  Eigen::VectorXd factors = Eigen::VectorXd::Ones(pools.cols());
  for (int round = 0; round < kRounds; ++round) {
    factors = ratio(by_pool, hours.transpose() * ratio(by_cell, hours * factors));
    factors *= hours.sum() / (hours * factors).sum();
  }
  return pools * factors;
}

// Sets the result's by_age and max_lifetime, and the exposure's age factors. Ends at a lifetime cap
// are not the market's reclaims, so they are censored. `burst` is as for Counts::rate.
void fit_ages(Exposure& exposure, double burst, Calibration& result) {
  const AgeTable whole(exposure);
  result.max_lifetime = lifetime_cap(exposure, result.cloud);
  const bool capped = result.max_lifetime == kCap;
  if (capped) censor_at(kAgeBands[kCapBand], exposure);
  const std::optional<Eigen::VectorXd> factors = age_factors(capped ? AgeTable(exposure) : whole);

  for (std::size_t band = 0; band < kAgeBands.size(); ++band) {
    if (factors) exposure.age_factors[band] = (*factors)[band];
    if (whole.by_band[band].hours.sum() <= 0) continue;
    AgeRate& age = result.by_age.emplace_back();
    age.from = kAgeBands[band];
    if (band + 1 < kAgeBands.size()) age.until = kAgeBands[band + 1];
    age.rate = rate_from(whole.by_band[band], whole.by_band[band].events.sum() > 0 ? 1 : burst);
    age.at_cap = capped && band == kCapBand;
    if (factors && (!capped || band < kCapBand)) age.factor = (*factors)[band];
  }
}

// Its hours by block are weighted by the age factors.
struct Group : Counts {
  using Counts::Counts;

  void add(const Group& other) {
    events += other.events;
    hours += other.hours;
    node_hours += other.node_hours;
    nameable &= other.nameable;
  }

  double node_hours = 0;
  std::string family;
  bool nameable = true;  // A scenario cannot name a trace's file as a node type.
};

std::vector<Group> count_by_cell(const Exposure& exposure) {
  std::vector<Group> cells(exposure.cells.size(), Group(exposure.blocks()));
  for (const Lifetime& life : exposure.lifetimes()) {
    Group& cell = cells[life.cell];
    cell.node_hours += in_hours(life.end - life.start);
    cell.nameable &= life.evidence != Evidence::kTrace ||
                     !scenario::cloud_of(exposure.cells[life.cell].type).empty();
    if (life.reclaimed) ++cell.events[exposure.block_at(life.end)];
    Exposure::each_band(life, [&](std::size_t band, Millis from, Millis until, bool /*taken*/) {
      exposure.add_hours(from, until, exposure.age_factors[band], cell.hours);
    });
  }
  return cells;
}

// Returns the size-weighted mean number of a market's nodes that are reclaimed at once.
double typical_burst(const Exposure& exposure) {
  double reclaims = 0;
  double squares = 0;
  for (const Market& market : exposure.markets) {
    std::vector<Millis> times;
    for (const Lifetime& life : market.lifetimes)
      if (life.reclaimed) times.push_back(life.end);
    std::ranges::sort(times);
    for (auto first = times.begin(); first != times.end();) {
      const auto last = std::upper_bound(first, times.end(), *first + kBurstWindow);
      squares += static_cast<double>((last - first) * (last - first));
      first = last;
    }
    reclaims += static_cast<double>(times.size());
  }
  return reclaims > 0 ? squares / reclaims : 1;
}

// Returns how many other nodes of its market a node has beside it, on average.
double usual_company(const Exposure& exposure) {
  double hours = 0;
  double pair_hours = 0;
  for (const Market& market : exposure.markets) {
    std::vector<std::pair<Millis, int>> changes;
    for (const Lifetime& life : market.lifetimes)
      changes.insert(changes.end(), {{life.start, 1}, {life.end, -1}});
    std::ranges::sort(changes);
    double nodes = 0;
    for (std::size_t i = 0; i + 1 < changes.size(); ++i) {
      nodes += changes[i].second;
      const double spent = nodes * in_hours(changes[i + 1].first - changes[i].first);
      hours += spent;
      pair_hours += spent * (nodes - 1);
    }
  }
  return hours > 0 ? pair_hours / hours : 0;
}

// A short history may by chance hold no burst, so the prior's size of one counts as a few.
double believed_dispersion(const Exposure& exposure, const Prior& prior, const Counts& counts,
                           double burst) {
  constexpr double kPriorBursts = 5;
  const double seen = std::max(burst, counts.dispersion());
  const double bursts = counts.events.sum() / seen;
  return (kPriorBursts * (1 + prior.together * usual_company(exposure)) + bursts * seen) /
         (kPriorBursts + bursts);
}

std::string name_in(Grouping grouping, const Cell& cell) {
  if (grouping == Grouping::kFamily) return cell.family;
  if (grouping == Grouping::kZone) return cell.zone;
  if (grouping == Grouping::kType) return cell.type;
  return cell.family.empty() || cell.zone.empty() ? "" : cell.family + "/" + cell.zone;
}

using Groups = std::map<std::string, Group>;

Groups grouped(Grouping grouping, const Exposure& exposure, const std::vector<Group>& cells) {
  Groups groups;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string name = name_in(grouping, exposure.cells[i]);
    if (name.empty() || cells[i].node_hours <= 0) continue;
    Group& group = groups.try_emplace(name, exposure.blocks()).first->second;
    group.add(cells[i]);
    group.family = exposure.cells[i].family;
  }
  return groups;
}

// `peers` is the number of groups compared, for the Bonferroni correction.
GroupRate compared(GroupRate row, const Group& group, const Group& whole, double burst,
                   std::size_t peers) {
  row.rate = rate_from(group, burst);
  row.rate.node_hours = group.node_hours;
  Counts rest = whole;
  rest.events -= group.events;
  rest.hours -= group.hours;
  const Fitted others = rest.rate(burst);
  const Fitted strict = group.rate(burst, kRisk / static_cast<double>(peers));
  row.others_hazard = others.value;
  row.chronic = strict.low > others.high && strict.value > kChronicRatio * others.value;

  // Enough expected reclaims are enough evidence too, even if the group had none.
  const double hours = group.hours.sum();
  const double expected = hours * whole.events.sum() / whole.hours.sum();
  row.rate.enough |= expected >= kFewestEvents * std::max(burst, group.dispersion());
  // A type's rate overrides those by zone, so it is written only if it differs from its family's.
  const bool adds_to_family = strict.low > others.high || strict.high < others.low;
  const bool wanted = row.grouping != Grouping::kType || adds_to_family;
  if ((row.rate.enough || row.chronic) && wanted &&
      (group.nameable || row.grouping == Grouping::kZone)) {
    row.for_market = std::max(row.rate.reclaims, 0.5) / hours;
  }
  return row;
}

}  // namespace

void fit_rates(Exposure& exposure, const Prior& prior, Calibration& result) {
  fit_ages(exposure, typical_burst(exposure), result);
  const double burst = typical_burst(exposure);  // Losses at a lifetime cap are now left out.
  const std::vector<Group> cells = count_by_cell(exposure);
  Group all(exposure.blocks());
  for (const Group& cell : cells) all.add(cell);
  result.overall = rate_from(all, burst);
  result.overall->node_hours = all.node_hours;
  result.prior_hazard = prior.rate.median;
  result.belief = updated(prior.rate, all.events.sum(), all.hours.sum(),
                          believed_dispersion(exposure, prior, all, burst));
  for (std::size_t i = 0; i < cells.size(); ++i) {
    // Shrinks a cell with little data towards the overall rate, with the weight of one burst.
    const double overall = result.overall->hazard.value;
    exposure.cells[i].hazard =
        overall * (cells[i].events.sum() + burst) / (overall * cells[i].hours.sum() + burst);
  }

  const Groups families = grouped(Grouping::kFamily, exposure, cells);
  const bool crossed = families.size() > 1 && grouped(Grouping::kZone, exposure, cells).size() > 1;
  for (const Grouping grouping :
       {Grouping::kFamily, Grouping::kZone, Grouping::kFamilyAndZone, Grouping::kType}) {
    if (grouping == Grouping::kFamilyAndZone && !crossed) continue;
    const Groups groups = grouped(grouping, exposure, cells);
    for (const auto& [name, group] : groups) {
      if (grouping == Grouping::kType && !families.contains(group.family)) continue;
      const Group& whole = grouping == Grouping::kType ? families.at(group.family) : all;
      if (group.node_hours > (1 - 1e-9) * whole.node_hours) continue;
      result.groups.push_back(compared({grouping, name}, group, whole, burst, groups.size()));
    }
  }
}

}  // namespace spotsim::tools::calibration
