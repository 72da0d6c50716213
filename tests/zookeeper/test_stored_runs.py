"""A run that an earlier release recorded can be finished and undone by this one. Each format version has a sample."""

import re

import pytest

from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import REQUEST
from support.disks import ONE, TWO, copying, places
from support.runs import FOO1_0, FOO2_0, LISTS, ORIGINAL, RATES, TARGET, assert_at_rest, latest_run, untouched
from support.stored_runs import install_run

OPERATORS_CONFIGS = {  # from before the samples' runs
    "brokers/3": {RATES[0]: "777000000", "log.cleaner.threads": "2"},
    "topics/foo1": {LISTS[0]: "*", "retention.ms": "604800000", "some.future.key": "kept"},
}
SAMPLES = sorted(ROOT.glob("tests/samples/run-v?.json"))
GUARDS_READER = ROOT / "zkadmin/format/znodes/guards.c"
ALL_KEYS = ROOT / "tests/samples/run-v1-all-keys.json"
DRAIN = ROOT / "tests/samples/run-v3-drain.json"


def test_the_present_format_has_a_sample():
    version = re.search(r"RUN_RECORD_VERSION = (\d+)", (ROOT / "zkadmin/format/znodes/run_record.h").read_text())[1]
    assert [path.stem for path in SAMPLES] == [f"run-v{number + 1}" for number in range(int(version))]


@pytest.mark.parametrize("command", ["resume", "rollback"])
def test_a_stored_run_opens_whole(zkadmin, foo, controller, command):
    znodes = install_run(foo, SAMPLES[0])
    controller.hold()
    controller.submit({(move["topic"], move["partition"]): move["replicas"] for move in znodes[REQUEST]["partitions"]})
    controller.release()
    run = latest_run(zkadmin)
    assert (run["started_by"], run["partitions"], run["interrupted"]) == ("kafka@admin1", 6, True)

    zkadmin(command, *(["--run", run["id"]] if command == "rollback" else []), "--yes").expect(0)

    assert_at_rest(foo, TARGET if command == "resume" else ORIGINAL, OPERATORS_CONFIGS)


@pytest.mark.parametrize(("command", "disk"), [(["resume"], TWO), (["rollback", "--run", "last"], ONE)])
def test_a_stored_run_with_moves_between_disks_opens_whole(zkadmin, foo, controller, command, disk):
    install_run(foo, SAMPLES[1])
    zkadmin("runs", "last").expect(0, "from disk", "foo2-0          3  /disk-1    /disk-2")
    move = zkadmin("runs", "last", "--json").expect(0).json["runs"][0]["moves"][0]
    assert (move["from_log_dirs"], move["to_log_dirs"]) == ([ONE, None], [TWO, None])
    with ScriptedBrokers(foo) as brokers:
        brokers[3].futures[FOO1_0] = (TWO, 0)
        run = zkadmin.start(*command, "--yes")
        run.wait_for("between disks: .* 1 in flight")
        with copying(brokers):
            run.wait().expect(0)
        assert [places(brokers)[partition, 3] for partition in (FOO1_0, FOO2_0)] == [disk, disk]
    assert_at_rest(foo, ORIGINAL)


def test_a_stored_run_with_guards_opens_whole(zkadmin, foo, controller):
    stored = install_run(foo, SAMPLES[2])["/zkadmin/run"]
    zkadmin("runs", "last").expect(0, "allowed for foo2")
    with ScriptedBrokers(foo) as brokers:
        brokers[3].futures[FOO1_0] = (TWO, 0)
        with copying(brokers):
            zkadmin("resume", "--yes").expect(0)
    ended = foo.get_json("/zkadmin/run")["guards"]
    assert ended | {"phase": "data"} == stored["guards"]


@pytest.mark.parametrize(("within_racks", "sources"), [("true", [1, 1, 1, 5]), ("false", [2, 3, 1, 5])])
def test_a_stored_drain_keeps_its_sources_and_whether_it_may_use_them(zkadmin, foo, controller, within_racks, sources):
    foo.add_topic("orders", dict(enumerate(([1, 2, 3], [1, 3, 4], [1, 4, 5], [1, 5, 2]))))
    install_run(foo, DRAIN, lambda text: text.replace('racks":true', f'racks":{within_racks}'))
    zkadmin("resume", "--yes", "--ask-brokers", "no").expect(0)
    (batch,) = (batch for batch in controller.batches if batch.copies)
    assert [batch.leaders["orders", number] for number in range(4)] == sources


def test_each_optional_key_is_in_a_sample():
    readers = "".join(path.read_text() for path in [*ROOT.glob("zkadmin/format/znodes/run_record*.c"), GUARDS_READER])
    keys = re.findall(r'(?:json_find|find_number)\(\w+, "(\w+)"', readers)
    samples = "".join(path.read_text() for path in [*SAMPLES, ALL_KEYS, DRAIN])
    assert len(keys) > 20
    assert [key for key in keys if f'"{key}":' not in samples] == []


def test_a_run_with_all_optional_keys_opens_whole(zkadmin, foo, controller):
    foo.add_topic("bar", {0: [1]})
    znodes = install_run(foo, ALL_KEYS)
    controller.submit({(move["topic"], move["partition"]): move["replicas"] for move in znodes[REQUEST]["partitions"]})
    stored = znodes["/zkadmin/run"]
    (run,) = zkadmin("runs", stored["id"], "--json").expect(0).json["runs"]
    assert (run["throttle_low"], run["throttle"], run["throttle_high"]) == (20_000_000, 50_000_000, 200_000_000)
    assert (run["command_line"], run["reason"]) == (stored["command_line"], stored["reason"])
    assert [move["bytes"] for move in run["moves"]] == [5_000_000, None, None, None, None, None]
    assert run["configs"] == [{"entity": "topics/foo2", "key": "segment.ms", "from": None, "to": "600000"}]
    zkadmin("runs", "last").expect(0, stored["undoes"], "5 MB", "segment.ms", "not undone: gone-0")

    zkadmin("resume", "--yes", "--ask-brokers", "no").expect(1, "gone-0")

    controller.wait_until_idle()
    assert foo.assignment() == TARGET | {("bar", 0): [2]}
    assert foo.leaders()["foo2", 1] == 5
    assert foo.configs() == OPERATORS_CONFIGS | {"topics/foo2": {"segment.ms": "600000"}}
    ended = foo.get_json("/zkadmin/run")
    assert [key for key in ("goal", "command_line", "reason", "undoes") if ended[key] != stored[key]] == []
    kept = ("throttle_low", "throttle_high", "allow_downtime", "allow_data_loss", "min_isr")
    assert [key for key in kept if (ended["pacing"] | ended["guards"])[key] != stored["pacing"][key]] == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version":1,"id"', '"version":99,"id"', "newer zkadmin"),
        ('"target":[6,5]', '"target":[]', "empty"),
        ('"target":[6,5]', '"target":[6,6]', "repeats"),
        ('"throttle":50000000', '"throttle":50000000,"throttle_low":60000000,"throttle_high":9', "out of range"),
        ('"move":1', '"move":6', "/zkadmin/run"),
        ('"partitions":6', '"partitions":7', "6 partitions of 7"),
    ],
)
def test_a_newer_or_damaged_record_is_refused(zkadmin, foo, old, new, cause):
    install_run(foo, SAMPLES[0], lambda text: text.replace(old, new))
    with untouched(foo):
        zkadmin("resume", "--yes").expect(1, cause)
