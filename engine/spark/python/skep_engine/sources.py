"""A source as the SQL sees it.

Every value is checked before the SQL runs, since that may read a source twice or in part, and tasks may run again.
Files that their types or one quick look show to be clean are then left to Spark's own readers. The others are parsed
value by value, and cached for the SQL.
"""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import functions

from skep_engine.columnar import read_columnar
from skep_engine.files import Source, path_of, settings
from skep_engine.plain_json import plain_json
from skep_engine.records import Clean
from skep_engine.sql import DEFAULT_PARTITION, Frame, Json, Spark, literal, name, union, when
from skep_engine.text import NOT_ONE_A_LINE, ONE_PIECE_A_TASK, Csv, json_records
from skep_engine.values import convert, problem

# The checks of all columns would be one method, and the JVM compiles none that is longer than this.
SMALL_METHODS = {"spark.sql.codegen.hugeMethodLimit": "8000"}


def table_of(spark: Spark, rows: list[dict[str, Any]], columns: str) -> Frame:
    """To join with. createDataFrame would need Python on the executors."""
    query = f"SELECT inline(from_json(:rows, {literal(f'array<struct<{columns}>>')}))"
    return functions.broadcast(spark.sql(query, {"rows": json.dumps(rows)}))


class Reading:
    def __init__(self, spark: Spark, source: Source) -> None:
        self.spark, self.source = spark, source
        self.files = {path: number for number, path in enumerate(source.paths)}
        self.clean: list[Clean] = []
        self.records: Frame = None  # of the other files
        self.pieces: list[Any] = []  # the counts of each piece of each file, in order

    def first_to(self, action: str) -> str:
        """The number of the first column whose dirty value calls for it; the width stands for the record."""
        *columns, whole = self.source.resolve
        cases = [(f"f{i} IS NOT NULL", str(i)) for i, wanted in enumerate(columns) if wanted == action]
        return when(("broken IS NOT NULL", str(len(columns)) if whole == action else "CAST(NULL AS INT)"), *cases)

    def check(self, records: Frame) -> None:
        records.persist(StorageLevel.MEMORY_AND_DISK)
        self.records = records.selectExpr("*", f"{self.first_to('quarantine')} AS rejected_for").selectExpr(
            "*", f"{when(('rejected_for IS NULL', self.first_to('fail')))} AS fails_for"
        )
        casts = [
            f"count_if(f{i} IS NOT NULL AND rejected_for IS NULL)" if action == "cast" else "0L"
            for i, action in enumerate(self.source.resolve[:-1])
        ]
        counts = (
            "coalesce(max(position) + 1, 0) AS lines",
            "count_if(is_row) AS rows",
            "count(rejected_for) AS rejected",
            "count(fails_for) AS failed",
            f"count_if(broken IN ({', '.join(map(literal, NOT_ONE_A_LINE))})) AS misread",
            "max(extra) AS extra",
            f"array({', '.join(casts)}) AS casts",
        )
        pieces = self.records.groupBy("file", "block").agg(*map(functions.expr, counts)).collect()
        self.pieces = sorted(pieces, key=lambda piece: (self.files[path_of(piece.file)], piece.block))

    def read(self) -> None:
        spark, source = self.spark, self.source
        if source.format not in ("csv", "json"):
            self.clean, others = read_columnar(spark, source)
            if others:
                self.check(union(others))
            return
        if source.format == "json":
            self.clean, paths = plain_json(spark, source)
            if not (left := set(paths)):
                return
            source = replace(source, files=[file for file in source.files if file[0] in left])
        with settings(spark, ONE_PIECE_A_TASK | SMALL_METHODS):
            for by_lines in (False,) if source.multi_line else (True, False):
                is_json = source.format == "json"
                records = json_records(spark, source, by_lines) if is_json else Csv(spark, source).records(by_lines)
                self.check(records)
                if not any(piece.misread for piece in self.pieces) or not by_lines:
                    break
                source.note("not each record is one line, so the files are read again, more slowly")
                records.unpersist()

    def faults(self, chosen: str, pieces: list[Any]) -> Frame:
        """In the columns of a rejects table. `chosen` is SQL for the column to blame."""
        before: Counter[str] = Counter()
        places, wanted = [], {(piece.file, piece.block) for piece in pieces}
        for piece in self.pieces:
            if (piece.file, piece.block) in wanted:
                place = {"file": piece.file, "block": piece.block, "path": path_of(piece.file)}
                places.append({**place, "before": before[piece.file]})
            before[piece.file] += piece.lines
        columns = [(f"{chosen} = {i}", f"f{i}", column) for i, column in enumerate(self.source.columns)]
        value = when(*((test, f"{fault}[0]") for test, fault, _ in columns))
        reasons = ((test, f"coalesce({fault}[1], {problem(of, f'{fault}[0]')})") for test, fault, of in columns)
        located = table_of(self.spark, places, "file:string,block:bigint,path:string,before:bigint")
        return (
            self.records.where(f"{chosen} IS NOT NULL")
            .join(located, ["file", "block"])
            .selectExpr(
                f"{literal(self.source.name)} AS source",
                "path AS file",
                "before + position + 1 AS line",
                f"{when(*((test, literal(of.name)) for test, _, of in columns))} AS column_name",
                f"make_valid_utf8({value}) AS value",
                f"{when(*reasons, otherwise='broken')} AS reason",
                "make_valid_utf8(record) AS record",
            )
        )

    def first_fault(self, piece: Any) -> Json:
        fault = self.faults("fails_for", [piece]).orderBy("line").first()
        names = [column.name for column in self.source.columns]
        return {
            "file": self.files[fault.file],
            "line": fault.line or 0,
            "column": names.index(fault.column_name) if fault.column_name else len(names),
            "value": ((fault.value if fault.column_name else fault.record) or "")[:1000],
            "problem": fault.reason,
        }

    def rows(self) -> Frame:
        source = self.source
        frames, files = [part.frame for part in self.clean], [file for part in self.clean for file in part.files]
        if self.records is not None:
            values = (f"v{i}" for i in range(len(source.columns)))
            frames.append(self.records.where("is_row AND rejected_for IS NULL").select("file", *values))
            files += [piece.file for piece in self.pieces]
        if not frames:
            nulls = (f"CAST(NULL AS {column.sql}) AS {name(column.name)}" for column in source.row.members)
            return self.spark.range(0).selectExpr(*nulls)
        columns = [f"CAST(v{i} AS {column.sql}) AS {name(column.name)}" for i, column in enumerate(source.columns)]
        return with_partition_keys(self.spark, source, union(frames), files, columns)


def with_partition_keys(spark: Spark, source: Source, frame: Frame, files: list[str], columns: list[str]) -> Frame:
    """Selects `columns`, and then the keys. `files` are the URIs that occur in the frame's column `file`."""
    by_path = dict(source.files)
    partitions = {file: by_path[path_of(file)] for file in files}
    distinct = {tuple(values) for values in partitions.values()} or {(DEFAULT_PARTITION,) * len(source.partition_keys)}
    texts = [f"nullif(values[{i}], '{DEFAULT_PARTITION}')" for i in range(len(source.partition_keys))]
    keys = [f"{convert(key, text)} AS {name(key.name)}" for key, text in zip(source.partition_keys, texts, strict=True)]
    if not keys:
        return frame.selectExpr(*columns)
    if len(distinct) == 1:
        values = ", ".join(map(literal, distinct.pop()))
        return frame.selectExpr("*", f"array({values}) AS values").selectExpr(*columns, *keys)
    listed = [{"file": file, "values": values} for file, values in partitions.items()]
    typed = table_of(spark, listed, "file:string,values:array<string>").selectExpr(
        "file", f"struct({', '.join(keys)}) AS partition"
    )
    # An inner join would drop the rows of a file that Spark spells otherwise than it was listed.
    found = "coalesce(partition, raise_error(concat(file, ' is in no partition that skep listed'))) AS partition"
    joined = frame.join(typed, "file", "left").selectExpr("* EXCEPT (partition)", found)
    return joined.selectExpr(*columns, "partition.*")


def open_source(spark: Spark, source: Source, view: str, rejects: str) -> Json:
    reading = Reading(spark, source)
    if source.files:
        reading.read()
    pieces = reading.pieces
    for key in sorted({piece.extra for piece in pieces if piece.extra}):
        source.note_unread_key(key)
    if failed := next((piece for piece in pieces if piece.failed), None):
        return {"fault": reading.first_fault(failed)}
    if rejecting := [piece for piece in pieces if piece.rejected]:
        reading.faults("rejected_for", rejecting).createOrReplaceTempView(rejects)
    reading.rows().createOrReplaceTempView(name(view))
    return {
        "rows": sum(part.rows for part in (*reading.clean, *pieces)),
        "rejected": sum(piece.rejected for piece in pieces),
        "casts": [sum(counts) for counts in zip(*(piece.casts for piece in pieces), strict=True)],
    }
