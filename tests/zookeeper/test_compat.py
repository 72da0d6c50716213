"""The stand-ins for Kafka's scripts. tests/kafka/test_compat.py compares them with the real ones."""

import json
from collections import Counter

import pytest

from support import ROOT
from support.cluster import ELECTION, NEW, OLD, REQUEST, round_robin
from support.program import parse_reassignment
from support.runs import (
    FOO1_0,
    FOO1_1,
    LISTS,
    OPERATORS_CONFIGS,
    ORIGINAL,
    RATES,
    TARGET,
    only,
    rates,
    set_configs,
    start_held,
    submits,
    untouched,
)

REASSIGN, ELECT = (
    ROOT / "compat" / f"kafka-{name}.sh" for name in ("reassign-partitions", "preferred-replica-election")
)
FAILED = "Partitions reassignment failed due to "
RUNNING = "There is an existing assignment running.\n"


@pytest.fixture
def reassign(zkadmin, foo):
    return lambda *words, **options: zkadmin("--zookeeper", foo.address, *words, program=REASSIGN, **options)


@pytest.fixture
def execute(reassign):
    return lambda plan, *words: reassign("--execute", "--reassignment-json-file", plan, *words)


@pytest.fixture
def verify(reassign):
    return lambda plan, *words: reassign("--verify", "--reassignment-json-file", plan, *words)


@pytest.fixture
def generate(zkadmin, reassign):
    def generate(topics, brokers, *words):
        (zkadmin.directory / "topics.json").write_text(json.dumps({"topics": [{"topic": name} for name in topics]}))
        return reassign("--generate", "--topics-to-move-json-file", "topics.json", "--broker-list", brokers, *words)

    return generate


@pytest.fixture
def elect(zkadmin, foo):
    def elect(*partitions):
        rows = [{"topic": topic, "partition": number} for topic, number in partitions]
        (zkadmin.directory / "elect.json").write_text(json.dumps({"partitions": rows}))
        return zkadmin(
            "--zookeeper", foo.address, *(["--path-to-json-file", "elect.json"] if rows else []), program=ELECT
        )

    return elect


def status(words, partitions=TARGET):
    lines = [f"Reassignment of partition {topic}-{number} {words}\n" for topic, number in partitions]
    return "Status of partition reassignment: \n" + "".join(lines)


def test_generate_lists_every_partition_and_moves_few(foo, generate):
    with untouched(foo):
        result = generate(["foo1", "nope"], "1,2,3,4,5,9").expect(0, "nope", "broker 9")
    heading, current, blank, second_heading, proposed = result.out.splitlines()
    assert (heading, blank) == ("Current partition replica assignment", "")
    assert second_heading == "Proposed partition reassignment configuration"
    assert parse_reassignment(current) == only("foo1", ORIGINAL)
    proposal = parse_reassignment(proposed)
    assert proposal.keys() == only("foo1", ORIGINAL).keys()
    assert [broker for p, replicas in proposal.items() for broker in replicas if broker not in ORIGINAL[p]] == [5]
    assert json.loads(proposed)["partitions"][0]["log_dirs"] == ["any", "any"]


def test_generate_refuses_in_kafkas_words(foo, generate):
    foo.add_brokers({7: "a"})
    generate(["foo1"], "5,5").expect(1, f"{FAILED}Broker list contains duplicate entries: 5")
    generate(["foo1", "foo1"], "5,6").expect(1, f"{FAILED}List of topics to reassign contains duplicate entries: foo1")
    generate(["foo1"], "5").expect(1, f"{FAILED}Replication factor: 2 larger than available brokers: 1.")
    generate(["foo1"], "6,7").expect(1, f"{FAILED}Not all brokers have rack information")
    generate(["foo1"], "6,7", "--disable-rack-aware").expect(0)
    assert generate([], "5,6").expect(0).out.count('"partitions":[]') == 2


@pytest.mark.parametrize(("partitions", "factor"), [(1, 1), (1, 2), (1, 3)])
def test_generating_topic_by_topic_fills_new_brokers(foo, generate, partitions, factor):
    for topic in ("foo1", "foo2"):
        foo.delete_topic(topic)
    for n in range(30):
        foo.add_topic(f"t{n}", {p: [1 + (n + p + i) % 3 for i in range(factor)] for p in range(partitions)})
    for n in range(30):
        for partition, replicas in parse_reassignment(generate([f"t{n}"], "1,2,3,4,5,6").out.splitlines()[-1]).items():
            foo.place(partition, replicas)
    loads = Counter(broker for replicas in foo.assignment().values() for broker in replicas)
    assert len(loads) == 6
    assert max(loads.values()) - min(loads.values()) <= 1
    assert {replicas[0] for replicas in foo.assignment().values()} == set(loads)


def test_generate_proposes_what_execute_accepts_on_a_damaged_cluster(zkadmin, foo, controller, generate, execute):
    foo.add_topic("lone", {0: [3]})
    foo.add_topic("twice", {0: [1, 1]})
    foo.add_topic("placed", {0: [3, 1]}, {"confluent.placement.constraints": '{"version":1}'})
    foo.add_topic("broken", {0: [1]})
    foo.damage_topic("broken")
    with controller.acting():
        foo.kill_broker(3)
    result = generate(["foo1", "lone", "twice", "placed", "broken"], "1,2,4,5,6")
    result.expect(0, "lone-0", "twice-0", "placed-0", "topics/broken")
    assert "there is no topic" not in result.err
    proposal = parse_reassignment(result.out.splitlines()[-1])
    assert proposal.keys() == only("foo1", ORIGINAL).keys()
    execute(zkadmin.plan(proposal)).expect(0)


def test_an_unreadable_topic_stops_only_the_plans_that_name_it(zkadmin, foo, execute, verify, elect):
    foo.damage_topic("foo2")
    both = zkadmin.plan(TARGET)
    with untouched(foo):
        execute(both).expect(1, f"{FAILED}the znode of foo2 is unreadable")
        assert verify(both).expect(1, "foo2 is unreadable").out.startswith(status("failed", only("foo1", TARGET)))
    execute(zkadmin.plan(only("foo1", TARGET))).expect(0)
    assert "foo2" not in elect(FOO1_0, ("foo2", 0)).expect(0, "topics/foo2").out
    foo.delete(ELECTION)
    elect().expect(0, "path with foo1-0,foo1-1,foo1-2\n")


def test_execute_refuses_moves_that_do_harm(zkadmin, foo, execute):
    foo.set_state(FOO1_0, leader=-1, isr=[3])
    foo.set_min_isr("foo2", 2)
    foo.add_topic("twice", {0: [1, 1]})
    with untouched(foo):
        execute(zkadmin.plan({("twice", 0): [1, 2]})).expect(1, FAILED, "listed twice", "twice-0 [1,1]")
        execute(zkadmin.plan({FOO1_0: [3]})).expect(1, FAILED, "no leader to copy from: foo1-0")
        execute(zkadmin.plan({("foo2", 0): [3]})).expect(1, FAILED, "min.insync.replicas: foo2-0")
        execute(zkadmin.plan({FOO1_0: [5, 6]})).expect(1, FAILED, "no leader to copy from: foo1-0")


@pytest.mark.parametrize(("era", "announced"), [(OLD, [sorted(TARGET)]), (NEW, [])])
def test_execute_has_an_old_controller_announce_the_leader_epochs(foo, plan, execute, announced):
    execute(plan).expect(0)
    notices = [foo.get_json(f"/isr_change_notification/{name}") for name in foo.children("/isr_change_notification")]
    assert [[(row["topic"], row["partition"]) for row in notice["partitions"]] for notice in notices] == announced


def test_a_throttled_move_from_execute_to_verify(foo, plan, controller, execute, verify):
    set_configs(foo, OPERATORS_CONFIGS)
    assert verify(plan).expect(0).out == status("failed")
    controller.hold()
    lines = execute(plan, "--throttle", 2000, "--timeout", 1).expect(0).out.splitlines()
    assert parse_reassignment(lines[2]) == ORIGINAL
    assert lines[-2:] == [
        "The inter-broker throttle limit was set to 2000 B/s",
        "Successfully started reassignment of partitions.",
    ]
    assert parse_reassignment(foo.get(REQUEST)) == TARGET
    assert [rates(foo, broker) for broker in range(1, 7)] == [["2000", "2000"]] * 6
    assert [foo.config("topics/foo1")[key] for key in LISTS] == ["0:3,0:4,1:2,1:3,2:1,2:2", "0:5,0:6,1:6,1:5,2:5,2:6"]
    assert verify(plan).expect(0).out == status("is still in progress")

    assert execute(plan, "--throttle", 3000).expect(0).out == RUNNING
    assert rates(foo, 5) == ["3000", "3000"]
    controller.release()
    controller.wait_until_idle()
    with untouched(foo):
        assert verify(plan, "--preserve-throttles").expect(0).out == status("completed successfully")
    assert verify(plan).expect(0).out == status("completed successfully") + "Throttle was removed.\n"
    kept = {
        entity: {k: v for k, v in config.items() if k not in RATES + LISTS}
        for entity, config in OPERATORS_CONFIGS.items()
    }
    assert (foo.configs(), foo.unannounced_configs()) == (kept, [])
    assert verify(plan).expect(0).out == status("completed successfully")


def test_another_plan_is_not_submitted_and_says_so(zkadmin, foo, plan, execute):
    execute(plan).expect(0)
    with untouched(foo):
        assert execute(zkadmin.plan({FOO1_0: [1, 2]})).expect(1, "not submitted").out == RUNNING


def row(replicas, partition=0, topic="foo1", **more):
    return {"topic": topic, "partition": partition, "replicas": replicas, **more}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "Partition reassignment data file is empty"),
        ([row([])], "Partition replica list cannot be empty"),
        ([row([1]), row([2])], "Partition reassignment contains duplicate topic partitions: foo1-0"),
        (
            [row([1, 1])],
            "Partition replica lists may not contain duplicate entries: foo1-0 contains multiple entries for 1",
        ),
        ([row([1], 9)], "The proposed assignment contains non-existent partitions: ListBuffer(foo1-9)"),
        ([row([1], topic="\x1b")], "The proposed assignment contains non-existent partitions: ListBuffer(\\x1b-0)"),
        ([row([1, 9])], "The proposed assignment contains non-existent brokerIDs: 9"),
    ],
)
def test_a_bad_plan_is_refused_before_any_write(zkadmin, foo, execute, rows, message):
    (zkadmin.directory / "bad.json").write_text(json.dumps({"version": 1, "partitions": rows}))
    with untouched(foo):
        assert execute("bad.json", "--throttle", 5000).expect(1).out == f"{FAILED}{message}\n"


def test_a_plan_is_taken_up_to_the_size_of_a_znode(zkadmin, foo, execute):
    topic = "t" * 240
    foo.add_topic(topic, round_robin(3800, 1, [1]))
    with untouched(foo):
        too_large = zkadmin.plan({(topic, n): [2] for n in range(3800)})
        execute(too_large, "--throttle", 5000).expect(1, "too large", "zkadmin execute")
    execute(zkadmin.plan({(topic, n): [2] for n in range(3600)})).expect(0)
    assert len(foo.get(REQUEST)) > 1_000_000


def test_an_open_run_keeps_its_throttles_and_its_turn(zkadmin, foo, plan, controller, execute, verify):
    foo.add_topic("other", {0: [1]})
    finished = zkadmin.plan({("other", 0): [1]})
    process = start_held(zkadmin, controller, "execute", plan, "--batch", 2)
    configs = foo.configs()
    assert "Throttle was removed" not in verify(finished).expect(0, "left as they are").out
    assert verify(plan).expect(0).out == status("is still in progress")
    assert foo.configs() == configs
    process.kill()
    controller.release()
    controller.wait_until_idle()
    execute(finished).expect(1, "is interrupted", "zkadmin resume")
    assert not foo.exists(REQUEST)


def test_a_move_of_the_admin_api_is_in_progress(zkadmin, foo, controller, execute, verify):
    controller.hold()
    controller.submit_through_api({FOO1_0: [5, 6]})
    plan = zkadmin.plan({FOO1_0: [5, 6]})
    assert verify(plan).expect(0).out == status("is still in progress", [FOO1_0])
    execute(plan).expect(1, "in another reassignment: foo1-0")


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_lost_connection_submits_once(zkadmin, foo, plan, proxy, moment):
    trap = getattr(proxy, moment)(submits, cut=True)
    zkadmin("--zookeeper", proxy.address, "--execute", "--reassignment-json-file", plan, program=REASSIGN).expect(0)
    assert trap.sprung
    assert parse_reassignment(foo.get(REQUEST)) == TARGET


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Command must include exactly one action"),
        (["--execute", "--verify"], "Command must include exactly one action"),
        (["--verify"], "If --verify option is used, command must include --reassignment-json-file"),
        (["--generate", "--broker-list", "1"], "must include both --topics-to-move-json-file and --broker-list"),
        (["--verify", "--reassignment-json-file=f", "--throttle=1"], 'can\'t be used with option "[throttle]"'),
        (["--execute", "--additional"], "is for Kafka's admin API"),
        (["--frobnicate"], "frobnicate is not a recognized option"),
    ],
)
def test_bad_usage_goes_to_stderr(reassign, words, message):
    assert reassign(*words).expect(1, message).out == ""


def test_election(foo, elect):
    assert elect(FOO1_1, ("foo1", 9), FOO1_0).expect(0).out.splitlines()[2:] == [
        "Created preferred replica election path with foo1-0,foo1-1",
        "Successfully started preferred replica election for partitions Set(foo1-0, foo1-1)",
        "Skipping preferred replica leader election for partition foo1-9 since it doesn't exist.",
    ]
    assert foo.get_json(ELECTION)["partitions"] == [{"topic": "foo1", "partition": n} for n in (0, 1)]
    with untouched(foo):
        elect().expect(1, "currently in progress for foo1-0,foo1-1")
        elect(FOO1_0, FOO1_0).expect(1, "duplicate partitions: foo1-0")
    foo.delete(ELECTION)
    elect().expect(0)
    assert len(foo.get_json(ELECTION)["partitions"]) == len(ORIGINAL)


def test_any_name_and_any_link_will_do(zkadmin):
    for script, option in ((REASSIGN, "--generate"), (ELECT, "--path-to-json-file")):
        link = zkadmin.directory / f"my {option}"
        link.symlink_to(script.with_suffix(""))
        for program in (script, script.with_suffix(""), link):
            zkadmin("--help", program=program).expect(0, option)
