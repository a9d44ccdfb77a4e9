"""An older state file comes back, as a plain copy, under tables that skep has written since."""

import json
import re
import shutil

import pyarrow.dataset as ds
import pytest
from botocore.exceptions import ClientError
from hive_metastore.ttypes import MetaException

from support.hive import changed, table
from support.loopback import wait_until
from support.pipeline import LocalStore, Pipeline, parquet
from support.proxy import Reply
from support.scripts import Lake, spark_options

BEHIND = "skep reconcile"
A, B, C, D = (1, "a", "one"), (2, "b", "two"), (3, "a", "three"), (4, "c", "four")


def snapshot(line):
    file = line.skep.root / "older.db"
    line.skep.cli("backup", file)
    return file


def go_back(line, file):
    """skep is told nothing."""
    line.skep.stop()
    shutil.copyfile(file, line.skep.data / "skep.db")
    line.skep.start()


def reconcile(line, *options, what="d.out"):
    return json.loads(line.skep.cli("reconcile", what, "--json", *options).stdout)


def refusal(line, *options):
    result = line.skep.cli("reconcile", "d.out", *options, check=False)
    assert result.returncode == 4, result
    return result.stderr


def feed(line, *rows):
    line.land(*rows)
    line.run("out")


def assert_engines_are_refused(line, says="`skep reconcile d.out`"):
    """In every call that tells them where the rows are."""
    glue, client = line.skep.glue(), line.skep.thrift()
    (listed,) = (found for found in glue.get_tables(DatabaseName="d")["TableList"] if found["Name"] == "out")
    name = {"DatabaseName": "d", "TableName": "out"}
    if listed["PartitionKeys"]:
        calls = [
            lambda: client.get_partition_names("d", "out", -1),
            lambda: client.get_partitions_by_filter("d", "out", 'p = "a"', -1),
            lambda: client.get_partition("d", "out", ["a"]),
            lambda: glue.get_partitions(**name),
            lambda: glue.get_partition(**name, PartitionValues=["a"]),
            lambda: glue.batch_get_partition(**name, PartitionsToGet=[{"Values": ["a"]}]),
        ]
    else:
        assert listed["StorageDescriptor"]["Location"] == ""
        assert client.get_table_objects_by_name("d", ["out"])[0].sd.location == ""
        calls = [lambda: client.get_table("d", "out"), lambda: glue.get_table(DatabaseName="d", Name="out")]
    for call in calls:
        with pytest.raises((MetaException, ClientError), match=f"table d.out .*{says}"):
            call()


def stored(line):
    return line.store.keys(line.location("out"))


def snapshot_at(line, proxy, matches):
    """Takes one when the next such request to S3 is made, and before it is carried out."""
    taken = []

    def answer(request):
        if not taken and matches(request):
            taken.append(snapshot(line))
        return proxy.forward(request)

    proxy.answer = answer
    return line.skep.root / "older.db"


@pytest.fixture
def line(local_pipeline: Pipeline):
    return local_pipeline


def test_an_append_stops_and_is_then_written_once(pipeline):
    line = pipeline
    line.job("out")
    feed(line, A, B)
    older = snapshot(line)
    feed(line, C, D)
    go_back(line, older)
    line.land((5, "b", "five"))
    before = stored(line)
    assert BEHIND in line.failure("out")
    line.skep.restart()
    assert_engines_are_refused(line)
    assert "`skep reconcile d.out`" in line.failure("out")
    assert "--redo" in refusal(line)
    assert stored(line) == before

    report = reconcile(line, "--redo")
    assert (report["FilesSetAside"], line.rows("out")) == (2, [A, B])
    assert len(line.store.keys(report["AsideLocation"].rstrip("/"))) == 2
    line.run("out")
    assert line.rows("out") == line.rows_by_path("out") == [A, B, C, D, (5, "b", "five")]
    assert not set(stored(line)) & {key for key in before if key.startswith("p=c")}, "a name was used again"
    assert not reconcile(line)["WasBehind"]


def test_other_tables_go_on_and_do_not_hide_the_gap(line):
    line.job("out")
    line.job("other")
    feed(line, A)
    line.run("other")
    older = snapshot(line)
    feed(line, B)
    go_back(line, older)
    for row in (C, D):
        line.land(row)
        line.run("other")
    assert line.rows("other") == [A, B, C, D]
    assert line.skep.cli("reconcile").stdout == "d.out\n"
    assert BEHIND in line.failure("out")


def test_kept_files_are_registered_and_stay_through_another_restore(line):
    line.job("out")
    feed(line, A)
    older = snapshot(line)
    feed(line, B)
    go_back(line, older)
    assert reconcile(line, "--keep")["FilesKept"] == 1
    line.skep.cli("bookmark", "d_out", "--catch-up")
    assert line.rows("out") == [A, B]
    older = snapshot(line)
    feed(line, C)
    go_back(line, older)
    assert reconcile(line, "--redo")["FilesSetAside"] == 1
    line.run("out")
    assert line.rows("out") == [A, B, C]


def test_after_keeping_files_each_appending_job_waits_for_its_bookmark_to_be_set(line):
    line.job("out")
    line.job(
        "idle", "SELECT id, v, p FROM events WHERE false", target={"table": "d.out", "location": line.location("out")}
    )
    feed(line, A)
    line.run("idle")
    older = snapshot(line)
    feed(line, B)
    go_back(line, older)
    reconcile(line, "--keep")
    line.skep.restart()
    assert "skep bookmark d_out --catch-up" in line.failure("out")
    line.skep.cli("bookmark", "d_out", "--catch-up")
    feed(line, C)
    (advice,) = set(re.findall(r"`skep (bookmark d_idle --rewind \d+)`", line.failure("idle")))
    line.skep.cli(*advice.split())
    assert line.run("idle")["Report"]["RowsIn"] == 2
    assert line.rows("out") == [A, B, C]


def test_after_keeping_files_a_merge_just_runs(line):
    line.job("out", target={"mode": "merge", "key": ["id"]})
    feed(line, A)
    older = snapshot(line)
    feed(line, B)
    go_back(line, older)
    assert reconcile(line, "--keep")["FilesKept"] == 1
    line.run("out")
    assert line.rows("out") == [A, B]


@pytest.mark.parametrize("partition_by", [["p"], []])
def test_a_table_that_the_catalog_never_had(line, partition_by):
    line.job("out", target={"partition_by": partition_by})
    older = snapshot(line)
    feed(line, A, B)
    go_back(line, older)
    place = line.failure("out").split("skep reconcile ")[1].split("`")[0]
    reconcile(line, "--redo", what=place)
    line.run("out")
    assert line.rows("out") == [A, B]


@pytest.mark.parametrize("partition_by", [["p"], []])
@pytest.mark.parametrize("target", [{"mode": "replace_partitions"}, {"mode": "merge", "key": ["id"]}])
def test_a_replacement_that_was_settled_since(line, target, partition_by):
    """The older catalog points at a hidden folder that has gone."""
    line.job("out", target=target | {"partition_by": partition_by})
    feed(line, A)
    feed(line, C)
    older = snapshot(line)
    line.skep.options = ["--grace", "0"]
    line.end_grace()
    feed(line, (5, "a", "five"))
    line.settle()
    before = stored(line)
    go_back(line, older)
    assert_engines_are_refused(line)
    line.end_grace()
    assert "`skep reconcile d.out`" in line.failure("out")
    wait_until(lambda: "to be tried again: table d.out has files" in line.skep.log(), "settling to stop")
    assert stored(line) == before

    assert reconcile(line)["Repointed"] == 1
    assert line.rows("out") == [A, C, (5, "a", "five")]
    feed(line, (6, "a", "six"))
    line.settle()
    assert line.rows("out") == [A, C, (5, "a", "five"), (6, "a", "six")]


@pytest.mark.parametrize("tool", ["repair", "crawl"])
def test_a_partition_that_was_settled_since_has_not_vanished(line, tool):
    line.job("out", target={"mode": "replace_partitions"})
    line.apply(crawlers=[{"name": "c", "database": "d", "targets": [line.location("out")], "on_vanish": "drop"}])
    feed(line, A)
    feed(line, C)
    older = snapshot(line)
    line.skep.options = ["--grace", "0"]
    line.end_grace()
    line.settle()
    go_back(line, older)
    line.skep.cli(*(["repair", "d.out", "--drop"] if tool == "repair" else ["crawl", "--crawler", "c"]), check=False)
    reconcile(line)
    assert line.rows("out") == [A, C]


def test_a_hidden_folder_that_went_with_the_mark(line):
    line.job("out", target={"mode": "replace_partitions"})
    feed(line, A)
    feed(line, C)
    older = snapshot(line)
    shutil.rmtree(line.store.path(line.location("out")))
    line.store.put(line.location("out") + "/p=a/by-path.parquet", parquet([C]))
    go_back(line, older)
    assert_engines_are_refused(line)
    assert line.skep.cli("reconcile").stdout == "d.out\n"
    reconcile(line)
    assert line.rows("out") == [C]


def test_a_mark_that_cannot_be_read_stops_only_readers_of_hidden_folders(s3_pipeline, s3_proxy):
    line = s3_pipeline
    line.job("out", target={"mode": "replace_partitions"})
    line.job("other")
    for row in (A, C):
        feed(line, row)
    line.run("other")
    s3_proxy.answer = lambda request: Reply(403, b"<Error><Code>AccessDenied</Code></Error>")
    line.skep.restart()
    assert_engines_are_refused(line, "AccessDenied")
    assert line.rows("other") == [A, C]
    s3_proxy.answer = s3_proxy.forward
    assert line.rows("out") == [A, C]
    s3_proxy.answer = lambda request: None
    assert line.rows("out") == [A, C], "a mark is read once"


def test_a_compaction_since_stops_writers_and_readers(line):
    line.job("out")
    line.job("next", source={"table": "d.out", "on_rewrite": "reread"})
    feed(line, A)
    feed(line, C)
    line.run("next")
    older = snapshot(line)
    line.set_grace(0)
    line.compact("out")
    line.settle()
    go_back(line, older)
    assert BEHIND in line.failure("next")
    line.land(B)
    assert BEHIND in line.failure("out")
    assert reconcile(line)["FilesRewritten"] == 1
    line.skep.cli("bookmark", "d_next", "--catch-up")
    line.run("out")
    line.run("next")
    assert line.rows("out") == line.rows("next") == [A, B, C]


def test_rows_that_were_added_and_then_compacted_are_not_set_aside(line):
    line.job("out")
    feed(line, A)
    older = snapshot(line)
    line.set_grace(0)
    feed(line, C)
    line.compact("out")
    line.settle()
    feed(line, (5, "a", "five"))
    go_back(line, older)
    assert BEHIND in line.compact("out", check=False).stderr
    assert "cannot be told from the others" in refusal(line, "--redo")
    reconcile(line, "--keep")
    line.skep.cli("bookmark", "d_out", "--catch-up")
    feed(line, B)
    assert line.rows("out") == [A, B, C, (5, "a", "five")]


@pytest.fixture
def second(line, start_skep):
    """Another catalog of the same lake."""
    return Pipeline(start_skep("--allow-path", line.skep.lake), line.store)


def test_another_catalog_crawls_and_reads_what_this_one_writes(line, second):
    line.job("out")
    feed(line, A, B)
    assert ds.dataset(line.store.path(line.location("out")), partitioning="hive").count_rows() == 2
    report = second.skep.cli("crawl", line.location("out"), "--database", "d").stdout
    assert "mark" not in report
    assert second.skep.cli("reconcile").stdout == ""
    second.job("copy", source={"table": "d.out"})
    second.run("copy")
    feed(line, C, D)
    second.run("copy")
    assert second.rows("copy") == line.rows("out") == [A, B, C, D]

    line.set_grace(0)
    line.compact("out")
    line.settle()
    assert "rewritten" in second.failure("copy")


def test_another_catalog_does_not_read_through_a_hidden_folder(line, second):
    line.job("out", target={"mode": "replace_partitions"})
    feed(line, A)
    feed(line, C)
    second.skep.cli("import", line.skep.thrift_uri, check=False)
    assert "_skep" in second.locations("out")["a"]
    second.job("copy", source={"table": "d.out"})
    assert "another catalog's jobs" in second.failure("copy")


def test_another_catalog_writes_only_where_nothing_is_left(line, second):
    for each in (line, second):
        each.job("out")
    feed(line, A)
    assert "another catalog's jobs" in second.failure("out")
    shutil.rmtree(line.store.path(line.location("out")) / "p=a")
    second.run("out")
    assert second.rows_by_path("out") == [A]
    line.land(B)
    assert BEHIND in line.failure("out")


def test_a_copied_folder_is_a_table_like_any_other(line):
    line.job("out")
    feed(line, A)
    shutil.copytree(line.store.path(line.location("out")), line.store.path(line.location("twin")))
    line.skep.restart().cli("crawl", line.location("twin"), "--database", "d")
    line.job("twin", source={"table": "d.out"})
    line.run("twin")
    assert line.rows("twin") == [A, A]


@pytest.mark.parametrize("keeps", [False, True])
def test_a_script_that_writes_a_folder(start_skep, tmp_path, keeps):
    options, env = spark_options(tmp_path, {})
    server = start_skep(*options, env=env)
    lake = Lake(server, LocalStore(server.lake))
    lake.land(A)
    older = snapshot(lake)

    def write():
        run = lake.start()
        assert run.read() == ["0000.json"]
        run.write("folder", A, is_table=False)
        run.end()

    write()
    go_back(lake, older)
    for meeting in tmp_path.glob("1*"):  # named after the run, whose id comes again
        meeting.unlink()
    with pytest.raises(AssertionError, match=BEHIND):
        write()
    server.restart()
    if keeps:
        reconcile(lake, "--keep", what=lake.location("folder"))
        with pytest.raises(AssertionError, match="skep bookmark"):
            write()
    else:
        assert reconcile(lake, "--redo", what=lake.location("folder"))["FilesSetAside"] == 1
        write()
    assert lake.rows_by_path("folder") == [A]


def test_a_staged_folder_that_went_live_is_not_deleted(s3_pipeline, s3_proxy):
    line = s3_pipeline
    line.job("out", target={"mode": "merge", "key": ["id"]})
    feed(line, A)
    older = snapshot_at(line, s3_proxy, lambda request: request.method == "PUT" and ".parquet" in request.target)
    feed(line, C)
    live = line.locations("out")["a"]
    go_back(line, older)
    assert BEHIND in line.failure("out")
    (stray,) = reconcile(line)["StrayFolders"]
    assert live.startswith(stray)
    line.run("out")
    line.skep.restart()
    assert line.rows("out") == line.rows_in(live, "a") == [A, C]


@pytest.mark.parametrize("compacted", [False, True])
def test_a_publication_that_was_finished_since_is_not_repeated(s3_pipeline, s3_proxy, compacted):
    line = s3_pipeline
    line.set_grace(0)
    line.job("out")
    feed(line, A)
    older = snapshot_at(line, s3_proxy, lambda request: "x-amz-copy-source" in request.headers)
    feed(line, C, B)
    if compacted:
        line.compact("out")
    line.settle()
    go_back(line, older)
    assert reconcile(line)["WasBehind"] == compacted
    feed(line, D)
    assert line.rows("out") == [A, B, C, D]


@pytest.mark.parametrize("change", ["drop", "rename"])
def test_folder_work_that_was_finished_since_is_not_repeated(s3_pipeline, s3_proxy, change):
    line, client = s3_pipeline, s3_pipeline.skep.thrift()
    folders = {}
    for name in ("t", "fresh"):
        client.create_table(table("default", name))
        folders[name] = client.get_table("default", name).sd.location
        line.store.put(f"{folders[name]}/{name}.txt", b"rows")
    older = snapshot_at(
        line, s3_proxy, lambda request: "delete" in request.target or request.method in ("PUT", "DELETE")
    )
    if change == "drop":
        client.drop_table("default", "t", True)
    else:
        client.alter_table("default", "t", changed(client.get_table("default", "t"), tableName="old"))
    client.alter_table("default", "fresh", changed(client.get_table("default", "fresh"), tableName="t"))
    before = line.store.keys(line.store.root)
    go_back(line, older)
    assert line.store.keys(line.store.root) == before
    assert "is left as it is" in line.skep.log()
