"""A plan by load fits the disks, and relieves those that are nearly full."""

import json
import random

import pytest

from rig.loads import Load, heavy_tailed
from rig.placement import in_racks
from support.loaded import GB, Loaded, soak
from support.made_up import ring

DISKS = ("--capacity", "100G")


def alike(zkadmin, live, lists, size=GB):
    before = {("t", n): list(replicas) for n, replicas in enumerate(lists)}
    return Loaded(zkadmin, live, before, dict.fromkeys(before, Load(size, 0, 0)))


def gigabytes(cluster, after):
    return {broker: held // GB for broker, held in cluster.carried(after, "bytes").items()}


def in_three_racks(cluster, after):
    return sum(len({cluster.live[broker] for broker in replicas}) == 3 for replicas in after.values())


def test_a_first_broker_in_a_third_rack_takes_what_it_has_room_for(zkadmin):
    cluster = alike(zkadmin, in_racks(6, 2) | {7: "third"}, ring(132, 3, range(1, 7)).values())
    cluster.run("plan", *DISKS).expect(0, "48 partitions still have", "no room")
    after = cluster.plan(*DISKS)
    assert in_three_racks(cluster, after) == gigabytes(cluster, after)[7] == 84
    assert max(held for broker, held in gigabytes(cluster, after).items() if broker != 7) <= 53
    assert cluster.plan(*DISKS, placement=after) == after


def test_all_partitions_are_spread_where_that_fits(zkadmin):
    cluster = alike(zkadmin, in_racks(6, 2) | {7: "third"}, ring(90, 3, range(1, 7)).values())
    assert in_three_racks(cluster, cluster.plan(*DISKS)) == 90


def test_full_brokers_beside_empty_ones_are_all_relieved(zkadmin):
    cluster = alike(zkadmin, {1: "a", 2: "a", 3: "b", 4: "b", 5: "c"}, ring(98, 3, [1, 2, 3]).values())
    assert max(gigabytes(cluster, cluster.plan(*DISKS)).values()) < 85


def test_not_even_an_empty_partition_goes_to_a_full_broker(zkadmin):
    before = {("big", 0): [1]} | {("empty", n): [2] for n in range(20)}
    loads = dict.fromkeys(before, Load(0, 10**6, 0)) | {("big", 0): Load(96 * GB, 0, 0)}
    after = Loaded(zkadmin, in_racks(3, 0), before, loads).plan(*DISKS)
    assert [key for key, replicas in after.items() if replicas == [1]] == [("big", 0)]
    assert [3] in after.values()


def test_room_is_left_for_what_producers_add(zkadmin):
    """Until retention is next checked, each partition grows by more than its size."""
    before = {("t", n): [1 + n % 2] for n in range(150)}
    cluster = Loaded(zkadmin, in_racks(3, 0), before, dict.fromkeys(before, Load(GB, 4 * 10**6, 0)))
    assert 30 <= gigabytes(cluster, cluster.plan(*DISKS))[3] <= 43


def test_a_replica_goes_only_where_one_disk_can_hold_it(zkadmin):
    cluster = alike(zkadmin, in_racks(3, 0), [[1]] * 3, 20 * GB)
    report = json.loads(cluster.sizes.read_text())
    for broker, disks in ((2, [15 * GB] * 6), (3, [90 * GB])):
        dirs = [
            {"logDir": f"/{n}", "totalBytes": size + n, "usableBytes": size + n, "partitions": []}
            for n, size in enumerate(disks)
        ]
        report["brokers"].append({"broker": broker, "logDirs": dirs})
    cluster.sizes.write_text(json.dumps(report))
    held = gigabytes(cluster, cluster.plan())
    assert (held[2], held[3] > 0) == (0, True)


@pytest.mark.parametrize("goal", [("--drain", "1"), ("--rf", "2")])
def test_a_refusal_of_forced_copies_names_what_works(zkadmin, goal):
    before = {("large", 0): [1], ("small", 0): [1], ("other", 0): [2]}
    loads = dict.fromkeys(before, Load(60 * GB, 0, 0)) | {("small", 0): Load(GB, 0, 0)}
    cluster = Loaded(zkadmin, in_racks(2, 0), before, loads)
    assert "--balance load" not in cluster.run("plan", *goal, *DISKS).expect(1, "--topics").err
    assert 2 in cluster.plan(*goal, *DISKS, "--topics", "small")["small", 0]


def alone_in_its_rack(zkadmin, shared, own):
    """Broker 1 must hold a replica of each partition that has two."""
    return alike(zkadmin, {1: "a", 2: "b", 3: "b"}, [*ring(shared, 2, [1, 2]).values(), *[[1]] * own, *[[2]] * 2])


@pytest.mark.parametrize("limit", [("--max-bytes", "6G"), ("--max-copies", "6")])
def test_a_limit_is_spent_on_the_fullest_broker_first(zkadmin, limit):
    cluster = alone_in_its_rack(zkadmin, 84, 10)
    assert gigabytes(cluster, cluster.plan(*DISKS, *limit)) == {1: 88, 2: 86, 3: 6}


@pytest.mark.parametrize("limit", [("--max-bytes", "6G"), ("--max-copies", "6")])
def test_a_full_broker_comes_before_the_racks(zkadmin, limit):
    cluster = alike(zkadmin, {1: "a", 2: "b", 3: "b", 4: "a"}, [*[[1]] * 93, *[[2, 3]] * 20])
    assert gigabytes(cluster, cluster.plan(*DISKS, *limit))[1] == 87


@pytest.mark.parametrize(("shared", "own", "left"), [(84, 2, 84), (90, 1, 90), (90, 0, 90)])
def test_a_share_keeps_no_broker_nearly_full_and_check_agrees(zkadmin, shared, own, left):
    lists = [*([1, 2 + n % 3][:: 1 if n % 4 == 0 else -1] for n in range(shared)), *[[1]] * own]
    cluster = alike(zkadmin, {1: "a", 2: "b", 3: "b", 4: "b"}, lists)
    assert gigabytes(cluster, cluster.plan(*DISKS))[1] == left
    found = cluster.run("check", "--json", *DISKS, states=True).json["findings"]
    (remedy,) = (finding["remedy"] for finding in found if finding["id"].startswith("disk-"))
    assert ("rebalance --balance load" in remedy, "no rebalance helps" in remedy) == (own > 0, own == 0)


def test_a_wide_band_keeps_no_broker_nearly_full(zkadmin):
    cluster = alike(zkadmin, in_racks(2, 0), [*[[1]] * 87, *[[2]] * 63])
    assert gigabytes(cluster, cluster.settle(*DISKS, "--tolerance", "25")) == {1: 83, 2: 67}


@pytest.mark.parametrize("seeds", [range(4), soak(range(100, 160))], ids=str)
def test_no_balance_of_full_disks_is_refused(zkadmin, seeds):
    for seed in seeds:
        chance = random.Random(seed)
        live = {broker: chance.choice("abc") for broker in range(1, chance.randint(4, 8))}
        old = list(live)[:-1]
        before = {(f"t{n % 5}", n // 5): chance.sample(old, min(len(old), 1 + n % 5 % 3)) for n in range(60)}
        cluster = Loaded(zkadmin, live, before, heavy_tailed(before, seed))
        held = cluster.carried(before, "bytes")
        capacity = round(max(held.values()) * chance.choice([1.02, 1.1, 1.3]))
        for limit in ((), ("--max-bytes", capacity // 10)):
            after = cluster.carried(cluster.plan("--capacity", capacity, *limit), "bytes")
            assert all(after[broker] <= max(held[broker], 0.95 * capacity) for broker in live), seed
