"""A topic that is being created or deleted is no fault, and no reason to refuse a plan."""

import time

import pytest

from support.churn import churning, failures_of_40
from support.cluster import round_robin
from support.remedies import NO_SKEW

pytestmark = pytest.mark.usefixtures("foo")

CROWDED = round_robin(12, 2, [1, 2])


@pytest.mark.parametrize("command", [("check", *NO_SKEW), ("rebalance", "--dry-run")], ids=["check", "rebalance"])
def test_forty_times_under_churn(zkadmin, foo, command):
    def create_and_delete(topic):
        foo.add_topic(topic, CROWDED, states=False)
        time.sleep(0.01)
        foo.add_states(topic)
        foo.begin_deleting(topic)
        foo.delete_topic(topic)

    with churning(create_and_delete) as topics:
        assert failures_of_40(zkadmin, *command) == []
    assert len(topics) > 1


def test_a_topic_that_is_seconds_old_is_not_offline(zkadmin, foo):
    foo.add_topic("new", CROWDED, states=False)
    zkadmin("check", *NO_SKEW).expect(0, "offline=0")
    assert zkadmin("describe", "--json").expect(0).json["offline"] == 0


def test_a_plan_waits_for_the_first_leader_of_a_new_topic(zkadmin, foo, controller):
    foo.add_topic("new", {0: [1, 2]}, states=False)
    run = zkadmin.start("execute", zkadmin.plan({("new", 0): [5, 6]}), "--yes")
    run.wait_for("no leader")
    with controller.acting():
        foo.add_states("new")
    run.wait().expect(0)
    assert foo.replicas(("new", 0)) == [5, 6]
