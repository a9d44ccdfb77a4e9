"""Spark on loopback, behind the same two calls as Trino: `sql` gives rows, `outcome` gives rows or an error."""

import logging
import os
import sys
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.logger import PySparkLogger
from pyspark.sql import SparkSession

from support.java import QUICK_JVM, class_path
from support.loopback import ACCESS_KEY, HOST, REGION, SECRET_KEY
from support.trino_server import USER


class Spark:
    def __init__(self, session):
        self.session = session

    def sql(self, statement):
        return [tuple(row) for row in self.session.sql(statement).collect()]

    def outcome(self, statement):
        try:
            return {"rows": self.sql(statement)}
        except PySparkException as error:
            message = f"{type(error).__name__}: {error}"
        except Py4JJavaError as error:
            message = error.java_exception.toString()
        return {"error": message.split(";\n")[0].split("\n\nJVM stacktrace")[0]}  # the rest is a plan or a stack


@contextmanager
def running_spark(work, metastore, minio):
    """A process can start only one: PySpark keeps its JVM."""
    os.environ.update(
        SPARK_LOCAL_IP=HOST,
        HADOOP_USER_NAME=USER,
        SPARK_USER=USER,
        TZ="UTC",
        LC_ALL="C.UTF-8",
        PYSPARK_PYTHON=sys.executable,
    )
    PySparkLogger.getLogger("SQLQueryContextLogger").setLevel(logging.CRITICAL)
    hadoop = {
        "hive.metastore.uris": metastore.uri,
        "hive.exec.scratchdir": work / "hive",
        "hive.exec.dynamic.partition.mode": "nonstrict",
        "hadoop.tmp.dir": work / "hadoop",
        "fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "fs.s3a.endpoint": minio.url,
        "fs.s3a.endpoint.region": REGION,
        "fs.s3a.path.style.access": "true",
        "fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "fs.s3a.access.key": ACCESS_KEY,
        "fs.s3a.secret.key": SECRET_KEY,
    }
    settings = {f"spark.hadoop.{name}": str(value) for name, value in hadoop.items()} | {
        "spark.driver.extraClassPath": class_path("spark"),
        "spark.driver.extraJavaOptions": " ".join([*QUICK_JVM, f"-Djava.io.tmpdir={work}", f"-Duser.name={USER}"]),
        "spark.log.level": "OFF",
        "spark.default.parallelism": "1",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": f"file:{metastore.warehouse}",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    session = SparkSession.builder.master("local[4]").enableHiveSupport().config(map=settings).getOrCreate()
    try:
        yield Spark(session)
    finally:
        session.stop()
