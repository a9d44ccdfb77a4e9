"""What spark-submit runs for a job with `engine: spark`."""

from pathlib import Path

from pyspark.sql import SparkSession

from skep_engine.driver import serve

with SparkSession.builder.getOrCreate() as spark:
    serve(spark, Path.cwd())
