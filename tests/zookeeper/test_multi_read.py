"""Many znodes in one request: the same results as single reads, in bounded requests, and only where that is safe."""

import contextlib
import json
import struct

import pytest
from kazoo.security import make_digest_acl

import support.proxy
from rig.zookeeper import Ensemble
from support.cluster import Cluster, round_robin, state_path
from support.proxy import MULTI_READ, Proxy

GET_DATA = 4


class OldServer(Proxy):
    """Poses as ZooKeeper 3.5, which hangs up on a multi-read. It lets the first `knows` of them through."""

    def __init__(self, zookeeper, cluster, knows=0):
        self._knows = knows
        self.handshakes = []  # the session that each connection asked for
        super().__init__(zookeeper.port, cluster.chroot)

    def _on_request(self, frame, handshake, unanswered):
        if handshake:
            self.handshakes.append(struct.unpack_from(">iqiq", frame.getvalue())[3])
        refused = not handshake and struct.unpack_from(">ii", frame.getvalue())[1] == MULTI_READ
        return super()._on_request(frame, handshake, unanswered) and not (
            refused and len(self.multi_reads) > self._knows
        )


@pytest.fixture
def large(foo):
    foo.add_topic("large", round_robin(2500, 2, range(1, 7)))
    return foo


def znodes_through(zkadmin, proxy):
    return json.loads(zkadmin("snapshot", "--zookeeper", proxy.address).expect(0).out)["znodes"]


def test_thousands_of_states_take_a_few_requests(zkadmin, large, proxy):
    zkadmin("describe", "--zookeeper", proxy.address).expect(0)
    assert proxy.requests > 2500
    assert proxy.packets < 100
    assert max(map(len, proxy.multi_reads)) <= 1000


def test_a_small_cluster_does_not_try_it(zkadmin, foo, proxy):
    zkadmin("check", "--zookeeper", proxy.address)
    assert proxy.requests > 10
    assert not proxy.multi_reads


def test_odd_znodes_read_as_they_do_one_by_one(zkadmin, zookeeper, large, proxy):
    null, empty, binary, missing, hidden = (state_path(("large", n)) for n in (3, 700, 701, 1500, 2499))
    large.zk.set(null, None)
    large.zk.set(empty, b"")
    large.zk.set(binary, b"a\0\xff")
    large.delete(missing)
    large.zk.set_acls(hidden, [make_digest_acl("another", "secret", all=True)])
    with OldServer(zookeeper, large) as old:
        singly = zkadmin("snapshot", "--zookeeper", old.address)
        assert len(old.multi_reads) == 1
    together = zkadmin("snapshot", "--zookeeper", proxy.address)
    assert {large.chroot + hidden, large.chroot + null} <= {path for paths in proxy.multi_reads for path in paths}
    assert (together.code, together.json["znodes"]) == (singly.code, singly.json["znodes"])
    assert hidden in together.err


def test_an_old_server_is_asked_once_and_the_session_goes_on(zkadmin, zookeeper, large):
    with OldServer(zookeeper, large) as old:
        result = zkadmin("describe", "--json", "--zookeeper", old.address).expect(0)
        assert [len(paths) for paths in old.multi_reads] == [8]
        assert [session != 0 for session in old.handshakes] == [False, True]
    assert result.json["brokers"] == zkadmin("describe", "--json").json["brokers"]


@pytest.mark.parametrize("knows", [1, 3])
def test_a_move_to_an_old_server_in_mid_read_changes_no_result(zkadmin, zookeeper, large, proxy, knows):
    with OldServer(zookeeper, large, knows) as upgrading:
        assert znodes_through(zkadmin, upgrading) == znodes_through(zkadmin, proxy)
        assert len(upgrading.multi_reads) == knows + 2  # one was cut off, and one tried the next server


@pytest.mark.parametrize("kept", [16, 60, 200])
def test_an_answer_that_is_cut_short_is_read_again_singly(zkadmin, large, proxy, monkeypatch, kept):
    expected, send = znodes_through(zkadmin, proxy), support.proxy._send
    first_result = struct.pack(">i?i", GET_DATA, False, 0)
    monkeypatch.setattr(
        support.proxy, "_send", lambda to, frame: send(to, frame[: kept if frame[16:25] == first_result else None])
    )
    proxy.multi_reads.clear()
    assert znodes_through(zkadmin, proxy) == expected
    assert len(proxy.multi_reads) == 1


def test_a_snapshot_does_not_take_the_refusal_for_a_change(zkadmin, zookeeper, foo):
    for number in range(1000):
        foo.add_topic(f"small{number}", {0: [1]})
    with OldServer(zookeeper, foo) as old:
        zkadmin("snapshot", "--zookeeper", old.address).expect(0)
        assert len(old.multi_reads) == 1
        assert 3000 < old.requests < 3150  # each topic, its config and its state, once


def test_a_session_that_holds_the_lock_tries_nothing(zkadmin, zookeeper, foo, controller, plan):
    with OldServer(zookeeper, foo) as old:
        old.after(1, lambda: foo.add_topic("large", round_robin(1200, 2, [1, 2])))
        zkadmin("execute", plan, "--yes", "--batch", 3, "--zookeeper", old.address).expect(0)
        assert old.requests > 1200
        assert (old.multi_reads, old.handshakes) == ([], [0])


def test_requests_for_large_znodes_stay_small(zkadmin, foo, proxy):
    foo.add_topic("large", round_robin(1300, 2, [1, 2]))
    for number in range(1300):
        foo.zk.set_async(
            state_path(("large", number)), json.dumps(foo.known_state(("large", number))).ljust(30000).encode()
        )
    foo.zk.sync("/")
    zkadmin("describe", "--zookeeper", proxy.address).expect(0)
    assert sum(map(len, proxy.multi_reads)) >= 1300
    assert max(map(len, proxy.multi_reads[2:])) <= 16


@pytest.mark.soak
def test_each_server_of_an_ensemble_answers_it(zkadmin, tmp_path):
    with Ensemble(tmp_path) as ensemble, contextlib.closing(Cluster(ensemble.address)) as cluster:
        cluster.add_brokers([1, 2])
        cluster.add_topic("large", round_robin(1500, 2, [1, 2]))
        for server in ensemble.servers:
            with Proxy(server.port, cluster.chroot) as proxy:
                assert sum(znode["path"].endswith("/state") for znode in znodes_through(zkadmin, proxy)) == 1500
                assert sum(map(len, proxy.multi_reads)) == 1500
