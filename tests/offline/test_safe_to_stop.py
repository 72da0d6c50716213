"""`safe-to-stop` on snapshots."""

import itertools
import random

import pytest

from support.made_up import request, ring, snapshot

MIN_ISR = "min.insync.replicas"
THREE = {"t": ring(3, 3, [1, 2, 3])}


def ask(zkadmin, *words, **cluster):
    return zkadmin("safe-to-stop", *words, "--snapshot", snapshot(zkadmin.directory, **({"topics": THREE} | cluster)))


def test_an_unknown_minimum_matters_only_where_the_answer_depends_on_it(zkadmin):
    assert ask(zkadmin, 2).expect(0, "broker 2 can stop now").err == ""
    assert ask(zkadmin, 2, "--quiet").expect(0).text == ""
    ask(zkadmin, "2,3", "--quiet").expect(3, "--min-isr", "may not be safe")
    ask(zkadmin, "2,3", "--min-isr", 1).expect(0)
    ask(zkadmin, "2,3", "--allow-downtime").expect(0, "accepted")
    ask(zkadmin, "2,3", configs={"brokers/<default>": {MIN_ISR: "2"}}).expect(1)


def test_lagging_and_hopeless_partitions_are_told_apart(zkadmin):
    lagging = {"states": {("t", 0): {"isr": [1, 2]}}}
    ask(zkadmin, 2, **lagging).expect(4, "t-0", "below its minimum ISR", "wait for broker 3")
    ask(zkadmin, 3, **lagging).expect(0)
    both = lagging | {"topics": THREE | {"solo": {0: [2]}}}
    ask(zkadmin, 2, **both).expect(1, "can never be safe", "offline", "rebalance --topics solo --rf 2", "catch up")
    ask(zkadmin, 2, "--allow-downtime", **both).expect(4)
    ask(zkadmin, 2, "--allow-downtime", topics=both["topics"]).expect(0, "solo-0")


def test_a_dead_broker_is_named(zkadmin):
    ask(zkadmin, 2, brokers=[1, 2]).expect(4, "start broker 3")
    ask(zkadmin, 3, brokers=[1, 2]).expect(0)


def test_racks_and_the_order(zkadmin):
    cluster = {"brokers": {1: "a", 2: "b", 3: "a", 4: "b"}, "topics": {"t": {0: [1, 2], 1: [4, 3]}}}
    cluster["configs"] = {"topics/t": {MIN_ISR: "1"}}
    ask(zkadmin, "--rack", "a", **cluster).expect(0, "brokers 1,3 can stop together")
    ask(zkadmin, "1,2", **cluster).expect(1, "stop fewer")
    ask(zkadmin, "--rack", "c", **cluster).expect(1, "the racks are a, b")
    assert ask(zkadmin, "--json", **cluster).expect(0).json["order"] == [3, 2, 4, 1]
    ask(zkadmin, states={("t", 0): {"isr": [1, 2]}}).expect(4, "not yet", "controller")


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [([9], 1, "9 is unknown"), (["one"], 2, "list of brokers"), ([""], 2, "list"), ([1, "--rack", "a"], 2, "rack")],
)
def test_a_slip_is_never_a_yes(zkadmin, words, code, cause):
    ask(zkadmin, *words).expect(code, cause)


def test_what_cannot_be_judged_is_no_yes(zkadmin):
    damaged = {"znodes": {"/brokers/topics/broken": ""}}
    ask(zkadmin, 2, **damaged).expect(1, "broken cannot be read")
    ask(zkadmin, 2, "--allow-downtime", **damaged).expect(0, "broken may go offline")
    ask(zkadmin, 1, "--allow-downtime", **damaged).expect(1, "no other can start")
    ask(zkadmin, 2, without=["/controller"]).expect(4, "no controller")
    kraft = {"version": 2, "brokerid": 3000, "kraftControllerEpoch": 4}
    ask(zkadmin, 2, znodes={"/controller": kraft}).expect(1, "KRaft")


def made_up_partition(rng, live):
    """(replicas, target or None, ISR, leader, the topic's minimum or None)"""
    replicas = rng.sample(range(1, 7), rng.choice([1, 2, 3, 3, 3, 3, 4, 4]))
    target = rng.sample(range(1, 7), rng.choice([2, 3, 3])) if rng.random() < 0.25 else None
    union = list(dict.fromkeys((target or []) + replicas))
    isr = [b for b in union if rng.random() < (0.85 if b in replicas else 0.4)] or replicas[:1]
    leader = next((b for b in isr if b in live), -1)
    return union, target, isr, leader, rng.choice([None, 1, 1, 2, 2, 3])


def brute_force(partition, live, stopped, default):
    """Gives "wait", and "never" or "unknown", over each minimum that the partition may have."""
    replicas, target, *_, minimum = partition
    guesses = [minimum or default] if minimum or default else [1, 2, max(1, len(target or replicas) - 1)]
    each = [with_minimum(partition, live, stopped, guess) for guess in guesses]
    some, every = set.union(*each), set.intersection(*each)
    return some - {"never"} | {"unknown"} if "never" in some - every else some


def with_minimum(partition, live, stopped, minimum):
    """Stops the brokers in each state that the partition can reach. Gives "never", "wait", both or neither."""
    replicas, target, isr, leader, _ = partition
    final, now = set(target or replicas), set(isr) & live
    if leader == -1:
        return set()

    def harmed(in_sync, floor=minimum):
        return bool(in_sync & stopped) and len(in_sync - stopped) < floor

    caught_up = [set(some) for n in range(len(final) + 1) for some in itertools.combinations(final, n)]
    best = max(len(state - stopped) for state in caught_up)
    verdicts = set()
    if (harmed(now) and best < minimum) or (target and harmed(final)):
        verdicts.add("never")
    if harmed(now, min(minimum, best)):
        verdicts.add("wait")
    return verdicts


@pytest.mark.parametrize("seed", range(12))
def test_against_brute_force(zkadmin, seed):
    rng = random.Random(seed)
    live = set(range(1, 7)) - set(rng.sample(range(2, 7), seed % 2))
    default, marked = rng.choice([None, 1, 2]), seed % 4 < 2
    partitions = {f"t{n}": made_up_partition(rng, live) for n in range(rng.choice([3, 6, 200]))}
    moves = {(name, 0): row[1] for name, row in partitions.items() if row[1]}
    znodes = {} if marked or not moves else request(moves)
    for (name, _), target in moves.items() if marked else ():
        union = partitions[name][0]
        marks = {"adding_replicas": {0: target[:1]}, "removing_replicas": {0: union[len(target) :]}}
        znodes[f"/brokers/topics/{name}"] = {"version": 2, "partitions": {0: union}} | marks
    path = snapshot(
        zkadmin.directory,
        sorted(live),
        {name: {0: row[0]} for name, row in partitions.items()},
        states={(name, 0): {"isr": row[2], "leader": row[3]} for name, row in partitions.items()},
        configs={f"topics/{name}": {MIN_ISR: str(row[4])} for name, row in partitions.items() if row[4]},
        znodes=znodes,
    )
    for size, waive in itertools.product([1, 2, 3], [False, True]):
        stopped = set(rng.sample(sorted(live), size))
        truth = {name: brute_force(row, live, stopped, default) for name, row in partitions.items()}
        never, wait, unknown = ({name for name in truth if v in truth[name]} for v in ("never", "wait", "unknown"))
        options = [*(["--min-isr", default] if default else []), *(["--allow-downtime"] if waive else [])]
        result = zkadmin("safe-to-stop", ",".join(map(str, stopped)), "--snapshot", path, "--json", *options)
        told = result.expect(1 if never and not waive else 4 if wait else 3 if unknown and not waive else 0).json
        assert {row["topic"] for row in told["never_safe"]} == (never - wait if waive else never)
        assert {row["topic"] for row in told["not_yet_safe"]} == (wait if waive else wait - never)
        assert {row["topic"] for row in told["not_known_safe"]} == unknown - wait
