"""A run watches the disks that it copies to, and turns a copy back before one fills."""

import signal

import pytest

from support.brokers import Disk, ScriptedBrokers, growing
from support.cluster import NEW, OLD
from support.disks import ONE, TWO, plan_with_dirs
from support.runs import FOO1_0, ORIGINAL, assert_at_rest, both_eras, start_held

MB = 10**6
TO_5 = {FOO1_0: [3, 5]}
NO_RATES = ("--over", "0")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes[FOO1_0] = 60 * MB
        for broker in (4, 5):
            brokers[broker].disks = {ONE: Disk(100 * MB)}
        yield brokers


def pause(run):
    run.signal(signal.SIGINT)
    run.wait().expect(4)


@both_eras
def test_a_copy_is_turned_back_before_producers_fill_its_disk(zkadmin, foo, controller, brokers, era):
    capacity = ("--capacity", "5:100M") if era == OLD else ()
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(TO_5), *NO_RATES, *capacity)
    brokers.produce(FOO1_0, 2 * MB)
    brokers[5].sizes[FOO1_0] = copied = growing(3 * MB, 30 * MB)
    run.wait().expect(1, "broker 5 would fill", "was cancelled", "make room")
    assert copied() < 95 * MB
    assert_at_rest(foo, ORIGINAL)


@both_eras
def test_a_resumed_run_watches_too(zkadmin, foo, controller, brokers, era):
    capacity = ("--capacity", "5:100M") if era == OLD else ()
    pause(start_held(zkadmin, controller, "execute", zkadmin.plan(TO_5), *NO_RATES, *capacity))
    brokers[5].sizes["stray", 0] = 50 * MB
    zkadmin("resume", "--yes").expect(1, "broker 5 would fill")
    assert_at_rest(foo, ORIGINAL)


def test_a_rollback_watches_too(zkadmin, foo, controller, brokers):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.place(FOO1_0, [3, 5])
    run = start_held(zkadmin, controller, "rollback", "before.json", *NO_RATES, "--json")
    brokers[4].disks[ONE].other_bytes = 96 * MB
    assert run.wait().expect(1, "broker 4 is nearly full").json
    assert_at_rest(foo, ORIGINAL | TO_5)


def test_a_slow_target_is_watched_too(zkadmin, foo, controller, brokers):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(TO_5), *NO_RATES)
    brokers[5].delay = 0.6
    brokers[5].disks[ONE].other_bytes = 50 * MB
    run.wait_for("cancels itself")
    brokers[5].delay = 0
    run.wait().expect(1, "broker 5 would fill")
    assert_at_rest(foo, ORIGINAL)


def test_a_fast_copy_that_fits_goes_on(zkadmin, foo, controller, brokers):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(TO_5), *NO_RATES)
    brokers[5].sizes[FOO1_0] = growing(15 * MB, limit=60 * MB)
    brokers[5].disks[ONE].other_bytes = 30 * MB
    run.wait_until(lambda: brokers[5].sizes[FOO1_0]() == 60 * MB, "the whole copy")
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, ORIGINAL | TO_5)


def start_moving(zkadmin, brokers, *options):
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}})
    run = zkadmin.start("execute", plan, "--yes", *NO_RATES, *options)
    run.wait_until(lambda: brokers[3].futures, "the move between disks")
    return run


@pytest.mark.parametrize("era", [NEW])
def test_a_move_between_disks_is_stopped_in_time(zkadmin, foo, controller, brokers):
    disk = brokers[3].disks[TWO] = Disk(200 * MB)
    run = start_moving(zkadmin, brokers)
    disk.other_bytes = growing(10 * MB)
    run.wait().expect(1, f"{TWO} on broker 3 would fill", "until you restart broker 3")
    assert disk.other_bytes() < 140 * MB
    assert brokers[3].futures == {}


@pytest.mark.parametrize("era", [OLD])
def test_a_move_between_disks_is_held_to_the_capacity(zkadmin, foo, controller, brokers):
    run = start_moving(zkadmin, brokers, "--capacity", "200M")
    brokers[3].sizes["stray", 0] = 100 * MB
    run.wait().expect(1, "by its --capacity, broker 3 would fill")
    assert brokers[3].futures == {}


@pytest.mark.parametrize(
    ("release", "epoch_rises", "resumed", "code"),
    [
        ("2.8", True, False, 1),
        ("3.7", True, True, 1),
        ("2.8", False, False, 0),
        ("2.4", True, False, 0),
        ("3.8", True, False, 0),
    ],
)
def test_a_new_leader_epoch_in_mid_move_stops_retention(
    zkadmin, foo, controller, brokers, release, epoch_rises, resumed, code
):
    """KAFKA-16709"""
    brokers[3].release = release
    run = start_moving(zkadmin, brokers)
    if resumed:
        pause(run)
    if epoch_rises:
        foo.kill_broker(4)
        foo.revive_broker(4)
    brokers[3].finish_disk_move(FOO1_0)
    result = (zkadmin("resume", "--yes") if resumed else run.wait()).expect(code)
    assert ("until you restart broker 3" in result.text) == bool(code)
    if resumed:
        zkadmin("resume", "--yes").expect(1, "until you restart broker 3")
        foo.kill_broker(3)
        foo.revive_broker(3)
        brokers[3].hang_up()
        zkadmin("resume", "--yes").expect(0)
