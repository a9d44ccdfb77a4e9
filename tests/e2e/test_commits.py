"""What a run writes: targets, the promises of commits, compaction and settling, beside readers and other writers.
Reports of other tools' faults are cited where they apply."""

import itertools
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from thrift.Thrift import TException

from support.hive import changed
from support.loopback import wait_until
from support.pipeline import parquet
from support.proxy import s3_error

A, B, C, D = ((number, "a", "x") for number in range(1, 5))
REPLACE = {"mode": "replace_partitions"}
MERGE = {"mode": "merge", "key": ["id"]}
COLUMNS = {"id": "bigint", "v": "string"}


@pytest.fixture
def line(local_pipeline):
    return local_pipeline


def append(line, *rows, job="out"):
    for row in rows:
        line.land(row)
        line.run(job)


def replace(line, *rows):
    line.land(*rows, key="all.json")
    line.run("out")


def plain(line, p="a"):
    return f"{line.location('out')}/p={p}"


def settle(line):
    """Lets both grace periods pass."""
    line.skep.options = ["--grace", "0"]
    line.end_grace()
    line.settle()


def point_back(line, p="a", location=None):
    """Lets the first grace period pass, and not the second."""
    line.skep.options = ["--grace", "1"]
    line.end_grace("plain")
    wait_until(lambda: line.locations("out")[p] == (location or plain(line, p)), "settling")
    line.skep.stop()


def counts(parameters):
    return tuple(int(parameters[key]) for key in ("numFiles", "numRows", "totalSize"))


def is_staging(request):
    return request.method == "PUT" and "_skep" in request.target


def is_publishing(request):
    return "x-amz-copy-source" in request.headers


def before_first(proxy, matches, action):
    """Runs `action` just before skep's first request of that kind."""
    waiting = [action]

    def answer(request):
        if matches(request) and waiting:
            waiting.pop()()
        return proxy.forward(request)

    proxy.answer = answer


def refuse(proxy, matches):
    proxy.answer = lambda request: s3_error(403, "AccessDenied") if matches(request) else proxy.forward(request)


@contextmanager
def looping(*actions):
    """Repeats each action on a thread of its own, and fails if one does."""
    done = threading.Event()

    def repeat(action):
        while not done.is_set():
            action()

    with ThreadPoolExecutor() as pool:
        loops = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            done.set()
        for loop in loops:
            loop.result()


def test_the_first_run_defines_the_table_and_each_run_counts_its_rows(pipeline):
    pipeline.job("out")
    pipeline.land(A, (5, None, "x"), (6, "x/y:z", "x"))
    pipeline.run("out")
    append(pipeline, B)
    client = pipeline.skep.thrift()
    table = client.get_table("d", "out")
    assert (table.tableType, [column.type for column in table.sd.cols]) == ("EXTERNAL_TABLE", ["bigint", "string"])
    assert "Parquet" in table.sd.serdeInfo.serializationLib
    folders = {"a": "a", "__HIVE_DEFAULT_PARTITION__": "__HIVE_DEFAULT_PARTITION__", "x/y:z": "x%2Fy%3Az"}
    assert pipeline.locations("out") == {value: plain(pipeline, folder) for value, folder in folders.items()}
    size = sum(len(pipeline.store.get(f"{plain(pipeline)}/{key}")) for key in pipeline.files(plain(pipeline)))
    assert counts(client.get_partition("d", "out", ["a"]).parameters) == (2, 2, size)
    assert pipeline.leftovers("out") == []


def test_new_columns_make_a_version_and_an_incompatible_type_publishes_nothing(line):
    line.job("out", "SELECT id::INT AS id, v, p FROM events")
    append(line, A)
    line.job("out", "SELECT id, v, 1.5::DOUBLE AS extra, p FROM events")
    append(line, B)
    versions = line.skep.glue().get_table_versions(DatabaseName="d", TableName="out")["TableVersions"]
    types = [[column["Type"] for column in version["Table"]["StorageDescriptor"]["Columns"]] for version in versions]
    assert types == [["bigint", "string", "double"], ["int", "string"]]
    files = line.store.keys(line.location("out"))
    line.job("out", "SELECT v AS id, v, p FROM events")
    line.land(C)
    assert "column 'id' of table d.out is bigint, but the job gives string" in line.failure("out")
    line.job("out", target={"partition_by": ["v"]})
    assert "is partitioned by [p]" in line.failure("out")
    assert line.store.keys(line.location("out")) == files


def test_a_pinned_target_is_never_changed(line):
    line.declare("out", "parquet", COLUMNS, partition_by={"p": "string"})
    line.job("out", "SELECT id, v, 1 AS extra, p FROM events")
    line.land(A)
    assert "is pinned, and has no column 'extra'" in line.failure("out")
    assert line.store.keys(line.location("out")) == []
    line.job("out")
    line.run("out")
    assert line.rows("out") == [A]


def test_a_bucketed_target_and_another_tables_folder_are_refused(line):
    line.land(A)
    line.job("out", target={"location": line.location("events"), "partition_by": []} | REPLACE)
    assert "another table, partition or database has files there" in line.failure("out")
    line.job("out")
    line.run("out")
    client = line.skep.thrift()
    client.alter_table("d", "out", changed(client.get_table("d", "out"), sd__bucketCols=["id"], sd__numBuckets=4))
    assert "is bucketed" in line.failure("out")
    assert "is bucketed" in line.compact("out", check=False).stderr


def test_old_files_stay_readable_for_the_grace_period_and_then_settle(pipeline):
    """aws/aws-sdk-pandas#3021, and #144, where a neighbouring prefix was deleted too"""
    pipeline.job("out", target=REPLACE)
    replace(pipeline, A, (9, "ab", "x"))
    assert pipeline.locations("out")["a"] == plain(pipeline)
    replace(pipeline, B)
    first = pipeline.locations("out")["a"]
    replace(pipeline, C, D)
    assert pipeline.rows("out") == [C, D, (9, "ab", "x")]
    assert (pipeline.rows_in(plain(pipeline), "a"), pipeline.rows_in(first, "a")) == ([A], [B])
    assert counts(pipeline.skep.thrift().get_partition("d", "out", ["a"]).parameters)[:2] == (1, 2)
    settle(pipeline)
    assert pipeline.locations("out")["a"] == plain(pipeline)
    assert pipeline.rows_by_path("out") == [C, D, (9, "ab", "x")]
    assert pipeline.leftovers("out") == []


def test_a_failed_replacement_leaves_the_old_data(s3_pipeline, s3_proxy):
    """aws/aws-sdk-pandas#1278"""
    s3_pipeline.job("out", target=REPLACE)
    replace(s3_pipeline, A)
    s3_pipeline.land(B, key="all.json")
    refuse(s3_proxy, is_staging)
    assert "AccessDenied" in s3_pipeline.failure("out")
    assert s3_pipeline.rows("out") == s3_pipeline.rows_by_path("out") == [A]


def test_a_retry_publishes_only_its_own_attempt(s3_pipeline, s3_proxy):
    """trinodb/trino#11196, apache/spark#25863: the first attempt's files are staged, and cannot even be deleted."""
    line = s3_pipeline
    line.job("out", retries=1)
    line.land(A, (2, "b", "x"))
    puts = itertools.count()
    refuse(s3_proxy, lambda asked: asked.method in ("DELETE", "POST") or (is_staging(asked) and next(puts) == 1))
    line.skep.cli("run", "d_out", check=False)
    wait_until(lambda: len(line.locations("out")) == 2, "the retry")
    assert line.rows("out") == [A, (2, "b", "x")]
    assert len({key.split("/")[1] for key in line.leftovers("out")}) == 2
    s3_proxy.answer = s3_proxy.forward
    settle(line)
    assert line.rows("out") == [A, (2, "b", "x")]
    assert line.leftovers("out") == []


@pytest.mark.parametrize("mishap", ["kill", "error"])
def test_a_run_cut_short_after_its_commit_succeeds_once_it_is_published(s3_pipeline, s3_proxy, mishap):
    line = s3_pipeline
    first = line.job("out")
    line.job("next", source={"table": "d.out"}, after=[first])
    line.job("bystander")
    line.land(A)

    def fails(request):
        if is_publishing(request) and mishap == "kill":
            line.skep.process.kill()
        return is_publishing(request)

    refuse(s3_proxy, fails)
    assert line.skep.cli("run", first, check=False).returncode
    if mishap == "kill":
        line.skep.kill()
    s3_proxy.answer = s3_proxy.forward
    if mishap == "kill":
        line.skep.start()
    else:
        wait_until(lambda: line.rows("out") == [A], "publishing")
        line.run("bystander")
    wait_until(lambda: line.rows("next") == [A], "the job that follows")
    (run,) = line.skep.glue().get_job_runs(JobName=first)["JobRuns"]
    assert (run["JobRunState"], run.get("ErrorMessage")) == ("SUCCEEDED", None)


def test_an_error_after_the_commit_loses_nothing_and_shields_the_table(s3_pipeline, s3_proxy):
    """trinodb/trino#29428"""
    line = s3_pipeline
    line.job("out")
    append(line, A)
    line.land((2, "b", "x"), (3, "c", "x"))
    refuse(s3_proxy, lambda request: is_publishing(request) and "c/skep" in request.target)
    assert "committed output is not yet published" in line.failure("out")
    client = line.skep.thrift()
    with pytest.raises(TException, match="not yet published"):
        client.drop_table("d", "out", False)
    with pytest.raises(TException, match="not yet published"):
        client.alter_table("d", "out", changed(client.get_table("d", "out"), tableName="renamed"))
    line.store.put(f"{plain(line, 'b')}/_SUCCESS", b"")
    line.skep.cli("repair", "d.out")
    line.skep.cli("crawl", line.location("out"), "--database", "d")
    assert line.rows("out") == [A]
    s3_proxy.answer = s3_proxy.forward
    line.run("out")
    assert line.rows("out") == [A, (2, "b", "x"), (3, "c", "x")]


def test_a_merge_that_another_writer_gets_in_the_way_of_is_redone(s3_pipeline, s3_proxy):
    line = s3_pipeline
    line.job("out", target=MERGE)
    append(line, A, (9, "b", "x"))
    before_first(s3_proxy, is_staging, lambda: line.store.put(f"{plain(line)}/theirs.parquet", parquet([B, C])))
    line.land((1, "a", "new"), (2, "a", "new"))
    line.run("out")
    expected = [(1, "a", "new"), (2, "a", "new"), C, (9, "b", "x")]
    assert line.rows("out") == expected
    settle(line)
    assert line.rows_by_path("out") == expected


def test_a_job_that_replaces_its_own_source_keeps_what_arrives_meanwhile(s3_pipeline, s3_proxy):
    line = s3_pipeline
    line.job("out")
    append(line, A)
    line.job("out", "SELECT id, upper(v) AS v, p FROM events", source={"table": "d.out"}, target=REPLACE)
    before_first(
        s3_proxy,
        lambda request: request.method == "GET" and ".parquet" in request.target,
        lambda: line.store.put(f"{plain(line)}/theirs.parquet", parquet([B])),
    )
    line.run("out")
    assert line.rows("out") == [(1, "a", "X"), (2, "a", "X")]


@pytest.mark.parametrize("deletes", [False, True])
def test_compaction_beside_another_writer_neither_loses_nor_doubles(s3_pipeline, s3_proxy, deletes):
    """delta-io/delta#550"""
    line = s3_pipeline
    line.job("out")
    append(line, A, B, C)
    oldest = next(key for key in line.files(plain(line)) if line.records_of(f"{plain(line)}/{key}")[0]["id"] == 1)

    def interfere():
        line.store.put(f"{plain(line)}/theirs.parquet", parquet([D]))
        if deletes:
            line.store.delete(f"{plain(line)}/{oldest}")

    before_first(s3_proxy, is_staging, interfere)
    line.compact("out")
    expected = [B, C, D] if deletes else [A, B, C, D]
    assert line.rows("out") == expected
    assert len(line.files(line.locations("out")["a"])) == (1 if deletes else 2)
    settle(line)
    assert line.rows_by_path("out") == expected


def test_compaction_keeps_every_row_and_leaves_large_files_and_other_partitions(line):
    """apache/iceberg#2195"""
    line.declare("out", "parquet", COLUMNS, partition_by={"p": "string"})
    large = [(number, "a", f"value {number}") for number in range(100, 20000)]
    line.store.put(f"{plain(line)}/large.parquet", parquet(large))
    for p, row in itertools.product("ab", (A, B, C)):
        line.store.put(f"{plain(line, p)}/{row[0]}.parquet", parquet([row]))
    line.skep.cli("repair", "d.out")
    before = line.rows("out")
    line.compact("out", "--where", "p = 'a'", "--file-size", "100000")
    after = line.locations("out")
    assert line.rows("out") == before
    assert [len(line.files(after[p])) for p in "ab"] == [2, 3]
    assert "large.parquet" in line.files(after["a"])
    line.compact("out", "--where", "p = 'a'", "--file-size", "100000")
    assert line.locations("out") == after


def test_compaction_is_no_new_data_to_any_bookmark(pipeline):
    pipeline.job("out")
    for job in ("ahead", "behind"):
        pipeline.job(job, source={"table": "d.out"})
    append(pipeline, A, B)
    pipeline.run("behind")
    append(pipeline, C)
    pipeline.store.put(f"{plain(pipeline)}/theirs.parquet", parquet([D]))
    pipeline.run("ahead")
    pipeline.store.put(f"{plain(pipeline)}/last.parquet", parquet([(5, "a", "x")]))
    pipeline.compact("out")
    assert len(pipeline.files(pipeline.locations("out")["a"])) == 3
    pipeline.run("ahead")
    settle(pipeline)
    for job in ("ahead", "behind"):
        pipeline.run(job)
        assert pipeline.rows(job) == [A, B, C, D, (5, "a", "x")]


def test_a_replaced_partition_is_a_rewrite_to_a_downstream_job(line):
    line.job("out", target=REPLACE)
    line.job("copy", source={"table": "d.out"})
    replace(line, A)
    line.run("copy")
    replace(line, A, B)
    assert "has been rewritten" in line.failure("copy")


def test_files_that_others_add_to_either_folder_end_up_visible(pipeline):
    line = pipeline
    line.job("out", target=REPLACE)
    replace(line, (0, "a", "old"))
    replace(line, A)
    hidden = line.locations("out")["a"]
    line.store.put(f"{plain(line)}/000000_0", parquet([B]))
    line.store.put(f"{hidden}/000000_0", parquet([C]))
    point_back(line)
    line.store.put(f"{hidden}/late.parquet", parquet([D]))
    assert line.rows_by_path("out") == [A, B, C]
    settle(line)
    assert line.rows("out") == line.rows_by_path("out") == [A, B, C, D]
    assert line.leftovers("out") == []


def test_settling_stops_and_reports_if_the_plain_folder_was_overwritten(line):
    line.job("out", target=REPLACE)
    replace(line, A)
    replace(line, B)
    (old,) = line.files(plain(line))
    line.store.delete(f"{plain(line)}/{old}")
    line.store.put(f"{plain(line)}/theirs.parquet", parquet([C]))
    line.skep.options = ["--grace", "0"]
    line.end_grace()
    wait_until(lambda: f"{old}' was deleted or changed by another writer" in line.skep.log(), "the report")
    assert (line.rows("out"), line.rows_by_path("out")) == ([B], [C])
    client = line.skep.thrift()
    client.alter_partition("d", "out", changed(client.get_partition("d", "out", ["a"]), sd__location=plain(line)))
    assert line.rows("out") == [C]
    client.drop_table("d", "out", False)
    assert line.rows_by_path("out") == [C]


def test_settling_deletes_nothing_if_the_hidden_folder_has_gone(line):
    line.job("out", target=REPLACE)
    replace(line, A)
    replace(line, B)
    shutil.rmtree(line.store.path(line.location("out")) / "_skep")
    line.end_grace()
    line.set_grace(0)
    wait_until(lambda: "was deleted or changed by another writer" in line.skep.log(), "the report")
    assert line.rows_by_path("out") == [A]


def test_settling_follows_an_overwrite_of_the_whole_table_by_path(line):
    line.job("out", target=REPLACE)
    replace(line, A)
    replace(line, B)
    shutil.rmtree(line.store.path(line.location("out")))
    line.store.put(f"{plain(line)}/theirs.parquet", parquet([C]))
    line.end_grace()
    wait_until(lambda: plain(line) in line.skep.cli("partitions", "d.out", "--json", check=False).stdout, "settling")
    assert line.rows("out") == [C]


def test_a_partition_whose_value_is_spelled_differently_is_the_one_replaced(line):
    line.declare("out", "parquet", COLUMNS, partition_by={"p": "int"})
    line.store.put(f"{plain(line, '01')}/theirs.parquet", parquet([A]))
    line.skep.cli("repair", "d.out")
    line.job("out", "SELECT id, v, 1 AS p FROM events", target=REPLACE)
    replace(line, B)
    assert line.rows("out") == [(2, "01", "x")]


def test_a_stale_alter_does_not_bring_replaced_files_back_and_a_move_is_respected(line):
    line.job("out", target=REPLACE)
    replace(line, A)
    client = line.skep.thrift()
    stale = client.get_partition("d", "out", ["a"])
    replace(line, B)
    client.alter_partition("d", "out", changed(stale, parameters={"seen": "yes"}))
    assert line.rows("out") == [B]
    elsewhere = line.location("elsewhere")
    line.store.put(f"{elsewhere}/theirs.parquet", parquet([C]))
    client.alter_partition("d", "out", changed(stale, sd__location=elsewhere))
    client.alter_table("d", "out", changed(client.get_table("d", "out"), tableName="settled"))
    assert (line.rows("settled"), line.rows_by_path("out")) == ([C], [A])


@pytest.mark.parametrize("drop", ["partition", "table", "database"])
def test_a_drop_finishes_the_clean_up_first(line, drop):
    line.job("out", target=REPLACE)
    replace(line, A)
    replace(line, B)
    client = line.skep.thrift()
    {
        "partition": lambda: client.drop_partition("d", "out", ["a"], True),
        "table": lambda: client.drop_table("d", "out", True),
        "database": lambda: client.drop_database("d", True, True),
    }[drop]()
    assert line.rows_by_path("out") == [B]
    assert line.leftovers("out") == []


@pytest.mark.parametrize("keys", [["p"], []])
def test_a_rename_that_names_the_hidden_folder_ends_at_the_plain_one(line, keys):
    line.job("out", target={"partition_by": keys} | REPLACE)
    replace(line, A)
    replace(line, B)
    for key in ("_SUCCESS", "._SUCCESS.crc"):
        line.store.put(f"{line.locations('out').popitem()[1]}/{key}", b"")
    client = line.skep.thrift()
    if keys:
        client.rename_partition("d", "out", ["a"], changed(client.get_partition("d", "out", ["a"]), values=["b"]))
        assert line.rows("out") == [(2, "b", "x")]
    else:
        client.alter_table("d", "out", changed(client.get_table("d", "out"), tableName="renamed"))
        assert line.rows("renamed") == [B]
    assert line.leftovers("out") == []


def test_replacing_a_dropped_partition_does_not_bring_its_files_back(line):
    line.job("out", target=REPLACE)
    replace(line, A)
    line.skep.thrift().drop_partition("d", "out", ["a"], True)
    replace(line, B)
    assert line.rows("out") == [B]


def test_an_unpartitioned_table_is_repointed_without_a_version_or_drift(line):
    line.declare("out", "parquet", COLUMNS | {"p": "string"})
    client, home = line.skep.thrift(), line.location("out")
    client.alter_table("d", "out", changed(client.get_table("d", "out"), sd__serdeInfo__parameters={"path": home}))
    line.job("out", target={"partition_by": []} | REPLACE)
    glue = line.skep.glue()
    versions = len(glue.get_table_versions(DatabaseName="d", TableName="out")["TableVersions"])
    replace(line, A)
    replace(line, B)
    table = client.get_table("d", "out")
    assert home != table.sd.location == table.sd.serdeInfo.parameters["path"]
    assert len(glue.get_table_versions(DatabaseName="d", TableName="out")["TableVersions"]) == versions
    assert "_skep" not in line.skep.cli("export", "d").stdout
    line.declare("out", "parquet", COLUMNS | {"p": "string"})
    line.skep.cli("crawl", f"{line.store.root}/d", "--database", "d")
    assert sorted(client.get_all_tables("d")) == ["events", "out"]
    assert line.rows("out") == [B]
    settle(line)
    table = line.skep.thrift().get_table("d", "out")
    assert home == table.sd.location == table.sd.serdeInfo.parameters["path"]
    assert (line.rows("out"), line.leftovers("out")) == ([B], [])


def test_jobs_that_read_each_others_targets_take_turns(line):
    for name in ("left", "right"):
        line.job(name)
    append(line, A, job="left")
    line.run("right")
    line.job("left", source={"table": "d.right", "bookmark": False}, target=REPLACE)
    line.job("right", source={"table": "d.left", "bookmark": False}, target=REPLACE)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda job: [line.run(job) for _ in range(3)], ("left", "right")))
    assert line.rows("left") == line.rows("right") == [A]


@pytest.mark.parametrize("mode", ["replace", "merge", "compact"])
def test_a_looping_reader_sees_only_whole_results(line, mode):
    line.set_grace(1)
    line.job("out", target={"replace": REPLACE, "merge": MERGE, "compact": {}}[mode])
    seen = set()

    def write(turn):
        line.land(*((number, "a", str(turn)) for number in range(50)), key="all.json" if mode == "replace" else None)
        line.run("out")
        if mode == "compact":
            line.compact("out")

    def read():
        rows = line.rows("out")
        turns = sorted({row[2] for row in rows})
        assert rows == sorted((number, "a", turn) for number in range(50) for turn in turns)
        assert turns == [str(turn) for turn in range(len(turns))] if mode == "compact" else len(turns) == 1
        seen.add(tuple(turns))

    write(0)
    with looping(read):
        for turn in range(1, 5):
            write(turn)
        line.settle()
    assert len(seen) > 1
    assert line.rows_by_path("out") == line.rows("out")


def test_a_downstream_job_and_an_outside_writer_run_through_compaction_and_settling(pipeline):
    line = pipeline
    line.set_grace(1)
    line.job("out")
    line.job("copy", source={"table": "d.out"})
    append(line, A)
    written, numbers = [A], itertools.count(10)

    def write_outside():
        """Now by the catalog, and now by path."""
        row = (next(numbers), "a", "outside")
        folder = line.locations("out")["a"] if row[0] % 2 else plain(line)
        line.store.put(f"{folder}/{row[0]}.parquet", parquet([row]))
        written.append(row)
        time.sleep(0.05)

    def write_by_job():
        row = (next(numbers), "a", "job")
        append(line, row)
        written.append(row)

    with looping(write_outside, write_by_job, lambda: line.run("copy")):
        for _ in range(2):
            line.compact("out")
            line.compact("out")
            wait_until(lambda: line.locations("out")["a"] == plain(line), "settling", pause=0.05)
    line.settle()
    line.run("copy")
    assert line.rows("out") == line.rows_by_path("out") == line.rows("copy") == sorted(written)


@pytest.mark.parametrize("log", ["_delta_log", ".hoodie", "_spark_metadata"])
def test_files_that_a_log_governs_are_not_taken_for_plain_parquet(pipeline, log):
    line = pipeline
    line.declare("out", "parquet", {"id": "bigint", "v": "string"}, partition_by={"p": "string"})
    for key in "p=a/1.parquet", "p=a/2.parquet":
        line.store.put(f"{line.location('out')}/{key}", parquet([A]))
    line.skep.cli("repair", f"{line.db}.out")
    line.store.put(f"{line.location('out')}/{log}/0", b"{}")
    line.job("out")
    line.job("copy", source={"table": f"{line.db}.out"})
    refusal = "whose log says which of them count"
    assert refusal in line.compact("out", check=False).stderr
    assert refusal in line.failure("out")
    assert log == "_spark_metadata" or refusal in line.failure("copy")


def test_an_unpartitioned_table_is_replaced_even_by_no_rows(line):
    target = {"mode": "replace_partitions", "partition_by": []}
    line.job("out", "SELECT id, v, p FROM events WHERE v = 'open'", target=target, quality="Rules = [ RowCount < 9 ]")
    for state, expected in ("open", [(1, "a", "open")]), ("closed", []), ("open", [(1, "a", "open")]):
        line.land((1, "a", state), key="all.json")
        line.run("out")
        assert line.rows("out") == expected
