"""Glue scripts through boto3, on a standalone cluster with their data on MinIO."""

import json
import secrets
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from support.access import new_key
from support.java import JavaProgram
from support.loopback import wait_until
from support.manual import example
from support.pipeline import Pipeline, S3Store
from support.rest import Rest
from support.skep import PROJECT, Skep
from support.spark_cluster import SPARK_HOME

EXAMPLES = PROJECT / "examples/glue"


class Lake(Pipeline):
    def __init__(self, skep, store):
        super().__init__(skep, store, f"d{secrets.token_hex(3)}")
        self.glue, self.headers = skep.glue(), {}

    def put(self, key, *records):
        self.store.put(self.location(key), "".join(json.dumps(record) + "\n" for record in records).encode())

    def finish(self, job, run, state="SUCCEEDED"):
        def outcome():
            found = Rest(self.skep.http_port)("GET", f"/v1/runs/{run}", headers=self.headers, wait=5)["JobRun"]
            return "CompletedOn" in found and found

        ended = wait_until(outcome, "the run's end", 800)
        assert self.glue.get_job_run(JobName=job, RunId=run)["JobRun"]["JobRunState"] == state, ended["Log"]
        return ended

    def start(self, job, state="SUCCEEDED", **arguments):
        return self.finish(job, self.glue.start_job_run(JobName=job, Arguments=arguments)["JobRunId"], state)


@pytest.fixture
def glue_lake(cluster_skep, minio, lake):
    return Lake(cluster_skep, S3Store(minio, lake))


def test_orders_are_cleaned_and_appended_under_a_bookmark(glue_lake):
    def order(number, amount):
        return {"order_id": number, "amount": amount, "customer": {"email": f" C{number}@Example.com"}}

    def cleaned():
        days = {key.split("/")[0] for key in lake.files(lake.location("clean"))}
        rows = [(day, row) for day in days for row in lake.records(lake.location(f"clean/{day}"))]
        return sorted((row["order_id"], row["email"], row["amount"], day[-2:]) for day, row in rows)

    lake = glue_lake
    columns = {"order_id": "bigint", "amount": "double", "customer": "struct<email:string>"}
    lake.declare("orders", "json", columns, partition_by={"dt": "string"})
    lake.put("orders/dt=2026-02-15/a.json", order(1, 5))
    lake.put("orders/dt=2026-02-16/a.json", order(2, 9.5), order(3, "12.25"), order(4, "n/a"), order(5, -1))
    lake.store.put(lake.location("orders.py"), (EXAMPLES / "orders.py").read_bytes())
    arguments = {
        "--job-bookmark-option": "job-bookmark-enable",
        "--database": lake.db,
        "--output": lake.location("clean"),
        "--spark-event-logs-path": lake.location("logs"),
        "--conf": "spark.executor.cores=1 --conf spark.executor.memory=1g",
    }
    command = {"Name": "glueetl", "ScriptLocation": lake.location("orders.py")}
    workers = {"WorkerType": "G.1X", "NumberOfWorkers": 2}
    lake.glue.create_job(Name=lake.db, Role="unused", Command=command, DefaultArguments=arguments, **workers)
    lake.start(lake.db)
    first = [(2, "c2@example.com", Decimal("9.5"), "16"), (3, "c3@example.com", Decimal("12.25"), "16")]
    assert cleaned() == first
    assert lake.files(lake.location("logs"))

    lake.put("orders/dt=2026-02-16/late.json", order(6, 1))
    lake.put("orders/dt=2026-02-17/a.json", order(7, 2))
    assert lake.start(lake.db)["Report"]["Sources"][0]["Files"] == 2
    assert cleaned() == [*first, (6, "c6@example.com", 1, "16"), (7, "c7@example.com", 2, "17")]


def test_events_reach_their_table_once_though_a_run_dies_before_its_commit(glue_lake):
    def event(name, day, user=1, **more):
        return {"event_id": name, "user_id": user, "event_ts": f"2026-02-{day}T10:00:00Z"} | more

    def events():
        rows = [(day, row) for day, folder in lake.locations("events").items() for row in lake.records(folder)]
        assert all(row["event_ts"].date() == date.fromisoformat(day) for day, row in rows)
        return sorted((row["event_id"], row["user_id"], row.get("page")) for _, row in rows)

    lake = glue_lake
    lake.glue.delete_table(DatabaseName=lake.db, Name="events")
    lake.put("landing/1/a.json", event("a", 16), event("b", 17, "2"))
    lake.put("landing/2/a.json", event("a", 16))
    script, location = (EXAMPLES / "events.py").read_text(), lake.location("scripts/events.py")
    lake.store.put(location, script.encode())
    documented = example("glue-scripts.md", "glue.create_job")
    exec(documented.replace("s3://lake/", lake.location("")).replace("curated", lake.db), {"glue": lake.glue})
    (run,) = lake.glue.get_job_runs(JobName="events")["JobRuns"]
    assert lake.finish("events", run["Id"])["Report"]["RowsOut"] == 2
    first = [("a", 1, None), ("b", 2, None)]
    assert events() == first

    lake.put("landing/2/b.json", *[event("c", 17, page="/"), event("d", 18, page="/cart")] * 2)
    lake.store.put(location, script.replace("job.commit()", "1 / 0").encode())
    message = lake.start("events", "FAILED", **run["Arguments"])["ErrorMessage"]
    assert message == f"events.py, line {len(script.splitlines())}: ZeroDivisionError: division by zero"
    assert (events(), lake.leftovers("events")) == (first, [])

    lake.store.put(location, script.encode())
    assert lake.start("events", **run["Arguments"])["Report"]["Sources"][0]["Files"] == 1
    assert events() == [*first, ("c", 1, "/"), ("d", 1, "/cart")]
    hidden = lake.store.minio.keys(lake.store.bucket, lake.store.key(lake.location("events/_skep/")))
    assert [key for key in hidden if not key.endswith(("_skep/", "_skep/mark"))] == []
    columns = lake.glue.get_table(DatabaseName=lake.db, Name="events")["Table"]["StorageDescriptor"]["Columns"]
    assert [column["Name"] for column in columns] == ["event_id", "event_ts", "user_id", "page"]


GATE = """
import java.nio.file.*;

/** Lets rows pass, but holds the one numbered 7 for as long as a file exists. */
public class Gate implements org.apache.spark.sql.api.java.UDF2<Long, String, Long> {
    public Long call(Long id, String file) throws Exception {
        for (; id == 7 && Files.exists(Path.of(file)); Thread.sleep(50))
            Files.write(Path.of(file + ".reached"), new byte[0]);
        return id;
    }
}
"""
GATED = """
import sys
from pyspark.context import SparkContext
from awsglue import DynamicFrame
from awsglue.context import GlueContext
from awsglue.job import Job
from awsglue.utils import getResolvedOptions
import steps

args = getResolvedOptions(sys.argv, ["database", "output", "gate"])
context = GlueContext(SparkContext.getOrCreate())
context.spark_session.udf.registerJavaFunction("gate", "Gate", "long")
events = context.create_dynamic_frame.from_catalog(args["database"], "events", transformation_ctx="events")
gated = events.toDF().selectExpr(f"gate(id, '{args['gate']}') AS id", "v", "p")
try:
    steps.save(context, DynamicFrame.fromDF(gated, context, "gated"), args)
    Job(context).commit()
    steps.fail_midway(context, args)
except KeyError:
    Job(context).commit()
"""
STEPS = """
def save(context, frame, args):
    sink = context.getSink("s3", path=args["output"], enableUpdateCatalog=True, partitionKeys=["p"])
    sink.setCatalogInfo(args["database"], "out")
    sink.setFormat("glueparquet")
    sink.writeFrame(frame)

def fail_midway(context, args):
    again = context.create_dynamic_frame.from_catalog(args["database"], "events", transformation_ctx="again")
    context.write_dynamic_frame.from_catalog(again, args["database"], "out")
    args["second"]
    save(context, again, args)
"""


def test_a_script_with_a_jar_under_keys_outlives_its_workers(tmp_path, spark_cluster, minio, bucket):
    """Its first commit lands whole. Its second follows an error that it has caught, and is refused."""
    (tmp_path / "Gate.java").write_text(GATE)
    JavaProgram(tmp_path, [tmp_path / "Gate.java"], f"{SPARK_HOME}/jars/*")
    (tmp_path / "python").mkdir()
    (tmp_path / "python/steps.py").write_text(STEPS)
    store, gate = S3Store(minio, bucket), tmp_path / "gate"
    gate.touch()
    with Skep(
        tmp_path / "skep", *spark_cluster.options, warehouse=store.root, env=minio.env | spark_cluster.env
    ) as skep:
        lake, rows = Lake(skep, store), [(number, f"p{number % 3}", "v") for number in range(12)]
        for first in range(0, len(rows), 3):
            lake.land(*rows[first : first + 3])
        store.put(lake.location("gated.py"), GATED.encode())
        for name, folder in ("gate.jar", "classes"), ("steps.zip", "python"):
            archive = Path(shutil.make_archive(tmp_path / folder, "zip", tmp_path / folder))
            store.put(lake.location(name), archive.read_bytes())
        admin, writer = (new_key(skep.data, role, role) for role in ("admin", "write"))
        arguments = {
            "--job-bookmark-option": "job-bookmark-enable",
            "--extra-jars": lake.location("gate.jar"),
            "--extra-py-files": lake.location("steps.zip"),
            "--database": lake.db,
            "--output": lake.location("out"),
            "--gate": str(gate),
        }
        command = {"Name": "glueetl", "ScriptLocation": lake.location("gated.py")}
        admin.glue(skep).create_job(Name="gated", Role="unused", Command=command, DefaultArguments=arguments)
        lake.glue, lake.headers = writer.glue(skep), writer.basic
        run = lake.glue.start_job_run(JobName="gated")["JobRunId"]

        def is_held():
            found = lake.glue.get_job_run(JobName="gated", RunId=run)["JobRun"]
            assert "CompletedOn" not in found, found
            return gate.with_suffix(".reached").exists() and any("/task_" in key for key in minio.keys(bucket))

        wait_until(is_held, "one task's files, and another task halfway", 800, 0.2)
        try:
            for worker in spark_cluster.workers:
                worker.kill()
            gate.unlink()
        finally:
            spark_cluster.revive()
        ended = lake.finish("gated", run, "FAILED")

        assert "passed over a sink (gated.py, line 18: KeyError: 'second')" in ended["ErrorMessage"]
        assert "Lost executor" in ended["Log"]
        assert ended["Report"]["RowsOut"] == len(rows)
        assert lake.rows("out") == lake.rows_by_path("out") == rows
        assert lake.leftovers("out") == []
