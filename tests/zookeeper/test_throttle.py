"""Throttles and temporary retention: on while they are needed, and then back to what the operator had."""

import signal

import pytest
from kazoo.security import make_digest_acl

from support import ROOT
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    LISTS,
    OPERATORS_CONFIGS,
    ORIGINAL,
    RATES,
    SHORT_RETENTION,
    TARGET,
    assert_at_rest,
    both_eras,
    edit_config,
    rates,
    set_configs,
    start_held,
    strip_throttles,
    submits,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")

HOUR, WEEK = "3600000", "604800000"
TIERED = {"remote.storage.enable": "true"}
GARBAGE = b'{"version":1,"config":{"retention.ms":1000}}'  # Kafka reads only strings
EDITS = {"brokers/5": {RATES[1]: "123456789"}, "topics/foo2": {"retention.ms": "5000000", "segment.ms": "60000"}}


def test_the_throttle_is_on_before_the_controller_sees_the_batch(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]}))
    configs = controller.batches[0].configs
    assert [set(configs["topics/foo1"][key].split(",")) for key in LISTS] == [{"0:3", "0:4"}, {"0:5"}]
    for broker in (3, 4, 5):
        assert configs[f"brokers/{broker}"] == dict.fromkeys(RATES, "50000000")
    assert "topics/foo2" not in configs
    assert foo.unannounced_configs() == []


def test_every_copy_of_every_batch_is_throttled(zkadmin, controller, plan):
    zkadmin("execute", plan, "--yes", "--batch", 2, "--throttle", "2MiB").expect(0, "/s")
    copies = [(batch, *copy) for batch in controller.batches for copy in batch.copies]
    assert len(copies) == 12
    for batch, (topic, number), broker in copies:
        leader = batch.leaders[topic, number]
        assert f"{number}:{leader}" in batch.configs[f"topics/{topic}"][LISTS[0]].split(",")
        assert f"{number}:{broker}" in batch.configs[f"topics/{topic}"][LISTS[1]].split(",")
        assert batch.configs[f"brokers/{leader}"][RATES[0]] == batch.configs[f"brokers/{broker}"][RATES[1]] == "2097152"


def test_throttle_off_writes_no_config(zkadmin, foo, plan):
    before = foo.dump("/config")
    zkadmin("execute", plan, "--yes", "--throttle", "off").expect(0)
    assert foo.dump("/config") == before


@both_eras
def test_the_operators_configs_come_back(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    zkadmin("execute", plan, "--yes", "--batch", 2).expect(0)
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS)
    assert {batch.configs["topics/foo1"][LISTS[0]] for batch in controller.batches} == {"*"}


def test_the_operators_own_list_keeps_working_meanwhile(zkadmin, foo, controller):
    configs = {"topics/foo1": {LISTS[1]: "2:1"}}
    set_configs(foo, configs)
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes").expect(0)
    assert set(controller.batches[0].configs["topics/foo1"][LISTS[1]].split(",")) == {"2:1", "0:5"}
    assert foo.configs() == configs


@pytest.mark.parametrize("data", [None, b"", "missing"])
def test_config_znodes_with_nothing_in_them(zkadmin, foo, controller, plan, data):
    foo.delete("/config/topics/foo1")
    if data != "missing":
        foo.put("/config/topics/foo1", data)
    zkadmin("execute", plan, "--yes").expect(0)
    assert LISTS[1] in controller.batches[0].configs["topics/foo1"]
    assert_at_rest(foo, TARGET)


def make_edits(cluster):
    for entity, changes in EDITS.items():
        edit_config(cluster, entity, changes)


@pytest.mark.usefixtures("told_retention")
def test_edits_made_during_the_run_are_kept(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    run = start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION)
    make_edits(foo)
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS | EDITS)


@pytest.mark.usefixtures("told_retention")
def test_edits_first_seen_at_the_clean_up_are_kept(zkadmin, foo, controller, plan):
    """While a batch is in flight, a run adopts an edit as the value to go back to. Here it has no chance to."""
    set_configs(foo, OPERATORS_CONFIGS)
    start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION).kill()
    controller.release()
    controller.wait_until_idle()
    make_edits(foo)
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS | EDITS)


def test_an_edit_just_before_our_write_is_not_overwritten(zkadmin, foo, proxy, plan):
    edit = {"segment.ms": "60000"}
    trap = proxy.before(
        lambda write: write.does("set", "/config/topics/foo1"), lambda: edit_config(foo, "topics/foo1", edit)
    )
    zkadmin("execute", plan, "--yes", "--zookeeper", proxy.address).expect(0)
    assert trap.sprung
    assert_at_rest(foo, TARGET, {"topics/foo1": edit})


def test_a_stripped_throttle_is_put_back(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan)
    throttled = foo.configs()
    strip_throttles(foo)
    run.wait_until(lambda: foo.configs() == throttled, "the throttle to return")
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_a_batch_on_its_way_is_not_submitted_once_its_throttle_is_stripped(zkadmin, foo, controller, proxy):
    proxy.before(submits, lambda: strip_throttles(foo))
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes", "--zookeeper", proxy.address).expect(0)
    assert controller.batches[0].configs["topics/foo1"][LISTS[1]] == "0:5"


def test_the_rate_changes_in_mid_run_and_the_run_keeps_it(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 2)
    zkadmin("throttle").expect(0, " 50 MB/s")
    zkadmin("throttle", "7M", "--yes").expect(0)
    assert rates(foo, 5) == ["7000000"] * 2
    assert foo.unannounced_configs() == []
    controller.release()
    run.wait().expect(0)
    later = [batch for batch in controller.batches[1:] if batch.copies]
    assert [batch.configs["brokers/5"][RATES[1]] for batch in later] == ["7000000"] * 2
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS)


def test_throttle_off_in_mid_run_stays_off(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 2)
    zkadmin("throttle", "off", "--yes").expect(0)
    assert rates(foo, 5) == [None, None]
    controller.release()
    run.wait().expect(0)
    assert [batch.configs for batch in controller.batches[1:] if batch.configs] == []
    assert_at_rest(foo, TARGET)


def test_throttle_off_frees_a_batch_that_finished_while_nobody_watched(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan).kill()
    controller.release()
    controller.wait_until_idle()
    zkadmin("throttle", "off", "--yes").expect(0, "no throttles are set")
    assert foo.configs() == {}


def test_a_rate_set_while_paused_is_used_on_resuming(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 3).kill()
    zkadmin("throttle", "7M", "--yes").expect(0)
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    assert controller.batches[1].configs["brokers/5"][RATES[1]] == "7000000"
    assert_at_rest(foo, TARGET)


@both_eras
def test_another_tools_move_can_be_throttled_and_freed(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    zkadmin("throttle", "7M", "--yes").expect(0)
    assert rates(foo, 3) == rates(foo, 5) == ["7000000"] * 2
    assert "0:5" in foo.config("topics/foo1")[LISTS[1]].split(",")
    controller.release()
    zkadmin("throttle", "off", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [3, 5]})


def test_throttle_off_clears_what_another_tool_left(zkadmin, foo):
    set_configs(foo, OPERATORS_CONFIGS)
    with untouched(foo):
        zkadmin("throttle").expect(0, " 777 MB/s", "foo1")
        assert "777000000" in str(zkadmin("throttle", "--json").expect(0).json)
        zkadmin("throttle", "off", "--dry-run").expect(0, "/config/brokers/3")
        zkadmin("throttle", "off").expect(2, "--yes")
    zkadmin("throttle", "off", "--yes").expect(0)
    rest = {
        "brokers/3": {"log.cleaner.threads": "2"},
        "topics/foo1": {"retention.ms": WEEK, "cleanup.policy": "delete", "some.future.key": "kept"},
    }
    assert_at_rest(foo, ORIGINAL, rest)


@pytest.mark.parametrize("rate", ["0", "fast", "5X", "1e99", ""])
def test_a_rate_that_makes_no_sense(zkadmin, foo, plan, rate):
    with untouched(foo):
        zkadmin("throttle", rate, "--yes").expect(2)
        zkadmin("execute", plan, "--throttle", rate, "--yes").expect(2, "--throttle")


def retention(configs, topic):
    return configs.get(f"topics/{topic}", {}).get("retention.ms")


@pytest.mark.usefixtures("told_retention")
def test_retention_is_short_only_while_its_topic_moves(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    zkadmin("execute", plan, "--yes", "--batch", 1, *SHORT_RETENTION).expect(0)
    for batch in controller.batches:
        copying = {topic for (topic, _), _ in batch.copies}
        assert retention(batch.configs, "foo1") == (HOUR if "foo1" in copying else WEEK)
        assert retention(batch.configs, "foo2") == (HOUR if "foo2" in copying else None)
    assert_at_rest(foo, TARGET, OPERATORS_CONFIGS)


@pytest.mark.usefixtures("told_retention")
def test_retention_touches_only_the_named_topics(zkadmin, foo, controller, plan):
    zkadmin("execute", plan, "--yes", "--retention", "1h", "--topics", "foo2", "--allow-data-loss").expect(0)
    assert [retention(controller.batches[0].configs, topic) for topic in ("foo1", "foo2")] == [None, HOUR]
    assert_at_rest(foo, TARGET)


@pytest.mark.parametrize(
    ("topic", "config"),
    [
        ("__consumer_offsets", {}),
        ("compacted", {"cleanup.policy": "compact"}),
        ("both", {"cleanup.policy": "delete, compact"}),
        ("brief", {"retention.ms": "60000"}),
    ],
)
@pytest.mark.usefixtures("told_retention")
def test_retention_spares_some_topics_even_if_named(zkadmin, foo, controller, topic, config):
    foo.add_topic(topic, {0: [1, 2]}, config)
    plan = zkadmin.plan({(topic, 0): [1, 5], FOO1_1: [2, 5]})
    zkadmin("execute", plan, "--yes", "--retention", "1h", "--topics", f"foo1,{topic}", "--allow-data-loss").expect(0)
    assert retention(controller.batches[0].configs, "foo1") == HOUR
    assert retention(controller.batches[0].configs, topic) == config.get("retention.ms")


@pytest.mark.parametrize(
    ("config", "unknown"),
    [({"cleanup.policy": "delete"}, "retention in server.properties"), ({"retention.ms": "-1"}, "cleanup policy")],
)
def test_retention_assumes_nothing_of_server_properties(zkadmin, foo, controller, plan, config, unknown):
    set_configs(foo, {"topics/foo1": config, "topics/foo2": {"cleanup.policy": "delete", "retention.ms": "-1"}})
    zkadmin("execute", plan, "--yes", *SHORT_RETENTION).expect(0, "does not apply to foo1", unknown)
    during = controller.batches[0].configs
    assert [retention(during, topic) for topic in ("foo1", "foo2")] == [config.get("retention.ms"), HOUR]


@pytest.mark.usefixtures("told_retention")
def test_retention_shortens_a_topic_that_keeps_all(zkadmin, foo, controller, plan):
    foo.set_config("topics/foo1", {"retention.ms": "-1"})
    zkadmin("execute", plan, "--yes", *SHORT_RETENTION).expect(0)
    assert retention(controller.batches[0].configs, "foo1") == HOUR
    assert foo.configs() == {"topics/foo1": {"retention.ms": "-1"}}


def test_retention_needs_names_and_consent(zkadmin, foo, plan):
    with untouched(foo):
        zkadmin("execute", plan, "--yes", "--retention", "1h", "--topics", "foo1").expect(2, "--allow-data-loss")
        zkadmin("execute", plan, "--yes", "--retention", "1h", "--allow-data-loss").expect(2, "--topics")


@pytest.mark.usefixtures("told_retention")
def test_a_pause_puts_retention_back_but_leaves_the_throttle_on_the_copies(zkadmin, foo, controller, plan):
    set_configs(foo, OPERATORS_CONFIGS)
    run = start_held(zkadmin, controller, "execute", plan, *SHORT_RETENTION)
    assert retention(foo.configs(), "foo1") == HOUR
    run.signal(signal.SIGINT)
    run.wait()
    assert [retention(foo.configs(), topic) for topic in ("foo1", "foo2")] == [WEEK, None]
    assert rates(foo, 5) == ["50000000"] * 2
    assert foo.unannounced_configs() == []


def drop_in(zkadmin, cluster, action, plan, *words):
    script = ROOT / "compat" / "kafka-reassign-partitions.sh"
    return zkadmin("--zookeeper", cluster.address, action, "--reassignment-json-file", plan, *words, program=script)


def shortened(controller, topic):
    return any(retention(batch.configs, topic) == HOUR for batch in controller.batches)


@pytest.mark.parametrize("config", [TIERED, {"remote.storage.enable": " TRUE"}, {"confluent.tier.enable": "true"}])
@pytest.mark.parametrize("command", ["execute", "rebalance"])
@pytest.mark.usefixtures("told_retention")
def test_retention_is_refused_on_a_tiered_topic(zkadmin, foo, plan, command, config):
    foo.set_config("topics/foo2", config)
    with untouched(foo):
        result = zkadmin(command, *([plan] if command == "execute" else []), "--yes", *SHORT_RETENTION)
    result.expect(1, "refused for foo2", "tiered")


@pytest.mark.usefixtures("told_retention")
def test_retention_leaves_a_topic_that_becomes_tiered_in_mid_run(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 1, *SHORT_RETENTION)
    assert retention(foo.configs(), "foo1") == HOUR
    for topic in ("foo1", "foo2"):
        edit_config(foo, f"topics/{topic}", TIERED)
    run.wait_until(lambda: retention(foo.configs(), "foo1") is None, "the retention to come back", timeout=20)
    controller.release()
    run.wait().expect(0, "refused for foo1", "refused for foo2")
    assert not shortened(controller, "foo2")
    assert_at_rest(foo, TARGET, {"topics/foo1": TIERED, "topics/foo2": TIERED})


@pytest.mark.usefixtures("told_retention")
def test_resume_refuses_retention_on_a_topic_that_became_tiered(zkadmin, foo, controller, plan):
    start_held(zkadmin, controller, "execute", plan, "--batch", 1, *SHORT_RETENTION).kill()
    foo.set_config("topics/foo2", TIERED)
    with untouched(foo):
        zkadmin("resume", "--yes", "--max-wait", "2s", *SHORT_RETENTION).expect(1, "refused for foo2")
    controller.release()
    zkadmin("resume", "--yes").expect(0, "does not apply to foo2")
    assert (shortened(controller, "foo1"), shortened(controller, "foo2")) == (True, False)
    assert_at_rest(foo, TARGET, {"topics/foo2": TIERED})


@pytest.mark.usefixtures("told_retention")
def test_a_retention_that_the_operator_raises_in_mid_run_is_not_shortened_again(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 2, "--pause", "100ms", *SHORT_RETENTION)
    edit_config(foo, "topics/foo1", {"retention.ms": "-1"})
    controller.release()
    result = run.wait().expect(0)
    assert {retention(batch.configs, "foo1") for batch in controller.batches[1:]} == {"-1"}
    assert shortened(controller, "foo2")
    result.expect(0, "refused for foo1 from now on")


@pytest.mark.usefixtures("told_retention")
def test_retention_never_reaches_a_topic_that_the_preview_spared(zkadmin, foo, controller, plan):
    foo.set_config("topics/foo2", {"cleanup.policy": "compact"})
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 1, *SHORT_RETENTION)
    foo.set_config("topics/foo2", {"cleanup.policy": "delete"})
    controller.release()
    result = run.wait().expect(0)
    assert not shortened(controller, "foo2")
    result.expect(0, "does not apply to foo2", "from all partitions of foo1\n")


@pytest.mark.parametrize(
    ("default", "own", "brokers", "shortens"),
    [
        ({"log.retention.ms": WEEK}, {"log.retention.ms": "60000"}, [4], False),
        ({"log.retention.ms": "60000"}, {"log.retention.ms": "-1"}, range(1, 7), True),
        ({}, {"log.cleanup.policy": "compact,delete"}, [4], False),
        ({"log.cleanup.policy": "compact"}, {"log.cleanup.policy": "delete"}, range(1, 7), True),
        ({"log.retention.ms": WEEK}, {"log.retention.minutes": "1"}, [4], True),  # not dynamic: brokers ignore it
    ],
)
@pytest.mark.usefixtures("told_retention")
def test_a_brokers_own_retention_outranks_the_default(zkadmin, foo, controller, plan, default, own, brokers, shortens):
    set_configs(foo, {"brokers/<default>": default} | {f"brokers/{broker}": own for broker in brokers})
    zkadmin("execute", plan, "--yes", *SHORT_RETENTION).expect(0)
    assert shortened(controller, "foo1") == shortens


@pytest.mark.parametrize(
    ("theirs", "joined"),
    [("1:2,", "0:5,1:2"), (" 1:2 , ,2:1", "0:5,1:2,2:1"), (",", "0:5"), ("0:5,0:5", "0:5"), ("*,", "*")],
)
def test_an_untidy_list_of_the_operators_is_joined_into_a_valid_one(zkadmin, foo, controller, theirs, joined):
    configs = {"topics/foo1": {LISTS[1]: theirs}}
    set_configs(foo, configs)
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--yes").expect(0)
    assert controller.batches[0].configs["topics/foo1"][LISTS[1]] == joined
    assert foo.configs() == configs


def test_throttle_adds_another_tools_move_to_a_list_that_lacks_it(zkadmin, foo, controller):
    foo.set_config("topics/foo1", {LISTS[1]: "1:2,"})
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    zkadmin("throttle", "7M", "--yes").expect(0)
    assert foo.config("topics/foo1")[LISTS[1]] == "0:5,1:2"


STANDING = {"brokers/3": {RATES[0]: "5000000"}, "brokers/5": {RATES[0]: "777000000", RATES[1]: "6000000"}}


def test_the_default_rate_never_loosens_a_standing_limit(zkadmin, foo, controller, plan):
    set_configs(foo, STANDING)
    first = start_held(zkadmin, controller, "execute", plan)
    expected = [["5000000", "50000000"], ["50000000", "6000000"]]
    assert [rates(foo, 3), rates(foo, 5)] == expected
    first.kill().expect(-signal.SIGKILL, "brokers 3, 5 (the lowest is 5 MB/s)")
    strip_throttles(foo)
    run = zkadmin.start("resume", "--yes")
    run.wait_until(lambda: rates(foo, 5)[1], "the throttle to return")
    assert [rates(foo, 3), rates(foo, 5)] == expected
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET, STANDING)


def test_the_default_rate_never_loosens_the_brokers_default(zkadmin, foo, controller, plan):
    foo.set_config("brokers/<default>", dict.fromkeys(RATES, "5000000"))
    start_held(zkadmin, controller, "execute", plan)
    assert rates(foo, 5) == ["5000000"] * 2


@pytest.mark.parametrize("how", ["execute", "resume", "throttle"])
def test_a_rate_that_the_operator_chose_replaces_a_standing_limit(zkadmin, foo, controller, plan, how):
    set_configs(foo, STANDING)
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, *(["--throttle", "50M"] * (how == "execute")))
    if how == "throttle":
        zkadmin("throttle", "50M", "--yes").expect(0)
    if how == "resume":
        run.kill()
        run = zkadmin.start("resume", "--yes", "--throttle", "50M")
    controller.release()
    run.wait().expect(0)
    assert controller.batches[1].configs["brokers/5"][RATES[1]] == "50000000"
    assert_at_rest(foo, TARGET, STANDING)


@pytest.mark.usefixtures("told_retention")
def test_finished_partitions_leave_the_lists_while_their_batch_goes_on(zkadmin, foo, controller):
    foo.lag(6)
    moves = {FOO1_0: [3, 4, 5], FOO1_1: [2, 3, 6], FOO2_0: [3, 4, 5]}
    run = zkadmin.start("execute", zkadmin.plan(moves), "--yes", *SHORT_RETENTION)
    run.wait_until(lambda: controller.batches, "the batch")
    run.wait_until(lambda: foo.config("topics/foo2") == {}, "foo2 to be freed", timeout=20)
    assert foo.config("topics/foo1") == {LISTS[0]: "1:2,1:3", LISTS[1]: "1:6", "retention.ms": HOUR}
    assert rates(foo, 6) == ["50000000"] * 2
    foo.catch_up(6)
    run.wait().expect(0)
    assert_at_rest(foo, ORIGINAL | moves)


@pytest.mark.parametrize("entity", ["topics/foo2", "brokers/6"])
def test_an_unreadable_config_stops_only_the_copies_that_need_it(zkadmin, foo, controller, entity):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 6]}), "--batch", 1)
    foo.put(f"/config/{entity}", GARBAGE)
    controller.release()
    run.wait().expect(1, "foo2-0", f"/config/{entity}", "--throttle off")
    assert foo.assignment() == ORIGINAL | {FOO1_0: [3, 5]}
    zkadmin("resume", "--yes", "--throttle", "off").expect(0)
    assert foo.assignment() == ORIGINAL | {FOO1_0: [3, 5], FOO2_0: [3, 6]}
    assert foo.get(f"/config/{entity}") == GARBAGE


def test_a_drain_moves_the_other_topics_beside_an_unreadable_config(zkadmin, foo):
    foo.put("/config/topics/foo2", GARBAGE)
    zkadmin("rebalance", "--drain", 4, "--yes").expect(1, "/config/topics/foo2")
    assert [partition for partition, replicas in foo.assignment().items() if 4 in replicas] == [FOO2_0]
    assert foo.get("/config/topics/foo2") == GARBAGE


def test_a_forbidden_config_stops_only_the_copies_that_need_it(zkadmin, foo, controller):
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5], FOO2_0: [3, 6]}), "--batch", 1)
    foo.zk.add_auth("digest", "someone:else")
    foo.zk.set_acls("/config/topics/foo2", [make_digest_acl("someone", "else", all=True)])
    controller.release()
    run.wait().expect(1, "foo2-0", "access denied")
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [3, 5]})


@pytest.mark.parametrize("cure", [("resume",), ("throttle", "off")])
@pytest.mark.usefixtures("told_retention")
def test_a_config_that_becomes_unreadable_keeps_its_way_back(zkadmin, foo, controller, cure):
    foo.set_config("topics/foo2", {"retention.ms": WEEK})
    moves = {FOO1_0: [3, 4, 5], FOO2_0: [3, 4, 6]}
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(moves), *SHORT_RETENTION)
    ours = foo.config("topics/foo2")
    foo.put("/config/topics/foo2", GARBAGE)
    controller.release()
    run.wait().expect(1, "short retention.ms, which deletes old messages, on topic foo2")
    assert (foo.get("/config/topics/foo2"), foo.config("topics/foo1"), rates(foo, 5)) == (GARBAGE, {}, [None, None])
    foo.set_config("topics/foo2", ours)
    zkadmin(*cure, "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | moves, {"topics/foo2": {"retention.ms": WEEK}})


def test_throttle_works_beside_an_unreadable_topic(zkadmin, foo, controller):
    foo.set_config("topics/foo2", {LISTS[0]: "0:3"})
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    foo.damage_topic("foo2")
    zkadmin("throttle").expect(0, "/brokers/topics/foo2", "0:3")
    zkadmin("throttle", "7M", "--yes").expect(0)
    assert rates(foo, 5) == ["7000000"] * 2
    zkadmin("throttle", "off", "--yes").expect(0)
    assert foo.configs() == {}


def test_throttle_does_the_rest_beside_an_unreadable_config(zkadmin, foo, controller):
    controller.hold()
    controller.submit({FOO1_0: [3, 5]})
    foo.put("/config/brokers/3", GARBAGE)
    zkadmin("throttle").expect(0, "/config/brokers/3")
    zkadmin("throttle", "7M", "--yes").expect(1, "/config/brokers/3")
    assert rates(foo, 5) == ["7000000"] * 2
    zkadmin("throttle", "off", "--yes").expect(1, "/config/brokers/3")
    assert (foo.get("/config/brokers/3"), rates(foo, 5), foo.config("topics/foo1")) == (GARBAGE, [None, None], {})


def test_the_drop_in_minds_only_the_unreadable_configs_that_it_needs(zkadmin, foo, controller):
    foo.put("/config/brokers/6", GARBAGE)
    with untouched(foo):
        needs_it = zkadmin.plan({FOO1_0: [3, 6]})
        drop_in(zkadmin, foo, "--execute", needs_it, "--throttle", 7000000).expect(1, "/config/brokers/6")
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    drop_in(zkadmin, foo, "--execute", plan, "--throttle", 7000000).expect(0)
    assert rates(foo, 5) == ["7000000"] * 2
    controller.wait_until_idle()
    drop_in(zkadmin, foo, "--verify", plan).expect(1, "/config/brokers/6")
    assert (foo.get("/config/brokers/6"), rates(foo, 5)) == (GARBAGE, [None, None])
