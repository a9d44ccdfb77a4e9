"""A call on many partitions or columns of a wide table does not pay for all of its columns each time."""

import json

import pytest
from hive_metastore import ttypes as T

from support.by_field_id import call
from support.hive import changed, external_table, table
from support.snapshot import long_statistics, report

MB = 1 << 20
COLUMNS = [f"a_column_with_a_long_name_{n}" for n in range(2000)]
VALUES = [f"{n:04}" for n in range(1000)]


def bare(value, **fields):
    return T.Partition([value], "default", "t", **fields)


def alter(client):
    client.alter_partitions("default", "t", [bare(value, parameters={"n": value}) for value in VALUES])
    assert client.get_partition("default", "t", VALUES[-1:]).parameters["n"] == VALUES[-1]


def truncate(client):
    client.truncate_table("default", "t", None)
    assert client.get_partition("default", "t", VALUES[-1:]).parameters["numRows"] == "0"


def announce(client):
    inserts = [T.InsertEventRequestData(False, [], partitionVal=[value]) for value in VALUES]
    request = T.FireEventRequest(True, T.FireEventRequestData(insertDatas=inserts), "default", "t")
    assert len(client.fire_listener_event(request).eventIds) == len(VALUES)


def measure_and_forget(client):
    reports = [report("default", "t", long_statistics(COLUMNS[0]), part=f"p={value}") for value in VALUES]
    assert client.set_aggr_stats_for(T.SetPartitionsStatsRequest(reports, engine="hive"))
    assert "COLUMN_STATS_ACCURATE" in client.get_partition("default", "t", VALUES[-1:]).parameters
    assert call(client, "delete_column_statistics_req", {2: "default", 3: "t"})
    assert "COLUMN_STATS_ACCURATE" not in client.get_partition("default", "t", VALUES[-1:]).parameters


def grant(client):
    info = T.PrivilegeGrantInfo("SELECT")
    objects = [T.HiveObjectRef(T.HiveObjectType.COLUMN, "default", "t", columnName=name) for name in COLUMNS]
    privileges = [T.HiveObjectPrivilege(each, "ann", T.PrincipalType.USER, info) for each in objects]
    assert client.grant_privileges(T.PrivilegeBag(privileges))


@pytest.mark.parametrize("change", [alter, truncate, announce, measure_and_forget, grant])
def test_memory_and_the_state_file_stay_small(private_skep, change):
    client = private_skep.thrift()
    shape = {"cols": " ".join(f"{name}:int" for name in COLUMNS), "keys": "p:string"}
    folderless = external_table("default", "t", "s3://elsewhere/t", **shape)
    client.create_table(table("default", **shape) if change is truncate else folderless)
    client.add_partitions([bare(value) for value in VALUES])
    before = private_skep.memory("VmHWM")
    change(client)
    assert sum(file.stat().st_size for file in private_skep.data.glob("skep.db*")) < 20 * MB
    assert private_skep.memory("VmHWM") - before < 150 * MB  # a sanitized server holds on to what it has freed


def test_each_event_of_a_batch_has_the_table_as_it_was_then(client, db):
    client.create_table(table(db, keys="p:string", parameters={"comment": "0"}))
    client.add_partitions(batch := [T.Partition([value], db, "t") for value in "abc"])
    start = client.get_current_notificationEventId().eventId
    for comment in "12":
        client.alter_partitions(db, "t", batch)
        client.alter_table(db, "t", changed(client.get_table(db, "t"), parameters={"comment": comment}))

    def read(after, **fields):
        request = T.NotificationEventRequest(after, eventTypeSkipList=["ALTER_TABLE"], **fields)
        return [json.loads(event.message) for event in client.get_next_notification(request).events]

    def comment_in(message):
        return json.loads(message["tableObjJson"])["9"]["map"][3]["comment"]

    messages = read(start)
    assert [comment_in(each) + each["keyValues"]["p"] for each in messages] == ["0a", "0b", "0c", "1a", "1b", "1c"]
    assert read(start + 1, maxEvents=1) == messages[1:2]


def test_a_long_list_of_partitions_is_split_over_events_that_each_have_the_table(client, db):
    client.create_table(external_table(db, "t", "s3://elsewhere/t", keys="p:string"))
    start = client.get_current_notificationEventId().eventId
    client.add_partitions([T.Partition([str(n)], db, "t") for n in range(2001)])
    messages = [
        json.loads(each.message) for each in client.get_next_notification(T.NotificationEventRequest(start)).events
    ]
    assert [(each["table"], len(each["partitions"])) for each in messages] == [("t", 1000), ("t", 1000), ("t", 1)]
    assert [entry["p"] for each in messages for entry in each["partitions"]] == [str(n) for n in range(2001)]
