"""Column statistics."""

from datetime import UTC, datetime

from glue_api.steps import MISSING, Table, assert_echoes


def statistics(column, column_type, kind, **data):
    return {
        "ColumnName": column,
        "ColumnType": column_type,
        "AnalyzedTime": datetime(2025, 5, 6, 7, 8, 9, tzinfo=UTC),
        "StatisticsData": {"Type": kind.upper(), f"{kind}ColumnStatisticsData": data},
    }


def long_statistics(column, low, high):
    return statistics(
        column, "bigint", "Long", MinimumValue=low, MaximumValue=high, NumberOfNulls=1, NumberOfDistinctValues=2
    )


class TestColumnStatistics:
    def test_table_round_trip(self, glue, db):
        """Model: long, string, double and boolean statistics; a Long has 64 bits."""
        table = Table(glue, db, cols={"a": "bigint", "b": "string", "c": "double", "d": "boolean"})
        sent = [
            long_statistics("a", -(2**63), 2**63 - 1),
            statistics(
                "b", "string", "String", MaximumLength=40, AverageLength=7.25, NumberOfNulls=0, NumberOfDistinctValues=9
            ),
            statistics(
                "c",
                "double",
                "Double",
                MinimumValue=-0.1,
                MaximumValue=1e300,
                NumberOfNulls=3,
                NumberOfDistinctValues=4,
            ),
            statistics("d", "boolean", "Boolean", NumberOfTrues=5, NumberOfFalses=6, NumberOfNulls=7),
        ]
        reply = glue.update_column_statistics_for_table(**table.ref, ColumnStatisticsList=sent)
        assert not reply.get("Errors")
        got = glue.get_column_statistics_for_table(**table.ref, ColumnNames=list("abcd"))
        assert_echoes(sorted(got["ColumnStatisticsList"], key=lambda s: s["ColumnName"]), sent)

    def test_deleted_statistics_become_an_error_entry(self, glue, db):
        """Model: Errors names the columns whose statistics could not be fetched."""
        table = Table(glue, db, cols={"a": "bigint", "b": "bigint"})
        glue.update_column_statistics_for_table(
            **table.ref, ColumnStatisticsList=[long_statistics(name, 1, 2) for name in "ab"]
        )
        glue.delete_column_statistics_for_table(**table.ref, ColumnName="a")
        got = glue.get_column_statistics_for_table(**table.ref, ColumnNames=["a", "b"])
        assert_echoes(got["ColumnStatisticsList"], [{"ColumnName": "b"}])
        assert_echoes(got["Errors"], [{"ColumnName": "a", "Error": {"ErrorCode": MISSING}}])

    def test_each_partition_has_its_own(self, glue, db):
        """Model: partition statistics are addressed by PartitionValues."""
        table = Table(glue, db, keys={"day": "string"}).add("d1", "d2")
        sent = {"d1": [long_statistics("id", 1, 5)], "d2": [long_statistics("id", 6, 9)]}
        for day in sent:
            glue.update_column_statistics_for_partition(
                **table.ref, PartitionValues=[day], ColumnStatisticsList=sent[day]
            )
        for day in sent:
            got = glue.get_column_statistics_for_partition(**table.ref, PartitionValues=[day], ColumnNames=["id"])
            assert_echoes(got["ColumnStatisticsList"], sent[day])
