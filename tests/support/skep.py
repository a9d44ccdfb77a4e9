"""The real skep binary, as a server and as a command."""

import os
import signal
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.aws import aws_client
from support.hive import HiveClient
from support.loopback import HOST, free_ports, safe_environment
from support.process import Server, answers_ok

PROJECT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("SKEP_TOOLS", PROJECT / ".tools")).resolve()
BINARY = Path(os.environ.get("SKEP", PROJECT / "build/skep")).resolve()


def run_skep(
    *arguments: str | Path, env: Mapping[str, str] | None = None, check: bool = True, **options: Any
) -> subprocess.CompletedProcess[str]:
    """Runs a skep command to its end. `options` go to subprocess.run."""
    options = {"timeout": 120} | options
    environment = safe_environment() | dict(env or {})
    result = subprocess.run([BINARY, *arguments], env=environment, capture_output=True, text=True, **options)
    if check and result.returncode:
        raise AssertionError(f"skep {arguments} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


class Skep(Server):
    """`skep serve` on free ports, with all its files under `root`.

    It keeps its state in `data`, manages `warehouse`, and may also touch `lake`, which is meant for external tables.
    `options` and `env` are added to the defaults, and may be changed before a restart.
    """

    def __init__(
        self, root: Path, *options: str | Path, warehouse: str | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(root)
        self.data = self.root / "data"
        self.warehouse = self.root / "warehouse"
        self.lake = self.root / "lake"
        self.warehouse.mkdir(exist_ok=True)
        self.lake.mkdir(exist_ok=True)
        self.warehouse_uri = warehouse or f"file:{self.warehouse}"
        self.thrift_port, self.http_port = free_ports(2)
        self.thrift_uri = f"thrift://{HOST}:{self.thrift_port}"
        self.url = f"http://{HOST}:{self.http_port}"
        self.options = list(options)
        self.env = dict(env or {})
        self.clients: list[HiveClient] = []

    def command(self) -> list[str | Path]:
        return [
            *(BINARY, "serve", "--data", self.data, "--warehouse", self.warehouse_uri, "--allow-path", self.lake),
            *("--thrift", f"{HOST}:{self.thrift_port}", "--http", f"{HOST}:{self.http_port}", *self.options),
        ]

    def environment(self) -> dict[str, str]:
        return safe_environment() | self.env

    def is_ready(self) -> bool:
        return answers_ok(self.http_port, "/healthz")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        status = super().stop(how)
        while self.clients:
            self.clients.pop().close()
        return status

    def __exit__(self, *_: object) -> None:
        """A crash or a sanitizer's report fails the test, even one that came after its last call."""
        if self.stop() not in (0, -signal.SIGKILL):
            raise AssertionError(f"skep ended badly ({self.process}):\n{self.log()[-4000:]}")

    def thrift(self, framed: bool = False) -> HiveClient:
        """A new connection, which is closed when the server stops, if not before."""
        client = HiveClient(self.thrift_port, framed=framed)
        self.clients.append(client)
        return client

    def glue(self) -> Any:
        return aws_client("glue", self.url)

    def cli(self, *arguments: str | Path, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
        """Runs a client command against this server."""
        return run_skep(*arguments, env=self.env | {"SKEP_URL": self.url}, check=check, **options)
