"""What each quality rule measures, and how it is judged."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from support.compute import EVALUATE, Child, ChildFailed, input_file, table

COLUMNS = {"id": "bigint", "shop": "string", "price": "double", "code": "string", "seen": "timestamp", "day": "date"}
NOW = datetime.now(UTC)
ROWS = [
    (1, "a", 1.0, "10", NOW - timedelta(hours=1), "2026-01-01"),
    (2, "a", 2.0, "1.5", NOW - timedelta(hours=2), "2026-01-02"),
    (3, "", 3.0, "x", NOW - timedelta(days=2), "2026-01-03"),
    (3, "  ", 6.0, "7", NOW - timedelta(days=9), "2026-01-04"),
    (9007199254740993, None, None, None, None, None),
]

# Each rule, whether it passes, and the value that it measures.
CASES = [
    ("RowCount = 5", True, 5),
    ("RowCount between 4 and 5", False, 5),
    ("RowCount not between 4 and 5", True, 5),
    ("RowCount in [1, 2 + 3]", True, 5),
    ("RowCount = 1 + 2 * 2", True, 5),
    ("RowCount = 2 where \"shop = 'a'\"", True, 2),
    ('RowCount = 2 where "`price` > 2 -- dear"', True, 2),
    ("ColumnCount >= 7", False, 6),
    ('ColumnExists "ID"', True, 1),
    ('ColumnExists "nothing"', False, None),
    ('IsComplete "id"', True, 1),
    ('IsComplete "shop"', False, 0.8),
    ('IsComplete "shop" where "id < 9"', True, 1),
    ('IsComplete "shop" where "id < 0"', True, 1),
    ('IsComplete "nothing"', False, None),
    ('Completeness "shop" >= 0.8', True, 0.8),
    ('Completeness "shop" > 0.8', False, 0.8),
    ('ColumnValues "price" > 0', False, 0.8),
    ('ColumnValues "price" > 0 with threshold >= 0.8', True, 0.8),
    ('ColumnValues "price" between 1 and 6', False, 0.4),
    ('ColumnValues "price" not between 1 and 6', False, 0.4),
    ('ColumnValues "price" != 7', True, 1),
    ('ColumnValues "price" != NULL', False, 0.8),
    ('ColumnValues "price" <= 12 / 4', False, 0.6),
    ('ColumnValues "id" = 9007199254740992', False, 0),
    ('ColumnValues "id" in [1, 2, 3, 9007199254740993]', True, 1),
    ('ColumnValues "shop" in ["a", "b"]', False, 0.4),
    ('ColumnValues "shop" in ["a", NULL, EMPTY, WHITESPACES_ONLY]', True, 1),
    ('ColumnValues "shop" not in ["b"]', True, 1),
    ('ColumnValues "shop" not in ["b", NULL]', False, 0.8),
    ('ColumnValues "shop" = WHITESPACES_ONLY', False, 0.2),
    ('ColumnValues "shop" = "a\') OR true --"', False, 0),
    ('ColumnValues "code" > 5', False, 0.4),
    (r'ColumnValues "code" matches "\d"', False, 0.2),
    (r'ColumnValues "code" not matches "\d+"', False, 0.4),
    ('ColumnValues "code" matches "("', False, None),
    ('ColumnValues "day" > "2026-01-02"', False, 0.4),
    ('ColumnValues "day" in ["2026-01-02"]', False, 0.2),
    ('ColumnValues "seen" > (now() - 3 days)', False, 0.6),
    ('ColumnValues "seen" <= now() where "seen is not null"', True, 1),
    ('ColumnLength "shop" < 2', False, 0.8),
    ('ColumnLength "shop" = 0 with threshold = 0.4', True, 0.4),
    ('ColumnDataType "code" = "Integer"', False, 0.4),
    ('ColumnDataType "code" = "DOUBLE" with threshold > 0.5', True, 0.6),
    ('ColumnDataType "code" = "Date" where "id < 0"', True, 1),
    ('DataFreshness "seen" <= 24 hours', False, 0.4),
    ('DataFreshness "seen" between 90 minutes and 3 days with threshold > 0.3', True, 0.4),
    ('Mean "price" = 3', True, 3),
    ('Mean "price" > 0 where "price is null"', False, None),
    ('Mean "shop" > 0', False, None),
    ('Sum "price" < 12', False, 12),
    ('StandardDeviation "price" between 1.87 and 1.88', True, 3.5**0.5),
    ('IsUnique "id"', False, 0.6),
    ('IsUnique "price"', True, 1),
    ('IsUnique "id" "shop"', True, 1),
    ('IsUnique "id" where "id != 3"', True, 1),
    ('Uniqueness "shop" = 0.5', True, 0.5),
    ('IsPrimaryKey "price"', False, 0.8),
    ('IsPrimaryKey "id" "shop" where "id < 9"', True, 1),
    ('DistinctValuesCount "shop" = 3', True, 3),
    ('UniqueValueRatio "id" = 0.75', True, 0.75),
    ("CustomSql \"select count(*) from primary where shop != 'primary';\" = 4", True, 4),
    ('CustomSql "select id from primary where price > 1" with threshold > 0.5', True, 0.6),
    ('CustomSql "select id from primary where price > 1"', False, 0.6),
    ('CustomSql "select id from primary" > 0', False, None),
    ('CustomSql "select nothing from primary" > 0', False, None),
    ('CustomSql "drop view primary" > 0', False, None),
    ('ReferentialIntegrity "id" "shops.number" >= 0.6', True, 0.6),
    ('ReferentialIntegrity "id, shop" "shops.{number,name}" = 1', False, 0.2),
    ('ReferentialIntegrity "id" "shops.number" = 1 where "id = 3"', True, 1),
    ('ReferentialIntegrity "id" "nowhere.number" > 0', False, None),
    ('RowCountMatch "shops" = 1.25', True, 1.25),
    ('(RowCount > 9) or (Mean "nothing" > 0)', False, 5),
    ("(RowCount > 9) or ((RowCount > 1) and (RowCount < 9))", True, 5),
    ("(RowCount > 9) and (RowCount > 1)", False, 5),
    ("RowCount > last()", False, 5),
    ("RowCount = avg(last(2))", True, 5),
    ("RowCount = median(last(100)) - 0.5", True, 5),
    ("RowCount between min(last(2)) and max(last(4))", True, 5),
    ("RowCount = sum(last(2)) - index(last(3), 2) + 1", True, 5),
    ("RowCount = abs(0 - std(last(2))) + 1", True, 5),
    ('Sum "price" < last()', False, 12),
    ('RowCount > last() where "id = 1"', True, 1),
]
HISTORY = [{"Dataset.*.RowCount": count} for count in (9, 1, 6, 5)]


def sources(child):
    def source(name, columns, rows):
        lines = "".join(json.dumps(dict(zip(columns, row, strict=True)), default=str) + "\n" for row in rows)
        return {"name": name, "table": table("json", columns), "files": [input_file(child.write(lines))]}

    shops = [(1, "a"), (3, "b"), (3, "c"), (None, None)]
    return [source("t", COLUMNS, ROWS), source("shops", {"number": "int", "name": "string"}, shops)]


@pytest.fixture(scope="module", params=["a job's output", "a table"])
def results(request, tmp_path_factory):
    child = Child(tmp_path_factory.mktemp("quality"))
    plan = {"kind": EVALUATE} if request.param == "a table" else {"target": {"partition_by": ["day"]}}
    quality = "Rules = [\n" + ",\n".join(rule for rule, _, _ in CASES) + "\n]"
    manifest = child.run(sources(child), quality=quality, history=HISTORY, **plan)
    assert manifest["rows_in"] == 9, "however often the rules read them"
    return {result["rule"]: result for result in manifest["rules"]}


@pytest.mark.parametrize(("rule", "passes", "value"), CASES)
def test_rule(results, rule, passes, value):
    result = results[rule]
    assert result["passed"] == passes, result
    assert list(result.get("metrics", {}).values()) == ([] if value is None else [pytest.approx(value)]), result


def test_messages_give_what_was_measured(results):
    assert results['IsComplete "shop"']["message"] == "4 of 5 rows have a value (0.8)"
    assert results["RowCount > last()"]["message"] == "measured 5, against 9"
    assert results['IsComplete "nothing"']["message"] == "there is no column 'nothing'"


def test_a_rule_that_values_fail_gives_one_of_them(results):
    examples = {
        'ColumnValues "price" > 0': "NULL",
        'ColumnValues "price" <= 12 / 4': "6.0",
        'ColumnValues "price" > 0 with threshold >= 0.8': None,
        'IsUnique "id"': "3",
        'IsComplete "shop"': None,
        "RowCount between 4 and 5": None,
    }
    assert {rule: results[rule].get("example") for rule in examples} == examples
    references = [result for rule, result in results.items() if rule.startswith("Ref") and result.get("metrics")]
    assert {result["passed"] for result in references} == {True, False}
    assert all(("example" in result) != result["passed"] for result in references)


def test_a_run_finds_the_metrics_of_the_run_before(tmp_path):
    child = Child(tmp_path)
    quality = """big = "price > 2"
        Rules = [ RowCount = last(), RowCount = last() where $big,
                  ColumnValues "id" > 1 with threshold = last(), ColumnValues "id" > 2 with threshold = last() ]
        Analyzers = [ Mean "price" ]"""
    first = child.run(sources(child), quality=quality)
    second = child.run(sources(child), quality=quality, history=[first["metrics"]])
    assert [[rule["passed"] for rule in run["rules"]] for run in (first, second)] == [[False] * 4, [True] * 4]
    assert first["metrics"]["Column.price.Mean"] == 3


def test_rules_judge_an_output_without_rows(tmp_path):
    child = Child(tmp_path)
    manifest = child.run(sources(child), sql="FROM t WHERE false", quality='Rules = [ RowCount > 0, IsUnique "id" ]')
    assert [rule["passed"] for rule in manifest["rules"]] == [False, True]


def test_a_dirty_table_fails_the_run_and_not_a_rule(tmp_path):
    child = Child(tmp_path)
    source = {
        "name": "primary",
        "table": table("json", {"id": "int"}),
        "files": [input_file(child.write('{"id":"x"}'))],
    }
    with pytest.raises(ChildFailed, match="line 1, column id"):
        child.run([source], kind=EVALUATE, quality="Rules = [ RowCount > 0 ]")


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ('RowCount > 0 where "nothing = 1"', "the `where` of RowCount"),
        ('RowCount > 0 where "true) OR (true"', "the `where` of RowCount"),
        ('RowCount > 0,\n  Entropy "id" > 1', "line 2, column 3: skep has no rule type Entropy"),
        ("RowCount", "RowCount needs a condition"),
        ('IsComplete "id" > 0', "IsComplete takes no condition"),
        ("IsComplete id", "IsComplete takes 1 parameter in double quotes"),
        ('Mean "price" > 0 with threshold > 0.5', "Mean takes no threshold"),
        ("RowCount > last(3)", "last(k) is a list"),
        ('RowCount > "a"', "must compare with numbers"),
        ('ColumnValues "id" < max(last(3))', "last() cannot be compared with each row"),
        ('ColumnValues "day" > "31/01/2026"', "only numbers and dates"),
        ('DataFreshness "seen" < 24', "compares with a duration"),
        ("(RowCount > 0) and (RowCount > 1) or (RowCount > 2)", "which comes first"),
        ("RowCount > 0 RowCount > 1", "expected ',' or ']'"),
        pytest.param("(" * 9000, "nested too deeply", id="deep"),
    ],
)
def test_wrong_rules_are_errors(tmp_path, rules, message):
    child = Child(tmp_path)
    with pytest.raises(ChildFailed, match=re.escape(message)):
        child.run(sources(child), quality=f"Rules = [ {rules} ]")
