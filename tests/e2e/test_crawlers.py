"""Stored crawlers through Glue: their definitions, runs, schedules and child processes."""

import json
import os
import signal
import socket
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from support.aws import refusal
from support.lakes import crawl, findings, write
from support.loopback import HOST


def settings(name, path, **more):
    return {"Name": name, "Role": "r", "DatabaseName": name, "Targets": {"S3Targets": [{"Path": str(path)}]}} | more


def until(look):
    deadline = time.monotonic() + 30
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def last_crawl(glue, name):
    def look():
        crawler = glue.get_crawler(Name=name)["Crawler"]
        return crawler["State"] == "READY" and crawler.get("LastCrawl")

    return until(look)


def test_a_definition_comes_back_and_an_update_keeps_the_rest(glue, db):
    given = settings(db, "s3://lake/raw/", TablePrefix="gw_", Schedule="cron(15 2 * * ? 2099)", Tags={"team": db})
    glue.create_crawler(**given, LineageConfiguration={"CrawlerLineageSettings": "ENABLE"})
    assert refusal(glue.create_crawler, **given)[0].startswith("AlreadyExists")
    glue.update_crawler(Name=db, Description="new")
    crawler = glue.get_crawler(Name=db)["Crawler"]
    assert (crawler["Description"], crawler["TablePrefix"], crawler["Version"]) == ("new", "gw_", 2)
    assert crawler["Schedule"] == {"ScheduleExpression": given["Schedule"], "State": "SCHEDULED"}
    assert crawler["LineageConfiguration"] == {"CrawlerLineageSettings": "ENABLE"}
    assert glue.list_crawlers(Tags={"team": db})["CrawlerNames"] == [db]

    glue.stop_crawler_schedule(CrawlerName=db)
    assert glue.get_crawler(Name=db)["Crawler"]["Schedule"]["State"] == "NOT_SCHEDULED"
    glue.start_crawler_schedule(CrawlerName=db)
    assert refusal(glue.start_crawler_schedule, CrawlerName=db)[0].startswith("SchedulerRunning")
    glue.update_crawler(Name=db, Schedule="")
    assert refusal(glue.start_crawler_schedule, CrawlerName=db)[0].startswith("NoSchedule")

    glue.delete_crawler(Name=db)
    assert refusal(glue.get_crawler, Name=db)[0].startswith("EntityNotFound")
    glue.create_crawler(**settings(db, "s3://lake/raw/"))
    assert glue.get_tags(ResourceArn=f"arn:aws:glue:us-east-1::crawler/{db}")["Tags"] == {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Targets": {"JdbcTargets": [{"Path": "db/%"}]}}, "JDBC targets are not supported"),
        ({"Targets": {"DynamoDBTargets": [{"Path": "t"}]}}, "DynamoDB targets are not supported"),
        ({"Targets": {}}, "needs a target"),
        ({"Targets": {"S3Targets": [{"Path": "gs://a/b"}]}}, "S3 and local folders only"),
        ({"Targets": {"S3Targets": [{"Path": "s3://a/b", "Exclusions": ["{a"]}]}}, "a { is never closed"),
        ({"Targets": {"S3Targets": [{"Path": "s3://a/b", "SampleSize": 250}]}}, "from 1 to 249"),
        ({"Schedule": "cron(0 6 * * * *)"}, "one of the two day fields must be ?"),
        ({"Configuration": "{"}, "Configuration is not valid"),
        ({"Classifiers": ["absent"]}, "no classifier 'absent'"),
        ({"RecrawlPolicy": {"RecrawlBehavior": "CRAWL_EVENT_MODE"}}, "CRAWL_EVENT_MODE is not supported"),
    ],
)
def test_what_cannot_work_is_refused_by_name(glue, change, message):
    answer = ": ".join(refusal(glue.create_crawler, **settings("refused", "s3://a/b") | change))
    assert answer.startswith("InvalidInputException")
    assert message in answer


def test_classifiers(glue, db):
    glue.create_classifier(CsvClassifier={"Name": db, "Delimiter": "~", "ContainsHeader": "PRESENT"})
    glue.update_classifier(CsvClassifier={"Name": db, "QuoteSymbol": "'"})
    stored = glue.get_classifier(Name=db)["Classifier"]["CsvClassifier"]
    assert (stored["Delimiter"], stored["QuoteSymbol"], stored["ContainsHeader"]) == ("~", "'", "PRESENT")
    assert {"CsvClassifier": stored} in glue.get_classifiers()["Classifiers"]
    glue.delete_classifier(Name=db)
    assert "JSON classifiers" in refusal(glue.create_classifier, JsonClassifier={"Name": db, "JsonPath": "$.a"})[1]


def test_history_and_metrics(skep, glue, db):
    glue.create_crawler(**settings(db, skep.lake / db))
    glue.start_crawler(Name=db)
    assert last_crawl(glue, db)["Status"] == "FAILED"
    write(skep.lake / db, {"t/a.csv": "id,n\n1,2\n"})
    crawl(skep, "--crawler", db, "--dry-run")
    glue.start_crawler(Name=db)
    assert last_crawl(glue, db)["Status"] == "SUCCEEDED"

    [metrics] = glue.get_crawler_metrics(CrawlerNameList=[db])["CrawlerMetricsList"]
    assert (metrics["TablesCreated"], metrics["TablesUpdated"], metrics["TablesDeleted"]) == (1, 0, 0)
    page = glue.list_crawls(CrawlerName=db, MaxResults=1)
    [done], [failed] = page["Crawls"], glue.list_crawls(CrawlerName=db, NextToken=page["NextToken"])["Crawls"]
    assert (done["State"], json.loads(done["Summary"])["TablesCreated"]) == ("COMPLETED", 1)
    by_state = [{"FieldName": "STATE", "FilterOperator": "EQ", "FieldValue": "FAILED"}]
    assert glue.list_crawls(CrawlerName=db, Filters=by_state)["Crawls"] == [failed]
    assert "1 table created" in skep.cli("crawlers", db).stdout
    assert db in skep.cli("crawlers").stdout
    assert f"created {db}.t" in skep.cli("crawl-report", done["CrawlId"]).stdout
    assert f"CREATED: {db}.t" in skep.cli("crawl-report", done["CrawlId"], "--log").stdout


def test_a_catalog_target_creates_no_table(skep, glue, db):
    lake = write(skep.lake / db, {"t/n=1/a.csv": "id,v\n1,2\n"})
    crawl(skep, lake, "--database", db)
    write(lake, {"t/n=2/a.csv": "id,v\n1,2\n", "u/a.csv": "id,v\n1,2\n"})
    glue.create_crawler(Name=db, Role="r", Targets={"CatalogTargets": [{"DatabaseName": db, "Tables": ["t"]}]})
    summary = crawl(skep, "--crawler", db)["Summary"]
    assert (summary["TablesCreated"], summary["PartitionsAdded"]) == (0, 1)


@pytest.fixture
def stuck(start_skep):
    """A server whose crawler 'slow' is running, with a child that waits for an S3 that never answers."""
    with socket.create_server((HOST, 0)) as silent:
        server = start_skep(env={"AWS_ENDPOINT_URL": f"http://{HOST}:{silent.getsockname()[1]}"})
        server.glue().create_crawler(**settings("slow", "s3://lake/raw"))
        server.glue().start_crawler(Name="slow")
        silent.settimeout(30)
        with silent.accept()[0]:
            threads = Path(f"/proc/{server.process.pid}/task").iterdir()
            [child] = [int(child) for thread in threads for child in children_of(thread)]
            yield server, child


def children_of(thread):
    try:
        return (thread / "children").read_text().split()
    except FileNotFoundError:
        return []


def has_ended(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().split()[2] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_runs_do_not_overlap_and_can_be_stopped(stuck):
    server, child = stuck
    glue = server.glue()
    assert glue.get_crawler(Name="slow")["Crawler"]["State"] == "RUNNING"
    assert refusal(glue.start_crawler, Name="slow")[0].startswith("CrawlerRunning")
    assert refusal(glue.delete_crawler, Name="slow")[0].startswith("CrawlerRunning")
    assert refusal(glue.update_crawler, Name="slow", TablePrefix="x")[0].startswith("CrawlerRunning")
    glue.stop_crawler(Name="slow")
    assert last_crawl(glue, "slow")["Status"] == "CANCELLED"
    assert has_ended(child)
    assert refusal(glue.stop_crawler, Name="slow")[0].startswith("CrawlerNotRunning")


def test_a_crashed_child_fails_only_its_run(stuck):
    server, child = stuck
    os.kill(child, signal.SIGKILL)
    assert "signal 9" in last_crawl(server.glue(), "slow")["ErrorMessage"]


@pytest.mark.parametrize(("how", "status"), [(signal.SIGKILL, "FAILED"), (signal.SIGTERM, "CANCELLED")])
def test_the_child_dies_with_the_server(stuck, how, status):
    server, child = stuck
    server.stop(how)
    until(lambda: has_ended(child))
    server.start()
    assert last_crawl(server.glue(), "slow")["Status"] == status


def test_times_missed_while_down_make_one_run(private_skep):
    lake = write(private_skep.lake, {"t/a.csv": "id,n\n1,2\n"})
    private_skep.glue().create_crawler(**settings("yearly", lake, Schedule="0 0 1 1 *"))
    private_skep.stop()
    with closing(sqlite3.connect(private_skep.data / "skep.db")) as state, state:
        state.execute("UPDATE definitions SET due_time = 60")
    for _ in range(2):
        private_skep.start()
        glue = private_skep.glue()
        assert last_crawl(glue, "yearly")["Status"] == "SUCCEEDED"
        assert len(glue.list_crawls(CrawlerName="yearly")["Crawls"]) == 1
        private_skep.stop()


DEFINITIONS = """
databases: [{{name: {db}}}]
tables:
  - name: {db}.pinned
    location: {lake}/fixed
    format: csv
    csv: {{header: true}}
    columns: {{key: int}}
    partition_by: {{day: date}}
classifiers:
  - {{name: {db}, delimiter: "~", header: true}}
crawlers:
  - name: {db}
    database: {db}
    targets: [{lake}]
    exclude: ["**.tmp"]
    classifiers: [{db}]
    schedule: cron(0 6 * * ? 2099)
"""


def test_a_declared_crawler_only_adds_partitions_to_a_pinned_table(skep, glue, db):
    lake = write(skep.lake / db, {"loose/a.txt": "a~b\nx~y\n"})
    text = DEFINITIONS.format(db=db, lake=lake)
    skep.cli("apply", "-", input=text)
    assert skep.cli("plan", "-", input=text).stdout == "No changes.\n"
    exported = skep.cli("export", db).stdout
    assert "crawlers:" in exported
    assert skep.cli("plan", "-", input=exported).stdout == "No changes.\n"
    assert "on_vanish" in skep.cli("apply", "-", input=text + "    on_vanish: drop\n").stdout
    assert "-:13: exclusion" in skep.cli("plan", "-", input=text.replace("**.tmp", "["), check=False).stderr

    before = glue.get_table(DatabaseName=db, Name="pinned")["Table"]
    write(lake, {"fixed/day=2024-03-01/a.csv": "id\n1\n", "fixed/day=2024-03-02/a.csv": "id,more\n1.5,x\n"})
    report = crawl(skep, "--crawler", db)
    assert [(table["Name"], table["PartitionsAdded"]) for table in report["Tables"]] == [("pinned", 2), ("loose", 0)]
    assert [drift.rsplit("because ")[-1] for drift in findings(report)] == ["the table is pinned"] * 2
    assert glue.get_table(DatabaseName=db, Name="pinned")["Table"] == before
