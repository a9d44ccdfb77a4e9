"""One skep, one MinIO, one Spark and one Trino serve the whole run. Each starts when a test first needs it."""

import secrets

import pytest

from engines import running_spark
from support.hive import database
from support.skep import Skep
from support.spark_cluster import SparkCluster
from support.trino_server import Trino


@pytest.fixture(scope="session")
def lake(minio):
    """The name of the bucket in which the shared server may manage data."""
    return minio.new_bucket()


@pytest.fixture(scope="session")
def skep(tmp_path_factory, minio, lake):
    with Skep(tmp_path_factory.mktemp("skep"), "--allow-path", f"s3://{lake}/", env=minio.env) as server:
        yield server


@pytest.fixture
def s3_db(client, lake):
    """The name of a new database that lies at s3a://LAKE/NAME."""
    name = f"db_{secrets.token_hex(4)}"
    client.create_database(database(name, locationUri=f"s3a://{lake}/{name}"))
    return name


@pytest.fixture(scope="session")
def spark_application(tmp_path_factory, metastore, minio):
    with running_spark(tmp_path_factory.mktemp("spark"), metastore, minio) as application:
        yield application


@pytest.fixture
def spark(spark_application):
    """Spark on the shared server's Thrift port. `spark.sql` gives a list of tuples; `spark.session` is PySpark's."""
    spark_application.sql("USE default")
    return spark_application


@pytest.fixture(scope="session")
def trino_server(tmp_path_factory, minio):
    with Trino(tmp_path_factory.mktemp("trino"), minio) as server:
        yield server


@pytest.fixture
def trino(trino_server, metastore):
    """Trino on the shared server's Thrift port. `trino.sql` gives a list of tuples."""
    return trino_server.use_thrift(metastore.uri)


@pytest.fixture
def trino_on_glue(trino_server, skep):
    """The same Trino on the shared server's Glue API. A test takes this or `trino`, not both."""
    return trino_server.use_glue(skep.url, skep.warehouse_uri)


@pytest.fixture(scope="session")
def spark_cluster(tmp_path_factory):
    with SparkCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def cluster_skep(tmp_path_factory, spark_cluster, minio, lake):
    """A server that runs its Spark jobs on the cluster. It may touch all of s3://LAKE/."""
    options = ("--allow-path", f"s3://{lake}/", *spark_cluster.options)
    settings = {"warehouse": f"s3://{lake}/warehouse", "env": minio.env | spark_cluster.env}
    with Skep(tmp_path_factory.mktemp("skep"), *options, **settings) as server:
        yield server
