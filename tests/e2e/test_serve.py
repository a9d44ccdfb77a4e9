"""Starting and stopping, settings, and the state file."""

import os
import signal
import sqlite3
import stat
from contextlib import closing

import pytest

from support.hive import database, partition, table
from support.skep import run_skep

FAILED, MISTAKE, REFUSED = 1, 2, 4
ANY_PORTS = ("--thrift", "127.0.0.1:0", "--http", "127.0.0.1:0")


def refusal(*arguments, **options):
    result = run_skep("serve", *ANY_PORTS, *arguments, check=False, timeout=20, **options)
    assert result.returncode in (FAILED, MISTAKE, REFUSED)
    return result.stderr


def test_a_new_catalog_has_a_default_database_and_a_private_state_file(private_skep):
    assert private_skep.thrift().get_database("default").locationUri == private_skep.warehouse_uri
    assert {stat.S_IMODE(file.stat().st_mode) for file in private_skep.data.glob("skep.db*")} == {0o600}
    assert private_skep.stop() == 0
    assert f"hive.metastore.uris={private_skep.thrift_uri}" in private_skep.log()


def test_state_that_is_being_served_is_refused_by_name(private_skep):
    assert f"'{private_skep.data}/skep.db' is being served by another skep" in refusal("--data", private_skep.data)
    private_skep.thrift().create_database(database("still_works"))


def test_state_from_a_newer_skep_is_refused_and_left_alone(private_skep):
    private_skep.stop()
    state = private_skep.data / "skep.db"
    with closing(sqlite3.connect(state)) as connection:
        connection.execute("PRAGMA user_version = 9999")
    before = state.read_bytes()
    assert f"'{state}' is from a newer skep" in refusal("--data", private_skep.data)
    assert state.read_bytes() == before


def test_a_file_that_is_not_skeps_is_refused(tmp_path):
    state = tmp_path / "skep.db"
    with closing(sqlite3.connect(state)) as connection:
        connection.execute("CREATE TABLE other (x)")
    assert "another program" in refusal("--data", tmp_path)
    state.write_text("plain text, and long enough to be taken for a header" * 10)
    assert "not a database" in refusal("--data", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--thrift", "9083"], "--thrift takes HOST:PORT"),
        (["--event-retention", "soon"], "--event-retention takes a whole number from 1"),
        (["--allow-path", ""], "--allow-path needs a value"),
        (["--colour"], "--colour"),
        (["stray"], "unexpected argument 'stray'"),
    ],
)
def test_bad_settings_name_their_fault(tmp_path, arguments, cause):
    assert cause in refusal("--data", tmp_path, *arguments)


def test_a_taken_port_names_the_option(skep, tmp_path):
    message = refusal("--data", tmp_path, "--thrift", f"127.0.0.1:{skep.thrift_port}")
    assert "Address already in use. Choose another address with --thrift" in message


def test_settings_come_from_the_environment_unless_given(tmp_path):
    assert "not 'never'" in refusal("--data", tmp_path, env={"SKEP_EVENT_RETENTION": "never"})
    given = ("--data", tmp_path, "--event-retention", "given")
    assert "not 'given'" in refusal(*given, env={"SKEP_EVENT_RETENTION": "60"})


def test_sigterm_finishes_the_call_in_flight(private_skep):
    client, idle = private_skep.thrift(), private_skep.thrift()
    large = table("default", keys="n:int", sd__parameters={"padding": "x" * 100_000})
    client.create_table(large)
    client.add_partitions([partition(large, str(n), sd=None) for n in range(400)])
    idle.getStatus()
    # The reply is larger than the sockets' buffers, so it is still being written when the signal comes.
    client.send_get_partitions("default", "t", -1)
    client.transport._TBufferedTransport__trans.handle.recv(1, 2)  # peek until it has begun
    os.kill(private_skep.pid, signal.SIGTERM)
    assert len(client.recv_get_partitions()) == 400
    assert private_skep.process.wait(20) == 0
