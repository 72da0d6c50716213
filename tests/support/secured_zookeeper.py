"""ZooKeeper servers that take Kerberos inside TLS. Each has a name, a certificate and a principal of its own."""

from kazoo.security import make_digest_acl_credential

from rig import LOOPBACK, free_port
from rig.zookeeper import JARS
from support.credentials import STORE_PASSWORD, key_tab_login, make_server_store

SUPER = "super:root-secret"  # for the tests' own client, on the port without TLS
NETTY = [JARS / "netty-codec.jar"]


def secure(server, host, files, realm):
    """For a server that has not started. Gives the address of its TLS port."""
    realm(f"kadmin.local addprinc -randkey zookeeper/{host}")
    realm(f"kadmin.local ktadd -k {host}.keytab zookeeper/{host}")
    make_server_store(files, host)
    (files / f"{host}.jaas").write_text(key_tab_login("Server", files / f"{host}.keytab", f"zookeeper/{host}"))
    port = free_port()
    config = [
        "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider",
        *("kerberos.removeHostFromPrincipal=true", "kerberos.removeRealmFromPrincipal=true"),
        *(f"secureClientPort={port}", f"secureClientPortAddress={LOOPBACK}", "ssl.hostnameVerification=false"),
        *(f"ssl.keyStore.location={files}/{host}.p12", f"ssl.keyStore.password={STORE_PASSWORD}"),
        f"ssl.trustStore.location={files}/ca.pem",
        *("enforce.auth.enabled=true", "enforce.auth.schemes=sasl,digest"),
    ]
    (files / "ca.pem").write_text((files / "ca.crt").read_text())
    properties = {
        "zookeeper.DigestAuthenticationProvider.superDigest": make_digest_acl_credential(*SUPER.split(":")),
        "java.security.auth.login.config": files / f"{host}.jaas",
        "java.security.krb5.conf": files / "krb5.conf",
    }
    server.configure(config, properties)
    return f"{host}:{port}"


def tls_settings(files, key_store="admin.p12", trust_store="trust.jks"):
    """As a broker's server.properties has them."""
    return {
        "zookeeper.ssl.client.enable": "true",
        "zookeeper.clientCnxnSocket": "org.apache.zookeeper.ClientCnxnSocketNetty",
        "zookeeper.ssl.keystore.location": f"{files}/{key_store}",
        "zookeeper.ssl.keystore.password": STORE_PASSWORD,
        "zookeeper.ssl.truststore.location": f"{files}/{trust_store}",
        "zookeeper.ssl.truststore.password": STORE_PASSWORD,
    }


def as_lines(settings):
    return "".join(f"{key}={value}\n" for key, value in settings.items())
