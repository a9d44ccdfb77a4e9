"""GlueContext, where a script finds its Spark session, its sources and its sinks. Names of parameters are Glue's."""

import sys
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pyspark
from pyspark import SparkContext
from pyspark.sql import DataFrame, SparkSession

from awsglue import _skep, _sources
from awsglue._lacking import LackingAttributeError, LackingError, NamesWhatItLacks, Options
from awsglue._sinks import DataSink
from awsglue.dynamicframe import DynamicFrame

Settings = Mapping[str, Any] | None

# What Glue's context inherits from SQLContext.
_OF_THE_SESSION = ("sql", "table", "read", "range", "createDataFrame", "udf", "_jsc", "_jvm", "_sc")


class _Calls(SimpleNamespace):
    def __getattr__(self, name: str) -> Any:
        raise LackingAttributeError(f"{self.__dict__.get('group')}.{name}")


class Logger(NamesWhatItLacks):
    """Writes to the run's log."""

    def info(self, message: object) -> None:
        print("INFO", message, file=sys.stderr)

    def warn(self, message: object) -> None:
        print("WARN", message, file=sys.stderr)

    def error(self, message: object) -> None:
        print("ERROR", message, file=sys.stderr)

    def debug(self, message: object) -> None:
        """Left out, as at Glue's default level."""


class GlueContext:
    def __init__(self, sparkContext: SparkContext | SparkSession, **options: Any) -> None:
        Options("GlueContext", options).finish(harmless=("minPartitions", "targetPartitions"))
        if int(pyspark.__version__.split(".")[0]) < 4:
            raise RuntimeError(f"skep's awsglue needs Spark 4, and this is Spark {pyspark.__version__}")
        self.spark_session = sparkContext if isinstance(sparkContext, SparkSession) else SparkSession(sparkContext)
        self.sparkSession = self.spark_session
        self.create_dynamic_frame = _Calls(
            group="create_dynamic_frame",
            from_catalog=self.create_dynamic_frame_from_catalog,
            from_options=self.create_dynamic_frame_from_options,
        )
        self.create_data_frame = _Calls(group="create_data_frame", from_catalog=self.create_data_frame_from_catalog)
        self.write_dynamic_frame = _Calls(
            group="write_dynamic_frame",
            from_catalog=self.write_dynamic_frame_from_catalog,
            from_options=self.write_dynamic_frame_from_options,
        )

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_SESSION:
            return getattr(self.spark_session, name)
        raise LackingAttributeError(f"GlueContext.{name}")

    def get_logger(self) -> Logger:
        return Logger()

    def setConf(self, key: str, value: str) -> None:
        self.spark_session.conf.set(key, value)

    def create_dynamic_frame_from_catalog(
        self,
        database: str | None = None,
        table_name: str | None = None,
        redshift_tmp_dir: str = "",
        transformation_ctx: str = "",
        push_down_predicate: str = "",
        additional_options: Settings = None,
        catalog_id: str | None = None,
        name_space: str | None = None,
        **more: Any,
    ) -> DynamicFrame:
        options = Options("create_dynamic_frame.from_catalog", additional_options, more)
        table = ".".join(_table_name(options.call, database or name_space, table_name))
        frame = _sources.read_table(self.spark_session, table, transformation_ctx, push_down_predicate, options)
        return DynamicFrame(frame, self, transformation_ctx)

    def create_data_frame_from_catalog(self, *arguments: Any, **named: Any) -> DataFrame:
        return self.create_dynamic_frame_from_catalog(*arguments, **named).toDF()

    def create_dynamic_frame_from_options(
        self,
        connection_type: str,
        connection_options: Settings = None,
        format: str | None = None,
        format_options: Settings = None,
        transformation_ctx: str = "",
        push_down_predicate: str = "",
        **more: Any,
    ) -> DynamicFrame:
        options = Options("create_dynamic_frame.from_options", connection_options, format_options, more)
        connection = connection_type.lower()
        if connection not in ("s3", "file", "parquet", "orc"):
            raise LackingError(f"the connection type '{connection_type}' of {options.call}")
        if push_down_predicate:
            raise LackingError(f"push_down_predicate in {options.call}")
        kind = connection if connection in ("parquet", "orc") else (format or "").lower().removeprefix("glue")
        frame = _sources.read_paths(self.spark_session, kind, transformation_ctx, options)
        return DynamicFrame(frame, self, transformation_ctx)

    def getSink(
        self, connection_type: str, format: str | None = None, transformation_ctx: str = "", **options: Any
    ) -> DataSink:
        sink = DataSink("getSink", connection_type, Options("getSink", options))
        if format:
            sink.setFormat(format)
        return sink

    def write_dynamic_frame_from_options(
        self,
        frame: DynamicFrame,
        connection_type: str,
        connection_options: Settings = None,
        format: str | None = None,
        format_options: Settings = None,
        transformation_ctx: str = "",
    ) -> DynamicFrame:
        call = "write_dynamic_frame.from_options"
        if connection_type.lower() in ("parquet", "orc"):
            connection_type, format = "s3", connection_type
        sink = DataSink(call, connection_type, Options(call, connection_options))
        if format:
            sink.setFormat(format, **(format_options or {}))
        return sink.writeFrame(frame)

    def write_dynamic_frame_from_catalog(
        self,
        frame: DynamicFrame,
        database: str | None = None,
        table_name: str | None = None,
        redshift_tmp_dir: str = "",
        transformation_ctx: str = "",
        additional_options: Settings = None,
        catalog_id: str | None = None,
        name_space: str | None = None,
    ) -> DynamicFrame:
        call = "write_dynamic_frame.from_catalog"
        names = _table_name(call, database or name_space, table_name)
        keys = [key["Name"] for key in _skep.get_table(*names).get("PartitionKeys", ())]
        sink = DataSink(call, "s3", Options(call, {"partitionKeys": keys}, additional_options))
        sink.setCatalogInfo(*names)
        sink.setFormat("parquet")
        return sink.writeFrame(frame)


def _table_name(call: str, database: str | None, name: str | None) -> tuple[str, str]:
    if not database or not name:
        raise ValueError(f"{call} needs database and table_name")
    return database, name
