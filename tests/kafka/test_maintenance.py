"""Retiring and replacing brokers, adding replicas, and noticing a dead broker."""

import pytest

from kafka.history import History
from kafka.steps import CRAWL, LARGE, copied, preferred_leaders, replica_counts, write_plan
from rig import wait_until
from rig.kafka import spread

BUT_OFFSETS = ("--exclude", "__consumer_offsets")  # on a cluster this small it needs every broker


def rebalance(zkadmin, kafka, topic, *options):
    """Returns the history of the rebalance, once every broker knows the result."""
    with History(kafka, topic) as history:
        zkadmin("rebalance", "--topics", topic, *options, "--yes").expect(0)
        kafka.wait_for_placement(topic, kafka.assignment(topic))
    return history


def test_a_broker_is_demoted_and_then_drained(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, spread(10, 3, [1, 2, 3, 4, 5]))
    ledger.fill(topic, 50)

    with ledger.traffic(topic):
        demotion = rebalance(zkadmin, kafka, topic, "--demote", 5)
        assert demotion.replicas_added == []
        assert 5 not in kafka.leaders(topic).values()
        assert kafka.leaders(topic) == preferred_leaders(kafka.assignment(topic))

        drain = rebalance(zkadmin, kafka, topic, "--drain", 5)
        assert len(drain.replicas_added) == 6
        assert sorted(replica_counts(kafka.assignment(topic))) == [1, 2, 3, 4]
        kafka.kill_brokers(5)
    ledger.read_back()


def test_a_dead_broker_is_replaced_but_only_when_asked(zkadmin, kafka, topic, ledger):
    original = spread(9, 2, [1, 2, 4])
    kafka.create_topic(topic, original)
    ledger.fill(topic, 50)
    kafka.take_down(4)
    ledger.fill(topic, 10)

    zkadmin("rebalance", "--topics", topic, "--yes").expect(1, "broker 4", "--replace")
    assert kafka.assignment(topic) == original

    rebalance(zkadmin, kafka, topic, "--replace", "4:5")
    replaced = spread(9, 2, [1, 2, 5])
    assert {p: set(now) for p, now in kafka.assignment(topic).items()} == {p: set(to) for p, to in replaced.items()}
    assert kafka.leaders(topic) == preferred_leaders(kafka.assignment(topic))
    ledger.read_back()


@pytest.mark.soak
def test_one_replica_becomes_three(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, spread(10, 1, [1, 2, 3, 4, 5]))
    ledger.fill(topic, 50)

    with ledger.traffic(topic):
        history = rebalance(zkadmin, kafka, topic, "--rf", 3)
    assert (len(history.replicas_added), history.leaders_changed) == (20, [])
    assert replica_counts(kafka.assignment(topic)) == dict.fromkeys(range(1, 6), 6)

    kafka.kill_brokers(4, 5)
    ledger.read_back()


def test_check_raises_an_alarm_while_a_broker_is_dead(zkadmin, kafka, topic):
    assignment = spread(10, 3, [1, 2, 3, 4, 5])
    kafka.create_topic(topic, assignment, {"min.insync.replicas": "3"})
    zkadmin("check").expect(0, "OK")

    kafka.take_down(4)
    zkadmin("check").expect(2, "CRITICAL", topic)

    kafka.start_brokers(4)
    kafka.wait_for_placement(topic, assignment)
    zkadmin("elect", "--yes").expect(0)
    assert kafka.leaders(topic) == preferred_leaders(assignment)
    zkadmin("check").expect(0, "OK")


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=3)
def test_a_broker_is_demoted_while_another_is_down(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 2, 3], 1: [2, 1, 3]})
    kafka.create_topic(f"{topic}-pair", {0: [1, 2]})
    ledger.fill(topic, 10)
    kafka.take_down(2)
    wait_until(lambda: kafka.leaders(topic) == {0: 1, 1: 1}, "broker 1 to take over")

    demote = ("rebalance", "--topics", f"{topic},{topic}-pair", "--demote", 1, "--yes", "--max-wait", "30s")
    zkadmin(*demote).expect(1, f"preferred leader of 1 partition ({topic}-pair-0)")
    assert kafka.leaders(topic) == {0: 3, 1: 3}
    ledger.read_back()


@pytest.mark.soak
@pytest.mark.kafka("3.9.2", brokers=3)
def test_partitions_added_between_the_phases_are_named_with_a_cure(zkadmin, kafka, topic):
    kafka.create_topic(topic, {0: [1]})
    zkadmin("execute", write_plan(zkadmin, topic, {0: [2]}), "--phase", "data", "--yes").expect(0)
    kafka.wait_for_placement(topic, {0: [1, 2]})
    alter = ("--bootstrap-server", kafka.bootstrap, "--alter", "--topic", topic, "--partitions", 2)
    kafka.release.run_tool("org.apache.kafka.tools.TopicCommand", *alter).check_returncode()
    assert len(kafka.assignment(topic)[1]) == 2

    zkadmin("resume", "--yes").expect(0, f"{topic}-1", f"rebalance --topics {topic} --rf 1")
    rebalance(zkadmin, kafka, topic, "--rf", 1)
    assert [len(replicas) for replicas in kafka.assignment(topic).values()] == [1, 1]


@pytest.mark.soak
@pytest.mark.kafka("2.8.2", brokers=3)
def test_a_topic_created_during_a_drain_is_noticed(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 3]})
    ledger.fill(topic, LARGE)
    run = zkadmin.start("rebalance", "--drain", 3, *BUT_OFFSETS, "--throttle", CRAWL, "--yes")
    run.wait_until(lambda: copied(kafka, topic, 2), "the copy to begin")
    kafka.create_topic(f"{topic}-late", {0: [3, 1]})
    zkadmin("throttle", "100M", "--yes").expect(0)
    run.wait().expect(1, f"broker 3 still holds replicas of 1 partition ({topic}-late-0)")

    zkadmin("rebalance", "--drain", 3, *BUT_OFFSETS, "--yes").expect(0)
    assert 3 not in kafka.assignment(topic)[0] + kafka.assignment(f"{topic}-late")[0]
    ledger.read_back()


@pytest.mark.soak
@pytest.mark.kafka("0.10.1.1", brokers=2, settings={"delete.topic.enable": "false"}, reusable=False)
def test_a_topic_with_a_stale_deletion_marker_is_drained(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [2]})
    ledger.fill(topic, 10)
    kafka.zk.create(f"/admin/delete_topics/{topic}", makepath=True)

    zkadmin("rebalance", "--drain", 2, *BUT_OFFSETS, "--yes", "--max-wait", "30s").expect(0)
    assert kafka.assignment(topic) == {0: [1]}
    assert kafka.zk.exists(f"/admin/delete_topics/{topic}")
    ledger.read_back()
