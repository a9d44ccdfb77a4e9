"""The pages under docs/, for the tests that run their examples and check their lists."""

import re

from support.skep import PROJECT


def page(name: str, heading: str | None = None) -> str:
    """The text of docs/NAME.md, or only what stands under one heading, such as "## Metrics"."""
    text = (PROJECT / f"docs/{name}.md").read_text()
    if heading is None:
        return text
    level = heading.split()[0]
    return text.split(f"\n{heading}\n")[1].split(f"\n{level} ")[0]


def examples(text: str, language: str = r"\w+") -> list[str]:
    """The text's fenced blocks in that language, in order."""
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
