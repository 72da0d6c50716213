"""Certificates, key stores and a Kerberos realm of the tests' own."""

import contextlib
import os
import socket
import subprocess

from rig import LOOPBACK, free_port, launch_server, wait_until

STORE_PASSWORD, KEY_PASSWORD = "store-s3cret", "key-s3cret"
REALM = "ZKADMIN.TEST"
NEW_KEY = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
SIGNED = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE"
KERBEROS = "com.sun.security.auth.module.Krb5LoginModule required"


def _run(command, directory, env=None):
    """The commands' words hold no blanks."""
    done = subprocess.run(command.split(), cwd=directory, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make_certificates(directory):
    """NAME.key and NAME.crt for `ca`, for `broker` and `admin`, which it signed, and for `stranger`."""
    for name, options in {
        "ca": "",
        "stranger": "",
        "admin": SIGNED,
        "broker": f"{SIGNED} -addext subjectAltName=DNS:localhost,DNS:kafka_1.test,DNS:b1.test",
    }.items():
        _run(f"{NEW_KEY} -subj /CN={name} -keyout {name}.key -out {name}.crt {options}", directory)


def make_server_store(directory, host):
    """HOST.p12, for a server of that name."""
    _run(f"{NEW_KEY} -subj /CN=server -keyout s.key -out s.crt {SIGNED} -addext subjectAltName=DNS:{host}", directory)
    _run(f"openssl pkcs12 -export -passout pass:{STORE_PASSWORD} -inkey s.key -in s.crt -out {host}.p12", directory)


def make_stores(directory):
    """The certificates in each kind of store. admin.jks and admin.pem have a key password of their own."""
    make_certificates(directory)
    for store, name, options in (
        ("broker.p12", "broker", "-certfile ca.crt"),
        ("admin.p12", "admin", "-certfile ca.crt"),
        ("admin-rc2.p12", "admin", "-legacy"),
        ("stranger.p12", "stranger", ""),
    ):
        export = f"openssl pkcs12 -export -name {name} -passout pass:{STORE_PASSWORD}"
        _run(f"{export} -inkey {name}.key -in {name}.crt -out {store} {options}", directory)
    _run(f"openssl pkcs8 -topk8 -in admin.key -out admin.p8 -passout pass:{KEY_PASSWORD}", directory)
    (directory / "admin.pem").write_text((directory / "admin.p8").read_text() + (directory / "admin.crt").read_text())
    keytool = f"keytool -J-XX:TieredStopAtLevel=1 -noprompt -storepass {STORE_PASSWORD}"
    _run(f"{keytool} -importcert -file ca.crt -keystore trust.jks -storetype JKS", directory)
    _run(f"{keytool} -importcert -file ca.crt -keystore trust.p12 -storetype PKCS12", directory)
    source = f"-srckeystore admin.p12 -srcstorepass {STORE_PASSWORD} -srcalias admin"
    target = f"-destkeystore admin.jks -deststoretype JKS -destkeypass {KEY_PASSWORD}"
    _run(f"{keytool} -importkeystore {source} {target}", directory)


def make_stores_of_several_keys(directory):
    """After make_stores: several.jks and several.p12 hold the key of `admin` between two that `ca` did not sign."""
    _run(f"{NEW_KEY} -subj /CN=another -keyout another.key -out another.crt", directory)
    export = f"openssl pkcs12 -export -name another -passout pass:{STORE_PASSWORD}"
    _run(f"{export} -inkey another.key -in another.crt -out another.p12", directory)
    keytool = f"keytool -J-XX:TieredStopAtLevel=1 -noprompt -storepass {STORE_PASSWORD} -srcstorepass {STORE_PASSWORD}"
    for name in ("stranger", "admin", "another"):
        _run(f"{keytool} -importkeystore -srckeystore {name}.p12 -destkeystore several.p12", directory)
    _run(f"{keytool} -importkeystore -srckeystore several.p12 -destkeystore several.jks -deststoretype JKS", directory)


@contextlib.contextmanager
def kerberos_realm(directory):
    """A KDC on loopback. It leaves krb5.conf, kafka.keytab, admin.keytab, stale.keytab and admin.ccache.

    It gives a function that runs a command such as kinit or kadmin.local in that realm.
    """
    port = free_port()
    address = f"{LOOPBACK}:{port}"
    (directory / "krb5.conf").write_text(f"""\
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
udp_preference_limit = 1
[realms]
{REALM} = {{
kdc = {address}
}}
""")
    (directory / "kdc.conf").write_text(f"""\
[realms]
{REALM} = {{
kdc_listen = {address}
kdc_tcp_listen = {address}
database_name = {directory}/principals
key_stash_file = {directory}/stash
max_renewable_life = 1d
}}
[logging]
kdc = STDERR
""")
    settings = {"KRB5_CONFIG": f"{directory}/krb5.conf", "KRB5_KDC_PROFILE": f"{directory}/kdc.conf"}
    env = settings | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    _run("kdb5_util create -s -P master", directory, env)
    for principal in ("kafka/localhost", "admin"):
        _run(f"kadmin.local addprinc -randkey {principal}", directory, env)
    # Each ktadd makes a new key.
    for key_tab, principal in (("kafka", "kafka/localhost"), ("stale", "admin"), ("admin", "admin")):
        _run(f"kadmin.local ktadd -k {key_tab}.keytab {principal}", directory, env)

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    kdc = launch_server(["env", *(f"{k}={v}" for k, v in env.items()), "krb5kdc", "-n"], directory / "kdc.log")
    try:
        wait_until(listening, "the KDC to start")
        _run("kinit -k -t admin.keytab -c admin.ccache admin", directory, env)
        yield lambda command: _run(command, directory, env)
    finally:
        kdc.kill()
        kdc.wait()


def key_tab_login(section, key_tab, principal):
    """A section of a JAAS file."""
    options = f'useKeyTab=true storeKey=true keyTab="{key_tab}" principal="{principal}@{REALM}"'
    return f"{section} {{\n  {KERBEROS} {options};\n}};\n"
