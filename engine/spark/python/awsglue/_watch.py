"""Keeps an error that a script catches from costing rows.

A bookmark says that a file's rows have reached every sink. So the script's errors are watched from the first source
that would move one until the commit, and the server refuses to move it:

- at the script's end, after any error, since only job.commit() can then say that the work is whole;
- at job.commit(), if a source failed, a sink failed and was not repeated, or an error is why a sink was never called.
"""

import linecache
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FrameType
from typing import Any

from pyspark import SparkFiles
from pyspark.sql import DataFrame

from awsglue import _skep, _skipped


def _summary(error: BaseException) -> str:
    return traceback.format_exception_only(error)[0].partition("\n")[0][:300]


@lru_cache(1)
def _own_files(folders: tuple[str, ...], _modules: int) -> frozenset[str]:
    """Looks again when the number of modules has changed."""
    own = set()
    for names in (getattr(module, "__dict__", {}) for module in list(sys.modules.values())):
        if (path := str(names.get("__file__"))).startswith(folders) and path.endswith(".py"):
            linecache.lazycache(path, names)  # it may lie in a zip
            own.add(path)
    return frozenset(own)


class _Watch:
    def __init__(self) -> None:
        # The script and the files that came with it.
        self.folders = os.path.dirname(os.path.abspath(sys.argv[0])) + "/", SparkFiles.getRootDirectory()
        self.is_reported = False
        self.gaps: list[str] = []
        self.failed_writes: list[tuple[str, DataFrame, str]] = []
        self.last_caught: BaseException | None = None
        self.last_of_a_sink: BaseException | None = None

    def is_own(self, frame: FrameType) -> bool:
        return frame.f_code.co_filename.startswith(self.folders)

    def on_call(self, frame: FrameType, *_: object) -> Any:
        if not self.is_own(frame):
            return None
        frame.f_trace_lines = False
        return self.on_event

    def on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        error = argument[1] if event == "exception" and self is _watch else None
        if isinstance(error, Exception) and not isinstance(error, StopIteration):
            self.on_error(frame, error, [(f, line) for f, line in traceback.walk_tb(argument[2]) if self.is_own(f)])
        return self.on_event

    def report(self, what: str) -> None:
        if not self.is_reported:
            self.is_reported = True
            _skep.call("errors", Error=what)

    def on_error(self, frame: FrameType, error: Exception, stack: list[tuple[FrameType, int]]) -> None:
        what = f"{os.path.basename(frame.f_code.co_filename)}, line {frame.f_lineno}: {_summary(error)}"
        self.report(what)
        files = _own_files(self.folders, len(sys.modules))
        if handler := _skipped.handler_of(frame, error):
            self.last_caught = error
            places = tuple((own.f_code.co_filename, line) for own, line in stack)
            if not self.gaps and _skipped.skips_sink(files, handler, places, error is self.last_of_a_sink):
                self.gaps.append(f"the script caught an error and so passed over a sink ({what})")


_watch: _Watch | None = None


def _begin() -> None:
    global _watch
    _watch = _watch or _Watch()
    for frame, _ in traceback.walk_stack(sys._getframe()):
        frame.f_trace = _watch.on_call(frame)
    sys.settrace(_watch.on_call)
    threading.settrace(_watch.on_call)


@contextmanager
def reading(source: str, plan: Any) -> Iterator[None]:
    """Around the reading of the files that the server has chosen."""
    if plan["Advances"]:
        _begin()
    try:
        yield
    except Exception as error:
        if _watch and plan["Advances"]:
            _watch.gaps.append(f"reading {source} failed ({_summary(error)})")
            _watch.report(_watch.gaps[-1])
        raise


@contextmanager
def writing(destination: str, frame: DataFrame) -> Iterator[None]:
    """Only the same rows to the same place make up for a failure."""
    try:
        yield
    except Exception as error:
        if _watch:
            what = f"a write to {destination} failed and was not repeated with the same frame ({_summary(error)})"
            _watch.failed_writes.append((destination, frame, what))
            _watch.last_of_a_sink = error
            _watch.report(what)
        raise
    if _watch:
        for failed in list(_watch.failed_writes):
            if failed[0] == destination and (failed[1] is frame or failed[1].sameSemantics(frame)):
                _watch.failed_writes.remove(failed)


def end() -> str | None:
    """For the commit: why the script's work is not whole."""
    global _watch
    watch, _watch = _watch, None
    if not watch:
        return None
    sys.settrace(None)
    threading.settrace(None)
    gaps = [what for _, _, what in watch.failed_writes] + watch.gaps
    error = sys.exc_info()[1]
    if isinstance(error, Exception) and error is not watch.last_caught:
        gaps.append(f"job.commit() was called while the script was failing ({_summary(error)})")
    return next(iter(gaps), None)
