"""Walks over PySpark's types."""

from collections.abc import Callable
from typing import Any

from pyspark.sql.types import ArrayType, MapType, StructField, StructType

from skep_engine.sql import name


def inner_types(kind: Any) -> list[Any]:
    if isinstance(kind, StructType):
        return [member.dataType for member in kind]
    if isinstance(kind, MapType):
        return [kind.keyType, kind.valueType]
    return [kind.elementType] if isinstance(kind, ArrayType) else []


def with_leaves(kind: Any, change: Callable[[Any, tuple[int, ...]], Any], at: tuple[int, ...] = ()) -> Any:
    """`change` is given each type that has no members, and the positions that lead to it."""
    inner = [with_leaves(member, change, (*at, i)) for i, member in enumerate(inner_types(kind))]
    if isinstance(kind, StructType):
        return StructType([StructField(member.name, new) for member, new in zip(kind, inner, strict=True)])
    return type(kind)(*inner) if inner else change(kind, at)


def has(kind: Any, wanted: type | tuple[type, ...]) -> bool:
    return isinstance(kind, wanted) or any(has(member, wanted) for member in inner_types(kind))


def hive_type(kind: Any) -> str:
    if isinstance(kind, StructType):
        return "struct<" + ",".join(f"{name(member.name)}:{hive_type(member.dataType)}" for member in kind) + ">"
    if isinstance(kind, ArrayType):
        return f"array<{hive_type(kind.elementType)}>"
    if isinstance(kind, MapType):
        return f"map<{hive_type(kind.keyType)},{hive_type(kind.valueType)}>"
    spelled: str = kind.simpleString().partition(" collate ")[0]
    return {"timestamp_ntz": "timestamp", "void": "int"}.get(spelled, spelled)
