"""Parquet, ORC and Avro as records. Columns match by name, in any case, and files may differ in schema.

Given the table's schema, Spark would fail on some differences and turn others into NULL. So files are read by their own
schemas, and a value whose type the column's does not hold goes by its text.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.types import StructType

from skep_engine import nanoseconds
from skep_engine.files import FILES_AT_ONCE, Source, load, reader
from skep_engine.footers import Footers
from skep_engine.nanoseconds import HIDDEN, Nanos
from skep_engine.records import Cell, Clean, to_records
from skep_engine.schemas import has, inner_types
from skep_engine.sql import NO_TEXT, DataError, Frame, Spark, name, when
from skep_engine.values import INTEGERS, Type

JSON_OPTIONS = (
    "map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
)


@dataclass
class Group:
    """Files that are read by one schema."""

    schema: Any
    marked: Any  # the schema, with the types of nanoseconds.py
    paths: list[str]
    rows: int | None = None


def parquet_groups(spark: Spark, paths: list[str]) -> Iterator[Group]:
    footers, by_schema = Footers(spark), defaultdict(list)
    for footer in footers.read(paths):
        if footer.size:  # Hive leaves empty files
            by_schema[footer.schema].append(footer)
    converter = getattr(spark._jvm, "org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter")
    for text, files in by_schema.items():
        if "TIMESTAMP(NANOS" in text:
            spark.conf.set("spark.sql.legacy.parquet.nanosAsLong", "true")
        columns = converter(spark._jsparkSession.sessionState().conf()).convertParquetColumn(
            footers.schemas[text], spark._jvm.scala.Option.empty()
        )
        schema = StructType.fromJson(json.loads(columns.sparkType().json()))
        marked = nanoseconds.marked_parquet(schema, columns) if "NANOS" in text or "int96" in text else schema
        yield Group(schema, marked, [file.path for file in files], sum(file.rows for file in files))


def orc_schemas(spark: Spark, paths: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """The executors read the footers. Files whose types clash are halved until they do not."""
    try:
        yield load(reader(spark, "orc").option("mergeSchema", "true"), paths).schema, paths
    except Exception as error:
        if "timestamp with local time zone" in str(error):
            raise DataError(f"Spark cannot read ORC's timestamps with a zone, as in or beside {paths[0]}") from None
        clashes = ("CANNOT_MERGE", "COLUMN_ALREADY_EXISTS")
        if len(paths) == 1 or not any(word in str(error) for word in clashes):
            raise
        yield from orc_schemas(spark, paths[: len(paths) // 2])
        yield from orc_schemas(spark, paths[len(paths) // 2 :])


def avro_schemas(spark: Spark, paths: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """Spark cannot merge these."""

    def schema_of(path: str) -> tuple[Any, list[str]]:
        try:
            return load(reader(spark, "avro"), [path]).schema, [path]
        except PySparkException as error:
            if "Failed to find data source" not in str(error):
                raise
            raise DataError("Spark reads Avro only with the spark-avro jar: add it with --spark-conf") from None

    with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
        yield from pool.map(schema_of, paths)


def groups_of(spark: Spark, format_name: str, paths: list[str]) -> Iterable[Group]:
    if format_name == "parquet":
        return parquet_groups(spark, paths)
    groups: dict[str, Group] = {}
    for schema, some in (orc_schemas if format_name == "orc" else avro_schemas)(spark, paths):
        marked = nanoseconds.marked_orc(schema) if format_name == "orc" else schema
        groups.setdefault(schema.json(), Group(schema, marked, [])).paths.extend(some)
    return groups.values()


def members_of(found: Any) -> list[tuple[str, Any]]:
    if isinstance(found, StructType):
        return [(member.name.lower(), member.dataType) for member in found]
    return [("", inner) for inner in inner_types(found)]


def holds(wanted: Type, found: Any) -> bool:
    """Whether a CAST keeps every value. It takes a struct's fields by their position."""
    kind, members = found.simpleString().partition("<")[0], members_of(found)
    if members:
        return (
            kind == wanted.kind
            and [name for name, _ in members] == [member.name.lower() for member in wanted.members]
            and all(holds(member, inner) for member, (_, inner) in zip(wanted.members, members, strict=True))
        )
    if kind in INTEGERS and wanted.kind in INTEGERS:
        return INTEGERS.index(kind) <= INTEGERS.index(wanted.kind)
    if wanted.kind == "string" and wanted.precision:
        return False
    widenings = ("float", "double"), ("timestamp_ntz", "timestamp"), ("string", "binary")
    return kind in (wanted.sql, "void") or (kind, wanted.kind) in widenings


def lost_field(wanted: Type, found: Any) -> str | None:
    members = {member.name.lower(): member for member in wanted.members}
    for position, (key, inner) in enumerate(members_of(found)):
        if key and wanted.kind == "struct" and key not in members:
            return key
        partner = members.get(key) if key else wanted.members[position] if position < len(wanted.members) else None
        if partner and (lost := lost_field(partner, inner)):
            return lost
    return None


def cell_of(wanted: Type, found: Any, marked: Any, is_fine: bool) -> Cell:
    """`found` is the files' field. Only nanoseconds can be known to be `is_fine`."""
    value = name(found.name)
    if isinstance(marked, Nanos) and wanted.kind == "timestamp" and not is_fine:
        return Cell(value=nanoseconds.as_timestamp(value))
    if holds(wanted, found.dataType):
        return Cell(value=f"CAST({value} AS {wanted.sql})")
    value = nanoseconds.with_nanos(marked, f"stored.{value}", nanoseconds.as_text)
    if members_of(found.dataType):
        return Cell(f"to_json({value}, {JSON_OPTIONS})", in_json=True)
    text = f"CAST({value} AS STRING)"
    return Cell(text, when((f"NOT is_valid_utf8({text})", "'is not UTF-8'")))


def lost_digits(source: Source, path: str, column: str) -> DataError:
    remedy = source.how_to_truncate or f"give source '{source.name}' `resolve: {{{column.lower()}: truncate}}`"
    advice = ", and rewriting the file would lose those digits" if source.whole else f". To drop those digits, {remedy}"
    called = "an INT96 timestamp" if source.format == "parquet" else "a timestamp"
    return DataError(f"{path}, column {column}: {called} is finer than a microsecond{advice}")


def cells_of(spark: Spark, source: Source, group: Group) -> list[Cell]:
    stored = {column.name.lower(): column for column in group.schema}
    marked = {column.name.lower(): column for column in group.marked}
    at_risk = [
        found
        for column in source.columns
        if (found := marked.get(column.name.lower())) and not column.truncates
        if has(found.dataType, HIDDEN) or (isinstance(found.dataType, Nanos) and column.kind == "timestamp")
    ]
    fine = nanoseconds.fine_columns(spark, source.format, at_risk, group.paths)
    for column, path in fine.items():
        # Nanos can be read as text, and so be resolved like any dirty value.
        if has(group.marked[column].dataType, HIDDEN):
            raise lost_digits(source, path, column)
    return [
        cell_of(column, found, marked[column.name.lower()].dataType, found.name in fine)
        if (found := stored.get(column.name.lower()))
        else Cell(value=f"CAST(NULL AS {column.sql})")
        for column in source.columns
    ]


def records_of(source: Source, files: Frame, cells: list[Cell]) -> Frame:
    frame = files.selectExpr(
        "struct(*) AS stored",
        *(f"{cell.value} AS held{i}" for i, cell in enumerate(cells) if cell.value),
        "_metadata.file_path AS file",
        "0L AS block",
        f"{'_metadata.row_index' if source.format == 'parquet' else 'CAST(NULL AS BIGINT)'} AS position",
        "true AS is_row",
        f"{NO_TEXT} AS broken",
        f"{NO_TEXT} AS extra",
    )
    cells = [Cell(value=f"held{i}") if cell.value else cell for i, cell in enumerate(cells)]
    return to_records(source, frame, cells, f"to_json(stored, {JSON_OPTIONS})")


def read_columnar(spark: Spark, source: Source) -> tuple[list[Clean], list[Frame]]:
    """The files whose types leave no room for a dirty value, and the records of the others."""
    clean, records = [], []
    known = {column.name.lower() for column in source.row.members}
    for group in groups_of(spark, source.format, source.paths):
        if source.whole and (lost := lost_field(source.row, group.schema)):
            raise DataError(
                f"{group.paths[0]}, or a file beside it, has a column or field '{lost}' that the table lacks, and "
                "rewriting it would lose that: add it to the table"
            )
        for other in sorted({member.name for member in group.schema if member.name.lower() not in known}):
            source.note(f"the files' \"{other}\" is not among the table's columns, and is not read")
        cells = cells_of(spark, source, group)
        files = load(reader(spark, source.format).schema(group.schema), group.paths)
        values = [cell.value for cell in cells if cell.value]
        if len(values) == len(cells):
            clean.append(Clean.of(files, values, files.count() if group.rows is None else group.rows))
        else:
            records.append(records_of(source, files, cells))
    return clean, records
