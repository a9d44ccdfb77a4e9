"""What crawls make of lakes, and what recrawls do to tables."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.catalog.hive import HiveCatalog

from support.lakes import avro, crawl, findings, json_lines, orc, parquet, write

SAMPLES = Path(__file__).parents[1] / "samples"
DAY_ONE = {"t/day=1/a.csv": "id,count\n1,40\n2,35\n"}
TABLE_INPUT = ("Name", "StorageDescriptor", "PartitionKeys", "Parameters", "TableType")


class Lake:
    """A folder, and the database that it is crawled into."""

    def __init__(self, skep, glue, db):
        self.skep, self.glue, self.db, self.root = skep, glue, db, skep.lake / db

    def crawl(self, files=(), *options):
        return crawl(self.skep, write(self.root, dict(files)), "--database", self.db, *options)

    def table(self, name="t"):
        return self.glue.get_table(DatabaseName=self.db, Name=name)["Table"]

    def names(self):
        return [table["Name"] for table in self.glue.get_tables(DatabaseName=self.db)["TableList"]]

    def columns(self, name="t"):
        return columns_of(self.table(name))

    def partitions(self, name="t"):
        pages = self.glue.get_paginator("get_partitions").paginate(DatabaseName=self.db, TableName=name)
        return {"/".join(partition["Values"]): partition for page in pages for partition in page["Partitions"]}

    def edit(self, change):
        table = {key: value for key, value in self.table().items() if key in TABLE_INPUT}
        change(table)
        self.glue.update_table(DatabaseName=self.db, TableInput=table)

    def run(self, files=(), **settings):
        """Crawls with a stored crawler that has these settings."""
        targets = {"S3Targets": [{"Path": str(write(self.root, dict(files)))}]}
        settings = {"Name": self.db, "Role": "r", "DatabaseName": self.db, "Targets": targets} | settings
        exists = self.glue.batch_get_crawlers(CrawlerNames=[self.db])["Crawlers"]
        (self.glue.update_crawler if exists else self.glue.create_crawler)(**settings)
        return crawl(self.skep, "--crawler", self.db)


def columns_of(owner):
    return " ".join(f"{column['Name']}:{column['Type']}" for column in owner["StorageDescriptor"]["Columns"])


def only(items):
    [item] = items
    return item


@pytest.fixture
def lake(skep, glue, db):
    return Lake(skep, glue, db)


MIXED = {
    "Hives/a.csv": "\ufeffId;Site\r\n1;ridge\r\n",
    "events/2024/01/a.json.gz": gzip.compress(json_lines({"id": 1, "at": {"x": 1.5}}).encode()),
    "harvests/jar=a%2Fb/a.parquet": parquet(id=pa.array([1], pa.int32()), Jar=["a/b"]),
    "harvests/jar=c d/000000_0": parquet(id=[2], mass=[0.5]),
    "harvests/_temporary/0/jar=e/a.parquet": parquet(draft=[1]),
    "harvests/_SUCCESS": b"",
    "raw/scales/a.orc": orc(mass=[1.5]),
    "raw/hives/a.avro": avro({"id": "long"}, {"id": 1}),
}


def outline(report):
    return {
        table["Name"][:6]: (
            table["Format"],
            " ".join(f"{column['Name']}:{column['Type']}" for column in table["Columns"]),
            table["PartitionKeys"],
            table["PartitionsAdded"],
        )
        for table in report["Tables"]
    }


def test_a_lake_crawls_alike_from_disk_and_from_s3(lake, s3_skep, minio, bucket):
    for key, content in MIXED.items():
        minio.put(bucket, f"lake/{key}", content)
    remote = crawl(s3_skep, f"s3://{bucket}/lake/", "--database", "raw")
    assert outline(lake.crawl(MIXED)) == outline(remote)
    assert outline(remote) == {
        "hives": ("csv", "id:bigint site:string", [], 0),
        "events": ("json", "id:bigint at:struct<x:double>", ["partition_0", "partition_1"], 1),
        "harves": ("parquet", "id:bigint mass:double", ["jar"], 2),
        "scales": ("orc", "mass:double", [], 0),
        "hives_": ("avro", "id:bigint", [], 0),
    }
    assert findings(remote) == []
    assert crawl(s3_skep, f"s3://{bucket}/lake", "--database", "raw")["Summary"]["BytesRead"] == 0
    partition = s3_skep.glue().get_partition(DatabaseName="raw", TableName="harvests", PartitionValues=["a/b"])
    assert partition["Partition"]["StorageDescriptor"]["Location"] == f"s3://{bucket}/lake/harvests/jar=a%2Fb"
    missing = s3_skep.cli("crawl", "s3://no-such-bucket/x", "--database", "raw", check=False)
    assert missing.returncode == 1
    assert "no-such-bucket" in missing.stderr


def test_a_dry_run_explains_and_writes_nothing(lake):
    write(lake.root, {"t/day=1/a.csv": "id,zip\n1,73301\n2,00417\n"})
    printed = lake.skep.cli("crawl", lake.root, "--database", lake.db, "--dry-run").stdout
    assert "named key=value" in printed
    assert "'00417' on line 3 of day=1/a.csv fits no narrower type" in printed
    assert lake.names() == []
    assert lake.crawl()["Summary"]["TablesCreated"] == 1


def test_a_recrawl_reads_only_what_changed(lake):
    lake.crawl(DAY_ONE)
    summary = lake.crawl()["Summary"]
    assert (summary["FilesSampled"], summary["BytesRead"], summary["TablesUpdated"]) == (0, 0, 0)
    summary = lake.crawl({"t/day=2/a.csv": "id,count\n3,1\n"})["Summary"]
    assert (summary["FilesSampled"], summary["PartitionsAdded"]) == (1, 1)
    assert lake.table()["VersionId"] == "0"
    lake.glue.delete_partition(DatabaseName=lake.db, TableName="t", PartitionValues=["1"])
    assert lake.crawl()["Summary"]["PartitionsAdded"] == 1
    lake.glue.delete_table(DatabaseName=lake.db, Name="t")
    assert lake.crawl()["Summary"]["PartitionsAdded"] == 2


def test_a_large_table_is_sampled_in_every_partition(lake):
    files = {f"t/n={n}/{part}.csv": "id\n1\n" for n in range(2600) for part in "ab"}
    summary = lake.crawl(files | {"t/n=77/a.csv": "id\n1.5\n", "t/n=77/b.csv": "id\n"})["Summary"]
    assert 2600 <= summary["FilesSampled"] <= 2601
    assert summary["PartitionsAdded"] == len(lake.partitions()) == 2600
    assert lake.columns() == "id:double"
    late = write(lake.root, {"t/n=5/0.csv": "id,late\n1,x\n"}) / "t/n=5/0.csv"
    os.utime(late, (2**32, 2**32))
    assert lake.crawl()["Summary"]["FilesSampled"] == 1
    assert lake.columns() == "id:double late:string"


def test_a_recrawl_adds_and_widens_as_a_new_version(lake):
    lake.crawl(DAY_ONE)
    report = lake.crawl({"t/day=2/a.csv": "id,count,seen\n3,1.5,2024-03-01T10:00:00Z\n"})
    assert findings(report) == []
    table = lake.table()
    assert (table["VersionId"], columns_of(table)) == ("1", "id:bigint count:double seen:timestamp")
    assert columns_of(lake.partitions()["1"]) == columns_of(table)
    spark = json.loads(table["Parameters"]["spark.sql.sources.schema"])["fields"]
    assert [field["type"] for field in spark] == ["long", "double", "timestamp", "string"]
    assert "timestamp.formats" in table["StorageDescriptor"]["SerdeInfo"]["Parameters"]


def test_nested_fields_are_added_and_keep_their_spelling(lake):
    lake.crawl({"t/a.json": json_lines({"hiveId": 1, "at": {"Lat": 1}})})
    lake.crawl({"t/b.json": json_lines({"hiveId": 2, "at": {"Lat": 1.5, "tags": [], "n": 1}})})
    assert lake.columns() == "hiveid:bigint at:struct<Lat:double,tags:array<string>,n:bigint>"
    assert '"hiveId"' in lake.table()["Parameters"]["spark.sql.sources.schema"]
    assert "Spark only the first" in only(findings(lake.crawl({"t/c.json": json_lines({"HIVEID": 3, "at": None})})))


@pytest.mark.parametrize(
    ("first", "second", "message", "is_added"),
    [
        ("id,n\n1,4\n", "id,n\n3,7\n4,N/A\n", "has 'N/A' on line 3 in column 'n', which is bigint", True),
        ("id,n\n1,4\n", "id\n3\n", "lacks the column 'n'", True),
        ("id,n\n1,4\n", "n,id\n3,4\n", "has 'n' as column 1, where the table has 'id'", False),
        ("id,n\n1,4\n", "id;n\n3;4\n", "is separated by ';', not by ','", False),
        ("id,n\n1,4\n", "3,4\n5,6\n", "has no header", False),
        ("1,4\n", "id,n\n3,4\n", "starts with a header", False),
        ("id,n\n1,4\n", "Title\nid,n\n3,4\n", "has 2 lines above its data, where the table skips 1", False),
        ("id,n\n1,a\n", 'id,n\n3,"a,b"\n', "has quoted fields", False),
        ("id,n\n1,4\n", parquet(id=[1], n=[2]), "is parquet, not csv", False),
        (parquet(id=[1]), parquet(id=[1.5]), "declares column 'id' as double, not bigint", False),
        ('{"a": {"b": 1}}', '{"a": {"b": "x"}}', "has 'x' on line 1 in column 'a.b', which is bigint", True),
    ],
    ids=range(11),
)
def test_drift_leaves_the_table_as_it_is(lake, first, second, message, is_added):
    name = "a.csv" if second == "id\n3\n" else "a"
    lake.crawl({f"t/day=1/{name}": first})
    before = lake.table()
    write(lake.root, {f"t/day=2/{name}": second})
    assert f"day=2/{name} {message}" in only(findings(lake.crawl(), "DRIFT"))
    assert lake.table() == before
    assert ("2" in lake.partitions()) == is_added


def test_drift_is_repeated_without_reading_until_the_table_is_mended(lake):
    lake.crawl(DAY_ONE)
    lake.crawl({"t/day=2/a.csv": "id,count\n3,N/A\n"})
    again = lake.crawl()
    assert (again["Summary"]["Drift"], again["Summary"]["BytesRead"]) == (1, 0)
    assert lake.skep.cli("crawl", lake.root, "--database", lake.db, "--check", check=False).returncode == 6
    lake.edit(lambda table: table["StorageDescriptor"]["Columns"][1].update(Type="string"))
    assert findings(lake.crawl()) == []
    assert columns_of(lake.partitions()["2"]) == "id:bigint count:string"
    assert lake.crawl()["Summary"]["TablesUpdated"] == 0


def test_a_good_file_does_not_clear_a_bad_one_beside_it(lake):
    lake.crawl({f"t/day=1/{n}.csv": "id,n\n1,2\n" for n in range(150)})
    lake.crawl({"t/day=2/bad.csv": "n,id\n1,2\n"})
    for n in range(3):
        os.utime(write(lake.root, {f"t/day=2/{n}.csv": "id,n\n1,2\n"}) / f"t/day=2/{n}.csv", (2**32, 2**32))
    assert "bad.csv" in only(findings(lake.crawl(), "DRIFT"))
    assert list(lake.partitions()) == ["1"]


def test_a_users_edits_survive(lake):
    lake.crawl({"t/2024/a.json": json_lines({"id": 1, "n": 2, "secret": "x", "at": "2024-01-01 10:00:00"})})

    def edit(table):
        columns = table["StorageDescriptor"]["Columns"]
        columns[:] = [
            columns[0] | {"Comment": "the key"},
            columns[1] | {"Type": "int"},
            columns[3] | {"Type": "timestamp"},
        ]
        table["PartitionKeys"][0]["Name"] = "year"
        table["Parameters"]["owner"] = "ann"

    lake.edit(edit)
    record = {"id": 1, "n": 2**40, "secret": "y", "at": "2024-01-02 10:00:00", "more": True}
    report = lake.crawl({"t/2025/a.json": json_lines(record)})
    assert "not widened because a user set its type" in only(findings(report))
    table = lake.table()
    assert columns_of(table) == "id:bigint n:int at:timestamp more:boolean"
    assert table["StorageDescriptor"]["Columns"][0]["Comment"] == "the key"
    assert (table["PartitionKeys"][0]["Name"], table["Parameters"]["owner"]) == ("year", "ann")
    assert list(lake.partitions()) == ["2024", "2025"]


def test_log_changes_no_schema_until_it_is_lifted(lake):
    lake.run(DAY_ONE, SchemaChangePolicy={"UpdateBehavior": "LOG"})
    report = lake.run({"t/day=2/a.csv": "id,count,more\n3,1,x\n"})
    assert "update behaviour is LOG" in only(findings(report, "DRIFT"))
    assert (lake.columns(), len(lake.partitions())) == ("id:bigint count:bigint", 2)
    assert findings(lake.run(SchemaChangePolicy={"UpdateBehavior": "UPDATE_IN_DATABASE"})) == []
    assert lake.columns() == "id:bigint count:bigint more:string"


def test_new_folders_only_may_add_columns(lake):
    lake.run(DAY_ONE, RecrawlPolicy={"RecrawlBehavior": "CRAWL_NEW_FOLDERS_ONLY"})
    report = lake.run({"t/day=1/b.csv": "id,count\n1.5,1\n", "t/day=2/a.csv": "id,count,more\n3,1,x\n"})
    assert report["Summary"]["FilesSampled"] == 1
    assert lake.columns() == "id:bigint count:bigint more:string"


def test_vanished_data_follows_the_delete_behaviour(lake):
    files = DAY_ONE | {"t/day=2/a.csv": "id,count\n3,1\n", "u/a.csv": "id\n1\n"}
    lake.run(files)

    def remove():
        shutil.rmtree(lake.root / "t/day=2")
        shutil.rmtree(lake.root / "u")

    def marked():
        owners = (lake.partitions()["2"], lake.table("u"))
        return ["DEPRECATED_BY_CRAWLER" in owner.get("Parameters", {}) for owner in owners]

    remove()
    assert len(findings(lake.crawl(), "VANISHED")) == 2
    assert marked() == [False, False]
    lake.run()
    assert marked() == [True, True]
    lake.run(files)
    assert marked() == [False, False]
    remove()
    summary = lake.run(SchemaChangePolicy={"DeleteBehavior": "DELETE_FROM_DATABASE"})["Summary"]
    assert (summary["TablesDeleted"], summary["PartitionsDeleted"]) == (1, 1)
    assert (lake.names(), list(lake.partitions())) == (["t"], ["1"])


def test_a_failed_or_empty_listing_deletes_nothing(lake):
    lake.run(DAY_ONE, SchemaChangePolicy={"DeleteBehavior": "DELETE_FROM_DATABASE"})
    write(lake.root, {"t/day=2/" + "d/" * 120 + "a.csv": "id\n1\n"})
    shutil.rmtree(lake.root / "t/day=1")
    assert "nested more than" in lake.skep.cli("crawl", "--crawler", lake.db, check=False).stderr
    shutil.rmtree(lake.root)
    assert lake.skep.cli("crawl", "--crawler", lake.db, check=False).returncode == 1
    lake.root.mkdir()
    assert "stays in the catalog" in only(findings(lake.run(), "VANISHED"))
    assert list(lake.partitions()) == ["1"]


def test_a_partition_is_judged_where_it_is_registered(lake):
    lake.run(
        DAY_ONE | {"t/day=2/a.csv": "id,count\n3,1\n"}, SchemaChangePolicy={"DeleteBehavior": "DELETE_FROM_DATABASE"}
    )
    for day in "12":
        hidden = write(lake.root / f"t/_staged/{day}", {"a.csv": "id,count\n1,1\n"})
        moved = {"Values": [day], "StorageDescriptor": {"Location": f"file:{hidden}"}}
        lake.glue.update_partition(DatabaseName=lake.db, TableName="t", PartitionValueList=[day], PartitionInput=moved)
    shutil.rmtree(lake.root / "t/day=2")
    before = lake.partitions()
    assert findings(lake.run()) == []
    assert lake.partitions() == before


def test_files_that_cannot_be_catalogued_are_named(lake):
    report = lake.crawl(
        DAY_ONE
        | {
            "t/day=1/b.csv": b"\xff\xfei\0d\0",
            "t/day=2/a.parquet": parquet(id=[1])[:50],
            "t/day=3/a.csv": "id,count\n1,1\n",
            "t/day=3/draft.tmp": "x",
            "t/day=4/a.csv": "count,id\n1,1\n",
            "t/Day=3/a.csv": "id,count\n1,1\n",
            "t/stray.csv": "a,b\n1,2\n",
            "two/customers.csv": "id,name\n1,ann\n",
            "two/orders.csv": "order,total\n1,2.5\n",
        },
        "--exclude",
        "**.tmp",
    )
    assert (lake.names(), list(lake.partitions())) == (["t"], ["1", "3"])
    told = "\n".join(findings(report))
    for part in (
        "day=1/b.csv is UTF-16",
        "day=2/a.parquet starts as Parquet but has no footer",
        "day=3/draft.tmp is excluded, but engines read",
        "day=3/ has the same partition values as Day=3/",
        "day=4/a.csv has 'count' as column 1",
        "stray.csv is in no partition",
        "orders.csv has 'order' as column 1",
    ):
        assert part in told
    again = lake.crawl({}, "--exclude", "**.tmp")
    assert (again["Summary"]["BytesRead"], findings(again)) == (0, findings(report))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["ann,oslo\nbob,rome\n", "cy,bern\ndi,riga\n"], "col0:string col1:string"),
        (["to@x,city\nbob,rome\n", "to@x,city\ndi,riga\n"], "to@x:string city:string"),
        (["id,mass\n", "id,mass\n1,2.5\n"], "id:bigint mass:double"),
        ([",Day,n,N\n0,x,1,2\n"], "col0:bigint day_in_file:string n:bigint n_2:bigint"),
    ],
)
def test_headers_are_weighed_across_files(lake, files, expected):
    lake.crawl({f"t/day={n}/a.csv": text for n, text in enumerate(files)})
    assert lake.columns() == expected
    assert findings(lake.crawl({"t/day=9/a.csv": files[-1]})) == []


def test_grouping_options(lake):
    files = {"shop/eu/a.json": '{"a": 1}', "shop/us/a.json": '{"b": 1}', "logs/2024/web/a.csv": "a,b\n1,2\n"}

    def found(*options):
        tables = lake.crawl(files, "--dry-run", *options)["Tables"]
        return {table["Name"]: len(table["PartitionKeys"]) for table in tables}

    level = len(lake.root.parts)
    assert found() == {"logs": 2, "eu": 0, "us": 0}
    assert found("--combine", "--table-prefix", "X-") == {"x_logs": 2, "x_shop": 1}
    assert found("--table-level", str(level)) == {"logs": 2, "shop": 1}
    assert found("--table-level", str(level + 2)) == {"web": 0, "eu": 0, "us": 0}
    assert found("--exclude", "{logs,shop/[!u]?}/**") == {"us": 0}
    with pytest.raises(AssertionError, match="found 3 tables, more than the threshold of 2"):
        lake.run(Configuration='{"Version": 1.0, "CrawlerOutput": {"Tables": {"TableThreshold": 2}}}')
    assert lake.names() == []


def test_a_classifier_overrules_guesses(lake):
    classifier = {"Name": lake.db, "Delimiter": "~", "QuoteSymbol": "'", "Header": ["Who", "n"]}
    classifier |= {"CustomDatatypeConfigured": True, "CustomDatatypes": ["STRING", "INT"]}
    lake.glue.create_classifier(CsvClassifier=classifier)
    lake.crawl({"t/a.txt": "'a~b'~1\nc~2\n", "u/a.csv": "id,mass\n1,2.5\n"}, "--classifier", lake.db)
    assert (lake.columns(), lake.columns("u")) == ("who:string n:int", "id:bigint mass:double")
    assert lake.table()["StorageDescriptor"]["SerdeInfo"]["Parameters"]["quoteChar"] == "'"
    assert "skip.header.line.count" not in lake.table()["Parameters"]


def age_metadata(table):
    for file in table.glob("metadata/*"):
        os.utime(file, (0, 0))


def test_a_recrawl_does_not_follow_an_iceberg_commit_that_is_under_way(lake, private_skep):
    rows = pa.table({"id": [1, 2]})
    elsewhere = HiveCatalog("other", uri=private_skep.thrift_uri)
    original = elsewhere.create_table("default.t", rows.schema, location=f"file://{lake.root}/t")
    lake.crawl()
    original.append(rows)
    original.append(rows)
    lake.crawl()
    assert "/00001-" in lake.table()["Parameters"]["metadata_location"], "the newest file's base is committed"
    lake.crawl()
    assert "/00001-" in lake.table()["Parameters"]["metadata_location"]
    age_metadata(lake.root / "t")
    lake.crawl()
    assert "/00002-" in lake.table()["Parameters"]["metadata_location"]


def test_an_iceberg_table_is_followed_until_it_is_written_through_skep(lake, private_skep):
    warehouse = lake.root / "t"
    elsewhere = HiveCatalog("other", uri=private_skep.thrift_uri)
    rows = pa.table({"id": [1, 2]})
    original = elsewhere.create_table("default.t", rows.schema, location=f"file://{warehouse}")
    original.append(rows)
    here = HiveCatalog("here", uri=lake.skep.thrift_uri)
    assert findings(lake.crawl()) == []
    assert lake.names() == ["t"]
    assert here.load_table(f"{lake.db}.t").scan().to_arrow().num_rows == 2
    assert lake.crawl()["Summary"]["BytesRead"] == 0
    original.append(rows)
    age_metadata(warehouse)
    lake.crawl()
    here.load_table(f"{lake.db}.t").append(rows)
    for _ in range(3):
        original.append(rows.slice(1))
    age_metadata(warehouse)
    lake.crawl()
    assert here.load_table(f"{lake.db}.t").scan().to_arrow().num_rows == 6


def test_delta_and_hudi_are_not_plain_parquet(lake):
    data = parquet(id=[1])
    log = "_delta_log/00000000000000000000.json"
    files = {f"d/{log}": (SAMPLES / "delta.json").read_bytes(), "d/n=1/a.parquet": data, "t/a.parquet": data}
    report = lake.crawl(files | {"h/.hoodie/hoodie.properties": "a=b", "h/eu/a.parquet": data})
    assert lake.names() == ["d", "t"]
    assert (lake.columns("d"), lake.table("d")["Parameters"]["table_type"]) == ("id:bigint at:timestamp", "delta")
    assert "Hudi" in only(findings(report, "SKIPPED"))
    assert "now holds a delta table" in only(findings(lake.crawl({f"t/{log}": "{}"}), "DRIFT"))


def test_only_permitted_folders_are_read(lake, tmp_path):
    outside = write(tmp_path, {"secret/a.csv": "key,value\n1,2\n"})
    refused = lake.skep.cli("crawl", outside, "--database", lake.db, check=False)
    assert "--allow-path" in refused.stderr
    lake.root.mkdir()
    (lake.root / "link").symlink_to(outside / "secret")
    assert "is a link" in only(findings(lake.crawl()))
    assert lake.names() == []


@pytest.mark.parametrize(
    ("good", "drifted", "more_days"),
    [
        ("id,count\n1,40\n", "count,id\n50,3\n", 1),
        ("id,count\n1,40\n", "id;count\n3;50\n", 40),
        (parquet(id=pa.array([1], pa.int32())), parquet(id=["3"]), 1),
        (parquet(id=pa.array([1], pa.int32())), parquet(id=[3]), 1),
    ],
    ids=["order", "separator", "type", "wider type"],
)
def test_a_job_that_comes_before_the_crawl_registers_no_drifted_folder(lake, good, drifted, more_days):
    lake.crawl({"t/day=1/a": good})
    fit = {f"t/day={day}/a": good for day in range(3, 3 + more_days)}
    write(lake.root, fit | {"t/day=2/a": drifted, "t/late/a": good})
    job = {"name": lake.db, "sources": {"t": f"{lake.db}.t"}, "sql": "FROM t", "target": {"table": f"{lake.db}.out"}}
    lake.skep.cli("apply", "-", input=json.dumps({"jobs": [job]}))
    said = lake.skep.cli("run", lake.db, check=False).stdout
    assert "engines would misread it: day=2/a " in said
    assert f"Warning: in {lake.db}.t, folder 'late' is not read" in said
    assert set(lake.partitions()) == {"1", *map(str, range(3, 3 + more_days))}
    write(lake.root, {"t/day=2/a": good})
    lake.skep.cli("run", lake.db, "--bookmark", "disable")
    assert "2" in lake.partitions()


def test_a_job_reads_a_withheld_folder_without_showing_it_to_engines(lake):
    lake.crawl(DAY_ONE)
    lake.crawl({"t/day=2/a.csv": "count,id\n50,3\n"})
    write(lake.root, {"t/day=3/a.csv": "id,count\n4,60\n"})
    job = {"name": lake.db, "sources": {"t": f"{lake.db}.t"}, "sql": "FROM t", "target": {"table": f"{lake.db}.out"}}
    lake.skep.cli("apply", "-", input=json.dumps({"jobs": [job]}))
    for expected in 4, 0:
        assert json.loads(lake.skep.cli("run", lake.db, "--json").stdout)["Report"]["RowsOut"] == expected
    registered = lake.glue.get_partitions(DatabaseName=lake.db, TableName="t")["Partitions"]
    assert [partition["Values"] for partition in registered] == [["1"], ["3"]]
