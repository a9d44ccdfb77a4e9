"""Spark, Trino, Hive's Java client and the AWS CLI, set up as docs/security.md says."""

import json
import subprocess
from pathlib import Path

import pyspark
import pytest

from support.access import Authority, TlsSkep, new_key
from support.java import QUICK_JVM, TOOLS, JavaProgram, class_path, output_of
from support.loopback import HOST, safe_environment
from support.manual import example, properties

SOURCES = Path(__file__).with_name("java")
FOR_SPARK = example("security.md", "use.SSL")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("certificates"), "ca")


@pytest.fixture(scope="module")
def certificate(authority):
    return authority.issue("server", "serverAuth")


@pytest.fixture(scope="module")
def secured(tmp_path_factory, authority, certificate):
    server = TlsSkep(tmp_path_factory.mktemp("skep"), authority, certificate, "--thrift-allow", HOST)
    server.key = new_key(server.data, "engine", "write")
    with server:
        yield server


def settings(text, folder):
    return properties(text.replace("/etc/skep", str(folder)))


@pytest.fixture(scope="module")
def trust_store(authority):
    command = example("security.md", "keytool").replace("/etc/skep", str(authority.folder))
    subprocess.run(command, shell=True, check=True, capture_output=True)
    return authority.folder / "trust.jks"


def test_trino_shows_its_certificate_to_thrift_and_signs_for_glue(trino_server, start_skep, authority, certificate):
    tls = ("--tls-cert", certificate.path, "--tls-key", certificate.key, "--tls-only", "thrift")
    skep = start_skep(*tls, "--thrift-client-ca", authority.path)
    writer, reader = new_key(skep.data, "trino", "write"), new_key(skep.data, "dashboard", "read")
    own = authority.issue("trino", "clientAuth")
    own.path.write_text(own.path.read_text() + own.key.read_text())
    with_certificate = settings(example("security.md", "ssl.trust-certificate"), authority.folder)

    trino = trino_server.use_thrift(skep.thrift_uri, settings=with_certificate)
    trino.sql("CREATE TABLE hive.default.t AS SELECT 1 AS a")
    trino.use_glue(skep.url, skep.warehouse_uri, writer).sql("INSERT INTO hive.default.t VALUES 2")
    assert trino.use_glue(skep.url, skep.warehouse_uri, reader).sql("SELECT sum(a) FROM hive.default.t") == [(3,)]
    assert "needs the role write" in trino.outcome("CREATE SCHEMA hive.more")["error"]
    assert "not one of skep's" in trino.use_glue(skep.url, skep.warehouse_uri).outcome("SHOW SCHEMAS IN hive")["error"]

    without = {name: value for name, value in with_certificate.items() if not name.endswith(".key")}
    assert "error" in trino.use_thrift(skep.thrift_uri, settings=without).outcome("SHOW SCHEMAS IN hive")
    assert "showed no certificate" in skep.log()


def test_spark_over_tls(secured, trust_store, tmp_path):
    given = settings(FOR_SPARK, trust_store.parent) | {
        "spark.hadoop.hive.metastore.uris": f"thrift://localhost:{secured.thrift_port}",
        "spark.hadoop.hive.exec.scratchdir": tmp_path / "hive",
        "spark.sql.warehouse.dir": secured.warehouse_uri,
        "spark.driver.extraJavaOptions": " ".join([*QUICK_JVM, f"-Djava.io.tmpdir={tmp_path}"]),
        "spark.ui.enabled": "false",
    }
    home = Path(pyspark.__file__).parent
    options = [word for name, value in given.items() for word in ("--conf", f"{name}={value}")]
    sql = "CREATE DATABASE by_spark; SHOW DATABASES"
    environment = safe_environment() | {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": HOST}
    assert "by_spark" in output_of(home / "bin/spark-sql", "--master", "local[1]", *options, "-e", sql, env=environment)
    assert (secured.warehouse / "by_spark.db").is_dir()


def test_hives_client_over_tls_and_over_https_with_a_key(secured, trust_store, tmp_path, monkeypatch):
    sources = [SOURCES / "LifeCycle.java", SOURCES / "hive4/Generation.java"]
    program = JavaProgram(tmp_path, sources, class_path("hadoop", "hive-4.0"))
    for_spark = settings(FOR_SPARK, trust_store.parent)
    tls = {name.removeprefix("spark.hadoop.hive."): value for name, value in for_spark.items()}
    over_http = settings(example("security.md", "auth.mode=jwt"), trust_store.parent)
    monkeypatch.setenv("HMS_JWT", str(secured.key))
    for port, more in ((secured.thrift_port, {}), (secured.http_port, over_http)):
        given = tls | more | {"metastore.thrift.uris": f"thrift://localhost:{port}"}
        assert program.run("LifeCycle", f"java_{port}", properties=given).splitlines()[-1] == "done"


def test_the_aws_cli_over_https(secured, authority):
    environment = safe_environment() | {
        "AWS_ENDPOINT_URL": secured.url,
        "AWS_CA_BUNDLE": str(authority.path),
        "AWS_ACCESS_KEY_ID": secured.key.id,
        "AWS_SECRET_ACCESS_KEY": secured.key.secret,
    }
    create = (TOOLS / "awscli/bin/aws", "glue", "create-database", "--database-input", '{"Name": "by_the_cli"}')
    with pytest.raises(AssertionError, match="InvalidSignatureException"):
        output_of(*create, env=environment | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    output_of(*create, env=environment)
    listed = json.loads(output_of(TOOLS / "awscli/bin/aws", "glue", "get-databases", env=environment))
    assert "by_the_cli" in [database["Name"] for database in listed["DatabaseList"]]
