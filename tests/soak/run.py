"""Runs the workers against a server that is killed at random for the first half, and watched in the second."""

import argparse
import os
import secrets
import shutil
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPException
from pathlib import Path
from random import Random

from thrift.transport.TTransport import TTransportException

from soak.workers import Crawls, Events, Increments, Jobs, Nuisance, Partitions, Tables, Tally, Worker, expect
from support.pipeline import LocalStore, Pipeline
from support.skep import Skep

MB = 1 << 20
# What each measure may grow by, once caches have filled: a share of itself, and an amount.
ALLOWANCES = {"memory in MB": (0.1, 4), "open files": (0, 12), "threads": (0, 8)}
LONGEST_LOG_MB = 130


class Soak:
    def __init__(self, folder: Path, seed: int, seconds: float, watches_threads: bool = False) -> None:
        self.seed, self.seconds, self.watches_threads = seed, seconds, watches_threads
        sanitizer = {"TSAN_OPTIONS": f"log_path={folder.resolve()}/race", "G_SLICE": "always-malloc"}
        self.skep = Skep(folder, "--grace", "2", "--event-retention", "120", env=sanitizer if watches_threads else {})
        self.is_up, self.is_over = threading.Event(), threading.Event()
        self.kills = 0
        self.samples: list[dict[str, float]] = []

    def hire(self) -> list[Worker]:
        skep, seed, tally = self.skep, self.seed, Tally()
        # DuckDB's library is not instrumented, so the sanitizer cannot see how its threads take turns.
        jobs = Jobs("curated", Pipeline(skep, LocalStore(skep.lake)), seed, threads=1 if self.watches_threads else 2)
        return [
            jobs,
            *(Partitions(name, skep, seed) for name in ("thrift_1", "thrift_2", "glue_1", "glue_2")),
            *(Increments(name, skep, seed, tally) for name in ("count_1", "count_2")),
            *(kind(kind.__name__.lower(), skep, seed) for kind in (Tables, Crawls, Nuisance, Events)),
        ]

    def drive(self, worker: Worker) -> None:
        is_in_doubt = False
        while not self.is_over.wait(worker.pause):
            self.is_up.wait()
            kills, was_up = self.kills, self.is_up.is_set()
            try:
                if is_in_doubt or worker.kills_seen != kills:
                    worker.hang_up()
                    worker.check()
                is_in_doubt, worker.kills_seen = False, kills
                worker.step()
            except (ConnectionError, HTTPException, TTransportException):
                if was_up and self.kills == kills:
                    raise
                is_in_doubt = True
        worker.hang_up()
        worker.check()
        worker.finish()
        worker.hang_up()

    def kill(self) -> None:
        self.is_up.clear()
        self.kills += 1
        self.skep.kill()
        self.skep.start()
        self.is_up.set()

    def sample(self) -> dict[str, float]:
        process = Path(f"/proc/{self.skep.pid}")
        return {
            "memory in MB": self.skep.memory("RssAnon") / MB,
            "open files": len(os.listdir(process / "fd")),
            "threads": len(os.listdir(process / "task")),
            "log in MB": (self.skep.data / "skep.db-wal").stat().st_size / MB,
        }

    def conduct(self, drivers: list[Future[None]]) -> None:
        random, start = Random(self.seed), time.monotonic()
        longest_life = min(self.seconds / 8, 15)
        next_kill = random.uniform(0, longest_life)
        while (now := time.monotonic() - start) < self.seconds and not any(driver.done() for driver in drivers):
            expect(self.skep.running, "the server has ended by itself")
            if now >= self.seconds / 2:
                self.samples.append(self.sample())
            elif now >= next_kill:
                self.kill()
                next_kill = time.monotonic() - start + random.uniform(0, longest_life)
            time.sleep(0.1)

    def judge_growth(self) -> list[str]:
        quarter = len(self.samples) // 4
        expect(quarter, "the soak was too short to measure")
        lines = []
        for measure, (share, amount) in ALLOWANCES.items():
            values = [sample[measure] for sample in self.samples]
            medians = [statistics.median(values[n * quarter : (n + 1) * quarter]) for n in range(4)]
            _, early, _, late = medians
            lines.append(f"{measure}, through the second half: {', '.join(f'{median:.1f}' for median in medians)}")
            # A short run is still filling its caches, and the sanitizer keeps a history of every thread.
            if measure == "memory in MB" and (self.watches_threads or self.seconds < 120):
                share = 1
            expect(late <= early * (1 + share) + amount, f"it grows: {lines[-1]}")
        longest = max(sample["log in MB"] for sample in self.samples)
        expect(longest < LONGEST_LOG_MB, f"the log reached {longest:.0f} MB")
        return [*lines, f"largest log in MB: {longest:.1f}"]

    def judge_remains(self) -> None:
        races = sorted(self.skep.root.glob("race.*"))
        expect(not races, "".join(race.read_text() for race in races)[:20_000])
        errors = [line for line in self.skep.log().splitlines() if "level=error" in line]
        expect(not errors, "\n".join(errors[:20]))
        with closing(sqlite3.connect(self.skep.data / "skep.db")) as state:
            expect(state.execute("PRAGMA integrity_check").fetchall() == [("ok",)], "the state file is damaged")

    def run(self) -> Counter[str]:
        """Returns how much was done, or raises the first fault."""
        with self.skep:
            workers = self.hire()
            self.is_up.set()
            with ThreadPoolExecutor(len(workers)) as pool:
                drivers = [pool.submit(self.drive, worker) for worker in workers]
                try:
                    self.conduct(drivers)
                finally:
                    self.is_over.set()
                    self.is_up.set()
            for worker, driver in zip(workers, drivers, strict=True):
                if fault := driver.exception():
                    raise AssertionError(f"{worker.name} failed after {self.kills} kills") from fault
        self.judge_remains()
        counts = sum((worker.counts for worker in workers), Counter(kills=self.kills))
        print(", ".join(f"{count} {what}" for what, count in sorted(counts.items())))
        print("\n".join(self.judge_growth()))
        return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--threads", action="store_true", help="$SKEP is built with ThreadSanitizer")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="skep-soak-"))
    print(f"seed {options.seed}, for {options.seconds:.0f} seconds, in {folder}", file=sys.stderr)
    Soak(folder, options.seed, options.seconds, options.threads).run()
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
