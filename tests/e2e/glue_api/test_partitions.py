"""Partitions, and the expressions that choose them."""

import pytest

from glue_api.steps import EXISTS, INVALID, MISSING, OVER_LIMIT, Table, assert_echoes, assert_recent, listed, refused


class TestPartitions:
    @pytest.fixture
    def table(self, glue, db):
        return Table(glue, db, keys={"day": "string"})

    def test_round_trip(self, glue, db):
        """Model: Partition has the members of PartitionInput and names its table and catalog."""
        table = Table(glue, db, keys={"day": "string", "site": "string"})
        sent = table.partition_input("2025-01-31", "Oslo", Parameters={"numRows": "12"})
        glue.create_partition(**table.ref, PartitionInput=sent)
        got = table.partition("2025-01-31", "Oslo")
        assert_echoes(got, {**sent, **table.ref, "CatalogId": table.get()["CatalogId"]})
        assert_recent(got["CreationTime"])

    def test_duplicate_and_missing(self, glue, table):
        """Model: errors of the calls on a single partition."""
        table.add("d1")
        with refused(EXISTS):
            glue.create_partition(**table.ref, PartitionInput=table.partition_input("d1"))
        with refused(MISSING):
            table.partition("d2")
        with refused(MISSING):
            glue.update_partition(**table.ref, PartitionValueList=["d2"], PartitionInput=table.partition_input("d2"))
        with refused(MISSING):
            glue.delete_partition(**table.ref, PartitionValues=["d2"])
        with refused(MISSING):
            glue.get_partitions(DatabaseName=table.db, TableName="absent")

    def test_values_are_needed(self, glue, table):
        """Model: a PartitionInput without Values is not valid input."""
        with refused(*OVER_LIMIT):
            glue.create_partition(**table.ref, PartitionInput={"Parameters": {"a": "1"}})

    def test_update_then_delete(self, glue, table):
        """Model: UpdatePartition and DeletePartition."""
        table.add("d1", "d2")
        sent = table.partition_input("d1", Parameters={"numRows": "5"})
        glue.update_partition(**table.ref, PartitionValueList=["d1"], PartitionInput=sent)
        assert_echoes(table.partition("d1"), sent)
        glue.delete_partition(**table.ref, PartitionValues=["d1"])
        assert table.rows() == ["d2"]

    def test_batch_create_reports_duplicates(self, glue, table):
        """Model: BatchCreatePartition returns a PartitionError for each failure."""
        table.add("d2")
        reply = glue.batch_create_partition(
            **table.ref, PartitionInputList=[table.partition_input(d) for d in ("d1", "d2", "d3")]
        )
        assert_echoes(reply["Errors"], [{"PartitionValues": ["d2"], "ErrorDetail": {"ErrorCode": EXISTS}}])
        assert table.rows() == ["d1", "d2", "d3"]

    def test_batch_create_limit(self, glue, table):
        """Model: at most 100 partitions in one BatchCreatePartition."""
        inputs = [table.partition_input(f"d{number}") for number in range(101)]
        with refused(*OVER_LIMIT):
            glue.batch_create_partition(**table.ref, PartitionInputList=inputs)
        glue.batch_create_partition(**table.ref, PartitionInputList=inputs[:100])
        assert len(table.rows()) == 100

    def test_batch_get_returns_what_exists(self, glue, table):
        """Model: BatchGetPartition may return fewer partitions than were asked for."""
        table.add("d1", "d2", "d3")
        reply = glue.batch_get_partition(**table.ref, PartitionsToGet=[{"Values": [d]} for d in ("d3", "absent", "d1")])
        assert sorted(found["Values"] for found in reply["Partitions"]) == [["d1"], ["d3"]]

    def test_batch_update_reports_missing(self, glue, table):
        """Model: a failure entry of BatchUpdatePartition has PartitionValueList."""
        table.add("d1")
        reply = glue.batch_update_partition(
            **table.ref,
            Entries=[
                {"PartitionValueList": [day], "PartitionInput": table.partition_input(day, Parameters={"seen": "yes"})}
                for day in ("absent", "d1")
            ],
        )
        assert_echoes(reply["Errors"], [{"PartitionValueList": ["absent"], "ErrorDetail": {"ErrorCode": MISSING}}])
        assert table.partition("d1")["Parameters"]["seen"] == "yes"

    def test_batch_delete_reports_missing(self, glue, table):
        """Model: BatchDeletePartition returns a PartitionError for each failure."""
        table.add("d1", "d2")
        reply = glue.batch_delete_partition(
            **table.ref, PartitionsToDelete=[{"Values": ["absent"]}, {"Values": ["d1"]}]
        )
        assert_echoes(reply["Errors"], [{"PartitionValues": ["absent"], "ErrorDetail": {"ErrorCode": MISSING}}])
        assert table.rows() == ["d2"]

    def test_paging(self, table):
        """Model: MaxResults and NextToken of GetPartitions."""
        days = [f"d{number:02}" for number in range(23)]
        assert table.add(*days).rows(MaxResults=5) == days

    def test_segments_split_without_overlap(self, table):
        """Model: segments are regions of the table that do not overlap."""
        days = [f"d{number:02}" for number in range(40)]
        table.add(*days)
        parts = [table.rows(Segment={"SegmentNumber": n, "TotalSegments": 5}) for n in range(5)]
        assert sorted(day for part in parts for day in part) == days

    def test_exclude_column_schema(self, glue, table):
        """Model: ExcludeColumnSchema leaves out the columns and keeps the location."""
        table.add("d1")
        [got] = listed(glue.get_partitions, "Partitions", **table.ref, ExcludeColumnSchema=True)
        assert not got["StorageDescriptor"].get("Columns")
        assert got["StorageDescriptor"]["Location"]


class TestExpressions:
    @pytest.fixture
    def years(self, glue, db):
        return Table(glue, db, keys={"year": "string"}).add("2021", "2022", "2023", "2024")

    @pytest.fixture
    def visits(self, glue, db):
        return Table(glue, db, keys={"site": "string", "hour": "int"}).add(
            ("oslo", "2"), ("oslo", "10"), ("rome", "2"), ("rome", "10")
        )

    def test_string_comparisons(self, years):
        """Model: the six comparison operators. An Expression may have length 0."""
        assert years.where("year='2022'") == ["2022"]
        assert years.where("year <> '2022'") == ["2021", "2023", "2024"]
        assert years.where("year>'2021' AND year<'2024'") == ["2022", "2023"]
        assert years.where("year >= '2023'") == ["2023", "2024"]
        assert years.where("year <= '2021'") == ["2021"]
        assert len(years.where("")) == 4

    def test_bare_numbers_against_a_string_key(self, years):
        """Guide: its examples call the quoted and the bare forms equivalent."""
        assert years.where("year BETWEEN 2022 AND 2023") == ["2022", "2023"]
        assert years.where("year IN (2021,2024,2030)") == ["2021", "2024"]

    def test_like(self, years):
        """Guide: LIKE takes SQL wildcards and no regular expression."""
        assert years.where("year LIKE '%3'") == ["2023"]
        assert len(years.where("year LIKE '20%'")) == 4
        assert years.where("year LIKE '20.*'") == []

    def test_not_and_is_null(self, years):
        """Model: NOT and IS NULL are among the operators."""
        assert years.where("year NOT IN ('2021', '2022')") == ["2023", "2024"]
        assert years.where("NOT (year > '2021')") == ["2021"]
        assert years.where("year IS NULL") == []

    def test_int_key_compares_as_a_number(self, glue, db):
        """Model: int is a key type of its own."""
        table = Table(glue, db, keys={"n": "int"}).add("2", "9", "10", "100")
        assert table.where("n > 9") == ["10", "100"]
        assert table.where("n BETWEEN 2 AND 10") == ["10", "2", "9"]
        assert table.where("n IN (9, 100)") == ["100", "9"]

    def test_date_key(self, glue, db):
        """Model: date is a key type."""
        table = Table(glue, db, keys={"day": "date"}).add("2023-12-31", "2024-02-29", "2024-03-01")
        assert table.where("day = '2024-02-29'") == ["2024-02-29"]
        assert table.where("day >= '2024-01-01'") == ["2024-02-29", "2024-03-01"]
        assert table.where("day BETWEEN '2023-01-01' AND '2024-02-28'") == ["2023-12-31"]

    def test_and_binds_tighter_than_or(self, visits):
        """Model: the syntax is that of a SQL WHERE clause."""
        assert visits.where("site = 'rome' OR site = 'oslo' AND hour = 2") == [
            ("oslo", "2"),
            ("rome", "10"),
            ("rome", "2"),
        ]
        assert visits.where("(site = 'rome' OR site = 'oslo') AND hour = 2") == [("oslo", "2"), ("rome", "2")]

    def test_nested_parentheses_and_lower_case_keywords(self, visits):
        """Guide: keywords appear in both cases. This is also how Trino writes a filter."""
        assert visits.where("((site in ('oslo', 'bern'))) and ((hour >= 3 AND hour < 24))") == [("oslo", "10")]

    def test_bad_expressions(self, visits):
        """Model: errors of GetPartitions."""
        for expression in ("site = ", "site = 'oslo", "(hour = 2", "nosuchkey = 'x'"):
            with refused(INVALID):
                visits.where(expression)
