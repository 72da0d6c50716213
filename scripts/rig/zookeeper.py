"""Debian's ZooKeeper on loopback: one server, or an ensemble. Both are context managers."""

from __future__ import annotations

import shutil
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from rig import LOOPBACK, free_port, launch_server, wait_until

JARS = Path("/usr/share/java")
CLASS_PATH = [JARS / f"{name}.jar" for name in ("zookeeper", "metrics-core", "snappy-java", "slf4j-simple")]
QUICK_JVM = ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
START_TIMEOUT = 120

# Sessions expire on a tick, so a short one lets a test see that in seconds. The limits are counted in ticks.
CONFIG = [
    "tickTime=250",
    "initLimit=120",
    "syncLimit=40",
    "minSessionTimeout=1000",
    "maxSessionTimeout=120000",
    "maxClientCnxns=0",
    "forceSync=no",
    "preAllocSize=1024",
    "admin.enableServer=false",
    "4lw.commands.whitelist=srvr",
]


def _jars_of(release: str) -> list[Path]:
    script = Path(__file__).parents[1] / "kafka-classpath"
    return [
        Path(jar) for jar in subprocess.check_output([script, "--zookeeper", release], text=True).strip().split(":")
    ]


class Server:
    """One ZooKeeper process, with its data and log under `directory`.

    `config` lines come after ours, so they win. `properties` are Java system properties, and `class_path` adds jars.
    `release` names one from Maven Central, to run in place of Debian's.
    """

    def __init__(
        self,
        directory: Path,
        *,
        port: int | None = None,
        config: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
        class_path: Sequence[Path | str] = (),
        server_id: int = 1,
        release: str | None = None,
    ) -> None:
        self.directory = directory
        self.port = port or free_port()
        self.address = f"{LOOPBACK}:{self.port}"
        self.log = directory / "zookeeper.log"
        self.process: subprocess.Popen[bytes] | None = None
        self._data = directory / "data"
        self._config = config
        self._properties = {"org.slf4j.simpleLogger.defaultLogLevel": "warn", "zookeeper.jmx.log4j.disable": "true"}
        self._properties.update(properties or {})
        self._class_path = [*(_jars_of(release) if release else CLASS_PATH), *class_path]
        self._server_id = server_id

    def __enter__(self) -> Server:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def configure(self, config: Sequence[str], properties: Mapping[str, str]) -> None:
        """More of each, for its next start."""
        self._config = [*self._config, *config]
        self._properties.update(properties)

    def launch(self) -> None:
        """Starts the process without waiting: a member of an ensemble cannot serve before its peers are up."""
        self._data.mkdir(parents=True, exist_ok=True)
        (self._data / "myid").write_text(f"{self._server_id}\n")
        own = [f"dataDir={self._data}", f"clientPort={self.port}", f"clientPortAddress={LOOPBACK}"]
        config_file = self.directory / "zoo.cfg"
        config_file.write_text("\n".join([*CONFIG, *own, *self._config, ""]))
        command = ["java", *QUICK_JVM, *(f"-D{key}={value}" for key, value in self._properties.items())]
        command += ["-cp", ":".join(map(str, self._class_path))]
        command += ["org.apache.zookeeper.server.quorum.QuorumPeerMain", str(config_file)]
        self.process = launch_server(command, self.log)

    def wait_until_serving(self) -> None:
        def serving() -> str | None:
            if not self.running:
                raise RuntimeError(f"ZooKeeper ended at start:\n{self.log.read_text()[-2000:]}")
            return self.mode()

        wait_until(serving, f"ZooKeeper at {self.address} (see {self.log})", START_TIMEOUT, interval=0.1)

    def start(self) -> Server:
        """Also brings a stopped server back, with its port and data."""
        self.launch()
        try:
            self.wait_until_serving()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self) -> None:
        """Kills the process, as a crash would. What it acknowledged is in the page cache, and survives."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def wipe(self) -> None:
        """Stops the server and deletes its data. It comes back empty at the next `start`."""
        self.stop()
        shutil.rmtree(self._data)

    def freeze(self) -> None:
        """Connections are still accepted, but nothing is answered."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def mode(self) -> str | None:
        """The server's role (standalone, leader or follower), or None while it does not serve."""
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=2) as connection:
                connection.sendall(b"srvr")
                with connection.makefile() as answer:
                    return next((line.split()[1] for line in answer if line.startswith("Mode:")), None)
        except OSError:
            return None

    def _signal(self, number: int) -> None:
        if not self.process:
            raise RuntimeError(f"ZooKeeper at {self.address} is not running")
        self.process.send_signal(number)


class Ensemble:
    """Three servers. Each is in `servers`, to be stopped, started or frozen on its own."""

    def __init__(
        self,
        directory: Path,
        *,
        config: Sequence[str] = (),
        properties: Mapping[str, str] | None = None,
        class_path: Sequence[Path | str] = (),
    ) -> None:
        ids = (1, 2, 3)
        config = [*(f"server.{n}={LOOPBACK}:{free_port()}:{free_port()}" for n in ids), *config]
        self.servers = [
            Server(directory / f"server-{n}", config=config, properties=properties, class_path=class_path, server_id=n)
            for n in ids
        ]
        self.address = ",".join(server.address for server in self.servers)

    def __enter__(self) -> Ensemble:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Ensemble:
        """Starts every server that is not running."""
        try:
            for server in self.servers:
                if not server.running:
                    server.launch()
            for server in self.servers:
                server.wait_until_serving()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self) -> None:
        for server in self.servers:
            server.stop()

    def wipe(self) -> None:
        for server in self.servers:
            server.wipe()

    def leader(self) -> Server:
        """Waits for an election in progress."""
        return wait_until(
            lambda: next((server for server in self.servers if server.mode() == "leader"), None),
            "a ZooKeeper leader",
            START_TIMEOUT,
        )
