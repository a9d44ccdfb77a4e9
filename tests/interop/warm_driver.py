"""One Spark application that serves many runs, so that each need not pay for Spark's start.

spark-submit runs this file. skep is given a stand-in for spark-submit, which hands its folder over and waits.
"""

import shlex
import sys
from pathlib import Path

from support.loopback import REGION, safe_environment
from support.process import Server
from support.skep import PROJECT
from support.spark_cluster import SPARK_SUBMIT

STAND_IN = """#!/bin/sh
root={root}
while [ -e "$root/hold" ]; do touch "$root/held"; sleep 0.05; done
mkfifo output
pwd >"$root/folders"
cat output
"""


class WarmDriver(Server):
    """While the file `hold` exists, runs wait before Spark reads anything, and make the file `held`."""

    start_seconds = 600
    poll_seconds = 0.2

    def __init__(self, root, cluster, minio):
        super().__init__(root)
        self.cluster, self.minio = cluster, minio
        self.hold, self.held, self.stand_in = self.root / "hold", self.root / "held", self.root / "spark-submit"
        self.stand_in.write_text(STAND_IN.format(root=shlex.quote(str(self.root))))
        self.stand_in.chmod(0o755)

    def command(self):
        settings = self.cluster.settings | {
            "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
            "spark.hadoop.fs.s3a.endpoint": self.minio.url,
            "spark.hadoop.fs.s3a.endpoint.region": REGION,
            "spark.hadoop.fs.s3a.path.style.access": "true",
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
        }
        options = [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
        return [SPARK_SUBMIT, "--master", self.cluster.url, *options, __file__]

    def environment(self):
        return safe_environment() | self.cluster.env | {"PYTHONPATH": f"{PROJECT}/engine/spark/python:{PROJECT}/tests"}

    def is_ready(self):
        return (self.root / "folders").exists()

    def __exit__(self, *_):
        if self.running:
            (self.root / "folders").write_text("\n")
        self.stop()


def main():
    import os
    import traceback
    from contextlib import redirect_stdout

    from pyspark.sql import SparkSession

    from skep_engine.driver import serve

    with SparkSession.builder.getOrCreate() as spark:
        os.mkfifo("folders")
        while folder := Path("folders").read_text().strip():
            with Path(folder, "output").open("w") as output, redirect_stdout(output):
                try:
                    serve(spark.newSession(), Path(folder))
                except Exception:
                    traceback.print_exc(file=sys.stdout)
            spark.catalog.clearCache()


if __name__ == "__main__":
    main()
