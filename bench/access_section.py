"""What access keys and TLS cost: the same GetTable, under load from wrk, with each kind of proof."""

import json
import subprocess

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

import report
from dataset import DATABASE
from floors import MANY_CLIENTS
from glue_section import Glue, Load
from settings import SKEP, Settings
from support.access import Authority, Key, TlsSkep, new_key
from support.loopback import REGION
from support.skep import PROJECT, Skep
from wire import expect

BODY = json.dumps({"DatabaseName": DATABASE, "Name": "t"})
HEADERS = {"Content-Type": "application/x-amz-json-1.1", "X-Amz-Target": "AWSGlue.GetTable"}


def signed(server: Skep, key: Key) -> dict[str, str]:
    """The server checks it anew each time."""
    request = AWSRequest("POST", f"{server.url}/", HEADERS, BODY)
    SigV4Auth(Credentials(*key), "glue", REGION).add_auth(request)
    return dict(request.headers)


def calls_a_second(server: Skep, headers: dict[str, str], seconds: int) -> str:
    bodies = server.root / "bodies.jsonl"
    bodies.write_text(f"{BODY}\n")
    command = ["wrk", "--threads=1", f"--connections={MANY_CLIENTS}", f"--duration={seconds}s", "--timeout=60s"]
    command += [f"--header={name}: {value}" for name, value in headers.items()]
    command += [f"--script={PROJECT}/bench/glue.lua", f"{server.url}/", "--", str(bodies)]
    output = subprocess.check_output(command, text=True)
    load = Load(**json.loads(output.splitlines()[-1]))
    expect(load.calls > 0 and load.failures == 0, f"every GetTable to succeed, but wrk says:\n{output}")
    return report.figure(load.calls / load.seconds)


def run(settings: Settings) -> None:
    if SKEP not in settings.servers:
        return
    report.heading("Access keys and TLS")
    seconds = settings.rounds
    with Skep(settings.folder / SKEP) as server:
        glue = Glue(server, seconds)
        glue.call("CreateDatabase", {"DatabaseInput": {"Name": DATABASE}})
        glue.create_table("t")
        calls_a_second(server, HEADERS, 1)
        rows = [["No keys", calls_a_second(server, HEADERS, seconds)]]
        key = new_key(server.data, "bench", "read")
        rows.append(["Basic", calls_a_second(server, HEADERS | key.basic, seconds)])
        rows.append(["SigV4", calls_a_second(server, signed(server, key), seconds)])
    authority = Authority(settings.folder)
    with TlsSkep(settings.folder / SKEP, authority, authority.issue("server", "serverAuth")) as server:
        rows.append(["SigV4 over TLS", calls_a_second(server, signed(server, key), seconds)])
    report.table(["Proof", f"GetTable, {MANY_CLIENTS} clients (calls a second)"], rows)
