"""Whole runs through the real spark-submit: the example of docs/spark.md, and runs that lose a process."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import yaml

from support.access import new_key
from support.loopback import SECRET_KEY, wait_until
from support.manual import example
from support.pipeline import Pipeline, S3Store
from support.process import descendants
from support.rest import Rest
from support.skep import PROJECT, Skep

PATIENCE = 800
PARTITIONS = 12


def test_the_demo_job_gives_the_same_rows_on_both_engines(tmp_path, spark_cluster, minio, bucket):
    demo, events = PROJECT / "examples/clickstream", tmp_path / "events"
    events.mkdir()
    subprocess.run([demo / "generate", tmp_path / "raw", "1", "2026-02-15", "2026-02-16", "2026-02-17"], check=True)
    for file in (tmp_path / "raw").rglob("*.*"):
        minio.put(bucket, f"warehouse/{file.relative_to(tmp_path)}", file.read_bytes())
    store = S3Store(minio, bucket)
    settings = f"spark.eventLog.dir={events}", "spark.eventLog.enabled=true", "spark.eventLog.compress=false"
    documented = re.findall(r"--spark-conf (spark\.cores\S+)", example("spark.md", "skep serve"))
    settings += ("spark.hadoop.some.password=hunter2", *documented)
    options = (*spark_cluster.options, *(f"--spark-conf={setting}" for setting in settings))
    with Skep(tmp_path / "skep", *options, warehouse=store.root, env=minio.env | spark_cluster.env) as skep:
        skep.env |= new_key(skep.data, "admin", "admin").env
        lake = Pipeline(skep, store, "curated")
        skep.cli("crawl", f"{store.root}/raw", "--database", "raw")
        job = yaml.safe_load((demo / "pipeline.yaml").read_text())["jobs"][0] | {"retries": 0}
        [moved] = yaml.safe_load(example("spark.md", "engine: spark"))["jobs"]
        for name, engine in ("here", "embedded"), ("there", moved["engine"]):
            lake.apply(
                jobs=[job | {"name": name, "engine": engine, "target": job["target"] | {"table": f"curated.{name}"}}]
            )
        here, there = (
            json.loads(skep.cli("run", name, "--json", timeout=PATIENCE).stdout) for name in ("here", "there")
        )

        def rows(table):
            return sorted((day, *row.items()) for day, at in lake.locations(table).items() for row in lake.records(at))

        assert len(rows("there")) > 5000
        assert rows("there") == rows("here")
        for key in "Sources", "RowsIn", "RowsOut", "Partitions", "Rules":
            assert there["Report"][key] == here["Report"][key]
        assert [
            key for key in minio.keys(bucket) if "/_skep/" in key and not key.endswith(("/_skep/", "/_skep/mark"))
        ] == []
        lake.apply(jobs=[moved])
        logs = "".join(file.read_text() for file in events.rglob("events_*"))
        assert "spark.hadoop.some.password" in logs
        for secret in "hunter2", SECRET_KEY:
            assert secret not in logs + skep.cli("run-report", "there", "--log").stdout + skep.log()


def test_a_killed_driver_and_a_killed_worker_lose_and_double_nothing(cluster_skep, spark_cluster, minio, lake):
    pipeline, rest = Pipeline(cluster_skep, S3Store(minio, lake), "killed"), Rest(cluster_skep.http_port)
    rows = [(number, f"p{number % PARTITIONS}", "v") for number in range(3000)]
    pipeline.land(*rows[:1000])
    pipeline.job("out")
    pipeline.run("out")
    pipeline.land(*rows[1000:2000])
    pipeline.land(*rows[2000:])
    job = pipeline.job("out", engine="spark")

    def record(run):
        return rest("GET", f"/v1/runs/{run}")["JobRun"]

    def start_and_wait_for_a_file(known=()):
        run = rest("POST", f"/v1/jobs/{job}/runs", {})["JobRunId"]

        def is_writing():
            assert not record(run).get("CompletedOn"), record(run)
            return any("/attempt_" in key and key not in known for key in pipeline.leftovers("out"))

        wait_until(is_writing, "a task's first file", PATIENCE, 0.1)
        return run

    def end_of(run):
        wait_until(lambda: record(run).get("CompletedOn"), "the run's end", PATIENCE, 0.2)
        return record(run)

    run = start_and_wait_for_a_file()
    [driver] = (pid for pid in descendants(cluster_skep.pid) if Path(f"/proc/{pid}/comm").read_text() == "java\n")
    os.kill(driver, signal.SIGKILL)
    assert end_of(run)["JobRunState"] == "FAILED"
    assert descendants(cluster_skep.pid) == []
    assert pipeline.rows("out") == sorted(rows[:1000])
    wait_until(lambda: not spark_cluster.state()["activeapps"], "the master to end the application", PATIENCE, 0.2)
    orphans = set(pipeline.leftovers("out"))

    run = start_and_wait_for_a_file(orphans)
    try:
        # Whichever of them runs the task.
        for worker in spark_cluster.workers:
            worker.kill()
    finally:
        spark_cluster.revive()
    ended = end_of(run)
    assert ended["JobRunState"] == "SUCCEEDED", ended
    assert "Lost task" in ended["Log"]
    assert ended["Report"]["RowsIn"] == 2000
    assert pipeline.rows("out") == pipeline.rows_by_path("out") == sorted(rows)
    assert pipeline.run("out")["Report"]["Empty"]
    assert set(pipeline.leftovers("out")) <= orphans
