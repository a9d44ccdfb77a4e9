"""The requests behind the console's pages, on a very large catalog."""

import statistics
import time
from collections.abc import Iterator
from itertools import batched
from typing import Any

from hive_metastore import ttypes

import report
from dataset import BATCH, COLUMNS, day
from settings import SKEP, Settings
from support import hive
from support.rest import Rest, definition
from support.skep import Skep
from wire import Connections, encode

DATABASES = 1_000
TABLES_EACH = 100
BIG = 1_000_000
MEDIUM = 9_000  # partitions of one table in each database
JOBS = 1_000
WIDE = 5_000
MAX_SECONDS = 0.1
COUNTS = {"numRows": "1000", "numFiles": "30", "totalSize": "1000000"}

FIRST = "db0000"
TABLES = f"/v1/databases/{FIRST}/tables"
REQUESTS: dict[str, tuple[str, dict[str, Any]]] = {
    "Databases, with their tables counted": ("/v1/database-summaries", {"limit": 20}),
    "What needs attention": ("/v1/attention", {"limit": 50}),
    "A database's tables, with their sizes": (f"/v1/databases/{FIRST}/table-summaries", {"limit": 50}),
    "The largest table's size": (f"{TABLES}/big/summary", {}),
    "Its size over time": (f"{TABLES}/big/sizes", {"limit": 1000}),
    "A page of its partitions": (f"{TABLES}/big/partitions", {"limit": 50, "exclude_columns": "true"}),
    "The same, filtered": (f"{TABLES}/big/partitions", {"limit": 50, "filter": "shard = 's07'"}),
    "The widest table": (f"{TABLES}/wide", {}),
    "Lineage": (f"{TABLES}/t000/lineage", {}),
    "A search that finds nothing": ("/v1/search", {"text": "nowhere", "limit": 25}),
}


def in_every_database(requests: list[bytes]) -> Iterator[bytes]:
    """Copying requests is far quicker than encoding them."""
    for number in range(1, DATABASES):
        yield from (request.replace(FIRST.encode(), f"db{number:04}".encode()) for request in requests)


def table(name: str) -> Any:
    return hive.external_table(FIRST, name, f"s3://lake/{FIRST}/{name}", cols=COLUMNS, keys="dt:string shard:string")


def additions(name: str, count: int) -> Iterator[list[Any]]:
    """Without descriptors, so that they take the table's."""
    for numbers in batched(range(count), BATCH, strict=True):
        yield [[ttypes.Partition([day(n // 100), f"s{n % 100:02}"], FIRST, name, 0, 0, None, COUNTS) for n in numbers]]


def load(skep: Skep) -> None:
    rest = Rest(skep.http_port)
    with Connections(skep.thrift_port, 8) as connections:
        for number in range(DATABASES):
            rest("POST", "/v1/databases", {"Name": f"db{number:04}"})
        tables = [[table(f"t{number:03}")] for number in range(TABLES_EACH)]
        for method, calls in (("create_table", tables), ("add_partitions", list(additions("t000", MEDIUM)))):
            sizes = [connections.call(method, arguments)[1] for arguments in calls]
            connections.replay(in_every_database([encode(method, arguments) for arguments in calls]), sizes[0], 8)
        connections.client.create_table(table("big"))
        connections.call_all("add_partitions", additions("big", BIG))
    rest("POST", TABLES, definition("wide", " ".join(f"c{number}:int" for number in range(WIDE))))
    for number in range(JOBS):
        source = {"Name": "t", "Table": f"db{number // 10:04}.t000"}
        job = {"Sources": [source], "Sql": "FROM t", "Target": {"Table": f"db{number:04}.t001"}}
        rest("POST", "/v1/jobs", {"Name": f"job{number}", "Definition": job})


def time_request(rest: Rest, path: str, query: dict[str, Any]) -> float:
    start = time.perf_counter()
    answer = rest.send("GET", path, **query)
    seconds = time.perf_counter() - start
    if answer.status != 200:
        raise RuntimeError(answer.body)
    return seconds


def run(settings: Settings) -> None:
    if SKEP not in settings.servers:
        return
    report.heading("Console")
    with Skep(settings.folder) as skep:
        with report.step("skep: load the catalog"):
            load(skep)
        report.paragraph(
            f"{DATABASES:,} databases, {DATABASES * TABLES_EACH:,} tables, {JOBS:,} jobs and "
            f"{DATABASES * MEDIUM + BIG:,} partitions. One table has {BIG:,} of them, and another {WIDE:,} columns."
        )
        rows = []
        for title, (path, query) in REQUESTS.items():
            seconds = statistics.median(time_request(Rest(skep.http_port), path, query) for _ in range(settings.rounds))
            target = f"under {report.duration(MAX_SECONDS)}"
            rows.append([title, report.duration(seconds), target, report.verdict(seconds < MAX_SECONDS)])
        report.table(["Request", "skep", "Target", "Verdict"], rows)
