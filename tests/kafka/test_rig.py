"""The clusters of the other tests must be what those tests take them for."""

import pytest

from rig.kafka import spread

pytestmark = pytest.mark.soak


@pytest.mark.kafka("0.10.0.1", "0.10.1.1", "0.10.2.2", brokers=3)
def test_old_releases_store_messages(kafka, kafka_version, topic, ledger):
    kafka.create_topic(topic, spread(2, 2, [1, 2]))
    ledger.fill(topic, 10)
    ledger.read_back()
    assert bool(kafka.zk.exists("/cluster/id")) == (kafka_version != "0.10.0.1")
    kafka.delete_topics(topic)
    assert topic not in kafka.topics()


@pytest.mark.kafka("2.8.2", "3.9.2", brokers=3)
def test_a_broker_with_a_failed_disk_stays_registered(kafka, topic, ledger):
    kafka.create_topic(topic, {0: [3]})
    ledger.fill(topic, 10)
    kafka.fail_disk(3, topic, 0)
    assert (kafka.states(topic)[0], kafka.live_brokers()) == (([3], -1, {3}), {1, 2, 3})
    kafka.repair_disks(3)
    ledger.read_back()


@pytest.mark.kafka(
    "2.3.1", brokers=2, racks={1: "a"}, releases={2: "2.5.1"}, settings={"inter.broker.protocol.version": "2.3"}
)
def test_brokers_of_two_releases_work_together(kafka, topic, ledger):
    kafka.create_topic(topic, spread(2, 2, [1, 2]))
    ledger.fill(topic, 10)
    assert [kafka.read(f"/brokers/ids/{n}").get("rack") for n in (1, 2)] == ["a", None]
    assert ["kafka_2.13-2.5.1" in " ".join(kafka.brokers[n].process.args) for n in (1, 2)] == [False, True]
