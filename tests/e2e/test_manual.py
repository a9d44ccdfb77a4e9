"""The manual agrees with the program: every example has a test, and every link, command and option exists."""

import ast
import re
from functools import cache
from pathlib import Path

import pytest

from support.manual import FENCE, PAGES, blocks, example, page_text
from support.skep import PROJECT, run_skep

MAKEFILES = [PROJECT / "Makefile", *PROJECT.glob("*/*.mk")]
# Pages about the options of other programs, and such options on other pages.
FOREIGN_PAGES = {"benchmarks.md", "glue-scripts.md"}
FOREIGN_OPTIONS = re.compile(r"--(job-bookmark-\w+|run-day|init|conf)")


def prose(page):
    return FENCE.sub("", page_text(page))


def code(page):
    """Each code span, and each line of a shell example."""
    scripts = [block.text.replace("\\\n", " ") for block in blocks(page) if block.language in ("sh", "console")]
    lines = [line.partition(" #")[0] for script in scripts for line in script.splitlines()]
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))] + lines


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


@cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def commands():
    """The options of each."""
    names = re.findall(r"^  (\S+)  ", run_skep("--help").stdout, re.MULTILINE)
    return {name: set(re.findall(r"^  (--[\w-]+)", run_skep(name, "--help").stdout, re.MULTILINE)) for name in names}


def claims():
    for file in PROJECT.glob("tests/**/*.py"):
        if "support.manual" in (source := file.read_text()):
            for node in ast.walk(ast.parse(source)):
                match node:
                    case ast.Call(ast.Name("example"), [ast.Constant(page), ast.Constant(words)]):
                        yield page, example(page, words)


def test_every_example_is_claimed_by_a_test():
    claimed = set(claims())
    examples = [(page, block.text) for page in PAGES for block in blocks(page) if block.language != "text"]
    unclaimed = [f"{page}:\n{text}" for page, text in examples if (page, text) not in claimed]
    assert not unclaimed, "\n".join(["no test calls example(PAGE, WORDS) for these:", *unclaimed])
    for page in PAGES:
        assert not re.search("```|~~~", prose(page)), f"{page} has a fence that is not understood"


def test_every_link_leads_somewhere():
    broken = []
    for page, path in PAGES.items():
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
            file, _, anchor = link.partition("#")
            target = path.parent / file if file else path
            if not target.exists() or (anchor and anchor not in anchors(target.name)):
                broken.append(f"{page}: {link}")
    assert broken == []


def test_every_path_that_the_architecture_names_exists():
    paths = re.findall(r"`(\w+/[\w./-]*)`", prose("architecture.md"))
    assert paths
    assert [path for path in paths if not (PROJECT / path).exists()] == []


def test_the_readme_lists_every_page():
    rows = "".join(line for line in prose("README.md").splitlines() if line.startswith("|"))
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", rows)) == {path.name for path in PROJECT.glob("docs/*.md")}


def test_every_command_and_option_that_is_named_exists(commands):
    general = options_in(run_skep("--help").stdout)
    known = general.union(*commands.values())
    unknown = []
    for page in PAGES:
        for text in code(page):
            for name, rest in re.findall(r'(?:^|[("|$] ?|build/|&& )skep ([a-z][\w-]*)((?:(?! \| |&&)[^)])*)', text):
                if name not in commands or options_in(rest) - commands[name] - {"--help"}:
                    unknown.append(f"{page}: {text}")
            if text.startswith(("--", "skep --")) and page not in FOREIGN_PAGES:
                unknown += [f"{page}: {name}" for name in options_in(FOREIGN_OPTIONS.sub("", text)) - known]
    assert unknown == []


def test_every_make_target_that_is_named_exists():
    targets = re.findall(r"^([a-z-]+):", "".join(map(Path.read_text, MAKEFILES)), re.MULTILINE)
    named = {name for page in PAGES for text in code(page) for name in re.findall(r"\bmake ([a-z-]+)(?: |$)", text)}
    assert named - set(targets) == set()


def test_every_benchmark_that_is_named_exists():
    lists = [names for page in PAGES for text in code(page) for names in re.findall(r"--sections ([a-z,-]+)", text)]
    assert set(",".join(lists).split(",")) <= set(re.findall(r'"([a-z-]+)":', (PROJECT / "bench/run.py").read_text()))


def test_the_options_of_serve_are_listed_with_their_defaults(commands):
    rows = re.findall(r"^\| (`--.*?) \| (.*?) \|", page_text("configuration.md"), re.MULTILINE)
    listed = {name: default.replace("`", "") for names, default in rows for name in options_in(names)}
    assert set(listed) == commands["serve"]
    defaults = re.findall(r"^  (--[\w-]+).*\(default: (.*)\)", run_skep("serve", "--help").stdout, re.MULTILINE)
    assert [(name, listed[name]) for name, _ in defaults] == defaults


def test_every_command_is_listed_with_its_options(commands):
    cells = re.findall(r"^\| (`[a-z].*?) \|", page_text("cli.md", "## Commands"), re.MULTILINE)
    listed = {}
    for name, rest in re.findall(r"`([\w-]+)([^`]*)`", " ".join(cells)):
        listed.setdefault(name, set()).update(options_in(rest))
    assert set(listed) == set(commands)
    for name in set(commands) - {"serve", "crawl"}:
        assert listed[name] == commands[name] - {"--json"}, name
    assert commands["crawl"] <= options_in(page_text("crawler.md"))
