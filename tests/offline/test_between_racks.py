"""What a plan copies between racks, and --copy-within-racks."""

import random
import statistics

import pytest

from rig.loads import Load, bytes_copied, heavy_tailed, write_sizes
from rig.placement import by_topic, even_placement, in_racks, read_reassignment
from support.made_up import snapshot

GB = 10**9
WITHIN = "--copy-within-racks"


def bytes_across(before, moves, live, loads, leaders=None):
    """A new replica copies from the leader."""
    return sum(
        loads[key].size
        for key, new in moves.items()
        for broker in set(new) - set(before[key])
        if live[broker] != live[(leaders or {}).get(key, before[key][0])]
    )


@pytest.fixture
def run(zkadmin, tmp_path):
    """Gives the summary's JSON, and the plan."""

    def run(live, placement, loads, *options, **more):
        sizes, path = [], tmp_path / "plan.json"
        if loads:
            sizes = ["--sizes", tmp_path / "sizes.json"]
            write_sizes(sizes[1], placement, loads)
        source = snapshot(tmp_path, live, by_topic(placement), **more)
        result = zkadmin("plan", "--snapshot", source, *sizes, *options, "-o", path, "--json").expect(0)
        return result.json, read_reassignment(path.read_text())

    return run


@pytest.mark.parametrize("balance", ["counts", "load"])
@pytest.mark.parametrize("seeds", [[100], pytest.param(range(100, 120), marks=pytest.mark.soak)])
def test_an_expansion_can_stay_within_racks(run, balance, seeds):
    live, shares, prices = in_racks(36, 3), [], []
    for seed in seeds:
        before = even_placement(200, 30, 3, 30, 3, seed)
        loads = heavy_tailed(before, seed)
        plain, _ = run(live, before, loads, "--balance", balance, states=False)
        summary, moves = run(live, before, loads, "--balance", balance, WITHIN, states=False)
        assert summary["bytes_across_racks"] == bytes_across(before, moves, live, loads)
        assert balance == "load" or summary["replicas_copied"] == plain["replicas_copied"]
        shares.append(summary["bytes_across_racks"] / bytes_copied(before, before | moves, loads))
        prices.append(summary["bytes_copied"] / plain["bytes_copied"])
        print(f"seed {seed}: {shares[-1]:.1%} cross racks, for {prices[-1]:.3f} times the bytes")
    # By counts it is chance which copies are large. By load, very heavy partitions can make one seed in ten miss.
    misses = [share >= 0.1 or (balance == "load" and price > 1.02) for share, price in zip(shares, prices, strict=True)]
    assert sum(misses) <= (len(seeds) // 10 if balance == "load" else 0)
    assert statistics.mean(prices) <= 1.02
    if missed := [
        seed for seed, share, price in zip(seeds, shares, prices, strict=True) if share >= 0.1 or price > 1.02
    ]:
        pytest.xfail(f"the aim is under 10% across racks for 2% more bytes, and seeds {missed} miss it")


@pytest.mark.parametrize("options", [[], [WITHIN]])
def test_a_copy_comes_from_the_present_leader(run, options):
    before, live = even_placement(4, 30, 3, 6, 3), in_racks(9, 3)
    loads = dict.fromkeys(before, Load(GB, 0, 0))
    leaders = {key: replicas[1] for key, replicas in before.items() if key[1] < 12}
    states = {key: {"leader": leader} for key, leader in leaders.items()}
    summary, moves = run(live, before, loads, "--balance", "counts", *options, states=states)
    assert summary["bytes_across_racks"] == bytes_across(before, moves, live, loads, leaders)
    assert summary["bytes_across_racks"] == summary["replicas_copied_across_racks"] * GB
    assert (summary["replicas_copied_across_racks"] < summary["replicas_copied"] / 2) == bool(options)


@pytest.mark.parametrize("balance", ["counts", "load"])
@pytest.mark.parametrize(
    ("placement", "options"),
    [
        ({0: [1, 2]}, ["--drain", 1]),
        ({0: [1, 2]}, ["--rf", 3, "--brokers", "1,2,4,5"]),
        ({0: [9, 1]}, ["--drain", "1,9"]),
    ],
    ids=["drain", "more replicas", "a dead first replica"],
)
def test_a_forced_copy_goes_to_the_leaders_rack_if_the_spread_allows(run, balance, placement, options):
    before = {("t", number): replicas for number, replicas in placement.items()}
    summary, _ = run(
        in_racks(6, 3), before, dict.fromkeys(before, Load(GB, 0, 0)), "--balance", balance, WITHIN, *options
    )
    assert summary["replicas_copied"] - summary["replicas_copied_across_racks"] == 1


def test_without_racks_nothing_is_said_and_nothing_changes(run):
    before, live = even_placement(4, 30, 3, 6, 0), in_racks(9, 0)
    summary, moves = run(live, before, None, WITHIN)
    assert summary["replicas_copied_across_racks"] is summary["bytes_across_racks"] is None
    assert moves == run(live, before, None)[1]


def test_the_preview_of_a_drain_shows_both_choices(zkadmin, run, tmp_path):
    before, live = even_placement(20, 30, 3, 30, 3), in_racks(30, 3)
    loads = dict.fromkeys(before, Load(10 * GB, 0, 0))
    options = ["--balance", "counts", "--drain", 1]
    fast, _ = run(live, before, loads, *options)
    slow, moves = run(live, before, loads, *options, WITHIN)
    assert slow["bytes_across_racks"] == bytes_across(before, moves, live, loads)
    assert fast["bytes_across_racks"] == slow["bytes_across_racks"] + fast["leaders_handed_over"] * 10 * GB
    assert fast["copy_ms"] < slow["copy_ms"] / 2
    assert fast["other_choice"].items() <= slow.items()
    assert slow["other_choice"].items() <= fast.items()
    source = ["--snapshot", snapshot(tmp_path, live, by_topic(before)), "--sizes", tmp_path / "sizes.json"]
    assert "give it to `execute` too" in zkadmin("plan", *source, *options, WITHIN).expect(0).err
    for form in ([], ["--markdown"]):
        shown = zkadmin("diff", tmp_path / "plan.json", *source, *form).expect(0).out
        assert f"{fast['leaders_handed_over']} leaders move before the copies" in shown
        assert f"the same plan with {WITHIN}: about " in shown


@pytest.mark.parametrize(
    "options", [["--drain", 1, "--balance", "counts"], ["--drain", 1], ["--balance", "counts"], []], ids=str
)
@pytest.mark.parametrize("seeds", [range(300, 304), pytest.param(range(304, 340), marks=pytest.mark.soak)])
def test_the_option_never_sends_more_across_racks(run, options, seeds):
    for seed in seeds:
        brokers, racks, replicas = [(4, 2, 2), (6, 2, 3), (6, 3, 2), (8, 4, 3)][seed % 4]
        chance, live = random.Random(seed), in_racks(brokers + 1, racks)
        firsts = (chance.randrange(brokers) for _ in range(16))
        before = {("t", n): [(first + i) % brokers + 1 for i in range(replicas)] for n, first in enumerate(firsts)}
        loads = heavy_tailed(before, seed)
        plain, _ = run(live, before, loads, *options)
        within, _ = run(live, before, loads, *options, WITHIN)
        foretold = plain["other_choice"] or plain
        assert within["bytes_across_racks"] <= foretold["bytes_across_racks"] <= plain["bytes_across_racks"], seed


@pytest.mark.parametrize("seed", range(6))
def test_of_equally_quick_hand_overs_a_drain_takes_those_that_cross_less(zkadmin, tmp_path, seed):
    """Broker 1 must hand over two of four. For the even ones its heir is in the new replica's rack, and it is not."""
    live = dict(zip(range(1, 6), "aabbb", strict=True))
    before = {("t", n): [1, heir] for n, heir in enumerate((3, 4, 5, 3))}
    after = {("t", n): [before["t", n][1], new] for n, new in enumerate((4, 2, 4, 2))}
    chance = random.Random(seed)
    loads = {key: Load(10 * GB + chance.randrange(10**5), 0, 0) for key in before}
    write_sizes(tmp_path / "sizes.json", before, loads)
    source = ["--snapshot", snapshot(tmp_path, live, by_topic(before)), "--sizes", tmp_path / "sizes.json"]
    summary = zkadmin("diff", zkadmin.plan(after), *source, "--json").expect(0).json
    assert (summary["leaders_handed_over"], summary["bytes_across_racks"]) == (2, 0)


def test_a_wide_table_of_brokers_drops_columns_until_it_fits(zkadmin, tmp_path):
    before = even_placement(50, 30, 3, 30, 3)
    before = {key: [1000 + broker for broker in replicas] for key, replicas in before.items()}
    live = {1000 + broker: f"eu-central-1{'abc'[broker % 3]}" for broker in range(1, 37)}
    write_sizes(tmp_path / "sizes.json", before, dict.fromkeys(before, Load(12345 * 10**6, 0, 0)))
    source = ["--snapshot", snapshot(tmp_path, live, by_topic(before)), "--sizes", tmp_path / "sizes.json"]
    plan = zkadmin("plan", *source, "--balance", "counts").expect(0).out
    (tmp_path / "plan.json").write_text(plan)
    lines = zkadmin("diff", tmp_path / "plan.json", *source, "--capacity", "4T").expect(0).out.splitlines()
    rows = [line for line in lines if "eu-central" in line]
    assert len(rows) == 20
    assert max(map(len, rows)) <= 80
    assert all(any(row.split()[0] == str(new) for row in rows) for new in range(1031, 1037))
    assert "and 16 more, which change no more than these; --json lists all" in lines
