"""A server that a test starts, watches and stops."""

import http.client
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from support.loopback import HOST, wait_until


class Server:
    """Subclasses say what to run and how to tell that it is ready. As a context manager it starts and stops."""

    start_seconds = 30.0
    poll_seconds = 0.005

    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.log_path = self.root / f"{type(self).__name__.lower()}.log"
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> Sequence[str | Path]:
        raise NotImplementedError

    def environment(self) -> Mapping[str, str]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        raise NotImplementedError

    @property
    def pid(self) -> int:
        assert self.process, "the server was never started"
        return self.process.pid

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def memory(self, measure: str = "VmRSS") -> int:
        """In bytes, by its name in /proc/PID/status."""
        return int(Path(f"/proc/{self.pid}/status").read_text().split(f"{measure}:")[1].split()[0]) << 10

    def log(self) -> str:
        """All that the server has printed, over all its restarts."""
        return self.log_path.read_text(errors="replace")

    def start(self) -> Self:
        assert not self.running, "the server is running already"
        name = type(self).__name__
        with self.log_path.open("ab") as log:
            self.process = subprocess.Popen(
                self.command(), cwd=self.root, env=self.environment(), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            wait_until(lambda: not self.running or self.is_ready(), name, self.start_seconds, self.poll_seconds)
        except BaseException:
            self.kill()
            raise
        if not self.running:
            raise RuntimeError(f"{name} exited with status {self.process.returncode}:\n{self.log()[-4000:]}")
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns the exit status. Stopping a server that has ended is no error."""
        assert self.process, "the server was never started"
        self.process.send_signal(how)
        try:
            return self.process.wait(30)
        finally:
            self.process.kill()

    def kill(self) -> None:
        self.stop(signal.SIGKILL)

    def restart(self) -> Self:
        """Stops the server if it runs, and starts it on the same state and ports."""
        self.stop()
        return self.start()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


def answers_ok(port: int, path: str) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == http.HTTPStatus.OK
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def descendants(pid: int) -> list[int]:
    """The ids of a process's children, of theirs, and so on."""
    children: dict[int, list[int]] = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):
            children.setdefault(int(stat.read_text().rpartition(")")[2].split()[1]), []).append(int(stat.parent.name))
    found = list(children.get(pid, []))
    for child in found:
        found.extend(children.get(child, []))
    return found
