"""A throttled move on real Kafka: zkadmin in batches, beside Kafka's own tool with everything at once."""

import random
import time
from collections import Counter

from confluent_kafka import Producer

from benchmark.measure import Command, run, table, verdict
from benchmark.stage import Stage
from rig import wait_until
from rig.kafka import PATIENCE, Assignment, Cluster
from rig.kafka_release import NEWEST
from rig.zookeeper import Server

PARTITIONS, THROTTLE, SECONDS, MOST = 60, 500_000, 120, 1.05
MESSAGE_BYTES = 5000
# One replica of each partition moves to a new broker. For one partition in three it is the leader.
BEFORE = {p: [1 + p % 2, 2 - p % 2] for p in range(PARTITIONS)}
NEWCOMER = {p: 3 + p // 2 % 2 for p in BEFORE}
AFTER = {p: [old[0], NEWCOMER[p]] if p % 3 else [NEWCOMER[p], old[1]] for p, old in BEFORE.items()}


def _sizes() -> list[int]:
    """Log-normal, and scaled so that the busiest broker needs SECONDS at the throttle."""
    generator = random.Random(1)
    weights = [generator.lognormvariate(0, 1.5) for _ in range(PARTITIONS)]
    on_broker: Counter[int] = Counter()
    for partition, weight in enumerate(weights):
        for broker in (BEFORE[partition][0], NEWCOMER[partition]):
            on_broker[broker] += round(weight * 1000)
    scale = 1000 * THROTTLE * SECONDS / max(on_broker.values())
    return [max(round(weight * scale / MESSAGE_BYTES), 1) * MESSAGE_BYTES for weight in weights]


def _fill(kafka: Cluster, topic: str, sizes: list[int]) -> None:
    kafka.create_topic(topic, BEFORE)
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "log_level": 0, "batch.size": 32768})
    for partition, size in enumerate(sizes):
        for _ in range(size // MESSAGE_BYTES):
            producer.produce(topic, bytes(MESSAGE_BYTES), partition=partition)
        producer.flush(PATIENCE)
    _require_data(kafka, topic, BEFORE, sizes)


def _require_data(kafka: Cluster, topic: str, assignment: Assignment, sizes: list[int]) -> None:
    held = {number: broker.bytes_of(topic) for number, broker in kafka.brokers.items()}
    if kafka.assignment(topic) != assignment or any(held[n][p] < sizes[p] for p in assignment for n in assignment[p]):
        raise RuntimeError(f"{topic} is not whole on {assignment}")


def _plan(stage: Stage, topic: str) -> str:
    return str(stage.plan_file(f"{topic}.json", (((topic, number), to) for number, to in AFTER.items())))


def _time_kafkas_tool(stage: Stage, kafka: Cluster, topic: str) -> float:
    """Until the last replica is in place. Its --verify, which takes the throttles off, is not counted."""
    plan = ["--reassignment-json-file", _plan(stage, topic)]
    began = time.perf_counter()
    kafka.reassign_tool(*plan, "--execute", "--throttle", THROTTLE).check_returncode()
    wait_until(lambda: kafka.assignment(topic) == AFTER, "Kafka's tool", 5 * SECONDS, interval=0.1)
    seconds = time.perf_counter() - began
    kafka.reassign_tool(*plan, "--verify").check_returncode()
    return seconds


def _time_zkadmin(stage: Stage, kafka: Cluster, topic: str) -> tuple[float, int]:
    """The whole process, and the number of its batches of copies."""
    options = ["--throttle", THROTTLE, "--yes", "--zookeeper", kafka.zookeeper, "--state-dir", stage.directory]
    command = Command(stage.zkadmin("execute", _plan(stage, topic), *options))
    result = run(command, stage.directory / "moving", 5 * SECONDS)
    return result.seconds, result.out.with_suffix(".err").read_text().count("Z copying ")


def compare_moving(stage: Stage) -> str:
    sizes, directory = _sizes(), stage.directory / "kafka"
    with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, NEWEST) as kafka:
        kafka.start_brokers(1, 2, 3, 4)
        for topic in ("ours", "theirs"):
            _fill(kafka, topic, sizes)
        ours, batches = _time_zkadmin(stage, kafka, "ours")
        theirs = _time_kafkas_tool(stage, kafka, "theirs")
        for topic in ("ours", "theirs"):
            _require_data(kafka, topic, AFTER, sizes)
    what = f"{PARTITIONS} of {min(sizes) / 1e3:.0f} kB to {max(sizes) / 1e6:.1f} MB, {sum(sizes) / 1e6:.0f} MB in all"
    figures = [f"{theirs:.1f} s", f"{ours:.1f} s", str(batches), f"{ours / theirs:.3f} x"]
    heads = ["partitions", "Kafka's tool", "zkadmin", "batches", "ratio", f"target: at most {MOST} x"]
    return table(heads, [[what, *figures, verdict(batches > 1 and ours <= MOST * theirs)]])
