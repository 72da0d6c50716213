"""ZooKeeper loses all its data, and a snapshot brings the cluster back."""

import pytest

from kafka.steps import lose_everything, move
from rig import wait_until
from rig.kafka import spread

ASSIGNMENT = spread(6, 3, [1, 2, 3])


@pytest.fixture
def kafka(own_cluster):
    return own_cluster


def test_topics_configs_messages_and_offsets_come_back(zkadmin, zookeeper, kafka, topic, ledger):
    kafka.create_topic(topic, ASSIGNMENT, {"retention.ms": "-1"})
    kafka.set_config("brokers/2", {"log.cleaner.backoff.ms": "20000"})
    ledger.fill(topic, 100)
    offsets = {partition: 10 + partition for partition in ASSIGNMENT}
    ledger.commit("billing", topic, offsets)
    before = kafka.read("/cluster/id"), kafka.topics(), kafka.configs()
    zkadmin("snapshot", "-o", "saved.json").expect(0)
    zkadmin("restore", "saved.json", "--yes").expect(1, "registered")

    lose_everything(zookeeper, kafka)
    restored = zkadmin("restore", "saved.json", "--yes").expect(0)
    assert kafka.release.at_least(2, 8) or "topic id" not in restored.text.lower()
    kafka.start_brokers(1, 2, 3)

    kafka.wait_for_placement(topic, ASSIGNMENT)
    assert (kafka.read("/cluster/id"), kafka.topics(), kafka.configs()) == before
    assert ledger.committed("billing", topic) == offsets
    ledger.fill(topic, 10)
    move(zkadmin, kafka, topic, spread(6, 3, [3, 2, 1]))
    ledger.read_back()


@pytest.mark.soak
def test_a_stale_broker_that_starts_first_costs_no_message(zkadmin, zookeeper, kafka, topic, ledger):
    kafka.create_topic(topic, ASSIGNMENT)
    ledger.fill(topic, 100)
    zkadmin("snapshot", "-o", "older.json").expect(0)
    kafka.kill_brokers(1)
    ledger.fill(topic, 100)

    lose_everything(zookeeper, kafka)
    zkadmin("restore", "older.json", "--stale-brokers", 1, "--yes").expect(0)
    kafka.start_brokers(1)
    wait_until(lambda: kafka.brokers[1].metadata().topics.get(topic), "the controller to have looked at the topic")
    assert 1 not in kafka.leaders(topic).values()
    kafka.start_brokers(2, 3)

    kafka.wait_for_placement(topic, ASSIGNMENT)
    ledger.fill(topic, 10)
    kafka.kill_brokers(2, 3)
    ledger.read_back()
