"""Secured ZooKeepers: digest, the superuser, TLS through stunnel, and the `sasl-` and `tls-` keys."""

import contextlib
import re
import socket
import subprocess

import pytest
from kazoo.security import make_acl, make_digest_acl, make_digest_acl_credential

from rig import LOOPBACK, free_port, wait_until
from rig.zookeeper import Server
from support import ROOT
from support.cluster import REQUEST, Cluster, round_robin
from support.controller import Controller
from support.program import PROGRAM
from support.runs import ORIGINAL, TARGET, add_foo, assert_at_rest, untouched
from support.secured_zookeeper import NETTY, SUPER

EVERYONE_READS = make_acl("world", "anyone", read=True)
DIGEST_USER = make_digest_acl("kafka", "digest-secret", all=True)
SASL_USER = make_acl("sasl", "kafka", all=True)
CERTIFIED_USER = make_acl("x509", "CN=operator", all=True)
DIGEST_MODULE = "org.apache.zookeeper.server.auth.DigestLoginModule required"
JAAS = f'Server {{ {DIGEST_MODULE} user_kafka="sasl-secret"; }};'


def openssl(directory, words):
    subprocess.run(["openssl", *words.split()], cwd=directory, check=True, capture_output=True)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """NAME.pem and NAME.key for two authorities, and for the server and two clients of the first."""
    directory = tmp_path_factory.mktemp("keys")
    for name in ("ca", "other-ca", "localhost", "operator", "stranger"):
        signed = "" if name.endswith("ca") else f"-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:{name}"
        key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
        openssl(directory, f"req -x509 {key} -subj /CN={name} -days 2 -out {name}.pem {signed}")
    openssl(directory, "pkcs12 -export -in localhost.pem -inkey localhost.key -out server.p12 -passout pass:store")
    (directory / "jaas.conf").write_text(JAAS)
    return directory


@pytest.fixture(scope="module")
def tls_port():
    return free_port()


@pytest.fixture(scope="module")
def zookeeper(tmp_path_factory, keys, tls_port):
    config = [
        "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        *(f"secureClientPort={tls_port}", f"secureClientPortAddress={LOOPBACK}", "ssl.hostnameVerification=false"),
        *(f"ssl.keyStore.location={keys}/server.p12", "ssl.keyStore.password=store"),
        f"ssl.trustStore.location={keys}/ca.pem",
    ]
    properties = {
        "zookeeper.DigestAuthenticationProvider.superDigest": make_digest_acl_credential(*SUPER.split(":")),
        "java.security.auth.login.config": str(keys / "jaas.conf"),
    }
    with Server(tmp_path_factory.mktemp("zookeeper"), config=config, properties=properties, class_path=NETTY) as server:
        yield server


@pytest.fixture
def cluster(zookeeper):
    with contextlib.closing(Cluster(zookeeper.address, auth_data=[("digest", SUPER)])) as cluster:
        add_foo(cluster)
        yield cluster


def lock_all(cluster, *acl):
    for path in cluster.dump():
        cluster.zk.set_acls(path, acl)


def config(zkadmin, **settings):
    lines = (f"{key.replace('_', '-')} = {value}\n" for key, value in settings.items())
    return "--config", zkadmin.directory / zkadmin.write_config("".join(lines))


def assert_moves(zkadmin, cluster, *options):
    """Also that what it creates has the ACL of Kafka's own znodes, and that no password is shown or saved."""
    before = cluster.dump()
    with contextlib.ExitStack() as stack:
        stack.callback(Controller(cluster).stop)
        result = zkadmin("execute", zkadmin.plan(TARGET), "--yes", *options).expect(0)
    assert_at_rest(cluster, TARGET)
    created = cluster.dump().keys() - before.keys()
    assert "/zkadmin/run" in created
    assert [path for path in created if cluster.zk.get_acls(path)[0] != cluster.zk.get_acls("/admin")[0]] == []
    saved = [path.read_text() for path in zkadmin.state_dir.rglob("*.json")]
    assert saved
    assert "-secret" not in "".join([result.text, *saved, str(cluster.dump())])


def assert_refused(zkadmin, cluster, options, *named, code=3):
    with untouched(cluster):
        result = zkadmin("execute", zkadmin.plan(TARGET), "--yes", *options).expect(code, *named)
    assert "-secret" not in result.text


def test_digest(zkadmin, cluster):
    lock_all(cluster, DIGEST_USER, EVERYONE_READS)
    zkadmin("verify", zkadmin.plan(ORIGINAL)).expect(0)
    assert_refused(zkadmin, cluster, (), "denied", "/admin")
    assert_refused(zkadmin, cluster, config(zkadmin, digest="kafka:wrong-secret"), "denied", "/admin")
    assert_moves(zkadmin, cluster, *config(zkadmin, digest="kafka:digest-secret"))


@pytest.mark.parametrize("command", ["elect", "throttle off", "throttle 9M", "cancel", "rebalance"])
def test_a_wrong_password_writes_nothing_even_where_the_root_is_open(zkadmin, cluster, command):
    cluster.set_state(("foo1", 0), leader=4)
    cluster.set_config("brokers/1", {"leader.replication.throttled.rate": "5000000"})
    if command == "cancel":
        cluster.put(REQUEST, "garbled")
    lock_all(cluster, DIGEST_USER, EVERYONE_READS)
    cluster.zk.set_acls("/", [make_acl("world", "anyone", all=True)])
    with untouched(cluster):
        zkadmin(*command.split(), "--yes", *config(zkadmin, digest="kafka:wrong-secret")).expect(3, "denied")


def test_a_znode_that_may_not_be_read_is_named(zkadmin, cluster):
    cluster.zk.set_acls("/brokers/topics/foo2", [DIGEST_USER])
    zkadmin("verify", zkadmin.plan(ORIGINAL)).expect(3, "/brokers/topics/foo2", "denied", "--config")
    zkadmin("verify", zkadmin.plan(ORIGINAL), *config(zkadmin, digest="kafka:digest-secret")).expect(0)


def test_the_superuser_stands_in_for_sasl(zkadmin, cluster):
    lock_all(cluster, SASL_USER, EVERYONE_READS)
    assert_refused(zkadmin, cluster, config(zkadmin, digest="kafka:sasl-secret"), "denied")
    assert_moves(zkadmin, cluster, *config(zkadmin, digest=SUPER))


@pytest.mark.parametrize("fault", ["cut", "expire_sessions"])
def test_the_login_outlasts_a_lost_connection_or_session(zkadmin, cluster, proxy, fault):
    lock_all(cluster, DIGEST_USER)
    cluster.set_state(("foo1", 0), leader=3, isr=[3])
    login = config(zkadmin, digest="kafka:digest-secret")
    watch = zkadmin.start("watch", zkadmin.plan(ORIGINAL), "--zookeeper", proxy.address, *login)
    watch.wait_for("6")
    getattr(proxy, fault)()
    cluster.set_state(("foo1", 0), leader=3, isr=[3, 4])
    watch.wait().expect(0)


@contextlib.contextmanager
def tunnel(keys, tls_port, cluster, *, client="operator", authority="ca", host="localhost"):
    """Runs stunnel with the first service of docs/reference/security.md, and gives the options that lead through it."""
    port = free_port()
    documented = re.search(r"\[zk1\]\n(.+\n)+", (ROOT / "docs/reference/security.md").read_text())[0]
    for theirs, ours in {
        "127.0.0.1:12181": f"{LOOPBACK}:{port}",
        "zk1.example:2281": f"{LOOPBACK}:{tls_port}",
        "zk1.example": host,
        "/etc/zkadmin/ca": f"{keys}/{authority}",
        "/etc/zkadmin/client": f"{keys}/{client}",
        "```": "",
    }.items():
        assert theirs in documented
        documented = documented.replace(theirs, ours)
    (keys / "stunnel.conf").write_text(f"foreground = yes\nsyslog = no\ndebug = err\npid =\n{documented}")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    with subprocess.Popen(["stunnel4", keys / "stunnel.conf"]) as stunnel:
        try:
            wait_until(listens, "stunnel")
            yield "--zookeeper", f"{LOOPBACK}:{port}{cluster.chroot}"
        finally:
            stunnel.kill()


def test_tls_through_a_tunnel(zkadmin, cluster, keys, tls_port):
    lock_all(cluster, CERTIFIED_USER, EVERYONE_READS)
    with tunnel(keys, tls_port, cluster, client="stranger") as through:
        assert_refused(zkadmin, cluster, through, "denied")
    with tunnel(keys, tls_port, cluster) as through:
        assert_moves(zkadmin, cluster, *through)


@pytest.mark.parametrize("mistake", [{"host": "another.example"}, {"authority": "other-ca"}])
def test_the_tunnel_refuses_a_server_that_it_cannot_verify(zkadmin, cluster, keys, tls_port, mistake):
    with tunnel(keys, tls_port, cluster, **mistake) as through:
        assert_refused(zkadmin, cluster, (*through, "--timeout", 2), "no answer")


def test_a_tls_port_without_tls(zkadmin, tls_port):
    zkadmin("describe", "--zookeeper", f"{LOOPBACK}:{tls_port}", "--timeout", 1).expect(3, "TLS")


def test_sasl_with_a_password(zkadmin, cluster):
    lock_all(cluster, SASL_USER, EVERYONE_READS)
    wrong = config(zkadmin, sasl_user="kafka", sasl_password="wrong-secret")
    assert_refused(zkadmin, cluster, wrong, "authentication failed")
    assert_moves(zkadmin, cluster, *config(zkadmin, sasl_user="kafka", sasl_password="sasl-secret"))


def test_sasl_with_the_password_of_a_jaas_file(zkadmin, cluster):
    lock_all(cluster, SASL_USER, EVERYONE_READS)
    zkadmin.write_config(JAAS + f'Client {{ {DIGEST_MODULE} username="kafka" password="sasl-secret"; }};', "jaas.conf")
    assert_moves(zkadmin, cluster, *config(zkadmin, jaas_file="jaas.conf"))


@pytest.fixture
def as_client(zkadmin, cluster, keys, tls_port):
    def as_client(name, authority="ca", host="localhost", **more):
        files = {"tls_ca": f"{keys}/{authority}.pem", "tls_certificate": f"{keys}/{name}.pem"}
        settings = files | {"tls_key": f"{keys}/{name}.key"} | more
        return config(zkadmin, zookeeper=f"{host}:{tls_port}{cluster.chroot}", **settings)

    return as_client


def test_tls_with_pem_files(zkadmin, cluster, keys, as_client):
    lock_all(cluster, CERTIFIED_USER, EVERYONE_READS)
    assert_refused(zkadmin, cluster, as_client("nobody"), "nobody.pem", code=2)
    assert_refused(zkadmin, cluster, as_client("operator", tls_key=keys / "stranger.key"), "stranger.key", code=2)
    assert_refused(zkadmin, cluster, as_client("stranger"), "denied")
    zkadmin.env["SSL_CERT_FILE"] = str(keys / "ca.pem")  # what the system trusts does not count
    assert_refused(zkadmin, cluster, as_client("operator", "other-ca"), "is not trusted", "tls-ca")
    openssl(keys, "pkey -in operator.key -aes256 -passout pass:key-secret -out locked.key")
    locked = {"tls_key": keys / "locked.key"}
    assert_refused(zkadmin, cluster, as_client("operator", **locked), "locked.key", "tls-key-password", code=2)
    assert_moves(zkadmin, cluster, *as_client("operator", **locked, tls_key_password="key-secret"))


def test_with_pem_files_another_host_name_is_refused_unless_allowed(zkadmin, cluster, as_client):
    def warnings(**settings):
        return zkadmin("verify", zkadmin.plan(ORIGINAL), *as_client("operator", **settings)).expect(0).err

    assert_refused(zkadmin, cluster, as_client("operator", host=LOOPBACK), "but for localhost", "tls-check-host = no")
    assert warnings(host=LOOPBACK, tls_check_host="no") == warnings(tls_check_host="yes") == warnings() == ""
    assert_refused(zkadmin, cluster, as_client("operator", host=LOOPBACK, tls_check_host="yes"), "not for this host")


def test_sasl_inside_tls_gives_both_identities(zkadmin, cluster, as_client):
    lock_all(cluster, SASL_USER, EVERYONE_READS)
    cluster.zk.set_acls("/brokers/topics/foo2", [CERTIFIED_USER])
    assert_moves(zkadmin, cluster, *as_client("operator", sasl_user="kafka", sasl_password="sasl-secret"))


def test_many_and_large_answers_pass_through_tls(zkadmin, cluster, as_client):
    """The library must not wait on the socket for what OpenSSL has already read."""
    cluster.add_topic("wide", round_robin(3000, 3, [1, 2, 3, 4]))
    through_tls = zkadmin("describe", "--json", "--ask-brokers", "no", *as_client("operator", timeout=300), timeout=60)
    assert through_tls.expect(0).json == zkadmin("describe", "--json", "--ask-brokers", "no").expect(0).json


def test_a_drop_in_goes_on_without_a_login_that_it_cannot_use(zkadmin, cluster):
    zkadmin.write_config(f'Client {{ {DIGEST_MODULE} username="kafka" password="wrong-secret"; }};', "wrong.jaas")
    verify = "--zookeeper", cluster.address, "--verify", "--reassignment-json-file", zkadmin.plan(ORIGINAL)
    for jaas in ("wrong.jaas", "missing.jaas"):
        env = {"KAFKA_OPTS": f"-Djava.security.auth.login.config={jaas}"}
        result = zkadmin("kafka-reassign-partitions", *verify, program=PROGRAM.with_name("zkadmin-compat"), env=env)
        result.expect(0, "going on without the login of KAFKA_OPTS", "completed successfully")
