"""The features round tables and partitions: making and dropping, locks, functions, versions, events and definitions."""

from pathlib import Path

from hive_metastore import ttypes

from company import CLICK_KEYS, CLICKS, HOME, TABLES_PER_DATABASE, Company, database_name, name_of, plain_name
from dataset import ALL, day, scattered
from features import CLICKS_ROUTE, OF_CLICKS, Feature, Json
from support import hive
from support.snapshot import long_statistics, report
from wire import Arguments

THRIFT, GLUE, REST, CLI = range(4)
"""Each interface works on objects of its own."""
USER = ttypes.PrincipalType.USER


def database_features() -> list[Feature]:
    def name(n: int, interface: int) -> str:
        return f"new_{interface}_{n:02}"

    return [
        Feature(
            title="Get a database",
            thrift=lambda _: ("get_database", [HOME]),
            glue=lambda _: ("GetDatabase", {"Name": HOME}),
            rest=lambda _: (f"GET /v1/databases/{HOME}", None),
        ),
        Feature(
            title="Create a database",
            writes=True,
            thrift=lambda n: ("create_database", [hive.database(name(n, THRIFT))]),
            glue=lambda n: ("CreateDatabase", {"DatabaseInput": {"Name": name(n, GLUE)}}),
            rest=lambda n: ("POST /v1/databases", {"Name": name(n, REST)}),
        ),
        Feature(
            title="Drop an empty database",
            writes=True,
            thrift=lambda n: ("drop_database", [name(n, THRIFT), True, False]),
            glue=lambda n: ("DeleteDatabase", {"Name": name(n, GLUE)}),
            rest=lambda n: (f"DELETE /v1/databases/{name(n, REST)}", None),
        ),
    ]


def lifecycle_features(company: Company) -> list[Feature]:
    def home(interface: int) -> str:
        return database_name(3 + interface)

    def created(n: int) -> Json:
        storage = company.table(HOME, "any").sd
        columns = [{"Name": column.name, "Type": column.type, "Comment": column.comment} for column in storage.cols]
        return {"Name": f"new_{n:02}", "StorageDescriptor": {"Columns": columns, "Location": f"{storage.location}{n}"}}

    def hundred(n: int, interface: int) -> list[list[str]]:
        return [[day(scattered(n, company.days)), str(60 + n), f"n{interface}", str(100 + at)] for at in range(100)]

    def inputs(n: int, interface: int) -> Json:
        return {"PartitionInputList": [{"Values": values} for values in hundred(n, interface)]}

    def counted(n: int, interface: int) -> Json:
        return {"Values": hundred(n, interface)[0], "Parameters": {"numRows": "7"}}

    def altered(n: int) -> tuple[str, Arguments]:
        partition = company.partition(clicks, hundred(n, THRIFT)[0], whole=True)
        partition.sd.location = f"{clicks.sd.location}/{name_of(CLICK_KEYS, partition.values)}"
        return "alter_partition", [HOME, CLICKS, hive.changed(partition, parameters={"numRows": "7"})]

    clicks = company.table(HOME, CLICKS, CLICK_KEYS)
    return [
        Feature(
            title="Create a table",
            writes=True,
            thrift=lambda n: ("create_table", [company.table(home(THRIFT), f"new_{n:02}")]),
            glue=lambda n: ("CreateTable", {"DatabaseName": home(GLUE), "TableInput": created(n)}),
            rest=lambda n: (f"POST /v1/databases/{home(REST)}/tables", created(n)),
        ),
        Feature(
            title="Drop a table without partitions",
            writes=True,
            thrift=lambda n: ("drop_table", [home(THRIFT), plain_name(n), False]),
            glue=lambda n: ("DeleteTable", {"DatabaseName": home(GLUE), "Name": plain_name(n)}),
            rest=lambda n: (f"DELETE /v1/databases/{home(REST)}/tables/{plain_name(n)}", None),
            cli=lambda n: ["drop", f"{home(CLI)}.{plain_name(n)}"],
        ),
        Feature(
            title="Add 100 partitions",
            writes=True,
            calls=8,
            thrift=lambda n: (
                "add_partitions",
                [[company.partition(clicks, values, whole=True) for values in hundred(n, THRIFT)]],
            ),
            glue=lambda n: ("BatchCreatePartition", OF_CLICKS | inputs(n, GLUE)),
            rest=lambda n: (f"POST {CLICKS_ROUTE}/batch-create-partitions", inputs(n, REST)),
        ),
        Feature(
            title="Alter a partition",
            writes=True,
            calls=8,
            thrift=altered,
            glue=lambda n: (
                "UpdatePartition",
                OF_CLICKS | {"PartitionValueList": hundred(n, GLUE)[0], "PartitionInput": counted(n, GLUE)},
            ),
            rest=lambda n: (
                f"PUT {CLICKS_ROUTE}/partitions/{name_of(CLICK_KEYS, hundred(n, REST)[0])}",
                counted(n, REST),
            ),
        ),
    ]


def attachment_features(company: Company) -> list[Feature]:
    def lock(n: int) -> tuple[str, Arguments]:
        part = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, HOME, plain_name(n))
        return "lock", [ttypes.LockRequest([part], user="etl", hostname="worker")]

    def function(n: int) -> ttypes.Function:
        return ttypes.Function(f"f_{n:02}", HOME, "org.example.F", "etl", USER, 0, ttypes.FunctionType.JAVA, [])

    def measured(n: int) -> tuple[str, Arguments]:
        columns = [hive.changed(long_statistics(name), colType=kind) for name, kind in company.measured_columns()]
        request = ttypes.SetPartitionsStatsRequest([report(HOME, plain_name(9 * (n % 9) + 9), *columns)], engine="hive")
        return "update_table_column_statistics_req", [request]

    names, of_table = [name for name, _ in company.measured_columns()], f"/v1/databases/{HOME}/tables/{plain_name(9)}"
    secured = ttypes.HiveObjectRef(ttypes.HiveObjectType.TABLE, HOME, CLICKS)
    return [
        Feature(title="Lock a table", writes=True, thrift=lock),
        Feature(title="Unlock it", writes=True, thrift=lambda n: ("unlock", [ttypes.UnlockRequest(n + 1)])),
        Feature(title="Create a function", writes=True, thrift=lambda n: ("create_function", [function(n)])),
        Feature(
            title="Get a function",
            thrift=lambda n: ("get_function", [HOME, function(n).functionName]),
            glue=lambda n: ("GetUserDefinedFunction", {"DatabaseName": HOME, "FunctionName": function(n).functionName}),
            rest=lambda n: (f"GET /v1/databases/{HOME}/functions/{function(n).functionName}", None),
        ),
        Feature(title="Set a table's statistics", writes=True, thrift=measured),
        Feature(
            title="Get a table's statistics",
            items=len(names),
            thrift=lambda _: ("get_table_statistics_req", [ttypes.TableStatsRequest(HOME, plain_name(9), names)]),
            glue=lambda _: (
                "GetColumnStatisticsForTable",
                {"DatabaseName": HOME, "TableName": plain_name(9), "ColumnNames": names},
            ),
            rest=lambda _: (f"GET {of_table}/statistics?columns={'&columns='.join(names)}", None),
        ),
        Feature(
            title="Get a table's constraints",
            thrift=lambda _: ("get_all_table_constraints", [ttypes.AllTableConstraintsRequest(HOME, CLICKS, "hive")]),
        ),
        Feature(title="Get a user's privileges", thrift=lambda _: ("get_privilege_set", [secured, "etl", ["staff"]])),
        Feature(
            title="Name tables by a filter",
            items=TABLES_PER_DATABASE + 1,
            thrift=lambda _: (
                "get_table_names_by_filter",
                [database_name(2), 'hive_filter_field_params__EXTERNAL = "TRUE"', ALL],
            ),
        ),
    ]


def history_features(company: Company, lake: Path) -> list[Feature]:
    """Hive keeps no versions or definition files, and no events unless a listener is added."""
    file, page = lake / "planned.yaml", 100
    columns = ", ".join(f"{column.name}: '{column.type}'" for column in company.table(HOME, "planned").sd.cols)
    lake.mkdir(exist_ok=True)
    file.write_text(f"tables:\n  - {{name: {HOME}.planned, format: parquet, columns: {{{columns}}}}}\n")
    tables = ttypes.GetTablesRequest(database_name(2), [plain_name(n) for n in range(TABLES_PER_DATABASE)])
    events = "get_next_notification", [ttypes.NotificationEventRequest(company.databases + 100, page)]
    return [
        Feature(
            title="Get a version of a table",
            glue=lambda _: ("GetTableVersion", {"DatabaseName": HOME, "TableName": "spare", "VersionId": "0"}),
            rest=lambda _: (f"GET /v1/databases/{HOME}/tables/spare/versions/0", None),
            cli=lambda _: ["history", f"{HOME}.{CLICKS}"],
        ),
        Feature(title=f"Read {page} events", items=page, thrift=None if company.is_hive else lambda _: events),
        Feature(
            title="Export a database",
            calls=8,
            cli=lambda _: ["export", database_name(2)],
            on_hive=[("get_table_objects_by_name_req", [tables])],
        ),
        Feature(title="Plan a definition file", calls=8, cli=lambda _: ["plan", str(file)]),
    ]


def object_features(company: Company, lake: Path) -> list[Feature]:
    """In an order in which they can run, after those that count the catalog's objects."""
    reads = attachment_features(company) + history_features(company, lake)
    return reads + database_features() + lifecycle_features(company)
