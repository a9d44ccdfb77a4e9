"""Databases."""

from glue_api.steps import EXISTS, MISSING, Table, assert_echoes, assert_recent, listed, refused


class TestDatabases:
    def test_round_trip(self, glue, fresh):
        """Model: Database has the members of DatabaseInput, CreateTime and CatalogId."""
        sent = {
            "Name": fresh(),
            "Description": "Sales, by day",
            "LocationUri": "s3://lake/sales",
            "Parameters": {"steward": "ana", "Tier": "gold"},
        }
        glue.create_database(DatabaseInput=sent)
        got = glue.get_database(Name=sent["Name"])["Database"]
        assert_echoes(got, sent)
        assert_recent(got["CreateTime"])
        assert got["CatalogId"]

    def test_name_is_folded_to_lower_case(self, glue, fresh):
        """Model: DatabaseInput.Name is stored in lower case."""
        name = fresh()
        glue.create_database(DatabaseInput={"Name": name.upper()})
        assert glue.get_database(Name=name)["Database"]["Name"] == name

    def test_duplicate(self, glue, db):
        """Model: errors of CreateDatabase."""
        with refused(EXISTS):
            glue.create_database(DatabaseInput={"Name": db})

    def test_missing(self, glue, fresh):
        """Model: errors of GetDatabase, UpdateDatabase, DeleteDatabase and GetTables."""
        name = fresh()
        with refused(MISSING):
            glue.get_database(Name=name)
        with refused(MISSING):
            glue.update_database(Name=name, DatabaseInput={"Name": name})
        with refused(MISSING):
            glue.delete_database(Name=name)
        with refused(MISSING):
            glue.get_tables(DatabaseName=name)

    def test_update_replaces_the_definition(self, glue, db):
        """Model: the input of UpdateDatabase is the new definition."""
        glue.update_database(Name=db, DatabaseInput={"Name": db, "Parameters": {"a": "1"}})
        glue.update_database(Name=db, DatabaseInput={"Name": db, "Description": "second", "Parameters": {"b": "2"}})
        got = glue.get_database(Name=db)["Database"]
        assert (got["Description"], got["Parameters"]) == ("second", {"b": "2"})

    def test_delete_takes_the_tables_along(self, glue, db):
        """Model: DeleteDatabase ends access to the tables inside."""
        table = Table(glue, db)
        glue.delete_database(Name=db)
        with refused(MISSING):
            table.get()

    def test_paging(self, glue, fresh):
        """Model: MaxResults and NextToken of GetDatabases."""
        names = [fresh() for _ in range(5)]
        for name in names:
            glue.create_database(DatabaseInput={"Name": name})
        found = [item["Name"] for item in listed(glue.get_databases, "DatabaseList", MaxResults=2)]
        assert [found.count(name) for name in names] == [1] * 5

    def test_own_catalog_id_equals_none(self, glue, db):
        """Model: CatalogId defaults to the caller's account."""
        plain = glue.get_database(Name=db)["Database"]
        assert glue.get_database(CatalogId=plain["CatalogId"], Name=db)["Database"] == plain
