"""Answers the requests of engine/spark/requests.c, one line of JSON each."""

import json
import logging
import os
import re
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError, Py4JNetworkError
from pyspark.errors import ParseException, PySparkException
from pyspark.logger import PySparkLogger

from skep_engine import output
from skep_engine.files import Source
from skep_engine.schemas import hive_type
from skep_engine.sources import open_source
from skep_engine.sql import DataError, Frame, Json, Spark
from skep_engine.values import Type, convert

# What the promises of a job rest on, whatever the cluster's settings are.
SETTINGS = {
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.json.enablePartialResults": "false",
    "spark.sql.runSQLOnFiles": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.useV1SourceList": "avro,csv,json,kafka,orc,parquet,text",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.variable.substitute": "false",
}
COMMENT = r"--[^\n]*|/\*.*?\*/"
TOKEN = re.compile(
    rf"""\b[rR]'[^']*'|\b[rR]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|{COMMENT}"""
    rf"|\$(?P<argument>[A-Za-z_]\w*)|(?P<end>;(?:\s|;|{COMMENT})*\Z)",
    re.DOTALL,
)
# The classes of SQLSTATE that blame a query or its values, and not the cluster or the store.
BLAMES_SQL = re.compile(r"SQLSTATE: (?:0A|21|22|42)|PatternSyntaxException")


class Requests:
    """Each public method is one."""

    def __init__(self, spark: Spark) -> None:
        self.spark = spark
        self.arguments: dict[str, str] = {}

    def _frame(self, sql: str, is_users: bool = False) -> Frame:
        """`$name` becomes a parameter of Spark's, so a value is never part of the text."""
        used = {}

        def replace(token: re.Match[str]) -> str:
            if not (argument := token["argument"]):
                return "" if token["end"] else token[0]
            if argument not in self.arguments:
                raise DataError(f"the SQL uses ${argument}, but the run has no such argument")
            used[f"skep_{argument}"] = self.arguments[argument]
            return f"(:skep_{argument})"

        sql = TOKEN.sub(replace, sql)
        if is_users:
            try:
                self.spark._jsparkSession.sessionState().sqlParser().parseQuery(sql)
            except ParseException as error:
                raise ValueError(f"the SQL must be one SELECT in Spark's dialect. {summary(error)}") from None
        return self.spark.sql(sql, used or None)

    def start(self, arguments: list[tuple[str, str]]) -> Json:
        if int(self.spark.version.split(".")[0]) < 4:
            raise DataError(f"`engine: spark` needs Spark 4, and --spark-submit starts Spark {self.spark.version}")
        self.arguments = dict(arguments)
        for key, value in SETTINGS.items():
            self.spark.conf.set(key, value)
        # Spark warns whenever this one is set.
        if self.spark.conf.get("spark.sql.parser.escapedStringLiterals") != "false":
            self.spark.conf.set("spark.sql.parser.escapedStringLiterals", "false")
        return {}

    def open(self, source: Json, view: str, rejects: str) -> Json:
        return open_source(self.spark, Source.of(source), view, rejects)

    def subquery(self, sql: str, view: str) -> Json:
        self._frame(sql, is_users=True).createOrReplaceTempView(view)
        return {}

    def columns(self, query: str) -> Json:
        schema = self._frame(f"SELECT * FROM {query}").schema
        return [{"name": column.name, "type": hive_type(column.dataType)} for column in schema]

    def rows(self, sql: str) -> Json:
        return [[None if value is None else str(value) for value in row] for row in self._frame(sql).collect()]

    def has_type(self, text: str, wanted: Json) -> Json:
        return {"sql": f"({convert(Type.of(wanted), text)} IS NOT NULL)"}

    def write(self, query: str, **options: Any) -> Json:
        return output.write(self.spark, self._frame(f"SELECT * FROM {query}"), **options)


def summary(error: Exception) -> str:
    """On one line, without a plan, a stack or an excerpt of SQL, which is mostly skep's own."""
    text = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
    text = re.split(r";\n|\n+== SQL|\n+JVM stacktrace|\n\tat ", text.strip())[0]
    cause = error.java_exception if isinstance(error, Py4JJavaError) else None
    while cause is not None and cause.getCause() is not None:
        cause = cause.getCause()
    reason = (cause.getMessage() or "").partition("\n")[0] if cause is not None else ""
    return " ".join((text if reason in text else f"{text} {reason}").replace("\0", " ").split())


def answer(requests: Requests, request: Json) -> Json:
    [(method, arguments)] = request.items()
    try:
        return getattr(requests, method)(**arguments)
    except DataError as error:
        return {"kind": "data", "error": summary(error)}
    except (ConnectionError, Py4JNetworkError):
        return {"kind": "other", "error": "Spark's driver has ended: see the run's log"}
    except (ValueError, OSError, PySparkException, Py4JError) as error:
        message = summary(error)
        blames_sql = type(error) is ValueError or (BLAMES_SQL.search(message) and "FAILED_READ_FILE" not in message)
        return {"kind": "sql" if blames_sql else "other", "error": message}


def serve(spark: Spark, folder: Path) -> None:
    """Until the requests end. Without O_NONBLOCK, opening a pipe that skep has left would never return."""
    for logger in "SQLQueryContextLogger", "DataFrameQueryContextLogger":
        PySparkLogger.getLogger(logger).setLevel(logging.CRITICAL)
    descriptor = os.open(folder / "requests", os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    requests = Requests(spark)
    with open(descriptor, encoding="utf-8") as lines:
        for line in lines:
            (folder / "replies").write_text(json.dumps(answer(requests, json.loads(line))) + "\n")
