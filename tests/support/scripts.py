"""Runs of Glue scripts without Spark.

A stand-in spark-submit runs the driver in plain Python. The script only says who it is and waits for its last line, so
a test can act for it meanwhile.
"""

import json
import secrets
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest
from botocore.exceptions import ClientError

from support.loopback import wait_until
from support.pipeline import LocalStore, Pipeline, Row, S3Store, parquet
from support.rest import Answer, Rest
from support.skep import Skep

STAND_IN = f"""#!{sys.executable} -S
import json, os, sys
start = next(i for i, word in enumerate(sys.argv) if word.endswith("glue_driver.py"))
os.environ["SUBMITTED"] = json.dumps(sys.argv[1:])
os.execv(sys.executable, [sys.executable, "-S", *sys.argv[start:]])
"""

SCRIPT = """import json, os, sys
path = os.path.join(os.environ["MEETING"], os.environ["SKEP_RUN"])
os.mkfifo(path + ".end")
with open(path + ".new", "w") as file:
    json.dump({"argv": sys.argv, "env": dict(os.environ), "pid": os.getpid(), "files": os.listdir()}, file)
os.rename(path + ".new", path)
exec(open(path + ".end").read())
"""

ENABLE = {"--job-bookmark-option": "job-bookmark-enable"}
COLUMNS = [{"Name": "id", "Type": "bigint"}, {"Name": "v", "Type": "string"}]
KEYS = [{"Name": "p", "Type": "string"}]


def spark_options(root: Path, env: Mapping[str, str] | None = None) -> tuple[tuple[str, Path], dict[str, str]]:
    """For a server that runs the stand-in."""
    submit = root / "spark-submit"
    submit.write_text(STAND_IN)
    submit.chmod(0o755)
    return ("--spark-submit", submit), dict(env or {}) | {"MEETING": str(root)}


class Run:
    def __init__(self, lake: "Lake", job: str, **request: Any) -> None:
        self.lake, self.job, self.rest = lake, job, Rest(lake.skep.http_port)
        self.id = lake.glue.start_job_run(JobName=job, **request)["JobRunId"]
        self.path = Path(lake.skep.env["MEETING"], self.id)
        wait_until(self.path.exists, "the script", pause=0.005)
        self.seen = json.loads(self.path.read_text())
        self.submitted = json.loads(self.seen["env"]["SUBMITTED"])
        self.settings = dict(word.split("=", 1) for word in self.submitted if word.startswith("spark."))

    def send(self, action: str, **members: Any) -> Answer:
        body = {"Token": self.seen["env"]["SKEP_RUN_TOKEN"]} | members
        return self.rest.send("POST", f"/v1/runs/{self.id}/{action}", body)

    def call(self, action: str, **members: Any) -> Any:
        answer = self.send(action, **members)
        assert answer.status < 300, answer.body
        return answer.json if answer.body else None

    def refusal(self, action: str, **members: Any) -> str:
        return self.send(action, **members).fault()[2]

    def read(self, **source: Any) -> list[str]:
        """The names of the files that it is given."""
        source = source if "Paths" in source else {"Table": f"{self.lake.db}.events"} | source
        planned = self.call("sources", Source={"Name": "events"} | source)
        return sorted(file["Path"].rsplit("/", 1)[1] for file in planned["Files"])

    def sink(self, name: str, is_table: bool = True, **more: Any) -> dict[str, Any]:
        table = {"Table": f"{self.lake.db}.{name}"} if is_table else {}
        return table | {"Location": self.lake.location(name), "Columns": COLUMNS, "PartitionKeys": KEYS} | more

    def write(self, name: str, *rows: Row, finish: bool = True, **more: Any) -> None:
        sink = self.call("sinks", Sink=self.sink(name, **more))
        for p in {row[1] for row in rows}:
            body = parquet([row for row in rows if row[1] == p])
            self.lake.store.put(f"{sink['Folder']}p={p}/part-00000-abc.c000.snappy.parquet", body)
        self.lake.store.put(f"{sink['Folder']}_SUCCESS", b"")
        if finish:
            self.call(f"sinks/{sink['SinkId']}/finish", Rows=len(rows))

    def outcome(self) -> Any:
        def ended() -> bool:
            return "CompletedOn" in self.rest("GET", f"/v1/runs/{self.id}", wait=5)["JobRun"]

        wait_until(ended, "the run's end")
        return self.rest("GET", f"/v1/runs/{self.id}")["JobRun"]

    def end(self, last_line: str = "pass", state: str = "SUCCEEDED") -> Any:
        self.path.with_suffix(".end").write_text(last_line)
        outcome = self.outcome()
        assert outcome["JobRunState"] == state, outcome
        return outcome


class Lake(Pipeline):
    def __init__(self, skep: Skep, store: LocalStore | S3Store) -> None:
        super().__init__(skep, store, f"d{secrets.token_hex(3)}")
        self.glue = skep.glue()
        self.script = f"{store.root}/{self.db}-script.py"
        store.put(self.script, SCRIPT.encode())
        self.default_job = self.define("job", DefaultArguments=ENABLE)

    def define(self, name: str, **settings: Any) -> Any:
        settings = {"Command": {"Name": "glueetl", "ScriptLocation": self.script}} | settings
        return self.glue.create_job(Name=f"{self.db}_{name}", Role="unused", **settings)["Name"]

    def start(self, job: str | None = None, **request: Any) -> Run:
        return Run(self, job or self.default_job, **request)

    def refusal(self, job: str | None = None, **request: Any) -> Any:
        with pytest.raises(ClientError) as refused:
            self.glue.start_job_run(JobName=job or self.default_job, **request)
        return refused.value.response["Error"]["Message"]
