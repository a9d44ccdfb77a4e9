"""The clients of a soak. Each keeps a model of what it was told, and fails once the server says otherwise."""

import json
import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

from hive_metastore import ttypes

from support import hive
from support.hive import HiveClient
from support.loopback import HOST
from support.pipeline import LocalStore, Pipeline, Row, json_lines
from support.rest import Answer, Rest, definition
from support.skep import Skep
from support.wire import message, string

DB = "d"
GOING = {"STARTING", "RUNNING", "STOPPING", "WAITING"}

type State = dict[int, int]  # the stamp of each partition


def expect(holds: object, what: str) -> None:
    if not holds:
        raise AssertionError(what)


class Worker:
    """A step may be cut short by a kill. `check` comes next then, and once more at the end."""

    pause = 0.01

    def __init__(self, name: str, skep: Skep, seed: int) -> None:
        self.name, self.skep, self.random = name, skep, Random(f"{seed} {name}")
        self.rest = Rest(skep.http_port)
        self.connection: HiveClient | None = None
        self.counts = Counter[str]()
        self.kills_seen = 0
        self.set_up()

    @property
    def thrift(self) -> HiveClient:
        self.connection = self.connection or HiveClient(self.skep.thrift_port, framed=self.random.random() < 0.3)
        return self.connection

    def hang_up(self) -> None:
        if self.connection:
            self.connection.close()
        self.connection = None

    def glue(self, operation: str, **request: Any) -> Any:
        answer = self.rest.glue(operation, {"DatabaseName": DB} | request)
        expect(answer.status == 200 and not answer.json.get("Errors"), f"{operation}: {answer.body!r}")
        return answer.json

    def set_up(self) -> None:
        pass

    def step(self) -> None:
        raise NotImplementedError

    def check(self) -> None:
        pass

    def finish(self) -> None:
        self.check()


class Partitions(Worker):
    """Changes one table's partitions in batches, through Thrift or Glue. A batch in doubt is whole or absent."""

    def set_up(self) -> None:
        self.table = hive.table(DB, self.name, keys="n:int")
        self.thrift.create_table(self.table)
        self.state: State = {}
        self.doubt: State | None = None
        self.stamp = 0

    def step(self) -> None:
        self.stamp += 1
        chosen = self.random.sample(range(200), self.random.randint(1, 20))
        old, new = [n for n in chosen if n in self.state], [n for n in chosen if n not in self.state]
        action, numbers = self.random.choice([("add", new), ("alter", old), ("drop", old)])
        if numbers:
            kept = {n: stamp for n, stamp in self.state.items() if n not in numbers}
            self.doubt = kept if action == "drop" else kept | dict.fromkeys(numbers, self.stamp)
            (self.by_thrift if self.name.startswith("thrift") else self.by_glue)(action, numbers)
            self.state, self.doubt = self.doubt, None
            self.counts["writes"] += 1
        low = self.random.randrange(200)
        found = self.read(f"n >= {low} and n < {low + 20}")
        expect(found == {n: self.state[n] for n in range(low, low + 20) if n in self.state}, f"from {low}: {found}")
        self.counts["reads"] += 1
        if self.random.random() < 0.05:
            self.hang_up()

    def by_thrift(self, action: str, numbers: list[int]) -> None:
        if action == "drop":
            names = ttypes.RequestPartsSpec(names=[f"n={n}" for n in numbers])
            self.thrift.drop_partitions_req(ttypes.DropPartitionsRequest(DB, self.name, names, deleteData=True))
            return
        partitions = [hive.partition(self.table, str(n), parameters={"stamp": str(self.stamp)}) for n in numbers]
        if action == "add":
            self.thrift.add_partitions(partitions)
        else:
            self.thrift.alter_partitions(DB, self.name, partitions)

    def by_glue(self, action: str, numbers: list[int]) -> None:
        inputs = [{"Values": [str(n)], "Parameters": {"stamp": str(self.stamp)}} for n in numbers]
        if action == "add":
            self.glue("BatchCreatePartition", TableName=self.name, PartitionInputList=inputs)
        elif action == "alter":
            entries = [{"PartitionValueList": one["Values"], "PartitionInput": one} for one in inputs]
            self.glue("BatchUpdatePartition", TableName=self.name, Entries=entries)
        else:
            self.glue("BatchDeletePartition", TableName=self.name, PartitionsToDelete=inputs)

    def read(self, where: str) -> State:
        if self.random.random() < 0.5:
            found = self.thrift.get_partitions_by_filter(DB, self.name, where, -1)
            return {int(one.values[0]): int(one.parameters["stamp"]) for one in found}
        page = self.glue("GetPartitions", TableName=self.name, Expression=where)["Partitions"]
        return {int(one["Values"][0]): int(one["Parameters"]["stamp"]) for one in page}

    def check(self) -> None:
        found = self.read("")
        expect(found in (self.state, self.doubt), f"found {found}, not {self.state} nor {self.doubt}")
        self.state, self.doubt = found, None


class Tables(Worker):
    """Creates, renames and drops managed tables, whose files must go where they go."""

    pause = 0.05

    def set_up(self) -> None:
        self.thrift.create_database(hive.database(self.name))
        self.state: dict[str, str] = {}  # by a table's name, the name that it was created under
        self.doubt: dict[str, str] | None = None

    def step(self) -> None:
        name, other = (f"t{n}" for n in self.random.sample(range(12), 2))
        rest = {key: value for key, value in self.state.items() if key != name}
        if name not in self.state:
            self.doubt = rest | {name: name}
            folder = self.skep.warehouse / f"{self.name}.db" / name
            folder.mkdir(exist_ok=True)
            (folder / "data").write_text(name)
            self.thrift.create_table(hive.table(self.name, name))
        elif other not in self.state and not (self.skep.warehouse / f"{self.name}.db" / other).exists():
            self.doubt = rest | {other: self.state[name]}
            self.thrift.alter_table(
                self.name, name, hive.changed(self.thrift.get_table(self.name, name), tableName=other)
            )
        else:
            self.doubt = rest
            self.thrift.drop_table(self.name, name, True)
        self.state, self.doubt = self.doubt, None
        self.counts["writes"] += 1
        self.check()

    def check(self) -> None:
        tables = self.thrift.get_table_objects_by_name(self.name, [f"t{n}" for n in range(12)])
        files = {table.tableName: LocalStore.path(table.sd.location) / "data" for table in tables}
        found = {name: file.read_text() if file.exists() else "lost" for name, file in files.items()}
        expect(found in (self.state, self.doubt), f"found {found}, not {self.state} nor {self.doubt}")
        self.state, self.doubt = found, None


class Tally:
    def __init__(self) -> None:
        self.lock, self.acknowledged, self.at_most = threading.Lock(), 0, 0

    def add(self, acknowledged: int, at_most: int) -> None:
        with self.lock:
            self.acknowledged += acknowledged
            self.at_most += at_most


class Increments(Worker):
    """Races its twin to add one to a table's parameter, by compare-and-set. No increment is lost or made twice."""

    def __init__(self, name: str, skep: Skep, seed: int, tally: Tally) -> None:
        super().__init__(name, skep, seed)
        self.tally = tally

    def set_up(self) -> None:
        self.rest.glue("CreateTable", {"DatabaseName": DB, "TableInput": definition("count", Parameters={"n": "0"})})

    def step(self) -> None:
        least = self.tally.acknowledged
        table = self.glue("GetTable", Name="count")["Table"]
        count = int(table["Parameters"]["n"])
        expect(least <= count <= self.tally.at_most, f"the count is {count}, not {least} to {self.tally.at_most}")
        update = {"TableInput": definition("count", Parameters={"n": str(count + 1)}), "VersionId": table["VersionId"]}
        self.tally.add(0, 1)
        answer = self.rest.glue("UpdateTable", {"DatabaseName": DB, "SkipArchive": True} | update)
        won = answer.status == 200
        expect(won or answer.fault()[1] == "ConcurrentModificationException", repr(answer.body))
        self.tally.add(won, won - 1)
        self.counts["writes" if won else "conflicts"] += 1

    def finish(self) -> None:
        self.step()


class Runs(Worker):
    pause = 0.3

    def run(self, route: str, member: str, status: Callable[[str], Any], **request: Any) -> bool:
        """False if another run was in the way."""
        answer: Answer = self.rest.send("POST", route, request)
        if answer.status == 409:
            return False
        expect(answer.status < 300, f"{route}: {answer.body!r}")
        while (state := (run := status(answer.json[member])).get("State", run.get("JobRunState"))) in GOING:
            pass
        if "skep ended before the run did" in json.dumps(run):
            raise ConnectionError("the run was cut short")
        expect(state in ("SUCCEEDED", "COMPLETED"), f"{route}: {run}")
        return True


class Crawls(Runs):
    """Adds folders and crawls them. After a crawl, the table has a partition for each."""

    def set_up(self) -> None:
        self.folder = self.skep.lake / "crawled"
        self.days: set[str] = set()
        crawler = {"Name": self.name, "DatabaseName": DB, "Targets": {"S3Targets": [{"Path": str(self.folder)}]}}
        self.folder.mkdir()
        self.rest("POST", "/v1/crawlers", crawler)

    def step(self) -> None:
        day = str(self.random.randrange(100))
        LocalStore(self.folder).put(f"{self.folder}/day={day}/rows.json", json_lines([(1, "p", str(self.counts))]))
        self.days.add(day)
        route = f"/v1/crawlers/{self.name}/start"
        if self.run(route, "CrawlId", lambda run: self.rest("GET", f"/v1/crawls/{run}", wait=5)["Crawl"]):
            found = set(self.thrift.get_partition_names(DB, "crawled", -1))
            expect(found == {f"day={day}" for day in self.days}, f"found {found} for {self.days}")
            self.counts["crawls"] += 1


class Jobs(Runs):
    """Lands rows, runs a job on them, and now and then compacts its table. Each row arrives exactly once."""

    def __init__(self, name: str, pipeline: Pipeline, seed: int, threads: int) -> None:
        super().__init__(name, pipeline.skep, seed)
        self.pipeline, self.job, self.threads = pipeline, pipeline.job(name, limits={"threads": threads}), threads
        self.rows: list[Row] = []

    def start(self, route: str, member: str, **request: Any) -> bool:
        return self.run(route, member, lambda run: self.rest("GET", f"/v1/runs/{run}", wait=5)["JobRun"], **request)

    def step(self) -> None:
        first = len(self.rows)
        rows = [
            (first + n, self.random.choice("abc"), str(self.random.random())) for n in range(self.random.randint(1, 40))
        ]
        self.pipeline.land(*rows)
        self.rows += rows
        self.counts["rows"] += len(rows)
        if self.deliver() and self.random.random() < 0.25:
            route = f"/v1/compactions/{DB}.{self.name}/runs"
            self.counts["compactions"] += self.start(route, "RunId", Limits={"Threads": self.threads})

    def deliver(self) -> bool:
        if not self.start(f"/v1/jobs/{self.job}/runs", "JobRunId"):
            return False
        self.counts["jobs"] += 1
        found = Counter(self.read())
        missing, surplus = Counter(self.rows) - found, found - Counter(self.rows)
        expect(not missing and not surplus, f"missing: {list(missing)[:9]}; too many: {list(surplus)[:9]}")
        return True

    def locations(self) -> dict[str, str]:
        return {part.values[0]: part.sd.location for part in self.thrift.get_partitions(DB, self.name, -1)}

    def read(self) -> list[Row]:
        """The grace period is shorter than a read may take, so one during which a partition moved starts over."""
        while True:
            before, rows = self.locations(), None
            with suppress(FileNotFoundError):
                rows = [row for p, location in before.items() for row in self.pipeline.rows_in(location, p)]
            if self.locations() == before:
                expect(rows is not None, f"a file vanished from {before}")
                return rows or []

    def finish(self) -> None:
        expect(self.deliver(), "a run is still going")
        self.pipeline.settle()
        expect(self.pipeline.rows_by_path(self.name) == self.rows, "the plain folders differ from the input")


class Events(Worker):
    """Follows the notification log, whose ids have no gap and never go back."""

    pause = 0.1

    def set_up(self) -> None:
        self.last = self.rest("GET", "/v1/events", after="now")["Last"]

    def step(self) -> None:
        page = self.rest("GET", "/v1/events", after=self.last, wait=1)
        found = [event["Id"] for event in page["Events"]]
        expect(found == list(range(self.last + 1, page["Last"] + 1)), f"after {self.last}: {found}")
        self.last = page["Last"]
        self.counts["events"] += len(found)


class Nuisance(Worker):
    """Leaves calls half sent and replies unread, and asks for what no other worker does."""

    pause = 0.1

    def set_up(self) -> None:
        wide = hive.table(DB, self.name, keys="n:int", sd__parameters={"padding": "x" * 50_000})
        self.thrift.create_table(wide)
        self.thrift.add_partitions([hive.partition(wide, str(n)) for n in range(150)])
        self.held: list[socket.socket] = []

    def step(self) -> None:
        listing = message(b"get_partitions", string(1, DB.encode()) + string(2, self.name.encode()) + b"\0")
        port, request = self.random.choice(
            [
                (self.skep.thrift_port, listing),
                (self.skep.thrift_port, listing[:-9]),
                (self.skep.thrift_port, b""),
                (self.skep.http_port, b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"),
                (self.skep.http_port, b"GET /v1/search HTTP/1.1\r\nHost: localhost\r\n\r\n"),
            ]
        )
        if len(self.held) == 10:
            self.held.pop(0).close()
        self.held.append(socket.create_connection((HOST, port)))
        self.held[-1].sendall(request)
        route = self.random.choice(["/metrics", "/v1/runs", "/v1/crawlers", "/v1/locks", f"/v1/databases/{DB}/export"])
        answer = self.rest.send("GET", route)
        expect(answer.status == 200, f"{route}: {answer.body!r}")
        self.counts["reads"] += 1

    def finish(self) -> None:
        while self.held:
            self.held.pop().close()
