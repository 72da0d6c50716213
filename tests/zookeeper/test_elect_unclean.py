"""`elect --unclean` gives a leaderless partition the best of its surviving replicas."""

import pytest

from support.brokers import OFFSETS, ScriptedBrokers
from support.cluster import OLD, REQUEST, state_path
from support.remedies import commands_in, paste, remedies
from support.runs import both_eras, untouched

T0, T1 = ("t", 0), ("t", 1)
UNCLEAN = ("elect", "--unclean", "--partitions", "t-0", "--yes")
CONSENT = (*UNCLEAN, "--allow-data-loss")


@pytest.fixture
def brokers(cluster, controller):
    """Broker 4 alone was in sync, and is dead. Of the survivors, the first holds less."""
    cluster.add_brokers([1, 2, 3, 4])
    cluster.add_topic("t", {0: [2, 3, 4], 1: [2, 3, 4]})
    with ScriptedBrokers(cluster) as brokers:
        for partition in (T0, T1):
            cluster.set_state(partition, leader=4, isr=[4])
        cluster.kill_broker(4)
        with controller.acting():
            brokers[2].sizes[T0], brokers[3].sizes[T0] = 10_000, 20_000
        controller.rereads_states = True
        yield brokers


def choice(zkadmin, *options):
    [row] = zkadmin(*CONSENT, "--dry-run", "--json", "--timeout", 60, *options).expect(0).json["leaderless"]
    return row["leader"], row["chosen_by"]


@both_eras
def test_the_longer_log_leads(zkadmin, cluster, brokers, era):
    with untouched(cluster):
        zkadmin(*UNCLEAN).expect(1, "--allow-data-loss", "broker 3 is to lead", "from offset 200 on")
        zkadmin(*CONSENT, "--dry-run").expect(0, '"isr":[3]', "delete /controller")
        zkadmin("elect", "--unclean", "--allow-data-loss", "--yes").expect(2, "--topics")
    epoch = cluster.state(T0)["leader_epoch"]
    result = zkadmin(*CONSENT).expect(0, "elected a leader for 1 partition")
    assert ("truncation is not allowed" in result.err) == (era == OLD)
    assert cluster.leaders() == {T0: 3, T1: -1}
    assert cluster.state(T0)["isr"] == [3]
    assert cluster.state(T0)["leader_epoch"] > epoch
    assert cluster.configs() == {}
    with untouched(cluster):
        zkadmin(*CONSENT).expect(0, "nothing to elect")


def test_what_decides(zkadmin, brokers):
    assert choice(zkadmin) == (3, "end-offset")
    brokers[2].epochs[T0] = 1
    assert choice(zkadmin) == (2, "leader-epoch")
    assert choice(zkadmin, "--ask-brokers", "no") == (2, "blind")
    zkadmin(*UNCLEAN, "--ask-brokers", "no").expect(1, "is blind", "not asked")
    for broker in brokers:
        broker.denied = {"t"}
    assert choice(zkadmin) == (3, "size")
    zkadmin(*UNCLEAN).expect(1, "last resort", "misleading")
    brokers[3].disks["/disk-1"].failed = True
    assert choice(zkadmin) == (2, "only-survivor")


@pytest.mark.parametrize("fault", ["crashed", "slow"])
def test_no_election_while_a_running_replica_has_not_answered(zkadmin, cluster, brokers, fault):
    brokers[3].delay = 2.5
    if fault == "crashed":
        brokers[3].crash()
    with untouched(cluster):
        zkadmin(*CONSENT, "--timeout", 2).expect(3, "broker 3 (", "--timeout", "--ask-brokers no")


def test_no_election_without_the_login(zkadmin, cluster, brokers):
    login = zkadmin.write_config(brokers.require_login(), "client.properties")
    with untouched(cluster):
        zkadmin(*CONSENT).expect(3, "--command-config")
    zkadmin(*CONSENT, "--command-config", login).expect(0)
    assert cluster.leaders()[T0] == 3


def test_a_silent_broker_holds_up_only_its_own_partitions(zkadmin, cluster, brokers):
    cluster.add_topic("other", {0: [2, 4]})
    cluster.write_state(("other", 0), -1, [4], "test")
    brokers[3].crash()
    zkadmin(*CONSENT, "--topics", "other").expect(3, "no election for t-0")
    assert (cluster.leaders()["other", 0], cluster.leaders()[T0]) == (2, -1)


def test_the_chosen_broker_crashes_while_the_operator_thinks(zkadmin, cluster, brokers):
    asking = zkadmin.start(*(word for word in CONSENT if word != "--yes"), terminal=True)
    asking.wait_for(r"\[y/N\]")
    brokers[3].crash()
    with untouched(cluster):
        asking.type("y\n")
        asking.wait().expect(1, "have changed")


@pytest.mark.parametrize("asking", ["yes", "no"])
def test_a_failed_disk_is_no_survivor(zkadmin, cluster, brokers, asking):
    cluster.set_state(T0, leader=2, isr=[2])
    cluster.fail_disk(2, T0)
    zkadmin(*CONSENT, "--ask-brokers", asking).expect(0, "its log is lost")
    assert cluster.leaders()[T0] == 3


@pytest.mark.parametrize("asking", ["yes", "no"])
def test_a_replica_in_sync_that_has_just_come_back_is_left_to_the_controller(zkadmin, cluster, brokers, asking):
    cluster.add_brokers([4])
    with untouched(cluster):
        zkadmin(*CONSENT, "--ask-brokers", asking).expect(1, "broker 4 is running and in sync")


def test_a_hopeless_partition_does_not_block_the_others(zkadmin, cluster, brokers):
    cluster.add_topic("solo", {0: [4]})
    result = zkadmin("elect", "--unclean", "--topics", "solo,t", "--allow-data-loss", "--yes", "--json")
    assert (result.expect(1, "no running broker").json["elected"], result.json["failed"]) == (2, ["solo-0"])


def test_no_election_is_forced_beside_a_malformed_topic(zkadmin, cluster, brokers):
    cluster.damage_topic("other")
    with untouched(cluster):
        zkadmin(*CONSENT).expect(1, "/brokers/topics/other")


def test_nor_beside_one_that_was_damaged_while_the_operator_thought(zkadmin, cluster, brokers):
    asking = zkadmin.start(*(word for word in CONSENT if word != "--yes"), terminal=True)
    asking.wait_for(r"\[y/N\]")
    cluster.damage_topic("other")
    with untouched(cluster):
        asking.type("y\n")
        asking.wait().expect(1, "/brokers/topics/other")


def test_a_move_in_flight_goes_on(zkadmin, cluster, controller, brokers):
    cluster.add_topic("moving", {0: [1]})
    controller.hold()
    controller.submit({("moving", 0): [2]})
    zkadmin(*CONSENT).expect(0)
    assert cluster.exists(REQUEST)


def test_the_broker_returns_while_the_operator_thinks(zkadmin, cluster, brokers):
    asking = zkadmin.start(*(word for word in CONSENT if word != "--yes"), terminal=True)
    asking.wait_for(r"\[y/N\]")
    cluster.add_brokers([4])
    with untouched(cluster):
        asking.type("y\n")
        asking.wait().expect(1, "have changed")


@pytest.mark.parametrize("side", ["before", "after"])
def test_a_lost_connection_forces_one_election(zkadmin, cluster, brokers, proxy, side):
    epoch = cluster.controller_epoch()
    getattr(proxy, side)(lambda write: write.does("set", state_path(T0)), cut=True)
    zkadmin(*CONSENT, "--zookeeper", proxy.address).expect(0)
    assert (cluster.leaders()[T0], cluster.controller_epoch()) == (3, epoch + 1)


def test_epochs_that_are_not_told_stop_the_election(zkadmin, brokers):
    class HangsUpInTheSearch(dict):
        def get(self, key):
            return (lambda frame: b"") if key == OFFSETS and brokers[2].requests.count(OFFSETS) > 3 else None

    brokers[2].garble = HangsUpInTheSearch()
    zkadmin(*CONSENT).expect(3, "did not tell its leader epochs", "from broker 2:")


def test_check_shows_the_way(zkadmin, cluster, brokers):
    cluster.add_topic("solo", {0: [4]})
    [command] = commands_in(remedies(zkadmin)["offline-partition"])
    assert "solo" not in command
    with untouched(cluster):
        paste(zkadmin, command).expect(1, "broker 3 is to lead", "--allow-data-loss")
    paste(zkadmin, f"{command} --allow-data-loss").expect(0)
    assert cluster.leaders() == {T0: 3, T1: 2, ("solo", 0): -1}
