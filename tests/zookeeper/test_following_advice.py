"""Whoever follows the remedies of `check`, in the order printed, loses no message that had survived."""

import re
from types import SimpleNamespace

import pytest

from rig import LOOPBACK, wait_until
from support import damage, kraft_damage
from support.brokers import Disk, ScriptedBrokers
from support.cluster import NEW, OLD, state_path
from support.damage import EVEN, OVERDUE, T0
from support.following import Operator
from support.messages import BEHIND, Logs
from support.remedies import NO_SKEW

FRAIL = ("frail", 0)
REVIVING = ("offline-partition", "failed-log-dir", "missing-broker", "stuck-deletion")  # give it a leader by themselves
CASES = []


def case(*findings, options=(), era=NEW):
    """Each finding is followed with all that is printed around it, and also alone, as after --skip."""

    def register(prepare):
        for finding in findings:
            for alone in (True, False) if finding == findings[0] else (True,):
                name = f"{finding}: {prepare.__name__}, {era}, {'alone' if alone else 'in order'}"
                CASES.append(pytest.param(era, finding, prepare, (*options, *NO_SKEW), alone, id=name))
        return prepare

    return register


def leave_broker_3_alone_in_sync(s, partitions=1):
    s.cluster.add_topic("frail", {number: [3, 1, 2] for number in range(partitions)})
    for number in range(partitions):
        s.cluster.set_state(("frail", number), isr=[3])
        s.held[("frail", number), 1] = BEHIND - 10


@case("offline-partition", "failed-log-dir", era=OLD)
@case("failed-log-dir", "offline-partition")
@case("failed-log-dir", "offline-partition", options=["--kraft"])
def last_in_sync_loses_its_disk(s):
    leave_broker_3_alone_in_sync(s)
    s.brokers[3].placed[FRAIL] = "/disk-2"
    s.brokers[3].disks["/disk-2"].failed = True
    s.cluster.fail_disk(3, "frail")


@case("missing-broker", "offline-partition", "under-replicated")
@case("missing-broker", options=["--kraft"])
def last_in_sync_is_lost(s):
    leave_broker_3_alone_in_sync(s)
    s.cluster.kill_broker(3)


@case("missing-broker", "under-min-isr")
def and_no_other_broker_can_replace_it(s):
    s.cluster.add_topic("everywhere", {0: [1, 2, 3, 4]}, {"min.insync.replicas": "4"})
    last_in_sync_is_lost(s)


@case("missing-broker", "offline-partition")
def and_the_best_survivor_is_down(s):
    and_no_other_broker_can_replace_it(s)
    s.cluster.kill_broker(2)
    s.intact.add(2)


@case("missing-broker")
def and_more_partitions_wait_than_a_command_names(s):
    s.cluster.add_topic("everywhere", {0: [1, 2, 3, 4]})
    leave_broker_3_alone_in_sync(s, 25)
    s.cluster.kill_broker(3)


@case("no-controller")
def and_all_brokers_are_down(s):
    last_in_sync_is_lost(s)
    for broker in (1, 2, 4):
        s.cluster.kill_broker(broker)
        s.intact.add(broker)


@case("stuck-deletion", options=OVERDUE)
def and_a_deletion_waits_for_it(s):
    s.cluster.add_topic("old", {0: [3]})
    s.cluster.begin_deleting("old")
    last_in_sync_is_lost(s)


@case("stuck-reassignment")
def and_a_move_waits_for_it(s):
    last_in_sync_is_lost(s)
    s.controller.submit({T0: [1, 3]})


@case("stray-replica")
def strays_are_the_last_copies(s):
    s.cluster.add_topic("single", {0: [3], 1: [1]})
    s.cluster.fail_disk(3, "single")
    s.held |= {(("single", 0), 4): BEHIND, (("single", 1), 2): BEHIND, (("single", 1), 1): 5, (("lost", 0), 1): BEHIND}


@case("missing-broker")
def a_drain_would_move_onto_the_last_copy(s):
    s.cluster.add_topic("restored", {0: [1, 2, 3]})
    s.cluster.kill_broker(3)
    s.held |= {(("restored", 0), 1): 5, (("restored", 0), 2): 5, (("restored", 0), 4): BEHIND}


@case("lost-znode", options=["--baseline", "old.json"])
def znodes_are_lost_and_the_snapshot_has_a_shorter_retention(s):
    s.cluster.set_config("topics/t", {"retention.ms": "1000"})
    s.zkadmin("snapshot", "-o", "old.json").expect(0)
    s.cluster.delete("/config/topics")


@case("config-changes-ignored")
def the_folder_of_notices_is_newer_than_the_brokers(s):
    s.cluster.delete("/config/changes")
    s.cluster.put("/config/changes")


@case("access-drift", options=["--baseline", "old.json"])
def a_quota_was_cut(s):
    s.cluster.set_config("clients/batch", {"producer_byte_rate": "1000000"})
    s.zkadmin("snapshot", "-o", "old.json").expect(0)
    s.cluster.set_config("clients/batch", {"producer_byte_rate": "1"})


@case("stray-replica")
def a_stray_is_an_old_copy(s):
    s.held[T0, 4] = BEHIND


@case("offline-partition")
@case("no-partition-state", options=["--kraft"])
def a_state_is_lost_and_the_first_replica_is_empty(s):
    with s.controller.acting():
        s.controller.rereads_states = False
    s.cluster.delete(state_path(T0))
    s.cluster.elect_controller()
    s.held[T0, 1] = 0


@case("unreadable-znode")
def a_state_is_malformed_and_the_saved_leader_has_fallen_behind(s):
    s.cluster.set_state(T0, leader=2, isr=[2])
    s.served[state_path(T0)] = s.cluster.get(state_path(T0))
    for broker in s.brokers:
        broker.stop_hearing(for_good=True)
    s.cluster.put(state_path(T0), "{")
    s.held[T0, 1] = 10


@case("config-mismatch")
def one_broker_has_kept_the_messages(s):
    s.cluster.set_config("topics/t", {"retention.ms": "-1"})
    s.cluster.add_topic("archive", {0: [4]})
    for broker in (1, 2, 3):
        s.brokers[broker].settings["log.retention.ms"] = "1000"


@case("config-mismatch")
def a_dynamic_retention_has_kept_the_messages(s):
    one_broker_has_kept_the_messages(s)
    s.brokers[4].settings["log.retention.ms"] = "1000"
    s.cluster.set_config("brokers/4", {"log.retention.ms": "-1"})


@case("stale-metadata", options=OVERDUE)
def a_broker_has_not_heard_of_a_lost_disk(s):
    s.brokers[1].stop_hearing()
    last_in_sync_loses_its_disk(s)


@case("huge-offsets-log", "oversized-replica", options=OVERDUE)
def one_broker_cleans_no_log(s):
    s.cluster.add_topic("__consumer_offsets", {0: [1, 2, 3]}, {"cleanup.policy": "compact"})
    s.uncleaned = {("__consumer_offsets", 0): 1, T0: 1}


@case("shared-address")
def two_brokers_register_one_address(s):
    s.cluster.set_endpoints(4, f"PLAINTEXT://{LOOPBACK}:{s.brokers[2].port}")


@case("disk-full")
def other_files_fill_a_disk(s):
    s.brokers[3].disks["/disk-2"] = Disk(10**11, 96 * 10**9)


@case("silent-broker")
def last_in_sync_has_just_crashed(s):
    leave_broker_3_alone_in_sync(s)
    s.brokers[3].crash()


@case("no-answer", options=["--ask-brokers", "yes"])
def a_broker_denies_the_questions(s):
    s.brokers[2].denied = {"cluster"}


@case("load-unknown", options=["--balance", "load", "--over", "0"])
def no_sizes_are_told(s):
    a_broker_denies_the_questions(s)


@case("load-skew", options=["--balance", "load", "--over", "0"])
def one_broker_holds_most_bytes(s):
    s.cluster.add_topic("big", {number: [1] for number in range(8)})
    s.held |= {(("big", number), 1): 10**7 for number in range(8)}


@case("migration-under-way", options=["--kraft"])
def a_kraft_controller_is_in_charge(s):
    damage.migrated(s)
    kraft_damage.migration(77)(s)


def beside_a_lost_disk(prepare):
    def both(s):
        last_in_sync_loses_its_disk(s)
        return prepare(s)

    return both


def add_remaining(finding, prepare, options, era=NEW):
    if finding not in {each.values[1] for each in CASES}:
        CASES.append(pytest.param(era, finding, prepare, options, False, id=finding))


for each in damage.SCENES:
    add_remaining(each.finding, beside_a_lost_disk(each.prepare), each.options, each.era)
for each in kraft_damage.SCENES:
    add_remaining(each[0], each[-1], ("--kraft",))


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", EVEN)
    with ScriptedBrokers(cluster) as brokers:
        for broker in brokers:
            broker.settings |= kraft_damage.READY
        yield brokers


@pytest.mark.parametrize(("era", "finding", "prepare", "options", "alone"), CASES)
def test_no_surviving_message_is_lost(zkadmin, cluster, brokers, controller, finding, prepare, options, alone):
    def printed():
        findings = zkadmin("check", "--json", *options).json["findings"]
        return findings if finding in [each["id"] for each in findings] else None

    controller.rereads_states = True
    snapshot = {state_path(T0): cluster.get(state_path(T0))}
    s = SimpleNamespace(zkadmin=zkadmin, cluster=cluster, brokers=brokers, controller=controller)
    s.held, s.intact, s.served, s.undo, s.uncleaned = {}, set(), {}, [], {}
    by_hand = prepare(s)
    for broker in cluster.brokers - {each.id for each in brokers}:
        brokers.add(broker)
    with cluster.lock:
        logs = Logs(cluster, brokers, intact=s.intact, held=s.held)
    logs.apply_retention()
    deleting = cluster.children("/admin/delete_topics")
    survived = {partition: count for partition, count in logs.surviving().items() if partition[0] not in deleting}
    assert any(survived.values())
    for partition, broker in s.uncleaned.items():  # old versions of the same messages
        brokers[broker].sizes[partition] = 10**11

    operator = Operator(zkadmin, cluster, brokers, logs, snapshot=snapshot, served=s.served, by_hand=by_hand)
    for each in wait_until(printed, finding, 15, 0.5):
        if each["id"] == finding or not alone:
            operator.follow(each)
    for undo in s.undo:
        undo()
    for broker in s.intact:  # whose logs are cut when they return
        operator.bring_back(broker)

    left = logs.surviving()
    assert {p: (count, left.get(p, 0)) for p, count in survived.items() if left.get(p, 0) < count} == {}
    if FRAIL in survived and finding not in ("no-controller", "silent-broker") and (not alone or finding in REVIVING):
        assert logs.held(FRAIL, cluster.state(FRAIL)["leader"]) == BEHIND


def test_every_finding_has_a_case(zkadmin, brokers):
    checks = [("--balance", "load", "--over", "0"), ("--kraft",)]
    metrics = "".join(zkadmin("check", "--prometheus", *options).out for options in checks)
    assert set(re.findall(r'\bid="([^"]+)"', metrics)) == {each.values[1] for each in CASES}


def test_an_empty_replica_that_was_last_in_sync_erases_the_others(cluster, brokers):
    """The model must be able to lose messages, or the tests above would prove nothing."""
    last_in_sync_is_lost(SimpleNamespace(cluster=cluster, held={}))
    logs = Logs(cluster, brokers)
    assert logs.surviving()[FRAIL] == BEHIND
    cluster.revive_broker(3)
    assert logs.surviving()[FRAIL] == 0
