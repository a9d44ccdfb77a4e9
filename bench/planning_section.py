"""Whole queries: Spark and Trino on a table of 100,000 partitions, with skep or Hive as the metastore."""

import os
import statistics
import time
from collections.abc import Callable
from itertools import batched

import report
import spark
from dataset import ALL, BATCH, DATABASE, EVENTS, SHARDS, Table, day, scattered, values
from metastores import TITLES, Metastore, metastore
from settings import SKEP, Settings
from support import hive
from support.apache_hive import ApacheHive
from support.trino_server import Trino
from wire import Connections, expect

HIVE = "hive2"  # Spark's own client needs calls that Hive 4.0.1 has dropped
DAYS = 100_000 // SHARDS
WARM_UPS, TIMED = 3, 3
TABLE = f"{DATABASE}.{EVENTS}"
CONDITIONS: dict[str, Callable[[int], str]] = {
    f"one day ({SHARDS} partitions)": lambda n: f"dt = '{day(scattered(n, DAYS))}'",
    f"one shard ({DAYS:,} partitions)": lambda n: f"shard = 's{n % SHARDS:02}'",
}


def queries() -> list[str]:
    """Each condition's are together. The folders are empty, so the time is all planning."""
    rounds = range(WARM_UPS + TIMED)
    return [f"SELECT count(column_00) FROM {TABLE} WHERE {where(n)}" for where in CONDITIONS.values() for n in rounds]


def medians(seconds: list[float]) -> list[float]:
    return [statistics.median(times[WARM_UPS:]) for times in batched(seconds, WARM_UPS + TIMED, strict=True)]


def copy_first_day(hive_server: ApacheHive) -> None:
    """Hive 2.3 needs eight minutes to add so many partitions, so PostgreSQL copies the rows of one day's."""
    ids = {"SERDE_ID", "SD_ID", "PART_ID"}
    owners = {
        "SERDES": '"SERDE_ID" IN (SELECT "SERDE_ID" FROM "SDS" JOIN "PARTITIONS" USING ("SD_ID"))',
        "SERDE_PARAMS": '"SERDE_ID" IN (SELECT "SERDE_ID" FROM "SDS" JOIN "PARTITIONS" USING ("SD_ID"))',
        "SDS": '"SD_ID" IN (SELECT "SD_ID" FROM "PARTITIONS")',
        "PARTITIONS": "true",
        "PARTITION_KEY_VALS": "true",
        "PARTITION_PARAMS": "true",
    }
    shifted = ", ".join(f"'{name}', (old ->> '{name}')::bigint + n * 1000" for name in sorted(ids))
    copied = f"replace(old::text, '{day(0)}', (date '{day(0)}' + n)::text)::jsonb || jsonb_build_object({shifted})"
    hive_server.run_sql(
        "".join(
            f'INSERT INTO "{name}" SELECT new.* FROM (SELECT to_jsonb(t) AS old FROM "{name}" t WHERE {owned}) AS day, '
            f'generate_series(1, {DAYS - 1}) AS n, jsonb_populate_record(NULL::"{name}", {copied}) AS new;\n'
            for name, owned in owners.items()
        )
    )
    hive_server.analyze()


def load(server: Metastore, table: Table) -> None:
    partitions = [table.partition(values(n)) for n in range(DAYS * SHARDS)]
    with Connections(server.thrift_port, 2) as connections:
        connections.client.create_database(hive.database(DATABASE))
        connections.client.create_table(table.struct)
        if isinstance(server, ApacheHive):
            connections.client.add_partitions(partitions[:SHARDS])
            copy_first_day(server)
        else:
            connections.call_all("add_partitions", ([batch] for batch in batched(partitions, BATCH, strict=True)))
        last = connections.client.get_partitions_by_filter(DATABASE, EVENTS, f'dt = "{day(DAYS - 1)}"', ALL)
        places = sorted(partition.sd.location for partition in last)
        expect(places == [partition.sd.location for partition in partitions[-SHARDS:]], "the last day's partitions")
        expect(len(connections.client.get_partition_names(DATABASE, EVENTS, ALL)) == len(partitions), "all partitions")
    os.sync()


def time_trino(server: Metastore) -> list[float]:
    """Each metastore gets a new Trino, so that neither inherits a warm JVM."""
    seconds = []
    with Trino(server.root / "trino", None) as trino:
        trino.use_thrift(server.thrift_uri)
        for query in queries():
            start = time.perf_counter()
            expect(trino.sql(query.replace(TABLE, f"hive.{TABLE}")) == [(0,)], "no rows in empty folders")
            seconds.append(time.perf_counter() - start)
    return seconds


def measure(settings: Settings, name: str) -> list[float]:
    lake = settings.folder / "lake"
    with metastore(name, settings.folder / name, lake) as server:
        with report.step(f"{name}: load"):
            load(server, Table(lake, EVENTS, partitioned=True))
        with report.step(f"{name}: Spark"):
            by_spark = spark.time_statements(server.root / "spark", server.thrift_uri, queries())
        with report.step(f"{name}: Trino"):
            return medians(by_spark) + medians(time_trino(server))


def run(settings: Settings) -> None:
    names = [name for name in (SKEP, HIVE) if name in settings.servers]
    if not names:
        return
    report.heading("Whole queries")
    titles = [f"{engine}, {title}" for engine in ("Spark", "Trino") for title in CONDITIONS]
    rows = zip(titles, *(measure(settings, name) for name in names), strict=True)
    report.table(
        ["Query", *(TITLES[name] for name in names), "Ratio"],
        [[title, *map(report.duration, times), report.times(times[-1] / times[0])] for title, *times in rows],
    )
