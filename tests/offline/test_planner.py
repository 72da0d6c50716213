"""`zkadmin plan` against an independent solver, and on clusters whose best plan is known from arithmetic."""

import random
from collections import Counter

import pytest

from rig.placement import by_topic, even_placement, in_racks, load_range, read_reassignment, scores
from support.made_up import sizes_file, snapshot
from support.optimum import best_leaders, best_placement, rack_limits

CLUSTERS, CLUSTERS_PER_TEST = 240, 20


@pytest.fixture
def planned(zkadmin, tmp_path):
    """Gives the whole placement after the plan, having checked that planning again finds nothing to do."""

    def plan(live, placement, options):
        result = zkadmin("plan", "--snapshot", snapshot(tmp_path, live, by_topic(placement), states=False), *options)
        result.expect(0)
        return read_reassignment(result.out)

    def settle(live, before, *options):
        moves = plan(live, before, options)
        assert all(replicas != before[partition] for partition, replicas in moves.items())
        assert plan(live, before | moves, options) == {}
        return before | moves

    return settle


def seeded_cluster(seed):
    """The live brokers with their racks, the placement, and the brokers to end on."""
    chance = random.Random(seed)
    count = chance.randint(4, 12)
    live = in_racks(count, [0, chance.randint(2, 4), 0][seed % 3])
    if seed % 3 == 2:
        live = {broker: chance.choice("aaabbcd") for broker in live}
    brokers = chance.sample(list(live), count)
    fewer = brokers[: chance.randint(3, count - 1)]
    old, new = [(fewer, brokers), (brokers, fewer), (brokers, brokers), (fewer, brokers[1:])][seed // 3 % 4]
    weights = [chance.choice([1, 1, 3, 10]) if seed % 2 else 1 for _ in old]
    factors = chance.choice([[3], [2], [1, 2, 3], [1, 3, min(4, len(old), len(new))]])
    before = {}
    for topic in range(chance.randint(1, 7)):
        factor, heeds_racks = chance.choice(factors), chance.random() < 0.7
        for number in range(chance.choice([1, 2, 3, 6, 12, 20])):
            order = sorted(zip((-(chance.random() ** (1 / weight)) for weight in weights), old, strict=True))
            shuffled = [broker for _, broker in order]
            nth_of_rack = {b: [live[c] for c in shuffled[:i]].count(live[b]) for i, b in enumerate(shuffled)}
            before[f"t{topic}", number] = (sorted(shuffled, key=nth_of_rack.get) if heeds_racks else shuffled)[:factor]
    return live, before, {broker: live[broker] for broker in sorted(new)}


def assert_legal(after, targets, factors):
    for partition, replicas in after.items():
        assert len(set(replicas)) == len(replicas) == factors[partition]
        in_rack = Counter(targets[broker] for broker in replicas)
        assert all(low <= in_rack[rack] <= high for rack, (low, high) in rack_limits(targets, len(replicas)).items())


def assert_optimal(planned, seed, objectives, *options, factor=None):
    live, before, targets = seeded_cluster(seed)
    factors = {partition: factor or len(replicas) for partition, replicas in before.items()}
    after = planned(live, before, "--brokers", ",".join(map(str, targets)), *options)
    assert_legal(after, targets, factors)
    best = best_placement(before, targets, factors, objectives, live)
    best |= best_leaders(before, after, "--even-topics" in options)
    crossings = sum(live[b] != live[before[key][0]] for key in before for b in set(after[key]) - set(before[key]))
    found = scores(before, after) | {"crossings": crossings}
    assert {objective: found[objective] for objective in best} == best, seed


@pytest.mark.parametrize("first", range(0, CLUSTERS, CLUSTERS_PER_TEST))
def test_every_objective_equals_the_solvers_optimum(planned, first):
    for seed in range(first, first + CLUSTERS_PER_TEST):
        assert_optimal(planned, seed, ["squares", "copies", "removed", "topic_squares"])


@pytest.mark.parametrize("first", range(0, 3 * CLUSTERS_PER_TEST, CLUSTERS_PER_TEST))
def test_even_topics_come_before_copies(planned, first):
    for seed in range(first, first + CLUSTERS_PER_TEST):
        assert_optimal(planned, seed, ["squares", "topic_squares", "copies", "removed"], "--even-topics")


@pytest.mark.parametrize(
    ("objectives", "options"),
    [
        (["squares", "copies", "crossings", "removed", "topic_squares"], []),
        (["squares", "topic_squares", "copies", "crossings", "removed"], ["--even-topics"]),
    ],
)
def test_copies_within_racks_come_before_leaders(planned, objectives, options):
    for seed in range(CLUSTERS, CLUSTERS + 3 * CLUSTERS_PER_TEST // 2):
        assert_optimal(planned, seed, objectives, "--copy-within-racks", *options)


@pytest.mark.parametrize("factor", [1, 2, 3])
def test_a_new_replication_factor_is_planned_as_well(planned, factor):
    for seed in range(12):
        assert_optimal(planned, seed, ["squares", "copies", "removed", "topic_squares"], "--rf", factor, factor=factor)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("topics", "partitions", "racks", "old", "new", "copies", "most_leader_changes"),
    [
        (1, 64, 0, 3, 5, 76, 25),
        (1, 64, 0, 6, 8, 48, 16),
        (50, 24, 3, 6, 9, 1200, 399),
        (200, 30, 3, 30, 36, 3000, 996),
    ],
)
def test_growing_costs_what_counting_says(
    planned, seed, topics, partitions, racks, old, new, copies, most_leader_changes
):
    before, live = even_placement(topics, partitions, 3, old, racks, seed), in_racks(new, racks)
    after = planned(live, before)
    assert_legal(after, live, dict.fromkeys(before, 3))
    score = scores(before, after)
    assert (score["copies"], score["leader_changes"], score["removed"]) == (copies, most_leader_changes, 0)
    for leaders in (False, True):
        fewest, most = load_range(after, live, leaders=leaders)
        assert most - fewest <= 1


def test_leaders_alone_can_even_each_topic(planned):
    before = {(topic, n): replicas for topic, replicas in (("a", [1, 2]), ("b", [2, 1])) for n in range(4)}
    assert planned([1, 2], before, "--leaders-only") == before
    score = scores(before, planned([1, 2], before, "--leaders-only", "--even-topics"))
    assert (score["copies"], score["leader_changes"], score["topic_leader_squares"]) == (0, 4, 4 * 2**2)


def scattered(topics, partitions, brokers, seed):
    """Three replicas each, with no regard for racks."""
    chance = random.Random(seed)
    return {(f"t{t}", n): chance.sample(range(1, brokers + 1), 3) for t in range(topics) for n in range(partitions)}


@pytest.mark.parametrize(
    ("before", "live", "options"),
    [
        (even_placement(20, 30, 3, 30, 3), in_racks(36, 3), []),
        (even_placement(20, 24, 2, 6, 0), in_racks(9, 0), []),
        (scattered(30, 20, 10, 1), in_racks(13, 0), []),
        (scattered(30, 20, 9, 2), in_racks(12, 3), []),
        (scattered(30, 20, 10, 3), in_racks(13, 0), ["--even-topics"]),
    ],
    ids=["even", "two replicas", "scattered", "racks to mend", "even topics"],
)
def test_slices_cost_hardly_more_than_the_whole_job(zkadmin, tmp_path, before, live, options):
    def after_plan(placement, *limit):
        path = snapshot(tmp_path, live, by_topic(placement), states=False)
        return placement | read_reassignment(zkadmin("plan", "--snapshot", path, *options, *limit).expect(0).out)

    whole = scores(before, after_plan(before))
    spent, now = Counter(), before
    while (after := after_plan(now, "--max-copies", whole["copies"] // 10)) != now:
        assert scores(now, after)["copies"] <= whole["copies"] // 10
        spent.update(scores(now, after))
        now = after
    assert all(scores(before, now)[even] == whole[even] for even in ("squares", "leader_squares"))
    assert spent["copies"] == whole["copies"]
    assert spent["leader_changes"] <= 1.05 * whole["leader_changes"]


def test_topics_end_nearly_even_where_the_search_is_cut_short(planned):
    before, live = even_placement(1000, 50, 3, 48, 3), in_racks(60, 3)
    each_topic_even = 1000 * (30 * 2**2 + 30 * 3**2)
    assert scores(before, planned(live, before))["topic_squares"] <= 1.03 * each_topic_even


def broker_bytes(placement, sizes, brokers):
    totals = dict.fromkeys(brokers, 0)
    for partition, replicas in placement.items():
        for broker in replicas:
            totals[broker] += sizes[partition]
    return totals


@pytest.mark.parametrize("seed", range(8))
def test_sizes_even_bytes_with_little_more_than_the_shortfall(planned, tmp_path, seed):
    chance = random.Random(seed)
    before, live = even_placement(50, 24, 3, 9, 3, seed), in_racks(12, 3)
    sizes = {partition: int(chance.lognormvariate(20, 1.2)) for partition in before}
    after = planned(live, before, "--sizes", sizes_file(tmp_path, {f"{t}-{n}": size for (t, n), size in sizes.items()}))
    assert_legal(after, live, dict.fromkeys(before, 3))
    mean = 3 * sum(sizes.values()) / len(live)
    assert all(abs(total - mean) <= 0.02 * mean for total in broker_bytes(after, sizes, live).values())
    shortfall = sum(max(0, mean - total) for total in broker_bytes(before, sizes, live).values())
    assert sum(sizes[key] * len(set(after[key]) - set(before[key])) for key in before) <= 1.1 * shortfall
    fewest, most = load_range(after, live, leaders=True)
    assert 90 <= fewest <= most <= 110


def test_the_same_cluster_gives_the_same_plan(zkadmin, tmp_path):
    path = snapshot(tmp_path, in_racks(9, 3), by_topic(even_placement(20, 24, 3, 6, 3)), states=False)
    plans = {zkadmin("plan", "--snapshot", path).out for _ in range(3)}
    assert len(plans) == 1
    assert read_reassignment(plans.pop())
