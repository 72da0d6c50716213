"""`restore` with inventories of log directories that are made by hand."""

import fcntl
import json
import shutil
from pathlib import Path

import pytest
from kazoo.security import make_acl

from support.brokers import ScriptedBrokers
from support.cluster import OLD, REQUEST, state_path
from support.log_dirs import DAY, HOUR, MINUTE, Batch, Host, now_ms, set_time, take_inventories
from support.runs import both_eras, untouched
from support.snapshots import stop_brokers, wipe

EPOCH_MARGIN, PRODUCER_MARGIN = 100_000, 1_000_000_000
T0, T1 = ("t", 0), ("t", 1)
OTHER_ID = "b3RoZXJvdGhlcm90aGVyb3"
STRAY_ID = "c3RyYXlzdHJheXN0cmF5cw"
HELD = {"retention.ms": "-1", "retention.bytes": "-1"}
UNCLEAN = "unclean.leader.election.enable"
SAMPLE = Path(__file__).parents[1] / "samples" / "inventory-v1.json"
old_era = pytest.mark.parametrize("era", [OLD])


class Disaster:
    """Brokers 1 to 4. A test adds topics, calls `snapshot`, writes the logs, and then calls `strike`."""

    def __init__(self, zkadmin, cluster):
        self.zkadmin, self.cluster = zkadmin, cluster
        cluster.add_brokers(range(1, 5))
        on_disk = None if cluster.era == OLD else cluster.id
        self.hosts = {n: Host(zkadmin.directory, n, on_disk) for n in range(1, 5)}
        self.ids = {}
        self.began = now_ms() - 10 * MINUTE

    def snapshot(self, topics=None, *options):
        for topic, replicas in (topics or {}).items():
            self.cluster.add_topic(topic, dict(enumerate(replicas)))
        for topic in self.cluster.children("/brokers/topics"):
            self.ids[topic] = self.cluster.get_json(f"/brokers/topics/{topic}").get("topic_id")
        self.zkadmin("snapshot", "-o", "saved.json", *options).expect(0)

    def batches(self, count, epoch=0):
        """Of ten messages, a second apart."""
        return [Batch(10, epoch, self.began + 1000 * n) for n in range(count)]

    def log(self, name, brokers, *segments, **options):
        options.setdefault("topic_id", self.ids.get(name.rsplit("-", 1)[0]))
        return [self.hosts[n].log(name, *(segments or [self.batches(5)]), **options) for n in brokers]

    def strike(self, **options):
        wipe(self.cluster)
        take_inventories(self.zkadmin, self.hosts.values(), **options)

    def restore(self, *options):
        return self.zkadmin("restore", "saved.json", "--inventory", "inventories", "--yes", *options)

    def rebuild(self, *options):
        return self.zkadmin("restore", "--inventory", "inventories", "--brokers", "1-4", "--yes", *options)

    def placed(self, partition):
        state = self.cluster.state(partition)
        assert state["leader"] in state["isr"]
        return self.cluster.replicas(partition), sorted(state["isr"])

    def start_brokers(self):
        self.cluster.add_brokers(range(1, 5))


@pytest.fixture
def d(zkadmin, cluster):
    return Disaster(zkadmin, cluster)


@pytest.fixture
def plain(d):
    """Nothing has changed since the snapshot."""
    d.snapshot({"t": [[1, 2], [3, 4]]})
    d.log("t-0", [1, 2])
    d.log("t-1", [3, 4])


@both_eras
def test_placement_isr_epochs_and_topics_follow_the_disks(d, cluster):
    d.snapshot({"t": [[1, 2], [4, 3]], "gone": [[1, 2]]})
    d.log("t-0", [2, 3], d.batches(5, epoch=7))
    d.log("t-1", [3], d.batches(5))
    d.log("t-1", [4], d.batches(2))
    d.log("t-2", [1, 4])
    d.log("new-0", [2, 4], topic_id=d.ids["t"] and OTHER_ID)
    d.strike()
    d.restore().expect(0, "brokers 1,2,3,4", "moved: t-0", "added partitions: t-2", "snapshot: new", "restored: gone")

    assert (d.placed(T0), d.placed(T1)) == (([3, 2], [2, 3]), ([4, 3], [3]))
    assert (d.placed(("t", 2))[1], d.placed(("new", 0))[1]) == ([1, 4], [2, 4])
    assert cluster.state(T0)["leader_epoch"] == 7 + EPOCH_MARGIN
    assert cluster.children("/brokers/topics") == cluster.children("/config/topics") == ["new", "t"]
    assert cluster.get_json("/brokers/topics/t").get("topic_id") == d.ids["t"]
    assert cluster.configs() == {"topics/new": HELD}
    with untouched(cluster):
        d.restore().expect(0, "nothing to restore")


@both_eras
def test_the_disks_alone_rebuild_a_cluster(zkadmin, d, cluster):
    for partition, brokers in enumerate([[1, 2], [2, 3], [3, 4], [1, 4]]):
        d.log(f"t-{partition}", brokers, [Batch(10, 4, d.began, producer=3 * PRODUCER_MARGIN + 5)])
    d.log("__consumer_offsets-0", [1, 2, 3])
    d.log("table-0", [4])
    d.hosts[4].checkpoint({"table-0": 20}, "cleaner-offset-checkpoint")
    d.strike()
    with untouched(cluster):
        zkadmin("restore", "--inventory", "inventories", "--yes").expect(2, "--brokers")
        zkadmin("restore", "--inventory", "inventories", "--yes", "--brokers", "1-3").expect(2, "broker 4")
        zkadmin("restore", "--inventory", "inventories", "--yes", "--brokers", "1-5").expect(3, "broker 5")
    d.rebuild().expect(0, "disks alone", "No source has the configs")

    assert [d.placed(("t", p))[1] for p in range(4)] == [[1, 2], [2, 3], [3, 4], [1, 4]]
    assert (cluster.get_json("/cluster/id") or {}).get("id") == (None if cluster.era == OLD else cluster.id)
    assert int(cluster.get_json("/latest_producer_id_block")["block_end"]) > 4 * PRODUCER_MARGIN
    assert cluster.config("topics/t") == HELD
    assert cluster.config("topics/__consumer_offsets")["cleanup.policy"] == "compact"
    with untouched(cluster):
        d.rebuild().expect(0, "nothing to restore")
    d.start_brokers()
    zkadmin("restore", "--end-hold", "--allow-data-loss", "--yes").expect(0)
    assert (cluster.config("topics/t"), cluster.config("topics/table")) == ({}, {"cleanup.policy": "compact"})


def test_generated_broker_ids_are_not_given_out_again(zkadmin, cluster):
    wipe(cluster)
    take_inventories(zkadmin, [Host(zkadmin.directory, 1250)])
    zkadmin("restore", "--inventory", "inventories", "--brokers", 1250, "--yes").expect(0)
    assert cluster.exists("/brokers/seqid").version > 250


# Which log leads


def test_a_longer_log_of_an_older_epoch_is_not_in_sync(d):
    d.snapshot({"t": [[1, 2]]})
    d.log("t-0", [1], d.batches(9, epoch=1))
    d.log("t-0", [2], [*d.batches(5, epoch=1), Batch(10, 2, d.began + MINUTE)])
    d.strike()
    d.restore().expect(0)
    assert d.placed(T0) == ([1, 2], [2])


@old_era
def test_before_0_11_a_crashed_leaders_tail_does_not_win_and_no_unclean_election_can_happen(d, cluster):
    d.snapshot({"t": [[1, 2], [3, 4]]})
    d.log("t-0", [1], d.batches(9), message_format=1)
    d.log("t-0", [2], [*d.batches(5), Batch(10, 0, d.began + MINUTE)], message_format=1)
    d.log("t-1", [3], d.batches(3), message_format=1)
    d.log("t-1", [4], d.batches(4), message_format=1)
    d.strike()
    d.restore().expect(0, "could be elected: t")
    assert (d.placed(T0), d.placed(T1)) == (([1, 2], [2]), ([3, 4], [4]))
    assert cluster.config("topics/t") == {UNCLEAN: "false"}


def test_a_last_batch_that_a_power_cut_left_as_zeros_does_not_lead(d):
    d.snapshot({"t": [[1, 2]]})
    segment = next(d.log("t-0", [1, 2])[0].glob("*.log"))
    segment.write_bytes(segment.read_bytes()[:-100] + bytes(100))
    d.strike()
    d.restore().expect(0)
    assert d.placed(T0) == ([1, 2], [2])


def test_a_log_that_retention_has_emptied_keeps_its_offset(d):
    d.snapshot({"t": [[1, 2]]})
    d.log("t-0", [1], d.batches(2, epoch=3))
    d.log("t-0", [2], [], start=500)
    d.strike()
    d.restore().expect(0)
    assert d.placed(T0) == ([1, 2], [2])


# Strays


@pytest.mark.parametrize("route", ["restore", "rebuild"])
def test_strays_and_half_made_copies_do_not_swell_a_topic(d, route):
    d.snapshot({"left": [[1, 2]], "half": [[1, 2]], "most": [[1, 2], [1, 2], [1, 2]]})
    d.log("left-0", [1, 2, 3])
    d.hosts[1].checkpoint({"half-0": 50, "most-0": 50, "most-1": 50, "most-2": 50})
    d.log("half-0", [1, 2])
    d.log("half-0", [4], d.batches(1), written=d.began + MINUTE)
    for partition in range(3):
        d.log(f"most-{partition}", [1, 2])
    d.log("most-1", [3], d.batches(2))
    d.strike()
    report = getattr(d, route)("--json").expect(0).json
    assert report["strays"] == ["half-0 on broker 4", "left-0 on broker 1", "most-1 on broker 3"]
    assert [sorted(d.placed(p)[0]) for p in (("left", 0), ("half", 0), ("most", 1))] == [[2, 3], [1, 2], [1, 2]]


@pytest.mark.parametrize("route", ["restore", "rebuild"])
def test_a_broker_that_was_down_stays_a_replica(d, route):
    d.snapshot({"t": [[1, 2, 3]]})
    d.log("t-0", [1, 2])
    d.log("t-0", [3], d.batches(2))
    d.hosts[1].checkpoint({"t-0": 50})
    d.strike()
    assert getattr(d, route)("--json").expect(0).json["behind"] == [3]
    assert (sorted(d.placed(T0)[0]), d.placed(T0)[1]) == ([1, 2, 3], [1, 2])


@pytest.mark.parametrize(
    ("lag", "written_before", "replicas"),
    [(1000, 0, [1, 2, 3]), (3 * MINUTE, 3 * MINUTE, [1, 2, 3]), (HOUR, HOUR, [2, 3]), (HOUR, 0, [2, 3])],
)
def test_a_broker_that_was_stopped_first_stays_a_replica(d, lag, written_before, replicas):
    """It wrote to another log until the end. What is an hour behind on such a broker is no replica."""
    shared = Batch(10, 0, d.began - lag)
    for name in ("t-0", "t-1"):
        d.log(name, [1], [shared], written=d.began - written_before)
        d.log(name, [2, 3], [shared, Batch(10, 0, d.began)])
    d.log("busy-0", [1])
    for n in (2, 3):
        d.hosts[n].checkpoint({"t-0": 20, "t-1": 20})
    d.strike()
    d.rebuild().expect(0)
    assert [(sorted(ids), isr) for ids, isr in map(d.placed, (T0, T1))] == [(replicas, [2, 3])] * 2


@pytest.mark.parametrize("brokers", [[2], [1, 2, 4]])
def test_a_changed_replication_factor_follows_the_disks(d, brokers):
    d.snapshot({"t": [[1, 2], [1, 2]]})
    d.log("t-0", brokers)
    d.log("t-1", brokers)
    d.strike()
    d.restore().expect(0)
    assert d.placed(T0) == d.placed(T1) == (brokers, brokers)


def test_a_move_in_the_snapshot_ends_where_the_disks_have_it(d, cluster):
    cluster.add_topic("t", {0: [3, 4, 1, 2]})
    cluster.put(REQUEST, {"version": 1, "partitions": [{"topic": "t", "partition": 0, "replicas": [3, 4]}]})
    d.snapshot()
    d.log("t-0", [1, 2])
    d.log("t-0", [3, 4], d.batches(1))
    d.strike()
    d.restore().expect(0)
    assert (d.placed(T0), cluster.exists(REQUEST)) == (([1, 2], [1, 2]), None)


def test_a_topic_that_was_created_again_gets_its_new_id_and_not_the_old_config(d, cluster):
    cluster.add_topic("t", {0: [1, 2], 1: [1, 2], 2: [1, 2]})
    cluster.set_config("topics/t", {"cleanup.policy": "compact"})
    d.snapshot()
    for name in ("t-0", "t-2"):
        set_time(d.log(name, [1], d.batches(50, epoch=9))[0] / "partition.metadata", d.began)
    d.log("t-0", [3, 4], [], topic_id=OTHER_ID)
    d.strike()
    d.restore().expect(0, "created again: t", "t-0 on broker 1, t-2 on broker 1")
    assert cluster.assignment() == {T0: [3, 4]}
    assert (cluster.get_json("/brokers/topics/t")["topic_id"], cluster.config("topics/t")) == (OTHER_ID, HELD)


def incarnation(d, brokers, topic_id, created_ago, messages_ago):
    logs = d.log("t-0", brokers, [Batch(10, 0, d.began - messages_ago)], topic_id=topic_id, written=d.began)
    for log in logs:
        set_time(log / "partition.metadata", d.began - created_ago)
    return logs


@pytest.mark.parametrize("route", ["restore", "rebuild"])
@pytest.mark.parametrize(
    ("brokers", "stray_created_ago", "messages_ago"),
    [([1, 2, 3], 0, 4 * DAY), ([1], 3 * DAY, 4 * DAY), ([1, 2, 3], -MINUTE, 0), ([1], 0, 4 * DAY)],
    ids=["timestamps-against-logs", "timestamps-against-files", "files-against-both", "timestamps-alone"],
)
def test_two_topic_ids_are_not_told_apart_by_a_guess(d, cluster, route, brokers, stray_created_ago, messages_ago):
    d.snapshot({"t": [[1, 2]]})
    [stray] = incarnation(d, [4], STRAY_ID, stray_created_ago, 2 * DAY)
    incarnation(d, brokers, OTHER_ID, 0, messages_ago)
    d.log("other-0", [1])
    d.strike()
    restore = getattr(d, route)
    with untouched(cluster):
        for options in ([], ["--allow-data-loss"]):
            restore(*options).expect(1, STRAY_ID, OTHER_ID, "t-0 on broker 4", "t-0 on broker 1", "move", "--exclude")
        restore("--exclude", "t", "--dry-run").expect(0, "come back: other\n")
    stray.rename(d.zkadmin.directory / "moved-away")
    d.strike()
    restore().expect(0)
    assert (cluster.get_json("/brokers/topics/t")["topic_id"], d.placed(T0)[1]) == (OTHER_ID, brokers)


def test_a_snapshot_that_is_newer_than_both_topic_ids_settles_it(d, cluster):
    d.snapshot({"t": [[1, 2, 3]]})
    incarnation(d, [4], STRAY_ID, 0, 2 * DAY)
    incarnation(d, [1, 2, 3], d.ids["t"], 0, 4 * DAY)
    d.strike()
    assert d.restore("--json").expect(0).json["strays"] == ["t-0 on broker 4"]
    assert (cluster.get_json("/brokers/topics/t")["topic_id"], d.placed(T0)[1]) == (d.ids["t"], [1, 2, 3])


@old_era
@pytest.mark.parametrize("route", ["restore", "rebuild"])
def test_before_topic_ids_the_strays_of_an_earlier_topic_do_not_win(d, cluster, route):
    d.snapshot({"t": [[1, 2]] * 5})
    for name in ("t-0", "t-4"):
        d.log(name, [1], d.batches(50, epoch=9))
    for name in ("t-0", "t-1"):
        d.log(name, [3, 4], [Batch(10, 0, now_ms())])
    d.strike()
    assert getattr(d, route)("--json").expect(0).json["strays"] == ["t-4 on broker 1", "t-0 on broker 1"]
    assert {p: sorted(replicas) for p, replicas in cluster.assignment().items()} == {T0: [3, 4], T1: [3, 4]}
    assert cluster.config("topics/t") == HELD


def test_a_stray_that_is_the_last_copy_is_taken(d):
    """As an earlier restore without inventories leaves it."""
    d.snapshot({"t": [[1, 2]]})
    d.log("t-0", [1, 2], [])
    d.log("t-0", [3])
    d.hosts[3].checkpoint({"other-0": 0})
    d.strike()
    d.restore().expect(0)
    assert d.placed(T0) == ([1, 3], [3])


# What is not covered


def test_without_every_inventory_it_writes_nothing_and_prints_the_commands(zkadmin, d, cluster, plain):
    d.strike()
    (zkadmin.directory / "inventories" / "3.json").unlink()
    with untouched(cluster):
        none = zkadmin("restore", "saved.json", "--yes").expect(3, "--inventory", "--allow-data-loss")
        one = d.restore("--json").expect(3, "broker 3, on 127.0.0.1: zkadmin inventory")
    assert [result.err.count(": zkadmin inventory /") for result in (none, one)] == [4, 1]
    assert (one.json["needs_inventory"], one.json["restored"]) == ([3], False)
    d.restore("--allow-data-loss").expect(0, "no inventory of broker 3")
    assert d.placed(T1) == ([3, 4], [4])


def test_a_broker_that_is_gone_for_good_is_named_in_drain(zkadmin, d, cluster, plain):
    d.strike()
    with untouched(cluster):
        d.restore("--drain", 3).expect(2, "3.json", "--drain")
        for name in ("3.json", "4.json"):
            (zkadmin.directory / "inventories" / name).unlink()
        d.restore("--drain", "3,4").expect(1, "t-1", "--allow-data-loss")
    take_inventories(zkadmin, [d.hosts[4]])
    d.restore("--drain", 3).expect(0, "gone for good: 3")
    assert d.placed(T1) == ([4], [4])


def test_a_partition_that_is_lost_comes_back_empty_only_if_allowed(zkadmin, d, plain):
    del d.hosts[3], d.hosts[4]
    d.strike()
    d.restore("--drain", "3,4", "--allow-data-loss").expect(0, "found nowhere: t-1")
    assert d.placed(T1)[1] == [1, 2]


def test_an_inventory_of_a_running_broker_does_not_count(zkadmin, d, cluster, plain):
    with (d.hosts[2].disks[0] / ".lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        d.strike()
    with untouched(cluster):
        d.restore().expect(1, "broker 2 was running", "broker 2, on ")
    zkadmin("inventory", d.hosts[2].properties, "-o", "inventories/2-again.json").expect(0)
    d.restore().expect(0)


def test_an_inventory_from_before_the_brokers_ran_again_does_not_count(d, cluster, plain):
    d.strike()
    d.restore().expect(0)
    d.start_brokers()
    stop_brokers(cluster)
    with untouched(cluster):
        d.restore("--overwrite").expect(1, "older than the last start of brokers 1,2,3,4")
    d.start_brokers()
    d.snapshot()
    wipe(cluster)
    d.restore().expect(1, "older than the last start")


@old_era
def test_nor_does_it_where_no_disk_has_the_cluster_id(d, cluster, plain):
    d.strike()
    d.rebuild().expect(0)
    d.start_brokers()
    stop_brokers(cluster)
    with untouched(cluster):
        d.rebuild().expect(1, "older than the last start")


@pytest.mark.parametrize("route", ["restore", "rebuild"])
@pytest.mark.parametrize("unseen", ["t-0", "t-1", "new-0"])
def test_an_inventory_that_may_lack_a_disk_does_not_count(zkadmin, d, cluster, route, unseen):
    """The second disks hold the current replicas, an added partition, or a new topic."""
    d.snapshot({"t": [[1, 2, 3]]})
    d.log("t-0", [3], d.batches(2))
    for name in {"t-0", unseen}:
        d.log(name, [1, 2], disk=int(name == unseen))
    d.strike()
    for n in (1, 2):
        zkadmin("inventory", d.hosts[n].disks[0], "-o", f"inventories/{n}.json").expect(0)
    restore = getattr(d, route)
    with untouched(cluster):
        refused = restore("--json").expect(3, "brokers 1,2 may lack a disk", "--allow-data-loss")
        restore("--allow-data-loss", "--dry-run").expect(0, "brokers 1,2 may lack a disk")
    assert refused.json["needs_inventory"] == [1, 2]
    assert refused.err.count("zkadmin inventory /path/to/server.properties") == 2
    take_inventories(zkadmin, d.hosts.values())
    restore().expect(0)
    assert d.placed((unseen[:-2], int(unseen[-1])))[1] == [1, 2]


def test_a_topic_is_taken_for_deleted_only_if_no_disk_can_be_missing(zkadmin, d, cluster):
    d.snapshot({"t": [[1, 2]], "lone": [[3]]})
    d.log("t-0", [1, 2])
    d.log("lone-0", [3], disk=1)
    d.strike()
    zkadmin("inventory", d.hosts[3].disks[0], "-o", "inventories/3.json").expect(0)
    with untouched(cluster):
        d.restore().expect(3, "lone-0", "broker 3 may lack a disk")
    zkadmin("inventory", d.hosts[3].disks[1], "-o", "inventories/3b.json").expect(0)
    d.restore("--dry-run", "--allow-data-loss").expect(0, "come back: lone, t")

    shutil.rmtree(d.hosts[3].disks[1])
    d.hosts[3].disks[1].mkdir()
    zkadmin("inventory", d.hosts[3].properties, "-o", "inventories/3.json").expect(1, "not mounted")
    with untouched(cluster):
        d.restore().expect(3, "lone-0", "disk-2")
        d.restore("--exclude", "lone").expect(3, "broker 3 may lack a disk", "log.dirs")
    d.hosts[3].disks.pop()
    d.hosts[3].configure()
    take_inventories(zkadmin, [d.hosts[3]])
    d.restore().expect(0, "not restored: lone")
    assert cluster.children("/brokers/topics") == ["t"]


@both_eras
@pytest.mark.parametrize("lost", [0, 1])
def test_a_partition_that_is_found_nowhere_is_refused_by_name(d, cluster, lost):
    d.snapshot({"t": [[1, 2], [1, 2]]})
    d.log(f"t-{1 - lost}", [1, 2])
    d.strike()
    with untouched(cluster):
        d.restore().expect(1, f"t-{lost}")


def test_a_deletion_that_waited_for_a_dead_broker_is_no_lost_partition(d, cluster):
    cluster.add_topic("t", {0: [1, 2], 1: [3, 4]})
    cluster.put("/admin/delete_topics/t")
    d.snapshot()
    d.log("t-1", [4])
    d.strike()
    d.restore().expect(0, "not restored: t", "t-1 on broker 4")
    assert cluster.children("/brokers/topics") == []


def test_a_copy_that_was_behind_does_not_stand_in_for_one_on_a_missing_disk(d, cluster):
    cluster.add_topic("t", {0: [1, 2]})
    cluster.set_state(T0, isr=[1])
    d.snapshot()
    d.log("t-0", [2])
    d.strike(by_properties=False)
    d.restore().expect(3, "found nowhere: t-0", "may lack a disk")


def test_the_inventory_of_another_cluster_is_refused(zkadmin, d, cluster, plain):
    d.hosts[5] = Host(zkadmin.directory, 5, "another")
    d.strike()
    with untouched(cluster):
        d.restore("--allow-data-loss").expect(1, "5.json", "another", cluster.id)
        d.rebuild("--allow-data-loss").expect(1, "5.json", "another")


def test_brokers_that_still_answer_refuse_it(d, cluster):
    with ScriptedBrokers(cluster) as brokers:
        d.snapshot()
        d.strike()
        cluster.brokers.add(3)  # it runs on, with no registration
        with untouched(cluster):
            d.restore("--allow-data-loss").expect(1, "broker 3 (127.0.0.1:", "still answers")
        brokers[3].crash()
        d.restore().expect(0)


def test_a_newer_snapshot_in_the_state_directory_is_named(zkadmin, d, plain):
    newer = zkadmin("snapshot", "--dir", "state").expect(0).out.strip()
    d.strike()
    assert newer in zkadmin("restore", "saved.json", "--yes", "--state-dir", "state").expect(3).err.splitlines()[-1]
    d.restore("--state-dir", "state", "--dry-run").expect(0, f"newer snapshot of this cluster: {newer}")
    assert "newer" not in zkadmin("restore", newer, "--yes", "--state-dir", "state").expect(3).text


# The hold


@pytest.mark.parametrize(
    ("config", "defaults", "settings", "age", "held"),
    [
        ({"retention.ms": str(DAY)}, {}, {}, 2 * DAY, {"retention.ms"}),
        ({"retention.ms": str(DAY)}, {}, {}, DAY - MINUTE, {"retention.ms"}),
        ({"retention.ms": str(DAY)}, {}, {}, HOUR, set()),
        ({"retention.bytes": "300"}, {}, {}, HOUR, {"retention.bytes"}),
        ({}, {}, {}, 8 * DAY, {"retention.ms"}),
        ({}, {}, {"log_retention_hours": -1}, 8 * DAY, set()),
        ({}, {}, {"log_retention_minutes": 5}, HOUR, {"retention.ms"}),
        ({}, {"log.retention.ms": "-1"}, {}, 8 * DAY, set()),
        ({}, {"log.retention.ms": "1000"}, {}, HOUR, {"retention.ms"}),
        ({}, {}, None, HOUR, {"retention.ms", "retention.bytes", "min.compaction.lag.ms"}),
        ({"cleanup.policy": "compact"}, {}, {}, 8 * DAY, {"min.compaction.lag.ms"}),
    ],
)
def test_a_retention_that_is_unknown_or_would_delete_is_held(d, cluster, config, defaults, settings, age, held):
    cluster.add_topic("t", {0: [1]})
    cluster.set_config("topics/t", config)
    cluster.set_config("brokers/<default>", defaults)
    d.snapshot()
    d.log("t-0", [1], [Batch(10, 0, now_ms() - age)], [Batch(10, 0, now_ms())])
    d.hosts[1].configure(**settings or {})
    d.strike(by_properties=settings is not None)
    d.restore(*(["--allow-data-loss"] if settings is None else [])).expect(0)
    assert {key for key, value in cluster.config("topics/t").items() if config.get(key) != value} == held


def test_a_compacted_topic_with_one_segment_is_held_unless_the_cleaner_was_at_it(d, cluster):
    compact = {"cleanup.policy": "compact"}
    topics = ["fresh", "cleaned", "empty", "__consumer_offsets"]
    for topic in topics:
        cluster.add_topic(topic, {0: [1]})
        cluster.set_config(f"topics/{topic}", compact)
    d.snapshot()
    for topic in topics:
        d.log(f"{topic}-0", [1], [] if topic == "empty" else d.batches(2))
    d.hosts[1].checkpoint({"cleaned-0": 10}, "cleaner-offset-checkpoint")
    d.strike()
    d.restore().expect(0)
    assert cluster.config("topics/fresh") == compact | {"min.compaction.lag.ms": str(2**63 - 1)}
    assert [cluster.config(f"topics/{topic}") for topic in topics[1:]] == [compact] * 3


@pytest.mark.parametrize("options", [("--inventory", "inventories"), ("--allow-data-loss",)])
def test_a_snapshot_that_was_denied_the_brokers_configs_deletes_nothing(zkadmin, d, cluster, plain, options):
    cluster.set_config("brokers/<default>", {"log.retention.ms": "-1"})
    cluster.zk.set_acls("/config/brokers", [make_acl("world", "anyone", admin=True)])
    zkadmin("snapshot", "-o", "saved.json").expect(3)
    cluster.zk.set_acls("/config/brokers", [make_acl("world", "anyone", all=True)])
    d.strike()
    zkadmin("restore", "saved.json", "--yes", *options).expect(0, "Held")
    uncompacted = {"min.compaction.lag.ms": str(2**63 - 1)} if "--inventory" in options else {}
    assert cluster.config("topics/t") == HELD | uncompacted


@pytest.fixture
def held(d, cluster):
    for topic in "ab":
        cluster.add_topic(topic, {0: [1, 2, 3, 4]})
        cluster.set_config(f"topics/{topic}", {"retention.ms": "1000", "flush.ms": "5"})
    d.snapshot()
    for topic in "ab":
        d.log(f"{topic}-0", [1, 2, 3, 4])
    d.strike()
    d.restore().expect(0, "would delete messages: a, b")
    d.start_brokers()


def reminder(zkadmin):
    findings = zkadmin("check", "--json").json["findings"]
    return [finding["message"].split(": ")[-1] for finding in findings if finding["id"] == "retention-held"]


def test_the_end_of_a_hold_shows_the_default_that_will_delete(zkadmin, cluster, d):
    cluster.add_topic("a", {0: [1, 2, 3, 4]})
    d.snapshot()
    d.log("late-0", [1, 2, 3, 4])
    d.log("a-0", [1, 2, 3, 4])
    d.strike()
    d.restore().expect(0)
    d.start_brokers()
    ending = ("restore", "--end-hold", "--topics", "late", "--dry-run")
    zkadmin(*ending).expect(0, "retention.ms goes from -1 to the brokers' default, which is not known")
    with ScriptedBrokers(cluster):
        zkadmin(*ending).expect(0, "retention.ms goes from -1 to 604800000 (7d), the brokers' default")


def test_check_reminds_until_the_hold_is_ended(zkadmin, cluster, held):
    assert reminder(zkadmin) == ["a, b"]
    with untouched(cluster):
        zkadmin("restore", "--end-hold", "--yes").expect(1, "a: retention.ms goes from -1 to 1000", "--allow-data-loss")
        zkadmin("restore", "--end-hold", "--dry-run").expect(0, "b: retention.ms")
        zkadmin("restore", "--end-hold", "--allow-data-loss").expect(2, "--yes")
    ended = zkadmin("restore", "--end-hold", "--topics", "a", "--allow-data-loss", "--yes", "--json").expect(0).json
    assert ended["ended"] == [{"topic": "a", "keys": [{"key": "retention.ms", "held": "-1", "afterwards": "1000"}]}]
    assert cluster.config("topics/a") == {"retention.ms": "1000", "flush.ms": "5"}
    [notice] = cluster.children("/config/changes")
    assert cluster.get_json(f"/config/changes/{notice}")["entity_path"] == "topics/a"
    assert reminder(zkadmin) == ["b"]


def test_a_retention_that_the_operator_has_set_since_stays(zkadmin, cluster, held):
    cluster.set_config("topics/a", {"retention.ms": "5000"})
    cluster.delete_topic("b")
    cluster.add_topic("b", {0: [1]})
    cluster.set_config("topics/b", {"retention.ms": "-1"})
    assert reminder(zkadmin) == []
    zkadmin("restore", "--end-hold").expect(0, "no topic is held")
    assert cluster.configs() == {"topics/a": {"retention.ms": "5000"}, "topics/b": {"retention.ms": "-1"}}
    assert cluster.children("/zkadmin/holds") == []


def test_a_hold_outlasts_a_second_loss(zkadmin, d, cluster, held):
    d.snapshot()
    d.strike()
    d.restore().expect(0, "earlier restore has held it: a, b")
    d.start_brokers()
    zkadmin("restore", "--end-hold", "--allow-data-loss", "--yes").expect(0)
    assert cluster.config("topics/b") == {"retention.ms": "1000", "flush.ms": "5"}


@both_eras
def test_an_interrupted_restore_leaves_no_hold_without_its_record(zkadmin, d, cluster, proxy):
    topics = [f"t{number:03}" for number in range(600)]
    for topic in topics:
        d.log(f"{topic}-0", [1], [])
    d.strike()
    words = "restore", "--inventory", "inventories", "--brokers", "1-4", "--yes", "--zookeeper", proxy.address
    process = zkadmin.start(*words)
    proxy.after(1, process.kill, cut=True)
    process.wait()
    assert [] != cluster.children("/config/topics") == cluster.children("/zkadmin/holds") != topics
    d.rebuild().expect(0, "interrupted")
    assert cluster.children("/brokers/topics") == cluster.children("/zkadmin/holds") == topics


# A ZooKeeper that is not empty


@pytest.mark.parametrize("options", [("--inventory", "inventories"), ("--allow-data-loss",)])
def test_counters_are_raised_on_a_zookeeper_from_its_own_backup(zkadmin, d, cluster, plain, options):
    stop_brokers(cluster)
    take_inventories(zkadmin, d.hosts.values())
    zkadmin("restore", "saved.json", "--overwrite", "--yes", *options).expect(0, "restored;")
    assert int(cluster.get_json("/latest_producer_id_block")["block_start"]) == PRODUCER_MARGIN
    assert (cluster.state(T0)["leader_epoch"], cluster.controller_epoch()) == (EPOCH_MARGIN, 1 + EPOCH_MARGIN)


def test_the_disks_overrule_a_zookeeper_from_its_own_backup(zkadmin, d, cluster):
    cluster.add_topic("t", {0: [1, 2], 1: [3, 4]})
    cluster.set_config("topics/t", {"retention.ms": "1000"})
    cluster.put("/admin/delete_topics/t")
    d.snapshot()
    d.log("t-0", [2, 3])
    d.log("t-1", [3], d.batches(1))
    d.log("t-1", [4])
    (d.hosts[1].disks[0] / "log-start-offset-checkpoint").touch()  # from Kafka 0.11, which elects no laggard
    stop_brokers(cluster)
    take_inventories(zkadmin, d.hosts.values())
    with untouched(cluster):
        d.restore().expect(1, "/brokers/topics/t", "--overwrite")
        d.restore("--missing-only", "--dry-run").expect(1, "not what the disks hold")
    d.restore("--overwrite").expect(0, "withdrawn")
    assert (d.placed(T0), d.placed(T1)) == (([3, 2], [2, 3]), ([3, 4], [4]))
    assert (cluster.config("topics/t"), cluster.children("/admin/delete_topics")) == ({"retention.ms": "-1"}, [])


@old_era
def test_a_topic_that_a_broker_made_anew_with_one_partition_is_replaced(zkadmin, d, cluster, plain):
    d.strike()
    cluster.put("/cluster/id", {"version": "1", "id": "brand-new"})
    cluster.put("/brokers/topics/t", {"version": 1, "partitions": {"0": [1]}})
    cluster.put("/config/topics/t", {"version": 1, "config": {}})
    cluster.put(state_path(T0), {"controller_epoch": 1, "leader": 1, "version": 1, "leader_epoch": 0, "isr": [1]})
    d.rebuild().expect(1, "/brokers/topics/t", "--overwrite")
    d.rebuild("--overwrite").expect(0)
    assert (d.placed(T0)[1], d.placed(T1)[1], cluster.config("topics/t")) == ([1, 2], [3, 4], HELD)


@pytest.fixture
def revoked(zkadmin, d, cluster):
    """A topic, an ACL, a login and two quotas were saved, and deleted on purpose."""
    cluster.put("/kafka-acl/Topic/t", {"version": 1, "acls": []})
    cluster.set_config("users/ana", {"SCRAM-SHA-256": "salt=hunter2", "request_percentage": "10"})
    cluster.set_config("clients/etl", {"producer_byte_rate": "5"})
    d.snapshot({"t": [[1]]}, "--all")
    cluster.delete_topic("t")
    for path in ("/kafka-acl/Topic/t", "/config/users/ana", "/config/clients/etl"):
        cluster.delete(path)
    stop_brokers(cluster)


def test_the_preview_names_what_comes_back(zkadmin, revoked):
    result = zkadmin("restore", "saved.json", "--missing-only", "--allow-data-loss", "--yes").expect(0)
    for line in (
        ("Topics", "t"),
        ("ACLs", "/kafka-acl/Topic/t"),
        ("Logins", "ana"),
        ("Quotas", "clients/etl, users/ana"),
    ):
        assert "{} that come back: {}\n".format(*line) in result.out
    assert "hunter2" not in result.text


def test_only_brings_back_only_what_it_names(zkadmin, cluster, revoked):
    def restore(only):
        report = zkadmin("restore", "saved.json", "--only", only, "--overwrite", "--yes", "--json").expect(0).json
        return {kind for kind, names in report["comes_back"].items() if names}

    assert restore("quotas") == {"quotas"}
    assert cluster.config("users/ana") == {"request_percentage": "10"}
    cluster.set_config("users/ana", {"request_percentage": "20"})
    assert restore("users,acls") == {"acls"}
    assert cluster.config("users/ana") == {"request_percentage": "20", "SCRAM-SHA-256": "salt=hunter2"}
    assert cluster.children("/brokers/topics") == []
    zkadmin("restore", "saved.json", "--only", "topics", "--yes").expect(3, "inventory")
    zkadmin("restore", "saved.json", "--only", "acl", "--yes").expect(2, "acls")


# The file


def test_inventories_survive_the_ways_that_people_copy_them(zkadmin, d, plain):
    d.strike()
    texts = [(zkadmin.directory / "inventories" / f"{n}.json").read_text() for n in range(1, 5)]
    texts[0] = json.dumps(json.loads(texts[0]), indent=1, sort_keys=True)
    loop = "\ufeffWelcome to kafka-1\n" + "\nConnection closed.\n".join(texts).replace("\n", "\r\n")
    zkadmin("restore", "saved.json", "--inventory", "-", "--dry-run", stdin=loop).expect(0)
    options = [word for n in range(1, 5) for word in ("--inventory", f"inventories/{n}.json")]
    zkadmin("restore", "saved.json", *options, "--dry-run").expect(0)
    shutil.copy(zkadmin.directory / "saved.json", zkadmin.directory / "inventories")
    d.restore().expect(0, "passed over, as no inventory: inventories/saved.json")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], ["line ", "truncated"]),
        (
            lambda text: text.replace('"end_offset":50', '"end_offset":5').replace('et": 50', 'et": 5'),
            ["line ", "altered"],
        ),
        (lambda text: text.replace("1,", "2,", 1), ["line 2", "newer"]),
        (lambda text: '{"version":1,"partitions":[]}', ["not an inventory"]),
        (lambda text: "", ["empty"]),
    ],
)
def test_a_bad_inventory_is_refused_with_its_place(zkadmin, d, cluster, plain, damage, words):
    d.strike()
    path = zkadmin.directory / "inventories" / "2.json"
    path.write_text(damage(path.read_text()))
    with untouched(cluster):
        d.restore("--inventory", path, "--allow-data-loss").expect(2, "2.json", *words)


def test_the_first_version_of_the_file_stays_readable(zkadmin, cluster):
    wipe(cluster)
    zkadmin("restore", "--inventory", SAMPLE, "--brokers", 1, "--yes").expect(0)
    assert cluster.assignment() == {("orders", 0): [1], ("orders", 1): [1]}
    assert cluster.state(("orders", 0))["leader_epoch"] == 3 + EPOCH_MARGIN
