"""The job of the spark section as one would write it by hand. spark-submit runs it, with a JSON argument."""

import json
import sys

from pyspark.sql import SparkSession

job = json.loads(sys.argv[1])
with SparkSession.builder.enableHiveSupport().getOrCreate() as spark:
    rows_in = 0
    for name, (location, kind, columns) in job["sources"].items():
        source = spark.read.schema(columns).option("mode", "FAILFAST").format(kind).load(location)
        source.createOrReplaceTempView(name)
        rows_in += source.count()
    output = spark.sql(job["sql"]).hint("rebalance", "event_date")
    output.write.partitionBy("event_date").parquet(job["location"])
    written = spark.read.parquet(job["location"])
    rows, keys, users, revenues = written.selectExpr(
        "count(*)", "count(DISTINCT event_id)", "count(user_id)", "count_if(revenue >= 0)"
    ).first()
    if not (rows == keys == revenues > 0 and users >= 0.99 * rows):
        sys.exit("a quality rule failed")
    spark.sql(f"CREATE TABLE {job['table']} USING parquet LOCATION '{job['location']}'")
    spark.sql(f"MSCK REPAIR TABLE {job['table']}")
    print(rows_in, rows)
