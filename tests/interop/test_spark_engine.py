"""`engine: spark` on the cluster, with data on MinIO. Most tests hold it against the embedded engine."""

import gzip
import io
import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from e2e.test_job_reading import DIRTY, FINE, MOMENT, NANOS, VALUES
from e2e.test_job_reading import WHOLE as WHOLE_MICROS
from e2e.test_quality_rules import CASES, COLUMNS, ROWS
from support.loopback import wait_until
from support.pipeline import LocalStore, Pipeline, S3Store
from support.skep import Skep
from warm_driver import WarmDriver

ENGINES = "embedded", "spark"
WHOLE = {"partition_by": []}


@pytest.fixture(scope="module")
def driver(tmp_path_factory, spark_cluster, minio):
    with WarmDriver(tmp_path_factory.mktemp("driver"), spark_cluster, minio) as application:
        yield application


@pytest.fixture(scope="module")
def server(tmp_path_factory, driver, minio, lake):
    options = "--spark-submit", driver.stand_in
    with Skep(tmp_path_factory.mktemp("skep"), *options, warehouse=f"s3://{lake}/warehouse", env=minio.env) as skep:
        yield skep


class Patient(Pipeline):
    def run(self, job, *options):
        return json.loads(self.skep.cli("run", f"{self.db}_{job}", "--json", *options, timeout=600).stdout)

    def failure(self, job, *options):
        result = self.skep.cli("run", f"{self.db}_{job}", "--json", *options, check=False, timeout=600)
        assert result.returncode == 1, result
        return json.loads(result.stdout)["ErrorMessage"]

    def put(self, table, key, body):
        self.store.put(f"{self.location(table)}/{key}", body.encode() if isinstance(body, str) else body)

    def table(self, name):
        found = [(p, record) for p, location in self.locations(name).items() for record in self.records(location)]
        return sorted(found, key=repr)

    def on_both(self, sql, sources, **more):
        """Runs the same job on each engine, into tables named after them. Returns the reports."""
        for engine in ENGINES:
            self.job(engine, sql, engine=engine, sources=sources, **more)
        return [self.run(engine)["Report"] for engine in ENGINES]

    def sources(self, *names, **more):
        return {name: {"table": f"{self.db}.{name}"} | more for name in names}


@pytest.fixture
def lakehouse(server, minio, lake):
    return Patient(server, S3Store(minio, lake), f"d{secrets.token_hex(4)}")


def parquet(as_int96=False, **columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out, use_deprecated_int96_timestamps=as_int96)
    return out.getvalue()


def orc(**columns):
    out = io.BytesIO()
    pyarrow.orc.write_table(pa.table(columns), out)
    return out.getvalue()


def counts(report):
    return {key: report.get(key) for key in ("RowsIn", "RowsOut", "RowsRejected", "Casts", "Partitions")}


MORE_VALUES = [
    ("bigint", "100e-2", 1),
    ("bigint", "007", 7),
    ("double", "1152921504606846976", 2.0**60),
    ("double", '"1d"', DIRTY),
    ("double", "1e-999", DIRTY),
    ("timestamp", '"2026/01/31t10:00 +01"', datetime(2026, 1, 31, 9)),
    ("timestamp", '"2026-01"', DIRTY),
    ("string", "1.50", "1.50"),
    ("array<struct<a:decimal(20,1)>>", '[{"A": 1234567890123456789.5}]', [{"a": Decimal("1234567890123456789.5")}]),
]


def test_values_are_exact_or_dirty(lakehouse):
    cases = [(kind, text.replace(": [", ":["), value) for kind, text, value in VALUES + MORE_VALUES]
    kinds = {kind: f"c{i}" for i, kind in enumerate(dict.fromkeys(kind for kind, _, _ in cases))}
    lakehouse.declare(
        "t", "json", {"id": "int", "fine": "timestamp"} | {column: kind for kind, column in kinds.items()}
    )
    lines = (f'{{"id": {i}, "{kinds[kind].upper()}": {text}}}\n' for i, (kind, text, _) in enumerate(cases))
    lakehouse.put("t", "a.json", "".join(lines) + '{"id": -1, "fine": "2026-01-01T00:00:00.123456789Z"}')
    sources = lakehouse.sources("t", resolve={"*": "cast", "fine": "truncate"})

    embedded, spark = lakehouse.on_both("SELECT * FROM t", sources, target=WHOLE)

    def values(table):
        rows = {record["id"]: record for _, record in lakehouse.table(table)}
        assert rows[-1]["fine"] == datetime(2026, 1, 1, 0, 0, 0, 123456)
        return [(kind, text, rows[i][kinds[kind]]) for i, (kind, text, _) in enumerate(cases)]

    assert values("spark") == values("embedded")
    assert counts(spark) == counts(embedded)
    assert sum(cast["Count"] for cast in spark["Casts"]) == sum(value is DIRTY for _, _, value in cases)


def test_dirty_rows_of_each_format_are_quarantined_alike(lakehouse):
    columns = {"id": "bigint", "v": "string", "d": "date"}
    lakehouse.declare("j", "json", columns, partition_by={"p": "string"})
    lakehouse.put(
        "j", "p=a b%25/x [1]*+é.json", '\ufeff{"id":1,"v":"é"}\r\n\n{"id":1.5}\n{"id":2}{"id":3}\nnull\n{"id":4'
    )
    lakehouse.put("j", "p=2/x.json.gz", gzip.compress(b'{"id":5,"d":"x","new":1}\n{"id":6,"ID":7}\n{"v":"\xe9"}\n'))
    lakehouse.declare("c", "csv", columns, csv={"header": True, "quote": '"'})
    lakehouse.put("c", "a.csv", 'id,v,d\n10,"a,""b""",2026-01-02\n\nx,b,\n11,c,,9\nid,v,d\n12,"e"f,\n13,g\n,,\n , \n')
    lakehouse.put("c", "b.csv", "V, D, ID\nh, 2026/01/03, 14\n")
    lakehouse.put("j", "p=2/y.json", '[{"id":7},{"id":"}"}]\n[]\n[{"id":8},{"id":9}\n[1]\n')
    lakehouse.declare("m", "json", columns, json={"multi_line": True})
    lakehouse.put("m", "a.json", json.dumps([{"id": 30, "v": '}]"\\', "o": {"k": {}}}, {"id": 31}], indent=2))
    lakehouse.declare("s", "csv", columns, csv={"quote": '"'})
    lakehouse.put("s", "a.csv", '15,"two\nlines",\r\n16,,\n')
    lakehouse.declare("q", "parquet", columns)
    lakehouse.put("q", "a.parquet", parquet(ID=pa.array([20], pa.int32()), d=[date(2026, 1, 4)]))
    lakehouse.put("q", "b.parquet", parquet(id=["21", "2.5"], v=[7, 8]))
    sql = " UNION ALL ".join(["SELECT * FROM j", *(f"SELECT *, '{name}' FROM {name}" for name in "cmsq")])

    embedded, spark = lakehouse.on_both(sql, lakehouse.sources(*"jcmsq", resolve={"d": "cast", "*": "quarantine"}))

    def rejects(engine):
        rows = (row for _, row in lakehouse.table(f"{engine}_rejects"))
        return sorted((r["file"], r["line"], r["column_name"], r["reason"].split(": ")[0]) for r in rows)

    assert lakehouse.table("spark") == lakehouse.table("embedded")
    assert rejects("spark") == rejects("embedded")
    assert counts(spark) == counts(embedded)
    assert (spark["RowsOut"], spark["RowsRejected"]) == (14, 13)


def test_a_dirty_value_fails_the_run_though_the_sql_does_not_use_it(lakehouse):
    lakehouse.land((1, "a", "x"), (2, "a", "y"))
    file = lakehouse.land((3, "a", "x"), ("3.5", "a", "y"))
    for engine in ENGINES:
        lakehouse.job(engine, "SELECT v, p FROM events LIMIT 1", engine=engine)
    message = lakehouse.failure("spark")
    assert f"{file}, line 2, column id (bigint): '3.5' is not a whole number" in message
    assert message == lakehouse.failure("embedded")
    assert lakehouse.store.keys(lakehouse.location("spark")) == []


def test_lines_are_counted_across_the_pieces_of_a_large_file(server):
    lakehouse = Patient(server, LocalStore(server.lake), "large")
    lakehouse.declare("t", "csv", {"id": "int", "v": "string"}, csv={"header": True})
    lakehouse.put("t", "a.csv", "id,v\n" + f"1,{'x' * 2**16}\n" * 1100 + "one,x\n")
    lakehouse.job("out", "SELECT id FROM t", engine="spark", sources=lakehouse.sources("t"), target=WHOLE)
    assert "a.csv, line 1102, column id" in lakehouse.failure("out")


def test_orc_and_avro(lakehouse):
    def avro(fields, *rows):
        out = io.BytesIO()
        fields = [{"name": name, "type": kind} for name, kind in fields.items()]
        fastavro.writer(out, {"type": "record", "name": "r", "fields": fields}, rows)
        return out.getvalue()

    for kind in "orc", "avro":
        lakehouse.declare(kind, kind, {"id": "bigint", "v": "string"}, partition_by={"n": "int"})
    lakehouse.put("orc", "n=1/a", orc(id=[1], v=["a"]))
    lakehouse.put("orc", "n=02/b", orc(V=["b", "c"], id=["2", "two"]))
    lakehouse.put("avro", "n=3/a", avro({"id": "int"}, {"id": 3}))
    lakehouse.put("avro", "n=3/b.avro", avro({"v": "string", "id": "long"}, {"id": 4, "v": "d"}))
    sql = "SELECT id, coalesce(v, '-') AS v, n + 1 AS p FROM (SELECT * FROM orc UNION ALL SELECT * FROM avro)"

    lakehouse.job("out", sql, engine="spark", sources=lakehouse.sources("orc", "avro"))
    assert "/n=02/b, column id (bigint): 'two' is not a number" in lakehouse.failure("out")
    lakehouse.job("out", sql, engine="spark", sources=lakehouse.sources("orc", "avro", resolve={"id": "quarantine"}))
    assert lakehouse.run("out")["Report"]["RowsRejected"] == 1
    assert lakehouse.rows("out") == [(1, "2", "a"), (2, "3", "b"), (3, "4", "-"), (4, "4", "d")]


NESTED_TIMES = "struct<b:binary,l:array<timestamp>,m:map<string,timestamp>>"


def times(at, item, value):
    nested = pa.struct({"b": pa.binary(), "l": pa.list_(NANOS), "m": pa.map_(pa.string(), NANOS)})
    inner = {"b": b"x" * 12, "l": [None, item], "m": [("k", value)]}
    return {"id": [1, 2], "at": pa.array([at, None], NANOS), "n": pa.array([inner, None], nested)}


def test_an_int96_loses_no_digits_unasked(lakehouse):
    lakehouse.declare("t", "parquet", {"id": "bigint", "at": "timestamp", "n": NESTED_TIMES})
    lakehouse.put("t", "a.parquet", parquet(True, **times(*[WHOLE_MICROS] * 3)))
    lakehouse.put("t", "b.parquet", parquet(id=[3], at=pa.array([MOMENT], pa.timestamp("us", "UTC"))))
    for resolve, column, values in (
        ({"*": "cast"}, "at", (FINE, WHOLE_MICROS, WHOLE_MICROS)),
        ({"at": "truncate"}, "n", (FINE, FINE, WHOLE_MICROS)),
        ({"at": "truncate"}, "n", (FINE, WHOLE_MICROS, FINE)),
    ):
        lakehouse.put("t", "c.parquet", parquet(True, **times(*values)))
        sources = lakehouse.sources("t", resolve=resolve)
        for engine in ENGINES:
            lakehouse.job(engine, "SELECT id FROM t", engine=engine, sources=sources, target=WHOLE)
        message = lakehouse.failure("spark")
        assert f"c.parquet, column {column}: an INT96 timestamp is finer" in message
        assert message == lakehouse.failure("embedded")
    lakehouse.on_both("SELECT * FROM t", lakehouse.sources("t", resolve={"*": "truncate"}), target=WHOLE)
    assert lakehouse.table("spark") == lakehouse.table("embedded")
    assert {row["at"] for _, row in lakehouse.table("spark")} == {MOMENT, None}


def test_a_merge_spares_the_digits_of_an_int96(lakehouse):
    lakehouse.declare("out", "parquet", {"id": "bigint", "at": "timestamp"})
    lakehouse.put("out", "a.parquet", parquet(True, id=[1], at=pa.array([FINE], NANOS)))
    lakehouse.land((2, "a", "x"))
    sql, target = "SELECT id, TIMESTAMP '2026-01-01' AS at FROM events", WHOLE | {"mode": "merge", "key": ["id"]}
    lakehouse.job("out", sql, engine="spark", target=target)
    assert "rewriting the file would lose those digits" in lakehouse.failure("out")
    assert lakehouse.files(lakehouse.location("out")) == ["a.parquet"]


def test_nanoseconds_are_kept_or_resolved_alike(lakehouse):
    kinds = {"whole": "timestamp", "cut": "timestamp", "nulled": "timestamp", "number": "bigint", "text": "string"}
    lakehouse.declare("t", "parquet", kinds | {"n": "array<timestamp>"})
    for zone in None, "UTC":
        kind, values = pa.timestamp("ns", zone), [FINE, WHOLE_MICROS, -(10**9), None]
        columns = {name: pa.array(values, kind) for name in kinds} | {"whole": pa.array([-1000] * 4, kind)}
        lakehouse.put("t", f"{zone}.parquet", parquet(**columns, n=pa.array([values] * 4, pa.list_(kind))))
    sources = lakehouse.sources("t", resolve={"cut": "truncate", "n": "truncate", "nulled": "cast"})
    embedded, spark = lakehouse.on_both("SELECT * FROM t", sources, target=WHOLE)
    assert lakehouse.table("spark") == lakehouse.table("embedded")
    assert counts(spark) == counts(embedded)
    assert [cast["Count"] for cast in spark["Casts"]] == [2]


def test_an_orc_timestamp_loses_no_digits_unasked(lakehouse):
    def job(**resolve):
        sources = lakehouse.sources("t", resolve=resolve)
        lakehouse.job("out", "SELECT at FROM t", engine="spark", sources=sources, target=WHOLE)

    lakehouse.declare("t", "orc", {"id": "bigint", "at": "timestamp", "n": NESTED_TIMES})
    lakehouse.put("t", "a", orc(**times(WHOLE_MICROS, FINE, WHOLE_MICROS)))
    lakehouse.put("t", "b", orc(**times(FINE, WHOLE_MICROS, WHOLE_MICROS)))
    job(at="truncate")
    assert "/a, column n: a timestamp is finer than a microsecond" in lakehouse.failure("out")
    job(n="truncate")
    assert "/b, column at: a timestamp is finer than a microsecond" in lakehouse.failure("out")
    job(at="truncate", n="truncate")
    lakehouse.run("out")
    assert {row["at"] for _, row in lakehouse.table("out")} == {MOMENT, None}
    lakehouse.put("t", "c", orc(at=pa.array([FINE], pa.timestamp("ns", "UTC"))))
    assert "cannot read ORC's timestamps with a zone" in lakehouse.failure("out")


def test_plain_files_and_others_make_one_source(lakehouse):
    lakehouse.declare("t", "json", {"userid": "bigint", "at": "timestamp"}, partition_by={"p": "string"})
    lakehouse.put("t", "p=a b%25é/[1].json", '\ufeff{"at": "2026-01-02 03:04:05+01:00", "userid": 1}\r\n \n{}')
    lakehouse.put("t", "p=b/a.json.gz", gzip.compress(b'{"userId":2,"more":"x"}\n'))
    lakehouse.put("t", "p=b/b.json", '{"userid":3}\n{"userid":3.5}\n')
    lakehouse.put("t", "p=c/a.json", "\n")
    sources = lakehouse.sources("t", resolve={"userid": "cast"})
    embedded, spark = lakehouse.on_both("SELECT a.* FROM t AS a JOIN t AS b USING (userid) LIMIT 9", sources)
    assert lakehouse.table("spark") == lakehouse.table("embedded")
    assert counts(spark) == counts(embedded)
    assert (spark["RowsIn"], spark["RowsOut"]) == (5, 3)
    assert 'the key "more" is not among' in lakehouse.skep.cli("run-report", f"{lakehouse.db}_spark", "--log").stdout


def test_each_rule_has_the_same_verdict_and_a_failure_publishes_nothing(lakehouse):
    shops = [(1, "a"), (3, "b"), (3, "c"), (None, None)]
    for name, columns, rows in ("t", COLUMNS, ROWS), ("shops", {"number": "int", "name": "string"}, shops):
        lakehouse.declare(name, "json", columns)
        lines = (json.dumps(dict(zip(columns, row, strict=True)), default=str) + "\n" for row in rows)
        lakehouse.put(name, "a.json", "".join(lines))
    cases = [case for case in CASES if "last(" not in case[0]]
    rules = "Rules = [\n" + ",\n".join(rule for rule, _, _ in cases) + "\n]"
    sources, target = lakehouse.sources("t", "shops"), {"partition_by": ["day"]}
    job = lakehouse.job("out", "SELECT * FROM t", engine="spark", sources=sources, quality=rules, target=target)

    assert "quality rules failed, so nothing was published" in lakehouse.failure("out")

    results = json.loads(lakehouse.skep.cli("run-report", job, "--json", check=False).stdout)["Report"]["Rules"]
    found = [(result["Rule"], result["Passed"], list(result.get("Metrics", {}).values())) for result in results]
    assert found == [(rule, passes, [] if value is None else [pytest.approx(value)]) for rule, passes, value in cases]
    examples = {result["Rule"]: result.get("Example") for result in results}
    assert (examples['IsUnique "id"'], examples['ColumnValues "price" <= 12 / 4']) == ("3", "6.0")
    assert examples['ReferentialIntegrity "id, shop" "shops.{number,name}" = 1'] == "2, a"
    assert lakehouse.store.keys(lakehouse.location("out")) == []
    assert json.loads(lakehouse.skep.cli("bookmark", job, "--json").stdout)["JobBookmarkEntry"]["Run"] == 0


def test_a_merge_keeps_its_bookmark_and_its_rows_across_engines(lakehouse):
    def run(engine, *rows):
        lakehouse.land(*rows)
        lakehouse.job("out", engine=engine, target={"mode": "merge", "key": ["id"]})
        return lakehouse.run("out")["Report"]["RowsIn"]

    assert run("embedded", (1, "a", "old"), (2, "a", "old"), (1, "é/ b", "old"), (3, "c", "old")) == 4
    assert run("spark", (1, "a", "new"), (2, "é/ b", "new"), (4, "d", "new")) == 3
    assert run("embedded", (2, "a", "last")) == 1
    assert lakehouse.rows("out") == [
        *((1, "a", "new"), (1, "é/ b", "old"), (2, "a", "last"), (2, "é/ b", "new")),
        *((3, "c", "old"), (4, "d", "new")),
    ]


def test_replace_partitions_with_arguments_and_a_dry_run_on_local_disk(server):
    lakehouse = Patient(server, LocalStore(server.lake), "on_disk")
    lakehouse.land((1, "a", "x"), (2, "b", "y"), (3, "", "z"))
    sql = "SELECT id, $v AS v, p -- $none\nFROM events WHERE id <= $most AND v <> '$v;';"
    arguments = {"most": "3", "v": "old"}
    lakehouse.job("out", sql, engine="spark", arguments=arguments, target={"mode": "replace_partitions"})
    lakehouse.run("out")
    changes = "--arg", "most=1", "--arg", "v=it's \\ ${env:HOME}"

    assert lakehouse.run("out", "--dry-run", *changes)["Report"]["Preview"] == [["1", "it's \\ ${env:HOME}", "a"]]
    assert lakehouse.run("out", *changes)["Report"]["Partitions"] == ["p=a"]
    assert lakehouse.rows("out") == [
        (1, "a", "it's \\ ${env:HOME}"),
        (2, "b", "old"),
        (3, "__HIVE_DEFAULT_PARTITION__", "old"),
    ]


@pytest.mark.parametrize(
    ("sql", "target", "message"),
    [
        ("DROP TABLE events", {}, "the SQL must be one SELECT"),
        ("SELECT nothing, p FROM events", {}, "`nothing` cannot be resolved"),
        ("SELECT id, id, p FROM events", {}, "two columns named 'id'"),
        ("SELECT INTERVAL 1 DAY AS i, p FROM events", {}, "column 'i' cannot be stored"),
        ("SELECT CAST(v AS INT) AS n, p FROM events", {}, "CAST_INVALID_INPUT"),
        ("SELECT * FROM events", {"max_partitions": 1}, "more than 1 partitions, such as p="),
        ("SELECT * FROM events", {"mode": "merge", "key": ["id"]}, "2 rows with id = 1 in one partition"),
    ],
)
def test_refusals(lakehouse, sql, target, message):
    rows = parquet(id=[1, 1, 2], v=["x", "y", "z"], p=["a", "a", "b"])
    lakehouse.declare("t", "parquet", {"id": "bigint", "v": "string", "p": "string"})
    lakehouse.put("t", "a.parquet", rows)
    lakehouse.job("out", sql, engine="spark", source={"table": f"{lakehouse.db}.t"}, target=target)
    assert message in lakehouse.failure("out")
    assert lakehouse.store.keys(lakehouse.location("out")) == []


def test_an_input_that_changes_after_the_listing_starts_the_run_over(lakehouse, driver):
    lakehouse.land((1, "a", "listed"), key="a.json")
    job = lakehouse.job("out", engine="spark")
    driver.hold.touch()
    with ThreadPoolExecutor() as pool:
        run = pool.submit(lakehouse.run, "out")
        try:
            wait_until(driver.held.exists, "the listing")
            lakehouse.land((1, "a", "changed"), key="a.json")
        finally:
            driver.hold.unlink()
        assert run.result()["Report"]["RowsOut"] == 1
    assert "a.json' changed while it was being read" in lakehouse.skep.cli("run-report", job, "--log").stdout
    assert lakehouse.rows("out") == [(1, "a", "changed")]
    assert lakehouse.run("out")["Report"]["Empty"]
    assert lakehouse.leftovers("out") == []
