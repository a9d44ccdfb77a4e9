"""A job whose bookmark holds a million files, beside the cost of listing them."""

import json
import os
import subprocess
import time
from pathlib import Path

import report
from dataset import day
from metastores import memory
from settings import SKEP, Settings
from support.skep import Skep
from wire import expect

FILES_PER_DAY = 1_000
ROW = b'{"id": 1}\n'


def write_day(source: Path, number: int) -> None:
    """The files are links to one, since a million inodes take minutes to make and to delete."""
    folder = source / f"dt={day(number)}"
    folder.mkdir(parents=True)
    (folder / "0000.json").write_bytes(ROW)
    for file in range(1, FILES_PER_DAY):
        os.link(folder / "0000.json", folder / f"{file:04}.json")


def time_listing(source: Path) -> float:
    start = time.perf_counter()
    subprocess.check_call(["find", source, "-type", "f", "-printf", "%s %T@\n"], stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_run(skep: Skep, rows: int) -> float:
    start = time.perf_counter()
    run = json.loads(skep.cli("run", "copy", "--json", timeout=None).stdout)["Report"]
    expect(run["RowsOut"] == rows, f"{rows} rows, not {run['RowsOut']}")
    report.progress(f"{rows} rows: {run['PhaseMilliseconds']}")
    return time.perf_counter() - start


def measure(folder: Path, days: int) -> list[str]:
    with Skep(folder) as skep:
        source = skep.lake / "source"
        with report.step(f"write {days * FILES_PER_DAY:,} files"):
            for number in range(days):
                write_day(source, number)
            os.sync()
        table = {"location": str(source), "format": "json", "columns": {"id": "int"}, "partition_by": {"dt": "date"}}
        job = {"sources": {"t": {"table": "default.t"}}, "sql": "SELECT id FROM t", "target": {"table": "default.u"}}
        definitions = {"tables": [table | {"name": "default.t"}], "jobs": [job | {"name": "copy"}]}
        skep.cli("apply", "-", input=json.dumps(definitions))
        seconds = [time_run(skep, days * FILES_PER_DAY), time_run(skep, 0)]
        write_day(source, days)
        seconds += [time_run(skep, FILES_PER_DAY), time_listing(source)]
        ratio = seconds[2] / seconds[3]
        peak = report.megabytes(memory(skep, "VmHWM"))
        return [f"{days * FILES_PER_DAY:,}", *map(report.duration, seconds), report.times(ratio), peak]


def run(settings: Settings) -> None:
    if SKEP not in settings.servers:
        return
    report.heading("A large bookmark")
    report.table(
        ["Files", "First run", "Nothing new", f"{FILES_PER_DAY:,} new", "`find`", "New over `find`", "Server's peak"],
        [measure(settings.folder / str(days), days) for days in (10, 10 * settings.scale)],
    )
