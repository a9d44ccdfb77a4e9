"""Tables that are too large for one slice of work or one search of the index."""

import itertools
import json
import random
import re
import sqlite3
from contextlib import closing

import pytest
from hive_metastore import ttypes

from support.hive import database, external_table, partition, table
from support.loopback import wait_until

KEYS = {
    "day": [f"2026-01-{day:02}" for day in range(1, 31)],
    "hour": list(range(24)),
    "shop": ["a/b", "ab", "abc", "b", "ba", "cab", "é", "x%y", "zz"],
    "lane": [-1, 7, 10],
}
ROWS = [dict(zip(KEYS, values, strict=True)) for values in itertools.product(*KEYS.values())]


def fill(client, db, location, rows=ROWS):
    client.create_table(external_table(db, "t", location, keys="day:date hour:int shop:string lane:int"))
    client.add_partitions([ttypes.Partition([str(value) for value in row.values()], db, "t") for row in rows])


def random_filter(draw, depth=0):
    """Its text, and what it means."""
    if depth < 3 and draw.random() < 0.6:
        parts = [random_filter(draw, depth + 1) for _ in range(draw.randint(2, 4))]
        word, join = draw.choice([(" AND ", all), (" AND ", all), (" OR ", any)])
        negated = draw.random() < 0.2
        text = "NOT " * negated + f"({word.join(text for text, _ in parts)})"
        return text, lambda row: join(passes(row) for _, passes in parts) != negated
    key = draw.choice(list(KEYS))
    one, other = draw.sample(KEYS[key], 2)
    like = draw.choice(["%b", "a%", "_b%", "%a%", "q%"])
    return draw.choice(
        [
            *[(f"{key} = {one!r}", lambda row: row[key] == one)] * 3,
            (f"{key} <> {one!r}", lambda row: row[key] != one),
            (f"{key} > {one!r}", lambda row: row[key] > one),
            (f"{key} IN ({one!r}, {other!r})", lambda row: row[key] in (one, other)),
            (
                f"shop LIKE '{like}'",
                lambda row: bool(re.fullmatch(like.replace("%", ".*").replace("_", "."), row["shop"])),
            ),
        ]
    )


@pytest.fixture(scope="module")
def filled(skep):
    with skep.thrift() as client:
        client.create_database(database("large"))
        fill(client, "large", "s3://elsewhere/t")
    return "large"


def listed(rest, db, text):
    found, token = [], {}
    while True:
        request = {"DatabaseName": db, "TableName": "t", "Expression": text, "ExcludeColumnSchema": True}
        page = rest.glue("GetPartitions", request | token).json
        found += [item["Values"] for item in page["Partitions"]]
        if "NextToken" not in page:
            return sorted(found)
        token = {"NextToken": page["NextToken"]}


@pytest.mark.parametrize("seed", range(25))
def test_a_filter_gives_the_partitions_that_pass_it(rest, filled, seed):
    text, passes = random_filter(random.Random(seed))
    assert listed(rest, filled, text) == sorted([str(value) for value in row.values()] for row in ROWS if passes(row))


@pytest.mark.parametrize(
    "text", ["", "hour >= 7", "hour <> 3", "lane < 0 or lane > 7", "hour = 3 and lane = 7", "hour > 99"]
)
def test_a_count_is_the_length_of_the_list(client, filled, text):
    listed = client.get_partitions_by_filter(filled, "t", text, -1)
    assert client.get_num_partitions_by_filter(filled, "t", text) == len(listed)


def test_a_page_of_rare_matches_is_whole_when_the_scan_gives_way_to_the_index(rest, client, db):
    """Each part alone passes more than a page may take from the index."""
    client.create_table(external_table(db, "t", "s3://elsewhere/t", keys="a:int b:int"))
    values = [(n, n if n % 499 else -n) for n in range(1, 45_000)] + [(-n, -n) for n in range(1, 17_000)]
    client.add_partitions([ttypes.Partition([str(a), str(b)], db, "t") for a, b in values])
    assert listed(rest, db, "a > 0 AND b < 0") == sorted([str(a), str(b)] for a, b in values if a > 0 > b)


def test_thousands_of_alternatives_on_several_keys_give_their_partitions(client, filled):
    wanted = [row for row in random.Random(1).sample(ROWS, 4000) if row["shop"].isalpha()]
    text = " or ".join(
        "(day = '{day}' and hour = {hour} and shop = '{shop}' and lane = {lane})".format(**row) for row in wanted
    )
    found = client.get_partitions_by_filter(filled, "t", text, -1)
    assert sorted(item.values for item in found) == sorted([str(v) for v in row.values()] for row in wanted)


def test_all_names_come_once_and_in_order(client, filled):
    names = client.get_partition_names(filled, "t", -1)
    assert len(names) == len(ROWS)
    assert names == sorted(set(names), key=str.encode)


def test_a_key_is_found_by_its_new_type_and_the_others_by_their_old(skep, client, db):
    fill(client, db, "s3://elsewhere/t", rows := ROWS[:1700])
    stored = client.get_table(db, "t")
    stored.partitionKeys[1].type = "string"
    client.alter_table(db, "t", stored)
    assert client.get_num_partitions_by_filter(db, "t", "hour > '3'") == sum(str(row["hour"]) > "3" for row in rows)
    assert client.get_num_partitions_by_filter(db, "t", "lane > 3") == sum(row["lane"] > 3 for row in rows)
    skep.cli("check")


def test_a_dropped_tables_partitions_are_gone_at_once_and_swept_even_after_a_crash(start_skep):
    skep = start_skep()
    client = skep.thrift()
    fill(client, "default", "s3://elsewhere/t", ROWS[:1700])
    client.drop_table("default", "t", False)
    fill(client, "default", "s3://elsewhere/t", ROWS[:3])
    assert len(client.get_partition_names("default", "t", -1)) == 3
    skep.kill()

    def rows_left():
        skep.stop()
        with closing(sqlite3.connect(skep.data / "skep.db")) as state:
            tables = "partitions", "partition_keys", "descriptors", "dropped_tables"
            counts = [state.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables]
        skep.start()
        return counts

    skep.options += ["--event-retention", "1"]  # which is also how often it keeps house
    skep.start()
    wait_until(lambda: rows_left() == [3, 12, 1, 0], "the sweep", 60, 1.5)


def test_partitions_that_await_the_sweep_claim_no_folder(skep, client, db):
    client.create_table(table(db, "t", keys="day:string"))
    client.create_table(table(db, "u"))
    shared = skep.warehouse / f"{db}.db/u"
    (shared / "data").write_text("rows")
    client.add_partition(partition(client.get_table(db, "t"), "1", sd__location=str(shared)))
    client.drop_table(db, "t", True)
    assert shared.exists()
    client.drop_table(db, "u", True)
    assert not shared.exists()


@pytest.mark.parametrize("limit", [1, 1000, 2500])
def test_the_command_joins_pages_into_one_document(skep, rest, filled, limit):
    printed = json.loads(skep.cli("partitions", f"{filled}.t", "--limit", str(limit), "--json").stdout)
    assert list(printed) == ["Partitions"]
    assert len({tuple(item["Values"]) for item in printed["Partitions"]}) == limit
    first = rest("GET", f"/v1/databases/{filled}/tables/t/partitions", limit=1, exclude_columns="true")
    assert printed["Partitions"][:1] == first["Partitions"]


@pytest.mark.parametrize("text", ["ZÜRICH", "zürich office", "Ü", "H OFF", "[x]"])
def test_search_ignores_the_case_of_any_letter(client, rest, db, text):
    client.create_table(table(db, sd__cols=[ttypes.FieldSchema("a", "int", "The Zürich Office [X]")]))
    client.create_table(table(db, "near_miss", sd__cols=[ttypes.FieldSchema("a", "int", "Zurich {x}")]))
    found = rest("GET", "/v1/search", text=text, limit=1000)["TableList"]
    assert [item["Name"] for item in found if item["DatabaseName"] == db] == ["t"]
