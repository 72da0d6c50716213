"""Moves between the two disks of real brokers. What is where is read from the file system, not from zkadmin."""

import socket
import struct
import time
from collections import Counter

import pytest

from kafka.steps import preferred_leaders
from rig import LOOPBACK, wait_until
from rig.kafka import PATIENCE, spread
from rig.kafka_clients import Ledger
from support import ROOT
from support.disks import DIR_RATE, plan_with_dirs

pytestmark = [pytest.mark.soak, pytest.mark.kafka("1.1.1", "3.9.2", brokers=3)]

BAND = 0.02


def places(kafka, *topics):
    """{(topic, partition, broker): the name of its disk}"""
    found = {}
    for topic in topics:
        for n, broker in kafka.brokers.items():
            found |= {(topic, p, n): path.parent.name for p, path in broker.directories_of(topic).items()}
    return found


def held(kafka, *topics):
    """{(broker, disk): bytes}"""
    sizes = {(topic, n): broker.bytes_of(topic) for topic in topics for n, broker in kafka.brokers.items()}
    disks = Counter()
    for (topic, partition, n), disk in places(kafka, *topics).items():
        disks[n, disk] += sizes[topic, n][partition]
    return disks


def growing_copies(kafka):
    return [path for broker in kafka.brokers.values() for disk in broker.log_dirs for path in disk.glob("*-future")]


def put_on_first_disks(zkadmin, kafka, *topics):
    moves = {
        (topic, partition): {n: kafka.brokers[n].log_dirs[0] for n in replicas}
        for topic in topics
        for partition, replicas in kafka.assignment(topic).items()
    }
    plan = plan_with_dirs(zkadmin, moves, "first-disks.json")
    zkadmin("execute", plan, "--yes", "--per-broker", 50).expect(0)
    zkadmin("verify", plan).expect(0)
    assert set(places(kafka, *topics).values()) == {"disk-1"}


def throttles(kafka):
    return [key for config in kafka.configs().values() for key in config if "throttled" in key or key == DIR_RATE]


def run_straight(zkadmin, kafka, words):
    zkadmin(*words).expect(0, "between disks")


def kill_and_resume(zkadmin, kafka, words):
    """Once while replicas go to the new broker, and once while they go between disks."""
    run = zkadmin.start(*words)
    run.wait_for("copying \\d+ partition")
    run.kill()
    run = zkadmin.start("resume", "--yes")
    run.wait_until(lambda: growing_copies(kafka), "a move between disks")
    assert run.kill().code < 0
    assert DIR_RATE in throttles(kafka)
    zkadmin("resume", "--yes").expect(0)


@pytest.mark.parametrize("carry_out", [run_straight, kill_and_resume])
def test_one_rebalance_evens_brokers_disks_and_the_hot_leaders(kafka, zkadmin, ledger, topic, carry_out):
    cold, hot = f"{topic}-cold", f"{topic}-hot"
    kafka.create_topic(cold, spread(24, 2, [1, 2]))
    kafka.create_topic(hot, {partition: [1, 2] for partition in range(6)})
    put_on_first_disks(zkadmin, kafka, cold, hot)
    for partition in range(24):
        ledger.fill(cold, 100 + 30 * partition, [partition])
    before = places(kafka, cold, hot)
    assignment = {name: kafka.assignment(name) for name in (cold, hot)}

    busy = Ledger(kafka)  # since a trickle of traffic moves nothing
    with ledger.traffic(hot), busy.producing({(hot, partition): 8000 for partition in range(6)}):
        words = ("rebalance", "--balance", "load", "--disks", "--over", "3s", "--throttle", "1M", "--yes")
        carry_out(zkadmin, kafka, words)
        for name in (cold, hot):
            kafka.wait_for_placement(name, kafka.assignment(name))
        wait_until(lambda: len(places(kafka, cold, hot)) == len(before), "old replicas to go", PATIENCE)
        disks, written = held(kafka, cold, hot), held(kafka, hot)
        print("bytes on each disk:", sorted(disks.items()), "of which written meanwhile:", sorted(written.items()))

        # The plan cannot know what producers write after it was made.
        for n in (1, 2, 3):
            own, late = (sum(each[n, disk] for disk in ("disk-1", "disk-2")) for each in (disks, written))
            assert abs(own - disks.total() / 3) <= BAND * disks.total() / 3 + late / 2
            assert abs(disks[n, "disk-1"] - own / 2) <= BAND * own / 2 + late / 2
        assert Counter(kafka.leaders(hot).values()) == {1: 2, 2: 2, 3: 2}
        assert (throttles(kafka), growing_copies(kafka)) == ([], [])

        zkadmin("rollback", "--run", "last", "--yes").expect(0)

        for name in (cold, hot):
            kafka.wait_for_placement(name, assignment[name])
            assert kafka.leaders(name) == preferred_leaders(assignment[name])
        wait_until(lambda: places(kafka, cold, hot) == before, "each replica on its old disk", PATIENCE)
        assert (throttles(kafka), growing_copies(kafka)) == ([], [])
    ledger.read_back()


def stop_move_as_kafka_does(broker, topic, partition, path):
    """AlterReplicaLogDirs, version 0, for the directory that the replica is in."""

    def string(text):
        return struct.pack(">h", len(text)) + text.encode()

    one = struct.pack(">i", 1)
    request = struct.pack(">hhih", 34, 0, 0, 0) + one + string(str(path)) + one + string(topic) + one
    request += struct.pack(">i", partition)
    with socket.create_connection((LOOPBACK, broker.port), timeout=10) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        with connection.makefile("rb") as answer:
            assert answer.read(int.from_bytes(answer.read(4)))[-2:] == b"\0\0"


def test_retention_still_works_after_a_cancel(kafka, zkadmin, ledger, topic):
    """Partition 1 is the control: its move is stopped in the plain way, which is what zkadmin must never do."""
    broker, config = kafka.brokers[1], {"segment.bytes": "200000"}
    first, second = broker.log_dirs
    kafka.create_topic(topic, {0: [1], 1: [1]}, config)
    put_on_first_disks(zkadmin, kafka, topic)
    ledger.fill(topic, 2000)
    size = broker.bytes_of(topic)[0]

    run = zkadmin.start("execute", plan_with_dirs(zkadmin, {(topic, 0): {1: second}}), "--throttle", "300K", "--yes")
    run.wait_until(lambda: growing_copies(kafka), "the move")
    began = time.monotonic()
    zkadmin("cancel", "--yes").expect(0, "runs to its end and is then moved back")
    took = time.monotonic() - began
    print(f"{size} bytes went there and back in {took:.1f} s at 300 kB/s")
    run.wait().expect(4, "taken over")
    assert took > size / 300_000, "one way alone takes this long under the throttle"
    assert places(kafka, topic)[topic, 0, 1] == "disk-1"
    assert (throttles(kafka), growing_copies(kafka)) == ([], [])
    ledger.read_back()

    def script(*words):
        plan = plan_with_dirs(zkadmin, {(topic, 1): {1: second}})
        program = ROOT / "compat" / "kafka-reassign-partitions.sh"
        return zkadmin("--zookeeper", kafka.zookeeper, "--reassignment-json-file", plan, *words, program=program)

    script("--execute", "--replica-alter-log-dirs-throttle", 50_000).expect(0, "Successfully started")
    script("--verify").expect(0, f"replica {topic}-1-1 is still in progress")
    stop_move_as_kafka_does(broker, topic, 1, first)
    script("--verify").expect(0, f"replica {topic}-1-1 failed")

    kafka.set_config(f"topics/{topic}", config | {"retention.bytes": "400000"})
    wait_until(lambda: broker.bytes_of(topic).get(0, size) < 700_000, "retention after zkadmin's cancel", PATIENCE)
    time.sleep(3)  # three more rounds of retention
    print("after retention:", broker.bytes_of(topic))
    if kafka.release.at_least(2, 1):
        assert broker.bytes_of(topic)[1] > 2_000_000, "Kafka has mended this, so a move may now simply be stopped"
