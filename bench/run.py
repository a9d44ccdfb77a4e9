"""Measures skep beside the servers that it replaces, and prints Markdown tables. See docs/benchmarks.md."""

import argparse
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

import access_section
import backup_section
import bookmark_section
import commit_section
import crawl_section
import features_section
import glue_section
import jobs_section
import planning_section
import repair_section
import report
import scale_section
import spark_section
import thrift_section
from settings import JOB_MEGABYTES, SERVERS, Settings

SECTIONS: dict[str, Callable[[Settings], None]] = {
    "thrift": thrift_section.run,
    "scale": scale_section.run,
    "features": features_section.run,
    "glue": glue_section.run,
    "access": access_section.run,
    "planning": planning_section.run,
    "bookmark": bookmark_section.run,
    "repair": repair_section.run,
    "crawl": crawl_section.run,
    "crawl-minio": crawl_section.run_on_minio,
    "commit": commit_section.run,
    "backup": backup_section.run,
    "jobs": jobs_section.run,
    "jobs-large": jobs_section.run_large,
    "spark": spark_section.run,
}
ON_REQUEST = ("jobs-large",)


def names_among(known: Collection[str]) -> Callable[[str], tuple[str, ...]]:
    def parse(text: str) -> tuple[str, ...]:
        names = tuple(text.split(","))
        if unknown := [name for name in names if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return names

    return parse


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    usual = ",".join(name for name in SECTIONS if name not in ON_REQUEST)
    add("--sections", type=names_among(SECTIONS), default=usual, help="what to measure")
    add("--servers", type=names_among(SERVERS), default=",".join(SERVERS), help="what to measure it on")
    add(
        "--calls",
        type=re.compile,
        default=".",
        help="a regular expression that picks rows of thrift, glue and features",
    )
    add("--warm-up-rounds", type=int, default=8, help="rounds of calls before the timed ones")
    add("--rounds", type=int, default=5, help="timed rounds of calls; in glue, seconds of load")
    add("--job-megabytes", type=int, default=JOB_MEGABYTES, help="the JSON lines that a job reads")
    add("--scale", type=int, default=100, help="the large catalog of features, as a multiple of the small one")
    add("--folder", type=Path, default="/var/tmp", help="a folder on the disk to measure")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.job_megabytes) < 1 or arguments.warm_up_rounds < 0:
        parser.error("--rounds and --job-megabytes must be at least 1, and --warm-up-rounds at least 0")
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    return arguments


def describe_machine(folder: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = subprocess.check_output(["df", "--output=fstype", folder], text=True).split()[-1]
    return (
        f"{os.process_cpu_count()} cores of {model[1] if model else os.uname().machine}, {gibibytes:.0f} GiB, "
        f"Linux {os.uname().release}, {file_system}. Load average at the start: {os.getloadavg()[0]:.2f}."
    )


def main() -> None:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are stopped and folders removed
    report.paragraph(describe_machine(arguments.folder))
    for name in arguments.sections:
        with (
            report.step(f"the {name} section"),
            tempfile.TemporaryDirectory(prefix="skep-bench-", dir=arguments.folder.resolve()) as folder,
        ):
            os.chmod(folder, 0o755)  # under root, PostgreSQL runs as another user
            SECTIONS[name](
                Settings(
                    Path(folder),
                    arguments.servers,
                    arguments.calls,
                    arguments.warm_up_rounds,
                    arguments.rounds,
                    arguments.job_megabytes,
                    arguments.scale,
                )
            )


if __name__ == "__main__":
    main()
