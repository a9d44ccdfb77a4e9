"""JSON lines and CSV as records, by the rules of engine/compute/json_records.c and csv_records.c."""

import re
from collections import defaultdict

from skep_engine.files import Source, load, path_of, reader
from skep_engine.records import Cell, to_records
from skep_engine.sql import NO_TEXT, DataError, Frame, Spark, any_of, each, literal, matches, union, when
from skep_engine.values import convert, is_repeated, look_up, lowered_keys, parse_object, parsed_value, unmarked

# With these, a task reads one piece of one file, so a row's number in its task is its line in that piece.
ONE_PIECE_A_TASK = {"spark.sql.files.maxPartitionBytes": "64m", "spark.sql.files.openCostInBytes": "64m"}
ROW_IN_TASK = f"monotonically_increasing_id() & {2**33 - 1}"
IS_UTF8 = "is_valid_utf8(value) AS is_utf8"
MOST_BLANKS_ABOVE_HEADER = 100
UNCLOSED_QUOTE = "opens a quote that is never closed"
SEVERAL_OBJECTS = "is several JSON objects"
# Records for which a source is read again, by a slower way that need not take a line for a record.
NOT_ONE_A_LINE = UNCLOSED_QUOTE, SEVERAL_OBJECTS

DEEPEST_OBJECT = 64
INSIDE_OBJECT = r'[^{}"]++|"(?:[^"\\\n]++|\\.)*+"'
OBJECT = rf"\{{(?:{INSIDE_OBJECT}|" * DEEPEST_OBJECT + "(?!)" + r")*+\}" * DEEPEST_OBJECT
BETWEEN_OBJECTS = r"[\s\[\],]*+"

Layout = tuple[int, ...]  # the column of each field, or the table's width for none


def lines_of(spark: Spark, paths: list[str]) -> Frame:
    place = "_metadata.file_path AS file", "_metadata.file_block_start AS block", f"{ROW_IN_TASK} AS position"
    return load(reader(spark, "text"), paths).selectExpr(*place, "value AS line", IS_UTF8)


def whole_files(spark: Spark, paths: list[str]) -> Frame:
    """Each is one row, in memory."""
    files = load(reader(spark, "text").option("wholetext", "true"), paths)
    text = "trim(LEADING '\\uFEFF' FROM make_valid_utf8(value)) AS text"
    return files.selectExpr("_metadata.file_path AS file", "0L AS block", text, IS_UTF8)


def not_utf8(text: str) -> tuple[str, str]:
    """Spark's parsers have put U+FFFD in the place of such bytes."""
    is_garbled = f"NOT is_utf8 AND (contains({text}, '\\uFFFD') OR NOT is_valid_utf8({text}))"
    return is_garbled, "'is not UTF-8: save the file as UTF-8'"


def is_several(line: str) -> str:
    """An array of objects, or objects with nothing between them, as Firehose writes them."""
    return matches(line, rf"\s*+(?=\{{|\[.*\]\s*+\z)(?:{BETWEEN_OBJECTS}{OBJECT})*+{BETWEEN_OBJECTS}")


def json_texts(spark: Spark, source: Source, by_lines: bool) -> Frame:
    """One record a row. What is no object ends at a comma or with its line."""
    record = literal(rf"\G{BETWEEN_OBJECTS}({OBJECT}|\{{(?s:.*+)|[^,\n]++)")
    if source.multi_line:
        is_cut = "regexp_like(text, '\\\\A\\\\s*\\\\[') AND NOT endswith(trim(' \\t\\r\\n' FROM text), ']')"
        refusal = "raise_error(concat(file, ' is cut short: its JSON array is never closed'))"
        records = f"explode(regexp_extract_all({when((is_cut, refusal), otherwise='text')}, {record})) AS line"
        files = whole_files(spark, source.paths)
        return files.selectExpr("file", "block", "CAST(NULL AS BIGINT) AS position", "is_utf8", records)
    lines = lines_of(spark, source.paths)
    if by_lines:
        return lines
    # The empty record keeps the line in the count.
    several = f"array_append(regexp_extract_all(line, {record}), '')"
    records = when((is_several("line"), several), otherwise="array(line)")
    return lines.selectExpr("* EXCEPT (line)", f"explode({records}) AS line")


def json_records(spark: Spark, source: Source, by_lines: bool) -> Frame:
    known = f"array({', '.join(literal(key.lower()) for key in source.keys)})"
    spelled = f"array({', '.join(map(literal, source.keys))})"
    no_object = literal("is not one JSON object" + ("" if source.multi_line else " on one line"))
    why = when((is_several("line"), literal(SEVERAL_OBJECTS)), otherwise=no_object) if by_lines else no_object
    broken = when(("is_row AND entries IS NULL", why))
    frame = (
        json_texts(spark, source, by_lines)
        .selectExpr("*", f"{parse_object('line')} AS pair")
        .selectExpr("*", f"{parsed_value('pair')} AS entries", "trim(' \\t' FROM line) <> '' AS is_row")
        .selectExpr("*", f"map_keys(entries) = {spelled} AS is_usual", "map_values(entries) AS texts")
        .selectExpr("*", f"{when(('NOT is_usual', lowered_keys('entries')))} AS keys")
        .selectExpr(
            "*",
            f"{broken} AS broken",
            f"get(array_except(keys, {known}), 0) AS extra",
            "size(array_distinct(keys)) < size(keys) AS has_repeats",
            *(
                when(("is_usual", f"get(texts, {i})"), otherwise=look_up("keys", "texts", key)) + f" AS m{i}"
                for i, key in enumerate(source.keys)
            ),
        )
    )
    twice = "'comes under a key that its object has twice'"
    cells = [
        Cell(
            unmarked(f"m{i}"),
            when((f"has_repeats AND {is_repeated('keys', key)}", twice), not_utf8(f"m{i}")),
            None,
            True,
        )
        for i, key in enumerate(source.keys)
    ]
    return to_records(source, frame, cells, "line")


def plain_name(text: str) -> str:
    """Names are compared by their letters and digits, since the catalog's may have been tidied."""
    return re.sub(r"[ -/:-@\[-`{-~]", "", text).lower()


class Csv:
    def __init__(self, spark: Spark, source: Source) -> None:
        self.spark, self.source, self.width = spark, source, len(source.columns)
        self.names = [plain_name(column.name) for column in source.columns]
        self.delimiter, quote = (f"\\x{ord(c):02x}" if c else "" for c in (source.delimiter, source.quote))
        self.quoted = f"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}" if quote else "(?!)"
        self.bare = (f"(?!{quote})" if quote else "") + rf"[^{self.delimiter}\r\n]*+"
        self.unclosed = f"{quote}(?:[^{quote}]++|{quote}{quote})*+" if quote else "(?!)"

    def spanning_lines(self, paths: list[str]) -> Frame:
        """Like lines_of, where quoted fields hold line breaks. Each file is read whole, into memory."""
        field = rf"(?:{self.quoted}|{self.unclosed})?+[^{self.delimiter}\r\n]*+"
        record = literal(rf"(?!\z)({field}(?:{self.delimiter} ?{field})*+)(?:\r\n?|\n|\z)")
        records = f"posexplode(regexp_extract_all(text, {record})) AS (position, line)"
        return whole_files(self.spark, paths).selectExpr("file", "block", "is_utf8", records)

    def fields(self, line: str, padded: bool = False) -> str:
        quote, end = self.source.quote, self.delimiter + (" ?" if padded else "")
        simply = f"split({line}, {literal(end)})"
        if not quote:
            return simply
        one = literal(f"({self.quoted}|[^{self.delimiter}]*+){end}")
        found = f"regexp_extract_all(concat({line}, {literal(self.source.delimiter)}), {one})"

        def unquoted(field: str) -> str:
            inside = f"replace(substr({field}, 2, length({field}) - 2), {literal(quote * 2)}, {literal(quote)})"
            return when((f"startswith({field}, {literal(quote)})", inside), otherwise=field)

        return when((f"contains({line}, {literal(quote)})", each(found, unquoted)), otherwise=simply)

    def looks_like_data(self, header: list[str]) -> bool:
        pairs = zip(self.source.columns, header, strict=False)
        typed = [convert(of, literal(text)) for of, text in pairs if text and of.kind not in ("string", "binary")]
        return bool(typed) and not self.spark.sql(f"SELECT {any_of(f'{v} IS NULL' for v in typed)}").first()[0]

    def layout_of(self, header: list[str]) -> Layout:
        """Raises a DataError that completes a sentence about the header."""
        width = self.width
        found: list[int] = []
        for i, text in enumerate(map(plain_name, header)):
            column = i if self.names[i : i + 1] == [text] else [*self.names, text].index(text)
            found.append(width if column in found else column)
        named = sum(column < width for column in found)
        is_moved = any(column not in (i, width) for i, column in enumerate(found))
        if not named and len(header) == 1 and width > 1:
            raise DataError(
                "should be the header, but the table's delimiter is not in it: the file has another, or a title"
            )
        if not named and self.looks_like_data(header):
            raise DataError("should be the header, but looks like data")
        if not named and len(header) != width:
            raise DataError("should be the header, but has neither the names of the table's columns nor their number")
        if is_moved and named < min(len(header), width):
            raise DataError("has columns in another order than the table, and not all under the table's names")
        layout = tuple(found if is_moved else (min(i, width) for i in range(len(header))))
        for text, column in zip(header, layout, strict=True):
            if column == width and text:
                self.source.note(f"the header's \"{text[:100]}\" is not among the table's columns, and is not read")
            elif column < width and plain_name(text) != self.names[column]:
                wanted = self.source.columns[column].name
                self.source.note(f'the header\'s "{text[:100]}" is read as column {wanted}, by its position')
        if len(header) < width:
            self.source.note(f"a header has only {len(header)} of the table's {width} columns; the others are NULL")
        return layout

    def files_by_layout(self, lines: Frame) -> dict[tuple[Layout, bool, int], list[str]]:
        """By their layout, whether a space follows each delimiter, and the position of their header."""
        source, first = self.source, self.source.header_lines - 1
        if first < 0:
            return {(tuple(range(self.width)), False, -1): source.paths}
        is_blank = matches("line", f"[ {self.delimiter}]*")
        candidates = lines.where(f"block = 0 AND position BETWEEN {first} AND {first + MOST_BLANKS_ABOVE_HEADER}")
        groups = defaultdict(list)
        layouts: dict[str, Layout] = {}
        headless = set(source.paths)
        query = "SELECT file, min(position) AS position, min_by(line, position) AS line FROM {rows} GROUP BY file"
        headers = self.spark.sql(query, rows=candidates.where(f"NOT {is_blank}"))
        for file, position, line, header in headers.selectExpr("*", self.fields("line")).collect():
            while len(header) > self.width and not header[-1]:
                header.pop()
            try:
                layouts[line] = layouts.get(line) or self.layout_of(header)
            except DataError as error:
                raise DataError(f"{path_of(file)}, line {position + 1}: '{line[:200]}' {error}") from None
            padded = len(header) > 1 and source.delimiter != " " and all(text[:1] == " " for text in header[1:])
            groups[layouts[line], padded, position].append(path_of(file))
            headless.discard(path_of(file))
        if headless:
            groups[tuple(range(self.width)), False, first].extend(sorted(headless))
        return groups

    def problem(self, layout: Layout, padded: bool) -> str:
        count, end = len(layout), self.delimiter + (" ?" if padded else "")
        field, has_quote = f"(?:{self.quoted}|{self.bare})", f"contains(line, {literal(self.source.quote or chr(10))})"
        wrong_count = (
            f"concat('has ', size(fields), if(size(fields) = 1, ' field', ' fields'), ' where {count} are expected')"
        )
        has_more = f"size(fields) > {count} AND concat_ws('', slice(fields, {count + 1}, size(fields))) <> ''"
        cases = [
            ("NOT is_row", NO_TEXT),
            (f"{has_quote} AND {matches('line', f'(?:{field}{end})*+{self.unclosed}')}", literal(UNCLOSED_QUOTE)),
            (
                f"{has_quote} AND NOT {matches('line', f'{field}(?:{end}{field})*+')}",
                "'has a quote within a quoted field that is not doubled'",
            ),
            (has_more + (" OR size(fields) = 1" if count > 1 else ""), wrong_count),
        ]
        named = [(i, literal(self.names[column])) for i, column in enumerate(layout) if column < self.width]
        differs = (f"NOT lower(regexp_replace(get(fields, {i}), '[ \\\\p{{Punct}}]', '')) <=> {n}" for i, n in named)
        if count > 1:
            cases.append(
                (f"NOT {any_of(differs)}", "'is a header, where data is expected (see skip.header.line.count)'")
            )
        return when(*cases)

    def cell(self, column: int, layout: Layout) -> Cell:
        wanted = self.source.columns[column]
        if column not in layout:
            return Cell(value=f"CAST(NULL AS {wanted.sql})")
        text = f"get(fields, {layout.index(column)})"
        nulls = [f"{text} = {literal(self.source.null_text)}"] if self.source.null_text else []
        if wanted.kind != "string" or not self.source.hive_nulls:
            nulls.append(f"{text if wanted.kind == 'string' else f'rtrim({text})'} = ''")
        return Cell(
            when((any_of(nulls), NO_TEXT), otherwise=f"coalesce({text}, line)"),
            when((f"is_row AND {text} IS NULL", "'ends before this column'"), ("NOT is_row", NO_TEXT), not_utf8(text)),
        )

    def records(self, by_lines: bool) -> Frame:
        def lines(paths: list[str]) -> Frame:
            return lines_of(self.spark, paths) if by_lines else self.spanning_lines(paths)

        everything = lines(self.source.paths)
        groups = self.files_by_layout(everything)
        frames = []
        for (layout, padded, header), paths in groups.items():
            is_row = f"{'trim(line)' if len(layout) > 1 else 'line'} <> '' AND (block > 0 OR position > {header})"
            if not self.source.hive_nulls:  # an empty row, as a spreadsheet saves it
                is_row += f" AND NOT {matches('line', f' *+{self.delimiter}[ {self.delimiter}]*+')}"
            frame = (
                (lines(paths) if len(groups) > 1 else everything)
                .selectExpr("*", f"{is_row} AS is_row", f"{NO_TEXT} AS extra")
                .selectExpr("* EXCEPT (line)", "if(is_row, line, NULL) AS line")
                .selectExpr("*", f"{self.fields('line', padded)} AS fields")
                .selectExpr("*", f"{self.problem(layout, padded)} AS broken")
            )
            frames.append(to_records(self.source, frame, [self.cell(i, layout) for i in range(self.width)], "line"))
        return union(frames)
