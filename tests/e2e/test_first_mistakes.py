"""The slips of a first day: each message names the cause and the next step."""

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
    assert "check its spelling" in said(skep.cli("crawl", root / "empty", "--database", db))


def test_the_wrong_port_folder_or_shell_is_pointed_out(tmp_path):
    with Skep(tmp_path / "skep", env={"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}) as server:
        assert "where skep serves" in refusal(server, "crawl", "s3://lake/raw", "--database", "raw")
        thrift = {"SKEP_URL": f"http://{HOST}:{server.thrift_port}"}
        assert "not its Thrift port" in run_skep("databases", env=thrift, check=False).stderr
        made = server.cli("key", "create", "me", "--role", "admin", "--data", tmp_path / "typo")
        assert "this key does not guard it" in made.stderr
        server.cli("backup", tmp_path / "catalog.db")
        assert "stop that first" in refusal(server, "restore", tmp_path / "catalog.db", "--data", server.data)
