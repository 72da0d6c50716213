"""A real ZooKeeper that demands Kerberos inside TLS, and a real KDC. They are slow to start, so each test has many
cases."""

import contextlib
import time

import pytest
from kazoo.security import make_acl

from rig import LOOPBACK, wait_until
from rig.zookeeper import Server
from support.cluster import REQUEST, Cluster
from support.controller import Controller
from support.credentials import (
    KERBEROS,
    REALM,
    STORE_PASSWORD,
    kerberos_realm,
    key_tab_login,
    make_stores,
    make_stores_of_several_keys,
)
from support.program import PROGRAM
from support.runs import ORIGINAL, TARGET, add_foo, assert_at_rest, start_held, untouched
from support.secured_zookeeper import NETTY, SUPER, as_lines, secure, tls_settings


class Site:
    """The servers, and the files that an operator has there."""

    def __init__(self, files, realm, server, address):
        self.files, self.realm, self.server, self.address = files, realm, server, address
        self.key_tab = key_tab_login("Client", files / "admin.keytab", "admin")

    def from_cache(self, cache):
        return f'Client {{ {KERBEROS} useTicketCache=true ticketCache="{self.files / cache}"; }};'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    files = tmp_path_factory.mktemp("site")
    make_stores(files)
    make_stores_of_several_keys(files)
    with kerberos_realm(files) as realm:
        server = Server(files / "zookeeper", class_path=NETTY)
        address = secure(server, "localhost", files, realm)
        with server:
            yield Site(files, realm, server, address)


@pytest.fixture
def cluster(site):
    with contextlib.closing(Cluster(site.server.address, auth_data=[("digest", SUPER)])) as cluster:
        add_foo(cluster)
        for path in cluster.dump():
            cluster.zk.set_acls(path, [make_acl("sasl", "admin", all=True), make_acl("world", "anyone", read=True)])
        yield cluster


@pytest.fixture
def login(site, cluster, zkadmin):
    """Writes a config file and the two files that it names, and gives the option for it."""
    zkadmin.env["KRB5_CONFIG"] = site.files / "krb5.conf"

    def login(jaas=site.key_tab, tls=None, hosts=site.address, more=""):
        zkadmin.write_config(jaas, "etc/client.jaas")
        zkadmin.write_config(as_lines(tls_settings(site.files) | (tls or {})), "etc/server.properties")
        files = "zk-tls-config-file = server.properties\n" + ("jaas-file = client.jaas\n" if jaas else "")
        return "--config", zkadmin.write_config(f"zookeeper = {hosts}{cluster.chroot}\n{files}{more}", "etc/z.conf")

    return login


def test_each_refusal_names_its_cause_and_the_right_files_move_partitions(site, cluster, zkadmin, login):
    files, by_address = site.files, site.address.replace("localhost", LOOPBACK)
    site.realm("kinit -k -t admin.keytab -l 1s -c expired.ccache admin")
    site.realm("kadmin.local addprinc -randkey visitor")
    site.realm("kadmin.local ktadd -k visitor.keytab visitor")
    site.realm("kadmin.local addprinc -randkey other/localhost")
    time.sleep(2)
    any_name = {"zookeeper.ssl.endpoint.identification.algorithm": ""}
    refusals = [
        ({"hosts": by_address}, f"ZooKeeper at {LOOPBACK} is not for this host name, but for localhost"),
        ({"tls": tls_settings(files, trust_store="stranger.crt")}, "at localhost is not trusted"),
        ({"tls": tls_settings(files, key_store="stranger.p12")}, "refused our TLS connection"),
        ({"jaas": site.from_cache("expired.ccache")}, "expired"),
        ({"jaas": site.from_cache("missing.ccache")}, "run kinit"),
        ({"jaas": key_tab_login("Client", files / "admin.keytab", "somebody")}, f"entry found for somebody@{REALM}"),
        ({"jaas": key_tab_login("Client", files / "stale.keytab", "admin")}, f"admin@{REALM} from {files}/stale"),
        ({"jaas": key_tab_login("Client", files / "missing.keytab", "admin")}, "missing.keytab' not found"),
        ({"jaas": key_tab_login("Client", files / "visitor.keytab", "visitor")}, "denied"),
        ({"jaas": ""}, "demands a login"),
    ]
    execute = "execute", zkadmin.plan(TARGET), "--yes", "--timeout", 100
    with untouched(cluster):
        for choices, cause in refusals:
            assert "s3cret" not in zkadmin(*execute, *login(**choices), timeout=60).expect(3, cause).text
        no_service = {"KAFKA_OPTS": "-Dzookeeper.sasl.client.username=none"}
        zkadmin(*execute, *login(), env=no_service).expect(3, f"none/localhost@{REALM} not found in Kerberos database")
        other_service = {"KAFKA_OPTS": "-Dzookeeper.sasl.client.username=other"}
        zkadmin(*execute, *login(), env=other_service).expect(3, "other/localhost", "the server refused the ticket")

    verify = "verify", zkadmin.plan(ORIGINAL, "original.json")
    zkadmin(*verify, *login(site.from_cache("admin.ccache"))).expect(0)
    own_cache = {"KRB5CCNAME": files / "admin.ccache"}
    zkadmin(*verify, *login(f"Client {{ {KERBEROS} useTicketCache=true; }};"), env=own_cache).expect(0)
    # One server that refuses does not keep us from the next.
    zkadmin(*verify, *login(hosts=f"{by_address.replace(LOOPBACK, '127.1')},{site.address}")).expect(0)
    # The KDC knows no zookeeper/127.0.0.1, so the name of that address is tried.
    zkadmin(*verify, *login(hosts=by_address, tls=any_name)).expect(0)
    for several in ("several.jks", "several.p12"):
        zkadmin(*verify, *login(tls=tls_settings(files, key_store=several))).expect(0)
    one_principal = {"KAFKA_OPTS": f"-Dzookeeper.server.principal=zookeeper/localhost@{REALM}"}
    assert not zkadmin(*verify, *login(hosts=by_address, tls=any_name), env=one_principal).expect(0).err
    zkadmin(*verify, *login(hosts=by_address, more="tls-check-host = no"), env=one_principal).expect(0)

    with contextlib.ExitStack() as stack:
        stack.callback(Controller(cluster).stop)
        assert "s3cret" not in zkadmin(*execute, *login()).expect(0).text
    assert_at_rest(cluster, TARGET)
    assert cluster.zk.get_acls("/zkadmin/run")[0] == cluster.zk.get_acls("/admin")[0]


def test_the_drop_ins_take_what_kafka_opts_names(site, cluster, zkadmin, login):
    def drop_in(jaas, *more, env=None):
        zkadmin.write_config(jaas, "tool.jaas")
        options = {
            "java.security.auth.login.config": "tool.jaas",
            "java.security.krb5.conf": site.files / "krb5.conf",
            "zookeeper.client.secure": "true",
            "zookeeper.ssl.keyStore.location": site.files / "admin-rc2.p12",
            "zookeeper.ssl.keyStore.password": STORE_PASSWORD,
            "zookeeper.ssl.trustStore.location": site.files / "ca.crt",
        }
        words = " ".join([*(f"-D{key}={value}" for key, value in options.items()), *more])
        tool = "kafka-reassign-partitions", "--zookeeper", site.address + cluster.chroot, "--execute"
        plan = "--reassignment-json-file", zkadmin.plan(TARGET)
        env = {"KAFKA_OPTS": words, "KRB5_CONFIG": None} | (env or {})
        return zkadmin(*tool, *plan, program=PROGRAM.with_name("zkadmin-compat"), env=env)

    with untouched(cluster):
        drop_in(site.from_cache("missing.ccache")).expect(1, "without the login of KAFKA_OPTS", "demands a login")
        drop_in(site.key_tab, "-Dzookeeper.sasl.client=false").expect(1, "demands a login")
        outranked = drop_in(site.key_tab, env={"ZKADMIN_CONFIG": login(site.from_cache("missing.ccache"))[1]})
        assert "without the login" not in outranked.expect(1, "missing.ccache").text
    drop_in(site.key_tab.replace("Client", "Mine"), "-Dzookeeper.sasl.clientconfig=Mine").expect(0, "Successfully")
    assert cluster.exists(REQUEST)


def test_a_ticket_in_a_cache_is_renewed_for_a_login_after_its_end(site, cluster, zkadmin, login):
    site.realm("kinit -k -t admin.keytab -l 12s -r 1h -c short.ccache admin")
    first_ticket_ends = time.monotonic() + 13
    controller = Controller(cluster)
    with contextlib.ExitStack() as stack:
        stack.callback(controller.stop)
        run = start_held(zkadmin, controller, "execute", zkadmin.plan(TARGET), *login(site.from_cache("short.ccache")))
        time.sleep(max(0, first_ticket_ends - time.monotonic()))
        site.server.restart()
        wait_until(lambda: cluster.zk.connected, "the tests' own client")
        controller.release()
        assert "expired" not in run.wait().expect(0).text
    assert_at_rest(cluster, TARGET)
