"""A cluster lives on after its snapshot, ZooKeeper loses all its data, and `restore` brings back every message."""

import copy
import json
import random
import shutil

import pytest
from confluent_kafka import Producer

from kafka.steps import lose_everything, move, start_crawling, take_inventories
from rig import wait_until
from rig.kafka import PATIENCE, spread
from rig.kafka_clients import CLIENT, PRODUCER, Ledger
from support.remedies import NO_SKEW

BROKERS = [1, 2, 3]
OFFSETS = "__consumer_offsets"
QUICKLY = ("--over", "0")


class IdempotentLedger(Ledger):
    """A producer id that is given out twice gets messages acknowledged that are never stored."""

    def _producer(self):
        idempotence = {"enable.idempotence": self._cluster.release.at_least(0, 11)}
        return Producer({**self._cluster.client_settings, **CLIENT, **PRODUCER, **idempotence})

    def fork(self):
        other = copy.copy(self)
        other.acknowledged = dict(self.acknowledged)
        return other

    def fill_all(self, topics):
        producer = self._producer()
        for topic in topics:
            for partition in self._cluster.assignment(topic):
                for _ in range(10):
                    self._send(producer, topic, partition, 1000)
        self._flush(producer)


class Drill:
    def __init__(self, zkadmin, zookeeper, kafka, seed):
        self.zkadmin, self.zookeeper, self.kafka = zkadmin, zookeeper, kafka
        self.chance = random.Random(seed)
        self.ledger, self.doomed = IdempotentLedger(kafka), IdempotentLedger(kafka)
        self.topics = {}  # those whose messages count, each with its replication factor
        self.crashed = []
        self.cancelled = {}

    def placement(self, partitions, factor):
        return spread(partitions, factor, self.chance.sample(BROKERS, len(BROKERS)))

    def create(self, topic, partitions, factor, config=None):
        self.kafka.create_topic(topic, self.placement(partitions, factor), config)
        self.topics[topic] = factor

    def commit(self):
        self.offsets = {partition: self.chance.randrange(1, 10) for partition in self.kafka.assignment("wide")}
        self.ledger.commit("billing", "wide", self.offsets)

    def begin(self, events):
        self.create("wide", 3, 3)
        self.create("narrow", 3, 2, {"retention.ms": "-1"})
        for event in events:
            if hasattr(self, f"before_{event}"):
                getattr(self, f"before_{event}")()
        self.ledger.fill_all(self.topics.keys() - {"kept"})
        self.commit()
        self.zkadmin("snapshot", "-o", "saved.json").expect(0)
        for event in events:
            getattr(self, event)()

    # What happens after the snapshot

    def move_partitions(self):
        now = self.kafka.assignment("narrow")
        target = {p: [replicas[1], *(set(BROKERS) - set(replicas))] for p, replicas in now.items()}
        move(self.zkadmin, self.kafka, "narrow", target, *QUICKLY)

    def add_partitions(self):
        znode = self.kafka.read("/brokers/topics/wide")
        znode["partitions"]["3"] = self.chance.sample(BROKERS, 3)
        self.kafka.zk.set("/brokers/topics/wide", json.dumps(znode).encode())
        self.kafka.wait_for_placement("wide", self.kafka.assignment("wide"))

    def create_topic(self):
        self.create("later", self.chance.randint(1, 3), 2, {"cleanup.policy": "compact"})

    def before_delete_topics(self):
        self.kafka.create_topic("gone", self.placement(2, 2))
        self.kafka.create_topic("again", self.placement(3, 2), {"retention.ms": "600000"})
        self.doomed.fill_all(["gone", "again"])

    def delete_topics(self):
        self.kafka.delete_topics("gone", "again")
        self.create("again", self.chance.choice([2, 3, 4]), 2, {"retention.ms": "-1"})

    def before_raise_retention(self):
        self.create("kept", 1, 2, {"retention.ms": "1000"})

    def raise_retention(self):
        self.kafka.set_config("topics/kept", {"retention.ms": "-1"})

    def before_cancel_a_copy(self):
        self.create("large", 1, 2)
        self.ledger.fill("large", 2000)

    def cancel_a_copy(self):
        replicas = self.kafka.assignment("large")[0]
        target = {0: [replicas[0], *(set(BROKERS) - set(replicas))]}
        run = start_crawling(self.zkadmin, self.kafka, "large", target, *QUICKLY)
        self.zkadmin("cancel", "--yes").expect(0)
        run.wait()
        self.cancelled = {
            "large": {0: replicas}
        }  # a deposed controller of 0.10 starts the copy again if it is re-elected

    def crash(self, topics):
        """The broker falls behind on all that is written from now on."""
        self.crashed.append(self.chance.choice([n for n in BROKERS if n not in self.crashed]))
        self.kafka.take_down(self.crashed[-1])

        def led():
            leaders = [self.kafka.leaders(topic).values() for topic in [*topics, OFFSETS]]
            return all(leader not in (-1, *self.crashed) for each in leaders for leader in each)

        wait_until(led, "new leaders", PATIENCE)
        self.ledger.fill_all(topics)
        self.commit()

    def leave_a_stray(self):
        """A replica moves away from the broker that is down."""
        [down] = self.crashed
        moved = {
            p: [n for n in BROKERS if n != down]
            for p, replicas in self.kafka.assignment("narrow").items()
            if down in replicas
        }
        partition = self.chance.choice(sorted(moved))
        plan = self.zkadmin.plan({("narrow", partition): moved[partition]})
        self.zkadmin("execute", plan, "--yes", *QUICKLY).expect(0)
        self.ledger.fill_all(["narrow"])

    # The loss, and the ways back

    def strike(self):
        self.kafka.kill_brokers(*BROKERS)
        self.truth = {topic: self.kafka.assignment(topic) for topic in self.kafka.topics()} | self.cancelled
        self.zookeeper.stop()
        self.kept = self.zkadmin.directory / "at-the-loss"
        shutil.copytree(self.zookeeper.directory / "data", self.kept / "zookeeper")
        self.disks = {disk: self.kept / f"{n}-{disk.name}" for n in BROKERS for disk in self.kafka.brokers[n].log_dirs}
        for disk, kept in self.disks.items():
            shutil.copytree(disk, kept)
        self.inventories = take_inventories(self.zkadmin, self.kafka)

    def restore(self, *source, first=None):
        kafka, zkadmin, ledger = self.kafka, self.zkadmin, self.ledger.fork()
        lose_everything(self.zookeeper, kafka)
        for disk, kept in self.disks.items():
            shutil.rmtree(disk)
            shutil.copytree(kept, disk)
        if source[0] == "saved.json":
            zkadmin("restore", *source, "--yes").expect(3, *(f"broker {n}, on 127.0.0.1" for n in BROKERS))
            assert kafka.zk.get_children("/") == ["zookeeper"]
        preview = zkadmin("restore", *source, *self.inventories, "--dry-run").expect(0).text
        assert kafka.release.at_least(2, 8) or "topic id" not in preview.lower()
        report = zkadmin("restore", *source, *self.inventories, "--yes", "--json").expect(0).json
        print(source, report)

        first = first or self.chance.choice(BROKERS)
        kafka.start_brokers(first)
        wait_until(lambda: kafka.brokers[first].metadata().topics.get("wide"), "the controller to act", PATIENCE)
        kafka.start_brokers(*(n for n in BROKERS if n != first))
        assert kafka.topics() == sorted(self.truth)
        for topic, truth in self.truth.items():
            assignment = kafka.assignment(topic)
            assert {p: set(assignment[p]) for p in assignment} == {p: set(truth[p]) for p in truth}, topic
            kafka.wait_for_placement(topic, assignment)
        assert "kept" not in self.topics or kafka.configs()["topics/kept"]["retention.ms"] == "-1"
        assert ledger.committed("billing", "wide") == self.offsets
        ledger.fill_all(self.topics)
        ledger.read_back()

        def findings():
            skipped = f"{NO_SKEW[1]},non-preferred-leader" + (",stray-replica" if report["strays"] else "")
            return [each["id"] for each in zkadmin("check", "--json", "--skip", skipped).json["findings"]]

        assert findings() == (["retention-held"] if report["held"] else [])
        zkadmin("restore", "--end-hold", "--allow-data-loss", "--yes").expect(0)
        assert findings() == []


@pytest.fixture
def kafka(own_cluster):
    return own_cluster


def test_an_old_snapshot_and_the_disks_bring_back_every_message(zkadmin, zookeeper, kafka):
    drill = Drill(zkadmin, zookeeper, kafka, seed=0)
    drill.begin(["move_partitions", "add_partitions", "create_topic", "raise_retention"])
    zkadmin("restore", "saved.json", "--yes").expect(1, "registered")
    assert zkadmin("inventory", kafka.brokers[1].write_config()).expect(0).json["running"]
    drill.crash(drill.topics)
    drill.strike()
    drill.restore("saved.json", first=drill.crashed[0])


@pytest.mark.soak
@pytest.mark.parametrize(
    ("kafka_version", "seed"), [("0.10.2.2", 1), ("1.1.1", 2), ("2.8.2", 3), ("3.9.2", 4)], indirect=["kafka_version"]
)
def test_a_long_history_comes_back_by_each_route(zkadmin, zookeeper, kafka, seed):
    drill = Drill(zkadmin, zookeeper, kafka, seed)
    events = ["move_partitions", "add_partitions", "create_topic", "delete_topics", "raise_retention", "cancel_a_copy"]
    drill.chance.shuffle(events)
    drill.begin(events)
    drill.ledger.fill_all(drill.topics)
    drill.crash(drill.topics)
    drill.leave_a_stray()
    drill.crash(["wide"])
    drill.strike()
    zkadmin("snapshot", "--data-dir", drill.kept / "zookeeper", "-o", "from-files.json").expect(0)

    drill.restore("saved.json", first=drill.crashed[0])
    drill.restore("--brokers", "1-3")
    drill.restore("from-files.json")


@pytest.mark.soak
def test_with_no_inventory_a_named_stale_broker_costs_no_message(zkadmin, zookeeper, kafka, topic, ledger):
    assignment = spread(6, 3, BROKERS)
    kafka.create_topic(topic, assignment)
    ledger.fill(topic, 100)
    zkadmin("snapshot", "-o", "older.json").expect(0)
    kafka.take_down(1)
    ledger.fill(topic, 100)

    lose_everything(zookeeper, kafka)
    zkadmin("restore", "older.json", "--stale-brokers", 1, "--allow-data-loss", "--yes").expect(0)
    kafka.start_brokers(1)
    wait_until(lambda: kafka.brokers[1].metadata().topics.get(topic), "the controller to have looked at the topic")
    assert 1 not in kafka.leaders(topic).values()
    kafka.start_brokers(2, 3)

    kafka.wait_for_placement(topic, assignment)
    ledger.fill(topic, 10)
    kafka.take_down(2, 3)
    ledger.read_back()
