"""Kafka or ZooKeeper fails in mid-run. The run reaches its target, or stops where `resume` and `rollback` can go on."""

import contextlib
import re
import signal
import time

import pytest

from rig.zookeeper import Ensemble
from support.cluster import OLD, REQUEST, Cluster
from support.controller import Controller
from support.program import reassignment_json
from support.runs import (
    FOO1_0,
    FOO1_1,
    FOO2_0,
    LOCK,
    ORIGINAL,
    SHORT_RETENTION,
    TARGET,
    add_foo,
    assert_at_rest,
    assert_cleaned_up,
    both_eras,
    latest_run,
    nth,
    only,
    start_held,
    submits,
    untouched,
)

pytestmark = pytest.mark.usefixtures("foo", "controller")

# ZooKeeper


@contextlib.contextmanager
def foo_on(servers, zkadmin):
    with contextlib.closing(Cluster(servers.address)) as cluster:
        zkadmin.env["ZKADMIN_ZOOKEEPER"] = cluster.address
        add_foo(cluster)
        controller = Controller(cluster)
        try:
            yield cluster, controller
        finally:
            controller.stop()
        assert controller.lost == controller.downtime == []


def test_the_zookeeper_leader_dies_in_each_batch(zkadmin, plan, tmp_path):
    with Ensemble(tmp_path / "ensemble") as ensemble, foo_on(ensemble, zkadmin) as (cluster, controller):
        run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--timeout", 60)
        ensemble.leader().stop()
        ensemble.start()
        with controller.acting():
            controller.hold(*(partition for partition in TARGET if partition not in controller.moving))
        run.wait_until(lambda: len(controller.batches) == 2, "the second batch")
        ensemble.leader().stop()
        controller.release()
        run.wait().expect(0)
        assert_at_rest(cluster, TARGET)
        assert [len(batch.targets) for batch in controller.batches] == [3, 3, 3, 3]


@pytest.mark.usefixtures("told_retention")
def test_zookeeper_stays_away_until_max_wait(zkadmin, foo, controller, proxy, plan):
    options = ("--timeout", 2, "--max-wait", "5s", "--zookeeper", proxy.address, *SHORT_RETENTION)
    run = start_held(zkadmin, controller, "execute", plan, *options)
    proxy.refuse()
    result = run.wait().expect(3, "resume")
    assert re.search(r"warning: .*retention.ms.*foo1, foo2.*rate on brokers", result.text)
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET)


@pytest.mark.usefixtures("told_retention")
def test_a_run_outwaits_zookeeper(zkadmin, foo, controller, proxy, plan):
    options = ("--timeout", 2, "--batch", 3, "--zookeeper", proxy.address, *SHORT_RETENTION)
    run = start_held(zkadmin, controller, "execute", plan, *options)
    proxy.refuse()
    run.wait_for("trying again for up to 30m.*retention")
    controller.release()
    proxy.restore()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_a_run_outwaits_zookeeper_before_its_window(zkadmin, foo, proxy, plan):
    hour = (time.gmtime().tm_hour + 3) % 24
    options = ("--timeout", 2, "--window", f"{hour:02}:00-{hour:02}:30", "--zookeeper", proxy.address)
    run = zkadmin.start("execute", plan, "--yes", *options, env={"TZ": "UTC"})
    run.wait_for("waiting for the window")
    proxy.refuse()
    run.wait_for("trying again")
    proxy.restore()
    run.wait_for("answers again")
    run.signal(signal.SIGTERM)
    run.wait().expect(4, "paused")


def test_a_signal_ends_the_wait_for_zookeeper(zkadmin, controller, proxy, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--timeout", 2, "--zookeeper", proxy.address)
    proxy.refuse()
    run.wait_for("trying again")
    run.signal(signal.SIGTERM)
    assert re.search(r"warning: .*rate on brokers", run.wait().expect(3, "resume").text)


def test_a_dropped_connection_loses_neither_lock_nor_watch(zkadmin, foo, controller, proxy, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--zookeeper", proxy.address)
    proxy.refuse()
    controller.release()
    proxy.restore()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_the_session_expires(zkadmin, foo, controller, proxy, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--zookeeper", proxy.address)
    proxy.expire_sessions()
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_the_network_swallows_everything(zkadmin, foo, controller, proxy, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--timeout", 3, "--zookeeper", proxy.address)
    proxy.black_hole()
    controller.release()
    run.wait_for("trying again")
    proxy.restore()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


@pytest.mark.parametrize("successor", ["resume", "rollback"])
def test_a_process_paused_past_its_expiry_writes_no_more(zkadmin, foo, controller, proxy, plan, successor):
    sleeper = start_held(zkadmin, controller, "execute", plan, "--batch", 3, "--zookeeper", proxy.address)
    sleeper.signal(signal.SIGSTOP)
    proxy.expire_sessions()
    controller.release()
    if successor == "resume":
        run = start_held(zkadmin, controller, "resume")
    else:
        run = start_held(zkadmin, controller, "rollback", "--run", latest_run(zkadmin)["id"])
    with untouched(foo):
        sleeper.signal(signal.SIGCONT)
        assert sleeper.wait().code != 0
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET if successor == "resume" else ORIGINAL)


def test_a_batch_sent_before_a_takeover_is_fenced_off(zkadmin, foo, controller, proxy):
    """The request is absent and no znode of Kafka's has changed, so that only the fence can stop this write."""
    cancels = []
    proxy.before(submits, lambda: cancels.append(zkadmin("cancel", "--yes")))
    plan = zkadmin.plan({FOO1_0: [3, 5]})
    result = zkadmin("execute", plan, "--yes", "--throttle", "off", "--zookeeper", proxy.address)
    assert controller.batches == []
    assert (cancels[0].code, result.code != 0) == (0, True)
    assert_at_rest(foo, ORIGINAL)


# The controller


@both_eras
def test_the_controller_fails_over(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    controller.fail_over()
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


def test_there_is_no_controller_for_a_while(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    controller.electable = False
    foo.delete("/controller")
    controller.release()
    run.wait_for("no controller")
    controller.fail_over()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


@pytest.mark.parametrize("era", [OLD])
def test_a_request_that_vanishes_early_is_waited_for(zkadmin, foo, controller):
    moves = {FOO1_0: [3, 4, 5], FOO1_1: [2, 3, 5]}
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(moves), "--batch", 1, "--max-wait", "3s")
    controller.fail_over()
    run.wait().expect(4)
    assert not foo.exists(REQUEST)
    assert len({partition for batch in controller.batches for partition in batch.targets}) == 1
    assert foo.config("brokers/5")
    controller.release()
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | moves)


@pytest.mark.parametrize("era", [OLD])
def test_lost_batches_are_submitted_again(zkadmin, foo, controller, plan):
    controller.deletes_twice = True
    zkadmin("execute", plan, "--yes", "--batch", 1).expect(0)
    assert controller.dropped == 5
    assert_at_rest(foo, TARGET)


@both_eras
def test_it_gives_up_on_a_controller_that_keeps_dropping_the_request(zkadmin, foo, controller, plan):
    controller.drop_requests = 1000
    zkadmin("execute", plan, "--yes").expect(1, "failed")
    assert 2 <= controller.dropped <= 5
    zkadmin("verify", plan).expect(1, "failed")
    assert latest_run(zkadmin)["state"] == "failed"
    assert_at_rest(foo, ORIGINAL)
    controller.drop_requests = 0
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET)


def test_a_failed_run_blocks_no_other_plan(zkadmin, foo, controller, plan):
    controller.drop_requests = 1000
    zkadmin("execute", plan, "--yes").expect(1)
    controller.drop_requests = 0
    zkadmin("execute", zkadmin.plan({FOO1_0: [3, 1]}), "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [3, 1]})


# Brokers


@both_eras
@pytest.mark.parametrize("broker", [3, 6], ids=["source", "target"])
def test_a_broker_dies_in_mid_batch_and_returns(zkadmin, foo, controller, plan, broker):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    foo.kill_broker(broker)
    controller.release()
    if broker == 6:
        run.wait_for("broker 6")
    else:
        assert 5 in foo.state(FOO1_0)["isr"]
    foo.revive_broker(broker)
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)


@both_eras
def test_a_source_dies_for_good(zkadmin, foo, controller, plan, era):
    """The data phase keeps the leader among its targets, so the controller waits for it until the batch is redone."""
    run = start_held(zkadmin, controller, "execute", plan)
    foo.kill_broker(3)
    controller.release()
    run.wait_for("broker 3")
    run.kill()
    # Before 2.4 the way back waits for the dead broker.
    zkadmin("cancel", "--yes", "--min-isr", 1, *(("--max-wait", "8s") if era == OLD else ())).expect(
        4 if era == OLD else 1
    )
    zkadmin("execute", plan, "--yes", "--min-isr", 1).expect(0)
    assert_at_rest(foo, TARGET)


def test_no_batch_goes_to_a_target_that_died(zkadmin, foo, controller):
    moves = {FOO1_0: [3, 5], FOO1_1: [2, 6]}
    run = start_held(zkadmin, controller, "execute", zkadmin.plan(moves), "--batch", 1)
    foo.kill_broker(6)
    controller.release()
    run.wait_for("broker 6")
    assert len(controller.batches) == 1
    foo.revive_broker(6)
    run.wait().expect(0)
    assert_at_rest(foo, ORIGINAL | moves)


@both_eras
def test_the_old_leader_is_not_dropped_while_it_has_the_only_good_copy(zkadmin, foo, controller):
    zkadmin("execute", zkadmin.plan({FOO1_0: [5, 6]}), "--yes", "--phase", "data").expect(0)
    foo.set_state(FOO1_0, isr=[3])
    zkadmin("resume", "--yes", "--max-wait", "1s").expect(4, "foo1-0")
    assert foo.leaders()[FOO1_0] == 3
    foo.set_state(FOO1_0, isr=[3, 5, 6])
    zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, ORIGINAL | {FOO1_0: [5, 6]})


# Topics


def delete(cluster):
    cluster.delete_topic("foo2")


def recreate(cluster):
    with cluster.lock:
        cluster.delete_topic("foo2")
        cluster.add_topic("foo2", {0: [1, 4], 1: [1, 4], 2: [1, 4]})


@both_eras
@pytest.mark.parametrize("change", [delete, recreate])
def test_a_topic_goes_between_two_batches(zkadmin, foo, proxy, plan, change):
    """At the worst moment: the second batch is computed and on its way."""
    left = {}
    proxy.before(nth(2, submits), lambda: (change(foo), left.update(only("foo2", foo.assignment()))))
    zkadmin("execute", plan, "--yes", "--batch", 3, "--zookeeper", proxy.address).expect(1, "foo2")
    assert_at_rest(foo, only("foo1", TARGET) | left)


def test_a_batch_on_its_way_does_not_override_a_move_that_began_meanwhile(zkadmin, foo, controller, proxy):
    """The controller writes the topic znode first, so for a moment nothing else shows a move of the admin API."""
    znode = foo.get_json("/brokers/topics/foo1") | {"adding_replicas": {"0": [1]}}
    znode["partitions"]["0"] = [3, 4, 1]
    trap = proxy.before(submits, lambda: foo.put("/brokers/topics/foo1", znode))
    run = zkadmin.start("execute", zkadmin.plan({FOO1_0: [5, 6]}), "--yes", "--zookeeper", proxy.address)
    run.wait_for("another tool")
    assert trap.sprung
    assert controller.batches == []


@both_eras
@pytest.mark.parametrize("change", [delete, recreate])
def test_a_topic_goes_during_its_batch(zkadmin, foo, controller, plan, change):
    run = start_held(zkadmin, controller, "execute", plan)
    change(foo)
    left = only("foo2", foo.assignment())
    controller.release()
    run.wait().expect(1, "foo2")
    if foo.exists(REQUEST):
        zkadmin("resume", "--yes").expect(1, "foo2")
    assert_at_rest(foo, only("foo1", TARGET) | left)


@both_eras
@pytest.mark.parametrize("moment", ["during", "between"])
def test_a_topic_grows(zkadmin, foo, controller, proxy, plan, moment):
    def grow():
        foo.add_partitions("foo2", {3: [1, 2]})

    if moment == "between":
        proxy.before(nth(2, submits), grow)
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 4, "--zookeeper", proxy.address)
    if moment == "during":
        grow()
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET | {("foo2", 3): [1, 2]})


# Other tools


@both_eras
def test_another_tool_submits_between_two_batches(zkadmin, foo, controller, proxy, plan):
    foo.add_topic("theirs", {0: [1, 2]})
    theirs = {("theirs", 0): [1, 3]}
    controller.hold("theirs")
    proxy.before(nth(2, submits), lambda: controller.submit(theirs))
    run = zkadmin.start("execute", plan, "--yes", "--batch", 3, "--zookeeper", proxy.address)
    run.wait_for("another tool")
    assert foo.get(REQUEST).decode() == reassignment_json(theirs)
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET | theirs)


def test_another_tool_redirects_a_partition_of_our_batch(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan)
    controller.submit_through_api({FOO2_0: [3, 1]})
    controller.release()
    result = run.wait()
    assert (result.code, foo.replicas(FOO2_0)) in ((0, [5, 6]), (1, [3, 1]))
    assert_cleaned_up(foo)


@both_eras
def test_someone_deletes_our_request(zkadmin, foo, controller, plan):
    """The controller carries on from memory. From Kafka 2.4 it then overlooks the next request, until it is deposed."""
    run = start_held(zkadmin, controller, "execute", plan, "--max-wait", "4s")
    foo.delete(REQUEST)
    controller.release()
    if run.wait().code != 0:
        controller.fail_over()
        zkadmin("resume", "--yes").expect(0)
    assert_at_rest(foo, TARGET)


def test_someone_deletes_our_lock(zkadmin, foo, controller, plan):
    run = start_held(zkadmin, controller, "execute", plan, "--batch", 3)
    foo.delete(LOCK)
    controller.release()
    run.wait().expect(0)
    assert_at_rest(foo, TARGET)
