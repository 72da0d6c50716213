"""One real Kafka broker on loopback."""

import contextlib
import io
import signal
import socket
import struct
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from rig import LOOPBACK, free_port, launch_server
from rig.kafka_release import Release

SETTINGS = {
    # Small, for many brokers on one machine.
    "background.threads": "2",
    "num.io.threads": "2",
    "num.network.threads": "1",
    "log.cleaner.dedupe.buffer.size": "2097152",
    "log.index.size.max.bytes": "65536",
    "offsets.topic.num.partitions": "1",
    "zookeeper.connection.timeout.ms": "60000",  # to start, on a busy machine
    "log.retention.check.interval.ms": "1000",
    "auto.create.topics.enable": "false",
    # The defaults from Kafka 1.0 on.
    "delete.topic.enable": "true",
    "unclean.leader.election.enable": "false",
}

QUICK_SETTINGS = {
    # Quick, yet patient enough for a busy machine.
    "zookeeper.session.timeout.ms": "12000",
    "replica.fetch.backoff.ms": "100",
    "replica.fetch.wait.max.ms": "200",
    "controller.socket.timeout.ms": "5000",
    "replica.high.watermark.checkpoint.interval.ms": "1000",  # which is also when a broker notices a failed disk
    "group.initial.rebalance.delay.ms": "0",
    "log.segment.delete.delay.ms": "500",
    # A throttle is tested once a fetch, over a window of time. Small ones let it act on a few megabytes.
    "replica.fetch.max.bytes": "32768",
    "replica.fetch.response.max.bytes": "131072",
    "replication.quota.window.num": "2",
    # No leader changes unless somebody asks for it.
    "auto.leader.rebalance.enable": "false",
}


class PartitionState(NamedTuple):
    replicas: list[int]
    leader: int
    isr: set[int]


class Metadata(NamedTuple):
    brokers: set[int]
    topics: dict[str, dict[int, PartitionState]]
    controller: int | None


class Broker:
    """`settings` override ours in server.properties; `properties` are Java system properties.

    It has two log directories, which stand for two disks.
    """

    def __init__(
        self, directory: Path, release: Release, settings: Mapping[str, str], properties: Mapping[str, str]
    ) -> None:
        self.directory = directory
        self.release = release
        self.log_dirs = [directory / "disk-1", directory / "disk-2"]
        self.log = directory / "broker.log"
        self.port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self._settings = {**SETTINGS, "log.dirs": ",".join(map(str, self.log_dirs)), **self._profile(), **settings}
        self._config_file = directory / "server.properties"
        self._options = [f"-D{key}={value}" for key, value in properties.items()]
        self.class_list = directory / "classes.txt"

    def _profile(self) -> dict[str, str]:
        settings = {**QUICK_SETTINGS, "listeners": f"PLAINTEXT://{LOOPBACK}:{self.port}"}
        if not self.release.at_least(0, 10, 1):
            settings["replica.fetch.max.bytes"] = "1048576"  # it must hold the largest message
        return settings

    def configure(self, changes: Mapping[str, str | None]) -> None:
        """For its next start. None removes a setting."""
        self._settings = {key: value for key, value in {**self._settings, **changes}.items() if value is not None}

    def write_config(self) -> Path:
        self.directory.mkdir(parents=True, exist_ok=True)
        self._config_file.write_text("".join(f"{key}={value}\n" for key, value in self._settings.items()))
        return self._config_file

    def launch(self) -> None:
        listing = [] if self.release.class_archive.exists() else [f"-XX:DumpLoadedClassList={self.class_list}"]
        command = self.release.command("kafka.Kafka", self.write_config(), options=[*self._options, *listing])
        self.process = launch_server(command, self.log)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def shut_down(self) -> None:
        """As a service manager does: the broker hands over its leaders, and ends its session."""
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """As in a long garbage collection: connections are accepted, and nothing is answered."""
        process = self.process
        assert process
        process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def fail_disk(self, log_dir: Path) -> None:
        """Puts a file in its place, so that the broker's next checkpoint fails. Permissions would not stop root."""
        log_dir.rename(log_dir.with_suffix(".failed"))
        log_dir.touch()

    def repair_disks(self) -> None:
        """For a stopped broker. The data is as it was at the failure."""
        for log_dir in self.failed_disks:
            log_dir.unlink()
            log_dir.with_suffix(".failed").rename(log_dir)

    @property
    def failed_disks(self) -> list[Path]:
        return [log_dir for log_dir in self.log_dirs if log_dir.is_file()]

    def directories_of(self, topic: str) -> dict[int, Path]:
        """The topic's logs on the working disks, leaving out those marked for deletion."""
        found = [path for log_dir in self.log_dirs for path in log_dir.glob(f"{topic}-*")]
        return {int(number): path for path in found if (number := path.name.removeprefix(f"{topic}-")).isdigit()}

    def bytes_of(self, topic: str) -> dict[int, int]:
        sizes = {}
        for partition, directory in self.directories_of(topic).items():
            with contextlib.suppress(FileNotFoundError):  # deleted just now
                sizes[partition] = sum(segment.stat().st_size for segment in directory.glob("*.log"))
        return sizes

    def connect(self) -> socket.socket:
        return socket.create_connection((LOOPBACK, self.port), timeout=10)

    def metadata(self) -> Metadata:
        """What this broker tells its clients; nothing while it does not answer.

        A client library would ask whichever broker it likes, so this sends the request (Metadata, version 1) itself.
        """
        request = struct.pack(">hhihi", 3, 1, 0, 0, -1)
        try:
            with self.connect() as connection:
                connection.sendall(struct.pack(">i", len(request)) + request)
                with connection.makefile("rb") as answer:
                    return _parse_metadata(io.BytesIO(answer.read(int.from_bytes(answer.read(4)))))
        except OSError:
            return Metadata(set(), {}, None)


def _parse_metadata(answer: io.BytesIO) -> Metadata:
    def number(size: int = 4) -> int:
        return int.from_bytes(answer.read(size), signed=True)

    def text() -> str:
        return answer.read(max(number(2), 0)).decode()

    def numbers() -> list[int]:
        return [number() for _ in range(number())]

    _correlation_id = number()
    brokers = set()
    for _ in range(number()):
        broker, _host, _port, _rack = number(), text(), number(), text()
        brokers.add(broker)
    controller = number()
    topics: dict[str, dict[int, PartitionState]] = {}
    for _ in range(number()):
        _error, topic, _internal = number(2), text(), number(1)
        topics[topic] = {}
        for _ in range(number()):
            _error, partition, leader, replicas, isr = number(2), number(), number(), numbers(), numbers()
            topics[topic][partition] = PartitionState(replicas, leader, set(isr))
    return Metadata(brokers, topics, controller)
