"""Producers and consumers that keep a ledger of every message that Kafka acknowledged."""

import itertools
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition

from rig.kafka import PATIENCE, Cluster

CLIENT = {"reconnect.backoff.max.ms": 500}
# A Kafka 1.1 leader that loses its replica leaves waiting requests unanswered until they time out, by default in 30 s.
PRODUCER = {"acks": "all", "batch.size": 32768, "request.timeout.ms": 3000, "message.timeout.ms": PATIENCE * 1000}
CONSUMER = {"enable.auto.commit": False, "auto.offset.reset": "earliest", "fetch.wait.max.ms": 100}

Place = tuple[str, int, int]  # topic, partition, offset
Entries = dict[Place, bytes]


class Ledger:
    """Each message has a key of its own, and must be read back at the offset at which it was acknowledged."""

    def __init__(self, cluster: Cluster) -> None:
        self.acknowledged: Entries = {}
        self._cluster = cluster
        self._keys = (str(number).encode() for number in itertools.count())
        self._sent = 0
        self._errors: list[KafkaError] = []

    def fill(self, topic: str, kilobytes: int, partitions: Sequence[int] = (), size: int = 1000) -> None:
        """Adds that much to each partition, in messages of `size` bytes. Raises unless every one is acknowledged."""
        producer = self._producer()
        for partition in partitions or self._cluster.assignment(topic):
            for _ in range(kilobytes * 1000 // size):
                self._send(producer, topic, partition, size)
            producer.poll(0)
        self._flush(producer)

    def refusal(self, topic: str, size: int = 100) -> str | None:
        """Sends one message to partition 0, and names the error if Kafka does not take it."""
        once = {"retries": 0, "message.timeout.ms": 20000}  # a retry would hide the refusal
        producer = Producer({**self._cluster.client_settings, **CLIENT, **PRODUCER, **once})
        errors = len(self._errors)
        self._send(producer, topic, 0, size)
        producer.flush(PATIENCE)
        if len(self._errors) == errors:
            return None
        self._sent -= 1
        return str(self._errors.pop().name())

    @contextmanager
    def traffic(self, topic: str) -> Iterator[None]:
        """Runs a producer and a consumer group around the block. Raises unless the group read all that was sent."""
        partitions = list(self._cluster.assignment(topic))
        producer, consumer = self._producer(), self._consumer(f"traffic-{topic}")
        flowing, ending = threading.Event(), threading.Event()
        read: Entries = {}

        def flow() -> None:
            for partition in itertools.cycle(partitions):
                if ending.wait(0.02):
                    return
                self._send(producer, topic, partition, 100)
                producer.poll(0)
                read.update(_poll(consumer, 0))
                if read:
                    flowing.set()

        with closing(consumer), ThreadPoolExecutor(1) as pool:
            consumer.subscribe([topic])
            clients = pool.submit(flow)
            try:
                if not flowing.wait(PATIENCE):
                    raise TimeoutError(f"no message of {topic} reached the consumer")
                yield
            finally:
                ending.set()
                clients.result()
            self._flush(producer)
            _read_until_complete(consumer, self._entries(topic), read)

    @contextmanager
    def producing(self, rates: Mapping[tuple[str, int], float], size: int = 500) -> Iterator[None]:
        """Sends each partition so many bytes a second around the block. Raises unless all is acknowledged."""
        producer, ending = self._producer(), threading.Event()
        for topic, partition in rates:  # to connect takes seconds, and what piles up meanwhile would come as a burst
            self._send(producer, topic, partition, size)
        self._flush(producer)

        def flow() -> None:
            began, sent = time.monotonic(), dict.fromkeys(rates, 0)
            while not ending.wait(0.1):
                for (topic, partition), rate in rates.items():
                    due = int((time.monotonic() - began) * rate / size)
                    for _ in range(sent[topic, partition], due):
                        self._send(producer, topic, partition, size)
                    sent[topic, partition] = due
                producer.poll(0)

        with ThreadPoolExecutor(1) as pool:
            client = pool.submit(flow)
            try:
                yield
            finally:
                ending.set()
                client.result()
        self._flush(producer)

    def read_back(self, topic: str | None = None) -> None:
        """Reads every topic, or one. Raises if an acknowledged message is missing or replaced."""
        wanted = self._entries(topic)
        if not wanted:
            raise AssertionError("no message was acknowledged, so there is nothing to read back")
        # The client gives up on a partition if it asks for "the beginning" where an old Kafka has just dropped it.
        firsts = {place[:2]: place for place in sorted(wanted, reverse=True)}
        with closing(self._consumer("read-back")) as consumer:
            consumer.assign([TopicPartition(*place) for place in firsts.values()])
            _read_until_complete(consumer, wanted, {})

    def commit(self, group: str, topic: str, offsets: dict[int, int]) -> None:
        with closing(self._consumer(group)) as consumer:
            consumer.commit(offsets=[TopicPartition(topic, *entry) for entry in offsets.items()], asynchronous=False)

    def committed(self, group: str, topic: str) -> dict[int, int]:
        partitions = [TopicPartition(topic, partition) for partition in self._cluster.assignment(topic)]
        with closing(self._consumer(group)) as consumer:
            return {found.partition: found.offset for found in consumer.committed(partitions, PATIENCE)}

    def _entries(self, topic: str | None) -> Entries:
        return {place: key for place, key in self.acknowledged.items() if topic in (None, place[0])}

    def _producer(self) -> Producer:
        return Producer({**self._cluster.client_settings, **CLIENT, **PRODUCER})

    def _consumer(self, group: str) -> Consumer:
        return Consumer({**self._cluster.client_settings, "group.id": group, **CLIENT, **CONSUMER})

    def _send(self, producer: Producer, topic: str, partition: int, size: int) -> None:
        self._sent += 1
        producer.produce(topic, bytes(size), next(self._keys), partition, on_delivery=self._record)

    def _record(self, error: KafkaError | None, message: Message) -> None:
        if error:
            self._errors.append(error)
        else:
            self.acknowledged.update([_entry(message)])

    def _flush(self, producer: Producer) -> None:
        """Fewer entries than messages also shows an offset that was given out twice, after a log was cut."""
        producer.flush(PATIENCE)
        if len(self.acknowledged) != self._sent:
            raise AssertionError(f"{len(self.acknowledged)} of {self._sent} messages were stored: {self._errors[:3]}")


def _entry(message: Message) -> tuple[Place, bytes]:
    return (message.topic() or "", message.partition() or 0, message.offset() or 0), message.key() or b""


def _poll(consumer: Consumer, timeout: float) -> Entries:
    """An error is skipped: the client retries, and what it never delivers shows up as missing."""
    return dict(_entry(message) for message in consumer.consume(10000, timeout) if not message.error())


def _read_until_complete(consumer: Consumer, wanted: Entries, read: Entries) -> None:
    deadline = time.monotonic() + PATIENCE
    while not wanted.keys() <= read.keys() and time.monotonic() < deadline:
        read.update(_poll(consumer, 0.2))
    lost = sorted(place for place, key in wanted.items() if read.get(place) != key)
    if lost:
        raise AssertionError(f"{len(lost)} of {len(wanted)} acknowledged messages were not read, first {lost[:5]}")
