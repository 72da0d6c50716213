"""A snapshot from a real ZooKeeper's files is the one that was, or would have been, taken live."""

import contextlib
import itertools
import json
import shlex
import shutil
import threading

import pytest
from kazoo.exceptions import KazooException
from kazoo.security import make_acl

from rig import wait_until
from rig.zookeeper import Ensemble, Server
from support.cluster import Cluster, connect, round_robin
from support.program import Runner
from support.runs import add_foo

FROM_MAVEN = ["3.4.14", "3.5.9", "3.8.4", "3.9.3"]
RELEASES = [pytest.param(None, id="debian"), *(pytest.param(each, marks=pytest.mark.soak) for each in FROM_MAVEN)]
OFTEN = {"zookeeper.snapCount": "100"}  # transactions between snapshots, so that many are written amid writes


@pytest.fixture
def zkadmin(tmp_path):
    """With no address: these tests kill servers, so they have no use for the shared one."""
    with contextlib.closing(Runner(tmp_path)) as runner:
        yield runner


def taken(zkadmin, *words):
    """All of the file but the time when it was taken."""
    zkadmin("snapshot", "-o", "taken.json", *words).expect(0)
    content = json.loads((zkadmin.directory / "taken.json").read_text())
    return {key: value for key, value in content.items() if key not in ("taken_ms", "checksum")}


def write_every_kind(cluster, address):
    add_foo(cluster)
    cluster.set_config("users/ana", {"SCRAM-SHA-256": "salt=x,stored_key=y", "consumer_byte_rate": "1"})
    cluster.put("/kafka-acl/Topic/foo1", {"version": 1, "acls": []})
    cluster.put("/config/clients/empty", b"")
    cluster.put("/config/clients/caf\u00e9", b"caf\xe9\0\xff")
    cluster.put("/config/clients/large", b"x" * 600_000)
    cluster.zk.create("/config/clients/with-stat", b"", include_data=cluster.zk.server_version() >= (3, 5))
    cluster.zk.set_acls(
        "/config/users/ana", [make_acl("world", "anyone", all=True), make_acl("ip", "127.0.0.1", read=True)]
    )
    failing = cluster.zk.transaction()
    failing.delete("/kafka-acl/Topic/foo1")
    failing.check("/controller_epoch", 99)
    failing.commit()
    with pytest.raises(KazooException):
        cluster.zk.create("/cluster/id")
    other = connect(address)
    other.create(cluster.chroot + "/brokers/ids/9", cluster.get("/brokers/ids/1"), ephemeral=True)
    other.stop()
    other.close()
    cluster.kill_broker(2)


def churn(cluster, turns):
    for turn in turns:
        cluster.add_topic(f"t{turn}", round_robin(3, 2, [1, 3, 4]))
        cluster.set_config(f"topics/t{turn}", {"retention.ms": str(turn)})
        if turn % 3 == 2:
            cluster.delete_topic(f"t{turn - 1}")


@pytest.mark.parametrize("release", RELEASES)
def test_it_equals_a_live_one_now_and_earlier(zkadmin, tmp_path, release):
    config = [f"dataLogDir={tmp_path}/logs", "4lw.commands.whitelist=srvr,envi"]
    files = ["--data-dir", "server/data", "--data-dir", "logs"]
    with (
        Server(tmp_path / "server", config=config, properties=OFTEN, release=release) as server,
        contextlib.closing(Cluster(server.address)) as cluster,
    ):
        write_every_kind(cluster, server.address)
        moments = {}
        for first in (0, 15, 30):
            churn(cluster, range(first, first + 15))
            zxid = cluster.zk.set("/controller_epoch", cluster.get("/controller_epoch")).mzxid
            moments[zxid] = taken(zkadmin, "--all", "--zookeeper", cluster.address)
        assert taken(zkadmin, *files) == taken(zkadmin, "--zookeeper", cluster.address)
    assert len(list(tmp_path.glob("server/data/version-2/snapshot.*"))) > 2
    for zxid, live in moments.items():
        assert taken(zkadmin, *files, "--all", "--at", hex(zxid)) == live
    deleted = [
        row for row in zkadmin("changes", *files, "--json").expect(0).json["changes"] if row["action"] == "deleted"
    ]
    assert [row["name"] for row in deleted] == [f"t{turn}" for turn in range(1, 45, 3)]
    zkadmin(*shlex.split(deleted[-1]["command"])[1:]).expect(0)
    zkadmin("describe", "--snapshot", "before.json", "--topics", "t43").expect(0)


@pytest.mark.parametrize("release", RELEASES)
def test_after_a_kill_in_mid_write_it_equals_what_the_server_recovers(zkadmin, tmp_path, release):
    with Server(tmp_path / "server", properties=OFTEN, release=release) as server:
        with contextlib.closing(Cluster(server.address)) as cluster:
            add_foo(cluster)
            churn(cluster, range(6))
            for path in ["/controller", *(f"/brokers/ids/{broker}" for broker in cluster.brokers)]:
                cluster.delete(path)  # their session may end at any time after the restart
            answered, killed = [], threading.Event()

            def write():
                for number in itertools.count():
                    path = f"/config/clients/c{number}"
                    cluster.zk.create_async(path, b"x" * 3000)
                    last = cluster.zk.set_async(path, b"y" * 5000) if number % 2 else cluster.zk.delete_async(path)
                    if number % 50 == 49:
                        while not (last.wait(0.1) or killed.is_set()):
                            pass
                        if killed.is_set() or not last.successful():
                            return
                        answered.append(path)

            writer = threading.Thread(target=write)
            writer.start()
            try:
                wait_until(lambda: len(answered) > 10, "writes", interval=0.003)
            finally:
                server.stop()
                killed.set()
                writer.join()
        shutil.copytree(tmp_path / "server/data", tmp_path / "crashed")
        server.start()
        recovered = taken(zkadmin, "--zookeeper", cluster.address)
    assert taken(zkadmin, "--data-dir", "crashed") == recovered
    assert taken(zkadmin, "--data-dir", "server/data") == recovered
    assert answered[-1] in {row["path"] for row in recovered["znodes"]}


@pytest.mark.parametrize("method", ["gz", "snappy"])
def test_compressed_snapshots(zkadmin, tmp_path, method):
    properties = OFTEN | {"zookeeper.snapshot.compression.method": method}
    with (
        Server(tmp_path / "server", properties=properties) as server,
        contextlib.closing(Cluster(server.address)) as cluster,
    ):
        add_foo(cluster)
        cluster.put("/config/clients/large", bytes(range(256)) * 1000)
        churn(cluster, range(30))
        live = taken(zkadmin, "--zookeeper", cluster.address)
        (tmp_path / "server/data/version-2/log.1").unlink()
        (tmp_path / f"server/data/version-2/snapshot.0.{method}").unlink()
        assert taken(zkadmin, "--data-dir", "server/data") == live


@pytest.mark.soak
def test_each_server_of_an_ensemble_after_its_leaders_were_killed(zkadmin, tmp_path):
    with Ensemble(tmp_path, properties=OFTEN) as ensemble, contextlib.closing(Cluster(ensemble.address)) as cluster:
        add_foo(cluster)
        for first in (0, 15):
            leader = ensemble.leader()
            leader.stop()
            ensemble.leader()
            churn(cluster, range(first, first + 15))
            leader.start()
        live = taken(zkadmin, "--zookeeper", cluster.address)
        assert max(row["stat"][2] for row in live["znodes"]) >> 32 >= 3
        for server in ensemble.servers:
            assert taken(zkadmin, "--data-dir", server.directory / "data") == live
