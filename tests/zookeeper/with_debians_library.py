"""What plain `make` builds has neither SASL nor TLS, and says so. `make test-threads` runs these on such a build."""

import pytest

from support.credentials import KERBEROS
from support.program import PROGRAM
from support.runs import ORIGINAL, untouched

JAAS = f"Client {{ {KERBEROS} useTicketCache=true; }};"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("sasl-user = kafka\nsasl-password = secret", ["no SASL", "superuser"]),
        ("jaas-file = client.jaas", ["no SASL", "superuser"]),
        ("tls-ca = a\ntls-certificate = b\ntls-key = c", ["no TLS", "stunnel"]),
    ],
)
def test_what_it_lacks_is_refused_with_the_ways_out(zkadmin, foo, plan, config, words):
    zkadmin.write_config(JAAS, "client.jaas")
    zkadmin("--version").expect(0, "SASL is not built in", "Kerberos: to the brokers only")
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--config", zkadmin.write_config(config)).expect(2, "make secure", *words)


def test_a_drop_in_goes_on_without_what_kafka_opts_asks_for(zkadmin, foo):
    zkadmin.write_config(JAAS, "client.jaas")
    env = {"KAFKA_OPTS": "-Djava.security.auth.login.config=client.jaas -Dzookeeper.client.secure=true"}
    verify = "--zookeeper", foo.address, "--verify", "--reassignment-json-file", zkadmin.plan(ORIGINAL)
    result = zkadmin("kafka-reassign-partitions", *verify, program=PROGRAM.with_name("zkadmin-compat"), env=env)
    result.expect(0, "without the login of KAFKA_OPTS", "without the TLS of KAFKA_OPTS", "completed successfully")
