"""A drain and a demotion outlast `rebalance` from cron, until they are released or rolled back."""

import pytest

from kafka.steps import replica_counts
from rig.kafka import spread

pytestmark = [pytest.mark.soak, pytest.mark.kafka("3.9.2", brokers=4)]
BUT_OFFSETS = ("--exclude", "__consumer_offsets")  # it lies on brokers 1 to 3, where the next test wants it


def test_drain_demote_release_and_rollback(zkadmin, kafka, topic, ledger):
    def rebalance(*words):
        return zkadmin("rebalance", *BUT_OFFSETS, *words, "--yes")

    def findings():
        return {finding["id"] for finding in zkadmin("check", "--json").json["findings"]}

    original = spread(8, 2, [1, 2, 3, 4])
    kafka.create_topic(topic, original)
    ledger.fill(topic, 20)

    rebalance("--drain", 4).expect(0, "broker 4 is empty")
    rebalance().expect(0, "broker 4 is drained")
    assert 4 not in replica_counts(kafka.assignment(topic))
    assert findings().isdisjoint({"replica-skew", "drained-in-use"})

    # Kafka chooses the brokers of this one.
    create = ("--bootstrap-server", kafka.bootstrap, "--create", "--topic", f"{topic}-new", "--partitions", 4)
    kafka.release.run_tool("org.apache.kafka.tools.TopicCommand", *create).check_returncode()
    assert "drained-in-use" in findings()
    rebalance("--drain", 4).expect(0, "broker 4 is empty")
    assert "drained-in-use" not in findings()
    kafka.delete_topics(f"{topic}-new")

    rebalance("--release", 4).expect(0, "will be released")
    assert replica_counts(kafka.assignment(topic))[4] == 4

    before = kafka.assignment(topic)
    rebalance("--demote", 4).expect(0, "broker 4 leads no partition")
    demotion = zkadmin("runs", "--json").json["runs"][0]["id"]
    rebalance("--leaders-only").expect(0, "broker 4 is demoted")
    assert 4 not in kafka.leaders(topic).values()
    assert zkadmin("runs", "--json").json["runs"][0]["id"] == demotion, "there was nothing to even"
    zkadmin("rollback", "--run", demotion, "--yes").expect(0, "will be released")
    kafka.wait_for_placement(topic, before)
    assert zkadmin("describe", "--json").expect(0).json["maintenance"] == []
    ledger.read_back()
