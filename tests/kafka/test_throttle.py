"""A throttle is measured on the receiving broker's disk."""

import time

from kafka.steps import copied, write_plan

SLOW, FAST = 100_000, 1_500_000


class Meter:
    def __init__(self, measure):
        self._measure = measure
        self._since, self._base = time.monotonic(), measure()

    @property
    def seconds(self):
        return time.monotonic() - self._since

    def exceeds(self, rate):
        """Allows for the two seconds that brokers average over, and for the fetches that cross the limit."""
        return self._measure() - self._base > rate * (self.seconds + 2) + 2 * 131072


def test_throttle_bounds_the_copy_can_be_changed_and_is_undone(zkadmin, kafka, topic, ledger):
    own = {"leader.replication.throttled.replicas": "*", "retention.ms": "86400000"}
    kafka.create_topic(topic, {partition: [1] for partition in range(4)}, own)
    kafka.set_config("brokers/1", {"leader.replication.throttled.rate": "77000000"})
    ledger.fill(topic, 2500)
    configs = kafka.configs()
    target = {partition: [1, 2] for partition in range(4)}

    run = zkadmin.start("execute", write_plan(zkadmin, topic, target), "--throttle", SLOW, "--yes")
    run.wait_until(lambda: copied(kafka, topic, 2), "the copy to begin")
    meter = Meter(lambda: copied(kafka, topic, 2))
    run.wait_until(lambda: meter.seconds > 5 or meter.exceeds(SLOW), "five seconds of copying")
    assert not meter.exceeds(SLOW)
    assert copied(kafka, topic, 2) < 5_000_000

    meter = Meter(lambda: copied(kafka, topic, 2))
    zkadmin("throttle", FAST, "--yes").expect(0)
    run.wait_until(lambda: meter.exceeds(SLOW), "the copy to speed up")
    run.wait_until(lambda: copied(kafka, topic, 2) > 10_000_000 or meter.exceeds(FAST), "the copy to end")
    assert not meter.exceeds(FAST)

    run.wait().expect(0)
    kafka.wait_for_placement(topic, target)
    assert kafka.configs() == configs
    ledger.read_back()
