"""`cancel` returns moves in flight to where they were, and never at the cost of data."""

import signal

import pytest

from rig import wait_until
from support.cluster import ELECTION, NEW, OLD, REQUEST, round_robin
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    LISTS,
    OPERATORS_CONFIGS,
    ORIGINAL,
    RATES,
    SHORT_RETENTION,
    TARGET,
    assert_at_rest,
    assert_cleaned_up,
    both_eras,
    latest_run,
    set_configs,
    start_held,
    submits,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")


def assert_a_new_move_works(zkadmin, cluster, controller):
    controller.release()
    zkadmin("execute", zkadmin.plan({("foo2", 2): [1, 4]}), "--yes").expect(0)
    assert cluster.replicas(("foo2", 2)) == [1, 4]


def all_epochs_are_announced(cluster):
    batch = cluster.get_json("/zkadmin/run")["batch"]
    return all(entry["epoch"] > 0 for entry in batch["entries"])


@both_eras
def test_our_own_run_is_taken_over_and_undone(zkadmin, foo, controller, plan, era):
    set_configs(foo, OPERATORS_CONFIGS)
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 4, *SHORT_RETENTION)
    if era == OLD:
        run.wait_until(lambda: all_epochs_are_announced(foo), "the run's last write")
    with untouched(foo):
        zkadmin("cancel", "--dry-run").expect(0, "controller")
        zkadmin("cancel").expect(2, "--yes")
    zkadmin("cancel", "--yes").expect(0, "controller")
    assert run.wait().code != 0
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)
    assert (foo.controller_epoch(), foo.leader_changes) == (2, [])
    assert "cancelled" in [run["state"] for run in zkadmin("runs", "--json").json["runs"]]
    with untouched(foo):
        zkadmin("cancel", "--yes").expect(0, "nothing")
    assert_a_new_move_works(zkadmin, foo, controller)


def test_the_question_says_what_will_happen_and_where(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [3, 5]})
    with untouched(foo):
        cancel = zkadmin.start("cancel", terminal=True)
        cancel.wait_for(f"Move 1 partition back .*{foo.id}")
        cancel.type("n\n")
        cancel.wait().expect(1)


def test_earlier_batches_stay_where_they_arrived(zkadmin, foo, controller):
    controller.hold(FOO1_1)
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 5], FOO1_1: [2, 5]}), "--yes", "--batch", 1)
    run.wait_until(lambda: FOO1_1 in controller.moving, "the second batch")
    run.kill()
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [3, 5]})


@both_eras
def test_a_dead_target_is_no_obstacle_and_its_directories_are_listed(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    foo.kill_broker(5)
    zkadmin("cancel", "--yes").expect(0, "broker 5", "foo1-0")
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.parametrize("era", [OLD])
def test_before_kafka_2_4_it_asks_for_another_tools_originals(zkadmin, foo, controller):
    set_configs(foo, {"brokers/5": dict.fromkeys(RATES, "1000"), "topics/foo1": {LISTS[0]: "0:3,0:4", LISTS[1]: "0:5"}})
    controller.hold()
    controller.submit({FOO1_0: [5, 3]})
    with untouched(foo):
        zkadmin("cancel", "--yes").expect(1, "--original")
        zkadmin("cancel", "--yes", "--original", zkadmin.plan({FOO1_1: [2, 3]})).expect(1, "foo1-0")
        zkadmin("cancel", "--yes", "--original", zkadmin.plan({FOO1_0: [1, 2]})).expect(1, "foo1-0")
    zkadmin("cancel", "--yes", "--original", zkadmin.plan(ORIGINAL)).expect(0)
    assert_at_rest(foo, ORIGINAL)
    assert_a_new_move_works(zkadmin, foo, controller)


@pytest.mark.parametrize("era", [OLD])
def test_a_snapshot_serves_as_the_originals_unless_taken_in_mid_move(zkadmin, foo, controller):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    controller.hold()
    controller.submit({FOO1_0: [5, 3]})
    zkadmin("snapshot", "-o", "during.json").expect(0)
    with untouched(foo):
        zkadmin("cancel", "--yes", "--original", "during.json").expect(1, "foo1-0")
    zkadmin("cancel", "--yes", "--original", "before.json").expect(0)
    assert_at_rest(foo, ORIGINAL)


def test_from_kafka_2_4_the_topic_znode_tells_the_originals(zkadmin, foo, controller):
    controller.hold(FOO1_0)
    controller.submit({FOO1_0: [5, 6], FOO1_1: [2, 5]})
    assert list(controller.moving) == [FOO1_0]
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_1: [2, 5]})


def test_a_move_begun_through_the_admin_api_needs_no_election(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [4, 5]})
    zkadmin("cancel", "--yes").expect(0)
    assert (set(foo.replicas(FOO1_0)), foo.controller_epoch(), foo.leader_changes) == ({3, 4}, 1, [])
    assert_cleaned_up(foo)


@both_eras
def test_a_partition_with_no_original_in_sync_is_left_moving(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [5, 6], FOO1_1: [2, 5]})
    foo.set_state(FOO1_0, leader=5, isr=[5])
    zkadmin("cancel", "--yes", "--original", zkadmin.plan(ORIGINAL), "--max-wait", "30s").expect(1, "foo1-0", "sync")
    assert controller.lost == []
    assert foo.replicas(FOO1_1) == [2, 3]
    assert controller.moving == {FOO1_0: [5, 6]}
    with controller.acting():
        foo.set_state(FOO1_0, isr=[5, 6])
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [5, 6]})


def test_with_no_original_in_sync_nothing_is_cancelled(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [5, 6]})
    foo.set_state(FOO1_0, leader=5, isr=[5])
    result = zkadmin("cancel", "--yes", "--max-wait", "5s")
    assert controller.lost == []
    result.expect(1, "foo1-0", "sync")
    assert controller.moving == {FOO1_0: [5, 6]}


@pytest.mark.parametrize("moment", ["election", "revert"])
def test_originals_that_fall_out_of_sync_at_the_last_moment(zkadmin, foo, controller, proxy, moment):
    controller.hold()
    controller.submit({FOO1_0: [5, 6]})
    when = submits if moment == "revert" else lambda write: write.does("delete", REQUEST)
    trap = proxy.before(when, lambda: foo.set_state(FOO1_0, leader=5, isr=[5]))
    result = zkadmin("cancel", "--yes", "--max-wait", "20s", "--zookeeper", proxy.address)
    assert trap.sprung
    assert controller.lost == []
    result.expect(1, "foo1-0")
    assert foo.leaders()[FOO1_0] == 5


@pytest.mark.parametrize("era", [OLD])
def test_before_kafka_2_4_it_waits_for_a_dead_original(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    foo.kill_broker(4)
    cancel = zkadmin.start("cancel", "--yes")
    cancel.wait_for("waiting.*broker 4")
    assert not foo.exists(REQUEST)
    foo.revive_broker(4)
    cancel.wait().expect(0)
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.parametrize("era", [OLD])
def test_before_kafka_2_4_a_lagging_original_is_left_to_the_controller(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    foo.set_state(FOO1_0, isr=[3])
    cancel = zkadmin.start("cancel", "--yes")
    cancel.wait_until(lambda: controller.moving == {FOO1_0: [3, 4]}, "the request for the originals")
    with controller.acting():
        foo.set_state(FOO1_0, isr=[3, 4])
    cancel.wait().expect(0)
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.parametrize("era", [NEW])
def test_from_kafka_2_4_a_dead_original_is_no_obstacle(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    foo.kill_broker(4)
    zkadmin("cancel", "--yes", "--max-wait", "30s").expect(0)
    assert foo.assignment() == ORIGINAL
    assert_cleaned_up(foo)


@pytest.mark.parametrize("era", [OLD])
def test_it_outwaits_a_deposed_controller_that_goes_on_writing(zkadmin, foo, controller):
    foo.add_topic("busy", round_robin(10, 2, [1, 2]))
    original = foo.assignment()
    plan = zkadmin.plan({p: [replicas[0], 5] for p, replicas in original.items() if p[0] == "busy"})
    start_held(zkadmin, controller, "execute", plan).kill()
    controller.writes_when_deposed = True
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, original)
    assert_a_new_move_works(zkadmin, foo, controller)


@pytest.mark.parametrize("era", [OLD])
def test_a_new_controller_that_missed_the_old_ones_last_write_is_deposed_too(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    cancel = zkadmin.start("cancel", "--yes")
    cancel.wait_until(lambda: foo.controller_epoch() == 2, "the second controller")
    foo.put("/brokers/topics/foo1", foo.get_json("/brokers/topics/foo1"))
    cancel.wait().expect(0)
    assert foo.controller_epoch() == 3
    assert_at_rest(foo, ORIGINAL)


def test_a_controller_that_gets_work_at_the_last_moment_is_not_deposed_in_it(zkadmin, foo, controller, proxy):
    def halts(write):
        return write.does("delete", "/controller")

    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 5]})).kill()
    controller.finishes = False
    proxy.before(halts, lambda: foo.set_state(FOO1_0, isr=[3, 4, 5]))
    cancel = zkadmin.start("cancel", "--yes", "--zookeeper", proxy.address)
    cancel.wait_until(lambda: foo.controller_epoch() > 1, "the election")
    controller.finishes = True
    controller.release()
    cancel.wait().expect(0)
    assert [write.applied for write in proxy.writes if halts(write)] == [False, True]
    assert_at_rest(foo, ORIGINAL)


def test_a_controller_that_is_never_idle_is_deposed_all_the_same(zkadmin, foo, controller):
    def keep_writing():
        foo.put("/brokers/topics/foo1", foo.get_json("/brokers/topics/foo1"))
        return foo.controller_epoch() > 1

    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    controller.finishes = False
    foo.set_state(FOO1_0, isr=[3, 4, 5])
    cancel = zkadmin.start("cancel", "--yes")
    cancel.wait_until(keep_writing, "the election")
    controller.finishes = True
    controller.release()
    cancel.wait().expect(0, "still busy")
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.parametrize("era", [OLD])
def test_a_move_whose_request_vanished_early(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 4, 5]})).kill()
    controller.fail_over()
    assert not foo.exists(REQUEST)
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)


@both_eras
@pytest.mark.parametrize("request_", ['{"version":1,"partitions":[]}', '{"version":1,"parti'], ids=["empty", "garbled"])
def test_a_stuck_request_is_cleared(zkadmin, foo, controller, request_):
    with controller.acting():
        foo.put(REQUEST, request_)
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)
    assert_a_new_move_works(zkadmin, foo, controller)


def test_a_stuck_election_is_cleared_as_check_suggests(zkadmin, foo, controller):
    controller.deaf = True
    foo.put(ELECTION, '{"version":1,"partitions":[{"topic":"foo1","partition":0}]}')
    wait_until(lambda: "zkadmin cancel" in zkadmin("check", "--stuck-after", "5s").out, "the alarm", 30)
    zkadmin("cancel", "--yes").expect(0, "controller")
    assert foo.get(ELECTION) is None
    assert_at_rest(foo, ORIGINAL)


@both_eras
def test_a_request_stuck_on_a_deleted_topic_is_cleared(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [5, 6]})
    foo.delete_topic("foo1")
    zkadmin("cancel", "--yes").expect(0)
    assert_cleaned_up(foo)
    assert_a_new_move_works(zkadmin, foo, controller)


def test_a_paused_run_with_nothing_in_flight_is_closed(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--pause", "1h")
    run.signal(signal.SIGINT)
    run.wait()
    controller.release()
    zkadmin("cancel", "--yes").expect(0)
    assert foo.controller_epoch() == 1
    assert_cleaned_up(foo)
    assert latest_run(zkadmin)["state"] in ("cancelled", "done")
    zkadmin("execute", plan, "--yes").expect(0)
    assert_at_rest(foo, TARGET)
