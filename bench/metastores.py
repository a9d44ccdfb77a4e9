"""The Thrift servers under test, their start-up time and their memory."""

import time
from pathlib import Path

from hive_metastore.ttypes import GetTableRequest

from dataset import DATABASE
from settings import HIVES, SKEP
from support.apache_hive import ApacheHive
from support.skep import Skep
from wire import Connections

type Metastore = Skep | ApacheHive

TITLES = {SKEP: "skep"} | {name: f"Hive {version}" for name, version in HIVES.items()}


def metastore(name: str, folder: Path, lake: Path) -> Metastore:
    """Not yet started. It keeps its state in `folder` and may work on `lake`."""
    if name != SKEP:
        return ApacheHive(folder, HIVES[name])
    lake.mkdir(exist_ok=True)
    skep = Skep(folder, "--allow-path", lake)
    skep.poll_seconds = 0.0005
    return skep


def time_restart(server: Metastore, table: str, database: str = DATABASE) -> float:
    """Seconds from starting the program to holding one of its tables."""
    server.stop()
    start = time.perf_counter()
    server.start()
    with Connections(server.thrift_port) as connections:
        connections.client.get_table_req(GetTableRequest(database, table))
        return time.perf_counter() - start


def memory(server: Metastore, field: str = "VmRSS") -> int:
    """Resident bytes, or with "VmHWM" their peak. For Hive this is the JVM, without PostgreSQL."""
    process = Path(f"/proc/{server.pid}")
    if isinstance(server, ApacheHive):
        children = [Path("/proc", pid) for pid in (process / f"task/{server.pid}/children").read_text().split()]
        (process,) = (child for child in children if (child / "comm").read_text() == "java\n")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return int(status[field].removesuffix("kB")) * 1024


def idle_memory(server: Metastore) -> int:
    time.sleep(1)
    return memory(server)
