"""Reads the files that the server chooses for a source. Values of several types make a choice, as on Glue."""

import itertools
import json
import re
import sys
from functools import reduce
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from awsglue import _choices, _fields, _skep, _watch
from awsglue._lacking import LackingError, Options
from awsglue.utils import parse_arguments
from skep_engine import nanoseconds
from skep_engine.columnar import groups_of
from skep_engine.files import Source, load, path_of, reader, settings
from skep_engine.schemas import has
from skep_engine.sources import open_source, table_of, with_partition_keys
from skep_engine.sql import DEFAULT_PARTITION, DataError, name
from skep_engine.text import lines_of, whole_files
from skep_engine.values import Type, convert

# They tune how Glue lists and groups files, or ask for what is done anyway.
_HARMLESS = (
    *("groupFiles", "groupSize", "useS3ListImplementation", "maxBand", "maxFilesInBand", "optimizePerformance"),
    *("useCatalogSchema", "useSparkDataSource", "mergeSchema"),
)

# Names, quoted values and comparisons mean the same to skep as to Spark. Numbers do not: to Spark, '04' = 4.
_PLAIN_PREDICATE = re.compile(r"""(?:[A-Za-z_]\w*\b|'[^'\\]*'(?!')|[\s(),=<>!])*""")
_JSON_PATH = re.compile(r"(\$(?:\.\w+)*)(?:\[\*\])?")
_BEFORE_NEXT_OBJECT = r"""\G((?:[^"}]++|"(?:[^"\\]++|\\.)*+"|\}(?!\s*\{))*+\})(?=\s*\{)"""
_NOT_JSON = "%s: '%s' is not whole JSON in UTF-8, with each key once. If records span lines, set multiline"
_HOW_TO_TRUNCATE = "give the job the argument `--on-nanoseconds truncate`"

_views = (f"skep_source_{number}" for number in itertools.count())


def _truncates() -> bool:
    policy = parse_arguments(sys.argv).get("on_nanoseconds", "fail")
    if policy not in ("fail", "truncate"):
        raise ValueError(f"--on-nanoseconds is fail or truncate, not '{policy}'")
    return policy == "truncate"


def _described(label: str, kind: T.DataType) -> Type:
    if isinstance(kind, T.StructType):
        members = [_described(field.name, field.dataType) for field in kind]
        return Type(label, f"struct<{','.join(f'{name(part.name)}:{part.sql}' for part in members)}>", 0, 0, members)
    if isinstance(kind, T.ArrayType | T.MapType):
        inner = [kind.elementType] if isinstance(kind, T.ArrayType) else [kind.keyType, kind.valueType]
        members = [_described("", part) for part in inner]
        return Type(label, f"{kind.typeName()}<{','.join(part.sql for part in members)}>", 0, 0, members)
    return Type(label, kind.simpleString(), getattr(kind, "precision", 0), getattr(kind, "scale", 0), [])


def _source_of(label: str, plan: Any, columns: T.StructType) -> Source:
    source = Source(
        name=label,
        format=plan["Format"],
        delimiter=plan["Delimiter"],
        quote=plan["Quote"],
        header_lines=plan["HeaderLines"],
        hive_nulls=plan["HiveNulls"],
        null_text=plan.get("NullText"),
        multi_line=plan["MultiLine"],
        whole=False,
        row=_described("", T.StructType([*columns, *_choices.schema_of(plan["PartitionKeys"])])),
        keys=columns.names,
        resolve=["fail"] * (len(columns) + 1),
        files=[(file["Path"], file["Values"]) for file in plan["Files"]],
        how_to_truncate=_HOW_TO_TRUNCATE,
    )
    if _truncates():
        source.row.truncate()
    return source


def _read_as_jobs_do(spark: SparkSession, source: Source) -> DataFrame:
    view = next(_views)
    with settings(spark, {"spark.sql.ansi.enabled": "true"}):
        fault = open_source(spark, source, view, "").get("fault")
        if fault:
            column = "".join(f", column {key}" for key in source.keys[fault["column"] :][:1])
            where = f"{source.paths[fault['file']]}, line {fault['line']}{column}"
            problem = fault["problem"].replace("resolve it by `truncate`", _HOW_TO_TRUNCATE)
            raise DataError(f"{where}: '{fault['value']}' {problem}")
        frame = spark.table(view)
    spark.catalog.dropTempView(view)
    return frame


def _read_csv_table(spark: SparkSession, table: str, plan: Any, columns: T.StructType) -> DataFrame:
    """A column with values that its type cannot hold is a choice between that type and text."""
    as_text = T.StructType([T.StructField(label, T.StringType()) for label in columns.names])
    frame = _read_as_jobs_do(spark, _source_of(table, plan, as_text))
    typed = {
        field.name: F.expr(convert(_described("", field.dataType), name(field.name)))
        for field in columns
        if not isinstance(field.dataType, T.StringType)
    }
    if not typed:
        return frame
    texts = {label: F.when(F.trim(_fields.column(label)) != "", _fields.column(label)) for label in typed}
    dirty = frame.agg(*(F.count_if(texts[label].isNotNull() & typed[label].isNull()) for label in typed)).first()
    for label, count in zip(list(typed), dirty or (), strict=True):
        if count:
            typed[label] = F.coalesce(typed[label].cast("variant"), texts[label].cast("variant"))
    return frame.withColumns(typed)


def _reconciled(declared: T.DataType | None, found: T.DataType) -> T.DataType:
    """The table's type where the values are of that kind, and otherwise their own."""
    if declared is None or isinstance(found, T.VariantType):
        return _choices.with_doubles(found)
    if isinstance(declared, T.StructType) and isinstance(found, T.StructType):
        fields = []
        for field in found:
            known = _fields.field_named(declared, field.name)
            kind = _reconciled(known.dataType if known else None, field.dataType)
            fields.append(T.StructField(field.name, kind, metadata=field.metadata))
        fields += [field for field in declared if not _fields.field_named(found, field.name)]
        order = [label.lower() for label in declared.names]
        return T.StructType(sorted(fields, key=lambda field: [*order, field.name.lower()].index(field.name.lower())))
    if isinstance(declared, T.ArrayType) and isinstance(found, T.ArrayType):
        return T.ArrayType(_reconciled(declared.elementType, found.elementType))
    fits = (
        isinstance(found, T.NullType)
        or (isinstance(declared, T.MapType) and isinstance(found, T.StructType))
        or (isinstance(declared, T.NumericType) and isinstance(found, T.IntegralType))
        or (isinstance(declared, T.FloatType | T.DoubleType) and isinstance(found, T.NumericType))
        or (isinstance(declared, T.DecimalType) and isinstance(found, T.DecimalType) and found.scale <= declared.scale)
        or (isinstance(declared, T.StringType) and isinstance(found, T.AtomicType))
    )
    return declared if fits else _choices.with_doubles(found)


def _json_records(spark: SparkSession, paths: list[str], multi_line: bool, json_path: str) -> DataFrame:
    """As `file` and `record`. An array stands for its elements."""
    if not (match := _JSON_PATH.fullmatch(json_path)):
        raise LackingError(f"the jsonPath '{json_path}', only those like $[*] and $.a.b[*]")
    text = F.col("text" if multi_line else "line")
    # Spark's own reader would overlook whatever follows a line's first object.
    values = F.coalesce(
        *(
            F.try_parse_json(F.concat(F.lit("["), listed, F.lit("]")))
            for listed in (text, F.regexp_replace(text, _BEFORE_NEXT_OBJECT, "$1,"))
        )
    )
    complaint = F.format_string(_NOT_JSON, "file", F.substring(text, 1, 100))
    values = F.coalesce(F.when(F.col("is_utf8"), values), F.raise_error(complaint)).cast("array<variant>")
    texts: DataFrame = (whole_files if multi_line else lines_of)(spark, paths)
    value = F.variant_get("value", match[1], "variant")
    records = F.coalesce(value.try_cast("array<variant>"), F.when(value.isNotNull(), F.array(value)))
    return texts.select("file", F.explode(values).alias("value")).select("file", F.explode(records).alias("record"))


def _json_fields(records: DataFrame, declared: T.StructType) -> tuple[list[tuple[str, Column]], list[str]]:
    """The fields of `record`, and the files that have any."""
    record = F.col("record")
    long_numbers = F.bool_or(_choices.has_long_number(record, declared))
    [(schema, files, has_long_numbers)] = records.agg(
        F.schema_of_variant_agg(record), F.collect_set("file"), long_numbers
    ).collect()
    kind = _reconciled(declared, _choices.inferred_type(schema))
    if has_long_numbers:
        kind = _choices.keeping_whole_numbers(records, record, kind)
    if not isinstance(kind, T.StructType):
        raise DataError("the JSON has records that are not objects")
    record = _choices.unpack(record, kind) if kind.names else F.lit(None)
    return [(label, record.getField(label)) for label in kind.names], files


def _read_json_table(spark: SparkSession, table: str, plan: Any, columns: T.StructType) -> DataFrame:
    source = _source_of(table, plan, columns)
    keys = dict(zip(plan["JsonKeys"], columns, strict=True))
    records = _json_records(spark, source.paths, plan["MultiLine"], "$")
    fields, files = _json_fields(records, T.StructType([T.StructField(key, f.dataType) for key, f in keys.items()]))
    mapped = {key.lower(): field.name for key, field in keys.items() if key.lower() != field.name.lower()}
    partition_keys = [key.name for key in source.partition_keys]
    fields = [(mapped.get(key.lower(), key), value) for key, value in fields if key.lower() not in partition_keys]
    frame = records.select("file", _fields.struct(fields).alias("stored"))
    return with_partition_keys(spark, source, frame, files, ["stored.*"])


def _partitions_that_pass(spark: SparkSession, request: dict[str, Any], predicate: str) -> list[str]:
    """As on Glue, Spark judges the partitions before any is listed."""
    found = _skep.call("sources", Source=request | {"ListsPartitions": True})
    listed = table_of(spark, found["Partitions"], "Name:string,Values:array<string>")
    keys = [
        F.nullif(F.col("Values")[i], F.lit(DEFAULT_PARTITION)).try_cast(key.dataType).alias(key.name)
        for i, key in enumerate(_choices.schema_of(found["PartitionKeys"]))
    ]
    passing = listed.select(F.col("Name").alias("skep_partition"), *keys).where(predicate)
    return [row[0] for row in passing.collect()]


def _plan_table(spark: SparkSession, request: dict[str, Any], predicate: str) -> Any:
    if not predicate.strip():
        return _skep.call("sources", Source=request)
    if _PLAIN_PREDICATE.fullmatch(predicate):
        both = " AND ".join(f"({part})" for part in (request["Where"], predicate) if part)
        try:
            return _skep.call("sources", Source=request | {"Where": both})
        except _skep.SkepError as error:
            if error.status != 400:
                raise
    return _skep.call("sources", Source=request | {"Partitions": _partitions_that_pass(spark, request, predicate)})


def read_table(spark: SparkSession, table: str, context: str, predicate: str, options: Options) -> DataFrame:
    request = {"Name": context, "Table": table, "Where": options.take("catalogPartitionPredicate")}
    options.take("recurse")  # a table's subfolders are always read
    options.finish(_HARMLESS)
    plan = _plan_table(spark, request, predicate or "")
    with _watch.reading(table, plan):
        columns = _choices.schema_of(plan["Columns"])
        if plan["Files"] and plan["Format"] == "json":
            return _read_json_table(spark, table, plan, columns)
        if plan["Files"] and plan["Format"] == "csv":
            return _read_csv_table(spark, table, plan, columns)
        return _read_as_jobs_do(spark, _source_of(table, plan, columns))


def csv_dialect(options: Options) -> dict[str, Any]:
    """Glue's options, as Spark names them."""
    quote = str(options.take("quoteChar", '"')).replace("-1", "\0")
    return {"sep": options.take("separator", ","), "quote": quote, "escape": options.take("escaper") or quote}


def _csv_settings(options: Options, has_header: bool) -> dict[str, Any]:
    return csv_dialect(options) | {
        "multiLine": options.switch("multiline"),
        "header": options.switch("skipFirst") or has_header,
        "enforceSchema": not has_header,
        "mode": "FAILFAST",
        "columnPruning": False,  # or else a row with too many fields would pass
    }


def _read_with_times(spark: SparkSession, kind: str, paths: list[str]) -> DataFrame:
    """Parquet or ORC, by the files' own types."""
    groups, advice = list(groups_of(spark, kind, paths)), f"To drop those digits, {_HOW_TO_TRUNCATE}"
    for group in () if _truncates() else groups:
        for column, path in nanoseconds.fine_columns(spark, kind, group.marked, group.paths).items():
            raise DataError(f"{path}, column {column}: a timestamp is finer than a microsecond. {advice}")
    if not any(has(group.marked, nanoseconds.Nanos) for group in groups):
        merged: DataFrame = load(reader(spark, kind).option("mergeSchema", True), paths)
        return merged
    frames: list[DataFrame] = []
    for group in groups:
        values = [
            (column.name, F.expr(nanoseconds.with_nanos(column.dataType, name(column.name), nanoseconds.as_timestamp)))
            for column in group.marked
        ]
        frames.append(_fields.select(load(reader(spark, kind).schema(group.schema), group.paths), values))
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)


def read_paths(spark: SparkSession, kind: str, context: str, options: Options) -> DataFrame:
    if kind not in ("json", "csv", "parquet", "orc", "avro"):
        raise LackingError(f"the format '{kind}' of {options.call}")
    exclusions = options.take("exclusions", [])
    request = {
        "Name": context,
        "Paths": _fields.as_list(options.take("paths") or options.take("path", [])),
        "Recurses": options.switch("recurse"),
        "Exclusions": json.loads(exclusions) if isinstance(exclusions, str) else exclusions,
    }
    # Spark goes by a file's name.
    codec = str(options.take("compressionType") or options.take("compression") or "").lower()
    has_names = kind != "csv" or options.switch("withHeader")
    prepared = _csv_settings(options, has_names) if kind == "csv" else {}
    json_settings = (options.switch("multiline"), options.take("jsonPath") or "$") if kind == "json" else None
    options.finish(_HARMLESS)
    plan = _skep.call("sources", Source=request)
    with _watch.reading(", ".join(request["Paths"]), plan):
        paths = [file["Path"] for file in plan["Files"]]
        ending = {"gzip": ".gz", "bzip2": ".bz2", "bzip": ".bz2"}.get(codec, "") if kind in ("json", "csv") else ""
        if stranger := next((path for path in paths if not path.endswith(ending)), None):
            raise LackingError(f"{codec} for a file whose name does not end in {ending}, such as {stranger}")
        if not paths:
            return spark.range(0).select()
        if json_settings:
            records = _json_records(spark, paths, *json_settings)
            return _fields.select(records, _json_fields(records, T.StructType())[0])
        if kind in ("parquet", "orc"):
            return _read_with_times(spark, kind, paths)
        if kind == "csv" and (garbled := lines_of(spark, paths).where("NOT is_utf8").select("file").first()):
            raise DataError(f"{path_of(garbled.file)} is not UTF-8: save the file as UTF-8")
        frame: DataFrame = load(reader(spark, kind).options(**prepared), paths)
        return frame if has_names else frame.toDF(*(f"col{i}" for i in range(len(frame.columns))))
