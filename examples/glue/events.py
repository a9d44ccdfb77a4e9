"""Deduplicates the events that have landed since the last run, into a table that the first run creates.

Arguments: --input, a folder of JSON; --database; and --output, the folder of its table `events`.
"""

import sys

from pyspark.context import SparkContext
from pyspark.sql import functions as F

from awsglue.context import GlueContext
from awsglue.dynamicframe import DynamicFrame
from awsglue.job import Job
from awsglue.utils import getResolvedOptions

args = getResolvedOptions(sys.argv, ["JOB_NAME", "input", "database", "output"])
glueContext = GlueContext(SparkContext.getOrCreate())
job = Job(glueContext)
job.init(args["JOB_NAME"], args)

landed = glueContext.create_dynamic_frame.from_options(
    connection_type="s3",
    connection_options={"paths": [args["input"]], "recurse": True},
    format="json",
    transformation_ctx="landed",
).resolveChoice(specs=[("user_id", "cast:long")])

# A frame without records has no fields.
if landed.count():
    events = (
        landed.toDF()
        .dropDuplicates(["event_id"])
        .withColumn("event_ts", F.to_timestamp("event_ts"))
        .withColumn("event_date", F.to_date("event_ts"))
    )
    sink = glueContext.getSink(
        connection_type="s3",
        path=args["output"],
        enableUpdateCatalog=True,
        updateBehavior="UPDATE_IN_DATABASE",
        partitionKeys=["event_date"],
    )
    sink.setCatalogInfo(catalogDatabase=args["database"], catalogTableName="events")
    sink.setFormat("glueparquet")
    sink.writeFrame(DynamicFrame.fromDF(events, glueContext, "events"))

job.commit()
