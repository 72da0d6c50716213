"""A broker that cannot be asked is named, with the cause."""

import pytest

from rig import LOOPBACK
from support.brokers import AUTHENTICATE, LOG_DIRS, VERSIONS, ScriptedBrokers
from support.kafka_wire import number
from support.sizes import ask_sizes


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


def reframed(body):
    return number(len(body)) + body


@pytest.mark.parametrize("release", ["1.1", "2.8", "3.9"])
def test_each_release_is_asked_what_it_knows(brokers, zkadmin, release):
    for broker in brokers:
        broker.release = release
    ask_sizes(zkadmin).expect(0, "foo1", "foo2")
    assert all(broker.requests[0] == VERSIONS and broker.connections == 1 for broker in brokers)


FAULTS = {
    "0.10.0": ({"release": "0.10.0"}, "Kafka before 1.0"),
    "0.11": ({"release": "0.11"}, "Kafka before 1.0"),
    "denied": ({"denied": {"cluster"}}, "lacks the ACL Describe on the cluster"),
    "denied-silently": ({"denied": {"cluster"}, "release": "1.1"}, "lacks the ACL Describe on the cluster"),
    "other-cluster": ({"cluster_id": "elsewhere"}, "another cluster: its id is elsewhere"),
    "other-broker": ({"id": 9}, "a broker with another id"),
    "other-broker-and-denied": ({"id": 9, "denied": {"cluster"}}, "a broker with another id"),
    "cut": ({"garble": {LOG_DIRS: lambda frame: frame[:-5]}}, "before its answer was complete"),
    "short": ({"garble": {LOG_DIRS: lambda frame: reframed(frame[4:-5])}}, "DescribeLogDirs is invalid: it ends"),
    "long": ({"garble": {LOG_DIRS: lambda frame: reframed(frame[4:] + b"x")}}, "goes on after its end"),
    "huge": ({"garble": {LOG_DIRS: lambda frame: number(2**31 - 1)}}, "the limit is 100 MB"),
    "out-of-turn": ({"garble": {LOG_DIRS: lambda frame: reframed(number(99))}}, "not an answer to DescribeLogDirs"),
    "negative-size": ({"sizes": {("foo1", 0): -1}}, "impossible size"),
    "web-server": ({"garble": {VERSIONS: lambda frame: b"HTTP/1.1 400 Bad Request\r\n"}}, "a Kafka broker listens"),
    "tls": ({"garble": {VERSIONS: lambda frame: b"\x15\x03\x03\x00\x02\x02\x50"}}, "expects TLS"),
    "0.9": ({"garble": {VERSIONS: lambda frame: b""}}, "older than Kafka 0.10"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_broker_at_fault(brokers, zkadmin, fault):
    attributes, cause = FAULTS[fault]
    vars(brokers[2]).update(attributes)
    ask_sizes(zkadmin).expect(3, f"broker 2 ({LOOPBACK}:{brokers[2].port}): ", cause)


def test_one_cause_is_told_once(foo, zkadmin):
    result = ask_sizes(zkadmin).expect(3, "brokers 1 (", "and 3 more")
    assert result.err.count("Connection refused") == 1


def test_without_a_config_only_plaintext_is_tried(brokers, foo, zkadmin):
    foo.set_endpoints(2, f"INSIDE://{LOOPBACK}:{brokers[2].port}", protocols={"INSIDE": "SASL_SSL"})
    ask_sizes(zkadmin).expect(3, "no PLAINTEXT listener", "INSIDE (SASL_SSL)", "--command-config")
    assert brokers[2].connections == 0


@pytest.mark.parametrize(
    ("release", "password", "code", "words"),
    [
        ("3.9", "right-s3cret", 0, "foo1"),
        ("3.9", "wrong-s3cret", 3, "wrong user name or password"),
        ("0.11", "right-s3cret", 3, "Kafka before 1.0"),
        ("0.11", "wrong-s3cret", 3, "wrong user name or password"),
    ],
)
def test_login(brokers, foo, zkadmin, release, password, code, words):
    for broker in brokers:
        broker.users, broker.release = {"admin": "right-s3cret"}, release
        foo.set_endpoints(broker.id, f"SASL_PLAINTEXT://{LOOPBACK}:{broker.port}")
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    lines = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN"]
    lines.append(f'sasl.jaas.config={module} required username="admin" password="{password}";')
    result = ask_sizes(zkadmin, zkadmin.write_config("\n".join(lines), "client.properties")).expect(code, words)
    assert "s3cret" not in result.text
    logins = sum(broker.requests.count(AUTHENTICATE) for broker in brokers)
    assert logins == (release == "3.9") * (1 if code else len(foo.brokers)), "a refused password is tried only once"
