"""A throttle range on real brokers whose link is capped, with a producer at work. `-s` shows the figures."""

import os
import signal
import statistics
import time

import pytest

from kafka.busy_link import CAP, PARTITIONS, busy_link

pytestmark = [pytest.mark.soak, pytest.mark.skipif(os.geteuid() != 0, reason="a network namespace needs root")]

LOW, HIGH = CAP // 16, CAP * 4
RANGE = f"{LOW}-{HIGH}"
MEGABYTES = 24


@pytest.fixture(scope="module", params=["1.1.1", "2.8.2", "3.9.2"])
def cluster(request, tmp_path_factory):
    with busy_link(tmp_path_factory.mktemp("capped"), request.param) as cluster:
        yield cluster


@pytest.fixture
def busy(cluster, zkadmin):
    zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.kafka.zookeeper
    return cluster


def timed_copy(busy, zkadmin, topic, throttle, *options, code=0):
    """The seconds that the command took, and the producer's p99 latency meanwhile."""
    busy.add_topic(topic, MEGABYTES)
    with busy.traffic() as traffic:
        began = time.monotonic()
        busy.copy(zkadmin, topic, throttle, *options).wait(300).expect(code)
        seconds, megabytes = time.monotonic() - began, busy.copied(topic) / 1e6
    print(f"{busy.kafka.release.version}, {topic}: {megabytes:.1f} MB in {seconds:.1f} s, p99 {traffic.p99:.2f} s")
    return seconds, traffic.p99


def finish_at_once(busy, zkadmin, topic):
    busy.link.cap(100 * CAP)
    zkadmin("resume", "--throttle", "off", "--yes", "--quiet").expect(0)
    busy.kafka.wait_for_placement(topic, {partition: [1, 2] for partition in range(PARTITIONS)})
    assert list(busy.kafka.configs()) == ["topics/live"]


def test_a_range_is_quicker_than_its_low_end_and_gentler_than_its_high_end(busy, zkadmin):
    _, p99_at_high_end = timed_copy(busy, zkadmin, "high", HIGH)
    seconds, p99 = timed_copy(busy, zkadmin, "range", RANGE)
    timed_copy(busy, zkadmin, "low", LOW, "--max-wait", f"{2 * seconds + 1:.0f}s", code=4)  # still not done then
    finish_at_once(busy, zkadmin, "low")
    assert p99 <= p99_at_high_end / 2


def test_the_rate_follows_the_cap_down_and_up_again(busy, zkadmin):
    half = CAP // 2

    def rate():
        time.sleep(0.25)
        return int(busy.kafka.read("/config/brokers/1").get("config", {}).get("leader.replication.throttled.rate", 0))

    def seconds_until(condition, what, timeout):
        began = time.monotonic()
        run.wait_until(condition, what, timeout)
        return time.monotonic() - began

    busy.add_topic("follow", 200)
    with busy.traffic():
        run = busy.copy(zkadmin, "follow", RANGE)
        seconds_until(lambda: rate() > 1.2 * half, "more than half of the link could carry", 60)
        whole = rate()

        busy.link.cap(half)
        down = seconds_until(lambda: rate() < half, "the rate to fall", 20)
        rates, end = [], time.monotonic() + 15
        while time.monotonic() < end:
            rates.append(rate())

        busy.link.cap(CAP)
        up = seconds_until(lambda: rate() > 1.2 * half, "the rate to rise again", 60)
    run.kill().expect(-signal.SIGKILL, "lowered the throttle", "raised the throttle")
    finish_at_once(busy, zkadmin, "follow")

    halved = statistics.mean(rates)
    print(f"{busy.kafka.release.version}: from {whole / 1e6:.2f} MB/s down after {down:.0f} s,", end=" ")
    print(f"then {halved / 1e6:.2f} MB/s on average, and up again after {up:.0f} s")
    assert LOW * 2 < halved < half
