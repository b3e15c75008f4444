#!/usr/bin/env python3
"""Holds what `profile` advises from one log against runs of real Spark at that size.

A heap that was not recorded is judged by the next smaller one that was. The exit status is 1 if
that run failed, spilled more than the log's, or was slower than both the log and the promise by
more than repeats of one run differ.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from validate import DATA, ROOT, Json

NOISE = 0.15
MIB = 1 << 20
# At list prices no smaller cluster is cheaper for these jobs, so the driver is made free.
FEWER_WORKERS = [
    "--slowdown",
    "150%",
    "--set",
    "optimize.vary=[workers]",
    "--set",
    "optimize.min_saving=0%",
]
# These jobs are so small that a smaller heap saves too little to be advised unasked.
WITH_THE_HEAP = ["--set", "optimize.vary=[workers, autoscale, node_types, memory]"]
FREE_DRIVER = [
    "--set",
    "cluster.driver_node_type_id=free",
    "--set",
    "node_types.free={cores: 2, on_demand: 0, spot: 0}",
]


def cases_in(name: str) -> list[Json]:
    return [json.loads(line) for line in (DATA / f"{name}.jsonl").read_text().splitlines()]


def sizing_of(program: Path, log: Path, *flags: str) -> Json:
    command = [str(program), "profile", str(log), "--format", "json", *flags]
    answer = subprocess.run(command, capture_output=True, check=True).stdout
    sizing: Json = json.loads(answer)["ranking"][0]["sizing"]
    return sizing


def heap_of(case: Json) -> int:
    text: str = case["spark_conf"]["spark.executor.memory"]
    return int(text[:-1]) * (1024 if text.endswith("g") else 1) * MIB


def differs_in_heap_alone(case: Json, log: Json) -> bool:
    same_heap = {
        **case["spark_conf"],
        "spark.executor.memory": log["spark_conf"]["spark.executor.memory"],
    }
    return bool(
        (case["workload"], case["data"], same_heap)
        == (log["workload"], log["data"], log["spark_conf"])
    )


def advice_on_heaps(program: Path) -> Iterator[tuple[Json, Json, str, Json | None]]:
    cases = cases_in("memory-runs")
    for log in cases:
        if not (path := DATA / "memory-runs" / f"{log['case']}.zstd").exists():
            continue
        sizing = sizing_of(program, path, *WITH_THE_HEAP)
        heap = (sizing["proposed"] or sizing["current"])["heap_bytes"]
        recorded = [
            case for case in cases if differs_in_heap_alone(case, log) and heap_of(case) <= heap
        ]
        yield log, sizing, f"{heap // MIB} MiB", max(recorded, key=heap_of, default=None)


def advice_on_workers(program: Path) -> Iterator[tuple[Json, Json, str, Json | None]]:
    for name, folder in (("spark-runs", "event-logs"), ("user-runs", "user-runs")):
        clean = [case for case in cases_in(name) if not case["events"]]
        for run in clean:
            log = next((case for case in clean if case["case"] == run["baseline"]), run)
            path = DATA / folder / f"{log['case']}.zstd"
            if run["workers"] < log["workers"] and path.exists():
                only = ["--set", f"optimize.workers=[{run['workers']}]"]
                sizing = sizing_of(program, path, *FEWER_WORKERS, *FREE_DRIVER, *only)
                yield log, sizing, f"{run['workers']} workers", run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/spotsim")
    program = parser.parse_args().program

    print("| Log | Advice | Promised time | Judged by | Real time |")
    print("|---|---|--:|---|--:|")
    faults = []
    for log, sizing, advice, run in (*advice_on_heaps(program), *advice_on_workers(program)):
        if not sizing["proposed"]:
            print(f"| {log['case']} | keep | | | |")
            continue
        if run is None or run["observed"]["outcome"] != "succeeded":
            faults.append(f"{log['case']}: no run succeeded with {advice}")
            continue
        before, after = log["observed"], run["observed"]
        added = sizing["proposed"]["longest_run_seconds"] - sizing["current"]["longest_run_seconds"]
        promised = 1 + added / before["makespan_s"]
        real = after["makespan_s"] / before["makespan_s"]
        print(
            f"| {log['case']} | {advice} | {promised - 1:+.0%} | {run['case']} | {real - 1:+.0%} |"
        )
        if real > (1 + NOISE) * max(1, promised) or after.get("spilled_bytes", 0) > before.get(
            "spilled_bytes", 0
        ):
            faults.append(f"{log['case']}: {advice} was slower than promised, or spilled more")
    print("\n".join(faults), file=sys.stderr, end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
