"""Locks across restarts and expiry, and Iceberg's two ways to commit."""

from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest
from hive_metastore import ttypes as T
from pyiceberg.catalog.hive import HiveCatalog
from pyiceberg.exceptions import CommitFailedException
from thrift.Thrift import TApplicationException, TException

from support.hive import changed, external_table, table
from support.loopback import wait_until
from support.rest import definition

ACQUIRED, WAITING = T.LockState.ACQUIRED, T.LockState.WAITING
READ, EXCLUSIVE = T.LockType.SHARED_READ, T.LockType.EXCLUSIVE


def part(db, name="t", kind=EXCLUSIVE, partition=None):
    return T.LockComponent(kind, T.LockLevel.TABLE if name else T.LockLevel.DB, db, name, partition)


def lock(client, *components, **fields):
    return client.lock(T.LockRequest(list(components), user="alice", hostname="host", **fields))


def state(client, held):
    return client.check_lock(T.CheckLockRequest(held.lockid)).state


def test_the_queue_survives_a_kill_and_ids_are_never_used_again(private_skep):
    client = private_skep.thrift()
    first, second, last = (lock(client, part("d"), agentInfo=f"writer {n}") for n in range(3))
    client.unlock(T.UnlockRequest(last.lockid))
    private_skep.kill()
    client = private_skep.start().thrift()
    shown = client.show_locks(T.ShowLocksRequest("D", "T")).locks
    assert [(one.agentInfo, one.state, one.blockedByExtId) for one in shown] == [
        ("writer 0", ACQUIRED, None),
        ("writer 1", WAITING, first.lockid),
    ]
    assert lock(client, part("d")).lockid > last.lockid
    client.unlock(T.UnlockRequest(first.lockid))
    assert state(client, second) == ACQUIRED


def test_a_silent_lock_expires_and_a_polled_one_does_not(start_skep):
    server = start_skep("--lock-timeout", "1")
    client = server.thrift()
    beating, silent, waiter = lock(client, part("d", "u")), lock(client, part("d")), lock(client, part("d"))
    assert waiter.state == WAITING

    def is_granted():
        client.heartbeat(T.HeartbeatRequest(beating.lockid, 0))
        return state(client, waiter) == ACQUIRED

    wait_until(is_granted, "the silent lock's expiry", 30, 0.02)
    assert state(client, beating) == ACQUIRED
    with pytest.raises(T.NoSuchLockException, match="expired after 1 seconds"):
        client.heartbeat(T.HeartbeatRequest(silent.lockid, 0))
    assert f"lock {silent.lockid} expired" in server.log()


def test_what_conflicts(client, db):
    lock(client, part(db, "orders", partition="day=1"))
    lock(client, part(db, None, READ))
    for wanted, expected in (
        (part(db, "orders_old"), ACQUIRED),
        (part(db, "orders", partition="day=10"), ACQUIRED),
        (part(db, "orders", partition="day=1/hour=2"), WAITING),
        (part(db, "ORDERS", READ), WAITING),
        (part(db, None), WAITING),
    ):
        asked = lock(client, wanted)
        client.unlock(T.UnlockRequest(asked.lockid))
        assert asked.state == expected, wanted


def test_a_request_waits_as_a_whole_and_later_readers_wait_behind_it(client, db):
    reader = lock(client, part(db, kind=READ))
    both = lock(client, part(db, "u"), part(db))
    later = lock(client, part(db, kind=READ))
    assert (both.state, later.state) == (WAITING, WAITING)
    client.unlock(T.UnlockRequest(reader.lockid))
    assert (state(client, both), state(client, later)) == (ACQUIRED, WAITING)


def test_transactions_are_refused_by_name(client, db):
    with pytest.raises(TApplicationException, match="out of scope"):
        client.open_txns(T.OpenTxnRequest(1, "alice", "host"))
    with pytest.raises(TApplicationException, match="out of scope"):
        lock(client, part(db), txnid=7)
    with pytest.raises(T.MetaException, match="out of scope"):
        client.get_valid_write_ids(T.GetValidWriteIdsRequest([f"{db}.t"]))
    assert client.get_open_txns() == T.GetOpenTxnsResponse(0, [], None, b"")
    assert client.get_open_txns_info().open_txns == []
    assert client.show_compact(T.ShowCompactRequest()).compacts == []


WRITERS, ROUNDS = 4, 10


def count_under_lock(client, db):
    held = lock(client, part(db))
    wait_until(lambda: state(client, held) == ACQUIRED, "the lock", 30, 0.001)
    found = client.get_table(db, "t")
    client.alter_table(db, "t", changed(found, parameters={"count": str(int(found.parameters["count"]) + 1)}))
    client.unlock(T.UnlockRequest(held.lockid))


def count_by_compare_and_set(client, db):
    while True:
        found = client.get_table(db, "t")
        old = found.parameters["count"]
        expected = T.EnvironmentContext({"expected_parameter_key": "count", "expected_parameter_value": old})
        try:
            found.parameters = {"count": str(int(old) + 1)}
            return client.alter_table_with_environment_context(db, "t", found, expected)
        except T.MetaException as error:
            if "The table has been modified" not in error.message:
                raise


@pytest.mark.parametrize("count", [count_under_lock, count_by_compare_and_set])
def test_no_concurrent_commit_is_lost(skep, client, db, count):
    client.create_table(table(db, parameters={"count": "0"}))

    def write(_):
        with skep.thrift() as own:
            for _ in range(ROUNDS):
                count(own, db)

    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(write, range(WRITERS)))
    assert client.get_table(db, "t").parameters["count"] == str(WRITERS * ROUNDS)


def test_pyiceberg_writers_keep_every_row(skep, client, db):
    patience = {"lock-check-min-wait-time": "0.005", "lock-check-max-wait-time": "0.05", "lock-check-retries": "1000"}

    def connect():
        return HiveCatalog("skep", uri=skep.thrift_uri, **patience)

    def append(number):
        while True:
            try:
                return connect().load_table((db, "t")).append(pyarrow.table({"n": [number]}))
            except CommitFailedException:
                continue

    connect().create_table((db, "t"), pyarrow.schema({"n": pyarrow.int64()}))
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(append, range(WRITERS)))
    assert sorted(connect().load_table((db, "t")).scan().to_arrow()["n"].to_pylist()) == list(range(WRITERS))
    assert client.show_locks(T.ShowLocksRequest(db)).locks == []


def test_a_commit_through_glue_waits_for_a_thrift_writers_lock(client, glue, db):
    def commit(pointer, **members):
        glue.update_table(DatabaseName=db, TableInput=definition(Parameters={"metadata_location": pointer}, **members))

    glue.create_table(DatabaseName=db, TableInput=definition(Parameters={"metadata_location": "0"}))
    held = lock(client, part(db))
    with pytest.raises(glue.exceptions.ConcurrentModificationException, match=f"under lock {held.lockid}"):
        commit("1")
    commit("0", Description="no commit")
    client.unlock(T.UnlockRequest(held.lockid))
    commit("1")
    assert client.get_table(db, "t").parameters["metadata_location"] == "1"


def test_a_writer_without_a_lock_cannot_undo_an_iceberg_commit(client, db):
    def file(name):
        return f"s3://lake/t/metadata/{name}.metadata.json"

    def commit(base, name):
        pointers = {"previous_metadata_location": file(base), "metadata_location": file(name)}
        client.alter_table(db, "t", changed(stale, parameters=stale.parameters | pointers))

    client.create_table(external_table(db, "t", "s3://lake/t"))
    stale = client.get_table(db, "t")
    commit("00000-a", "00001-a")
    commit("00001-a", "00002-winner")
    for base, name in ("00001-a", "00002-loser"), ("00000-a", "00001-a"):
        with pytest.raises(TException, match="The table has been modified"):
            commit(base, name)
    commit("00002-winner", "00001-a")
    assert client.get_table(db, "t").parameters["metadata_location"] == file("00001-a")
