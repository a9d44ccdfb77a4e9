"""Objects on local disk and on MinIO, and what the S3 client does about faults."""

import itertools
import random
import re
import threading
import time

import pytest

from support.loopback import HOST, free_port
from support.proxy import Proxy, Reply, s3_error
from support.storage import AWKWARD_KEYS, ONE_LEVEL, RECURSIVE, SKIP_HIDDEN, Storage, StorageError

PART = 5 << 20  # the smallest that S3 takes


@pytest.fixture
def root(bucket):
    return f"s3://{bucket}/"


@pytest.fixture
def proxy(minio):
    with Proxy(minio.port) as server:
        yield server


@pytest.fixture
def s3(root, proxy):
    with Storage(root, env=proxy.env) as storage:
        yield storage


@pytest.fixture(params=["local", "s3"])
def either(request, tmp_path, minio):
    place = f"{tmp_path}/lake/" if request.param == "local" else f"s3://{minio.new_bucket()}/"
    with Storage(place, env=minio.env) as storage:
        yield storage, place + "t/"


def test_awkward_keys_survive_every_operation(either):
    storage, place = either
    storage.fill(place, AWKWARD_KEYS)
    assert storage.keys(place) == sorted(AWKWARD_KEYS)
    for key in AWKWARD_KEYS:
        [info] = storage("stat", place + key)
        storage("copy", place + key, f"{place}copy/{key}", info["size"], info["etag"])
    copies = storage("read", *([f"{place}copy/{key}", 0, 100] for key in AWKWARD_KEYS))
    assert [data for data, _ in copies] == AWKWARD_KEYS
    storage("delete", *(place + key for key in [*AWKWARD_KEYS, "never there"]))
    assert storage.keys(place) == sorted(f"copy/{key}" for key in AWKWARD_KEYS)


def test_listings(either):
    storage, place = either
    storage.fill(place, ["a", "_SUCCESS", "p/b", "p/.b.crc", "p/_tmp/c"])
    storage.fill(place[:-1] + "_old/", ["other"])
    assert storage.keys(place, ONE_LEVEL) == ["_SUCCESS", "a", "p/"]
    assert storage.keys(place, RECURSIVE | SKIP_HIDDEN) == ["a", "p/b"]
    assert storage.keys(place + "p/_tmp/", RECURSIVE | SKIP_HIDDEN) == ["c"]
    [info] = storage("list", place + "p/", RECURSIVE | SKIP_HIDDEN)
    assert [info] == storage("stat", place + "p/b")
    assert info["size"] == 3
    assert abs(info["mtime_ns"] / 1e9 - time.time()) < 600
    for call in [("list", place + "q/", RECURSIVE), ("list", place + "q/", ONE_LEVEL), ("stat", place + "p")]:
        with pytest.raises(StorageError) as raised:
            storage(*call)
        assert raised.value.missing


def test_ranges_and_conditions(either, tmp_path):
    storage, place = either
    digits, empty = place + "digits", place + "empty"
    storage("put", [digits, "0123456789"], [empty, ""])
    etag = storage("stat", digits)[0]["etag"]
    ranges = [(2, 3), (8, 50), (10, 5), (99, 5), (-1, 4), (-1, 50)]
    expected = ["234", "89", "", "", "6789", "0123456789"]
    assert storage("read", *([digits, *span, etag] for span in ranges)) == [[data, 10] for data in expected]
    assert storage("read", [empty, 0, 5], [empty, -1, 5]) == [["", 0], ["", 0]]
    storage("download", empty, tmp_path / "empty")
    assert (tmp_path / "empty").read_bytes() == b""

    storage("put", [digits, "other"])
    changed, missing, sound = storage("read", [digits, 0, 5, etag], [place + "gone", 0, 5], [digits, 0, 5])
    assert ("has changed" in changed, "gone" in missing, sound) == (True, True, ["other", 5])
    for call in [("download", digits, tmp_path / "out", etag), ("copy", digits, place + "copy", 10, etag)]:
        with pytest.raises(StorageError, match="has changed"):
            storage(*call)
    assert storage.keys(place) == ["digits", "empty"]


@pytest.fixture
def large(tmp_path):
    path = tmp_path / "large"
    path.write_bytes(random.Random(1).randbytes(2 * PART + 1))
    return path


def test_large_objects_travel_in_parts(either, large, tmp_path):
    storage, place = either
    storage("sizes", PART, 1000)
    storage("put", [place + "a +", None, large])
    [info] = storage("stat", place + "a +")
    storage("copy", place + "a +", place + "b", info["size"], info["etag"])
    storage("download", place + "b", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == large.read_bytes()
    if place.startswith("s3:"):
        assert [item["etag"][-2:] for item in storage("list", place, RECURSIVE)] == ["-3", "-3"]


def test_a_failed_upload_is_aborted(s3, root, proxy, minio, bucket, large):
    s3("sizes", PART, 1000)
    proxy.fail_request(2, lambda _: s3_error(403, "AccessDenied"))
    with pytest.raises(StorageError, match="403 AccessDenied"):
        s3("put", [root + "a", None, large])
    assert minio.keys(bucket) == []
    assert "Uploads" not in minio.s3.list_multipart_uploads(Bucket=bucket, Prefix="a")


@pytest.mark.parametrize("fault", ["lost", "inside 200"])
def test_completing_an_upload_is_retried(s3, root, proxy, minio, bucket, large, fault):
    s3("sizes", PART, 1000)
    proxy.fail_request(4, proxy.lose_reply if fault == "lost" else lambda _: s3_error(200, "InternalError"))
    s3("put", [root + "a", None, large])
    assert [request.method for request in proxy.requests[4:6]] == ["POST", "POST"]
    assert minio.s3.get_object(Bucket=bucket, Key="a")["Body"].read() == large.read_bytes()


def test_a_divided_listing_gives_each_key_once(s3, root, proxy):
    pick = random.Random(2).choice
    names = ["a", "a-b", "a.b", "a0", "b", "c c", "d+", "é", "è", ".h", "..x"]
    keys = {"/".join(pick(names) for _ in range(pick([1, 2, 2, 3]))) + f"/{pick(names)}.csv" for _ in range(150)}
    keys = sorted(keys | {"top.csv"})
    s3.fill(root + "t/only/", [*keys, "a/", "b/", "empty/"])
    for page in (3, 7, 60):
        s3("sizes", PART, page)
        proxy.requests.clear()
        assert s3.keys(root + "t/") == [f"only/{key}" for key in keys]
        assert any("delimiter" in request.target for request in proxy.requests)


def test_requests_run_in_parallel(s3, root, proxy):
    together = threading.Barrier(8, timeout=10)

    def answer(_):
        together.wait()
        return Reply()

    proxy.answer = answer
    s3.fill(root, list("abcdefgh"))
    assert len(proxy.requests) == 8


def test_connections_are_reused(s3, root, proxy):
    for _ in range(5):
        s3.fill(root, ["a"])
    assert len({request.client_port for request in proxy.requests}) == 1


def test_any_one_request_may_fail(s3, root, proxy, tmp_path):
    faults = itertools.cycle([lambda _: s3_error(503, "SlowDown"), proxy.lose_reply, proxy.cut_reply])
    s3("sizes", PART, 2)
    for number in itertools.count():
        place = f"{root}{number}/"
        proxy.fail_request(number, next(faults))
        s3.fill(place + "from/", ["aa", "bb", "cc"])
        s3("move", "begin", place + "from/", place + "to/")
        s3("move", "finish", place + "from/", place + "to/")
        assert s3.keys(place) == ["to/aa", "to/bb", "to/cc"]
        assert s3("read", [place + "to/aa", 0, 9]) == [["aa", 2]]
        s3("download", place + "to/bb", tmp_path / "bb")
        assert (tmp_path / "bb").read_text() == "bb"
        if not proxy.injected:
            break
    assert number > 15


def test_errors_inside_a_200(s3, root, proxy, minio, bucket):
    def undeleted(code):
        return Reply(200, f"<DeleteResult><Error><Key>b</Key><Code>{code}</Code></Error></DeleteResult>".encode())

    s3.fill(root, ["a"])
    for reply in (s3_error(200, "InternalError"), Reply(200, b"  ")):
        proxy.fail_request(0, lambda _, reply=reply: reply)
        s3("copy", root + "a", root + "b", 1)
        assert minio.keys(bucket) == ["a", "b"]
    proxy.fail_request(0, lambda _: undeleted("AccessDenied"))
    with pytest.raises(StorageError, match="AccessDenied for b"):
        s3("delete", root + "a", root + "b")
    proxy.fail_request(0, lambda _: undeleted("InternalError"))
    s3("delete", root + "a", root + "b")
    assert minio.keys(bucket) == []


@pytest.mark.parametrize(
    "reply",
    [
        s3_error(403, "AccessDenied"),
        s3_error(404, "NoSuchBucket"),
        s3_error(500, "InternalError"),
        Reply(404, b"not found"),
        Reply(200, b"<html></html>"),
        Reply(200, b"<ListBucketResult><IsTruncated>false</IsTruncated>"),
        Reply(200, b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"),
        pytest.param(Reply(200, b"<a>" * 1000), id="deep"),
    ],
)
def test_a_failed_listing_is_never_an_empty_one(root, proxy, reply):
    proxy.answer = lambda _: reply
    with Storage(env=proxy.env | {"AWS_MAX_ATTEMPTS": "2"}) as storage, pytest.raises(StorageError) as raised:
        storage.keys(root + "t/")
    assert not raised.value.missing
    assert proxy.url in str(raised.value)


def test_keys_with_doubled_slashes_and_dots_are_kept_as_they_are(s3, root, proxy):
    """MinIO refuses such keys, which AWS takes."""
    keys = ["t//ext/kept", "t/x/../y"]
    entries = "".join(
        f"<Contents><Key>{key}</Key><Size>1</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
        for key in keys
    )
    page = f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>".encode()
    proxy.answer = lambda request: Reply(200, page if request.method == "GET" else b"")
    assert s3.keys(root + "t/") == ["/ext/kept", "x/../y"]
    s3("delete_folder", root + "t/", [root + "t/ext/"])
    assert [one.target for one in proxy.requests if one.method != "GET"] == [root[4:] + "t/x/../y"]


def test_an_unreachable_endpoint_is_named():
    url = f"http://{HOST}:{free_port()}"
    with Storage(env={"AWS_ENDPOINT_URL_S3": url}) as storage, pytest.raises(StorageError, match=url):
        storage.keys("s3://bucket/t/")


def test_a_bucket_in_another_region_is_followed_once(s3, root, proxy):
    def answer(request):
        if "/eu-west-2/s3/" in request.headers["authorization"]:
            return Reply()
        return s3_error(301, "PermanentRedirect", x_amz_bucket_region="eu-west-2")

    proxy.answer = answer
    s3.fill(root, ["a"])
    s3.fill(root, ["b"])
    assert [request.target[-1] for request in proxy.requests] == ["a", "a", "b"]


def test_finishing_a_move_carries_over_late_writes(s3, root, minio, bucket):
    s3.fill(root + "from/", ["same", "changed", "empty/"])
    s3("move", "begin", root + "from/", root + "to/")
    s3("put", [root + "from/changed", "CHANGED"], [root + "from/late", "late"])
    s3("move", "finish", root + "from/", root + "to/")
    assert minio.keys(bucket) == ["to/changed", "to/empty/", "to/late", "to/same"]
    assert s3("read", [root + "to/changed", 0, 9]) == [["CHANGED", 7]]


def test_an_object_overwritten_while_others_are_carried_over_is_not_lost(s3, root, proxy, minio, bucket):
    """This MinIO deletes whatever the ETag."""
    s3.fill(root + "from/", ["a"])
    s3("move", "begin", root + "from/", root + "to/")
    s3.fill(root + "from/", ["late"])

    def answer(request):
        if "x-amz-copy-source" in request.headers:
            proxy.answer = proxy.forward
            minio.put(bucket, "from/a", b"fresh")
        return proxy.forward(request)

    proxy.answer = answer
    s3("move", "finish", root + "from/", root + "to/")
    assert minio.keys(bucket) == ["to/a", "to/late"]
    assert s3("read", [root + "to/a", 0, 9]) == [["fresh", 5]]


@pytest.mark.parametrize("overwritten, wanted", [("from/a", "newer"), ("to/a", "newer"), (None, "older")])
def test_a_move_does_not_go_by_times_or_equal_etags(s3, root, proxy, minio, bucket, overwritten, wanted):
    """AWS dates an upload in parts by its start, and gives its copy another ETag."""

    def put_in_parts(key, body):
        upload = {"Bucket": bucket, "Key": key}
        upload["UploadId"] = minio.s3.create_multipart_upload(**upload)["UploadId"]
        part = {"PartNumber": 1, "ETag": minio.s3.upload_part(**upload, PartNumber=1, Body=body)["ETag"]}
        minio.s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": [part]})

    def answer(request):
        reply = proxy.forward(request)
        if "prefix=from" in request.target:
            reply.body = re.sub(rb"<LastModified>\d{4}", b"<LastModified>2000", reply.body)
        return reply

    put_in_parts("from/a", b"older")
    s3("move", "begin", root + "from/", root + "to/")
    if overwritten:
        put_in_parts(overwritten, b"newer")
    proxy.answer = answer
    s3("move", "finish", root + "from/", root + "to/")
    assert minio.keys(bucket) == ["to/a"]
    assert s3("read", [root + "to/a", 0, 9]) == [[wanted, 5]]


@pytest.mark.parametrize("how", ["move", "copy"])
@pytest.mark.parametrize("in_parts", [False, True])
def test_a_copy_keeps_the_attributes(s3, root, minio, bucket, large, how, in_parts):
    attributes = {
        "StorageClass": "REDUCED_REDUNDANCY",
        "ContentType": "text/csv",
        "ContentEncoding": "gzip",
        "CacheControl": "no-cache",
        "ServerSideEncryption": "aws:kms",
    }
    metadata = {"owner": "two  spaces", "empty": ""}
    body = large.read_bytes() if in_parts else b"x"
    minio.s3.put_object(Bucket=bucket, Key="from/a", Body=body, Metadata=metadata, Tagging="a+b=c%2Bd&e=", **attributes)
    before = minio.s3.head_object(Bucket=bucket, Key="from/a")
    s3("sizes", PART, 1000)
    if how == "move":
        s3("move", "begin", root + "from/", root + "to/")
        s3("move", "finish", root + "from/", root + "to/")
        assert minio.keys(bucket) == ["to/a"]
    else:
        s3("copy", root + "from/a", root + "to/a", len(body), None)
    after = minio.s3.head_object(Bucket=bucket, Key="to/a")
    assert {name: after.get(name) for name in attributes} == attributes
    assert after["SSEKMSKeyId"] == before["SSEKMSKeyId"]
    assert after["Metadata"].items() >= before["Metadata"].items() >= {"owner": "two  spaces"}.items()
    tags = minio.s3.get_object_tagging(Bucket=bucket, Key="to/a")["TagSet"]
    assert {tag["Key"]: tag["Value"] for tag in tags} == {"a b": "c+d", "e": ""}


def test_undoing_a_move_keeps_only_copies(s3, root, minio, bucket):
    s3.fill(root + "from/", ["a", "b"])
    s3("move", "begin", root + "from/", root + "to/")
    s3.fill(root + "to/", ["another's"])
    s3("move", "undo", root + "from/", root + "to/")
    assert minio.keys(bucket) == ["from/a", "from/b", "to/another's"]
