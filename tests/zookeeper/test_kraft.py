"""`check --kraft`: each blocker and warning, the phases, and what is unknown."""

import re
from types import SimpleNamespace

import pytest
from kazoo.security import make_acl, make_digest_acl

from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import OLD, round_robin
from support.monitoring import samples
from support.remedies import fixes_in, paste, remedies
from support.runs import RATES, untouched
from support.writing import not_refused_for_kraft, writing_command_lines

PROTOCOL = "inter.broker.protocol.version"
ENABLED = {"zookeeper.metadata.migration.enable": "true"}
SCRAM = "salt=c2FsdA==,stored_key=c3RvcmVk,server_key=c2VjcmV0IQ==,iterations=4096"
BLOCKS, WARNS = 2, 1


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", round_robin(3, 2, [1, 2, 3]))
    with ScriptedBrokers(cluster) as brokers:
        for broker in brokers:
            broker.settings |= {PROTOCOL: "3.9-IV0", "security.inter.broker.protocol": "PLAINTEXT"}
        yield brokers


def everywhere(settings):
    return lambda s: [broker.settings.update(settings) for broker in s.brokers]


def on_broker_2(settings):
    return lambda s: s.brokers[2].settings.update(settings)


def config(entity, settings):
    return lambda s: s.cluster.set_config(entity, settings)


def znode(path, value=None):
    return lambda s: s.cluster.put(path, value)


def migration(offset):
    return znode("/migration", {"version": 0, "kraft_controller_id": 3000, "kraft_metadata_offset": offset})


def both(*steps):
    return lambda s: [step(s) for step in steps]


def lose_a_state(s):
    s.controller.stop()
    s.cluster.delete("/brokers/topics/t/partitions/0/state")
    s.cluster.elect_controller()


def add_topic_without_id(s):
    s.controller.stop()
    s.cluster.put("/brokers/topics/old", {"version": 1, "partitions": {"0": [1, 2]}})
    s.cluster.add_states("old")


def lock_topics(s):
    acl = [make_acl("world", "anyone", read=True, admin=True), make_digest_acl("kafka", "secret", all=True)]
    s.cluster.zk.set_acls("/brokers/topics", acl)
    s.undo.append(lambda: s.cluster.zk.set_acls("/brokers/topics", [make_acl("world", "anyone", all=True)]))


def other_listener(s):
    s.cluster.set_endpoints(2, f"INSIDE://127.0.0.1:{s.brokers[2].port}", protocols={"INSIDE": "PLAINTEXT"})


def hold_a_move(s):
    s.controller.hold()
    s.controller.submit({("t", 0): [1, 3]})


# The finding, its exit code, the number of commands that cure it, words of its message, and the scene.
SCENES = [
    ("unreadable-znode", BLOCKS, 0, "junk", znode("/brokers/topics/junk", "{")),
    ("no-controller", BLOCKS, 0, "no controller", lambda s: (s.controller.stop(), s.cluster.delete("/controller"))),
    ("missing-broker", BLOCKS, 1, "the highest broker id is 3", lambda s: s.cluster.kill_broker(3)),
    ("failed-log-dir", BLOCKS, 0, "/disk-2", lambda s: vars(s.brokers[2].disks["/disk-2"]).update(failed=True)),
    ("old-protocol", BLOCKS, 0, "1 (3.5-IV2)", everywhere({PROTOCOL: "3.5-IV2"})),
    ("old-protocol", BLOCKS, 0, "several log directories", everywhere({PROTOCOL: "3.7-IV1"})),
    ("old-protocol", WARNS, 0, "below 3.9", everywhere({PROTOCOL: "3.7"})),
    ("mixed-protocol", BLOCKS, 0, "3.8 on broker 2", on_broker_2({PROTOCOL: "3.8"})),
    ("no-topic-id", BLOCKS, 0, "topic_id: old", add_topic_without_id),
    ("no-partition-state", WARNS, 0, "t-0", lose_a_state),
    ("generated-broker-id", BLOCKS, 0, "broker 2 has", on_broker_2({"broker.id": "-1"})),
    ("controller-id-taken", BLOCKS, 0, "broker 3 has", everywhere({"controller.quorum.voters": "9@a:1, 3@b:1"})),
    ("no-cluster-id", BLOCKS, 0, "/cluster/id", lambda s: s.cluster.delete("/cluster/id")),
    ("missing-listener", BLOCKS, 0, "broker 2 has no listener PLAINTEXT", other_listener),
    ("migration-left", BLOCKS, 1, "earlier attempt", migration(77)),
    ("migration-left", BLOCKS, 0, "earlier attempt", znode("/migration", "junk")),
    ("bad-quota", BLOCKS, 0, "producer_byte_rate of clients/app", config("clients/app", {"producer_byte_rate": "1M"})),
    ("bad-quota", BLOCKS, 0, "users/ana/clients/app", config("users/ana/clients/app", {"request_percentage": ""})),
    ("bad-quota", BLOCKS, 0, "SCRAM-SHA-512 of users/ana", config("users/ana", {"SCRAM-SHA-512": SCRAM[:-16]})),
    ("bad-quota", BLOCKS, 0, "all of ips/10.0.0.1", znode("/config/ips/10.0.0.1", "{")),
    ("bad-broker-config", BLOCKS, 1, "/config/brokers/1,2", config("brokers/1,2", {"num.io.threads": "4"})),
    (
        "encrypted-password",
        BLOCKS,
        0,
        "ssl.key.password",
        config("brokers/1", {"ssl.key.password": "encryptedPassword:c2VjcmV0"}),
    ),
    ("not-in-migration-mode", BLOCKS, 0, "brokers 1,3 have", on_broker_2(ENABLED)),
    ("control-plane-listener", WARNS, 0, "broker 2 has", on_broker_2({"control.plane.listener.name": "CONTROL"})),
    (
        "zookeeper-authorizer",
        WARNS,
        0,
        "StandardAuthorizer",
        everywhere({"authorizer.class.name": "kafka.security.authorizer.AclAuthorizer"}),
    ),
    ("zookeeper-authorizer", WARNS, 0, "its maker", everywhere({"authorizer.class.name": "com.example.Authorizer"})),
    ("policy-class", WARNS, 0, "create.topic.policy", everywhere({"create.topic.policy.class.name": "a.Policy"})),
    ("dynamic-listeners", WARNS, 0, "broker 1 has", config("brokers/1", {"advertised.listeners": "A://b:1"})),
    ("pending-deletion", WARNS, 0, "gone", both(lambda s: s.controller.stop(), znode("/admin/delete_topics/gone"))),
    ("unfinished-move", WARNS, 0, "t-0", hold_a_move),
    ("throttle-left", WARNS, 1, "brokers/1", config("brokers/1", {RATES[0]: "1000"})),
    ("offline-partition", WARNS, 0, "t-0", lambda s: s.cluster.set_state(("t", 0), leader=-1)),
    ("under-replicated", WARNS, 0, "t-0", lambda s: s.cluster.set_state(("t", 0), isr=[1])),
    ("single-replica", WARNS, 1, "lone", lambda s: s.cluster.add_topic("lone", {0: [1]})),
    (
        "quota-name",
        WARNS,
        0,
        "users/a%40b",
        both(everywhere({PROTOCOL: "3.7"}), config("users/a%40b", {"producer_byte_rate": "1"})),
    ),
    ("locked-znodes", WARNS, 0, "locked", lock_topics),
    ("zookeeper-consumer", WARNS, 0, "billing", znode("/consumers/billing/ids/host-1", "{}")),
]


@pytest.mark.parametrize(("finding", "code", "fixes", "words", "prepare"), SCENES, ids=[each[0] for each in SCENES])
def test_each_finding_and_its_cure(zkadmin, cluster, brokers, controller, finding, code, fixes, words, prepare):
    scene = SimpleNamespace(cluster=cluster, brokers=brokers, controller=controller, undo=[])
    prepare(scene)
    result = zkadmin("check", "--kraft")
    for undo in scene.undo:
        undo()
    result.expect(code, f" {finding}: ", words, "migration blocked" if code == BLOCKS else "migration ready")
    assert "c2VjcmV0" not in result.text
    if fixes:
        (command,) = fixes_in(remedies(zkadmin, "--kraft")[finding])
        paste(zkadmin, command).expect(0)
        assert finding not in remedies(zkadmin, "--kraft")


def test_every_rule_is_in_the_manual_and_has_a_scene(zkadmin, brokers):
    found = samples(zkadmin("check", "--kraft", "--prometheus").expect(0).out)
    assert found["kraft_migration", 'verdict="ready",phase="not-started"'] == 1
    ids = {labels.split('"')[1] for name, labels in found if name == "finding"}
    findings = (ROOT / "docs/kraft.md").read_text().split("## Findings\n")[1]
    assert ids == set(re.findall(r"^\| `([a-z-]+)` \|", findings, re.MULTILINE))
    assert ids == {each[0] for each in SCENES} | {"no-answer", "migration-under-way"}


def test_sound_quotas_and_idle_consumer_groups_stand_in_no_way(zkadmin, cluster, brokers):
    cluster.set_config("users/a%40b", {"SCRAM-SHA-256": SCRAM, "producer_byte_rate": "1.5E7"})
    cluster.set_config("users/<default>/clients/app", {"request_percentage": "12.5"})
    cluster.set_config("brokers/<default>", {"log.cleaner.threads": "2"})
    cluster.put("/consumers/old/ids")
    with untouched(cluster):
        zkadmin("check", "--kraft").expect(0, "KRaft migration ready (phase not-started)", cluster.id)


def test_without_the_brokers_it_is_never_ready(zkadmin, brokers):
    zkadmin("snapshot", "-o", "now.json").expect(0)
    results = [zkadmin("check", "--kraft", *words.split()) for words in ("--ask-brokers no", "--snapshot now.json")]
    del brokers[2].settings[PROTOCOL]
    results.append(zkadmin("check", "--kraft"))
    brokers[2].close()
    results += [zkadmin("check", "--kraft"), zkadmin("check", "--kraft", "--skip", "no-answer")]
    for result in results:
        assert "ready" not in result.expect(3, "KRaft migration unknown", "no-answer").text


@pytest.mark.parametrize("era", [OLD])
def test_znodes_alone_show_an_old_release(zkadmin, foo):
    foo.put("/kafka-acl/Topic/foo1", {"version": 1, "acls": []})
    zkadmin("check", "--kraft").expect(BLOCKS, "1 (below 2.7)", "no-topic-id", "no-answer", "zookeeper-authorizer")


def hand_over_to_kraft(cluster):
    cluster.delete("/controller")
    cluster.put("/controller", {"version": 2, "brokerid": 3000, "timestamp": "1", "kraftControllerEpoch": 1})


def test_the_phases(zkadmin, cluster, brokers):
    scene = SimpleNamespace(cluster=cluster, brokers=brokers)
    steps = [
        (migration(-1), 0, "ready", "controllers-waiting"),
        (everywhere(ENABLED), 0, "ready", "enabling-brokers"),
        (lambda s: hand_over_to_kraft(cluster), 1, "under-way", "copying"),
        (migration(77), 1, "under-way", "hybrid"),
        (lambda s: cluster.delete("/brokers/ids/1"), 1, "under-way", "hybrid"),
        (lambda s: [cluster.delete(f"/brokers/ids/{n}") for n in (2, 3)], 1, "under-way", "dual-write"),
    ]
    for step, code, verdict, phase in steps:
        step(scene)
        report = zkadmin("check", "--kraft", "--json").expect(code).json
        assert (report["kraft_verdict"], report["kraft_phase"]) == (verdict, phase)


@pytest.mark.parametrize("in_kraft_mode", [[], [1, 2, 3]], ids=["hybrid", "dual-write"])
def test_under_a_kraft_controller_every_writing_command_refuses(zkadmin, cluster, brokers, in_kraft_mode):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    hand_over_to_kraft(cluster)
    for broker in in_kraft_mode:
        cluster.delete(f"/brokers/ids/{broker}")
    lines = writing_command_lines(zkadmin, "t", zkadmin.plan({("t", 0): [2, 3]}), "before.json")
    with untouched(cluster):
        assert not_refused_for_kraft(zkadmin, lines) == {}
