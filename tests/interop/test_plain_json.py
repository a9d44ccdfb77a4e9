"""Lines that pass for plain are read by Spark's own reader. It must give what skep's checking reader gives."""

import importlib
import json
import random
import sys

import pytest
from pyspark.sql.types import StructType

from support.skep import PROJECT

sys.path.append(str(PROJECT / "engine/spark/python"))
files, plain_json, text, scripts = map(
    importlib.import_module, ("skep_engine.files", "skep_engine.plain_json", "skep_engine.text", "awsglue._sources")
)

PLAIN = {
    "tinyint": ["127", "-127", "0"],
    "int": ["2147483647", "-1999999999"],
    "bigint": ["9223372036854775807", "-9223372036854775799", "12"],
    "float": ["9999999", "0.1", "1.00000017881393421514957253748", "-0.0"],
    "double": ["999999999999999", "0.1", "-1.5e-99", "2E+10", "-0.0"],
    "decimal(4,2)": ["99.99", "-0.5", "1"],
    "decimal(38,38)": ["0.123456789012345678901234567890123456"],
    "boolean": ["true", "false"],
    "date": ['"2024-02-29"', '"2000-02-29"', '"1582-10-10"', '"2026-12-31"'],
    "timestamp": ['"2026-01-31 23:59:59"', '"1900-02-28T00:00:00.123456000Z"', '"2026-04-30T10:00:00.5-09:30"'],
    "string": ['""', '"é😀 {}[],"', r'"\"\\\/\b\n\u0000\u00E9\ud83d\uDE00"'],
    "array<struct<a:int,b:date>>": ["[]", '[{"a": 1, "b": "2026-01-01"}, null, {}]'],
    "map<int,array<date>>": ["null"],
}
ALPHABET = '0123456789-+.eE:"\\,{}[] \tTZnu'


def source_of(columns, paths):
    row = scripts._described("", StructType.fromDDL(", ".join(f"{key} {kind}" for key, kind in columns.items())))
    listed = [(str(path), []) for path in paths]
    resolve = ["fail"] * (len(columns) + 1)
    return files.Source("t", "json", "", "", 0, False, None, False, False, row, list(columns), resolve, listed)


def mutated(line, chance):
    at = chance.randrange(len(line))
    return line[:at] + chance.choice(["", chance.choice(ALPHABET)]) + line[at + chance.randrange(2) :]


def test_both_readers_agree_on_whatever_passes_for_plain(spark, tmp_path):
    session, chance = spark.session, random.Random(7)
    columns = {f"c{i}": kind for i, kind in enumerate(PLAIN)}
    pairs = [f'"{key}": {value}' for key, kind in columns.items() for value in PLAIN[kind]]
    plain = ["{" + pair + "}" for pair in pairs]
    others = ["{" + ", ".join(chance.sample(pairs, 3)) + "}" for _ in range(1000)]
    others += [mutated(line, chance) for line in plain for _ in range(2000)]
    everything, passing = tmp_path / "all.json", tmp_path / "plain.json"
    everything.write_text("\n".join(dict.fromkeys(plain + others)))
    source = source_of(columns, [passing])
    is_odd = plain_json.Spelling(source, None).is_odd
    lines = [row.value for row in session.read.text(str(everything)).where(f"NOT ({is_odd})").collect()]
    assert lines[: len(plain)] == plain and len(lines) > 2000
    passing.write_text("\n".join(lines))

    [clean], rest = plain_json.plain_json(session, source)

    assert (clean.rows, rest) == (len(lines), [])
    values = f"to_json(struct({', '.join(f'CAST(v{i} AS STRING) AS v{i}' for i in range(len(columns)))}))"
    faults = f"coalesce(broken, {', '.join(f'f{i}[0]' for i in range(len(columns)))})"
    checked = text.json_records(session, source, True).selectExpr(values, faults).collect()
    read = clean.frame.selectExpr(values, "NULL").collect()
    assert [line for line, a, b in zip(lines, read, checked, strict=True) if tuple(a) != tuple(b)] == []


@pytest.mark.parametrize("width", [2, plain_json.MOST_KEYS - 1])
def test_keys_are_taken_as_the_files_spell_them(spark, tmp_path, width):
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"un.read\\": "x\n" * 10**5} | {f"Key{i}": i for i in range(width)}))
    [clean], rest = plain_json.plain_json(spark.session, source_of({f"key{i}": "int" for i in range(width)}, [path]))
    assert (list(clean.frame.first()[1:]), rest) == (list(range(width)), [])


def test_many_files_are_sorted_into_plain_and_not(spark, tmp_path):
    odd = [
        '{"a": [1, ]}',
        '{"a": [], }',
        '{"a": [], "a": []}',
        '{"a": []} x',
        " " * 10**5 + "x",
        '{"s": "' + "x" * 10**6,
    ]
    paths = [tmp_path / f"{number:02}.json" for number in range(40)]
    for number, path in enumerate(paths):
        path.write_text('{"a": [ 1 , 2 ]}\n\n' + "".join(odd[number : number + 1]))
    source = source_of({"a": "array<int>", "s": "string"}, paths)
    [clean], rest = plain_json.plain_json(spark.session, source)
    assert (clean.rows, clean.frame.count(), rest) == (34, 34, source.paths[: len(odd)])
