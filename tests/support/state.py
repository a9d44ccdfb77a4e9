"""Fills, reads and damages a server's state."""

import re
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path

from support.rest import Rest
from support.skep import Skep


def fill(server: Skep) -> None:
    """Makes table `d.t`, with 300 partitions."""
    rest = Rest(server.http_port)
    rest("POST", "/v1/databases", {"Name": "d"})
    descriptor = {"Columns": [{"Name": "v", "Type": "string"}], "Location": f"{server.lake}/t"}
    table = {"Name": "t", "StorageDescriptor": descriptor, "PartitionKeys": [{"Name": "n", "Type": "int"}]}
    rest("POST", "/v1/databases/d/tables", table)
    glue = server.glue()
    for start in range(0, 300, 100):
        partitions = [{"Values": [str(n)]} for n in range(start, start + 100)]
        glue.batch_create_partition(DatabaseName="d", TableName="t", PartitionInputList=partitions)


def databases(server: Skep) -> set[str]:
    with server.thrift() as client:
        return set(client.get_all_databases())


def root_page(file: Path, table: str) -> int:
    """Its offset in a state file that no server has."""
    with closing(sqlite3.connect(file)) as state:
        query = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = ?"
        return int(state.execute(query, (table,)).fetchone()[0])


def overwrite(file: Path, offset: int, data: bytes) -> bytes:
    """Returns what was there."""
    with file.open("r+b") as stream:
        stream.seek(offset)
        before = stream.read(len(data))
        stream.seek(offset)
        stream.write(data)
    return before


def damage(file: Path) -> None:
    overwrite(file, root_page(file, "partitions"), b"\xff" * 64)


def metric(server: Skep, name: str) -> float:
    with urllib.request.urlopen(f"{server.url}/metrics") as reply:
        return float(re.findall(rf"^{name} (\S+)$", reply.read().decode(), re.MULTILINE)[0])
