"""Log directories, on scripted brokers. tests/kafka/test_disks.py has real ones."""

import json
import signal
from collections import Counter

import pytest

from support import ROOT
from support.brokers import MOVE_DIRS, Disk, ScriptedBrokers, growing
from support.disks import DIR_RATE, ONE, TWO, copying, places, plan_with_dirs
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    ORIGINAL,
    TARGET,
    assert_at_rest,
    both_eras,
    latest_run,
    untouched,
)

GB = 10**9
REASSIGN = ROOT / "compat" / "kafka-reassign-partitions.sh"
AT_ONCE = ("--yes", "--over", "0")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes.update(dict.fromkeys(ORIGINAL, GB))
        yield brokers


@pytest.fixture
def to_disk_two(zkadmin, brokers):
    """Moves one replica of foo1-0, and nothing else."""
    return plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}})


def start_moving(zkadmin, brokers, plan, *options):
    run = zkadmin.start("execute", plan, *AT_ONCE, "--throttle", "7M", *options)
    run.wait_until(lambda: brokers[3].futures, "the move between disks")
    return run


def record_versions(cluster):
    return {json.loads(data)["version"] for path in cluster.dump("/zkadmin") if (data := cluster.get(path))}


@both_eras
def test_new_replicas_go_where_most_room_is_and_back_to_their_disks(zkadmin, foo, controller, brokers, plan):
    brokers[5].sizes["stray", 0] = 4 * GB + GB // 2
    brokers[1].sizes["stray", 1] = 10 * GB  # so that no target outgrows the others
    brokers[3].placed[FOO1_0] = TWO
    before = places(brokers)

    zkadmin("execute", plan, *AT_ONCE).expect(0)

    assert Counter(brokers[5].placed.values()) == {TWO: 5, ONE: 1}
    assert Counter(brokers[6].placed.values()) == {TWO: 3, ONE: 3}
    assert record_versions(foo) == {1}, "an older zkadmin can still read this run"
    brokers[3].placed.clear()
    zkadmin("rollback", "--run", "last", *AT_ONCE).expect(0)
    assert places(brokers) == before
    assert record_versions(foo) == {1}
    assert_at_rest(foo, ORIGINAL)


def test_free_space_counts_and_a_failed_disk_gets_nothing(zkadmin, foo, controller, brokers, plan):
    brokers[5].disks = {ONE: Disk(), TWO: Disk(other_bytes=100 * GB), "/disk-3": Disk(10**13, failed=True)}
    zkadmin("execute", plan, *AT_ONCE).expect(0)
    assert Counter(brokers[5].placed.values()) == {ONE: 6}


def test_a_run_needs_no_right_to_choose_disks(zkadmin, foo, controller, brokers, plan):
    for broker in brokers:
        broker.denied.add("alter")
    result = zkadmin("execute", plan, *AT_ONCE, "--batch", 3).expect(0, "chooses the disks", "ACL Alter")
    assert result.text.count("chooses the disks") == 1
    assert_at_rest(foo, TARGET)
    zkadmin("rollback", "--run", "last", *AT_ONCE).expect(0)
    assert_at_rest(foo, ORIGINAL)


def test_a_plan_with_log_dirs_is_compared_carried_out_verified_and_undone(zkadmin, foo, controller, brokers):
    foo.set_config("brokers/3", {DIR_RATE: "999000000"})
    before = places(brokers)
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: "/disk-2/", 4: ONE}, FOO1_1: {2: "any", 5: TWO}})
    disks = zkadmin("diff", plan, "--json").expect(0).json["disks"]
    assert disks["moves"] == [{"topic": "foo1", "partition": 0, "broker": 3, "from": ONE, "to": TWO, "bytes": GB}]
    assert [row["bytes_after"] for row in disks["log_dirs"] if row["broker"] in (3, 5)] == [2 * GB, GB, 0, GB]
    zkadmin("diff", plan).expect(0, "to disk", "1 replica moves between disks (1 GB)")
    zkadmin("diff", plan, "--markdown").expect(0, "## Disks")
    zkadmin("verify", plan).expect(1, "broker 3 has it in /disk-1, not in /disk-2")
    with untouched(foo):
        zkadmin("execute", plan, "--dry-run", "--over", "0").expect(0, DIR_RATE)
    assert [broker.id for broker in brokers if MOVE_DIRS in broker.requests] == []

    with copying(brokers) as ended:
        zkadmin("execute", plan, *AT_ONCE, "--throttle", "7M").expect(0, "between disks")
        assert ended == [(FOO1_0, 3, TWO, "7000000")]
        assert places(brokers)[FOO1_1, 5] == TWO
        assert_at_rest(foo, ORIGINAL | {FOO1_1: [2, 5]}, {"brokers/3": {DIR_RATE: "999000000"}})
        zkadmin("verify", plan).expect(0)
        zkadmin("execute", plan, *AT_ONCE).expect(0, "nothing to do")
        zkadmin("rollback", "--run", "last", *AT_ONCE).expect(0)
    assert places(brokers) == before
    assert_at_rest(foo, ORIGINAL, {"brokers/3": {DIR_RATE: "999000000"}})


def test_a_broker_that_forgot_the_directory_of_a_new_replica_is_corrected(zkadmin, foo, controller, brokers):
    controller.hold()
    run = zkadmin.start("execute", plan_with_dirs(zkadmin, {FOO1_1: {2: "any", 5: TWO}}), *AT_ONCE)
    run.wait_until(lambda: controller.moving, "the copy")
    brokers[5].placed.clear()
    with copying(brokers) as ended:
        controller.release()
        run.wait().expect(0)
    assert ended == [(FOO1_1, 5, TWO, "50000000")]


@pytest.mark.parametrize(
    ("harm", "options", "code", "words"),
    [
        (lambda b: b.disks.pop(TWO), [], 1, "broker 3 has no log directory /disk-2, only /disk-1"),
        (lambda b: b.disks.update({TWO: Disk(failed=True)}), [], 1, "/disk-2 of broker 3 has failed"),
        (lambda b: b.disks.update({"/disk-3": Disk(failed=True)}), [], 1, "moves nothing between its disks"),
        (lambda b: b.disks.update({TWO: Disk(GB // 2)}), [], 1, "would get 1 GB more, and has room for 475 MB"),
        (lambda b: b.denied.add("cluster"), [], 3, "broker 3 does not tell its log directories"),
        (lambda b: None, ["--ask-brokers", "no"], 2, "cannot be asked for through ZooKeeper"),
    ],
)
def test_a_directory_that_cannot_be_used_is_refused(zkadmin, foo, brokers, to_disk_two, harm, options, code, words):
    harm(brokers[3])
    with untouched(foo):
        zkadmin("execute", to_disk_two, *AT_ONCE, *options).expect(code, words)
    assert MOVE_DIRS not in brokers[3].requests


def test_one_broker_that_refuses_does_not_stop_the_others(zkadmin, foo, controller, brokers):
    brokers[3].denied.add("alter")
    with copying(brokers) as ended:
        plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: TWO}})
        zkadmin("execute", plan, *AT_ONCE).expect(1, "left out foo1-0", "ACL Alter")
        assert [broker for _, broker, *_ in ended] == [4]
        assert_at_rest(foo, ORIGINAL)
        brokers[3].denied.clear()
        zkadmin("resume", "--yes").expect(0)
    assert places(brokers)[FOO1_0, 3] == TWO


def test_a_killed_run_keeps_its_throttle_and_is_resumed(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    brokers[3].futures[FOO1_0] = (TWO, GB // 4)
    run.kill()
    assert foo.configs() == {"brokers/3": {DIR_RATE: "7000000"}}
    assert record_versions(foo) >= {2}
    zkadmin("verify", to_disk_two).expect(4, "broker 3 is moving it from /disk-1 to /disk-2")
    zkadmin("throttle", "9M", "--yes").expect(0)
    assert foo.configs() == {"brokers/3": {DIR_RATE: "9000000"}}
    zkadmin("resume", "--yes", "--ask-brokers", "no").expect(3, "paused", "log directories")
    assert foo.configs() == {"brokers/3": {DIR_RATE: "9000000"}}

    resumed, watch = zkadmin.start("resume", "--yes"), zkadmin.start("watch")
    resumed.wait_for("between disks: 0 of 1 done, 1 in flight, 250 MB of 1 GB")
    watch.wait_for("1 in flight")
    brokers[3].finish_disk_move(FOO1_0)
    resumed.wait().expect(0)
    watch.wait().expect(0, "1 of 1 partition done")
    assert brokers[3].requests.count(MOVE_DIRS) == 1
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.parametrize("command", [["cancel"], ["rollback", "--run", "last"]], ids=lambda words: words[0])
def test_a_move_is_never_stopped_but_ends_and_is_moved_back(zkadmin, foo, controller, brokers, command):
    before = places(brokers)
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}, FOO2_0: {3: TWO, 4: "any"}})
    run = start_moving(zkadmin, brokers, plan)
    assert list(brokers[3].futures) == [FOO1_0], "one is all that the broker can copy soon"

    undo = zkadmin.start(*command, "--yes")
    undo.wait_for("ending moves between disks")
    run.wait().expect(4, "taken over")
    assert list(brokers[3].futures) == [FOO1_0]
    with copying(brokers) as ended:
        undo.wait().expect(0)
    assert ended == [(FOO1_0, 3, TWO, "7000000"), (FOO1_0, 3, ONE, "7000000")]
    assert brokers[3].requests.count(MOVE_DIRS) == 2
    assert places(brokers) == before
    assert_at_rest(foo, ORIGINAL)


def test_a_cancel_without_the_brokers_leaves_the_throttle_to_the_next(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    run.signal(signal.SIGINT)
    run.wait().expect(4, "its throttle stays on")
    zkadmin("cancel", "--yes", "--ask-brokers", "no").expect(1, "cannot be followed: the brokers are not asked")
    assert foo.configs() == {"brokers/3": {DIR_RATE: "7000000"}}
    with copying(brokers) as ended:
        zkadmin("cancel", "--yes").expect(0)
    assert [path for _, _, path, _ in ended] == [TWO, ONE]
    assert_at_rest(foo, ORIGINAL)


def test_a_move_is_stopped_before_it_fills_a_disk(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    brokers[3].disks[TWO].other_bytes = brokers[3].disks[TWO].total - GB
    run.wait().expect(1, "nearly full", "until you restart broker 3")
    assert brokers[3].futures == {}
    assert_at_rest(foo, ORIGINAL)


def test_a_topic_that_is_deleted_ends_its_move(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    foo.delete_topic("foo1")
    brokers[3].futures.clear()
    run.wait().expect(1, "its topic was deleted")
    assert foo.configs() == {}


def test_a_rollback_names_a_disk_that_has_failed_since(zkadmin, foo, controller, brokers):
    with copying(brokers):
        zkadmin("execute", plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: TWO}}), *AT_ONCE).expect(0)
        brokers[4].disks[ONE].failed = True
        zkadmin("rollback", "--run", "last", *AT_ONCE).expect(1, "foo1-0: not put back on its disk", "has failed")
    assert [places(brokers)[FOO1_0, n] for n in (3, 4)] == [ONE, TWO]


@pytest.mark.soak
def test_a_stalled_move_is_named_and_cancel_gives_it_up(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    brokers[3].futures[FOO1_0] = (TWO, growing(10**6, limit=3 * 10**6))
    run.wait_for("foo1-0 on broker 3 is stuck: .* has not grown for 1m")
    assert brokers[3].futures
    zkadmin("cancel", "--yes").expect(1, "was stopped", "until you restart broker 3")
    assert brokers[3].futures == {}
    assert_at_rest(foo, ORIGINAL)


@pytest.mark.soak
def test_a_move_that_producers_outrun_is_named(zkadmin, foo, controller, brokers, to_disk_two):
    run = start_moving(zkadmin, brokers, to_disk_two)
    brokers[3].futures[FOO1_0] = (TWO, growing(7 * 10**6))
    brokers.produce(FOO1_0, 9 * 10**6)
    run.wait_for("foo1-0 on broker 3 is not catching up: .* `zkadmin throttle`")
    brokers[3].finish_disk_move(FOO1_0)
    run.wait().expect(0)


@both_eras
def test_rebalance_evens_brokers_and_disks_and_rollback_undoes_it(zkadmin, cluster, controller):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {p: [1 + p % 2] for p in range(36)})
    with ScriptedBrokers(cluster) as brokers, copying(brokers) as ended:
        brokers.sizes.update({("t", p): GB + p * GB // 10 for p in range(36)})
        before = places(brokers)
        options = ("--balance", "load", "--disks", "--throttle", "2G", *AT_ONCE)
        zkadmin("rebalance", *options).expect(0, "bytes per disk", "move between disks")
        held = Counter()
        for (partition, broker), path in places(brokers).items():
            held[broker, path] += brokers.sizes[partition]
        for n in (1, 2, 3):
            assert held[n, ONE] == pytest.approx((held[n, ONE] + held[n, TWO]) / 2, rel=0.02)
        assert {(broker, path) for _, broker, path, _ in ended} == {(1, TWO), (2, TWO)}
        run = latest_run(zkadmin)["id"]
        zkadmin("rebalance", *options).expect(0, "nothing to do", "no replica moves between disks")
        zkadmin("rollback", "--run", run, "--throttle", "2G", *AT_ONCE).expect(0)
        assert places(brokers) == before


def test_the_stand_in_takes_log_dirs(zkadmin, foo, controller, brokers):
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}, FOO1_1: {2: "any", 5: TWO}})

    def script(action, file, *words):
        common = ("--zookeeper", foo.address, "--bootstrap-server", f"127.0.0.1:{brokers[1].port}")
        return zkadmin(*common, action, "--reassignment-json-file", file, *words, program=REASSIGN)

    with untouched(foo):
        script("--execute", plan_with_dirs(zkadmin, {FOO1_0: {3: "/x"}}, "bad.json")).expect(1, "no log directory /x")
    assert script("--execute", plan, "--replica-alter-log-dirs-throttle", 5000).expect(0).out.splitlines()[-2:] == [
        "The replica-alter-dir throttle limit was set to 5000 B/s",
        "Successfully started reassignment of partitions.",
    ]
    controller.wait_until_idle()
    assert foo.config("brokers/3") == {DIR_RATE: "5000"}
    assert script("--verify", plan).expect(0).out.splitlines()[-2:] == [
        "Reassignment of replica foo1-0-3 is still in progress",
        "Reassignment of replica foo1-1-5 completed successfully",
    ]
    back = plan_with_dirs(zkadmin, {FOO1_0: {3: ONE, 4: "any"}}, "back.json")
    script("--execute", back).expect(1, "would stop retention")
    brokers[3].finish_disk_move(FOO1_0)
    script("--verify", plan).expect(0, "foo1-0-3 completed successfully", "Throttle was removed.")
    assert foo.configs() == {}
