"""The man page and shell completion, in man, bash and zsh."""

import os
import pty
import re
import select
import subprocess

import pytest

from support.loopback import wait_until
from support.skep import run_skep


@pytest.fixture(scope="module")
def options():
    """Of each command, as its help lists them."""
    commands = re.findall(r"^  (\S+)  ", run_skep("--help").stdout, re.MULTILINE)
    return {name: set(re.findall(r"^  (--[\w-]+)", run_skep(name, "--help").stdout, re.MULTILINE)) for name in commands}


def test_the_man_page_has_every_command_and_option(options):
    environment = os.environ | {"MANWIDTH": "200", "LANG": "C.UTF-8"}
    page = subprocess.run(
        ["man", "--warnings", "--local-file", "-"],
        input=run_skep("--man").stdout,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == ""
    sections = page.stdout.split("\nENVIRONMENT")[0].split("\n   skep ")[1:]
    found = {text.split()[0]: set(re.findall(r"^ {7}(--[\w-]+)", text, re.MULTILINE)) for text in sections}
    assert found == options
    assert "--warehouse s3://lake/warehouse" in sections[0]


def test_bash_offers_every_command_and_option(options):
    def offers(*words):
        call = 'COMP_WORDS=(skep "$@") COMP_CWORD=$#; _skep; echo "${COMPREPLY[@]}"'
        script = run_skep("--completion", "bash").stdout + call
        return set(subprocess.check_output(["bash", "-c", script, "bash", *words], text=True).split())

    assert offers("") == {*options, "--help", "--version"}
    assert offers("ser") == {"serve"}
    assert offers("apply", "lake") == set(), "files are left to bash"
    for command, names in options.items():
        assert offers(command, "--") == {*names, "--help"}


def test_zsh_completes_at_a_terminal(options, tmp_path):
    (tmp_path / "_skep").write_text(run_skep("--completion", "zsh").stdout)
    (tmp_path / "lake.yaml").touch()
    (tmp_path / ".zshrc").write_text(
        "fpath=($PWD $fpath); autoload compinit; compinit -u; bindkey -e; PS1='ready> '\n"
        'skep() print -r -- "ran $*."\n'
    )
    terminal, other_end = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), other_end)
    zsh = subprocess.Popen(["setsid", "--ctty", "zsh", "-i"], cwd=tmp_path, env=environment, **streams)
    screen = bytearray()

    def shows(pattern):
        while select.select([terminal], [], [], 0)[0]:
            screen.extend(os.read(terminal, 65536))
        return re.search(pattern, screen, re.DOTALL)

    def complete(keys):
        screen.clear()
        os.write(terminal, keys.encode() + b"\n")
        return wait_until(lambda: shows(rb"ran ([^\r]*)\.\r\n.*ready> "), keys)[1].decode()

    try:
        wait_until(lambda: shows(b"ready> "), "zsh")
        assert complete("skep ser\t--wareh\tlak\t") == "serve --warehouse=lake.yaml"
        assert complete("skep apply lak\t") == "apply lake.yaml"
        for command in options:
            assert complete(f"skep {command} --hel\t") == f"{command} --help"
    finally:
        zsh.kill()
        zsh.wait()
        os.close(terminal)
        os.close(other_end)


def test_another_shell_is_refused():
    result = run_skep("--completion", "fish", check=False)
    assert (result.returncode, result.stdout, result.stderr) == (2, "", "skep: --completion takes bash or zsh\n")
