"""Cleans the orders that have landed since the last run, and appends them with Spark's own writer.

Arguments: --database, whose table `orders` is JSON, and --output, a folder.
"""

import sys

from pyspark.context import SparkContext
from pyspark.sql import functions as F

from awsglue.context import GlueContext
from awsglue.job import Job
from awsglue.transforms import ApplyMapping, Filter
from awsglue.utils import getResolvedOptions

args = getResolvedOptions(sys.argv, ["JOB_NAME", "database", "output"])
glueContext = GlueContext(SparkContext.getOrCreate())
job = Job(glueContext)
job.init(args["JOB_NAME"], args)

orders = glueContext.create_dynamic_frame.from_catalog(
    database=args["database"],
    table_name="orders",
    push_down_predicate="dt >= '2026-02-16'",
    transformation_ctx="orders",
)

# Some shops send the amount as text.
orders = orders.resolveChoice(specs=[("amount", "cast:double")])
orders = ApplyMapping.apply(
    frame=orders,
    mappings=[
        ("order_id", "long", "order_id", "long"),
        ("customer.email", "string", "email", "string"),
        ("amount", "double", "amount", "decimal(10,2)"),
        ("dt", "string", "order_date", "date"),
    ],
)
orders = Filter.apply(frame=orders, f=lambda order: order["amount"] is not None and order["amount"] > 0)

cleaned = orders.toDF().withColumn("email", F.lower(F.trim("email")))
cleaned.write.mode("append").partitionBy("order_date").parquet(args["output"])

job.commit()
