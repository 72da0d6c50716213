"""Whether a plan fits the disks: one limit for every command, and no disk that is not known counts as empty."""

import pytest

from support import ROOT
from support.brokers import LOG_DIRS, MOVE_DIRS, Disk, ScriptedBrokers
from support.cluster import NEW, OLD
from support.disks import ONE, TWO, copying, places, plan_with_dirs
from support.runs import FOO1_0, FOO1_1, FOO2_0, ORIGINAL, assert_at_rest, untouched

MB, GB = 10**6, 10**9
NO_RATES = ("--over", "0")
UNCHECKED = "disk space is not checked"
TO_5 = {FOO1_0: [3, 5]}
old_kafka = pytest.mark.parametrize("era", [OLD])
new_kafka = pytest.mark.parametrize("era", [NEW])


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


def dry_run(zkadmin, moves, *options):
    return zkadmin("execute", zkadmin.plan(moves), "--dry-run", *NO_RATES, *options)


def test_full_is_the_same_for_each_command(zkadmin, foo, controller, brokers):
    brokers.sizes[FOO1_0] = 40 * GB
    brokers[5].disks = {ONE: Disk(100 * GB, 57 * GB)}
    plan = zkadmin.plan(TO_5)
    with untouched(foo):
        for command in (["execute", plan, "--dry-run"], ["execute", plan, "--yes", "--max-wait", "2s"], ["diff", plan]):
            zkadmin(*command, *NO_RATES).expect(1, "past 95% of the capacity of 100 GB", "broker 5 (97 GB)")
    brokers[5].disks[ONE].other_bytes = 55 * GB
    zkadmin("execute", plan, "--yes", *NO_RATES).expect(0, "95% of 100 GB")
    assert_at_rest(foo, ORIGINAL | TO_5)


@old_kafka
def test_a_stated_capacity_has_that_limit_too(zkadmin, brokers):
    brokers.sizes[FOO1_0] = 97 * GB
    dry_run(zkadmin, TO_5, "--capacity", "100G").expect(1, "past 95% of the capacity of 100 GB")
    dry_run(zkadmin, TO_5, "--capacity", "103G").expect(0)


def test_a_move_between_disks_has_that_limit_too(zkadmin, brokers):
    brokers.sizes[FOO1_0] = 40 * GB
    brokers[3].disks[TWO] = Disk(100 * GB, 57 * GB)
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}})
    zkadmin("execute", plan, "--dry-run").expect(1, "would get 40 GB more, and has room for 38 GB")


def test_two_replicas_cannot_swap_disks_that_are_too_full(zkadmin, brokers):
    brokers.sizes |= {FOO1_0: 60 * GB, FOO2_0: 60 * GB}
    brokers[3].disks = {ONE: Disk(100 * GB), TWO: Disk(101 * GB)}
    brokers[3].placed[FOO2_0] = TWO
    plan = plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}, FOO2_0: {3: ONE, 4: "any"}})
    for phase in ((), ("--phase", "data")):
        zkadmin("execute", plan, "--dry-run", *phase).expect(1, "would get 60 GB more")


def test_copies_that_wait_for_each_other_are_refused(zkadmin, brokers):
    brokers.sizes |= {FOO1_0: 4 * GB, ("foo1", 2): 4 * GB}
    brokers[1].disks, brokers[4].disks = {ONE: Disk(6 * GB)}, {ONE: Disk(6 * GB)}
    dry_run(zkadmin, {FOO1_0: [3, 1], ("foo1", 2): [4, 2]}).expect(1, "while both old and new replicas exist")


def test_a_run_finishes_where_old_replicas_make_room(zkadmin, foo, controller, brokers):
    brokers.sizes |= {FOO1_0: 4 * GB, ("foo1", 2): 4 * GB}
    brokers[1].disks = {ONE: Disk(6 * GB)}
    moves = {FOO1_0: [3, 1], ("foo1", 2): [5, 2]}
    dry_run(zkadmin, moves, "--phase", "data").expect(1, "broker 1 (8 GB)", "--phase data")
    zkadmin("execute", zkadmin.plan(moves), "--yes", "--throttle", "off").expect(0)
    assert_at_rest(foo, ORIGINAL | moves)


def test_the_dry_run_of_a_resume_knows_that_the_disk_has_filled(zkadmin, foo, controller, brokers):
    brokers.sizes |= {FOO1_1: 5 * GB, FOO1_0: 4 * GB}
    controller.hold()
    plan = zkadmin.plan(TO_5 | {FOO1_1: [2, 6]})
    zkadmin("execute", plan, "--yes", "--batch", 1, "--throttle", "off", "--max-wait", "1s").expect(4)
    zkadmin("resume", "--dry-run").expect(0)
    brokers[5].disks = {ONE: Disk(10 * GB, 6 * GB)}
    zkadmin("resume", "--dry-run").expect(4, "broker 5 would be over 95% full")


def test_in_the_drop_in_nothing_waits_for_room(zkadmin, foo, brokers):
    brokers.sizes |= {FOO1_0: 4 * GB, ("foo1", 2): 4 * GB}
    brokers[1].disks = {ONE: Disk(6 * GB)}
    plan = zkadmin.plan({FOO1_0: [3, 1], ("foo1", 2): [5, 2]})
    options = ("--zookeeper", foo.address, "--reassignment-json-file", plan, "--execute")
    with untouched(foo):
        zkadmin(*options, program=ROOT / "compat" / "kafka-reassign-partitions.sh").expect(1, "broker 1 (8 GB)")


@pytest.mark.parametrize(("other_files", "gets"), [(70, 1), (78, 0)])
def test_a_plan_by_load_leaves_the_room_that_other_files_take(zkadmin, foo, controller, brokers, other_files, gets):
    """One more replica would take the disk past 85%, where `check` warns and the next plan would relieve it."""
    brokers.sizes |= dict.fromkeys(ORIGINAL, 10 * GB)
    for broker in brokers:
        broker.disks = {ONE: Disk(100 * GB, other_files * GB if broker.id == 5 else 0)}
    zkadmin("rebalance", "--balance", "load", "--yes", "--throttle", "off", "--max-wait", "10s", *NO_RATES).expect(0)
    assert sum(5 in replicas for replicas in foo.assignment().values()) == gets


@old_kafka
def test_the_ticket_and_a_move_between_disks_say_what_is_not_checked(zkadmin, brokers):
    brokers.sizes[FOO1_0] = GB
    zkadmin("diff", zkadmin.plan(TO_5), "--markdown", *NO_RATES).expect(0, UNCHECKED)
    zkadmin("execute", plan_with_dirs(zkadmin, {FOO1_0: {3: TWO, 4: "any"}}), "--dry-run").expect(0, UNCHECKED)


def test_replicas_must_fit_single_disks(zkadmin, brokers):
    brokers.sizes[FOO1_0] = 40 * GB
    brokers[5].disks = {ONE: Disk(100 * GB, 70 * GB), TWO: Disk(110 * GB, 80 * GB)}
    dry_run(zkadmin, TO_5).expect(1, "foo1-0 (40 GB)", "would be over 95% full")


def test_a_slow_target_is_judged_like_a_quick_one(zkadmin, foo, brokers):
    brokers.sizes[FOO1_0] = 600 * MB
    brokers[5].disks = {ONE: Disk(200 * MB)}
    brokers[5].delay = 0.8
    dry_run(zkadmin, TO_5).expect(1, "broker 5 (600 MB)")


def test_a_target_that_does_not_tell_its_disks_is_not_empty(zkadmin, brokers):
    brokers.sizes[FOO1_0] = 600 * MB
    brokers[5].garble[LOG_DIRS] = lambda answer: answer[:9]
    dry_run(zkadmin, TO_5).expect(3, "broker 5 does not tell its log directories", "--capacity unlimited")
    dry_run(zkadmin, TO_5, "--capacity", "unlimited").expect(0)
    dry_run(zkadmin, {FOO1_0: [3, 6]}).expect(0)


@old_kafka
def test_a_broker_that_would_outgrow_the_others_needs_a_capacity(zkadmin, foo, brokers):
    brokers.sizes |= {FOO1_0: 20 * GB, ("foo1", 2): 3 * GB}
    moves = TO_5 | {("foo1", 2): [1, 5]}
    with untouched(foo):
        zkadmin("execute", zkadmin.plan(moves), "--yes", *NO_RATES).expect(3, "broker 5 (23 GB)", "20 GB", "--capacity")
    dry_run(zkadmin, moves, "--capacity", "20G").expect(1)
    assert UNCHECKED not in dry_run(zkadmin, moves, "--capacity", "30G").expect(0).text
    dry_run(zkadmin, moves, "--capacity", "unlimited").expect(0, UNCHECKED)
    dry_run(zkadmin, moves, "--capacity", "5:unlimited,1G").expect(0)


@old_kafka
@pytest.mark.parametrize(("fullest", "more"), [(20 * GB, 2 * GB), (2 * GB, GB)], ids=["a-tenth", "a-gigabyte"])
def test_a_little_more_than_the_fullest_needs_none(zkadmin, brokers, fullest, more):
    brokers.sizes |= {FOO1_0: fullest, ("foo1", 2): more}
    result = dry_run(zkadmin, TO_5 | {("foo1", 2): [1, 5]}).expect(0, f"{UNCHECKED} on broker 5")
    assert "warning" not in result.err


@old_kafka
def test_going_back_needs_no_capacity(zkadmin, foo, brokers):
    brokers.sizes |= {FOO1_0: 20 * GB, FOO2_0: 20 * GB}
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.place(FOO1_0, [5, 6])
    zkadmin("rollback", "before.json", "--dry-run", *NO_RATES).expect(0, UNCHECKED)


def test_with_zookeeper_alone_the_preview_says_so(zkadmin, foo):
    everything_to_5 = {partition: [replicas[0], 5] for partition, replicas in ORIGINAL.items()}
    dry_run(zkadmin, everything_to_5).expect(0, UNCHECKED)
    zkadmin("rebalance", "--dry-run", "--capacity", "unlimited").expect(0, UNCHECKED)
    assert UNCHECKED not in dry_run(zkadmin, {FOO1_0: [4, 3]}).expect(0).text


def test_where_a_login_would_tell_the_sizes_replicas_are_counted(zkadmin, brokers):
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    everything_to_5 = {partition: [replicas[0], 5] for partition, replicas in ORIGINAL.items()}
    dry_run(zkadmin, everything_to_5).expect(3, "broker 5 (6 replicas)", "--command-config")
    dry_run(zkadmin, everything_to_5, "--capacity", "unlimited").expect(0)
    dry_run(zkadmin, everything_to_5, "--command-config", login).expect(0)
    zkadmin("rebalance", "--dry-run").expect(0, UNCHECKED)


@pytest.mark.parametrize("grows", ["the copy", "another replica", "nothing"])
def test_what_producers_add_during_the_copy_counts(zkadmin, foo, brokers, grows):
    foo.place(FOO1_1, [2, 5])
    brokers.sizes |= {FOO1_0: 60 * MB, FOO1_1: MB}
    brokers[5].disks = {ONE: Disk(100 * MB)}
    brokers.produce(FOO1_1 if grows == "another replica" else FOO1_0, 1.5 * MB, retention=grows == "nothing")
    result = zkadmin("execute", zkadmin.plan(TO_5), "--dry-run", "--throttle", "4M")
    result.expect(0) if grows == "nothing" else result.expect(1, "producers add", "--throttle")


def lopsided_disks(brokers):
    """Kafka picks the second, which has fewer partitions."""
    brokers.sizes[FOO1_0] = 40 * MB
    brokers[5].disks = {ONE: Disk(100 * MB, MB), TWO: Disk(101 * MB, 72 * MB)}
    brokers[5].sizes["stray", 0] = 1


def test_without_the_alter_acl_the_disk_that_kafka_picks_is_judged(zkadmin, foo, controller, brokers):
    lopsided_disks(brokers)
    dry_run(zkadmin, TO_5).expect(0)
    assert (brokers[5].placed, brokers[5].futures) == ({}, {})
    brokers[5].denied.add("alter")
    with untouched(foo):
        zkadmin("execute", zkadmin.plan(TO_5), "--yes", *NO_RATES).expect(1, TWO, "Alter")
    brokers[5].placed["stray", 0] = TWO
    zkadmin("execute", zkadmin.plan(TO_5), "--yes", *NO_RATES).expect(0)


def test_a_dry_run_tries_the_acl_only_if_it_matters(zkadmin, brokers):
    brokers.sizes[FOO1_0] = GB
    dry_run(zkadmin, TO_5).expect(0)
    assert MOVE_DIRS not in brokers[5].requests


def test_a_run_that_loses_the_alter_acl_holds_the_copy(zkadmin, foo, controller, brokers):
    lopsided_disks(brokers)
    brokers.sizes[FOO1_1] = 50 * MB
    controller.hold()
    run = zkadmin.start("execute", zkadmin.plan(TO_5 | {FOO1_1: [2, 6]}), "--yes", "--batch", 1, *NO_RATES)
    run.wait_until(lambda: controller.moving, "the first batch")
    brokers[5].denied.add("alter")
    controller.release()
    run.wait_for(f"holds its copy, because the disk of {TWO} on broker 5 .*Alter")
    assert foo.replicas(FOO1_0) == ORIGINAL[FOO1_0]


def test_the_leader_phase_moves_nothing_between_disks(zkadmin, foo, controller, brokers):
    brokers.sizes[FOO1_0] = 4 * GB
    plan = plan_with_dirs(zkadmin, {FOO1_0: {4: "any", 3: TWO}})
    with copying(brokers) as ended:
        assert "are asked to move" not in zkadmin("execute", plan, "--dry-run", "--phase", "leaders").expect(1).text
        zkadmin("execute", plan, "--yes", "--phase", "leaders").expect(1, "moves between disks are left")
        assert (ended, foo.leaders()[FOO1_0]) == ([], 4)
        zkadmin("resume", "--yes").expect(0)
    assert places(brokers)[FOO1_0, 3] == TWO


def test_describe_sees_a_move_between_disks_of_another_tool(zkadmin, brokers):
    brokers[3].futures[FOO1_0] = (TWO, 0)
    result = zkadmin("describe", *NO_RATES).expect(0, f"1 move between disks: foo1-0 on broker 3 to {TWO}")
    assert "no moves in flight" not in result.text
    moves = zkadmin("describe", "--json", *NO_RATES).expect(0).json["disk_moves"]
    assert moves == [{"topic": "foo1", "partition": 0, "broker": 3, "from": ONE, "to": TWO}]
