"""Jobs as users define, start and watch them: files, chains, triggers, retries and rulesets, by every interface."""

import json
import secrets
import signal
import sqlite3
import subprocess
from contextlib import closing

import pyarrow.dataset
import pytest
import yaml
from botocore.exceptions import ClientError

from support.aws import refusal
from support.loopback import safe_environment, wait_until
from support.rest import Rest
from support.skep import BINARY, PROJECT

SLOW = "SELECT id, sleep_ms(60000) IS NULL AS late FROM events"
BROKEN = "SELECT no_such_column FROM events"


class Lake:
    """A database with the JSON table `events`, which starts with one row. Each job writes the table of its name."""

    def __init__(self, skep):
        self.skep, self.glue, self.db = skep, skep.glue(), f"d{secrets.token_hex(4)}"
        self.folder = skep.lake / self.db / "events"
        self.folder.mkdir(parents=True)
        table = {"name": f"{self.db}.events", "location": str(self.folder), "format": "json"}
        self.apply(databases=[{"name": self.db}], tables=[table | {"columns": {"id": "bigint"}}])
        self.land(1)

    def __getitem__(self, name):
        return f"{self.db}_{name}"

    def land(self, *ids):
        (self.folder / f"{ids[0]}.json").write_text("".join(json.dumps({"id": number}) + "\n" for number in ids))

    def apply(self, command="apply", check=True, **sections):
        return self.skep.cli(command, "-", input=yaml.safe_dump(sections, sort_keys=False), check=check)

    def declaration(self, name, sql="SELECT id FROM events", source="events", **more):
        sources, target = {"events": f"{self.db}.{source}"}, {"table": f"{self.db}.{name}"}
        return {"name": self[name], "sources": sources, "sql": sql, "target": target} | more

    def job(self, name, *arguments, **more):
        self.apply(jobs=[self.declaration(name, *arguments, **more)])
        return self[name]

    def run(self, name, *options, check=True):
        return json.loads(self.skep.cli("run", self[name], "--json", *options, check=check).stdout)

    def runs(self, name):
        """Oldest first."""
        return self.glue.get_job_runs(JobName=self[name])["JobRuns"][::-1]

    def ended(self, name, count=1):
        """The job's runs, once so many have ended."""
        wait_until(lambda: sum("CompletedOn" in run for run in self.runs(name)) >= count, f"{name} to end", pause=0.02)
        return self.runs(name)

    def column(self, table, name="id"):
        location = self.glue.get_table(DatabaseName=self.db, Name=table)["Table"]["StorageDescriptor"]["Location"]
        return sorted(pyarrow.dataset.dataset(location.removeprefix("file:")).to_table()[name].to_pylist())

    def trigger(self, name, kind, job, **more):
        actions = [{"JobName": self[job], "Arguments": more.pop("arguments", {})}]
        return self.glue.create_trigger(Name=self[name], Type=kind, Actions=actions, **more)["Name"]

    def restart_after(self, statement):
        self.skep.stop()
        with closing(sqlite3.connect(self.skep.data / "skep.db")) as state, state:
            state.execute(statement)
        self.skep.start()


@pytest.fixture
def lake(skep):
    return Lake(skep)


def states(runs):
    return [run["JobRunState"] for run in runs]


class TestDefinitionFiles:
    def test_every_option_survives_an_export(self, lake):
        db = lake.db
        source = {"table": f"{db}.events", "where": "dt > $since", "bookmark": True, "on_rewrite": "ignore"}
        job = {
            "name": lake["all"],
            "description": "Has: everything",
            "sources": {"z": source | {"resolve": {"id": "quarantine"}}, "a": {"table": f"{db}.other"}},
            "arguments": {"since": "007"},
            "sql": "SELECT *\nFROM z  -- it's all\n",
            "quality": "Rules = [ RowCount > 0 ]",
            "target": {
                "table": f"{db}.all",
                "location": "s3://lake/all",
                "partition_by": ["dt"],
                "mode": "merge",
                "key": ["id"],
                "file_size": "64MB",
                "max_partitions": 5,
                "rejects": f"{db}.bad",
            },
            "limits": {"memory_mb": 512, "threads": 1},
            "schedule": "cron(0 6 * * ? 2099)",
            "after": [lake.job("first")],
            "timeout_seconds": 90,
            "retries": 2,
            "max_concurrent_runs": 3,
        }
        compaction = {"table": f"{db}.all", "where": "dt < 'b'", "file_size": "1GB", "schedule": "cron(0 3 * * ? 2099)"}
        ruleset = {"name": lake["rules"], "table": f"{db}.all", "rules": "Rules = [ RowCount > 1 ]"}
        lake.apply(jobs=[job], compactions=[compaction], rulesets=[ruleset])

        exported = lake.skep.cli("export", db).stdout
        found, as_text = yaml.load(exported, yaml.BaseLoader), yaml.load(yaml.safe_dump(job), yaml.BaseLoader)
        assert (found["jobs"][0], found["compactions"], found["rulesets"]) == (as_text, [compaction], [ruleset])
        assert lake.skep.cli("plan", "-", input=exported).stdout == "No changes.\n"

        job["sources"] = dict(reversed(job["sources"].items()))
        del job["schedule"]
        plan = lake.apply("plan", jobs=[job | {"retries": 1}]).stdout
        assert all(part in plan for part in ("retries", "schedule", "first source", "1 to update")), plan
        seen = lake.glue.get_job(JobName=job["name"])["Job"]
        assert (seen["Command"], seen["MaxRetries"], seen["Timeout"]) == ({"Name": "sql"}, 2, 2)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"target": {"table": "a.b", "mode": "upsert"}}, "one of append, replace_partitions, merge"),
            ({"target": {"table": "a.b", "mode": "merge"}}, "a merge needs a key"),
            ({"target": {"table": "a.b", "file_size": "big"}}, "a size such as 128MB"),
            ({"sources": {"e": {"table": "a.b", "bookmarks": True}}}, "unknown key 'bookmarks'"),
            ({"sources": ["a.b"]}, "must be a mapping"),
            ({"schedule": "daily"}, "daily"),
            ({"after": ["nobody"]}, "no such job or crawler"),
            ({"quality": "Rules = [ RowCounts > 0 ]"}, "RowCounts"),
        ],
    )
    def test_a_mistake_is_named_and_nothing_is_applied(self, skep, glue, change, message):
        good = {"name": "good", "sources": {"e": "a.e"}, "sql": "FROM e", "target": {"table": "a.b"}}
        result = skep.cli(
            "apply", "-", input=json.dumps({"jobs": [good, good | {"name": "bad"} | change]}), check=False
        )
        assert result.returncode == 2
        assert message in result.stderr
        assert refusal(glue.get_job, JobName="good")[0] == "EntityNotFoundException"

    def test_a_chain_may_be_turned_round_but_not_closed(self, lake):
        lake.apply(jobs=[lake.declaration("b", after=[lake["a"]]), lake.declaration("a")])
        closing_it = lake.declaration("a", after=[lake["b"]])
        assert "would run after itself" in lake.apply(jobs=[closing_it], check=False).stderr
        lake.apply(jobs=[closing_it, lake.declaration("b")])


class TestRuns:
    def test_a_run_records_what_it_did(self, lake):
        lake.land(2, 3)
        lake.job(
            "out", "SELECT id, id % 2 AS odd FROM events", target={"table": f"{lake.db}.out", "partition_by": "odd"}
        )
        preview = lake.skep.cli("run", lake["out"], "--dry-run").stdout
        assert f"Would read {lake.db}.events: 2 files" in preview
        assert ["3", "1"] in [line.split() for line in preview.splitlines()]
        assert lake.runs("out") == []

        run = lake.run("out")
        report = run["Report"]
        assert ([source["Table"] for source in report["Sources"]], report["Target"]) == (
            [f"{lake.db}.events"],
            f"{lake.db}.out",
        )
        assert (report["RowsIn"], report["RowsOut"], sorted(report["Partitions"])) == (3, 3, ["odd=0", "odd=1"])
        assert report["BytesIn"] == sum(file.stat().st_size for file in lake.folder.iterdir())
        assert len(report["PhaseMilliseconds"]) > 2
        assert "committed 3 rows" in lake.skep.cli("run-report", run["Id"], "--log").stdout
        assert "read 3 rows, wrote 3" in lake.skep.cli("runs", lake["out"]).stdout
        assert lake["out"] in lake.skep.cli("jobs").stdout

    def test_arguments_are_values_and_a_misspelt_one_is_refused(self, lake):
        lake.job("out", "SELECT id, $run_label AS label FROM events", arguments={"run_label": "usual"})
        wrong = lake.skep.cli("run", lake["out"], "--arg", "run=x", check=False)
        assert (wrong.returncode, "has no $run in" in wrong.stderr) == (2, True)
        lake.run("out")
        lake.land(2)
        lake.run("out", "--arg", "run-label=it's; --")
        assert lake.column("out", "label") == ["it's; --", "usual"]

    def test_limits_reach_the_engine(self, lake):
        settings = "SELECT current_setting('threads') || ' ' || current_setting('memory_limit') AS text"
        lake.job("out", settings, limits={"threads": 3, "memory_mb": 700})
        assert lake.run("out", "--dry-run")["Report"]["Preview"] == [["3 700.0 MiB"]]

    def test_one_runs_at_a_time_until_it_is_stopped(self, lake):
        glue, job = lake.glue, lake.job("slow", SLOW, retries=3)
        run = glue.start_job_run(JobName=job)["JobRunId"]
        assert refusal(glue.start_job_run, JobName=job)[0] == "ConcurrentRunsExceededException"
        assert refusal(glue.delete_job, JobName=job)[0] == "ConcurrentModificationException"
        reply = glue.batch_stop_job_run(JobName=job, JobRunIds=[run, "jr_0"])
        assert reply["SuccessfulSubmissions"] == [{"JobName": job, "JobRunId": run}]
        assert reply["Errors"][0]["ErrorDetail"]["ErrorCode"] == "EntityNotFoundException"
        assert lake.skep.cli("run-report", run, "--wait", check=False).returncode == 1
        assert states(lake.runs("slow")) == ["STOPPED"]

    def test_an_interrupt_stops_the_run(self, lake):
        environment = safe_environment() | {"SKEP_URL": lake.skep.url}
        with subprocess.Popen([BINARY, "run", lake.job("slow", SLOW)], env=environment) as command:
            wait_until(lambda: lake.runs("slow"), "the start")
            command.send_signal(signal.SIGINT)
            assert command.wait(30) == 1
        assert states(lake.runs("slow")) == ["STOPPED"]

    def test_a_timeout_is_not_retried(self, lake):
        lake.job("slow", SLOW, timeout_seconds=1, retries=1)
        assert lake.run("slow", check=False)["JobRunState"] == "TIMEOUT"
        assert len(lake.runs("slow")) == 1

    def test_a_failure_is_retried_so_often(self, lake):
        result = lake.skep.cli("run", lake.job("bad", BROKEN, retries=2), check=False)
        assert (result.returncode, result.stderr.count("is retried")) == (1, 2)
        runs = lake.runs("bad")
        assert [(run["Attempt"], run.get("PreviousRunId")) for run in runs] == [
            (0, None),
            (1, runs[0]["Id"]),
            (2, runs[1]["Id"]),
        ]
        assert "no_such_column" in runs[2]["ErrorMessage"]

    def test_last_remembers_the_runs_that_published(self, lake):
        lake.job("out", quality="Rules = [ RowCount > last() ]")
        lake.run("out")
        assert lake.run("out")["Report"]["Empty"]
        lake.land(2)
        failed = lake.run("out", check=False)
        assert failed["JobRunState"] == "FAILED"
        lake.land(3)
        lake.run("out")
        assert lake.column("out") == [1, 2, 3]
        (listed,) = lake.glue.list_data_quality_results(Filter={"JobRunId": failed["Id"]})["Results"]
        result = lake.glue.get_data_quality_result(ResultId=listed["ResultId"])
        assert (result["JobName"], result["Score"], result["RuleResults"][0]["Result"]) == (lake["out"], 0, "FAIL")


class TestChains:
    def test_after_waits_for_all_and_only_for_success(self, lake):
        lake.job("a")
        lake.job("b", BROKEN)
        lake.job("c", source="a", after=[lake["a"], lake["b"]])
        lake.run("a")
        lake.run("b", check=False)
        assert lake.runs("c") == []
        lake.job("b")
        lake.run("b")
        assert states(lake.ended("c")) == ["SUCCEEDED"]
        assert lake.column("c") == [1]
        lake.run("a")
        assert len(lake.runs("c")) == 1

    def test_a_job_follows_a_crawler_of_the_same_file(self, lake):
        landing = lake.folder.parent / "landing"
        landing.mkdir()
        (landing / "a.json").write_text('{"id": 7}\n')
        crawler = {"name": lake["crawler"], "database": lake.db, "targets": [str(landing)]}
        lake.apply(jobs=[lake.declaration("out", source="landing", after=[lake["crawler"]])], crawlers=[crawler])
        lake.glue.start_crawler(Name=lake["crawler"])
        assert states(lake.ended("out")) == ["SUCCEEDED"]
        assert lake.column("out") == [7]

    def test_what_waits_for_a_busy_job_starts_once_and_outlives_a_crash(self, private_skep):
        lake = Lake(private_skep)
        lake.job("a")
        lake.job("b", SLOW, after=[lake["a"]])
        for number in (2, 3, 4):
            lake.land(number)
            lake.run("a")
        assert states(lake.runs("b")) == ["RUNNING"]
        lake.job("b", after=[lake["a"]])
        private_skep.stop(signal.SIGKILL)
        private_skep.start()
        assert states(lake.ended("b", 2)) == ["FAILED", "SUCCEEDED"]
        assert lake.column("b") == [1, 2, 3, 4]

    def test_schedules_start_jobs_compactions_and_active_triggers(self, private_skep):
        lake, schedule = Lake(private_skep), "cron(0 6 * * ? 2099)"
        for name in ("triggered", "idle", "small"):
            lake.job(name)
        lake.run("small")
        lake.land(2)
        lake.run("small")
        lake.job("timed", schedule=schedule)
        lake.trigger("on", "SCHEDULED", "triggered", Schedule=schedule, StartOnCreation=True)
        lake.trigger("off", "SCHEDULED", "idle", Schedule=schedule)
        private_skep.cli("compact", f"{lake.db}.small", "--schedule", schedule)
        lake.restart_after("UPDATE definitions SET due_time = 1 WHERE due_time IS NOT NULL")

        assert states(lake.ended("timed")) == ["SUCCEEDED"]
        assert lake.ended("triggered")[0]["TriggerName"] == lake["on"]
        assert lake.runs("idle") == []
        rest = Rest(private_skep.http_port)
        (compaction,) = rest("GET", "/v1/runs", kind="compaction")["JobRuns"]
        assert "2 rows, 1 file" in private_skep.cli("run-report", compaction["Id"], "--wait").stdout
        private_skep.cli("compact", f"{lake.db}.small", "--schedule", "none")
        assert rest("GET", "/v1/compactions")["Compactions"] == []

    def test_conditional_triggers_follow_only_triggered_runs(self, lake):
        def watch(name, logical, *conditions):
            lake.job(name, "SELECT id, $why AS why FROM events")
            listed = [{"LogicalOperator": "EQUALS", "JobName": lake[job], "State": state} for job, state in conditions]
            predicate = {"Logical": logical, "Conditions": listed}
            lake.trigger(
                name, "CONDITIONAL", name, Predicate=predicate, StartOnCreation=True, arguments={"--why": name}
            )

        lake.job("good")
        lake.job("bad", BROKEN, retries=1)
        watch("both", "AND", ("good", "SUCCEEDED"), ("bad", "FAILED"))
        watch("either", "ANY", ("good", "FAILED"), ("bad", "FAILED"))
        watch("stopped", "AND", ("bad", "FAILED"))
        lake.skep.cli("triggers", "--stop", lake["stopped"])
        listed = {line.split()[0]: " ".join(line.split()[1:]) for line in lake.skep.cli("triggers").stdout.splitlines()}
        assert listed[lake["stopped"]] == f"DEACTIVATED when {lake['bad']} FAILED {lake['stopped']}"
        lake.run("bad", check=False)
        assert lake.runs("either") == []

        lake.glue.start_trigger(Name=lake.trigger("second", "ON_DEMAND", "bad"))
        assert states(lake.ended("either")) == ["SUCCEEDED"]
        assert (len(lake.runs("bad")), lake.runs("both")) == (4, [])
        lake.glue.start_trigger(Name=lake.trigger("first", "ON_DEMAND", "good"))
        lake.ended("both")
        assert (lake.column("both", "why"), len(lake.runs("either")), lake.runs("stopped")) == (["both"], 1, [])


class TestGlue:
    def test_a_sql_job_runs_its_file_with_glues_arguments_and_bookmarks(self, lake):
        glue, job, script = lake.glue, lake["out"], lake.folder.parent / "job.yaml"
        declaration = lake.declaration("out", "SELECT id, $a || $b || $c AS text FROM events", arguments={"a": "file"})
        script.write_text(yaml.safe_dump(declaration))
        glue.create_job(
            Name=job,
            Role="r",
            Command={"Name": "sql", "ScriptLocation": str(script)},
            DefaultArguments={"--a": "1", "--b": "default"},
            NonOverridableArguments={"--c": "3"},
        )

        def run(**more):
            started = glue.start_job_run(JobName=job, Arguments={"--b": "2", "--c": "run"} | more)["JobRunId"]
            lake.skep.cli("run-report", started, "--wait", check=False)
            return glue.get_job_run(JobName=job, RunId=started)["JobRun"]

        first = run()["Id"]
        lake.land(2)
        second = run()["Id"]
        assert lake.column("out", "text") == ["123", "123"]
        entry = glue.get_job_bookmark(JobName=job)["JobBookmarkEntry"]
        assert (entry["RunId"], entry["PreviousRunId"], entry["Run"]) == (second, first, 2)
        assert glue.reset_job_bookmark(JobName=job, RunId=first)["JobBookmarkEntry"]["RunId"] == first
        run(**{"--job-bookmark-option": "job-bookmark-pause"})
        assert lake.column("out") == [1, 2, 2]
        pages = glue.get_paginator("get_job_runs").paginate(JobName=job, PaginationConfig={"PageSize": 2})
        assert [len(page["JobRuns"]) for page in pages] == [2, 1]

        script.write_text("sql: [")
        assert str(script) in run()["ErrorMessage"]
        glue.delete_job(JobName=job)
        glue.delete_job(JobName=job)
        assert "has consumed nothing" in lake.skep.cli("bookmark", lake.job("out")).stdout

    def test_a_script_outside_the_allowed_places_is_not_read(self, lake, tmp_path):
        script = tmp_path / "job.yaml"
        script.write_text(yaml.safe_dump(lake.declaration("out")))
        lake.glue.create_job(Name=lake["out"], Role="r", Command={"Name": "sql", "ScriptLocation": str(script)})
        assert "--allow-path" in lake.run("out", check=False)["ErrorMessage"]

    def test_other_commands_are_stored_and_refused_by_name(self, lake):
        glue, job = lake.glue, lake["spark"]
        members = {
            "Role": "r",
            "Command": {"Name": "pythonshell", "ScriptLocation": "s3://b/x.py"},
            "WorkerType": "G.1X",
        }
        glue.create_job(Name=job, Tags={"team": lake.db}, **members)
        assert members.items() <= glue.get_job(JobName=job)["Job"].items()
        assert glue.list_jobs(Tags={"team": lake.db}, MaxResults=1)["JobNames"] == [job]
        assert glue.batch_get_jobs(JobNames=[job, "none"])["JobsNotFound"] == ["none"]
        code, message = refusal(glue.start_job_run, JobName=job)
        assert (code, "'pythonshell'" in message) == ("InvalidInputException", True)

    def test_sending_a_declared_job_back_keeps_its_declaration(self, lake):
        job = lake.job("out")
        seen = lake.glue.get_job(JobName=job)["Job"]
        lake.glue.update_job(JobName=job, JobUpdate={"Command": seen["Command"], "MaxRetries": 1})
        assert lake.run("out")["Report"]["RowsOut"] == 1
        assert "settings made through Glue" in lake.apply(jobs=[lake.declaration("out")]).stdout
        assert lake.glue.get_job(JobName=job)["Job"]["MaxRetries"] == 0

    def test_rest_takes_a_job_as_json(self, lake):
        rest, db = Rest(lake.skep.http_port), lake.db
        definition = {
            "Sources": [{"Name": "e", "Table": f"{db}.events"}],
            "Sql": "FROM e",
            "Target": {"Table": f"{db}.out"},
        }
        rest("POST", "/v1/jobs", {"Name": lake["out"], "Definition": definition})
        run = rest("POST", f"/v1/jobs/{lake['out']}/runs")["JobRunId"]
        wait_until(lambda: "CompletedOn" in rest("GET", f"/v1/runs/{run}", wait=5)["JobRun"], "the end")
        assert lake.column("out") == [1]
        assert rest.send("POST", "/v1/jobs", {"Name": "x", "Definition": {"Sql": "FROM e"}}).status == 400

    def test_rulesets_judge_a_table(self, lake):
        glue, table = lake.glue, {"DatabaseName": lake.db, "TableName": "events"}
        names = [lake["mixed"], lake["good"]]
        glue.create_data_quality_ruleset(
            Name=names[0], Ruleset='Rules = [IsUnique "id", RowCount > 5]', TargetTable=table
        )
        glue.create_data_quality_ruleset(Name=names[1], Ruleset='Rules = [RowCountMatch "other" = 1.0]')
        assert (
            refusal(glue.update_data_quality_ruleset, Name=names[0], Ruleset="Rules = [")[0] == "InvalidInputException"
        )
        assert [r["Name"] for r in glue.list_data_quality_rulesets(Filter={"TargetTable": table})["Rulesets"]] == names[
            :1
        ]

        source = {"GlueTable": table}
        run = glue.start_data_quality_ruleset_evaluation_run(
            DataSource=source, Role="r", RulesetNames=names, AdditionalDataSources={"other": source}
        )["RunId"]
        lake.skep.cli("run-report", run, "--wait")
        ended = glue.get_data_quality_ruleset_evaluation_run(RunId=run)
        results = glue.batch_get_data_quality_result(ResultIds=[*ended["ResultIds"], f"{run}-3"])
        assert (ended["Status"], results["ResultsNotFound"]) == ("SUCCEEDED", [f"{run}-3"])
        assert [
            (r["RulesetName"], r["Score"], [x["Result"] for x in r["RuleResults"]]) for r in results["Results"]
        ] == [
            (names[0], 0.5, ["PASS", "FAIL"]),
            (names[1], 1.0, ["PASS"]),
        ]
        first = glue.list_data_quality_results(Filter={"DataSource": source}, MaxResults=1)
        second = glue.list_data_quality_results(Filter={"DataSource": source}, NextToken=first["NextToken"])
        assert [result["ResultId"] for result in first["Results"] + second["Results"]] == ended["ResultIds"]
        listed = glue.list_data_quality_ruleset_evaluation_runs(Filter={"DataSource": source})["Runs"]
        assert [found["RunId"] for found in listed] == [run]

        judged = lake.skep.cli("evaluate", names[0], check=False)
        assert (judged.returncode, "FAIL  RowCount > 5" in judged.stdout) == (6, True)
        lake.skep.cli("rulesets", "--delete", names[0])
        listing = lake.skep.cli("rulesets").stdout
        assert [name in listing for name in names] == [False, True]

    def test_a_predicate_chooses_the_partitions_to_judge(self, lake):
        lake.land(2, 3)
        lake.job(
            "out", "SELECT id, id % 2 AS odd FROM events", target={"table": f"{lake.db}.out", "partition_by": "odd"}
        )
        lake.run("out")
        lake.apply(rulesets=[{"name": lake["two"], "rules": "Rules = [ RowCount = 2 ]"}])
        table = {"DatabaseName": lake.db, "TableName": "out", "AdditionalOptions": {"pushDownPredicate": "odd = 1"}}
        run = lake.glue.start_data_quality_ruleset_evaluation_run(
            DataSource={"GlueTable": table}, Role="r", RulesetNames=[lake["two"]]
        )["RunId"]
        assert "PASS" in lake.skep.cli("run-report", run, "--wait").stdout


def test_the_demo_curates_each_event_once(tmp_path):
    folder = tmp_path / "demo"
    environment = safe_environment() | {"SKEP": str(BINARY)}
    subprocess.run([PROJECT / "examples/clickstream/demo", folder], env=environment, check=True, timeout=120)
    raw = [json.loads(line) for file in folder.glob("raw/events/*/*") for line in file.read_text().splitlines()]
    expected = sorted({event["event_id"] for event in raw if event["event_type"] != "heartbeat"})
    curated = pyarrow.dataset.dataset(folder / "warehouse/curated.db/events").to_table()
    assert sorted(curated["event_id"].to_pylist()) == expected


def test_queued_runs_wait_their_turn_and_outlive_a_restart(private_skep):
    lake = Lake(private_skep)
    name = lake.job("queue", "SELECT id, $n::INT AS n, sleep_ms($pause::INT) IS NULL AS late FROM events")

    def start(n, pause=0, **more):
        arguments = {"--n": str(n), "--pause": str(pause), "--job-bookmark-option": "job-bookmark-disable"}
        return lake.glue.start_job_run(JobName=name, Arguments=arguments, **more)["JobRunId"]

    start(0, 60000, JobRunQueuingEnabled=True)
    ids = [start(n, JobRunQueuingEnabled=True) for n in (1, 2, 3)]
    with pytest.raises(ClientError, match="ConcurrentRunsExceeded"):
        start(4)
    lake.glue.batch_stop_job_run(JobName=name, JobRunIds=[ids[1]])
    assert states(lake.runs("queue")) == ["RUNNING", "WAITING", "STOPPED", "WAITING"]
    private_skep.kill()
    private_skep.start()
    runs = lake.ended("queue", 4)
    assert states(runs) == ["FAILED", "SUCCEEDED", "STOPPED", "SUCCEEDED"]
    assert runs[1]["CompletedOn"] <= runs[3]["StartedOn"]
    assert lake.column("queue", "n") == [1, 3]


def test_a_job_can_queue_all_its_runs(private_skep):
    lake = Lake(private_skep)
    script = private_skep.lake / "slow.yaml"
    script.write_text(yaml.safe_dump(lake.declaration("slow", SLOW)))
    command = {"Name": "sql", "ScriptLocation": str(script)}
    lake.glue.create_job(Name=lake["slow"], Role="unused", Command=command, JobRunQueuingEnabled=True)
    for _ in range(2):
        lake.glue.start_job_run(JobName=lake["slow"])
    with pytest.raises(ClientError, match="ConcurrentRunsExceeded"):
        lake.glue.start_job_run(JobName=lake["slow"], JobRunQueuingEnabled=False)
    assert states(lake.runs("slow")) == ["RUNNING", "WAITING"]
