"""What `check --kraft` says of a real cluster is borne out by a real migration."""

import pytest

from rig import wait_until
from rig.kafka import Cluster
from rig.kafka_clients import Ledger
from rig.kafka_release import NEWEST
from rig.kraft import Migration
from rig.zookeeper import Server
from support.writing import not_refused_for_kraft, writing_command_lines

pytestmark = pytest.mark.soak

PLACEMENT = {0: [1, 2], 1: [2, 1]}


@pytest.fixture
def kafka(tmp_path_factory, zkadmin):
    """With no brokers yet. No other test could use it afterwards."""
    directory = tmp_path_factory.mktemp("migration")
    print(f"The logs are under {directory}")
    with Server(directory / "zookeeper") as server, Cluster(directory, f"{server.address}/kafka", NEWEST) as kafka:
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka


def standing(zkadmin):
    report = zkadmin("check", "--kraft", "--ask-brokers", "yes", "--json").json
    blockers = {finding["id"] for finding in report["findings"] if finding["severity"] == "critical"}
    return report["kraft_verdict"], report["kraft_phase"], blockers


def assert_nothing_writes(kafka, zkadmin, lines):
    def state():
        requests = sorted(kafka.zk.get_children("/admin"))
        return kafka.zk.exists("/zkadmin"), requests, kafka.configs(), kafka.assignment("orders"), kafka.controller()

    before = state()
    assert not_refused_for_kraft(zkadmin, lines) == {}
    assert state() == before


def test_a_cluster_that_is_called_ready_migrates_and_is_then_left_alone(kafka, zkadmin):
    kafka.start_brokers(1, 2)
    kafka.create_topic("__consumer_offsets", {0: [1, 2]}, {"cleanup.policy": "compact"})
    kafka.create_topic("orders", PLACEMENT)
    ledger = Ledger(kafka)
    ledger.fill("orders", 100)
    zkadmin("snapshot", "-o", "before.json").expect(0)
    zkadmin("check", "--kraft", "--ask-brokers", "no").expect(3, "KRaft migration unknown")
    zkadmin("check", "--kraft", "--ask-brokers", "yes").expect(0, "KRaft migration ready (phase not-started)")
    lines = writing_command_lines(zkadmin, "orders", zkadmin.plan({("orders", 0): [2, 1]}), "before.json")

    with Migration(kafka) as migration:
        migration.restart_in_migration_mode(1)
        assert standing(zkadmin) == ("blocked", "enabling-brokers", {"not-in-migration-mode"})
        kafka.wait_for_placement("orders", PLACEMENT)
        migration.restart_in_migration_mode(2)
        migration.wait_for_log("Completed migration of metadata")
        wait_until(lambda: migration.has_copied_metadata, "/migration to show it")
        assert standing(zkadmin) == ("under-way", "hybrid", set())
        kafka.wait_for_placement("orders", PLACEMENT)
        ledger.read_back()
        assert_nothing_writes(kafka, zkadmin, lines)

        migration.restart_in_kraft_mode(1, 2)
        wait_until(lambda: set(kafka.brokers[1].metadata().topics) >= {"orders"}, "a broker in KRaft mode", 90, 0.5)
        assert standing(zkadmin) == ("under-way", "dual-write", set())
        assert_nothing_writes(kafka, zkadmin, lines)


def test_three_blockers_stop_a_real_migration(kafka, zkadmin):
    kafka.start_brokers(1, 2)
    kafka.create_topic("orders", PLACEMENT)
    with Migration(kafka) as migration:
        # Two log directories with an old protocol: the broker does not start in migration mode.
        kafka.take_down(2)
        kafka.brokers[2].configure({"inter.broker.protocol.version": "3.6"})
        kafka.start_brokers(2)
        assert standing(zkadmin)[::2] == ("blocked", {"old-protocol", "mixed-protocol"})
        with pytest.raises(RuntimeError, match="Cannot enable ZooKeeper migration with multiple log directories"):
            migration.restart_in_migration_mode(2)
        kafka.brokers[2].kill()

        # Its replicas are now on a broker that is not registered: the migration waits.
        migration.restart_in_migration_mode(1)
        assert standing(zkadmin) == ("blocked", "enabling-brokers", {"missing-broker"})
        migration.wait_for_log("Still waiting for ZK brokers [2] found in metadata")
        assert kafka.controller() == 1

        # A quota that is no number: the controller takes over, and cannot load the metadata.
        kafka.zk.create("/config/clients/app", b'{"version":1,"config":{"producer_byte_rate":"10M"}}')
        assert standing(zkadmin)[2] == {"missing-broker", "bad-quota"}
        kafka.zk.create("/admin/delete_topics/orders")
        migration.wait_for_log("Unexpected client quota configuration value")
        assert not migration.has_copied_metadata
        assert standing(zkadmin) == ("blocked", "copying", {"bad-quota"})
