"""Trino on loopback. `sql` gives rows, and `outcome` gives rows or an error."""

from pathlib import Path
from typing import Any, Self

from trino.dbapi import Connection
from trino.exceptions import HttpError, TrinoConnectionError, TrinoQueryError

from support.java import TOOLS
from support.loopback import ACCESS_KEY, HOST, REGION, SECRET_KEY, free_port, safe_environment
from support.minio import Minio
from support.process import Server

USER = "engineer"

type Properties = dict[str, str]


class Trino(Server):
    """One node. `use_thrift` and `use_glue` point its catalogs `hive`, `iceberg` and `delta` at a metastore."""

    start_seconds = 300
    poll_seconds = 0.5
    home = TOOLS / "trino/opt/trino-server"

    def __init__(self, root: Path, minio: Minio | None) -> None:
        super().__init__(root)
        self.port = free_port()
        self.catalogs: dict[str, tuple[str, Properties]] = {}
        self.s3: Properties = (
            {}
            if minio is None
            else {
                "hive.s3.endpoint": minio.url,
                "hive.s3.region": REGION,
                "hive.s3.path-style-access": "true",
                "hive.s3.aws-access-key": ACCESS_KEY,
                "hive.s3.aws-secret-key": SECRET_KEY,
            }
        )
        settings = {
            "node.environment": "test",
            "node.bind-ip": HOST,
            "node.internal-address": HOST,
            "http-server.http.port": self.port,
            "http-server.log.enabled": "false",
            "discovery.uri": f"http://{HOST}:{self.port}",
            "web-ui.enabled": "false",
            "catalog.management": "dynamic",
            "catalog.store": "memory",
            "task.concurrency": 1,
            "task.max-writer-count": 1,
        }
        (self.root / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        (self.root / "plugin").mkdir()
        for plugin in "hive", "iceberg", "delta-lake":
            (self.root / "plugin" / plugin).symlink_to(self.home / "plugin" / plugin)
        self.reconnect()

    def command(self) -> list[str | Path]:
        return [
            *(TOOLS / "trino/bin/java", "-Xmx2g", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"),
            *("-XX:ReservedCodeCacheSize=256m", "-Djdk.attach.allowAttachSelf=true", "-Dfile.encoding=UTF-8"),
            *("-Duser.timezone=UTC", f"-Djava.io.tmpdir={self.root}", "-Dconfig=config.properties"),
            *("-cp", f"{self.home}/lib/*", "io.trino.server.TrinoServer"),
        ]

    def environment(self) -> dict[str, str]:
        return safe_environment() | {"HADOOP_USER_NAME": USER, "LC_ALL": "C.UTF-8"}

    def is_ready(self) -> bool:
        try:
            return "SERVER STARTED" in self.log() and bool(self.sql("SELECT count(*) FROM system.runtime.tasks"))
        except (TrinoQueryError, HttpError, TrinoConnectionError):
            return False

    def __exit__(self, *_: object) -> None:
        self.kill()

    def reconnect(self, user: str = USER) -> None:
        """Forgets USE and SET SESSION."""
        self.connection = Connection(HOST, self.port, user=user, timezone="UTC", request_timeout=120)

    def use_thrift(self, uri: str, security: str = "allow-all", settings: Properties | None = None) -> Self:
        thrift = {
            "hive.metastore.uri": uri,
            "hive.metastore-timeout": "60s",
            "hive.metastore.thrift.client.max-retries": "0",  # a retry would hide a passing fault
            **(settings or {}),
        }
        return self.use(hive=thrift, iceberg=thrift, security=security)

    def use_glue(self, url: str, warehouse: str, key: tuple[str, str] = (ACCESS_KEY, SECRET_KEY)) -> Self:
        glue = {
            "hive.metastore.glue.endpoint-url": url,
            "hive.metastore.glue.region": REGION,
            "hive.metastore.glue.aws-access-key": key[0],
            "hive.metastore.glue.aws-secret-key": key[1],
            "hive.metastore.glue.default-warehouse-dir": warehouse,
            "hive.metastore.glue.max-error-retries": "0",
        }
        return self.use(hive={"hive.metastore": "glue", **glue}, iceberg={"iceberg.catalog.type": "glue", **glue})

    def use(self, hive: Properties, iceberg: Properties, security: str = "allow-all") -> Self:
        permissive = {
            "hive.security": security,
            "hive.allow-register-partition-procedure": "true",
            "hive.non-managed-table-writes-enabled": "true",
        }
        catalogs = {
            "hive": ("hive", hive | permissive),
            "iceberg": ("iceberg", iceberg),
            "delta": ("delta_lake", hive | {"delta.register-table-procedure.enabled": "true"}),
        }
        self.reconnect()
        if catalogs != self.catalogs:
            for name, (connector, properties) in catalogs.items():
                listed = ", ".join(f"\"{key}\" = '{value}'" for key, value in (properties | self.s3).items())
                self.sql(f"DROP CATALOG IF EXISTS {name}")
                self.sql(f"CREATE CATALOG {name} USING {connector} WITH ({listed})")
            self.catalogs = catalogs
        return self

    def sql(self, statement: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self.connection.cursor().execute(statement).fetchall()]

    def outcome(self, statement: str) -> dict[str, Any]:
        try:
            return {"rows": self.sql(statement)}
        except TrinoQueryError as error:
            return {"error": f"{error.error_name}: {error.message}"}
