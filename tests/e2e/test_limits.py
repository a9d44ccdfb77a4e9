"""Real use stays within the limits of docs/limits.md, and what goes past one is refused with its name."""

import copy
import json
import re
import resource
import socket
import struct
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest
from botocore.exceptions import ClientError
from hive_metastore import ttypes
from thrift.Thrift import TApplicationException

from support.hive import changed, database, partition, table
from support.loopback import HOST
from support.manual import page_text
from support.rest import Rest, definition
from support.snapshot import long_statistics, report
from support.wire import message, string

MB = 1 << 20
WIDE = " ".join(f"column_{n}:string" for n in range(10_000))


@pytest.mark.parametrize("framed", [False, True])
def test_add_partitions_takes_50_megabytes(skep, db, framed):
    wide = table(db, keys="n:int", cols=" ".join(f"{'c' * 200}_{n}:string" for n in range(1000)))
    first = partition(wide, "0")
    sent = [changed(copy.copy(first), values=[str(n)]) for n in range(240)]
    assert len(sent) * sum(len(column.name) + 20 for column in wide.sd.cols) > 50 * MB
    with skep.thrift(framed=framed) as client:
        client.create_table(wide)
        assert client.add_partitions(sent) == 240
        assert client.get_partition(db, "t", ["239"]).sd.cols == wide.sd.cols


@pytest.mark.parametrize("api", ["glue", "rest"])
def test_a_batch_over_http_takes_50_megabytes(rest, db, api):
    wide = definition(keys="n:int", cols=" ".join(f"{'c' * 230}_{n}:string" for n in range(2000)))
    rest("POST", f"/v1/databases/{db}/tables", wide)
    descriptor = json.dumps(wide["StorageDescriptor"] | {"Location": None})
    batch = ",".join(f'{{"Values": ["{n}"], "StorageDescriptor": {descriptor}}}' for n in range(100))
    body = f'{{"DatabaseName": "{db}", "TableName": "t", "PartitionInputList": [{batch}]}}'.encode()
    assert len(body) > 50 * MB
    route = f"/v1/databases/{db}/tables/t/batch-create-partitions"
    answer = rest.glue("BatchCreatePartition", body) if api == "glue" else rest.send("POST", route, body)
    assert answer.json == {"Errors": []}
    found = rest("GET", f"/v1/databases/{db}/tables/t/partitions/n=99")["Partition"]
    assert found["StorageDescriptor"]["Columns"] == wide["StorageDescriptor"]["Columns"]


def test_a_table_of_10000_columns_through_thrift(client, rest, db):
    wide = table(db, keys="n:int", cols=WIDE)
    client.create_table(wide)
    client.add_partition(partition(wide, "1"))
    wider = client.get_table(db, "t")
    wider.sd.cols.append(ttypes.FieldSchema("last", "int"))
    client.alter_table_with_cascade(db, "t", wider, True)
    assert client.get_fields(db, "t") == client.get_partition(db, "t", ["1"]).sd.cols == wider.sd.cols
    assert len(rest("GET", f"/v1/databases/{db}/tables/t/diff")["Changes"]) == 1
    client.drop_table(db, "t", True)


def test_a_table_of_10000_columns_through_glue_and_rest(client, rest, db):
    assert rest.glue("CreateTable", {"DatabaseName": db, "TableInput": definition(cols=WIDE)}).status == 200
    backwards = definition(cols=" ".join(reversed(WIDE.split())))
    rest("PUT", f"/v1/databases/{db}/tables/t", backwards)
    found = rest.glue("GetTable", {"DatabaseName": db, "Name": "t"}).json["Table"]
    assert found["StorageDescriptor"]["Columns"] == backwards["StorageDescriptor"]["Columns"]
    assert len(client.get_table(db, "t").sd.cols) == 10_000
    assert "column_9999" in rest("GET", f"/v1/databases/{db}/tables/t/export")["Definitions"]


@pytest.fixture
def filtered(client, rest, db):
    """Asks each protocol how many of 2,000 partitions pass a filter."""
    rest("POST", f"/v1/databases/{db}/tables", definition(keys="n:int s:string"))
    for start in range(0, 2000, 100):
        batch = [{"Values": [str(n), f"s{n}"]} for n in range(start, start + 100)]
        rest("POST", f"/v1/databases/{db}/tables/t/batch-create-partitions", {"PartitionInputList": batch})
    return {
        "thrift": lambda text: client.get_partitions_by_filter(db, "t", text, -1),
        "glue": lambda text: rest.glue("GetPartitions", {"DatabaseName": db, "TableName": "t", "Expression": text}),
        "rest": lambda text: rest.send("GET", f"/v1/databases/{db}/tables/t/partitions", {"Expression": text}),
    }


def test_a_filter_of_10000_alternatives(filtered):
    wanted = range(0, 100_000, 10)
    for text in (
        " or ".join(f"n = {n}" for n in wanted),
        f"s in ({', '.join(f"'s{n}'" for n in wanted)})",
        " or ".join(f"(n = {n} and s = 's{n}')" for n in wanted),
    ):
        assert sorted(int(found.values[0]) for found in filtered["thrift"](text)) == list(wanted[:200])
        for api in ("glue", "rest"):
            assert sorted(int(found["Values"][0]) for found in filtered[api](text).json["Partitions"]) == [
                *wanted[:200]
            ]


def test_a_filter_past_a_limit_is_refused(filtered):
    for text, cause in {
        f"s = '{'x' * 4 * MB}'": "limit of 4 MB",
        f"n in (1{',1' * 200_000})": "limit of 200000 values",
        "(" * 2001 + "n = 1" + ")" * 2001: "more than 2000 levels",
    }.items():
        with pytest.raises(ttypes.MetaException, match=cause):
            filtered["thrift"](text)
        for api in ("glue", "rest"):
            assert cause in filtered[api](text).fault()[2]
    deepest = "(n > 0 and (s = '' or " * 1000 + "n = 1" + "))" * 1000
    assert len(filtered["thrift"](deepest)) == len(filtered["glue"](deepest).json["Partitions"]) == 1


def test_2000_connections_to_each_port(private_skep):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with ExitStack() as stack:
        thrift = [private_skep.thrift() for _ in range(2000)]
        http = [stack.enter_context(closing(HTTPConnection(HOST, private_skep.http_port, 60))) for _ in range(2000)]
        for client, connection in zip(thrift, http, strict=True):
            client.send_get_all_databases()
            connection.request("POST", "/", b'{"Name": "default"}', {"X-Amz-Target": "AWSGlue.GetDatabase"})
        for client, connection in zip(thrift, http, strict=True):
            assert client.recv_get_all_databases() == ["default"]
            assert json.load(connection.getresponse())["Database"]["Name"] == "default"
        assert private_skep.memory() < 600 * MB


def test_a_connection_past_the_limit_is_told_so(start_skep):
    skep = start_skep("--max-connections", "3")
    held = [skep.thrift() for _ in range(3)]
    assert [client.getStatus() for client in held] == [2, 2, 2]
    for framed in (False, True):
        with pytest.raises(TApplicationException, match=r"limit of 3 connections.*--max-connections"):
            skep.thrift(framed).getStatus()
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(socket.create_connection((HOST, skep.http_port)))
        with pytest.raises(ClientError, match="limit of 3 connections") as refusal:
            for _ in range(100):  # the connection that saw the server start may still hold a place, and then leave it
                stack.enter_context(socket.create_connection((HOST, skep.http_port)))
                skep.glue().get_databases()
        assert refusal.value.response["ResponseMetadata"]["HTTPStatusCode"] == 503
    assert [client.getStatus() for client in held] == [2, 2, 2]


@pytest.mark.parametrize("framed", [False, True])
def test_a_client_that_sends_too_much_reads_why(skep, framed):
    with pytest.raises(TApplicationException, match="longer than the limit of 100 MB"):
        skep.thrift(framed).create_database(database("huge", description="x" * 100 * MB))


def test_a_message_that_is_nested_too_deeply_is_told_so(skep, rest):
    deep = message(b"get_table", b"\x0c\0\x09" * 64)
    with socket.create_connection((HOST, skep.thrift_port), timeout=30) as peer:
        peer.sendall(deep)
        assert b"nested more than 64 deep" in peer.makefile("rb").read()
    assert b"nested more than 64 deep" in rest.send("POST", "/metastore", deep).body


def test_headers_past_their_limit_are_refused(rest):
    assert rest.send("GET", "/v1/databases", headers={"X-Long": "x" * 40_000}).status == 431
    assert rest.send("GET", "/v1/search", text="x" * 40_000).status == 414


def test_announcing_a_huge_message_takes_no_memory(private_skep):
    start = message(b"get_table", string(1, b"")[:-4] + struct.pack(">I", 99 * MB)) + b"x" * 1000
    announcements = {
        start: private_skep.thrift_port,
        struct.pack(">I", 100 * MB) + start: private_skep.thrift_port,
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99000000\r\n\r\n{": private_skep.http_port,
    }
    with ExitStack() as stack:
        for announcement, port in announcements.items():
            for _ in range(100):
                stack.enter_context(socket.create_connection((HOST, port))).sendall(announcement)
        private_skep.thrift().create_database(database("large", description="x" * 2 * MB))
        assert len(Rest(private_skep.http_port)("GET", "/v1/databases/large")["Database"]["Description"]) == 2 * MB
        assert private_skep.memory("VmHWM") < 100 * MB


def test_a_small_call_cannot_fill_the_memory_with_its_reply(start_skep):
    skep = start_skep("--transfer-memory", "8")
    client = skep.thrift()
    client.create_table(table("default", keys="n:int", sd__parameters={"padding": "x" * 200_000}))

    def add(through, numbers):
        bare = [ttypes.Partition([str(n)], "default", "t") for n in numbers]
        return through.add_partitions_req(ttypes.AddPartitionsRequest("default", "t", bare, False, True)).partitions

    assert [found.values for found in add(client, range(100))] == [[str(n)] for n in range(100)]
    with pytest.raises(ttypes.MetaException, match="was carried out, but its reply is dropped"):
        add(skep.thrift(framed=True), range(100, 400))
    assert len(client.get_partition_names("default", "t", -1)) == 400


def test_a_message_or_a_reply_without_room_is_refused(start_skep):
    skep = start_skep("--transfer-memory", "2")
    rest, client = Rest(skep.http_port), skep.thrift()
    with pytest.raises(TApplicationException, match=r"its 2 MB of memory.*--transfer-memory"):
        skep.thrift().create_database(database("d", description="x" * 3 * MB))
    status, _, cause = rest.send("POST", "/v1/databases", {"Name": "d", "Description": "x" * 3 * MB}).fault()
    assert status == 503 and "--transfer-memory" in cause
    for name in "abc":
        client.create_table(table("default", name, parameters={"padding": "x" * MB}))
    with pytest.raises(TApplicationException, match="--transfer-memory"):
        skep.thrift().get_table_objects_by_name("default", ["a", "b", "c"])
    assert "its reply is dropped" in rest.send("GET", "/v1/databases/default/tables").fault()[2]
    assert client.get_all_databases() == ["default"]


def test_statistics_are_refused_as_soon_as_they_fill_the_room_for_a_reply(start_skep):
    client = start_skep("--transfer-memory", "2").thrift()
    client.create_table(table("default", keys="n:int"))
    large = long_statistics()
    large.statsData.longStats.bitVectors = b"x" * MB
    for n in "123":
        client.add_partition(ttypes.Partition([n], "default", "t"))
        client.update_partition_column_statistics(report("default", "t", large, part=f"n={n}"))
    with pytest.raises(ttypes.MetaException, match="--transfer-memory"):
        client.get_partitions_statistics_req(
            ttypes.PartitionsStatsRequest("default", "t", ["id"], ["n=1", "n=2", "n=3"])
        )
    assert client.get_all_databases() == ["default"]


def test_glue_takes_longer_text_than_aws_does(client, rest, db):
    long = table(db, keys="n:int", parameters={"k" * 300: "v" * 600_000})
    long.sd.cols[0].comment = "c" * 4000
    client.create_table(long)
    client.add_partition(partition(long, "1", parameters={"own": "p" * 600_000}))
    client.alter_database(db, changed(client.get_database(db), description="d" * 4000))
    names = {"DatabaseName": db, "TableName": "t"}
    stored = rest("GET", f"/v1/databases/{db}/tables/t")["Table"]
    first = rest("GET", f"/v1/databases/{db}/tables/t/partitions/n=1")["Partition"]
    second = {"Values": ["2"], "StorageDescriptor": stored["StorageDescriptor"]}
    for operation, request, member in (
        (
            "UpdateDatabase",
            {"Name": db, "DatabaseInput": rest("GET", f"/v1/databases/{db}")["Database"]},
            "DatabaseInput",
        ),
        ("UpdateTable", {"DatabaseName": db, "TableInput": stored}, "TableInput"),
        ("UpdatePartition", names | {"PartitionValueList": ["1"], "PartitionInput": first}, "PartitionInput"),
        ("CreatePartition", names | {"PartitionInput": second}, "PartitionInput"),
    ):
        longer = request | {member: request[member] | {"Parameters": {"n" * 256: "new"}}}
        assert rest.glue(operation, longer).status == 200


def test_the_documented_defaults_are_the_real_ones(skep):
    page, usage = page_text("limits.md"), skep.cli("serve", "--help").stdout
    rows = re.findall(r"\| ([\d,]+)[^|]*\| `(--[a-z-]+)` \|", page)
    assert len({option for _, option in rows}) == 4
    for number, option in rows:
        assert re.search(rf"{option}=[^(]*\(default: {number.replace(',', '')}\)", usage), option
