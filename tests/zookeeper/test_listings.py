"""Getting to know a cluster: `describe --by topic` and `--by group`, a topic's settings, and what each broker leads."""

import json
import re

import pytest

from support.brokers import MESSAGE_BYTES, Group, ScriptedBrokers

GB = 10**9
NO_RATES = ("--over", "0")
DAY_MS = 86_400_000


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.elect_controller()
    cluster.add_topic("orders", {0: [1, 2, 3], 1: [2, 3, 1]}, {"min.insync.replicas": "2", "retention.ms": "-1"})
    cluster.add_topic("clicks", {0: [3, 1]}, {"retention.bytes": "50000000000", "sink.password": "hunter2"})
    cluster.add_topic("users", {0: [2]}, {"cleanup.policy": "compact"})
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes |= {("orders", 0): 2 * GB, ("orders", 1): GB, ("clicks", 0): 40 * GB, ("users", 0): 500}
        yield brokers


def rows_of(text):
    return [re.split("  +", line.strip()) for line in text.split("\n\n")[0].splitlines()[1:]]


def test_topics_come_largest_first_with_the_settings_that_apply(zkadmin, brokers):
    shown = zkadmin("describe", "--by", "topic", *NO_RATES).expect(0).out
    assert rows_of(shown) == [
        ["clicks", "1", "2", "1", "40 GB", "?", "?", "7d, 50 GB"],
        ["orders", "2", "3", "2", "3 GB", "?", "?", "forever"],
        ["users", "1", "1", "1", "500 B", "?", "?", "compact"],
    ]
    assert shown.endswith("3 topics, 4 partitions, 89 GB with all replicas\n")
    result = zkadmin("describe", "--by", "topic", "--json", "--exclude", "users", *NO_RATES).expect(0)
    clicks, orders = result.json["by_topic"]
    assert (clicks["bytes"], clicks["replicated_bytes"], clicks["bytes_in_per_second"]) == (40 * GB, 80 * GB, None)
    assert clicks["settings"]["retention.ms"] == {"value": str(7 * DAY_MS), "from": "brokers"}
    assert orders["settings"]["retention.ms"] == {"value": "-1", "from": "topic"}
    assert "hunter2" not in result.text


def test_what_is_not_known_of_a_topic_is_not_guessed(zkadmin, cluster, brokers):
    assert rows_of(zkadmin("describe", "--by", "topic", "--ask-brokers", "no").expect(0, "not asked").out) == [
        ["orders", "2", "3", "2", "?", "?", "?", "?"],
        ["clicks", "1", "2", "?", "?", "?", "?", "50 GB, ?"],
        ["users", "1", "1", "?", "?", "?", "?", "compact"],
    ]
    brokers[3].settings["min.insync.replicas"] = "2"
    cluster.add_partitions("users", {1: [9]})
    clicks, _, users = rows_of(zkadmin("describe", "--by", "topic", *NO_RATES).expect(0).out)
    assert (clicks[3], users[4]) == ("mixed", ">500 B")


def test_named_topics_show_their_own_settings_but_no_secret(zkadmin, brokers):
    result = zkadmin("describe", "--topics", "clicks", *NO_RATES).expect(0, "50000000000 (50 GB)", "(hidden)")
    assert "hunter2" not in result.text
    assert zkadmin("describe", "--topics", "clicks", "--json", *NO_RATES).json["topic_configs"] == [
        {"topic": "clicks", "config": {"retention.bytes": "50000000000", "sink.password": "(hidden)"}}
    ]


def test_the_broker_that_leads_most_traffic_stands_out(zkadmin, cluster):
    """Broker 1 writes the least, since it follows nothing."""
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", {0: [1, 2, 3], 1: [2, 3], 2: [3, 2]})
    rates = {"t-0": (5000, 15000), "t-1": (1000, 3000), "t-2": (1000, 3000)}
    rows = [{"partition": p, "size": 1, "bytesInPerSec": i, "bytesOutPerSec": o} for p, (i, o) in rates.items()]
    sizes = json.dumps({"brokers": [{"broker": 3, "logDirs": [{"logDir": "/a", "partitions": rows}]}]})
    shown = zkadmin("describe", "--sizes", "-", stdin=sizes).expect(0).out
    assert re.search(r"\n +1 +0 B/s +5 kB/s +15 kB/s +10 kB/s +75%  #+\n +2 +6 kB/s +1 kB/s .* 12%  ##?\n", shown)
    assert zkadmin("describe", "--sizes", "-", "--json", stdin=sizes).json["brokers"][0]["leads"] == {
        "bytes_in_per_second": 5000,
        "bytes_out_per_second": 15000,
        "bytes_to_followers_per_second": 10000,
    }


def test_groups_come_with_their_lag_the_worst_first(zkadmin, brokers):
    end = {partition: size // MESSAGE_BYTES for partition, size in brokers.sizes.items()}
    brokers.deleted["users", 0] = 1000
    brokers.groups["billing"] = Group({("orders", 0): end["orders", 0] - 7, ("clicks", 0): end["clicks", 0] - 30})
    brokers.groups["old\x1b[2J"] = Group({("users", 0): 2, ("deleted", 0): 1}, members=0, coordinator=2)
    brokers.groups["new"] = Group({("orders", 0): end["orders", 0] - 1}, assigned=[("orders", 0), ("orders", 1)])
    result = zkadmin("describe", "--by", "group").expect(0, r"deleted unread messages of: old\x1b", "committed: new")
    assert rows_of(result.out) == [
        ["billing", "1", "2", "37", "3.7 kB"],
        ["clicks", "1", "30", "3 kB"],
        ["orders", "1", "7", "700 B"],
        [r"old\x1b[2J", "0", "1", "13", "500 B"],
        ["users", "1", "13", "500 B"],
        ["new", "1", "2", ">1", ">100 B"],
        ["orders", "2", ">1", ">100 B"],
    ]
    document = zkadmin("describe", "--by", "group", "--topics", "orders", "--json").expect(0).json
    assert [(row["group"], row["lag"], row["known_lag"]) for row in document["by_group"]] == [
        ("billing", 7, 7),
        ("new", None, 1),
    ]


def test_a_list_that_may_lack_groups_is_no_success(zkadmin, brokers):
    zkadmin("describe", "--by", "group").expect(0, "no consumer group")
    brokers.groups["billing"] = Group({("users", 0): 0})
    brokers[2].crash()
    result = zkadmin("describe", "--by", "group").expect(3, "groups may be missing", "broker 2", "no leader told")
    assert rows_of(result.out)[0] == ["billing", "1", "1", "?", "?"]
    brokers.require_login()
    assert zkadmin("describe", "--by", "group").expect(3, "not known", "--command-config").out == ""
    zkadmin("describe", "--by", "group", "--ask-brokers", "no").expect(2, "only the brokers")
    zkadmin("describe", "--by", "group", "--over", "1s").expect(2, "no effect")
