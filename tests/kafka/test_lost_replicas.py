"""A disk or a broker is lost for good. The messages that survive elsewhere must not be lost too."""

import re
import shutil

import pytest

from kafka.shared_cluster import OFFSETS_TOPIC
from kafka.slow_link import SlowLink
from kafka.steps import ONE_IS_ENOUGH, in_production, wait_for_isr
from rig import wait_until
from rig.kafka import PATIENCE
from rig.kafka_clients import Ledger
from support.remedies import fixes_in, paste

pytestmark = pytest.mark.soak


@pytest.fixture
def link_to_2(kafka):
    """Clients go through it from the next start of broker 2."""
    broker = kafka.brokers[2]
    with SlowLink(broker.port) as link:
        broker.advertise(link.port)
        yield link
        kafka.take_down(2)
        broker.advertise(broker.port)


def wait_until_leaderless(kafka, topic, partitions):
    wait_until(lambda: all(kafka.leaders(topic)[p] == -1 for p in partitions), "the leaders to go", PATIENCE)


@in_production("3.9.2")
def test_no_unclean_election_until_every_running_replica_has_answered(zkadmin, kafka, topic, ledger, login, link_to_2):
    kafka.create_topic(topic, {0: [3, 1, 2]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 100)
    kafka.take_down(1)
    ledger.fill(topic, 900)
    kafka.take_down(2)
    wait_for_isr(kafka, topic, {3})
    kafka.take_down(3)
    kafka.start_brokers(1, 2)
    wait_until_leaderless(kafka, topic, [0])
    elect = ("elect", "--unclean", "--topics", topic, "--allow-data-loss", "--yes")

    link_to_2.delay = 2.5
    slow = zkadmin(*elect, *login, "--timeout", 4)
    assert kafka.leaders(topic) == {0: -1}, slow.text
    slow.expect(3, "broker 2")
    zkadmin(*elect).expect(3, "--command-config")
    assert kafka.leaders(topic) == {0: -1}

    zkadmin(*elect, *login, "--timeout", 40).expect(0)
    link_to_2.delay = 0
    assert kafka.leaders(topic) == {0: 2}
    ledger.read_back()


@in_production("3.9.2")
def test_repair_does_not_overlook_a_failed_disk_without_a_login(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, {0: [1, 3]})
    ledger.fill(topic, 10)
    kafka.fail_disk(3, topic, 0)
    repair = ("rebalance", "--repair", "--topics", topic, "--yes")

    zkadmin(*repair).expect(3, "--command-config")
    zkadmin(*repair, *login).expect(0)
    assert kafka.states(topic)[0].isr == {1, 2}
    ledger.fill(topic, 10)
    ledger.read_back()


def follow_the_first_advice(zkadmin, login):
    """A new disk or a new broker would let an empty replica lead. So the advice must put the election before them."""
    findings = zkadmin("check", "--json", *login).expect(2).json["findings"]
    advice = " ".join(finding["remedy"] or "" for finding in findings)
    assert re.search(r"\bfirst\b[^.]*elect --unclean", advice, re.IGNORECASE), advice
    election = fixes_in(advice)[0]
    assert election.startswith("zkadmin elect --unclean"), advice
    paste(zkadmin, election if "--allow-data-loss" in election else f"{election} --allow-data-loss").expect(0)


@in_production("2.3.1", "2.8.2", brokers=4)
@pytest.mark.parametrize("disk_only", [True, False], ids=["disk", "broker"])
def test_the_advice_of_check_saves_what_the_other_replicas_hold(zkadmin, kafka, topic, ledger, login, disk_only):
    """Broker 4, the last in sync, comes back empty under its old id."""
    placement = {0: [4, 1, 2]}
    kafka.make_controller(3)
    kafka.create_topic(topic, placement, ONE_IS_ENOUGH)
    ledger.fill(topic, 1000)
    kafka.take_down(1, 2)
    wait_for_isr(kafka, topic, {4})
    Ledger(kafka).fill(topic, 10)
    if disk_only:
        kafka.fail_disk(4, topic, 0)
    else:
        kafka.take_down(4)
    kafka.start_brokers(1, 2)
    wait_until_leaderless(kafka, topic, [0])
    wait_for_isr(kafka, OFFSETS_TOPIC, {1, 2, 3})

    warning = zkadmin("safe-to-stop", 4, *login)
    follow_the_first_advice(zkadmin, login)
    assert f"{topic}-0" in warning.text or not disk_only
    kafka.take_down(4)
    shutil.rmtree(kafka.brokers.pop(4).directory)
    kafka.start_brokers(4)
    kafka.wait_for_placement(topic, placement)
    zkadmin("elect", "--topics", topic, "--yes", *login).expect(0)
    ledger.read_back()
