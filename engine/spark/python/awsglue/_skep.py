"""The calls that a script's run makes on the server that started it."""

import base64
import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener


class SkepError(Exception):
    """The server refused a call."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def _send(method: str, path: str, body: dict[str, Any] | None) -> Any:
    if "SKEP_RUN" not in os.environ:
        raise RuntimeError("this call of awsglue works only in a job that skep started")
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("SKEP_KEY"):
        headers["Authorization"] = "Basic " + base64.b64encode(key.encode()).decode()
    content = None if body is None else json.dumps(body).encode()
    request = Request(os.environ["SKEP_URL"] + path, content, headers, method=method)
    try:
        # The server is on this machine, so no proxy is to see the key.
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.loads(response.read() or "{}")
    except HTTPError as error:
        with error:
            raise SkepError(error.code, json.load(error)["Message"]) from None


def call(action: str, **members: Any) -> Any:
    path = f"/v1/runs/{os.environ.get('SKEP_RUN')}/{action}"
    return _send("POST", path, members | {"Token": os.environ.get("SKEP_RUN_TOKEN")})


def get_table(database: str, name: str) -> Any:
    return _send("GET", f"/v1/databases/{quote(database, safe='')}/tables/{quote(name, safe='')}", None)["Table"]
