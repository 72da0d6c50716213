"""Znodes are deleted under running brokers, and `rollback` puts them back from an old snapshot."""

import json

import pytest
from confluent_kafka import Producer

from kafka.steps import move
from rig import wait_until
from rig.kafka import PATIENCE, Cluster, spread

DENIED = "TOPIC_AUTHORIZATION_FAILED"
NO_WRITES = [
    {"principal": "User:*", "permissionType": kind, "operation": operation, "host": "*"}
    for kind, operation in (("Allow", "All"), ("Deny", "Write"))
]
QUOTA = "clients/batch"


@pytest.fixture
def kafka(zookeeper, kafka_version, zkadmin, tmp_path):
    authorizer = "auth.SimpleAclAuthorizer" if kafka_version < "2.4" else "authorizer.AclAuthorizer"
    settings = {"authorizer.class.name": f"kafka.security.{authorizer}", "allow.everyone.if.no.acl.found": "true"}
    with Cluster(tmp_path, f"{zookeeper.address}/kafka", kafka_version, settings=settings) as kafka:
        kafka.start_brokers(1, 2, 3)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka


def set_acl(kafka, topic, rules):
    """As Kafka's tool does it. The topic `prefixed` gets an ACL for a prefix."""
    path, notices, notice = f"/kafka-acl/Topic/{topic}", "/kafka-acl-changes", f"Topic:{topic}"
    if topic == "prefixed":
        path, notices = "/kafka-acl-extended/prefixed/Topic/pre", "/kafka-acl-extended-changes"
        notice = json.dumps({"version": 1, "resourceType": "Topic", "name": "pre", "patternType": "PREFIXED"})
    if rules:
        kafka.zk.create(path, json.dumps({"version": 1, "acls": rules}).encode(), makepath=True)
    else:
        kafka.zk.delete(path)
    kafka.zk.create(f"{notices}/acl_changes_", notice.encode(), sequence=True)


def is_throttled(kafka):
    delays = []
    producer = Producer({**kafka.client_settings, "client.id": "batch", "throttle_cb": delays.append})
    producer.produce("bulk", bytes(250_000), partition=0)
    assert producer.flush(PATIENCE) == 0
    producer.poll(0.2)
    return any(delay.throttle_time > 0 for delay in delays)


def findings(zkadmin):
    return {finding["id"]: finding for finding in zkadmin("check", "--json").json["findings"]}


def bring_back_access(zkadmin, kafka, ledger, locked):
    for topic in locked:
        wait_until(lambda topic=topic: ledger.refusal(topic) == DENIED, "the ACL to hold", PATIENCE)
        set_acl(kafka, topic, None)
        wait_until(lambda topic=topic: ledger.refusal(topic) is None, "the ACL to go", PATIENCE)
    kafka.set_config(QUOTA, {"producer_byte_rate": "20000"})
    wait_until(lambda: is_throttled(kafka), "the cut quota to hold", PATIENCE)

    zkadmin("rollback", "old.json", "--only", "acls,quotas", "--yes").expect(0, "Topic:locked", QUOTA)
    for topic in locked:
        wait_until(lambda topic=topic: ledger.refusal(topic) == DENIED, "the ACL to come back", 20)
    wait_until(lambda: not is_throttled(kafka), "the quota to come back", 20)


def outdate_the_snapshot(zkadmin, kafka, topic):
    """Another placement, a longer retention, and a state whose version is past the first margin."""
    kafka.set_config(f"topics/{topic}", {"retention.ms": "-1", "min.insync.replicas": "2"})
    state = f"/brokers/topics/{topic}/partitions/1/state"
    data, writes = kafka.zk.get(state)[0], kafka.zk.transaction()
    for _ in range(1500):
        writes.set_data(state, data)
    writes.commit()
    epoch = int(kafka.zk.get("/controller_epoch")[0])
    kafka.zk.delete("/controller")
    wait_until(lambda: int(kafka.zk.get("/controller_epoch")[0]) > epoch, "a controller", PATIENCE)
    move(zkadmin, kafka, topic, {0: [3, 2, 1], 1: [3, 2, 1], 2: [3, 1, 2]}, "--throttle", "off")


@pytest.mark.soak
@pytest.mark.kafka("0.10.2.2", "1.1.1", "2.8.2", "3.9.2")
def test_lost_znodes_come_back_under_traffic(zkadmin, kafka, topic, ledger):
    locked = ["locked", "prefixed"] if kafka.release.at_least(2, 0) else ["locked"]
    kafka.create_topic(topic, spread(3, 3, [1, 2, 3]), {"retention.ms": "60000", "min.insync.replicas": "2"})
    for name in (*locked, "bulk"):
        kafka.create_topic(name, {0: [1, 2]})
    for name in locked:
        set_acl(kafka, name, NO_WRITES)
    kafka.set_config(QUOTA, {"producer_byte_rate": "100000000"})
    ledger.commit("billing", topic, {0: 0})
    zkadmin("snapshot", "-o", "old.json").expect(0)
    outdate_the_snapshot(zkadmin, kafka, topic)
    ledger.fill(topic, 50)
    bring_back_access(zkadmin, kafka, ledger, locked)

    placement, topic_id = kafka.assignment(topic), kafka.read(f"/brokers/topics/{topic}").get("topic_id")
    with ledger.traffic(topic):
        kafka.zk.delete(f"/brokers/topics/{topic}", recursive=True)
        kafka.zk.delete("/config", recursive=True)
        found = findings(zkadmin)
        assert topic in found["lost-znode"]["message"] and "do not restart" in found["lost-znode"]["remedy"]
        assert "stray-replica" not in found
        zkadmin("safe-to-stop", 1).expect(1, "ZooKeeper has lost")

        result = zkadmin("rollback", "old.json", "--yes", timeout=200)
        result.expect(1, "--only quotas,users")
        assert ("raising its version further" in result.text) == kafka.release.at_least(3, 3)
        zkadmin("rollback", "old.json", "--only", "quotas,users", "--yes").expect(0)
        if not kafka.release.at_least(1, 0):  # which tells the leader, but not the order of the others
            placement = {number: [first, *sorted(rest)] for number, (first, *rest) in placement.items()}
        assert kafka.assignment(topic) == placement
        assert kafka.read(f"/brokers/topics/{topic}").get("topic_id") == topic_id
        kafka.wait_for_placement(topic, placement)
    assert kafka.configs()["topics/__consumer_offsets"]["cleanup.policy"] == "compact"
    held = kafka.configs()[f"topics/{topic}"]
    assert held["retention.ms"] == "-1"
    found = findings(zkadmin)
    assert "lost-znode" not in found

    # `check` tells the truth about who obeys a change of a config.
    deaf = "config-changes-ignored" in found
    assert deaf == kafka.release.at_least(1, 1)
    kafka.set_config(f"topics/{topic}", held | {"max.message.bytes": "2000"})
    if deaf:
        assert [ledger.refusal(topic, 3000) for _ in range(3)] == [None] * 3
    else:
        wait_until(lambda: ledger.refusal(topic, 3000), "the new limit", 20)
    kafka.set_config(f"topics/{topic}", held)
    wait_until(lambda: ledger.refusal(topic, 3000) is None, "the old limit", 20)

    kafka.take_down(3)
    wait_until(lambda: set(kafka.leaders(topic).values()) <= {1, 2}, "a failover", PATIENCE)
    ledger.fill(topic, 20)
    kafka.start_brokers(3)
    kafka.wait_for_placement(topic, placement)
    zkadmin("elect", "--topics", topic, "--yes").expect(0)
    kafka.set_config(f"topics/{topic}", held | {"max.message.bytes": "1200"})
    wait_until(lambda: ledger.refusal(topic, 1500) == "MSG_SIZE_TOO_LARGE", "the restarted broker to obey", 20)
    ledger.read_back(topic)
    assert ledger.committed("billing", topic)[0] == 0
