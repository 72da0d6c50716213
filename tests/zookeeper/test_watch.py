"""`watch` follows any tool's moves, writes nothing, and names the likely cause of one that does not end."""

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
