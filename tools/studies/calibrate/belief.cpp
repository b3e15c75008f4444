// This file applies Bayes' rule to a hazard, on a grid of its logarithm.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "scenarios/study/stated_market.hpp"
#include "tools/studies/calibrate/fits.hpp"

namespace spotsim::tools {
namespace calibration {
namespace {

// Measured rates have moved this much within weeks; see docs/model-market.md.
constexpr double kDrift = 0.5;

Belief posterior(const Belief& prior, auto log_likelihood) {
  constexpr double kLeastLog = -16;
  constexpr double kStep = 0.002;
  constexpr int kSteps = 10'000;
  const Eigen::ArrayXd log_hazards =
      kLeastLog + kStep * Eigen::ArrayXd::LinSpaced(kSteps, 0, kSteps - 1);
  const Eigen::ArrayXd scores = (log_hazards - std::log(prior.median)) / prior.uncertainty;
  const Eigen::ArrayXd log_weights =
      log_hazards.exp().unaryExpr(log_likelihood) - scores.square() / 2;
  const Eigen::ArrayXd weights = (log_weights - log_weights.maxCoeff()).exp();
  const double mean = (weights * log_hazards).sum() / weights.sum();
  const double variance =
      (weights * (log_hazards - mean).square()).sum() / weights.sum() + kDrift * kDrift;
  return {std::exp(mean), std::min(std::sqrt(variance), std::max(prior.uncertainty, kDrift))};
}

}  // namespace

// Reclaims come in bursts, so their count is negative binomial.
Belief updated(const Belief& prior, double reclaims, double hours, double dispersion) {
  const double excess = std::max(dispersion - 1, 1e-3);
  return posterior(prior, [&](double hazard) {
    const double size = hazard * hours / excess;
    return std::lgamma(reclaims + size) - std::lgamma(size) - size * std::log1p(excess);
  });
}

Belief within_band(const Belief& prior, const EvictionBand& band) {
  return posterior(prior, [&](double hazard) {
    const double chance = -std::expm1(-hazard);
    return band.from <= chance && chance <= band.to ? 0 : -HUGE_VAL;
  });
}

}  // namespace calibration

Prior prior_from(const std::string& preset_or_file, Warnings& warnings) {
  const scenario::StatedMarket market = scenario::read_market(preset_or_file, warnings);
  const Prior prior{{market.reclaim_rate, market.uncertainty},
                    market.crunch_share * market.crunch_takes};
  if (prior.rate.median == 0 || prior.rate.uncertainty == 0)
    throw InputError(preset_or_file,
                     "treats its reclaim rate as certain, so no history could change the rate; "
                     "give the file a reclaim_rate and an uncertainty above 0");
  return prior;
}

}  // namespace spotsim::tools
