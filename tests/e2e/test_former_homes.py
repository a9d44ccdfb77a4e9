"""Partitions stay where they are, and keep their files, when their table is pointed elsewhere."""

import random
from pathlib import Path

import pytest
from hive_metastore import ttypes

from support.hive import changed, external_table, partition, table


def folder_of(stored):
    return Path(stored.sd.location.removeprefix("file:"))


def put(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "data").write_text("rows")
    return folder / "data"


def point(client, db, name, location):
    client.alter_table(db, name, changed(client.get_table(db, name), sd__location=str(location)))


@pytest.mark.parametrize("seed", range(12))
def test_each_partition_keeps_its_files_through_any_changes(skep, client, db, seed):
    draw, name, home = random.Random(seed), "t0", skep.warehouse / f"{db}.db"
    client.create_table(table(db, name, keys="p:string"))
    values = set()
    for step in range(1, 25):
        stored, old = client.get_table(db, name), draw.choice(sorted(values) or [None])
        action = draw.choice(["add", "add", "point", "point", "rename", "alter", "cascade", "drop"])
        if action == "add" or old is None:
            added = client.add_partition(partition(stored, str(step)))
            assert folder_of(added) == folder_of(stored) / f"p={step}"
            put(folder_of(added)).write_text(str(step))
            values.add(str(step))
        elif action == "point":
            point(client, db, name, draw.choice([home / name, home / name / "deeper", skep.lake / db]))
        elif action == "rename":
            client.alter_table(db, name, changed(stored, tableName=(name := f"t{step}")))
        elif action == "alter":
            client.alter_partition(db, name, changed(client.get_partition(db, name, [old]), parameters={"n": "1"}))
        elif action == "cascade":
            stored.sd.cols.append(ttypes.FieldSchema(f"c{step}", "int"))
            client.alter_table_with_cascade(db, name, stored, True)
        else:
            folder = folder_of(client.get_partition(db, name, [old]))
            client.drop_partition(db, name, [old], True)
            values.remove(old)
            assert not folder.exists()
        listed = client.get_partitions(db, name, -1)
        assert {each.values[0]: (folder_of(each) / "data").read_text() for each in listed} == {v: v for v in values}
    client.drop_table(db, name, True)
    assert not any(folder_of(each).exists() for each in listed)


@pytest.mark.parametrize("below", ["", "inner"])
@pytest.mark.parametrize("dropped_first", [False, True])
def test_a_drop_spares_partitions_that_another_table_left_in_its_folder(skep, client, db, below, dropped_first):
    folder = skep.warehouse / f"{db}.db/t"
    client.create_table(table(db))
    client.create_table(guest := external_table(db, "guest", folder / below, keys="p:string"))
    client.add_partition(partition(guest, "left"))
    point(client, db, "guest", skep.lake / db)
    client.add_partition(partition(guest, "later"))
    files = [put(folder / below / "p=left"), put(folder / below / "p=later"), put(folder)]
    if dropped_first:
        client.drop_table(db, "guest", True)
    client.drop_table(db, "t", True)
    assert [file.exists() for file in files] == [True, False, False]


def test_a_table_on_the_former_home_of_another_cannot_drop_its_partitions_files(skep, client, db):
    folder = skep.lake / db / "old"
    client.create_table(first := external_table(db, "first", folder, keys="p:string"))
    client.add_partition(partition(first, "shared"))
    point(client, db, "first", skep.lake / db / "new")
    client.create_table(second := table(db, "second", keys="p:string", sd__location=str(folder)))
    client.add_partitions([partition(second, value) for value in ("shared", "own")])
    files = [put(folder / f"p={value}") for value in ("shared", "own")]
    for value in ("shared", "own"):
        client.drop_partition(db, "second", [value], True)
    assert [file.exists() for file in files] == [True, False]


def test_partitions_of_every_home_stay_when_their_key_is_renamed(rest, client, db):
    client.create_table(made := external_table(db, "t", "s3://elsewhere/old", keys="p:int"))
    client.add_partitions([partition(made, str(n)) for n in range(1200)])
    point(client, db, "t", "s3://elsewhere/new")
    client.add_partition(partition(made, "-1"))
    renamed = {"Name": "t", "PartitionKeys": [{"Name": "q", "Type": "int"}]}
    rest("PUT", f"/v1/databases/{db}/tables/t", renamed | {"StorageDescriptor": {"Location": "s3://elsewhere/third"}})
    assert {each.values[0]: each.sd.location for each in client.get_partitions(db, "t", -1)} == {
        "-1": "s3://elsewhere/new/p=-1"
    } | {str(n): f"s3://elsewhere/old/p={n}" for n in range(1200)}


@pytest.mark.parametrize("theirs", ["", "p=a"])
@pytest.mark.parametrize("ending", ["table", "partition"])
def test_a_former_home_that_held_an_external_tables_files_keeps_them(skep, client, db, theirs, ending):
    folder = skep.lake / db / "old"
    client.create_table(external_table(db, "first", folder / theirs))
    client.create_table(second := table(db, keys="p:string", sd__location=str(folder)))
    client.add_partition(partition(second, "a"))
    file = put(folder / "p=a")
    point(client, db, "t", skep.lake / db / "new")
    own = put(folder_of(client.add_partition(partition(second, "b"))))
    client.drop_table(db, "first", True)
    if ending == "partition":
        client.drop_partition(db, "t", ["a"], True)
    client.drop_table(db, "t", True)
    assert [file.exists(), own.exists()] == [True, False]


@pytest.mark.parametrize("new", ["new", "old/p=a"])
def test_a_borrowed_folder_stays_so_when_its_table_is_pointed_elsewhere(skep, client, db, new):
    folder = skep.lake / db / "old"
    client.create_table(external_table(db, "first", folder))
    client.create_table(second := table(db, keys="p:string", sd__location=str(folder)))
    client.add_partition(partition(second, "a"))
    file = put(folder / "p=a")
    client.drop_table(db, "first", True)
    point(client, db, "t", skep.lake / db / new)
    client.drop_table(db, "t", True)
    assert file.exists()


def test_a_table_owns_the_folders_where_its_partitions_lie_and_not_those_of_their_names(skep, client, db):
    home = skep.warehouse / f"{db}.db/t"
    client.create_table(made := table(db, keys="p:string", sd__location=str(home / "old")))
    client.add_partition(partition(made, "a"))
    point(client, db, "t", home)
    for name, folder in ("reader", home / "old/p=a"), ("guest", home / "p=a"):
        client.create_table(external_table(db, name, folder))
        put(folder)
        client.drop_table(db, name, True)
    client.drop_table(db, "t", True)
    assert list(home.rglob("data")) == [home / "p=a/data"]
