"""A DynamicFrame is a DataFrame whose fields may be choices between types. Names of parameters are Glue's."""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from awsglue import _choices, _fields, _records, _skep
from awsglue._lacking import LackingError, NamesWhatItLacks, refuse_thresholds

if TYPE_CHECKING:
    from awsglue.context import GlueContext

Paths = str | Sequence[str]

_COMPARISONS: dict[str, Callable[[Column, Any], Column]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def _ordinary(
    call: str,
    transformation_ctx: str = "",
    info: str = "",
    stageThreshold: int = 0,
    totalThreshold: int = 0,
    **more: Any,
) -> None:
    """Takes the parameters with which every transform ends."""
    refuse_thresholds(call, stageThreshold, totalThreshold)
    for name in more:
        raise LackingError(f"the parameter '{name}' of {call}")


class DynamicFrame(NamesWhatItLacks):
    def __init__(self, frame: DataFrame, glue_ctx: "GlueContext", name: str = "") -> None:
        self._frame, self.glue_ctx, self.name = frame, glue_ctx, name

    def _with(self, frame: DataFrame, name: str | None = None) -> "DynamicFrame":
        return DynamicFrame(frame, self.glue_ctx, name or self.name)

    def _find(self, paths: Paths) -> list[_fields.Path]:
        """A field that no record has is no error, for the next run's records may have it."""
        return [path for text in _fields.as_list(paths) if (path := _fields.find(self._frame.schema, text))]

    def _value(self, text: str, call: str) -> tuple[Column, T.DataType]:
        """The path may end with one type of a choice, as in price.int."""
        schema = self._frame.schema
        if path := _fields.find(schema, text):
            return _fields.value_at(path, call), _fields.type_at(schema, path) or T.NullType()
        outer, _, alternative = text.rpartition(".")
        if (path := _fields.find(schema, outer)) and path in _choices.paths(self._frame):
            wanted = _choices.parse_type(alternative)
            return _choices.project(_fields.value_at(path, call), T.VariantType(), wanted), wanted
        if (path := _fields.find(schema, outer)) and isinstance(_fields.type_at(schema, path), T.ArrayType):
            raise LackingError(f"paths into arrays in {call}")
        return F.lit(None), T.NullType()

    @classmethod
    def fromDF(cls, dataframe: DataFrame, glue_ctx: "GlueContext", name: str = "") -> "DynamicFrame":
        return cls(dataframe, glue_ctx, name)

    def toDF(self, options: object = None) -> DataFrame:
        """A choice becomes a struct with a field for each of its types."""
        if options:
            raise LackingError("the options of DynamicFrame.toDF")
        return _choices.resolve_all(self._frame, "make_struct")

    def count(self) -> int:
        return int(self._frame.count())

    def errorsCount(self) -> int:
        """A record that is in error fails the run, so no frame has any."""
        return 0

    def stageErrorsCount(self) -> int:
        return 0

    def printSchema(self) -> None:
        self._frame.printSchema()

    def show(self, num_rows: int = 20) -> None:
        for (text,) in self._frame.limit(num_rows).select(F.to_json(F.struct("*"))).collect():
            print(text)

    def getNumPartitions(self) -> int:
        return int(self._frame.rdd.getNumPartitions())

    def repartition(self, num_partitions: int, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("repartition", *rest, **named)
        return self._with(self._frame.repartition(num_partitions))

    def coalesce(self, num_partitions: int, shuffle: bool = False, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("coalesce", *rest, **named)
        return self.repartition(num_partitions) if shuffle else self._with(self._frame.coalesce(num_partitions))

    def resolveChoice(
        self,
        specs: Iterable[tuple[str, str]] | None = None,
        choice: str | None = "",
        database: str | None = None,
        table_name: str | None = None,
        *rest: Any,
        catalog_id: str | None = None,
        **named: Any,
    ) -> "DynamicFrame":
        _ordinary("resolveChoice", *rest, **named)
        if bool(specs) == bool(choice):
            raise ValueError("resolveChoice takes either specs or choice")
        frame = self._frame
        if choice and choice.lower() == "match_catalog":
            return self._with(_match_catalog(frame, database, table_name))
        if choice:
            return self._with(_choices.resolve_all(frame, choice))
        for text, action in specs or ():
            if path := _fields.find(frame.schema, text):
                frame = _choices.resolve(frame, path, action)
        return self._with(frame)

    def apply_mapping(
        self, mappings: Iterable[Sequence[str]], case_sensitive: bool = False, *rest: Any, **named: Any
    ) -> "DynamicFrame":
        _ordinary("apply_mapping", *rest, **named)
        values = []
        for source, _, target, type_name in mappings:
            value, kind = self._value(source, "apply_mapping")
            if case_sensitive and _fields.find(self._frame.schema, source) not in (None, _fields.split(source)):
                value, kind = F.lit(None), T.NullType()
            if type_name.lower() not in ("array", "struct", "map", "choice"):
                value = _choices.cast(value, kind, _choices.parse_type(type_name))
            values.append((_fields.split(target), value))
        return self._with(_fields.select(self._frame, _fields.nest(values, "apply_mapping")))

    def select_fields(self, paths: Paths, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("select_fields", *rest, **named)
        return self._with(_fields.keep(self._frame, self._find(paths)))

    def drop_fields(self, paths: Paths, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("drop_fields", *rest, **named)
        return self._with(_fields.drop(self._frame, self._find(paths)))

    def drop_null_fields(self, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("DropNullFields", *rest, **named)
        return self._with(_fields.drop_null_fields(self._frame))

    def rename_field(self, oldName: str, newName: str, *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("rename_field", *rest, **named)
        old, new = _fields.find(self._frame.schema, oldName), _fields.split(newName)
        if not old:
            return self
        name = str(new[-1])
        if str(old[:-1]).lower() == str(new[:-1]).lower():
            return self._with(_fields.replace(self._frame, old, lambda _, value, __: [(name, value)]))
        if len(new) > 1:
            raise LackingError("a move into another struct in rename_field")
        return self._with(_fields.drop(self._frame.withColumn(name, _fields.value_at(old, "rename_field")), [old]))

    def filter(self, f: Callable[[Any], object], *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("filter", *rest, **named)
        return self._with(self._frame.filter(_records.passes(f))) if self._frame.columns else self

    def map(self, f: Callable[[Any], Any], *rest: Any, **named: Any) -> "DynamicFrame":
        _ordinary("map", *rest, **named)
        return self._with(_records.mapped(self._frame, f))

    def split_fields(self, paths: Paths, name1: str, name2: str, *rest: Any, **named: Any) -> "DynamicFrameCollection":
        _ordinary("split_fields", *rest, **named)
        return self._pair(name1, self.select_fields(paths)._frame, name2, self.drop_fields(paths)._frame)

    def split_rows(
        self, comparison_dict: Mapping[str, Mapping[str, Any]], name1: str, name2: str, *rest: Any, **named: Any
    ) -> "DynamicFrameCollection":
        _ordinary("split_rows", *rest, **named)
        holds = F.lit(True)
        for text, comparisons in comparison_dict.items():
            for sign, operand in comparisons.items():
                if sign not in _COMPARISONS:
                    raise LackingError(f"the comparison '{sign}' in split_rows")
                holds &= _COMPARISONS[sign](self._value(text, "split_rows")[0], operand)
        holds = holds.eqNullSafe(True)
        return self._pair(name1, self._frame.filter(holds), name2, self._frame.filter(~holds))

    def _pair(self, name1: str, frame1: DataFrame, name2: str, frame2: DataFrame) -> "DynamicFrameCollection":
        frames = {name1: self._with(frame1, name1), name2: self._with(frame2, name2)}
        return DynamicFrameCollection(frames, self.glue_ctx)

    def join(self, paths1: Paths, paths2: Paths, frame2: "DynamicFrame", *rest: Any, **named: Any) -> "DynamicFrame":
        """An inner join. A field of the second frame whose name the first has too gets a dot before it."""
        _ordinary("join", *rest, **named)
        pairs = list(zip(_fields.as_list(paths1), _fields.as_list(paths2), strict=True))

        def keyed(frame: DynamicFrame, side: int, taken: Sequence[str]) -> DataFrame:
            keys = [frame._value(pair[side], "join")[0].alias(f"skep_key_{i}") for i, pair in enumerate(pairs)]
            names = frame._frame.columns
            fields = [_fields.column(name).alias(f".{name}" if name.lower() in taken else name) for name in names]
            return frame._frame.select(*keys, *fields)

        keys = [f"skep_key_{i}" for i in range(len(pairs))]
        taken = [name.lower() for name in self._frame.columns]
        return self._with(keyed(self, 0, ()).join(keyed(frame2, 1, taken), keys).drop(*keys))


def _match_catalog(frame: DataFrame, database: str | None, table_name: str | None) -> DataFrame:
    if not database or not table_name:
        raise ValueError("match_catalog needs database and table_name")
    table = _skep.get_table(database, table_name)
    schema = _choices.schema_of([*table["StorageDescriptor"]["Columns"], *table.get("PartitionKeys", ())])

    def match(frame: DataFrame, path: _fields.Path) -> DataFrame:
        wanted = _fields.type_at(schema, path)
        return frame if wanted is None else _choices.resolve(frame, path, f"cast:{wanted.simpleString()}")

    return reduce(match, _choices.paths(frame), frame)


class DynamicFrameCollection(NamesWhatItLacks):
    def __init__(self, dynamic_frames: Mapping[str, DynamicFrame] | Sequence[DynamicFrame], glue_ctx: object) -> None:
        if not isinstance(dynamic_frames, Mapping):
            dynamic_frames = {frame.name: frame for frame in dynamic_frames}
        self._frames = dict(dynamic_frames)

    def __getitem__(self, key: str) -> DynamicFrame:
        return self._frames[key]

    def __len__(self) -> int:
        return len(self._frames)

    def keys(self) -> list[str]:
        return list(self._frames)

    def values(self) -> list[DynamicFrame]:
        return list(self._frames.values())

    def select(self, key: str, transformation_ctx: str = "") -> DynamicFrame:
        return self._frames[key]
