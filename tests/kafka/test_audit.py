"""An inherited cluster: `describe` tells what is in it, and each finding of the audit goes with its printed cure."""

import re
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from kazoo.security import make_digest_acl_credential

from kafka.test_secured import JAAS, PASSWORD, USER
from rig import wait_until
from rig.kafka import spread
from rig.production import ProductionCluster
from rig.zookeeper import Server
from support.remedies import NO_SKEW, commands_in, paste

BROKERS = (1, 2, 3)
SCRIPTS = {
    "kafka-configs.sh": "kafka.admin.ConfigCommand",
    "zookeeper-security-migration.sh": "kafka.admin.ZkSecurityMigrator",
}
CARELESS = {
    "min.insync.replicas": "1",
    "unclean.leader.election.enable": "true",
    "auto.create.topics.enable": "true",
    "offsets.retention.minutes": "1440",
    "log.cleaner.enable": "false",
    "controlled.shutdown.enable": "false",
}
IN_PROPERTIES = {"unreplicated-new-topics", "short-offsets-retention", "cleaner-off", "controlled-shutdown-off"}
BY_COMMAND = ["single-replica", "factor-at-min-isr", "min-isr-of-one", "unclean-elections", "endless-retention"]


@pytest.fixture
def places():
    """For log directories: where they are at first, and where they are moved to."""
    with tempfile.TemporaryDirectory(dir="/tmp") as first, tempfile.TemporaryDirectory(dir="/var/tmp") as second:
        yield Path(first), Path(second)


@pytest.fixture
def kafka(kafka_version, zkadmin, tmp_path, places):
    """Clients must log in to the brokers, and the brokers do so to ZooKeeper, but lock no znode."""
    zkadmin.write_config(JAAS, "jaas.conf")
    jaas = {"java.security.auth.login.config": str(tmp_path / "jaas.conf")}
    superuser = {"zookeeper.DigestAuthenticationProvider.superDigest": make_digest_acl_credential(USER, PASSWORD)}
    sasl = ["authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"]
    choices = {"settings": CARELESS, "properties": jaas, "digest": f"{USER}:{PASSWORD}"}
    with (
        Server(tmp_path / "zookeeper", config=sasl, properties=jaas | superuser) as zookeeper,
        ProductionCluster(tmp_path, f"{zookeeper.address}/kafka", kafka_version, **choices) as kafka,
    ):
        for n in BROKERS:
            kafka.broker(n).configure({"log.dirs": str(places[0] / str(n))})
        kafka.start_brokers(*BROKERS)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        install_scripts(zkadmin, kafka.release)
        yield kafka


def install_scripts(zkadmin, release):
    for name, main_class in SCRIPTS.items():
        java, *arguments = release.command(main_class)
        (zkadmin.directory / name).write_text(f'#!/bin/sh\nexec {java} $KAFKA_OPTS {shlex.join(arguments)} "$@"\n')
        (zkadmin.directory / name).chmod(0o755)
    zkadmin.env["PATH"] = f"{zkadmin.directory}:{zkadmin.env['PATH']}"


def fill(kafka, ledger):
    kafka.create_topic("__consumer_offsets", {0: list(BROKERS)}, {"cleanup.policy": "compact"})
    kafka.create_topic("lone", {0: [1]}, {"cleanup.policy": "compact"})
    kafka.create_topic("pair", {0: [2, 3]}, {"min.insync.replicas": "2", "unclean.leader.election.enable": "true"})
    kafka.create_topic("strict", {0: [3, 1, 2]}, {"min.insync.replicas": "3"})
    kafka.create_topic("orders", spread(3, 3, BROKERS), {"retention.ms": "-1"})
    kafka.create_topic("hoard", {0: [1, 2, 3]}, {"retention.ms": "-1"})
    for topic, kilobytes in {"orders": 100, "hoard": 200, "lone": 50}.items():
        ledger.fill(topic, kilobytes)
    ledger.commit("billing", "orders", {0: 100, 1: 60, 2: 0})
    ledger.commit("nightly's report", "lone", {0: 45})


def assert_lists_tell_the_truth(zkadmin, login, log_dir):
    topics = zkadmin("describe", "--by", "topic", "--json", "--ask-brokers", "yes", *login).expect(0).json["by_topic"]
    assert [row["topic"] for row in topics[:3]] == ["orders", "hoard", "lone"]
    for row in topics[:3]:
        assert row["bytes"] == sum(log.stat().st_size for log in log_dir.glob(f"{row['topic']}-*/*.log"))
    settings = {row["topic"]: {key: each["value"] for key, each in row["settings"].items()} for row in topics}
    assert (settings["orders"]["retention.ms"], settings["strict"]["retention.ms"]) == ("-1", "604800000")
    assert (settings["orders"]["min.insync.replicas"], settings["strict"]["min.insync.replicas"]) == ("1", "3")
    groups = zkadmin("describe", "--by", "group", "--json", *login).expect(0).json["by_group"]
    assert [(row["group"], row["members"], row["lag"]) for row in groups] == [
        ("billing", 0, 140),
        ("nightly's report", 0, 5),
    ]
    assert groups[0]["unread_bytes"] == pytest.approx(140_000, rel=0.1)
    zkadmin("describe", "--by", "group").expect(3, "--command-config")


@pytest.mark.soak
@pytest.mark.kafka("2.3.1", "3.9.2")
def test_an_inherited_cluster(zkadmin, kafka, ledger, login, places):
    fill(kafka, ledger)
    assert_lists_tell_the_truth(zkadmin, login, places[0] / "1")
    jaas = zkadmin.directory / "jaas.conf"
    options = (*login, "--config", zkadmin.write_config(f"jaas-file = {jaas}\n"))

    def audit():
        found = {}
        document = zkadmin("check", "--audit", "--json", "--ask-brokers", "yes", *NO_SKEW, *options).json
        for finding in document["findings"]:
            found[finding["id"]] = f"{found.get(finding['id'], '')} {finding['remedy']}"
        return found

    def cure(finding):
        for command in commands_in(audit()[finding]):
            paste(zkadmin, command).expect(0)
        wait_until(lambda: finding not in audit(), f"{finding} to go", 30, interval=1)

    found = audit()
    assert found.keys() == {*BY_COMMAND, *IN_PROPERTIES, "logs-in-tmp", "open-znodes"}
    for finding in BY_COMMAND:
        cure(finding)

    changes = dict(re.search(r"set ([\w.]+)=(\w+) in server", found[each]).groups() for each in IN_PROPERTIES)
    assert "zookeeper.set.acl=true" in found["open-znodes"]
    kafka.take_down(*BROKERS)
    for n in BROKERS:
        moved = shutil.move(places[0] / str(n), places[1])
        kafka.broker(n).configure(changes | {"zookeeper.set.acl": "true", "log.dirs": moved})
    kafka.start_brokers(*BROKERS)

    (migration,) = commands_in(audit()["open-znodes"])
    paste(zkadmin, f"KAFKA_OPTS=-Djava.security.auth.login.config={jaas} {migration}").expect(0)
    assert "/zkadmin" in audit()["open-znodes"]
    cure("open-znodes")
    wait_until(lambda: audit().keys() <= {"non-preferred-leader"}, "a clean audit", 60, interval=1)

    # The cure is also right for a ZooKeeper that is locked.
    kafka.set_config("topics/pair", {"min.insync.replicas": "2", "unclean.leader.election.enable": "true"})
    cure("unclean-elections")
    ledger.read_back()
