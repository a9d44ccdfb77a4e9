"""A whole company's catalog, at any scale. Scale 100 has 1,000 databases, 100,000 tables and 10,000,000 partitions.

Names and values have fixed widths, so that like replies have one size, and one table's requests can load another.
"""

import copy
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hive_metastore import ttypes

from dataset import COLUMN_TYPES, day
from support import hive
from support.snapshot import long_statistics, report
from wire import Connections, encode

TABLES_PER_DATABASE = 100
WORDS = ("customer", "merchant", "shipment", "discount", "currency", "campaign", "referrer", "category", "supplier")
WIDE_COLUMNS = 5_000
CLICK_KEYS = {"dt": "date", "slot": "int", "country": "string", "shard": "int"}
SLOTS = range(10, 30)
COUNTRIES = ("ar", "br", "de", "es", "fr", "gb", "in", "jp", "mx", "us")
SHARDS = range(10, 15)
PER_DAY = len(SLOTS) * len(COUNTRIES) * len(SHARDS)
ORDER_KEYS = {"year": "int", "week": "int", "country": "string"}
ORDERS = [[str(year), str(week), at] for year in range(2000, 2025) for week in range(10, 50) for at in COUNTRIES]
BATCH = 500

HOME = "team_0000"
CLICKS, WIDE, RENAMED = "clicks_a", "wide", "clicks_b"
DROPPED_DATABASE = "team_0001"
ORDERS_DATABASE, ORDERS_TABLE = "team_0002", "orders_00"


def database_name(number: int) -> str:
    return f"team_{number:04}"


def plain_name(number: int) -> str:
    return f"{WORDS[number % len(WORDS)]}_{number:02}"


def name_of(keys: dict[str, str], values: list[str]) -> str:
    return "/".join(f"{key}={value}" for key, value in zip(keys, values, strict=True))


def clicks(days: range) -> Iterator[list[str]]:
    return ([day(n), str(slot), at, str(shard)] for n in days for slot in SLOTS for at in COUNTRIES for shard in SHARDS)


@dataclass(frozen=True)
class Company:
    scale: int
    root: Path
    """Where the tables lie. skep is not allowed there, which saves making ten million folders."""
    is_hive: bool = False
    """Hive needs a descriptor in each partition, and is spared those of the tables that no row reads."""

    @property
    def databases(self) -> int:
        return 10 * self.scale

    @property
    def tables(self) -> int:
        return TABLES_PER_DATABASE * self.databases

    @property
    def days(self) -> int:
        return 10 * self.scale

    def table(self, database: str, name: str, keys: dict[str, str] | None = None, width: int = 20) -> ttypes.Table:
        table = hive.external_table(database, name, f"file:{self.root}/{database}/{name}", cols="")
        table.sd.cols = [
            ttypes.FieldSchema(f"{WORDS[n % len(WORDS)]}_{n:04}", COLUMN_TYPES[n % len(COLUMN_TYPES)], "As reported")
            for n in range(width)
        ]
        table.partitionKeys = [ttypes.FieldSchema(*key) for key in (keys or {}).items()]
        table.parameters |= {"comment": f"Facts about {name} for {database}", "numFiles": "0", "totalSize": "0"}
        return table

    def partition(self, table: ttypes.Table, values: list[str], whole: bool = False) -> ttypes.Partition:
        storage = hive.changed(copy.copy(table.sd), location=None) if whole or self.is_hive else None
        counts = {"numFiles": "12", "totalSize": "123456789", "numRows": "1000000"}
        return ttypes.Partition(values, table.dbName, table.tableName, 0, 0, storage, counts)

    def partitioned_tables(self) -> tuple[list[ttypes.Table], list[ttypes.Table]]:
        """Three of clicks, with 30% of the partitions, and those of orders."""
        places = (HOME, CLICKS), (HOME, RENAMED), (DROPPED_DATABASE, CLICKS)
        orders = [(database_name(2 + n), ORDERS_TABLE) for n in range(7 * self.scale)]
        return [self.table(*at, CLICK_KEYS) for at in places], [self.table(*at, ORDER_KEYS) for at in orders]

    def load(self, connections: Connections) -> float:
        """Returns the seconds that the server took over the plain tables and the partitions."""
        of_clicks, of_orders = self.partitioned_tables()
        special = [*of_clicks, *of_orders, self.table(HOME, WIDE, ORDER_KEYS, WIDE_COLUMNS)]
        connections.call_all("create_database", ([hive.database(database_name(n))] for n in range(self.databases)))
        connections.call_all("create_table", ([table] for table in special))
        _, created = connections.call("create_table", [self.table(HOME, "spare")])
        plain = [encode("create_table", [self.table(HOME, plain_name(n))]) for n in range(TABLES_PER_DATABASE)]
        seconds = 0.0
        for numbers in itertools.batched(range(self.databases), 100, strict=False):
            requests = (request.replace(HOME.encode(), database_name(n).encode()) for n in numbers for request in plain)
            seconds += connections.replay(requests, created, len(connections.sockets)).wall
        for days in itertools.batched(range(self.days), 100, strict=False):
            seconds += self.load_partitions(connections, of_clicks, list(clicks(range(days[0], days[-1] + 1))))
        return seconds + self.load_partitions(connections, of_orders[:1] if self.is_hive else of_orders, ORDERS)

    def load_partitions(self, connections: Connections, tables: list[ttypes.Table], values: list[list[str]]) -> float:
        def names(table: ttypes.Table) -> bytes:
            return f"{table.dbName}\x0b\x00\x03\x00\x00\x00{chr(len(table.tableName))}{table.tableName}".encode()

        first = tables[0]
        batches = itertools.batched((self.partition(first, each) for each in values), BATCH, strict=False)
        requests = [encode("add_partitions", [batch]) for batch in batches]
        size = len(b"....") * 3 + len("add_partitions") + len(b"...") + len(b"....") + 1
        return sum(
            connections.replay((request.replace(names(first), names(table)) for request in requests), size).wall
            for table in tables
        )

    def statistics(self) -> list[ttypes.SetPartitionsStatsRequest]:
        """Of two columns, in each of the 10,000 partitions of a table of orders."""
        columns = [hive.changed(long_statistics(name), colType=kind) for name, kind in self.measured_columns()]
        reports = (report(ORDERS_DATABASE, ORDERS_TABLE, *columns, part=name_of(ORDER_KEYS, each)) for each in ORDERS)
        batches = itertools.batched(reports, BATCH, strict=False)
        return [ttypes.SetPartitionsStatsRequest(list(batch), engine="hive") for batch in batches]

    def measured_columns(self) -> list[tuple[str, str]]:
        return [(column.name, column.type) for column in self.table(HOME, CLICKS).sd.cols if column.type == "bigint"][
            :2
        ]
