"""Parquet, ORC and Avro as records. Columns match by name, in any case, and files may differ in schema.

Given the table's schema, Spark would fail on some differences and turn others into NULL. So files are read by their own
schemas, and a value whose type the column's does not hold goes by its text.
"""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.types import ArrayType, MapType, StructType

from skep_engine.files import Source, load, reader
from skep_engine.records import Cell, to_records
from skep_engine.sql import NO_TEXT, DataError, Frame, Spark, name, when
from skep_engine.values import INTEGERS, Type

SCHEMAS_AT_ONCE = 16
JSON_OPTIONS = (
    "map('timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', 'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS')"
)


def merged_schemas(spark: Spark, format_name: str, paths: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """The executors read the footers. Files whose types clash are halved until they do not."""
    try:
        yield load(reader(spark, format_name).option("mergeSchema", "true"), paths).schema, paths
    except Exception as error:
        clashes = ("CANNOT_MERGE", "COLUMN_ALREADY_EXISTS")
        if len(paths) == 1 or not any(word in str(error) for word in clashes):
            raise
        yield from merged_schemas(spark, format_name, paths[: len(paths) // 2])
        yield from merged_schemas(spark, format_name, paths[len(paths) // 2 :])


def avro_schemas(spark: Spark, paths: list[str]) -> Iterator[tuple[Any, list[str]]]:
    """Spark cannot merge these."""

    def schema_of(path: str) -> tuple[Any, list[str]]:
        try:
            return load(reader(spark, "avro"), [path]).schema, [path]
        except PySparkException as error:
            if "Failed to find data source" not in str(error):
                raise
            raise DataError("Spark reads Avro only with the spark-avro jar: add it with --spark-conf") from None

    with ThreadPoolExecutor(SCHEMAS_AT_ONCE) as pool:
        yield from pool.map(schema_of, paths)


def members_of(found: Any) -> list[tuple[str, Any]]:
    if isinstance(found, StructType):
        return [(member.name.lower(), member.dataType) for member in found]
    if isinstance(found, MapType):
        return [("", found.keyType), ("", found.valueType)]
    return [("", found.elementType)] if isinstance(found, ArrayType) else []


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


def cell_of(wanted: Type, schema: Any) -> Cell:
    found = next((member for member in schema if member.name.lower() == wanted.name.lower()), None)
    value = "NULL" if found is None else f"stored.{name(found.name)}"
    if found is None or holds(wanted, found.dataType):
        return Cell(value=f"CAST({value} AS {wanted.sql})")
    if members_of(found.dataType):
        return Cell(f"to_json({value}, {JSON_OPTIONS})", in_json=True)
    text = f"CAST({value} AS STRING)"
    return Cell(text, when((f"NOT is_valid_utf8({text})", "'is not UTF-8'")))


def columnar_records(spark: Spark, source: Source) -> tuple[Frame, bool]:
    """Also tells whether any value can be dirty."""
    groups = defaultdict(list)
    is_avro = source.format == "avro"
    for schema, paths in (
        avro_schemas(spark, source.paths) if is_avro else merged_schemas(spark, source.format, source.paths)
    ):
        groups[schema.json()].append((schema, paths))
    frames, converts = [], False
    known = {column.name.lower() for column in source.row.members}
    for parts in groups.values():
        schema, paths = parts[0][0], [path for _, some in parts for path in some]
        if source.whole and (lost := lost_field(source.row, schema)):
            raise DataError(
                f"{paths[0]}, or a file beside it, has a column or field '{lost}' that the table lacks, and rewriting "
                "it would lose that: add it to the table"
            )
        for other in sorted({member.name for member in schema if member.name.lower() not in known}):
            source.note(f"the files' \"{other}\" is not among the table's columns, and is not read")
        frame = load(reader(spark, source.format).schema(schema), paths).selectExpr(
            "struct(*) AS stored",
            "_metadata.file_path AS file",
            "0L AS block",
            f"{'_metadata.row_index' if source.format == 'parquet' else 'CAST(NULL AS BIGINT)'} AS position",
            "true AS is_row",
            f"{NO_TEXT} AS broken",
            f"{NO_TEXT} AS extra",
        )
        cells = [cell_of(column, schema) for column in source.columns]
        converts = converts or not all(cell.value for cell in cells)
        frames.append(to_records(source, frame, cells, f"to_json(stored, {JSON_OPTIONS})"))
    return reduce(lambda a, b: a.union(b), frames), converts
