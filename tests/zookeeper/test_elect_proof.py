"""`elect` gives no partition to a silent broker, and `watch` takes no silent broker for one in sync."""

import pytest

from rig import wait_until
from support import ROOT
from support.brokers import ScriptedBrokers

T0, T1 = ("t", 0), ("t", 1)
QUICK = ("--timeout", "1s")


@pytest.fixture
def brokers(cluster, controller):
    cluster.add_brokers([1, 2, 3, 4])
    with ScriptedBrokers(cluster) as brokers:
        cluster.add_topic("t", {0: [2, 1], 1: [3, 1]})
        yield brokers


@pytest.fixture
def displaced(cluster, brokers):
    for partition in (T0, T1):
        cluster.set_state(partition, leader=1)


@pytest.mark.usefixtures("displaced")
def test_a_crashed_broker_is_not_elected(zkadmin, cluster, brokers):
    brokers[2].crash()
    zkadmin("elect", "--dry-run", *QUICK).expect(4, "t-0", "broker 2")
    zkadmin("elect", "--yes", *QUICK).expect(4, "t-0", "broker 2")
    assert cluster.leaders() == {T0: 1, T1: 3}


@pytest.mark.usefixtures("displaced")
def test_nor_one_that_crashes_between_two_batches(zkadmin, cluster, brokers):
    elect = zkadmin.start("elect", "--yes", "--batch", 1, "--pause", "2s", "--json", *QUICK)
    elect.wait_until(lambda: cluster.leaders()[T0] == 2, "the first election")
    brokers[3].crash()
    assert elect.wait().expect(4, "broker 3").json["skipped_out_of_sync"] == ["t-1"]
    assert cluster.leaders() == {T0: 2, T1: 1}


@pytest.mark.usefixtures("displaced")
def test_the_drop_in_does_not_elect_it_either(zkadmin, cluster, brokers):
    brokers[2].crash()
    script = ROOT / "compat/kafka-preferred-replica-election.sh"
    zkadmin("--zookeeper", cluster.address, program=script).expect(0, "broker 2 is registered but does not answer")
    wait_until(lambda: cluster.leaders()[T1] == 3, "the election")
    assert cluster.leaders()[T0] == 1


@pytest.mark.usefixtures("displaced")
def test_an_election_needs_no_login(zkadmin, cluster, brokers):
    brokers.require_login()
    zkadmin("elect", "--yes").expect(0)
    assert cluster.leaders() == {T0: 2, T1: 3}


def test_watch_waits_for_a_target_that_has_crashed(zkadmin, cluster, controller, brokers):
    controller.hold()
    controller.submit({T0: [2, 4]})
    watch = zkadmin.start("watch", *QUICK)
    watch.wait_for("1 in flight")
    brokers[4].crash()
    controller.release()
    watch.wait_for("broker 4 .*does not answer")
    assert watch.running
    zkadmin("watch", zkadmin.plan({T0: [2, 4]}), "--max-wait", "1s", *QUICK).expect(4, "broker 4")
    brokers[4].recover()
    watch.wait().expect(0)


def test_watch_follows_a_move_between_disks_that_no_run_records(zkadmin, brokers):
    brokers[2].futures[T0] = ("/disk-2", 1000)
    zkadmin("watch", "--max-wait", "1s").expect(4, "t-0", "/disk-2")
    zkadmin("watch", "--ask-brokers", "no").expect(0, "between brokers", "would not show")
    watch = zkadmin.start("watch")
    watch.wait_for("1 in flight")
    brokers[2].finish_disk_move(T0)
    watch.wait().expect(0, "t-0")
    assert zkadmin("watch").expect(0).text == "nothing is moving\n"
