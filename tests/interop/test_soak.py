"""A short soak, which keeps `make soak` working."""

from soak.run import Soak


def test_twenty_seconds_of_mixed_load_with_kills(tmp_path):
    counts = Soak(tmp_path, seed=1, seconds=20).run()
    assert all(counts[what] for what in ("kills", "writes", "reads", "events", "crawls", "jobs", "rows"))
