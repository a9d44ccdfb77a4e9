"""What earlier releases left in their state file and on S3 opens whole, and their unfinished work is finished."""

import base64
import json
import sqlite3
from contextlib import closing
from pathlib import Path

from hive_metastore.ttypes import NotificationEventRequest

from support.monitoring import Scrape
from support.pipeline import Pipeline, S3Store
from support.rest import Rest
from support.skep import PROJECT, Skep

KEPT, BUCKET, FORMAT = Path(__file__).with_name("state-0.1.0"), "release-0-1", 7
ONE, UNO, TWO, THREE, FOUR = (1, "a", "one"), (1, "a", "uno"), (2, "b", "two"), (3, "c", "three"), (4, "a", "four")


def lay_out(data):
    data.mkdir()
    schema = [file.read_text() for file in sorted((PROJECT / "migrations").glob("*.sql"))[:FORMAT]]
    with closing(sqlite3.connect(data / "skep.db")) as state:
        state.executescript("\n".join(["BEGIN;", *schema, "COMMIT"]))
        seeded = state.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        rows = [*(f"DELETE FROM {name};" for (name,) in seeded), (KEPT / "state.sql").read_text()]
        stamp = f"PRAGMA application_id = 0x736b6570; PRAGMA user_version = {FORMAT};"
        state.executescript("\n".join(["BEGIN;", *rows, stamp, "COMMIT"]))


def upload(minio):
    minio.s3.create_bucket(Bucket=BUCKET)
    for key, body in json.loads((KEPT / "objects.json").read_text()).items():
        minio.put(BUCKET, key, base64.b64decode(body))


def assert_catalog_is_whole(server):
    client, glue, sales = server.thrift(), server.glue(), {"DatabaseName": "d", "TableName": "sales"}
    assert client.get_all_tables("d") == ["events", "logs", "merged", "out", "sales"]
    assert [each.tableName for each in client.get_table_meta("d", "*s", [])] == ["events", "logs", "sales"]
    assert [each["Name"] for each in glue.search_tables(SearchText="Shop")["TableList"]] == ["sales"]
    found = client.get_partitions_by_filter("d", "sales", 'day > 9 and shop = "b"', -1)
    assert [(each.values, each.parameters["numRows"]) for each in found] == [(["10", "b"], "10"), (["11", "b"], "10")]
    versions = glue.get_table_versions(**sales)["TableVersions"]
    assert sorted(len(each["Table"]["StorageDescriptor"]["Columns"]) for each in versions) == [1, 2]
    for reply, highest in (
        (glue.get_column_statistics_for_table(**sales, ColumnNames=["n"]), 99),
        (glue.get_column_statistics_for_partition(**sales, PartitionValues=["10", "a"], ColumnNames=["n"]), 7),
    ):
        assert reply["ColumnStatisticsList"][0]["StatisticsData"]["LongColumnStatisticsData"]["MaximumValue"] == highest
    assert client.get_function("d", "f").className == "org.example.F"
    assert glue.get_data_quality_ruleset(Name="some")["Ruleset"] == "Rules = [RowCount > 0]"
    assert [run["JobRunState"] for run in glue.get_job_runs(JobName="d_merged")["JobRuns"]] == ["SUCCEEDED"] * 2
    size = Rest(server.http_port)("GET", "/v1/databases/d/tables/sales/summary")["Size"]
    assert (size["Partitions"], size["Rows"], size["Bytes"]) == (6, 60, 600)
    assert Scrape(server)("skep_runs_total", name="d_merged", state="SUCCEEDED") == 2


def test_the_state_of_the_first_release(tmp_path, minio):
    store = S3Store(minio, BUCKET)
    # Events must not have expired, however long ago they were kept.
    server = Skep(tmp_path, "--event-retention", str(2**31 - 1), warehouse=store.root, env=minio.env)
    lay_out(server.data)
    upload(minio)
    with server:
        assert_catalog_is_whole(server)
        events = server.thrift().get_next_notification(NotificationEventRequest(0)).events
        assert [event.eventId for event in events] == list(range(1, len(events) + 1))
        assert (events[3].eventType, len(json.loads(events[3].message)["partitions"])) == ("ADD_PARTITION", 6)
        assert "s3://release-0-1/warehouse/d/sales/day=9/shop=a" in events[3].message

        line = Pipeline(server, store)
        assert line.rows("out") == [ONE, UNO, TWO, THREE], "the pending publication"
        assert "_skep" in line.locations("merged")["a"]
        line.land(FOUR, key="later.json")
        for job in ("out", "merged"):
            line.run(job)
        line.skep.options += ["--grace", "0"]
        line.end_grace()
        line.settle()
        assert line.rows("out") == line.rows_by_path("out") == [ONE, UNO, TWO, THREE, FOUR]
        assert line.rows("merged") == line.rows_by_path("merged") == [UNO, TWO, THREE, FOUR]

        store.put(f"{line.location('logs')}/day=2/a.json", b'{"n": 2}\n')
        server.cli("crawl", "--crawler", "logs")
        assert server.thrift().get_partition_names("d", "logs", -1) == ["day=1", "day=2"]
        server.thrift().drop_table("d", "sales", False)
        server.cli("check")


def test_tables_that_were_stale_in_the_second_release_still_are(tmp_path):
    server, day = Skep(tmp_path), 86400
    lay_out(server.data)
    # Days since data arrived, on how many it has, and the table's own limit.
    habits = {
        "events": (2, 3, 0),
        "logs": (2, 2, 0),
        "merged": (40, 3, 0),
        "out": (2, 1, day),
        "sales": (2, 9, 3 * day),
    }
    with closing(sqlite3.connect(server.data / "skep.db")) as state:
        later = [file.read_text() for file in sorted((PROJECT / "migrations").glob("*.sql"))[FORMAT:15]]
        state.executescript("\n".join(["BEGIN;", *later, "PRAGMA user_version = 15;"]))
        state.execute("DELETE FROM uncounted_tables")
        state.execute("DELETE FROM publications")
        state.executemany(
            "INSERT INTO table_sizes SELECT id, 1, unixepoch() - ? * 86400, ?, 0, ?, 0, x'00' "
            "FROM tables WHERE name = ?",
            [(*habit, name) for name, habit in habits.items()],
        )
        state.commit()
    with server:
        concerns = Rest(server.http_port)("GET", "/v1/attention", kind="STALE")["Concerns"]
    assert [each["TableName"] for each in concerns] == ["events", "out"]
