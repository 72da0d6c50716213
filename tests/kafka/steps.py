"""Steps that many scenarios on real Kafka share."""

from collections import Counter

import pytest

from rig import wait_until
from rig.kafka import PATIENCE

REQUEST = "/admin/reassign_partitions"
# Slow enough that a partition of LARGE kilobytes is still being copied when the test has had its turn.
CRAWL = "20K"
LARGE = 4000
MIN_ISR = "min.insync.replicas"
ONE_IS_ENOUGH = {MIN_ISR: "1"}


def in_production(*releases, brokers=3):
    """Marks a test for a production cluster. Those with three brokers share one for each release."""
    return pytest.mark.kafka(*releases, brokers=brokers, production=True)


def wait_for_isr(kafka, topic, isr):
    def reached():
        return all(state.isr == isr for state in kafka.states(topic).values())

    wait_until(reached, f"the ISR of {topic} to be {isr}", PATIENCE, interval=0.1)


def write_plan(zkadmin, topic, assignment, name="plan.json"):
    return zkadmin.plan({(topic, partition): replicas for partition, replicas in assignment.items()}, name)


def copied(kafka, topic, broker):
    return sum(kafka.brokers[broker].bytes_of(topic).values())


def start_crawling(zkadmin, kafka, topic, target, *options):
    """Starts a throttled move, and returns the process once each new replica's broker has received data."""
    newcomers = replica_counts(target).keys() - replica_counts(kafka.assignment(topic)).keys()
    run = zkadmin.start("execute", write_plan(zkadmin, topic, target), "--throttle", CRAWL, "--yes", *options)
    run.wait_until(lambda: all(copied(kafka, topic, broker) for broker in newcomers), "the copy to begin")
    return run


def move(zkadmin, kafka, topic, target, *options):
    """Carries out a plan, and requires its replicas and leaders in ZooKeeper and on every broker."""
    zkadmin("execute", write_plan(zkadmin, topic, target, "move.json"), "--yes", *options).expect(0)
    kafka.wait_for_placement(topic, target)
    assert kafka.leaders(topic) == preferred_leaders(target)


def preferred_leaders(assignment):
    return {partition: replicas[0] for partition, replicas in assignment.items()}


def replica_counts(assignment):
    return Counter(broker for replicas in assignment.values() for broker in replicas)


def assert_64_by_3_even_on_five(kafka, topic):
    assignment = kafka.assignment(topic)
    kafka.wait_for_placement(topic, assignment)
    assert kafka.leaders(topic) == preferred_leaders(assignment)
    assert sorted(replica_counts(assignment).values()) == [38, 38, 38, 39, 39]
    assert sorted(Counter(kafka.leaders(topic).values()).values()) == [12, 13, 13, 13, 13]


def lose_everything(zookeeper, kafka):
    kafka.kill_brokers(*kafka.brokers)
    zookeeper.wipe()
    zookeeper.start()
    kafka.reconnect()
    assert kafka.zk.get_children("/") == ["zookeeper"]


def take_inventories(zkadmin, kafka):
    """Gives the options that name them."""
    (zkadmin.directory / "inventories").mkdir(exist_ok=True)
    for n, broker in kafka.brokers.items():
        zkadmin("inventory", broker.write_config(), "-o", f"inventories/{n}.json").expect(0)
    return "--inventory", "inventories"
