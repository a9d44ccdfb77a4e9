"""Timestamps that may be finer than Spark's microsecond, by the rules of engine/compute/nanoseconds.c.

Spark cuts the digits of Parquet's INT96 and of ORC's timestamps without a word, so those columns are first read as
something else, to see the digits. Parquet's nanoseconds it reads only as numbers.
"""

from collections.abc import Callable, Iterable
from typing import Any

from pyspark.sql.types import ArrayType, BinaryType, LongType, MapType, StringType, StructType

from skep_engine.files import load, path_of, reader, settings
from skep_engine.schemas import has, with_leaves
from skep_engine.sql import Spark, any_of, each, literal, name, when

# Only the slower reader gives an INT96 as its bytes.
ROW_BY_ROW = {"spark.sql.parquet.enableVectorizedReader": "false"}


class Nanos(LongType):  # type: ignore[misc]
    """In a file's schema, nanoseconds since 1970."""

    @classmethod
    def typeName(cls) -> str:
        return "long"

    @staticmethod
    def is_fine(value: str) -> str:
        return f"{value} % 1000 <> 0"


class Int96(BinaryType):  # type: ignore[misc]
    """In a file's schema, such a timestamp as its twelve bytes."""

    @classmethod
    def typeName(cls) -> str:
        return "binary"

    @staticmethod
    def is_fine(value: str) -> str:
        """The first eight bytes are the nanoseconds of the day, lowest first."""
        swapped = ", ".join(f"substr({value}, {at}, 1)" for at in range(8, 0, -1))
        return f"CAST(conv(hex(concat({swapped})), 16, -10) AS BIGINT) % 1000 <> 0"


class OrcTime(StringType):  # type: ignore[misc]
    """In a file's schema, ORC's timestamp as text."""

    @staticmethod
    def is_fine(value: str) -> str:
        return f"regexp_like({value}, '[.][0-9]{{6}}0*[1-9]')"


HIDDEN = Int96, OrcTime
MARKS = Nanos, Int96, OrcTime


def marked_parquet(schema: Any, columns: Any) -> Any:
    """With Int96 and Nanos where the JVM's ParquetColumn has them."""

    def mark(kind: Any, at: tuple[int, ...]) -> Any:
        if kind.typeName() not in ("timestamp", "long"):
            return kind
        column = columns
        for position in at:
            column = column.children().apply(position)
        stored = column.descriptor().get().getPrimitiveType()
        if stored.getPrimitiveTypeName().name() == "INT96":
            return Int96()
        meaning = stored.getLogicalTypeAnnotation()
        return Nanos() if meaning is not None and meaning.toString().startswith("TIMESTAMP(NANOS") else kind

    return with_leaves(schema, mark)


def marked_orc(schema: Any) -> Any:
    return with_leaves(schema, lambda kind, _: OrcTime() if kind.typeName() == "timestamp" else kind)


def parts_of(kind: Any, value: str) -> list[tuple[Any, str]]:
    """Of a map or a struct: their types, and SQL for them."""
    if isinstance(kind, MapType):
        return [(ArrayType(kind.keyType), f"map_keys({value})"), (ArrayType(kind.valueType), f"map_values({value})")]
    return [(member.dataType, f"{value}.{name(member.name)}") for member in kind]


def is_fine(kind: Any, value: str) -> str:
    if isinstance(kind, MARKS):
        return kind.is_fine(value)
    if isinstance(kind, ArrayType):
        return f"array_contains({each(value, lambda item: is_fine(kind.elementType, item))}, true)"
    return any_of(is_fine(*part) for part in parts_of(kind, value) if has(part[0], MARKS))


def fine_columns(spark: Spark, format_name: str, columns: Iterable[Any], paths: list[str]) -> dict[str, str]:
    """Those of the marked columns that have a timestamp finer than a microsecond, each with a file that has one."""
    schema = StructType([column for column in columns if has(column.dataType, MARKS)])
    if not schema:
        return {}
    tests = [when((is_fine(column.dataType, name(column.name)), "_metadata.file_path")) for column in schema]
    with settings(spark, ROW_BY_ROW if has(schema, Int96) else {}):
        frame = load(reader(spark, format_name).schema(schema), paths)
        files = frame.selectExpr(*(f"min({test})" for test in tests)).first()
    return {column.name: path_of(file) for column, file in zip(schema, files, strict=True) if file}


def in_units(nanos: str, unit: int) -> str:
    return f"({nanos} - pmod({nanos}, {unit})) DIV {unit}"


def as_timestamp(nanos: str) -> str:
    return f"timestamp_micros({in_units(nanos, 1000)})"


def as_text(nanos: str) -> str:
    fraction = f"trim(TRAILING '0' FROM lpad(string(pmod({nanos}, {10**9})), 9, '0'))"
    return f"trim(TRAILING '.' FROM concat(string(timestamp_seconds({in_units(nanos, 10**9)})), '.', {fraction}))"


def with_nanos(kind: Any, value: str, change: Callable[[str], str]) -> str:
    """The value with each of its Nanos changed."""
    if not has(kind, Nanos):
        return value
    if isinstance(kind, Nanos):
        return change(value)
    if isinstance(kind, ArrayType):
        return each(value, lambda item: with_nanos(kind.elementType, item, change))
    parts = [with_nanos(*part, change) for part in parts_of(kind, value)]
    if isinstance(kind, MapType):
        return f"map_from_arrays({', '.join(parts)})"
    fields = (f"{literal(member.name)}, {part}" for member, part in zip(kind, parts, strict=True))
    return when((f"{value} IS NOT NULL", f"named_struct({', '.join(fields)})"))
