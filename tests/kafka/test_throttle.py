"""A throttle is measured on the receiving broker's disk."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from confluent_kafka.admin import AdminClient, NewTopic

from kafka.steps import LARGE, REQUEST, copied, write_plan
from rig import wait_until
from support import ROOT

SLOW, FAST = 100_000, 1_500_000


class Meter:
    def __init__(self, measure):
        self._measure = measure
        self._since, self._base = time.monotonic(), measure()

    @property
    def seconds(self):
        return time.monotonic() - self._since

    def exceeds(self, rate):
        """Allows for the two seconds that brokers average over, and for the fetches that cross the limit."""
        return self._measure() - self._base > rate * (self.seconds + 2) + 2 * 131072


def test_throttle_bounds_the_copy_can_be_changed_and_is_undone(zkadmin, kafka, topic, ledger):
    own = {"leader.replication.throttled.replicas": "*", "retention.ms": "86400000"}
    kafka.create_topic(topic, {partition: [1] for partition in range(4)}, own)
    kafka.set_config("brokers/1", {"leader.replication.throttled.rate": "77000000"})
    ledger.fill(topic, 2500)
    configs = kafka.configs()
    target = {partition: [1, 2] for partition in range(4)}

    run = zkadmin.start("execute", write_plan(zkadmin, topic, target), "--throttle", SLOW, "--yes")
    run.wait_until(lambda: copied(kafka, topic, 2), "the copy to begin")
    meter = Meter(lambda: copied(kafka, topic, 2))
    run.wait_until(lambda: meter.seconds > 5 or meter.exceeds(SLOW), "five seconds of copying")
    assert not meter.exceeds(SLOW)
    assert copied(kafka, topic, 2) < 5_000_000

    meter = Meter(lambda: copied(kafka, topic, 2))
    zkadmin("throttle", FAST, "--yes").expect(0)
    run.wait_until(lambda: meter.exceeds(SLOW), "the copy to speed up")
    run.wait_until(lambda: copied(kafka, topic, 2) > 10_000_000 or meter.exceeds(FAST), "the copy to end")
    assert not meter.exceeds(FAST)

    run.wait().expect(0)
    kafka.wait_for_placement(topic, target)
    assert kafka.configs() == configs
    ledger.read_back()


def assert_copy_is_slow(kafka, topic, broker):
    wait_until(lambda: copied(kafka, topic, broker), "the copy to begin", 120, interval=0.05)
    time.sleep(2)
    assert copied(kafka, topic, broker) < LARGE * 1000 / 4


def finish(zkadmin, run):
    zkadmin("throttle", "off", "--yes").expect(0)
    run.wait().expect(0)


@pytest.mark.soak
@pytest.mark.kafka("0.10.0.1", brokers=2, reusable=False)
def test_the_oldest_brokers_start_again_after_a_rebalance(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1], 1: [1]})
    ledger.fill(topic, 10)
    notices = kafka.zk.get_children("/config/changes")
    result = zkadmin("rebalance", "--topics", topic, "--yes").expect(0)
    assert sorted(kafka.assignment(topic).values()) == [[1], [2]]
    kafka.kill_brokers(2)
    kafka.start_brokers(2)
    ledger.read_back()
    assert kafka.zk.get_children("/config/changes") == notices
    result.expect(0, "unthrottled")


@pytest.mark.soak
@pytest.mark.kafka("0.10.1.1", "1.0.2", brokers=2, reusable=False)
def test_the_drop_in_throttles_where_no_broker_has_had_a_config(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]})
    ledger.fill(topic, LARGE)
    assert not kafka.zk.exists("/config/brokers")
    plan = write_plan(zkadmin, topic, {0: [1, 2]})

    def drop_in(*words):
        script = ROOT / "compat" / "kafka-reassign-partitions.sh"
        return zkadmin("--zookeeper", kafka.zookeeper, "--reassignment-json-file", plan, *words, program=script)

    drop_in("--execute", "--throttle", SLOW).expect(0)
    assert_copy_is_slow(kafka, topic, 2)
    drop_in("--execute", "--throttle", 100 * FAST).expect(0)
    kafka.wait_until_gone(REQUEST)
    drop_in("--verify").expect(0, "Throttle was removed.")
    assert kafka.read("/config/brokers/2")["config"] == {}


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_list_with_a_trailing_comma_still_throttles_and_lets_a_broker_start(zkadmin, kafka, topic, ledger):
    own = {f"{side}.replication.throttled.replicas": "1:2," for side in ("leader", "follower")}
    kafka.create_topic(topic, {0: [1], 1: [2]})
    kafka.set_config(f"topics/{topic}", own)
    ledger.fill(topic, LARGE, [0])
    run = zkadmin.start("execute", write_plan(zkadmin, topic, {0: [1, 3]}), "--throttle", SLOW, "--yes")
    assert_copy_is_slow(kafka, topic, 3)
    kafka.kill_brokers(3)
    kafka.start_brokers(3)
    finish(zkadmin, run)
    assert kafka.configs()[f"topics/{topic}"] == own


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_finished_partitions_traffic_does_not_starve_the_last_copy(zkadmin, kafka, topic, ledger):
    """Partition 0 is empty and finishes at once. Then it gets more traffic than the throttle allows."""
    kafka.create_topic(topic, {0: [1], 1: [1]})
    ledger.fill(topic, 5 * LARGE, [1])
    rate = 3 * SLOW
    run = zkadmin.start("execute", write_plan(zkadmin, topic, {0: [1, 2], 1: [1, 2]}), "--throttle", rate, "--yes")
    run.wait_until(lambda: kafka.states(topic)[0].isr == {1, 2}, "the empty partition to finish")

    def produce(until):
        while time.monotonic() < until:
            ledger.fill(topic, 300, [0])
            time.sleep(0.1)

    with ThreadPoolExecutor(1) as pool:
        producer = pool.submit(produce, time.monotonic() + 14)
        time.sleep(9)
        before, busy = kafka.brokers[2].bytes_of(topic), Meter(lambda: 0)
        producer.result()
    after = kafka.brokers[2].bytes_of(topic)
    traffic, copy = ((after[p] - before[p]) / busy.seconds for p in (0, 1))
    print(f"throttle {rate} B/s; the finished partition got {traffic:.0f} B/s, and the last copy {copy:.0f} B/s")
    finish(zkadmin, run)
    assert traffic > rate
    assert copy > rate / 2


def seconds_to_obey(kafka, topic):
    """A retention of 1 ms shows on the disks when the brokers have read its notice."""
    began = time.monotonic()
    kafka.set_config(f"topics/{topic}", {"retention.ms": "1"})
    wait_until(lambda: not any(copied(kafka, topic, broker) for broker in (1, 2)), "the brokers to obey", 120)
    return time.monotonic() - began


def zookeeper_requests(kafka):
    return int(next(line for line in kafka.zk.command(b"srvr").splitlines() if line.startswith("Received:")).split()[1])


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=3, reusable=False)
def test_few_notices_stay_and_the_throttle_is_in_time_behind_many(zkadmin, kafka, topic, ledger):
    small = [f"{topic}-small{number}" for number in range(100)]
    admin = AdminClient({"bootstrap.servers": kafka.bootstrap, "log_level": 0})
    for created in admin.create_topics([NewTopic(name, 1, replica_assignment=[[1]]) for name in small]).values():
        created.result()
    kafka.create_topic(topic, {0: [1]})
    ledger.fill(topic, LARGE)
    for name in kafka.zk.get_children("/config/changes"):
        kafka.zk.delete(f"/config/changes/{name}")
    requests = zookeeper_requests(kafka)
    zkadmin("execute", zkadmin.plan({(name, 0): [1, 2] for name in small}), "--yes", "--phase", "data").expect(0)
    left = len(kafka.zk.get_children("/config/changes"))
    print(f"100 topics cost {zookeeper_requests(kafka) - requests} requests, and left {left} notices")

    # Once the brokers have acted on the last of these, they begin to read them all again, and our throttle arrives.
    for name in small[:2]:
        ledger.fill(name, 1)
    notice = json.dumps({"version": 2, "entity_path": "clients/other"}).encode()
    for _ in range(15):
        transaction = kafka.zk.transaction()
        for _ in range(1000):
            transaction.create("/config/changes/config_change_", notice, sequence=True)
        transaction.commit()
    took = [seconds_to_obey(kafka, name) for name in small[:2]]
    print(f"brokers took {took[0]:.1f} s to act on 15,000 notices, and {took[1]:.1f} s to come to the next")
    run = zkadmin.start("execute", write_plan(zkadmin, topic, {0: [1, 3]}), "--throttle", SLOW, "--yes")
    assert_copy_is_slow(kafka, topic, 3)
    run.kill()
    assert left <= len(small) + 2
