"""Runs that are paused, killed, resumed and rolled back."""

import signal

import pytest

from kafka.history import History
from kafka.steps import LARGE, preferred_leaders, replica_counts, start_crawling
from rig.kafka import spread

ORIGINAL = {0: [1, 2], 1: [2, 3]}
TARGET = {0: [4, 2], 1: [5, 4]}


def test_a_rebalance_in_two_phases_is_rolled_back_whole(zkadmin, kafka, topic, ledger):
    original = spread(15, 3, [1, 2, 3])
    kafka.create_topic(topic, original, {"follower.replication.throttled.replicas": "*", "retention.ms": "86400000"})
    kafka.set_config("brokers/4", {"follower.replication.throttled.rate": "77000000"})
    ledger.fill(topic, 50)
    leaders, configs = kafka.leaders(topic), kafka.configs()
    zkadmin("snapshot", "-o", "before.json").expect(0)

    with ledger.traffic(topic):
        with History(kafka, topic) as data_phase:
            zkadmin("rebalance", "--topics", topic, "--phase", "data", "--yes").expect(0)
        assert (len(data_phase.replicas_added), data_phase.leaders_changed) == (18, [])
        assert kafka.configs() == configs
        zkadmin("runs").expect(0, "paused")

        with History(kafka, topic) as leader_phase:
            zkadmin("resume", "--yes").expect(0)
            kafka.wait_for_placement(topic, kafka.assignment(topic))
        assert (leader_phase.replicas_added, len(leader_phase.leaders_changed)) == ([], 6)
        assert replica_counts(kafka.assignment(topic)) == dict.fromkeys(range(1, 6), 9)

        kafka.set_config(f"topics/{topic}", {"retention.ms": "3600000", "max.message.bytes": "500000"})
        zkadmin("rollback", "before.json", "--yes").expect(0)
        assert (kafka.assignment(topic), kafka.leaders(topic), kafka.configs()) == (original, leaders, configs)
        kafka.wait_for_placement(topic, original)
    ledger.read_back()


@pytest.mark.soak
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_a_stopped_run_is_resumed_from_another_machine(zkadmin, kafka, topic, ledger, how):
    kafka.create_topic(topic, ORIGINAL)
    ledger.fill(topic, LARGE)
    configs = kafka.configs()
    run = start_crawling(zkadmin, kafka, topic, TARGET)
    run.signal(how)
    assert run.wait().code != 0
    kafka.wait_until_gone("/zkadmin/lock")

    zkadmin("resume", "--state-dir", "elsewhere", "--throttle", "50M", "--yes").expect(0)
    kafka.wait_for_placement(topic, TARGET)
    assert (kafka.leaders(topic), kafka.configs()) == (preferred_leaders(TARGET), configs)
    ledger.read_back()


@pytest.mark.soak
def test_a_run_is_rolled_back_in_mid_move(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, ORIGINAL)
    ledger.fill(topic, LARGE)
    configs = kafka.configs()
    run = start_crawling(zkadmin, kafka, topic, TARGET)
    (run_id,) = kafka.zk.get_children("/zkadmin/runs")

    zkadmin("rollback", "--run", run_id, "--yes").expect(0)
    assert run.wait().code != 0
    assert (kafka.assignment(topic), kafka.configs()) == (ORIGINAL, configs)
    kafka.wait_for_placement(topic, ORIGINAL)
    assert kafka.leaders(topic) == preferred_leaders(ORIGINAL)
    ledger.read_back()


@pytest.mark.soak
def test_short_retention_spares_the_copy_and_touches_only_the_named_topic(zkadmin, kafka, topic, ledger):
    kept = f"{topic}-kept"
    kafka.create_topic(topic, {0: [1]}, {"retention.ms": "86400000"})
    kafka.create_topic(kept, {0: [2]})
    ledger.fill(topic, 20000)  # over a quarter of an hour at the throttle
    ledger.fill(kept, 100)
    configs = kafka.configs()

    plan = zkadmin.plan({(topic, 0): [4], (kept, 0): [5]})
    retention = ["--retention", "1s", "--topics", topic, "--allow-data-loss"]
    zkadmin("execute", plan, "--throttle", "20K", *retention, "--yes").expect(0)

    kafka.wait_for_placement(topic, {0: [4]})
    kafka.wait_for_placement(kept, {0: [5]})
    assert kafka.configs() == configs
    ledger.read_back(kept)
