"""Kafka's own tools and our stand-ins, on the same cluster: the same lines, and the same znodes afterwards."""

import json
import re

import pytest

from kafka.steps import LARGE, REQUEST, write_plan
from rig import wait_until
from rig.kafka_release import release
from support import ROOT
from support.program import parse_reassignment

pytestmark = pytest.mark.parametrize("kafka_version", ["1.1.1"], indirect=True)

TOOLS = {
    "kafka-reassign-partitions.sh": "kafka.admin.ReassignPartitionsCommand",
    "kafka-preferred-replica-election.sh": "kafka.admin.PreferredReplicaLeaderElectionCommand",
}
REASSIGN, ELECT = TOOLS
START, TARGET = {0: [1, 2], 1: [2, 3], 2: [3, 1]}, {0: [1, 4], 1: [3, 2], 2: [3, 1]}
SLOW, FAST = 20_000, 90_000_000


@pytest.fixture
def tools(kafka, zkadmin):
    def kafkas(script, *words):
        return release("2.3.1").run_tool(TOOLS[script], "--zookeeper", kafka.zookeeper, *words).stdout

    def ours(script, *words):
        return zkadmin("--zookeeper", kafka.zookeeper, *words, program=ROOT / "compat" / script).out

    return kafkas, ours


def lines(output):
    """Without what may differ: Kafka's stack traces, and its hash order of lines, partitions and sets."""
    kept = []
    for line in output.splitlines():
        if line.startswith("{"):
            plan = json.loads(line)
            line = json.dumps(plan | {"partitions": sorted(plan["partitions"], key=str)})
        kept.append(_sort_names(line))
        if line.startswith("Partitions reassignment failed"):
            break
    return sorted(kept)


def _sort_names(line):
    names = iter(sorted(re.findall(r"\w+-\d+", line)))
    return re.sub(r"\w+-\d+", lambda _: next(names), line)


def znodes(kafka):
    configs = kafka.configs()
    return {entity: {key: sorted(value.split(",")) for key, value in configs[entity].items()} for entity in configs}


def test_generate_refusals_and_elections_print_the_same(zkadmin, kafka, topic, tools):
    kafka.create_topic(topic, START)
    topics, partitions = zkadmin.directory / "topics.json", zkadmin.directory / "partitions.json"
    topics.write_text(json.dumps({"version": 1, "topics": [{"topic": topic}]}))
    partitions.write_text(json.dumps({"partitions": [{"topic": topic, "partition": n} for n in (0, 1, 9)]}))

    generate = ("--generate", "--topics-to-move-json-file", topics, "--broker-list", "1,2,3,4")
    theirs, ours = (tool(REASSIGN, *generate).splitlines() for tool in tools)
    assert lines("\n".join(ours[:-1])) == lines("\n".join(theirs[:-1]))
    assert parse_reassignment(ours[-1]).keys() == parse_reassignment(theirs[-1]).keys()

    for action, moves in (("--execute", {0: [1, 9]}), ("--execute", {7: [1], 8: [1]}), ("--verify", TARGET)):
        plan = write_plan(zkadmin, topic, moves)
        theirs, ours = (lines(tool(REASSIGN, action, "--reassignment-json-file", plan)) for tool in tools)
        assert ours == theirs != []

    printed = []
    for tool in tools:
        printed.append(lines(tool(ELECT, "--path-to-json-file", partitions)))
        kafka.wait_until_gone("/admin/preferred_replica_election")
    assert printed[0] == printed[1] != []


def throttled_move(zkadmin, kafka, topic, mover, checker):
    """What one tool prints and leaves as it begins a move and changes its rate, and as the other verifies it."""
    plan = ("--reassignment-json-file", write_plan(zkadmin, topic, TARGET))
    seen = [lines(mover(REASSIGN, "--execute", *plan, "--throttle", SLOW)), znodes(kafka)]
    wait_until(lambda: len(kafka.read(REQUEST)["partitions"]) == 1, "all but the copy to finish")
    seen += [kafka.read(REQUEST), lines(checker(REASSIGN, "--verify", *plan)), znodes(kafka)]
    seen += [lines(mover(REASSIGN, "--execute", *plan, "--throttle", FAST)), znodes(kafka)]
    kafka.wait_until_gone(REQUEST)
    kafka.wait_for_placement(topic, TARGET)
    return [*seen, lines(checker(REASSIGN, "--verify", *plan)), znodes(kafka)]


def test_a_throttled_move_is_the_same_and_either_tool_verifies_the_others(zkadmin, kafka, topic, ledger, tools):
    kafkas, ours = tools
    kafka.create_topic(topic, START, {"retention.ms": "-1"})
    ledger.fill(topic, LARGE)
    begun_by_kafka = throttled_move(zkadmin, kafka, topic, kafkas, ours)

    ours(REASSIGN, "--execute", "--reassignment-json-file", write_plan(zkadmin, topic, START))
    kafka.wait_until_gone(REQUEST)
    kafka.wait_for_placement(topic, START)
    begun_by_us = throttled_move(zkadmin, kafka, topic, ours, kafkas)

    assert begun_by_us == begun_by_kafka
    assert f"Reassignment of partition {topic}-0 is still in progress" in begun_by_us[3]
    assert "Throttle was removed." in begun_by_us[-2]
    ledger.read_back()
