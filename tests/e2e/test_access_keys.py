"""Access keys: making them, proving them, and what each role may do."""

import json
import os
import re
import socket
import sqlite3
import stat
import struct
import subprocess
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from hive_metastore.ThriftHiveMetastore import Client, Iface
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.THttpClient import THttpClient

from support import hive
from support.access import Key, new_key
from support.aws import aws_client, refusal
from support.loopback import ACCESS_KEY, HOST, SECRET_KEY
from support.rest import Rest, definition
from support.skep import BINARY, Skep, run_skep

MISTAKE, MISSING, REFUSED = 2, 3, 4
NOBODY = 65534
ROLES = ("read", "write", "admin")
GLUE_HEADERS = {"X-Amz-Target": "AWSGlue.GetDatabases", "Content-Type": "application/x-amz-json-1.1"}


@pytest.fixture(scope="module")
def skep(tmp_path_factory):
    with Skep(tmp_path_factory.mktemp("skep")) as server:
        server.keys = {role: new_key(server.data, f"{role}-key", role) for role in ROLES}
        yield server


@pytest.fixture(scope="module")
def rest(skep):
    return Rest(skep.http_port)


def cli(skep, key, *arguments, check=True):
    return run_skep(*arguments, env={"SKEP_URL": skep.url} | (key.env if key else {}), check=check)


def signed(skep, key, method="POST", path="/", body=b"{}", headers=GLUE_HEADERS, service="glue", minutes=0):
    """The headers that botocore would send, if its clock were so far ahead."""
    request = AWSRequest(method, skep.url + path, dict(headers), body)
    now = datetime.now(UTC) + timedelta(minutes=minutes)
    with mock.patch("botocore.auth.get_current_datetime", return_value=now):
        SigV4Auth(Credentials(*key), service, "eu-west-1").add_auth(request)
    return dict(request.headers)


class TestManaging:
    def test_the_first_key_closes_a_running_server_at_once(self, private_skep):
        rest = Rest(private_skep.http_port)
        assert rest("GET", "/v1/whoami") == {"Name": "anonymous", "Role": "admin", "KeysRequired": False}
        key = new_key(private_skep.data, "ana", "admin")
        for _ in range(2):
            answer = rest.send("GET", "/v1/whoami")
            assert answer.status == 401 and "WWW-Authenticate" not in answer.headers
            assert rest("GET", "/v1/whoami", headers=key.basic) == {
                "Name": "ana",
                "Role": "admin",
                "KeysRequired": True,
            }
            private_skep.kill()
            private_skep.start()

    def test_being_on_loopback_does_not_make_the_first_key(self, private_skep):
        for headers in ({}, {"X-Forwarded-For": HOST}, Key("SKEPX", "x").basic):
            answer = Rest(private_skep.http_port).send("POST", "/v1/keys", {"Name": "a", "Role": "admin"}, headers)
            assert answer.fault()[:2] == (403, "AccessDeniedException")
        result = cli(private_skep, None, "key", "create", "a", "--role", "admin", check=False)
        assert result.returncode == REFUSED and "--data DIR" in result.stderr
        assert stat.S_IMODE((private_skep.data / "keys.sock").stat().st_mode) == 0o600

    def test_a_key_can_come_before_the_first_start(self, tmp_path):
        server = Skep(tmp_path / ("deep" * 40))
        key = new_key(server.data, "first", "admin")
        assert stat.S_IMODE((server.data / "skep.db").stat().st_mode) == 0o600
        with server:
            assert key.glue(server).get_databases()["DatabaseList"]
            assert server.thrift().get_database("default").locationUri == server.warehouse_uri
            assert "first" in run_skep("key", "list", env={"SKEP_DATA": str(server.data)}).stdout
        assert not (server.data / "keys.sock").exists()

    def test_a_lost_admin_key_is_replaced_with_the_server_up_or_down(self, private_skep):
        data, rest = private_skep.data, Rest(private_skep.http_port)
        lost, second = new_key(data, "lost", "admin"), new_key(data, "second", "admin")
        private_skep.kill()
        third = new_key(data, "third", "admin")
        run_skep("key", "delete", "lost", "--data", data)
        private_skep.start()
        assert [rest.send("GET", "/v1/keys", headers=key.basic).status for key in (lost, second, third)] == [
            401,
            200,
            200,
        ]

    def test_a_restore_neither_revives_a_key_nor_opens_the_port(self, private_skep, tmp_path):
        data, rest = private_skep.data, Rest(private_skep.http_port)
        private_skep.cli("backup", tmp_path / "open.db")
        leaked = new_key(data, "leaked", "admin")
        cli(private_skep, leaked, "backup", tmp_path / "leaked.db")
        present = new_key(data, "present", "admin")
        cli(private_skep, present, "key", "delete", "leaked")
        for backup in ("leaked.db", "open.db"):
            private_skep.kill()
            run_skep("restore", tmp_path / backup, "--data", data)
            private_skep.start()
            statuses = [
                rest.send("GET", "/v1/keys", headers=proof).status for proof in ({}, leaked.basic, present.basic)
            ]
            assert statuses == [401, 401, 200]

    def test_only_the_folders_owner_deletes_the_last_admin_key(self, private_skep):
        key = new_key(private_skep.data, "only", "admin")
        result = cli(private_skep, key, "key", "delete", "only", check=False)
        assert result.returncode == REFUSED and "last admin key" in result.stderr
        run_skep("key", "delete", "only", "--data", private_skep.data)
        assert Rest(private_skep.http_port)("GET", "/v1/whoami")["KeysRequired"] is False

    def test_an_admin_makes_lists_and_deletes_keys(self, skep):
        admin = skep.keys["admin"]
        made = json.loads(cli(skep, admin, "key", "create", "ci@example.com", "--role", "read", "--json").stdout)
        glue = Key(made["AccessKeyId"], made["SecretAccessKey"]).glue(skep)
        assert glue.get_databases()["DatabaseList"]
        listed = cli(skep, admin, "key", "list").stdout
        assert re.search(rf"ci@example.com +read +{made['AccessKeyId']} .* admin-key", listed)
        cli(skep, admin, "key", "delete", "ci@example.com")
        assert refusal(glue.get_databases)[0] == "UnrecognizedClientException"

    @pytest.mark.parametrize(
        ("arguments", "code", "cause"),
        [
            (["create", "x"], MISTAKE, "give --role"),
            (["create", "x", "--role", "root"], MISTAKE, "give --role"),
            (["create", "a b", "--role", "read"], MISTAKE, "a key's name"),
            (["create", "x" * 65, "--role", "read"], MISTAKE, "a key's name"),
            (["create", "READ-key", "--role", "admin"], REFUSED, "already a key"),
            (["delete", "nobody"], MISSING, "no key"),
            (["delete"], MISTAKE, "skep key delete NAME"),
            (["rotate"], MISTAKE, "skep key list"),
            (["list", "--data", "nowhere"], MISSING, "no state file"),
        ],
    )
    def test_mistakes_are_named(self, skep, arguments, code, cause):
        result = cli(skep, skep.keys["admin"], "key", *arguments, check=False)
        assert result.returncode == code and cause in result.stderr

    @pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
    def test_root_leaves_the_state_to_the_folders_owner(self):
        with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to other users
            os.chown(folder, NOBODY, NOBODY)
            new_key(Path(folder), "a", "admin")
            assert {file.stat().st_uid for file in Path(folder).iterdir()} == {NOBODY}


class TestSignatures:
    def test_boto3_and_sts(self, skep):
        key = skep.keys["read"]
        assert key.glue(skep).get_database(Name="default")
        assert aws_client("sts", skep.url, *key).get_caller_identity()["Account"]
        for wrong, glue_code, sts_code in (
            (Key(key.id, key.secret[:-1] + "0"), "InvalidSignatureException", "SignatureDoesNotMatch"),
            (Key(key.id, skep.keys["admin"].secret), "InvalidSignatureException", "SignatureDoesNotMatch"),
            (Key(ACCESS_KEY, SECRET_KEY), "UnrecognizedClientException", "InvalidClientTokenId"),
        ):
            assert refusal(wrong.glue(skep).get_databases)[0] == glue_code
            assert refusal(aws_client("sts", skep.url, *wrong).get_caller_identity)[0] == sts_code

    @pytest.mark.parametrize(("minutes", "cause"), [(-4, None), (4, None), (-6, "expired"), (7, "not yet current")])
    def test_clocks_may_differ_by_five_minutes(self, skep, rest, minutes, cause):
        answer = rest.send("POST", "/", b"{}", signed(skep, skep.keys["read"], minutes=minutes))
        if cause:
            assert answer.fault()[:2] == (400, "InvalidSignatureException") and cause in answer.fault()[2]
            assert "Date" in answer.headers  # SDKs set their clocks by it
        else:
            assert answer.status == 200

    def test_nothing_that_matters_can_be_changed_after_signing(self, skep, rest):
        key = skep.keys["admin"]
        good = signed(skep, key)
        claim = good["Authorization"]
        later = good["X-Amz-Date"][:-2] + ("1Z" if good["X-Amz-Date"].endswith("0Z") else "0Z")
        without_target = signed(skep, key, headers={}) | {"X-Amz-Target": "AWSGlue.GetDatabases"}
        unsigned_body = signed(skep, key, headers=GLUE_HEADERS | {"X-Amz-Content-SHA256": "UNSIGNED-PAYLOAD"})
        assert rest.send("POST", "/", b"{}", good).status == 200
        for path, body, headers, kind in (
            ("/", b"{ }", good, "Invalid"),
            ("/x", b"{}", good, "Invalid"),
            ("/?x=1", b"{}", good, "Invalid"),
            ("/", b"{}", good | {"X-Amz-Target": "AWSGlue.GetJobs"}, "Invalid"),
            ("/", b"{}", good | {"Host": "localhost"}, "Invalid"),
            ("/", b"{}", good | {"X-Amz-Date": later}, "Invalid"),
            ("/", b"{}", good | {"Authorization": claim.replace("eu-west-1", "us-east-1")}, "Invalid"),
            ("/", b"{}", good | {"Authorization": claim[:-1]}, "Invalid"),
            ("/", b"{}", good | {"Authorization": claim[:-64]}, "Invalid"),
            ("/", b"{}", unsigned_body, "Invalid"),
            ("/", b"{}", without_target, "Incomplete"),
            ("/", b"{}", good | {"X-Amz-Date": "yesterday"}, "Incomplete"),
            ("/", b"{}", good | {"Authorization": claim.replace("host;", "")}, "Incomplete"),
            ("/", b"{}", good | {"Authorization": claim.replace("host;", "host;host;")}, "Incomplete"),
        ):
            assert rest.send("POST", path, body, headers).fault()[:2] == (400, f"{kind}SignatureException"), headers

    def test_no_part_of_a_proof_is_enough(self, skep, rest):
        key = skep.keys["admin"]
        good = signed(skep, key, "GET", "/v1/whoami", b"", {})
        for whole in (good["Authorization"], f"Bearer {key}"):
            assert rest.send("GET", "/v1/whoami", headers=good | {"Authorization": whole}).status == 200
            for text in [*(whole[:length] for length in range(len(whole))), whole + "0"]:
                assert rest.send("GET", "/v1/whoami", headers=good | {"Authorization": text}).status == 401, text
        for text in ("Basic", "Basic !", "Basic Og==", Key(key.id, "").basic["Authorization"], "Digest x"):
            assert rest.send("GET", "/v1/whoami", headers={"Authorization": text}).status == 401

    def test_rest_takes_signatures_over_escaped_paths_and_queries(self, skep, rest, db):
        key = skep.keys["write"]
        rest("POST", f"/v1/databases/{db}/tables", definition(keys="day:string"), headers=key.basic)
        partitions = f"/v1/databases/{db}/tables/t/partitions"
        for method, path in (
            ("PUT", f"{partitions}/day=a%20b%C3%A9"),
            ("GET", f"{partitions}?limit=5&filter=day%20like%20%27a%25%27"),
            ("GET", "/v1/events?type=DROP_TABLE&after=now&type=ADD_PARTITION"),
        ):
            headers = signed(skep, key, method, path, b"", {"X-Note": "two   spaces"}, "execute-api")
            assert rest.send(method, path, headers=headers).status in (200, 201), path

    def test_a_strangers_large_body_is_not_waited_for(self, rest):
        assert rest.send("POST", "/metastore", headers={"Content-Length": str(50 << 20)}).status == 401


class TestRoles:
    """The routes come from the server's OpenAPI document, and the calls from the clients' own lists."""

    # Stated here, not read from the server: an operation that is named otherwise must be closed to a reader.
    READS = re.compile(r"(Get|List|BatchGet|Search|Diff|Export|Plan|WhoAmI)")
    NEEDS_ADMIN = re.compile(r"Import|Key|Backup|CheckCatalog|[Rr]econcile")

    @pytest.fixture(scope="class")
    @classmethod
    def server(cls, tmp_path_factory):
        """It holds something of each kind named `x`, and the test ends by comparing all its rows."""

        def rows():
            with closing(sqlite3.connect(server.data / "skep.db")) as connection:
                return list(connection.iterdump())

        with Skep(tmp_path_factory.mktemp("skep")) as server:
            glue = server.glue()
            glue.create_database(DatabaseInput={"Name": "x"})
            glue.create_table(DatabaseName="x", TableInput=definition("x", keys="x:string"))
            glue.create_partition(DatabaseName="x", TableName="x", PartitionInput={"Values": ["x"]})
            glue.create_crawler(
                Name="x", Role="x", DatabaseName="x", Targets={"S3Targets": [{"Path": f"{server.lake}"}]}
            )
            glue.create_job(Name="x", Role="x", Command={"Name": "glueetl", "ScriptLocation": f"{server.lake}/x.py"})
            glue.create_trigger(Name="x", Type="ON_DEMAND", Actions=[{"JobName": "x"}])
            server.keys = {role: new_key(server.data, role, role) for role in ROLES}
            server.stop()
            before = rows()
            yield server.start()
            server.stop()
            assert rows() == before

    def test_every_route(self, server):
        rest, keys = Rest(server.http_port), server.keys
        document = rest("GET", "/v1/openapi.json", headers=keys["read"].basic)
        routes = [(method, path, row) for path, methods in document["paths"].items() for method, row in methods.items()]
        assert len(routes) > 100
        for method, template, row in routes:
            name, path = row["operationId"], re.sub(r"{\w+}", "x", template)
            needed = "admin" if self.NEEDS_ADMIN.search(name) else "read" if self.READS.match(name) else "write"
            assert row["x-role"] == needed and (method != "get" or needed != "write"), name
            body = b"databases: [{name: y}]" if path in ("/v1/plan", "/v1/apply") else None
            assert rest.send(method.upper(), path, body).status == 401, name
            assert (rest.send(method.upper(), path, body, keys["read"].basic).status == 403) == (needed != "read"), name
            if needed == "admin":
                assert rest.send(method.upper(), path, body, keys["write"].basic).status == 403, name

    def test_every_glue_call(self, server):
        def bare(shape):
            if shape.type_name == "list":
                return [bare(shape.member)]
            members = {name: bare(shape.members[name]) for name in getattr(shape, "required_members", [])}
            return {"structure": members, "map": {}, "string": "x", "boolean": True, "blob": ""}.get(shape.type_name, 1)

        rest, model, served = Rest(server.http_port), server.glue().meta.service_model, 0
        for name in model.operation_names:
            shape = model.operation_model(name).input_shape
            body, target = bare(shape) if shape else {}, {"X-Amz-Target": f"AWSGlue.{name}"}
            assert rest.send("POST", "/", body, target).fault()[1] == "MissingAuthenticationTokenException"
            kind = rest.send("POST", "/", body, target | server.keys["read"].basic).json.get("__type")
            if kind != "UnknownOperationException":
                served += 1
                assert (kind == "AccessDeniedException") == (not self.READS.match(name)), name
        assert served > 90

    def test_every_thrift_call_over_http(self, server):
        changes = r"(add|alter|append|create|delete|drop|exchange|fire|grant|rename|revoke|set_aggr|truncate|update)"
        rest = Rest(server.http_port)
        for name in [name for name in vars(Iface) if not name.startswith("_")]:
            arguments = b"".join(struct.pack(">bhi1s", 11, field, 1, b"x") for field in (1, 2, 3))
            message = struct.pack(f">Ii{len(name)}si", 0x80010001, len(name), name.encode(), 1) + arguments + b"\0"
            assert rest.send("POST", "/metastore", message).status == 401
            status = rest.send("POST", "/metastore", message, server.keys["read"].basic).status
            if re.match(changes, name) or name in ("lock", "unlock", "heartbeat", "check_lock"):
                assert status == 403, name
            elif name.startswith("get"):
                assert status == 200, name

    def test_what_stays_open(self, server):
        rest = Rest(server.http_port)
        assert rest.send("GET", "/healthz").status == 200
        for path in ("/metrics", "/v1/openapi.json", "/v1/nothing", "/healthz/../v1/databases"):
            assert rest.send("GET", path).status == 401, path
        assert rest.send("POST", "/healthz", {}, GLUE_HEADERS).fault()[1] == "MissingAuthenticationTokenException"
        assert rest.send("GET", "/metrics", headers=server.keys["read"].basic).status == 200


def test_changes_are_recorded_under_the_keys_name_whatever_the_client_claims(skep, rest, db):
    key, claims = skep.keys["write"], {"X-Skep-Author": "boss", "x-actor-username": "boss"}
    key.glue(skep).create_table(DatabaseName=db, TableInput=definition("by_glue"))
    rest("POST", f"/v1/databases/{db}/tables", definition("by_rest"), headers=key.basic | claims)
    with closing(THttpClient(f"{skep.url}/metastore")) as transport:
        transport.setCustomHeaders({"Authorization": f"Bearer {key}"} | claims)
        Client(TBinaryProtocol(transport)).create_table(hive.table(db, "by_thrift"))
    tables = rest("GET", f"/v1/databases/{db}/tables", headers=key.basic)["TableList"]
    assert [table["Author"] for table in tables] == ["write-key"] * 3


class TestCommandLine:
    def test_it_signs_bodies_paths_and_queries(self, skep, db):
        key = skep.keys["write"]
        key.glue(skep).create_table(DatabaseName=db, TableInput=definition(keys="day:string"))
        cli(skep, key, "add-partition", f"{db}.t", "day=a b+é%2F")
        assert "a b+é" in cli(skep, key, "partitions", f"{db}.t", "--filter", "day like 'a b+%'").stdout
        assert cli(skep, key, "describe", f"{db}...", check=False).returncode == MISSING

    def test_a_refusal_says_what_to_do(self, skep):
        for key, code, cause in (
            (None, REFUSED, "set SKEP_KEY"),
            (Key("AKIAEXAMPLE", "secret"), MISTAKE, "SKEP_KEY must be ID:SECRET"),
            (skep.keys["read"], REFUSED, "needs the role write, and the key 'read-key' has the role read"),
        ):
            result = cli(skep, key, "run", "nightly", check=False)
            assert result.returncode == code and cause in result.stderr

    @pytest.mark.parametrize("key", [None, Key("SKEPID", "thesecret")])
    def test_it_sends_nothing_of_the_aws_account_and_no_secret_in_the_clear(self, key):
        with socket.create_server((HOST, 0)) as listener:
            environment = os.environ | {"SKEP_URL": f"http://{HOST}:{listener.getsockname()[1]}"}
            command = [BINARY, "databases"]
            with (
                subprocess.Popen(command, env=environment | (key.env if key else {}), stderr=subprocess.DEVNULL),
                listener.accept()[0] as peer,
            ):
                request = peer.recv(10000).decode()
        assert ACCESS_KEY not in request and SECRET_KEY not in request and "thesecret" not in request
        assert re.findall(r"(?i)authorization: (\S+ \w+=\w+)", request) == [
            "AWS4-HMAC-SHA256 Credential=SKEPID"
        ] * bool(key)


def test_secrets_stay_out_of_logs_listings_events_and_errors(start_skep):
    server = start_skep("--slow-call", "1", env={"AWS_SESSION_TOKEN": "session-token"})
    rest, admin = Rest(server.http_port), new_key(server.data, "admin", "admin")
    made = rest("POST", "/v1/keys", {"Name": "made", "Role": "write"}, headers=admin.basic)
    key = Key(made["AccessKeyId"], made["SecretAccessKey"])
    key.glue(server).create_table(DatabaseName="default", TableInput=definition())
    swapped = Key(key.secret, key.id)
    seen = [
        refusal(swapped.glue(server).get_databases)[1],
        rest.send("GET", "/v1/whoami", headers=swapped.basic).body.decode(),
        cli(server, swapped, "databases", check=False).stderr,
        rest.send("GET", "/metrics", headers=key.basic).body.decode(),
    ]
    for command in ("key list", "key list --json", "events --json", "export default", "history default.t --json"):
        seen.append(cli(server, admin, *command.split()).stdout)
    cli(server, admin, "key", "delete", "made")
    server.stop()
    everything = "\n".join([*seen, server.log(), run_skep("key", "list", "--json", "--data", server.data).stdout])
    assert "admin made the write key made" in everything and "admin deleted the key made" in everything
    for secret in (admin.secret, key.secret, admin.basic["Authorization"][6:], SECRET_KEY, "session-token"):
        assert secret not in everything


def test_with_keys_any_host_name_works_and_other_sites_still_do_not(skep, rest):
    key = skep.keys["read"].basic
    name = {"Host": "skep.example:9084"}
    assert rest.send("GET", "/healthz", headers=name).status == 200
    for headers, status in (
        (name | key, 200),
        (name | key | {"Origin": "https://skep.example:9084"}, 200),
        (key | {"Origin": "https://behind-a-proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        (name | {"Origin": "http://skep.example:9084", "Sec-Fetch-Site": "same-origin"}, 401),  # a rebound name
        (name | key | {"Origin": "https://site.example"}, 403),
        (name | key | {"Origin": "https://other.skep.example", "Sec-Fetch-Site": "same-site"}, 403),
    ):
        assert rest.send("GET", "/v1/databases", headers=headers).status == status, headers
