"""A broker that has crashed stays registered, and in every ISR, until its session ends."""

import contextlib

import pytest

from kafka.steps import ONE_IS_ENOUGH, REQUEST, copied, in_production, write_plan
from rig.kafka import PATIENCE, spread
from support.restarts import Restarter

pytestmark = [pytest.mark.soak, in_production("1.1.1", "3.9.2")]

ALL_AT_ONCE = ("--batch", 30, "--per-broker", 30)


def crash_before_resume(zkadmin, kafka, topic, plan, login):
    zkadmin("execute", plan, "--phase", "data", *ALL_AT_ONCE, "--yes", *login).expect(0)
    kafka.kill_brokers(2)
    return zkadmin.start("resume", "--yes", *login)


def crash_between_the_phases(zkadmin, kafka, topic, plan, _login):
    """Without a login, which is not needed to see that a broker is dead."""
    run = zkadmin.start("execute", plan, *ALL_AT_ONCE, "--pause", "2s", "--yes")
    run.wait_until(lambda: kafka.assignment(topic)[0] != [1], "the copy to begin")
    kafka.wait_until_gone(REQUEST)
    kafka.kill_brokers(2)
    return run


@pytest.mark.parametrize("crash", [crash_before_resume, crash_between_the_phases])
def test_the_only_copy_is_not_handed_to_a_crashed_broker(zkadmin, kafka, topic, ledger, login, crash):
    target = spread(30, 1, [2])
    kafka.make_controller(3)
    kafka.create_topic(topic, spread(30, 1, [1]), ONE_IS_ENOUGH)
    ledger.fill(topic, 10)

    run = crash(zkadmin, kafka, topic, write_plan(zkadmin, topic, target), login)
    kafka.wait_until_unregistered(2)
    assert set(kafka.leaders(topic).values()) == {1}, run.text
    assert copied(kafka, topic, 1) > 30 * 10_000
    ledger.fill(topic, 1)
    run.wait_for(r"wait.*broker 2\b")

    kafka.start_brokers(2)
    run.wait(PATIENCE).expect(0)
    assert kafka.assignment(topic) == target
    ledger.read_back()


@contextlib.contextmanager
def killed(broker):
    broker.kill()
    yield


@contextlib.contextmanager
def frozen(broker):
    with broker.frozen():
        yield
        broker.kill()


@pytest.mark.parametrize("silent", [killed, frozen])
def test_the_last_working_replica_is_not_stopped(zkadmin, kafka, topic, ledger, login, silent):
    kafka.make_controller(2)
    kafka.create_topic(topic, {0: [3, 1]}, ONE_IS_ENOUGH)
    ledger.fill(topic, 10)
    zkadmin("safe-to-stop", 3, *login).expect(0)

    with Restarter(zkadmin.directory, lambda _: 1) as restarter, silent(kafka.brokers[1]):
        # Side by side, so that both begin before the session ends.
        question = zkadmin.start("safe-to-stop", 3, *login)
        roll = zkadmin.start("roll", 3, "--yes", "--max-wait", "5s", *login, *restarter.command)
        assert 1 in kafka.live_brokers()
        question.wait().expect(4, f"{topic}-0")
        roll.wait().expect(4)
    assert restarter.brokers == []
    ledger.fill(topic, 10)
    ledger.read_back()
