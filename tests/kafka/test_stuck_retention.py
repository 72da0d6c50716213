"""KAFKA-16709, from 2.5 to 3.7: a new leader epoch during a move between disks ends retention for that replica."""

import time

import pytest

from kafka.steps import ONE_IS_ENOUGH, in_production
from rig import wait_until
from rig.kafka import PATIENCE
from support.disks import plan_with_dirs

pytestmark = [pytest.mark.soak, in_production("2.8.2")]

SMALL_SEGMENTS = ONE_IS_ENOUGH | {"segment.bytes": "1000000"}


def test_the_broker_that_needs_a_restart_is_named(zkadmin, kafka, topic, ledger, login):
    """Partition 1 is the control: it does not move."""
    broker = kafka.brokers[1]
    kafka.create_topic(topic, {0: [1, 2], 1: [1, 2]}, SMALL_SEGMENTS)
    ledger.fill(topic, 20_000, size=50_000)
    (other_disk,) = set(broker.log_dirs) - {broker.directories_of(topic)[0].parent}
    plan = plan_with_dirs(zkadmin, {(topic, 0): {1: other_disk, 2: "any"}})

    run = zkadmin.start("execute", plan, "--throttle", "500K", "--yes", *login)
    run.wait_until(lambda: list(other_disk.glob("*-future")), "the move to begin")
    kafka.brokers[2].shut_down()
    assert list(other_disk.glob("*-future"))
    kafka.start_brokers(2)
    zkadmin("throttle", "50M", "--yes").expect(0)
    result = run.wait()
    assert broker.directories_of(topic)[0].parent == other_disk
    ledger.read_back()

    def trimmed(partition):
        return broker.bytes_of(topic).get(partition, 20_000_000) < 5_000_000

    kafka.set_config(f"topics/{topic}", SMALL_SEGMENTS | {"retention.bytes": "2000000"})
    wait_until(lambda: trimmed(1), "retention on the control", PATIENCE)
    time.sleep(3)  # three more rounds of retention
    assert not trimmed(0)
    result.expect(1, "restart", "broker 1")

    broker.shut_down()
    kafka.start_brokers(1)
    wait_until(lambda: trimmed(0), "retention after the restart", PATIENCE)
