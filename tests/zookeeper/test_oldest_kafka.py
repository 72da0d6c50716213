"""Kafka 0.10.0 has no cluster id and no throttles, and a version 2 notice keeps its brokers from starting.
From 0.10.1 to 1.0 there are throttles, but no /config/brokers until a tool makes it.
"""

import pytest

from support import ROOT
from support.cluster import OLD
from support.runs import FOO1_0, LISTS, ORIGINAL, SHORT_RETENTION, TARGET, rates, start_held

pytestmark = pytest.mark.usefixtures("foo", "controller")


@pytest.fixture
def era():
    return OLD


@pytest.fixture
def drop_in(zkadmin, foo, plan):
    script = ROOT / "compat" / "kafka-reassign-partitions.sh"
    return lambda *words: zkadmin("--zookeeper", foo.address, "--reassignment-json-file", plan, *words, program=script)


@pytest.fixture
def oldest(foo):
    """Fails the test if anything below /config is written."""
    foo.pose_as("0.10.0")
    foo.set_config("topics/foo2", {LISTS[0]: "0:3"})
    before = foo.dump("/config")
    yield foo
    assert foo.dump("/config") == before


@pytest.mark.parametrize("options", [(), ("--throttle", "7M"), SHORT_RETENTION])
def test_a_run_and_its_rollback_write_no_config_and_say_so(zkadmin, oldest, plan, options):
    run = zkadmin("execute", plan, "--yes", "--json", *options).expect(0, "unthrottled", "older than 0.10.1")
    assert oldest.assignment() == TARGET
    assert "deletes messages" not in run.text
    zkadmin("rollback", "--run", run.json["run"], "--yes").expect(0, "unthrottled")
    assert oldest.assignment() == ORIGINAL


def test_throttle_and_resume_write_no_config(zkadmin, oldest, controller, plan):
    start_held(zkadmin, controller, "execute", plan).kill()
    zkadmin("throttle", "7M", "--yes").expect(1, "unthrottled")
    controller.release()
    zkadmin("resume", "--throttle", "7M", "--yes").expect(0, "unthrottled")


def test_another_tools_move_cannot_be_throttled(zkadmin, oldest, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    zkadmin("throttle", "7M", "--yes").expect(1, "unthrottled")
    zkadmin("throttle", "off", "--yes").expect(0, "unthrottled")


def test_the_drop_in_writes_no_config(oldest, controller, drop_in):
    assert "throttle limit" not in drop_in("--execute", "--throttle", 7000000).expect(0, "unthrottled").out
    controller.wait_until_idle()
    assert oldest.assignment() == TARGET
    drop_in("--verify").expect(0)


def test_what_an_earlier_zkadmin_set_is_put_back_without_a_notice(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION).kill()
    foo.delete("/cluster")
    notices = foo.dump("/config/changes")
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    assert (foo.configs(), foo.dump("/config/changes")) == ({}, notices)


def test_the_drop_in_makes_the_folder_for_broker_configs(foo, controller, drop_in):
    foo.pose_as("0.10.1")
    drop_in("--execute", "--throttle", 7000000).expect(0, "limit was set to 7000000")
    assert rates(foo, 5) == ["7000000"] * 2
    assert foo.unannounced_configs() == []
    controller.wait_until_idle()
    drop_in("--verify").expect(0, "Throttle was removed.")
    assert foo.configs() == {}
