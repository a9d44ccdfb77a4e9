"""Markdown on standard output, and progress on standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

ABSENT = "-"
MET = "met"
MISSED = "**missed**"


def heading(title: str) -> None:
    print(f"### {title}\n", flush=True)


def paragraph(text: str) -> None:
    print(f"{text}\n", flush=True)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """The columns are padded, so that the table reads well in a terminal too."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for line in (header, ["-" * width for width in widths], *rows):
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
    print(flush=True)


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    if seconds < 0.001:
        return f"{figure(seconds * 1e6)} µs"
    return f"{figure(seconds * 1e3)} ms" if seconds < 1 else f"{figure(seconds)} s"


def megabytes(size: int) -> str:
    return f"{figure(size / 1e6)} MB"


def times(ratio: float) -> str:
    return f"{figure(ratio)}x"


def verdict(is_met: bool) -> str:
    return MET if is_met else MISSED


def progress(what: str) -> None:
    print(what, file=sys.stderr, flush=True)


@contextmanager
def step(what: str) -> Iterator[None]:
    start = time.monotonic()
    yield
    progress(f"[{time.monotonic() - start:6.2f} s] {what}")
