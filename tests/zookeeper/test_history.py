"""Produce rates from the timestamps in the logs, and what is measured live in their place."""

import json
import threading
import time

import pytest

from support import ROOT
from support.brokers import MESSAGE_BYTES, ScriptedBrokers, growing
from support.runs import FOO1_0, FOO1_1, FOO2_0
from support.sizes import rates_of

HOUR = 3600
FOO1_2, FOO2_1, FOO2_2 = ("foo1", 2), ("foo2", 1), ("foo2", 2)


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


@pytest.fixture
def sizes(zkadmin):
    """Measures for only 1.5 s where it must."""
    return lambda *options: zkadmin("sizes", "--ask-brokers", "auto", *options)


@pytest.mark.parametrize("release", ["1.1", "3.9"])
def test_the_mean_of_a_day_needs_no_wait(brokers, zkadmin, release):
    for broker in brokers:
        broker.release = release
    brokers.backdate(FOO1_0, (48 * HOUR, 5000))
    brokers.backdate(FOO1_1, (24 * HOUR, 9000), (23 * HOUR, 1000), (HOUR, 25_000))  # in a burst
    brokers.backdate(FOO1_2, (2 * HOUR, 3000))  # a new topic
    brokers.backdate(FOO2_0, (48 * HOUR, 7000))
    brokers.deleted[FOO2_0], brokers.sizes[FOO2_0] = 42 * HOUR * 7000, 6 * HOUR * 7000  # keeps six hours
    saved = zkadmin("sizes").expect(0, "the mean of the last 24h", "2 partitions hold less than that, down to 2h")
    assert rates_of(saved.json) == pytest.approx({FOO1_0: 5000, FOO1_1: 2000, FOO1_2: 3000, FOO2_0: 7000}, rel=0.01)
    assert (saved.json["version"], saved.json["rates"]["liveMs"]) == (2, 0)
    hour = zkadmin("sizes", "--history", "1h").expect(0, "the mean of the last 1h")
    assert rates_of(hour.json)[FOO1_1] == pytest.approx(25_000, rel=0.01)


def test_a_log_that_is_quiet_now_keeps_its_mean(brokers, sizes):
    brokers.backdate(FOO1_0, (30 * HOUR, 8000), ending=18 * HOUR)
    brokers.backdate(FOO1_1, (6 * HOUR, 4000), ending=6 * HOUR)  # all that it ever got
    brokers.backdate(FOO2_0, (HOUR, 9000), ending=72 * HOUR)
    saved = sizes().expect(0, "the mean of the last 24h").json
    assert rates_of(saved) == pytest.approx({FOO1_0: 2000, FOO1_1: 1000}, rel=0.01)
    assert saved["rates"]["livePartitions"] == 0


def test_timestamps_that_are_absent_or_wrong_are_not_believed(brokers, sizes):
    brokers.backdate(FOO1_0, (48 * HOUR, 1000), ending=-12 * HOUR)  # a clock that is ahead
    brokers.backdate(FOO1_1, (48 * HOUR, 1000), ending=12 * HOUR)  # a mirror that is behind
    brokers.backdate(FOO1_2, (HOUR, 1000), ending=time.time() - 20 * 24 * HOUR)  # seconds for milliseconds
    brokers.backdate(FOO2_0, (48 * HOUR, 1000))
    brokers.written[FOO2_0] = []  # the message format of Kafka 0.9
    brokers.backdate(FOO2_1, (48 * HOUR, 1000))
    lying = [FOO1_0, FOO1_1, FOO1_2, FOO2_0]
    for partition in lying:
        brokers.produce(partition, 1_000_000)
    saved = sizes().expect(0, "the last 24h", "4 partitions have no usable history: measured live for 1")
    assert rates_of(saved.json) == pytest.approx(dict.fromkeys(lying, 1_000_000) | {FOO2_1: 1000}, rel=0.3)


@pytest.mark.parametrize("options", [("--history", "0"), ("--over", "1.2s")], ids=" ".join)
def test_the_operator_may_ask_for_live_rates(brokers, sizes, options):
    brokers.backdate(FOO1_0, (48 * HOUR, 1000))
    brokers.produce(FOO1_0, 1_000_000)
    saved = sizes(*options).expect(0, "bytes in: measured live for 1")
    assert rates_of(saved.json) == pytest.approx({FOO1_0: 1_000_000}, rel=0.3)
    assert not any(broker.searched for broker in brokers)


@pytest.mark.parametrize("by_default", [False, True])
def test_a_compacted_log_gets_the_size_of_its_new_messages(brokers, foo, sizes, by_default):
    """The cleaner has left a tenth."""
    for broker in brokers if by_default else []:
        broker.settings["log.cleanup.policy"] = "compact"
    for topic in [] if by_default else ["foo1", "foo2"]:
        foo.set_config(f"topics/{topic}", {"cleanup.policy": "compact"})
    for partition in FOO1_0, FOO1_1, FOO2_0:
        brokers.backdate(partition, (48 * HOUR, 1_000_000))
        brokers.holes[partition] = brokers.sizes[partition] * 0.9 // MESSAGE_BYTES
        brokers.sizes[partition] //= 10
    brokers.produce(FOO1_0, 1_000_000)
    saved = sizes().expect(0, "may be too low for 1 compacted partition that was quiet")
    assert rates_of(saved.json) == pytest.approx({FOO1_0: 1e6, FOO1_1: 1e6, FOO2_0: 1e5}, rel=0.3)


def test_records_that_were_purged_do_not_count_as_large_messages(brokers, sizes):
    """As Kafka Streams does: the start moves within a segment, which keeps its bytes."""
    brokers.backdate(FOO1_0, (600, 1_000_000))
    brokers.purged[FOO1_0] = 540 * 1_000_000 // MESSAGE_BYTES
    brokers.produce(FOO1_0, 1_000_000)
    saved = sizes().expect(0, "1 partition holds less than that, down to 1m")
    assert rates_of(saved.json) == pytest.approx({FOO1_0: 1_000_000}, rel=0.3)


def test_a_tiered_log_is_right_or_unknown_and_is_not_searched(brokers, foo, sizes):
    """A fifth of each is on the broker's disk. The second loses there as much as it gains."""
    foo.set_config("topics/foo1", {"remote.storage.enable": "true"})
    for partition in FOO1_0, FOO1_1:
        brokers.backdate(partition, (48 * HOUR, 10_000_000))
        brokers.holes[partition] = brokers.sizes[partition] * 0.8 // MESSAGE_BYTES
        brokers.sizes[partition] //= 5
    brokers.produce(FOO1_0, 10_000_000)
    brokers.holes[FOO1_1] = growing(10_000_000 / MESSAGE_BYTES, brokers.holes[FOO1_1])
    saved = sizes().expect(0, "the produce rate of foo1-1 is not known", "tiered")
    assert rates_of(saved.json) == {FOO1_0: pytest.approx(10_000_000, rel=0.3), FOO1_1: None}
    assert not any(broker.searched for broker in brokers)


@pytest.mark.parametrize("options", [(), ("--history", "0")], ids=" ".join)
def test_a_partition_whose_leader_is_changing_is_asked_for_again(brokers, foo, sizes, options):
    brokers.backdate(FOO1_0, (48 * HOUR, 1_000_000))
    brokers.produce(FOO1_0, 1_000_000)
    foo.set_state(FOO1_0, leader=-1)

    def elect_after_the_first_question():
        deadline = time.monotonic() + 20
        while not all(broker.offsets_told for broker in (brokers[3], brokers[4])) and time.monotonic() < deadline:
            time.sleep(0.01)
        foo.set_state(FOO1_0, leader=4)

    election = threading.Thread(target=elect_after_the_first_question)
    election.start()
    saved = sizes(*options).expect(0)
    election.join()
    assert rates_of(saved.json) == pytest.approx({FOO1_0: 1_000_000}, rel=0.3)


def test_only_the_chosen_topics_are_searched(brokers, zkadmin):
    for partition in FOO1_0, FOO2_0:
        brokers.backdate(partition, (48 * HOUR, 5000))
    zkadmin("describe", "--topics", "foo2").expect(0, "5 kB/s")
    assert {partition for broker in brokers for partition in broker.searched} == {FOO2_0}


@pytest.mark.parametrize(("mean", "now"), [(1000, 9_000_000), (9_000_000, 0)], ids=["in a burst", "quiet"])
def test_the_guards_of_a_run_take_the_higher_rate(brokers, zkadmin, mean, now):
    brokers.backdate(FOO1_0, (HOUR, mean))
    brokers.produce(FOO1_0, now)
    options = ("--replace", "4:5", "--balance", "load", "--throttle", "2M", "--dry-run")
    assert "produce rate" in zkadmin("rebalance", *options).text


@pytest.mark.parametrize(("version", "origin"), [(1, None), (2, 86_400_000)])
def test_each_version_of_the_file_opens_whole(foo, zkadmin, version, origin):
    sample = ROOT / f"tests/samples/sizes-v{version}.json"
    stored = json.loads(sample.read_text())
    assert (stored["version"], stored.get("rates", {}).get("historyMs")) == (version, origin)
    shown = zkadmin("describe", "--json", "--topics", "foo1", "--sizes", sample).expect(0).json
    rates = {(row["topic"], row["partition"]): row["bytes_in_per_second"] for row in shown["placement"]}
    assert rates[FOO1_0] == rates_of(stored)[FOO1_0] > 0
    words = "the mean of the 24h before 20" if origin else "does not say for what period"
    zkadmin("describe", "--sizes", sample).expect(0, words)
    zkadmin("describe", "--sizes", "-", stdin=json.dumps(stored | {"version": 3})).expect(2, "version 3")
