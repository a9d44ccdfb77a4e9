"""skep's `awsglue` in one local Spark session. The test's own process stands in for a script that skep has started."""

import importlib
import io
import json
import sys
from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.pipeline import LocalStore
from support.scripts import Lake, spark_options
from support.skep import PROJECT, Skep

sys.path.append(str(PROJECT / "engine/spark/python"))
transforms = importlib.import_module("awsglue.transforms")
DynamicFrame = importlib.import_module("awsglue").DynamicFrame
GlueContext = importlib.import_module("awsglue.context").GlueContext
Job = importlib.import_module("awsglue.job").Job
utils = importlib.import_module("awsglue.utils")

MIXED = [
    {"id": 1, "v": 7, "in": {"w": "8"}, "items": [{"n": 1}, {"n": "x"}], "void": None},
    {"id": 2, "v": "9", "in": {"w": 2.5}, "items": []},
    {"id": 3, "v": None},
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    root = tmp_path_factory.mktemp("awsglue")
    options, env = spark_options(root)
    with Skep(root / "skep", *options, env=env) as skep:
        yield skep


@pytest.fixture
def site(server):
    return Lake(server, LocalStore(server.lake))


@pytest.fixture
def context(site, spark, monkeypatch):
    run = site.start()
    for name in "SKEP_URL", "SKEP_KEY", "SKEP_RUN", "SKEP_RUN_TOKEN":
        monkeypatch.setenv(name, run.seen["env"][name])
    ansi = spark.session.conf.get("spark.sql.ansi.enabled")
    spark.session.conf.set("spark.sql.ansi.enabled", run.settings["spark.sql.ansi.enabled"])
    yield GlueContext(spark.session.sparkContext)
    spark.session.conf.set("spark.sql.ansi.enabled", ansi)
    run.end()


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def records(frame):
    return sorted((row.asDict(recursive=True) for row in frame.toDF().collect()), key=lambda row: str(row.get("id")))


def column(frame, name):
    return [record[name] for record in records(frame)]


def types(frame):
    return dict(frame.toDF().dtypes)


def read(context, site, body, kind="json", **format_options):
    path = site.location(f"{next(site.names)}/data")
    site.store.put(path, body)
    return context.create_dynamic_frame.from_options("s3", {"paths": [path]}, kind, format_options)


def frame_of(context, sql):
    return DynamicFrame.fromDF(context.spark_session.sql(sql), context, "frame")


def test_arguments():
    words = ["job.py", "--JOB_NAME", "j", "--run-day", "-1", "--flag", "--odd=--x", "--unasked", "u"]
    found = utils.getResolvedOptions(words, ["run-day", "flag", "odd"])
    assert found == {"JOB_NAME": "j", "run_day": "-1", "flag": "", "odd": "--x"}
    with pytest.raises(utils.GlueArgumentError, match="--day"):
        utils.getResolvedOptions(words, ["day"])


def test_choices(context, site):
    frame = read(context, site, lines(*MIXED))
    frame._frame.cache()
    assert records(frame)[0] == {
        "id": 1,
        "v": {"int": 7, "string": None},
        "in": {"w": {"double": None, "string": "8"}},
        "items": [{"n": {"int": 1, "string": None}}, {"n": {"int": None, "string": "x"}}],
        "void": None,
    }
    cast = transforms.ResolveChoice.apply(frame, choice="cast:double")
    assert (column(cast, "v"), column(cast, "items")) == ([7, 9, None], [[{"n": 1}, {"n": None}], [], None])
    split = frame.resolveChoice([("v", "make_cols"), ("in.w", "project:string"), ("items[].n", "cast:string")])
    assert [(row["v_int"], row["v_string"], row["in"]) for row in records(split)] == [
        (7, None, {"w": "8"}),
        (None, "9", {"w": None}),
        (None, None, None),
    ]
    matched = frame.select_fields(["id", "v"]).resolveChoice(None, "match_catalog", site.db, "events")
    assert column(matched, "v") == ["7", "9", None]
    assert column(frame.apply_mapping([("id", "long", "id", "int"), ("v.int", "int", "v", "int")]), "v") == [
        7,
        None,
        None,
    ]
    assert column(frame.select_fields(["id", "v"]).filter(lambda row: row["v"] == 7), "id") == [1]
    assert "void" not in transforms.DropNullFields.apply(frame=cast).toDF().columns


def test_fields(context):
    frame = frame_of(
        context, "SELECT 1 AS id, named_struct('a', 2, 'B', '3') AS s, array(struct(4 AS x, 5 AS y)) AS l, 6 AS `d.e`"
    )
    selected = transforms.SelectFields.apply(frame=frame, paths=["l[].y", "s.b", "`d.e`", "absent"])
    assert records(selected) == [{"l": [{"y": 5}], "s": {"B": "3"}, "d.e": 6}]
    dropped = transforms.DropFields.apply(frame, ["s.a", "s.B", "l[].x", "`d.e`", "absent"], transformation_ctx="c")
    assert records(dropped) == [{"id": 1, "l": [{"y": 5}]}]
    renamed = transforms.RenameField.apply(frame, old_name="s.a", new_name="s.z").rename_field("s.B", "top")
    assert records(renamed.drop_fields(["l", "`d.e`"])) == [{"id": 1, "s": {"z": 2}, "top": "3"}]
    mappings = [
        ("s.b", "string", "out.n", "long"),
        ("ID", "int", "out.text", "string"),
        ("absent", "string", "none", "date"),
        ("l", "array", "list", "array"),
    ]
    mapped = transforms.ApplyMapping.apply(frame=frame, mappings=mappings)
    assert records(mapped) == [{"out": {"n": 3, "text": "1"}, "none": None, "list": [{"x": 4, "y": 5}]}]
    halves = transforms.SplitFields.apply(frame, ["id"], "left", "right")
    assert list(types(transforms.SelectFromCollection.apply(dfc=halves, key="right"))) == ["s", "l", "d.e"]
    assert records(halves["left"]) == [{"id": 1}]


def test_rows(context):
    def change(record):
        record["twice"] = {"n": record.n * 2} if record.n else None
        del record["n"]
        return record

    frame = frame_of(context, "SELECT *, 1.50 AS price FROM VALUES (1, 5), (2, 20), (3, NULL) AS t (id, n)")
    assert column(transforms.Filter.apply(frame=frame, f=lambda row: row["n"] in (5, None)), "id") == [1, 3]
    halves = transforms.SplitRows.apply(frame, {"n": {">": 1, "<": 10}})
    assert [column(half, "id") for half in halves.values()] == [[1], [2, 3]]
    mapped = transforms.Map.apply(frame=frame, f=change)
    assert types(mapped) == {"id": "int", "price": "decimal(3,2)", "twice": "struct<n:bigint>"}
    assert column(mapped, "twice") == [{"n": 10}, {"n": 40}, None]
    joined = transforms.Join.apply(frame, frame_of(context, "SELECT 9 AS id, 20 AS m"), "n", "m")
    assert records(joined) == [{"id": 2, "n": 20, "price": Decimal("1.5"), ".id": 9, "m": 20}]


def test_what_is_lacking_is_named(context, site):
    frame = frame_of(context, "SELECT 1 AS id, array(struct(1 AS x)) AS l")
    sources, sinks, paths = context.create_dynamic_frame, context.write_dynamic_frame, {"paths": [site.location("x")]}
    for words, call in {
        "GlueContext.purge_s3_path": lambda: context.purge_s3_path("s3://x"),
        "DynamicFrame.relationalize": lambda: frame.relationalize("root", "s3://x"),
        "write_dynamic_frame.from_jdbc_conf": lambda: sinks.from_jdbc_conf(frame),
        "transform Unbox": lambda: transforms.Unbox.apply(frame, "id", "json"),
        "'dynamodb'": lambda: sources.from_options("dynamodb"),
        "'xml'": lambda: sources.from_options("s3", paths, "xml"),
        "'attachFilename'": lambda: sources.from_options("s3", paths, "json", {"attachFilename": "f"}),
        "'boundedFiles'": lambda: sources.from_catalog(site.db, "events", additional_options={"boundedFiles": 5}),
        "'mode'": lambda: sinks.from_options(frame, "s3", {"path": site.location("x"), "mode": "overwrite"}, "json"),
        "totalThreshold": lambda: frame.filter(bool, totalThreshold=5),
        "paths into arrays": lambda: frame.apply_mapping([("l.x", "int", "x", "int")]),
        "action 'keep'": lambda: frame.resolveChoice([("id", "keep")]),
    }.items():
        with pytest.raises(NotImplementedError, match=words):
            call()


def test_tables_are_pruned_and_read_under_a_bookmark(context, site):
    def months(predicate, name="", **options):
        source = context.create_dynamic_frame.from_catalog
        return source(site.db, "t", transformation_ctx=name, push_down_predicate=predicate, additional_options=options)

    site.declare("t", "json", {"id": "int", "price": "decimal(5,2)", "later": "date"}, partition_by={"month": "string"})
    for number, month in enumerate(["03", "04", "a b%2Fc"]):
        site.store.put(site.location(f"t/month={month}/[x].json"), lines({"ID": number, "price": 1.1, "more": True}))
    site.store.put(site.location("t/month=5/a.json"), lines({"price": 1.005}))
    assert column(months("month = '5'"), "price") == [1.005]
    assert records(months("month == '03'")) == [
        {"ID": 0, "price": Decimal("1.1"), "later": None, "more": True, "month": "03"}
    ]
    assert column(months("month = 4", "bookmark"), "month") == ["04"]
    Job(context).commit()
    assert sorted(column(months("length(month) > 1", "bookmark"), "month")) == ["03", "a b/c"]
    Job(context).commit()
    nothing = months("", "bookmark", catalogPartitionPredicate="month < '5'")
    assert (nothing.count(), list(types(nothing))) == (0, ["id", "price", "later", "month"])


def test_formats_are_read(context, site):
    site.declare("c", "csv", {"id": "bigint", "day": "date", "n": "int"}, csv={"header": True})
    site.store.put(site.location("c/a.csv"), b"id,day,n\n1,2026-02-16,5\n2,,n/a\n")
    table = context.create_dynamic_frame.from_catalog(database=site.db, table_name="c")
    assert records(table.resolveChoice(choice="make_cols")) == [
        {"id": 1, "day": date(2026, 2, 16), "n_int": 5, "n_string": None},
        {"id": 2, "day": None, "n_int": None, "n_string": "n/a"},
    ]
    context.spark_session.sql("SELECT 4 AS id, 'o' AS v").write.orc(site.location("o"))
    site.declare("o", "orc", {"id": "bigint", "v": "string"})
    assert records(context.create_dynamic_frame.from_catalog(site.db, "o")) == [{"id": 4, "v": "o"}]
    text = b'id;note\n1;"a;""b"""\n'
    assert records(read(context, site, text, "csv", withHeader=True, separator=";")) == [{"id": "1", "note": 'a;"b"'}]
    assert records(read(context, site, b"1,x\n", "csv")) == [{"col0": "1", "col1": "x"}]
    with pytest.raises(Exception, match="is not UTF-8"):
        read(context, site, b"1,\xe9\n", "csv")
    with pytest.raises(Exception, match="FAILED_READ_FILE"):
        records(read(context, site, b"a,b,c\n1,2,5,3\n", "csv", withHeader=True).select_fields("b"))
    document = json.dumps({"data": [{"id": 1, "a b": 0.5}, {"id": 2}]}, indent=1).encode()
    assert column(read(context, site, document, multiline=True, jsonPath="$.data[*]"), "a b") == [0.5, None]
    saved = b'\xef\xbb\xbf{"id": 1}\r\n\r\n{"ID": 2, "s": "}{"}{"id": 3}\n[{"id": 4}]'
    assert [tuple(row.values()) for row in records(read(context, site, saved))] == [
        (1, None),
        (2, "}{"),
        (3, None),
        (4, None),
    ]
    with pytest.raises(Exception, match=r"/data: .* is not whole JSON"):
        read(context, site, b'{"id": 1}\n{"id": \n')
    nothing = context.create_dynamic_frame.from_options("s3", {"paths": [site.location("none")]}, "json")
    nothing = nothing.filter(bool).apply_mapping([("id", "long", "id", "long")]).resolveChoice(choice="make_cols")
    context.write_dynamic_frame.from_options(nothing, "s3", {"path": site.location("out")}, "parquet")
    Job(context).commit()
    assert site.store.keys(site.location("out")) == []


def test_json_values_do_not_change_unseen(context, site):
    long = 2**53 + 1
    frame = read(context, site, lines({"id": 1, "n": [long], "x": 10**16}, {"id": 2, "n": [0.5], "x": 0.5}))
    assert column(frame, "n") == [[{"double": None, "long": long}], [{"double": 0.5, "long": None}]]
    assert column(frame, "x") == [1e16, 0.5]
    assert column(read(context, site, lines({"id": 1, "ID": 1}, {"id": None, "ID": 2})), "id") == [1, 2]
    with pytest.raises(Exception, match="different values under ID and id"):
        records(read(context, site, lines({"id": 1, "ID": 2})))
    moment = frame_of(context, "SELECT TIMESTAMP '2026-01-02 03:04:05.123456' AS at")
    for kind in "json", "csv":
        context.write_dynamic_frame.from_options(moment, "s3", {"path": site.location(kind)}, kind)
        Job(context).commit()
        [name] = site.files(site.location(kind))
        assert b"2026-01-02T03:04:05.123456Z" in site.store.get(site.location(f"{kind}/{name}"))


@pytest.mark.parametrize("as_int96", [True, False])
def test_nanoseconds_are_dropped_only_when_asked(context, site, monkeypatch, as_int96):
    site.declare("t", "parquet", {"at": "timestamp"})
    out = io.BytesIO()
    table = pa.table({"at": pa.array([1_000_001_001], pa.timestamp("ns"))})
    pq.write_table(table, out, use_deprecated_int96_timestamps=as_int96)
    site.store.put(site.location("t/a.parquet"), out.getvalue())
    sources = context.create_dynamic_frame
    for source in (
        lambda: sources.from_catalog(site.db, "t"),
        lambda: sources.from_options("s3", {"paths": [site.location("t")]}, "parquet"),
    ):
        monkeypatch.setattr(sys, "argv", ["job.py"])
        with pytest.raises(Exception, match=r"finer than a microsecond.*--on-nanoseconds truncate"):
            source()
        monkeypatch.setattr(sys, "argv", ["job.py", "--on-nanoseconds", "truncate"])
        assert column(source(), "at") == [datetime(1970, 1, 1, 0, 0, 1, 1)]


def test_sinks_write_folders_in_each_format(context, site):
    frame = frame_of(context, "SELECT 1 AS id, ' a,b' AS v, 'x/y' AS p, NULL AS void")
    for kind, options in (
        ("csv", {"separator": "|"}),
        ("json", {"compression": "gzip"}),
        ("glueparquet", {}),
        ("orc", {}),
    ):
        place = {"path": site.location(kind), "partitionKeys": ["p"]}
        context.write_dynamic_frame.from_options(frame, "s3", place, kind, options)
        assert site.files(site.location(kind)) == []
    Job(context).commit()
    (name,) = site.files(site.location("csv"))
    assert name.startswith("p=x%2Fy/") and site.store.get(site.location(f"csv/{name}")) == b"id|v|void\n1| a,b|\n"
    for folder, kind in ("json", "json"), ("glueparquet", "parquet"), ("orc", "orc"):
        place = {"paths": [site.location(folder)], "recurse": True}
        assert records(context.create_dynamic_frame.from_options("s3", place, kind)) == [{"id": 1, "v": " a,b"}]


def test_sinks_write_tables_by_their_types(context, site):
    def write(sql, **options):
        frame = frame_of(context, sql)
        context.write_dynamic_frame.from_catalog(frame, site.db, "t", additional_options=options)

    sink = context.getSink("s3", path=site.location("t"), enableUpdateCatalog=True, partitionKeys=["Day"])
    sink.setCatalogInfo(site.db, "t")
    sink.setFormat("glueparquet", compression="snappy")
    first = "SELECT 1L AS ID, struct(1 AS a, 2 AS b) AS s, TIMESTAMP '2026-02-16 10:00' AS at, DATE '2026-02-16' AS Day"
    sink.writeFrame(frame_of(context, first))
    Job(context).commit()
    write("SELECT 2 AS id, struct(4 AS b, 3 AS a) AS s, CAST(NULL AS DATE) AS day")
    write("SELECT DISTINCT id, DATE '2026-01-01' AS day FROM range(3) WHERE id * id = 2")
    wider = "SELECT 3 AS id, 'n' AS note, DATE '2026-02-16' AS day"
    with pytest.raises(Exception, match="no column 'note'"):
        write(wider)
    write(wider, enableUpdateCatalog=True)
    Job(context).commit()
    files = [site.store.path(site.location(f"t/{key}")) for key in site.files(site.location("t"))]
    assert {pq.read_schema(file).field("id").type for file in files} == {pa.int64()}
    assert [tuple(row.values()) for row in records(context.create_dynamic_frame.from_catalog(site.db, "t"))] == [
        (1, {"a": 1, "b": 2}, datetime(2026, 2, 16, 10), None, date(2026, 2, 16)),
        (2, {"a": 3, "b": 4}, None, None, None),
        (3, None, None, "n", date(2026, 2, 16)),
    ]
