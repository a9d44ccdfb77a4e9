"""Column statistics: Hive 3 and 4's forms, and what becomes of them when their owner changes."""

import json
import random

import pytest
from hive_metastore import ttypes as T

from support.by_field_id import call
from support.hive import changed, columns, partition, table
from support.snapshot import long_statistics, report

COLUMNS = "a:int b:int"


@pytest.fixture
def parts(client, db):
    """A table with statistics of both columns in p=1 and p=2."""
    created = table(db, cols=COLUMNS, keys="p:int")
    client.create_table(created)
    client.add_partitions([partition(created, value) for value in "123"])
    reports = [report(db, "t", long_statistics("a"), long_statistics("b"), part=f"p={n}") for n in (1, 2)]
    assert client.update_partition_column_statistics_req(T.SetPartitionsStatsRequest(reports, engine="hive")).result
    return created


def measured(client, db, name="t"):
    request = T.PartitionsStatsRequest(db, name, ["a", "b"], client.get_partition_names(db, name, -1), engine="hive")
    found = client.get_partitions_statistics_req(request).partStats
    return {part: "".join(column.colName for column in listed) for part, listed in found.items()}


def of_table(client, db, engine="hive"):
    return client.get_table_statistics_req(T.TableStatsRequest(db, "t", ["a", "b"], engine=engine)).tableStats


def test_reads_of_tables_and_partitions_carry_them_on_request(client, db, parts):
    client.update_table_column_statistics_req(
        T.SetPartitionsStatsRequest([report(db, "t", long_statistics("b"))], engine="hive")
    )
    assert client.get_table_req(T.GetTableRequest(db, "t")).table.colStats is None
    found = client.get_table_req(T.GetTableRequest(db, "t", getColumnStats=True, engine="hive")).table
    assert found.colStats.statsObj == [long_statistics("b")]
    request = T.GetPartitionsByNamesRequest(db, "t", ["p=2", "p=3"], get_col_stats=True, engine="hive")
    with_them, without = client.get_partitions_by_names_req(request).partitions
    assert with_them.colStats.statsDesc.partName == "p=2"
    assert with_them.colStats.statsObj == [long_statistics("a"), long_statistics("b")]
    assert without == client.get_partition(db, "t", ["3"])


def test_they_follow_a_partition_and_go_with_it(client, db, parts):
    client.rename_partition(db, "t", ["1"], changed(client.get_partition(db, "t", ["1"]), values=["9"]))
    assert measured(client, db) == {"p=9": "ab", "p=2": "ab"}
    client.create_table(table(db, "u", cols=COLUMNS, keys="p:int"))
    client.exchange_partition({"p": "9"}, db, "t", db, "u")
    assert (measured(client, db), measured(client, db, "u")) == ({"p=2": "ab"}, {"p=9": "ab"})
    client.drop_partition(db, "t", ["2"], True)
    client.add_partition(partition(parts, "2"))
    client.truncate_table(db, "u", None)
    assert measured(client, db) == measured(client, db, "u") == {}


def test_a_retyped_column_loses_them_where_the_change_applies(client, db, parts):
    client.alter_partition(db, "t", changed(client.get_partition(db, "t", ["1"]), sd__cols=columns("a:int b:bigint")))
    client.alter_table(db, "t", changed(client.get_table(db, "t"), sd__cols=columns("a:bigint b:int")))
    assert measured(client, db) == {"p=1": "a", "p=2": "ab"}
    client.alter_table_with_cascade(
        db, "t", changed(client.get_table(db, "t"), sd__cols=columns("a:bigint b:string")), True
    )
    assert measured(client, db) == {}


def test_one_bad_column_or_partition_stores_nothing(client, db, parts):
    good = report(db, "t", long_statistics("a"), part="p=3")
    for bad, exception in (
        (report(db, "t", long_statistics("missing"), part="p=1"), T.MetaException),
        (report(db, "t", long_statistics("a"), part="p=4"), T.NoSuchObjectException),
        (
            report(db, "t", T.ColumnStatisticsObj("a", "int", T.ColumnStatisticsData()), part="p=1"),
            T.InvalidObjectException,
        ),
    ):
        with pytest.raises(exception):
            client.set_aggr_stats_for(T.SetPartitionsStatsRequest([good, bad], engine="hive"))
    assert measured(client, db) == {"p=1": "ab", "p=2": "ab"}


def test_a_merge_adds_to_the_columns_that_are_accurate(client, db):
    client.create_table(table(db, cols=COLUMNS, parameters={"COLUMN_STATS_ACCURATE": '{"BASIC_STATS":"true"}'}))
    client.update_table_column_statistics(report(db, "t", long_statistics("a", 1, 9, nulls=2)))
    added = report(db, "t", long_statistics("a", -3, 4, nulls=1), long_statistics("b"))
    client.set_aggr_stats_for(T.SetPartitionsStatsRequest([added], needMerge=True, engine="hive"))
    assert of_table(client, db) == [long_statistics("a", -3, 9, nulls=3)]
    marks = json.loads(client.get_table(db, "t").parameters["COLUMN_STATS_ACCURATE"])
    assert marks == {"BASIC_STATS": "true", "COLUMN_STATS": {"a": "true"}}


def test_each_engine_has_its_own(client, db):
    client.create_table(table(db, cols=COLUMNS))
    client.update_table_column_statistics(report(db, "t", long_statistics("a")))
    client.update_table_column_statistics(changed(report(db, "t", long_statistics("b")), engine="impala"))
    assert (of_table(client, db), of_table(client, db, "impala")) == ([long_statistics("a")], [long_statistics("b")])


def test_an_aggregate_counts_the_partitions_that_have_every_column(client, db, parts):
    client.update_partition_column_statistics(report(db, "t", long_statistics("a", 0, 50, nulls=4), part="p=3"))
    request = T.PartitionsStatsRequest(db, "t", ["A", "b", "a"], ["p=1", "p=3", "p=3", "p=2", "x=1"], engine="hive")
    total = client.get_aggr_stats_for(request)
    assert (total.colStats, total.partsFound) == ([long_statistics("a", 0, 50, nulls=4), long_statistics("b")], 2)


@pytest.mark.parametrize("seed", range(10))
def test_a_read_gives_what_was_stored_whatever_it_asks_for_in_whatever_order(client, db, seed):
    draw, names, parts = random.Random(seed), list("abcdefghijkl"), [f"p={n}" for n in range(30)]
    client.create_table(created := table(db, cols=" ".join(f"{name}:int" for name in names), keys="p:int"))
    client.add_partitions([partition(created, part[2:]) for part in parts])
    stored = {}
    for engine in ("hive", "impala", "a"):
        for part in draw.sample(parts, draw.randint(1, 30)):
            chosen = [
                long_statistics(name, high=draw.randrange(999)) for name in draw.sample(names, draw.randint(1, 12))
            ]
            request = T.SetPartitionsStatsRequest([changed(report(db, "t", *chosen, part=part), engine=engine)])
            client.update_partition_column_statistics_req(changed(request, engine=engine))
            stored |= {(engine, part, each.colName): each for each in chosen}
    for order in [sorted, list] * 5:
        engine, wanted = draw.choice(["hive", "impala", "z"]), draw.sample(names, draw.randint(1, 12))
        asked = order(draw.sample([*parts, "p=99"], draw.randint(1, 31)))
        expected = {p: [stored[engine, p, name] for name in wanted if (engine, p, name) in stored] for p in asked}
        found = client.get_partitions_statistics_req(T.PartitionsStatsRequest(db, "t", wanted, asked, engine=engine))
        assert found.partStats == {part: listed for part, listed in expected.items() if listed}


def test_the_newest_delete_takes_lists(client, db, parts):
    assert call(client, "delete_column_statistics_req", {2: db, 3: "t", 4: ["p=1"], 5: ["A"]})
    assert measured(client, db) == {"p=1": "b", "p=2": "ab"}
    assert client.get_partition(db, "t", ["1"]).parameters["COLUMN_STATS_ACCURATE"] == '{"COLUMN_STATS":{"b":"true"}}'
    assert call(client, "delete_column_statistics_req", {2: db, 3: "t", 7: True})
    assert measured(client, db) == {"p=1": "b", "p=2": "ab"}
    assert call(client, "delete_column_statistics_req", {2: db, 3: "t"})
    assert measured(client, db) == {}


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def rank(rest):
    return (rest & -rest).bit_length()


def hyperloglog(hashes, bits=10):
    """As Hive writes it: sparse and unsorted while it is small, and then packed as narrowly as can be."""
    if len(hashes) <= (6 << bits) // 40:
        entries = [hashed % (1 << 25) << 6 | rank(hashed >> bits) for hashed in hashes]
        steps = b"".join(varint(entry - last) for last, entry in zip([0, *entries], entries, strict=False))
        return b"HLL" + bytes([bits << 4]) + varint(len(hashes)) + varint(len(entries)) + steps
    registers = [0] * (1 << bits)
    for hashed in hashes:
        registers[hashed % (1 << bits)] = max(registers[hashed % (1 << bits)], rank(hashed >> bits))
    width = max(registers).bit_length()
    packed = int("".join(f"{register:0{width}b}" for register in registers), 2).to_bytes((width << bits) // 8)
    return b"HLL" + bytes([bits << 4 | width]) + varint(len(hashes)) + packed


def flajolet_martin(hashes):
    vectors = [0] * 64
    for hashed in hashes:
        draws = random.Random(hashed)
        vectors = [vector | 1 << rank(draws.getrandbits(30) | 1 << 30) - 1 for vector in vectors]
    return b"FM\x40\0" + b"".join(vector.to_bytes(4, "little") for vector in vectors)


def sketched(name, hashes, sketch):
    data = T.LongColumnStatsData(0, 1 << 40, 0, len(hashes), sketch and sketch(hashes))
    return T.ColumnStatisticsObj(name, "int", T.ColumnStatisticsData(longStats=data))


@pytest.mark.parametrize(
    ("size", "sketches", "error"),
    [
        (20, [hyperloglog] * 3, 0),
        (120, [hyperloglog] * 3, 0.1),
        (1000, [hyperloglog] * 3, 0.1),
        (20000, [hyperloglog] * 3, 0.1),
        (2000, [lambda hashes: hyperloglog(hashes, 14), hyperloglog, lambda hashes: hyperloglog(hashes, 12)], 0.1),
        (400, [flajolet_martin] * 3, 0.3),
    ],
)
def test_distinct_values_are_counted_across_sketches(client, db, parts, size, sketches, error):
    draws = random.Random(size)
    values = [draws.getrandbits(64) for _ in range(2 * size)]
    shares = [
        sketched("a", values[n * size // 2 :][:size], sketch) for n, sketch in enumerate(sketches)
    ]  # each overlaps half of the last

    def store(name, statistics, merge=False):
        sent = [report(db, "t", statistics, part=name)]
        client.set_aggr_stats_for(T.SetPartitionsStatsRequest(sent, needMerge=merge, engine="hive"))

    def aggregate(*names):
        request = T.PartitionsStatsRequest(db, "t", ["a"], list(names), engine="hive")
        return client.get_aggr_stats_for(request).colStats[0].statsData.longStats

    for n, share in enumerate(shares, 1):
        store(f"p={n}", share)
    total = aggregate("p=1", "p=2", "p=3")
    assert total.numDVs == pytest.approx(2 * size, rel=error)
    for share in shares[1:]:
        store("p=1", share, merge=True)
    assert aggregate("p=1") == total
    for junk in None, lambda _: b"HL", lambda hashes: hyperloglog(hashes)[:9]:
        store("p=2", sketched("a", values[:size], junk))
        mixed = aggregate("p=1", "p=2")
        assert (mixed.numDVs, mixed.bitVectors) == (pytest.approx(total.numDVs, abs=3), None)
