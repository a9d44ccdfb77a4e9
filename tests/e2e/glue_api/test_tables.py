"""Tables."""

from datetime import UTC, datetime

from glue_api.steps import EXISTS, MISSING, OVER_LIMIT, Table, assert_echoes, assert_recent, columns, listed, refused


class TestTables:
    def test_round_trip(self, glue, db):
        """Model: Table has every member of TableInput."""
        sent = {
            "Name": "orders",
            "Description": "All orders",
            "Owner": "ana",
            "Retention": 30,
            "TableType": "EXTERNAL_TABLE",
            "Parameters": {"classification": "csv"},
            "LastAccessTime": datetime(2024, 2, 29, 12, 0, 1, tzinfo=UTC),
            "PartitionKeys": [{"Name": "day", "Type": "date", "Comment": "when placed"}],
            "StorageDescriptor": {
                "Columns": [
                    {"Name": "id", "Type": "bigint", "Comment": "key", "Parameters": {"n": "1"}},
                    {"Name": "lines", "Type": "array<struct<sku:string,price:decimal(9,2)>>"},
                ],
                "Location": "s3://lake/orders/",
                "Compressed": True,
                "NumberOfBuckets": 8,
                "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
                "OutputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
                "SerdeInfo": {
                    "Name": "text",
                    "Parameters": {"field.delim": "\x01"},
                    "SerializationLibrary": "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
                },
                "BucketColumns": ["id"],
                "SortColumns": [{"Column": "id", "SortOrder": 0}],
                "Parameters": {"averageRecordSize": "120"},
                "StoredAsSubDirectories": True,
            },
        }
        glue.create_table(DatabaseName=db, TableInput=sent)
        assert_echoes(glue.get_table(DatabaseName=db, Name="orders")["Table"], sent)
        assert_echoes(listed(glue.get_tables, "TableList", DatabaseName=db), [sent])

    def test_members_that_the_server_fills_in(self, glue, db):
        """Model: Table names its database, catalog, version and time of creation."""
        got = Table(glue, db).get()
        assert got["DatabaseName"] == db
        assert got["CatalogId"] == glue.get_database(Name=db)["Database"]["CatalogId"]
        assert got["VersionId"].isdigit()
        assert_recent(got["CreateTime"])

    def test_name_is_the_only_required_member(self, glue, db):
        """Model: TableInput requires Name alone."""
        glue.create_table(DatabaseName=db, TableInput={"Name": "bare"})
        assert glue.get_table(DatabaseName=db, Name="bare")["Table"]["Name"] == "bare"

    def test_unset_numbers_and_flags_read_as_zero(self, glue, db):
        """Model: these members are not nullable. Trino fails without NumberOfBuckets."""
        table = Table(glue, db, keys={"day": "string"}).add("d1")
        zeros = {"NumberOfBuckets": 0, "Compressed": False, "StoredAsSubDirectories": False}
        assert_echoes(table.get(), {"Retention": 0, "StorageDescriptor": zeros})
        assert_echoes(table.partition("d1"), {"StorageDescriptor": zeros})

    def test_name_is_folded_to_lower_case(self, glue, db):
        """Model: TableInput.Name is stored in lower case."""
        Table(glue, db, "WebLogs")
        assert glue.get_table(DatabaseName=db, Name="weblogs")["Table"]["Name"] == "weblogs"

    def test_view(self, glue, db):
        """Model: both view texts are kept."""
        sent = {
            "Name": "recent",
            "TableType": "VIRTUAL_VIEW",
            "ViewOriginalText": "SELECT *\nFROM t",
            "ViewExpandedText": "SELECT `t`.`a` FROM t",
        }
        glue.create_table(DatabaseName=db, TableInput=sent)
        assert_echoes(glue.get_table(DatabaseName=db, Name="recent")["Table"], sent)

    def test_duplicate_and_missing(self, glue, db, fresh):
        """Model: errors of CreateTable, GetTable, UpdateTable and DeleteTable."""
        Table(glue, db)
        with refused(EXISTS):
            Table(glue, db)
        with refused(MISSING):
            Table(glue, fresh())
        with refused(MISSING):
            glue.get_table(DatabaseName=db, Name="absent")
        with refused(MISSING):
            glue.update_table(DatabaseName=db, TableInput={"Name": "absent"})
        with refused(MISSING):
            glue.delete_table(DatabaseName=db, Name="absent")

    def test_name_limit(self, glue, db):
        """Model: a name has at most 255 characters."""
        glue.create_table(DatabaseName=db, TableInput={"Name": "n" * 255})
        with refused(*OVER_LIMIT):
            glue.create_table(DatabaseName=db, TableInput={"Name": "n" * 256})

    def test_update_replaces_the_definition(self, glue, db):
        """Model: the input of UpdateTable defines the table; UpdateTime follows it."""
        table = Table(glue, db, Parameters={"old": "1"})
        created = table.get()["CreateTime"]
        table.input["Parameters"] = {"new": "2"}
        table.input["StorageDescriptor"]["Columns"] = columns(id="bigint", total="double")
        table.update("wider")
        got = table.get()
        assert_echoes(got, table.input)
        assert "old" not in got["Parameters"]
        assert got["CreateTime"] == created <= got["UpdateTime"]

    def test_expression_is_a_regular_expression(self, glue, db):
        """Model: GetTables.Expression."""
        for name in ("sales_eu", "sales_us", "stock"):
            Table(glue, db, name)
        found = listed(glue.get_tables, "TableList", DatabaseName=db, Expression="sales_.*")
        assert sorted(table["Name"] for table in found) == ["sales_eu", "sales_us"]

    def test_paging(self, glue, db):
        """Model: MaxResults and NextToken of GetTables."""
        names = [Table(glue, db, f"t{number}").name for number in range(7)]
        found = listed(glue.get_tables, "TableList", DatabaseName=db, MaxResults=3)
        assert sorted(table["Name"] for table in found) == names

    def test_batch_delete_reports_each_failure(self, glue, db):
        """Model: BatchDeleteTable returns a TableError for each table that it cannot delete."""
        for name in "abc":
            Table(glue, db, name)
        reply = glue.batch_delete_table(DatabaseName=db, TablesToDelete=["a", "absent", "c"])
        assert_echoes(reply["Errors"], [{"TableName": "absent", "ErrorDetail": {"ErrorCode": MISSING}}])
        assert_echoes(listed(glue.get_tables, "TableList", DatabaseName=db), [{"Name": "b"}])

    def test_no_partition_indexes(self, glue, db):
        """Model: GetPartitionIndexes lists the indexes, of which a new table has none."""
        table = Table(glue, db, keys={"day": "string"})
        assert listed(glue.get_partition_indexes, "PartitionIndexDescriptorList", **table.ref) == []
