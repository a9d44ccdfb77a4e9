"""No drop or rename touches files that are not its table's."""

from pathlib import Path

import pytest
from hive_metastore import ttypes

from support.hive import changed, database, external_table, partition, table


def put(folder):
    file = Path(folder) / "data"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("rows")
    return file


@pytest.fixture
def home(skep, db):
    return skep.warehouse / f"{db}.db"


def test_a_drop_spares_a_neighbour_with_a_longer_name_and_a_table_inside(client, db, home):
    client.create_table(table(db, "orders"))
    client.create_table(table(db, "orders_old"))
    client.create_table(external_table(db, "inner", home / "orders/deep/inner"))
    own = [put(home / "orders"), put(home / "orders/deep")]
    others = [put(home / "orders_old"), put(home / "orders/deep/inner")]
    client.drop_table(db, "orders", True)
    assert [file.exists() for file in own + others] == [False, False, True, True]


def test_a_drop_spares_a_folder_that_another_table_reaches_through_a_link(skep, client, db, home):
    client.create_table(table(db))
    (skep.lake / db).symlink_to(home / "t")
    client.create_table(external_table(db, "twin", skep.lake / db))
    file = put(home / "t")
    client.drop_table(db, "t", True)
    assert file.exists()


def test_a_drop_spares_other_partitions_files(client, db, home):
    managed, twin = table(db, keys="p:string"), external_table(db, "twin", home / "t", keys="p:string")
    client.create_table(managed)
    client.create_table(twin)
    client.add_partitions([partition(managed, value) for value in ("own", "twinned", "aliased")])
    client.add_partition(partition(managed, "alias", sd__location=f"{home}/t/p=aliased"))
    client.add_partition(partition(managed, "root", sd__location=f"{home}"))
    client.add_partition(partition(twin, "twinned"))
    files = [put(home / f"t/p={value}") for value in ("own", "twinned", "aliased")]
    for value in "root", "own", "twinned", "aliased":
        client.drop_partition(db, "t", [value], True)
    assert [file.exists() for file in files] == [False, True, True]


def test_a_managed_table_inside_an_external_one_does_not_own_its_files(skep, client, db):
    client.create_table(external_table(db, "outer", skep.lake / db))
    client.create_table(table(db, sd__location=f"{skep.lake}/{db}/part"))
    file = put(skep.lake / db / "part")
    client.drop_table(db, "t", True)
    assert file.exists()


@pytest.mark.parametrize("client_cascades", [False, True])
def test_a_cascade_spares_external_tables_in_the_databases_folder(client, db, home, client_cascades):
    client.create_table(table(db, "managed"))
    client.create_table(external_table(db, "external", home / "external"))
    client.create_table(external_table(db, "empty", home / "empty"))
    put(home / "managed")
    kept = put(home / "external")
    for name in client.get_all_tables(db) if client_cascades else ():
        client.drop_table(db, name, True)
    client.drop_database(db, True, True)
    assert set(home.rglob("*")) == {kept.parent, kept}


@pytest.mark.parametrize("in_home", [False, True])
def test_a_cascade_spares_external_tables_in_a_managed_tables_folder(skep, client, db, home, in_home):
    root = home if in_home else skep.lake / db
    for name in "outer", "twinned":
        client.create_table(table(db, name, sd__location=f"{root}/{name}"))
    client.create_table(external_table(db, "inner", root / "outer/inner"))
    client.create_table(external_table(db, "twin", root / "twinned"))
    files = [put(root / folder) for folder in ("outer", "outer/inner", "twinned")]
    client.drop_database(db, True, True)
    assert [file.exists() for file in files] == [False, True, True]


@pytest.mark.parametrize("in_home", [False, True])
@pytest.mark.parametrize("ending", ["drop", "truncate", "rename", "partition"])
def test_a_dropped_external_tables_files_outlive_the_folder_round_them(skep, client, db, home, in_home, ending):
    root = home if in_home else skep.lake / db
    outer = table(db, "outer", keys="p:string", sd__location=f"{root}/outer")
    keyed = external_table(db, "keyed", skep.lake / f"{db}_keyed", keys="p:string")
    for each in outer, keyed, external_table(db, "inner", root / "outer/p=a/inner"):
        client.create_table(each)
    client.add_partition(partition(outer, "a"))
    client.add_partitions([partition(keyed, value, sd__location=f"{root}/outer/p=a/{value}") for value in "xy"])
    for folder in "", "inner", "x", "y":
        put(root / "outer/p=a" / folder)
    client.drop_table(db, "inner", True)
    client.drop_partition(db, "keyed", ["x"], True)
    client.drop_table(db, "keyed", True)
    if ending == "truncate":
        client.truncate_table(db, "outer", None)
    elif ending == "partition":
        client.drop_partition(db, "outer", ["a"], True)
    elif ending == "rename":
        client.alter_table(db, "outer", changed(client.get_table(db, "outer"), tableName="moved"))
    client.drop_table(db, "moved" if ending == "rename" else "outer", True)
    client.drop_database(db, True, True)
    assert sorted(file.parent.name for file in root.rglob("data")) == ["inner", "x", "y"]


def test_a_managed_tables_own_rows_go_with_it_whoever_once_read_them(client, db, home):
    keyed = table(db, keys="p:string")
    client.create_table(keyed)
    client.add_partition(partition(keyed, "a"))
    put(home / "t/p=a")
    for name, folder in ("whole", "t"), ("part", "t/p=a"):
        client.create_table(external_table(db, name, home / folder))
        client.drop_table(db, name, True)
    client.drop_table(db, "t", True)
    assert not (home / "t").exists()


@pytest.mark.parametrize("cascades", [False, True])
def test_files_that_a_managed_table_was_laid_over_outlive_both_tables(skep, client, db, home, cascades):
    """Clients cascade table by table, here with the external ones first."""
    lake = skep.lake / db
    keyed, days = table(db, "keyed", keys="p:string"), external_table(db, "days", lake / "days", keys="p:string")
    for each in (
        external_table(db, "first", home / "later"),
        table(db, "later"),
        table(db, "placed", sd__location=f"{lake}/twin"),
        external_table(db, "twin", lake / "twin"),
        external_table(db, "outer", lake / "outer"),
        table(db, "inner", sd__location=f"{lake}/outer/inner"),
        keyed,
        days,
    ):
        client.create_table(each)
    client.add_partitions([partition(days, value) for value in "ab"])
    client.add_partitions([partition(keyed, value, sd__location=f"{lake}/days/p={value}") for value in "abc"])
    theirs = [put(home / "later"), *(put(lake / name) for name in ("twin", "outer/inner", "days/p=a", "days/p=b"))]
    own = [put(home / "keyed"), put(lake / "days/p=c")]
    client.drop_partition(db, "days", ["a"], True)
    for name in "first", "twin", "outer", "days":
        client.drop_table(db, name, True)
    for name in () if cascades else client.get_all_tables(db):
        client.drop_table(db, name, True)
    client.drop_database(db, True, True)
    assert [file for file in theirs + own if file.exists()] == theirs


@pytest.mark.parametrize(("laid_at", "stays"), [("a=1", True), ("a=1/b=2/inner", True), ("a=11", False)])
def test_a_table_may_be_laid_over_any_level_of_an_external_tables_partitions(skep, client, db, laid_at, stays):
    lake = skep.lake / db
    client.create_table(days := external_table(db, "days", lake, keys="a:int b:int"))
    client.add_partition(partition(days, "1/2"))
    client.create_table(table(db, sd__location=str(lake / laid_at)))
    file = put(lake / ("a=1/b=2/inner" if stays else laid_at))
    client.drop_table(db, "days", True)
    client.drop_table(db, "t", True)
    assert file.exists() == stays


@pytest.mark.parametrize("ending", ["truncate", "rename"])
def test_a_table_that_was_laid_over_files_may_still_empty_or_move_them(client, db, home, ending):
    client.create_table(external_table(db, "first", home / "t"))
    client.create_table(table(db))
    put(home / "t")
    client.drop_table(db, "first", True)
    if ending == "truncate":
        client.truncate_table(db, "t", None)
    else:
        client.alter_table(db, "t", changed(client.get_table(db, "t"), tableName="moved"))
        client.drop_table(db, "moved", True)
    assert list(home.rglob("data")) == ([] if ending == "truncate" else [home / "moved/data"])


def test_the_warehouse_outlives_a_database_or_table_placed_on_it(private_skep):
    client = private_skep.thrift()
    client.create_table(table("default", "bystander"))
    files = [put(private_skep.warehouse / "bystander"), put(private_skep.warehouse / "stray")]
    client.create_database(database("greedy", locationUri=private_skep.warehouse_uri))
    client.create_table(table("greedy", sd__location=private_skep.warehouse_uri))
    client.drop_database("greedy", True, True)
    assert all(file.exists() for file in files)


def test_a_location_elsewhere_is_metadata_only(skep, client, db, tmp_path):
    file = put(tmp_path / "outside")
    (skep.lake / f"{db}_link").symlink_to(file.parent)
    places = [file.parent, tmp_path / "absent", skep.lake / f"{db}_link", skep.data, "hdfs://127.0.0.1:9/t"]
    for number, place in enumerate([*places, f"{skep.warehouse}/../data"]):
        client.create_table(table(db, f"t{number}", sd__location=str(place)))
        assert "numFiles" not in client.get_table(db, f"t{number}").parameters
        with pytest.raises(ttypes.MetaException, match=r"--allow-path|own state"):
            client.drop_table(db, f"t{number}", True)
        client.drop_table(db, f"t{number}", False)
    assert file.exists()
    assert not (tmp_path / "absent").exists()


def test_a_drop_does_not_follow_links_out(client, db, home, tmp_path):
    client.create_table(table(db))
    file = put(tmp_path / "outside")
    (home / "t/link").symlink_to(file.parent)
    client.drop_table(db, "t", True)
    assert file.exists()
    assert not (home / "t").exists()


def test_a_rename_that_would_move_another_tables_files_is_refused(client, db, home):
    client.create_table(table(db))
    client.create_table(external_table(db, "inner", home / "t/inner"))
    file = put(home / "t/inner")
    with pytest.raises(ttypes.InvalidOperationException, match="another table or partition lies at"):
        client.alter_table(db, "t", changed(client.get_table(db, "t"), tableName="u"))
    assert file.exists()


def test_a_rename_takes_along_partitions_with_their_own_folders_and_sparks_path(client, db, home):
    source = table(db, keys="p:string", sd__serdeInfo__parameters={"path": f"file://{home}/t"})
    client.create_table(source)
    client.add_partition(partition(source, "a", sd__location=f"{home}/t/é/own"))
    put(home / "t/é/own")
    client.alter_table(db, "t", changed(client.get_table(db, "t"), tableName="u"))
    assert client.get_partition(db, "u", ["a"]).sd.location == f"file:{home}/u/é/own"
    assert client.get_table(db, "u").sd.serdeInfo.parameters["path"] == f"file:{home}/u"
    assert (home / "u/é/own/data").exists()


def test_only_external_false_hands_a_tables_files_to_the_catalog(client, db, home):
    for name, parameters in ("unsaid", {}), ("said", {"EXTERNAL": "FALSE"}):
        client.create_table(external_table(db, name, home / name))
        client.alter_table(db, name, changed(client.get_table(db, name), parameters=parameters))
        put(home / name)
        client.drop_table(db, name, True)
    assert [folder.name for folder in home.iterdir()] == ["unsaid"]


def test_truncate_empties_managed_folders_only(client, db, home):
    keyed = table(db, keys="p:string")
    client.create_table(keyed)
    client.add_partitions([partition(keyed, "a"), partition(keyed, "b")])
    client.create_table(external_table(db, "e", home / "e"))
    files = [put(home / "t/p=a"), put(home / "t/p=b"), put(home / "e")]
    client.truncate_table(db, "t", ["p=a"])
    with pytest.raises(ttypes.MetaException, match="not managed"):
        client.truncate_table(db, "e", None)
    assert [file.exists() for file in files] == [False, True, True]
    assert files[0].parent.is_dir()
    assert client.get_partition(db, "t", ["a"]).parameters["numFiles"] == "0"


def test_a_truncate_that_would_leave_the_rows_is_refused(client, db, home):
    client.create_table(table(db))
    client.create_table(external_table(db, "twin", home / "t"))
    file = put(home / "t")
    with pytest.raises(ttypes.MetaException, match="also belong to another table"):
        client.truncate_table(db, "t", None)
    assert file.exists()


def test_partitions_that_share_a_folder_are_truncated_only_with_the_whole_table(client, db, home):
    keyed = table(db, keys="p:string")
    client.create_table(keyed)
    client.add_partitions([partition(keyed, "a"), partition(keyed, "alias", sd__location=f"{home}/t/p=a")])
    file = put(home / "t/p=a")
    with pytest.raises(ttypes.MetaException, match="also belong to another table or partition"):
        client.truncate_table(db, "t", ["p=a"])
    assert file.exists()
    client.truncate_table(db, "t", None)
    assert not file.exists()
