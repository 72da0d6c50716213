"""Brokers that log in to ZooKeeper with SASL and lock their znodes, and zkadmin as ZooKeeper's digest superuser."""

import pytest
from kazoo.security import make_digest_acl_credential

from kafka.steps import LARGE, move, replica_counts, start_crawling
from rig.kafka import Cluster, spread
from rig.zookeeper import Server

USER, PASSWORD = "super", "only-for-tests"
LOGIN = "org.apache.zookeeper.server.auth.DigestLoginModule required"
JAAS = f"""
Server {{ {LOGIN} user_kafka="broker-secret"; }};
Client {{ {LOGIN} username="kafka" password="broker-secret"; }};
"""


@pytest.fixture
def kafka(kafka_version, zkadmin, tmp_path):
    (tmp_path / "jaas.conf").write_text(JAAS)
    jaas = {"java.security.auth.login.config": str(tmp_path / "jaas.conf")}
    superuser = {"zookeeper.DigestAuthenticationProvider.superDigest": make_digest_acl_credential(USER, PASSWORD)}
    sasl = ["authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider"]
    secured = {"settings": {"zookeeper.set.acl": "true"}, "properties": jaas, "digest": f"{USER}:{PASSWORD}"}
    with (
        Server(tmp_path / "zookeeper", config=sasl, properties=jaas | superuser) as zookeeper,
        Cluster(tmp_path, f"{zookeeper.address}/kafka", kafka_version, **secured) as kafka,
    ):
        kafka.start_brokers(1, 2, 3)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka


def config_with(zkadmin, password):
    path = zkadmin.directory / f"{password}.conf"
    path.touch(0o600)
    path.write_text(f"digest = {USER}:{password}\n")
    return "--config", path


def walk(kafka, path="/"):
    """Every znode with the transaction that last wrote it, but for the notices that brokers send each other."""
    found = {path: kafka.zk.exists(path).mzxid}
    for child in set(kafka.zk.get_children(path)) - {"isr_change_notification"}:
        found |= walk(kafka, f"{path.rstrip('/')}/{child}")
    return found


def test_only_the_right_credentials_rebalance_and_cancel(zkadmin, kafka, topic, ledger):
    kafka.create_topic(topic, spread(6, 2, [1, 2]))
    ledger.fill(topic, 50)
    assert {(acl.id.scheme, acl.perms) for acl in kafka.zk.get_acls("/admin")[0]} == {("sasl", 31), ("world", 1)}
    before = walk(kafka)
    for credentials in ((), config_with(zkadmin, "wrong")):
        zkadmin("rebalance", "--yes", *credentials).expect(3, "denied")
    assert walk(kafka) == before

    login = config_with(zkadmin, PASSWORD)
    assert PASSWORD not in zkadmin("rebalance", "--yes", *login).expect(0).text
    kafka.wait_for_placement(topic, kafka.assignment(topic))
    assert replica_counts(kafka.assignment(topic)) == {1: 4, 2: 4, 3: 4}

    # The copy crawls only if the brokers can read the configs and the notices that we create.
    large = f"{topic}-large"
    kafka.create_topic(large, {0: [1, 2]})
    ledger.fill(large, LARGE)
    run = start_crawling(zkadmin, kafka, large, {0: [3, 2]}, *login)
    assert {acl.id.scheme for acl in kafka.zk.get_acls("/config/brokers/3")[0]} == {"sasl"}
    zkadmin("cancel", "--yes", *login).expect(0)
    assert run.wait().code != 0
    kafka.wait_for_placement(large, {0: [1, 2]})
    assert kafka.configs() == {}

    for path in walk(kafka).keys() - before.keys():
        assert ("sasl", "kafka", 31) in {(*acl.id, acl.perms) for acl in kafka.zk.get_acls(path)[0]}, path
    move(zkadmin, kafka, large, {0: [3, 2]}, *login)
    ledger.read_back()
