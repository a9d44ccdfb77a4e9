"""Scripts that catch errors, between a source with a bookmark and two sinks. The test's process runs their code."""

import runpy
import sys
import textwrap

import pytest

from test_awsglue import GlueContext, Job, server, site  # noqa: F401

START = """
import os
from contextlib import suppress

def read(name="events"):
    return context.create_dynamic_frame.from_catalog(site.db, name, transformation_ctx=name)

def save(frame, name):
    context.write_dynamic_frame.from_options(frame, "s3", {"path": site.location(name)}, "json")

def second(frame):
    {}["price"]
    save(frame, "b")

def check(record):
    return not os.path.exists(FLAG) or 1 / 0

frame = read()
"""


@pytest.fixture
def outcome(site, spark, monkeypatch, tmp_path):  # noqa: F811
    """Runs a script that exits with 0, and gives its run's error."""

    def run_script(code, *, succeeds):
        site.land((1, "x", "a"))
        script = tmp_path / site.db / "script.py"
        script.parent.mkdir()
        script.write_text(START + textwrap.dedent(code))
        run = site.start()
        for name in "SKEP_URL", "SKEP_KEY", "SKEP_RUN", "SKEP_RUN_TOKEN":
            monkeypatch.setenv(name, run.seen["env"][name])
        monkeypatch.setattr(sys, "argv", [str(script)])
        context = GlueContext(spark.session.sparkContext)
        try:
            given = {"context": context, "job": Job(context), "site": site, "FLAG": f"{tmp_path}/flag"}
            runpy.run_path(script, given, "__main__")
        except Exception as error:
            assert "the bookmarks stay" in str(error)
        finally:
            sys.modules["awsglue._watch"].end()
        ended = run.end(state="SUCCEEDED" if succeeds else "FAILED")
        assert [bool(site.files(site.location(name))) for name in "ab"] == [succeeds] * 2
        run = site.start()
        assert run.read() == ([] if succeeds else ["0000.json"])
        run.end()
        return ended.get("ErrorMessage")

    return run_script


LOSING = {
    "did not call job.commit()": """
        save(frame, "a")
        for step in [second]:
            with suppress(KeyError):
                step(frame)
        """,
    "passed over a sink (script.py, line 22: KeyError: 'price')": """
        try:
            save(frame, "a")
            {}["price"]
            save(frame, "b")
        except (OSError, LookupError):
            pass
        job.commit()
        """,
    "passed over a sink": """
        for step in [lambda frame: save(frame, "a"), second]:
            try:
                step(frame)
            except Exception as error:
                print(error)
        job.commit()
        """,
    "passed over a sink (script.py, line 22: ZeroDivisionError": """
        for name, number in ("a", 1), ("b", 0):
            try:
                1 / number
            except ArithmeticError:
                continue
            save(frame, name)
        job.commit()
        """,
    "while the script was failing": """
        try:
            save(frame, "a")
            second(frame)
        finally:
            job.commit()
        """,
    "was not repeated with the same frame": """
        for part in frame.filter(check).select_fields("id"), frame:
            open(FLAG, "w").close()
            with suppress(Exception):
                save(part, "b")
        job.commit()
        """,
    "partition key 'none' is not among": """
        save(frame, "a")
        with suppress(ValueError):
            place = {"path": site.location("b"), "partitionKeys": ["none"]}
            context.write_dynamic_frame.from_options(frame, "s3", place, "json")
        job.commit()
        """,
    ".bad failed (": """
        site.declare("bad", "csv", {"id": "int"})
        site.store.put(site.location("bad/a.csv"), b"1,2,3")
        with suppress(Exception):
            read("bad")
        save(frame, "a")
        job.commit()
        """,
}


@pytest.mark.parametrize("words", LOSING)
def test_rows_that_missed_a_sink_are_read_again(outcome, words):
    assert words in outcome(LOSING[words], succeeds=False)


def test_errors_that_cost_no_rows_do_not_stop_the_commit(outcome):
    code = """
        try:
            context.spark_session.read.parquet(site.location("earlier"))
            save(frame.select_fields("id"), "a")
        except Exception:
            save(frame, "a")
        open(FLAG, "w").close()
        checked = frame.filter(check)
        for attempt in range(2):
            try:
                save(checked, "b")
                break
            except Exception:
                os.remove(FLAG)
                continue
        try:
            int("told nobody")
        except ValueError:
            job.commit()
        """
    assert outcome(code, succeeds=True) is None
