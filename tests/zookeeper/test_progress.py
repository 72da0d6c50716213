"""With the brokers' figures, runs count bytes, cut their batches by size, and spare a full disk."""

import random
import re
from collections import Counter

import pytest

from support.brokers import ScriptedBrokers, growing
from support.runs import FOO1_0, FOO1_1, ORIGINAL, RATES, assert_at_rest, both_eras, set_configs, start_held

pytestmark = pytest.mark.usefixtures("foo", "controller")

MB = 10**6
MOVES = {FOO1_0: [3, 5], FOO1_1: [2, 6]}
QUICK = ("--throttle", "off", "--yes")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes |= {FOO1_0: 90 * MB, FOO1_1: 10 * MB}
        yield brokers


def bytes_in(result):
    return result.json["bytes_copied"], result.json["bytes_to_copy"]


@both_eras
def test_verify_and_watch_count_the_bytes_of_another_tools_move(zkadmin, controller, brokers):
    plan = zkadmin.plan(MOVES)
    assert bytes_in(zkadmin("verify", plan, "--json").expect(1)) == (0, 100 * MB)
    controller.hold()
    controller.submit(MOVES)
    brokers[5].sizes[FOO1_0] = 25 * MB
    assert bytes_in(zkadmin("verify", plan, "--json").expect(4)) == (25 * MB, 100 * MB)
    assert bytes_in(zkadmin("verify", plan, "--json", "--ask-brokers", "no").expect(4)) == (None, None)
    watch = zkadmin.start("watch", "--json")
    watch.wait_for("0 of 2 done, 2 in flight, 25 MB of 100 MB")
    controller.release()
    assert bytes_in(watch.wait().expect(0)) == (100 * MB, 100 * MB)


def test_bytes_that_a_broker_does_not_tell_are_unknown(zkadmin, controller, brokers):
    controller.hold()
    controller.submit(MOVES)
    brokers[5].close()
    assert bytes_in(zkadmin("verify", zkadmin.plan(MOVES), "--json").expect(4)) == (None, None)
    assert bytes_in(zkadmin("watch", "--json", "--max-wait", "100ms").expect(4)) == (None, None)
    zkadmin("verify", zkadmin.plan(MOVES), "--ask-brokers", "yes").expect(3, "broker 5")


def test_a_run_and_verify_give_the_rate_and_the_time_left(zkadmin, controller, brokers):
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    run = start_held(zkadmin, controller, "execute", plan, terminal=True)
    brokers[5].sizes[FOO1_0] = growing(2 * MB)
    pace = r" of 90 MB.* ([12](\.\d+)?) MB/s, about [345]\ds left"
    run.wait_for(r"\[#?>\.+\].*" + pace, timeout=20)
    assert re.search(pace, zkadmin("verify", plan).expect(4).out)


def test_a_copy_that_loses_ground_is_named_with_a_throttle_that_does(zkadmin, foo, controller, brokers):
    """Broker 4 is in sync, and what it fetches counts against the leader's throttle too."""
    set_configs(foo, {"brokers/3": {RATES[0]: "1500000"}})
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    brokers.produce(FOO1_0, 1 * MB)
    brokers[5].sizes[FOO1_0] = growing(MB / 2)
    result = zkadmin("verify", zkadmin.plan({FOO1_0: [3, 5]})).expect(4, "foo1-0 is losing ground", "1.5 MB/s")
    assert 3.5 <= float(re.search(r"`zkadmin throttle ([\d.]+)M`", result.err)[1]) <= 4.5
    assert "left" not in result.out


def test_a_failed_disk_of_the_target_is_named(zkadmin, controller, brokers):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(MOVES), "--throttle", "off")
    brokers[5].disks[brokers[5].placed[FOO1_0]].failed = True
    run.wait_for("foo1-0 is stuck: target broker 5 has a failed disk.*/disk-.*cancel", timeout=20)


@pytest.mark.soak
def test_a_long_copy_raises_nothing_until_it_stops(zkadmin, controller, brokers):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    brokers[5].sizes[FOO1_0] = growing(MB, limit=25 * MB)
    watch = zkadmin.start("watch")
    watch.wait_for("slow|stuck")
    assert "the copy has stopped; broker 5 has 25 MB of it" in watch.text
    assert "slow" not in watch.text


def busiest(batches, sizes):
    load = Counter()
    for batch in batches:
        for partition, broker in batch.copies:
            load["from", batch.leaders[partition]] += sizes[partition]
            load["to", broker] += sizes[partition]
    return max(load.values())


def test_batches_of_skewed_sizes_take_as_long_as_everything_at_once(zkadmin, foo, controller, brokers):
    """The largest first, and no more, would take 1.14 times as long with these."""
    generator = random.Random(3)
    foo.add_topic("skewed", {number: [generator.randint(1, 3)] for number in range(60)})
    moves = {("skewed", n): [*foo.replicas(("skewed", n)), generator.randint(4, 6)] for n in range(60)}
    brokers.sizes |= {partition: int(generator.lognormvariate(0, 1) * 1000 * MB) for partition in moves}
    zkadmin("execute", zkadmin.plan(moves), "--per-broker", 5, "--batch", 10, *QUICK).expect(0)
    batches = [batch for batch in controller.batches if batch.copies]
    assert 6 <= len(batches) <= 9
    assert sum(busiest([batch], brokers.sizes) for batch in batches) <= 1.05 * busiest(batches, brokers.sizes)


def fill_disks(broker, free):
    for disk in broker.disks.values():
        disk.total, disk.other_bytes = 1000 * MB, 1000 * MB - free


def test_a_copy_to_a_disk_that_has_filled_is_held_and_the_others_go_on(zkadmin, foo, controller, brokers):
    first = ("foo2", 0)
    moves = MOVES | {first: [3, 6]}
    brokers.sizes[first] = 100 * MB
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(moves), "--batch", 1, "--throttle", "off")
    fill_disks(brokers[5], 120 * MB)
    controller.release()
    run.wait_for(r"foo1-0: the run holds its copy, because the disk of /disk-. on broker 5 would be over 95% full")
    assert foo.assignment() == ORIGINAL | {first: [3, 6], FOO1_1: [2, 6]}
    fill_disks(brokers[5], 150 * MB)
    run.wait().expect(0)
    assert_at_rest(foo, ORIGINAL | moves)


@both_eras
def test_a_copy_is_held_at_the_capacity_that_was_given(zkadmin, controller, brokers):
    first = ("foo2", 0)
    brokers.sizes[first] = 100 * MB
    plan = zkadmin.plan({first: [3, 6], FOO1_0: [3, 5], FOO1_1: [2, 6], ("foo2", 1): [2, 5]})
    brokers.sizes["foo2", 1] = 20 * MB
    options = ("--batch", 2, "--per-broker", 1, "--capacity", "500M", "--throttle", "off")
    run = start_held(zkadmin, controller, "execute", plan, *options)
    brokers[5].sizes["stray", 0] = 400 * MB
    controller.release()
    run.wait_for("foo1-0: the run holds its copy.*broker 5.*capacity of 500 MB")
    zkadmin("cancel", "--yes").expect(0)


def test_cancel_is_not_held_by_full_disks(zkadmin, foo, controller, brokers):
    start_held(zkadmin, controller, "execute", zkadmin.plan(MOVES), "--throttle", "off")
    for broker in brokers:
        fill_disks(broker, 0)
    zkadmin("cancel", "--yes").expect(0)
    assert foo.assignment() == ORIGINAL
