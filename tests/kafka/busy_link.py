"""Two real brokers on a capped link: a producer writes to both, while a large topic is copied from one to the other."""

import contextlib
import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from confluent_kafka import Producer

from kafka.steps import copied, write_plan
from rig.capped_link import capped_network
from rig.kafka import PATIENCE, Cluster
from rig.kafka_clients import CLIENT, Ledger
from rig.kafka_release import release
from rig.zookeeper import Server

CAP = 4_000_000
PARTITIONS = 8
# Batches and requests in flight are limited as in Java's producer.
PRODUCER = {"acks": "all", "batch.size": 16384, "max.in.flight": 5, "linger.ms": 5, "socket.nagle.disable": True}
MESSAGE_BYTES, MESSAGES_PER_SECOND = 4000, 50


class Traffic:
    """A producer that keeps its pace, and notes how long each message waited for its acknowledgement."""

    def __init__(self, kafka):
        self.latencies, self.errors = [], []
        self._producer = Producer({"bootstrap.servers": kafka.bootstrap, **CLIENT, **PRODUCER})
        self._ending = Event()

    def _flow(self):
        began = time.monotonic()
        for number in itertools.count():
            if self._ending.wait(began + number / MESSAGES_PER_SECOND - time.monotonic()):
                return
            self._producer.produce("live", bytes(MESSAGE_BYTES), partition=0, on_delivery=self._record)
            self._producer.poll(0)

    def _record(self, error, message):
        if error:
            self.errors.append(error)
        else:
            self.latencies.append(message.latency())

    @contextlib.contextmanager
    def flowing(self):
        with ThreadPoolExecutor(1) as pool:
            flow = pool.submit(self._flow)
            try:
                yield self
            finally:
                self._ending.set()
            flow.result()
        assert (self._producer.flush(PATIENCE), self.errors) == (0, [])

    @property
    def p99(self):
        return sorted(self.latencies)[len(self.latencies) * 99 // 100]


class BusyLink:
    def __init__(self, link, kafka):
        self.link, self.kafka = link, kafka

    def add_topic(self, topic, megabytes):
        """On broker 1 alone. It is filled at full speed, so that takes no time."""
        self.link.cap(100 * CAP)
        self.kafka.create_topic(topic, {partition: [1] for partition in range(PARTITIONS)})
        for partition in range(PARTITIONS):
            Ledger(self.kafka).fill(topic, megabytes * 1000 // PARTITIONS, [partition])
        self.link.cap(CAP)

    def copy(self, zkadmin, topic, throttle, *options):
        """Starts zkadmin, which gives each partition a replica on broker 2."""
        plan = write_plan(zkadmin, topic, {partition: [1, 2] for partition in range(PARTITIONS)})
        return zkadmin.start("execute", plan, "--throttle", throttle, "--yes", *options)

    def copied(self, topic):
        return copied(self.kafka, topic, 2)

    def traffic(self):
        return Traffic(self.kafka).flowing()


@contextlib.contextmanager
def busy_link(directory, version):
    release(version)  # fetches the jars while there is a network
    with (
        capped_network() as link,
        Server(directory / "zookeeper") as zookeeper,
        Cluster(directory, zookeeper.address, version, settings={"num.replica.fetchers": "4"}) as kafka,
    ):
        kafka.start_brokers(1, 2)
        kafka.create_topic("live", {0: [1, 2]}, {"min.insync.replicas": "2"})
        Ledger(kafka).fill("live", 100)
        yield BusyLink(link, kafka)
