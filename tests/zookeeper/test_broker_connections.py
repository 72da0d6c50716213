"""Brokers that are slow, throttled, behind a forgetful firewall, or first reached on the controller's listener."""

import contextlib
import ssl

import pytest

from rig import LOOPBACK
from support.brokers import LOG_DIRS, VERSIONS, ScriptedBroker, ScriptedBrokers
from support.credentials import make_certificates
from support.runs import start_held, untouched
from support.sizes import ask_sizes


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


@pytest.mark.parametrize("release", ["2.7.0", "2.8"])
def test_the_minimum_isr_of_a_broker_that_lists_no_key_when_asked_for_several(brokers, foo, zkadmin, release):
    for broker in brokers:
        broker.release, broker.lists_one_key_only = release, True
        broker.settings["min.insync.replicas"] = "2"
    with untouched(foo):
        zkadmin("rebalance", "--rf", 1, "--ask-brokers", "yes", "--yes", timeout=20).expect(
            1, "min.insync.replicas of 2"
        )


def test_configs_with_no_key_tell_nothing(brokers, zkadmin):
    brokers[2].lists_no_key = True
    zkadmin("check", "--ask-brokers", "yes").expect(3, "lists no key")


def test_a_connection_that_was_dropped_silently_is_replaced(brokers, zkadmin):
    sizes = zkadmin.start("sizes", "--over", "2s", "--timeout", 3, terminal=True)
    sizes.wait_for("measuring")
    brokers[2].forget_connections()
    sizes.wait().expect(0, "foo1")
    assert [broker.connections for broker in brokers] == [1, 2, 1, 1, 1, 1]


def test_a_quota_is_named(brokers, zkadmin):
    brokers[2].throttle_ms = 20_000
    zkadmin("sizes", "--over", "10ms", "--timeout", 1).expect(3, "broker 2 (", "request quota", "request_percentage")


def test_a_quota_does_not_lower_the_throttle(brokers, controller, plan, zkadmin):
    for broker in brokers:
        broker.settings |= {"replication.quota.window.num": "2", "replication.quota.window.size.seconds": "1"}
    run = start_held(zkadmin, controller, "execute", plan, "--throttle", "20M-60M")
    run.wait_for("raised the throttle to 30 MB/s")
    brokers[3].throttle_ms = 1200
    run.wait_for("raised the throttle to 60 MB/s|lowered", 30)
    assert "lowered" not in run.text


@pytest.mark.parametrize(("name", "denied"), [("FIRST", set()), ("CONTROLPLANE", {"cluster"})])
def test_questions_leave_the_control_plane(brokers, foo, zkadmin, name, denied):
    with contextlib.closing(ScriptedBroker(brokers, 2)) as control_plane:
        control_plane.denied = denied
        control_plane.settings["control.plane.listener.name"] = name
        listeners = f"{name}://{LOOPBACK}:{control_plane.port}", f"PLAINTEXT://{LOOPBACK}:{brokers[2].port}"
        foo.set_endpoints(2, *listeners, protocols={name: "PLAINTEXT"})
        ask_sizes(zkadmin).expect(0, "foo1")
        assert LOG_DIRS in brokers[2].requests
        assert LOG_DIRS not in control_plane.requests
        control_plane.denied = set()
        foo.set_endpoints(2, listeners[0], protocols={name: "PLAINTEXT"})
        ask_sizes(zkadmin).expect(0, "foo1")


def test_a_broker_that_takes_a_quarter_of_the_timeout_for_each_answer_is_heard(cluster, controller, zkadmin):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("orders", {0: [1, 2, 3]})
    with ScriptedBrokers(cluster) as brokers:
        properties = zkadmin.write_config(brokers.require_login(), "client.properties")
        cluster.set_state(("orders", 0), isr=[1])
        cluster.kill_broker(1)
        with controller.acting():
            brokers[2].sizes["orders", 0], brokers[3].sizes["orders", 0] = 10_000, 100_000
        controller.rereads_states = True
        for broker in brokers:
            broker.release = "1.1"
        brokers[3].delay = 0.5
        options = "--allow-data-loss", "--yes", "--timeout", 2, "--command-config", properties
        zkadmin("elect", "--unclean", "--topics", "orders", *options, timeout=40).expect(0)
    assert cluster.state(("orders", 0))["leader"] == 3


@pytest.fixture
def pair(cluster):
    """Broker 1 can stop only if broker 2 is alive."""
    cluster.add_brokers([1, 2])
    cluster.add_topic("orders", {0: [1, 2]})
    with ScriptedBrokers(cluster) as brokers:
        yield brokers


STOP_1 = "safe-to-stop", 1, "--min-isr", 1, "--timeout", 2


@pytest.mark.parametrize("wrong", [{"id": 9}, {"cluster_id": "elsewhere"}])
def test_another_broker_at_its_address_is_no_sign_of_life(pair, zkadmin, wrong):
    zkadmin(*STOP_1).expect(0)
    assert [broker.connections for broker in pair] == [1, 1]
    vars(pair[2]).update(wrong)
    zkadmin(*STOP_1).expect(4, "broker 2")


@pytest.mark.parametrize("protocol", ["SASL_PLAINTEXT", "SSL", "SASL_SSL"])
def test_a_probe_tries_no_login_on_any_listener(pair, cluster, zkadmin, tmp_path, protocol):
    make_certificates(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "broker.crt", tmp_path / "broker.key")
    for broker in pair:
        broker.users, broker.tls = {}, context if "SSL" in protocol else None
        cluster.set_endpoints(broker.id, f"{protocol}://{LOOPBACK}:{broker.port}")
    zkadmin(*STOP_1).expect(0)
    assert set(pair[2].requests) == (set() if "SSL" in protocol else {VERSIONS})
    pair[2].crash()
    zkadmin(*STOP_1).expect(4, "broker 2")
