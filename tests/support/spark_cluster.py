"""A Spark standalone cluster on loopback: a master, and two workers of one core each."""

import json
import os
import sys
import sysconfig
import urllib.request
from contextlib import ExitStack, suppress
from pathlib import Path
from signal import SIGKILL
from typing import Any, Self

from support.java import QUICK_JVM, class_path
from support.loopback import HOST, accepts_connections, free_ports, safe_environment, wait_until
from support.process import Server, descendants

SPARK_HOME = Path(sysconfig.get_path("purelib"), "pyspark")
SPARK_SUBMIT = SPARK_HOME / "bin/spark-submit"


def spark_environment(root: Path) -> dict[str, str]:
    """What each of Spark's processes needs to stay on loopback and inside `root`."""
    return {
        "SPARK_HOME": str(SPARK_HOME),
        "SPARK_CONF_DIR": str(root),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_HOSTNAME": HOST,
        "SPARK_LOCAL_DIRS": str(root / "local"),
        "SPARK_LAUNCHER_OPTS": " ".join(QUICK_JVM),
        "PYSPARK_PYTHON": sys.executable,
        "LC_ALL": "C.UTF-8",
    }


class Daemon(Server):
    """The master or a worker. It has no AWS keys, so executors get theirs from the driver."""

    start_seconds = 300
    poll_seconds = 0.1

    def __init__(self, root: Path, main: str, *arguments: str | Path) -> None:
        super().__init__(root)
        self.port, self.web_port = free_ports(2)
        self.main, self.arguments = main, arguments

    def command(self) -> list[str | Path]:
        return [
            *("java", "-Xmx256m", *QUICK_JVM, "-Dspark.master.rest.enabled=false", "-cp", f"{SPARK_HOME}/jars/*"),
            *(f"org.apache.spark.deploy.{self.main}", "--host", HOST, "--port", str(self.port)),
            *("--webui-port", str(self.web_port), *self.arguments),
        ]

    def environment(self) -> dict[str, str]:
        keyless = {name: value for name, value in safe_environment().items() if "ACCESS_KEY" not in name}
        return keyless | spark_environment(self.root) | {"SPARK_SCALA_VERSION": "2.13"}

    def is_ready(self) -> bool:
        return accepts_connections(self.port) and accepts_connections(self.web_port)

    def kill(self) -> None:
        """With its executors, as when its machine is lost."""
        executors = descendants(self.pid) if self.running else []
        super().kill()
        for pid in executors:
            with suppress(ProcessLookupError):
                os.kill(pid, SIGKILL)

    def __exit__(self, *_: object) -> None:
        self.kill()


class SparkCluster:
    """Start a skep with `*cluster.options` and `env=cluster.env`, and it runs its Spark jobs here."""

    def __init__(self, root: Path) -> None:
        self.master = Daemon(root / "master", "master.Master")
        self.url = f"spark://{HOST}:{self.master.port}"
        self.workers = [
            Daemon(root / name, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", root / name, self.url)
            for name in ("worker1", "worker2")
        ]
        self.env = spark_environment(root)
        jars, jvm = class_path("spark", "spark-avro"), " ".join(QUICK_JVM)
        self.settings = {
            "spark.driver.extraClassPath": jars,
            "spark.executor.extraClassPath": jars,
            "spark.driver.extraJavaOptions": f"{jvm} -Djava.io.tmpdir={root}",
            "spark.executor.extraJavaOptions": jvm,
            "spark.executor.memory": "1g",
            "spark.hadoop.hadoop.tmp.dir": f"{root}/hadoop",
            "spark.hadoop.hive.exec.scratchdir": f"{root}/hive",
            "spark.hadoop.fs.s3a.aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "spark.sql.shuffle.partitions": "2",
        }
        self.options = [f"--spark-submit={SPARK_SUBMIT}", f"--spark-master={self.url}"]
        self.options += [f"--spark-conf={name}={value}" for name, value in self.settings.items()]
        self.daemons = ExitStack()

    def state(self) -> Any:
        """The master's view, with `workers`, `activeapps` and `completedapps`."""
        with urllib.request.urlopen(f"http://{HOST}:{self.master.web_port}/json/", timeout=60) as reply:
            return json.load(reply)

    def revive(self) -> None:
        """Starts the workers that are not running, and waits until the master has them all."""
        for worker in self.workers:
            if not worker.running:
                worker.port, worker.web_port = free_ports(2)
                worker.start()
        ports = {worker.port for worker in self.workers}
        wait_until(lambda: ports <= {worker["port"] for worker in self.state()["workers"]}, "the workers", 300, 0.2)

    def __enter__(self) -> Self:
        with ExitStack() as daemons:
            for daemon in self.master, *self.workers:
                daemons.enter_context(daemon)
            self.revive()
            self.daemons = daemons.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.daemons.close()
