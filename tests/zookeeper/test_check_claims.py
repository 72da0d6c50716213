"""The status of a plain `check` covers only what was compared, and notes name the rest."""

import pytest

from support.brokers import ScriptedBrokers
from support.cluster import OLD, round_robin
from support.remedies import NO_SKEW


@pytest.fixture
def brokers(cluster):
    cluster.add_brokers([1, 2, 3])
    cluster.add_topic("t", round_robin(3, 2, [1, 2, 3]))
    with ScriptedBrokers(cluster) as brokers:
        yield brokers


@pytest.fixture
def single(cluster, brokers):
    """One replica, and a minimum ISR of 2 in server.properties."""
    cluster.add_topic("single", {0: [1]})
    for broker in brokers:
        broker.settings["min.insync.replicas"] = "2"


def test_with_all_answers_there_is_no_note(zkadmin, brokers):
    assert zkadmin("check", "--json").expect(0).json["notes"] == []


@pytest.mark.parametrize("login", [False, True], ids=["open", "without the login"])
def test_a_crashed_broker_that_is_still_registered(zkadmin, brokers, login):
    if login:
        brokers.require_login()
    brokers[2].crash()
    out = zkadmin("check").expect(2, "CRITICAL silent-broker: 1 broker", "2 (127.0.0.1", "--listener").out
    assert "running but behind" not in out


def test_a_frozen_broker_is_silent_and_a_slow_one_is_not(zkadmin, brokers):
    brokers[2].frozen = True
    brokers[3].delay = 2
    [finding] = (each for each in zkadmin("check", "--json").json["findings"] if each["id"] == "silent-broker")
    assert (finding["count"], ": 2 (" in finding["message"]) == (1, True)


def test_when_no_broker_can_be_reached_that_is_a_note(zkadmin, brokers):
    for broker in brokers:
        broker.crash()
    zkadmin("check").expect(0, "note: no broker can be reached")
    assert "failed-log-dir" not in zkadmin("check", "--prometheus").expect(0).out


@pytest.mark.usefixtures("single")
def test_a_lacking_login_is_named_with_what_it_hides(zkadmin, brokers):
    brokers[1].release = "3.6"
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    notes = zkadmin("check", "--json", *NO_SKEW).expect(0).json["notes"]
    assert ["--command-config" in note for note in notes] == [True, True]
    assert "min.insync.replicas" in notes[1]
    zkadmin("check", "--command-config", login, *NO_SKEW).expect(2, "under-min-isr")


@pytest.mark.parametrize("era", [OLD])
def test_disks_of_unknown_size_are_named(zkadmin, brokers):
    zkadmin("check").expect(0, "note: disk space is not judged for brokers 1,2,3")
    for capacity in ("1T", "unlimited"):
        assert zkadmin("check", "--json", "--capacity", capacity).expect(0).json["notes"] == []


@pytest.mark.usefixtures("single")
@pytest.mark.parametrize("era", [OLD])
def test_one_replica_below_the_minimum_of_server_properties(zkadmin):
    zkadmin("check", *NO_SKEW).expect(2, "CRITICAL under-min-isr", "single-0 (1 of 2)")


@pytest.mark.usefixtures("single")
@pytest.mark.parametrize(("release", "code"), [("3.4", 2), ("3.6", 2), ("3.7", 1)])
def test_the_leaders_release_tells_whether_one_replica_takes_writes(zkadmin, brokers, release, code):
    brokers[1].release = release
    zkadmin("check", *NO_SKEW, "--ask-brokers", "yes").expect(
        code, "under-min-isr" if code == 2 else "too-few-replicas"
    )
