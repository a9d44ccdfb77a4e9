"""A job reads by the catalog's schema, and drops, rounds and nulls nothing silently."""

import bz2
import gzip
import json
import random
import re
import zlib
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.compute import (
    CAST,
    NULL_PARTITION,
    QUARANTINE,
    REWRITE,
    TRUNCATE,
    Child,
    ChildFailed,
    input_file,
    rows_of,
    table,
)


@pytest.fixture
def child(tmp_path):
    return Child(tmp_path)


def source(child, definition, *contents, resolve=None):
    files = [content if isinstance(content, dict) else input_file(child.write(content)) for content in contents]
    return {"name": "t", "table": definition, "files": files, "resolve": resolve}


def read(child, definition, *contents, sql="FROM t ORDER BY 1"):
    return rows_of(child.run([source(child, definition, *contents)], sql=sql)["output"])


def parquet(columns, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def fails(message):
    return pytest.raises(ChildFailed, match=re.escape(message))


DIRTY = object()
# A type, JSON, and the value that it gives.
VALUES = [
    ("bigint", "1.5", DIRTY),
    ("bigint", "true", DIRTY),
    ("bigint", '""', DIRTY),
    ("bigint", '"0x10"', DIRTY),
    ("bigint", '"1,000"', DIRTY),
    ("bigint", "[1]", DIRTY),
    ("bigint", "9223372036854775808", DIRTY),
    ("bigint", "-9223372036854775808", -(2**63)),
    ("bigint", '" 12"', 12),
    ("bigint", "2.50e1", 25),
    ("tinyint", "128", DIRTY),
    ("tinyint", "-128", -128),
    ("smallint", "-300", -300),
    ("boolean", "1", DIRTY),
    ("boolean", '"FALSE"', False),
    ("double", "9007199254740993", DIRTY),
    ("double", "1e999", DIRTY),
    ("double", "-Infinity", float("-inf")),
    ("double", "0.1", 0.1),
    ("float", "0.5", 0.5),
    ("float", "1e39", DIRTY),
    ("decimal(4,2)", "1.005", DIRTY),
    ("decimal(4,2)", "100", DIRTY),
    ("decimal(4,2)", "-1.500", Decimal("-1.5")),
    ("decimal(38,2)", "-123456789012345678901234567890123456.78", Decimal("-123456789012345678901234567890123456.78")),
    ("timestamp", '"2026-01-01T23:00:00-05:00"', datetime(2026, 1, 2, 4)),
    ("timestamp", '"2026-01-01 10:00:00.123456000+0530"', datetime(2026, 1, 1, 4, 30, 0, 123456)),
    ("timestamp", '"2026-01-01T00:00:00.1234567Z"', DIRTY),
    ("timestamp", '"2026-01-01 10:00:00 EST"', DIRTY),
    ("timestamp", "1767225600", DIRTY),
    ("date", '"2026-02-29"', DIRTY),
    ("date", '"01/02/2026"', DIRTY),
    ("date", '"2026-01-01 10:00:00"', DIRTY),
    ("date", '"1900-03-01"', date(1900, 3, 1)),
    ("string", '{"a": [1.50]}', '{"a": [1.50]}'),
    ("string", r'"\u00e9\n\ud83d\ude00 and more than twelve"', "é\n😀 and more than twelve"),
    ("string", r'"a\u0000b"', "a\0b"),
    ("varchar(2)", '"abc"', DIRTY),
    ("varchar(2)", '"éé"', "éé"),
    ("binary", '"AP8="', b"\0\xff"),
    ("binary", '"not base64"', DIRTY),
    ("array<int>", "[1, null, 3]", [1, None, 3]),
    ("array<int>", "[1, 2.5]", DIRTY),
    ("array<int>", "1", DIRTY),
    ("map<string,int>", '{"a": 1, "A": null}', [("a", 1), ("A", None)]),
    ("map<string,int>", '{"a": 1, "a": 2}', DIRTY),
    ("struct<a:int,b:array<string>>", '{"B": ["x"]}', {"a": None, "b": ["x"]}),
    ("struct<a:int,b:array<string>>", '{"a": true}', DIRTY),
]


def test_values_are_exact_or_dirty(child):
    columns = {f"c{i}": kind for i, (kind, _, _) in enumerate(VALUES)}
    line = "{" + ", ".join(f'"c{i}": {text}' for i, (_, text, _) in enumerate(VALUES)) + "}"
    manifest = child.run([source(child, table("json", columns), line, resolve={"*": CAST})])
    [row] = rows_of(manifest["output"])
    cast = {count["column"] for count in manifest["casts"]}
    found = [(kind, text, row[f"c{i}"], f"c{i}" in cast) for i, (kind, text, _) in enumerate(VALUES)]
    assert found == [(kind, text, None if value is DIRTY else value, value is DIRTY) for kind, text, value in VALUES]


def test_random_rows_come_back_as_they_were(child):
    rng = random.Random(6)

    def maybe(value):
        return None if rng.random() < 0.2 else value

    def text():
        return "".join(rng.choices('ab"\\,\né😀 ', k=rng.randrange(1, 30)))

    def item():
        return {"s": maybe(text()), "l": maybe([maybe(rng.randrange(9)) for _ in range(rng.randrange(4))])}

    rows = [
        {
            "id": i,
            "x": maybe(round(rng.uniform(-1, 1) * 10 ** rng.randrange(-5, 12), rng.randrange(20))),
            "at": maybe(datetime(1, 1, 1) + timedelta(microseconds=rng.randrange(315 * 10**15))),
            "s": maybe(text()),
            "n": maybe([maybe(item()) for _ in range(rng.randrange(6))]),
        }
        for i in range(15_000)
    ]
    columns = {"id": "int", "x": "double", "at": "timestamp", "s": "string"}
    lines = "".join(json.dumps(row, default=str, ensure_ascii=row["id"] % 2) + "\n" for row in rows)
    assert read(child, table("json", columns | {"n": "array<struct<s:string,l:array<int>>>"}), lines) == rows

    flat = [{name: row[name] for name in columns} | {"s": row["s"] and row["s"] * 9} for row in rows]
    cells = [["" if value is None else '"' + str(value).replace('"', '""') + '"' for value in r.values()] for r in flat]
    assert read(child, table("csv", columns), "".join(",".join(line) + "\r\n" for line in cells)) == flat


@pytest.mark.parametrize("value", ["1.5", "true"])
def test_a_dirty_value_is_named_with_file_line_and_column(child, value):
    """Even far into a file, in a column that the SQL does not use, past the rows that it takes."""
    path = child.write('{"id": 1, "n": 1}\n\n' * 100_000 + f'{{"id": 2, "n": {value}}}\n')
    with fails(f"{path}, line 200001, column n (bigint): '{value}' is not a"):
        read(child, table("json", {"id": "int", "n": "bigint"}), input_file(path), sql="SELECT id FROM t LIMIT 1")


def test_keys_match_in_any_case_and_unknown_ones_are_logged(child):
    definition = table("json", {"id": "int", "größe": "int", "at": "int"}, **{"mapping.at": "@t"})
    rows = read(child, definition, '\ufeff{"ID": 1, "GRÖßE": 2, "@t": 3, "extra": 0}\r\n')
    assert rows == [{"id": 1, "größe": 2, "at": 3}]
    assert 'the key "extra" is not among' in child.log


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"id": 1}\n{"id": 2', "line 2: '{\"id\": 2' is not one JSON object on one line"),
        ('{"id": 1} 2', "expected the end of the line"),
        ('[{"id": 1},{"id": 2}', "expected an object"),
        ('[\n  {"id": 1}\n]', "give the table `json: {multi_line: true}`"),
        ("[1, 2]", "expected an object"),
        ('{"id": 1, "ID": 2}', "a key that its object has twice"),
        (b'{"s": "caf\xe9"}', "is not UTF-8"),
        ('{"id": 1}'.encode("utf-16"), "is UTF-16"),
        (gzip.compress(b'{"id": 1}\n' * 99, mtime=0)[:-9], "cut short"),
    ],
    ids=range(9),
)
def test_broken_json_fails(child, content, message):
    with fails(message):
        read(child, table("json", {"id": "int", "s": "string"}), content)


def test_compressed_files(child):
    text = b'{"id": 1}\n' * 120_000
    packed = [gzip.compress(text) * 2, bz2.compress(text[:100]) * 2, pa.compress(text, "zstd", asbytes=True) * 2, b""]
    deflated = input_file(child.write(zlib.compress(text), "a.deflate"))
    assert read(child, table("json", {"id": "int"}), *packed, deflated, sql="SELECT sum(id) n FROM t") == [
        {"n": 600_020}
    ]


@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_paths_are_no_patterns_and_folders_no_partitions(child, kind):
    def write(name, number):
        return child.write(parquet({"id": [number]}) if kind == "parquet" else f'{{"id": {number}}}', name)

    write("id=9/b1.x", 0)
    files = [input_file(write("id=9/b[1].x", 1), "a/b%2F'"), input_file(write("id=9/*?\\.x", 2), NULL_PARTITION)]
    rows = read(child, table(kind, {"id": "bigint"}, {"p": "string"}), *files)
    assert rows == [{"id": 1, "p": "a/b%2F'"}, {"id": 2, "p": None}]


@pytest.mark.parametrize("kind", ["json", "parquet"])
def test_partition_values_are_typed_strictly(child, kind):
    path = child.write(parquet({"id": [1]}) if kind == "parquet" else '{"id": 1}')
    definition = table(kind, {"id": "bigint"}, {"hour": "int", "at": "timestamp"})
    child.env["TZ"] = "Asia/Tokyo"
    rows = read(child, definition, input_file(path, "07", "2026-01-01T00:00:00-05:00"))
    assert rows == [{"id": 1, "hour": 7, "at": datetime(2026, 1, 1, 5)}]
    with fails("partition key hour (int): '1.5' is not a whole number"):
        read(child, definition, input_file(path, "1.5", "2026-01-01"))


def test_casts_and_rejects_count_once_however_often_a_source_is_read(child):
    good = '{"id": 1, "n": 1}\n' * 70_000
    text = good + '{"id": 2, "n": 1.5}\n{"id": "x", "n": 1.5}\n' + good + "{broken\n"
    path = child.write(text)
    dirty = source(
        child, table("json", {"id": "int", "n": "int"}), input_file(path), resolve={"n": CAST, "*": QUARANTINE}
    )
    manifest = child.run([dirty], sql="SELECT (SELECT count(*) FROM t) a, count(n) b FROM t")
    assert rows_of(manifest["output"]) == [{"a": 140_001, "b": 140_000}]
    assert (manifest["rows_in"], manifest["casts"]) == (140_003, [{"source": "t", "column": "n", "count": 1}])
    first, second = sorted(rows_of(manifest["rejects"]), key=lambda row: row["line"])
    assert first == {
        "source": "t",
        "file": str(path),
        "line": 70_002,
        "column_name": "id",
        "value": "x",
        "reason": "is not a number",
        "record": '{"id": "x", "n": 1.5}',
    }
    assert (second["line"], second["column_name"], second["record"]) == (140_003, None, "{broken")


PEOPLE = table("csv", {"user_id": "int", "name": "string"}, header="true")


def test_csv_as_people_save_it(child):
    files = [
        "\ufeffUser ID,Name\r\n1,a\r\n\r\n",
        'name,user_id\n"b,""\nb",2',
        'user_id,name,\r3,5" pipe,\r',
        "user_id\n4\n",
        "user_id,name,age\n 5 ,,40\n",
        'user_id, name\n6, "c, d"\n',
        "user_id,label\n7, e\n,\n",
        "user_id,name\n",
        "",
    ]
    assert [tuple(row.values()) for row in read(child, PEOPLE, *files)] == [
        (1, "a"),
        (2, 'b,"\nb'),
        (3, '5" pipe'),
        (4, None),
        (5, None),
        (6, "c, d"),
        (7, " e"),
    ]
    assert '"label" is read as column name' in child.log
    assert "nothing but delimiters" in child.log
    assert 'the header\'s "age" is not among' in child.log


def test_a_spreadsheets_empty_rows_give_the_clean_files_result(child):
    clean = read(child, PEOPLE, 'user_id,name\n1,a\n2,\n"",""\n')
    assert len(clean) == 3
    assert read(child, PEOPLE, ',\r\nuser_id,name\r\n,\r\n1,a\r\n , \r\n2,\r\n"",""\r\n,,,\r\n,') == clean


def test_hive_text(child):
    definition = table("hive", {"id": "int", "s": "string"})
    definition["descriptor"]["input_format"] = "org.apache.hadoop.mapred.TextInputFormat"
    definition["descriptor"]["serde"]["library"] = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
    rows = read(child, definition, '1\x01"a\n2\x01\\N\n3\x01\n\x01\n')
    assert [row["s"] for row in rows] == ['"a', None, "", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('user_id,name\n1,"a\nb"\n1.5,c\n', "line 4, column user_id (int): '1.5' is not a whole number"),
        ("user_id,name\n1,a,b\n", "has 3 fields where 2 are expected"),
        ("user_id,name\n1\n", "has 1 field where 2 are expected"),
        ('user_id,name\n1,"a\n2,b\n', "line 2: '1,\"a 2,b ' opens a quote that is never closed"),
        ('user_id,name\n1,"a"b"\n', "not doubled"),
        ("user_id;name\n1;a\n", "the table's delimiter is not in it"),
        ("1,a\n2,b\n", "should be the header, but looks like data"),
        ("name,number\na,1\n", "in another order than the table"),
        ("Report,\nuser_id,name\n1,a\n", "line 2: 'user_id,name' is a header"),
    ],
    ids=range(9),
)
def test_broken_csv_fails(child, content, message):
    with fails(message):
        read(child, PEOPLE, content)


def test_parquet_files_of_several_schemas(child):
    columns = {"id": "bigint", "at": "timestamp", "s": "struct<a:bigint,b:string>"}
    moment = datetime(2026, 1, 1, 5)
    files = [
        parquet({"ID": pa.array([1], pa.int32()), "at": pa.array([moment], pa.timestamp("us", "UTC"))}),
        parquet({"s": [{"b": "x", "A": 7}], "id": [2], "at": pa.array([moment], pa.timestamp("ns")), "extra": [0]}),
        parquet({"id": [3.0], "at": ["2026-01-01T00:00:00-05:00"], "s": [{"a": "8", "c": 0}]}),
        parquet({"id": [4], "s": [{"b": "y"}]}),
        b"",
    ]
    assert read(child, table("parquet", columns), *files) == [
        {"id": 1, "at": moment, "s": None},
        {"id": 2, "at": moment, "s": {"a": 7, "b": "x"}},
        {"id": 3, "at": moment, "s": {"a": 8, "b": None}},
        {"id": 4, "at": None, "s": {"a": None, "b": "y"}},
    ]


def test_dirty_parquet(child):
    definition = table("parquet", {"id": "int", "n": "bigint"})
    path = child.write(parquet({"id": [1, 2, 2**40, 4], "n": [1.0, 1.5, 3.0, None]}))
    with fails(f"{path}, row 2, column n (bigint): '1.5' is not a whole number"):
        read(child, definition, input_file(path))
    manifest = child.run([source(child, definition, input_file(path), resolve={"n": CAST, "id": QUARANTINE})])
    assert rows_of(manifest["output"]) == [{"id": 1, "n": 1}, {"id": 2, "n": None}, {"id": 4, "n": None}]
    assert [count["count"] for count in manifest["casts"]] == [1]
    [reject] = rows_of(manifest["rejects"])
    assert (reject["line"], json.loads(reject["record"])) == (3, {"id": 2**40, "n": 3})


def test_a_file_that_is_not_parquet_is_named(child):
    path = child.write("no Parquet here at all")
    with fails(f"{path} is not a whole Parquet file"):
        read(child, table("parquet", {"id": "int"}), input_file(path))


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (table("orc", {"id": "int"}), "the format of raw.t is orc"),
        (table("csv", {"id": "string"}, **{"skip.footer.line.count": "1"}), "sets skip.footer.line.count"),
        (table("csv", {"id": "string"}, comment="#"), "sets comment"),
        (table("csv", {"id": "array<int>"}), "no arrays, maps or structs from CSV"),
    ],
)
def test_other_formats_are_refused_by_name(child, definition, message):
    with fails(message):
        read(child, definition)


def test_s3_input_must_be_as_it_was_listed(child, minio, bucket):
    child.env = minio.env

    def put(key, body):
        etag = minio.s3.put_object(Bucket=bucket, Key=key, Body=body)["ETag"].strip('"')
        return {"path": f"s3://{bucket}/{key}", "etag": etag, "size": len(body)}

    assert read(child, table("parquet", {"id": "bigint"}), put("b[1]", parquet({"id": [1]}))) == [{"id": 1}]
    listed = put("a.json", b'{"id": 1.5}')
    with fails(f"s3://{bucket}/a.json, line 1"):
        read(child, table("json", {"id": "int"}), listed)
    put("a.json", b'{"id": 100}')
    with pytest.raises(ChildFailed, match="changed"):
        read(child, table("json", {"id": "int"}), listed)


def test_input_larger_than_scratch_is_refused_before_it_is_read(child):
    with fails("of scratch space"):
        read(child, table("json", {"id": "int"}), {"path": child.root / "absent", "size": 2**60})


FINE, WHOLE = 1_700_000_000_123_456_789, 1_700_000_000_123_456_000
MOMENT, NANOS = datetime(2023, 11, 14, 22, 13, 20, 123456), pa.timestamp("ns")


@pytest.mark.parametrize(
    ("declared", "stored", "wrap"),
    [
        ("timestamp", NANOS, lambda value: value),
        ("array<timestamp>", pa.list_(NANOS), lambda value: [None, value]),
        ("struct<b:binary,t:timestamp>", pa.struct({"b": pa.binary(), "t": NANOS}), lambda t: {"b": b"x" * 12, "t": t}),
        ("map<string,timestamp>", pa.map_(pa.string(), NANOS), lambda value: [("k", value)]),
    ],
)
def test_an_int96_loses_no_digits_unasked(child, declared, stored, wrap):
    def file(value, **options):
        columns = {"id": [1, 2], "at": pa.array([wrap(value), None], stored)}
        return input_file(child.write(parquet(columns, use_deprecated_int96_timestamps=True, **options)))

    definition = table("parquet", {"id": "bigint", "at": declared})
    whole, fine = file(WHOLE), file(FINE, use_dictionary=False)
    assert read(child, definition, whole)[0]["at"] == wrap(MOMENT)
    with fails(f"{fine['path']}, column at: an INT96 timestamp is finer than a microsecond"):
        read(child, definition, whole, fine)
    with fails("rewriting the file would lose those digits"):
        child.run(kind=REWRITE, target={"table": definition}, rewrites=[{"files": [whole, file(FINE)]}])
    cut = child.run([source(child, definition, fine, resolve={"at": TRUNCATE})])
    assert rows_of(cut["output"])[0]["at"] == wrap(MOMENT)


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_nanoseconds_are_kept_or_refused(child, zone):
    file = input_file(child.write(parquet({"at": pa.array([FINE], pa.timestamp("ns", zone))})))
    assert read(child, table("parquet", {"at": "bigint"}), file) == [{"at": FINE}]
    assert read(child, table("parquet", {"at": "string"}), file) == [{"at": "2023-11-14 22:13:20.123456789"}]
    definition = table("parquet", {"at": "timestamp"})
    with fails("is finer than a microsecond"):
        child.run(kind=REWRITE, target={"table": definition}, rewrites=[{"files": [file]}])
    cut = child.run([source(child, definition, file, resolve={"*": TRUNCATE})])
    assert rows_of(cut["output"]) == [{"at": MOMENT}]


def test_text_timestamps_can_be_truncated(child):
    text = source(child, table("csv", {"at": "timestamp"}), "2023-11-14 22:13:20.123456789\n", resolve={"at": TRUNCATE})
    assert rows_of(child.run([text])["output"]) == [{"at": MOMENT}]


def test_a_tables_own_word_for_null_is_heeded(child):
    definition = table("csv", {"n": "int", "s": "string"}, nullValue="NA")
    assert read(child, definition, "1,NA\nNA,NAN\n") == [{"n": 1, "s": None}, {"n": None, "s": "NAN"}]


RECORDS = [{"id": n, "s": '}]{"\\' * (n % 9), "o": {"l": [n]}} for n in range(30000)]


@pytest.mark.parametrize(
    ("multi_line", "spell"),
    [
        ("true", lambda: json.dumps(RECORDS, indent=2)),
        ("true", lambda: json.dumps(RECORDS)),
        ("true", lambda: "\r\n".join(json.dumps(record, indent=1) for record in RECORDS)),
        ("false", lambda: f"{json.dumps(RECORDS[:5])}\n[]\n{json.dumps(RECORDS[5:])}"),
        ("false", lambda: "".join(map(json.dumps, RECORDS[:-1])) + "\n" + json.dumps(RECORDS[-1])),
    ],
)
def test_json_records_need_not_have_a_line_each(child, multi_line, spell):
    definition = table("json", {"id": "int", "s": "string", "o": "struct<l:array<int>>"}, multiLine=multi_line)
    assert read(child, definition, spell()) == RECORDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"id":\n1},\n{"id": "x"}]', "line 4, column id"),
        ('[{"id": 1},\n7]', "line 2: '7]' is not one JSON object"),
        ('[{"id": 1},\n{"id": 2}\n', "its JSON array is never closed"),
        ('{"id": 1}\n{"id": 2', "line 2: '{\"id\": 2' is not one JSON object"),
    ],
)
def test_a_fault_in_json_that_spans_lines_is_named_by_its_line(child, text, message):
    with fails(message):
        read(child, table("json", {"id": "int"}, multiLine="true"), text)


@pytest.mark.parametrize(("extension", "codec"), [("snappy", "snappy"), ("lz4", "lz4_raw")])
def test_text_in_hadoops_codecs(child, extension, codec):
    text, packed = "".join(f"{n * 7919 % 1000003},{n}\n" for n in range(200000)).encode(), b""
    for start in range(0, len(text), 700001):
        part = text[start : start + 700001]
        block = pa.compress(part, codec, asbytes=True)
        packed += len(part).to_bytes(4) + len(block).to_bytes(4) + block
    definition, sql = table("csv", {"a": "int", "n": "int"}), "SELECT count(*) AS c, sum(n) AS s FROM t"
    whole = input_file(child.write(packed, f"whole.csv.{extension}"))
    assert read(child, definition, whole, sql=sql) == [{"c": 200000, "s": sum(range(200000))}]
    with fails("it is cut short"):
        read(child, definition, input_file(child.write(packed[:-1], f"cut.csv.{extension}")))


def test_a_rewrite_rounds_nothing_to_fit_the_table(child):
    file = input_file(child.write(parquet({"x": [0.1234567890123]})))
    with fails("has column x as double, which the table's float cannot hold"):
        child.run(kind=REWRITE, target={"table": table("parquet", {"x": "float"})}, rewrites=[{"files": [file]}])
