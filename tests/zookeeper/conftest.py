"""One real ZooKeeper for each pytest process, and in it a fresh Kafka cluster for each test."""

import contextlib

import pytest

from rig.zookeeper import Server
from support.brokers import ScriptedBrokers
from support.cluster import NEW, Cluster
from support.controller import Controller
from support.proxy import Proxy
from support.runs import TARGET, add_foo

# Passing a request from thread to thread costs the server more than answering it.
FEW_THREADS = {
    "zookeeper.nio.numWorkerThreads": "0",
    "zookeeper.nio.numSelectorThreads": "1",
    "zookeeper.digest.enabled": "false",
}


def pytest_itemcollected(item):
    if hasattr(item.module, "ScriptedBrokers") or "told_retention" in item.fixturenames:
        item.add_marker(pytest.mark.scripted_brokers)


@pytest.fixture(scope="session")
def zookeeper(tmp_path_factory):
    """Shared between tests. One that stops, freezes or reconfigures a server starts its own."""
    with Server(tmp_path_factory.mktemp("zookeeper"), properties=FEW_THREADS) as server:
        yield server


@pytest.fixture
def era():
    """`@pytest.mark.parametrize("era", [OLD, NEW])` overrides this."""
    return NEW


@pytest.fixture
def cluster(zookeeper, era):
    """Kafka's parent znodes under a chroot of its own, with no broker or topic yet."""
    with contextlib.closing(Cluster(zookeeper.address, era)) as cluster:
        yield cluster


@pytest.fixture
def foo(cluster):
    """The cluster of the manual: brokers 1 to 6, and the topics foo1 and foo2 on the first four."""
    add_foo(cluster)
    return cluster


@pytest.fixture
def told_retention(foo):
    """Brokers that tell Kafka's default retention, without which --retention leaves a topic alone."""
    with ScriptedBrokers(foo) as brokers:
        yield brokers


@pytest.fixture
def plan(foo, zkadmin):
    """A file that moves all of foo1 and foo2 to brokers 5 and 6."""
    return zkadmin.plan(TARGET, "to-5-and-6.json")


@pytest.fixture
def controller(cluster):
    """Fails the test if a request cost a partition its last in-sync copy, its leader or its minimum ISR."""
    controller = Controller(cluster)
    yield controller
    controller.stop()
    assert not controller.lost, "data was lost"
    assert controller.allows_downtime or not controller.downtime, "a request stopped producers"


@pytest.fixture
def proxy(zookeeper, cluster):
    """Give the program `--zookeeper proxy.address` to go through it."""
    with Proxy(zookeeper.port, cluster.chroot) as proxy:
        yield proxy


@pytest.fixture
def zkadmin(zkadmin, cluster):
    zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
    return zkadmin
