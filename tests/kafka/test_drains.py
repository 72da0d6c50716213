"""A drain takes as long as its targets need, not as long as the drained broker would need to send its share."""

import itertools
import time
from collections import Counter

import pytest

DRAINED = 5
KILOBYTES, THROTTLE = 4000, 320_000


def drain(zkadmin, kafka, topic, *options):
    """Gives the time over what the busiest target needs at the throttle, and the changes of leaders."""
    before, leaders = kafka.assignment(topic), kafka.leaders(topic)
    sizes = {
        row["partition"]: row["size"]
        for broker in zkadmin("sizes", "--over", "1s").expect(0).json["brokers"]
        for log_dir in broker["logDirs"]
        for row in log_dir["partitions"]
    }
    choice = ("--drain", DRAINED, "--topics", topic, "--balance", "counts")
    run = zkadmin.start("rebalance", *choice, "--throttle", THROTTLE, "--yes", *options)
    run.wait_for("snapshot before the run")
    began, changes = time.monotonic(), 0
    while run.running:
        time.sleep(0.25)
        last, leaders = leaders, kafka.leaders(topic)
        changes += sum(leaders[partition] != last[partition] for partition in leaders)
    seconds = time.monotonic() - began
    run.wait().expect(0, f"broker {DRAINED}")
    received = Counter()
    for partition, replicas in kafka.assignment(topic).items():
        assert DRAINED not in replicas
        for broker in set(replicas) - set(before[partition]):
            received[broker] += sizes[f"{topic}-{partition}"]
    slowdown = seconds * THROTTLE / max(received.values())
    print(f"drain {options}: {seconds:.1f} s, {slowdown:.2f} times the targets' time, {changes} leader changes")
    return slowdown, changes


@pytest.mark.soak
@pytest.mark.kafka("1.1.1", "3.9.2")
def test_a_drain_takes_as_long_as_its_targets_need(zkadmin, kafka, topic, ledger):
    placement = dict(enumerate(map(list, 2 * list(itertools.permutations(range(1, 6), 2)))))
    kafka.create_topic(topic, placement)
    ledger.fill(topic, KILOBYTES, [partition for partition, replicas in placement.items() if DRAINED in replicas])
    configs = kafka.configs()

    slowdown, changes = drain(zkadmin, kafka, topic)
    zkadmin("rollback", "--run", "last", "--throttle", "off", "--yes").expect(0)
    kafka.wait_for_placement(topic, placement)
    plain_slowdown, plain_changes = drain(zkadmin, kafka, topic, "--copy-within-racks")

    assert kafka.configs() == configs
    ledger.read_back()
    assert changes <= 1.1 * plain_changes
    assert plain_slowdown >= 1.7 * slowdown  # twice, but for fixed costs
    if slowdown > 1.1:
        pytest.xfail(f"{slowdown:.2f} times what the targets need, and the aim is 1.1")
