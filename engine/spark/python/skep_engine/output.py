"""Writes the rows of a query as Parquet, and lists the files.

Hadoop's committer, by its first algorithm, moves a file into the folder only when its task has succeeded, and takes one
attempt of each task. The files' rows are then counted against the query's, partition by partition.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import TimestampNTZType, TimestampType

from skep_engine.files import files_of, path_of, reader, settings, uri_of
from skep_engine.footers import Footers
from skep_engine.schemas import with_leaves
from skep_engine.sql import DEFAULT_PARTITION, Frame, Json, Spark, name

# About how much larger rows are in a shuffle than in Parquet.
SHUFFLE_BYTES_PER_BYTE = 2


def without_zones(kind: Any) -> Any:
    """As the embedded engine writes timestamps."""
    return with_leaves(kind, lambda leaf, _: TimestampNTZType() if isinstance(leaf, TimestampType) else leaf)


def shuffled(spark: Spark, frame: Frame, folders: list[str], file_size: int) -> Frame:
    """Gathers the rows of each file in one task. The result can be read twice without running the query again."""
    with settings(spark, {"spark.sql.adaptive.advisoryPartitionSizeInBytes": str(file_size * SHUFFLE_BYTES_PER_BYTE)}):
        plan = frame.hint("rebalance", *folders)._jdf
        rows = plan.queryExecution().toRdd()
    return DataFrame(spark._jsparkSession.internalCreateDataFrame(rows, plan.schema(), False), spark)


def values_of(hexes: Iterable[str]) -> list[str]:
    return [bytes.fromhex(text[1:]).decode() or DEFAULT_PARTITION for text in hexes]


def write(spark: Spark, frame: Frame, keys: int, folder: str, file_size: int, max_partitions: int, view: str) -> Json:
    """The frame's last columns are the partition keys. In folders' names they are in hex, which no store alters."""
    fields = frame.schema.fields
    columns, partition_keys = fields[: len(fields) - keys], fields[len(fields) - keys :]
    folders = [f"__skep_{i}" for i in range(keys)]
    texts = [f"coalesce(nullif(CAST({name(key.name)} AS STRING), '{DEFAULT_PARTITION}'), '')" for key in partition_keys]
    stored = frame.selectExpr(
        *(name(column.name) for column in columns),
        *(f"concat('x', hex({text})) AS {folder}" for text, folder in zip(texts, folders, strict=True)),
    )
    rows = shuffled(spark, stored.select(*cast(stored, without_zones(stored.schema))), folders, file_size)
    partitions = rows.groupBy(*folders).count().limit(max_partitions + 1).collect()
    if len(partitions) > max_partitions:
        return {"excess": values_of(partitions[-1][:keys])}
    rows.write.partitionBy(*folders).options(compression="snappy").parquet(uri_of(folder))

    written = reader(spark, "parquet").schema(rows.schema).load(uri_of(folder))
    files: list[Json] = []
    for footer in Footers(spark).read([path_of(uri) for uri in files_of(written)]):
        key = footer.path.removeprefix(folder + "/")
        values = values_of(part.partition("=")[2] for part in key.split("/")[:-1])
        if footer.rows:
            files.append({"key": key, "values": values, "rows": footer.rows, "size": footer.size})
    missing = Counter({tuple(values_of(partition[:keys])): partition["count"] for partition in partitions})
    for file in files:
        missing[tuple(file["values"])] -= file["rows"]
    if any(missing.values()):
        raise OSError("the files that Spark wrote do not hold the rows that the query returned; nothing was published")
    typed = (
        f"nullif(string(unhex(substr({folder}, 2))), '')::{key.dataType.simpleString()} AS {name(key.name)}"
        for folder, key in zip(folders, partition_keys, strict=True)
    )
    written.selectExpr(*(name(column.name) for column in columns), *typed).createOrReplaceTempView(view)
    return {"files": sorted(files, key=lambda file: file["key"])}


def cast(frame: Frame, schema: Any) -> list[Any]:
    return [frame[name(column.name)].cast(column.dataType).alias(column.name) for column in schema]
