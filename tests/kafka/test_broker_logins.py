"""Each protocol, mechanism and kind of store, against one real broker that has a listener for each."""

import base64
import hashlib
import hmac
import json
import re
import socket
from pathlib import Path

import pytest

from rig import LOOPBACK, free_port
from rig.kafka import Cluster
from rig.kafka_broker import Broker
from rig.zookeeper import Server
from support import ROOT
from support.credentials import (
    KERBEROS,
    KEY_PASSWORD,
    REALM,
    STORE_PASSWORD,
    kerberos_realm,
    key_tab_login,
    make_stores,
    make_stores_of_several_keys,
)
from support.host_names import resolving_test_names
from support.packages import run
from support.sizes import ask_sizes

pytestmark = pytest.mark.soak

PASSWORD = "login-s3cret"
PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required"
SCRAM = "org.apache.kafka.common.security.scram.ScramLoginModule required"
# The broker's certificate is for these names, and not for the address.
LISTENERS = {
    "FIRST": ("PLAINTEXT", LOOPBACK),  # the control plane, from Kafka 2.2
    "PLAINTEXT": ("PLAINTEXT", LOOPBACK),
    "MUTUAL": ("SSL", "localhost"),
    "LOGIN": ("SASL_PLAINTEXT", "localhost"),
    "BOTH": ("SASL_SSL", "localhost"),
    "BY_ADDRESS": ("SASL_SSL", LOOPBACK),
    "ALIAS": ("SASL_PLAINTEXT", "alias.test"),
    "UNDERSCORE": ("SSL", "kafka_1.test"),
    "ABSOLUTE": ("SSL", "b1.test."),
}


def scram_credential(algorithm, password):
    salted = hashlib.pbkdf2_hmac(algorithm, password.encode(), b"salt", 4096)
    stored = hashlib.new(algorithm, hmac.digest(salted, b"Client Key", algorithm)).digest()
    parts = {"salt": b"salt", "stored_key": stored, "server_key": hmac.digest(salted, b"Server Key", algorithm)}
    return ",".join(f"{name}={base64.b64encode(part).decode()}" for name, part in parts.items()) + ",iterations=4096"


def add_users(zk):
    """`admin` is a super user, `reader` has the ACLs that the manual asks for, and `nobody` has none."""
    for user, password in {"admin": PASSWORD, "a%3Db%2Cc": PASSWORD, "reader": "s3cret \u00e9,="}.items():
        scram = {f"SCRAM-SHA-{bits}": scram_credential(f"sha{bits}", password) for bits in (256, 512)}
        zk.create(f"/config/users/{user}", json.dumps({"version": 1, "config": scram}).encode(), makepath=True)
    for resource, users in {"Cluster/kafka-cluster": ["reader", "no_topics"], "Topic/*": ["reader"]}.items():
        acls = [
            {"principal": f"User:{user}", "permissionType": "Allow", "operation": operation, "host": "*"}
            for user in users
            for operation in ("Describe", "DescribeConfigs")
        ]
        zk.create(f"/kafka-acl/{resource}", json.dumps({"version": 1, "acls": acls}).encode(), makepath=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("credentials")
    make_stores(directory)
    make_stores_of_several_keys(directory)
    users = " ".join(f'user_{user}="{PASSWORD}"' for user in ("admin", "reader", "no_topics", "nobody"))
    key_tab = f'useKeyTab=true storeKey=true keyTab="{directory}/kafka.keytab" principal="kafka/localhost@{REALM}"'
    alias = key_tab_login("alias.KafkaServer", directory / "alias.keytab", "kafka/alias.test")
    (directory / "broker.jaas").write_text(
        f"KafkaServer {{ {KERBEROS} {key_tab}; {PLAIN} {users}; {SCRAM}; }};\n{alias}"
    )
    (directory / "hosts").write_text(
        f"{LOOPBACK} localhost\n{LOOPBACK} alias.test\n{LOOPBACK} {socket.gethostname()}\n"
    )
    usual = (ROOT / "scripts/rig/kafka_log4j.properties").read_text()
    (directory / "log4j.properties").write_text(f"{usual}log4j.logger.org.apache.kafka.common.network=INFO\n")
    with kerberos_realm(directory) as realm:
        realm("kadmin.local addprinc -randkey kafka/alias.test")
        realm("kadmin.local ktadd -k alias.keytab kafka/alias.test")
        yield directory


@pytest.fixture(scope="module")
def test_names(files):
    return resolving_test_names(files)


@pytest.fixture(scope="module", params=["1.1.1", "2.8.2", "3.9.2"])
def secured(request, files, tmp_path_factory):
    directory = tmp_path_factory.mktemp("secured")
    ports = {name: free_port() for name in LISTENERS}
    with Server(directory / "zookeeper") as zookeeper, Cluster(directory, zookeeper.address, request.param) as kafka:
        authorizer = "authorizer.AclAuthorizer" if kafka.release.at_least(2, 4) else "auth.SimpleAclAuthorizer"
        settings = {
            "broker.id": "1",
            "zookeeper.connect": zookeeper.address,
            "listeners": ",".join(f"{name}://{LOOPBACK}:{port}" for name, port in ports.items()),
            "advertised.listeners": ",".join(f"{name}://{LISTENERS[name][1]}:{port}" for name, port in ports.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, (kind, _) in LISTENERS.items()),
            "ssl.keystore.location": files / "broker.p12",
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.password": STORE_PASSWORD,
            "ssl.key.password": STORE_PASSWORD,
            "ssl.truststore.location": files / "trust.jks",
            "ssl.truststore.password": STORE_PASSWORD,
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,GSSAPI",
            "listener.name.by_address.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.alias.sasl.enabled.mechanisms": "GSSAPI",
            "sasl.kerberos.service.name": "kafka",
            "sasl.kerberos.principal.to.local.rules": "RULE:[1:$1]",
            "connections.max.reauth.ms": "3000",
            "authorizer.class.name": f"kafka.security.{authorizer}",
            "super.users": "User:ANONYMOUS;User:admin;User:a=b,c;User:CN=admin",
        }
        if kafka.release.at_least(2, 2):
            settings["control.plane.listener.name"] = "FIRST"
        java = {
            "jdk.net.hosts.file": files / "hosts",
            "log4j.configuration": (files / "log4j.properties").as_uri(),
            "java.security.auth.login.config": files / "broker.jaas",
            "java.security.krb5.conf": files / "krb5.conf",
        }
        add_users(kafka.zk)
        kafka.brokers[1] = Broker(directory / "broker-1", kafka.release, settings, java)
        kafka.brokers[1].port = ports["PLAINTEXT"]
        kafka.ports = ports
        kafka.start_brokers(1)
        kafka.create_topic("orders", {0: [1]})
        yield kafka


@pytest.fixture
def ask(secured, files, zkadmin, test_names):
    """Takes lines of client properties, in which @/ is the directory of the stores."""
    zkadmin.env |= test_names | {"ZKADMIN_ZOOKEEPER": secured.zookeeper, "KRB5_CONFIG": files / "krb5.conf"}

    def ask(listener, lines, **options):
        content = "\n".join([f"security.protocol={LISTENERS[listener][0]}", *lines]).replace("@/", f"{files}/")
        result = ask_sizes(zkadmin, zkadmin.write_config(content, "client.properties"), listener, **options)
        assert "s3cret" not in result.text
        return result

    return ask


def login(mechanism, user="admin", password=PASSWORD):
    module = PLAIN if mechanism == "PLAIN" else SCRAM
    return [f"sasl.mechanism={mechanism}", f'sasl.jaas.config={module} username="{user}" \\\n  password="{password}";']


def kerberos(options, service="kafka"):
    return [f"sasl.kerberos.service.name={service}", f"sasl.jaas.config={KERBEROS} {options};"]


def key_tab(name):
    return f'useKeyTab=true keyTab="@/{name}" principal="admin@{REALM}"'


def store(kind, name, password=STORE_PASSWORD):
    return [f"ssl.{kind}.location=@/{name}", *([f"ssl.{kind}.password={password}"] if password else [])]


TRUST = store("truststore", "trust.jks")
OWN_KEY_PASSWORD = f"ssl.key.password={KEY_PASSWORD}"
ACCEPTED = {
    "plaintext": ("PLAINTEXT", []),
    "plain": ("LOGIN", login("PLAIN")),
    "scram-256": ("LOGIN", login("SCRAM-SHA-256")),
    "scram-512": ("LOGIN", login("SCRAM-SHA-512")),
    "scram-odd-user": ("LOGIN", login("SCRAM-SHA-256", "a=b,c")),
    "scram-odd-password": ("LOGIN", login("SCRAM-SHA-512", "reader", "s3cret \\u00e9,=")),
    "key-tab": ("LOGIN", kerberos(key_tab("admin.keytab"))),
    "ticket-cache": ("LOGIN", kerberos('useTicketCache=true ticketCache="@/admin.ccache"')),
    "tls-plain": ("BOTH", TRUST + login("PLAIN")),
    "tls-scram-256": ("BOTH", store("truststore", "trust.p12") + login("SCRAM-SHA-256")),
    "tls-scram-512": ("BOTH", store("truststore", "ca.crt", None) + login("SCRAM-SHA-512")),
    "tls-key-tab": ("BOTH", store("truststore", "trust.jks", None) + kerberos(key_tab("admin.keytab"))),
    "jks": ("MUTUAL", [*TRUST, *store("keystore", "admin.jks"), OWN_KEY_PASSWORD]),
    "pkcs12": ("MUTUAL", TRUST + store("keystore", "admin.p12")),
    "pkcs12-of-java-8": ("MUTUAL", TRUST + store("keystore", "admin-rc2.p12")),
    "pem": ("MUTUAL", [*TRUST, *store("keystore", "admin.pem", None), OWN_KEY_PASSWORD]),
    "any-host-name": ("BY_ADDRESS", [*TRUST, *login("PLAIN"), "ssl.endpoint.identification.algorithm="]),
    "alias": ("ALIAS", kerberos(key_tab("admin.keytab"))),
    "underscore": ("UNDERSCORE", TRUST),
    "absolute-name": ("ABSOLUTE", TRUST),
    "several-keys-jks": ("MUTUAL", TRUST + store("keystore", "several.jks")),
    "several-keys-pkcs12": ("MUTUAL", TRUST + store("keystore", "several.p12")),
    "no-key": ("BOTH", TRUST + store("keystore", "trust.jks") + login("PLAIN")),
    "least-acls": ("LOGIN", login("PLAIN", "reader")),
}
REFUSED = {
    "wrong-plain": ("LOGIN", login("PLAIN", password="wrong-s3cret"), "wrong user name or password"),
    "wrong-scram": ("BOTH", TRUST + login("SCRAM-SHA-512", password="wrong-s3cret"), "wrong user name or password"),
    "old-key-tab": ("LOGIN", kerberos(key_tab("stale.keytab")), "cannot get a Kerberos ticket"),
    "no-ticket": ("LOGIN", kerberos('useTicketCache=true ticketCache="@/none"'), "cannot get a Kerberos ticket"),
    "wrong-service": ("LOGIN", kerberos(key_tab("admin.keytab"), "other"), "not found in Kerberos database"),
    "untrusted": ("BOTH", store("truststore", "stranger.crt", None) + login("PLAIN"), "certificate is not trusted"),
    "no-trust-store": ("BOTH", login("PLAIN"), "certificate is not trusted"),
    "untrusted-with-any-host-name": (
        "BY_ADDRESS",
        [*login("PLAIN"), "ssl.endpoint.identification.algorithm="],
        "certificate is not trusted",
    ),
    "wrong-host-name": ("BY_ADDRESS", TRUST + login("PLAIN"), "not for this host name"),
    "no-client-certificate": ("MUTUAL", TRUST, "client certificate"),
    "strange-client-certificate": ("MUTUAL", TRUST + store("keystore", "stranger.p12"), "client certificate"),
    "mechanism-not-offered": (
        "BY_ADDRESS",
        [*TRUST, *login("SCRAM-SHA-256"), "ssl.endpoint.identification.algorithm="],
        "does not offer SCRAM-SHA-256; it offers PLAIN",
    ),
    "no-acl": ("LOGIN", login("PLAIN", "nobody"), "lacks the ACL Describe on the cluster"),
    "no-topic-acl": ("LOGIN", login("PLAIN", "no_topics"), "lacks the ACL Describe on some topics, such as orders"),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_logs_in(ask, case):
    ask(*ACCEPTED[case]).expect(0, "orders")


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause(ask, case):
    listener, lines, cause = REFUSED[case]
    assert cause in ask(listener, lines).expect(3, "broker 1").err


def test_questions_leave_the_control_plane(secured, ask, zkadmin):
    sizes = zkadmin.start("sizes", "--over", "2s", terminal=True)
    sizes.wait_for("measuring")
    ports = re.findall(rf":(\d+) +users:.*pid={sizes.pid},", run("ss", "-Htnp", "state", "established"))
    sizes.wait().expect(0, "orders")
    used = [name for name, port in secured.ports.items() if str(port) in ports]
    assert used == ["PLAINTEXT" if secured.release.at_least(2, 2) else "FIRST"]


@pytest.mark.parametrize("listener", ["LOGIN", "MUTUAL", "BOTH", "UNDERSCORE"])
def test_a_probe_needs_no_credentials_and_is_no_failed_login(secured, ask, zkadmin, listener):
    earlier = len(secured.brokers[1].log.read_text())
    probe = "check", "--listener", listener, "--timeout", 1
    assert "can be reached" not in zkadmin(*probe).expect(0).text
    ask("PLAINTEXT", []).expect(0)
    logged = secured.brokers[1].log.read_text()[earlier:]
    if not secured.release.at_least(2, 0):  # it warns of each handshake that a client leaves
        logged = logged.replace("WARN SslTransportLayer Failed to send SSL Close message", "", 1)
    assert not re.search("WARN|Failed authentication", logged)
    with secured.brokers[1].frozen():
        zkadmin(*probe).expect(0, "no broker can be reached")
    ask("PLAINTEXT", []).expect(0)  # what it logs of that probe on waking is not the next test's


def test_pem_inside_the_properties(ask, files):
    keys = {"truststore.certificates": "ca.crt", "keystore.certificate.chain": "admin.crt", "keystore.key": "admin.key"}
    lines = [f"ssl.{key}=" + " \\\r\n  ".join((files / name).read_text().splitlines()) for key, name in keys.items()]
    ask("MUTUAL", lines).expect(0, "orders")


def test_files_named_in_kafka_opts(ask, files, zkadmin):
    section = f"// for the tools\nKafkaClient {{\n  {KERBEROS}\n  serviceName=kafka {key_tab('admin.keytab')};\n}};\n"
    jaas = zkadmin.write_config(section.replace("@/", f"{files}/"), "client.jaas")
    options = f"-Xmx1g -Djava.security.auth.login.config={jaas} -Djava.security.krb5.conf={files}/krb5.conf"
    ask("LOGIN", [], env={"KAFKA_OPTS": options, "KRB5_CONFIG": None}).expect(0, "orders")


def test_no_secret_reaches_the_process_list_or_a_saved_file(ask, zkadmin):
    lines = [*TRUST, *store("keystore", "admin.jks"), OWN_KEY_PASSWORD, *login("SCRAM-SHA-512")]
    ask("BOTH", lines).expect(0)
    options = ("--command-config", "client.properties", "--listener", "BOTH")
    process = zkadmin.start("sizes", "-o", "sizes.json", "--over", "2s", *options, terminal=True)
    process.wait_for("measuring")  # it has logged in
    own = Path(f"/proc/{process.pid}")
    shown = (own / "cmdline").read_bytes() + (own / "environ").read_bytes()
    assert b"client.properties" in shown
    assert b"s3cret" not in shown
    assert "s3cret" not in process.wait().expect(0).text + (zkadmin.directory / "sizes.json").read_text()
    described = zkadmin("describe", "--json", "--ask-brokers", "yes", "--over", "0", *options).expect(0)
    assert len(described.json["brokers"][0]["log_dirs"]) == 2
