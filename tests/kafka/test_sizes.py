"""What `sizes` and `describe` report, against the files on the brokers' disks and against what a producer sent."""

import contextlib
import shutil
import threading
import time

import pytest
from confluent_kafka import Producer

from rig import wait_until
from rig.kafka import PATIENCE
from rig.kafka_clients import CLIENT

pytestmark = [
    pytest.mark.soak,
    pytest.mark.kafka("1.1.1", "2.8.2", "3.9.2", brokers=2, settings={"log.cleaner.backoff.ms": "2000"}),
]

MESSAGE_BYTES = 5000  # so large that Kafka's own bytes around each are under 2%
SMALL_SEGMENTS = {"segment.bytes": "200000"}


def replicas_in(document):
    """{(broker, directory, partition): its row}"""
    return {
        (broker["broker"], directory["logDir"], row["partition"]): row
        for broker in document["brokers"]
        for directory in broker["logDirs"]
        for row in directory["partitions"]
    }


def test_sizes_equal_those_on_disk(kafka, ledger, topic, zkadmin):
    lone = f"{topic}-lone"
    kafka.create_topic(topic, {0: [1, 2], 1: [2, 1], 2: [1, 2], 3: [2, 1]}, SMALL_SEGMENTS)
    kafka.create_topic(lone, {0: [1]})
    for name, partition, kilobytes in (topic, 0, 3000), (topic, 1, 700), (topic, 2, 1), (lone, 0, 90):
        ledger.fill(name, kilobytes, [partition])
    on_disk = {
        (n, str(path.parent), path.name): sum(segment.stat().st_size for segment in path.glob("*.log"))
        for n, broker in kafka.brokers.items()
        for name in kafka.topics()
        for path in broker.directories_of(name).values()
    }
    saved = zkadmin("sizes", "--over", "0").expect(0)
    assert {place: row["size"] for place, row in replicas_in(saved.json).items()} == on_disk

    for broker in zkadmin("describe", "--json").expect(0).json["brokers"]:
        paths = kafka.brokers[broker["id"]].log_dirs
        held = {str(path): sum(size for place, size in on_disk.items() if place[1] == str(path)) for path in paths}
        assert {row["path"]: row["bytes"] for row in broker["log_dirs"]} == held
        assert broker["bytes"] == sum(held.values())
        total = shutil.disk_usage(paths[0]).total if kafka.release.at_least(3, 3) else None
        assert [row["total_bytes"] for row in broker["log_dirs"]] == [total, total]
        assert broker["capacity_bytes"] == total  # both are on one file system

    plan = zkadmin.plan({(lone, 0): [2]})
    live = zkadmin("diff", plan, "--json").expect(0).json
    assert live["bytes_copied"] == kafka.brokers[1].bytes_of(lone)[0]
    assert zkadmin("diff", plan, "--json", "--sizes", "-", stdin=saved.out).expect(0).json["spread"] == live["spread"]
    zkadmin("diff", plan, "--markdown").expect(0, f"{lone}-0")

    kafka.fail_disk(1, topic, 0)
    [first, _] = zkadmin("describe", "--json", "--over", "0").expect(0).json["brokers"]
    assert [row["path"] for row in first["log_dirs"] if row["failed"]] == list(map(str, kafka.brokers[1].failed_disks))
    zkadmin("describe", "--unhealthy").expect(0, "failed", f"{topic}-0")


@contextlib.contextmanager
def producing(kafka, rates):
    """Sends {topic: bytes per second} evenly. There are ten keys, so compaction removes nearly everything."""
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "linger.ms": 0, "acks": 1, **CLIENT})
    ending, began, sent = threading.Event(), time.monotonic(), dict.fromkeys(rates, 0)

    def send():
        while not ending.wait(0.01):
            for topic, rate in rates.items():
                while sent[topic] * MESSAGE_BYTES < rate * (time.monotonic() - began):
                    producer.produce(topic, bytes(MESSAGE_BYTES), str(sent[topic] % 10), 0)
                    sent[topic] += 1
            producer.poll(0)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()
    assert producer.flush(PATIENCE) == 0


def test_produce_rates(kafka, topic, zkadmin):
    kept, expiring, compacted = (f"{topic}-{kind}" for kind in ("kept", "expiring", "compacted"))
    rates = {kept: 200_000, expiring: 400_000, compacted: 300_000}
    kafka.create_topic(kept, {0: [1, 2]})
    kafka.create_topic(expiring, {0: [2]}, SMALL_SEGMENTS | {"retention.bytes": "600000"})
    kafka.create_topic(compacted, {0: [1]}, SMALL_SEGMENTS | {"cleanup.policy": "compact"})

    def first_segment():
        return min(path.name for path in kafka.brokers[2].directories_of(expiring)[0].glob("*.log"))

    with producing(kafka, rates):
        # A broker first applies retention 30 seconds after its start.
        wait_until(lambda: first_segment().strip("0") != ".log", "retention to delete a segment", PATIENCE)
        for _ in range(2):
            before = first_segment()
            rows = replicas_in(zkadmin("sizes").expect(0).json)
            assert first_segment() > before
            found = {name[:-2]: row["bytesInPerSec"] for (_, _, name), row in rows.items()}
            shares = {name: found[name] / rate for name, rate in rates.items()}
            print(f"{kafka.release.version}: sizes: measured / sent:", shares)
            assert [shares[kept], shares[expiring]] == pytest.approx([1, 1], rel=0.1)
            assert 0 < shares[compacted] < 1.1
        assert kafka.brokers[1].bytes_of(compacted)[0] < 10 * rates[compacted], "the cleaner did not run"
        described = zkadmin("describe", "--json", "--over", "5s").expect(0).json
    print(f"{kafka.release.version}: describe:", described["busiest_topics"])
    assert described["brokers"][1]["bytes_in_per_second"] == pytest.approx(rates[kept] + rates[expiring], rel=0.1)
    assert described["busiest_topics"][0]["topic"] == expiring
