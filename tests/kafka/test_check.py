"""What `check` and preflight say of real brokers is true, and the advice works on them."""

import json

import pytest
from confluent_kafka import KafkaError, Producer

from rig import wait_until
from rig.kafka import spread
from support.churn import churning, failures_of_40
from support.remedies import NO_SKEW, fixes_in, paste, remedies

pytestmark = pytest.mark.soak

MIN_ISR = {"min.insync.replicas": "2"}


def takes_writes(kafka, topic):
    errors = []
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "acks": "all", "retries": 0, "log_level": 0})
    producer.produce(topic, b"x", partition=0, on_delivery=lambda error, _: errors.append(error and error.code()))
    producer.flush(30)
    assert errors in ([None], [KafkaError.NOT_ENOUGH_REPLICAS])
    return errors == [None]


def follow_advice(zkadmin, finding, *options):
    wait_until(lambda: finding in remedies(zkadmin, *options), finding, 30)
    (command,) = fixes_in(remedies(zkadmin, *options)[finding])
    paste(zkadmin, command).expect(0)
    assert finding not in remedies(zkadmin, *options)


def change_the_controller(kafka):
    epoch = kafka.zk.get("/controller_epoch")[0]
    kafka.zk.delete("/controller")
    wait_until(lambda: kafka.zk.get("/controller_epoch")[0] != epoch, "a new controller", 60)


def create_through_zookeeper(kafka, topic, assignment):
    kafka.zk.create(f"/config/topics/{topic}", b'{"version":1,"config":{}}')
    kafka.zk.create(f"/brokers/topics/{topic}", json.dumps({"version": 1, "partitions": assignment}).encode())
    wait_until(lambda: all(state.leader > 0 for state in kafka.states(topic).values()), "leaders", 60, interval=0.02)


@pytest.mark.kafka("3.9.2", brokers=3)
def test_one_replica_with_a_minimum_of_two_takes_writes_until_it_is_copied(kafka, zkadmin, topic, ledger):
    kafka.create_topic(topic, {0: [1]}, MIN_ISR)
    ledger.fill(topic, 5000)
    zkadmin("check", *NO_SKEW).expect(1, "WARNING too-few-replicas", f"{topic}-0 (1 of 2)", "under_min_isr=0")

    execute = ("execute", zkadmin.plan({(topic, 0): [2]}), "--yes", "--throttle", "10K")
    zkadmin(*execute).expect(1, "--allow-downtime")
    assert takes_writes(kafka, topic)
    run = zkadmin.start(*execute, "--allow-downtime")
    run.wait_until(lambda: not takes_writes(kafka, topic), "writes to fail")
    assert "under-min-isr" in remedies(zkadmin)
    zkadmin("throttle", "100M", "--yes").expect(0)
    run.wait().expect(0)

    (add_replicas,) = fixes_in(remedies(zkadmin)["too-few-replicas"])
    kafka.set_config(f"topics/{topic}", {"min.insync.replicas": "1"})  # for the copy, as the remedy says
    paste(zkadmin, add_replicas).expect(0)
    kafka.set_config(f"topics/{topic}", MIN_ISR)
    assert "too-few-replicas" not in remedies(zkadmin)
    assert takes_writes(kafka, topic)
    ledger.read_back()


@pytest.mark.kafka("2.8.2", brokers=3)
def test_one_replica_with_a_minimum_of_two_takes_no_writes_on_an_older_release(kafka, zkadmin, topic):
    kafka.create_topic(topic, {0: [1]}, MIN_ISR)
    assert not takes_writes(kafka, topic)
    zkadmin("check").expect(2, "CRITICAL under-min-isr")
    follow_advice(zkadmin, "under-min-isr")
    assert takes_writes(kafka, topic)


@pytest.mark.kafka("3.9.2", brokers=3)
def test_forty_checks_and_plans_under_churn(kafka, zkadmin):
    def create_and_delete(name):
        create_through_zookeeper(kafka, name, spread(12, 2, [1, 2]))
        kafka.delete_topics(name)

    with churning(create_and_delete) as topics:
        while len(topics) < 5:
            assert failures_of_40(zkadmin, "check", *NO_SKEW) == []
            assert failures_of_40(zkadmin, "rebalance", "--dry-run") == []


@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_request_with_log_dirs_is_ignored_until_it_is_removed(kafka, zkadmin, topic):
    kafka.create_topic(topic, {0: [1]})
    row = {"topic": topic, "partition": 0, "replicas": [2], "log_dirs": ["any"]}
    kafka.zk.create("/admin/reassign_partitions", json.dumps({"version": 1, "partitions": [row]}).encode())
    follow_advice(zkadmin, "ignored-request")
    assert kafka.assignment(topic) == {0: [1]}
    zkadmin("execute", zkadmin.plan({(topic, 0): [2]}), "--yes").expect(0)


@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_repeated_replica_is_repaired(kafka, zkadmin, topic, ledger):
    create_through_zookeeper(kafka, topic, {0: [1, 1, 1]})
    ledger.fill(topic, 10)
    zkadmin("execute", zkadmin.plan({(topic, 0): [1, 2, 3]}), "--yes").expect(1, "would delete")
    (command,) = fixes_in(remedies(zkadmin)["repeated-replica"])
    path = f"/brokers/topics/{topic}"
    kafka.zk.set(path, json.dumps(kafka.read(path) | {"partitions": {"0": [1]}}).encode())
    change_the_controller(kafka)
    paste(zkadmin, command).expect(0)
    assert kafka.states(topic)[0].isr == {1, 2, 3}
    assert "repeated-replica" not in remedies(zkadmin)
    ledger.read_back()


@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_lost_topic_id_is_found_and_can_be_written_back(kafka, zkadmin, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2]})
    ledger.fill(topic, 10)
    zkadmin("snapshot", "-o", "before.json").expect(0)
    path = f"/brokers/topics/{topic}"
    znode = kafka.read(path)
    kafka.zk.set(path, json.dumps({"version": 1, "partitions": znode["partitions"]}).encode())
    zkadmin("check", "--baseline", "before.json").expect(2, "topic-id-lost", "is missing")
    change_the_controller(kafka)
    invented = wait_until(lambda: kafka.read(path).get("topic_id"), "a new id", 60)
    zkadmin("check", "--baseline", "before.json").expect(2, f"was {znode['topic_id']}, is {invented}")

    kafka.zk.set(path, json.dumps(znode).encode())
    change_the_controller(kafka)
    zkadmin("execute", zkadmin.plan({(topic, 0): [2, 3]}), "--yes").expect(0)
    assert "topic-id-lost" not in remedies(zkadmin, "--baseline", "before.json")
    ledger.fill(topic, 10)
    ledger.read_back()


@pytest.mark.kafka("1.1.1", "3.9.2", brokers=3)
def test_a_stranger_leaves_the_isr(kafka, zkadmin, topic):
    kafka.create_topic(topic, {0: [1, 2]})
    path = f"/brokers/topics/{topic}/partitions/0/state"
    kafka.zk.set(path, json.dumps(kafka.read(path) | {"isr": [1, 2, 3]}).encode())
    follow_advice(zkadmin, "isr-not-replica")
    change_the_controller(kafka)
    zkadmin("execute", zkadmin.plan({(topic, 0): [1, 2]}), "--yes").expect(0)
    assert kafka.states(topic)[0].isr == {1, 2}
    kafka.wait_for_placement(topic, {0: [1, 2]})


@pytest.mark.kafka("3.9.2", brokers=4)
def test_an_empty_broker_ends_a_deletion_that_waits_for_its_id(kafka, zkadmin, topic):
    kafka.create_topic(topic, {0: [1, 4]})
    kafka.take_down(4)
    kafka.zk.create(f"/admin/delete_topics/{topic}")
    assert "an empty broker with the same broker.id" in remedies(zkadmin)["missing-broker"]
    kafka.brokers.pop(4).directory.rename(kafka.directory / f"lost-with-{topic}")
    kafka.start_brokers(4)
    kafka.wait_until_gone(f"/admin/delete_topics/{topic}")
    kafka.take_down(4)
    assert "missing-broker" not in remedies(zkadmin)


@pytest.mark.kafka("0.10.2.2", "1.1.1", "3.9.2", brokers=3)
def test_the_controller_can_change_once_an_empty_topic_znode_is_removed(kafka, zkadmin, topic):
    kafka.zk.create("/brokers/topics/junk", b"")
    zkadmin("check").expect(2, "CRITICAL unreadable-znode", "/brokers/topics/junk")
    follow_advice(zkadmin, "unreadable-znode")
    change_the_controller(kafka)
    create_through_zookeeper(kafka, topic, {0: [1, 2]})
    zkadmin("check", *NO_SKEW).expect(0)


@pytest.mark.kafka("0.10.1.1", brokers=2, settings={"delete.topic.enable": "false"}, reusable=False)
def test_a_stale_deletion_marker_hides_no_outage(kafka, zkadmin, topic):
    kafka.create_topic(topic, {0: [2]})
    kafka.zk.create(f"/admin/delete_topics/{topic}")
    kafka.take_down(2)
    # If broker 2 was the controller, this release leaves it in the state as the leader, so the state is not waited for.
    wait_until(lambda: kafka.controller() == 1, "broker 1 to be the controller", 60)
    zkadmin("check").expect(2, "offline-partition", f"{topic}-0", "start broker 2")
    follow_advice(zkadmin, "stuck-deletion", "--stuck-after", "1s")
