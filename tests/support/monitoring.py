"""A reader of /metrics and of the log, and a receiver of webhooks."""

import json
import re
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from support.loopback import HOST, wait_until
from support.rest import Rest
from support.skep import Skep

QUOTED = r'"(?:[^"\\]|\\.)*"'


class Scrape:
    def __init__(self, skep: Skep, headers: Mapping[str, str] | None = None) -> None:
        answer = Rest(skep.http_port).send("GET", "/metrics", headers=headers)
        assert answer.status == 200, answer.body
        self.text = answer.body.decode()
        self.names = set(re.findall(r"^# TYPE (\w+)", self.text, re.MULTILINE))
        self.samples: list[tuple[str, dict[str, str], float]] = []
        for line in self.text.split("\n"):
            if line and not line.startswith("#"):
                sample = re.fullmatch(r"(\w+)(?:\{(.*)\})? (\S+)", line)
                assert sample, line
                pairs = re.findall(rf"(\w+)=({QUOTED})", sample[2] or "")
                labels = {key: json.loads(value, strict=False) for key, value in pairs}
                self.samples.append((sample[1], labels, float(sample[3])))

    def all(self, metric: str, /, **labels: str) -> list[float]:
        return [value for name, has, value in self.samples if name == metric and labels.items() <= has.items()]

    def __call__(self, metric: str, /, **labels: str) -> float | None:
        """The one sample with these labels, if there is one."""
        values = self.all(metric, **labels)
        assert len(values) <= 1, values
        return values[0] if values else None


def log_records(skep: Skep, message: str) -> list[dict[str, str]]:
    """The log's lines with this `msg`. Every line but the banner's must be whole logfmt."""
    field = rf"(\w+)=({QUOTED}|[\w.:/-]+)"
    records = []
    for line in skep.log().splitlines():
        if not re.match(r"skep \S+ is ready$|  \w|(Spark|Trino): ", line):
            assert re.fullmatch(rf"(?=time=\S+ level=\w+ msg=){field}( {field})*", line), line
            records.append({key: json.loads(text) if text[0] == '"' else text for key, text in re.findall(field, line)})
    return [record for record in records if record["msg"] == message]


@dataclass(frozen=True)
class Post:
    time: float
    path: str
    headers: Message
    body: dict[str, Any]


class Receiver:
    """Answers with each of `statuses` in turn, and then with `status`. It answers nothing while `awake` is clear."""

    def __init__(self, *statuses: int, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        self.statuses, self.status = list(statuses), status
        self.posts: list[Post] = []
        self.awake = threading.Event()
        self.awake.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                code = receiver.statuses.pop(0) if receiver.statuses else receiver.status
                receiver.posts.append(Post(time.monotonic(), self.path, self.headers, body))
                receiver.awake.wait()
                self.send_response(code)
                for name, value in (headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        self.server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self.server.server_port}/hooks/s3cret"

    def wait_for(self, count: int) -> list[dict[str, Any]]:
        wait_until(lambda: len(self.posts) >= count, f"{count} webhooks")
        return [post.body for post in self.posts]

    def __enter__(self) -> Self:
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.awake.set()
        self.server.shutdown()
        self.server.server_close()
