"""Files and values as operators really have them, from the command line to the znodes."""

import json

import pytest

from support.cluster import OLD
from support.program import parse_reassignment, reassignment_json
from support.runs import ORIGINAL, assert_at_rest, untouched

MOVES = {("foo1", 2): [6, 5], ("foo2", 0): [4, 1]}
BEFORE = reassignment_json({partition: ORIGINAL[partition] for partition in MOVES})
PLAN = """{
  "version": 1,
  "partitions": [
    {"topic": "foo1", "partition": 2, "replicas": [6, 5]},
    {"topic": "foo2", "partition": 0, "replicas": [4, 1]}
  ]
}
"""
GENERATED = f"Current partition replica assignment\n{BEFORE}\n\nProposed partition reassignment configuration\n{PLAN}"
EXECUTED = (
    f"Current partition replica assignment\n\n{BEFORE}\n\n"
    "Save this to use as the --reassignment-json-file option during rollback\n"
    "Successfully started reassignment of partitions.\n"
)
EXECUTED_BY_0_10_0 = EXECUTED.replace("partitions.\n", f"partitions {reassignment_json(MOVES)}\n")
WITH_LOG_DIRS = EXECUTED.replace('"replicas"', '"log_dirs": ["/data/1", "/data/2"], "replicas"')
FIRST_HEADING_CUT = GENERATED.split("\n", 1)[1]
DESCRIBED = "".join(
    f"Topic:{name}\tPartitionCount:3\tReplicationFactor:2\tConfigs:\n"
    + "".join(
        f"\tTopic: {topic}\tPartition: {number}\tLeader: {first}\tReplicas: {first},{second}\tIsr: {second},{first}\n"
        for (topic, number), (first, second) in ORIGINAL.items()
        if topic == name
    )
    for name in ("foo1", "foo2")
)


def saved(zkadmin, content):
    path = zkadmin.directory / "saved.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path.name


TAKEN = {
    "byte-order mark and CRLF": PLAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "no version": PLAN.replace('"version": 1,', ""),
    "numbers in quotes": PLAN.replace("[6, 5]", '["6", "5"]').replace(": 2,", ': "2",'),
    "too few log_dirs": PLAN.replace("[6, 5]", '[6, 5], "log_dirs": ["any"]'),
    "output of --generate": GENERATED,
    "the same without its first line": FIRST_HEADING_CUT,
}


@pytest.mark.parametrize("content", TAKEN.values(), ids=TAKEN)
def test_a_plan_moves_the_same_however_it_was_saved(zkadmin, foo, controller, content):
    zkadmin("execute", saved(zkadmin, content), "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | MOVES)


REFUSED = {
    "output of --execute": (EXECUTED, "zkadmin rollback"),
    "the same of Kafka 0.10.0": (EXECUTED_BY_0_10_0, "zkadmin rollback"),
    "the same with directories": (WITH_LOG_DIRS, "zkadmin rollback"),
    "output of --describe": (DESCRIBED, "zkadmin rollback"),
    "two plans": (f"{BEFORE}\n{PLAN}", "line 2, column 1"),
    "missing quote": (PLAN.replace('{"topic": "foo2"', '{topic": "foo2"'), "line 5, column 6"),
    "cut short": (PLAN[:100], "line 5"),
    "misspelt key": (PLAN.replace('"replicas": [4', '"replica": [4'), 'unknown key "replica"'),
    "repeated key": (PLAN.replace("[6, 5]", '[6, 5], "replicas": [1]'), '"replicas" is given twice'),
    "id that would wrap": (PLAN.replace("[6,", f"[{2**32 + 6},"), str(2**32 + 6)),
    "full stop for a comma": (PLAN.replace("6, 5", "6.5"), "6.5"),
    "topics file": ('{"version": 1, "topics": [{"topic": "foo1"}]}', "--topics-file"),
    "UTF-16": (PLAN.encode("utf-16"), "not UTF-8"),
    "UTF-16 with no mark": (PLAN.encode("utf-16-le"), "not UTF-8"),
    "empty": ("", "empty"),
    "too deep": ("[" * 100_000, "limit of 32"),
}


@pytest.mark.parametrize(("content", "words"), REFUSED.values(), ids=REFUSED)
def test_a_doubtful_plan_is_refused_and_nothing_is_written(zkadmin, foo, content, words):
    with untouched(foo):
        zkadmin("execute", saved(zkadmin, content), "--yes").expect(2, "saved.json", words)


def test_a_file_past_the_size_limit_is_refused(zkadmin, foo):
    with open(zkadmin.directory / "huge.json", "wb") as file:
        file.truncate(3 * 10**9)
    zkadmin("execute", "huge.json", "--yes").expect(2, "huge.json", "limit")


def test_what_a_file_holds_cannot_steer_the_terminal(zkadmin, foo):
    result = zkadmin("execute", saved(zkadmin, PLAN.replace("version", "\x9b2J")), "--yes").expect(2, "unknown key")
    assert "\x9b" not in result.text


WAYS_BACK = {
    "--generate": GENERATED,
    "--generate without its first line": FIRST_HEADING_CUT,
    "--execute": EXECUTED,
    "--execute of Kafka 0.10.0": EXECUTED_BY_0_10_0,
    "--execute with directories": WITH_LOG_DIRS,
    "--describe": DESCRIBED,
}


@pytest.mark.parametrize("content", WAYS_BACK.values(), ids=WAYS_BACK)
def test_rollback_takes_the_current_assignment(zkadmin, foo, controller, content):
    for partition, replicas in MOVES.items():
        foo.place(partition, replicas)
    zkadmin("rollback", saved(zkadmin, content), "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)


def test_diff_compares_with_a_description_of_topics(zkadmin, foo):
    foo.place(("foo1", 2), [1, 5])
    assert zkadmin("diff", saved(zkadmin, DESCRIBED), "--json").expect(0).json["partitions_changed"] == 1


@pytest.mark.parametrize("era", [OLD])
def test_cancel_takes_its_originals_from_a_description_of_topics(zkadmin, foo, controller):
    controller.hold()
    controller.submit(MOVES)
    zkadmin("cancel", "--original", saved(zkadmin, DESCRIBED), "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)


def test_typed_values_and_a_topics_file_from_notepad(zkadmin, foo):
    topics = saved(zkadmin, '{"topics": [\r\n\t{"topic": "foo2"}]}\r\n'.encode("utf-8-sig"))
    result = zkadmin("plan", "--zookeeper", f" {foo.address}/ ", "--topics-file", topics, "--brokers", "5, 6").expect(0)
    targets = {partition: sorted(replicas) for partition, replicas in parse_reassignment(result.out).items()}
    assert targets == {("foo2", number): [5, 6] for number in range(3)}


def test_unknown_fields_of_a_config_survive_a_run(zkadmin, foo, controller):
    config = {"version": 1, "owner": {"team": "zürich"}, "config": {"some.future.key": 'a/b "c"'}}
    foo.put("/config/topics/foo1", json.dumps(config))
    zkadmin("execute", saved(zkadmin, PLAN), "--yes").expect(0)
    assert foo.zk.exists("/config/topics/foo1").version > 1, "it was never rewritten"
    assert foo.get_json("/config/topics/foo1") == config
