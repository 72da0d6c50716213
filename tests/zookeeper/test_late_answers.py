"""Brokers that answer, freeze and answer late, while the command goes on without them. `make test-threads` runs these
under TSan: a late answer arrives on a thread whose question has been given up."""

import itertools
import threading

import pytest

from support.brokers import ScriptedBrokers
from support.runs import ORIGINAL, TARGET, assert_at_rest

SPELL_SECONDS = 1.7  # a little longer than a broker is waited for when it need not be asked


@pytest.fixture
def brokers(foo):
    with ScriptedBrokers(foo) as brokers:
        brokers.sizes.update(dict.fromkeys(ORIGINAL, 1_000_000))
        yield brokers


@pytest.fixture
def freezing_in_turn(brokers):
    done = threading.Event()

    def take_turns():
        for broker in itertools.cycle(brokers):
            broker.frozen = True
            ended = done.wait(SPELL_SECONDS)
            broker.frozen = False
            if ended:
                return

    thread = threading.Thread(target=take_turns)
    thread.start()
    yield
    done.set()
    thread.join()


def test_describe_shows_what_the_others_told(brokers, freezing_in_turn, zkadmin):
    zkadmin("describe", "--over", "3s").expect(0, " MB")
    assert all(broker.requests for broker in brokers if broker.id > 4)


def test_a_command_ends_while_a_thread_still_waits(brokers, zkadmin):
    brokers[1].frozen = True
    zkadmin("describe").expect(0, " MB", "no answer")


def test_a_run_reaches_its_goal(foo, brokers, freezing_in_turn, controller, plan, zkadmin):
    zkadmin("execute", plan, "--yes").expect(0)
    assert_at_rest(foo, TARGET)
    assert all(broker.requests for broker in brokers)
