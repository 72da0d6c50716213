"""A plan by load copies only what is worth it, and little more than it must."""

import random
import statistics

import pytest

from rig.loads import Load, heavy_tailed
from rig.placement import even_placement, in_racks
from support.annealer import annealed, build_annealer, lumpy_cluster
from support.balance import has_giant
from support.loaded import GB, Loaded, grown, soak
from support.made_up import ring


def leaders_and_holders(placement):
    """The order of followers is a matter of failover."""
    return {key: (replicas[0], set(replicas)) for key, replicas in placement.items()}


@pytest.mark.parametrize(("size", "rate"), [(100 * GB, 200), (100 * GB, 20_000), (10**6, 200)])
def test_a_trickle_moves_nothing(zkadmin, size, rate):
    before = {("t", n): replicas for n, replicas in ring(24, 3, range(1, 7)).items()}
    loads = {key: Load(size, rate, rate) if key[1] in (0, 6) else Load(size, 0, 0) for key in before}
    cluster = Loaded(zkadmin, in_racks(6, 0), before, loads)
    cluster.run("plan").expect(0, "no partition changes", "too little to matter")
    assert cluster.findings() == set()


def test_real_traffic_on_the_same_cluster_is_spread(zkadmin):
    before = {("t", n): replicas for n, replicas in ring(24, 3, range(1, 7)).items()}
    loads = {key: Load(100 * GB, 10**7 * (key[1] in (0, 6)), 0) for key in before}
    cluster = Loaded(zkadmin, in_racks(6, 0), before, loads)
    after = cluster.plan()
    assert set(cluster.carried(after, "bytes in").values()) == {10**7}


@pytest.mark.parametrize("tolerance", [0, 10, 25])
def test_a_tiny_gain_moves_nothing(zkadmin, tolerance):
    """Two of six brokers must lead two of the eight busy partitions. Quiet ones could only shave a little off that."""
    before = even_placement(4, 12, 3, 6, 3)
    rates = {key: 10**6 * (key[0] == "topic0" and key[1] < 8) + 10**4 * (key[0] == "topic1") for key in before}
    busy = {("topic0", 6): [1, 2, 3], ("topic0", 7): [4, 5, 6]}
    before |= {("topic0", n): replicas for n, replicas in ring(12, 3, range(1, 7)).items()} | busy
    before["topic0", 9] = [2, 3, 4]
    cluster = Loaded(zkadmin, in_racks(6, 3), before, {key: Load(GB, rate, rate) for key, rate in rates.items()})
    assert cluster.outside(before) == ["bytes out"]
    assert leaders_and_holders(cluster.plan("--tolerance", tolerance)) == leaders_and_holders(before)
    assert "load-skew" not in cluster.findings()


def shaken(chance, amount, by):
    return round(amount * chance.uniform(1 - by, 1 + by))


def made_up(zkadmin, shape, seed):
    return Loaded(zkadmin, *lumpy_cluster(seed)) if shape == "lumpy" else grown(zkadmin, shape, seed)


@pytest.mark.parametrize(
    ("shape", "seeds"),
    [("lumpy", [1001, 1002]), ("60x12", [0]), soak("lumpy", range(1000, 1040)), soak("200x30", range(10))],
)
def test_noise_after_a_plan_calls_for_no_other(zkadmin, shape, seeds):
    for seed in seeds:
        cluster, chance = made_up(zkadmin, shape, seed), random.Random(seed)
        after = cluster.plan()
        noisy = {
            key: Load(shaken(chance, size, 0.005), shaken(chance, bytes_in, 0.02), shaken(chance, bytes_out, 0.02))
            for key, (size, bytes_in, bytes_out) in cluster.loads.items()
        }
        assert cluster.measure(after, noisy).plan() == after, seed


def few_large_partitions(zkadmin, seed):
    chance = random.Random(seed)
    brokers, racks = chance.choice([(4, 2), (5, 0), (6, 2), (6, 3), (9, 3), (12, 3)])
    before = even_placement(chance.randint(3, 12), chance.choice([3, 6]), racks or 2, brokers, racks, seed)
    return Loaded(zkadmin, in_racks(brokers + seed % 2, racks), before, heavy_tailed(before, seed))


@pytest.mark.parametrize("seeds", [[602], soak(range(500, 620))], ids=str)
def test_runs_from_cron_copy_little_after_the_first(zkadmin, seeds):
    """Before each, sizes are off by up to 1% and rates by up to 2%. Where a plan is just worth its copies, that can
    put it off to a later run, which must then gain much."""
    parts = {}
    for seed in seeds:
        cluster, chance = few_large_partitions(zkadmin, seed), random.Random(seed)
        now, parts[seed] = cluster.before, 0
        for turn in range(7):
            noisy = {
                key: Load(shaken(chance, size, 0.01), shaken(chance, bytes_in, 0.02), shaken(chance, bytes_out, 0.02))
                for key, (size, bytes_in, bytes_out) in cluster.loads.items()
            }
            run = cluster.measure(now, noisy)
            now = run.plan()
            before, after = (run.carried(placement, "bytes").values() for placement in (run.before, now))
            part = run.copied(now) / sum(after) if turn else 0
            assert part < 0.05 or max(after) < 0.95 * max(before), seed
            parts[seed] += part
    print(f"figures: {len(parts)} clusters; these copy: { {seed: part for seed, part in parts.items() if part} }")
    if missed := [seed for seed, part in parts.items() if part >= 0.05]:
        pytest.xfail(f"later runs copy over 5% of the data on seeds {missed}")


@pytest.mark.parametrize(("shape", "seeds"), [("60x12", 1), soak("60x12", 20), soak("60x20", 20), soak("200x30", 20)])
def test_a_burst_of_an_hour_copies_next_to_nothing(zkadmin, shape, seeds):
    """It adds 30% to the cluster's traffic for an hour of the day, all in six partitions."""
    parts = []
    for seed in range(seeds):
        cluster = grown(zkadmin, shape, seed)
        after, loads = cluster.plan(), dict(cluster.loads)
        more = round(sum(load.bytes_in for load in loads.values()) * 0.3 / 24 / 6)
        for key in ((f"topic{seed}", n) for n in range(6)):
            size, bytes_in, bytes_out = loads[key]
            loads[key] = Load(size, bytes_in + more, bytes_out + more * bytes_out // bytes_in)
        burst = cluster.measure(after, loads)
        parts.append(burst.copied(burst.plan()) / sum(burst.carried(after, "bytes").values()))
    print(f"figures: {shape}: worst {max(parts):.4%}, {sum(map(bool, parts))} of {seeds} copy at all")
    assert max(parts) < 0.001


@pytest.mark.parametrize(
    ("shape", "seeds"), [("lumpy", [1000]), soak("lumpy", range(1000, 1030)), soak("60x12", range(10))]
)
def test_a_wider_band_copies_no_more(zkadmin, shape, seeds):
    """Where the bands conflict, a wider one can bring another within reach, which is then worth its copies."""
    missed = []
    for seed in seeds:
        cluster = made_up(zkadmin, shape, seed)
        plans = [cluster.plan("--tolerance", percent) for percent in (0, 10, 25)]
        copied = [cluster.copied(after) for after in plans]
        if copied != sorted(copied, reverse=True):
            assert cluster.outside(plans[0]), seed
            missed.append(seed)
    if missed:
        pytest.xfail(f"a wider band copies more on seeds {missed}")


@pytest.fixture(scope="module")
def annealer(tmp_path_factory):
    return build_annealer(tmp_path_factory.mktemp("annealer"))


@pytest.mark.parametrize(
    "seeds", [range(1000, 1001), *(soak(range(n, n + 20)) for n in range(2000, 2140, 20))], ids=str
)
def test_lumpy_clusters_cost_little_more_than_with_a_plain_annealer(zkadmin, annealer, seeds):
    ratios = {}
    for seed in seeds:
        cluster = Loaded(zkadmin, *lumpy_cluster(seed))
        if yardstick := annealed(annealer, cluster.live, cluster.before, cluster.loads):
            after = cluster.plan()
            assert cluster.outside(yardstick) == cluster.outside(after) == [], seed
            ratios[seed] = (cluster.copied(after) + 1) / (cluster.copied(yardstick) + 1)
    print(f"figures: {len(ratios)} clusters, median {statistics.median(ratios.values()):.3f}: {ratios}")
    assert max(ratios.values()) <= 1.3


def crossing(cluster, after):
    """A new replica copies from the present leader."""
    return sum(
        cluster.loads[key].size
        for key, replicas in cluster.before.items()
        for broker in set(after[key]) - set(replicas)
        if cluster.live[broker] != cluster.live[replicas[0]]
    )


@pytest.mark.parametrize("seeds", [[0], soak(range(300, 320))], ids=str)
def test_an_expansion_can_copy_within_racks(zkadmin, seeds):
    """A partition with over half of a share takes swaps, which cost more within racks, and may miss."""
    missed = []
    for seed in seeds:
        cluster = grown(zkadmin, "200x30", seed)
        free, within = cluster.plan(), cluster.settle("--copy-within-racks")
        part, more = crossing(cluster, within) / cluster.copied(within), cluster.copied(within) / cluster.copied(free)
        apart = has_giant(cluster.before, cluster.loads, cluster.live)
        print(f"figures: seed {seed}{' (apart)' * apart}: {part:.1%} cross racks, for {more:.3f} times the bytes")
        if not apart:
            assert cluster.outside(within) == [], seed
            assert part < 0.1, seed
            assert more <= 1.02, seed
        elif part >= 0.1 or more > 1.02:
            missed.append(seed)
    if missed:
        pytest.xfail(f"the aim is under 10% across racks for 2% more bytes, and seeds {missed} miss it")
