"""The ZooKeepers that old Kafka releases bring do not know multi-read, and hang up on it."""

import contextlib

import pytest

from rig import zookeeper
from rig.kafka_release import release
from support.cluster import NEW, Cluster, round_robin
from support.proxy import Proxy

SERVERS = [
    pytest.param("1.1.1", False, id="3.4"),
    pytest.param("2.8.2", False, id="3.5", marks=pytest.mark.soak),
    pytest.param("3.4.1", True, id="3.6", marks=pytest.mark.soak),
]


@pytest.mark.parametrize(("kafka_release", "has_multi_read"), SERVERS)
def test_a_large_cluster_is_read_whole(zkadmin, tmp_path, monkeypatch, kafka_release, has_multi_read):
    monkeypatch.setattr(zookeeper, "CLASS_PATH", [release(kafka_release).class_path])
    with (
        zookeeper.Server(tmp_path / "zookeeper") as server,
        contextlib.closing(Cluster(server.address, NEW)) as cluster,
        Proxy(server.port, cluster.chroot) as proxy,
    ):
        cluster.add_brokers([1, 2, 3])
        cluster.add_topic("large", round_robin(1500, 2, [1, 2, 3]))
        saved = zkadmin("snapshot", "--zookeeper", proxy.address).expect(0)
        assert sum(znode["path"].endswith("/state") for znode in saved.json["znodes"]) == 1500
        assert sum(map(len, proxy.multi_reads)) == (1500 if has_multi_read else 8)
        assert len(proxy.sessions) == 1
