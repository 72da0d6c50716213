"""Others see a roll, and a run that waits for its window: in `runs`, `watch`, `describe` and `check`."""

import signal
import threading
import time

import pytest

from rig import wait_until
from support.cluster import round_robin
from support.remedies import fixes_in, paste, remedies
from support.restarts import Restarter
from support.runs import latest_run, start_held, untouched

ROLL = "/zkadmin/roll"


@pytest.fixture
def restarter(cluster, controller, zkadmin):
    """A broker stays down for as long as `may_start` is clear."""
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", round_robin(4, 3, [1, 2, 3, 4]), {"min.insync.replicas": "2"})

    def bounce(broker):
        cluster.kill_broker(broker)
        restarter.is_down.set()
        restarter.may_start.wait(60)
        cluster.revive_broker(broker)

    with Restarter(zkadmin.directory, bounce) as restarter:
        restarter.is_down, restarter.may_start = threading.Event(), threading.Event()
        yield restarter
        restarter.may_start.set()


@pytest.fixture
def roll(zkadmin, restarter):
    def roll(*words, **options):
        """Returns once the first broker is down."""
        restarter.is_down.clear()
        rolling = zkadmin.start("roll", *words, "--yes", *restarter.command, **options)
        rolling.wait_until(restarter.is_down.is_set, "a broker to stop")
        return rolling

    return roll


def closed_window():
    hour = time.gmtime().tm_hour
    return f"{(hour + 3) % 24:02}:00-{(hour + 4) % 24:02}:00"


def rolls(zkadmin):
    return zkadmin("runs", "--json").expect(0).json["rolls"]


def assert_fits(result):
    assert [line for line in result.text.splitlines() if len(line) > 80 and "`" not in line] == []


def test_a_running_roll_is_seen_and_is_no_alarm(zkadmin, cluster, restarter, roll):
    rolling = roll("2,3", "--reason", "CHG-7: new kernel", terminal=80)
    line = ("restarting broker 2; 0 of 2 brokers done", "CHG-7")
    for command in ("runs", "describe", "check"):
        zkadmin(command).expect(0, *line)
    assert zkadmin("check", "--json").json["roll"]["current"] == 2
    assert zkadmin("watch", "--json", "--max-wait", "100ms").expect(4, "the roll goes on").json["status"] != "done"
    assert_fits(zkadmin("runs", terminal=80))
    watching = zkadmin.start("watch")
    watching.wait_for(line[0])
    restarter.may_start.set()
    assert_fits(rolling.wait().expect(0))
    watching.wait().expect(0, "the roll is complete")

    (past,) = rolls(zkadmin)
    assert (past["state"], past["restarted"], past["reason"]) == ("done", [2, 3], "CHG-7: new kernel")
    zkadmin("runs", past["id"]).expect(0, "2,3", "CHG-7")
    assert "mkfifo" not in str(cluster.dump("/zkadmin"))


def test_harm_and_a_long_absence_are_reported_during_a_roll(zkadmin, cluster, restarter, roll):
    roll(2)
    assert remedies(zkadmin) == {}
    assert "--drain" not in zkadmin("rebalance", "--yes").expect(4, "is restarting broker 2").text
    late = remedies(zkadmin, "--stuck-after", "1ms")
    assert "--drain" not in late["missing-broker"]
    zkadmin("check", "--stuck-after", "1ms").expect(2, "a roll began to restart broker 2")
    cluster.kill_broker(3)
    zkadmin("check").expect(2, "broker 3 is not registered", "below min.insync.replicas")


def test_an_abandoned_roll_is_reported_until_it_is_given_up(zkadmin, cluster, restarter, roll):
    rolling = roll("2,3")
    rolling.signal(signal.SIGTERM)
    wait_until(lambda: not cluster.exists("/zkadmin/lock"), "the lock to go")
    assert {"interrupted-roll", "missing-broker"} <= set(remedies(zkadmin))
    zkadmin("watch").expect(4, "is interrupted")
    restarter.may_start.set()
    rolling.wait()
    paste(zkadmin, fixes_in(remedies(zkadmin)["interrupted-roll"])[-1]).expect(0, "the roll is stopped")
    assert "interrupted-roll" not in remedies(zkadmin)
    roll(4, "--start-over").wait().expect(0)
    assert [(each["state"], each["brokers"]) for each in rolls(zkadmin)] == [("done", [4]), ("cancelled", [2, 3])]


def test_the_history_is_pruned(zkadmin, cluster, restarter, roll):
    restarter.may_start.set()
    roll(2).wait().expect(0)
    (name,) = cluster.children("/zkadmin/rolls")
    for _ in range(49):
        cluster.zk.create("/zkadmin/rolls/roll-", cluster.get(f"/zkadmin/rolls/{name}"), sequence=True)
    roll(3).wait().expect(0)
    assert [each["brokers"] for each in rolls(zkadmin)] == [[3]] + [[2]] * 49


def test_a_roll_beside_a_paused_run(zkadmin, cluster, controller, restarter, roll):
    plan = zkadmin.plan({("t", 0): [4, 2, 3]})
    run = start_held(zkadmin, controller, "execute", plan, "--phase", "data", "--throttle", "off")
    run.signal(signal.SIGINT)
    run.wait()
    with untouched(cluster):
        zkadmin("roll", 2, "--yes", *restarter.command).expect(4, "paused with moves in flight")
    controller.release()
    controller.wait_until_idle()

    rolling = roll("2,3")
    zkadmin("resume", "--yes").expect(4, "a roll is under way")
    assert (latest_run(zkadmin)["state"], latest_run(zkadmin)["holder"]) == ("paused", None)
    zkadmin("cancel", "--yes").expect(0, "the roll is stopped", "stays paused")
    restarter.may_start.set()
    rolling.wait().expect(4, "cancelled this roll")
    roll("2,3").wait().expect(0)
    zkadmin("resume", "--phase", "leaders", "--yes").expect(0)
    assert cluster.replicas(("t", 0)) == [4, 2, 3]


def test_a_roll_gives_a_demoted_broker_no_leader(zkadmin, cluster, restarter, roll):
    zkadmin("rebalance", "--demote", 2, "--yes").expect(0)
    cluster.add_topic("new", {0: [2, 3, 4]}, {"min.insync.replicas": "2"})
    restarter.may_start.set()
    roll(2).wait().expect(0)
    assert 2 not in cluster.leaders().values()


@pytest.mark.parametrize("job", ["execute", "roll"])
def test_waiting_for_a_window_is_seen(zkadmin, restarter, job):
    words = [zkadmin.plan({("t", 0): [4, 2, 3]})] if job == "execute" else restarter.command
    waiting = zkadmin.start(job, "--yes", "--window", closed_window(), *words, env={"TZ": "UTC"})
    waiting.wait_for("waiting for the window")
    for command in ("runs", "describe", "check"):
        zkadmin(command).expect(0, "for its window")
    zkadmin("watch", "--max-wait", "100ms").expect(4, "for its window")


def test_no_restart_while_two_brokers_register_one_address(zkadmin, cluster, restarter):
    def bounce_to_the_address_of_broker_4(broker):
        cluster.kill_broker(broker)
        cluster.revive_broker(broker)
        cluster.put(f"/brokers/ids/{broker}", cluster.get("/brokers/ids/4"))

    restarter.action = bounce_to_the_address_of_broker_4
    words = ("roll", "2,3", "--yes", "--ask-brokers", "no", *restarter.command)
    zkadmin(*words).expect(1, "address")
    assert restarter.brokers == [2]
    with untouched(cluster):
        zkadmin(*words).expect(1, "address")
