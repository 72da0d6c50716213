"""The order of the followers, judged by playing each failure through as Kafka's controller would."""

import statistics

import pytest

from rig.loads import Load, heavy_tailed, write_sizes
from rig.placement import by_topic, even_placement, in_racks, read_reassignment
from support.made_up import snapshot

GB, MB = 10**9, 10**6
RACKS = in_racks(6, 3)


def busiest_survivor(placement, live, loads=None):
    """Over the survivors' mean, in the worst failure: of a rack, or without racks of a broker."""
    worst = 0
    for failed in {rack or broker for broker, rack in live.items()}:
        sent = {broker: 0 for broker, rack in live.items() if (rack or broker) != failed}
        for key, replicas in placement.items():
            leader, *followers = (broker for broker in replicas if broker in sent)
            sent[leader] += loads[key].bytes_out + loads[key].bytes_in * len(followers) if loads else 1
        worst = max(worst, max(sent.values()) / statistics.mean(sent.values()))
    return worst


def least_possible(placement, live, loads):
    """No order of followers does better: the heaviest partitions must each go to one of theirs."""
    least = 0
    for failed in set(live.values()):
        sent = {broker: 0 for broker, rack in live.items() if rack != failed}
        lost = []
        for key, (leader, *followers) in placement.items():
            amount = loads[key].bytes_out + loads[key].bytes_in
            if leader in sent:
                sent[leader] += amount
            else:
                lost.append((amount, followers))
        mean = (sum(sent.values()) + sum(amount for amount, _ in lost)) / len(sent)
        alone = (amount + min(sent[broker] for broker in followers) for amount, followers in lost)
        least = max(least, max(*sent.values(), *alone) / mean)
    return least


def one_way(partitions=120):
    """Even in every measure, but all that a rack leads fails over to the next rack."""
    return {(f"t{n // 60}", n % 60): [(n + i) % 6 + 1 for i in range(3)] for n in range(partitions)}


def alike(placement, rate=MB):
    return dict.fromkeys(placement, Load(GB, rate, 2 * rate))


@pytest.fixture
def run(zkadmin, tmp_path):
    def run(command, live, placement, loads, *options, **more):
        sizes = []
        if loads:
            sizes = ["--sizes", tmp_path / "sizes.json"]
            write_sizes(sizes[1], placement, loads)
        path = snapshot(tmp_path, live, by_topic(placement), **more)
        return zkadmin(command, "--snapshot", path, *sizes, *options).expect(0)

    return run


@pytest.fixture
def plan(run):
    return lambda *arguments, **more: read_reassignment(run("plan", *arguments, **more).out)


def busiest_survivors_after_growing(plan, seeds):
    """Each is at most 1.10, or as low as its heaviest partition allows."""
    ratios, live = [], in_racks(36, 3)
    for seed in seeds:
        before = even_placement(200, 30, 3, 30, 3, seed)
        loads = heavy_tailed(before, seed)
        after = before | plan(live, before, loads, states=False)
        assert plan(live, after, loads, states=False) == {}
        ratios.append(busiest_survivor(after, live, loads))
        least = least_possible(after, live, loads)
        print(f"seed {seed}: {ratios[-1]:.3f}, and one partition alone makes it {least:.3f}")
        assert ratios[-1] <= max(1.10, 1.01 * least), seed
    return ratios


def test_the_load_of_a_lost_rack_spreads_as_evenly_as_it_can(plan):
    assert statistics.median(busiest_survivors_after_growing(plan, range(100, 103))) <= 1.06


@pytest.mark.soak
def test_the_busiest_survivor_of_a_lost_rack_meets_the_aim(plan):
    seeds = range(100, 120)
    ratios = busiest_survivors_after_growing(plan, seeds)
    assert statistics.median(ratios) <= 1.06
    if missed := [seed for seed, ratio in zip(seeds, ratios, strict=True) if ratio > 1.10]:
        pytest.xfail(f"the aim is 1.10, and seeds {missed} miss it")


@pytest.mark.parametrize("live", [RACKS, in_racks(6, 0)], ids=["racks", "no racks"])
@pytest.mark.parametrize("options", [[], ["--leaders-only"], ["--max-copies", 5]])
def test_a_large_gain_is_worth_a_run_that_copies_nothing_and_changes_no_leader(plan, live, options):
    before = one_way()
    moves = plan(live, before, alike(before), *options)
    assert all(new[0] == before[key][0] and sorted(new) == sorted(before[key]) for key, new in moves.items())
    assert len(moves) <= len(before) / 2
    # With no racks, the two followers of a lost leader each take half: 80 + 30 against a mean of 84.
    assert busiest_survivor(before | moves, live, alike(before)) <= (1.02 if live[1] else 110 / 84)
    assert plan(live, before | moves, alike(before), *options) == {}


def test_a_small_gain_is_no_reason_for_a_run(plan):
    before = one_way()
    before |= {key: [a, c, b] for key, (a, b, c) in before.items() if key[1] < 18}
    assert 1.08 < busiest_survivor(before, RACKS, alike(before)) < 1.15
    assert plan(RACKS, before, alike(before)) == {}


@pytest.mark.parametrize(
    ("rate", "options"),
    [(200, []), (2000, []), (0, []), (MB, ["--balance", "counts"])],
    ids=["a trickle", "a small relief", "no traffic", "by counts"],
)
def test_only_traffic_that_matters_is_a_reason_for_a_run(plan, rate, options):
    assert plan(RACKS, one_way(), alike(one_way(), rate), *options) == {}


@pytest.mark.parametrize("options", [["--drain", 7], ["--replace", "7:8"], ["--demote", 7]])
def test_narrow_goals_touch_nothing_else(plan, options):
    before = one_way() | {("other", 0): [7, 2, 3]}
    moves = plan(in_racks(7, 3) | {8: "rack1"}, before, alike(before), *options)
    assert set(moves) == {("other", 0)}
    assert options[0] != "--replace" or moves["other", 0] == [8, 2, 3]


def test_a_slice_leaves_the_order_of_other_partitions_to_the_last_one(plan):
    before = one_way()
    moves = plan(in_racks(9, 3), before, alike(before), "--max-copies", 5)
    assert moves
    assert all(new[0] != before[key][0] or set(new) != set(before[key]) for key, new in moves.items())


def test_topics_that_were_not_chosen_stay_and_count(plan):
    before = one_way()
    moves = plan(RACKS, before, alike(before), "--topics", "t1")
    assert {topic for topic, _ in moves} == {"t1"}
    assert busiest_survivor(before | moves, RACKS, alike(before)) < 1.05


def test_a_partition_keeps_its_order_if_the_run_would_elect_or_wait(plan):
    before = one_way()
    elsewhere = {key: {"leader": replicas[1]} for key, replicas in before.items() if key[1] < 12}
    lagging = {key: {"isr": replicas[:2]} for key, replicas in before.items() if 12 <= key[1] < 24}
    moves = plan(RACKS, before, alike(before), states=elsewhere | lagging)
    assert not moves.keys() & (elsewhere | lagging).keys()
    assert busiest_survivor(before | moves, RACKS, alike(before)) < 1.05


def test_kafkas_own_topics_keep_their_order(plan):
    before = {("__consumer_offsets" if topic == "t0" else topic, n): each for (topic, n), each in one_way().items()}
    assert {topic for topic, _ in plan(RACKS, before, alike(before))} == {"t1"}


def test_a_demoted_broker_stays_last(plan):
    before = one_way()
    moves = plan(RACKS, before, alike(before), "--leaders-only", "--demote", 3)
    assert any(3 in new for new in moves.values())
    assert all(new[-1] == 3 for new in moves.values() if 3 in new)


def test_a_plan_by_counts_spreads_the_leaders_with_the_lists_that_it_writes_anyway(plan):
    before, live = even_placement(50, 24, 3, 9, 3), in_racks(12, 3)
    moves = plan(live, before, None)
    assert all(new[0] != before[key][0] or set(new) != set(before[key]) for key, new in moves.items())
    assert busiest_survivor(before, in_racks(9, 3)) > 1.3
    assert busiest_survivor(before | moves, live) < 1.2


def test_the_summary_the_json_and_the_ticket_show_the_busiest_survivor(run, tmp_path):
    before, path = one_way(), tmp_path / "plan.json"
    loads = alike(before)
    text = run("plan", RACKS, before, loads, "-o", path).err
    moves = read_reassignment(path.read_text())
    percents = [round(100 * busiest_survivor(each, RACKS, loads)) for each in (before, before | moves)]
    line = "busiest survivor of a lost rack: broker 2, {1}% of mean traffic (was {0}%)\n".format(*percents)
    assert line in text
    assert f"{len(moves)} partitions only get a new order of followers" in text
    assert line in run("diff", RACKS, before, loads, path).out
    for command in (["plan", "-o", path], ["diff", path]):
        failover = run(command[0], RACKS, before, loads, *command[1:], "--json").json["failover"]
        assert [failover[when]["percent_of_mean"] for when in ("before", "after")] == percents
        assert RACKS[failover["after"]["busiest_survivor"]] != failover["after"]["failed_rack"]
    ticket = run("diff", RACKS, before, loads, path, "--markdown").out
    assert all(f"| {percent}% |" in ticket.partition("## Failover")[2] for percent in percents)


def test_the_most_uneven_failure_need_not_leave_the_highest_load(run):
    """Without rack a, two brokers lead four each. Without rack b, four lead 3, 3, 1 and 1."""
    live = dict(zip(range(1, 7), "aaaabb", strict=True))
    before = {("t", n): [leader, 5 + n % 2] for n, leader in enumerate((1, 1, 1, 2, 2, 2, 3, 4))}
    worst = run("plan", live, before, None, "-o", "plan.json", "--json").json["failover"]["before"]
    assert (worst["failed_rack"], worst["load"], worst["percent_of_mean"], worst["highest_load"]) == ("b", 3, 150, 4)
