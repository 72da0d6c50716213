"""What Kafka's controller does wrong on some release, or beside damage, must not reach the clients."""

import itertools
import time

import pytest

from kafka.steps import LARGE, copied, move, start_crawling
from rig import wait_until

pytestmark = pytest.mark.soak


def read_with_java(kafka, topic, count):
    """The release's own consumer, which from 2.1 sends the leader epoch that brokers hand out."""
    options = ("--partition", 0, "--offset", "earliest", "--max-messages", count, "--timeout-ms", 8000)
    tool = kafka.release.run_tool(
        "kafka.tools.ConsoleConsumer", "--bootstrap-server", kafka.bootstrap, "--topic", topic, *options
    )
    print(tool.stdout.replace("\0", ""), tool.stderr)
    return tool.stdout.count("\0\n")


@pytest.mark.kafka("2.3.1", brokers=3)
def test_a_consumer_reads_during_the_data_phase(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2]})
    ledger.fill(topic, LARGE)
    run = start_crawling(zkadmin, kafka, topic, {0: [1, 3]})
    read = read_with_java(kafka, topic, 10)
    assert run.running
    zkadmin("throttle", "50M", "--yes").expect(0)
    run.wait().expect(0)
    assert read == 10


@pytest.mark.kafka("2.3.1", brokers=3)
def test_a_consumer_reads_after_a_reorder_with_no_election(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2, 3]})
    ledger.fill(topic, 10)
    move(zkadmin, kafka, topic, {0: [1, 3, 2]})
    assert read_with_java(kafka, topic, 10) == 10


BALANCING = {
    "auto.leader.rebalance.enable": "true",
    "leader.imbalance.check.interval.seconds": "1",
    "leader.imbalance.per.broker.percentage": "0",
}


@pytest.mark.kafka("2.8.2", brokers=3, settings=BALANCING)
def test_kafkas_own_balancing_does_not_outrun_the_pacing(zkadmin, kafka, topic):
    kafka.create_topic(topic, {n: [3, 1] for n in range(4)})
    run = zkadmin.start("rebalance", "--demote", 3, "--topics", topic, "--per-broker", 1, "--pause", "3s", "--yes")
    moved_at = {}

    def all_moved():
        for partition, leader in kafka.leaders(topic).items():
            if leader != 3:
                moved_at.setdefault(partition, time.monotonic())
        return len(moved_at) == 4

    wait_until(all_moved, "broker 3 to lead nothing")
    run.wait().expect(0)
    times = sorted(moved_at.values())
    assert min(later - earlier for earlier, later in itertools.pairwise(times)) > 2


@pytest.mark.kafka("1.1.1", "3.9.2", brokers=3)
def test_the_controller_keeps_working_beside_an_unreadable_topic(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]})
    kafka.create_topic(f"{topic}-damaged", {0: [1]})
    ledger.fill(topic, LARGE)
    path, epoch = f"/brokers/topics/{topic}-damaged", kafka.zk.get("/controller_epoch")[0]
    content = kafka.zk.get(path)[0]
    start_crawling(zkadmin, kafka, topic, {0: [3]})

    # A controller that is busy gives the znode time to turn unreadable after the cancel has begun.
    first_run = kafka.read("/zkadmin/run")["id"]
    cancel = zkadmin.start("cancel", "--yes")
    while kafka.read("/zkadmin/run")["id"] == first_run and cancel.running:
        kafka.zk.set(f"/brokers/topics/{topic}", kafka.zk.get(f"/brokers/topics/{topic}")[0])
        time.sleep(0.02)
    kafka.zk.set(path, b"")
    cancel.wait().expect(1, path, "zookeeper-shell")
    assert kafka.zk.get("/controller_epoch")[0] == epoch
    kafka.create_topic(f"{topic}-new", {0: [2]})
    assert kafka.leaders(f"{topic}-new") == {0: 2}

    kafka.zk.set(path, content)
    zkadmin("cancel", "--yes").expect(0)
    kafka.wait_for_placement(topic, {0: [1]})
    wait_until(lambda: not copied(kafka, topic, 3), "the new replica to be deleted")


@pytest.mark.kafka("2.8.2", "3.9.2", brokers=3)
def test_a_cancel_leaves_no_half_made_copy_and_an_isr_that_can_grow(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2]})
    ledger.fill(topic, LARGE)
    start_crawling(zkadmin, kafka, topic, {0: [1, 3]})
    zkadmin("cancel", "--yes").expect(0)
    wait_until(lambda: not copied(kafka, topic, 3), "the new replica to be deleted", timeout=15)
    ledger.fill(topic, 10)
    move(zkadmin, kafka, topic, {0: [3, 2]})
    ledger.read_back()
