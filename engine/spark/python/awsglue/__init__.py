"""skep's own `awsglue`: the calls that ordinary Glue scripts make, on Spark and skep's REST API."""

from awsglue.dynamicframe import DynamicFrame

__all__ = ["DynamicFrame"]
