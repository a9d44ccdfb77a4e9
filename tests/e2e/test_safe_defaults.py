"""The rules of docs/security.md that no other file tests.

A hostile Host or Origin is in test_http.py and secrets are in test_access_keys.py. Drops and renames are in
test_folder_safety.py, drift in test_crawl.py, and values that do not fit in test_job_reading.py.
"""

import os
import socket
import stat
import subprocess
import sys

import pytest

from support.access import GET_NAME, Authority, new_key
from support.loopback import HOST, safe_environment
from support.manual import example
from support.pipeline import LocalStore, Pipeline, json_lines
from support.skep import BINARY, Skep, run_skep

REFUSED = 4
CAUSES = ("--allow-path", "own state", "'..'")
# A network that has loopback alone, so that a server which listens everywhere is still out of everyone's reach.
APART = ["unshare", "--net", "--map-root-user", "sh", "-c", 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "-"]


class SkepApart(Skep):
    """It has only the options that it is given, and so the standard ports."""

    def command(self):
        return [*APART, BINARY, "serve", "--data", self.data, *self.options]

    def is_ready(self):
        return "is ready" in self.log()

    def beside(self, *command, env=()):
        entering = ["nsenter", "--target", str(self.pid), "--user", "--net", "--preserve-credentials"]
        environment = safe_environment() | dict(env)
        return subprocess.run([*entering, *command], env=environment, capture_output=True, text=True, timeout=60)

    def listens_on(self):
        return {line.split()[3] for line in self.beside("ss", "-Hltn").stdout.splitlines()}

    def thrift_answers(self, host, source):
        call = f"""import socket
peer = socket.create_connection(({host!r}, 9083), 30, ({source!r}, 0))
peer.sendall({GET_NAME!r})
print(peer.recv(1000))"""
        return "skep" in self.beside(sys.executable, "-c", call).stdout


def refused_start(root, *options):
    command = SkepApart(root, *options).command()
    result = subprocess.run(command, env=safe_environment(), capture_output=True, text=True, timeout=30)
    assert result.returncode == REFUSED, result.stderr
    return result.stderr


class TestOpenPorts:
    def test_both_ports_start_on_loopback(self, tmp_path):
        with SkepApart(tmp_path) as server:
            assert server.listens_on() == {"127.0.0.1:9083", "127.0.0.1:9084"}

    @pytest.mark.parametrize("host", ["0.0.0.0", "[::]", "0", "[::ffff:0.0.0.0]"])
    def test_another_address_needs_that_ports_own_guard(self, tmp_path, host):
        assert "skep key create" in refused_start(tmp_path, "--http", f"{host}:9084", "--thrift-allow", HOST)
        new_key(tmp_path / "data", "ana", "admin")
        message = refused_start(tmp_path, "--thrift", f"{host}:9083")
        assert "--thrift-allow" in message and "--thrift-client-ca" in message

    def test_guarded_ports_open_and_deleting_the_last_key_lets_nobody_in(self, tmp_path):
        options = ("--http", "0.0.0.0:9084", "--thrift", "[::]:9083", "--thrift-allow", "127.0.0.2,::1")
        key = new_key(tmp_path / "data", "ana", "admin")
        with SkepApart(tmp_path, *options) as server:
            assert server.listens_on() == {"*:9083", "0.0.0.0:9084"} and "is not encrypted" in server.log()
            assert server.thrift_answers(HOST, "127.0.0.2") and server.thrift_answers("::1", "::1")
            assert not server.thrift_answers(HOST, HOST)
            assert "default" in server.beside(BINARY, "databases", env=key.env).stdout

            run_skep("key", "delete", "ana", "--data", server.data)
            for proof in ({}, key.env):
                assert server.beside(BINARY, "databases", env=proof).returncode == REFUSED
            assert server.beside(BINARY, "key", "create", "x", "--role", "admin", env=key.env).returncode == REFUSED
        assert "skep key create" in refused_start(tmp_path, *options)


class TestAllowedPaths:
    """What lies outside looks like good input, so that only the guard keeps it out."""

    @pytest.fixture
    def outside(self, tmp_path):
        (tmp_path / "outside").mkdir()
        (tmp_path / "outside/a.json").write_bytes(json_lines([(7, "a", "confidential")]))
        yield tmp_path / "outside"
        assert os.listdir(tmp_path / "outside") == ["a.json"]

    @pytest.fixture
    def lake(self, skep, db):
        return Pipeline(skep, LocalStore(skep.lake), db)

    def ways_out(self, lake, outside):
        link = lake.skep.lake / f"{lake.db}_link"
        link.symlink_to(outside)
        dots = f"{lake.skep.lake}/{os.path.relpath(outside, lake.skep.lake)}"
        return [str(outside), str(link), dots, f"file://{dots}", f"{lake.skep.lake}/../data"]

    def test_a_crawl_reads_nothing_outside(self, lake, outside):
        for place in self.ways_out(lake, outside):
            request = {"DatabaseName": lake.db, "Targets": {"S3Targets": [{"Path": place}]}}
            lake.skep.glue().create_crawler(Name=lake.db, Role="r", **request)
            result = lake.skep.cli("crawl", "--crawler", lake.db, check=False)
            assert result.returncode and any(cause in result.stdout + result.stderr for cause in CAUSES), place
            lake.skep.glue().delete_crawler(Name=lake.db)

    def test_a_job_reads_nothing_outside(self, lake, outside):
        for number, place in enumerate(self.ways_out(lake, outside)):
            lake.declare(f"t{number}", "json", {"id": "bigint", "p": "string", "v": "string"}, location=place)
            lake.job("out", source={"table": f"{lake.db}.t{number}"})
            message = lake.failure("out")
            assert any(cause in message for cause in CAUSES), place
        assert lake.rows("out") == []

    def test_a_job_follows_no_link_out_of_its_source(self, lake, outside):
        lake.land((1, "a", "own"))
        folder = lake.skep.lake / lake.db / "events"
        (folder / "file.json").symlink_to(outside / "a.json")
        (folder / "folder").symlink_to(outside)
        result = lake.skep.cli("run", lake.job("out"), check=False)
        assert "confidential" not in result.stdout + result.stderr + str(lake.rows("out"))
        assert lake.rows("out") == [(1, "a", "own")] or "link" in result.stdout + result.stderr

    def test_a_job_writes_nothing_outside(self, lake, outside):
        lake.land((1, "a", "own"))
        for number, place in enumerate(self.ways_out(lake, outside)):
            lake.job(f"out{number}", target={"location": place})
            message = lake.failure(f"out{number}")
            assert any(cause in message for cause in CAUSES), place

    def test_a_partitions_value_or_folder_leads_nowhere_else(self, lake, outside):
        climb = "x/" + os.path.relpath(outside, lake.skep.lake / lake.db / "out/p=x")
        lake.land((1, climb, "own"))
        lake.job("out")
        lake.run("out")
        assert lake.rows("out") == [(1, climb, "own")]
        (lake.skep.lake / lake.db / "out/p=b").symlink_to(outside)
        lake.land((2, "b", "own"))
        message = lake.failure("out")
        assert any(cause in message for cause in (*CAUSES, "link"))

    def test_job_sql_reaches_no_file_no_network_and_no_secret(self, lake, outside):
        lake.land((1, "a", "own"))
        with socket.create_server((HOST, 0)) as listener:
            for source in (
                f"read_json('{outside}/a.json')",
                f"read_blob('{lake.skep.data}/skep.db')",
                "read_text('/proc/self/environ')",
                f"read_csv('http://{HOST}:{listener.getsockname()[1]}/a.csv')",
            ):
                lake.job("out", f"SELECT events.* FROM events, {source} AS other")
                assert "may read nothing but its sources" in lake.failure("out")
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
        lake.job("out", "SELECT id, p, getenv('AWS_SECRET_ACCESS_KEY') AS v FROM events")
        assert "getenv" in lake.failure("out")


def test_the_state_is_private_whatever_the_umask_and_however_it_was_copied(tmp_path):
    def open_files():
        entries = [entry for entry in server.data.iterdir() if entry.name != "warehouse"]
        return [entry.name for entry in entries if stat.S_IMODE(entry.stat().st_mode) & 0o077]

    usual = os.umask(0)
    try:
        with Skep(tmp_path) as server:
            lake = Pipeline(server, LocalStore(server.lake))
            lake.land((1, "a", "own"))
            server.cli("run", lake.job("out"))
            server.cli("backup", tmp_path / "copy.db")
            assert open_files() == [] and stat.S_IMODE((tmp_path / "copy.db").stat().st_mode) == 0o600
            assert not server.data.stat().st_mode & 0o022, "others could swap the state file"
            server.kill()
            for file in server.data.glob("skep.db*"):
                file.chmod(0o644)
            server.start()
            assert open_files() == [] and "was open to other users" in server.log()
    finally:
        os.umask(usual)


def test_the_examples_of_the_page_run(tmp_path):
    Authority(tmp_path, "ca").issue("server", "serverAuth")
    start, use = example("security.md", "skep serve"), example("security.md", "skep key list")
    wait = "trap 'kill $!; wait' EXIT\nuntil curl -ks https://localhost:9084/healthz; do kill -0 $!; sleep 0.02; done\n"
    environment = safe_environment() | {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    script = (start + wait + use).replace("/etc/skep", str(tmp_path)).replace("/var/lib/skep", f"{tmp_path}/data")
    command = [*APART, "bash", "-ec", script]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    assert '{"Name":"ana","Role":"admin","KeysRequired":true}' in result.stdout and "Deleted key" in result.stdout
