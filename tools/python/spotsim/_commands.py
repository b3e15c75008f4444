"""The commands as functions. `build/bin/spotsim_manual` writes this file from their flags."""

from __future__ import annotations

from collections.abc import Iterable

from spotsim._result import Result
from spotsim._running import run_command
from spotsim._types import Date, Document, Duration, Grid, Path, Progress, Settings, Share, Table


def sweep(
    scenario: Document | None = None,
    *,
    event_log: Document | Iterable[Document] | None = None,
    cluster: Document | Iterable[Document] | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    takes: Duration | None = None,
    node_type: str | None = None,
    workers: int | None = None,
    deadline: Duration | None = None,
    region: str | None = None,
    set: Settings | None = None,
    policy: str | Iterable[str] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    precision: Share | None = None,
    runs_out: Path | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    shard: str | None = None,
    resume: Path | None = None,
    list_inputs: bool = False,
    grid: Grid | None = None,
    prices: Table | None = None,
    keep_runs: bool = False,
    spark: object = None,
    shards: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """The cost and risk of each policy, and which to use.

    Args:
        scenario: A file or a dict. With no input at all, it is the built-in example.
        event_log: Take the workload from a Spark event log, file or folder.
        cluster: Take the cluster from a spec, a bundle, a manifest or a spark-submit script.
        target: A bundle's target, or a dbx environment.
        job: One job of the spec, by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        takes: How long the job runs, such as 3h, if there is no log.
        node_type: The workers' instance type.
        workers: The number of workers.
        deadline: A run that takes longer is late.
        region: The cloud's region.
        set: Change one key, such as cluster.num_workers=8.
        policy: Compare only this policy with today's setup.
        runs: Runs of each policy. Default: 2000.
        seed: The same seed gives the same result. Default: 1.
        threads: How many threads to use. Default: one for each processor.
        precision: Run until each cost is known this closely, but no more than `runs` times.
        runs_out: Also write a .csv file with a row for each run of each policy.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .xlsx file.
        shard: Do only part I of N, counting from 0, and write it to `out` for `merge`.
        resume: Keep the progress in this file, and go on from it if it exists.
        list_inputs: Print the files that it reads, and simulate nothing.
        grid: Scenario keys, each with a list of values. Every combination is simulated.
        prices: Your own instance prices, as the key prices.file takes them.
        keep_runs: Keep a row for each run, as the result's `runs`.
        spark: A SparkSession, whose executors then do the runs.
        shards: How many tasks Spark gets. Default: four for each of its cores.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("sweep", locals())


def explain(
    scenario: Document | None = None,
    *,
    run: int | str | None = None,
    event_log: Document | Iterable[Document] | None = None,
    cluster: Document | Iterable[Document] | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    takes: Duration | None = None,
    node_type: str | None = None,
    workers: int | None = None,
    deadline: Duration | None = None,
    region: str | None = None,
    set: Settings | None = None,
    policy: str | Iterable[str] | None = None,
    jobs: Document | Iterable[Document] | None = None,
    history: Table | None = None,
    bill: Table | Iterable[Table] | None = None,
    dag: Document | Iterable[Document] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    prices: Table | None = None,
    progress: Progress | None = None,
) -> Result:
    """What happened in one simulated run, or one night of all jobs.

    Args:
        scenario: A file or a dict. With no input at all, it is the built-in example.
        run: A run's number, or worst for the slowest run. Default: p95, which 5% of runs
            exceed.
        event_log: Take the workload from a Spark event log, file or folder.
        cluster: Take the cluster from a spec, a bundle, a manifest or a spark-submit script.
        target: A bundle's target, or a dbx environment.
        job: One job of the spec, by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        takes: How long the job runs, such as 3h, if there is no log.
        node_type: The workers' instance type.
        workers: The number of workers.
        deadline: A run that takes longer is late.
        region: The cloud's region.
        set: Change one key, such as cluster.num_workers=8.
        policy: Compare only this policy with today's setup.
        jobs: Take the jobs from a bundle, from manifests or from `databricks jobs list`.
        history: Take each job's duration from its past runs. `event_log` does that too.
        bill: Compare with a bill, or with - from a pipe. Without `jobs`, take the jobs from
            it.
        dag: Order the jobs by an Airflow DAG: the answer to GET /dags/{dag_id}/tasks.
        runs: Look for the slow run among so many. Default: 2000, or 100 for a portfolio.
        seed: The same seed gives the same result. Default: 1.
        threads: How many threads to use. Default: one for each processor.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html or .csv file.
        prices: Your own instance prices, as the key prices.file takes them.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("explain", locals())


def init(
    example: str | None = None,
    *,
    list: bool = False,
    out: Path | None = None,
) -> str:
    """An example scenario, with comments, for you to edit.

    Args:
        example: The example's name.
        list: List the examples.
        out: Write the scenario to a new file.
    """
    return str(run_command("init", locals())) + "\n"


def profile(
    logs: Path | Iterable[Path],
    *,
    job: str | None = None,
    split: Date | None = None,
    top: int | None = None,
    slowdown: Share | None = None,
    jobs: Document | Iterable[Document] | None = None,
    target: str | None = None,
    var: Settings | None = None,
    set: Settings | None = None,
    tables: Path | None = None,
    workload: Path | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    prices: Table | None = None,
    progress: Progress | None = None,
) -> Result:
    """What your past runs wasted, and a better size for each job.

    Args:
        logs: Spark event logs, or folders of them.
        job: Use only the runs of this job.
        split: Compare the runs before this date or time with those after.
        top: How many of the most wasteful jobs to size. Default: 10.
        slowdown: How much longer a proposed size may make a run. Default: 10%.
        jobs: The jobs' own files, for their real nodes and for one patch to them.
        target: A bundle's target, or a dbx environment.
        var: Set a variable of a bundle, a script or a template.
        set: Set a scenario key, such as the node type or a price.
        tables: Write CSV tables of applications, jobs, stage attempts and executors.
        workload: Save the job's stages and task times, for a scenario's workload.file.
        runs: How many runs to simulate for each proposed size. Default: 40.
        seed: Random seed of the simulated runs. Default: 1.
        threads: How many logs to read at once. Default: one for each processor.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .patch file.
        prices: Your own instance prices, as the key prices.file takes them.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("profile", locals())


def check(
    files: Document | Iterable[Document] | None = None,
    *,
    lane: str | None = None,
    cluster_policy: Path | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    write_policy: Path | None = None,
    cloud: str | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
) -> Result:
    """What a spec or a scenario launches, and what is unsafe in it.

    Args:
        files: A spec or a scenario, and what it refers to.
        lane: Apply the rules for dev (experiments), etl (production) or sla (deadlines).
        cluster_policy: Check the clusters against a Databricks cluster policy.
        target: The bundle target or dbx environment to check.
        job: Check only this job, given by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        write_policy: Write a Databricks cluster policy that enforces `lane`.
        cloud: The cloud for `write_policy`, if no spec shows it: aws, azure or gcp.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html or .csv file.
    """
    return run_command("check", locals())


def calibrate(
    histories: Table | Iterable[Table],
    *,
    write_market: Path | None = None,
    prior: str | None = None,
    region: str | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
) -> Result:
    """Your own reclaim rate, from the history of your nodes.

    Args:
        histories: Logs, lifetimes, events, traces or prices.
        write_market: Save the estimates, for a scenario's market.file.
        prior: The starting estimate: calm, typical, volatile or an earlier market file.
            Default: typical.
        region: Use only this region's nodes, prices and Spot Advisor bands.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html or .csv file.
    """
    return run_command("calibrate", locals())


def optimize(
    scenario: Document | None = None,
    *,
    event_log: Document | Iterable[Document] | None = None,
    cluster: Document | Iterable[Document] | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    takes: Duration | None = None,
    node_type: str | None = None,
    workers: int | None = None,
    deadline: Duration | None = None,
    region: str | None = None,
    set: Settings | None = None,
    policy: str | Iterable[str] | None = None,
    jobs: Document | Iterable[Document] | None = None,
    history: Table | None = None,
    bill: Table | Iterable[Table] | None = None,
    dag: Document | Iterable[Document] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    prices: Table | None = None,
    progress: Progress | None = None,
) -> Result:
    """The cheapest safe setup, as a patch to your files.

    Args:
        scenario: A file or a dict. With no input at all, it is the built-in example.
        event_log: Take the workload from a Spark event log, file or folder.
        cluster: Take the cluster from a spec, a bundle, a manifest or a spark-submit script.
        target: A bundle's target, or a dbx environment.
        job: One job of the spec, by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        takes: How long the job runs, such as 3h, if there is no log.
        node_type: The workers' instance type.
        workers: The number of workers.
        deadline: A run that takes longer is late.
        region: The cloud's region.
        set: Change one key, such as cluster.num_workers=8.
        policy: Compare only this policy with today's setup.
        jobs: Take the jobs from a bundle, from manifests or from `databricks jobs list`.
        history: Take each job's duration from its past runs. `event_log` does that too.
        bill: Compare with a bill, or with - from a pipe. Without `jobs`, take the jobs from
            it.
        dag: Order the jobs by an Airflow DAG: the answer to GET /dags/{dag_id}/tasks.
        runs: Runs that confirm each finalist. Default: as many as sla.target needs, or 100
            for a portfolio.
        seed: The same seed gives the same result. Default: 1.
        threads: How many threads to use. Default: one for each processor.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv, .xlsx or .patch file.
        prices: Your own instance prices, as the key prices.file takes them.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("optimize", locals())


def roi(
    scenario: Document | None = None,
    *,
    optimize: bool = False,
    event_log: Document | Iterable[Document] | None = None,
    cluster: Document | Iterable[Document] | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    takes: Duration | None = None,
    node_type: str | None = None,
    workers: int | None = None,
    deadline: Duration | None = None,
    region: str | None = None,
    set: Settings | None = None,
    policy: str | Iterable[str] | None = None,
    jobs: Document | Iterable[Document] | None = None,
    history: Table | None = None,
    bill: Table | Iterable[Table] | None = None,
    dag: Document | Iterable[Document] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    prices: Table | None = None,
    progress: Progress | None = None,
) -> Result:
    """Yearly saving and payback, as a page or a workbook.

    Args:
        scenario: A file or a dict. With no input at all, it is the built-in example.
        optimize: Search as `optimize` does, and recommend its winner.
        event_log: Take the workload from a Spark event log, file or folder.
        cluster: Take the cluster from a spec, a bundle, a manifest or a spark-submit script.
        target: A bundle's target, or a dbx environment.
        job: One job of the spec, by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        takes: How long the job runs, such as 3h, if there is no log.
        node_type: The workers' instance type.
        workers: The number of workers.
        deadline: A run that takes longer is late.
        region: The cloud's region.
        set: Change one key, such as cluster.num_workers=8.
        policy: Compare only this policy with today's setup.
        jobs: Take the jobs from a bundle, from manifests or from `databricks jobs list`.
        history: Take each job's duration from its past runs. `event_log` does that too.
        bill: Compare with a bill, or with - from a pipe. Without `jobs`, take the jobs from
            it.
        dag: Order the jobs by an Airflow DAG: the answer to GET /dags/{dag_id}/tasks.
        runs: Runs of each policy. Default: 2000, or 100 for a portfolio.
        seed: The same seed gives the same result. Default: 1.
        threads: How many threads to use. Default: one for each processor.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .xlsx file.
        prices: Your own instance prices, as the key prices.file takes them.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("roi", locals())


def plan(
    portfolio: Document | None = None,
    *,
    jobs: Document | Iterable[Document] | None = None,
    history: Table | None = None,
    bill: Table | Iterable[Table] | None = None,
    dag: Document | Iterable[Document] | None = None,
    save: Path | None = None,
    event_log: Document | Iterable[Document] | None = None,
    cluster: Document | Iterable[Document] | None = None,
    target: str | None = None,
    job: str | None = None,
    var: Settings | None = None,
    takes: Duration | None = None,
    node_type: str | None = None,
    workers: int | None = None,
    deadline: Duration | None = None,
    region: str | None = None,
    set: Settings | None = None,
    policy: str | Iterable[str] | None = None,
    runs: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
    shard: str | None = None,
    resume: Path | None = None,
    list_inputs: bool = False,
    grid: Grid | None = None,
    prices: Table | None = None,
    spark: object = None,
    shards: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Budget, quotas and pools for all your jobs together.

    Args:
        portfolio: A file or a dict. With no input at all, it is the built-in example.
        jobs: Take the jobs from a bundle, from manifests or from `databricks jobs list`.
        history: Take each job's duration from its past runs. `event_log` does that too.
        bill: Compare with a bill, or with - from a pipe. Without `jobs`, take the jobs from
            it.
        dag: Order the jobs by an Airflow DAG: the answer to GET /dags/{dag_id}/tasks.
        save: Also write the jobs to a portfolio file that you can edit.
        event_log: Take the workload from a Spark event log, file or folder.
        cluster: Take the cluster from a spec, a bundle, a manifest or a spark-submit script.
        target: A bundle's target, or a dbx environment.
        job: One job of the spec, by its key, name or id.
        var: Set a variable of a bundle, a script or a template.
        takes: How long the job runs, such as 3h, if there is no log.
        node_type: The workers' instance type.
        workers: The number of workers.
        deadline: A run that takes longer is late.
        region: The cloud's region.
        set: Change one key, such as cluster.num_workers=8.
        policy: Compare only this policy with today's setup.
        runs: How often to simulate the whole period. Default: 100.
        seed: The same seed gives the same result. Default: 1.
        threads: How many threads to use. Default: one for each processor.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .xlsx file.
        shard: Do only part I of N, counting from 0, and write it to `out` for `merge`.
        resume: Keep the progress in this file, and go on from it if it exists.
        list_inputs: Print the files that it reads, and simulate nothing.
        grid: Scenario keys, each with a list of values. Every combination is simulated.
        prices: Your own instance prices, as the key prices.file takes them.
        spark: A SparkSession, whose executors then do the runs.
        shards: How many tasks Spark gets. Default: four for each of its cores.
        progress: Whether to show a bar, or a function that gets the share that is done.
    """
    return run_command("plan", locals())


def track(
    *,
    bill: Table | Iterable[Table] | None = None,
    split: Date | None = None,
    promised: Document | None = None,
    event_log: Document | Iterable[Document] | None = None,
    history: Table | None = None,
    set: Settings | None = None,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
) -> Result:
    """What a change really saved, by your bills.

    Args:
        bill: A bill from before or after the change, a folder of them, or - for a pipe.
        split: The first day with the change, in UTC.
        promised: Compare with the saving that `roi` or `optimize` wrote there.
        event_log: Allow for the growth of the data that these logs show.
        history: The same from past runs, with a column input_bytes or input_rows.
        set: Set prices.currency or prices.per_usd.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .xlsx file.
    """
    return run_command("track", locals())


def merge(
    shard_files: Path | Iterable[Path],
    *,
    details: bool = False,
    format: str | None = None,
    out: Path | Iterable[Path] | None = None,
) -> Result:
    """One result from the shards of a sweep or a plan.

    Args:
        shard_files: What the calls with `shard` wrote.
        details: Print all that the first screen leaves out. Files always have it.
        format: What to print: table, json, markdown or csv.
        out: Also write a .json, .md, .html, .csv or .xlsx file.
    """
    return run_command("merge", locals())
