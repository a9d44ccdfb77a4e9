"""Apache Hive's own metastore on a private PostgreSQL, which skep is compared with and imports from."""

import subprocess
from pathlib import Path

from support.hive import HiveClient
from support.loopback import HOST, accepts_connections, free_ports, safe_environment
from support.process import Server
from support.skep import PROJECT

VERSIONS = ("2.3.10", "4.0.1")


class ApacheHive(Server):
    """`scripts/hive-metastore` on free ports.

    Under root, the user postgres must be able to enter `root` and its parents. pytest's folders do not allow that.
    """

    start_seconds = 900.0  # the first start downloads Hive
    poll_seconds = 0.05

    def __init__(self, root: Path, version: str) -> None:
        super().__init__(root)
        self.version = version
        self.thrift_port, self.postgres_port = free_ports(2)
        self.thrift_uri = f"thrift://{HOST}:{self.thrift_port}"

    def command(self) -> list[str | Path]:
        script = PROJECT / "scripts/hive-metastore"
        return [script, self.version, self.root, str(self.thrift_port), str(self.postgres_port)]

    def environment(self) -> dict[str, str]:
        return safe_environment()

    def is_ready(self) -> bool:
        return accepts_connections(self.thrift_port)

    def thrift(self) -> HiveClient:
        return HiveClient(self.thrift_port)

    def analyze(self) -> None:
        """Gives PostgreSQL's planner the statistics that it would gather by itself some time after a bulk load."""
        self.run_sql("VACUUM ANALYZE;\nCHECKPOINT;\n")

    def run_sql(self, script: str) -> None:
        connection = f"host={HOST} port={self.postgres_port} user=hive dbname=postgres"
        command = ["psql", "--quiet", "--no-psqlrc", "--set", "ON_ERROR_STOP=1", connection]
        subprocess.run(command, input=script, text=True, check=True)
