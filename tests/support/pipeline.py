"""A raw table, jobs that read it, and readers of what they write, on local disk or on S3 alike."""

import io
import itertools
import json
import sqlite3
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from hive_metastore.ttypes import NoSuchObjectException

from support.loopback import wait_until
from support.minio import Minio
from support.skep import Skep

type Row = tuple[int, str, str]  # id, p, v

SELECT = "SELECT id, v, p FROM events"


class LocalStore:
    """Files by their locations."""

    def __init__(self, root: Path) -> None:
        self.root = f"file:{root}"

    def put(self, location: str, body: bytes) -> None:
        path = self.path(location)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}")
        partial.write_bytes(body)
        partial.rename(path)

    def get(self, location: str) -> bytes:
        return self.path(location).read_bytes()

    def delete(self, location: str) -> None:
        self.path(location).unlink()

    def keys(self, location: str) -> list[str]:
        """Of all files below the location, hidden ones too."""
        top = self.path(location)
        return sorted(str((folder / name).relative_to(top)) for folder, _, names in top.walk() for name in names)

    @staticmethod
    def path(location: str) -> Path:
        return Path(location.removeprefix("file:"))


class S3Store:
    def __init__(self, minio: Minio, bucket: str) -> None:
        self.minio, self.bucket, self.root = minio, bucket, f"s3://{bucket}/warehouse"

    def put(self, location: str, body: bytes) -> None:
        self.minio.put(self.bucket, self.key(location), body)

    def get(self, location: str) -> bytes:
        return bytes(self.minio.s3.get_object(Bucket=self.bucket, Key=self.key(location))["Body"].read())

    def delete(self, location: str) -> None:
        self.minio.s3.delete_object(Bucket=self.bucket, Key=self.key(location))

    def keys(self, location: str) -> list[str]:
        prefix = self.key(location) + "/"
        return [key.removeprefix(prefix) for key in self.minio.keys(self.bucket, prefix) if not key.endswith("/")]

    def key(self, location: str) -> str:
        return location.removeprefix(f"s3://{self.bucket}/")


def is_hidden(key: str) -> bool:
    return any(name.startswith(("_", ".")) for name in key.split("/"))


def is_leftover(key: str) -> bool:
    """Whether it is in skep's hidden folder, and is not the table's mark, which stays."""
    return "/_skep/" in f"/{key}" and not key.endswith("_skep/mark")


def json_lines(rows: Iterable[Row]) -> bytes:
    return "".join(json.dumps({"id": number, "p": p, "v": v}) + "\n" for number, p, v in rows).encode()


def parquet(rows: Sequence[Row]) -> bytes:
    """Without the partition column."""
    out = io.BytesIO()
    pq.write_table(pa.table({"id": pa.array([row[0] for row in rows], pa.int64()), "v": [row[2] for row in rows]}), out)
    return out.getvalue()


class Pipeline:
    """Database `d`, with the JSON table `events (id, p, v)`. Jobs write the table of their own name, by `p`."""

    def __init__(self, skep: Skep, store: LocalStore | S3Store, database: str = "d") -> None:
        self.skep, self.store, self.db = skep, store, database
        self.names = (f"{number:04}" for number in itertools.count())
        self.apply(databases=[{"name": database}])
        self.declare("events", "json", {"id": "bigint", "p": "string", "v": "string"})

    def location(self, table: str) -> str:
        return f"{self.store.root}/{self.db}/{table}"

    def apply(self, **definitions: Any) -> None:
        file = self.skep.root / f"{self.db}.yaml"
        file.write_text(json.dumps(definitions, indent=1))
        self.skep.cli("apply", file)

    def declare(self, name: str, kind: str, columns: Mapping[str, str], **more: Any) -> None:
        table = {"name": f"{self.db}.{name}", "location": self.location(name), "format": kind, "columns": columns}
        self.apply(tables=[table | more])

    def job(self, name: str, sql: str = SELECT, source: Any = (), target: Any = (), **more: Any) -> str:
        """Defines a job, and returns its full name."""
        job = {
            "name": f"{self.db}_{name}",
            "sources": {"events": {"table": f"{self.db}.events"} | dict(source)},
            "sql": sql,
            "target": {"table": f"{self.db}.{name}", "location": self.location(name), "partition_by": ["p"]}
            | dict(target),
        }
        self.apply(jobs=[job | more])
        return f"{self.db}_{name}"

    def land(self, *rows: Row, key: str | None = None, table: str = "events") -> str:
        location = f"{self.location(table)}/{key or next(self.names) + '.json'}"
        self.store.put(location, json_lines(rows))
        return location

    def run(self, job: str, *options: str) -> dict[str, Any]:
        return dict(json.loads(self.skep.cli("run", f"{self.db}_{job}", "--json", *options).stdout))

    def failure(self, job: str, *options: str) -> str:
        """What a run that must fail says."""
        result = self.skep.cli("run", f"{self.db}_{job}", *options, check=False)
        assert result.returncode == 1, result
        return result.stdout + result.stderr

    def compact(self, table: str, *options: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        return self.skep.cli("compact", f"{self.db}.{table}", *options, check=check)

    def locations(self, table: str) -> dict[str, str]:
        """By the value of `p`; under "" if the table has no partitions."""
        with self.skep.thrift() as client:
            try:
                found = client.get_table(self.db, table)
            except NoSuchObjectException:
                return {}
            if not found.partitionKeys:
                return {"": found.sd.location}
            return {part.values[0]: part.sd.location for part in client.get_partitions(self.db, table, -1)}

    def files(self, location: str) -> list[str]:
        return [key for key in self.store.keys(location) if not is_hidden(key)]

    def records_of(self, file: str) -> list[dict[str, Any]]:
        return list(pq.ParquetFile(io.BytesIO(self.store.get(file))).read(use_threads=False).to_pylist())

    def records(self, location: str) -> list[dict[str, Any]]:
        return [record for key in self.files(location) for record in self.records_of(f"{location}/{key}")]

    def rows_in(self, location: str, p: str) -> list[Row]:
        return sorted((record["id"], record.get("p", p), record["v"]) for record in self.records(location))

    def rows(self, table: str) -> list[Row]:
        """As an engine reads them: through the catalog."""
        return sorted(row for p, location in self.locations(table).items() for row in self.rows_in(location, p))

    def rows_by_path(self, table: str) -> list[Row]:
        top = self.location(table)
        folders = {key.split("/")[0] for key in self.files(top)}
        return sorted(row for folder in folders for row in self.rows_in(f"{top}/{folder}", folder.removeprefix("p=")))

    def is_settled(self) -> bool:
        """Hidden files go last, so without them the server has no clean-up left."""
        return not any(is_leftover(key) for key in self.store.keys(f"{self.store.root}/{self.db}"))

    def settle(self) -> None:
        wait_until(self.is_settled, "settling", pause=0.02)

    def set_grace(self, seconds: int) -> None:
        self.skep.options = ["--grace", str(seconds)]
        self.skep.restart()

    def end_grace(self, folders: str = "all") -> None:
        """As if an hour had passed for the plain folders, or for all. The server is restarted with the grace it had."""
        self.skep.stop()
        with closing(sqlite3.connect(self.skep.data / "skep.db")) as state, state:
            state.execute("UPDATE retired_folders SET due_time = 0 WHERE is_plain OR ?", (folders == "all",))
        self.skep.start()

    def leftovers(self, table: str) -> list[str]:
        return [key for key in self.store.keys(self.location(table)) if is_leftover(key)]
