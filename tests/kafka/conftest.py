"""Real Kafka, one cluster at a time. A test runs on each of the usual releases, unless a mark names others:

    @pytest.mark.kafka("2.8.2", "3.9.2", brokers=3)

The mark's options are the fields of `Shape`. Tests are put in an order in which few clusters have to start.
"""

import itertools

import pytest

from kafka.shared_cluster import Shape, SharedCluster
from rig.kafka import Cluster
from rig.kafka_clients import Ledger
from rig.kafka_release import versions_to_test
from rig.production import ADMIN, client_properties
from rig.zookeeper import Server

_topic_numbers = itertools.count(1)


def _mark_of(node):
    return node.get_closest_marker("kafka", pytest.mark.kafka.mark)


def _shape_of(item):
    return Shape(item.callspec.params["kafka_version"], **_mark_of(item).kwargs)


def pytest_generate_tests(metafunc):
    chosen = any("kafka_version" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "kafka_version" in metafunc.fixturenames and not chosen:
        metafunc.parametrize("kafka_version", _mark_of(metafunc.definition).args or versions_to_test(), indirect=True)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    def place(item):
        if "shared_cluster" not in item.fixturenames:
            return ()
        shape = _shape_of(item)
        return shape.kind, not shape.reusable, -shape.brokers  # to stop a broker costs less than to start one

    items.sort(key=place)


@pytest.fixture
def kafka_version(request):
    return request.param


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory):
    with SharedCluster(tmp_path_factory) as shared:
        yield shared


@pytest.fixture
def shared_cluster(running_cluster, kafka_version, request):
    """Tests that start servers of their own do without this, and run before it has started any."""
    shape, failures = _shape_of(request.node), request.session.testsfailed
    try:
        kafka = running_cluster.fresh(shape)
    except BaseException:
        running_cluster.close()
        raise
    yield kafka
    if request.session.testsfailed > failures or not shape.reusable:
        running_cluster.close()


@pytest.fixture
def kafka(shared_cluster, zkadmin):
    """Brokers 1 to 5 under a chroot, to which `zkadmin` is pointed. The only topic is __consumer_offsets.

    A test may start and kill brokers, fail disks, and leave topics and configs behind. It must leave no move that
    cannot end. If it moves __consumer_offsets, the next gets a new cluster. On a production cluster `zkadmin` has no
    login yet.
    """
    print(f"The brokers' logs are under {shared_cluster.directory}")
    zkadmin.env["ZKADMIN_ZOOKEEPER"] = shared_cluster.zookeeper
    return shared_cluster


@pytest.fixture
def login(zkadmin):
    """The options with which zkadmin logs in to a production cluster, as a user who may do everything."""
    return "--command-config", zkadmin.write_config(client_properties(ADMIN), "admin.properties")


@pytest.fixture
def topic():
    """A name that no earlier test used, so that nothing of that test's topic is taken for this one's."""
    return f"orders{next(_topic_numbers)}"


@pytest.fixture
def ledger(kafka):
    return Ledger(kafka)


@pytest.fixture
def zookeeper(tmp_path):
    with Server(tmp_path / "zookeeper") as server:
        yield server


@pytest.fixture
def own_cluster(zookeeper, kafka_version, zkadmin, tmp_path):
    """Three brokers, for a test that wipes their `zookeeper`. Its file gives this the name `kafka`."""
    with Cluster(tmp_path, zookeeper.address, kafka_version) as kafka:
        kafka.start_brokers(1, 2, 3)
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = kafka.zookeeper
        yield kafka
