"""The server's side of Glue scripts. Each test makes the calls that `awsglue` would, and writes what Spark would."""

import os
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

from support.access import Key, new_key
from support.loopback import wait_until
from support.pipeline import LocalStore, S3Store
from support.proxy import s3_error
from support.rest import Rest
from support.scripts import COLUMNS, ENABLE, Lake, spark_options
from support.skep import Skep

A, B, C = (1, "x", "a"), (2, "y", "b"), (3, "x", "c")


@pytest.fixture(scope="module")
def server(tmp_path_factory, minio):
    root = tmp_path_factory.mktemp("scripts")
    options, env = spark_options(root, minio.env)
    bucket = minio.new_bucket()
    with Skep(root / "skep", *options, "--allow-path", f"s3://{bucket}/", env=env) as skep:
        yield skep, {"local": LocalStore(skep.lake), "s3": S3Store(minio, bucket)}


@pytest.fixture
def lake(server):
    return Lake(server[0], server[1]["local"])


@pytest.fixture(params=["local", "s3"])
def any_lake(server, request):
    return Lake(server[0], server[1][request.param])


def test_sinks_and_bookmark_are_published_together_at_the_commit(any_lake):
    lake = any_lake
    lake.land(A, B)
    run = lake.start()
    assert run.read() == ["0000.json"]
    run.write("out", A)
    run.write("out", B, C)
    run.write("folder", A, B, is_table=False)
    assert (lake.rows("out"), lake.rows_by_path("out"), lake.rows_by_path("folder")) == ([], [], [])
    run.call("commit")
    assert (lake.rows("out"), lake.rows_by_path("folder")) == ([A, B, C], [A, B])
    run.call("commit")
    report = run.end()["Report"]
    assert (report["RowsOut"], report["FilesOut"], report["Partitions"]) == (5, 5, ["p=x", "p=y"])
    assert "RowsIn" not in report
    assert (lake.rows("out"), lake.rows_by_path("folder"), lake.locations("folder")) == ([A, B, C], [A, B], {})
    assert lake.leftovers("out") == lake.leftovers("folder") == []
    lake.land(C)
    run = lake.start()
    assert run.read() == ["0001.json"]
    run.call("commit")
    run.end()
    assert "Wrote" not in lake.skep.cli("run-report", run.id).stdout


def test_a_script_that_fails_publishes_nothing_and_shows_its_error(any_lake):
    lake = any_lake
    lake.land(A)
    run = lake.start()
    run.read()
    run.write("out", A)
    run.write("folder", A, is_table=False)
    message = run.end("raise KeyError('price')", "FAILED")["ErrorMessage"]
    assert message == f"{lake.db}-script.py, line 7: KeyError: 'price'"
    assert lake.store.keys(lake.location("out")) == lake.store.keys(lake.location("folder")) == []
    assert lake.locations("out") == {}
    assert run.send("commit").status == 404
    run = lake.start()
    assert run.read() == ["0000.json"]
    run.end()


def test_a_script_that_never_commits_is_published_at_its_end(lake):
    lake.land(A)
    run = lake.start()
    run.read()
    assert "its bookmarks stay" in run.end()["Log"]
    run = lake.start()
    assert run.read() == ["0000.json"]
    run.write("out", A)
    run.end("sys.exit(0)")
    assert lake.rows("out") == [A]
    run = lake.start()
    assert run.read() == []
    assert run.end()["Report"]["Empty"]


def test_each_commit_lasts_and_a_run_that_committed_is_not_retried(lake):
    job = lake.define("twice", DefaultArguments=ENABLE, MaxRetries=1)
    lake.land(A)
    run = lake.start(job)
    for row, name in (A, "0000.json"), (B, "0001.json"):
        assert run.read() == [name]
        run.write("out", row)
        run.call("commit")
        lake.land(B)
    run.write("out", C)
    assert not run.end("sys.exit(3)", "FAILED")["IsRetried"]
    assert lake.rows("out") == [A, B]
    assert lake.glue.get_job_bookmark(JobName=job)["JobBookmarkEntry"]["Run"] == 1
    lake.glue.reset_job_bookmark(JobName=job, RunId=run.id)
    run = lake.start(job)
    assert run.read() == ["0002.json"]
    run.end()
    assert [run["JobRunState"] for run in lake.glue.get_job_runs(JobName=job)["JobRuns"]] == ["SUCCEEDED", "FAILED"]


def test_a_write_that_failed_holds_the_bookmark_back_unless_it_is_repeated(lake):
    lake.land(A)
    run = lake.start()
    run.read()
    run.write("out", A, finish=False)
    assert "did not finish" in run.refusal("commit")
    assert "did not finish" in run.end(state="FAILED")["ErrorMessage"]
    run = lake.start()
    assert run.read() == ["0000.json"]
    run.write("out", A, finish=False)
    run.write("out", A)
    run.end()
    assert (lake.rows("out"), lake.leftovers("out")) == ([A], [])


def test_work_that_is_not_whole_moves_no_bookmark(lake):
    def start(**request):
        run = lake.start(**request)
        planned = run.call("sources", Source={"Name": "events", "Table": f"{lake.db}.events"})
        run.write("out", A)
        run.call("errors", Error="KeyError: 'price'")
        return run, planned["Advances"]

    lake.land(A)
    run, advances = start()
    assert advances
    assert "after an error (KeyError: 'price')" in run.end(state="FAILED")["ErrorMessage"]
    run, _ = start()
    assert "the bookmarks stay, because a sink was left out" in run.refusal("commit", Unfinished="a sink was left out")
    run.end(state="FAILED")
    assert lake.rows("out") == []
    run, _ = start()
    run.call("commit")
    run.end()
    run, advances = start(Arguments={"--job-bookmark-option": "job-bookmark-disable"})
    run.end()
    assert (advances, lake.rows("out")) == (False, [A, A])


def test_bookmark_options(lake):
    def read(job=None, **arguments):
        run = lake.start(job, Arguments={f"--job-bookmark-{name}": value for name, value in arguments.items()})
        names = run.read()
        assert len(run.read(Name="")) == 2
        run.call("commit")
        run.end()
        return run.id, names

    both = [Path(lake.land(row)).name for row in (A, B)]
    plain = lake.define("plain")
    assert read(plain)[1] == read(plain)[1] == both
    paused, names = read(option="job-bookmark-pause")
    enabled, again = read()
    assert names == again == both
    assert read()[1] == []
    assert read(option="job-bookmark-disable")[1] == both
    assert read(option="job-bookmark-pause", to=enabled, **{"from": paused})[1] == both


def test_each_source_has_a_bookmark_of_its_own(lake):
    lake.land(A)
    lake.declare("other", "json", {"id": "bigint"})
    run = lake.start()
    run.read()
    assert "used twice" in run.refusal("sources", Source={"Name": "events", "Table": f"{lake.db}.other"})
    run.call("commit")
    assert run.read(Name="second") == ["0000.json"]
    assert "another table" in run.refusal("sources", Source={"Name": "events", "Table": f"{lake.db}.other"})
    assert "another table" in run.refusal("sources", Source={"Name": "events", "Paths": [lake.location("events")]})
    run.end()


def test_partitions_are_pruned_by_a_filter_or_by_name(lake):
    lake.declare("days", "json", {"id": "bigint"}, partition_by={"day": "int"})
    for day in 1, 2, 10:
        lake.land(A, key=f"day={day}/{day}.json", table="days")
    days = {"Table": f"{lake.db}.days"}
    run = lake.start()
    assert run.read(Where="day > 2", **days) == ["10.json"]
    run.call("commit")
    found = run.call("sources", Source=days | {"Name": "events", "ListsPartitions": True, "Where": "day < 5"})
    assert found["Partitions"] == [{"Name": "day=1", "Values": ["1"]}, {"Name": "day=2", "Values": ["2"]}]
    assert run.read(Name="", Partitions=[], **days) == []
    assert run.read(Partitions=["day=2", "day=10"], **days) == ["2.json"]
    run.call("commit")
    assert run.read(**days) == ["1.json"]
    run.end()


def test_paths_are_read_under_a_bookmark(any_lake):
    lake, top = any_lake, any_lake.location("events")
    for key in "a.json", "a.tmp", "_hidden.json", "deep/b.json":
        lake.land(A, key=key)
    run = lake.start()
    assert run.read(Paths=[top, f"{top}/", f"{top}/a.json", f"{top}/none"], Exclusions=["**.tmp"]) == ["a.json"]
    run.call("commit")
    assert run.read(Paths=[top], Recurses=True, Exclusions=["*.tmp"]) == ["b.json"]
    run.call("commit")
    assert run.read(Name="", Paths=[f"{top}/deep/b.json"]) == ["b.json"]
    lake.land(A, B, key="a.json")
    assert "has been rewritten" in run.refusal("sources", Source={"Name": "events", "Paths": [top]})
    assert "recurse is off" in run.end()["Log"]
    run = lake.start(Arguments={"--on-rewrite": "reread"})
    assert run.read(Paths=[top]) == ["a.json", "a.tmp"]
    run.end()


def test_a_sink_follows_the_rules_of_a_target(lake):
    run = lake.start()
    run.write("out", A)
    assert "partitioned by [p]" in run.refusal("sinks", Sink=run.sink("out", PartitionKeys=[]))
    run.call("commit")
    wider = [*COLUMNS, {"Name": "Note", "Type": "string"}]
    for change, words in [
        ({"Columns": wider, "KeepsSchema": True}, "no column 'note' of type string"),
        ({"Columns": [{"Name": "id", "Type": "boolean"}]}, "incompatible"),
        ({"Location": lake.location("elsewhere")}, "lies at"),
        ({"Table": f"{lake.db}.events", "Location": None}, "only to Parquet tables"),
        ({"PartitionKeys": [{"Name": "_p", "Type": "string"}]}, "readers would skip"),
        ({"Columns": [*COLUMNS, {"Name": "ID", "Type": "int"}]}, "two fields are named 'id'"),
        ({"Columns": [{"Name": "id"}]}, "a name and a type"),
        ({"Table": None, "Location": str(lake.skep.root / "outside")}, "--allow-path"),
    ]:
        assert words in run.refusal("sinks", Sink=run.sink("out") | change)
    assert "--allow-path" in run.refusal("sources", Source={"Paths": [str(lake.skep.data)]})
    narrow = run.call("sinks", Sink=run.sink("out", Columns=[{"Name": "ID", "Type": "int"}]))
    assert narrow["Columns"] == COLUMNS
    assert "the same storage" in run.refusal(f"sinks/{narrow['SinkId']}/finish", Rows=1)
    run.write("out", B, Columns=wider)
    run.end()
    columns = lake.glue.get_table(DatabaseName=lake.db, Name="out")["Table"]["StorageDescriptor"]["Columns"]
    assert ([column["Name"] for column in columns], lake.rows("out")) == (["id", "v", "note"], [A, B])


def test_a_source_is_held_until_the_commit_and_crossed_scripts_do_not_hang(lake):
    first = lake.start()
    first.write("left", A)
    first.write("right", A)
    first.call("commit")
    second = lake.start(lake.define("second"))
    first.read(Table=f"{lake.db}.left")
    second.read(Table=f"{lake.db}.right")
    first.write("right", B)
    second.write("left", C)
    first.path.with_suffix(".end").write_text("pass")
    wait_until(lambda: "waiting" in first.rest("GET", f"/v1/runs/{first.id}")["JobRun"].get("Progress", ""), "a wait")
    assert "run it again" in second.end(state="FAILED")["ErrorMessage"]
    assert first.outcome()["JobRunState"] == "SUCCEEDED"
    assert (lake.rows("left"), lake.rows("right")) == ([A], [A, B])


def test_arguments_and_workers_reach_spark(any_lake):
    lake = any_lake
    lake.store.put(f"{lake.store.root}/helper.py", b"")
    logs = lake.location("logs")
    defaults = {
        "--day": "default",
        "--kept": "a b; $(c)",
        "--spark-event-logs-path": logs,
        "--conf": "spark.executor.cores=3 --conf spark.x=a=b",
        "--extra-py-files": f"{lake.store.root}/helper.py",
    }
    settings = {"WorkerType": "G.2X", "NumberOfWorkers": 3, "NonOverridableArguments": {"--fixed": "yes"}}
    job = lake.define("set", DefaultArguments=defaults, **settings)
    given = {"--day": "--7", "--fixed": "no", "--JOB_NAME": "other", "--db-password": "hunter22"}
    run = lake.start(job, Arguments=given, NumberOfWorkers=5)
    words = " ".join(run.seen["argv"])
    for part in f"--JOB_NAME {job} ", f"--JOB_RUN_ID {run.id} ", "--fixed yes", "--day=--7", "--db-password hunter22":
        assert part in words
    assert "a b; $(c)" in run.seen["argv"] and not {"default", "no", "other"} & set(run.seen["argv"])
    hidden = "hunter22", run.seen["env"]["SKEP_RUN_TOKEN"], run.seen["env"]["SKEP_KEY"].split(":")[1]
    assert not any(secret in " ".join(run.submitted) for secret in hidden)
    wanted = {"executor.cores": "3", "executor.memory": "20g", "executor.instances": "4", "cores.max": "12", "x": "a=b"}
    wanted |= {"eventLog.enabled": "true", "eventLog.dir": logs}
    assert {name: run.settings[f"spark.{name}"] for name in wanted} == wanted
    assert run.settings["spark.submit.pyFiles"].endswith("/helper.py") and "helper.py" in run.seen["files"]
    log = run.end("print(sys.argv, os.environ)")["Log"]
    assert "--db-password" in log and not any(secret in log for secret in hidden)


def test_what_cannot_start_is_refused(lake, glue):
    for name in "--extra-py-files", "--extra-jars", "--conf", "--scriptLocation", "extra_files":
        assert "only the job's definition" in lake.refusal(Arguments={name: "a=b"})
    assert "Scala" in lake.refusal(lake.define("scala", DefaultArguments={"--job-language": "scala"}))
    assert "WorkerType" in lake.refusal(WorkerType="Z.2X")
    assert "--on-rewrite" in lake.refusal(Arguments={"--on-rewrite": "never"})
    assert "no dry run" in lake.skep.cli("run", lake.default_job, "--dry-run", check=False).stderr
    (lake.skep.root / "outside.py").write_text("")
    job = lake.define("outside", Command={"Name": "glueetl", "ScriptLocation": str(lake.skep.root / "outside.py")})
    result = lake.skep.cli("run", job, check=False)
    assert "--allow-path" in result.stdout + result.stderr
    glue.create_job(Name=lake.db, Role="unused", Command={"Name": "glueetl", "ScriptLocation": lake.script})
    with pytest.raises(ClientError, match="--spark-submit"):
        glue.start_job_run(JobName=lake.db)


def test_only_the_script_may_call_and_a_stop_ends_it(lake):
    run = lake.start()
    run.write("out", A)
    assert run.send("commit", Token="guess").status == 403
    lake.glue.batch_stop_job_run(JobName=run.job, JobRunIds=[run.id])
    assert run.outcome()["JobRunState"] == "STOPPED"
    assert not os.path.exists(f"/proc/{run.seen['pid']}")
    assert lake.store.keys(lake.location("out")) == []


def test_with_keys_an_admin_defines_a_script_and_a_writer_starts_it(start_skep, tmp_path):
    options, env = spark_options(tmp_path)
    skep = start_skep(*options, env=env)
    lake = Lake(skep, LocalStore(skep.lake))
    admin, writer = (new_key(skep.data, role, role) for role in ("admin", "write"))
    lake.glue = writer.glue(skep)
    for command in {"Name": "glueetl"}, {}:
        job = {"Role": "unused", "Command": command | {"ScriptLocation": lake.script}}
        with pytest.raises(ClientError, match=r"AccessDenied.*admin"):
            lake.glue.create_job(Name="other", **job)
        with pytest.raises(ClientError, match=r"AccessDenied.*admin"):
            lake.glue.update_job(JobName=lake.default_job, JobUpdate=job)
    admin.glue(skep).update_job(JobName=lake.default_job, JobUpdate=job)
    run = lake.start()
    assert run.send("commit").status == 401
    lent = Key(*run.seen["env"]["SKEP_KEY"].split(":"))
    assert run.rest("GET", "/v1/whoami", headers=lent.basic)["Role"] == "write"
    client = "runpy.run_path(os.environ['SKEP_PYTHON'] + '/awsglue/_skep.py')"
    run.path.with_suffix(".end").write_text(f"import runpy; {client}['call']('commit')")
    wait_until(lambda: "CompletedOn" in lake.glue.get_job_run(JobName=run.job, RunId=run.id)["JobRun"], "the end")
    assert lake.glue.get_job_run(JobName=run.job, RunId=run.id)["JobRun"]["JobRunState"] == "SUCCEEDED"
    assert run.rest.send("GET", "/v1/whoami", headers=lent.basic).status == 401


def test_a_crash_discards_what_is_not_committed_and_finishes_what_is(start_skep, tmp_path, minio, bucket, s3_proxy):
    def refuse_copies(request):
        return s3_error(403, "AccessDenied") if "x-amz-copy-source" in request.headers else s3_proxy.forward(request)

    store = S3Store(minio, bucket)
    options, env = spark_options(tmp_path, s3_proxy.env)
    lake = Lake(start_skep(*options, warehouse=store.root, env=env), store)
    lake.land(A, B)
    for commits in False, True:
        run = lake.start()
        assert run.read() == ["0000.json"]
        run.write("out", A, B)
        run.write("folder", A, B, is_table=False)
        if commits:
            s3_proxy.answer = refuse_copies
            assert "not yet published" in run.refusal("commit")
        lake.skep.kill()
        s3_proxy.answer = s3_proxy.forward
        lake.skep.start()
        outcome = run.outcome()
        assert (outcome["JobRunState"], "committed is kept" in outcome["ErrorMessage"]) == ("FAILED", commits)
        expected = [A, B] if commits else []
        assert lake.rows("out") == lake.rows_by_path("folder") == expected
        assert lake.leftovers("out") == lake.leftovers("folder") == []
    run = lake.start()
    assert run.read() == []
    run.end()


def test_a_scripts_lineage_is_the_tables_that_its_runs_used(lake):
    lake.land(A)
    run = lake.start()
    run.read()
    for name, is_table in ("out", True), ("other", True), ("folder", False):
        run.write(name, A, is_table=is_table)
    run.end()
    graph = Rest(lake.skep.http_port)("GET", f"/v1/databases/{lake.db}/tables/events/lineage")
    assert {node["TableName"] for node in graph["Nodes"] if node["Kind"] == "table"} == {"events", "out", "other"}
