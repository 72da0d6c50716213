"""`elect` gives partitions back to their preferred leaders."""

import pytest

from support.cluster import ELECTION, OLD, state_path
from support.runs import FOO1_0, FOO1_1, FOO2_0, ORIGINAL, assert_at_rest, both_eras, nth, untouched

pytestmark = pytest.mark.usefixtures("controller")


@pytest.fixture(autouse=True)
def second_replicas_lead(foo):
    for partition, replicas in ORIGINAL.items():
        foo.set_state(partition, leader=replicas[1])


@both_eras
def test_elects_in_batches_and_only_what_needs_it(zkadmin, foo, controller):
    foo.set_state(FOO1_0, leader=3)
    zkadmin("elect", "--yes", "--batch", 2).expect(0)
    assert [len(partitions) for partitions in controller.elections] == [2, 2, 1]
    assert controller.batches == []
    assert_at_rest(foo, ORIGINAL)
    with untouched(foo):
        zkadmin("elect", "--yes").expect(0)


def test_topic_options_narrow_it(zkadmin, foo):
    assert zkadmin("elect", "--yes", "--topics", "foo2", "--json").expect(0).json
    assert (foo.leaders()[FOO1_0], foo.leaders()[FOO2_0]) == (4, 3)


def test_dry_run_and_no_consent_write_nothing(zkadmin, foo):
    with untouched(foo):
        zkadmin("elect", "--dry-run").expect(0, ELECTION)
        zkadmin("elect").expect(2, "--yes")


@pytest.mark.parametrize("era", [OLD])
def test_a_moving_partition_is_skipped(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    zkadmin("elect", "--dry-run").expect(4, "foo1-0")
    zkadmin("elect", "--yes").expect(4, "foo1-0")
    assert (foo.leaders()[FOO1_0], foo.leaders()[FOO1_1]) == (4, 2)


def test_a_preferred_leader_out_of_sync_is_named(zkadmin, foo):
    foo.set_state(FOO1_0, isr=[4])
    zkadmin("elect", "--yes").expect(4, "warning", "foo1-0")
    assert (foo.leaders()[FOO1_0], foo.leaders()[FOO1_1]) == (4, 2)


def test_an_election_that_vanishes_without_effect_is_no_success(zkadmin, foo, proxy):
    proxy.before(lambda write: write.does("create", ELECTION), lambda: foo.kill_broker(3))
    zkadmin("elect", "--yes", "--zookeeper", proxy.address).expect(1, "foo1-0")


def test_it_needs_a_controller(zkadmin, foo, controller):
    controller.electable = False
    foo.delete("/controller")
    with untouched(foo):
        zkadmin("elect", "--yes").expect(1, "controller")


def test_an_unreadable_state_is_named_and_the_others_are_elected(zkadmin, foo):
    foo.zk.set(state_path(FOO1_0), b"?")
    assert zkadmin("elect", "--yes", "--json").expect(1, "foo1-0").json["skipped_unreadable"] == ["foo1-0"]
    assert foo.state(FOO1_1)["leader"] == 2


def test_an_unreadable_topic_fails_it_only_if_it_was_chosen(zkadmin, foo):
    foo.damage_topic("foo2")
    zkadmin("elect", "--yes").expect(1, "foo2", "unreadable")
    assert foo.state(FOO1_1)["leader"] == 2
    zkadmin("elect", "--yes", "--topics", "foo1").expect(0)
    zkadmin("elect", "--yes", "--topics", "foo2").expect(1, "foo2", "unreadable")


def test_a_failed_disk_is_no_candidate(zkadmin, foo):
    foo.set_state(FOO1_0, leader=3, isr=[3])
    foo.fail_disk(3, FOO1_0)
    zkadmin("elect", "--yes").expect(4, "warning", "foo1-0")
    assert foo.leaders()[FOO1_1] == 2


def test_a_leader_that_is_lost_again_is_no_success(zkadmin, foo, proxy):
    proxy.before(nth(3, lambda write: write.does("create", ELECTION)), lambda: foo.set_state(FOO1_0, leader=4))
    zkadmin("elect", "--yes", "--batch", 1, "--zookeeper", proxy.address).expect(1, "foo1-0")
