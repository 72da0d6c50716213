"""The one cluster that is running. It serves test after test, for as long as they ask for the same shape."""

import contextlib
import json
import shutil
from dataclasses import dataclass, field

from kafka.steps import REQUEST
from rig.kafka import Cluster
from rig.production import ProductionCluster
from rig.zookeeper import Server

OFFSETS_TOPIC = "__consumer_offsets"
ELECTION = "/admin/preferred_replica_election"


@dataclass
class Shape:
    """The arguments of the `kafka` mark."""

    version: str
    brokers: int = 5
    production: bool = False  # see rig/production.py
    settings: dict = field(default_factory=dict)  # for each server.properties
    racks: dict = field(default_factory=dict)  # {broker: rack}
    releases: dict = field(default_factory=dict)  # {broker: release}, for those that do not run `version`
    reusable: bool = True  # False: the test leaves what cannot be tidied up, such as a move or a damaged znode

    @property
    def offsets(self):
        return {0: [1, 2, 3][: self.brokers]}

    @property
    def kind(self):
        """Equal for shapes that can share a cluster. Brokers beyond the third come and go."""
        choices = [sorted(choice.items()) for choice in (self.settings, self.racks, self.releases)]
        return self.version, self.production, repr(choices), len(self.offsets[0])


class SharedCluster(contextlib.ExitStack):
    def __init__(self, directories):
        super().__init__()
        self._directories = directories
        self._kafka = self._kind = None

    def fresh(self, shape):
        if shape.kind == self._kind and self._kafka.assignment(OFFSETS_TOPIC) == shape.offsets:
            _reset(self._kafka, shape)
        else:
            self.close()
            self._kafka, self._kind = self._start(shape), shape.kind
        return self._kafka

    def close(self):
        self._kafka = self._kind = None
        super().close()

    def _start(self, shape):
        directory = self._directories.mktemp(f"kafka-{shape.version}-")
        zookeeper = self.enter_context(Server(directory / "zookeeper"))
        choices = {"settings": shape.settings, "racks": shape.racks, "releases": shape.releases}
        cluster_type = ProductionCluster if shape.production else Cluster
        kafka = self.enter_context(cluster_type(directory, f"{zookeeper.address}/kafka", shape.version, **choices))
        kafka.start_brokers(*range(1, shape.brokers + 1))
        # The first consumer would have Kafka create this on brokers of its own choice.
        kafka.create_topic(OFFSETS_TOPIC, shape.offsets, {"cleanup.policy": "compact"})
        return kafka


def strays(kafka, n):
    """A broker that was down when its replica was dropped keeps the log, and `check` reports that."""
    assigned = {f"{topic}-{p}" for topic in kafka.topics() for p, on in kafka.assignment(topic).items() if n in on}
    logs = [log for disk in kafka.brokers[n].log_dirs for log in disk.glob("*-*") if log.is_dir()]
    return [log for log in logs if log.name not in assigned and not log.name.endswith(("-delete", "-future"))]


def _reset(kafka, shape):
    wanted, topics = set(range(1, shape.brokers + 1)), set(kafka.topics()) - {OFFSETS_TOPIC}
    holders = {n for topic in topics for replicas in kafka.assignment(topic).values() for n in replicas}
    unfit = [n for n, broker in kafka.brokers.items() if broker.failed_disks or not broker.running or strays(kafka, n)]
    kafka.take_down(*unfit)
    for n in unfit:
        kafka.brokers[n].repair_disks()
        for stray in strays(kafka, n):
            shutil.rmtree(stray)
    kafka.start_brokers(*(wanted | holders) - kafka.live_brokers())
    for entity in kafka.configs().keys() - {f"topics/{OFFSETS_TOPIC}"}:
        kafka.set_config(entity, {})
    kafka.wait_until_gone(REQUEST)
    kafka.delete_topics(*topics)
    kafka.take_down(*kafka.live_brokers() - wanted)
    kafka.zk.delete("/zkadmin", recursive=True)
    kafka.wait_for_placement(OFFSETS_TOPIC, shape.offsets)
    if kafka.leaders(OFFSETS_TOPIC) != {0: 1}:
        election = {"version": 1, "partitions": [{"topic": OFFSETS_TOPIC, "partition": 0}]}
        kafka.zk.create(ELECTION, json.dumps(election).encode())
        kafka.wait_until_gone(ELECTION)
