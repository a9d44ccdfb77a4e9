"""Backups by hand and on a schedule, restoring them, and checking the state file."""

import gzip
import json
import re
import resource
import shlex
import shutil
import sqlite3
import stat
import threading
from contextlib import closing

import pytest
from hive_metastore import ttypes
from thrift.Thrift import TApplicationException

from support.loopback import wait_until
from support.manual import Reader, example
from support.proxy import Proxy
from support.rest import Rest, definition
from support.skep import PROJECT, Skep, run_skep
from support.state import damage, databases, fill, metric

NEWEST_FORMAT = len(list((PROJECT / "migrations").glob("*.sql")))


def edit(file, script):
    with closing(sqlite3.connect(file)) as state:
        state.executescript(script)


def refusal(*arguments, **options):
    result = run_skep(*arguments, check=False, **options)
    assert result.returncode, result
    return result.stdout + result.stderr


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with Skep(folder) as server:
        fill(server)
        server.cli("backup", folder / "catalog.db")
    return folder / "catalog.db"


@pytest.fixture
def backup(original, tmp_path):
    """A backup that holds table `d.t`, with 300 partitions."""
    return shutil.copy(original, tmp_path / "catalog.db")


def test_a_backup_under_writes_has_all_that_was_acknowledged(private_skep, start_skep, tmp_path):
    fill(private_skep)
    rest, made, done = Rest(private_skep.http_port), [], threading.Event()

    def write():
        while not done.is_set():
            rest("POST", "/v1/databases", {"Name": f"db{len(made)}"})
            made.append(f"db{len(made)}")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        wait_until(lambda: len(made) > 5, "writes")
        before = set(made)
        file = tmp_path / "new folder?" / "catalog.db"
        reply = json.loads(private_skep.cli("backup", file, "--json").stdout)
    finally:
        done.set()
        writer.join()
    assert reply == {"Location": str(file), "Bytes": file.stat().st_size}
    assert (list(file.parent.iterdir()), stat.S_IMODE(file.stat().st_mode)) == ([file], 0o600)
    assert not list((private_skep.data / "scratch").iterdir())
    assert "1 table and 300 partitions" in private_skep.cli("check").stdout

    other = start_skep()
    other.stop()
    run_skep("restore", file, "--data", other.data)
    assert before <= databases(other.start())


def test_a_stopped_server_is_backed_up_with_its_log(private_skep, tmp_path):
    fill(private_skep)
    assert "being served" in refusal("backup", tmp_path / "a.db", "--data", private_skep.data)
    private_skep.kill()
    gone = {"SKEP_URL": private_skep.url}
    assert "--data" in refusal("backup", tmp_path / "a.db", env=gone)
    run_skep("backup", tmp_path / "a.db", env=gone | {"SKEP_DATA": str(private_skep.data)})
    run_skep("backup", tmp_path / "b.db", "--data", private_skep.data)
    for checked in ([tmp_path / "a.db"], [tmp_path / "b.db"], ["--data", private_skep.data]):
        assert "300 partitions" in run_skep("check", *checked).stdout
    assert "No such file" in refusal("backup", tmp_path / "c.db", "--data", tmp_path / "typo")


def test_only_an_earlier_backup_is_replaced_and_only_by_a_whole_one(private_skep, backup):
    notes = backup.with_name("notes.txt")
    notes.write_text("mine")
    env = {"SKEP_URL": private_skep.url}
    for file in (notes, private_skep.data / "skep.db", private_skep.lake):
        assert "is not a backup" in refusal("backup", file, env=env)
    before, names = backup.read_bytes(), set(backup.parent.iterdir())

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    assert "File too large" in refusal("backup", backup, env=env, preexec_fn=limit_files)
    assert (backup.read_bytes(), set(backup.parent.iterdir())) == (before, names)
    private_skep.cli("backup", backup)
    assert "0 tables" in run_skep("check", backup).stdout


def test_a_restore_keeps_what_it_replaces(private_skep, backup):
    Rest(private_skep.http_port)("POST", "/v1/databases", {"Name": "newer"})
    assert "being served" in refusal("restore", backup, "--data", private_skep.data)
    private_skep.kill()
    replaced = json.loads(run_skep("restore", backup, "--data", private_skep.data, "--json").stdout)["Replaced"]
    assert stat.S_IMODE((private_skep.data / "skep.db").stat().st_mode) == 0o600
    assert databases(private_skep.start()) == {"default", "d"}
    private_skep.stop()
    run_skep("restore", f"{replaced}/skep.db", "--data", private_skep.data)
    assert databases(private_skep.start()) == {"default", "newer"}


@pytest.mark.parametrize("tool", ["restore", "copy"])
def test_followers_and_lock_holders_learn_of_a_restore(private_skep, tmp_path, tool):
    def change(*names):
        client = private_skep.thrift()
        for name in names:
            client.create_database(ttypes.Database(name))
        part = ttypes.LockComponent(ttypes.LockType.EXCLUSIVE, ttypes.LockLevel.DB, names[0])
        lock = client.lock(ttypes.LockRequest([part], user="alice", hostname="host"))
        return client, client.get_current_notificationEventId().eventId, lock.lockid

    change("before")
    private_skep.cli("backup", tmp_path / "older.db")
    _, position, lock = change("lost", "too")
    for _ in range(2 if tool == "restore" else 1):
        private_skep.stop()
        if tool == "restore":
            run_skep("restore", tmp_path / "older.db", "--data", private_skep.data)
        else:
            shutil.copyfile(tmp_path / "older.db", private_skep.data / "skep.db")
        client = private_skep.start().thrift()
        later = change("a", "b", "c") if tool == "restore" else (client, position, lock)
        with pytest.raises(TApplicationException, match="events are missing"):
            client.get_next_notification(ttypes.NotificationEventRequest(position))
        assert Rest(private_skep.http_port).send("GET", "/v1/events", after=position).status >= 400
        with pytest.raises(ttypes.NoSuchLockException):
            client.check_lock(ttypes.CheckLockRequest(lock))
        _, position, lock = later


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (damage, "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:-8192]), "damaged"),
        (lambda file: file.write_text("not a database, " * 100), "damaged"),
        (lambda file: file.write_text(""), "nothing was restored"),
        (lambda file: file.unlink(), "there is no file"),
        (lambda file: edit(file, "PRAGMA user_version = 999"), "newer skep"),
        (lambda file: edit(file, "PRAGMA application_id = 1"), "another program"),
    ],
)
def test_a_bad_backup_replaces_nothing(backup, tmp_path, spoil, message):
    data = tmp_path / "data"
    run_skep("restore", backup, "--data", data)
    before = (data / "skep.db").read_bytes()
    spoil(backup)
    assert message in refusal("restore", backup, "--data", data)
    assert [(file.name, file.read_bytes()) for file in data.iterdir()] == [("skep.db", before)]


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("DELETE FROM partition_keys WHERE name = 'n=7'", "partition n=7 of table d.t is missing from the index"),
        ("UPDATE partition_keys SET sort_key = 'x' WHERE name = 'n=7'", "n=7 of table d.t is missing from the index"),
        ("DELETE FROM partitions WHERE name = 'n=7'", "the index of table d.t has 1 entries too many"),
        ("UPDATE descriptors SET uses = 1", "has 300 partitions, but counts 1"),
        ("DELETE FROM tables", "partitions of table 1, which is missing"),
        ("DELETE FROM databases WHERE name = 'd'", "of tables refers to a missing row of databases"),
        ("UPDATE tables SET definition = substr(definition, 1, 30)", "table d.t is damaged"),
        ("UPDATE partitions SET fields = x'0b0001ff' WHERE name = 'n=7'", "partition n=7 of table 1 is damaged"),
        ("INSERT INTO folder_work VALUES (1, x'0f')", "folder work 1 is damaged"),
        (
            "INSERT INTO publications (table_id, partition, staging, record) VALUES (1, '', '/gone/', x'00')",
            "has lost its staging folder",
        ),
    ],
)
def test_check_finds_what_sqlite_does_not(backup, script, problem):
    edit(backup, script)
    assert problem in refusal("check", backup)


def test_a_damaged_catalog_makes_no_backup(backup, tmp_path):
    run_skep("restore", backup, "--data", tmp_path / "data")
    damage(tmp_path / "data/skep.db")
    assert "damaged" in refusal("backup", backup, "--data", tmp_path / "data")
    run_skep("check", backup)


def test_an_upgrade_takes_a_backup_first(tmp_path):
    server = Skep(tmp_path)
    server.data.mkdir()
    scripts = [file.read_text() for file in sorted((PROJECT / "migrations").glob("*.sql"))[:7]]
    stamp = "PRAGMA application_id = 0x736b6570; PRAGMA user_version = 7; INSERT INTO identity VALUES ('old')"
    edit(server.data / "skep.db", "\n".join(["PRAGMA synchronous = OFF;", *scripts, stamp]))
    kept = server.data / "skep.db.format-7"
    kept.mkdir()
    with pytest.raises(RuntimeError, match="not upgraded, since it cannot be backed up"):
        server.start()
    kept.rmdir()
    with server:
        pass
    for file, version in ((kept, 7), (server.data / "skep.db", NEWEST_FORMAT)):
        with closing(sqlite3.connect(file)) as state:
            assert state.execute("PRAGMA user_version").fetchone() == (version,)
    assert "older skep" in run_skep("restore", kept, "--data", server.data).stdout


def test_retention_deletes_only_this_catalogs_backups(start_skep, tmp_path):
    shelf = tmp_path / "shelf"
    server = start_skep("--backup-to", shelf, "--backup-keep", "2", "--backup-schedule", "0 0 1 1 *")
    wait_until(lambda: metric(server, "skep_backup_last_success_timestamp_seconds"), "the first backup")
    (first,) = shelf.iterdir()
    server.restart()
    wait_until(lambda: metric(server, "skep_backup_last_success_timestamp_seconds"), "a look at the folder")
    assert list(shelf.iterdir()) == [first], "none was due"
    server.stop()

    own = re.fullmatch(r"(skep-[0-9a-f]{8}-)\d{8}T\d{6}Z\.db", first.name)[1]
    first.rename(shelf / f"{own}20200103T000000Z.db")
    doomed = {f"{own}20200101T000000Z.db", f"{own}20200102T000000Z.db", f".{own}20200104T000000Z.db.abcdef.partial"}
    others = {"notes.txt", "skep-00000000-20190101T000000Z.db", f"{own}20190101T000000Z.db.keep", f"{own}old.db"}
    for name in doomed | others:
        (shelf / name).touch()
    server.start()
    wait_until(lambda: not doomed & {file.name for file in shelf.iterdir()}, "retention")
    older, newer = sorted({file.name for file in shelf.iterdir()} - others)
    assert older == f"{own}20200103T000000Z.db"
    assert all((shelf / name).exists() for name in others)
    run_skep("check", shelf / newer)


def test_backups_on_s3_outlast_an_outage(start_skep, minio, bucket, tmp_path):
    with Proxy(minio.port) as proxy:
        proxy.answer = lambda _: None
        server = start_skep("--backup-to", f"s3://{bucket}/backups", env=proxy.env | {"AWS_MAX_ATTEMPTS": "1"})
        wait_until(lambda: metric(server, "skep_backup_failures_total"), "a failure")
        assert "scheduled backup failed" in server.log()
        assert metric(server, "skep_backup_last_success_timestamp_seconds") == 0
        fill(server)
        proxy.answer = proxy.forward
        wait_until(lambda: metric(server, "skep_backup_last_success_timestamp_seconds"), "a backup")
        run_skep("check", f"s3://{bucket}/{minio.keys(bucket)[0]}", env=minio.env)
        server.cli("backup", f"s3://{bucket}/by-hand.db")
    assert "300 partitions" in run_skep("restore", f"s3://{bucket}/by-hand.db", env=minio.env, cwd=tmp_path).stdout
    assert (tmp_path / "skep-data/skep.db").exists()
    assert "none.db" in refusal("restore", f"s3://{bucket}/none.db", env=minio.env, cwd=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--backup-keep", "3"], "need --backup-to"),
        (["--backup-to", "b", "--backup-schedule", "hourly"], "--backup-schedule"),
        (["--backup-to", "b", "--backup-keep", "0"], "--backup-keep"),
        (["--backup-to", "lake/backups"], "Choose a folder outside"),
        (["--allow-path", "s3://lake", "--backup-to", "s3a://lake/backups"], "Choose a folder outside"),
        (["--backup-to", "hdfs://name/b"], "a local folder or one on S3"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused(start_skep, options, message):
    with pytest.raises(RuntimeError, match=message):
        start_skep(*options)


def test_no_job_or_crawl_reads_a_copy_of_the_state(local_pipeline):
    line, folder = local_pipeline, local_pipeline.skep.lake / "d/copies"
    folder.mkdir(parents=True)
    line.skep.cli("backup", folder / "by-hand.csv")
    whole, log = (folder / "by-hand.csv").read_bytes(), (line.skep.data / "skep.db-wal").read_bytes()
    line.skep.cli("crawl", folder, "--database", "default", check=False)
    assert line.skep.thrift().get_all_tables("default") == []
    (folder / "by-hand.csv").unlink()

    line.declare("copies", "csv", {"v": "string"})
    line.job("out", "SELECT v, 'a' AS p FROM events", source={"table": "d.copies", "resolve": {"v": "quarantine"}})
    for name, body, cause in (
        ("by-hand.csv", whole, "SQLite database"),
        ("by-hand.gz", gzip.compress(whole, 1), "SQLite database"),
        ("log", log, "SQLite database"),
        ("replica.ltx", b"LTX1\0\0\0\2", "SQLite database"),
        ("skep-0123abcd-20260101T000000Z.db", whole, "no job may read"),
    ):
        (folder / name).write_bytes(body)
        assert cause in line.failure("out"), name
        (folder / name).unlink()


def test_the_manual(start_skep, minio, tmp_path):
    schedule = example("backups.md", "--backup-to")
    minio.s3.create_bucket(Bucket="backups")
    server = start_skep(*shlex.split(schedule)[2:], env=minio.env)
    wait_until(lambda: minio.keys("backups", "skep/"), "a backup")
    rest = Rest(server.http_port)
    rest("POST", "/v1/databases", {"Name": "curated"})
    rest("POST", "/v1/databases/curated/tables", definition("events", location=str(server.lake)))
    script = example("backups.md", "skep backup") + example("backups.md", "skep restore catalog.db")
    Reader(server).shell(script + example("backups.md", "skep reconcile"), cwd=tmp_path)
    assert "1 table" in run_skep("check", "--data", tmp_path / "skep-data").stdout
