"""Real brokers take a new order of followers without a copy or an election, and fail over by it."""

from collections import Counter

import pytest

from kafka.history import History
from rig import wait_until
from rig.loads import Load, write_sizes

pytestmark = [pytest.mark.soak, pytest.mark.kafka("1.1.1", "3.9.2", brokers=3, racks={1: "a", 2: "b", 3: "c"})]


def test_a_lost_rack_fails_over_to_both_others(zkadmin, kafka, topic, ledger):
    before = {number: [(number + i) % 3 + 1 for i in range(3)] for number in range(12)}
    kafka.create_topic(topic, before)
    ledger.fill(topic, 20)
    placement = {(topic, number): replicas for number, replicas in before.items()}
    sizes = zkadmin.directory / "sizes.json"
    write_sizes(sizes, placement, dict.fromkeys(placement, Load(10**9, 10**6, 10**6)))
    command = "rebalance", "--topics", topic, "--sizes", sizes, "--yes"

    with History(kafka, topic) as history:
        zkadmin(*command).expect(0, "100% of mean traffic (was 133%)", "6 partitions only get a new order")
    assert (history.replicas_added, history.leaders_changed) == ([], [])
    zkadmin(*command).expect(0, "nothing to do")

    lost = min({1, 2, 3} - {kafka.controller()})
    kafka.take_down(lost)
    wait_until(lambda: lost not in kafka.leaders(topic).values(), "new leaders")
    assert sorted(Counter(kafka.leaders(topic).values()).values()) == [6, 6]
    kafka.start_brokers(lost)
    ledger.read_back()
