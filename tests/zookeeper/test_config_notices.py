"""After each change, every broker reads all of /config/changes. So we leave few notices, and wait behind many."""

import json
import time

import pytest
from kazoo.security import make_acl

from support import ROOT
from support.cluster import REQUEST
from support.runs import FOO1_0, TARGET, assert_at_rest, start_held

pytestmark = pytest.mark.usefixtures("foo", "controller")

CHANGES = "/config/changes"


def announced(cluster):
    return [cluster.get_json(f"{CHANGES}/{name}")["entity_path"] for name in cluster.children(CHANGES)]


def add_notices(cluster, count, entity):
    transaction = cluster.zk.transaction()
    notice = json.dumps({"version": 2, "entity_path": entity}).encode()
    for _ in range(count):
        transaction.create(f"{CHANGES}/config_change_", notice, sequence=True)
    transaction.commit()


def test_a_run_leaves_one_notice_for_each_config_and_those_of_others(zkadmin, foo, plan):
    add_notices(foo, 2, "topics/foo1")
    zkadmin("execute", plan, "--yes", "--batch", 2).expect(0)
    ours = [*(f"brokers/{broker}" for broker in range(1, 7)), "topics/foo1", "topics/foo2"]
    assert (announced(foo)[:2], sorted(announced(foo)[2:])) == (["topics/foo1"] * 2, ours)
    assert_at_rest(foo, TARGET)


def test_a_notice_that_kafka_has_deleted_is_no_obstacle(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    foo.delete(f"{CHANGES}/{foo.children(CHANGES)[0]}")
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_notices_stay_where_we_may_not_delete_them(zkadmin, foo, plan):
    foo.zk.set_acls(CHANGES, [make_acl("world", "anyone", read=True, create=True, write=True, admin=True)])
    zkadmin("execute", plan, "--yes").expect(0)
    writes = foo.exists("/config/topics/foo1").version  # one more in a slow batch, as its first copies end
    assert announced(foo).count("topics/foo1") == writes >= 2
    assert_at_rest(foo, TARGET)


@pytest.mark.soak
@pytest.mark.parametrize("broker_is_away", [False, True])
def test_old_notices_of_lists_are_deleted_unless_a_broker_is_away(zkadmin, foo, controller, broker_is_away):
    topics = [f"small{number:03}" for number in range(130)]
    for topic in topics:
        foo.add_topic(topic, {0: [1]})
    # --retention changes no topic whose settings only the brokers know.
    foo.set_config(f"topics/{topics[0]}", {"retention.ms": "86400000", "cleanup.policy": "delete"})
    moves = {(topic, 0): [1, 5] for topic in topics} | {("zz", 0): [1, 6]}
    foo.add_topic("zz", {0: [1]})
    foo.add_brokers([7])
    foo.lag(6)
    short = ("--retention", "1h", "--topics", topics[0], "--allow-data-loss")
    run = zkadmin.start("execute", zkadmin.plan(moves), "--yes", "--batch", 130, "--per-broker", 130, *short)
    run.wait_until(lambda: foo.replicas(("zz", 0)) == [1, 6], "the last batch")
    if broker_is_away:
        foo.kill_broker(7)
    newest = foo.exists(f"{CHANGES}/{foo.children(CHANGES)[-1]}").created
    run.wait_until(lambda: time.time() > newest + 33, "the notices to grow old")
    foo.catch_up(6)
    run.wait().expect(0)
    left = announced(foo)
    assert f"topics/{topics[0]}" in left
    # The newest 100 stay, with the 3 of the last batch, and the 2 that changed a retention or a rate.
    assert len(left) == (134 if broker_is_away else 105)


@pytest.mark.parametrize("program", ["zkadmin", "drop-in"])
def test_the_request_waits_until_brokers_can_have_read_many_notices(zkadmin, foo, controller, program):
    add_notices(foo, 1000, "clients/other")
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    if program == "zkadmin":
        start_held(zkadmin, controller, "execute", plan)
    else:
        controller.hold()
        words = ("--zookeeper", foo.address, "--execute", "--reassignment-json-file", plan, "--throttle", 7000000)
        zkadmin(*words, program=ROOT / "compat" / "kafka-reassign-partitions.sh").expect(0)
    assert foo.exists(REQUEST).ctime - foo.exists("/config/topics/foo1").mtime >= 2000
