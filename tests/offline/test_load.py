"""The planner by load, against bands that are worked out apart from it, and against scipy's optimum."""

import json
import statistics
from collections import Counter

import pytest

from rig.loads import Load, busiest, bytes_copied, heavy_tailed, shortfall
from rig.placement import even_placement, in_racks, scores
from support.balance import (
    HARDSHIPS,
    hard_cluster,
    has_giant,
    least_worst_measure,
    small_cluster,
    worst_measure,
)
from support.loaded import GB, SHAPES, Loaded, grown, soak, tiny
from support.made_up import ring


@pytest.mark.parametrize(("shape", "seeds"), [("60x20", 1), ("60x12", 2), *(soak(shape, 20) for shape in SHAPES)])
def test_every_band_holds_for_little_more_than_the_shortfall(zkadmin, shape, seeds):
    ratios, with_giant = [], []
    for seed in range(seeds):
        cluster = grown(zkadmin, shape, seed)
        after = cluster.settle()
        cluster.run("check", placement=after, states=True).expect(0)
        ratio = cluster.copied(after) / shortfall(cluster.before, cluster.loads, cluster.live)
        if has_giant(cluster.before, cluster.loads, cluster.live):
            with_giant.append((seed, round(ratio, 3), cluster.outside(after)))
        else:
            assert cluster.outside(after) == [], seed
            ratios.append(ratio)
    print(f"figures: {shape}: median {statistics.median(ratios):.3f}, worst {max(ratios):.3f}; apart: {with_giant}")
    assert statistics.median(ratios) <= 1.05
    assert max(ratios) <= 1.2


@pytest.mark.parametrize(
    ("hardships", "seeds"),
    [
        (["mostly empty", "mixed factors", "uneven racks"], 1),
        *(soak([one], 10) for one in HARDSHIPS),
        soak(HARDSHIPS, 10),
    ],
)
def test_on_hard_clusters_the_load_led_is_even_or_no_worse_than_by_counts(zkadmin, hardships, seeds):
    pairs = []
    for seed in range(seeds):
        live, before, loads, capacity = hard_cluster(seed, hardships)
        cluster = Loaded(zkadmin, live, before, loads)
        options = ["--capacity", ",".join(f"{broker}:{size}" for broker, size in capacity.items())] if capacity else []
        by_load = busiest(cluster.carried(cluster.settle(*options), "bytes out"))
        by_counts = busiest(cluster.carried(cluster.plan("--balance", "counts"), "bytes out"))
        assert by_load <= max(1.05 + 1e-6, by_counts), seed
        pairs.append((round(by_load, 2), round(by_counts, 2)))
    print(f"figures: {hardships}: {pairs}")


@pytest.mark.parametrize("seed", [soak(seed) for seed in range(20)])
def test_on_small_clusters_the_worst_measure_is_near_the_optimum(zkadmin, seed):
    cluster = Loaded(zkadmin, *small_cluster(seed))
    after = cluster.settle()
    worst = worst_measure(after, cluster.loads, cluster.live)
    free = bound = least_worst_measure(cluster.before, cluster.loads, cluster.live, even_bytes=False)
    if worst > 1.05 * free and "bytes" not in cluster.outside(after):
        bound = least_worst_measure(cluster.before, cluster.loads, cluster.live, even_bytes=True)
    print(f"figures: seed {seed}: {worst / free:.3f} of the optimum, {worst / bound:.3f} of that with even bytes")
    assert worst <= 1.05 * bound


def test_every_band_holds_where_one_topic_has_most_of_the_bytes(zkadmin):
    cluster = grown(zkadmin, "60x20", seed=23)
    assert cluster.outside(cluster.settle()) == []


def test_a_busy_and_an_idle_topic_are_both_spread(zkadmin):
    before = {(topic, n): replicas for topic in ("busy", "idle") for n, replicas in ring(48, 3, range(1, 7)).items()}
    loads = {key: Load(GB, 10**6, 10**6) if key[0] == "busy" else Load(1000, 0, 0) for key in before}
    cluster = Loaded(zkadmin, in_racks(8, 0), before, loads)
    after = cluster.settle()
    assert cluster.outside(after) == []
    assert set(Counter(replicas[0] for key, replicas in after.items() if key[0] == "busy").values()) == {6}


def test_it_swaps_where_no_move_helps(zkadmin):
    cluster = tiny(zkadmin, 2, [([1], 50), ([1], 50), ([2], 30), ([2], 30)])
    assert cluster.carried(cluster.settle(), "bytes") == {1: 80 * GB, 2: 80 * GB}


def test_it_trades_one_large_replica_for_three_small(zkadmin):
    before = {("large", n): [1 + n % 2] for n in range(20)} | {("small", n): [3 + n % 2] for n in range(20)}
    loads = {key: Load(3 * GB if key[0] == "large" else GB, 0, 0) for key in before}
    cluster = Loaded(zkadmin, in_racks(4, 0), before, loads)
    assert cluster.outside(cluster.settle()) == []


def test_the_bytes_win_over_traffic_and_counts(zkadmin):
    cluster = tiny(zkadmin, 2, [([1], 100), *[([2], 10, 10**6)] * 10])
    assert cluster.plan() == cluster.before


def test_nothing_moves_inside_the_bands_and_little_just_outside(zkadmin):
    def uneven_by(extra):
        return tiny(zkadmin, 2, [([1], 1)] * (100 + extra) + [([2], 1)] * (100 - extra))

    assert uneven_by(2).plan() == uneven_by(2).before
    cluster = uneven_by(4)
    assert 2 * GB <= cluster.copied(cluster.settle()) <= 3 * GB


def test_a_broker_with_a_giant_gets_next_to_nothing_else(zkadmin):
    cluster = tiny(zkadmin, 3, [([1], 500), *[([1 + n % 3], 10) for n in range(30)]])
    held = cluster.carried(cluster.settle(), "bytes")
    assert held[1] == 500 * GB
    assert abs(held[2] - held[3]) <= 20 * GB


def test_a_tolerance_copies_less(zkadmin):
    cluster = grown(zkadmin)
    after = cluster.settle("--tolerance", "20")
    assert not {"bytes", "bytes in", "bytes out"} & set(cluster.outside(after, tolerance=0.2))
    assert cluster.copied(after) < 0.9 * cluster.copied(cluster.plan())


def test_slices_of_max_bytes_add_up_to_little_more_than_the_whole(zkadmin):
    cluster = grown(zkadmin)
    whole = cluster.plan()
    assert cluster.plan("--max-bytes", cluster.copied(whole) * 2) == whole
    budget, now, copied = cluster.copied(whole) * 2 // 5, cluster.before, []
    for _ in range(3):
        after = cluster.plan("--max-bytes", budget, placement=now)
        copied.append(bytes_copied(now, after, cluster.loads))
        if now is cluster.before:  # the three empty brokers get the same
            assert min(cluster.carried(after, "bytes").values()) > 0.9 * budget / 3
        now = after
    assert max(copied) <= budget
    assert sum(copied) <= 1.1 * cluster.copied(whole)
    assert cluster.outside(now) == []


def test_max_copies_go_to_large_partitions(zkadmin):
    cluster = grown(zkadmin)
    after = cluster.plan("--max-copies", "30")
    assert scores(cluster.before, after)["copies"] <= 30
    assert cluster.copied(after) > 5 * 30 * statistics.mean(load.size for load in cluster.loads.values())


def test_max_bytes_below_what_a_drain_needs_is_refused(zkadmin):
    cluster = tiny(zkadmin, 3, [([1], 10), ([1], 10), ([2], 10)])
    cluster.run("plan", "--drain", "1", "--max-bytes", "15G").expect(1, "20 GB", "--max-bytes")


def test_max_bytes_leaves_partitions_in_one_rack_for_later(zkadmin):
    before = {("t", n): [1, 3] for n in range(4)}
    cluster = Loaded(zkadmin, in_racks(4, 2), before, dict.fromkeys(before, Load(GB, 0, 0)))
    after = cluster.plan("--max-bytes", "2G")
    assert sum(len({cluster.live[broker] for broker in replicas}) == 2 for replicas in after.values()) == 2
    assert cluster.copied(after) == 2 * GB


def test_shares_follow_capacity(zkadmin):
    cluster = grown(zkadmin)
    after = cluster.settle("--capacity", "1-6:10T,7-9:20T")
    assert cluster.outside(after, capacity={broker: 1 + (broker > 6) for broker in cluster.live}) == []


def test_capacity_holds_at_the_peak(zkadmin):
    cluster = tiny(zkadmin, 2, [([1], 50), ([1], 50), ([2], 30), ([2], 30)])
    assert cluster.plan("--capacity", "120G") == cluster.before  # the swap would take broker 1 to 130 GB
    cluster.run("plan", "--capacity", "120G").expect(0, "no room")
    assert cluster.plan("--capacity", "137G") != cluster.before


def test_a_drain_steers_clear_of_a_full_broker(zkadmin):
    cluster = tiny(zkadmin, 3, [*[([1], 10)] * 6, ([2], 95), *[([3], 1)] * 20])
    held = cluster.carried(cluster.plan("--drain", "1", "--capacity", "100G"), "bytes")
    assert held == {1: 0, 2: 95 * GB, 3: 80 * GB}


def test_leaders_only_evens_the_traffic_and_copies_nothing(zkadmin):
    before = even_placement(60, 12, 3, 9, 3)
    cluster = Loaded(zkadmin, in_racks(9, 3), before, heavy_tailed(before, 0))
    assert "bytes out" in cluster.outside(before)
    after = cluster.settle("--leaders-only")
    assert cluster.copied(after) == 0
    assert not {"bytes out", "leaders"} & set(cluster.outside(after))


def test_even_topics_gives_each_broker_its_share_of_each_topic(zkadmin):
    cluster = grown(zkadmin)
    after = cluster.settle("--even-topics")
    assert set(Counter((key[0], broker) for key, replicas in after.items() for broker in replicas).values()) == {4}
    assert set(Counter((key[0], replicas[0]) for key, replicas in after.items()).values()) == {1, 2}
    assert "bytes" not in cluster.outside(after)


def test_topics_that_are_not_chosen_stay_and_count(zkadmin):
    cluster = tiny(zkadmin, 2, [([1], 60), *[([1 + n % 2], 10) for n in range(10)]])
    after = cluster.settle("--exclude", "t0")
    assert after["t0", 0] == [1]
    assert cluster.carried(after, "bytes") == {1: 80 * GB, 2: 80 * GB}


@pytest.mark.parametrize("reason", ["spare", "failed disk"])
def test_a_closed_broker_gets_nothing_and_the_others_are_even(zkadmin, reason):
    cluster = tiny(zkadmin, 4, [([1 + n % 2], 10) for n in range(12)])
    if reason == "failed disk":
        report = json.loads(cluster.sizes.read_text())
        report["brokers"].append({"broker": 4, "logDirs": [{"logDir": "/d", "error": "failed", "partitions": []}]})
        cluster.sizes.write_text(json.dumps(report))
    after = cluster.settle(*(["--spare", "4"] if reason == "spare" else []))
    assert cluster.carried(after, "bytes") == {1: 40 * GB, 2: 40 * GB, 3: 40 * GB, 4: 0}
