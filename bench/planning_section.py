"""Whole queries: Spark and Trino on a table of 100,000 partitions, with skep or Hive as the metastore."""

import statistics
import time
from collections.abc import Callable
from itertools import batched

import report
import spark
from dataset import BATCH, DATABASE, EVENTS, SHARDS, Table, day, scattered, values
from metastores import TITLES, Metastore, metastore
from settings import SKEP, Settings
from support import hive
from support.apache_hive import ApacheHive
from support.trino_server import Trino
from wire import Connections, expect

HIVE = "hive2"  # Spark's own client needs calls that Hive 4.0.1 has dropped
DAYS = 100_000 // SHARDS
WARM_UPS, TIMED = 5, 5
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


def load(server: Metastore, table: Table) -> None:
    with Connections(server.thrift_port, 2) as connections:
        connections.client.create_database(hive.database(DATABASE))
        connections.client.create_table(table.struct)
        partitions = (table.partition(values(n)) for n in range(DAYS * SHARDS))
        connections.call_all("add_partitions", ([batch] for batch in batched(partitions, BATCH, strict=True)))
    if isinstance(server, ApacheHive):
        server.analyze()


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
