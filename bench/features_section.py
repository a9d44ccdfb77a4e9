"""Every feature through every interface, on a small catalog beside Hive and on a large one, ranked worst first."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import report
from company import CLICKS, HOME, ORDERS, WIDE, Company
from features import Feature, features
from floors import Floors, measure_bandwidth, measure_floors
from interfaces import (
    CLI,
    CONSOLE,
    GLUE,
    NOTHING,
    REST,
    THRIFT,
    Cost,
    Http,
    median_cost,
    time_command,
    time_thrift,
    time_thrift_once,
)
from metastores import TITLES, Metastore, metastore, time_restart
from object_features import object_features
from settings import SKEP, Settings
from support.apache_hive import ApacheHive
from support.loopback import safe_environment
from support.skep import Skep
from upheavals import UPHEAVALS, Waits, bystanders
from wire import Arguments, Connections, encode, expect

HIVE = "hive4"  # the faster of the two in nearly every row of the Thrift section
FASTER_THAN_HIVE = 5
ABOVE_FLOOR = 2
MOST_GROWTH = 2
WARM_UPS = 2
SWEEP_SECONDS = 25
IMPORT = "Import it all into a new skep"
START_UP = "Start, and get a table"


@dataclass(frozen=True)
class Measure:
    seconds: float
    floor: float
    work: int = 1
    """How many times its work at scale 1 it did."""


@dataclass
class Results:
    measures: dict[tuple[str, str], Measure] = field(default_factory=dict)
    waits: dict[str, Waits] = field(default_factory=dict)


@dataclass(frozen=True)
class Machine:
    floors: Floors
    bytes_per_second: float

    def floor(self, cost: Cost, writes: bool = False, read: int = 0) -> float:
        moving = (cost.size + read) / self.bytes_per_second
        return cost.trips * self.floors.round_trip + moving + writes * self.floors.commit


def longest_list(reply: Any) -> int:
    if isinstance(reply, list):
        return len(reply)
    members = reply.values() if isinstance(reply, dict) else vars(reply).values()
    return max(len(member) for member in members if isinstance(member, list | dict))


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Session:
    """One loaded server, and what has been measured on it."""

    def __init__(self, settings: Settings, machine: Machine, server: Metastore, company: Company) -> None:
        self.settings, self.machine, self.server, self.company = settings, machine, server, company
        self.results = Results()

    def wants(self, title: str) -> bool:
        return bool(self.settings.calls.search(title))

    def record(self, title: str, interface: str, measure: Measure) -> None:
        self.results.measures[title, interface] = measure
        report.progress(f"{title}, {interface}: {report.duration(measure.seconds)}")

    def over_thrift(self, connections: Connections, feature: Feature, method: str, calls: list[Arguments]) -> Cost:
        passes = 1 if feature.writes else WARM_UPS + 1

        def is_right(result: Any) -> bool:
            return feature.items is None or longest_list(result) == feature.items

        return [time_thrift(connections, method, calls, is_right) for _ in range(passes)][-1]

    def over_http(self, feature: Feature, fetch: Callable[[int], tuple[Cost, Any]]) -> Cost:
        costs, replies = zip(*map(fetch, range(feature.calls)), strict=True)
        if feature.items is not None:
            expect({feature.items} == set(map(longest_list, replies)), f"{feature.items} items from {feature.title}")
        return median_cost(costs[1:])

    def costs(self, connections: Connections, feature: Feature) -> Iterator[tuple[str, Cost]]:
        if thrift := feature.thrift:
            calls = [thrift(n)[1] for n in range(feature.calls)]
            yield THRIFT, self.over_thrift(connections, feature, thrift(0)[0], calls)
        if not isinstance(skep := self.server, Skep):
            if page := feature.on_hive:
                each = (self.over_thrift(connections, feature, method, [sent] * feature.calls) for method, sent in page)
                yield THRIFT, sum(each, NOTHING)
            return
        with Http(skep.http_port) as http:
            if glue := feature.glue:
                yield GLUE, self.over_http(feature, lambda n: http.glue(*glue(n)))
            if rest := feature.rest:
                yield REST, self.over_http(feature, lambda n: http.rest(*rest(n)))
            if targets := feature.console:

                def load(n: int) -> tuple[Cost, None]:
                    return sum((http.send("GET", target)[0] for target in targets(n)), NOTHING), None

                yield CONSOLE, self.over_http(feature, load)
        if cli := feature.cli:
            yield CLI, self.over_http(feature, lambda n: time_command(skep, *cli(n)))

    def curl_seconds(self) -> float:
        """What any command pays to start and ask."""
        if not isinstance(self.server, Skep):
            return 0
        command = ["curl", "--silent", "--fail", f"{self.server.url}/healthz"]
        times = (seconds_of(lambda: subprocess.check_output(command, env=safe_environment())) for _ in range(9))
        return statistics.median(times)

    def time_features(self, lake: Path) -> None:
        starting = self.curl_seconds()
        definitions = self.company.tables * len(encode("create_table", [self.company.table(HOME, WIDE)]))
        with Connections(self.server.thrift_port) as connections:
            writes = [
                time_thrift_once(connections, "set_aggr_stats_for", [request]) for request in self.company.statistics()
            ]
            cost = sum(writes, NOTHING)
            floor = sum(self.machine.floor(each, writes=True) for each in writes)
            self.record(f"Set statistics of {len(ORDERS):,} partitions", THRIFT, Measure(cost.seconds, floor))
            if isinstance(self.server, ApacheHive):
                self.server.analyze()
            os.sync()
        for feature in features(self.company, lake) + object_features(self.company, lake):
            with Connections(self.server.thrift_port) as connections, self.excusing_hive(feature.title):
                for interface, cost in self.costs(connections, feature) if self.wants(feature.title) else ():
                    floor = self.machine.floor(cost, feature.writes, definitions * feature.reads_tables)
                    floor += starting * (interface == CLI)
                    self.record(feature.title, interface, Measure(cost.seconds, floor, feature.work))

    @contextmanager
    def excusing_hive(self, title: str) -> Iterator[None]:
        """A row that Hive cannot answer is judged by its floor alone."""
        try:
            yield
        except Exception as error:
            if isinstance(self.server, Skep):
                raise
            report.paragraph(f"Hive failed at {title}: {error!r:.200}")

    def time_start_up(self) -> None:
        seconds = time_restart(self.server, "spare", HOME)
        self.record(START_UP, THRIFT, Measure(seconds, self.machine.floors.round_trip))

    def time_upheavals(self) -> None:
        for upheaval in UPHEAVALS:
            with Connections(self.server.thrift_port) as connections:
                arguments = upheaval.arguments(connections)
                with bystanders(self.server.thrift_port, self.company) as waits:
                    cost = time_thrift_once(connections, upheaval.method, arguments)
                    if upheaval is UPHEAVALS[-1] and isinstance(self.server, Skep):
                        time.sleep(SWEEP_SECONDS)  # the partitions of both drops are deleted afterwards
            self.results.waits[upheaval.title] = waits
            work = self.company.scale if upheaval.grows else 1
            self.record(upheaval.title, THRIFT, Measure(cost.seconds, self.machine.floor(cost, True), work))

    def time_backup(self, skep: Skep) -> None:
        copy = skep.root / "copy.db"
        command = ["dd", f"if={skep.data}/skep.db", f"of={copy}", "bs=1M", "conv=fsync", "status=none"]
        floor = seconds_of(lambda: subprocess.check_call(command))
        copy.unlink()
        with bystanders(skep.thrift_port, self.company) as self.results.waits["Back up"]:
            cost, _ = time_command(skep, "backup", str(copy))
        copy.unlink()
        self.record("Back up", CLI, Measure(cost.seconds, floor, self.company.scale))

    def time_import(self) -> None:
        """From this server into a new skep. The floor is moving each partition out, and in again."""
        partitions = 100_000 * self.company.scale
        with Connections(self.server.thrift_port) as connections:
            size = 2 * partitions * connections.call("get_partitions", [HOME, CLICKS, 1])[1]
            held = connections.client.get_num_partitions_by_filter(HOME, CLICKS, "")
        with Skep(self.server.root / "copy") as copy:
            cost, _ = time_command(copy, "import", self.server.thrift_uri)
            with copy.thrift() as client:
                copied = client.get_num_partitions_by_filter(HOME, CLICKS, "")
            expect(copied == held, "every partition in the copy")
        shutil.rmtree(copy.root)
        self.record(IMPORT, CLI, Measure(cost.seconds, self.machine.floor(Cost(0, size), True), self.company.scale))

    def run(self, lake: Path) -> Results:
        self.time_features(lake)
        if isinstance(self.server, Skep) and self.wants(IMPORT):
            self.time_import()
        if self.wants(START_UP):
            self.time_start_up()
        if isinstance(self.server, Skep) and self.wants("Back up"):
            self.time_backup(self.server)
        if any(self.wants(upheaval.title) for upheaval in UPHEAVALS):
            self.time_upheavals()
        return self.results


def measure(settings: Settings, machine: Machine, name: str, size: str) -> Results:
    folder = settings.folder / f"{name}-{size}"
    folder.mkdir()
    scale = settings.scale if size == "large" else 1
    company = Company(scale, folder / "elsewhere", is_hive=name != SKEP)
    with metastore(name, folder / name, folder / "lake") as server:
        with report.step(f"{name}: load scale {scale}"), Connections(server.thrift_port, 2) as connections:
            loading = company.load(connections)
        results = Session(settings, machine, server, company).run(folder / "lake")
    if name != SKEP:
        results.measures[IMPORT, CLI] = Measure(loading, 0)
    return results


def ranked_rows(small: Results, large: Results, hive: Results) -> list[list[str]]:
    rows = []
    for (title, interface), few in small.measures.items():
        many = large.measures[title, interface]
        peer = hive.measures.get((title, THRIFT)) or hive.measures.get((title, interface))
        distances = [
            min(
                ours.seconds / (ABOVE_FLOOR * ours.floor),
                ours.seconds * FASTER_THAN_HIVE / (peer.seconds * ours.work) if peer else float("inf"),
            )
            for ours in (few, many)
        ]
        growth = many.seconds / few.seconds / many.work
        cells = [
            *(title + " †" * (many.work > 1), interface),
            *map(report.duration, (peer.seconds if peer else None, few.seconds, many.seconds, many.floor)),
            *(report.times(growth), f"{max(distances):.2f}"),
            report.verdict(max(distances) <= 1) + ", **grows**" * (growth > MOST_GROWTH),
        ]
        rows.append((max(distances), cells))
    return [cells for _, cells in sorted(rows, reverse=True)]


def run(settings: Settings) -> None:
    if SKEP not in settings.servers:
        return
    report.heading("Every feature")
    machine = Machine(measure_floors(settings.folder), measure_bandwidth())
    machine.floors.print()
    report.paragraph(f"Loopback carries {report.megabytes(int(machine.bytes_per_second))} a second.")
    hive = measure(settings, machine, HIVE, "small") if HIVE in settings.servers else Results()
    small, large = (measure(settings, machine, SKEP, size) for size in ("small", "large"))
    sizes = [f"{TITLES[HIVE]}, small", "skep, small", "skep, large"]
    report.table(
        ["Feature", "Through", *sizes, "Floor, large", "Growth", "Distance", "Verdict"],
        ranked_rows(small, large, hive),
    )

    def shown(waits: Waits | None) -> str:
        return f"{report.duration(waits.read)}, {report.duration(waits.write)}" if waits else report.ABSENT

    report.table(
        ["Longest read and write meanwhile", *sizes],
        [[title, *(shown(results.waits.get(title)) for results in (hive, small, large))] for title in large.waits],
    )
