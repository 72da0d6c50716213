"""Znodes that vanish under running brokers: who notices, and what `rollback` puts back from an old snapshot."""

import time

import pytest

from support.brokers import ScriptedBrokers
from support.cluster import NEW, OLD, state_path
from support.runs import untouched

ORDERS = {0: [1, 2, 3], 1: [2, 3, 1]}
DAY_MS = 86_400_000
ROLLBACK = ("rollback", "old.json", "--yes")


@pytest.fixture
def brokers(zkadmin, cluster, controller):
    """With old.json taken."""
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("orders", ORDERS, {"retention.ms": str(2 * DAY_MS), "segment.ms": "60000"})
    cluster.add_topic("__consumer_offsets", {0: [3, 1, 2]}, {"cleanup.policy": "compact"})
    with ScriptedBrokers(cluster) as brokers:
        brokers.sizes = dict.fromkeys(cluster.assignment(), 10_000)
        zkadmin("snapshot", "-o", "old.json").expect(0)
        yield brokers


def lose(brokers, *paths):
    with brokers.cluster.lock:
        brokers.remember()
        for path in paths:
            brokers.cluster.delete(path)


def findings(zkadmin):
    return {finding["id"]: finding for finding in zkadmin("check", "--json").json["findings"]}


@pytest.mark.parametrize(
    "path",
    [
        *("/brokers/topics/orders", "/brokers/topics/orders/partitions/1", "/config", "/config/topics"),
        *("/config/topics/orders", "/config/brokers", "/config/users", "/kafka-acl"),
    ],
)
def test_nothing_may_restart_while_znodes_are_lost(zkadmin, cluster, brokers, path):
    cluster.put("/kafka-acl-changes")
    cluster.put("/kafka-acl/Topic")
    zkadmin("safe-to-stop", 1).expect(0)
    lose(brokers, path)

    result = zkadmin("check", "--json").expect(2)
    first, *others = result.json["findings"]
    assert (first["id"], first["severity"]) == ("lost-znode", "critical")
    assert first["remedy"].startswith("do not restart")
    assert all(each["id"] != "stray-replica" and "restart" not in each["remedy"] for each in others)
    zkadmin("safe-to-stop", 1).expect(1, "ZooKeeper has lost", "rollback")
    zkadmin("roll", "--yes", "--", "touch", "restarted").expect(1, "ZooKeeper has lost")
    assert not (zkadmin.directory / "restarted").exists()


def test_a_topic_that_kafka_has_deleted_is_not_lost(zkadmin, cluster, brokers):
    cluster.delete_topic("orders")
    assert "lost-znode" not in findings(zkadmin)
    with untouched(cluster):
        zkadmin(*ROLLBACK).expect(1, "--only topics")


@pytest.mark.parametrize("era", [OLD, NEW])
def test_a_lost_topic_comes_back_as_the_brokers_serve_it(zkadmin, cluster, brokers):
    cluster.place(("orders", 0), [3, 2])
    cluster.add_partitions("orders", {2: [1, 3]})
    brokers[1].sizes["orders", 1] = 5_000  # listed as in sync, and behind
    znode, placement, epoch = (
        cluster.get_json("/brokers/topics/orders"),
        cluster.assignment(),
        cluster.controller_epoch(),
    )
    lose(brokers, "/brokers/topics/orders")
    with untouched(cluster):
        zkadmin(*ROLLBACK, "--dry-run").expect(0, "create /brokers/topics/orders/partitions/2/state")

    assert zkadmin(*ROLLBACK, "--json").expect(0).json["put_back"]
    assert cluster.assignment() == placement
    assert cluster.get_json("/brokers/topics/orders").get("topic_id") == znode.get("topic_id")
    states = [cluster.state(("orders", number)) for number in range(3)]
    assert [(state["leader"], state["isr"]) for state in states] == [(3, [3, 2]), (2, [2, 3]), (1, [1, 3])]
    assert all(state["leader_epoch"] > 1000 for state in states)
    assert cluster.controller_epoch() > epoch
    assert "lost-znode" not in findings(zkadmin)
    assert zkadmin("runs", "--json").json["runs"] == []


@pytest.mark.parametrize("era", [OLD])
def test_a_second_repair_passes_the_epochs_of_the_first(zkadmin, cluster, brokers):
    epochs = []
    for _ in range(2):
        lose(brokers, "/brokers/topics/orders/partitions")
        zkadmin(*ROLLBACK).expect(0)
        epochs.append(cluster.state(("orders", 0))["leader_epoch"])
    assert epochs[1] > epochs[0] + 1000


def test_versions_are_raised_until_the_brokers_take_them_also_after_an_interruption(zkadmin, cluster, brokers):
    brokers.remember()
    brokers.remembered["orders", 1].version = 1500
    cluster.delete("/brokers/topics/orders")
    zkadmin(*ROLLBACK, "--max-wait", "2s").expect(4, "orders-1", "run the same command again")
    assert "did not finish" in findings(zkadmin)["lost-znode"]["message"]

    zkadmin(*ROLLBACK).expect(0, "raising its version further")
    assert cluster.exists(state_path(("orders", 0))).version < 1500 < cluster.exists(state_path(("orders", 1))).version
    assert cluster.state(("orders", 1))["leader"] == 2
    assert "lost-znode" not in findings(zkadmin)


def test_a_topic_whose_leader_does_not_lead_is_refused(zkadmin, cluster, brokers):
    lose(brokers, "/brokers/topics/orders")
    brokers[2].knows_topics = False  # it has restarted
    with untouched(cluster):
        zkadmin(*ROLLBACK).expect(1, "no broker leads partition 1", "zkadmin restore")


def test_lost_configs_come_back_with_no_flag_and_no_run(zkadmin, cluster, brokers):
    configs = cluster.configs()
    for broker in brokers:
        del broker.settings["log.retention.ms"]
    lose(brokers, "/config")
    zkadmin(*ROLLBACK).expect(0, "zkadmin roll")
    assert cluster.configs() == configs
    assert cluster.unannounced_configs() == []
    assert all(int(name.rsplit("_", 1)[1]) > 10_000 for name in cluster.children("/config/changes"))
    assert zkadmin("runs", "--json").json["runs"] == []
    found = findings(zkadmin)
    assert "lost-znode" not in found and "config-changes-ignored" in found


def test_a_saved_retention_that_would_delete_messages_is_held(zkadmin, cluster, brokers):
    cluster.add_topic("newer", {0: [1, 2]}, {"cleanup.policy": "compact"})
    brokers.first_message_ms["orders"] = time.time() * 1000 - 3 * DAY_MS
    lose(brokers, "/config/topics")
    zkadmin(*ROLLBACK).expect(1, "the config of topic newer", "--end-hold")
    assert cluster.config("topics/orders") == {"retention.ms": "-1", "segment.ms": "60000"}
    assert cluster.config("topics/newer") == {"retention.ms": "-1", "retention.bytes": "-1", "cleanup.policy": "delete"}
    assert cluster.config("topics/__consumer_offsets") == {"cleanup.policy": "compact"}
    zkadmin("check").expect(1, "orders", "--end-hold")
    zkadmin("restore", "--end-hold", "--topics", "orders", "--allow-data-loss", "--yes").expect(0)
    assert cluster.config("topics/orders")["retention.ms"] == str(2 * DAY_MS)


@pytest.mark.parametrize("flags", [(), ("--allow-downtime",)])
def test_a_lost_config_brings_back_no_compaction_and_no_stricter_limit(zkadmin, cluster, brokers, flags):
    cluster.add_topic("strict", {0: [1, 2]}, {"cleanup.policy": "compact", "max.message.bytes": "1000"})
    cluster.add_topic("roomy", {0: [1, 2]}, {"max.message.bytes": "9000000"})
    zkadmin("snapshot", "-o", "old.json").expect(0)
    for broker in brokers:
        broker.settings["message.max.bytes"] = "1048588"
    lose(brokers, "/config/topics/strict", "/config/topics/roomy")
    result = zkadmin(*ROLLBACK, *flags).expect(0 if flags else 1, "--end-hold")
    assert ("max.message.bytes=1000 is left out" in result.err) != bool(flags)
    held = {"cleanup.policy": "compact", "min.compaction.lag.ms": str(2**63 - 1)}
    assert cluster.config("topics/strict") == held | ({"max.message.bytes": "1000"} if flags else {})
    assert cluster.config("topics/roomy")["max.message.bytes"] == "9000000"


def test_acls_that_brokers_cannot_hear_of_are_not_called_done(zkadmin, cluster, brokers):
    rule = '{"version":1,"acls":[{"principal":"User:a","permissionType":"Allow","operation":"Read","host":"*"}]}'
    cluster.put("/kafka-acl-changes")
    cluster.put("/kafka-acl/Topic/orders", rule)
    zkadmin("snapshot", "-o", "old.json").expect(0)
    lose(brokers, "/kafka-acl", "/kafka-acl-changes")
    zkadmin(*ROLLBACK, "--only", "acls").expect(1, "/kafka-acl-changes", "zkadmin roll")
    assert cluster.exists("/kafka-acl-changes") and cluster.exists("/kafka-acl/Topic/orders")


def test_the_brokers_own_retention_wins_over_the_snapshots(zkadmin, cluster, brokers):
    cluster.set_config("brokers/<default>", {"log.retention.ms": "1000"})
    zkadmin("snapshot", "-o", "old.json").expect(0)
    for broker in brokers:
        broker.settings["log.retention.ms"] = "-1"
    lose(brokers, "/config/brokers")
    with untouched(cluster):
        zkadmin(*ROLLBACK, "--ask-brokers", "no").expect(1, "retention that is in force is not known")
    zkadmin(*ROLLBACK).expect(0)
    assert cluster.config("brokers/<default>") == {"log.retention.ms": "-1"}


def test_a_deleted_topic_is_created_again_once_no_broker_holds_its_logs(zkadmin, cluster, brokers):
    config = cluster.config("topics/orders")
    cluster.delete_topic("orders")
    brokers[3].sizes["orders", 1] = 10_000
    with untouched(cluster):
        zkadmin(*ROLLBACK, "--only", "topics", "--allow-data-loss").expect(1, "broker 3 still holds its logs")
        zkadmin(*ROLLBACK, "--only", "topics", "--ask-brokers", "no").expect(1, "may still hold its logs")
    del brokers[3].sizes["orders", 1]
    zkadmin(*ROLLBACK, "--only", "topics").expect(0, "created again, empty")
    znode = cluster.get_json("/brokers/topics/orders")
    assert znode["partitions"] == {str(number): replicas for number, replicas in ORDERS.items()}
    assert "topic_id" not in znode
    assert cluster.config("topics/orders") == config


def test_only_chooses_between_placement_and_configs(zkadmin, cluster, brokers):
    cluster.place(("orders", 0), [2, 1, 3])
    cluster.set_config("topics/orders", cluster.config("topics/orders") | {"segment.ms": "5"})
    zkadmin(*ROLLBACK, "--only", "configs").expect(0)
    assert (cluster.replicas(("orders", 0)), cluster.config("topics/orders")["segment.ms"]) == ([2, 1, 3], "60000")
    cluster.set_config("topics/orders", cluster.config("topics/orders") | {"segment.ms": "5"})
    zkadmin(*ROLLBACK, "--only", "placement").expect(0)
    assert (cluster.replicas(("orders", 0)), cluster.config("topics/orders")["segment.ms"]) == (ORDERS[0], "5")
    zkadmin("rollback", "--run", "last", "--only", "acls").expect(2, "needs a snapshot")
