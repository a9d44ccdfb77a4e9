"""What is acknowledged survives kill -9, and files agree with the catalog wherever the kill lands."""

import itertools
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from hive_metastore import ttypes
from thrift.transport.TTransport import TTransportException

from support.hive import changed, database, partition, table

BATCH = 5
CUT_OFF = (TTransportException, OSError)


def test_no_acknowledged_write_is_lost_over_repeated_kills(private_skep):
    events = table("default", "events", keys="batch:int item:int")
    private_skep.thrift().create_table(events)
    numbers, batches, tables = itertools.count(), set(), set()

    def write(client):
        with suppress(*CUT_OFF):
            for number in numbers:
                if number % 4:
                    client.add_partitions([partition(events, f"{number}/{item}") for item in range(BATCH)])
                    batches.add(number)
                else:
                    client.create_table(table("default", f"t{number}"))
                    tables.add(f"t{number}")

    pauses = random.Random(1)
    for _ in range(12):
        with ThreadPoolExecutor(8) as pool:
            writers = [pool.submit(write, private_skep.thrift()) for _ in range(8)]
            time.sleep(pauses.uniform(0.02, 0.15))
            private_skep.process.kill()
            for writer in writers:
                writer.result()
        client = private_skep.restart().thrift()
        names = client.get_partition_names("default", "events", -1)
        stored = {int(name.split("/")[0].removeprefix("batch=")) for name in names}
        assert stored >= batches
        assert len(names) == BATCH * len(stored), "a batch is stored whole or not at all"
        assert client.get_num_partitions_by_filter("default", "events", "item = 0") == len(stored)
        assert set(client.get_all_tables("default")) >= tables
    assert batches
    assert tables


def test_a_failed_write_spoils_none_that_shares_its_commit(private_skep):
    events = table("default", "events", keys="n:int")
    private_skep.thrift().create_table(events)

    def add(client):
        won = []
        for n in range(150):
            with suppress(ttypes.AlreadyExistsException):
                own = f"{id(client)}{n}"
                client.add_partitions([partition(events, own), partition(events, str(n))])
                won += [f"n={own}", f"n={n}"]
        return won

    with ThreadPoolExecutor(8) as pool:
        won = [name for names in pool.map(add, [private_skep.thrift() for _ in range(8)]) for name in names]
    assert len(won) == 300
    assert private_skep.thrift().get_partition_names("default", "events", -1) == sorted(won)


def rename_table(client):
    client.alter_table("d", "t", changed(client.get_table("d", "t"), tableName="renamed"))


def rename_partition(client):
    old = client.get_partition("d", "t", ["a", "1"])
    client.rename_partition("d", "t", ["a", "1"], changed(old, values=["z", "9"]))


CHANGES = {
    "rename_table": rename_table,
    "rename_partition": rename_partition,
    "exchange": lambda client: client.exchange_partitions({"p": "a"}, "d", "t", "d", "u"),
    "drop_partition": lambda client: client.drop_partition("d", "t", ["a", "1"], True),
    "drop_table": lambda client: client.drop_table("d", "t", True),
    "drop_database": lambda client: client.drop_database("d", True, True),
}


def registered_files(client):
    """Each partition's one file, which must be there."""
    files = set()
    for name in client.get_all_tables("d"):
        for found in client.get_partitions("d", name, -1):
            files.add(Path(found.sd.location.removeprefix("file:")) / "data")
    return files


@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_at_any_step_leaves_files_and_catalog_agreeing(start_skep, crash_library, tmp_path, change):
    outcomes = set()
    for step in itertools.count(1):
        armed = tmp_path / f"armed{step}"
        env = {"LD_PRELOAD": str(crash_library), "CRASH_AT": str(step), "CRASH_ARMED": str(armed)}
        server = start_skep(env=env | {"ASAN_OPTIONS": "verify_asan_link_order=0"})
        client = server.thrift()
        client.create_database(database("d"))
        source = table("d", "t", keys="p:string q:int")
        client.create_table(source)
        client.create_table(table("d", "u", keys="p:string q:int"))
        client.add_partitions([partition(source, values) for values in ("a/1", "a/2", "b/1")])
        before = registered_files(client)
        for file in before:
            file.write_text("rows")
        armed.touch()
        finished = False
        with suppress(*CUT_OFF):
            CHANGES[change](client)
            finished = True
        server.kill()
        armed.unlink()

        after = registered_files(server.start().thrift())
        assert after == set(server.warehouse.rglob("data")), f"after a kill at step {step}"
        assert len(after) == len(before) or change.startswith("drop")
        outcomes.add(frozenset(file.relative_to(server.warehouse) for file in after))
        server.stop()
        if finished:
            break
    assert after != before
    assert step > 2
    assert len(outcomes) <= 2, "the change happens whole or not at all"


def test_an_interrupted_rename_is_undone_once_its_folder_is_permitted_again(start_skep, crash_library, tmp_path):
    outside, armed = tmp_path / "outside", tmp_path / "armed"
    outside.mkdir()
    allowed = ["--allow-path", outside]
    server = start_skep(*allowed)
    server.thrift().create_database(database("d", locationUri=f"file:{outside}"))
    server.thrift().create_table(table("d", "old"))
    (outside / "old/rows").write_text("rows")
    for step in range(1, 20):
        server.env = {"LD_PRELOAD": str(crash_library), "CRASH_AT": str(step), "CRASH_ARMED": str(armed)}
        server.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        client = server.restart().thrift()
        renamed = changed(client.get_table("d", "old"), tableName="new")
        armed.touch()
        with pytest.raises(CUT_OFF):
            client.alter_table("d", "old", renamed)
        server.kill()
        armed.unlink()
        if (outside / "new").exists():
            break
    server.env, server.options = {}, []
    with pytest.raises(ttypes.MetaException, match=r"move at .* is unfinished.*--allow-path"):
        server.start().thrift().create_table(table("d", "new"))
    server.options = allowed
    assert server.restart().thrift().get_all_tables("d") == ["old"]
    assert list(outside.rglob("rows")) == [outside / "old/rows"]
