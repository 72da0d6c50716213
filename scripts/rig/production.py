"""Brokers as operators run them, so that nothing a test relies on comes from our tuning.

Timeouts, quota windows, fetch sizes and leader balancing are Kafka's defaults. The minimum ISR is 2, and only
server.properties says so. Clients and brokers have a listener each, and both demand a login. From Kafka 1.1.
"""

import contextlib
import socket
import struct
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rig import LOOPBACK, free_port
from rig.kafka import Cluster
from rig.kafka_broker import Broker
from rig.kafka_release import Release

ADMIN = "admin"  # a super user
READER = "reader"  # may do what a test's ACLs allow
PASSWORD = "made-up"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
SASL_HANDSHAKE = 17


def client_properties(user: str) -> str:
    login = f'{PLAIN} username="{user}" password="{PASSWORD}";'
    return f"security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config={login}\n"


def log_in(connection: socket.socket, user: str, password: str) -> None:
    """With the mechanism PLAIN, in the oldest form of the exchange."""
    handshake = struct.pack(">hhihh", SASL_HANDSHAKE, 0, 0, 0, 5) + b"PLAIN"
    with connection.makefile("rb") as answers:
        for request in (handshake, f"\0{user}\0{password}".encode()):
            connection.sendall(struct.pack(">i", len(request)) + request)
            answers.read(int.from_bytes(answers.read(4)))


class ProductionBroker(Broker):
    def __init__(
        self, directory: Path, release: Release, settings: Mapping[str, str], properties: Mapping[str, str]
    ) -> None:
        self._internal_port = free_port()
        super().__init__(directory, release, settings, properties)

    def _profile(self) -> dict[str, str]:
        users = " ".join(f'user_{user}="{PASSWORD}"' for user in (ADMIN, READER))
        logins = f'{PLAIN} username="{ADMIN}" password="{PASSWORD}" {users};'
        authorizer = "authorizer.AclAuthorizer" if self.release.at_least(2, 4) else "auth.SimpleAclAuthorizer"
        return {
            "min.insync.replicas": "2",
            "listeners": self._listeners(self.port),
            "listener.security.protocol.map": "CLIENT:SASL_PLAINTEXT,INTERNAL:SASL_PLAINTEXT",
            "inter.broker.listener.name": "INTERNAL",
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.mechanism.inter.broker.protocol": "PLAIN",
            "listener.name.client.plain.sasl.jaas.config": logins,
            "listener.name.internal.plain.sasl.jaas.config": logins,
            "authorizer.class.name": f"kafka.security.{authorizer}",
            "super.users": f"User:{ADMIN}",
        }

    def _listeners(self, client_port: int) -> str:
        return f"CLIENT://{LOOPBACK}:{client_port},INTERNAL://{LOOPBACK}:{self._internal_port}"

    def advertise(self, client_port: int) -> None:
        """From its next start, it sends clients to this port. It still listens on its own."""
        self.configure({"advertised.listeners": self._listeners(client_port)})

    def connect(self) -> socket.socket:
        connection = super().connect()
        try:
            log_in(connection, ADMIN, PASSWORD)
        except OSError:
            connection.close()
            raise
        return connection


class ProductionCluster(Cluster):
    broker_type = ProductionBroker

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._mounts = contextlib.ExitStack()

    def __exit__(self, failure: object, *details: object) -> None:
        with self._mounts:
            super().__exit__(failure, *details)

    @property
    def client_settings(self) -> dict[str, Any]:
        login = {"sasl.mechanism": "PLAIN", "sasl.username": ADMIN, "sasl.password": PASSWORD}
        return super().client_settings | login | {"security.protocol": "SASL_PLAINTEXT"}

    def start_with_small_disks(self, n: int, *sizes: int) -> None:
        """Starts a new broker with one or two log directories, each a file system of so many bytes. Needs root."""
        broker = self.broker(n)
        del broker.log_dirs[len(sizes) :]
        broker.configure({"log.dirs": ",".join(map(str, broker.log_dirs))})
        for log_dir, size in zip(broker.log_dirs, sizes, strict=True):
            log_dir.mkdir(parents=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", log_dir], check=True)
            self._mounts.callback(subprocess.check_call, ["umount", str(log_dir)])
        self.start_brokers(n)


def resize_disk(log_dir: Path, size: int) -> None:
    """For a small disk, also while its broker runs."""
    subprocess.run(["mount", "-o", f"remount,size={size}", log_dir], check=True)
