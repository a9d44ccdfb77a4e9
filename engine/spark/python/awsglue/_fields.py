"""Paths to fields, such as a.b[].`c.d`, and changes to a DataFrame at such a path."""

import re
from collections.abc import Callable, Iterator, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, NullType, StructField, StructType

from awsglue._lacking import LackingError
from skep_engine import sql

# A step is a field's name, or None for the elements of an array.
Path = tuple[str | None, ...]
Fields = list[tuple[str, Column]]
# Gives the fields that take the place of one.
Replacement = Callable[[str, Column, DataType], Fields]

_STEP = re.compile(r"`((?:[^`]|``)*)`|(\[\])|((?:(?!\[\])[^.`])+)")


def column(name: str) -> Column:
    return F.col(sql.name(name))


def as_list(paths: str | Sequence[str]) -> list[str]:
    return [paths] if isinstance(paths, str) else list(paths)


def split(text: str) -> Path:
    return tuple(None if array else plain or quoted.replace("``", "`") for quoted, array, plain in _STEP.findall(text))


def field_named(kind: DataType, name: str | None) -> StructField | None:
    """Failing that spelling, in any case, since the catalog keeps names in lower case."""
    if name is None or not isinstance(kind, StructType):
        return None
    if name in kind.names:
        return kind[name]
    return next((field for field in kind if field.name.lower() == name.lower()), None)


def type_at(kind: DataType, path: Path) -> DataType | None:
    for step in path:
        if step is None and isinstance(kind, ArrayType):
            kind = kind.elementType
        elif field := field_named(kind, step):
            kind = field.dataType
        else:
            return None
    return kind


def find(schema: StructType, text: str) -> Path | None:
    """The path as the schema spells it, or None if the schema has no such field."""
    for path in split(text), (text,):
        if path and type_at(schema, path) is not None:
            fields = (field_named(type_at(schema, path[:i]) or NullType(), step) for i, step in enumerate(path))
            return tuple(field.name if field else None for field in fields)
    return None


def leaves(kind: DataType, path: Path = ()) -> Iterator[tuple[Path, DataType]]:
    if isinstance(kind, StructType):
        for field in kind:
            yield from leaves(field.dataType, (*path, field.name))
    elif isinstance(kind, ArrayType):
        yield from leaves(kind.elementType, (*path, None))
    else:
        yield path, kind


def value_at(path: Path, call: str) -> Column:
    names = [step for step in path if step is not None]
    if len(names) < len(path):
        raise LackingError(f"paths into arrays in {call}")
    value = column(names[0])
    for name in names[1:]:
        value = value.getField(name)
    return value


def values_at(frame: DataFrame, path: Path) -> DataFrame:
    """One column, `value`, with a row for each value at the path."""
    frame = frame.select(value_at(path[:1], "").alias("value"))
    for step in path[1:]:
        frame = frame.select((F.explode("value") if step is None else F.col("value").getField(step)).alias("value"))
    return frame


def select(frame: DataFrame, fields: Fields) -> DataFrame:
    return frame.select([value.alias(name) for name, value in fields])


def struct(fields: Fields) -> Column:
    return F.struct([value.alias(name) for name, value in fields])


def _replace_in(kind: StructType, get: Callable[[str], Column], path: Path, replacement: Replacement) -> Fields:
    fields: Fields = []
    for field in kind:
        if field.name == path[0]:
            fields += _replace(field.name, get(field.name), field.dataType, path[1:], replacement)
        else:
            fields.append((field.name, get(field.name)))
    return fields


def _replace(name: str, value: Column, kind: DataType, path: Path, replacement: Replacement) -> Fields:
    if not path:
        return replacement(name, value, kind)
    if isinstance(kind, StructType):
        fields = _replace_in(kind, value.getField, path, replacement)
        return [(name, F.when(value.isNotNull(), struct(fields)))] if fields else []
    assert isinstance(kind, ArrayType)

    def of_element(element: Column) -> Fields:
        return _replace(name, element, kind.elementType, path[1:], replacement)

    def part(index: int) -> Column:
        return F.transform(value, lambda element: of_element(element)[index][1])

    return [(new_name, part(index)) for index, (new_name, _) in enumerate(of_element(value))]


def replace(frame: DataFrame, path: Path, replacement: Replacement) -> DataFrame:
    """A struct or an array that is left without fields goes too."""
    return select(frame, _replace_in(frame.schema, column, path, replacement))


def drop(frame: DataFrame, paths: Sequence[Path]) -> DataFrame:
    frame = frame.drop(*(value_at(path, "") for path in paths if len(path) == 1))
    for path in paths:
        if type_at(frame.schema, path) is not None:
            frame = replace(frame, path, lambda *_: [])
    return frame


def drop_null_fields(frame: DataFrame) -> DataFrame:
    return drop(frame, [path for path, kind in leaves(frame.schema) if isinstance(kind, NullType)])


def keep(frame: DataFrame, paths: Sequence[Path]) -> DataFrame:
    """The columns come in the order of the paths."""
    frame = frame.select([value_at(top, "") for top in dict.fromkeys(path[:1] for path in paths)])
    return drop(frame, [leaf for leaf, _ in leaves(frame.schema) if not any(leaf[: len(p)] == p for p in paths)])


def nest(values: Sequence[tuple[Path, Column]], call: str) -> Fields:
    """Makes structs of the values whose paths start alike. Of those with one path, the first that is set counts."""
    fields: Fields = []
    for name in dict.fromkeys(path[0] for path, _ in values):
        if name is None:
            raise LackingError(f"paths into arrays in {call}")
        inner = [(path[1:], value) for path, value in values if path[0] == name]
        if all(path for path, _ in inner):
            fields.append((name, struct(nest(inner, call))))
        elif any(path for path, _ in inner):
            raise LackingError(f"a field that is mapped both whole and in parts, as '{name}' is, in {call}")
        else:
            fields.append((name, F.coalesce(*(value for _, value in inner))))
    return fields
