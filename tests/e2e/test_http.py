"""The HTTP port itself: bad requests, web pages, Thrift over HTTP, and stopping."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest
from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.THttpClient import THttpClient

from support import hive
from support.aws import aws_client
from support.loopback import HOST
from support.rest import Rest, definition

LIMIT = 100 << 20
PAGE = 16 << 20


@pytest.fixture
def unchanged(rest, db):
    """Fails the test if it changes the catalog."""
    rest("POST", f"/v1/databases/{db}/tables", definition(keys="day:string"))
    last = rest("GET", "/v1/events", after="now")["Last"]
    yield
    assert rest("GET", "/v1/events", after=last)["Events"] == []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b'{"Name": "u",', "expected a string"),
        (b"Name=u", "expected an object at byte"),
        (b'{"Name": "\xff"}', "not UTF-8"),
        (b'{"Name": "u\\u0000"}', "NUL"),
        (b'{"Name": 7}', "Name: expected a string"),
        (b'{"Name": ""}', "needs a name"),
        (b"{}", "Name is missing"),
        (b'{"Name": "u", "Name": "v"}', "Name appears twice"),
        (b'{"Name": "u", "Retention": 99999999999}', "Retention: '99999999999' is not an integer"),
        (b'{"Name": "u", "Parameters": {"a": true}}', "Parameters.a: expected a string"),
        (b'{"Name": "u", "TargetTable": []}', "TargetTable: expected an object"),
        (b'{"Name": "u", "StorageDescriptor": {"Columns": [{"Type": "int"}]}}', "column 1 has no name"),
    ],
)
def test_a_malformed_table_is_a_400_that_names_the_cause(rest, db, unchanged, table, cause):
    request = b'{"DatabaseName": "%s", "TableInput": %s}' % (db.encode(), table)
    for answer in (rest.glue("CreateTable", request), rest.send("POST", f"/v1/databases/{db}/tables", table)):
        status, kind, message = answer.fault()
        assert (status, kind) == (400, "InvalidInputException") and cause in message


def test_malformed_arguments_are_named(rest, db, unchanged):
    t = f"/v1/databases/{db}/tables/t"
    for target, cause in {
        f"{t}/partitions?limt=1": "no argument 'limt'",
        f"{t}/partitions?table=u": "no argument 'table'",
        f"{t}/partitions?limit=0": "at least 1",
        f"{t}/partitions?limit=1001": "limit: 1001 is more than the limit of 1000",
        f"{t}/partitions?limit=many": "limit: 'many' is not an integer",
        f"{t}/partitions?next_token=x": "NextToken 'x'",
        f"{t}/partitions?filter=day+like+'2%'": "Write % as %25",
        f"{t}/partitions?filter=month%3D1": "month",
        f"{t}/partitions?segment=1": "belongs in the request's body",
        f"{t}/versions/new": "version: 'new' is not an integer",
        f"/v1/databases/{db}/tables?pattern=(": "not a valid regular expression",
        "/v1/databases/%ff": "database: it is not UTF-8",
        "/v1/events?wait=nan": "wait must be",
        "/v1/events?after=-1": "after: '-1'",
    }.items():
        status, _, message = rest.send("GET", target).fault()
        assert status == 400 and cause in message, target


def test_rest_refuses_the_unknown_members_that_glue_skips(rest, db, unchanged):
    assert "unknown member 'Descripton'" in rest.send("PUT", f"/v1/databases/{db}", {"Descripton": "x"}).fault()[2]
    assert rest.glue("GetDatabase", {"Name": db, "FromNextYear": [{}]}).status == 200
    assert "nested more than" in rest.glue("GetDatabase", b'{"x":' + b"[" * 100_000).fault()[2]


def test_every_glue_operation_survives_an_empty_or_bare_request(private_skep, glue):
    rest = Rest(private_skep.http_port)
    rest("POST", "/v1/databases/default/tables", definition(keys="day:string"))

    def bare(shape):
        members = {name: bare(shape.members[name]) for name in getattr(shape, "required_members", [])}
        if shape.type_name == "list":
            return [bare(shape.member)]
        return {"structure": members, "map": {}, "string": "t", "boolean": True, "blob": ""}.get(shape.type_name, 1)

    model = glue.meta.service_model
    for name in sorted(model.operation_names, key=lambda name: "Delete" in name):
        if b"UnknownOperation" not in (empty := rest.glue(name, {})).body:
            request = bare(model.operation_model(name).input_shape) | {"DatabaseName": "default"}
            assert {empty.status, rest.glue(name, request).status} <= {200, 400}, name


def test_a_batch_with_one_malformed_item_adds_nothing(rest, db, unchanged):
    for bad, kind in (([{"Values": [3]}], "InvalidInputException"), ([{"Values": ["x"]}] * 100, "ValidationException")):
        request = {"DatabaseName": db, "TableName": "t", "PartitionInputList": [{"Values": ["good"]}, *bad]}
        assert rest.glue("BatchCreatePartition", request).fault()[:2] == (400, kind)


def test_an_unknown_operation_is_a_400_that_names_it(rest):
    for name in ("GetMLTransform", "PutPartition"):
        status, kind, message = rest.glue(name, {}).fault()
        assert (status, kind) == (400, "UnknownOperationException") and name in message
    assert "X-Amz-Target" in rest.send("POST", "/", {}).fault()[2]


def test_a_body_past_the_limit_is_a_413_however_it_is_sent(rest, unchanged):
    body = b'{"Name": "large", "Description": "%s"}' % (b"x" * LIMIT)
    for answer in (
        rest.send("POST", "/v1/databases", body),
        rest.send("POST", "/v1/databases", iter([body[:LIMIT], body[LIMIT:]])),
        rest.send("POST", "/v1/databases", headers={"Content-Length": str(1 << 40)}),
        rest.glue("CreateDatabase", body),
    ):
        assert answer.fault()[0] == 413 and str(LIMIT) in answer.fault()[2]


def test_a_body_that_is_cut_short_changes_nothing(skep, unchanged):
    with socket.create_connection((HOST, skep.http_port)) as peer:
        peer.sendall(b'POST /v1/databases HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\n{"Name": "cut"}')
        peer.shutdown(socket.SHUT_WR)
        assert b" 201 " not in peer.recv(1000)


def test_a_reply_of_huge_partitions_is_cut_into_pages(rest, db):
    t = f"/v1/databases/{db}/tables/t"
    table = definition(keys="n:int")
    table["StorageDescriptor"]["Parameters"] = {"padding": "x" * (PAGE // 8)}
    rest("POST", f"/v1/databases/{db}/tables", table)
    keys = [{"Values": [str(n)]} for n in range(10)]
    rest("POST", f"{t}/batch-create-partitions", {"PartitionInputList": keys})
    page = rest("GET", f"{t}/partitions")
    assert len(page["Partitions"]) == 8 and "NextToken" in page
    assert rest("POST", f"{t}/batch-get-partitions", {"PartitionsToGet": keys})["UnprocessedKeys"] == keys[8:]
    rest("DELETE", t)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "127.0.0.1.example:9084"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Origin": "https://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_a_web_page_can_neither_drive_nor_read_the_port(rest, unchanged, headers):
    for method, path in (("POST", "/v1/databases"), ("GET", "/v1/databases"), ("POST", "/"), ("POST", "/metastore")):
        answer = rest.send(method, path, {"Name": "from_a_page"}, headers)
        assert answer.status == 403 and b"web page" in answer.body
        assert "Access-Control-Allow-Origin" not in answer.headers


def test_the_users_own_requests_pass(rest):
    for headers in (
        {"Host": "LOCALHOST:1"},
        {"Host": "[::1]:9084"},
        {"Host": "localhost:1", "Origin": "http://localhost:1", "Sec-Fetch-Site": "same-origin"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ):
        assert rest.send("GET", "/v1/databases", headers=headers).status == 200


def test_sts_names_the_account_that_glue_does(skep, glue, db):
    identity = aws_client("sts", skep.url).get_caller_identity()
    assert identity["Account"] == glue.get_database(Name=db)["Database"]["CatalogId"]
    assert identity["Arn"].split(":")[4] == identity["Account"]


@pytest.mark.parametrize("path", ["/metastore", "/", "/any/path"])
def test_thrift_over_http_takes_its_user_from_a_header(skep, rest, db, path):
    transport = THttpClient(skep.url + path)
    transport.setCustomHeaders({"x-actor-username": "ana"})
    client = Client(TBinaryProtocol(transport))
    client.create_table(hive.table(db))
    assert client.get_all_tables(db) == ["t"]
    transport.close()
    table = rest("GET", f"/v1/databases/{db}/tables/t")["Table"]
    assert (table["Author"], table["Source"]) == ("ana", "thrift")


def test_a_body_that_is_no_thrift_message_is_a_400(rest):
    for body in (b"", b"\x80\x01\x00\x01\x00", b"{}"):
        assert rest.send("POST", "/metastore", body).status == 400


def test_waiters_block_nobody_and_are_answered_at_a_stop(private_skep):
    rest = Rest(private_skep.http_port)
    waiters = [HTTPConnection(HOST, private_skep.http_port, timeout=30) for _ in range(50)]
    for waiter in waiters:
        waiter.request("GET", "/v1/events?wait=3600&database=none")
    for number in range(20):
        rest("POST", "/v1/databases", {"Name": f"d{number}"})
    assert private_skep.stop() == 0
    for waiter in waiters:
        with closing(waiter):
            assert json.load(waiter.getresponse())["Events"] == []
