#include <algorithm>
#include <regex>
#include <string>
#include <utility>

#include "tests/laws/laws.hpp"
#include "tests/laws/traced_run.hpp"
#include "tests/laws/variants.hpp"
#include "tests/support/program.hpp"

namespace spotsim::test {
namespace {

// Status 1 is an answer too.
std::string output_of(const Scratch& scratch, const std::string& line) {
  const Finished finished = scratch.shell(line);
  require(finished.status == 0 || finished.status == 1, "the program fails: " + finished.err);
  return finished.out;
}

void require_equal(const Json& found, const Json& expected, const std::string& what) {
  require(found == expected, what + ": is " + found.dump() + ", but should be " + expected.dump());
}

bool buys_a_cluster(const Draw& draw) {
  return !draw.whole.is_portfolio() &&
         draw.document.value("/platform/compute"_json_pointer, "") != "serverless";
}

// Phases then share the job's cluster.
Json on_one_cluster(Json document) {
  if (document.contains("workload")) {
    document["workload"] = without(document["workload"], {"cluster", "cluster_key"});
  }
  return document;
}

}  // namespace

bool merged_shards_print_the_same(Draw& draw) {
  const Scratch scratch;
  scratch.write("drawn.json", draw.document.dump());
  const std::string study = std::string("spotsim ") +
                            (draw.whole.is_portfolio() ? "plan" : "sweep") + " drawn.json --runs 3";
  const std::string merged = output_of(
      scratch, study + " --shard 0/2 --out 0.shard >&2 && " + study +
                   " --shard 1/2 --out 1.shard >&2 && spotsim merge 1.shard 0.shard --format json");
  const Json whole = Json::parse(output_of(scratch, study + " --threads 3 --format json"));
  require_equal(Json::diff(whole, Json::parse(merged)), Json::array(), "the difference");
  return true;
}

bool reports_agree_with_themselves(Draw& draw) {
  const Scratch scratch;
  Json document = draw.document;
  document["sla"]["target"] = "60%";  // A few runs can then decide.
  scratch.write("drawn.json", document.dump());
  const Finished finished =
      scratch.shell("spotsim roi drawn.json --runs 8 --threads 1 --out answer.json");
  if (finished.err.find("must be the same for all policies") != std::string::npos) return false;
  require(finished.status == 0, "the program fails: " + finished.err);
  const Json answer = Json::parse(scratch.read("answer.json"));
  const Json& advice = answer.at("recommendation");
  const std::string said = answer.at("conclusion");
  const bool keeps = advice.at("action") == "keep";
  const auto says = [&](const char* words) { return said.find(words) != std::string::npos; };
  require(keeps == (says("Keep what") || says("go back to")),
          "the action is not what it says: " + said);
  require((advice.at("action") == "try") == says("revert the whole change"),
          "a trial must have a way back: " + said);
  require(!says("nan") && !says("inf ") && !says("$-"), "a figure is broken: " + said);
  require(!keeps || advice.at("changes").empty(), "it keeps the setup, and lists changes");
  const Json& cash = advice.at("yearly_cash_saving");
  require(cash.at("p10") <= cash.at("p90"), "the range is upside down");
  require(!keeps || cash.at("mean") == 0, "keeping the setup saves money");
  require(!says("That cuts the bill") || cash.at("mean") > 0, "the bill rises, but " + said);

  // The headline's figure ends a row of the table.
  if (std::smatch figure;
      !keeps &&
      std::regex_search(said, figure, std::regex(R"(about \$?([0-9.,]+)( [A-Z]+)? a year)"))) {
    require(finished.out.find(figure.str(1) + figure.str(2) + "\n") != std::string::npos,
            "no row has the headline's figure:\n" + finished.out);
  }
  const auto marked = std::ranges::count_if(
      answer.at("policies"), [](const Json& each) { return each.at("recommended") == true; });
  require_equal(marked, 1, "the number of recommended policies");
  return true;
}

// `check` describes the cluster that is asked for, so the market and the pools must grant it, and
// Spark must not resize it.
bool check_says_what_is_bought(Draw& draw) {
  if (!buys_a_cluster(draw)) return false;
  if (without(draw.document, {"elsewhere"}) != draw.document) return false;  // It may start later.
  const Json document = in_a_quiet_market(
      with_no_limit_or_choice(without(on_one_cluster(last_policy_alone(draw.document)),
                                      {"max_capacity", "script", "spark_conf", "deadline_policy",
                                       "managed_scaling", "autoscaling_policy"})));
  const Scratch scratch;
  scratch.write("drawn.json", document.dump());
  const Json clusters =
      Json::parse(output_of(scratch, "spotsim check drawn.json --format json")).at("clusters");

  require_equal(clusters.size(), 1, "the number of clusters");
  const Json& said = clusters[0];

  const Study study(document);
  const scenario::Case& compiled = study.cases().front();
  int nodes = 0;
  int on_demand = 0;
  for (const fleet::Usage& node : TracedRun(compiled, 0).nodes) {
    if (node.period.idle || node.period.from > 0) continue;
    nodes += node.worker >= 0 ? 1 : 0;
    on_demand += node.period.spot ? 0 : 1;
    const std::string& type = compiled.model.cloud.offers[node.offer].type;
    if (node.worker >= 0) continue;
    require_equal(said.at("driver_on_demand"), !node.period.spot, "driver_on_demand");
    if (said.at("driver_type").dump().find("-fleet") == std::string::npos) {
      require_equal(said.at("driver_type"), type, "driver_type");
    }
  }
  require_equal(said.at("cloud"), compiled.facts.cloud, "cloud");
  if (const auto& pods = compiled.model.jobs[0].clusters[0].pods) {
    require_equal(said.at("min_workers"), pods->executors, "min_workers");
    return true;
  }
  require_equal(said.at("max_workers"), compiled.facts.workers, "max_workers");
  require_equal(said.at("min_workers"), nodes, "min_workers");
  require_equal(said.at("on_demand_nodes"), on_demand, "on_demand_nodes");
  return true;
}

// Only Databricks' and EMR's specs can be read, and neither has a place for spotsim's own keys.
// `takes`, a stream's tasks and sla.max_delay go by the cluster of --cluster, but not of a policy.
bool a_written_spec_is_the_same_cluster(Draw& draw) {
  const std::string platform = draw.document.value("/platform/name"_json_pointer, "");
  if (!buys_a_cluster(draw) || (platform != "databricks" && platform != "emr")) return false;
  Json document = without(on_one_cluster(as_written(draw.document)),
                          {"allocation_strategy", "excluded_families", "max_delay",
                           "deadline_policy", "worker_disks", "driver_disks"});
  if (without(document, {"takes", "stream"})["workload"] != document["workload"]) return false;
  // Task groups lose their names and all but one type. The platform would refuse the other two.
  if (without(document, {"task_groups"}) != document ||
      document.value("/cluster/azure_attributes/first_on_demand"_json_pointer, 1) == 0 ||
      (document["cluster"].contains("runtime_engine") &&
       document["cluster"].value("spark_version", "").find("photon") != std::string::npos)) {
    return false;
  }
  document["sla"]["target"] = "1%";
  // Listed stages hold on the scenario's own cluster, which the spec is about to replace.
  document["workload"]["cpu_share"] = "0%";
  const Scratch scratch;
  scratch.write("drawn.json", document.dump());
  const Json best =
      Json::parse(
          output_of(scratch, "spotsim optimize drawn.json --runs 10 --threads 1 --format json"))
          .at("best");
  if (best.is_null()) return false;
  scratch.write("spec.json", best.at("spec").dump());
  // No spec has a wait before fallback, and EMR's has no retries.
  if (best.at("patch").contains("platform"))
    document["platform"].update(best.at("patch").at("platform"));
  for (const auto& [key, value] : best.at("patch").items()) {
    if ((platform == "emr" && key == "job") || key.ends_with(".max_retries"))
      document["policies"][0][key] = value;
  }
  scratch.write("drawn.json", document.dump());
  document["policies"][0].update(best.at("patch"));
  scratch.write("patched.json", document.dump());
  // EMR's fleets number their nodes otherwise than the shared keys do, so reclaims differ.
  if (platform == "emr" && !document["cluster"].contains("instance_fleets")) {
    const auto checked = [&](const std::string& file) {
      return Json::parse(output_of(scratch, "spotsim check --format json " + file))
          .at("clusters")
          .at(0);
    };
    const Json written = checked("spec.json");
    const Json meant = checked("patched.json");
    for (const char* const key :
         {"driver_type", "driver_on_demand", "max_workers", "on_demand_nodes_at_max"})
      require_equal(written.at(key), meant.at(key), key);
    return true;
  }
  const auto swept = [&](const std::string& inputs) {
    Json policy = Json::parse(output_of(scratch, "spotsim sweep --runs 3 --format json " + inputs))
                      .at("policies")
                      .at(0);
    for (const char* const key : {"name", "assumed", "changes_code"}) policy.erase(key);
    return policy;
  };
  const Json difference =
      Json::diff(swept("patched.json"), swept("drawn.json --cluster spec.json"));
  require(difference.empty(), "the figures differ: " + best.at("spec").dump() +
                                  " was written for " + best.at("patch").dump());
  return true;
}

}  // namespace spotsim::test
