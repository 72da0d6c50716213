"""A cluster of real Kafka brokers on loopback, and what ZooKeeper says about it.

with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, NEWEST) as kafka:
    kafka.start_brokers(1, 2, 3)
    kafka.create_topic("orders", spread(64, 3, [1, 2, 3]))
"""

import contextlib
import json
import subprocess
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]
from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError

from rig import LOOPBACK, wait_until
from rig.kafka_broker import Broker, Metadata, PartitionState
from rig.kafka_release import release

PATIENCE = 180

Assignment = dict[int, list[int]]


def spread(partitions: int, replication_factor: int, brokers: Sequence[int]) -> Assignment:
    """Round robin, which evens both replicas and leaders."""
    return {p: [brokers[(p + r) % len(brokers)] for r in range(replication_factor)] for p in range(partitions)}


class Cluster:
    """Brokers on a running ZooKeeper, whose connect string may name a chroot. `zk` is a client inside that chroot.

    `settings` and `properties` go to every broker. `digest` is the user:password with which `zk` logs in.
    `racks` and `releases` are by broker id; the other brokers have no rack, and run `version`.
    """

    broker_type = Broker

    def __init__(
        self,
        directory: Path,
        zookeeper: str,
        version: str,
        *,
        settings: Mapping[str, str] | None = None,
        properties: Mapping[str, str] | None = None,
        digest: str | None = None,
        racks: Mapping[int, str] | None = None,
        releases: Mapping[int, str] | None = None,
    ) -> None:
        self.directory = directory
        self.zookeeper = zookeeper
        self.release = release(version)
        self.brokers: dict[int, Broker] = {}
        self._settings = {"zookeeper.connect": zookeeper, **(settings or {})}
        self._properties = properties or {}
        self._racks = racks or {}
        self._releases = {n: release(other) for n, other in (releases or {}).items()}
        self._auth = [("digest", digest)] if digest else None
        self.zk = self._connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        served = self._running()
        self.kill_brokers(*self.brokers)
        self.disconnect()
        if not failure:
            for release_in_use in {broker.release for broker in served}:
                release_in_use.archive_classes([b.class_list for b in served if b.release == release_in_use])

    def _connect(self) -> Any:
        client = KazooClient(self.zookeeper, timeout=30, auth_data=self._auth)
        with warnings.catch_warnings(action="ignore"):  # of a missing chroot, which the first broker creates
            client.start(PATIENCE)
        return client

    def disconnect(self) -> None:
        self.zk.stop()
        self.zk.close()

    def reconnect(self) -> None:
        """For after a wipe, since ZooKeeper turns away clients that have seen more than it has."""
        self.disconnect()
        self.zk = self._connect()

    # Brokers

    def start_brokers(self, *ids: int) -> None:
        """Starts new brokers, or killed ones with their data, and waits until each serves clients."""
        self._create_cluster_id()
        self.wait_until_unregistered(*ids)  # a broker that finds its id registered exits
        for n in ids:
            self.broker(n).launch()
        for n in ids:
            self._wait_until_serving(self.brokers[n], set(ids))

    def broker(self, n: int) -> Broker:
        """Also one that has never run, to prepare it for its first start."""
        if n not in self.brokers:
            self.brokers[n] = self._new_broker(n)
        return self.brokers[n]

    def _new_broker(self, n: int) -> Broker:
        settings = {"broker.id": str(n), **self._settings}
        if n in self._racks:
            settings["broker.rack"] = self._racks[n]
        its_release = self._releases.get(n, self.release)
        return self.broker_type(self.directory / f"broker-{n}", its_release, settings, self._properties)

    def _create_cluster_id(self) -> None:
        """Kafka 0.10.1 to 0.11 would make one with a class that Java no longer has."""
        if self.release.at_least(0, 10, 1) and not self.release.at_least(1, 0) and not self.zk.exists("/cluster/id"):
            self.zk.create("/cluster/id", b'{"version":"1","id":"MadeForTheTestsOfKafka"}', makepath=True)

    def _wait_until_serving(self, broker: Broker, peers: set[int]) -> None:
        def serving() -> bool:
            if broker.process and broker.process.poll() is not None:
                raise RuntimeError(f"a broker ended at start:\n{broker.log.read_text()[-3000:]}")
            return peers <= broker.metadata().brokers

        wait_until(serving, f"a broker to start (see {broker.log})", PATIENCE, interval=0.1)

    def kill_brokers(self, *ids: int) -> None:
        """A crash: each stays registered, in every ISR and even the controller, until ZooKeeper ends its session."""
        for n in ids:
            self.brokers[n].kill()

    def take_down(self, *ids: int) -> None:
        """Kills brokers and skips the rest of their sessions, for a test that begins once Kafka knows them dead."""
        self.kill_brokers(*ids)

        def expire() -> bool:
            expiry = self.zk.transaction()
            if self.controller() in ids:
                expiry.delete("/controller")
            for n in self.live_brokers() & set(ids):
                expiry.delete(f"/brokers/ids/{n}")
            return not any(isinstance(result, Exception) for result in expiry.commit())

        wait_until(expire, "the registrations to be removed")  # a session may end by itself meanwhile
        self._wait_until_all_tell(lambda told: told.brokers.isdisjoint(ids))

    def _wait_until_all_tell(self, news: Callable[[Metadata], bool]) -> None:
        wait_until(lambda: all(news(broker.metadata()) for broker in self._running()), "brokers to notice", PATIENCE)

    def wait_until_unregistered(self, *ids: int) -> None:
        for n in ids:
            self.wait_until_gone(f"/brokers/ids/{n}")

    def make_controller(self, n: int) -> None:
        """Holds an election in which no other broker can stand."""
        if self.controller() == n:
            return
        with contextlib.ExitStack() as others:
            for broker in self._running():
                if broker is not self.brokers[n]:
                    others.enter_context(broker.frozen())
            self.zk.delete("/controller")
            wait_until(lambda: self.controller() == n, f"broker {n} to become the controller")
        self._wait_until_all_tell(lambda told: told.controller == n)

    def fail_disk(self, n: int, topic: str, partition: int) -> None:
        """Fails the log directory that holds this replica, and waits for the controller to act. From Kafka 1.0.

        The broker stays registered, and its other directory works on.
        """
        broker = self.brokers[n]
        broker.fail_disk(broker.directories_of(topic)[partition].parent)

        def offline() -> bool:
            state = self.states(topic)[partition]
            return state.leader != n and (n not in state.isr or state.leader == -1)

        wait_until(offline, f"broker {n} to notice its failed disk", PATIENCE)

    def repair_disks(self, n: int) -> None:
        """Restarts the broker with its failed log directories back."""
        self.take_down(n)
        self.brokers[n].repair_disks()
        self.start_brokers(n)

    def _running(self) -> list[Broker]:
        return [broker for broker in self.brokers.values() if broker.running]

    def live_brokers(self) -> set[int]:
        return set(map(int, self.zk.get_children("/brokers/ids")))

    def controller(self) -> int | None:
        return self.read("/controller").get("brokerid")

    @property
    def bootstrap(self) -> str:
        return ",".join(f"{LOOPBACK}:{broker.port}" for broker in self._running())

    @property
    def client_settings(self) -> dict[str, Any]:
        return {"bootstrap.servers": self.bootstrap, "log_level": 0}

    # Topics

    def create_topic(self, topic: str, assignment: Assignment, config: Mapping[str, str] | None = None) -> None:
        if self.release.at_least(0, 10, 2):
            self._create_through_api(topic, assignment, config)
        else:
            self.zk.create(f"/config/topics/{topic}", json.dumps({"version": 1, "config": config or {}}).encode())
            self.zk.create(f"/brokers/topics/{topic}", json.dumps({"version": 1, "partitions": assignment}).encode())
        self.wait_for_placement(topic, assignment)

    def _create_through_api(self, topic: str, assignment: Assignment, config: Mapping[str, str] | None) -> None:
        replicas = [assignment[p] for p in range(len(assignment))]
        admin = AdminClient(self.client_settings)
        new = NewTopic(topic, len(replicas), replica_assignment=replicas, config=dict(config or {}))
        admin.create_topics([new], operation_timeout=PATIENCE, request_timeout=PATIENCE)[topic].result()

    def delete_topics(self, *topics: str) -> None:
        for topic in topics:
            self.zk.ensure_path(f"/admin/delete_topics/{topic}")
        for topic in topics:
            self.wait_until_gone(f"/admin/delete_topics/{topic}")

    def topics(self) -> list[str]:
        return sorted(self.zk.get_children("/brokers/topics"))

    def assignment(self, topic: str) -> Assignment:
        partitions = self.read(f"/brokers/topics/{topic}")["partitions"]
        return {p: partitions[str(p)] for p in range(len(partitions))}

    def states(self, topic: str) -> dict[int, PartitionState]:
        states = {}
        for partition, replicas in self.assignment(topic).items():
            state = self.read(f"/brokers/topics/{topic}/partitions/{partition}/state")
            states[partition] = PartitionState(replicas, state.get("leader", -1), set(state.get("isr", [])))
        return states

    def leaders(self, topic: str) -> dict[int, int]:
        return {partition: state.leader for partition, state in self.states(topic).items()}

    def wait_for_placement(self, topic: str, assignment: Assignment) -> None:
        """Waits until ZooKeeper and every running broker show these replicas, all in sync, and agree on the leaders."""
        seen: list[object] = []

        def agreed() -> bool:
            states = self.states(topic)
            wanted = {p: PartitionState(assignment[p], state.leader, set(assignment[p])) for p, state in states.items()}
            told = [broker.metadata().topics.get(topic, {}) for broker in self._running()]
            seen[:] = [states, *told]
            # Brokers learn of a grown ISR only seconds later, and no client acts on it.
            return states == wanted and all(self._as_told(view) == self._as_told(wanted) for view in told)

        try:
            wait_until(agreed, f"{topic} to be in sync on {assignment}", PATIENCE, interval=0.1)
        except TimeoutError as error:
            error.add_note("ZooKeeper, then each broker, says:\n" + "\n".join(map(str, seen)))
            raise

    def _as_told(self, states: Mapping[int, PartitionState]) -> dict[int, tuple[list[int], int]]:
        """Before 1.0, brokers do not tell clients the order of the replicas."""
        ordered = self.release.at_least(1, 0)
        return {p: (state.replicas if ordered else sorted(state.replicas), state.leader) for p, state in states.items()}

    # Configs and other znodes

    def read(self, path: str) -> dict[str, Any]:
        """The JSON object in a znode; empty if there is none."""
        try:
            return dict(json.loads(self.zk.get(path)[0] or "{}"))
        except NoNodeError:
            return {}

    def wait_until_gone(self, path: str) -> None:
        wait_until(lambda: not self.zk.exists(path), f"{path} to go", PATIENCE)

    def configs(self) -> dict[str, dict[str, str]]:
        """Every topic and broker config that is not empty, under keys such as "topics/orders" and "brokers/1"."""
        kinds = {"topics", "brokers"} & set(self.zk.get_children("/config"))
        entities = [f"{kind}/{name}" for kind in kinds for name in self.zk.get_children(f"/config/{kind}")]
        return {entity: config for entity in entities if (config := self.read(f"/config/{entity}").get("config"))}

    def set_config(self, entity: str, config: Mapping[str, str]) -> None:
        """Replaces a whole config, and tells the brokers."""
        self.zk.ensure_path(f"/config/{entity}")
        self.zk.set(f"/config/{entity}", json.dumps({"version": 1, "config": config}).encode())
        notice = {"version": 2, "entity_path": entity}
        if not self.release.at_least(0, 10, 1):
            kind, name = entity.split("/")
            notice = {"version": 1, "entity_type": kind, "entity_name": name}
        self.zk.create("/config/changes/config_change_", json.dumps(notice).encode(), sequence=True)

    def reassign_tool(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Runs this release's kafka-reassign-partitions: through the admin API from 2.6, through ZooKeeper before."""
        through_api = self.release.at_least(2, 6)
        address = ["--bootstrap-server", self.bootstrap] if through_api else ["--zookeeper", self.zookeeper]
        return self.release.run_tool(self.release.reassign_tool, *address, *arguments)
