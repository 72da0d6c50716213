"""`rollback` from a recorded run, a snapshot, or what Kafka's tool printed."""

import contextlib

import pytest

from support.cluster import OLD, REQUEST, Cluster
from support.program import reassignment_json
from support.runs import (
    FOO1_0,
    FOO1_1,
    OPERATORS_CONFIGS,
    ORIGINAL,
    SHORT_RETENTION,
    TARGET,
    assert_at_rest,
    assert_cleaned_up,
    both_eras,
    edit_config,
    latest_run,
    only,
    set_configs,
    start_held,
    untouched,
)

BRIEF = {"retention.ms": "1000", "cleanup.policy": "delete"}

pytestmark = pytest.mark.usefixtures("foo", "controller")


@pytest.fixture
def snapshot(zkadmin, foo):
    set_configs(foo, OPERATORS_CONFIGS)
    zkadmin("snapshot", "-o", "before.json").expect(0)
    return "before.json"


def place_all(cluster, assignment):
    for partition, replicas in assignment.items():
        cluster.place(partition, replicas)


@both_eras
def test_a_run_of_two_nights_is_rolled_back_whole(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    zkadmin("execute", plan, "--yes", "--phase", "data").expect(0)
    zkadmin("resume", "--yes").expect(0)
    run = latest_run(zkadmin)["id"]
    with untouched(foo):
        zkadmin("rollback", "--run", run, "--dry-run").expect(0, REQUEST)
        zkadmin("rollback", "--run", run).expect(2, "--yes")

    controller.batches.clear()
    zkadmin("rollback", "--run", run, "--yes", "--batch", 4, "--throttle", "9M").expect(0)
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)
    assert [len(batch.targets) for batch in controller.batches] == [4, 2, 4, 2]
    assert set(controller.batches[0].configs["brokers/2"].values()) == {"9000000"}
    with untouched(foo):
        zkadmin("rollback", "--run", run, "--yes").expect(0)


@both_eras
@pytest.mark.usefixtures("told_retention")
def test_a_running_run_is_taken_over(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    process = start_held(zkadmin, controller, "execute", plan, "--batch", 4, *SHORT_RETENTION)
    run = latest_run(zkadmin)["id"]
    zkadmin("rollback", "--run", run, "--yes").expect(0)
    assert process.wait().code != 0
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)
    assert {run["id"]: run["state"] for run in zkadmin("runs", "--json").json["runs"]}[run] == "rolled-back"


@pytest.mark.usefixtures("told_retention")
def test_an_edit_made_after_the_crash_is_kept(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION).kill()
    edit_config(foo, "topics/foo1", {"retention.ms": "86400000"})
    controller.release()
    zkadmin("rollback", "--run", latest_run(zkadmin)["id"], "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL, {"topics/foo1": {"retention.ms": "86400000"}})


def test_a_leader_that_was_not_the_preferred_one_comes_back_too(zkadmin, foo, plan):
    foo.set_state(FOO1_0, leader=4)
    leaders = foo.leaders()
    zkadmin("execute", plan, "--yes").expect(0)
    zkadmin("rollback", "--run", latest_run(zkadmin)["id"], "--yes").expect(0)
    assert (foo.assignment(), foo.leaders()) == (ORIGINAL, leaders)


def test_an_interrupted_rollback_is_resumed(zkadmin, foo, controller, snapshot):
    place_all(foo, TARGET)
    foo.set_config("topics/foo2", {"segment.ms": "1000"})
    start_held(zkadmin, controller, "rollback", snapshot, "--batch", 3).kill()
    controller.release()
    zkadmin("rollback", "--run", "last", "--yes").expect(4, "a rollback that has not ended", "zkadmin resume")
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)


@both_eras
def test_a_snapshot_brings_back_placement_leaders_and_configs(zkadmin, foo, snapshot):
    place_all(foo, TARGET | {FOO1_0: [3, 4]})
    foo.set_state(FOO1_0, leader=4)
    set_configs(foo, {"topics/foo1": BRIEF, "topics/foo2": {"segment.ms": "1"}, "brokers/3": {}})
    zkadmin("rollback", snapshot, "--yes").expect(0, "retention.ms")
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)


def test_configs_alone_are_rolled_back(zkadmin, foo, controller, snapshot):
    foo.set_config("topics/foo1", BRIEF)
    zkadmin("rollback", snapshot, "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL, OPERATORS_CONFIGS)
    assert controller.batches == []


def test_the_automatic_snapshot_is_a_way_back(zkadmin, foo, plan):
    zkadmin("execute", plan, "--yes").expect(0)
    before = min(zkadmin.state_dir.rglob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    zkadmin("rollback", before, "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)


@both_eras
def test_what_kafkas_tool_printed_cancels_its_move_and_undoes_the_rest(zkadmin, foo, controller):
    printed = zkadmin.directory / "execute.log"
    printed.write_text(
        f"Current partition replica assignment\n\n{reassignment_json(ORIGINAL)}\n\n"
        "Save this to use as the --reassignment-json-file option during rollback\n"
        "Successfully started reassignment of partitions.\n"
    )
    controller.hold(FOO1_0)
    controller.submit({FOO1_0: [5, 6], FOO1_1: [5, 6]})
    zkadmin("rollback", printed, "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL)


def test_diff_shows_what_a_rollback_to_a_printed_assignment_would_do(zkadmin, foo):
    printed = zkadmin.directory / "execute.log"
    printed.write_text(
        f"Current partition replica assignment\n\n{reassignment_json({FOO1_0: [3, 4]})}\n\n"
        "Save this to use as the --reassignment-json-file option during rollback\n"
        f"Successfully started reassignment of partitions {reassignment_json({FOO1_0: [5, 6]})}\n"
    )
    foo.place(FOO1_0, [5, 6])
    [move] = zkadmin("diff", printed, "--json").expect(0).json["moves"]
    assert (move["before"], move["after"]) == ([5, 6], [3, 4])


def test_topic_options_narrow_it(zkadmin, foo, snapshot):
    place_all(foo, TARGET)
    later = {"topics/foo1": BRIEF, "topics/foo2": {"segment.ms": "1"}}
    set_configs(foo, later)
    zkadmin("rollback", snapshot, "--topics", "foo1", "--yes").expect(0)
    assert_at_rest(foo, TARGET | only("foo1", ORIGINAL), OPERATORS_CONFIGS | {"topics/foo2": later["topics/foo2"]})


def recreate_foo2(cluster):
    cluster.delete_topic("foo2")
    cluster.add_topic("foo2", {0: [6, 5], 1: [6, 5], 2: [6, 5]})


@pytest.mark.parametrize("source", ["snapshot", "run"])
@pytest.mark.parametrize(
    ("change", "word"),
    [pytest.param(lambda c: c.delete_topic("foo2"), "delet", id="deleted"), pytest.param(recreate_foo2, "creat")],
)
def test_a_topic_that_is_gone_is_reported_and_the_rest_rolled_back(zkadmin, foo, plan, snapshot, source, change, word):
    zkadmin("execute", plan, "--yes").expect(0)
    change(foo)
    foo2 = only("foo2", foo.assignment())
    saved = [snapshot] if source == "snapshot" else ["--run", latest_run(zkadmin)["id"]]
    zkadmin("rollback", *saved, "--yes").expect(1, "foo2", word)
    assert_at_rest(foo, only("foo1", ORIGINAL) | foo2, OPERATORS_CONFIGS)


def test_added_partitions_are_reported_and_left(zkadmin, foo, snapshot):
    place_all(foo, TARGET)
    foo.add_partitions("foo2", {3: [5, 6]})
    zkadmin("rollback", snapshot, "--yes").expect(0, "foo2", "grown")
    assert_at_rest(foo, ORIGINAL | {("foo2", 3): [5, 6]}, OPERATORS_CONFIGS)


def test_nothing_goes_back_to_a_broker_that_is_gone(zkadmin, foo, snapshot):
    place_all(foo, TARGET)
    foo.kill_broker(4)
    zkadmin("rollback", snapshot, "--yes").expect(1, "broker 4")
    assert_at_rest(foo, ORIGINAL | {(topic, 0): [5, 6] for topic in ("foo1", "foo2")}, OPERATORS_CONFIGS)


@both_eras
def test_never_back_to_a_union(zkadmin, foo, controller, era):
    controller.hold()
    controller.submit({FOO1_0: [5, 6]})
    zkadmin("snapshot", "-o", "during.json").expect(0)
    controller.release()
    foo.place(FOO1_1, [5, 6])
    result = zkadmin("rollback", "during.json", "--yes")
    assert foo.replicas(FOO1_1) == [2, 3]
    result.expect(1 if era == OLD else 0, "foo1-0")
    assert foo.replicas(FOO1_0) == ([5, 6] if era == OLD else [3, 4])
    assert_cleaned_up(foo)


def test_another_clusters_snapshot_is_refused(zkadmin, zookeeper, foo):
    with contextlib.closing(Cluster(zookeeper.address)) as other:
        other.add_brokers([1, 2])
        other.add_topic("foo1", {0: [1, 2]})
        zkadmin("snapshot", "-o", "other.json", "--zookeeper", other.address).expect(0)
    with untouched(foo):
        zkadmin("rollback", "other.json", "--yes").expect(1, other.id, foo.id)


def test_a_damaged_snapshot_is_refused(zkadmin, foo, snapshot):
    place_all(foo, TARGET)
    path = zkadmin.directory / snapshot
    whole = path.read_text()
    with untouched(foo):
        for damaged in (whole[: len(whole) // 2], whole.replace("604800000", "604800001")):
            path.write_text(damaged)
            zkadmin("rollback", snapshot, "--yes").expect(2, snapshot)


def test_it_needs_exactly_one_known_source(zkadmin, foo, snapshot):
    with untouched(foo):
        zkadmin("rollback", "--run", "no-such-run", "--yes").expect(1, "no-such-run", "runs")
        zkadmin("rollback", "--yes").expect(2)
        zkadmin("rollback", snapshot, "--run", "1", "--yes").expect(2)
