"""Real Kafka of each tested version. One cluster serves test after test, and is replaced when a test fails."""

import contextlib
import itertools
import json

import pytest

from rig.kafka import Cluster
from rig.kafka_clients import Ledger
from rig.kafka_release import versions_to_test
from rig.zookeeper import Server

BROKERS = {1, 2, 3, 4, 5}
OFFSETS_TOPIC, OFFSETS = "__consumer_offsets", {0: [1, 2, 3]}

_topic_numbers = itertools.count(1)


class SharedCluster(contextlib.ExitStack):
    def __init__(self, version, directories):
        super().__init__()
        self._version, self._directories = version, directories
        self._kafka = None

    def fresh(self):
        if self._kafka:
            self._reset(self._kafka)
        else:
            self._kafka = self._start(self._directories.mktemp(f"kafka-{self._version}-"))
        return self._kafka

    def close(self):
        self._kafka = None
        super().close()

    def _start(self, directory):
        zookeeper = self.enter_context(Server(directory / "zookeeper"))
        kafka = self.enter_context(Cluster(directory, f"{zookeeper.address}/kafka", self._version))
        kafka.start_brokers(*BROKERS)
        # The first consumer would have Kafka create this on brokers of its own choice.
        kafka.create_topic(OFFSETS_TOPIC, OFFSETS, {"cleanup.policy": "compact"})
        return kafka

    @staticmethod
    def _reset(kafka):
        kafka.start_brokers(*BROKERS - kafka.live_brokers())
        kafka.delete_topics(*set(kafka.topics()) - {OFFSETS_TOPIC})
        kafka.kill_brokers(*kafka.live_brokers() - BROKERS)
        for entity in kafka.configs().keys() - {f"topics/{OFFSETS_TOPIC}"}:
            kafka.set_config(entity, {})
        if kafka.zk.exists("/zkadmin"):
            kafka.zk.delete("/zkadmin", recursive=True)
        kafka.wait_for_placement(OFFSETS_TOPIC, OFFSETS)
        if kafka.leaders(OFFSETS_TOPIC) != {0: 1}:
            election = {"version": 1, "partitions": [{"topic": OFFSETS_TOPIC, "partition": 0}]}
            kafka.zk.create("/admin/preferred_replica_election", json.dumps(election).encode())
            kafka.wait_until_gone("/admin/preferred_replica_election")


@pytest.fixture(scope="session", params=versions_to_test())
def kafka_version(request):
    return request.param


@pytest.fixture(scope="session")
def shared_cluster(kafka_version, tmp_path_factory):
    with SharedCluster(kafka_version, tmp_path_factory) as shared:
        yield shared


@pytest.fixture
def kafka(shared_cluster, zkadmin, request):
    """Brokers 1 to 5 under a chroot, to which `zkadmin` is pointed. The only topic is __consumer_offsets.

    A test may start and kill brokers and leave topics and configs behind. It must end its moves, and must leave
    __consumer_offsets where it is.
    """
    failures = request.session.testsfailed
    try:
        kafka = shared_cluster.fresh()
    except BaseException:
        shared_cluster.close()
        raise
    print(f"The brokers' logs are under {kafka.directory}")
    zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
    yield kafka
    if request.session.testsfailed > failures:
        shared_cluster.close()


@pytest.fixture
def topic():
    """A name that no earlier test used: a broker that was down may still hold that test's logs."""
    return f"orders{next(_topic_numbers)}"


@pytest.fixture
def ledger(kafka):
    return Ledger(kafka)
