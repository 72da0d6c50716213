"""Troubles that ZooKeeper alone does not show: each is raised by the real fault, and goes with its printed cure."""

import json
import struct
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka import Producer

from kafka.steps import in_production
from kafka.test_audit import install_scripts
from kafka.test_roll_hazards import name_an_idle_controller
from rig import wait_until
from rig.kafka import PATIENCE, spread
from rig.production import ProductionCluster
from support.remedies import fixes_in, paste, remedies
from support.restarts import Restarter

pytestmark = pytest.mark.soak

RELEASES = ("2.3.1", "3.9.2")
OFFSETS = "__consumer_offsets"
NO_BALANCE = ("--skip", "replica-skew,leader-skew,non-preferred-leader")
SOON = ("--stuck-after", "2s")


def await_finding(zkadmin, finding, *options):
    """Gives its remedy."""
    remedy = wait_until(lambda: remedies(zkadmin, *NO_BALANCE, *options).get(finding), finding, PATIENCE, 1)
    print(zkadmin("check", *NO_BALANCE, *options).text)
    return remedy


def follow(zkadmin, remedy):
    (command,) = fixes_in(remedy)
    print(paste(zkadmin, command, timeout=PATIENCE).expect(0).text)


def await_health(zkadmin, *options):
    deadline = time.monotonic() + PATIENCE
    while (result := zkadmin("check", *NO_BALANCE, *options)).code and time.monotonic() < deadline:
        time.sleep(1)
    result.expect(0)


def pile_up(kafka, prefix, data, count):
    for _ in range(count // 2000):
        transaction = kafka.zk.transaction()
        for _ in range(2000):
            transaction.create(prefix, json.dumps(data).encode(), sequence=True)
        transaction.commit()


@in_production(*RELEASES)
def test_a_new_controller_cures_what_the_brokers_tell(zkadmin, kafka, topic, ledger, login):
    placement = spread(3, 3, [1, 2, 3])
    kafka.make_controller(1)
    kafka.create_topic(topic, placement)
    ledger.fill(topic, 10)
    await_health(zkadmin, *SOON, *login)

    name_an_idle_controller(kafka, 3)
    kafka.brokers[2].kill()
    kafka.zk.delete("/brokers/ids/2")
    kafka.brokers[2].launch()
    pile_up(kafka, "/isr_change_notification/isr_change_", {"version": 1, "partitions": []}, 60000)
    wait_until(lambda: 2 in kafka.live_brokers(), "broker 2 to register", PATIENCE)
    remedy = await_finding(zkadmin, "stale-metadata", *login)
    assert fixes_in(remedies(zkadmin, *login)["notices-piling-up"]) == fixes_in(remedy)
    follow(zkadmin, remedy)
    assert all(topic in kafka.brokers[n].metadata().topics for n in (1, 2, 3))
    assert not {"stale-metadata", "notices-piling-up"} & remedies(zkadmin, *SOON, *login).keys()
    await_health(zkadmin, *SOON, *login)
    ledger.fill(topic, 10)
    ledger.read_back()


@in_production(*RELEASES)
def test_a_topic_that_was_removed_by_hand_and_made_again(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, spread(3, 3, [1, 2, 3]))
    znode = kafka.zk.get(f"/brokers/topics/{topic}")[0]
    kafka.zk.delete(f"/brokers/topics/{topic}", recursive=True)
    time.sleep(1)
    kafka.zk.create(f"/brokers/topics/{topic}", znode)
    follow(zkadmin, await_finding(zkadmin, "stale-metadata", *SOON, *login))
    await_health(zkadmin, *SOON, *login)
    ledger.fill(topic, 10)
    ledger.read_back()


@in_production(*RELEASES)
def test_two_brokers_at_one_address(zkadmin, kafka, login):
    """Kafka looks for that as a broker starts, but not when one registers again after a long pause."""
    kafka.make_controller(1)
    kafka.brokers[3].shut_down()
    kafka.brokers[3].advertise(kafka.brokers[2].port)
    try:
        with kafka.brokers[2].frozen():
            kafka.wait_until_unregistered(2)
            kafka.start_brokers(3)
        assert "advertised.listeners" in await_finding(zkadmin, "shared-address", *SOON, *login)
        zkadmin("roll", "--yes", *login, "--", "false").expect(1, "one address", "brokers 2,3")
    finally:
        kafka.brokers[3].shut_down()
        kafka.brokers[3].advertise(kafka.brokers[3].port)
    kafka.start_brokers(3)
    await_health(zkadmin, *SOON, *login)


def commit_a_gigabyte(kafka, topic):
    """One offset, again and again, with a long comment."""

    def text(content):
        return struct.pack(">h", len(content)) + content

    key = struct.pack(">h", 0) + text(b"group") + text(b"orders") + struct.pack(">i", 0)
    value = struct.pack(">hq", 0, 7) + text(bytes(30000)) + struct.pack(">q", int(time.time() * 1000))
    producer = Producer(kafka.client_settings | {"client.id": "__admin_client", "linger.ms": 50})
    for sent in range(40000):
        producer.produce(topic, value, key, 0)
        if sent % 1000 == 999:
            assert producer.flush(PATIENCE) == 0


@pytest.mark.kafka(*RELEASES)
def test_logs_that_are_not_cleaned(kafka_version, zkadmin, zookeeper, tmp_path, login):
    settings = {"min.insync.replicas": "1", "log.cleaner.backoff.ms": "1000", "log.segment.delete.delay.ms": "500"}
    segments = {"segment.bytes": "50000000"}
    with ProductionCluster(tmp_path, zookeeper.address, kafka_version, settings=settings) as kafka:
        kafka.broker(2).configure({"log.cleaner.backoff.ms": "86400000"})  # as good as dead, after its first look
        kafka.start_brokers(1, 2)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        install_scripts(zkadmin, kafka.release)

        kafka.create_topic(OFFSETS, {0: [1]}, segments | {"cleanup.policy": "delete"})
        commit_a_gigabyte(kafka, OFFSETS)
        follow(zkadmin, await_finding(zkadmin, "huge-offsets-log", *login))
        wait_until(lambda: "huge-offsets-log" not in remedies(zkadmin, *login), "compaction", PATIENCE, 1)
        follow(zkadmin, await_finding(zkadmin, "offsets-not-replicated", *login))
        await_health(zkadmin, *SOON, *login)

        kafka.create_topic("table", {0: [1, 2]}, segments | {"cleanup.policy": "compact"})
        commit_a_gigabyte(kafka, "table")
        follow(zkadmin, await_finding(zkadmin, "oversized-replica", *SOON, *login))
        await_health(zkadmin, *SOON, *login)


@in_production(*RELEASES)
def test_check_raises_no_alarm_through_ordinary_work(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, spread(24, 3, [1, 2, 3]))
    ledger.fill(topic, 100)
    results, done = [], threading.Event()

    def check_again_and_again():
        while not done.is_set():
            results.append(zkadmin("check", *login))

    def restart(n):
        kafka.brokers[n].shut_down()
        kafka.start_brokers(n)

    def work():
        for n in range(8):
            kafka.create_topic(f"brief{n % 2}", spread(10, 3, [1, 2, 3]))
            kafka.delete_topics(f"brief{n % 2}")
        kafka.start_brokers(4)
        zkadmin("rebalance", "--yes", "--topics", topic, "--batch", 4, *login, timeout=PATIENCE).expect(0)
        with Restarter(zkadmin.directory, restart) as restarter:
            zkadmin("roll", "--yes", *login, *restarter.command, timeout=4 * PATIENCE).expect(0)

    with ThreadPoolExecutor() as pool:
        checks = pool.submit(check_again_and_again)
        try:
            work()
        finally:
            done.set()
        checks.result()
    print(Counter(result.out.split(" |")[0] for result in results))
    assert len(results) > 30
    assert [result.text for result in results if result.code > 1] == []


@pytest.mark.kafka("0.10.2.2", "1.1.1", "2.8.2", brokers=3)
def test_older_releases_get_a_new_controller_too(zkadmin, kafka, topic):
    kafka.make_controller(1)
    kafka.create_topic(topic, spread(3, 3, [1, 2, 3]))
    await_health(zkadmin, *SOON)
    name_an_idle_controller(kafka, 3)
    follow(zkadmin, await_finding(zkadmin, "stale-metadata", *SOON))
    await_health(zkadmin, *SOON)
    zkadmin("elect", "--controller", "--yes").expect(0, "the metadata of 3 brokers agrees")
