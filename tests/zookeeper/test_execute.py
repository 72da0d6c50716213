"""`execute` and `rebalance` when nothing goes wrong."""

import itertools
import json
import re
from collections import Counter

import pytest

from support.cluster import OLD, REQUEST, round_robin
from support.program import parse_reassignment, reassignment_json
from support.runs import (
    FOO1_0,
    FOO1_1,
    LOCK,
    ORIGINAL,
    TARGET,
    assert_at_rest,
    both_eras,
    latest_run,
    only,
    start_held,
    submits,
    untouched,
)

pytestmark = pytest.mark.usefixtures("controller")


@both_eras
def test_a_plan_is_carried_out_and_verify_follows_it(zkadmin, foo, controller, plan):
    zkadmin("verify", plan).expect(1, "failed")
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    zkadmin("verify", plan).expect(4, "in progress", "pending")
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)
    zkadmin("verify", plan).expect(0)
    assert latest_run(zkadmin)["state"] == "done"


@both_eras
def test_three_brokers_become_five_with_the_least_disturbance(zkadmin, cluster, controller):
    cluster.add_brokers(range(1, 6))
    cluster.add_topic("events", round_robin(64, 3, [1, 2, 3]))
    zkadmin("rebalance", "--yes").expect(0)

    assignment = cluster.assignment()
    assert_at_rest(cluster, assignment)
    assert sorted(Counter(itertools.chain(*assignment.values())).values()) == [38, 38, 38, 39, 39]
    assert sorted(Counter(cluster.leaders().values()).values()) == [12, 13, 13, 13, 13]
    assert sum(len(batch.copies) for batch in controller.batches) == 76
    assert len(cluster.leader_changes) == 25
    with untouched(cluster):
        zkadmin("rebalance", "--yes").expect(0)


@both_eras
def test_data_moves_no_leader_and_leaders_move_no_data(zkadmin, foo, controller, plan):
    leaders = foo.leaders()
    zkadmin("execute", plan, "--yes", "--phase", "data").expect(0, "resume")
    assert foo.leader_changes == []
    assert foo.assignment() == {partition: [leaders[partition], *target] for partition, target in TARGET.items()}
    assert foo.configs() == {}
    assert latest_run(zkadmin)["state"] == "paused"

    controller.batches.clear()
    zkadmin("execute", plan, "--yes", "--phase", "leaders").expect(0)
    assert [batch.copies for batch in controller.batches if batch.copies] == []
    assert_at_rest(foo, TARGET)
    assert len(zkadmin("runs", "--json").json["runs"]) == 1


def test_the_leader_phase_refuses_to_copy(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--phase", "leaders").expect(1, "copy")


def test_the_actual_leader_stays_first_in_the_data_phase(zkadmin, foo, controller):
    foo.set_state(FOO1_0, leader=4)
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes").expect(0)
    assert [batch.targets[FOO1_0] for batch in controller.batches] == [[4, 3, 5], [3, 5]]
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [3, 5]})


@both_eras
@pytest.mark.parametrize("target", [[4, 3], [3, 4, 5], [4], [3, 5], [5, 3], [1, 2, 5]], ids=str)
def test_every_kind_of_change(zkadmin, foo, target):
    zkadmin("execute", zkadmin.plan({FOO1_0: target}), "--yes", "--min-isr", 1).expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_0: target})
    assert len(foo.leader_changes) == (target[0] != 3)


def test_a_plan_that_is_in_place_writes_nothing(zkadmin, foo):
    with untouched(foo):
        zkadmin("execute", zkadmin.plan(ORIGINAL), "--yes").expect(0)


def test_a_plan_from_standard_input(zkadmin, foo):
    zkadmin("execute", "-", "--yes", stdin=reassignment_json(TARGET)).expect(0)
    assert_at_rest(foo, TARGET)


@both_eras
def test_a_dead_source_is_replaced(zkadmin, foo):
    foo.kill_broker(4)
    zkadmin("rebalance", "--replace", "4:5", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {(topic, 0): [3, 5] for topic in ("foo1", "foo2")})


def test_batch_limits_both_phases(zkadmin, foo, controller, plan):
    zkadmin("execute", plan, "--yes", "--batch", 4).expect(0)
    assert [len(batch.targets) for batch in controller.batches] == [4, 2, 4, 2]


def test_batch_limits_elections(zkadmin, foo, controller):
    reversed_lists = {partition: replicas[::-1] for partition, replicas in ORIGINAL.items()}
    zkadmin("execute", zkadmin.plan(reversed_lists), "--yes", "--batch", 4).expect(0)
    assert [len(partitions) for partitions in controller.elections] == [4, 2]
    assert_at_rest(foo, reversed_lists)


@pytest.mark.parametrize("sources, targets", [([1], [4, 5, 6]), ([1, 2, 3], [4])], ids=["out of", "into"])
def test_per_broker_limits_copies(zkadmin, cluster, controller, sources, targets):
    cluster.add_brokers(range(1, 7))
    cluster.add_topic("t", round_robin(6, 1, sources))
    moves = {("t", p): replicas for p, replicas in round_robin(6, 1, targets).items()}
    zkadmin("execute", zkadmin.plan(moves), "--yes", "--per-broker", 2).expect(0)
    assert [len(batch.copies) for batch in controller.batches if batch.copies] == [2, 2, 2]


def test_a_batch_fits_a_transaction_however_high_the_limits(zkadmin, cluster, controller, proxy):
    cluster.add_brokers([1, 2])
    topic = "t" * 249
    cluster.add_topic(topic, round_robin(2000, 1, [1]))
    plan = zkadmin.plan({(topic, p): [1, 2] for p in range(2000)})
    controller.deaf = True
    run = zkadmin.start("execute", plan, "--yes", "--batch", 2000, "--per-broker", 2000, "--zookeeper", proxy.address)
    run.wait_until(lambda: cluster.exists(REQUEST), "the first batch")
    assert 100 < len(parse_reassignment(cluster.get(REQUEST))) < 2000
    assert max(write.size for write in proxy.writes) <= 512 * 1024


def test_partitions_at_risk_go_first(zkadmin, foo, controller, plan):
    foo.set_state(("foo2", 1), isr=[2])
    start_held(zkadmin, controller, "execute", plan, "--batch", 1)
    assert list(controller.moving) == [("foo2", 1)]


def test_pause_rests_between_batches(zkadmin, foo, controller):
    plan = zkadmin.plan({FOO1_0: [3, 5], FOO1_1: [2, 5]})
    zkadmin("execute", plan, "--yes", "--batch", 1, "--pause", "2s").expect(0)
    first, second = controller.batches
    assert second.time - first.time >= 1.9


def test_the_request_has_no_key_but_kafkas(zkadmin, foo, proxy):
    row = {"topic": "foo1", "partition": 0, "replicas": [3, 5]}
    plan = json.dumps({"version": 1, "partitions": [row | {"log_dirs": ["any", "any"]}]})
    zkadmin("execute", "-", "--yes", "--zookeeper", proxy.address, stdin=plan).expect(0)
    requests = [op.data for write in proxy.writes for op in write.operations if op.path.endswith(REQUEST) and op.data]
    assert [json.loads(request) for request in requests] == [{"version": 1, "partitions": [row]}]


def test_the_way_back_is_on_record_before_the_first_change(zkadmin, foo, proxy, plan):
    zkadmin("execute", plan, "--yes", "--zookeeper", proxy.address).expect(0)
    applied = [write for write in proxy.writes if write.applied]
    assert applied[0].does("create", LOCK)
    assert all(op.path.startswith(f"{foo.chroot}/zkadmin") or op.kind == "check" for op in applied[0].operations)
    for write in filter(submits, applied):
        assert write.does("set", "/zkadmin/run")
        assert write.does("check", "/brokers/topics/foo1")


def test_snapshots_are_saved_before_and_after(zkadmin, foo, plan):
    zkadmin("execute", plan, "--yes").expect(0)
    snapshots = sorted(zkadmin.state_dir.rglob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    assert [zkadmin("verify", plan, "--snapshot", path).code for path in snapshots] == [1, 0]


def test_no_run_starts_without_its_snapshot(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--state-dir", plan / "below-a-file").expect(1, "below-a-file")


@pytest.mark.parametrize("command", ["execute", "rebalance"])
def test_dry_run_shows_the_writes_and_makes_none(zkadmin, foo, plan, command):
    with untouched(foo):
        zkadmin(command, *([plan] if command == "execute" else []), "--dry-run").expect(0, REQUEST, "/config/brokers/5")
    assert not list(zkadmin.state_dir.rglob("*.json"))


def test_cluster_id_guards_against_the_wrong_cluster(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--cluster-id", "staging").expect(1, "staging", foo.id)
    zkadmin("execute", plan, "--yes", "--cluster-id", foo.id).expect(0)


def test_without_a_terminal_it_needs_yes(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, stdin="y\n").expect(2, "--yes")
        zkadmin("rebalance").expect(2, "--yes")


@pytest.mark.parametrize("keys", ["n\n", "\n", "\x04", "\x03"], ids=["no", "enter", "ctrl-d", "ctrl-c"])
def test_on_a_terminal_anything_but_yes_is_no(zkadmin, foo, keys):
    with untouched(foo):
        run = zkadmin.start("rebalance", terminal=True)
        run.wait_for(r"\[y/N\]")
        run.type(keys)
        assert run.wait().code != 0


def test_on_a_terminal_it_asks_and_draws_a_bar(zkadmin, foo, controller, plan):
    controller.hold("foo2")
    run = zkadmin.start("execute", plan, terminal=True)
    run.wait_for(r"\[y/N\]")
    assert not foo.exists("/zkadmin")
    run.type("y\n")
    run.wait_for(r"\r[^\n]*3 ?(/|of) ?6[^\n]*3 in flight")
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_the_cluster_is_checked_again_after_the_question(zkadmin, foo, controller, plan):
    run = zkadmin.start("execute", plan, "--max-wait", "1s", terminal=True)
    run.wait_for(r"\[y/N\]")
    foo.kill_broker(6)
    run.type("y\n")
    run.wait().expect(1, "broker 6 is not registered", "nothing was written")
    assert controller.batches == []


def test_in_a_log_progress_is_plain_timestamped_lines(zkadmin, plan):
    result = zkadmin("execute", plan, "--yes").expect(0)
    assert not re.search("[\r\x1b]", result.text)
    assert len(re.findall(r"^\S*\s?\d\d:\d\d:\d\d", result.err, re.MULTILINE)) >= 2


@pytest.mark.parametrize("command", ["execute", "rebalance"])
def test_json_is_one_document(zkadmin, plan, command):
    result = zkadmin(command, *([plan] if command == "execute" else []), "--yes", "--json").expect(0)
    assert latest_run(zkadmin)["id"] in json.dumps(result.json)


def test_quiet_says_nothing_when_all_is_well(zkadmin, foo, plan):
    assert zkadmin("execute", plan, "--yes", "--quiet").expect(0).text == ""
    assert_at_rest(foo, TARGET)


def test_rebalance_leaves_other_topics_alone(zkadmin, foo):
    zkadmin("rebalance", "--topics", "foo1", "--brokers", "5,6", "--yes").expect(0)
    assert all(set(replicas) == {5, 6} for replicas in only("foo1", foo.assignment()).values())
    assert only("foo2", foo.assignment()) == only("foo2", ORIGINAL)


@pytest.mark.parametrize("era", [OLD])
def test_five_replicas_in_flight_move_no_leader(zkadmin, foo, controller):
    foo.place(FOO1_0, [2, 3, 1])
    foo.leader_changes.clear()
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [2, 4, 5]}))
    assert foo.replicas(FOO1_0)[0] == 5
    controller.release()
    run.wait().expect(0)
    assert foo.leader_changes == []
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [2, 4, 5]})
