"""Follows the examples of the manual that need Spark, Trino or the AWS CLI."""

import json
from pathlib import Path

import pyspark
import pytest

from support.hive import database, table
from support.java import QUICK_JVM, TOOLS
from support.loopback import ACCESS_KEY, HOST, SECRET_KEY
from support.manual import Reader, example, properties
from support.skep import BINARY

SPARK_HOME = Path(pyspark.__file__).parent


@pytest.fixture
def reader(skep, lake):
    follower = Reader(skep, {"s3://lake/": f"s3://{lake}/", "build/skep": str(BINARY)})
    follower.env["PATH"] = f"{SPARK_HOME}/bin:{TOOLS}/awscli/bin:{follower.env['PATH']}"
    return follower


def test_the_readme(reader, start_skep, client, db, tmp_path):
    old = start_skep()
    old.thrift().create_database(database(f"old_{db}"))
    (tmp_path / "spark-defaults.conf").write_text(
        f"spark.master=local[1]\nspark.ui.enabled=false\nspark.hadoop.hive.exec.scratchdir={tmp_path}/hive\n"
        f"spark.driver.extraJavaOptions={' '.join(QUICK_JVM)} -Djava.io.tmpdir={tmp_path} -Duser.home={tmp_path}\n"
    )
    reader.env |= {"SPARK_HOME": str(SPARK_HOME), "SPARK_CONF_DIR": str(tmp_path), "SPARK_LOCAL_IP": HOST}
    reader.stand_ins["thrift://old-metastore:9083"] = old.thrift_uri
    output = reader.shell(example("README.md", "spark-sql"), input="SHOW DATABASES;\n", cwd=tmp_path)
    assert f"\n{db}\n" in output and f'"Name": "{db}"' in output
    assert f"old_{db}" in client.get_all_databases()


def test_spark_and_iceberg(reader, spark, client, db):
    for name, value in properties(reader.adapt(example("clients.md", "catalogImplementation"))).items():
        assert spark.session.conf.get(name) == value, "every test of Spark runs with these settings"
    for name, value in properties(reader.adapt(example("clients.md", "SparkCatalog"))).items():
        spark.session.conf.set(name, value)
    spark.sql(f"CREATE TABLE lake.{db}.t (id INT) USING iceberg")
    assert client.get_table(db, "t").parameters["table_type"] == "ICEBERG"


def test_trino(reader, trino_server, client, db):
    client.create_table(table(db, "t"))
    for text in example("clients.md", "hive.metastore.uri="), example("clients.md", "hive.metastore=glue"):
        settings = properties(reader.adapt(text))
        connector = settings.pop("connector.name")
        listed = ", ".join(f"\"{name}\" = '{value}'" for name, value in settings.items())
        trino_server.sql(f"CREATE CATALOG documented USING {connector} WITH ({listed})")
        try:
            assert trino_server.sql(f"SHOW TABLES IN documented.{db}") == [("t",)]
        finally:
            trino_server.sql("DROP CATALOG documented")


def test_the_aws_cli(reader, db):
    listed = json.loads(reader.shell(example("clients.md", "aws glue")))
    assert db in [found["Name"] for found in listed["DatabaseList"]]


def test_a_profile_whose_keys_the_aws_cli_fetches(reader, start_skep, minio, bucket, tmp_path):
    other = f"[profile my-sso-profile]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    (tmp_path / "config").write_text(example("s3.md", "credential_process") + other)
    env = {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_PROFILE": "skep", "PATH": reader.env["PATH"]}
    env |= {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    start_skep(warehouse=f"s3://{bucket}/warehouse", env=minio.env | env).thrift().create_table(table("default", "t"))
    assert "warehouse/t/" in minio.keys(bucket)
