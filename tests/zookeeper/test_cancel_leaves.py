"""What `cancel` has to leave is named and keeps its throttle, and no claim covers more than was compared."""

import time

import pytest

from support.brokers import ScriptedBrokers
from support.cluster import REQUEST, state_path
from support.proxy import Proxy
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    LISTS,
    ORIGINAL,
    RATES,
    assert_at_rest,
    both_eras,
    latest_run,
    rates,
    set_configs,
    start_held,
    submits,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")

OWN_RATE = {"brokers/3": {RATES[0]: "777000000"}}
SLOW = ["1000000"] * 2


@pytest.fixture
def left(zkadmin, foo, controller):
    """A cancel that took foo1-1 back, and had to leave the copy of foo1-0 to broker 5."""
    set_configs(foo, OWN_RATE)
    start_held(
        zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5], FOO1_1: [2, 6]}), "--throttle", "1M"
    ).kill()
    foo.fail_disk(4, FOO1_0)
    foo.fail_disk(3, FOO1_0)
    return zkadmin("cancel", "--yes").expect(1, "foo1-0", "no leader")


def repair(cluster):
    cluster.repair_disk(3)
    cluster.repair_disk(4)


@both_eras
def test_a_copy_that_is_left_keeps_its_throttle_until_it_ends(zkadmin, foo, controller, left):
    assert foo.replicas(FOO1_1) == ORIGINAL[FOO1_1]
    assert foo.config("topics/foo1") == {LISTS[0]: "0:3,0:4", LISTS[1]: "0:5"}
    assert (rates(foo, 3), rates(foo, 5), rates(foo, 6)) == (SLOW, SLOW, [None, None])
    assert "resume" in left.err
    with untouched(foo):
        zkadmin("resume", "--yes").expect(4, "foo1-0")
    repair(foo)
    controller.release()
    controller.wait_until_idle()
    zkadmin("check").expect(1, "throttl", "zkadmin resume")
    zkadmin("resume", "--yes").expect(0)
    assert foo.configs() == OWN_RATE


def test_another_run_does_not_free_the_copy(zkadmin, foo, controller, left):
    controller.hold(FOO1_0)
    zkadmin("rollback", zkadmin.plan({FOO2_0: [3, 6]}), "--yes").expect(0)
    assert (foo.config("topics/foo1")[LISTS[1]], rates(foo, 3), rates(foo, 5)) == ("0:5", SLOW, SLOW)
    assert (foo.config("topics/foo2"), rates(foo, 6)) == ({}, [None, None])


def test_throttle_off_frees_the_copy(zkadmin, foo, left):
    zkadmin("throttle", "off", "--yes").expect(0, "no throttles")
    assert foo.configs() == {}


@both_eras
def test_a_second_cancel_knows_the_originals_and_spares_the_operators_rate(zkadmin, foo, left):
    repair(foo)
    foo.set_state(FOO1_0, leader=3, isr=[3, 4])
    zkadmin("cancel", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL, OWN_RATE)


def test_a_run_is_stopped_even_if_its_whole_batch_must_stay(zkadmin, foo, controller):
    plan = zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 5]})
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 1, "--throttle", "1M")
    foo.fail_disk(4, FOO1_0)
    foo.fail_disk(3, FOO1_0)
    zkadmin("cancel", "--yes").expect(1, "foo1-0")
    run.wait().expect(4, "taken over")
    assert (foo.replicas(FOO2_0), rates(foo, 5)) == (ORIGINAL[FOO2_0], SLOW)


@both_eras
def test_a_partition_that_has_arrived_is_left_while_an_original_is_down(zkadmin, foo, controller):
    arrived, copying = ("wide", 0), ("wide", 1)
    foo.add_brokers([7])
    foo.add_topic("wide", {0: [1, 7, 3], 1: [1, 4, 3]})
    controller.hold(copying)
    run = zkadmin.start("execute", zkadmin.plan({arrived: [2, 7, 3], copying: [2, 4, 3]}), "--yes")
    run.wait_until(lambda: list(controller.moving) == [copying] and 2 in foo.state(arrived)["isr"], "one arrival")
    run.kill()
    foo.kill_broker(7)
    cure = "rebalance --topics wide --drain 7 --rf 3"
    zkadmin("cancel", "--dry-run").expect(1, "wide-0", cure)
    result = zkadmin("cancel", "--yes", "--max-wait", "15s").expect(1, "wide-0", cure)
    assert "this Kafka" not in result.text
    assert (foo.replicas(copying), foo.get(REQUEST)) == ([1, 4, 3], None)
    controller.release()
    zkadmin(*cure.split(), "--yes").expect(0)
    assert (len(foo.replicas(arrived)), 7 in foo.replicas(arrived)) == (3, False)
    assert {p: r for p, r in foo.assignment().items() if p[0] != "wide"} == ORIGINAL


def test_an_unreadable_topic_may_hide_a_move(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [3, 5], FOO2_0: [3, 5]})
    foo.damage_topic("foo2")
    zkadmin("cancel", "--yes").expect(1, "topic foo2", "may still be moving")
    assert set(foo.replicas(FOO1_0)) == {3, 4}
    with untouched(foo):
        zkadmin("cancel", "--yes").expect(1, "topic foo2")


def test_a_move_that_begins_during_the_cancel_is_named(zkadmin, foo, controller, proxy):
    controller.hold()
    controller.submit_through_api({FOO1_0: [3, 5]})
    proxy.before(submits, lambda: controller.submit_through_api({FOO2_0: [3, 6]}))
    zkadmin("cancel", "--yes", "--zookeeper", proxy.address).expect(
        1, "foo2-0", f"cancel --zookeeper {proxy.address}` again"
    )
    zkadmin("cancel", "--yes").expect(0)
    assert controller.moving == {}


def test_another_tools_move_between_disks_is_not_nothing(zkadmin, foo):
    zkadmin("cancel", "--yes").expect(0, "between brokers", "disks")
    with ScriptedBrokers(foo) as brokers:
        brokers[3].futures[FOO1_0] = ("/disk-2", 10)
        zkadmin("cancel", "--yes").expect(1, "foo1-0", "disks of broker 3")


@pytest.mark.parametrize("record", ["present", "older"])
def test_the_last_run_is_the_one_that_a_cancel_ended(zkadmin, foo, controller, record):
    controller.hold(FOO1_1)
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [3, 5], FOO1_1: [2, 5]}), "--yes", "--batch", 1)
    run.wait_until(lambda: FOO1_1 in controller.moving, "the second batch")
    run.kill()
    ended = latest_run(zkadmin)["id"]
    zkadmin("cancel", "--yes").expect(0)
    if record == "older":
        foo.put("/zkadmin/run", foo.get_json("/zkadmin/run") | {"undoes": None})
    controller.release()
    zkadmin("rollback", "--run", "last", "--yes").expect(0, ended)
    assert_at_rest(foo, ORIGINAL)


def test_a_rollback_names_what_it_did_not_compare(zkadmin, foo):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.add_topic("newer", {0: [1]})
    foo.place(FOO1_0, [3, 5])
    for outcome in ("rolled back", "nothing to roll back"):
        result = zkadmin("rollback", "before.json", "--yes").expect(0, outcome, "ACLs, quotas and users", "newer")
        assert "the cluster is as it was" not in result.text
    zkadmin("rollback", "before.json", "--yes", "--topics", "foo1").expect(0, "other topics", "brokers' configs")


class SlowLink(Proxy):
    """Once a run is recorded, reading the six states of the cluster takes 12 seconds, once."""

    slow_reads = 6

    def _on_request(self, frame, handshake, unanswered):
        recorded = any("/body-" in op.path for write in self.writes for op in write.operations)
        if recorded and self.slow_reads > 0 and b"/state" in frame.getvalue():
            self.slow_reads -= 1
            time.sleep(2)
        return super()._on_request(frame, handshake, unanswered)


@pytest.mark.soak
def test_a_slow_read_does_not_use_up_the_wait_for_an_idle_controller(zkadmin, zookeeper, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    with SlowLink(zookeeper.port, foo.chroot) as link:
        result = zkadmin("cancel", "--yes", "--zookeeper", link.address, timeout=60).expect(0)
    [election] = [write for write in link.writes if write.does("delete", "/controller")]
    assert link.slow_reads == 0
    assert election.does("check", state_path(FOO1_0))
    assert "still busy" not in result.text


@both_eras
def test_a_move_that_the_controller_is_just_ending_is_rolled_back(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    with controller.acting():
        foo.set_state(FOO1_0, isr=[3, 5])  # the old replica has left the ISR, and not yet the topic's znode
        rollback = zkadmin.start("rollback", "--run", "last", "--yes")
        rollback.wait_for("the last run is")
        time.sleep(0.5)  # for its first look
        foo.set_state(FOO1_0, isr=[3, 4])  # the scripted controller ends the move from what it knows
    controller.release()
    assert "not rolled back" not in rollback.wait().expect(0).text
    assert_at_rest(foo, ORIGINAL)
