"""How true a run's time left is, with default options, on a model of Kafka whose delays zkadmin does not know."""

import importlib
import json
import multiprocessing
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Thread
from typing import Any

from kazoo.client import KazooClient

from benchmark.measure import table, verdict
from benchmark.running import ELECTION, REQUEST
from benchmark.stage import Stage, state_path
from rig.zookeeper import Server

MOST_ERROR = 0.3
MB = 10**6
TICK, QUOTA_WINDOW, PARTITIONS_IN_A_TOPIC = 0.1, 11, 100
Partition = tuple[str, int]


@dataclass(frozen=True)
class Timing:
    """A run, and each of its estimates as (seconds since the start, seconds left)."""

    seconds: float
    estimates: list[tuple[float, float]]
    log: str

    def errors(self) -> list[float]:
        """After the first quarter."""
        return [left / (self.seconds - at) - 1 for at, left in self.estimates if at >= self.seconds / 4]

    def holds(self) -> bool:
        return bool(self.errors()) and max(map(abs, self.errors())) <= MOST_ERROR

    def errors_text(self) -> str:
        errors = self.errors()
        return f"{min(errors):+.0%} to {max(errors):+.0%}, of {len(errors)}" if errors else "no estimate"


def time_run(words: Sequence[object]) -> Timing:
    began, estimates, log = time.perf_counter(), [], ""
    with subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        try:
            for line in run.stderr or ():
                log += line
                if found := re.search(r"about (?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s )?left", line):
                    hours, minutes, seconds = (int(part or 0) for part in found.groups())
                    estimates.append((time.perf_counter() - began, 3600.0 * hours + 60 * minutes + seconds))
        except BaseException:
            run.kill()
            raise
    if run.returncode != 0:
        raise RuntimeError(f"the run exited with {run.returncode}:\n{log[-2000:]}")
    return Timing(time.perf_counter() - began, estimates, log)


@dataclass(frozen=True)
class Workload:
    """One replica of each partition moves from brokers 1 and 2 to 3 and 4. For one in three it is the leader."""

    name: str
    partitions: int
    size: Callable[[random.Random], float]
    controller_seconds: float  # for each change of a partition
    options: tuple[str, ...] = ()
    bursts: bool = False
    standing_rate: int = 0  # of broker 4
    network: float = 1e12


WORKLOADS = [
    Workload("20,000 tiny partitions", 20_000, lambda r: r.uniform(0, 5000), 0.001),
    Workload("Kafka's default quota window", 40, lambda r: r.lognormvariate(0, 1) * 190 * MB, 0.02, bursts=True),
    Workload("a standing throttle on one target", 60, lambda r: r.uniform(5, 20) * MB, 0.01, standing_rate=4 * MB),
    Workload("pauses, and a slow controller", 180, lambda r: r.uniform(20, 30) * MB, 0.05, ("--pause", "2s")),
    Workload("a slow network; few large, many small", 1500, lambda r: 3e8 if r.random() < 0.004 else 1e4, 0.008,
             network=20 * MB),
]  # fmt: skip


@dataclass
class Model:
    """A controller and its replication. It also stands in for the `Cluster` that the tests' scripted brokers read."""

    workload: Workload
    zk: Any
    era: object
    replicas: dict[Partition, list[int]]
    sizes: dict[Partition, int]
    id: str = "benchmark"
    brokers: tuple[int, ...] = (1, 2, 3, 4)
    failed: frozenset[object] = frozenset()
    states: dict[Partition, dict[str, Any]] = field(default_factory=dict)
    stopping: bool = False

    def assignment(self) -> dict[Partition, list[int]]:
        return self.replicas

    def state(self, partition: Partition) -> dict[str, Any]:
        return self.states[partition]

    def config(self, _entity: str) -> dict[str, str]:
        return {}

    def exists(self, _path: str) -> bool:
        return True

    def set_endpoints(self, broker: int, endpoint: str) -> None:
        protocols = {"listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"}}
        self.zk.create(f"/brokers/ids/{broker}", _encode({"version": 4, "endpoints": [endpoint]} | protocols))

    def _topic(self, topic: str) -> bytes:
        rows = {n: self.replicas[topic, n] for n in range(PARTITIONS_IN_A_TOPIC) if (topic, n) in self.replicas}
        in_sync = {n: self.states.get((topic, n), {"isr": replicas})["isr"] for n, replicas in rows.items()}
        adding = {n: replicas[-1:] for n, replicas in rows.items() if replicas[-1] not in in_sync[n]}
        return _encode({"version": 2, "partitions": rows, "adding_replicas": adding, "removing_replicas": {}})

    def seed(self) -> None:
        for path in ("/admin/delete_topics", "/brokers/ids", "/brokers/topics", "/cluster"):
            self.zk.ensure_path(path)
        for kind in ("topics", "brokers", "changes"):
            self.zk.ensure_path(f"/config/{kind}")
        self.zk.create("/cluster/id", _encode({"version": "1", "id": self.id}))
        self.zk.create("/controller", _encode({"version": 1, "brokerid": 1, "timestamp": "1"}))
        self.zk.create("/controller_epoch", b"1")
        if rate := self.workload.standing_rate:
            config = {"follower.replication.throttled.rate": str(rate)}
            self.zk.create("/config/brokers/4", _encode({"version": 1, "config": config}))
        for (topic, number), replicas in self.replicas.items():
            if number == 0:
                transaction = self.zk.transaction()
                transaction.create(f"/config/topics/{topic}", _encode({"version": 1, "config": {}}))
                transaction.create(f"/brokers/topics/{topic}", self._topic(topic))
                transaction.create(f"/brokers/topics/{topic}/partitions")
            state = {"version": 1, "controller_epoch": 1, "leader_epoch": 0, "leader": replicas[0], "isr": replicas}
            self.states[topic, number] = state
            transaction.create(f"/brokers/topics/{topic}/partitions/{number}")
            transaction.create(state_path(topic, number), _encode(state))
            if (topic, number + 1) not in self.replicas:
                transaction.commit()

    def _finish(self, path: str, done: dict[Partition, list[int]], rest: dict[Partition, list[int]]) -> None:
        time.sleep(self.workload.controller_seconds * len(done))
        transaction = self.zk.transaction()
        for partition, replicas in done.items():
            old = self.states[partition]
            leader = old["leader"] if path == REQUEST and old["leader"] in replicas else replicas[0]
            self.replicas[partition] = replicas
            self.states[partition] = old | {"leader": leader, "isr": replicas, "leader_epoch": old["leader_epoch"] + 1}
            transaction.set_data(state_path(*partition), _encode(self.states[partition]))
        for topic in {topic for topic, _ in done}:
            transaction.set_data(f"/brokers/topics/{topic}", self._topic(topic))
        if rest:
            transaction.set_data(path, _plan(rest))
        else:
            transaction.delete(path)
        transaction.commit()

    def _add_replicas(self, copies: dict[Partition, int]) -> None:
        for partition, new in copies.items():
            self.replicas[partition] = [*self.replicas[partition], new]
        for topic in {topic for topic, _ in copies}:
            self.zk.set(f"/brokers/topics/{topic}", self._topic(topic))

    def _rate(self, broker: int, side: str) -> float:
        path = f"/config/brokers/{broker}"
        config = json.loads(self.zk.get(path)[0])["config"] if self.zk.exists(path) else {}
        return min(float(config.get(f"{side}.replication.throttled.rate", "inf")), self.workload.network)

    def _carry_out(self, path: str, brokers: Any, credit: dict[tuple[int, str], float]) -> None:
        rows = json.loads(self.zk.get(path)[0])["partitions"]
        moves = {(row["topic"], row["partition"]): row.get("replicas") for row in rows}
        moves = {partition: target or self.replicas[partition] for partition, target in moves.items()}
        copies = {p: new for p, target in moves.items() for new in target if new not in self.replicas[p]}
        sides = {p: ((self.states[p]["leader"], "leader"), (new, "follower")) for p, new in copies.items()}
        rates = {side: self._rate(*side) for side in {side for pair in sides.values() for side in pair}}
        held = dict.fromkeys(copies, 0.0)
        self._add_replicas(copies)
        while moves:
            # Each side has earned what its rate allows since `credit`, for one quota window at most.
            now, window = time.time(), QUOTA_WINDOW if self.workload.bursts else 1
            until = now - now % window if self.workload.bursts else now
            users = Counter(side for p in copies for side in sides[p])
            for side in users:
                credit[side] = max(credit.get(side, 0), until - window)
            shares = {side: (until - credit[side]) * rates[side] / users[side] for side in users}
            for partition, new in list(copies.items()):
                gain = min(self.sizes[partition] - held[partition], *(shares[side] for side in sides[partition]))
                for side in sides[partition]:
                    credit[side] += gain / rates[side]
                held[partition] += gain
                brokers[new].sizes[partition] = held[partition]
                if held[partition] >= self.sizes[partition] - 0.5:
                    del copies[partition], brokers[new].sizes[partition]
            ready = [partition for partition in moves if partition not in copies]
            done = {p: moves.pop(p) for p in ready[: round(3 * TICK / self.workload.controller_seconds)]}
            if done:
                self._finish(path, done, moves)
            else:
                time.sleep(TICK)

    def control(self, brokers: Any) -> None:
        credit: dict[tuple[int, str], float] = {}
        while not self.stopping:
            for path in filter(self.zk.exists, (REQUEST, ELECTION)):
                self._carry_out(path, brokers, credit)
            time.sleep(TICK / 5)


def _encode(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _plan(moves: dict[Partition, list[int]]) -> bytes:
    rows = [{"topic": topic, "partition": number, "replicas": to} for (topic, number), to in moves.items()]
    return _encode({"version": 1, "partitions": rows})


def _play(number: int, program: Path, server: str, directory: Path) -> Timing:
    sys.path.append(str(Path(__file__).resolve().parents[3] / "tests"))
    scripted = importlib.import_module("support.brokers")
    workload, generator = WORKLOADS[number], random.Random(number)
    before, after, sizes = {}, {}, {}
    for n in range(workload.partitions):
        partition = (f"topic{n // PARTITIONS_IN_A_TOPIC:03}", n % PARTITIONS_IN_A_TOPIC)
        old, new = [1 + n % 2, 2 - n % 2], 3 + n // 2 % 2
        before[partition], after[partition] = old, [old[0], new] if n % 3 else [new, old[1]]
        sizes[partition] = int(workload.size(generator))
    plan, address = directory / f"time-left-{number}.json", f"{server}/time-left-{number}"
    plan.write_bytes(_plan(after))
    zk = KazooClient(server, timeout=60)
    zk.start()
    zk.chroot = zk.create(address.removeprefix(server))
    model = Model(workload, zk, scripted.NEW, before, sizes)
    model.seed()
    with scripted.ScriptedBrokers(model) as brokers:
        brokers.sizes = sizes
        for broker in brokers:
            broker.disks = {"/disk": scripted.Disk(10**13)}
        controller = Thread(target=model.control, args=[brokers], daemon=True)
        controller.start()
        options = ["--yes", "--zookeeper", address, "--state-dir", directory, "--max-wait", "10m", *workload.options]
        timing = time_run([program, "execute", plan, *options])
        model.stopping = True
        controller.join()
    zk.stop()
    zk.close()
    return timing


def compare_time_left(stage: Stage) -> str:
    """The workloads mostly wait, so they run side by side."""
    with (
        Server(stage.directory / "time-left") as server,
        ProcessPoolExecutor(len(WORKLOADS), multiprocessing.get_context("fork")) as pool,
    ):
        setting = (stage.build / "zkadmin", server.address, stage.directory)
        timings = [run.result() for run in [pool.submit(_play, n, *setting) for n in range(len(WORKLOADS))]]
    rows = [
        [workload.name, f"{timing.seconds:.0f} s", timing.errors_text(), verdict(timing.holds())]
        for workload, timing in zip(WORKLOADS, timings, strict=True)
    ]
    return table(["workload", "took", "errors after the first quarter", f"target: within {MOST_ERROR:.0%}"], rows)
