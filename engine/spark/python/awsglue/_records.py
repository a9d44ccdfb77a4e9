"""A frame's rows as a script's own functions see them. This module runs on the executors, where it arrives by value."""

import sys
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from pyspark import StorageLevel, cloudpickle
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F
from pyspark.sql import types as T

cloudpickle.register_pickle_by_value(sys.modules[__name__])

_TYPES: dict[type, T.DataType] = {
    type(None): T.NullType(),
    bool: T.BooleanType(),
    int: T.LongType(),
    float: T.DoubleType(),
    str: T.StringType(),
    bytes: T.BinaryType(),
    bytearray: T.BinaryType(),
    Decimal: T.DecimalType(38, 18),
    datetime: T.TimestampType(),
    date: T.DateType(),
}


class DynamicRecord(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


def _plain(value: Any, is_choice: bool = False) -> Any:
    if isinstance(value, T.VariantVal):
        return _plain(value.toPython(), True)
    if isinstance(value, Row | dict):
        fields = value.asDict() if isinstance(value, Row) else value
        return DynamicRecord((name, _plain(part, is_choice)) for name, part in fields.items())
    if isinstance(value, list):
        return [_plain(element, is_choice) for element in value]
    return float(value) if is_choice and isinstance(value, Decimal) else value


def passes(test: Callable[[Any], object]) -> Column:
    return F.udf(lambda row: bool(test(_plain(row))), T.BooleanType(), useArrow=False)(F.struct("*"))


def _merge(a: T.DataType, b: T.DataType, name: str = "") -> T.DataType:
    if a == b or isinstance(b, T.NullType):
        return a
    if isinstance(a, T.NullType):
        return b
    if isinstance(a, T.ArrayType) and isinstance(b, T.ArrayType):
        return T.ArrayType(_merge(a.elementType, b.elementType, name))
    if isinstance(a, T.StructType) and isinstance(b, T.StructType):
        types = {field.name: field.dataType for field in a}
        types |= {field.name: _merge(types.get(field.name, T.NullType()), field.dataType, field.name) for field in b}
        return T.StructType([T.StructField(*field) for field in types.items()])
    if isinstance(a, T.IntegralType) and isinstance(b, T.IntegralType):
        return T.LongType()
    if isinstance(a, T.DecimalType) and isinstance(b, T.DecimalType):
        return _TYPES[Decimal]
    raise TypeError(f"Map gives field '{name}' as both {a.simpleString()} and {b.simpleString()}: give it one type")


def _type_of(value: Any, before: T.DataType | None) -> T.DataType:
    """A field keeps the type that it had `before`, where the value is of that kind."""
    if isinstance(value, dict) and isinstance(before, T.MapType):
        return before
    if isinstance(value, dict):
        known = {field.name: field.dataType for field in before} if isinstance(before, T.StructType) else {}
        return T.StructType([T.StructField(name, _type_of(part, known.get(name))) for name, part in value.items()])
    if isinstance(value, list | tuple):
        element: T.DataType = T.NullType()
        for part in value:
            element = _merge(element, _type_of(part, before.elementType if isinstance(before, T.ArrayType) else None))
        return T.ArrayType(element)
    if type(value) not in _TYPES:
        raise TypeError(f"Map gives a {type(value).__name__}, which no field can hold")
    if isinstance(value, Decimal) and isinstance(before, T.DecimalType):
        if -int(value.as_tuple().exponent) <= before.scale and value.adjusted() < before.precision - before.scale:
            return before
    elif type(value) is int and isinstance(before, T.IntegerType) and -(2**31) <= value < 2**31:
        return before
    return _TYPES[type(value)]


def _fill(found: T.DataType, before: T.DataType | None) -> T.DataType:
    """A column that is now all NULL keeps its type."""
    if isinstance(found, T.StructType) and isinstance(before, T.StructType):
        known = {field.name: field.dataType for field in before}
        return T.StructType([T.StructField(f.name, _fill(f.dataType, known.get(f.name))) for f in found])
    return before if before and isinstance(found, T.NullType) else found


def mapped(frame: DataFrame, change: Callable[[Any], Any]) -> DataFrame:
    """The function's results are kept, since their types are needed before their values."""
    before = frame.schema
    records = frame.rdd.map(lambda row: change(_plain(row))).filter(lambda record: record is not None)
    records.persist(StorageLevel.MEMORY_AND_DISK)
    schema = _fill(records.map(lambda record: _type_of(record, before)).fold(T.NullType(), _merge), before)
    if not isinstance(schema, T.StructType):
        raise TypeError("the function of Map must return a record")
    return frame.sparkSession.createDataFrame(records, schema)
