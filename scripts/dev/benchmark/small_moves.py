"""On real Kafka: what batches cost when there is nothing to copy, and what a run's questions cost ZooKeeper."""

import json
import re
import socket
import subprocess
import time
from collections.abc import Callable
from functools import partial

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from benchmark.measure import Command, run, table, verdict
from benchmark.moving import Producers
from benchmark.running import ELECTION, REQUEST
from benchmark.stage import Stage
from rig import LOOPBACK, wait_until
from rig.kafka import PATIENCE, Assignment, Cluster
from rig.kafka_release import NEWEST, OLDEST
from rig.zookeeper import Server

PARTITIONS, MOST = 400, 2
TOPIC = "small"
BEFORE = {p: [1 + p % 2, 2 - p % 2] for p in range(PARTITIONS)}
COPIED = {p: [old[0], 3] for p, old in BEFORE.items()}
SWAPPED = {p: old[::-1] for p, old in BEFORE.items()}
SECONDS_TO_SETTLE, SECONDS_COUNTED = 4, 4


def _zkadmin(stage: Stage, kafka: Cluster, *words: object) -> list[object]:
    return stage.zkadmin(*words, "--yes", "--zookeeper", kafka.zookeeper, "--state-dir", stage.directory)


def _in_batches(stage: Stage, kafka: Cluster, target: Assignment) -> None:
    plan = stage.plan_file("small.json", (((TOPIC, p), to) for p, to in target.items()))
    run(Command(_zkadmin(stage, kafka, "execute", plan)), stage.directory / "small")


def _at_once(kafka: Cluster, target: Assignment) -> None:
    """What Kafka's tools write, with no throttle and without their start: one request, and one election if needed."""
    elected = [p for p, old in kafka.assignment(TOPIC).items() if old[0] != target[p][0]]
    moves = [{"topic": TOPIC, "partition": p, "replicas": to} for p, to in target.items()]
    for path, rows in ((REQUEST, moves), (ELECTION, [{"topic": TOPIC, "partition": p} for p in elected])):
        if rows:
            kafka.zk.create(path, json.dumps({"version": 1, "partitions": rows}).encode())
            wait_until(lambda path=path: not kafka.zk.exists(path), path, PATIENCE, interval=0.05)  # type: ignore[misc]


def _time(kafka: Cluster, target: Assignment, move: Callable[[Assignment], None]) -> tuple[float, float]:
    """Seconds, and the producers' longest stall."""
    with Producers(kafka, TOPIC, range(0, PARTITIONS, 21)) as producers:
        began = time.perf_counter()
        move(target)
        seconds = time.perf_counter() - began
    kafka.wait_for_placement(TOPIC, target)
    return seconds, producers.longest_stall


def _compare(stage: Stage, kafka: Cluster, name: str, start: Assignment, target: Assignment) -> list[str]:
    """Each sets out from `start`. The first way there also warms the brokers up."""
    results = []
    for move in (partial(_in_batches, stage, kafka), partial(_at_once, kafka)):
        if kafka.assignment(TOPIC) != start:
            _at_once(kafka, start)
            kafka.wait_for_placement(TOPIC, start)
        results.append(_time(kafka, target, move))
    (ours, our_stall), (theirs, their_stall) = results
    figures = [f"{theirs:.1f} s", f"{ours:.1f} s", f"{ours / theirs:.2f} x", f"{their_stall:.2f} s, {our_stall:.2f} s"]
    return [kafka.release.version, f"{PARTITIONS} {name}", *figures, verdict(ours <= MOST * theirs)]


def compare_small_moves(stage: Stage) -> str:
    rows = []
    for version in (NEWEST, OLDEST):
        directory = stage.directory / f"small-{version}"
        with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, version) as kafka:
            kafka.start_brokers(1, 2, 3)
            kafka.create_topic(TOPIC, BEFORE)
            rows.append(_compare(stage, kafka, "leader changes", SWAPPED, BEFORE))
            rows.append(_compare(stage, kafka, "empty copies", BEFORE, COPIED))
    heads = ["Kafka", "job", "one request", "zkadmin", "ratio", "producers' longest stall with each"]
    return table([*heads, f"target: at most {MOST} x"], rows)


def _requests_served(zookeeper: Server) -> int:
    with socket.create_connection((LOOPBACK, zookeeper.port), timeout=PATIENCE) as connection:
        connection.sendall(b"srvr")
        with connection.makefile() as answer:
            return int(re.findall(r"Received: (\d+)", answer.read())[0])


def _count_requests(stage: Stage, kafka: Cluster, zookeeper: Server, ask: str) -> tuple[int, float]:
    """All that ZooKeeper serves to anyone while the run is resumed for a while; and per second, once it has settled."""
    seconds = SECONDS_TO_SETTLE + SECONDS_COUNTED + 1
    words = _zkadmin(stage, kafka, "resume", "--quiet", "--ask-brokers", ask, "--max-wait", f"{seconds}s")
    at_start = _requests_served(zookeeper)
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        time.sleep(SECONDS_TO_SETTLE)
        settled = _requests_served(zookeeper)
        time.sleep(SECONDS_COUNTED)
        rate = (_requests_served(zookeeper) - settled) / SECONDS_COUNTED
        errors = process.communicate()[1]
    if process.returncode != 4:
        raise RuntimeError(f"the run exited with {process.returncode}: {errors!r}")
    total = _requests_served(zookeeper) - at_start
    if kafka.read(REQUEST)["partitions"][0]["topic"] != "topic000":
        raise RuntimeError("the first copy has ended, so the counts are of different work")
    return total, rate


def _start_long_copy(stage: Stage, kafka: Cluster) -> None:
    """All topics hold messages and are to move. The first copy takes minutes."""
    topics = [f"topic{number:03}" for number in range(PARTITIONS)]
    admin = AdminClient(kafka.client_settings)
    new = [NewTopic(topic, 1, replica_assignment=[[1]]) for topic in topics]
    for created in admin.create_topics(new, operation_timeout=PATIENCE, request_timeout=PATIENCE).values():
        created.result()
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "log_level": 0})
    for topic in topics + topics[:1] * 12_000:
        producer.produce(topic, bytes(5000), partition=0)
    producer.flush(PATIENCE)
    plan = stage.plan_file("asking.json", (((topic, 0), [1, 2]) for topic in topics))
    words = _zkadmin(stage, kafka, "execute", plan, "--batch", 1, "--throttle", "100K", "--max-wait", "3s")
    run(Command(words, exit_codes=[4]), stage.directory / "asking")


def compare_asking(stage: Stage) -> str:
    directory = stage.directory / "asking-kafka"
    with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, NEWEST) as kafka:
        kafka.start_brokers(1, 2)
        _start_long_copy(stage, kafka)
        rows = []
        for more in ((3,), (4, 5)):
            kafka.start_brokers(*more)
            (plain, plain_rate), (asking, rate) = (_count_requests(stage, kafka, zookeeper, a) for a in ("no", "yes"))
            figures = [f"{plain:,}; {plain_rate:.0f}/s", f"{asking:,}; {rate:.0f}/s", f"{asking / plain:.2f} x"]
            holds = asking <= MOST * plain and rate <= MOST * plain_rate
            rows.append([f"{PARTITIONS} topics, {more[-1]} brokers, a copy between two", *figures, verdict(holds)])
    heads = ["cluster", "requests with `--ask-brokers no`", "with `yes`", "ratio", f"target: at most {MOST} x"]
    return table(heads, rows)
