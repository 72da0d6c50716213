"""The mean rates of a day and what groups read, against what clients sent and got; and whether plans settle."""

import collections
import contextlib
import random
import threading
import time

import pytest
from confluent_kafka import Consumer, Producer

from rig import wait_until
from rig.kafka import PATIENCE
from rig.kafka_clients import CLIENT
from support.sizes import rates_of

pytestmark = [pytest.mark.soak, pytest.mark.kafka("1.1.1", "3.9.2", brokers=4)]

HOUR, DAY = 3600, 86400
MESSAGE_BYTES = 5000  # so large that Kafka's own bytes around each are under 2%


def send_past(kafka, topic, *stretches):
    """Sends (from hours ago, to hours ago, messages) evenly, with those timestamps. Gives the last day's mean rate."""
    producer, now, recent = Producer({**kafka.client_settings, **CLIENT}), time.time(), 0
    sizes = random.Random(topic)
    for first, last, count in stretches:
        for i in range(count):
            age, size = (first + (last - first) * (i + 1) / count) * HOUR, sizes.randint(2000, 8000)
            producer.produce(topic, bytes(size), partition=0, timestamp=int((now - age) * 1000))
            recent += size * (age < DAY)
    assert producer.flush(PATIENCE) == 0
    return recent / DAY


@contextlib.contextmanager
def reading(kafka, groups):
    """Runs {group: topics} from the beginning. Gives the bytes that they have got of each topic, of the last day."""
    ending, got = threading.Event(), collections.Counter()
    settings = {**kafka.client_settings, **CLIENT, "auto.offset.reset": "earliest", "auto.commit.interval.ms": 1000}
    consumers = [Consumer(settings | {"group.id": group}) for group in groups]
    for consumer, topics in zip(consumers, groups.values(), strict=True):
        consumer.subscribe(topics)

    def read():
        while not ending.is_set():
            for message in (message for consumer in consumers for message in consumer.consume(1000, 0.05)):
                if not message.error() and message.timestamp()[1] > (time.time() - DAY) * 1000:
                    got[message.topic()] += len(message)

    thread = threading.Thread(target=read)
    thread.start()
    try:
        wait_until(lambda: all(consumer.assignment() for consumer in consumers), "the groups to form", PATIENCE)
        yield got
    finally:
        ending.set()
        thread.join()
        for consumer in consumers:
            consumer.close()


def test_the_mean_of_a_day_and_what_two_groups_read(kafka, ledger, topic, zkadmin):
    quiet, burst, wrong = (f"{topic}-{kind}" for kind in ("quiet", "burst", "wrong"))
    for name, leader in (quiet, 1), (burst, 2), (wrong, 3):
        kafka.create_topic(name, {0: [leader, 4]})
    truth = {
        quiet: send_past(kafka, quiet, (40, 6, 3000)),
        burst: send_past(kafka, burst, (40, 0.5, 2000), (0.5, 0, 2000)),
    }
    send_past(kafka, wrong, (-30, -31, 100))
    ledger.commit(f"{topic}-dead", quiet, {0: 1000})
    with reading(kafka, {f"{topic}-a": [quiet, burst], f"{topic}-b": [burst]}) as got:
        wanted = 0.99 * DAY * (truth[quiet] + 2 * truth[burst])
        wait_until(lambda: got.total() > wanted, "the groups to catch up", PATIENCE)
        with ledger.producing({(burst, 0): 50_000, (wrong, 0): 200_000}, MESSAGE_BYTES):
            saved = zkadmin("sizes").expect(0, "last 24h", "no usable history", "of 2 consumer groups").json
            live = rates_of(zkadmin("sizes", "--over", "2s").expect(0).json)
    bytes_in, bytes_out = rates_of(saved), rates_of(saved, "bytesOutPerSec")
    shares_in = [bytes_in[name, 0] / rate for name, rate in truth.items()]
    shares_out = [bytes_out[name, 0] / (got[name] / DAY) for name in truth]
    print(f"{kafka.release.version}: quiet and burst: told / true: in {shares_in}, out {shares_out}")
    assert shares_in == pytest.approx([1, 1], rel=0.1)
    assert shares_out == pytest.approx([1, 1], rel=0.2)
    assert bytes_in[wrong, 0] == pytest.approx(200_000, rel=0.15)
    assert (quiet, 0) not in live
    assert live[burst, 0] > 50 * truth[burst]

    options = ("--retention", "12h", "--topics", quiet, "--allow-data-loss", "--dry-run")
    shown = zkadmin("execute", zkadmin.plan({(quiet, 0): [1, 2]}), *options).expect(0).text
    assert f"{topic}-dead (no members now) would lose up to 147" in shown
    assert shown.count("would lose") == 1


def test_runs_in_a_row_settle_under_steady_traffic(kafka, ledger, topic, zkadmin):
    """Broker 4 is new. The logs are minutes old, which gives less steady means than a day does."""
    seeded, rates = random.Random(1), {}
    topics = [f"{topic}-{i}" for i in range(4)]
    for name in topics:
        kafka.create_topic(name, {p: [1 + p % 3, 1 + (p + 1) % 3] for p in range(12)})
        rates |= {(name, p): seeded.uniform(10_000, 70_000) for p in range(12)}
    groups = {f"{topic}-a": topics, f"{topic}-b": topics[:1]}
    with reading(kafka, groups) as got, ledger.producing(rates, MESSAGE_BYTES):
        began = time.monotonic()

        def producer_keeps_up():
            """On a busy machine it stalls while leaders change, and traffic is steady only once it has caught up."""
            return len(ledger.acknowledged) * MESSAGE_BYTES >= sum(rates.values()) * (time.monotonic() - began - 0.5)

        time.sleep(20)
        told = rates_of(zkadmin("sizes").expect(0, "last 24h").json, "bytesOutPerSec")
        share = sum(rate or 0 for rate in told.values()) / (got.total() / (time.monotonic() - began))
        changes = []
        for _ in range(6):
            wait_until(producer_keeps_up, "the producer to catch up", PATIENCE)
            before = [kafka.assignment(name) for name in kafka.topics()]
            zkadmin("rebalance", "--balance", "load", "--yes", timeout=PATIENCE).expect(0)
            after = [kafka.assignment(name) for name in kafka.topics()]
            changes.append(sum(old[p] != new[p] for old, new in zip(before, after, strict=True) for p in old))
            time.sleep(1)
    print(f"{kafka.release.version}: bytes out: told / read: {share}; partitions that each run changed: {changes}")
    assert share == pytest.approx(1, rel=0.2)
    assert changes[0] > 0
    assert changes[1:] == [0] * 5
