"""Prometheus's own tools on the metrics, on the alert rules, and on the configuration in the manual."""

import re
import subprocess

import pytest
import yaml

from support.access import new_key
from support.loopback import HOST, free_port, wait_until
from support.manual import example, page_text
from support.monitoring import Scrape
from support.pipeline import LocalStore, Pipeline
from support.process import Server, answers_ok
from support.rest import Rest
from support.skep import PROJECT, TOOLS

PROMETHEUS_FOLDER = TOOLS / "prometheus/bin"
ALERTS = PROJECT / "packaging/alerts.yaml"
RULES = [rule for group in yaml.safe_load(ALERTS.read_text())["groups"] for rule in group["rules"]]
PAGE = page_text("monitoring.md")
JOB = '{kind="job",name="j"}'
CALL = 'protocol="thrift",operation="get_table"'


def run(**values):
    return {f"skep_run_{name}{JOB}": value for name, value in values.items()}


def latency(fast):
    bucket = f'skep_call_duration_seconds_bucket{{{CALL},le="1"}}'
    return {bucket: f"0+{fast}x30", f"skep_call_duration_seconds_count{{{CALL}}}": "0+100x30"}


# Series a minute apart, which make the alert fire after 30 minutes, and then the like that must not.
CASES = [
    ("SkepDown", {'up{job="skep"}': 0}, {'up{job="skep"}': "1+0x29 0", 'up{job="other"}': 0}),
    (
        "SkepServerErrors",
        {f'skep_call_errors_total{{{CALL},fault="server"}}': "0+1x30"},
        {
            f'skep_call_errors_total{{{CALL},fault="client"}}': "0+9x30",
            f'skep_call_errors_total{{{CALL},fault="server"}}': "0+0x28 1 1",
        },
    ),
    ("SkepSlowCalls", latency(90), latency(99)),
    ("SkepCatalogShrank", {"skep_tables": "100+0x20 70+0x9"}, {"skep_tables": "5+0x20 1+0x9"}),
    ("SkepCatalogShrank", {"skep_partitions": "5000-50x30"}, {"skep_partitions": "5000-5x30"}),
    ("SkepDiskFilling", {"skep_disk_free_bytes": 5e8}, {"skep_disk_free_bytes": 5e9, "skep_state_bytes": 1e9}),
    ("SkepDiskFilling", {"skep_disk_free_bytes": 5e9, "skep_state_bytes": 3e9}, {"skep_disk_free_bytes": 5e9}),
    ("SkepBackupOverdue", {"skep_backup_due_timestamp_seconds": 100}, {"skep_backup_due_timestamp_seconds": 1000}),
    ("SkepMetricsMissing", {"skep_failed_collectors": 1}, {"skep_failed_collectors": 0}),
    ("SkepWebhooksStuck", {"skep_webhook_longest_wait_seconds": 1900}, {"skep_webhook_longest_wait_seconds": 60}),
    ("SkepRunFailing", run(failing=1), run(failing="0+0x28 1 1")),
    (
        "SkepRunSlow",
        run(duration_seconds=250, usual_duration_seconds=100),
        run(duration_seconds=9, usual_duration_seconds=1),
    ),
    (
        "SkepRunSlow",
        run(duration_seconds=100, usual_duration_seconds=100, running_seconds=250),
        run(duration_seconds=190, usual_duration_seconds=100, running_seconds=190),
    ),
    ("SkepRowsLow", run(rows=0, usual_rows=1000), run(rows=1, usual_rows=10)),
    ("SkepRowsHigh", run(rows=4000, usual_rows=1000), run(rows=2000, usual_rows=1000)),
    (
        "SkepRunMemoryHigh",
        run(memory_bytes=3e9, usual_memory_bytes=1e9),
        run(memory_bytes=2e8, usual_memory_bytes=5e7),
    ),
    ("SkepQualityGateFailed", {f"skep_quality_rules_failed{JOB}": 2}, {f"skep_quality_rules_failed{JOB}": 0}),
    ("SkepSchemaDrift", {"skep_drift_findings": 1}, {"skep_drift_findings": 0}),
    ("SkepTableStale", {f"skep_table_stale{JOB}": 1}, {f"skep_table_stale{JOB}": 0}),
]


def promtool(*arguments, **options):
    result = subprocess.run(
        [PROMETHEUS_FOLDER / "promtool", *arguments], capture_output=True, text=True, check=False, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr


def rule_test(series, firing):
    inputs = [
        {"series": name, "values": values if isinstance(values, str) else f"{values:.0f}+0x30"}
        for name, values in series.items()
    ]
    expected = [{"labels": f'{{alertname="{firing}"}}', "value": 1}] if firing else []
    check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "30m", "exp_samples": expected}
    return {"name": str(series), "interval": "1m", "input_series": inputs, "promql_expr_test": [check]}


def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    promtool("check", "rules", ALERTS)
    names = {rule["alert"] for rule in RULES}
    assert names == {name for name, _, _ in CASES} == set(re.findall(r"`(Skep[A-Z]\w+)`", PAGE))
    tests = [test for name, bad, good in CASES for test in (rule_test(bad, name), rule_test(good, None))]
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump({"rule_files": [str(ALERTS)], "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yaml")


class Prometheus(Server):
    """With the manual's configuration, but for its addresses and its pace."""

    poll_seconds = 0.05

    def __init__(self, root, skep, key):
        super().__init__(root)
        self.port = free_port()
        settings = yaml.safe_load(example("monitoring.md", "scrape_configs"))
        settings["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        settings["rule_files"] = [str(ALERTS)]
        (scrape,) = settings["scrape_configs"]
        scrape["static_configs"][0]["targets"] = [f"{HOST}:{skep.http_port}"]
        scrape["basic_auth"] |= {"username": key.id, "password": key.secret}
        (root / "prometheus.yml").write_text(yaml.safe_dump(settings))

    def command(self):
        files = ("--config.file=prometheus.yml", "--storage.tsdb.path=data")
        return [PROMETHEUS_FOLDER / "prometheus", f"--web.listen-address={HOST}:{self.port}", *files]

    def environment(self):
        return {}

    def is_ready(self):
        return answers_ok(self.port, "/-/ready")

    def alerts(self):
        return {
            alert["labels"]["alertname"]: alert for alert in Rest(self.port)("GET", "/api/v1/alerts")["data"]["alerts"]
        }


@pytest.fixture
def failed_gate(start_skep, tmp_path):
    """A server on which a job has a baseline, and has then failed its gate."""
    skep = start_skep("--backup-to", tmp_path / "backups")
    line = Pipeline(skep, LocalStore(skep.lake))
    line.job("out", quality='Rules = [IsUnique "id"]')
    for number in range(6):
        line.land((number, "a", "x"))
        line.run("out")
    line.land((1, "a", "x"), (1, "a", "y"))
    line.failure("out")
    line.skep.thrift().get_all_databases()
    return line.skep


def test_prometheus_scrapes_skep_and_raises_an_alert(failed_gate, tmp_path):
    key = new_key(failed_gate.data, "prometheus", "read")
    scrape = Scrape(failed_gate, key.basic)
    promtool("check", "metrics", input=scrape.text)
    used = {name for rule in RULES for name in re.findall(r"skep_\w+", rule["expr"])}
    assert {re.sub("_(bucket|count)$", "", name) for name in used} <= scrape.names
    with Prometheus(tmp_path / "prometheus", failed_gate, key) as prometheus:
        alert = wait_until(lambda: prometheus.alerts().get("SkepQualityGateFailed"), "the alert", 90, 0.2)
    assert alert["annotations"]["summary"] == "The job d_out failed its quality gate: see `skep run-report d_out`"
