"""Text to typed values, by the rules of engine/compute/cells.c, as SQL. Spark's own casts round, guess and trim.

Each function takes SQL that is cheap to repeat, such as a column's name.
"""

from __future__ import annotations

from dataclasses import dataclass

from skep_engine.sql import Json, any_of, each, group, let, literal, matches, when

INTEGERS = ("tinyint", "smallint", "int", "bigint")
NUMBER = r" *[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)? *"
DATE = r" *(?!0000)\d{4}(?:-\d\d-|/\d\d/)\d\d"
TIME = r"[ Tt](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,6}0*)?)?(?: ?(?:(?i:z|utc)|[+-]\d\d(?::?[0-5]\d)?))?"
MIDNIGHT = r"[ Tt]00:00(?::00(?:\.0+)?)?(?: ?(?:(?i:z|utc)|[+-]00(?::?00)?))?"

# Spark's JSON parser takes a number through a double, even into a string. So such numbers get quotes first, and a mark
# by which they lose them again.
MARK = "\x7fskep\x7f"
INEXACT_NUMBER = (
    r'\G((?:[^"\d\-NI]++|"(?:[^"\\]++|\\.)*+"|-?[1-9]\d*+(?![.eE])|0(?![\d.eE]))*+)'
    r"(-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?|NaN|-?Infinity)"
)


@dataclass
class Type:
    name: str  # of the column or field
    sql: str
    precision: int  # or the most characters
    scale: int
    members: list[Type]
    truncates: bool = False  # timestamps lose their digits beyond the microsecond

    @staticmethod
    def of(described: Json) -> Type:
        return Type(**{**described, "members": [Type.of(member) for member in described["members"]]})

    def truncate(self) -> None:
        self.truncates = True
        for member in self.members:
            member.truncate()

    @property
    def kind(self) -> str:
        return self.sql.partition("<")[0].partition("(")[0]


def parse_json(text: str, shape: str, empty: str) -> str:
    """A list of two: the text's value as `shape`, and `empty`. Spark would overlook whatever follows a lone value."""
    marked = f"regexp_replace({text}, {literal(INEXACT_NUMBER)}, {literal(f'$1{chr(34)}{MARK}$2{chr(34)}')})"
    return f"from_json(concat('[', {marked}, ',{empty}]'), 'array<{shape}>', map('allowSingleQuotes', 'false'))"


def parse_object(text: str) -> str:
    return parse_json(text, "map<string,string>", "{}")


def parsed_value(pair: str) -> str:
    return when((f"size({pair}) = 2", f"get({pair}, 0)"))


def unmarked(text: str) -> str:
    inside = literal(f'"{MARK}([^"]*)"')
    return when(
        (f"startswith({text}, {literal(MARK)})", f"substr({text}, {len(MARK) + 1})"),
        (f"contains({text}, {literal(MARK)})", f"regexp_replace({text}, {inside}, '$1')"),
        otherwise=text,
    )


def lowered_keys(entries: str) -> str:
    return each(f"map_keys({entries})", lambda key: f"lower({key})")


def look_up(keys: str, values: str, key: str) -> str:
    return f"get({values}, CAST(array_position({keys}, {literal(key.lower())}) AS INT) - 1)"


def is_repeated(keys: str, key: str) -> str:
    return f"size(array_remove({keys}, {literal(key.lower())})) < size({keys}) - 1"


def has_places(text: str, scale: int) -> str:
    """Whether a number needs no more decimal places than these."""
    digits = f"replace({group(text, '([0-9.]+)')}, '.', '')"
    kept = f"length(trim(TRAILING '0' FROM {digits}))"
    whole = f"length({group(text, '^[ +-]*([0-9]*)')})"
    exponent = f"try_cast(coalesce(nullif({group(text, '[eE]([+-]?[0-9]+)')}, ''), '0') AS INT)"
    return f"({kept} = 0 OR CAST({kept} AS BIGINT) - {whole} - {exponent} <= {scale})"


def exact(wanted: Type, text: str) -> str:
    is_whole = wanted.kind in INTEGERS
    usual = r"-?\d+" + (rf"(?:\.\d{{1,{wanted.scale}}})?" if wanted.scale else "")
    number = f"try_cast(trim({text}) AS {'DECIMAL(38,0)' if is_whole else wanted.sql})"
    return when(
        (matches(text, usual), f"try_cast({text} AS {wanted.sql})"),
        (f"{matches(text, NUMBER)} AND {has_places(text, wanted.scale)}", f"try_cast({number} AS {wanted.sql})"),
    )


def floating(wanted: Type, text: str) -> str:
    value = f"try_cast({text} AS {wanted.sql})"
    out_of_range = f"abs({value}) = double('inf') OR ({value} = 0 AND regexp_like({text}, '^[^eE]*[1-9]'))"
    # A double becomes a decimal by its shortest spelling, and a bigint exactly.
    whole, kept = f"try_cast(trim({text}) AS DECIMAL(20,0))", f"try_cast(double({value}) AS DECIMAL(21,0))"
    changes = f"coalesce(try_cast({text} AS BIGINT) <> try_cast({value} AS BIGINT), {whole} <> {kept})"
    return when(
        (matches(text, r"-?\d{1,7}(?:\.\d{1,20})?"), value),
        (matches(text, r" *[+-]?\d+ *") + f" AND {changes}", "NULL"),
        (matches(text, NUMBER), when((out_of_range, "NULL"), otherwise=value)),
        (matches(text, r"(?i) *[+-]?nan *"), f"CAST('NaN' AS {wanted.sql})"),
        (matches(text, r"(?i) *[+-]?inf(?:inity)? *"), value),
    )


def timestamp(text: str) -> str:
    tidy = f"upper(translate(trim({text}), '/', '-'))"
    with_seconds = f"regexp_replace({tidy}, '^(.{{16}})(?!:)', '$1:00')"
    return when(
        (matches(text, r"[12]\d{3}-\d\d-\d\d[ T]\d\d:\d\d:[0-5]\d(?:\.\d{1,6})?Z?"), f"try_cast({text} AS TIMESTAMP)"),
        (matches(text, f"{DATE}(?:{TIME})? *"), f"try_cast({with_seconds} AS TIMESTAMP)"),
    )


def present(items: str) -> str:
    return f"size(array_compact({items}))"


def items_of(wanted: Type, texts: str) -> str:
    converted = each(texts, lambda item: let(unmarked(item), lambda text: convert(wanted, text, in_json=True)))
    return let(converted, lambda values: when((f"{present(values)} = {present(texts)}", values)))


def map_of(wanted: Type, entries: str) -> str:
    def build(keys: str, values: str) -> str:
        is_whole = f"size(array_distinct({keys})) = size({keys}) AND {values} IS NOT NULL"
        return when((is_whole, f"map_from_arrays({keys}, {values})"))

    key, value = wanted.members
    return let(
        let(f"map_keys({entries})", lambda texts: items_of(key, texts)),
        lambda keys: let(
            let(f"map_values({entries})", lambda texts: items_of(value, texts)), lambda values: build(keys, values)
        ),
    )


def struct_of(wanted: Type, entries: str) -> str:
    def build(keys: str, texts: str) -> str:
        fields = list(enumerate(wanted.members))
        values = [f"{literal(field.name)}, {convert(field, f'{texts}[{i}]', in_json=True)}" for i, field in fields]

        def checked(row: str) -> str:
            tests = [f"{texts}[{i}] IS NOT NULL AND {row}[{literal(field.name)}] IS NULL" for i, field in fields]
            tests += [is_repeated(keys, field.name) for field in wanted.members]
            return when((f"{entries} IS NOT NULL AND NOT {any_of(tests)}", row))

        return let(f"named_struct({', '.join(values)})", checked)

    def texts_of(keys: str) -> str:
        found = ", ".join(look_up(keys, f"map_values({entries})", field.name) for field in wanted.members)
        return each(f"array({found})", unmarked)

    return let(lowered_keys(entries), lambda keys: let(texts_of(keys), lambda texts: build(keys, texts)))


def nested(wanted: Type, text: str) -> str:
    if wanted.kind == "array":
        items = let(parse_json(text, "array<string>", "[]"), parsed_value)
        return let(items, lambda texts: items_of(wanted.members[0], texts))
    build = map_of if wanted.kind == "map" else struct_of
    return let(let(parse_object(text), parsed_value), lambda entries: build(wanted, entries))


def convert(wanted: Type, text: str, in_json: bool = False) -> str:
    """The value, or NULL if the text is dirty."""
    kind = wanted.kind
    if wanted.members:
        return nested(wanted, text)
    if kind in INTEGERS or kind == "decimal":
        return exact(wanted, text)
    if kind in ("float", "double"):
        return floating(wanted, text)
    if kind in ("date", "timestamp") and wanted.truncates:
        text = f"regexp_replace({text}, '([.][0-9]{{6}})[0-9]+', '$1')"
    if kind == "timestamp":
        return timestamp(text)
    if kind == "date":
        day = f"try_cast(translate(left(trim({text}), 10), '/', '-') AS DATE)"
        return when((matches(text, f"{DATE}(?:{MIDNIGHT})? *"), day))
    if kind == "boolean":
        return when((f"lower(trim({text})) = 'true'", "true"), (f"lower(trim({text})) = 'false'", "false"))
    if kind == "binary" and in_json:
        return when((f"length({text}) % 4 = 0 AND " + matches(text, "[A-Za-z0-9+/]*={0,2}"), f"unbase64({text})"))
    if kind == "binary":
        return f"CAST({text} AS BINARY)"
    return when((f"length({text}) <= {wanted.precision}", text)) if wanted.precision else text


def problem(wanted: Type, text: str) -> str:
    """What is wrong with a text that is dirty."""
    kind = wanted.kind
    if kind in (*INTEGERS, "decimal", "float", "double"):
        if kind in ("float", "double"):
            inexact = matches(text, r" *[+-]?0*\d{1,20} *"), "'has more digits than the type keeps'"
        else:
            words = "has too many decimal places" if wanted.scale else "is not a whole number"
            inexact = f"NOT {has_places(text, wanted.scale)}", literal(words)
        return when(
            (
                f"contains({text}, ',')",
                "'is not a number: write it with a decimal point and without separators, "
                "or declare the column a string and use replace() in the SQL'",
            ),
            (f"NOT {matches(text, NUMBER)}", "'is not a number'"),
            inexact,
            otherwise="'is out of range'",
        )
    if kind in ("date", "timestamp"):
        too_fine = (
            "is finer than a microsecond; to keep it, declare the column a string, and to drop those digits, "
            "resolve it by `truncate`"
        )
        return when(
            (f"{timestamp(text)} IS NOT NULL", "'has a time of day'"),
            (f"regexp_like({text}, ':[0-9]{{2}}[.][0-9]{{6}}0*[1-9]')", literal(too_fine)),
            otherwise=literal(
                "is not a date or time as in 2026-01-31 or 2026-01-31 23:59:59; to read another spelling, declare the "
                "column a string and use to_timestamp() in the SQL"
            ),
        )
    reason = {"boolean": "is neither true nor false", "binary": "is not base64", "string": "is too long"}.get(kind)
    return literal(reason or f"is not an {'array' if kind == 'array' else 'object'} whose values all fit the type")
