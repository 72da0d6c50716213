"""A rebalance under load, on a ZooKeeper ensemble, while the machines in charge die."""

import pytest

from kafka.steps import REQUEST, assert_64_by_3_even_on_five
from rig.kafka import Cluster, spread
from rig.zookeeper import Ensemble

# As in production, Kafka elects preferred leaders by itself, which it also does soon after a controller takes over.
SETTINGS = {"auto.leader.rebalance.enable": "true"}


@pytest.fixture
def ensemble(tmp_path):
    with Ensemble(tmp_path / "zookeeper") as ensemble:
        yield ensemble


@pytest.fixture
def kafka(ensemble, kafka_version, zkadmin, tmp_path):
    with Cluster(tmp_path, f"{ensemble.address}/kafka", kafka_version, settings=SETTINGS) as kafka:
        kafka.start_brokers(1, 2, 3)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka


@pytest.mark.soak
def test_a_rebalance_survives_the_controller_and_the_zookeeper_leader(zkadmin, ensemble, kafka, topic, ledger):
    kafka.create_topic(topic, spread(64, 3, [1, 2, 3]), {"min.insync.replicas": "2"})
    ledger.fill(topic, 300)

    with ledger.traffic(topic):
        kafka.start_brokers(4, 5)
        configs = kafka.configs()
        run = zkadmin.start("rebalance", "--topics", topic, "--throttle", "200K", "--yes")

        run.wait_until(lambda: kafka.zk.exists(REQUEST), "the first batch")
        controller = kafka.controller()
        kafka.brokers[controller].kill()
        run.wait_until(lambda: kafka.controller() not in (controller, None), "a new controller")
        kafka.start_brokers(controller)

        run.wait_until(lambda: kafka.zk.exists(REQUEST), "a batch under the new controller")
        ensemble.leader().stop()
        assert run.running
        ensemble.leader()
        kafka.reconnect()
        zkadmin("throttle", "50M", "--yes").expect(0)
        run.wait(timeout=300).expect(0)

        # The dead controller also lost leaders of partitions that the plan does not touch.
        kafka.wait_for_placement(topic, kafka.assignment(topic))
        zkadmin("elect", "--topics", topic, "--yes").expect(0)
        assert_64_by_3_even_on_five(kafka, topic)
    assert kafka.configs() == configs
    ledger.read_back()
