"""The machine's floors: a loopback round trip, a durable commit, and the rate at which bytes move."""

import socket
import statistics
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import report
from support.loopback import HOST, accepts_connections, free_port, safe_environment
from support.process import Server
from wire import PROGRAMS, Connections, median_latency, median_wall_time

MANY_CLIENTS = 16
EMPTY_THRIFT_REPLY = b"\x80\x01\x00\x02" + b"\0\0\0\x04echo" + b"\0\0\0\0" + b"\0"


class Echo(Server):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.port = free_port()

    def command(self) -> list[str | Path]:
        return [PROGRAMS / "floor", "echo", str(self.port)]

    def environment(self) -> dict[str, str]:
        return safe_environment()

    def is_ready(self) -> bool:
        return accepts_connections(self.port)


@dataclass(frozen=True)
class Floors:
    round_trip: float
    round_trip_of_many: float
    commit: float

    def of_call(self, clients: int, writes: bool) -> float:
        """Concurrent writers can share one commit."""
        round_trip = self.round_trip if clients == 1 else self.round_trip_of_many
        return round_trip + (self.commit / clients if writes else 0)

    def print(self) -> None:
        rows = [
            ("Loopback round trip", self.round_trip),
            (f"Loopback round trip, {MANY_CLIENTS} clients (wall time a call)", self.round_trip_of_many),
            ("SQLite commit, WAL and `synchronous=FULL`", self.commit),
        ]
        report.table(["Floor", "Median"], [(name, report.duration(seconds)) for name, seconds in rows])


def measure_floors(folder: Path) -> Floors:
    commits = subprocess.check_output([PROGRAMS / "floor", "commit", folder / "floor.db"])
    requests = [EMPTY_THRIFT_REPLY] * 1000
    with Echo(folder) as echo, Connections(echo.port, MANY_CLIENTS) as connections:
        one, many = (
            [connections.replay(requests, len(EMPTY_THRIFT_REPLY), clients) for _ in range(9)]
            for clients in (1, MANY_CLIENTS)
        )
    return Floors(median_latency(one), median_wall_time(many), statistics.median(map(int, commits.split())) / 1e9)


def measure_bandwidth() -> float:
    """Bytes a second between two threads over loopback."""
    piece, space, total = bytes(128 << 10), bytearray(256 << 10), 1 << 30
    with socket.create_server((HOST, 0)) as listener, socket.create_connection(listener.getsockname()) as receiver:

        def send() -> None:
            with listener.accept()[0] as sender:
                for _ in range(total // len(piece)):
                    sender.sendall(piece)

        threading.Thread(target=send).start()
        start = time.perf_counter()
        while receiver.recv_into(space):
            pass
        return total / (time.perf_counter() - start)
