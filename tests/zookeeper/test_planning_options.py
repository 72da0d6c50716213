"""--partitions, --repair, and a balance by load with the figures of the brokers."""

import signal

import pytest

from support.brokers import OFFSETS, ScriptedBrokers
from support.cluster import round_robin
from support.program import parse_reassignment
from support.remedies import fixes_in, paste, remedies
from support.runs import LOCK, ORIGINAL, both_eras, start_held, untouched

FOO1_0, FOO1_1, FOO2_0 = ("foo1", 0), ("foo1", 1), ("foo2", 0)


def rebalance(zkadmin, *options):
    return zkadmin("rebalance", *options, "--yes", "--max-wait", "20s")


def moved(cluster, before=ORIGINAL):
    return {partition for partition, replicas in cluster.assignment().items() if replicas != before[partition]}


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--partitions", "foo1-0,foo2-0"], {FOO1_0, FOO2_0}),
        (["--partitions", "foo1-0,foo2-0", "--exclude", "foo2"], {FOO1_0}),
        (["--partitions", "foo1-0,foo2-0", "--topics", "foo1"], {FOO1_0, FOO1_1, ("foo1", 2), FOO2_0}),
    ],
)
def test_partitions_add_to_the_chosen_topics(zkadmin, foo, options, chosen):
    assert parse_reassignment(zkadmin("plan", "--brokers", "5,6", *options).expect(0).out).keys() == chosen
    assert {
        (row["topic"], row["partition"]) for row in zkadmin("describe", "--json", *options).json["placement"]
    } == chosen


@pytest.mark.parametrize("command", ["plan", "rebalance --yes", "describe", "elect --yes"])
def test_an_unknown_partition_is_refused(zkadmin, foo, command):
    with untouched(foo):
        zkadmin(*command.split(), "--partitions", "foo1-3").expect(1, "unknown partition foo1-3", "has 3 partitions")
        zkadmin(*command.split(), "--partitions", "fooo1-0").expect(1, "--partitions", "did you mean foo1")


def test_execute_does_not_pretend_to_choose_partitions(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, "--partitions", "foo1-0", "--yes").expect(2, "always runs the whole plan")


def test_the_goal_covers_only_the_chosen_partitions_also_after_an_interruption(zkadmin, foo, controller):
    result = rebalance(zkadmin, "--drain", 3, "--partitions", "foo2-0").expect(0, "may still hold")
    assert "is empty" not in result.text
    assert moved(foo) == {FOO2_0}
    start_held(zkadmin, controller, "rebalance", "--drain", 3, "--partitions", "foo1-0").signal(signal.SIGKILL)
    foo.delete(LOCK)
    controller.release()
    zkadmin("resume", "--yes").expect(0, "may still hold")
    assert moved(foo) == {FOO1_0, FOO2_0}


def test_single_partitions_are_rolled_back_and_their_topics_config_stays(zkadmin, foo, controller, plan):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    zkadmin("execute", plan, "--yes").expect(0)
    zkadmin("rollback", "--run", "last", "--partitions", "foo1-7", "--yes").expect(1, "foo1-7 is not in")
    zkadmin("rollback", "--run", "last", "--partitions", "foo1-1", "--yes").expect(0)
    foo.set_config("topics/foo2", {"max.message.bytes": "2000000"})
    zkadmin("rollback", "before.json", "--partitions", "foo2-0", "--yes").expect(0)
    assert moved(foo) == ORIGINAL.keys() - {FOO1_1, FOO2_0}
    assert foo.config("topics/foo2") == {"max.message.bytes": "2000000"}


def test_single_partitions_are_elected(zkadmin, foo, controller):
    for partition in (FOO1_0, FOO1_1):
        foo.set_state(partition, leader=ORIGINAL[partition][1])
    zkadmin("elect", "--partitions", "foo1-1", "--yes").expect(0, "1 partition")
    assert [foo.leaders()[partition] for partition in (FOO1_0, FOO1_1)] == [ORIGINAL[FOO1_0][1], ORIGINAL[FOO1_1][0]]


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


def fail_disk(brokers, broker, partition):
    brokers[broker].placed[partition] = "/disk-2"
    brokers[broker].disks["/disk-2"].failed = True
    brokers.cluster.fail_disk(broker, partition)


@both_eras
def test_a_repair_moves_the_replicas_of_a_failed_disk_and_a_dead_broker(zkadmin, foo, controller, brokers):
    with untouched(foo):
        rebalance(zkadmin, "--repair").expect(0, "nothing to repair")
    with controller.acting():
        fail_disk(brokers, 3, FOO1_0)
        foo.kill_broker(1)
    offline = {FOO1_0: 3} | {partition: 1 for partition, replicas in ORIGINAL.items() if 1 in replicas}
    rebalance(zkadmin, "--repair").expect(0, "no partition has a replica on a dead broker or a failed disk")
    assert moved(foo) == offline.keys()
    for partition, broker in offline.items():
        assert set(ORIGINAL[partition]) - set(foo.replicas(partition)) == {broker}
        assert 3 not in foo.replicas(partition)


def test_a_repair_without_the_brokers_says_what_it_cannot_see(zkadmin, foo, controller, brokers):
    with controller.acting():
        fail_disk(brokers, 3, FOO1_0)
    result = rebalance(zkadmin, "--repair", "--ask-brokers", "no").expect(0, "on a dead broker")
    assert "or a failed disk" not in result.text
    assert not moved(foo)


def test_a_broker_that_hides_its_directories_is_repaired_by_the_controllers_list(zkadmin, foo, controller, brokers):
    with controller.acting():
        fail_disk(brokers, 3, FOO1_0)
    brokers[3].denied = {"cluster"}
    assert parse_reassignment(zkadmin("plan", "--repair").expect(0).out).keys() == {FOO1_0}


def test_a_disk_that_fails_during_a_repair_is_noticed(zkadmin, foo, controller, brokers):
    with controller.acting():
        fail_disk(brokers, 3, FOO1_0)
    run = start_held(zkadmin, controller, "rebalance", "--repair", "--brokers", "5,6")
    brokers[2].placed[FOO1_1] = "/disk-2"
    brokers[2].disks["/disk-2"].failed = True  # the ISR has yet to shrink, or the run would wait for it
    controller.release()
    run.wait(20).expect(1, "still on a dead broker or a failed disk", "foo1-1")


def test_a_broker_with_a_failed_disk_gets_no_new_replica(zkadmin, foo, controller, brokers):
    brokers[5].disks["/disk-2"].failed = True
    zkadmin("plan", "--replace", "1:5", "--ask-brokers", "yes").expect(1, "a disk of the new broker has failed")
    rebalance(zkadmin).expect(0, "broker 5 has a failed disk")
    assert {broker for replicas in foo.assignment().values() for broker in replicas} == {1, 2, 3, 4, 6}


@pytest.fixture
def lopsided(cluster):
    """Even by counts, but the large partitions are on two brokers."""
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("large", round_robin(8, 1, [1, 2]))
    cluster.add_topic("small", round_robin(8, 1, [3, 4]))
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes |= {partition: 3000 if partition[0] == "large" else 1000 for partition in cluster.assignment()}
        yield brokers


def test_load_skew_is_measured_from_the_brokers_and_its_remedy_ends_it(zkadmin, lopsided, controller):
    rebalance(zkadmin).expect(0, "nothing to do", "bytes held 50% to 150%", "--balance load")
    assert remedies(zkadmin) == {}
    by_load = ("--balance", "load", "--over", "10ms")
    (command,) = fixes_in(remedies(zkadmin, *by_load)["load-skew"])
    paste(zkadmin, command).expect(0, "bytes held")
    assert remedies(zkadmin, *by_load) == {}


def test_a_load_that_cannot_be_measured_is_unknown_and_hides_no_outage(zkadmin, lopsided, cluster):
    by_load = ("--balance", "load", "--over", "10ms")
    zkadmin("plan", *by_load, "--ask-brokers", "no").expect(2, "give --sizes")
    lopsided[2].garble = {OFFSETS: lambda frame: frame[:-5]}
    zkadmin("plan", *by_load).expect(3, "broker 2")
    zkadmin("check", *by_load).expect(3, "load-unknown")
    cluster.kill_broker(4)
    zkadmin("check", *by_load).expect(2, "offline-partition")
