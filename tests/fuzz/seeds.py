"""Writes the inputs from which fuzzing starts: `seeds.py FOLDER` fills FOLDER/TARGET.

Every call that Hive's generated client and boto3 know is made with those clients, on the objects that
tests/fuzz/support/stage.c provides. REST requests follow the server's own OpenAPI document.
"""

import bz2
import gzip
import inspect
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from botocore.validate import ParamValidationError
from hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TType
from thrift.transport.TTransport import TMemoryBuffer

from support import hive
from support.manual import page_text
from support.rest import Rest, definition
from support.skep import PROJECT, Skep

LAKE = "/proc/self/fd/200/lake"
FILTER = "(day = 'a' or day like 'b%') and n between 1 and 5"
KEYS = "day:string n:int"

# By a pattern for the member's name in lower case; the first that matches counts. TABLE is the one being called.
TEXTS = {
    r"^cat|catalogid": "hive",
    r"db|database": "d",
    r"filter|^expression|predicate|where": FILTER,
    r"part_?names?$|^names$|^partition$": "day=a/n=1",
    r"tabletype": "EXTERNAL_TABLE",
    r"t(a)?ble?(_?name)?s?$|tablestodelete": "TABLE",
    r"pattern": "*",
    r"coltype|columntype|^type$": "int",
    r"col": "id",
    r"location|path|uri$": f"{LAKE}/t",
    r"schedule": "cron(0 6 * * ? *)",
    r"^ruleset$": 'Rules = [IsComplete "id"]',
    r"arn$|resource": "table/d/t",
    r"^(run|id|version.*|.*ids?)$": "1",
    r"privilege": "SELECT",
    r"engine": "hive",
}

type Seeds = Iterator[bytes]


def text_for(name: str, table: str) -> str:
    found = next((text for pattern, text in TEXTS.items() if re.search(pattern, name.lower())), "x")
    return found.replace("TABLE", table) if found == "TABLE" else found


def thrift_value(kind: int, detail: Any, name: str, table: str, depth: int = 0) -> Any:
    if kind == TType.STRUCT:
        return thrift_struct(detail[0], table, depth + 1)
    if kind in (TType.LIST, TType.SET):
        is_values = detail[0] == TType.STRING and re.search("val", name, re.IGNORECASE)
        return ["a", "1"] if is_values else [thrift_value(detail[0], detail[1], name, table, depth)]
    if kind == TType.MAP:
        return {"day": "a"} if detail[0] == detail[2] == TType.STRING else {}
    if kind == TType.STRING:
        return FILTER.encode() if detail == "BINARY" else text_for(name, table)
    return kind == TType.BOOL or 1


def thrift_struct(kind: Any, table: str, depth: int = 0) -> Any:
    definition = hive.table("d", table, keys="" if table == "u" else KEYS)
    if kind is ttypes.Table:
        return definition
    if kind is ttypes.Partition:
        return hive.partition(definition, "b/2")
    if kind is ttypes.Database:
        return hive.database("d" if table == "t" else "new", description="x")
    fields = [field for field in kind.thrift_spec if field and depth < 6]
    if kind is ttypes.ColumnStatisticsData:
        fields = [field for field in fields if field[2] == "longStats"]
    return kind(**{field[2]: thrift_value(field[1], field[3], field[2], table, depth) for field in fields})


def thrift_call(name: str, table: str) -> bytes:
    out = TMemoryBuffer()
    send = getattr(ThriftHiveMetastore.Client(TBinaryProtocol(out)), f"send_{name}")
    values = vars(thrift_struct(getattr(ThriftHiveMetastore, f"{name}_args"), table))
    for key in values.keys() & {"name", "dbname"}:
        values[key] = "d" if key == "dbname" or "database" in name else table
    send(**{key: values[key] for key in inspect.signature(send).parameters})
    return bytes(out.getvalue())


def thrift_seeds() -> Seeds:
    served = page_text("thrift.md") + "".join(map(Path.read_text, PROJECT.glob("server/thrift/*.c")))
    calls = [name.removesuffix("_args") for name in dir(ThriftHiveMetastore) if name.endswith("_args")]
    for name in calls:
        for table in ("t", "m", "new" if "create" in name else "u") if name in served else ():
            with suppress(AttributeError, TypeError):
                message = thrift_call(name, table)
                yield len(message).to_bytes(4) + message if table == "m" else message
    for story in (
        "lock check_lock heartbeat show_locks unlock",
        "update_table_column_statistics get_table_statistics_req alter_table delete_table_column_statistics",
        "update_partition_column_statistics get_partitions_statistics_req get_aggr_stats_for rename_partition",
        "create_role grant_role grant_privileges get_privilege_set list_privileges revoke_role drop_role",
        "add_primary_key get_primary_keys add_foreign_key get_foreign_keys drop_constraint",
        "add_partitions drop_partition drop_table get_next_notification",
    ):
        yield b"".join(thrift_call(name, "m") for name in story.split())


def glue_value(shape: Any, name: str, own: str, full: bool, depth: int = 0) -> Any:
    if shape.name == "TableInput":
        return definition(own if own == "new" else "t", keys=KEYS, location=f"{LAKE}/t", Parameters={"a": "b"})
    if shape.type_name == "structure":
        wanted = shape.members if (full or not shape.required_members) and depth < 4 else shape.required_members
        names = [name for name in wanted if name not in ("NextToken", "CodeGenConfigurationNodes")]
        return {name: glue_value(shape.members[name], name, own, full, depth + 1) for name in names}
    if shape.type_name == "list":
        return ["a", "1"] if "Value" in name else [glue_value(shape.member, name, own, full, depth)]
    if shape.type_name == "string":
        return shape.enum[0] if shape.enum else own if name == "Name" else text_for(name, "t")
    return {"map": {}, "boolean": True, "blob": b"1"}.get(shape.type_name, 1)


class CapturedError(Exception):
    pass


def glue_seeds(skep: Skep) -> Seeds:
    def capture(request: Any, **_: object) -> None:
        headers = "".join(f"\n{key}: {request.headers[key].decode()}" for key in ("X-Amz-Target", "Authorization"))
        raise CapturedError(f"POST /{headers}\n\n".encode() + request.body)

    glue, rest = skep.glue(), Rest(skep.http_port)
    glue.meta.events.register("before-send", capture)
    for method, name in glue.meta.method_to_api_mapping.items():
        if b"UnknownOperation" in rest.glue(name, {}).body:
            continue
        own = "new" if "Create" in name else "d" if "Database" in name else "t" if "Table" in name else "x"
        for full in (False, True):
            try:
                getattr(glue, method)(
                    **glue_value(glue.meta.service_model.operation_model(name).input_shape, "", own, full)
                )
            except CapturedError as captured:
                yield captured.args[0]
            except ParamValidationError:
                pass


def json_value(schema: Any, name: str, schemas: Any, depth: int = 0) -> Any:
    schema = schemas[schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
    if "properties" in schema:
        wanted = schema["properties"] if depth < 2 else schema.get("required", [])
        return {key: json_value(schema["properties"][key], key, schemas, depth + 1) for key in wanted}
    if "items" in schema:
        return ["a", "1"] if "Value" in name else [json_value(schema["items"], name, schemas, depth)]
    text = schema.get("enum", [text_for(name, "t")])[0]
    return {"string": text, "object": {}, "boolean": True}.get(schema.get("type"), 1)


def rest_seeds(skep: Skep) -> Seeds:
    document = Rest(skep.http_port)("GET", "/v1/openapi.json")
    for route, methods in document["paths"].items():
        path = re.sub(r"\{(\w+)\W*\}", lambda found: text_for(found[1], "t"), route)
        for method, operation in methods.items():
            content = operation.get("requestBody", {}).get("content", {}).get("application/json")
            body = json.dumps(json_value(content["schema"], "", document["components"]["schemas"])) if content else ""
            yield f"{method.upper()} {path}\n\n{body}".encode()
            for argument in operation.get("parameters", []):
                if argument["in"] == "query":
                    value = "true" if argument["schema"].get("type") == "boolean" else "1"
                    yield f"{method.upper()} {path}?{argument['name']}={value}\n\n{body}".encode()
    for example in PROJECT.glob("examples/**/*.yaml"):
        for route in ("plan", "apply"):
            yield f"POST /v1/{route}\n\n{example.read_text().replace('s3://lake', LAKE)}".encode()
    yield b"POST /metastore\nx-actor-username: ana\n\n" + thrift_call("get_table", "t")
    yield b"POST /\n\nAction=GetCallerIdentity&Version=2011-06-15"
    yield b"GET /healthz\nOrigin: http://localhost\nSec-Fetch-Site: none\n\n\n\f\nGET /metrics\n\n"
    yield b"POST /v1/jobs/x/runs\n\n\n\f\nGET /v1/runs/1?wait=1\n\n\n\f\nPOST /v1/jobs/x/bookmark/reset\n\n"


def lines(text: str) -> Seeds:
    return (line.encode() for line in text.split(";"))


def files(columns: str, text: str) -> Seeds:
    content = text.encode()
    return (f"struct<{columns}>\n".encode() + body for body in (content, gzip.compress(content), bz2.compress(content)))


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as root, Skep(Path(root)) as skep:
        http = [*glue_seeds(skep), *rest_seeds(skep)]
    scalars = "a:int,b:string,c:decimal(20,2),d:timestamp,e:float,f:boolean,g:date,h:varchar(3),i:double,j:tinyint"
    seeds = {
        "thrift": thrift_seeds(),
        "http": http,
        "filters": lines(
            f"{FILTER};not (d >= date '2026-01-31' or ts < 2026-01-31 10:00:00.5);(n) not in (1, -2) and \"a\" <> day;"
            "m = 1.50 or f > $x or b = true;`day` is not null and day not like '(?i)é.*\\_' and 1 <= n"
        ),
        "types": lines(
            "struct<a:int,`b c`:array<decimal(9,2)>>\nstruct<A:bigint,d:map<string,varchar(3)>>;float\ndouble;"
            "uniontype<char(2),void,date>\ntimestamp with local time zone;array<struct<a:void>>\narray<map<string,int>>"
        ),
        "cron": lines(
            "cron(0 6 * * ? *);*/5 1-3,7 1 JAN-MAR 0;0 0 LW * ? 2030/2;0 0 ? * MON#2 *;0 0 ? 2 6L *;0 0 15W * ? *"
        ),
        "job_csv": files(
            scalars,
            'A,b,c,d,e,f,g,h,i,j\r\n1,"x""\ny and more than twelve",1.5e1,2026-01-31T10:00:00.5+01:00,NaN,true,'
            "2026/01/31,é,0.1,-128\n,\\N,x\n",
        ),
        "job_json": files(
            f"{scalars},k:array<struct<x:string,y:map<int,array<binary>>>>",
            '{"a":1,"B":"x\\u00e9\\n","c":1.5e1,"d":"2026-01-31 10:00:00Z","e":NaN,"f":true,"g":"2026-01-31","h":[1]}\n'
            '{"k":[{"x":"more than twelve bytes","y":{"1":["YQ==",null],"2":[]}},null,{}],"z":{},"i":-0.1,"j":300}\n',
        ),
    }
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
