"""`-o FILE` replaces the content, and nothing else: not a link, an owner or a mode."""

import json
import os
import stat
import subprocess

import pytest

from support import ROOT
from support.program import PROGRAM

SNAPSHOT = ROOT / "plans/snapshot.json"


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("command", [["plan"], ["check", "--json"]], ids=" ".join)
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, None], ids=lambda mode: oct(mode) if mode else "dangling")
def test_a_link_stays_and_its_target_keeps_its_mode(zkadmin, tmp_path, command, mode):
    (tmp_path / "folder").mkdir()
    target, link = tmp_path / "folder/target", tmp_path / "link"
    (tmp_path / "folder/between").symlink_to("target")
    link.symlink_to("folder/between")
    if mode:
        target.write_text("old")
        target.chmod(mode)
        os.link(target, tmp_path / "reader")
    zkadmin(*command, "--snapshot", SNAPSHOT, "-o", link)
    assert link.is_symlink()
    assert json.loads(target.read_text())
    assert mode_of(target) == (mode or 0o644)
    assert not mode or (tmp_path / "reader").read_text() == "old"


def test_a_link_to_standard_output_adds_to_the_log(tmp_path):
    log, link = tmp_path / "log", tmp_path / "stdout"
    log.write_text("earlier\n")
    link.symlink_to("/proc/self/fd/1")
    with log.open("a") as stream:
        subprocess.run([PROGRAM, "plan", "-q", "--snapshot", SNAPSHOT, "-o", link], stdout=stream, check=True)
    assert link.is_symlink()
    assert json.loads(log.read_text().removeprefix("earlier\n"))["partitions"]
    assert log.read_text().startswith("earlier")


def test_a_loop_of_links_is_refused(zkadmin, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    zkadmin("plan", "--snapshot", SNAPSHOT, "-o", "loop").expect(1, "loop: cannot write")


def test_text_is_read_without_any_locale(zkadmin, tmp_path):
    """As on a host that has no C.UTF-8."""
    source = tmp_path / "no_locale.c"
    source.write_text(
        "void *__newlocale(int, const char *, void *);"
        "void *newlocale(int mask, const char *name, void *base)"
        "{ return name[1] ? 0 : __newlocale(mask, name, base); }"
    )
    subprocess.run(["cc", "-shared", "-o", tmp_path / "no_locale.so", source], check=True)
    (tmp_path / "é.json").write_text('\ufeff{"partitions":[{"topic":"foo1","partition":0,"replicas":[5,6]}]}')
    env = {"LD_PRELOAD": str(tmp_path / "no_locale.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    zkadmin("diff", "é.json", "--snapshot", SNAPSHOT, env=env).expect(0, "é.json", "foo1-0")
