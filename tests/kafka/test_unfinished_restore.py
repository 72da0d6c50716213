"""What keeps a broker from starting on half a cluster."""

import signal

import pytest

from rig.kafka import Cluster
from rig.snapshot import write_snapshot
from rig.zookeeper import Server
from support.proxy import Proxy


def test_no_broker_starts_until_the_restore_is_finished(zkadmin, kafka_version, tmp_path):
    configs = {f"clients/client-{n}": {} for n in range(1500)}  # more than one transaction takes
    write_snapshot(tmp_path / "saved.json", [1], {}, configs=configs)
    with Server(tmp_path / "zookeeper") as zookeeper, Cluster(tmp_path, zookeeper.address, kafka_version) as kafka:
        with Proxy(zookeeper.port) as proxy:
            proxy.before(2, lambda: process.kill(), cut=True)
            process = zkadmin.start("restore", "saved.json", "--yes", "--allow-data-loss", "--zookeeper", proxy.address)
            process.wait().expect(-signal.SIGKILL)
        with pytest.raises(RuntimeError, match="ended at start"):
            kafka.start_brokers(1)
        assert "Failed to parse the cluster id" in kafka.brokers[1].log.read_text()

        zkadmin("restore", "saved.json", "--yes", "--allow-data-loss", "--zookeeper", zookeeper.address).expect(
            0, "interrupted"
        )
        kafka.brokers[1].kill()
        kafka.start_brokers(1)
        assert kafka.read("/cluster/id")["id"] == "made-up-cluster"
