"""`check --audit`: each risk, its cure, and what could not be judged."""

import time

import pytest
from kazoo.security import make_acl

from support.brokers import Disk, Group, ScriptedBrokers
from support.cluster import NEW, OLD
from support.remedies import NO_SKEW, commands_in, paste

DAY_MS = 86_400_000
THREE = {0: [1, 2, 3]}
SAFE = {"min.insync.replicas": "2"}
EVERYONE = make_acl("world", "anyone", all=True)
# This machine stands for the brokers, so that the test can still write.
LOCKED = [make_acl("world", "anyone", read=True), make_acl("ip", "127.0.0.1", all=True)]


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.elect_controller()
    cluster.add_topic("sound", THREE, SAFE)
    with ScriptedBrokers(cluster) as brokers:
        yield brokers


def audit(zkadmin, *options):
    return zkadmin("check", "--audit", "--json", *NO_SKEW, *options).json


def only_finding(zkadmin, expected_id, *options):
    (finding,) = audit(zkadmin, *options)["findings"]
    assert (finding["id"], finding["severity"]) == (expected_id, "warning")
    return finding


def calls_of(zkadmin, command):
    """The arguments that a shell gives kafka-configs.sh, for each call."""
    script = zkadmin.directory / "kafka-configs.sh"
    script.write_text('#!/bin/sh\nprintf "%s\\t" "$@"; echo\n')
    script.chmod(0o755)
    shell = zkadmin("-c", command, program="sh", env={"PATH": f"{zkadmin.directory}:{zkadmin.env['PATH']}"})
    return [line.split("\t")[:-1] for line in shell.expect(0).out.splitlines()]


def test_a_sound_cluster_passes_and_a_plain_check_ignores_risks(zkadmin, cluster, brokers):
    assert "audit did not" not in zkadmin("check", "--audit", *NO_SKEW).expect(0).out
    cluster.add_topic("lone", {0: [1]}, {"unclean.leader.election.enable": "true"})
    zkadmin("check", *NO_SKEW).expect(0)
    zkadmin("check", "--audit", *NO_SKEW).expect(1, "single-replica", "unclean-elections")
    zkadmin("check", "--audit", "--skip", f"single-replica,unclean-elections,{NO_SKEW[1]}").expect(0)


@pytest.mark.parametrize(
    ("finding", "replicas", "minimum"), [("single-replica", [1], "1"), ("factor-at-min-isr", [1, 2], "2")]
)
def test_too_few_replicas_are_cured_by_more(zkadmin, cluster, controller, brokers, finding, replicas, minimum):
    cluster.add_topic("thin", {0: replicas}, {"min.insync.replicas": minimum})
    assert "add a broker" in only_finding(zkadmin, finding, "--spare", "2,3" if minimum == "1" else "3")["remedy"]
    (command,) = commands_in(only_finding(zkadmin, finding)["remedy"])
    paste(zkadmin, command).expect(0)
    assert sorted(cluster.replicas(("thin", 0))) == [1, 2, 3]
    assert finding not in [found["id"] for found in audit(zkadmin)["findings"]]


@pytest.mark.parametrize("era", [OLD, NEW])
def test_the_command_fits_the_release_and_quotes_names(zkadmin, cluster, brokers, era):
    names = ["a", "it's `$(id)`"]
    for name in names:
        cluster.add_topic(name, THREE, {"min.insync.replicas": "3"})
    route = ["--zookeeper", cluster.address] if era == OLD else ["--bootstrap-server", f"127.0.0.1:{brokers[1].port}"]
    remedy = only_finding(zkadmin, "factor-at-min-isr")["remedy"]
    command = remedy[remedy.index("`") + 1 : remedy.rindex("`")]
    assert calls_of(zkadmin, command) == [
        [*route, "--alter", "--entity-type", "topics", "--entity-name", name, "--add-config", "min.insync.replicas=2"]
        for name in names
    ]


def test_the_command_has_the_login_or_asks_for_one(zkadmin, cluster, brokers):
    cluster.set_config("topics/sound", SAFE | {"unclean.leader.election.enable": "true"})
    login = zkadmin.write_config(brokers.require_login(), "my login")
    skip = ("--skip", f"open-znodes,{NO_SKEW[1]}")
    assert "--command-config 'my login' --alter" in zkadmin("check", "--audit", *skip, "--command-config", login).out
    zkadmin("check", "--audit", *skip).expect(1, "your login to the brokers in admin.properties", "did not judge")


def test_a_minimum_is_not_raised_where_that_would_stop_writes(zkadmin, cluster, brokers):
    cluster.add_topic("well", THREE)
    cluster.add_topic("behind", THREE)
    cluster.set_state(("behind", 0), isr=[1])
    (found,) = [each for each in audit(zkadmin)["findings"] if each["id"] == "min-isr-of-one"]
    assert found["count"] == 2
    assert "--entity-name well --add-config min.insync.replicas=2`" in found["remedy"]
    assert "behind" not in found["remedy"]


@pytest.mark.parametrize(
    ("key", "value", "finding", "cure"),
    [
        ("unclean.leader.election.enable", "true", "unclean-elections", "brokers --entity-default --add-config"),
        ("auto.create.topics.enable", "true", "unreplicated-new-topics", "default.replication.factor=3"),
        ("offsets.retention.minutes", "1440", "short-offsets-retention", "offsets.retention.minutes=10080"),
        ("log.cleaner.enable", "false", "cleaner-off", "deletes all but the last message"),
        ("controlled.shutdown.enable", "false", "controlled-shutdown-off", "controlled.shutdown.enable=true"),
    ],
)
def test_risks_in_server_properties(zkadmin, brokers, key, value, finding, cure):
    for broker in brokers:
        broker.settings |= {key: value, "default.replication.factor": "1"}
    assert cure in only_finding(zkadmin, finding)["remedy"]


def test_logs_in_tmp(zkadmin, brokers):
    brokers[2].disks = {"/tmp/kafka-logs": Disk()}
    assert commands_in(only_finding(zkadmin, "logs-in-tmp")["remedy"]) == ["zkadmin safe-to-stop 2"]


def test_endless_retention_needs_no_reader_and_its_cure_deletes_nothing_yet(zkadmin, cluster, brokers):
    endless = SAFE | {"retention.ms": "-1"}
    others = {"read": {}, "compacted": {"cleanup.policy": "compact"}, "capped": {"retention.bytes": "1000"}}
    for name, more in (others | {"hoard": {}}).items():
        cluster.add_topic(name, THREE, endless | more)
    brokers.groups["nightly"] = Group({("read", 0): 0}, members=0)
    brokers.sizes["hoard", 0] = 10**9
    brokers.first_message_ms["hoard"] = int(time.time() * 1000) - 400 * DAY_MS - 1
    found = only_finding(zkadmin, "endless-retention")
    assert found["message"].endswith(": hoard")
    assert "the oldest messages for good" in found["remedy"]
    assert commands_in(found["remedy"])[0].endswith(f"hoard --add-config retention.ms={431 * DAY_MS}")

    brokers.first_message_ms["hoard"] = -1
    assert commands_in(only_finding(zkadmin, "endless-retention")["remedy"]) == []

    brokers.groups["secret"] = Group({("hoard", 0): 0}, denied=True)
    zkadmin("check", "--audit", *NO_SKEW).expect(0, "did not judge the endless retention of 1 topic (hoard)")


def test_without_the_brokers_it_says_what_it_could_not_judge(zkadmin, cluster, brokers):
    cluster.add_topic("plain", THREE)
    blind = ("check", "--audit", "--ask-brokers", "no", *NO_SKEW)
    zkadmin(*blind).expect(0, "server.properties of brokers 1,2,3", "minimum ISR of 1 topic", "retention of 2 topics")
    zkadmin(*blind, "--min-isr", 3).expect(1, "factor-at-min-isr", "--bootstrap-server 127.0.0.1:")


def test_open_znodes_count_only_on_a_secured_cluster(zkadmin, cluster, brokers):
    assert audit(zkadmin)["findings"] == []
    login = ("--command-config", zkadmin.write_config(brokers.require_login(), "login"))
    found = only_finding(zkadmin, "open-znodes", *login)
    assert "though the brokers use SASL_PLAINTEXT" in found["message"]
    assert found["remedy"].index("zookeeper.set.acl=true") < found["remedy"].index("zookeeper-security-migration.sh")

    for path in cluster.dump():
        cluster.zk.set_acls(path, LOCKED)
    assert audit(zkadmin, *login)["findings"] == []
    cluster.zk.set_acls("/config/topics/sound", [EVERYONE])
    assert only_finding(zkadmin, "open-znodes", *login)["message"].endswith("locked: /config/topics/sound")
    zkadmin("snapshot", "-o", "saved.json").expect(0)
    zkadmin("check", "--audit", "--snapshot", "saved.json", *NO_SKEW).expect(0, "a snapshot does not have every ACL")

    cluster.zk.set_acls("/config/topics/sound", LOCKED)
    cluster.zk.create("/zkadmin", acl=[EVERYONE])
    (command,) = commands_in(only_finding(zkadmin, "open-znodes", *login)["remedy"])
    paste(zkadmin, command).expect(0)
    assert cluster.zk.get_acls("/zkadmin")[0] == LOCKED
