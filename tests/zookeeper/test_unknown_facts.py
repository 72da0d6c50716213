"""A run acts only on proof: brokers that crashed and are still registered, and facts that nobody told."""

import signal
import time

import pytest

from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import NEW, OLD, round_robin
from support.runs import FOO1_0, ORIGINAL, TARGET, assert_at_rest, both_eras, nth, start_held, submits, untouched

pytestmark = pytest.mark.usefixtures("controller")

ONLY = ("only", 0)
GB = 10**9
QUICKLY = ("--yes", "--throttle", "off", "--over", "0")
DROP_IN = ROOT / "compat" / "kafka-reassign-partitions.sh"


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        yield brokers


@pytest.fixture
def only_copy(foo, zkadmin):
    """A plan that takes the only replica of a partition from broker 1 to broker 2."""
    foo.add_topic("only", {0: [1]})
    return zkadmin.plan({ONLY: [2]})


def set_everywhere(brokers, key, value):
    for broker in brokers:
        broker.settings[key] = value


def drop_in(zkadmin, cluster, plan, config=None):
    words = ("--zookeeper", cluster.address, "--execute", "--reassignment-json-file", plan)
    return zkadmin(*words, program=DROP_IN, env={"ZKADMIN_CONFIG": config and zkadmin.write_config(config)})


@both_eras
def test_resume_waits_for_a_target_that_crashed_between_the_phases(zkadmin, foo, brokers, only_copy):
    zkadmin("execute", only_copy, *QUICKLY, "--phase", "data").expect(0)
    brokers[2].crash()
    run = zkadmin.start("resume", "--yes")
    run.wait_for("only-0: broker 2 is registered but does not answer")
    assert foo.replicas(ONLY) == [1, 2]
    brokers[2].recover()
    run.wait().expect(0)
    assert foo.replicas(ONLY) == [2]


@pytest.mark.parametrize("secured", [False, True])
def test_a_run_probes_the_target_before_it_drops_the_old_copy(zkadmin, foo, brokers, proxy, only_copy, secured):
    if secured:
        brokers.require_login()
    proxy.after(submits, brokers[2].crash)
    options = ("--max-wait", "3s", "--min-isr", 1, "--capacity", "unlimited", "--zookeeper", proxy.address)
    zkadmin("execute", only_copy, *QUICKLY, *options).expect(4, "broker 2 is registered but does not answer")
    assert foo.replicas(ONLY) == [1, 2]


def test_a_new_run_writes_nothing_while_a_target_is_silent(zkadmin, foo, brokers, only_copy):
    brokers[2].crash()
    with untouched(foo):
        zkadmin("execute", only_copy, "--dry-run").expect(4, "broker 2 is registered but does not answer")
        zkadmin("execute", only_copy, *QUICKLY, "--max-wait", "1s").expect(4, "waiting: broker 2")
        run = zkadmin.start("execute", only_copy, *QUICKLY)
        run.wait_for("waiting: broker 2")
    foo.kill_broker(2)
    run.wait().expect(1, "broker 2 is not registered")


def test_a_broker_that_stays_registered_and_silent_is_out_of_our_reach(zkadmin, foo, brokers, only_copy):
    set_everywhere(brokers, "zookeeper.session.timeout.ms", "500")
    zkadmin("execute", only_copy, *QUICKLY, "--phase", "data").expect(0)
    brokers[2].crash()
    zkadmin("resume", "--yes").expect(3, "broker 2", "--listener", "--ask-brokers no")
    assert foo.replicas(ONLY) == [1, 2]
    zkadmin("resume", "--yes", "--ask-brokers", "no").expect(0)


def test_a_silent_broker_that_the_plan_does_not_need_holds_nothing(zkadmin, foo, brokers, only_copy):
    brokers[6].crash()
    zkadmin("execute", only_copy, *QUICKLY).expect(0)


def test_verify_does_not_count_a_crashed_broker_as_in_sync(zkadmin, brokers):
    plan = zkadmin.plan(ORIGINAL)
    zkadmin("verify", plan).expect(0)
    brokers[4].crash()
    assert zkadmin("verify", plan, "--quiet").code != 0


@both_eras
def test_a_minimum_isr_behind_a_login_stops_a_lower_replication_factor(zkadmin, foo, brokers):
    set_everywhere(brokers, "min.insync.replicas", "2")
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    with untouched(foo):
        refusal = zkadmin("rebalance", "--rf", 1, *QUICKLY).expect(3, "min.insync.replicas")
        assert refusal.err.index("--command-config with a login") < refusal.err.index("--min-isr")
        zkadmin("rebalance", "--rf", 1, *QUICKLY, "--min-isr", 2).expect(1, "min.insync.replicas of 2")
        zkadmin("rebalance", "--rf", 1, *QUICKLY, "--command-config", login).expect(1, "min.insync.replicas of 2")


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [([1], [2], 0), ([1, 2], [3, 4], 0), ([1, 2, 3], [1, 2], 0), ([1, 2], [1], 3), ([1, 2, 3, 4], [1, 2], 3)],
)
def test_an_unknown_minimum_matters_only_where_its_usual_values_disagree(zkadmin, foo, before, after, code):
    foo.add_topic("only", {0: before})
    zkadmin("execute", zkadmin.plan({ONLY: after}), *QUICKLY).expect(code)
    assert foo.replicas(ONLY) == (before if code else after)


@pytest.mark.parametrize(("release", "code"), [("3.6", 0), ("3.7", 3)])
def test_copying_an_only_replica_needs_the_minimum_from_3_7(zkadmin, brokers, only_copy, release, code):
    for broker in brokers:
        broker.release = release
    brokers.require_login()
    zkadmin("execute", only_copy, "--dry-run", "--capacity", "unlimited").expect(code)


@pytest.mark.parametrize("allowance", [("--allow-downtime",), ("--allow-downtime-for", "only")])
def test_a_drain_leaves_out_a_copy_that_would_stop_writes(zkadmin, foo, controller, brokers, only_copy, allowance):
    foo.set_min_isr("only", 2)
    zkadmin("rebalance", "--drain", 1, *QUICKLY, "--allow-downtime-for", "foo1").expect(1, "only-0", "--allow-downtime")
    assert [partition for partition, replicas in foo.assignment().items() if 1 in replicas] == [ONLY]
    controller.allows_downtime = True
    zkadmin("rebalance", "--drain", 1, *QUICKLY, *allowance).expect(0, "broker 1 is empty")


def test_an_expansion_plans_around_such_a_copy(zkadmin, foo, brokers):
    foo.add_topic("only", round_robin(12, 1, [1]), {"min.insync.replicas": "2"})
    zkadmin("rebalance", *QUICKLY).expect(1, "12 partitions left out", "has made its moves")
    assert {tuple(foo.replicas(("only", number))) for number in range(12)} == {(1,)}


def test_a_repair_needs_to_know_the_disks(zkadmin, foo, brokers):
    brokers[4].disks["/disk-1"].failed = True
    foo.fail_disk(4)
    brokers.require_login()
    with untouched(foo):
        zkadmin("rebalance", "--repair", "--yes").expect(3, "--command-config", "--ask-brokers no")
        zkadmin("plan", "--repair").expect(3, "--command-config")


def fail_by_a_foreign_move(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan)
    run.signal(signal.SIGSTOP)
    controller.release()
    controller.wait_until_idle()
    foo.place(ONLY, [1, 2, 3])
    run.signal(signal.SIGCONT)
    run.wait().expect(1, "something else changed")


@pytest.mark.parametrize("again", ["resume", "execute"])
def test_a_retry_is_checked_like_a_new_plan(zkadmin, foo, controller, again):
    foo.add_topic("only", {0: [1]})
    plan = zkadmin.plan({ONLY: [5]})
    fail_by_a_foreign_move(zkadmin, foo, controller, plan)
    foo.set_min_isr("only", 2)
    with untouched(foo):
        zkadmin(again, *([plan] if again == "execute" else []), "--yes").expect(1, "min.insync.replicas is 2")


def test_a_retry_records_fresh_originals(zkadmin, foo, controller):
    foo.add_topic("only", {0: [1]})
    fail_by_a_foreign_move(zkadmin, foo, controller, zkadmin.plan({ONLY: [5]}))
    zkadmin("resume", "--yes", "--min-isr", 1).expect(0)
    zkadmin("rollback", "--run", "last", "--yes").expect(0)
    assert foo.replicas(ONLY) == [1, 2, 3]


def test_a_paused_run_is_not_excused_by_originals_that_no_longer_hold(zkadmin, foo, only_copy):
    zkadmin("execute", only_copy, *QUICKLY, "--phase", "data").expect(0)
    foo.place(ONLY, [1, 2, 3])
    foo.set_min_isr("only", 2)
    zkadmin("resume", "--yes").expect(1, "min.insync.replicas is 2")
    assert foo.replicas(ONLY) == [1, 2, 3]


def test_resume_keeps_the_capacity(zkadmin, foo, controller, brokers):
    brokers.sizes[FOO1_0] = 4 * GB
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    zkadmin("execute", plan, *QUICKLY, "--capacity", "10G", "--window", "00:00-00:01", "--max-wait", "0s").expect(4)
    brokers.sizes[FOO1_0] = 16 * GB
    zkadmin("resume", "--yes", "--window", "off", "--max-wait", "2s").expect(4, "holds its copy", "10 GB")
    assert controller.batches == []


def test_resume_keeps_the_phase_until_it_is_done(zkadmin, foo, controller, plan):
    controller.hold()
    zkadmin("execute", plan, *QUICKLY, "--phase", "data", "--max-wait", "1s").expect(4)
    controller.release()
    zkadmin("resume", "--yes").expect(0, "the data phase is done")
    assert foo.leader_changes == []
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET)


@pytest.mark.parametrize(
    ("config", "target", "words"),
    [("cluster-id = another", [5, 6], "another"), ("min-isr = 2", [3], "min.insync.replicas"), ("", [3], "--min-isr")],
)
def test_the_drop_in_refuses_what_execute_refuses(zkadmin, foo, config, target, words):
    with untouched(foo):
        drop_in(zkadmin, foo, zkadmin.plan({FOO1_0: target}), config or None).expect(1, words)


def test_the_drop_in_asks_the_brokers(zkadmin, foo, brokers, only_copy):
    set_everywhere(brokers, "min.insync.replicas", "2")
    with untouched(foo):
        drop_in(zkadmin, foo, zkadmin.plan({FOO1_0: [3]}, "shorter.json")).expect(1, "min.insync.replicas is 2")
        drop_in(zkadmin, foo, only_copy).expect(1, "would fail during the copy")


def test_a_ticket_shows_the_command_that_will_run(zkadmin, foo, brokers):
    plan = zkadmin.directory / "disks.json"
    move = '{"topic":"foo1","partition":0,"replicas":[3,5],"log_dirs":["/disk-2","any"]}'
    plan.write_text('{"version":1,"partitions":[' + move + "]}")
    brokers.sizes[FOO1_0] = GB
    zkadmin("sizes", "--over", "0", "-o", "sizes.json").expect(0)
    options = "--window 22:00-06:00 --phase data --min-isr 2 --capacity 2000000000000 --allow-downtime-for foo2"
    ticket = zkadmin("diff", plan, "--markdown", *options.split(), "--sizes", "sizes.json").expect(0).out
    assert "refused" not in ticket
    assert f"{options} --sizes sizes.json" in ticket


def test_a_plan_of_one_partition_is_not_warned_of_the_even_share(zkadmin, cluster):
    cluster.add_brokers(range(1, 4))
    cluster.add_topic("three", {0: [1], 1: [1], 2: [2]})
    assert "even share" not in zkadmin("execute", zkadmin.plan({("three", 2): [1]}), "--dry-run").expect(0).text


def test_a_dry_run_exits_as_the_run_would(zkadmin, foo, only_copy):
    zkadmin("execute", only_copy, *QUICKLY, "--phase", "data").expect(0)
    foo.kill_broker(2)
    zkadmin("resume", "--dry-run").expect(4, "would not finish", "broker 2 is down")


@pytest.mark.parametrize("loses_connection", [False, True])
def test_any_partition_of_a_large_cluster_holds_the_next_batch(zkadmin, foo, controller, proxy, plan, loses_connection):
    name = "long" * 60  # so that few partitions are more than one request can watch
    foo.add_topic(name, round_robin(3200, 2, [1, 2]))
    proxy.after(nth(2, submits), cut=loses_connection)
    proxy.before(nth(4, submits), lambda: foo.set_state((name, 61), isr=[1]))
    run = zkadmin.start("execute", plan, *QUICKLY, "--batch", 1, "--zookeeper", proxy.address)
    run.wait_for(f"holding the next batch: {name}-61")
    assert len(controller.batches) == 4


@pytest.mark.parametrize("era", [OLD])
def test_an_outage_does_not_drop_the_notice_of_a_new_leader_epoch(zkadmin, foo, proxy):
    """The notice copies its parent's ACL, and ZooKeeper is away for longer than --timeout just when that is read."""
    proxy.before_reading_acl("/isr_change_notification", outage=6.1)
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    result = zkadmin("execute", plan, *QUICKLY, "--timeout", 6, "--zookeeper", proxy.address).expect(0)
    assert "KAFKA-9212" not in result.text
    assert next(write for write in proxy.writes if submits(write)).does("create", "isr_change_")


@pytest.mark.parametrize("era", [OLD])
def test_the_extra_replicas_of_a_move_do_not_count_as_its_replication_factor(zkadmin, foo, controller):
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [5, 6]})).kill()
    foo.set_state(FOO1_0, isr=[3, 4, 5])
    zkadmin("cancel", "--dry-run").expect(0)


@pytest.mark.parametrize(("era", "capacity"), [(NEW, ()), (OLD, ("--capacity", "1T"))])
def test_a_run_that_watched_its_disks_does_not_resume_blind(zkadmin, foo, controller, brokers, capacity):
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    options = ("--window", "00:00-00:01", "--max-wait", "0s", "--command-config", login, *capacity)
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 5]}), *QUICKLY, *options).expect(4)
    with untouched(foo):
        zkadmin("resume", "--yes", "--window", "off").expect(3, "broker 5", "--command-config", "--capacity unlimited")
    zkadmin("resume", "--yes", "--window", "off", "--capacity", "unlimited").expect(0)


def test_no_command_calls_a_crashed_broker_healthy(zkadmin, brokers):
    brokers[3].crash()
    zkadmin("rebalance", "--repair", "--dry-run").expect(3, "broker 3")
    zkadmin("elect", "--yes").expect(4, "foo1-0")
    zkadmin("describe", "--unhealthy").expect(0, "broker 3 is registered but does not answer", "foo1-0")


def test_safe_to_stop_outwaits_brokers_that_all_pause(zkadmin, foo, brokers):
    brokers[4].crash()
    for broker in brokers:
        broker.frozen = True
    asking = zkadmin.start("safe-to-stop", 3, "--min-isr", 1)
    time.sleep(4)
    for broker in brokers:
        broker.frozen = False
    asking.wait().expect(4, "broker 4")


@pytest.mark.parametrize(("era", "release", "is_named"), [(OLD, "0.10.1", True), (OLD, "1.1", False)])
def test_cancel_names_a_controller_that_remembers_the_move(zkadmin, foo, controller, brokers, release, is_named):
    for broker in brokers:
        broker.release = release
    start_held(zkadmin, controller, "execute", zkadmin.plan({FOO1_0: [5, 6]})).kill()
    assert ("restart broker 1" in zkadmin("cancel", "--dry-run").expect(0).text) == is_named


def test_a_pause_of_the_live_brokers_does_not_hide_a_crashed_one(zkadmin, foo, brokers):
    foo.set_state(FOO1_0, leader=4)
    brokers[3].crash()
    for broker in brokers:
        broker.frozen = True
    electing = zkadmin.start("elect", "--partitions", "foo1-0", "--yes")
    time.sleep(3)
    for broker in brokers:
        broker.frozen = False
    electing.wait().expect(4, "broker 3")
    assert foo.leaders()[FOO1_0] == 4


def test_the_dry_run_of_a_resume_probes_too(zkadmin, brokers, only_copy):
    zkadmin("execute", only_copy, *QUICKLY, "--phase", "data").expect(0)
    brokers[2].crash()
    zkadmin("resume", "--dry-run").expect(4, "broker 2 is registered but does not answer")
