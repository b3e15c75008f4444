// The commands that simulate a scenario or a portfolio.
#include "scenarios/formats/files.hpp"
#include "scenarios/formats/units.hpp"
#include "sim/tally.hpp"
#include "tools/commands/output.hpp"

namespace spotsim::tools {
namespace {

constexpr std::int64_t kMostRuns = sim::kMostObservations;
constexpr Offered kWithPatch = {.xlsx = true, .patch = true, .details = true};

Flags scenario_flags() {
  return {{"event-log", "PATH", "Take the workload from a Spark event log, file or folder.", true},
          {"cluster", "PATH",
           "Take the cluster from a spec, a bundle, a manifest or a spark-submit script.", true},
          {"target", "NAME", "A bundle's target, or a dbx environment."},
          {"job", "NAME", "One job of the spec, by its key, name or id."},
          {"var", "K=V", "Set a variable of a bundle, a script or a template.", true},
          {"takes", "TIME", "How long the job runs, such as 3h, if there is no log."},
          {"node-type", "TYPE", "The workers' instance type."},
          {"workers", "N", "The number of workers."},
          {"deadline", "TIME", "A run that takes longer is late."},
          {"region", "NAME", "The cloud's region."},
          {"set", "PATH=VALUE", "Change one key, such as cluster.num_workers=8.", true},
          {"policy", "NAME", "Compare only this policy with today's setup.", true}};
}

Flags portfolio_flags() {
  return {
      {"jobs", "PATH",
       "Take the jobs from a bundle, from manifests or from `databricks jobs list`.", true},
      {"history", "CSV", "Take each job's duration from its past runs. --event-log does that too."},
      {"bill", "CSV",
       "Compare with a bill, or with - from a pipe. Without --jobs, take the jobs from it.", true},
      {"dag", "JSON", "Order the jobs by an Airflow DAG: the answer to GET /dags/{dag_id}/tasks.",
       true}};
}

Flags run_flags(const std::string& about_runs) {
  return {{"runs", "N", about_runs},
          {"seed", "N", "The same seed gives the same result. Default: 1."},
          {"threads", "N", "How many threads to use. Default: one for each processor."}};
}

Flags dividing_flags() {
  return {
      {"shard", "I/N", "Do only part I of N, counting from 0, and write it to --out for `merge`."},
      {"resume", "FILE", "Keep the progress in this file, and go on from it if it exists."},
      {"list-inputs", "", "Print the files that it reads, and simulate nothing."}};
}

Request request_of(const Arguments& given) {
  const std::optional<std::string> file = given.at_most_one_operand();
  const bool is_piped = file == "-";
  return {.file = is_piped ? std::nullopt : file,
          .text = is_piped ? std::optional(given.caller().standard_input()) : std::nullopt,
          .event_logs = given.all("event-log"),
          .clusters = given.all("cluster"),
          .jobs = given.all("jobs"),
          .bills = given.all("bill"),
          .history = given.text("history"),
          .target = given.text("target"),
          .job = given.text("job"),
          .takes = given.text("takes"),
          .node_type = given.text("node-type"),
          .workers = given.text("workers"),
          .deadline = given.text("deadline"),
          .region = given.text("region"),
          .variables = given.all("var"),
          .sets = given.all("set"),
          .policies = given.all("policy"),
          .runs = given.integer("runs", 1, kMostRuns),
          .seed = given.seed(),
          .dags = given.all("dag")};
}

DividedRequest divided_request_of(const Arguments& arguments) {
  DividedRequest request{request_of(arguments), {}, arguments.text("resume")};
  const std::optional<std::string> shard = arguments.text("shard");
  if (!shard) return request;
  const Words parts = split(*shard, '/');
  const auto number = [&](std::size_t i) {
    return parts.size() == 2 ? plain_number<int>(parts[i]).value_or(-1) : -1;
  };
  if (number(0) < 0 || number(0) >= number(1) || number(1) >= 1'000'000)
    throw InputError("--shard", in_quotes(*shard) + " is not like 0/4, with I from 0 to N - 1");
  if (arguments.all("out").size() != 1 || arguments.has("format"))
    throw InputError("--shard",
                     "takes one --out, for the shard, and no --format; `merge` makes the reports");
  request.shard = {number(0), number(1)};
  return request;
}

template <class Kind>
ExitStatus run_divided(const Arguments& arguments, const Kind& request,
                       Comparison (*study)(const Kind&, const Execution&)) {
  if (arguments.has("list-inputs")) {
    for (const std::string& file : arguments.all("out")) require_free(file, arguments);
    for (const std::string& file : input_files(request)) arguments.caller().print(file + "\n");
    return kDone;
  }
  if (!request.shard) {
    const Output output(arguments, kWithWorkbook);
    const Comparison result = study(request, arguments.execution());
    return output.deliver(result);
  }
  require_free(*arguments.text("out"), arguments);
  const Comparison result = study(request, arguments.execution());
  if (!result.shard.empty()) write_whole(*arguments.text("out"), result.shard);
  return result.is_complete ? kDone : kInterrupted;
}

ExitStatus run_sweep(const Arguments& arguments) {
  SweepRequest request{divided_request_of(arguments), {}, arguments.text("runs-out")};
  if (arguments.has("precision")) request.precision = arguments.parsed("precision", parse_share);
  if (const auto& file = request.runs_out) {
    if (!lower_case(*file).ends_with(".csv"))
      throw InputError("--runs-out", "must name a .csv file");
    require_own_name("runs-out", arguments);
    require_free(*file, arguments);
  }
  return run_divided<SweepRequest>(arguments, request, sweep);
}

ExitStatus run_plan(const Arguments& arguments) {
  require_own_name("save", arguments);
  return run_divided(arguments, PlanRequest{divided_request_of(arguments), arguments.text("save")},
                     plan);
}

ExitStatus run_merge(const Arguments& arguments) {
  const Output output(arguments, kWithWorkbook);
  return output.deliver(merge(arguments.operands()));
}

ExitStatus run_explain(const Arguments& arguments) {
  const Output output(arguments, {});
  ExplainRequest request{request_of(arguments)};
  const std::string which = lower_case(arguments.text("run").value_or("p95"));
  if (which == "worst") {
    request.rank = 1;
  } else if (which != "p95") {
    if (which.find_first_not_of("0123456789") != std::string::npos)
      throw InputError("--run", in_quotes(which) + " is not a run's number, p95 or worst");
    request.run = arguments.integer("run", 0, kMostRuns);
  }
  const Story result = explain(request, arguments.execution());
  return output.deliver(result);
}

ExitStatus run_optimize(const Arguments& arguments) {
  const Output output(arguments, kWithPatch);
  const Comparison result =
      optimize({request_of(arguments), output.wants_patch()}, arguments.execution());
  const ExitStatus status = output.deliver(result);
  return status == kDone && !result.recommendation ? kAnswerIsNo : status;
}

ExitStatus run_roi(const Arguments& arguments) {
  const Output output(arguments, kWithWorkbook);
  const Comparison result =
      roi({request_of(arguments), arguments.has("optimize")}, arguments.execution());
  return output.deliver(result);
}

}  // namespace

Command sweep_command() {
  const Flags own = {
      {"precision", "SHARE",
       "Run until each cost is known this closely, but no more than --runs times."},
      {"runs-out", "FILE", "Also write a .csv file with a row for each run of each policy."}};
  return {
      "sweep",
      "[SCENARIO]",
      "The cost and risk of each policy, and which to use",
      {"spotsim sweep", "spotsim sweep --event-log logs/app-17 --set sla.deadline=2h",
       "spotsim sweep nightly.yaml --set market.preset=volatile --runs 10000 --out result.html"},
      scenario_flags() + run_flags("Runs of each policy. Default: 2000.") + own +
          output_flags(kWithWorkbook) + dividing_flags(),
      run_sweep};
}

Command explain_command() {
  const Flags own = {
      {"run", "RUN",
       "A run's number, or worst for the slowest run. Default: p95, which 5% of runs exceed."}};
  return {
      "explain",
      "[SCENARIO]",
      "What happened in one simulated run, or one night of all jobs",
      {"spotsim explain --policy spot-fallback --run worst",
       "spotsim explain nightly.yaml --policy all-spot --run 4711 --out run.html",
       "spotsim explain estate.yaml --run worst"},
      own + scenario_flags() + portfolio_flags() +
          run_flags("Look for the slow run among so many. Default: 2000, or 100 for a portfolio.") +
          output_flags({.details = true}),
      run_explain};
}

Command optimize_command() {
  return {"optimize",
          "[SCENARIO]",
          "The cheapest safe setup, as a patch to your files",
          {"spotsim optimize",
           "spotsim optimize --event-log logs/app-17 --cluster job.json --out change.patch --out "
           "change.md",
           "spotsim optimize nightly.yaml --set 'optimize.vary=[availability, base]'"},
          scenario_flags() + portfolio_flags() +
              run_flags("Runs that confirm each finalist. Default: as many as sla.target needs, or "
                        "100 for a portfolio.") +
              output_flags(kWithPatch),
          run_optimize};
}

Command roi_command() {
  return {"roi",
          "[SCENARIO]",
          "Yearly saving and payback, as a page or a workbook",
          {"spotsim roi --out roi.xlsx --out roi.html",
           "spotsim roi nightly.yaml --policy spot-fallback --set finance.one_off_cost=2000"},
          Flags{{"optimize", "", "Search as `optimize` does, and recommend its winner."}} +
              scenario_flags() + portfolio_flags() +
              run_flags("Runs of each policy. Default: 2000, or 100 for a portfolio.") +
              output_flags(kWithWorkbook),
          run_roi};
}

Command plan_command() {
  const Flags own = {
      {"save", "FILE", "Also write the jobs to a portfolio file that you can edit."}};
  return {"plan",
          "[PORTFOLIO]",
          "Budget, quotas and pools for all your jobs together",
          {"spotsim plan",
           "spotsim plan --jobs bundle/ --target prod --history runs.csv --save estate.yaml",
           "spotsim plan estate.yaml --set growth=30% --out plan.html"},
          portfolio_flags() + own + scenario_flags() +
              run_flags("How often to simulate the whole period. Default: 100.") +
              output_flags(kWithWorkbook) + dividing_flags(),
          run_plan};
}

Command merge_command() {
  return {"merge",
          "SHARD...",
          "One result from the shards of a sweep or a plan",
          {"spotsim merge 0.shard 1.shard --out result.html"},
          output_flags(kWithWorkbook),
          run_merge};
}

}  // namespace spotsim::tools
