"""The examples of the README and of docs/, for the tests that run them.

A test claims a fenced block by calling `example` with two literal strings. tests/e2e/test_manual.py finds those calls,
and fails on a block that has none. Only a `text` block, which is output or a drawing, may go without.
"""

import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.loopback import HOST
from support.skep import BINARY, PROJECT, Skep

PAGES = {path.name: path for path in [*sorted(PROJECT.glob("*.md")), *sorted(PROJECT.glob("docs/*.md"))]}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str


def page_text(page: str, heading: str | None = None) -> str:
    """All of it, or only what stands under one heading, such as "## Metrics"."""
    text = PAGES[page].read_text()
    return text.split(f"\n{heading}\n")[1].split(f"\n{heading.split()[0]} ")[0] if heading else text


def blocks(page: str) -> list[Block]:
    return [Block(page, language, text) for language, text in FENCE.findall(page_text(page))]


def example(page: str, words: str) -> str:
    """The one block of the page that holds these words."""
    found = [block.text for block in blocks(page) if words in block.text]
    assert len(found) == 1, f"{len(found)} blocks of {page} hold {words!r}"
    return found[0]


def properties(text: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in text.splitlines())


def outline(output: str) -> list[list[str]]:
    """What output has in common with an example of it: its words, but not its numbers or its spacing."""
    return [re.sub(r"\d+", "0", line).split() for line in output.splitlines()]


class Reader:
    """Follows examples in the server's folder, with its ports for the default ones and `stand_ins` for other text."""

    def __init__(self, skep: Skep, stand_ins: Mapping[str, str] | None = None) -> None:
        self.skep = skep
        thrift, http = f"{HOST}:{skep.thrift_port}", f"{HOST}:{skep.http_port}"
        self.stand_ins = {"127.0.0.1:9083": thrift, "127.0.0.1:9084": http, **(stand_ins or {})}
        self.env = skep.environment() | {"SKEP_URL": skep.url, "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}

    def adapt(self, text: str) -> str:
        pattern = "|".join(map(re.escape, sorted(self.stand_ins, key=len, reverse=True)))
        adapted = re.sub(pattern, lambda match: self.stand_ins[match[0]], text)
        ours = " ".join(self.stand_ins.values())
        for address in re.findall(r"(?:https?|thrift|spark)://([\w.:-]+)", adapted):
            assert address in ours, f"the example needs a stand-in for {address}"
        return adapted

    def save(self, name: str, text: str) -> Path:
        (self.skep.root / name).write_text(self.adapt(text))
        return self.skep.root / name

    def apply(self, definitions: str) -> str:
        return self.skep.cli("apply", "-", input=self.adapt(definitions)).stdout

    def shell(self, script: str, cwd: Path | None = None, input: str = "") -> str:
        """Returns the output. Every command must succeed, and so must every request of curl's."""
        strict = 'curl() { command curl --silent --show-error --fail-with-body "$@"; }\n'
        command = ["bash", "-e", "-o", "pipefail", "-c", strict + self.adapt(script)]
        folder = cwd or self.skep.root
        result = subprocess.run(
            command, cwd=folder, env=self.env, input=input, capture_output=True, text=True, timeout=600
        )
        assert result.returncode == 0, f"{script}\nexited with {result.returncode}:\n{result.stdout}{result.stderr}"
        return result.stdout

    def python(self, source: str) -> dict[str, Any]:
        """Returns its variables. `glue` is a boto3 client."""
        variables = {"glue": self.skep.glue()}
        exec(self.adapt(source), variables)
        return variables


class ShellSkep(Skep):
    """A server that is started by an example's command line. Only its ports come from the environment."""

    def __init__(self, root: Path, line: str, env: Mapping[str, str]) -> None:
        super().__init__(root, env=env)
        self.line = line
        self.env |= {
            "PATH": f"{BINARY.parent}:{self.env.get('PATH', os.environ['PATH'])}",
            "SKEP_THRIFT": f"{HOST}:{self.thrift_port}",
            "SKEP_HTTP": f"{HOST}:{self.http_port}",
        }

    def command(self) -> list[str | Path]:
        return ["sh", "-c", f"exec env {self.line}"]
