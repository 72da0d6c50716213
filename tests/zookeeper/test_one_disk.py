"""A full disk, `--disks-of` and `--drain ID:DIR`. tests/kafka/test_one_disk.py has real brokers."""

import json
from collections import Counter

import pytest

from support.brokers import FETCH, RELEASES, Disk, ScriptedBrokers
from support.disks import ONE, TWO, copying, places
from support.runs import latest_run, untouched

GB, THREE = 10**9, "/disk-3"
NOW = ("--yes", "--over", "0")
DRAIN = ("--drain", f"2:{ONE}")
ASSIGNMENT = {p: [p % 3 + 1, (p + 1) % 3 + 1] for p in range(12)}


@pytest.fixture
def brokers(cluster):
    """Each of the three has 8 replicas of 10 GB. Broker 2 has them all on its first disk, and the others on both."""
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", ASSIGNMENT)
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes.update(dict.fromkeys(cluster.assignment(), 10 * GB))
        for n in (1, 3):
            brokers[n].placed |= {("t", p): TWO for p in range(6)}
        yield brokers


def add_broker_4(brokers):
    brokers.cluster.add_brokers([4])
    brokers.add(4)


def plan(zkadmin, *options, code=0):
    """The result, {(broker, directory): replicas that the plan names for it}, and the replicas that change brokers."""
    result = zkadmin("plan", "--over", "0", "-o", "plan.json", *options).expect(code)
    rows = json.loads((zkadmin.directory / "plan.json").read_text())["partitions"]
    named = Counter(
        (n, path)
        for row in rows
        for n, path in zip(row["replicas"], row.get("log_dirs", []), strict=False)
        if path != "any"
    )
    gone = Counter(n for row in rows for n in ASSIGNMENT[row["partition"]] if n not in row["replicas"])
    return result, named, gone


def on_disk(brokers, n, path):
    return [name for (name, broker), where in places(brokers).items() if (broker, where) == (n, path)]


FULL = {"replicas": Disk(86 * GB), "other files": Disk(1000 * GB, 810 * GB)}


@pytest.mark.parametrize("filled_by", FULL)
def test_a_full_disk_is_relieved_within_its_broker_before_any_copy(zkadmin, cluster, controller, brokers, filled_by):
    add_broker_4(brokers)
    brokers[2].disks = {ONE: FULL[filled_by], TWO: Disk(FULL[filled_by].total)}
    rebalance = ("rebalance", "--disks", *NOW, "--throttle", "off", "--batch", 4)
    zkadmin(*rebalance, "--dry-run").expect(0, "first, to relieve a full disk")
    controller.hold()
    with copying(brokers):
        run = zkadmin.start(*rebalance)
        run.wait_for(r"copying \d+ partition")
        disk = brokers[2].disks[ONE]
        assert len(on_disk(brokers, 2, ONE)) * 10 * GB + disk.other_bytes <= max(0.8 * disk.total, disk.other_bytes)
        controller.release()
        run.wait().expect(0, f"{ONE} of broker 2 is relieved first")


def test_a_full_disk_has_the_first_claim_on_max_bytes(zkadmin, brokers):
    add_broker_4(brokers)
    brokers[2].disks[ONE] = Disk(86 * GB)
    _, named, gone = plan(zkadmin, "--disks", "--balance", "load", "--max-bytes", "20G")
    assert (named, gone) == ({(2, TWO): 2}, {})


def test_copies_off_a_full_disk_go_first(zkadmin, cluster, controller, brokers):
    add_broker_4(brokers)
    brokers[3].disks, brokers[3].placed = {ONE: Disk(90 * GB)}, {}
    brokers.sizes["t", 0] = 20 * GB
    moves = zkadmin.plan({("t", 0): [1, 4], ("t", 1): [2, 4]})
    text = zkadmin("execute", moves, *NOW, "--batch", 1, "--dry-run").expect(0).text
    assert text.index("copying 1 partition: t-1") < text.index("copying 1 partition: t-0")


def test_check_names_the_smallest_cure(zkadmin, cluster, controller, brokers):
    brokers[2].disks[ONE] = Disk(1000 * GB, 810 * GB)
    zkadmin("check").expect(1, "`zkadmin rebalance --disks-of 2")
    before = cluster.assignment()
    with copying(brokers) as ended:
        zkadmin("rebalance", "--disks-of", 2, *NOW, "--throttle", "off").expect(0)
    assert ({n for _, n, _, _ in ended}, cluster.assignment()) == ({2}, before)
    zkadmin("check").expect(0)
    brokers[2].disks[TWO] = Disk(90 * GB)
    brokers[2].disks[ONE] = Disk(1000 * GB, 840 * GB)
    zkadmin("check").expect(1, "`zkadmin rebalance --balance load --disks")


def test_disks_of_needs_only_its_own_brokers(zkadmin, cluster, brokers):
    brokers[1].placed.clear()
    assert plan(zkadmin, "--disks-of", 2)[1:] == ({(2, TWO): 4}, {})
    assert plan(zkadmin, "--disks-of", 2, "--max-bytes", "25G")[1] == {(2, TWO): 2}
    brokers[3].denied = {"cluster"}
    assert plan(zkadmin, "--disks-of", "1,2")[1] == {(1, TWO): 4, (2, TWO): 4}
    zkadmin("plan", "--disks-of", 3).expect(3, "broker 3 does not tell")
    zkadmin("plan", "--disks-of", 9).expect(1, "broker 9, which is not registered")
    brokers[1].disks = {ONE: Disk()}
    zkadmin("rebalance", "--disks-of", 1, *NOW).expect(0, "only one log directory", "nothing to do")


def test_brokers_that_empties_one_says_so_first(zkadmin, brokers):
    first = plan(zkadmin, "--disks", "--brokers", "1,2")[0].err.splitlines()[0]
    assert "empties broker 3" in first
    assert "--disks-of 1,2" in first
    assert "empties" not in plan(zkadmin, "--brokers", "1,2", "--partitions", "t-1")[0].err


def test_one_file_system_is_assumed_aloud(zkadmin, brokers):
    brokers[2].disks = {ONE: Disk(500 * GB, 100 * GB), TWO: Disk(500 * GB, 180 * GB)}
    assert "count as one file system" in plan(zkadmin, "--disks-of", 2)[0].err
    brokers[2].placed |= {("t", 0): TWO, ("t", 1): TWO}
    brokers[2].disks = {ONE: Disk(500 * GB), TWO: Disk(500 * GB, 40 * GB)}
    assert "file system" not in plan(zkadmin, "--disks-of", 2)[0].err


@pytest.mark.parametrize(
    ("change", "options", "within", "gone"),
    [
        ({}, (), {TWO: 8}, 0),
        ({"disks": {ONE: Disk(), TWO: Disk(), THREE: Disk(10**12 + 1)}}, (), {TWO: 4, THREE: 4}, 0),
        ({"disks": {ONE: Disk(), TWO: Disk(100 * GB, 55 * GB)}}, (), {TWO: 3}, 5),
        ({"disks": {ONE: Disk(), TWO: Disk(100 * GB, 55 * GB)}}, ("--balance", "load"), {TWO: 3}, 5),
        ({"disks": {ONE: Disk()}}, (), {}, 8),
        ({"disks": {ONE: Disk(), TWO: Disk(), THREE: Disk(failed=True)}}, (), {}, 8),
        ({"release": "1.0"}, (), {}, 8),
        ({"release": "2.8"}, (), {TWO: 8}, 0),
        ({"release": "2.8"}, ("--capacity", "2:120G"), {TWO: 5}, 3),
        ({}, ("--partitions", "t-0,t-2"), {TWO: 1}, 0),
    ],
)
def test_a_drained_disk_goes_to_the_other_disks_and_else_to_other_brokers(
    zkadmin, brokers, monkeypatch, change, options, within, gone
):
    monkeypatch.setitem(RELEASES, "1.0", RELEASES["1.1"] | {FETCH: 6})
    vars(brokers[2]).update(change)
    _, named, left = plan(zkadmin, *DRAIN, *options)
    assert named == {(2, path): count for path, count in within.items()}
    assert left == Counter({2: gone})


def test_a_drain_that_cannot_be_planned_says_why(zkadmin, cluster, brokers):
    assert plan(zkadmin, "--drain", "2://./disk-1/")[1] == {(2, TWO): 8}
    with untouched(cluster):
        zkadmin("rebalance", "--drain", "2:disk-1", *NOW).expect(1, "no log directory disk-1, only /disk-1, /disk-2")
        zkadmin("rebalance", *DRAIN, *NOW, "--ask-brokers", "no").expect(2, "--ask-brokers no")
        brokers[2].release = "2.8"
        brokers[2].placed["t", 0] = TWO
        zkadmin("rebalance", *DRAIN, *NOW).expect(3, "its size is not known", "--capacity 2:SIZE")
        brokers[2].denied = {"cluster"}
        zkadmin("rebalance", *DRAIN, *NOW).expect(3, "broker 2 does not tell")
    cluster.kill_broker(2)
    zkadmin("rebalance", *DRAIN, *NOW).expect(1, "--drain 2 moves all")


def test_a_drain_is_planned_from_files_unless_they_lack_a_replica(zkadmin, cluster, brokers):
    zkadmin("sizes", "-o", "sizes.json", "--over", "0").expect(0)
    zkadmin("snapshot", "-o", "snapshot.json").expect(0)
    files = ("--snapshot", "snapshot.json", "--sizes", "sizes.json")
    zkadmin("plan", *DRAIN, *files[:2]).expect(2, "--sizes")
    assert plan(zkadmin, *DRAIN, *files)[1] == {(2, TWO): 8}
    cluster.add_topic("new", {0: [2]})
    zkadmin("snapshot", "-o", "later.json").expect(0)
    zkadmin("plan", *DRAIN, "--snapshot", "later.json", *files[2:]).expect(2, "on which disk broker 2 has new-0")


def test_no_new_replica_lands_on_the_drained_disk(zkadmin, brokers):
    brokers.sizes["t", 2] = 0
    _, named, gone = plan(zkadmin, "--drain", f"3,2:{ONE}")
    assert (named, gone) == ({(2, TWO): 12}, {3: 8})


def test_a_replica_that_lags_elsewhere_holds_up_only_what_it_should_lead(zkadmin, cluster, controller, brokers):
    cluster.kill_broker(1)
    result, named, _ = plan(zkadmin, *DRAIN, code=1)
    assert named == {(2, TWO): 4}
    assert "4 partitions left out because" in result.err


def test_a_drain_is_resumed_judged_and_undone(zkadmin, cluster, controller, brokers):
    brokers[2].disks[TWO] = Disk(100 * GB, 55 * GB)
    before = places(brokers)
    run = zkadmin.start("rebalance", *DRAIN, *NOW, "--throttle", "off")
    run.wait_until(lambda: brokers[2].futures, "a move between disks")
    run.kill()
    zkadmin("runs", "last").expect(0, f"2:{ONE}")
    cluster.add_topic("late", {0: [2]})
    with copying(brokers):
        zkadmin("resume", "--yes").expect(1, f"{ONE} of broker 2 still holds 1 replica (late-0)")
        cluster.delete_topic("late")
        brokers[2].sizes["gone", 0] = GB
        zkadmin("resume", "--yes").expect(1, "1 stray replica (gone-0)")
        del brokers[2].sizes["gone", 0]
        zkadmin("resume", "--yes", "--ask-brokers", "no").expect(3, "not known whether")
        zkadmin("resume", "--yes").expect(0, f"{ONE} of broker 2 is empty")
        assert on_disk(brokers, 2, ONE) == []
        zkadmin("rollback", "--run", latest_run(zkadmin)["id"], *NOW, "--throttle", "off").expect(0)
    assert places(brokers) == before


def test_a_failed_disk_is_drained_to_other_brokers(zkadmin, cluster, controller, brokers):
    brokers[2].placed |= {("t", 0): TWO, ("t", 1): TWO}
    brokers[2].disks[TWO].failed = True
    cluster.fail_disk(2, ("t", 0), ("t", 1))
    zkadmin("rebalance", "--drain", f"2:{TWO}", *NOW).expect(0, f"no replica is on the failed {TWO}")
    assert [p for (_, p), replicas in cluster.assignment().items() if set(replicas) != set(ASSIGNMENT[p])] == [0, 1]


def test_no_broker_in_reach_is_not_taken_for_an_empty_disk(zkadmin, brokers):
    for broker in brokers:
        broker.crash()
    zkadmin("rebalance", *DRAIN, *NOW).expect(3, "broker 2 does not tell")
    zkadmin("rebalance", "--disks-of", 2, *NOW).expect(3, "broker 2 does not tell")


def test_a_new_replica_needs_room_for_its_leaders_log_only(zkadmin, brokers):
    brokers[2].sizes["t", 0] = 500 * GB  # a follower that has not compacted it
    brokers[3].disks = {ONE: Disk(200 * GB)}
    brokers[3].placed.clear()
    zkadmin("execute", zkadmin.plan({("t", 0): [1, 3]}), *NOW, "--dry-run").expect(0)
    brokers[1].sizes["t", 0] = 500 * GB
    zkadmin("execute", "plan.json", *NOW, "--dry-run").expect(1, "broker 3")


def test_the_tables_of_disks_fit_a_terminal(zkadmin, brokers):
    first, second = "/var/lib/kafka/data/disk-01", "/var/lib/kafka/data/disk-02"
    brokers[2].disks = {first: Disk(86 * GB), second: Disk()}
    plan(zkadmin, "--drain", f"2:{first}")
    rows = [line.split() for line in zkadmin("diff", "plan.json", terminal=80).expect(0).text.splitlines()]
    assert ["t-0", "2", ".../disk-01", ".../disk-02", "10", "GB"] in rows
    assert ["2", first, "80", "GB", "93%", "0", "B", "0%"] in rows


def test_a_drain_whose_disk_other_replicas_would_fill_is_not_begun(zkadmin, cluster, brokers):
    brokers[2].disks[TWO] = Disk(100 * GB)
    assert f"{TWO} of broker 2" in zkadmin("plan", "--drain", f"3,2:{ONE}", "--over", 0).expect(1).err
    with untouched(cluster):
        zkadmin("rebalance", "--drain", f"3,2:{ONE}", *NOW).expect(1, "broker 2")


def test_a_large_replica_leaves_a_full_disk_though_the_other_passes_its_share(zkadmin, brokers):
    brokers[2].disks = {ONE: Disk(1000 * GB, 800 * GB), TWO: Disk(), THREE: Disk(10**12 + 1)}
    brokers[2].sizes["t", 0] = 100 * GB
    assert "97% full before, 80% after" in plan(zkadmin, "--disks-of", 2)[0].err


def test_the_preview_puts_new_replicas_where_the_run_does(zkadmin, controller, brokers):
    add_broker_4(brokers)
    brokers[4].disks = {ONE: Disk(110 * GB), TWO: Disk(100 * GB)}
    brokers.sizes["t", 2] = 80 * GB
    rows = [{"topic": "t", "partition": p, "replicas": [*ASSIGNMENT[p], 4]} for p in range(3)]
    rows[0]["log_dirs"] = [ONE, "any", "any"]
    (zkadmin.directory / "plan.json").write_text(json.dumps({"version": 1, "partitions": rows}))
    disks = zkadmin("diff", "plan.json", "--json").json["disks"]["log_dirs"]
    with copying(brokers):
        zkadmin("execute", "plan.json", *NOW, "--throttle", "off").expect(0)
    held = {path: sum(brokers.sizes[name] for name in on_disk(brokers, 4, path)) for path in (ONE, TWO)}
    assert {disk["path"]: disk["bytes_after"] for disk in disks if disk["broker"] == 4} == held
