"""`make matrix`: runs that are open while the brokers go from 2.3 to 2.5, across the rewrite of the controller."""

import pytest

from kafka.steps import REQUEST, copied, move, preferred_leaders, replica_counts, start_crawling
from rig import wait_until
from rig.kafka import PATIENCE, Cluster, spread
from rig.kafka_release import release

pytestmark = pytest.mark.matrix

RACKS = {1: "a", 2: "b", 3: "a", 4: "b"}
PROTOCOL = "inter.broker.protocol.version"


@pytest.fixture
def kafka(zookeeper, zkadmin, tmp_path):
    with Cluster(tmp_path, zookeeper.address, "2.3.1", racks=RACKS, settings={PROTOCOL: "2.3"}) as kafka:
        kafka.start_brokers(*RACKS)
        kafka.create_topic("__consumer_offsets", {0: [1, 2]}, {"cleanup.policy": "compact"})
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka


def upgrade(kafka):
    """As Kafka's manual has it: one round of restarts for the new jars, and one for the new protocol."""

    def in_sync():
        return {(t, p, n) for t in kafka.topics() for p, state in kafka.states(t).items() for n in state.isr}

    wanted = in_sync()
    for protocol in ("2.3", "2.5"):
        for n, broker in kafka.brokers.items():
            broker.shut_down()
            broker.release = release("2.5.1")
            broker.configure({PROTOCOL: protocol})
            kafka.start_brokers(n)
            wait_until(lambda: wanted <= in_sync(), f"broker {n} to be in sync", PATIENCE, interval=0.2)


def test_a_paused_run_is_resumed_and_rolled_back(zkadmin, kafka, topic, ledger):
    original = spread(8, 2, [1, 2])
    kafka.create_topic(topic, original)
    ledger.fill(topic, 100)
    configs = kafka.configs()
    zkadmin("rebalance", "--topics", topic, "--phase", "data", "--yes").expect(0)
    zkadmin("runs").expect(0, "paused")

    upgrade(kafka)
    zkadmin("resume", "--yes").expect(0)
    assignment = kafka.assignment(topic)
    kafka.wait_for_placement(topic, assignment)
    assert replica_counts(assignment) == dict.fromkeys(RACKS, 4)
    assert (kafka.leaders(topic), kafka.configs()) == (preferred_leaders(assignment), configs)

    zkadmin("rollback", "--run", "last", "--yes").expect(0)
    kafka.wait_for_placement(topic, original)
    ledger.read_back()


def test_a_copy_that_began_before_it_is_cancelled(zkadmin, kafka, topic, ledger):
    original, target = {0: [2, 1], 1: [1, 2]}, {0: [2, 3], 1: [3, 4]}
    kafka.create_topic(topic, original)
    ledger.fill(topic, 30000)  # each restart lets a burst through the throttle
    configs = kafka.configs()
    run = start_crawling(zkadmin, kafka, topic, target)

    upgrade(kafka)
    assert run.running
    assert kafka.zk.exists(REQUEST)
    zkadmin("cancel", "--yes").expect(0)
    assert run.wait().code != 0
    assert (kafka.assignment(topic), kafka.zk.exists(REQUEST), kafka.configs()) == (original, None, configs)
    kafka.wait_for_placement(topic, original)
    wait_until(lambda: not copied(kafka, topic, 3) and not copied(kafka, topic, 4), "the partial copies to go")
    move(zkadmin, kafka, topic, target)
    ledger.read_back()
