"""The recipe of docs/backups.md: replicate to S3, lose the machine under writes, and recover on another."""

import stat

from support.hive import database
from support.litestream import Machine, lose_machine, wait_for_replica
from support.skep import run_skep
from support.state import databases, fill


def test_recovery_on_another_machine(minio, bucket, tmp_path, capsys):
    old, new, third = (Machine(tmp_path / name, minio, bucket) for name in ("old", "new", "third"))
    with old:
        fill(old)
        second = run_skep("serve", "--data", old.data, "--share-state", check=False)
        assert "being served by another skep" in second.stderr
        old.cli("backup", tmp_path / "beside-litestream.db")
        wait_for_replica(old, tmp_path)
        try:
            outcome = lose_machine(old, new, "first", seconds=5)
            assert "300 partitions" in new.cli("check").stdout
            assert stat.S_IMODE((new.data / "skep.db").stat().st_mode) == 0o600

            new.thrift().create_database(database("after"))
            wait_for_replica(new, tmp_path)
            expected = databases(new)
        finally:
            new.kill()
    third.recover()
    with third:
        assert databases(third) == expected, "the second machine went on replicating"
    assert "is locked" not in old.log()
    with capsys.disabled():
        print(
            f"\nLitestream: {outcome.recovered} of {outcome.acknowledged} writes recovered, "
            f"loss window {outcome.window:.2f} s, recovery {outcome.recovery:.2f} s"
        )
