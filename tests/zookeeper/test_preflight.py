"""A plan that cannot work is refused with its cause, before anything is written."""

import json
import re

import pytest
from kazoo.security import READ_ACL_UNSAFE, make_acl

from support.cluster import NEW, REQUEST, round_robin
from support.runs import FOO1_0, FOO1_1, FOO2_0, both_eras, untouched

pytestmark = pytest.mark.usefixtures("foo")


def row(topic="foo1", partition=0, replicas=(5, 6), **more):
    return {"topic": topic, "partition": partition, "replicas": replicas, **more}


def execute(zkadmin, *rows):
    return zkadmin("execute", "-", "--yes", stdin=json.dumps({"version": 1, "partitions": rows}))


@pytest.mark.parametrize(
    ("rows", "code", "words"),
    [
        pytest.param([row("nosuch")], 1, ["nosuch"], id="unknown topic"),
        pytest.param([row(partition=7)], 1, ["foo1", "7"], id="unknown partition"),
        pytest.param([row(replicas=[5, 99])], 1, ["broker 99"], id="unknown broker"),
        pytest.param([row(replicas=[5, 5])], 2, ["foo1-0", "5", "twice"], id="broker twice"),
        pytest.param([row(), row(replicas=[1, 2])], 2, ["foo1-0", "twice"], id="partition twice"),
        pytest.param([row(replicas=[])], 2, ["foo1-0", "empty"], id="no replicas"),
        pytest.param([row(log_dirs=["/disk2", "any"])], 3, ["log_dirs", "broker 5"], id="log_dirs and no answer"),
        pytest.param([row(log_dirs=["/disk2"])], 2, ["log_dirs", "1 entry for 2"], id="log_dirs too short"),
    ],
)
def test_a_bad_row_stops_the_good_ones_too(zkadmin, foo, rows, code, words):
    with untouched(foo):
        execute(zkadmin, row("foo2"), *rows).expect(code, *words)


def lose_the_leader(cluster):
    cluster.kill_broker(3)
    cluster.kill_broker(4)


def hand_over_to_kraft(cluster):
    cluster.delete("/controller")
    cluster.put("/controller", {"version": 2, "brokerid": 3000, "timestamp": "17", "kraftControllerEpoch": 4})


@pytest.mark.parametrize(
    ("harm", "code", "words"),
    [
        pytest.param(lambda c: c.kill_broker(6), 1, ["broker 6"], id="dead target"),
        pytest.param(lambda c: c.put("/admin/delete_topics/foo1"), 1, ["foo1", "delet"], id="topic being deleted"),
        pytest.param(lambda c: c.place(FOO1_0, [3, 3]), 1, ["foo1-0 [3,3]", "would delete"], id="repeated replica"),
        pytest.param(lose_the_leader, 1, ["foo1-0", "leader"], id="no leader"),
        pytest.param(lambda c: c.delete("/controller"), 1, ["controller"], id="no controller"),
        pytest.param(hand_over_to_kraft, 1, ["KRaft"], id="KRaft"),
        pytest.param(lambda c: c.put(REQUEST, '{"version":1,"parti'), 4, ["cancel"], id="garbled request"),
        pytest.param(lambda c: c.put("/brokers/topics/foo1", "{"), 1, ["foo1"], id="garbled topic"),
        pytest.param(lambda c: c.put("/config/topics/foo1", "{"), 1, ["/config/topics/foo1"], id="garbled config"),
    ],
)
def test_a_cluster_that_is_not_ready(zkadmin, foo, harm, code, words):
    harm(foo)
    with untouched(foo):
        execute(zkadmin, row()).expect(code, *words)


@pytest.mark.parametrize("path", ["/", "/admin", "/config/changes", "/config/brokers", "/config/topics/foo1"])
def test_no_write_access(zkadmin, foo, path):
    foo.zk.set_acls(path, READ_ACL_UNSAFE)
    with untouched(foo):
        execute(zkadmin, row()).expect(3, path)


@both_eras
def test_another_tools_move_is_in_the_way(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO2_0: [1, 2]})
    with untouched(foo):
        execute(zkadmin, row()).expect(4, "foo2-0")
        zkadmin("rebalance", "--yes").expect(4)


def test_a_move_begun_through_the_admin_api_is_in_the_way(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO2_0: [1, 2]})
    with untouched(foo):
        execute(zkadmin, row()).expect(4, "foo2-0")


def test_every_problem_is_reported_at_once(zkadmin, foo):
    foo.kill_broker(6)
    foo.put("/admin/delete_topics/foo2")
    foo.delete("/controller")
    with untouched(foo):
        result = execute(zkadmin, row("nosuch"), row(), row(partition=1, replicas=[1, 99]), row("foo2", 0, [1, 2]))
    result.expect(1, "nosuch", "broker 6", "broker 99", "foo2", "controller")


def test_rebalance_does_not_drain_a_broker_that_is_merely_down(zkadmin, foo):
    foo.kill_broker(4)
    with untouched(foo):
        zkadmin("rebalance", "--yes").expect(1, "broker 4", "--drain")


@pytest.mark.parametrize("path", ["/brokers/topics/foo1", "/brokers/topics/foo1/partitions/0/state"])
def test_an_unreadable_topic_is_not_called_unknown_and_stops_no_other(zkadmin, foo, path):
    foo.put(path, "")
    result = execute(zkadmin, row(), row("foo2", 0, [1, 99])).expect(1, path, "malformed", "broker 99")
    assert "unknown" not in result.text
    assert "no leader" not in result.text
    zkadmin("execute", zkadmin.plan({FOO2_0: [5, 6]}), "--dry-run").expect(0)


def test_a_topic_that_may_not_be_read_is_a_matter_of_access(zkadmin, foo):
    foo.zk.set_acls("/brokers/topics/foo1", [make_acl("world", "anyone", admin=True)])
    assert "unknown" not in execute(zkadmin, row()).expect(3, "/brokers/topics/foo1", "credentials").text


def test_a_new_leader_that_demands_more_replicas_is_refused(zkadmin, foo):
    foo.set_config("brokers/5", {"min.insync.replicas": "3"})
    with untouched(foo):
        execute(zkadmin, row()).expect(
            1, "foo1-0", "led by broker 5, 2 replicas would be left in sync and min.insync.replicas is 3"
        )
    zkadmin("execute", zkadmin.plan({FOO1_0: [6, 5]}), "--dry-run").expect(0)


def test_a_change_of_leader_is_judged_by_what_is_in_sync_now(zkadmin, foo):
    foo.add_topic("three", {0: [1, 2, 3]})
    foo.set_config("brokers/2", {"min.insync.replicas": "3"})
    foo.lag(3)
    with untouched(foo):
        execute(zkadmin, row("three", 0, [2, 1, 3])).expect(
            1, "three-0", "2 replicas would be left in sync and min.insync.replicas is 3"
        )
    foo.catch_up(3)
    zkadmin("execute", zkadmin.plan({("three", 0): [2, 1, 3]}), "--dry-run").expect(0)


def test_a_move_that_would_wait_for_a_follower_is_not_refused(zkadmin, foo, controller):
    foo.add_topic("three", {0: [1, 2, 3]}, {"min.insync.replicas": "2"})
    foo.lag(3)
    run = zkadmin.start("execute", zkadmin.plan({("three", 0): [1, 3]}), "--yes")
    run.wait_for("broker 3 is not in sync")
    assert foo.is_writable(("three", 0))
    with controller.acting():
        foo.catch_up(3)
    run.wait().expect(0, "already out of sync on broker 3")


def warnings(zkadmin, moves, *options):
    result = zkadmin("execute", zkadmin.plan(moves), "--dry-run", *options).expect(0)
    return " ".join(line for line in result.text.lower().splitlines() if "warning" in line)


def test_a_sound_plan_draws_no_warning(zkadmin):
    assert warnings(zkadmin, {FOO1_0: [5, 6]}) == ""


def test_warns_of_a_changed_replication_factor(zkadmin):
    assert "replication factor" in warnings(zkadmin, {FOO1_0: [5, 6, 1]})


def test_warns_of_partitions_out_of_sync(zkadmin, foo):
    foo.set_state(FOO1_1, isr=[2])
    assert "sync" in warnings(zkadmin, {FOO1_1: [5, 6]})


def test_warns_of_worse_rack_spread(zkadmin, foo):
    foo.add_brokers({11: "a", 12: "b", 13: "a", 14: "b"})
    foo.add_topic("racked", {0: [11, 12]})
    assert "rack" in warnings(zkadmin, {("racked", 0): [11, 13]})
    assert warnings(zkadmin, {("racked", 0): [13, 14]}) == ""


@both_eras
def test_a_copy_is_left_out_where_the_minimum_may_be_capped(zkadmin, foo, era):
    foo.add_topic("single", {0: [1]}, {"min.insync.replicas": "2"})
    result = zkadmin("execute", zkadmin.plan({("single", 0): [5]}), "--dry-run").expect(1 if era == NEW else 0)
    assert ("would fail during the copy" in result.text) == (era == NEW)


def test_warns_of_placement_constraints_and_not_of_observers(zkadmin, foo):
    foo.set_config("topics/foo1", {"confluent.placement.constraints": '{"version":1,"replicas":[{"count":1}]}'})
    foo.set_state(FOO1_0, isr=[3])
    said = warnings(zkadmin, {FOO1_0: [3, 5]})
    assert "confluent.placement.constraints" in said
    assert "sync" not in said


@pytest.mark.parametrize(
    ("placement", "piled"),
    [
        (dict.fromkeys(range(18), (1, 2, 3)), ["replicas", "leaders"]),
        (round_robin(18, 3, [1, 2, 3]), ["replicas"]),
        ({p: [1, 2 + p % 5, 2 + (p + 1) % 5] for p in range(18)}, ["replicas", "leaders"]),
        (round_robin(18, 3, [6, 5, 4, 3, 2, 1]), []),
    ],
)
def test_warns_of_a_plan_that_piles_the_load_on_a_few_brokers(zkadmin, foo, placement, piled):
    foo.add_topic("big", round_robin(18, 3, range(1, 7)))
    said = warnings(zkadmin, {("big", p): replicas for p, replicas in placement.items()})
    assert re.findall("far more (replicas|leaders)", said) == piled


def test_a_drain_is_no_pile(zkadmin, foo):
    foo.add_topic("big", round_robin(18, 3, range(1, 7)))
    assert "far more" not in zkadmin("rebalance", "--drain", "4,5,6", "--dry-run").expect(0).text


def test_warns_of_a_tiny_throttle(zkadmin):
    assert "throttle" in warnings(zkadmin, {FOO1_0: [5, 6]}, "--throttle", "50")
