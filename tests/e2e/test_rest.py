"""The REST routes, the OpenAPI document, and the docs' lists of calls."""

import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import quote

import pytest
from hive_metastore import ttypes
from openapi_schema_validator import OAS30Validator
from openapi_spec_validator import validate

from support import hive
from support.manual import page_text
from support.rest import Rest, definition


@pytest.fixture
def tables(db):
    return f"/v1/databases/{db}/tables"


@pytest.fixture
def t(rest, tables):
    """The path of a table that is partitioned by day and shop."""
    rest("POST", tables, definition(keys="day:date shop:string"))
    return f"{tables}/t"


@pytest.fixture(scope="module")
def openapi(rest):
    return rest("GET", "/v1/openapi.json")


def newest_event(rest):
    return rest("GET", "/v1/events", after="now")["Last"]


def test_a_database_lives_and_dies_with_proper_status_codes(rest, db):
    name = f"{db} é/x"
    path = f"/v1/databases/{quote(name, safe='')}"
    assert rest.send("GET", path).status == 404
    assert rest.send("POST", "/v1/databases", {"Name": name}).status == 201
    assert rest.send("POST", "/v1/databases", {"Name": name}).fault()[:2] == (409, "AlreadyExistsException")
    assert rest.send("PUT", path, {"Description": "new"}).status == 204
    assert rest("GET", path)["Database"]["Description"] == "new"
    assert "cannot be renamed" in rest.send("PUT", path, {"Name": "other"}).fault()[2]
    rest("POST", f"{path}/tables", definition())
    status, _, message = rest.send("DELETE", path).fault()
    assert status == 409 and "cascade=true" in message
    assert rest.send("DELETE", path, cascade="true").status == 204
    assert rest.send("DELETE", path).status == 404


def test_a_table_that_was_read_can_be_put_back(rest, t):
    table = rest("GET", t)["Table"] | {"Description": "edited"}
    assert rest.send("PUT", t, table, version=0).status == 204
    assert rest.send("PUT", t, table, version=0).fault()[:2] == (409, "ConcurrentModificationException")
    assert rest.send("PUT", t, table | {"Name": "other"}).status == 400
    assert rest("GET", t)["Table"]["Description"] == "edited"


def test_only_a_definition_file_pins_a_table(rest, tables):
    rest("POST", tables, definition(Pinned=True))
    assert rest("GET", f"{tables}/t")["Table"]["Pinned"] is False


def test_unknown_routes_and_methods(rest, t, tables):
    assert "/v1/openapi.json" in rest.send("GET", "/v1/nothing").fault()[2]
    answer = rest.send("PATCH", t)
    assert (answer.status, answer.headers["Allow"]) == (405, "GET, PUT, DELETE")
    assert rest.send("HEAD", t).status == 200
    for with_an_empty_variable in (f"{tables}/", f"{t}/partitions/", f"{t}/"):
        assert rest.send("DELETE", with_an_empty_variable).status == 404


class TestPartitions:
    def test_put_defaults_from_the_table_and_repeats_without_an_event(self, rest, t, client, db):
        first = rest.send("PUT", f"{t}/partitions/day=2026-02-16/shop=a%2Fb")
        seen = newest_event(rest)
        again = rest.send("PUT", f"{t}/partitions/2026-02-16/a%2Fb")
        assert (first.status, again.status, newest_event(rest)) == (201, 200, seen)
        assert first.json == again.json
        storage = client.get_partition(db, "t", ["2026-02-16", "a/b"]).sd
        assert storage.location == "s3://lake/t/day=2026-02-16/shop=a%2Fb"
        assert storage.cols == hive.columns("id:int") and storage.serdeInfo.serializationLib

    def test_put_replaces_only_what_it_gives(self, rest, t):
        path = f"{t}/partitions/2026-02-16/a"
        rest("PUT", path, {"StorageDescriptor": {"Location": "s3://one"}, "Parameters": {"n": "1"}})
        rest("PUT", path, location="s3://two")
        rest("PUT", path)
        got = rest("GET", path)["Partition"]
        assert (got["StorageDescriptor"]["Location"], got["Parameters"]) == ("s3://two", {"n": "1"})
        assert got["StorageDescriptor"]["Columns"] == [{"Name": "id", "Type": "int"}]

    def test_one_of_many_racing_puts_creates(self, rest, t):
        with ThreadPoolExecutor(8) as pool:
            statuses = pool.map(lambda _: rest.send("PUT", f"{t}/partitions/2026-02-16/a").status, range(8))
        assert sorted(statuses) == [200] * 7 + [201]

    @pytest.mark.parametrize(
        "path", ["SHOP=%C3%A9%3D/day=2026-02-16", "2026-02-16/%C3%A9%3D", "day%3D2026-02-16%2Fshop%3D%C3%A9%253D"]
    )
    def test_spellings_of_a_path(self, rest, t, path):
        assert rest("PUT", f"{t}/partitions/{path}")["Partition"]["Values"] == ["2026-02-16", "é="]
        assert rest.send("DELETE", f"{t}/partitions/{path}").status == 204
        assert rest.send("GET", f"{t}/partitions/{path}").status == 404

    def test_a_bad_path_names_its_fault(self, rest, t):
        for path, cause in {
            "day=1": "write day=VALUE/shop=VALUE",
            "day=1/day=2": "write day=VALUE/shop=VALUE",
            "day=1/store=2": "write day=VALUE/shop=VALUE",
            "day=/shop=2": "cannot be empty",
            "1/%ff": "percent-encoded UTF-8",
            "1/%00": "percent-encoded UTF-8",
        }.items():
            status, _, message = rest.send("PUT", f"{t}/partitions/{path}").fault()
            assert status == 400 and cause in message
        assert rest("GET", f"{t}/partitions") == {"Partitions": []}

    def test_pages_hold_still_while_partitions_come_and_go(self, rest, t):
        inputs = [{"Values": ["2026-02-16", shop]} for shop in "bcdefg"]
        assert rest("POST", f"{t}/batch-create-partitions", {"PartitionInputList": inputs}) == {"Errors": []}
        query = {"filter": "shop <> 'e' AND day >= '2026-01-01'", "limit": 2}
        first = rest("GET", f"{t}/partitions", **query)
        rest("DELETE", f"{t}/partitions/2026-02-16/c")
        rest("PUT", f"{t}/partitions/2026-02-16/a")
        second = rest("GET", f"{t}/partitions", **query, next_token=first["NextToken"])
        assert [found["Values"][1] for found in first["Partitions"] + second["Partitions"]] == list("bcdf")
        assert second["Partitions"][0] == rest("GET", f"{t}/partitions/2026-02-16/d")["Partition"]


class TestEvents:
    def test_a_waiter_gets_only_its_own_event(self, rest, t, tables, db, client):
        wanted = {"after": newest_event(rest), "database": db.upper(), "table": "t", "type": "ADD_PARTITION"}
        with ThreadPoolExecutor(1) as pool:
            waiter = pool.submit(rest, "GET", "/v1/events", wait=50, **wanted)
            rest("POST", tables, definition("other", keys="day:date"))
            rest("PUT", f"{tables}/other/partitions/2026-02-16")
            assert not waiter.done()
            client.add_partition(hive.partition(client.get_table(db, "t"), "2026-02-16/a"))
            [event] = waiter.result(timeout=30)["Events"]
        name = "day=2026-02-16/shop=a"
        assert event["Partitions"] == [{"Name": name, "Values": ["2026-02-16", "a"], "Location": f"s3://lake/t/{name}"}]
        assert rest("GET", "/v1/events", **wanted | {"after": event["Id"]}, wait=0.05) == {
            "Events": [],
            "Last": event["Id"],
        }

    def test_following_last_misses_and_repeats_nothing(self, rest, t, client, db):
        last, types = newest_event(rest), []
        rest("PUT", f"{t}/partitions/2026-02-16/a")
        rest("DELETE", f"{t}/partitions/2026-02-16/a")
        client.alter_table(db, "t", hive.changed(client.get_table(db, "t"), tableName="u"))
        while (page := rest("GET", "/v1/events", after=last, limit=2, table="t"))["Events"]:
            last, renamed = page["Last"], page["Events"][-1]
            types += [event["Type"] for event in page["Events"]]
        assert types == ["ADD_PARTITION", "DROP_PARTITION", "ALTER_TABLE"]
        assert (renamed["OldTableName"], renamed["TableName"], renamed["VersionId"]) == ("t", "u", "1")

    def test_a_gap_is_never_taken_for_a_quiet_time(self, private_skep):
        rest = Rest(private_skep.http_port)
        for name in "abc":
            rest("POST", "/v1/databases", {"Name": name})
        private_skep.stop()
        with closing(sqlite3.connect(private_skep.data / "skep.db")) as state, state:
            state.execute("DELETE FROM events WHERE id < 3")
        private_skep.start()
        status, kind, message = rest.send("GET", "/v1/events", after=1).fault()
        assert (status, kind) == (410, "EventsExpiredException") and "oldest kept is 3" in message
        assert rest("GET", "/v1/events", after=2) == rest("GET", "/v1/events")
        assert "the newest is 3" in rest.send("GET", "/v1/events", after=4).fault()[2]


def test_an_operator_releases_a_dead_writers_lock(rest, client, db):
    component = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.TABLE, db, "t")
    dead, waiting = (client.lock(ttypes.LockRequest([component], user=user, hostname="h")).lockid for user in "ab")
    locks = rest("GET", "/v1/locks", database=db)["Locks"]
    assert [(lock["Id"], lock["State"], lock["User"], lock.get("BlockedBy")) for lock in locks] == [
        (dead, "ACQUIRED", "a", None),
        (waiting, "WAITING", "b", dead),
    ]
    assert [rest.send("DELETE", f"/v1/locks/{dead}").status for _ in range(2)] == [204, 404]
    assert client.check_lock(ttypes.CheckLockRequest(waiting)).state == ttypes.LockState.ACQUIRED
    client.unlock(ttypes.UnlockRequest(waiting))


def test_tags_statistics_and_functions_have_routes(rest, t, db):
    rest("POST", f"/v1/tags/table/{db}/t", {"a": "1", "b": "2", "c": "3"})
    rest("DELETE", f"/v1/tags/table/{db}/t", keys=["a", "c"])
    assert rest("GET", f"/v1/tags/table/{db}/t") == {"Tags": {"b": "2"}}

    rest("PUT", f"{t}/partitions/2026-02-16/a")
    data = {"Type": "LONG", "LongColumnStatisticsData": {"NumberOfNulls": 1, "NumberOfDistinctValues": 2}}
    statistics = [{"ColumnName": "id", "ColumnType": "int", "AnalyzedTime": 5, "StatisticsData": data}]
    for path in (f"{t}/statistics", f"{t}/partition-statistics/2026-02-16/a"):
        assert rest("PUT", path, {"ColumnStatisticsList": statistics}) == {"Errors": []}
        assert rest("GET", path)["ColumnStatisticsList"] == statistics
        rest("DELETE", path, column="id")
        assert rest("GET", path, columns="id")["Errors"][0]["ColumnName"] == "id"

    rest("POST", f"/v1/databases/{db}/functions", {"FunctionName": "f", "ClassName": "F"})
    assert rest("GET", f"/v1/databases/{db}/functions")["UserDefinedFunctions"][0]["ClassName"] == "F"


class TestDescriptions:
    def test_the_openapi_document_is_valid(self, openapi):
        validate(openapi)

    def test_replies_fit_their_schemas(self, rest, openapi, t, db):
        rest("PUT", f"{t}/partitions/2026-02-16/a")
        rest("PUT", t, definition(cols="id:bigint", keys="day:date shop:string"))
        rest("POST", f"{t}/indexes", {"IndexName": "i", "Keys": ["day"]})
        rest("POST", f"/v1/databases/{db}/functions", {"FunctionName": "f"})
        places = {"database": db, "table": "t", "partition": "2026-02-16/a", "version": 0, "function": "f"}
        places["resource"] = f"database/{db}"
        checked = 0
        for path, methods in openapi["paths"].items():
            if "get" in methods and set(re.findall(r"{(\w+)}", path)) <= set(places):
                if any(
                    parameter["required"] and parameter["in"] == "query" for parameter in methods["get"]["parameters"]
                ):
                    continue
                content = methods["get"]["responses"]["200"]["content"]
                if "application/json" not in content:
                    assert rest.send("GET", path.format(**places)).headers["Content-Type"] in content
                    continue
                schema = content["application/json"]["schema"]
                reply = rest("GET", path.format(**places))
                OAS30Validator(schema | {"components": openapi["components"]}).validate(reply)
                assert set(reply) <= set(schema["properties"])
                checked += 1
        assert checked >= 18

    def test_the_docs_list_every_route(self, openapi):
        served = {
            (f"{method.upper()} {path}", operation["operationId"])
            for path, methods in openapi["paths"].items()
            for method, operation in methods.items()
        }
        listed = re.findall(r"^\| `([A-Z]+ [^`]+)` \| (\w+) \|", page_text("rest.md"), re.MULTILINE)
        spelt_out = {
            (route.replace("TABLE", "DB/tables/{table}").replace("DB", "/v1/databases/{database}"), name)
            for route, name in listed
        }
        assert spelt_out == served

    def test_the_docs_list_every_glue_operation(self, private_skep, glue):
        rest = Rest(private_skep.http_port)
        served = {
            name
            for name in glue.meta.service_model.operation_names
            if b"UnknownOperation" not in rest.glue(name, b"[").body
        }
        section = page_text("glue.md", "## Operations")
        assert set(re.findall(r"`(\w+)`", "\n".join(re.findall(r"^\|.*", section, re.MULTILINE)))) == served
