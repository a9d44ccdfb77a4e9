"""What the tests of Glue's resources share."""

import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from botocore.exceptions import ClientError

MISSING = "EntityNotFoundException"
EXISTS = "AlreadyExistsException"
INVALID = "InvalidInputException"
CONFLICT = "ConcurrentModificationException"
# The documentation gives the limits but not which of these two reports a breach.
OVER_LIMIT = ("ValidationException", INVALID)


@contextmanager
def refused(*codes):
    """The block must end in HTTP 400 with one of the given error codes."""
    with pytest.raises(ClientError) as caught:
        yield
    assert caught.value.response["Error"]["Code"] in codes
    assert caught.value.response["ResponseMetadata"]["HTTPStatusCode"] == 400


def assert_echoes(got, sent, path="reply"):
    """All that was sent is there unchanged; a structure may have more members."""
    if isinstance(sent, dict):
        for key, value in sent.items():
            assert key in got, f"{path}.{key} is missing"
            assert_echoes(got[key], value, f"{path}.{key}")
    elif isinstance(sent, list):
        assert len(got) == len(sent), path
        for index, value in enumerate(sent):
            assert_echoes(got[index], value, f"{path}[{index}]")
    else:
        assert got == sent, path


def listed(call, member, **request):
    """Follows NextToken to the end. A page may be short, but never too long."""
    items = []
    for _ in range(2000):
        reply = call(**request)
        page = reply.get(member, [])
        assert len(page) <= request.get("MaxResults", len(page)), "page exceeds MaxResults"
        items += page
        if "NextToken" not in reply:
            return items
        assert reply["NextToken"], "the last page must leave NextToken out"
        request["NextToken"] = reply["NextToken"]
    pytest.fail("paging does not end")


def columns(**types):
    return [{"Name": name, "Type": kind} for name, kind in types.items()]


class Table:
    """Creates a table and shortens the calls that name it."""

    def __init__(self, glue, db, name="events", keys=None, cols=None, **more):
        self.glue, self.db, self.name = glue, db, name
        self.ref = {"DatabaseName": db, "TableName": name}
        self.cols = columns(**(cols or {"id": "bigint", "note": "string"}))
        self.input = {
            "Name": name,
            "TableType": "EXTERNAL_TABLE",
            "PartitionKeys": columns(**(keys or {})),
            "StorageDescriptor": {"Columns": self.cols, "Location": f"s3://lake/{db}/{name}"},
            **more,
        }
        glue.create_table(DatabaseName=db, TableInput=self.input)

    def get(self):
        return self.glue.get_table(DatabaseName=self.db, Name=self.name)["Table"]

    def update(self, description, **options):
        self.glue.update_table(DatabaseName=self.db, **options, TableInput={**self.input, "Description": description})

    def versions(self, **options):
        found = listed(self.glue.get_table_versions, "TableVersions", **self.ref, **options)
        return sorted(found, key=lambda version: int(version["VersionId"]))

    def history(self):
        return [version["Table"].get("Description") for version in self.versions()]

    def partition_input(self, *values, **more):
        location = f"s3://lake/{self.db}/{self.name}/{uuid.uuid4().hex}"
        return {"Values": list(values), "StorageDescriptor": {"Columns": self.cols, "Location": location}, **more}

    def add(self, *rows):
        """Adds partitions; a row is one value, or a tuple when there are several keys."""
        inputs = [self.partition_input(*(row if isinstance(row, tuple) else (row,))) for row in rows]
        for start in range(0, len(inputs), 100):
            reply = self.glue.batch_create_partition(**self.ref, PartitionInputList=inputs[start : start + 100])
            assert not reply.get("Errors")
        return self

    def partition(self, *values):
        return self.glue.get_partition(**self.ref, PartitionValues=list(values))["Partition"]

    def rows(self, **options):
        """Partition values, sorted as text: no order is documented."""
        found = listed(self.glue.get_partitions, "Partitions", **self.ref, **options)
        values = [partition["Values"] for partition in found]
        return sorted(row[0] if len(row) == 1 else tuple(row) for row in values)

    def where(self, expression):
        return self.rows(Expression=expression)


def assert_recent(moment):
    assert abs(datetime.now(UTC) - moment) < timedelta(minutes=5)
