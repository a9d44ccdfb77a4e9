"""The demo's lake, and on top of it something of everything that the console shows."""

import json
import subprocess
from urllib.parse import quote

from support.loopback import safe_environment
from support.rest import Rest, definition
from support.skep import BINARY, PROJECT, Skep

DEMO = PROJECT / "examples/clickstream"
HTML = '<img src=x onerror="document.title=1"><b>bold</b>'
HTML_NAME = "<i onclick=x>a&b</i>/#?%"
NESTED = "struct<name:string,address:struct<city:string,geo:array<struct<lat:double,lon:decimal(9,6)>>>>"


def serve_demo(folder):
    """Runs the demo, and returns a server of what it left."""
    environment = safe_environment() | {"SKEP": str(BINARY)}
    subprocess.run([DEMO / "demo", folder], env=environment, check=True, stdout=subprocess.DEVNULL)
    return Skep(folder, "--allow-path", folder / "raw")


def apply(skep, **definitions):
    file = skep.root / "more.yaml"
    file.write_text(json.dumps(definitions))
    skep.cli("apply", file)


def job(name, sql, target, **more):
    sources = {"users": {"table": "raw.users", "bookmark": False}}
    return {"name": name, "sources": sources, "sql": sql, "target": {"table": f"curated.{target}"}} | more


def add_pipelines(skep):
    raw = skep.root / "raw"
    users = {"user_id": "bigint", "country": "string"}
    apply(
        skep,
        tables=[{"name": "shop.members", "location": "s3://lake/members", "format": "parquet", "columns": users}],
        crawlers=[{"name": "landing", "database": "raw", "targets": [str(raw)], "schedule": "cron(0 6 1 1 ? 2100)"}],
        jobs=[
            job("countries", "FROM users", "countries", quality='Rules = [ RowCount > 0, IsUnique "country" ]'),
            job(HTML_NAME, f"SELECT CAST('{HTML}' || country AS INT) AS c FROM users", "odd", description=HTML),
            job("endless", "SELECT country FROM users, range(10000000000000) r(n) WHERE hash(n) = user_id", "never"),
        ],
    )
    skep.cli("crawl", "--crawler", "landing")
    (raw / "users/more.csv").write_text("user_id,country\nN/A,NO\n")
    skep.cli("crawl", "--crawler", "landing", check=False)
    (raw / "users/more.csv").rename(skep.root / "more.csv")
    for name in ("countries", HTML_NAME):
        assert skep.cli("run", name, check=False).returncode == 1


def add_tables(rest):
    rest("POST", "/v1/databases", {"Name": "shop", "Description": "Orders, as the shop's backend writes them"})
    tables = "/v1/databases/shop/tables"
    columns = f"id:int customer:{NESTED} tags:map<string,array<int>> total:double"
    orders = definition("orders", f"{columns} fax:string", "day:date shop:int", Parameters={"stale_after": "1s"})
    rest("POST", tables, orders)
    orders = definition("orders", columns.replace("id:int", "id:bigint") + " coupon:string", "day:date shop:int")
    orders["Parameters"] = {"stale_after": "1s"}
    orders["StorageDescriptor"]["Columns"][0]["Comment"] = "Unique across shops"
    rest("PUT", f"{tables}/orders", orders, headers={"X-Skep-Author": "ci"})
    counts = {"numRows": "1000", "numFiles": "40", "totalSize": "2000000"}
    partitions = [
        {"Values": [f"2026-02-{day:02}", str(shop)], "Parameters": counts} for day in range(1, 13) for shop in range(10)
    ]
    rest("POST", f"{tables}/orders/batch-create-partitions", {"PartitionInputList": partitions[:100]})
    rest("POST", f"{tables}/orders/batch-create-partitions", {"PartitionInputList": partitions[100:]})
    measures = {"MinimumValue": 1, "MaximumValue": 120000, "NumberOfNulls": 0, "NumberOfDistinctValues": 120000}
    data = {"Type": "LONG", "LongColumnStatisticsData": measures}
    statistics = {"ColumnName": "id", "ColumnType": "bigint", "AnalyzedTime": 1, "StatisticsData": data}
    assert not rest("PUT", f"{tables}/orders/statistics", {"ColumnStatisticsList": [statistics]})["Errors"]

    rest("POST", tables, definition("wide", " ".join(f"c{number:04}:int" for number in range(5000))))
    odd = definition(HTML_NAME, Description=HTML, Parameters={HTML: HTML}, location="javascript:alert(1)")
    odd["StorageDescriptor"]["Columns"] = [{"Name": HTML_NAME, "Type": "string", "Comment": HTML}]
    rest("POST", tables, odd)


def furnish(skep):
    """Returns the address of every page, by a name for it."""
    rest = Rest(skep.http_port)
    add_tables(rest)
    add_pipelines(skep)

    def run(name, back=0):
        return f"#/runs/{rest('GET', '/v1/runs', name=name)['JobRuns'][back]['Id']}"

    orders = "#/databases/shop/tables/orders"
    return {
        "home": "#/",
        "attention": "#/attention",
        "search": "#/search?text=user",
        "database": "#/databases/shop",
        "table": "#/databases/curated/tables/events",
        "nested": orders,
        "wide": "#/databases/shop/tables/wide?column=c4&page=2",
        "html": f"#/databases/shop/tables/{quote(HTML_NAME, safe='')}",
        "partitions": f"{orders}/partitions?filter=shop%20%3C%205",
        "versions": f"{orders}/versions",
        "lineage": "#/databases/curated/tables/events/lineage",
        "jobs": "#/jobs",
        "job": "#/jobs/curate_events",
        "crawlers": "#/crawlers",
        "crawler": "#/crawlers/landing",
        "runs": "#/runs",
        "run": run("curate_events", back=1),
        "gate": run("countries"),
        "failure": run(HTML_NAME),
        "crawl": run("landing"),
        "evaluation": run("curated.events"),
        "compaction": run("curated.events", back=1),
        "preview": run("build_sessions"),
        "nowhere": "#/no/such/page",
    }
