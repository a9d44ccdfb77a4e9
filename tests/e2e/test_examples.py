"""Follows the examples of the manual that need no JVM. Those that are part of a topic's own tests are claimed there."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from textwrap import indent

import pytest
import yaml

from support.hive import table
from support.loopback import ACCESS_KEY, SECRET_KEY, wait_until
from support.manual import Reader, ShellSkep, example, outline
from support.rest import Rest
from support.skep import PROJECT
from support.snapshot import fill

ENDLESS = "SELECT * FROM events WHERE user_id > (SELECT sum(hash(range)) FROM range(1000000000000))"


@pytest.fixture
def reader(start_skep, minio, bucket):
    return Reader(start_skep("--allow-path", f"s3://{bucket}", env=minio.env), {"s3://lake/": f"s3://{bucket}/"})


@pytest.fixture
def put(minio, bucket):
    return lambda key, text: minio.put(bucket, key, text.encode())


@pytest.fixture
def clickstream(reader):
    """A reader who has crawled the demo's files."""
    generate = PROJECT / "examples/clickstream/generate"
    reader.shell(f"{generate} lake/raw 1 2026-02-16 2026-03-01 && skep crawl lake/raw --database raw")
    return reader


def shown(reader, *command):
    return json.loads(reader.skep.cli(*command, "--json").stdout)


def test_the_make_targets_have_recipes(skep):
    """CI runs the quick ones and the unit tests for real. pytest only collects here, so that it does not run itself."""
    scripts = [
        example("README.md", "make run"),
        example("jobs.md", "make demo"),
        example("benchmarks.md", "make bench >"),
        example("development.md", "make test PYTEST_ARGS"),
        example("development.md", "--record"),
    ]
    stand_ins = {
        ".tools/test/bin/pytest": f"{sys.executable} -m pytest --collect-only -q -o testpaths=tests/e2e/test_serve.py",
        "conformance -k my_scenario": "conformance/test_service.py",
        "&& build/sanitized/tests/unit/filter_test": "",
        "&& SKEP": "; SKEP",
        "> results.md": "",
    }
    dry = 'make() { MAKEFLAGS= command make --dry-run --no-builtin-rules MAKE=: "$@"; }\n'
    recipes = Reader(skep, stand_ins).shell(dry + "".join(scripts), cwd=PROJECT)
    for recipe in "build/skep serve", "examples/clickstream/demo", "tests/e2e -k rename -x", "run.py --sections thrift":
        assert recipe in recipes


def test_ways_to_serve(tmp_path, minio, bucket):
    stand_ins = {
        "s3://lake/": f"s3://{bucket}/",
        "/var/lib/skep": "state",
        "http://127.0.0.1:9000": minio.url,
        "KEY_ID=...": f"KEY_ID={ACCESS_KEY}",
        "ACCESS_KEY=...": f"ACCESS_KEY={SECRET_KEY}",
    }
    lines = [example("configuration.md", "skep serve"), *example("s3.md", "skep serve").split("\n\n")]
    for number, line in enumerate(lines):
        server = ShellSkep(tmp_path / str(number), "", {} if "AWS_ENDPOINT_URL" in line else minio.env)
        server.line = Reader(server, stand_ins).adapt(line)
        with server:
            server.thrift().create_table(table("default", f"t{number}"))
        assert f"warehouse/t{number}/" in minio.keys(bucket)


def test_serving_with_spark(tmp_path):
    """tests/interop/test_spark_cluster.py runs jobs. This one only shows that the options are taken."""
    server = ShellSkep(tmp_path, "", {})
    stand_ins = {"/opt/spark/bin/spark-submit": "/bin/false", "master:7077": "127.0.0.1:9"}
    server.line = Reader(server, stand_ins).adapt(example("spark.md", "skep serve"))
    with server:
        assert server.thrift().get_all_databases() == ["default"]


def test_import(tmp_path, private_skep, minio, bucket):
    fill(private_skep.thrift(), private_skep.lake, 8)
    serve, copy = example("import.md", "skep import").splitlines()
    with ShellSkep(tmp_path / "new", serve.partition("&")[0].replace("//lake", f"//{bucket}"), minio.env) as server:
        output = Reader(server, {"thrift://hive.example.com:9083": private_skep.thrift_uri}).shell(copy)
    assert outline(output) == outline(example("import.md", "LEFT OUT"))[:-1], "only Hive has ACID tables to skip"


def test_pyiceberg(skep, db):
    assert (db,) in Reader(skep).python(example("clients.md", "load_catalog"))["catalog"].list_namespaces()


def test_crawl(reader, put):
    put("raw/orders/day=2026-02-16/a.csv", "id,total,note\n1,10,5\n2,11,N/A\n")
    put("raw/orders/day=2026-02-17/a.csv", "id,total,note\n3,12.5,6\n")
    output = reader.shell(example("crawler.md", "skep crawl"))
    assert output.endswith(reader.adapt(example("crawler.md", "created raw.orders")))

    put("raw/payments/a.txt", "'Ann~Lee'~3\nBo~4\n")
    put("raw/scrap/a.tmp", "a,b\n1,2\n")
    crawlers = yaml.safe_load(example("crawler.md", "crawlers:"))
    crawlers["crawlers"][0]["classifiers"] = ["tildes"]
    reader.apply(example("crawler.md", "classifiers:") + yaml.safe_dump(crawlers))
    reader.shell("skep crawl --crawler landing")
    tables = {found["Name"]: found["StorageDescriptor"] for found in shown(reader, "tables", "raw")["TableList"]}
    assert list(tables) == ["orders", "payments"]
    assert [column["Name"] for column in tables["payments"]["Columns"]] == ["who", "amount"]


def test_definitions_and_repair(reader, put, minio, bucket):
    put("raw/orders/day=2026-01-03/a.csv", "order_id;total\n1;2.50\n")
    reader.save("lake.yaml", example("definitions.md", "databases:"))
    reader.shell(example("definitions.md", "skep plan"))
    [exported] = yaml.safe_load((reader.skep.root / "orders.yaml").read_text())["tables"]
    assert exported["columns"] == yaml.safe_load(example("definitions.md", "databases:"))["tables"][0]["columns"]

    minio.s3.delete_object(Bucket=bucket, Key="raw/orders/day=2026-01-03/a.csv")
    put("raw/orders/day=2026-02-17/a.csv", "x")
    put("raw/orders/day=2026-02-30/a.csv", "x")
    command, _, output = example("cli.md", "$ skep repair").partition("\n")
    assert reader.shell(command.removeprefix("$ ") + " 2>&1") == reader.adapt(output)


def test_rest_and_waiting_for_a_partition(reader):
    start = example("rest.md", "skep=http")
    assert json.loads(reader.shell(start).splitlines()[-1])["Partitions"][0]["Values"] == ["2026-02-16"]
    assert reader.shell(example("cli.md", "| jq")) == reader.adapt("s3://lake/events/dt=2026-02-16\n")

    waits = start.splitlines()[0] + "\n" + example("rest.md", "events?after"), example("cli.md", "--follow")
    with ThreadPoolExecutor() as pool:
        over_rest, on_the_command_line = (pool.submit(reader.shell, script) for script in waits)

        def both_have_seen_one():
            reader.shell("skep drop-partition raw.events dt=2026-02-16; skep add-partition raw.events dt=2026-02-16")
            return over_rest.done() and on_the_command_line.done()

        wait_until(both_have_seen_one, "the events")
    assert "ADD_PARTITION" in on_the_command_line.result()
    reply, expected = json.loads(over_rest.result()), json.loads(reader.adapt(example("rest.md", '{"Events"')))
    assert outline(json.dumps(reply | {"Events": reply["Events"][:1]})) == outline(json.dumps(expected))


def test_versions(reader):
    rest, tables = Rest(reader.skep.http_port), "/v1/databases/raw/tables"

    def events(kind, **parameters):
        columns = [{"Name": "id", "Type": kind}]
        return {"Name": "events", "StorageDescriptor": {"Columns": columns}, "Parameters": parameters}

    rest("POST", "/v1/databases", {"Name": "raw"})
    rest("POST", tables, events("string"))
    for version in *map(events, ["tinyint", "smallint", "int", "bigint"]), events("bigint", owner_team="growth"):
        rest("PUT", f"{tables}/events", version)
    _, _, diff, restored = map(json.loads, reader.shell(example("versions.md", "curl")).splitlines())
    assert diff == json.loads(example("versions.md", '"Changes"'))
    assert restored["Table"]["StorageDescriptor"]["Columns"][0]["Type"] == "int"


def test_filters(client, db):
    keys = "region:string", "day:date", "shop:int"
    client.create_table(table(db, "t", keys=" ".join(keys)))
    for values in ["eu", "2024-02-10", "1"], ["eu", "2024-03-01", "5"], ["us", "2024-02-10", "2"]:
        client.append_partition(db, "t", values)
    found = [
        [partition.values[2] for partition in client.get_partitions_by_filter(db, "t", line, -1)]
        for line in example("thrift.md", "between").splitlines()
    ]
    assert found == [["1"], ["5", "2"]]


def test_jobs(clickstream, put):
    reader, pipeline = clickstream, example("jobs.md", "jobs:")
    reader.save("pipeline.yaml", pipeline)
    reader.shell(example("jobs.md", "skep apply"))
    assert len(shown(reader, "partitions", "curated.events")["Partitions"]) == 2

    reader.apply(example("jobs.md", "rulesets:") + example("jobs.md", "compactions:"))
    assert reader.shell("skep evaluate event_checks --with users=raw.users").count("PASS") == 2
    assert len(Rest(reader.skep.http_port)("GET", "/v1/compactions")["Compactions"]) == 1

    reader.shell("skep jobs --delete curate_events")
    put("pipeline.yaml", pipeline)
    reader.python(example("jobs.md", "glue.create_job"))
    report = shown(reader, "run-report", "curate_events", "--wait")["Report"]
    assert report["Partitions"] == ["event_date=2026-03-01"]

    reader.shell("skep run curate_events --bookmark disable")
    reader.shell(example("commits.md", "skep compact"))
    files = {entry["Values"][0]: entry for entry in shown(reader, "partitions", "curated.events")["Partitions"]}
    assert [files[day]["Parameters"]["numFiles"] for day in ("2026-02-16", "2026-03-01")] == ["1", "3"]

    job = {"name": "endless", "sources": {"events": "raw.events"}, "sql": ENDLESS, "target": {"table": "curated.none"}}
    reader.apply(yaml.safe_dump({"jobs": [job]}))
    run = re.search(r"\d+", reader.shell("skep run endless --no-wait"))[0]
    reader.shell(example("jobs.md", "skep stop").replace("12", run))
    wait_until(lambda: shown(reader, "run-report", run)["JobRunState"] == "STOPPED", "the stop")


def test_quality_rules(clickstream):
    sql = "SELECT DISTINCT * REPLACE (replace(event_type, 'purchase', 'buy') AS event_type), 1 AS device_id FROM events"
    job = {"name": "gated", "sources": {"events": "raw.events", "users": "raw.users"}, "sql": sql}
    job |= {"quality": example("quality.md", "Rules = ["), "target": {"table": "raw.gated"}}
    clickstream.apply(yaml.safe_dump({"jobs": [job]}))
    assert len(shown(clickstream, "run", "gated")["Report"]["Rules"]) == 5


def test_dirty_values(reader, put):
    row = {"user_id": 1, "event_ts": "2026-02-16 10:00:00"}
    put("raw/a.json", "\n".join(map(json.dumps, [*[row] * 6, row | {"user_id": 1.5}, row | {"event_ts": "soon"}])))
    definitions = """
        tables:
          - name: default.raw
            location: s3://lake/raw
            format: json
            columns: {user_id: bigint, event_ts: timestamp}
        jobs:
          - name: clean
            sql: SELECT * FROM raw
            target: {table: default.clean}
            sources:
              raw:
                table: default.raw\n"""
    reader.apply(definitions)
    message = reader.adapt(example("reading-and-writing.md", "is not a whole number")).removesuffix(" ...\n")
    assert message in reader.shell("! skep run clean 2>&1")
    reader.apply(definitions + indent(example("reading-and-writing.md", "resolve:"), " " * 16))
    report = shown(reader, "run", "clean")["Report"]
    assert (report["RowsOut"], report["RowsRejected"], len(report["Casts"])) == (7, 1, 1)
