"""A throttled move on real Kafka: zkadmin in batches, beside Kafka's own tool with everything at once."""

import random
import time
from collections import Counter
from collections.abc import Iterable
from threading import Event, Thread
from typing import Any, Self

from confluent_kafka import Producer

from benchmark.measure import table, verdict
from benchmark.stage import Stage
from benchmark.time_left import Timing, time_run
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
ALL_LEADERS = {p: [NEWCOMER[p], old[1]] for p, old in BEFORE.items()}


class Producers:
    """Write ten small messages a second to each of some partitions, and note the longest wait for an answer."""

    def __init__(self, kafka: Cluster, topic: str, partitions: Iterable[int]) -> None:
        self.longest_stall = 0.0
        self._topic, self._partitions = topic, list(partitions)
        self._producer = Producer({"bootstrap.servers": kafka.bootstrap, "log_level": 0, "acks": "all"})
        self._stopping, self._thread = Event(), Thread(target=self._write)

    def __enter__(self) -> Self:
        self._write_once()
        self._producer.flush(PATIENCE)
        self.longest_stall = 0.0
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        self._producer.flush(PATIENCE)

    def _note(self, error: object, message: Any) -> None:
        self.longest_stall = float("inf") if error else max(self.longest_stall, message.latency())

    def _write_once(self) -> None:
        for partition in self._partitions:
            self._producer.produce(self._topic, b"x", partition=partition, on_delivery=self._note)
        self._producer.poll(0)

    def _write(self) -> None:
        while not self._stopping.wait(0.1):
            self._write_once()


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


def _plan(stage: Stage, topic: str, after: Assignment) -> str:
    return str(stage.plan_file(f"{topic}.json", (((topic, number), to) for number, to in after.items())))


def _time_kafkas_tool(stage: Stage, kafka: Cluster, topic: str, after: Assignment) -> float:
    """Until the last replica is in place. Its --verify, which takes the throttles off, is not counted."""
    plan = ["--reassignment-json-file", _plan(stage, topic, after)]
    began = time.perf_counter()
    kafka.reassign_tool(*plan, "--execute", "--throttle", THROTTLE).check_returncode()
    wait_until(lambda: kafka.assignment(topic) == after, "Kafka's tool", 5 * SECONDS, interval=0.1)
    seconds = time.perf_counter() - began
    kafka.reassign_tool(*plan, "--verify").check_returncode()
    return seconds


def _time_zkadmin(stage: Stage, kafka: Cluster, topic: str, after: Assignment) -> Timing:
    options = ["--throttle", THROTTLE, "--yes", "--zookeeper", kafka.zookeeper, "--state-dir", stage.directory]
    return time_run(stage.zkadmin("execute", _plan(stage, topic, after), *options, "--max-wait", f"{5 * SECONDS}s"))


def _compare(stage: Stage, after: Assignment, name: str) -> str:
    sizes, directory = _sizes(), stage.directory / name
    written = range(0, PARTITIONS, 15)  # few, since what followers fetch of them counts against the throttle
    with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, NEWEST) as kafka:
        kafka.start_brokers(1, 2, 3, 4)
        for topic in ("ours", "theirs"):
            _fill(kafka, topic, sizes)
        with Producers(kafka, "ours", written) as beside_ours:
            ours = _time_zkadmin(stage, kafka, "ours", after)
        with Producers(kafka, "theirs", written) as beside_theirs:
            theirs = _time_kafkas_tool(stage, kafka, "theirs", after)
        for topic in ("ours", "theirs"):
            _require_data(kafka, topic, after, sizes)
    what = f"{PARTITIONS} of {min(sizes) / 1e3:.0f} kB to {max(sizes) / 1e6:.1f} MB, {sum(sizes) / 1e6:.0f} MB in all"
    batches = ours.log.count("Z copying ")
    figures = [f"{theirs:.1f} s", f"{ours.seconds:.1f} s", str(batches), f"{ours.seconds / theirs:.3f} x"]
    figures += [f"{beside_theirs.longest_stall:.2f} s, {beside_ours.longest_stall:.2f} s", ours.errors_text()]
    heads = ["partitions", "Kafka's tool", "zkadmin", "batches", "ratio", "producers' longest stall with each"]
    heads += ["errors of the time left", f"target: at most {MOST} x"]
    return table(heads, [[what, *figures, verdict(batches > 1 and ours.seconds <= MOST * theirs)]])


def compare_moving(stage: Stage) -> str:
    return _compare(stage, AFTER, "kafka")


def compare_moving_leaders(stage: Stage) -> str:
    return _compare(stage, ALL_LEADERS, "kafka-leaders")
