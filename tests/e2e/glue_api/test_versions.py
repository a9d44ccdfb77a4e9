"""Versions of tables."""

from concurrent.futures import ThreadPoolExecutor

from glue_api.steps import CONFLICT, MISSING, Table, refused


class TestVersions:
    def test_update_archives_and_counts_by_one(self, glue, db):
        """Model: UpdateTable archives by default, and version ids go up by one."""
        table = Table(glue, db, Description="a")
        first = int(table.get()["VersionId"])
        table.update("b")
        table.update("c")
        assert table.get()["VersionId"] == str(first + 2)
        assert [int(v["VersionId"]) - first for v in table.versions()] == [0, 1, 2]
        assert table.history() == ["a", "b", "c"]

    def test_get_one(self, glue, db):
        """Model: GetTableVersion returns the table as it was, or an error."""
        table = Table(glue, db, Description="a")
        first = table.get()["VersionId"]
        table.update("b")
        got = glue.get_table_version(**table.ref, VersionId=first)["TableVersion"]
        assert (got["VersionId"], got["Table"]["Description"]) == (first, "a")
        with refused(MISSING):
            glue.get_table_version(**table.ref, VersionId="999")

    def test_skip_archive(self, glue, db):
        """Model: with SkipArchive the definition being replaced is not kept."""
        table = Table(glue, db, Description="a")
        table.update("b", SkipArchive=True)
        assert table.history() == ["b"]

    def test_stale_version_id_is_a_conflict(self, glue, db):
        """Model: UpdateTable applies at the given VersionId, and lists this error."""
        table = Table(glue, db)
        seen = table.get()["VersionId"]
        table.update("winner", VersionId=seen)
        with refused(CONFLICT):
            table.update("loser", VersionId=seen)
        assert table.get()["Description"] == "winner"

    def test_one_of_many_racing_updates_wins(self, glue, db):
        """Model: as above, with the updates sent at the same time."""
        table = Table(glue, db)
        seen = table.get()["VersionId"]

        def attempt(writer):
            try:
                table.update(writer, VersionId=seen)
                return writer
            except glue.exceptions.ConcurrentModificationException:
                return None

        with ThreadPoolExecutor(8) as pool:
            winners = [writer for writer in pool.map(attempt, "abcdefgh") if writer]
        assert winners == [table.get()["Description"]]

    def test_delete_one(self, glue, db):
        """Model: DeleteTableVersion removes the named version alone."""
        table = Table(glue, db, Description="a")
        table.update("b")
        table.update("c")
        glue.delete_table_version(**table.ref, VersionId=table.versions()[1]["VersionId"])
        assert table.history() == ["a", "c"]

    def test_batch_delete(self, glue, db):
        """Model: BatchDeleteTableVersion."""
        table = Table(glue, db, Description="a")
        for description in "bcd":
            table.update(description)
        ids = [version["VersionId"] for version in table.versions()]
        assert not glue.batch_delete_table_version(**table.ref, VersionIds=ids[:2]).get("Errors")
        assert table.history() == ["c", "d"]
