"""Brokers whose only listener demands SASL_SSL, on three ZooKeeper servers that demand Kerberos inside TLS."""

import contextlib
import ssl

from rig import LOOPBACK
from rig.kafka import Cluster
from rig.kafka_broker import Broker
from rig.production import log_in
from rig.zookeeper import Ensemble
from support.credentials import STORE_PASSWORD, key_tab_login
from support.secured_zookeeper import NETTY, SUPER, secure, tls_settings

ZOOKEEPER_HOSTS = [f"zk{n}.zkadmin.test" for n in (1, 2, 3)]
HOSTS_FILE = "".join(f"{LOOPBACK} {host}\n" for host in ("localhost", *ZOOKEEPER_HOSTS))
# With these the brokers reach each other, and the tests' clients reach them: librdkafka's wheel has no Kerberos.
USER, PASSWORD = "tests", "plain-s3cret"


class LockedBroker(Broker):
    def connect(self):
        context = ssl.create_default_context(cafile=self.authority)
        connection = context.wrap_socket(super().connect(), server_hostname="localhost")
        log_in(connection, USER, PASSWORD)
        return connection


class LockedCluster(Cluster):
    def _new_broker(self, n):
        settings = {"broker.id": str(n), **self._settings}
        broker = LockedBroker(self.directory / f"broker-{n}", self.release, settings, self._properties)
        broker.authority = self.files / "ca.crt"
        listener = f"SASL_SSL://{LOOPBACK}:{broker.port}"
        broker.configure({"listeners": listener, "advertised.listeners": listener.replace(LOOPBACK, "localhost")})
        return broker

    @property
    def bootstrap(self):
        return ",".join(f"localhost:{self.brokers[n].port}" for n in sorted(self.live_brokers()))

    @property
    def client_settings(self):
        login = {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": PASSWORD}
        tls = {"security.protocol": "SASL_SSL", "ssl.ca.location": str(self.files / "ca.crt")}
        return super().client_settings | login | tls | {"broker.address.family": "v4"}


@contextlib.contextmanager
def locked_cluster(directory, files, realm, version):
    """Gives the cluster, with no broker yet. Its `servers` are ZooKeeper's, by the addresses of their TLS ports."""
    (files / "hosts").write_text(HOSTS_FILE)
    own_names = {"jdk.net.hosts.file": files / "hosts"}
    ensemble = Ensemble(directory / "zookeeper", class_path=NETTY, properties=own_names)
    servers = {secure(s, host, files, realm): s for s, host in zip(ensemble.servers, ZOOKEEPER_HOSTS, strict=True)}

    kerberos = {
        name: key_tab_login(name, files / "kafka.keytab", "kafka/localhost") for name in ("Client", "KafkaServer")
    }
    user = f'username="{USER}" password="{PASSWORD}" user_{USER}="{PASSWORD}"'
    plain = f"org.apache.kafka.common.security.plain.PlainLoginModule required {user};"
    (files / "broker.jaas").write_text(kerberos["Client"] + kerberos["KafkaServer"].replace("{", "{ " + plain))
    properties = own_names | {
        "java.security.auth.login.config": files / "broker.jaas",
        "java.security.krb5.conf": files / "krb5.conf",
        "zookeeper.sasl.client.canonicalize.hostname": "false",  # all names have one address
    }
    settings = tls_settings(files, key_store="broker.p12") | {
        "zookeeper.connect": ",".join(servers) + "/kafka",
        "zookeeper.set.acl": "true",
        "zookeeper.session.timeout.ms": "30000",
        "security.inter.broker.protocol": "SASL_SSL",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "sasl.enabled.mechanisms": "PLAIN,GSSAPI",
        "sasl.kerberos.service.name": "kafka",
        **{"ssl.keystore.location": files / "broker.p12", "ssl.keystore.password": STORE_PASSWORD},
        **{"ssl.truststore.location": files / "trust.jks", "ssl.truststore.password": STORE_PASSWORD},
    }
    choices = {"settings": settings, "properties": properties, "digest": SUPER}
    with ensemble, LockedCluster(directory, f"{ensemble.address}/kafka", version, **choices) as kafka:
        kafka.files, kafka.servers = files, servers
        yield kafka
