"""The catalog's folder work on S3, through Thrift."""

import itertools
import re
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pytest
from hive_metastore.ttypes import InvalidOperationException, MetaException
from thrift.transport.TTransport import TTransportException

from support.hive import changed, database, external_table, partition, table
from support.loopback import CLOSED_URL, wait_until
from support.proxy import Proxy, Reply, s3_error
from support.storage import AWKWARD_KEYS, Storage

REFUSALS = (MetaException, InvalidOperationException)


class Lake:
    """A server with database `d` in a warehouse on S3, behind a proxy. Keys are relative to that database's folder."""

    def __init__(self, server, proxy, minio, bucket):
        self.server, self.proxy, self.minio, self.bucket = server, proxy, minio, bucket
        self.place = f"s3://{bucket}/warehouse/d.db/"
        self.client = server.thrift()
        self.client.create_database(database("d"))

    def create(self, name, **fields):
        self.client.create_table(table("d", name, **fields))
        return self.client.get_table("d", name)

    def rename(self, old, new):
        self.client.alter_table("d", old, changed(self.client.get_table("d", old), tableName=new))

    def put(self, *keys):
        for key in keys:
            self.minio.put(self.bucket, "warehouse/d.db/" + key)

    def keys(self, prefix=""):
        keys = self.minio.keys(self.bucket, "warehouse/d.db/" + prefix)
        return [key.removeprefix("warehouse/d.db/") for key in keys if key != "warehouse/d.db/"]

    def files(self, prefix=""):
        return [key for key in self.keys(prefix) if not key.endswith("/")]


@pytest.fixture
def lake(start_skep, minio, bucket):
    with Proxy(minio.port) as proxy:
        yield Lake(start_skep(warehouse=f"s3://{bucket}/warehouse", env=proxy.env), proxy, minio, bucket)


def test_life_of_a_partitioned_table(lake):
    client = lake.client
    events, archive = lake.create("events", keys="y:int m:int"), lake.create("archive", keys="y:int m:int")
    lake.put("events/y=1/m=1/a", "events/y=1/m=1/b", "events/y=1/m=1/_SUCCESS")
    client.add_partitions([partition(events, "1/1"), partition(events, "2/2")])
    assert {"archive/", "events/", "events/y=2/m=2/"} <= set(lake.keys())
    first = client.get_partition("d", "events", ["1", "1"])
    assert (first.parameters["numFiles"], first.parameters["totalSize"]) == ("2", "2")

    client.rename_partition("d", "events", ["1", "1"], changed(first, values=["1", "3"]))
    assert lake.files() == [f"events/y=1/m=3/{name}" for name in ("_SUCCESS", "a", "b")]
    client.exchange_partition({"y": "1", "m": "3"}, "d", "events", "d", archive.tableName)
    assert lake.files() == [f"archive/y=1/m=3/{name}" for name in ("_SUCCESS", "a", "b")]
    client.truncate_table("d", "archive", ["y=1/m=3"])
    client.drop_partition("d", "events", ["2", "2"], True)
    assert lake.keys() == ["archive/", "archive/y=1/m=3/", "events/"]
    client.drop_database("d", True, True)
    assert set(lake.minio.keys(lake.bucket)) <= {"warehouse/"}


def test_a_rename_and_a_drop_touch_only_their_own_keys(lake):
    lake.create("orders")
    lake.put("orders_old/a", "orders-x/a", "orders.csv", *(f"orders/{key}" for key in AWKWARD_KEYS))
    others = ["orders-x/a", "orders.csv", "orders_old/a"]
    lake.rename("orders", "sales")
    assert lake.keys() == sorted([*others, "sales/", *(f"sales/{key}" for key in AWKWARD_KEYS)])
    lake.rename("sales", "orders")
    lake.client.drop_table("d", "orders", True)
    assert lake.keys() == others


def test_more_objects_than_one_page(lake):
    keys = [f"p{number % 7}/{number}" for number in range(1010)]
    with Storage(env=lake.minio.env) as storage:
        storage.fill(lake.place + "big/", keys)
    assert lake.create("big").parameters["numFiles"] == "1010"
    lake.client.drop_table("d", "big", True)
    assert lake.keys() == []


def test_files_in_the_way_are_never_overwritten(lake):
    lake.create("t")
    lake.put("t/a", "taken/a", "file")
    with pytest.raises(REFUSALS, match="holds files"):
        lake.rename("t", "taken")
    with pytest.raises(REFUSALS, match="a file has that name"):
        lake.create("file")
    assert lake.files() == ["file", "t/a", "taken/a"]


def test_a_drop_spares_a_table_inside(lake):
    lake.create("outer")
    lake.client.create_table(external_table("d", "inner", lake.place.replace("s3:", "s3a:") + "outer/in"))
    lake.put("outer/a", "outer/in/a", "outer/in2/a")
    lake.client.drop_table("d", "outer", True)
    lake.client.drop_table("d", "inner", True)
    assert lake.files() == ["outer/in/a"]


def test_the_warehouse_root_is_never_deleted(lake):
    lake.put("stray")
    lake.minio.put(lake.bucket, "warehouse/notes")
    root = f"s3://{lake.bucket}/warehouse"
    lake.create("t", sd__location=root)
    lake.client.create_database(database("everything", locationUri=root))
    before = lake.minio.keys(lake.bucket)
    lake.client.drop_table("d", "t", True)
    lake.client.drop_database("everything", True, True)
    assert lake.minio.keys(lake.bucket) == before


def test_a_drop_outside_the_allowed_prefixes_is_refused(lake):
    lake.minio.put(lake.bucket, "warehouse_old/t/a")
    lake.create("t", sd__location=f"s3://{lake.bucket}/warehouse_old/t")
    with pytest.raises(REFUSALS, match="--allow-path"):
        lake.client.drop_table("d", "t", True)
    assert lake.client.get_all_tables("d") == ["t"]
    assert lake.minio.keys(lake.bucket, "warehouse_old") == ["warehouse_old/t/a"]


def test_starting_and_registering_need_no_request_and_no_credentials(lake):
    lake.server.env |= {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
    lake.server.env |= {"AWS_EC2_METADATA_SERVICE_ENDPOINT": CLOSED_URL}
    lake.proxy.requests.clear()
    client = lake.server.restart().thrift()
    for name, location in [("inside", lake.place + "inside"), ("outside", "s3a://elsewhere/t")]:
        external = external_table("d", name, location, keys="p:int")
        client.create_table(external)
        client.add_partition(partition(external, "1", sd__location=f"{location}/p=1"))
        client.drop_partition("d", name, ["1"], True)
        client.drop_table("d", name, True)
    with pytest.raises(MetaException, match="no AWS credentials"):
        client.create_table(table("d", "managed"))
    assert (lake.proxy.requests, client.get_all_tables("d")) == ([], [])


@pytest.mark.parametrize("renames", [False, True])
def test_a_batch_that_waits_for_slow_folder_work_holds_up_no_other_write(lake, renames):
    lake.create("slow")
    lake.put("slow/a")
    reached, freed = threading.Event(), threading.Event()

    def hold(request):
        reached.set()
        freed.wait()
        return lake.proxy.forward(request)

    lake.proxy.answer = hold
    glue, other = lake.server.glue(), lake.server.thrift()
    with ThreadPoolExecutor() as pool:
        try:
            slow = pool.submit(
                lambda: lake.rename("slow", "moved") if renames else lake.client.drop_table("d", "slow", True)
            )
            assert reached.wait(30)
            batch = pool.submit(glue.batch_delete_table, DatabaseName="d", TablesToDelete=["absent"])
            wait([batch], 0.5)
            pool.submit(other.create_table, external_table("d", "other", "s3://elsewhere/t")).result(20)
        finally:
            freed.set()
        slow.result()
        assert len(batch.result()["Errors"]) == 1


def check_whole(lake, number):
    """One of the two names is registered, and its folder holds all the files. Returns that name."""
    [name] = lake.client.get_tables("d", f"t{number}_*")
    assert lake.client.get_table("d", name).sd.location == lake.place + name
    assert lake.files(name + "/") == [f"{name}/a", f"{name}/b"]
    return name


def test_a_rename_loses_nothing_whichever_request_is_refused(lake):
    outcomes = set()
    for number in itertools.count():
        lake.create(f"t{number}_old")
        lake.put(f"t{number}_old/a", f"t{number}_old/b")
        lake.proxy.fail_request(number, lambda _: s3_error(403, "AccessDenied"))
        with suppress(*REFUSALS):
            lake.rename(f"t{number}_old", f"t{number}_new")
        lake.proxy.answer = lake.proxy.forward
        name = check_whole(lake, number)
        if name.endswith("old"):
            assert lake.keys(f"t{number}_new") == []
        if not lake.proxy.injected:
            break
        outcomes.add(name[-3:])
    assert outcomes == {"old", "new"}


def kill_during(lake, number, call):
    """Kills skep when that request has been carried out but not answered, and restarts it. False if it never came."""
    turn, numbers, killed = threading.Lock(), itertools.count(), []

    def answer(request):
        with turn:
            reply = None if killed else lake.proxy.forward(request)
            if next(numbers) == number:
                killed.append(lake.server.process.kill())
            return None if killed else reply

    lake.proxy.answer = answer
    with suppress(TTransportException):
        call()
    lake.server.kill()
    lake.proxy.answer = lake.proxy.forward
    lake.client = lake.server.start().thrift()
    return bool(killed)


def test_a_killed_rename_is_undone_or_finished(lake):
    outcomes = set()
    for number in itertools.count():
        old, new = f"t{number}_old", f"t{number}_new"
        lake.create(old)
        lake.put(f"{old}/a", f"{old}/b")
        killed = kill_during(lake, number, lambda old=old, new=new: lake.rename(old, new))
        name = check_whole(lake, number)
        assert lake.keys(f"t{number}_") == [f"{name}/", f"{name}/a", f"{name}/b"]
        if not killed:
            break
        outcomes.add(name[-3:])
    assert outcomes == {"old", "new"}


def test_a_killed_drop_is_finished(lake):
    lake.put("t_old/a")
    for number in itertools.count():
        lake.create("t")
        lake.put("t/a", "t/b")
        killed = kill_during(lake, number, lambda: lake.client.drop_table("d", "t", True))
        assert (lake.client.get_all_tables("d"), lake.keys()) == ([], ["t_old/a"])
        if not killed:
            break
    assert number >= 2


def is_deletion(request):
    return request.method == "DELETE" or (request.method == "POST" and "delete" in request.target)


def refuse(lake, which):
    lake.proxy.answer = lambda request: s3_error(403, "AccessDenied") if which(request) else lake.proxy.forward(request)


@pytest.fixture
def hasty_lake(lake):
    """Housekeeping comes every second."""
    lake.server.options = ["--event-retention", "1"]
    lake.client = lake.server.restart().thrift()
    return lake


def recover(lake, count=1):
    lake.proxy.answer = lake.proxy.forward
    wait_until(lambda: lake.server.log().count("now complete") == count, "the retry")


@pytest.mark.parametrize("restarts", [False, True])
def test_a_refused_deletion_is_tried_again_and_takes_no_newer_file(hasty_lake, restarts):
    lake = hasty_lake
    for name in "dropped", "emptied":
        lake.create(name)
        lake.put(f"{name}/old")
    refuse(lake, is_deletion)
    with pytest.raises(REFUSALS, match="keeps trying"):
        lake.client.drop_table("d", "dropped", True)
    with pytest.raises(REFUSALS, match="keeps trying"):
        lake.client.truncate_table("d", "emptied", None)
    if restarts:
        lake.client = lake.server.restart().thrift()
    with pytest.raises(REFUSALS, match=r"deletion at .*dropped/' is unfinished.*AccessDenied"):
        lake.create("dropped")
    lake.put("emptied/new")
    recover(lake, 2)
    assert lake.keys() == ["emptied/", "emptied/new"]
    lake.create("dropped")


def test_a_late_end_of_a_rename_brings_no_deleted_file_back(hasty_lake):
    lake = hasty_lake
    lake.create("old")
    lake.put("old/a", "old/overwritten")
    refuse(lake, is_deletion)
    with pytest.raises(REFUSALS, match="keeps trying"):
        lake.rename("old", "new")
    with pytest.raises(REFUSALS, match="is unfinished"):
        lake.rename("new", "old")
    lake.minio.s3.delete_object(Bucket=lake.bucket, Key="warehouse/d.db/new/overwritten")
    recover(lake)
    assert lake.files() == ["new/a", "old/overwritten"]


@pytest.mark.parametrize("others", [(), ("old/b",)], ids=["single", "batch"])
def test_an_object_overwritten_as_a_rename_deletes_it_is_carried_over(lake, others):
    """The proxy judges the conditions, as AWS does and this MinIO does not."""
    lake.create("old")
    lake.minio.s3.delete_object(Bucket=lake.bucket, Key="warehouse/d.db/old/")
    lake.put("old/a", *others)
    key, fresh = "warehouse/d.db/old/a", []

    def answer(request):
        if not is_deletion(request):
            return lake.proxy.forward(request)
        if not fresh:
            fresh.append(lake.minio.s3.put_object(Bucket=lake.bucket, Key=key, Body=b"fresh")["ETag"].strip('"'))
        in_batch = re.search(rb"old/a</Key><ETag>(\w+)", request.body)
        wanted = in_batch[1].decode() if in_batch else request.headers.get("if-match", fresh[0]).strip('"')
        if wanted == fresh[0]:
            return lake.proxy.forward(request)
        failure = f"<DeleteResult><Error><Key>{key}</Key><Code>PreconditionFailed</Code></Error></DeleteResult>"
        return Reply(200, failure.encode()) if in_batch else s3_error(412, "PreconditionFailed")

    lake.proxy.answer = answer
    lake.rename("old", "new")
    assert lake.keys("old") == []
    assert lake.minio.s3.get_object(Bucket=lake.bucket, Key="warehouse/d.db/new/a")["Body"].read() == b"fresh"
