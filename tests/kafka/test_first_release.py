"""What the first release of zkadmin stores on a real cluster, this one resumes, rolls back and restores."""

import signal
import subprocess

import pytest

from kafka.steps import CRAWL, LARGE, copied, lose_everything, preferred_leaders, take_inventories, write_plan
from rig import wait_until
from support import ROOT
from support.packages import run

FIRST_RELEASE = "30b76cd"
ORIGINAL, TARGET = {0: [1, 2], 1: [2, 1]}, {0: [3, 2], 1: [2, 3]}
in_history = subprocess.run(["git", "-C", ROOT, "cat-file", "-e", FIRST_RELEASE], capture_output=True).returncode == 0
pytestmark = [pytest.mark.soak, pytest.mark.skipif(not in_history, reason="needs a clone with its history")]


@pytest.fixture(scope="module")
def first_release(tmp_path_factory):
    sources = tmp_path_factory.mktemp("first-release")
    run("git", "-C", ROOT, "archive", "-o", sources / "all.tar", FIRST_RELEASE)
    run("tar", "--extract", "--file", "all.tar", cwd=sources)
    run("make", "--silent", "-j2", "CFLAGS=-O0", cwd=sources)
    return sources / "build/zkadmin"


@pytest.fixture
def kafka(own_cluster):
    return own_cluster


def test_its_open_runs_and_its_snapshot(first_release, zkadmin, zookeeper, kafka, topic, ledger):
    def leave_a_run_open():
        plan = write_plan(zkadmin, topic, TARGET)
        old = zkadmin.start("execute", plan, "--throttle", CRAWL, "--batch", 1, "--yes", program=first_release)
        old.wait_until(lambda: copied(kafka, topic, 3), "the copy to begin")
        old.signal(signal.SIGKILL)
        kafka.wait_until_gone("/zkadmin/lock")
        assert kafka.configs() != configs

    def assert_at(assignment):
        kafka.wait_for_placement(topic, assignment)
        assert (kafka.leaders(topic), kafka.configs()) == (preferred_leaders(assignment), configs)

    kafka.create_topic(topic, ORIGINAL, {"retention.ms": "-1"})
    ledger.fill(topic, LARGE)
    configs = kafka.configs()
    zkadmin("snapshot", "-o", "old.json", program=first_release).expect(0)

    leave_a_run_open()
    zkadmin("rollback", "--run", "last", "--yes").expect(0)
    assert_at(ORIGINAL)
    wait_until(lambda: not copied(kafka, topic, 3), "the partial copy to go")

    leave_a_run_open()
    zkadmin("resume", "--throttle", "50M", "--yes").expect(0)
    assert_at(TARGET)
    zkadmin("rollback", "old.json", "--yes").expect(0)
    assert_at(ORIGINAL)

    lose_everything(zookeeper, kafka)
    zkadmin("restore", "old.json", *take_inventories(zkadmin, kafka), "--yes").expect(0)
    kafka.start_brokers(1, 2, 3)
    kafka.wait_for_placement(topic, ORIGINAL)
    assert kafka.configs() == configs
    ledger.read_back()
