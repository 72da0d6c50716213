"""A plan that cannot work is refused with its cause, before anything is written."""

import json

import pytest
from kazoo.security import READ_ACL_UNSAFE

from support.cluster import REQUEST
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
        pytest.param([row(log_dirs=["/disk2", "any"])], 2, ["log_dirs"], id="log_dirs"),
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


def warnings(zkadmin, moves, *options):
    result = zkadmin("execute", zkadmin.plan(moves), "--dry-run", *options).expect(0)
    return " ".join(line for line in result.text.lower().splitlines() if "warning" in line)


def test_a_sound_plan_draws_no_warning(zkadmin):
    assert warnings(zkadmin, {FOO1_0: [5, 6]}) == ""


def test_warns_of_a_changed_replication_factor(zkadmin):
    assert "replication factor" in warnings(zkadmin, {FOO1_0: [5]})


def test_warns_of_partitions_out_of_sync(zkadmin, foo):
    foo.set_state(FOO1_1, isr=[2])
    assert "sync" in warnings(zkadmin, {FOO1_1: [5, 6]})


def test_warns_of_worse_rack_spread(zkadmin, foo):
    foo.add_brokers({11: "a", 12: "b", 13: "a", 14: "b"})
    foo.add_topic("racked", {0: [11, 12]})
    assert "rack" in warnings(zkadmin, {("racked", 0): [11, 13]})
    assert warnings(zkadmin, {("racked", 0): [13, 14]}) == ""


def test_warns_of_a_tiny_throttle(zkadmin):
    assert "throttle" in warnings(zkadmin, {FOO1_0: [5, 6]}, "--throttle", "50")
