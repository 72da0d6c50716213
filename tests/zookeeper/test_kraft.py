"""`check --kraft`: each blocker and warning, the phases, and what is unknown."""

import re
from types import SimpleNamespace

import pytest

from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import OLD, round_robin
from support.kraft_damage import BLOCKS, ENABLED, PROTOCOL, READY, SCENES, SCRAM, everywhere, migration
from support.monitoring import samples
from support.remedies import fixes_in, paste, remedies
from support.runs import untouched
from support.writing import not_refused_for_kraft, writing_command_lines


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", round_robin(3, 2, [1, 2, 3]))
    with ScriptedBrokers(cluster) as brokers:
        for broker in brokers:
            broker.settings |= READY
        yield brokers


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
    findings = (ROOT / "docs/reference/kraft.md").read_text().split("## Findings\n")[1]
    assert ids == set(re.findall(r"`([a-z][a-z-]+)`", findings))
    assert ids == {each[0] for each in SCENES} | {"no-answer", "migration-under-way"}


def test_sound_quotas_and_idle_consumer_groups_stand_in_no_way(zkadmin, cluster, brokers):
    cluster.set_config("users/a%40b", {"SCRAM-SHA-256": SCRAM, "producer_byte_rate": "1.5E7"})
    cluster.set_config("users/<default>/clients/app", {"request_percentage": "12.5"})
    cluster.set_config("brokers/<default>", {"log.cleaner.threads": "2"})
    cluster.put("/consumers/old/ids")
    with untouched(cluster):
        zkadmin("check", "--kraft").expect(0, "KRaft migration ready (phase not-started)", cluster.id)


def test_the_controllers_are_told_only_of_settings_that_would_change(zkadmin, cluster, brokers):
    for broker in brokers:
        broker.settings |= {"num.partitions": "1", "default.replication.factor": "1"}
    cluster.set_config("brokers/<default>", {"unclean.leader.election.enable": "true"})  # which is migrated
    zkadmin("check", "--kraft").expect(0, "the controllers need auto.leader.rebalance.enable=false")
    brokers[2].settings["num.partitions"] = "8"
    zkadmin("check", "--kraft").expect(1, "the brokers have num.partitions=1 or 8, which")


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
