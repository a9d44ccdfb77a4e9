"""Metrics, webhooks and the log."""

import json
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hive_metastore.ttypes import NoSuchObjectException

from support.access import new_key
from support.loopback import CLOSED_URL, wait_until
from support.manual import example, page_text
from support.monitoring import Receiver, Scrape, log_records
from support.pipeline import LocalStore, Pipeline
from support.rest import Rest, definition
from support.skep import run_skep

PAGE = page_text("monitoring.md")
ENDLESS = "SELECT id, v, p FROM events WHERE id > (SELECT sum(hash(range)) FROM range(1000000000000))"


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def hooked(start_skep):
    """hooked(*receivers) gives a pipeline with one row to read, and a job `bad` that fails on it."""

    def start(*receivers):
        skep = start_skep(env={"SKEP_WEBHOOK": ",".join(getattr(each, "url", each) for each in receivers)})
        line = Pipeline(skep, LocalStore(skep.lake))
        line.job("bad", "SELECT id, error('<!channel> & co') AS v, p FROM events")
        line.land((1, "a", "x"))
        return line

    return start


def wait_for_outbox(skep):
    wait_until(lambda: Scrape(skep)("skep_webhook_deliveries_waiting") == 0, "an empty outbox", pause=0.02)


def test_calls_are_counted_by_protocol_and_operation(private_skep):
    def call_often(client):
        for _ in range(200):
            client.get_database("default")
        with pytest.raises(NoSuchObjectException):
            client.get_database("absent")

    with ThreadPoolExecutor() as pool:
        list(pool.map(call_often, [private_skep.thrift() for _ in range(4)]))
    rest = Rest(private_skep.http_port)
    rest.glue("GetDatabase", {"Name": "default"})
    rest.send("GET", "/v1/databases/absent")
    rest("GET", "/v1/events")
    scrape = Scrape(private_skep)
    thrift = {"protocol": "thrift", "operation": "get_database"}
    assert scrape("skep_calls_total", **thrift) == scrape("skep_call_duration_seconds_count", **thrift) == 804
    assert scrape("skep_call_errors_total", fault="client", **thrift) == 4
    assert scrape("skep_call_errors_total", fault="server", **thrift) == 0
    buckets = scrape.all("skep_call_duration_seconds_bucket", **thrift)
    assert buckets == sorted(buckets)
    assert buckets[-1] == 804
    assert scrape("skep_call_duration_seconds_sum", **thrift) > 0
    assert scrape.all("skep_calls_total", operation="GetDatabase") == [1, 1]
    assert scrape("skep_call_errors_total", protocol="rest", operation="GetDatabase", fault="client") == 1
    assert scrape("skep_call_errors_total", protocol="glue", operation="GetDatabase", fault="client") == 0
    assert len(scrape.all("skep_calls_total", protocol="rest")) == 2
    assert scrape.all("skep_call_duration_seconds_count", protocol="rest") == [1], "a call that may wait is not timed"


def test_a_client_cannot_invent_labels(private_skep):
    rest = Rest(private_skep.http_port)
    for number in range(3):
        rest.glue(f"Invented{number}", {})
        rest.send("GET", f"/v1/invented{number}")
        call = b"\x80\1\0\1\0\0\0\x09invented%d\0\0\0\1\0" % number
        rest.send("POST", "/metastore", call)
    scrape = Scrape(private_skep)
    assert "invented" not in scrape.text.lower()
    assert scrape.all("skep_calls_total", operation="unknown") == [3, 3, 3]


def test_requests_without_a_key_are_counted(private_skep):
    key = new_key(private_skep.data, "prometheus", "read")
    assert Rest(private_skep.http_port).send("GET", "/metrics").status == 401
    assert Scrape(private_skep, key.basic)("skep_calls_total", protocol="http", operation="unauthorized") == 1


def test_the_catalog_is_counted(private_skep):
    def counts():
        scrape = Scrape(private_skep)
        return scrape("skep_databases"), scrape("skep_tables"), scrape("skep_partitions")

    glue = private_skep.glue()
    for name in ("a", "b"):
        table = definition(name, keys="p:int")
        glue.create_table(DatabaseName="default", TableInput=table)
        parts = [{"Values": [str(p)], "StorageDescriptor": table["StorageDescriptor"]} for p in range(50)]
        glue.batch_create_partition(DatabaseName="default", TableName=name, PartitionInputList=parts)
    glue.delete_partition(DatabaseName="default", TableName="a", PartitionValues=["7"])
    assert counts() == (1, 2, 99)
    glue.delete_table(DatabaseName="default", Name="b")
    wait_until(lambda: counts() == (1, 1, 49), "a new count", pause=0.02)
    assert Scrape(private_skep)("skep_state_bytes") > 0


def test_a_job_is_measured_against_its_own_past(local_pipeline):
    line, skep = local_pipeline, local_pipeline.skep
    job = {"kind": "job", "name": line.job("out", quality='Rules = [RowCount > 0, IsUnique "id"]')}
    assert Scrape(skep).all("skep_runs_total", **job) == [0, 0, 0, 0]
    for count in (10, 11, 12, 13, 90, 2):
        assert Scrape(skep)("skep_run_usual_rows", **job) is None
        line.land(*[(number, "a", "x") for number in range(count)])
        line.run("out")
    written = time.time()
    line.run("out")  # finds nothing, and so is no part of any baseline
    scrape = Scrape(skep.restart())
    assert (scrape("skep_run_rows", **job), scrape("skep_run_usual_rows", **job)) == (2, 12)
    assert scrape("skep_runs_total", state="SUCCEEDED", **job) == 7
    assert 0 < scrape("skep_run_duration_seconds", **job) < 120
    assert 0 < scrape("skep_run_usual_duration_seconds", **job) < 120
    assert scrape("skep_run_memory_bytes", **job) > 20e6 < scrape("skep_run_usual_memory_bytes", **job)
    assert (scrape("skep_quality_rules_passed", **job), scrape("skep_quality_rules_failed", **job)) == (2, 0)
    last_write = scrape("skep_table_last_data_timestamp_seconds", table="d.out")
    assert written - 60 < last_write <= written
    assert last_write < scrape("skep_run_last_success_timestamp_seconds", **job)
    assert scrape("skep_run_failing", **job) == 0

    twice = line.land((1, "a", "x"), (1, "a", "y"))
    line.failure("out")
    scrape = Scrape(skep)
    assert (scrape("skep_quality_rules_passed", **job), scrape("skep_quality_rules_failed", **job)) == (1, 1)
    assert scrape("skep_run_failing", **job) == scrape("skep_runs_total", state="FAILED", **job) == 1
    assert scrape("skep_table_last_data_timestamp_seconds", table="d.out") == last_write
    line.store.delete(twice)
    line.run("out")
    assert Scrape(skep)("skep_run_failing", **job) == 0

    skep.glue().delete_job(JobName=job["name"])
    assert job["name"] not in Scrape(skep).text
    line.job("out")
    assert Scrape(skep).all("skep_runs_total", **job) == [0, 0, 0, 0]


def test_a_table_is_stale_when_the_console_says_so(local_pipeline):
    line, skep = local_pipeline, local_pipeline.skep
    line.job("out")
    assert Scrape(skep).all("skep_table_stale") == [], "it does not exist yet"
    line.land((1, "a", "x"))
    line.run("out")
    client = skep.thrift()
    table = client.get_table("d", "out")
    table.parameters["stale_after"] = "90m"
    client.alter_table("d", "out", table)

    def verdicts():
        concerns = Rest(skep.http_port)("GET", "/v1/attention", kind="STALE")["Concerns"]
        return Scrape(skep)("skep_table_stale", name="d_out", table="d.out"), [each["TableName"] for each in concerns]

    assert verdicts() == (0, [])
    skep.stop()
    with closing(sqlite3.connect(skep.data / "skep.db")) as state, state:
        earlier = "fresh_time = fresh_time - 91 * 60, stale_time = stale_time - 91 * 60"
        state.execute(f"UPDATE table_sizes SET {earlier} WHERE stale_time")
    skep.start()
    assert verdicts() == (1, ["out"])
    line.land((2, "a", "x"))
    line.run("out")
    assert verdicts() == (0, [])


def test_a_name_forges_neither_a_metric_nor_a_log_line(private_skep):
    name = 'a"} 1 \\ level=error \u2028\u202e\x9b skep_tables 7'
    rest = Rest(private_skep.http_port)
    target = {"S3Targets": [{"Path": str(private_skep.lake)}]}
    made = rest.glue("CreateCrawler", {"Name": name, "Role": "r", "DatabaseName": "default", "Targets": target})
    assert made.status == 200, made.body
    rest.glue("StartCrawler", {"Name": name})
    wait_until(lambda: 1 in Scrape(private_skep).all("skep_runs_total", name=name), "the crawl", pause=0.02)
    assert Scrape(private_skep)("skep_tables") == 0
    assert [record["name"] for record in log_records(private_skep, "run ended")] == [name]
    assert private_skep.log().isascii()


def test_a_slow_call_is_logged_with_its_table(start_skep):
    skep = start_skep("--slow-call", "1")
    rest = Rest(skep.http_port)
    rest("POST", "/v1/databases/default/tables", definition("wide", " ".join(f"c{n}:int" for n in range(30000))))
    rest.glue("GetTable", {"DatabaseName": "default", "Name": "wide"})
    client = skep.thrift()
    user = "eve\ntime=0 level=error msg=forged \x1b[2J"
    client.set_ugi(user + "." * 5000, [])
    client.alter_table("default", "wide", client.get_table("default", "wide"))
    slow = {record["operation"]: record for record in log_records(skep, "slow call")}
    for operation, protocol in (("GetTable", "glue"), ("alter_table", "thrift")):
        record = slow[operation]
        assert (record["protocol"], record["database"], record["table"]) == (protocol, "default", "wide")
        assert float(record["seconds"]) >= 0.001
    assert slow["alter_table"]["user"].startswith(user)
    assert len(slow["alter_table"]["user"]) <= 4003
    assert not log_records(skep, "forged")
    skep.options = ["--slow-call", "0"]
    logged = log_records(skep.restart(), "slow call")
    rest.glue("GetTable", {"DatabaseName": "default", "Name": "wide"})
    assert log_records(skep, "slow call") == logged


def test_failed_runs_and_gates_are_posted(hooked, receiver):
    line = hooked(receiver)
    line.job("good")
    line.job("gated", quality='Rules = [RowCount > 5, IsUnique "id"]')
    line.job("retried", "SELECT id, error('again') AS v, p FROM events", retries=1)
    line.run("good")
    line.failure("bad", "--dry-run")
    for job in ("bad", "gated", "retried"):
        line.failure(job)
    wait_for_outbox(line.skep)
    failed, gated, retried = receiver.wait_for(3)
    assert (failed["event"], failed["kind"], failed["name"], failed["state"]) == (
        "run_failed",
        "job",
        "d_bad",
        "FAILED",
    )
    assert "<!channel> & co" in failed["error"]
    assert "&lt;!channel&gt; &amp; co" in failed["text"]
    assert (gated["event"], [detail["rule"] for detail in gated["details"]]) == ("gate_failed", ["RowCount > 5"])
    assert retried["run"] == gated["run"] + 2, "only the last attempt is news"
    for post in receiver.posts:
        assert (post.path, post.headers["Content-Type"]) == ("/hooks/s3cret", "application/json")
        assert post.headers["X-Skep-Delivery"] == post.body["id"]
    assert len({post.body["id"] for post in receiver.posts}) == 3
    documented = json.loads(example("monitoring.md", "gate_failed"))
    assert list(documented) == list(gated)
    assert documented["details"] == gated["details"]


def test_an_evaluation_is_posted_if_a_rule_fails(hooked, receiver):
    line = hooked(receiver)
    for name, rule in (("holds", "RowCount = 1"), ("fails", "RowCount > 5")):
        line.apply(rulesets=[{"name": name, "table": "d.events", "rules": f"Rules = [{rule}]"}])
        line.skep.cli("evaluate", name, check=False)
    wait_for_outbox(line.skep)
    (body,) = receiver.wait_for(1)
    assert (body["event"], body["kind"], body["name"]) == ("gate_failed", "evaluation", "d.events")
    assert [detail["rule"] for detail in body["details"]] == ["RowCount > 5"]
    assert "quality rules fail" in body["text"]


def test_a_run_that_succeeds_late_lowers_no_counter(s3_pipeline, s3_proxy):
    line = s3_pipeline
    line.skep.env["AWS_MAX_ATTEMPTS"] = "1"
    job = {"name": line.job("out")}
    line.land((1, "a", "x"))
    s3_proxy.answer = lambda request: None if "x-amz-copy-source" in request.headers else s3_proxy.forward(request)
    line.skep.restart()
    line.failure("out")
    assert Scrape(line.skep).all("skep_runs_total", **job) == [0, 1, 0, 0]
    s3_proxy.answer = s3_proxy.forward
    scrape = Scrape(line.skep.restart())
    assert (scrape.all("skep_runs_total", **job), scrape("skep_run_failing", **job)) == ([1, 1, 0, 0], 0)


def test_drift_is_posted_when_it_is_new(start_skep, receiver):
    skep = start_skep("--webhook", receiver.url)
    glue = skep.glue()
    target = {"S3Targets": [{"Path": str(skep.lake / "t")}]}
    glue.create_crawler(Name="c", Role="r", DatabaseName="default", Targets=target)

    def crawl(day, value, *options):
        LocalStore(skep.lake).put(f"{skep.lake}/t/day={day}/a.json", json.dumps({"n": value}).encode())
        skep.cli("crawl", "--crawler", "c", *options)
        wait_for_outbox(skep)
        return len(receiver.posts)

    assert crawl(1, 1) == 0
    assert crawl(2, "N/A", "--dry-run") == 0
    assert crawl(2, "N/A") == 1
    skep.restart()
    assert crawl(3, 3) == 1
    assert crawl(4, "none") == 2
    for body, file in zip(receiver.wait_for(2), ("day=2/a.json", "day=4/a.json"), strict=True):
        assert (body["event"], body["kind"], body["name"]) == ("schema_drift", "crawler", "c")
        assert [(detail["table"], detail["file"]) for detail in body["details"]] == [("default.t", file)]
        assert file in body["text"]
    assert Scrape(skep)("skep_drift_findings", kind="crawler", name="c") == 2


def test_a_delivery_backs_off_and_holds_up_nothing(hooked, receiver):
    with Receiver(500, 404) as flaky, Receiver(429, headers={"Retry-After": "2"}) as busy, Receiver() as stalled:
        stalled.awake.clear()
        line = hooked(stalled, CLOSED_URL + "/s3cret", flaky, busy, receiver)
        line.failure("bad")
        assert len({body["id"] for body in flaky.wait_for(3)}) == len({body["id"] for body in busy.wait_for(2)}) == 1
        assert flaky.posts[1].time - flaky.posts[0].time > 0.99
        assert flaky.posts[2].time - flaky.posts[1].time > 1.99
        assert busy.posts[1].time - busy.posts[0].time > 1.99
        line.failure("bad")
        receiver.wait_for(2)
        assert Scrape(line.skep)("skep_webhook_longest_wait_seconds") > 2
        assert line.skep.stop() == 0
    warnings = log_records(line.skep, "webhook failed, and will be retried")
    assert {"webhook": "3", "error": "HTTP status 500"}.items() <= next(
        record for record in warnings if record["webhook"] == "3"
    ).items()
    assert "s3cret" not in line.skep.log()
    assert not any(b"s3cret" in file.read_bytes() for file in line.skep.data.glob("skep.db*"))


def test_a_crash_loses_no_delivery_and_is_one_itself(hooked, receiver):
    receiver.status = 503
    line = hooked(receiver)
    line.failure("bad")
    (first,) = receiver.wait_for(1)[:1]
    name = line.job("endless", ENDLESS, limits={"threads": 1})
    line.skep.glue().start_job_run(JobName=name)
    assert Scrape(line.skep)("skep_run_running_seconds", name=name) >= 0
    children = Path(f"/proc/{line.skep.pid}/task").glob
    child = wait_until(lambda: "".join(file.read_text() for file in children("*/children")).strip(), "the child")
    wait_until(lambda: b"compute" in Path(f"/proc/{child}/cmdline").read_bytes(), "its start")
    assert b"s3cret" not in Path(f"/proc/{child}/environ").read_bytes()
    line.skep.kill()
    receiver.status, receiver.posts = 200, []
    wait_for_outbox(line.skep.start())
    bodies = {body["name"]: body for body in receiver.wait_for(2)}
    assert bodies["d_bad"] == first
    assert "skep ended before the run did" in bodies[name]["text"]
    assert Scrape(line.skep)("skep_run_failing", name=name) == 1


def test_old_deliveries_and_those_of_old_receivers_are_dropped(hooked, receiver):
    receiver.status = 500
    line = hooked(receiver, CLOSED_URL)
    line.failure("bad")
    receiver.wait_for(1)
    line.skep.stop()
    with closing(sqlite3.connect(line.skep.data / "skep.db")) as state, state:
        state.execute("UPDATE deliveries SET create_time = create_time - 73 * 3600 * 1000")
    line.skep.env["SKEP_WEBHOOK"] = receiver.url
    wait_for_outbox(line.skep.start())
    assert len(log_records(line.skep, "webhook given up")) == 1
    assert log_records(line.skep, "dropped 1 deliveries to webhooks that are no longer set")


@pytest.mark.parametrize("url", ["hooks.invalid/s3cret", "file:///s3cret", "http://[/s3cret"])
def test_a_bad_webhook_is_refused_without_being_shown(tmp_path, url):
    result = run_skep("serve", "--data", tmp_path / "data", "--webhook", CLOSED_URL, "--webhook", url, check=False)
    assert result.returncode == 2
    assert "--webhook number 2 is not an http" in result.stderr
    assert "s3cret" not in result.stderr
    assert not (tmp_path / "data").exists()


def test_the_page_lists_every_metric(skep):
    metrics = page_text("monitoring.md", "## Metrics")
    listed = {
        name for row in re.findall(r"^\| (`.*?) \|", metrics, re.MULTILINE) for name in re.findall(r"`(\w+)`", row)
    }
    assert Scrape(skep).names <= listed
