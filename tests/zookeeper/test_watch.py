"""`watch` follows any tool's moves, writes nothing, and names the likely cause of one that does not end."""

import time

import pytest

from support.cluster import OLD, REQUEST
from support.runs import FOO1_0, FOO1_1, LISTS, RATES, TARGET, both_eras, set_configs, start_held, untouched

pytestmark = pytest.mark.usefixtures("foo", "controller")

MOVES = {FOO1_0: [3, 5], FOO1_1: [2, 6]}


def test_with_nothing_in_flight_it_ends_at_once(zkadmin):
    zkadmin("watch").expect(0, "nothing")


@both_eras
def test_it_follows_another_tools_request_to_the_end(zkadmin, controller, proxy):
    controller.hold()
    controller.submit(MOVES)
    watch = zkadmin.start("watch", "--zookeeper", proxy.address)
    watch.wait_for("2 in flight")
    with controller.acting():
        controller.hold(FOO1_0)
    watch.wait_for("1 in flight")
    controller.release()
    watch.wait().expect(0)
    assert proxy.writes == []


def test_it_follows_a_move_begun_through_the_admin_api(zkadmin, controller):
    controller.hold()
    controller.submit_through_api(MOVES)
    watch = zkadmin.start("watch", "--json")
    watch.wait_for("2 in flight")
    controller.release()
    assert watch.wait().expect(0).json


def test_it_follows_a_run_through_all_its_batches(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 2)
    watch = zkadmin.start("watch")
    watch.wait_for("2 in flight")
    controller.release()
    watch.wait().expect(0)
    assert foo.assignment() == TARGET


def test_a_plan_that_ended_elsewhere_has_failed(zkadmin, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    watch = zkadmin.start("watch", zkadmin.plan(MOVES))
    watch.wait_for("1 in flight")
    controller.release()
    watch.wait().expect(1, "foo1-1", "failed")


@pytest.mark.parametrize("era", [OLD])
def test_a_request_that_vanished_early_is_still_in_progress(zkadmin, foo, controller):
    moves = {FOO1_0: [3, 4, 5]}
    controller.hold()
    controller.submit(moves)
    controller.fail_over()
    assert not foo.exists(REQUEST)
    zkadmin("watch", zkadmin.plan(moves), "--max-wait", "1s").expect(4)


def test_it_names_a_dead_target(zkadmin, foo, controller):
    controller.hold()
    controller.submit(MOVES)
    foo.kill_broker(6)
    with untouched(foo):
        zkadmin("watch", "--max-wait", "1s").expect(4, "foo1-1", "broker 6")


def test_it_names_a_throttle_that_may_be_too_low(zkadmin, foo, controller):
    set_configs(foo, {"brokers/5": dict.fromkeys(RATES, "1000"), "topics/foo1": {LISTS[1]: "0:5"}})
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    zkadmin.start("watch").wait_for("foo1-0 is slow.*throttle of 1 ?kB/s")


def test_it_names_a_request_that_nobody_acts_on(zkadmin, controller):
    controller.deaf = True
    controller.submit(MOVES)
    zkadmin.start("watch").wait_for("nobody acts on foo1-0.*cancel")


def test_a_copy_that_has_just_caught_up_is_not_stuck(zkadmin, foo, controller):
    """The replica joins the ISR a moment before the controller ends the move, however long the copy took."""
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    controller.stop()
    watch = zkadmin.start("watch")
    time.sleep(9)
    foo.set_state(FOO1_0, isr=[3, 4, 5])
    assert "stuck" not in zkadmin("watch", "--max-wait", "2s").expect(4).text + watch.text


def test_it_does_not_advise_starting_a_broker_that_runs(zkadmin, foo, controller):
    foo.add_topic("single", {0: [3]})
    controller.hold()
    controller.submit({("single", 0): [2]})
    foo.fail_disk(3, "single")
    zkadmin("watch", "--max-wait", "1s").expect(4, "failed disk", "broker 3")


def test_it_goes_on_beside_an_unreadable_topic(zkadmin, foo, controller):
    foo.add_topic("broken", {0: [1]})
    foo.damage_topic("broken")
    controller.hold()
    controller.submit(MOVES)
    watch = zkadmin.start("watch")
    watch.wait_for("2 in flight")
    controller.release()
    assert watch.wait().expect(0).text.count("/brokers/topics/broken") == 1
    assert zkadmin("describe", "--json").expect(0, "/brokers/topics/broken").json["partitions"] == 6
