"""What a run says of its copies is held against what then happens."""

import contextlib
import re
import threading
import time

import pytest
from confluent_kafka import Producer

from kafka.steps import copied, write_plan

pytestmark = [pytest.mark.soak, pytest.mark.kafka("1.1.1", "2.8.2", "3.9.2", brokers=3)]

ALARM = re.compile("slow|stuck|losing|stopped")
# The rig's brokers apply a throttle in finer steps than these.
KAFKAS_DEFAULTS = {"replication.quota.window.num": "11", "replica.fetch.response.max.bytes": "10485760"}
KAFKAS_DEFAULTS |= {"replica.fetch.max.bytes": "1048576"}


def seconds_of(duration):
    return sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"(\d+)(\w)", duration))


def estimates_of(run):
    """[(seconds since the start, estimate)] for each drawing of the line, and the time at which the run ended."""
    began, read, estimates = time.monotonic(), 0, []
    while run.running:
        text = run.text
        if found := re.findall(r"about ([\dhms ]+) left", text[read:]):
            estimates.append((time.monotonic() - began, seconds_of(found[-1])))
        read = len(text)
        time.sleep(0.1)
        assert time.monotonic() - began < 240, text[-2000:]
    return estimates, time.monotonic() - began


def check_estimates(zkadmin, kafka, topic, ledger, *, large, small, throttle):
    kafka.create_topic(topic, {partition: [1] for partition in range(31)})
    ledger.fill(topic, large, [0])
    ledger.fill(topic, small, range(1, 31))
    size = copied(kafka, topic, 1)
    plan = write_plan(zkadmin, topic, {partition: [2] for partition in range(31)})
    run = zkadmin.start("execute", plan, "--throttle", throttle, "--yes", terminal=True)
    others = {}

    def look_on():
        run.wait_until(lambda: copied(kafka, topic, 2) > size / 5, "a fifth of the copy")
        others["watch"] = zkadmin.start("watch", "--json")
        others["verify"] = copied(kafka, topic, 2), zkadmin("verify", plan, "--json").json, copied(kafka, topic, 2)
        others["text"] = zkadmin("verify", plan).text

    onlooker = threading.Thread(target=look_on)
    onlooker.start()
    estimates, end = estimates_of(run)
    onlooker.join()
    text, watch = run.wait().expect(0).text, others["watch"].wait().expect(0)

    late = [(round(end - at, 1), estimate) for at, estimate in estimates if at > end / 4]
    errors = [estimate / truth - 1 for truth, estimate in late]
    print(f"took {end:.1f} s; errors {min(errors):+.0%} to {max(errors):+.0%}; (truth, estimate): {late}")
    assert len(late) >= 10
    assert max(map(abs, errors)) <= 0.3
    assert not ALARM.search(text + watch.err + others["text"])
    least, verified, most = others["verify"]
    assert least - 0.01 * size <= verified["bytes_copied"] <= most + 0.01 * size
    assert verified["bytes_to_copy"] == watch.json["bytes_to_copy"] == watch.json["bytes_copied"] == size


def test_the_time_left_holds(zkadmin, kafka, topic, ledger):
    check_estimates(zkadmin, kafka, topic, ledger, large=20000, small=200, throttle="500K")


@pytest.mark.kafka("3.9.2", brokers=3, settings=KAFKAS_DEFAULTS)
def test_the_time_left_holds_with_kafkas_default_throttling(zkadmin, kafka, topic, ledger):
    check_estimates(zkadmin, kafka, topic, ledger, large=70000, small=600, throttle="1M")


@contextlib.contextmanager
def producing(kafka, topic, bytes_per_second):
    producer, ending = Producer({"bootstrap.servers": kafka.bootstrap, "log_level": 0}), threading.Event()

    def produce():
        began, sent = time.monotonic(), 0
        while not ending.wait(0.05):
            while sent < bytes_per_second * (time.monotonic() - began):
                producer.produce(topic, bytes(5000), partition=0)
                sent += 5000
            producer.poll(0)

    thread = threading.Thread(target=produce)
    thread.start()
    try:
        yield
    finally:
        ending.set()
        thread.join()
        producer.flush(30)


def test_a_throttle_below_the_produce_rate_is_named_with_one_that_does(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1, 3]})
    ledger.fill(topic, 1500)
    with producing(kafka, topic, 200_000):
        began = time.monotonic()
        run = zkadmin.start("execute", write_plan(zkadmin, topic, {0: [1, 3, 2]}), "--throttle", "100K", "--yes")
        said = r"losing ground: its produce rate is (\d+) kB/s.*`zkadmin throttle (\w+)`"
        run.wait_for(said, timeout=30)
        told = time.monotonic()
        produce_rate, enough = re.search(said, run.text).groups()
        assert 180 <= int(produce_rate) <= 220
        zkadmin("throttle", enough, "--yes").expect(0)
        text = run.wait(60).expect(0).text
        print(f"said after {told - began:.1f} s; {enough} ended the move {time.monotonic() - told:.1f} s later")
    assert text.count("losing ground") == 1


@pytest.mark.kafka("1.1.1", "2.8.2", "3.9.2", brokers=3, reusable=False)
def test_a_disk_that_fails_under_a_copy_is_named(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, {0: [1]})
    ledger.fill(topic, 4000)
    run = zkadmin.start("execute", write_plan(zkadmin, topic, {0: [1, 2]}), "--throttle", "20K", "--yes")
    run.wait_until(lambda: copied(kafka, topic, 2), "the copy to begin")
    disk = kafka.brokers[2].directories_of(topic)[0].parent
    kafka.brokers[2].fail_disk(disk)
    run.wait_for(f"{topic}-0 is stuck: target broker 2 has a failed disk.*{disk.name}", timeout=30)
