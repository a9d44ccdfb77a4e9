"""PyIceberg's Glue catalog."""

import pyarrow as pa
import pytest
from pyiceberg import exceptions as iceberg_errors
from pyiceberg.catalog.glue import GlueCatalog
from pyiceberg.types import StringType

from glue_api.steps import Table, assert_echoes, columns
from support.loopback import ACCESS_KEY, REGION, SECRET_KEY


@pytest.fixture
def iceberg(skep, tmp_path):
    return GlueCatalog(
        "check",
        **{
            "glue.endpoint": skep.url,
            "glue.region": REGION,
            "glue.max-retries": 0,
            "glue.access-key-id": ACCESS_KEY,
            "glue.secret-access-key": SECRET_KEY,
            "warehouse": tmp_path.as_uri(),
        },
    )


class TestPyIceberg:
    """The expected values are those of PyIceberg's own catalog interface."""

    ROWS = pa.table({"id": pa.array([1, 2, 3], pa.int64()), "city": ["Oslo", "Rome", None]})

    def test_namespaces(self, iceberg, fresh):
        name = fresh()
        iceberg.create_namespace(name, {"steward": "ana", "tier": "gold"})
        assert (name,) in iceberg.list_namespaces()
        iceberg.update_namespace_properties(name, removals={"tier"}, updates={"steward": "bo"})
        properties = iceberg.load_namespace_properties(name)
        assert properties["steward"] == "bo" and "tier" not in properties
        iceberg.drop_namespace(name)
        with pytest.raises(iceberg_errors.NoSuchNamespaceError):
            iceberg.load_namespace_properties(name)

    def test_append_and_scan(self, iceberg, glue, db):
        table = iceberg.create_table((db, "trips"), self.ROWS.schema)
        table.append(self.ROWS)
        table.append(self.ROWS)
        assert iceberg.load_table((db, "trips")).scan().to_arrow().num_rows == 6
        assert_echoes(
            glue.get_table(DatabaseName=db, Name="trips")["Table"]["Parameters"],
            {"table_type": "ICEBERG", "metadata_location": table.metadata_location},
        )

    def test_schema_change_reaches_the_columns(self, iceberg, glue, db):
        table = iceberg.create_table((db, "trips"), self.ROWS.schema)
        table.update_schema().add_column("driver", StringType()).commit()
        got = glue.get_table(DatabaseName=db, Name="trips")["Table"]["StorageDescriptor"]
        assert_echoes(got["Columns"], columns(id="bigint", city="string", driver="string"))
        assert got["Columns"][2]["Parameters"]["iceberg.field.id"] == "3"

    def test_rename_list_and_drop(self, iceberg, glue, db):
        iceberg.create_table((db, "old"), self.ROWS.schema).append(self.ROWS)
        Table(glue, db, "plain")
        assert iceberg.rename_table((db, "old"), (db, "new")).scan().to_arrow().num_rows == 3
        assert iceberg.list_tables(db) == [(db, "new")]
        with pytest.raises(iceberg_errors.NamespaceNotEmptyError):
            iceberg.drop_namespace(db)
        iceberg.drop_table((db, "new"))
        assert not iceberg.table_exists((db, "new"))

    def test_commit_overtaken_by_another_writer_fails(self, iceberg, glue, db):
        """A rival commits between this writer's GetTable and its UpdateTable."""
        table = iceberg.create_table((db, "trips"), self.ROWS.schema)
        rival = GlueCatalog("rival", client=glue).load_table((db, "trips"))
        iceberg.glue.meta.events.register(
            "before-parameter-build.glue.UpdateTable", lambda **_: rival.append(self.ROWS[:1])
        )
        with pytest.raises(iceberg_errors.CommitFailedException):
            table.append(self.ROWS)
        assert iceberg.load_table((db, "trips")).scan().to_arrow().num_rows == 1
