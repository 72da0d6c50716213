"""A broker that `rebalance` drained or demoted stays so, for everyone, until it is released."""

import json
import re
import signal
from collections import Counter

import pytest
from kazoo.security import make_acl

from support import ROOT
from support.cluster import round_robin
from support.program import parse_reassignment
from support.remedies import fixes_in, paste, remedies
from support.runs import latest_run, start_held, untouched
from support.snapshots import wipe

RECORD = "/zkadmin/maintenance"
SAMPLES = sorted(ROOT.glob("tests/samples/maintenance-v*.json"))


@pytest.fixture(autouse=True)
def four_brokers(cluster, controller):
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("a", round_robin(4, 2, [1, 2, 3, 4]))
    cluster.add_topic("b", round_robin(4, 2, [1, 2, 3, 4]))


@pytest.fixture
def rebalance(zkadmin):
    return lambda *words: zkadmin("rebalance", *words, "--yes", "--throttle", "off")


@pytest.fixture
def remembered(zkadmin):
    return lambda *words: {
        (row["broker"], row["state"]) for row in zkadmin("check", "--json", *words).json["maintenance"]
    }


def replicas_on(cluster):
    return Counter(broker for replicas in cluster.assignment().values() for broker in replicas)


def planned(zkadmin, *words):
    return parse_reassignment(zkadmin("plan", *words).expect(0).out)


def test_a_drain_holds_until_it_is_released(zkadmin, cluster, rebalance, remembered):
    with untouched(cluster):
        rebalance("--drain", 4, "--dry-run").expect(0, "broker 4 would be remembered as drained")
    rebalance("--drain", 4, "--reason", "CHG-7").expect(0, "will be remembered as drained", "broker 4 is empty")
    for command in ("describe", "plan", "check"):
        zkadmin(command).expect(0, "broker 4 is drained until `rebalance --release 4`", "CHG-7")
    rebalance().expect(0, "broker 4 is drained")
    assert replicas_on(cluster)[4] == 0
    with untouched(cluster):
        rebalance("--drain", 4).expect(0, "nothing to do")
        rebalance("--brokers", "1-4").expect(1, "--brokers names broker 4", "--release 4")
        rebalance("--replace", "3:4").expect(1, "--replace names broker 4", "--release 4")
        rebalance("--rf", 4).expect(1, "--release 4")
        rebalance("--drain", 4, "--release", 4).expect(2, "one role")
        rebalance("--release", 2).expect(0, "broker 2 is neither drained nor demoted")
    rebalance("--release", 4).expect(0, "broker 4 will be released")
    assert (replicas_on(cluster)[4], remembered()) == (4, set())

    zkadmin("rollback", "--run", "last", "--yes").expect(0, "will be remembered as drained")
    assert (replicas_on(cluster)[4], remembered()) == (0, {(4, "drained")})


def test_a_demoted_broker_gets_replicas_and_no_leader(zkadmin, cluster, rebalance, remembered):
    rebalance("--demote", 3).expect(0, "will be remembered as demoted")
    zkadmin("check").expect(0, "broker 3 is demoted until `rebalance --release 3 --leaders-only`")
    assert all(replicas[0] != 3 for replicas in planned(zkadmin, "--leaders-only").values())
    cluster.add_topic("c", {number: [1, 2] for number in range(8)})
    rebalance().expect(0)
    assert replicas_on(cluster) == dict.fromkeys([1, 2, 3, 4], 8)
    assert 3 not in cluster.leaders().values()
    rebalance("--release", 3, "--leaders-only").expect(0)
    assert (Counter(cluster.leaders().values())[3], remembered()) == (4, set())


@pytest.mark.parametrize(("demoted", "crowded"), [([3], [1]), ([2, 4], [1, 3])])
def test_no_partition_is_left_with_demoted_brokers_alone(zkadmin, cluster, rebalance, demoted, crowded):
    rebalance("--demote", ",".join(map(str, demoted))).expect(0)
    cluster.add_brokers([5])
    cluster.add_topic("c", dict.fromkeys(range(12), crowded))
    for goal in ([], ["--drain", 1]):
        moves = planned(zkadmin, *goal).values()
        assert moves
        assert [replicas for replicas in moves if replicas[0] in demoted] == []


def test_elect_leaves_a_demoted_broker_out(zkadmin, cluster, rebalance):
    rebalance("--demote", 4).expect(0)
    cluster.add_topic("new", {0: [4, 1]})
    cluster.set_state(("new", 0), leader=1)
    with untouched(cluster):
        zkadmin("elect", "--yes").expect(0, "whose preferred leader is demoted", "new-0", "nothing else to elect")


@pytest.mark.parametrize(
    ("goal", "finding", "new"), [("--drain", "drained-in-use", [1, 4]), ("--demote", "demoted-leader", [4, 1])]
)
@pytest.mark.parametrize("cure", [0, 1])
def test_a_new_topic_on_such_a_broker_is_noticed(zkadmin, cluster, rebalance, remembered, goal, finding, new, cure):
    rebalance(goal, 4).expect(0)
    cluster.add_topic("new", {0: new})
    paste(zkadmin, fixes_in(remedies(zkadmin)[finding])[cure]).expect(0)
    assert set(remedies(zkadmin)) <= {"leader-skew"}  # --demote moves no other leaders
    assert len(remembered()) == 1 - cure


def test_a_paused_rollback_that_is_given_again_is_finished(zkadmin, cluster, controller, rebalance, remembered):
    before = cluster.assignment()
    rebalance("--drain", 4).expect(0)
    controller.hold()
    zkadmin("rollback", "--run", "last", "--yes", "--max-wait", "1s").expect(4)
    controller.release()
    zkadmin("rollback", "--run", "last", "--yes").expect(0, "has begun to undo")
    assert (cluster.assignment(), remembered()) == (before, set())


def test_only_the_rollback_of_the_first_drain_releases(zkadmin, cluster, rebalance, remembered):
    before = cluster.assignment()
    rebalance("--drain", 4).expect(0)
    first = latest_run(zkadmin)["id"]
    cluster.add_topic("new", {0: [1, 4]})
    rebalance("--drain", 4).expect(0)
    zkadmin("rollback", "--run", "last", "--yes").expect(0, "a replica on the drained broker 4")
    zkadmin("rollback", "--run", first, "--topics", "a", "--yes").expect(0)
    assert remembered() == {(4, "drained")}
    with untouched(cluster):
        zkadmin("rollback", "--run", first, "--dry-run").expect(0, "broker 4 would be released")
    zkadmin("rollback", "--run", first, "--yes").expect(0, "broker 4 will be released")
    assert (cluster.assignment(), remembered()) == (before | {("new", 0): [1, 4]}, set())


def test_it_holds_through_a_crash_and_a_cancel(zkadmin, cluster, controller, remembered):
    run = start_held(zkadmin, controller, "rebalance", "--drain", 4, "--throttle", "off")
    run.signal(signal.SIGKILL)
    run.wait()
    assert remembered() == {(4, "drained")}
    assert "drained-in-use" not in remedies(zkadmin)
    zkadmin("cancel", "--yes").expect(0, "broker 4 stays remembered as drained")
    assert "drained-in-use" in remedies(zkadmin)
    zkadmin("rollback", "--run", "last", "--yes").expect(0, "broker 4 is now released")
    assert remembered() == set()


def test_what_counts_as_drained(zkadmin, cluster, rebalance, remembered):
    cluster.add_brokers([5, 6])
    rebalance("--drain", 4, "--topics", "a").expect(0, "broker 4 will not be remembered")
    rebalance("--drain", 44).expect(0, "is that the right id")
    rebalance("--brokers", "1,2,3,5", "--topics", "a").expect(0)
    assert remembered() == set()
    rebalance("--drain", 4, "--topics", "b").expect(0, "broker 4 is empty")
    rebalance("--brokers", "1,2,3,5").expect(0)
    assert remembered() >= {(4, "drained")}
    rebalance("--replace", "3:4", "--release", 4).expect(0)
    rebalance("--brokers", "1,2,4").expect(0)
    assert remembered() - {(6, "drained")} == {(3, "drained"), (5, "drained")}


def test_with_nothing_to_move_and_a_broker_that_goes_and_returns(zkadmin, cluster, rebalance, remembered):
    cluster.add_brokers([5])
    with untouched(cluster):
        rebalance("--drain", 5, "--dry-run").expect(0, "would be remembered")
        zkadmin("rebalance", "--drain", 5).expect(2, "--yes")
    rebalance("--drain", 5).expect(0, "broker 5 is now remembered as drained", "broker 5 is empty")
    cluster.kill_broker(5)
    assert "drained" not in zkadmin("check").expect(0).text + zkadmin("plan").expect(0).text
    zkadmin("describe").expect(0, "broker 5 is drained, and not registered")
    cluster.revive_broker(5)
    rebalance().expect(0, "nothing to do", "--release 5")
    rebalance("--release", 5, "--leaders-only").expect(0, "broker 5 is now released")
    assert remembered() == set()


def test_a_plan_file_carries_nothing(zkadmin, cluster, rebalance, remembered):
    zkadmin("plan", "--drain", 4, "-o", "drain.json").expect(0, "does not make zkadmin remember", "rebalance --drain 4")
    zkadmin("execute", "drain.json", "--yes").expect(0)
    assert remembered() == set()
    rebalance("--drain", 4).expect(0, "nothing to do")
    zkadmin("plan", "--release", 4, "-o", "back.json").expect(0, "does not make zkadmin remember broker 4 as released")
    zkadmin("execute", "back.json", "--yes").expect(0, "a replica on the drained broker 4", "--release 4")
    assert remembered() == {(4, "drained")}
    rebalance("--release", 4).expect(0, "nothing to do", "is now released")


def test_the_drop_in_proposes_nothing_against_it(zkadmin, cluster, rebalance):
    rebalance("--drain", 4, "--demote", 3).expect(0)
    (zkadmin.directory / "topics.json").write_text(json.dumps({"topics": [{"topic": "a"}, {"topic": "b"}]}))
    words = ("--generate", "--topics-to-move-json-file", "topics.json", "--broker-list", "1,2,3,4")
    result = zkadmin("--zookeeper", cluster.address, *words, program=ROOT / "compat/kafka-reassign-partitions.sh")
    result.expect(0, "broker 4 is drained", "broker 3 is demoted")
    proposal = parse_reassignment(result.out.splitlines()[-1]).values()
    assert len(proposal) == 8
    assert [replicas for replicas in proposal if 4 in replicas or replicas[0] == 3] == []


def test_a_remedy_that_needs_the_drained_broker_releases_it(zkadmin, cluster, rebalance):
    rebalance("--drain", 4).expect(0)
    rebalance("--rf", 3).expect(0)
    cluster.kill_broker(3)
    (command,) = fixes_in(remedies(zkadmin)["missing-broker"])
    paste(zkadmin, command).expect(0, "broker 3 is empty")


def test_snapshots_carry_it(zkadmin, cluster, controller, rebalance, remembered):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    rebalance("--drain", 4).expect(0)
    zkadmin("snapshot", "-o", "after.json").expect(0)
    offline = {"env": {"ZKADMIN_ZOOKEEPER": ""}}
    assert parse_reassignment(zkadmin("plan", "--snapshot", "after.json", **offline).expect(0, "is drained").out) == {}
    zkadmin("rollback", "before.json", "--yes").expect(0, "broker 4 will be released")
    assert remembered() == set()
    zkadmin("rollback", "after.json", "--yes").expect(0)
    assert remembered() == {(4, "drained")}
    controller.stop()
    wipe(cluster)
    zkadmin("restore", "after.json", "--allow-data-loss", "--yes").expect(0)
    assert [(row["broker"], row["released_by"]) for row in cluster.get_json(RECORD)["brokers"]] == [(4, None)]


def test_a_plan_is_dropped_if_someone_drains_during_the_question(zkadmin, cluster, rebalance):
    cluster.add_brokers([5])
    asking = zkadmin.start("rebalance", terminal=True)
    asking.wait_for(r"Move \d+ partitions")
    rebalance("--drain", 5).expect(0)
    with untouched(cluster):
        asking.type("y\n")
        asking.wait().expect(4, "meanwhile")


def test_it_is_written_with_the_run_and_survives_a_lost_answer(zkadmin, cluster, proxy, rebalance, remembered):
    cluster.add_brokers([5])
    proxy.after(lambda write: write.does("create", RECORD), cut=True)
    rebalance("--drain", 5, "--zookeeper", proxy.address).expect(0)
    rebalance("--demote", 3, "--zookeeper", proxy.address).expect(0)
    (write,) = [write for write in proxy.writes if write.applied and write.does("set", RECORD)]
    assert write.does("create", "/zkadmin/run")
    assert [op.version for op in write.operations if op.path.endswith(RECORD)] == [0]
    assert remembered() == {(3, "demoted"), (5, "drained")}


def test_it_has_the_acl_of_admin(cluster, rebalance):
    acl = [make_acl("world", "anyone", read=True), make_acl("ip", "127.0.0.1", all=True)]
    cluster.zk.set_acls("/admin", acl)
    cluster.add_brokers([5])
    rebalance("--drain", 5).expect(0, "is now remembered")
    assert cluster.zk.get_acls(RECORD)[0] == acl


def test_each_version_has_a_sample_that_opens(zkadmin, cluster, remembered):
    header = (ROOT / "zkadmin/format/znodes/maintenance_record.h").read_text()
    assert len(SAMPLES) == int(re.search(r"MAINTENANCE_RECORD_VERSION = (\d+)", header)[1])
    for sample in SAMPLES:
        cluster.put(RECORD, json.loads(sample.read_text()))
        assert remembered() == {(3, "demoted"), (4, "drained")}


@pytest.mark.parametrize(("record", "cause"), [({"version": 99, "brokers": []}, "newer zkadmin"), (b"{", "damaged")])
def test_a_record_that_cannot_be_used_stops_plans_but_no_way_back(zkadmin, cluster, rebalance, record, cause):
    rebalance("--drain", 4).expect(0)
    cluster.put(RECORD, record)
    with untouched(cluster):
        rebalance().expect(1, RECORD, cause)
    assert list(remedies(zkadmin)) == ["unreadable-znode"]
    zkadmin("describe").expect(0, RECORD)
    zkadmin("rollback", "--run", "last", "--yes").expect(0, RECORD)
    assert replicas_on(cluster)[4] == 4
