"""The Litestream recipe of docs/backups.md, run as it is written, and the loss of a machine under it."""

import itertools
import os
import signal
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from thrift.transport.TTransport import TTransportException

from support.hive import database
from support.loopback import HOST, accepts_connections, wait_until
from support.manual import example
from support.minio import Minio
from support.skep import BINARY, TOOLS, Skep
from support.state import databases

CONFIG = example("backups.md", "dbs:")
SERVE = example("backups.md", "litestream replicate")
RECOVER = example("backups.md", "litestream restore")


class Machine(Skep):
    """skep under Litestream, in a process group of their own."""

    def __init__(self, root: Path, minio: Minio, bucket: str) -> None:
        super().__init__(root)
        (self.root / "litestream.yml").write_text(CONFIG)
        self.env = minio.env | {
            "PATH": f"{BINARY.parent}:{TOOLS}/litestream/bin:{os.environ['PATH']}",
            "REPLICA_BUCKET": bucket,
            "SKEP_DATA": str(self.data),
            "SKEP_THRIFT": f"{HOST}:{self.thrift_port}",
            "SKEP_HTTP": f"{HOST}:{self.http_port}",
            "SKEP_WAREHOUSE": self.warehouse_uri,
        }

    def command(self) -> list[str | Path]:
        return ["setsid", "sh", "-c", f"exec {SERVE}"]

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        if not self.process:
            return 0
        if self.running and how == signal.SIGKILL:
            os.killpg(self.pid, how)
        status = super().stop(how)
        wait_until(lambda: not accepts_connections(self.http_port), "skep to end")
        return status

    def recover(self) -> None:
        subprocess.run(["sh", "-ec", RECOVER], cwd=self.root, env=self.environment(), check=True, capture_output=True)


@dataclass(frozen=True)
class Outcome:
    acknowledged: int
    recovered: int
    window: float
    """Seconds from the first write that was lost to the kill."""
    recovery: float
    """Seconds from an empty folder to a server that answers."""


def lose_machine(old: Machine, new: Machine, prefix: str, seconds: float) -> Outcome:
    """Kills `old` after so long under writes, and leaves `new` serving in its place."""
    times: list[float] = []
    client = old.thrift()

    def write() -> None:
        with suppress(TTransportException, OSError):
            for number in itertools.count():
                client.create_database(database(f"{prefix}{number}"))
                times.append(time.monotonic())

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        time.sleep(seconds)
        os.killpg(old.pid, signal.SIGKILL)
        killed = time.monotonic()
        writer.result()
    old.kill()
    start = time.monotonic()
    new.recover()
    new.start()
    recovery = time.monotonic() - start
    found = {name for name in databases(new) if name.startswith(prefix)}
    assert found == {f"{prefix}{number}" for number in range(len(found))}, "what is lost is the end, and no more"
    window = max(killed - times[len(found)], 0) if len(found) < len(times) else 0
    return Outcome(len(times), len(found), window, recovery)


def wait_for_replica(server: Machine, scratch: Path) -> None:
    """Until the replica has all of the server's databases."""
    wanted = databases(server)

    def has_them() -> bool:
        copy = scratch / f"probe-{time.monotonic_ns()}.db"
        command = ["litestream", "restore", "-config", "litestream.yml", "-o", str(copy), f"{server.data}/skep.db"]
        if subprocess.run(
            command, cwd=server.root, env=server.environment(), capture_output=True, check=False
        ).returncode:
            return False
        with closing(sqlite3.connect(copy)) as state, suppress(sqlite3.OperationalError):
            return wanted <= {name for (name,) in state.execute("SELECT name FROM databases")}
        return False

    wait_until(has_them, "the replica", seconds=120, pause=0.5)
