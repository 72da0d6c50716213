"""Where the benchmark runs: the programs, a scratch directory, and made-up clusters on a real ZooKeeper."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from kazoo.client import KazooClient

from benchmark.measure import Command
from rig.placement import Placement, Racks, by_topic, even_placement, in_racks
from rig.zookeeper import Server

PARENTS = ["/admin", "/admin/delete_topics", "/brokers", "/brokers/ids", "/brokers/topics", "/cluster", "/config"]
PARENTS += ["/config/brokers", "/config/topics"]


@dataclass(frozen=True)
class Shape:
    """A cluster of three replicas a partition that is even on its old brokers, and has just been given new ones."""

    topics: int
    partitions: int
    old_brokers: int
    brokers: int
    racks: int

    def __str__(self) -> str:
        racks = f", {self.racks} racks" if self.racks else ""
        return f"{self.topics:,} x {self.partitions:,}, {self.old_brokers} to {self.brokers} brokers{racks}"

    def live(self) -> Racks:
        return in_racks(self.brokers, self.racks)

    def placement(self) -> Placement:
        return even_placement(self.topics, self.partitions, 3, self.old_brokers, self.racks)


LARGE = Shape(2000, 50, 48, 60, 3)


def state_path(topic: str, number: int) -> str:
    return f"/brokers/topics/{topic}/partitions/{number}/state"


def znodes_of(shape: Shape) -> Iterator[tuple[str, object]]:
    yield from ((parent, None) for parent in ["", *PARENTS])
    yield "/cluster/id", {"version": "1", "id": "benchmark"}
    yield "/controller", {"version": 1, "brokerid": 1, "timestamp": "1"}
    yield "/controller_epoch", 1
    for broker, rack in shape.live().items():
        port = 10000 + broker  # nothing listens there, and none of the tools connects to a broker
        registration = {"version": 4, "host": "127.0.0.1", "port": port, "jmx_port": -1, "timestamp": "1"}
        registration |= {"endpoints": [f"PLAINTEXT://127.0.0.1:{port}"]} | ({"rack": rack} if rack else {})
        yield f"/brokers/ids/{broker}", registration | {"listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"}}
    for topic, partitions in by_topic(shape.placement()).items():
        yield f"/config/topics/{topic}", {"version": 1, "config": {}}
        yield f"/brokers/topics/{topic}", {"version": 1, "partitions": partitions}
        yield f"/brokers/topics/{topic}/partitions", None
        for number, replicas in partitions.items():
            yield f"/brokers/topics/{topic}/partitions/{number}", None
            state = {"controller_epoch": 1, "leader": replicas[0], "version": 1, "leader_epoch": 0, "isr": replicas}
            yield state_path(topic, number), state


def _seed(address: str, chroot: str, shape: Shape) -> None:
    client = KazooClient(address, timeout=60)
    client.start()
    try:
        znodes = znodes_of(shape)
        while some := list(islice(znodes, 2000)):
            transaction = client.transaction()
            for path, value in some:
                data = b"" if value is None else json.dumps(value, separators=(",", ":")).encode()
                transaction.create(chroot + path, data)
            if faults := [result for result in transaction.commit() if isinstance(result, Exception)]:
                raise faults[0]
    finally:
        client.stop()
        client.close()


@dataclass
class Stage:
    build: Path
    directory: Path
    cleanup: ExitStack
    rounds: int
    _seeded: dict[Shape, str] = field(default_factory=dict)

    @cached_property
    def _server(self) -> Server:
        # The tests' server is tuned to start quickly. A slow one would flatter every ratio to the bare read.
        with patch.dict(os.environ, _JAVA_OPTIONS="-XX:TieredStopAtLevel=4 -Xms1g -Xmx1g"):
            return self.cleanup.enter_context(Server(self.directory / "zookeeper"))

    def cluster(self, shape: Shape) -> str:
        """The connect string of a chroot that holds it."""
        if shape not in self._seeded:
            chroot = f"/cluster{len(self._seeded)}"
            _seed(self._server.address, chroot, shape)
            self._seeded[shape] = self._server.address + chroot
        return self._seeded[shape]

    def file(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text)
        return self.directory / name

    def zkadmin(self, *arguments: object) -> list[object]:
        return [self.build / "zkadmin", *arguments]

    def bare_read(self, shape: Shape, *, states: bool = False, configs: bool = False) -> Command:
        placement = shape.placement()
        topics = by_topic(placement)
        paths: list[str] = ["/brokers/ids/", "/brokers/topics/", "/controller"]
        paths += [f"/brokers/ids/{broker}" for broker in shape.live()]
        paths += [f"/brokers/topics/{topic}" for topic in topics]
        paths += ["/config/topics/", *(f"/config/topics/{topic}" for topic in topics)] if configs else []
        paths += [state_path(*partition) for partition in placement] if states else []
        listed = self.file(f"paths-{states}-{configs}", "".join(f"{path}\n" for path in paths))
        return Command([self.build / "bare-read", self.cluster(shape)], stdin=listed)

    def plan_file(self, name: str, moves: Iterable[tuple[tuple[str, int], list[int]]]) -> Path:
        rows = [{"topic": topic, "partition": number, "replicas": replicas} for (topic, number), replicas in moves]
        return self.file(name, json.dumps({"version": 1, "partitions": rows}, separators=(",", ":")))
