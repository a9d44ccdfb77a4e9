"""Ports, environments and waits that keep a test on this machine."""

import os
import socket
import time
from collections.abc import Callable

HOST = "127.0.0.1"
CLOSED_URL = f"http://{HOST}:9"
ACCESS_KEY = "testing"
SECRET_KEY = "testing-secret"
REGION = "us-east-1"


def free_ports(count: int) -> list[int]:
    """Distinct ports on which nothing listens.

    Each is left in TIME_WAIT, so for a minute the kernel gives it to nobody else, while a server can still bind it.
    """
    probes = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [int(probe.getsockname()[1]) for probe in probes]
    for probe in probes:
        with probe, socket.create_connection(probe.getsockname()):
            probe.accept()[0].close()
    return ports


def free_port() -> int:
    return free_ports(1)[0]


def accepts_connections(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def safe_environment() -> dict[str, str]:
    """This process's environment without the user's AWS, skep and proxy settings, so that nothing reaches AWS."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if name == "SKEP_TOOLS" or not (name.startswith(("AWS_", "SKEP_")) or name.lower().endswith("_proxy"))
    }
    return kept | {
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_ENDPOINT_URL": CLOSED_URL,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def wait_until[T](condition: Callable[[], T], what: str, seconds: float = 30, pause: float = 0.005) -> T:
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} seconds for {what}")
        time.sleep(pause)
    return result
