"""The rate between a broker's disks is a throttle like the others, and so is one that Kafka's --verify stripped."""

import pytest

from support.brokers import ScriptedBrokers
from support.runs import FOO1_0, FOO2_0, LISTS, RATES, latest_run, start_held

pytestmark = pytest.mark.usefixtures("foo", "controller")

DIR_RATE = "replica.alter.log.dirs.io.max.bytes.per.second"
BROKER = "brokers/3"


@pytest.fixture
def leftover(foo):
    """As the drop-in's --replica-alter-log-dirs-throttle leaves it until --verify."""
    foo.set_config(BROKER, {DIR_RATE: "1000"})


def test_throttle_and_check_see_it(zkadmin, foo, leftover):
    zkadmin("throttle").expect(0, "between disks", BROKER)
    assert [config["between_disks"] for config in zkadmin("throttle", "--json").json["configs"]] == ["1000"]
    zkadmin("check").expect(1, BROKER, "throttle off")
    zkadmin("throttle", "7M", "--yes").expect(0)
    assert foo.configs() == {BROKER: {DIR_RATE: "7000000"}}
    zkadmin("throttle", "off", "--yes").expect(0, "no throttles")
    assert foo.configs() == {}


def test_the_next_move_between_disks_names_it(zkadmin, foo, leftover):
    entry = '{"topic":"foo1","partition":0,"replicas":[3,4],"log_dirs":["/disk-2","any"]}'
    (zkadmin.directory / "disks.json").write_text(f'{{"version":1,"partitions":[{entry}]}}')
    with ScriptedBrokers(foo):
        zkadmin("execute", "disks.json", "--dry-run").expect(0, "between disks is already set on broker 3", "1 kB/s")
        assert "already set" not in zkadmin("execute", "disks.json", "--dry-run", "--throttle", "9M").expect(0).text


def test_the_operators_rate_comes_back_though_ours_was_stripped(zkadmin, foo, controller):
    foo.set_config(BROKER, {RATES[0]: "777000000"})
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]})).kill()
    foo.set_config(BROKER, {})
    zkadmin("cancel", "--yes").expect(0)
    assert foo.configs() == {BROKER: {RATES[0]: "777000000"}}


def test_a_topic_that_was_created_again_inherits_no_list(zkadmin, foo, controller):
    foo.set_config("topics/foo2", {LISTS[0]: "1:2"})
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO2_0: [3, 5]})).kill()
    foo.delete_topic("foo2")
    foo.add_topic("foo2", {0: [1, 2]}, {"segment.ms": "5000"})
    zkadmin("cancel", "--yes").expect(0)
    assert foo.configs() == {"topics/foo2": {"segment.ms": "5000"}}


@pytest.mark.parametrize("key", [RATES[0], DIR_RATE])
def test_undoing_a_rollback_brings_back_a_rate_that_was_stripped(zkadmin, foo, key):
    foo.set_config(BROKER, {key: "3000000"})
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.set_config(BROKER, {key: "9000000"})
    zkadmin("rollback", "before.json", "--yes").expect(0)
    foo.set_config(BROKER, {})
    zkadmin("rollback", "--run", latest_run(zkadmin)["id"], "--yes").expect(0)
    assert foo.configs() == {BROKER: {key: "9000000"}}


def test_undoing_a_rollback_names_a_key_that_was_edited_since(zkadmin, foo):
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.set_config("topics/foo1", {"segment.ms": "5000"})
    zkadmin("rollback", "before.json", "--yes").expect(0)
    foo.set_config("topics/foo1", {"segment.ms": "7000"})
    zkadmin("rollback", "--run", "last", "--yes").expect(1, "segment.ms of topics/foo1", "edited")
    assert foo.config("topics/foo1") == {"segment.ms": "7000"}
