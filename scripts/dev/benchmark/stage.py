"""Where the benchmark runs: the programs, a scratch directory, and made-up clusters on a real ZooKeeper."""

import json
import os
import re
import socket
import struct
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from benchmark.measure import Command, Served, run
from rig import LOOPBACK
from rig.placement import Placement, Racks, by_topic, even_placement, in_racks
from rig.zookeeper import Server

PARENTS = ["/admin", "/admin/delete_topics", "/brokers", "/brokers/ids", "/brokers/topics", "/cluster", "/config"]
PARENTS += ["/config/brokers", "/config/changes", "/config/topics"]


@dataclass(frozen=True)
class Shape:
    """A cluster of three replicas a partition that is even on its old brokers, and has just been given new ones."""

    topics: int
    partitions: int
    old_brokers: int
    brokers: int
    racks: int
    stray_leaders: bool = False  # every tenth partition is led by its second replica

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


def znodes_of(
    shape: Shape, port_of: Callable[[int], int] = lambda broker: 10000 + broker
) -> Iterator[tuple[str, object]]:
    """The usual ports are for files. On a server, where a command may try them, they must be our own."""
    yield from ((parent, None) for parent in ["", *PARENTS])
    yield "/cluster/id", {"version": "1", "id": "benchmark"}
    yield "/controller", {"version": 1, "brokerid": 1, "timestamp": "1"}
    yield "/controller_epoch", 1
    for broker, rack in shape.live().items():
        port = port_of(broker)
        registration = {"version": 4, "host": "127.0.0.1", "port": port, "jmx_port": -1, "timestamp": "1"}
        registration |= {"endpoints": [f"PLAINTEXT://127.0.0.1:{port}"]} | ({"rack": rack} if rack else {})
        yield f"/brokers/ids/{broker}", registration | {"listener_security_protocol_map": {"PLAINTEXT": "PLAINTEXT"}}
    leader_positions = cycle([0] * 9 + [int(shape.stray_leaders)])
    for topic, partitions in by_topic(shape.placement()).items():
        yield f"/config/topics/{topic}", {"version": 1, "config": {}}
        yield f"/brokers/topics/{topic}", {"version": 1, "partitions": partitions}
        yield f"/brokers/topics/{topic}/partitions", None
        for number, replicas in partitions.items():
            yield f"/brokers/topics/{topic}/partitions/{number}", None
            leader = replicas[next(leader_positions)]
            state = {"controller_epoch": 1, "leader": leader, "version": 1, "leader_epoch": 0, "isr": replicas}
            yield state_path(topic, number), state


def _sized(data: bytes) -> bytes:
    return len(data).to_bytes(4, "big") + data


def _seed(server: Server, chroot: str, znodes: Iterator[tuple[str, object]]) -> None:
    """In ZooKeeper's own protocol, since a Python client would take most of the benchmark's time for this."""
    create, multi, close_session = 1, 14, -11
    opening, closing = struct.pack(">i?i", create, False, -1), struct.pack(">i?i", -1, True, -1)
    open_to_all = struct.pack(">ii", 1, 31) + _sized(b"world") + _sized(b"anyone") + bytes(4)
    encode = json.JSONEncoder(separators=(",", ":")).encode
    with socket.create_connection((LOOPBACK, server.port)) as connection, connection.makefile("rb") as answers:

        def answer() -> bytes:
            return answers.read(int.from_bytes(answers.read(4), "big"))

        connection.sendall(_sized(struct.pack(">iqiq", 0, 0, 120000, 0) + _sized(bytes(16))))
        answer()
        unanswered = False
        while (some := list(islice(znodes, 2000))) or unanswered:
            if some:
                operations = (
                    opening
                    + _sized((chroot + path).encode())
                    + _sized(b"" if value is None else encode(value).encode())
                    for path, value in some
                )
                body = open_to_all.join(operations) + open_to_all + closing
                connection.sendall(_sized(struct.pack(">ii", 1, multi) + body))
            if unanswered and struct.unpack_from(">ii", answer(), 12) != (0, create):
                raise RuntimeError(f"ZooKeeper refused the znodes of {chroot}")
            unanswered = bool(some)
        connection.sendall(_sized(struct.pack(">ii", 2, close_session)))
        answer()


@dataclass
class Stage:
    build: Path
    directory: Path
    cleanup: ExitStack
    rounds: int
    _seeded: dict[Shape, str] = field(default_factory=dict)
    _is_warm: bool = False
    _ports: dict[int, int] = field(default_factory=dict)

    @cached_property
    def _server(self) -> Server:
        # The tests' server is tuned to start quickly. A slow one would flatter every ratio to the bare read.
        with patch.dict(os.environ, _JAVA_OPTIONS="-XX:TieredStopAtLevel=4 -Xms3g -Xmx3g"):
            return self.cleanup.enter_context(Server(self.directory / "zookeeper"))

    def _port_of(self, broker: int) -> int:
        """Bound, so that nobody else can listen there. Connections are refused."""
        if broker not in self._ports:
            reserved = self.cleanup.enter_context(socket.socket())
            reserved.bind((LOOPBACK, 0))
            self._ports[broker] = reserved.getsockname()[1]
        return self._ports[broker]

    def cluster(self, shape: Shape) -> str:
        """The connect string of a chroot that holds it."""
        if shape not in self._seeded:
            chroot = f"/cluster{len(self._seeded)}"
            _seed(self._server, chroot, znodes_of(shape, self._port_of))
            self._seeded[shape] = self._server.address + chroot
        return self._seeded[shape]

    def served(self) -> Served:
        """What the server has done since it started."""
        assert self._server.process
        with socket.create_connection((LOOPBACK, self._server.port)) as connection, connection.makefile() as answer:
            connection.sendall(b"srvr")
            requests = int(re.findall(r"Received: (\d+)", answer.read())[0])
        cpu_clock = ~self._server.process.pid << 3 | 2  # as clock_getcpuclockid(3), which Python lacks
        return Served(requests, time.clock_gettime(cpu_clock))

    def file(self, name: str, text: str) -> Path:
        (self.directory / name).write_text(text)
        return self.directory / name

    def zkadmin(self, *arguments: object) -> list[object]:
        return [self.build / "zkadmin", *arguments]

    def bare_read(self, shape: Shape, *, states: bool = False, configs: bool = False, multi: bool = False) -> Command:
        placement = shape.placement()
        topics = by_topic(placement)
        paths: list[str] = ["/brokers/ids/", "/brokers/topics/", "/controller"]
        paths += [f"/brokers/ids/{broker}" for broker in shape.live()]
        paths += [f"/brokers/topics/{topic}" for topic in topics]
        paths += ["/config/topics/", *(f"/config/topics/{topic}" for topic in topics)] if configs else []
        paths += [state_path(*partition) for partition in placement] if states else []
        listed = self.file(f"paths-{states}-{configs}", "".join(f"{path}\n" for path in paths))
        return Command([self.build / "bare-read", self.cluster(shape), *(["--multi"] if multi else [])], stdin=listed)

    def warm_up(self) -> None:
        """Until the server's JIT compiler is done with both kinds of read."""
        if not self._is_warm:
            single, multi = (self.bare_read(LARGE, states=True, multi=multi) for multi in (False, True))
            for command in [single, *[multi] * 5] * 2:
                run(command, self.directory / "warm-up")
        self._is_warm = True

    def plan_file(self, name: str, moves: Iterable[tuple[tuple[str, int], list[int]]]) -> Path:
        rows = [{"topic": topic, "partition": number, "replicas": replicas} for (topic, number), replicas in moves]
        return self.file(name, json.dumps({"version": 1, "partitions": rows}, separators=(",", ":")))
