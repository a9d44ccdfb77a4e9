"""Clients that idle, stall or read slowly hold up neither other clients nor the state file's log."""

import copy
import socket
import struct
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.Thrift import TApplicationException
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TBufferedTransport

from support.access import Authority, TlsSkep
from support.hive import changed, database, partition, table
from support.loopback import HOST, wait_until
from support.rest import Rest
from support.wire import framed, message, string

MB = 1 << 20
LIST = message(b"get_partitions", string(1, b"default") + string(2, b"t") + b"\0")
PAGE = b"GET /v1/databases/default/tables/t/partitions HTTP/1.1\r\nHost: localhost\r\n\r\n"
HALF_A_CALL = message(b"get_table", string(1, b"")[:-4] + struct.pack(">I", 90 * MB))
HALF_A_POST = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 90000000\r\n\r\n"


@pytest.fixture
def connect():
    """Connects to a port with a small window, and sends some bytes."""

    def open_one(port, request=b""):
        peer = stack.enter_context(socket.socket())
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 64 << 10)
        peer.settimeout(60)
        peer.connect((HOST, port))
        peer.sendall(request)
        return peer

    with ExitStack() as stack:
        yield open_one


def fill(skep):
    """Makes default.t, whose 600 partitions are 30 MB as a list: far more than a socket holds."""
    client, wide = skep.thrift(), table("default", keys="n:int", sd__parameters={"padding": "x" * 50_000})
    client.create_table(wide)
    first = partition(wide, "0")
    client.add_partitions([changed(copy.copy(first), values=[str(n)]) for n in range(600)])
    return client


def write_and_watch_log(skep, megabytes):
    """The largest that the log gets."""
    client, largest = skep.thrift(), 0
    for number in range(megabytes):
        client.create_database(database(f"d{number}", description="x" * (MB // 2)))  # its event holds it again
        largest = max(largest, (skep.data / "skep.db-wal").stat().st_size)
    return largest


def read_to_end(peer):
    size = 0
    with suppress(ConnectionResetError):
        while piece := peer.recv(MB):
            size += len(piece)
    return size


def files_of(skep):
    names = []
    for link in Path(f"/proc/{skep.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            names.append(str(link.readlink()))
    return names


def sockets_of(skep):
    return sum(name.startswith("socket:") for name in files_of(skep))


def test_stalled_clients_hold_up_neither_writers_nor_the_log(start_skep, connect):
    skep = start_skep("--stall-timeout", "600")
    reader = fill(skep)
    expected = reader.get_partition_names("default", "t", -1)
    reader.send_get_partitions("default", "t", -1)
    for port, request in ((skep.thrift_port, LIST), (skep.thrift_port, framed(LIST)), (skep.http_port, PAGE)):
        assert connect(port, request).recv(1)
    connect(skep.thrift_port, HALF_A_CALL)
    connect(skep.http_port, HALF_A_POST)
    connect(skep.http_port, b"GET /v1/data")

    assert write_and_watch_log(skep, 150) < 130 * MB
    skep.thrift().drop_table("default", "t", True)
    assert [f"n={found.values[0]}" for found in reader.recv_get_partitions()] == expected
    assert reader.get_all_tables("default") == []
    assert not list(skep.data.glob("reply-*"))


def test_a_stalled_list_arrives_whole_through_tls(tmp_path):
    authority = Authority(tmp_path)
    with TlsSkep(tmp_path, authority, authority.issue("server", "serverAuth", f"DNS:localhost,IP:{HOST}")) as skep:

        def secure_client():
            secured = TSSLSocket(
                "localhost", skep.thrift_port, ssl_context=authority.trusted(), validate_callback=lambda *_: 0
            )
            skep.clients.append(transport := TBufferedTransport(secured))
            transport.open()
            return Client(TBinaryProtocolAccelerated(transport))

        skep.thrift = secure_client
        reader = fill(skep)
        reader.send_get_partitions("default", "t", -1)
        assert write_and_watch_log(skep, 70) < 130 * MB
        wait_until(lambda: any("reply-" in name for name in files_of(skep)), "the list to move to a file")
        found = reader.recv_get_partitions()
        assert len({one.values[0] for one in found if one.sd.parameters == {"padding": "x" * 50_000}}) == 600


def test_a_stall_ends_a_connection_but_idling_and_waiting_do_not(start_skep, connect):
    skep = start_skep("--stall-timeout", "1")
    before = sockets_of(skep)
    idle = fill(skep)
    readers = [connect(skep.thrift_port, LIST), connect(skep.thrift_port, framed(LIST)), connect(skep.http_port, PAGE)]
    call, post = connect(skep.thrift_port, HALF_A_CALL), connect(skep.http_port, HALF_A_POST)
    assert Rest(skep.http_port)("GET", "/v1/events", after="now", wait=2.5)["Events"] == []
    assert b"--stall-timeout" in call.makefile("rb").read()
    assert read_to_end(post) == 0
    wait_until(lambda: sockets_of(skep) <= before + 1, "the stalled connections to be closed", pause=0.1)
    assert all(read_to_end(reader) < 15 * MB for reader in readers)
    assert idle.getStatus() == 2


def test_an_idle_connection_is_closed_in_the_end(start_skep, connect):
    skep = start_skep("--idle-timeout", "1")
    peers = [connect(skep.thrift_port), connect(skep.http_port), connect(skep.http_port, b"GET /v1/data")]
    assert [read_to_end(peer) for peer in peers] == [0, 0, 0]


def test_idle_connections_make_way_on_a_full_port(start_skep, connect):
    skep = start_skep("--max-connections", "2", "--stall-timeout", "1")
    idle = [connect(port) for port in (skep.thrift_port, skep.http_port) for _ in range(2)]

    def is_served():
        with suppress(TApplicationException), skep.thrift() as client:
            return client.getStatus() == 2 and Rest(skep.http_port).send("GET", "/v1/databases").status == 200

    wait_until(is_served, "a place on both ports", pause=0.1)
    assert "it was idle" in skep.log()
    assert read_to_end(idle[0]) == 0 or read_to_end(idle[1]) == 0


@pytest.mark.parametrize("port", ["thrift", "http"])
def test_stalled_uploads_share_a_bounded_memory_and_give_it_up(start_skep, connect, port):
    skep = start_skep("--transfer-memory", "20", "--stall-timeout", "600")
    start = (skep.thrift_port, HALF_A_CALL) if port == "thrift" else (skep.http_port, HALF_A_POST)
    for _ in range(40):
        with suppress(ConnectionError):
            connect(*start).sendall(b"x" * 6 * MB)
    assert skep.memory("VmHWM") < 120 * MB

    def is_served():
        if port == "http":
            large = {"Name": "large", "Description": "x" * 6 * MB}
            return Rest(skep.http_port).send("POST", "/v1/databases", large).status == 201
        with suppress(TApplicationException), skep.thrift() as client:
            return client.create_database(database("large", description="x" * 6 * MB)) is None

    assert skep.thrift().getStatus() == 2 and Rest(skep.http_port)("GET", "/v1/databases")
    wait_until(is_served, "room for a large message", pause=0.3)
