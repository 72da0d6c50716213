"""What `--disks` plans. tests/unit/test_disks.c tests the search itself."""

import json
from collections import Counter

import pytest

from support.brokers import Disk, ScriptedBrokers
from support.disks import TWO

GB, THREE = 10**9, "/disk-3"


@pytest.fixture
def broker(cluster):
    """The only one. All of its 120 GB are on the first disk: the topics a and b, of 60 partitions each."""
    cluster.add_brokers([1])
    for topic in "ab":
        cluster.add_topic(topic, {p: [1] for p in range(60)})
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes.update(dict.fromkeys(cluster.assignment(), GB))
        yield brokers[1]


def plan(zkadmin, *options):
    """The gigabytes that go to each disk, the topics that move, and why the disks stay uneven."""
    summary = zkadmin("plan", "--disks", "--over", "0", "-o", "plan.json", "--json", *options).expect(0).json["disks"]
    rows = json.loads((zkadmin.directory / "plan.json").read_text())["partitions"]
    assert [[move["to"]] for move in summary["moves"]] == [row["log_dirs"] for row in rows]
    return Counter(row["log_dirs"][0] for row in rows), {row["topic"] for row in rows}, "".join(summary["uneven"])


@pytest.mark.parametrize(
    ("disks", "options", "moved", "cause"),
    [
        ({}, [], {TWO: 59}, ""),
        ({}, ["--balance", "load", "--tolerance", "10"], {TWO: 54}, ""),
        ({TWO: Disk(3 * 10**12)}, [], {TWO: 90}, ""),
        ({TWO: Disk(other_bytes=930 * GB)}, [], {}, ""),
        ({TWO: Disk(other_bytes=770 * GB)}, [], {TWO: 30}, ""),  # up to 80%
        ({THREE: Disk(failed=True)}, [], {}, "while /disk-3 has failed"),
        ({}, ["--balance", "load", "--max-bytes", "25G"], {TWO: 25}, "--max-bytes is used up"),
        ({}, ["--partitions", "a-0,b-7"], {TWO: 2}, "only the chosen partitions may move"),
        ({}, ["--max-copies", "0"], {TWO: 59}, ""),
        # Two directories on one file system, beside a disk of the same size.
        ({TWO: Disk(other_bytes=200 * GB), THREE: Disk(other_bytes=200 * GB)}, [], {TWO: 30, THREE: 30}, ""),
    ],
)
def test_each_disk_comes_into_its_band_or_the_cause_is_named(zkadmin, broker, disks, options, moved, cause):
    broker.disks |= disks
    to_disks, _, uneven = plan(zkadmin, *options)
    assert to_disks == moved
    assert cause in uneven if cause else not uneven


def test_other_topics_and_strays_stay_and_count(zkadmin, broker):
    broker.sizes["gone", 0], broker.placed["gone", 0] = 40 * GB, TWO
    assert plan(zkadmin, "--topics", "b") == ({TWO: 39}, {"b"}, "")


def test_a_giant_is_named(zkadmin, broker):
    broker.sizes["a", 3] = 500 * GB
    to_disks, _, uneven = plan(zkadmin)
    assert to_disks == {TWO: 119}
    assert uneven == "the disks of broker 1 stay uneven: a-3 (500 GB) alone is more than a disk's share"


def test_before_kafka_3_3_the_capacity_limits_each_disk(zkadmin, broker):
    broker.release = "2.8"
    assert plan(zkadmin)[0] == {TWO: 59}
    assert plan(zkadmin, "--capacity", "100G")[0] == {TWO: 47}  # 95% of its half


def test_a_snapshot_needs_a_sizes_file_and_gives_the_same_plan(zkadmin, broker):
    zkadmin("snapshot", "-o", "snapshot.json").expect(0)
    zkadmin("sizes", "-o", "sizes.json", "--over", "0").expect(0)
    zkadmin("plan", "--disks", "--snapshot", "snapshot.json").expect(2, "--disks needs", "--sizes")
    assert plan(zkadmin, "--snapshot", "snapshot.json", "--sizes", "sizes.json") == plan(zkadmin)
