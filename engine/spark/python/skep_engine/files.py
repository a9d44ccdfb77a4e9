"""A source as skep describes it, and how Spark is made to read exactly its files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from skep_engine.sql import DataError, Frame, Json, Spark
from skep_engine.values import Type

MOST_NOTES = 100
FILES_AT_ONCE = 16
MOST_LISTED_BY_DRIVER = 32


@dataclass
class Source:
    name: str
    format: str
    delimiter: str
    quote: str
    header_lines: int
    hive_nulls: bool
    null_text: str | None
    multi_line: bool
    whole: bool  # files must hold no more than the table has columns for
    row: Type  # the columns, then the partition keys
    keys: list[str]  # under which JSON has the columns
    resolve: list[str]  # for each column, and then for a record that cannot be cut into columns
    files: list[tuple[str, list[str]]]  # each path, with the values of its partition
    how_to_truncate: str = ""  # where that is not by a job's `resolve`
    notes: set[str] = field(default_factory=set)

    @staticmethod
    def of(described: Json) -> Source:
        source = Source(**{**described, "row": Type.of(described["row"])})
        for column, action in zip(source.columns, source.resolve, strict=False):
            if action == "truncate":
                column.truncate()
        source.resolve = ["fail" if action == "truncate" else action for action in source.resolve]
        return source

    @property
    def columns(self) -> list[Type]:
        return self.row.members[: len(self.keys)]

    @property
    def partition_keys(self) -> list[Type]:
        return self.row.members[len(self.keys) :]

    @property
    def paths(self) -> list[str]:
        return [path for path, _ in self.files]

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < MOST_NOTES:
            self.notes.add(text)
            print(f"source '{self.name}':", *text.splitlines(), flush=True)

    def note_unread_key(self, key: str) -> None:
        self.note(f'the key "{key[:100]}" is not among the table\'s columns, and is not read')


def uri_of(path: str) -> str:
    return f"file:{path}" if path.startswith("/") else path


def path_of(uri: str) -> str:
    """From the spelling in `_metadata.file_path`."""
    return re.sub("^file:/+", "/", unquote(uri))


def files_of(frame: Frame) -> list[str]:
    """As `_metadata.file_path` spells them."""
    return [re.sub("^file:/+", "file:/", uri) for uri in frame.inputFiles()]


def reader(spark: Spark, format_name: str) -> Any:
    """For which `*` and `[` in a path are no pattern."""
    return spark.read.format(format_name).option("__globPaths__", "false")


def load(prepared: Any, paths: Sequence[str]) -> Frame:
    spark, few_tasks = prepared._spark, {}
    if len(paths) > MOST_LISTED_BY_DRIVER:  # Spark would start a task to list each
        tasks = max(MOST_LISTED_BY_DRIVER, 2 * spark.sparkContext.defaultParallelism)
        few_tasks["spark.sql.sources.parallelPartitionDiscovery.parallelism"] = str(tasks)
    with settings(spark, few_tasks):
        frame = prepared.option("recursiveFileLookup", "true").load([uri_of(path) for path in paths])
    found = {path_of(uri) for uri in files_of(frame)}
    for path in paths:
        if path not in found:
            raise DataError(f"{path} has a name under which Spark does not read a file: rename it")
    return frame


@contextmanager
def settings(spark: Spark, values: dict[str, str]) -> Iterator[None]:
    before = {key: spark.conf.get(key) for key in values}
    try:
        for key, value in values.items():
            spark.conf.set(key, value)
        yield
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)
