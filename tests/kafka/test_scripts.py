"""The demo and the local cluster, which are the first things that a newcomer runs."""

import os
import re
from pathlib import Path

import pytest

from support import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
COPIES = ": 76 replicas copied"


@pytest.fixture
def run_script(zkadmin, tmp_path):
    """Scripts get a cache of their own, so that they cannot touch the developer's local cluster."""
    cache = tmp_path / "cache" / "zkadmin"
    cache.mkdir(parents=True)
    for shared in ("venv", "kafka"):
        (CACHE / "zkadmin" / shared).mkdir(exist_ok=True)
        (cache / shared).symlink_to(CACHE / "zkadmin" / shared)
    env = {**os.environ, "XDG_CACHE_HOME": cache.parent, "TMPDIR": tmp_path}
    return lambda name, *arguments: zkadmin(*arguments, program=ROOT / "scripts" / name, env=env, timeout=600)


def servers_under(directory):
    def command_line(process):
        try:
            return (process / "cmdline").read_bytes()
        except OSError:
            return b""

    lines = map(command_line, Path("/proc").glob("[0-9]*"))
    return sum(line.startswith(b"java") and bytes(directory) in line for line in lines)


def test_the_demo_rebalances_and_leaves_nothing_behind(run_script, tmp_path):
    demo = run_script("dev/demo").expect(0, "$ zkadmin rebalance --balance load", "messages were read back")
    assert re.search(r"^bytes held +0% to 16\d% +(9[89]|100)% to 10[012]% +2% +ok$", demo.text, re.MULTILINE)
    assert re.search(r"copying: .* MB of .* MB", demo.text)
    assert servers_under(tmp_path) == 0
    assert not list(tmp_path.glob("zkadmin-demo-*"))


@pytest.mark.soak
def test_a_local_cluster_is_started_grown_and_stopped(run_script, zkadmin, tmp_path):
    try:
        started = run_script("local-cluster", "start").expect(0)
        run_script("local-cluster", "start").expect(1, "already")
        run_script("local-cluster", "add", 2).expect(0, "1, 2, 3, 4, 5")
        assert servers_under(tmp_path) == 6
        address = re.search(r"^export ZKADMIN_ZOOKEEPER=(.*)", started.out, re.MULTILINE)[1]
        zkadmin("plan", "--zookeeper", address).expect(0, COPIES)
    finally:
        run_script("local-cluster", "stop").expect(0)
    assert servers_under(tmp_path) == 0
    run_script("local-cluster", "add").expect(1, "no cluster")
