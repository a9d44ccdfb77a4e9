"""Backs up, checks and restores a large catalog under writes, and recovers from Litestream's replica."""

import itertools
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import report
from commit_section import fill
from dataset import DATABASE
from settings import SKEP, Settings
from support.hive import database
from support.litestream import Machine, lose_machine, wait_for_replica
from support.minio import Minio
from support.pipeline import LocalStore, Pipeline
from support.skep import Skep, run_skep

PARTITIONS_PER_ROUND = 200_000


def under_writes(skep: Skep, *command: str | Path) -> list[str]:
    """How long the command took, and the slowest write meanwhile."""
    waits = []
    with ThreadPoolExecutor(1) as pool, skep.thrift() as client:
        start = time.perf_counter()
        running = pool.submit(skep.cli, *command, timeout=None)
        while not running.done():
            before = time.perf_counter()
            client.create_database(database(f"db{time.monotonic_ns()}"))
            waits.append(time.perf_counter() - before)
            time.sleep(0.01)
        running.result()
    return [report.duration(time.perf_counter() - start), report.duration(max(waits, default=None))]


def measure_backups(settings: Settings) -> None:
    size, file = PARTITIONS_PER_ROUND * settings.rounds, settings.folder / "catalog.db"
    with Skep(settings.folder / "large") as skep:
        pipeline = Pipeline(skep, LocalStore(skep.lake), DATABASE)
        pipeline.declare("big", "parquet", {"id": "bigint"}, partition_by={"dt": "string", "shard": "string"})
        with report.step(f"skep: load {size:,} partitions"):
            fill(pipeline, "big", size)
        os.sync()
        rows = [["`skep backup`", *under_writes(skep, "backup", file)], ["`skep check`", *under_writes(skep, "check")]]
    start = time.perf_counter()
    run_skep("restore", file, "--data", settings.folder / "restored", timeout=None)
    rows.append(["`skep restore`", report.duration(time.perf_counter() - start), report.ABSENT])
    report.table([f"{size:,} partitions, {report.megabytes(file.stat().st_size)}", "Time", "Slowest write"], rows)


def measure_litestream(settings: Settings) -> None:
    outcomes = []
    with Minio(settings.folder / "minio") as minio, ExitStack() as running:
        bucket = minio.new_bucket()
        machines = [Machine(settings.folder / f"machine{n}", minio, bucket) for n in range(settings.rounds + 1)]
        running.enter_context(machines[0])
        for number, (old, new) in enumerate(itertools.pairwise(machines)):
            running.callback(new.kill)
            old.thrift().create_database(database(f"before{number}"))
            wait_for_replica(old, settings.folder)
            # The kills fall evenly across Litestream's interval of a second.
            outcomes.append(lose_machine(old, new, f"round{number}_", 3 + number / settings.rounds))
    columns = {"Loss window": [each.window for each in outcomes], "Recovery": [each.recovery for each in outcomes]}
    report.table(
        [f"Litestream to MinIO, {len(outcomes)} kills under writes", "Median", "Worst"],
        [[name, *map(report.duration, (statistics.median(values), max(values)))] for name, values in columns.items()],
    )


def run(settings: Settings) -> None:
    if SKEP in settings.servers:
        report.heading("Backups")
        measure_backups(settings)
        measure_litestream(settings)
