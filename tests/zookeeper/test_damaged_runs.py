"""A run judges each step at the moment of its write, and leaves only what it must."""

import json
import signal

import pytest

from support.cluster import ELECTION, NEW, OLD, REQUEST, state_path
from support.runs import FOO1_0, FOO1_1, FOO2_0, ORIGINAL, both_eras, latest_run, start_held, submits

pytestmark = pytest.mark.usefixtures("foo", "controller")

SOLO = ("solo", 0)


def begins_a_run(write):
    return any(op.kind == "create" and "/zkadmin/runs/" in op.path for op in write.operations)


def deposes(write):
    return write.does("delete", "/controller")


def through(proxy, max_wait="30s"):
    return "--yes", "--max-wait", max_wait, "--zookeeper", proxy.address


@both_eras
def test_a_disk_that_fails_during_a_cancel_does_not_cost_the_last_copy(zkadmin, foo, controller, proxy):
    foo.add_topic("solo", {0: [3]})
    start_held(zkadmin, controller, "execute", zkadmin.plan({SOLO: [2], FOO1_1: [2, 5]})).kill()
    proxy.after(deposes, lambda: foo.fail_disk(3, "solo"))
    zkadmin("cancel", *through(proxy)).expect(1, "solo-0", "no leader")
    assert (sorted(foo.replicas(SOLO)), foo.replicas(FOO1_1)) == ([2, 3], [2, 3])


@pytest.mark.parametrize("entity", ["topics/foo1", "brokers/<default>", "brokers/3"])
def test_an_isr_that_shrinks_just_before_the_write_keeps_the_partition_writable(
    zkadmin, foo, controller, proxy, entity
):
    foo.set_config(entity, {"min.insync.replicas": "2"})
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [5, 6], FOO1_1: [2, 5]})).kill()
    proxy.before(submits, lambda: foo.set_state(FOO1_0, isr=[3, 5]))
    zkadmin("cancel", *through(proxy)).expect(1, "foo1-0", "min.insync.replicas", "--allow-downtime")
    assert foo.is_writable(FOO1_0)
    assert foo.replicas(FOO1_1) == [2, 3]

    controller.allows_downtime = True
    zkadmin("cancel", "--yes", "--allow-downtime").expect(0)
    assert foo.replicas(FOO1_0) == [3, 4]


def test_an_unknown_minimum_leaves_a_partition_that_it_decides(zkadmin, foo, controller, proxy):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [5, 6]})).kill()
    proxy.before(submits, lambda: foo.set_state(FOO1_0, isr=[3, 5]))
    zkadmin("cancel", *through(proxy)).expect(1, "foo1-0", "min.insync.replicas is not known", "--min-isr")
    assert 5 in foo.replicas(FOO1_0)
    zkadmin("cancel", "--yes", "--min-isr", 1).expect(0)
    assert foo.replicas(FOO1_0) == [3, 4]


@both_eras
def test_a_minimum_raised_between_the_phases_stops_the_drop(zkadmin, foo):
    zkadmin("execute", zkadmin.plan({FOO1_0: [4], FOO2_0: [4]}), "--yes", "--min-isr", 1, "--phase", "data").expect(0)
    foo.set_min_isr("foo1", 2)
    zkadmin("resume", "--yes").expect(1, "foo1-0", "min.insync.replicas")
    assert (foo.replicas(FOO1_0), foo.replicas(FOO2_0)) == ([3, 4], [4])
    foo.set_min_isr("foo1", 1)
    zkadmin("resume", "--yes").expect(0)
    assert foo.replicas(FOO1_0) == [4]


@pytest.mark.parametrize("era", [OLD])
def test_a_move_is_not_handed_back_if_that_deletes_the_last_copy(zkadmin, foo, controller, proxy):
    foo.add_topic("solo", {0: [3, 4]})
    foo.lag(4, "solo")
    controller.hold()
    controller.submit({SOLO: [4], FOO1_1: [2, 5]})

    def leave_only_a_failed_disk_in_the_isr():
        foo.set_state(SOLO, leader=4, isr=[4])
        foo.fail_disk(4, "solo")

    proxy.before(submits, leave_only_a_failed_disk_in_the_isr)
    zkadmin("rollback", zkadmin.plan({FOO1_1: [2, 3]}), *through(proxy)).expect(1, "solo-0", "last copy")
    assert (sorted(foo.replicas(SOLO)), foo.replicas(FOO1_1)) == ([3, 4], [2, 3])


@pytest.mark.parametrize("era", [OLD])
def test_a_move_is_not_handed_back_to_a_new_topic_of_the_same_name(zkadmin, foo, controller, proxy):
    foo.add_topic("solo", {0: [3]})
    controller.hold()
    controller.submit({SOLO: [4], FOO1_1: [2, 5]})
    proxy.before(submits, lambda: (foo.delete_topic("solo"), foo.add_topic("solo", {0: [1]})))
    zkadmin("rollback", zkadmin.plan({FOO1_1: [2, 3]}), *through(proxy)).expect(0)
    assert [batch.targets for batch in controller.batches[1:]] == [{FOO1_1: [2, 3]}]


@pytest.fixture
def entry_of_a_recreated_topic(zkadmin, foo, controller):
    foo.add_topic("solo", {0: [3]})
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({SOLO: [3, 4]}))
    run.signal(signal.SIGINT)
    run.wait()
    with controller.acting():
        foo.delete_topic("solo")
        foo.add_topic("solo", {0: [1]})


@pytest.mark.usefixtures("entry_of_a_recreated_topic")
def test_cancel_turns_back_a_recreated_topic_that_a_new_controller_moves(zkadmin, foo, controller):
    controller.fail_over()
    assert list(controller.moving) == [SOLO]
    zkadmin("cancel", "--yes").expect(0)
    assert (controller.moving, foo.replicas(SOLO)) == ({}, [1])


@pytest.mark.usefixtures("entry_of_a_recreated_topic")
def test_cancel_names_a_recreated_topic_that_begins_to_move_meanwhile(zkadmin, foo, controller, proxy):
    proxy.after(begins_a_run, controller.fail_over)
    zkadmin("cancel", *through(proxy)).expect(
        1, "began to move solo-0", f"`zkadmin cancel --zookeeper {proxy.address}` again"
    )
    zkadmin("cancel", "--yes").expect(0)
    assert (controller.moving, foo.replicas(SOLO)) == ({}, [1])


@both_eras
def test_a_partition_that_must_wait_does_not_hold_the_leader_phase_of_others(zkadmin, foo, proxy):
    proxy.after(begins_a_run, lambda: foo.kill_broker(6))
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 6], FOO1_1: [5, 3]}), *through(proxy))
    run.wait_until(lambda: foo.replicas(FOO1_1) == [5, 3], "the other partition to arrive")
    run.wait_for("broker 6 is down")
    foo.revive_broker(6)
    run.wait().expect(0)


def test_the_data_phase_is_not_done_while_a_copy_must_wait(zkadmin, foo, proxy):
    proxy.after(begins_a_run, lambda: foo.kill_broker(6))
    plan = zkadmin.plan({FOO1_0: [3, 6], FOO1_1: [5, 3]})
    zkadmin("execute", plan, "--phase", "data", *through(proxy, "2s")).expect(4)
    assert foo.leader_changes == []


@pytest.mark.parametrize("ending", ["deleted", "hopeless"])
def test_a_rollback_ends_behind_a_move_that_it_left_in_flight(zkadmin, foo, controller, ending):
    foo.add_topic("solo", {0: [3]})
    zkadmin("snapshot", "-o", "before.json").expect(0)
    zkadmin("execute", zkadmin.plan({FOO1_1: [3, 2]}), "--yes").expect(0)
    controller.hold("solo")
    controller.submit({SOLO: [5, 6]})
    foo.set_state(SOLO, leader=5, isr=[5])
    run = zkadmin.start("rollback", "before.json", "--yes", "--max-wait", "30s")
    run.wait_for("waiting for another")
    if ending == "deleted":
        foo.delete_topic("solo")
    else:
        foo.kill_broker(6)
    run.wait().expect(1, "solo-0")
    assert foo.replicas(FOO1_1) == [2, 3]


@pytest.fixture
def wide(foo):
    foo.add_topic("wide", {0: [1, 3, 2], 1: [1, 4, 2]})


@pytest.mark.parametrize("era", [NEW, OLD])
@pytest.mark.parametrize("fault", ["kill_broker", "lag"])
def test_a_reorder_does_not_wait_for_a_follower(zkadmin, foo, wide, proxy, era, fault):
    proxy.after(begins_a_run, lambda: getattr(foo, fault)(3))
    result = zkadmin("execute", zkadmin.plan({("wide", 0): [2, 3, 1], ("wide", 1): [2, 4, 1]}), *through(proxy))
    result.expect(0) if era == NEW else result.expect(1, "wide-0", "broker 3", "2.4")
    assert [foo.leaders()["wide", n] for n in (0, 1)] == [2 if era == NEW else 1, 2]
    assert not foo.exists(REQUEST)


@both_eras
def test_an_election_does_not_wait_for_a_follower(zkadmin, foo, wide):
    foo.set_state(("wide", 0), leader=2)
    foo.lag(3)
    zkadmin("execute", zkadmin.plan({("wide", 0): [1, 3, 2]}), "--yes").expect(0)
    assert foo.leaders()["wide", 0] == 1


def test_a_reorder_to_a_dead_broker_under_a_stranger_does_not_crash(zkadmin, foo, proxy):
    def damage():
        foo.kill_broker(4)
        foo.set_state(FOO1_0, leader=6, isr=[6, 3])

    proxy.after(begins_a_run, damage)
    zkadmin("execute", zkadmin.plan({FOO1_0: [4, 3]}), *through(proxy)).expect(1, "foo1-0", "broker 4 is down")
    assert foo.replicas(FOO1_0) == [3, 4]


@both_eras
def test_reorders_are_paced_with_their_elections(zkadmin, foo, controller, proxy):
    foo.add_topic("t", {n: [1, 2] for n in range(3)})
    plan = zkadmin.plan({("t", n): [2, 1] for n in range(3)})
    zkadmin("execute", plan, "--per-broker", 1, "--pause", "1s", *through(proxy)).expect(0)
    assert (
        [list(batch.targets) for batch in controller.batches] == controller.elections == [[("t", n)] for n in range(3)]
    )
    assert controller.batches[1].time - controller.batches[0].time >= 0.95


TRAPS = {"topic": ("/brokers/topics/foo2", b""), "state": (state_path(FOO2_0), b"{}")}


@pytest.mark.parametrize("trap", TRAPS)
def test_the_controller_stays_if_a_znode_turns_unreadable_in_mid_run(zkadmin, foo, controller, proxy, trap):
    path, damage = TRAPS[trap]
    content = foo.get(path)
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    throttles = foo.configs()
    proxy.after(begins_a_run, lambda: foo.zk.set(path, damage))
    zkadmin("cancel", *through(proxy)).expect(1, path, "zookeeper-shell")
    assert (foo.controller_epoch(), foo.configs()) == (1, throttles)
    assert foo.exists(REQUEST) and foo.exists("/controller")
    zkadmin("resume", "--yes", "--max-wait", "30s").expect(1, path)
    assert foo.controller_epoch() == 1

    foo.put(path, content)
    zkadmin("cancel", "--yes").expect(0)
    assert foo.assignment() == ORIGINAL


@pytest.mark.parametrize("trap", TRAPS)
def test_an_unreadable_partition_is_left_and_not_taken_for_deleted(zkadmin, foo, proxy, trap):
    path, damage = TRAPS[trap]
    content = foo.get(path)
    proxy.after(begins_a_run, lambda: foo.zk.set(path, damage))
    plan = zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 5]})
    assert "deleted" not in zkadmin("execute", plan, *through(proxy)).expect(1, "foo2-0", "unreadable").text
    assert (foo.replicas(FOO1_0), latest_run(zkadmin)["state"]) == ([3, 5], "failed")
    foo.put(path, content)
    zkadmin("resume", "--yes").expect(0)
    assert foo.replicas(FOO2_0) == [3, 5]


def test_a_batch_in_flight_that_turns_unreadable_is_not_cleared(zkadmin, foo, controller):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO2_0: [3, 5]}))
    foo.damage_topic("foo2")
    assert "deleted" not in run.wait().expect(1, "foo2-0", "unreadable").text
    zkadmin("resume", "--yes", "--max-wait", "1s").expect(4)
    assert foo.exists(REQUEST) and foo.controller_epoch() == 1


def announcements(foo):
    notices = [foo.get_json(f"/isr_change_notification/{n}") for n in sorted(foo.children("/isr_change_notification"))]
    return [[(row["topic"], row["partition"]) for row in notice["partitions"]] for notice in notices]


@pytest.mark.parametrize("era", [OLD])
def test_before_kafka_2_4_each_new_leader_epoch_is_announced(zkadmin, foo, controller):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 4, 5], FOO1_1: [2, 3, 5]}))
    run.wait_until(lambda: {FOO1_0, FOO1_1} <= set().union(*announcements(foo)[1:]), "the start to be announced")
    before = len(announcements(foo))
    with controller.acting():
        controller.hold(FOO1_1)
    run.wait_until(lambda: announcements(foo)[before:] == [[FOO1_0]], "the first arrival to be announced")
    controller.release()
    run.wait().expect(0)
    assert announcements(foo)[before:] == [[FOO1_0], [FOO1_1]]


def test_from_kafka_2_4_nothing_is_announced(zkadmin, foo, plan):
    zkadmin("execute", plan, "--yes").expect(0)
    assert announcements(foo) == []


@pytest.mark.parametrize("era", [OLD])
def test_a_run_goes_on_if_it_cannot_announce(zkadmin, foo, plan):
    foo.delete("/isr_change_notification")
    assert zkadmin("execute", plan, "--yes").expect(0).text.count("KAFKA-9212") == 1


def test_a_half_made_copy_is_dropped_under_a_higher_leader_epoch(zkadmin, foo, controller, proxy):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    state = foo.state(FOO1_0) | {"leader_recovery_state": 1}
    foo.put(state_path(FOO1_0), state)
    zkadmin("cancel", *through(proxy)).expect(0)
    (request,) = filter(submits, proxy.writes)
    written = [json.loads(op.data) for op in request.operations if op.path.endswith("/state")]
    assert written == [state | {"leader_epoch": state["leader_epoch"] + 1}]


def test_a_half_made_copy_is_named_if_the_epoch_cannot_be_raised(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [3, 5]})
    controller.deaf = True
    acl = foo.zk.get_acls(state_path(FOO1_0))[0]
    foo.zk.set_acls(state_path(FOO1_0), [acl[0]._replace(perms=acl[0].perms & ~2)])
    run = zkadmin.start("cancel", "--yes")
    run.wait_for("foo1-0 on broker 5")
    foo.zk.set_acls(state_path(FOO1_0), acl)
    with controller.acting():
        controller.deaf = False
    run.wait().expect(0)


@pytest.mark.soak
def test_a_cancel_replaces_a_controller_that_notices_no_request(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    foo.delete(REQUEST)
    zkadmin("cancel", "--yes", timeout=60).expect(0, "has not noticed")
    assert sorted(foo.replicas(FOO1_0)) == [3, 4]


def test_a_partition_that_comes_to_list_a_broker_twice_is_left(zkadmin, foo, proxy):
    proxy.after(begins_a_run, lambda: foo.place(FOO1_0, [3, 3]))
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 5]}), *through(proxy)).expect(1, "foo1-0", "twice")
    assert (foo.replicas(FOO1_0), foo.replicas(FOO2_0)) == ([3, 3], [3, 5])


def test_the_next_controller_finds_no_malformed_election_request(zkadmin, foo, controller, proxy):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    controller.deaf = True
    foo.put(ELECTION, b"{}")
    zkadmin("cancel", *through(proxy)).expect(0)
    assert [write.does("delete", ELECTION) for write in proxy.writes if deposes(write) and write.applied] == [True]
