"""Times one request through Thrift, HTTP or the command line, and counts what it had to move."""

import json
import socket
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from support.loopback import HOST
from support.skep import Skep
from wire import Arguments, Connections, encode, expect

THRIFT, GLUE, REST, CLI, CONSOLE = "Thrift", "Glue", "REST", "CLI", "Console"


@dataclass(frozen=True)
class Cost:
    seconds: float
    size: int
    """Of the requests and replies."""
    trips: int = 1

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, self.size + other.size, self.trips + other.trips)


NOTHING = Cost(0, 0, 0)


def median_cost(costs: Iterable[Cost]) -> Cost:
    listed = list(costs)
    return Cost(statistics.median(cost.seconds for cost in listed), listed[-1].size, listed[-1].trips)


def time_thrift(connections: Connections, method: str, calls: list[Arguments], check: Callable[[Any], bool]) -> Cost:
    """The first call is decoded and checked. The others, whose replies must have its size, are timed."""
    result, size = connections.call(method, calls[0])
    expect(check(result), f"another answer to {method}")
    requests = [encode(method, arguments) for arguments in calls[1:]]
    return Cost(statistics.median(connections.replay(requests, size).latencies), size + len(requests[0]))


def time_thrift_once(connections: Connections, method: str, arguments: Arguments) -> Cost:
    """For a call that cannot be repeated. Python's decoding of the reply counts, so that should be short."""
    request = encode(method, arguments)
    before, start = connections.counter.received, time.perf_counter()
    connections.sockets[0].sendall(request)
    getattr(connections.client, f"recv_{method}")()
    return Cost(time.perf_counter() - start, len(request) + connections.counter.received - before)


class Http:
    """A kept connection. http.client takes longer than most of these requests, so this reads only the length."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.space = bytearray(64 << 20)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    def send(self, method: str, target: str, body: bytes = b"", headers: str = "") -> tuple[Cost, bytes]:
        request = f"{method} {target} HTTP/1.1\r\nHost: {HOST}\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode()
        view, start = memoryview(self.space), time.perf_counter()
        self.socket.sendall(request + body)
        received = self.socket.recv_into(view)
        head = self.space[: self.space.index(b"\r\n\r\n", 0, received) + 4]
        length = head.partition(b"Content-Length: ")[2].partition(b"\r")[0]
        while received < len(head) + int(length or 0):
            received += self.socket.recv_into(view[received:])
        cost = Cost(time.perf_counter() - start, len(request) + len(body) + received)
        reply = bytes(view[len(head) : received])
        expect(head.startswith(b"HTTP/1.1 2"), f"success from {target}, not {reply[:300]!r}")
        return cost, reply

    def glue(self, operation: str, request: dict[str, Any]) -> tuple[Cost, dict[str, Any]]:
        target = f"X-Amz-Target: AWSGlue.{operation}\r\n"
        return join_pages(lambda token: self.send("POST", "/", json.dumps(request | token).encode(), target))

    def rest(self, route: str, body: dict[str, Any] | None = None) -> tuple[Cost, dict[str, Any]]:
        method, target = route.split(" ", 1)
        content = b"" if body is None else json.dumps(body).encode()

        def page(token: dict[str, str]) -> tuple[Cost, bytes]:
            query = f"{'&' if '?' in target else '?'}next_token={quote(token['NextToken'])}" if token else ""
            return self.send(method, target + query, content)

        return join_pages(page)


def join_pages(fetch: Callable[[dict[str, str]], tuple[Cost, bytes]]) -> tuple[Cost, dict[str, Any]]:
    cost, body = fetch({})
    whole: dict[str, Any] = json.loads(body or "{}")
    while "NextToken" in whole:
        more, body = fetch({"NextToken": whole.pop("NextToken")})
        cost += more
        for key, value in json.loads(body).items():
            whole[key] = whole[key] + value if isinstance(value, list) else value
    return cost, whole


def time_command(skep: Skep, *arguments: str) -> tuple[Cost, dict[str, Any]]:
    start = time.perf_counter()
    output = skep.cli(*arguments, "--json", timeout=None).stdout
    return Cost(time.perf_counter() - start, len(output)), json.loads(output or "{}")
