"""A new user's way from a messy lake to a scheduled, guarded and restored pipeline, read through Trino."""

import datetime
import gzip
import re
from urllib.request import urlopen

from support.lakes import json_lines, parquet
from support.skep import Skep

HEADER = "Order ID;Customer ID;Total\r\n"
MESSY = {
    "orders/dt=2026-03-01/export.csv": f"\ufeff{HEADER}1;10;12.50\r\n;;\r\n2;11;7\r\n;;\r\n",
    "orders/dt=2026-03-01/_SUCCESS": "",
    "orders/dt=2026-03-01/empty.csv": "",
    "orders/DT=2026-03-02/EXPORT.CSV": f"{HEADER}3;10;3.25\r\n",
    "orders/2026-03-03/export.csv": f"{HEADER}99;10;1\r\n",
    "orders/README.md": "# Orders\n",
    "Customers/all.tsv": "Customer report\n\nid\tcountry\n10\tDE\n11\tFR\n",
    "events/2026/03/01/a.json.gz": gzip.compress(json_lines({"id": 1, "who": 10}).encode()),
    "events/2026/03/02/a.json": json_lines({"id": 2, "who": "guest", "via": "ad"}),
    "products/part-0.parquet": parquet(sku=["A"]),
    "products/part-1.parquet": parquet(sku=["B"], colour=["red"]),
    ".DS_Store": b"\0\0\1",
}
PIPELINE = """\
databases:
  - name: curated
jobs:
  - name: clean_orders
    sources:
      orders: raw.orders
      customers: raw.customers
    sql: SELECT order_id, total, country, CAST(dt AS DATE) AS day FROM orders LEFT JOIN customers ON customer_id = id
    quality: Rules = [ IsPrimaryKey "order_id", ColumnValues "total" > 0 ]
    target:
      table: curated.orders
      partition_by: [day]
"""
CURATED = "SELECT order_id, total, country, day FROM hive.curated.orders ORDER BY 1"


def test_from_a_messy_lake_to_a_restored_pipeline(tmp_path, minio, trino_server):
    bucket = minio.new_bucket()

    def put(key, body):
        minio.put(bucket, f"raw/{key}", body.encode() if isinstance(body, str) else body)

    def refusal(*arguments):
        result = skep.cli(*arguments, check=False)
        assert result.returncode, result.stdout
        return result.stdout + result.stderr

    for key, body in MESSY.items():
        put(key, body)
    with Skep(tmp_path / "skep", warehouse=f"s3://{bucket}/warehouse", env=minio.env) as skep:
        trino = trino_server.use_thrift(skep.thrift_uri)

        # Crawl, and pin a schema under tidier names.
        report = skep.cli("crawl", f"s3://{bucket}/raw", "--database", "raw").stdout
        assert sorted(re.findall(r"^created raw\.(\w+)", report, re.M)) == ["customers", "events", "orders", "products"]
        assert "2026-03-03/ is in no partition" in report
        assert trino.sql("SELECT who, via FROM hive.raw.events ORDER BY id") == [("10", None), ("guest", "ad")]
        skep.cli("apply", "-", input=skep.cli("export", "raw.orders").stdout.replace(" id:", "_id:"))
        assert re.search(r"Pinned +yes", skep.cli("describe", "raw.orders").stdout)

        # A job with a gate, which the spreadsheet's empty rows do not trip.
        skep.cli("apply", "-", input=PIPELINE)
        first = skep.cli("run", "clean_orders").stdout
        assert "Wrote curated.orders: 3 rows" in first
        assert "folder '2026-03-03' is not read" in first

        # Break the data in three ways, and mend it.
        late = "orders/dt=2026-03-04/export.csv"
        put(late, f"{HEADER}4;11;5\r\n".replace(";", ","))
        assert "is separated by ',', not by ';'" in refusal("run", "clean_orders")
        assert "2026-03-04" not in skep.cli("partitions", "raw.orders").stdout
        put(late, f"{HEADER}4;11;N/A\r\n")
        assert f"{late}, line 2, column total (double): 'N/A' is not a number" in refusal("run", "clean_orders")
        put(late, f"{HEADER}4;11;-5\r\n")
        assert 'FAIL  ColumnValues "total" > 0' in refusal("run", "clean_orders")
        put(late, f"{HEADER}4;11;5\r\n")
        assert "Wrote curated.orders: 1 row" in skep.cli("run", "clean_orders").stdout

        # Schedule it, for a day that will not come during the test; query it; open the console.
        month = (datetime.date.today().month + 5) % 12 + 1
        skep.cli("apply", "-", input=f"{PIPELINE}    schedule: 0 6 1 {month} *\n")
        assert f"-{month:02}-01 06:00:00" in skep.cli("jobs").stdout
        rows = [(1, 12.5, "DE", 1), (2, 7.0, "FR", 1), (3, 3.25, "DE", 2), (4, 5.0, "FR", 4), (5, 1.0, "DE", 5)]
        rows = [(*row, datetime.date(2026, 3, day)) for *row, day in rows]
        assert trino.sql(CURATED) == rows[:4]
        with urlopen(f"{skep.url}/") as page:
            assert page.headers.get_content_type() == "text/html"

        # Make a key.
        key = skep.cli("key", "create", "me", "--role", "admin", "--data", skep.data).stdout.strip()
        assert "SKEP_KEY=ID:SECRET" in refusal("jobs")
        skep.env["SKEP_KEY"] = key

        # Back up, run once more, and go back to the backup: the last rows still arrive once.
        skep.cli("backup", tmp_path / "catalog.db")
        put("orders/dt=2026-03-05/export.csv", f"{HEADER}5;10;1\r\n")
        skep.cli("run", "clean_orders")
        skep.stop()
        skep.cli("restore", tmp_path / "catalog.db", "--data", skep.data)
        skep.start()
        assert "skep reconcile" in refusal("run", "clean_orders")
        listed = skep.cli("reconcile")
        assert (listed.stdout, "--redo" in listed.stderr) == ("curated.orders\n", True)
        skep.cli("reconcile", "curated.orders", "--redo")
        assert "Wrote curated.orders: 1 row" in skep.cli("run", "clean_orders").stdout
        assert trino.sql(CURATED) == rows
