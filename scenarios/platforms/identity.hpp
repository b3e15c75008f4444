#pragma once

#include <string>

#include "scenarios/description/job.hpp"

// Each function gives a text that two descriptions share if they are alike in one respect.
namespace spotsim::spec {

// They get the same nodes.
std::string identity_of_purchase(const description::Cluster& cluster);
// Jobs could share them as one cluster. Each may bring Spark settings of its own, as from its log.
std::string identity_of_nodes(const description::Cluster& cluster);
// They differ at most in their names.
std::string identity_of(const description::Pool& pool);
// `check` gives them the same verdict.
std::string identity_for_check(const description::Job& job);

}  // namespace spotsim::spec
