"""What `check` finds of ZooKeeper itself: its servers, and folders of notices that nobody can list."""

import contextlib

import pytest

from rig import LOOPBACK
from rig.zookeeper import Ensemble, Server
from support.cluster import ISR_NOTICES, Cluster
from support.monitoring import samples
from support.proxy import Proxy
from support.remedies import fixes_in, paste, remedies

CHANGES = "/config/changes"
QUICK = ("--timeout", "2s")


def pile_up(cluster, prefix, count):
    for _ in range(count // 2000):
        transaction = cluster.zk.transaction()
        for _ in range(2000):
            transaction.create(prefix, b"{}", sequence=True)
        transaction.commit()


def test_each_server_is_asked(zkadmin, foo, zookeeper):
    with Proxy(zookeeper.port, foo.chroot) as other:
        second, closed = other.address.split("/")[0], f"{LOOPBACK}:{foo.broker_port}"
        options = ("--skip", "replica-skew,leader-skew", *QUICK, "--zookeeper")
        zkadmin("check", *options, f"{zookeeper.address},{second}{foo.chroot}").expect(0)
        three = f"{zookeeper.address},{closed},{second}{foo.chroot}"
        found = samples(zkadmin("check", "--prometheus", *options, three).expect(1).out)
        assert [found["zookeeper_up", f'server="{each}"'] for each in (zookeeper.address, closed, second)] == [1, 0, 1]
        other.freeze()
        zkadmin("check", *options, three).expect(1, "zookeeper-down: 2 of 3", closed, second)


def test_separate_zookeepers_are_critical_whichever_answers_first(zkadmin, foo, zookeeper, tmp_path):
    with Server(tmp_path / "other") as other:
        for hosts in (f"{zookeeper.address},{other.address}", f"{other.address},{zookeeper.address}"):
            check = ("check", "--zookeeper", hosts + foo.chroot)
            zkadmin(*check).expect(2, f"{other.address} (no Kafka)", f"Name only {zookeeper.address} here")
            found = samples(zkadmin(*check, "--prometheus").expect(2).out)
            assert found["finding", 'id="zookeeper-split",severity="critical"'] == 2
        with contextlib.closing(Cluster(other.address, chroot=foo.chroot)) as twin:
            twin.add_brokers([1])
            twin.add_topic("t", {0: [1, 2]})
            found = remedies(zkadmin, *check[1:])
            assert "Take a snapshot of each" in found["zookeeper-split"]
            assert "put the address right first" in found["missing-broker"]


@pytest.mark.soak
def test_a_real_ensemble_is_one_also_while_brokers_come_and_go(zkadmin, tmp_path):
    with Ensemble(tmp_path) as ensemble, contextlib.closing(Cluster(ensemble.address)) as cluster:
        cluster.add_brokers([1, 2, 3])
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
        for _ in range(30):
            check = zkadmin.start("check")
            while check.running:
                cluster.kill_broker(3)
                cluster.revive_broker(3)
            assert "zookeeper-" not in check.wait().out
        follower = next(server for server in ensemble.servers if server is not ensemble.leader())
        follower.stop()
        zkadmin("check").expect(1, "zookeeper-down: 1 of 3", follower.address)
        follower.start()
        zkadmin("check").expect(0)


def test_unread_notices_are_counted_and_go_with_the_controller(zkadmin, cluster, controller):
    with controller.acting():
        cluster.add_brokers([1, 2])
    pile_up(cluster, f"{ISR_NOTICES}/isr_change_", 10000)
    found = samples(zkadmin("check", "--prometheus").expect(1).out)
    assert found["notices", f'path="{ISR_NOTICES}"'] == 10000
    (command,) = fixes_in(remedies(zkadmin)["notices-piling-up"])
    paste(zkadmin, command).expect(0, "deleted 10000 unread notices")
    zkadmin("check").expect(0)


@pytest.mark.soak
def test_config_notices_beyond_a_packet_are_cleared_by_the_printed_command(zkadmin, cluster):
    cluster.add_brokers([1, 2])
    pile_up(cluster, f"{CHANGES}/config_change_", 10000)
    zkadmin("check").expect(1, f"{CHANGES} holds 10000 notices")
    pile_up(cluster, f"{CHANGES}/config_change_", 30000)
    (command,) = fixes_in(zkadmin("check").expect(2, f"{CHANGES} holds 40000 notices").out)
    paste(zkadmin, command, timeout=600).expect(0)
    assert cluster.exists(CHANGES).numChildren == 0
    zkadmin("check").expect(0)
