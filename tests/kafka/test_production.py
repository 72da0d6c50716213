"""The main jobs under traffic, on brokers with Kafka's default timing, a minimum ISR of 2 and logins."""

import pytest

from kafka.steps import (
    REQUEST,
    copied,
    in_production,
    preferred_leaders,
    replica_counts,
    start_crawling,
)
from rig import wait_until
from rig.kafka import PATIENCE, spread
from support.restarts import Restarter

pytestmark = [pytest.mark.soak, in_production("1.1.1", "3.9.2")]


def settled_placement(kafka, topic):
    placement = kafka.assignment(topic)
    kafka.wait_for_placement(topic, placement)
    assert kafka.leaders(topic) == preferred_leaders(placement)
    return placement


def test_a_broker_is_added_and_drained_and_the_drain_is_rolled_back(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, spread(12, 3, [1, 2, 3]))
    ledger.fill(topic, 200)
    configs = kafka.configs()

    with ledger.traffic(topic):
        kafka.start_brokers(4)
        zkadmin("rebalance", "--topics", topic, "--yes").expect(0)  # an expansion needs no login
        expanded = settled_placement(kafka, topic)
        assert replica_counts(expanded) == dict.fromkeys([1, 2, 3, 4], 9)

        zkadmin("rebalance", "--topics", topic, "--drain", 4, "--yes", *login).expect(0)
        assert replica_counts(settled_placement(kafka, topic)) == dict.fromkeys([1, 2, 3], 12)

        zkadmin("rollback", "--run", "last", "--yes", *login).expect(0)
        assert settled_placement(kafka, topic) == expanded
    assert kafka.configs() == configs
    ledger.read_back()


def test_a_throttled_move_is_cancelled(zkadmin, kafka, topic, ledger, login):
    original = {0: [2, 1], 1: [1, 2]}
    kafka.create_topic(topic, original)
    ledger.fill(topic, 20_000, size=50_000)  # whatever the throttle, each quota window lets one fetch of 1 MB through
    configs = kafka.configs()

    with ledger.traffic(topic):
        run = start_crawling(zkadmin, kafka, topic, {0: [2, 3], 1: [3, 2]}, *login)
        zkadmin("cancel", "--yes", *login).expect(0)
        assert run.wait().code != 0
        assert settled_placement(kafka, topic) == original
    assert not kafka.zk.exists(REQUEST)
    assert kafka.configs() == configs
    wait_until(lambda: not copied(kafka, topic, 3), "the new replicas to be deleted")
    ledger.read_back()


def test_every_broker_is_restarted(zkadmin, kafka, topic, ledger, login):
    placement = spread(6, 3, [1, 2, 3])
    kafka.create_topic(topic, placement)
    smallest_isrs = []

    def restart(n):
        smallest_isrs.append(min(len(state.isr) for state in kafka.states(topic).values()))
        kafka.brokers[n].shut_down()
        kafka.brokers[n].launch()

    with ledger.traffic(topic), Restarter(zkadmin.directory, restart) as restarter:
        zkadmin("roll", "--yes", *login, *restarter.command, timeout=2 * PATIENCE).expect(0)
        assert settled_placement(kafka, topic) == placement
    assert (sorted(restarter.brokers), smallest_isrs) == ([1, 2, 3], [3, 3, 3])
    ledger.read_back()
