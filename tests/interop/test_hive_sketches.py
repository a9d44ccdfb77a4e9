"""skep merges the sketches that Hive's own classes write, into ones that they read."""

from base64 import b64decode, b64encode
from pathlib import Path

import pytest
from hive_metastore import ttypes as T

from support.hive import partition, table
from support.java import JavaProgram, class_path
from support.snapshot import report

CASES = [("hll", 40), ("hll", 120), ("hll", 900), ("hll", 100000), ("fm", 5000)]


def test_the_merge_of_two_sketches_is_hives_sketch_of_both(client, db, tmp_path):
    program = JavaProgram(
        tmp_path, [Path(__file__).with_name("java") / "Sketches.java"], class_path("hadoop", "hive-3.1")
    )

    def hive(arguments):
        lines = program.run("Sketches", *arguments, properties={}).splitlines()[-len(arguments) :]
        return [(int(count), b64decode(sketch)) for count, sketch in map(str.split, lines)]

    created = table(db, cols="a:int", keys="p:int")
    client.create_table(created)
    client.add_partitions([partition(created, value) for value in "01"])
    ranges = [(0, 2), (1, 3), (0, 3)]
    made = hive([f"{kind}:{low * size // 2}:{high * size // 2}" for kind, size in CASES for low, high in ranges])
    merged = []
    for first, second, both in zip(made[::3], made[1::3], made[2::3], strict=True):
        for number, (count, sketch) in enumerate([first, second]):
            data = T.ColumnStatisticsData(longStats=T.LongColumnStatsData(0, 1 << 40, 0, count, sketch))
            sent = report(db, "t", T.ColumnStatisticsObj("a", "int", data), part=f"p={number}")
            client.update_partition_column_statistics(sent)
        request = T.PartitionsStatsRequest(db, "t", ["a"], ["p=0", "p=1"], engine="hive")
        total = client.get_aggr_stats_for(request).colStats[0].statsData.longStats
        assert total.numDVs == pytest.approx(both[0], rel=0.02)
        merged.append(b64encode(total.bitVectors).decode())
    assert hive(merged) == made[2::3]
