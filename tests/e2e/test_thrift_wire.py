"""The Thrift listener's framing and limits."""

import socket
import struct
from contextlib import suppress

import pytest
from hive_metastore import ttypes
from thrift.Thrift import TApplicationException

from support.hive import database, partition, table
from support.loopback import HOST
from support.wire import framed, message

ALIVE = message(b"getStatus", b"\x08\0\0\0\0\0\2\0", kind=2)


@pytest.fixture
def raw(skep):
    with socket.create_connection((HOST, skep.thrift_port), timeout=20) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connection


@pytest.mark.parametrize("wrap", [bytes, framed])
def test_messages_may_arrive_byte_by_byte_or_many_at_once(raw, wrap):
    request = wrap(message(b"shutdown", kind=4)) + wrap(message(b"getStatus"))
    for byte in request:
        raw.sendall(bytes([byte]))
    raw.sendall(request * 50)
    assert raw.makefile("rb").read(len(wrap(ALIVE)) * 51) == wrap(ALIVE) * 51


BAD_MESSAGES = {
    "http": b"GET / HTTP/1.1\r\n\r\n",
    "compact": b"\x82\x21\x01\x09getStatus\0",
    "sasl": b"\x01\0\0\0\x05PLAIN",
    "long_name": struct.pack(">HHI", 0x8001, 1, 1 << 30),
    "no_such_type": message(b"get_table", b"\x63\0\1"),
    "negative_length": message(b"get_table", b"\x0b\0\1\xff\xff\xff\xff"),
    "huge_string": message(b"get_table", b"\x0b\0\1\x7f\0\0\0"),
    "huge_list": message(b"add_partitions", b"\x0f\0\1\x0c\x7f\0\0\0"),
    "deep": message(b"get_table", b"\x0c\0\x09" * 300_000),
    "huge_frame": b"\x7f\0\0\0\x80\1\0\1",
    "short_frame": framed(message(b"getStatus")[:10]),
    "long_frame": framed(message(b"getStatus") + b"extra"),
}


@pytest.mark.parametrize("fault", BAD_MESSAGES)
def test_a_bad_message_costs_only_its_own_connection(client, raw, fault):
    with suppress(ConnectionError):
        raw.sendall(BAD_MESSAGES[fault])
        while raw.recv(1 << 16):
            pass
    assert client.get_database("default").name == "default"


def test_shutdown_stops_nothing(client):
    client.shutdown()
    assert client.getStatus() == 2


def test_text_that_cannot_be_stored_is_refused_and_the_connection_lives(client):
    with pytest.raises(ttypes.MetaException, match="holds a NUL"):
        client.create_database(database("nul", description="a\0b"))
    assert client.get_databases("nul") == []


def test_no_call_breaks_when_its_arguments_are_missing(private_skep):
    client = private_skep.thrift()
    calls = [name.removeprefix("recv_") for name in dir(client) if name.startswith("recv_")]
    for name in calls:
        for body in b"\0", b"\x0c\0\1\0\0", b"\x0b\0\1\0\0\0\7default\x0c\0\2\0\x0c\0\3\0\x0c\0\4\0\0":
            client.transport.write(message(name.encode(), body))
            client.transport.flush()
            try:
                getattr(client, f"recv_{name}")()
            except TApplicationException:
                pass
            except Exception as error:
                if type(error).__module__ != ttypes.__name__:
                    pytest.fail(f"{name}: {error!r}")
    assert len(calls) > 200
    assert client.get_all_databases() == ["default"]


@pytest.mark.parametrize("is_framed", [False, True])
def test_long_lists_arrive_whole(skep, db, is_framed):
    wide = table(db, keys="a:int b:string", cols=" ".join(f"column_{n}:string" for n in range(40)))
    with skep.thrift(framed=is_framed) as client:
        client.create_table(wide)
        sent = [partition(wide, f"{n}/{n % 3}", sd__numBuckets=n % 100) for n in range(900)]
        client.add_partitions(sent)
        found = client.get_partitions(db, "t", -1)
        assert {(*one.values, one.sd.numBuckets) for one in found} == {(*p.values, p.sd.numBuckets) for p in sent}
        assert all(one.sd.cols == wide.sd.cols for one in found)
        assert client.get_partitions(db, "t", 500) == found[:500]
        assert client.get_partitions_by_filter(db, "t", "b = '1'", -1) == [p for p in found if p.values[1] == "1"]
        names = client.get_partition_names(db, "t", -1)
        assert client.get_partitions_by_names(db, "t", [*names[::2], "a=x/b=y"]) == found[::2]
