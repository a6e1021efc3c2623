"""Help, suggestions, the manual page and the completions, which must all agree."""

import os
import pathlib
import re
import subprocess
import sys

import pytest

from harness import BINARY, ROOT, run

SHARE = ROOT / "share"
COMMANDS = ["collapse", "record", "export", "report", "flame", "diff"]
ON_PATH = {**os.environ, "PATH": f"{pathlib.Path(BINARY).parent}:{os.environ['PATH']}"}


def options_of(command):
    return set(re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)", run(command, "--help").out))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_opens_with_examples(command):
    opening = run(command, "--help").out.split("\n")[:8]
    assert any(line.startswith("  syscollapse ") and command in line for line in opening)


@pytest.mark.parametrize(
    "words, meant",
    [
        ("recrod -- true", "record"),
        ("flamegraph", None),
        ("report wirtes", "writes"),
        ("sys_enter_raed", "sys_enter_read"),
        ("syscalls:sys_exit_writ", "sys_exit_write"),
        ("diff --treshold=5", "--threshold"),
        ("report --wei calls", "--weight"),
        ("report -top 3", "--top"),
        ("report --treshold 5", None),
        ("--weight byte", "bytes"),
        ("flame --format htm -o a", "html"),
        ("reads.txt", None),
    ],
)
def test_a_mistyped_word_gets_the_nearest(words, meant, tmp_path):
    message = run(*words.split(), status=2, cwd=tmp_path).err
    assert re.findall(r"did you mean '(.*)'\?", message) == ([meant] if meant else [])


def test_a_file_wins_over_a_suggestion(tmp_path):
    (tmp_path / "raeds").write_text("a;b 1\n")
    assert run("raeds", cwd=tmp_path).out == "a;b 1\n"
    assert "must come first" in run("-q", "report", status=2).err


def test_the_manual_page_is_current_and_has_every_option():
    maker = [sys.executable, ROOT / "scripts" / "make-manual.py", BINARY]
    page = SHARE / "syscollapse.1"
    assert page.read_text() == subprocess.check_output(maker, text=True), "run: make manual"
    shown = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", page],
        capture_output=True,
        text=True,
    )
    assert shown.stderr == ""
    for command in COMMANDS:
        section = re.search(rf"(?ms)^{command.upper()}\n(.*?)^\S", shown.stdout)[1]
        assert set(re.findall(r"(?m)^ {7}(?:-\w, )?(--[\w-]+)", section)) >= options_of(command)


def by_bash(line):
    script = f"""
        source {SHARE}/syscollapse.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _syscollapse; printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    command = ["bash", "-c", script, "bash", "syscollapse", *line.split(" ")]
    return set(subprocess.check_output(command, env=ON_PATH, text=True).split())


# zsh completes only inside its line editor, so that runs on a terminal, and notes what is offered.
ZSH_SETUP = """
fpath=($SHARE $fpath); autoload -U compinit; compinit -u -D
compadd() {
    local -a found
    [[ ${@[1,(i)(-|--)]} == *-(O|A|D)\\ * ]] || builtin compadd -O found "$@"
    print -l -- $found >>offered
    builtin compadd "$@"
}
complete_and_end() { zle complete-word; exit }
zle -N complete_and_end; bindkey '^I' complete_and_end
"""
ZSH_TYPIST = """
zmodload zsh/zpty; zpty shell zsh -f -i
zpty -w shell 'source setup; rm setup'; zpty -w -n shell "syscollapse $1"$'\\t'
zpty -r shell >/dev/null
"""


def by_zsh(line):
    pathlib.Path("setup").write_text(ZSH_SETUP)
    environment = {**ON_PATH, "SHARE": str(SHARE), "TERM": "vt100"}
    subprocess.run(["zsh", "-fc", ZSH_TYPIST, "zsh", line], env=environment, timeout=60)
    offered = pathlib.Path("offered")
    words = set(offered.read_text().split())
    offered.unlink()
    return words - {"offered"}


@pytest.fixture(params=[by_bash, by_zsh])
def complete(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return request.param


@pytest.mark.parametrize("command", COMMANDS)
def test_completions_have_every_option_and_value(complete, command):
    options = options_of(command)
    assert complete(f"{command} --") == options
    for option in options & {"--weight", "--format", "--backend", "--stacks", "--keep", "--by"}:
        rest = ["true"] if command == "record" else ["-o", "out", "a.db"]
        rest += ["b.db"] if command == "diff" else []
        message = run(command, option, "?", *rest, status=125 if command == "record" else 2).err
        if (command, option) != ("flame", "--by"):
            accepted = message.strip().partition("is not one of: ")[2].split(", ")
            assert complete(f"{command} {option} ") == set(accepted)


def test_completions_have_commands_selectors_and_files(complete):
    pathlib.Path("run.db").touch()
    first = complete("")
    assert first >= {*COMMANDS, "run.db"}
    selectors = first - {*COMMANDS, "run.db"}
    assert "writes" in selectors
    run(*selectors, "--weight", "calls", stdin="a;b 1\n")
    assert complete("report ") == selectors | {"run.db"}
    assert "sleep" in complete("record -o a.db slee")
