"""A full, read-only or damaged disk, and an unreachable S3: a clear error, reads that work, and no restart."""

import errno
import resource
import subprocess
from pathlib import Path

import pytest

from support.hive import database
from support.loopback import CLOSED_URL, wait_until
from support.pipeline import LocalStore, Pipeline
from support.rest import Rest
from support.skep import PROJECT, Skep
from support.state import databases, fill, metric, overwrite, root_page

ENDLESS = "SELECT id, v, p FROM events WHERE id > (SELECT sum(hash(range)) FROM range(1000000000000))"
UNSHARE = ["unshare", "--user", "--map-root-user", "--mount"]


class OnOwnDisk(Skep):
    """Its data folder is a small tmpfs, in a mount namespace of its own."""

    mount_options = "size=4m"
    preparation = "true"  # a command that runs once it is mounted, as $0

    def command(self):
        self.data.mkdir(exist_ok=True)
        script = f'mount -t tmpfs -o {self.mount_options} tmpfs "$0" && {self.preparation} && exec "$@"'
        return [*UNSHARE, "sh", "-c", script, self.data, *super().command()]


class OnReadOnlyDisk(Skep):
    """Once `is_read_only` is set, it starts with its data folder mounted so, in a mount namespace of its own."""

    is_read_only = False

    def command(self):
        script = 'mount --bind -o ro "$0" "$0" && exec "$@"'
        return [*([*UNSHARE, "sh", "-c", script, self.data] if self.is_read_only else []), *super().command()]

    def make_writable(self):
        inside = ["nsenter", "--target", str(self.pid), "--user", "--mount", "--preserve-credentials"]
        subprocess.run([*inside, "mount", "-o", "remount,bind,rw", self.data], check=True)


@pytest.fixture
def on_own_disk(tmp_path):
    if subprocess.run([*UNSHARE, "mount", "-t", "tmpfs", "tmpfs", tmp_path], check=False).returncode:
        pytest.skip("this machine gives users no mount namespace")
    return OnOwnDisk(tmp_path)


def assert_only_writes_fail(server, cause):
    rest = Rest(server.http_port)
    for _ in range(2):
        status, _, message = rest.send("POST", "/v1/databases", {"Name": "lost", "Description": "x" * 2000}).fault()
        assert (status, "skep.db" in message, cause in message) == (500, True, True), message
    assert len(server.thrift().get_partitions("d", "t", -1)) == 300
    assert "300 partitions" in server.cli("check").stdout


def assert_has_recovered(server):
    server.thrift().create_database(database("after"))
    assert databases(server) == {"default", "d", "after"}
    server.cli("check")


def test_a_full_disk(on_own_disk, tmp_path):
    with on_own_disk as server:
        fill(server)
        ballast = Path(f"/proc/{server.pid}/root{server.data}/ballast")
        with pytest.raises(OSError, match=str(errno.ENOSPC)):
            ballast.write_bytes(bytes(5 << 20))
        assert_only_writes_fail(server, "disk is full")
        assert "disk is full" in server.cli("backup", tmp_path / "catalog.db", check=False).stderr
        ballast.unlink()
        assert_has_recovered(server)
        server.cli("backup", tmp_path / "catalog.db")


def test_a_start_on_a_full_disk_after_a_crash_in_a_run(on_own_disk, tmp_path):
    with Skep(tmp_path) as server:
        fill(server)
        line = Pipeline(server, LocalStore(server.lake), "default")
        job = line.job("out", ENDLESS)
        line.land((1, "a", "x"))
        server.glue().start_job_run(JobName=job)
        server.kill()
    server.data.rename(tmp_path / "crashed")
    on_own_disk.mount_options = "size=8m"
    on_own_disk.preparation = 'cp crashed/skep.db* "$0" && ! cat /dev/zero >"$0/ballast"'
    with on_own_disk as server:
        assert_only_writes_fail(server, "disk is full")
        server.cli("backup", tmp_path / "rescued.db")
        Path(f"/proc/{server.pid}/root{server.data}/ballast").unlink()
        wait_until(lambda: server.log().count("is ready") == 2, "the catalog to be opened anew")
        assert_has_recovered(server)
        assert server.glue().get_job_runs(JobName=job)["JobRuns"][0]["JobRunState"] == "FAILED"


def test_a_limit_on_the_size_of_files(private_skep):
    fill(private_skep)
    _, most = resource.prlimit(private_skep.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(
        private_skep.pid, resource.RLIMIT_FSIZE, ((private_skep.data / "skep.db-wal").stat().st_size, most)
    )
    assert_only_writes_fail(private_skep, "File too large")
    resource.prlimit(private_skep.pid, resource.RLIMIT_FSIZE, (most, most))
    assert_has_recovered(private_skep)


def test_a_disk_that_turns_read_only(start_skep, tmp_path):
    library, flag = tmp_path / "disk_fault.so", tmp_path / "read-only"
    source = PROJECT / "tests/support/disk_fault.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source], check=True)
    env = {"LD_PRELOAD": str(library), "DISK_READ_ONLY": str(flag), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    server = start_skep(env=env)
    fill(server)
    flag.touch()
    assert_only_writes_fail(server, "Read-only file system")
    server.kill()
    assert_only_writes_fail(server.start(), "Read-only file system")
    flag.unlink()
    assert_has_recovered(server)


@pytest.mark.usefixtures("on_own_disk")
@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_start_on_a_read_only_disk(tmp_path, ending):
    with OnReadOnlyDisk(tmp_path, "--webhook", CLOSED_URL, "--backup-to", tmp_path / "shelf") as server:
        fill(server)
        line = Pipeline(server, LocalStore(server.lake), "default")
        line.job("out")
        line.land((1, "a", "x"))
        getattr(server, ending)()
        server.is_read_only = True
        assert_only_writes_fail(server.start(), "Read-only file system")
        assert "Read-only file system" in server.cli("run", "default_out", check=False).stderr
        assert metric(server, "skep_failed_collectors") == 0
        server.cli("backup", tmp_path / "rescued.db")
        assert "300 partitions" in server.cli("check", tmp_path / "rescued.db").stdout

        server.make_writable()
        wait_until(lambda: server.log().count("is ready") == 3, "the catalog to be opened anew")
        assert_has_recovered(server)
        line.run("out")
        assert line.rows("out") == [(1, "a", "x")]


def test_a_read_only_disk_without_a_catalog(on_own_disk):
    on_own_disk.mount_options = "ro"
    with pytest.raises(RuntimeError, match=r"skep\.db.*Read-only file system"):
        on_own_disk.start()


def test_a_damaged_page(private_skep):
    server, file = private_skep, private_skep.data / "skep.db"
    fill(server)
    server.stop()
    page = root_page(file, "partitions")
    intact = overwrite(file, page, b"\xff" * 64)
    rest = Rest(server.start().http_port)
    for method, path in (("GET", "partitions"), ("PUT", "partitions/1000")):
        status, _, message = rest.send(method, f"/v1/databases/d/tables/t/{path}").fault()
        assert (status, "damaged; see `skep check` and `skep restore`" in message) == (500, True), message
    assert rest("GET", "/v1/databases/d/tables/t")["Table"]["Name"] == "t"
    assert server.cli("check", check=False).returncode == 1

    overwrite(file, page, intact)
    rest("PUT", "/v1/databases/d/tables/t/partitions/1000")
    assert len(server.thrift().get_partitions("d", "t", -1)) == 301
    assert_has_recovered(server)


def test_a_damaged_header_is_left_as_it_is(tmp_path):
    with Skep(tmp_path) as server:
        file = server.data / "skep.db"
    overwrite(file, 0, bytes(100))
    before = file.read_bytes()
    with pytest.raises(RuntimeError, match="damaged; see `skep check` and `skep restore`"):
        server.start()
    assert file.read_bytes() == before


def test_s3_goes_away_and_comes_back(s3_pipeline, s3_proxy):
    line, rows = s3_pipeline, [(1, "a", "one"), (2, "b", "two")]
    line.skep.env["AWS_MAX_ATTEMPTS"] = "1"
    line.set_grace(0)
    line.job("out")
    line.land(*rows)
    s3_proxy.answer = lambda _: None
    assert "s3://" in line.failure("out")
    s3_proxy.answer = lambda request: None if "x-amz-copy-source" in request.headers else s3_proxy.forward(request)
    assert "not yet published" in line.failure("out")

    line.skep.env["AWS_ENDPOINT_URL"] = CLOSED_URL
    client = line.skep.restart().thrift()
    assert client.get_table("d", "out").tableName == "out"
    Rest(line.skep.http_port)("POST", "/v1/databases", {"Name": "needs_no_files"})
    with pytest.raises(Exception, match="needs_a_folder"):
        client.create_database(database("needs_a_folder"))

    line.skep.env |= s3_proxy.env
    s3_proxy.answer = lambda _: None
    line.skep.restart()
    s3_proxy.answer = s3_proxy.forward
    wait_until(lambda: line.rows("out") == rows, "the publication")
    line.skep.thrift().create_database(database("needs_a_folder"))
    line.run("out")
    assert line.rows("out") == rows
