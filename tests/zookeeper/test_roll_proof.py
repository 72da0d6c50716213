"""`roll` and `safe-to-stop` count a broker only while it shows life, and a roll is complete only if it did its job."""

import signal
import threading
import time

import pytest

from rig import LOOPBACK
from support.brokers import ScriptedBrokers
from support.cluster import round_robin
from support.restarts import Restarter
from support.runs import LOCK, untouched

ROLL = "/zkadmin/roll"
PAIR = ("pair", 0)
QUICK = ("--timeout", "1s")  # three times this is the wait for a broker to stop


@pytest.fixture
def brokers(cluster, controller):
    """Broker 1 is the controller."""
    cluster.add_brokers([1, 2, 3, 4])
    with ScriptedBrokers(cluster) as brokers:
        cluster.add_topic("t", round_robin(3, 3, [1, 2, 3]))
        yield brokers


@pytest.fixture
def restarter(cluster, brokers, zkadmin):
    def bounce(broker):
        cluster.kill_broker(broker)
        cluster.revive_broker(broker)

    with Restarter(zkadmin.directory, bounce) as restarter:
        restarter.bounce = bounce
        yield restarter


@pytest.fixture
def roll(zkadmin, restarter):
    return lambda *words: zkadmin.start("roll", *words, "--yes", *restarter.command)


def register_again(cluster, brokers, broker, *more):
    """A restart that no controller has noticed."""
    cluster.set_endpoints(
        broker, f"PLAINTEXT://{LOOPBACK}:{brokers[broker].port}", *more, protocols={"CLIENT": "PLAINTEXT"}
    )


@pytest.mark.parametrize(("fault", "replicas"), [("crashed", [3, 4]), ("crashed", [4, 3]), ("frozen", [3, 4])])
def test_a_registered_broker_that_is_silent_is_not_in_sync(zkadmin, cluster, brokers, restarter, roll, fault, replicas):
    cluster.add_topic("pair", {0: replicas})
    brokers[4].frozen = fault == "frozen"
    if fault == "crashed":
        brokers[4].crash()
    zkadmin("safe-to-stop", 3, *QUICK).expect(4, "pair-0", "broker 4", "does not answer")
    rolling = roll(3, *QUICK)
    rolling.wait_for("waiting until broker 3 can stop.*broker 4")
    assert restarter.brokers == []
    brokers[4].frozen = False
    brokers[4].recover()
    rolling.wait().expect(0)
    assert restarter.brokers == [3]


def test_a_silent_broker_may_still_be_serving(zkadmin, cluster, brokers):
    cluster.add_topic("pair", {0: [4, 3]})
    cluster.lag(3, PAIR)
    brokers[4].crash()
    zkadmin("safe-to-stop", 4, *QUICK).expect(4, "pair-0", "offline")


def test_the_successor_of_a_dead_leader_must_stay(zkadmin, cluster, brokers):
    cluster.add_topic("pair", {0: [4, 3]})
    cluster.delete("/brokers/ids/4")
    zkadmin("safe-to-stop", 3).expect(4, "pair-0", "offline")


@pytest.mark.soak
def test_a_broker_that_stays_silent_and_registered_ends_the_wait(zkadmin, cluster, brokers):
    cluster.add_topic("pair", {0: [3, 4]})
    brokers[4].crash()
    zkadmin("safe-to-stop", 3, "--max-wait", "1h", *QUICK, timeout=120).expect(3, "--listener", "--ask-brokers no")


@pytest.mark.parametrize("victim", [[4], [4, 2]], ids=["elsewhere", "on-that-broker"])
def test_a_roll_that_leaves_a_partition_leaderless_has_failed(cluster, restarter, roll, victim):
    cluster.add_topic("pair", {0: victim})

    def crash_meanwhile(broker):
        cluster.kill_broker(broker)
        cluster.kill_broker(4)
        cluster.revive_broker(broker)

    restarter.action = crash_meanwhile
    assert "complete" not in roll(2).wait().expect(1, "pair-0", "no leader").text


def test_a_partition_that_was_offline_before_does_not_fail_it(cluster, restarter, roll):
    cluster.add_topic("pair", {0: [4, 2]})
    cluster.lag(2, PAIR)
    cluster.kill_broker(4)
    roll(2).wait().expect(0, "pair-0", "complete")


def test_it_stops_at_a_broker_whose_other_listener_no_longer_answers(cluster, brokers, restarter, roll):
    register_again(cluster, brokers, 2, f"CLIENT://{LOOPBACK}:{brokers[2].port}")

    def advertise_a_wrong_port(broker):
        cluster.kill_broker(broker)
        register_again(cluster, brokers, broker, f"CLIENT://{LOOPBACK}:{cluster.broker_port}")
        cluster.catch_up(broker)

    restarter.action = advertise_a_wrong_port
    roll("2,3", *QUICK).wait().expect(3, "broker 2", "CLIENT", str(cluster.broker_port))
    roll("2,3", *QUICK).wait().expect(3, "CLIENT")
    assert restarter.brokers == [2]
    restarter.action = restarter.bounce
    register_again(cluster, brokers, 2, f"CLIENT://{LOOPBACK}:{brokers[2].port}")
    roll("2,3").wait().expect(0)
    assert restarter.brokers == [2, 3]


def test_a_listener_that_was_never_in_reach_is_not_missed(cluster, brokers, restarter, roll):
    register_again(cluster, brokers, 2, f"CLIENT://{LOOPBACK}:{cluster.broker_port}")
    roll(2).wait().expect(0)


def test_a_broker_that_serves_nothing_is_not_back(zkadmin, cluster, brokers, restarter, roll):
    def come_back_unknown(broker):
        brokers[broker].knows_topics = False
        restarter.bounce(broker)

    restarter.action = come_back_unknown
    rolling = roll("2,3")
    rolling.wait_for("waiting for broker 2 to serve")
    assert restarter.brokers == [2]
    restarter.action = restarter.bounce
    brokers[2].knows_topics = True
    rolling.wait().expect(0)


def test_a_broker_that_serves_nothing_is_not_in_sync(zkadmin, cluster, brokers):
    cluster.add_topic("pair", {0: [3, 4]})
    time.sleep(0.01)
    register_again(cluster, brokers, 4)
    zkadmin("safe-to-stop", 3).expect(0)
    brokers[4].knows_topics = False
    zkadmin("safe-to-stop", 3).expect(4, "pair-0", "broker 4")


@pytest.mark.parametrize("patience", [0, pytest.param(50, marks=pytest.mark.soak)])
def test_from_zookeeper_alone_only_the_controller_proves_it(cluster, controller, brokers, restarter, roll, patience):
    restarter.action = lambda broker: register_again(cluster, brokers, broker)
    rolling = roll(2, "--ask-brokers", "no", "--min-isr", 1)
    rolling.wait_for("waiting for broker 2 to serve")
    time.sleep(patience)
    assert rolling.running
    controller.fail_over()
    rolling.wait().expect(0)


def test_a_failed_command_runs_again_though_the_broker_is_back(cluster, restarter, roll):
    restarter.action = lambda broker: cluster.kill_broker(broker) or 100
    roll("2,3").wait().expect(1, "exited with code 100")
    cluster.revive_broker(2)
    restarter.action = restarter.bounce
    roll("2,3").wait().expect(0, "runs again")
    assert restarter.brokers == [2, 2, 3]


def test_a_failure_during_an_outage_is_not_forgotten(cluster, restarter, roll, proxy):
    restarter.action = lambda broker: proxy.refuse() or restarter.bounce(broker) or 100
    first = roll(2, "--zookeeper", proxy.address, "--timeout", 2)
    first.wait_for("trying again")
    proxy.restore()
    first.wait().expect(1, "exited with code 100")
    restarter.action = restarter.bounce
    roll(2).wait().expect(0)
    assert restarter.brokers == [2, 2]


def test_a_command_that_dies_of_ctrl_c_runs_again(cluster, restarter, roll):
    def interrupt(broker):
        restarter.bounce(broker)
        first.signal(signal.SIGINT)
        return 130

    restarter.action = interrupt
    first = roll(2)
    first.wait().expect(4, "interrupted")
    restarter.action = restarter.bounce
    roll(2).wait().expect(0)
    assert restarter.brokers == [2, 2]


def test_a_restart_by_someone_else_does_not_stand_in_for_the_command(restarter, roll, proxy):
    """The second write records the broker's turn."""
    proxy.after(lambda write: write.number == 2, lambda: restarter.bounce(2), cut=True)
    roll(2, "--zookeeper", proxy.address).wait().expect(0)
    assert restarter.brokers == [2]


def test_another_command_needs_start_over(zkadmin, cluster, restarter):
    def roll_with(argument, *options):
        return zkadmin("roll", "2,3", "--yes", *options, *restarter.command, argument)

    restarter.action = lambda broker: 7 if broker == 3 else restarter.bounce(broker)
    roll_with("s3cret").expect(1)
    assert b"s3cret" not in cluster.get(ROLL)
    restarter.action = restarter.bounce
    with untouched(cluster):
        roll_with("other").expect(4, "another command", "--start-over")
    roll_with("other", "--start-over").expect(0)
    assert restarter.brokers == [2, 3, 2, 3]


@pytest.mark.parametrize("sign", ["silence", "isr"])
def test_a_broker_that_is_slow_to_stop_is_waited_for(cluster, brokers, restarter, roll, sign):
    def begin_to_stop(broker):
        if sign == "silence":
            return brokers[broker].crash()
        cluster.set_state(("t", 1), leader=3)
        return cluster.lag(broker)

    restarter.action = begin_to_stop
    rolling = roll(2, *QUICK, *(["--ask-brokers", "no"] if sign == "isr" else []))
    rolling.wait_for("the command is done")
    time.sleep(4)
    assert rolling.running
    brokers[2].recover()
    restarter.bounce(2)
    cluster.catch_up(2)
    rolling.wait().expect(0, "broker 2 is stopping")


def test_a_broker_whose_partitions_are_deleted_is_not_stopping(cluster, restarter, roll):
    restarter.action = lambda broker: cluster.delete_topic("t")
    roll(2, *QUICK).wait().expect(1, "restarted nothing")


def test_cancel_stops_a_roll(zkadmin, cluster, restarter, roll):
    pausing = roll("2,3", "--pause", "1h")
    pausing.wait_for("pausing")
    with untouched(cluster):
        zkadmin("cancel", "--dry-run").expect(0, "would stop the roll")
    assert "nothing to cancel" not in zkadmin("cancel", "--yes").expect(0, "stopped the roll").text
    pausing.wait().expect(4, "cancelled")
    assert not cluster.exists(LOCK)
    zkadmin("cancel", "--yes").expect(0, "nothing to cancel")
    roll("2,3").wait().expect(0)
    assert restarter.brokers == [2, 3]


def test_a_roll_with_a_new_purpose_passes_over_no_broker(zkadmin, cluster, restarter, roll):
    pausing = roll("2,3", "--pause", "1h", "--reason", "heap")
    pausing.wait_for("pausing")
    pausing.signal(signal.SIGTERM)
    pausing.wait().expect(4)
    with untouched(cluster):
        roll("2,3", "--reason", "certificate").wait().expect(4, "another reason", "--start-over")
    zkadmin("cancel", "--yes").expect(0, "the next roll begins anew")
    roll("2,3").wait().expect(0)
    assert restarter.brokers == [2, 2, 3]


def test_cancel_during_the_command(zkadmin, restarter, roll):
    go_on = threading.Event()
    restarter.action = lambda broker: go_on.wait(60) and restarter.bounce(broker)
    rolling = roll("2,3")
    rolling.wait_until(lambda: restarter.brokers, "the command")
    cancelled = zkadmin("cancel", "--yes")
    go_on.set()
    cancelled.expect(0, "command for broker 2")
    rolling.wait().expect(4, "cancelled")
    assert restarter.brokers == [2]


def test_a_broker_whose_command_has_begun_is_as_good_as_stopped(zkadmin, cluster, restarter, roll):
    cluster.add_topic("pair", {0: [2, 3]})
    go_on = threading.Event()
    restarter.action = lambda broker: go_on.wait(60) and restarter.bounce(broker)
    rolling = roll(2)
    rolling.wait_until(lambda: restarter.brokers, "the command")
    other, itself = zkadmin("safe-to-stop", 3), zkadmin("safe-to-stop", 2)
    go_on.set()
    other.expect(4, "a roll is restarting broker 2")
    itself.expect(0)
    rolling.wait().expect(0)


def test_an_unknown_minimum_isr_is_no_yes(zkadmin, cluster, brokers, restarter, roll):
    for broker in brokers:
        broker.settings["min.insync.replicas"] = "2"
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    zkadmin("safe-to-stop", 2).expect(0)
    cluster.add_topic("pair", {0: [2, 3]})
    told = zkadmin("safe-to-stop", 2, "--quiet", "--json").expect(3, "pair-0", "--command-config", "--min-isr").json
    assert (told["safe"], told["answer"]) == (False, "unknown")
    with untouched(cluster):
        roll().wait().expect(3, "--min-isr")
        roll("--dry-run").wait().expect(3)
    assert restarter.brokers == []
    zkadmin("safe-to-stop", 2, "--command-config", login).expect(1, "below its minimum ISR")
    zkadmin("safe-to-stop", 2, "--min-isr", 1).expect(0)
    zkadmin("safe-to-stop", 2, "--allow-downtime").expect(0)


def test_downtime_for_some_topics_only(zkadmin, cluster, restarter, roll):
    cluster.add_topic("scratch", {0: [2]})
    cluster.add_topic("orders", {0: [3]})
    zkadmin("safe-to-stop", 2, "--allow-downtime-for", "scratch").expect(0, "scratch-0")
    zkadmin("safe-to-stop", 3, "--allow-downtime-for", "scratch").expect(1, "orders-0")
    roll("2,3", "--allow-downtime-for", "scratch").wait().expect(1, "broker 3 cannot stop safely")
    assert restarter.brokers == [2]


def test_the_last_in_sync_replica_on_a_lost_disk(zkadmin, cluster, restarter, roll):
    cluster.add_topic("pair", {0: [4, 3]})
    cluster.lag(3, PAIR)
    cluster.fail_disk(4, PAIR)
    zkadmin("safe-to-stop", 4, "--allow-downtime").expect(1, "pair-0", "elect --unclean", "--allow-data-loss")
    roll(4).wait().expect(1, "pair-0")
    assert restarter.brokers == []
    zkadmin("safe-to-stop", 4, "--allow-data-loss").expect(0, "pair-0")
    assert zkadmin("safe-to-stop", 3, "--json").expect(0).json["leaderless"][0]["last_in_sync"] == [4]
    cluster.kill_broker(4)
    zkadmin("safe-to-stop", 4).expect(0, "elect --unclean --partitions pair-0")
    time.sleep(0.01)
    cluster.revive_broker(4)
    zkadmin("safe-to-stop", 4).expect(4, "elect --unclean --partitions pair-0")


def test_a_partition_that_the_controller_has_yet_to_start_needs_its_broker(zkadmin, cluster):
    cluster.add_brokers([1, 2])
    cluster.add_topic("new", {0: [2]}, states=False)
    zkadmin("safe-to-stop", 2, "--min-isr", 1).expect(1, "new-0")
