"""Consumer groups: the bytes that they read, and what --retention and `elect --unclean` take from them."""

import json

import pytest

from support.brokers import LIST_GROUPS, MESSAGE_BYTES, OFFSET_FETCH, Group, ScriptedBrokers
from support.runs import FOO1_0, FOO1_1, FOO2_0, untouched
from support.sizes import rates_of

HOUR = 3600
RATES = {FOO1_0: 5000, FOO1_1: 1000, FOO2_0: 2000}
RETENTION = ("--retention", "6h", "--topics", "foo1", "--allow-data-loss", "--dry-run", "--over", "0")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        for partition, rate in RATES.items():
            brokers.backdate(partition, (48 * HOUR, rate))
        yield brokers


def behind(seconds, *partitions):
    return {partition: (48 * HOUR - seconds) * RATES[partition] // MESSAGE_BYTES for partition in partitions}


def bytes_out(result):
    return {p: rate and round(rate, -2) for p, rate in rates_of(result.json, "bytesOutPerSec").items()}


@pytest.mark.parametrize("release", ["1.1", "3.9"])
def test_each_group_that_reads_counts_once(brokers, zkadmin, release):
    for broker in brokers:
        broker.release = release
    brokers.groups |= {
        "billing": Group(behind(0, FOO1_0, FOO1_1), members=2),
        "catching-up": Group(behind(20 * HOUR, FOO1_0), coordinator=2),
        "never-commits": Group(assigned=[FOO1_1], coordinator=3),
        "flink": Group(behind(60, FOO2_0), members=0, protocol=""),
        "moved-on": Group(behind(0, FOO1_0, FOO2_0), assigned=[FOO2_0]),
        "dead": Group(behind(3 * HOUR, *RATES), members=0),
        "of-a-deleted-topic": Group({FOO1_0: 10**15, ("gone", 0): 5}, members=0),
        "console-consumer-1": Group(behind(0, *RATES), members=0),
        "workers": Group(behind(0, *RATES), protocol="connect"),
    }
    saved = zkadmin("sizes").expect(0, "from the offsets of 5 consumer groups", "readers without a group are not seen")
    assert bytes_out(saved) == {FOO1_0: 10_000, FOO1_1: 2000, FOO2_0: 4000}


def test_traffic_outranks_the_groups(brokers, zkadmin):
    brokers.groups["billing"] = Group(behind(0, *RATES))
    series = json.dumps([{"metric": {"topic": "foo2"}, "value": [0, "900"]}])
    saved = zkadmin("sizes", "--traffic", "-", stdin=series).expect(0, "bytes out: from --traffic")
    assert bytes_out(saved) == {FOO2_0: 900}
    assert not any(LIST_GROUPS in broker.requests for broker in brokers)


def test_with_no_group_bytes_out_are_unknown(brokers, zkadmin):
    saved = zkadmin("sizes").expect(0, "bytes out: unknown, as no consumer group reads")
    assert set(bytes_out(saved).values()) == {None}


@pytest.mark.parametrize("cause", ["Describe on some groups", "still loading", "__consumer_offsets has no leader"])
def test_a_group_that_cannot_be_read_is_not_taken_for_idle(brokers, foo, zkadmin, cause):
    brokers.groups["billing"] = Group(behind(0, FOO1_0, FOO1_1))
    if "leader" in cause:
        foo.add_topic("__consumer_offsets", {0: [9]})
        foo.set_state(("__consumer_offsets", 0), leader=-1)
    else:
        brokers.groups["audit"] = Group(behind(0, FOO2_0), coordinator=2, denied="Describe" in cause)
        brokers[2].loads_groups = "loading" in cause
    saved = zkadmin("sizes").expect(0, cause, "other groups could not be read")
    assert bytes_out(saved) == {FOO1_0: 5000, FOO1_1: 1000, FOO2_0: None}


def test_a_broken_answer_costs_only_the_groups(brokers, zkadmin):
    brokers.groups["billing"] = Group(behind(0, FOO1_0))
    brokers[1].garble[OFFSET_FETCH] = lambda frame: frame[:8] + b"\xff" * (len(frame) - 8)
    saved = zkadmin("sizes").expect(0, "OffsetFetch is invalid", "not all groups could be read")
    assert rates_of(saved.json) == pytest.approx(RATES, rel=0.01)


def test_retention_names_the_groups_that_would_lose_unread_messages(brokers, foo, zkadmin):
    brokers.groups |= {
        "prompt": Group(behind(HOUR, FOO1_0, FOO1_1)),
        "slow\x1b[2J": Group(behind(7 * HOUR, FOO1_1)),
        "stopped": Group(behind(8 * HOUR, FOO1_1), members=0),
        "elsewhere": Group(behind(40 * HOUR, FOO2_0)),
    }
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    with untouched(foo):
        shown = zkadmin("execute", plan, *RETENTION).expect(0).text
    lost = {line.split()[4]: int(line.split()[-5]) for line in shown.splitlines() if "would lose" in line}
    assert lost == pytest.approx({r"slow\x1b[2J": 36_000, "stopped": 72_000}, rel=0.01)
    brokers.groups["stopped"].denied = True
    foo.set_state(FOO1_1, leader=-1)
    zkadmin("execute", plan, *RETENTION).expect(0, "groups that cannot be seen", "of foo1-1 is not known")


@pytest.mark.parametrize("denied", ["cluster", "foo1"])
def test_groups_that_kafka_leaves_out_in_silence_are_not_taken_for_none(brokers, zkadmin, denied):
    brokers.groups["slow"] = Group(behind(7 * HOUR, FOO1_1), denied=denied == "cluster")
    for broker in brokers:
        broker.denied = {denied}
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    options = (*RETENTION, "--capacity", "unlimited")
    brokers.cluster.set_config("topics/foo1", {"retention.ms": "604800000", "cleanup.policy": "delete"})
    zkadmin("execute", plan, *options).expect(0, "groups that cannot be seen", "lacks the ACL Describe")


def test_an_unclean_election_names_the_groups_that_it_harms(cluster, zkadmin):
    partition, elect = ("t", 0), ("elect", "--unclean", "--partitions", "t-0")
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {0: [2, 3]})
    with ScriptedBrokers(cluster) as brokers:
        cluster.set_state(partition, leader=-1, isr=[3])
        cluster.kill_broker(3)
        brokers[2].sizes[partition] = 200 * MESSAGE_BYTES
        brokers.groups |= {"ahead\x1b": Group({partition: 230}), "level": Group({partition: 200})}
        brokers.groups["elsewhere"] = Group({("t", 1): 900})
        shown = zkadmin(*elect).expect(1, r"past the end: ahead\x1b (at 230)", "lost messages: level (at 200)").text
        assert "elsewhere" not in shown
        assert "not named" not in shown
        document = zkadmin(*elect, "--allow-data-loss", "--dry-run", "--json").expect(0).json
        assert document["leaderless"][0]["groups"] == [
            {"group": "ahead\x1b", "committed_offset": 230, "past_end": True},
            {"group": "level", "committed_offset": 200, "past_end": False},
        ]
        zkadmin(*elect, "--ask-brokers", "no").expect(1, "not named may be harmed too: the brokers are not asked")
