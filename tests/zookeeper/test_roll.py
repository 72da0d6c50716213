"""`roll` restarts brokers one at a time, and `safe-to-stop` waits and asks the brokers."""

import json
import re
import signal
import threading
import time

import pytest

from rig import LOOPBACK, wait_until
from support import ROOT
from support.brokers import ScriptedBrokers
from support.cluster import round_robin
from support.restarts import SCRIPT, Restarter
from support.runs import LOCK, assert_at_rest, both_eras, start_held, untouched

ROLL = "/zkadmin/roll"
PLACEMENT = round_robin(4, 3, [1, 2, 3, 4])
AT_REST = {("t", number): replicas for number, replicas in PLACEMENT.items()}
CONFIGS = {"topics/t": {"min.insync.replicas": "2"}}
SAMPLES = sorted(ROOT.glob("tests/samples/roll-v*.json"))
QUICK = ("--timeout", 2)  # three times this is the wait for a broker to stop


@pytest.fixture
def restarter(cluster, controller, zkadmin):
    cluster.add_brokers({1: "a", 2: "a", 3: "b", 4: "b"})
    cluster.add_topic("t", PLACEMENT, CONFIGS["topics/t"])

    def bounce(broker):
        cluster.kill_broker(broker)
        assert all(map(cluster.is_writable, AT_REST))
        cluster.revive_broker(broker)

    with Restarter(zkadmin.directory, bounce) as restarter:
        restarter.bounce = bounce
        yield restarter


@pytest.fixture
def roll(zkadmin, restarter):
    return lambda *words, **options: zkadmin.start("roll", *words, "--yes", *restarter.command, **options)


@both_eras
def test_each_broker_once_and_the_controller_last(cluster, restarter, roll):
    result = roll("--json", env={"ZKADMIN_BROKER_RACK": "stale"}).wait().expect(0, "the command is done").json
    assert restarter.brokers == result["restarted"] == result["order"] == [2, 3, 4, 1]
    assert restarter.places[3] == [LOOPBACK, "b"]
    assert_at_rest(cluster, AT_REST, CONFIGS)
    assert not cluster.exists(ROLL)


def test_a_new_controller_moves_to_the_end(cluster, restarter, roll):
    def bounce_and_fail_over(broker):
        restarter.bounce(broker)
        if broker == 4:
            cluster.elect_controller()

    restarter.action = bounce_and_fail_over
    roll("4,2,1").wait().expect(0)
    assert restarter.brokers == [4, 1, 2]


def test_nothing_happens_without_consent(zkadmin, cluster, restarter):
    with untouched(cluster):
        zkadmin("roll", "--dry-run", *restarter.command).expect(0, "ZKADMIN_BROKER_ID=2", "controller")
        zkadmin("roll", *restarter.command).expect(2, "--yes")
        zkadmin("roll", "--", "true", "--yes").expect(2, "no terminal")
        asking = zkadmin.start("roll", "--rack", "b", *restarter.command, terminal=True)
        asking.wait_for("Restart 2 brokers")
        asking.type("n\n")
        asking.wait().expect(1)
        for words in (["--yes"], ["--yes", "--"], ["true"], ["--", "--yes", "true"]):
            zkadmin("roll", *words).expect(2, "after --")
    assert restarter.brokers == []


def test_no_shell_sees_the_words(zkadmin, restarter):
    result = zkadmin("roll", 2, "--yes", "--max-wait", "1s", "--", "echo", "-tt", "$ZKADMIN_BROKER_ID;", "*", "!#:+")
    result.expect(4, "-tt $ZKADMIN_BROKER_ID; * !#:+")
    zkadmin("roll", 3, "--yes", "--start-over", "--", "echo hello").expect(2, "cannot run", "sh -c")


def test_it_waits_for_a_replica_before_and_after(cluster, restarter, roll):
    cluster.lag(4, ("t", 1))
    restarter.action = lambda broker: cluster.lag(broker) or restarter.bounce(broker)
    rolling = roll("2,3")
    rolling.wait_for("waiting until broker 2 can stop: t-1 is not in sync on broker 4")
    assert restarter.brokers == []
    cluster.catch_up(4)
    rolling.wait_for("waiting for broker 2 to catch up")
    assert restarter.brokers == [2]
    restarter.action = restarter.bounce
    cluster.catch_up(2)
    rolling.wait().expect(0)
    assert_at_rest(cluster, AT_REST, CONFIGS)


def test_an_isr_from_before_the_restart_proves_nothing(cluster, restarter, roll):
    restarter.action = lambda broker: cluster.set_endpoints(broker, f"PLAINTEXT://{LOOPBACK}:{cluster.broker_port}")
    roll("--max-wait", "2s").wait().expect(4, "waiting for broker 2 to serve")
    assert restarter.brokers == [2]


def test_it_stops_at_a_failing_command_and_goes_on_later(cluster, restarter, roll):
    restarter.action = lambda broker: 7 if broker == 3 else restarter.bounce(broker)
    result = roll("--json").wait().expect(1, "broker 3 exited with code 7").json
    assert (result["restarted"], result["left"]) == ([2], [1, 3, 4])
    restarter.action = restarter.bounce
    with untouched(cluster):
        roll("3,4").wait().expect(4, "--start-over")
    roll("--quiet").wait().expect(0, "not restarting broker 2 again")
    assert restarter.brokers == [2, 3, 3, 4, 1]


def test_it_stops_at_a_command_that_restarts_nothing(restarter, roll):
    restarter.action = lambda broker: None
    roll(*QUICK).wait().expect(1, "restarted nothing")
    restarter.action = restarter.bounce
    roll(4).wait().expect(0)
    assert restarter.brokers == [2, 4]


@pytest.mark.parametrize("moment", ["before", "down", "back"])
def test_killed_during_a_command(cluster, restarter, roll, moment):
    def die(broker):
        if broker == 2:
            return restarter.bounce(broker)
        restarter.action = restarter.bounce
        {"before": id, "down": cluster.kill_broker, "back": restarter.bounce}[moment](broker)
        return first.signal(signal.SIGKILL)

    restarter.action = die
    first = roll()
    assert first.wait().code == -signal.SIGKILL
    cluster.put(ROLL, cluster.get_json(ROLL) | {"current": cluster.get_json(ROLL)["current"] | {"pid": 0}})
    second = roll(*QUICK)
    if moment == "down":
        second.wait_for("waiting for broker 3 to register")
        cluster.revive_broker(3)
    second.wait().expect(0)
    assert restarter.brokers == [2, 3, *([3] if moment == "before" else []), 4, 1]
    assert_at_rest(cluster, AT_REST, CONFIGS)


def test_a_command_that_outlives_zkadmin_is_not_run_again(cluster, restarter, roll):
    go_on = threading.Event()
    restarter.action = lambda broker: go_on.wait(60) and restarter.bounce(broker)
    first = roll(2, "--max-wait", "2s")
    wait_until(lambda: not first.running, "--max-wait to pass")  # its command keeps its pipes open
    second = roll(2, *QUICK)
    second.wait_for("waiting for the earlier command")
    go_on.set()
    second.wait().expect(0, "nobody saw the exit code")
    first.wait().expect(4, "left running")
    assert restarter.brokers == [2]


def test_what_can_never_be_safe_needs_its_flag(cluster, restarter, roll):
    cluster.add_topic("solo", {0: [3]})
    with untouched(cluster):
        roll(3).wait().expect(1, "solo-0", "--allow-downtime")
        roll("--dry-run").wait().expect(1)
    roll().wait().expect(1, "broker 3 cannot stop safely")
    roll("--allow-downtime").wait().expect(0)
    assert restarter.brokers == [2, 4, 1, 3]


def test_pause_and_window(restarter, roll):
    closed = "-".join(time.strftime("%H:%M", time.gmtime(time.time() + hours * 3600)) for hours in (2, 3))
    waiting = roll("--window", closed)
    waiting.wait_for("waiting for the window")
    waiting.signal(signal.SIGTERM)
    waiting.wait().expect(4)
    roll("--window", closed, "--max-wait", "500ms").wait().expect(4, "--max-wait")
    assert restarter.brokers == []
    pausing = roll("--pause", "1h")
    pausing.wait_for("pausing for 1h")
    pausing.signal(signal.SIGTERM)
    pausing.wait().expect(4, "interrupted", "go on with brokers 1,3,4")
    roll(2, "--start-over", "--pause", "1h").wait().expect(0)
    assert restarter.brokers == [2, 2]


def test_it_holds_the_lock(zkadmin, cluster, controller, restarter, roll):
    plan = zkadmin.plan({("t", 0): [1, 2, 4]})
    pausing = roll("--pause", "1h")
    pausing.wait_for("pausing")
    zkadmin("execute", plan, "--yes").expect(4, "lock")
    roll().wait().expect(4, "lock is held")
    zkadmin("safe-to-stop", 3).expect(0, "holds the lock")
    cluster.delete(LOCK)
    pausing.wait_until(lambda: cluster.exists(LOCK), "the lock to be taken again")
    pausing.kill()
    start_held(zkadmin, controller, "execute", plan)
    roll().wait().expect(4, "open run")
    assert restarter.brokers == [2]


@pytest.mark.parametrize("number", range(1, 7))
def test_a_write_whose_answer_is_lost(cluster, restarter, roll, proxy, number):
    """They are: the lock, the turn of the broker, the pid, the exit code, the election, and the end."""
    proxy.after(lambda write: write.number == number, cut=True)
    roll(2, "--zookeeper", proxy.address, *QUICK).wait().expect(0, "restarted broker 2")
    assert len(proxy.writes) >= 6
    assert restarter.brokers == [2]
    assert not cluster.exists(ROLL)


def test_the_present_format_has_a_sample():
    version = re.search(r"ROLL_RECORD_VERSION = (\d+)", (ROOT / "zkadmin/format/znodes/roll_record.h").read_text())[1]
    assert [path.stem for path in SAMPLES] == [f"roll-v{number + 1}" for number in range(int(version))]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_stored_roll(zkadmin, cluster, restarter, roll, sample):
    stored = json.loads(sample.read_text())
    for change, code, cause in [
        ({"updated_ms": 1}, 4, "too long ago"),
        ({"version": 99}, 1, "newer zkadmin"),
        ({"done": [9]}, 1, "contradict"),
    ]:
        cluster.put(ROLL, stored | change)
        with untouched(cluster):
            roll().wait().expect(code, cause, "--start-over")
    roll(3, "--start-over").wait().expect(0)
    cluster.put(ROLL, stored | {"updated_ms": int(time.time() * 1000)})
    script = zkadmin.directory / "restart-broker"  # the command of the samples
    script.write_text("#!/bin/sh" + SCRIPT)
    script.chmod(0o700)
    zkadmin("roll", "--yes", "--", "./restart-broker").expect(0)
    assert restarter.brokers == [3, 4, 1]


def test_safe_to_stop_waits(zkadmin, cluster, restarter):
    cluster.lag(4)
    zkadmin("safe-to-stop", 2, "--max-wait", "200ms").expect(4)
    waiting = zkadmin.start("safe-to-stop", 2, "--max-wait", "1h")
    waiting.wait_for("waiting")
    cluster.catch_up(4)
    waiting.wait().expect(0)


def test_the_brokers_tell_their_minimum_also_after_a_restart(zkadmin, cluster, restarter, roll):
    cluster.set_config("topics/t", {})
    with ScriptedBrokers(cluster) as brokers:
        assert "assumed" not in zkadmin("safe-to-stop", "2,3").expect(0).text
        zkadmin("safe-to-stop", "2,3", "--ask-brokers", "no").expect(3, "--min-isr")

        def reconfigure(broker):
            brokers[broker].settings["min.insync.replicas"] = "3"
            restarter.bounce(broker)

        restarter.action = reconfigure
        roll("2,3").wait().expect(1, "leaving out broker 3")
