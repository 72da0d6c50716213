"""`make matrix`: the main jobs on each release that behaves in a way of its own, on four brokers in two racks.

The tests of a release share a cluster. Each has a topic of its own, and leaves nothing else behind.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from kafka.history import History
from kafka.shared_cluster import strays
from kafka.steps import (
    LARGE,
    REQUEST,
    copied,
    lose_everything,
    move,
    preferred_leaders,
    replica_counts,
    start_crawling,
    take_inventories,
    write_plan,
)
from rig import wait_until
from rig.kafka import Cluster, spread
from rig.zookeeper import Server
from support import ROOT
from support.program import parse_reassignment
from support.remedies import NO_SKEW

pytestmark = pytest.mark.matrix

RELEASES = os.environ.get("KAFKA_VERSIONS", "0.10.2.2 0.11.0.3 1.1.1 2.0.1 2.3.1 2.4.1 2.8.2 3.4.1 3.9.2").split()
RACKS = {1: "a", 2: "b", 3: "a", 4: "b"}
ON_TWO, MOVED = {0: [1, 2], 1: [2, 1]}, {0: [3, 2], 1: [4, 3]}


@pytest.fixture(scope="module", params=RELEASES)
def servers(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp(f"matrix-{request.param}-")
    with (
        Server(directory / "zookeeper") as zookeeper,
        Cluster(directory, zookeeper.address, request.param, racks=RACKS) as kafka,
    ):
        kafka.start_brokers(*RACKS)
        kafka.create_topic("__consumer_offsets", {0: [1, 2]}, {"cleanup.policy": "compact"})
        yield zookeeper, kafka


@pytest.fixture
def kafka(servers, zkadmin):
    kafka = servers[1]
    configs = kafka.configs()
    zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
    yield kafka
    kafka.delete_topics(*set(kafka.topics()) - {"__consumer_offsets"})
    assert kafka.configs() == configs


def spans_the_racks(assignment):
    return all({RACKS[broker] for broker in replicas} == {"a", "b"} for replicas in assignment.values())


def test_rebalance(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, spread(8, 2, [1, 2]))
    ledger.fill(topic, 100)
    with ledger.traffic(topic):
        with History(kafka, topic) as data_phase:
            zkadmin("rebalance", "--topics", topic, "--phase", "data", "--yes").expect(0)
        assert (len(data_phase.replicas_added), data_phase.leaders_changed) == (8, [])
        zkadmin("resume", "--yes").expect(0)
    assignment = kafka.assignment(topic)
    kafka.wait_for_placement(topic, assignment)
    assert spans_the_racks(assignment)
    assert kafka.leaders(topic) == preferred_leaders(assignment)
    assert replica_counts(assignment) == dict.fromkeys(RACKS, 4)
    assert sorted(kafka.leaders(topic).values()) == [1, 1, 2, 2, 3, 3, 4, 4]
    ledger.read_back()


def test_cancel(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, ON_TWO)
    ledger.fill(topic, LARGE)
    run = start_crawling(zkadmin, kafka, topic, MOVED)
    zkadmin("cancel", "--yes").expect(0)
    assert run.wait().code != 0
    assert (kafka.assignment(topic), kafka.zk.exists(REQUEST)) == (ON_TWO, None)
    kafka.wait_for_placement(topic, ON_TWO)
    assert kafka.leaders(topic) == preferred_leaders(ON_TWO)
    wait_until(lambda: not copied(kafka, topic, 3) and not copied(kafka, topic, 4), "the partial copies to go")
    move(zkadmin, kafka, topic, MOVED)
    ledger.read_back()


def test_rollback(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, ON_TWO, {"retention.ms": "-1"})
    ledger.fill(topic, 200)
    configs = kafka.configs()
    zkadmin("snapshot", "-o", "before.json").expect(0)
    for way_back in (["--run", "last"], ["before.json"]):
        move(zkadmin, kafka, topic, MOVED)
        if way_back == ["before.json"]:
            kafka.set_config(f"topics/{topic}", {"retention.ms": "-1", "max.message.bytes": "500000"})
            if not kafka.release.at_least(0, 11):  # such brokers cannot tell which limit would hold without it
                zkadmin("rollback", *way_back, "--yes").expect(1, "max.message.bytes", "--allow-downtime")
                way_back.append("--allow-downtime")
        zkadmin("rollback", *way_back, "--yes").expect(0)
        kafka.wait_for_placement(topic, ON_TWO)
        assert (kafka.leaders(topic), kafka.configs()) == (preferred_leaders(ON_TWO), configs)
    ledger.read_back()


def test_drop_ins(zkadmin, kafka, topic, ledger):
    def script(name, *words):
        return zkadmin("--zookeeper", kafka.zookeeper, *words, program=ROOT / "compat" / f"kafka-{name}.sh").expect(0)

    kafka.create_topic(topic, spread(4, 2, [1, 2]))
    ledger.fill(topic, 100)
    (zkadmin.directory / "topics.json").write_text(json.dumps({"version": 1, "topics": [{"topic": topic}]}))
    generate = "--generate", "--topics-to-move-json-file", "topics.json", "--broker-list", "1,2,3,4"
    proposed = parse_reassignment(script("reassign-partitions", *generate).out.splitlines()[-1])
    target = {partition: replicas for (_, partition), replicas in proposed.items()}
    assert spans_the_racks(target)
    assert replica_counts(target) == dict.fromkeys(RACKS, 2)

    for assignment in (target, {partition: replicas[::-1] for partition, replicas in target.items()}):
        plan = "--reassignment-json-file", write_plan(zkadmin, topic, assignment)
        script("reassign-partitions", "--execute", *plan, "--throttle", 50_000_000).expect(0, "Successfully started")
        kafka.wait_until_gone(REQUEST)
        kafka.wait_for_placement(topic, assignment)
        assert script("reassign-partitions", "--verify", *plan).out.count("completed successfully") == 4
        script("preferred-replica-election")
        kafka.wait_until_gone("/admin/preferred_replica_election")
        assert kafka.leaders(topic) == preferred_leaders(assignment)
    ledger.read_back()


def test_check(zkadmin, kafka, topic):
    def findings(*options):
        return {finding["id"] for finding in zkadmin("check", "--json", *NO_SKEW, *options).json["findings"]}

    kafka.create_topic(topic, spread(4, 2, [1, 2, 3, 4]))
    zkadmin("check", *NO_SKEW).expect(0, "OK")
    kafka.create_topic(f"{topic}-one-rack", {0: [1, 3]})
    assert findings() == {"rack-violation"}
    zkadmin("rebalance", "--topics", f"{topic}-one-rack", "--yes").expect(0)
    assert spans_the_racks(kafka.assignment(f"{topic}-one-rack"))

    kafka.kill_brokers(4)
    wait_until(lambda: all(4 not in state.isr for state in kafka.states(topic).values()), "the ISRs to shrink")
    assert "under-replicated" in findings()
    kafka.start_brokers(4)
    for name in kafka.topics():
        kafka.wait_for_placement(name, kafka.assignment(name))
    zkadmin("elect", "--yes").expect(0)
    zkadmin("check", *NO_SKEW, *(["--ask-brokers", "yes"] if kafka.release.at_least(1, 0) else [])).expect(0, "OK")


def test_restore(zkadmin, servers, kafka, topic, ledger):
    kafka.create_topic(topic, MOVED, {"retention.ms": "-1"})
    ledger.fill(topic, 100)
    ledger.commit("billing", topic, {0: 10, 1: 11})
    before = kafka.read("/cluster/id"), kafka.topics(), kafka.configs()
    zkadmin("snapshot", "-o", "saved.json").expect(0)
    left_by_earlier_tests = [log for n in RACKS for log in strays(kafka, n)]  # whose topics would come back
    lose_everything(servers[0], kafka)
    for log in filter(Path.exists, left_by_earlier_tests):
        shutil.rmtree(log)
    zkadmin("restore", "saved.json", *take_inventories(zkadmin, kafka), "--yes").expect(0)
    kafka.start_brokers(*RACKS)
    kafka.wait_for_placement(topic, MOVED)
    assert (kafka.read("/cluster/id"), kafka.topics(), kafka.configs()) == before
    assert ledger.committed("billing", topic) == {0: 10, 1: 11}
    ledger.fill(topic, 10)
    move(zkadmin, kafka, topic, ON_TWO)
    ledger.read_back()
