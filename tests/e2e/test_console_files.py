"""How the console's files are served. tests/interop/console drives them in a browser."""

import re

from support.access import new_key
from support.rest import Rest
from support.skep import PROJECT

TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
SOURCE = PROJECT / "server/console"
FILES = [file for file in SOURCE.rglob("*") if file.suffix in TYPES]


def test_each_file_is_served_as_written_under_a_strict_policy(rest):
    served = {f"/console/{file.relative_to(SOURCE)}": (file, TYPES[file.suffix]) for file in FILES}
    assert len(served) > 30
    for path, (file, kind) in (served | {"/": (SOURCE / "index.html", "text/html")}).items():
        answer = rest.send("GET", path)
        assert (answer.body, answer.headers.get_content_type()) == (file.read_bytes(), kind)
        assert (answer.headers["X-Content-Type-Options"], answer.headers["X-Frame-Options"]) == ("nosniff", "DENY")
        policy = dict(rule.split(" ", 1) for rule in answer.headers["Content-Security-Policy"].split("; "))
        assert policy.pop("require-trusted-types-for") == "'script'"
        assert set(policy.values()) == {"'self'", "'none'"}
        assert {policy[name] for name in ("default-src", "frame-ancestors", "base-uri", "trusted-types")} == {"'none'"}


def test_no_file_names_another_site():
    for file in [*FILES, SOURCE / "index.html"]:
        assert set(re.findall(r"https?://[\w./]+", file.read_text())) <= {"http://www.w3.org/2000/svg"}


def test_a_file_is_sent_again_only_if_it_differs(rest):
    tag = rest.send("HEAD", "/console/main.js").headers["ETag"]
    assert rest.send("GET", "/console/main.js", headers={"If-None-Match": tag}).status == 304
    assert rest.send("GET", "/", headers={"If-None-Match": tag}).status == 200


def test_nothing_else_is_served_and_the_root_is_still_glue(rest):
    for path in ("/console/", "/console/console.c", "/console/biome.json", "/console/../../Makefile"):
        assert rest.send("GET", path).status == 404
    assert "DatabaseList" in rest.glue("GetDatabases", {}).json


def test_the_files_need_no_key_but_the_data_does(private_skep):
    rest, key = Rest(private_skep.http_port), new_key(private_skep.data, "k", "admin")
    assert [rest.send("GET", path).status for path in ("/", "/console/main.js")] == [200, 200]
    assert [rest.send("GET", path).status for path in ("/v1/server", "/v1/attention")] == [401, 401]
    assert rest("GET", "/v1/server", headers=key.basic)["ThriftPort"] == private_skep.thrift_port
