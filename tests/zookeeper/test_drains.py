"""A drained broker hands its leaderships over first, so that it is not the source of its copies."""

import itertools
import random
from collections import Counter

import pytest

from rig.loads import Load, heavy_tailed, write_sizes
from rig.placement import by_topic, even_placement, in_racks
from support.brokers import ScriptedBrokers, growing
from support.cluster import NEW, OLD
from support.drains import Replay
from support.runs import LISTS, RATES, assert_at_rest, assert_cleaned_up, both_eras, start_held, untouched

MB, GB = 10**6, 10**9
UNASKED = ("--ask-brokers", "no", "--capacity", "unlimited")

# Broker 1 leads all four, and each of the others gets one copy. The third has its new replica as its last leader.
BEFORE = {("orders", number): [1, 2 + number, 2 + (number + 1) % 4] for number in range(4)}
AFTER = dict(zip(BEFORE, ([2, 3, 4], [3, 4, 5], [2, 4, 5], [5, 2, 3]), strict=True))
SOURCES = dict(zip(BEFORE, (2, 3, 1, 5), strict=True))


@pytest.fixture
def drain(zkadmin, cluster, controller):
    """The words that carry out that plan."""
    cluster.add_brokers(range(1, 6))
    cluster.add_topic("orders", by_topic(BEFORE)["orders"])
    return "execute", zkadmin.plan(AFTER), *with_sizes(zkadmin, BEFORE, 10 * GB), "--min-isr", 1


def with_sizes(zkadmin, placement, size):
    write_sizes(zkadmin.directory / "sizes.json", placement, dict.fromkeys(placement, Load(size, 0, 0)))
    return "--sizes", "sizes.json", *UNASKED


def sources(controller):
    return {partition: batch.leaders[partition] for batch in controller.batches for partition, _ in batch.copies}


@both_eras
def test_the_last_leaders_take_over_first_and_are_throttled_as_sources(zkadmin, cluster, controller, drain):
    zkadmin(*drain, "--yes").expect(0, "handing over: electing leaders of 3 partitions")
    assert sources(controller) == SOURCES
    (batch,) = (batch for batch in controller.batches if batch.copies)
    for (_, number), source in SOURCES.items():
        assert f"{number}:{source}" in batch.configs["topics/orders"][LISTS[0]].split(",")
        assert RATES[0] in batch.configs[f"brokers/{source}"]
    assert sum(map(len, controller.elections)) == 3
    assert_at_rest(cluster, AFTER)


@pytest.mark.parametrize("option", [("--copy-within-racks",), ("--phase", "data")], ids=" ".join)
@pytest.mark.parametrize("given_to", ["execute", "resume"])
def test_an_option_that_keeps_the_leaders_holds_after_resume(zkadmin, controller, drain, option, given_to):
    zkadmin(*drain, "--yes", "--max-wait", "0s", *(option if given_to == "execute" else ())).expect(4)
    zkadmin("resume", "--yes", *UNASKED, *(option if given_to == "resume" else ())).expect(0)
    assert sources(controller) == dict.fromkeys(BEFORE, 1)


@pytest.mark.parametrize(("given_to", "expected"), [("execute", (3, 3, 1, 1)), ("resume", (1, 3, 1, 1))])
def test_copies_within_racks_hand_over_only_where_less_then_crosses(zkadmin, cluster, controller, given_to, expected):
    """Given late, the option keeps those of the hand-overs for speed that also serve it."""
    cluster.add_brokers(dict(zip(range(1, 7), "aabbba", strict=True)))
    cluster.add_topic("orders", by_topic(BEFORE)["orders"])
    after = AFTER | {("orders", 3): [5, 2, 6]}
    words = "execute", zkadmin.plan(after), *with_sizes(zkadmin, BEFORE, 10 * GB), "--min-isr", 1, "--yes"
    zkadmin(*words, "--max-wait", "0s", *["--copy-within-racks"] * (given_to == "execute")).expect(4)
    zkadmin("resume", "--yes", *UNASKED, *["--copy-within-racks"] * (given_to == "resume")).expect(0)
    assert sources(controller) == dict(zip(BEFORE, expected, strict=True))
    assert_at_rest(cluster, after)


def test_resume_and_a_dry_run_hand_over_as_the_run_would(zkadmin, cluster, controller, drain):
    with untouched(cluster):
        foreseen = Replay(BEFORE, dict.fromkeys(BEFORE, 1)).follow(zkadmin(*drain, "--dry-run", "--json").json)
    zkadmin(*drain, "--yes", "--max-wait", "0s").expect(4)
    zkadmin("resume", "--yes", *UNASKED).expect(0)
    assert sources(controller) == SOURCES
    assert foreseen.sent == Counter(SOURCES.values())


def test_a_short_move_keeps_its_leaders(zkadmin, controller, drain):
    with_sizes(zkadmin, BEFORE, MB)
    zkadmin(*drain, "--yes").expect(0)
    assert sources(controller) == dict.fromkeys(BEFORE, 1)


@pytest.mark.parametrize(("era", "lagging", "source"), [(NEW, 2, 1), (NEW, 3, 2), (OLD, 3, 1)])
def test_nothing_waits_for_a_hand_over(zkadmin, cluster, controller, drain, lagging, source):
    """Before Kafka 2.4 a new order would wait for any replica that is behind."""
    first = ("orders", 0)
    zkadmin(*drain, "--yes", "--max-wait", "0s").expect(4)
    cluster.lag(lagging, first)
    run = start_held(zkadmin, controller, "resume", *UNASKED)
    run.wait_until(lambda: sources(controller), "the copies")
    assert sources(controller) == SOURCES | {first: source}
    cluster.catch_up(lagging)
    controller.release()
    run.wait().expect(0)
    assert_at_rest(cluster, AFTER)


@both_eras
def test_cancel_names_the_leaders_that_stay_and_rollback_gives_them_back(zkadmin, cluster, controller, drain):
    run = start_held(zkadmin, controller, *drain, "--batch", 2)
    run.wait_until(lambda: sources(controller), "the copies")
    drain_id = cluster.get_json("/zkadmin/run")["id"]
    cancel = zkadmin("cancel", "--yes", *UNASKED[:2]).expect(0, "the leader was handed over", f"--run {drain_id}")
    assert "moved already" not in cancel.text
    assert {partition: set(replicas) for partition, replicas in cluster.assignment().items()} == {
        partition: set(replicas) for partition, replicas in BEFORE.items()
    }
    assert_cleaned_up(cluster)
    zkadmin("rollback", "--run", drain_id, "--yes", *UNASKED).expect(0)
    assert_at_rest(cluster, BEFORE)


def test_the_time_left_is_that_of_the_new_sources(zkadmin, cluster, controller, drain):
    """Two batches of 45 s each. Broker 1 would need twice as long for the second."""
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes |= dict.fromkeys(BEFORE, 90 * MB)
        run = start_held(zkadmin, controller, *drain[:2], "--batch", 2, "--throttle", "2M", terminal=True)
        run.wait_until(lambda: sources(controller), "the copies")
        for partition, broker in controller.batches[-1].copies:
            brokers[broker].sizes[partition] = growing(2 * MB)
        run.wait_for(r"of 360 MB.* about 1m [123]\ds left", timeout=20)


def test_a_plan_that_makes_all_new_replicas_leaders_pays_with_more_changes(zkadmin, cluster, controller, drain):
    after = {partition: sorted(target, key=BEFORE[partition].__contains__) for partition, target in AFTER.items()}
    zkadmin("execute", zkadmin.plan(after), *drain[2:], "--yes").expect(0)
    assert max(Counter(sources(controller).values()).values()) == 1
    assert_at_rest(cluster, after)


def test_a_broker_that_is_to_lead_nothing_is_handed_nothing(zkadmin, controller, drain):
    after = dict(zip(BEFORE, ([4, 2, 3], [5, 4, 3], [2, 4, 5], [2, 5, 3]), strict=True))
    zkadmin("execute", zkadmin.plan(after), *drain[2:], "--yes").expect(0, "handing over")
    assert 3 not in sources(controller).values()


def test_the_leader_of_an_offsets_partition_changes_only_once(zkadmin, cluster, controller):
    before = {("__consumer_offsets", number): replicas for (_, number), replicas in BEFORE.items()}
    after = dict(zip(before, ([2, 3, 4], [5, 3, 4], [2, 4, 5], [3, 5, 2]), strict=True))
    cluster.add_brokers(range(1, 6))
    cluster.add_topic("__consumer_offsets", by_topic(before)["__consumer_offsets"])
    zkadmin("execute", zkadmin.plan(after), *with_sizes(zkadmin, before, 10 * GB), "--min-isr", 1, "--yes").expect(0)
    assert list(sources(controller).values()).count(1) == 3


def replay_drain(zkadmin, before, sizes, *options):
    dry_run = zkadmin("rebalance", "--sizes", "sizes.json", *UNASKED, "--dry-run", "--json", *options).expect(0).json
    return Replay(before, sizes).follow(dry_run)


def alike(placement, seed):
    chance = random.Random(seed)
    return {key: Load(round(10 * GB * chance.lognormvariate(0, 0.3)), 0, 0) for key in placement}


def marks_of(loads, seed):
    miss = pytest.mark.xfail(reason="one leader must send two copies of 77 GB, and the busiest target gets 150 GB")
    return [pytest.mark.soak] * (seed > 21) + [miss] * ((loads, seed) == (heavy_tailed, 24))


@pytest.mark.parametrize(
    ("loads", "seed"),
    [pytest.param(*case, marks=marks_of(*case)) for case in itertools.product((alike, heavy_tailed), range(21, 26))],
)
def test_draining_one_or_three_of_thirty_takes_what_the_targets_need(zkadmin, cluster, loads, seed):
    before = even_placement(60, 30, 3, 30, 3, seed)
    cluster.add_brokers(in_racks(30, 3))
    for topic, partitions in by_topic(before).items():
        cluster.add_topic(topic, partitions)
    write_sizes(zkadmin.directory / "sizes.json", before, loads(before, seed))
    sizes = {key: load.size for key, load in loads(before, seed).items()}
    for drained, balance in itertools.product(("1", "1,2,3"), ("counts", "load")):
        options = "--drain", drained, "--balance", balance
        run = replay_drain(zkadmin, before, sizes, *options)
        plain = replay_drain(zkadmin, before, sizes, *options, "--phase", "data").slowdown
        changes = run.leader_changes / sum(run.leaders[key] != before[key][0] for key in before)
        print(f"seed {seed}, {loads.__name__}, {options}: {run.slowdown:.2f} (else {plain:.2f}), changes {changes:.2f}")
        assert run.slowdown <= 1.1 < plain
        assert changes <= 1.1
