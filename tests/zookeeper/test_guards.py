"""What the brokers tell stops a harmful run before its first write, and never stops a cancel."""

import pytest

from support.brokers import Disk, ScriptedBrokers
from support.cluster import NEW, OLD
from support.runs import FOO1_0, ORIGINAL, TARGET, assert_at_rest, both_eras, start_held, untouched

GB = 10**9
NO_RATES = ("--over", "0")


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


def set_everywhere(brokers, settings):
    for broker in brokers:
        broker.settings = {key: value for key, value in (broker.settings | settings).items() if value is not None}


def try_move(zkadmin, moves, *options):
    return zkadmin("execute", zkadmin.plan(moves), "--dry-run", *NO_RATES, *options)


@pytest.mark.parametrize(("era", "code", "words"), [(OLD, 1, "never ends"), (NEW, 0, "its other disks")])
def test_a_target_with_a_failed_disk(zkadmin, brokers, code, words):
    brokers[5].disks["/disk-2"].failed = True
    try_move(zkadmin, {FOO1_0: [3, 5]}).expect(code, "/disk-2 of broker 5 has failed", words, "foo1-0")
    assert "failed" not in try_move(zkadmin, {FOO1_0: [3, 6]}).expect(0).text
    zkadmin("plan", "--ask-brokers", "yes", *NO_RATES, "-o", "again.json").expect(0)
    assert "has failed" not in zkadmin("execute", "again.json", "--dry-run").expect(0).text


@both_eras
def test_a_move_that_keeps_an_offline_replica_is_refused(zkadmin, brokers, foo):
    brokers[4].disks["/disk-1"].failed = True
    foo.fail_disk(4)
    with untouched(foo):
        zkadmin("execute", zkadmin.plan({FOO1_0: [5, 4]}), "--yes").expect(1, "keeps a replica there", "--repair")
    try_move(zkadmin, {FOO1_0: [3, 5]}).expect(0)


FITS = {
    "room": ({"/a": Disk(10 * GB)}, (), 0, None),
    "small": ({"/a": Disk(3 * GB)}, (), 1, "broker 5 (4 GB)"),
    "taken-by-others": ({"/a": Disk(10 * GB, 7 * GB)}, (), 1, "broker 5 (11 GB)"),
    "no-single-disk": ({"/a": Disk(3 * GB), "/b": Disk(2 * GB)}, (), 1, "larger than each disk"),
    "one-file-system": ({"/a": Disk(5 * GB, 2 * GB), "/b": Disk(5 * GB, 2 * GB)}, (), 1, "past the capacity of 5 GB"),
    "stated": ({"/a": Disk()}, ("--capacity", "1-4:1T,5:3G"), 1, "past the capacity of 3 GB"),
    "stated-for-another": ({"/a": Disk()}, ("--capacity", "6:3G"), 0, None),
}


@pytest.mark.parametrize("case", FITS)
def test_the_result_must_fit(zkadmin, brokers, case):
    brokers[5].disks, options, code, words = FITS[case]
    brokers.sizes[FOO1_0] = 4 * GB
    result = try_move(zkadmin, {FOO1_0: [3, 5]}, *options).expect(code, words or "")
    assert words or "capacity" not in result.err


def test_a_stray_takes_room_unless_it_becomes_the_replica(zkadmin, brokers):
    brokers[5].disks = {"/a": Disk(6 * GB)}
    brokers.sizes |= {FOO1_0: 4 * GB, ("foo2", 0): 4 * GB}
    brokers[5].sizes[FOO1_0] = 4 * GB
    try_move(zkadmin, {("foo2", 0): [3, 5]}).expect(1, "broker 5 (8 GB)", "broker 5 looks empty", "/a/foo1-0 (4 GB)")
    assert "looks empty" not in try_move(zkadmin, {FOO1_0: [3, 6]}).expect(0).err
    try_move(zkadmin, {FOO1_0: [3, 5]}).expect(0)


def test_a_drain_lists_once_what_a_dead_broker_keeps(zkadmin, brokers, foo, controller):
    brokers.sizes |= dict.fromkeys(ORIGINAL, GB)
    foo.kill_broker(3)
    text = zkadmin("rebalance", "--drain", 3, "--batch", 2, "--yes", *NO_RATES).expect(0).text
    (line,) = [line for line in text.splitlines() if "was down" in line]
    assert line.endswith("keeps 4 directories (about 4 GB); remove them by hand: foo1-0, foo1-1, foo2-0, foo2-1")


def test_what_lay_on_a_failed_disk_takes_no_room(zkadmin, brokers, foo):
    brokers.sizes |= dict.fromkeys(ORIGINAL, 4 * GB)
    brokers[1].disks = {"/a": Disk(failed=True), "/b": Disk(5 * GB)}
    foo.fail_disk(1)
    try_move(zkadmin, {FOO1_0: [3, 1]}).expect(0)
    try_move(zkadmin, {FOO1_0: [3, 1], ("foo2", 0): [3, 1]}).expect(1, "broker 1 (8 GB)")


def test_a_peak_that_may_not_fit_only_warns(zkadmin, brokers):
    brokers[1].disks = {"/a": Disk(6 * GB)}
    brokers.sizes |= {FOO1_0: 4 * GB, ("foo1", 2): 4 * GB}
    swap = {FOO1_0: [3, 1], ("foo1", 2): [5, 2]}
    try_move(zkadmin, swap).expect(0, "warning: 1 broker that may pass the capacity of 6 GB", "broker 1 (8 GB)")


def test_rebalance_and_rollback_must_fit_too(zkadmin, brokers, foo):
    brokers.sizes |= dict.fromkeys(ORIGINAL, 4 * GB)
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.place(FOO1_0, [3, 5])
    brokers[4].disks = brokers[6].disks = {"/a": Disk(5 * GB)}
    with untouched(foo):
        zkadmin("rollback", "before.json", "--yes", *NO_RATES).expect(
            1, "foo1-0: not rolled back", "broker 4 would be over 95% full"
        )
        zkadmin("rebalance", "--replace", "3:6", "--yes", *NO_RATES).expect(1, "broker 6")


@pytest.mark.parametrize("command", [["execute", "to-5-and-6.json", "--yes"], ["rebalance", "--yes"], ["describe"]])
def test_a_capacity_without_sizes_is_a_clear_error(zkadmin, foo, plan, command):
    with untouched(foo):
        zkadmin(*command, "--capacity", "1T").expect(3, "--capacity needs --sizes", "did not tell")
        zkadmin(*command, "--capacity", "1T", "--ask-brokers", "no").expect(2, "--capacity needs --sizes")


def test_a_throttle_below_the_produce_rate(zkadmin, brokers):
    brokers.produce(FOO1_0, 2_000_000)
    options = ("execute", zkadmin.plan({FOO1_0: [3, 5]}), "--dry-run", "--throttle")
    zkadmin(*options, "3M").expect(0, "produce rate above", "foo1-0 (", "each of 2 followers", "give a --throttle of")
    assert "produce rate" not in zkadmin(*options, "10M").expect(0).err


def test_the_minimum_isr_is_that_of_the_brokers(zkadmin, brokers):
    set_everywhere(brokers, {"min.insync.replicas": "2"})
    try_move(zkadmin, {FOO1_0: [3]}).expect(1, "foo1-0", "min.insync.replicas is 2")
    try_move(zkadmin, {FOO1_0: [3]}, "--ask-brokers", "no").expect(3, "--min-isr")
    zkadmin("plan", "--rf", 1, "--ask-brokers", "yes").expect(1, "min.insync.replicas")
    zkadmin("plan", "--rf", 1).expect(0)


def test_cancel_keeps_to_the_minimum_isr_of_the_brokers(zkadmin, brokers, foo, controller):
    set_everywhere(brokers, {"min.insync.replicas": "2"})
    controller.hold()
    controller.submit({FOO1_0: [3, 5, 6]})
    foo.set_state(FOO1_0, isr=[3, 5])
    original = zkadmin.plan({FOO1_0: [3, 4]})
    zkadmin("cancel", "--original", original, "--dry-run").expect(1, "min.insync.replicas is 2")
    zkadmin("cancel", "--original", original, "--dry-run", "--ask-brokers", "no").expect(1, "--min-isr")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"log.retention.ms": None, "log.retention.hours": "1"}, "already that short"),
        ({"log.cleanup.policy": "compact"}, "compacted topics are never changed"),
        ({"log.retention.ms": "-1"}, "permanently deletes"),
    ],
)
def test_the_retention_is_that_of_the_brokers(zkadmin, brokers, settings, words):
    set_everywhere(brokers, settings)
    options = ("--retention", "2h", "--topics", "foo1", "--allow-data-loss")
    result = try_move(zkadmin, {FOO1_0: [3, 5]}, *options).expect(0, words)
    assert "assumes 7 days" not in result.text
    assert ("7200000" in result.out) == (words == "permanently deletes")


def test_a_run_shortens_a_retention_that_only_the_brokers_know_to_be_longer(zkadmin, brokers, foo, controller):
    set_everywhere(brokers, {"log.retention.ms": "-1"})
    options = ("--retention", "30d", "--topics", "foo1", "--allow-data-loss")
    run = start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [3, 5]}), *options)
    assert foo.config("topics/foo1")["retention.ms"] == str(30 * 86_400_000)
    controller.release()
    run.wait().expect(0)


@pytest.mark.parametrize(("on_broker_6", "code"), [("604800000", 0), ("1000", 1)])
def test_rollback_removes_a_retention_if_the_brokers_keep_longer(zkadmin, brokers, foo, controller, on_broker_6, code):
    brokers[6].settings["log.retention.ms"] = on_broker_6
    zkadmin("snapshot", "-o", "before.json").expect(0)
    foo.set_config("topics/foo1", {"retention.ms": "3600000"})
    zkadmin("rollback", "before.json", "--dry-run", "--ask-brokers", "no").expect(1, "does not show")
    result = zkadmin("rollback", "before.json", "--yes").expect(code)
    assert "does not show" not in result.text
    assert bool(foo.config("topics/foo1")) == bool(code)


def fill_and_fail(brokers):
    brokers.sizes |= dict.fromkeys(ORIGINAL, 4 * GB)
    for broker in brokers:
        broker.disks = {"/a": Disk(GB), "/b": Disk(failed=True)}


def hang_up_on_all(brokers):
    for broker in brokers:
        broker.close()


@pytest.mark.parametrize(
    ("era", "trouble", "config"),
    [
        (OLD, fill_and_fail, "capacity = 1G"),
        (NEW, hang_up_on_all, "ask-brokers = yes"),
        (NEW, hang_up_on_all, "throttle = 10M-20M\nbalance = load"),
        (NEW, hang_up_on_all, "command-config = missing.properties"),
    ],
)
def test_nothing_of_this_stops_a_cancel(zkadmin, brokers, foo, controller, trouble, config):
    controller.hold()
    controller.submit(TARGET)
    trouble(brokers)
    zkadmin("cancel", "--original", zkadmin.plan(ORIGINAL), "--yes", "--config", zkadmin.write_config(config)).expect(0)
    assert_at_rest(foo, ORIGINAL)
