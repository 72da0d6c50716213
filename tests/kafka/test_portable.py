"""The archive of `make portable`, in a chroot with nothing but glibc 2.17, against a cluster that is locked all over.

It needs root for the chroot, and micromamba for the archive.
"""

import os
import platform
import re
import shutil
import time
from pathlib import Path

import pytest

from kafka.locked_cluster import HOSTS_FILE, locked_cluster
from kafka.steps import CRAWL, LARGE, copied, replica_counts
from rig import wait_until
from rig.kafka import spread
from rig.kafka_clients import Ledger
from rig.kafka_release import CACHE, NEWEST
from support.credentials import KERBEROS, STORE_PASSWORD, kerberos_realm, key_tab_login, make_stores
from support.packages import make_portable, run
from support.program import reassignment_json
from support.secured_zookeeper import as_lines, tls_settings

pytestmark = [
    pytest.mark.soak,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("micromamba"), reason="needs root and micromamba"),
]

USER = 4321
HOME = "/home/operator"
TICKET_SECONDS = 30
GLIBC = CACHE.parent / f"portable/tools/{platform.machine()}-conda-linux-gnu/sysroot/lib64"


@pytest.fixture
def root(tmp_path):
    """The archive is unpacked in the user's home, as `app`."""
    root, archive = tmp_path / "root", make_portable("portable", tmp_path)
    shutil.copytree(GLIBC, root / "lib64", symlinks=True)
    assert (root / "lib64/libc-2.17.so").exists()
    for folder in ("etc", "proc", f"{HOME[1:]}/app"):
        (root / folder).mkdir(parents=True)
    (root / "lib").symlink_to("lib64")
    (root / "etc/hosts").write_text(HOSTS_FILE)
    (root / "etc/nsswitch.conf").write_text("hosts: files\n")
    run("tar", "--extract", "--strip-components=1", "--file", archive, "-C", root / HOME[1:] / "app")
    return root


@pytest.fixture
def home(root):
    return root / HOME[1:]


@pytest.fixture
def realm(home, root):
    make_stores(home)
    with kerberos_realm(home) as realm:
        shutil.copy(home / "krb5.conf", root / "etc")
        # ZooKeeper takes it for the user kafka, as it does the brokers.
        realm(f"kadmin.local addprinc -randkey -maxlife {TICKET_SECONDS}s kafka/admin1")
        realm("kadmin.local ktadd -k operator.keytab kafka/admin1")
        yield realm


@pytest.fixture
def kafka(tmp_path, home, realm):
    with locked_cluster(tmp_path, home, realm, NEWEST) as kafka:
        kafka.start_brokers(1, 2, 3)
        yield kafka


@pytest.fixture
def start(zkadmin, root, home, kafka):
    """Starts a program of the archive in the chroot. The config file leads to all the rest."""
    brokers = {"security.protocol": "SASL_SSL", "sasl.kerberos.service.name": "kafka"}
    brokers |= {"ssl.truststore.location": f"{HOME}/trust.jks", "ssl.truststore.password": STORE_PASSWORD}
    (home / "client.properties").write_text(as_lines(brokers))
    (home / "zookeeper.properties").write_text(as_lines(tls_settings(HOME, key_store="admin-rc2.p12")))
    config = {"zookeeper": ",".join(kafka.servers) + "/kafka", "jaas-file": "client.jaas", "ask-brokers": "yes"}
    config |= {"zk-tls-config-file": "zookeeper.properties", "command-config": "client.properties"}
    (home / "zkadmin.conf").write_text(as_lines(config))

    def start(*words, program="zkadmin"):
        run("chown", "-R", f"{USER}:{USER}", home)
        enter = "--mount", f"--mount-proc={root}/proc", shutil.which("chroot", path="/usr/sbin:/usr/bin")
        env = {"HOME": HOME, "XDG_STATE_HOME": None, "ZKADMIN_CONFIG": f"{HOME}/zkadmin.conf"}
        inside = f"--userspec={USER}:{USER}", "--groups=", root, f"{HOME}/app/bin/{program}"
        return zkadmin.start(*enter, *inside, *words, program="unshare", env=env)

    return start


def server_of(process, kafka):
    """The address of the ZooKeeper server that it is connected to, if it is just one."""
    ports = re.findall(rf":(\d+) +users:.*pid={process.pid},", run("ss", "-Htnp", "state", "established"))
    found = [address for address in kafka.servers if address.split(":")[1] in ports]
    return found[0] if len(found) == 1 else None


def kill_its_server_once_its_ticket_has_expired(process, kafka):
    time.sleep(TICKET_SECONDS + 2)
    first = wait_until(lambda: server_of(process, kafka), "its connection")
    kafka.servers[first].stop()
    process.wait_until(lambda: server_of(process, kafka) not in (None, first), "a connection to another server")
    wait_until(lambda: kafka.zk.connected, "the tests' own client")
    return kafka.servers[first]


def test_it_rebalances_and_cancels_and_outlives_its_tickets_and_its_server(start, root, home, realm, kafka, topic):
    ledger, sections = Ledger(kafka), ("Client", "KafkaClient")
    kafka.create_topic(topic, spread(3, 2, [1, 2]))
    ledger.fill(topic, LARGE)
    assert {(*acl.id, acl.perms) for acl in kafka.zk.get_acls("/admin")[0]} == {
        ("sasl", "kafka", 31),
        ("x509", "CN=broker", 31),  # not the operator's certificate, so only Kerberos lets zkadmin write
        ("world", "anyone", 1),
    }
    start("--version").wait().expect(0, "Kerberos: built in", "TLS: built in", "openssl 3.", "krb5 1.")

    (home / "client.jaas").write_text(
        "".join(key_tab_login(s, f"{HOME}/operator.keytab", "kafka/admin1") for s in sections)
    )
    rebalance = start("rebalance", "--throttle", CRAWL, "--yes")
    rebalance.wait_until(lambda: copied(kafka, topic, 3), "the copy to begin")
    loaded = set(re.findall(r"/\S+\.so\S*", Path(f"/proc/{rebalance.pid}/maps").read_text()))
    assert {Path(path).parent for path in loaded} == {
        root / "lib64",
        home / "app/lib/zkadmin",
        home / "app/lib/zkadmin/sasl2",
    }
    assert Path(f"/proc/{rebalance.pid}").stat().st_uid == USER
    dead = kill_its_server_once_its_ticket_has_expired(rebalance, kafka)
    start("throttle", "50M", "--yes").wait().expect(0)
    assert "ticket" not in rebalance.wait().expect(0).text
    balanced = kafka.assignment(topic)
    assert replica_counts(balanced) == {1: 2, 2: 2, 3: 2}
    kafka.wait_for_placement(topic, balanced)
    dead.start()

    realm("kinit -k -t operator.keytab -r 1h -c operator.ccache kafka/admin1")
    from_cache = f'{KERBEROS} useTicketCache=true ticketCache="{HOME}/operator.ccache";'
    (home / "client.jaas").write_text("".join(f"{section} {{ {from_cache} }};\n" for section in sections))
    (newcomer,) = {1, 2, 3} - set(balanced[0])
    (home / "plan.json").write_text(reassignment_json({(topic, 0): [balanced[0][0], newcomer]}))
    move = start("execute", f"{HOME}/plan.json", "--throttle", CRAWL, "--yes")
    move.wait_until(lambda: kafka.brokers[newcomer].bytes_of(topic).get(0), "the copy to begin")
    kill_its_server_once_its_ticket_has_expired(move, kafka)
    start("cancel", "--yes").wait().expect(0)
    assert "ticket" not in move.wait().expect(4, "has taken over").text
    kafka.wait_for_placement(topic, balanced)
    assert kafka.configs() == {}

    address = "--zookeeper", ",".join(kafka.servers) + "/kafka"
    start(*address, program="kafka-preferred-replica-election.sh").wait().expect(0, "Successfully started")
    ledger.read_back()
