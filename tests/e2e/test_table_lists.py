"""Lists and searches of tables agree with the tables' definitions, whatever has happened to them."""

import random

import pytest
from hive_metastore import ttypes

from support.hive import changed, database, table

LETTERS = "abAB_1 Éß"


def words(draw):
    return "".join(draw.choices(LETTERS, k=draw.randint(1, 30)))


@pytest.mark.parametrize("seed", range(5))
def test_lists_and_searches_follow_every_change(rest, client, db, seed):
    draw, databases, tables = random.Random(seed), [db, f"{db}_other"], {}
    client.create_database(database(databases[1]))
    for step in range(40):
        made = table(draw.choice(databases), f"t{step}", owner=f"o{step}", parameters={"comment": words(draw)})
        made.sd.cols += [ttypes.FieldSchema(f"c{n}", "int", words(draw)) for n in range(draw.choice([0, 3, 300]))]
        old, action = draw.choice([None, *tables]), draw.choice(["create", "alter", "rename", "drop"])
        if old is None or action == "create":
            client.create_table(made)
        elif action == "drop":
            client.drop_table(*old, True)
            del tables[old]
            continue
        else:
            client.alter_table(*old, changed(made, dbName=old[0], tableName=old[1]) if action == "alter" else made)
            del tables[old]
        tables[made.dbName, made.tableName] = made

    metas = client.get_table_meta("|".join(databases), "*", [])
    assert [(each.dbName, each.tableName, each.comments) for each in metas] == [
        (*name, tables[name].parameters["comment"]) for name in sorted(tables)
    ]
    for _ in range(30):
        text = "É" + words(draw)[: draw.randint(0, 5)]
        found = rest("GET", "/v1/search", text=text, limit=1000)["TableList"]
        assert [(each["DatabaseName"], each["Name"]) for each in found if each["DatabaseName"] in databases] == [
            name
            for name, each in sorted(tables.items())
            if any(
                text.lower() in (comment or "").lower()
                for comment in (each.parameters["comment"], *(column.comment for column in each.sd.cols))
            )
        ]
