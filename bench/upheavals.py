"""Changes to a whole large table, which happen once, and how long other clients wait meanwhile."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from hive_metastore import ttypes

from company import DROPPED_DATABASE, HOME, RENAMED, Company, database_name, plain_name
from support import hive
from wire import Arguments, Connections

MOVED = "clicks_c"


@dataclass(frozen=True)
class Upheaval:
    title: str
    method: str
    arguments: Callable[[Connections], Arguments]
    grows: bool = False


def stored(connections: Connections, name: str) -> ttypes.Table:
    return connections.client.get_table_req(ttypes.GetTableRequest(HOME, name)).table


def with_new_column(connections: Connections) -> Arguments:
    table = stored(connections, MOVED)
    table.sd.cols.append(ttypes.FieldSchema("added", "string"))
    return [HOME, MOVED, table, True]


def with_new_location(connections: Connections) -> Arguments:
    table = stored(connections, MOVED)
    table.sd.location += "_moved"
    return [HOME, MOVED, table]


UPHEAVALS = [
    Upheaval(
        "Rename a table", "alter_table", lambda to: [HOME, RENAMED, hive.changed(stored(to, RENAMED), tableName=MOVED)]
    ),
    Upheaval("Add a column, with cascade", "alter_table_with_cascade", with_new_column, grows=True),
    Upheaval("Point a table elsewhere", "alter_table", with_new_location),
    Upheaval("Drop a table", "drop_table", lambda _: [HOME, MOVED, False], grows=True),
    Upheaval(
        "Drop a database with such a table",
        "drop_database",
        lambda _: [DROPPED_DATABASE, False, True],
        grows=True,
    ),
]


@dataclass
class Waits:
    """The longest that a call took."""

    read: float = 0
    write: float = 0


@contextmanager
def bystanders(port: int, company: Company) -> Iterator[Waits]:
    """A reader and a writer of another database, each with a call every two milliseconds."""
    waits, done = Waits(), threading.Event()
    table = company.table(database_name(9), plain_name(0))
    calls: dict[str, tuple[str, Arguments]] = {
        "read": ("get_table_req", [ttypes.GetTableRequest(table.dbName, table.tableName)]),
        "write": ("alter_table", [table.dbName, table.tableName, table]),
    }

    def keep_calling(kind: str, connections: Connections) -> None:
        while not done.wait(0.002):
            start = time.perf_counter()
            connections.call(*calls[kind])
            setattr(waits, kind, max(getattr(waits, kind), time.perf_counter() - start))

    with Connections(port) as reader, Connections(port) as writer:
        reader.call(*calls["read"])
        writer.call(*calls["write"])
        threads = [threading.Thread(target=keep_calling, args=pair) for pair in (("read", reader), ("write", writer))]
        for thread in threads:
            thread.start()
        try:
            yield waits
            time.sleep(0.02)
        finally:
            done.set()
            for thread in threads:
                thread.join()
