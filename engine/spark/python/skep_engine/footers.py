"""What the footers of Parquet files say. The driver reads them, since Spark's schemas hide how times are stored."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from py4j.protocol import Py4JJavaError

from skep_engine.files import FILES_AT_ONCE, uri_of
from skep_engine.sql import DataError, Spark


@dataclass
class Footer:
    path: str
    size: int
    rows: int = 0
    schema: str = ""  # in Parquet's own notation; a file of no bytes has none


class Footers:
    def __init__(self, spark: Spark) -> None:
        # Each step of a name is a call to the JVM.
        self.path = getattr(spark._jvm, "org.apache.hadoop.fs.Path")
        self.file = getattr(spark._jvm, "org.apache.parquet.hadoop.util.HadoopInputFile").fromPath
        self.open = getattr(spark._jvm, "org.apache.parquet.hadoop.ParquetFileReader").open
        self.settings = spark._jsparkSession.sessionState().newHadoopConf()
        self.options = getattr(spark._jvm, "org.apache.parquet.HadoopReadOptions").builder(self.settings).build()
        self.schemas: dict[str, Any] = {}  # the JVM's MessageType for each Footer.schema

    def read_one(self, path: str) -> Footer:
        file = self.file(self.path(uri_of(path)), self.settings)
        if not (size := file.getLength()):
            return Footer(path, 0)
        try:
            opened = self.open(file, self.options)
        except Py4JJavaError as error:
            if "is not a Parquet file" not in error.java_exception.toString():
                raise
            advice = "If it is no part of the table, move it or start its name with _"
            raise DataError(f"{path} is not a whole Parquet file. {advice}") from None
        try:
            schema = opened.getFileMetaData().getSchema()
            footer = Footer(path, size, opened.getRecordCount(), schema.toString())
        finally:
            opened.close()
        self.schemas.setdefault(footer.schema, schema)
        return footer

    def read(self, paths: list[str]) -> list[Footer]:
        with ThreadPoolExecutor(FILES_AT_ONCE) as pool:
            return list(pool.map(self.read_one, paths))
