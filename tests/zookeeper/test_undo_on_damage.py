"""`cancel`, `rollback` and `diff` on a cluster with a failed disk, a dead broker or an unreadable znode."""

import pytest

from support.brokers import Disk, ScriptedBrokers
from support.cluster import NEW, OLD, REQUEST, state_path
from support.runs import FOO1_0, FOO1_1, FOO2_0, ORIGINAL, TARGET, both_eras, only, start_held, untouched

pytestmark = pytest.mark.usefixtures("foo", "controller")

either_way_back = pytest.mark.parametrize("command", [("cancel", "--original"), ("rollback",)], ids=lambda c: c[0])


@pytest.fixture
def save(zkadmin):
    return lambda: zkadmin("snapshot", "-o", "before.json").expect(0)


@both_eras
@either_way_back
def test_nobody_is_in_sync_without_a_leader(zkadmin, foo, controller, save, command):
    foo.place(FOO1_0, [3])
    save()
    controller.hold()
    controller.submit({FOO1_0: [2]})
    foo.fail_disk(3, FOO1_0)
    assert (foo.state(FOO1_0)["leader"], foo.state(FOO1_0)["isr"]) == (-1, [3])
    with untouched(foo):
        for flags in ((), ("--allow-downtime",)):
            zkadmin(*command, "before.json", "--yes", "--max-wait", "9s", *flags).expect(1, "foo1-0", "no leader")


def test_a_cancel_does_not_sit_out_a_copy_that_has_a_leader_again(zkadmin, foo, controller):
    foo.place(FOO1_0, [3])
    controller.hold(FOO1_0)
    plan = zkadmin.plan({FOO1_0: [2], FOO1_1: [5, 6]})
    run = zkadmin.start("execute", plan, "--yes", "--throttle", "off", "--over", "0")
    run.wait_until(lambda: list(controller.moving) == [FOO1_0] and 6 in foo.state(FOO1_1)["isr"], "one copy to end")
    foo.fail_disk(3, FOO1_0)
    cancel = zkadmin.start("cancel", "--yes")
    cancel.wait_for("whether the request in flight is stuck")
    foo.repair_disk(3)
    cancel.wait().expect(1, "has a leader again", "another `zkadmin cancel`")
    zkadmin("cancel", "--yes").expect(0)
    assert (foo.replicas(FOO1_0), foo.replicas(FOO1_1)) == ([3], [2, 3])


@either_way_back
def test_going_below_the_minimum_isr_needs_allow_downtime(zkadmin, foo, controller, save, command):
    foo.set_min_isr("foo1", 2)
    save()
    controller.hold()
    controller.submit_through_api({FOO1_0: [5, 6], FOO1_1: [5, 6]})
    foo.kill_broker(4)
    foo.set_state(FOO1_0, isr=[3, 5])
    go_back = (*command, "before.json", "--yes", "--max-wait", "20s")
    zkadmin(*go_back, "--dry-run").expect(1, "foo1-0", "not everything would be undone")
    zkadmin(*go_back).expect(1, "foo1-0", "min.insync.replicas", "--allow-downtime")
    assert (list(controller.moving), foo.replicas(FOO1_1)) == ([FOO1_0], [2, 3])

    controller.allows_downtime = True
    assert "foo1-0" in zkadmin(*go_back, "--allow-downtime").expect(0, "acks=all").err
    assert foo.assignment() == ORIGINAL


@either_way_back
def test_an_unknown_minimum_isr_leaves_the_partition_that_depends_on_it(zkadmin, foo, controller, save, command):
    save()
    controller.hold()
    controller.submit_through_api({FOO1_0: [5, 6], FOO1_1: [5, 6]})
    foo.kill_broker(4)
    foo.set_state(FOO1_0, isr=[3, 5])
    go_back = (*command, "before.json", "--yes", "--max-wait", "20s")
    for options in (("--dry-run",), ()):
        zkadmin(*go_back, *options).expect(1, "foo1-0", "is not known", "--min-isr")
    assert (list(controller.moving), foo.replicas(FOO1_1)) == ([FOO1_0], [2, 3])
    zkadmin(*go_back, "--min-isr", 2).expect(1, "--allow-downtime")
    zkadmin(*go_back, "--min-isr", 1).expect(0)
    assert foo.assignment() == ORIGINAL


@either_way_back
@pytest.mark.parametrize(("original", "why"), [([3, 4], "min.insync.replicas is 2"), ([4], "only good copies")])
def test_an_original_that_has_crashed_does_not_count(zkadmin, foo, controller, save, command, original, why):
    foo.set_min_isr("foo1", len(original))
    foo.place(FOO1_0, original)
    with ScriptedBrokers(foo) as brokers:
        save()
        controller.hold()
        controller.submit_through_api({FOO1_0: [5, 6], FOO1_1: [5, 6]})
        foo.set_state(FOO1_0, isr=[*original, 5])
        brokers[4].crash()
        for options in (("--dry-run",), ()):
            zkadmin(*command, "before.json", "--yes", "--max-wait", "20s", *options).expect(1, "foo1-0", why)
    assert (list(controller.moving), foo.replicas(FOO1_1)) == ([FOO1_0], [2, 3])


@both_eras
def test_too_few_saved_replicas_hold_back_only_their_partition(zkadmin, foo, controller):
    foo.set_min_isr("foo1", 2)
    plan = zkadmin.plan({FOO1_0: [3], FOO1_1: [5, 6]})
    zkadmin("rollback", plan, "--yes").expect(1, "foo1-0", "--allow-downtime")
    assert foo.assignment() == ORIGINAL | {FOO1_1: [5, 6]}
    controller.allows_downtime = True
    zkadmin("rollback", plan, "--yes", "--allow-downtime").expect(0)
    assert foo.replicas(FOO1_0) == [3]


def test_a_leader_that_is_out_of_sync_does_not_hold_up_a_rollback(zkadmin, foo, save):
    save()
    foo.place(FOO1_1, [5, 6])
    foo.fail_disk(3, FOO1_0)
    zkadmin("rollback", "before.json", "--yes", "--max-wait", "9s").expect(1, "foo1-0", "broker 3", "not in sync")
    assert foo.assignment() == ORIGINAL


def test_a_partition_that_lists_a_broker_twice_is_left_out(zkadmin, foo, save):
    save()
    foo.place(FOO1_0, [3, 3])
    foo.place(FOO1_1, [5, 6])
    zkadmin("rollback", "before.json", "--yes").expect(1, "foo1-0", "broker 3 twice")
    assert foo.assignment() == ORIGINAL | {FOO1_0: [3, 3]}


def test_partitions_that_are_left_for_one_reason_share_a_warning(zkadmin, foo, save):
    foo.add_topic("many", {number: [4] for number in range(30)})
    save()
    foo.kill_broker(4)
    result = zkadmin("rollback", "before.json", "--yes", "--topics", "many", "--json").expect(1, "and 20 more")
    assert (result.err.count("warning:"), len(result.json["not_undone"])) == (1, 30)


def as_a_newer_controller_resumes_it(cluster, partition, union, target):
    """A controller of 2.4 or later takes all the replicas of an unmarked move for the originals."""
    path, number = f"/brokers/topics/{partition[0]}", str(partition[1])
    znode = cluster.get_json(path)
    znode["partitions"][number] = union
    removing = {number: [broker for broker in union if broker not in target]}
    cluster.put(path, znode | {"adding_replicas": {}, "removing_replicas": removing})


@pytest.mark.parametrize("era", [NEW])
def test_a_move_that_an_older_controller_began_needs_its_originals(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [5, 6]})
    with controller.acting():
        as_a_newer_controller_resumes_it(foo, FOO1_0, [5, 6, 3, 4], [5, 6])
        foo.elect_controller()
    zkadmin("snapshot", "-o", "during.json").expect(0)
    with untouched(foo):
        zkadmin("cancel", "--yes").expect(1, "foo1-0", "--original")
        zkadmin("rollback", "during.json", "--yes").expect(1, "foo1-0", "moving")
    zkadmin("cancel", "--yes", "--original", zkadmin.plan(ORIGINAL), "--max-wait", "30s").expect(0)
    assert foo.assignment() == ORIGINAL


def test_a_move_that_only_drops_a_replica_needs_no_originals(zkadmin, foo, controller):
    foo.place(FOO1_0, [3, 4, 5])
    foo.set_state(FOO1_0, isr=[3, 5])
    controller.submit({FOO1_0: [3, 4]})
    zkadmin("cancel", "--yes").expect(0)
    assert (foo.replicas(FOO1_0), controller.moving) == ([3, 4, 5], {})


def test_an_unreadable_topic_that_the_way_back_does_not_name_holds_nothing_back(zkadmin, foo, controller, save):
    save()
    foo.add_topic("junk", {0: [1]})
    foo.damage_topic("junk")
    foo.place(FOO1_0, [5, 6])
    assert zkadmin("diff", "before.json", "--json").expect(0, "/brokers/topics/junk").json["topics"] == []
    zkadmin("rollback", "before.json", "--yes").expect(0, "/brokers/topics/junk")
    save()
    controller.hold()
    controller.submit_through_api({FOO1_0: [3, 5]})
    zkadmin("cancel", "--yes", "--original", "before.json").expect(1, "/brokers/topics/junk")
    assert foo.assignment() == ORIGINAL
    zkadmin("rollback", "before.json", "--yes").expect(0)
    assert (foo.assignment(), foo.controller_epoch()) == (ORIGINAL, 1)


def test_an_unreadable_topic_is_not_taken_for_a_deleted_one(zkadmin, foo, save):
    save()
    foo.place(FOO1_0, [5, 6])
    foo.damage_topic("foo2")
    plan = zkadmin.plan(ORIGINAL)
    assert zkadmin("diff", "before.json", "--json").expect(0, "/brokers/topics/foo2").json["topics"] == []
    assert zkadmin("diff", plan, "--json").expect(0, "/brokers/topics/foo2").json["unknown"] == []
    for saved in ("before.json", plan):
        [left] = zkadmin("rollback", saved, "--yes", "--json").expect(1).json["not_undone"]
        assert "foo2" in left
        assert "cannot be read" in left
    assert foo.assignment() == only("foo1", ORIGINAL)
    zkadmin("rollback", "before.json", "--yes", "--topics", "foo1").expect(0)


def test_an_unreadable_config_is_not_taken_for_an_empty_one(zkadmin, foo, save):
    foo.set_config("topics/foo2", {"flush.ms": "5000"})
    save()
    foo.place(FOO1_0, [5, 6])
    foo.put("/config/topics/foo2", '{"config":7}')
    assert zkadmin("diff", "before.json", "--json").expect(0, "/config/topics/foo2").json["configs"] == []
    zkadmin("rollback", "before.json", "--yes").expect(1, "topics/foo2", "cannot be read")
    assert (foo.assignment(), foo.get("/config/topics/foo2")) == (ORIGINAL, b'{"config":7}')
    zkadmin("rollback", "before.json", "--yes", "--no-configs").expect(0)


def test_an_unreadable_state_holds_back_only_its_partition(zkadmin, foo, save):
    save()
    for partition in (FOO1_0, FOO2_0):
        foo.place(partition, TARGET[partition])
    foo.put(state_path(FOO2_0), "{")
    zkadmin("rollback", "before.json", "--yes").expect(1, "foo2-0", "state cannot be read")
    assert foo.assignment() == ORIGINAL | {FOO2_0: TARGET[FOO2_0]}


@both_eras
@either_way_back
@pytest.mark.parametrize("damaged", ["foo2", "foo1"], ids=["unrelated", "moving"])
def test_the_controller_is_not_deposed_beside_an_unreadable_topic(zkadmin, foo, controller, save, command, damaged):
    foo.add_topic("bar", {0: [1]})
    save()
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5], ("bar", 0): [2]})).kill()
    path = f"/brokers/topics/{damaged}"
    good = foo.get(path)
    foo.damage_topic(damaged)
    with untouched(foo):
        for flag in ("--yes", "--dry-run"):
            zkadmin(*command, "before.json", flag, "--max-wait", "9s").expect(1, path, "deleteall")
    foo.put(path, good)
    zkadmin(*command, "before.json", "--yes").expect(0)
    assert (foo.replicas(FOO1_0), foo.exists(REQUEST)) == ([3, 4], None)


@pytest.mark.parametrize("era", [OLD])
def test_a_topic_without_an_id_is_seen_to_be_recreated_by_all(zkadmin, foo, save):
    save()
    foo.delete_topic("foo2")
    foo.add_topic("foo2", {0: [6, 5], 1: [6, 5], 2: [6, 5]}, {"flush.ms": "1"})
    diff = zkadmin("diff", "before.json", "--json").expect(0).json
    assert ([topic["change"] for topic in diff["topics"]], diff["moves"], diff["configs"]) == (["recreated"], [], [])
    assert "foo2 (recreated)" in zkadmin("check", "--baseline", "before.json").out
    zkadmin("rollback", "before.json", "--yes").expect(1, "foo2", "created again")


def test_a_replica_in_sync_stays_while_the_minimum_isr_cannot_be_read(zkadmin, foo, controller):
    controller.hold()
    controller.submit_through_api({FOO1_0: [5, 6], FOO1_1: [5, 6]})
    foo.set_state(FOO1_0, isr=[3, 5])
    foo.put("/config/topics/foo1", "{")
    zkadmin("cancel", "--yes").expect(1, "foo1-0", "cannot be read", "--allow-downtime")
    assert (list(controller.moving), foo.replicas(FOO1_1)) == ([FOO1_0], [2, 3])


def test_a_copy_that_does_not_fit_holds_back_only_its_partition(zkadmin, foo, save):
    save()
    foo.place(FOO1_0, [3, 5])
    foo.place(FOO1_1, [2, 5])
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes |= {FOO1_0: 600 * 10**6, FOO1_1: 10**6}
        brokers[4].disks = {"/disk-1": Disk(total=200 * 10**6)}
        for options in (("--dry-run",), ()):
            zkadmin("rollback", "before.json", "--yes", *options).expect(1, "foo1-0: not rolled back", "broker 4")
    assert foo.assignment() == ORIGINAL | {FOO1_0: [3, 5]}


def test_a_failed_disk_holds_back_only_the_partition_that_would_wait_for_it(zkadmin, foo, save):
    save()
    foo.place(FOO1_0, [5, 4])
    foo.place(FOO1_1, [2, 5])
    with ScriptedBrokers(foo) as brokers:
        brokers[4].disks["/disk-1"].failed = True
        foo.fail_disk(4, FOO1_0)
        zkadmin("rollback", "before.json", "--yes", "--max-wait", "15s").expect(1, "foo1-0", "disk of broker 4")
    assert foo.assignment() == ORIGINAL | {FOO1_0: [5, 4]}


def test_a_partition_that_has_arrived_does_not_wait_for_an_original_that_is_behind(zkadmin, foo, controller):
    foo.place(FOO1_0, [3, 4, 1])
    controller.hold(FOO1_1)
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [5, 4, 1], FOO1_1: [2, 5]}), "--yes")
    run.wait_until(lambda: list(controller.moving) == [FOO1_1] and 5 in foo.state(FOO1_0)["isr"], "one arrival")
    run.kill()
    foo.fail_disk(4, FOO1_0)
    zkadmin("cancel", "--yes", "--max-wait", "15s").expect(1, "foo1-0", "broker 4 is back in sync")
    assert (foo.replicas(FOO1_1), foo.get(REQUEST)) == (ORIGINAL[FOO1_1], None)
