"""Each repeatable feature of the catalog, as every interface that has it spells it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from hive_metastore import ttypes

from company import (
    CLICK_KEYS,
    CLICKS,
    COUNTRIES,
    HOME,
    ORDER_KEYS,
    ORDERS,
    ORDERS_DATABASE,
    ORDERS_TABLE,
    PER_DAY,
    SHARDS,
    SLOTS,
    TABLES_PER_DATABASE,
    WIDE,
    WIDE_COLUMNS,
    Company,
    clicks,
    database_name,
    name_of,
    plain_name,
)
from dataset import ALL, day, scattered
from wire import Arguments

type Json = dict[str, Any]

OF_CLICKS = {"DatabaseName": HOME, "TableName": CLICKS}
CLICKS_ROUTE = f"/v1/databases/{HOME}/tables/{CLICKS}"


@dataclass(frozen=True, kw_only=True)
class Feature:
    """The forms take the number of the call, so that each asks for something else."""

    title: str
    items: int | None = None
    """How many the reply's list must hold."""
    work: int = 1
    """How many times its work at scale 1 it does."""
    writes: bool = False
    calls: int = 21
    reads_tables: bool = False
    """It has to look at every table's definition."""
    thrift: Callable[[int], tuple[str, Arguments]] | None = None
    glue: Callable[[int], tuple[str, Json]] | None = None
    rest: Callable[[int], tuple[str, Json | None]] | None = None
    cli: Callable[[int], list[str]] | None = None
    console: Callable[[int], list[str]] | None = None
    """The requests of a page."""
    on_hive: list[tuple[str, Arguments]] | None = None
    """The calls that fetch from Hive the same objects, where no one call is the feature."""


def table_features(company: Company) -> list[Feature]:
    def database(n: int) -> str:
        """One that holds plain tables and a table of orders."""
        return database_name(2 + scattered(n, 7 * company.scale))

    def get_table(title: str, name: Callable[[int], tuple[str, str]]) -> Feature:
        return Feature(
            title=title,
            thrift=lambda n: ("get_table_req", [ttypes.GetTableRequest(*name(n))]),
            glue=lambda n: ("GetTable", dict(zip(("DatabaseName", "Name"), name(n), strict=True))),
            rest=lambda n: ("GET /v1/databases/{}/tables/{}".format(*name(n)), None),
            cli=lambda n: ["describe", ".".join(name(n))],
        )

    def search(title: str, text: str, items: int) -> Feature:
        return Feature(
            title=title,
            items=items,
            work=company.scale,
            reads_tables=True,
            calls=4,
            glue=lambda _: ("SearchTables", {"SearchText": text}),
            rest=lambda _: (f"GET /v1/search?text={text}", None),
        )

    def altered(n: int, name: str, keys: dict[str, str] | None, width: int) -> tuple[str, Arguments]:
        table = company.table(HOME, name, keys, width)
        table.parameters["comment"] = f"Revision {n:04}"
        return "alter_table", [HOME, name, table]

    def renewed(n: int) -> Json:
        columns = [{"Name": column.name, "Type": column.type} for column in company.table(HOME, "spare").sd.cols]
        return {"Name": "spare", "Description": str(n), "StorageDescriptor": {"Columns": columns}}

    names = [plain_name(n) for n in range(TABLES_PER_DATABASE)] + [ORDERS_TABLE]
    others = 3 + 7 * company.scale + 2
    return [
        Feature(
            title="List the databases",
            items=company.databases + 1,
            work=company.scale,
            thrift=lambda _: ("get_all_databases", []),
            glue=lambda _: ("GetDatabases", {}),
            rest=lambda _: ("GET /v1/databases", None),
            cli=lambda _: ["databases"],
        ),
        get_table("Get a table", lambda n: (database(n), plain_name(9 * (n % 9) + 9))),
        get_table(f"Get a table of {WIDE_COLUMNS:,} columns", lambda _: (HOME, WIDE)),
        Feature(title="Name a database's tables", items=len(names), thrift=lambda n: ("get_all_tables", [database(n)])),
        Feature(
            title="Get a database's tables",
            items=len(names),
            calls=8,
            thrift=lambda n: ("get_table_objects_by_name_req", [ttypes.GetTablesRequest(database(n), names)]),
            glue=lambda n: ("GetTables", {"DatabaseName": database(n)}),
            rest=lambda n: (f"GET /v1/databases/{database(n)}/tables", None),
            cli=lambda n: ["tables", database(n)],
        ),
        Feature(
            title="get_table_meta, all tables",
            items=company.tables + others,
            work=company.scale,
            calls=4,
            thrift=lambda _: ("get_table_meta", ["*", "*", []]),
        ),
        Feature(
            title="get_table_meta, by a pattern",
            items=1,
            work=company.scale,
            calls=6,
            thrift=lambda _: ("get_table_meta", ["*", "*ide", []]),
        ),
        search("Search, one hit", "referrer_4992", 1),
        Feature(
            title="Alter a table",
            writes=True,
            thrift=lambda n: altered(n, plain_name(1), None, 20),
            glue=lambda n: ("UpdateTable", {"DatabaseName": HOME, "TableInput": renewed(n)}),
            rest=lambda n: (f"PUT /v1/databases/{HOME}/tables/spare", renewed(n)),
        ),
        Feature(
            title=f"Alter a table of {WIDE_COLUMNS:,} columns",
            writes=True,
            calls=4,
            thrift=lambda n: altered(n, WIDE, ORDER_KEYS, WIDE_COLUMNS),
        ),
    ]


def filter_features(company: Company) -> list[Feature]:
    def by_filter(title: str, items: int, text: str, work: int = 1) -> Feature:
        """Thrift filters have no NOT. In this call, skep reads LIKE as Hive 2 and 3 do."""

        def sql(n: int) -> str:
            start = scattered(n, company.days - 2)
            return text.format(day(start), day(start + 2))

        def hive(n: int) -> str:
            wild = sql(n) if company.is_hive else sql(n).replace("%", ".*")
            return wild.replace("NOT country =", "country !=").replace("slot IN", "(slot) IN")

        return Feature(
            title=f"Filter: {title}",
            items=items,
            work=work,
            calls=8,
            thrift=lambda n: ("get_partitions_by_filter", [HOME, CLICKS, hive(n), ALL]),
            glue=lambda n: ("GetPartitions", OF_CLICKS | {"Expression": sql(n)}),
            rest=lambda n: (f"GET {CLICKS_ROUTE}/partitions?filter={quote(sql(n))}", None),
            cli=lambda n: ["partitions", f"{HOME}.{CLICKS}", "--filter", sql(n)],
        )

    pairs = " OR ".join(f"(dt = '{{0}}' AND slot = {slot} AND country = 'de')" for slot in SLOTS)
    shards, countries = len(SHARDS), len(COUNTRIES)
    return [
        by_filter("all four keys", 1, "dt = '{}' AND slot = 17 AND country = 'jp' AND shard = 12"),
        by_filter("ranges of dates and ints", 3 * 2 * countries * shards, "dt >= '{}' AND dt <= '{}' AND slot > 27"),
        by_filter(f"OR of {len(SLOTS)} ANDs", len(SLOTS) * shards, pairs),
        by_filter("IN", 3 * countries * shards, "dt = '{}' AND slot IN (11, 19, 23)"),
        by_filter("LIKE", 3 * len(SLOTS) * shards, "dt = '{}' AND country LIKE '%r'"),
        by_filter("NOT", PER_DAY - len(SLOTS) * shards, "dt = '{}' AND NOT country = 'us'"),
        by_filter("no first key", company.days, "slot = 17 AND country = 'jp' AND shard = 12", company.scale),
        by_filter("LIKE, no first key", company.days, "slot = 17 AND country LIKE '%p' AND shard > 13", company.scale),
        by_filter("LIKE alone, no hit", 0, "country LIKE '%q%'"),
    ]


def partition_features(company: Company, lake: Path) -> list[Feature]:
    table = company.table(HOME, CLICKS, CLICK_KEYS)
    statistics = [name for name, _ in company.measured_columns()]
    orders = [name_of(ORDER_KEYS, values) for values in ORDERS]
    of_orders = ttypes.PartitionsStatsRequest(ORDERS_DATABASE, ORDERS_TABLE, statistics, orders, engine="hive")

    def old(n: int) -> list[str]:
        return [day(scattered(n, company.days)), "17", "jp", "12"]

    def hundred(n: int) -> list[list[str]]:
        start = scattered(n, company.days)
        return list(clicks(range(start, start + 1)))[::10]

    def new(n: int, interface: int) -> list[str]:
        return [day(scattered(n, company.days)), str(30 + n), "jp", str(20 + interface)]

    def added(n: int) -> tuple[str, Arguments]:
        partition = company.partition(table, new(n, 0), whole=True)
        partition.sd.location = f"file:{lake}/{name_of(CLICK_KEYS, partition.values)}"
        return "add_partition", [partition]

    def route(values: list[str]) -> str:
        return f"{CLICKS_ROUTE}/partitions/{name_of(CLICK_KEYS, values)}"

    def words(command: str, values: list[str]) -> list[str]:
        return [command, f"{HOME}.{CLICKS}", name_of(CLICK_KEYS, values)]

    return [
        Feature(
            title="Get a partition",
            thrift=lambda n: ("get_partition", [HOME, CLICKS, old(n)]),
            glue=lambda n: ("GetPartition", OF_CLICKS | {"PartitionValues": old(n)}),
            rest=lambda n: (f"GET {route(old(n))}", None),
            cli=lambda n: words("describe", old(n)),
        ),
        Feature(
            title="Get 100 partitions",
            items=100,
            thrift=lambda n: ("get_partitions_by_names", [HOME, CLICKS, [name_of(CLICK_KEYS, v) for v in hundred(n)]]),
            glue=lambda n: ("BatchGetPartition", OF_CLICKS | {"PartitionsToGet": [{"Values": v} for v in hundred(n)]}),
        ),
        Feature(
            title="Name all partitions",
            items=PER_DAY * company.days,
            work=company.scale,
            calls=4,
            thrift=lambda _: ("get_partition_names", [HOME, CLICKS, ALL]),
        ),
        Feature(
            title="Count by a filter",
            work=company.scale,
            calls=4,
            thrift=lambda _: ("get_num_partitions_by_filter", [HOME, CLICKS, "slot >= 20"]),
        ),
        Feature(
            title=f"Statistics of {len(ORDERS):,} partitions",
            items=len(ORDERS),
            calls=3,
            thrift=lambda _: ("get_partitions_statistics_req", [of_orders]),
        ),
        Feature(
            title="The same, aggregated",
            items=len(statistics),
            calls=3,
            thrift=lambda _: ("get_aggr_stats_for", [of_orders]),
        ),
        Feature(
            title="Add a partition",
            writes=True,
            thrift=added,
            glue=lambda n: ("CreatePartition", OF_CLICKS | {"PartitionInput": {"Values": new(n, 1)}}),
            rest=lambda n: (f"PUT {route(new(n, 2))}", None),
            cli=lambda n: words("add-partition", new(n, 3)),
        ),
        Feature(
            title="Drop a partition",
            writes=True,
            thrift=lambda n: ("drop_partition", [HOME, CLICKS, new(n, 0), False]),
            glue=lambda n: ("DeletePartition", OF_CLICKS | {"PartitionValues": new(n, 1)}),
            rest=lambda n: (f"DELETE {route(new(n, 2))}", None),
            cli=lambda n: words("drop-partition", new(n, 3)),
        ),
    ]


def console_features(company: Company) -> list[Feature]:
    def page(title: str, targets: list[str], *on_hive: tuple[str, Arguments], work: int = 1) -> Feature:
        return Feature(title=title, work=work, calls=8, console=lambda _: targets, on_hive=list(on_hive))

    def get_table(name: str) -> tuple[str, Arguments]:
        return "get_table_req", [ttypes.GetTableRequest(HOME, name)]

    of_day = f"dt = '{day(company.days - 1)}' AND slot = 17"
    home, shown = f"/v1/databases/{HOME}", min(company.databases, 100)
    tables = [plain_name(n) for n in range(TABLES_PER_DATABASE)]
    return [
        page(
            "First page",
            ["/v1/database-summaries?limit=100", "/v1/attention?limit=6", "/v1/runs?limit=6"],
            ("get_all_databases", []),
            *(("get_all_tables", [database_name(n)]) for n in range(shown)),
            work=shown * company.scale // company.databases,
        ),
        page(
            "A database's page",
            [home, f"{home}/table-summaries?limit=100"],
            ("get_database", [HOME]),
            ("get_table_objects_by_name_req", [ttypes.GetTablesRequest(HOME, tables)]),
        ),
        page(
            "A table's page",
            [CLICKS_ROUTE + part for part in ("", "/summary", "/sizes?limit=1000", "/lineage")],
            get_table(CLICKS),
        ),
        page("A wide table's page", [f"{home}/tables/{WIDE}", f"{home}/tables/{WIDE}/summary"], get_table(WIDE)),
        page(
            "A page of partitions",
            [f"{CLICKS_ROUTE}/partitions?exclude_columns=true&limit=50&filter={quote(of_day)}"],
            ("get_partitions_by_filter", [HOME, CLICKS, of_day, 50]),
        ),
        page("Prometheus's scrape", ["/metrics"], work=company.scale),
    ]


def features(company: Company, lake: Path) -> list[Feature]:
    """In an order in which they can run."""
    reads = filter_features(company) + console_features(company)
    return table_features(company) + reads + partition_features(company, lake)
