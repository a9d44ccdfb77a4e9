"""Glue scripts through boto3, on a standalone cluster with their data on MinIO."""

import json
import secrets
from datetime import date
from decimal import Decimal

import pytest

from support.loopback import wait_until
from support.manual import example
from support.pipeline import Pipeline, S3Store
from support.rest import Rest
from support.skep import PROJECT

EXAMPLES = PROJECT / "examples/glue"


class Lake(Pipeline):
    def __init__(self, skep, store):
        super().__init__(skep, store, f"d{secrets.token_hex(3)}")
        self.glue = skep.glue()

    def put(self, key, *records):
        self.store.put(self.location(key), "".join(json.dumps(record) + "\n" for record in records).encode())

    def finish(self, job, run, state="SUCCEEDED"):
        def outcome():
            found = Rest(self.skep.http_port)("GET", f"/v1/runs/{run}", wait=5)["JobRun"]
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
