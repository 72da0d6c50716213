"""What a login at the brokers costs the account, whom it names, and which certificate it shows."""

import re
import ssl

import pytest

from rig import LOOPBACK
from support.brokers import AUTHENTICATE, ScriptedBrokers, plain_login
from support.credentials import (
    KERBEROS,
    REALM,
    STORE_PASSWORD,
    kerberos_realm,
    make_server_store,
    make_stores,
)
from support.host_names import resolving_test_names
from support.sizes import ask_sizes


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("credentials")
    make_stores(directory)
    return directory


@pytest.fixture(scope="module")
def test_names(files):
    return resolving_test_names(files)


@pytest.fixture(scope="module")
def realm(files):
    with kerberos_realm(files) as realm:
        yield realm


@pytest.fixture
def brokers(foo):
    foo.add_brokers(range(7, 13))
    with ScriptedBrokers(foo) as brokers:
        yield brokers


def ask(zkadmin, properties, **options):
    return ask_sizes(zkadmin, zkadmin.write_config(properties, "client.properties"), **options)


def logins(brokers):
    return sum(broker.requests.count(AUTHENTICATE) for broker in brokers)


def test_a_wrong_password_is_tried_on_one_broker(brokers, zkadmin):
    right = brokers.require_login()
    ask(zkadmin, plain_login("admin", "wrong")).expect(3, "wrong user name or password", "and 9 more")
    assert logins(brokers) == 1
    ask(zkadmin, right).expect(0, "foo1")
    assert logins(brokers) == 1 + 12


def test_a_password_that_was_changed_meanwhile_is_tried_on_one_broker(brokers, zkadmin):
    properties = zkadmin.write_config(brokers.require_login(), "client.properties")
    sizes = zkadmin.start("sizes", "--over", "4s", "--command-config", properties, terminal=True)
    sizes.wait_for("measuring")
    for broker in brokers:
        broker.users = {"admin": "another"}
        broker.hang_up()
    sizes.wait().expect(3, "wrong user name or password")
    assert logins(brokers) == 12 + 1


def test_a_broker_that_is_frozen_holds_up_no_login(brokers, zkadmin):
    properties = zkadmin.write_config(brokers.require_login(), "client.properties")
    brokers[1].frozen = True
    result = zkadmin("sizes", "--over", "10ms", "--timeout", 2, "--command-config", properties)
    assert "brokers" not in result.expect(3, "broker 1 (", "no answer in time").err.splitlines()[0]


@pytest.mark.parametrize("ours", ["SASL_PLAINTEXT", "PLAINTEXTSASL"])
def test_the_protocol_name_of_hortonworks(brokers, foo, zkadmin, ours):
    properties = brokers.require_login().replace("SASL_PLAINTEXT", ours)
    foo.set_endpoints(1, f"PLAINTEXTSASL://{LOOPBACK}:{brokers[1].port}")
    foo.set_endpoints(2, f"INSIDE://{LOOPBACK}:{brokers[2].port}", protocols={"INSIDE": "PLAINTEXTSASL"})
    ask(zkadmin, properties).expect(0, "foo1")


@pytest.fixture
def with_kerberos(brokers, foo, zkadmin, files, realm, test_names):
    """Gives the result, and the services for which the KDC was asked. These brokers refuse every ticket."""

    def with_kerberos(key_tab, principal="admin", host="localhost", more=""):
        for broker in brokers:
            broker.users, broker.mechanism = {}, "GSSAPI"
            foo.set_endpoints(broker.id, f"SASL_PLAINTEXT://{host}:{broker.port}")
        jaas = f'{KERBEROS} useKeyTab=true keyTab="{files / key_tab}" principal="{principal}@{REALM}";'
        properties = f"security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\nsasl.jaas.config={jaas}\n"
        earlier = len((files / "kdc.log").read_text())
        result = ask(zkadmin, properties + more, env=test_names | {"KRB5_CONFIG": files / "krb5.conf"})
        return result, re.findall(r"ISSUE: .* for ([^@]+)@", (files / "kdc.log").read_text()[earlier:])

    return with_kerberos


def test_an_outdated_key_tab_does_not_lock_the_principal(with_kerberos, realm):
    realm("kadmin.local addpol -maxfailure 5 strict")
    realm("kadmin.local addprinc -randkey -policy strict +requires_preauth operator")
    realm("kadmin.local ktadd -k outdated.keytab operator")
    realm("kadmin.local ktadd -k current.keytab operator")
    with_kerberos("outdated.keytab", "operator")[0].expect(3, "cannot get a Kerberos ticket")
    assert "Failed password attempts: 1\n" in realm("kadmin.local getprinc operator")
    _, issued = with_kerberos("current.keytab", "operator")
    assert issued.count(f"krbtgt/{REALM}") == 1


def test_a_principal_has_the_name_as_advertised(with_kerberos, realm):
    realm("kadmin.local addprinc -randkey kafka/alias.test")
    assert set(with_kerberos("admin.keytab", host="alias.test")[1]) == {f"krbtgt/{REALM}", "kafka/alias.test"}
    assert set(with_kerberos("admin.keytab", host="unknown.test")[1]) == {f"krbtgt/{REALM}", "kafka/localhost"}


def test_the_one_principal_of_huawei(with_kerberos, realm):
    realm("kadmin.local addprinc -randkey kafka/hadoop.test")
    _, issued = with_kerberos("admin.keytab", more="kerberos.domain.name=hadoop.test")
    assert set(issued) == {f"krbtgt/{REALM}", "kafka/hadoop.test"}


@pytest.fixture
def with_tls(cluster, zkadmin, files, test_names):
    """Gives the result, and the server names that the broker was sent."""
    cluster.add_brokers([1])
    cluster.add_topic("orders", {0: [1]})

    def with_tls(host, key_store=None):
        make_server_store(files, host.rstrip("."))
        context, names = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
        context.load_cert_chain(files / "s.crt", files / "s.key")
        context.sni_callback = lambda _, name, __: names.append(name)
        properties = f"security.protocol=SSL\nssl.truststore.location={files}/ca.crt\n"
        if key_store:
            properties += f"ssl.keystore.location={files / key_store}\nssl.keystore.password={STORE_PASSWORD}\n"
        with ScriptedBrokers(cluster) as brokers:
            brokers[1].tls = context
            cluster.set_endpoints(1, f"SSL://{host}:{brokers[1].port}")
            return ask(zkadmin, properties, env=test_names), set(names)

    return with_tls


@pytest.mark.parametrize(("host", "sent"), [("b-1.test", "b-1.test"), ("kafka_1.test", None), ("b1.test.", None)])
def test_a_name_that_java_refuses_is_not_sent_as_sni(with_tls, host, sent):
    result, names = with_tls(host)
    result.expect(0, "orders")
    assert names == {sent}


@pytest.mark.parametrize("store", ["trust.jks", "trust.p12"])
def test_a_key_store_needs_no_key(with_tls, store):
    with_tls("localhost", store)[0].expect(0, "orders")
