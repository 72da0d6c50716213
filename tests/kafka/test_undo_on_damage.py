"""`cancel`, `rollback` and `restore` where going back blindly would destroy something."""

import json
import subprocess
import time

import pytest
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource

from kafka.steps import LARGE, REQUEST, copied, start_crawling, take_inventories, write_plan
from rig import LOOPBACK, free_port, wait_until

pytestmark = pytest.mark.soak


@pytest.mark.kafka("2.8.2", "3.9.2", brokers=3, reusable=False)
def test_cancel_keeps_the_half_copy_when_the_originals_disk_has_failed(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [3]})
    ledger.fill(topic, LARGE)
    start_crawling(zkadmin, kafka, topic, {0: [2]}).kill()
    kafka.fail_disk(3, topic, 0)
    state = kafka.states(topic)[0]
    assert (state.leader, state.isr, 3 in kafka.live_brokers()) == (-1, {3}, True)

    zkadmin("cancel", "--yes", "--allow-downtime").expect(1, f"{topic}-0", "no leader")
    assert set(kafka.assignment(topic)[0]) == {2, 3}
    assert copied(kafka, topic, 2) > 0


@pytest.mark.kafka("3.9.2", brokers=4)
def test_cancel_keeps_a_partition_at_its_minimum_isr(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2]}, {"min.insync.replicas": "2"})
    ledger.fill(topic, 10)
    kafka.take_down(4)
    plan = write_plan(zkadmin, topic, {0: [3, 4]})
    kafka.zk.create(REQUEST, (zkadmin.directory / plan).read_bytes())
    wait_until(lambda: kafka.states(topic)[0].isr == {1, 2, 3}, "broker 3 to catch up")
    kafka.take_down(2)
    wait_until(lambda: kafka.states(topic)[0].isr == {1, 3}, "broker 2 to leave the ISR")

    zkadmin("cancel", "--yes").expect(1, f"{topic}-0", "--allow-downtime")
    ledger.fill(topic, 10)
    zkadmin("cancel", "--yes", "--allow-downtime").expect(0, "acks=all")
    assert set(kafka.assignment(topic)[0]) == {1, 2}
    ledger.read_back()


@pytest.mark.kafka("2.8.2", brokers=3)
def test_rollback_brings_a_short_retention_back_only_with_its_flag(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]}, {"retention.ms": "1000"})
    zkadmin("snapshot", "-o", "before.json").expect(0)
    kafka.set_config(f"topics/{topic}", {"retention.ms": "-1"})
    kafka.wait_for_placement(topic, {0: [1]})
    ledger.fill(topic, 1000)

    zkadmin("rollback", "before.json", "--yes").expect(1, "retention.ms", "--allow-data-loss")
    assert kafka.configs()[f"topics/{topic}"] == {"retention.ms": "-1"}
    time.sleep(3)  # the old retention, and two checks of it
    ledger.read_back()
    zkadmin("rollback", "before.json", "--yes", "--allow-data-loss").expect(0)
    wait_until(lambda: copied(kafka, topic, 1) == 0, "the messages to be deleted", 90)


def alter_broker(kafka, broker, config):
    entries = [ConfigEntry(key, value, incremental_operation=AlterConfigOpType.SET) for key, value in config.items()]
    resource = ConfigResource("broker", str(broker), incremental_configs=entries)
    admin = AdminClient({"bootstrap.servers": kafka.bootstrap, "log_level": 0})
    admin.incremental_alter_configs([resource])[resource].result()


def new_key_store(path, password):
    options = ["-keyalg", "EC", "-dname", "CN=localhost", "-storetype", "JKS", "-keystore", path]
    passwords = ["-storepass", password, "-keypass", password]
    subprocess.run(["keytool", "-genkeypair", *options, *passwords], check=True, capture_output=True)
    values = {"keystore.location": str(path), "keystore.password": password, "key.password": password}
    return {f"listener.name.ssl.ssl.{key}": value for key, value in values.items()}


@pytest.mark.kafka("3.9.2", brokers=1, settings={"password.encoder.secret": "made-up"}, reusable=False)
def test_a_broker_starts_after_a_rollback_across_a_rotated_key_store(zkadmin, kafka, tmp_path):
    listeners = f"PLAINTEXT://{LOOPBACK}:{kafka.brokers[1].port},SSL://{LOOPBACK}:{free_port()}"
    alter_broker(kafka, 1, new_key_store(tmp_path / "old.jks", "old-made-up") | {"listeners": listeners})
    wait_until(lambda: len(kafka.read("/brokers/ids/1").get("endpoints", [])) == 2, "the second listener")
    zkadmin("snapshot", "-o", "before.json").expect(0)
    alter_broker(kafka, 1, new_key_store(tmp_path / "new.jks", "new-made-up"))
    rotated = kafka.configs()["brokers/1"]
    alter_broker(kafka, 1, {"log.cleaner.backoff.ms": "20000"})

    result = zkadmin("rollback", "before.json", "--yes")
    kafka.take_down(1)
    kafka.start_brokers(1)
    result.expect(0, "keystore.location")
    config = kafka.configs()["brokers/1"]
    assert (config.keys(), config["listener.name.ssl.ssl.keystore.location"]) == (rotated.keys(), f"{tmp_path}/new.jks")


MIX = {"releases": {2: "2.5.1", 3: "2.5.1"}, "settings": {"inter.broker.protocol.version": "2.3"}}


@pytest.mark.kafka("2.3.1", brokers=3, reusable=False, **MIX)
def test_cancel_asks_for_the_originals_after_a_failover_to_a_newer_release(zkadmin, kafka, topic, ledger):
    if kafka.controller() != 1:
        kafka.take_down(2, 3)
        kafka.start_brokers(2, 3)
    kafka.create_topic(topic, {0: [2]})
    ledger.fill(topic, 10)
    request = {"version": 1, "partitions": [{"topic": topic, "partition": 0, "replicas": [9]}]}
    kafka.zk.create(REQUEST, json.dumps(request).encode())
    wait_until(lambda: kafka.assignment(topic) == {0: [9, 2]}, "the move to begin")
    kafka.take_down(1)
    wait_until(lambda: kafka.read(f"/brokers/topics/{topic}").get("removing_replicas"), "the new controller's marks")

    zkadmin("cancel", "--yes").expect(1, f"{topic}-0", "--original")
    zkadmin("cancel", "--yes", "--original", write_plan(zkadmin, topic, {0: [2]})).expect(0)
    assert kafka.assignment(topic) == {0: [2]}
    ledger.read_back()


@pytest.mark.kafka("0.10.0.1", brokers=1)
def test_a_broker_without_a_cluster_id_starts_after_a_rollback(zkadmin, kafka, topic):
    kafka.create_topic(topic, {0: [1]}, {"flush.ms": "5000"})
    zkadmin("snapshot", "-o", "before.json").expect(0)
    kafka.set_config(f"topics/{topic}", {"flush.ms": "6000"})
    result = zkadmin("rollback", "before.json", "--yes")
    kafka.take_down(1)
    kafka.start_brokers(1)
    result.expect(1, "flush.ms", "0.10.1")


@pytest.mark.kafka("3.9.2", brokers=1, reusable=False)
def test_a_recreated_topic_is_refused_after_a_restore_and_the_manuals_cure_works(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]})
    zkadmin("snapshot", "-o", "older.json").expect(0)
    kafka.delete_topics(topic)
    kafka.create_topic(topic, {0: [1]})
    ledger.fill(topic, 10)
    broker = kafka.brokers[1]
    id_file = broker.directories_of(topic)[0] / "partition.metadata"
    wait_until(id_file.exists, "the broker to store the topic id")
    kafka.take_down(1)
    for child in kafka.zk.get_children("/"):
        kafka.zk.delete(f"/{child}", recursive=True)

    zkadmin("restore", "older.json", "--yes").expect(3, "no inventory")
    zkadmin("restore", "older.json", "--allow-data-loss", "--yes").expect(0)
    kafka.start_brokers(1)
    wait_until(lambda: "does not match the topic ID" in broker.log.read_text(), "the broker to refuse the partition")

    kafka.take_down(1)
    zkadmin("restore", "older.json", *take_inventories(zkadmin, kafka), "--overwrite", "--yes").expect(0)
    kafka.start_brokers(1)
    assert kafka.read(f"/brokers/topics/{topic}")["topic_id"] in id_file.read_text()
    ledger.fill(topic, 10)
    ledger.read_back()
