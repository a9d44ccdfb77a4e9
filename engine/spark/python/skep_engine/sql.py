"""Small pieces of Spark's SQL, and the failure that blames the data."""

import itertools
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

Json = Any
Frame = Any  # PySpark's DataFrame
Spark = Any  # and its SparkSession

DEFAULT_PARTITION = "__HIVE_DEFAULT_PARTITION__"
NO_TEXT = "CAST(NULL AS STRING)"

variables = (f"__v{number}" for number in itertools.count())


class DataError(Exception):
    """Input or output that a run cannot take. The message is the run's."""


def union(frames: Iterable[Frame]) -> Frame:
    return reduce(lambda a, b: a.union(b), frames)


def name(text: str) -> str:
    return "`" + text.replace("`", "``") + "`"


def literal(text: str) -> str:
    return "'" + "".join(f"\\u{ord(c):04x}" if c in "\\'" or c < " " else c for c in text) + "'"


def matches(text: str, pattern: str) -> str:
    return "regexp_like(" + text + ", " + literal(rf"\A(?:{pattern})\z") + ")"


def group(text: str, pattern: str, number: int = 1) -> str:
    return f"regexp_extract({text}, {literal(pattern)}, {number})"


def when(*cases: tuple[str, str], otherwise: str = "NULL") -> str:
    return "CASE " + " ".join(f"WHEN {test} THEN {value}" for test, value in cases) + f" ELSE {otherwise} END"


def any_of(tests: Iterable[str]) -> str:
    """Flat, since a chain of ORs as long as a wide table would overflow Spark's stack."""
    cases = [(test, "true") for test in tests]
    return when(*cases, otherwise="false") if cases else "false"


def each(items: str, body: Callable[[str], str]) -> str:
    variable = next(variables)
    return f"transform({items}, {variable} -> {body(variable)})"


def let(value: str, body: Callable[[str], str]) -> str:
    """Works `value` out once, however often the body names it."""
    return each(f"array({value})", body) + "[0]"
