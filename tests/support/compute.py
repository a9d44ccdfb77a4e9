"""Runs a job's child process by itself: a plan goes in and a manifest comes out, as engine/plan.h says."""

import io
import struct
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet

from support.loopback import safe_environment
from support.skep import BINARY

# A shape is a scalar's format for `struct`, "text", [element], (key, value), or {name: (id, shape)}.
CODES = {"?": 2, "d": 4, "i": 8, "q": 10, "text": 11}
TEXTS, PAIRS, METRICS = ["text"], ("text", "text"), ("text", "d")


def numbered(**fields: Any) -> dict[str, tuple[int, Any]]:
    return {name: (number, shape) for number, (name, shape) in enumerate(fields.items(), 1)}


COLUMNS = [numbered(name="text", type="text")]
SERDE = numbered(name="text", library="text", parameters=PAIRS)
DESCRIPTOR = {"columns": (1, COLUMNS), "input_format": (3, "text"), "serde": (7, SERDE)}
TABLE = numbered(name="text", database="text") | {
    "descriptor": (7, DESCRIPTOR),
    "partition_keys": (8, COLUMNS),
    "parameters": (9, PAIRS),
}
FILES = [numbered(path="text", etag="text", size="q", values=TEXTS)]
PLAN = numbered(
    kind="i",
    scratch="text",
    roots=TEXTS,
    limits=numbered(memory_mb="q", threads="q"),
    sources=[numbered(name="text", table=TABLE, files=FILES, resolve=("text", "i"))],
    sql="text",
    arguments=PAIRS,
    quality="text",
    history=[METRICS],
    target=numbered(table=TABLE, partition_by=TEXTS, key=TEXTS, file_size="q", max_partitions="q"),
    rewrites=[numbered(files=FILES, fresh=TEXTS)],
    preview_rows="q",
)
OUTPUT = numbered(
    columns=COLUMNS,
    partition_keys=COLUMNS,
    files=[numbered(file="text", values=TEXTS, rewrite="q", rows="q", size="q")],
)
MANIFEST = numbered(
    output=OUTPUT,
    rejects=OUTPUT,
    rows_in="q",
    casts=[numbered(source="text", column="text", count="q")],
    rules=[numbered(rule="text", message="text", passed="?", metrics=METRICS, example="text")],
    metrics=METRICS,
    phases=("text", "q"),
    preview=[TEXTS],
)
TRANSFORM, PREVIEW, REWRITE, EVALUATE = 1, 2, 3, 4
CAST, QUARANTINE, TRUNCATE = 2, 3, 4
NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def code_of(shape: Any) -> int:
    containers: dict[type, int] = {dict: 12, tuple: 13, list: 15}
    return CODES[shape] if isinstance(shape, str) else containers[type(shape)]


def encode(shape: Any, value: Any) -> bytes:
    if shape == "text":
        data = str(value).encode()
        return struct.pack(">i", len(data)) + data
    if isinstance(shape, str):
        return struct.pack(">" + shape, value)
    if isinstance(shape, list):
        return struct.pack(">bi", code_of(shape[0]), len(value)) + b"".join(encode(shape[0], item) for item in value)
    if isinstance(shape, tuple):
        pairs = b"".join(encode(shape[0], key) + encode(shape[1], item) for key, item in value.items())
        return struct.pack(">bbi", *map(code_of, shape), len(value)) + pairs
    fields = [(*shape[name], item) for name, item in value.items() if item is not None]
    return b"".join(struct.pack(">bh", code_of(of), number) + encode(of, item) for number, of, item in fields) + b"\0"


def decode(shape: Any, stream: io.BytesIO) -> Any:
    def take(layout: str) -> Any:
        return struct.unpack(">" + layout, stream.read(struct.calcsize(">" + layout)))[-1]

    if isinstance(shape, str):
        return stream.read(take("i")).decode() if shape == "text" else take(shape)
    if isinstance(shape, list):
        return [decode(shape[0], stream) for _ in range(take("bi"))]
    if isinstance(shape, tuple):
        return {decode(shape[0], stream): decode(shape[1], stream) for _ in range(take("bbi"))}
    names = {number: name for name, (number, _) in shape.items()}
    value: dict[str, Any] = {name: [] for name, (_, of) in shape.items() if isinstance(of, list)}
    while take("b"):
        name = names[take("h")]
        value[name] = decode(shape[name][1], stream)
    return value


def table(kind: str, columns: Mapping[str, str], keys: Mapping[str, str] | None = None, **options: str) -> Any:
    """A table as Spark defines it. `options` are its SerDe's."""
    return {
        "database": "raw",
        "name": "t",
        "descriptor": {
            "columns": [{"name": name, "type": of} for name, of in columns.items()],
            "serde": {"parameters": options},
        },
        "partition_keys": [{"name": name, "type": of} for name, of in (keys or {}).items()],
        "parameters": {"spark.sql.sources.provider": kind},
    }


def input_file(path: Path, *values: str) -> dict[str, Any]:
    return {"path": path, "size": path.stat().st_size, "values": values}


def rows_of(output: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The rows of an output's files, with their partition values as text."""
    keys = [key["name"] for key in output["partition_keys"]]
    return [
        row | dict(zip(keys, file["values"], strict=False))
        for file in output["files"]
        for row in pyarrow.parquet.ParquetFile(file["file"]).read().to_pylist()
    ]


class ChildFailed(Exception):
    pass


class Child:
    """Each plan gets a new scratch folder under `root`. `log` is what the last one printed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.env: dict[str, str] = {}
        self.log = ""
        self.written = 0

    def write(self, content: str | bytes, name: str = "") -> Path:
        self.written += 1
        path = self.root / (name or f"input{self.written}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run(self, sources: Sequence[Any] = (), target: Mapping[str, Any] | None = None, **plan: Any) -> Any:
        plan = {"kind": TRANSFORM, "sql": "SELECT * FROM t", "roots": [f"{self.root}/"], "sources": sources} | plan
        plan["target"] = {"file_size": 256 << 20, "max_partitions": 1000} | dict(target or {})
        plan.setdefault("scratch", tempfile.mkdtemp(prefix="scratch[1]'", dir=self.root))
        environment = safe_environment() | self.env
        done = subprocess.run([BINARY, "compute"], input=encode(PLAN, plan), capture_output=True, env=environment)
        self.log = done.stderr.decode()
        assert done.returncode in (0, 1), f"the child ended with {done.returncode}: {self.log}"
        if done.returncode:
            raise ChildFailed(self.log.splitlines()[-1])
        return decode(MANIFEST, io.BytesIO(done.stdout))
