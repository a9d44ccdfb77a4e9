"""TLS on both ports, and who may connect to Thrift."""

import os
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing
from http.client import HTTPSConnection

import pytest
from botocore.exceptions import SSLError
from hive_metastore.ThriftHiveMetastore import Client
from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated
from thrift.transport.TSSLSocket import TSSLSocket
from thrift.transport.TTransport import TBufferedTransport, TFramedTransport

from support import hive
from support.access import GET_NAME, Authority, TlsSkep, new_key, openssl
from support.loopback import HOST, wait_until
from support.process import answers_ok
from support.rest import Rest, definition
from support.skep import run_skep

MISTAKE, UNREACHABLE = 2, 5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("certificates")


@pytest.fixture(scope="module")
def authority(folder):
    return Authority(folder)


@pytest.fixture(scope="module")
def certificate(folder, authority):
    """With its chain: clients know only the root."""
    middle = Authority(folder, "middle", authority)
    made = middle.issue("server", "serverAuth", f"DNS:localhost,DNS:skep.example,IP:{HOST}")
    made.path.write_text(made.path.read_text() + middle.path.read_text())
    return made


@pytest.fixture(scope="module")
def engine(authority):
    return authority.trusted(authority.issue("engine", "clientAuth"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, authority, certificate):
    server = TlsSkep(tmp_path_factory.mktemp("skep"), authority, certificate, "--thrift-client-ca", authority.path)
    server.key = new_key(server.data, "ana", "admin")
    with server:
        yield server


def answers(port, context=None, source=HOST):
    """Whether Thrift answers a call."""
    try:
        with (
            socket.create_connection((HOST, port), 30, (source, 0)) as plain,
            context.wrap_socket(plain, server_hostname="localhost") if context else plain as peer,
        ):
            peer.sendall(GET_NAME)
            return b"skep" in peer.recv(1000)
    except (ConnectionError, ssl.SSLError):
        return False


def logs(server, text):
    return wait_until(lambda: text in server.log(), f"'{text}' in the log")


@pytest.mark.parametrize("framing", [TBufferedTransport, TFramedTransport])
def test_thrift_carries_large_messages_even_to_a_slow_reader(server, engine, framing):
    transport = framing(TSSLSocket("localhost", server.thrift_port, ssl_context=engine, validate_callback=lambda *_: 0))
    transport.open()
    with closing(transport):
        client, name = Client(TBinaryProtocolAccelerated(transport)), framing.__name__.lower()
        table = hive.external_table("default", name, "s3://lake/t", keys="n:int")
        client.create_table(table)
        partitions = [hive.partition(table, str(n), parameters={"padding": str(n % 10) * 20_000}) for n in range(500)]
        client.add_partitions(partitions)
        client.send_get_partitions("default", name, -1)
        time.sleep(0.5)  # so that the server's sends time out in the middle of a record, and must resume
        read = {found.values[0]: found.parameters["padding"] for found in client.recv_get_partitions()}
        assert read == {given.values[0]: given.parameters["padding"] for given in partitions}


def test_thrift_wants_a_good_client_certificate_and_logs_what_was_wrong(server, folder, authority, engine):
    stranger = Authority(folder, "stranger")
    for context, cause in (
        (None, "does not speak TLS"),
        (authority.trusted(), "showed no certificate"),
        (authority.trusted(stranger.issue("forged", "clientAuth")), "not signed by --thrift-client-ca"),
        (authority.trusted(authority.issue("old", "clientAuth", days=-1)), "has expired"),
        (authority.trusted(authority.issue("website", "serverAuth")), "not meant for a client"),
        (stranger.trusted(), "Does it trust --tls-cert"),
    ):
        assert not answers(server.thrift_port, context) and logs(server, cause)
    assert answers(server.thrift_port, engine)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
def test_only_tls_12_and_13_are_spoken(server, authority):
    own = authority.issue("versions", "clientAuth")
    for version in (ssl.TLSVersion.TLSv1_1, ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3):
        context = authority.trusted(own)
        context.set_ciphers("ALL:@SECLEVEL=0")
        context.minimum_version = context.maximum_version = version
        is_current = version != ssl.TLSVersion.TLSv1_1
        assert answers(server.thrift_port, context) == is_current
        with ExitStack() as stack:
            stack.enter_context(ExitStack() if is_current else pytest.raises((ssl.SSLError, ConnectionError)))
            stack.enter_context(closing(HTTPSConnection(HOST, server.http_port, context=context))).connect()


def test_stalled_handshakes_block_nobody_and_no_stop(tmp_path, authority, certificate):
    with TlsSkep(tmp_path, authority, certificate) as server, ExitStack() as stalled:
        for port in [server.thrift_port, server.http_port] * 40:
            peer = stalled.enter_context(socket.create_connection((HOST, port)))
            peer.sendall(b"\x16\x03\x01\x02\x00\x01"[: peer.fileno() % 7])
        assert answers(server.thrift_port, authority.trusted()) and server.is_ready()
        assert server.stop() == 0


def test_boto3_over_https(server, authority, monkeypatch):
    for variable in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
        monkeypatch.delenv(variable, raising=False)
    with pytest.raises(SSLError):
        server.key.glue(server).get_databases()
    monkeypatch.setenv("AWS_CA_BUNDLE", str(authority.path))
    glue = server.key.glue(server)
    glue.create_table(DatabaseName="default", TableInput=definition("large", Parameters={"padding": "x" * 200_000}))
    assert len(glue.get_table(DatabaseName="default", Name="large")["Table"]["Parameters"]["padding"]) == 200_000


def test_a_browser_at_a_dns_name(server, authority):
    host = f"skep.example:{server.http_port}"
    for origin, status in ((f"https://{host}", 200), ("https://site.example", 403)):
        with closing(HTTPSConnection("skep.example", server.http_port)) as connection:
            plain = socket.create_connection((HOST, server.http_port))
            connection.sock = authority.trusted().wrap_socket(plain, server_hostname="skep.example")
            connection.request("GET", "/v1/whoami", headers=server.key.basic | {"Origin": origin})
            assert connection.getresponse().status == status


def test_the_cli_over_https(server, authority, tmp_path):
    settings = server.key.env | {"SKEP_URL": server.url, "SKEP_CA_FILE": str(authority.path)}
    assert "default" in run_skep("databases", env=settings).stdout
    run_skep("backup", tmp_path / "copy.db", env=settings)
    assert "ana" in run_skep("key", "list", "--data", server.data).stdout
    for change, code, advice in (
        ({"SKEP_CA_FILE": ""}, UNREACHABLE, "Set SKEP_CA_FILE"),
        ({"SKEP_CA_FILE": str(tmp_path / "absent")}, MISTAKE, "cannot read SKEP_CA_FILE"),
        ({"SKEP_URL": server.url.replace("https", "http")}, UNREACHABLE, "start SKEP_URL with https://"),
    ):
        result = run_skep("databases", env=settings | change, check=False)
        assert result.returncode == code and advice in result.stderr


def test_one_port_may_stay_plain(tmp_path, start_skep, authority, certificate):
    with TlsSkep(tmp_path / "http", authority, certificate, "--tls-only", "http") as server:
        assert answers(server.thrift_port)
    server = start_skep("--tls-cert", certificate.path, "--tls-key", certificate.key, "--tls-only", "thrift")
    assert answers(server.thrift_port, authority.trusted()) and not answers(server.thrift_port)


def test_the_allow_list(start_skep):
    server = start_skep("--thrift-allow", "127.0.0.2, 127.1.0.64/26", "--thrift-allow", "::/0")
    allowed = {"127.0.0.2", "127.1.0.64", "127.1.0.127"}
    for source in [*allowed, HOST, "127.0.0.3", "127.1.0.63", "127.1.0.128"]:
        assert answers(server.thrift_port, source=source) == (source in allowed), source
    assert logs(server, "from 127.0.0.3:") and "--thrift-allow does not list it" in server.log()


def test_an_allow_list_and_certificates_must_both_hold(tmp_path, authority, certificate, engine):
    guards = ("--thrift-client-ca", authority.path, "--thrift-allow", "127.0.0.2")
    with TlsSkep(tmp_path, authority, certificate, *guards) as server:
        assert answers(server.thrift_port, engine, "127.0.0.2")
        assert not answers(server.thrift_port, engine) and not answers(
            server.thrift_port, authority.trusted(), "127.0.0.2"
        )


def test_mistakes_in_the_settings_stop_the_start(tmp_path, folder, authority, certificate):
    locked = folder / "locked.key"
    openssl("pkey", "-in", certificate.key, "-aes256", "-passout", "pass:word", "-out", locked)
    cert = ("--tls-cert", certificate.path)
    both = (*cert, "--tls-key", certificate.key)
    for options, cause in (
        (cert, "both --tls-cert and --tls-key"),
        (("--thrift-client-ca", authority.path), "both --tls-cert and --tls-key"),
        ((*cert, "--tls-key", folder / "absent"), "No such file"),
        ((*cert, "--tls-key", certificate.path), "holds no PRIVATE KEY"),
        ((*cert, "--tls-key", authority.own.key), "do not match"),
        ((*cert, "--tls-key", locked), "has a passphrase"),
        ((*both, "--thrift-client-ca", certificate.key), "holds no CERTIFICATE"),
        ((*both, "--thrift-client-ca", authority.path, "--tls-only", "http"), "needs TLS on Thrift"),
        ((*both, "--tls-only", "glue"), "takes thrift or http"),
        (("--thrift-allow", "10.0.0.0/33"), "not an address or a range"),
        (("--thrift-allow", "spark.example"), "not an address or a range"),
        (("--thrift-allow", "10.1.2.3/8"), "not the first address"),
    ):
        ports = ("--thrift", f"{HOST}:0", "--http", f"{HOST}:0")
        result = run_skep("serve", "--data", tmp_path, *ports, *options, check=False, timeout=30)
        assert result.returncode == MISTAKE and cause in result.stderr, options
        assert "PRIVATE KEY-----" not in result.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_the_ports_for_skeps_own_spark_jobs_let_nobody_else_in(tmp_path, authority, certificate):
    guards = ("--thrift-client-ca", authority.path, "--spark-submit", "true")
    with TlsSkep(tmp_path, authority, certificate, *guards) as server:
        listing = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout
        addresses = [line.split()[3] for line in listing.splitlines() if f"pid={server.pid}," in line]
        inner = {int(address.removeprefix(f"{HOST}:")) for address in addresses} - {
            server.thrift_port,
            server.http_port,
        }
        (http,) = [port for port in inner if answers_ok(port, "/healthz")]
        (thrift,) = inner - {http}
        assert Rest(http).send("GET", "/v1/databases").status == 401
        assert answers(thrift)
        os.seteuid(65534)
        try:
            assert not answers(thrift)
        finally:
            os.seteuid(0)


def test_renewed_files_are_taken_up_without_a_restart(tmp_path):
    old, new = Authority(tmp_path, "old"), Authority(tmp_path, "new")
    served, renewed = old.issue("served", "serverAuth"), new.issue("renewed", "serverAuth")
    clients = tmp_path / "clients.pem"
    clients.write_text(old.path.read_text())
    former, present = old.issue("former", "clientAuth"), new.issue("present", "clientAuth")
    with (
        TlsSkep(tmp_path, old, served, "--thrift-client-ca", clients) as server,
        closing(HTTPSConnection("localhost", server.http_port, context=old.trusted())) as kept,
    ):
        kept.connect()
        renewed.path.rename(served.path)
        wait_until(lambda: "goes on with the files as they were" in server.log(), "a look at half a renewal")
        assert server.is_ready() and answers(server.thrift_port, old.trusted(former))

        renewed.key.rename(served.key)
        clients.write_text(new.path.read_text())
        wait_until(lambda: answers(server.thrift_port, new.trusted(present)), "the renewal", pause=0.1)
        assert not answers(server.thrift_port, new.trusted(former))
        server.authority = new
        assert server.is_ready()
        kept.request("GET", "/healthz")
        assert kept.getresponse().status == 200
