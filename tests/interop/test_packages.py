"""skep as users install it: built once from a clone of the last commit, which is deleted before anything is run."""

import os
import re
import shutil
import subprocess

import pytest

from machine import Machine
from support.loopback import wait_until
from support.manual import example, page_text
from support.skep import PROJECT, TOOLS, run_skep

PAGE = page_text("operations.md")
AS_PACKAGE = example("operations.md", "make deb")
UNDER_PREFIX = example("operations.md", "make install")
ENABLE = example("operations.md", "systemctl enable")
ALLOW_FOLDER = example("operations.md", "ReadWritePaths")
SHOW_LOG = example("operations.md", "journalctl")

CRAWL_AND_RUN = """
mkdir -p /srv/lake/raw/events/day=1
printf '{"id": 1}\\n{"id": 2}\\n' >/srv/lake/raw/events/day=1/a.json
cat >/tmp/job.yaml <<END
jobs:
  - name: copy
    sources: {events: {table: raw.events}}
    sql: SELECT * FROM events
    quality: Rules = [RowCount = 2]
    target: {table: raw.copy, location: /srv/lake/copy, partition_by: [day]}
END
skep crawl /srv/lake/raw --database raw
skep apply /tmp/job.yaml
skep run copy
test "$(head -c 4 /srv/lake/copy/day=1/*.parquet)" = PAR1
"""

# It needs a JVM that compiles, Python workers, Snappy's native library from /tmp, and the installed Python files.
RUN_ON_SPARK = """
cat >>/etc/default/skep <<END
SKEP_SPARK_SUBMIT=/opt/spark/bin/spark-submit
SKEP_SPARK_MASTER=local[1]
SKEP_SPARK_CONF=spark.ui.enabled=false
SPARK_HOME=/opt/spark
SPARK_LOCAL_IP=127.0.0.1
SPARK_LOCAL_HOSTNAME=127.0.0.1
END
systemctl restart skep
cat >/srv/lake/script.py <<END
from pyspark.sql import SparkSession
rows = SparkSession.builder.getOrCreate().read.parquet("/srv/lake/copy").rdd
print("the sum is", rows.map(lambda row: row.id).sum())
END
curl --fail --retry 30 --retry-connrefused http://127.0.0.1:9084/ --header 'X-Amz-Target: AWSGlue.CreateJob' \\
    --data '{"Name": "script", "Role": "r", "Command": {"Name": "glueetl", "ScriptLocation": "/srv/lake/script.py"}}'
skep run script
skep run-report script --json
"""


def shell(script, folder, **variables):
    environment = os.environ | {"SKEP_TOOLS": str(TOOLS)} | variables
    result = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the package in build/, and with what `make install` staged in staged/."""
    folder = tmp_path_factory.mktemp("built")
    checkout = folder / "checkout"
    shell(f"git clone --quiet --depth 1 {PROJECT.as_uri()} checkout", folder)
    shell(AS_PACKAGE.splitlines()[0], checkout)
    shell(UNDER_PREFIX.splitlines()[0].removeprefix("sudo"), checkout, DESTDIR=str(folder / "staged"))
    (folder / "build").mkdir()
    shutil.move(next(checkout.glob("build/*.deb")), folder / "build")
    shutil.rmtree(checkout)
    return folder


@pytest.fixture
def machine(tmp_path, built):
    if os.geteuid():
        pytest.skip("booting systemd in a container takes root")
    with Machine(tmp_path) as booted:
        shutil.copytree(built, booted.shared, symlinks=True, copy_function=os.link, dirs_exist_ok=True)
        yield booted


def wait_for_service(machine):
    wait_until(lambda: "default" in machine.run("skep databases", check=False), "the service", pause=0.1)


def service(machine, name):
    return machine.run(f"systemctl show --value --property {name} skep")


def check_service(machine):
    wait_for_service(machine)
    machine.run(ALLOW_FOLDER)
    wait_for_service(machine)
    machine.run(CRAWL_AND_RUN)
    assert machine.run("stat --format %U:%a /srv/lake/copy/day=1/*.parquet") == "skep:660"
    status = machine.run(f"cat /proc/{service(machine, 'MainPID')}/status")
    assert re.search(r"CapBnd:\s+0+\n.*NoNewPrivs:\s+1\nSeccomp:\s+2\n", status, re.DOTALL)
    wait_until(lambda: "kind=job name=copy state=SUCCEEDED" in machine.run(SHOW_LOG), "the log", pause=0.1)
    assert machine.run("systemctl is-enabled skep") == "enabled"
    assert machine.run("systemd-analyze verify --man=no skep.service 2>&1") == ""
    machine.run("systemd-analyze security --threshold=20 skep")


def test_the_package_serves_under_systemd_and_keeps_the_state(machine):
    install = AS_PACKAGE.splitlines()[1]
    machine.run(install)
    check_service(machine)
    assert machine.run("stat --format %a /etc/default/skep") == "600"

    machine.run("install -d -o skep /srv/closed; echo SKEP_ALLOW_PATH=/srv/lake,/srv/closed >>/etc/default/skep")
    before = service(machine, "MainPID")
    machine.run(f"{install} --reinstall")
    wait_for_service(machine)
    assert service(machine, "MainPID") not in (before, "0")
    machine.run(
        "sed 's/copy/closed/g; s,lake/closed,closed/t,' /tmp/job.yaml >/tmp/closed.yaml; skep apply /tmp/closed.yaml"
    )
    assert "Read-only file system" in machine.run("skep run closed 2>&1", check=False)

    machine.run(f"kill -9 {service(machine, 'MainPID')}")
    wait_for_service(machine)
    assert "day=1" in machine.run("skep partitions raw.copy")

    assert "the sum is 3" in machine.run(RUN_ON_SPARK)

    machine.run("dpkg --purge skep")
    assert service(machine, "ActiveState") == "inactive"
    assert machine.run("find /etc/systemd /usr/lib/skep -name skep.service -o -name skep", check=False) == ""
    machine.run("test -s /var/lib/skep/skep.db")


def test_an_install_under_a_prefix_serves_under_systemd(machine):
    machine.run("cp -r staged/usr/local /usr")
    assert machine.run(UNDER_PREFIX.splitlines()[1]) == run_skep("--version").stdout.strip()
    machine.run(ENABLE)
    check_service(machine)


def test_what_is_installed_and_uninstalled(built, tmp_path):
    prefix = built / "staged/usr/local"
    files = files_in(prefix)
    for name in re.findall(r"`((?:bin|lib|share)/[^`]+)`", PAGE):
        assert any(file.startswith(name) for file in files), name
    python = {file for file in files_in(PROJECT / "engine/spark/python") if "__pycache__" not in file}
    assert files_in(prefix / "lib/skep/python") == python != set()
    assert "Stichting DuckDB Foundation" in (prefix / "share/doc/skep/copyright").read_text()
    version = shell("bin/skep --version", prefix).split()[1]
    assert f"\n## {version}\n" in (prefix / "share/doc/skep/CHANGELOG.md").read_text()

    shutil.copytree(prefix, tmp_path / "opt/a b", symlinks=True, copy_function=os.link)
    (tmp_path / "opt/a b/bin/other").touch()
    shell(f"make uninstall PREFIX='/opt/a b' DESTDIR={tmp_path}", PROJECT)
    assert files_in(tmp_path) == {"opt/a b/bin/other"}


def test_the_package_depends_on_every_library_that_it_loads(built):
    depends = set(re.findall(r"(?:^|, )([\w.+-]+)", shell("dpkg-deb --field build/*.deb Depends", built)))
    sections = shell("readelf --dynamic staged/usr/local/lib/skep/{skep,libduckdb.so}", built)
    libraries = set(re.findall(r"\(NEEDED\).*\[(.*)\]", sections))
    assert {"libsqlite3.so.0", "libstdc++.so.6"} <= libraries
    owners = shell("dpkg --search " + " ".join(f"'*/{library}'" for library in libraries), built)
    for library in libraries:
        assert depends & set(re.findall(rf"^([^:\n]+):.*/{re.escape(library)}$", owners, re.MULTILINE)), library
