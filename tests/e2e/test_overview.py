"""The routes that sum things up: sizes, what needs attention, lineage, and logs."""

import random
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

from support.loopback import wait_until
from support.rest import Rest, definition

DAY = 86400


def counts(rows, files, size):
    return {"numRows": str(rows), "numFiles": str(files), "totalSize": str(size)}


def create(rest, db, name="t", **members):
    rest("POST", f"/v1/databases/{db}/tables", definition(name, **members))
    return f"/v1/databases/{db}/tables/{name}"


def size(rest, table):
    found = rest("GET", f"{table}/summary")["Size"]
    return found["Partitions"], found.get("Rows"), found.get("Files"), found.get("Bytes")


def kinds(rest, table):
    return [concern["Kind"] for concern in rest("GET", f"{table}/summary")["Concerns"]]


def listed(rest, path, member, **query):
    """All of a list, a page at a time."""
    items = []
    while True:
        page = rest("GET", path, **query)
        items += page[member]
        if "NextToken" not in page:
            return items
        query["next_token"] = page["NextToken"]


def in_state(skep, script):
    skep.stop()
    with closing(sqlite3.connect(skep.data / "skep.db")) as state:
        state.executescript(script)
    skep.start()


def let_pass(skep, seconds):
    """As if so much time had passed for the tables."""
    in_state(
        skep,
        f"""UPDATE table_sizes SET change_time = change_time - {seconds},
                fresh_time = iif(fresh_time, fresh_time - {seconds}, 0),
                stale_time = iif(stale_time, stale_time - {seconds}, 0);
            UPDATE size_history SET time = {seconds} - time;
            UPDATE size_history SET time = -time;""",
    )


class TestSizes:
    def test_totals_equal_the_sum_after_any_changes(self, rest, client, db):
        table, model, chance = create(rest, db, keys="p:string"), {}, random.Random(9)
        for _ in range(80):
            p, other = chance.sample("abcdefgh", 2)
            action = chance.choice(["put", "put", "drop", "rename"]) if p in model else "put"
            if action == "put":
                model[p] = [chance.randrange(10**12) for _ in range(3)]
                rest("PUT", f"{table}/partitions/{p}", {"Parameters": counts(*model[p])})
            elif action == "drop":
                del model[p]
                client.drop_partition(db, "t", [p], False)
            elif other not in model:
                entry = {"PartitionValueList": [p], "PartitionInput": {"Values": [other]}}
                entry["PartitionInput"]["Parameters"] = counts(*model[p])
                assert not rest("POST", f"{table}/batch-update-partitions", {"Entries": [entry]})["Errors"]
                model[other] = model.pop(p)
            sums = [sum(column) for column in zip(*model.values(), strict=True)] or [None] * 3
            assert size(rest, table) == (len(model), *sums)

    def test_a_count_that_nobody_made_is_absent_and_not_zero(self, rest, db):
        table = create(rest, db, keys="p:string")
        rest("PUT", f"{table}/partitions/a", {"Parameters": counts(-1, "many", 5)})
        assert size(rest, table) == (1, None, None, None)
        rest("PUT", f"{table}/partitions/b", {"Parameters": counts(7, 1, 100)})
        assert size(rest, table) == (2, 7, 1, 100)
        assert rest("GET", f"{table}/summary")["Size"]["Partial"]

    def test_absurd_counts_do_no_lasting_harm(self, rest, db):
        table = create(rest, db, keys="p:string")
        for p, rows in zip("abcd", [5, *[2**63 - 1] * 3], strict=True):
            rest("PUT", f"{table}/partitions/{p}", {"Parameters": counts(rows, 1, 1)})
        for p in "bcd":
            rest("DELETE", f"{table}/partitions/{p}")
        assert size(rest, table) == (1, 5, 1, 1)

    def test_a_table_without_partitions_goes_by_its_own_counts(self, rest, db):
        table = create(rest, db, Parameters=counts(3, 2, 1))
        assert size(rest, table) == (0, 3, 2, 1)
        rest("PUT", table, definition(Parameters=counts(30, 20, 10)))
        assert size(rest, table) == (0, 30, 20, 10)
        rest("DELETE", table)
        assert size(rest, create(rest, db)) == (0, None, None, None)

    def test_history_is_paged_and_thins_out_with_age(self, private_skep):
        rest, db = Rest(private_skep.http_port), "default"
        table = create(rest, db, Parameters=counts(0, 1, 1))
        for rows in range(1, 33):
            let_pass(private_skep, 6 * 3600)
            rest("PUT", table, definition(Parameters=counts(rows, 1, 1)))
        rows = [point["Rows"] for point in listed(rest, f"{table}/sizes", "Sizes", limit=7)]
        assert rows[:12] == list(range(32, 20, -1))
        assert rows == sorted(set(rows), reverse=True)
        assert 12 + 5 <= len(rows) <= 12 + 7  # one a day for the five days before

    def test_tables_of_an_older_state_are_counted_at_the_start(self, private_skep):
        rest = Rest(private_skep.http_port)
        parted, plain = (
            create(rest, "default", keys="p:string"),
            create(rest, "default", "u", Parameters=counts(1, 2, 3)),
        )
        for p in "abc":
            rest("PUT", f"{parted}/partitions/{p}", {"Parameters": counts(10, 2, 100)})
        in_state(
            private_skep,
            "DELETE FROM table_sizes; DELETE FROM size_history; INSERT INTO uncounted_tables SELECT id FROM tables",
        )
        for _ in range(2):
            assert (size(rest, parted), size(rest, plain)) == ((3, 30, 6, 300), (0, 1, 2, 3))
            private_skep.restart()

    def test_summaries_of_databases_and_tables(self, rest, db):
        create(rest, db, "a", cols="x:int y:int", keys="p:string", Description="first")
        create(rest, db, "b", Parameters={"comment": "second"})
        assert {"Name": db, "Tables": 2} in listed(rest, "/v1/database-summaries", "Databases", limit=2)
        tables = listed(rest, f"/v1/databases/{db}/table-summaries", "Tables", limit=1)
        assert [(t["Name"], t["Comment"], t["Format"], t["Columns"], t["Partitioned"]) for t in tables] == [
            ("a", "first", "csv", 3, True),
            ("b", "second", "csv", 1, False),
        ]
        assert rest.send("GET", "/v1/databases/nowhere/table-summaries").status == 404


class TestTablesInTrouble:
    @pytest.mark.parametrize(
        ("files", "each", "expected"), [(20, 1000, ["SMALL_FILES"]), (19, 1000, []), (20, 16 << 20, [])]
    )
    def test_small_files(self, rest, db, files, each, expected):
        table = create(rest, db, keys="p:string")
        for p in "ab":
            rest("PUT", f"{table}/partitions/{p}", {"Parameters": counts(1, files, files * each)})
        assert kinds(rest, table) == expected

    def test_a_table_is_stale_past_its_own_limit_until_data_arrives(self, private_skep):
        rest, db = Rest(private_skep.http_port), "default"
        table = create(rest, db, keys="p:string", Parameters={"stale_after": "2h"})
        rest("PUT", f"{table}/partitions/a")
        let_pass(private_skep, 3600)
        assert kinds(rest, table) == []
        let_pass(private_skep, 3700)
        rest("DELETE", f"{table}/partitions/a")  # no arrival
        assert kinds(rest, table) == ["STALE"]
        rest("PUT", f"{table}/partitions/b")
        assert kinds(rest, table) == []

    def test_without_a_limit_a_table_is_held_to_its_rhythm(self, private_skep):
        rest, db = Rest(private_skep.http_port), "default"
        weekly, once = create(rest, db, keys="p:string"), create(rest, db, "once", keys="p:string")
        exempt = create(rest, db, "exempt", keys="p:string", Parameters={"stale_after": "never"})
        rest("PUT", f"{once}/partitions/a")
        for p in "abc":
            rest("PUT", f"{weekly}/partitions/{p}")
            rest("PUT", f"{exempt}/partitions/{p}")
            let_pass(private_skep, 7 * DAY)
        assert kinds(rest, weekly) == []
        let_pass(private_skep, 8 * DAY)
        assert (kinds(rest, weekly), kinds(rest, once), kinds(rest, exempt)) == (["STALE"], [], [])
        let_pass(private_skep, 30 * DAY)
        assert kinds(rest, weekly) == []


def concerns(rest, **query):
    found = listed(rest, "/v1/attention", "Concerns", **query)
    return [(c["Kind"], c.get("Name") or f"{c['DatabaseName']}.{c['TableName']}") for c in found]


def crawl(rest, crawler):
    run = rest("POST", f"/v1/crawlers/{crawler}/start")["CrawlId"]
    wait_until(lambda: rest("GET", f"/v1/crawls/{run}", wait=5)["Crawl"]["State"] == "COMPLETED", "the crawl")
    return run


def test_concerns_come_with_their_causes_and_go_with_them(local_pipeline):
    pipeline, rest = local_pipeline, Rest(local_pipeline.skep.http_port)
    pipeline.job("gated", quality='Rules = [ RowCount > 30, IsUnique "v" ]')
    pipeline.job("broken", sql="SELECT missing FROM events")
    pipeline.apply(
        crawlers=[{"name": "c", "database": "d", "targets": [pipeline.location("events")]}],
        rulesets=[{"name": "r", "table": "d.events", "rules": "Rules = [ RowCount > 30 ]"}],
    )
    for number in range(20):
        pipeline.land((number, "a", f"v{number}"))
    assert concerns(rest) == []

    pipeline.failure("gated")
    pipeline.failure("broken")
    pipeline.skep.cli("evaluate", "r", check=False)
    odd = f"{pipeline.location('events')}/odd.json"
    pipeline.store.put(odd, b'{"id": 1, "p": "a", "v": "x", "extra": true}\n')
    run = crawl(rest, "c")
    everything = [
        ("FAILED_GATE", "d_gated"),
        ("FAILED_GATE", "d.events"),
        ("FAILED_RUN", "d_broken"),
        ("DRIFT", "d.events"),
        ("SMALL_FILES", "d.events"),
    ]
    assert concerns(rest) == concerns(rest, limit=1) == concerns(rest, limit=2) == everything
    assert concerns(rest, kind="FAILED_GATE", limit=1) == everything[:2]
    gate, _, failure, drift, small = rest("GET", "/v1/attention")["Concerns"]
    assert gate["Message"].startswith("RowCount > 30") and "missing" in failure["Message"]
    assert "extra" in drift["Message"] and drift["RunId"] == run
    assert small["Size"]["Files"] == 21
    assert rest.send("GET", "/v1/attention", kind="OTHER").status == 400

    pipeline.store.delete(odd)
    pipeline.land(*[(number, "a", f"v{number}") for number in range(20, 40)])
    crawl(rest, "c")
    pipeline.run("gated")
    pipeline.skep.cli("evaluate", "r")
    rest("DELETE", "/v1/jobs/d_broken")
    assert concerns(rest) == [("SMALL_FILES", "d.events")]
    assert size(rest, "/v1/databases/d/tables/gated")[:3] == (1, 40, 1)


def test_lineage_follows_crawlers_and_jobs_both_ways(local_pipeline):
    pipeline, rest = local_pipeline, Rest(local_pipeline.skep.http_port)
    pipeline.land((1, "a", "x"))
    pipeline.apply(crawlers=[{"name": "c", "database": "d", "targets": [pipeline.location("events")]}])
    crawl(rest, "c")
    pipeline.job("clean", source={"resolve": {"id": "quarantine"}})
    pipeline.run("clean")
    pipeline.job("report", source={"table": "d.clean"})
    pipeline.job("sibling")

    def around(table, **query):
        return rest("GET", f"/v1/databases/d/tables/{table}/lineage", **query)

    graph = around("clean")
    nodes = {node["Id"]: node for node in graph["Nodes"]}
    chain = ["crawler:c", "table:d.events", "job:d_clean", "table:d.clean", "job:d_report", "table:d.report"]
    assert {name: node["Level"] for name, node in nodes.items()} == dict(zip(chain, range(-3, 3), strict=True))
    assert {(edge["From"], edge["To"]) for edge in graph["Edges"]} == set(pairwise(chain))
    assert nodes["table:d.report"]["Missing"] and nodes["job:d_clean"]["LastRunState"] == "SUCCEEDED"
    near = {node["Name"] for node in around("events", depth=1)["Nodes"]}
    assert near == {"c", "d.events", "d_clean", "d.clean", "d.clean_rejects", "d_sibling", "d.sibling"}
    assert rest.send("GET", "/v1/databases/d/tables/clean/lineage", depth=0).status == 400

    rest("DELETE", "/v1/crawlers/c")
    source = [{"Name": "events", "Table": "d.events"}]
    for number in range(60):
        job = {"Sources": source, "Sql": "FROM events", "Target": {"Table": f"d.t{number}"}}
        rest("POST", "/v1/jobs", {"Name": f"j{number}", "Definition": job})
    graph = around("events")
    names = {node["Id"] for node in graph["Nodes"]}
    assert graph["Truncated"] and len(names) == 100 and "crawler:c" not in names
    assert all({edge["From"], edge["To"]} <= names for edge in graph["Edges"])


def test_a_log_is_read_in_pieces_that_add_up(local_pipeline):
    pipeline, rest = local_pipeline, Rest(local_pipeline.skep.http_port)
    pipeline.land((1, "a", "x"))
    job = pipeline.job("slow", sql="SELECT id, v, p FROM events, range(1000000000000) r(n) WHERE hash(n) = id")
    run = f"/v1/runs/{rest('POST', f'/v1/jobs/{job}/runs')['JobRunId']}"
    first = rest("GET", f"{run}/log")
    assert first["Whole"] and first["State"] == "RUNNING"
    rest("POST", f"{run}/stop")
    wait_until(lambda: rest("GET", run, wait=5)["JobRun"]["JobRunState"] == "STOPPED", "the stop")

    second, whole = rest("GET", f"{run}/log", after=first["Last"]), rest("GET", run)["JobRun"]["Log"]
    assert "STOPPED" in second["Log"] and first["Log"] + second["Log"] == whole
    last = rest("GET", f"{run}/log", after=second["Last"])
    assert (last["Log"], last["Whole"], last["Last"]) == ("", False, second["Last"])
    for position in ("5-00000000", "99999999-0", "nonsense"):  # as after the log has lost its middle
        again = rest("GET", f"{run}/log", after=position)
        assert again["Whole"] and again["Log"] == whole
    assert rest.send("GET", "/v1/runs/999/log").status == 404


def test_an_active_trigger_tells_its_next_time(local_pipeline):
    rest, job = Rest(local_pipeline.skep.http_port), local_pipeline.job("j")
    trigger = {"Name": "t", "Type": "SCHEDULED", "Schedule": "cron(0 0 1 1 ? 2100)", "Actions": [{"JobName": job}]}
    rest("POST", "/v1/triggers", trigger)
    assert "NextTime" not in rest("GET", "/v1/triggers/t")["Trigger"]
    rest("POST", "/v1/triggers/t/start")
    assert [found["NextTime"] for found in rest("GET", "/v1/triggers", job=job)["Triggers"]] == [4102444800]
