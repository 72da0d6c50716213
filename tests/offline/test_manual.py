"""Help, the man page, bash completion and docs/reference/commands.md all tell of the same commands and options."""

import re
import shlex
import subprocess

import pytest

from support import ROOT
from support.program import PROGRAM

REFERENCE = ROOT / "docs/reference/commands.md"


def output_of(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def options_in(help_text):
    """{--name: its value's name, or ""}"""
    return dict(re.findall(r"^  (?:-\w, )?(--[a-z-]+) ?(\S*)  ", help_text, re.MULTILINE))


@pytest.fixture(scope="module")
def helps():
    listing = output_of(PROGRAM, "--help").split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    assert len(commands) >= 16
    return {command: output_of(PROGRAM, command, "--help") for command in commands}


def test_each_example_is_good_usage(zkadmin, helps):
    """With no address and no files, each gets as far as missing one of those."""
    for command, text in helps.items():
        words = shlex.split(text.split("Example:\n")[1].split(">")[0])
        assert words[:2] == ["zkadmin", command]
        assert re.search("no ZooKeeper address|cannot read it", zkadmin(*words[1:]).text), command


def test_help_is_a_command_too(zkadmin, helps):
    assert zkadmin("help", "plan").expect(0).out == helps["plan"]


def test_the_version_is_the_makefiles(zkadmin):
    version = re.search(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
    assert zkadmin("--version").expect(0, "digest", "SASL", "TLS").out.startswith(f"zkadmin {version}\n")


def test_the_man_page_has_every_command_and_option(helps):
    source = output_of(ROOT / "scripts/dev/man-page", PROGRAM)
    shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=source, capture_output=True, text=True)
    assert (shown.returncode, shown.stderr) == (0, "")
    common, *sections = re.split(r"^   (?=\w)", shown.stdout, flags=re.MULTILINE)
    assert [section.split()[0] for section in sections] == list(helps)
    for section, text in zip(sections, helps.values(), strict=True):
        assert options_in(text).keys() <= set(re.findall(r"--[a-z-]+", common + section))


def complete(directory, *words):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _zkadmin "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    completion = ROOT / "scripts" / "completion.bash"
    return set(output_of("bash", "-c", script, "bash", completion, PROGRAM, *words, cwd=directory).split())


def test_completion_offers_every_command_and_its_options(tmp_path, helps):
    assert complete(tmp_path, "") == helps.keys()
    for command, text in helps.items():
        assert complete(tmp_path, command, "--") == options_in(text).keys()


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["--zookeeper", "zk", "re"], {"rebalance", "resume", "restore"}),
        (["execute", "--phase", ""], {"data", "leaders"}),
        (["execute", "--phase", "=", "d"], {"data"}),
        (["execute", "--yes", "p"], {"plan.json", "plans"}),
        (["execute", "--state-dir", "p"], {"plans"}),
        (["snapshot", "-o", "plan."], {"plan.json"}),
        (["execute", "--batch", ""], set()),
        (["describe", ""], set()),
    ],
)
def test_completion_of_values(tmp_path, words, offered):
    (tmp_path / "plan.json").touch()
    (tmp_path / "plans").mkdir()
    assert complete(tmp_path, *words) == offered


def test_the_reference_has_the_programs_tables(helps):
    page = REFERENCE.read_text()
    assert output_of(ROOT / "scripts/dev/command-reference", PROGRAM, REFERENCE) == page, "run `make reference`"
    assert {option for text in helps.values() for option in options_in(text)} <= set(re.findall(r"--[a-z-]+", page))


def test_the_reference_lists_the_keys_of_the_config_file(zkadmin):
    keys = zkadmin("describe", "--config", "-", stdin="no-such-key = 1").expect(2).err.split("the keys are ")[1]
    starred = re.findall(r"--([a-z-]+)[^`\n]*`\* \|", REFERENCE.read_text())
    logins = (ROOT / "docs/reference/security.md").read_text().split("## ZooKeeper\n")[1].split("\n#")[0]
    credentials = re.findall(r"(?:^\||,) `([a-z-]+)`(?=,| \|)", logins, re.MULTILINE)
    assert sorted(starred + credentials) == sorted(keys.strip().split(", "))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    links = [
        (page, page.parent / (path or page.name), anchor)
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"))
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert len(links) > 40
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []


def test_the_architecture_names_every_folder_and_only_files_that_exist():
    page, sources = (ROOT / "docs/architecture.md").read_text(), ROOT / "zkadmin"
    assert [folder.name for folder in sources.iterdir() if f"`{folder.name}/`" not in page] == []
    named = re.findall(r"`([a-z_/]+/\w+\.(?:[ch]|py))`", page)
    assert len(named) > 40
    assert [path for path in named if not (sources / path).exists() and not (ROOT / path).exists()] == []


def test_the_reference_names_every_finding_of_the_audit():
    rules = re.findall(r'\{"([a-z-]+)", WARNS, IN_AUDIT', (ROOT / "zkadmin/check/rules.c").read_text())
    section = (ROOT / "docs/reference/check.md").read_text().split("## Audit\n")[1].split("\n## ")[0]
    assert set(re.findall(r"`([a-z][a-z-]+)`", section)) == set(rules) != set()
