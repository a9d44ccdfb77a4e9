"""A job with `engine: spark`, beside a bare spark-submit of a script that does the same work."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import report
from clickstream import EVENT_COLUMNS, EVENTS_PER_MEGABYTE, QUERY, USER_COLUMNS, Cost, Events
from jobs_section import Lake, count_rows, shown
from settings import JOB_MEGABYTES, Settings
from support.skep import Skep
from support.spark_cluster import SPARK_SUBMIT, spark_environment
from wire import expect

MEGABYTES = 100  # unless --job-megabytes says otherwise
FILES = 4
MOST_ADDED = 0.05
MASTER = "local[*]"


def timed_spark_submit(folder: Path) -> Path:
    """It leaves its start and its end in `times`."""
    program, times = folder / "spark-submit", shlex.quote(str(folder / "times"))
    program.write_text(
        f'#!/bin/sh\ndate +%s.%N >{times}\n{shlex.quote(str(SPARK_SUBMIT))} "$@" || exit\ndate +%s.%N >>{times}\n'
    )
    program.chmod(0o755)
    return program


def children_cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def run_bare(lake: Lake, events: Events, options: list[str]) -> Cost:
    def columns(declared: dict[str, str]) -> str:
        return ", ".join(map(" ".join, declared.items()))

    name = f"bare{next(lake.numbers)}"
    job = {
        "sources": {
            "events": (str(events.folder), events.format, columns(EVENT_COLUMNS)),
            "users": (str(lake.users), "parquet", columns(USER_COLUMNS)),
        },
        "sql": QUERY.format(events="events", users="users"),
        "table": f"curated.{name}",
        "location": str(lake.server.lake / name),
    }
    options = [*options, f"spark.hadoop.hive.metastore.uris={lake.server.thrift_uri}"]
    command = [str(SPARK_SUBMIT), "--master", MASTER, *(word for option in options for word in ("--conf", option))]
    command += [str(Path(__file__).with_name("bare_spark_job.py")), json.dumps(job)]
    start, cpu_start = time.perf_counter(), children_cpu_seconds()
    done = subprocess.run(command, cwd=lake.server.root, env=lake.server.environment(), capture_output=True, text=True)
    cost = Cost(time.perf_counter() - start, children_cpu_seconds() - cpu_start)
    expect(done.returncode == 0, f"success from spark-submit, not:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    expect(count_rows(lake.server.lake / name) == events.rows_out, "every row from the bare script")
    return cost


def run(settings: Settings) -> None:
    folder = settings.folder
    megabytes = MEGABYTES if settings.job_megabytes == JOB_MEGABYTES else settings.job_megabytes
    shared = [
        "spark.driver.memory=4g",
        f"spark.driver.extraJavaOptions=-Djava.io.tmpdir={folder}",
        f"spark.hadoop.hive.exec.scratchdir={folder}/hive",
        "spark.log.level=WARN",
        "spark.ui.enabled=false",
    ]
    options = [f"--spark-submit={timed_spark_submit(folder)}", f"--spark-master={MASTER}"]
    options += [f"--spark-conf={setting}" for setting in shared]
    rows, phases = [], []
    with Skep(folder / "skep", *options, env=spark_environment(folder)) as server:
        lake = Lake(server)
        for kind in "json", "parquet":
            events = Events(server.lake / f"events_{kind}", kind, megabytes * EVENTS_PER_MEGABYTE, FILES)
            table = lake.add(events)
            with report.step(f"{kind}, bare"):
                bare = run_bare(lake, events, shared)
            with report.step(f"{kind}, through skep"):
                through = lake.run_job(table, events.rows_out, engine="spark")
            start, end = map(float, (folder / "times").read_text().split())
            times = shown(bare), shown(through), report.duration(through.seconds - (end - start))
            added = through.seconds / bare.seconds - 1
            what = f"{report.megabytes(events.size)} of {kind}"
            rows.append([what, *times, f"{added:+.1%}", report.verdict(added < MOST_ADDED)])
            spent = (f"{name} {report.duration(ms / 1000)}" for name, ms in lake.phases.items() if ms)
            phases.append(f"Phases on {kind}: {', '.join(spent)}.")
    report.heading("A job on Spark")
    report.table(["Input", "Bare script", "skep run", "Of that, outside spark-submit", "Added", "Under 5%"], rows)
    report.paragraph(" ".join(phases))
