"""A broker that has registered again is not yet a broker that works."""

import json
import time

import pytest

from kafka.steps import ONE_IS_ENOUGH, in_production
from rig import free_port
from rig.kafka import PATIENCE, spread
from support.restarts import Restarter

pytestmark = pytest.mark.soak

# A roll must not take time for proof. This is longer than any of Kafka's own delays in telling of an ISR.
LONG_ENOUGH = 65


@in_production("3.9.2")
def test_a_roll_stops_at_the_first_broker_that_clients_cannot_reach(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, spread(3, 3, [1, 2, 3]))
    ledger.fill(topic, 10)
    time.sleep(6)  # a new controller balances leaders after 5 seconds, and would give that broker its own back

    def restart_with_a_wrong_port(n):
        kafka.brokers[n].shut_down()
        kafka.brokers[n].advertise(free_port())
        kafka.brokers[n].launch()

    with Restarter(zkadmin.directory, restart_with_a_wrong_port) as restarter:
        try:
            result = zkadmin("roll", "--yes", *login, *restarter.command, timeout=PATIENCE)
            assert len(restarter.brokers) == 1, result.text
            result.expect(3, "--listener")
            ledger.fill(topic, 10)  # so it was given no leader
            ledger.read_back()
        finally:
            kafka.take_down(*restarter.brokers)
            for broker in kafka.brokers.values():
                broker.advertise(broker.port)


@in_production("1.1.1", "3.9.2")
def test_a_roll_that_leaves_a_partition_without_a_leader_has_failed(zkadmin, kafka, topic, login):
    kafka.make_controller(2)
    kafka.create_topic(topic, {0: [3, 1]}, ONE_IS_ENOUGH)

    def restart_while_the_other_replica_crashes(n):
        kafka.brokers[n].shut_down()
        kafka.kill_brokers(1)
        kafka.start_brokers(n)

    with Restarter(zkadmin.directory, restart_while_the_other_replica_crashes) as restarter:
        result = zkadmin("roll", 3, "--yes", "--max-wait", "40s", *login, *restarter.command)
    kafka.wait_until_unregistered(1)
    result.expect(1, f"{topic}-0")


def name_an_idle_controller(kafka, n):
    """The real controller resigns. Broker `n` never took office, and nobody holds an election."""
    swap = kafka.zk.transaction()
    swap.delete("/controller")
    swap.create("/controller", json.dumps(kafka.read("/controller") | {"brokerid": n}).encode())
    assert swap.commit() == [True, "/controller"]


@in_production("2.3.1", "2.8.2")
def test_a_roll_waits_for_a_broker_that_no_controller_has_told_anything(zkadmin, kafka, topic, ledger, login):
    placement = spread(3, 3, [1, 2, 3])
    kafka.make_controller(1)
    kafka.create_topic(topic, placement)
    ledger.fill(topic, 10)
    name_an_idle_controller(kafka, 3)

    def restart_unnoticed(n):
        kafka.brokers[n].kill()
        kafka.zk.delete(f"/brokers/ids/{n}")
        kafka.brokers[n].launch()

    with Restarter(zkadmin.directory, restart_unnoticed) as restarter:
        try:
            roll = zkadmin.start("roll", "1,2", "--yes", *login, *restarter.command)
            roll.wait_until(lambda: restarter.brokers, "the first restart")
            time.sleep(LONG_ENOUGH)
            assert restarter.brokers == [1], roll.text
            assert (1 in kafka.live_brokers(), kafka.brokers[1].metadata().topics) == (True, {})
        finally:
            kafka.zk.delete("/controller")
        roll.wait(PATIENCE).expect(0)
    assert restarter.brokers == [1, 2]
    ledger.fill(topic, 10)
    ledger.read_back()
