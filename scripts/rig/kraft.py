"""A KRaft controller that migrates a cluster of Kafka 3.9 away from ZooKeeper."""

from typing import Self

from rig import LOOPBACK, wait_until
from rig.kafka import PATIENCE, Cluster
from rig.kafka_broker import Broker

NODE_ID = 3000


class Migration:
    """Entering it starts the controller. The brokers join as they start with `settings`."""

    def __init__(self, kafka: Cluster) -> None:
        self.kafka = kafka
        self.controller = Broker(kafka.directory / "kraft-controller", kafka.release, {}, {})
        self.settings = {
            "zookeeper.metadata.migration.enable": "true",
            "controller.quorum.voters": f"{NODE_ID}@{LOOPBACK}:{self.controller.port}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
        }

    def __enter__(self) -> Self:
        own = {
            "process.roles": "controller",
            "node.id": str(NODE_ID),
            "listeners": f"CONTROLLER://{LOOPBACK}:{self.controller.port}",
            "inter.broker.listener.name": "PLAINTEXT",
            "log.dirs": str(self.controller.log_dirs[0]),
            "zookeeper.connect": self.kafka.zookeeper,
        }
        self.controller.configure(self.settings | own)
        cluster_id = self.kafka.read("/cluster/id")["id"]
        formatted = self.kafka.release.run_tool(
            "kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "-c", self.controller.write_config()
        )
        if formatted.returncode != 0:
            raise RuntimeError(f"the controller's disk was not formatted:\n{formatted.stdout}{formatted.stderr}")
        self.controller.launch()
        return self

    def __exit__(self, *_: object) -> None:
        self.controller.kill()

    def wait_for_log(self, text: str) -> None:
        try:
            wait_until(lambda: text in self.controller.log.read_text(), f"the controller to log {text!r}", 90, 0.5)
        except TimeoutError as error:
            error.add_note(self.controller.log.read_text()[-4000:])
            raise

    def restart_in_migration_mode(self, *ids: int) -> None:
        self.kafka.take_down(*ids)
        for n in ids:
            self.kafka.brokers[n].configure(self.settings)
        self.kafka.start_brokers(*ids)

    def restart_in_kraft_mode(self, *ids: int) -> None:
        """Does not wait for them to serve, which takes until the controller has given up their old selves."""
        gone = dict.fromkeys(["broker.id", "zookeeper.connect", "zookeeper.metadata.migration.enable"])
        for n in ids:
            self.kafka.brokers[n].kill()
            self.kafka.brokers[n].configure({**gone, "process.roles": "broker", "node.id": str(n)})
            self.kafka.brokers[n].launch()
        wait_until(lambda: self.kafka.live_brokers().isdisjoint(ids), "their sessions to expire", PATIENCE, 0.5)

    @property
    def has_copied_metadata(self) -> bool:
        return bool(self.kafka.read("/migration").get("kraft_metadata_offset", -1) > 0)
