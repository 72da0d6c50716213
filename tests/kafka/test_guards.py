"""Disks, strays and settings, as real brokers tell them."""

import json

import pytest

from rig import wait_until
from support.remedies import NO_SKEW

pytestmark = [pytest.mark.soak, pytest.mark.kafka(brokers=3, settings={"min.insync.replicas": "2"}, reusable=False)]

# The disk under the brokers is that of the machine that runs the test.
ASKING = ("--ask-brokers", "yes", NO_SKEW[0], f"{NO_SKEW[1]},non-preferred-leader,disk-full")


def findings(zkadmin):
    return {finding["id"]: finding for finding in zkadmin("check", "--json", *ASKING).json["findings"]}


def minimum_isr_comes_from_server_properties(kafka, zkadmin):
    zkadmin("check", *ASKING).expect(0)
    shrink = zkadmin.plan({("kept", 0): [1]})
    zkadmin("execute", shrink, "--dry-run", "--ask-brokers", "no").expect(3, "--min-isr")
    zkadmin("execute", shrink, "--yes").expect(1, "min.insync.replicas is 2", "kept-0")
    kafka.set_config("brokers/2", {"min.insync.replicas": "1"})
    wait_until(lambda: "config-mismatch" in findings(zkadmin), "the mismatch", 30, 0.5)
    assert findings(zkadmin)["config-mismatch"]["message"].endswith("2 on brokers 1,3; 1 on broker 2")
    kafka.set_config("brokers/2", {})


def drained_broker_returns_with_strays(kafka, zkadmin):
    directory, size = kafka.brokers[3].directories_of("left")[0], kafka.brokers[3].bytes_of("left")[0]
    kafka.take_down(3)
    zkadmin("execute", zkadmin.plan({("left", 0): [1, 2]}), "--yes").expect(0)
    # Another controller does not know that broker 3 still has to be told.
    epoch = kafka.zk.get("/controller_epoch")[0]
    kafka.zk.delete("/controller")
    wait_until(lambda: kafka.zk.get("/controller_epoch")[0] != epoch, "a new controller")
    kafka.start_brokers(3)
    report = zkadmin("check", "--json", *ASKING).json
    assert report["strays"] == [
        {"broker": 3, "log_dir": str(directory.parent), "topic": "left", "partition": 0, "bytes": size}
    ]
    assert str(directory) in findings(zkadmin)["stray-replica"]["message"]


def failed_disk_is_named_and_guarded(kafka, zkadmin):
    kafka.wait_for_placement("lost", {0: [1, 3]})
    disk = kafka.brokers[3].directories_of("lost")[0].parent
    kafka.fail_disk(3, "lost", 0)
    zkadmin("check", *ASKING).expect(2, f"CRITICAL failed-log-dir: broker 3 has lost the log directory {disk}")
    zkadmin("execute", zkadmin.plan({("lost", 0): [2, 3]}), "--yes").expect(1, "keeps a replica there never ends")
    move = zkadmin.plan({("kept", 0): [1, 3]})
    if kafka.release.at_least(2, 7):
        zkadmin("execute", move, "--yes", "--max-wait", "60s").expect(0, "its other disks get the new replicas")
        return
    zkadmin("execute", move, "--yes").expect(1, "before Kafka 2.7", "nothing was written")
    zkadmin("execute", move, "--yes", "--ask-brokers", "no", "--max-wait", "12s").expect(4)
    assert json.loads(kafka.zk.get("/admin/reassign_partitions")[0])["partitions"]
    assert kafka.brokers[3].directories_of("kept") == {}


def test_settings_strays_and_a_failed_disk(kafka, zkadmin, ledger):
    for topic, replicas in {"kept": [1, 2], "left": [1, 3], "lost": [1, 3]}.items():
        kafka.create_topic(topic, {0: replicas})
        ledger.fill(topic, 100)
    minimum_isr_comes_from_server_properties(kafka, zkadmin)
    drained_broker_returns_with_strays(kafka, zkadmin)
    failed_disk_is_named_and_guarded(kafka, zkadmin)
