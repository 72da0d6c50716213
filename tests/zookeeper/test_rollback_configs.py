"""A rollback of configs deletes no messages and stops no producers without its flag, and never touches a secret."""

import json

import pytest

from support.brokers import ScriptedBrokers
from support.cluster import OLD
from support.runs import (
    FOO1_0,
    ORIGINAL,
    RATES,
    TARGET,
    latest_run,
    set_configs,
    start_held,
    strip_throttles,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")

TOPIC, BROKER, DEFAULTS = "topics/foo1", "brokers/3", "brokers/<default>"
MIN_ISR, UNCLEAN = "min.insync.replicas", "unclean.leader.election.enable"
HARMLESS = {"flush.ms": "5000"}


@pytest.fixture
def change(zkadmin, foo):
    """Takes a snapshot with the first configs, and then sets the second."""

    def change(then, now):
        set_configs(foo, then)
        zkadmin("snapshot", "-o", "before.json").expect(0)
        set_configs(foo, now)

    return change


@pytest.fixture
def rollback(zkadmin):
    return lambda *options: zkadmin("rollback", "before.json", "--yes", *options)


def setting(key, value):
    return {} if value is None else {key: value}


def configs_of(rows, column):
    configs = {}
    for row in rows:
        configs.setdefault(row[0], {}).update(setting(row[1], row[column]))
    return configs


# entity, key, the snapshot's value, the value now
DELETING = [
    (TOPIC, "retention.ms", "20000", "-1"),
    (TOPIC, "retention.ms", "20000", "20001"),
    (TOPIC, "retention.ms", None, "1000"),
    (TOPIC, "retention.ms", "604800000", None),
    (TOPIC, "retention.ms", "soon", "1000"),
    (TOPIC, "retention.bytes", "1000", "-1"),
    (TOPIC, "retention.bytes", None, "-1"),
    (TOPIC, "local.retention.ms", "1000", "-2"),
    (TOPIC, "local.retention.bytes", "1000", "2000"),
    (TOPIC, "cleanup.policy", "compact", "delete"),
    (TOPIC, "cleanup.policy", "compact,delete", "compact"),
    (TOPIC, "cleanup.policy", None, "compact"),
    (TOPIC, "delete.retention.ms", "0", "1000"),
    (TOPIC, "min.compaction.lag.ms", None, "1000"),
    (TOPIC, "max.compaction.lag.ms", "1000", "2000"),
    (TOPIC, UNCLEAN, "TRUE", "false"),
    (TOPIC, UNCLEAN, None, "false"),
    (DEFAULTS, "log.retention.ms", "20000", "-1"),
    (DEFAULTS, "log.cleanup.policy", None, "compact"),
    (DEFAULTS, UNCLEAN, "true", None),
    (BROKER, "log.retention.bytes", "1000", None),
    (BROKER, "log.cleaner.delete.retention.ms", "1", "2"),
]


@pytest.mark.parametrize(("entity", "key", "then", "now"), DELETING)
def test_a_change_that_can_delete_messages_needs_its_flag(foo, change, rollback, entity, key, then, now):
    change({entity: setting(key, then) | HARMLESS}, {entity: setting(key, now)})
    rollback().expect(1, f"{key} of {entity}", "can delete messages", "--allow-data-loss")
    assert foo.config(entity) == setting(key, now) | HARMLESS
    rollback("--allow-data-loss").expect(0, "can delete messages")
    assert foo.config(entity) == setting(key, then) | HARMLESS


LOSS, DOWNTIME = "--allow-data-loss", "--allow-downtime"
# entity, key, the snapshot's value, the value now, the flag
WEAKER_OR_STRICTER = [
    (TOPIC, MIN_ISR, "1", "2", LOSS),
    (TOPIC, MIN_ISR, None, "2", LOSS),
    (TOPIC, MIN_ISR, "1", None, LOSS),
    (BROKER, MIN_ISR, None, "2", LOSS),
    (DEFAULTS, MIN_ISR, "1", "2", LOSS),
    (TOPIC, "flush.messages", None, "1", LOSS),
    (TOPIC, "message.timestamp.type", "CreateTime", "LogAppendTime", LOSS),
    (TOPIC, "max.message.bytes", "1000", "5000000", DOWNTIME),
    (TOPIC, "max.message.bytes", None, "5000000", DOWNTIME),
    (DEFAULTS, "message.max.bytes", "1000", None, DOWNTIME),
    (TOPIC, "message.timestamp.difference.max.ms", "1000", "9000", DOWNTIME),
    (TOPIC, "message.timestamp.after.max.ms", "1000", None, DOWNTIME),
    (TOPIC, "message.downconversion.enable", "false", "true", DOWNTIME),
    (TOPIC, "message.format.version", "0.10.2", "2.8", DOWNTIME),
    (TOPIC, "compression.type", "zstd", "producer", DOWNTIME),
    (BROKER, "max.connections.per.ip", "5", None, DOWNTIME),
    (BROKER, "listener.name.outside.max.connections", "5", "500", DOWNTIME),
]


@pytest.mark.parametrize(("entity", "key", "then", "now", "flag"), WEAKER_OR_STRICTER)
def test_a_weaker_guarantee_or_a_stricter_limit_needs_its_flag(foo, change, rollback, entity, key, then, now, flag):
    change({entity: setting(key, then) | HARMLESS}, {entity: setting(key, now)})
    rollback(LOSS if flag == DOWNTIME else DOWNTIME).expect(1, f"{key} of {entity}", flag)
    assert foo.config(entity) == setting(key, now) | HARMLESS
    rollback(flag).expect(0)
    assert foo.config(entity) == setting(key, then) | HARMLESS


@pytest.mark.parametrize(
    ("key", "broker_key", "now", "default", "code"),
    [
        (MIN_ISR, MIN_ISR, "2", "2", 0),
        (MIN_ISR, MIN_ISR, "2", "1", 1),
        ("max.message.bytes", "message.max.bytes", "5000", "1048588", 0),
        ("max.message.bytes", "message.max.bytes", "5000000", "1048588", 1),
    ],
)
def test_a_removed_key_is_judged_by_the_default_that_the_brokers_tell(
    foo, change, rollback, key, broker_key, now, default, code
):
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            broker.settings[broker_key] = default
        change({}, {TOPIC: {key: now}})
        rollback("--dry-run", "--ask-brokers", "no").expect(1, "--min-isr" if key == MIN_ISR else "does not show")
        rollback().expect(code)
    assert foo.config(TOPIC) == ({key: now} if code else {})


def test_removing_a_minimum_isr_may_uncover_a_higher_one(foo, change, rollback):
    change({}, {TOPIC: {MIN_ISR: "1"}})
    foo.set_state(FOO1_0, isr=[3])
    rollback().expect(1, "foo1-0", "--min-isr")
    assert foo.config(TOPIC) == {MIN_ISR: "1"}
    rollback("--min-isr", 1).expect(0)
    assert foo.config(TOPIC) == {}


def test_changes_that_keep_more_need_no_flag(foo, change, rollback):
    rows = [
        (TOPIC, "retention.ms", "-1", None),
        (TOPIC, "retention.bytes", "2000", "1000"),
        (TOPIC, "cleanup.policy", "compact", "delete, compact"),
        (TOPIC, "min.compaction.lag.ms", "1", "0"),
        (TOPIC, UNCLEAN, None, "true"),
        (TOPIC, "remote.storage.enable", None, "false"),
        ("topics/foo2", UNCLEAN, "false", None),
        ("topics/foo2", "retention.ms", None, "1000"),
        (DEFAULTS, "log.retention.ms", "2000", "500"),
        (TOPIC, MIN_ISR, "2", None),
        (TOPIC, "max.message.bytes", "2000", "1000"),
    ]
    change(configs_of(rows, 2), configs_of(rows, 3))
    assert "delete messages" not in rollback().expect(0).text
    assert foo.configs() == configs_of(rows, 2)


def test_one_brokers_own_default_outranks_that_of_all(foo, change, rollback):
    change({DEFAULTS: {"log.retention.ms": "-1"}, BROKER: {"log.retention.ms": "5"}}, {TOPIC: {"retention.ms": "9"}})
    rollback().expect(1, "--allow-data-loss")
    assert foo.config(TOPIC) == {"retention.ms": "9"}


def test_a_fallback_that_is_held_back_is_not_counted_on(foo, change, rollback):
    change({DEFAULTS: {"log.retention.ms": "5"}}, {DEFAULTS: {"log.retention.ms": "-1"}, TOPIC: {"retention.ms": "9"}})
    rollback().expect(1, "log.retention.ms")
    assert foo.configs() == {DEFAULTS: {"log.retention.ms": "-1"}}


def test_undoing_a_rollback_is_judged_too(zkadmin, foo, change, rollback):
    change({TOPIC: {"retention.ms": "-1"}}, {TOPIC: {"retention.ms": "20000"}})
    rollback().expect(0)
    undo = ("rollback", "--run", latest_run(zkadmin)["id"], "--yes")
    zkadmin(*undo).expect(1, "--allow-data-loss")
    assert foo.config(TOPIC) == {"retention.ms": "-1"}
    zkadmin(*undo, "--allow-data-loss").expect(0)
    assert foo.config(TOPIC) == {"retention.ms": "20000"}


def test_a_dry_run_says_what_it_would_leave(foo, change, rollback):
    change({TOPIC: {"retention.ms": "20000"} | HARMLESS}, {TOPIC: {"retention.ms": "-1"}})
    with untouched(foo):
        rollback("--dry-run").expect(1, "flush.ms=5000", "not everything would be undone")
        [left] = rollback("--dry-run", "--json").expect(1).json["not_undone"]
    assert "retention.ms" in left


def test_no_configs_brings_back_only_placement_and_leaders(foo, change, rollback):
    change({TOPIC: {"retention.ms": "20000"} | HARMLESS}, {TOPIC: {"retention.ms": "-1"}})
    foo.place(FOO1_0, [5, 6])
    rollback("--no-configs").expect(0)
    assert (foo.assignment(), foo.configs()) == (ORIGINAL, {TOPIC: {"retention.ms": "-1"}})


def test_tiered_storage_is_never_turned_off(foo, change, rollback):
    tiered = {"remote.storage.enable": "true", "local.retention.ms": "1000"}
    change({TOPIC: {"cleanup.policy": "compact"} | HARMLESS}, {TOPIC: tiered})
    for flags in ((), ("--allow-data-loss", "--allow-downtime")):
        rollback(*flags).expect(1, "remote.storage.enable", "tiered storage")
    assert foo.config(TOPIC) == tiered | HARMLESS


@pytest.mark.parametrize("entity", [TOPIC, BROKER, DEFAULTS])
def test_a_minimum_isr_above_the_isr_needs_allow_downtime(foo, change, rollback, entity):
    change({entity: {MIN_ISR: "2"}}, {entity: {MIN_ISR: "1"}})
    foo.set_state(FOO1_0, isr=[3])
    rollback().expect(1, "foo1-0", "--allow-downtime")
    assert foo.is_writable(FOO1_0)
    rollback("--allow-downtime").expect(0, "foo1-0")
    assert foo.config(entity) == {MIN_ISR: "2"}


def test_a_minimum_isr_is_not_raised_over_an_isr_that_shrinks_at_the_last_moment(foo, change, rollback, proxy):
    change({TOPIC: {MIN_ISR: "2"}}, {TOPIC: {MIN_ISR: "1"}})
    proxy.before(lambda write: write.does("set", f"/config/{TOPIC}"), lambda: foo.set_state(FOO1_0, isr=[3]))
    rollback("--zookeeper", proxy.address).expect(1, "foo1-0", "--allow-downtime")
    assert foo.config(TOPIC) == {MIN_ISR: "1"}


def test_the_minimum_isr_of_a_crashed_leader_is_judged_by_its_successor(foo, change, rollback):
    with ScriptedBrokers(foo) as brokers:
        for broker in brokers:
            broker.settings[MIN_ISR] = "2"
        foo.add_topic("pair", {0: [1, 2]})
        change({}, {"topics/pair": {MIN_ISR: "1"}})
        brokers[1].crash()
        rollback("--allow-data-loss").expect(1, "pair-0", "--allow-downtime")
    assert foo.config("topics/pair") == {MIN_ISR: "1"}


def test_a_minimum_isr_is_judged_by_the_replicas_that_come_back(foo, change, rollback):
    change({TOPIC: {MIN_ISR: "2"}}, {TOPIC: {MIN_ISR: "1"}})
    foo.place(FOO1_0, [3])
    rollback().expect(0)
    assert (foo.assignment(), foo.config(TOPIC)) == (ORIGINAL, {MIN_ISR: "2"})


def test_a_minimum_isr_is_judged_again_when_it_is_written(zkadmin, foo, controller, change):
    change({"topics/foo2": {MIN_ISR: "2"}}, {"topics/foo2": {MIN_ISR: "1"}})
    foo.place(FOO1_0, [5, 6])
    run = start_held(zkadmin, controller, "rollback", "before.json")
    run.kill()
    foo.set_state(("foo2", 2), isr=[1])
    controller.release()
    zkadmin("resume", "--yes").expect(1, "foo2-2", "--allow-downtime")
    assert (foo.assignment(), foo.config("topics/foo2")) == (ORIGINAL, {MIN_ISR: "1"})


def test_a_change_that_was_unsafe_only_at_its_turn_is_not_called_done(zkadmin, foo, change, proxy):
    change({TOPIC: {MIN_ISR: "2", **HARMLESS}}, {TOPIC: {MIN_ISR: "1"}})
    proxy.before(
        lambda write: any("/body-" in op.path for op in write.operations), lambda: foo.set_state(FOO1_0, isr=[3])
    )
    proxy.before(lambda write: write.does("set", f"/config/{TOPIC}"), lambda: foo.set_state(FOO1_0, isr=[3, 4]))
    zkadmin("rollback", "before.json", "--yes", "--zookeeper", proxy.address).expect(1, f"lacks {MIN_ISR}=2")
    zkadmin("resume", "--yes").expect(0)
    assert foo.config(TOPIC) == {MIN_ISR: "2", **HARMLESS}


@pytest.mark.parametrize("era", [OLD])
def test_without_a_cluster_id_no_config_is_written(foo, change, rollback):
    foo.pose_as("0.10.0")
    change({TOPIC: HARMLESS}, {TOPIC: {}})
    foo.place(FOO1_0, [5, 6])
    rollback().expect(1, "flush.ms", "0.10.1", "--no-configs")
    assert (foo.assignment(), foo.configs(), foo.children("/config/changes")) == (ORIGINAL, {}, [])


def stored_by_zkadmin(cluster):
    return b"".join(znode.data or b"" for znode in cluster.dump("/zkadmin").values()).decode()


STORE = "listener.name.outside.ssl.keystore."
# What stays as it is now, with "old" or "new" in place of the braces.
WITH_A_SECRET = {
    "key store": {STORE + "location": "/etc/{}.jks", STORE + "password": "encryptedPassword:{}-hunter2"},
    "password in server.properties": {"listener.name.outside.ssl.truststore.location": "/etc/{}.jks"},
    "listeners": {
        "listeners": "{}://:9093",
        "listener.security.protocol.map": "{}:SASL_SSL",
        "listener.name.outside.sasl.enabled.mechanisms": "{}",
        "listener.name.outside.plain.sasl.jaas.config": "encryptedPassword:{}-hunter2",
    },
    "plug-in": {"my.reporter.password": "{}-hunter2", "my.reporter.user": "{}", "metric.reporters": "a.{}"},
    "api key": {"my.reporter.api.key": "{}-hunter2"},
    "url": {"my.reporter.url": "https://ana:{}-hunter2@localhost/"},
}


@pytest.mark.parametrize("kind", WITH_A_SECRET)
def test_a_secret_and_its_keys_stay_and_it_is_never_shown_or_stored(zkadmin, foo, change, rollback, kind):
    old, new = ({key: value.format(age) for key, value in WITH_A_SECRET[kind].items()} for age in ("old", "new"))
    unrelated = {"listener.name.outside.max.connections": "5"}
    change({BROKER: old | unrelated}, {BROKER: new})
    results = [zkadmin("diff", "before.json", *options).expect(0) for options in ((), ("--json",))]
    results += [zkadmin("check", "--baseline", "before.json", "--json"), rollback("--dry-run", "--json").expect(0)]
    results += [rollback().expect(0)]
    assert foo.config(BROKER) == new | unrelated
    assert "hunter2" not in "".join(result.text for result in results) + stored_by_zkadmin(foo)
    assert "as it was" not in rollback().expect(0, *new, "kafka-configs.sh").text


def test_listeners_go_back_if_no_secret_changed(foo, change, rollback):
    password = {STORE + "password": "encryptedPassword:same"}
    then = {BROKER: password | {"advertised.listeners": "OUTSIDE://localhost:1"}}
    change(then, {BROKER: password | {"advertised.listeners": "OUTSIDE://localhost:2"}})
    rollback().expect(0)
    assert foo.configs() == then


@pytest.fixture
def unscreened_run(zkadmin, foo, controller, change):
    """An interrupted rollback whose record holds a secret and a short retention, as earlier releases stored them."""
    now = {BROKER: {"my.reporter.password": "new-hunter2"}, TOPIC: {"retention.ms": "-1"}}
    change(now | {"topics/foo2": HARMLESS}, {"topics/foo2": {}})
    foo.place(FOO1_0, TARGET[FOO1_0])
    start_held(zkadmin, controller, "rollback", "before.json").kill()
    run = latest_run(zkadmin)["id"]
    body = foo.get_json(f"/zkadmin/runs/{run}/body-1")
    body["edits"][:0] = [
        {"entity": BROKER, "key": "my.reporter.password", "before": "new-hunter2", "after": "old-hunter2"},
        {"entity": TOPIC, "key": "retention.ms", "before": "-1", "after": "20000"},
    ]
    foo.put(f"/zkadmin/runs/{run}/body-1", json.dumps(body))
    controller.release()
    return run


def test_an_older_record_is_resumed_without_its_harm_or_its_secret(zkadmin, foo, unscreened_run):
    results = [zkadmin("resume", "--dry-run"), zkadmin("resume", "--dry-run", "--json")]
    results += [zkadmin("resume", "--yes").expect(1, "retention.ms", "--allow-data-loss")]
    assert (foo.assignment(), foo.config("topics/foo2")) == (ORIGINAL, HARMLESS)
    assert foo.config(TOPIC) == {"retention.ms": "-1"}
    results += [zkadmin("resume", "--yes", "--allow-data-loss").expect(0), zkadmin("runs", "--json").expect(0)]
    assert foo.config(TOPIC) == {"retention.ms": "20000"}
    assert foo.config(BROKER) == {"my.reporter.password": "new-hunter2"}
    assert "hunter2" not in "".join(result.text for result in results)


def test_undoing_an_older_record_does_not_copy_its_secret(zkadmin, foo, unscreened_run):
    foo.put("/zkadmin/run", foo.get_json("/zkadmin/run") | {"edits_made": 3})
    foo.set_config(BROKER, {"my.reporter.password": "old-hunter2"})
    result = zkadmin("rollback", "--run", unscreened_run, "--yes").expect(0, "my.reporter.password")
    foo.delete(f"/zkadmin/runs/{unscreened_run}")
    assert "hunter2" not in result.text + stored_by_zkadmin(foo)


@pytest.mark.parametrize("saved", [{}, {RATES[0]: "3000000"}, {RATES[0]: "9000000"}], ids=["unset", "other", "same"])
@pytest.mark.parametrize("copies_back", [False, True])
def test_a_throttle_that_kafkas_verify_stripped_ends_as_saved(zkadmin, foo, controller, change, saved, copies_back):
    change({BROKER: saved}, {BROKER: {RATES[0]: "9000000"}})
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    strip_throttles(foo)
    if copies_back:
        controller.release()
        foo.place(FOO1_0, [3, 5])
    zkadmin("rollback", "before.json", "--yes").expect(0)
    assert (foo.replicas(FOO1_0), foo.config(BROKER)) == (ORIGINAL[FOO1_0], saved)
