"""Writes a frame to a folder that the server hands out. The server publishes it at the commit."""

from collections.abc import Mapping
from typing import Any

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F
from pyspark.sql import types as T

from awsglue import _choices, _fields, _skep, _watch
from awsglue._lacking import LackingError, NamesWhatItLacks, Options
from awsglue._sources import csv_dialect
from awsglue.dynamicframe import DynamicFrame
from skep_engine.schemas import hive_type

_COMPRESSIONS = {"uncompressed": "none"}
_TIME = "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"


def _writer_options(kind: str, options: Options) -> dict[str, Any]:
    """Glue's format options, as Spark names them."""
    compression = str(options.take("compression", "snappy" if kind in ("parquet", "orc") else "none")).lower()
    settings: dict[str, Any] = {"compression": _COMPRESSIONS.get(compression, compression)}
    if kind in ("json", "csv"):  # Spark would stop at the millisecond
        settings |= {"timestampFormat": f"{_TIME}XXX", "timestampNTZFormat": _TIME}
    if kind == "parquet":
        options.take("useGlueParquetWriter")
        sizes = {"parquet.block.size": options.take("blockSize"), "parquet.page.size": options.take("pageSize")}
        settings |= {name: size for name, size in sizes.items() if size}
    elif kind == "csv":
        settings |= csv_dialect(options) | {
            "header": options.switch("writeHeader", True),
            "ignoreLeadingWhiteSpace": False,
            "ignoreTrailingWhiteSpace": False,
        }
    options.finish(harmless=("withHeader", "optimizePerformance"))
    return settings


def _writable(frame: DynamicFrame, kind: str) -> DataFrame:
    """JSON can hold a choice as it is, and CSV as text. Files with a schema cannot have a field without a type."""
    if kind == "json":
        return frame._frame
    if kind != "csv":
        return _fields.drop_null_fields(frame.toDF())
    data = _choices.resolve_all(frame._frame, "cast:string")
    untyped = [field.name for field in data.schema if isinstance(field.dataType, T.NullType)]
    return data.withColumns({name: F.lit(None).cast("string") for name in untyped})


def _describe(fields: list[T.StructField]) -> list[dict[str, str]]:
    return [{"Name": field.name, "Type": hive_type(field.dataType)} for field in fields]


def _write(
    frame: DynamicFrame, kind: str, settings: Mapping[str, Any], keys: list[str], destination: dict[str, Any]
) -> None:
    data = _writable(frame, kind)
    if not data.columns:
        if frame.count():
            raise ValueError("a frame that has records but no fields cannot be written")
        return
    partition_keys = []
    for key in keys:
        if not (field := _fields.field_named(data.schema, key)):
            if not _fields.field_named(frame._frame.schema, key):
                raise ValueError(f"partition key '{key}' is not among the frame's fields: {', '.join(data.columns)}")
            data, field = data.withColumn(key, F.lit(None).cast("string")), T.StructField(key, T.StringType())
        partition_keys.append(field)
    columns = [field for field in data.schema if field not in partition_keys]
    layout = {"Columns": _describe(columns), "PartitionKeys": _describe(partition_keys)}
    sink = _skep.call("sinks", Sink=destination | layout)
    stored = {column["Name"]: column["Type"] for column in sink.get("Columns", ())}
    if stored:
        data = _fields.select(data, [_as_stored(field, stored) for field in data.schema])
    counted = Observation()
    # By this algorithm, a task that is lost leaves no file in the folder.
    settings = {**settings, "mapreduce.fileoutputcommitter.algorithm.version": "1"}
    writer = data.observe(counted, F.count(F.lit(1)).alias("rows")).write.format(kind).options(**settings)
    writer.partitionBy([field.name.lower() if stored else field.name for field in partition_keys]).save(sink["Folder"])
    _skep.call(f"sinks/{sink['SinkId']}/finish", Rows=counted.get["rows"])


def _as_stored(field: T.StructField, stored: Mapping[str, str]) -> tuple[str, Any]:
    """The server has checked that the table's type holds the frame's."""
    name = field.name.lower()
    wanted = _choices.parse_type(stored[name]) if name in stored else field.dataType
    return name, _widened(_fields.column(field.name), field.dataType, wanted)


def _widened(value: Any, kind: T.DataType, wanted: T.DataType) -> Any:
    """Spark would match a struct's fields by position."""
    if kind == wanted:
        return value
    if isinstance(kind, T.StructType) and isinstance(wanted, T.StructType):
        fields = []
        for field in wanted:
            had = _fields.field_named(kind, field.name)
            part = _widened(value.getField(had.name), had.dataType, field.dataType) if had else F.lit(None)
            fields.append((field.name, part.cast(field.dataType)))
        return F.when(value.isNotNull(), _fields.struct(fields))
    if isinstance(kind, T.ArrayType) and isinstance(wanted, T.ArrayType):
        return F.transform(value, lambda element: _widened(element, kind.elementType, wanted.elementType))
    if isinstance(kind, T.MapType) and isinstance(wanted, T.MapType):
        value = F.transform_values(value, lambda _, part: _widened(part, kind.valueType, wanted.valueType))
    return value.cast(wanted)


class DataSink(NamesWhatItLacks):
    def __init__(self, call: str, connection_type: str, options: Options) -> None:
        if connection_type.lower() not in ("s3", "file"):
            raise LackingError(f"the connection type '{connection_type}' of {call}")
        self._call = call
        self._path: str | None = options.take("path")
        self._keys = _fields.as_list(options.take("partitionKeys", []))
        self._updates_catalog = options.switch("enableUpdateCatalog")
        behaviour = options.take("updateBehavior", "UPDATE_IN_DATABASE")
        if behaviour not in ("UPDATE_IN_DATABASE", "LOG"):
            raise ValueError(f"updateBehavior is UPDATE_IN_DATABASE or LOG, not {behaviour!r}")
        self._keeps_schema = behaviour == "LOG" or not self._updates_catalog
        self._compression = options.take("compression")
        options.finish(harmless=("useGlueParquetWriter",))
        self._table: str | None = None
        self._format: tuple[str, dict[str, Any]] | None = None

    def setCatalogInfo(self, catalogDatabase: str, catalogTableName: str, catalogId: str = "") -> None:
        self._table = f"{catalogDatabase}.{catalogTableName}"

    def setFormat(self, format: str, **options: Any) -> None:
        kind = "parquet" if format.lower() == "glueparquet" else format.lower()
        if kind not in ("parquet", "orc", "json", "csv"):
            raise LackingError(f"the format '{format}' of {self._call}")
        self._format = kind, _writer_options(kind, Options(self._call, {"compression": self._compression}, options))

    def writeFrame(self, dynamic_frame: DynamicFrame, info: str = "") -> DynamicFrame:
        if not isinstance(dynamic_frame, DynamicFrame):
            raise TypeError(f"{self._call} writes a DynamicFrame, not a {type(dynamic_frame).__name__}")
        if not self._format:
            raise ValueError(f"{self._call} needs a format")
        if self._updates_catalog and not self._table:
            raise ValueError("enableUpdateCatalog needs a table: call setCatalogInfo")
        # As on Glue, a sink that has a path and may not update the catalog knows nothing of the table.
        table = self._table if self._updates_catalog or not self._path else None
        if not table and not self._path:
            raise ValueError(f"{self._call} needs a path")
        if table and self._format[0] != "parquet":
            raise LackingError(f"the format '{self._format[0]}' for a catalog table in {self._call}, only Parquet")
        destination = {"Table": table, "Location": self._path, "KeepsSchema": self._keeps_schema}
        with _watch.writing(str(table or self._path), dynamic_frame._frame):
            _write(dynamic_frame, *self._format, self._keys, destination)
        return dynamic_frame

    write = writeFrame
