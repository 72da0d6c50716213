"""Reaching ZooKeeper: addresses, chroots, deadlines, and reads that outlast a lost connection."""

import contextlib
import json
import signal
import socket
import time
from pathlib import Path

import pytest

from rig import LOOPBACK
from rig.zookeeper import Server
from support.cluster import round_robin
from support.proxy import Proxy
from support.runs import ORIGINAL, TARGET

TIMEOUT = 2
SLACK = 6  # for a busy machine; the client library alone would take 20 s, or for ever


@pytest.fixture
def dead():
    """An address of ours where connections are refused."""
    with socket.socket() as reserved:
        reserved.bind((LOOPBACK, 0))
        yield f"{LOOPBACK}:{reserved.getsockname()[1]}"


@pytest.fixture
def frozen():
    """One where they are accepted, and never answered."""
    with socket.create_server((LOOPBACK, 0)) as listener:
        yield f"{LOOPBACK}:{listener.getsockname()[1]}"


@pytest.fixture
def in_place(foo, zkadmin):
    """A plan for which `verify` exits 0 on this cluster alone."""
    return zkadmin.plan(ORIGINAL)


@contextlib.contextmanager
def about_the_timeout():
    start = time.monotonic()
    yield
    assert TIMEOUT * 0.9 < time.monotonic() - start < TIMEOUT + SLACK


def assert_one_message(result, *named):
    assert result.expect(3, *named).out == ""
    assert [line.split(":")[0] for line in result.err.splitlines()] == ["error", "  hint"]


@pytest.mark.parametrize("host", ["dead", "frozen"])
def test_no_answer_exits_3_in_time(zkadmin, request, host):
    address = request.getfixturevalue(host)
    with about_the_timeout():
        assert_one_message(zkadmin("describe", "--zookeeper", address, "--timeout", TIMEOUT), address, "--timeout")


def test_a_stopped_process_of_zookeeper(zkadmin, tmp_path):
    with Server(tmp_path / "server") as server:
        server.freeze()
        with about_the_timeout():
            assert_one_message(zkadmin("describe", "--zookeeper", server.address, "--timeout", TIMEOUT), "no answer")


@pytest.mark.parametrize("hosts", ["dead good", "frozen good", "good dead", "frozen dead frozen dead good"])
def test_one_good_host_among_several_is_enough(zkadmin, zookeeper, foo, in_place, dead, frozen, hosts):
    addresses = {"dead": dead, "frozen": frozen, "good": zookeeper.address}
    address = ",".join(addresses[host] for host in hosts.split()) + foo.chroot
    assert zkadmin("verify", in_place, "--zookeeper", address, "--quiet").expect(0).text == ""


@pytest.mark.parametrize("form", ["{host}{chroot}/", " {host} , {host}{chroot} ", "localhost:{port}{chroot}"])
def test_an_address_as_people_type_it(zkadmin, zookeeper, foo, in_place, form):
    address = form.format(host=zookeeper.address, port=zookeeper.port, chroot=foo.chroot)
    zkadmin("verify", in_place, "--zookeeper", address).expect(0)


def test_which_address_wins(zkadmin, foo, in_place):
    good, bad = foo.address, f"{foo.address}/nothing"
    for name, address in (("good", good), ("bad", bad)):
        (zkadmin.directory / name).write_text(f"zookeeper = {address}\n")
    zkadmin("verify", in_place, "--zookeeper", good, "--config", "bad", env={"ZKADMIN_ZOOKEEPER": bad}).expect(0)
    zkadmin("verify", in_place, "--config", "good", env={"ZKADMIN_ZOOKEEPER": bad, "ZKADMIN_CONFIG": "bad"}).expect(0)
    zkadmin("verify", in_place, env={"ZKADMIN_ZOOKEEPER": good, "ZKADMIN_CONFIG": "bad"}).expect(0)
    zkadmin("verify", in_place, env={"ZKADMIN_ZOOKEEPER": None, "ZKADMIN_CONFIG": "good"}).expect(0)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "no /brokers/ids"),
        ("/kafak", "does not exist"),
        ("/kafka/brokers", "no /brokers/ids"),
        ("/a/b", "does not"),
    ],
)
def test_a_wrong_chroot_suggests_the_right_one(zkadmin, cluster, typed, cause):
    cluster.put("/site/kafka/brokers/ids")
    site = f"{cluster.address}/site"
    assert_one_message(zkadmin("describe", "--zookeeper", site + typed), cause, f"--zookeeper {site}/kafka?")


def test_of_several_clusters_none_is_guessed(zkadmin, cluster):
    for name in ("live", "test"):
        cluster.put(f"/site/{name}/brokers/ids")
    assert_one_message(zkadmin("describe", "--zookeeper", f"{cluster.address}/site"), "/site/live", "/site/test")


def test_cluster_id_refuses_any_other(zkadmin, foo, in_place):
    zkadmin("verify", in_place, f"--cluster-id={foo.id}").expect(0)
    zkadmin("verify", in_place, "--cluster-id", "another").expect(1, foo.id, "another")
    foo.put("/cluster/id", "half-way")
    zkadmin("verify", in_place, f"--cluster-id={foo.id}").expect(1, "half-way")
    foo.delete("/cluster/id")
    zkadmin("verify", in_place, f"--cluster-id={foo.id}").expect(1, "missing")


class Saboteur(Proxy):
    """Calls `action(self)` at each of the numbered requests."""

    def __init__(self, zookeeper, cluster, numbers, action):
        self._numbers, self._action = numbers, action
        super().__init__(zookeeper.port, cluster.chroot)

    def _on_request(self, frame, handshake, unanswered):
        before = self.requests
        forward = super()._on_request(frame, handshake, unanswered)
        if any(number in self._numbers for number in range(before + 1, self.requests + 1)):
            self._action(self)
        return forward


@pytest.fixture
def large(foo):
    """Its znodes fill the window of requests several times."""
    foo.add_topic("large", round_robin(2500, 2, range(1, 7)))
    return foo


def znodes_of(result):
    return json.loads(result.expect(0).out)["znodes"]


@pytest.mark.parametrize("action", [Proxy.cut, Proxy.expire_sessions])
def test_a_read_goes_on_where_it_was_broken_off(zkadmin, zookeeper, large, action):
    with Saboteur(zookeeper, large, {3, 20, 1500, 3000}, action) as proxy:
        broken = zkadmin("snapshot", "--zookeeper", proxy.address)
        assert proxy.requests > 3000
    assert znodes_of(broken) == znodes_of(zkadmin("snapshot"))


def test_a_host_that_falls_silent_in_mid_read_is_left_for_another(zkadmin, zookeeper, large):
    with Saboteur(zookeeper, large, {500}, Proxy.black_hole) as proxy:
        address = f"{LOOPBACK}:{proxy.port},{large.address}"
        moved = zkadmin("snapshot", "--zookeeper", address, "--timeout", 9)
        assert proxy.requests - len(proxy.multi_reads[-1] if proxy.multi_reads else [1]) < 500 <= proxy.requests
    assert znodes_of(moved) == znodes_of(zkadmin("snapshot"))


@pytest.mark.parametrize("action", [Proxy.freeze, Proxy.refuse])
def test_silence_in_mid_read_exits_3_in_time(zkadmin, zookeeper, large, action):
    with Saboteur(zookeeper, large, {500}, action) as proxy, about_the_timeout():
        assert_one_message(zkadmin("snapshot", "--zookeeper", proxy.address, "--timeout", TIMEOUT), "no answer")


def test_a_connection_that_breaks_again_and_again_exits_3_in_time(zkadmin, zookeeper, foo):
    with Saboteur(zookeeper, foo, range(2, 10**6, 2), Proxy.cut) as proxy, about_the_timeout():
        assert_one_message(zkadmin("describe", "--zookeeper", proxy.address, "--timeout", TIMEOUT), "no answer")


def test_time_spent_suspended_is_not_the_servers_silence(zkadmin, zookeeper, foo, in_place):
    with Saboteur(zookeeper, foo, {3}, Proxy.freeze) as proxy:
        verify = zkadmin.start("verify", in_place, "--zookeeper", proxy.address, "--timeout", 4)
        verify.wait_until(lambda: proxy.requests >= 3, "a read")
        verify.signal(signal.SIGSTOP)
        time.sleep(4.5)
        proxy.restore()
        verify.signal(signal.SIGCONT)
        verify.wait().expect(0)


def test_signals_reach_only_the_main_thread(zkadmin, foo, controller):
    controller.hold()
    controller.submit(TARGET)
    watch = zkadmin.start("watch")
    watch.wait_for("6")
    masks = {
        int(task.name): int((task / "status").read_text().split("SigBlk:")[1].split()[0], 16)
        for task in Path(f"/proc/{watch.pid}/task").iterdir()
    }
    assert len(masks) >= 3
    assert [thread for thread, mask in masks.items() if not mask >> (signal.SIGINT - 1) & 1] == [watch.pid]


def test_watches_never_outgrow_a_reconnect(zkadmin, foo, proxy):
    """All paths would take 1.4 MB in the request that sets them again, and ZooKeeper would hang up on it."""
    topic, count = "t" * 240, 4500
    foo.add_topic(topic, {number: [1] for number in range(count)})
    foo.set_state((topic, 0), leader=1, isr=[])
    watch = zkadmin.start("watch", zkadmin.plan({(topic, n): [1] for n in range(count)}), "--zookeeper", proxy.address)
    watch.wait_for(str(count))
    proxy.cut()
    foo.set_state((topic, 0), leader=1, isr=[1])
    watch.wait().expect(0)
    assert len(proxy.sessions) == 1
