"""Tells from a script's source whether an error that it catches makes it pass over a sink."""

import ast
import linecache
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from types import FrameType
from typing import Any

_SINK_CALL = re.compile(r"write_dynamic_frame.*|writeFrame")
_FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef
_LOOPS = ast.For | ast.While

Place = tuple[str, int]  # a file and a line


@cache
def _tree_of(path: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(path)))


def _holds(block: list[Any], line: int) -> bool:
    return bool(block[0].lineno <= line <= block[-1].end_lineno)


@cache
def _statements_around(place: Place) -> list[Any]:
    """From the line's function or module inwards."""
    found: list[Any] = [_tree_of(place[0])]
    for node in ast.walk(found[0]):
        if isinstance(node, ast.stmt | ast.ExceptHandler) and _holds([node], place[1]):
            found = [node] if isinstance(node, _FUNCTIONS) else [*found, node]
    return found


def _names_in(nodes: Iterable[ast.AST]) -> Iterator[str]:
    for node in (part for whole in nodes for part in ast.walk(whole)):
        if isinstance(node, ast.Name | ast.Attribute):
            yield node.id if isinstance(node, ast.Name) else node.attr


def _ahead(place: Place, outermost: Any, ends_loops: bool = True) -> Iterator[ast.AST]:
    """What would have run after the line, up to the end of a statement that is around it."""
    around, line = _statements_around(place), place[1]
    for node in around[around.index(outermost) :]:
        for block in (getattr(node, part, None) for part in ("body", "orelse", "finalbody")):
            if block and _holds(block, line):
                repeats = ends_loops and isinstance(node, _LOOPS)
                yield from (statement for statement in block if repeats or statement.lineno > line)
        if isinstance(node, ast.Try) and _holds(node.body, line):
            yield from node.orelse


@dataclass(frozen=True)
class Handler:
    """An `except`, or a `with suppress(...)`."""

    guarded: ast.AST
    body: tuple[ast.stmt, ...]


def handler_of(frame: FrameType, error: BaseException) -> Handler | None:
    """The one in this frame that will catch the error."""

    def value_of(node: ast.expr) -> Any:
        """None for what only a call would tell, since the script must not see one made twice."""
        if not any(isinstance(part, ast.Call) for part in ast.walk(node)):
            with suppress(Exception):
                return eval(ast.unparse(node), frame.f_globals, frame.f_locals)
        return None

    def catches(kinds: list[ast.expr]) -> bool:
        return any(isinstance(error, value_of(kind) or BaseException) for kind in kinds)

    for node in reversed(_statements_around((frame.f_code.co_filename, frame.f_lineno))):
        if not isinstance(node, ast.Try | ast.With) or not _holds(node.body, frame.f_lineno):
            continue
        for clause in getattr(node, "handlers", ()):
            if not clause.type or catches([clause.type]):
                return Handler(node, tuple(clause.body))
        for call in (item.context_expr for item in getattr(node, "items", ())):
            if isinstance(call, ast.Call) and "suppress" in _names_in([call.func]) and catches(call.args):
                return Handler(node, ())
    return None


def _left_by(handler: Handler, place: Place) -> Iterator[ast.AST]:
    """What would have run after the handler, where it jumps away or commits."""
    around = _statements_around(place)
    loops = [node for node in around[: around.index(handler.guarded)] if isinstance(node, _LOOPS)]
    kinds = {type(part) for node in handler.body for part in ast.walk(node)}
    if ast.Return in kinds or "commit" in _names_in(handler.body):
        yield from _ahead(place, around[0])
    elif loops and kinds & {ast.Break, ast.Continue}:
        yield from _ahead(place, loops[-1], ends_loops=ast.Break in kinds)


def _writes(nodes: Iterable[ast.AST], writers: Collection[str]) -> bool:
    return any(name in writers or _SINK_CALL.fullmatch(name) for name in _names_in(nodes))


@cache
def _writers_in(paths: frozenset[str]) -> set[str]:
    """The names of the functions that call a sink, however indirectly."""
    functions = [node for path in paths for node in ast.walk(_tree_of(path)) if isinstance(node, _FUNCTIONS)]
    found: set[str] = set()
    while more := {function.name for function in functions if _writes(function.body, found)} - found:
        found |= more
    return found


@cache
def skips_sink(paths: frozenset[str], handler: Handler, places: tuple[Place, ...], is_from_sink: bool) -> bool:
    """`paths` are the script's files, and `places` lead from the handler's function to the error."""
    writers = _writers_in(paths)
    if _writes(handler.body, writers):  # the script has another way
        return False
    ahead = [*_ahead(places[0], handler.guarded), *_left_by(handler, places[0])]
    for place in places[1:]:
        ahead += _ahead(place, _statements_around(place)[0])
    *entered, failing = (_statements_around(place)[-1] for place in places)
    # A function that was entered is judged by what is left of it.
    return _writes(ahead, writers) or (not is_from_sink and (_writes([failing], writers) or _writes(entered, ())))
