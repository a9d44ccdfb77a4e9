"""How skep starts and ends Spark, seen by a stand-in for spark-submit. tests/interop has the real one."""

import json
import os
import signal
import sys
from itertools import pairwise
from pathlib import Path

import pytest

from support.access import new_key
from support.loopback import SECRET_KEY, wait_until
from support.pipeline import LocalStore, Pipeline
from support.process import descendants
from support.rest import Rest
from support.skep import run_skep

STAND_IN = """#!{python}
import json, os, pathlib, signal, subprocess, sys, time
root, arguments = pathlib.Path(__file__).parent, sys.argv[1:]
{before}
stray = subprocess.Popen(["sleep", "600"], start_new_session=True)
seen = {{"arguments": arguments, "environment": dict(os.environ), "processes": [os.getpid(), stray.pid]}}
if "--properties-file" in arguments:
    file = pathlib.Path(arguments[arguments.index("--properties-file") + 1])
    seen |= {{"file": str(file), "properties": file.read_text(), "mode": file.stat().st_mode & 0o777}}
print("started", flush=True)
(root / "seen.new").write_text(json.dumps(seen))
(root / "seen.new").rename(root / "seen")
{then}
"""
POLITE = "signal.signal(signal.SIGTERM, lambda *_: sys.exit((root / 'left').touch()))"


class Scene(Pipeline):
    def __init__(self, start_skep, root, *options, before="", then="time.sleep(600)", env=None, **job):
        self.root, program = root, root / "spark submit"
        program.write_text(STAND_IN.format(python=sys.executable, before=before, then=then))
        program.chmod(0o755)
        skep = start_skep(*options, env={"SKEP_SPARK_SUBMIT": str(program)} | (env or {}))
        super().__init__(skep, LocalStore(skep.lake))
        self.rest = Rest(skep.http_port)
        self.land((1, "a", "x"))
        self.name = self.job("out", engine="spark", **job)

    def start(self):
        self.id = self.rest("POST", f"/v1/jobs/{self.name}/runs", {})["JobRunId"]

    def seen(self):
        wait_until((self.root / "seen").exists, "the stand-in")
        return json.loads((self.root / "seen").read_text())

    def record(self):
        return self.rest("GET", f"/v1/runs/{self.id}")["JobRun"]

    def end(self):
        wait_until(lambda: self.record().get("CompletedOn"), "the run's end", 60, 0.02)
        return self.record()

    def survivors(self):
        return [pid for pid in self.seen()["processes"] if Path(f"/proc/{pid}").exists()]


def settings_of(arguments):
    return dict(value.split("=", 1) for flag, value in pairwise(arguments) if flag == "--conf")


def test_without_the_option_a_job_is_stored_but_does_not_start(local_pipeline):
    job = local_pipeline.job("out", engine="spark")
    skep = local_pipeline.skep
    assert "with --spark-submit PATH" in skep.cli("run", job, check=False).stderr
    assert Rest(skep.http_port)("GET", f"/v1/jobs/{job}")["Job"]["Definition"]["Engine"] == "spark"
    exported = skep.cli("export", "d").stdout
    assert "engine: spark" in exported
    skep.cli("plan", "-", "--check", input=exported)
    assert "engine" in skep.cli("plan", "-", input=exported.replace("engine: spark", "engine: embedded")).stdout


def test_only_an_admin_defines_a_job_that_runs_on_spark(start_skep, tmp_path):
    scene = Scene(start_skep, tmp_path)
    skep, rest, path = scene.skep, scene.rest, f"/v1/jobs/{scene.name}"
    exported, definition = skep.cli("export", "d").stdout, rest("GET", path)["Job"]["Definition"]
    admin, writer = (new_key(skep.data, role, role) for role in ("admin", "write"))
    changed = exported.replace("SELECT id", "SELECT 1 AS id").encode()
    for method, route, body in (
        ("POST", "/v1/apply", changed),
        ("POST", "/v1/jobs", {"Name": "other", "Definition": definition}),
        ("PUT", path, {"Definition": definition}),
        ("PUT", path, {"Command": {"Name": "sql"}, "DefaultArguments": {"a": "b"}}),
    ):
        assert rest.send(method, route, body, writer.basic).fault()[:2] == (403, "AccessDeniedException"), body
    rest("POST", "/v1/plan", changed, headers=writer.basic)
    rest("POST", "/v1/apply", exported.encode(), headers=writer.basic)
    rest("POST", "/v1/apply", changed, headers=admin.basic)

    file = skep.lake / "job.yaml"
    file.write_text(exported[exported.index("jobs:") :].replace(scene.name, "filed"))
    job = {"Role": "unused", "Command": {"Name": "sql", "ScriptLocation": str(file)}}
    writer.glue(skep).create_job(Name="filed", **job)
    skep.env |= writer.env
    result = skep.cli("run", "filed", check=False)
    assert "must be defined with an admin key" in result.stdout + result.stderr
    admin.glue(skep).update_job(JobName="filed", JobUpdate=job)
    writer.glue(skep).start_job_run(JobName="filed")
    scene.seen()


@pytest.mark.parametrize("kind", ["orc", "avro"])
def test_the_embedded_engine_points_to_spark(local_pipeline, kind):
    local_pipeline.declare("t", kind, {"id": "bigint"})
    local_pipeline.job("out", source={"table": "d.t"})
    assert f"is {kind}, which only a job with `engine: spark` reads" in local_pipeline.failure("out")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--spark-submit", "/no/such/file"], "which is not a program"),
        (["--spark-master", "local"], "need --spark-submit"),
        (["--spark-submit", "true", "--spark-conf", "secret.key=hunter2"], "starts with 'spark.', not 'secret.key'\n"),
    ],
)
def test_wrong_options(tmp_path, options, message):
    ports = "--thrift", "127.0.0.1:0", "--http", "127.0.0.1:0"
    assert message in run_skep("serve", "--data", tmp_path, *ports, *options, check=False).stderr


def test_the_command_line_points_spark_here_and_shows_no_secret(start_skep, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text("spark.executor.cores 3")
    settings = "spark.jars=a.jar,b.jar,spark.x=$(id); `id`,spark.log.level=INFO,spark.authenticate.secret=hunter2\\ é"
    leak = "print(os.environ['AWS_SECRET_ACCESS_KEY']); raise OSError('no hunter' + '2\\\\ é')"
    env = {"SKEP_SPARK_CONF": settings, "SPARK_CONF_DIR": str(tmp_path)}
    scene = Scene(start_skep, tmp_path, "--spark-master", "local[1]", then=leak, env=env)
    scene.start()
    run, seen = scene.end(), scene.seen()

    arguments, environment = seen["arguments"], seen["environment"]
    assert arguments[:6] == ["--deploy-mode", "client", "--name", scene.name, "--master", "local[1]"]
    assert Path(arguments[-1]).is_file()
    assert Path(environment["PYTHONPATH"].split(os.pathsep)[0], "skep_engine").is_dir()
    expected = {
        "spark.hadoop.hive.metastore.uris": scene.skep.thrift_uri,
        "spark.hadoop.fs.s3a.endpoint": environment["AWS_ENDPOINT_URL"],
        "spark.hadoop.fs.s3.impl": "org.apache.hadoop.fs.s3a.S3AFileSystem",
        "spark.jars": "a.jar,b.jar",
        "spark.x": "$(id); `id`",
        "spark.log.level": "INFO",
    }
    assert expected.items() <= settings_of(arguments).items()
    assert seen["properties"] == "spark.executor.cores 3\n\nspark.authenticate.secret=hunter2\\u005c\\u0020é\n"
    assert seen["mode"] == 0o600
    assert not Path(seen["file"]).exists()
    assert (run["JobRunState"], run["ErrorMessage"]) == ("FAILED", "OSError: no [hidden]")
    assert environment.pop("AWS_SECRET_ACCESS_KEY") == SECRET_KEY
    shown = json.dumps([arguments, environment, run, scene.skep.log()])
    assert "hunter2" not in shown
    assert SECRET_KEY not in shown
    assert scene.survivors() == []


def test_a_stop_ends_even_a_driver_that_ignores_it(start_skep, tmp_path):
    scene = Scene(start_skep, tmp_path, before="signal.signal(signal.SIGTERM, signal.SIG_IGN)")
    scene.start()
    wait_until(lambda: "started" in scene.record().get("Log", ""), "the output of a run that is going")
    assert len(scene.survivors()) == 2
    scene.skep.cli("stop", scene.id)
    assert scene.end()["JobRunState"] == "STOPPED"
    assert scene.survivors() == []


def test_a_timeout_ends_the_driver(start_skep, tmp_path):
    scene = Scene(start_skep, tmp_path, timeout_seconds=1)
    scene.start()
    assert scene.end()["JobRunState"] == "TIMEOUT"
    assert descendants(scene.skep.pid) == []


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_the_driver_takes_its_leave_when_skep_ends(start_skep, tmp_path, how):
    scene = Scene(start_skep, tmp_path, before=POLITE)
    scene.start()
    assert len(scene.survivors()) == 2
    scene.skep.stop(how)
    wait_until(lambda: not scene.survivors(), "the driver's end")
    assert (tmp_path / "left").exists()


def test_a_driver_that_does_nothing_commits_nothing(start_skep, tmp_path):
    scene = Scene(start_skep, tmp_path, then="")
    assert "ended before its work was done" in scene.failure("out")
    scene.job("out")
    assert scene.run("out")["Report"]["RowsOut"] == 1
