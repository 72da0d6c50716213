"""A minimum ISR that only server.properties holds: with a login it is known, and without one it is not guessed."""

import pytest

from kafka.steps import MIN_ISR, REQUEST, in_production, wait_for_isr, write_plan
from rig.kafka import spread

pytestmark = pytest.mark.soak


@in_production("1.1.1")
def test_replicas_are_not_dropped_without_a_login(zkadmin, kafka, topic, ledger, login):
    placement = spread(3, 2, [1, 2, 3])
    kafka.create_topic(topic, placement)
    shrink = ("rebalance", "--topics", topic, "--rf", 1, "--yes")

    blind = zkadmin(*shrink)
    assert ledger.refusal(topic) is None
    blind.expect(3, "--command-config", "--min-isr")
    zkadmin(*shrink, *login).expect(1)
    assert kafka.assignment(topic) == placement


@in_production("2.7.0", brokers=2)
def test_it_is_found_on_the_release_that_describes_only_one_key_at_a_time(zkadmin, kafka, topic, ledger, login):
    """KAFKA-12235."""
    kafka.create_topic(topic, {0: [1, 2]})
    result = zkadmin("rebalance", "--topics", topic, "--rf", 1, "--ask-brokers", "yes", "--yes", *login)
    assert ledger.refusal(topic) is None
    result.expect(1, topic, MIN_ISR)


@in_production("1.1.1", "3.9.2")
def test_a_stop_is_not_called_safe_without_a_login(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, {0: [1, 2]})
    zkadmin("safe-to-stop", 2, "--quiet").expect(3, "--command-config")
    zkadmin("safe-to-stop", 2, "--quiet", *login).expect(1, f"{topic}-0")


@in_production("3.9.2")
def test_cancel_without_a_login_keeps_the_replica_that_may_be_needed(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, {0: [1, 2]})
    ledger.fill(topic, 10)
    kafka.zk.create(REQUEST, write_plan(zkadmin, topic, {0: [3, 4]}).read_bytes())  # without broker 4 it stays open
    wait_for_isr(kafka, topic, {1, 2, 3})
    kafka.take_down(2)
    wait_for_isr(kafka, topic, {1, 3})

    result = zkadmin("cancel", "--yes")
    assert ledger.refusal(topic) is None
    result.expect(1, f"{topic}-0", "--command-config")

    kafka.start_brokers(2)
    wait_for_isr(kafka, topic, {1, 2, 3})
    zkadmin("cancel", "--yes").expect(0)
    assert set(kafka.assignment(topic)[0]) == {1, 2}
    ledger.read_back()


def assert_one_replica_is_critical(zkadmin, kafka, topic, ledger, *options):
    assert ledger.refusal(topic) == "NOT_ENOUGH_REPLICAS"
    findings = zkadmin("check", "--json", *options).expect(2).json["findings"]
    assert any(topic in str(finding) for finding in findings if finding["severity"] == "critical"), findings


@in_production("1.1.1")
def test_check_finds_a_single_replica_that_takes_no_writes(zkadmin, kafka, topic, ledger, login):
    kafka.create_topic(topic, {0: [1]})
    zkadmin.env["ZKADMIN_CONFIG"] = zkadmin.write_config(f"command-config = {login[1]}\n")
    assert_one_replica_is_critical(zkadmin, kafka, topic, ledger)


@pytest.mark.kafka("3.4.1", "3.5.2", "3.6.2", brokers=1)
def test_check_tells_the_releases_that_refuse_such_writes_from_later_ones(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]}, {MIN_ISR: "2"})
    assert_one_replica_is_critical(zkadmin, kafka, topic, ledger, "--ask-brokers", "yes")


@in_production("3.9.2")
def test_a_single_replica_is_copied_only_with_leave_to_refuse_writes(zkadmin, kafka, topic, ledger, login):
    """From 3.7 the minimum counts as at most the number of replicas, and a copy under way is one of them."""
    pair = f"{topic}-pair"
    kafka.create_topic(topic, {0: [1]})
    kafka.create_topic(pair, {0: [1, 2]})
    ledger.fill(topic, 100)
    drain = ("rebalance", "--topics", f"{topic},{pair}", "--drain", 1, "--yes", *login)

    zkadmin(*drain).expect(1, f"{topic}-0", "--allow-downtime")
    assert (kafka.assignment(topic), set(kafka.assignment(pair)[0])) == ({0: [1]}, {2, 3})
    assert ledger.refusal(topic) is None
    zkadmin(*drain, "--allow-downtime").expect(0)
    assert kafka.assignment(topic) in ({0: [2]}, {0: [3]})
    ledger.read_back()
