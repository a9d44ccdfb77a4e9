"""Finds the JSON files that Spark's own reader takes exactly as text.py would, and many times faster.

One regular expression says of a line that it is an object whose values are all clean, and in their plainest spelling.
It may pass over a clean line, whose file is then read the slow way. It must never match a dirty one.
"""

import json
from contextlib import suppress
from typing import Any

from pyspark.sql import functions

from skep_engine.files import Source, load, path_of, reader
from skep_engine.records import Clean
from skep_engine.sql import Frame, Spark, matches, name
from skep_engine.values import INTEGERS, Type

# Java is fastest with a plain `*`, over characters that are listed one by one.
SPACE = r"[ \t]*"
CHARACTER = r'[^"\\' + "".join(rf"\x{code:02x}" for code in range(32)) + "]"
ESCAPE = r'\\(?:["\\/bfnrt]|u(?i:(?!d[89a-f])\p{XDigit}{4}|d[89ab]\p{XDigit}{2}(?-i:\\u)d[c-f]\p{XDigit}{2}))'
STRING = f'"{CHARACTER}*(?:{ESCAPE}{CHARACTER}*)*+"'
LEAP_YEAR = r"(?:[12]\d(?:0[48]|[2468][048]|[13579][26])|2000)"
DAY = (
    r"(?:[12]\d{3}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
    rf"|{LEAP_YEAR}-02-29)"
)
TIME = r"[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,6}+%s)?+(?:Z|[+-](?:0\d|1[0-4]):[0-5]\d)?+"
SCALARS = {
    "boolean": "true|false",
    "date": f'"{DAY}"',
    # Spark would drop the sign of -0.
    "double": r"(?!-0(?!\.))-?+(?:0|[1-9]\d{0,14}+)(?:\.\d{1,30}+)?+(?:[eE][+-]?+\d\d?+)?+",
    "float": r"(?!-0(?!\.))-?+(?:0|[1-9]\d{0,6}+)(?:\.\d{1,30}+)?+",
}
UNREAD_VALUE = rf"{STRING}|{SCALARS['boolean']}|-?+(?:0|[1-9]\d{{0,30}}+)(?:\.\d{{1,30}}+)?+"
# Matching takes a frame of the JVM's stack for each.
MOST_KEYS = 1000


def whole_number(bits: int) -> str:
    limit = str(2 ** (bits - 1))
    as_long = (
        rf"{limit[:i]}[{int(i == 0)}-{int(digit) - 1}]\d{{{len(limit) - i - 1}}}"
        for i, digit in enumerate(limit)
        if int(digit) > (i == 0)
    )
    return rf"-?+(?:0|[1-9]\d{{0,{len(limit) - 2}}}+|{'|'.join(as_long)})"


def scalar(wanted: Type) -> str:
    if wanted.kind in INTEGERS:
        return whole_number(8 << INTEGERS.index(wanted.kind))
    if wanted.kind == "decimal":
        digits = wanted.precision - wanted.scale
        whole = rf"-?+(?:0|[1-9]\d{{0,{digits - 1}}}+)" if digits else "-?+0"
        return whole + (rf"(?:\.\d{{1,{wanted.scale}}}+)?+" if wanted.scale else "")
    if wanted.kind == "timestamp":
        return '"' + DAY + TIME % (r"\d{0,3}+" if wanted.truncates else "0{0,3}+") + '"'
    if wanted.kind == "string":
        return f'"{CHARACTER}{{0,{wanted.precision}}}+"' if wanted.precision else STRING
    return SCALARS.get(wanted.kind, "null")


def pair(key: str, value: str, guard: str = "") -> str:
    spelled = "".join(c if c.isalnum() else rf"\x{{{ord(c):x}}}" for c in json.dumps(key, ensure_ascii=False))
    return rf'(?:{spelled}{SPACE}:{SPACE}{guard}(?:{value}|null){SPACE}(?:,{SPACE}(?=")|(?=\}})))?+'


def fields_of(members: list[Type], keys: list[str], sample: Any) -> tuple[dict[str, str], dict[str, str]]:
    """The pattern of each key, spelled and ordered as in the sample; and the type to read each member's key as."""
    sample = sample if isinstance(sample, dict) else {}
    spellings = {key.lower(): key for key in sample}
    patterns = dict.fromkeys(spellings.values(), UNREAD_VALUE)
    types = {}
    for member, key in zip(members, keys, strict=True):
        key = spellings.get(key.lower(), key)
        patterns[key], types[key] = value_of(member, sample.get(key))
    return patterns, types


def listed(types: dict[str, str]) -> str:
    return ", ".join(f"{name(key)} {kind}" for key, kind in types.items())


def value_of(wanted: Type, sample: Any) -> tuple[str, str]:
    """Its pattern, and the type to read it as. Times are read as text, since a CAST is faster and does not guess."""
    if wanted.kind == "array":
        item, kind = value_of(wanted.members[0], sample[0] if sample and isinstance(sample, list) else None)
        return rf"\[{SPACE}(?:(?:{item}|null){SPACE}(?:,{SPACE}+(?!\])|(?=\])))*+\]", f"array<{kind}>"
    if wanted.kind == "struct":
        patterns, types = fields_of(wanted.members, [member.name for member in wanted.members], sample)
        return rf"\{{{SPACE}{''.join(pair(*entry) for entry in patterns.items())}\}}", f"struct<{listed(types)}>"
    if wanted.kind == "map":  # no pattern could tell whether it has a key twice
        return "null", f"map<string,{value_of(wanted.members[1], None)[1]}>"
    return scalar(wanted), "string" if wanted.kind in ("date", "timestamp") else wanted.sql


class Spelling:
    """Of records like the sample. Their keys may come in any order, but only once."""

    def __init__(self, source: Source, sample: Any) -> None:
        self.source = source
        patterns, self.types = fields_of(source.columns, source.keys, sample)
        self.unread = [key for key in patterns if key not in self.types]
        # Each group is empty, and matches only if it has not matched before.
        pairs = [pair(*entry, rf"(?<k{i}>(?!\k<k{i}>))") for i, entry in enumerate(patterns.items())]
        # Two columns may be mapped to one key, and a column of this name would hide Spark's own.
        names = {key.lower() for key in self.types} - {"_metadata"}
        self.is_usable = len(names) == len(source.columns) and len(pairs) <= MOST_KEYS
        line = rf'{SPACE}(?:\{{{SPACE}(?:(?="){"".join(pairs)})*+\}}{SPACE})?+'
        self.is_odd = f"NOT (is_valid_utf8(value) AND {matches('value', line)})"

    def survey(self, spark: Spark, paths: list[str]) -> tuple[list[Clean], list[str]]:
        """The files that have only such records, and the paths of the others."""
        counts = "count_if(contains(value, '{')) AS rows", f"count_if({self.is_odd}) AS odd"
        by_file = lines(spark, paths).groupBy(functions.expr("_metadata.file_path AS file"))
        files = by_file.agg(*map(functions.expr, counts)).collect()
        rest = sorted(path_of(file.file) for file in files if file.odd)
        plain = [file for file in files if file.rows and not file.odd]
        if not plain:
            return [], rest
        for key in self.unread:
            self.source.note_unread_key(key.lower())
        strict = reader(spark, "json").options(mode="FAILFAST", columnNameOfCorruptRecord="__skep_corrupt")
        frame = load(strict.schema(listed(self.types)), [path_of(file.file) for file in plain])
        columns = zip(self.types, self.source.columns, strict=True)
        values = [f"CAST({name(key)} AS {column.sql})" for key, column in columns]
        return [Clean.of(frame, values, sum(file.rows for file in plain))], rest

    def first_odd_record(self, spark: Spark, path: str) -> Any:
        with suppress(ValueError, RecursionError):
            line = lines(spark, [path]).where(self.is_odd).selectExpr("make_valid_utf8(value)").first()
            return json.loads(line[0]) if line else None


def lines(spark: Spark, paths: list[str]) -> Frame:
    return load(reader(spark, "text"), paths)


def plain_json(spark: Spark, source: Source) -> tuple[list[Clean], list[str]]:
    """Also gives the paths that are left. Keys are tried as the table spells them, and then as one of those does."""
    declared = Spelling(source, None)
    if source.multi_line or not declared.is_usable:
        return [], source.paths
    clean, rest = declared.survey(spark, source.paths)
    if rest:
        found = Spelling(source, declared.first_odd_record(spark, rest[0]))
        if found.is_usable and (found.types != declared.types or found.unread):
            more, rest = found.survey(spark, rest)
            clean += more
    return clean, rest
