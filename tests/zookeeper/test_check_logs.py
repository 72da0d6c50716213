"""Logs that nobody cleans: `check` finds them, and whoever changes such a coordinator is warned."""

import pytest

from support.brokers import ScriptedBrokers
from support.cluster import round_robin
from support.remedies import NO_SKEW, commands_in, remedies

GB = 10**9
OFFSETS = "__consumer_offsets"
HUGE, T0 = (OFFSETS, 1), ("t", 0)
SETTLED = ("--stuck-after", "1ms", *NO_SKEW)
WARNING = f"a new leader of {OFFSETS}-1 (300 GB) must read all of it first"


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic(OFFSETS, round_robin(3, 3, [1, 2, 3]), {"cleanup.policy": "compact"})
    cluster.add_topic("t", round_robin(3, 3, [1, 2, 3]))
    with ScriptedBrokers(cluster) as brokers:
        for broker in brokers:
            broker.settings |= {"log.cleaner.enable": "true", "log.cleaner.backoff.ms": "15000"}
        yield brokers


def test_the_cure_for_a_huge_offsets_partition_follows_its_cause(zkadmin, cluster, brokers):
    login = "--command-config", zkadmin.write_config(brokers.require_login(), "admin.properties")
    script = f"kafka-configs.sh --bootstrap-server 127.0.0.1:{brokers[1].port} {login[0]} {login[1]} --alter"
    brokers.sizes[HUGE] = 900 * 10**6
    zkadmin("check", *SETTLED, *login).expect(0)
    brokers[2].sizes[HUGE] = 300 * GB
    zkadmin("check", *SETTLED, *login).expect(1, "WARNING - huge-offsets-log |", f"{OFFSETS}-1 (300 GB)")

    def remedy():
        return remedies(zkadmin, *login)["huge-offsets-log"]

    assert commands_in(remedy()) == [
        f"{script} --entity-type brokers --entity-name 2 --add-config log.cleaner.backoff.ms=15001"
    ]
    brokers[2].settings["log.cleaner.enable"] = "false"
    assert remedy().startswith("set log.cleaner.enable=true in server.properties of broker 2,")
    cluster.set_config(f"topics/{OFFSETS}", {"cleanup.policy": "delete"})
    assert commands_in(remedy()) == [
        f"{script} --entity-type topics --entity-name {OFFSETS} --add-config cleanup.policy=compact"
    ]


def test_a_replica_that_is_many_times_its_peers(zkadmin, cluster, brokers):
    def is_found(large, small):
        brokers[2].sizes[T0], brokers.sizes[T0] = large, small
        return "oversized-replica" in remedies(zkadmin, *SETTLED)

    assert not is_found(3 * GB, 1000)  # a few segments
    assert not is_found(300 * GB, 100 * GB)
    assert is_found(300 * GB, 10 * GB)
    zkadmin("check", *SETTLED).expect(1, "t-0 on broker 2 (300 GB against 10 GB)", "retention is not at work")
    cluster.set_config("topics/t", {"cleanup.policy": "compact"})
    zkadmin("check", *SETTLED).expect(1, "log-cleaner.log of broker 2")
    cluster.set_state(T0, leader=2, isr=[2])  # the others are still copying
    assert not is_found(300 * GB, 10 * GB)


def test_a_run_and_an_election_warn_before_that_leader_changes(zkadmin, cluster, brokers):
    brokers.sizes[HUGE] = 300 * GB
    zkadmin("execute", zkadmin.plan({HUGE: [3, 2, 1]}), "--dry-run").expect(0, WARNING)
    for harmless in ({HUGE: [2, 1, 3]}, {(OFFSETS, 0): [3, 2, 1]}):
        assert "must read" not in zkadmin("execute", zkadmin.plan(harmless), "--dry-run").expect(0).text
    cluster.set_state(HUGE, leader=3)
    zkadmin("elect", "--dry-run").expect(0, WARNING)
    brokers[2].sizes[HUGE] = 4000
    assert "must read" not in zkadmin("elect", "--dry-run").expect(0).text
