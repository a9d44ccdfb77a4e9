"""The slips of a first day: each message names the cause and the next step."""

import json
import re
from urllib.request import Request, urlopen

import pytest

from support.lakes import parquet, write
from support.loopback import HOST
from support.skep import Skep, run_skep

JOB = """\
jobs:
  - name: {db}_clean
    sources:
      orders: {db}.orders
    sql: SELECT id, total FROM orders
    quality: Rules = [ IsComplete "id" ]
    schedule: 0 3 29 2 *
    target:
      table: {db}.clean
"""


def said(result):
    return result.stdout + result.stderr


def refusal(skep, *arguments, **options):
    result = skep.cli(*arguments, check=False, **options)
    assert result.returncode, said(result)
    return result.stderr


@pytest.fixture
def job(skep, db):
    """The text of a job on the crawled table `orders`."""
    skep.cli("crawl", write(skep.lake / db, {"orders/day=1/a.csv": "id,total\n1,2.5\n"}), "--database", db)
    return JOB.format(db=db)


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("crwal", "Did you mean `skep crawl`?"),
        ("server", "Did you mean `skep serve`?"),
        ("keys list", "Did you mean `skep key`?"),
        ("desc raw", "Did you mean `skep describe`?"),
        ("launch", "`skep serve` starts the server"),
        ("x" * 1000, "`skep --help` lists them"),
        ("serve --warehose=x", "Did you mean --warehouse?"),
        ("run nightly --dryrun", "Did you mean --dry-run?"),
        ("crawl s3://lake/raw --db raw", "It takes --database, --crawler"),
        ("apply -f lake.yaml", "Example:  skep apply lake.yaml"),
        ("crawl s3://lake/raw", "--database is missing"),
        ("crawl --database raw", "LOCATION is missing"),
    ],
    ids=lambda text: text[:20],
)
def test_a_slip_on_the_command_line_gets_one_line_of_advice(line, advice):
    result = run_skep(*line.split(), check=False)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert advice in result.stderr


def test_the_usual_other_spellings_work(skep, db, job):
    assert run_skep("version").stdout == run_skep("--version").stdout
    assert skep.cli("apply", "-", "--dry-run", input=job).stdout == skep.cli("plan", "-", input=job).stdout
    assert db not in skep.cli("jobs").stdout


def test_a_database_without_a_location_says_where_it_lies(skep, db):
    skep.cli("apply", "-", input=f"databases: [{{name: {db}_new}}]")
    [line] = [line for line in skep.cli("databases").stdout.splitlines() if line.startswith(f"{db}_new ")]
    assert "(in the warehouse)" in line


def test_a_mistyped_name_gets_the_right_one(skep, db, job, tmp_path):
    file = write(tmp_path, {"job.yaml": job}) / "job.yaml"
    skep.cli("apply", file)
    assert f"Did you mean {db}?" in refusal(skep, "tables", f"x{db}")
    assert f"Did you mean {db}.orders?" in refusal(skep, "partitions", f"x{db}.orders")
    assert f"Did you mean {db}.orders?" in refusal(skep, "describe", f"{db}.Order")
    assert f"`skep tables {db}` lists" in refusal(skep, "describe", f"{db}.nothing_like_it")
    assert "A table is named DB.TABLE" in refusal(skep, "describe", "orders")
    assert f"Did you mean {db}_clean?" in refusal(skep, "run", f"{db}_claen")
    assert f"`skep apply {file}`" in refusal(skep, "run", file)
    assert refusal(skep, "describe", f"{db}.orders", "day=9").count("\n") == 1
    skep.cli("jobs", "--delete", f"{db}_clean")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("0 3 29 2 *", "*/5 * * * *", 'Quote a value that starts with * or &, as in "*/5 * * * *"'),
        ("0 3 29 2 *", "daily", "-:7: schedule 'daily' is not valid"),
        ("IsComplete", "IsComplet", "-:6: quality rules"),
        ("    quality", "     quality", "Line this key up"),
        ("    target", "   target", "Line this up"),
        ("  - name", "    name", "start each item with '- '"),
        ("SELECT id, total FROM orders", ",", "Quote a value that starts with a sign"),
    ],
)
def test_a_slip_in_a_file_is_explained_at_its_line(skep, right, wrong, message):
    assert message in refusal(skep, "plan", "-", input=JOB.format(db="raw").replace(right, wrong))


def test_an_unknown_type_gets_the_usual_ones(skep):
    text = "tables: [{name: default.t, format: csv, columns: {id: long}}]"
    assert "string, bigint, int, double" in refusal(skep, "plan", "-", input=text)


@pytest.mark.parametrize(
    ("right", "wrong", "when_applied", "when_run"),
    [
        (".orders", ".order", ".order does not exist, and runs fail until", ".order does not exist"),
        ("table: ", "table: new_", "add it under `databases`", "add it under `databases`"),
        ("FROM orders", "FROM raw.orders", "Applied", "only the job's sources, by their names there (orders)"),
        ('"id"', '"idd"', "Applied", "names 'idd', but the SQL returns no such column"),
    ],
)
def test_a_dry_run_finds_what_would_fail_a_job(skep, db, job, right, wrong, when_applied, when_run):
    assert "note:" not in skep.cli("plan", "-", input=job).stdout
    assert when_applied in skep.cli("apply", "-", input=job.replace(right, wrong)).stdout
    result = skep.cli("run", f"{db}_clean", "--dry-run", check=False)
    assert when_run in result.stderr
    assert "0 files" not in result.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "id,total\n1,2\n", "stray.xlsx": b"PK\3\4\0\0"},
        {"a": parquet(id=[1], total=[2]), "stray.crc": b"\0\1"},
    ],
    ids=["csv", "parquet"],
)
def test_a_stray_file_comes_with_the_way_round_it(skep, db, files):
    folder = write(skep.lake / db / "orders", files)
    assert "start its name with _" in skep.cli("crawl", folder, "--database", db).stdout
    skep.cli("apply", "-", input=JOB.format(db=db))
    assert "start its name with _" in refusal(skep, "run", f"{db}_clean")
    [stray] = folder.glob("stray.*")
    stray.rename(folder / f"_{stray.name}")
    assert ": 1 row" in skep.cli("run", f"{db}_clean").stdout


def test_a_crawl_says_where_files_should_lie(skep, db):
    root = write(skep.lake / db, {f"t/{folder}/a.csv": "id,n\n1,2\n" for folder in ("day=1", "day=2", "3")})
    (root / "empty").mkdir()
    assert "no query reads it: the table's files lie in day=VALUE/" in said(skep.cli("crawl", root, "--database", db))
    assert "check its spelling" in refusal(skep, "crawl", root / "empty", "--database", db)


def test_the_wrong_port_folder_or_shell_is_pointed_out(tmp_path):
    with Skep(tmp_path / "skep", env={"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}) as server:
        assert "where skep serves" in refusal(server, "crawl", "s3://lake/raw", "--database", "raw")
        thrift = {"SKEP_URL": f"http://{HOST}:{server.thrift_port}"}
        assert "not its Thrift port" in run_skep("databases", env=thrift, check=False).stderr
        made = server.cli("key", "create", "me", "--role", "admin", "--data", tmp_path / "typo")
        assert "this key does not guard it" in made.stderr
        server.cli("backup", tmp_path / "catalog.db")
        assert "stop that first" in refusal(server, "restore", tmp_path / "catalog.db", "--data", server.data)


def test_a_mistyped_prefix_fails_a_crawl_but_a_crawler_may_wait_for_files(s3_skep, minio, bucket, db):
    minio.put(bucket, "raw/orders/a.csv", b"id,n\n1,2\n")
    for target in ("rwa/", "raw/orders/a.csv"):
        targets = (f"s3://{bucket}/raw/", f"s3://{bucket}/{target}")
        assert "check its spelling" in refusal(s3_skep, "crawl", *targets, "--database", db)
    assert db not in s3_skep.cli("databases").stdout
    s3_skep.cli("apply", "-", input=f"crawlers: [{{name: {db}, database: {db}, targets: [s3://{bucket}/landing/]}}]")
    for options in ((), ("--dry-run",)):
        assert "holds no files" in s3_skep.cli("crawl", "--crawler", db, *options).stdout


def test_runs_and_versions_name_the_client_that_made_them(skep, db, job):
    skep.cli("apply", "-", input=job)
    skep.cli("run", f"{db}_clean")
    for name in (db, f"{db}_clean"):
        assert [run["StartedBy"] for run in json.loads(skep.cli("runs", name, "--json").stdout)["JobRuns"]] == ["cli"]
    for client, source in (("console", "console"), ("job", "rest")):
        request = Request(f"{skep.url}/v1/jobs/{db}_clean/runs", b"{}", {"X-Skep-Client": client})
        with urlopen(request) as reply:
            run = json.load(reply)["JobRunId"]
        assert json.loads(skep.cli("run-report", run, "--wait", "--json").stdout)["StartedBy"] == source
    skep.cli("jobs", "--delete", f"{db}_clean")


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_plan_shows_a_rename_where_files_do_not_notice_it(skep, db, format):
    text = f"tables: [{{name: {db}.t, format: {format}, columns: {{id: int, sum: int}}, partition_by: {{dt: date}}}}]"
    skep.cli("apply", "-", input=text)
    plan = skep.cli("plan", "-", input=text.replace("sum: int", "total: bigint").replace("dt:", "day:")).stdout
    columns = {
        "csv": ["~ column name sum -> total", "~ column total int -> bigint"],
        "json": ["- column sum int", "+ column total bigint"],
    }
    changes = [" ".join(line.split()) for line in plan.splitlines() if re.match(r" +[-+~]", line)]
    assert changes == [*columns[format], "~ partition key name dt -> day"]
    assert ("! column sum is removed" in plan) == (format == "json")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1;7\n2;1,5\n3;\n4;-1.234,25", "has decimal commas in 'total', such as '1,5' on line 3"),
        ("1;-\n2;1,5\n3;NULL", "has decimal commas in 'total'"),
        ("1;1,250\n2;1,250,000.5", "has commas between thousands in 'total', such as '1,250' on line 2"),
        ("1;1,250\n2;3,100", "has commas that may mark decimals or thousands in 'total'"),
        ("1.200;1,5\n7;2", "so the points in 'id', such as '1.200' on line 2, may mark thousands"),
        ("1.200;1.5", None),
        ("1;1,5\n2;red,green", None),
        ("1;1,2,3", None),
    ],
)
def test_a_crawl_explains_numbers_with_commas(skep, db, rows, message):
    report = skep.cli("crawl", write(skep.lake / db, {"t/a.csv": f"id;total\n{rows}\n"}), "--database", db).stdout
    assert message in report if message else "engine:" not in report


def test_a_job_on_decimal_commas_is_led_to_the_right_sum(skep, db):
    root = write(skep.lake / db, {"orders/a.csv": "id;total\n1;1,5\n2;1.000,25\n"})
    [remedy] = re.findall(r"CAST\(.* AS DOUBLE\)", skep.cli("crawl", root, "--database", db).stdout)

    def dry_run(value):
        skep.cli("apply", "-", input=JOB.format(db=db).replace("id, total FROM", f"{value} AS id FROM"))
        return said(skep.cli("run", f"{db}_clean", "--dry-run", check=False))

    for value in ("sum(total)", "total * 2", "total > 1"):
        message = dry_run(value)
        assert remedy in message and "TINYINT" not in message
    for value in ("total::DOUBLE", "total::DECIMAL(9, 2)"):
        assert "a number has a comma" in dry_run(value)
    assert "1001.75" in dry_run(f"sum({remedy.replace('(x', '(total')})")
    pinned = skep.cli("export", f"{db}.orders").stdout.replace("total: string", "total: double")
    skep.cli("apply", "-", "--force", input=pinned)
    assert "or declare the column a string and use replace()" in dry_run("sum(total)")
    skep.cli("jobs", "--delete", f"{db}_clean")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("id,v\n1,NULL\n2,3\n", "if it means NULL, declare the type"),
        ("id,v\n1, 2.5\n", "no number with spaces around it"),
        ("id,v\n1,007\n", "(a leading zero marks a code)"),
        ("id,v\n1,01.03.2026\n", "strptime()"),
        ("id,v\n1,$1.50\n", "numbers only as -1234.5"),
    ],
)
def test_a_crawl_says_why_a_column_is_a_string(skep, db, text, advice):
    assert advice in skep.cli("crawl", write(skep.lake / db, {"t/a.csv": text}), "--database", db).stdout


def test_one_column_of_decimal_commas_is_not_cut_in_silence(skep, db):
    crawl = ("crawl", write(skep.lake / db, {"t/a.csv": "price\n1,5\n2,25\n"}), "--database", db, "--dry-run")
    assert "may be one column with decimal commas" in skep.cli(*crawl).stdout
    skep.cli("apply", "-", input=f"classifiers: [{{name: {db}, delimiter: ';', single_column: true}}]")
    assert "has decimal commas in 'price'" in skep.cli(*crawl, "--classifier", db).stdout


def test_a_job_finds_bare_folders_after_their_keys_are_named(skep, db):
    root = write(skep.lake / db, {"orders/2026/01/a.csv": "id,total\n1,2\n"})
    skep.cli("crawl", root, "--database", db)
    named = skep.cli("export", f"{db}.orders").stdout.replace("partition_0", "year").replace("partition_1", "month")
    assert "skipped" not in skep.cli("apply", "-", input=named + JOB.format(db=db)).stdout
    write(root, {"orders/2026/02/a.csv": "id,total\n2,2\n"})
    assert ": 2 rows" in skep.cli("run", f"{db}_clean").stdout
    assert "year=2026/month=02" in skep.cli("partitions", f"{db}.orders").stdout


def test_a_table_in_anothers_folder_is_pointed_out_and_not_read(skep, db):
    root = write(
        skep.lake / db, {f"{folder}/a.csv": "id,total\n1,2\n" for folder in ("orders", "orders/old", "orders2")}
    )
    report = skep.cli("crawl", root, "--database", db).stdout
    assert report.count("engine:") == 1 and "engine: old/ is not part of this table" in report
    skep.cli("apply", "-", input=JOB.format(db=db))
    output = skep.cli("run", f"{db}_clean").stdout
    assert "folder 'old/' is another table's, and is not read" in output
    assert ": 1 row" in output


def test_a_failed_gate_shows_a_value_at_fault(skep, db, job):
    skep.cli("apply", "-", input=job.replace('IsComplete "id"', 'ColumnValues "total" > 3'))
    assert "0 of 1 rows comply (0); '2.5' does not" in skep.cli("run", f"{db}_clean", check=False).stdout


def test_a_drop_leaves_the_files(skep, db, job):
    assert "--cascade" in refusal(skep, "drop", db)
    assert f"Did you mean {db}.orders?" in refusal(skep, "drop", f"{db}.order")
    skep.cli("drop", f"{db}.orders")
    assert "created" in skep.cli("crawl", skep.lake / db, "--database", db).stdout
    skep.cli("drop", db, "--cascade")
    assert db not in skep.cli("databases").stdout.split()
    assert (skep.lake / db / "orders/day=1/a.csv").exists()


def test_nothing_mistyped_passes_for_nothing_to_show(skep, db, job):
    assert "--kind is one of job," in refusal(skep, "runs", "--kind", "jobs")
    assert "no event has the type" in refusal(skep, "events", "--follow", "--type", "ADD_PARTITON")
    [crawl] = json.loads(skep.cli("runs", db, "--json").stdout)["JobRuns"]
    assert "1 table created" in skep.cli("run-report", crawl["Id"]).stdout


def test_a_name_stands_for_its_latest_run(skep, db, job):
    crawler = f"crawlers: [{{name: {db}_c, database: {db}, targets: [{skep.lake / db}]}}]\n"
    skep.cli("apply", "-", input=crawler + job)
    assert f"`skep crawl --crawler {db}_c`" in refusal(skep, "run", f"{db}_c")
    assert "has not run" in refusal(skep, "crawl-report", f"{db}_c")
    skep.cli("crawl", "--crawler", f"{db}_c")
    for command in ("crawl-report", "run-report"):
        assert f"unchanged {db}.orders" in skep.cli(command, f"{db}_c").stdout
    assert "enable, disable or pause" in refusal(skep, "run", f"{db}_clean", "--bookmark", "off")
    run = json.loads(skep.cli("run", f"{db}_clean", "--json").stdout)["Id"]
    assert f"run {run} is not running" in refusal(skep, "stop", f"{db}_clean")
    assert "no job or crawler" in refusal(skep, "stop", "nothing_like_it")


def test_a_restore_into_a_new_folder_by_default_says_so(skep, tmp_path):
    skep.cli("backup", tmp_path / "catalog.db")
    assert "restore again with --data" in skep.cli("restore", "catalog.db", cwd=tmp_path).stdout


def test_a_compaction_that_cannot_work_is_refused_and_harms_nothing(skep, db, job):
    for options in ((), ("--schedule", "0 3 29 2 *")):
        assert "only to Parquet" in refusal(skep, "compact", f"{db}.orders", *options)
    assert not json.loads(skep.cli("runs", f"{db}.orders", "--json").stdout)["JobRuns"]
    files = dict.fromkeys(("outer/a", "outer/b", "outer/inner/c"), parquet(id=[1]))
    root = write(skep.lake / db, files)
    skep.cli("crawl", root, "--database", db)
    result = skep.cli("compact", f"{db}.outer", check=False)
    assert "has files there" in result.stderr and "Nothing to do" not in result.stdout
    assert all((root / name).exists() for name in files)
