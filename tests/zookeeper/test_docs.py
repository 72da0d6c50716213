"""The manual is true: its transcripts are replayed, and its other command lines use only what exists.

In a `console` block, each `$` command that runs the program or a drop-in script is run by bash, in order, on one
cluster for each page. Every line shown below it must be in its output, with the same figures. Only times, ids
and places may differ, and `...` stands for anything. A command shown with no output must succeed.
"""

import re
import shutil

import pytest

from support import ROOT
from support.program import PROGRAM

PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))) if page.exists()]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
REPLAYED = re.compile(r"(^|\| *)(\w+=\S+ +)*((\./)?build/)?zkadmin |^(\./)?compat/|^(cat|echo|ls) ")
DURATION = r"\b\d+(ms|[smh])( \d+[sm])?\b"
COMMAND_LINE = re.compile(r"(?:^|[\s/`(=])zkadmin +((?:[a-z]|--)[^|;&#`)\n]*)", re.MULTILINE)


def blocks(page):
    return [(language, text.replace("\\\n", " ")) for language, text in BLOCK.findall(page.read_text())]


def transcript(page):
    """[(command, the lines shown below it)]"""
    entries = (
        entry.splitlines()
        for language, text in blocks(page)
        if language == "console"
        for entry in re.split(r"^ *\$ ", text, flags=re.MULTILINE)[1:]
    )
    return [(command, shown) for command, *shown in entries if REPLAYED.search(command)]


def shape(line):
    """The line, less what differs from one day or machine to the next."""
    line = re.sub(r"\S+@\S+", "USER", line)
    line = re.sub(r"(?<!\S)(/home/|/tmp/|~/)\S+|\S+:\d+(/\S+)?(?<!:\d\d)(?!\S)", "PLACE", line)
    line = re.sub(r"(?<![\w-])(?=[\w-]*[A-Z])[\w-]{22}(?![\w-])", "ID", line)
    line = re.sub(r"\d{8}T\d{6}(\.\d+)?Z(-[\da-f]{4}\b)?|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "0Z", line)
    line = re.sub(rf"(?<=after ){DURATION}|{DURATION}(?= ago| left)", "DURATION", line)
    return " ".join(line.split())


def missing_lines(shown, output):
    printed = [shape(line) for line in output.splitlines()]
    patterns = {line: ".*".join(re.escape(part.strip()) for part in shape(line).split("...")) for line in shown}
    return [
        line for line, pattern in patterns.items() if pattern and not any(re.fullmatch(pattern, p) for p in printed)
    ]


@pytest.mark.usefixtures("foo", "controller")
@pytest.mark.parametrize("page", [page for page in PAGES if transcript(page)], ids=lambda page: page.name)
def test_transcripts(zkadmin, page):
    for folder in ("plans", "compat"):
        shutil.copytree(ROOT / folder, zkadmin.directory / folder, symlinks=True)
    (zkadmin.directory / "build").symlink_to(PROGRAM.parent)
    zkadmin.env["PATH"] = f"{PROGRAM.parent}:{zkadmin.env['PATH']}"

    code, faults = 0, []
    for command, shown in transcript(page):
        script = f"set -o pipefail; (exit {code}); {command}"  # for `echo $?`
        if question := next((line for line in shown if "[y/N]" in line), None):
            process = zkadmin.start("-c", script, program="bash", terminal=True, env={"TERM": "dumb", "NO_COLOR": "1"})
            process.wait_for(r"\[y/N\]")
            process.type(question.split("[y/N]")[1].strip() + "\n")
        else:
            process = zkadmin.start("-c", script, program="bash")
        result = process.wait()
        code = result.code
        faults += [f"`{command}` does not print: {line}" for line in missing_lines(shown, result.text)]
        if code != 0 and not any(shown):
            faults.append(f"`{command}` exits {code}: {result.err}")
    assert not faults, "\n".join(faults)


def test_a_wrong_figure_is_noticed():
    shown = ["run 20260101T000000Z-00aa is done after 1m 2s: 5 partitions"]
    assert missing_lines(shown, "run 20270202T111111Z-bb11 is done after 3s: 5 partitions") == []
    assert missing_lines(shown, "run 20270202T111111Z-bb11 is done after 3s: 6 partitions") == shown


def command_lines(page):
    """The arguments of each call of the program in a shell block or in a span of code."""
    scripts = [text for language, text in blocks(page) if language == "sh"]
    commands = [line for _, text in blocks(page) for line in re.findall(r"^ *(?:\$ )?(zkadmin .*--.*)", text, re.M)]
    spans = re.findall(r"`(zkadmin [^`]*)`", BLOCK.sub("", page.read_text()))
    text = re.sub(r"(^|\s)#.*", "", "\n".join(scripts + commands + spans))
    return {tuple(arguments.split()) for arguments in COMMAND_LINE.findall(text)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist(zkadmin, page):
    faults = []
    for words in command_lines(page):
        command = next((word for word in words if re.fullmatch("[a-z][a-z-]*", word)), None)
        usage = zkadmin(*filter(None, [command]), "--help")
        options = re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(words))
        unknown = [option for option in options if not re.search(rf"{option}(?![\w-])", usage.out)]
        if usage.code != 0 or unknown:
            faults.append(f"zkadmin {' '.join(words)}: {unknown or usage.err}")
    assert not faults, "\n".join(faults)
