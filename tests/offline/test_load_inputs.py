"""What a plan by load takes a cluster to hold and to carry."""

import json

import pytest

from rig.loads import Load, heavy_tailed
from rig.placement import even_placement, in_racks
from support.loaded import GB, Loaded, grown
from support.made_up import ring

MB = 10**6
TB = 1000 * GB


def measures(summary):
    return {row["measure"]: row for row in summary["balance"]["measures"]}


def held_after(summary):
    return {row["id"]: row["after"]["bytes"] for row in summary["brokers"]}


def even_ring(zkadmin, partitions, factor, brokers, load):
    before = {("t", n): replicas for n, replicas in ring(partitions, factor, range(1, brokers + 1)).items()}
    return Loaded(zkadmin, in_racks(brokers, 0), before, dict.fromkeys(before, load))


def test_a_leader_sends_to_its_followers_too(zkadmin):
    """Consumers alone would be even. Broker 1 leads all that has followers."""
    before = {("copied", n): [1, 2, 3] for n in range(12)} | {("single", n): [2 + n % 2] for n in range(24)}
    loads = {key: Load(0, MB * (key[0] == "copied"), MB) for key in before}
    cluster = Loaded(zkadmin, in_racks(3, 0), before, loads)
    sent = measures(cluster.summary("--leaders-only"))["bytes_out"]["before"]
    assert (sent["least"], sent["most"]) == (12 * MB, 36 * MB)


def test_more_replicas_are_more_to_send(zkadmin):
    summary = even_ring(zkadmin, 12, 2, 4, Load(GB, MB, MB)).summary("--rf", 3)
    sent = measures(summary)["bytes_out"]
    assert (sent["before"]["most"], sent["after"]["most"], summary["balance"]["holds"]) == (6 * MB, 9 * MB, True)


def resize(cluster, sizes):
    def edit(broker, directory):
        for row in directory["partitions"]:
            row["size"] = sizes.get((broker, row["partition"]), row["size"])

    cluster.edit_sizes(edit)


@pytest.fixture
def uncompacted(zkadmin):
    """Broker 2 follows two partitions that it has not compacted."""
    cluster = even_ring(zkadmin, 60, 2, 4, Load(10 * GB, 0, 0))
    resize(cluster, {(2, "t-0"): 300 * GB, (2, "t-4"): 300 * GB})
    return cluster


def test_each_replica_has_its_own_size(uncompacted):
    before = measures(uncompacted.summary(states=True))["bytes_held"]["before"]
    assert (before["least"], before["most"]) == (300 * GB, 880 * GB)
    found = uncompacted.run("check", "--capacity", "1T", states=True).text
    assert "broker 2 (88%" in found
    assert "broker 1 (" not in found


def test_a_replica_that_moves_gets_the_size_of_its_leader(uncompacted):
    summary = uncompacted.summary(states=True)
    assert summary["balance"]["holds"]
    assert set(held_after(summary).values()) == {300 * GB}
    assert summary["bytes_copied"] == 40 * GB  # the two go, and two others take their places


def test_the_planner_and_its_summary_agree_where_all_replicas_differ(zkadmin):
    cluster = grown(zkadmin)
    factors = {key: 1 + sum(replicas) % 5 / 10 for key, replicas in cluster.before.items()}
    resize(
        cluster,
        {
            (replicas[1], "{}-{}".format(*key)): round(cluster.loads[key].size * factors[key])
            for key, replicas in cluster.before.items()
        },
    )
    assert cluster.summary(states=True)["balance"]["holds"]


def forget_rates(cluster, partitions):
    def edit(_, directory):
        for row in directory["partitions"]:
            if row["partition"] in partitions:
                del row["bytesInPerSec"], row["bytesOutPerSec"]

    cluster.edit_sizes(edit)


def test_traffic_is_left_out_where_busy_partitions_lack_a_rate(zkadmin):
    cluster = even_ring(zkadmin, 12, 3, 6, Load(GB, MB, MB))
    forget_rates(cluster, {"t-0", "t-1", "t-6"})
    cluster.run("plan").expect(0, "no partition changes", "bytes in: unknown for t-0 and 2 more", "left out")
    summary = cluster.summary()
    assert list(measures(summary)) == ["bytes_held", "replicas", "leaders"]
    rates = summary["balance"]["rates"]
    assert (rates["bytes_in_counted"], rates["partitions_without_bytes_in"]) == (False, 3)
    cluster.run("check", states=True).expect(0, "some partitions have no rate")


def test_a_rare_missing_rate_counts_as_the_mean_of_its_topic(zkadmin):
    before = even_placement(20, 6, 3, 6, 3)
    loads = {key: Load(GB, MB * (100 if key[0] == "topic0" else 1), 0) for key in before}
    cluster = Loaded(zkadmin, in_racks(6, 3), before, loads)
    forget_rates(cluster, {"topic0-0"})
    cluster.run("plan").expect(0, "no partition changes", "unknown for topic0-0, so the mean of the topic")
    assert measures(cluster.summary())["bytes_in"]["before"]["least_percent"] == 100


def test_an_empty_partition_needs_no_rate(zkadmin):
    before = even_placement(2, 6, 3, 6, 3)
    loads = heavy_tailed(before, 0) | {("topic1", n): Load(0, 0, 0) for n in range(6)}
    cluster = Loaded(zkadmin, in_racks(6, 3), before, loads)
    forget_rates(cluster, {f"topic1-{n}" for n in range(6)})
    assert cluster.summary()["balance"]["rates"]["bytes_in_counted"]


def tell_disks(cluster, other_files=(), strays=()):
    """Each broker has a disk of 1 TB."""
    report = json.loads(cluster.sizes.read_text())
    told = {row["broker"]: row["logDirs"][0]["partitions"] for row in report["brokers"]}
    report["brokers"] = []
    for broker in cluster.live:
        rows = told.get(broker, []) + [{"partition": "gone-0", "size": size} for at, size in strays if at == broker]
        free = TB - sum(row["size"] for row in rows) - dict(other_files).get(broker, 0)
        directory = {"logDir": "/data", "totalBytes": TB, "usableBytes": free, "partitions": rows}
        report["brokers"].append({"broker": broker, "logDirs": [directory]})
    cluster.sizes.write_text(json.dumps(report))


@pytest.mark.parametrize("taker", ["other_files", "strays"])
@pytest.mark.parametrize(("brokers", "crowded", "taken"), [(4, 4, 530 * GB), (3, 1, 380 * GB)])
def test_shares_follow_the_room_that_kafka_can_use(zkadmin, taker, brokers, crowded, taken):
    cluster = even_ring(zkadmin, 180, 2, 3, Load(5 * GB, 0, 0))
    cluster.live = in_racks(brokers, 0)
    tell_disks(cluster, **{taker: [(crowded, taken)]})
    summary = cluster.summary()
    room = {broker: 950 * GB - taken * (broker == crowded) for broker in cluster.live}
    fill = 1800 * GB / sum(room.values())
    assert summary["balance"]["holds"]
    assert held_after(summary) == pytest.approx({broker: fill * room[broker] for broker in room}, rel=0.02)


def test_files_that_come_and_go_shift_no_share(zkadmin):
    cluster = even_ring(zkadmin, 180, 2, 3, Load(5 * GB, 0, 0))
    tell_disks(cluster, other_files=[(1, 45 * GB)])
    summary = cluster.summary()
    assert (summary["partitions_changed"], summary["balance"]["holds"]) == (0, True)
