"""The form in which every format hands over its records, before dirty values are resolved.

    file, block, position  the file's URI, the offset of a piece of it, and the line or row in that piece, from 0
    is_row                 false for a line that is only counted, such as a blank one
    v0, v1, ...            each column's value; NULL if it is dirty
    f0, f1, ...            NULL, or else the dirty text and, unless the type says what is wrong with it, the reason
    broken                 why the record cannot be cut into columns
    record                 its text, if anything is wrong with it
    extra                  a key that is not among the columns

A frame on the way there has `t0`, `t1`, ... for the texts.
"""

from __future__ import annotations

from dataclasses import dataclass

from skep_engine.files import Source, files_of
from skep_engine.sql import NO_TEXT, Frame, any_of, when
from skep_engine.values import convert

NO_FAULT = "CAST(NULL AS ARRAY<STRING>)"


@dataclass
class Clean:
    """Files that are known to have no dirty value. Their frame has only `file` and `v0`, `v1`, ..."""

    frame: Frame
    files: list[str]
    rows: int

    @staticmethod
    def of(files: Frame, values: list[str], rows: int) -> Clean:
        frame = files.selectExpr("_metadata.file_path AS file", *(f"{sql} AS v{i}" for i, sql in enumerate(values)))
        return Clean(frame, files_of(files), rows)


@dataclass
class Cell:
    """SQL for one column: either its `value`, or its `text` and a `reason` that makes any text dirty."""

    text: str = NO_TEXT
    reason: str = NO_TEXT
    value: str | None = None
    in_json: bool = False


def to_records(source: Source, frame: Frame, cells: list[Cell], record: str) -> Frame:
    """`frame` has the columns that are no cell's, other than `record`."""
    texts, values, faults = [], [], []
    for i, (column, cell) in enumerate(zip(source.columns, cells, strict=True)):
        if cell.value:
            values.append(f"{cell.value} AS v{i}")
            faults.append(f"{NO_FAULT} AS f{i}")
            continue
        texts += [f"{cell.text} AS t{i}", f"{cell.reason} AS r{i}"]
        is_plain = f"t{i} IS NOT NULL AND r{i} IS NULL"
        values.append(f"{when((is_plain, convert(column, f't{i}', cell.in_json)))} AS v{i}")
        is_dirty = f"broken IS NULL AND (r{i} IS NOT NULL OR (t{i} IS NOT NULL AND v{i} IS NULL))"
        faults.append(f"{when((is_dirty, f'array(t{i}, r{i})'))} AS f{i}")
    numbers = range(len(cells))
    has_fault = any_of(["broken IS NOT NULL", *(f"f{i} IS NOT NULL" for i in numbers)])
    kept = ["file", "block", "position", "is_row", "broken", "extra", *(f"{c}{i}" for i in numbers for c in "vf")]
    frame = frame.selectExpr("*", *texts).selectExpr("*", *values).selectExpr("*", *faults)
    return frame.selectExpr(*kept, f"{when((has_fault, record))} AS record")
