"""Fields whose values are of several types. A DynamicFrame keeps such a choice as Spark's VARIANT."""

import re
from collections.abc import Callable, Collection

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from awsglue import _fields
from awsglue._fields import Fields, Path
from awsglue._lacking import LackingError

_GLUE_SPELLINGS = {"decimal": "decimal(10,2)", "char": "string", "varchar": "string", "null": "void"}
_QUOTED_OR_OBJECT = re.compile(r"(`(?:[^`]|``)*`)|OBJECT<")
_LONGEST_EXACT_WHOLE = 18
_SPELLINGS = "skep.spellings"


def parse_type(text: str) -> T.DataType:
    text = re.sub(r"(?i)\b(var)?char\(\d+\)", "string", text)
    return T.DataType.fromDDL(_GLUE_SPELLINGS.get(text.lower(), text))


def schema_of(columns: list[dict[str, str]]) -> T.StructType:
    """Of columns as the server gives them."""
    return T.StructType([T.StructField(column["Name"], parse_type(column["Type"])) for column in columns])


def cast(value: Column, kind: T.DataType, wanted: T.DataType) -> Column:
    """NULL where the value does not convert."""
    if isinstance(kind, T.LongType) and isinstance(wanted, T.TimestampType):
        return F.timestamp_millis(value)
    return value.try_cast(wanted)


def _with_leaves(kind: T.DataType, change: Callable[[T.DataType, Path], T.DataType], path: Path = ()) -> T.DataType:
    if isinstance(kind, T.StructType):
        return T.StructType(
            [T.StructField(f.name, _with_leaves(f.dataType, change, (*path, f.name)), True, f.metadata) for f in kind]
        )
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_with_leaves(kind.elementType, change, (*path, None)))
    return change(kind, path)


def with_doubles(kind: T.DataType) -> T.DataType:
    """VARIANT reads 1.5 as a decimal, and Glue as a double."""

    def change(leaf: T.DataType, _: Path) -> T.DataType:
        is_inexact = isinstance(leaf, T.DecimalType) and (leaf.scale or leaf.precision <= _LONGEST_EXACT_WHOLE)
        return T.DoubleType() if is_inexact else leaf

    return _with_leaves(kind, change)


def has_long_number(value: Column, declared: T.DataType) -> Column:
    """Whether a VARIANT may hold a whole number that a floating type would change."""
    digits = 8 if any(isinstance(leaf, T.FloatType) for _, leaf in _fields.leaves(declared)) else 16
    return F.to_json(value).rlike(rf"[:,\[]-?\d{{{digits},}}+[,\]}}]")


def keeping_whole_numbers(frame: DataFrame, value: Column, kind: T.DataType) -> T.DataType:
    """The type, with a choice wherever its float or double would change a whole number of the VARIANT."""
    floating = {path: leaf for path, leaf in _fields.leaves(kind) if isinstance(leaf, T.FloatType | T.DoubleType)}

    def with_choices(paths: Collection[Path]) -> T.DataType:
        return _with_leaves(kind, lambda leaf, path: T.VariantType() if path in paths else leaf)

    def changes(path: Path) -> bool:
        found, exact = F.col("value"), T.DecimalType(38, 0)
        values = _fields.values_at(frame.select(unpack(value, with_choices([path])).alias("all")), ("all", *path))
        differs = found.try_cast(exact) != found.try_cast(floating[path]).cast("double").try_cast(exact)
        return not values.where(found.cast("string").rlike(r"^-?\d+$") & differs).isEmpty()

    return with_choices(list(filter(changes, floating)))


def _folded(kind: T.DataType) -> T.DataType:
    """Keys that differ only in case are one field, as they are to Spark and to the catalog."""
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(_folded(kind.elementType))
    if not isinstance(kind, T.StructType):
        return kind
    fields: dict[str, T.StructField] = {}
    for field in kind:
        own = _folded(field.dataType)
        if first := fields.get(field.name.lower()):
            types = [part for part in (first.dataType, own) if not isinstance(part, T.NullType)] or [own]
            spellings = [*first.metadata.get(_SPELLINGS, [first.name]), field.name]
            merged = types[0] if types[0] == types[-1] else T.VariantType()
            fields[field.name.lower()] = T.StructField(field.name.lower(), merged, metadata={_SPELLINGS: spellings})
        else:
            fields[field.name.lower()] = T.StructField(field.name, own)
    return T.StructType(list(fields.values())) if fields else T.NullType()


def inferred_type(schema_of_variant: str) -> T.DataType:
    return _folded(T.DataType.fromDDL(_QUOTED_OR_OBJECT.sub(lambda m: m[1] or "STRUCT<", schema_of_variant)))


def _is_castable(kind: T.DataType) -> bool:
    """Spark's own cast knows no field that is always NULL, and one spelling of each."""
    if isinstance(kind, T.StructType):
        return all(_SPELLINGS not in field.metadata and _is_castable(field.dataType) for field in kind)
    return _is_castable(kind.elementType) if isinstance(kind, T.ArrayType) else not isinstance(kind, T.NullType)


def _under_any(parts: Column, spellings: list[str]) -> Column:
    if len(spellings) == 1:
        return parts[spellings[0]]
    values = [F.when(~F.is_variant_null(parts[key]), parts[key]) for key in spellings]
    clashes = F.size(F.array_distinct(F.array_compact(F.array(*map(F.to_json, values))))) > 1
    complaint = f"a JSON record has different values under {' and '.join(spellings)}, which are one field to Spark"
    return F.when(clashes, F.raise_error(complaint)).otherwise(F.coalesce(*values))


def unpack(value: Column, kind: T.DataType) -> Column:
    """A VARIANT as that type."""
    if _is_castable(kind):
        return value.cast(kind)
    if isinstance(kind, T.ArrayType):
        return F.transform(value.cast("array<variant>"), lambda element: unpack(element, kind.elementType))
    if not isinstance(kind, T.StructType):
        return F.lit(None)
    parts = value.cast("map<string,variant>")
    fields = [(f.name, unpack(_under_any(parts, f.metadata.get(_SPELLINGS, [f.name])), f.dataType)) for f in kind]
    return F.when(parts.isNotNull(), _fields.struct(fields))


def _family_of_value(value: Column) -> Column:
    name = F.lower(F.regexp_extract(F.schema_of_variant(value), "^[A-Z]+", 0))
    return F.when(name == "bigint", "long").when(name.isin("decimal", "float"), "double").otherwise(name)


def _family_of_type(kind: T.DataType) -> str:
    if isinstance(kind, T.NumericType):
        return "long" if isinstance(kind, T.IntegralType) else "double"
    return "object" if isinstance(kind, T.StructType) else kind.typeName()


def project(value: Column, kind: T.DataType, wanted: T.DataType) -> Column:
    """NULL where the value is of another type."""
    if isinstance(kind, T.VariantType):
        whole = unpack(value, wanted) if isinstance(wanted, T.StructType | T.ArrayType) else value.try_cast(wanted)
        return F.when(_family_of_value(value) == _family_of_type(wanted), whole)
    return (value if _family_of_type(kind) == _family_of_type(wanted) else F.lit(None)).try_cast(wanted)


def paths(frame: DataFrame) -> list[Path]:
    return [path for path, kind in _fields.leaves(frame.schema) if isinstance(kind, T.VariantType)]


def alternatives(frame: DataFrame, path: Path) -> dict[str, T.DataType]:
    """The types of a choice, by Glue's names for them. It reads the frame."""
    value = F.col("value")
    found = (
        _fields.values_at(frame, path)
        .groupBy(_family_of_value(value))
        .agg(F.schema_of_variant_agg(value), F.bool_and(value.try_cast("int").isNotNull()))
    )
    types: dict[str, T.DataType] = {}
    for family, schema, fits_int in found.collect():
        if family == "long" and fits_int:
            types["int"] = T.IntegerType()
        elif family not in (None, "void"):
            types["struct" if family == "object" else family] = with_doubles(inferred_type(schema))
    return dict(sorted(types.items()))


def resolve(frame: DataFrame, path: Path, action: str) -> DataFrame:
    verb, _, type_name = action.partition(":")
    verb = verb.lower()
    if verb in ("cast", "project") and type_name:
        convert, wanted = cast if verb == "cast" else project, parse_type(type_name)
        return _fields.replace(frame, path, lambda name, value, kind: [(name, convert(value, kind, wanted))])
    if verb not in ("make_cols", "make_struct"):
        raise LackingError(f"the action '{action}' of resolveChoice")
    if path not in paths(frame):
        return frame
    types = alternatives(frame, path)

    def split(name: str, value: Column, kind: T.DataType) -> Fields:
        parts = [(label, project(value, kind, wanted)) for label, wanted in types.items()]
        if not parts:
            return [(name, F.lit(None))]
        if verb == "make_cols":
            return [(f"{name}_{label}", part) for label, part in parts]
        return [(name, F.when(_family_of_value(value) != "void", _fields.struct(parts)))]

    return _fields.replace(frame, path, split)


def resolve_all(frame: DataFrame, action: str) -> DataFrame:
    """An alternative may be a struct with choices of its own."""
    while choices := paths(frame):
        frame = resolve(frame, choices[0], action)
    return frame
