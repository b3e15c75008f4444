// The commands that look into files, or write one.
#include <filesystem>

#include "scenarios/formats/files.hpp"
#include "scenarios/formats/units.hpp"
#include "scenarios/study/study.hpp"
#include "tools/commands/output.hpp"
#include "tools/reports/render/page.hpp"

namespace spotsim::tools {
namespace {

// An example's first line is a comment that says what it is.
Table example_table() {
  Table table{{"Example", "Shows"}, {}, 2};
  for (const std::string& name : scenario::example_names()) {
    const std::string_view text = scenario::example_text(name);
    table.rows.push_back({name, std::string(text.substr(2, text.find('\n') - 2))});
  }
  return table;
}

ExitStatus run_init(const Arguments& arguments) {
  if (arguments.has("list")) {
    arguments.caller().print(as_text({example_table()}));
    return kDone;
  }
  const std::string name =
      arguments.at_most_one_operand().value_or(std::string(scenario::kDefaultExample));
  const std::string_view text = scenario::example_text(name);
  const std::optional<std::string> file = arguments.text("out");
  if (!file) {
    arguments.caller().print(text);
    return kDone;
  }
  if (std::error_code ignored; std::filesystem::exists(*file, ignored)) {
    throw InputError(*file,
                     "exists already, and init does not overwrite files; choose another name");
  }
  write_whole(*file, text);
  arguments.tell("Wrote " + *file);
  return kDone;
}

ExitStatus run_profile(const Arguments& given) {
  const Output output(given, {.patch = true});
  if (output.wants_patch() && !given.has("jobs"))
    throw InputError("--out", "no patch can be written: name the jobs' own files with --jobs");
  const Usage result = profile(
      {.event_logs = given.operands(),
       .sets = given.all("set"),
       .job = given.text("job"),
       .split = given.text("split"),
       .tables = given.text("tables"),
       .workload = given.text("workload"),
       .top = given.integer("top", 0, 1'000'000),
       .runs = given.integer("runs", 2, 1'000'000),
       .slowdown = given.has("slowdown") ? std::optional(given.parsed("slowdown", parse_share))
                                         : std::nullopt,
       .seed = given.seed(),
       .jobs = given.all("jobs"),
       .variables = given.all("var"),
       .target = given.text("target")},
      given.execution());
  return output.deliver(result);
}

// `clouds` are those of the spec that was checked.
void write_policy(const Arguments& arguments, const Words& clouds) {
  const std::optional<std::string> lane = arguments.text("lane");
  if (!lane) throw InputError("--write-policy", "needs --lane");
  if (!arguments.has("cloud") && clouds.size() != 1)
    throw InputError("--write-policy",
                     "needs --cloud, or a spec whose clusters are all on one cloud");
  const std::string cloud = arguments.has("cloud") ? *arguments.text("cloud") : clouds.front();
  const std::string file = *arguments.text("write-policy");
  write_whole(file, lane_policy(*lane, cloud));
  arguments.tell(fmt::format("Wrote the {} lane's policy for {} to {}", lower_case(*lane),
                             lower_case(cloud), file));
}

ExitStatus run_check(const Arguments& given) {
  const Output output(given, {.details = true});
  const std::optional<std::string> policy_file = given.text("write-policy");
  if (policy_file) require_free(*policy_file, given);
  if (given.has("cloud") && !policy_file)
    throw InputError("--cloud", "works only with --write-policy");
  if (policy_file && given.operands().empty()) {
    write_policy(given, {});
    return kDone;
  }
  const Review review =
      check({given.operands(), given.all("var"), given.text("lane"), given.text("cluster-policy"),
             given.text("target"), given.text("job")},
            given.execution());
  if (policy_file) write_policy(given, review.clouds);
  output.deliver(review);
  return review.passes ? kDone : kAnswerIsNo;
}

ExitStatus run_calibrate(const Arguments& given) {
  const Output output(given, {});
  require_own_name("write-market", given);
  return output.deliver(calibrate(
      {given.operands(), given.text("region"), given.text("prior"), given.text("write-market")},
      given.execution()));
}

ExitStatus run_track(const Arguments& given) {
  const Output output(given, kWithWorkbook);
  return output.deliver(
      track({given.all("bill"), given.text("split").value_or(""), given.text("promised"),
             given.text("history"), given.all("event-log"), given.all("set")},
            given.execution()));
}

}  // namespace

Command init_command() {
  return {
      "init",
      "[EXAMPLE]",
      "An example scenario, with comments, for you to edit",
      {"spotsim init > nightly.yaml", "spotsim init --list",
       "spotsim init streaming --out stream.yaml"},
      {{"list", "", "List the examples."}, {"out", "FILE", "Write the scenario to a new file."}},
      run_init};
}

Command profile_command() {
  const Flags flags = {
      {"job", "NAME", "Use only the runs of this job."},
      {"split", "DATE", "Compare the runs before this date or time with those after."},
      {"top", "N", "How many of the most wasteful jobs to size. Default: 10."},
      {"slowdown", "SHARE", "How much longer a proposed size may make a run. Default: 10%."},
      {"jobs", "PATH", "The jobs' own files, for their real nodes and for one patch to them.",
       true},
      {"target", "NAME", "A bundle's target, or a dbx environment."},
      {"var", "K=V", "Set a variable of a bundle, a script or a template.", true},
      {"set", "PATH=VALUE", "Set a scenario key, such as the node type or a price.", true},
      {"tables", "FOLDER", "Write CSV tables of applications, jobs, stage attempts and executors."},
      {"workload", "FILE", "Save the job's stages and task times, for a scenario's workload.file."},
      {"runs", "N", "How many runs to simulate for each proposed size. Default: 40."},
      {"seed", "N", "Random seed of the simulated runs. Default: 1."},
      {"threads", "N", "How many logs to read at once. Default: one for each processor."}};
  return {"profile",
          "LOG...",
          "What your past runs wasted, and a better size for each job",
          {"spotsim profile logs/", "spotsim profile logs/ --jobs bundle/ --out resize.patch",
           "spotsim profile logs/ --split 2026-03-01",
           "spotsim profile logs/app-17 --workload nightly.json"},
          flags + output_flags({.patch = true, .details = true}),
          run_profile};
}

Command check_command() {
  const Flags flags = {
      {"lane", "LANE",
       "Apply the rules for dev (experiments), etl (production) or sla (deadlines)."},
      {"cluster-policy", "FILE", "Check the clusters against a Databricks cluster policy."},
      {"target", "NAME", "The bundle target or dbx environment to check."},
      {"job", "NAME", "Check only this job, given by its key, name or id."},
      {"var", "K=V", "Set a variable of a bundle, a script or a template.", true},
      {"write-policy", "FILE", "Write a Databricks cluster policy that enforces --lane."},
      {"cloud", "CLOUD", "The cloud for --write-policy, if no spec shows it: aws, azure or gcp."}};
  return {"check",
          "FILE...",
          "What a spec or a scenario launches, and what is unsafe in it",
          {"spotsim check job.json", "spotsim check databricks.yml --target prod --lane etl",
           "spotsim check job.json pool.json --cluster-policy policy.json",
           "spotsim check --lane sla --cloud aws --write-policy sla.json"},
          flags + output_flags({.details = true}),
          run_check};
}

Command calibrate_command() {
  return {
      "calibrate",
      "HISTORY...",
      "Your own reclaim rate, from the history of your nodes",
      {"spotsim calibrate trial-logs/ --write-market market.yaml",
       "spotsim calibrate events/ spot-prices.json --region us-east-1"},
      Flags{{"write-market", "FILE", "Save the estimates, for a scenario's market.file."},
            {"prior", "MARKET",
             "The starting estimate: calm, typical, volatile or an earlier market file. Default: "
             "typical."},
            {"region", "NAME", "Use only this region's nodes, prices and Spot Advisor bands."}} +
          output_flags({.details = true}),
      run_calibrate};
}

Command track_command() {
  return {
      "track",
      "",
      "What a change really saved, by your bills",
      {"spotsim track --bill bills/ --split 2026-06-01",
       "spotsim track --bill bills/ --split 2026-06-01 --promised roi.json --out proof.xlsx"},
      Flags{{"bill", "CSV",
             "A bill from before or after the change, a folder of them, or - for a pipe.", true},
            {"split", "DATE", "The first day with the change, in UTC."},
            {"promised", "JSON", "Compare with the saving that `roi` or `optimize` wrote there."},
            {"event-log", "PATH", "Allow for the growth of the data that these logs show.", true},
            {"history", "CSV", "The same from past runs, with a column input_bytes or input_rows."},
            {"set", "PATH=VALUE", "Set prices.currency or prices.per_usd.", true}} +
          output_flags(kWithWorkbook),
      run_track};
}

}  // namespace spotsim::tools
